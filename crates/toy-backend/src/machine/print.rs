//! Prints allocated code, with the waits, padding and branches that it needs.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use flatsel::amdgpu::Segment;
use flatsel::amdgpu::real::{EncodeError, FlatInstruction, Kind, PhysReg, Step, StepKind};
use flatsel::matcher::Opcode;

use super::formats::Target;
use super::padding::{Footprint, Hazards, Loads, RegisterSet};
use super::{Bank, Code, Form, Instruction, Operand, Register, Unit, ValueId};
use crate::abi::FIRST_TTMP;
use crate::descriptor::data_label;
use crate::processor::Processor;

/// A branch reaches 128 KiB, and an instruction is smaller than its line of text.
const BRANCH_REACH: usize = 120 << 10;

struct Printer<'a> {
    target: &'a Target<'a>,
    code: &'a Code<'a>,
    first_register: &'a SecondaryMap<ValueId, u16>,
    kernel: &'a str,
    data: &'a [usize],
    out: String,
    loads: Loads,
    hazards: Hazards,
    labels: usize,
    /// The label that the open skip goes to, and those of the open loops.
    skip: Option<usize>,
    loops: Vec<usize>,
    /// How much was printed when the open branches were last relayed.
    relayed_at: usize,
}

pub(super) fn print(
    target: &Target,
    code: &Code,
    first_register: &SecondaryMap<ValueId, u16>,
    kernel: &str,
    data: &[usize],
) -> Result<String, EncodeError> {
    let mut printer = Printer {
        target,
        code,
        first_register,
        kernel,
        data,
        out: String::with_capacity(32 * code.instructions.len()),
        loads: Loads::default(),
        hazards: Hazards::new(target.processor),
        labels: 0,
        skip: None,
        loops: vec![],
        relayed_at: 0,
    };
    if target.processor == Processor::Gfx1200 {
        let vector_alu = code.instructions.iter().filter(|it| printer.unit(it).is_vector_alu());
        printer.hazards.watch(printer.set(vector_alu.flat_map(Instruction::read_registers)));
    }
    code.instructions.iter().try_for_each(|instruction| printer.instruction(instruction))?;
    Ok(printer.out)
}

