//! What the DAG's own rules say about the operands and types in a pattern.

use flatsel_dag::{Op, Type};

use super::schema::Types;
use crate::key::{self, Operation};

/// How many operands an operation has, unless that varies.
pub fn arity(operation: Operation) -> Option<usize> {
    let Operation::Node(op, _) = operation else { return None };
    Some(match op {
        Op::Concat | Op::Call | Op::Phi | Op::Switch | Op::Return => return None,
        Op::WorkitemId | Op::WorkgroupId | Op::Fence | Op::Jump | Op::Unreachable => 0,
        _ if op.is_floating() => 0,
        Op::ZExt | Op::SExt | Op::AnyExt | Op::Trunc | Op::Bitcast | Op::AddrSpaceCast | Op::Freeze | Op::Slice => 1,
        Op::Part | Op::FNeg | Op::FpExt | Op::FpTrunc | Op::FpToUi | Op::FpToSi | Op::UiToFp | Op::SiToFp => 1,
        Op::InAperture | Op::ReadFirstLane | Op::LaneCopy | Op::Load | Op::Assume | Op::Branch => 1,
        Op::If | Op::Else | Op::Loop | Op::EndCf => 1,
        Op::Select | Op::InsertElement | Op::CmpXchg | Op::MemCopy | Op::MemMove | Op::MemSet => 3,
        _ => 2,
    })
}

/// Which members of a node have one type: 0 is the result, and 1 the first operand.
pub fn equal_types(operation: Operation) -> &'static [usize] {
    let Operation::Node(op, _) = operation else { return &[] };
    match op {
        _ if op.is_commutative() => &[0, 1, 2],
        Op::PtrAdd | Op::Sub | Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => &[0, 1, 2],
        Op::FSub | Op::FDiv | Op::FRem => &[0, 1, 2],
        Op::ICmp | Op::FCmp => &[1, 2],
        Op::Select | Op::CmpXchg => &[0, 2, 3],
        Op::FNeg | Op::Freeze | Op::ReadFirstLane | Op::LaneCopy | Op::InsertElement => &[0, 1],
        Op::AtomicRmw | Op::LoadD16Lo | Op::LoadD16Hi => &[0, 2],
        _ => &[],
    }
}

/// Whether an operation is known to give a value, or known to give none.
pub fn has_result(operation: Operation) -> Option<bool> {
    match operation {
        Operation::Intrinsic(_) | Operation::Node(Op::Call, _) => None,
        Operation::Node(Op::Store | Op::MemCopy | Op::MemMove | Op::MemSet | Op::Fence | Op::Assume | Op::EndCf, _) => {
            Some(false)
        }
        Operation::Node(op, _) => Some(!op.is_terminator()),
    }
}

pub fn intersect(known: Option<&Types>, types: &Types) -> Types {
    match known {
        None => types.clone(),
        Some(known) if known.iter().all(|ty| types.contains(ty)) => known.clone(),
        Some(known) => known.iter().copied().filter(|ty| types.contains(ty)).collect(),
    }
}

pub fn void() -> Types {
    [key::of_type(Type::VOID)].into()
}

pub fn describe(types: &Types) -> String {
    types.iter().filter_map(|&ty| key::to_type(ty)).map(|ty| ty.to_string()).collect::<Vec<_>>().join(" or ")
}
