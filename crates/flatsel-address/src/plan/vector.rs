//! Plans for the addresses that stay in vector registers, which can still leave what is uniform to scalar
//! instructions and share the rest with their neighbours.

use flatsel_dag::{AddressSpace, Flags, NodeId, Op, Type};

use super::Planner;
use crate::arena::InsertionPoint;
use crate::candidates::Candidate;
use crate::forms::{Form, Sum, Term};
use crate::llc;
use crate::plan::{LaneOffset, Mode, Plan, Propose, Round};
use crate::ranges::FactScope;
use crate::ranges::{Interval, Sign};
use crate::report::Reasons;

/// How many constant offsets are looked past.
const CONSTANT_STEPS: usize = 8;
/// Terms within this many bits can be summed in 32, however many a form has.
const NEAR_BITS: u32 = 29;

impl Planner<'_> {
    /// Proposes the spellings of an address whose lanes may lie too far apart for a scalar base.
    pub(crate) fn propose_wide(
        &mut self,
        deep: &Form,
        shallow: &Form,
        candidate: &Candidate,
        at: FactScope,
        propose: Propose<'_>,
    ) {
        let mut split = |form| Some((form, self.near_and_far(form, at)?));
        let Some((form, (near, far))) =
            split(deep).or_else(|| split(shallow)).filter(|_| candidate.space != AddressSpace::FLAT)
        else {
            return self.propose_anchor(candidate, propose);
        };
        let near = (!near.is_empty()).then(|| {
            let point = self.forms.arena.earliest_point(near.nodes(), InsertionPoint(candidate.access));
            let offset = self.forms.arena.expand_lane_offset(
                &mut self.forms.ranges,
                &near,
                &Sum::default(),
                0,
                FactScope::default(),
                point,
            );
            self.forms.arena.make(Op::ZExt, Type::I64, &[offset], point)
        });
        let plan = |base: &Sum, far: Term, near: Option<NodeId>, reasons: Reasons| {
            let mut lanes = near.map_or_else(Sum::default, |near| Sum::of(near, Sign::Unsigned));
            lanes.add_term(far);
            Plan {
                mode: Mode::Wide,
                base: base.clone(),
                offset: LaneOffset { lanes, ..LaneOffset::default() },
                constant: form.constant,
                range: form.lane_range,
                reasons: form.reasons | Reasons::WIDE | reasons,
            }
        };
        let is_new = form.scalars.0.len() > 1
            || form.constant != 0
            || llc::copies_base(&self.forms.arena, self.target, candidate.address)
            || form.reasons.intersects(Reasons::IDIOM | Reasons::PRODUCT);
        let first = (is_new && !form.reasons.contains(Reasons::INDUCTION))
            .then(|| plan(&form.scalars, far, near, Reasons::empty()));
        let first = first.filter(|plan| self.reserve_base(plan, candidate));
        if first.is_none() || near.is_some() {
            self.propose_anchor(candidate, propose);
        }
        first.into_iter().for_each(|plan| propose(near.map_or(Round::First, |_| Round::SharedLanes), plan));
        let base = near.map_or_else(
            || form.scalars.clone(),
            |near| {
                let point = self
                    .forms
                    .arena
                    .earliest_point(form.scalars.nodes().chain([near]), InsertionPoint(candidate.access));
                let base = self.forms.arena.expand_sum(&form.scalars, 0, 64, point);
                Sum::of(self.forms.arena.add(base, near, point), Sign::Unsigned)
            },
        );
        if near.is_some() {
            propose(Round::SharedColumn, plan(&base, far, None, Reasons::empty()));
        }
        if let Some((node, reasons)) = self.regrouped_index(far.node, candidate.access) {
            let plan = plan(&base, Term { node, ..far }, None, reasons);
            if near.is_some() || self.reserve_base(&plan, candidate) {
                propose(Round::SharedIndex, plan);
            }
        }
    }

    /// The lanes of a form that are sure to be small, and the one other term, which a shift must be able to scale.
    fn near_and_far(&mut self, form: &Form, at: FactScope) -> Option<(Sum, Term)> {
        if form.lane_pointer(&self.forms.arena).is_some() || form.scalars.is_empty() {
            return None;
        }
        let (mut near, mut far) = (Sum::default(), None);
        for &term in &form.lanes.0 {
            if form.lanes.0.len() > 1
                && Interval::all(NEAR_BITS, Sign::Unsigned).contains(self.forms.ranges.of_term(
                    &self.forms.arena,
                    term,
                    at,
                ))
            {
                near.add_term(term);
            } else if far.replace(term).is_some() {
                return None;
            }
        }
        Some((near, far.filter(|term| term.coefficient > 0 && term.coefficient.count_ones() == 1)?))
    }

    /// A 32-bit index that may wrap, as its lanes plus one scalar. The two wrap alike.
    fn regrouped_index(&mut self, index: NodeId, access: NodeId) -> Option<(NodeId, Reasons)> {
        if self.forms.arena[index].ty != Type::I32 {
            return None;
        }
        let form = self.forms.form_at(access, index, false);
        if form.scalars.is_empty() && form.constant == 0 {
            return None;
        }
        let point = self
            .forms
            .arena
            .earliest_point(form.lanes.nodes().chain(form.scalars.nodes()).chain([index]), InsertionPoint(access));
        let early = self.forms.arena.earliest_point(form.lanes.nodes(), point);
        let lanes = self.forms.arena.expand_lane_offset(
            &mut self.forms.ranges,
            &form.lanes,
            &Sum::default(),
            0,
            FactScope::default(),
            early,
        );
        let rest = self.forms.arena.expand_scalar_addend(&form.scalars, form.constant, point);
        Some((self.forms.arena.add(lanes, rest, point), form.reasons & Reasons::REWRITES | Reasons::WRAPPING_INDEX))
    }

    /// Proposes the pointer under an address's constants, unless selection finds that by itself.
    pub(crate) fn propose_anchor(&self, candidate: &Candidate, propose: Propose<'_>) {
        let (mut base, mut constant, mut flags) = (candidate.address, 0i64, Flags::INBOUNDS);
        for _ in 0..CONSTANT_STEPS {
            let (Op::PtrAdd, &[inner, offset]) = (self.forms.arena[base].op, self.forms.arena.operands(base)) else {
                break;
            };
            let Some(offset) = self.forms.arena[offset].signed_constant() else { break };
            if self.forms.arena.is_temporally_divergent(inner, self.forms.arena.block_of(candidate.access)) {
                break;
            }
            flags &= self.forms.arena[base].flags;
            let Some(sum) = constant.checked_add(offset) else { return };
            (base, constant) = (inner, sum);
        }
        // A flat immediate must not change the aperture, which only staying in bounds guarantees.
        let is_allowed = match candidate.space {
            AddressSpace::FLAT => flags == Flags::INBOUNDS && constant > 0 && candidate.modes.max_immediate > 0,
            space => space != AddressSpace::PRIVATE && constant != 0,
        };
        if is_allowed && candidate.registers.vector != base {
            let mode = Mode::Vector(if candidate.space == AddressSpace::FLAT { flags } else { Flags::empty() });
            let (base, offset, range) = (Sum::of(base, Sign::Unsigned), LaneOffset::default(), Interval::default());
            propose(Round::First, Plan { mode, base, offset, constant, range, reasons: Reasons::SHARED_ANCHOR });
        }
    }
}
