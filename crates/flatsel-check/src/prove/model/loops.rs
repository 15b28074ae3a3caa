//! Claims about loop phis, each with the goals that prove it by induction: one for each edge into the loop's header.

use flatsel_address::Lemma;
use flatsel_dag::{BlockId, NodeId, Op};

use super::values::{Key, width_of};
use super::{Bundle, Evidence, Goal, Model, Role};
use crate::isa::Domain;
use crate::prove::terms::Symbolic;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::prove) enum InvariantId {
    /// That the machine's phi equals the source's, so that one variable can stand for both.
    SamePhi(NodeId),
    /// The hint with this number.
    Hint(usize),
}

pub(in crate::prove) struct Invariant<'t> {
    pub id: InvariantId,
    pub claim: Symbolic<'t>,
    /// With which kind of fact it is offered to a proof.
    pub evidence: Evidence,
    pub goals: Vec<Goal<'t>>,
}

impl<'t> Model<'_, 't> {
    pub(super) fn add_invariants(&mut self) {
        let source = self.subject.source;
        for phi in source.cfg().order().iter().flat_map(|&block| source.phis(block)) {
            let Some(defined) = self.variables.get(&Key::Defined(phi)).map(|it| it.low()) else { continue };
            let id = InvariantId::SamePhi(phi);
            if self.machine_phis.contains_key(&phi) && !self.rejected.contains(&id) {
                let goals = self.induction(phi, |model, from| {
                    Some(equal(&model.machine_input(phi, from)?, &model.source_input(phi, from)?.0, defined))
                });
                // Without goals for every edge, it is an invariant that cannot be proved.
                let never = Goal { claim: self.terms.truth(false), ..self.plain_goal(defined) };
                self.offer(
                    phi,
                    Invariant {
                        id,
                        claim: self.terms.truth(true),
                        evidence: Evidence::Own,
                        goals: goals.unwrap_or(vec![never]),
                    },
                );
            }
            if let Some((value, was_defined)) = self.only_entry(phi).and_then(|from| self.source_input(phi, from)) {
                self.note_start(Key::Node(phi), &value);
                self.note_start(Key::Defined(phi), &was_defined.into());
            }
        }
        for phi in self.machine_phis.keys().copied().collect::<Vec<_>>() {
            let key = if self.is_source(phi) { Key::MachinePhi(phi) } else { Key::Node(phi) };
            if let Some(value) = self.only_entry(phi).and_then(|from| self.machine_input(phi, from)) {
                self.note_start(key, &value);
            }
        }
        for (index, hint) in self.subject.hints.iter().enumerate() {
            if !self.rejected.contains(&InvariantId::Hint(index)) {
                self.add_hint(InvariantId::Hint(index), hint);
            }
        }
    }

    pub(super) fn is_source(&self, id: NodeId) -> bool {
        (id.as_u32() as usize) < self.subject.source.node_count()
    }

    fn block_of(&self, id: NodeId) -> Option<BlockId> {
        if self.is_source(id) {
            return self.subject.source[id].block();
        }
        self.homes[self.prepared[self.prepared.resolve(id)].block()?]
    }

    /// The block from which a phi's loop is entered, if there is just one.
    fn only_entry(&self, phi: NodeId) -> Option<BlockId> {
        let (cfg, header) = (self.subject.source.cfg(), self.block_of(phi)?);
        let entries: Vec<_> = cfg.predecessors(header).iter().filter(|&&from| !cfg.dominates(header, from)).collect();
        let is_in_header = self.is_source(phi) || self.prepared[phi].block() == Some(header);
        if let ([entry], true) = (&entries[..], is_in_header) { Some(**entry) } else { None }
    }

    fn note_start(&mut self, key: Key, first: &Bundle<'t>) {
        for (word, &first) in self.variables.get(&key).into_iter().flat_map(|it| it.words().iter().zip(first.words())) {
            self.roles.insert(word.term(), Role::Looping(word.equals(first)));
        }
    }

    /// What an edge gives a source phi, and whether that is not poison.
    fn source_input(&mut self, phi: NodeId, from: BlockId) -> Option<(Bundle<'t>, Symbolic<'t>)> {
        let source = self.subject.source;
        let input = source.operand(phi, source.incoming(phi).iter().position(|&it| it == from)?);
        Some((self.source(input), self.defined(input)))
    }

    fn machine_input(&mut self, phi: NodeId, from: BlockId) -> Option<Bundle<'t>> {
        let &(_, register) = self.machine_phis.get(&phi)?.iter().find(|input| input.0 == from)?;
        Some(self.register(register).slice(0, width_of(self.prepared[phi].ty())))
    }

    fn plain_goal(&self, claim: Symbolic<'t>) -> Goal<'t> {
        let yes = self.terms.truth(true);
        Goal { claim, made_from: Vec::new(), given: yes, place: Default::default(), promises: yes }
    }

    /// The goals that `claim` holds on each edge into a source phi's block, unless the edge brings poison.
    fn induction(
        &mut self,
        phi: NodeId,
        claim: impl Fn(&mut Self, BlockId) -> Option<Symbolic<'t>>,
    ) -> Option<Vec<Goal<'t>>> {
        let (source, header) = (self.subject.source, self.block_of(phi)?);
        let goal = |&from: &BlockId| {
            let ((place, edge), (_, defined)) = (self.paths.edge(from, header)?, self.source_input(phi, from)?);
            let claim = claim(self, from)?;
            let made_from = self.machine_input(phi, from).map_or(Vec::new(), |input| input.words().to_vec());
            Some(Goal {
                made_from: [made_from, vec![claim]].concat(),
                given: edge & defined,
                place,
                ..self.plain_goal(claim)
            })
        };
        source.cfg().predecessors(header).iter().map(goal).collect()
    }

    fn offer(&mut self, phi: NodeId, invariant: Invariant<'t>) {
        for word in self.source_values[phi].words() {
            self.invariants_of.entry(word.term()).or_default().push(self.invariants.len());
        }
        self.invariants.push(invariant);
    }

    /// A hint that cannot even be stated is passed over. A join needs none, as its value is known exactly.
    fn add_hint(&mut self, id: InvariantId, hint: &Lemma) -> Option<()> {
        let (&Lemma::Bounds { phi, .. } | &Lemma::Equal { phi, .. }) = hint;
        let defined = self.variables.get(&Key::Defined(phi))?.low();
        let source = self.subject.source;
        if !source[phi].ty().is_word() || source.cfg().is_irreducible() {
            return None;
        }
        let claim = !defined | self.hinted(hint, phi, None)?;
        let goals = self.induction(phi, |model, from| model.hinted(hint, phi, Some(from)))?;
        let evidence = if let Lemma::Equal { .. } = hint { Evidence::Own } else { Evidence::Guard };
        self.offer(phi, Invariant { id, claim, evidence, goals });
        Some(())
    }

    /// What a hint says of the phis of a header, or of what an edge brings them.
    fn hinted(&mut self, hint: &Lemma, phi: NodeId, edge: Option<BlockId>) -> Option<Symbolic<'t>> {
        let header = self.block_of(phi)?;
        let value = self.at_header(phi, header, edge)?;
        match hint {
            &Lemma::Bounds { signed, low, high, .. } => {
                let at_most = |a: Symbolic<'t>, b: Symbolic<'t>| if signed { !b.slt(a) } else { !b.ult(a) };
                Some(at_most(value.constant(low as u64), value) & at_most(value, value.constant(high as u64)))
            }
            Lemma::Equal { signed, terms, constant, .. } => {
                let value = signed.map_or(value, |signed| value.resize(64, signed));
                let mut sum = value.constant(*constant as u64);
                for term in terms {
                    let part = self.at_header(term.node, header, edge)?.resize(value.width(), term.signed);
                    sum = sum + part * term.coefficient as u64;
                }
                // A phi that is a sum of its first value and steps is poison for good if that value was.
                let start = self.only_entry(phi).and_then(|from| self.source_input(phi, from));
                Some(value.equals(sum) & start.map_or(self.terms.bits(1, 1), |start| start.1))
            }
        }
    }

    /// The value of a phi of the header, or of something that does not change in its loop.
    fn at_header(&mut self, id: NodeId, header: BlockId, edge: Option<BlockId>) -> Option<Symbolic<'t>> {
        let (source, prepared, is_source) = (self.subject.source, self.prepared, self.is_source(id));
        let known = is_source || (id.as_u32() as usize) < prepared.node_count();
        let node = known.then(|| if is_source { source[id] } else { prepared[prepared.resolve(id)] })?;
        let is_own = node.op() == Op::Phi && node.block() == Some(header);
        let is_above = |home: BlockId| home != header && source.cfg().dominates(home, header);
        if !node.ty().is_word() || !(is_own || node.op().is_floating() || self.block_of(id).is_some_and(is_above)) {
            return None;
        }
        let value = match (edge.filter(|_| is_own), is_source) {
            (Some(from), true) => self.source_input(id, from)?.0,
            (Some(from), false) => self.machine_input(id, from)?,
            (None, true) => self.source(id),
            (None, false) => self.prepared_value(id)?,
        };
        Some(value.low())
    }
}

fn equal<'t>(a: &Bundle<'t>, b: &Bundle<'t>, like: Symbolic<'t>) -> Symbolic<'t> {
    a.words().iter().zip(b.words()).fold(like.constant(1), |all, (&a, &b)| all & a.equals(b))
}
