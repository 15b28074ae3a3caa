//! The comparisons that hold at a place, because of the branches and assumptions that dominate it.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Cfg, Condition, Function, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many parts of one condition are looked at.
const CONDITION_PARTS: usize = 32;
/// How many of the first, and of the nearest, facts about one value are tried at a place.
const FACTS_TRIED: usize = 12;

type Edge = (BlockId, BlockId);

/// A set of facts: the innermost scope that adds any, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place(u32);

/// `subject condition other` holds wherever `place` does.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    place: Place,
    /// The compared value: the node that the fact is filed under, or an operation that bounds it in turn.
    pub subject: NodeId,
    pub condition: Condition,
    pub other: NodeId,
    pub is_assumed: bool,
}

/// Where a place's facts start to hold.
#[derive(Clone, Copy)]
enum Scope {
    /// In a block, from here to its end, and in the blocks that it dominates.
    From(BlockId),
    /// On one edge out of a block.
    Edge(BlockId),
}

#[derive(Default)]
pub(crate) struct Guards {
    facts: FxHashMap<NodeId, SmallVec<[Fact; 2]>>,
    /// For each place but the first. They are numbered in the order of their blocks.
    scopes: Vec<Scope>,
    at_start: Vec<Place>,
    at_end: Vec<Place>,
    /// For each block, its assumptions with the places that they open.
    assumptions: FxHashMap<BlockId, Vec<(NodeId, Place)>>,
    edges: FxHashMap<Edge, Place>,
}

impl Guards {
    pub fn of(function: &Function, assumptions: &[NodeId]) -> Self {
        let mut guards = Self::default();
        let cfg = function.cfg();
        if assumptions.is_empty() && cfg.order().len() == 1 {
            return guards;
        }
        guards.at_start = vec![Place(0); function.blocks().len()];
        guards.at_end = guards.at_start.clone();
        let mut assumptions = assumptions.iter().peekable();
        for &block in cfg.order() {
            let mut place = cfg.immediate_dominator(block).map_or(Place(0), |above| guards.at_end[above.index()]);
            let mut entries = cfg.predecessors(block).iter().filter(|&&from| !cfg.dominates(block, from));
            if let (Some(&from), None) = (entries.next(), entries.next())
                && let Some(known) = edge_condition(function, from, block)
            {
                place = guards.open(function, Scope::From(block), known, false).unwrap_or(place);
            }
            guards.at_start[block.index()] = place;
            while let Some(&id) = assumptions.next_if(|&&id| function[id].block() == Some(block)) {
                place =
                    guards.open(function, Scope::From(block), (function.operand(id, 0), true), true).unwrap_or(place);
                guards.assumptions.entry(block).or_default().push((id, place));
            }
            guards.at_end[block.index()] = place;
            for &to in function.successors(block) {
                if function.phis(to).next().is_some()
                    && let Some(known) = edge_condition(function, block, to)
                    && let Some(edge) = guards.open(function, Scope::Edge(block), known, false)
                {
                    guards.edges.insert((block, to), edge);
                }
            }
        }
        guards
    }

    /// The place just before a node of a block.
    pub fn before(&self, function: &Function, id: NodeId) -> Place {
        let Some(block) = function[id].block() else { return Place(0) };
        let assumed = self.assumptions.get(&block).map_or(&[][..], Vec::as_slice);
        match assumed.partition_point(|&(assumption, _)| function.precedes(assumption, id)) {
            0 => self.at_start.get(block.index()).copied().unwrap_or_default(),
            count => assumed[count - 1].1,
        }
    }

    pub fn at_end(&self, block: BlockId) -> Place {
        self.at_end.get(block.index()).copied().unwrap_or_default()
    }

    pub fn on_edge(&self, from: BlockId, to: BlockId) -> Place {
        self.edges.get(&(from, to)).copied().unwrap_or(self.at_end(from))
    }

    /// The facts about a node that hold at a place.
    pub fn about(&self, cfg: &Cfg, id: NodeId, at: Place) -> SmallVec<[Fact; 4]> {
        let Some(all) = self.facts.get(&id).filter(|_| at != Place(0)) else { return SmallVec::new() };
        let earlier = &all[..all.partition_point(|fact| fact.place <= at)];
        let (first, rest) = earlier.split_at(earlier.len().min(FACTS_TRIED));
        let (Scope::From(here) | Scope::Edge(here)) = self.scopes[at.0 as usize - 1];
        let holds = |fact: &&Fact| match self.scopes[fact.place.0 as usize - 1] {
            Scope::From(block) => cfg.dominates(block, here),
            Scope::Edge(_) => fact.place == at,
        };
        first.iter().chain(rest.iter().rev().take(FACTS_TRIED)).filter(holds).copied().collect()
    }

