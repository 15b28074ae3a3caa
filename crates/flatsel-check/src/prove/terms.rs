//! Symbolic bit-vectors. Equal terms are one term, and the rules here undo what splitting values into registers does.

use std::cell::RefCell;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::isa::{BinaryOp, Bits, Comparison, Concrete, Domain};
use crate::semantics::Wide;
use crate::semantics::nodes::Exact;

/// A term's operands have smaller ids than it has.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term(u32);
entity_impl!(Term, "t");

pub(super) type Symbolic<'t> = Bits<&'t Terms>;
/// A value of any width.
pub(super) type Bundle<'t> = Wide<&'t Terms>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Constant(u64),
    /// With a number that tells it from the others.
    Variable(usize),
    Binary(BinaryOp, Term, Term),
    Compare(Comparison, Term, Term),
    /// See [`Exact::fits`].
    Fits(BinaryOp, bool, Term, Term),
    Select(Term, Term, Term),
    /// From this bit up.
    Extract(Term, u32),
    /// With the sign, or with zeros.
    Extend(Term, bool),
    /// High, low.
    Concat(Term, Term),
}

impl Shape {
    /// The same operation on other operands.
    pub fn map(self, other: impl Fn(Term) -> Term) -> Self {
        match self {
            Self::Constant(_) | Self::Variable(_) => self,
            Self::Binary(op, a, b) => Self::Binary(op, other(a), other(b)),
            Self::Compare(op, a, b) => Self::Compare(op, other(a), other(b)),
            Self::Fits(op, signed, a, b) => Self::Fits(op, signed, other(a), other(b)),
            Self::Select(a, b, c) => Self::Select(other(a), other(b), other(c)),
            Self::Extract(a, low) => Self::Extract(other(a), low),
            Self::Extend(a, signed) => Self::Extend(other(a), signed),
            Self::Concat(high, low) => Self::Concat(other(high), other(low)),
        }
    }

    /// The same operation in any domain, on the operands that `operand` gives. A variable has none.
    pub fn apply<D: Exact>(self, domain: D, width: u32, operand: impl Fn(Term) -> Bits<D>) -> Option<Bits<D>> {
        Some(match self {
            Self::Constant(bits) => domain.bits(width, bits),
            Self::Variable(_) => return None,
            Self::Binary(op, a, b) => operand(a).binary(op, operand(b)),
            Self::Compare(op, a, b) => Bits::new(domain, 1, domain.compare(op, operand(a), operand(b))),
            Self::Fits(op, signed, a, b) => domain.fits(op, signed, operand(a), operand(b)),
            Self::Select(condition, a, b) => operand(condition).select(operand(a), operand(b)),
            Self::Extract(a, low) => operand(a).extract(low, width),
            Self::Extend(a, signed) => operand(a).resize(width, signed),
            Self::Concat(high, low) => operand(high).concat(operand(low)),
        })
    }

    pub fn operands(self) -> SmallVec<[Term; 3]> {
        match self {
            Self::Constant(_) | Self::Variable(_) => SmallVec::new(),
            Self::Extract(a, _) | Self::Extend(a, _) => SmallVec::from_slice(&[a]),
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Fits(_, _, a, b) | Self::Concat(a, b) => {
                SmallVec::from_slice(&[a, b])
            }
            Self::Select(a, b, c) => SmallVec::from_slice(&[a, b, c]),
        }
    }
}

#[derive(Default)]
pub(super) struct Terms {
    shapes: RefCell<PrimaryMap<Term, (Shape, u32)>>,
    ids: RefCell<FxHashMap<(Shape, u32), Term>>,
}

impl Terms {
    pub fn intern(&self, shape: Shape, width: u32) -> Term {
        *self.ids.borrow_mut().entry((shape, width)).or_insert_with(|| self.shapes.borrow_mut().push((shape, width)))
    }

    pub fn shape(&self, term: Term) -> Shape {
        self.shapes.borrow()[term].0
    }

