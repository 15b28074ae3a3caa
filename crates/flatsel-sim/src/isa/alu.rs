//! Arithmetic instructions: their operands, and how one is found and applied.

use super::bits::{Bits, Domain};
use super::float::{self, FloatOp};
use super::{scalar, vector};

/// The type of an instruction's input or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandType {
    /// The number of bits. An input of width 1 is SCC for a scalar instruction, and the lane's
    /// bit of a mask for a vector instruction.
    pub width: u32,
    /// Whether the bits are a floating-point number.
    pub float: bool,
}

impl OperandType {
    pub(super) const fn integer(width: u32) -> Self {
        OperandType { width, float: false }
    }

    pub(super) const fn float(width: u32) -> Self {
        OperandType { width, float: true }
    }
}

/// What an instruction computes in one lane.
#[derive(Clone, Copy)]
pub struct Outputs<D: Domain> {
    /// The result. A comparison has none.
    pub value: Option<Bits<D>>,
    /// The new SCC of a scalar instruction, or the lane's bit of a vector instruction's
    /// comparison or carry mask.
    pub flag: Option<Bits<D>>,
}

/// The inputs of an instruction, padded to four.
pub(super) type Inputs<D> = [Bits<D>; 4];

type WithFlag<D> = fn(Inputs<D>) -> (Bits<D>, Bits<D>);

#[derive(Clone, Copy)]
pub(super) enum Meaning<D: Domain> {
    Value(fn(Inputs<D>) -> Bits<D>),
    /// A value, with SCC set when it is not zero.
    Tested(fn(Inputs<D>) -> Bits<D>),
    Flag(fn(Inputs<D>) -> Bits<D>),
    ValueAndFlag(WithFlag<D>),
    Float(FloatOp),
}

/// A scalar or vector ALU instruction. Those that look at other lanes or at EXEC, such as
/// `v_readfirstlane_b32`, are the caller's business.
#[derive(Clone, Copy)]
pub struct Alu<D: Domain> {
    inputs: [OperandType; 4],
    input_count: usize,
    result: Option<OperandType>,
    has_flag: bool,
    reads_destination: bool,
    meaning: Meaning<D>,
}

