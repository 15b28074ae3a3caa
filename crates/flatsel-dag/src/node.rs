//! Nodes and their ids.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::{PackedOption, ReservedValue};

use crate::{AddressSpace, Condition, FloatCondition, KnownBits, Op, Type, sign_extend};

/// A node of one function, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "t");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "bb.");

bitflags::bitflags! {
    /// Promises about an operation. The result is poison when one is broken.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No unsigned wrap.
        const NUW = 1;
        /// No signed wrap. On `PtrAdd` it is LLVM's `nusw`.
        const NSW = 1 << 1;
        /// The operand of an extension is not negative.
        const NNEG = 1 << 2;
        /// The operands of an `or` share no set bit.
        const DISJOINT = 1 << 3;
        /// A `PtrAdd` stays within one object.
        const INBOUNDS = 1 << 4;
        /// A right shift or a division drops nothing.
        const EXACT = 1 << 5;
        /// The operands of a comparison have the same sign.
        const SAMESIGN = 1 << 6;
        /// A parameter, a load or a call gives neither `undef` nor poison. Breaking this is undefined behaviour.
        const NOUNDEF = 1 << 7;
    }
}

/// What a node says besides its operation, type, flags and operands.
///
/// Accesses, callees, ids and a phi's blocks are not payloads: each has its own constructor and accessor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Payload {
    /// Nothing.
    #[default]
    None,
    /// The comparison of an `ICmp`.
    Condition(Condition),
    /// The comparison of an `FCmp`.
    FloatCondition(FloatCondition),
    /// Where a `Slice` starts.
    FirstBit(u32),
    /// Which member a `Part` takes.
    Member(u32),
    /// The aperture that an `InAperture` tests.
    Aperture(AddressSpace),
    /// The number of an `Argument`'s parameter, a `FrameIndex`'s stack object or a `GlobalAddress`'s global.
    Object(u32),
    /// A number other than 0 that keeps CSE from merging a pure node with any that has another.
    Distinct(u32),
}

impl Payload {
    /// Whether a node of this operation can be made with it.
    pub fn suits(self, op: Op) -> bool {
        match op {
            Op::ICmp => matches!(self, Self::Condition(_)),
            Op::FCmp => matches!(self, Self::FloatCondition(_)),
            Op::Slice => matches!(self, Self::FirstBit(_)),
            Op::Part => matches!(self, Self::Member(_)),
            Op::InAperture => matches!(self, Self::Aperture(_)),
            Op::Argument | Op::FrameIndex | Op::GlobalAddress => matches!(self, Self::Object(_)),
            Op::WorkitemId | Op::WorkgroupId | Op::Call => false,
            _ => !op.is_memory() && matches!(self, Self::None | Self::Distinct(_)),
        }
    }

    /// The number that it holds, or 0.
    #[inline]
    pub fn number(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Condition(condition) => condition as u32,
            Self::FloatCondition(condition) => condition as u32,
            Self::Aperture(space) => space.0.into(),
            Self::FirstBit(number) | Self::Member(number) | Self::Object(number) | Self::Distinct(number) => number,
        }
    }
}

/// How many operands a node holds itself. One with more has them all in the function's pool too.
pub(crate) const SLOTS: usize = 3;

/// One operation. [`Function`](crate::Function) gives its operands and its facts.
///
/// It holds what matching reads. A node's place in its block and its origin are in a side table.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    pub(crate) divergent: bool,
    /// The number of operands, or one more than `SLOTS` for any number above it.
    pub(crate) count: u8,
    /// The number of its [`Payload`], or else the index of its access, callee or incoming blocks.
    pub(crate) payload: u32,
    pub(crate) ty: Type,
    /// The first operands. Spare slots repeat the first, or else name the node itself, so that a question about
    /// all operands needs no loop.
    pub(crate) slots: [NodeId; SLOTS],
    /// None for floating nodes and for removed ones.
    pub(crate) block: PackedOption<BlockId>,
    /// All the bits of a constant are known, so this is where its value is kept.
    pub(crate) known: KnownBits,
    pub(crate) uses: u32,
    /// For a node with more operands than slots, where the pool has their number, which they follow.
    pub(crate) pooled: u32,
}

const _: () = assert!(size_of::<Node>() <= 56);

