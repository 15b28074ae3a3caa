//! The bits of integer and floating-point literals.

use flatsel_dag::{Kind, Type, low_mask};
use smallvec::{SmallVec, smallvec};

use crate::lexer::decimal;

/// A number of any width, lowest word first.
pub(crate) type Words = SmallVec<[u64; 2]>;

/// The low 64 bits of an integer literal.
#[inline]
pub(crate) fn word(text: &[u8]) -> Option<u64> {
    let short = match text {
        [b'-', digits @ ..] => decimal(digits).map(u64::wrapping_neg),
        _ => decimal(text),
    };
    short.or_else(|| Some(integer(text, 64)?[0]))
}

/// An integer literal, wrapped to a whole number of words that hold `bits` bits.
pub(crate) fn integer(text: &[u8], bits: u32) -> Option<Words> {
    let count = bits.div_ceil(64) as usize;
    match text {
        [b'u', b'0', b'x', rest @ ..] => digits(rest, 16, count),
        [b's', b'0', b'x', rest @ ..] => {
            // LLVM drops the leading zeros, and then reads the top bit as the sign.
            let mut words = digits(rest, 16, count)?;
            if let Some(top) = words.iter().rposition(|&word| word != 0) {
                words[top] |= !low_mask(64 - words[top].leading_zeros());
                words[top + 1..].fill(u64::MAX);
            }
            Some(words)
        }
        [b'-', rest @ ..] => {
            let mut words = digits(rest, 10, count)?;
            let mut carry = true;
            for word in &mut words {
                (*word, carry) = (!*word).overflowing_add(u64::from(carry));
            }
            Some(words)
        }
        _ => digits(text, 10, count),
    }
}

fn digits(text: &[u8], radix: u32, count: usize) -> Option<Words> {
    text.first()?;
    let mut words: Words = smallvec![0; count];
    for &digit in text {
        let mut carry = u128::from(char::from(digit).to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            *word = carry as u64;
            carry >>= 64;
        }
    }
    Some(words)
}

/// A floating-point literal, if type `ty` holds it exactly.
pub(crate) fn float(text: &[u8], ty: Type) -> Option<Words> {
    let double = match text {
        [b'0', b'x', b'H', rest @ ..] => return digits(rest, 16, 1).filter(|_| ty == Type::F16),
        [b'0', b'x', b'R', rest @ ..] => return digits(rest, 16, 1).filter(|_| ty == Type::BF16),
        [b'0', b'x', b'K', rest @ ..] => return digits(rest, 16, 2).filter(|_| ty.bits() == 80),
        [b'0', b'x', b'L' | b'M', rest @ ..] => {
            // These two are written with their low word first.
            return Some(digits(rest, 16, 2).filter(|_| ty.bits() == 128)?.into_iter().rev().collect());
        }
        [b'0', b'x', rest @ ..] => digits(rest, 16, 1)?[0],
        _ => str::from_utf8(text).ok().filter(|text| text.contains('.'))?.parse::<f64>().ok()?.to_bits(),
    };
    let bits = match (ty.kind(), ty.bits()) {
        (Kind::BFloat, _) => narrow(double, 8, 7)?,
        (_, 16) => narrow(double, 5, 10)?,
        (_, 32) => narrow(double, 8, 23)?,
        (_, 64) => double,
        _ => return None,
    };
    Some(smallvec![bits])
}

/// A double in a smaller format, if no bit is lost.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let sign = double >> 63 << (exponent_bits + fraction_bits);
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i64, double & low_mask(52));
    let largest = low_mask(exponent_bits) as i64;
    let dropped = 52 - fraction_bits;
    let (exponent, fraction, dropped) = match exponent - 1023 + largest / 2 {
        _ if double << 1 == 0 => return Some(sign),
        _ if exponent == 0x7ff => (largest, fraction, dropped),
        biased if biased >= largest => return None,
        biased if biased > 0 => (biased, fraction, dropped),
        biased => (0, fraction | 1 << 52, dropped + (1 - biased) as u32),
    };
    (fraction & low_mask(dropped) == 0).then(|| sign | (exponent as u64) << fraction_bits | fraction >> dropped)
}
