//! Encodes real instructions, with the waits, padding and branches that they need.

use std::fmt::Write;

use flatsel::real::{EncodeError, Format, InstructionSet, NonFlatInstruction, PhysReg, Source, Step, StepKind};

use super::Target;
use super::code::Marker;
use super::expand::Line;
use super::padding::{Footprint, Hazards, Loads, Padding, RegisterSet};
use crate::image::{DataReference, Text, data_label};
use crate::processor::{Generation, Processor};

/// A branch reaches 128 KiB. The rest is room for the relays themselves.
const BRANCH_REACH: usize = 96 << 10;

#[derive(Clone, Copy)]
struct Label(usize);

struct Emitter<'a, 't> {
    processor: Processor,
    set: &'t InstructionSet<'t>,
    kernel: &'a str,
    text: &'a mut Text,
    loads: Loads,
    hazards: Hazards,
    /// The offset of each label that has been placed.
    labels: Vec<usize>,
    /// The offset of each branch, with its target.
    branches: Vec<(usize, Label)>,
    /// The label that the open skip goes to, and those of the open loops.
    skip: Option<Label>,
    loops: Vec<Label>,
    /// How much code there was when the open branches were last relayed.
    relayed_at: usize,
}

pub(super) fn emit(target: Target, lines: &[Line], kernel: &str, text: &mut Text) -> Result<(), EncodeError> {
    let mut emitter = Emitter {
        processor: target.processor,
        set: target.instructions,
        kernel,
        loads: Loads::default(),
        hazards: Hazards::new(target.processor),
        labels: Vec::new(),
        branches: Vec::new(),
        skip: None,
        loops: Vec::new(),
        relayed_at: text.bytes.len(),
        text,
    };
    if target.processor.generation() == Generation::Rdna4 {
        let vector_reads = lines.iter().filter_map(|line| match line {
            Line::NonFlat(it) if it.encoding.format.is_vector_alu() => Some(Footprint::of_non_flat(it).reads),
            _ => None,
        });
        emitter.hazards.watch(vector_reads.fold(RegisterSet::default(), RegisterSet::union));
    }
    for line in lines {
        emitter.line(line)?;
    }
    emitter.resolve_branches()
}

