//! Expands plans into expressions, so that neighbours share lane offsets and bases.

use flatsel_dag::{Flags, NodeId, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{LaneOffset, Mode, Plan, Strategy};
use crate::arena::{Arena, InsertionPoint};
use crate::candidates::Candidate;
use crate::forms::{Sum, Term};
use crate::ranges::RangeAnalysis;
use crate::{Registers, Settings, Target, llc};

/// A plan for an access, and the address that has been expanded from it.
pub(crate) struct Proposal {
    /// The access's place among the candidates.
    pub candidate: usize,
    pub strategy: Strategy,
    /// A number that it shares with the proposals of its strategy that have the same lane offset.
    pub group: usize,
    pub plan: Plan,
    pub address: NodeId,
    pub registers: Registers,
    pub immediate: i64,
}

impl Proposal {
    /// One whose address is yet to be expanded.
    pub fn new(index: usize, candidate: &Candidate, strategy: Strategy, plan: Plan) -> Self {
        let (&Candidate { address, registers, .. }, immediate) = (candidate, plan.constant);
        Self { candidate: index, strategy, group: 0, plan, address, registers, immediate }
    }
}

/// What the bases of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    OneBase,
    /// Different pointers have the same offset, as arrays with one index do.
    Offsets,
    Other,
}

impl Sharing {
    fn of(arena: &Arena<'_>, group: &[Proposal]) -> Self {
        if group.iter().all(|it| it.plan.base == group[0].plan.base) {
            return Self::OneBase;
        }
        let displacement = |it: &Proposal| it.plan.constant.wrapping_sub(it.immediate);
        let offset = |it: &Proposal| {
            Sum(it.plan.base.0.iter().copied().filter(|term| !arena[term.node].ty.is_pointer()).collect())
        };
        let bases: FxHashSet<_> = group.iter().map(|it| (&it.plan.base, displacement(it))).collect();
        let offsets: FxHashSet<_> = group.iter().map(|it| (offset(it), displacement(it))).collect();
        let pointers =
            bases.iter().map(|it| it.0.nodes().find(|&id| arena[id].ty.is_pointer())).collect::<FxHashSet<_>>();
        if offsets.len() < bases.len() && offsets.len() <= pointers.len() { Self::Offsets } else { Self::Other }
    }
}

pub(super) struct Layout<'a, 'f> {
    arena: &'a mut Arena<'f>,
    ranges: &'a mut RangeAnalysis,
    target: &'a dyn Target,
    settings: Settings,
    /// The last multiply-add of each base and term.
    multiply_adds: FxHashMap<(NodeId, Term), NodeId>,
}

impl<'a, 'f> Layout<'a, 'f> {
    pub fn new(
        arena: &'a mut Arena<'f>,
        ranges: &'a mut RangeAnalysis,
        target: &'a dyn Target,
        settings: Settings,
    ) -> Self {
        Self { arena, ranges, target, settings, multiply_adds: FxHashMap::default() }
    }

    /// Sorts proposals into groups, and expands their addresses.
    pub fn run(mut self, proposals: &mut [Proposal], candidates: &[Candidate]) {
        sort_into_groups(proposals);
        for group in proposals.chunk_by_mut(|a, b| a.group == b.group) {
            let point = self.common_point(group.iter().map(|it| candidates[it.candidate].access));
            let lane = self.lane_offset(&group[0].plan, point);
            set_immediates(group, candidates);
            let sharing = Sharing::of(self.arena, group);
            for proposal in group {
                self.expand(proposal, &candidates[proposal.candidate], lane, sharing);
            }
        }
    }

    /// The latest point that every one of some accesses comes after. The first is the earliest.
    fn common_point(&self, accesses: impl Iterator<Item = NodeId> + Clone) -> InsertionPoint {
        let arena = &*self.arena;
        let common = |a, b| if arena.cfg.dominates(a, b) { a } else { arena.cfg.common_dominator(a, b) };
        let block =
            accesses.clone().map(|access| arena.block_of(access)).reduce(common).unwrap_or(arena.function.entry());
        accesses.into_iter().find(|&access| arena.block_of(access) == block).map_or(arena.end_of(block), InsertionPoint)
    }

