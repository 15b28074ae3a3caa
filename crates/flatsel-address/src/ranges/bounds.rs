//! The bounds of one scalar, and what arithmetic and comparisons do to them.

use flatsel_dag::{Condition, Flags, Op};

use super::{Interval, Sign};
use crate::report::Reasons;

pub(super) const SIGNS: [Sign; 2] = [Sign::Unsigned, Sign::Signed];

/// What a scalar may be, wherever it is not poison.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub unsigned: Interval,
    pub signed: Interval,
    pub reasons: Reasons,
}

impl Bounds {
    pub(super) fn all(bits: u32) -> Self {
        let (unsigned, signed) = (Interval::all(bits, Sign::Unsigned), Interval::all(bits, Sign::Signed));
        Self { unsigned, signed, reasons: Reasons::empty() }
    }

    pub fn read(&self, sign: Sign) -> Interval {
        if sign == Sign::Signed { self.signed } else { self.unsigned }
    }

    /// The reading that says the most, unsigned if both say as much.
    pub fn best_sign(&self) -> Sign {
        if self.signed.span() < self.unsigned.span() { Sign::Signed } else { Sign::Unsigned }
    }

    pub fn is_non_negative(&self) -> bool {
        self.signed.low >= 0
    }

    /// Notes that the value is one of `numbers`, cut to `bits` bits.
    pub(super) fn narrow(&mut self, numbers: Interval, bits: u32, reasons: Reasons) {
        let unsigned = self.unsigned.meet(numbers.wrapped(bits, Sign::Unsigned));
        let signed = self.signed.meet(numbers.wrapped(bits, Sign::Signed));
        if (unsigned, signed) != (self.unsigned, self.signed) {
            self.unsigned = unsigned.meet(signed.wrapped(bits, Sign::Unsigned));
            self.signed = signed.meet(unsigned.wrapped(bits, Sign::Signed));
            self.reasons |= reasons;
        }
    }

    /// Notes that the value, read with `sign`, is one of `numbers`.
    pub(super) fn restrict(&mut self, numbers: Interval, sign: Sign, bits: u32, reasons: Reasons) {
        self.narrow(self.read(sign).meet(numbers), bits, reasons);
    }

    pub(super) fn hull(self, other: Self) -> Self {
        let (unsigned, signed) = (self.unsigned.hull(other.unsigned), self.signed.hull(other.signed));
        Self { unsigned, signed, reasons: self.reasons | other.reasons }
    }
}

/// The flag that promises no wrap under a reading.
pub(crate) fn no_wrap_flag(sign: Sign) -> Flags {
    if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }
}

/// The true result of an operation that may wrap, under one reading of its operands.
pub(crate) fn exact_result(op: Op, a: &Bounds, b: &Bounds, sign: Sign, bits: u32) -> Option<Interval> {
    let power = |amount: i128| 1i128 << amount.min((bits - 1).into());
    Some(match op {
        Op::Add | Op::PtrAdd => a.read(sign) + b.read(sign),
        Op::Sub => a.read(sign) - b.read(sign),
        Op::Mul => a.read(sign) * b.read(sign),
        Op::Shl => a.read(sign) * Interval::new(power(b.unsigned.low), power(b.unsigned.high)),
        _ => return None,
    })
}

pub(super) fn arithmetic(bounds: &mut Bounds, op: Op, flags: Flags, a: &Bounds, b: &Bounds, bits: u32) {
    let reasons = a.reasons | b.reasons;
    for sign in SIGNS {
        let Some(result) = exact_result(op, a, b, sign, bits) else { break };
        bounds.narrow(result, bits, reasons);
        // On a pointer, the signed flag speaks of the offset alone.
        if flags.contains(no_wrap_flag(sign)) && (op, sign) != (Op::PtrAdd, Sign::Signed) {
            bounds.restrict(result, sign, bits, reasons | Reasons::WRAP_FLAGS);
        }
    }
    let (x, y) = (a.unsigned, b.unsigned);
    let (s, t) = (a.signed, b.signed);
    let result = match op {
        Op::And => Interval::new(0, x.high.min(y.high)),
        Op::LShr => x.shifted_right(y),
        Op::AShr => s.shifted_right(y),
        Op::UDiv => Interval::new(x.low / y.high.max(1), x.high / y.low.max(1)),
        Op::URem => Interval::new(0, x.high.min(y.high - 1).max(0)),
        Op::SDiv if t.low >= 0 => Interval::new(s.low.min(0) / t.low.max(1), s.high.max(0) / t.low.max(1)),
        Op::SDiv => Interval::new(s.low.min(-s.high), s.high.max(-s.low)),
        Op::SRem => {
            let largest = (t.high.max(-t.low) - 1).max(0);
            Interval::new(s.low.clamp(-largest, 0), s.high.clamp(0, largest))
        }
        Op::UMin => Interval::new(x.low.min(y.low), x.high.min(y.high)),
        Op::UMax => Interval::new(x.low.max(y.low), x.high.max(y.high)),
        Op::SMin => Interval::new(s.low.min(t.low), s.high.min(t.high)),
        Op::SMax => Interval::new(s.low.max(t.low), s.high.max(t.high)),
        _ => return,
    };
    bounds.narrow(result, bits, reasons);
}

/// Narrows a value for which `value condition other` holds.
pub(super) fn compare(bounds: &mut Bounds, condition: Condition, other: &Bounds, bits: u32, reason: Reasons) {
    use Condition::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    for sign in SIGNS {
        let (mut range, limit) = (bounds.read(sign), other.read(sign));
        match (condition, sign) {
            (Eq, _) => range = limit,
            (Ne, _) if limit == Interval::point(range.low) => range.low += 1,
            (Ne, _) if limit == Interval::point(range.high) => range.high -= 1,
            (Ult, Sign::Unsigned) | (Slt, Sign::Signed) => range.high = limit.high - 1,
            (Ule, Sign::Unsigned) | (Sle, Sign::Signed) => range.high = limit.high,
            (Ugt, Sign::Unsigned) | (Sgt, Sign::Signed) => range.low = limit.low + 1,
            (Uge, Sign::Unsigned) | (Sge, Sign::Signed) => range.low = limit.low,
            _ => continue,
        }
        bounds.restrict(range, sign, bits, reason);
    }
}
