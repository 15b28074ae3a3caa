//! Gives each local name of a function a number, whichever way it is spelled.

use flatsel_dag::{Symbol, low_mask};
use rustc_hash::FxHashMap;

use super::Reader;
use crate::bytes::{in_word, padded, word_length};
use crate::error::Result;
use crate::lexer::{Name, decimal, lossy};

/// A name of the present function, numbered from 0 in the order of the text.
pub(super) type NameId = u32;

const NONE: NameId = NameId::MAX;
/// Stands in a short key where the length would, and says that the rest is a number.
const NUMBER_KEY: u64 = 0xff << 56;

/// The names that are numbers or are short, which are nearly all. `%7` and `%"7"` differ.
#[derive(Default)]
pub(super) struct Names {
    /// Those with small numbers, as LLVM writes them.
    by_number: Vec<NameId>,
    /// The numbers that go there.
    small_numbers: u32,
    /// By up to seven bytes, with one more than their count above them.
    by_key: FxHashMap<u64, NameId>,
}

impl Names {
    /// Forgets the last function, and gets ready for one of about this many instructions.
    pub fn restart(&mut self, instructions: usize) {
        self.by_number.clear();
        self.by_number.extend_from_slice(&[NONE; 8]);
        self.small_numbers = instructions as u32 * 8 + 64;
        // Clearing costs as much as the largest function so far, which a small one should not pay for.
        if self.by_key.capacity() > 16 * instructions {
            self.by_key = FxHashMap::default();
        }
        self.by_key.clear();
    }

    /// The id of a short name, which is `fresh` if it had none.
    fn of_key(&mut self, key: u64, fresh: NameId) -> NameId {
        *self.by_key.entry(key).or_insert(fresh)
    }

    /// The id of a number, which is `fresh` if it had none.
    #[inline(always)]
    fn of_number(&mut self, number: u32, fresh: NameId) -> NameId {
        let Some(id) = self.by_number.get_mut(number as usize) else { return self.of_larger_number(number, fresh) };
        // An id that is there is older than `fresh`, and so smaller.
        *id = fresh.min(*id);
        *id
    }

    #[inline(never)]
    fn of_larger_number(&mut self, number: u32, fresh: NameId) -> NameId {
        if number >= self.small_numbers {
            return self.of_key(NUMBER_KEY | u64::from(number), fresh);
        }
        self.by_number.resize((number * 2 + 16).min(self.small_numbers) as usize, NONE);
        self.of_number(number, fresh)
    }
}

/// The key of the first bytes, of which there are at most seven.
#[inline(always)]
fn short_key(bytes: [u8; 8], length: usize) -> u64 {
    u64::from_le_bytes(bytes) & low_mask(8 * length as u32) | (length as u64 + 1) << 56
}

impl<'a> Reader<'_, 'a> {
    /// Takes the name that comes next, after a sigil of one byte or of none.
    #[inline(always)]
    pub(super) fn name(&mut self, sigil: u32) -> Result<NameId> {
        let Some(bytes) = self.lexer.window(sigil) else { return self.unusual_name(sigil) };
        let fresh = self.locals.next_id();
        let (id, length, number) = if bytes[0].is_ascii_digit() {
            let Some((number, length)) = short_number(bytes) else { return self.unusual_name(sigil) };
            (self.locals.names.of_number(number, fresh), length, Some(number))
        } else {
            let length @ 1..8 = word_length(bytes) else { return self.unusual_name(sigil) };
            (self.locals.names.of_key(short_key(*bytes, length), fresh), length, None)
        };
        self.lexer.take(sigil as usize + length);
        if id == fresh {
            self.add_short_name(bytes, length as u32, number);
        }
        Ok(id)
    }

    #[inline(always)]
    fn add_short_name(&mut self, bytes: &[u8; 8], length: u32, number: Option<u32>) {
        // Copying a fixed number of bytes needs no call.
        self.locals.add(self.dag.symbol(bytes).prefix(length), number);
    }

    /// A name that is long, in quotes, or at the end of the text.
    #[inline(never)]
    fn unusual_name(&mut self, sigil: u32) -> Result<NameId> {
        let is_quoted = self.lexer.peek_at(sigil as usize) == b'"';
        let text = match (sigil, is_quoted) {
            (0, true) => self.lexer.string()?,
            (0, false) => Name::Borrowed(self.lexer.word()),
            _ => self.lexer.name()?,
        };
        let fresh = self.locals.next_id();
        let number = decimal(&text).and_then(|number| u32::try_from(number).ok()).filter(|_| !is_quoted);
        let id = match (number, text.len()) {
            (Some(number), _) => self.locals.names.of_number(number, fresh),
            (None, length @ ..8) => self.locals.names.of_key(short_key(padded(&text), length), fresh),
            _ => *self.long_names.entry(text.clone()).or_insert(fresh),
        };
        if id == fresh {
            let symbol = if is_quoted { self.dag.symbol(&*lossy(&text)) } else { self.dag.symbol(text) };
            self.locals.add(symbol, number);
        }
        Ok(id)
    }

    /// The name of a value or a block that has none in the text.
    pub(super) fn numbered_name(&mut self, number: u32) -> NameId {
        let fresh = self.locals.next_id();
        let id = self.locals.names.of_number(number, fresh);
        if id == fresh {
            self.locals.add(Symbol::default(), Some(number));
        }
        id
    }
}

/// The value and the length of the word that these bytes start with, if it is a number of at most seven digits.
#[inline(always)]
fn short_number(bytes: &[u8; 8]) -> Option<(u32, usize)> {
    let mut value = 0;
    for (length, &byte) in bytes.iter().enumerate() {
        match char::from(byte).to_digit(10) {
            Some(digit) => value = 10 * value + digit,
            None => return (!in_word(byte)).then_some((value, length)),
        }
    }
    None
}
