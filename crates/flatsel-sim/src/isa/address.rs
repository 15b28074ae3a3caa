//! How each generation forms an address from registers and an immediate.

use std::fmt;
use std::ops::RangeInclusive;

use super::bits::{Bits, Domain};
use super::memory::Segment;

/// Processors that form addresses alike, from the oldest to the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    /// gfx7 and gfx8, which have only FLAT.
    Gfx7,
    /// gfx900 to gfx90c.
    Gfx9,
    /// gfx942 and gfx950.
    Gfx94,
    /// gfx1010 to gfx1013.
    Gfx101,
    /// gfx1030 to gfx1036.
    Gfx103,
    /// gfx1100 to gfx1153.
    Gfx11,
    /// gfx1200 and gfx1201.
    Gfx12,
    /// gfx1250 and gfx1251.
    Gfx125,
}

/// A processor's address unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hardware {
    /// Its generation.
    pub generation: Generation,
    /// Whether SRAM ECC may be on. A D16 load then does not keep its register's other half.
    pub sram_ecc: bool,
}

/// The address operands of an instruction, in one lane.
#[derive(Clone, Copy)]
pub struct AddressOperands<D: Domain> {
    /// The scalar base: 64 bits, or 32 for scratch. It must be the same in all lanes.
    pub saddr: Option<Bits<D>>,
    /// The vector register: 64 bits when it is a whole flat or global address, else 32.
    pub vaddr: Option<Bits<D>>,
    /// The immediate.
    pub offset: i64,
    /// The size of the access, if `scale_offset` is set.
    pub scale: Option<u32>,
}

/// The two 4 GiB windows of the flat address space that are not global memory.
#[derive(Clone, Copy)]
pub struct Apertures<D: Domain> {
    /// The high 32 bits of flat addresses in LDS.
    pub shared: Bits<D>,
    /// The high 32 bits of flat addresses in private memory.
    pub private: Bits<D>,
}

impl<D: Domain> Apertures<D> {
    /// Whether a flat address is in LDS.
    pub fn is_shared(self, address: Bits<D>) -> Bits<D> {
        address.extract(32, 32).equals(self.shared)
    }

    /// Whether a flat address is in private memory.
    pub fn is_private(self, address: Bits<D>) -> Bits<D> {
        address.extract(32, 32).equals(self.private)
    }

    /// Whether two flat addresses are in the same kind of memory.
    pub fn agree(self, a: Bits<D>, b: Bits<D>) -> Bits<D> {
        self.is_shared(a).equals(self.is_shared(b)) & self.is_private(a).equals(self.is_private(b))
    }
}

/// Something that the registers must satisfy, or the access goes astray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// The aperture is chosen before the immediate is added.
    SameAperture,
    /// Before gfx12, the scratch unit reads its vector register as unsigned.
    VaddrNotNegative,
    /// The same for its scalar register.
    SaddrNotNegative,
    /// gfx11 swizzles wrongly when adding the vector register carries out of bit 1.
    NoSwizzleCarry,
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Condition::SameAperture => "the offset must not move a flat address to another aperture",
            Condition::VaddrNotNegative => "the vector scratch address must not be negative",
            Condition::SaddrNotNegative => "the scalar scratch address must not be negative",
            Condition::NoSwizzleCarry => "the sum of the scratch addresses must not carry out of bit 1",
        })
    }
}

/// An effective address.
#[derive(Clone)]
pub struct Address<D: Domain> {
    /// The address: 64 bits, or 32 for scratch.
    pub value: Bits<D>,
    /// The truth of each condition that it rests on.
    pub conditions: Vec<(Condition, Bits<D>)>,
}

/// Why an instruction is wrong on a processor, whatever its registers hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    /// The processor lacks the segment, or this choice of registers for it.
    #[error("the processor has no such address mode")]
    NoSuchMode,
    /// An address register is too wide or too narrow.
    #[error("an address register has {found} bits, not {expected}")]
    RegisterWidth {
        /// The operand's width.
        found: u32,
        /// The width that the mode reads.
        expected: u32,
    },
    /// The immediate does not fit, or meets a hardware bug.
    #[error("offset {offset} is outside {range:?}")]
    OffsetRange {
        /// The immediate.
        offset: i64,
        /// The immediates that work.
        range: RangeInclusive<i64>,
    },
    /// gfx10.1 misreads such an offset.
    #[error("the negative scratch offset {0} is not a multiple of 4")]
    NegativeUnalignedOffset(i64),
    /// `scale_offset` is set where it does not exist.
    #[error("scale_offset needs gfx1250 and a 32-bit vector offset")]
    Scale,
}

