//! Processor features, and the predicates over them that switch patterns and instructions on.

use smallvec::SmallVec;

use super::{Data, Table};

/// The terms of a predicate's program. The rest of a term is a feature, a predicate or a count of operands.
pub(crate) mod term {
    pub const FEATURE: u32 = 0;
    pub const PREDICATE: u32 = 1;
    pub const ALL: u32 = 2;
    pub const ANY: u32 = 3;
    pub const NOT: u32 = 4;
    pub const KIND_BITS: u32 = 3;
    pub const KIND_MASK: u32 = (1 << KIND_BITS) - 1;
}

/// The `Feature` records of one table that are switched on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FeatureSet(SmallVec<[u64; 4]>);

impl FeatureSet {
    /// The `Features` of a processor's record, with those that they imply.
    pub fn of_processor(processor: Data<'_>) -> Self {
        let mut features = Self::default();
        for feature in processor.list("Features").filter_map(|feature| feature.record()) {
            features.insert(feature);
        }
        features
    }

    fn has(&self, record: u32) -> bool {
        self.0.get(record as usize / 64).is_some_and(|word| word >> (record % 64) & 1 == 1)
    }

    /// Whether a feature is on.
    pub fn contains(&self, feature: Data<'_>) -> bool {
        self.has(feature.index())
    }

    /// Switches a feature on, with those that it implies.
    pub fn insert(&mut self, feature: Data<'_>) {
        let mut pending: SmallVec<[Data<'_>; 16]> = SmallVec::from_elem(feature, 1);
        while let Some(feature) = pending.pop() {
            if !self.contains(feature) {
                let word = feature.index() as usize / 64;
                self.0.resize(self.0.len().max(word + 1), 0);
                self.0[word] |= 1 << (feature.index() % 64);
                pending.extend(feature.list("Implies").filter_map(|implied| implied.record()));
            }
        }
    }

    /// Switches one feature off.
    pub fn remove(&mut self, feature: Data<'_>) {
        if let Some(word) = self.0.get_mut(feature.index() as usize / 64) {
            *word &= !(1 << (feature.index() % 64));
        }
    }
}

/// The predicates that must all hold for a pattern or an instruction to exist.
#[derive(Clone, Copy)]
pub struct Requirement<'t> {
    pub(crate) table: &'t Table,
    pub(crate) index: u32,
}

impl<'t> Requirement<'t> {
    fn predicates(self) -> impl Iterator<Item = usize> + 't {
        self.table.numbers(self.table.requirements[self.index as usize]).iter().map(|&index| index as usize)
    }

    /// The names of its predicates.
    pub fn names(self) -> impl Iterator<Item = &'t str> {
        self.predicates().map(move |index| self.table.text(self.table.predicates[index].name))
    }

    /// Whether some processor meets both requirements, with any of its features switched. If they ask about very many
    /// features, the answer is yes.
    pub(crate) fn can_hold_with(self, other: Self) -> bool {
        const MOST_FEATURES: usize = 8;
        let table = self.table;
        let mut pending: Vec<usize> = self.predicates().chain(other.predicates()).collect();
        let (mut seen, mut features) = (rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(predicate) = pending.pop() {
            for &word in table.numbers(table.predicates[predicate].program) {
                match word & term::KIND_MASK {
                    term::FEATURE if seen.insert(word) => features.push(table.record(word >> term::KIND_BITS)),
                    term::PREDICATE if seen.insert(word) => pending.push((word >> term::KIND_BITS) as usize),
                    _ => {}
                }
            }
        }
        // A feature that implies others, or is implied, stands for a generation, and nobody switches it by hand.
        let mut processors: Vec<FeatureSet> = table.records("Processor").map(FeatureSet::of_processor).collect();
        if processors.is_empty() {
            processors.push(FeatureSet::default());
        } else {
            let implied = |feature: Data<'t>| feature.list("Implies").filter_map(|implied| implied.record());
            let is_implied = |feature| table.records("Feature").flat_map(implied).any(|other| other == feature);
            features.retain(|&feature| implied(feature).next().is_none() && !is_implied(feature));
        }
        let meets_both = |processor: &FeatureSet, choice: u32| {
            let mut set = processor.clone();
            for (index, &feature) in features.iter().enumerate() {
                if choice >> index & 1 == 1 { set.insert(feature) } else { set.remove(feature) }
            }
            let holds = table.evaluate_predicates(&set);
            self.predicates().chain(other.predicates()).all(|index| holds[index])
        };
        features.len() > MOST_FEATURES
            || processors.iter().any(|processor| (0..1 << features.len()).any(|choice| meets_both(processor, choice)))
    }

    /// The names of those of its predicates that do not hold with these features.
    pub fn unmet(self, features: &FeatureSet) -> Vec<&'t str> {
        let holds = self.table.evaluate_predicates(features);
        self.predicates().zip(self.names()).filter(|&(index, _)| !holds[index]).map(|(_, name)| name).collect()
    }
}

impl Table {
    /// The feature that `-mattr` calls `name`.
    pub fn find_feature(&self, name: &str) -> Option<Data<'_>> {
        self.records("Feature").find(|feature| feature.string("Name") == Some(name))
    }

    /// Whether a predicate asks about a feature, or about one that it implies.
    pub fn asks_about(&self, feature: Data<'_>) -> bool {
        let mut features = FeatureSet::default();
        features.insert(feature);
        let mut terms = self.predicates.iter().flat_map(|predicate| self.numbers(predicate.program));
        terms.any(|word| word & term::KIND_MASK == term::FEATURE && features.has(word >> term::KIND_BITS))
    }

    /// Whether each predicate holds. A predicate refers only to earlier ones.
    fn evaluate_predicates(&self, features: &FeatureSet) -> Vec<bool> {
        let mut holds = Vec::with_capacity(self.predicates.len());
        let mut stack: SmallVec<[bool; 16]> = SmallVec::new();
        for predicate in self.predicates.iter() {
            for &word in self.numbers(predicate.program) {
                let rest = word >> term::KIND_BITS;
                let first_operand = stack.len().saturating_sub(rest as usize);
                let value = match word & term::KIND_MASK {
                    term::FEATURE => features.has(rest),
                    term::PREDICATE => holds[rest as usize],
                    term::ALL => stack.drain(first_operand..).all(|value| value),
                    term::ANY => stack.drain(first_operand..).any(|value| value),
                    _ => stack.pop() == Some(false),
                };
                stack.push(value);
            }
            holds.push(stack.pop() == Some(true));
        }
        holds
    }

    /// Whether each requirement is met.
    pub(crate) fn evaluate_requirements(&self, features: &FeatureSet) -> Vec<bool> {
        let holds = self.evaluate_predicates(features);
        self.requirements.iter().map(|&all| self.numbers(all).iter().all(|&index| holds[index as usize])).collect()
    }
}
