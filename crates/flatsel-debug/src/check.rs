//! Faults in a set of patterns: ambiguous ties, patterns that never win, and accesses that none covers.

use flatsel::Patterns;
use flatsel::matcher::{Pattern, PatternId};
use rustc_hash::FxHashSet;

use crate::holes::holes;
use crate::patterns::{by_record, title};
use crate::suite::{Configuration, Outcome, Verdict, Witness, search};
use crate::ties::ties;

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Two patterns match one node with equal rank, so only their order in the files decides.
    Tie,
    /// A pattern loses on every processor.
    Shadowed,
    /// No pattern covers a legal access.
    Hole,
    /// A pattern matches nothing that reaches selection. It does no harm.
    Unreachable,
    /// A pattern's instructions do not do what its witness does.
    Wrong,
    /// The evaluator cannot judge a pattern's instructions.
    Unjudged,
}

impl Fault {
    /// Whether it fails a check, and is not just worth a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Unreachable | Self::Unjudged)
    }
}

/// One fault, with its evidence.
pub struct Finding<'c> {
    /// Its kind.
    pub fault: Fault,
    /// The fault in a sentence.
    pub message: String,
    /// The patterns involved, each with its part.
    pub patterns: Vec<(PatternId, &'static str)>,
    /// A function that shows it.
    pub witness: Option<Witness<'c>>,
}

/// Every fault of `patterns`, on the processors of [`Configuration::all`].
pub fn check<'c>(patterns: &Patterns, configurations: &'c [Configuration]) -> Vec<Finding<'c>> {
    let mut findings = ties(patterns, configurations);
    let tied: FxHashSet<_> = findings.iter().map(|tie| patterns.pattern(tie.patterns[0].0).name()).collect();
    for variants in by_record(patterns).into_iter().filter(|variants| !tied.contains(variants[0].name())) {
        findings.extend(never_wins(patterns, variants[0], search(configurations, &variants)));
    }
    findings.extend(holes(configurations));
    findings
}

/// What the evaluator has against a pattern's witness, if anything.
pub fn judge<'c>(pattern: Pattern<'_>, witness: &Witness<'c>) -> Option<Finding<'c>> {
    let (fault, message, witness) = match witness.evaluate() {
        Verdict::Agrees => return None,
        Verdict::Differs(how) => {
            (Fault::Wrong, format!("the pattern for {} is wrong: {how}", title(pattern)), Some(witness.clone()))
        }
        Verdict::Unknown(why) => {
            (Fault::Unjudged, format!("the evaluator cannot judge the pattern for {}: {why}", title(pattern)), None)
        }
    };
    Some(Finding { fault, message, patterns: vec![(pattern.id(), "this pattern")], witness })
}

/// Why a pattern has no witness, unless it has one.
pub fn never_wins<'c>(patterns: &Patterns, pattern: Pattern<'_>, outcome: Outcome<'c>) -> Option<Finding<'c>> {
    let mut involved = vec![(pattern.id(), "this pattern never wins")];
    let (fault, why, witness) = match outcome {
        Outcome::Wins(_) => return None,
        Outcome::Shadowed(winner, witness) => {
            involved.push((winner, "this one wins instead"));
            let winner = patterns.pattern(winner);
            let ranks = match (winner.complexity(), pattern.complexity()) {
                (above, below) if above > below => format!("complexity {above} beats {below}"),
                (both, _) if winner.layer() > pattern.layer() => format!("at complexity {both}, the later file wins"),
                (both, _) => format!("at complexity {both}, it is shorter or comes first"),
            };
            (
                Fault::Shadowed,
                format!("is shadowed on every processor, as by {}: {ranks}", title(winner)),
                Some(witness),
            )
        }
        Outcome::Unmatched(None) => (Fault::Unreachable, "has a shape that no witness can be written for".into(), None),
        Outcome::Unmatched(witness) => {
            (Fault::Unreachable, "does not match its own shape once that is legalised and combined".into(), witness)
        }
        Outcome::Unavailable => {
            let needs: Vec<_> = pattern.requirement().names().collect();
            (Fault::Unreachable, format!("needs {}, which no processor has", needs.join(" and ")), None)
        }
    };
    Some(Finding { fault, message: format!("the pattern for {} {why}", title(pattern)), patterns: involved, witness })
}
