//! Floating point. A 16-bit float is kept as bits, and computed as an `f32`, which has enough
//! spare precision that rounding twice changes no sum, product, quotient or root.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use flatsel::dag::{Condition, Flags, FloatCondition, Node, Op, Type};

use super::values::container;
use super::{Result, Term};

/// One element of an operation that takes or gives a float. Its first operand has the type `from`.
pub(super) fn operation<'e, 'f>(node: Node, from: Type, operands: &[Term<'e, 'f>]) -> Result<Term<'e, 'f>> {
    let (op, to) = (node.op(), node.ty().element());
    let wide = |index: usize| operands[index].widen(from);
    Ok(match op {
        Op::FNeg => operands[0].flip_sign(from.bits()),
        Op::FAdd | Op::FSub | Op::FMul => wide(0).binary(op, wide(1), Flags::empty()).round_to(to),
        Op::FDiv => wide(0).divide_floats(wide(1)).round_to(to),
        Op::FpExt | Op::FpTrunc => wide(0).round_to(to),
        Op::FpToUi | Op::FpToSi => wide(0).truncate_to_integer(op, container(to)),
        // Rounding an integer to `f32` first could move it onto a tie between two `bfloat`s.
        Op::UiToFp | Op::SiToFp if to == Type::BF16 && from.bits() > 24 => return Err(format!("{from} to bfloat")),
        Op::UiToFp | Op::SiToFp => {
            let integer = operands[0].extend(from.bits(), op == Op::SiToFp);
            integer.integer_to_float(op, if to == Type::F64 { to } else { Type::F32 }).round_to(to)
        }
        _ => wide(0).compare_floats(node.float_condition().ok_or(op.name())?, wide(1)),
    })
}

/// One element of the intrinsic `llvm.{name}` on floats of type `ty`, if it is one.
pub(super) fn intrinsic<'e, 'f>(name: &str, ty: Type, operands: &[Term<'e, 'f>]) -> Option<Term<'e, 'f>> {
    let wide = |index: usize| operands[index].widen(ty);
    let (a, single) = (wide(0), ty != Type::F64);
    let result = match (name, operands.len()) {
        ("fabs", _) => return Some(operands[0].copy_sign(ty.bits(), operands[0].like(0))),
        ("copysign", 2) => return Some(operands[0].copy_sign(ty.bits(), operands[1])),
        ("fma" | "fmuladd", 3) if ty == Type::F16 => return Some(operands[0].call("fma_half", &operands[1..])),
        ("is.fpclass" | "amdgcn.class", 2) if ty.bits() > 16 => {
            return Some(a.call_as(Type::I1, "class", &operands[1..]));
        }
        ("amdgcn.frexp.exp", _) => return Some(a.call_as(Type::I32, "frexp_exp", &[])),
        ("fma", 3) if ty == Type::BF16 => return None,
        ("fma" | "fmuladd", 3) => a.call("fma", &[wide(1), wide(2)]),
        ("minnum" | "minimumnum", 2) => a.quiet_for(name).call("min", &[wide(1).quiet_for(name)]),
        ("maxnum" | "maximumnum", 2) => a.quiet_for(name).call("max", &[wide(1).quiet_for(name)]),
        ("minimum" | "maximum", 2) => {
            a.compare_floats(FloatCondition::Uno, wide(1)).select(a.real(f64::NAN), a.call(&name[..3], &[wide(1)]))
        }
        ("canonicalize", _) => a.call("max", &[a]),
        ("floor" | "ceil" | "trunc", _) => a.call(name, &[]),
        ("rint" | "nearbyint" | "roundeven", _) => a.call("rndne", &[]),
        ("round", _) => {
            let whole = a.call("trunc", &[]);
            let away = (a - whole).absolute().compare_floats(FloatCondition::Oge, a.real(0.5));
            whole + away.select(a.real(1.0), a.real(0.0)).copy_sign(a.bits(), a)
        }
        ("ldexp", 2) => a.call("ldexp", &operands[1..]),
        ("sqrt", _) => a.square_root(),
        ("exp2", _) if single => a.exponential(1.0),
        ("exp", _) if single => a.exponential(LOG2_E),
        ("exp10", _) if single => a.exponential(LOG2_10),
        ("log2", _) if single => a.logarithm(1.0),
        ("log", _) if single => a.logarithm(LN_2),
        ("log10", _) if single => a.logarithm(LOG10_2),
        ("sin" | "cos", _) if single => (a * a.real(TAU.recip())).call(name, &[]),
        ("amdgcn.rcp" | "amdgcn.rsq" | "amdgcn.sqrt", _) => a.call(&name["amdgcn.".len()..], &[]),
        ("amdgcn.frexp.mant", _) => a.call("frexp_mant", &[]),
        ("amdgcn.exp2" | "amdgcn.log" | "amdgcn.sin" | "amdgcn.cos", _) if single => a.call(&name[7..10], &[]),
        ("amdgcn.fract", _) if ty.bits() > 16 => a.call("fract", &[]),
        ("amdgcn.fmed3", 3) if single => a.call("med3", &[wide(1), wide(2)]),
        _ => return None,
    };
    Some(result.round_to(ty))
}

