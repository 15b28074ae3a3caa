//! What is done only because llc 22 compiles the result.

use flatsel_dag::{BlockId, NodeId, Op};

use crate::Target;
use crate::arena::Arena;

/// The 64-bit shift-and-add shifts by no more.
const LONGEST_FUSED_SHIFT: u64 = 4;

/// Whether a node is a sum whose base llc would copy to vector registers.
pub(crate) fn copies_base(arena: &Arena<'_>, target: &dyn Target, sum: NodeId) -> bool {
    let (Op::PtrAdd, &[base, offset]) = (arena[sum].op, arena.operands(sum)) else { return false };
    would_copy_base(arena, target, base, offset, arena.block_of(sum))
}

/// llc copies one of several kernel arguments that are loaded together, if its only user is a shift-and-add in the
/// same block.
pub(crate) fn would_copy_base(
    arena: &Arena<'_>,
    target: &dyn Target,
    base: NodeId,
    offset: NodeId,
    block: BlockId,
) -> bool {
    if arena[base].op != Op::Bitcast || !is_fused_shift(arena, target, offset) {
        return false;
    }
    let element = arena.operand(base, 0);
    arena[element].op == Op::ExtractElement
        && !arena[element].is_in_vgprs
        && arena[offset].is_in_vgprs
        && [element, base, offset].into_iter().all(|it| arena[it].uses <= 1 && arena.block_of(it) == block)
}

/// Whether a 64-bit node is a shift that its one user can do as part of an addition.
pub(crate) fn is_fused_shift(arena: &Arena<'_>, target: &dyn Target, id: NodeId) -> bool {
    target.has_shift_add_64()
        && arena[id].op == Op::Shl
        && arena[id].uses <= 1
        && arena[arena.operand(id, 1)].constant().is_some_and(|amount| amount <= LONGEST_FUSED_SHIFT)
}
