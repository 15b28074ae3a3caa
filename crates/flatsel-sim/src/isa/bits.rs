//! Bit-vectors of 1 to 64 bits, over any domain.

use std::ops;

/// An operation on two bit-vectors of one width, with SMT-LIB's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// Wrapping addition.
    Add,
    /// Wrapping subtraction.
    Sub,
    /// Wrapping multiplication.
    Mul,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Left shift. An amount of the width or more gives 0.
    Shl,
    /// Logical right shift. An amount of the width or more gives 0.
    Lshr,
    /// Arithmetic right shift. An amount of the width or more gives the sign in every bit.
    Ashr,
    /// Unsigned division. Dividing by 0 gives all ones.
    Udiv,
    /// Unsigned remainder. Dividing by 0 gives the dividend.
    Urem,
}

/// The comparisons that all others are built from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// Equal.
    Eq,
    /// Unsigned less than.
    Ult,
    /// Signed less than.
    Slt,
}

/// A way to compute with bit-vectors. A truth value is a bit-vector of width 1.
///
/// A domain is a cheap handle, such as a reference to a solver's context. [`Bits`] keeps track
/// of widths and never asks for an extraction or extension that changes nothing.
pub trait Domain: Copy {
    /// A bit-vector without its width.
    type Term: Copy;

    /// The constant `value`, which fits in `width` bits.
    fn constant(self, width: u32, value: u64) -> Self::Term;
    /// `a op b`, at their common width.
    fn binary(self, op: BinaryOp, a: Bits<Self>, b: Bits<Self>) -> Self::Term;
    /// The truth of `a op b`.
    fn compare(self, op: Comparison, a: Bits<Self>, b: Bits<Self>) -> Self::Term;
    /// `then` if `condition` is 1, else `otherwise`.
    fn select(self, condition: Bits<Self>, then: Bits<Self>, otherwise: Bits<Self>) -> Self::Term;
    /// The `width` bits of `a` from bit `low` up.
    fn extract(self, a: Bits<Self>, low: u32, width: u32) -> Self::Term;
    /// `a` widened to `width` bits, with its sign or with zeros.
    fn extend(self, a: Bits<Self>, width: u32, signed: bool) -> Self::Term;
    /// `high` above `low`.
    fn concat(self, high: Bits<Self>, low: Bits<Self>) -> Self::Term;
    /// A function of up to four `inputs` that is defined only on numbers, as floating point is.
    /// A symbolic domain answers with an unconstrained value of `width` bits.
    fn opaque(self, width: u32, inputs: &[Bits<Self>], compute: impl FnOnce([u64; 4]) -> u64) -> Self::Term;

    /// The low `width` bits of `value`.
    #[inline]
    fn bits(self, width: u32, value: u64) -> Bits<Self> {
        Bits::new(self, width, self.constant(width, value & mask(width)))
    }
}

#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// A bit-vector in the domain `D`. Operators wrap, and `>>` is the logical shift.
#[derive(Clone, Copy)]
pub struct Bits<D: Domain> {
    domain: D,
    width: u32,
    term: D::Term,
}

impl<D: Domain> Bits<D> {
    /// Wraps a term that is `width` bits wide.
    #[inline]
    pub fn new(domain: D, width: u32, term: D::Term) -> Self {
        debug_assert!((1..=64).contains(&width));
        Bits { domain, width, term }
    }

    /// The domain of this value.
    pub fn domain(self) -> D {
        self.domain
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The domain's own form of this value.
    pub fn term(self) -> D::Term {
        self.term
    }

    /// The constant `value` at the width of `self`.
    pub fn constant(self, value: u64) -> Self {
        self.domain.bits(self.width, value)
    }

    /// `self op other`.
    #[inline]
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        Self::new(self.domain, self.width, self.domain.binary(op, self, other))
    }

    #[inline]
    fn compare(self, op: Comparison, other: Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        Self::new(self.domain, 1, self.domain.compare(op, self, other))
    }

    /// The arithmetic right shift.
    pub fn ashr(self, amount: Self) -> Self {
        self.binary(BinaryOp::Ashr, amount)
    }

    /// Whether the two are equal.
    pub fn equals(self, other: Self) -> Self {
        self.compare(Comparison::Eq, other)
    }

    /// Whether `self < other`, unsigned.
    pub fn ult(self, other: Self) -> Self {
        self.compare(Comparison::Ult, other)
    }

    /// Whether `self < other`, signed.
    pub fn slt(self, other: Self) -> Self {
        self.compare(Comparison::Slt, other)
    }

    /// Whether every bit is 0.
    pub fn is_zero(self) -> Self {
        self.equals(self.constant(0))
    }

    /// The highest bit.
    pub fn sign(self) -> Self {
        self.extract(self.width - 1, 1)
    }

