//! The report on some files as JSON, alone or in an HTML page that needs nothing else.
//!
//! A document comes out piece by piece, so that it is never in memory whole.

use std::collections::BTreeMap;

use flatsel::Options;
use flatsel::matcher::Pattern;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::patterns::{emitted, places};
use crate::report::Function;
use crate::text::printable;

/// The version of the JSON formats. It changes when a field goes or changes its meaning.
pub(crate) const VERSION: u32 = 1;

/// The forms of a document.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// JSON, on one line.
    Json,
    /// A page that holds that JSON, with the lines of each file.
    Html,
}

/// Some neighbouring functions, as JSON.
#[derive(Default)]
pub struct Functions {
    /// Each has a comma before it.
    json: Vec<u8>,
    /// The ranks of the patterns that they mention.
    ranks: FxHashSet<usize>,
}

impl Functions {
    /// Adds the next function.
    pub fn push(&mut self, function: &Function) {
        self.json.push(b',');
        serde_json::to_writer(&mut self.json, function).expect("it has no map");
        for piece in function.accesses.iter().flat_map(|access| &access.pieces) {
            self.ranks.extend(piece.losers.iter().map(|loser| loser.pattern).chain(piece.pattern));
        }
    }
}

/// A document being written. Each method gives its next piece.
pub struct Document {
    format: Format,
    has_file: bool,
    file_has_function: bool,
    ranks: FxHashSet<usize>,
}

impl Document {
    /// A document with no file yet.
    pub fn new(format: Format) -> Self {
        Self { format, has_file: false, file_has_function: false, ranks: FxHashSet::default() }
    }

    /// Ends the file before, if there is one, and starts another.
    pub fn start_file(&mut self, name: &str, is_prepared: bool, contents: &[u8]) -> String {
        let mut fields = format!("{{\"name\":{},\"prepared\":{is_prepared},", json(&name));
        if self.format == Format::Html {
            let text = String::from_utf8_lossy(contents).replace("\r\n", "\n");
            let lines = text.trim_start_matches('\u{feff}').split_terminator(['\n', '\r']);
            fields += "\"lines\":[";
            for (index, line) in lines.enumerate() {
                fields.extend([if index == 0 { "" } else { "," }, &json(&printable(line))]);
            }
            fields += "],";
        }
        let before = if self.has_file {
            "]},".to_owned()
        } else {
            format!("{}{{\"version\":{VERSION},\"files\":[", self.around()[0])
        };
        (self.has_file, self.file_has_function) = (true, false);
        before + &self.escape(fields) + "\"functions\":["
    }

    /// Adds functions to the present file.
    pub fn add(&mut self, Functions { json, ranks }: Functions) -> String {
        self.ranks.extend(ranks);
        let mut text = String::from_utf8(json).expect("JSON is UTF-8");
        if !text.is_empty() && !std::mem::replace(&mut self.file_has_function, true) {
            text.remove(0);
        }
        self.escape(text)
    }

    /// Ends the document, with the settings and the patterns that it mentions. One with no file stays empty.
    pub fn finish(self, options: &Options) -> String {
        if !self.has_file {
            return String::new();
        }
        let mentioned = options.patterns.patterns().filter(|pattern| self.ranks.contains(&pattern.id().index()));
        let patterns: BTreeMap<_, _> = mentioned.map(|it| (it.id().index(), PatternInfo::of(it))).collect();
        let (level, promise) = (options.level, options.assume_32bit_offsets);
        let settings = format!("\"level\":\"{level:?}\",\"assume_32bit_offsets\":{promise}");
        format!("]}}],{settings},\"patterns\":{}}}\n{}", self.escape(json(&patterns)), self.around()[1])
    }

    /// What comes before the JSON, and after it.
    fn around(&self) -> [String; 2] {
        if self.format == Format::Json {
            return Default::default();
        }
        let (before, after) = include_str!("page/page.html").split_once("/*REPORT*/").expect("the page has the mark");
        [
            before.replace("/*STYLE*/", include_str!("page/page.css")),
            after.replace("/*SCRIPT*/", include_str!("page/page.js")),
        ]
    }

    /// Without a `<`, nothing in the data can end its element or start a comment.
    fn escape(&self, json: String) -> String {
        if self.format == Format::Html { json.replace('<', "\\u003c") } else { json }
    }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string or a number")
}

#[derive(Serialize)]
struct PatternInfo<'t> {
    class: &'t str,
    source: &'t str,
    result: &'t str,
    instructions: Vec<&'t str>,
    places: Vec<String>,
    complexity: i32,
    terms: BTreeMap<&'static str, i32>,
    requires: Vec<&'t str>,
}

impl<'t> PatternInfo<'t> {
    fn of(pattern: Pattern<'t>) -> Self {
        Self {
            class: pattern.class(),
            source: pattern.source(),
            result: pattern.result(),
            instructions: emitted(pattern),
            places: places(pattern),
            complexity: pattern.complexity(),
            terms: pattern.complexity_terms().into_iter().filter(|&(_, value)| value != 0).collect(),
            requires: pattern.requirement().names().collect(),
        }
    }
}
