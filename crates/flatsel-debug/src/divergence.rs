//! Traces a divergent value back to what makes it so.

use flatsel::dag::{DivergenceCause, Function, NodeId, Op, Quoted};
use rustc_hash::FxHashSet;

/// How many steps of a long chain are shown at each end.
const CHAIN_ENDS: usize = 4;
/// How many values one search looks at. Each access has a search of its own, so this keeps their sum linear.
const MAX_VALUES: usize = 300;

/// The shortest chain of operands from a divergent value to a cause of divergence. The flag says whether it gets there.
pub(crate) fn chain(function: &Function, start: NodeId) -> (Vec<NodeId>, bool) {
    // Each value, with the position of the one that uses it.
    let mut queue = vec![(start, None)];
    let mut seen = FxHashSet::from_iter([start]);
    let is_cause = |id| !matches!(function.divergence_cause(id), Some(DivergenceCause::Operand(_)));
    let mut at = 0;
    while !is_cause(queue[at].0) {
        let operands = function.operands(queue[at].0).iter().take(MAX_VALUES.saturating_sub(queue.len()));
        queue.extend(operands.filter(|&&it| function[it].is_divergent() && seen.insert(it)).map(|&it| (it, Some(at))));
        if at + 1 == queue.len() {
            break;
        }
        at += 1;
    }
    let mut path: Vec<_> = std::iter::successors(Some(at), |&at| queue[at].1).map(|at| queue[at].0).collect();
    path.reverse();
    // If every value feeds only on the others, they go round a loop, and its control flow is the cause.
    (path, is_cause(queue[at].0) || queue.len() < MAX_VALUES)
}

/// The chain in words: `%p ← %i ← workitem.id.x`.
pub(crate) fn describe(function: &Function, start: NodeId) -> String {
    let (path, is_whole) = chain(function, start);
    let id = path.last().copied().unwrap_or(start);
    let end = match (function.divergence_cause(id), function[id].op()) {
        _ if !is_whole => "…".into(),
        (Some(DivergenceCause::Join | DivergenceCause::Operand(_)), _) => "a phi after a divergent branch".into(),
        (Some(DivergenceCause::LoopExit), _) => "a loop that lanes leave at different times".into(),
        (_, Op::WorkitemId) => format!("workitem.id.{}", ["x", "y", "z", "?"][function[id].dimension() as usize]),
        (_, Op::Argument) => "an argument without inreg".into(),
        (_, Op::Call) => format!("a call of @{}", Quoted(function.callee_name(id).unwrap_or_default())),
        (_, op) if op.is_load() => {
            format!("a load from {} memory", function.access(id).map(|it| it.space).unwrap_or_default())
        }
        (_, op) => format!("the result of {}", op.name()),
    };
    let named = path.into_iter().filter(|&id| function.value_name(id).is_some());
    let mut names: Vec<_> = named.map(|id| function.label(id)).chain([end]).collect();
    if names.len() > 2 * CHAIN_ENDS + 1 {
        names.splice(CHAIN_ENDS..names.len() - CHAIN_ENDS, ["…".to_owned()]);
    }
    names.join(" ← ")
}
