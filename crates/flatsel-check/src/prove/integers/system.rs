//! Polynomials over integer unknowns, and formulas about them.
//!
//! A product of unknowns is an unknown of its own, so the solver sees linear arithmetic. It then knows less than is
//! true, which can lose a proof but cannot make a false one.

use std::collections::BTreeMap;
use std::ops::{Add, Sub};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use num_bigint::BigInt;
use num_integer::Integer;
use rustc_hash::FxHashMap;

/// A longer polynomial is given a name before it is used again, and so is a product of more unknowns.
const MOST_MONOMIALS: usize = 256;
const MOST_FACTORS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) struct Unknown(u32);
entity_impl!(Unknown, "x");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) struct FormulaId(u32);
entity_impl!(FormulaId, "f");

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::prove) struct Polynomial {
    /// None is 0.
    pub coefficients: BTreeMap<Unknown, BigInt>,
    pub constant: BigInt,
}

impl Polynomial {
    fn add_monomial(&mut self, unknown: Unknown, coefficient: BigInt) {
        let sum = self.coefficients.remove(&unknown).unwrap_or_default() + coefficient;
        if sum != BigInt::ZERO {
            self.coefficients.insert(unknown, sum);
        }
    }

    fn add_multiple(&mut self, other: &Self, factor: &BigInt) {
        for (&unknown, own) in &other.coefficients {
            self.add_monomial(unknown, own * factor);
        }
        self.constant += &other.constant * factor;
    }

    fn map(&self, change: impl Fn(&BigInt) -> BigInt) -> Self {
        let changed = self.coefficients.iter().map(|(&unknown, own)| (unknown, change(own)));
        Self { coefficients: changed.filter(|it| it.1 != BigInt::ZERO).collect(), constant: change(&self.constant) }
    }

    /// The one polynomial that stands for all that are congruent to this. Its coefficients are the smallest.
    pub fn reduced(&self, modulus: &BigInt) -> Self {
        let half: BigInt = modulus / 2;
        self.map(|own| (own + &half).mod_floor(modulus) - &half)
    }
}

/// A polynomial with bounds on its value.
#[derive(Clone, Default)]
pub(super) struct Number {
    pub polynomial: Polynomial,
    pub low: BigInt,
    pub high: BigInt,
}

impl Number {
    pub fn constant(value: impl Into<BigInt>) -> Self {
        let value = value.into();
        let polynomial = Polynomial { constant: value.clone(), ..Polynomial::default() };
        Self { polynomial, low: value.clone(), high: value }
    }

    pub fn as_constant(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    pub fn times(&self, factor: impl Into<BigInt>) -> Self {
        let factor = factor.into();
        let (a, b) = (&self.low * &factor, &self.high * &factor);
        let (low, high) = if a <= b { (a, b) } else { (b, a) };
        Self { polynomial: self.polynomial.map(|own| own * &factor), low, high }
    }

    pub fn span(&self) -> BigInt {
        &self.high - &self.low
    }

    /// The same number, with bounds that follow from what is already asserted.
    pub fn within(self, low: BigInt, high: BigInt) -> Self {
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }
}

impl Add for &Number {
    type Output = Number;

    fn add(self, other: Self) -> Number {
        let mut polynomial = self.polynomial.clone();
        polynomial.add_multiple(&other.polynomial, &1.into());
        Number { polynomial, low: &self.low + &other.low, high: &self.high + &other.high }
    }
}

impl Sub for &Number {
    type Output = Number;

    fn sub(self, other: Self) -> Number {
        self + &other.times(-1)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::prove) enum Formula {
    Constant(bool),
    NotPositive(Polynomial),
    Zero(Polynomial),
    /// A condition, then what must hold if it does, and what if it does not.
    Choice(FormulaId, FormulaId, FormulaId),
}

/// What an unknown stands for. The same thing gets the same unknown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    /// Nothing that another could.
    Free(usize),
    Product(Vec<Unknown>),
    Quotient(Polynomial, BigInt),
    Choice(FormulaId, Polynomial, Polynomial),
    /// A function, by its name, at some width.
    Function(&'static str, u32, Polynomial, Polynomial),
}

#[derive(Default)]
pub(in crate::prove) struct System {
    pub bounds: PrimaryMap<Unknown, (BigInt, BigInt)>,
    /// What holds of each unknown, and need be said only where that unknown is used.
    pub definitions: SecondaryMap<Unknown, Vec<FormulaId>>,
    pub formulas: PrimaryMap<FormulaId, Formula>,
    pub assertions: Vec<FormulaId>,
    factors: SecondaryMap<Unknown, Vec<Unknown>>,
    unknown_ids: FxHashMap<Meaning, Unknown>,
    formula_ids: FxHashMap<Formula, FormulaId>,
}

impl System {
    fn unknown_id(&mut self, meaning: Meaning, low: BigInt, high: BigInt) -> Unknown {
        *self.unknown_ids.entry(meaning).or_insert_with(|| self.bounds.push((low, high)))
    }

