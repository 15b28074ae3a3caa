//! What the optimiser is told about a processor.

use flatsel_dag::AddressSpace;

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
    /// Whether a scalar base is unusable when adding the lane offset may carry out of the low two bits.
    pub swizzle_bug: bool,
}

/// The addressing modes and costs of a processor. A segment without modes is left alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// For global and constant memory.
    pub global: Option<Modes>,
    /// For flat pointers.
    pub flat: Option<Modes>,
    /// For private memory.
    pub scratch: Option<Modes>,
    /// Whether one vector instruction can shift and add 64 bits.
    pub has_shift_add_64: bool,
}

impl Target {
    pub(crate) fn modes(&self, space: AddressSpace) -> Option<Modes> {
        match space {
            AddressSpace::GLOBAL | AddressSpace::CONSTANT => self.global,
            AddressSpace::FLAT => self.flat,
            AddressSpace::PRIVATE => self.scratch,
            _ => None,
        }
    }
}
