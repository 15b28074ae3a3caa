//! The states that loops are sure to get to, in which a counterexample is a real one.

use std::collections::BTreeSet;

use flatsel_dag::BlockId;
use rustc_hash::FxHashMap;

use super::problem::Problem;
use super::symbols::{Role, Symbols};
use super::terms::{Symbolic, Term};

/// How often a loop is run before the iteration that is searched, and for how many loops.
const MOST_REPEATS: u32 = 3;
const MOST_LOOPS: usize = 4;

/// Every loop in its first iteration, except perhaps one.
#[derive(Clone, Copy)]
pub(super) struct Iteration {
    /// The header of that loop, and how often it has gone round.
    pub repeated: Option<(BlockId, u32)>,
}

/// The iterations in which to look for a counterexample to a claim, the earliest first.
pub(super) fn early(symbols: &Symbols<'_>, claim: Term) -> Vec<Iteration> {
    let header = |term| if let Some(Role::Looping { header, .. }) = symbols.role(term) { Some(header) } else { None };
    let headers: BTreeSet<BlockId> = symbols.terms.variables([claim]).filter_map(header).collect();
    let later = (1..=MOST_REPEATS).flat_map(|count| headers.iter().take(MOST_LOOPS).map(move |&it| Some((it, count))));
    [None].into_iter().chain(later).map(|repeated| Iteration { repeated }).collect()
}

/// Whether a loop's phi in a term starts with, or is given, a value that the source is free to choose.
pub(super) fn carries_undef(symbols: &Symbols<'_>, root: Term) -> bool {
    let inputs = |term| match symbols.role(term) {
        Some(Role::Looping { first, next, .. }) => next.into_iter().chain([first]).map(|it| it.term()).collect(),
        _ => Vec::new(),
    };
    let mut roots: Vec<Term> = symbols.terms.variables([root]).flat_map(inputs).collect();
    let mut seen = BTreeSet::new();
    while !roots.is_empty() {
        let found: Vec<Term> = symbols.terms.variables(roots).filter(|&it| seen.insert(it)).collect();
        roots = found.into_iter().flat_map(inputs).collect();
    }
    seen.into_iter().any(|it| matches!(symbols.role(it), Some(Role::Undef)))
}

/// What holds in an iteration of the phis under some terms. A value that a loop loads is the same in each of its iterations.
/// There is no answer if an earlier iteration rests on anything that the model does not follow.
pub(super) fn conditions<'t>(
    problem: &Problem<'_, 't>,
    roots: impl Iterator<Item = Term>,
    iteration: Iteration,
) -> Option<Vec<Symbolic<'t>>> {
    let symbols = problem.symbols;
    let mut earlier = Earlier { symbols, repeated: iteration.repeated.map(|it| it.0), values: FxHashMap::default() };
    let mut conditions = Vec::new();
    if let Some((header, count)) = iteration.repeated {
        for number in 0..count {
            conditions.push(earlier.value(problem.repeats.get(&header)?.term(), number)?);
        }
    }
    let (mut roots, mut seen) = (roots.collect::<Vec<_>>(), BTreeSet::new());
    while !roots.is_empty() {
        for term in symbols.terms.cone(std::mem::take(&mut roots), u32::MAX).into_iter().filter(|&it| seen.insert(it)) {
            let Some(Role::Looping { header, first, .. }) = symbols.role(term) else { continue };
            let value = match iteration.repeated {
                Some((repeated, count)) if repeated == header => earlier.value(term, count)?,
                _ => first,
            };
            conditions.push(symbols.terms.get(term).equals(value));
            roots.push(value.term());
        }
    }
    Some(conditions)
}

/// The values of terms in the iterations of one loop.
struct Earlier<'a, 't> {
    symbols: &'a Symbols<'t>,
    repeated: Option<BlockId>,
    values: FxHashMap<(Term, u32), Term>,
}

impl<'t> Earlier<'_, 't> {
    /// A term in the iteration with this number, in terms of inputs alone.
    fn value(&mut self, root: Term, number: u32) -> Option<Symbolic<'t>> {
        let terms = self.symbols.terms;
        let mut pending = vec![(root, number)];
        while let Some(&(term, number)) = pending.last() {
            let (shape, role) = (terms.shape(term), self.symbols.role(term));
            let source = match role {
                Some(Role::Looping { header, next, .. }) if Some(header) == self.repeated && number > 0 => {
                    Some((next?.term(), number - 1))
                }
                Some(Role::Looping { first, .. }) => Some((first.term(), number)),
                Some(Role::Unmodelled) => return None,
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
