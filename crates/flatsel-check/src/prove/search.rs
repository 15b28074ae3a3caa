//! Looks for a proof of a goal with a few facts first and then with more, and last for a counterexample.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use flatsel_dag::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{self, Known};
use super::integers;
use super::iterations::{self, Iteration};
use super::paths::{Evidence, Scope};
use super::problem::{Claim, Fault, Goal, Origin, Problem};
use super::solver::{Answer, Solver, SolverError};
use super::symbols::Role;
use super::terms::{Shape, Substitution, Symbolic, Term};

/// Which facts each attempt has, and how deep it looks into terms.
const ATTEMPTS: [(Evidence, u32); 3] = [(Evidence::Own, 24), (Evidence::Guard, 40), (Evidence::Remote, 200)];
/// How deep the attempt with no facts and no solver looks.
const PLAIN_DEPTH: u32 = 64;
/// The integers get this fraction of the time limit, since what they can prove they prove quickly.
const INTEGER_SHARE: u32 = 4;
const OUT_OF_TIME: &str = "the solver ran out of time";

pub(super) enum Finding {
    Proved,
    /// With the two values that were compared, and the inputs.
    Refuted([u64; 2], Vec<(String, u64)>),
    Unknown(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Untried,
    Holds,
    Fails,
}

pub(super) struct Search<'a, 't> {
    problem: &'a Problem<'a, 't>,
    solver: &'a mut Solver,
    time_limit: Duration,
    statuses: Vec<Status>,
    /// The invariants that are offered where a variable occurs.
    offers: FxHashMap<Term, Vec<usize>>,
    /// The terms that have been searched for shared phis.
    visited: FxHashSet<Term>,
    /// The shared phis that findings rest on.
    shared_phis: BTreeSet<usize>,
}

/// The negation of a goal, which must hold whatever values the variables in `universal` have.
struct Denial<'t> {
    goal: Goal<'t>,
    universal: Vec<Term>,
}

impl<'a, 't> Search<'a, 't> {
    pub fn new(problem: &'a Problem<'a, 't>, solver: &'a mut Solver, time_limit: Duration) -> Self {
        let mut offers: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
        for (index, invariant) in problem.invariants.iter().enumerate() {
            let is_shared = matches!(invariant.origin, Origin::SharedPhi(_));
            for (position, &variable) in invariant.about.iter().enumerate() {
                offers.entry(variable).or_default().extend((is_shared || position == 0).then_some(index));
            }
        }
        let statuses = vec![Status::Untried; problem.invariants.len()];
        Self {
            problem,
            solver,
            time_limit,
            statuses,
            offers,
            visited: Default::default(),
            shared_phis: BTreeSet::new(),
        }
    }

    /// Makes every shared phi one that findings rest on.
    pub fn rely_on_all_shared_phis(&mut self) {
        let invariants = self.problem.invariants.iter().enumerate();
        self.shared_phis.extend(invariants.filter(|it| matches!(it.1.origin, Origin::SharedPhi(_))).map(|it| it.0));
    }

    /// Proves that the shared phis which findings rest on equal the source's. Returns those for which that fails.
    pub fn wrongly_shared_phis(&mut self) -> Result<Vec<NodeId>, SolverError> {
        let (mut tried, mut failed) = (BTreeSet::new(), Vec::new());
        while let Some(&index) = self.shared_phis.difference(&tried).next() {
            tried.insert(index);
            let invariant = &self.problem.invariants[index];
            for goal in &invariant.goals {
                if !self.prove(goal, None)?
                    && !self.prove_in_bits(goal, None)?
                    && let Origin::SharedPhi(phi) = invariant.origin
                {
                    failed.push(phi);
                    break;
                }
            }
        }
        Ok(failed)
    }

