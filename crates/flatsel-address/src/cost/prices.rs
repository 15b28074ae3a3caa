//! What each expression costs once it has been selected: its instructions, their time, and the registers that it holds.

use std::ops::Add;

use cranelift_entity::EntityRef;
use flatsel_dag::{NodeId, Op, Type};

use super::amount::{Cost, ITERATIONS, SCALAR, VECTOR};
use super::ledger::Entry;
use super::units::is_counted;
use crate::arena::Arena;
use crate::candidates::Candidate;
use crate::ranges::Sign;
use crate::{Arithmetic, Registers, Stage, Target, llc};

/// Loops that are nested deeper weigh no more.
const DEEPEST: u8 = 3;

/// The move that zeroes the high half of a pair. Neighbours can often share one, as the source's mostly do.
const SOURCE_ZERO: i64 = VECTOR / 2;
const NEW_ZERO: i64 = 3 * VECTOR / 4;
/// What each new scalar instruction costs on top when llc compiles it, since llc often shortens the source's scalar work
/// and seldom ours. Without this, pyFAI's smallest kernels come out half an instruction worse.
const NEW_SCALAR_MARGIN: i64 = 1;

/// Which bits of a value its users need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Low,
    Whole,
}

pub(super) struct Prices<'a> {
    pub arena: &'a Arena<'a>,
    target: &'a dyn Target,
    arithmetic: Arithmetic,
    stage: Stage,
    /// For each expression, how many loops it is in once loop-invariant code has been hoisted. Empty without loops.
    depths: Vec<u8>,
}

impl<'a> Prices<'a> {
    pub fn new(arena: &'a Arena<'a>, target: &'a dyn Target, stage: Stage) -> Self {
        let mut depths = Vec::new();
        if arena.cfg.loops().len() > 0 {
            depths.extend((0..arena.len()).map(|index| arena.loop_depth(NodeId::new(index)).min(u8::MAX.into()) as u8));
            let source = arena.cfg.order().iter().flat_map(|&block| arena.function.block_nodes(block));
            for id in source.chain((arena.function.node_count()..arena.len()).map(NodeId::new)) {
                let is_constant = arena[id].op == Op::ReadFirstLane && !arena[arena.operand(id, 0)].is_in_vgprs;
                if arena[id].op.is_pure() || is_constant {
                    let deepest = arena.operands(id).iter().map(|it| depths[it.index()]).max().unwrap_or(0);
                    depths[id.index()] = deepest.min(depths[id.index()]);
                }
            }
        }
        Self { arena, target, arithmetic: target.arithmetic(), stage, depths }
    }

    pub fn depth(&self, id: NodeId) -> u8 {
        self.depths.get(id.index()).copied().unwrap_or(0)
    }

    fn weight(depth: u8) -> i32 {
        ITERATIONS.pow(depth.min(DEEPEST).into()) as i32
    }

    /// The registers of an address as it stands. llc narrows a shift that cannot leave 32 bits, which then gives a
    /// scalar base. Our own combines do too, but only after atomics have split the block.
    pub fn after_combines(&self, candidate: &Candidate) -> Registers {
        let (arena, Registers { vector: sum, base }) = (self.arena, candidate.registers);
        let is_local = |id: NodeId| arena[id].block == arena[candidate.access].block;
        if let (None, Op::PtrAdd, &[pointer, offset]) = (base, arena[sum].op, arena.operands(sum))
            && candidate.modes.scalar_base
            && self.stage.is_for_llc()
            && !arena[pointer].is_divergent
            && is_local(sum)
            && is_local(offset)
            && self.is_narrow_shift(offset)
        {
            return Registers { vector: offset, base: Some(pointer) };
        }
        candidate.registers
    }

    /// What an access needs besides the values in its registers.
    pub fn of_access(&self, access: NodeId, Registers { vector, base }: Registers) -> Cost {
        let moves = match base {
            Some(base) if self.arena[base].is_in_vgprs => self.dwords(base),
            _ => 0,
        };
        let mut cost = Cost::of(VECTOR * moves) * Self::weight(self.depth(access));
        cost.vector_addresses = base.is_none().into();
        if !self.arena[vector].is_in_vgprs {
            cost = cost + Cost::of(VECTOR) * Self::weight(self.depth(vector));
        }
        cost
    }