impl Printer<'_> {
    fn place(&self, register: Register) -> (Bank, u16) {
        (self.code.values.bank(register), self.first_register[register.value] + u16::from(register.offset))
    }

    fn set(&self, registers: impl Iterator<Item = Register>) -> RegisterSet {
        let mut set = RegisterSet::default();
        for register in registers {
            let (bank, first) = self.place(register);
            set.insert(bank == Bank::Vector, first, register.count);
        }
        set
    }

    fn unit(&self, instruction: &Instruction) -> Unit {
        match instruction.form {
            Form::Text(template) => Unit::of(template),
            Form::Copy if self.code.values.bank(instruction.results[0]) == Bank::Vector => Unit::Vector,
            _ => Unit::Scalar,
        }
    }

    fn footprint(&self, unit: Unit, instruction: &Instruction) -> Footprint {
        let (reads, writes) = (self.set(instruction.read_registers()), self.set(instruction.results.iter().copied()));
        Footprint { unit, reads, writes, ..Footprint::default() }
    }

    fn line(&mut self, text: &str) {
        self.out.extend(["\t", text, "\n"]);
    }

    fn step(&mut self, step: &Step) {
        self.line(&step.instruction.text);
        self.hazards.issued(&Footprint::default());
        if let StepKind::Wait(counters) = step.kind {
            self.loads.waited(counters);
        }
    }

    /// Prints what must come before an instruction, or with none before a branch or a label.
    fn prepare(&mut self, next: Option<&Footprint>) {
        let counters = self.loads.needed(next);
        if !counters.is_empty() {
            self.target.flat.wait(counters).iter().for_each(|step| self.step(step));
        }
        if let Some(padding) = self.hazards.pad(next) {
            self.line(padding);
        }
        if let Some(next) = next {
            self.loads.issued(next);
            self.hazards.issued(next);
        }
    }

    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn label(&mut self, label: usize) {
        _ = writeln!(self.out, ".L{}.{label}:", self.kernel);
    }

    fn branch(&mut self, mnemonic: &str, label: usize) {
        self.prepare(None);
        _ = writeln!(self.out, "\t{mnemonic} .L{}.{label}", self.kernel);
        self.hazards.issued(&Footprint::default());
    }

    /// Gives each open branch a nearer target, which only passes it on.
    fn relay_branches(&mut self) {
        let past = self.new_label();
        self.branch("s_branch", past);
        if let Some(near) = self.skip {
            let far = self.new_label();
            self.label(near);
            self.branch("s_branch", far);
            self.skip = Some(far);
        }
        for index in 0..self.loops.len() {
            let near = self.new_label();
            self.label(near);
            let far = std::mem::replace(&mut self.loops[index], near);
            self.branch("s_branch", far);
        }
        self.label(past);
        self.relayed_at = self.out.len();
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), EncodeError> {
        if self.out.len() - self.relayed_at > BRANCH_REACH {
            self.relay_branches();
        }
        match instruction.form {
            Form::Text(template) => self.text(template, instruction),
            Form::Copy => self.copy(instruction.results[0], instruction.inputs[0]),
            Form::Flat { opcode, offset, cpol } => self.flat(instruction, opcode, offset, cpol)?,
            Form::Step(ref step) => self.step(step),
            Form::SkipIfIdle => {
                let label = self.new_label();
                self.branch("s_cbranch_execz", label);
                self.skip = Some(label);
            }
            // A label needs nothing settled: the branches to it have left nothing pending.
            Form::SkipEnd => self.skip.take().into_iter().for_each(|label| self.label(label)),
            Form::LoopStart => {
                let label = self.new_label();
                self.label(label);
                self.loops.push(label);
            }
            Form::LoopEnd => self.loops.pop().into_iter().for_each(|label| self.branch("s_branch", label)),
        }
        Ok(())
    }

    fn copy(&mut self, to: Register, from: Operand) {
        if from.register().is_some_and(|from| self.place(from) == self.place(to)) {
            return;
        }
        let is_scalar = self.code.values.bank(to) == Bank::Scalar;
        let is_even = |register| self.place(register).1.is_multiple_of(2);
        if is_scalar
            && to.count == 2
            && is_even(to)
            && from.register().map_or(matches!(from, Operand::Immediate(0)), is_even)
        {
            let template = "s_mov_b64 $0, $1";
            return self.text(template, &Instruction::text(template, [to], [from]));
        }
        let template = if is_scalar { "s_mov_b32 $0, $1" } else { "v_mov_b32 $0, $1" };
        (0..to.count).for_each(|index| {
            self.text(template, &Instruction::text(template, [to.part(index, 1)], [from.dword(index)]))
        });
    }

    fn flat(&mut self, instruction: &Instruction, opcode: Opcode, offset: i64, cpol: u32) -> Result<(), EncodeError> {
        let pseudo = self.target.flat.pseudo(opcode).expect("it was imported as one");
        let mut inputs = instruction.read_registers();
        let [vaddr, vdata, saddr] =
            [pseudo.vaddr, pseudo.vdata, pseudo.saddr].map(|class| class.and_then(|_| inputs.next()));
        let footprint = Footprint {
            stores: pseudo.kind != Kind::Load,
            wide_data: self.set(vdata.into_iter().filter(|data| data.count > 2)),
            ..self.footprint(if pseudo.segment == Segment::Flat { Unit::Flat } else { Unit::VectorMemory }, instruction)
        };
        let physical = |register: Register| match self.place(register) {
            (Bank::Scalar, first) => PhysReg::sgpr(first, register.count.into()),
            (Bank::Vector, first) => PhysReg::vgpr(first, register.count.into()),
        };
        let [vdst, vaddr, vdata, saddr] =
            [instruction.results.first().copied(), vaddr, vdata, saddr].map(|it| it.map(physical));
        let encoded = self.target.flat.encode(&FlatInstruction { opcode, vdst, vaddr, vdata, saddr, offset, cpol })?;
        self.prepare(Some(&footprint));
        self.line(&encoded.text);
        Ok(())
    }

    fn text(&mut self, template: &str, instruction: &Instruction) {
        self.prepare(Some(&self.footprint(Unit::of(template), instruction)));
        self.out.push('\t');
        let mut rest = template;
        while let Some(at) = rest.bytes().position(|byte| byte == b'$' || byte == b'{') {
            self.out.push_str(&rest[..at]);
            let length = if rest.as_bytes()[at] == b'$' { 2 } else { rest[at..].find('}').map_or(1, |end| end + 1) };
            self.placeholder(&rest[at..at + length], instruction);
            rest = &rest[at + length..];
        }
        self.out.extend([rest, "\n"]);
    }

    fn placeholder(&mut self, name: &str, instruction: &Instruction) {
        let wave = |wide, narrow| if self.target.processor.lanes() == 64 { wide } else { narrow };
        let last = if let Some(&Operand::Immediate(value)) = instruction.inputs.last() { value as u64 } else { 0 };
        match name {
            "{mask}" => self.out.push_str(wave("b64", "b32")),
            "{exec}" => self.out.push_str(wave("exec", "exec_lo")),
            "{vcc}" => self.out.push_str(wave("vcc", "vcc_lo")),
            "$0" => self.register(instruction.results[0]),
            "$c" => self.register(instruction.results[1]),
            "$l" => self.register(instruction.results[0].part(0, 1)),
            "$h" => self.register(instruction.results[0].part(1, 1)),
            "$g" => self.out.push_str(&data_label(self.data[last as usize])),
            "$d" => {
                let control = self.target.processor.dpp_control(last & 0xffff).unwrap_or_default();
                let zero_fill = if last >> 24 == 0 { "" } else { " bound_ctrl:1" };
                _ = write!(
                    self.out,
                    "{control} row_mask:{:#x} bank_mask:{:#x}{zero_fill}",
                    last >> 16 & 15,
                    last >> 20 & 15
                );
            }
            _ => match instruction.inputs[usize::from(name.as_bytes()[1] - b'1')] {
                Operand::Register(register) => self.register(register),
                Operand::Immediate(value @ -16..=0xffff) => self.out.push_str(itoa::Buffer::new().format(value)),
                Operand::Immediate(value) => _ = write!(self.out, "{:#x}", value as u32),
            },
        }
    }

    fn register(&mut self, register: Register) {
        let (prefix, first) = match self.place(register) {
            (Bank::Vector, first) => ("v", first),
            (_, first @ FIRST_TTMP..) => ("ttmp", first - FIRST_TTMP),
            (_, first) => ("s", first),
        };
        let (mut low, mut high) = (itoa::Buffer::new(), itoa::Buffer::new());
        match register.count {
            1 => self.out.extend([prefix, low.format(first)]),
            count => {
                self.out.extend([prefix, "[", low.format(first), ":", high.format(first + u16::from(count) - 1), "]"])
            }
        }
    }
}
