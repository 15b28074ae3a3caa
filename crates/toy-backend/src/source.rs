//! Input files, and errors that point into them.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toy_backend::simulator::Fault;

/// A text, for diagnostics to point into.
pub struct Source {
    pub name: String,
    pub text: Vec<u8>,
}

/// An error, ready to print.
pub struct Failure(pub String);

impl<Message: std::fmt::Display> From<Message> for Failure {
    fn from(message: Message) -> Self {
        Failure(Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(message.to_string()))]))
    }
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let mut text = Vec::new();
        let read = if path == "-" {
            std::io::stdin().read_to_end(&mut text)
        } else {
            std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut text))
        };
        read.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Ok(Source { name: path.display().to_string(), text })
    }

    /// The text, with each lone carriage return as a line feed. Its bytes keep their places.
    pub fn lines(&self) -> Vec<u8> {
        let is_lone = |at: usize| self.text[at] == b'\r' && self.text.get(at + 1) != Some(&b'\n');
        (0..self.text.len()).map(|at| if is_lone(at) { b'\n' } else { self.text[at] }).collect()
    }

    /// An error at the first line of some bytes.
    pub fn failure(&self, message: &str, bytes: Range<usize>) -> Failure {
        let [before, from] = [..bytes.start, ..bytes.end].map(|range| String::from_utf8_lossy(&self.text[range]).len());
        let lines = self.lines();
        let text = String::from_utf8_lossy(&lines);
        let end = before + text[before..].find(['\r', '\n']).unwrap_or(text.len() - before);
        let snippet = Snippet::source(text.as_ref())
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(before..from.min(end)));
        Failure(Renderer::styled().render(&[Level::ERROR.primary_title(message).element(snippet)]))
    }

    pub fn fault(&self, fault: Fault) -> Failure {
        let Some(line) = fault.line else { return fault.into() };
        let start = self.lines().split_inclusive(|&byte| byte == b'\n').take(line - 1).map(<[u8]>::len).sum();
        self.failure(&fault.message, start..self.text.len())
    }
}