impl Hardware {
    /// Finds a processor by its `gfx` name. SRAM ECC counts as on wherever it exists.
    pub fn find(processor: &str) -> Option<Self> {
        let number = processor.strip_prefix("gfx")?.replace('-', "");
        let prefixes = [
            ("7", Generation::Gfx7),
            ("8", Generation::Gfx7),
            ("94", Generation::Gfx94),
            ("95", Generation::Gfx94),
            ("9", Generation::Gfx9),
            ("101", Generation::Gfx101),
            ("103", Generation::Gfx103),
            ("11", Generation::Gfx11),
            ("125", Generation::Gfx125),
            ("12", Generation::Gfx12),
        ];
        let (_, generation) = prefixes.into_iter().find(|(prefix, _)| number.starts_with(prefix))?;
        let sram_ecc = matches!(generation, Generation::Gfx94 | Generation::Gfx125)
            || ["906", "908", "90a"].contains(&number.as_str());
        Some(Hardware { generation, sram_ecc })
    }

    /// The immediates that work: those that the field holds, less those that a bug spoils.
    pub fn offsets(self, segment: Segment) -> RangeInclusive<i64> {
        use Generation::{Gfx7, Gfx9, Gfx11, Gfx12, Gfx94, Gfx101, Gfx103, Gfx125};
        match (self.generation, segment) {
            (Gfx7, _) | (Gfx101, Segment::Flat) => 0..=0,
            (Gfx9 | Gfx94, Segment::Flat | Segment::Scratch) | (Gfx11, Segment::Flat) => 0..=4095,
            (Gfx9 | Gfx94 | Gfx11, _) => -4096..=4095,
            (Gfx103, Segment::Flat) => 0..=2047,
            (Gfx101 | Gfx103, _) => -2048..=2047,
            (Gfx12 | Gfx125, _) => -(1 << 23)..=(1 << 23) - 1,
        }
    }

    fn has_mode(self, segment: Segment, saddr: bool, vaddr: bool) -> bool {
        let generation = self.generation;
        match (segment, saddr, vaddr) {
            (Segment::Flat | Segment::Global, _, false) => false,
            (Segment::Flat, false, true) => true,
            (Segment::Flat, true, true) => generation == Generation::Gfx125,
            (Segment::Scratch, true, true) => generation == Generation::Gfx94 || generation >= Generation::Gfx11,
            (Segment::Scratch, false, false) => generation == Generation::Gfx94 || generation >= Generation::Gfx103,
            _ => generation >= Generation::Gfx9,
        }
    }

    fn check<D: Domain>(self, segment: Segment, operands: &AddressOperands<D>) -> Result<(), Violation> {
        let &AddressOperands { saddr, vaddr, offset, scale } = operands;
        if !self.has_mode(segment, saddr.is_some(), vaddr.is_some()) {
            return Err(Violation::NoSuchMode);
        }
        let scratch = segment == Segment::Scratch;
        let vaddr_width = if scratch || saddr.is_some() { 32 } else { 64 };
        for (register, expected) in [(saddr, if scratch { 32 } else { 64 }), (vaddr, vaddr_width)] {
            if let Some(found) = register.map(Bits::width).filter(|&found| found != expected) {
                return Err(Violation::RegisterWidth { found, expected });
            }
        }
        let range = self.offsets(segment);
        if !range.contains(&offset) {
            return Err(Violation::OffsetRange { offset, range });
        }
        if scratch && self.generation == Generation::Gfx101 && offset < 0 && offset % 4 != 0 {
            return Err(Violation::NegativeUnalignedOffset(offset));
        }
        let can_scale = self.generation == Generation::Gfx125 && vaddr.is_some() && vaddr_width == 32;
        if scale.is_some() && !can_scale {
            return Err(Violation::Scale);
        }
        Ok(())
    }

    /// The address that an instruction accesses in one lane.
    pub fn address<D: Domain>(
        self,
        segment: Segment,
        operands: AddressOperands<D>,
        apertures: Apertures<D>,
    ) -> Result<Address<D>, Violation> {
        self.check(segment, &operands)?;
        let AddressOperands { saddr, vaddr, offset, scale } = operands;
        let width = if segment == Segment::Scratch { 32 } else { 64 };
        let offset = apertures.shared.domain().bits(width, offset as u64);
        let uniform = saddr.map_or(offset, |saddr| saddr + offset);
        // The lane offset is extended first and scaled afterwards.
        let extended = vaddr.map(|vaddr| vaddr.resize(width, self.generation == Generation::Gfx125));
        let lane = extended.map(|lane| scale.map_or(lane, |bytes| lane * u64::from(bytes)));
        let value = lane.map_or(uniform, |lane| uniform + lane);

        let mut conditions = Vec::new();
        if let (Segment::Flat, None, Some(vaddr)) = (segment, saddr, vaddr) {
            conditions.push((Condition::SameAperture, apertures.agree(vaddr, value)));
        }
        if segment == Segment::Scratch && self.generation < Generation::Gfx12 {
            conditions.extend(vaddr.map(|vaddr| (Condition::VaddrNotNegative, !vaddr.sign())));
            conditions.extend(saddr.map(|saddr| (Condition::SaddrNotNegative, !saddr.sign())));
            if let (Generation::Gfx11, Some(_), Some(vaddr)) = (self.generation, saddr, vaddr) {
                let carry = ((vaddr & 3) + (uniform & 3)).extract(2, 1);
                conditions.push((Condition::NoSwizzleCarry, !carry));
            }
        }
        Ok(Address { value, conditions })
    }
}
