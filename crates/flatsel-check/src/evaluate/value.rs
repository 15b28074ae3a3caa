//! Values with poison, and the pure operations on them.

use std::fmt;

use flatsel_dag::{Condition, Function, NodeId, Op, Type};
use smallvec::SmallVec;

use super::undef::Choices;
use super::{LANES, Stop, float, inputs};
use crate::isa::{Bits, Concrete, Domain};
use crate::semantics::instructions::Flaw;
use crate::semantics::{Wide, nodes};

/// A value in one lane. Under its poison lie the bits that plain arithmetic gives.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub bits: Wide<Concrete>,
    /// A set bit for each bit that is poison.
    pub poison: Wide<Concrete>,
    /// What it may be, if it is undefined. It then counts as poison wherever this is not looked at.
    pub choices: Option<Choices>,
}

pub(super) type Lanes = [Value; LANES];

impl From<Wide<Concrete>> for Value {
    fn from(bits: Wide<Concrete>) -> Self {
        Self::new(bits, false)
    }
}

impl From<Bits<Concrete>> for Value {
    fn from(bits: Bits<Concrete>) -> Self {
        Self::new(bits.into(), false)
    }
}

impl Value {
    pub fn new(bits: Wide<Concrete>, is_poison: bool) -> Self {
        Self { poison: Wide::constant(Concrete, bits.width(), -i64::from(is_poison)), bits, choices: None }
    }

    pub fn undefined(width: u32, choices: Choices) -> Self {
        Self { choices: Some(choices), ..Self::new(Wide::constant(Concrete, width, 0), true) }
    }

    /// Each number that a scalar may be, unless it is poison or may be anything.
    pub fn possibilities(&self) -> Option<Vec<u64>> {
        match &self.choices {
            Some(Choices::OneOf(values)) => Some(values.to_vec()),
            _ => (!self.has_poison()).then(|| vec![self.bits.low().term()]),
        }
    }

    pub fn has_poison(&self) -> bool {
        self.poison.words().iter().any(|word| word.is_true())
    }

    /// A scalar that must not be poison.
    pub fn defined(&self, otherwise: &'static str) -> Result<u64, Stop> {
        if self.has_poison() { Err(Stop::Invalid(otherwise)) } else { Ok(self.bits.low().term()) }
    }

    pub fn slice(&self, offset: u32, width: u32) -> Self {
        Self { bits: self.bits.slice(offset, width), poison: self.poison.slice(offset, width), choices: None }
    }

    pub fn append(&mut self, high: &Self) {
        self.bits.append(&high.bits);
        self.poison.append(&high.poison);
        self.choices = None;
    }

    /// Element `index` of a value of type `ty`. A scalar stands for all elements.
    pub fn element(&self, ty: Type, index: u32) -> Self {
        if ty.is_vector() { self.slice(index * ty.element_bits(), ty.element_bits()) } else { self.clone() }
    }

    /// Whether `other` has this value's bits, wherever those are not poison.
    pub fn allows(&self, other: &Self) -> bool {
        let word = |value: &Self, index: usize| (value.bits.words()[index].term(), value.poison.words()[index].term());
        self.bits.width() == other.bits.width()
            && (0..self.bits.words().len()).all(|index| {
                let ((own, free), (found, poison)) = (word(self, index), word(other, index));
                ((own ^ found) | poison) & !free == 0
            })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, word) in self.bits.words().iter().rev().enumerate() {
            if index == 0 { write!(f, "{:#x}", word.term()) } else { write!(f, "_{:016x}", word.term()) }?;
        }
        f.write_str(if self.has_poison() { " (with poison)" } else { "" })
    }
}

