//! Reads a machine instruction's operands into the hardware model.

use std::fmt;

use flatsel_amdgpu::{Bank, Feature, InstrKind, MachineInstr, Mir, Operand, PhysicalReg, VReg};
use flatsel_dag::Op;
use smallvec::SmallVec;

use super::Wide;
use super::meaning::{meaning, mismatch};
use super::pointers::{IntrinsicAccess, is_private_to_flat};
use crate::isa::{
    Action, Address, AddressOperands, Alu, Apertures, Bits, Domain, Generation, Hardware, MemoryInstruction, Placement,
    Role,
};

/// The bit of the cache policy that scales the lane offset.
const SCALE_OFFSET: i64 = 1 << 11;

/// Why an instruction has no meaning.
#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    /// The hardware cannot run it, whatever its registers hold.
    Illegal(String),
    /// The model does not describe it.
    Unmodelled(String),
}

fn illegal<T>(why: impl fmt::Display) -> Result<T, Flaw> {
    Err(Flaw::Illegal(why.to_string()))
}

/// The processor that a function was selected for.
pub(crate) fn hardware(mir: Mir<'_>) -> Result<Hardware, Flaw> {
    let name = mir.target.name();
    let found = Hardware::find(name).ok_or_else(|| Flaw::Unmodelled(format!("the processor {name}")))?;
    Ok(Hardware { sram_ecc: found.sram_ecc && mir.target.has(Feature::Sramecc), ..found })
}

/// An instruction as MIR writes it.
pub(crate) fn text(mir: Mir<'_>, instruction: &MachineInstr) -> String {
    let mut text = String::new();
    mir.write_instruction(&mut text, instruction);
    text.trim().to_owned()
}

/// What one lane sees of the machine.
pub(crate) trait Registers<D: Domain> {
    fn domain(&self) -> D;
    fn register(&self, register: VReg) -> Wide<D>;
    fn physical(&self, register: PhysicalReg) -> Wide<D>;
    fn frame(&self, object: u32) -> Bits<D>;

    /// All the bits of an operand. An immediate gets `width` of them.
    fn read(&self, operand: Operand, width: u32) -> Wide<D> {
        match operand {
            Operand::Reg(register) => self.register(register),
            Operand::Part(register, part) => self.register(register).slice(part.offset.into(), part.bits.into()),
            Operand::Physical(register) => self.physical(register),
            Operand::Tuple(first, count) => first.run(count).fold(Wide::default(), |mut all, register| {
                all.append(&self.physical(register));
                all
            }),
            Operand::Immediate(value) => Wide::constant(self.domain(), width, value),
            Operand::Frame(object) => self.frame(object).into(),
            Operand::Block(_) => Wide::default(),
        }
    }

    /// The bits of some operands side by side, the first lowest.
    fn read_all(&self, operands: &[Operand]) -> Wide<D> {
        let mut whole = Wide::default();
        for &operand in operands {
            whole.append(&self.read(operand, 32));
        }
        whole
    }
}

/// A FLAT-family instruction with its operands sorted out.
#[derive(Clone)]
pub(crate) struct MemoryOperands {
    pub instruction: MemoryInstruction,
    operands: SmallVec<[(Role, Operand); 6]>,
    offset: i64,
    scaled: bool,
}

impl MemoryOperands {
    pub fn operand(&self, role: Role) -> Option<Operand> {
        self.operands.iter().find(|(own, _)| *own == role).map(|&(_, operand)| operand)
    }

    pub fn address<D: Domain>(
        &self,
        hardware: Hardware,
        registers: &impl Registers<D>,
        apertures: Apertures<D>,
    ) -> Result<Address<D>, Flaw> {
        let register = |role| self.operand(role).map(|operand| registers.read(operand, 32).low());
        let operands = AddressOperands {
            saddr: register(Role::Saddr),
            vaddr: register(Role::Vaddr),
            offset: self.offset,
            scale: self.scaled.then(|| self.instruction.bytes()),
        };
        hardware.address(self.instruction.segment, operands, apertures).or_else(illegal)
    }
}

/// What an instruction does.
#[derive(Clone)]
pub(crate) enum Decoded<D: Domain> {
    /// Its result is its inputs side by side.
    Move,
    Undefined,
    Phi,
    Return,
    /// What its node does.
    Generic,
    ReadFirstLane,
    /// Sets M0, which only says where in LDS or the cluster data goes.
    InitM0,
    /// With its sources.
    Alu(Alu<D>, SmallVec<[Operand; 3]>),
    Memory(MemoryOperands),
}

/// The results of an ALU instruction, in the order of its record. A lane's bit of a mask has width 1.
pub(crate) fn apply<D: Domain>(
    alu: &Alu<D>,
    sources: &[Operand],
    registers: &impl Registers<D>,
) -> [Option<Bits<D>>; 2] {
    let read = |(&source, ty): (&Operand, &crate::isa::OperandType)| registers.read(source, ty.width).low();
    let outputs = alu.apply(&sources.iter().zip(alu.inputs()).map(read).collect::<SmallVec<[_; 4]>>());
    if outputs.value.is_some() { [outputs.value, outputs.flag] } else { [outputs.flag, None] }
}

