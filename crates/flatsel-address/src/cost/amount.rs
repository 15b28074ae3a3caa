//! What is counted, and when a saving is worth having.

use std::ops::{Add, Mul, Sub};

/// One vector instruction, in the unit of all costs.
pub(super) const VECTOR: i64 = 8;
/// A scalar instruction takes a wave's issue slot, but overlaps with the vector work of other waves.
pub(super) const SCALAR: i64 = VECTOR / 2;
/// How often a loop's body is taken to run for each time that the loop does.
pub(super) const ITERATIONS: i64 = 8;
/// A VGPR that stays alive throughout a loop. It keeps a small saving from costing a step of occupancy.
const HELD_VGPR: i64 = VECTOR / 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    /// The instructions, each weighed by its loops.
    pub count: i64,
    /// The same, with each also weighed by the time to issue it.
    pub time: i64,
    /// The VGPRs that stay alive throughout some loop.
    pub vgprs: i64,
    /// The accesses that have no scalar base. Each needs a pair of VGPRs, if only for a moment, which settles ties.
    pub vector_addresses: i64,
}

impl Cost {
    /// A base that does not fit in the SGPRs is read back from a VGPR in each iteration.
    pub const SPILLED_BASE: Self = Self::of(2 * VECTOR * ITERATIONS);

    pub const fn of(count: i64) -> Self {
        Self { count, time: count, vgprs: 0, vector_addresses: 0 }
    }

    pub fn slowed(self, factor: u32) -> Self {
        Self { time: self.time * i64::from(factor), ..self }
    }

    /// Whether a change that saves this much should be made. It must save both instructions and time.
    pub fn is_worth_having(self) -> bool {
        let saving = self.count.min(self.time) + self.vgprs * HELD_VGPR;
        self.count >= 0 && (saving, self.vector_addresses) > (0, 0)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            time: self.time + other.time,
            vgprs: self.vgprs + other.vgprs,
            vector_addresses: self.vector_addresses + other.vector_addresses,
        }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1
    }
}

impl Mul<i32> for Cost {
    type Output = Self;

    fn mul(self, factor: i32) -> Self {
        let factor = i64::from(factor);
        Self {
            count: self.count * factor,
            time: self.time * factor,
            vgprs: self.vgprs * factor,
            vector_addresses: self.vector_addresses * factor,
        }
    }
}