    /// Finds the largest set among some invariants, and those that their proofs need, that induction proves together.
    fn settle(&mut self, indices: &[usize]) -> Result<(), SolverError> {
        let mut pending: BTreeSet<usize> = indices.iter().copied().collect();
        let mut assumptions: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        while let Some(index) = pending.pop_first() {
            if self.statuses[index] != Status::Untried || assumptions.contains_key(&index) {
                continue;
            }
            let (invariant, mut assumed) = (&self.problem.invariants[index], BTreeSet::new());
            for goal in &invariant.goals {
                let holds = self.prove(goal, Some(&mut assumed))?
                    || invariant.origin == Origin::Hint && self.prove_in_bits(goal, Some(&mut assumed))?;
                if !holds {
                    self.statuses[index] = Status::Fails;
                    break;
                }
            }
            if self.statuses[index] == Status::Fails {
                pending.extend(assumptions.extract_if(.., |_, assumed| assumed.contains(&index)).map(|it| it.0));
            } else {
                pending.extend(&assumed);
                assumptions.insert(index, assumed);
            }
        }
        for index in assumptions.into_keys() {
            self.statuses[index] = Status::Holds;
        }
        Ok(())
    }

    /// The invariants, not known to fail, that speak of the variables in some terms or in those invariants.
    fn invariants_about(&self, roots: &[Term], evidence: Evidence) -> Vec<usize> {
        let (terms, invariants) = (self.problem.symbols.terms, &self.problem.invariants);
        let (mut found, mut roots, mut seen) = (BTreeSet::new(), roots.to_vec(), BTreeSet::new());
        while !roots.is_empty() && !invariants.is_empty() {
            seen.extend(terms.cone(roots, u32::MAX).into_iter().filter(|term| self.offers.contains_key(term)));
            let suits = |&index: &usize| {
                let invariant = &invariants[index];
                self.statuses[index] != Status::Fails
                    && !matches!(invariant.origin, Origin::SharedPhi(_))
                    && invariant.evidence <= evidence
                    && (evidence == Evidence::Remote || invariant.about.iter().all(|it| seen.contains(it)))
            };
            let offered = seen.iter().flat_map(|term| &self.offers[term]).copied().filter(suits);
            roots = offered.filter(|&index| found.insert(index)).map(|index| invariants[index].claim.term()).collect();
        }
        found.into_iter().collect()
    }

    /// The facts for one attempt at a goal, and the invariants among them. Unless it may assume them, it proves them.
    fn premises(
        &mut self,
        goal: &Goal<'t>,
        evidence: Evidence,
        may_assume: bool,
    ) -> Result<(Known, Vec<usize>), SolverError> {
        let Problem { symbols, paths, invariants, .. } = self.problem;
        let mut given = vec![goal.given, goal.promises];
        given.extend(paths.facts(goal.scope, Scope::default()).filter(|fact| fact.1 <= evidence).map(|fact| fact.0));
        let roots = given.iter().filter(|_| evidence == Evidence::Remote).chain(&goal.made_from);
        let roots: Vec<Term> = roots.map(|it| it.term()).collect();
        let mut about = self.invariants_about(&roots, evidence);
        if !may_assume && about.iter().any(|&index| self.statuses[index] == Status::Untried) {
            self.settle(&about)?;
            about.retain(|&index| self.statuses[index] == Status::Holds);
        }
        given.extend(about.iter().map(|&index| invariants[index].claim));
        Ok((facts::split(symbols.terms, given), about))
    }

    /// Replaces variables by what the invariants say that they equal, so that products of them cancel too.
    fn rewritten(&self, claim: Symbolic<'t>, known: Known, invariants: &[usize]) -> (Symbolic<'t>, Known) {
        let terms = self.problem.symbols.terms;
        let mut substitution = Substitution::new(terms);
        for [variable, value] in invariants.iter().filter_map(|&index| self.problem.invariants[index].equation) {
            if known.get(&variable.equals(value).term()) == Some(&true) {
                substitution.eliminate(variable, value);
            }
        }
        if substitution.is_empty() {
            return (claim, known);
        }
        let known = facts::split(terms, facts::restated(terms, &known).map(|fact| substitution.apply(fact)));
        (substitution.apply(claim), known)
    }

