//! What surrounds the code: kernel descriptors, global data and the metadata that a runtime reads.

use std::fmt::{self, Write};

use flatsel::dag::{AddressSpace, Function};

use crate::abi::{Abi, user_sgpr_count};
use crate::machine::RegisterCounts;
use crate::processor::Processor;

const HIDDEN_BYTES: u32 = 256;

/// The arguments that the runtime adds: kind, offset, size, and the attribute that waives each.
/// A kind that ends in `_` stands for one argument on each axis.
const HIDDEN_ARGUMENTS: [(&str, u32, u32, &str); 12] = [
    ("block_count_", 0, 4, ""),
    ("group_size_", 12, 2, ""),
    ("remainder_", 18, 2, ""),
    ("global_offset_", 40, 8, ""),
    ("grid_dims", 64, 2, ""),
    ("hostcall_buffer", 80, 8, "amdgpu-no-hostcall-ptr"),
    ("multigrid_sync_arg", 88, 8, "amdgpu-no-multigrid-sync-arg"),
    ("heap_v1", 96, 8, "amdgpu-no-heap-ptr"),
    ("default_queue", 104, 8, "amdgpu-no-default-queue"),
    ("completion_action", 112, 8, "amdgpu-no-completion-action"),
    ("dynamic_lds_size", 120, 4, ""),
    ("queue_ptr", 200, 8, "amdgpu-no-queue-ptr"),
];

/// Whether a name can stand in assembly and in YAML as it is.
pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
}

/// A compiled kernel.
pub(crate) struct Kernel<'a> {
    pub function: &'a Function,
    pub abi: &'a Abi,
    pub processor: Processor,
    pub registers: RegisterCounts,
}