    pub fn of_entry(&self, id: NodeId, entry: &Entry) -> Cost {
        let Some(demand) = entry.demand() else { return Cost::default() };
        let work = match entry.is_absorbed {
            _ if !is_counted(self.arena, id) => Cost::default(),
            false => self.of_expr(id, demand),
            true if self.stage.is_for_llc() && self.copies_base(id, entry) => Cost::of(2 * VECTOR),
            // A multiply-add takes as long as the multiply.
            true if self.arena[id].op == Op::Mul => self.of_expr(id, demand) - Cost::of(VECTOR),
            true => Cost::default(),
        } * Self::weight(self.depth(id));
        if entry.loop_uses > 0 { work + self.registers(id, demand) } else { work }
    }

    /// An induction variable holds its registers throughout its loop.
    pub fn of_cycle(&self, members: &[NodeId], entry: &Entry) -> Cost {
        let of_member = |&id: &NodeId| {
            let work = self.of_expr(id, Demand::Whole) * Self::weight(self.depth(id));
            if self.is_loop_phi(id) { work + self.registers(id, Demand::Whole) } else { work }
        };
        members.iter().filter(|_| entry.uses > 0).map(of_member).fold(Cost::default(), Cost::add)
    }

    fn is_loop_phi(&self, id: NodeId) -> bool {
        let (arena, block) = (self.arena, self.arena.block_of(id));
        arena[id].op == Op::Phi && arena.incoming(id).iter().any(|&from| !arena.cfg.is_forward(from, block))
    }

    fn copies_base(&self, shift: NodeId, entry: &Entry) -> bool {
        entry.only_user().filter(|&sum| self.arena[sum].op == Op::PtrAdd).is_some_and(|sum| {
            llc::would_copy_base(self.arena, self.target, self.arena.operand(sum, 0), shift, self.arena.block_of(sum))
        })
    }

    fn registers(&self, id: NodeId, demand: Demand) -> Cost {
        let dwords = if demand == Demand::Low { 1 } else { self.dwords(id) };
        Cost { vgprs: if self.arena[id].is_in_vgprs { dwords } else { 0 }, ..Cost::default() }
    }

    fn dwords(&self, id: NodeId) -> i64 {
        self.arena[id].ty.bits().div_ceil(32).into()
    }

    fn constant_operand(&self, id: NodeId) -> Option<u64> {
        self.arena[*self.arena.operands(id).get(1)?].constant()
    }

    fn is_local(&self, operand: NodeId, user: NodeId) -> bool {
        self.arena[operand].block == self.arena[user].block
    }

    fn of_expr(&self, id: NodeId, demand: Demand) -> Cost {
        let (arena, expr) = (self.arena, &self.arena[id]);
        let is_wide = expr.ty.element_bits() > 32 && demand == Demand::Whole;
        let one = Cost::of(if expr.is_in_vgprs { VECTOR } else { SCALAR });
        let element = match expr.op {
            Op::Trunc | Op::Bitcast | Op::Freeze | Op::Part | Op::Slice | Op::Concat | Op::AddrSpaceCast => {
                Cost::default()
            }
            Op::ExtractElement | Op::InsertElement | Op::WorkitemId | Op::WorkgroupId => Cost::default(),
            Op::ReadFirstLane if arena[arena.operand(id, 0)].is_in_vgprs => Cost::of(VECTOR * self.dwords(id)),
            Op::ReadFirstLane => Cost::default(),
            Op::Phi => Cost::default(),
            Op::ZExt | Op::SExt if !is_wide => Cost::default(),
            _ if is_wide && expr.is_in_vgprs => self.of_wide_vector(id),
            _ if is_wide => self.of_wide_scalar(id),
            Op::Mul if expr.is_in_vgprs && !arena.operands(id).iter().all(|&it| self.fits(it, 24, Sign::Unsigned)) => {
                one.slowed(self.arithmetic.multiply_time)
            }
            _ => one,
        };

        let is_doubtful = self.stage.is_for_llc() && !expr.is_in_vgprs && !arena.is_source(id);
        let doubt = if is_doubtful { Cost::of(element.count / SCALAR * NEW_SCALAR_MARGIN) } else { Cost::default() };
        (element + doubt) * expr.ty.lanes() as i32
    }

