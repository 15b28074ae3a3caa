//! Looks for a proof of a goal with a few facts first and then with more, and last for a counterexample.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::facts::{self, Known};
use super::integers;
use super::model::{Evidence, Goal, InvariantId, Model, Place, Role};
use super::solver::{Answer, Solver, SolverError};
use super::terms::{Shape, Symbolic, Term};
use super::turns::{self, Turn};

/// Which facts each attempt has, and how deep it looks into terms.
const ATTEMPTS: [(Evidence, u32); 3] = [(Evidence::Own, 24), (Evidence::Guard, 40), (Evidence::Remote, 200)];
/// How deep the attempt with no facts and no solver looks.
const PLAIN_DEPTH: u32 = 64;
/// The integers get this fraction of the time limit, since what they can prove they prove quickly.
const INTEGER_SHARE: u32 = 4;

pub(super) enum Finding {
    Proved,
    /// With the values of the terms that were to be shown, and of the inputs.
    Refuted([u64; 2], Vec<(String, u64)>),
    Unknown(&'static str),
}

pub(super) struct Search<'a, 't> {
    model: &'a Model<'a, 't>,
    solver: &'a mut Solver,
    time_limit: Duration,
    /// The invariants that findings rest on.
    used: BTreeSet<usize>,
    /// The terms that have been searched for shared phis.
    visited: FxHashSet<Term>,
}

/// The facts of one attempt, and the invariants among them.
struct Premises {
    known: Known,
    invariants: Vec<usize>,
}

impl<'a, 't> Search<'a, 't> {
    pub fn new(model: &'a Model<'a, 't>, solver: &'a mut Solver, time_limit: Duration) -> Self {
        Self { model, solver, time_limit, used: BTreeSet::new(), visited: FxHashSet::default() }
    }

    /// Proves the invariants that findings rest on, and those that their proofs do. Returns those that fail.
    pub fn unproved_invariants(&mut self) -> Result<Vec<InvariantId>, SolverError> {
        let (mut tried, mut failed) = (BTreeSet::new(), Vec::new());
        while let Some(&index) = self.used.difference(&tried).next() {
            tried.insert(index);
            let invariant = &self.model.invariants[index];
            for goal in &invariant.goals {
                if !self.prove(goal)? && self.ask_bits(goal, &[], None)?.0 != Answer::Impossible {
                    failed.push(invariant.id);
                    break;
                }
            }
        }
        Ok(failed)
    }

    /// The invariants that speak of the variables in some terms, or in those invariants.
    fn invariants_about(&self, roots: impl IntoIterator<Item = Term>, evidence: Evidence) -> Vec<usize> {
        let Model { terms, invariants, invariants_of, .. } = self.model;
        let (mut found, mut roots) = (BTreeSet::new(), roots.into_iter().collect::<Vec<_>>());
        while !roots.is_empty() && !invariants.is_empty() {
            let about = terms.cone(roots, u32::MAX).into_iter().filter_map(|term| invariants_of.get(&term)).flatten();
            let new = about.filter(|&&index| invariants[index].evidence <= evidence && found.insert(index));
            roots = new.map(|&index| invariants[index].claim.term()).collect();
        }
        found.into_iter().collect()
    }

    fn premises(&self, goal: &Goal<'t>, evidence: Evidence, depth: u32) -> Premises {
        let Model { terms, paths, invariants, .. } = self.model;
        let mut given = vec![goal.given, goal.promises];
        given.extend(paths.facts(goal.place, Place::default()).filter(|fact| fact.1 <= evidence).map(|fact| fact.0));
        let about = self.invariants_about(
            given.iter().filter(|_| evidence == Evidence::Remote).chain([&goal.claim]).map(|it| it.term()),
            evidence,
        );
        let claims: Vec<_> = about.iter().map(|&index| invariants[index].claim).collect();
        let mut known = facts::split(terms, given.into_iter().chain(claims.iter().copied()));
        if evidence != Evidence::Remote {
            let near = terms.cone(claims.iter().chain([&goal.claim]).map(|it| it.term()), depth).into_iter();
            let near: FxHashSet<Term> = near.filter(|&term| !matches!(terms.shape(term), Shape::Constant(_))).collect();
            known.retain(|&fact, _| {
                matches!(terms.shape(fact), Shape::Constant(_))
                    || terms.cone([fact], depth / 2).iter().any(|it| near.contains(it))
            });
        }
        Premises { known, invariants: about }
    }

