//! ScratchSAddr and ScratchSVAddr, and the rule that keeps scratch address registers from going negative.

use flatsel_dag::{Flags, KnownBits, NodeId};

use super::AddressOperand::{Constant, Node};
use super::{Accepted, Context, Displaced, Refusal, SCALE_OFFSET, Segment, SelectorResult};

/// A valid scratch address lies below 2^30, so what is left of one without such an offset is not negative.
fn is_small_and_negative(offset: i64) -> bool {
    (1 - (1 << 30)..0).contains(&offset)
}

impl Context<'_> {
    fn cannot_wrap(self, sum: NodeId) -> bool {
        self.function[sum].flags().contains(Flags::NUW) || self.has_disjoint_operands(sum)
    }

    /// Whether the base may be an address register. Before gfx12 the hardware reads those as unsigned.
    pub(super) fn scratch_base_is_legal(self, Displaced { sum, base, offset }: Displaced) -> bool {
        self.target.traits.signed_scratch
            || self.cannot_wrap(sum)
            || is_small_and_negative(offset)
            || self.is_non_negative(base)
    }

    /// (saddr, offset)
    #[inline]
    pub fn scratch_scalar(self, address: NodeId) -> SelectorResult {
        if self.is_divergent(address) {
            return Err(Refusal::DivergentBase { base: address });
        }
        self.vector_address(Segment::Scratch, address)
    }

    /// (vaddr, saddr, offset, cpol)
    #[inline]
    pub fn scratch_scalar_and_vector(self, address: NodeId) -> SelectorResult {
        let displaced = self.displaced(address);
        let folded = displaced.filter(|it| self.target.is_legal_offset(Segment::Scratch, it.offset));
        if let Some(large) = displaced.filter(|it| folded.is_none() && it.offset > 0 && !self.is_divergent(it.base)) {
            return self.scalar_and_constant(large);
        }
        let (registers, offset) = folded.map_or((address, 0), |it| (it.base, it.offset));
        let (sum, a, b) = self.sum(registers).ok_or(Refusal::NotUniformPlusDivergent { address: registers })?;
        let (scalar, vector) = match (self.is_divergent(a), self.is_divergent(b)) {
            (false, true) => (a, b),
            (true, false) => (b, a),
            _ => return Err(Refusal::NotUniformPlusDivergent { address: registers }),
        };
        let flags_suffice =
            self.cannot_wrap(sum) && folded.is_none_or(|it| self.cannot_wrap(it.sum) || is_small_and_negative(offset));
        if !self.target.traits.signed_scratch
            && !flags_suffice
            && let Some(register) = [scalar, vector].into_iter().find(|&register| !self.is_non_negative(register))
        {
            return Err(Refusal::MayBeNegative { register });
        }
        self.check_swizzle(self.function.known_bits(vector), scalar, offset)?;
        let (vector, policy) = self.scaled(vector).map_or((vector, 0), |(_, index)| (index, SCALE_OFFSET));
        Ok(Accepted::new(&[Node(vector), Node(scalar), Constant(offset), Constant(policy)]))
    }

    /// A uniform base, with the part of its offset that does not fit in the VGPR.
    fn scalar_and_constant(self, displaced: Displaced) -> SelectorResult {
        if !self.scratch_base_is_legal(displaced) {
            return Err(Refusal::MayBeNegative { register: displaced.base });
        }
        let (immediate, rest) = self.target.split_offset(Segment::Scratch, displaced.offset);
        // LLVM knows nothing of the bits of the move that holds the constant.
        self.check_swizzle(KnownBits::default(), displaced.base, immediate)?;
        Ok(Accepted::new(&[Constant(rest), Node(displaced.base), Constant(immediate), Constant(0)]))
    }

    fn check_swizzle(self, vector: KnownBits, scalar: NodeId, offset: i64) -> Result<(), Refusal> {
        if self.target.may_swizzle_wrongly(vector, self.function.known_bits(scalar), offset) {
            Err(Refusal::Swizzle)
        } else {
            Ok(())
        }
    }
}
