//! The tests that a pattern makes of a DAG.

use std::fmt;

use flatsel_dag::{Effects, Function, NodeId, Op};

use crate::{Table, key};

/// A path from a pattern's root to one of its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position(pub(crate) u32);

impl Position {
    /// The root itself.
    pub const ROOT: Self = Self(0);
    /// How deep a pattern may be.
    pub(crate) const MAX_DEPTH: u32 = 8;
    /// How many operands a node of a pattern may have.
    pub(crate) const MAX_OPERANDS: usize = 15;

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
pub enum SwitchKeyKind {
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
    /// The value of a constant. No pattern has this check: the tree uses it to tell many literals apart.
    Literal,
}

impl SwitchKeyKind {
    #[inline(always)]
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        // A match costs nothing here, where an array would cost a load on every step down the tree.
        Some(match number {
            0 => Self::Opcode,
            1 => Self::Space,
            2 => Self::Type,
            3 => Self::MemoryBits,
            4 => Self::Extension,
            5 => Self::Atomic,
            6 => Self::Divergent,
            7 => Self::Uses,
            8 => Self::Arity,
            9 => Self::Literal,
            _ => return None,
        })
    }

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
            Self::Literal => "value",
        }
    }
}

/// One property of the node at one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SwitchKey {
    /// Which node.
    pub position: Position,
    /// Which property.
    pub kind: SwitchKeyKind,
}

impl SwitchKey {
    /// The property's value. One key stands for a node or a property that does not exist.
    #[inline(always)]
    pub fn read(self, table: &Table, function: &Function, root: NodeId) -> u32 {
        let Some(id) = self.position.find(function, root) else { return key::NONE };
        let node = &function[id];
        let access = || function.access(id);
        let value = match self.kind {
            SwitchKeyKind::Opcode => {
                let folds = || {
                    node.op().is_floating()
                        || node.block() == function[root].block()
                            && function.callee(id).is_none_or(|callee| callee.effects == Effects::None)
                };
                Some(if id == root || folds() { key::of_operation(table, function, id) } else { key::ELSEWHERE })
            }
            SwitchKeyKind::Space => access()
                .map(|access| access.space)
                .or_else(|| function.operands(id).iter().find_map(|&operand| function[operand].ty().space()))
                .map(|space| space.0.into()),
            SwitchKeyKind::Type => Some(key::of_type(node.ty())),
            SwitchKeyKind::MemoryBits => access().map(|access| access.ty.bits()),
            SwitchKeyKind::Extension => access().map(|access| match node.op() {
                Op::Store if function[function.operand(id, 0)].ty().bits() > access.ty.bits() => key::TRUNCATE,
                _ => access.extension as u32,
            }),
            SwitchKeyKind::Atomic => access().map(|access| access.is_atomic().into()),
            SwitchKeyKind::Divergent => Some(node.is_divergent().into()),
            SwitchKeyKind::Uses => Some(function.use_count(id).min(2)),
            SwitchKeyKind::Arity => Some(function.operands(id).len() as u32),
            SwitchKeyKind::Literal => node.signed_constant().map(key::of_constant),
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
    SwitchKey(SwitchKey, &'t [u32]),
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
            Check::SwitchKey(switch_key, _) => switch_key.position,
            Check::Constant(at, _) | Check::Same(at, _) | Check::Predicate(at, _) | Check::Selector(at, _) => at,
        }
    }
}
