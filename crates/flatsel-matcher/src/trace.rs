//! A record of one match, which can say why each pattern lost.

use flatsel_dag::{Function, NodeId};

use crate::{Check, CheckId, Observer, Pattern, PatternId, SwitchKey, SwitchKeyKind, Table, Target, key};

/// An [`Observer`] that keeps everything it sees of one match.
pub struct Trace<T: Target> {
    /// The properties that the tree read, in order, with their values.
    pub switches: Vec<(SwitchKey, u32)>,
    /// The selectors that ran, each with its node and outcome.
    pub selectors: Vec<(usize, NodeId, Outcome<T>)>,
    /// The candidates that the leaf tried in vain. See [`Observer::rejected`].
    pub rejections: Vec<(PatternId, Option<CheckId>)>,
}

type Outcome<T> = Result<<T as Target>::Accepted, <T as Target>::Refusal>;

/// Why a pattern lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<Refusal> {
    /// The processor does not meet its requirement.
    Unavailable,
    /// This check failed.
    Check(CheckId),
    /// The selector with this number refused.
    Refused(usize, Refusal),
}

impl<T: Target> Default for Trace<T> {
    fn default() -> Self {
        Self { switches: Vec::new(), selectors: Vec::new(), rejections: Vec::new() }
    }
}

impl<T: Target> Observer<T> for Trace<T> {
    fn switched(&mut self, switch_key: SwitchKey, value: u32) {
        self.switches.push((switch_key, value));
    }

    fn selected(&mut self, selector: usize, node: NodeId, outcome: &Outcome<T>) {
        self.selectors.push((selector, node, outcome.clone()));
    }

    fn rejected(&mut self, pattern: PatternId, check: Option<CheckId>) {
        self.rejections.push((pattern, check));
    }
}

impl<T: Target> Trace<T> {
    /// Why a pattern lost, and how many switches it had passed by then. The winner has no failure, and neither
    /// has a pattern that was still in the running when a higher one won.
    pub fn failure(
        &self,
        table: &Table,
        function: &Function,
        root: NodeId,
        pattern: Pattern<'_>,
    ) -> Option<(usize, Failure<T::Refusal>)> {
        for (passed, &(switch_key, value)) in self.switches.iter().enumerate() {
            let excludes = |&id: &CheckId| match table.check(id) {
                Check::SwitchKey(its, values) => its == switch_key && !values.contains(&value),
                Check::Constant(position, literal) => {
                    switch_key == SwitchKey { position, kind: SwitchKeyKind::Literal }
                        && !key::of_literal(literal).contains(&value)
                }
                _ => false,
            };
            if let Some(check) = pattern.checks().find(excludes) {
                return Some((passed, Failure::Check(check)));
            }
        }
        let &(_, check) = self.rejections.iter().find(|(rejected, _)| *rejected == pattern.id())?;
        let refusal = |check: CheckId| {
            let Check::Selector(position, selector) = table.check(check) else { return None };
            let node = position.find(function, root)?;
            let (_, _, outcome) = self.selectors.iter().find(|run| (run.0, run.1) == (selector, node))?;
            Some(Failure::Refused(selector, *outcome.as_ref().err()?))
        };
        let failure = check.map_or(Failure::Unavailable, |check| refusal(check).unwrap_or(Failure::Check(check)));
        Some((self.switches.len(), failure))
    }

    /// The patterns that lost, those that came nearest to matching first.
    pub fn nearest(&self, table: &Table, function: &Function, root: NodeId) -> Vec<(PatternId, Failure<T::Refusal>)> {
        let failed = |pattern: Pattern<'_>| Some((pattern.id(), self.failure(table, function, root, pattern)?));
        let mut losers: Vec<_> = table.patterns().filter_map(failed).collect();
        losers.sort_by_key(|&(_, (passed, _))| std::cmp::Reverse(passed));
        losers.into_iter().map(|(pattern, (_, failure))| (pattern, failure)).collect()
    }
}

impl Table {
    /// What a check asks for, in words.
    pub fn describe_check(&self, id: CheckId) -> String {
        match self.check(id) {
            Check::SwitchKey(switch_key, values) => {
                format!(
                    "{} of {} is {}",
                    switch_key.kind.name(),
                    switch_key.position,
                    self.describe_values(switch_key, values)
                )
            }
            Check::Constant(at, value) => format!("{at} is {value}"),
            Check::Same(at, other) => format!("{at} is {other}"),
            Check::Predicate(at, index) => format!("{}({at})", self.text(self.node_predicates[index])),
            Check::Selector(at, index) => format!("{}({at})", self.text(self.selectors[index].name)),
        }
    }

    /// How a check fails under `root`, in words and with the values found.
    pub fn describe_failure(&self, id: CheckId, function: &Function, root: NodeId) -> String {
        self.describe_failure_with(id, function, root, |node| function.label(node))
    }

    /// The same, with each value as `label` writes it.
    pub fn describe_failure_with(
        &self,
        id: CheckId,
        function: &Function,
        root: NodeId,
        label: impl Fn(NodeId) -> String,
    ) -> String {
        let check = self.check(id);
        let Some(node) = check.position().find(function, root) else {
            return format!("there is no operand at {}", check.position());
        };
        let subject = if node == root { format!("the {}", function[root].op().name()) } else { label(node) };
        match check {
            Check::SwitchKey(switch_key, values) => {
                let found = key::describe(self, switch_key.kind, switch_key.read(self, function, root));
                let wanted = self.describe_values(switch_key, values);
                match switch_key.kind {
                    SwitchKeyKind::Uses => {
                        format!("the result of {subject} is {found}, where the pattern needs it {wanted}")
                    }
                    SwitchKeyKind::Atomic | SwitchKeyKind::Divergent => {
                        format!("{subject} is {found}, where the pattern needs it {wanted}")
                    }
                    kind => format!("the {} of {subject} is {found}, where the pattern needs {wanted}", kind.name()),
                }
            }
            Check::Constant(_, value) => format!("{subject} is not the constant {value}"),
            Check::Same(_, other) => {
                let other = other.find(function, root).map_or_else(|| other.to_string(), &label);
                format!("{subject} is not the same value as {other}")
            }
            Check::Predicate(_, index) => {
                format!("{} does not hold of {subject}", self.text(self.node_predicates[index]))
            }
            Check::Selector(_, index) => format!("{} refuses {subject}", self.text(self.selectors[index].name)),
        }
    }

    fn describe_values(&self, switch_key: SwitchKey, values: &[u32]) -> String {
        values.iter().map(|&value| key::describe(self, switch_key.kind, value)).collect::<Vec<_>>().join(" or ")
    }
}
