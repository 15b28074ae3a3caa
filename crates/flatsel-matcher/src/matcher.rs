//! Finds the pattern for a node.
//!
//! The tree's contract: it picks what a scan of the patterns in rank order would pick. On one path it reads no
//! property twice, and it runs each selector at most once for a node.

use flatsel_dag::{Function, NodeId};
use smallvec::SmallVec;

use crate::table::tree::Switch;
use crate::{Check, CheckId, FeatureSet, PatternId, Probe, Requirement, Table};

/// What a selector gives: as many operands as its record says, and then anything.
pub type Operands<T> = [<T as Target>::Operand; 4];

/// The code behind the selectors and predicates that a table names.
pub trait Target {
    /// An operand that a selector gives. It describes what to emit, and nothing is emitted until a pattern wins.
    type Operand: Copy;
    /// Why a selector refused.
    type Refusal: Copy;

    /// Runs the selector with this number on `node`, for the pattern whose root is `root`.
    fn select(
        &self,
        selector: usize,
        function: &Function,
        root: NodeId,
        node: NodeId,
    ) -> Result<Operands<Self>, Self::Refusal>;

    /// Whether the predicate with this number holds of `node`.
    fn holds(&self, predicate: usize, function: &Function, node: NodeId) -> bool;
}

/// Watches a match. `()` watches nothing, and costs nothing.
pub trait Observer<T: Target + ?Sized> {
    /// The tree read a property.
    fn switched(&mut self, _probe: Probe, _value: u32) {}

    /// A selector ran.
    fn selected(&mut self, _selector: usize, _node: NodeId, _outcome: &Result<Operands<T>, T::Refusal>) {}

    /// A candidate failed a check or, with none, does not exist on this processor.
    fn rejected(&mut self, _pattern: PatternId, _check: Option<CheckId>) {}
}

impl<T: Target + ?Sized> Observer<T> for () {}

/// A pattern that matched, with what its selectors gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match<Operand> {
    /// The pattern.
    pub pattern: PatternId,
    /// The results of its selectors, one after another.
    pub operands: SmallVec<[Operand; 4]>,
}

/// Which of a table's patterns and instructions one processor has.
#[derive(Clone, Debug)]
pub struct Matcher {
    met: Vec<bool>,
}

/// What one match has already found out.
struct Memo<T: Target> {
    checks: SmallVec<[(CheckId, bool); 8]>,
    selectors: SmallVec<[SelectorRun<T>; 3]>,
}

/// A selector, the node that it ran on, and what it gave.
type SelectorRun<T> = (usize, NodeId, Option<Operands<T>>);

/// One node being matched.
struct Attempt<'a, T: Target, O> {
    table: &'a Table,
    target: &'a T,
    function: &'a Function,
    root: NodeId,
    observer: &'a mut O,
}

impl Matcher {
    /// A matcher for `table` on a processor with these features.
    pub fn new(table: &Table, features: &FeatureSet) -> Self {
        Self { met: table.evaluate_requirements(features) }
    }

    /// Whether the processor meets the requirement of a pattern or an instruction.
    #[inline]
    pub fn meets(&self, requirement: Requirement<'_>) -> bool {
        self.met[requirement.index as usize]
    }

    /// The highest-ranked pattern that matches `root`, found by the decision tree.
    #[inline]
    pub fn find<T: Target>(
        &self,
        table: &Table,
        target: &T,
        function: &Function,
        root: NodeId,
        observer: &mut impl Observer<T>,
    ) -> Option<Match<T::Operand>> {
        let (tree, mut node) = (&*table.tree, table.tree_root());
        while let Some(switch) = Switch::at(tree, node) {
            let value = switch.probe.read(table, function, root);
            observer.switched(switch.probe, value);
            node = switch.child(value);
        }
        // For most arithmetic the switches have settled everything.
        if let Some((pattern, requirement, checks)) = table.candidates(node).next()
            && checks.len() == 0
            && self.meets(requirement)
        {
            return Some(Match { pattern, operands: SmallVec::new() });
        }
        self.first_match(table, target, function, root, observer, table.candidates(node))
    }

    /// The same as [`find`](Self::find), by trying every pattern in turn. It is the tree's specification.
    pub fn scan<T: Target>(
        &self,
        table: &Table,
        target: &T,
        function: &Function,
        root: NodeId,
        observer: &mut impl Observer<T>,
    ) -> Option<Match<T::Operand>> {
        let candidates = table.patterns().map(|pattern| (pattern.id(), pattern.requirement(), pattern.checks()));
        self.first_match(table, target, function, root, observer, candidates)
    }

