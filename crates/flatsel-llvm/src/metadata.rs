//! Numbered metadata, which is read only where something asks for it.

use flatsel_dag::Range;
use rustc_hash::FxHashMap;

use crate::attributes::{range, read_integer};
use crate::error::{Result, fail};
use crate::lexer::{Lexer, Name, decimal};

/// A use of a metadata node.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    /// None for a node that is written in place.
    pub number: Option<u32>,
    /// Where the node's `!` stands.
    body: u32,
}

#[derive(Default)]
pub(crate) struct Metadata {
    bodies: FxHashMap<u32, u32>,
}

/// Skips a node that is written out, or a reference to one.
pub(crate) fn skip_node(lexer: &mut Lexer<'_>) -> Result<()> {
    lexer.expect(b'!')?;
    if decimal(lexer.word()).is_some() {
        return Ok(());
    }
    if matches!(lexer.peek(), b'{' | b'(' | b'"') { lexer.skip_item() } else { lexer.expected("a metadata node") }
}

impl Metadata {
    /// Notes where a node stands. Returns whether its number is new.
    pub fn declare(&mut self, number: u32, body: u32) -> bool {
        self.bodies.insert(number, body).is_none()
    }

    #[inline]
    pub fn read_reference(&self, lexer: &mut Lexer<'_>) -> Result<Reference> {
        let start = lexer.position();
        if lexer.peek() != b'!' || !lexer.peek_at(1).is_ascii_digit() {
            skip_node(lexer)?;
            return Ok(Reference { number: None, body: start });
        }
        let number = lexer.short_number(1).map_or_else(|| lexer.expect(b'!').and_then(|()| lexer.unsigned()), Ok)?;
        match u32::try_from(number).ok().and_then(|number| self.bodies.get(&number)) {
            Some(&body) => Ok(Reference { number: Some(number as u32), body }),
            None => fail(lexer.since(start), format!("the metadata !{number} is not defined")),
        }
    }

    pub fn node(&self, number: u32) -> Option<Reference> {
        Some(Reference { number: Some(number), body: *self.bodies.get(&number)? })
    }
}

impl Reference {
    /// A cursor at the value of `key:` in a node such as `!DILocation(...)`.
    pub fn field<'a>(self, text: &Lexer<'a>, key: &str) -> Option<Lexer<'a>> {
        let mut lexer = text.moved_to(self.body + 1);
        lexer.word();
        lexer.expect(b'(').ok()?;
        loop {
            if lexer.word() == key.as_bytes() && lexer.eat(b':') {
                return Some(lexer);
            }
            lexer.skip_list_item().ok()?;
            if !lexer.eat(b',') {
                return None;
            }
        }
    }

    /// Gives the width and value of each integer in a list of them.
    pub fn for_each_integer(self, text: &Lexer<'_>, mut visit: impl FnMut(u32, u64)) -> Result<()> {
        let mut lexer = text.moved_to(self.body + 1);
        lexer.expect(b'{')?;
        let mut first = true;
        while lexer.list_goes_on(b'}', std::mem::take(&mut first))? {
            let bits = lexer.keyword("an integer type", |name| decimal(name.strip_prefix(b"i")?)?.try_into().ok())?;
            visit(bits, read_integer(&mut lexer)?);
        }
        Ok(())
    }

    /// Gives each of the half-open ranges that a list of integers stands for.
    pub fn for_each_range(self, text: &Lexer<'_>, mut visit: impl FnMut(u32, u64, u64)) -> Result<()> {
        let mut start = None;
        self.for_each_integer(text, |bits, value| match start.take() {
            Some(start) => visit(bits, start, value),
            None => start = Some(value),
        })
    }

    /// One range that covers all those of a `!range` node, which lists them in order.
    pub fn range(self, text: &Lexer<'_>) -> Result<Option<Range>> {
        let (mut first, mut hull) = (None, None);
        self.for_each_range(text, |bits, start, end| hull = range(bits, *first.get_or_insert(start), end))?;
        Ok(hull)
    }

    /// The value of a module flag, `!{i32 behaviour, !"name", i32 value}`, if it has this name.
    pub fn flag(self, text: &Lexer<'_>, name: &str) -> Option<u64> {
        let mut lexer = text.moved_to(self.body + 1);
        let has_name = lexer.eat(b'{') && lexer.skip_list_item().is_ok() && lexer.eat(b',') && lexer.eat(b'!');
        if has_name && *lexer.string().ok()? == *name.as_bytes() && lexer.eat(b',') && lexer.eat_word("i32") {
            return lexer.unsigned().ok();
        }
        None
    }

    /// The string that a node is or starts with.
    pub fn string<'a>(self, text: &Lexer<'a>) -> Result<Name<'a>> {
        let mut lexer = text.moved_to(self.body + 1);
        if lexer.eat(b'{') {
            lexer.expect(b'!')?;
        }
        lexer.string()
    }
}
