//! Finds the pattern for a node.
//!
//! The tree's contract: it picks what a scan of the patterns in rank order would pick. On one path it reads no
//! property twice, and it runs each selector at most once for a node.

use flatsel_dag::{Function, NodeId};
use smallvec::SmallVec;

use crate::table::tree::Switch;
use crate::{Check, CheckId, FeatureSet, PatternId, Requirement, SwitchKey, Table};

/// The code behind the selectors and predicates that a table names.
pub trait Target {
    /// An operand that a selector gives. It describes what to emit, and nothing is emitted until a pattern wins.
    type Operand: Copy;
    /// What a selector gives when it accepts: as many operands as its record says.
    type Accepted: Clone + AsRef<[Self::Operand]>;
    /// Why a selector refused.
    type Refusal: Copy;

    /// Runs the selector with this number on `node`, for the pattern whose root is `root`.
    fn select(
        &self,
        selector: usize,
        function: &Function,
        root: NodeId,
        node: NodeId,
    ) -> Result<Self::Accepted, Self::Refusal>;

    /// Whether the predicate with this number holds of `node`.
    fn holds(&self, predicate: usize, function: &Function, node: NodeId) -> bool;
}

/// Watches a match. `()` watches nothing, and costs nothing.
pub trait Observer<T: Target + ?Sized> {
    /// The tree read a property.
    fn switched(&mut self, _probe: SwitchKey, _value: u32) {}

    /// A selector ran.
    fn selected(&mut self, _selector: usize, _node: NodeId, _outcome: &Result<T::Accepted, T::Refusal>) {}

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

/// A selector that has run on a node.
struct SelectorRun<T: Target> {
    selector: usize,
    node: NodeId,
    /// None if it refused.
    results: Option<T::Accepted>,
}

/// One node being matched, with a memo of the checks made and the selectors run so far.
struct Attempt<'a, T: Target, O> {
    table: &'a Table,
    target: &'a T,
    function: &'a Function,
    root: NodeId,
    observer: &'a mut O,
    checks: SmallVec<[(CheckId, bool); 8]>,
    selectors: SmallVec<[SelectorRun<T>; 3]>,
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
            let value = switch.switch_key.read(table, function, root);
            observer.switched(switch.switch_key, value);
            node = switch.child(value);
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

    fn first_match<'t, T: Target>(
        &self,
        table: &Table,
        target: &T,
        function: &Function,
        root: NodeId,
        observer: &mut impl Observer<T>,
        candidates: impl Iterator<Item = (PatternId, Requirement<'t>, impl Iterator<Item = CheckId>)>,
    ) -> Option<Match<T::Operand>> {
        let mut attempt =
            Attempt { table, target, function, root, observer, checks: SmallVec::new(), selectors: SmallVec::new() };
        for (pattern, requirement, mut checks) in candidates {
            if !self.meets(requirement) {
                attempt.observer.rejected(pattern, None);
                continue;
            }
            let mut operands = SmallVec::new();
            match checks.find(|&check| !attempt.passes(check, &mut operands)) {
                Some(failed) => attempt.observer.rejected(pattern, Some(failed)),
                None => return Some(Match { pattern, operands }),
            }
        }
        None
    }
}

impl<T: Target, O: Observer<T>> Attempt<'_, T, O> {
    /// Makes a check. A selector that accepts adds its results to `operands`.
    fn passes(&mut self, id: CheckId, operands: &mut SmallVec<[T::Operand; 4]>) -> bool {
        let (function, root) = (self.function, self.root);
        let check = self.table.check(id);
        let Some(node) = check.position().find(function, root) else { return false };
        if let Check::Selector(_, selector) = check {
            let Some(results) = self.select(selector, node) else { return false };
            operands.extend_from_slice(results);
            return true;
        }
        if let Some(&(_, known)) = self.checks.iter().find(|(other, _)| *other == id) {
            return known;
        }
        let passed = match check {
            Check::SwitchKey(switch_key, values) => values.contains(&switch_key.read(self.table, function, root)),
            // A leaf may have thousands of these, so they stay out of the memo.
            Check::Constant(_, value) => {
                return function[node].signed_constant() == Some(value)
                    || function[node].constant() == Some(value as u64);
            }
            Check::Same(_, other) => other.find(function, root) == Some(node),
            Check::Predicate(_, predicate) => self.target.holds(predicate, function, node),
            Check::Selector(..) => unreachable!("selectors have a memo of their own"),
        };
        self.checks.push((id, passed));
        passed
    }

    /// What a selector gives for `node`, unless it refuses.
    fn select(&mut self, selector: usize, node: NodeId) -> Option<&[T::Operand]> {
        let known = self.selectors.iter().position(|run| (run.selector, run.node) == (selector, node));
        let index = known.unwrap_or_else(|| {
            let outcome = self.target.select(selector, self.function, self.root, node);
            self.observer.selected(selector, node, &outcome);
            self.selectors.push(SelectorRun { selector, node, results: outcome.ok() });
            self.selectors.len() - 1
        });
        self.selectors[index].results.as_ref().map(AsRef::as_ref)
    }
}
