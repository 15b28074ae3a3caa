//! Patterns that match one node with equal rank.

use flatsel::Patterns;
use flatsel::matcher::{Check, CheckId, Pattern, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{Fault, Finding};
use crate::patterns::title;
use crate::shape::Shape;
use crate::suite::{Configuration, Trial, Witness, candidates};

/// How many members of a family stand for the rest, where their literals cannot matter.
const SAMPLES: usize = 8;

/// All that ranks a pattern, and its first check, which is of the root's operation.
type Rank = (i32, u32, usize, Option<CheckId>);

/// Patterns that differ in nothing but their literals and their results. There may be thousands.
struct Family<'t> {
    outline: Outline<'t>,
    members: Vec<(Pattern<'t>, Shape)>,
    by_literal: FxHashMap<(Position, i64), Vec<usize>>,
}

/// A pattern's checks, with only the position of each literal, and the predicates that it needs.
type Outline<'t> = (Vec<Result<CheckId, Position>>, Vec<&'t str>);

impl<'t> Family<'t> {
    /// The members that a pattern with these literals may tie with.
    fn rivals(&self, literals: &[(Position, i64)]) -> Vec<&(Pattern<'t>, Shape)> {
        let shared = literals.iter().filter(|(at, _)| self.outline.0.contains(&Err(*at)));
        let agreeing = shared.map(|literal| self.by_literal.get(literal).map_or(&[][..], Vec::as_slice));
        match agreeing.min_by_key(|members| members.len()) {
            Some(members) => members.iter().map(|&member| &self.members[member]).collect(),
            None => self.members.iter().take(SAMPLES).collect(),
        }
    }
}

/// One finding for each record that loses a tie.
pub(crate) fn ties<'c>(patterns: &Patterns, configurations: &'c [Configuration]) -> Vec<Finding<'c>> {
    let mut equals: FxHashMap<Rank, Vec<Family<'_>>> = FxHashMap::default();
    let mut reported = FxHashSet::default();
    let mut findings = Vec::new();
    for later in patterns.patterns() {
        let mut literals = Vec::new();
        let checks = later.checks().map(|id| {
            let Check::Constant(at, value) = patterns.check(id) else { return Ok(id) };
            literals.push((at, value));
            Err(at)
        });
        let outline = (checks.collect(), later.requirement().names().collect());
        let rank = (later.complexity(), later.layer(), later.instructions().count(), later.checks().next());
        let families = equals.entry(rank).or_default();
        if !reported.contains(later.name()) {
            let mut rivals = families.iter().flat_map(|family| family.rivals(&literals));
            let found = rivals.find_map(|(earlier, shape)| tie(patterns, configurations, *earlier, shape, later));
            if let Some(finding) = found {
                reported.insert(later.name());
                findings.push(finding);
            }
        }
        let index = families.iter().position(|family| family.outline == outline).unwrap_or_else(|| {
            families.push(Family { outline, members: Vec::new(), by_literal: FxHashMap::default() });
            families.len() - 1
        });
        let Family { members, by_literal, .. } = &mut families[index];
        for literal in literals {
            by_literal.entry(literal).or_default().push(members.len());
        }
        members.push((later, Shape::of(patterns, later)));
    }
    findings
}

/// Looks for a function on which `later` matches and `earlier`, which has `shape`, wins.
fn tie<'c>(
    patterns: &Patterns,
    configurations: &'c [Configuration],
    earlier: Pattern<'_>,
    shape: &Shape,
    later: Pattern<'_>,
) -> Option<Finding<'c>> {
    // Two ways to the same instructions are not ambiguous. At worst one is shadowed.
    if earlier.name() == later.name() || earlier.result() == later.result() {
        return None;
    }
    let both = shape.and(patterns, later)?;
    let shared: Vec<_> = configurations.iter().filter(|it| it.has(earlier) && it.has(later)).collect();
    let witness =
        candidates(patterns, later, &both).take_while(|_| !shared.is_empty()).find_map(|(text, source)| {
            let shows = |it: &&&Configuration| {
                Trial::run(&source, &it.target).winners_against(later, &it.target).contains(&earlier.id())
            };
            shared.iter().find(shows).map(|&configuration| Witness { configuration, text })
        })?;
    let (first, second, complexity) = (title(earlier), title(later), later.complexity());
    Some(Finding {
        fault: Fault::Tie,
        message: format!(
            "the patterns for {first} and {second} tie at complexity {complexity}, so only their order decides"
        ),
        patterns: vec![(later.id(), "this pattern loses"), (earlier.id(), "this one wins, because it comes first")],
        witness: Some(witness),
        cause: String::new(),
        alike: Vec::new(),
    })
}
