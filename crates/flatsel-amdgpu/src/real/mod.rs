//! What follows register allocation, with no DAG: real instructions, the maps between forms, and the memory model.

mod assemble;
mod encode;
mod encodings;
mod expand;
mod memory_model;
mod non_flat;
mod operands;
mod samples;

use std::sync::OnceLock;

use flatsel_matcher::{Data, Instruction, Opcode, OperandInfo};
use rustc_hash::FxHashMap;

pub use assemble::Assignment;
pub use encode::EncodeError;
pub use encodings::{Encoding, Format, Slot, SlotKind};
pub use expand::Expansion;
pub use memory_model::{Coherence, Counters, Operation, Step, StepKind};
pub use non_flat::{NonFlatInstruction, Source};
pub use operands::{Encoded, FlatInstruction, Half, PhysReg, RegisterFile, cpol};

use crate::{Bank, Feature, Mode, Segment, Subtarget};

/// Processors that share a bit layout and a memory model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx90a,
    Gfx940,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

const FAMILIES: [(&str, Family); 9] = [
    ("gfx7", Family::Gfx7),
    ("gfx8", Family::Gfx8),
    ("gfx9", Family::Gfx9),
    ("gfx90a", Family::Gfx90a),
    ("gfx940", Family::Gfx940),
    ("gfx10", Family::Gfx10),
    ("gfx11", Family::Gfx11),
    ("gfx12", Family::Gfx12),
    ("gfx1250", Family::Gfx1250),
];

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Loads into registers.
    Load,
    /// Stores from registers.
    Store,
    /// Reads, modifies and writes.
    Atomic,
    /// Loads into LDS.
    ToLds,
    /// Stores from LDS.
    FromLds,
    /// Warms a cache.
    Prefetch,
    /// Writes a cache back or invalidates it.
    CacheControl,
    /// Controls the tensor data mover.
    Tensor,
}

const KINDS: [(&str, Kind); 8] = [
    ("load", Kind::Load),
    ("store", Kind::Store),
    ("atomic", Kind::Atomic),
    ("to-lds", Kind::ToLds),
    ("from-lds", Kind::FromLds),
    ("prefetch", Kind::Prefetch),
    ("cache", Kind::CacheControl),
    ("tensor", Kind::Tensor),
];

/// The registers that an operand takes on one processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandClass {
    /// The register file.
    pub file: RegisterFile,
    /// Whether AGPRs will do as well.
    pub or_agpr: bool,
    /// The width.
    pub bits: u32,
    /// What the first register's number must be a multiple of.
    pub alignment: u16,
}

/// What a pseudo becomes on one processor.
#[derive(Clone, Debug)]
pub struct RealInstruction<'t> {
    /// The number in the opcode field.
    pub opcode: i64,
    /// The mnemonic.
    pub mnemonic: &'t str,
    /// Older mnemonics that the assembler still takes.
    pub aliases: Vec<&'t str>,
    lds_bit: bool,
}

/// A FLAT-family pseudo that a processor has.
#[derive(Clone, Debug)]
pub struct FlatPseudo<'t> {
    /// Its opcode.
    pub opcode: Opcode,
    /// The memory that it reaches.
    pub segment: Segment,
    /// Its address mode.
    pub mode: Mode,
    /// What it does.
    pub kind: Kind,
    /// Whether it is a returning atomic.
    pub returns: bool,
    /// The class of [`FlatInstruction::vdst`], if it has that operand.
    pub vdst: Option<OperandClass>,
    /// The class of [`FlatInstruction::vaddr`].
    pub vaddr: Option<OperandClass>,
    /// The class of [`FlatInstruction::vdata`].
    pub vdata: Option<OperandClass>,
    /// The class of [`FlatInstruction::saddr`].
    pub saddr: Option<OperandClass>,
    /// Its real instruction, unless no record gives one.
    pub real: Option<RealInstruction<'t>>,
    form: Form<'t>,
}

impl FlatPseudo<'_> {
    /// Whether it has an address, and so an immediate offset.
    fn has_address(&self) -> bool {
        self.kind != Kind::CacheControl && (self.kind != Kind::Tensor || self.saddr.is_some())
    }
}

/// What tells the pseudos apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Form<'t> {
    operation: &'t str,
    variant: &'t str,
    mode: Mode,
    returns: bool,
}

/// How an access at a frame offset that is known only after allocation reaches its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameOffset {
    /// The pseudo, which may have another mode than the one asked for.
    pub opcode: Opcode,
    /// Its immediate offset.
    pub immediate: i64,
    /// What its `saddr` must hold beyond the frame's base, or its `vaddr` if it has no `saddr`.
    pub remainder: i64,
}

/// A record in the patterns that does not describe what Rust can encode.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the record {record} has no valid {field}")]
pub struct RecordError {
    /// The record's name.
    pub record: String,
    /// The field's name.
    pub field: &'static str,
}