impl Term<'_, '_> {
    /// Applies `change` to the dword with the sign of a `bits`-bit float, that dword's index, and the sign's mask.
    fn change_sign(self, bits: u32, change: impl Fn(Self, u32, u64) -> Self) -> Self {
        self.each_dword(
            |dword, index| if index == (bits - 1) / 32 { change(dword, index, 1 << ((bits - 1) % 32)) } else { dword },
        )
    }

    pub fn flip_sign(self, bits: u32) -> Self {
        self.change_sign(bits, |dword, _, sign| dword ^ sign)
    }

    fn copy_sign(self, bits: u32, from: Self) -> Self {
        self.change_sign(bits, |dword, index, sign| dword & (sign - 1) | from.dword(index) & sign)
    }

    fn absolute(self) -> Self {
        self.copy_sign(self.bits(), self.like(0))
    }

    /// `minimumnum` and `maximumnum` ignore a signalling NaN too, which the hardware does not.
    fn quiet_for(self, intrinsic: &str) -> Self {
        if intrinsic.ends_with("imumnum") { self.call("max", &[self]) } else { self }
    }

    /// A float of type `ty` as an `f32` or an `f64`.
    fn widen(self, ty: Type) -> Self {
        match ty {
            Type::F16 => self.call_as(Type::F32, "from_half", &[]),
            Type::BF16 => (self << 16).cast(Type::F32),
            _ => self,
        }
    }

    fn round_to(self, ty: Type) -> Self {
        match (self.ty(), ty) {
            (_, Type::F64) => self.unary(Op::FpExt, ty),
            (_, Type::F32) => self.unary(Op::FpTrunc, ty),
            (Type::F64, _) => {
                // Rounding to odd keeps enough of the lost bits for the second rounding to be right.
                let single = self.round_to(Type::F32);
                let back = single.round_to(Type::F64);
                let overshot = back.absolute().compare_floats(FloatCondition::Ogt, self.absolute()).extend(1, false);
                let inexact = back.compare_floats(FloatCondition::One, self).extend(1, false);
                ((single.as_int() - overshot) | inexact).cast(Type::F32).round_to(ty)
            }
            (_, Type::F16) => self.call_as(Type::I32, "to_half", &[]),
            _ => {
                let bits = self.as_int();
                let rounded = bits + 0x7fff + (bits >> 16 & 1);
                self.compare_floats(FloatCondition::Uno, self).select(bits | 0x40_0000, rounded) >> 16
            }
        }
    }

    fn truncate_to_integer(self, op: Op, ty: Type) -> Self {
        if ty.bits() < 64 {
            return self.unary(op, Type::I32).resize(ty, false);
        }
        let whole = self.round_to(Type::F64).call("trunc", &[]);
        let high = (whole * whole.real(2f64.powi(-32))).call("floor", &[]);
        let low = high.call("negated_fma", &[whole.real(2f64.powi(32)), whole]);
        low.unary(Op::FpToUi, Type::I32).join(high.unary(op, Type::I32))
    }

    fn integer_to_float(self, op: Op, ty: Type) -> Self {
        match (self.bits(), ty, op) {
            (32, ..) => self.unary(op, ty),
            (_, Type::F64, _) => {
                self.dword(1).unary(op, ty).call("ldexp", &[self.word(32)]) + self.dword(0).unary(Op::UiToFp, ty)
            }
            (_, _, Op::SiToFp) => self.magnitude().integer_to_float(Op::UiToFp, ty).copy_sign(32, self.dword(1)),
            _ => {
                // Keep the top 32 bits, and note in the last one whether any others are set.
                let shift = self.dword(1).count_zeros("leading_zeros", [0, 0]);
                let top = self << shift.resize(Type::I64, false);
                let sticky = top.dword(0).compare(Condition::Ne, self.word(0)).extend(1, false);
                (top.dword(1) | sticky).unary(op, ty).call("ldexp", &[self.word(32) - shift])
            }
        }
    }

