//! Values that may be `undef`, and so another value at each use.
//!
//! The model first takes each such value to be one variable. That is exact as long as the rewritten expression, written
//! out as a tree, uses it once. Otherwise each further use gets a variable of its own here. The source may pick any
//! value at each of its own uses, so it picks what the rewritten expression did for the same subexpression.

use std::collections::VecDeque;

use flatsel_dag::{NodeId, Op};
use rustc_hash::FxHashMap;

use super::Model;
use crate::prove::lane::LaneValue;
use crate::prove::symbols::Role;
use crate::prove::terms::{Substitution, Symbolic, Term};
use crate::semantics::instructions::Flaw;

/// The most nodes of a tree that are written out, and the most that lie above one another.
const MOST_NODES: usize = 4000;
const MOST_LEVELS: usize = 200;

/// Two expressions in which each use of an `undef` is a separate one.
pub(super) struct SeparateUses<'t> {
    pub found: LaneValue<'t>,
    /// The source's value, if it picks as the rewritten function did.
    pub expected: LaneValue<'t>,
    /// The source's value, with a choice of its own at each use.
    pub free: LaneValue<'t>,
}

/// Whose uses a tree has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Picker {
    /// The rewritten function's, which may pick anything.
    Rewritten,
    /// The source's, which picks the same.
    Imitating,
    /// The source's, which picks afresh.
    Free,
    /// Those under a `freeze` of the source.
    Frozen,
}

/// A node of the source or of the rewritten function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Old(NodeId),
    New(NodeId),
}

struct Tree<'m, 'a, 't> {
    model: &'m Model<'a, 't>,
    picker: Picker,
    nodes: usize,
    levels: usize,
    /// How often each leaf has been used, by its first variable.
    uses: FxHashMap<Term, u32>,
    /// The variables of further uses, each with the variable of the first.
    copies: Vec<[Symbolic<'t>; 2]>,
    /// What the rewritten function's uses of a source expression gave, by its value number.
    picked: FxHashMap<NodeId, VecDeque<LaneValue<'t>>>,
    /// The values of the `freeze`s that the rewritten function adds. Each is one value, however often it is used.
    frozen: FxHashMap<NodeId, LaneValue<'t>>,
    /// The loop phis whose inputs are being looked at.
    cycles: Vec<Node>,
}

impl<'t> Model<'_, 't> {
    /// The operand of one of the source's `freeze`s. What is known of its other uses need not hold of this one.
    pub(super) fn frozen_use(&mut self, operand: NodeId) -> LaneValue<'t> {
        let mut tree = Tree::new(self, Picker::Frozen);
        let (value, own) = (tree.value(Node::Old(operand)), self.source.lane.value(operand));
        let copies = tree.copies;
        self.frozen_uses.extend(copies);
        value.unwrap_or_else(|| LaneValue {
            bits: self.symbols.fresh(own.bits.width(), || Some(Role::Unmodelled)),
            ..own
        })
    }

    /// The two values with their uses apart, unless that changes nothing.
    pub(super) fn separate_uses(&self, new: NodeId, old: NodeId) -> Result<Option<SeparateUses<'t>>, Flaw> {
        let too_large = || Flaw::Unmodelled("so large an expression of values that may be `undef`".to_owned());
        let mut tree = Tree::new(self, Picker::Rewritten);
        // An added branch says something of the use that it froze, which is therefore the first.
        for condition in self.added_conditions(new) {
            tree.value(Node::New(condition)).ok_or_else(too_large)?;
        }
        let found = tree.value(Node::New(new)).ok_or_else(too_large)?;
        if tree.copies.is_empty() && self.frozen_uses.is_empty() {
            return Ok(None);
        }
        let mut source = |picker| {
            (tree.picker, tree.nodes) = (picker, 0);
            tree.value(Node::Old(old)).ok_or_else(too_large)
        };
        Ok(Some(SeparateUses { found, expected: source(Picker::Imitating)?, free: source(Picker::Free)? }))
    }

    /// The conditions of the added branches that dominate a node.
    fn added_conditions(&self, id: NodeId) -> Vec<NodeId> {
        let function = self.lane.function;
        let above = std::iter::successors(function[id].block(), |&block| function.cfg().immediate_dominator(block));
        let ends = above.skip(1).filter_map(|block| function.terminator(block));
        let added = ends.filter(|&end| function[end].op() == Op::Branch && self.pairing.partners[end].is_none());
        added.map(|end| function.operand(end, 0)).collect()
    }

    /// Whether an `undef` lies under a node, if only behind a `freeze` that the source does not have.
    fn rests_on_undef(&self, node: Node) -> bool {
        match node {
            Node::Old(id) => self.source_definedness.may_be_undef(id),
            Node::New(id) => self.above_undef.contains(id) || self.definedness.may_be_undef(id),
        }
    }

    /// Finds the rewritten nodes for which [`rests_on_undef`](Self::rests_on_undef) holds.
    pub(super) fn note_undef_under(&mut self, id: NodeId) {
        let is_inherited = self.pairing.numbers[id].is_none()
            && self.lane.function.operands(id).iter().any(|&it| self.rests_on_undef(Node::New(it)));
        if is_inherited {
            self.above_undef.insert(id);
        }
    }
}

