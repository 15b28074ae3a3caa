//! Linear-scan register allocation, with one interval for each virtual register.
//!
//! A result never shares a register with an input of its instruction. That one rule serves
//! instructions that write early, accesses that may be replayed, and copies of tuples.
//!
//! Where registers run out, the value that is needed for longest is spilled for all its life. Its uses then need
//! short-lived registers of their own, so the scan runs again until everything fits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use flatsel::real::{InstructionSet, PhysReg, RegisterFile};

use super::code::{Code, Home, Marker, Register, Virtual, VirtualId};
use super::spill;

/// A number for each register file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RegisterCounts {
    pub sgprs: u32,
    pub vgprs: u32,
}

impl RegisterCounts {
    pub(super) fn of(&mut self, file: RegisterFile) -> &mut u32 {
        if file == RegisterFile::Sgpr { &mut self.sgprs } else { &mut self.vgprs }
    }
}

pub(super) struct Allocation {
    /// The first register of each virtual one, or its offset in the frame if it is spilled.
    pub places: SecondaryMap<VirtualId, u32>,
    pub used: RegisterCounts,
    pub spilled: RegisterCounts,
    pub frame_bytes: u32,
}

impl Allocation {
    /// The registers of a value that is not spilled.
    pub fn register(&self, code: &Code, register: Register) -> PhysReg {
        let first = self.places[register.id] as u16 + u16::from(register.offset);
        PhysReg { file: code.virtuals.file(register), first, count: register.count.into(), half: None }
    }

    /// The frame offset of a value that is spilled.
    pub fn slot(&self, register: Register) -> u32 {
        self.places[register.id] + 4 * u32::from(register.offset)
    }
}

/// Positions in the line of instructions, both inclusive.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub start: usize,
    pub end: usize,
}

/// Gives each virtual register its place, and adds spills and reloads to `code`. Spill slots follow `frame_bytes`.
pub(super) fn allocate(code: &mut Code, set: &InstructionSet, limits: RegisterCounts, frame_bytes: u32) -> Allocation {
    let mut reserved: Vec<PhysReg> = Vec::new();
    for round in 0u32.. {
        let intervals = intervals(code);
        // One spill can cause the next, one round at a time. Keeping registers for temporaries ends such a chain.
        let mut scan = Scan::new(code, set, limits, &reserved, 2 * round.saturating_sub(2));
        for &(id, interval) in &intervals {
            scan.place(id, interval);
        }
        let Scan { places, used, victims, .. } = scan;
        if victims.is_empty() {
            let mut allocation = Allocation { places, used, spilled: RegisterCounts::default(), frame_bytes };
            spill::assign_slots(code, &intervals, &mut allocation);
            return allocation;
        }
        for &id in &victims {
            let needed = spill::reserved_registers(code.virtuals.list[id].file);
            if needed.len() > reserved.len() {
                reserved = needed.to_vec();
            }
        }
        spill::rewrite(code, &victims);
    }
    unreachable!("each round spills a value, and there are only so many")
}

/// From each value's first mention to its last, stretched over the loops that must preserve it, in order of start.
fn intervals(code: &Code) -> Vec<(VirtualId, Interval)> {
    let mut mentions = SecondaryMap::<VirtualId, Option<Interval>>::with_capacity(code.virtuals.list.len());
    // Each loop with its parent, and the innermost loop at each position.
    let mut loops: Vec<(Interval, Option<usize>)> = Vec::new();
    let mut loop_at = Vec::with_capacity(code.instructions.len());
    let mut open = None;
    for (position, instruction) in code.instructions.iter().enumerate() {
        let here = Interval { start: position, end: position };
        match (instruction.marker(), open) {
            (Some(Marker::LoopStart), _) => {
                loops.push((here, open));
                open = Some(loops.len() - 1);
            }
            (Some(Marker::LoopEnd), Some(index)) => (loops[index].0.end, open) = (position, loops[index].1),
            _ => {}
        }
        loop_at.push(open);
        for register in instruction.read_registers().chain(instruction.results.iter().copied()) {
            mentions[register.id].get_or_insert(here).end = position;
        }
    }
    let around =
        |position: usize| std::iter::successors(loop_at[position], |&index| loops[index].1).map(|index| loops[index].0);
    let mut intervals = Vec::with_capacity(code.virtuals.list.len());
    for (id, value) in &code.virtuals.list {
        let Some(Interval { start, end }) = mentions[id] else { continue };
        // Only fixed registers start at 0, where a marker stands, so they are placed first.
        let start = if matches!(value.home, Home::Fixed(_)) { 0 } else { start };
        let mut interval =
            Interval { start, end: around(end).take_while(|it| it.start >= start).last().map_or(end, |it| it.end) };
        // Later iterations leave a VGPR alone in the lanes that have left, but an SGPR has no lanes.
        if value.file == RegisterFile::Sgpr {
            interval.start = around(start).take_while(|it| it.end < end).last().map_or(start, |it| it.start);
        }
        intervals.push((id, interval));
    }
    intervals.sort_by_key(|(_, interval)| interval.start);
    intervals
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Free,
    Reserved,
    /// A value, and how much is gained by spilling it. `None` is one that cannot be spilled.
    Value(VirtualId, Option<usize>),
}

