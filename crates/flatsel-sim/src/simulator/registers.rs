//! A wave's registers, in one numbering: scalar ones as the hardware encodes them, then vector ones.

use std::fmt;
use std::ops::Range;

use super::Step;

pub(super) const VCC: usize = 106;
pub(super) const FIRST_TTMP: usize = 108;
pub(super) const M0: usize = 124;
pub(super) const SCC: usize = 125;
pub(super) const EXEC: usize = 126;
pub(super) const FIRST_VGPR: usize = 128;
pub(super) const FIRST_AGPR: usize = FIRST_VGPR + 256;
pub(super) const REGISTER_COUNT: usize = FIRST_AGPR + 256;

/// What unwritten registers and memory hold.
pub(super) const GARBAGE: u32 = 0xcdcd_cdcd;

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Registers {
    pub first: usize,
    pub count: usize,
}

impl Registers {
    pub fn one(first: usize) -> Self {
        Registers { first, count: 1 }
    }

    pub fn numbers(self) -> Range<usize> {
        self.first..self.first + self.count
    }

    pub fn is_vector(self) -> bool {
        self.first >= FIRST_VGPR
    }

    pub fn overlaps(self, other: Registers) -> bool {
        self.first < other.first + other.count && other.first < self.first + self.count
    }

    /// The `count` registers from the `skip`th on.
    pub fn part(self, skip: usize, count: usize) -> Step<Self> {
        if skip + count > self.count {
            return Err(format!("{self} is too narrow"));
        }
        Ok(Registers { first: self.first + skip, count })
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, low) = match self.first {
            0..VCC => ("s", self.first),
            VCC..FIRST_TTMP => return f.write_str("vcc"),
            FIRST_TTMP..M0 => ("ttmp", self.first - FIRST_TTMP),
            M0 => return f.write_str("m0"),
            SCC => return f.write_str("scc"),
            EXEC..FIRST_VGPR => return f.write_str("exec"),
            FIRST_VGPR..FIRST_AGPR => ("v", self.first - FIRST_VGPR),
            _ => ("a", self.first - FIRST_AGPR),
        };
        if self.count == 1 { write!(f, "{prefix}{low}") } else { write!(f, "{prefix}[{low}:{}]", low + self.count - 1) }
    }
}

pub(super) struct RegisterFile {
    pub lanes: usize,
    /// A scalar register lives in lane 0.
    values: Vec<[u32; 64]>,
    /// For each register, the lanes that were written.
    written: Vec<u64>,
    allow_unwritten: bool,
}

impl RegisterFile {
    pub fn new(lanes: usize, allow_unwritten: bool) -> Self {
        let values = vec![[GARBAGE; 64]; REGISTER_COUNT];
        RegisterFile { lanes, values, written: vec![0; REGISTER_COUNT], allow_unwritten }
    }

    /// One register, written or not: for bits that are only passed along.
    pub fn peek(&self, number: usize, lane: usize) -> u32 {
        self.values[number][if number >= FIRST_VGPR { lane } else { 0 }]
    }

    /// The value of the first register, or of the first two.
    pub fn read(&self, registers: Registers, lane: usize) -> Step<u64> {
        let lane = if registers.is_vector() { lane } else { 0 };
        let mut value = 0;
        for index in 0..registers.count.min(2) {
            let number = registers.first + index;
            if self.written[number] >> lane & 1 == 0 && !self.allow_unwritten {
                let place = if registers.is_vector() { format!(" in lane {lane}") } else { String::new() };
                return Err(format!("{} is read before it is written{place}", Registers::one(number)));
            }
            value |= u64::from(self.values[number][lane]) << (32 * index);
        }
        Ok(value)
    }

    /// Sets the first register, or the first two.
    pub fn write(&mut self, registers: Registers, lane: usize, value: u64) {
        let lane = if registers.is_vector() { lane } else { 0 };
        for index in 0..registers.count.min(2) {
            self.values[registers.first + index][lane] = (value >> (32 * index)) as u32;
            self.written[registers.first + index] |= 1 << lane;
        }
    }

    /// The registers of the lane mask that starts at `first`.
    pub fn mask(&self, first: usize) -> Registers {
        Registers { first, count: self.lanes / 32 }
    }

    pub fn exec(&self) -> u64 {
        let high = if self.lanes == 64 { self.peek(EXEC + 1, 0) } else { 0 };
        u64::from(high) << 32 | u64::from(self.peek(EXEC, 0))
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec();
        (0..self.lanes).filter(move |lane| exec >> lane & 1 == 1)
    }
}