    fn number(&self, unknown: Unknown) -> Number {
        self.bounded(Polynomial { coefficients: [(unknown, 1.into())].into(), constant: BigInt::ZERO })
    }

    /// An unknown between two bounds, of which `define` says what else holds.
    pub(super) fn unknown(
        &mut self,
        meaning: Meaning,
        (low, high): (BigInt, BigInt),
        define: impl FnOnce(&mut Self, &Number) -> Vec<FormulaId>,
    ) -> Number {
        let is_new = !self.unknown_ids.contains_key(&meaning);
        let unknown = self.unknown_id(meaning, low, high);
        let number = self.number(unknown);
        if is_new {
            self.definitions[unknown] = define(self, &number);
        }
        number
    }

    pub(super) fn free(&mut self, low: BigInt, high: BigInt) -> Number {
        self.unknown(Meaning::Free(self.bounds.len()), (low, high), |_, _| Vec::new())
    }

    /// A polynomial, with the bounds that its unknowns give it.
    pub(super) fn bounded(&self, polynomial: Polynomial) -> Number {
        let (mut low, mut high) = (polynomial.constant.clone(), polynomial.constant.clone());
        for (&unknown, coefficient) in &polynomial.coefficients {
            let (least, most) = &self.bounds[unknown];
            let (least, most) = if *coefficient > BigInt::ZERO { (least, most) } else { (most, least) };
            low += least * coefficient;
            high += most * coefficient;
        }
        Number { polynomial, low, high }
    }

    /// The number as one unknown.
    fn named(&mut self, number: &Number) -> Number {
        let meaning = Meaning::Function("identity", 0, number.polynomial.clone(), Polynomial::default());
        let bounds = (number.low.clone(), number.high.clone());
        self.unknown(meaning, bounds, |system, name| vec![system.stated_equal(name, number)])
    }

    pub(super) fn shortened(&mut self, number: Number) -> Number {
        if number.polynomial.coefficients.len() > MOST_MONOMIALS { self.named(&number) } else { number }
    }

    pub(super) fn product(&mut self, a: &Number, b: &Number) -> Number {
        if let Some((number, factor)) = b.as_constant().map(|it| (a, it)).or(a.as_constant().map(|it| (b, it))) {
            return number.times(factor.clone());
        }
        let degree = |it: &Number| it.polynomial.coefficients.keys().map(|&it| self.factors[it].len().max(1)).max();
        let count = |it: &Number| it.polynomial.coefficients.len();
        let is_large =
            count(a) * count(b) > MOST_MONOMIALS || degree(a).unwrap_or(0) + degree(b).unwrap_or(0) > MOST_FACTORS;
        let [x, y] = [a, b].map(|it| if is_large { self.named(it) } else { it.clone() }.polynomial);
        let mut polynomial = y.map(|own| own * &x.constant);
        let mut products = Vec::new();
        for (&left, outer) in &x.coefficients {
            polynomial.add_monomial(left, outer * &y.constant);
            for (&right, inner) in &y.coefficients {
                let own = |it: Unknown| if self.factors[it].is_empty() { vec![it] } else { self.factors[it].clone() };
                let mut factors = [own(left), own(right)].concat();
                factors.sort_unstable();
                let (low, high) = product_bounds(&self.number(left), &self.number(right));
                let product = self.unknown_id(Meaning::Product(factors.clone()), low, high);
                self.factors[product] = factors;
                polynomial.add_monomial(product, outer * inner);
                products.push(product);
            }
        }
        let (low, high) = product_bounds(a, b);
        let whole = self.bounded(polynomial);
        let limits = self.stated_within(&whole, &low, &high);
        for product in products {
            self.definitions[product].extend(limits);
        }
        whole.within(low, high)
    }