    fn of_wide_vector(&self, id: NodeId) -> Cost {
        let (arena, arithmetic, one) = (self.arena, self.arithmetic, Cost::of(VECTOR));
        let multiply = one.slowed(arithmetic.multiply_time);

        let zero = Cost::of(if arena.is_source(id) { SOURCE_ZERO } else { NEW_ZERO });
        let has_scalar = || arena.operands(id).iter().any(|&it| !arena[it].is_in_vgprs && arena[it].op != Op::Constant);
        match (arena[id].op, self.constant_operand(id)) {
            // The work-item id arrives alone in the first VGPR, so it has no neighbour to share with.
            (Op::ZExt, _) if arena[arena.operand(id, 0)].op == Op::WorkitemId => one,
            (Op::ZExt, _) | (Op::Shl | Op::LShr, Some(32)) => zero,
            (Op::SExt, _) | (Op::AShr, Some(32)) => one,
            (Op::And, Some(0xffff_ffff)) => zero,
            (Op::And, Some(..0xffff_ffff)) | (Op::Shl, Some(33..)) => one + zero,
            (Op::Shl, _) if self.is_narrow_shift(id) => one + zero,
            (Op::Shl | Op::LShr | Op::AShr, _) => one.slowed(arithmetic.wide_shift_time),
            (Op::Add | Op::PtrAdd, _) if self.absorbed_product(id).is_some() => multiply,
            (Op::Add | Op::PtrAdd, Some(65..)) if arithmetic.has_shift_add_64 => one + Cost::of(SCALAR),
            (Op::Add | Op::PtrAdd, _) if arithmetic.has_shift_add_64 => one,
            // The carry takes up the one scalar operand that an instruction may have.
            (Op::Add | Op::PtrAdd | Op::Sub, _) if has_scalar() && arithmetic.has_one_scalar_operand => one * 3,
            (Op::Mul, _) if self.narrow_factors(id).is_some() => multiply,
            (Op::Mul, _) => {
                let wide = arena.operands(id).iter().filter(|&&it| !self.fits(it, 32, Sign::Unsigned)).count();
                multiply * (1 + wide as i32) + one
            }
            (Op::Or, _) if arena.operands(id).iter().any(|&it| self.fits(it, 32, Sign::Unsigned)) => one,
            _ => one * 2,
        }
    }

    fn of_wide_scalar(&self, id: NodeId) -> Cost {
        let count = match self.arena[id].op {
            Op::Add | Op::PtrAdd | Op::Sub if !self.arithmetic.has_scalar_add_64 => 2,
            Op::Mul if self.narrow_factors(id).is_some() => 2,
            Op::Mul if !self.arithmetic.has_scalar_add_64 => {
                2 + 2 * self.arena.operands(id).iter().filter(|&&it| !self.fits(it, 32, Sign::Unsigned)).count() as i64
            }
            _ => 1,
        };
        Cost::of(SCALAR * count)
    }

    /// Whether selection can see that a value fits in some bits.
    fn fits(&self, id: NodeId, bits: u32, sign: Sign) -> bool {
        let expr = &self.arena[id];
        let is_extension = expr.op == Op::SExt && self.arena[self.arena.operand(id, 0)].ty.bits() <= bits;
        let is_small = expr.signed_constant().is_some_and(|it| it >> (bits - 1) == -1);
        match sign {
            Sign::Unsigned => expr.known.active_bits(expr.ty.bits().min(64)) <= bits,
            Sign::Signed => is_extension || is_small || self.fits(id, bits - 1, Sign::Unsigned),
        }
    }

    /// The operands of a 64-bit product, if one 32-bit multiply gives it.
    fn narrow_factors(&self, product: NodeId) -> Option<&[NodeId]> {
        let factors = self.arena.operands(product);
        let fit = |sign| factors.iter().all(|&it| self.fits(it, 32, sign));
        (self.arena[product].op == Op::Mul && (fit(Sign::Unsigned) || fit(Sign::Signed))).then_some(factors)
    }

