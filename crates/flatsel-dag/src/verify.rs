//! The rules that a function must keep.

use cranelift_entity::EntityRef;

use crate::typing::has_right_types;
use crate::{Access, BlockId, Cfg, Function, NodeId, Op, Ordering, Span, Type};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    /// Which rule.
    pub kind: ErrorKind,
    /// The source instruction that breaks it, or else the function.
    pub span: Span,
}

/// The kinds of [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    /// A block does not end in exactly one terminator with the right number of successors.
    #[error("block {0} does not end in one terminator")]
    Terminator(String),
    /// A branch goes to the entry block.
    #[error("the entry block cannot be the target of a branch")]
    BranchToEntry,
    /// A phi stands after another kind of node.
    #[error("a phi must stand at the start of its block")]
    LatePhi,
    /// A phi's blocks are not its block's predecessors.
    #[error("a phi needs one value for each predecessor of its block, and no others")]
    PhiEdges,
    /// A use can be reached without passing its definition.
    #[error("the definition of {0} does not dominate this use")]
    Dominance(String),
    /// An operation does not take or give these types.
    #[error("wrong types for {op}: it cannot take ({operands}) and give {result}")]
    Types {
        /// The operation's name.
        op: &'static str,
        /// The types of its operands.
        operands: String,
        /// The type of its result.
        result: Type,
    },
    /// An access is not possible as described.
    #[error("{0}")]
    Access(&'static str),
    /// A builder was given a value or label from another function.
    #[error("a value or label belongs to another function")]
    Foreign,
    /// A builder was asked for something that cannot be built.
    #[error("{0}")]
    Misuse(&'static str),
}

#[cold]
fn error(function: &Function, id: Option<NodeId>, kind: ErrorKind) -> Error {
    Error { kind, span: id.and_then(|id| function.origin(id)).map_or(function.span, |origin| origin.span) }
}

/// What must hold before control flow can be worked out.
pub(crate) fn structure(function: &Function) -> Result<(), Error> {
    if function.blocks.is_empty() {
        return Err(error(function, None, ErrorKind::Misuse("a function needs a block")));
    }
    for block in function.blocks() {
        if function.successors(block).contains(&function.entry()) {
            return Err(error(function, function.terminator(block), ErrorKind::BranchToEntry));
        }
    }
    Ok(())
}

/// Checks the nodes of the reachable blocks, in the order of the blocks.
pub(crate) struct Verifier<'c> {
    cfg: &'c Cfg,
    /// For each block, the last phi that took a value from it, and that value.
    seen_edges: Vec<Option<(NodeId, NodeId)>>,
}

impl<'c> Verifier<'c> {
    pub fn new(cfg: &'c Cfg) -> Self {
        Self { cfg, seen_edges: Vec::new() }
    }

    /// Checks how a block ends, and returns its first node.
    #[inline]
    pub fn enter(&self, function: &Function, block: BlockId) -> Result<Option<NodeId>, Error> {
        match function.terminator(block) {
            Some(last) if has_its_successors(function, block, last) => Ok(function.first_node(block)),
            _ => Err(error(function, function.blocks[block].last.expand(), badly_ended(function, block))),
        }
    }

    /// Checks a node of a block.
    #[inline(always)]
    pub fn check(&mut self, function: &Function, id: NodeId) -> Result<(), Error> {
        let node = &function[id];
        let comes_before = |value: NodeId| {
            let op = function[value].op;
            function[value].block == node.block && function.precedes(value, id) || op.is_floating() && op != Op::Alias
        };
        let is_plainly_placed = node.op != Op::Phi
            && !(node.op.is_terminator() && function.next_node(id).is_some())
            && function.operands_of(node).iter().all(|&value| comes_before(value));
        if !is_plainly_placed {
            self.check_place(function, id).map_err(|kind| error(function, Some(id), kind))?;
        }
        if is_well_typed(function, id) { Ok(()) } else { Err(error(function, Some(id), type_error(function, id))) }
    }