    /// The quotient, rounded down, and the remainder. Congruent numbers get the very same remainder.
    pub(super) fn divide(&mut self, number: &Number, divisor: &BigInt) -> (Number, Number) {
        let quotients = |it: &Number| (it.low.div_floor(divisor), it.high.div_floor(divisor));
        let (low, high) = quotients(number);
        let quotient = if low == high {
            Number::constant(low)
        } else {
            let rest = self.bounded(number.polynomial.reduced(divisor));
            let whole = self.bounded((number - &rest).polynomial.map(|own| own / divisor));
            let carried = match quotients(&rest) {
                (low, high) if low == high => Number::constant(low),
                bounds => {
                    let common = rest.polynomial.coefficients.values().fold(divisor.clone(), |all, own| all.gcd(own));
                    let (rest, divisor) =
                        (self.bounded(rest.polynomial.map(|own| own.div_floor(&common))), divisor / &common);
                    self.unknown(Meaning::Quotient(rest.polynomial.clone(), divisor.clone()), bounds, |system, it| {
                        system
                            .stated_within(&(&rest - &it.times(divisor.clone())), &BigInt::ZERO, &(divisor - 1))
                            .into()
                    })
                }
            };
            (&whole + &carried).within(low, high)
        };
        let remainder = number - &quotient.times(divisor.clone());
        let own = self.bounded(remainder.polynomial.clone());
        (quotient, remainder.within(own.low, own.high).within(BigInt::ZERO, divisor - 1))
    }

    pub(super) fn choose(&mut self, condition: FormulaId, a: &Number, b: &Number) -> Number {
        let bounds = (a.low.clone().min(b.low.clone()), a.high.clone().max(b.high.clone()));
        match self.as_constant(condition) {
            Some(holds) => if holds { a } else { b }.clone(),
            None if a.polynomial == b.polynomial => a.clone(),
            None => self.unknown(
                Meaning::Choice(condition, a.polynomial.clone(), b.polynomial.clone()),
                bounds,
                |system, it| {
                    let [a, b] = [a, b].map(|arm| system.stated_equal(it, arm));
                    vec![system.choice(condition, a, b)]
                },
            ),
        }
    }

    pub(super) fn formula(&mut self, formula: Formula) -> FormulaId {
        *self.formula_ids.entry(formula).or_insert_with_key(|formula| self.formulas.push(formula.clone()))
    }

    pub fn as_constant(&self, formula: FormulaId) -> Option<bool> {
        if let Formula::Constant(value) = self.formulas[formula] { Some(value) } else { None }
    }

    pub(super) fn truth(&mut self, value: bool) -> FormulaId {
        self.formula(Formula::Constant(value))
    }

    pub(super) fn choice(&mut self, condition: FormulaId, a: FormulaId, b: FormulaId) -> FormulaId {
        match (self.as_constant(condition), self.as_constant(a), self.as_constant(b)) {
            (Some(true), ..) => a,
            (Some(false), ..) => b,
            (_, Some(true), Some(false)) => condition,
            _ if a == b => a,
            _ => self.formula(Formula::Choice(condition, a, b)),
        }
    }

    pub(super) fn not(&mut self, formula: FormulaId) -> FormulaId {
        let [no, yes] = [false, true].map(|value| self.truth(value));
        self.choice(formula, no, yes)
    }

    /// Whether `a <= b`. Their bounds may decide it.
    pub(super) fn at_most(&mut self, a: &Number, b: &Number) -> FormulaId {
        let difference = a - b;
        let own = self.bounded(difference.polynomial.clone());
        match difference.within(own.low, own.high) {
            it if it.high <= BigInt::ZERO => self.truth(true),
            it if it.low > BigInt::ZERO => self.truth(false),
            it => self.formula(Formula::NotPositive(it.polynomial)),
        }
    }

    /// `a = b`, in full, whatever their bounds say.
    fn stated_equal(&mut self, a: &Number, b: &Number) -> FormulaId {
        self.formula(Formula::Zero((a - b).polynomial))
    }

    /// `low <= number` and `number <= high`, in full, whatever its bounds say.
    pub(super) fn stated_within(&mut self, number: &Number, low: &BigInt, high: &BigInt) -> [FormulaId; 2] {
        let (low, high) = (Number::constant(low.clone()), Number::constant(high.clone()));
        [&low - number, number - &high].map(|it| self.formula(Formula::NotPositive(it.polynomial)))
    }
}

fn product_bounds(a: &Number, b: &Number) -> (BigInt, BigInt) {
    let mut corners = [&a.low * &b.low, &a.low * &b.high, &a.high * &b.low, &a.high * &b.high];
    corners.sort();
    let [low, _, _, high] = corners;
    (low, high)
}
