//! Builds the planned addresses, so that neighbours share lane offsets and bases.

use flatsel_dag::{Flags, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Optimiser;
use crate::build::Site;
use crate::candidates::Candidate;
use crate::cost::Operands;
use crate::form::Sum;
use crate::interval::Sign;
use crate::plan::{LaneOffset, Mode, Plan, Round};

/// A plan for an access, and the address that has been built from it.
pub(crate) struct Proposal {
    /// The access's place among the candidates.
    pub candidate: usize,
    pub round: Round,
    /// A number that it shares with those that it stands or falls with.
    pub group: usize,
    pub plan: Plan,
    pub address: NodeId,
    pub operands: Operands,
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
            operands: Operands { vector: address, base: None },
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

impl Optimiser<'_> {
    /// Sorts proposals into groups, and builds their addresses.
    pub(crate) fn lay_out(&mut self, proposals: &mut [Proposal], candidates: &[Candidate]) {
        sort_into_groups(proposals);
        for group in proposals.chunk_by_mut(|a, b| a.group == b.group) {
            let Plan { mode, offset, .. } = &group[0].plan;
            let lane = (*offset != LaneOffset::default()).then(|| {
                let site = self.common_site(group.iter().map(|it| candidates[it.candidate].access));
                let at = self.guards.before(&self.dag, site.0);
                match mode {
                    Mode::Wide => self.build_sum(&offset.lanes, 0, 64, site),
                    _ => self.build_lane_offset(&offset.lanes, &offset.scalars, offset.constant, at, site),
                }
            });
            set_immediates(group, candidates);
            let has_one_base = group.iter().all(|it| it.plan.base == group[0].plan.base);
            for proposal in group {
                let candidate = &candidates[proposal.candidate];
                proposal.address = self.address(candidate, proposal, lane, has_one_base);
                proposal.operands = self.selected(candidate, proposal.address);
            }
        }
    }

    /// The latest site that every one of some accesses comes after. The first is the earliest.
    fn common_site(&self, accesses: impl Iterator<Item = NodeId> + Clone) -> Site {
        let common = |a, b| if self.cfg.dominates(a, b) { a } else { self.cfg.common_dominator(a, b) };
        let block = accesses.clone().map(|access| self.home(access)).reduce(common).unwrap_or(self.dag.entry());
        accesses.into_iter().find(|&access| self.home(access) == block).map_or(self.site_at_end(block), Site)
    }

    /// The whole address. Selection folds only within a block, so the last steps stay by the access.
    fn address(
        &mut self,
        candidate: &Candidate,
        proposal: &Proposal,
        lane: Option<NodeId>,
        has_one_base: bool,
    ) -> NodeId {
        let (plan, immediate) = (&proposal.plan, proposal.immediate);
        let (site, ty) = (Site(candidate.access), self.dag[candidate.address].ty());
        let none = Flags::empty();
        let anchor = plan.constant.wrapping_sub(immediate);
        let flags = if let Mode::Scratch(flags) | Mode::Vector(flags) = plan.mode { flags } else { none };
        let offset_by = |this: &mut Self, pointer: NodeId, constant: i64, flags: Flags| {
            let amount = this.dag.constant(ty.as_int(), constant as u64);
            let flags = if constant < 0 { flags - Flags::NUW } else { flags };
            if constant == 0 { pointer } else { this.make_here(Op::PtrAdd, ty, &[pointer, amount], flags, site) }
        };
        let base = match plan.mode {
            Mode::Vector(Flags::INBOUNDS) => offset_by(self, plan.base.0[0].node, anchor, flags),
            Mode::Vector(_) => self.with_constant(Op::PtrAdd, plan.base.0[0].node, anchor, site),
            _ => self.build_base(&plan.base, anchor, ty.bits(), candidate.access),
        };
        let base = self.make(Op::Bitcast, ty, &[base], site);
        let Some(mut offset) = lane else { return offset_by(self, base, immediate, flags) };
        if let Mode::ScalarBase(_) | Mode::Scaled = plan.mode {
            let extension = if plan.mode == Mode::ScalarBase(Sign::Unsigned) { Op::ZExt } else { Op::SExt };
            offset = self.make_here(extension, Type::I64, &[offset], none, site);
        }
        if plan.mode == Mode::Scaled {
            let size = candidate.bytes;
            let (op, factor) = if size.is_power_of_two() { (Op::Shl, size.ilog2()) } else { (Op::Mul, size) };
            let factor = self.dag.constant(Type::I64, factor.into());
            offset = self.make_here(op, Type::I64, &[offset, factor], Flags::NSW, site);
        }
        let sum = match plan.mode {
            // The result of a scalar addition is not copied. Our own selection folds the zero away.
            Mode::Wide if has_one_base && self.would_copy_base(base, offset, self.home(site.0)) => {
                let zero = self.dag.constant(Type::I64, 0);
                let base = self.make_here(Op::PtrAdd, ty, &[base, zero], none, site);
                self.add(base, offset, site)
            }
            Mode::Wide => self.add(base, offset, site),
            _ => self.make_here(Op::PtrAdd, ty, &[base, offset], flags, site),
        };
        offset_by(self, sum, immediate, flags)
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
