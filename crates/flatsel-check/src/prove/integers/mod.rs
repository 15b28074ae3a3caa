//! Restates a question about bit-vectors as one about integers.
//!
//! Sums and products that are regrouped, or moved through extensions, defeat a solver that works on bits. As
//! polynomials they cancel. What has no exact form here, such as `x & y`, becomes an unknown with true bounds, so a
//! proof about the integers is a proof about the bits. A counterexample is not.

mod system;

use flatsel_dag::low_mask;
use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use system::{Formula, FormulaId, Polynomial, System, Unknown};
use system::{Meaning, Number};

use super::facts::Known;
use super::terms::{Shape, Term, Terms};
use crate::isa::{BinaryOp, Comparison};
use crate::semantics::nodes::Exact;

/// A mask with more runs of ones than this is taken for any other operand.
const MOST_RUNS: u32 = 4;

/// Assertions that cannot all hold if `goal` follows from `known`, or None if it plainly does.
///
/// Terms that lie more than `depth` steps down may be anything.
pub(super) fn negation(terms: &Terms, known: &Known, goal: Term, depth: u32) -> Option<System> {
    // What the facts speak of comes first, so that the goal's terms find the readings that those facts give.
    let mut cone = terms.cone(known.keys().copied().chain([goal]), depth);
    let mut in_facts: FxHashSet<Term> = known.keys().copied().collect();
    for &term in cone.iter().rev() {
        if in_facts.contains(&term) {
            in_facts.extend(terms.shape(term).operands());
        }
    }
    cone.sort_by_key(|term| !in_facts.contains(term));
    let mut limits = Limits::default();
    let mut last = None;
    // A comparison bounds a value that has been translated before it, so a second pass can make use of it.
    for _ in 0..2 {
        let mut pass = Translation::of(terms, known, &limits, &cone);
        let found = pass.limits();
        let denial = pass.system.not(pass.values[&goal].truth);
        pass.system.assertions.push(denial);
        if pass.system.assertions.iter().any(|&it| pass.system.as_constant(it) == Some(false)) {
            return None;
        }
        (last, limits) = (Some(pass.system), found);
        if limits.is_empty() {
            break;
        }
    }
    last
}

/// The least and the greatest that a term can be where some facts hold, read as unsigned and as signed.
pub(super) fn bounds(terms: &Terms, known: &Known, term: Term, depth: u32) -> [(BigInt, BigInt); 2] {
    let cone = terms.cone(known.keys().copied().chain([term]), depth);
    let limits = Translation::of(terms, known, &Limits::default(), &cone).limits();
    Translation::of(terms, known, &limits, &cone).values[&term].readings.clone().map(|it| (it.low, it.high))
}

/// Bounds on the unsigned or signed reading of terms.
type Limits = FxHashMap<Term, Vec<(bool, BigInt, BigInt)>>;

/// A term as integers.
#[derive(Clone)]
struct Translated {
    /// Unsigned, then signed.
    readings: [Number; 2],
    /// The bits that may be 1.
    ones: u64,
    /// For a condition, whether it holds.
    truth: FormulaId,
}

struct Translation<'a> {
    terms: &'a Terms,
    known: &'a Known,
    limits: &'a Limits,
    system: System,
    values: FxHashMap<Term, Translated>,
    /// For each class of congruent polynomials, width and sign, the reading that was found first.
    readings: FxHashMap<(Polynomial, u32, bool), Number>,
}

fn power(bits: u32) -> BigInt {
    BigInt::from(1) << bits
}

fn range(width: u32, signed: bool) -> (BigInt, BigInt) {
    let low = if signed { -power(width - 1) } else { BigInt::ZERO };
    (low.clone(), low + power(width) - 1)
}

impl<'a> Translation<'a> {
    /// Translates terms, each of which comes after its operands.
    fn of(terms: &'a Terms, known: &'a Known, limits: &'a Limits, cone: &[Term]) -> Self {
        let (system, values, readings) = Default::default();
        let mut this = Self { terms, known, limits, system, values, readings };
        for &term in cone {
            this.translate(term);
        }
        this
    }

