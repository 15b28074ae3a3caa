//! An input file, and places in it.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use flatsel::Module;
use flatsel::dag::Span;
use flatsel_debug::explain::SourceText;

use crate::diagnostic::{Failure, printable, report_error};

/// The bytes of a file.
pub struct Input {
    /// Its name in messages.
    pub name: String,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// Where each line but the last ends. Only output for people needs them.
    line_ends: OnceLock<Vec<usize>>,
}

impl Input {
    /// Text that is not in a file.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: printable(name), bytes, line_ends: OnceLock::new() }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { path.to_string_lossy() };
        let bytes = if is_stdin {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
        } else {
            std::fs::read(path)
        };
        Ok(Self::new(&name, bytes.map_err(|error| Failure::Message(format!("cannot read {name}: {error}")))?))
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

impl SourceText for Input {
    fn line(&self, span: Span) -> usize {
        self.line_at(span.start).0
    }

    fn excerpt(&self, span: Span) -> String {
        self.text(span)
    }
}
