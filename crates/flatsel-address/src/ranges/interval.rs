//! Intervals of integers, wide enough for any reading of 64 bits.

use std::ops::{Add, Mul, Sub};

use flatsel_dag::Op;

/// How the bits of a value are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    /// The extension that keeps the number.
    pub fn extension(self) -> Op {
        if self == Self::Signed { Op::SExt } else { Op::ZExt }
    }
}

/// The integers from `low` to `high`, both included. Arithmetic saturates far outside every type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

const FAR: i128 = 1 << 120;

impl Interval {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Self { low: low.into().clamp(-FAR, FAR), high: high.into().clamp(-FAR, FAR) }
    }

    pub fn point(value: impl Into<i128> + Copy) -> Self {
        Self::new(value, value)
    }

    /// Every value of a type.
    pub fn all(bits: u32, sign: Sign) -> Self {
        let low = if sign == Sign::Signed { -(1 << (bits - 1)) } else { 0 };
        Self { low, high: low + (1 << bits) - 1 }
    }

    pub fn span(self) -> i128 {
        self.high - self.low
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The values in both. Where there are none the code is dead or the value poison, and `self` will do.
    pub fn meet(self, other: Self) -> Self {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        if both.low <= both.high { both } else { self }
    }

    /// What these numbers become when cut to `bits` bits and read with `sign`.
    pub fn wrapped(self, bits: u32, sign: Sign) -> Self {
        let all = Self::all(bits, sign);
        let shift = (self.low - all.low) >> bits << bits;
        let moved = Self { low: self.low - shift, high: self.high - shift };
        if all.contains(moved) && self.low > -FAR && self.high < FAR { moved } else { all }
    }

    pub fn shifted_right(self, amount: Self) -> Self {
        let (least, most) = (amount.low.min(64) as u32, amount.high.min(64) as u32);
        Self { low: (self.low >> least).min(self.low >> most), high: (self.high >> least).max(self.high >> most) }
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.low - other.high, self.high - other.low)
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let by = |factor: i128| {
            let (a, b) = (self.low.saturating_mul(factor), self.high.saturating_mul(factor));
            Self::new(a.min(b), a.max(b))
        };
        if other.span() == 0 { by(other.low) } else { by(other.low).hull(by(other.high)) }
    }
}
