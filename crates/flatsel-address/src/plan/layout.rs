//! Builds the planned addresses, so that neighbours share lane offsets and bases.

use flatsel_dag::{Flags, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Planner;
use crate::arena::InsertionPoint;
use crate::candidates::Candidate;
use crate::forms::Sum;
use crate::plan::{LaneOffset, Mode, Plan, Round};
use crate::ranges::Sign;
use crate::{Registers, llc};

/// A plan for an access, and the address that has been built from it.
pub(crate) struct Proposal {
    /// The access's place among the candidates.
    pub candidate: usize,
    pub round: Round,
    /// A number that it shares with those that it stands or falls with.
    pub group: usize,
    pub plan: Plan,
    pub address: NodeId,
    pub operands: Registers,
    pub immediate: i64,
}

impl Proposal {
    /// One whose address is yet to be built.
    pub fn new(index: usize, candidate: &Candidate, round: Round, plan: Plan) -> Self {
        let (address, immediate) = (candidate.address, plan.constant);
        Self {
            candidate: index,
            round,
            group: 0,
            plan,
            address,
            operands: Registers { vector: address, base: None },
            immediate,
        }
    }
}

/// Sorts proposals by round, and then into groups with one lane offset, in the order of their first members.
fn sort_into_groups(proposals: &mut [Proposal]) {
    if proposals.len() < 2 {
        return;
    }
    let mut numbers: FxHashMap<(Round, &LaneOffset, bool, Option<&Sum>), usize> = FxHashMap::default();
    let mut groups = Vec::with_capacity(proposals.len());
    for (index, Proposal { round, plan, .. }) in proposals.iter().enumerate() {
        let base = matches!(plan.mode, Mode::Vector(_)).then_some(&plan.base);
        groups.push(*numbers.entry((*round, &plan.offset, plan.mode == Mode::Wide, base)).or_insert(index));
    }
    proposals.iter_mut().zip(groups).for_each(|(proposal, group)| proposal.group = group);
    proposals.sort_by_cached_key(|it| (it.round, it.group));
}

impl Planner<'_> {
    /// Sorts proposals into groups, and builds their addresses.
    pub(crate) fn lay_out(&mut self, proposals: &mut [Proposal], candidates: &[Candidate]) {
        sort_into_groups(proposals);
        for group in proposals.chunk_by_mut(|a, b| a.group == b.group) {
            let Plan { mode, offset, .. } = &group[0].plan;
            let lane = (*offset != LaneOffset::default()).then(|| {
                let point = self.common_site(group.iter().map(|it| candidates[it.candidate].access));
                let at = self.forms.ranges.scope_at(&self.forms.arena, point);
                match mode {
                    Mode::Wide => self.forms.arena.expand_sum(&offset.lanes, 0, 64, point),
                    _ => self.forms.arena.expand_lane_offset(
                        &mut self.forms.ranges,
                        &offset.lanes,
                        &offset.scalars,
                        offset.constant,
                        at,
                        point,
                    ),
                }
            });
            set_immediates(group, candidates);
            let has_one_base = group.iter().all(|it| it.plan.base == group[0].plan.base);
            for proposal in group {
                let candidate = &candidates[proposal.candidate];
                (proposal.address, proposal.operands) = self.address(candidate, proposal, lane, has_one_base);
            }
        }
    }

    /// The latest point that every one of some accesses comes after. The first is the earliest.
    fn common_site(&self, accesses: impl Iterator<Item = NodeId> + Clone) -> InsertionPoint {
        let common =
            |a, b| if self.forms.arena.cfg.dominates(a, b) { a } else { self.forms.arena.cfg.common_dominator(a, b) };
        let block = accesses
            .clone()
            .map(|access| self.forms.arena.block_of(access))
            .reduce(common)
            .unwrap_or(self.forms.arena.function.entry());
        accesses
            .into_iter()
            .find(|&access| self.forms.arena.block_of(access) == block)
            .map_or(self.forms.arena.end_of(block), InsertionPoint)
    }

    /// The whole address. Selection folds only within a block, so the last steps stay by the access.
    fn address(
        &mut self,
        candidate: &Candidate,
        proposal: &Proposal,
        lane: Option<NodeId>,
        has_one_base: bool,
    ) -> (NodeId, Registers) {
        let (plan, immediate) = (&proposal.plan, proposal.immediate);
        let (point, ty) = (InsertionPoint(candidate.access), self.forms.arena[candidate.address].ty);
        let none = Flags::empty();
        let anchor = plan.constant.wrapping_sub(immediate);
        let flags = if let Mode::Scratch(flags) | Mode::Vector(flags) = plan.mode { flags } else { none };
        let offset_by = |this: &mut Self, pointer: NodeId, constant: i64, flags: Flags| {
            let amount = this.forms.arena.constant(ty.as_int(), constant as u64);
            let flags = if constant < 0 { flags - Flags::NUW } else { flags };
            if constant == 0 {
                pointer
            } else {
                this.forms.arena.make_here(Op::PtrAdd, ty, &[pointer, amount], flags, point)
            }
        };
        let base = match plan.mode {
            Mode::Vector(Flags::INBOUNDS) => offset_by(self, plan.base.0[0].node, anchor, flags),
            Mode::Vector(_) => self.forms.arena.with_constant(Op::PtrAdd, plan.base.0[0].node, anchor, point),
            _ => self.forms.arena.expand_base(&plan.base, anchor, ty.bits(), candidate.access),
        };
        let base = self.forms.arena.make(Op::Bitcast, ty, &[base], point);
        let Some(mut offset) = lane else {
            return (offset_by(self, base, immediate, flags), Registers { vector: base, base: None });
        };
        let lane = offset;
        if let Mode::ScalarBase(_) | Mode::Scaled = plan.mode {
            let extension = if plan.mode == Mode::ScalarBase(Sign::Unsigned) { Op::ZExt } else { Op::SExt };
            offset = self.forms.arena.make_here(extension, Type::I64, &[offset], none, point);
        }
        if plan.mode == Mode::Scaled {
            let size = candidate.bytes;
            let (op, factor) = if size.is_power_of_two() { (Op::Shl, size.ilog2()) } else { (Op::Mul, size) };
            let factor = self.forms.arena.constant(Type::I64, factor.into());
            offset = self.forms.arena.make_here(op, Type::I64, &[offset, factor], Flags::NSW, point);
        }
        let sum = match plan.mode {
            // The result of a scalar addition is not copied. Our own selection folds the zero away.
            Mode::Wide
                if has_one_base
                    && llc::would_copy_base(
                        &self.forms.arena,
                        self.target,
                        base,
                        offset,
                        self.forms.arena.block_of(point.0),
                    ) =>
            {
                let zero = self.forms.arena.constant(Type::I64, 0);
                let base = self.forms.arena.make_here(Op::PtrAdd, ty, &[base, zero], none, point);
                self.forms.arena.add(base, offset, point)
            }
            Mode::Wide => self.forms.arena.add(base, offset, point),
            _ => self.forms.arena.make_here(Op::PtrAdd, ty, &[base, offset], flags, point),
        };
        let has_base = match plan.mode {
            Mode::ScalarBase(_) | Mode::Scaled => true,
            Mode::Scratch(_) => {
                let known = |id: NodeId| self.forms.arena[id].known;
                candidate.modes.scalar_base && !self.target.may_swizzle_wrongly(known(lane), known(base), immediate)
            }
            Mode::Wide | Mode::Vector(_) => false,
        };
        let registers =
            if has_base { Registers { vector: lane, base: Some(base) } } else { Registers { vector: sum, base: None } };
        (offset_by(self, sum, immediate, flags), registers)
    }
}

