//! What the DAG's pure integer and pointer operations mean, with poison.

use flatsel_dag::{AddressSpace, Condition, Flags, Function, NodeId, Op, Range, Type};

use super::Wide;
use crate::isa::{Apertures, BinaryOp, Bits, Concrete, Domain};

/// A valid private or LDS address lies below this.
pub(crate) const SEGMENT_LIMIT: u64 = 1 << 30;

/// How many bits stand for a value. An opaque one travels in a dword.
pub(crate) fn width_of(ty: Type) -> u32 {
    if ty == Type::OPAQUE { 32 } else { ty.bits() }
}

/// A domain that can tell when arithmetic wraps.
pub(crate) trait Exact: Domain {
    /// Whether a sum, difference or product is the one that unbounded integers give.
    fn fits(self, op: BinaryOp, signed: bool, a: Bits<Self>, b: Bits<Self>) -> Bits<Self>;
}

impl Exact for Concrete {
    fn fits(self, op: BinaryOp, signed: bool, a: Bits<Self>, b: Bits<Self>) -> Bits<Self> {
        let number = |bits: Bits<Self>| if signed { i128::from(bits.signed()) } else { i128::from(bits.term()) };
        let exact = match op {
            BinaryOp::Add => number(a).checked_add(number(b)),
            BinaryOp::Sub => number(a).checked_sub(number(b)),
            _ => number(a).checked_mul(number(b)),
        };
        self.bits(1, (exact == Some(number(a.binary(op, b)))).into())
    }
}

/// One element of an operation's result.
pub(crate) struct Element<D: Domain> {
    pub value: Bits<D>,
    /// Whether it is not poison, given operands that are not.
    pub defined: Bits<D>,
}

/// An element of the result of node `id`, from the same element of each operand. All have at most 64 bits.
///
/// None for an operation that is not integer or pointer arithmetic.
pub(crate) fn arithmetic<D: Exact>(
    function: &Function,
    id: NodeId,
    inputs: &[Bits<D>],
    apertures: Apertures<D>,
) -> Option<Element<D>> {
    let node = &function[id];
    let (a, b) = (*inputs.first()?, *inputs.last()?);
    let (domain, width) = (a.domain(), node.ty().element_bits());
    let mut defined = domain.bits(1, 1);
    let mut promise = |flag: Flags, holds: &dyn Fn() -> Bits<D>| {
        if flag.is_empty() || node.flags().intersects(flag) {
            defined = defined & holds();
        }
    };
    let value = match node.op() {
        op @ (Op::Add | Op::Sub | Op::Mul) => {
            let op = match op {
                Op::Add => BinaryOp::Add,
                Op::Sub => BinaryOp::Sub,
                _ => BinaryOp::Mul,
            };
            promise(Flags::NUW, &|| domain.fits(op, false, a, b));
            promise(Flags::NSW, &|| domain.fits(op, true, a, b));
            a.binary(op, b)
        }
        Op::PtrAdd => {
            promise(Flags::NUW, &|| domain.fits(BinaryOp::Add, false, a, b));
            promise(Flags::NSW | Flags::INBOUNDS, &|| b.sign().equals((a + b).ult(a)));
            if node.ty().space() == Some(AddressSpace::FLAT) {
                promise(Flags::INBOUNDS, &|| same_side(apertures, a, a + b));
            }
            a + b
        }
        Op::And => a & b,
        Op::Xor => a ^ b,
        Op::Or => {
            promise(Flags::DISJOINT, &|| (a & b).is_zero());
            a | b
        }
        op @ (Op::Shl | Op::LShr | Op::AShr) => {
            promise(Flags::empty(), &|| if width == 1 { !b } else { b.ult(b.constant(width.into())) });
            // Any value will do for poison. The hardware's keeps the source's terms and the machine's alike.
            let b = if width.is_power_of_two() { b & u64::from(width - 1) } else { b };
            let factor = || a.constant(1) << b;
            promise(Flags::NUW, &|| domain.fits(BinaryOp::Mul, false, a, factor()));
            // The factor of a shift into the sign bit has no signed form, and only 0 and -1 survive that shift.
            promise(Flags::NSW, &|| {
                factor().sign().select(a.is_zero() | (!a).is_zero(), domain.fits(BinaryOp::Mul, true, a, factor()))
            });
            promise(Flags::EXACT, &|| (a & (factor() - 1)).is_zero());
            match op {
                Op::Shl => a << b,
                Op::LShr => a >> b,
                _ => a.ashr(b),
            }
        }
        op @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem) => {
            let signed = matches!(op, Op::SDiv | Op::SRem);
            let negative = |x: Bits<D>| if signed { x.sign() } else { domain.bits(1, 0) };
            let negated_if = |condition: Bits<D>, x: Bits<D>| condition.select(x.constant(0) - x, x);
            let [top, bottom] = [a, b].map(|x| negated_if(negative(x), x));
            promise(Flags::empty(), &|| !b.is_zero() & !(negative(top) & (!b).is_zero()));
            promise(Flags::EXACT, &|| top.binary(BinaryOp::Urem, bottom).is_zero());
            match op {
                Op::UDiv | Op::SDiv => negated_if(negative(a) ^ negative(b), top.binary(BinaryOp::Udiv, bottom)),
                _ => negated_if(negative(a), top.binary(BinaryOp::Urem, bottom)),
            }
        }
        Op::SMin => a.smin(b),
        Op::SMax => a.smax(b),
        Op::UMin => a.umin(b),
        Op::UMax => a.umax(b),
        Op::MulU24 => a.zext(24).zext(32) * b.zext(24).zext(32),
        Op::MulI24 => a.zext(24).sext(32) * b.zext(24).sext(32),
        Op::ICmp => {
            promise(Flags::SAMESIGN, &|| a.sign().equals(b.sign()));
            compare(node.condition()?, a, b)
        }
        Op::ZExt => {
            promise(Flags::NNEG, &|| !a.sign());
            a.zext(width)
        }
        Op::SExt => a.sext(width),
        Op::Trunc => {
            promise(Flags::NUW, &|| a.zext(width).zext(a.width()).equals(a));
            promise(Flags::NSW, &|| a.zext(width).sext(a.width()).equals(a));
            a.zext(width)
        }
        Op::AddrSpaceCast => cast(a, function[function.operand(id, 0)].ty().space()?, node.ty().space()?, apertures),
        Op::InAperture if node.aperture() == AddressSpace::LDS => apertures.is_shared(a),
        Op::InAperture => apertures.is_private(a),
        _ => return None,
    };
    Some(Element { value, defined })
}

