//! An input file, and places in it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use flatsel::Module;
use flatsel::amdgpu::split_target_id;
use flatsel::dag::Span;
use flatsel_debug::explain::SourceText;
use flatsel_llc::Part;

use crate::cli::{Ir, SelectionArgs, TargetArgs};
use crate::diagnostic::{Failure, printable, report_error};

/// The bytes of a file.
pub struct Input {
    /// Its name in messages.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// How far its IR has come, where that is known for certain.
    ir: Option<Ir>,
    /// Where each line but the last ends. Only output for people needs them.
    line_ends: OnceLock<Vec<usize>>,
}

impl Input {
    /// Text that is not in a file.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: printable(name), bytes, ir: None, line_ends: OnceLock::new() }
    }

    /// What llc's IR passes have made of this input.
    pub fn prepared(&self, bytes: Vec<u8>) -> Self {
        Self { ir: Some(Ir::Prepared), ..Self::new(&format!("{} (prepared)", self.name), bytes) }
    }

    /// The modules of a file, or of standard input for `-`. A bundle has one for each processor, and `--mcpu` picks.
    pub fn read_all(path: &Path, target: &TargetArgs, selection: &SelectionArgs) -> Result<Vec<Self>, Failure> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { path.to_string_lossy() };
        let bytes = if is_stdin {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
        } else {
            std::fs::read(path)
        };
        let bytes = bytes.map_err(|error| Failure::Message(format!("cannot read {name}: {error}")))?;
        if let Some(command) = clang_command(path).filter(|_| Module::parse(&bytes).is_err()) {
            return Err(Failure::Message(format!("{name} is source code, not LLVM IR\nmake IR of it with: {command}")));
        }
        let mut parts = flatsel_llc::unpack(bytes, selection.llc.as_deref())
            .map_err(|error| Failure::Message(format!("{name}: {error}")))?;
        let bundled: Vec<String> = parts.iter().filter_map(|part| part.target.clone()).collect();
        let is_chosen = |id: &str| target.mcpu.iter().any(|it| it == id || it == split_target_id(id).0);
        parts.retain(|part| target.mcpu.is_empty() || part.target.as_deref().is_none_or(is_chosen));
        if parts.is_empty() {
            let (has, wanted) = (bundled.join(", "), target.mcpu.join(", "));
            return Err(Failure::Message(format!("{name} is a bundle for {has}, and has nothing for {wanted}")));
        }
        let input = |Part { target, text }| {
            let name = target.map_or(name.to_string(), |id| format!("{name} ({id})"));
            Self { ir: selection.ir, ..Self::new(&name, text) }
        };
        Ok(parts.into_iter().map(input).collect())
    }

    /// The same, for a command that takes one module.
    pub fn read_one(path: &Path, target: &TargetArgs, selection: &SelectionArgs) -> Result<Self, Failure> {
        let [input] = Self::read_all(path, target, selection)?.try_into().map_err(|all: Vec<Self>| {
            let names: Vec<&str> = all.iter().map(|input| &*input.name).collect();
            Failure::Message(format!("this bundle has several modules: choose one with --mcpu\n{}", names.join("\n")))
        })?;
        Ok(input)
    }

    /// Whether llc's IR passes have run on its module.
    pub fn is_prepared(&self, module: &Module<'_>) -> bool {
        self.ir.map_or_else(|| module.is_prepared(), |ir| ir == Ir::Prepared)
    }

    /// The line that tells a reader which IR the results below it are about.
    pub fn provenance(&self, module: &Module<'_>) -> String {
        let kind = if self.is_prepared(module) {
            "IR as llc's selector gets it"
        } else {
            "a front end's IR, before llc's IR passes"
        };
        format!("; {}: {kind}\n", self.name)
    }

    /// Finds the functions of the module. An error is reported here.
    pub fn parse(&self) -> Result<Module<'_>, Failure> {
        Module::parse(&self.bytes).map_err(|error| {
            report_error(self, &error.into());
            Failure::Reported
        })
    }

    /// The number, from 1, and the bytes of the line that a byte is on.
    pub fn line_at(&self, offset: u32) -> (usize, Range<usize>) {
        let bytes = &self.bytes;
        let ends = self.line_ends.get_or_init(|| {
            memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).collect()
        });
        // An error at the very end belongs to the last line that has anything on it.
        let offset = (offset as usize).min(bytes.len().saturating_sub(1));
        let index = ends.partition_point(|&end| end < offset);
        let start = index
            .checked_sub(1)
            .map_or(if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }, |previous| ends[previous] + 1);
        let end = ends.get(index).copied().unwrap_or(bytes.len());
        (index + 1, start..start + bytes[start..end].trim_ascii_end().len())
    }

    /// The text of a span on one line, safe to print.
    pub fn text(&self, span: Span) -> String {
        let bytes = self.bytes.get(span.start as usize..span.end as usize).unwrap_or_default();
        printable(&String::from_utf8_lossy(bytes).split_ascii_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// The command that makes IR of a file whose name is that of a kernel's source.
fn clang_command(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()? {
        "hip" | "cu" | "cpp" | "cc" | "cxx" => {
            Some("clang++ -x hip -O3 -g --offload-arch=gfx942 --offload-device-only -S -emit-llvm FILE")
        }
        "cl" | "clcpp" | "c" => Some("clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -g -S -emit-llvm FILE"),
        _ => None,
    }
}

impl SourceText for Input {
    fn line(&self, span: Span) -> usize {
        self.line_at(span.start).0
    }

    fn excerpt(&self, span: Span) -> String {
        self.text(span)
    }
}
