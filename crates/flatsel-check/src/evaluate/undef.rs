//! The values that the source may compute from `undef`.
//!
//! Each use of such a value may see another of them, so an operation gives every result of every choice of operands.
//! Where those are too many to list, or one is poison, the result counts as poison, which is never compared.

use std::rc::Rc;

use flatsel_dag::{Function, NodeId, Op, low_mask};

use super::Stop;
use super::value::{self, Value};
use crate::isa::{Concrete, Domain};

/// The most values that are listed.
const MOST_CHOICES: u64 = 64;

/// What an undefined scalar may be.
#[derive(Clone)]
pub(super) enum Choices {
    Any,
    OneOf(Rc<[u64]>),
}

/// The result of a pure node, if an operand is undefined and the result is not poison.
pub(super) fn operation(function: &Function, id: NodeId, inputs: &[&Value]) -> Result<Option<Value>, Stop> {
    let node = &function[id];
    let is_scalar = node.ty().is_word() && function.operands(id).iter().all(|&it| function[it].ty().is_word());
    let is_poison = inputs.iter().any(|input| input.has_poison() && input.choices.is_none());
    if !inputs.iter().any(|input| input.choices.is_some()) || !node.op().is_pure() || !is_scalar || is_poison {
        return Ok(None);
    }
    let width = node.ty().bits();
    if node.op() == Op::Select && inputs[0].choices.is_none() {
        return Ok(None);
    }
    let Some(lists) = inputs.iter().map(|input| input.possibilities()).collect::<Option<Vec<_>>>() else {
        return Ok(of_any_value(function, id, inputs).map(|choices| Value::undefined(width, choices)));
    };
    let mut results = Vec::new();
    for mut number in 0..lists.iter().map(Vec::len).product() {
        let mut chosen = Vec::new();
        for (list, input) in lists.iter().zip(inputs) {
            chosen.push(Value::from(Concrete.bits(input.bits.width(), list[number % list.len()])));
            number /= list.len();
        }
        match value::pure(function, id, &chosen.iter().collect::<Vec<_>>())? {
            Some(result) if !result.has_poison() => results.push(result.bits.low().term()),
            _ => return Ok(None),
        }
    }
    results.sort_unstable();
    results.dedup();
    Ok(Some(match results[..] {
        [only] => Concrete.bits(width, only).into(),
        _ if results.len() as u64 > MOST_CHOICES => Value::undefined(width, Choices::Any),
        _ => Value::undefined(width, Choices::OneOf(results.into())),
    }))
}

/// At least the results of an operation with an operand that may be anything. None if one of them may be poison.
fn of_any_value(function: &Function, id: NodeId, inputs: &[&Value]) -> Option<Choices> {
    let node = &function[id];
    let (width, last) = (node.ty().bits(), inputs.last().filter(|it| !it.has_poison()).map(|it| it.bits.low().term()));
    let largest = match (node.op(), last) {
        _ if !node.flags().is_empty() => return None,
        (Op::And | Op::UMin, Some(limit)) => limit,
        (Op::URem, Some(divisor)) => divisor.checked_sub(1)?,
        (Op::LShr, Some(amount)) if amount < width.into() => low_mask(width) >> amount,
        (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::ZExt | Op::SExt | Op::Trunc, _)
        | (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::ICmp | Op::Select, _) => low_mask(width),
        _ => return None,
    };
    let has_bits = |value: &u64| node.op() != Op::And || value & !largest == 0;
    Some(if largest < MOST_CHOICES { Choices::OneOf((0..=largest).filter(has_bits).collect()) } else { Choices::Any })
}
