//! The 64 bytes that tell the hardware how to launch a kernel. One list of settings gives its text and its bytes.

use std::fmt;

use crate::abi::{Abi, user_sgpr_count};
use crate::machine::Resources;
use crate::processor::{Generation, Processor};

pub(super) const DESCRIPTOR_BYTES: usize = 64;
/// Where the distance from the descriptor to the code stands, as 64 bits.
pub(super) const ENTRY_FIELD: usize = 16;

// The indices of the descriptor's dwords.
const GROUP_SIZE: usize = 0;
const PRIVATE_SIZE: usize = 1;
const KERNARG_SIZE: usize = 2;
const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;

pub(super) struct Descriptor {
    /// Each directive without `.amdhsa_`, and its value.
    directives: Vec<(&'static str, u32)>,
    dwords: [u32; DESCRIPTOR_BYTES / 4],
}

impl Descriptor {
    pub fn new(processor: Processor, abi: &Abi, resources: Resources) -> Self {
        let mut it = Descriptor { directives: Vec::with_capacity(24), dwords: Default::default() };
        it.set("group_segment_fixed_size", abi.lds.size, GROUP_SIZE, 0);
        it.set("private_segment_fixed_size", resources.private_bytes, PRIVATE_SIZE, 0);
        it.set("kernarg_size", abi.argument_bytes(), KERNARG_SIZE, 0);
        it.set("user_sgpr_count", user_sgpr_count(processor).into(), RSRC2, 1);
        it.set("user_sgpr_dispatch_ptr", 1, PROPERTIES, 1);
        it.set("user_sgpr_kernarg_segment_ptr", 1, PROPERTIES, 3);
        it.set("enable_private_segment", (resources.private_bytes > 0).into(), RSRC2, 0);
        it.set("system_sgpr_workgroup_id_x", 1, RSRC2, 7);
        it.set("system_sgpr_workgroup_id_y", 1, RSRC2, 8);
        it.set("system_sgpr_workgroup_id_z", 1, RSRC2, 9);
        it.set("system_vgpr_workitem_id", 2, RSRC2, 11);
        // Denormals are kept.
        it.set("float_denorm_mode_32", 3, RSRC1, 16);
        it.set("float_denorm_mode_16_64", 3, RSRC1, 18);
        if processor.generation() != Generation::Rdna4 {
            it.set("dx10_clamp", 1, RSRC1, 21);
            it.set("ieee_mode", 1, RSRC1, 23);
        }
        // A count of registers is stored as a number of granules, less one.
        let (sgprs, vgprs) = (resources.registers.sgprs, resources.registers.vgprs);
        it.set_as("next_free_vgpr", vgprs, vgprs.div_ceil(8) - 1, RSRC1, 0);
        if processor.is_cdna() {
            it.set_as("next_free_sgpr", sgprs, (sgprs + processor.reserved_sgprs()).div_ceil(8) - 1, RSRC1, 6);
            it.set_as("accum_offset", vgprs.next_multiple_of(4), vgprs.div_ceil(4) - 1, RSRC3, 0);
        } else {
            it.set_as("next_free_sgpr", sgprs, 0, RSRC1, 6);
            it.set("wavefront_size32", 1, PROPERTIES, 10);
            it.set("workgroup_processor_mode", 1, RSRC1, 29);
            it.set("memory_ordered", 1, RSRC1, 30);
            it.set("forward_progress", 1, RSRC1, 31);
        }
        it
    }

    fn set(&mut self, name: &'static str, value: u32, dword: usize, first_bit: u32) {
        self.set_as(name, value, value, dword, first_bit);
    }

    fn set_as(&mut self, name: &'static str, value: u32, field: u32, dword: usize, first_bit: u32) {
        self.directives.push((name, value));
        self.dwords[dword] |= field << first_bit;
    }

    pub fn bytes(&self, distance_to_entry: u64) -> [u8; DESCRIPTOR_BYTES] {
        let mut bytes = std::array::from_fn(|index| self.dwords[index / 4].to_le_bytes()[index % 4]);
        bytes[ENTRY_FIELD..ENTRY_FIELD + 8].copy_from_slice(&distance_to_entry.to_le_bytes());
        bytes
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.directives {
            writeln!(f, "\t\t.amdhsa_{name} {value}")?;
        }
        Ok(())
    }
}
