//! The random inputs of one run. They favour the values at which arithmetic wraps and address rules bite.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use flatsel_dag::{AddressSpace, CallingConvention, Function, Kind, Op, Range, STACK_ADDRESS_BITS, Type, low_mask};
use rustc_hash::FxBuildHasher;

use super::LANES;
use super::control::Active;
use super::value::{Lanes, Value};
use crate::isa::{Apertures, Concrete, Domain, encode_float};
use crate::semantics::Wide;
use crate::semantics::pointers::MAX_WORKGROUP_SIZE;

const SHARED_APERTURE: u64 = 0x0001_0000;
const PRIVATE_APERTURE: u64 = 0x0002_0000;
/// Pointer arguments are multiples of this.
const POINTER_ALIGNMENT: u64 = 256;

pub(super) struct Inputs {
    seed: u64,
    /// How many integers in a hundred are extreme.
    wildness: u32,
    /// Integer arguments are multiples of this, so that some runs keep byte offsets aligned.
    granule: u64,
    pub lanes: Active,
    pub arguments: Vec<Lanes>,
    pub workgroup_size: [u32; 3],
    pub workgroup_id: [u32; 3],
    pub workitem_id: [[u32; LANES]; 3],
    /// The address of each stack object.
    pub stack: Vec<u64>,
}

pub(super) fn apertures() -> Apertures<Concrete> {
    Apertures { shared: Concrete.bits(32, SHARED_APERTURE), private: Concrete.bits(32, PRIVATE_APERTURE) }
}

impl Inputs {
    pub fn random(function: &Function, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut inputs = Self {
            seed: rng.u64(..),
            wildness: [0, 10, 30, 70][rng.usize(..4)],
            granule: [1, 1, 16][rng.usize(..3)],
            // A lone lane races with no other, so all that it stores is compared.
            lanes: Active(if rng.u8(..3) == 0 { 1 << rng.usize(..LANES) } else { rng.u8(1..16) | rng.u8(..16) }),
            arguments: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_id: [0; 3],
            workitem_id: Default::default(),
            stack: Vec::new(),
        };
        for &(parameter, id) in function.parameters() {
            let is_uniform = parameter.in_register || function.convention == CallingConvention::Kernel;
            let mut value = || inputs.argument(rng, parameter.ty, parameter.align, function.declared_range(id));
            let first = value();
            let lanes = std::array::from_fn(|_| if is_uniform { first.clone() } else { value() });
            inputs.arguments.push(lanes);
        }
        for dimension in 0..3 {
            inputs.choose_ids(rng, function, dimension);
        }
        // Objects lie a little apart, at either end of the addresses that they may have.
        let room = |object: &flatsel_dag::StackObject| object.size.saturating_add(2 * u64::from(object.align));
        let total = function.stack_objects().iter().map(room).fold(0, u64::saturating_add);
        let mut next = if rng.bool() { 0 } else { (1u64 << STACK_ADDRESS_BITS).saturating_sub(total) };
        for object in function.stack_objects() {
            let align = u64::from(object.align.max(1));
            inputs.stack.push(next.next_multiple_of(align) + align * rng.u64(..2));
            next = next.saturating_add(room(object)).min(1 << 32);
        }
        inputs
    }

    /// The grid of a dispatch has fewer than 2^32 work-items in each dimension.
    fn choose_ids(&mut self, rng: &mut Rng, function: &Function, dimension: usize) {
        let largest = |op| {
            let nodes = function.placed_nodes().map(|id| &function[id]);
            let own = nodes.filter(|node| node.op() == op && node.dimension() as usize == dimension);
            own.map(|node| node.largest_id()).min().unwrap_or(u32::MAX)
        };
        let size = largest(Op::WorkitemId).min(MAX_WORKGROUP_SIZE - 1) + 1;
        let size = function.workgroup_size.map_or(size, |sizes| sizes[dimension].max(1));
        let last_item = largest(Op::WorkitemId).min(size - 1);
        let last_group = largest(Op::WorkgroupId).min(u32::MAX / size - 1);
        let mut id = |last: u32| match rng.u32(..100) {
            roll if roll >= self.wildness => rng.u32(..=last.min(63)),
            roll if roll % 2 == 0 => last - rng.u32(..=last.min(1)),
            _ => rng.u32(..=last),
        };
        self.workgroup_size[dimension] = size;
        self.workgroup_id[dimension] = id(last_group);
        self.workitem_id[dimension] = std::array::from_fn(|_| id(last_item));
    }

