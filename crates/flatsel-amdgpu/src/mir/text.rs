//! Appends many short pieces to a string. Copies of a fixed size into a small buffer cost a move or two each,
//! where appending to the string would check its capacity and call `memcpy` for every one.
//!
//! With a plain `Vec<u8>` and `itoa`, a whole run of `-O1 --emit=mir` takes 6% to 9% more instructions.

/// The buffer is emptied once it holds this much.
const FULL: usize = 960;
/// The longest text that goes through the buffer.
const LONGEST: usize = 64;

/// A short text, padded so that it is copied in one step.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    bytes: [u8; 16],
    length: u8,
}

impl Piece {
    pub const fn new(text: &str) -> Self {
        Self { bytes: [0; 16], length: 0 }.and(text.as_bytes())
    }

    /// This and then `text`.
    pub const fn and(mut self, text: &[u8]) -> Self {
        self.bytes.split_at_mut(self.length as usize).1.split_at_mut(text.len()).0.copy_from_slice(text);
        self.length += text.len() as u8;
        self
    }

    /// This and then a number below 1000.
    pub const fn and_number(self, number: usize) -> Self {
        let digits = &SMALL_NUMBERS[number];
        self.and(digits.split_at(digits[3] as usize).0)
    }
}

/// The digits of each number below 1000, and last their count.
static SMALL_NUMBERS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < table.len() {
        let [hundreds, tens, units] =
            [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        table[number] = match number {
            0..10 => [units, 0, 0, 1],
            10..100 => [tens, units, 0, 2],
            _ => [hundreds, tens, units, 3],
        };
        number += 1;
    }
    table
};

/// Where text waits on its way to `out`, which gets only whole characters.
pub(super) struct Buffer<'a> {
    out: &'a mut dyn FnMut(&[u8]),
    bytes: [u8; FULL + LONGEST],
}

impl<'a> Buffer<'a> {
    /// Appends to `out` what `write` writes.
    #[inline(always)]
    pub fn append(out: &'a mut dyn FnMut(&[u8]), write: impl FnOnce(&mut Text<'_, 'a>)) {
        let mut buffer = Self { out, bytes: [0; FULL + LONGEST] };
        let mut text = Text { buffer: &mut buffer, length: 0 };
        write(&mut text);
        text.flush();
    }

    #[inline(never)]
    fn flush(&mut self, length: usize) {
        (self.out)(&self.bytes[..length]);
    }
}

/// A cursor into a buffer. Only inlined functions borrow it, so the compiler keeps it in registers.
pub(super) struct Text<'b, 'a> {
    buffer: &'b mut Buffer<'a>,
    length: usize,
}

impl<'a> Text<'_, 'a> {
    #[inline(always)]
    fn flush(&mut self) {
        self.buffer.flush(std::mem::take(&mut self.length));
    }

    /// Runs `write` out of line, for text that is seldom written.
    #[inline(always)]
    pub fn apart(&mut self, write: impl FnOnce(&mut Text<'_, 'a>)) {
        #[inline(never)]
        fn call<'a>(mut text: Text<'_, 'a>, write: impl FnOnce(&mut Text<'_, 'a>)) -> usize {
            write(&mut text);
            text.length
        }
        self.length = call(Text { buffer: self.buffer, length: self.length }, write);
    }

    /// Copies all of `bytes`, and keeps the first `length`.
    #[inline(always)]
    fn copy(&mut self, bytes: &[u8], length: usize) {
        if self.length >= FULL {
            std::hint::cold_path();
            self.flush();
        }
        self.buffer.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += length;
    }

    /// Appends any text. It is quickest when the compiler knows the length.
    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        if text.len() <= LONGEST {
            return self.copy(text.as_bytes(), text.len());
        }
        self.flush();
        (self.buffer.out)(text.as_bytes());
    }

    #[inline(always)]
    pub fn piece(&mut self, piece: &Piece) {
        self.copy(&piece.bytes, piece.length.into());
    }

    #[inline(always)]
    pub fn number(&mut self, number: i64) {
        match SMALL_NUMBERS.get(number as usize) {
            Some(digits) => self.copy(digits, digits[3].into()),
            None => self.apart(|text| text.put(itoa::Buffer::new().format(number))),
        }
    }

    /// Appends a prefix of a few bytes, and a number.
    #[inline(always)]
    pub fn numbered(&mut self, prefix: &str, number: impl TryInto<i64>) {
        self.put(prefix);
        self.number(number.try_into().unwrap_or(i64::MAX));
    }
}

impl std::fmt::Write for Text<'_, '_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.put(text);
        Ok(())
    }
}
