//! A cursor over bytes. It always rests on the first byte of a token.

mod skip;

use std::borrow::Cow;

use flatsel_dag::Span;

use crate::bytes::{find_any, in_word, padded, word_length};
use crate::error::{Result, fail};

/// A name or a string, without its sigil, quotes and escapes.
pub(crate) type Name<'a> = Cow<'a, [u8]>;

/// The bytes that are no white space and start no comment.
const STARTS_TOKEN: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = !matches!(byte, b' ' | b'\t'..=b'\r' | b';' | b'/');
        byte += 1;
    }
    table
};

/// Bytes as text.
#[inline]
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The value of a run of decimal digits.
#[inline]
pub(crate) fn decimal(digits: &[u8]) -> Option<u64> {
    digits.first()?;
    digits
        .iter()
        .try_fold(0u64, |value, &digit| value.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into()))
}

/// Positions are 32 bits wide, so that no sum of them overflows and a bounds check is one comparison.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: u32,
    /// The end of the last token taken.
    end: u32,
    /// The byte at `at`, or 0 at the end.
    first: u8,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], at: u32) -> Self {
        let mut lexer = Self { text, at: 0, end: 0, first: 0 };
        lexer.advance_to(at as usize);
        lexer
    }

    /// A cursor at another place in the same text.
    pub fn moved_to(&self, at: u32) -> Self {
        Self::new(self.text, at)
    }

    #[inline]
    pub fn position(&self) -> u32 {
        self.at
    }

    #[inline(always)]
    fn at(&self) -> usize {
        self.at as usize
    }

    /// All the text, from the start of the file.
    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub fn slice(&self, span: Span) -> &'a [u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn at_end(&self) -> bool {
        self.at() >= self.text.len()
    }

    /// From `start` to the end of the last token taken.
    #[inline]
    pub fn since(&self, start: u32) -> Span {
        Span { start, end: self.end.max(start) }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.first
    }

    /// The byte `offset` bytes into the next token.
    #[inline]
    pub fn peek_at(&self, offset: usize) -> u8 {
        self.byte(self.at() + offset)
    }

    /// Some bytes from `offset` bytes into the next token, unless the text ends before they do.
    #[inline(always)]
    pub fn window<const N: usize>(&self, offset: u32) -> Option<&'a [u8; N]> {
        let start = self.at() + offset as usize;
        self.text.get(start..start + N)?.try_into().ok()
    }

    /// The rest of a text that has fewer than eight bytes left, and then zeros.
    #[cold]
    pub fn last_bytes(&self) -> [u8; 8] {
        padded(self.text.get(self.at()..).unwrap_or_default())
    }

    /// Takes the next `length` bytes as a token.
    #[inline(always)]
    pub fn take(&mut self, length: usize) {
        self.advance_to(self.at() + length);
    }

    #[inline(always)]
    fn advance_to(&mut self, at: usize) {
        (self.at, self.end) = (at as u32, at as u32);
        // Nearly every token is followed by another after one space, or at once.
        match self.window(0) {
            Some(&[b' ', first]) if STARTS_TOKEN[usize::from(first)] => (self.at, self.first) = (self.at + 1, first),
            Some(&[first, _]) if STARTS_TOKEN[usize::from(first)] => self.first = first,
            _ => self.skip_space(),
        }
    }

    /// Moves to a byte that is known to start a token, or to lie within one.
    fn jump_to(&mut self, at: usize) {
        (self.at, self.first) = (at as u32, self.byte(at));
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        if let Some(&[b'\n', b' ', b' ', first]) = self.window(0)
            && STARTS_TOKEN[usize::from(first)]
        {
            (self.at, self.first) = (self.at + 3, first);
            return;
        }
        self.skip_any_space();
    }

    #[inline(never)]
    fn skip_any_space(&mut self) {
        let mut at = self.at();
        loop {
            at = match self.byte(at) {
                b' ' | b'\t'..=b'\r' => at + 1,
                b';' | b'/' if let Some(end) = self.comment_end(at) => end,
                _ => return self.jump_to(at),
            };
        }
    }

    /// The end of the comment that starts at a `;` or a `/`, if one does and it ends.
    #[inline(never)]
    fn comment_end(&self, at: usize) -> Option<usize> {
        match (self.byte(at), self.byte(at + 1)) {
            (b';', _) => Some(self.line_end(at)),
            (_, b'*') => self.block_comment_end(at),
            _ => None,
        }
    }

    fn line_end(&self, at: usize) -> usize {
        find_any(&self.text[at..], *b"\n\r").map_or(self.text.len(), |length| at + length)
    }

    fn block_comment_end(&self, at: usize) -> Option<usize> {
        memchr::memmem::find(&self.text[at + 2..], b"*/").map(|length| at + length + 4)
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.take(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.expected_byte(byte) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Result<()> {
        self.expected_word(&lossy(&[byte]))
    }

    #[inline(never)]
    fn word_from(&self, start: u32) -> &'a [u8] {
        let mut end = start;
        while let Some(Ok(bytes)) = self.text.get(end as usize..end as usize + 16).map(<&[u8; 16]>::try_from) {
            match word_length(bytes) {
                16 => end += 16,
                length => return &self.text[start as usize..end as usize + length],
            }
        }
        let rest = self.text.get(start as usize..).unwrap_or_default();
        &rest[..rest.iter().take_while(|&&byte| in_word(byte)).count()]
    }

    /// The keyword or number that comes next, which is empty if something else does.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.word_from(self.at)
    }

    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        if !word.is_empty() {
            self.take(word.len());
        }
        word
    }

    /// Takes a keyword, but not a label of the same spelling.
    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.first == word.as_bytes()[0]
            && self.text.get(self.at()..self.at() + word.len()) == Some(word.as_bytes())
            && {
                let next = self.peek_at(word.len());
                !in_word(next) && next != b':'
            };
        if found {
            self.take(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected_word(word) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Result<()> {
        self.expected(&format!("`{word}`"))
    }

    /// A keyword out of a set, which `what` describes.
    #[inline]
    pub fn keyword<T>(&mut self, what: &str, from_name: impl Fn(&[u8]) -> Option<T>) -> Result<T> {
        let word = self.peek_word();
        let Some(value) = from_name(word) else { return self.expected(what) };
        self.take(word.len());
        Ok(value)
    }

    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<u64> {
        self.short_number(0).map_or_else(|| self.long_number(), Ok)
    }

    /// Takes `offset` bytes and the whole number that follows, if that has from 1 to 15 digits.
    #[inline(never)]
    pub fn short_number(&mut self, offset: u32) -> Option<u64> {
        let bytes = self.window::<16>(offset)?;
        let mut value = u64::from(char::from(bytes[0]).to_digit(10)?);
        let mut length = 1;
        while length < bytes.len() - 1 && bytes[length].is_ascii_digit() {
            value = 10 * value + u64::from(bytes[length] - b'0');
            length += 1;
        }
        (!in_word(bytes[length])).then(|| {
            self.take(offset as usize + length);
            value
        })
    }

    #[inline(never)]
    fn long_number(&mut self) -> Result<u64> {
        let word = self.peek_word();
        let Some(value) = decimal(word) else { return self.expected("a number below 2^64") };
        self.take(word.len());
        Ok(value)
    }

    /// A number with its sign, fraction and exponent, which is empty if something else comes next.
    #[inline]
    pub fn number_text(&mut self) -> &'a [u8] {
        let start = self.at();
        let mut end = start + usize::from(self.peek() == b'+');
        end += self.word_from(end as u32).len();
        if self.byte(end) == b'+' {
            end += 1 + self.word_from(end as u32 + 1).len();
        }
        // A NaN may have its payload in brackets.
        if self.byte(end) == b'(' && self.text[..end].ends_with(b"nan") {
            end += 1 + self.word_from(end as u32 + 1).len();
            end += usize::from(self.byte(end) == b')');
        }
        self.advance_to(end);
        &self.text[start..end]
    }

    fn string_end(&self, quote: usize) -> Result<usize> {
        match find_any(&self.text[quote + 1..], [b'"']) {
            Some(length) => Ok(quote + length + 2),
            None => fail(Span { start: quote as u32, end: quote as u32 + 1 }, "this string never ends"),
        }
    }

    pub fn string(&mut self) -> Result<Name<'a>> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let (start, end) = (self.at() + 1, self.string_end(self.at())?);
        self.advance_to(end);
        Ok(unescape(&self.text[start..end - 1]))
    }

    /// The name after the sigil that comes next.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        let word = self.word_from(self.at + 1);
        if !word.is_empty() {
            self.take(word.len() + 1);
            Ok(Cow::Borrowed(word))
        } else if self.peek_at(1) == b'"' {
            self.jump_to(self.at() + 1);
            self.string()
        } else {
            self.jump_to(self.text.len().min(self.at() + 1));
            self.expected("a name, in quotes if it has characters outside [-a-zA-Z$._0-9]")
        }
    }

    /// Whether a name and `=` come next.
    pub fn at_assignment(&self) -> bool {
        let mut ahead = *self;
        ahead.name().is_ok() && ahead.peek() == b'='
    }

    /// Whether an item of a list comes next, given whether it would be the first. Takes the comma or `close`.
    #[inline(always)]
    pub fn list_goes_on(&mut self, close: u8, first: bool) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            self.expected_in_list(close)
        }
    }

    #[cold]
    fn expected_in_list(&self, close: u8) -> Result<bool> {
        self.expected(&format!("`,` or `{}`", char::from(close)))
    }

    /// The error for a token that does not belong here.
    #[cold]
    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let start = self.position();
        let Some(rest) = self.text.get(self.at()..).filter(|rest| !rest.is_empty()) else {
            let end = self.end.min(self.text.len() as u32);
            return fail(Span { start: end, end }, format!("expected {what}, but the text ends here"));
        };
        let (length, found) = if rest[0].is_ascii_graphic() {
            let named = in_word(rest[0]) || matches!(rest[0], b'%' | b'@' | b'!' | b'#');
            let length = 1 + if named { self.word_from(self.at + 1).len().min(60) } else { 0 };
            (length, format!("`{}`", lossy(&rest[..length])))
        } else {
            let first = rest[..rest.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            match first {
                Some(found) => (found.len_utf8(), format!("the character U+{:04X}", u32::from(found))),
                None => (1, format!("the byte 0x{:02X}", rest[0])),
            }
        };
        fail(Span { start, end: start + length as u32 }, format!("expected {what}, but found {found}"))
    }
}

fn unescape(raw: &[u8]) -> Name<'_> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let digit = |at: usize| raw.get(at).and_then(|&byte| char::from(byte).to_digit(16));
    let mut bytes = Vec::with_capacity(raw.len());
    let mut at = 0;
    while at < raw.len() {
        let (byte, length) = match (raw[at], digit(at + 1), digit(at + 2)) {
            (b'\\', Some(high), Some(low)) => ((high << 4 | low) as u8, 3),
            (b'\\', ..) if raw.get(at + 1) == Some(&b'\\') => (b'\\', 2),
            (byte, ..) => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    Cow::Owned(bytes)
}
