//! The one error type, for this crate and for those that read its records.

use std::fmt;

use crate::{SourceMap, Span};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A place that explains an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The place.
    pub span: Span,
    /// What it has to do with the error.
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    span: Span,
    notes: Vec<Note>,
    help: Option<String>,
    /// The other mistakes that the same run found.
    others: Vec<Error>,
}

/// A mistake in a `.td` file, and any [others](Error::all) that the same run found.
///
/// It displays as its message alone; [`Error::render`] adds the places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

impl Error {
    /// An error at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), span, notes: Vec::new(), help: None, others: Vec::new() }))
    }

    /// Adds a note, unless that place is already shown. Notes go from the innermost instantiation outward.
    pub fn with_note(mut self, span: Span, label: impl Into<String>) -> Self {
        if span != self.0.span && self.0.notes.iter().all(|note| note.span != span) {
            self.0.notes.push(Note { span, label: label.into() });
        }
        self
    }

    /// Adds advice.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `name`.
    pub fn with_suggestion<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest_name(name, known) {
            Some(close) => self.with_help(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    /// Adds notes for a `def` and for the `defm`s that led to it.
    pub(crate) fn within(self, def: Span, instantiations: &[Span]) -> Self {
        let error = self.with_note(def, "in this definition");
        instantiations.iter().fold(error, |error, &span| error.with_note(span, "instantiated here"))
    }

    /// Fails with all of `errors`, if there are any. One mistake that many records inherit is reported once.
    pub fn fail_with(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut distinct = errors.into_iter().filter(|error| seen.insert((error.span(), error.message().to_owned())));
        let Some(mut first) = distinct.next() else { return Ok(()) };
        first.0.others = distinct.take(crate::limits::ERRORS - 1).collect();
        Err(first)
    }

    /// This mistake, and then the others that the same run found.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.0.others)
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is wrong.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// Related places, from the innermost instantiation outward.
    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }

    /// Advice, such as "did you mean".
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Plain text with the file, line and column of each place, for build scripts and tests.
    pub fn render(&self, sources: &SourceMap) -> String {
        self.all().map(|error| error.render_as("error", sources)).collect()
    }

    /// The same for this mistake alone, with a `level` such as "warning".
    pub fn render_as(&self, level: &str, sources: &SourceMap) -> String {
        let mut text = format!("{}: {level}: {}\n", sources.location(self.span()), self.message());
        for note in self.notes() {
            text += &format!("{}: note: {}\n", sources.location(note.span), note.label);
        }
        if let Some(help) = self.help() {
            text += &format!("help: {help}\n");
        }
        text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// The name among `known` that `name` is most likely a slip for, if any is close. Case counts for nothing.
pub fn closest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    if name.len() > LONGEST {
        return None;
    }
    let lower = name.to_lowercase();
    let allowed = (name.len() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}
