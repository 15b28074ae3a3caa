//! Turns allocated code into real instructions.

use flatsel::real::{
    Counters, EncodeError, FlatInstruction, InstructionSet, NonFlatInstruction, PhysReg, RegisterFile, Source, Step,
};
use smallvec::SmallVec;

use super::Target;
use super::allocate::Allocation;
use super::code::{Code, Form, Instruction, Marker, Operand};
use super::spill::{CARRIER, OFFSET, SAVED_EXEC};

/// One real instruction, or what only the position in the code can settle.
pub(super) enum Line<'t> {
    NonFlat(NonFlatInstruction<'t>),
    Flat(FlatInstruction),
    Step(Step),
    /// Puts the address of the file's global with this number into a pair of SGPRs.
    GlobalAddress(PhysReg, usize),
    Marker(Marker),
}

struct Expander<'a, 't> {
    target: Target<'t>,
    set: &'t InstructionSet<'t>,
    code: &'a Code,
    allocation: &'a Allocation,
    lines: Vec<Line<'t>>,
}

pub(super) fn expand<'t>(
    target: Target<'t>,
    code: &Code,
    allocation: &Allocation,
) -> Result<Vec<Line<'t>>, EncodeError> {
    let lines = Vec::with_capacity(code.instructions.len());
    let mut expander = Expander { target, set: target.instructions, code, allocation, lines };
    for instruction in &code.instructions {
        expander.instruction(instruction)?;
    }
    Ok(expander.lines)
}

impl<'t> Expander<'_, 't> {
    fn named(&mut self, name: &str, results: &[PhysReg], sources: &[Source<'t>]) -> Result<(), EncodeError> {
        self.lines.push(Line::NonFlat(self.set.named(name, results, sources)?));
        Ok(())
    }

    fn copy(&mut self, to: PhysReg, from: Source<'t>) -> Result<(), EncodeError> {
        self.lines.extend(self.set.copy(&[(to, from)])?.into_iter().map(Line::NonFlat));
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), EncodeError> {
        let (code, allocation) = (self.code, self.allocation);
        let physical = |register| allocation.register(code, register);
        match (&instruction.form, &instruction.results[..], &instruction.inputs[..]) {
            (Form::Spill, &[slot], &[Operand::Register(from)]) => {
                return self.spill(physical(from), allocation.slot(slot), true);
            }
            (Form::Reload, &[to], &[Operand::Register(slot)]) => {
                return self.spill(physical(to), allocation.slot(slot), false);
            }
            _ => {}
        }
        let results: SmallVec<[PhysReg; 2]> = instruction.results.iter().copied().map(physical).collect();
        let source = |input: &Operand| match *input {
            Operand::Register(register) => Source::Register(physical(register)),
            Operand::Immediate(value) => Source::Immediate(value),
        };
        let sources: SmallVec<[Source; 4]> = instruction.inputs.iter().map(source).collect();
        match instruction.form {
            Form::Selected(opcode) => {
                self.lines.extend(self.set.expand(opcode, &results, &sources)?.into_iter().map(Line::NonFlat))
            }
            Form::Named(name) => self.named(name, &results, &sources)?,
            Form::Copy => self.copy(results[0], sources[0])?,
            Form::Flat { opcode, offset, cpol } => {
                let pseudo = self.set.pseudo(opcode).expect("it was imported as one");
                let mut inputs = sources.iter().filter_map(|source| source.register());
                let [vaddr, vdata, saddr] =
                    [pseudo.vaddr, pseudo.vdata, pseudo.saddr].map(|class| class.and_then(|_| inputs.next()));
                let vdst = results.first().copied();
                self.lines.push(Line::Flat(FlatInstruction { opcode, vdst, vaddr, vdata, saddr, offset, cpol }));
            }
            Form::Step(ref step) => self.lines.push(Line::Step(Step::clone(step))),
            Form::GlobalAddress(global) => self.lines.push(Line::GlobalAddress(results[0], global)),
            Form::Trap => self.trap()?,
            Form::Marker(marker) => self.lines.push(Line::Marker(marker)),
            Form::Spill | Form::Reload => unreachable!("a spill has one register on each side"),
        }
        Ok(())
    }

    /// Stores a register to the frame, or loads it. Only moves are added, since SCC may be alive.
    fn spill(&mut self, register: PhysReg, offset: u32, stores: bool) -> Result<(), EncodeError> {
        if register.file == RegisterFile::Vgpr {
            return self.scratch(register, offset, stores);
        }
        let count = self.set.vcc().count;
        let (exec, saved) = (PhysReg::EXEC.part(0, count), SAVED_EXEC.part(0, count));
        self.copy(saved, exec.into())?;
        self.copy(exec, Source::Immediate(1))?;
        for index in 0..register.count {
            if stores {
                self.copy(CARRIER, register.part(index, 1).into())?;
            }
            self.scratch(CARRIER, offset + 4 * u32::from(index), stores)?;
            if !stores {
                self.named("v_readfirstlane_b32", &[register.part(index, 1)], &[CARRIER.into()])?;
            }
        }
        self.copy(exec, saved.into())
    }

    fn scratch(&mut self, register: PhysReg, offset: u32, stores: bool) -> Result<(), EncodeError> {
        let access = self
            .set
            .frame_access(stores, register.count)
            .and_then(|it| self.set.split_frame_offset(it, offset.into(), false));
        let access = access.expect("every processor of toyc has scratch accesses of one to four dwords");
        let saddr = (access.remainder != 0).then_some(OFFSET);
        if let Some(saddr) = saddr {
            self.copy(saddr, Source::Immediate(access.remainder))?;
        }
        let (vdst, vdata) = if stores { (None, Some(register)) } else { (Some(register), None) };
        self.lines.push(Line::Flat(FlatInstruction {
            vdst,
            vdata,
            saddr,
            offset: access.immediate,
            ..FlatInstruction::new(access.opcode)
        }));
        Ok(())
    }

    fn trap(&mut self) -> Result<(), EncodeError> {
        self.named("s_trap", &[], &[Source::Immediate(2)])?;
        if !self.target.processor.has_gfx110_errata() {
            return Ok(());
        }
        // That does nothing in a privileged wave. So the wave then asks its queue to abort, and halts. It never goes
        // on, so it may take any register.
        let (doorbell, saved) = (PhysReg::sgpr(0, 1), PhysReg::ttmp(2));
        self.named("s_sendmsg_rtn_b32", &[doorbell], &[Source::Spelled(128, "sendmsg(MSG_RTN_GET_DOORBELL)")])?;
        self.copy(saved, PhysReg::M0.into())?;
        self.lines.extend(self.set.wait(Counters::SCALAR).into_iter().map(Line::Step));
        self.named("s_and_b32", &[doorbell], &[doorbell.into(), Source::Immediate(0x3ff)])?;
        self.named("s_bitset1_b32", &[doorbell], &[Source::Immediate(10)])?;
        self.copy(PhysReg::M0, doorbell.into())?;
        self.named("s_sendmsg", &[], &[Source::Spelled(1, "sendmsg(MSG_INTERRUPT)")])?;
        self.copy(PhysReg::M0, saved.into())?;
        self.lines.push(Line::Marker(Marker::LoopStart));
        self.named("s_sethalt", &[], &[Source::Immediate(5)])?;
        self.lines.push(Line::Marker(Marker::LoopEnd));
        Ok(())
    }
}