    fn lane_offset(&mut self, Plan { mode, offset, .. }: &Plan, point: InsertionPoint) -> Option<NodeId> {
        match mode {
            _ if *offset == LaneOffset::default() => None,
            Mode::MultiplyAdd => Some(offset.lanes.0[0].node),
            Mode::Wide => Some(self.arena.expand_sum(&offset.lanes, 0, 64, point)),
            _ => {
                let at = self.ranges.scope_at(self.arena, point);
                Some(self.arena.expand_lane_offset(
                    self.ranges,
                    &offset.lanes,
                    &offset.scalars,
                    offset.constant,
                    at,
                    point,
                ))
            }
        }
    }

    /// Selection folds only within a block, so the last steps of an address stay by the access.
    fn expand(&mut self, proposal: &mut Proposal, candidate: &Candidate, lane: Option<NodeId>, sharing: Sharing) {
        let Proposal { ref plan, immediate, .. } = *proposal;
        let (point, ty) = (InsertionPoint(candidate.access), Type::pointer(candidate.space));
        let flags = match plan.mode {
            Mode::Scratch { is_non_negative: true } => Flags::NUW,
            Mode::Vector { is_inbounds: true } => Flags::INBOUNDS,
            _ => Flags::empty(),
        };
        let displacement = plan.constant.wrapping_sub(immediate);
        let base = match plan.mode {
            Mode::Vector { is_inbounds: true } => self.displaced(plan.base.0[0].node, displacement, flags, point),
            _ if sharing == Sharing::Offsets && ty.bits() == 64 => {
                self.arena.expand_base_from_offset(&plan.base, displacement, point)
            }
            _ => self.arena.expand_base(&plan.base, displacement, ty.bits(), point),
        };
        let base = self.arena.make(Op::Bitcast, ty, &[base], point);
        let whole = |vector| (vector, Registers { vector, base: None });
        let (sum, registers) = match (plan.mode, lane) {
            (_, None) => whole(base),
            (Mode::MultiplyAdd, _) => whole(self.multiply_add(base, plan.offset.lanes.0[0], point)),
            (Mode::Wide, Some(offset)) => {
                let is_copied = sharing == Sharing::OneBase
                    && self.settings.stage.is_for_llc()
                    && llc::would_copy_base(self.arena, self.target, base, offset, self.arena.block_of(point.0));
                let base = if is_copied { llc::through_scalar_addition(self.arena, base, point) } else { base };
                whole(self.arena.add(base, offset, point))
            }
            (mode, Some(lane)) => {
                let offset = self.extended(lane, mode, candidate.bytes, point);
                let sum = self.arena.make_here(Op::PtrAdd, ty, &[base, offset], flags, point);
                let is_refused = matches!(mode, Mode::Scratch { .. })
                    && self.target.may_swizzle_wrongly(self.arena[lane].known, self.arena[base].known, immediate);
                match candidate.modes.scalar_base && !is_refused {
                    true => (sum, Registers { vector: lane, base: Some(base) }),
                    false => whole(sum),
                }
            }
        };
        (proposal.address, proposal.registers) = (self.displaced(sum, immediate, flags, point), registers);
    }

    fn displaced(&mut self, pointer: NodeId, constant: i64, flags: Flags, point: InsertionPoint) -> NodeId {
        if constant == 0 {
            return pointer;
        }
        let ty = self.arena[pointer].ty;
        let amount = self.arena.constant(ty.as_int(), constant as u64);
        let flags = if constant < 0 { flags - Flags::NUW } else { flags };
        self.arena.make_here(Op::PtrAdd, ty, &[pointer, amount], flags, point)
    }