impl Kernel<'_> {
    fn argument_bytes(&self) -> u32 {
        if self.abi.uses_hidden_arguments {
            self.abi.hidden_offset() + HIDDEN_BYTES
        } else {
            self.abi.arguments.size.next_multiple_of(4)
        }
    }

    /// The kernel's symbol, its code and its descriptor.
    pub fn write_code(&self, out: &mut String, code: &str) -> fmt::Result {
        let (name, abi) = (&self.function.name, self.abi);
        writeln!(
            out,
            "\t.text\n\t.protected {name}\n\t.globl {name}\n\t.p2align 8\n\t.type {name},@function\n{name}:"
        )?;
        writeln!(out, "{code}.L{name}.end:\n\t.size {name}, .L{name}.end-{name}")?;
        writeln!(out, "\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {name}")?;
        let by_processor = match self.processor {
            Processor::Gfx942 => ("accum_offset", self.registers.vgprs.next_multiple_of(4)),
            _ => ("wavefront_size32", 1),
        };
        let settings = [
            ("group_segment_fixed_size", abi.lds.size),
            ("private_segment_fixed_size", abi.frame.size.next_multiple_of(4)),
            ("kernarg_size", self.argument_bytes()),
            ("user_sgpr_count", user_sgpr_count(self.processor).into()),
            ("user_sgpr_dispatch_ptr", 1),
            ("user_sgpr_kernarg_segment_ptr", 1),
            ("enable_private_segment", (abi.frame.size > 0).into()),
            ("system_sgpr_workgroup_id_x", 1),
            ("system_sgpr_workgroup_id_y", 1),
            ("system_sgpr_workgroup_id_z", 1),
            ("system_vgpr_workitem_id", 2),
            ("next_free_vgpr", self.registers.vgprs),
            ("next_free_sgpr", self.registers.sgprs),
            by_processor,
            // The assembler's default would flush denormals.
            ("float_denorm_mode_32", 3),
        ];
        settings.iter().try_for_each(|(setting, value)| writeln!(out, "\t\t.amdhsa_{setting} {value}"))?;
        writeln!(out, "\t.end_amdhsa_kernel")
    }

    /// The kernel's entry in the metadata.
    pub fn write_metadata(&self, out: &mut String) -> fmt::Result {
        let (function, abi) = (self.function, self.abi);
        writeln!(out, "  - .name: '{0}'\n    .symbol: '{0}.kd'", function.name)?;
        // The assembler adds VCC, and on gfx942 the XNACK mask and the scratch base.
        let reserved_sgprs = if self.processor == Processor::Gfx942 { 6 } else { 2 };
        let fields = [
            ("kernarg_segment_size", self.argument_bytes()),
            ("kernarg_segment_align", abi.arguments.align.max(8)),
            ("group_segment_fixed_size", abi.lds.size),
            ("private_segment_fixed_size", abi.frame.size.next_multiple_of(4)),
            ("wavefront_size", self.processor.lanes()),
            ("sgpr_count", self.registers.sgprs + reserved_sgprs),
            ("vgpr_count", self.registers.vgprs),
            ("max_flat_workgroup_size", abi.largest_workgroup),
        ];
        fields.iter().try_for_each(|(field, value)| writeln!(out, "    .{field}: {value}"))?;
        if let Some(sizes) = function.workgroup_size {
            writeln!(out, "    .reqd_workgroup_size: {sizes:?}")?;
        }
        if function.attribute("uniform-work-group-size") == Some("true") {
            writeln!(out, "    .uniform_work_group_size: 1")?;
        }
        writeln!(out, "    .args:{}", if self.argument_bytes() == 0 { " []" } else { "" })?;
        self.write_arguments(out)
    }

    fn write_arguments(&self, out: &mut String) -> fmt::Result {
        let (function, abi) = (self.function, self.abi);
        let entry = |out: &mut String, kind: &str, offset: u32, size: u32| {
            writeln!(out, "      - .value_kind: {kind}\n        .offset: {offset}\n        .size: {size}")
        };
        for (&(parameter, id), slot) in function.parameters().iter().zip(&abi.arguments.slots) {
            let space = parameter.ty.space().filter(|_| parameter.ty.is_pointer() && parameter.by_reference.is_none());
            let (kind, space) = match space {
                Some(AddressSpace::LDS) => ("dynamic_shared_pointer", "local"),
                Some(AddressSpace::GLOBAL) => ("global_buffer", "global"),
                Some(AddressSpace::CONSTANT) => ("global_buffer", "constant"),
                Some(AddressSpace::FLAT) => ("global_buffer", "generic"),
                _ => ("by_value", ""),
            };
            entry(out, kind, slot.offset, slot.size)?;
            if !space.is_empty() {
                writeln!(out, "        .address_space: {space}")?;
            }
            if space == "local" {
                writeln!(out, "        .pointee_align: {}", parameter.align)?;
            }
            if let Some(name) =
                function.origin(id).map(|origin| function.text(origin.name)).filter(|name| is_plain(name))
            {
                writeln!(out, "        .name: !str {name}")?;
            }
        }
        for (kind, offset, size, waiver) in HIDDEN_ARGUMENTS {
            if abi.uses_hidden_arguments && function.attribute(waiver).is_none() {
                let axes: &[&str] = if kind.ends_with('_') { &["x", "y", "z"] } else { &[""] };
                for (axis, index) in axes.iter().zip(0..) {
                    entry(out, &format!("hidden_{kind}{axis}"), abi.hidden_offset() + offset + index * size, size)?;
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn write_header(out: &mut String, processor: Processor) -> fmt::Result {
    writeln!(out, "\t.amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n\t.amdhsa_code_object_version 6", processor.name())
}

/// The label by which code refers to the `number`th global of the file. Its own name might be a register's.
pub(crate) fn data_label(number: usize) -> String {
    format!(".Ldata{number}")
}

/// A global variable. A writable one keeps its name, so that the host can find it.
pub(crate) fn write_data(
    out: &mut String,
    number: usize,
    exported: Option<&str>,
    align: u32,
    bytes: &[u8],
) -> fmt::Result {
    writeln!(out, "\t.data\n\t.p2align {}", align.ilog2())?;
    if let Some(name) = exported {
        writeln!(
            out,
            "\t.protected {name}\n\t.globl {name}\n\t.type {name},@object\n\t.size {name}, {}\n{name}:",
            bytes.len()
        )?;
    }
    writeln!(out, "{}:", data_label(number))?;
    let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    for row in bytes[..end].chunks(32) {
        writeln!(out, "\t.byte {}", row.iter().map(u8::to_string).collect::<Vec<_>>().join(","))?;
    }
    writeln!(out, "\t.zero {}", bytes.len() - end)
}

/// Padding, since instructions are fetched past the last one, and the metadata of all kernels.
pub(crate) fn write_footer(out: &mut String, processor: Processor, entries: &str) -> fmt::Result {
    let (align, count, filler) =
        if processor == Processor::Gfx942 { (6, 256, 0xbf80_0000_u32) } else { (7, 96, 0xbf9f_0000) };
    writeln!(out, "\t.text\n\t.p2alignl {align}, {filler:#x}\n\t.fill {count}, 4, {filler:#x}")?;
    writeln!(
        out,
        "\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.target: amdgcn-amd-amdhsa--{}",
        processor.name()
    )?;
    writeln!(out, "amdhsa.kernels:\n{entries}...\n\t.end_amdgpu_metadata")
}
