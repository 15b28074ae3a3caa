//! What the selectors make of an address, for a stage that weighs it against another before any pattern is matched.

use flatsel_dag::{AddressSpace, Function, KnownBits, NodeId};

use super::{AddressOperand, Context, Policy, Segment};
use crate::{Feature, Subtarget};

/// The values that an access takes in registers, once the selectors have folded the rest of its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressRegisters {
    /// What goes in VGPRs: the lane offset, or else the whole address but for its immediate.
    pub vector: NodeId,
    /// The scalar base, if there is one.
    pub base: Option<NodeId>,
}

impl Subtarget {
    /// Runs the selectors on a divergent `address` of `access`, in the order in which the stock patterns rank them.
    pub fn address_registers(&self, function: &Function, access: NodeId, address: NodeId) -> AddressRegisters {
        let context = Context { target: self, function, root: access };
        let segment = match function[address].ty().space() {
            Some(AddressSpace::PRIVATE) => Segment::Scratch,
            Some(AddressSpace::FLAT) => Segment::Flat,
            _ => Segment::Global,
        };
        let with_base = match segment {
            _ if !self.has_scalar_base(segment) => None,
            Segment::Scratch => {
                context.scratch_scalar_and_vector(address).ok().map(|it| (it.operands[1], it.operands[0]))
            }
            _ => context.scalar_base(address, Policy::Plain).ok().map(|it| (it.operands[0], it.operands[1])),
        };
        if let Some((AddressOperand::Node(base), AddressOperand::Node(vector))) = with_base {
            return AddressRegisters { vector, base: Some(base) };
        }
        match context.vector_address(segment, address).map(|it| it.operands[0]) {
            Ok(AddressOperand::Node(vector)) => AddressRegisters { vector, base: None },
            _ => AddressRegisters { vector: address, base: None },
        }
    }

    /// Whether a segment has a mode that adds a lane offset to a scalar base.
    pub fn has_scalar_base(&self, segment: Segment) -> bool {
        match segment {
            Segment::Global => self.has(Feature::FlatGlobalInsts),
            Segment::Flat => self.has(Feature::FlatGvsMode),
            Segment::Scratch => self.has(Feature::FlatScratchSvsMode),
        }
    }

    /// Whether gfx11 would swizzle this scratch address wrongly, as adding its registers may carry out of bit 1.
    pub fn may_swizzle_wrongly(&self, vector: KnownBits, scalar: KnownBits, immediate: i64) -> bool {
        self.traits.swizzle_bug && vector.max(2) + scalar.sum(KnownBits::exactly(immediate as u64)).max(2) >= 4
    }
}