    fn argument(&self, rng: &mut Rng, ty: Type, align: u32, range: Option<Range>) -> Value {
        let bits = ty.element_bits();
        let mut word = |width: u32| match (ty.kind(), range) {
            (Kind::Pointer, _) => self.pointer(rng, ty.space()) & !(POINTER_ALIGNMENT.max(align.into()) - 1),
            (Kind::Float, _) if rng.bool() => encode_float(width, f64::from(rng.i32(-64..64)) / 4.0),
            (Kind::Int, Some(Range { start, end })) => {
                let last = end.wrapping_sub(1).wrapping_sub(start) & low_mask(width);
                start.wrapping_add((self.integer(rng, width) & low_mask(width)).min(last))
            }
            (Kind::Int, None) if !ty.is_vector() && bits <= 64 => self.integer(rng, width) & !(self.granule - 1),
            _ => rng.u64(..),
        };
        let mut value = Wide::default();
        for _ in 0..ty.lanes() {
            value.append(&Wide::from_words(bits, |_, width| Concrete.bits(width, word(width))));
        }
        value.into()
    }

    fn integer(&self, rng: &mut Rng, width: u32) -> u64 {
        if rng.u32(..100) >= self.wildness {
            let bits = [2, 4, 7, 12][rng.usize(..4)];
            return rng.u64(..1 << bits);
        }
        let near = rng.i64(-4..4) as u64;
        match rng.u8(..6) {
            0 => near,
            1 => rng.i64(-5000..0) as u64,
            2 => (1u64 << (width - 1)).wrapping_add(near),
            3 => (1u64 << rng.u32(28..=33)).wrapping_add(near),
            4 => (1u64 << rng.u32(..width)).wrapping_add(near),
            _ => rng.u64(..),
        }
    }

    fn pointer(&self, rng: &mut Rng, space: Option<AddressSpace>) -> u64 {
        let is_wild = rng.u32(..100) < self.wildness;
        // Those near 0, on either side, are valid only with some offsets.
        let segment = if is_wild { rng.i64(-8192..8192) } else { rng.i64(1 << 25..1 << 29) } as u64;
        let low = match rng.u8(..3) {
            0 => rng.i64(-8192..8192) as u64,
            1 => (1 << 31) + rng.u64(..8192),
            _ => rng.u64(..1 << 32),
        };
        match (space, rng.u8(..5)) {
            (Some(AddressSpace::FLAT), 0) => (SHARED_APERTURE << 32).wrapping_add(segment),
            (Some(AddressSpace::FLAT), 1) => (PRIVATE_APERTURE << 32).wrapping_add(segment),
            (Some(space), _) if space.pointer_bits() == 32 => segment,
            _ => (rng.u64(0x100..0x8000) << 32).wrapping_add(low),
        }
    }

    /// A generator that depends only on the run and on `key`.
    pub fn rng(&self, key: impl Hash) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.seed, key)))
    }

    /// Arbitrary bits, which are the same for the same key.
    pub fn noise(&self, key: impl Hash, width: u32) -> Wide<Concrete> {
        let mut rng = self.rng(key);
        Wide::from_words(width, |_, width| Concrete.bits(width, rng.u64(..)))
    }

    /// What a register holds that nothing has written. Half are tiny, since a clamp takes all noise to its upper limit.
    pub fn undef(&self, key: impl Hash + Copy, width: u32) -> Wide<Concrete> {
        let mut rng = self.rng(("tiny", key));
        if rng.bool() { Wide::constant(Concrete, width, rng.i64(0..4)) } else { self.noise(key, width) }
    }

    /// What a dword of memory holds at the start. Half of them would do as an index.
    pub fn dword(&self, key: impl Hash) -> u32 {
        let rng = &mut self.rng(key);
        if rng.bool() { self.integer(rng, 32) as u32 } else { rng.u32(..) }
    }

    pub fn describe(&self, function: &Function) -> String {
        let list = |value: &dyn Fn(usize) -> String| {
            let mut values: Vec<String> = self.lanes.iter().map(value).collect();
            if values.iter().all(|value| *value == values[0]) {
                values.truncate(1);
            }
            values.join(" ")
        };
        let mut text = format!("lanes {}", list(&|lane| lane.to_string()));
        for (&(_, id), lanes) in function.parameters().iter().zip(&self.arguments) {
            let _ = write!(text, ", {} = {}", function.label(id), list(&|lane| lanes[lane].to_string()));
        }
        let items = list(&|lane| format!("{:?}", self.workitem_id.map(|ids| ids[lane])));
        format!("{text}, workgroup {:?}, work-item {items}", self.workgroup_id)
    }
}
