//! Guesses what holds of the phis of a loop, from how they change in a few sample iterations.
//!
//! The search keeps the guesses that induction proves, so a wrong one costs only time.

use std::hash::BuildHasher;

use flatsel_dag::{BlockId, Function, Kind, NodeId, Type, low_mask};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lane::{Lane, LaneValue};
use super::paths::{Evidence, Paths, Scope};
use super::problem::{Goal, Invariant, Origin};
use super::symbols::{Role, Symbols};
use super::terms::{Shape, Substitution, Symbolic, Term, Terms, negated, shape};
use super::{facts, integers};
use crate::isa::{Bits, Comparison, Concrete, Domain};

const SAMPLES: u64 = 12;
/// The longest vector whose elements are looked at.
const MOST_ELEMENTS: u32 = 4;
/// How deep the bounds of a phi's next value are looked for.
const BOUNDS_DEPTH: u32 = 12;

/// The way into a loop.
#[derive(Clone, Copy)]
pub(super) struct Entry<'t> {
    pub scope: Scope,
    /// A variable that holds once the lane has entered the loop. Its invariants say nothing until then.
    pub is_entered: Symbolic<'t>,
}

impl<'t> Entry<'t> {
    /// Enters a loop from a scope, and gives the scope inside it.
    pub fn new(terms: &'t Terms, paths: &mut Paths<'t>, scope: Scope) -> (Self, Scope) {
        let is_entered = terms.variable(1);
        (Self { scope, is_entered }, paths.assume(scope, is_entered, Evidence::Own))
    }
}

/// A loop of the source, or a copy of one.
pub(super) struct Loop<'t> {
    /// Its header in the source.
    pub header: BlockId,
    pub entry: Entry<'t>,
    /// For each back edge, the scope at its start and the condition on which it is taken.
    pub latches: Vec<(Scope, Symbolic<'t>)>,
    pub phis: Vec<Phi<'t>>,
}

/// A phi of a loop's header.
pub(super) struct Phi<'t> {
    pub ty: Type,
    /// Whether the source does not have it.
    pub is_added: bool,
    pub value: LaneValue<'t>,
    pub first: LaneValue<'t>,
    /// What each back edge brings it.
    pub next: Vec<LaneValue<'t>>,
}

impl<'t> Phi<'t> {
    /// A phi of a lane's function, whose back edges come from these blocks.
    pub fn of(lane: &Lane<'_, 't>, id: NodeId, latches: &[BlockId], is_added: bool) -> Option<Self> {
        let (function, block) = (lane.function, lane.function[id].block()?);
        let inputs: Vec<_> = function.incoming(id).iter().copied().zip(lane.operands(id)).collect();
        let entries: Vec<_> = inputs.iter().filter(|it| function.cfg().is_forward(it.0, block)).cloned().collect();
        let next = latches.iter().map(|&latch| Some(inputs.iter().find(|it| it.0 == latch)?.1.clone()));
        let (ty, first, next) = (function[id].ty(), lane.chosen(block, &entries)?, next.collect::<Option<_>>()?);
        Some(Self { ty, is_added, value: lane.value(id), first, next })
    }

    /// Tells counterexamples and samples how its variables start and advance.
    pub fn note_inputs(&self, symbols: &Symbols<'t>, header: BlockId) {
        for (index, (word, first)) in words(&self.value).into_iter().zip(words(&self.first)).enumerate() {
            let next = if let [only] = &self.next[..] { Some(words(only)[index]) } else { None };
            symbols.set_role(word, Role::Looping { header, first, next });
        }
    }
}

/// The blocks from which a loop goes round again.
pub(super) fn latches(function: &Function, header: BlockId) -> Vec<BlockId> {
    let cfg = function.cfg();
    cfg.predecessors(header).iter().copied().filter(|&from| !cfg.is_forward(from, header)).collect()
}

/// One integer or pointer that a loop carries: a phi, or an element of one.
struct Carried<'t> {
    is_added: bool,
    value: Symbolic<'t>,
    defined: Symbolic<'t>,
    first: Symbolic<'t>,
    first_defined: Symbolic<'t>,
    next: Vec<Symbolic<'t>>,
    /// The variable that holds it.
    variable: Term,
    /// By how much the first iteration changes it, in each sample and on each back edge.
    steps: Vec<i64>,
    /// How many low bits are 0 in all samples.
    zeros: u32,
}