/// Leaves to each immediate what it can take of the constant. The rest is an anchor, which goes to the base, and the
/// fewest anchors cover the group.
fn set_immediates(group: &mut [Proposal], candidates: &[Candidate]) {
    // The anchors that would do for an access, if the immediate is to reach every piece of it.
    let window = |Proposal { candidate, plan, .. }: &Proposal| {
        let candidate = &candidates[*candidate];
        let (least, most) = (candidate.modes.min_immediate, candidate.modes.max_immediate);
        let (low, high) = (plan.constant.saturating_sub(most), plan.constant.saturating_sub(least));
        match plan.mode {
            // A scratch base must not become negative.
            Mode::Scratch(Flags::NUW) if high < 0 => (0, 0),
            Mode::Scratch(Flags::NUW) => (low.max(0), high),
            Mode::Vector(Flags::INBOUNDS) => (low.max(0), plan.constant),
            _ => (low, high),
        }
    };
    let mut far: SmallVec<[_; 4]> =
        group.iter_mut().map(|it| (window(it), it)).filter(|((low, high), _)| *low > 0 || *high < 0).collect();
    far.sort_by(|a, b| (&a.1.plan.base, a.0.1).cmp(&(&b.1.plan.base, b.0.1)));
    let mut rest = &mut far[..];
    while let Some(&((_, high), ref first)) = rest.first() {
        let count = rest.iter().take_while(|((low, _), it)| it.plan.base == first.plan.base && *low <= high).count();
        let (covered, others) = rest.split_at_mut(count.max(1));
        let low = covered.iter().map(|it| it.0.0).max().unwrap_or(high).min(high);
        // The roundest number is the likeliest to serve another group too.
        let roundest = (0..63).rev().map(|zeros| high >> zeros << zeros).find(|&anchor| anchor >= low).unwrap_or(high);
        covered.iter_mut().for_each(|(_, it)| it.immediate = it.plan.constant.wrapping_sub(roundest));
        rest = others;
    }
}
