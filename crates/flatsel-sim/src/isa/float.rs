//! Floating-point instructions of both units, on concrete values only.
//!
//! Rounding is to nearest even and denormals are kept. Approximate instructions, such as `rcp`
//! and `exp`, give the correctly rounded result, where hardware may be an ulp away.

use std::cmp::Ordering;
use std::f64::consts::TAU;

use super::alu::{Alu, Meaning, OperandType, split_type};
use super::bits::{Bits, Domain};

/// The number that `bits` stand for, as an IEEE float of 16, 32 or 64 bits.
pub fn decode_float(width: u32, bits: u64) -> f64 {
    match width {
        16 => {
            let (exponent, fraction) = ((bits >> 10) as i32 & 31, (bits & 1023) as f64);
            let magnitude = match exponent {
                0 => fraction * 2f64.powi(-24),
                31 if fraction == 0.0 => f64::INFINITY,
                31 => f64::NAN,
                _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
            };
            if bits & 0x8000 == 0 { magnitude } else { -magnitude }
        }
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the IEEE float of 16, 32 or 64 bits that is nearest to `value`.
pub fn encode_float(width: u32, value: f64) -> u64 {
    match width {
        16 if value.is_nan() => 0x7e00,
        16 => {
            let exponent = binary_exponent(value).clamp(-14, 16);
            let units = (value.abs() * 2f64.powi(10 - exponent)).round_ties_even() as u64;
            // The hidden bit of `units` carries into the exponent field.
            let magnitude = units.saturating_add(((exponent + 14) as u64) << 10).min(0x7c00);
            magnitude | (u64::from(value.is_sign_negative()) << 15)
        }
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn binary_exponent(value: f64) -> i32 {
    ((value.to_bits() >> 52) & 2047) as i32 - 1023
}

/// `value * 2^exponent`, rounded once.
fn ldexp(value: f64, exponent: i32) -> f64 {
    let (mantissa, own) = frexp(value);
    let total = own.saturating_add(exponent).clamp(-1100, 1100);
    mantissa * 2f64.powi(total / 2) * 2f64.powi(total - total / 2)
}

/// A mantissa in [0.5, 1) and its exponent.
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let (normal, shift) = if value.is_normal() { (value, 0) } else { (value * 2f64.powi(64), 64) };
    let mantissa = f64::from_bits((normal.to_bits() & !(2047 << 52)) | (1022 << 52));
    (mantissa, binary_exponent(normal) + 1 - shift)
}

#[derive(Clone, Copy)]
pub(super) enum FloatOp {
    /// Computed on `f64`, which has enough spare bits that rounding a narrower sum, product,
    /// quotient or root a second time changes nothing. Integers are signed or not as flagged.
    Numeric {
        compute: fn([f64; 4]) -> f64,
        signed: bool,
    },
    /// `a * b + c`, rounded once.
    Fused,
    /// True for the outcomes whose bits are set: less, equal, greater, unordered.
    Compare(u8),
    Class,
    /// Prescaling only protects the steps of a division from overflow and underflow. The model
    /// leaves the operand alone, and has `div_fixup` give the exact quotient instead.
    DivideScale,
}

impl FloatOp {
    pub(super) fn has_flag(self) -> bool {
        !matches!(self, FloatOp::Numeric { .. } | FloatOp::Fused)
    }

    /// The value and the flag.
    pub(super) fn apply<D: Domain>(
        self,
        types: &[OperandType],
        result: Option<OperandType>,
        inputs: &[Bits<D>],
    ) -> (Option<Bits<D>>, Option<Bits<D>>) {
        let domain = inputs[0].domain();
        if let FloatOp::DivideScale = self {
            return (Some(inputs[0]), Some(domain.bits(1, 0)));
        }
        let ty = result.unwrap_or(OperandType::integer(1));
        let term = domain.opaque(ty.width, inputs, |bits| self.compute(types, ty, bits));
        let output = Some(Bits::new(domain, ty.width, term));
        if result.is_some() { (output, None) } else { (None, output) }
    }

    fn compute(self, types: &[OperandType], result: OperandType, bits: [u64; 4]) -> u64 {
        let signed = matches!(self, FloatOp::Numeric { signed: true, .. });
        let numbers: [f64; 4] = std::array::from_fn(|index| match types.get(index) {
            Some(ty) if ty.float => decode_float(ty.width, bits[index]),
            Some(ty) if signed => ((bits[index] << (64 - ty.width)) as i64 >> (64 - ty.width)) as f64,
            _ => bits[index] as f64,
        });
        match self {
            FloatOp::Numeric { compute, .. } if result.float => encode_float(result.width, compute(numbers)),
            FloatOp::Numeric { compute, .. } => {
                let limit = 1i64 << (result.width - u32::from(signed));
                (compute(numbers) as i64).clamp(if signed { -limit } else { 0 }, limit - 1) as u64
            }
            FloatOp::Fused => {
                let [a, b, c, _] = numbers;
                let sum = match result.width {
                    32 => (a as f32).mul_add(b as f32, c as f32).into(),
                    _ => a.mul_add(b, c),
                };
                encode_float(result.width, sum)
            }
            FloatOp::Compare(outcomes) => {
                let outcome = match numbers[0].partial_cmp(&numbers[1]) {
                    Some(Ordering::Less) => 0,
                    Some(Ordering::Equal) => 1,
                    Some(Ordering::Greater) => 2,
                    None => 3,
                };
                u64::from(outcomes >> outcome)
            }
            FloatOp::Class => bits[1] >> class(types[0].width, bits[0]),
            FloatOp::DivideScale => bits[0],
        }
    }
}

/// The bit of `v_cmp_class`'s mask that stands for this number.
fn class(width: u32, bits: u64) -> u32 {
    let (fraction_bits, least_exponent) = match width {
        16 => (10, -14),
        32 => (23, -126),
        _ => (52, -1022),
    };
    let value = decode_float(width, bits);
    if value.is_nan() {
        return (bits >> (fraction_bits - 1)) as u32 & 1;
    }
    let from_zero = match value.abs() {
        0.0 => 0,
        f64::INFINITY => 3,
        _ if binary_exponent(value) < least_exponent => 1,
        _ => 2,
    };
    if value.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}

/// The smaller number, ignoring a NaN, with -0 below +0.
pub(super) fn min_number(a: f64, b: f64) -> f64 {
    if a == b && a.is_sign_negative() || a < b || b.is_nan() { a } else { b }
}

/// The larger number, ignoring a NaN, with +0 above -0.
pub(super) fn max_number(a: f64, b: f64) -> f64 {
    -min_number(-a, -b)
}

/// The predicates in the order that makes each one's index its set of outcomes.
const PREDICATES: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

pub(super) fn find<D: Domain>(name: &str) -> Option<Alu<D>> {
    // `v_s_rcp_f32` and its kin compute the same for a scalar destination.
    let name = name.strip_prefix("s_").unwrap_or(name);
    if let Some(types) = name.strip_prefix("cvt_") {
        return conversion(types);
    }
    let (stem, 'f', width) = split_type(name)? else { return None };
    let ty = OperandType::float(width);
    let word = OperandType::integer(32);
    let new = |inputs: &[OperandType], result, op| Alu::new(inputs, result, Meaning::Float(op));
    let numeric = |count: usize, compute| new(&[ty; 4][..count], Some(ty), FloatOp::Numeric { compute, signed: true });
    if let Some(predicate) = stem.strip_prefix("cmp_") {
        return Some(match PREDICATES.iter().position(|&known| known == predicate) {
            Some(outcomes) => new(&[ty, ty], None, FloatOp::Compare(outcomes as u8)),
            None if predicate == "class" => new(&[ty, word], None, FloatOp::Class),
            None => return None,
        });
    }
    Some(match stem.strip_suffix("_num").unwrap_or(stem) {
        "add" => numeric(2, |[a, b, ..]| a + b),
        "sub" => numeric(2, |[a, b, ..]| a - b),
        "subrev" => numeric(2, |[a, b, ..]| b - a),
        "mul" => numeric(2, |[a, b, ..]| a * b),
        "fma" | "fmaak" | "fmamk" => new(&[ty; 3], Some(ty), FloatOp::Fused),
        "fmac" => new(&[ty; 3], Some(ty), FloatOp::Fused).accumulating(),
        "min" => numeric(2, |[a, b, ..]| min_number(a, b)),
        "max" => numeric(2, |[a, b, ..]| max_number(a, b)),
        "min3" => numeric(3, |[a, b, c, _]| min_number(min_number(a, b), c)),
        "max3" => numeric(3, |[a, b, c, _]| max_number(max_number(a, b), c)),
        "minmax" => numeric(3, |[a, b, c, _]| max_number(min_number(a, b), c)),
        "maxmin" => numeric(3, |[a, b, c, _]| min_number(max_number(a, b), c)),
        "med3" => numeric(3, |[a, b, c, _]| max_number(min_number(a, b), min_number(max_number(a, b), c))),
        "floor" => numeric(1, |[a, ..]| a.floor()),
        "ceil" => numeric(1, |[a, ..]| a.ceil()),
        "trunc" => numeric(1, |[a, ..]| a.trunc()),
        "rndne" => numeric(1, |[a, ..]| a.round_ties_even()),
        "fract" => numeric(1, |[a, ..]| a - a.floor()),
        "rcp" | "rcp_iflag" => numeric(1, |[a, ..]| a.recip()),
        "rsq" => numeric(1, |[a, ..]| a.sqrt().recip()),
        "sqrt" => numeric(1, |[a, ..]| a.sqrt()),
        // These come from Rust's own libm, so that they are the same on every host and nothing more is loaded.
        "exp" => numeric(1, |[a, ..]| libm::exp2(a)),
        "log" => numeric(1, |[a, ..]| libm::log2(a)),
        "sin" => numeric(1, |[a, ..]| libm::sin(a.fract() * TAU)),
        "cos" => numeric(1, |[a, ..]| libm::cos(a.fract() * TAU)),
        "frexp_mant" => numeric(1, |[a, ..]| frexp(a).0),
        "frexp_exp_i32" => {
            let compute = |[a, ..]: [f64; 4]| frexp(a).1.into();
            new(&[ty], Some(word), FloatOp::Numeric { compute, signed: true })
        }
        "ldexp" => {
            let compute = |[a, exponent, ..]: [f64; 4]| ldexp(a, exponent as i32);
            new(&[ty, OperandType::integer(width.min(32))], Some(ty), FloatOp::Numeric { compute, signed: true })
        }
        "div_scale" => new(&[ty; 3], Some(ty), FloatOp::DivideScale),
        "div_fmas" => new(&[ty, ty, ty, OperandType::integer(1)], Some(ty), FloatOp::Fused),
        "div_fixup" if width < 64 => numeric(3, |[q, d, n, _]| fix_quotient(q, d, n, 1e9)),
        "div_fixup" => numeric(3, |[q, d, n, _]| fix_quotient(q, d, n, 1e75)),
        _ => return None,
    })
}

/// `div_fixup`. It passes on the computed quotient, so that a faulty sequence shows, unless an
/// operand is beyond `limit` or its reciprocal, where hardware would have prescaled.
fn fix_quotient(quotient: f64, denominator: f64, numerator: f64, limit: f64) -> f64 {
    let ordinary = |value: f64| (limit.recip()..limit).contains(&value.abs());
    if ordinary(denominator) && ordinary(numerator) { quotient } else { numerator / denominator }
}

/// `cvt_{types}`, where the types are the result's and then the input's.
fn conversion<D: Domain>(types: &str) -> Option<Alu<D>> {
    let operand = |kind, width| OperandType { width, float: kind == 'f' };
    let (result, input) = types.split_once('_')?;
    let (result_kind, result_width) = split_type(&format!("_{result}")).map(|(_, kind, width)| (kind, width))?;
    let (kind, width, compute): (_, _, fn([f64; 4]) -> f64) = match input {
        "ubyte0" => ('u', 32, |[a, ..]| f64::from(a as u32 as u8)),
        "ubyte1" => ('u', 32, |[a, ..]| f64::from((a as u32 >> 8) as u8)),
        "ubyte2" => ('u', 32, |[a, ..]| f64::from((a as u32 >> 16) as u8)),
        "ubyte3" => ('u', 32, |[a, ..]| f64::from(a as u32 >> 24)),
        _ => match split_type(types)? {
            (stem, kind, width) if stem == result => (kind, width, |[a, ..]| a),
            _ => return None,
        },
    };
    let op = FloatOp::Numeric { compute, signed: kind == 'i' || result_kind == 'i' };
    Some(Alu::new(&[operand(kind, width)], Some(operand(result_kind, result_width)), Meaning::Float(op)))
}
