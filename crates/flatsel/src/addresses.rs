//! Answers the address optimiser's questions with a processor's features and its real selectors.

use std::sync::Arc;

use flatsel_address::{Modes, Registers, Target};
use flatsel_amdgpu::{AddressRegisters, Family, Feature, Segment, Subtarget, family_of};
use flatsel_dag::{AddressSpace, Function, KnownBits, NodeId};

pub(crate) struct AddressTarget {
    subtarget: Arc<Subtarget>,
    global: Option<Modes>,
    flat: Modes,
    scratch: Option<Modes>,
    has_shift_add_64: bool,
}

impl AddressTarget {
    pub fn of(subtarget: &Arc<Subtarget>) -> Self {
        let modes = |segment: Segment| {
            let range = subtarget.offset_range(segment);
            let signed =
                if segment == Segment::Scratch { Feature::SignedScratchOffsets } else { Feature::SignedGvsOffset };
            Modes {
                min_immediate: range.min,
                max_immediate: range.max,
                scalar_base: subtarget.has_scalar_base(segment),
                signed_lane_offset: subtarget.has(signed),
                scales_lane_offset: subtarget.has(Feature::ScaleOffset),
            }
        };
        Self {
            subtarget: subtarget.clone(),
            global: subtarget.has(Feature::FlatGlobalInsts).then(|| modes(Segment::Global)),
            flat: modes(Segment::Flat),
            scratch: subtarget.uses_flat_scratch().then(|| modes(Segment::Scratch)),
            has_shift_add_64: subtarget.has(Feature::Gfx940Insts) || subtarget.has(Feature::Gfx1250Insts),
        }
    }
}

impl Target for AddressTarget {
    fn modes(&self, space: AddressSpace) -> Option<Modes> {
        match space {
            AddressSpace::GLOBAL | AddressSpace::CONSTANT => self.global,
            AddressSpace::FLAT => Some(self.flat),
            AddressSpace::PRIVATE => self.scratch,
            _ => None,
        }
    }

    fn has_shift_add_64(&self) -> bool {
        self.has_shift_add_64
    }

    fn address_registers(&self, function: &Function, access: NodeId, address: NodeId) -> Registers {
        let AddressRegisters { vector, base } = self.subtarget.address_registers(function, access, address);
        Registers { vector, base }
    }

    fn is_scalar_load(&self, function: &Function, node: NodeId) -> bool {
        family_of(&self.subtarget, function, node).is_some_and(Family::is_scalar)
    }

    fn may_swizzle_wrongly(&self, vector: KnownBits, scalar: KnownBits, immediate: i64) -> bool {
        self.subtarget.may_swizzle_wrongly(vector, scalar, immediate)
    }
}