impl<D: Domain> Alu<D> {
    /// Finds an instruction by its mnemonic (`v_add_co_u32_e64`) or pseudo (`S_ADD_U64_PSEUDO`).
    ///
    /// `v_add_u32` and `v_sub_u32` have no carry, as on gfx9 and in the pseudos' names.
    pub fn find(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let suffixes = ["_e32", "_e64", "_sdwa", "_dpp", "_t16", "_fake16", "_gfx9", "_gfx11", "_pseudo", "_imm"];
        let name = suffixes.iter().fold(lower.as_str(), |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
        let (unit, operation) = name.split_once('_')?;
        match unit {
            "s" => scalar::find(operation).or_else(|| float::find(operation)),
            "v" => vector::find(operation).or_else(|| float::find(operation)),
            _ => None,
        }
    }

    /// The inputs: the sources in assembly order, without modifiers or the clamp bit, and then
    /// any implicit one, which is SCC, VCC or the destination's old value.
    pub fn inputs(&self) -> &[OperandType] {
        &self.inputs[..self.input_count]
    }

    /// The type of [`Outputs::value`], if there is one.
    pub fn result(&self) -> Option<OperandType> {
        self.result
    }

    /// Whether there is an [`Outputs::flag`].
    pub fn has_flag(&self) -> bool {
        self.has_flag
    }

    /// Whether the last input is the destination's old value, as in `v_fmac_f32`.
    pub fn reads_destination(&self) -> bool {
        self.reads_destination
    }

    /// Runs the instruction. Each input is cut to its width in [`Self::inputs`], so a 16-bit
    /// instruction may be given whole registers.
    ///
    /// # Panics
    /// If the number of inputs is wrong.
    pub fn apply(&self, inputs: &[Bits<D>]) -> Outputs<D> {
        assert_eq!(inputs.len(), self.input_count, "wrong number of inputs");
        let mut padded = [inputs[0]; 4];
        for index in 0..inputs.len() {
            padded[index] = inputs[index].zext(self.inputs[index].width);
        }
        let (value, flag) = match self.meaning {
            Meaning::Value(compute) => (Some(compute(padded)), None),
            Meaning::Flag(compute) => (None, Some(compute(padded))),
            Meaning::Tested(compute) => {
                let value = compute(padded);
                (Some(value), Some(!value.is_zero()))
            }
            Meaning::ValueAndFlag(compute) => {
                let (value, flag) = compute(padded);
                (Some(value), Some(flag))
            }
            Meaning::Float(op) => op.apply(self.inputs(), self.result, &padded[..inputs.len()]),
        };
        Outputs { value, flag }
    }

    pub(super) fn new(inputs: &[OperandType], result: Option<OperandType>, meaning: Meaning<D>) -> Self {
        let has_flag = match meaning {
            Meaning::Value(_) => false,
            Meaning::Float(op) => op.has_flag(),
            _ => true,
        };
        Alu {
            inputs: std::array::from_fn(|index| inputs[index.min(inputs.len() - 1)]),
            input_count: inputs.len(),
            result,
            has_flag,
            reads_destination: false,
            meaning,
        }
    }

    fn integer(widths: &[u32], result: Option<u32>, meaning: Meaning<D>) -> Self {
        let inputs: Vec<_> = widths.iter().copied().map(OperandType::integer).collect();
        Self::new(&inputs, result.map(OperandType::integer), meaning)
    }

    pub(super) fn accumulating(self) -> Self {
        Alu { reads_destination: true, ..self }
    }
}

pub(super) fn value<D: Domain>(result: u32, inputs: &[u32], compute: fn(Inputs<D>) -> Bits<D>) -> Alu<D> {
    Alu::integer(inputs, Some(result), Meaning::Value(compute))
}

pub(super) fn tested<D: Domain>(result: u32, inputs: &[u32], compute: fn(Inputs<D>) -> Bits<D>) -> Alu<D> {
    Alu::integer(inputs, Some(result), Meaning::Tested(compute))
}

pub(super) fn flag<D: Domain>(inputs: &[u32], compute: fn(Inputs<D>) -> Bits<D>) -> Alu<D> {
    Alu::integer(inputs, None, Meaning::Flag(compute))
}

pub(super) fn flagged<D: Domain>(result: u32, inputs: &[u32], compute: WithFlag<D>) -> Alu<D> {
    Alu::integer(inputs, Some(result), Meaning::ValueAndFlag(compute))
}

/// Splits `lshl_add_u32` into `lshl_add`, `u` and 32.
pub(super) fn split_type(name: &str) -> Option<(&str, char, u32)> {
    let (stem, suffix) = name.rsplit_once('_')?;
    let (kind, width) = suffix.split_at_checked(1)?;
    let width = width.parse().ok().filter(|width| [8, 16, 24, 32, 64].contains(width))?;
    Some((stem, kind.chars().next()?, width))
}

/// The integer comparison that both units spell `cmp_{predicate}_{kind}{width}`.
pub(super) fn comparison<D: Domain>(predicate: &str, kind: char, width: u32) -> Option<Alu<D>> {
    let compute: fn(Inputs<D>) -> Bits<D> = match (predicate, kind) {
        ("eq", 'i' | 'u') => |[a, b, ..]| a.equals(b),
        ("ne" | "lg", 'i' | 'u') => |[a, b, ..]| !a.equals(b),
        ("lt", 'u') => |[a, b, ..]| a.ult(b),
        ("gt", 'u') => |[a, b, ..]| b.ult(a),
        ("le", 'u') => |[a, b, ..]| !b.ult(a),
        ("ge", 'u') => |[a, b, ..]| !a.ult(b),
        ("lt", 'i') => |[a, b, ..]| a.slt(b),
        ("gt", 'i') => |[a, b, ..]| b.slt(a),
        ("le", 'i') => |[a, b, ..]| !b.slt(a),
        ("ge", 'i') => |[a, b, ..]| !a.slt(b),
        _ => return None,
    };
    Some(flag(&[width, width], compute))
}

/// The bits of `amount` that the hardware reads to shift `shifted`, at that value's width.
pub(super) fn shift_amount<D: Domain>(shifted: Bits<D>, amount: Bits<D>) -> Bits<D> {
    amount.zext(shifted.width()) & u64::from(shifted.width() - 1)
}

pub(super) fn shift_left<D: Domain>(a: Bits<D>, amount: Bits<D>) -> Bits<D> {
    a << shift_amount(a, amount)
}

/// `size` one bits, from bit `offset` up.
pub(super) fn bit_mask<D: Domain>(size: Bits<D>, offset: Bits<D>) -> Bits<D> {
    shift_left(shift_left(size.constant(1), size) - 1, offset)
}

/// The `size` bits of `a` from `offset` up. A field may reach past the top of `a`.
pub(super) fn bit_field<D: Domain>(a: Bits<D>, offset: Bits<D>, size: Bits<D>, signed: bool) -> Bits<D> {
    let offset = shift_amount(a, offset);
    let width = a.constant(a.width().into());
    let unused = width - size.zext(a.width()).umin(width);
    if signed { (a.ashr(offset) << unused).ashr(unused) } else { ((a >> offset) << unused) >> unused }
}

pub(super) fn add_with_carry<D: Domain>(a: Bits<D>, b: Bits<D>, carry: Bits<D>) -> (Bits<D>, Bits<D>) {
    let sum = a.zext(33) + b.zext(33) + carry.zext(33);
    (sum.zext(32), sum.sign())
}

pub(super) fn subtract_with_borrow<D: Domain>(a: Bits<D>, b: Bits<D>, borrow: Bits<D>) -> (Bits<D>, Bits<D>) {
    let difference = a.zext(33) - b.zext(33) - borrow.zext(33);
    (difference.zext(32), difference.sign())
}

/// `count` as 32 bits, or -1 when `searched` has no one bit.
pub(super) fn found_or_minus_one<D: Domain>(searched: Bits<D>, count: Bits<D>) -> Bits<D> {
    searched.is_zero().select(count.constant(u64::MAX), count).zext(32)
}

/// The number of leading bits that equal the sign, or -1 when all do.
pub(super) fn leading_signs<D: Domain>(a: Bits<D>) -> Bits<D> {
    let differing = a ^ a.sign().sext(a.width());
    found_or_minus_one(differing, differing.leading_zeros())
}
