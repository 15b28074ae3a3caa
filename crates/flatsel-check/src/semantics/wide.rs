//! Bit-vectors of any width.

use smallvec::SmallVec;

use crate::isa::{Bits, Domain};

/// A value's bits in words of 64, the lowest first. Only the last word may be narrower.
#[derive(Clone)]
pub(crate) struct Wide<D: Domain>(SmallVec<[Bits<D>; 2]>);

impl<D: Domain> Default for Wide<D> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<D: Domain> From<Bits<D>> for Wide<D> {
    fn from(bits: Bits<D>) -> Self {
        Self(smallvec::smallvec![bits])
    }
}

impl<D: Domain> FromIterator<Bits<D>> for Wide<D> {
    fn from_iter<I: IntoIterator<Item = Bits<D>>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.push(part);
        }
        whole
    }
}

impl<D: Domain> Wide<D> {
    /// A value whose words `word` makes, from each one's offset and width.
    pub fn from_words(width: u32, mut word: impl FnMut(u32, u32) -> Bits<D>) -> Self {
        Self((0..width).step_by(64).map(|offset| word(offset, (width - offset).min(64))).collect())
    }

    /// A sign-extended constant.
    pub fn constant(domain: D, width: u32, value: i64) -> Self {
        Self::from_words(width, |offset, width| domain.bits(width, (value >> offset.min(63)) as u64))
    }

    pub fn width(&self) -> u32 {
        self.0.last().map_or(0, |last| 64 * (self.0.len() as u32 - 1) + last.width())
    }

    pub fn words(&self) -> &[Bits<D>] {
        &self.0
    }

    /// The lowest word, which is the whole of a scalar of at most 64 bits.
    pub fn low(&self) -> Bits<D> {
        self.0[0]
    }

    /// Up to 64 bits from `offset` up.
    pub fn field(&self, offset: u32, width: u32) -> Bits<D> {
        let (index, low) = (offset as usize / 64, offset % 64);
        if low + width <= 64 {
            return self.0[index].extract(low, width);
        }
        self.0[index + 1].extract(0, low + width - 64).concat(self.0[index].extract(low, 64 - low))
    }

    pub fn slice(&self, start: u32, width: u32) -> Self {
        Self::from_words(width, |offset, width| self.field(start + offset, width))
    }

    /// Puts `part` above the present bits.
    pub fn push(&mut self, part: Bits<D>) {
        let Some(last) = self.0.last_mut().filter(|last| last.width() < 64) else { return self.0.push(part) };
        let taken = part.width().min(64 - last.width());
        *last = part.extract(0, taken).concat(*last);
        if taken < part.width() {
            self.0.push(part.extract(taken, part.width() - taken));
        }
    }

    pub fn append(&mut self, high: &Self) {
        for &word in &high.0 {
            self.push(word);
        }
    }

    /// Cuts the value to `width`, or extends it with the bits that `fill` gives for a width.
    pub fn fitted(&self, width: u32, mut fill: impl FnMut(u32) -> Bits<D>) -> Self {
        let mut result = self.slice(0, width.min(self.width()));
        while result.width() < width {
            result.push(fill((width - result.width()).min(64 - result.width() % 64)));
        }
        result
    }
}