    pub fn get(&self, term: Term) -> Symbolic<'_> {
        Bits::new(self, self.shapes.borrow()[term].1, term)
    }

    pub fn variable(&self, width: u32) -> Symbolic<'_> {
        let number = self.shapes.borrow().len();
        self.get(self.intern(Shape::Variable(number), width))
    }

    pub fn truth(&self, value: bool) -> Symbolic<'_> {
        self.bits(1, value.into())
    }

    /// That every condition holds.
    pub fn all<'t>(&'t self, conditions: impl IntoIterator<Item = Symbolic<'t>>) -> Symbolic<'t> {
        conditions.into_iter().fold(self.truth(true), |all, one| all & one)
    }

    /// The variables in some terms.
    pub fn variables(&self, roots: impl IntoIterator<Item = Term>) -> impl Iterator<Item = Term> {
        self.cone(roots, u32::MAX).into_iter().filter(|&term| matches!(self.shape(term), Shape::Variable(_)))
    }

    /// The terms at most `depth` steps below the roots, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>, depth: u32) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut level: Vec<Term> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        for _ in 0..depth {
            level = level.iter().flat_map(|&term| self.shape(term).operands()).filter(|&it| seen.insert(it)).collect();
            if level.is_empty() {
                break;
            }
        }
        let mut cone: Vec<Term> = seen.into_iter().collect();
        cone.sort_unstable();
        cone
    }

    /// `high` above `low`, if the two are parts of one thing.
    fn merged<'t>(&'t self, high: Symbolic<'t>, low: Symbolic<'t>) -> Option<Symbolic<'t>> {
        let width = high.width() + low.width();
        if let (Some(high), Some(low)) = (number(high), number(low)) {
            return Some(self.bits(width, high.concat(low).term()));
        }
        match shape(high) {
            Shape::Extract(whole, start) if start >= low.width() => {
                let (whole, start) = (self.get(whole), start - low.width());
                (whole.extract(start, low.width()).term() == low.term()).then(|| whole.extract(start, width))
            }
            Shape::Binary(BinaryOp::Ashr, sign, amount) if sign == low.term() => {
                (self.shape(amount) == Shape::Constant(u64::from(low.width()) - 1)).then(|| low.sext(width))
            }
            _ => None,
        }
    }

    /// A value as one bitwise operation, if it is made of that operation on halves. The high half may lack it.
    pub fn as_bitwise<'t>(&'t self, value: Symbolic<'t>) -> Option<Symbolic<'t>> {
        let Shape::Concat(high, low) = shape(value) else { return None };
        let (high, low) = (self.get(high), self.get(low));
        let Shape::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), ..) = shape(low) else { return None };
        let readings = |half: Symbolic<'t>| match shape(half) {
            Shape::Binary(own, a, b) if own == op => [(self.get(a), self.get(b)), (self.get(b), self.get(a))],
            _ => [(half, half.constant(if op == BinaryOp::And { u64::MAX } else { 0 })); 2],
        };
        let mut pairs = readings(high).into_iter().flat_map(|high| readings(low).map(|low| (high, low)));
        pairs.find_map(|(high, low)| Some(self.merged(high.0, low.0)?.binary(op, self.joined(high.1, low.1))))
    }

    fn joined<'t>(&'t self, high: Symbolic<'t>, low: Symbolic<'t>) -> Symbolic<'t> {
        let width = high.width() + low.width();
        self.merged(high, low).unwrap_or_else(|| match shape(high) {
            Shape::Constant(0) => low.zext(width),
            _ => self.get(self.intern(Shape::Concat(high.term(), low.term()), width)),
        })
    }
}

/// Terms to put in the place of others.
pub(super) struct Substitution<'t> {
    terms: &'t Terms,
    replacements: FxHashMap<Term, Symbolic<'t>>,
}

impl<'t> Substitution<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        Self { terms, replacements: FxHashMap::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    pub fn replace(&mut self, old: Symbolic<'t>, new: Symbolic<'t>) {
        self.replacements.insert(old.term(), new);
    }

    /// Replaces a variable by a value that equals it, in the other replacements too, unless that would be circular.
    pub fn eliminate(&mut self, variable: Symbolic<'t>, value: Symbolic<'t>) {
        let value = self.apply(value);
        let is_circular = self.terms.cone([value.term()], u32::MAX).contains(&variable.term());
        if is_circular || self.replacements.contains_key(&variable.term()) {
            return;
        }
        let mut only = Self::new(self.terms);
        only.replace(variable, value);
        for replacement in self.replacements.values_mut() {
            *replacement = only.apply(*replacement);
        }
        self.replace(variable, value);
    }

    pub fn apply(&self, root: Symbolic<'t>) -> Symbolic<'t> {
        let (terms, mut changed) = (self.terms, self.replacements.clone());
        for term in if self.is_empty() { Vec::new() } else { terms.cone([root.term()], u32::MAX) } {
            let shape = terms.shape(term);
            if !changed.contains_key(&term) && shape.operands().iter().any(|it| changed.contains_key(it)) {
                let operand = |it| changed.get(&it).copied().unwrap_or_else(|| terms.get(it));
                let rebuilt = shape.apply(terms, terms.get(term).width(), operand);
                changed.extend(rebuilt.map(|it| (term, it)));
            }
        }
        changed.get(&root.term()).copied().unwrap_or(root)
    }
}

