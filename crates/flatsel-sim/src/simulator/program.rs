//! An assembly file: its code, data, kernel descriptors and metadata.

use std::collections::HashMap;

use crate::isa::{Generation, Hardware};

use super::decode::{Instruction, Mode};
use super::memory::allocation_address;
use super::syntax::{Statement, Value, integer};
use super::{Fault, Step};

/// Code lies away from all data, so that a wrong high half of an address shows.
const CODE_ADDRESS: u64 = 0x7f00_0000_0000;

/// The most bytes that a file may define.
pub(super) const DATA_LIMIT: usize = 1 << 28;

/// One entry of a kernel's arguments, as its metadata describes it.
#[derive(Clone, Debug, Default)]
pub struct Parameter {
    /// The name in the source, or nothing.
    pub name: String,
    /// The metadata's kind, such as `by_value`, `global_buffer` or `hidden_group_size_x`.
    pub kind: String,
    /// Where it lies in the argument segment.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
}

#[derive(Default)]
pub(super) struct Kernel {
    /// The descriptor's directives, without `.amdhsa_`.
    pub descriptor: HashMap<String, i64>,
    pub parameters: Vec<Parameter>,
    pub largest_group: Option<u64>,
}

impl Kernel {
    /// A directive's value, or the assembler's default.
    pub fn setting(&self, name: &str) -> usize {
        self.descriptor
            .get(name)
            .map_or(usize::from(name == "system_sgpr_workgroup_id_x"), |&value| value as u32 as usize)
    }
}

/// What a run needs to know of the chip.
#[derive(Clone, Copy)]
pub(super) struct Processor {
    pub hardware: Hardware,
    /// Whether a transcendental's result needs a wait, as on RDNA 3 but not 3.5.
    pub has_transcendental_hazard: bool,
    pub lds_bytes: usize,
}

impl Processor {
    /// From a target such as `amdgcn-amd-amdhsa--gfx942:xnack-`.
    pub fn of_target(target: &str) -> Step<Self> {
        let name = target.split_once("--").and_then(|(_, id)| id.split(':').next()).unwrap_or("");
        let simulated = [Generation::Gfx94, Generation::Gfx11, Generation::Gfx12];
        let hardware = Hardware::find(name).filter(|found| simulated.contains(&found.generation));
        let hardware = hardware.ok_or("the simulator needs an .amdgcn_target of gfx942, gfx950, gfx11 or gfx120x")?;
        Ok(Processor {
            hardware,
            has_transcendental_hazard: hardware.generation == Generation::Gfx11 && !name.starts_with("gfx115"),
            lds_bytes: if name == "gfx950" { 160 << 10 } else { 64 << 10 },
        })
    }

    pub fn mode(self, kernels: &[(String, Kernel)]) -> Mode {
        let is_wave32 = kernels.iter().any(|(_, kernel)| kernel.setting("wavefront_size32") == 1);
        Mode { generation: self.hardware.generation, lanes: if is_wave32 { 32 } else { 64 } }
    }
}

/// An assembly file or a code object, ready to run.
pub struct Program {
    pub(super) processor: Processor,
    pub(super) listing: String,
    pub(super) lanes: usize,
    pub(super) instructions: Vec<Instruction>,
    /// The index of the instruction at each label.
    pub(super) labels: HashMap<String, usize>,
    /// The bytes of each data symbol. They are the first allocations of a run.
    pub(super) data: Vec<Vec<u8>>,
    pub(super) kernels: Vec<(String, Kernel)>,
}

