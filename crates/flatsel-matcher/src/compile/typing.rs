//! What the DAG's own rules say about the operands and types in a pattern.

use flatsel_dag::{Op, Signature, Type};

use super::schema::Types;
use crate::key::{self, Operation};

/// An intrinsic is a call, which may take and give anything.
fn signature(operation: Operation) -> Signature {
    match operation {
        Operation::Node(op, _) => op.signature(),
        Operation::Intrinsic(_) => Op::Call.signature(),
    }
}

/// How many operands an operation has, unless that varies.
pub fn arity(operation: Operation) -> Option<usize> {
    signature(operation).arity.map(usize::from)
}

/// Which members of a node have one type: 0 is the result, and 1 the first operand.
pub fn equal_types(operation: Operation) -> &'static [usize] {
    match operation {
        // To a pattern, a pointer has the type of its offset.
        Operation::Node(Op::PtrAdd, _) => Op::Add.signature().same_type,
        _ => signature(operation).same_type,
    }
}

/// Whether an operation is known to give a value, or known to give none.
pub fn has_result(operation: Operation) -> Option<bool> {
    signature(operation).has_result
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
