//! Hazards: pairs of instructions that the hardware does not keep in order by itself.

use std::collections::VecDeque;

use crate::isa::Generation;

use super::Step;
use super::decode::{Instruction, Operation, Unit};
use super::program::Processor;
use super::registers::{EXEC, M0, Registers, SCC, VCC};

/// What `s_waitcnt_depctr` or `s_wait_alu` waits for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AluWait {
    pub vector_results: bool,
    pub scalar_writes: bool,
    pub vector_sgpr_writes: bool,
    pub vector_vcc_writes: bool,
}

/// The most wait states that any hazard needs.
const WINDOW: usize = 5;

#[derive(Default)]
pub(super) struct Hazards<'a> {
    /// The last wait states, newest first. A `s_nop` may be worth several.
    recent: VecDeque<&'a Instruction>,
    /// gfx11: results of transcendentals, with the vector instructions since.
    transcendental: Vec<(Registers, u32)>,
    /// gfx12: the pairs of SGPRs that the vector unit has read.
    read_pairs: u128,
    /// gfx12: such SGPRs that the scalar or the vector unit has since rewritten.
    rewritten: [u128; 2],
}

impl<'a> Hazards<'a> {
    pub fn issue(&mut self, instruction: &'a Instruction, processor: Processor) -> Step {
        if let Operation::WaitAlu(wait) = instruction.operation {
            self.wait(wait);
        }
        match processor.hardware.generation {
            Generation::Gfx94 => self.wait_states(instruction),
            Generation::Gfx11 if processor.has_transcendental_hazard => self.transcendental_use(instruction),
            Generation::Gfx11 => Ok(()),
            _ => self.sgpr_rewrite(instruction),
        }
    }

    fn wait(&mut self, wait: AluWait) {
        let vcc = 3 << VCC;
        if wait.vector_results {
            self.transcendental.clear();
        }
        if wait.scalar_writes {
            self.rewritten[0] = 0;
        }
        if wait.vector_sgpr_writes {
            self.rewritten[1] &= vcc;
        }
        if wait.vector_vcc_writes {
            self.rewritten[1] &= !vcc;
        }
    }

    fn wait_states(&mut self, instruction: &'a Instruction) -> Step {
        for (between, earlier) in self.recent.iter().enumerate() {
            let needed = needed_wait_states(earlier, instruction);
            if between < needed {
                return Err(format!("hazard: {needed} wait states must follow line {}", earlier.line));
            }
        }
        let worth = if let Operation::Nop(count) = instruction.operation { count } else { 1 };
        for _ in 0..worth.min(WINDOW) {
            self.recent.push_front(instruction);
        }
        self.recent.truncate(WINDOW);
        Ok(())
    }

    fn transcendental_use(&mut self, instruction: &Instruction) -> Step {
        if matches!(instruction.unit, Unit::VectorMemory | Unit::Flat | Unit::Lds) {
            self.transcendental.clear();
        }
        if !instruction.unit.is_vector_alu() {
            return Ok(());
        }
        for (result, age) in &mut self.transcendental {
            if instruction.reads.iter().any(|read| read.overlaps(*result)) {
                return Err(format!("hazard: the transcendental result in {result} needs s_waitcnt_depctr"));
            }
            *age += if instruction.unit == Unit::Transcendental { 3 } else { 1 };
        }
        self.transcendental.retain(|&(_, age)| age <= 5);
        if instruction.unit == Unit::Transcendental {
            self.transcendental.extend(instruction.writes.iter().map(|&result| (result, 0)));
        }
        Ok(())
    }

    fn sgpr_rewrite(&mut self, instruction: &Instruction) -> Step {
        let vector = instruction.unit.is_vector_alu();
        let sgprs = |list: &[Registers]| -> u128 {
            list.iter().flat_map(|registers| registers.numbers()).filter(|&n| n < M0).fold(0, |set, n| set | 1 << n)
        };
        let (reads, writes) = (sgprs(&instruction.reads), sgprs(&instruction.writes));
        if !vector && instruction.unit != Unit::Scalar {
            // A memory instruction waits for all writes of SGPRs before it reads any.
            if reads != 0 {
                self.rewritten = [0, 0];
            }
            return Ok(());
        }
        let stale = reads & if vector { self.rewritten[0] | self.rewritten[1] } else { self.rewritten[0] };
        if stale != 0 {
            let register = Registers::one(stale.trailing_zeros() as usize);
            return Err(format!("hazard: the rewritten {register} needs s_wait_alu"));
        }
        if vector {
            let even = (reads | reads >> 1) & (u128::MAX / 3);
            self.read_pairs |= even | even << 1;
            // Only the last write of VCC counts.
            self.rewritten[0] &= !(writes & 3 << VCC);
        } else if reads != 0 {
            // The scalar unit waits for the vector unit's writes by itself.
            self.rewritten[1] = 0;
        }
        self.rewritten[usize::from(vector)] |= writes & self.read_pairs;
        Ok(())
    }
}

/// The wait states that gfx942 needs between two instructions.
fn needed_wait_states(earlier: &Instruction, later: &Instruction) -> usize {
    if let (Operation::Access(access), true) = (&earlier.operation, later.unit.is_vector_alu()) {
        let overwritten = |data: &Registers| data.count > 2 && later.writes.iter().any(|write| write.overlaps(*data));
        return if earlier.unit != Unit::Lds && access.data.iter().any(overwritten) { 2 } else { 0 };
    }
    if !earlier.unit.is_vector_alu() {
        return 0;
    }
    let forwarded = later.reads.iter().filter(|read| earlier.writes.iter().any(|write| write.overlaps(**read)));
    let needed = forwarded.map(|read| match (&later.operation, later.unit) {
        _ if read.first == SCC || read.first == EXEC => 0,
        (_, Unit::VectorMemory | Unit::Flat) if !read.is_vector() => 5,
        (Operation::ReadLane { .. }, _) => {
            if read.is_vector() {
                1
            } else {
                4
            }
        }
        (_, unit) if unit.is_vector_alu() && !read.is_vector() => 2,
        (Operation::Vector(parts), _) if parts[0].permutes_lanes() => 2,
        (_, Unit::Vector) if earlier.unit == Unit::Transcendental => 1,
        _ => 0,
    });
    needed.max().unwrap_or(0)
}