/// Finds what an instruction does, and checks what can be checked without running it.
pub(crate) fn decode<D: Domain>(mir: Mir<'_>, hardware: Hardware, it: &MachineInstr) -> Result<Decoded<D>, Flaw> {
    let machine = mir.machine;
    let (inputs, results) = (machine.inputs(it), machine.results(it));
    let is_vector = |operand: &Operand| match *operand {
        Operand::Reg(register) | Operand::Part(register, _) => machine.class(register).is_vector(),
        Operand::Physical(register) | Operand::Tuple(register, _) => register.bank != Bank::Sgpr,
        _ => false,
    };
    let width = |operand: &Operand| match *operand {
        Operand::Reg(register) => machine.class(register).bits,
        Operand::Part(_, part) => part.bits.into(),
        Operand::Tuple(_, count) => 32 * u32::from(count),
        _ => 32,
    };
    let keep_banks = || match results.first() {
        Some(result) if !is_vector(result) && inputs.iter().any(is_vector) => {
            illegal("a scalar result cannot come from a vector register")
        }
        _ => Ok(()),
    };
    let record = match it.kind {
        InstrKind::Copy | InstrKind::Sequence => {
            keep_banks()?;
            if inputs.iter().map(width).sum::<u32>() != results.iter().map(width).sum() {
                return illegal("the inputs are not as wide as the result");
            }
            return Ok(Decoded::Move);
        }
        InstrKind::Phi => return keep_banks().map(|()| Decoded::Phi),
        InstrKind::Undefined => return Ok(Decoded::Undefined),
        InstrKind::Return => return Ok(Decoded::Return),
        InstrKind::Generic
            if hardware.generation == Generation::Gfx125 && is_private_to_flat(mir.function, it.node) =>
        {
            return match results.iter().all(is_vector) {
                true => Ok(Decoded::Generic),
                false => illegal("a flat address of private memory holds the lane's number, so no SGPR can hold it"),
            };
        }
        InstrKind::Generic => return Ok(Decoded::Generic),
        InstrKind::Target(opcode) => mir.target.patterns().instruction(opcode),
    };
    let name = record.name();
    if !mir.target.has_instruction(record) {
        return illegal(format_args!("{} has no {name}", mir.target.name()));
    }
    match name {
        "V_READFIRSTLANE_B32" => return Ok(Decoded::ReadFirstLane),
        "SI_INIT_M0" => return Ok(Decoded::InitM0),
        _ => {}
    }
    if let Some(instruction) = record.data().is_a("FLAT_Pseudo").then(|| meaning(mir.target, name)).flatten() {
        if mir.function[it.node].op() == Op::Call && IntrinsicAccess::of(mir.function, it.node).is_none() {
            return Err(Flaw::Unmodelled(mir.function.callee_name(it.node).unwrap_or_default().to_owned()));
        }
        if let Some(why) = mismatch(mir.function, it.node, instruction) {
            return illegal(why);
        }
        let roles = instruction.roles();
        if roles.len() != inputs.len() {
            return illegal(format_args!("{name} takes {} inputs", roles.len()));
        }
        let operands = roles.into_iter().zip(inputs.iter().copied()).collect();
        let mut memory = MemoryOperands { instruction, operands, offset: 0, scaled: false };
        let (Some(Operand::Immediate(offset)), Some(Operand::Immediate(policy))) =
            (memory.operand(Role::Offset), memory.operand(Role::CachePolicy))
        else {
            return illegal("the offset and the cache policy must be immediates");
        };
        (memory.offset, memory.scaled) = (offset, policy & SCALE_OFFSET != 0);
        for (role, operand) in &memory.operands {
            match role {
                Role::Saddr if is_vector(operand) => return illegal("the scalar base is in a vector register"),
                Role::Vaddr | Role::Data | Role::Kept if !is_vector(operand) => {
                    return illegal("a vector operand is not in a vector register");
                }
                _ => {}
            }
        }
        let data_bits = memory.operand(Role::Data).map_or(0, |data| width(&data));
        return match instruction.action {
            Action::Atomic(_) if instruction.returns != (policy & 1 == 1) => {
                illegal("bit 0 of the cache policy must say whether the atomic returns")
            }
            Action::Atomic(atomic) if data_bits != (8 * atomic.bytes) << u32::from(atomic.compares()) => {
                illegal("the data is not as wide as the atomic")
            }
            Action::Store(store) if data_bits < 8 * store.bytes + 16 * u32::from(store.high) => {
                illegal("the data is narrower than the store")
            }
            Action::Load(load) if load.placement != Placement::Whole && hardware.sram_ecc => {
                illegal("with SRAM ECC, a D16 load does not keep the other half of its register")
            }
            _ => Ok(Decoded::Memory(memory)),
        };
    }
    let unmodelled = || Flaw::Unmodelled(format!("the instruction {name}"));
    let alu = Alu::find(name).ok_or_else(unmodelled)?;
    if name.starts_with("S_") {
        keep_banks()?;
    }
    let mut sources = SmallVec::new();
    for (info, &input) in record.inputs().zip(inputs) {
        let is_modifier = info.name().ends_with("_modifiers") || ["clamp", "omod", "op_sel"].contains(&info.name());
        match input {
            Operand::Immediate(0) if is_modifier => {}
            _ if is_modifier => return Err(unmodelled()),
            _ => sources.push(input),
        }
    }
    if sources.len() == alu.inputs().len() { Ok(Decoded::Alu(alu, sources)) } else { Err(unmodelled()) }
}