    /// Whether one pattern matches `root`, whatever ranks above it.
    pub fn matches<T: Target>(
        &self,
        table: &Table,
        target: &T,
        function: &Function,
        root: NodeId,
        pattern: crate::Pattern<'_>,
    ) -> bool {
        self.first_match(
            table,
            target,
            function,
            root,
            &mut (),
            std::iter::once((pattern.id(), pattern.requirement(), pattern.checks())),
        )
        .is_some()
    }

    #[inline(always)]
    fn first_match<'t, T: Target>(
        &self,
        table: &Table,
        target: &T,
        function: &Function,
        root: NodeId,
        observer: &mut impl Observer<T>,
        candidates: impl Iterator<Item = (PatternId, Requirement<'t>, impl ExactSizeIterator<Item = CheckId>)>,
    ) -> Option<Match<T::Operand>> {
        // Operands are written where they stay. Moving them just after a selector has written them stalls.
        let mut operands = SmallVec::new();
        let pattern = Attempt { table, target, function, root, observer }.run(self, candidates, &mut operands)?;
        Some(Match { pattern, operands })
    }
}

impl<T: Target, O: Observer<T>> Attempt<'_, T, O> {
    /// The first candidate that passes all its checks.
    #[inline(never)]
    fn run<'t>(
        &mut self,
        matcher: &Matcher,
        candidates: impl Iterator<Item = (PatternId, Requirement<'t>, impl ExactSizeIterator<Item = CheckId>)>,
        operands: &mut SmallVec<[T::Operand; 4]>,
    ) -> Option<PatternId> {
        let mut memo = Memo { checks: SmallVec::new(), selectors: SmallVec::new() };
        for (pattern, requirement, mut checks) in candidates {
            if !matcher.meets(requirement) {
                self.observer.rejected(pattern, None);
                continue;
            }
            operands.clear();
            let failed = loop {
                let Some(check) = checks.next() else { return Some(pattern) };
                if !self.passes(check, checks.len() == 0, &mut memo, operands) {
                    break check;
                }
            };
            self.observer.rejected(pattern, Some(failed));
        }
        None
    }

    #[inline(always)]
    fn passes(
        &mut self,
        id: CheckId,
        is_last: bool,
        memo: &mut Memo<T>,
        operands: &mut SmallVec<[T::Operand; 4]>,
    ) -> bool {
        let (function, root) = (self.function, self.root);
        let check = self.table.check(id);
        let Some(node) = check.position().find(function, root) else { return false };
        if let Check::Selector(_, selector) = check {
            return self.select(selector, node, is_last, memo, operands);
        }
        if let Some(&(_, known)) = memo.checks.iter().find(|(other, _)| *other == id) {
            return known;
        }
        let passed = match check {
            Check::Probe(probe, values) => values.contains(&probe.read(self.table, function, root)),
            // A leaf may have thousands of these, so they stay out of the memo.
            Check::Constant(_, value) => {
                return function[node].signed_constant() == Some(value)
                    || function[node].constant() == Some(value as u64);
            }
            Check::Same(_, other) => other.find(function, root) == Some(node),
            Check::Predicate(_, predicate) => self.target.holds(predicate, function, node),
            Check::Selector(..) => unreachable!("selectors have a memo of their own"),
        };
        memo.checks.push((id, passed));
        passed
    }

    /// Adds a selector's results to `operands`, unless it refuses.
    #[inline(always)]
    fn select(
        &mut self,
        selector: usize,
        node: NodeId,
        is_last: bool,
        memo: &mut Memo<T>,
        operands: &mut SmallVec<[T::Operand; 4]>,
    ) -> bool {
        let count = self.table.selectors[selector].results as usize;
        let mut take = |results: Option<&Operands<T>>| {
            results.inspect(|results| results[..count].iter().for_each(|&result| operands.push(result))).is_some()
        };
        if let Some((_, _, known)) = memo.selectors.iter().find(|run| (run.0, run.1) == (selector, node)) {
            return take(known.as_ref());
        }
        let outcome = self.target.select(selector, self.function, self.root, node);
        self.observer.selected(selector, node, &outcome);
        match &outcome {
            // A pattern's last check ends the match if it passes, and then need not be remembered.
            Ok(_) if is_last => {}
            Ok(results) => memo.selectors.push((selector, node, Some(*results))),
            Err(_) => memo.selectors.push((selector, node, None)),
        }
        take(outcome.as_ref().ok())
    }
}