/// The instructions of one processor. Build it once, and share it.
pub struct InstructionSet<'t> {
    subtarget: &'t Subtarget,
    family: Family,
    /// A workgroup may span compute units.
    splits_workgroups: bool,
    /// In order of opcode.
    pseudos: Vec<FlatPseudo<'t>>,
    by_form: FxHashMap<Form<'t>, Opcode>,
    encodings: encodings::Encodings<'t>,
    /// By opcode, for the instructions outside the FLAT family that have been asked for.
    recipes: Vec<OnceLock<Option<Box<expand::Recipe>>>>,
}

fn named<T: Copy>(record: Data<'_>, field: &'static str, choices: &[(&str, T)]) -> Result<T, RecordError> {
    let found = choices.iter().find(|&&(name, _)| record.string(field) == Some(name));
    found.map(|&(_, value)| value).ok_or_else(|| RecordError { record: record.name().into(), field })
}

impl<'t> InstructionSet<'t> {
    /// Collects a processor's instructions. It fails only on faulty records from outside the stock patterns.
    pub fn new(subtarget: &'t Subtarget) -> Result<Self, RecordError> {
        let (table, processor) = (subtarget.patterns(), subtarget.processor());
        let family = named(processor, "LayoutName", &FAMILIES)?;
        let family_name = processor.string("FamilyName");
        let encodings: FxHashMap<_, _> = table
            .records("FlatEncoding")
            .filter(|row| row.list("Families").any(|name| name.string() == family_name))
            .map(|row| (row.string("Pseudo").ok_or(row.string("BasePseudo")), row))
            .collect();
        let splits_workgroups = matches!(family, Family::Gfx90a | Family::Gfx940) && subtarget.has(Feature::Tgsplit);
        let mut set = Self {
            subtarget,
            family,
            splits_workgroups,
            pseudos: Vec::new(),
            by_form: FxHashMap::default(),
            encodings: encodings::Encodings::new(table, family, subtarget.wave_size()),
            recipes: table.instructions().map(|_| OnceLock::new()).collect(),
        };
        for instruction in table.records("FLAT_Pseudo").filter_map(|row| table.instruction_of(row)) {
            if subtarget.has_instruction(instruction) {
                // A row is for one pseudo, or else for every form of an operation.
                let of_operation = || encodings.get(&Err(instruction.data().string("BasePseudo")));
                let encoding = encodings.get(&Ok(instruction.name())).or_else(of_operation);
                let pseudo = set.describe(instruction, encoding.copied())?;
                set.by_form.insert(pseudo.form, pseudo.opcode);
                set.pseudos.push(pseudo);
            }
        }
        let is_encodable =
            |name| set.by_name(name).is_some_and(|pseudo| set.encode(&FlatInstruction::new(pseudo.opcode)).is_ok());
        if family >= Family::Gfx12 && !["GLOBAL_INV", "GLOBAL_WB"].into_iter().all(is_encodable) {
            return Err(RecordError { record: processor.name().into(), field: "GLOBAL_INV and GLOBAL_WB" });
        }
        Ok(set)
    }

