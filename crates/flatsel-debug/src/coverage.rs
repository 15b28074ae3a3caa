//! Which patterns, selector outcomes and `.td` lines some functions reach.

use std::collections::BTreeMap;

use flatsel::amdgpu::{Accepted, AddressOperand, Mir, Refusal, SelectorResult};
use flatsel::matcher::{Pattern, PatternId, Table, Trace};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::document::{VERSION, json};
use crate::patterns::{by_record, emitted, places};

/// Counts of what selection did.
#[derive(Default)]
pub struct Tally {
    wins: FxHashMap<PatternId, u64>,
    outcomes: BTreeMap<(usize, String), u64>,
}

/// A tally, set against everything that could be reached.
#[derive(Serialize)]
pub struct Coverage<'t> {
    version: u32,
    /// How many patterns won at least once.
    pub covered: usize,
    /// Every pattern, by rank.
    pub patterns: Vec<PatternCount<'t>>,
    /// How often each selector had each outcome.
    pub selectors: BTreeMap<&'t str, BTreeMap<String, u64>>,
    /// For each file, the wins of the patterns that each `def` or `defm` line leads to.
    pub lines: BTreeMap<&'t str, BTreeMap<u32, u64>>,
}

impl Coverage<'_> {
    /// Every count, on one line.
    pub fn json(&self) -> String {
        json(self) + "\n"
    }
}

/// How often a pattern won.
#[derive(Serialize)]
pub struct PatternCount<'t> {
    /// The name of its record.
    pub name: &'t str,
    /// What it emits.
    pub instructions: Vec<&'t str>,
    /// Its `def`, and each `defm` that led to it.
    pub places: Vec<String>,
    /// The nodes that it won on.
    pub wins: u64,
}

/// The name of a refusal's variant, as in `divergent base`.
fn refusal_name(refusal: Refusal) -> String {
    let variant = format!("{refusal:?}");
    let letters = variant.chars().take_while(char::is_ascii_alphabetic);
    let words: String = letters
        .flat_map(|c| c.is_ascii_uppercase().then_some(' ').into_iter().chain([c.to_ascii_lowercase()]))
        .collect();
    words.trim_start().to_owned()
}

fn outcome_name(outcome: &SelectorResult) -> String {
    match outcome {
        Err(refusal) => format!("refused: {}", refusal_name(*refusal)),
        Ok(accepted) if accepted.operands.iter().any(|operand| matches!(operand, AddressOperand::Plus(..))) => {
            "accepted, offset split".to_owned()
        }
        Ok(Accepted { unfolded: Some(why), .. }) => format!("accepted, offset not folded: {}", refusal_name(*why)),
        Ok(_) => "accepted".to_owned(),
    }
}

impl Tally {
    /// Counts one selected function.
    pub fn add(&mut self, Mir { target, function, machine }: Mir<'_>) {
        for instruction in machine.instructions() {
            let Some(pattern) = instruction.pattern else { continue };
            *self.wins.entry(pattern).or_default() += 1;
            let mut trace = Trace::default();
            target.match_node(function, instruction.node, &mut trace);
            for (selector, _, outcome) in &trace.selectors {
                *self.outcomes.entry((*selector, outcome_name(outcome))).or_default() += 1;
            }
        }
    }

    /// Counts one win, and nothing else.
    pub fn add_win(&mut self, pattern: PatternId) {
        *self.wins.entry(pattern).or_default() += 1;
    }

    /// Adds another tally over the same patterns.
    pub fn merge(&mut self, other: Tally) {
        for (pattern, count) in other.wins {
            *self.wins.entry(pattern).or_default() += count;
        }
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
    }

    /// Sets the counts against the patterns of `table` that `counts` accepts.
    pub fn coverage<'t>(&self, table: &'t Table, counts: impl Fn(Pattern<'_>) -> bool) -> Coverage<'t> {
        let mut lines: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        let mut patterns = Vec::new();
        for variants in by_record(table).into_iter().filter(|variants| counts(variants[0])) {
            let (first, wins) = (variants[0], variants.iter().filter_map(|variant| self.wins.get(&variant.id())).sum());
            for place in first.places() {
                *lines.entry(place.file).or_default().entry(place.line).or_default() += wins;
            }
            patterns.push(PatternCount {
                name: first.name(),
                instructions: emitted(first),
                places: places(first),
                wins,
            });
        }
        let outcomes = |selector| {
            self.outcomes
                .iter()
                .filter(move |((its, _), _)| *its == selector)
                .map(|((_, name), &count)| (name.clone(), count))
        };
        let selectors = table.selectors().enumerate().map(|(index, name)| (name, outcomes(index).collect())).collect();
        let covered = patterns.iter().filter(|pattern| pattern.wins > 0).count();
        Coverage { version: VERSION, covered, patterns, selectors, lines }
    }
}
