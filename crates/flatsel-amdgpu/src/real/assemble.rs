//! Takes one selected instruction, with registers and a frame, all the way to bytes.

use flatsel_dag::{Access, CallingConvention, Hints, Op, Type};
use flatsel_matcher::Opcode;

use super::{Coherence, EncodeError, Encoded, Expansion, Family, FlatInstruction, FlatPseudo, Half, InstructionSet};
use super::{Kind, NonFlatInstruction, Operation, PhysReg, RegisterFile, Source};
use crate::{Bank, InstrKind, MachineInstr, MemoryIntrinsic, Mir, Operand, PhysicalReg, VReg};

/// What register allocation and frame layout have decided.
pub trait Assignment {
    /// The registers of a virtual register. They must suit its class.
    fn register(&self, register: VReg) -> PhysReg;

    /// Where a stack object lies, in bytes from the frame's base.
    fn frame_offset(&self, object: u32) -> i64;

    /// The SGPR that holds the frame's base. A kernel needs none, since its frame starts at 0.
    fn frame_base(&self) -> Option<PhysReg> {
        None
    }

    /// An SGPR that is free at this instruction, for a frame offset that no immediate reaches.
    fn spare_sgpr(&self) -> Option<PhysReg> {
        None
    }
}

/// Where a function that is not a kernel finds its return address.
const RETURN_ADDRESS: PhysReg = PhysReg::sgpr(30, 2);

impl InstructionSet<'_> {
    /// The machine code of one selected instruction.
    ///
    /// Pseudos and copies are expanded, stack objects get their offsets, and an access gets its memory-model
    /// sequence. Phis and generic instructions other than fences are the caller's, and give an error. So are the waits
    /// for loads, and the hazards between one instruction and the next.
    pub fn assemble(
        &self,
        mir: Mir<'_>,
        instruction: &MachineInstr,
        assignment: &impl Assignment,
    ) -> Result<Vec<Encoded>, EncodeError> {
        let mut assembler = Assembler { set: self, mir, instruction, assignment, code: Vec::new() };
        assembler.run()?;
        Ok(assembler.code)
    }

    /// What the memory model adds to a selected instruction. For most that is nothing.
    pub fn coherence_of(&self, mir: Mir<'_>, instruction: &MachineInstr) -> Coherence {
        let Some(access) = mir.function.access(instruction.node) else {
            let intrinsic = MemoryIntrinsic::of(mir.target, mir.function, instruction.node);
            let Some(transfer) = intrinsic.filter(|it| it.is_volatile && instruction.accesses_memory) else {
                return Coherence::default();
            };
            return self.coherence(
                Operation::Load,
                &Access { hints: Hints::VOLATILE, ..Access::new(transfer.space, Type::I32) },
            );
        };
        let returns = !mir.machine.results(instruction).is_empty();
        let kind = match instruction.kind {
            InstrKind::Target(opcode) => self.pseudo(opcode).map(|pseudo| pseudo.kind),
            _ => None,
        };
        let operation = match (mir.function[instruction.node].op(), kind) {
            (Op::Fence, _) => {
                return Coherence { before: self.fence(access.ordering, access.scope), ..Coherence::default() };
            }
            _ if !instruction.accesses_memory => return Coherence::default(),
            (_, Some(Kind::Prefetch | Kind::CacheControl)) => return Coherence::default(),
            (_, Some(Kind::Load | Kind::ToLds)) => Operation::Load,
            (Op::Store, _) | (_, Some(Kind::Store | Kind::FromLds)) => Operation::Store,
            (op, _) if op.is_load() => Operation::Load,
            _ => Operation::Atomic { returns },
        };
        self.coherence(operation, access)
    }
}

struct Assembler<'a, A> {
    set: &'a InstructionSet<'a>,
    mir: Mir<'a>,
    instruction: &'a MachineInstr,
    assignment: &'a A,
    code: Vec<Encoded>,
}

impl<'a, A: Assignment> Assembler<'a, A> {
    fn error(&self, reason: impl Into<String>) -> EncodeError {
        let mut text = String::new();
        self.mir.write_instruction(&mut text, self.instruction);
        self.set.error(&format!("`{}`", text.trim()), reason)
    }

