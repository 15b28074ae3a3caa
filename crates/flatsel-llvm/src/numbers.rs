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

/// A floating-point literal of type `ty`. A decimal one is rounded to the nearest value, as from LLVM 23.
pub(crate) fn float(text: &[u8], ty: Type) -> Option<Words> {
    match text {
        [b'f', b'0', b'x', rest @ ..] if rest.len() as u32 * 4 == ty.bits() => return digits(rest, 16, 2),
        [b'0', b'x', b'H', rest @ ..] => return digits(rest, 16, 1).filter(|_| ty == Type::F16),
        [b'0', b'x', b'R', rest @ ..] => return digits(rest, 16, 1).filter(|_| ty == Type::BF16),
        [b'0', b'x', b'K', rest @ ..] => return digits(rest, 16, 2).filter(|_| ty.bits() == 80),
        [b'0', b'x', b'L' | b'M', rest @ ..] => {
            // These two are written with their low word first.
            return Some(digits(rest, 16, 2).filter(|_| ty.bits() == 128)?.into_iter().rev().collect());
        }
        _ => {}
    }
    let format = Format::of(ty)?;
    let text = str::from_utf8(text).ok()?;
    let bits = match text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        Some(double) => format.exactly(double)?,
        None => {
            let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
            u64::from(text.starts_with('-')) << (ty.bits() - 1) | format.magnitude(magnitude)?
        }
    };
    Some(smallvec![bits])
}

/// A binary floating-point format of at most 64 bits.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn of(ty: Type) -> Option<Self> {
        let fraction_bits = match (ty.kind(), ty.bits()) {
            (Kind::BFloat, _) => 7,
            (_, 16) => 10,
            (_, 32) => 23,
            (_, 64) => 52,
            _ => return None,
        };
        Some(Self { exponent_bits: ty.bits() - 1 - fraction_bits, fraction_bits })
    }

    fn infinity(self) -> u64 {
        low_mask(self.exponent_bits) << self.fraction_bits
    }

    /// A literal without its sign: an infinity, a NaN, a decimal, or a hexadecimal with a binary exponent.
    fn magnitude(self, text: &str) -> Option<u64> {
        let quiet = 1 << (self.fraction_bits - 1);
        let payload = |kind: &str| {
            let digits = text.strip_prefix(kind)?.strip_prefix("(0x")?.strip_suffix(')')?;
            u64::from_str_radix(digits, 16).ok().filter(|&payload| payload < quiet)
        };
        let fraction = match text {
            "inf" => Some(0),
            "qnan" => Some(quiet),
            _ => payload("nan").map(|payload| payload | quiet).or_else(|| payload("snan")),
        };
        if let Some(fraction) = fraction {
            return Some(self.infinity() | fraction);
        }
        let (whole, rest) = text.split_once('.')?;
        let value = match whole.strip_prefix("0x") {
            Some(whole) => {
                let (fraction, exponent) = rest.split_once(['p', 'P'])?;
                let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
                let significand = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
                significand * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
            }
            // Going through a double would round twice.
            None if self.fraction_bits == 23 => text.parse::<f32>().ok()?.into(),
            None => text.parse::<f64>().ok()?,
        };
        Some(self.rounded(value.to_bits()).0).filter(|&bits| bits < self.infinity())
    }

    /// A double in this format, if no bit is lost.
    fn exactly(self, double: u64) -> Option<u64> {
        let (magnitude, is_exact) = self.rounded(double & low_mask(63));
        is_exact.then_some(double >> 63 << (self.exponent_bits + self.fraction_bits) | magnitude)
    }

    /// The value nearest to a double that is not negative, with ties to even, and whether the two are equal.
    fn rounded(self, double: u64) -> (u64, bool) {
        let (exponent, fraction) = ((double >> 52) as i64, double & low_mask(52));
        let largest = low_mask(self.exponent_bits) as i64;
        let dropped = 52 - self.fraction_bits;
        let (exponent, fraction, dropped) = match exponent - 1023 + largest / 2 {
            _ if double == 0 || dropped == 0 => return (double, true),
            _ if exponent == 0x7ff => (largest, fraction, dropped),
            biased if biased >= largest => return (self.infinity(), false),
            biased if biased > 0 => (biased, fraction, dropped),
            biased => (0, fraction | 1 << 52, (dropped + (1 - biased) as u32).min(63)),
        };
        let (kept, lost) =
            ((exponent as u64) << self.fraction_bits | fraction >> dropped, fraction & low_mask(dropped));
        let half = 1 << (dropped - 1);
        (kept + u64::from(lost > half || lost == half && kept & 1 == 1), lost == 0)
    }
}
