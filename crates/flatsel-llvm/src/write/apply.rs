//! Applies patches to a module's text.

use flatsel_dag::Span;
use memchr::memmem;

use super::{Edit, Patch};
use crate::Module;

impl Module<'_> {
    /// The module as plain IR, with patches of its own functions applied. Any YAML around it is dropped.
    pub fn patched(&self, patches: impl IntoIterator<Item = Patch>) -> Vec<u8> {
        let (mut edits, mut intrinsics) = (Vec::new(), Vec::new());
        for patch in patches {
            edits.extend(patch.edits);
            intrinsics.extend(patch.intrinsics);
        }
        let text = self.start.text();
        let whole = Span { start: self.first_byte as u32, end: text.len() as u32 };
        if !edits.is_empty() {
            edits.extend(self.use_list_removals(whole));
        }
        let mut output = Vec::with_capacity(text.len() + text.len() / 8);
        splice(text, whole, edits, &mut output);
        if self.is_yaml() {
            let lines = output.trim_ascii_start().split_inclusive(|&byte| byte == b'\n');
            output = lines.flat_map(|line| line.strip_prefix(b"  ").unwrap_or(line)).copied().collect();
        }
        self.declare(intrinsics, &mut output);
        output
    }

    /// Only the functions that the patches change, for a parser that has the rest of the module already.
    ///
    /// Each is named `prefix` and then its number among the module's definitions, and has no attributes or metadata of
    /// its own. The module's attribute groups follow, and the intrinsics that it does not declare.
    pub fn patched_bodies(&self, patches: impl IntoIterator<Item = Patch>, prefix: &str) -> Vec<u8> {
        let (mut output, mut intrinsics) = (Vec::new(), Vec::new());
        for Patch { function, mut edits, intrinsics: called, .. } in patches.into_iter().filter(|it| !it.is_empty()) {
            let (span, header) = (self.function_span(function), self.header(function));
            edits.push((header.name, format!("@{prefix}{function}").into_bytes()));
            edits.push((header.after_parameters, b" ".to_vec()));
            edits.extend(self.use_list_removals(span));
            splice(self.start.text(), span, edits, &mut output);
            output.push(b'\n');
            intrinsics.extend(called);
        }
        if !output.is_empty() {
            for &span in &self.group_spans {
                output.extend_from_slice(self.start.slice(span));
                output.push(b'\n');
            }
            self.declare(intrinsics, &mut output);
        }
        output
    }

    fn declare(&self, mut intrinsics: Vec<(String, String)>, output: &mut Vec<u8>) {
        intrinsics.sort_unstable();
        intrinsics.dedup();
        let line_break = if self.start.text().contains(&b'\r') { "\r\n" } else { "\n" };
        for (_, declaration) in intrinsics.iter().filter(|(name, _)| self.global(name.as_bytes()).is_none()) {
            output.extend([line_break, declaration, line_break].concat().bytes());
        }
    }

    /// The edits that remove the `uselistorder` directives in a span. Each lists every use of a value, which may be
    /// a constant or a global, so any change can make it invalid. They have no bearing on what the module means.
    fn use_list_removals(&self, span: Span) -> Vec<Edit> {
        let mut removals = Vec::new();
        if memmem::find(self.start.slice(span), b"uselistorder").is_none() {
            return removals;
        }
        let mut lexer = self.start.moved_to(span.start);
        while lexer.position() < span.end {
            let start = lexer.position();
            if !lexer.eat_word("uselistorder") && !lexer.eat_word("uselistorder_bb") {
                lexer.skip_token();
                continue;
            }
            while lexer.skip_list_item().is_ok() && lexer.eat(b',') && lexer.peek() != b'{' {}
            if lexer.peek() == b'{' && lexer.skip_brackets().is_ok() {
                removals.push((lexer.since(start), Vec::new()));
            }
        }
        removals
    }
}

/// Appends a span of the text, with the edits that lie in it.
fn splice(text: &[u8], span: Span, mut edits: Vec<Edit>, output: &mut Vec<u8>) {
    edits.sort_by_key(|(span, _)| *span);
    let mut done = span.start as usize;
    for (span, replacement) in edits {
        output.extend_from_slice(&text[done..done.max(span.start as usize)]);
        output.extend(replacement);
        done = done.max(span.end as usize);
    }
    output.extend_from_slice(&text[done..span.end as usize]);
}