pub(super) fn selected<'t>(condition: Symbolic<'t>, then: &Bundle<'t>, otherwise: &Bundle<'t>) -> Bundle<'t> {
    then.words().iter().zip(otherwise.words()).map(|(&a, &b)| condition.select(a, b)).collect()
}

pub(super) fn shape(value: Symbolic<'_>) -> Shape {
    value.domain().shape(value.term())
}

/// The value of a constant.
pub(super) fn number(value: Symbolic<'_>) -> Option<Bits<Concrete>> {
    if let Shape::Constant(bits) = shape(value) { Some(Concrete.bits(value.width(), bits)) } else { None }
}

/// What a value is the complement of.
pub(super) fn negated(value: Symbolic<'_>) -> Option<Symbolic<'_>> {
    let Shape::Binary(BinaryOp::Xor, inner, mask) = shape(value) else { return None };
    (mask == value.constant(u64::MAX).term()).then(|| value.domain().get(inner))
}

/// The operands of a commutative operation, in one order, with a constant last.
fn ordered<'t>(a: Symbolic<'t>, b: Symbolic<'t>) -> (Symbolic<'t>, Symbolic<'t>) {
    let key = |value: Symbolic<'t>| (number(value).is_some(), value.term());
    if key(a) <= key(b) { (a, b) } else { (b, a) }
}

