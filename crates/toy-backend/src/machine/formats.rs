//! A processor's instructions, and how each is written.

use std::cell::OnceCell;

use flatsel::Subtarget;
use flatsel::amdgpu::real::InstructionSet;
use flatsel::matcher::{Instruction, Opcode};

use crate::processor::Processor;

/// What every kernel of a file shares.
pub(crate) struct Target<'t> {
    pub processor: Processor,
    pub subtarget: &'t Subtarget,
    pub flat: InstructionSet<'t>,
    formats: Vec<OnceCell<Format>>,
}

/// An instruction outside the FLAT family.
pub(super) struct Format {
    pub template: String,
    pub reads_vcc: bool,
    pub writes_vcc: bool,
}

impl<'t> Target<'t> {
    pub fn new(processor: Processor, subtarget: &'t Subtarget) -> Self {
        let flat = InstructionSet::new(subtarget).expect("the built-in records are valid");
        Target {
            processor,
            subtarget,
            flat,
            formats: subtarget.patterns().instructions().map(|_| OnceCell::new()).collect(),
        }
    }

    pub(super) fn format(&self, opcode: Opcode) -> &Format {
        self.formats[opcode.index()].get_or_init(|| {
            let instruction = self.subtarget.patterns().instruction(opcode);
            let has_vcc =
                |field| instruction.data().list(field).any(|it| it.record().is_some_and(|it| it.name() == "VCC"));
            let template =
                instruction.data().string("Assembly").map_or_else(|| stock_template(instruction), String::from);
            Format { template, reads_vcc: has_vcc("Uses"), writes_vcc: has_vcc("Defs") }
        })
    }
}

/// A stock pseudo is named after its mnemonic. The assembler takes these names on all three
/// processors, and picks the shortest encoding by itself.
fn stock_template(instruction: Instruction) -> String {
    let mnemonic = instruction.name().trim_end_matches("_e32").trim_end_matches("_e64").to_ascii_lowercase();
    let results = ["$0", "$c"].into_iter().take(instruction.outputs().len()).map(str::to_owned);
    let inputs = instruction.inputs().zip(1..).filter(|(input, _)| input.class().name() != "Modifier_0");
    let operands: Vec<String> = results.chain(inputs.map(|(_, number)| format!("${number}"))).collect();
    format!("{mnemonic} {}", operands.join(", "))
}
