//! Loads a code object as a runtime does: by its segments, its dynamic symbols, its descriptors and its metadata.

mod disassemble;
mod vector;

use std::collections::HashMap;
use std::fmt::Write;

use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{Endianness, Object, ObjectSegment, ObjectSymbol, elf};
use rmpv::Value;

use super::decode::Instruction;
use super::memory::{allocation_address, get};
use super::program::{DATA_LIMIT, Kernel, Parameter, Processor, Program};
use super::syntax::Statement;
use super::{Fault, Step};
use crate::isa::Generation;

const NT_AMDGPU_METADATA: u32 = 32;
const DESCRIPTOR_BYTES: usize = 64;

/// The descriptor's fields that a launch reads: directive, byte, first bit and width.
const DESCRIPTOR_FIELDS: [(&str, usize, u32, u32); 14] = [
    ("group_segment_fixed_size", 0, 0, 32),
    ("private_segment_fixed_size", 4, 0, 32),
    ("kernarg_size", 8, 0, 32),
    ("enable_private_segment", 52, 0, 1),
    ("user_sgpr_count", 52, 1, 5),
    ("system_sgpr_workgroup_id_x", 52, 7, 1),
    ("system_sgpr_workgroup_id_y", 52, 8, 1),
    ("system_sgpr_workgroup_id_z", 52, 9, 1),
    ("system_vgpr_workitem_id", 52, 11, 2),
    ("user_sgpr_dispatch_ptr", 56, 1, 1),
    ("user_sgpr_queue_ptr", 56, 2, 1),
    ("user_sgpr_kernarg_segment_ptr", 56, 3, 1),
    ("user_sgpr_dispatch_id", 56, 4, 1),
    ("wavefront_size32", 56, 10, 1),
];

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("this is not a whole code object: {cause}")
}

impl Program {
    /// Loads a linked code object, such as a `.hsaco` file. Its segments become one buffer.
    pub fn load(bytes: &[u8]) -> Result<Self, Fault> {
        // ELF's tables are read in place, so they must be aligned.
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        let aligned = &mut object::pod::bytes_of_slice_mut(&mut words)[..bytes.len()];
        aligned.copy_from_slice(bytes);
        let file = ElfFile64::<Endianness>::parse(&*aligned).map_err(damaged)?;
        let header = file.elf_header();
        if (header.e_machine(file.endian()), header.e_type(file.endian())) != (elf::EM_AMDGPU, elf::ET_DYN) {
            return Err("the simulator needs a linked AMDGPU code object, such as a .hsaco file".to_owned().into());
        }
        if file.dynamic_relocations().is_some_and(|mut relocations| relocations.next().is_some()) {
            return Err("the simulator does not apply dynamic relocations".to_owned().into());
        }
        let (image, metadata) = (image(&file)?, metadata(&file)?);
        let processor = Processor::of_target(metadata["amdhsa.target"].as_str().unwrap_or(""))?;
        let symbols: HashMap<_, _> =
            file.dynamic_symbols().filter_map(|it| Some((it.name().ok()?, it.address()))).collect();
        let (mut kernels, mut entries) = (Vec::new(), HashMap::new());
        for entry in metadata["amdhsa.kernels"].as_array().into_iter().flatten() {
            let [name, symbol] = [".name", ".symbol"].map(|key| entry[key].as_str().unwrap_or(""));
            let address = *symbols.get(symbol).ok_or_else(|| damaged(format!("it lacks the symbol {symbol}")))?;
            let descriptor = image.get(address as usize..).and_then(|rest| rest.get(..DESCRIPTOR_BYTES));
            let descriptor = descriptor.ok_or_else(|| damaged(format!("{symbol} is in no segment")))?;
            entries.insert(address.wrapping_add(get(&descriptor[16..24])), name);
            kernels.push((name.to_owned(), kernel(entry, descriptor, processor.hardware.generation)));
        }

        let mode = processor.mode(&kernels);
        let (mut instructions, mut labels, mut listing) = (Vec::new(), HashMap::new(), String::new());
        let is_code = |segment: &&elf::ProgramHeader64<Endianness>| {
            segment.p_type(file.endian()) == elf::PT_LOAD && segment.p_flags(file.endian()).contains(elf::PF_X)
        };
        for segment in file.elf_program_headers().iter().filter(is_code) {
            let start = segment.p_vaddr(file.endian());
            let (mut address, end) = (start, start + segment.p_memsz(file.endian()));
            while address + 4 <= end {
                let (text, length) = disassemble::instruction(&image[address as usize..end as usize], address, mode);
                let label = disassemble::label(address);
                labels.extend(entries.get(&address).map(|&name| (name.to_owned(), instructions.len())));
                _ = writeln!(listing, "{label}: {text}");
                labels.insert(label, instructions.len());
                let statements: Vec<_> = text.splitn(2, "::").map(Statement::parse).collect();
                instructions.push(Instruction::decode(
                    &statements,
                    mode,
                    instructions.len() + 1,
                    allocation_address(0) + address,
                ));
                address += length;
            }
        }
        Ok(Program { processor, listing, lanes: mode.lanes, instructions, labels, data: vec![image], kernels })
    }
}

