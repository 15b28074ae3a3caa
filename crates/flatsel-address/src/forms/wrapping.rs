//! When an extension may be distributed over narrow arithmetic, and what can still be done when that may wrap.

use flatsel_dag::{NodeId, Op, sign_extend};

use super::{Form, LinearForms, Query, Sum, Term, View};
use crate::ranges::{FactScope, Interval, Sign, exact_result, is_global_id, no_wrap_flag};
use crate::report::{Lemma, Reasons};

impl LinearForms<'_> {
    /// A reading of its operands under which an operation gives exactly its result as `sign` reads it.
    pub(super) fn without_wrap(
        &mut self,
        id: NodeId,
        op: Op,
        [a, b]: [NodeId; 2],
        sign: Sign,
        at: FactScope,
    ) -> Option<(Sign, Reasons)> {
        let (flags, bits) = (self.arena[id].flags, self.arena[id].ty.bits());
        let other = if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
        let (a, b) = (self.ranges.bounds(&self.arena, a, at), self.ranges.bounds(&self.arena, b, at));
        let fits =
            |reading| exact_result(op, &a, &b, reading, bits).is_some_and(|it| Interval::all(bits, sign).contains(it));
        if flags.contains(no_wrap_flag(sign)) {
            return Some((sign, Reasons::WRAP_FLAGS));
        }
        if let Some(reading) = [sign, other].into_iter().find(|&reading| fits(reading)) {
            return Some((reading, Reasons::RANGES | a.reasons | b.reasons));
        }
        let is_global_id = self.arena.is_source(id) && is_global_id(self.arena.function, id);
        if is_global_id && sign == Sign::Unsigned {
            return Some((sign, Reasons::DISPATCH));
        }
        let reason = if is_global_id { Reasons::DISPATCH } else { Reasons::WRAP_FLAGS };
        let result =
            (is_global_id || flags.contains(no_wrap_flag(other))).then(|| self.ranges.bounds(&self.arena, id, at))?;
        result.is_non_negative().then_some((other, reason | result.reasons))
    }

    /// The form of a sum that may wrap, where all its lanes must wrap together. The wrap then goes to the scalar part.
    pub(super) fn split_wrapping(&mut self, id: NodeId, sign: Sign, query: Query, depth: u32) -> Option<Form> {
        let bits = self.arena[id].ty.bits();
        let mut form = self.form(id, View::Bits, query, depth);
        if form.lanes.0.iter().any(|term| term.node == id) || form.lane_range.span() >= 1 << bits {
            return None;
        }
        let constant = sign_extend(form.constant as u64, bits);
        let lanes = form.lane_range;
        let zeros =
            form.scalars.0.iter().map(|term| term.coefficient.trailing_zeros() + self.arena.trailing_zeros(term.node));
        let block = 1i128 << zeros.min().unwrap_or(bits).min(bits - 1);
        let low_part = (lanes.low + i128::from(constant)).rem_euclid(block) - lanes.low;
        // The value is `outside`, plus the lanes, plus the scalars and `inside` cut to `bits` and read by `reading`.
        let (outside, reading) = if lanes.high + low_part < block {
            form.reasons |= Reasons::ALIGNED_SPLIT;
            for &Term { node: phi, .. } in &form.scalars.0 {
                if self.arena[phi].op == Op::Phi {
                    self.ranges.lemmas.note(|| Lemma::Aligned { phi, zeros: self.arena.trailing_zeros(phi) });
                }
            }
            (low_part, sign)
        } else {
            let result = self.ranges.bounds(&self.arena, id, query.at);
            let rest = result.read(sign) - lanes;
            if rest.span() >= 1 << bits {
                return None;
            }
            form.reasons |= Reasons::BOUNDED_SPLIT | result.reasons;
            let fits = |&reading: &Sign| Interval::all(bits, reading).contains(rest - Interval::point(constant));
            [Sign::Signed, Sign::Unsigned]
                .into_iter()
                .find(fits)
                .map_or((rest.low, Sign::Unsigned), |it| (constant.into(), it))
        };
        let inside = constant.wrapping_sub(outside as i64);
        let wrapped = self.arena.expand_sum(&form.scalars, inside, bits, self.arena[id].point);
        (form.scalars, form.constant) = (Sum::default(), outside as i64);
        form.add(&self.form(wrapped, View::Extended(reading), query, 0), 1);
        Some(form)
    }
}