    /// Drops the facts that share no term with the claim or the invariants.
    fn keep_near(&self, known: &mut Known, roots: impl Iterator<Item = Term>, depth: u32) {
        let terms = self.problem.symbols.terms;
        let is_constant = |term: Term| matches!(terms.shape(term), Shape::Constant(_));
        let near: FxHashSet<Term> = terms.cone(roots, depth).into_iter().filter(|&it| !is_constant(it)).collect();
        known.retain(|&fact, _| is_constant(fact) || terms.cone([fact], depth / 2).iter().any(|it| near.contains(it)));
    }

    fn rely_on_shared_phis(&mut self, goal: &Goal<'t>) {
        let (terms, invariants) = (self.problem.symbols.terms, &self.problem.invariants);
        let mut pending: Vec<Term> = goal.made_from.iter().map(|it| it.term()).collect();
        while let Some(term) = pending.pop() {
            if self.visited.insert(term) {
                pending.extend(terms.shape(term).operands());
                let about = self.offers.get(&term).into_iter().flatten();
                self.shared_phis.extend(about.filter(|&&it| matches!(invariants[it].origin, Origin::SharedPhi(_))));
            }
        }
    }

    /// Tries the integers. With `assumed`, it takes invariants on trust and adds them there.
    fn prove(&mut self, goal: &Goal<'t>, mut assumed: Option<&mut BTreeSet<usize>>) -> Result<bool, SolverError> {
        let terms = self.problem.symbols.terms;
        self.rely_on_shared_phis(goal);
        if integers::negation(terms, &Known::new(), goal.claim.term(), PLAIN_DEPTH).is_none() {
            return Ok(true);
        }
        let mut last = None;
        for (evidence, depth) in ATTEMPTS {
            let (mut known, invariants) = self.premises(goal, evidence, assumed.is_some())?;
            if evidence != Evidence::Remote {
                let claims = invariants.iter().map(|&index| self.problem.invariants[index].claim);
                self.keep_near(&mut known, claims.chain([goal.claim]).map(|it| it.term()), depth);
            }
            let (claim, known) = self.rewritten(goal.claim, known, &invariants);
            let holds = match integers::negation(terms, &known, claim.term(), depth) {
                None => true,
                Some(_) if last.as_ref() == Some(&known) && evidence != Evidence::Remote => false,
                Some(system) => self.solver.integers(&system, self.time_limit / INTEGER_SHARE)? == Answer::Impossible,
            };
            if holds {
                if let Some(assumed) = &mut assumed {
                    assumed.extend(invariants);
                }
                return Ok(true);
            }
            last = Some(known);
        }
        Ok(false)
    }

    /// Tries the exact goal in bit-vectors. With `assumed`, it takes invariants on trust and adds them there.
    fn prove_in_bits(&mut self, goal: &Goal<'t>, assumed: Option<&mut BTreeSet<usize>>) -> Result<bool, SolverError> {
        let denied = Goal { given: goal.given & !goal.claim, ..goal.clone() };
        let (known, invariants) = self.premises(&denied, Evidence::Remote, assumed.is_some())?;
        if let Some(assumed) = assumed {
            assumed.extend(invariants);
        }
        Ok(self.solver.bit_vectors(self.problem.symbols.terms, &known, &[], &[], self.time_limit)?
            == Answer::Impossible)
    }