    fn read(&self, term: Term, signed: bool) -> Number {
        self.values[&term].readings[usize::from(signed)].clone()
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        for (&fact, &holds) in self.known {
            let (signed, a, b, gap) = match (self.terms.shape(fact), holds) {
                (Shape::Compare(Comparison::Eq, ..), false) => continue,
                (Shape::Compare(Comparison::Eq, a, b), true) => (false, a, b, 0),
                (Shape::Compare(op, a, b), true) => (op == Comparison::Slt, a, b, 1),
                (Shape::Compare(op, a, b), false) => (op == Comparison::Slt, b, a, 0),
                (Shape::Extract(value, bit), false) if bit + 1 == self.terms.get(value).width() => {
                    limits.entry(value).or_default().push((false, BigInt::ZERO, power(bit) - 1));
                    continue;
                }
                _ => continue,
            };
            if !self.values.contains_key(&a) || !self.values.contains_key(&b) {
                continue;
            }
            let (small, large) = (self.read(a, signed), self.read(b, signed));
            if &large.high - gap < small.high {
                limits.entry(a).or_default().push((signed, small.low.clone(), &large.high - gap));
            }
            if &small.low + gap > large.low {
                limits.entry(b).or_default().push((signed, small.low + gap, large.high));
            }
        }
        limits
    }

    /// A number that is assumed to lie between two bounds.
    fn assumed_within(&mut self, number: Number, (low, high): (BigInt, BigInt)) -> Number {
        if number.low < low || number.high > high {
            let bounds = self.system.stated_within(&number, &low, &high);
            self.system.assertions.extend(bounds);
        }
        let number = number.within(low, high);
        if number.low > number.high {
            let contradiction = self.system.truth(false);
            self.system.assertions.push(contradiction);
            return Number::constant(0);
        }
        number
    }

    /// The number in the range of a reading that is congruent to this one.
    fn wrapped(&mut self, number: &Number, width: u32, signed: bool) -> Number {
        let (low, high) = range(width, signed);
        let key = (number.polynomial.reduced(&power(width)), width, signed);
        let fits = low <= number.low && number.high <= high;
        let found = match self.readings.get(&key) {
            Some(known) if fits => known.clone().within(number.low.clone(), number.high.clone()),
            Some(known) => return known.clone(),
            None if fits => number.clone(),
            None => {
                let low = Number::constant(low);
                &self.system.divide(&(number - &low), &power(width)).1 + &low
            }
        };
        let found = self.system.shortened(found);
        self.readings.insert(key, found.clone());
        found
    }

    fn translate(&mut self, term: Term) {
        let (shape, width) = (self.terms.shape(term), self.terms.get(term).width());
        let is_whole = shape.operands().iter().all(|operand| self.values.contains_key(operand));
        let mut ones = low_mask(width);
        let (mut number, mut truth) = match is_whole.then(|| self.condition(shape, width)) {
            Some(Some(truth)) => (self.system.choose(truth, &Number::constant(1), &Number::constant(0)), Some(truth)),
            Some(None) => (self.number(shape, width, &mut ones), None),
            None => (self.system.free(BigInt::ZERO, ones.into()), None),
        };
        for (signed, low, high) in self.limits.get(&term).into_iter().flatten() {
            let reading = self.wrapped(&number, width, *signed);
            number = self.assumed_within(reading, (low.clone(), high.clone()));
        }
        let mut readings = [false, true].map(|signed| self.wrapped(&number, width, signed));
        if width == 1 {
            truth = truth.or_else(|| Some(self.system.at_most(&Number::constant(1), &readings[0])));
        }
        if let (Some(formula), Some(&holds)) = (truth, self.known.get(&term)) {
            let fact = if holds { formula } else { self.system.not(formula) };
            self.system.assertions.push(fact);
            truth = Some(self.system.truth(holds));
            readings = [1, -1].map(|one| Number::constant(if holds { one } else { 0 }));
        }
        let Polynomial { coefficients, constant } = &readings[0].polynomial;
        let zeros = coefficients.values().chain([constant]).filter_map(BigInt::trailing_zeros).min().unwrap_or(64);
        ones &= low_mask(readings[0].high.bits() as u32) & !low_mask(zeros.min(64) as u32);
        let truth = truth.unwrap_or_else(|| self.system.truth(false));
        self.values.insert(term, Translated { readings, ones, truth });
    }

