//! Integers of 1 to 64 bits, computed in 32 or 64.

use flatsel::dag::{Condition, Flags, Node, Op, Type, low_mask};

use super::values::container;
use super::{Result, Term};

/// One element of an operation on integers or pointers whose first operand has the type `from`.
pub(super) fn operation<'e, 'f>(node: Node, from: Type, operands: &[Term<'e, 'f>]) -> Result<Term<'e, 'f>> {
    let (op, bits, to) = (node.op(), from.bits(), container(node.ty().element()));
    let signed = matches!(op, Op::SExt | Op::AShr | Op::SDiv | Op::SRem | Op::SMin | Op::SMax)
        || node.condition().is_some_and(|condition| condition >= Condition::Slt);
    // Sums, products and left shifts do not look at the arbitrary bits above a narrow value.
    let exact = |index: usize| operands[index].as_int().extend(bits, signed);
    let loose = |index: usize| if bits == 1 { exact(index) } else { operands[index] };
    let flags = if bits == operands[0].bits() && bits > 1 { node.flags() } else { Flags::empty() };
    let result = match op {
        Op::Trunc | Op::AnyExt => operands[0],
        Op::ZExt | Op::SExt => exact(0),
        Op::Add | Op::Sub | Op::Mul | Op::MulU24 | Op::MulI24 => loose(0).binary(op, loose(1), flags),
        Op::Shl => loose(0).binary(op, exact(1), flags),
        Op::LShr | Op::AShr => exact(0).binary(op, exact(1), flags),
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => exact(0).extreme(op, exact(1)),
        Op::UDiv | Op::URem => exact(0).divide(exact(1), op == Op::URem),
        Op::SDiv | Op::SRem => exact(0).divide_signed(exact(1), op == Op::SRem),
        _ => exact(0).compare(node.condition().ok_or(op.name())?, exact(1)),
    };
    Ok(result.resize(to, signed))
}

/// One element of the intrinsic `llvm.{name}` on integers of `bits` bits, if it is one.
pub(super) fn intrinsic<'e, 'f>(name: &str, bits: u32, operands: &[Term<'e, 'f>]) -> Option<Term<'e, 'f>> {
    let unsigned = |index: usize| operands[index].extend(bits, false);
    let signed = |index: usize| operands[index].extend(bits, true);
    let a = unsigned(0);
    let spare = u64::from(a.bits() - bits);
    let order = |less, a: Term<'e, 'f>, b| a.compare(less, b).select(a.word(-1), b.compare(less, a).extend(1, false));
    Some(match (name, operands.len()) {
        ("abs", _) => signed(0).magnitude(),
        ("smin", 2) => signed(0).extreme(Op::SMin, signed(1)),
        ("smax", 2) => signed(0).extreme(Op::SMax, signed(1)),
        ("umin", 2) => a.extreme(Op::UMin, unsigned(1)),
        ("umax", 2) => a.extreme(Op::UMax, unsigned(1)),
        ("scmp", 2) => order(Condition::Slt, signed(0), signed(1)),
        ("ucmp", 2) => order(Condition::Ult, a, unsigned(1)),
        ("ctpop", _) if a.bits() == 64 => a.dword(0).call("count_ones", &[]) + a.dword(1).call("count_ones", &[]),
        ("ctpop", _) => a.call("count_ones", &[]),
        ("ctlz", _) => a.count_zeros("leading_zeros", [1, 0]) - spare,
        ("cttz", _) => (a | !low_mask(bits)).count_zeros("trailing_zeros", [0, 1]),
        ("bitreverse", _) => a.mirror(|dword| dword.call("reverse_bits", &[])) >> spare,
        ("bswap", _) => a.mirror(|dword| dword.call("permute_bytes", &[dword, dword.word(0x0001_0203)])) >> spare,
        ("fshl" | "fshr", 3) => {
            let amount = unsigned(2).divide(a.like(bits.into()), true);
            let rest = a.like(u64::from(bits) - 1) - amount;
            match name {
                "fshl" => a << amount | unsigned(1) >> 1 >> rest,
                _ => a << 1 << rest | unsigned(1) >> amount,
            }
        }
        ("usub.sat", 2) => a.extreme(Op::UMax, unsigned(1)) - unsigned(1),
        ("uadd.sat", 2) => a + unsigned(1).extreme(Op::UMin, a ^ low_mask(bits)),
        ("sadd.sat" | "ssub.sat", 2) => {
            // Shift the operands into the top bits, so that the full-width operation overflows exactly when the narrow one would.
            let (a, b) = (a << spare, unsigned(1) << spare);
            let (result, b) = if name == "sadd.sat" { (a + b, b) } else { (a - b, !b) };
            let overflows = ((a ^ result) & (b ^ result)).compare(Condition::Slt, a.like(0));
            overflows.select(a.ashr(a.bits() - 1) ^ low_mask(a.bits() - 1), result) >> spare
        }
        _ => return None,
    })
}

