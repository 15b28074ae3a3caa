//! Appends many short pieces to a string. Copies of a fixed size into a small buffer cost a move or two each,
//! where appending to the string would check its capacity and call `memcpy` for every one.

/// The buffer is emptied once it holds this much.
const FULL: usize = 1024;
/// The longest [`Piece`].
const PIECE: usize = 32;

/// A short text, padded so that it is copied in one step.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    bytes: [u8; PIECE],
    length: u8,
}

impl Piece {
    pub const fn new(text: &str) -> Self {
        let mut bytes = [0; PIECE];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { bytes, length: text.len() as u8 }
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

/// What is written reaches the string when this is dropped.
pub(super) struct Text<'a> {
    out: &'a mut String,
    buffer: [u8; FULL + PIECE],
    length: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(out: &'a mut String) -> Self {
        Self { out, buffer: [0; FULL + PIECE], length: 0 }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let written = &self.buffer[..std::mem::take(&mut self.length)];
        self.out.push_str(str::from_utf8(written).expect("only whole strings are written"));
    }

    /// Copies all of `bytes`, and keeps the first `length`.
    #[inline(always)]
    fn copy(&mut self, bytes: &[u8], length: usize) {
        if self.length >= FULL {
            self.flush();
        }
        self.buffer[self.length % FULL..][..bytes.len()].copy_from_slice(bytes);
        self.length += length;
    }

    /// Appends any text. It is quickest when the compiler knows the length.
    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        if text.len() <= PIECE { self.copy(text.as_bytes(), text.len()) } else { self.put_long(text) }
    }

    #[inline(never)]
    fn put_long(&mut self, text: &str) {
        if self.length + text.len() > FULL {
            self.flush();
            return self.out.push_str(text);
        }
        self.copy(text.as_bytes(), text.len());
    }

    #[inline(always)]
    pub fn piece(&mut self, piece: &Piece) {
        self.copy(&piece.bytes, piece.length.into());
    }

    #[inline(always)]
    pub fn number(&mut self, number: i64) {
        match SMALL_NUMBERS.get(number as usize) {
            Some(digits) => self.copy(digits, digits[3].into()),
            None => self.large_number(number),
        }
    }

    #[inline(never)]
    fn large_number(&mut self, number: i64) {
        self.put(itoa::Buffer::new().format(number));
    }

    #[inline(always)]
    pub fn numbered(&mut self, prefix: &str, number: impl TryInto<i64>) {
        self.put(prefix);
        self.number(number.try_into().unwrap_or(i64::MAX));
    }
}

impl std::fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.put(text);
        Ok(())
    }
}

impl Drop for Text<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
