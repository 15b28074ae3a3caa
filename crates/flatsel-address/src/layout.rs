//! Builds the planned addresses, so that neighbours share lane offsets and bases.

use flatsel_dag::{Flags, NodeId, Op, Type};
use rustc_hash::FxHashMap;

use crate::build::Site;
use crate::form::Sum;
use crate::guards::Place;
use crate::interval::Sign;
use crate::plan::{LaneOffset, Mode, Plan};
use crate::{Candidate, Optimiser};

/// A new address for an access.
pub(crate) struct Proposal {
    /// Its place among the candidates.
    pub candidate: usize,
    pub plan: Plan,
    pub address: NodeId,

    pub immediate: i64,
}

/// Splits the accesses into those that stand or fall together, in the order of their first members.
pub(crate) fn groups(plans: Vec<(usize, Plan)>) -> Vec<Vec<(usize, Plan)>> {
    let mut numbers: FxHashMap<(LaneOffset, bool, Option<Sum>), usize> = FxHashMap::default();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for (candidate, plan) in plans {
        let key = (
            plan.offset.clone(),
            plan.mode == Mode::Wide,
            matches!(plan.mode, Mode::Vector(_)).then(|| plan.base.clone()),
        );
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push((candidate, plan));
    }
    groups
}

impl Optimiser<'_> {
    /// Builds the addresses of one group.
    pub(crate) fn propose(&mut self, group: Vec<(usize, Plan)>, candidates: &[Candidate]) -> Vec<Proposal> {
        let accesses = || group.iter().map(|(index, _)| candidates[*index].access);
        let site = self.common_site(accesses());
        let offset = &group[0].1.offset;
        let at: Place = self.guards.before(&self.dag, site.0);
        let lane = (*offset != LaneOffset::default()).then(|| match group[0].1.mode {
            Mode::Wide => self.build_sum(&offset.lanes, 0, 64, site),
            _ => self.build_lane_offset(&offset.lanes, &offset.scalars, offset.constant, at, site),
        });
        let anchors = anchors(&group, candidates);
        let mut proposals = Vec::with_capacity(group.len());
        for ((index, plan), anchor) in group.into_iter().zip(anchors) {
            let candidate = &candidates[index];
            let immediate = plan.constant.wrapping_sub(anchor);
            let address = self.address(candidate, &plan, anchor, lane);
            proposals.push(Proposal { candidate: index, plan, address, immediate });
        }
        proposals
    }

    /// The latest site that every one of some accesses comes after. The first is the earliest.
    fn common_site(&self, accesses: impl Iterator<Item = NodeId> + Clone) -> Site {
        let common = |a, b| if self.cfg.dominates(a, b) { a } else { self.cfg.common_dominator(a, b) };
        let block = accesses.clone().map(|access| self.home(access)).reduce(common).unwrap_or(self.dag.entry());
        accesses.into_iter().find(|&access| self.home(access) == block).map_or(self.site_at_end(block), Site)
    }

    /// The whole address. Selection folds only within a block, so the last steps stay by the access.
    fn address(&mut self, candidate: &Candidate, plan: &Plan, anchor: i64, lane: Option<NodeId>) -> NodeId {
        let (site, ty) = (Site(candidate.access), self.dag[candidate.address].ty());
        let none = Flags::empty();
        let immediate = plan.constant.wrapping_sub(anchor);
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
            Mode::Wide => self.add(base, offset, site),
            _ => self.make_here(Op::PtrAdd, ty, &[base, offset], flags, site),
        };
        offset_by(self, sum, immediate, flags)
    }
}

/// For each access, the part of its constant that goes to the base. The fewest bases cover them all.
fn anchors(group: &[(usize, Plan)], candidates: &[Candidate]) -> Vec<i64> {
    // The anchors that would do for an access, if the immediate is to reach every piece of it.
    let window = |index: usize| {
        let (candidate, plan) = (&candidates[group[index].0], &group[index].1);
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
    let mut anchors = vec![0; group.len()];
    let mut far: Vec<usize> = (0..group.len()).filter(|&index| window(index).0 > 0 || window(index).1 < 0).collect();
    far.sort_by_key(|&index| (&group[index].1.base, window(index).1));
    let mut rest = &far[..];
    while let Some(&first) = rest.first() {
        let (plan, high) = (&group[first].1, window(first).1);
        let count =
            rest.iter().take_while(|&&index| group[index].1.base == plan.base && window(index).0 <= high).count();
        let (covered, others) = rest.split_at(count.max(1));
        let low = covered.iter().map(|&index| window(index).0).max().unwrap_or(high).min(high);
        // The roundest number is the likeliest to serve another group too.
        let roundest = (0..63).rev().map(|zeros| high >> zeros << zeros).find(|&anchor| anchor >= low).unwrap_or(high);
        covered.iter().for_each(|&index| anchors[index] = roundest);
        rest = others;
    }
    anchors
}
