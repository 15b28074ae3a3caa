//! The cost model: what vector instructions cost, and which of an address's nodes selection folds away.

use std::ops::{Add, Neg};

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, BlockId, Flags, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Optimiser;
use crate::candidates::Candidate;

/// One full-rate vector instruction. Half of it stands for one that selection often fuses or shares.
pub(crate) const INSTRUCTION: i64 = 2;
const HALF: i64 = INSTRUCTION / 2;
/// A 32-bit multiply issues at a quarter of the rate.
const MULTIPLY: i64 = 4 * INSTRUCTION;
/// The 64-bit shift-and-add shifts by no more.
const LONGEST_FUSED_SHIFT: u64 = 4;
const PRODUCTS: [Op; 3] = [Op::Mul, Op::MulU24, Op::MulI24];

/// What some vector instructions take, in parts of an [`INSTRUCTION`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// The time to issue them.
    pub time: i64,
    /// Their number.
    pub length: i64,
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { time: self.time + other.time, length: self.length + other.length }
    }
}

impl Neg for Cost {
    type Output = Self;

    fn neg(self) -> Self {
        Self { time: -self.time, length: -self.length }
    }
}

/// The nodes that are computed in 32 bits, each with whether another block uses it.
pub(crate) type Halved = FxHashMap<NodeId, bool>;

/// What an access takes in registers, once selection has folded the rest of its address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Operands {
    pub vector: NodeId,
    pub base: Option<NodeId>,
}