    /// What a counterexample must satisfy: that the claim fails whatever the source makes of each `undef`.
    fn denial(&self, claim: &Claim<'t>) -> Denial<'t> {
        let (symbols, goal, [found, expected]) = (self.problem.symbols, &claim.goal, claim.compared);
        let (expected, given) = match claim.fault {
            Fault::DiffersByUndef(expected, given) => (expected, given),
            _ => (expected, goal.given),
        };
        let (mut renaming, mut universal) = (Substitution::new(symbols.terms), Vec::new());
        for term in symbols.terms.cone([expected.term(), given.term()], u32::MAX) {
            if matches!(symbols.role(term), Some(Role::Undef)) {
                let (old, new) = (symbols.terms.get(term), symbols.terms.variable(symbols.terms.get(term).width()));
                renaming.replace(old, new);
                universal.push(new.term());
            }
        }
        let holds = match claim.fault {
            Fault::Differs | Fault::DiffersByUndef(..) => found.equals(renaming.apply(expected)),
            Fault::Poison | Fault::Undefined | Fault::Breaks(_) => goal.claim,
        };
        Denial { goal: Goal { given: goal.given & renaming.apply(given) & !holds, ..goal.clone() }, universal }
    }

    /// Asks for bits that satisfy a denial, perhaps in a given iteration. Also gives the inputs.
    fn ask_bits(
        &mut self,
        denial: &Denial<'t>,
        shown: [Symbolic<'t>; 2],
        iteration: Option<Iteration>,
    ) -> Result<(Answer, Vec<Term>), SolverError> {
        let (problem, symbols, terms) = (self.problem, self.problem.symbols, self.problem.symbols.terms);
        let (known, _) = self.premises(&denial.goal, Evidence::Remote, false)?;
        let state = iteration.map_or(Some(Vec::new()), |it| iterations::conditions(problem, known.keys().copied(), it));
        let Some(state) = state else { return Ok((Answer::Impossible, Vec::new())) };
        let known = facts::split(terms, facts::restated(terms, &known).chain(state));
        let cone = terms.cone(known.keys().copied().chain(shown.map(|it| it.term())), u32::MAX).into_iter();
        let inputs: Vec<Term> =
            cone.filter(|&it| matches!(symbols.role(it), Some(Role::Input(_) | Role::Undef))).collect();
        let wanted: Vec<Term> = shown.iter().map(|it| it.term()).chain(inputs.iter().copied()).collect();
        Ok((self.solver.bit_vectors(terms, &known, &denial.universal, &wanted, self.time_limit)?, inputs))
    }

    pub fn decide(&mut self, claim: &Claim<'t>) -> Result<Finding, SolverError> {
        let (symbols, goal) = (self.problem.symbols, &claim.goal);
        if self.prove(goal, None)? {
            return Ok(Finding::Proved);
        }
        let is_by_undef = matches!(claim.fault, Fault::DiffersByUndef(..));
        if is_by_undef && self.prove_in_bits(goal, None)? {
            return Ok(Finding::Proved);
        }
        let denial = self.denial(claim);
        match self.ask_bits(&denial, claim.compared, None)?.0 {
            // Only values that are wholly undefined have been tried.
            Answer::Impossible if is_by_undef => {
                return Ok(Finding::Unknown("it adds a use of a value that may be partly undefined"));
            }
            Answer::Impossible => return Ok(Finding::Proved),
            Answer::Unknown if !denial.universal.is_empty() && !is_by_undef && self.prove_in_bits(goal, None)? => {
                return Ok(Finding::Proved);
            }
            Answer::Unknown => return Ok(Finding::Unknown(OUT_OF_TIME)),
            Answer::Possible(_) => {}
        }
        let roles = || symbols.terms.cone([goal.claim.term()], u32::MAX).into_iter().filter_map(|it| symbols.role(it));
        if roles().any(|role| matches!(role, Role::Unmodelled)) {
            return Ok(Finding::Unknown("it depends on a value that the prover does not follow"));
        }
        if iterations::carries_undef(symbols, claim.compared[1].term()) {
            return Ok(Finding::Unknown("it depends on an `undef` that a loop carries"));
        }
        // Any other state of a loop may be one that it never gets to.
        for iteration in iterations::early(symbols, goal.claim.term()) {
            match self.ask_bits(&denial, claim.compared, Some(iteration))? {
                (Answer::Possible(values), inputs) if values.len() == inputs.len() + 2 => {
                    let name = |&term: &Term| match symbols.role(term) {
                        Some(Role::Input(name)) => name,
                        _ => "undef".to_owned(),
                    };
                    let mut inputs: Vec<_> = inputs.iter().map(name).zip(values[2..].iter().copied()).collect();
                    if let Some((_, count)) = iteration.repeated {
                        inputs.push(("the loop's earlier iterations".to_owned(), count.into()));
                    }
                    return Ok(Finding::Refuted([values[0], values[1]], inputs));
                }
                (Answer::Impossible, _) => {}
                _ => return Ok(Finding::Unknown(OUT_OF_TIME)),
            }
        }
        Ok(Finding::Unknown("it holds in a loop's first iterations, but no invariant carries it further"))
    }
}
