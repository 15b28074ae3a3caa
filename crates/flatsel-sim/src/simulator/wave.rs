//! One wave, stepping through its instructions.

use crate::isa::{Concrete, Domain, OperandType};

use super::Step;
use super::alu::{AluOp, read};
use super::counters::Counters;
use super::decode::{Instruction, Operation};
use super::hazards::Hazards;
use super::memory::Memory;
use super::program::Program;
use super::registers::{EXEC, FIRST_AGPR, FIRST_VGPR, M0, RegisterFile, Registers, SCC};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Running,
    AtBarrier,
    Ended,
}

pub(super) struct Wave<'a> {
    pub file: RegisterFile,
    /// The index of the next instruction.
    pub next: usize,
    pub state: State,
    counters: Counters,
    hazards: Hazards<'a>,
}

const WORD: OperandType = OperandType { width: 32, float: false };

impl<'a> Wave<'a> {
    pub fn new(file: RegisterFile, entry: usize) -> Self {
        Wave { file, next: entry, state: State::Running, counters: Counters::default(), hazards: Hazards::default() }
    }

    pub fn step(&mut self, program: &Program, instruction: &'a Instruction, memory: &mut Memory) -> Step {
        self.counters.issue(instruction, program.processor.hardware.generation)?;
        self.hazards.issue(instruction, program.processor)?;
        self.next += 1;
        let file = &mut self.file;
        match &instruction.operation {
            Operation::Scalar(op) => AluOp::execute(std::slice::from_ref(op), file, 0..1)?,
            Operation::Vector(parts) => AluOp::execute(parts, file, file.active_lanes())?,
            Operation::SaveExec(alu, saved, source) => {
                let old = file.exec();
                let inputs = [read(file, source, WORD, 0)?, old].map(|bits| Concrete.bits(64, bits));
                let new = alu.apply(&inputs).value.map_or(0, |mask| mask.term());
                file.write(*saved, 0, old);
                file.write(file.mask(EXEC), 0, new);
                file.write(Registers::one(SCC), 0, (new != 0).into());
            }
            Operation::ReadLane { result, source, lane } => {
                let value = match (lane, file.active_lanes().next()) {
                    (Some(lane), _) => file.peek(source.first, read(file, lane, WORD, 0)? as usize % file.lanes).into(),
                    (None, Some(first)) => file.read(*source, first)?,
                    (None, None) => file.peek(source.first, 0).into(),
                };
                file.write(*result, 0, value);
            }
            Operation::WriteLane { result, source, lane } => {
                file.write(*result, read(file, lane, WORD, 0)? as usize % file.lanes, read(file, source, WORD, 0)?);
            }
            Operation::Permute { result, address, data, offset } => {
                let fetch = |lane| {
                    let source = (file.read(*address, lane)?.wrapping_add(*offset) / 4) as usize % file.lanes;
                    Ok((lane, if file.exec() >> source & 1 == 1 { file.read(*data, source)? } else { 0 }))
                };
                for (lane, value) in file.active_lanes().map(fetch).collect::<Step<Vec<_>>>()? {
                    file.write(*result, lane, value);
                }
            }
            Operation::MoveRelative { result, source, indexes_result } => {
                let index = file.read(Registers::one(M0), 0)? as usize;
                // An index past the last VGPR reads v0, and writes nothing.
                let indexed =
                    |base: Registers| Some(Registers::one(base.first + index)).filter(|it| it.first < FIRST_AGPR);
                for lane in file.active_lanes() {
                    if !indexes_result {
                        let register = source.registers().and_then(indexed).unwrap_or(Registers::one(FIRST_VGPR));
                        file.write(*result, lane, file.read(register, lane)?);
                    } else if let Some(register) = indexed(*result) {
                        file.write(register, lane, read(file, source, WORD, lane)?);
                    }
                }
            }
            Operation::Access(access) => access.execute(file, memory, program.processor.hardware)?,
            Operation::GetPc(result) => file.write(*result, 0, instruction.address + 4),
            Operation::Branch { label, condition } => {
                let holds = |(registers, if_zero)| file.read(registers, 0).map(|value| (value == 0) == if_zero);
                if condition.map_or(Ok(true), holds)? {
                    self.next = program.label(label)?;
                }
            }
            Operation::Wait(counts) => {
                for &(counter, count) in counts {
                    self.counters.wait(counter, count);
                }
            }
            Operation::WaitAlu(_) | Operation::Nop(_) | Operation::CacheControl(_) => {}
            Operation::Barrier => self.state = State::AtBarrier,
            Operation::End => self.state = State::Ended,
            Operation::Invalid(message) => return Err(message.clone()),
        }
        Ok(())
    }
}