/// An edge into a loop's header.
struct Edge<'t> {
    scope: Scope,
    taken: Symbolic<'t>,
    /// What it gives the phis.
    inputs: Substitution<'t>,
}

struct Guesser<'m, 'a, 't> {
    terms: &'t Terms,
    source: &'m Lane<'a, 't>,
    paths: &'m Paths<'t>,
    is_entered: Symbolic<'t>,
    /// The way in, and then the back edges.
    edges: Vec<Edge<'t>>,
    guesses: Vec<Invariant<'t>>,
}

/// Values for all variables, with every loop in its first iteration.
struct Sample {
    seed: u64,
    values: FxHashMap<Term, Bits<Concrete>>,
}

impl Sample {
    fn value(&mut self, symbols: &Symbols<'_>, root: Term) -> Bits<Concrete> {
        let terms = symbols.terms;
        for term in terms.cone([root], u32::MAX) {
            if self.values.contains_key(&term) {
                continue;
            }
            let width = terms.get(term).width();
            let value = match (terms.shape(term).apply(Concrete, width, |it| self.values[&it]), symbols.role(term)) {
                (Some(value), _) => value,
                (_, Some(Role::Looping { first, .. })) => self.value(symbols, first.term()),
                _ => {
                    Concrete.bits(width, fastrand::Rng::with_seed(FxBuildHasher.hash_one((self.seed, term))).u64(..100))
                }
            };
            self.values.insert(term, value);
        }
        self.values[&root]
    }
}

/// Guesses about some loops, whose scopes are those of `paths`.
pub(super) fn guesses<'t>(source: &Lane<'_, 't>, paths: &Paths<'t>, loops: &[Loop<'t>]) -> Vec<Invariant<'t>> {
    let (symbols, mut guesses) = (source.symbols, Vec::new());
    let mut samples: Vec<Sample> = (0..SAMPLES).map(|seed| Sample { seed, values: FxHashMap::default() }).collect();
    for it in loops {
        let carried: Vec<Carried<'t>> = it.phis.iter().flat_map(|phi| carried(symbols, phi, &mut samples)).collect();
        let (terms, edges) = (symbols.terms, edges(symbols.terms, it));
        let mut guesser = Guesser { terms, source, paths, is_entered: it.entry.is_entered, edges, guesses };
        guesser.guess(it.header, it.entry.scope, &carried);
        guesses = guesser.guesses;
    }
    guesses
}

fn edges<'t>(terms: &'t Terms, it: &Loop<'t>) -> Vec<Edge<'t>> {
    let edge = |(scope, taken), input: &dyn Fn(&Phi<'t>) -> Vec<Symbolic<'t>>| {
        let mut inputs = Substitution::new(terms);
        for (word, input) in it.phis.iter().flat_map(|phi| words(&phi.value).into_iter().zip(input(phi))) {
            inputs.replace(word, input);
        }
        Edge { scope, taken, inputs }
    };
    let mut edges = vec![edge((it.entry.scope, terms.truth(true)), &|phi| words(&phi.first))];
    for (index, &latch) in it.latches.iter().enumerate() {
        edges.push(edge(latch, &|phi| words(&phi.next[index])));
    }
    edges
}

fn carried<'t>(symbols: &Symbols<'t>, phi: &Phi<'t>, samples: &mut [Sample]) -> Vec<Carried<'t>> {
    let is_integer = matches!(phi.ty.kind(), Kind::Int | Kind::Pointer) && (2..=64).contains(&phi.ty.element_bits());
    let elements = if is_integer && phi.ty.lanes() <= MOST_ELEMENTS { phi.ty.lanes() } else { 0 };
    let element = |index: u32| {
        let (value, first) = (phi.value.element(index), phi.first.element(index));
        let next: Vec<_> = phi.next.iter().map(|it| it.element(index).bits.low()).collect();
        let (mut steps, mut zeros) = (Vec::new(), u64::BITS);
        for sample in samples.iter_mut() {
            let start = sample.value(symbols, first.bits.low().term());
            for next in &next {
                let next = sample.value(symbols, next.term());
                steps.push((next - start).signed());
                zeros = zeros.min((next | start).term().trailing_zeros());
            }
        }
        Carried {
            is_added: phi.is_added,
            value: value.bits.low(),
            defined: value.is_defined(),
            first: first.bits.low(),
            first_defined: first.is_defined(),
            next,
            variable: phi.value.bits.words()[(index * phi.ty.element_bits() / 64) as usize].term(),
            steps,
            zeros,
        }
    };
    (0..elements).map(element).collect()
}

fn words<'t>(value: &LaneValue<'t>) -> Vec<Symbolic<'t>> {
    [value.bits.words(), value.defined.words()].concat()
}