/// The result of `llvm.{name}.with.overflow` on integers of `bits` bits, and whether it overflows.
pub(super) fn with_overflow<'e, 'f>(
    name: &str,
    bits: u32,
    a: Term<'e, 'f>,
    b: Term<'e, 'f>,
) -> Option<(Term<'e, 'f>, Term<'e, 'f>)> {
    let signed = name.starts_with('s');
    let [a, b] = [a, b].map(|value| value.extend(bits, signed));
    let is_negative = |value: Term<'e, 'f>| value.compare(Condition::Slt, value.like(0));
    let (result, leaves_register) = match name {
        "uadd" => (a + b, (a + b).compare(Condition::Ult, a)),
        "usub" => (a - b, a.compare(Condition::Ult, b)),
        "sadd" => (a + b, is_negative((a ^ (a + b)) & (b ^ (a + b)))),
        "ssub" => (a - b, is_negative((a ^ b) & (a ^ (a - b)))),
        "umul" => (a * b, !a.multiply_high(b).is_zero()),
        "smul" => {
            let high = a.multiply_high(b) - (a.sign_mask() & b) - (b.sign_mask() & a);
            (a * b, high.compare(Condition::Ne, (a * b).sign_mask()))
        }
        _ => return None,
    };
    let exact = result.extend(bits, signed);
    Some((
        result,
        if exact.id == result.id { leaves_register } else { leaves_register | exact.compare(Condition::Ne, result) },
    ))
}

impl Term<'_, '_> {
    /// A minimum or a maximum.
    pub fn extreme(self, op: Op, other: Self) -> Self {
        let condition = match op {
            _ if self.bits() == 32 => return self.binary(op, other, Flags::empty()),
            Op::SMin => Condition::Slt,
            Op::SMax => Condition::Sgt,
            Op::UMin => Condition::Ult,
            _ => Condition::Ugt,
        };
        self.compare(condition, other).select(self, other)
    }

    /// All ones if the value is negative, else 0.
    pub fn sign_mask(self) -> Self {
        self.ashr(self.bits() - 1)
    }

    /// The absolute value of an integer.
    pub fn magnitude(self) -> Self {
        (self ^ self.sign_mask()) - self.sign_mask()
    }

    /// Counts with an instruction that gives -1 for 0, through the dwords in the order given.
    pub fn count_zeros(self, instruction: &str, order: [u32; 2]) -> Self {
        let count = |dword: Self| dword.call(instruction, &[]).extreme(Op::UMin, dword.word(32));
        if self.bits() == 32 {
            return count(self);
        }
        let [first, second] = order.map(|index| self.dword(index));
        first.is_zero().select(count(second) + 32, count(first))
    }

    /// Reverses each dword with `reverse`, and the order of the dwords.
    fn mirror(self, reverse: impl Fn(Self) -> Self) -> Self {
        self.each_dword(|_, index| reverse(self.dword(self.bits() / 32 - 1 - index)))
    }

    /// The high half of the unsigned product.
    fn multiply_high(self, other: Self) -> Self {
        if self.bits() == 32 {
            return self.call("multiply_high", &[other]);
        }
        let wide = |dword: Self| dword.resize(Type::I64, false);
        let product = |a: u32, b: u32| {
            let (a, b) = (self.dword(a), other.dword(b));
            (a * b).join(a.multiply_high(b))
        };
        let first = product(1, 0) + wide(self.dword(0).multiply_high(other.dword(0)));
        let second = product(0, 1) + wide(first.dword(0));
        product(1, 1) + wide(first.dword(1)) + wide(second.dword(1))
    }

    /// An estimate of 2^width / self that is never too high.
    fn reciprocal_estimate(self) -> Self {
        let float = |dword: u32| self.dword(dword).unary(Op::UiToFp, Type::F32);
        let integer = |float: Self| float.unary(Op::FpToUi, Type::I32);
        let low = float(0);
        if self.bits() == 32 {
            return integer(low.call("rcp", &[]) * 0x4f7f_fffe);
        }
        let dword = low.real(2f64.powi(32));
        let estimate = float(1).call("fma", &[dword, low]).call("rcp", &[]) * 0x5f7f_fffc;
        let high = (estimate * low.real(2f64.powi(-32))).call("trunc", &[]);
        integer(high.call("negated_fma", &[dword, estimate])).join(integer(high))
    }

    /// The unsigned quotient or remainder. Newton's method brings a reciprocal so close that the
    /// quotient is at most 2 too low.
    fn divide(self, divisor: Self, wants_remainder: bool) -> Self {
        let inverse = match divisor.constant().filter(|&value| value != 0) {
            Some(value) if value.is_power_of_two() && wants_remainder => return self & (value - 1),
            Some(value) if value.is_power_of_two() => return self >> u64::from(value.ilog2()),
            Some(value) => self.like(low_mask(self.bits()) / value),
            None => (0..self.bits() / 32)
                .fold(divisor.reciprocal_estimate(), |inverse, _| inverse + inverse.multiply_high(-divisor * inverse)),
        };
        let mut quotient = self.multiply_high(inverse);
        let mut remainder = self - quotient * divisor;
        for _ in 0..if divisor.constant().is_some() { 1 } else { 2 } {
            let too_low = remainder.compare(Condition::Uge, divisor);
            quotient = too_low.select(quotient + 1, quotient);
            remainder = too_low.select(remainder - divisor, remainder);
        }
        if wants_remainder { remainder } else { quotient }
    }

    fn divide_signed(self, divisor: Self, wants_remainder: bool) -> Self {
        let sign = if wants_remainder { self } else { self ^ divisor }.sign_mask();
        (self.magnitude().divide(divisor.magnitude(), wants_remainder) ^ sign) - sign
    }
}