    /// Files what follows from a condition's value. Returns the new place, if anything does.
    fn open(&mut self, function: &Function, scope: Scope, known: (NodeId, bool), is_assumed: bool) -> Option<Place> {
        let place = Place(self.scopes.len() as u32 + 1);
        let mut opened = false;
        comparisons(function, known, |subject, condition, other| {
            let shows_operand = match function[subject].op() {
                Op::ZExt | Op::SExt => true,
                Op::Add | Op::LShr | Op::And => function[function.operand(subject, 1)].op() == Op::Constant,
                _ => false,
            };
            let inner = shows_operand.then(|| function.operand(subject, 0));
            for id in [subject].into_iter().chain(inner).filter(|&id| function[id].op() != Op::Constant) {
                self.facts.entry(id).or_default().push(Fact { place, subject, condition, other, is_assumed });
                opened = true;
            }
        });
        opened.then(|| {
            self.scopes.push(scope);
            place
        })
    }
}

/// The condition of the branch from one block to another, and its value on that edge.
fn edge_condition(function: &Function, from: BlockId, to: BlockId) -> Option<(NodeId, bool)> {
    let branch = function.terminator(from).filter(|&id| function[id].op() == Op::Branch)?;
    let &[if_true, if_false] = function.successors(from) else { return None };
    (if_true != if_false).then(|| (function.operand(branch, 0), to == if_true))
}

/// Gives the comparisons that follow from the value of a condition, each both ways round.
fn comparisons(function: &Function, known: (NodeId, bool), mut found: impl FnMut(NodeId, Condition, NodeId)) {
    let cfg = function.cfg();
    // The third part is the edge into a join by which the condition came, if it came through a phi.
    let mut pending: SmallVec<[(NodeId, bool, Option<Edge>); 8]> = SmallVec::new();
    pending.push((known.0, known.1, None));
    for _ in 0..CONDITION_PARTS {
        let Some((id, value, edge)) = pending.pop() else { return };
        let operand = |index: usize| function.operand(id, index);
        let is = |id: NodeId, value: bool| function[id].constant() == Some(value.into());
        let mut follows = |id: NodeId, value: bool| pending.push((id, value, edge));
        match (function[id].op(), value) {
            _ if function[id].ty() != Type::I1 => {}
            (Op::And, true) | (Op::Or, false) => [0, 1].into_iter().for_each(|index| follows(operand(index), value)),
            (Op::Select, _) if is(operand(if value { 2 } else { 1 }), !value) => {
                follows(operand(0), value);
                follows(operand(if value { 1 } else { 2 }), value);
            }
            (Op::Xor, _) if is(operand(1), true) => follows(operand(0), !value),
            (Op::Part, _) if function[id].payload() == 0 => {
                let source = operand(0);
                match function[source].op() {
                    Op::If => follows(function.operand(source, 0), value),
                    Op::Else if value => {
                        skipped_condition(function, source).into_iter().for_each(|it| follows(it, false))
                    }
                    _ => {}
                }
            }
            (Op::Loop, false) if function[operand(0)].op() == Op::IfBreak => {
                follows(function.operand(operand(0), 0), false);
            }
            (Op::Phi, _) if edge.is_none() => {
                let inputs = function.incoming(id).iter().zip(function.operands(id));
                let mut possible = inputs.filter(|&(_, &input)| !is(input, !value));
                if let (Some((&from, &input)), None, Some(join)) =
                    (possible.next(), possible.next(), function[id].block())
                    && cfg.is_forward(from, join)
                {
                    pending.push((input, value, Some((from, join))));
                }
            }
            (Op::ICmp, _) if function[operand(0)].ty().is_word() => {
                let Some(condition) = function[id].condition() else { continue };
                let condition = if value { condition } else { condition.negated() };
                for (subject, condition, other) in [(0, condition, 1), (1, condition.swapped(), 0)] {
                    let (subject, other) = (operand(subject), operand(other));
                    let Some((from, join)) = edge else {
                        found(subject, condition, other);
                        continue;
                    };
                    let is_visible =
                        |id: NodeId| function[id].block().is_none_or(|home| home != join && cfg.dominates(home, join));
                    let takes_subject = |&phi: &NodeId| {
                        let mut inputs =
                            function.incoming(phi).iter().zip(function.operands(phi)).take(CONDITION_PARTS);
                        inputs.any(|input| input == (&from, &subject))
                    };
                    let twins = function.phis(join).take(CONDITION_PARTS).filter(takes_subject);
                    for subject in twins.chain(is_visible(subject).then_some(subject)).filter(|_| is_visible(other)) {
                        found(subject, condition, other);
                    }
                }
            }
            _ => {}
        }
    }
}

/// The condition of the `If` whose mask an `Else` takes.
fn skipped_condition(function: &Function, otherwise: NodeId) -> Option<NodeId> {
    let mask = function.operand(otherwise, 0);
    let source = (function[mask].op() == Op::Part).then(|| function.operand(mask, 0))?;
    (function[source].op() == Op::If).then(|| function.operand(source, 0))
}
