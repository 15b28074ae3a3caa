//! A kernel's instructions between selection and register allocation.

use cranelift_entity::{PrimaryMap, entity_impl};
use flatsel::dag::BlockId;
use flatsel::matcher::Opcode;
use flatsel::real::{PhysReg, RegisterFile, Step};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct VirtualId(u32);
entity_impl!(VirtualId, "%");

/// Where a virtual register may live.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// In any registers, or in memory if they run out.
    Any,
    /// The same, but an instruction reads lanes of it that may be off, and a reload would not bring those.
    PreferablyRegisters,
    /// In any registers. It carries a spilled value to or from one instruction.
    Temporary,
    /// In the registers from this number on, which the hardware decides.
    Fixed(u16),
    /// In private memory.
    Spilled,
}

/// Consecutive registers that are allocated together.
#[derive(Clone, Copy)]
pub(super) struct Virtual {
    pub file: RegisterFile,
    pub count: u8,
    pub home: Home,
}

/// All or some of a virtual register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Register {
    pub id: VirtualId,
    pub offset: u8,
    pub count: u8,
}

impl Register {
    pub fn part(self, offset: u8, count: u8) -> Self {
        Register { offset: self.offset + offset, count, ..self }
    }
}

pub(super) struct Virtuals {
    pub list: PrimaryMap<VirtualId, Virtual>,
    /// EXEC, as wide as a lane mask.
    pub exec: Register,
}

impl Virtuals {
    pub fn new(lanes: u32) -> Self {
        let (mut list, count) = (PrimaryMap::new(), (lanes / 32) as u8);
        let id = list.push(Virtual { file: RegisterFile::Sgpr, count, home: Home::Fixed(PhysReg::EXEC.first) });
        Self { list, exec: Register { id, offset: 0, count } }
    }

    pub fn add(&mut self, file: RegisterFile, count: u8, home: Home) -> Register {
        Register { id: self.list.push(Virtual { file, count, home }), offset: 0, count }
    }

    pub fn fixed(&mut self, register: PhysReg) -> Register {
        self.add(register.file, register.count as u8, Home::Fixed(register.first))
    }

    pub fn lane_mask(&mut self) -> Register {
        self.add(RegisterFile::Sgpr, self.exec.count, Home::Any)
    }

    pub fn like(&mut self, register: Register) -> Register {
        self.add(self.file(register), register.count, Home::Any)
    }

    pub fn file(&self, register: Register) -> RegisterFile {
        self.list[register.id].file
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    Immediate(i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

impl Operand {
    pub fn register(self) -> Option<Register> {
        match self {
            Operand::Register(register) => Some(register),
            Operand::Immediate(_) => None,
        }
    }
}

#[derive(Clone)]
pub(super) enum Form {
    /// A selected instruction outside the FLAT family.
    Selected(Opcode),
    /// A real instruction, by the name of its encoding.
    Named(&'static str),
    /// A move of each register of the input.
    Copy,
    /// A FLAT-family instruction. Its inputs are whichever it has of vaddr, vdata, saddr and a tied input.
    Flat {
        opcode: Opcode,
        offset: i64,
        cpol: u32,
    },
    /// A wait or a cache operation of the memory model.
    Step(Box<Step>),
    /// The address of the file's global with this number.
    GlobalAddress(usize),
    Trap,
    /// A store of the input to its result, which is spilled.
    Spill,
    /// A load of the input, which is spilled.
    Reload,
    Marker(Marker),
}

/// A place in the line of instructions that control flow refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marker {
    /// The start of the next of [`Code::stops`].
    Stop,
    /// A branch to the next `SkipEnd` when no lane is on.
    SkipIfIdle,
    SkipEnd,
    LoopStart,
    /// A branch to the matching `LoopStart`.
    LoopEnd,
}

#[derive(Clone)]
pub(super) struct Instruction {
    pub form: Form,
    pub results: SmallVec<[Register; 2]>,
    pub inputs: SmallVec<[Operand; 3]>,
}

impl From<Form> for Instruction {
    fn from(form: Form) -> Self {
        Instruction { form, results: SmallVec::new(), inputs: SmallVec::new() }
    }
}

impl From<Marker> for Instruction {
    fn from(marker: Marker) -> Self {
        Form::Marker(marker).into()
    }
}

impl Instruction {
    pub fn new(form: Form, result: Register, inputs: &[Operand]) -> Self {
        Instruction { form, results: [result].into_iter().collect(), inputs: inputs.into() }
    }

    pub fn copy(to: Register, from: Operand) -> Self {
        Self::new(Form::Copy, to, &[from])
    }

    pub fn read_registers(&self) -> impl Iterator<Item = Register> {
        self.inputs.iter().copied().filter_map(Operand::register)
    }

    pub fn marker(&self) -> Option<Marker> {
        if let Form::Marker(marker) = self.form { Some(marker) } else { None }
    }
}

#[derive(Clone)]
pub(super) struct Phi {
    pub result: Register,
    /// An undefined input is `None`.
    pub inputs: Vec<(BlockId, Option<Operand>)>,
}

#[derive(Default)]
pub(super) struct Block {
    pub phis: Vec<Phi>,
    pub body: Vec<Instruction>,
    /// The lanes that go to the first of two successors.
    pub condition: Option<Operand>,
}

/// A kernel as one line of instructions.
pub(super) struct Code {
    pub instructions: Vec<Instruction>,
    pub virtuals: Virtuals,
    /// For each block or latch in the line, those that its lanes go on to.
    pub stops: Vec<SmallVec<[usize; 2]>>,
}

impl Code {
    pub fn push(&mut self, instruction: impl Into<Instruction>) {
        self.instructions.push(instruction.into());
    }
}
