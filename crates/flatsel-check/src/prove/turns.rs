//! The states that loops are sure to get to, in which a counterexample is a real one.

use std::collections::BTreeSet;

use flatsel_dag::BlockId;
use rustc_hash::FxHashMap;

use super::model::{Model, Role};
use super::terms::{Symbolic, Term};

/// How often a loop is run before the turn that is searched, and for how many loops.
const MOST_REPEATS: u32 = 3;
const MOST_LOOPS: usize = 4;

/// Every loop in its first turn, except perhaps one.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The header of that loop, and how often it has gone round.
    pub repeated: Option<(BlockId, u32)>,
}

/// The turns in which to look for a counterexample to a claim, the earliest first.
pub(super) fn early(model: &Model<'_, '_>, claim: Term) -> Vec<Turn> {
    let header =
        |term| if let Some(&Role::Looping { header, .. }) = model.roles.get(term) { Some(header) } else { None };
    let headers: BTreeSet<BlockId> = model.terms.cone([claim], u32::MAX).iter().filter_map(header).collect();
    let later = (1..=MOST_REPEATS).flat_map(|count| headers.iter().take(MOST_LOOPS).map(move |&it| Some((it, count))));
    [None].into_iter().chain(later).map(|repeated| Turn { repeated }).collect()
}

/// What holds in a turn of the phis under some terms. A value that a loop loads is the same in each of its turns.
/// There is no answer if an earlier turn rests on anything that the model does not follow.
pub(super) fn conditions<'t>(
    model: &Model<'_, 't>,
    roots: impl Iterator<Item = Term>,
    turn: Turn,
) -> Option<Vec<Symbolic<'t>>> {
    let mut earlier = Earlier { model, repeated: turn.repeated.map(|it| it.0), values: FxHashMap::default() };
    let mut conditions = Vec::new();
    if let Some((header, count)) = turn.repeated {
        for number in 0..count {
            conditions.push(earlier.value(model.repeats(header)?.term(), number)?);
        }
    }
    let (mut roots, mut seen) = (roots.collect::<Vec<_>>(), BTreeSet::new());
    while !roots.is_empty() {
        for term in model.terms.cone(std::mem::take(&mut roots), u32::MAX).into_iter().filter(|&it| seen.insert(it)) {
            let Some(&Role::Looping { header, first, .. }) = model.roles.get(&term) else { continue };
            let value = match turn.repeated {
                Some((repeated, count)) if repeated == header => earlier.value(term, count)?,
                _ => first,
            };
            conditions.push(model.terms.get(term).equals(value));
            roots.push(value.term());
        }
    }
    Some(conditions)
}

/// The values of terms in the turns of one loop.
struct Earlier<'a, 'm, 't> {
    model: &'a Model<'m, 't>,
    repeated: Option<BlockId>,
    values: FxHashMap<(Term, u32), Term>,
}

impl<'t> Earlier<'_, '_, 't> {
    /// A term in the turn with this number, in terms of inputs alone.
    fn value(&mut self, root: Term, number: u32) -> Option<Symbolic<'t>> {
        let terms = self.model.terms;
        let mut pending = vec![(root, number)];
        while let Some(&(term, number)) = pending.last() {
            let (shape, role) = (terms.shape(term), self.model.roles.get(&term));
            let source = match role {
                Some(&Role::Looping { header, next, .. }) if Some(header) == self.repeated && number > 0 => {
                    Some((next?.term(), number - 1))
                }
                Some(Role::Looping { first, .. }) => Some((first.term(), number)),
                Some(Role::Loose) => return None,
                _ => None,
            };
            let mut needed = source.into_iter().chain(shape.operands().into_iter().map(|it| (it, number)));
            if let Some(missing) = needed.find(|it| !self.values.contains_key(it)) {
                pending.push(missing);
                continue;
            }
            let rebuilt = || terms.intern(shape.map(|it| self.values[&(it, number)]), terms.get(term).width());
            let value = source.map_or_else(rebuilt, |source| self.values[&source]);
            self.values.insert((term, number), value);
            pending.pop();
        }
        Some(terms.get(self.values[&(root, number)]))
    }
}
