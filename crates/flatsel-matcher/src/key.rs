//! The values that switch keys give.

use std::hash::BuildHasher;

use flatsel_dag::{AddressSpace, Condition, Extension, FloatCondition, Function, Kind, NodeId, Op, RmwOp, Type};
use rustc_hash::FxBuildHasher;

use crate::{SwitchKeyKind, Table};

/// The node or the property does not exist.
pub(crate) const NONE: u32 = u32::MAX;
/// The operation of a node that a pattern cannot fold: one in another block, or a call with effects.
pub(crate) const ELSEWHERE: u32 = u32::MAX - 1;
/// The extension of a truncating store. The others are the numbers of [`Extension`].
pub(crate) const TRUNCATE: u32 = 4;
const FIRST_INTRINSIC: u32 = 1 << 24;
const DIMENSIONS: [&str; 3] = ["x", "y", "z"];

/// An operation, as patterns tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// An [`Op`], with the number of its condition, atomic operation, dimension or payload where it has one.
    Node(Op, u32),
    /// A call of the table's intrinsic with this number.
    Intrinsic(usize),
}

impl Operation {
    /// Its key.
    pub(crate) fn key(self) -> u32 {
        match self {
            Self::Node(op, detail) => op as u32 | detail.min(0xffff) << 8,
            Self::Intrinsic(index) => FIRST_INTRINSIC + index as u32,
        }
    }

    /// The operation with this key.
    pub fn from_key(key: u32) -> Option<Self> {
        match key {
            ELSEWHERE.. => None,
            FIRST_INTRINSIC.. => Some(Self::Intrinsic((key - FIRST_INTRINSIC) as usize)),
            _ => Some(Self::Node(*Op::ALL.get(key as usize & 0xff)?, key >> 8)),
        }
    }

    /// Reads the opcode of an `SDNode` record, such as `icmp ult`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (name, detail) = text.split_once(' ').unwrap_or((text, ""));
        let op = *Op::ALL.iter().find(|op| op.name() == name)?;
        let detail = match op {
            Op::ICmp => Condition::from_name(detail)? as u32,
            Op::FCmp => FloatCondition::from_name(detail)? as u32,
            Op::AtomicRmw => RmwOp::from_name(detail)? as u32,
            Op::WorkitemId | Op::WorkgroupId => DIMENSIONS.iter().position(|&name| name == detail)? as u32,
            Op::Slice | Op::Part | Op::InAperture => detail.parse::<u16>().ok().filter(|&n| n < u16::MAX)?.into(),
            _ => detail.is_empty().then_some(0)?,
        };
        Some(Self::Node(op, detail))
    }

    /// Its name, as an `SDNode` record spells it.
    pub fn name(self, table: &Table) -> String {
        let (op, detail) = match self {
            Self::Intrinsic(index) => return table.intrinsic(index).0.to_owned(),
            Self::Node(op, detail) => (op, detail as usize),
        };
        match op {
            Op::ICmp => format!("icmp {}", Condition::ALL[detail].name()),
            Op::FCmp => format!("fcmp {}", FloatCondition::ALL[detail].name()),
            Op::AtomicRmw => format!("atomicrmw {}", RmwOp::ALL[detail].name()),
            Op::WorkitemId | Op::WorkgroupId => format!("{} {}", op.name(), DIMENSIONS[detail]),
            Op::Slice | Op::Part | Op::InAperture => format!("{} {detail}", op.name()),
            _ => op.name().to_owned(),
        }
    }
}

#[inline(never)]
fn intrinsic(table: &Table, function: &Function, call: NodeId) -> Option<usize> {
    table.find_intrinsic(function.callee_name(call)?)
}

#[inline(always)]
pub(crate) fn of_operation(table: &Table, function: &Function, id: NodeId) -> u32 {
    let node = &function[id];
    let detail = match node.op() {
        Op::ICmp | Op::FCmp | Op::Slice | Op::Part | Op::InAperture => node.payload().number(),
        Op::WorkitemId | Op::WorkgroupId => node.dimension(),
        Op::AtomicRmw => function.access(id).map_or(0, |access| access.rmw as u32),
        Op::Call => match intrinsic(table, function, id) {
            Some(index) => return Operation::Intrinsic(index).key(),
            None => 0,
        },
        _ => 0,
    };
    Operation::Node(node.op(), detail).key()
}

const KINDS: [Kind; 6] = [Kind::Void, Kind::Int, Kind::Float, Kind::BFloat, Kind::Pointer, Kind::Opaque];

/// The key of a type. A pointer has that of the integer of its width, and types too large for a pattern share one.
#[inline]
pub(crate) fn of_type(ty: Type) -> u32 {
    let kind = if ty.space().is_some() { Kind::Int as u32 } else { ty.kind() as u32 };
    let lanes = if ty.is_vector() { ty.lanes().min(0xfff) } else { 0 };
    lanes << 19 | kind << 16 | ty.element_bits()
}

/// The type with this key.
pub fn to_type(key: u32) -> Option<Type> {
    let element = match KINDS.get(key as usize >> 16 & 7)? {
        Kind::Void => Type::VOID,
        Kind::Float => Type::float(key as u16),
        Kind::BFloat => Type::BF16,
        Kind::Opaque => Type::OPAQUE,
        Kind::Int | Kind::Pointer => Type::int(key as u16),
    };
    Some(element.vector((key >> 19) as u16))
}

/// Constants nearer to 0 than this have keys of their own. The others are hashed, so two may share one.
const SMALL_CONSTANTS: i64 = 1 << 30;

/// The key of a constant, read as signed.
#[inline]
pub(crate) fn of_constant(value: i64) -> u32 {
    if (-SMALL_CONSTANTS..SMALL_CONSTANTS).contains(&value) {
        return (value + SMALL_CONSTANTS) as u32;
    }
    1 << 31 | (FxBuildHasher.hash_one(value) as u32) >> 2
}

/// The keys of the constants that a literal matches: 255 is also the `i8` that reads as -1. They may be equal.
pub(crate) fn of_literal(value: i64) -> [u32; 2] {
    let unused_bits = value.leading_zeros() % i64::BITS;
    [value, value << unused_bits >> unused_bits].map(of_constant)
}

/// A switch key's value in words.
pub fn describe(table: &Table, kind: SwitchKeyKind, key: u32) -> String {
    let choose = |names: &[&str]| names.get(key as usize).copied().unwrap_or("?").to_owned();
    match kind {
        _ if key == NONE => "absent".to_owned(),
        SwitchKeyKind::Opcode => match Operation::from_key(key) {
            Some(operation) => operation.name(table),
            None => "computed in another block".to_owned(),
        },
        SwitchKeyKind::Space => AddressSpace(key as u16).to_string(),
        SwitchKeyKind::Type => to_type(key).map_or_else(|| "?".to_owned(), |ty| ty.to_string()),
        SwitchKeyKind::MemoryBits => format!("{key} bits"),
        SwitchKeyKind::Extension => Extension::ALL.get(key as usize).map_or("truncate", |it| it.name()).to_owned(),
        SwitchKeyKind::Atomic => choose(&["not atomic", "atomic"]),
        SwitchKeyKind::Divergent => choose(&["uniform", "divergent"]),
        SwitchKeyKind::Uses => choose(&["unused", "used once", "used several times"]),
        SwitchKeyKind::Arity => key.to_string(),
        SwitchKeyKind::Literal if key >> 31 == 1 => "large".to_owned(),
        SwitchKeyKind::Literal => (i64::from(key) - SMALL_CONSTANTS).to_string(),
    }
}
