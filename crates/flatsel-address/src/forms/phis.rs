//! The forms of phis: induction variables with a uniform step, and joins whose inputs have a part in common.

use flatsel_dag::{BlockId, NodeId};
use smallvec::SmallVec;

use super::{Form, LinearForms, Query, SMALL_SPAN, Sum, Term, View};
use crate::arena::{InsertionPoint, PhiInputs};
use crate::ranges::{FactScope, Interval, Sign};
use crate::report::{self, Lemma, Reasons};

impl LinearForms<'_> {
    pub(super) fn phi_form(&mut self, phi: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let block = self.arena.block_of(phi);
        let inputs = self.arena.defined_inputs(phi).filter(|_| !self.arena.cfg.is_irreducible())?;
        let is_loop = self.arena.incoming(phi).iter().any(|&from| !self.arena.cfg.is_forward(from, block));
        // A phi's form is the same wherever it is used, so that each is split once.
        let key = (phi, view, Query { at: FactScope::default(), probed: query.probed.filter(|_| !is_loop), ..query });
        if let Some(known) = self.phi_forms.get(&key) {
            return known.clone();
        }
        self.phi_forms.insert(key, None);
        let form = match is_loop {
            true => self.induction_form(phi, &inputs, view, query, depth),
            false => self.join_form(phi, &inputs, view, query, depth),
        }?;
        let term = |term: &Term| report::Term {
            node: term.node,
            signed: term.sign == Sign::Signed,
            coefficient: term.coefficient,
        };
        let signed = view.sign().map(|sign| sign == Sign::Signed);
        let terms = || form.lanes.0.iter().chain(&form.scalars.0).map(term).collect();
        self.ranges.lemmas.note(|| Lemma::Equal { phi, signed, terms: terms(), constant: form.constant });
        self.phi_forms.insert(key, Some(form.clone()));
        Some(form)
    }

    fn join_form(&mut self, phi: NodeId, inputs: &PhiInputs, view: View, query: Query, depth: u32) -> Option<Form> {
        let block = self.arena.block_of(phi);
        let mut forms: SmallVec<[(BlockId, Form); 2]> = SmallVec::new();
        for &(from, input) in inputs {
            // The phi is what copies a value out of a loop that lanes leave at different times.
            if self.arena.leaves_divergent_loop(from, block) {
                return None;
            }
            let at = self.ranges.scope_on_edge(from, block);
            forms.push((from, self.used_form(input, from, view, Query { at, ..query }, depth)));
        }
        let mut joined = forms.first()?.1.clone();
        let all = |holds: &dyn Fn(&Form) -> bool| forms.iter().all(|it| holds(&it.1));
        let (same_lanes, same_constant) =
            (all(&|it| it.lanes == joined.lanes), all(&|it| it.constant == joined.constant));
        let same_scalars = all(&|it| it.scalars == joined.scalars) && self.is_defined_above(&joined.scalars, block);
        let is_uniform = (forms.len() == 1 || query.probed.is_none()) && self.arena.is_uniform_join(block);
        let joins_scalars = !same_scalars || !same_constant && is_uniform;
        let joins_lanes = !same_lanes || !self.is_defined_above(&joined.lanes, block) || !same_constant && !is_uniform;
        // A constant that differs goes into whichever part gets a phi.
        let own = |form: &Form, takes: bool| if takes && !same_constant { form.constant } else { 0 };
        let ranges = forms.iter().map(|(_, it)| it.lane_range + Interval::point(own(it, !joins_scalars)));
        joined.lane_range = ranges.reduce(Interval::hull)?;
        let sign =
            [Sign::Unsigned, Sign::Signed].into_iter().find(|&it| Interval::all(32, it).contains(joined.lane_range));
        let has_pointer = |form: &Form| form.lane_pointer(&self.arena).is_some();
        // An index is yet to be scaled.
        let is_small = self.arena[phi].ty.is_pointer() || joined.lane_range.span() <= SMALL_SPAN;
        let may_narrow =
            self.arena[phi].ty.bits() == 64 && is_small && query.probed.is_none() && all(&|it| !has_pointer(it));
        if joins_scalars && !is_uniform {
            return None;
        }
        if joins_lanes {
            let sign = sign.filter(|_| may_narrow)?;
            let part_phi = self.phi_of_parts(phi, &forms, true, |this, form, point| {
                this.arena.expand_lane_offset(
                    &mut this.ranges,
                    &form.lanes,
                    &Sum::default(),
                    own(form, !joins_scalars),
                    FactScope::default(),
                    point,
                )
            })?;
            joined.lanes = Sum::of(part_phi, sign);
        }
        if joins_scalars {
            let bits = self.uniform_part_bits(phi, view);
            let build = |this: &mut Self, form: &Form, point| {
                this.arena.expand_sum(&form.scalars, own(form, true), bits, point)
            };
            joined.scalars = Sum::of(self.phi_of_parts(phi, &forms, false, build)?, Sign::Unsigned);
        }
        joined.constant = if same_constant { joined.constant } else { 0 };
        Some(joined.because(Reasons::JOIN))
    }

    /// A new phi beside a join, of one part of each input's form.
    fn phi_of_parts(
        &mut self,
        phi: NodeId,
        forms: &[(BlockId, Form)],
        is_divergent: bool,
        build: impl Fn(&mut Self, &Form, InsertionPoint) -> NodeId,
    ) -> Option<NodeId> {
        let parts: PhiInputs =
            forms.iter().map(|(from, form)| (*from, build(self, form, self.arena.end_of(*from)))).collect();
        let ty = self.arena[parts[0].1].ty;
        if !parts.iter().all(|part| self.arena[part.1].ty == ty) {
            return None;
        }
        let (part_phi, undefined) = (self.arena.add_phi(phi, ty, is_divergent), self.arena.poison(ty));
        self.arena
            .set_incoming(part_phi, |from| parts.iter().find(|part| part.0 == from).map_or(undefined, |part| part.1));
        Some(part_phi)
    }

    /// A phi that starts at `scalars + lanes` and steps uniformly is those lanes plus a scalar phi.
    fn induction_form(
        &mut self,
        phi: NodeId,
        inputs: &PhiInputs,
        view: View,
        query: Query,
        depth: u32,
    ) -> Option<Form> {
        let header = self.arena.block_of(phi);
        let above = self.arena.cfg.immediate_dominator(header)?;
        let only = |is_forward: bool| {
            let mut side = inputs.iter().filter(|input| self.arena.cfg.is_forward(input.0, header) == is_forward);
            side.next().copied().filter(|first| side.all(|other| other.1 == first.1))
        };
        let ((_, first), (latch, next)) = (only(true)?, only(false)?);
        if inputs.len() != self.arena.operands(phi).len() || self.arena.is_temporally_divergent(next, latch) {
            return None;
        }
        let next_block = self.arena[next].block.filter(|&block| self.arena.cfg.dominates(header, block))?;
        let probe = Query {
            at: self.ranges.scope_at(&self.arena, self.arena.end_of(next_block)),
            is_shallow: false,
            probed: Some(phi),
        };
        let step = self.used_form(next, latch, view, probe, depth);
        let [own] = step.lanes.0[..] else { return None };
        // The step may have read the phi by the other sign only where both readings agree.
        let agrees = view
            .sign()
            .is_none_or(|sign| sign == own.sign || self.ranges.bounds(&self.arena, phi, probe.at).is_non_negative());
        let has_pointer = step.scalars.0.iter().any(|term| self.arena[term.node].ty.is_pointer());
        if own.node != phi || own.coefficient != 1 || !agrees || has_pointer {
            return None;
        }

        let start = Query { at: self.ranges.scope_at(&self.arena, self.arena.end_of(above)), probed: None, ..query };
        let mut form = self.used_form(first, header, view, start, depth);
        let bits = self.uniform_part_bits(phi, view);
        let initial = self.arena.expand_sum(&form.scalars, 0, bits, self.arena.end_of(above));
        let part_phi = self.arena.add_phi(phi, self.arena[initial].ty, false);
        let point = self.arena.end_of(next_block);
        let increment = self.arena.expand_sum(&step.scalars, step.constant, bits, point);
        let stepped = self.arena.add(part_phi, increment, point);
        let cfg = self.arena.cfg;
        self.arena.set_incoming(part_phi, |from| if cfg.is_forward(from, header) { initial } else { stepped });
        form.scalars = Sum::of(part_phi, Sign::Unsigned);
        Some(form.because(Reasons::INDUCTION | step.reasons & Reasons::REWRITES))
    }

    /// The width of the uniform part of a phi. Under an extension it is 64 bits, since that part alone may overflow the
    /// phi's own width even though the phi does not.
    fn uniform_part_bits(&self, phi: NodeId, view: View) -> u32 {
        if view != View::Bits { 64 } else { self.arena[phi].ty.bits() }
    }

    /// Whether every value of a sum is defined on every way into a block.
    fn is_defined_above(&self, sum: &Sum, block: BlockId) -> bool {
        sum.0
            .iter()
            .all(|term| self.arena[term.node].block.is_none_or(|it| it != block && self.arena.cfg.dominates(it, block)))
    }
}
