//! Takes assumptions apart into the plainest truths that follow from them.

use std::collections::BTreeMap;

use super::terms::{Shape, Symbolic, Term, Terms, negated};
use crate::isa::BinaryOp;

/// Conditions whose value is known. Together they say just what the assumptions say.
pub(super) type Known = BTreeMap<Term, bool>;

/// How often a choice is looked at again, in case more has become known.
const ROUNDS: usize = 6;

/// Each known condition as a term that holds.
pub(super) fn restated<'t>(terms: &'t Terms, known: &Known) -> impl Iterator<Item = Symbolic<'t>> {
    known.iter().map(|(&fact, &holds)| if holds { terms.get(fact) } else { !terms.get(fact) })
}

pub(super) fn split<'t>(terms: &'t Terms, assumptions: impl IntoIterator<Item = Symbolic<'t>>) -> Known {
    let mut pending: Vec<(Term, bool)> = assumptions.into_iter().map(|fact| (fact.term(), true)).collect();
    let (mut known, mut whole) = (Known::new(), Known::new());
    let mut choices = Vec::new();
    for _ in 0..ROUNDS {
        while let Some((term, value)) = pending.pop() {
            match whole.insert(term, value) {
                Some(old) if old == value => continue,
                Some(_) => return Known::from([(terms.truth(false).term(), true)]),
                None => {}
            }
            match (negated(terms.get(term)), terms.shape(term), value) {
                (Some(inner), ..) => pending.push((inner.term(), !value)),
                (_, Shape::Binary(BinaryOp::And, a, b), true) | (_, Shape::Binary(BinaryOp::Or, a, b), false) => {
                    pending.extend([(a, value), (b, value)]);
                }
                (_, Shape::Constant(bit), _) if bit == value.into() => {}
                (_, shape, _) => {
                    known.insert(term, value);
                    choices.extend(matches!(shape, Shape::Binary(..) | Shape::Select(..)).then_some((term, value)));
                }
            }
        }
        let value_of = |term: Term| match negated(terms.get(term)) {
            Some(inner) => whole.get(&inner.term()).map(|value| !value),
            None => whole.get(&term).copied(),
        };
        choices.retain(|&(term, value)| {
            let rest = match terms.shape(term) {
                Shape::Binary(BinaryOp::And | BinaryOp::Or, a, b) => {
                    [(a, b), (b, a)].into_iter().find(|&(one, _)| value_of(one) == Some(!value)).map(|it| it.1)
                }
                Shape::Select(condition, a, b) => value_of(condition).map(|holds| if holds { a } else { b }),
                _ => None,
            };
            pending.extend(rest.map(|rest| (rest, value)));
            rest.is_none()
        });
    }
    known
}
