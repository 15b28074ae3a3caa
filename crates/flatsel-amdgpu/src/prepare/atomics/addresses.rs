//! Keeps the optimiser's address modes when an expansion splits a block, since selection folds only within one.

use flatsel_dag::{Editor, Flags, Hints, NodeId, Op, Type};
use smallvec::SmallVec;

use crate::Subtarget;
use crate::address::{Context, Policy};

/// The longest chain that a mode folds: an immediate, a sum, a scaling and an extension.
const FOLDED: u32 = 4;

/// Repeats the last steps of each address that has a scalar base in the block of its access.
pub(super) fn keep_scalar_bases(target: &Subtarget, editor: &mut Editor<'_>) {
    let is_settled = |&id: &NodeId| editor.access(id).is_some_and(|it| it.hints.contains(Hints::SETTLED_ADDRESS));
    for id in editor.placed_nodes().filter(is_settled).collect::<Vec<_>>() {
        let Some(operand) = editor[id].op().address_operand() else { continue };
        editor.goto_before(id);
        let address = repeated(editor, editor.operand(id, operand), FOLDED);
        if (Context { target, function: editor, root: id }).scalar_base(address, Policy::Plain).is_ok() {
            editor.set_operand(id, operand, address);
        }
    }
    editor.remove_dead_nodes();
}

/// A value with its last 64-bit vector operations made again at the cursor.
fn repeated(editor: &mut Editor<'_>, id: NodeId, depth: u32) -> NodeId {
    let node = editor[id];
    let may_fold = matches!(node.op(), Op::PtrAdd | Op::Shl | Op::Mul | Op::ZExt | Op::SExt);
    if depth == 0 || !may_fold || !node.is_divergent() || node.ty().bits() != 64 {
        return id;
    }
    // After a loop, the lanes may need a uniform operand from different iterations.
    if node.block().is_some_and(|defining| editor.is_temporally_divergent(defining, editor.block())) {
        return id;
    }
    let mut operands = SmallVec::<[NodeId; 2]>::from_slice(editor.operands(id));
    for operand in operands.iter_mut() {
        *operand = repeated(editor, *operand, depth - 1);
    }
    editor.node(node.op(), node.ty(), &operands, node.flags())
}

/// For a pointer that is `base + zext(lane)`, the address of its word in that form, and the place of its first bit.
/// The base is rounded down on its own, and what that drops goes to the lane offset before that is rounded.
pub(super) fn word_with_scalar_base(editor: &mut Editor<'_>, pointer: NodeId) -> Option<(NodeId, NodeId)> {
    let is_here = |id: NodeId, op: Op| super::super::local_op(editor, id) == Some(op);
    if !is_here(pointer, Op::PtrAdd) || !is_here(editor.operand(pointer, 1), Op::ZExt) {
        return None;
    }
    let (base, lane) = (editor.operand(pointer, 0), editor.operand(editor.operand(pointer, 1), 0));
    // Adding up to three must not carry out of the lane offset.
    if editor[base].is_divergent() || editor[lane].ty() != Type::I32 || !editor.known_bits(lane).is_non_negative(32) {
        return None;
    }
    let (ty, none) = (editor[pointer].ty(), Flags::empty());
    let number = editor.cast(Op::Bitcast, Type::I64, base);
    let low = editor.cast(Op::Trunc, Type::I32, number);
    let dropped = editor.with_constant(Op::And, low, 3, none);
    let byte = editor.binary(Op::Add, lane, dropped, none);
    let [number, lane] = [number, byte].map(|value| editor.with_constant(Op::And, value, !3, none));
    let (base, offset) = (editor.cast(Op::Bitcast, ty, number), editor.cast(Op::ZExt, Type::I64, lane));
    let byte = editor.with_constant(Op::And, byte, 3, none);
    Some((editor.binary(Op::PtrAdd, base, offset, none), editor.with_constant(Op::Shl, byte, 3, none)))
}
