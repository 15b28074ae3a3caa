//! The types that each operation takes and gives. The verifier and the pattern compiler both read them here.

use crate::{Access, Extension, Function, Kind, NodeId, Op, RmwOp, Type};

/// What can be said of an operation's operands and result without naming any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    /// How many operands it has, unless that varies.
    pub arity: Option<u8>,
    /// Which of its values have one type: 0 is the result, and 1 the first operand.
    pub same_type: &'static [usize],
    /// Whether it gives a value, unless that varies.
    pub has_result: Option<bool>,
}

impl Op {
    /// Its signature.
    #[inline]
    pub const fn signature(self) -> Signature {
        const fn value(arity: u8, same_type: &'static [usize]) -> Signature {
            Signature { arity: Some(arity), same_type, has_result: Some(true) }
        }
        const fn effect(arity: u8) -> Signature {
            Signature { arity: Some(arity), same_type: &[], has_result: Some(false) }
        }
        const fn variadic(has_result: Option<bool>) -> Signature {
            Signature { arity: None, same_type: &[], has_result }
        }
        use Op::*;
        match self {
            Constant | Undef | Poison | Placeholder | Argument | FrameIndex | GlobalAddress | Alias => value(0, &[]),
            WorkitemId | WorkgroupId => value(0, &[]),
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | SDiv | URem | SRem => value(2, &[0, 1, 2]),
            SMin | SMax | UMin | UMax | MulU24 | MulI24 | FAdd | FSub | FMul | FDiv | FRem => value(2, &[0, 1, 2]),
            PtrAdd => value(2, &[0, 1]),
            ICmp | FCmp => value(2, &[1, 2]),
            Select | CmpXchg => value(3, &[0, 2, 3]),
            ZExt | SExt | AnyExt | Trunc | Bitcast | AddrSpaceCast | Slice | Part | InAperture => value(1, &[]),
            FpExt | FpTrunc | FpToUi | FpToSi | UiToFp | SiToFp | Load | If | Else | Loop => value(1, &[]),
            FNeg | Freeze | ReadFirstLane | LaneCopy => value(1, &[0, 1]),
            ExtractElement | CmpSwap | IfBreak => value(2, &[]),
            InsertElement => value(3, &[0, 1]),
            AtomicRmw | LoadD16Lo | LoadD16Hi => value(2, &[0, 2]),
            Fence | Jump | Unreachable => effect(0),
            Assume | EndCf | Branch => effect(1),
            Store => effect(2),
            MemCopy | MemMove | MemSet => effect(3),
            Concat | Phi => variadic(Some(true)),
            Switch | Return => variadic(Some(false)),
            Call => variadic(None),
        }
    }
}