    fn run(&mut self) -> Result<(), EncodeError> {
        let (set, Mir { function, machine, .. }) = (self.set, self.mir);
        let coherence = set.coherence_of(self.mir, self.instruction);
        self.code.extend(coherence.before.into_iter().map(|step| step.instruction));
        let results = machine.results(self.instruction).iter().map(|result| self.register(result));
        let (results, inputs) = (results.collect::<Result<Vec<_>, _>>()?, machine.inputs(self.instruction));
        match self.instruction.kind {
            InstrKind::Target(opcode) => match set.pseudo(opcode) {
                Some(pseudo) => self.flat(pseudo, results.first().copied(), coherence.cpol)?,
                None => self.non_flat(opcode, &results)?,
            },
            InstrKind::Copy => self.push(set.copy(&[(results[0], self.source(&inputs[0])?)])?)?,
            InstrKind::Sequence => {
                let (mut moves, mut offset) = (Vec::new(), 0);
                for input in inputs {
                    let source = self.register(input)?;
                    moves.push((bits_of(results[0], offset, source.bits()), source.into()));
                    offset += source.bits();
                }
                self.push(set.copy(&moves)?)?;
            }
            InstrKind::Undefined => {}
            InstrKind::Return if function.convention == CallingConvention::Device => {
                self.push([set.named("s_setpc_b64", &[], &[RETURN_ADDRESS.into()])?])?;
            }
            InstrKind::Return => self.push([set.named("s_endpgm", &[], &[])?])?,
            InstrKind::Generic if function[self.instruction.node].op() == Op::Fence => {}
            InstrKind::Generic => return Err(self.error("no pattern selected it")),
            InstrKind::Phi => return Err(self.error("the allocator must turn a phi into copies")),
        }
        self.code.extend(coherence.after.into_iter().map(|step| step.instruction));
        Ok(())
    }

    fn register(&self, operand: &Operand) -> Result<PhysReg, EncodeError> {
        let fixed = |register: PhysicalReg, count| match register.bank {
            Bank::Sgpr => PhysReg::sgpr(register.index, count),
            _ => PhysReg::vgpr(register.index, count),
        };
        match *operand {
            Operand::Reg(register) => self.assigned(register),
            Operand::Part(register, part) => {
                Ok(bits_of(self.assigned(register)?, part.offset.into(), part.bits.into()))
            }
            Operand::Physical(register) => Ok(fixed(register, 1)),
            Operand::Tuple(register, count) => Ok(fixed(register, count)),
            _ => Err(self.error("an operand must be a register")),
        }
    }

    fn assigned(&self, register: VReg) -> Result<PhysReg, EncodeError> {
        let (class, assigned) = (self.mir.machine.class(register), self.assignment.register(register));
        let suits = match assigned.file {
            RegisterFile::Sgpr => !class.is_vector(),
            RegisterFile::Vgpr => matches!(class.bank, Bank::Vgpr | Bank::Av),
            RegisterFile::Agpr => matches!(class.bank, Bank::Agpr | Bank::Av),
        };
        if suits && assigned.bits() == class.bits && assigned.first < 256 {
            Ok(assigned)
        } else {
            Err(self.error(format!("{register} needs {} bits of {:?}, not {assigned}", class.bits, class.bank)))
        }
    }

