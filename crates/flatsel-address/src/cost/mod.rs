//! The choice of which proposals to take.
//!
//! The cost of a function is that of the vector instructions that stay alive, so a value that something else
//! still uses saves nothing. Counting references gives the change that each group makes.

mod prices;

use cranelift_entity::EntityRef;
use flatsel_dag::{NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::prices::{Cost, Halved, INSTRUCTION};
use crate::arena::Arena;
use crate::candidates::Candidate;
use crate::plan::Proposal;
use crate::plan::{Mode, Round};
use crate::report::Reasons;
use crate::{Registers, Target};

/// How many references may be followed, for each node of the function.
const STEPS_PER_NODE: usize = 32;

/// Reference counts under a choice of addresses.
struct Ledger {
    uses: SmallVec<[i32; 32]>,
    /// The source's nodes that repeat an earlier one, into which llc merges them.
    repeats: FxHashMap<NodeId, NodeId>,
    halved: Halved,
    /// In order. A second use of one of these makes it an instruction of its own.
    absorbed: SmallVec<[NodeId; 4]>,
    /// For each candidate, the operands of its best address so far.
    present: SmallVec<[Registers; 4]>,
    steps_left: usize,
}

pub(crate) struct CostModel<'a> {
    pub arena: &'a Arena<'a>,
    pub target: &'a dyn Target,
    pub inductions: &'a FxHashSet<NodeId>,
}

impl<'a> CostModel<'a> {
    pub fn new(plans: &'a crate::plan::Plans<'a>, target: &'a dyn Target) -> Self {
        Self { arena: &plans.arena, target, inductions: &plans.inductions }
    }