/// The file in its parts, before any instruction is decoded.
#[derive(Default)]
struct Sections<'a> {
    target: &'a str,
    code: Vec<(usize, &'a str)>,
    labels: HashMap<String, usize>,
    data: Vec<(&'a str, Vec<u8>)>,
    data_bytes: usize,
    kernels: Vec<(String, Kernel)>,
    metadata: Vec<&'a str>,
    section: Section,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Section {
    #[default]
    Text,
    Data,
    /// Debug information and notes, which a run does not need.
    Other,
}

impl Section {
    fn named(name: &str) -> Self {
        match name.split(['.', ',']).nth(1) {
            Some("text") => Section::Text,
            Some("data" | "rodata" | "bss") => Section::Data,
            _ => Section::Other,
        }
    }
}

impl Program {
    /// Reads assembly as toyc or llc writes it.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let mut sections = Sections::default();
        let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if line.trim() == ".amdgpu_metadata" {
                sections
                    .metadata
                    .extend(lines.by_ref().map(|(line, _)| line).take_while(|line| !line.contains(".end_amdgpu")));
            } else {
                sections.read(line, number).map_err(|message| Fault { message, line: Some(number) })?;
            }
        }
        sections.read_metadata();
        let processor = Processor::of_target(sections.target)?;
        let mode = processor.mode(&sections.kernels);
        let instructions = sections.decode(mode);
        let data = sections.data.into_iter().map(|(_, bytes)| bytes).collect();
        let (labels, kernels) = (sections.labels, sections.kernels);
        Ok(Program { processor, listing: String::new(), lanes: mode.lanes, instructions, labels, data, kernels })
    }

    /// The disassembly of a code object, which the lines of faults and traces refer to. It is empty for assembly.
    pub fn listing(&self) -> &str {
        &self.listing
    }

    /// The names of the kernels, in the order of the file.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|(name, _)| name.as_str())
    }

    /// The explicit arguments of a kernel.
    pub fn parameters(&self, kernel: &str) -> Result<Vec<&Parameter>, Fault> {
        Ok(self.kernel(kernel)?.parameters.iter().filter(|parameter| !parameter.kind.starts_with("hidden_")).collect())
    }

    pub(super) fn kernel(&self, name: &str) -> Step<&Kernel> {
        let found = self.kernels.iter().find(|(known, _)| known == name);
        found.map(|(_, kernel)| kernel).ok_or_else(|| format!("there is no kernel named {name}"))
    }

    pub(super) fn label(&self, name: &str) -> Step<usize> {
        self.labels.get(name).copied().ok_or_else(|| format!("there is no label {name}"))
    }
}

impl<'a> Sections<'a> {
    fn read(&mut self, line: &'a str, number: usize) -> Step {
        let line = line.trim();
        let line = if line.starts_with(".asci") { line } else { line.split(';').next().unwrap_or("").trim_end() };
        if let Some(label) = line.strip_suffix(':').map(|label| label.trim_matches('"')) {
            match self.section {
                Section::Text => drop(self.labels.insert(label.to_owned(), self.code.len())),
                Section::Data => self.data.push((label, vec![])),
                Section::Other => {}
            }
            return Ok(());
        }
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        match word {
            "" => {}
            ".text" | ".data" | ".bss" => self.section = Section::named(word),
            ".section" => self.section = Section::named(rest),
            ".amdgcn_target" => self.target = rest.trim_matches('"'),
            ".amdhsa_kernel" => self.kernels.push((rest.trim_matches('"').to_owned(), Kernel::default())),
            _ if !word.starts_with('.') => self.code.push((number, line)),
            _ => match (word.strip_prefix(".amdhsa_"), self.kernels.last_mut(), self.data.last_mut()) {
                (Some(name), Some((_, kernel)), _) => {
                    kernel.descriptor.extend(integer(rest).map(|value| (name.to_owned(), value)))
                }
                (None, _, Some((_, bytes))) if self.section == Section::Data => {
                    let before = bytes.len();
                    append_data(bytes, word, rest, DATA_LIMIT.saturating_sub(self.data_bytes))?;
                    self.data_bytes += bytes.len() - before;
                }
                _ => {}
            },
        }
        Ok(())
    }

