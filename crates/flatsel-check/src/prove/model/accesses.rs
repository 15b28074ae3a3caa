//! What must be proved of each selected access.

use flatsel_dag::{AddressSpace, Flags, NodeId, Op};
use rustc_hash::FxHashMap;

use super::machine::Selected;
use super::{Evidence, Goal, Model, Place, offset_of};
use crate::isa::{Action, Address, BinaryOp, Condition, MemoryInstruction, Segment};
use crate::prove::terms::{Symbolic, Term, Terms};
use crate::semantics::instructions::Flaw;
use crate::semantics::nodes::{self, Exact, SEGMENT_LIMIT};
use crate::semantics::pointers::IntrinsicAccess;

/// How far back the offsets that lead to a flat pointer are followed.
const MOST_STEPS: usize = 16;

/// An address that the source accesses.
#[derive(Clone, Copy)]
struct Pointer<'t> {
    value: Symbolic<'t>,
    space: AddressSpace,
    /// That it is not poison, and keeps any promise.
    valid: Symbolic<'t>,
}

/// Where a source node reads and writes. A node that is computed from loads may become a load, so it has one too.
#[derive(Clone, Copy)]
pub(super) struct Site<'t> {
    read: Pointer<'t>,
    written: Pointer<'t>,
    place: Place,
    is_promised: bool,
}

