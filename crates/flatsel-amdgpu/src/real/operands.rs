//! Physical registers, cache policies, and an instruction that holds them.

use std::fmt;

use flatsel_matcher::Opcode;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    /// Vector registers.
    Vgpr,
    /// Accumulator registers.
    Agpr,
    /// Scalar registers.
    Sgpr,
}

/// One half of a VGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Bits 15:0.
    Low,
    /// Bits 31:16.
    High,
}

/// A physical register, a run of them, or half of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PhysReg {
    /// The register file.
    pub file: RegisterFile,
    /// The number of the first register.
    pub first: u16,
    /// The number of registers.
    pub count: u16,
    /// The half, for the operand of a `_t16` pseudo.
    pub half: Option<Half>,
}

impl PhysReg {
    /// `vcc`. Special registers are SGPRs with gfx9's numbers.
    pub const VCC: Self = Self::sgpr(106, 2);
    /// `m0`.
    pub const M0: Self = Self::sgpr(124, 1);
    /// `exec`.
    pub const EXEC: Self = Self::sgpr(126, 2);
    /// `src_shared_base`, the flat address of LDS.
    pub const SHARED_BASE: Self = Self::sgpr(235, 2);
    /// `src_private_base`, the flat address of private memory.
    pub const PRIVATE_BASE: Self = Self::sgpr(237, 2);

    /// One of the 16 registers of the trap handler, from gfx9.
    pub const fn ttmp(number: u16) -> Self {
        Self::sgpr(108 + number, 1)
    }

    /// `count` VGPRs from `first`.
    pub const fn vgpr(first: u16, count: u16) -> Self {
        Self { file: RegisterFile::Vgpr, first, count, half: None }
    }

    /// `count` AGPRs from `first`.
    pub const fn agpr(first: u16, count: u16) -> Self {
        Self { file: RegisterFile::Agpr, ..Self::vgpr(first, count) }
    }

    /// `count` SGPRs from `first`.
    pub const fn sgpr(first: u16, count: u16) -> Self {
        Self { file: RegisterFile::Sgpr, ..Self::vgpr(first, count) }
    }

    /// Half of the VGPR `number`.
    pub const fn vgpr_half(number: u16, half: Half) -> Self {
        Self { half: Some(half), ..Self::vgpr(number, 1) }
    }

    /// `count` of its registers, from the one with this index on.
    pub const fn part(self, index: u16, count: u16) -> Self {
        Self { first: self.first + index, count, ..self }
    }

    /// Whether the two share any bit.
    pub fn overlaps(self, other: Self) -> bool {
        let are_other_halves = self.half.is_some() && other.half.is_some() && self.half != other.half;
        let end = |register: Self| u32::from(register.first) + u32::from(register.count);
        self.file == other.file
            && u32::from(self.first) < end(other)
            && u32::from(other.first) < end(self)
            && !are_other_halves
    }

    pub(super) fn special_name(self) -> Option<&'static str> {
        const TTMPS: [&str; 16] = [
            "ttmp0", "ttmp1", "ttmp2", "ttmp3", "ttmp4", "ttmp5", "ttmp6", "ttmp7", "ttmp8", "ttmp9", "ttmp10",
            "ttmp11", "ttmp12", "ttmp13", "ttmp14", "ttmp15",
        ];
        Some(match (self.file, self.first, self.count) {
            (RegisterFile::Vgpr | RegisterFile::Agpr, ..) => return None,
            (_, 106, 2) => "vcc",
            (_, 106, 1) => "vcc_lo",
            (_, 107, 1) => "vcc_hi",
            (_, 108..124, 1) => TTMPS[usize::from(self.first) - 108],
            (_, 124, 1) => "m0",
            (_, 126, 2) => "exec",
            (_, 126, 1) => "exec_lo",
            (_, 127, 1) => "exec_hi",
            (_, 235, 2) => "src_shared_base",
            (_, 237, 2) => "src_private_base",
            _ => return None,
        })
    }

    pub(super) fn bits(self) -> u32 {
        u32::from(self.count) * if self.half.is_some() { 16 } else { 32 }
    }
}

