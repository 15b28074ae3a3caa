//! What must stand between instructions: waits for loads, and padding for hazards.
//!
//! Everything is settled before each branch, so nothing is carried from one block to another.

use flatsel::amdgpu::Segment;
use flatsel::real::{
    Counters, FlatInstruction, FlatPseudo, Format, Kind, NonFlatInstruction, PhysReg, RegisterFile, SlotKind,
};

use crate::processor::{Generation, Processor};

/// The part of the processor that runs an instruction, as far as waits and hazards tell them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Unit {
    #[default]
    Scalar,
    Vector,
    Transcendental,
    /// A vector instruction that reads its operands early: across lanes, or `v_div_fmas`.
    EarlyVector,
    ScalarMemory,
    /// GLOBAL and SCRATCH.
    VectorMemory,
    Flat,
    Lds,
}

impl Unit {
    fn is_vector_alu(self) -> bool {
        matches!(self, Unit::Vector | Unit::Transcendental | Unit::EarlyVector)
    }
}

/// A set of physical registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegisterSet {
    scalar: u128,
    vector: [u128; 2],
}

impl RegisterSet {
    /// The apertures, which are numbered past the SGPRs, never change and are left out.
    fn of(registers: impl IntoIterator<Item = PhysReg>) -> Self {
        let mut set = Self::default();
        for PhysReg { file, first, count, .. } in registers {
            for number in first..first + count {
                match file {
                    RegisterFile::Sgpr => set.scalar |= 1u128.checked_shl(number.into()).unwrap_or(0),
                    _ => set.vector[usize::from(number / 128)] |= 1 << (number % 128),
                }
            }
        }
        set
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
    unit: Unit,
    pub reads: RegisterSet,
    writes: RegisterSet,
    /// Whether it writes memory.
    stores: bool,
    /// The data of a store of more than two dwords, which is read late.
    wide_data: RegisterSet,
}

impl Footprint {
    pub fn of_non_flat(instruction: &NonFlatInstruction) -> Self {
        let NonFlatInstruction { encoding, results, sources, .. } = instruction;
        let reads_a_lane = matches!(encoding.results[..], [slot] if slot.kind == SlotKind::Sgpr);
        let unit = match encoding.format {
            Format::Smem => Unit::ScalarMemory,
            Format::Ds => Unit::Lds,
            format if !format.is_vector_alu() => Unit::Scalar,
            format if format == Format::Dpp || reads_a_lane || encoding.reads_vcc => Unit::EarlyVector,
            _ if encoding.is_transcendental => Unit::Transcendental,
            _ => Unit::Vector,
        };
        let kept = results.first().copied().filter(|_| encoding.format == Format::Dpp);
        let implicit = encoding.reads_vcc.then_some(PhysReg::VCC).into_iter().chain(kept);
        let reads = RegisterSet::of(sources.iter().filter_map(|source| source.register()).chain(implicit));
        Footprint { unit, reads, writes: RegisterSet::of(results.iter().copied()), ..Footprint::default() }
    }

    pub fn of_flat(instruction: &FlatInstruction, pseudo: &FlatPseudo) -> Self {
        let FlatInstruction { vdst, vaddr, vdata, saddr, .. } = *instruction;
        Footprint {
            unit: if pseudo.segment == Segment::Flat { Unit::Flat } else { Unit::VectorMemory },
            reads: RegisterSet::of([vaddr, vdata, saddr].into_iter().flatten()),
            writes: RegisterSet::of(vdst),
            stores: pseudo.kind != Kind::Load,
            wide_data: RegisterSet::of(vdata.filter(|data| data.count > 2)),
        }
    }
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
        for (pending, counter) in self.0.iter_mut().zip(Self::COUNTERS) {
            if counters.contains(counter) {
                *pending = RegisterSet::default();
            }
        }
    }

    pub fn issued(&mut self, instruction: &Footprint) {
        let counted = match instruction.unit {
            Unit::VectorMemory => 0..1,
            Unit::Flat => 0..2,
            Unit::Lds => 1..2,
            Unit::ScalarMemory => 2..3,
            _ => return,
        };
        for pending in &mut self.0[counted] {
            *pending = pending.union(instruction.writes);
        }
    }
}

/// The most wait states that a hazard of gfx942 needs.
const WINDOW: usize = 5;

/// What must stand before an instruction.
pub(super) enum Padding {
    WaitStates(usize),
    /// A wait for the results of the vector unit.
    VectorResults,
    /// A wait for all writes of SGPRs.
    SgprWrites,
}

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
    pub fn pad(&mut self, next: Option<&Footprint>) -> Option<Padding> {
        let is_alu = |unit: Unit| unit.is_vector_alu() || unit == Unit::Scalar;
        let wait = match self.processor.generation() {
            Generation::Cdna => return self.pad_with_nops(next),
            Generation::Rdna3 => Padding::VectorResults,
            Generation::Rdna4 => Padding::SgprWrites,
        };
        let blocked = next.map_or(self.unsettled != RegisterSet::default(), |next| {
            is_alu(next.unit) && next.reads.meets(&self.unsettled)
        });
        if !blocked {
            return None;
        }
        self.unsettled = RegisterSet::default();
        Some(wait)
    }

    pub fn issued(&mut self, instruction: &Footprint) {
        match (self.processor.generation(), instruction.unit) {
            (Generation::Cdna, unit) => {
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
            (Generation::Rdna3, Unit::Transcendental) if self.processor.has_gfx110_errata() => {
                self.unsettled = self.unsettled.union(instruction.writes)
            }
            (Generation::Rdna4, unit) if unit != Unit::ScalarMemory => {
                self.unsettled.scalar |= instruction.writes.scalar & self.watched
            }
            _ => {}
        }
    }

    fn pad_with_nops(&mut self, next: Option<&Footprint>) -> Option<Padding> {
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
        for _ in 0..count {
            self.issued(&Footprint::default());
        }
        (count > 0).then_some(Padding::WaitStates(count))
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
