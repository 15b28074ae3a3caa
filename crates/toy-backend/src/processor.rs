//! The three processors, as far as flatsel does not describe them.

/// A processor that toyc compiles for, in its default wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// CDNA 3, with 64 lanes.
    Gfx942,
    /// RDNA 3, with 32 lanes.
    Gfx1100,
    /// RDNA 4, with 32 lanes.
    Gfx1200,
}

impl Processor {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Gfx942, Self::Gfx1100, Self::Gfx1200];

    /// Its name in `--mcpu`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx942 => "gfx942",
            Self::Gfx1100 => "gfx1100",
            Self::Gfx1200 => "gfx1200",
        }
    }

    pub(crate) fn lanes(self) -> u32 {
        if self == Self::Gfx942 { 64 } else { 32 }
    }

    pub(crate) fn sgpr_limit(self) -> u32 {
        if self == Self::Gfx942 { 102 } else { 106 }
    }

    /// The VGPRs that a wave can have when a whole workgroup must fit on four SIMDs.
    pub(crate) fn vgpr_limit(self, workgroup_size: u32) -> u32 {
        let (file, granule) = if self == Self::Gfx942 { (512, 8) } else { (1536, 24) };
        (file / workgroup_size.div_ceil(4 * self.lanes()) / granule * granule).min(256)
    }

    /// The assembly for a control word of `llvm.amdgcn.update.dpp`, if the processor has it.
    pub(crate) fn dpp_control(self, control: u64) -> Option<String> {
        let amount = control & 15;
        Some(match (control, self == Self::Gfx942) {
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
        found.ok_or_else(|| format!("toyc compiles for gfx942, gfx1100 and gfx1200, not for `{name}`"))
    }
}
