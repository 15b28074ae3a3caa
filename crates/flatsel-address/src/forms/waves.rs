//! Values such as `workitem.id.x / 64`, which the DAG calls divergent but the workgroup's shape makes one value in a wave.

use flatsel_dag::{NodeId, Op};

use super::LinearForms;
use crate::arena::InsertionPoint;

/// How far the operands of a value are followed.
const DEPTH: u32 = 6;

impl LinearForms<'_> {
    /// The same value in a scalar register, if all lanes of a wave have it in common.
    pub(super) fn wave_value(&mut self, id: NodeId) -> Option<NodeId> {
        if !matches!(self.arena[id].ty.bits(), 32 | 64) || !self.is_same_in_wave(id, DEPTH) {
            return None;
        }
        let point: InsertionPoint = self.arena[id].point;
        Some(self.arena.first_lane(id, point, point))
    }

    fn is_same_in_wave(&self, id: NodeId, depth: u32) -> bool {
        let (arena, expr) = (&self.arena, &self.arena[id]);
        let is_open = |&operand: &NodeId| !arena.is_temporally_divergent(operand, arena.block_of(id));
        let is_arithmetic = matches!(
            expr.op,
            Op::Add
                | Op::Sub
                | Op::Mul
                | Op::MulU24
                | Op::MulI24
                | Op::Shl
                | Op::LShr
                | Op::AShr
                | Op::And
                | Op::Or
                | Op::ZExt
                | Op::SExt
                | Op::Trunc
        );
        if expr.is_uniform() || self.is_wave_number(id) {
            return !expr.may_be_undef();
        }
        is_arithmetic
            && depth > 0
            && arena.operands(id).iter().all(|it| is_open(it) && self.is_same_in_wave(*it, depth - 1))
    }

    /// Whether a value is `workitem.id.x` without the bits that tell the lanes of a wave apart.
    fn is_wave_number(&self, id: NodeId) -> bool {
        let (arena, wave) = (&self.arena, u64::from(self.wave_size));
        let &[item, constant] = arena.operands(id) else { return false };
        let drops_lane = match (arena[id].op, arena[constant].constant()) {
            (Op::LShr | Op::AShr, Some(amount)) => amount >= wave.ilog2().into(),
            (Op::UDiv | Op::SDiv, Some(divisor)) => divisor % wave == 0,
            (Op::And, Some(mask)) => mask % wave == 0,
            _ => false,
        };
        let item = if matches!(arena[item].op, Op::ZExt | Op::SExt) { arena.operand(item, 0) } else { item };
        // Lanes are numbered along x first, so a wave stays in one row if rows hold whole waves, or there is only one.
        let has_whole_waves = |[x, y, z]: [u32; 3]| u64::from(x) % wave == 0 || (y, z) == (1, 1);
        drops_lane
            && arena[item].op == Op::WorkitemId
            && arena.function[item].dimension() == 0
            && arena.function.workgroup_size.is_some_and(has_whole_waves)
    }
}