    /// A lane offset, with what the hardware does to it before adding it to the base.
    fn extended(&mut self, lane: NodeId, mode: Mode, bytes: u32, point: InsertionPoint) -> NodeId {
        match mode {
            Mode::ScalarBase(sign) => self.arena.make_here(sign.extension(), Type::I64, &[lane], Flags::empty(), point),
            Mode::Scaled => {
                let index = self.arena.make_here(Op::SExt, Type::I64, &[lane], Flags::empty(), point);
                let (op, factor) = if bytes.is_power_of_two() { (Op::Shl, bytes.ilog2()) } else { (Op::Mul, bytes) };
                let factor = self.arena.constant(Type::I64, factor.into());
                self.arena.make_here(op, Type::I64, &[index, factor], Flags::NSW, point)
            }
            _ => lane,
        }
    }

    fn multiply_add(&mut self, base: NodeId, term: Term, user: InsertionPoint) -> NodeId {
        if let Some(&known) = self.multiply_adds.get(&(base, term)).filter(|&&it| self.arena.is_available(it, user)) {
            return known;
        }
        let point = self.arena.hoisted(&[base, term.node], user);
        let sum = llc::multiply_add(self.arena, self.target, base, term, point);
        self.multiply_adds.insert((base, term), sum);
        sum
    }
}

/// Sorts proposals by strategy, and then into groups with one lane offset, in the order of their first members.
fn sort_into_groups(proposals: &mut [Proposal]) {
    if proposals.len() < 2 {
        return;
    }
    let mut numbers: FxHashMap<(Strategy, &LaneOffset, Option<&Sum>), usize> = FxHashMap::default();
    let mut groups = Vec::with_capacity(proposals.len());
    for (index, Proposal { strategy, plan, .. }) in proposals.iter().enumerate() {
        let base = matches!(plan.mode, Mode::Vector { .. }).then_some(&plan.base);
        groups.push(*numbers.entry((*strategy, &plan.offset, base)).or_insert(index));
    }
    for (proposal, group) in proposals.iter_mut().zip(groups) {
        proposal.group = group;
    }
    proposals.sort_by_cached_key(|it| (it.strategy, it.group));
}

/// A proposal whose constant no immediate can hold.
struct Far<'p> {
    /// The least and the greatest displacement of the base from which the immediate reaches the access.
    low: i64,
    high: i64,
    proposal: &'p mut Proposal,
}

/// Leaves to each immediate what it can take of the constant. The rest displaces the base, and the fewest
/// displacements cover the group.
fn set_immediates(group: &mut [Proposal], candidates: &[Candidate]) {
    let mut far: SmallVec<[Far<'_>; 4]> = SmallVec::new();
    for proposal in group {
        let (plan, modes) = (&proposal.plan, candidates[proposal.candidate].modes);
        let (low, high) =
            (plan.constant.saturating_sub(modes.max_immediate), plan.constant.saturating_sub(modes.min_immediate));
        let (low, high) = match plan.mode {
            // A scratch base must not become negative.
            Mode::Scratch { is_non_negative: true } => (low.max(0), high.max(0)),
            Mode::Vector { is_inbounds: true } => (low.max(0), plan.constant),
            _ => (low, high),
        };
        if low > 0 || high < 0 {
            far.push(Far { low, high, proposal });
        }
    }
    far.sort_by(|a, b| (&a.proposal.plan.base, a.high).cmp(&(&b.proposal.plan.base, b.high)));
    let mut rest = &mut far[..];
    while let Some(first @ &Far { high, .. }) = rest.first() {
        let is_covered = |it: &&Far<'_>| it.proposal.plan.base == first.proposal.plan.base && it.low <= high;
        let count = rest.iter().take_while(is_covered).count();
        let (covered, others) = rest.split_at_mut(count.max(1));
        let low = covered.iter().map(|it| it.low).max().unwrap_or(high).min(high);
        // The roundest number is the likeliest to serve another group too.
        let roundest = (0..63).rev().map(|zeros| high >> zeros << zeros).find(|&it| it >= low).unwrap_or(high);
        for Far { proposal, .. } in covered {
            proposal.immediate = proposal.plan.constant.wrapping_sub(roundest);
        }
        rest = others;
    }
}