fn compare<D: Domain>(condition: Condition, a: Bits<D>, b: Bits<D>) -> Bits<D> {
    match condition {
        Condition::Eq => a.equals(b),
        Condition::Ne => !a.equals(b),
        Condition::Ult => a.ult(b),
        Condition::Ugt => b.ult(a),
        Condition::Ule => !b.ult(a),
        Condition::Uge => !a.ult(b),
        Condition::Slt => a.slt(b),
        Condition::Sgt => b.slt(a),
        Condition::Sle => !b.slt(a),
        Condition::Sge => !a.slt(b),
    }
}

/// Whether no edge of an aperture lies between two flat addresses, as none does within one object.
pub(crate) fn same_side<D: Domain>(apertures: Apertures<D>, a: Bits<D>, b: Bits<D>) -> Bits<D> {
    let (a, b) = (a.extract(32, 32), b.extract(32, 32));
    let beside = |window: Bits<D>| a.ult(window).equals(b.ult(window)) & window.ult(a).equals(window.ult(b));
    beside(apertures.shared) & beside(apertures.private)
}

/// A pointer in another address space. The null pointer of LDS and private memory has all bits set.
pub(crate) fn cast<D: Domain>(pointer: Bits<D>, from: AddressSpace, to: AddressSpace, at: Apertures<D>) -> Bits<D> {
    let window = |space| match space {
        AddressSpace::LDS => Some(at.shared),
        AddressSpace::PRIVATE => Some(at.private),
        _ => None,
    };
    match (window(from), window(to)) {
        (Some(high), None) if to == AddressSpace::FLAT => {
            (!pointer).is_zero().select(pointer.domain().bits(64, 0), high.concat(pointer))
        }
        (None, Some(high)) => pointer.is_zero().select(high.constant(u64::MAX), pointer.zext(32)),
        _ => pointer.zext(u32::from(to.pointer_bits()).min(64)),
    }
}

pub(crate) fn in_range<D: Domain>(value: Bits<D>, range: Range) -> Bits<D> {
    !value.constant(range.end.wrapping_sub(1).wrapping_sub(range.start)).ult(value - range.start)
}

/// The result of an operation that only moves bits, or None for any other. `index` is that of an element.
///
/// Applied to masks of poison bits, it gives the result's mask.
pub(crate) fn rearranged<D: Domain>(
    function: &Function,
    id: NodeId,
    inputs: &[&Wide<D>],
    index: Option<u64>,
) -> Option<Wide<D>> {
    let node = &function[id];
    let (ty, first) = (node.ty(), *inputs.first()?);
    let element = |vector: Type| index.filter(|&index| index < vector.lanes().into()).map(|index| index as u32);
    let joined = |parts: &[&Wide<D>]| parts.iter().flat_map(|part| part.words()).copied().collect();
    Some(match node.op() {
        Op::Bitcast | Op::LaneCopy => first.clone(),
        Op::Slice => first.slice(node.first_bit(), ty.bits()),
        Op::Concat => joined(inputs),
        Op::ExtractElement => first.slice(element(function[function.operand(id, 0)].ty())? * ty.bits(), ty.bits()),
        Op::InsertElement => {
            let start = element(ty)? * ty.element_bits();
            let end = start + ty.element_bits();
            joined(&[&first.slice(0, start), inputs[1], &first.slice(end, ty.bits() - end)])
        }
        _ => return None,
    })
}

/// A truncation or an extension of one element of any width.
pub(crate) fn resized<D: Domain>(value: &Wide<D>, width: u32, signed: bool) -> Wide<D> {
    let sign = value.field(value.width() - 1, 1);
    value.fitted(width, |width| if signed { sign.sext(width) } else { sign.domain().bits(width, 0) })
}
