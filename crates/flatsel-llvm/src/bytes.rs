//! Searches in text.

use std::num::NonZeroU32;

use flatsel_dag::Quoted;
use wide::u8x16;

/// Whether a byte may stand in a keyword, a number or an unquoted name.
#[inline(always)]
pub(crate) fn in_word(byte: u8) -> bool {
    Quoted::is_bare_byte(byte)
}

/// How many of these bytes come before the first that is in no word.
#[inline(always)]
pub(crate) fn word_length<const N: usize>(bytes: &[u8; N]) -> usize {
    // Unrolled branches beat vector code here: they are mostly predicted, so the next token need not wait for them.
    bytes.iter().position(|&byte| !in_word(byte)).unwrap_or(N)
}

/// The place of the first of these bytes, none of which is 0.
#[inline(always)]
pub(crate) fn find_any<const N: usize>(text: &[u8], wanted: [u8; N]) -> Option<usize> {
    let marks_of = |chunk: [u8; 16]| {
        let equal = wanted.map(|byte| u8x16::from_array(chunk).simd_eq(u8x16::splat(byte)));
        NonZeroU32::new(equal.into_iter().fold(u8x16::ZERO, |any, equal| any | equal).to_bitmask())
    };
    let mut rest = text;
    let marks = loop {
        let Some((&chunk, others)) = rest.split_first_chunk() else { break marks_of(padded(rest))? };
        match marks_of(chunk) {
            Some(marks) => break marks,
            None => rest = others,
        }
    };
    Some(text.len() - rest.len() + marks.trailing_zeros() as usize)
}

/// The first bytes of a text, with zeros where it has no more.
#[cold]
pub(crate) fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().unwrap_or(0))
}