    fn describe(
        &self,
        instruction: Instruction<'t>,
        encoding: Option<Data<'t>>,
    ) -> Result<FlatPseudo<'t>, RecordError> {
        let row = instruction.data();
        let text = |row: Data<'t>, field| row.string(field).unwrap_or_default();
        let (mode, returns) = (named(row, "Mode", &Mode::ALL.map(|it| (it.name(), it)))?, row.bit("IsAtomicRet"));
        let (mut vdst, mut vaddr, mut vdata, mut saddr) = (None, None, None, None);
        for operand in instruction.outputs().chain(instruction.inputs()) {
            match operand.name() {
                "vdst" => vdst = self.class(operand),
                "vaddr" => vaddr = self.class(operand),
                "vdata" => vdata = self.class(operand),
                "saddr" => saddr = self.class(operand),
                _ => {}
            }
        }
        Ok(FlatPseudo {
            opcode: instruction.opcode(),
            segment: named(
                row,
                "Segment",
                &[Segment::Flat, Segment::Global, Segment::Scratch].map(|it| (it.name(), it)),
            )?,
            mode,
            kind: named(row, "Kind", &KINDS)?,
            returns,
            vdst,
            vaddr,
            vdata,
            saddr,
            real: encoding.map(|row| RealInstruction {
                opcode: row.int("Opcode").unwrap_or(-1),
                mnemonic: text(row, "Mnemonic"),
                aliases: row.list("Aliases").filter_map(|alias| alias.string()).collect(),
                lds_bit: row.bit("LdsBit"),
            }),
            form: Form { operation: text(row, "BasePseudo"), variant: text(row, "Variant"), mode, returns },
        })
    }

    fn class(&self, operand: OperandInfo<'_>) -> Option<OperandClass> {
        let class = self.subtarget.register_class(operand.class())?;
        let file = match class.bank {
            Bank::Sgpr | Bank::Mask => RegisterFile::Sgpr,
            Bank::Agpr => RegisterFile::Agpr,
            Bank::Vgpr | Bank::Av => RegisterFile::Vgpr,
        };
        let or_agpr = class.bank == Bank::Av && matches!(self.family, Family::Gfx90a | Family::Gfx940);
        Some(OperandClass { or_agpr, ..self.operand_class(file, class.bits) })
    }

    /// The rule for a tuple of this width in this file, with its alignment.
    pub fn operand_class(&self, file: RegisterFile, bits: u32) -> OperandClass {
        let alignment = match (file, bits) {
            (_, ..=32) => 1,
            (RegisterFile::Sgpr, 64) => 2,
            (RegisterFile::Sgpr, _) => 4,
            _ => 1 + u16::from(self.subtarget.aligns_tuples()),
        };
        OperandClass { file, or_agpr: false, bits, alignment }
    }

    /// The processor that it is for.
    pub fn subtarget(&self) -> &'t Subtarget {
        self.subtarget
    }

    /// Every FLAT-family pseudo that the processor has.
    pub fn pseudos(&self) -> &[FlatPseudo<'t>] {
        &self.pseudos
    }

    /// The pseudo with this opcode, if it is of the FLAT family and the processor has it.
    pub fn pseudo(&self, opcode: Opcode) -> Option<&FlatPseudo<'t>> {
        let index = self.pseudos.binary_search_by_key(&opcode.index(), |pseudo| pseudo.opcode.index()).ok()?;
        Some(&self.pseudos[index])
    }

    /// The pseudo with this name, such as `GLOBAL_LOAD_DWORD_SADDR`.
    pub fn by_name(&self, name: &str) -> Option<&FlatPseudo<'t>> {
        self.pseudo(self.subtarget.patterns().find_instruction(name)?.opcode())
    }

    /// The pseudos that print as `mnemonic`, or have it as an alias.
    pub fn by_mnemonic(&self, mnemonic: &str) -> impl Iterator<Item = &FlatPseudo<'t>> {
        let is_named = move |real: &RealInstruction| real.mnemonic == mnemonic || real.aliases.contains(&mnemonic);
        self.pseudos.iter().filter(move |pseudo| pseudo.real.as_ref().is_some_and(is_named))
    }

    /// The name of any instruction.
    pub fn name(&self, opcode: Opcode) -> &'t str {
        self.subtarget.patterns().instruction(opcode).name()
    }

    /// The same operation in another address mode, if the processor has that.
    pub fn with_mode(&self, opcode: Opcode, mode: Mode) -> Option<Opcode> {
        self.by_form.get(&Form { mode, ..self.pseudo(opcode)?.form }).copied()
    }

    /// The returning or the no-return form of an atomic, if the processor has that.
    pub fn with_result(&self, opcode: Opcode, returns: bool) -> Option<Opcode> {
        let form = self.pseudo(opcode).filter(|pseudo| pseudo.kind == Kind::Atomic)?.form;
        // The no-return form takes AGPRs as it is.
        self.by_form.get(&Form { returns, variant: if returns { form.variant } else { "" }, ..form }).copied()
    }

    /// The form of a returning atomic whose result and data are in AGPRs.
    pub fn with_agprs(&self, opcode: Opcode) -> Option<Opcode> {
        self.by_form.get(&Form { variant: "agpr", ..self.pseudo(opcode)?.form }).copied()
    }

    fn high_half_form(&self, pseudo: &FlatPseudo<'_>) -> Option<&FlatPseudo<'t>> {
        let suffix = if pseudo.kind == Kind::Store { "_D16_HI" } else { "_HI" };
        let high = self.by_name(&[pseudo.form.operation, suffix].concat())?;
        self.pseudo(self.with_mode(high.opcode, pseudo.mode)?)
    }

    /// The scratch store or load with a scalar base that spills or reloads this many VGPRs, from one to four.
    pub fn frame_access(&self, stores: bool, dwords: u16) -> Option<Opcode> {
        let size = ["", "X2", "X3", "X4"].get(usize::from(dwords).checked_sub(1)?)?;
        let operation = ["SCRATCH_", if stores { "STORE" } else { "LOAD" }, "_DWORD", size].concat();
        self.by_form.get(&Form { operation: &operation, variant: "", mode: Mode::Scalar, returns: false }).copied()
    }

    /// Places a scratch access at `offset` bytes from its frame's base.
    ///
    /// Without a `base_register`, as in a kernel, the frame starts at 0, and an `saddr` that would hold 0 is dropped
    /// where the processor has the mode for that. The answer is `None` if `opcode` is not a scratch instruction.
    pub fn split_frame_offset(&self, opcode: Opcode, offset: i64, base_register: bool) -> Option<FrameOffset> {
        let pseudo = self.pseudo(opcode).filter(|pseudo| pseudo.segment == Segment::Scratch)?;
        let (immediate, remainder) = self.subtarget.split_offset(Segment::Scratch, offset);
        let opcode = match (pseudo.mode, base_register || remainder != 0) {
            (Mode::Immediate, true) => self.with_mode(opcode, Mode::Scalar)?,
            (Mode::Scalar, false) => self.with_mode(opcode, Mode::Immediate).unwrap_or(opcode),
            (Mode::ScalarAndVector, false) => self.with_mode(opcode, Mode::Vector)?,
            _ => opcode,
        };
        Some(FrameOffset { opcode, immediate, remainder })
    }
}
