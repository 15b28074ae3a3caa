//! Floating-point nodes. The bits of a NaN are not fixed, so a result that is one counts as poison.

use std::cmp::Ordering;

use flatsel_dag::{Function, Kind, NodeId, Op, RmwOp, Type};

use crate::isa::{Bits, Concrete, Domain, decode_float, encode_float};
use crate::semantics::nodes::Element;

fn decode(ty: Type, bits: Bits<Concrete>) -> f64 {
    if ty.kind() == Kind::BFloat {
        decode_float(32, bits.term() << 16)
    } else {
        decode_float(bits.width(), bits.term())
    }
}

fn encode(ty: Type, number: f64) -> Element<Concrete> {
    let bits = if ty.kind() == Kind::BFloat {
        let single = encode_float(32, number);
        (single + 0x7fff + (single >> 16 & 1)) >> 16
    } else {
        encode_float(ty.element_bits(), number)
    };
    Element { value: Concrete.bits(ty.element_bits(), bits), defined: Concrete.bits(1, (!number.is_nan()).into()) }
}

/// One element of a floating-point read-modify-write, or of the node that computes the same.
pub(super) fn combine(op: RmwOp, ty: Type, a: Bits<Concrete>, b: Bits<Concrete>) -> Element<Concrete> {
    let (a, b) = (decode(ty, a), decode(ty, b));
    let result = match op {
        RmwOp::FAdd => a + b,
        RmwOp::FSub => a - b,
        RmwOp::FMaximum | RmwOp::FMinimum if a.is_nan() || b.is_nan() => f64::NAN,
        _ if a.is_nan() => b,
        _ if b.is_nan() => a,
        RmwOp::FMax | RmwOp::FMaximum => std::cmp::max_by(a, b, f64::total_cmp),
        _ => std::cmp::min_by(a, b, f64::total_cmp),
    };
    encode(ty, result)
}

/// One element of a floating-point node, or None for another node.
pub(super) fn operation(function: &Function, id: NodeId, inputs: &[Bits<Concrete>]) -> Option<Element<Concrete>> {
    let node = &function[id];
    let (ty, from) = (node.ty(), function[function.operand(id, 0)].ty());
    let (a, b) = (*inputs.first()?, *inputs.last()?);
    let exact = |value, defined: bool| Element { value, defined: Concrete.bits(1, defined.into()) };
    Some(match node.op() {
        Op::FAdd => combine(RmwOp::FAdd, ty, a, b),
        Op::FSub => combine(RmwOp::FSub, ty, a, b),
        Op::FMul => encode(ty, decode(ty, a) * decode(ty, b)),
        Op::FDiv => encode(ty, decode(ty, a) / decode(ty, b)),
        Op::FRem => encode(ty, decode(ty, a) % decode(ty, b)),
        Op::FNeg => exact(a ^ (1 << (a.width() - 1)), true),
        Op::FpExt | Op::FpTrunc => encode(ty, decode(from, a)),
        Op::UiToFp => encode(ty, a.term() as f64),
        Op::SiToFp => encode(ty, a.signed() as f64),
        op @ (Op::FpToUi | Op::FpToSi) => {
            let (number, width) = (decode(from, a).trunc(), ty.element_bits());
            let lowest = if op == Op::FpToSi { -2f64.powi(width as i32 - 1) } else { 0.0 };
            let fits = (lowest..lowest + 2f64.powi(width as i32)).contains(&number);
            exact(Concrete.bits(width, number as i128 as u64), fits)
        }
        Op::FCmp => {
            let bit = match decode(from, a).partial_cmp(&decode(from, b)) {
                Some(Ordering::Equal) => 0,
                Some(Ordering::Greater) => 1,
                Some(Ordering::Less) => 2,
                None => 3,
            };
            exact(Concrete.bits(1, (node.payload().number() >> bit).into()), true)
        }
        Op::Call if inputs.len() == 2 && ty.has_floats() => {
            let op = match function.callee_name(id)?.strip_prefix("llvm.")?.split('.').next()? {
                "maxnum" => RmwOp::FMax,
                "minnum" => RmwOp::FMin,
                "maximum" => RmwOp::FMaximum,
                "minimum" => RmwOp::FMinimum,
                _ => return None,
            };
            combine(op, ty, a, b)
        }
        _ => return None,
    })
}
