//! Which bits of a scalar are known to be zero or one.

use crate::{Cfg, Extension, Flags, Function, NodeId, Op, Range, low_mask, sign_extend};

/// Every stack object lies below 2 to this power, the most private memory that a lane has on any processor.
pub const STACK_ADDRESS_BITS: u32 = 21;

/// The bits of a scalar that are known. Bits beyond its width are in neither set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits known to be 0.
    pub zeros: u64,
    /// The bits known to be 1.
    pub ones: u64,
}

/// What the known bits of an operation depend on, besides those of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// What it does.
    pub op: Op,
    /// Its flags.
    pub flags: Flags,
    /// The width of its result, from 1 to 64.
    pub bits: u32,
    /// The width of its first operand.
    pub operand_bits: u32,
    /// Its second operand, if that is a constant.
    pub constant: Option<u64>,
}

impl KnownBits {
    /// The largest unsigned value of this width that agrees with the known bits.
    pub fn max(self, bits: u32) -> u64 {
        !self.zeros & low_mask(bits)
    }

    /// Whether the sign bit of a value of this width is known to be 0.
    pub fn is_non_negative(self, bits: u32) -> bool {
        (1..=64).contains(&bits) && self.zeros >> (bits - 1) & 1 == 1
    }

    /// How many of the lowest bits are known to be 0.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many bits the value needs, read as unsigned.
    pub fn active_bits(self, bits: u32) -> u32 {
        64 - self.max(bits).leading_zeros()
    }

    /// Whether two values of this width can have no set bit in common.
    pub fn is_disjoint_from(self, other: Self, bits: u32) -> bool {
        bits <= 64 && self.max(bits) & other.max(bits) == 0
    }

    /// The known bits of a constant, at any width.
    pub fn exactly(value: u64) -> Self {
        Self { zeros: !value, ones: value }
    }

    /// The known bits of a sum, at any width.
    pub fn sum(self, other: Self) -> Self {
        self.sum_with_carry(other, 0)
    }

    fn sum_with_carry(self, other: Self, carry: u64) -> Self {
        // Carries only grow with the operands, so a carry that the smallest and largest sums share is certain.
        let largest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let smallest = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let known_operands = (self.zeros | self.ones) & (other.zeros | other.ones);
        let known = known_operands & !(largest ^ smallest);
        Self { zeros: !smallest & known, ones: smallest & known }
    }

    fn at_most(largest: u64) -> Self {
        Self { zeros: !low_mask(64 - largest.leading_zeros()), ones: 0 }
    }

    fn aligned(align: u32) -> Self {
        Self { zeros: u64::from(align.max(1)) - 1, ones: 0 }
    }

    fn in_range(range: Range, bits: u32) -> Self {
        let last = range.end.wrapping_sub(1) & low_mask(bits);
        let first = range.start & low_mask(bits);
        if first > last {
            return Self::default();
        }
        let shared = Self::at_most(first ^ last).zeros;
        Self { zeros: !first & shared, ones: first & shared }
    }

