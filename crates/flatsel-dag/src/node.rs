//! Nodes and their ids.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::{PackedOption, ReservedValue};

use crate::{Condition, FloatCondition, Op, Type, sign_extend};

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
    }
}

/// The value of `Node::count` that says the operands are in the function's pool.
pub(crate) const SPILLED: u8 = u8::MAX;

/// One operation. [`Function`](crate::Function) gives its operands and its facts.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub(crate) op: Op,
    pub(crate) flags: Flags,
    pub(crate) count: u8,
    pub(crate) divergent: bool,
    pub(crate) ty: Type,
    /// Up to three operands, the start and length of more, or the halves of a constant.
    pub(crate) slots: [NodeId; 3],
    pub(crate) payload: u32,
    /// None for floating nodes and for removed ones.
    pub(crate) block: PackedOption<BlockId>,
}

const _: () = assert!(size_of::<Node>() <= 32);

impl Node {
    pub(crate) fn new(op: Op, ty: Type, flags: Flags, payload: u32) -> Self {
        let slots = [NodeId::reserved_value(); 3];
        Self { op, flags, count: 0, divergent: false, ty, slots, payload, block: None.into() }
    }

    /// Keeps two numbers where a node with inline operands keeps the first two.
    pub(crate) fn set_pair(&mut self, first: u32, second: u32) {
        self.slots[0] = NodeId(first);
        self.slots[1] = NodeId(second);
    }

    pub(crate) fn pair(&self) -> (u32, u32) {
        (self.slots[0].0, self.slots[1].0)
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

    /// The number whose meaning its [`Op`] gives.
    #[inline]
    pub fn payload(&self) -> u32 {
        self.payload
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

    /// The bits of a constant.
    #[inline]
    pub fn constant(&self) -> Option<u64> {
        let (low, high) = self.pair();
        (self.op == Op::Constant).then_some(u64::from(high) << 32 | u64::from(low))
    }

    /// A constant, read as signed.
    #[inline]
    pub fn signed_constant(&self) -> Option<i64> {
        self.constant().map(|bits| sign_extend(bits, self.ty.bits()))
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