    /// The formula of a term that compares or combines conditions.
    fn condition(&mut self, shape: Shape, width: u32) -> Option<FormulaId> {
        let truth = |term: Term| self.values[&term].truth;
        Some(match shape {
            _ if width != 1 => return None,
            Shape::Select(condition, a, b) => self.system.choice(truth(condition), truth(a), truth(b)),
            Shape::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), a, b) => {
                let (a, b) = (truth(a), truth(b));
                let (then, otherwise) = match op {
                    BinaryOp::And => (b, self.system.truth(false)),
                    BinaryOp::Or => (self.system.truth(true), b),
                    _ => (self.system.not(b), b),
                };
                self.system.choice(a, then, otherwise)
            }
            Shape::Compare(Comparison::Eq, a, b) => self.equal(a, b),
            Shape::Compare(op, a, b) => {
                let [a, b] = [a, b].map(|term| self.read(term, op == Comparison::Slt));
                self.system.at_most(&(&a + &Number::constant(1)), &b)
            }
            Shape::Fits(op, signed, a, b) => {
                self.arithmetic(op, self.terms.get(a).width(), a, b);
                let (low, high) = range(self.terms.get(a).width(), signed);
                let exact = self.exact(op, signed, a, b);
                let above = self.system.at_most(&Number::constant(low), &exact);
                let (below, no) = (self.system.at_most(&exact, &Number::constant(high)), self.system.truth(false));
                self.system.choice(above, below, no)
            }
            _ => return None,
        })
    }

    fn equal(&mut self, a: Term, b: Term) -> FormulaId {
        let modulus = power(self.terms.get(a).width());
        let plain = &self.read(a, false) - &self.read(b, false);
        // Of a difference and its negation, the same one is always taken.
        let reduced = plain.polynomial.reduced(&modulus).max(plain.times(-1).polynomial.reduced(&modulus));
        let reduced = self.system.bounded(reduced);
        let difference = if -&modulus < reduced.low && reduced.high < modulus {
            reduced
        } else if plain.polynomial.coefficients.len() <= reduced.polynomial.coefficients.len() {
            plain
        } else {
            self.system.divide(&reduced, &modulus).1
        };
        if difference.low > BigInt::ZERO || difference.high < BigInt::ZERO || difference.as_constant().is_some() {
            return self.system.truth(difference.as_constant() == Some(&BigInt::ZERO));
        }
        let formula = self.system.formula(Formula::Zero(difference.polynomial));
        if self.system.assertions.contains(&formula) { self.system.truth(true) } else { formula }
    }

    /// A sum, difference or product that does not wrap.
    fn exact(&mut self, op: BinaryOp, signed: bool, a: Term, b: Term) -> Number {
        let (a, b) = (self.read(a, signed), self.read(b, signed));
        match op {
            BinaryOp::Add => &a + &b,
            BinaryOp::Sub => &a - &b,
            _ => self.system.product(&a, &b),
        }
    }

    /// A number that is congruent to a term. It clears in `ones` the bits that cannot be set.
    fn number(&mut self, shape: Shape, width: u32, ones: &mut u64) -> Number {
        let ones_of = |term: Term| self.values[&term].ones;
        match shape {
            Shape::Constant(value) => {
                *ones = value;
                Number::constant(value)
            }
            Shape::Extend(a, signed) => {
                *ones &= if signed { u64::MAX } else { ones_of(a) };
                self.read(a, signed)
            }
            Shape::Extract(a, low) => {
                *ones &= ones_of(a) >> low;
                let [unsigned, signed] = [false, true].map(|signed| self.read(a, signed));
                self.system.divide(if signed.span() < unsigned.span() { &signed } else { &unsigned }, &power(low)).0
            }
            Shape::Concat(high, low) => {
                let shift = self.terms.get(low).width();
                *ones &= ones_of(high) << shift | ones_of(low);
                &self.read(high, false).times(power(shift)) + &self.read(low, false)
            }
            Shape::Select(condition, a, b) => {
                *ones &= ones_of(a) | ones_of(b);
                let span = |signed| {
                    let (a, b) = (self.read(a, signed), self.read(b, signed));
                    a.high.max(b.high) - a.low.min(b.low)
                };
                let signed = span(true) < span(false);
                self.system.choose(self.values[&condition].truth, &self.read(a, signed), &self.read(b, signed))
            }
            Shape::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                self.arithmetic(op, width, a, b)
            }
            Shape::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), a, b) => {
                *ones &= if op == BinaryOp::And { ones_of(a) & ones_of(b) } else { ones_of(a) | ones_of(b) };
                let both = self.and(width, a, b);
                if op != BinaryOp::And && both.as_constant() == Some(&BigInt::ZERO) {
                    let sum = self.exact(BinaryOp::Add, true, a, b);
                    let sum = self.assumed_within(sum, range(width, true));
                    self.wrapped(&sum, width, true);
                }
                let number = match op {
                    BinaryOp::And => both,
                    _ => &self.exact(BinaryOp::Add, false, a, b) - &both.times(if op == BinaryOp::Or { 1 } else { 2 }),
                };
                self.assumed_within(number, (BigInt::ZERO, (*ones).into()))
            }
            Shape::Binary(op, a, b) => self.shift_or_division(op, width, a, b),
            Shape::Variable(_) | Shape::Compare(..) | Shape::Fits(..) => self.system.free(BigInt::ZERO, (*ones).into()),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, width: u32, a: Term, b: Term) -> Number {
        let [unsigned, signed] = [false, true].map(|signed| {
            let exact = self.exact(op, signed, a, b);
            let fits = self.terms.fits(op, signed, self.terms.get(a), self.terms.get(b)).term();
            if self.known.get(&fits) != Some(&true) {
                return exact;
            }
            let exact = self.assumed_within(exact, range(width, signed));
            self.wrapped(&exact, width, signed);
            exact
        });
        if signed.span() < unsigned.span() { signed } else { unsigned }
    }

    fn and(&mut self, width: u32, a: Term, b: Term) -> Number {
        let (x, y, common) = (self.read(a, false), self.read(b, false), self.values[&a].ones & self.values[&b].ones);
        if common == 0 {
            return Number::constant(0);
        }
        let is_disjoint = self.known.get(&(self.terms.get(a) & self.terms.get(b)).is_zero().term()) == Some(&true);
        let both = match self.terms.shape(b) {
            Shape::Constant(mask) if (mask & !(mask << 1)).count_ones() <= MOST_RUNS => {
                let edges = u128::from(mask) ^ u128::from(mask) << 1;
                (1..=width).filter(|bit| edges >> bit & 1 == 1).fold(Number::constant(0), |sum, bit| {
                    let below = self.system.divide(&x, &power(bit)).1;
                    if mask >> (bit - 1) & 1 == 1 { &sum + &below } else { &sum - &below }
                })
            }
            _ => {
                let (first, second) = (x.polynomial.clone(), y.polynomial.clone());
                // The key has the low zeros too, since the unknown counts in steps of what they allow.
                let zeros = common.trailing_zeros();
                let meaning = Meaning::Function("and", zeros, first.clone().min(second.clone()), first.max(second));
                let steps = self.system.unknown(meaning, (BigInt::ZERO, (common >> zeros).into()), |system, steps| {
                    [&x, &y].map(|operand| system.at_most(&steps.times(power(zeros)), operand)).into()
                });
                steps.times(power(zeros))
            }
        };
        let both = self
            .assumed_within(both, (BigInt::ZERO, if is_disjoint { BigInt::ZERO } else { x.high.min(common.into()) }));
        if is_disjoint { Number::constant(0) } else { both }
    }

    fn shift_or_division(&mut self, op: BinaryOp, width: u32, a: Term, b: Term) -> Number {
        let (x, y) = (self.read(a, op == BinaryOp::Ashr), self.read(b, false));
        let [least, most] = [&y.low, &y.high].map(|it| u32::try_from(it).map_or(width, |it| it.min(width)));
        let never_zero = y.low > BigInt::ZERO;
        let (name, bounds) = match (op, y.as_constant()) {
            // The sign is what the two readings differ by, so it needs no unknown of its own.
            (BinaryOp::Ashr, Some(_)) if least + 1 == width => {
                return self.system.divide(&(&x - &self.read(a, false)), &power(width)).0.within((-1).into(), 0.into());
            }
            (BinaryOp::Lshr | BinaryOp::Ashr, Some(_)) => return self.system.divide(&x, &power(least)).0,
            (BinaryOp::Udiv, Some(divisor)) if never_zero => return self.system.divide(&x, divisor).0,
            (BinaryOp::Urem, Some(divisor)) if never_zero => return self.system.divide(&x, divisor).1,
            (BinaryOp::Shl, _) => {
                let meaning = Meaning::Function("power", width, y.polynomial, Polynomial::default());
                let factor = self.system.unknown(meaning, (power(least), power(most)), |_, _| Vec::new());
                return self.system.product(&x, &factor);
            }
            (BinaryOp::Lshr | BinaryOp::Ashr, _) => {
                ("shift", ((&x.low >> least).min(&x.low >> most), (&x.high >> least).max(&x.high >> most)))
            }
            (BinaryOp::Udiv, _) if never_zero => ("quotient", (&x.low / &y.high, &x.high / &y.low)),
            (BinaryOp::Udiv, _) => ("quotient", range(width, false)),
            _ if never_zero => ("remainder", (BigInt::ZERO, x.high.clone().min(&y.high - 1))),
            _ => ("remainder", (BigInt::ZERO, x.high.clone())),
        };
        self.system.unknown(Meaning::Function(name, width, x.polynomial, y.polynomial), bounds, |_, _| Vec::new())
    }
}