/// The constant by which one list of steps is another times.
fn ratio(steps: &[i64], units: &[i64]) -> Option<i64> {
    let (step, &unit) = steps.iter().zip(units).find(|it| *it.1 != 0)?;
    let factor = step.checked_div(unit).filter(|&it| it != 0)?;
    steps.iter().zip(units).all(|(&step, &unit)| unit.checked_mul(factor) == Some(step)).then_some(factor)
}

fn less<'t>(signed: bool, a: Symbolic<'t>, b: Symbolic<'t>) -> Symbolic<'t> {
    if signed { a.slt(b) } else { a.ult(b) }
}

impl<'t> Guesser<'_, '_, 't> {
    /// Guesses that `claim` holds in every iteration in which `condition` does.
    fn offer(&mut self, about: &[&Carried<'t>], evidence: Evidence, condition: Symbolic<'t>, claim: Symbolic<'t>) {
        let terms = self.terms;
        let about: Vec<Term> = about.iter().map(|it| it.variable).collect();
        let goal = |edge: &Edge<'t>| {
            let mut goal = Goal::new(edge.inputs.apply(claim), edge.taken & edge.inputs.apply(condition), edge.scope);
            goal.made_from.extend(about.iter().map(|&it| edge.inputs.apply(terms.get(it))));
            goal
        };
        let (goals, claim) = (self.edges.iter().map(goal).collect(), !self.is_entered | (!condition | claim));
        self.guesses.push(Invariant { claim, goals, origin: Origin::Guess, evidence, about, equation: None });
    }

    fn guess(&mut self, header: BlockId, entry: Scope, carried: &[Carried<'t>]) {
        let yes = self.terms.truth(true);
        let tests = self.tests(entry);
        let tested: Vec<Term> = self.terms.variables(tests.iter().map(|it| it.term())).collect();
        let is_counter = |it: &Carried<'t>| !it.is_added && tested.contains(&it.variable);
        for it in carried {
            if it.is_added || is_counter(it) {
                self.offer(&[it], if it.is_added { Evidence::Own } else { Evidence::Guard }, yes, it.defined);
            }
            if (1..it.value.width()).contains(&it.zeros) {
                self.offer(&[it], Evidence::Guard, it.defined, (it.value & low_mask(it.zeros)).is_zero());
            }
            if it.is_added {
                for old in carried.iter().filter(|old| !old.is_added) {
                    self.relate(it, old, [it, old].as_slice(), Evidence::Own);
                    if it.value.width() < old.value.width() || ratio(&it.steps, &old.steps).is_none() {
                        self.relate(old, it, [it, old].as_slice(), Evidence::Own);
                    }
                }
                continue;
            }
            self.offer(&[it], Evidence::Own, it.defined, it.first_defined);
            self.bound(header, it, &tests);
            for counter in carried.iter().filter(|other| is_counter(other) && !is_counter(it)) {
                self.relate(it, counter, &[it], Evidence::Remote);
            }
        }
    }

    /// The comparisons that hold whenever the loop goes round again by its only latch.
    fn tests(&self, entry: Scope) -> Vec<Symbolic<'t>> {
        let ([_, latch], terms) = (&self.edges[..], self.terms) else { return Vec::new() };
        let passed = self.paths.facts(latch.scope, entry).filter(|it| it.1 == Evidence::Guard).map(|it| it.0);
        let mut known = facts::split(terms, passed.chain([latch.taken]));
        known.retain(|&fact, _| matches!(terms.shape(fact), Shape::Compare(..)));
        facts::restated(terms, &known).collect()
    }