fn zero_extended(value: Symbolic<'_>) -> Option<Symbolic<'_>> {
    if let Shape::Extend(inner, false) = shape(value) { Some(value.domain().get(inner)) } else { None }
}

impl Domain for &Terms {
    type Term = Term;

    fn constant(self, width: u32, value: u64) -> Term {
        self.intern(Shape::Constant(value), width)
    }

    fn binary(self, op: BinaryOp, a: Bits<Self>, b: Bits<Self>) -> Term {
        use BinaryOp::{Add, And, Ashr, Lshr, Mul, Or, Shl, Sub, Udiv, Xor};
        let (a, b) = if matches!(op, Add | Mul | And | Or | Xor) { ordered(a, b) } else { (a, b) };
        let (width, constant) = (a.width(), number(b).map(Bits::term));
        if let (Some(a), Some(b)) = (number(a), number(b)) {
            return self.constant(width, a.binary(op, b).term());
        }
        let is_full = number(b).is_some_and(|b| b.signed() == -1);
        let is = |x: Option<Bits<Self>>, y: Bits<Self>| x.is_some_and(|x| x.term() == y.term());
        let are_opposite = is(negated(a), b) || is(negated(b), a);
        let result = match (op, constant, zero_extended(a).zip(zero_extended(b)), negated(a)) {
            (Add | Sub | Or | Xor | Shl | Lshr | Ashr, Some(0), ..) | (Mul | Udiv, Some(1), ..) => a,
            (And | Mul, Some(0), ..) => b,
            (And, ..) if is_full => a,
            (Or, ..) if is_full => b,
            (Xor, _, _, Some(inner)) if is_full => inner,
            (And | Or, ..) if a.term() == b.term() => a,
            (Xor | Sub, ..) if a.term() == b.term() => a.constant(0),
            (And, ..) if are_opposite => a.constant(0),
            (Or, ..) if are_opposite => a.constant(u64::MAX),
            (And, Some(mask), ..) if mask.wrapping_add(1).is_power_of_two() => a.zext(mask.count_ones()).zext(width),
            (Shl, Some(amount), ..) => a * 1u64.unbounded_shl(amount.min(64) as u32),
            (Lshr, Some(amount), ..) if amount >= width.into() => a.constant(0),
            (Lshr, Some(amount), ..) => a.extract(amount as u32, width - amount as u32).zext(width),
            (And | Or | Xor, _, Some((x, y)), _) if x.width() == y.width() => x.binary(op, y).zext(width),
            _ => return self.intern(Shape::Binary(op, a.term(), b.term()), width),
        };
        result.term()
    }

    fn compare(self, op: Comparison, a: Bits<Self>, b: Bits<Self>) -> Term {
        let (a, b) = if op == Comparison::Eq { ordered(a, b) } else { (a, b) };
        let result = match (op, number(a), number(b), zero_extended(a)) {
            (_, Some(a), Some(b), _) => self.bits(1, Concrete.compare(op, a, b)),
            _ if a.term() == b.term() => self.truth(op == Comparison::Eq),
            (Comparison::Eq, ..) if a.width() == 1 => !(a ^ b),
            (Comparison::Eq, _, Some(zero), Some(inner)) if !zero.is_true() => inner.is_zero(),
            _ => return self.intern(Shape::Compare(op, a.term(), b.term()), 1),
        };
        result.term()
    }

    fn select(self, condition: Bits<Self>, then: Bits<Self>, otherwise: Bits<Self>) -> Term {
        let truth = |value: Bits<Self>| number(value).filter(|_| value.width() == 1).map(Bits::is_true);
        let result = match (truth(condition), negated(condition), truth(then), truth(otherwise)) {
            (Some(true), ..) => then,
            (Some(false), ..) => otherwise,
            _ if then.term() == otherwise.term() => then,
            (_, Some(inner), ..) => inner.select(otherwise, then),
            (_, _, Some(true), _) => condition | otherwise,
            (_, _, Some(false), _) => !condition & otherwise,
            (.., Some(true)) => !condition | then,
            (.., Some(false)) => condition & then,
            _ => return self.intern(Shape::Select(condition.term(), then.term(), otherwise.term()), then.width()),
        };
        result.term()
    }

    fn extract(self, a: Bits<Self>, low: u32, width: u32) -> Term {
        let result = match shape(a) {
            Shape::Constant(bits) => self.bits(width, bits >> low),
            Shape::Extract(whole, start) => self.get(whole).extract(start + low, width),
            Shape::Concat(high, rest) => match (self.get(high), self.get(rest)) {
                (_, rest) if low + width <= rest.width() => rest.extract(low, width),
                (high, rest) if low >= rest.width() => high.extract(low - rest.width(), width),
                (high, rest) => high.zext(low + width - rest.width()).concat(rest.extract(low, rest.width() - low)),
            },
            Shape::Extend(inner, signed) => match self.get(inner) {
                inner if low < inner.width() => {
                    inner.extract(low, width.min(inner.width() - low)).resize(width, signed)
                }
                _ if !signed => self.bits(width, 0),
                inner if width == inner.width() => inner.ashr(inner.constant(u64::from(width) - 1)),
                inner => inner.sign().sext(width),
            },
            // A lane's bit of a mask that `llvm.amdgcn.if.break` has added to.
            Shape::Binary(BinaryOp::Or, mask, added) if width == 1 && low == 0 => {
                let is_bit = |value| zero_extended(self.get(value)).is_some_and(|inner| inner.width() == 1);
                let (mask, added) = if is_bit(mask) { (added, mask) } else { (mask, added) };
                let old = self.get(self.intern(Shape::Extract(mask, 0), 1));
                if !is_bit(added) {
                    return self.intern(Shape::Extract(a.term(), 0), 1);
                }
                old | self.get(added).zext(1)
            }
            _ => return self.intern(Shape::Extract(a.term(), low), width),
        };
        result.term()
    }

    fn extend(self, a: Bits<Self>, width: u32, signed: bool) -> Term {
        match (number(a), shape(a)) {
            (Some(a), _) => self.constant(width, a.resize(width, signed).term()),
            (_, Shape::Extend(inner, own)) if signed || !own => self.intern(Shape::Extend(inner, own), width),
            _ => self.intern(Shape::Extend(a.term(), signed), width),
        }
    }

    fn concat(self, high: Bits<Self>, low: Bits<Self>) -> Term {
        self.joined(high, low).term()
    }

    fn opaque(self, width: u32, _: &[Bits<Self>], _: impl FnOnce([u64; 4]) -> u64) -> Term {
        self.variable(width).term()
    }
}

impl Exact for &Terms {
    fn fits(self, op: BinaryOp, signed: bool, a: Bits<Self>, b: Bits<Self>) -> Bits<Self> {
        let (a, b) = if op == BinaryOp::Sub { (a, b) } else { ordered(a, b) };
        match (number(a), number(b)) {
            (Some(a), Some(b)) => self.bits(1, Concrete.fits(op, signed, a, b).term()),
            (_, Some(b)) if !b.is_true() => self.truth(true),
            _ => self.get(self.intern(Shape::Fits(op, signed, a.term(), b.term()), 1)),
        }
    }
}
