//! What the optimiser asks about a processor and its selectors.

use flatsel_dag::{AddressSpace, Function, KnownBits, NodeId};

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

    /// Whether one vector instruction can shift and add 64 bits.
    fn has_shift_add_64(&self) -> bool;

    /// What the selectors make of a divergent address of an access.
    fn address_registers(&self, function: &Function, access: NodeId, address: NodeId) -> Registers;

    /// Whether a memory node is a load into SGPRs.
    fn is_scalar_load(&self, function: &Function, node: NodeId) -> bool;

    /// Whether the selectors would refuse a scratch address with a scalar base, for the low bits of its parts.
    fn may_swizzle_wrongly(&self, vector: KnownBits, scalar: KnownBits, immediate: i64) -> bool;
}
