//! From flatsel's machine function to lines of assembly.

mod allocate;
mod formats;
mod import;
mod masks;
mod padding;
mod print;

use cranelift_entity::{PrimaryMap, entity_impl};
use flatsel::amdgpu::MachineFunction;
use flatsel::amdgpu::real::Step;
use flatsel::dag::{BlockId, Function};
use flatsel::matcher::Opcode;
use smallvec::SmallVec;

pub(crate) use allocate::RegisterCounts;
pub(crate) use formats::Target;

use crate::Error;
use crate::abi::{Abi, user_sgpr_count};

/// Lays out, allocates and prints a selected kernel. `data` numbers its globals within the file.
pub(crate) fn finish(
    target: &Target,
    function: &Function,
    machine: &MachineFunction,
    abi: &Abi,
    data: &[usize],
) -> Result<(String, RegisterCounts), Error> {
    let processor = target.processor;
    let (blocks, values) = import::import(target, function, machine, abi)?;
    let code = masks::linearise(function, blocks, values);
    let limits = RegisterCounts { sgprs: processor.sgpr_limit(), vgprs: processor.vgpr_limit(abi.largest_workgroup) };
    let (registers, used) = allocate::allocate(&code, processor, limits).map_err(|bank| {
        let (limit, kind) = if bank == Bank::Scalar { (limits.sgprs, "SGPRs") } else { (limits.vgprs, "VGPRs") };
        let message =
            format!("`{}` needs more than the {limit} {kind} that it can have, and toyc does not spill", function.name);
        Error::new(message, function.span)
    })?;
    let text = print::print(target, &code, &registers, &function.name, data)
        .map_err(|error| Error::new(error.to_string(), function.span))?;
    // The launch fills the first registers whether or not they are read.
    let sgprs = used.sgprs.max(u32::from(user_sgpr_count(processor)) + 3);
    Ok((text, RegisterCounts { sgprs, vgprs: used.vgprs.max(1) }))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    Scalar,
    Vector,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct ValueId(u32);
entity_impl!(ValueId);

/// Consecutive registers that are allocated together.
#[derive(Clone, Copy)]
struct Value {
    bank: Bank,
    count: u8,
    /// The first register, if the hardware decides it.
    fixed: Option<u16>,
}

/// All or some of a value's registers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Register {
    value: ValueId,
    offset: u8,
    count: u8,
}

impl Register {
    fn part(self, offset: u8, count: u8) -> Self {
        Register { offset: self.offset + offset, count, ..self }
    }
}

struct Values {
    list: PrimaryMap<ValueId, Value>,
    /// The SGPRs in a lane mask.
    mask_count: u8,
}

impl Values {
    fn add(&mut self, bank: Bank, count: u8, fixed: Option<u16>) -> Register {
        Register { value: self.list.push(Value { bank, count, fixed }), offset: 0, count }
    }

    fn lane_mask(&mut self) -> Register {
        self.add(Bank::Scalar, self.mask_count, None)
    }

    fn like(&mut self, register: Register) -> Register {
        self.add(self.bank(register), register.count, None)
    }

    fn bank(&self, register: Register) -> Bank {
        self.list[register.value].bank
    }
}

#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    Immediate(i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

impl Operand {
    fn register(self) -> Option<Register> {
        match self {
            Operand::Register(register) => Some(register),
            Operand::Immediate(_) => None,
        }
    }

    fn dword(self, index: u8) -> Self {
        match self {
            Operand::Register(register) => register.part(index, 1).into(),
            Operand::Immediate(value) => Operand::Immediate(((value >> (32 * index).min(63)) as i32).into()),
        }
    }
}

/// The part of the processor that runs an instruction, as far as waits and hazards tell them apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Unit {
    #[default]
    Scalar,
    Vector,
    Transcendental,
    /// A vector instruction that reads its operands early: across lanes, or `v_div_fmas`.
    EarlyVector,
    ScalarMemory,
    /// GLOBAL and SCRATCH.
    VectorMemory,
    Flat,
    Lds,
}

impl Unit {
    fn of(text: &str) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        match text.as_bytes().first() {
            Some(b'd') => Unit::Lds,
            Some(b'v') if starts(&["v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos"]) => {
                Unit::Transcendental
            }
            Some(b'v') if starts(&["v_read", "v_mov_b32_dpp", "v_div_fmas"]) => Unit::EarlyVector,
            Some(b'v') => Unit::Vector,
            _ if starts(&["s_load"]) => Unit::ScalarMemory,
            _ => Unit::Scalar,
        }
    }

    fn is_vector_alu(self) -> bool {
        matches!(self, Unit::Vector | Unit::Transcendental | Unit::EarlyVector)
    }
}

enum Form<'t> {
    /// A template, as `toy.td` describes them.
    Text(&'t str),
    /// A move of each register of the input.
    Copy,
    /// A FLAT-family instruction. Its inputs are whichever it has of vaddr, vdata and saddr.
    Flat {
        opcode: Opcode,
        offset: i64,
        cpol: u32,
    },
    /// A wait or a cache operation of the memory model.
    Step(Box<Step>),
    /// A branch to the next `SkipEnd` when no lane is on.
    SkipIfIdle,
    SkipEnd,
    LoopStart,
    /// A branch to the matching `LoopStart`.
    LoopEnd,
}

struct Instruction<'t> {
    form: Form<'t>,
    results: SmallVec<[Register; 2]>,
    inputs: SmallVec<[Operand; 3]>,
}

impl<'t> From<Form<'t>> for Instruction<'t> {
    fn from(form: Form<'t>) -> Self {
        Instruction { form, results: SmallVec::new(), inputs: SmallVec::new() }
    }
}

impl<'t> Instruction<'t> {
    fn text(
        template: &'t str,
        results: impl IntoIterator<Item = Register>,
        inputs: impl IntoIterator<Item = Operand>,
    ) -> Self {
        Instruction {
            form: Form::Text(template),
            results: results.into_iter().collect(),
            inputs: inputs.into_iter().collect(),
        }
    }

    fn copy(to: Register, from: Operand) -> Self {
        Instruction { form: Form::Copy, ..Self::text("", [to], [from]) }
    }

    fn read_registers(&self) -> impl Iterator<Item = Register> {
        self.inputs.iter().copied().filter_map(Operand::register)
    }
}

#[derive(Clone)]
struct Phi {
    result: Register,
    /// An undefined input is `None`.
    inputs: Vec<(BlockId, Option<Operand>)>,
}

#[derive(Default)]
struct Block<'t> {
    phis: Vec<Phi>,
    body: Vec<Instruction<'t>>,
    /// The lanes that go to the first of two successors.
    condition: Option<Operand>,
}

/// A kernel as one line of instructions.
struct Code<'t> {
    instructions: Vec<Instruction<'t>>,
    values: Values,
}

impl<'t> Code<'t> {
    fn push(&mut self, instruction: impl Into<Instruction<'t>>) {
        self.instructions.push(instruction.into());
    }
}
