//! An address as a short formula.

use flatsel::amdgpu::{Address, AddressOperand};
use flatsel::dag::{Function, NodeId, Op};

/// How many operators deep an unnamed value is spelled out.
const EXPRESSION_DEPTH: u32 = 3;

/// The registers and the immediate of an address: `s[%base] + v[%i << 2] + 16`.
pub fn describe_address(function: &Function, address: &Address<'_>) -> String {
    let register = |bank: char, operand: AddressOperand| match operand {
        AddressOperand::Node(id) => format!("{bank}[{}]", expression(function, id, EXPRESSION_DEPTH)),
        AddressOperand::Plus(id, constant) => {
            format!("{bank}[{}{}]", expression(function, id, EXPRESSION_DEPTH), addend(constant))
        }
        AddressOperand::Constant(constant) => format!("{bank}[{constant}]"),
    };
    let scale = if address.is_scaled() { " * size" } else { "" };
    let registers = [address.scalar.map(|it| register('s', it)), address.vector.map(|it| register('v', it) + scale)];
    registers.into_iter().flatten().collect::<Vec<_>>().join(" + ") + &addend(address.offset)
}

/// A value for use in a sentence: its name, or else how it is made.
pub(crate) fn spell(function: &Function, id: NodeId) -> String {
    match expression(function, id, EXPRESSION_DEPTH) {
        text if text.contains(' ') && !text.ends_with(')') => format!("({text})"),
        text => text,
    }
}

fn addend(constant: i64) -> String {
    match constant {
        0 => String::new(),
        1.. => format!(" + {constant}"),
        _ => format!(" - {}", constant.unsigned_abs()),
    }
}

/// A value by its name in the source, or else by how it is made of values that have one.
fn expression(function: &Function, id: NodeId, depth: u32) -> String {
    let op = function[id].op();
    if op.is_floating() || function.value_name(id).is_some() {
        return function.label(id);
    }
    if depth == 0 {
        return "…".to_owned();
    }
    let operand = |index: usize| expression(function, function.operand(id, index), depth - 1);
    let grouped = |index: usize| match operand(index) {
        text if text.contains(' ') && !text.ends_with(')') => format!("({text})"),
        text => text,
    };
    match op {
        Op::Bitcast | Op::LaneCopy => expression(function, function.operand(id, 0), depth - 1),
        Op::Add | Op::PtrAdd => format!("{} + {}", operand(0), operand(1)),
        Op::Sub => format!("{} - {}", operand(0), grouped(1)),
        Op::Mul | Op::MulU24 | Op::MulI24 => format!("{} * {}", grouped(0), grouped(1)),
        Op::Shl => format!("({} << {})", grouped(0), grouped(1)),
        _ if function.operands(id).len() > 3 || function.operands(id).is_empty() => function.describe(id),
        _ => format!("{}({})", op.name(), (0..function.operands(id).len()).map(operand).collect::<Vec<_>>().join(", ")),
    }
}
