//! Which immediate offsets are legal, and how one that is not gets split.

use std::fmt;

use crate::Subtarget;

/// The three kinds of FLAT-family instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// `FLAT_*`, for any address.
    Flat,
    /// `GLOBAL_*`.
    Global,
    /// `SCRATCH_*`, for private memory.
    Scratch,
}

impl Segment {
    /// Its name in records and mnemonics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Global => "global",
            Self::Scratch => "scratch",
        }
    }

    /// The segment with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Flat, Self::Global, Self::Scratch].into_iter().find(|segment| segment.name() == name)
    }
}

/// The byte offsets that an instruction can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetRange {
    /// The lowest.
    pub min: i64,
    /// The highest.
    pub max: i64,
}

impl fmt::Display for OffsetRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.min, self.max)
    }
}

impl Subtarget {
    /// Whether an offset may be a segment's immediate.
    #[inline]
    pub fn is_legal_offset(&self, segment: Segment, offset: i64) -> bool {
        let range = self.offset_range(segment);
        offset == 0
            || (range.min..=range.max).contains(&offset) && (offset % 4 == 0 || !self.needs_aligned(segment, offset))
    }

    /// An offset as a legal immediate and a remainder. Both have its sign, so the register stays between the base and
    /// the address, and neighbouring accesses tend to get the same remainder.
    #[inline]
    pub fn split_offset(&self, segment: Segment, offset: i64) -> (i64, i64) {
        if self.is_legal_offset(segment, offset) {
            return (offset, 0);
        }
        let mut immediate = offset % self.offset_range(segment).max.max(0).saturating_add(1);
        if self.needs_aligned(segment, offset) {
            immediate -= immediate % 4;
        }
        if self.is_legal_offset(segment, immediate) { (immediate, offset - immediate) } else { (0, offset) }
    }

    #[inline]
    fn needs_aligned(&self, segment: Segment, offset: i64) -> bool {
        offset < 0 && segment == Segment::Scratch && self.traits.negative_unaligned_scratch_bug
    }
}
