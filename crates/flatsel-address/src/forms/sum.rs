//! Sums of values times coefficients, plus a constant, modulo 2^64.

use flatsel_dag::NodeId;
use smallvec::SmallVec;

use crate::arena::Arena;
use crate::ranges::{Interval, Sign};
use crate::report::Reasons;

/// A value, extended to 64 bits, times a coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    pub node: NodeId,
    pub sign: Sign,
    pub coefficient: i64,
}

/// Terms in the order of their values, each value once for each reading.
#[derive(Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Sum(pub SmallVec<[Term; 3]>);

impl Clone for Sum {
    /// A derived one would push the terms one by one.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl From<Term> for Sum {
    fn from(term: Term) -> Self {
        Self(SmallVec::from_slice(&[term]))
    }
}

impl Sum {
    pub fn of(node: NodeId, sign: Sign) -> Self {
        Term { node, sign, coefficient: 1 }.into()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.0.iter().map(|term| term.node)
    }

    pub fn add_term(&mut self, term: Term) {
        match self.0.binary_search_by_key(&(term.node, term.sign), |it| (it.node, it.sign)) {
            Ok(index) => match self.0[index].coefficient.wrapping_add(term.coefficient) {
                0 => drop(self.0.remove(index)),
                sum => self.0[index].coefficient = sum,
            },
            Err(_) if term.coefficient == 0 => {}
            Err(index) => self.0.insert(index, term),
        }
    }

    pub fn add(&mut self, other: &Self, factor: i64) {
        for term in &other.0 {
            self.add_term(Term { coefficient: term.coefficient.wrapping_mul(factor), ..*term });
        }
    }
}

/// A value as a linear form, with the terms that need vector registers kept apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    pub lanes: Sum,
    /// What the sum of `lanes` may be, read as signed. It can be tighter than its terms alone would show.
    pub lane_range: Interval,
    pub scalars: Sum,
    pub constant: i64,
    pub reasons: Reasons,
}

impl Form {
    pub fn constant(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self, factor: i64) {
        self.lanes.add(&other.lanes, factor);
        self.scalars.add(&other.scalars, factor);
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        self.reasons |= other.reasons;
        if self.lanes.is_empty() {
            self.lane_range = Interval::default();
        } else if !other.lanes.is_empty() {
            self.lane_range = (self.lane_range + other.lane_range * Interval::point(factor)).wrapped(64, Sign::Signed);
        }
    }

    /// A pointer that differs between lanes, if there is one among the terms.
    pub fn lane_pointer(&self, arena: &Arena<'_>) -> Option<NodeId> {
        self.lanes.nodes().find(|&id| arena[id].ty.is_pointer())
    }

    pub fn because(mut self, reasons: Reasons) -> Self {
        self.reasons |= reasons;
        self
    }
}
