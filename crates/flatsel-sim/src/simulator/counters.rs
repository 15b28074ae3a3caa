//! Wait counters: which registers a memory instruction may still be about to write.

use std::collections::VecDeque;

use crate::isa::Generation;

use super::Step;
use super::decode::{Instruction, Operation, Unit};
use super::registers::Registers;

/// A counter, by its gfx12 name. Older processors count scalar loads with LDS, and gfx9 counts
/// stores with loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    Load,
    Store,
    Lds,
    Scalar,
}

/// A counter cannot pass this, so the oldest access has ended when another one issues.
const CAPACITY: usize = 63;

#[derive(Clone, Copy)]
struct InFlight {
    result: Option<Registers>,
    /// Whether it ends after every older access that is also in order.
    in_order: bool,
}

#[derive(Default)]
pub(super) struct Counters([VecDeque<InFlight>; 4]);

impl Counters {
    /// Faults if the instruction touches a register too early, and then counts it.
    pub fn issue(&mut self, instruction: &Instruction, generation: Generation) -> Step {
        let gfx9 = generation < Generation::Gfx101;
        let gfx12 = generation >= Generation::Gfx12;
        let result = instruction.writes.first().copied();
        let vector = if result.is_some() || gfx9 { Counter::Load } else { Counter::Store };
        let counted: &[(Counter, bool)] = match instruction.unit {
            Unit::ScalarMemory => &[(if gfx12 { Counter::Scalar } else { Counter::Lds }, false)],
            Unit::Lds => &[(Counter::Lds, true)],
            // On gfx12 an invalidate counts as a load, and a write-back as a store.
            _ if let Operation::CacheControl(counter) = instruction.operation => &[(counter, true)],
            Unit::VectorMemory => &[(vector, true)],
            // A flat access is counted twice. Before gfx10 the counter of the memory that it misses drops early.
            Unit::Flat => &[(vector, !gfx9), (Counter::Lds, !gfx9)],
            _ => &[],
        };
        for (index, queue) in self.0.iter().enumerate() {
            for (access, pending) in queue.iter().filter_map(|access| Some((access, access.result?))) {
                // A later load may overwrite an earlier one's result when they return in order.
                // A flat load's part in vector memory does so even where its count is out of order.
                let follows = matches!(counted, &[(counter, true)] if counter as usize == index)
                    && if index == Counter::Load as usize { !gfx12 } else { access.in_order };
                let written = if follows { &[][..] } else { &instruction.writes };
                if instruction.reads.iter().chain(written).any(|registers| registers.overlaps(pending)) {
                    return Err(format!("{pending} is used before the wait for its load"));
                }
            }
        }
        for &(counter, in_order) in counted {
            self.wait(counter, CAPACITY);
            self.0[counter as usize].push_back(InFlight { result, in_order });
        }
        Ok(())
    }

    /// Retires what must have ended once at most `remaining` accesses are left.
    pub fn wait(&mut self, counter: Counter, remaining: usize) {
        let queue = &mut self.0[counter as usize];
        let mut later = queue.iter().filter(|access| access.in_order).count();
        queue.retain(|access| {
            later -= usize::from(access.in_order);
            if access.in_order { later < remaining } else { remaining > 0 && access.result.is_some() }
        });
    }
}
