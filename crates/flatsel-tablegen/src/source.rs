//! Files, spans, and the lines and columns that they stand for.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// A file's name and text.
#[derive(Clone, Debug)]
pub struct Source {
    /// The name that messages show. It also identifies the file in an include cycle.
    pub name: String,
    /// The contents.
    pub text: Cow<'static, str>,
}

impl Source {
    /// Pairs a name with embedded or owned text.
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// A file's position in a [`SourceMap`], in the order of reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in [`SourceMap::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The bytes covered.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Extends this span to the end of a later one in the same file.
    pub(crate) fn to(self, last: Span) -> Span {
        if self.file == last.file { Span { end: last.end.max(self.end), ..self } } else { self }
    }
}

#[derive(Debug)]
struct File {
    source: Source,
    line_ends: OnceLock<Vec<usize>>,
}

/// Every file that an evaluation read.
#[derive(Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
}

impl SourceMap {
    /// Adds a file, without its byte-order mark and with every line break as `\n`.
    pub(crate) fn add(&mut self, mut source: Source) -> FileId {
        if source.text.starts_with('\u{feff}') || source.text.contains('\r') {
            source.text = source.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.files.push(File { source, line_ends: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    /// All files, in the order of reading.
    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// A file's name.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].source.name
    }

    /// A file's text, without a byte-order mark and with every line break as `\n`.
    pub fn text(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].source.text
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    /// The line on which a span starts, from 1.
    pub fn line(&self, span: Span) -> u32 {
        let File { source, line_ends } = &self.files[span.file.0 as usize];
        let ends = line_ends.get_or_init(|| source.text.match_indices('\n').map(|(at, _)| at).collect());
        ends.partition_point(|&end| end < span.start as usize) as u32 + 1
    }

    /// Where a span starts, as `file:line:column`.
    pub fn location(&self, span: Span) -> String {
        let before = self.text(span.file)[..span.start as usize].rsplit('\n').next().unwrap_or_default();
        format!("{}:{}:{}", self.name(span.file), self.line(span), before.chars().count() + 1)
    }
}