impl<'m, 'a, 't> Tree<'m, 'a, 't> {
    fn new(model: &'m Model<'a, 't>, picker: Picker) -> Self {
        let (uses, copies, picked, frozen, cycles) = Default::default();
        Self { model, picker, nodes: 0, levels: 0, uses, copies, picked, frozen, cycles }
    }

    /// One use of a node. There is no answer if the tree is too large.
    fn value(&mut self, node: Node) -> Option<LaneValue<'t>> {
        let model = self.model;
        let node = match node {
            Node::New(id) if let Some(old) = model.pairing.numbers[id] => Node::Old(old),
            Node::Old(id) => Node::Old(model.pairing.source_numbers[id].unwrap_or(id)),
            node => node,
        };
        let own = match node {
            Node::Old(id) => model.source.lane.value(id),
            Node::New(id) => model.lane.value(id),
        };
        if !model.rests_on_undef(node) || own.bits.width() == 0 {
            return Some(own);
        }
        (self.nodes, self.levels) = (self.nodes + 1, self.levels + 1);
        if self.nodes > MOST_NODES || self.levels > MOST_LEVELS {
            return None;
        }
        let value = match node {
            Node::Old(id)
                if self.picker == Picker::Imitating
                    && let Some(picked) = self.picked.get_mut(&id) =>
            {
                picked.rotate_left(1);
                picked.back()?.clone()
            }
            Node::New(id) if let Some(value) = self.frozen.get(&id) => value.clone(),
            _ => self.written_out(node, own)?,
        };
        match node {
            Node::Old(id) if self.picker == Picker::Rewritten => {
                self.picked.entry(id).or_default().push_back(value.clone())
            }
            Node::New(id) if model.lane.function[id].op() == Op::Freeze => drop(self.frozen.insert(id, value.clone())),
            _ => {}
        }
        self.levels -= 1;
        Some(value)
    }

    fn written_out(&mut self, node: Node, own: LaneValue<'t>) -> Option<LaneValue<'t>> {
        let model = self.model;
        let (id, lane, wrap): (_, _, fn(NodeId) -> Node) = match node {
            Node::Old(id) => (id, &model.source.lane, Node::Old),
            Node::New(id) => (id, &model.lane, Node::New),
        };
        let (function, is_old) = (lane.function, node == Node::Old(id));
        let compute = |operands: &[LaneValue<'t>]| match function[id].op() {
            _ if !is_old => model.computed(id, operands),
            Op::ReadFirstLane => is_same(&own, &lane.value(function.operand(id, 0))).then(|| operands[0].clone()),
            _ => lane.computed(id, operands),
        };
        let before = if is_old { lane.source_operands(id) } else { lane.operands(id) };
        if before.is_empty() || compute(&before).is_none() {
            return match function[id].op() {
                Op::Phi => self.loop_phi(node, own),
                _ => Some(self.leaf(own, Role::Input(format!("{} at another use", function.label(id))))),
            };
        }
        // A lane takes one input of a phi and one arm of a select, so these do not add to each other's uses.
        let first_arm = match function[id].op() {
            Op::Phi => 0,
            Op::Select if !function[id].ty().is_vector() => 1,
            _ => usize::MAX,
        };
        let (mut operands, mut at_arms, mut most) = (Vec::new(), None, FxHashMap::default());
        for (index, (&operand, before)) in function.operands(id).iter().zip(&before).enumerate() {
            if index >= first_arm {
                self.uses.clone_from(at_arms.get_or_insert_with(|| self.uses.clone()));
            }
            operands.push(match function[operand].op() {
                Op::Poison => before.clone(),
                Op::Undef => self.leaf(before.clone(), Role::Input("undef".to_owned())),
                _ => self.value(wrap(operand))?,
            });
            for (&leaf, &count) in self.uses.iter().filter(|_| index >= first_arm) {
                most.entry(leaf).and_modify(|most: &mut u32| *most = count.max(*most)).or_insert(count);
            }
        }
        self.uses.extend(most);
        if operands.iter().zip(&before).all(|(now, before)| is_same(now, before)) {
            Some(own)
        } else {
            compute(&operands)
        }
    }

    /// A loop's phi keeps its variable if its first value has first uses only, and each iteration uses only the phi.
    fn loop_phi(&mut self, node: Node, own: LaneValue<'t>) -> Option<LaneValue<'t>> {
        let key = own.bits.low().term();
        if self.picker != Picker::Rewritten || self.cycles.contains(&node) || self.uses.contains_key(&key) {
            return Some(self.leaf(own, Role::Unmodelled));
        }
        let (id, function, wrap): (_, _, fn(NodeId) -> Node) = match node {
            Node::Old(id) => (id, self.model.source_function(), Node::Old),
            Node::New(id) => (id, self.model.lane.function, Node::New),
        };
        let (header, copies, picked) = (function[id].block()?, self.copies.len(), self.picked.clone());
        let mut is_exact = true;
        self.cycles.push(node);
        for (&from, &input) in function.incoming(id).iter().zip(function.operands(id)) {
            let before = self.uses.clone();
            self.value(wrap(input))?;
            if !function.cfg().is_forward(from, header) {
                self.uses.remove(&key);
                // The source's own phi is the same expression in both functions, whatever else it uses.
                is_exact &= self.uses == before || node == Node::Old(id);
            }
        }
        self.cycles.pop();
        self.picked = picked;
        if !is_exact || self.copies.len() > copies {
            self.uses.insert(key, 1);
        }
        Some(self.leaf(own, Role::Unmodelled))
    }

    /// One use of a value that is not computed from others.
    fn leaf(&mut self, own: LaneValue<'t>, role: Role<'t>) -> LaneValue<'t> {
        let uses = self.uses.entry(own.bits.low().term()).or_default();
        *uses += 1;
        let role = match self.picker {
            Picker::Imitating => return own,
            Picker::Rewritten if *uses == 1 => return own,
            Picker::Free => Role::Undef,
            Picker::Rewritten | Picker::Frozen => role,
        };
        let bits = self.model.symbols.fresh(own.bits.width(), || Some(role.clone()));
        self.copies.extend(bits.words().iter().zip(own.bits.words()).map(|(&copy, &first)| [copy, first]));
        // What keeps the first use from being poison, such as a declared range, holds of each.
        let mut renaming = Substitution::new(self.model.terms);
        for (&copy, &first) in bits.words().iter().zip(own.bits.words()) {
            renaming.replace(first, copy);
        }
        LaneValue { bits, defined: own.defined.words().iter().map(|&word| renaming.apply(word)).collect() }
    }
}

fn is_same<'t>(a: &LaneValue<'t>, b: &LaneValue<'t>) -> bool {
    let terms = |value: &LaneValue<'t>| {
        value.bits.words().iter().chain(value.defined.words()).map(|it| it.term()).collect::<Vec<_>>()
    };
    terms(a) == terms(b)
}
