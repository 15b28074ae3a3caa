//! What a runtime reads about each kernel. One tree gives the YAML of assembly and the MessagePack of ELF.

use std::borrow::Cow;
use std::fmt;

use flatsel::dag::{AddressSpace, Function};
use rmp::encode::{self, ByteBuf};

use super::is_plain;
use crate::abi::Abi;
use crate::machine::Resources;
use crate::processor::Processor;

/// The arguments that the runtime adds: kind, offset, size, and the attribute that waives each.
const HIDDEN_ARGUMENTS: [(&str, u32, u32, &str); 20] = [
    ("hidden_block_count_x", 0, 4, ""),
    ("hidden_block_count_y", 4, 4, ""),
    ("hidden_block_count_z", 8, 4, ""),
    ("hidden_group_size_x", 12, 2, ""),
    ("hidden_group_size_y", 14, 2, ""),
    ("hidden_group_size_z", 16, 2, ""),
    ("hidden_remainder_x", 18, 2, ""),
    ("hidden_remainder_y", 20, 2, ""),
    ("hidden_remainder_z", 22, 2, ""),
    ("hidden_global_offset_x", 40, 8, ""),
    ("hidden_global_offset_y", 48, 8, ""),
    ("hidden_global_offset_z", 56, 8, ""),
    ("hidden_grid_dims", 64, 2, ""),
    ("hidden_hostcall_buffer", 80, 8, "amdgpu-no-hostcall-ptr"),
    ("hidden_multigrid_sync_arg", 88, 8, "amdgpu-no-multigrid-sync-arg"),
    ("hidden_heap_v1", 96, 8, "amdgpu-no-heap-ptr"),
    ("hidden_default_queue", 104, 8, "amdgpu-no-default-queue"),
    ("hidden_completion_action", 112, 8, "amdgpu-no-completion-action"),
    ("hidden_dynamic_lds_size", 120, 4, ""),
    ("hidden_queue_ptr", 200, 8, "amdgpu-no-queue-ptr"),
];

pub(super) enum Node {
    Number(u32),
    /// A word that YAML cannot take for anything but a string.
    Word(Cow<'static, str>),
    /// A user's name, which might look like a number or a truth value.
    Name(String),
    List(Vec<Node>),
    /// In order of key, as LLVM writes it.
    Map(Vec<(&'static str, Node)>),
}

fn map(mut entries: Vec<(&'static str, Node)>) -> Node {
    entries.sort_unstable_by_key(|&(key, _)| key);
    Node::Map(entries)
}

pub(super) fn file(processor: Processor, kernels: Vec<Node>) -> Node {
    map(vec![
        ("amdhsa.kernels", Node::List(kernels)),
        ("amdhsa.target", Node::Word(format!("amdgcn-amd-amdhsa--{}", processor.name()).into())),
        ("amdhsa.version", Node::List(vec![Node::Number(1), Node::Number(2)])),
    ])
}

pub(super) fn kernel(processor: Processor, function: &Function, abi: &Abi, resources: Resources) -> Node {
    let numbers = [
        (".kernarg_segment_size", abi.argument_bytes()),
        (".kernarg_segment_align", abi.arguments.align.max(8)),
        (".group_segment_fixed_size", abi.lds.size),
        (".private_segment_fixed_size", resources.private_bytes),
        (".wavefront_size", processor.lanes()),
        (".sgpr_count", resources.registers.sgprs + processor.reserved_sgprs()),
        (".vgpr_count", resources.registers.vgprs),
        (".sgpr_spill_count", resources.spilled.sgprs),
        (".vgpr_spill_count", resources.spilled.vgprs),
        (".max_flat_workgroup_size", abi.largest_workgroup),
        if processor.is_cdna() { (".agpr_count", 0) } else { (".workgroup_processor_mode", 1) },
    ];
    let mut entries = vec![
        (".name", Node::Name(function.name.clone())),
        (".symbol", Node::Name(format!("{}.kd", function.name))),
        (".args", Node::List(arguments(function, abi))),
    ];
    entries.extend(numbers.map(|(key, number)| (key, Node::Number(number))));
    if let Some(sizes) = function.workgroup_size {
        entries.push((".reqd_workgroup_size", Node::List(sizes.map(Node::Number).into())));
    }
    if function.attribute("uniform-work-group-size") == Some("true") {
        entries.push((".uniform_work_group_size", Node::Number(1)));
    }
    map(entries)
}

fn arguments(function: &Function, abi: &Abi) -> Vec<Node> {
    let entries = |kind: &'static str, offset, size| {
        vec![(".value_kind", Node::Word(kind.into())), (".offset", Node::Number(offset)), (".size", Node::Number(size))]
    };
    let mut all = Vec::new();
    for (&(parameter, id), slot) in function.parameters().iter().zip(&abi.arguments.slots) {
        let space = parameter.ty.space().filter(|_| parameter.ty.is_pointer() && parameter.by_reference.is_none());
        let (kind, space_name) = match space {
            Some(AddressSpace::LDS) => ("dynamic_shared_pointer", Some("local")),
            Some(AddressSpace::GLOBAL) => ("global_buffer", Some("global")),
            Some(AddressSpace::CONSTANT) => ("global_buffer", Some("constant")),
            Some(AddressSpace::FLAT) => ("global_buffer", Some("generic")),
            _ => ("by_value", None),
        };
        let mut entries = entries(kind, slot.offset, slot.size);
        entries.extend(space_name.map(|name| (".address_space", Node::Word(name.into()))));
        if space == Some(AddressSpace::LDS) {
            entries.push((".pointee_align", Node::Number(parameter.align)));
        }
        let name = function.origin(id).map(|origin| function.text(origin.name)).filter(|name| is_plain(name));
        entries.extend(name.map(|name| (".name", Node::Name(name.to_owned()))));
        all.push(map(entries));
    }
    for (kind, offset, size, waiver) in HIDDEN_ARGUMENTS {
        if abi.uses_hidden_arguments && function.attribute(waiver).is_none() {
            all.push(map(entries(kind, abi.hidden_offset() + offset, size)));
        }
    }
    all
}

impl Node {
    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::with_capacity(1024);
        self.pack(&mut out);
        out.into_vec()
    }

    /// Writing to memory cannot fail.
    fn pack(&self, out: &mut ByteBuf) {
        match self {
            Node::Number(number) => _ = encode::write_uint(out, (*number).into()),
            Node::Word(word) => _ = encode::write_str(out, word),
            Node::Name(name) => _ = encode::write_str(out, name),
            Node::List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                for item in items {
                    item.pack(out);
                }
            }
            Node::Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    _ = encode::write_str(out, key);
                    value.pack(out);
                }
            }
        }
    }

    /// Writes YAML from the middle of a line. Any further lines have this indent.
    fn write_yaml(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let margin = |index: usize| if index == 0 { 0 } else { indent };
        match self {
            Node::Number(number) => writeln!(f, "{number}")?,
            Node::Word(word) => writeln!(f, "{word}")?,
            Node::Name(name) => writeln!(f, "!str {name}")?,
            Node::List(items) if items.is_empty() => writeln!(f, "[]")?,
            Node::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{:1$}- ", "", margin(index))?;
                    item.write_yaml(f, indent + 2)?;
                }
            }
            Node::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    write!(f, "{:1$}{key}:", "", margin(index))?;
                    match value {
                        Node::List(items) if !items.is_empty() => write!(f, "\n{:1$}", "", indent + 2)?,
                        _ => write!(f, " ")?,
                    }
                    value.write_yaml(f, indent + 2)?;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_yaml(f, 0)
    }
}