    /// For each candidate, the proposal that pays best, if any does. Each round is weighed against the best of those
    /// before it. The proposals are in the order of their rounds and groups.
    pub(crate) fn choose<'p>(
        &self,
        proposals: &'p [Proposal],
        candidates: &[Candidate],
    ) -> SmallVec<[Option<&'p Proposal>; 4]> {
        let mut chosen = SmallVec::from_elem(None, candidates.len());
        if proposals.iter().all(|it| it.address == candidates[it.candidate].address) {
            return chosen;
        }
        let is_respelled = proposals.iter().any(|it| it.plan.reasons.contains(Reasons::IDIOM));
        let mut ledger =
            self.opening_ledger(candidates, if is_respelled { self.halved_nodes() } else { Halved::default() });
        for round in proposals.chunk_by(|a, b| a.round == b.round) {
            let groups: SmallVec<[&[Proposal]; 4]> = round.chunk_by(|a, b| a.group == b.group).collect();
            let taken = self.weigh(&mut ledger, &groups);
            for proposal in groups.iter().zip(taken).filter(|it| it.1).flat_map(|it| *it.0) {
                chosen[proposal.candidate] = Some(proposal);
                ledger.present[proposal.candidate] = proposal.operands;
            }
        }
        chosen
    }

    /// Whether each group of a round pays. Groups that share a computation only pay together, so all are taken first,
    /// and then each is dropped if that helps.
    fn weigh(&self, ledger: &mut Ledger, groups: &[&[Proposal]]) -> SmallVec<[bool; 8]> {
        // The later rounds respell vector addresses, where the model is at its least exact.
        let is_strict = groups[0][0].round != Round::First;
        let mut taken = SmallVec::from_elem(true, groups.len());
        let mut total = self.switch(ledger, groups.iter().copied().flatten(), true);
        let mut try_dropping = |set: &[usize]| {
            let set: SmallVec<[usize; 4]> = set.iter().copied().filter(|&it| taken[it]).collect();
            let members = || set.iter().flat_map(|&it| groups[it]);
            let frees_registers = members().any(|it| {
                matches!(it.plan.mode, Mode::ScalarBase(_) | Mode::Scaled)
                    && ledger.present[it.candidate].base.is_none()
            });
            let pays = |saving: Cost| match (frees_registers, is_strict) {
                // A scalar base frees a pair of vector registers, which is worth half an instruction.
                (true, _) => saving.time > -INSTRUCTION,
                (false, false) => saving.time > 0 && saving.length >= 0,
                (false, true) => saving.time.min(saving.length) >= INSTRUCTION,
            };
            if ledger.steps_left == 0 || groups.len() == 1 && pays(-total) {
                return;
            }
            let saving = self.switch(ledger, members(), false);
            if pays(saving) {
                self.switch(ledger, members(), true);
            } else {
                set.iter().for_each(|&it| taken[it] = false);
                total = total + saving;
            }
        };
        let mut order: SmallVec<[usize; 8]> = (0..groups.len()).collect();
        order.chunks(1).for_each(&mut try_dropping);
        // Groups with the same lanes often replace one old address, which stays alive until the last of them goes.
        let lanes = |group: &usize| &groups[*group][0].plan.offset.lanes;
        order.sort_by_key(lanes);
        order.chunk_by(|a, b| lanes(a) == lanes(b)).filter(|family| family.len() > 1).for_each(&mut try_dropping);

        let kept = || groups.iter().zip(&taken).filter(|it| *it.1).map(|it| *it.0);
        if total.time > if is_strict { -INSTRUCTION * kept().count() as i64 } else { INSTRUCTION / 2 } {
            self.switch(ledger, kept().flatten(), false);
            taken.fill(false);
        }
        taken
    }

    /// Moves accesses to their new addresses in the ledger, or back, and returns what that does to the cost.
    fn switch<'p>(&self, ledger: &mut Ledger, proposals: impl Iterator<Item = &'p Proposal>, forward: bool) -> Cost {
        let (mut gained, mut lost) = (Cost::default(), Cost::default());
        for proposal in proposals {
            let (old, new) = (ledger.present[proposal.candidate], proposal.operands);
            let (from, to) = if forward { (old, new) } else { (new, old) };
            for (Registers { vector, base }, change, cost) in [(to, 1, &mut gained), (from, -1, &mut lost)] {
                self.refer(ledger, [vector].into_iter().chain(base), change, Some(cost));
            }
        }
        gained + -lost
    }

    /// Adds or drops one reference to each of some nodes. `cost` grows by that of the nodes that come or go.
    fn refer(
        &self,
        ledger: &mut Ledger,
        nodes: impl Iterator<Item = NodeId>,
        change: i32,
        mut cost: Option<&mut Cost>,
    ) {
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::new();
        nodes.for_each(|id| pending.push(id));
        while let Some(id) = pending.pop() {
            let is_vector = self.arena[id].is_in_vgprs;
            if !self.is_counted(id) || !is_vector && id.index() < self.arena.function.node_count() {
                continue;
            }
            let id = ledger.repeats.get(&id).copied().unwrap_or(id);
            ledger.steps_left = ledger.steps_left.saturating_sub(1);
            let uses = &mut ledger.uses[id.index()];
            *uses += change;
            if *uses == i32::from(change > 0) {
                if let Some(cost) = cost.as_deref_mut().filter(|_| is_vector || self.arena[id].op == Op::ReadFirstLane)
                {
                    *cost = *cost + self.node_cost(id, ledger.halved.contains_key(&id));
                }
                self.for_each_held(id, &ledger.halved, |held| pending.push(held));
            } else if *uses == 1 + i32::from(change > 0)
                && let Some(cost) = cost.as_deref_mut()
                && ledger.absorbed.binary_search(&id).is_ok()
            {
                *cost = *cost + self.node_cost(id, false);
            }
        }
    }

    /// The references that the function has as it stands.
    fn opening_ledger(&self, candidates: &[Candidate], halved: Halved) -> Ledger {
        let nodes = self.arena.len();
        let present = candidates.iter().map(|it| it.registers).collect();
        let (uses, repeats, absorbed) = (SmallVec::from_elem(0, nodes), self.repeats(), self.absorbed_masks());
        let mut ledger = Ledger { uses, repeats, halved, absorbed, present, steps_left: 0 };
        let users = (0..self.arena.function.node_count())
            .map(NodeId::new)
            .filter(|&id| !self.is_counted(id) || !self.arena[id].is_in_vgprs);
        self.refer(&mut ledger, users.flat_map(|id| self.arena.operands(id)).copied(), 1, None);
        for (index, candidate) in candidates.iter().enumerate() {
            let Registers { vector, base } = ledger.present[index];
            if vector != candidate.address {
                self.refer(&mut ledger, [vector].into_iter().chain(base), 1, None);
                self.refer(&mut ledger, [candidate.address].into_iter(), -1, None);
            }
        }
        ledger.steps_left = STEPS_PER_NODE * nodes;
        ledger
    }

    /// Whether a node goes when its last use does.
    fn is_counted(&self, id: NodeId) -> bool {
        let op = self.arena[id].op;
        op.is_pure() || matches!(op, Op::Phi | Op::ReadFirstLane)
    }

    /// Gives the values that a node keeps alive.
    fn for_each_held(&self, id: NodeId, halved: &Halved, mut hold: impl FnMut(NodeId)) {
        let operands = self.arena.operands(id);
        match self.arena[id].op {
            // An induction variable would otherwise keep itself alive.
            Op::Phi if self.inductions.contains(&id) => {
                let inputs = self.arena.incoming(id).iter().zip(operands);
                inputs
                    .filter(|input| self.arena.cfg.is_forward(*input.0, self.arena.block_of(id)))
                    .for_each(|input| hold(*input.1));
            }
            // Selection makes a 32-bit sum of its own, unless the whole sum is one already and stays in its block.
            Op::Trunc
                if self.arena[operands[0]].op == Op::Add
                    && halved.get(&operands[0]) != Some(&false)
                    && self.arena[operands[0]].block == self.arena[id].block =>
            {
                let narrow = |&it: &NodeId| {
                    if matches!(self.arena[it].op, Op::ZExt | Op::SExt) { self.arena.operand(it, 0) } else { it }
                };
                self.arena.operands(operands[0]).iter().map(narrow).for_each(hold);
            }
            _ => operands.iter().copied().for_each(hold),
        }
    }

    /// Each block scales an index for itself, since patterns see nothing of other blocks.
    fn repeats(&self) -> FxHashMap<NodeId, NodeId> {
        let (mut firsts, mut repeats) = (FxHashMap::default(), FxHashMap::default());
        if self.arena.cfg.order().len() == 1 {
            return repeats;
        }
        for id in self.arena.cfg.order().iter().flat_map(|&block| self.arena.function.block_nodes(block)) {
            let node = &self.arena[id];
            if matches!(node.op, Op::Shl | Op::Mul | Op::SExt)
                && node.is_divergent
                && id.index() < self.arena.function.node_count()
            {
                let operand = |index| self.arena.operands(id).get(index).map(|it| *repeats.get(it).unwrap_or(it));
                let first = firsts.entry((node.op, node.ty, operand(0), operand(1))).or_insert(id);
                if *first != id && self.arena.is_defined_at(*first, self.arena[id].point) {
                    repeats.insert(id, *first);
                } else {
                    *first = id;
                }
            }
        }
        repeats
    }
}
