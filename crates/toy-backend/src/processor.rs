//! The processors, as far as flatsel does not describe them.

/// Processors that share an instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    /// CDNA 3 and 4, with 64 lanes.
    Cdna,
    /// RDNA 3 and 3.5, with 32 lanes.
    Rdna3,
    /// RDNA 4, with 32 lanes.
    Rdna4,
}

macro_rules! processors {
    ($($variant:ident: $name:literal, $generation:ident, $flags:literal;)*) => {
        /// A processor that toyc compiles for, in its default wave size.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Processor { $(#[doc = $name] $variant,)* }

        impl Processor {
            /// All of them.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// Its name in `--mcpu`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn generation(self) -> Generation {
                match self { $(Self::$variant => Generation::$generation,)* }
            }

            /// Its `e_flags`: the machine, "any" for XNACK and SRAM ECC where it has them, and a generic version.
            pub(crate) fn elf_flags(self) -> u32 {
                match self { $(Self::$variant => $flags,)* }
            }
        }
    };
}

processors! {
    Gfx942: "gfx942", Cdna, 0x54c;
    Gfx950: "gfx950", Cdna, 0x54f;
    Gfx94Generic: "gfx9-4-generic", Cdna, 0x100_055f;
    Gfx1100: "gfx1100", Rdna3, 0x41;
    Gfx1101: "gfx1101", Rdna3, 0x46;
    Gfx1102: "gfx1102", Rdna3, 0x47;
    Gfx1103: "gfx1103", Rdna3, 0x44;
    Gfx1150: "gfx1150", Rdna3, 0x43;
    Gfx1151: "gfx1151", Rdna3, 0x4a;
    Gfx1152: "gfx1152", Rdna3, 0x55;
    Gfx1153: "gfx1153", Rdna3, 0x58;
    Gfx11Generic: "gfx11-generic", Rdna3, 0x100_0054;
    Gfx1200: "gfx1200", Rdna4, 0x48;
    Gfx1201: "gfx1201", Rdna4, 0x4e;
    Gfx12Generic: "gfx12-generic", Rdna4, 0x100_0059;
}

impl Processor {
    pub(crate) fn is_cdna(self) -> bool {
        self.generation() == Generation::Cdna
    }

    /// Whether it may be an RDNA 3.0 chip. There `s_trap 2` may do nothing, and a transcendental's result needs a wait.
    pub(crate) fn has_gfx110_errata(self) -> bool {
        matches!(self, Self::Gfx1100 | Self::Gfx1101 | Self::Gfx1102 | Self::Gfx1103 | Self::Gfx11Generic)
    }

    /// Whether a wave must start with 16 initialised SGPRs.
    pub(crate) fn needs_16_initial_sgprs(self) -> bool {
        matches!(self, Self::Gfx1100 | Self::Gfx1102 | Self::Gfx11Generic)
    }

    pub(crate) fn lanes(self) -> u32 {
        if self.is_cdna() { 64 } else { 32 }
    }

    pub(crate) fn lds_bytes(self) -> u64 {
        if self == Self::Gfx950 { 160 << 10 } else { 64 << 10 }
    }

    /// The SGPRs that a wave has besides the numbered ones: VCC, and on CDNA the XNACK mask and the scratch base.
    pub(crate) fn reserved_sgprs(self) -> u32 {
        if self.is_cdna() { 6 } else { 2 }
    }

    pub(crate) fn sgpr_limit(self) -> u32 {
        if self.is_cdna() { 102 } else { 106 }
    }

    /// The VGPRs that a wave can have when a whole workgroup must fit on four SIMDs.
    pub(crate) fn vgpr_limit(self, workgroup_size: u32) -> u32 {
        let (file, granule) = match self {
            _ if self.is_cdna() => (512, 8),
            Self::Gfx1102 | Self::Gfx1103 | Self::Gfx1150 | Self::Gfx1152 | Self::Gfx1153 | Self::Gfx11Generic => {
                (1024, 16)
            }
            _ => (1536, 24),
        };
        (file / workgroup_size.div_ceil(4 * self.lanes()) / granule * granule).min(256)
    }

    /// The assembly for a control word of `llvm.amdgcn.update.dpp`, if the processor has it.
    pub(crate) fn dpp_control(self, control: u64) -> Option<String> {
        let amount = control & 15;
        Some(match (control, self.is_cdna()) {
            (0..=0xff, _) => format!("quad_perm:{:?}", [0, 2, 4, 6].map(|shift| control >> shift & 3)).replace(' ', ""),
            (0x101..=0x10f, _) => format!("row_shl:{amount}"),
            (0x111..=0x11f, _) => format!("row_shr:{amount}"),
            (0x121..=0x12f, _) => format!("row_ror:{amount}"),
            (0x130 | 0x134 | 0x138 | 0x13c, true) => {
                format!("wave_{}:1", ["shl", "rol", "shr", "ror"][amount as usize / 4])
            }
            (0x140, _) => "row_mirror".to_owned(),
            (0x141, _) => "row_half_mirror".to_owned(),
            (0x142, true) => "row_bcast:15".to_owned(),
            (0x143, true) => "row_bcast:31".to_owned(),
            (0x150..=0x15f, true) => format!("row_newbcast:{amount}"),
            (0x150..=0x15f, false) => format!("row_share:{amount}"),
            (0x160..=0x16f, false) => format!("row_xmask:{amount}"),
            _ => return None,
        })
    }
}

impl std::str::FromStr for Processor {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|processor| processor.name() == name);
        found.ok_or_else(|| format!("toyc compiles for {}, not for `{name}`", Self::ALL.map(Self::name).join(", ")))
    }
}
