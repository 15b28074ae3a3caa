//! What selection itself needs from a table: the meaning of each operand class, and a few instructions.

use flatsel_matcher::{Data, Opcode, Table};

use crate::subtarget::Traits;
use crate::{Bank, RegClass, Subtarget, TargetError};

/// What an operand of an instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub kind: SlotKind,
    /// The class of a register that is made for it. It means nothing for an immediate.
    pub class: RegClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SlotKind {
    Immediate,
    Register,
    /// A VGPR, an SGPR or a constant.
    VectorSource,
    /// An SGPR or a constant.
    ScalarSource,
}

#[derive(Clone)]
pub(crate) struct RequiredRecords {
    /// By the index of the `Operand` record.
    slots: Vec<Slot>,
    pub scalar_move: Opcode,
    pub scalar_move_64: Opcode,
    pub vector_move: Opcode,
    pub read_first_lane: Opcode,
    pub scalar_add: Opcode,
    pub scalar_add_64: Opcode,
    pub vector_add: Opcode,
    pub vector_add_64: Opcode,
}

impl RequiredRecords {
    pub fn of(table: &Table, traits: &Traits) -> Result<Self, TargetError> {
        let mut slots = Vec::new();
        for record in table.records("Operand") {
            slots.resize(record.index() as usize + 1, Slot::IMMEDIATE);
            slots[record.index() as usize] = slot(record, traits)?;
        }
        let opcode = |name: &str| {
            let missing = || TargetError::Patterns(format!("they do not define the instruction {name}"));
            table.find_instruction(name).map(|instruction| instruction.opcode()).ok_or_else(missing)
        };
        Ok(Self {
            slots,
            scalar_move: opcode("S_MOV_B32")?,
            scalar_move_64: opcode("S_MOV_B64")?,
            vector_move: opcode("V_MOV_B32_e32")?,
            read_first_lane: opcode("V_READFIRSTLANE_B32")?,
            scalar_add: opcode("S_ADD_I32")?,
            scalar_add_64: opcode("S_ADD_U64_PSEUDO")?,
            vector_add: opcode("V_ADD_U32_e64")?,
            vector_add_64: opcode("V_ADD_U64_PSEUDO")?,
        })
    }

    #[inline]
    pub fn slot(&self, class: Data<'_>) -> Slot {
        self.slots[class.index() as usize]
    }
}

fn slot(record: Data<'_>, traits: &Traits) -> Result<Slot, TargetError> {
    let Some(bank) = record.string("Bank") else { return Ok(Slot::IMMEDIATE) };
    let bits = record.int("Size").and_then(|size| u16::try_from(size).ok()).map_or(0, u32::from);
    let slot = |kind, bank| Slot { kind, class: RegClass { bank, bits } };
    let register = |bank| slot(SlotKind::Register, bank);
    Ok(match (bank, bits) {
        ("mask", _) => Slot {
            kind: SlotKind::Register,
            class: RegClass { bank: Bank::Mask, bits: if traits.wave64 { 64 } else { 32 } },
        },
        ("vgpr", 16) => register(Bank::Vgpr),
        _ if bits == 0 || !bits.is_multiple_of(32) => {
            return Err(TargetError::Patterns(format!("{} is not a whole number of registers", record.name())));
        }
        ("av", _) if traits.av_data => register(Bank::Av),
        ("vgpr" | "av", _) => register(Bank::Vgpr),
        ("sgpr", _) => register(Bank::Sgpr),
        ("agpr", _) => register(Bank::Agpr),
        ("vsrc", _) => slot(SlotKind::VectorSource, Bank::Vgpr),
        ("ssrc", _) => slot(SlotKind::ScalarSource, Bank::Sgpr),
        _ => return Err(TargetError::Patterns(format!("{} has the unknown bank `{bank}`", record.name()))),
    })
}

impl Slot {
    const IMMEDIATE: Self = Self { kind: SlotKind::Immediate, class: RegClass { bank: Bank::Vgpr, bits: 0 } };

    /// Its class, unless it is an immediate.
    #[inline]
    pub fn register_class(self) -> Option<RegClass> {
        (self.kind != SlotKind::Immediate).then_some(self.class)
    }
}

impl Subtarget {
    /// The registers that an operand class of an instruction takes on this processor, unless it is an immediate.
    pub fn register_class(&self, operand_class: Data<'_>) -> Option<RegClass> {
        self.required.slots.get(operand_class.index() as usize)?.register_class()
    }

    /// Whether tuples of VGPRs or AGPRs must start at an even register.
    pub(crate) fn aligns_tuples(&self) -> bool {
        self.traits.aligned_tuples
    }

    /// How many SGPRs and literals one vector instruction may read.
    pub fn constant_bus_limit(&self) -> usize {
        if self.traits.gfx10 { 2 } else { 1 }
    }
}
