//! Claims about loop phis, each with the goals that prove it by induction: one for each edge into the loop's header.

use flatsel_address::Lemma;
use flatsel_dag::{BlockId, NodeId, Op, low_mask};

use super::Model;
use crate::prove::guesses::{self, Entry, Loop, Phi};
use crate::prove::lane::LaneValue;
use crate::prove::paths::{Evidence, Scope};
use crate::prove::problem::{Goal, Invariant, Origin};
use crate::prove::source::only_latch;
use crate::prove::symbols::{Key, Role};
use crate::prove::terms::{Bundle, Symbolic};
use crate::semantics::nodes::width_of;

/// One element of a source phi in a loop's header. A scalar is its own element 0.
#[derive(Clone, Copy)]
struct Element {
    phi: NodeId,
    index: u32,
}

impl<'t> Model<'_, 't> {
    pub(super) fn add_invariants(&mut self) {
        let source = self.subject.source;
        for phi in source.cfg().order().iter().flat_map(|&block| source.phis(block)) {
            if self.symbols.find(&Key::Defined(phi)).is_none() {
                continue;
            }
            if self.machine_phis.contains_key(&phi) && !self.unshared.contains(&phi) {
                let (yes, no) = (self.terms.truth(true), self.terms.truth(false));
                // Without goals for every edge, it cannot be proved.
                let goals = self.same_phi(phi).unwrap_or_else(|| vec![Goal::new(no, yes, Scope::default())]);
                let about = self.source.lane.value(phi).bits.words().iter().map(|word| word.term()).collect();
                let (origin, evidence) = (Origin::SharedPhi(phi), Evidence::Own);
                self.invariants.push(Invariant { claim: yes, goals, origin, evidence, about, equation: None });
            }
            self.note_inputs(Key::Node(phi), phi, |model, from| Some(model.source_input(phi, from)?.0));
            self.note_inputs(Key::Defined(phi), phi, |model, from| Some(model.source_input(phi, from)?.1));
        }
        for phi in self.machine_phis.keys().copied().collect::<Vec<_>>() {
            let key = if self.is_source(phi) { Key::MachinePhi(phi) } else { Key::Node(phi) };
            self.note_inputs(key, phi, |model, from| model.machine_input(phi, from));
        }
        for hint in self.subject.hints {
            self.add_hint(hint);
        }
        let loops: Vec<_> =
            self.loops.clone().into_iter().filter_map(|(header, entry)| self.unexplained(header, entry)).collect();
        self.invariants.extend(guesses::guesses(&self.source.lane, &self.source.lane.paths, &loops));
    }

    /// A loop to make guesses about, if the machine has a phi in it that no hint relates to the source's.
    fn unexplained(&mut self, header: BlockId, entry: Entry<'t>) -> Option<Loop<'t>> {
        let (source, prepared) = (self.subject.source, self.prepared);
        let latches = guesses::latches(source, header);
        let explains = |hint: &Lemma, id: NodeId| match hint {
            Lemma::Equal { terms, .. } => terms.iter().any(|term| term.node == id),
            hint => matches!(*hint, Lemma::Element { phi, .. } if phi == id),
        };
        let mut phis = Vec::new();
        for id in prepared.phis(header) {
            if self.is_source(id) || self.subject.hints.iter().any(|hint| explains(hint, id)) {
                continue;
            }
            let (symbols, ty) = (self.symbols, prepared[id].ty());
            let plain = |bits| LaneValue::plain(symbols, ty, bits);
            let (value, first) =
                (plain(self.prepared_value(id)?), plain(self.machine_input(id, self.only_entry(id)?)?));
            let next = latches.iter().map(|&latch| self.machine_input(id, latch).map(plain)).collect::<Option<_>>()?;
            phis.push(Phi { ty, is_added: true, value, first, next });
        }
        if phis.is_empty() {
            return None;
        }
        phis.extend(source.phis(header).filter_map(|id| Phi::of(&self.source.lane, id, &latches, false)));
        let latches = latches.iter().map(|&latch| self.source.lane.paths.edge(latch, header)).collect::<Option<_>>()?;
        Some(Loop { header, entry, latches, phis })
    }

    fn same_phi(&mut self, phi: NodeId) -> Option<Vec<Goal<'t>>> {
        let ty = self.subject.source[phi].ty();
        let (size, mut goals) = (width_of(ty.element()), Vec::new());
        for index in 0..ty.lanes() {
            goals.extend(self.induction(Element { phi, index }, phi, |model, from| {
                // The source may take whatever the machine has for an `undef`.
                if model.subject.source[model.source_operand(phi, from)?].op() == Op::Undef {
                    return Some(model.terms.truth(true));
                }
                let (machine, source) = (model.machine_input(phi, from)?, model.source_input(phi, from)?.0);
                let [machine, source] = [machine, source].map(|whole| whole.slice(index * size, size));
                machine.words().iter().zip(source.words()).map(|(&a, &b)| a.equals(b)).reduce(|all, one| all & one)
            })?);
        }
        Some(goals)
    }

    fn block_of(&self, id: NodeId) -> Option<BlockId> {
        if self.is_source(id) {
            return self.subject.source[id].block();
        }
        self.source_blocks[self.prepared[self.prepared.resolve(id)].block()?]
    }

    /// The block from which a phi's loop is entered, if there is just one.
    fn only_entry(&self, phi: NodeId) -> Option<BlockId> {
        let (cfg, header) = (self.subject.source.cfg(), self.block_of(phi)?);
        let entries: Vec<_> = cfg.predecessors(header).iter().filter(|&&from| !cfg.dominates(header, from)).collect();
        let is_in_header = self.is_source(phi) || self.prepared[phi].block() == Some(header);
        if let ([entry], true) = (&entries[..], is_in_header) { Some(**entry) } else { None }
    }

    /// Notes the first and the next value of a phi's variables, which `input` gives for each edge.
    fn note_inputs(
        &mut self,
        key: Key,
        phi: NodeId,
        input: impl Fn(&mut Self, BlockId) -> Option<Bundle<'t>>,
    ) -> Option<()> {
        let (header, first) = (self.block_of(phi)?, input(self, self.only_entry(phi)?)?);
        let next = only_latch(self.subject.source, header).and_then(|from| input(self, from)).unwrap_or_default();
        for (index, (&word, &first)) in self.symbols.find(&key)?.words().iter().zip(first.words()).enumerate() {
            self.symbols.set_role(word, Role::Looping { header, first, next: next.words().get(index).copied() });
        }
        Some(())
    }

    /// What an edge gives a source phi, and which of its elements are not poison.
    fn source_input(&mut self, phi: NodeId, from: BlockId) -> Option<(Bundle<'t>, Bundle<'t>)> {
        let value = self.source.lane.value(self.source_operand(phi, from)?);
        Some((value.bits, value.defined))
    }

    fn source_operand(&self, phi: NodeId, from: BlockId) -> Option<NodeId> {
        let source = self.subject.source;
        Some(source.operand(phi, source.incoming(phi).iter().position(|&it| it == from)?))
    }

    fn machine_input(&mut self, phi: NodeId, from: BlockId) -> Option<Bundle<'t>> {
        let &(_, register) = self.machine_phis.get(&phi)?.iter().find(|input| input.0 == from)?;
        Some(self.read(register, from).0.slice(0, width_of(self.prepared[phi].ty())))
    }

    /// The goals that `claim` holds on each edge into an element's block, unless the edge brings it poison.
    /// The claim may speak of the machine's phi `machine`.
    fn induction(
        &mut self,
        element: Element,
        machine: NodeId,
        claim: impl Fn(&mut Self, BlockId) -> Option<Symbolic<'t>>,
    ) -> Option<Vec<Goal<'t>>> {
        let (source, header) = (self.subject.source, self.block_of(element.phi)?);
        let goal = |&from: &BlockId| {
            let ((scope, edge), (_, defined)) =
                (self.source.lane.paths.edge(from, header)?, self.source_input(element.phi, from)?);
            let claim = claim(self, from)?;
            let mut made_from = self.machine_input(machine, from).unwrap_or_default().words().to_vec();
            made_from.push(claim);
            Some(Goal { made_from, ..Goal::new(claim, edge & defined.field(element.index, 1), scope) })
        };
        source.cfg().predecessors(header).iter().map(goal).collect()
    }

    /// The element of a loop's phi that a hint means by `id`. It has at most 64 bits.
    fn element(&self, id: NodeId) -> Option<Element> {
        let named = |hint: &Lemma| match *hint {
            Lemma::Element { phi, vector, index } if phi == id => Some(Element { phi: vector, index }),
            _ => None,
        };
        let element = if self.is_source(id) {
            Element { phi: id, index: 0 }
        } else {
            self.subject.hints.iter().find_map(named)?
        };
        let ty = self.symbols.find(&Key::Defined(element.phi)).map(|_| self.subject.source[element.phi].ty())?;
        (ty.element().is_word() && element.index < ty.lanes()).then_some(element)
    }

    /// An element's value and whether it is not poison: in the header, or on an edge into it.
    fn element_value(
        &mut self,
        Element { phi, index }: Element,
        edge: Option<BlockId>,
    ) -> Option<(Symbolic<'t>, Symbolic<'t>)> {
        let (value, defined) = match edge {
            Some(from) => self.source_input(phi, from)?,
            None => (self.source.lane.value(phi).bits, self.source.lane.value(phi).defined),
        };
        let size = self.subject.source[phi].ty().element_bits();
        Some((value.field(index * size, size), defined.field(index, 1)))
    }

    /// A hint that cannot even be stated is passed over. A join needs none, as its value is known exactly.
    fn add_hint(&mut self, hint: &Lemma) -> Option<()> {
        let (&Lemma::Bounds { phi, .. }
        | &Lemma::Aligned { phi, .. }
        | &Lemma::Element { phi, .. }
        | &Lemma::Equal { phi, .. }) = hint;
        if let (&Lemma::Aligned { zeros, .. }, None) = (hint, self.element(phi)) {
            return self.add_machine_alignment(phi, zeros);
        }
        let element = self.element(phi).filter(|_| !self.subject.source.cfg().is_irreducible())?;
        let claim = !self.element_value(element, None)?.1 | self.hinted(hint, element, None)?;
        let goals = self.induction(element, phi, |model, from| model.hinted(hint, element, Some(from)))?;
        let word = (element.index * self.subject.source[element.phi].ty().element_bits() / 64) as usize;
        let evidence = if let Lemma::Bounds { .. } = hint { Evidence::Guard } else { Evidence::Own };
        let about = vec![self.source.lane.value(element.phi).bits.words()[word].term()];
        self.invariants.push(Invariant { claim, goals, origin: Origin::Hint, evidence, about, equation: None });
        Some(())
    }

    /// That a phi which only the machine has keeps its low bits zero.
    fn add_machine_alignment(&mut self, phi: NodeId, zeros: u32) -> Option<()> {
        let (cfg, header) = (self.subject.source.cfg(), self.block_of(phi)?);
        if !self.machine_phis.contains_key(&phi) || self.is_source(phi) || cfg.is_irreducible() {
            return None;
        }
        let value = self.at_header(phi, header, None)?;
        let goal = |&from: &BlockId| {
            let ((scope, given), input) =
                (self.source.lane.paths.edge(from, header)?, self.machine_input(phi, from)?.low());
            Some(Goal { made_from: vec![input], ..Goal::new((input & low_mask(zeros)).is_zero(), given, scope) })
        };
        let goals = cfg.predecessors(header).iter().map(goal).collect::<Option<_>>()?;
        let (claim, about) = ((value & low_mask(zeros)).is_zero(), vec![value.term()]);
        let (origin, evidence) = (Origin::Hint, Evidence::Own);
        self.invariants.push(Invariant { claim, goals, origin, evidence, about, equation: None });
        Some(())
    }

    /// What a hint says of the phis of a header, or of what an edge brings them.
    fn hinted(&mut self, hint: &Lemma, element: Element, edge: Option<BlockId>) -> Option<Symbolic<'t>> {
        let header = self.block_of(element.phi)?;
        let (value, _) = self.element_value(element, edge)?;
        match *hint {
            Lemma::Bounds { signed, low, high, .. } => {
                let at_most = |a: Symbolic<'t>, b: Symbolic<'t>| if signed { !b.slt(a) } else { !b.ult(a) };
                Some(at_most(value.constant(low as u64), value) & at_most(value, value.constant(high as u64)))
            }
            Lemma::Aligned { zeros, .. } => Some((value & low_mask(zeros)).is_zero()),
            Lemma::Element { phi, .. } => Some(value.equals(self.at_header(phi, header, edge)?.zext(value.width()))),
            Lemma::Equal { signed, ref terms, constant, .. } => {
                let value = signed.map_or(value, |signed| value.resize(64, signed));
                let mut sum = value.constant(constant as u64);
                for term in terms {
                    let part = self.at_header(term.node, header, edge)?.resize(value.width(), term.signed);
                    sum = sum + part * term.coefficient as u64;
                }
                // A phi that is a sum of its first value and steps is poison for good if that value was.
                let start = self.only_entry(element.phi).and_then(|from| self.element_value(element, Some(from)));
                Some(value.equals(sum) & start.map_or(self.terms.truth(true), |start| start.1))
            }
        }
    }

    /// The value of a phi of the header, or of something that does not change in its loop.
    fn at_header(&mut self, id: NodeId, header: BlockId, edge: Option<BlockId>) -> Option<Symbolic<'t>> {
        let (source, prepared, is_source) = (self.subject.source, self.prepared, self.is_source(id));
        let known = is_source || (id.as_u32() as usize) < prepared.node_count();
        let node = known.then(|| if is_source { source[id] } else { prepared[prepared.resolve(id)] })?;
        let is_own = node.op() == Op::Phi && node.block() == Some(header);
        let is_above = |block: BlockId| block != header && source.cfg().dominates(block, header);
        if !node.ty().is_word() || !(is_own || node.op().is_floating() || self.block_of(id).is_some_and(is_above)) {
            return None;
        }
        let value = match (edge.filter(|_| is_own), is_source) {
            (Some(from), true) => self.source_input(id, from)?.0,
            (Some(from), false) => self.machine_input(id, from)?,
            (None, true) => self.source.lane.value(id).bits,
            (None, false) => self.prepared_value(id)?,
        };
        Some(value.low())
    }
}
