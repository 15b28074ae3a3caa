//! Passes over text without reading it.

use flatsel_dag::Span;

use super::Lexer;
use crate::bytes::find_any;
use crate::error::{Result, fail};

impl Lexer<'_> {
    /// Skips from an opening bracket past the one that closes it, without reading the tokens in between.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let open = self.peek();
        let start = self.position();
        self.jump_to(self.at() + 1);
        if self.skip_to_depth_zero(open, 1)? {
            return Ok(());
        }
        fail(Span { start, end: start + 1 }, format!("this `{}` is never closed", char::from(open)))
    }

    /// Skips past the next bracket of the kind of `open` that leaves none open. Returns whether there is one.
    pub fn skip_to_depth_zero(&mut self, open: u8, mut depth: u32) -> Result<bool> {
        let close = if open == b'(' { b')' } else { open + 2 };
        let mut at = self.at();
        while let Some(length) = find_any(&self.text[at..], [open, close, b'"', b';', b'/']) {
            at += length;
            at = match self.text[at] {
                b'"' => self.string_end(at)?,
                b';' | b'/' => match self.comment_end(at) {
                    None if self.byte(at + 1) == b'*' => break,
                    end => end.unwrap_or(at + 1),
                },
                byte if byte == close && depth <= 1 => {
                    self.advance_to(at + 1);
                    return Ok(true);
                }
                byte => {
                    depth = if byte == close { depth - 1 } else { depth + 1 };
                    at + 1
                }
            };
        }
        Ok(false)
    }

    /// Moves to the first token of a later line. Returns whether there is one.
    pub fn next_line(&mut self) -> bool {
        self.advance_to(self.line_end(self.at().min(self.text.len())));
        !self.at_end()
    }

    /// Skips a token, or a whole bracketed group.
    pub fn skip_item(&mut self) -> Result<()> {
        match self.peek() {
            b'(' | b'[' | b'{' | b'<' => self.skip_brackets()?,
            b'"' => self.advance_to(self.string_end(self.at())?),
            b'%' | b'@' => drop(self.name()?),
            b'!' | b'#' | b'^' | b',' | b'=' | b':' | b'|' | b'+' | b'*' => self.take(1),
            _ if self.word().is_empty() => return self.expected("more of this definition"),
            _ => {}
        }
        Ok(())
    }

    /// Skips one token, which may be a lone bracket. It always moves on.
    pub fn skip_token(&mut self) {
        let before = *self;
        if !matches!(self.peek(), b'"' | b'%' | b'@') || self.skip_item().is_err() {
            *self = before;
            self.take(self.peek_word().len().max(1));
        }
    }

    /// Skips to the comma or bracket that ends an item of a list.
    pub fn skip_list_item(&mut self) -> Result<()> {
        while !matches!(self.peek(), b',' | b')' | b']' | b'}') {
            self.skip_item()?;
        }
        Ok(())
    }

    /// Skips to the next `@` that is outside strings and comments.
    pub fn skip_to_global_name(&mut self) -> Result<()> {
        let rest = &self.text[self.at()..];
        match find_any(rest, *b"@\";/") {
            Some(length) if rest[length] == b'@' => self.jump_to(self.at() + length),
            _ => {
                while self.peek() != b'@' {
                    self.skip_item()?;
                }
            }
        }
        Ok(())
    }
}
