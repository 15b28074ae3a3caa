//! Answers the address optimiser's questions with a processor's features and its real selectors.

use std::sync::Arc;

use flatsel_address::{Arithmetic, Modes, Registers, Target};
use flatsel_amdgpu::{AddressRegisters, Family, Feature, MemoryIntrinsic, Segment, Subtarget, family_of};
use flatsel_dag::{AddressSpace, Function, KnownBits, NodeId};

use crate::{Options, Stage};

pub(crate) struct AddressTarget {
    subtarget: Arc<Subtarget>,
    global: Option<Modes>,
    flat: Modes,
    scratch: Option<Modes>,
    arithmetic: Arithmetic,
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
            arithmetic: arithmetic(subtarget),
        }
    }
}

/// The times are those of LLVM's scheduling models.
fn arithmetic(subtarget: &Subtarget) -> Arithmetic {
    let is_full_rate = subtarget.has(Feature::Gfx90aInsts);
    Arithmetic {
        has_shift_add_64: subtarget.has(Feature::Gfx940Insts) || subtarget.has(Feature::Gfx1250Insts),
        has_scalar_add_64: subtarget.has(Feature::Gfx12Insts),
        has_one_scalar_operand: subtarget.constant_bus_limit() == 1,
        multiply_time: if is_full_rate { 1 } else { 4 },
        wide_shift_time: if is_full_rate { 1 } else { 2 },
    }
}

pub(crate) fn settings(options: &Options, stage: Stage) -> flatsel_address::Settings {
    let stage = match stage {
        Stage::Selection => flatsel_address::Stage::Selection,
        Stage::BeforeLlc => flatsel_address::Stage::BeforeLlc,
        Stage::Early => flatsel_address::Stage::Early,
        Stage::Late => flatsel_address::Stage::Late,
    };
    flatsel_address::Settings {
        promise: options.assume_32bit_offsets,
        check: options.check_32bit_offsets,
        explain: options.explain_addresses,
        stage,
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

    fn arithmetic(&self) -> Arithmetic {
        self.arithmetic
    }

    fn wave_size(&self) -> u32 {
        self.subtarget.wave_size()
    }

    fn intrinsic_address(&self, function: &Function, call: NodeId) -> Option<usize> {
        let pointer = MemoryIntrinsic::of(&self.subtarget, function, call)?.pointer;
        function.operands(call).iter().position(|&operand| operand == pointer)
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
