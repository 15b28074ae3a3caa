//! Keeps names from the input as text, wherever they are written.

use std::borrow::Cow;

/// `text` without anything that a terminal would obey or that would reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() && c != '\t' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A quoted DOT string that shows `lines`, each set flush left.
pub(crate) fn dot_label(lines: &[impl AsRef<str>]) -> String {
    let escape = |line: &str| printable(line).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(|line| escape(line.as_ref()) + "\\l").collect::<String>())
}

/// `1 pattern`, `2 patterns`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with(['s', 'h']) => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}
