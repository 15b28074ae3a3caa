//! The `NonFlatEncoding` records: what each instruction outside the FLAT family is on one processor.

use std::sync::OnceLock;

use flatsel_matcher::{Data, Datum, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{FAMILIES, Family};

/// A bit layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with two sources.
    Sop2,
    /// A scalar comparison.
    Sopc,
    /// Program control, with a 16-bit immediate.
    Sopp,
    /// A scalar load.
    Smem,
    /// An LDS access.
    Ds,
    /// Vector: VOP3, or VOP1 or VOP2 where the operands allow it.
    Valu,
    /// Vector, with only the short form.
    Vop1,
    /// Vector, always in the long form.
    Vop3,
    /// A move to or from an accumulator register.
    Vop3p,
    /// VOP1 with its source in another lane. The immediate is the upper three bytes of the DPP word.
    Dpp,
}

const FORMATS: [(&str, Format); 11] = [
    ("SOP1", Format::Sop1),
    ("SOP2", Format::Sop2),
    ("SOPC", Format::Sopc),
    ("SOPP", Format::Sopp),
    ("SMEM", Format::Smem),
    ("DS", Format::Ds),
    ("VALU", Format::Valu),
    ("VOP1", Format::Vop1),
    ("VOP3", Format::Vop3),
    ("VOP3P", Format::Vop3p),
    ("DPP", Format::Dpp),
];

impl Format {
    /// Whether the vector unit runs it.
    pub fn is_vector_alu(self) -> bool {
        matches!(self, Self::Valu | Self::Vop1 | Self::Vop3 | Self::Vop3p | Self::Dpp)
    }

    /// The most results and sources that its fields hold.
    fn capacity(self) -> (usize, usize) {
        match self {
            Self::Sop1 | Self::Vop1 | Self::Vop3p => (1, 1),
            Self::Sop2 | Self::Smem | Self::Dpp => (1, 2),
            Self::Sopc => (0, 2),
            Self::Sopp => (0, 1),
            Self::Ds => (1, 4),
            Self::Valu | Self::Vop3 => (2, 3),
        }
    }
}

/// What an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// VGPRs.
    Vgpr,
    /// AGPRs.
    Agpr,
    /// SGPRs.
    Sgpr,
    /// VGPRs, SGPRs or a constant.
    VectorSource,
    /// SGPRs or a constant.
    ScalarSource,
    /// A lane mask in SGPRs, or as a source a constant.
    Mask,
    /// An immediate field.
    Immediate,
}

/// One operand of an [`Encoding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// What it may be.
    pub kind: SlotKind,
    /// Its width. An immediate field has the width that its format gives it.
    pub bits: u32,
}

/// A real instruction outside the FLAT family, on one processor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// The mnemonic, without `_e32` or `_e64`.
    pub mnemonic: String,
    /// The bit layout.
    pub format: Format,
    /// The number in the opcode field.
    pub opcode: u32,
    /// Its results.
    pub results: SmallVec<[Slot; 2]>,
    /// Its sources.
    pub sources: SmallVec<[Slot; 4]>,
    /// Whether it runs on the transcendental unit.
    pub is_transcendental: bool,
    /// Whether it reads VCC without an operand.
    pub reads_vcc: bool,
}

/// The records by name. A kernel uses few of them, so each is read when it is first asked for.
pub(super) struct Encodings<'t> {
    records: FxHashMap<&'t str, (Data<'t>, OnceLock<Option<Encoding>>)>,
    family: Family,
    wave_size: u32,
}

impl<'t> Encodings<'t> {
    pub fn new(table: &'t Table, family: Family, wave_size: u32) -> Self {
        let entry = |record: Data<'t>| (record.string("Name").unwrap_or_default(), (record, OnceLock::new()));
        Self { records: table.records("NonFlatEncoding").map(entry).collect(), family, wave_size }
    }

    pub fn names(&self) -> impl Iterator<Item = &'t str> {
        self.records.keys().copied()
    }

    pub fn get(&self, name: &str) -> Option<&Encoding> {
        let (record, encoding) = self.records.get(name)?;
        encoding.get_or_init(|| self.read(*record)).as_ref()
    }

    /// `None` if the processor lacks the instruction, or if the record does not fit its format.
    fn read(&self, record: Data<'_>) -> Option<Encoding> {
        let family_of =
            |name: Datum<'_>| FAMILIES.iter().find(|(known, _)| name.string() == Some(known)).map(|it| it.1);
        if record.list("Lacking").any(|name| family_of(name) == Some(self.family)) {
            return None;
        }
        let column = match self.family {
            Family::Gfx7 => 0,
            Family::Gfx8 | Family::Gfx9 | Family::Gfx90a | Family::Gfx940 => 1,
            Family::Gfx10 => 2,
            Family::Gfx11 => 3,
            Family::Gfx12 | Family::Gfx1250 => 4,
        };
        let opcode = u32::try_from(record.list("Opcodes").nth(column)?.int()?).ok()?;
        let mut mnemonic = record.string("Name")?;
        for rename in record.list("Renames") {
            let mut pair = rename.list();
            if family_of(pair.next()?)? <= self.family {
                mnemonic = pair.next()?.string()?;
            }
        }
        let &(_, format) = FORMATS.iter().find(|(name, _)| record.string("Format") == Some(name))?;
        let (results, sources) = record.string("Operands")?.split_once('=')?;
        let results: SmallVec<_> = results.split_whitespace().map(|word| self.slot(word)).collect::<Option<_>>()?;
        let sources: SmallVec<_> = sources.split_whitespace().map(|word| self.slot(word)).collect::<Option<_>>()?;
        let (most_results, most_sources) = format.capacity();
        let fits = results.len() <= most_results && sources.len() <= most_sources;
        fits.then(|| Encoding {
            mnemonic: mnemonic.to_owned(),
            format,
            opcode,
            results,
            sources,
            is_transcendental: record.bit("IsTranscendental"),
            reads_vcc: record.bit("ReadsVCC"),
        })
    }

    fn slot(&self, word: &str) -> Option<Slot> {
        let (letter, width) = word.split_at_checked(1)?;
        let kind = match letter {
            "m" => return Some(Slot { kind: SlotKind::Mask, bits: self.wave_size }),
            "i" => return Some(Slot { kind: SlotKind::Immediate, bits: 0 }),
            "v" => SlotKind::Vgpr,
            "a" => SlotKind::Agpr,
            "s" => SlotKind::Sgpr,
            "x" => SlotKind::VectorSource,
            "c" => SlotKind::ScalarSource,
            _ => return None,
        };
        Some(Slot { kind, bits: width.parse().ok()? })
    }
}
