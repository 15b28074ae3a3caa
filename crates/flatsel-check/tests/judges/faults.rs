//! Faults planted in selected code, for the judges to find.

use flatsel::amdgpu::{InstrKind, MachineInstr, Operand};
use flatsel::dag::Function;
use flatsel::{Module, Selection};

use crate::campaign::Mode;

/// One way to spoil a selection.
#[derive(Clone, Copy)]
pub enum Plant {
    /// Selects the source with this text in place of that one, as a selector would that assumed too much.
    Mistake(&'static str, &'static str),
    /// Sets an input, counted from the end, of the first instruction whose name starts so.
    Immediate(&'static str, usize, i64),
    /// Puts another instruction in the place of the first whose name starts so.
    Opcode(&'static str, &'static str),
    /// Takes what was selected for another processor.
    Processor(&'static str),
}

pub struct Fault {
    pub name: &'static str,
    pub processor: &'static str,
    /// Parameters, then instructions that make a pointer `%p` of this address space, through which an `i32` is loaded.
    pub address: (u32, &'static str, &'static str),
    pub plant: Plant,
}

const ZERO_EXTENDED: (u32, &str, &str) =
    (1, "PTR inreg %b, i32 %i", "%x = zext i32 %i to i64\n%p = getelementptr i8, PTR %b, i64 %x");
const PLUS_16: &str = "%p = getelementptr i8, PTR %b, i32 16";

pub const ADDRESS_FAULTS: &[Fault] = &[
    Fault {
        name: "a wrong immediate",
        processor: "gfx942",
        address: ZERO_EXTENDED,
        plant: Plant::Immediate("GLOBAL_LOAD", 2, 4),
    },
    Fault {
        name: "an immediate that does not fit",
        processor: "gfx1030",
        address: (1, "PTR %b", "%p = getelementptr i8, PTR %b, i64 2048"),
        plant: Plant::Processor("gfx1100"),
    },
    Fault {
        name: "a sign extension taken for the unsigned lane offset",
        processor: "gfx942",
        address: (1, "PTR inreg %b, i32 %i", "%x = sext i32 %i to i64\n%p = getelementptr i8, PTR %b, i64 %x"),
        plant: Plant::Mistake("sext", "zext"),
    },
    Fault {
        name: "LLVM 22 on gfx1250: a zero extension taken for the signed lane offset",
        processor: "gfx1250",
        address: ZERO_EXTENDED,
        plant: Plant::Mistake("zext", "sext"),
    },
    Fault {
        name: "LLVM 22 on gfx1250: a shift that may wrap, folded into scale_offset",
        processor: "gfx1250",
        address: (
            1,
            "PTR inreg %b, i32 %i",
            "%s = shl i32 %i, 2\n%x = sext i32 %s to i64\n%p = getelementptr i8, PTR %b, i64 %x",
        ),
        plant: Plant::Mistake("shl", "shl nsw"),
    },
    Fault {
        name: "scale_offset on a byte offset",
        processor: "gfx1250",
        address: (1, "PTR inreg %b, i32 %i", "%p = getelementptr i8, PTR %b, i32 %i"),
        plant: Plant::Immediate("GLOBAL_LOAD", 1, 2048),
    },
    Fault {
        name: "a constant taken out of a sum that may wrap",
        processor: "gfx1100",
        address: (1, "PTR %b, i32 %i", "%s = add i32 %i, 3\n%p = getelementptr i32, PTR %b, i32 %s"),
        plant: Plant::Mistake("add ", "add nsw "),
    },
    Fault {
        name: "a flat offset that may cross into an aperture",
        processor: "gfx942",
        address: (0, "PTR %b", "%p = getelementptr i8, PTR %b, i64 4080"),
        plant: Plant::Mistake("getelementptr", "getelementptr inbounds"),
    },
    Fault {
        name: "a scratch base that may be negative",
        processor: "gfx942",
        address: (5, "PTR %b", "%p = getelementptr i8, PTR %b, i32 4080"),
        plant: Plant::Mistake("getelementptr", "getelementptr nuw"),
    },
    Fault {
        name: "a carry into the swizzled bits",
        processor: "gfx1100",
        address: (
            5,
            "PTR inreg %b, i32 inreg %u, i32 %i",
            "%a = getelementptr nuw i8, PTR %b, i32 %u\n%p = getelementptr nuw i8, PTR %a, i32 %i",
        ),
        plant: Plant::Processor("gfx1200"),
    },
    Fault {
        name: "a negative scratch offset on gfx9",
        processor: "gfx942",
        address: (5, "PTR %b", "%p = getelementptr i8, PTR %b, i32 -16"),
        plant: Plant::Processor("gfx1200"),
    },
    Fault {
        name: "a divergent pointer in the scalar base",
        processor: "gfx942",
        address: (1, "PTR %b", "%p = getelementptr i8, PTR %b, i64 16"),
        plant: Plant::Mistake("%b)", "inreg %b)"),
    },
    Fault {
        name: "a subtraction for an addition",
        processor: "gfx942",
        address: (5, "PTR %b", PLUS_16),
        plant: Plant::Opcode("V_ADD_U32", "V_SUB_U32_e64"),
    },
    Fault {
        name: "a loop's index taken not to wrap",
        processor: "gfx942",
        address: (
            1,
            "PTR inreg %b, i32 %first, i32 inreg %n",
            "br label %loop\nloop:\n%k = phi i32 [ 0, %entry ], [ %l, %loop ]\n%l = add i32 %k, 268435456\n\
             %more = icmp ult i32 %k, %n\nbr i1 %more, label %loop, label %exit\nexit:\n\
             %p = getelementptr i8, PTR %b, i32 %k",
        ),
        plant: Plant::Immediate("S_ADD_I32", 1, 1 << 29),
    },
];

pub fn parse(text: &str) -> Function {
    Module::parse(text.as_bytes()).unwrap().function(0).unwrap()
}

impl Fault {
    pub fn text(&self) -> String {
        let (space, parameters, body) = self.address;
        format!("define i32 @f({parameters}) {{\nentry:\n{body}\n%r = load i32, PTR %p, align 1\nret i32 %r\n}}\n")
            .replace("PTR", &format!("ptr addrspace({space})"))
    }
}

pub fn select(processor: &str, text: &str) -> Selection {
    Mode::O1.selector((processor, "")).select(parse(text)).unwrap()
}

/// The selection of `text`, with a fault.
pub fn planted(processor: &str, text: &str, plant: Plant) -> Selection {
    let mut selection = select(processor, text);
    let target = selection.target.clone();
    let find = |prefix: &str| {
        let named = |it: &MachineInstr| matches!(it.kind, InstrKind::Target(opcode) if target.patterns().instruction(opcode).name().starts_with(prefix));
        selection.machine.instructions().iter().position(named).unwrap_or_else(|| panic!("no {prefix} in {text}"))
    };
    match plant {
        Plant::Mistake(right, wrong) => return select(processor, &text.replacen(right, wrong, 1)),
        Plant::Processor(other) => return Selection { target, ..select(other, text) },
        Plant::Immediate(prefix, from_end, value) => {
            let instruction = selection.machine.instructions()[find(prefix)];
            let inputs = selection.machine.inputs_mut(&instruction);
            inputs[inputs.len() - from_end] = Operand::Immediate(value);
        }
        Plant::Opcode(prefix, name) => {
            let index = find(prefix);
            let opcode = target.patterns().find_instruction(name).unwrap().opcode();
            selection.machine.instructions_mut()[index].kind = InstrKind::Target(opcode);
        }
    }
    selection
}