    /// Reads the few keys that a launch needs, from YAML in the block style that compilers write.
    fn read_metadata(&mut self) {
        let entries = self
            .metadata
            .split(|line| line.starts_with("amdhsa."))
            .flat_map(|list| list.chunk_by(|_, next| !next.starts_with("  - ")));
        for entry in entries {
            let (mut name, mut largest_group, mut parameters) = ("", None, Vec::<Parameter>::new());
            for line in entry {
                let text = line.trim_start_matches([' ', '-']);
                let Some((key, value)) = text.split_once(':') else { continue };
                let value = value.trim().trim_start_matches("!str ").trim_matches(['\'', '"']);
                let in_argument = line.len() - text.len() > 4;
                if in_argument && line.trim_start().starts_with('-') {
                    parameters.push(Parameter::default());
                }
                match (key, parameters.last_mut().filter(|_| in_argument)) {
                    (".name", None) => name = value,
                    (".max_flat_workgroup_size", None) => largest_group = value.parse().ok(),
                    (".name", Some(parameter)) => parameter.name = value.to_owned(),
                    (".value_kind", Some(parameter)) => parameter.kind = value.to_owned(),
                    (".offset", Some(parameter)) => parameter.offset = value.parse::<u32>().unwrap_or(0) as usize,
                    (".size", Some(parameter)) => parameter.size = value.parse::<u32>().unwrap_or(0) as usize,
                    _ => {}
                }
            }
            if let Some((_, kernel)) = self.kernels.iter_mut().find(|(known, _)| known == name) {
                (kernel.parameters, kernel.largest_group) = (parameters, largest_group);
            }
        }
    }

    /// Only the distance from `s_getpc_b64` to a relocation needs true sizes, and the instructions
    /// there take 4 bytes, plus 4 for the relocated literal.
    fn decode(&self, mode: Mode) -> Vec<Instruction> {
        let mut address = CODE_ADDRESS;
        let decode = |&(line, text): &(usize, &str)| {
            let mut statements: Vec<_> = text.splitn(2, "::").map(Statement::parse).collect();
            let start = address;
            address += 4;
            for operand in &mut statements[0].operands {
                if let Value::Word(word) = &operand.value
                    && let Some(value) = self.relocate(word, address)
                {
                    operand.value = Value::Integer(value.into());
                    address += 4;
                }
            }
            Instruction::decode(&statements, mode, line, start)
        };
        self.code.iter().map(decode).collect()
    }

    /// The value of `symbol@rel32@lo+4` for a literal at `place`.
    fn relocate(&self, word: &str, place: u64) -> Option<u32> {
        let (symbol, rest) = word.split_once("@rel32@")?;
        let (half, addend) = rest.split_at_checked(2)?;
        let addend = if addend.is_empty() { 0 } else { integer(addend.trim_start_matches('+'))? };
        let index = self.data.iter().position(|&(name, _)| name == symbol.trim_matches('"'))?;
        let distance = allocation_address(index).wrapping_add_signed(addend).wrapping_sub(place);
        Some((distance >> if half == "hi" { 32 } else { 0 }) as u32)
    }
}

/// `room` is how many more bytes the file may define.
fn append_data(bytes: &mut Vec<u8>, directive: &str, operands: &str, room: usize) -> Step {
    let numbers = || {
        let number = |text: &str| integer(text.trim()).ok_or_else(|| format!("cannot read {text} as data"));
        operands.split(',').map(number).collect::<Step<Vec<_>>>()
    };
    match directive {
        ".byte" | ".short" | ".long" | ".quad" => {
            let size = 1 << [".byte", ".short", ".long"].iter().take_while(|&&known| known != directive).count();
            bytes.extend(numbers()?.iter().flat_map(|number| number.to_le_bytes().into_iter().take(size)));
        }
        ".zero" => {
            let numbers = numbers()?;
            if numbers[0] as usize > room {
                return Err(format!("the simulator takes at most {DATA_LIMIT} bytes of data"));
            }
            bytes.resize(bytes.len() + numbers[0] as usize, numbers.get(1).map_or(0, |&fill| fill as u8));
        }
        ".ascii" | ".asciz" => {
            let mut text = operands.bytes().skip(1);
            while let Some(byte) = text.next().filter(|&byte| byte != b'"') {
                bytes.push(match (byte == b'\\').then(|| text.next()).flatten() {
                    Some(high @ b'0'..=b'3') => {
                        text.by_ref().take(2).fold(high & 7, |value, digit| value << 3 | digit & 7)
                    }
                    Some(letter) => b"btn?fr"
                        .iter()
                        .position(|&known| known == letter && known != b'?')
                        .map_or(letter, |at| 8 + at as u8),
                    None => byte,
                });
            }
            bytes.extend((directive == ".asciz").then_some(0));
        }
        _ => {}
    }
    Ok(())
}