impl Emitter<'_, '_> {
    fn line(&mut self, line: &Line) -> Result<(), EncodeError> {
        if self.text.bytes.len() - self.relayed_at > BRANCH_REACH {
            self.relay_branches()?;
        }
        match *line {
            Line::NonFlat(ref instruction) => self.padded(instruction)?,
            Line::Flat(ref instruction) => {
                let pseudo = self.set.pseudo(instruction.opcode).expect("it was imported as one");
                self.prepare(Some(&Footprint::of_flat(instruction, pseudo)))?;
                self.text.instruction(|bytes, assembly| self.set.write_flat(instruction, bytes, assembly))?;
            }
            Line::Step(ref step) => self.step(step),
            Line::GlobalAddress(result, global) => self.global_address(result, global)?,
            Line::Marker(Marker::Stop) => {}
            Line::Marker(Marker::SkipIfIdle) => {
                let label = self.new_label();
                self.branch("s_cbranch_execz", label)?;
                self.skip = Some(label);
            }
            // A label needs nothing settled: the branches to it have left nothing pending.
            Line::Marker(Marker::SkipEnd) => {
                let label = self.skip.take().expect("a skip is open");
                self.place(label);
            }
            Line::Marker(Marker::LoopStart) => {
                let label = self.new_label();
                self.place(label);
                self.loops.push(label);
            }
            Line::Marker(Marker::LoopEnd) => {
                let label = self.loops.pop().expect("a loop is open");
                self.branch("s_branch", label)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, instruction: &NonFlatInstruction) -> Result<(), EncodeError> {
        self.text.instruction(|bytes, assembly| self.set.write_non_flat(instruction, bytes, assembly))
    }

    fn padded(&mut self, instruction: &NonFlatInstruction) -> Result<(), EncodeError> {
        self.prepare(Some(&Footprint::of_non_flat(instruction)))?;
        let (Format::Dpp, &[source, Source::Immediate(settings)]) =
            (instruction.encoding.format, &instruction.sources[..])
        else {
            return self.write(instruction);
        };
        let control = self.processor.dpp_control(settings as u64 & 0x1ff).unwrap_or_default();
        let zero_fill = if settings >> 11 & 1 == 1 { " bound_ctrl:1" } else { "" };
        let words = format!("{control} row_mask:{:#x} bank_mask:{:#x}{zero_fill}", settings >> 20, settings >> 16 & 15);
        let sources = [source, Source::Spelled(settings as u32, &words)];
        self.write(&NonFlatInstruction::new(instruction.encoding, &instruction.results, &sources))
    }

    fn step(&mut self, step: &Step) {
        self.text.encoded(&step.instruction);
        self.hazards.issued(&Footprint::default());
        if let StepKind::Wait(counters) = step.kind {
            self.loads.waited(counters);
        }
    }

    /// Writes what must come before an instruction, or with none before a branch.
    fn prepare(&mut self, next: Option<&Footprint>) -> Result<(), EncodeError> {
        let counters = self.loads.needed(next);
        if !counters.is_empty() {
            for step in self.set.wait(counters) {
                self.step(&step);
            }
        }
        if let Some(padding) = self.hazards.pad(next) {
            let (name, operand) = match padding {
                Padding::WaitStates(count) => ("s_nop", Source::Immediate(count as i64 - 1)),
                Padding::VectorResults => ("s_waitcnt_depctr", Source::Spelled(0x0f9f, "depctr_va_vdst(0)")),
                Padding::SgprWrites => (
                    "s_waitcnt_depctr",
                    Source::Spelled(0xf19c, "depctr_sa_sdst(0) depctr_va_sdst(0) depctr_va_vcc(0)"),
                ),
            };
            self.write(&self.set.named(name, &[], &[operand])?)?;
        }
        if let Some(next) = next {
            self.loads.issued(next);
            self.hazards.issued(next);
        }
        Ok(())
    }

    /// Adds the distance to a global to the program counter. The linker fills in the two literals.
    fn global_address(&mut self, result: PhysReg, global: usize) -> Result<(), EncodeError> {
        let set = self.set;
        self.padded(&set.named("s_getpc_b64", &[result], &[])?)?;
        let counter = self.text.bytes.len();
        let [low, high] = [0, 1].map(|half| result.part(half, 1));
        // gfx12 does not extend the 48-bit address.
        if self.processor.generation() == Generation::Rdna4 {
            self.padded(&set.named("s_sext_i32_i16", &[high], &[high.into()])?)?;
        }
        for (name, half, is_high) in [("s_add_u32", low, false), ("s_addc_u32", high, true)] {
            self.prepare(Some(&Footprint::of_non_flat(&set.named(name, &[half], &[half.into()])?)))?;
            // A relocation counts from its own literal, so it adds the literal's distance from the counter.
            let offset = self.text.bytes.len() + 4;
            let addend = offset - counter;
            self.text.references.push(DataReference { offset, global, addend, is_high });
            let symbol = format!("{}@rel32@{}+{addend}", data_label(global), if is_high { "hi" } else { "lo" });
            self.write(&set.named(name, &[half], &[half.into(), Source::Spelled(0, &symbol)])?)?;
        }
        Ok(())
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    fn place(&mut self, Label(number): Label) {
        self.labels[number] = self.text.bytes.len();
        if let Some(assembly) = &mut self.text.assembly {
            _ = writeln!(assembly, ".L{}.{number}:", self.kernel);
        }
    }

    fn branch(&mut self, name: &str, label: Label) -> Result<(), EncodeError> {
        self.prepare(None)?;
        self.branches.push((self.text.bytes.len(), label));
        let words = if self.text.assembly.is_some() { format!(".L{}.{}", self.kernel, label.0) } else { String::new() };
        self.write(&self.set.named(name, &[], &[Source::Spelled(0, &words)])?)?;
        self.hazards.issued(&Footprint::default());
        Ok(())
    }

    /// Gives each open branch a nearer target, which only passes it on.
    fn relay_branches(&mut self) -> Result<(), EncodeError> {
        self.relayed_at = self.text.bytes.len();
        let past = self.new_label();
        self.branch("s_branch", past)?;
        if let Some(near) = self.skip {
            let far = self.new_label();
            self.place(near);
            self.branch("s_branch", far)?;
            self.skip = Some(far);
        }
        for index in 0..self.loops.len() {
            let near = self.new_label();
            self.place(near);
            let far = std::mem::replace(&mut self.loops[index], near);
            self.branch("s_branch", far)?;
        }
        self.place(past);
        Ok(())
    }

    /// A branch holds the number of dwords from its own end to its target.
    fn resolve_branches(self) -> Result<(), EncodeError> {
        for &(offset, Label(number)) in &self.branches {
            let distance =
                i16::try_from((self.labels[number] as i64 - (offset as i64 + 4)) / 4).map_err(|_| EncodeError {
                    pseudo: "a branch".to_owned(),
                    processor: self.processor.name().to_owned(),
                    reason: "its loops are nested too deeply to relay it".to_owned(),
                })?;
            self.text.bytes[offset..offset + 2].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(())
    }
}