    /// What holds of a value that is one of the two.
    fn either(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds of a value that both describe.
    fn both(self, other: Self) -> Self {
        Self { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }

    fn product(self, other: Self, bits: u32) -> Self {
        let low = Self { zeros: low_mask(self.trailing_zeros() + other.trailing_zeros()), ones: 0 };
        match self.max(bits).checked_mul(other.max(bits)) {
            Some(largest) => low.both(Self::at_most(largest)),
            None => low,
        }
    }

    /// The known bits of integer arithmetic or a cast, which need not be in a function.
    #[inline(always)]
    pub fn of_operation(node: Operation, operand: impl Fn(usize) -> Self) -> Self {
        let bits = node.bits;
        let sign = 1 << (bits - 1);
        let shift = || node.constant.filter(|&amount| amount < u64::from(bits));
        let non_negative_if = |holds: bool| Self { zeros: if holds { sign } else { 0 }, ones: 0 };
        let stays_non_negative = || node.flags.contains(Flags::NSW) && operand(0).zeros & operand(1).zeros & sign != 0;
        // Doubling a negative number, or more, wraps as unsigned. So the operand is not negative, and `nsw` keeps it so.
        let grows_without_wrap = |least: u64| {
            node.flags.contains(Flags::NUW | Flags::NSW) && operand(1).ones >= least && operand(1).zeros & sign != 0
        };
        let known = match node.op {
            Op::Add => operand(0).sum(operand(1)).both(non_negative_if(stays_non_negative())),
            Op::PtrAdd => operand(0).sum(operand(1)),
            Op::Sub => operand(0).sum_with_carry(Self { zeros: operand(1).ones, ones: operand(1).zeros }, 1),
            Op::Mul => operand(0)
                .product(operand(1), bits)
                .both(non_negative_if(stays_non_negative() || grows_without_wrap(2))),
            Op::MulU24 => {
                let narrow = |known: Self| known.map(|set| set & low_mask(24)).both(Self::at_most(low_mask(24)));
                narrow(operand(0)).product(narrow(operand(1)), bits)
            }
            Op::MulI24 if operand(0).active_bits(32).max(operand(1).active_bits(32)) < 24 => {
                operand(0).product(operand(1), bits)
            }
            Op::And => Self { zeros: operand(0).zeros | operand(1).zeros, ones: operand(0).ones & operand(1).ones },
            Op::Or => Self { zeros: operand(0).zeros & operand(1).zeros, ones: operand(0).ones | operand(1).ones },
            Op::Xor => {
                let (a, b) = (operand(0), operand(1));
                Self { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros }
            }
            Op::Shl => match shift() {
                Some(amount) => operand(0).map(|set| set << amount).both(Self { zeros: (1 << amount) - 1, ones: 0 }),
                None => Self { zeros: low_mask(operand(0).trailing_zeros()), ones: 0 },
            }
            .both(non_negative_if(
                node.flags.contains(Flags::NSW) && operand(0).zeros & sign != 0 || grows_without_wrap(1),
            )),
            Op::LShr => match shift() {
                Some(amount) => operand(0).map(|set| set >> amount).both(Self::at_most(low_mask(bits) >> amount)),
                None => Self::at_most(operand(0).max(bits)),
            },
            Op::AShr => match shift() {
                Some(amount) => operand(0).map(|set| (sign_extend(set, bits) >> amount) as u64),
                None => Self::default(),
            },
            Op::UDiv => Self::at_most(operand(0).max(bits) / operand(1).ones.max(1)),
            Op::URem => Self::at_most(operand(0).max(bits).min(operand(1).max(bits).saturating_sub(1))),
            Op::UMin => {
                operand(0).either(operand(1)).both(Self::at_most(operand(0).max(bits).min(operand(1).max(bits))))
            }
            Op::SMax => {
                operand(0).either(operand(1)).both(non_negative_if((operand(0).zeros | operand(1).zeros) & sign != 0))
            }
            Op::UMax | Op::SMin => operand(0).either(operand(1)),
            Op::Select => operand(1).either(operand(2)),
            Op::ZExt => {
                let width = node.operand_bits - u32::from(node.flags.contains(Flags::NNEG));
                operand(0).both(Self::at_most(low_mask(width)))
            }
            Op::SExt => operand(0).map(|set| sign_extend(set, node.operand_bits) as u64),
            Op::AnyExt | Op::Trunc | Op::Bitcast | Op::LaneCopy => operand(0),
            _ => Self::default(),
        };
        known.within(bits)
    }

    /// The known bits of a node, from those of its operands, which are resolved. Phis need `cfg` to tell back edges.
    #[inline(always)]
    pub(crate) fn of(function: &Function, id: NodeId, cfg: Option<&Cfg>) -> Self {
        let node = &function[id];
        if !node.ty.is_word() {
            return Self::default();
        }
        let bits = node.ty.element_bits();
        let operand = |index: usize| function[node.slots[index]].known;
        let all = || function.operands_of(node).iter().map(|&operand| &function[operand]);
        let declared = || function.declared_range(id).map_or(Self::default(), |range| Self::in_range(range, bits));
        let known = match node.op {
            Op::Constant => node.known,
            Op::FrameIndex => Self::aligned(function.stack[node.payload as usize].align)
                .both(Self::at_most(low_mask(STACK_ADDRESS_BITS))),
            Op::GlobalAddress => Self::aligned(function.globals[node.payload as usize].align),
            Op::WorkitemId | Op::WorkgroupId => Self::at_most(node.largest_id().into()),
            Op::Slice if node.payload < 64 => operand(0).map(|set| set >> node.payload),
            Op::Concat => all()
                .rev()
                .fold(Self::default(), |high, part| high.map(|set| set.unbounded_shl(part.ty.bits())).both(part.known)),
            Op::Load => match function.accesses[node.payload as usize] {
                access if access.extension == Extension::Zero => Self::at_most(low_mask(access.ty.bits())),
                _ => Self::default(),
            }
            .both(declared()),
            Op::Call => declared(),
            Op::Phi => match (cfg, node.block()) {
                (Some(cfg), Some(block)) if function.incoming(id).iter().all(|&from| cfg.is_forward(from, block)) => {
                    all().map(|value| value.known).reduce(Self::either).unwrap_or_default()
                }
                _ => Self::default(),
            },
            op => {
                let (operand_bits, constant) = (function[node.slots[0]].ty.bits(), function[node.slots[1]].constant());
                return Self::of_operation(Operation { op, flags: node.flags, bits, operand_bits, constant }, operand);
            }
        };
        known.within(bits)
    }

    /// Flags that contradict the operands make a value poison, of which any consistent claim is true.
    fn within(self, bits: u32) -> Self {
        let mask = u64::MAX >> (64 - bits);
        Self { zeros: self.zeros & mask, ones: self.ones & !self.zeros & mask }
    }
}
