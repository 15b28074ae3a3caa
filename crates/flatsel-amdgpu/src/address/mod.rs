//! The address selectors: they split an address into the registers and the immediate of one address mode.
//!
//! Like patterns, they look into a node only when it is in the access's own block.

mod global;
mod offset;
mod refusal;
mod registers;
mod scratch;

use flatsel_dag::{Flags, Function, NodeId, Op, Type};
use smallvec::SmallVec;

pub(crate) use global::Policy;
pub use offset::{OffsetRange, Segment};
pub use refusal::Refusal;
pub use registers::AddressRegisters;

use crate::{MemoryIntrinsic, Subtarget};

/// The bit of the cache policy that multiplies the lane offset by the size of the access.
pub(crate) const SCALE_OFFSET: i64 = 2048;

/// One operand that a selector gives. The instruction decides whether it goes into an SGPR or a VGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressOperand {
    /// A value.
    Node(NodeId),
    /// An immediate, or a constant in a register.
    Constant(i64),
    /// A value plus what was left of an offset that did not fit.
    Plus(NodeId, i64),
}

/// What a selector gives for an address that has its form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accepted {
    /// As many operands as its `ComplexPattern` record says.
    pub operands: SmallVec<[AddressOperand; 4]>,
    /// Why a constant stayed in the address, if one did.
    pub unfolded: Option<Refusal>,
}

impl Accepted {
    /// These operands, with nothing to explain.
    #[inline]
    pub fn new(operands: &[AddressOperand]) -> Self {
        Self { operands: SmallVec::from_slice(operands), unfolded: None }
    }
}

impl AsRef<[AddressOperand]> for Accepted {
    #[inline]
    fn as_ref(&self) -> &[AddressOperand] {
        &self.operands
    }
}

/// A selector's operands, or its reason for refusing.
pub type SelectorResult = Result<Accepted, Refusal>;

/// The access that a selector runs for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub target: &'a Subtarget,
    pub function: &'a Function,
    pub root: NodeId,
}

/// An address that is a value plus a constant.
#[derive(Clone, Copy)]
struct Displaced {
    /// The node that adds them.
    sum: NodeId,
    base: NodeId,
    offset: i64,
}

impl Context<'_> {
    /// The node that computes a value, behind any casts between pointers and integers, if it is in this block.
    #[inline(always)]
    fn definition(self, mut id: NodeId) -> Option<(NodeId, Op)> {
        let block = self.function[self.root].block()?;
        while self.function[id].is_in(block) {
            match self.function[id].op() {
                Op::Bitcast if self.function[self.operand(id, 0)].ty().is_word() => id = self.operand(id, 0),
                op => return Some((id, op)),
            }
        }
        None
    }

    #[inline]
    fn operand(self, id: NodeId, index: usize) -> NodeId {
        self.function.operand(id, index)
    }

    #[inline]
    fn is_divergent(self, id: NodeId) -> bool {
        self.function[id].is_divergent()
    }

    fn is_non_negative(self, id: NodeId) -> bool {
        self.function.known_bits(id).is_non_negative(self.function[id].ty().bits())
    }

    /// Whether the operands of a node share no set bit.
    fn has_disjoint_operands(self, id: NodeId) -> bool {
        let known = |index| self.function.known_bits(self.operand(id, index));
        self.function[id].flags().contains(Flags::DISJOINT)
            || known(0).is_disjoint_from(known(1), self.function[id].ty().bits())
    }

    /// The node that adds two values, and those values.
    #[inline(always)]
    fn sum(self, id: NodeId) -> Option<(NodeId, NodeId, NodeId)> {
        let (sum, op) = self.definition(id)?;
        let adds = matches!(op, Op::Add | Op::PtrAdd) || op == Op::Or && self.has_disjoint_operands(sum);
        adds.then(|| (sum, self.operand(sum, 0), self.operand(sum, 1)))
    }

    #[inline(always)]
    fn displaced(self, id: NodeId) -> Option<Displaced> {
        let (sum, base, offset) = self.sum(id)?;
        Some(Displaced { sum, base, offset: self.function[offset].signed_constant()? })
    }

    /// The bytes that each lane accesses.
    fn access_bytes(self) -> u32 {
        match self.function.access(self.root) {
            Some(access) => access.bytes(),
            None => MemoryIntrinsic::of(self.target, self.function, self.root).map_or(0, |call| call.bytes),
        }
    }

    /// The node that multiplies an index by the size of the access, and that index.
    fn scaled(self, id: NodeId) -> Option<(NodeId, NodeId)> {
        if !self.target.traits.scale_offset {
            return None;
        }
        let (product, op) = self.definition(id)?;
        let constant = || self.function[self.operand(product, 1)].constant();
        let factor = match op {
            Op::Shl => 1u64.checked_shl(u32::try_from(constant()?).ok()?)?,
            Op::Mul => constant()?,
            _ => return None,
        };
        (factor > 1 && factor == u64::from(self.access_bytes())).then(|| (product, self.operand(product, 0)))
    }

    /// FlatOffset, GlobalOffset and ScratchOffset: (vaddr, offset).
    #[inline]
    pub fn vector_address(self, segment: Segment, address: NodeId) -> SelectorResult {
        let whole = |why| Ok(register_and_offset(AddressOperand::Node(address), 0, why));
        let Some(displaced) = self.displaced(address) else { return whole(None) };
        let Displaced { sum, base, offset } = displaced;
        let node = &self.function[sum];
        // The hardware picks a flat access's aperture from the register alone, so that must lie in the same object.
        if segment == Segment::Flat && !(node.op() == Op::PtrAdd && node.flags().contains(Flags::INBOUNDS)) {
            return whole(Some(Refusal::NotInbounds { sum }));
        }
        if segment == Segment::Scratch && !self.scratch_base_is_legal(displaced) {
            return whole(Some(Refusal::MayBeNegative { register: base }));
        }
        let why = Some(Refusal::OffsetOutOfRange { offset, segment });
        match self.target.split_offset(segment, offset) {
            (immediate, 0) => Ok(register_and_offset(AddressOperand::Node(base), immediate, None)),
            (0, _) => whole(why),
            (immediate, rest) => Ok(register_and_offset(AddressOperand::Plus(base, rest), immediate, why)),
        }
    }

    /// Whether a node is an `i32`, the only type that a lane offset can have.
    fn is_dword(self, id: NodeId) -> bool {
        self.function[id].ty() == Type::I32
    }
}

#[inline]
fn register_and_offset(register: AddressOperand, offset: i64, unfolded: Option<Refusal>) -> Accepted {
    Accepted { unfolded, ..Accepted::new(&[register, AddressOperand::Constant(offset)]) }
}
