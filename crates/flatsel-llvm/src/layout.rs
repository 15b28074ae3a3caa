//! The data layout: how scalars and vectors are aligned in memory.

use flatsel_dag::{AddressSpace, Kind, Type};

/// Widths in bits, each with its alignment in bytes, in rising order.
type Alignments = Vec<(u32, u32)>;

/// AMDGPU's layout, with whatever a module's own string changes.
pub(crate) struct DataLayout {
    integers: Alignments,
    floats: Alignments,
    vectors: Alignments,
    /// By address space rather than by width.
    pointers: Alignments,
    /// Whether a vector that is not listed is aligned as its element is, and not to its own size.
    aligns_vectors_by_element: bool,
    space_names: Vec<(String, AddressSpace)>,
    pub aggregate_align: u32,
    pub stack_space: AddressSpace,
    pub global_space: AddressSpace,
    pub program_space: AddressSpace,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            integers: vec![(8, 1), (16, 2), (32, 4), (64, 8)],
            floats: Vec::new(),
            vectors: Vec::new(),
            pointers: Vec::new(),
            aligns_vectors_by_element: false,
            space_names: Vec::new(),
            aggregate_align: 1,
            stack_space: AddressSpace::PRIVATE,
            global_space: AddressSpace::GLOBAL,
            program_space: AddressSpace::FLAT,
        }
    }
}

impl DataLayout {
    /// Applies a `target datalayout` string.
    pub fn read(&mut self, text: &str) -> Result<(), String> {
        text.split('-').filter(|entry| !entry.is_empty()).try_for_each(|entry| self.read_entry(entry))
    }

    fn read_entry(&mut self, entry: &str) -> Result<(), String> {
        let malformed = || format!("the data layout has a malformed entry, `{}`", entry.escape_debug());
        let (letter, rest) = entry.split_at_checked(1).ok_or_else(malformed)?;
        // A pointer's entry may have flags before its address space, and a name after it: `pu1(global):64:64`.
        let rest = if letter == "p" { rest.trim_start_matches(|it: char| it.is_ascii_lowercase()) } else { rest };
        let named = rest.split_once('(').and_then(|(number, rest)| Some((number, rest.split_once(')')?)));
        let rest = named.map_or(rest.to_owned(), |(number, (_, fields))| [number, fields].concat());
        let field = |index: usize| match rest.split(':').nth(index) {
            Some("") if index == 0 => Ok(0),
            text => text.and_then(|text| text.parse::<u16>().ok()).ok_or_else(malformed),
        };
        let align = |index: usize| {
            Some(u32::from(field(index)? / 8).max(1)).filter(|bytes| bytes.is_power_of_two()).ok_or_else(malformed)
        };
        match letter {
            "E" => return Err("the data layout is big-endian, but AMD GPUs are little-endian".into()),
            "i" => set(&mut self.integers, field(0)?, align(1)?),
            "f" => set(&mut self.floats, field(0)?, align(1)?),
            "v" if rest == "e" => self.aligns_vectors_by_element = true,
            "v" => set(&mut self.vectors, field(0)?, align(1)?),
            "a" => self.aggregate_align = align(1)?,
            "A" => self.stack_space = AddressSpace(field(0)?),
            "G" => self.global_space = AddressSpace(field(0)?),
            "P" => self.program_space = AddressSpace(field(0)?),
            "p" => {
                let (space, bits) = (AddressSpace(field(0)?), field(1)?);
                let hardware = space.pointer_bits();
                if space <= AddressSpace::CONSTANT_32 && (bits != hardware || field(4).is_ok_and(|it| it != bits)) {
                    return Err(format!("the data layout has `{entry}`, but {space} pointers have {hardware} bits"));
                }
                set(&mut self.pointers, space.0, align(2)?);
                self.space_names.extend(named.map(|(_, (name, _))| (name.to_owned(), space)));
            }
            // The others say nothing of where data lies.
            _ if letter.starts_with(|it: char| it.is_ascii_alphabetic()) => {}
            _ => return Err(malformed()),
        }
        Ok(())
    }

    pub fn named_space(&self, name: &[u8]) -> Option<AddressSpace> {
        self.space_names.iter().find(|(known, _)| known.as_bytes() == name).map(|&(_, space)| space)
    }

    /// The alignment in bytes that the ABI gives a type.
    pub fn align(&self, ty: Type) -> u32 {
        let exact = |table: &Alignments, key: u32| table.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        let listed = match ty.space() {
            _ if ty.is_vector() => exact(&self.vectors, ty.bits())
                .or_else(|| self.aligns_vectors_by_element.then(|| self.align(ty.element()))),
            Some(space) => exact(&self.pointers, space.0.into()),
            None if ty.kind() == Kind::Int => {
                self.integers.iter().find(|entry| entry.0 >= ty.bits()).or(self.integers.last()).map(|entry| entry.1)
            }
            None => exact(&self.floats, ty.bits()),
        };
        listed.unwrap_or_else(|| ty.bytes().next_power_of_two())
    }
}

fn set(table: &mut Alignments, key: u16, align: u32) {
    match table.binary_search_by_key(&key.into(), |entry| entry.0) {
        Ok(index) => table[index].1 = align,
        Err(index) => table.insert(index, (key.into(), align)),
    }
}