    /// Checks that a node may stand where it does, and that its operands reach it.
    #[inline(never)]
    fn check_place(&mut self, function: &Function, id: NodeId) -> Result<(), ErrorKind> {
        let node = &function[id];
        let block = node.block().expect("the node is in a block");
        match node.op {
            Op::Phi if function.previous_node(id).is_some_and(|previous| function[previous].op != Op::Phi) => {
                Err(ErrorKind::LatePhi)
            }
            Op::Phi => phi_edges(function, self.cfg, block, id, &mut self.seen_edges),
            op if op.is_terminator() && function.next_node(id).is_some() => Err(badly_ended(function, block)),
            _ => dominance(function, self.cfg, block, id),
        }
    }
}

#[cold]
fn badly_ended(function: &Function, block: BlockId) -> ErrorKind {
    ErrorKind::Terminator(format!("%{}", function.block_label(block)))
}

fn has_its_successors(function: &Function, block: BlockId, last: NodeId) -> bool {
    let count = function.successors(block).len();
    match function[last].op {
        Op::Jump => count == 1,
        Op::Branch => count >= 2,
        Op::Switch => count == function.operands(last).len(),
        _ => count == 0,
    }
}

fn not_dominated(function: &Function, value: NodeId) -> ErrorKind {
    ErrorKind::Dominance(function.label(value))
}

fn dominance(function: &Function, cfg: &Cfg, block: BlockId, id: NodeId) -> Result<(), ErrorKind> {
    for &value in function.operands(id) {
        let value = function.resolve(value);
        let available = match function[value].block() {
            None => function[value].op.is_floating(),
            Some(defining) if defining == block => function.precedes(value, id),
            Some(defining) => cfg.dominates(defining, block),
        };
        if !available {
            return Err(not_dominated(function, value));
        }
    }
    Ok(())
}

fn phi_edges(
    function: &Function,
    cfg: &Cfg,
    block: BlockId,
    phi: NodeId,
    seen: &mut Vec<Option<(NodeId, NodeId)>>,
) -> Result<(), ErrorKind> {
    seen.resize(function.blocks.len(), None);
    let mut distinct = 0;
    for (&from, &value) in function.incoming(phi).iter().zip(function.operands(phi)) {
        let value = function.resolve(value);
        match seen[from.index()].replace((phi, value)) {
            Some((same, other)) if same == phi && other != value => return Err(ErrorKind::PhiEdges),
            Some((same, _)) if same == phi => {}
            _ => distinct += 1,
        }
        if !function[value].block().map_or(function[value].op.is_floating(), |defining| cfg.dominates(defining, from)) {
            return Err(not_dominated(function, value));
        }
    }
    let predecessors = cfg.predecessors(block);
    let covered = predecessors.iter().all(|from| seen[from.index()].is_some_and(|(same, _)| same == phi));
    if covered && distinct == predecessors.len() { Ok(()) } else { Err(ErrorKind::PhiEdges) }
}

/// Whether a node has the right types, and a possible access if it has one.
#[inline(always)]
pub(crate) fn is_well_typed(function: &Function, id: NodeId) -> bool {
    has_right_types(function, id) && function.access(id).is_none_or(|access| possible(function[id].op, access).is_ok())
}

/// What is wrong with a node that is not well typed.
#[cold]
pub(crate) fn type_error(function: &Function, id: NodeId) -> ErrorKind {
    if let Some(Err(rule)) = function.access(id).map(|access| possible(function[id].op, access))
        && has_right_types(function, id)
    {
        return ErrorKind::Access(rule);
    }
    let operands: Vec<String> = function.operands(id).iter().map(|&operand| function[operand].ty.to_string()).collect();
    ErrorKind::Types { op: function[id].op.name(), operands: operands.join(", "), result: function[id].ty }
}

fn possible(op: Op, access: &Access) -> Result<(), &'static str> {
    let releases = |ordering: Ordering| matches!(ordering, Ordering::Release | Ordering::AcqRel);
    match op {
        _ if !access.align.is_power_of_two() => Err("an alignment must be a power of two"),
        Op::Load if releases(access.ordering) => Err("a load cannot have release ordering"),
        Op::Store if matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel) => {
            Err("a store cannot have acquire ordering")
        }
        Op::AtomicRmw | Op::CmpXchg if access.ordering < Ordering::Monotonic => {
            Err("a read-modify-write needs at least monotonic ordering")
        }
        Op::CmpXchg if access.failure_ordering < Ordering::Monotonic || releases(access.failure_ordering) => {
            Err("the failure ordering of a cmpxchg must be monotonic, acquire or seq_cst")
        }
        _ => Ok(()),
    }
}
