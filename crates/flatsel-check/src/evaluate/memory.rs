//! Memory as sparse bytes, with a record of who touched each.

use std::fmt;

use flatsel_dag::AddressSpace;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Stop;
use super::inputs::{Inputs, apertures};
use super::value::Value;
use crate::isa::{Concrete, Domain};
use crate::semantics::nodes::SEGMENT_LIMIT;

/// A load may be widened within an aligned run of this many bytes.
const WIDEST_LOAD: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Region {
    Global,
    Shared,
    Private { lane: usize },
}

/// The place of a byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Location {
    region: Region,
    address: u64,
}

impl Location {
    /// Where a lane's access of `bytes` bytes goes, if that is a valid place.
    pub fn of(space: AddressSpace, address: u64, bytes: u64, lane: usize) -> Result<Self, Stop> {
        let last = address.checked_add(bytes.max(1) - 1).ok_or(Stop::Invalid("an access wraps round memory"))?;
        let by_aperture = |address| match Concrete.bits(64, address) {
            flat if apertures().is_shared(flat).is_true() => Region::Shared,
            flat if apertures().is_private(flat).is_true() => Region::Private { lane },
            _ => Region::Global,
        };
        let region = match space {
            AddressSpace::LDS | AddressSpace::REGION => Region::Shared,
            AddressSpace::PRIVATE => Region::Private { lane },
            AddressSpace::FLAT if by_aperture(address) == by_aperture(last) => by_aperture(address),
            _ if by_aperture(address) == Region::Global && by_aperture(last) == Region::Global => Region::Global,
            _ => return Err(Stop::Invalid("an access strays into an aperture")),
        };
        let address = if region == Region::Global { address } else { address & u64::from(u32::MAX) };
        if region != Region::Global && address + bytes > SEGMENT_LIMIT {
            return Err(Stop::Invalid("a private or LDS address is 2^30 or more"));
        }
        Ok(Self { region, address })
    }

    pub fn global(address: u64) -> Self {
        Self { region: Region::Global, address }
    }

    /// The address, if this is in private memory.
    pub fn private_address(self) -> Option<u64> {
        matches!(self.region, Region::Private { .. }).then_some(self.address)
    }

    /// Whether runs of `bytes` bytes from here and from `other` overlap.
    pub fn is_within(self, bytes: u64, other: Self) -> bool {
        self.region == other.region && self.address.abs_diff(other.address) < bytes
    }

    fn plus(self, bytes: u32) -> Self {
        Self { address: self.address + u64::from(bytes), ..self }
    }

    fn aligned(self, bytes: u64) -> Self {
        Self { address: self.address / bytes * bytes, ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.region {
            Region::Global => write!(f, "global address {:#x}", self.address),
            Region::Shared => write!(f, "LDS address {:#x}", self.address),
            Region::Private { lane } => write!(f, "private address {:#x} of lane {lane}", self.address),
        }
    }
}

/// Who makes an access, and how.
#[derive(Clone, Copy)]
pub(super) struct Accessor {
    pub lane: usize,
    pub atomic: bool,
    pub volatile: bool,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    value: u8,
    poison: u8,
    /// The lanes that have read or written it.
    lanes: u8,
    written: bool,
    /// Whether an access that is not atomic has touched it.
    plain: bool,
    /// The lanes that have made a volatile access to it.
    volatile: u8,
    /// Whether lanes race for it, so that it is always poison.
    spoilt: bool,
}

pub(super) struct Memory<'i> {
    inputs: &'i Inputs,
    bytes: FxHashMap<Location, Byte>,
}

impl<'i> Memory<'i> {
    pub fn new(inputs: &'i Inputs) -> Self {
        Self { inputs, bytes: FxHashMap::default() }
    }

    fn untouched(inputs: &Inputs, place: Location) -> Byte {
        Byte { value: inputs.dword(place.aligned(4)).to_le_bytes()[place.address as usize % 4], ..Byte::default() }
    }

    fn byte(&mut self, place: Location) -> &mut Byte {
        self.bytes.entry(place).or_insert_with(|| Self::untouched(self.inputs, place))
    }

    fn touch(&mut self, place: Location, by: Accessor) -> &mut Byte {
        let byte = self.byte(place);
        byte.lanes |= 1 << by.lane;
        byte.plain |= !by.atomic;
        byte.volatile |= u8::from(by.volatile) << by.lane;
        byte
    }

    /// Sets what memory holds from the start.
    pub fn preset(&mut self, place: Location, values: impl IntoIterator<Item = u8>) {
        for (offset, value) in (0..).zip(values) {
            self.byte(place.plus(offset)).value = value;
        }
    }

    pub fn read(&mut self, place: Location, bytes: u32, by: Accessor) -> Value {
        let mut value = Value::default();
        for offset in 0..bytes {
            let byte = *self.touch(place.plus(offset), by);
            value.bits.push(Concrete.bits(8, byte.value.into()));
            value.poison.push(Concrete.bits(8, if byte.spoilt { u64::MAX } else { byte.poison.into() }));
        }
        value
    }

    /// The bits that fill up the last byte are poison.
    pub fn write(&mut self, place: Location, value: &Value, by: Accessor) {
        let width = value.bits.width();
        for offset in 0..width.div_ceil(8) {
            let bits = (width - 8 * offset).min(8);
            let byte = self.touch(place.plus(offset), by);
            byte.value = value.bits.field(8 * offset, bits).term() as u8;
            byte.poison = (value.poison.field(8 * offset, bits).term() | u64::MAX << bits) as u8;
            byte.written = true;
        }
    }

    /// Spoils the bytes that lanes raced for in another run, and says whether there were any.
    pub fn spoil_races_of(&mut self, other: &Self) -> bool {
        let mut has_races = false;
        for (&place, byte) in &other.bytes {
            if byte.written && byte.plain && byte.lanes.count_ones() > 1 {
                self.byte(place).spoilt = true;
                has_races = true;
            }
        }
        has_races
    }

    /// The first place where `found` is not what this memory, the source's, allows.
    pub fn difference(&self, found: &Self) -> Option<String> {
        let touched = self.bytes.iter().filter(|(_, byte)| byte.lanes != 0);
        let near: FxHashSet<Location> = touched.map(|(place, _)| place.aligned(WIDEST_LOAD)).collect();
        let fault = |&place: &Location| {
            let at = |memory: &Self| memory.bytes.get(&place).copied();
            let [own, found] = [self, found].map(|it| at(it).unwrap_or_else(|| Self::untouched(self.inputs, place)));
            let what = if found.lanes != 0 && !near.contains(&place.aligned(WIDEST_LOAD)) {
                "is accessed, but the source comes nowhere near it".to_owned()
            } else if own.volatile & !found.lanes != 0 {
                "misses a volatile access".to_owned()
            } else if !own.spoilt && ((own.value ^ found.value) | found.poison) & !own.poison != 0 {
                let poison = if found.poison == 0 { "" } else { " (with poison)" };
                format!("ends as {:#04x}{poison}, not {:#04x}", found.value, own.value)
            } else {
                return None;
            };
            Some((place, what))
        };
        let (place, what) = self.bytes.keys().chain(found.bytes.keys()).filter_map(fault).min()?;
        Some(format!("the byte at {place} {what}"))
    }
}
