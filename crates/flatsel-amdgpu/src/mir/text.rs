//! Appends text and numbers to a buffer, without the cost of `fmt`.

/// A buffer of UTF-8.
pub(super) struct Text<'a>(pub &'a mut Vec<u8>);

impl Text<'_> {
    #[inline]
    pub fn put(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    pub fn number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    /// Appends a prefix and a number.
    #[inline]
    pub fn numbered(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.put(prefix);
        self.number(number);
    }
}

impl std::fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.put(text);
        Ok(())
    }
}