/// The memory that the segments fill, from address 0.
fn image(file: &ElfFile64<'_, Endianness>) -> Step<Vec<u8>> {
    let mut image = Vec::new();
    for segment in file.segments() {
        let end = segment.address().checked_add(segment.size()).filter(|&end| end <= DATA_LIMIT as u64);
        let end = end.ok_or_else(|| format!("the simulator takes at most {DATA_LIMIT} bytes of segments"))? as usize;
        image.resize(image.len().max(end), 0);
        let bytes = segment.data().map_err(damaged)?;
        let place = image[segment.address() as usize..end].get_mut(..bytes.len());
        place.ok_or_else(|| damaged("a segment is smaller than its contents"))?.copy_from_slice(bytes);
    }
    Ok(image)
}

fn metadata(file: &ElfFile64<'_, Endianness>) -> Step<Value> {
    for segment in file.elf_program_headers() {
        for note in segment.notes(file.endian(), file.data()).map_err(damaged)?.into_iter().flatten() {
            let note = note.map_err(damaged)?;
            if note.name() == b"AMDGPU" && note.n_type(file.endian()).0 == NT_AMDGPU_METADATA {
                return rmpv::decode::read_value_with_max_depth(&mut note.desc(), 32).map_err(damaged);
            }
        }
    }
    Err(damaged("it has no metadata"))
}

fn kernel(metadata: &Value, bytes: &[u8], generation: Generation) -> Kernel {
    let field =
        |byte: usize, first: u32, width: u32| (get(&bytes[byte..byte + 4]) >> first & ((1 << width) - 1)) as i64;
    let mut descriptor =
        HashMap::from(DESCRIPTOR_FIELDS.map(|(name, byte, first, width)| (name.to_owned(), field(byte, first, width))));
    // Registers are counted in granules, less one. Six of gfx94x's SGPRs are special, and later waves get all 106.
    let is_cdna = generation == Generation::Gfx94;
    let granule = if is_cdna || descriptor["wavefront_size32"] == 1 { 8 } else { 4 };
    descriptor.insert("next_free_vgpr".to_owned(), granule * (field(48, 0, 6) + 1));
    descriptor.insert("next_free_sgpr".to_owned(), if is_cdna { 8 * (field(48, 6, 4) + 1) - 6 } else { 106 });
    let parameter = |argument: &Value| {
        let [name, kind] = [".name", ".value_kind"].map(|key| argument[key].as_str().unwrap_or("").to_owned());
        let [offset, size] = [".offset", ".size"].map(|key| argument[key].as_u64().unwrap_or(0) as u32 as usize);
        Parameter { name, kind, offset, size }
    };
    let parameters = metadata[".args"].as_array().into_iter().flatten().map(parameter).collect();
    Kernel { descriptor, parameters, largest_group: metadata[".max_flat_workgroup_size"].as_u64() }
}
