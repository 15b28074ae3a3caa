//! Checks an instruction's operands, and gives its text and its bytes.

use std::fmt::Write;

use super::operands::policy as cpol;
use super::{Encoded, Family, FlatInstruction, FlatPseudo, Half, InstructionSet, Kind, OperandClass};
use super::{PhysReg, RegisterFile};
use crate::{Mode, Segment};

/// Why an instruction cannot be encoded. Nothing is ever truncated to fit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode {pseudo} for {processor}: {reason}")]
pub struct EncodeError {
    /// The pseudo's name.
    pub pseudo: String,
    /// The processor's name.
    pub processor: String,
    /// What does not fit.
    pub reason: String,
}

impl InstructionSet<'_> {
    /// The assembly and the machine code of an instruction.
    pub fn encode(&self, instruction: &FlatInstruction) -> Result<Encoded, EncodeError> {
        let mut encoded = Encoded { text: String::new(), bytes: Vec::new() };
        self.write_flat(instruction, &mut encoded.bytes, Some(&mut encoded.text))?;
        Ok(encoded)
    }

    /// Appends the machine code of an instruction to `bytes`, and its assembly to `text` if that is wanted.
    pub fn write_flat(
        &self,
        instruction: &FlatInstruction,
        bytes: &mut Vec<u8>,
        text: Option<&mut String>,
    ) -> Result<(), EncodeError> {
        self.lower(instruction, bytes, text).map_err(|reason| self.error(self.name(instruction.opcode), reason))
    }

    pub(super) fn error(&self, pseudo: &str, reason: impl Into<String>) -> EncodeError {
        EncodeError { pseudo: pseudo.into(), processor: self.subtarget.name().into(), reason: reason.into() }
    }

    fn lower(
        &self,
        instruction: &FlatInstruction,
        bytes: &mut Vec<u8>,
        text: Option<&mut String>,
    ) -> Result<(), String> {
        let mut pseudo =
            self.pseudo(instruction.opcode).ok_or("it is not a FLAT-family instruction of this processor")?;
        self.check_registers(pseudo, instruction)?;
        self.check_offset(pseudo, instruction.offset)?;
        let return_bit = if pseudo.kind == Kind::Atomic { cpol::GLC } else { 0 };
        if self.family >= Family::Gfx12 && super::cpol::names(instruction.cpol) & !return_bit != 0 {
            return Err("glc, slc, dlc and scc ended with gfx11: give a temporal hint and a scope".into());
        }
        let mut instruction = FlatInstruction { cpol: super::cpol::number(instruction.cpol), ..*instruction };
        if pseudo.returns {
            instruction.cpol |= cpol::GLC;
        }
        // A true16 pseudo is the plain instruction on the whole register, or the D16_HI form for the high half.
        for register in [&mut instruction.vdst, &mut instruction.vdata].into_iter().flatten() {
            if register.half.take() == Some(Half::High) {
                pseudo = self.high_half_form(pseudo).ok_or("it has no form for the high half")?;
            }
        }
        let real = pseudo.real.as_ref().ok_or("no FlatEncoding record gives its opcode")?;
        let mut policy = String::new();
        self.write_cache_policy(&mut policy, pseudo, instruction.cpol)?;
        // The floating-point atomics of gfx90a lack this bit. LLVM's assembler also drops it without a word from
        // the returning AGPR forms of the 64-bit ones on gfx942, so there the text would not mean what the bytes do.
        let lacks_scc = match self.family {
            Family::Gfx90a => (77..=81).contains(&real.opcode),
            Family::Gfx940 => (79..=81).contains(&real.opcode) && pseudo.form.variant == "agpr",
            _ => false,
        };
        if lacks_scc && instruction.cpol & cpol::SCC != 0 {
            return Err("it cannot have the scc or sc1 bit".into());
        }
        let (opcode, opcode_bits) = (real.opcode, if self.family >= Family::Gfx12 { 8 } else { 7 });
        if !(0..1 << opcode_bits).contains(&opcode) {
            return Err(format!("its opcode {opcode} does not fit in {opcode_bits} bits"));
        }
        if self.family >= Family::Gfx12 {
            bytes.extend(&pack_96(pseudo, opcode as u128, &instruction).to_le_bytes()[..12]);
        } else {
            bytes.extend(&self.pack_64(pseudo, opcode as u128, real.lds_bit, &instruction).to_le_bytes()[..8]);
        }
        if let Some(text) = text {
            text.push_str(real.mnemonic);
            write_operands(text, pseudo, &instruction);
            text.extend([policy.as_str(), if real.lds_bit { " lds" } else { "" }]);
        }
        Ok(())
    }

    fn check_registers(&self, pseudo: &FlatPseudo, instruction: &FlatInstruction) -> Result<(), String> {
        for (name, class, register) in [
            ("vdst", pseudo.vdst, instruction.vdst),
            ("vaddr", pseudo.vaddr, instruction.vaddr),
            ("vdata", pseudo.vdata, instruction.vdata),
            ("saddr", pseudo.saddr, instruction.saddr),
        ] {
            match (class, register) {
                (None, None) => {}
                (None, Some(_)) => return Err(format!("it has no {name} operand")),
                (Some(_), None) => return Err(format!("its {name} operand is missing")),
                (Some(class), Some(register)) => {
                    self.check_register(class, register)
                        .map_err(|fault| format!("{name} is {register}, but {fault}"))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_register(&self, class: OperandClass, register: PhysReg) -> Result<(), String> {
        let available = match class.file {
            RegisterFile::Sgpr if self.family >= Family::Gfx10 => 106,
            RegisterFile::Sgpr => 102,
            _ => 256,
        };
        if register.file != class.file && !(register.file == RegisterFile::Agpr && class.or_agpr) {
            Err(format!("it must be in the {} file", format!("{:?}", class.file).to_uppercase()))
        } else if register.bits() != class.bits || register.half.is_some() != (class.bits == 16) {
            Err(format!("it must be {} bits wide", class.bits))
        } else if u32::from(register.first) + u32::from(register.count) > available {
            Err(format!("the last register that it can name is number {}", available - 1))
        } else if !register.first.is_multiple_of(class.alignment) {
            let place = if class.alignment == 2 { "an even register" } else { "a multiple of 4" };
            Err(format!("it must start at {place}"))
        } else {
            Ok(())
        }
    }

    /// The width of the signed offset field.
    fn offset_bits(&self) -> u32 {
        match self.family {
            Family::Gfx7 | Family::Gfx8 => 0,
            Family::Gfx10 => 12,
            Family::Gfx12 | Family::Gfx1250 => 24,
            _ => 13,
        }
    }

    fn check_offset(&self, pseudo: &FlatPseudo, offset: i64) -> Result<(), String> {
        // A processor's record may promise more than its family's layout holds.
        let limit = 1 << self.offset_bits() >> 1;
        if offset != 0 && self.subtarget.is_legal_offset(pseudo.segment, offset) && !(-limit..limit).contains(&offset) {
            return Err(format!("offset {offset} does not fit the field of its family"));
        }
        if offset == 0 || pseudo.has_address() && self.subtarget.is_legal_offset(pseudo.segment, offset) {
            return Ok(());
        }
        let range = self.subtarget.offset_range(pseudo.segment);
        Err(match () {
            _ if !pseudo.has_address() => "it takes no offset".into(),
            _ if (range.min..=range.max).contains(&offset) => {
                format!("the negative offset {offset} is not a multiple of 4")
            }
            _ => format!("offset {offset} is outside {range}"),
        })
    }

    /// Each cache bit before gfx12: its value in `cpol`, its name, and its place in the instruction.
    fn cache_bits(&self) -> &'static [(u32, &'static str, u32)] {
        use cpol::{DLC, GLC, SCC, SLC};
        match self.family {
            Family::Gfx7 | Family::Gfx8 | Family::Gfx9 => &[(GLC, "glc", 16), (SLC, "slc", 17)],
            Family::Gfx90a => &[(GLC, "glc", 16), (SLC, "slc", 17), (SCC, "scc", 25)],
            Family::Gfx940 => &[(GLC, "sc0", 16), (SLC, "nt", 17), (SCC, "sc1", 25)],
            Family::Gfx10 => &[(GLC, "glc", 16), (SLC, "slc", 17), (DLC, "dlc", 12)],
            Family::Gfx11 => &[(GLC, "glc", 14), (SLC, "slc", 15), (DLC, "dlc", 13)],
            Family::Gfx12 | Family::Gfx1250 => &[],
        }
    }

    fn write_cache_policy(&self, text: &mut String, pseudo: &FlatPseudo, policy: u32) -> Result<(), String> {
        if pseudo.kind == Kind::Atomic && !pseudo.returns && policy & cpol::GLC != 0 {
            return Err("cpol bit 0 asks for the old value, which needs the returning pseudo".into());
        }
        let mut left = policy;
        let mut write = |mask: u32, word: &str| {
            if policy & mask != 0 {
                left &= !mask;
                text.extend([" ", word]);
            }
        };
        for &(bit, name, _) in self.cache_bits() {
            write(bit, name);
        }
        // Only a 32-bit lane offset can be scaled.
        if self.family == Family::Gfx1250 && pseudo.vaddr.is_some_and(|class| class.bits == 32) {
            write(cpol::SCALE_OFFSET, "scale_offset");
        }
        if self.family >= Family::Gfx12 {
            if let Some(hint) = temporal_hint(pseudo.kind, policy) {
                write(cpol::TH, &hint);
            }
            write(
                cpol::SCOPE_SYS,
                ["", "scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"][(policy >> 3 & 3) as usize],
            );
        }
        if self.family == Family::Gfx1250 {
            write(cpol::NV, "nv");
        }
        if left == 0 { Ok(()) } else { Err(format!("the bits {left:#x} of cpol {policy} mean nothing on it")) }
    }

    fn pack_64(&self, pseudo: &FlatPseudo, opcode: u128, lds_bit: bool, instruction: &FlatInstruction) -> u128 {
        let family = self.family;
        let no_saddr = match (family, pseudo.segment, pseudo.mode) {
            (Family::Gfx11, ..) => 0x7c,
            (Family::Gfx10, Segment::Scratch, Mode::Immediate) => 0x7f,
            (Family::Gfx10, ..) => 0x7d,
            (_, Segment::Flat, _) => 0,
            _ => 0x7f,
        };
        let offset_mask = (1 << self.offset_bits()) - 1;
        let lane_scratch = pseudo.segment == Segment::Scratch && instruction.vaddr.is_some();
        let in_agprs =
            [instruction.vdst, instruction.vdata].iter().flatten().any(|data| data.file == RegisterFile::Agpr);
        let bit_13 = lds_bit || family == Family::Gfx940 && lane_scratch;
        let bit_55 = in_agprs || family == Family::Gfx11 && lane_scratch;
        let policy = self.cache_bits().iter().map(|&(bit, _, place)| u128::from(instruction.cpol & bit != 0) << place);
        (instruction.offset & offset_mask) as u128
            | u128::from(bit_13) << 13
            | segment_field(pseudo.segment) << if family == Family::Gfx11 { 16 } else { 14 }
            | policy.sum::<u128>()
            | opcode << 18
            | 0x37 << 26
            | number(instruction.vaddr, 0) << 32
            | number(instruction.vdata, 0) << 40
            | number(instruction.saddr, no_saddr) << 48
            | u128::from(bit_55) << 55
            | number(instruction.vdst, 0) << 56
    }
}

fn pack_96(pseudo: &FlatPseudo, opcode: u128, instruction: &FlatInstruction) -> u128 {
    let policy = |mask: u32| u128::from((instruction.cpol & mask) >> mask.trailing_zeros());
    number(instruction.saddr, 0x7c)
        | policy(cpol::NV) << 7
        | opcode << 14
        | segment_field(pseudo.segment) << 24
        | 0x3b << 26
        | number(instruction.vdst, 0) << 32
        | policy(cpol::SCALE_OFFSET) << 48
        | u128::from(pseudo.segment == Segment::Scratch && instruction.vaddr.is_some()) << 49
        | policy(cpol::SCOPE_SYS) << 50
        | policy(cpol::TH) << 52
        | number(instruction.vdata, 0) << 55
        | number(instruction.vaddr, 0) << 64
        | ((instruction.offset & 0xff_ffff) as u128) << 72
}

fn number(register: Option<PhysReg>, absent: u128) -> u128 {
    register.map_or(absent, |register| register.first.into())
}

fn segment_field(segment: Segment) -> u128 {
    match segment {
        Segment::Flat => 0,
        Segment::Scratch => 1,
        Segment::Global => 2,
    }
}

fn write_operands(text: &mut String, pseudo: &FlatPseudo, instruction: &FlatInstruction) {
    let says_off = [
        (instruction.vdst, false),
        (instruction.vaddr, pseudo.segment == Segment::Scratch),
        (instruction.vdata, false),
        (instruction.saddr, pseudo.segment != Segment::Flat && pseudo.has_address()),
    ];
    let mut separator = " ";
    for (register, off) in says_off {
        let _ = match register {
            Some(register) => write!(text, "{separator}{register}"),
            None if off => write!(text, "{separator}off"),
            None => continue,
        };
        separator = ", ";
    }
    if instruction.offset != 0 {
        let _ = write!(text, " offset:{}", instruction.offset);
    }
}

/// The `th:` modifier, if the hint has a name on this kind of instruction and at this scope.
fn temporal_hint(kind: Kind, policy: u32) -> Option<String> {
    let (hint, scope) = (policy & cpol::TH, policy & cpol::SCOPE_SYS);
    let group = match kind {
        Kind::Atomic => "ATOMIC",
        Kind::Store | Kind::FromLds | Kind::Tensor => "STORE",
        _ => "LOAD",
    };
    let name = match (group, hint) {
        (_, 0) => return None,
        ("ATOMIC", 1) => "RETURN",
        ("ATOMIC", 2) => "NT",
        ("ATOMIC", 3) if scope != cpol::SCOPE_SYS => "NT_RETURN",
        ("ATOMIC", 4) if scope >= cpol::SCOPE_DEV => "CASCADE_RT",
        ("ATOMIC", 6) if scope >= cpol::SCOPE_DEV => "CASCADE_NT",
        ("ATOMIC", _) | ("LOAD", 7) => return None,
        (_, 3) if scope == cpol::SCOPE_SYS => "BYPASS",
        ("LOAD", 3) => "LU",
        _ => ["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"][hint as usize - 1],
    };
    Some(format!("th:TH_{group}_{name}"))
}
