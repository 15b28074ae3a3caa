//! The tests that a pattern makes of a DAG.

use std::fmt;

use flatsel_dag::{Effects, Function, NodeId, Op};

use crate::Table;

/// A path from a pattern's root to one of its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position(pub(crate) u32);

impl Position {
    /// The root itself.
    pub const ROOT: Self = Self(0);
    /// How deep a pattern may be.
    pub const MAX_DEPTH: u32 = 8;
    /// How many operands a node of a pattern may have.
    pub const MAX_OPERANDS: usize = 15;

    /// How many steps it is from the root.
    pub fn depth(self) -> u32 {
        (u32::BITS - self.0.leading_zeros()).div_ceil(4)
    }

    /// The position of an operand, unless that is past a limit.
    pub fn child(self, operand: usize) -> Option<Self> {
        let fits = self.depth() < Self::MAX_DEPTH && operand < Self::MAX_OPERANDS;
        fits.then(|| Self(self.0 | (operand as u32 + 1) << (4 * self.depth())))
    }

    /// The operand to take at each step.
    #[inline]
    pub fn steps(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let step = (rest & 15).checked_sub(1)?;
            rest >>= 4;
            Some(step as usize)
        })
    }

    /// The node at this position under `root`, if there is one.
    #[inline(always)]
    pub fn find(self, function: &Function, root: NodeId) -> Option<NodeId> {
        let (mut node, mut rest) = (root, self.0 as usize);
        while rest != 0 {
            node = *function.operands(node).get((rest & 15).wrapping_sub(1))?;
            rest >>= 4;
        }
        Some(node)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("root")?;
        self.steps().try_for_each(|step| write!(f, ".{step}"))
    }
}

/// A property of a node that the tree can switch on. [`key`] gives the meaning of the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ProbeKind {
    /// Its operation.
    Opcode,
    /// The number of the address space of its access, or of a call's first pointer.
    Space,
    /// Its type.
    Type,
    /// The width in bits of its memory type.
    MemoryBits,
    /// How a load extends, or whether a store truncates.
    Extension,
    /// 1 if its access is atomic, else 0.
    Atomic,
    /// 1 if it is divergent, else 0.
    Divergent,
    /// How often it is used: 0, 1, or 2 for more.
    Uses,
    /// How many operands it has.
    Arity,
}

impl ProbeKind {
    pub(crate) const ALL: [Self; 9] = [
        Self::Opcode,
        Self::Space,
        Self::Type,
        Self::MemoryBits,
        Self::Extension,
        Self::Atomic,
        Self::Divergent,
        Self::Uses,
        Self::Arity,
    ];

    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Opcode => "operation",
            Self::Space => "address space",
            Self::Type => "type",
            Self::MemoryBits => "memory size",
            Self::Extension => "extension",
            Self::Atomic => "atomicity",
            Self::Divergent => "divergence",
            Self::Uses => "use",
            Self::Arity => "operand count",
        }
    }
}

/// One property of the node at one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Probe {
    /// Which node.
    pub position: Position,
    /// Which property.
    pub kind: ProbeKind,
}

impl Probe {
    /// The property's value, which is [`key::NONE`] where the node or the property does not exist.
    #[inline(always)]
    pub fn read(self, table: &Table, function: &Function, root: NodeId) -> u32 {
        let Some(id) = self.position.find(function, root) else { return key::NONE };
        let node = &function[id];
        let access = || function.access(id);
        let value = match self.kind {
            ProbeKind::Opcode => {
                let folds = || {
                    node.op().is_floating()
                        || node.block() == function[root].block()
                            && function.callee(id).is_none_or(|callee| callee.effects == Effects::None)
                };
                Some(if id == root || folds() { key::of_operation(table, function, id) } else { key::ELSEWHERE })
            }
            ProbeKind::Space => access()
                .map(|access| access.space)
                .or_else(|| function.operands(id).iter().find_map(|&operand| function[operand].ty().space()))
                .map(|space| space.0.into()),
            ProbeKind::Type => Some(key::of_type(node.ty())),
            ProbeKind::MemoryBits => access().map(|access| access.ty.bits()),
            ProbeKind::Extension => access().map(|access| match node.op() {
                Op::Store if function[function.operand(id, 0)].ty().bits() > access.ty.bits() => key::TRUNCATE,
                _ => access.extension as u32,
            }),
            ProbeKind::Atomic => access().map(|access| access.is_atomic().into()),
            ProbeKind::Divergent => Some(node.is_divergent().into()),
            ProbeKind::Uses => Some(function.use_count(id).min(2)),
            ProbeKind::Arity => Some(function.operands(id).len() as u32),
        };
        value.unwrap_or(key::NONE)
    }
}

/// A check in one table. Patterns that make the same check share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CheckId(pub(crate) u32);

/// One thing that must hold for a pattern to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check<'t> {
    /// The property has one of these values.
    Probe(Probe, &'t [u32]),
    /// The node is this constant.
    Constant(Position, i64),
    /// The two positions hold one node.
    Same(Position, Position),
    /// The named predicate with this number holds of the node.
    Predicate(Position, usize),
    /// The selector with this number accepts the node.
    Selector(Position, usize),
}

impl Check<'_> {
    /// The node that it looks at.
    pub fn position(self) -> Position {
        match self {
            Check::Probe(probe, _) => probe.position,
            Check::Constant(at, _) | Check::Same(at, _) | Check::Predicate(at, _) | Check::Selector(at, _) => at,
        }
    }
}

/// The values that probes give.
pub mod key {
    use flatsel_dag::{AddressSpace, Condition, Extension, FloatCondition, Function, Kind, NodeId, Op, RmwOp, Type};

    use super::ProbeKind;
    use crate::Table;

    /// The node or the property does not exist.
    pub const NONE: u32 = u32::MAX;
    /// The operation of a node that a pattern cannot fold: one in another block, or a call with effects.
    pub const ELSEWHERE: u32 = u32::MAX - 1;
    /// The extension of a truncating store. The others are the numbers of [`Extension`].
    pub const TRUNCATE: u32 = 4;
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
        pub fn key(self) -> u32 {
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
        pub fn parse(text: &str) -> Option<Self> {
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

        /// Its name, as [`parse`](Self::parse) reads it.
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
            Op::ICmp | Op::FCmp | Op::Slice | Op::Part | Op::InAperture => node.payload(),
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
    pub fn of_type(ty: Type) -> u32 {
        let kind = if ty.kind() == Kind::Pointer { Kind::Int } else { ty.kind() } as u32;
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

    /// A probe's value in words.
    pub fn describe(table: &Table, kind: ProbeKind, key: u32) -> String {
        let choose = |names: &[&str]| names.get(key as usize).copied().unwrap_or("?").to_owned();
        match kind {
            _ if key == NONE => "absent".to_owned(),
            ProbeKind::Opcode => match Operation::from_key(key) {
                Some(operation) => operation.name(table),
                None => "computed in another block".to_owned(),
            },
            ProbeKind::Space => AddressSpace(key as u16).to_string(),
            ProbeKind::Type => to_type(key).map_or_else(|| "?".to_owned(), |ty| ty.to_string()),
            ProbeKind::MemoryBits => format!("{key} bits"),
            ProbeKind::Extension => Extension::ALL.get(key as usize).map_or("truncate", |it| it.name()).to_owned(),
            ProbeKind::Atomic => choose(&["not atomic", "atomic"]),
            ProbeKind::Divergent => choose(&["uniform", "divergent"]),
            ProbeKind::Uses => choose(&["unused", "used once", "used several times"]),
            ProbeKind::Arity => key.to_string(),
        }
    }
}