pub(in crate::prove) enum Duty<'t> {
    Prove {
        /// The instruction's address, and the source's.
        addresses: [Symbolic<'t>; 2],
        /// That the two are equal, and then the hardware's conditions.
        goals: Vec<(Option<Condition>, Goal<'t>)>,
    },
    Flawed(Flaw),
}

impl<'t> Model<'_, 't> {
    /// The source node that a prepared node was made for.
    pub(super) fn counterpart(&self, id: NodeId) -> Option<NodeId> {
        if self.is_source(id) {
            return Some(id);
        }
        let (source, origin) = (self.subject.source, self.prepared.origin_id(id)?);
        let members = &self.members[origin];
        match members.partition_point(|&member| offset_of(source, member) <= offset_of(self.prepared, id)) {
            0 => Some(source.resolve(source.origins().get(origin)?.value.expand()?)),
            count => Some(members[count - 1]),
        }
    }

    /// How far into the access of its counterpart a prepared access lies.
    pub(super) fn piece_offset(&self, id: NodeId, counterpart: NodeId) -> u32 {
        offset_of(self.prepared, id).wrapping_sub(offset_of(self.subject.source, counterpart))
    }

    fn pointer(&mut self, id: NodeId) -> Option<Pointer<'t>> {
        let ty = Some(self.subject.source[id].ty()).filter(|ty| ty.is_word())?;
        let mut pointer = Pointer { value: self.source(id).low(), space: ty.space()?, valid: self.defined(id) };
        if pointer.space == AddressSpace::FLAT {
            pointer.valid = pointer.valid & self.global_steps_stay_inside(id);
        }
        Some(pointer)
    }

    /// That the last `inbounds` steps to a flat pointer cross no aperture, if they were taken before a cast to flat.
    fn global_steps_stay_inside(&mut self, pointer: NodeId) -> Symbolic<'t> {
        let source = self.subject.source;
        let is_step =
            |id: NodeId| matches!(source[id].op(), Op::PtrAdd | Op::AddrSpaceCast) && source[id].ty().bits() == 64;
        let steps = std::iter::successors(Some(pointer), |&id| is_step(id).then(|| source.operand(id, 0)));
        let is_global = |id: NodeId| is_step(id) && source[id].ty().space() != Some(AddressSpace::FLAT);
        let steps = steps.take(MOST_STEPS).filter(|&id| is_global(id) && source[id].flags().contains(Flags::INBOUNDS));
        steps.fold(self.terms.truth(true), |all, id| {
            all & nodes::same_side(self.apertures, self.source(source.operand(id, 0)).low(), self.source(id).low())
        })
    }

    /// That an access keeps its promise, if it has made one.
    fn promise(&mut self, pointer: NodeId, bytes: u32) -> Option<Symbolic<'t>> {
        let root = self.roots.promised(self.subject.source, pointer, self.subject.assume_32bit_offsets)?;
        let offset = self.pointer(pointer)?.value - self.pointer(root)?.value;
        let low = offset.zext(32);
        Some(offset.equals(low.zext(offset.width())) & !low.constant(u64::from(bytes).wrapping_neg()).ult(low))
    }

    /// The pointer of an access to some bytes, and whether it has made a promise.
    fn accessed(&mut self, address: NodeId, bytes: Option<u32>) -> Option<(Pointer<'t>, bool)> {
        let (mut pointer, promise) = (self.pointer(address)?, bytes.and_then(|bytes| self.promise(address, bytes)));
        pointer.valid = promise.map_or(pointer.valid, |promise| pointer.valid & promise);
        Some((pointer, promise.is_some()))
    }

    pub(super) fn add_site(&mut self, id: NodeId, place: Place) -> Place {
        self.sites[id] = self.site(id, place);
        match self.sites[id].filter(|site| site.is_promised && self.subject.source[id].op().is_memory()) {
            Some(site) => self.paths.assume(place, site.read.valid & site.written.valid, Evidence::Remote),
            None => place,
        }
    }

    fn site(&mut self, id: NodeId, place: Place) -> Option<Site<'t>> {
        let source = self.subject.source;
        let operand = |index: usize| source.operand(id, index);
        let at = |read, written| Site { read, written, place, is_promised: false };
        match source[id].op() {
            op @ (Op::MemCopy | Op::MemMove | Op::MemSet) => {
                let bytes = source[operand(2)].constant().and_then(|it| u32::try_from(it).ok()).filter(|&it| it > 0);
                let written = self.accessed(operand(0), bytes)?;
                let read = if op == Op::MemSet { written } else { self.accessed(operand(1), bytes)? };
                Some(Site { is_promised: read.1 || written.1, ..at(read.0, written.0) })
            }
            Op::Call => {
                let kind = IntrinsicAccess::of(source, id)?;
                let mut pointer = self.pointer(*source.operands(id).first()?)?;
                if let IntrinsicAccess::Transfer(offset) = kind {
                    pointer.value = pointer.value + source[*source.operands(id).get(offset)?].signed_constant()? as u64;
                }
                Some(at(pointer, pointer))
            }
            Op::Select if !source[operand(0)].ty().is_vector() => {
                let (a, b) = (self.sites[operand(1)]?.read, self.sites[operand(2)]?.read);
                (a.space == b.space && a.value.width() == b.value.width()).then_some(())?;
                let value = self.source(operand(0)).low().select(a.value, b.value);
                let pointer = Pointer { value, space: a.space, valid: a.valid & b.valid & self.defined(operand(0)) };
                Some(at(pointer, pointer))
            }
            // Joined loads become one, at the address of the part that is not shifted.
            Op::Or => self.sites[operand(0)].or(self.sites[operand(1)]).map(|site| Site { place, ..site }),
            Op::Shl if source[operand(1)].constant() == Some(0) => self.sites[operand(0)],
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast => self.sites[operand(0)],
            _ => {
                let (address, access) = (source.address(id)?, source.access(id)?);
                let (pointer, is_promised) = self.accessed(address, Some(access.bytes()))?;
                Some(Site { is_promised, ..at(pointer, pointer) })
            }
        }
    }

    pub(super) fn add_duties(&mut self) {
        let source = self.subject.source;
        // An access may rest on the promise of an earlier one, whose lane offset it then shares.
        let mut sharing: FxHashMap<Term, Vec<NodeId>> = FxHashMap::default();
        for Selected { index, access, lane } in std::mem::take(&mut self.selected) {
            let node = self.subject.mir.machine.instructions()[index].node;
            let duty = access.and_then(|(instruction, address)| {
                let found = self.counterpart(node).and_then(|id| Some((id, self.sites[id]?)));
                let (id, site) =
                    found.ok_or_else(|| Flaw::Unmodelled("an access that the source does not make".to_owned()))?;
                let mut promises = self.terms.truth(true);
                if let Some(earlier) = lane.filter(|_| site.is_promised).map(|lane| sharing.entry(lane).or_default()) {
                    let dominates = |&other: &NodeId| match source[other].block().zip(source[id].block()) {
                        Some((a, b)) if a == b => source.precedes(other, id),
                        blocks => blocks.is_some_and(|(a, b)| source.cfg().dominates(a, b)),
                    };
                    match earlier.iter().copied().find(dominates).and_then(|other| self.sites[other]) {
                        Some(other) => promises = other.read.valid & other.written.valid,
                        None => earlier.push(id),
                    }
                }
                self.duty(node, id, instruction, &address, site, promises)
            });
            self.duties.push((index, duty.unwrap_or_else(Duty::Flawed)));
        }
        self.duties.sort_by_key(|duty| duty.0);
    }

    fn duty(
        &self,
        node: NodeId,
        counterpart: NodeId,
        instruction: MemoryInstruction,
        address: &Address<&'t Terms>,
        site: Site<'t>,
        promises: Symbolic<'t>,
    ) -> Result<Duty<'t>, Flaw> {
        let source = self.subject.source;
        let pointer = if let Action::Load(_) = instruction.action { site.read } else { site.written };
        let space = self.prepared.access(node).map_or(pointer.space, |it| it.space);
        let piece = u64::from(self.piece_offset(node, counterpart));
        let (mut start, mut given) = (nodes::cast(pointer.value, pointer.space, space, self.apertures), pointer.valid);
        if pointer.space == AddressSpace::CONSTANT_32 && start.width() == 64 {
            let number =
                |text: &str| text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
            start = start | source.attribute("amdgpu-32bit-address-high-bits").and_then(number).unwrap_or(0) << 32;
        }
        // A narrow atomic works on the dword around it.
        if let Some(own) = source.access(counterpart).filter(|it| it.is_atomic() && it.bytes() < instruction.bytes()) {
            given = given & (start & u64::from(own.align.min(4) - 1)).is_zero();
            start = start & !3;
        }
        let expected = start + piece;
        let fits = self.terms.fits(BinaryOp::Add, false, start, start.constant(piece));
        match (instruction.segment, space) {
            (Segment::Scratch, AddressSpace::PRIVATE) => {
                given = given & fits & expected.ult(start.constant(SEGMENT_LIMIT))
            }
            (Segment::Flat, AddressSpace::FLAT) => {
                given = given & fits & nodes::same_side(self.apertures, start, expected)
            }
            (Segment::Flat | Segment::Global, AddressSpace::GLOBAL | AddressSpace::CONSTANT) => {}
            _ => return Err(Flaw::Illegal(format!("the instruction does not reach {space} memory"))),
        }
        if expected.width() != address.value.width() {
            return Err(Flaw::Unmodelled(format!("a {space} pointer of {} bits", expected.width())));
        }
        let goal = |claim| Goal { claim, made_from: vec![address.value, claim], given, place: site.place, promises };
        let mut goals = vec![(None, goal(address.value.equals(expected)))];
        goals.extend(address.conditions.iter().map(|&(condition, holds)| (Some(condition), goal(holds))));
        Ok(Duty::Prove { addresses: [address.value, expected], goals })
    }
}
