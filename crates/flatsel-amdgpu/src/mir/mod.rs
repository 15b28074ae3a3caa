//! A machine function in the syntax of LLVM's MIR.

mod text;

use std::fmt::Write;
use std::sync::LazyLock;

use cranelift_entity::EntityRef;
use flatsel_dag::{Access, AddressSpace, CallingConvention, Function, Hints, Op, Ordering, Quoted, Scope, Type};
use flatsel_matcher::SubRegister;

use crate::{
    Bank, InstrKind, MachineFunction, MachineInstr, MemoryIntrinsic, Operand, PhysicalReg, RegClass, Subtarget,
};

use text::{Piece, Text};

/// Prints a machine function.
#[derive(Clone, Copy)]
pub struct Mir<'a> {
    /// The processor that it was selected for.
    pub target: &'a Subtarget,
    /// The prepared DAG that it was selected from.
    pub function: &'a Function,
    /// The instructions.
    pub machine: &'a MachineFunction,
}

/// By the number of the operation.
static GENERIC_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| Op::ALL.iter().map(|op| format!("G_{}", op.name().to_ascii_uppercase())).collect());

impl Mir<'_> {
    /// Appends one YAML document.
    pub fn write_document(self, out: &mut String) {
        let out = &mut Text::new(out);
        let Self { function, machine, .. } = self;
        out.put("---\nname: ");
        write_yaml_string(out, &function.name);
        out.put("\ntracksRegLiveness: true\n");
        if !function.stack_objects().is_empty() {
            out.put("stack:\n");
        }
        for (id, object) in function.stack_objects().iter().enumerate() {
            out.numbered("  - { id: ", id);
            out.numbered(", size: ", object.size.max(1));
            out.numbered(", alignment: ", object.align);
            out.put(" }\n");
        }
        out.put("body: |\n");
        for block in machine.blocks() {
            out.numbered("  bb.", block.id.index());
            out.put(":\n");
            if block.id == function.entry() && !machine.live_ins().is_empty() {
                for (index, &(register, _, _)) in machine.live_ins().iter().enumerate() {
                    if index == 0 {
                        out.put("    liveins: ");
                    } else {
                        out.put(", ");
                    }
                    self.write_operand(out, Operand::Physical(register));
                }
                out.put("\n");
            }
            for instruction in &machine.instructions()[block.instructions.clone()] {
                out.put("    ");
                self.instruction(out, instruction);
                out.put("\n");
            }
        }
        out.put("...\n");
    }

    /// Appends one instruction, without a line break.
    pub fn write_instruction(self, out: &mut String, instruction: &MachineInstr) {
        self.instruction(&mut Text::new(out), instruction);
    }

    fn instruction(self, out: &mut Text<'_>, instruction: &MachineInstr) {
        let results = self.machine.results(instruction);
        for (index, &result) in results.iter().enumerate() {
            self.write_operand(out, result);
            if let Operand::Reg(register) = result {
                out.put(":");
                self.write_class(out, self.machine.class(register));
            }
            if index + 1 == results.len() {
                out.put(" = ");
            } else {
                out.put(", ");
            }
        }
        self.write_name(out, instruction);
        let mut offset = 0;
        for (index, &input) in self.machine.inputs(instruction).iter().enumerate() {
            if index == 0 {
                out.put(" ");
            } else {
                out.put(", ");
            }
            if instruction.kind == InstrKind::Return {
                out.put("implicit ");
            }
            self.write_operand(out, input);
            if let (InstrKind::Sequence, Operand::Reg(part)) = (instruction.kind, input) {
                let bits = self.machine.class(part).bits;
                out.put(", %subreg.");
                write_subregister(out, offset, bits);
                offset += bits;
            }
        }
        if let InstrKind::Target(opcode) = instruction.kind {
            let implicit = self.target.patterns().instruction(opcode).implicit_operands();
            out.put(if self.machine.inputs(instruction).is_empty() {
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
    fn write_name(self, out: &mut Text<'_>, instruction: &MachineInstr) {
        let function = self.function;
        match instruction.kind {
            InstrKind::Target(opcode) => out.put(self.target.patterns().instruction(opcode).name()),
            InstrKind::Copy => out.put("COPY"),
            InstrKind::Sequence => out.put("REG_SEQUENCE"),
            InstrKind::Undefined => out.put("IMPLICIT_DEF"),
            InstrKind::Phi => out.put("PHI"),
            InstrKind::Return if function.convention == CallingConvention::Device => out.put("SI_RETURN"),
            InstrKind::Return => out.put("S_ENDPGM 0"),
            InstrKind::Generic => self.write_generic_name(out, instruction),
        }
    }

    fn write_generic_name(self, out: &mut Text<'_>, instruction: &MachineInstr) {
        let (function, id) = (self.function, instruction.node);
        let node = &function[id];
        out.put(&GENERIC_NAMES[node.op() as usize]);
        let detail = match node.op() {
            Op::ICmp => node.condition().map(|condition| condition.name()),
            Op::FCmp => node.float_condition().map(|condition| condition.name()),
            Op::AtomicRmw => function.access(id).map(|access| access.rmw.name()),
            Op::WorkitemId | Op::WorkgroupId => ["x", "y", "z"].get(node.dimension() as usize).copied(),
            _ => None,
        };
        if let Some(detail) = detail {
            out.put("_");
            detail.chars().for_each(|letter| out.put(letter.to_ascii_uppercase().encode_utf8(&mut [0; 4])));
        }
        let symbol = match node.op() {
            Op::Argument | Op::Slice | Op::Part | Op::InAperture => return out.numbered("_", node.payload()),
            Op::GlobalAddress => Some(function.text(function.globals()[node.payload() as usize].name)),
            _ => function.callee_name(id),
        };
        if let Some(symbol) = symbol {
            out.put(" @");
            let _ = write!(out, "{}", Quoted(symbol));
        }
    }

    /// Appends an operand.
    #[inline(always)]
    fn write_operand(self, out: &mut Text<'_>, operand: Operand) {
        match operand {
            Operand::Reg(register) => out.numbered("%", register.index()),
            Operand::Part(register, SubRegister { offset, bits }) => {
                out.numbered("%", register.index());
                out.put(".");
                write_subregister(out, offset.into(), bits.into());
            }
            Operand::Physical(register) => {
                out.put("$");
                write_physical(out, register);
            }
            Operand::Tuple(first, count) => {
                for register in first.run(count) {
                    out.put(if register == first { "$" } else { "_" });
                    write_physical(out, register);
                }
            }
            Operand::Immediate(value) => out.number(value),
            Operand::Frame(object) => out.numbered("%stack.", object),
            Operand::Block(block) => out.numbered("%bb.", block.index()),
        }
    }

    /// Appends LLVM's name for a register class.
    #[inline]
    fn write_class(self, out: &mut Text<'_>, class: RegClass) {
        let is_tuple = class.bits > 32;
        let prefix = match (class.bank, is_tuple) {
            (Bank::Sgpr | Bank::Mask, _) => &const { Piece::new("sgpr_") },
            (Bank::Vgpr, false) => &const { Piece::new("vgpr_") },
            (Bank::Vgpr, true) => &const { Piece::new("vreg_") },
            (Bank::Agpr, false) => &const { Piece::new("agpr_") },
            (Bank::Agpr, true) => &const { Piece::new("areg_") },
            (Bank::Av, _) => &const { Piece::new("av_") },
        };
        out.piece(prefix);
        out.number(class.bits.into());
        if is_tuple && class.is_vector() && self.target.aligns_tuples() {
            out.put("_align2");
        }
    }

    fn write_memory_operand(self, out: &mut Text<'_>, instruction: &MachineInstr) {
        let (function, id) = (self.function, instruction.node);
        let op = function[id].op();
        let (access, reads, writes) = match function.access(id) {
            Some(access) => (*access, op != Op::Store, !op.is_load()),
            None => {
                let Some(call) = MemoryIntrinsic::of(self.target, function, id) else { return };
                let ty = Type::I8.vector(call.bytes.clamp(1, u16::MAX.into()) as u16);
                (Access { align: 1, ..Access::new(call.space, ty) }, call.reads, call.writes)
            }
        };
        out.put(" :: (");
        let flags = [
            (Hints::VOLATILE, "volatile "),
            (Hints::NONTEMPORAL, "non-temporal "),
            (Hints::INVARIANT, "invariant "),
            (Hints::NO_CLOBBER, "\"amdgpu-noclobber\" "),
            (Hints::LAST_USE, "\"amdgpu-last-use\" "),
        ];
        if !access.hints.is_empty() {
            flags.iter().filter(|(hint, _)| access.hints.contains(*hint)).for_each(|(_, text)| out.put(text));
        }
        if reads {
            out.put("load ");
        }
        if writes {
            out.put("store ");
        }
        if access.is_atomic() && access.scope != Scope::SYSTEM {
            let _ = write!(out, "syncscope(\"{}\") ", access.scope);
        }
        for ordering in [access.ordering, access.failure_ordering].into_iter().filter(|&it| it != Ordering::NotAtomic) {
            out.put(ordering.name());
            out.put(" ");
        }
        out.numbered("(s", access.bytes() * 8);
        out.put(")");
        if access.align != access.bytes() {
            out.numbered(", align ", access.align);
        }
        if access.space != AddressSpace::FLAT {
            out.numbered(", addrspace ", access.space.0);
        }
        out.put(")");
    }
}

#[inline(always)]
fn write_physical(out: &mut Text<'_>, register: PhysicalReg) {
    out.numbered(if register.bank == Bank::Sgpr { "sgpr" } else { "vgpr" }, register.index);
}

fn write_subregister(out: &mut Text<'_>, offset: u32, bits: u32) {
    if bits == 16 {
        if offset >= 32 {
            out.numbered("sub", offset / 32);
            out.put("_");
        }
        if offset.is_multiple_of(32) {
            out.put("lo16");
        } else {
            out.put("hi16");
        }
        return;
    }
    for dword in offset / 32..(offset + bits) / 32 {
        if dword != offset / 32 {
            out.put("_");
        }
        out.numbered("sub", dword);
    }
}

/// A name that YAML would read as anything but that string goes in quotes.
fn write_yaml_string(out: &mut Text<'_>, text: &str) {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.bytes().fold(true, |plain, byte| {
            plain & (byte.is_ascii_alphanumeric() | matches!(byte, b'_' | b'.' | b'$' | b'-'))
        })
        && (text.len() > 5 || !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text)));
    if is_plain {
        return out.put(text);
    }
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return out.put(&format!("'{}'", text.replace('\'', "''")));
    }
    out.put("\"");
    for character in text.chars() {
        if character == ' '
            || character.is_ascii_graphic() && !"\"\\".contains(character)
            || character.is_alphanumeric()
        {
            out.put(character.encode_utf8(&mut [0; 4]));
        } else {
            let _ = write!(out, "\\U{:08X}", u32::from(character));
        }
    }
    out.put("\"");
}
