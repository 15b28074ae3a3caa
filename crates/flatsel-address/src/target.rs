//! What the optimiser asks about a processor and its selectors.

use std::ops::RangeInclusive;

use flatsel_dag::{AddressSpace, Function, KnownBits, NodeId};

use crate::ranges::Sign;

/// The addressing modes of one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modes {
    /// The least immediate offset.
    pub min_immediate: i64,
    /// The greatest immediate offset.
    pub max_immediate: i64,
    /// Whether an address may be a scalar base plus a 32-bit lane offset.
    pub scalar_base: bool,
    /// Whether address registers of 32 bits are read as signed.
    pub signed_lane_offset: bool,
    /// Whether the hardware can multiply the lane offset by the size of the access.
    pub scales_lane_offset: bool,
}

impl Modes {
    pub(crate) fn lane_sign(self) -> Sign {
        if self.signed_lane_offset { Sign::Signed } else { Sign::Unsigned }
    }

    pub(crate) fn immediates(self) -> RangeInclusive<i64> {
        self.min_immediate..=self.max_immediate
    }
}

/// How a processor does address arithmetic. Times are multiples of that of a 32-bit vector addition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// Whether one vector instruction can shift and add 64 bits.
    pub has_shift_add_64: bool,
    /// Whether one scalar instruction can add or multiply 64 bits.
    pub has_scalar_add_64: bool,
    /// Whether a vector instruction may read only one SGPR.
    pub has_one_scalar_operand: bool,
    /// The time of a 32-bit vector multiply, or a multiply-add with a 64-bit result.
    pub multiply_time: u32,
    /// The time of a 64-bit vector shift.
    pub wide_shift_time: u32,
}

/// The values that an access takes in registers, once selection has folded the rest of its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// What goes in VGPRs: the lane offset, or else the whole address but for its immediate.
    pub vector: NodeId,
    /// The scalar base, if there is one.
    pub base: Option<NodeId>,
}

/// A processor, with the selectors that will take the optimiser's output.
pub trait Target {
    /// The addressing modes of an address space. One that has none is left alone.
    fn modes(&self, space: AddressSpace) -> Option<Modes>;

    /// What address arithmetic costs.
    fn arithmetic(&self) -> Arithmetic;

    /// The number of lanes in a wave.
    fn wave_size(&self) -> u32;

    /// The operand of a call that is the address of a FLAT-family access, if it makes one.
    fn intrinsic_address(&self, function: &Function, call: NodeId) -> Option<usize>;

    /// What the selectors make of a divergent address of an access.
    fn address_registers(&self, function: &Function, access: NodeId, address: NodeId) -> Registers;

    /// Whether a memory node is a load into SGPRs.
    fn is_scalar_load(&self, function: &Function, node: NodeId) -> bool;

    /// Whether the selectors would refuse a scratch address with a scalar base, for the low bits of its parts.
    fn may_swizzle_wrongly(&self, vector: KnownBits, scalar: KnownBits, immediate: i64) -> bool;
}
