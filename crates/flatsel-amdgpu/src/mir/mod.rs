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

use text::{Buffer, Piece, Text};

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
    /// Appends one YAML document, in UTF-8.
    pub fn write_document(self, out: &mut Vec<u8>) {
        Buffer::append(&mut |bytes| out.extend_from_slice(bytes), |out| self.document(out));
    }

    #[inline(always)]
    fn document(&self, out: &mut Text<'_, '_>) {
        let Self { function, machine, .. } = self;
        out.put("---\nname: ");
        out.apart(|out| write_yaml_string(out, &function.name));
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
            if block.id == function.entry() && !machine.live_ins.is_empty() {
                out.put("    liveins:");
                let mut separator = &const { Piece::new(" $") };
                for &(first, count, _) in &machine.live_ins {
                    for register in first.run(count) {
                        out.piece(std::mem::replace(&mut separator, &const { Piece::new(", $") }));
                        write_physical(out, register);
                    }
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
        Buffer::append(&mut |bytes| out.push_str(&String::from_utf8_lossy(bytes)), |out| {
            self.instruction(out, instruction)
        });
    }

    #[inline(always)]
    fn instruction(&self, out: &mut Text<'_, '_>, instruction: &MachineInstr) {
        match self.machine.results(instruction) {
            [] => {}
            [only] => {
                self.write_result(out, only);
                out.put(" = ");
            }
            all => out.apart(|out| {
                for (index, result) in all.iter().enumerate() {
                    self.write_result(out, result);
                    out.put(if index + 1 == all.len() { " = " } else { ", " });
                }
            }),
        }
        let inputs = self.machine.inputs(instruction);
        let (mut before_first, mut between) = (&const { Piece::new(" ") }, &const { Piece::new(", ") });
        let mut implicit = "";
        match instruction.kind {
            InstrKind::Target(opcode) => {
                let instruction = self.target.patterns().instruction(opcode);
                out.put(instruction.name());
                implicit = instruction.implicit_operands();
            }
            InstrKind::Copy => out.put("COPY"),
            InstrKind::Sequence => return out.apart(|out| self.write_sequence(out, inputs)),
            InstrKind::Undefined => out.put("IMPLICIT_DEF"),
            InstrKind::Phi => out.put("PHI"),
            InstrKind::Return => {
                let is_called = self.function.convention == CallingConvention::Device;
                out.piece(if is_called {
                    &const { Piece::new("SI_RETURN") }
                } else {
                    &const { Piece::new("S_ENDPGM 0") }
                });
                (before_first, between) = (&const { Piece::new(" implicit ") }, &const { Piece::new(", implicit ") });
            }
            InstrKind::Generic => out.apart(|out| self.write_generic_name(out, instruction)),
        }
        for input in inputs {
            out.piece(std::mem::replace(&mut before_first, between));
            write_operand(out, input);
        }
        if !implicit.is_empty() {
            out.put(if inputs.is_empty() { &implicit[1..] } else { implicit });
        }
        if instruction.accesses_memory {
            out.apart(|out| self.write_memory_operand(out, instruction));
        }
    }

    #[inline(always)]
    fn write_result(&self, out: &mut Text<'_, '_>, result: &Operand) {
        write_operand(out, result);
        if let Operand::Reg(register) = *result {
            self.write_class(out, self.machine.class(register));
        }
    }

    #[inline(always)]
    fn write_sequence(&self, out: &mut Text<'_, '_>, parts: &[Operand]) {
        out.put("REG_SEQUENCE");
        let mut offset = 0;
        for part in parts {
            out.piece(if offset == 0 { &const { Piece::new(" ") } } else { &const { Piece::new(", ") } });
            write_operand(out, part);
            if let Operand::Reg(part) = *part {
                let bits = self.machine.class(part).bits;
                out.put(", %subreg.");
                write_subregister(out, offset, bits);
                offset += bits;
            }
        }
    }

    /// `G_` and the operation, with what tells such operations apart.
    fn write_generic_name(&self, out: &mut Text<'_, '_>, instruction: &MachineInstr) {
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
            for letter in detail.chars() {
                out.put(letter.to_ascii_uppercase().encode_utf8(&mut [0; 4]));
            }
        }
        let symbol = match node.op() {
            Op::Argument | Op::Slice | Op::Part | Op::InAperture => return out.numbered("_", node.payload().number()),
            Op::GlobalAddress => Some(function.text(function.globals()[node.object()].name)),
            _ => function.callee_name(id),
        };
        if let Some(symbol) = symbol {
            out.put(" @");
            let _ = write!(out, "{}", Quoted(symbol));
        }
    }

    /// Appends a colon and LLVM's name for a register class.
    #[inline(always)]
    fn write_class(&self, out: &mut Text<'_, '_>, class: RegClass) {
        /// The classes of up to 512 bits, by bank, by whether tuples are aligned and by their number of halves.
        static NAMES: [[[Piece; 33]; 2]; 5] = {
            let mut names = [[[Piece::new(""); 33]; 2]; 5];
            let mut index = 0;
            while index < 5 * 2 * 33 {
                let (bank, is_aligned, halves) = (BANKS[index / 66], index / 33 % 2, index % 33);
                let (prefix, suffix) = class_affixes(RegClass { bank, bits: 16 * halves as u32 }, is_aligned == 1);
                names[bank as usize][is_aligned][halves] =
                    Piece::new(prefix).and_number(16 * halves).and(suffix.as_bytes());
                index += 1;
            }
            names
        };
        const BANKS: [Bank; 5] = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr, Bank::Av, Bank::Mask];
        let is_aligned = self.target.aligns_tuples();
        match NAMES[class.bank as usize][usize::from(is_aligned)].get(class.bits as usize / 16) {
            Some(name) => out.piece(name),
            None => out.apart(|out| {
                let (prefix, suffix) = class_affixes(class, is_aligned);
                out.numbered(prefix, class.bits);
                out.put(suffix);
            }),
        }
    }

    #[inline(always)]
    fn write_memory_operand(&self, out: &mut Text<'_, '_>, instruction: &MachineInstr) {
        let (function, id) = (self.function, instruction.node);
        let op = function[id].op();
        let (access, reads, writes) = match function.access(id) {
            Some(access) => (*access, op != Op::Store, !op.is_load()),
            None => {
                let Some(call) = MemoryIntrinsic::of(self.target, function, id) else { return };
                let ty = Type::I8.vector(call.bytes.clamp(1, u16::MAX.into()) as u16);
                let hints = if call.is_volatile { Hints::VOLATILE } else { Hints::empty() };
                (Access { align: 1, hints, ..Access::new(call.space, ty) }, call.reads, call.writes)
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
            out.apart(|out| {
                for (_, text) in flags.iter().filter(|(hint, _)| access.hints.contains(*hint)) {
                    out.put(text);
                }
            });
        }
        if reads {
            out.put("load ");
        }
        if writes {
            out.put("store ");
        }
        if access.is_atomic() {
            out.apart(|out| write_synchronisation(out, &access));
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

/// What stands before and after the width in a colon and LLVM's name for a register class.
const fn class_affixes(class: RegClass, aligns_tuples: bool) -> (&'static str, &'static str) {
    let is_tuple = class.bits > 32;
    let prefix = match (class.bank, is_tuple) {
        (Bank::Sgpr | Bank::Mask, _) => ":sgpr_",
        (Bank::Vgpr, false) => ":vgpr_",
        (Bank::Vgpr, true) => ":vreg_",
        (Bank::Agpr, false) => ":agpr_",
        (Bank::Agpr, true) => ":areg_",
        (Bank::Av, _) => ":av_",
    };
    (prefix, if is_tuple && class.is_vector() && aligns_tuples { "_align2" } else { "" })
}

fn write_synchronisation(out: &mut Text<'_, '_>, access: &Access) {
    if access.scope != Scope::SYSTEM {
        out.put("syncscope(\"");
        for part in access.scope.name_parts() {
            out.put(part);
        }
        out.put("\") ");
    }
    for ordering in [access.ordering, access.failure_ordering].into_iter().filter(|&it| it != Ordering::NotAtomic) {
        out.put(ordering.name());
        out.put(" ");
    }
}

#[inline(always)]
fn write_operand(out: &mut Text<'_, '_>, operand: &Operand) {
    match *operand {
        Operand::Reg(register) => out.numbered("%", register.index()),
        Operand::Immediate(value) => out.number(value),
        Operand::Physical(register) => {
            out.put("$");
            write_physical(out, register);
        }
        _ => out.apart(|out| write_other_operand(out, operand)),
    }
}

#[inline(always)]
fn write_other_operand(out: &mut Text<'_, '_>, operand: &Operand) {
    match *operand {
        Operand::Tuple(first, count) => {
            for register in first.run(count) {
                out.put(if register == first { "$" } else { "_" });
                write_physical(out, register);
            }
        }
        Operand::Part(register, SubRegister { offset, bits }) => {
            out.numbered("%", register.index());
            out.put(".");
            write_subregister(out, offset.into(), bits.into());
        }
        Operand::Frame(object) => out.numbered("%stack.", object),
        Operand::Block(block) => out.numbered("%bb.", block.index()),
        Operand::Reg(_) | Operand::Immediate(_) | Operand::Physical(_) => unreachable!("the caller writes these"),
    }
}

#[inline(always)]
fn write_physical(out: &mut Text<'_, '_>, register: PhysicalReg) {
    out.numbered(if register.bank == Bank::Sgpr { "sgpr" } else { "vgpr" }, register.index);
}

#[inline(always)]
fn write_subregister(out: &mut Text<'_, '_>, offset: u32, bits: u32) {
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
fn write_yaml_string(out: &mut Text<'_, '_>, text: &str) {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && Quoted(text).is_bare()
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
