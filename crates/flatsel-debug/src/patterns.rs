//! Patterns as a person reads them.

use flatsel::matcher::{Instruction, Pattern, Step, Table};
use rustc_hash::FxHashMap;

/// The names of what a pattern emits, in order.
pub fn emitted(pattern: Pattern<'_>) -> Vec<&str> {
    let names: Vec<_> = pattern.instructions().map(|instruction| instruction.name()).collect();
    match pattern.steps().last() {
        _ if !names.is_empty() => names,
        Some((Step::Sequence(_), _)) => vec!["REG_SEQUENCE"],
        _ => vec!["COPY"],
    }
}

/// The FLAT-family instructions among them.
pub fn flat_instructions(pattern: Pattern<'_>) -> impl Iterator<Item = Instruction<'_>> {
    pattern.instructions().filter(|instruction| instruction.data().is_a("FLAT_Pseudo"))
}

/// What a pattern emits, on one line, as in `V_MOV_B32 + GLOBAL_LOAD_DWORD_SADDR`.
pub fn title(pattern: Pattern<'_>) -> String {
    emitted(pattern).join(" + ")
}

/// The terms of a pattern's complexity that are not 0, as in `3 operators + 1 predicates - 7 selectors`.
pub fn complexity_sum(pattern: Pattern<'_>) -> String {
    let terms = pattern.complexity_terms().into_iter().filter(|&(_, value)| value != 0);
    let signed = terms.map(|(name, value)| format!("{} {} ({name})", if value < 0 { '-' } else { '+' }, value.abs()));
    signed.collect::<Vec<_>>().join(" ").trim_start_matches("+ ").to_owned()
}

/// A pattern's `def`, and then each `defm` that led to it.
pub fn places(pattern: Pattern<'_>) -> Vec<String> {
    pattern.places().map(|place| place.to_string()).collect()
}

/// The variants of each `Pat` record, by the rank of its best one. Reports count a record as one pattern.
pub fn by_record(table: &Table) -> Vec<Vec<Pattern<'_>>> {
    let mut index = FxHashMap::default();
    let mut records: Vec<Vec<Pattern<'_>>> = Vec::new();
    for pattern in table.patterns() {
        let position = *index.entry(pattern.name()).or_insert(records.len());
        if position == records.len() {
            records.push(Vec::new());
        }
        records[position].push(pattern);
    }
    records
}