impl Optimiser<'_> {
    /// What a node in vector registers costs. `is_halved` says that only its low 32 bits are needed.
    pub(crate) fn node_cost(&self, id: NodeId, is_halved: bool) -> Cost {
        let node = &self.dag[id];
        let is_narrow = |&it: &NodeId| {
            matches!(self.dag[it].op(), Op::SExt | Op::ZExt) || self.dag.known_bits(it).active_bits(64) <= 32
        };
        let multiplies = |count: i64| Cost { time: count * MULTIPLY, length: count * INSTRUCTION };
        let wide_add = if self.target.has_shift_add_64 { INSTRUCTION } else { 2 * INSTRUCTION };
        let time = match (node.op(), node.ty().bits() > 32 && !is_halved) {
            (Op::ZExt | Op::SExt, _) if is_halved => 0,
            (Op::Trunc | Op::Bitcast | Op::Freeze | Op::ExtractElement | Op::Part | Op::WorkitemId, _) => 0,
            (Op::ReadFirstLane, _) if !self.is_in_vector_registers(self.dag.operand(id, 0)) => 0,
            (Op::ZExt, _) => HALF,
            // It only pairs a register with a zero.
            (Op::Shl, true) if self.dag[self.dag.operand(id, 1)].constant() == Some(32) => HALF,
            (Op::PtrAdd, true) if self.copies_base(id) => wide_add + 2 * INSTRUCTION,
            (Op::Add | Op::PtrAdd, true) => wide_add,
            (Op::Shl, true) if self.is_fused_shift(id) => 0,
            (Op::Sub | Op::Select | Op::ReadFirstLane, true) => 2 * INSTRUCTION,
            (Op::Mul, true) if !self.dag.operands(id).iter().all(is_narrow) => return multiplies(3),
            (Op::Mul, false)
                if self.dag.operands(id).iter().all(|&it| self.dag.known_bits(it).active_bits(32) <= 24) =>
            {
                INSTRUCTION
            }
            (Op::Mul, _) => return multiplies(1),
            (Op::Add, false) if self.fuses(id, &PRODUCTS) => return Cost { time: HALF, length: 0 },
            (Op::Add | Op::PtrAdd | Op::Or, false)
                if self.fuses(id, &[Op::Shl, Op::Add]) || self.fuses(id, &PRODUCTS) =>
            {
                HALF
            }
            // A phi's back edge is not counted as a use, so the phi bears the cost of its step.
            (Op::Phi, _) if !self.inductions.contains(&id) => 0,
            (Op::Phi, true) => wide_add,
            (Op::Phi, false) => HALF,
            _ => INSTRUCTION,
        };
        Cost { time, length: time }
    }

    /// Whether a node is a sum whose base llc would copy to vector registers.
    pub(crate) fn copies_base(&self, sum: NodeId) -> bool {
        let (Op::PtrAdd, &[base, offset]) = (self.dag[sum].op(), self.dag.operands(sum)) else { return false };
        self.would_copy_base(base, offset, self.home(sum))
    }

    /// llc copies one of several kernel arguments that are loaded together, if its only user is a shift-and-add in the
    /// same block.
    pub(crate) fn would_copy_base(&self, base: NodeId, offset: NodeId, block: BlockId) -> bool {
        if self.dag[base].op() != Op::Bitcast || !self.is_fused_shift(offset) {
            return false;
        }
        let element = self.dag.operand(base, 0);
        self.dag[element].op() == Op::ExtractElement
            && !self.is_in_vector_registers(element)
            && self.is_in_vector_registers(offset)
            && [element, base, offset].into_iter().all(|it| self.use_count(it) <= 1 && self.home(it) == block)
    }

    /// Whether a 64-bit node is a shift that its one user can do as part of an addition.
    fn is_fused_shift(&self, id: NodeId) -> bool {
        self.target.has_shift_add_64
            && self.dag[id].op() == Op::Shl
            && self.use_count(id) <= 1
            && self.dag[self.dag.operand(id, 1)].constant().is_some_and(|amount| amount <= LONGEST_FUSED_SHIFT)
    }

    /// The source's 64-bit arithmetic whose high half nothing needs, and which selection therefore does in 32 bits.
    pub(crate) fn halved_nodes(&self) -> Halved {
        let (mut low_uses, mut halved) = (FxHashMap::<NodeId, (u32, bool)>::default(), Halved::default());
        let nodes: Vec<NodeId> = self.cfg.order().iter().flat_map(|&block| self.dag.block_nodes(block)).collect();
        for id in nodes.into_iter().rev().filter(|id| id.index() < self.source_nodes && self.dag[*id].is_divergent()) {
            let (op, operands) = (self.dag[id].op(), self.dag.operands(id));
            let is_halved = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::ZExt | Op::SExt)
                && self.dag[id].ty() == Type::I64
                && low_uses.get(&id).is_some_and(|it| it.0 == self.use_count(id));
            halved.extend(is_halved.then(|| (id, low_uses[&id].1)));
            let needs_low_half = match (op, operands.get(1).and_then(|&it| self.dag[it].constant())) {
                (Op::Trunc, _) => self.dag[id].ty().bits() <= 32,
                (Op::Shl, Some(32..)) | (Op::And, Some(..=0xffff_ffff)) => true,
                _ => is_halved,
            };
            for &operand in operands.iter().filter(|_| needs_low_half) {
                let (count, leaves_block) = low_uses.entry(operand).or_default();
                *count += 1;
                *leaves_block |= self.dag[operand].block() != self.dag[id].block();
            }
        }
        halved
    }

    /// Whether a node has one of some operations as an operand that nothing else uses, so that one three-operand
    /// instruction can do both.
    fn fuses(&self, id: NodeId, ops: &[Op]) -> bool {
        self.dag.operands(id).iter().any(|&it| {
            let is_own = self.use_count(it) == 1 && self.dag[it].block() == self.dag[id].block();
            is_own && self.is_in_vector_registers(it) && ops.contains(&self.dag[it].op())
        })
    }

    /// The source's masks that cost nothing as long as their one user, an `or`, can absorb them.
    pub(crate) fn absorbed_masks(&self) -> SmallVec<[NodeId; 4]> {
        let is_own = |id: NodeId, op: Op, user: NodeId| {
            self.dag[id].op() == op && self.use_count(id) == 1 && self.dag[id].block() == self.dag[user].block()
        };
        let mut masks = SmallVec::new();
        for or in (0..self.source_nodes).map(NodeId::new).filter(|&id| self.dag[id].op() == Op::Or) {
            let narrow = |&id: &NodeId| if is_own(id, Op::ZExt, or) { self.dag.operand(id, 0) } else { id };
            masks.extend(self.dag.operands(or).iter().map(narrow).find(|&id| is_own(id, Op::And, or)));
        }
        masks.sort_unstable();
        masks
    }

    /// What selection would give an access for this address.
    pub(crate) fn selected(&self, candidate: &Candidate, address: NodeId) -> Operands {
        let block = self.dag[candidate.access].block();
        let parts = |id: NodeId, op: Op| {
            (self.dag[id].op() == op && self.dag[id].block() == block).then(|| self.dag.operands(id))
        };
        let (modes, is_scratch) = (candidate.modes, candidate.space == AddressSpace::PRIVATE);
        let is_non_negative = |id: NodeId| self.dag.known_bits(id).is_non_negative(32);
        let may_split = |sum: NodeId| match candidate.space {
            AddressSpace::FLAT => self.dag[sum].flags().contains(Flags::INBOUNDS) || modes.scalar_base,
            AddressSpace::PRIVATE => {
                modes.signed_lane_offset
                    || self.dag[sum].flags().contains(Flags::NUW)
                    || self.dag.operands(sum).iter().all(|&it| is_non_negative(it))
            }
            _ => true,
        };
        let mut register = address;
        if let Some(&[inner, constant]) = parts(address, Op::PtrAdd)
            && self.dag[constant]
                .signed_constant()
                .is_some_and(|it| (modes.min_immediate..=modes.max_immediate).contains(&it))
            && may_split(address)
        {
            register = inner;
        }
        let whole = Operands { vector: register, base: None };
        let Some(&[base, mut offset]) = parts(register, Op::PtrAdd) else { return whole };
        if !modes.scalar_base || self.dag[base].is_divergent() {
            return whole;
        }
        if is_scratch {
            let low_bits = |id: NodeId| self.dag.known_bits(id).max(2);
            let is_usable = may_split(register) && (!modes.swizzle_bug || low_bits(base) + low_bits(offset) < 4);
            return if is_usable { Operands { vector: offset, base: Some(base) } } else { whole };
        }
        let factor = |id: NodeId| {
            let by = |op| Some((parts(id, op)?[0], self.dag[parts(id, op)?[1]].constant()?));
            by(Op::Mul).or_else(|| by(Op::Shl).map(|(inner, amount)| (inner, 1 << amount.min(63))))
        };
        if let Some((inner, _)) = factor(offset).filter(|it| modes.scales_lane_offset && it.1 == candidate.bytes.into())
        {
            offset = inner;
        }
        match parts(offset, if modes.signed_lane_offset { Op::SExt } else { Op::ZExt }) {
            Some(&[lane]) if self.dag[lane].ty().bits() == 32 => Operands { vector: lane, base: Some(base) },
            _ => whole,
        }
    }
}
