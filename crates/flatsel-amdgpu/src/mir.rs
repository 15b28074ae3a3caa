//! A machine function in the syntax of LLVM's MIR.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use flatsel_dag::{Access, AddressSpace, CallingConvention, Function, Hints, Op, Ordering, Quoted, Scope, Type};
use flatsel_matcher::SubRegister;

use crate::{Bank, InstrKind, MachineFunction, MachineInstr, MemoryIntrinsic, Operand, RegClass, Subtarget};

/// Prints a machine function. Printing is a large share of the run time, so this appends to a string directly.
#[derive(Clone, Copy)]
pub struct Mir<'a> {
    /// The processor that it was selected for.
    pub target: &'a Subtarget,
    /// The prepared DAG that it was selected from.
    pub function: &'a Function,
    /// The instructions.
    pub machine: &'a MachineFunction,
}

#[inline]
fn number(out: &mut String, value: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(value));
}

#[inline]
fn numbered(out: &mut String, prefix: &str, value: impl itoa::Integer) {
    out.push_str(prefix);
    number(out, value);
}

impl Mir<'_> {
    /// Appends one YAML document.
    pub fn write_document(self, out: &mut String) {
        let Self { function, machine, .. } = self;
        out.push_str("---\nname: ");
        write_yaml_string(out, &function.name);
        out.push_str("\ntracksRegLiveness: true\n");
        if !function.stack_objects().is_empty() {
            out.push_str("stack:\n");
        }
        for (id, object) in function.stack_objects().iter().enumerate() {
            numbered(out, "  - { id: ", id);
            numbered(out, ", size: ", object.size.max(1));
            numbered(out, ", alignment: ", object.align);
            out.push_str(" }\n");
        }
        out.push_str("body: |\n");
        for block in machine.blocks() {
            numbered(out, "  bb.", block.id.index());
            out.push_str(":\n");
            if block.id == function.entry() && !machine.live_ins().is_empty() {
                for (index, &(register, _, _)) in machine.live_ins().iter().enumerate() {
                    out.push_str(if index == 0 { "    liveins: " } else { ", " });
                    self.write_operand(out, Operand::Physical(register));
                }
                out.push('\n');
            }
            for instruction in &machine.instructions()[block.instructions.clone()] {
                out.push_str("    ");
                self.write_instruction(out, instruction);
                out.push('\n');
            }
        }
        out.push_str("...\n");
    }

    /// Appends one instruction, without a line break.
    pub fn write_instruction(self, out: &mut String, instruction: &MachineInstr) {
        let results = self.machine.results(instruction);
        for (index, &result) in results.iter().enumerate() {
            self.write_operand(out, result);
            if let Operand::Reg(register) = result {
                out.push(':');
                self.write_class(out, self.machine.class(register));
            }
            out.push_str(if index + 1 == results.len() { " = " } else { ", " });
        }
        self.write_name(out, instruction);
        let mut offset = 0;
        for (index, &input) in self.machine.inputs(instruction).iter().enumerate() {
            out.push_str(if index == 0 { " " } else { ", " });
            if instruction.kind == InstrKind::Return {
                out.push_str("implicit ");
            }
            self.write_operand(out, input);
            if let (InstrKind::Sequence, Operand::Reg(part)) = (instruction.kind, input) {
                let bits = self.machine.class(part).bits;
                out.push_str(", %subreg.");
                write_subregister(out, offset, bits);
                offset += bits;
            }
        }
        if let InstrKind::Target(opcode) = instruction.kind {
            let implicit = self.target.patterns().instruction(opcode).implicit_operands();
            out.push_str(if self.machine.inputs(instruction).is_empty() {
                implicit.trim_start_matches(',')
            } else {
                implicit
            });
        }
        if instruction.accesses_memory {
            self.write_memory_operand(out, instruction);
        }
    }

    /// Appends an instruction's name. A generic one is `G_` and its operation, with what tells such operations apart.
    pub fn write_name(self, out: &mut String, instruction: &MachineInstr) {
        let function = self.function;
        let name = match instruction.kind {
            InstrKind::Target(opcode) => self.target.patterns().instruction(opcode).name(),
            InstrKind::Copy => "COPY",
            InstrKind::Sequence => "REG_SEQUENCE",
            InstrKind::Undefined => "IMPLICIT_DEF",
            InstrKind::Phi => "PHI",
            InstrKind::Return if function.convention == CallingConvention::Device => "SI_RETURN",
            InstrKind::Return => "S_ENDPGM 0",
            InstrKind::Generic => return self.write_generic_name(out, instruction),
        };
        out.push_str(name);
    }

    fn write_generic_name(self, out: &mut String, instruction: &MachineInstr) {
        let (function, id) = (self.function, instruction.node);
        let node = &function[id];
        out.push_str("G_");
        let start = out.len();
        out.push_str(node.op().name());
        let detail = match node.op() {
            Op::ICmp => node.condition().map(|condition| condition.name()),
            Op::FCmp => node.float_condition().map(|condition| condition.name()),
            Op::AtomicRmw => function.access(id).map(|access| access.rmw.name()),
            Op::WorkitemId | Op::WorkgroupId => ["x", "y", "z"].get(node.dimension() as usize).copied(),
            _ => None,
        };
        if let Some(detail) = detail {
            out.extend(["_", detail]);
        }
        out[start..].make_ascii_uppercase();
        let symbol = match node.op() {
            Op::Argument | Op::Slice | Op::Part | Op::InAperture => return numbered(out, "_", node.payload()),
            Op::GlobalAddress => Some(function.text(function.globals()[node.payload() as usize].name)),
            _ => function.callee_name(id),
        };
        if let Some(symbol) = symbol {
            let _ = write!(out, " @{}", Quoted(symbol));
        }
    }

    /// Appends an operand.
    #[inline]
    pub fn write_operand(self, out: &mut String, operand: Operand) {
        match operand {
            Operand::Reg(register) => numbered(out, "%", register.index()),
            Operand::Part(register, SubRegister { offset, bits }) => {
                numbered(out, "%", register.index());
                out.push('.');
                write_subregister(out, offset.into(), bits.into());
            }
            Operand::Physical(register) => {
                numbered(out, if register.bank == Bank::Sgpr { "$sgpr" } else { "$vgpr" }, register.index);
            }
            Operand::Immediate(value) => number(out, value),
            Operand::Frame(object) => numbered(out, "%stack.", object),
            Operand::Block(block) => numbered(out, "%bb.", block.index()),
        }
    }

    /// Appends LLVM's name for a register class.
    #[inline]
    pub fn write_class(self, out: &mut String, class: RegClass) {
        let is_tuple = class.bits > 32;
        let prefix = match (class.bank, is_tuple) {
            (Bank::Sgpr | Bank::Mask, _) => "sgpr_",
            (Bank::Vgpr, false) => "vgpr_",
            (Bank::Vgpr, true) => "vreg_",
            (Bank::Agpr, false) => "agpr_",
            (Bank::Agpr, true) => "areg_",
            (Bank::Av, _) => "av_",
        };
        numbered(out, prefix, class.bits);
        if is_tuple && class.is_vector() && self.target.aligns_tuples() {
            out.push_str("_align2");
        }
    }

    fn write_memory_operand(self, out: &mut String, instruction: &MachineInstr) {
        let (function, id) = (self.function, instruction.node);
        let op = function[id].op();
        let (access, reads, writes) = match (function.access(id), MemoryIntrinsic::of(self.target, function, id)) {
            (Some(access), _) if op != Op::Fence => (*access, op != Op::Store, !op.is_load()),
            (_, Some(call)) => {
                let ty = Type::I8.vector(call.bytes.clamp(1, u16::MAX.into()) as u16);
                (Access { align: 1, ..Access::new(call.space, ty) }, call.reads, call.writes)
            }
            _ => return,
        };
        out.push_str(" :: (");
        let flags = [
            (Hints::VOLATILE, "volatile "),
            (Hints::NONTEMPORAL, "non-temporal "),
            (Hints::INVARIANT, "invariant "),
            (Hints::NO_CLOBBER, "\"amdgpu-noclobber\" "),
            (Hints::LAST_USE, "\"amdgpu-last-use\" "),
        ];
        out.extend(flags.iter().filter(|(hint, _)| access.hints.contains(*hint)).map(|(_, text)| *text));
        out.push_str(if reads { "load " } else { "" });
        out.push_str(if writes { "store " } else { "" });
        if access.is_atomic() && access.scope != Scope::SYSTEM {
            let _ = write!(out, "syncscope(\"{}\") ", access.scope);
        }
        for ordering in [access.ordering, access.failure_ordering].into_iter().filter(|&it| it != Ordering::NotAtomic) {
            out.extend([ordering.name(), " "]);
        }
        numbered(out, "(s", access.bytes() * 8);
        out.push(')');
        if access.align != access.bytes() {
            numbered(out, ", align ", access.align);
        }
        if access.space != AddressSpace::FLAT {
            numbered(out, ", addrspace ", access.space.0);
        }
        out.push(')');
    }
}

fn write_subregister(out: &mut String, offset: u32, bits: u32) {
    if bits == 16 {
        if offset >= 32 {
            numbered(out, "sub", offset / 32);
            out.push('_');
        }
        return out.push_str(if offset.is_multiple_of(32) { "lo16" } else { "hi16" });
    }
    for dword in offset / 32..(offset + bits) / 32 {
        numbered(out, if dword == offset / 32 { "sub" } else { "_sub" }, dword);
    }
}

/// A name that YAML would read as anything but that string goes in quotes.
fn write_yaml_string(out: &mut String, text: &str) {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain {
        return out.push_str(text);
    }
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return out.extend(["'", &text.replace('\'', "''"), "'"]);
    }
    out.push('"');
    for character in text.chars() {
        if character == ' '
            || character.is_ascii_graphic() && !"\"\\".contains(character)
            || character.is_alphanumeric()
        {
            out.push(character);
        } else {
            let _ = write!(out, "\\U{:08X}", u32::from(character));
        }
    }
    out.push('"');
}