    /// `self - a * b`, rounded once.
    fn residual(self, a: Self, b: Self) -> Self {
        a.call("negated_fma", &[b, self])
    }

    /// The correctly rounded quotient, by Newton's method on operands that the hardware scales.
    fn divide_floats(self, divisor: Self) -> Self {
        let denominator = divisor.call("div_scale", &[divisor, self]);
        let numerator = self.call("div_scale", &[divisor, self]);
        let refine = |inverse: Self, _| self.real(1.0).residual(denominator, inverse).call("fma", &[inverse, inverse]);
        let inverse = (0..self.bits() / 32).fold(denominator.call("rcp", &[]), refine);
        let mut quotient = numerator * inverse;
        if self.bits() == 32 {
            quotient = numerator.residual(denominator, quotient).call("fma", &[inverse, quotient]);
        }
        let error = numerator.residual(denominator, quotient);
        error.call("div_fmas", &[inverse, quotient, self, divisor]).call("div_fixup", &[divisor, self])
    }

    /// The correctly rounded root. Tiny numbers are scaled, since the hardware flushes them.
    fn square_root(self) -> Self {
        let (least, exponent) = if self.bits() == 32 { (-96, 32) } else { (-767, 256) };
        let tiny = self.compare_floats(FloatCondition::Olt, self.real(2f64.powi(least)));
        let scale = |value: Self, exponent| value.call("ldexp", &[tiny.select(self.word(exponent), self.word(0))]);
        let x = scale(self, exponent);
        let root = if self.bits() == 32 {
            // The instruction may be one ulp off, so see on which side of each neighbour the root lies.
            let estimate = x.call("sqrt", &[]);
            let [below, above] = [u64::MAX, 1].map(|step| (estimate.as_int() + step).cast(Type::F32));
            let side = |neighbour, condition| x.residual(neighbour, estimate).compare_floats(condition, x.like(0));
            side(above, FloatCondition::Ogt).select(above, side(below, FloatCondition::Ole).select(below, estimate))
        } else {
            let inverse = x.call("rsq", &[]);
            let (root, half_inverse) = (x * inverse, inverse * x.real(0.5));
            let error = x.real(0.5).residual(half_inverse, root);
            let [root, half_inverse] = [root, half_inverse].map(|value| value.call("fma", &[error, value]));
            (0..2).fold(root, |root, _| x.residual(root, root).call("fma", &[half_inverse, root]))
        };
        const ZERO_OR_INFINITY: i64 = 0x260;
        x.call_as(Type::I1, "class", &[x.word(ZERO_OR_INFINITY)]).select(x, scale(root, -exponent / 2))
    }

    /// `self * factor` as a rounded product and what that leaves out.
    fn exact_product(self, factor: f64) -> (Self, Self) {
        let product = self * self.real(factor);
        let lost = self.call("fma", &[self.real(factor), -product]);
        (product, self.call("fma", &[self.real(factor - f64::from(factor as f32)), lost]))
    }

    /// 2^(self * factor). The instruction sees only the fraction, since it flushes denormals.
    fn exponential(self, factor: f64) -> Self {
        let limit = self.real(200.0 / factor);
        let x = self.compare_floats(FloatCondition::Uno, self).select(self, self.call("med3", &[-limit, limit]));
        let (high, low) = if factor == 1.0 { (x, x.like(0)) } else { x.exact_product(factor) };
        let whole = high.call("rndne", &[]);
        (high - whole + low).call("exp", &[]).call("ldexp", &[whole.unary(Op::FpToSi, Type::I32)])
    }

    /// log2(self) * factor.
    fn logarithm(self, factor: f64) -> Self {
        let tiny = self.compare_floats(FloatCondition::Olt, self.real(f32::MIN_POSITIVE.into()));
        let scaled = tiny.select(self * self.real(2f64.powi(32)), self).call("log", &[]);
        let binary = scaled - tiny.select(self.real(32.0), self.real(0.0));
        if factor == 1.0 {
            return binary;
        }
        let (high, low) = binary.exact_product(factor);
        binary.absolute().compare_floats(FloatCondition::Olt, self.real(f64::INFINITY)).select(high + low, binary)
    }
}