/// Whether a node has its operation's signature, and types that the operation takes.
#[inline(always)]
pub(crate) fn has_right_types(function: &Function, id: NodeId) -> bool {
    let node = &function[id];
    // A node that has been replaced keeps its type, and spare slots hold some node.
    let types @ [ty, a, b, c] =
        [node.ty, function[node.slots[0]].ty, function[node.slots[1]].ty, function[node.slots[2]].ty];
    let Signature { arity, same_type, .. } = node.op.signature();
    if arity.is_some_and(|arity| arity != node.count) || same_type.windows(2).any(|it| types[it[0]] != types[it[1]]) {
        return false;
    }
    let all = || function.operands_of(node).iter().map(|&operand| function[operand].ty);
    let ints = |ty: Type| ty.kind() == Kind::Int && ty.element_bits() > 0;
    let keeps_shape = || ty.with_element(Type::I1) == a.with_element(Type::I1);
    let gives_bits = || ty == a.with_element(Type::I1);
    let access = || function.access(id);
    let stored = |value: Type| access().is_some_and(|access| fits_memory(value, access));
    let points = |pointer: Type| pointer.is_pointer() && access().is_some_and(|it| pointer.space() == Some(it.space));
    use Op::*;
    match node.op {
        Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr => ints(ty),
        UDiv | SDiv | URem | SRem | SMin | SMax | UMin | UMax => ints(ty),
        MulU24 | MulI24 => ty == Type::I32,
        FAdd | FSub | FMul | FDiv | FRem | FNeg => ty.has_floats(),
        PtrAdd => ty.space().is_some() && b == ty.as_int(),
        ICmp => gives_bits() && matches!(a.kind(), Kind::Int | Kind::Pointer) && node.condition().is_some(),
        FCmp => gives_bits() && a.has_floats() && node.float_condition().is_some(),
        Select => a == Type::I1 || a == ty.with_element(Type::I1),
        ZExt | SExt | AnyExt => keeps_shape() && ints(a) && ints(ty) && a.bits() < ty.bits(),
        Trunc => keeps_shape() && ints(a) && ints(ty) && a.bits() > ty.bits(),
        FpExt => keeps_shape() && a.has_floats() && ty.has_floats() && a.bits() < ty.bits(),
        FpTrunc => keeps_shape() && a.has_floats() && ty.has_floats() && a.bits() > ty.bits(),
        FpToUi | FpToSi => keeps_shape() && a.has_floats() && ints(ty),
        UiToFp | SiToFp => keeps_shape() && ints(a) && ty.has_floats(),
        Bitcast => a.bits() == ty.bits() && ty.bits() > 0,
        AddrSpaceCast => keeps_shape() && a.space().is_some() && ty.space().is_some(),
        Concat => {
            all().all(|part| part.bits() > 0)
                && all().map(|part| u64::from(part.bits())).sum::<u64>() == ty.bits().into()
        }
        Slice => ty.bits() > 0 && u64::from(node.payload) + u64::from(ty.bits()) <= a.bits().into(),
        ExtractElement => a.is_vector() && ty == a.element() && b.is_int(),
        InsertElement => a.is_vector() && b == ty.element() && c.is_int(),
        Part => a == Type::OPAQUE,
        WorkitemId | WorkgroupId => ty == Type::I32 && node.dimension() < 3,
        InAperture => a.is_pointer() && ty == Type::I1,
        Phi => all().all(|value| value == ty),
        Load => {
            points(a) && stored(ty) && access().is_some_and(|it| (it.extension == Extension::None) == (it.ty == ty))
        }
        Store => points(b) && stored(a) && ty == Type::VOID,
        AtomicRmw => points(a) && access().is_some_and(|it| it.ty == ty && rmw_takes(it.rmw, ty)),
        CmpXchg => points(a) && (ty.is_int() || ty.is_pointer()) && access().is_some_and(|it| it.ty == ty),
        CmpSwap => points(a) && b.bits() == 2 * ty.bits(),
        LoadD16Lo | LoadD16Hi => points(a) && ty.bits() == 32,
        MemCopy | MemMove => points(a) && b.is_pointer() && c.is_int(),
        MemSet => points(a) && b == Type::I8 && c.is_int(),
        Assume | If | Branch => a == Type::I1,
        Switch => node.count > 0 && a.is_int() && all().all(|value| value == a),
        Call | Return => all().all(|value| value != Type::VOID),
        Freeze | ReadFirstLane | LaneCopy | IfBreak | Else | Loop | EndCf | Jump | Unreachable | Fence => true,
        // These belong in no block.
        Constant | Undef | Poison | Placeholder | Argument | FrameIndex | GlobalAddress | Alias => false,
    }
}

/// Whether a value is the memory type itself, or a wider integer.
fn fits_memory(value: Type, access: &Access) -> bool {
    access.ty.bits() > 0
        && (value == access.ty || value.is_int() && access.ty.is_int() && value.bits() > access.ty.bits())
}

fn rmw_takes(op: RmwOp, ty: Type) -> bool {
    op == RmwOp::Xchg && ty.bits() > 0 || if op.is_float() { ty.has_floats() } else { ty.is_int() }
}