    /// The operand of a 64-bit vector sum that makes it a multiply-add.
    fn absorbed_product(&self, sum: NodeId) -> Option<NodeId> {
        let is_product =
            |&it: &NodeId| self.is_local(it, sum) && self.arena[it].is_in_vgprs && self.narrow_factors(it).is_some();
        self.arena.operands(sum).iter().copied().find(is_product).filter(|_| self.arena[sum].ty.is_word())
    }

    /// Whether a 64-bit shift is of a zero extension and stays within 32 bits, in which the combines do it.
    fn is_narrow_shift(&self, id: NodeId) -> bool {
        let (arena, expr) = (self.arena, &self.arena[id]);
        (expr.op, expr.ty) == (Op::Shl, Type::I64) && self.fits(id, 32, Sign::Unsigned) && {
            let value = arena.operand(id, 0);
            arena[value].op == Op::ZExt && self.is_local(value, id)
        }
    }

    /// Gives the values that an expression's instructions read.
    pub fn for_each_input(&self, id: NodeId, demand: Demand, mut read: impl FnMut(NodeId, Demand)) {
        let (arena, expr) = (self.arena, &self.arena[id]);
        let product = match expr.op {
            Op::Add | Op::PtrAdd if demand == Demand::Whole && expr.ty.bits() == 64 => self.absorbed_product(id),
            _ => None,
        };
        let needed = match (expr.op, self.constant_operand(id)) {
            (Op::Trunc, _) if expr.ty.bits() <= 32 => Demand::Low,
            (Op::Shl, Some(32..)) | (Op::And, Some(..=0xffff_ffff)) => Demand::Low,
            (Op::Shl, _) if self.is_narrow_shift(id) => Demand::Low,
            (Op::Mul, _) if self.narrow_factors(id).is_some() => Demand::Low,
            (
                Op::Add
                | Op::PtrAdd
                | Op::Sub
                | Op::Mul
                | Op::Shl
                | Op::And
                | Op::Or
                | Op::Xor
                | Op::Select
                | Op::Bitcast,
                _,
            ) => demand,
            _ => Demand::Whole,
        };
        for &operand in arena.operands(id) {
            if Some(operand) == product {
                for &factor in arena.operands(operand) {
                    read(factor, Demand::Low);
                }
            } else {
                // A value that leaves its block does so whole.
                let is_extension = matches!(arena[operand].op, Op::ZExt | Op::SExt);
                read(operand, if self.is_local(operand, id) || is_extension { needed } else { Demand::Whole });
            }
        }
    }

    /// Whether an expression's one user does its work too, as a three-operand instruction.
    pub fn is_absorbed<'e>(&self, id: NodeId, entry: &Entry, entries: &impl Fn(NodeId) -> &'e Entry) -> bool {
        let (arena, expr) = (self.arena, &self.arena[id]);
        let Some(user) = entry.only_user().filter(|&user| arena[user].is_in_vgprs && self.is_local(id, user)) else {
            return false;
        };
        let is_wide = expr.ty.bits() > 32 && entry.demand() == Some(Demand::Whole);
        let fuses = match (expr.op, arena[user].op, is_wide) {
            _ if expr.ty.is_vector() || !expr.is_in_vgprs && (expr.op != Op::Shl || is_wide) => false,
            (Op::Shl, Op::Add | Op::PtrAdd, true) => {
                let is_short = self.constant_operand(id).is_some_and(|amount| amount <= llc::LONGEST_FUSED_SHIFT);
                self.arithmetic.has_shift_add_64 && is_short && !self.is_narrow_shift(id)
            }
            // The pair of shifts is a sign extension.
            (Op::Shl, Op::AShr, true) => {
                self.constant_operand(id) == Some(32) && self.constant_operand(user) == Some(32)
            }
            (Op::Shl | Op::Add | Op::Mul | Op::MulU24 | Op::MulI24, Op::Add | Op::PtrAdd, false) => true,
            (Op::Shl | Op::And | Op::Or, Op::Or, false) => true,
            (Op::Add, Op::Shl, false) => arena.operand(user, 0) == id,
            _ => false,
        };
        let is_taken = |&other: &NodeId| other != id && entries(other).is_absorbed && entries(other).uses > 0;
        fuses && !entries(user).is_absorbed && !arena.operands(user).iter().any(is_taken)
    }
}