    /// `then` if this truth value is 1, else `otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        debug_assert_eq!((self.width, then.width), (1, otherwise.width));
        Self::new(self.domain, then.width, self.domain.select(self, then, otherwise))
    }

    /// The unsigned minimum.
    pub fn umin(self, other: Self) -> Self {
        self.ult(other).select(self, other)
    }

    /// The unsigned maximum.
    pub fn umax(self, other: Self) -> Self {
        self.ult(other).select(other, self)
    }

    /// The signed minimum.
    pub fn smin(self, other: Self) -> Self {
        self.slt(other).select(self, other)
    }

    /// The signed maximum.
    pub fn smax(self, other: Self) -> Self {
        self.slt(other).select(other, self)
    }

    /// The `width` bits from bit `low` up.
    pub fn extract(self, low: u32, width: u32) -> Self {
        debug_assert!(low + width <= self.width);
        if width == self.width {
            return self;
        }
        Self::new(self.domain, width, self.domain.extract(self, low, width))
    }

    /// Truncates or extends to `width` bits.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        if width <= self.width {
            return self.extract(0, width);
        }
        Self::new(self.domain, width, self.domain.extend(self, width, signed))
    }

    /// Truncates or zero-extends to `width` bits.
    pub fn zext(self, width: u32) -> Self {
        self.resize(width, false)
    }

    /// Truncates or sign-extends to `width` bits.
    pub fn sext(self, width: u32) -> Self {
        self.resize(width, true)
    }

    /// `self` above `low`.
    pub fn concat(self, low: Self) -> Self {
        Self::new(self.domain, self.width + low.width, self.domain.concat(self, low))
    }

    /// The number of one bits.
    pub fn count_ones(self) -> Self {
        (0..self.width).fold(self.constant(0), |sum, bit| sum + self.extract(bit, 1).zext(self.width))
    }

    /// The number of zeros above the highest one bit, or the width if there is none.
    pub fn leading_zeros(self) -> Self {
        self.reverse_bits().trailing_zeros()
    }

    /// The number of zeros below the lowest one bit, or the width if there is none.
    pub fn trailing_zeros(self) -> Self {
        (!self & (self - 1)).count_ones()
    }

    /// The bits in reverse order.
    pub fn reverse_bits(self) -> Self {
        (1..self.width).fold(self.extract(0, 1), |high, bit| high.concat(self.extract(bit, 1)))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<D: Domain> ops::$trait for Bits<D> {
            type Output = Self;
            #[inline]
            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }

        impl<D: Domain> ops::$trait<u64> for Bits<D> {
            type Output = Self;
            #[inline]
            fn $method(self, other: u64) -> Self {
                self.binary(BinaryOp::$op, self.constant(other))
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl Shl,
    Shr shr Lshr,
}

impl<D: Domain> ops::Not for Bits<D> {
    type Output = Self;
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

/// Plain numbers. A term is the value, zero-extended to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Concrete;

impl Bits<Concrete> {
    /// The value, read as a signed number.
    #[inline]
    pub fn signed(self) -> i64 {
        let unused = 64 - self.width;
        (self.term << unused) as i64 >> unused
    }

    /// Whether any bit is set.
    #[inline]
    pub fn is_true(self) -> bool {
        self.term != 0
    }
}

impl std::fmt::Debug for Bits<Concrete> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "i{} {:#x}", self.width, self.term)
    }
}

impl Domain for Concrete {
    type Term = u64;

    #[inline]
    fn constant(self, _: u32, value: u64) -> u64 {
        value
    }

    #[inline]
    fn binary(self, op: BinaryOp, a: Bits<Self>, b: Bits<Self>) -> u64 {
        let (x, y) = (a.term, b.term);
        let result = match op {
            BinaryOp::Add => x.wrapping_add(y),
            BinaryOp::Sub => x.wrapping_sub(y),
            BinaryOp::Mul => x.wrapping_mul(y),
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            BinaryOp::Xor => x ^ y,
            BinaryOp::Shl => x.unbounded_shl(y.min(64) as u32),
            BinaryOp::Lshr => x.unbounded_shr(y.min(64) as u32),
            BinaryOp::Ashr => (a.signed() >> y.min(63)) as u64,
            BinaryOp::Udiv => x.checked_div(y).unwrap_or(u64::MAX),
            BinaryOp::Urem => x.checked_rem(y).unwrap_or(x),
        };
        result & mask(a.width)
    }

    #[inline]
    fn compare(self, op: Comparison, a: Bits<Self>, b: Bits<Self>) -> u64 {
        u64::from(match op {
            Comparison::Eq => a.term == b.term,
            Comparison::Ult => a.term < b.term,
            Comparison::Slt => a.signed() < b.signed(),
        })
    }

    #[inline]
    fn select(self, condition: Bits<Self>, then: Bits<Self>, otherwise: Bits<Self>) -> u64 {
        if condition.is_true() { then.term } else { otherwise.term }
    }

    #[inline]
    fn extract(self, a: Bits<Self>, low: u32, width: u32) -> u64 {
        (a.term >> low) & mask(width)
    }

    #[inline]
    fn extend(self, a: Bits<Self>, width: u32, signed: bool) -> u64 {
        if signed { a.signed() as u64 & mask(width) } else { a.term }
    }

    #[inline]
    fn concat(self, high: Bits<Self>, low: Bits<Self>) -> u64 {
        (high.term << low.width) | low.term
    }

    #[inline]
    fn opaque(self, width: u32, inputs: &[Bits<Self>], compute: impl FnOnce([u64; 4]) -> u64) -> u64 {
        let numbers = std::array::from_fn(|index| inputs.get(index).map_or(0, |input| input.term));
        compute(numbers) & mask(width)
    }
}
