//! The expression under an access, as a report shows it.

use flatsel::dag::{self, NodeId, Op};
use rustc_hash::FxHashSet;

use crate::explain::SourceText;
use crate::report::Node;

/// How much of an expression a report holds.
const TREE_DEPTH: usize = 6;
const TREE_NODES: usize = 28;

/// A node's name, if it has one, and its operation.
pub(crate) fn node_label(function: &dag::Function, id: NodeId) -> String {
    // An access's details follow a `<`, and are in its MIR.
    let operation = || match function.describe(id) {
        text if function.access(id).is_some() => text.split('<').next().unwrap_or_default().to_owned(),
        text => text,
    };
    match function.value_name(id) {
        _ if function[id].op().is_floating() => function.label(id),
        Some(_) => format!("{} = {}", function.label(id), operation()),
        None => operation(),
    }
}

/// The top of the expression under `root`. What lies above the `inputs` of its instruction is matched.
pub(crate) fn tree(
    text: &dyn SourceText,
    function: &dag::Function,
    root: NodeId,
    inputs: Option<&[NodeId]>,
) -> Vec<Node> {
    let mut queue = vec![(root, 0, inputs.is_some())];
    let mut nodes = Vec::new();
    let mut expanded = FxHashSet::default();
    while let Some(&(id, depth, matched)) = queue.get(nodes.len()) {
        let (node, operands) = (&function[id], function.operands(id));
        // Another access has a tree of its own, and a shared node is spelled out once.
        let is_boundary = id != root && (node.op().is_memory() || node.op() == Op::Phi) || depth >= TREE_DEPTH;
        let expands = !is_boundary && queue.len() + operands.len() <= TREE_NODES && expanded.insert(id);
        let first = queue.len();
        if expands {
            let is_input = |operand| inputs.is_none_or(|inputs| inputs.contains(operand));
            queue.extend(operands.iter().map(|operand| (*operand, depth + 1, matched && !is_input(operand))));
        }
        nodes.push(Node {
            label: node_label(function, id),
            ty: (node.ty() != dag::Type::VOID).then(|| node.ty().to_string()),
            divergent: node.is_divergent(),
            matched,
            line: function.origin(id).filter(|_| node.op() != Op::Constant).map(|origin| text.line(origin.span)),
            operands: (first..queue.len()).collect(),
            elided: !expands && !operands.is_empty(),
        });
    }
    nodes
}
