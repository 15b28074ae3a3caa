//! The forms of phis: induction variables with a uniform step, and joins whose inputs have a part in common.

use flatsel_dag::{BlockId, NodeId, Op, Type};
use smallvec::SmallVec;

use crate::Optimiser;
use crate::build::Site;
use crate::definedness::is_uniform_join;
use crate::form::{Form, Sum, Term};
use crate::guards::Place;
use crate::interval::{Interval, Sign};
use crate::normalise::{Query, SMALL_SPAN, View};
use crate::reasons::Reasons;
use crate::report::{self, Lemma};

/// The most inputs of a phi that are compared.
const INPUTS: usize = 16;

type Inputs = SmallVec<[(BlockId, NodeId); 4]>;

impl Optimiser<'_> {
    /// The inputs of a phi that are not poison, unless it has too many.
    pub(crate) fn defined_inputs(&self, phi: NodeId) -> Option<Inputs> {
        let inputs = self.dag.incoming(phi).iter().copied().zip(self.dag.operands(phi).iter().copied());
        (inputs.len() <= INPUTS).then(|| inputs.filter(|&(_, input)| self.dag[input].op() != Op::Poison).collect())
    }

    /// The one defined input of a join.
    pub(crate) fn only_input(&self, phi: NodeId) -> Option<(BlockId, NodeId)> {
        let [only] = self.defined_inputs(phi)?[..] else { return None };
        self.cfg.is_forward(only.0, self.home(phi)).then_some(only)
    }

    pub(crate) fn phi_form(&mut self, phi: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let block = self.home(phi);
        let inputs = self.defined_inputs(phi).filter(|_| !self.cfg.is_irreducible())?;
        let is_loop = self.dag.incoming(phi).iter().any(|&from| !self.cfg.is_forward(from, block));
        // A phi's form is the same wherever it is used, so that each gets one scalar twin at most.
        let key = (phi, view, query.is_shallow, query.probed.filter(|_| !is_loop));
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
        let signed = view.map(|sign| sign == Sign::Signed);
        let terms = || form.lanes.0.iter().chain(&form.scalars.0).map(term).collect();
        self.note(|| Lemma::Equal { phi, signed, terms: terms(), constant: form.constant });
        self.phi_forms.insert(key, Some(form.clone()));
        Some(form)
    }

    fn join_form(&mut self, phi: NodeId, inputs: &Inputs, view: View, query: Query, depth: u32) -> Option<Form> {
        let block = self.home(phi);
        let mut forms: SmallVec<[(BlockId, Form); 2]> = SmallVec::new();
        for &(from, input) in inputs {
            // The phi is what copies a value out of a loop that lanes leave at different times.
            (!self.leaves_divergent_loop(from, block)).then_some(())?;
            let at = self.guards.on_edge(from, block);
            forms.push((from, self.used_form(input, from, view, Query { at, ..query }, depth)));
        }
        let mut joined = forms.first()?.1.clone();
        let all = |holds: &dyn Fn(&Form) -> bool| forms.iter().all(|it| holds(&it.1));
        let (same_lanes, same_constant) =
            (all(&|it| it.lanes == joined.lanes), all(&|it| it.constant == joined.constant));
        let same_scalars = all(&|it| it.scalars == joined.scalars) && self.is_available(&joined.scalars, block);
        let is_uniform = (forms.len() == 1 || query.probed.is_none()) && is_uniform_join(&self.dag, block);
        let joins_scalars = !same_scalars || !same_constant && is_uniform;
        let joins_lanes = !same_lanes || !self.is_available(&joined.lanes, block) || !same_constant && !is_uniform;
        // A constant that differs goes into whichever part gets a phi.
        let own = |form: &Form, takes: bool| if takes && !same_constant { form.constant } else { 0 };
        let ranges = forms.iter().map(|(_, it)| it.lane_range + Interval::point(own(it, !joins_scalars)));
        joined.lane_range = ranges.reduce(Interval::hull)?;
        let sign =
            [Sign::Unsigned, Sign::Signed].into_iter().find(|&it| Interval::all(32, it).contains(joined.lane_range));
        let has_pointer = |form: &Form| self.lane_pointer(form).is_some();
        // An index is yet to be scaled.
        let is_small = self.dag[phi].ty().is_pointer() || joined.lane_range.span() <= SMALL_SPAN;
        let may_narrow =
            self.dag[phi].ty().bits() == 64 && is_small && query.probed.is_none() && all(&|it| !has_pointer(it));
        (!joins_scalars || is_uniform).then_some(())?;
        if joins_lanes {
            let sign = sign.filter(|_| may_narrow)?;
            let twin = self.joined_twin(phi, &forms, true, |this, form, site| {
                this.build_lane_offset(&form.lanes, &Sum::default(), own(form, !joins_scalars), Place::default(), site)
            })?;
            joined.lanes = Sum::of(twin, sign);
        }
        if joins_scalars {
            let bits = self.twin_bits(phi, view);
            let build = |this: &mut Self, form: &Form, site| this.build_sum(&form.scalars, own(form, true), bits, site);
            joined.scalars = Sum::of(self.joined_twin(phi, &forms, false, build)?, Sign::Unsigned);
        }
        joined.constant = if same_constant { joined.constant } else { 0 };
        Some(joined.because(Reasons::JOIN))
    }

    /// A new phi beside a join, of one part of each input's form.
    fn joined_twin(
        &mut self,
        phi: NodeId,
        forms: &[(BlockId, Form)],
        is_divergent: bool,
        build: impl Fn(&mut Self, &Form, Site) -> NodeId,
    ) -> Option<NodeId> {
        let parts: Inputs =
            forms.iter().map(|(from, form)| (*from, build(self, form, self.site_at_end(*from)))).collect();
        let ty = self.dag[parts[0].1].ty();
        parts.iter().all(|part| self.dag[part.1].ty() == ty).then_some(())?;
        let (twin, undefined) = (self.add_phi(phi, ty, is_divergent), self.dag.poison(ty));
        self.fill_twin(twin, phi, |from| parts.iter().find(|part| part.0 == from).map_or(undefined, |part| part.1));
        Some(twin)
    }

    /// A phi that starts at `scalars + lanes` and steps uniformly is those lanes plus a scalar phi.
    fn induction_form(&mut self, phi: NodeId, inputs: &Inputs, view: View, query: Query, depth: u32) -> Option<Form> {
        let header = self.home(phi);
        let above = self.cfg.immediate_dominator(header)?;
        let only = |is_forward: bool| {
            let mut side = inputs.iter().filter(|input| self.cfg.is_forward(input.0, header) == is_forward);
            side.next().copied().filter(|first| side.all(|other| other.1 == first.1))
        };
        let ((_, first), (latch, next)) = (only(true)?, only(false)?);
        (inputs.len() == self.dag.operands(phi).len() && !self.escapes(next, latch)).then_some(())?;
        let next_block = self.dag[next].block().filter(|&block| self.cfg.dominates(header, block))?;
        let probe = Query { at: self.guards.at_end(next_block), is_shallow: false, probed: Some(phi) };
        let step = self.used_form(next, latch, view, probe, depth);
        let [own] = step.lanes.0[..] else { return None };
        // The step may have read the phi by the other sign only where both readings agree.
        let agrees = view.is_none_or(|sign| sign == own.sign || self.bounds(phi, probe.at).is_non_negative());
        let has_pointer = step.scalars.0.iter().any(|term| self.dag[term.node].ty().is_pointer());
        (own.node == phi && own.coefficient == 1 && agrees && !has_pointer).then_some(())?;

        let start = Query { at: self.guards.at_end(above), probed: None, ..query };
        let mut form = self.used_form(first, header, view, start, depth);
        let bits = self.twin_bits(phi, view);
        let initial = self.build_sum(&form.scalars, 0, bits, self.site_at_end(above));
        let twin = self.add_phi(phi, self.dag[initial].ty(), false);
        let site = self.site_at_end(next_block);
        let increment = self.build_sum(&step.scalars, step.constant, bits, site);
        let stepped = self.add(twin, increment, site);
        self.inductions.extend([phi, twin]);
        let cfg = self.cfg.clone();
        self.fill_twin(twin, phi, |from| if cfg.is_forward(from, header) { initial } else { stepped });
        form.scalars = Sum::of(twin, Sign::Unsigned);
        Some(form.because(Reasons::INDUCTION | step.reasons & Reasons::REWRITES))
    }

    /// How many low bits of a value are zero. Unlike known bits, this sees round a loop.
    pub(crate) fn trailing_zeros(&self, id: NodeId) -> u32 {
        let known = |id: NodeId| self.dag.known_bits(id).trailing_zeros();
        let of_input = |input: NodeId| match (self.dag[input].op(), self.dag.operands(input)) {
            (Op::Add, &[a, b]) if a == id || b == id => known(if a == id { b } else { a }),
            _ => known(input),
        };
        let inputs = self
            .dag
            .operands(id)
            .iter()
            .filter(|_| self.dag[id].op() == Op::Phi && self.dag.operands(id).len() <= INPUTS);
        inputs.map(|&input| of_input(input)).min().unwrap_or(0).max(known(id))
    }

    /// A twin that stands for part of an extension must not wrap where the phi does not.
    fn twin_bits(&self, phi: NodeId, view: View) -> u32 {
        if view.is_some() { 64 } else { self.dag[phi].ty().bits() }
    }

    /// A phi after those of the same block.
    pub(crate) fn add_phi(&mut self, phi: NodeId, ty: Type, is_divergent: bool) -> NodeId {
        let block = self.home(phi);
        match self.last_twins.get(&block) {
            Some(&last) if self.dag.next_node(last).is_some() => {
                self.dag.goto_before(self.dag.next_node(last).unwrap_or(last))
            }
            _ => self.dag.goto_start(block),
        }
        self.dag.set_origin(self.dag.origin_id(phi));
        let twin = self.dag.phi(ty, is_divergent);
        self.last_twins.insert(block, twin);
        twin
    }

    fn fill_twin(&mut self, twin: NodeId, phi: NodeId, value: impl Fn(BlockId) -> NodeId) {
        let incoming: Inputs = self.dag.incoming(phi).iter().map(|&from| (from, value(from))).collect();
        self.dag.set_incoming(twin, &incoming);
        self.registers.note(&self.dag, twin);
        self.definedness.note(&self.dag, twin);
    }

    /// Whether every value of a sum is defined on every way into a block.
    fn is_available(&self, sum: &Sum, block: BlockId) -> bool {
        sum.0
            .iter()
            .all(|term| self.dag[term.node].block().is_none_or(|home| home != block && self.cfg.dominates(home, block)))
    }
}