/// One pass over the intervals.
struct Scan<'a> {
    code: &'a Code,
    set: &'a InstructionSet<'a>,
    limits: RegisterCounts,
    /// How many of the last registers only temporaries may take.
    headroom: u32,
    /// SGPRs, then VGPRs.
    owners: [[Owner; 256]; 2],
    live: BinaryHeap<Reverse<(usize, VirtualId)>>,
    places: SecondaryMap<VirtualId, u32>,
    used: RegisterCounts,
    victims: Vec<VirtualId>,
}

impl<'a> Scan<'a> {
    fn new(
        code: &'a Code,
        set: &'a InstructionSet,
        limits: RegisterCounts,
        reserved: &[PhysReg],
        headroom: u32,
    ) -> Self {
        let mut scan = Scan {
            code,
            set,
            limits,
            headroom,
            owners: [[Owner::Free; 256]; 2],
            live: BinaryHeap::new(),
            places: SecondaryMap::with_capacity(code.virtuals.list.len()),
            used: RegisterCounts::default(),
            victims: Vec::new(),
        };
        for register in reserved {
            scan.take(register.file, register.first.into(), register.count.into(), Owner::Reserved);
        }
        scan
    }

    fn owners(&mut self, file: RegisterFile) -> &mut [Owner; 256] {
        &mut self.owners[usize::from(file != RegisterFile::Sgpr)]
    }

    fn take(&mut self, file: RegisterFile, first: usize, count: usize, owner: Owner) {
        self.owners(file)[first..first + count].fill(owner);
        // Special registers lie beyond the limit, and are not counted.
        if first < *self.limits.of(file) as usize {
            let used = self.used.of(file);
            *used = (*used).max((first + count) as u32);
        }
    }

    fn release(&mut self, id: VirtualId) {
        let (Virtual { file, count, .. }, first) = (self.code.virtuals.list[id], self.places[id] as usize);
        for owner in &mut self.owners(file)[first..first + usize::from(count)] {
            if matches!(*owner, Owner::Value(held, _) if held == id) {
                *owner = Owner::Free;
            }
        }
    }

    fn place(&mut self, id: VirtualId, interval: Interval) {
        while let Some(&Reverse((_, dead))) = self.live.peek().filter(|Reverse((end, _))| *end < interval.start) {
            self.release(dead);
            self.live.pop();
        }
        let value = self.code.virtuals.list[id];
        let gain = match value.home {
            Home::Spilled => return,
            Home::Any => Some(interval.end),
            Home::PreferablyRegisters => Some(0),
            Home::Temporary | Home::Fixed(_) => None,
        };
        let first = if let Home::Fixed(first) = value.home { Some(first.into()) } else { self.find_room(value, gain) };
        let Some(first) = first else {
            assert!(gain.is_some(), "the least limits leave room for the operands of any one instruction");
            return self.victims.push(id);
        };
        self.take(value.file, first, value.count.into(), Owner::Value(id, gain));
        self.places[id] = first as u32;
        self.live.push(Reverse((interval.end, id)));
    }

    /// Finds free registers, or frees some whose values gain more from a spill than this one would.
    fn find_room(&mut self, value: Virtual, gain: Option<usize>) -> Option<usize> {
        let (file, count) = (value.file, usize::from(value.count));
        let limit = self.limits.of(file).saturating_sub(if gain.is_some() { self.headroom } else { 0 }) as usize;
        let alignment = self.set.operand_class(file, 32 * u32::from(value.count)).alignment.into();
        let owners = self.owners(file);
        let starts = (0..=limit.checked_sub(count)?).step_by(alignment);
        if let Some(first) =
            starts.clone().find(|&first| owners[first..first + count].iter().all(|&it| it == Owner::Free))
        {
            return Some(first);
        }
        let gain_of = |owner: &Owner| match *owner {
            Owner::Free => Some(usize::MAX),
            Owner::Reserved => None,
            Owner::Value(_, gain) => gain,
        };
        let (best, first) =
            starts.map(|first| (owners[first..first + count].iter().map(gain_of).min().flatten(), first)).max()?;
        if best <= gain {
            return None;
        }
        for number in first..first + count {
            if let Owner::Value(victim, _) = self.owners(file)[number] {
                self.release(victim);
                self.victims.push(victim);
            }
        }
        Some(first)
    }
}
