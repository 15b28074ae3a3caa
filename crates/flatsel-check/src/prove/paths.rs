//! What is known at each point of a function, from the branches and assumptions on the way there.

use cranelift_entity::SecondaryMap;
use flatsel_dag::{BlockId, Function, NodeId, Op};
use rustc_hash::FxHashMap;

use super::terms::{Bundle, Symbolic, Terms, selected};

/// A list of facts, by its last one. Scopes that follow share it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Scope(Option<usize>);

/// The kinds of fact, from the likeliest to be needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// What the goal itself is given, and which loops the lane is in.
    Own,
    /// A branch or an assumption.
    Guard,
    /// That one of the ways into a join was taken, or that an earlier access kept its promise.
    Remote,
}

pub(super) struct Paths<'t> {
    terms: &'t Terms,
    facts: Vec<(Scope, Symbolic<'t>, Evidence)>,
    ends: SecondaryMap<BlockId, Scope>,
    /// The condition on which a block goes to another.
    edges: FxHashMap<(BlockId, BlockId), Symbolic<'t>>,
    /// The condition on which a lane in a block's immediate dominator gets to the block by an edge.
    gates: FxHashMap<(BlockId, BlockId), Symbolic<'t>>,
    /// The same, by any edge.
    entries: FxHashMap<BlockId, Symbolic<'t>>,
}

impl<'t> Paths<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        let (edges, gates, entries) = Default::default();
        Self { terms, facts: Vec::new(), ends: SecondaryMap::new(), edges, gates, entries }
    }

    pub fn assume(&mut self, scope: Scope, fact: Symbolic<'t>, evidence: Evidence) -> Scope {
        if fact.term() == self.terms.truth(true).term() {
            return scope;
        }
        self.facts.push((scope, fact, evidence));
        Scope(Some(self.facts.len() - 1))
    }

    /// The facts that hold at `scope` but not yet at the earlier scope `since`.
    pub fn facts(&self, scope: Scope, since: Scope) -> impl Iterator<Item = (Symbolic<'t>, Evidence)> {
        let scopes = std::iter::successors(Some(scope), |scope| Some(self.facts[scope.0?].0));
        scopes
            .take_while(move |&scope| scope != since)
            .filter_map(|scope| scope.0)
            .map(|it| (self.facts[it].1, self.facts[it].2))
    }

    /// The scope at the start of a block, after all the blocks with forward edges to it.
    pub fn enter(&mut self, function: &Function, block: BlockId) -> Scope {
        let cfg = function.cfg();
        let Some(above) = cfg.immediate_dominator(block) else { return Scope::default() };
        let ways: Vec<BlockId> =
            cfg.predecessors(block).iter().copied().filter(|&from| !cfg.dominates(block, from)).collect();
        if ways.len() > 1 && cfg.is_irreducible() {
            return self.ends[above];
        }
        let (mut entry, mut taken) = (self.terms.truth(false), self.terms.truth(false));
        for &from in &ways {
            let edge = self.edges[&(from, block)];
            let between =
                std::iter::successors(Some(from), |&it| cfg.immediate_dominator(it)).take_while(|&it| it != above);
            let gate = between.fold(edge, |gate, it| gate & self.entries[&it]);
            self.gates.insert((from, block), gate);
            entry = entry | gate;
            taken = taken | self.facts(self.ends[from], self.ends[above]).fold(edge, |all, (fact, _)| all & fact);
        }
        self.entries.insert(block, entry);
        self.assume(self.ends[above], taken, if ways.len() == 1 { Evidence::Guard } else { Evidence::Remote })
    }

    /// `operands` are those of the terminator, each with whether it is not poison. With none, the choice is open.
    pub fn leave(
        &mut self,
        function: &Function,
        terminator: NodeId,
        scope: Scope,
        operands: &[(Symbolic<'t>, Symbolic<'t>)],
    ) {
        let Some(block) = function[terminator].block() else { return };
        let successors = function.successors(block);
        let cases = |value: Symbolic<'t>, cases: Vec<Symbolic<'t>>| {
            let hits: Vec<_> = cases.into_iter().map(|case| value.equals(case)).collect();
            [vec![hits.iter().fold(self.terms.truth(true), |none, &hit| none & !hit)], hits].concat()
        };
        let conditions = match (function[terminator].op(), operands) {
            (Op::Branch, &[(condition, _)]) if successors.len() == 2 => vec![condition, !condition],
            (Op::Switch, [(value, _), rest @ ..]) => cases(*value, rest.iter().map(|case| case.0).collect()),
            _ => {
                let choice = self.terms.variable(32);
                cases(choice, (1..successors.len() as u64).map(|case| choice.constant(case)).collect())
            }
        };
        for (&to, condition) in successors.iter().zip(conditions) {
            self.edges.entry((block, to)).and_modify(|edge| *edge = *edge | condition).or_insert(condition);
        }
        self.ends[block] = operands.first().map_or(scope, |&(_, defined)| self.assume(scope, defined, Evidence::Guard));
    }

    /// The scope at the end of a block, and the condition on which it goes to another.
    pub fn edge(&self, from: BlockId, to: BlockId) -> Option<(Scope, Symbolic<'t>)> {
        Some((self.ends[from], *self.edges.get(&(from, to))?))
    }

    /// The choice among values that come to a block from these predecessors. There is none if one comes by a back
    /// edge, or at a join in a function whose cycles have several entries.
    pub fn chosen(&self, block: BlockId, mut inputs: Vec<(BlockId, Bundle<'t>)>) -> Option<Bundle<'t>> {
        inputs.sort_by_key(|input| input.0);
        inputs.dedup_by_key(|input| input.0);
        let mut result = None;
        for (from, value) in inputs {
            let gate = *self.gates.get(&(from, block))?;
            result = Some(result.map_or_else(|| value.clone(), |rest| selected(gate, &value, &rest)));
        }
        result
    }
}
