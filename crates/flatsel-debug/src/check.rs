//! Faults in a set of patterns: ambiguous ties, patterns that never win, wrong ones, and accesses that none covers.

use flatsel::Patterns;
use flatsel::matcher::{Pattern, PatternId};
use flatsel_check::prove::{Prover, SolverError};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::holes::holes;
use crate::patterns::{by_record, title};
use crate::soundness::Soundness;
use crate::suite::{Configuration, Outcome, Verdict, Witness, search};
use crate::ties::ties;

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// A processor selects an instruction that it lacks or cannot encode, or two instructions have one encoding.
    Unencoded,
    /// Nothing says what a pattern's instruction does.
    Meaningless,
}

impl Fault {
    /// Whether it fails a check, and is not just worth a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Unreachable | Self::Unjudged | Self::Meaningless)
    }
}

/// One fault, with its evidence.
pub struct Finding<'c> {
    /// Its kind.
    pub fault: Fault,
    /// What it has in common with the findings that one mistake is likely to cause.
    pub cause: String,
    /// The fault in a sentence.
    pub message: String,
    /// The patterns involved, each with its part.
    pub patterns: Vec<(PatternId, &'static str)>,
    /// A function that shows it.
    pub witness: Option<Witness<'c>>,
    /// The first pattern of each other finding that it stands for.
    pub alike: Vec<PatternId>,
}

impl<'c> Finding<'c> {
    pub(crate) fn new(
        fault: Fault,
        cause: impl Into<String>,
        message: String,
        pattern: Pattern<'_>,
        witness: Option<Witness<'c>>,
    ) -> Self {
        Self {
            fault,
            cause: cause.into(),
            message,
            patterns: vec![(pattern.id(), "this pattern")],
            witness,
            alike: Vec::new(),
        }
    }

    /// That a pattern goes wrong in some way, which starts with a clause that does not name the instruction.
    pub(crate) fn wrong(pattern: Pattern<'_>, how: &str, witness: Witness<'c>) -> Self {
        let clause = how.split([':', ',']).next().unwrap_or_default().split(' ');
        let cause: String = clause.filter(|word| !word.contains(|it: char| it.is_ascii_digit())).collect();
        let message = format!("the pattern for {} is wrong on {}: {how}", title(pattern), witness.configuration);
        Self::new(Fault::Wrong, cause, message, pattern, Some(witness))
    }
}

/// Keeps one finding for each cause in each file, and notes the others in it.
pub fn by_cause<'c>(patterns: &Patterns, findings: Vec<Finding<'c>>) -> Vec<Finding<'c>> {
    let (mut kept, mut indices) = (Vec::<Finding<'c>>::new(), FxHashMap::default());
    for finding in findings {
        let files: Vec<_> = finding.patterns.iter().map(|it| patterns.pattern(it.0).place().file).collect();
        let index = *indices.entry((finding.fault, finding.cause.clone(), files)).or_insert(kept.len());
        match (kept.get_mut(index), finding.patterns.first()) {
            (Some(first), Some(&(pattern, _))) => first.alike.push(pattern),
            _ => kept.push(finding),
        }
    }
    kept
}

/// Every fault of `patterns` on some processors. With a prover, each pattern's address is proved too.
pub fn check<'c>(
    patterns: &Patterns,
    configurations: &'c [Configuration],
    prover: Option<Prover>,
) -> Result<Vec<Finding<'c>>, SolverError> {
    let mut findings = ties(patterns, configurations);
    let tied: FxHashSet<_> = findings.iter().map(|tie| patterns.pattern(tie.patterns[0].0).name()).collect();
    let mut soundness = Soundness::new(configurations, prover);
    for variants in by_record(patterns).into_iter().filter(|variants| !tied.contains(variants[0].name())) {
        findings.extend(match search(configurations, &variants) {
            Outcome::Wins(witness) => soundness.judge(&variants, &witness)?,
            other => never_wins(patterns, variants[0], other),
        });
    }
    findings.extend(soundness.shared_encodings(patterns));
    findings.extend(holes(configurations));
    Ok(findings)
}

/// What the evaluator has against a pattern's witness, if anything.
pub fn judge<'c>(pattern: Pattern<'_>, witness: &Witness<'c>) -> Option<Finding<'c>> {
    match witness.evaluate() {
        Verdict::Agrees => None,
        Verdict::Differs(how) => Some(Finding::wrong(pattern, &how, witness.clone())),
        Verdict::Unknown(why) => {
            let message = format!("the evaluator cannot judge the pattern for {}: {why}", title(pattern));
            Some(Finding::new(Fault::Unjudged, why, message, pattern, None))
        }
    }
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
        Outcome::Unmatched(Some(witness)) => {
            let form = witness.prepared_form().map(|(node, rules)| match rules[..] {
                [] => format!(": the node is a {node} by then"),
                _ => format!(": the rule {} makes the node a {node}", rules.join(" and ")),
            });
            let why =
                format!("does not match its own shape once that is legalised and combined{}", form.unwrap_or_default());
            (Fault::Unreachable, why, Some(witness))
        }
        Outcome::Unavailable => {
            let needs: Vec<_> = pattern.requirement().names().collect();
            (Fault::Unreachable, format!("needs {}, which no processor has", needs.join(" and ")), None)
        }
    };
    let message = format!("the pattern for {} {why}", title(pattern));
    let cause = if fault == Fault::Shadowed { String::new() } else { why };
    Some(Finding { patterns: involved, ..Finding::new(fault, cause, message, pattern, witness) })
}
