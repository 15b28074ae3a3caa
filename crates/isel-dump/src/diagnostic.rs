//! Errors and warnings, on standard error.

use std::io::Write;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use flatsel::matcher::{SourceMap, Span};
pub use flatsel_debug::text::printable;

use crate::input::Input;

/// A line longer than this is cut around the place that a message points at.
const MAX_SNIPPET_BYTES: usize = 400;

/// Why a command ends early, or with a failing status.
pub enum Failure {
    /// The cause has been printed.
    Reported,
    /// The cause, still to be printed.
    Message(String),
    /// The same, for arguments that do not go together.
    Usage(String),
    /// Whoever reads the output has stopped, which is no failure of ours.
    PipeClosed,
}

impl Failure {
    /// Prints the cause, if that is still to be done.
    pub fn report(&self) {
        if let Self::Message(message) | Self::Usage(message) = self {
            let mut lines = message.lines().map(printable);
            let title = Level::ERROR.primary_title(lines.next().unwrap_or_default());
            print(&[title.elements(lines.map(|line| Level::NOTE.no_name().message(line)))]);
        }
    }
}

impl From<flatsel::amdgpu::TargetError> for Failure {
    fn from(error: flatsel::amdgpu::TargetError) -> Self {
        Self::Message(error.to_string())
    }
}

fn print(report: &[Group<'_>]) {
    // There is nowhere left to report a failure to write to standard error.
    let _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(report));
}

/// Prints a warning.
pub fn warn(message: &str) {
    print(&[Group::with_title(Level::WARNING.primary_title(message))]);
}

/// Prints a note.
pub fn note(message: &str) {
    print(&[Group::with_title(Level::NOTE.primary_title(message))]);
}

/// Passes on what another program has said.
pub fn relay(messages: &str) {
    let lines: String = messages.lines().map(|line| printable(line) + "\n").collect();
    let _ = std::io::stderr().write_all(lines.as_bytes());
}

/// Prints errors in an input. That no processor was chosen is said once.
pub fn report_errors(input: &Input, errors: &[flatsel::Error]) -> Failure {
    let mut asked_for_processor = false;
    for error in errors {
        if !matches!(error, flatsel::Error::NoProcessor(_)) || !std::mem::replace(&mut asked_for_processor, true) {
            report_error(input, error);
        }
    }
    Failure::Reported
}

/// Prints an error in an input, with the line that it starts on.
pub fn report_error(input: &Input, error: &flatsel::Error) {
    report_at(Level::ERROR, input, error);
}

/// Prints what the reader found doubtful in an input.
pub fn report_warnings(input: &Input, module: &flatsel::Module<'_>) {
    for warning in module.warnings() {
        report_at(Level::WARNING, input, &warning.clone().into());
    }
}

fn report_at(level: Level<'_>, input: &Input, error: &flatsel::Error) {
    let span = error.span();
    let (line, text) = input.line_at(span.start);
    let start = (span.start as usize).clamp(text.start, text.end);
    let end = (span.end as usize).clamp(start, text.end.min(start + MAX_SNIPPET_BYTES));
    let piece = |range: Range<usize>| String::from_utf8_lossy(&input.bytes[range]);
    let (before, marked) = (piece(text.start..start), piece(start..end));
    let source = [&*before, &marked, &piece(end..text.end.min(end + MAX_SNIPPET_BYTES))].concat();
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());

    let snippet = Snippet::source(source).path(&input.name).line_start(line).annotation(mark);
    let notes = error.notes().iter().map(|note| Level::NOTE.message(printable(note)));
    let help = matches!(error, flatsel::Error::NoProcessor(_))
        .then(|| Level::HELP.message("choose one with --mcpu, such as --mcpu=gfx942"));
    print(&[level.primary_title(error.to_string()).element(snippet).elements(notes).elements(help)]);
}

/// A marked place in a `.td` file. It has only its own lines, because the renderer reads all that it is given.
pub fn pattern_snippet<'a>(
    sources: &'a SourceMap,
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let (text, bytes) = (sources.text(span.file), span.range());
    let start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[bytes.end..].find('\n').map_or(text.len(), |at| bytes.end + at);
    let mark = kind.span(bytes.start - start..bytes.end - start).label(label);
    let lines = Snippet::source(&text[start..end]).line_start(sources.line(span) as usize);
    lines.path(printable(sources.name(span.file))).annotation(mark)
}

/// Prints an error in `.td` files, with each instantiation that led to it.
pub fn report_pattern_error(sources: &SourceMap, error: &flatsel::matcher::Error) {
    report_in_patterns(Level::ERROR, sources, error);
}

/// The same for something doubtful in patterns that still load.
pub fn report_pattern_warning(sources: &SourceMap, warning: &flatsel::matcher::Error) {
    report_in_patterns(Level::WARNING, sources, warning);
}

fn report_in_patterns(level: Level<'_>, sources: &SourceMap, error: &flatsel::matcher::Error) {
    let primary = pattern_snippet(sources, error.span(), AnnotationKind::Primary, None);
    let notes = error
        .notes()
        .iter()
        .map(|note| pattern_snippet(sources, note.span, AnnotationKind::Context, Some(&note.label)));
    let help = error.help().map(|help| Level::HELP.message(printable(help)));
    print(&[level.primary_title(error.message()).element(primary).elements(notes).elements(help)]);
}