    /// Guesses that one value has moved by a fixed multiple of what another has.
    fn relate(&mut self, it: &Carried<'t>, unit: &Carried<'t>, about: &[&Carried<'t>], evidence: Evidence) {
        let Some(factor) = ratio(&it.steps, &unit.steps) else { return };
        let (width, yes) = (it.value.width(), self.terms.truth(true));
        for signed in [true, false].into_iter().take(if unit.value.width() < width { 2 } else { 1 }) {
            let value =
                it.first + (unit.value.resize(width, signed) - unit.first.resize(width, signed)) * factor as u64;
            let defined =
                |is_added| [it, unit].into_iter().filter(move |it| it.is_added == is_added).map(|it| it.defined);
            let condition = defined(false).fold(yes, |all, one| all & one);
            self.offer(about, evidence, condition, defined(true).fold(it.value.equals(value), |all, one| all & one));
            if let Some(guess) = self.guesses.last_mut() {
                guess.equation = Some([it.value, value]);
            }
        }
    }

    /// Guesses bounds on one of the source's values: from the way that it moves, the loop's tests, and its next value.
    fn bound(&mut self, header: BlockId, it: &Carried<'t>, tests: &[Symbolic<'t>]) {
        let terms = self.terms;
        let (rises, falls) = (it.steps.iter().all(|&step| step >= 0), it.steps.iter().all(|&step| step <= 0));
        let is_first = it.value.equals(it.first);
        let mut claims = Vec::new();
        for signed in [true, false] {
            claims.extend(rises.then(|| !less(signed, it.value, it.first)));
            claims.extend(falls.then(|| !less(signed, it.first, it.value)));
        }
        for test in tests.iter().filter_map(|&test| self.of_previous_iteration(header, it, test)) {
            match negated(test).map(shape) {
                // A counter that stops at a value has not got to it yet.
                Some(Shape::Compare(Comparison::Eq, a, b)) => {
                    let is_left = terms.variables([a]).any(|variable| variable == it.variable);
                    let [low, high] = if is_left == rises { [a, b] } else { [b, a] }.map(|term| terms.get(term));
                    claims.extend([true, false].map(|signed| less(signed, low, high)));
                }
                _ => claims.extend([test, is_first | test]),
            }
        }
        let known = facts::split(terms, [it.first_defined]);
        let values = it.next.iter().chain([&it.first]);
        let bounds: Vec<_> = values.map(|value| integers::bounds(terms, &known, value.term(), BOUNDS_DEPTH)).collect();
        for signed in [false, true] {
            let ends = bounds.iter().map(|it| &it[usize::from(signed)]).flat_map(|(low, high)| [low, high]);
            let ends: Vec<i128> = ends.filter_map(|end| end.try_into().ok()).collect();
            if let Some((&low, &high)) = ends.iter().min().zip(ends.iter().max())
                && high - low < low_mask(it.value.width()).into()
            {
                let [low, high] = [low, high].map(|end| it.value.constant(end as u64));
                claims.push(!less(signed, it.value, low) & !less(signed, high, it.value));
            }
        }
        for claim in claims {
            self.offer(&[it], Evidence::Guard, it.defined, claim);
        }
    }

    /// What a test in the previous iteration says of a value now, if it speaks of nothing else that the loop changes.
    fn of_previous_iteration(&self, header: BlockId, it: &Carried<'t>, test: Symbolic<'t>) -> Option<Symbolic<'t>> {
        let (symbols, terms, cfg) = (self.source.symbols, self.terms, self.source.function.cfg());
        let (&[next], inside) = (&it.next[..], cfg.innermost_loop(header)?) else { return None };
        let mut earlier = Substitution::new(terms);
        earlier.replace(next, it.value);
        let step = it.steps.iter().all(|&step| step == it.steps[0]).then(|| it.steps[0]);
        if let Some(step) = step {
            earlier.replace(it.value, it.value + step.wrapping_neg() as u64);
        }
        let test = earlier.apply(test);
        let is_fixed = |variable| symbols.is_set_in(variable, |block| !cfg.loop_contains(inside, block));
        let changing: Vec<Term> = terms.variables([test.term()]).filter(|&variable| !is_fixed(variable)).collect();
        (changing == [it.variable]).then_some(test)
    }
}