    fn source(&self, operand: &Operand) -> Result<Source<'a>, EncodeError> {
        match *operand {
            Operand::Immediate(value) => Ok(Source::Immediate(value)),
            Operand::Frame(object) if self.assignment.frame_base().is_none() => {
                Ok(Source::Immediate(self.assignment.frame_offset(object)))
            }
            _ => self.register(operand).map(Source::Register),
        }
    }

    /// Encodes instructions, and pads the hazard of a carry that one of them hands to the next.
    fn push(&mut self, instructions: impl IntoIterator<Item = NonFlatInstruction<'a>>) -> Result<(), EncodeError> {
        let (set, vcc) = (self.set, self.set.vcc());
        let mut wrote_vcc = false;
        for instruction in instructions {
            let padding = match set.family {
                _ if !wrote_vcc || !instruction.sources.contains(&vcc.into()) => None,
                Family::Gfx940 => Some(set.named("s_nop", &[], &[Source::Immediate(1)])?),
                Family::Gfx12 => {
                    Some(set.named("s_waitcnt_depctr", &[], &[Source::Spelled(0xff9d, "depctr_va_vcc(0)")])?)
                }
                _ => None,
            };
            wrote_vcc = instruction.results.contains(&vcc);
            for instruction in padding.iter().chain([&instruction]) {
                let mut encoded = Encoded { text: String::new(), bytes: Vec::new() };
                set.write_non_flat(instruction, &mut encoded.bytes, Some(&mut encoded.text))?;
                self.code.push(encoded);
            }
        }
        Ok(())
    }

    /// Puts the frame's base plus `offset` into a register.
    fn frame_address(&self, to: PhysReg, offset: i64) -> Result<Expansion<'a>, EncodeError> {
        let (set, offset) = (self.set, Source::Immediate(offset));
        let Some(base) = self.assignment.frame_base() else { return set.copy(&[(to, offset)]) };
        if !set.subtarget.uses_flat_scratch() {
            return Err(self.error("a frame base needs flat scratch"));
        }
        if to.file == RegisterFile::Sgpr {
            return Ok([set.named("s_add_i32", &[to], &[base.into(), offset])?].into_iter().collect());
        }
        let mut expansion = set.copy(&[(to, base.into())])?;
        expansion.push(set.named("v_add_u32", &[to], &[offset, to.into()])?);
        Ok(expansion)
    }

    fn non_flat(&mut self, opcode: Opcode, results: &[PhysReg]) -> Result<(), EncodeError> {
        let inputs = self.mir.machine.inputs(self.instruction);
        let is_move = self.set.encoding_of(opcode).is_some_and(|it| it.mnemonic.ends_with("_mov_b32"));
        if let (&[result], &[Operand::Frame(object)], true) = (results, inputs, is_move) {
            return self.push(self.frame_address(result, self.assignment.frame_offset(object))?);
        }
        let sources = inputs.iter().map(|input| self.source(input)).collect::<Result<Vec<_>, _>>()?;
        self.push(self.set.expand(opcode, results, &sources)?)
    }

    fn flat(&mut self, pseudo: &FlatPseudo<'_>, result: Option<PhysReg>, policy: u32) -> Result<(), EncodeError> {
        let (set, inputs) = (self.set, self.mir.machine.inputs(self.instruction));
        let record = set.subtarget.patterns().instruction(pseudo.opcode);
        let input = |name| record.input_named(name).map(|index| &inputs[index]);
        let number = |name| if let Some(&Operand::Immediate(value)) = input(name) { value } else { 0 };
        let register = |name| input(name).map(|operand| self.register(operand)).transpose();
        let kept = register("vdst_in")?;
        let mut instruction = FlatInstruction {
            vdst: result.or(register("vdst")?),
            vaddr: register("vaddr")?,
            vdata: register("vdata")?,
            offset: number("offset"),
            cpol: number("cpol") as u32 | policy,
            ..FlatInstruction::new(pseudo.opcode)
        };
        match input("saddr") {
            Some(&Operand::Frame(object)) => self.place_in_frame(&mut instruction, object)?,
            _ => instruction.saddr = register("saddr")?,
        }
        if let (Some(result), Some(kept)) = (result, kept) {
            if result != kept && instruction.vaddr.is_some_and(|address| address.overlaps(result)) {
                return Err(self.error("the copy of its tied input would overwrite its address"));
            }
            self.push(set.copy(&[(result, kept.into())])?)?;
        }
        self.code.push(set.encode(&instruction)?);
        Ok(())
    }

    fn place_in_frame(&mut self, instruction: &mut FlatInstruction, object: u32) -> Result<(), EncodeError> {
        let (base, offset) = (self.assignment.frame_base(), self.assignment.frame_offset(object));
        let split =
            self.set.split_frame_offset(instruction.opcode, offset.saturating_add(instruction.offset), base.is_some());
        let split = split.ok_or_else(|| self.error("only a scratch access can reach a stack object"))?;
        (instruction.opcode, instruction.offset) = (split.opcode, split.immediate);
        if self.set.pseudo(split.opcode).is_none_or(|pseudo| pseudo.saddr.is_none()) {
            return Ok(());
        }
        instruction.saddr = base.filter(|_| split.remainder == 0);
        if instruction.saddr.is_none() {
            let spare =
                self.assignment.spare_sgpr().ok_or_else(|| self.error("its frame offset needs a spare SGPR"))?;
            self.push(self.frame_address(spare, split.remainder)?)?;
            instruction.saddr = Some(spare);
        }
        Ok(())
    }
}

/// Whole dwords of a register, or one half of a dword.
fn bits_of(register: PhysReg, offset: u32, bits: u32) -> PhysReg {
    let dwords = register.part((offset / 32) as u16, bits.div_ceil(32) as u16);
    if bits == 16 {
        PhysReg { half: Some(if offset.is_multiple_of(32) { Half::Low } else { Half::High }), ..dwords }
    } else {
        dwords
    }
}
