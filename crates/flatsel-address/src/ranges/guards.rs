//! The comparisons that hold at a point, because of the branches and assumptions that dominate it.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Cfg, Condition, Flags, Function, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many parts of one condition are looked at.
const CONDITION_PARTS: usize = 32;
/// How many of the first, and of the nearest, facts about one value are tried in a scope.
const FACTS_TRIED: usize = 12;

type Edge = (BlockId, BlockId);

/// A set of facts: the innermost region that adds any, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FactScope(u32);

/// `subject condition other` holds wherever `scope` does.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    scope: FactScope,
    /// The compared value: the node that the fact is filed under, or an operation that bounds it in turn.
    pub subject: NodeId,
    pub condition: Condition,
    pub other: NodeId,
    pub is_assumed: bool,
}

/// What a branch, a switch or an assumption shows.
#[derive(Clone, Copy)]
enum Known {
    Condition(NodeId, bool),
    /// The ends are constants, read as unsigned.
    Between {
        value: NodeId,
        least: NodeId,
        most: NodeId,
    },
}

/// Where a scope's facts start to hold.
#[derive(Clone, Copy)]
enum Start {
    /// In a block, from here to its end, and in the blocks that it dominates.
    From(BlockId),
    /// On one edge out of a block.
    Edge(BlockId),
}

#[derive(Default)]
pub(crate) struct Guards {
    facts: FxHashMap<NodeId, SmallVec<[Fact; 2]>>,
    /// For each scope but the first. They are numbered in the order of their blocks.
    starts: Vec<Start>,
    at_start: Vec<FactScope>,
    at_end: Vec<FactScope>,
    /// For each block, the scopes that its assumptions open. Each starts after the last node before the assumption
    /// that control may not get past, or with the block if there is none.
    assumptions: FxHashMap<BlockId, Vec<(Option<NodeId>, FactScope)>>,
    edges: FxHashMap<Edge, FactScope>,
}

impl Guards {
    pub fn of(function: &Function) -> Self {
        let mut guards = Self::default();
        let cfg = function.cfg();
        let assumptions = assumptions(function);
        if assumptions.is_empty() && cfg.order().len() == 1 {
            return guards;
        }
        guards.at_start = vec![FactScope(0); function.blocks().len()];
        guards.at_end = guards.at_start.clone();
        let mut assumptions = assumptions.iter().peekable();
        for &block in cfg.order() {
            let mut scope = cfg.immediate_dominator(block).map_or(FactScope(0), |above| guards.at_end[above.index()]);
            let mut entries = cfg.predecessors(block).iter().filter(|&&from| !cfg.dominates(block, from));
            if let Some(&from) = entries.next()
                && entries.all(|&other| other == from)
                && let Some(known) = edge_condition(function, from, block)
            {
                scope = guards.open(function, Start::From(block), known, false).unwrap_or(scope);
            }
            guards.at_start[block.index()] = scope;
            while let Some(&(barrier, id)) = assumptions.next_if(|&&(_, id)| function[id].block() == Some(block)) {
                let known = Known::Condition(function.operand(id, 0), true);
                scope = guards.open(function, Start::From(block), known, true).unwrap_or(scope);
                guards.assumptions.entry(block).or_default().push((barrier, scope));
            }
            guards.at_end[block.index()] = scope;
            for &to in function.successors(block) {
                if function.phis(to).next().is_some()
                    && let Some(known) = edge_condition(function, block, to)
                    && let Some(edge) = guards.open(function, Start::Edge(block), known, false)
                {
                    guards.edges.insert((block, to), edge);
                }
            }
        }
        guards
    }

    /// The scope just before a node of a block.
    pub fn before(&self, function: &Function, id: NodeId) -> FactScope {
        let Some(block) = function[id].block() else { return FactScope(0) };
        let assumed = self.assumptions.get(&block).map_or(&[][..], Vec::as_slice);
        match assumed.partition_point(|&(barrier, _)| barrier.is_none_or(|it| function.precedes(it, id))) {
            0 => self.at_start.get(block.index()).copied().unwrap_or_default(),
            count => assumed[count - 1].1,
        }
    }

    fn at_end(&self, block: BlockId) -> FactScope {
        self.at_end.get(block.index()).copied().unwrap_or_default()
    }

    pub fn on_edge(&self, from: BlockId, to: BlockId) -> FactScope {
        self.edges.get(&(from, to)).copied().unwrap_or(self.at_end(from))
    }

    /// The facts about a node that hold in a scope.
    pub fn about(&self, cfg: &Cfg, id: NodeId, at: FactScope) -> SmallVec<[Fact; 4]> {
        let Some(all) = self.facts.get(&id).filter(|_| at != FactScope(0)) else { return SmallVec::new() };
        let earlier = &all[..all.partition_point(|fact| fact.scope <= at)];
        let (first, rest) = earlier.split_at(earlier.len().min(FACTS_TRIED));
        let (Start::From(here) | Start::Edge(here)) = self.starts[at.0 as usize - 1];
        let holds = |fact: &&Fact| match self.starts[fact.scope.0 as usize - 1] {
            Start::From(block) => cfg.dominates(block, here),
            Start::Edge(_) => fact.scope == at,
        };
        first.iter().chain(rest.iter().rev().take(FACTS_TRIED)).filter(holds).copied().collect()
    }