impl Node {
    /// A node with no operands, in no block.
    #[inline(always)]
    pub(crate) fn new(op: Op, ty: Type, flags: Flags, payload: u32) -> Self {
        Self {
            op,
            flags,
            divergent: false,
            count: 0,
            ty,
            slots: [NodeId::reserved_value(); SLOTS],
            pooled: 0,
            payload,
            block: None.into(),
            known: KnownBits::default(),
            uses: 0,
        }
    }

    /// Whether it has more operands than slots.
    #[inline(always)]
    pub(crate) fn is_pooled(&self) -> bool {
        usize::from(self.count) > SLOTS
    }

    /// What it does.
    #[inline]
    pub fn op(&self) -> Op {
        self.op
    }

    /// The type of its result.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// Its promises.
    #[inline]
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// What else it says.
    #[inline]
    pub fn payload(&self) -> Payload {
        match self.op {
            Op::ICmp => Payload::Condition(Condition::ALL[self.payload as usize]),
            Op::FCmp => Payload::FloatCondition(FloatCondition::ALL[self.payload as usize]),
            Op::Slice => Payload::FirstBit(self.payload),
            Op::Part => Payload::Member(self.payload),
            Op::InAperture => Payload::Aperture(self.aperture()),
            Op::Argument | Op::FrameIndex | Op::GlobalAddress => Payload::Object(self.payload),
            Op::WorkitemId | Op::WorkgroupId => Payload::None,
            op if op.is_pure() && self.payload != 0 => Payload::Distinct(self.payload),
            _ => Payload::None,
        }
    }

    /// Where a `Slice` starts.
    #[inline]
    pub fn first_bit(&self) -> u32 {
        debug_assert_eq!(self.op, Op::Slice);
        self.payload
    }

    /// Which member a `Part` takes.
    #[inline]
    pub fn member(&self) -> u32 {
        debug_assert_eq!(self.op, Op::Part);
        self.payload
    }

    /// The aperture that an `InAperture` tests.
    #[inline]
    pub fn aperture(&self) -> AddressSpace {
        debug_assert_eq!(self.op, Op::InAperture);
        AddressSpace(self.payload as _)
    }

    /// The number of an `Argument`'s parameter, a `FrameIndex`'s stack object or a `GlobalAddress`'s global.
    #[inline]
    pub fn object(&self) -> usize {
        debug_assert!(matches!(self.op, Op::Argument | Op::FrameIndex | Op::GlobalAddress));
        self.payload as usize
    }

    /// Whether lanes may see different values.
    #[inline]
    pub fn is_divergent(&self) -> bool {
        self.divergent
    }

    /// Its block, unless it floats or has been removed.
    #[inline]
    pub fn block(&self) -> Option<BlockId> {
        self.block.expand()
    }

    /// Whether it is in this block.
    #[inline(always)]
    pub fn is_in(&self, block: BlockId) -> bool {
        self.block == block.into()
    }

    /// The bits of a constant.
    #[inline]
    pub fn constant(&self) -> Option<u64> {
        (self.op == Op::Constant).then_some(self.known.ones)
    }

    /// A constant, read as signed.
    #[inline]
    pub fn signed_constant(&self) -> Option<i64> {
        self.constant().map(|bits| sign_extend(bits, self.ty.element_bits()))
    }

    /// The comparison of an `ICmp`.
    pub fn condition(&self) -> Option<Condition> {
        Condition::ALL.get(self.payload as usize).copied().filter(|_| self.op == Op::ICmp)
    }

    /// The comparison of an `FCmp`.
    pub fn float_condition(&self) -> Option<FloatCondition> {
        FloatCondition::ALL.get(self.payload as usize).copied().filter(|_| self.op == Op::FCmp)
    }

    /// The dimension, 0 to 2, of a `WorkitemId` or `WorkgroupId`.
    pub fn dimension(&self) -> u32 {
        self.payload & 3
    }

    /// The largest value of a `WorkitemId` or `WorkgroupId`.
    pub fn largest_id(&self) -> u32 {
        // A workgroup id keeps a count, so that a payload of the bare dimension means no bound.
        (self.payload >> 2).wrapping_sub(u32::from(self.op == Op::WorkgroupId))
    }
}
