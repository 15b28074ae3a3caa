//! What is done only because llc 22 compiles the result. None of it happens for flatsel's own selectors.
//!
//! Most of it hides a value from llc's DAG combiner behind `readfirstlane`, which llc folds away after selection.

use flatsel_dag::{BlockId, Flags, NodeId, Op, Type};

use crate::Target;
use crate::arena::{Arena, InsertionPoint};
use crate::forms::Term;
use crate::report::Reasons;

/// The 64-bit shift-and-add shifts by no more.
pub(crate) const LONGEST_FUSED_SHIFT: u64 = 4;

/// What happens to a function after the address optimiser has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// flatsel's own selectors take it.
    #[default]
    Selection,
    /// It is a front end's IR, and all of llc runs on it, with no other rewrite.
    BeforeLlc,
    /// The same, but a `Late` rewrite follows. Assumptions are still there, and loops are not yet structured.
    Early,
    /// llc's IR passes have run, and its selector is next.
    Late,
}

impl Stage {
    pub(crate) fn is_for_llc(self) -> bool {
        self != Self::Selection
    }

    /// llc's IR passes remove `readfirstlane` of a constant.
    pub(crate) fn can_hide_constants(self) -> bool {
        self == Self::Late
    }

    /// Whether a plan with these reasons should be made now. The late rewrite sees what llc's passes made of the code,
    /// and so prices it better. The early one takes only what rests on a fact that will be gone by then.
    pub(crate) fn takes(self, reasons: Reasons) -> bool {
        self != Self::Early || reasons.intersects(Reasons::ASSUMPTION | Reasons::PROMISE)
    }
}

/// `base + term`. llc multiplies and adds in one instruction, but only if it cannot turn the product into a shift.
pub(crate) fn multiply_add(
    arena: &mut Arena<'_>,
    target: &dyn Target,
    base: NodeId,
    term: Term,
    point: InsertionPoint,
) -> NodeId {
    let is_copied =
        target.arithmetic().has_one_scalar_operand && is_loaded_argument(arena, base, arena.block_of(point.0));
    let base = if is_copied { through_scalar_addition(arena, base, point) } else { base };
    let scale = hidden_constant(arena, Type::I32, term.coefficient, point);
    let factors =
        [term.node, scale].map(|it| arena.make_here(term.sign.extension(), Type::I64, &[it], Flags::empty(), point));
    let product = arena.make_here(Op::Mul, Type::I64, &factors, Flags::empty(), point);
    arena.make_here(Op::PtrAdd, arena[base].ty, &[base, product], Flags::empty(), point)
}

/// `base + constant`. llc would move the constant to the outside of the address, and lose the mode.
pub(crate) fn displaced_base(arena: &mut Arena<'_>, base: NodeId, constant: i64, user: InsertionPoint) -> NodeId {
    let constant = hidden_constant(arena, Type::I64, constant, arena.hoisted(&[base], user));
    arena.add(base, constant, user)
}

fn hidden_constant(arena: &mut Arena<'_>, ty: Type, value: i64, point: InsertionPoint) -> NodeId {
    let constant = arena.constant(ty, value as u64);
    arena.first_lane(constant, point, point)
}

/// A uniform value that lanes will be added to. llc would fuse a product with that addition into a vector multiply.
pub(crate) fn scalar_addend(arena: &mut Arena<'_>, value: NodeId, user: InsertionPoint) -> NodeId {
    if arena[value].op != Op::Mul || arena[value].is_in_vgprs {
        return value;
    }
    // It folds only if it stands in the product's own loop.
    arena.first_lane(value, arena.earliest_point([value], user), user)
}

/// Whether a pointer is one of several kernel arguments that are loaded together, with one use in this block. llc
/// copies such a pointer to VGPRs if that use is a three-operand instruction with a constant.
fn is_loaded_argument(arena: &Arena<'_>, base: NodeId, block: BlockId) -> bool {
    let Some(&element) = arena.operands(base).first().filter(|_| arena[base].op == Op::Bitcast) else { return false };
    arena[element].op == Op::ExtractElement
        && !arena[element].is_in_vgprs
        && [element, base].into_iter().all(|it| arena[it].uses <= 1 && arena.block_of(it) == block)
}

/// Whether llc would [copy a base](is_loaded_argument) for a shift-and-add.
pub(crate) fn would_copy_base(
    arena: &Arena<'_>,
    target: &dyn Target,
    base: NodeId,
    offset: NodeId,
    block: BlockId,
) -> bool {
    let shift = &arena[offset];
    shift.op == Op::Shl
        && arena[arena.operand(offset, 1)].constant().is_some_and(|amount| amount <= LONGEST_FUSED_SHIFT)
        && (shift.is_in_vgprs && shift.uses <= 1 && shift.block == Some(block))
        && target.arithmetic().has_shift_add_64
        && is_loaded_argument(arena, base, block)
}

/// A base plus zero. Two scalar instructions then replace the two vector moves with which llc would copy it.
pub(crate) fn through_scalar_addition(arena: &mut Arena<'_>, base: NodeId, point: InsertionPoint) -> NodeId {
    let zero = hidden_constant(arena, Type::I64, 0, point);
    arena.make_here(Op::PtrAdd, arena[base].ty, &[base, zero], Flags::empty(), point)
}