impl fmt::Display for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.special_name() {
            return f.write_str(name);
        }
        let letter = match self.file {
            RegisterFile::Vgpr => 'v',
            RegisterFile::Agpr => 'a',
            RegisterFile::Sgpr => 's',
        };
        match (self.count, self.half) {
            (1, None) => write!(f, "{letter}{}", self.first),
            (1, Some(half)) => write!(f, "{letter}{}.{}", self.first, if half == Half::Low { 'l' } else { 'h' }),
            (count, _) => write!(f, "{letter}[{}:{}]", self.first, i32::from(self.first) + i32::from(count) - 1),
        }
    }
}

/// The bits of the `cpol` operand, as MIR numbers them.
pub(super) mod policy {
    pub use super::cpol::{NV, SCALE_OFFSET, SCOPE_DEV, SCOPE_SE, SCOPE_SYS, TH};

    pub const GLC: u32 = 1;
    pub const SLC: u32 = 2;
    pub const DLC: u32 = 4;
    pub const SCC: u32 = 16;
}

/// Names for the bits of the `cpol` operand.
///
/// gfx12 gave new meanings to the bits of `glc`, `slc`, `dlc` and `scc`. So each of those four constants also has a
/// high bit that records its name, and the encoder refuses a name that the processor lacks.
pub mod cpol {
    use super::policy;

    const NAME_SHIFT: u32 = 16;

    const fn named(bit: u32) -> u32 {
        bit | bit << NAME_SHIFT
    }

    /// The operand as MIR numbers it.
    pub const fn number(cpol: u32) -> u32 {
        cpol & !(names(u32::MAX) << NAME_SHIFT)
    }

    /// The bits that were set by their names from before gfx12.
    pub(in crate::real) const fn names(cpol: u32) -> u32 {
        cpol >> NAME_SHIFT & (policy::GLC | policy::SLC | policy::DLC | policy::SCC)
    }

    /// `glc`, or `sc0` on gfx942. On an atomic, on every processor, it asks for the old value.
    pub const GLC: u32 = named(policy::GLC);
    /// `slc`, or `nt` on gfx942.
    pub const SLC: u32 = named(policy::SLC);
    /// `dlc`, on gfx10 and gfx11.
    pub const DLC: u32 = named(policy::DLC);
    /// `scc` on gfx90a, or `sc1` on gfx942.
    pub const SCC: u32 = named(policy::SCC);
    /// The temporal hint `th`, from gfx12.
    pub const TH: u32 = 7;
    /// `scope:SCOPE_SE`, from gfx12.
    pub const SCOPE_SE: u32 = 8;
    /// `scope:SCOPE_DEV`, from gfx12.
    pub const SCOPE_DEV: u32 = 16;
    /// `scope:SCOPE_SYS`, from gfx12. It is also the mask of the scope.
    pub const SCOPE_SYS: u32 = 24;
    /// `nv`, on gfx1250.
    pub const NV: u32 = 32;
    /// `scale_offset`, on gfx1250.
    pub const SCALE_OFFSET: u32 = 2048;
}

/// A FLAT-family pseudo with physical registers. An operand that the pseudo lacks is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlatInstruction {
    /// The pseudo.
    pub opcode: Opcode,
    /// The result, which is also a D16 load's tied input, or the LDS address of an asynchronous load.
    pub vdst: Option<PhysReg>,
    /// The vector address or lane offset.
    pub vaddr: Option<PhysReg>,
    /// The data, or the LDS address of an asynchronous store.
    pub vdata: Option<PhysReg>,
    /// The scalar base.
    pub saddr: Option<PhysReg>,
    /// The immediate offset in bytes.
    pub offset: i64,
    /// The bits of [`cpol`]. A returning atomic gets its return bit whether or not it is set here.
    pub cpol: u32,
}

impl FlatInstruction {
    /// An instruction with no operands yet.
    pub fn new(opcode: Opcode) -> Self {
        Self { opcode, vdst: None, vaddr: None, vdata: None, saddr: None, offset: 0, cpol: 0 }
    }
}

/// One real instruction. It displays as `llvm-mc -show-encoding` would show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// The assembly.
    pub text: String,
    /// The machine code.
    pub bytes: Vec<u8>,
}

impl Encoded {
    pub(super) fn new(text: impl Into<String>, bits: u128, length: usize) -> Self {
        Self { text: text.into(), bytes: bits.to_le_bytes()[..length].to_vec() }
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes: Vec<_> = self.bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        write!(f, "{} ; encoding: [{}]", self.text, bytes.join(","))
    }
}
