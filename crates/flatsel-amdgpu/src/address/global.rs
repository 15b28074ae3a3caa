//! GlobalSAddr and its variants: a uniform 64-bit base, a 32-bit lane offset and an immediate.

use flatsel_dag::{Flags, Hints, NodeId, Op};

use super::AddressOperand::{Constant, Node};
use super::{Accepted, AddressOperand, Context, Displaced, Refusal, SCALE_OFFSET, Segment, SelectorResult};
use crate::machine::is_inline_constant;

/// Where the cache policy starts from.
#[derive(Clone, Copy)]
pub(crate) enum Policy {
    Plain,
    /// Bit 0 asks an atomic for the old value.
    Returning,
    /// An operand of the intrinsic, counted from the end.
    FromEnd(usize),
}

/// The registers of a scalar-base address.
struct Registers {
    base: NodeId,
    lane: AddressOperand,
    scaled: bool,
}

impl Context<'_> {
    /// (saddr, voffset, offset, cpol)
    #[inline]
    pub fn scalar_base(self, address: NodeId, policy: Policy) -> SelectorResult {
        let (registers, immediate) = match self.displaced(address) {
            None => (self.registers(address)?, 0),
            Some(Displaced { base, offset, .. }) => match self.target.split_offset(Segment::Global, offset) {
                (immediate, 0) => (self.registers(base)?, immediate),
                _ if self.is_divergent(base) => {
                    self.registers(base)?;
                    return Err(Refusal::OffsetOutOfRange { offset, segment: Segment::Global });
                }
                (immediate, rest) if self.fits_lane_offset(rest) => {
                    (Registers { base, lane: Constant(rest), scaled: false }, immediate)
                }
                _ if self.vector_add_is_cheaper(offset) => return Err(Refusal::ConstantBus { offset }),
                _ => (self.registers(address)?, 0),
            },
        };
        Ok(Accepted::new(&[Node(registers.base), registers.lane, Constant(immediate), self.policy(policy, &registers)]))
    }

    /// (saddr, voffset, cpol)
    pub fn scalar_base_without_offset(self, address: NodeId, policy: Policy) -> SelectorResult {
        let registers = match self.displaced(address) {
            Some(Displaced { base, offset, .. }) if !self.is_divergent(base) && self.fits_lane_offset(offset) => {
                Registers { base, lane: Constant(offset), scaled: false }
            }
            _ => self.registers(address)?,
        };
        Ok(Accepted::new(&[Node(registers.base), registers.lane, self.policy(policy, &registers)]))
    }

    #[inline]
    fn policy(self, policy: Policy, registers: &Registers) -> AddressOperand {
        let bits = match policy {
            Policy::Plain => 0,
            Policy::Returning => 1,
            Policy::FromEnd(place) => {
                let operand = self.function.operands(self.root).iter().rev().nth(place - 1);
                operand.and_then(|&operand| self.function[operand].signed_constant()).unwrap_or(0) & !SCALE_OFFSET
            }
        };
        Constant(if registers.scaled { bits | SCALE_OFFSET } else { bits })
    }

    fn fits_lane_offset(self, constant: i64) -> bool {
        let limit = if self.target.traits.signed_lane_offset { 1 << 31 } else { 1 << 32 };
        (1..limit).contains(&constant)
    }

    /// LLVM's rule: when the two vector adds can read the constant's halves directly, it takes them over a scalar add
    /// and a move of zero.
    fn vector_add_is_cheaper(self, offset: i64) -> bool {
        let settled =
            self.function.access(self.root).is_some_and(|access| access.hints.contains(Hints::SETTLED_ADDRESS));
        let literals =
            [offset as i32, (offset >> 32) as i32].iter().filter(|&&half| !is_inline_constant(half.into())).count();
        !settled && literals < self.target.constant_bus_limit()
    }

    #[inline]
    fn registers(self, address: NodeId) -> Result<Registers, Refusal> {
        let mut refusal = Refusal::DivergentBase { base: address };
        if let Some((_, a, b)) = self.sum(address) {
            refusal = Refusal::DivergentBase { base: a };
            for (base, offset) in [(a, b), (b, a)].into_iter().filter(|&(base, _)| !self.is_divergent(base)) {
                match self.lane_offset(offset) {
                    Ok((lane, scaled)) => return Ok(Registers { base, lane: Node(lane), scaled }),
                    // In a pointer plus a uniform offset, the trouble is the pointer.
                    Err(_) if self.function[offset].ty().is_pointer() => {}
                    Err(why) => refusal = why,
                }
            }
        }
        match self.function[address].op() {
            _ if self.is_divergent(address) => Err(refusal),
            Op::Constant | Op::Undef | Op::Poison => Err(Refusal::ConstantAddress),
            _ => Ok(Registers { base: address, lane: Constant(0), scaled: false }),
        }
    }

    /// The 32-bit register that the hardware turns into this 64-bit offset, and whether it must scale it to do so.
    #[inline]
    fn lane_offset(self, offset: NodeId) -> Result<(NodeId, bool), Refusal> {
        if let Some((_, index)) = self.scaled(offset) {
            return Ok((self.narrowed(index)?, true));
        }
        let narrow = self.narrowed(offset)?;
        // The hardware scales after it extends, so a product that wrapped in 32 bits would come out differently.
        let inner = self.scaled(narrow).filter(|&(product, index)| {
            let largest = self.function.known_bits(index).max(32) * u64::from(self.access_bytes());
            self.function[product].flags().contains(Flags::NSW) || largest < 1 << 31
        });
        Ok(inner.map_or((narrow, false), |(_, index)| (index, true)))
    }

    /// The `i32` that gives this value when the hardware extends it.
    #[inline]
    fn narrowed(self, offset: NodeId) -> Result<NodeId, Refusal> {
        let extension = self.definition(offset).filter(|&(_, op)| matches!(op, Op::ZExt | Op::SExt));
        let Some((extension, op)) = extension.filter(|&(id, _)| self.is_dword(self.operand(id, 0))) else {
            let elsewhere = self.function[offset].block().is_some() && self.definition(offset).is_none();
            return Err(if elsewhere {
                Refusal::InAnotherBlock { value: offset }
            } else {
                Refusal::WideOffset { offset }
            });
        };
        let narrow = self.operand(extension, 0);
        let agrees = (op == Op::SExt) == self.target.traits.signed_lane_offset
            || self.function[extension].flags().contains(Flags::NNEG)
            || self.is_non_negative(narrow);
        if agrees { Ok(narrow) } else { Err(Refusal::WrongExtension { index: narrow }) }
    }
}
