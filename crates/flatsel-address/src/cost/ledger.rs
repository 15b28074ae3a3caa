//! Keeps the cost of a function up to date as accesses move between addresses, by counting references.

use cranelift_entity::EntityRef;
use flatsel_dag::NodeId;
use smallvec::SmallVec;

use super::amount::Cost;
use super::prices::{Demand, Prices};
use super::units::{Units, is_counted};
use crate::Registers;
use crate::candidates::Candidate;

/// The references to one [unit](Units), and what it costs with them.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub uses: i32,
    /// How many of those need more than the low 32 bits.
    whole_uses: i32,
    /// How many come from deeper loops, throughout which it stays in a register.
    pub loop_uses: i32,
    /// The exclusive or of the users' numbers, which is the user when there is only one.
    users: u32,
    /// Whether its one user does its work too, as a three-operand instruction.
    pub is_absorbed: bool,
    cost: Cost,
}

impl Entry {
    pub fn demand(&self) -> Option<Demand> {
        (self.uses > 0).then_some(if self.whole_uses > 0 { Demand::Whole } else { Demand::Low })
    }

    pub fn only_user(&self) -> Option<NodeId> {
        (self.uses == 1).then(|| NodeId::new(self.users as usize))
    }
}

/// A reference that comes or goes.
#[derive(Clone, Copy)]
struct Change {
    value: NodeId,
    user: NodeId,
    demand: Demand,
    /// 1 or -1, or 0 if the value only needs its price again.
    count: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    cost: Cost,
    history: usize,
}

pub(super) struct Ledger<'a> {
    pub prices: Prices<'a>,
    units: Units,
    entries: Vec<Entry>,
    cost: Cost,
    /// Each entry that changed, as it was.
    history: Vec<(NodeId, Entry)>,
    pending: SmallVec<[Change; 16]>,
    steps: usize,
}

impl<'a> Ledger<'a> {
    /// The references that the function has as it stands.
    pub fn new(prices: Prices<'a>, candidates: &[Candidate]) -> Self {
        let arena = prices.arena;
        let (units, entries) = (Units::of(arena), vec![Entry::default(); arena.len()]);
        let (cost, history, pending) = Default::default();
        let mut ledger = Self { prices, units, entries, cost, history, pending, steps: 0 };
        let mut rest = candidates;
        for user in arena.cfg.order().iter().flat_map(|&block| arena.function.block_nodes(block)) {
            if is_counted(arena, user) {
                continue;
            }
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|it| it.access == user).count());
            for (index, &value) in arena.operands(user).iter().enumerate() {
                match own.iter().find(|it| it.operand == index) {
                    Some(candidate) => ledger.refer_to_address(candidate, None, 1),
                    None => ledger.pending.push(Change { value, user, demand: Demand::Whole, count: 1 }),
                }
            }
            ledger.settle();
            ledger.forget_history();
        }
        ledger
    }

    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// How many references have been followed.
    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn mark(&self) -> Mark {
        Mark { cost: self.cost, history: self.history.len() }
    }

    pub fn go_back(&mut self, mark: Mark) {
        self.cost = mark.cost;
        for (id, entry) in self.history.drain(mark.history..).rev() {
            self.entries[id.index()] = entry;
        }
    }

    pub fn forget_history(&mut self) {
        self.history.clear();
    }

    /// Moves an access from one address to another. None stands for the one that it has in the source.
    pub fn move_access(&mut self, candidate: &Candidate, from: Option<Registers>, to: Option<Registers>) {
        if from != to {
            self.refer_to_address(candidate, from, -1);
            self.refer_to_address(candidate, to, 1);
            self.settle();
        }
    }

    fn refer_to_address(&mut self, candidate: &Candidate, registers: Option<Registers>, count: i32) {
        let (user, registers) = (candidate.access, registers.unwrap_or_else(|| self.prices.after_combines(candidate)));
        self.cost = self.cost + self.prices.of_access(user, registers) * count;
        let demand = if registers.base.is_some() { Demand::Low } else { Demand::Whole };
        self.pending.push(Change { value: registers.vector, user, demand, count });
        self.pending.extend(registers.base.map(|value| Change { value, user, demand: Demand::Whole, count }));
    }

    /// Follows the pending changes to their end. They are a stack, so that what is gained counts before what is lost.
    fn settle(&mut self) {
        let arena = self.prices.arena;
        while let Some(Change { value, user, demand, count }) = self.pending.pop() {
            let id = self.units.leader(value);
            if arena[id].block.is_none() || id == self.units.leader(user) {
                continue;
            }
            self.steps += 1;
            let old = self.entries[id.index()];
            let cycle = self.units.cycle(id);
            let is_whole = demand == Demand::Whole || cycle.is_some() || arena[id].ty.bits() <= 32;
            let mut entry = Entry {
                uses: old.uses + count,
                whole_uses: old.whole_uses + count * i32::from(is_whole),
                loop_uses: old.loop_uses + count * i32::from(self.prices.depth(user) > self.prices.depth(id)),
                users: old.users ^ if count == 0 { 0 } else { user.index() as u32 },
                ..old
            };
            let entries = |id: NodeId| &self.entries[self.units.leader(id).index()];
            entry.is_absorbed = cycle.is_none() && self.prices.is_absorbed(id, &entry, &entries);
            entry.cost = match cycle {
                Some(members) => self.prices.of_cycle(members, &entry),
                None => self.prices.of_entry(id, &entry),
            };
            self.cost = self.cost + entry.cost - old.cost;
            self.entries[id.index()] = entry;
            self.history.push((id, old));
            if !is_counted(arena, id) {
                continue;
            }
            let changes: &[(Option<Demand>, i32)] = match entry.demand() == old.demand() {
                false => &[(old.demand(), -1), (entry.demand(), 1)],
                true if entry.is_absorbed != old.is_absorbed => &[(entry.demand(), 0)],
                true => &[],
            };
            for &(demand, count) in changes {
                let Some(demand) = demand else { continue };
                for &user in cycle.unwrap_or(&[id]) {
                    self.prices.for_each_input(user, demand, |value, demand| {
                        self.pending.push(Change { value, user, demand, count })
                    });
                }
            }
        }
    }
}
