//! Writes an image as a relocatable object, or links it into a code object that a runtime can load.
//!
//! Both have the sections `.note`, `.rodata` with the descriptors, `.text` and `.data`. A code object adds the dynamic
//! symbols and the segments, and has its relocations applied, since nothing in it refers to another file.

use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::write::{Result, StringId};
use object::{Endianness, elf};

use super::descriptor::{DESCRIPTOR_BYTES, ENTRY_FIELD};
use super::{ENTRY_ALIGN, Image};
use crate::Output;

const ELFOSABI_AMDGPU_HSA: elf::OsAbi = elf::OsAbi(64);
/// The ABI version of code object version 6.
const ABI_VERSION: u8 = 4;
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_REL64: elf::RelocationType = elf::RelocationType(5);
const R_AMDGPU_REL32_LO: elf::RelocationType = elf::RelocationType(10);
const R_AMDGPU_REL32_HI: elf::RelocationType = elf::RelocationType(11);
const PAGE: u64 = 0x1000;
const DYNAMIC_ENTRIES: usize = 7;

/// Indices of the sections that both kinds of file have.
const NOTE: usize = 0;
const RODATA: usize = 1;
const TEXT: usize = 2;
const DATA: usize = 3;

struct Section {
    name: StringId,
    index: SectionIndex,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    align: u64,
    bytes: Vec<u8>,
    offset: u64,
    address: u64,
}

impl Section {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn reserve(&mut self, writer: &mut Writer<'_>) {
        self.offset = writer.reserve(self.size(), self.align);
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.pad_until(self.offset);
        writer.write(&self.bytes);
    }

    fn write_header(&self, writer: &mut Writer<'_>) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(self.name)),
            sh_type: self.kind,
            sh_flags: self.flags,
            sh_addr: self.address,
            sh_offset: self.offset,
            sh_size: self.size(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: self.align,
            sh_entsize: 0,
        });
    }
}

/// A global symbol, which is also protected.
struct Symbol {
    name: String,
    section: usize,
    offset: u64,
    size: u64,
}

impl Symbol {
    fn entry(&self, name: u32, sections: &[Section]) -> Sym {
        let kind = if self.section == TEXT { elf::STT_FUNC } else { elf::STT_OBJECT };
        let section = &sections[self.section];
        Sym {
            st_name: name,
            st_other: elf::SymbolOther(0).with_visibility(elf::STV_PROTECTED),
            st_size: self.size,
            ..symbol_at(elf::STB_GLOBAL, kind, section.index, section.address + self.offset)
        }
    }
}

fn symbol_at(binding: elf::SymbolBind, kind: elf::SymbolType, section: SectionIndex, value: u64) -> Sym {
    Sym {
        section: Some(section.0),
        st_name: 0,
        st_info: elf::SymbolInfo::new(binding, kind),
        st_other: elf::SymbolOther(0),
        st_shndx: elf::SHN_UNDEF,
        st_value: value,
        st_size: 0,
    }
}

/// Kernel `n` has symbol `2n`, and its descriptor has the next. The exported globals follow.
fn symbols(image: &Image) -> Vec<Symbol> {
    let symbol = |name, section, range: std::ops::Range<usize>| Symbol {
        name,
        section,
        offset: range.start as u64,
        size: range.len() as u64,
    };
    let mut symbols = Vec::new();
    for (kernel, start) in image.kernels.iter().zip((0..).step_by(DESCRIPTOR_BYTES)) {
        symbols.push(symbol(kernel.name.clone(), TEXT, kernel.code.clone()));
        symbols.push(symbol(format!("{}.kd", kernel.name), RODATA, start..start + DESCRIPTOR_BYTES));
    }
    symbols.extend(image.globals.iter().filter_map(|it| Some(symbol(it.exported.clone()?, DATA, it.bytes.clone()))));
    symbols
}

