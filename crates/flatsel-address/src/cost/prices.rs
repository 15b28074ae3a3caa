//! The cost model: what vector instructions cost, and which of an address's nodes selection folds away.

use std::ops::{Add, Neg};

use cranelift_entity::EntityRef;
use flatsel_dag::{NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CostModel;
use crate::llc;

/// One full-rate vector instruction. Half of it stands for one that selection often fuses or shares.
pub(crate) const INSTRUCTION: i64 = 2;
const HALF: i64 = INSTRUCTION / 2;
/// A 32-bit multiply issues at a quarter of the rate.
const MULTIPLY: i64 = 4 * INSTRUCTION;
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

impl CostModel<'_> {
    /// What a node in vector registers costs. `is_halved` says that only its low 32 bits are needed.
    pub(crate) fn node_cost(&self, id: NodeId, is_halved: bool) -> Cost {
        let node = &self.arena[id];
        let is_narrow = |&it: &NodeId| {
            matches!(self.arena[it].op, Op::SExt | Op::ZExt) || self.arena[it].known.active_bits(64) <= 32
        };
        let multiplies = |count: i64| Cost { time: count * MULTIPLY, length: count * INSTRUCTION };
        let wide_add = if self.target.has_shift_add_64() { INSTRUCTION } else { 2 * INSTRUCTION };
        let time = match (node.op, node.ty.bits() > 32 && !is_halved) {
            (Op::ZExt | Op::SExt, _) if is_halved => 0,
            (Op::Trunc | Op::Bitcast | Op::Freeze | Op::ExtractElement | Op::Part | Op::WorkitemId, _) => 0,
            (Op::ReadFirstLane, _) if !self.arena[self.arena.operand(id, 0)].is_in_vgprs => 0,
            (Op::ZExt, _) => HALF,
            // It only pairs a register with a zero.
            (Op::Shl, true) if self.arena[self.arena.operand(id, 1)].constant() == Some(32) => HALF,
            (Op::PtrAdd, true) if llc::copies_base(self.arena, self.target, id) => wide_add + 2 * INSTRUCTION,
            (Op::Add | Op::PtrAdd, true) => wide_add,
            (Op::Shl, true) if llc::is_fused_shift(self.arena, self.target, id) => 0,
            (Op::Sub | Op::Select | Op::ReadFirstLane, true) => 2 * INSTRUCTION,
            (Op::Mul, true) if !self.arena.operands(id).iter().all(is_narrow) => return multiplies(3),
            (Op::Mul, false)
                if self.arena.operands(id).iter().all(|&it| self.arena[it].known.active_bits(32) <= 24) =>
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

    /// The source's 64-bit arithmetic whose high half nothing needs, and which selection therefore does in 32 bits.
    pub(crate) fn halved_nodes(&self) -> Halved {
        let (mut low_uses, mut halved) = (FxHashMap::<NodeId, (u32, bool)>::default(), Halved::default());
        let nodes: Vec<NodeId> =
            self.arena.cfg.order().iter().flat_map(|&block| self.arena.function.block_nodes(block)).collect();
        for id in nodes.into_iter().rev().filter(|id| self.arena[*id].is_divergent) {
            let (op, operands) = (self.arena[id].op, self.arena.operands(id));
            let is_halved = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::ZExt | Op::SExt)
                && self.arena[id].ty == Type::I64
                && low_uses.get(&id).is_some_and(|it| it.0 == self.arena[id].uses);
            halved.extend(is_halved.then(|| (id, low_uses[&id].1)));
            let needs_low_half = match (op, operands.get(1).and_then(|&it| self.arena[it].constant())) {
                (Op::Trunc, _) => self.arena[id].ty.bits() <= 32,
                (Op::Shl, Some(32..)) | (Op::And, Some(..=0xffff_ffff)) => true,
                _ => is_halved,
            };
            for &operand in operands.iter().filter(|_| needs_low_half) {
                let (count, leaves_block) = low_uses.entry(operand).or_default();
                *count += 1;
                *leaves_block |= self.arena[operand].block != self.arena[id].block;
            }
        }
        halved
    }

    /// Whether a node has one of some operations as an operand that nothing else uses, so that one three-operand
    /// instruction can do both.
    fn fuses(&self, id: NodeId, ops: &[Op]) -> bool {
        self.arena.operands(id).iter().any(|&it| {
            let is_own = self.arena[it].uses == 1 && self.arena[it].block == self.arena[id].block;
            is_own && self.arena[it].is_in_vgprs && ops.contains(&self.arena[it].op)
        })
    }

    /// The source's masks that cost nothing as long as their one user, an `or`, can absorb them.
    pub(crate) fn absorbed_masks(&self) -> SmallVec<[NodeId; 4]> {
        let is_own = |id: NodeId, op: Op, user: NodeId| {
            self.arena[id].op == op && self.arena[id].uses == 1 && self.arena[id].block == self.arena[user].block
        };
        let mut masks = SmallVec::new();
        for or in (0..self.arena.function.node_count()).map(NodeId::new).filter(|&id| self.arena[id].op == Op::Or) {
            let narrow = |&id: &NodeId| if is_own(id, Op::ZExt, or) { self.arena.operand(id, 0) } else { id };
            masks.extend(self.arena.operands(or).iter().map(narrow).find(|&id| is_own(id, Op::And, or)));
        }
        masks.sort_unstable();
        masks
    }
}