/// The result of a node that depends on its operands alone, or None if it is not such a node.
pub(super) fn pure(function: &Function, id: NodeId, inputs: &[&Value]) -> Result<Option<Value>, Stop> {
    let node = &function[id];
    let (op, ty) = (node.op(), node.ty());
    let index = inputs.last().filter(|_| matches!(op, Op::ExtractElement | Op::InsertElement));
    let moved = |part: fn(&Value) -> &Wide<Concrete>| {
        let parts: SmallVec<[_; 4]> = inputs.iter().map(|input| part(input)).collect();
        nodes::rearranged(function, id, &parts, index.map(|index| index.bits.low().term()))
    };
    match (moved(|value| &value.bits), index) {
        (Some(bits), Some(index)) if index.has_poison() => return Ok(Some(Value::new(bits, true))),
        (Some(bits), _) => return Ok(moved(|value| &value.poison).map(|poison| Value { bits, poison, choices: None })),
        (None, Some(_)) => return Ok(Some(Value::new(Wide::constant(Concrete, ty.bits(), 0), true))),
        (None, None) => {}
    }
    if inputs.is_empty() || ty.bits() == 0 {
        return Ok(None);
    }
    if !ty.is_vector() {
        return element(function, id, inputs);
    }
    let mut result = Value::default();
    for index in 0..ty.lanes() {
        let types = function.operands(id).iter().map(|&operand| function[operand].ty());
        if op == Op::Call && types.clone().any(|own| own != ty) {
            return Ok(None);
        }
        let own: SmallVec<[Value; 3]> = inputs.iter().zip(types).map(|(input, ty)| input.element(ty, index)).collect();
        let Some(value) = element(function, id, &own.iter().collect::<SmallVec<[_; 3]>>())? else { return Ok(None) };
        result.append(&value);
    }
    Ok(Some(result))
}

fn element(function: &Function, id: NodeId, inputs: &[&Value]) -> Result<Option<Value>, Stop> {
    let node = &function[id];
    let (op, width) = (node.op(), node.ty().element_bits());
    if op == Op::Select {
        let chosen = inputs[if inputs[0].bits.low().is_true() { 1 } else { 2 }];
        return Ok(Some(if inputs[0].has_poison() { Value::new(chosen.bits.clone(), true) } else { chosen.clone() }));
    }
    let has_poison = inputs.iter().any(|input| input.has_poison());
    let (bits, defined) = if width > 64 || inputs.iter().any(|input| input.bits.width() > 64) {
        match op {
            Op::Call => return Ok(None),
            Op::ZExt | Op::SExt | Op::Trunc => (nodes::resized(&inputs[0].bits, width, op == Op::SExt), true),
            _ => wide_arithmetic(function, id, inputs)
                .ok_or_else(|| Flaw::Unmodelled(format!("{} on {} bits", op.name(), inputs[0].bits.width())))?,
        }
    } else if inputs.iter().any(|input| input.bits.width() == 0) {
        return Ok(None);
    } else {
        let words: SmallVec<[_; 3]> = inputs.iter().map(|input| input.bits.low()).collect();
        let found = nodes::arithmetic(function, id, &words, inputs::apertures());
        let Some(found) = found.or_else(|| float::operation(function, id, &words)) else { return Ok(None) };
        if matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem) && inputs[1].defined("a divisor is poison")? == 0 {
            return Err(Stop::Invalid("a divisor is 0"));
        }
        (found.value.into(), found.defined.is_true())
    };
    Ok(Some(Value::new(bits, has_poison || !defined)))
}

/// Integers of 65 to 128 bits, without their flags.
fn wide_arithmetic(function: &Function, id: NodeId, inputs: &[&Value]) -> Option<(Wide<Concrete>, bool)> {
    let [a, b] = inputs else { return None };
    let width = Some(a.bits.width()).filter(|&width| width <= 128)?;
    let number = |value: &Value| value.bits.words().iter().rfold(0, |high, word| high << 64 | u128::from(word.term()));
    let signed = |number: u128| (number << (128 - width)) as i128 >> (128 - width);
    let (a, b, node) = (number(a), number(b), &function[id]);
    let result = match node.op() {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.wrapping_shl(b as u32),
        Op::LShr => a.wrapping_shr(b as u32),
        Op::AShr => signed(a).wrapping_shr(b as u32) as u128,
        Op::ICmp if node.condition() == Some(Condition::Eq) => (a == b).into(),
        Op::ICmp if node.condition() == Some(Condition::Ne) => (a != b).into(),
        _ => return None,
    };
    let defined = !matches!(node.op(), Op::Shl | Op::LShr | Op::AShr) || b < width.into();
    let word = |offset, width| Concrete.bits(width, (result >> offset) as u64);
    Some((Wide::from_words(node.ty().element_bits(), word), defined))
}
