//! Plans that rest on the user's promise that an access lies within 4 GiB of the pointer that it derives from.

use flatsel_dag::{Function, NodeId};
use rustc_hash::FxHashMap;

use super::narrow::Narrower;
use super::scalar_base::fitted;
use super::{Alternatives, Analysed, LaneOffset, Mode, Plan, Planner, Strategy};
use crate::Settings;
use crate::arena::{Arena, InsertionPoint};
use crate::forms::{Form, LinearForms, Sum, Term};
use crate::ranges::{Interval, Sign};
use crate::report::Reasons;
use crate::roots::{Promise, Roots};

/// How many earlier accesses are tried as the one whose lane offset a later access takes.
const LEADERS_TRIED: usize = 8;

/// An access whose lane offset fits because of the promise. The accesses that it dominates may use that offset too.
struct Leader {
    access: NodeId,
    /// The rest of its address, besides the lanes that they have in common.
    scalars: Sum,
    constant: i64,
    plans: Alternatives,
}

pub(super) struct Promises {
    roots: Roots,
    narrower: Narrower,
    /// By root and lanes.
    leaders: FxHashMap<(NodeId, Sum), Vec<Leader>>,
}

impl Promises {
    /// None if nothing is promised in this function.
    pub fn of(function: &Function, settings: Settings) -> Option<Self> {
        let roots = Roots::of(function, settings)?;
        Some(Self { roots, narrower: Narrower::default(), leaders: FxHashMap::default() })
    }
}

impl Planner<'_> {
    pub(super) fn propose_promised(&mut self, address: &Analysed<'_>, plans: &mut Alternatives) {
        let (Some(promises), LinearForms { arena, ranges, .. }) = (&mut self.promises, &mut self.forms) else { return };
        let Analysed { candidate, deep, shallow, at } = address;
        let point = InsertionPoint(candidate.access);
        let Some(Promise { root, is_signed }) = promises.roots.promise_of(arena, candidate.address, point) else {
            return;
        };
        let promised = Interval::all(32, if is_signed { Sign::Signed } else { Sign::Unsigned });

        // Parts that cannot be negative are each no greater than their sum, so the lanes fit on their own.
        let rest = ranges.of_sum(arena, &without(deep, root), *at) + Interval::point(deep.constant);
        let non_negative = Interval::all(62, Sign::Unsigned);
        let is_split = plans.iter().any(|(strategy, _)| *strategy == Strategy::Split);
        if !is_split && non_negative.contains(rest) && non_negative.contains(deep.lane_range) {
            let bounded = Form { lane_range: deep.lane_range.meet(promised), ..deep.clone() };
            plans.extend(fitted(arena, &bounded.because(Reasons::PROMISE), candidate).map(|it| (Strategy::Split, it)));
        }

        // The plans that start from the root compute the whole offset, constant included, since only that is promised.
        let sign = candidate.modes.lane_sign();
        let bias = (promised.low - Interval::all(32, sign).low) as i64;
        let from_root = |lanes: Sum, scalars: Sum, constant: i64| Plan {
            mode: Mode::ScalarBase(sign),
            base: Sum::of(root, Sign::Unsigned),
            offset: LaneOffset { lanes, scalars, constant: (constant.wrapping_sub(bias) as i32).into() },
            constant: bias,
            range: promised,
            reasons: shallow.reasons & Reasons::REWRITES | Reasons::SCALAR_BASE | Reasons::PROMISE,
        };
        let leaders = promises.leaders.entry((root, deep.lanes.clone())).or_default();
        let earlier = || leaders.iter().rev().take(LEADERS_TRIED).filter(|it| arena.is_available(it.access, point));
        if let Some(leader) = earlier().next_back().filter(|leader| leader.may_share(arena, root)) {
            plans.push((Strategy::PromisedNeighbour, leader.shared(&leader.plans[0].1, deep)));
        }
        let is_in_reach = |leader: &&Leader| {
            let distance = deep.constant.wrapping_sub(leader.constant);
            leader.scalars == deep.scalars && candidate.modes.immediates().contains(&distance)
        };
        if let Some(leader) = earlier().find(is_in_reach) {
            return plans.extend(leader.plans.iter().map(|(strategy, plan)| (*strategy, leader.shared(plan, deep))));
        }
        let (mut own, scalars) = (Alternatives::new(), without(shallow, root));
        // Where the root does not cancel, it is both added and taken off.
        if !arena[root].may_be_undef() || scalars.nodes().all(|id| id != root) {
            own.push((Strategy::PromisedSum, from_root(shallow.lanes.clone(), scalars, shallow.constant)));
        }
        if let Some(offset) = promises.narrower.offset(arena, candidate.address, root, point) {
            own.push((Strategy::PromisedSource, from_root(Sum::of(offset, Sign::Unsigned), Sum::default(), 0)));
        }
        if let Some((_, first)) = own.first() {
            if plans.iter().all(|(strategy, _)| *strategy != Strategy::PromisedNeighbour) {
                plans.push((Strategy::PromisedNeighbour, first.clone()));
            }
            plans.extend(own.iter().cloned());
            leaders.push(Leader {
                access: candidate.access,
                scalars: deep.scalars.clone(),
                constant: deep.constant,
                plans: own,
            });
        }
    }
}

impl Leader {
    /// One of this access's plans, moved to an address with the same lanes.
    fn shared(&self, plan: &Plan, form: &Form) -> Plan {
        let mut plan = plan.clone();
        plan.base.add(&form.scalars, 1);
        plan.base.add(&self.scalars, -1);
        plan.constant = plan.constant.wrapping_add(form.constant).wrapping_sub(self.constant);
        plan.reasons |= form.reasons | Reasons::SHARED_PROMISE;
        plan
    }

    /// Taking this access's uniform terms off again is a second use of each.
    fn may_share(&self, arena: &Arena<'_>, root: NodeId) -> bool {
        self.scalars.nodes().all(|id| id == root || !arena[id].may_be_undef())
    }
}

/// The uniform terms of a form, less its root.
fn without(form: &Form, root: NodeId) -> Sum {
    let mut scalars = form.scalars.clone();
    scalars.add_term(Term { node: root, sign: Sign::Unsigned, coefficient: -1 });
    scalars
}