/// Moves the image's contents into sections, which take the next section indices.
fn sections(writer: &mut Writer<'_>, image: &mut Image, metadata: &[u8]) -> Vec<Section> {
    let header = [b"AMDGPU\0".len() as u32, metadata.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    let mut note = [header.as_flattened(), b"AMDGPU\0\0", metadata].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    let descriptors = image.kernels.iter().flat_map(|kernel| kernel.descriptor.bytes(0)).collect();
    let (text, data) = (std::mem::take(&mut image.text.bytes), std::mem::take(&mut image.data));
    let all = [
        (".note", elf::SHT_NOTE, elf::SHF_ALLOC, 4, note),
        (".rodata", elf::SHT_PROGBITS, elf::SHF_ALLOC, DESCRIPTOR_BYTES, descriptors),
        (".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, ENTRY_ALIGN, text),
        (".data", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE, image.data_align, data),
    ];
    let wanted = all.into_iter().take(if image.globals.is_empty() { DATA } else { DATA + 1 });
    let section = |(name, kind, flags, align, bytes): (&'static str, _, _, usize, _)| {
        let (name, index) = (writer.add_section_name(name.as_bytes()), writer.reserve_section_index());
        Section { name, index, kind, flags, align: align as u64, bytes, offset: 0, address: 0 }
    };
    wanted.map(section).collect()
}

fn file_header(image: &Image, kind: elf::FileType) -> FileHeader {
    FileHeader {
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: ABI_VERSION,
        e_type: kind,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: elf::FileFlags(image.processor.elf_flags()),
    }
}

pub(super) fn write(image: Image, metadata: &[u8]) -> Result<Vec<u8>> {
    let (mut symbols, mut file) = (symbols(&image), Vec::new());
    if image.output == Output::Object {
        write_object(Writer::new(Endianness::Little, true, &mut file), image, metadata, &symbols)?;
    } else {
        // The GNU hash table needs the symbols in order of bucket.
        let buckets = (symbols.len() as u32 / 4).max(1);
        symbols.sort_by_cached_key(|symbol| elf::gnu_hash(symbol.name.as_bytes()) % buckets);
        write_code_object(Writer::new(Endianness::Little, true, &mut file), image, metadata, &symbols, buckets)?;
    }
    Ok(file)
}

/// The symbol table that tools read: one local symbol, if there is one, and then the global ones.
struct SymbolTable(Vec<StringId>);

impl SymbolTable {
    fn reserve<'a>(writer: &mut Writer<'a>, has_local: bool, symbols: &'a [Symbol]) -> Result<Self> {
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_null_symbol_index();
        for _ in 0..usize::from(has_local) + symbols.len() {
            writer.reserve_symbol_index(None);
        }
        let names = symbols.iter().map(|symbol| writer.add_string(symbol.name.as_bytes())).collect();
        writer.reserve_symtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(Self(names))
    }

    fn write(&self, writer: &mut Writer<'_>, local: Option<&Sym>, symbols: &[Symbol], sections: &[Section]) {
        writer.write_null_symbol();
        if let Some(local) = local {
            writer.write_symbol(local);
        }
        for (symbol, &name) in symbols.iter().zip(&self.0) {
            writer.write_symbol(&symbol.entry(writer.string_offset(Some(name)), sections));
        }
        writer.write_strtab();
        writer.write_shstrtab();
    }

    fn write_headers(writer: &mut Writer<'_>, has_local: bool) {
        writer.write_symtab_section_header(1 + u32::from(has_local));
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

fn write_object<'a>(mut writer: Writer<'a>, mut image: Image, metadata: &[u8], symbols: &'a [Symbol]) -> Result<()> {
    // Code refers to data through the section's own symbol, which is number 1.
    let has_data = !image.globals.is_empty();
    let to_data = image.text.references.iter().map(|reference| Rel {
        r_offset: reference.offset as u64,
        r_sym: 1,
        r_type: if reference.is_high { R_AMDGPU_REL32_HI } else { R_AMDGPU_REL32_LO },
        r_addend: (image.globals[reference.global].bytes.start + reference.addend) as i64,
    });
    let to_code = (0..image.kernels.len()).map(|index| Rel {
        r_offset: (index * DESCRIPTOR_BYTES + ENTRY_FIELD) as u64,
        r_sym: 1 + u32::from(has_data) + 2 * index as u32,
        r_type: R_AMDGPU_REL64,
        r_addend: ENTRY_FIELD as i64,
    });
    let relocations =
        [(".rela.text", TEXT, Vec::from_iter(to_data)), (".rela.rodata", RODATA, Vec::from_iter(to_code))];

    writer.reserve_file_header();
    let mut sections = sections(&mut writer, &mut image, metadata);
    for section in &mut sections {
        section.reserve(&mut writer);
    }
    let mut tables = Vec::new();
    for (name, section, entries) in relocations.iter().filter(|(.., entries)| !entries.is_empty()) {
        writer.reserve_section_index();
        let (name, offset) =
            (writer.add_section_name(name.as_bytes()), writer.reserve_relocations(entries.len(), true));
        tables.push((name, sections[*section].index, offset, entries));
    }
    let table = SymbolTable::reserve(&mut writer, has_data, symbols)?;

    writer.write_file_header(&file_header(&image, elf::ET_REL))?;
    for section in &sections {
        section.write(&mut writer);
    }
    for entry in tables.iter().flat_map(|&(.., entries)| entries) {
        writer.write_align_relocation();
        writer.write_relocation(true, entry);
    }
    let local = sections.get(DATA).map(|data| symbol_at(elf::STB_LOCAL, elf::STT_SECTION, data.index, 0));
    table.write(&mut writer, local.as_ref(), symbols, &sections);
    writer.write_null_section_header();
    for section in &sections {
        section.write_header(&mut writer);
    }
    for (name, section, offset, entries) in tables {
        let symtab = writer.symtab_index();
        writer.write_relocation_section_header(name, section, symtab, offset, entries.len(), true);
    }
    SymbolTable::write_headers(&mut writer, has_data);
    Ok(())
}

/// Fills in the distances from descriptors to code and from code to data.
fn link(image: &Image, sections: &mut [Section]) {
    for (kernel, start) in image.kernels.iter().zip((0..).step_by(DESCRIPTOR_BYTES)) {
        let distance = sections[TEXT].address + kernel.code.start as u64 - (sections[RODATA].address + start as u64);
        sections[RODATA].bytes[start..start + DESCRIPTOR_BYTES].copy_from_slice(&kernel.descriptor.bytes(distance));
    }
    for reference in &image.text.references {
        let target = sections[DATA].address + (image.globals[reference.global].bytes.start + reference.addend) as u64;
        let distance = target - (sections[TEXT].address + reference.offset as u64);
        let half = (distance >> if reference.is_high { 32 } else { 0 }) as u32;
        sections[TEXT].bytes[reference.offset..reference.offset + 4].copy_from_slice(&half.to_le_bytes());
    }
}

/// The program headers. `dynamic` is the offset and the address of the dynamic section.
fn segments(sections: &[Section], count: u32, dynamic: (u64, u64), page: u64) -> Vec<ProgramHeader> {
    let segment = |p_type, p_flags, (p_offset, p_vaddr), size, p_align| ProgramHeader {
        p_type,
        p_flags,
        p_offset,
        p_vaddr,
        p_paddr: p_vaddr,
        p_filesz: size,
        p_memsz: size,
        p_align,
    };
    let whole = |kind, flags, it: &Section, align| segment(kind, flags, (it.offset, it.address), it.size(), align);
    let (writable, dynamic_size) = (elf::PF_R | elf::PF_W, 16 * DYNAMIC_ENTRIES as u64);
    let mut all = vec![
        segment(elf::PT_PHDR, elf::PF_R, (64, 64), 56 * u64::from(count), 8),
        segment(elf::PT_LOAD, elf::PF_R, (0, 0), sections[RODATA].offset + sections[RODATA].size(), PAGE),
        whole(elf::PT_LOAD, elf::PF_R | elf::PF_X, &sections[TEXT], PAGE),
        segment(elf::PT_LOAD, writable, dynamic, dynamic_size, PAGE),
    ];
    all.extend(sections.get(DATA).map(|data| whole(elf::PT_LOAD, writable, data, page)));
    all.extend([
        segment(elf::PT_DYNAMIC, writable, dynamic, dynamic_size, 8),
        segment(elf::PT_GNU_RELRO, elf::PF_R, dynamic, dynamic_size, 1),
        segment(elf::PT_GNU_STACK, writable, (0, 0), 0, 0),
        whole(elf::PT_NOTE, elf::PF_R, &sections[NOTE], 4),
    ]);
    all
}

fn write_code_object<'a>(
    mut writer: Writer<'a>,
    mut image: Image,
    metadata: &[u8],
    symbols: &'a [Symbol],
    buckets: u32,
) -> Result<()> {
    let (count, segment_count) = (symbols.len() as u32, 8 + u32::from(!image.globals.is_empty()));
    writer.reserve_file_header();
    writer.reserve_program_headers(segment_count);
    writer.reserve_dynsym_section_index();
    writer.reserve_gnu_hash_section_index();
    writer.reserve_hash_section_index();
    writer.reserve_dynstr_section_index();
    let mut sections = sections(&mut writer, &mut image, metadata);
    let dynamic_index = writer.reserve_dynamic_section_index();
    writer.reserve_null_dynamic_symbol_index();
    let mut names = Vec::new();
    for symbol in symbols {
        writer.reserve_dynamic_symbol_index();
        names.push(writer.add_dynamic_string(symbol.name.as_bytes()));
    }
    // The first segment starts at address 0, so these offsets are addresses too.
    let dynsym = writer.reserve_dynsym();
    let gnu_hash = writer.reserve_gnu_hash(1, buckets, count);
    let hash = writer.reserve_hash(count + 1, count + 1);
    let dynstr = writer.reserve_dynstr()?;
    for section in &mut sections[..DATA] {
        section.reserve(&mut writer);
    }
    let dynamic_offset = writer.reserve_dynamic(DYNAMIC_ENTRIES);
    if let Some(data) = sections.get_mut(DATA) {
        data.reserve(&mut writer);
    }
    // Each later segment is moved up by one more page, so that no two share one.
    let page = PAGE.max(image.data_align as u64);
    for (section, pages) in sections.iter_mut().zip([0, 0, 1, 3]) {
        section.address = section.offset + pages * page;
    }
    let dynamic = dynamic_offset + 2 * page;
    link(&image, &mut sections);
    let local_name = writer.add_string(b"_DYNAMIC");
    let table = SymbolTable::reserve(&mut writer, true, symbols)?;

    writer.write_file_header(&file_header(&image, elf::ET_DYN))?;
    writer.write_align_program_headers();
    for segment in segments(&sections, segment_count, (dynamic_offset, dynamic), page) {
        writer.write_program_header(&segment);
    }
    writer.write_null_dynamic_symbol();
    for (symbol, &name) in symbols.iter().zip(&names) {
        writer.write_dynamic_symbol(&symbol.entry(writer.dynamic_string_offset(Some(name)), &sections));
    }
    let name = |index: u32| symbols[index as usize].name.as_bytes();
    writer.write_gnu_hash(1, 26, 1, buckets, count, |index| elf::gnu_hash(name(index)));
    writer.write_hash(count + 1, count + 1, |index| Some(elf::hash(name(index.checked_sub(1)?))));
    writer.write_dynstr();
    for section in &sections[..DATA] {
        section.write(&mut writer);
    }
    writer.write_align_dynamic();
    let entries: [_; DYNAMIC_ENTRIES] = [
        (elf::DT_SYMTAB, dynsym),
        (elf::DT_SYMENT, 24),
        (elf::DT_STRTAB, dynstr),
        (elf::DT_STRSZ, writer.dynstr_len().into()),
        (elf::DT_GNU_HASH, gnu_hash),
        (elf::DT_HASH, hash),
        (elf::DT_NULL, 0),
    ];
    for (tag, value) in entries {
        writer.write_dynamic(tag, value)?;
    }
    if let Some(data) = sections.get(DATA) {
        data.write(&mut writer);
    }
    let local = Sym {
        st_name: writer.string_offset(Some(local_name)),
        st_other: elf::SymbolOther(0).with_visibility(elf::STV_HIDDEN),
        ..symbol_at(elf::STB_LOCAL, elf::STT_NOTYPE, dynamic_index, dynamic)
    };
    table.write(&mut writer, Some(&local), symbols, &sections);

    writer.write_null_section_header();
    writer.write_dynsym_section_header(dynsym, 1);
    writer.write_gnu_hash_section_header(gnu_hash);
    writer.write_hash_section_header(hash);
    writer.write_dynstr_section_header(dynstr);
    for section in &sections {
        section.write_header(&mut writer);
    }
    writer.write_dynamic_section_header(dynamic);
    SymbolTable::write_headers(&mut writer, true);
    Ok(())
}
