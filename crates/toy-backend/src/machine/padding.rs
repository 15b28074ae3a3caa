//! What must stand between instructions: waits for loads, and padding for hazards.
//!
//! Everything is settled before each branch, so nothing is carried from one block to another.

use flatsel::amdgpu::real::Counters;

use super::Unit;
use crate::processor::Processor;

/// A set of physical registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegisterSet {
    scalar: u128,
    vector: [u128; 2],
}

impl RegisterSet {
    pub fn insert(&mut self, is_vector: bool, first: u16, count: u8) {
        for number in first..first + u16::from(count) {
            let word = if is_vector { &mut self.vector[usize::from(number / 128)] } else { &mut self.scalar };
            *word |= 1 << (number % 128);
        }
    }

    pub fn union(self, other: Self) -> Self {
        RegisterSet { scalar: self.scalar | other.scalar, vector: [0, 1].map(|at| self.vector[at] | other.vector[at]) }
    }

    fn shares_sgpr(&self, other: &Self) -> bool {
        self.scalar & other.scalar != 0
    }

    fn shares_vgpr(&self, other: &Self) -> bool {
        self.vector[0] & other.vector[0] | self.vector[1] & other.vector[1] != 0
    }

    fn meets(&self, other: &Self) -> bool {
        self.shares_sgpr(other) || self.shares_vgpr(other)
    }
}

/// An instruction, as far as waits and hazards go.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    pub unit: Unit,
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    /// Whether it writes memory.
    pub stores: bool,
    /// The data of a store of more than two dwords, which is read late.
    pub wide_data: RegisterSet,
}

/// The registers that loads are still to write.
#[derive(Default)]
pub(super) struct Loads([RegisterSet; 3]);

impl Loads {
    const COUNTERS: [Counters; 3] = [Counters::LOAD, Counters::LDS, Counters::SCALAR];

    /// The counters to wait for before an instruction, or with none before a branch.
    pub fn needed(&self, next: Option<&Footprint>) -> Counters {
        let touched = next.map(|next| next.reads.union(next.writes));
        let blocks = |pending: &RegisterSet| touched.map_or(*pending != RegisterSet::default(), |it| it.meets(pending));
        self.0.iter().zip(Self::COUNTERS).filter(|(pending, _)| blocks(pending)).map(|(_, counter)| counter).collect()
    }

    pub fn waited(&mut self, counters: Counters) {
        let done = self.0.iter_mut().zip(Self::COUNTERS).filter(|&(_, counter)| counters.contains(counter));
        done.for_each(|(pending, _)| *pending = RegisterSet::default());
    }

    pub fn issued(&mut self, instruction: &Footprint) {
        let counted = match instruction.unit {
            Unit::VectorMemory => 0..1,
            Unit::Flat => 0..2,
            Unit::Lds => 1..2,
            Unit::ScalarMemory => 2..3,
            _ => return,
        };
        self.0[counted].iter_mut().for_each(|pending| *pending = pending.union(instruction.writes));
    }
}

/// The most wait states that a hazard of gfx942 needs.
const WINDOW: usize = 5;
const NOPS: [&str; WINDOW] = ["s_nop 0", "s_nop 1", "s_nop 2", "s_nop 3", "s_nop 4"];

pub(super) struct Hazards {
    processor: Processor,
    /// gfx942: a ring of the last instructions. The newest is at `clock`.
    recent: [Footprint; WINDOW],
    clock: usize,
    /// gfx942: the run of memory instructions that would be replayed together after a page fault.
    clause: Footprint,
    /// gfx1100: results of transcendentals. gfx1200: SGPRs that were rewritten.
    unsettled: RegisterSet,
    /// gfx1200: the pairs of SGPRs that the vector unit reads anywhere in the kernel.
    watched: u128,
}

impl Hazards {
    pub fn new(processor: Processor) -> Self {
        let (recent, clause, unsettled) = Default::default();
        Hazards { processor, recent, clock: 0, clause, unsettled, watched: 0 }
    }

    /// Tells gfx1200 which registers the kernel's vector instructions read.
    pub fn watch(&mut self, read: RegisterSet) {
        let even = (read.scalar | read.scalar >> 1) & (u128::MAX / 3);
        self.watched = even | even << 1;
    }