    /// Where one variable stands for a phi of the source and of the machine, the two must be equal.
    fn rely_on_shared_phis(&mut self, goal: &Goal<'t>) {
        let Model { terms, invariants, invariants_of, .. } = self.model;
        let mut pending: Vec<Term> = goal.made_from.iter().map(|it| it.term()).collect();
        while let Some(term) = pending.pop() {
            if self.visited.insert(term) {
                pending.extend(terms.shape(term).operands());
                let about = invariants_of.get(&term).into_iter().flatten();
                self.used.extend(about.filter(|&&index| matches!(invariants[index].id, InvariantId::SamePhi(_))));
            }
        }
    }

    /// Tries the integers.
    fn prove(&mut self, goal: &Goal<'t>) -> Result<bool, SolverError> {
        let terms = self.model.terms;
        self.rely_on_shared_phis(goal);
        if integers::negation(terms, &Known::new(), goal.claim.term(), PLAIN_DEPTH).is_none() {
            return Ok(true);
        }
        let mut last = None;
        for (evidence, depth) in ATTEMPTS {
            let Premises { known, invariants } = self.premises(goal, evidence, depth);
            let holds = match integers::negation(terms, &known, goal.claim.term(), depth) {
                None => true,
                Some(_) if last.as_ref() == Some(&known) && evidence != Evidence::Remote => false,
                Some(system) => self.solver.integers(&system, self.time_limit / INTEGER_SHARE)? == Answer::Impossible,
            };
            if holds {
                self.used.extend(invariants);
                return Ok(true);
            }
            last = Some(known);
        }
        Ok(false)
    }

    /// Asks for bits that break the goal, perhaps in a given turn of the loops. Also gives the inputs.
    fn ask_bits(
        &mut self,
        goal: &Goal<'t>,
        shown: &[Symbolic<'t>],
        turn: Option<Turn>,
    ) -> Result<(Answer, Vec<Term>), SolverError> {
        let Model { terms, roles, .. } = self.model;
        let denied = Goal { given: goal.given & !goal.claim, ..goal.clone() };
        let Premises { mut known, invariants } = self.premises(&denied, Evidence::Remote, u32::MAX);
        let state = turn.map_or(Some(Vec::new()), |turn| turns::conditions(self.model, known.keys().copied(), turn));
        let Some(state) = state else { return Ok((Answer::Impossible, Vec::new())) };
        let assumed = known.iter().map(|(&fact, &holds)| if holds { terms.get(fact) } else { !terms.get(fact) });
        known = facts::split(terms, assumed.chain(state));
        let cone = terms.cone(known.keys().copied().chain(shown.iter().map(|it| it.term())), u32::MAX).into_iter();
        let inputs: Vec<Term> =
            cone.filter(|term| !shown.is_empty() && matches!(roles.get(term), Some(Role::Input(_)))).collect();
        let wanted: Vec<Term> = shown.iter().map(|it| it.term()).chain(inputs.iter().copied()).collect();
        let answer = self.solver.bit_vectors(terms, &known, &wanted, self.time_limit)?;
        if answer != Answer::Unknown {
            self.used.extend(invariants);
        }
        Ok((answer, inputs))
    }

    pub fn decide(&mut self, goal: &Goal<'t>, shown: &[Symbolic<'t>; 2]) -> Result<Finding, SolverError> {
        let Model { terms, roles, .. } = self.model;
        if self.prove(goal)? {
            return Ok(Finding::Proved);
        }
        match self.ask_bits(goal, shown, None)?.0 {
            Answer::Impossible => return Ok(Finding::Proved),
            Answer::Unknown => return Ok(Finding::Unknown("the solver ran out of time")),
            Answer::Possible(_) => {}
        }
        if terms.cone([goal.claim.term()], u32::MAX).iter().any(|term| matches!(roles.get(term), Some(Role::Loose))) {
            return Ok(Finding::Unknown("the address depends on a value that the prover does not follow"));
        }
        // Any other state of a loop may be one that it never gets to.
        for turn in turns::early(self.model, goal.claim.term()) {
            match self.ask_bits(goal, shown, Some(turn))? {
                (Answer::Possible(values), inputs) if values.len() == inputs.len() + 2 => {
                    let named = |(term, &value)| match roles.get(term) {
                        Some(Role::Input(name)) => Some((name.clone(), value)),
                        _ => None,
                    };
                    let mut inputs: Vec<_> = inputs.iter().zip(&values[2..]).filter_map(named).collect();
                    inputs.extend(
                        turn.repeated.map(|(_, count)| ("the loop's earlier iterations".to_owned(), count.into())),
                    );
                    return Ok(Finding::Refuted([values[0], values[1]], inputs));
                }
                (Answer::Impossible, _) => {}
                _ => return Ok(Finding::Unknown("the solver ran out of time")),
            }
        }
        Ok(Finding::Unknown("it holds in a loop's first iterations, but no invariant carries it further"))
    }
}
