//! The toy backend's patterns, with the Rust code behind the selectors and the predicate that they name.

use flatsel::amdgpu::{Accepted, AddressOperand, Family, Patterns, SelectorResult, family_of};
use flatsel::dag::{Function, NodeId, Op};

/// The table that `build.rs` compiled from the stock patterns and `patterns/toy.td`.
pub(crate) fn patterns() -> Patterns {
    Patterns::from_table(flatsel::matcher::include_table!())
        .with_selector("ScalarAddress", |_, function, _, address| base_and_offset(function, address, 0xf_fffc))
        .with_selector("LdsAddress", |_, function, _, address| base_and_offset(function, address, 0xffff))
        .with_predicate("IsScalarLoad", |target, function, node| {
            family_of(target, function, node).is_some_and(Family::is_scalar)
        })
}

/// Peels off a constant whose bits all lie in `field`.
fn base_and_offset(function: &Function, address: NodeId, field: u64) -> SelectorResult {
    let constant = match function[address].op() {
        Op::PtrAdd | Op::Add => function[function.operand(address, 1)].constant().filter(|offset| offset & !field == 0),
        _ => None,
    };
    let base = if constant.is_some() { function.operand(address, 0) } else { address };
    Ok(Accepted::new(&[AddressOperand::Node(base), AddressOperand::Constant(constant.unwrap_or(0) as i64)]))
}