    /// The padding to put before an instruction, or with none before a branch.
    pub fn pad(&mut self, next: Option<&Footprint>) -> Option<&'static str> {
        let is_alu = |unit: Unit| unit.is_vector_alu() || unit == Unit::Scalar;
        let wait = match self.processor {
            Processor::Gfx942 => return self.pad_with_nops(next),
            Processor::Gfx1100 => "s_waitcnt_depctr depctr_va_vdst(0)",
            Processor::Gfx1200 => "s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0) depctr_va_vcc(0)",
        };
        let blocked = next.map_or(self.unsettled != RegisterSet::default(), |next| {
            is_alu(next.unit) && next.reads.meets(&self.unsettled)
        });
        blocked.then(|| self.unsettled = RegisterSet::default()).map(|()| wait)
    }

    pub fn issued(&mut self, instruction: &Footprint) {
        match (self.processor, instruction.unit) {
            (Processor::Gfx942, unit) => {
                self.clock += 1;
                self.recent[self.clock % WINDOW] = *instruction;
                if clause_kind(unit).is_some() && clause_kind(unit) == clause_kind(self.clause.unit) {
                    self.clause.reads = self.clause.reads.union(instruction.reads);
                    self.clause.writes = self.clause.writes.union(instruction.writes);
                } else if clause_kind(unit).is_some() {
                    self.clause = *instruction;
                } else {
                    self.clause.unit = unit;
                }
            }
            (Processor::Gfx1100, Unit::Transcendental) => self.unsettled = self.unsettled.union(instruction.writes),
            (Processor::Gfx1200, unit) if unit != Unit::ScalarMemory => {
                self.unsettled.scalar |= instruction.writes.scalar & self.watched
            }
            _ => {}
        }
    }

    fn pad_with_nops(&mut self, next: Option<&Footprint>) -> Option<&'static str> {
        let missing = (0..WINDOW).map(|between| {
            let earlier = &self.recent[(self.clock + WINDOW - between) % WINDOW];
            // A branch is itself one wait state.
            next.map_or_else(|| worst_distance(earlier).saturating_sub(1), |next| distance(earlier, next))
                .saturating_sub(between)
        });
        let breaks_clause = next.is_some_and(|next| {
            clause_kind(next.unit).is_some()
                && clause_kind(next.unit) == clause_kind(self.clause.unit)
                && (next.writes.meets(&self.clause.reads)
                    || next.stores && self.clause.writes != RegisterSet::default())
        });
        let count = missing.fold(usize::from(breaks_clause), usize::max);
        (0..count).for_each(|_| self.issued(&Footprint::default()));
        NOPS.get(count.checked_sub(1)?).copied()
    }
}

/// Whether a unit's instructions form clauses, and if so whether scalar ones.
fn clause_kind(unit: Unit) -> Option<bool> {
    matches!(unit, Unit::ScalarMemory | Unit::VectorMemory | Unit::Flat).then_some(unit == Unit::ScalarMemory)
}

/// The wait states that gfx942 needs between two instructions.
fn distance(earlier: &Footprint, later: &Footprint) -> usize {
    if !earlier.unit.is_vector_alu() {
        return if later.unit.is_vector_alu() && later.writes.shares_vgpr(&earlier.wide_data) { 2 } else { 0 };
    }
    let through_sgpr = match later.unit {
        _ if !later.reads.shares_sgpr(&earlier.writes) => 0,
        Unit::VectorMemory | Unit::Flat => 5,
        Unit::EarlyVector => 4,
        unit => 2 * usize::from(unit.is_vector_alu()),
    };
    let through_vgpr = match later.unit {
        _ if !later.reads.shares_vgpr(&earlier.writes) => 0,
        Unit::EarlyVector => 2,
        Unit::Vector => usize::from(earlier.unit == Unit::Transcendental),
        _ => 0,
    };
    through_sgpr.max(through_vgpr)
}

/// The most wait states that any instruction could need after this one.
fn worst_distance(earlier: &Footprint) -> usize {
    match earlier.unit.is_vector_alu() {
        true if earlier.writes.scalar != 0 => 5,
        true => 2,
        false => 2 * usize::from(earlier.wide_data != RegisterSet::default()),
    }
}
