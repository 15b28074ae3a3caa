//! The compiled file: code, kernel descriptors, global data and metadata, as assembly or as ELF.

mod descriptor;
mod elf;
mod metadata;

use std::fmt::{self, Write};
use std::ops::Range;

use flatsel::dag::Function;
use flatsel::real::Encoded;

use descriptor::Descriptor;
use metadata::Node;

use crate::Output;
use crate::abi::Abi;
use crate::machine::Resources;
use crate::processor::Processor;

/// The alignment of a kernel's first instruction.
const ENTRY_ALIGN: usize = 256;
const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

/// Whether a name can stand in assembly and in YAML as it is.
pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
}

/// The label by which code refers to the `number`th global of the file. Its own name might be a register's.
pub(crate) fn data_label(number: usize) -> String {
    format!(".Ldata{number}")
}

/// A literal that is to hold one half of the distance to a global.
pub(crate) struct DataReference {
    pub offset: usize,
    pub global: usize,
    pub addend: usize,
    pub is_high: bool,
}

/// The code of all kernels.
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// The whole file so far, if assembly is wanted.
    pub assembly: Option<String>,
    pub references: Vec<DataReference>,
}

impl Text {
    /// Adds an instruction through an encoder that writes both its bytes and its text.
    pub fn instruction<T>(&mut self, write: impl FnOnce(&mut Vec<u8>, Option<&mut String>) -> T) -> T {
        let Some(assembly) = &mut self.assembly else { return write(&mut self.bytes, None) };
        assembly.push('\t');
        let outcome = write(&mut self.bytes, Some(assembly));
        assembly.push('\n');
        outcome
    }

    pub fn encoded(&mut self, instruction: &Encoded) {
        self.bytes.extend(&instruction.bytes);
        if let Some(assembly) = &mut self.assembly {
            assembly.extend(["\t", &instruction.text, "\n"]);
        }
    }

    fn directives(&mut self, write: impl FnOnce(&mut String) -> fmt::Result) {
        if let Some(assembly) = &mut self.assembly {
            write(assembly).expect("writing to a string cannot fail");
        }
    }

    fn fill_to(&mut self, length: usize, word: u32) {
        while self.bytes.len() < length {
            self.bytes.extend(word.to_le_bytes());
        }
    }
}

struct Kernel {
    name: String,
    code: Range<usize>,
    descriptor: Descriptor,
}

struct Global {
    /// Its symbol, if the host may look for it.
    exported: Option<String>,
    bytes: Range<usize>,
}

pub(crate) struct Image {
    processor: Processor,
    output: Output,
    pub text: Text,
    kernels: Vec<Kernel>,
    metadata: Vec<Node>,
    data: Vec<u8>,
    data_align: usize,
    globals: Vec<Global>,
}

impl Image {
    pub fn new(processor: Processor, output: Output) -> Self {
        let assembly = (output == Output::Assembly).then(String::new);
        let mut text = Text { bytes: Vec::with_capacity(4096), assembly, references: Vec::new() };
        text.directives(|out| {
            writeln!(
                out,
                "\t.amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n\t.amdhsa_code_object_version 6",
                processor.name()
            )
        });
        let (kernels, metadata, data, globals) = Default::default();
        Image { processor, output, text, kernels, metadata, data, data_align: 1, globals }
    }

    /// Adds a global variable, and gives its number.
    pub fn add_global(&mut self, exported: Option<&str>, align: u32, bytes: &[u8]) -> usize {
        let (number, start) = (self.globals.len(), self.data.len().next_multiple_of(align as usize));
        self.data.resize(start, 0);
        self.data.extend(bytes);
        self.data_align = self.data_align.max(align as usize);
        self.globals.push(Global { exported: exported.map(String::from), bytes: start..self.data.len() });
        self.text.directives(|out| {
            writeln!(out, "\t.data\n\t.p2align {}", align.ilog2())?;
            if let Some(name) = exported {
                writeln!(out, "\t.protected {name}\n\t.globl {name}\n\t.type {name},@object")?;
                writeln!(out, "\t.size {name}, {}\n{name}:", bytes.len())?;
            }
            writeln!(out, "{}:", data_label(number))?;
            let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            for row in bytes[..end].chunks(32) {
                writeln!(out, "\t.byte {}", row.iter().map(u8::to_string).collect::<Vec<_>>().join(","))?;
            }
            writeln!(out, "\t.zero {}", bytes.len() - end)
        });
        number
    }

    /// Adds a kernel, whose code `write` appends to the text.
    pub fn add_kernel<E>(
        &mut self,
        function: &Function,
        abi: &Abi,
        write: impl FnOnce(&mut Text) -> Result<Resources, E>,
    ) -> Result<(), E> {
        let (name, start) = (&function.name, self.text.bytes.len().next_multiple_of(ENTRY_ALIGN));
        self.text.fill_to(start, S_NOP);
        self.text.directives(|out| {
            writeln!(
                out,
                "\t.text\n\t.protected {name}\n\t.globl {name}\n\t.p2align 8\n\t.type {name},@function\n{name}:"
            )
        });
        let resources = write(&mut self.text)?;
        let descriptor = Descriptor::new(self.processor, abi, resources);
        self.text.directives(|out| {
            writeln!(out, ".L{name}.end:\n\t.size {name}, .L{name}.end-{name}")?;
            writeln!(out, "\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {name}")?;
            writeln!(out, "{descriptor}\t.end_amdhsa_kernel")
        });
        self.metadata.push(metadata::kernel(self.processor, function, abi, resources));
        self.kernels.push(Kernel { name: name.clone(), code: start..self.text.bytes.len(), descriptor });
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(mut self) -> Vec<u8> {
        // Instructions are fetched past the last one.
        let (align, count, filler) = if self.processor.is_cdna() { (6, 256, S_NOP) } else { (7, 96, S_CODE_END) };
        self.text.fill_to(self.text.bytes.len().next_multiple_of(1 << align) + 4 * count, filler);
        let metadata = metadata::file(self.processor, std::mem::take(&mut self.metadata));
        self.text.directives(|out| {
            writeln!(out, "\t.text\n\t.p2alignl {align}, {filler:#x}\n\t.fill {count}, 4, {filler:#x}")?;
            writeln!(out, "\t.amdgpu_metadata\n---\n{metadata}...\n\t.end_amdgpu_metadata")
        });
        match self.text.assembly.take() {
            Some(assembly) => assembly.into_bytes(),
            None => elf::write(self, &metadata.to_message_pack()).expect("the names and sizes fit a 64-bit ELF file"),
        }
    }
}
