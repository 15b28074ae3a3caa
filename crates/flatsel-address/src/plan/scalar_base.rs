//! Plans with a scalar base, for addresses whose lanes provably lie within 32 bits of each other.

use super::{Alternatives, Analysed, Blame, LaneOffset, Mode, Plan, Planner, Strategy};
use crate::arena::Arena;
use crate::candidates::Candidate;
use crate::forms::{Form, LinearForms, Sum};
use crate::ranges::{FactScope, Interval, Sign};
use crate::report::{Obstacle, Reasons};

/// A valid scratch address has no more bits.
const SCRATCH_BITS: u32 = 30;

impl Planner<'_> {
    pub(super) fn propose_scalar_bases(&mut self, address: &Analysed<'_>, plans: &mut Alternatives) {
        let Analysed { candidate, deep, shallow, .. } = address;
        plans.extend(fitted(&self.forms.arena, deep, candidate).map(|plan| (Strategy::Split, plan)));
        plans.extend(fitted(&self.forms.arena, shallow, candidate).map(|plan| (Strategy::SourceIndex, plan)));
        let whole = self.on_pointer(shallow, address).or_else(|| self.on_pointer(deep, address));
        plans.extend(whole.map(|plan| (Strategy::PointerBase, plan)));
    }

    /// The plan whose lane offset takes the uniform terms that are small enough, if there are any.
    fn on_pointer(&mut self, form: &Form, address: &Analysed<'_>) -> Option<Plan> {
        let LinearForms { arena, ranges, .. } = &mut self.forms;
        if form.scalars.0.len() < 2 || form.lanes.is_empty() || form.lane_pointer(arena).is_some() {
            return None;
        }
        let sign = address.candidate.modes.lane_sign();
        let (mut base, mut offset, mut range) = (Sum::default(), LaneOffset::of(form.lanes.clone()), form.lane_range);
        for &term in &form.scalars.0 {
            let is_pointer = arena[term.node].ty.is_pointer();
            let wider = (!is_pointer).then(|| range + ranges.of_term(arena, term, address.at));
            match wider.filter(|&wider| Interval::all(32, sign).contains(wider)) {
                Some(wider) => {
                    offset.scalars.add_term(term);
                    range = wider;
                }
                None => base.add_term(term),
            }
        }
        if base.is_empty() || offset.scalars.is_empty() {
            return None;
        }
        let reasons = form.reasons | Reasons::POINTER_BASE;
        Some(Plan { mode: Mode::ScalarBase(sign), base, offset, constant: form.constant, range, reasons })
    }

    pub(super) fn scratch_plan(&mut self, candidate: &Candidate, form: Form, at: FactScope) -> Result<Plan, Blame> {
        let LinearForms { arena, ranges, .. } = &mut self.forms;
        if form.lane_pointer(arena).is_some() || form.scalars.is_empty() || form.lanes.is_empty() {
            return Err(Blame { obstacle: Obstacle::DivergentPointer, culprit: form.lane_pointer(arena) });
        }
        let valid = Interval::all(SCRATCH_BITS, Sign::Unsigned);
        let is_non_negative =
            valid.contains(form.lane_range) && valid.contains(ranges.of_sum(arena, &form.scalars, at));
        let constant = i64::from(form.constant as i32);
        if !is_non_negative && !candidate.modes.signed_lane_offset || constant.abs() >= 1 << SCRATCH_BITS {
            return Err(Obstacle::MayBeNegative.into());
        }
        Ok(Plan {
            mode: Mode::Scratch { is_non_negative },
            base: form.scalars,
            offset: LaneOffset::of(form.lanes),
            constant,
            range: form.lane_range,
            reasons: form.reasons | Reasons::SCALAR_BASE,
        })
    }
}

/// The plan that takes a form's lanes as the lane offset, if they lie within 32 bits of each other.
pub(super) fn fitted(arena: &Arena<'_>, form: &Form, candidate: &Candidate) -> Option<Plan> {
    if form.lane_pointer(arena).is_some() || form.scalars.is_empty() {
        return None;
    }
    let sign = candidate.modes.lane_sign();
    let (allowed, range) = (Interval::all(32, sign), form.lane_range);
    let mut plan = Plan {
        mode: Mode::ScalarBase(sign),
        base: form.scalars.clone(),
        offset: LaneOffset::of(form.lanes.clone()),
        constant: form.constant,
        range,
        reasons: form.reasons | Reasons::SCALAR_BASE,
    };
    let size = i64::from(candidate.bytes);
    let is_scalable =
        candidate.modes.scales_lane_offset && matches!(size, 2 | 4 | 8 | 12 | 16) && !form.lanes.is_empty();
    if is_scalable
        && form.lanes.0.iter().all(|term| term.coefficient % size == 0)
        && (allowed * Interval::point(size)).contains(range)
        // Where it saves nothing, it would be lost if selection merged the access with its neighbours.
        && (!allowed.contains(range) || form.lanes.0.iter().any(|term| term.coefficient == size))
    {
        for term in &mut plan.offset.lanes.0 {
            term.coefficient /= size;
        }
        return Some(Plan { mode: Mode::Scaled, reasons: plan.reasons | Reasons::SCALED, ..plan });
    }
    if range.span() > allowed.span() {
        return None;
    }
    if !allowed.contains(range) {
        let bias = if range.low < allowed.low { allowed.low - range.low } else { allowed.high - range.high } as i64;
        plan.offset.constant = bias;
        plan.constant = plan.constant.wrapping_sub(bias);
        plan.reasons |= Reasons::BIAS;
    }
    Some(plan)
}