    /// Files what follows from what is known. Returns the new scope, if anything does.
    fn open(&mut self, function: &Function, start: Start, known: Known, is_assumed: bool) -> Option<FactScope> {
        let scope = FactScope(self.starts.len() as u32 + 1);
        let mut opened = false;
        comparisons(function, known, |subject, condition, other| {
            for id in [subject].into_iter().chain(shown_operands(function, subject).iter().copied()) {
                if function[id].op() == Op::Constant {
                    continue;
                }
                self.facts.entry(id).or_default().push(Fact { scope, subject, condition, other, is_assumed });
                opened = true;
            }
        });
        opened.then(|| {
            self.starts.push(start);
            scope
        })
    }
}

/// Each assumption, after the last node before it in its block that control may not get past.
fn assumptions(function: &Function) -> Vec<(Option<NodeId>, NodeId)> {
    let mut found = Vec::new();
    for &block in function.cfg().order() {
        let mut barrier = None;
        for id in function.block_nodes(block) {
            match function[id].op() {
                Op::Assume => found.push((barrier, id)),
                Op::Call if function.has_effects(id) => barrier = Some(id),
                _ if function.access(id).is_some_and(|access| access.is_volatile()) => barrier = Some(id),
                _ => {}
            }
        }
    }
    found
}

/// The operands of a value that a bound on it bounds in turn.
fn shown_operands(function: &Function, id: NodeId) -> &[NodeId] {
    let operands = function.operands(id);
    match function[id].op() {
        Op::ZExt | Op::SExt => operands,
        Op::Add | Op::Sub | Op::LShr | Op::AShr | Op::And if function[operands[1]].op() == Op::Constant => {
            &operands[..1]
        }
        _ if never_lessens(function, id) => operands,
        _ => &[],
    }
}

/// Whether an operation's result is no less than each of its operands that is not a constant, read as unsigned.
pub(crate) fn never_lessens(function: &Function, id: NodeId) -> bool {
    let cannot_wrap = function[id].flags().contains(Flags::NUW);
    let constant = || function[function.operand(id, 1)].constant();
    match function[id].op() {
        Op::Or | Op::UMax => true,
        Op::Add => cannot_wrap,
        Op::Shl | Op::Mul => cannot_wrap && constant().is_some_and(|it| it > 0),
        _ => false,
    }
}

/// What taking the edge from one block to another shows.
fn edge_condition(function: &Function, from: BlockId, to: BlockId) -> Option<Known> {
    let (terminator, successors) = (function.terminator(from)?, function.successors(from));
    match (function[terminator].op(), successors, function.operands(terminator)) {
        (Op::Branch, &[if_true, if_false], &[condition]) if if_true != if_false => {
            Some(Known::Condition(condition, to == if_true))
        }
        (Op::Switch, [default, targets @ ..], [value, cases @ ..])
            if *default != to && cases.len() <= CONDITION_PARTS && function[*value].ty().is_word() =>
        {
            let taken = || cases.iter().zip(targets).filter(|case| *case.1 == to).map(|case| *case.0);
            let number = |&case: &NodeId| function[case].constant();
            Some(Known::Between {
                value: *value,
                least: taken().min_by_key(number)?,
                most: taken().max_by_key(number)?,
            })
        }
        _ => None,
    }
}

/// Gives the comparisons that follow from what is known, each both ways round.
fn comparisons(function: &Function, known: Known, mut found: impl FnMut(NodeId, Condition, NodeId)) {
    let cfg = function.cfg();
    // The third part is the edge into a join by which the condition came, if it came through a phi.
    let mut pending: SmallVec<[(NodeId, bool, Option<Edge>); 8]> = SmallVec::new();
    match known {
        Known::Condition(id, value) => pending.push((id, value, None)),
        Known::Between { value, least, most } => {
            found(value, Condition::Uge, least);
            found(value, Condition::Ule, most);
        }
    }
    for _ in 0..CONDITION_PARTS {
        let Some((id, value, edge)) = pending.pop() else { return };
        let operand = |index: usize| function.operand(id, index);
        let is = |id: NodeId, value: bool| function[id].constant() == Some(value.into());
        let mut follows = |id: NodeId, value: bool| pending.push((id, value, edge));
        match (function[id].op(), value) {
            _ if function[id].ty() != Type::I1 => {}
            (Op::And, true) | (Op::Or, false) => {
                follows(operand(0), value);
                follows(operand(1), value);
            }
            (Op::Select, _) if is(operand(if value { 2 } else { 1 }), !value) => {
                follows(operand(0), value);
                follows(operand(if value { 1 } else { 2 }), value);
            }
            (Op::Xor, _) if is(operand(1), true) => follows(operand(0), !value),
            (Op::Part, _) if function[id].member() == 0 => {
                let source = operand(0);
                match function[source].op() {
                    Op::If => follows(function.operand(source, 0), value),
                    Op::Else if value && let Some(skipped) = skipped_condition(function, source) => {
                        follows(skipped, false)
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
                    let is_visible = |id: NodeId| {
                        function[id].block().is_none_or(|block| block != join && cfg.dominates(block, join))
                    };
                    let takes_subject = |&phi: &NodeId| {
                        let mut inputs =
                            function.incoming(phi).iter().zip(function.operands(phi)).take(CONDITION_PARTS);
                        inputs.any(|input| input == (&from, &subject))
                    };
                    let phis = function.phis(join).take(CONDITION_PARTS).filter(takes_subject);
                    for subject in phis.chain(is_visible(subject).then_some(subject)).filter(|_| is_visible(other)) {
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
