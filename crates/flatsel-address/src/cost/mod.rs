//! The cost model: which proposal, if any, each address should take.
//!
//! The cost of a function is that of the instructions that stay alive, so a value that something else still uses
//! saves nothing. Take `c[i] = a[i]` with a 32-bit `i` on gfx1100, counting a scalar instruction as half a vector one:
//!
//! | Addresses | Instructions | Cost |
//! | --- | --- | --- |
//! | Both as they stand | One extension, one shift, and two additions for each | 6 |
//! | One with a scalar base | The extension, the shift, two additions, and a 32-bit shift | 5 |
//! | Both with one | The 32-bit shift | 1 |
//!
//! Most of the gain comes only when the last user of the old index goes. So the search moves many addresses at once: for
//! each strategy in turn it takes every proposal, and then gives back each group that does not pay. After that it tries
//! groups on their own.

mod amount;
mod bases;
mod ledger;
mod prices;
mod units;

use smallvec::SmallVec;

use self::amount::Cost;
use self::bases::LoopBases;
use self::ledger::Ledger;
use self::prices::Prices;
use crate::candidates::Candidate;
use crate::plan::{Plans, Proposal};
use crate::{Settings, Target};

/// How many references the search may follow for each expression, which keeps it linear.
const STEPS_PER_EXPR: usize = 128;

/// For each candidate, the proposal that it takes.
pub(crate) type Choice<'p> = SmallVec<[Option<&'p Proposal>; 4]>;

pub(crate) struct CostModel<'p> {
    candidates: &'p [Candidate],
    proposals: &'p [Proposal],

    ledger: Ledger<'p>,
    bases: LoopBases,
    chosen: Choice<'p>,
    /// Each change to `chosen`, as the candidate and what it had before.
    history: Vec<(usize, Option<&'p Proposal>)>,
}

/// A state that the search can go back to.
#[derive(Clone, Copy)]
struct Mark {
    cost: Cost,
    ledger: ledger::Mark,
    history: usize,
}

impl<'p> CostModel<'p> {
    pub fn choose(
        plans: &'p Plans<'p>,
        candidates: &'p [Candidate],
        target: &'p dyn Target,
        settings: Settings,
    ) -> Choice<'p> {
        let chosen = SmallVec::from_elem(None, candidates.len());
        if plans.proposals.iter().all(|it| it.address == candidates[it.candidate].address) {
            return chosen;
        }
        let ledger = Ledger::new(Prices::new(&plans.arena, target, settings.stage), candidates);
        let mut model = Self {
            candidates,
            proposals: &plans.proposals,

            ledger,
            bases: LoopBases::default(),
            chosen,
            history: Vec::new(),
        };
        model.search(STEPS_PER_EXPR * plans.arena.len());
        model.chosen
    }

    fn search(&mut self, steps: usize) {
        let limit = self.ledger.steps() + steps;
        for proposals in self.proposals.chunk_by(|a, b| a.strategy == b.strategy) {
            let mut groups: SmallVec<[&[Proposal]; 8]> = proposals.chunk_by(|a, b| a.group == b.group).collect();
            // Groups with the same lanes often replace one old index, which stays alive until the last of them goes.
            groups.sort_by_key(|group| &group[0].plan.offset.lanes);
            let families = groups.chunk_by(|a, b| a[0].plan.offset.lanes == b[0].plan.offset.lanes);
            let sets = || groups.chunks(1).chain(families.clone().filter(|family| family.len() > 1));

            let (before, previous) = (self.mark(), self.chosen.clone());
            self.take(&groups);
            for set in sets().take_while(|_| groups.len() > 1) {
                if self.ledger.steps() > limit {
                    break;
                }
                let taken = self.mark();
                for proposal in set.iter().copied().flatten() {
                    self.assign(proposal.candidate, previous[proposal.candidate]);
                }
                if (self.cost() - taken.cost).is_worth_having() {
                    self.go_back(taken);
                }
            }
            self.keep_if_it_pays(before);
            for set in sets().take_while(|_| groups.len() > 1) {
                if self.ledger.steps() > limit {
                    break;
                }
                let before = self.mark();
                self.take(set);
                self.keep_if_it_pays(before);
            }
            self.history.clear();
            self.ledger.forget_history();
        }
    }

    fn take(&mut self, groups: &[&'p [Proposal]]) {
        for proposal in groups.iter().copied().flatten() {
            self.assign(proposal.candidate, Some(proposal));
        }
    }

    fn keep_if_it_pays(&mut self, before: Mark) {
        if !(before.cost - self.cost()).is_worth_having() {
            self.go_back(before);
        }
    }

    fn cost(&self) -> Cost {
        self.ledger.cost() + Cost::SPILLED_BASE * self.bases.excess
    }

    fn assign(&mut self, index: usize, proposal: Option<&'p Proposal>) {
        let old = self.set_choice(index, proposal);
        self.history.push((index, old));
        self.ledger.move_access(&self.candidates[index], old.map(|it| it.registers), proposal.map(|it| it.registers));
    }

    /// Changes a candidate's choice everywhere but in the ledger, and returns the old one.
    fn set_choice(&mut self, index: usize, proposal: Option<&'p Proposal>) -> Option<&'p Proposal> {
        let old = std::mem::replace(&mut self.chosen[index], proposal);
        for (proposal, change) in [(old, -1), (proposal, 1)] {
            if let Some(base) = proposal.and_then(|it| it.registers.base) {
                self.bases.count(&self.ledger.prices, self.candidates[index].access, base, change);
            }
        }
        old
    }

    fn mark(&self) -> Mark {
        Mark { cost: self.cost(), ledger: self.ledger.mark(), history: self.history.len() }
    }

    fn go_back(&mut self, mark: Mark) {
        self.ledger.go_back(mark.ledger);
        while self.history.len() > mark.history
            && let Some((index, proposal)) = self.history.pop()
        {
            self.set_choice(index, proposal);
        }
    }
}
