//! Merges ranked patterns into a decision tree.
//!
//! A switch sends each pattern to the children whose value it allows, keeping their order, so the first pattern that
//! matches in a leaf is the first that matches at all. A pattern that ignores a property goes to every child. A budget
//! bounds such copies, and with them the size of the tree; what it leaves unswitched is checked in the leaves.

use std::borrow::Cow;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::table::tree::{LEAF, Switch};
use crate::{Check, CheckId, SwitchKey, SwitchKeyKind, Table, key};

/// How many leaf entries there may be for each pattern.
const ENTRIES_PER_PATTERN: usize = 16;
/// Up to this many literals at one position are cheaper to try in turn than to switch on.
const SCANNED_LITERALS: usize = 8;

struct Candidate<'t> {
    switch_keys: Vec<(SwitchKey, Cow<'t, [u32]>)>,
    checks: Vec<CheckId>,
}

struct Builder<'t> {
    table: &'t Table,
    candidates: Vec<Candidate<'t>>,
    /// The switch keys switched on above the node that is being built.
    path: Vec<SwitchKey>,
    words: Vec<u32>,
    built: FxHashMap<Vec<u32>, u32>,
}

/// The words of the tree. The first says where the root is.
pub fn build(table: &Table) -> Vec<u32> {
    let candidates = table.patterns().map(|pattern| {
        let checks: Vec<CheckId> = pattern.checks().collect();
        let switch_keys = checks.iter().filter_map(|&id| match table.check(id) {
            Check::SwitchKey(switch_key, values) => Some((switch_key, values.into())),
            Check::Constant(position, value) => {
                let mut keys = key::of_literal(value).to_vec();
                keys.dedup();
                Some((SwitchKey { position, kind: SwitchKeyKind::Literal }, keys.into()))
            }
            _ => None,
        });
        Candidate { switch_keys: switch_keys.collect(), checks }
    });
    let mut builder = Builder {
        table,
        candidates: candidates.collect(),
        path: Vec::new(),
        words: vec![0],
        built: FxHashMap::default(),
    };
    let all: Vec<u32> = (0..builder.candidates.len() as u32).collect();
    builder.words[0] = builder.node(&all, all.len() * ENTRIES_PER_PATTERN);
    builder.words
}

impl Builder<'_> {
    fn node(&mut self, patterns: &[u32], budget: usize) -> u32 {
        let words = self.switch(patterns, budget).unwrap_or_else(|| self.leaf(patterns));
        *self.built.entry(words).or_insert_with_key(|words| {
            self.words.extend(words);
            (self.words.len() - words.len()) as u32
        })
    }

    fn allowed(&self, pattern: u32, switch_key: SwitchKey) -> Option<&[u32]> {
        self.candidates[pattern as usize]
            .switch_keys
            .iter()
            .find(|(its, _)| *its == switch_key)
            .map(|(_, values)| &**values)
    }

    /// The unread property that the most patterns ask about, if several do.
    fn best_probe(&self, patterns: &[u32]) -> Option<SwitchKey> {
        let mut counts: FxHashMap<SwitchKey, usize> = FxHashMap::default();
        for &pattern in patterns {
            let switch_keys = self.candidates[pattern as usize].switch_keys.iter();
            for &(switch_key, _) in switch_keys.filter(|(switch_key, _)| !self.path.contains(switch_key)) {
                *counts.entry(switch_key).or_default() += 1;
            }
        }
        counts.retain(|switch_key, count| {
            *count > if switch_key.kind == SwitchKeyKind::Literal { SCANNED_LITERALS } else { 1 }
        });
        let best = counts
            .into_iter()
            .min_by_key(|&(switch_key, count)| (Reverse(count), switch_key.position.depth(), switch_key));
        best.map(|(switch_key, _)| switch_key)
    }

    fn switch(&mut self, patterns: &[u32], budget: usize) -> Option<Vec<u32>> {
        let switch_key = self.best_probe(patterns)?;
        let indifferent: Vec<u32> =
            patterns.iter().copied().filter(|&id| self.allowed(id, switch_key).is_none()).collect();
        let mut by_value: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        for &pattern in patterns {
            for &value in self.allowed(pattern, switch_key).unwrap_or_default() {
                by_value.entry(value).or_default().push(pattern);
            }
        }
        let mut cases: Vec<(u32, Vec<u32>)> = by_value.into_iter().collect();
        cases.sort_unstable();
        // Values that the same patterns allow share a child.
        let mut children: FxHashMap<&[u32], Option<u32>> = cases.iter().map(|(_, own)| (&own[..], None)).collect();
        let entries = indifferent.len() + children.keys().map(|own| own.len() + indifferent.len()).sum::<usize>();
        if entries > budget {
            return None;
        }

        self.path.push(switch_key);
        let default = self.node(&indifferent, budget * indifferent.len() / entries);
        let mut pairs = Vec::with_capacity(cases.len());
        for (value, own) in &cases {
            let child = children.entry(own).or_default().get_or_insert_with(|| {
                let mut all = [&own[..], &indifferent].concat();
                all.sort_unstable();
                self.node(&all, budget * all.len() / entries)
            });
            pairs.push([*value, *child]);
        }
        self.path.pop();
        Some(Switch::encode(switch_key, default, pairs))
    }

    fn leaf(&self, patterns: &[u32]) -> Vec<u32> {
        let is_left = |id: &&CheckId| !matches!(self.table.check(**id), Check::SwitchKey(switch_key, _) if self.path.contains(&switch_key));
        let mut words = vec![LEAF, patterns.len() as u32];
        for &pattern in patterns {
            let left = self.candidates[pattern as usize].checks.iter().filter(is_left);
            words.extend([pattern, self.table.patterns[pattern as usize].requirement, left.clone().count() as u32]);
            words.extend(left.map(|id| id.0));
        }
        words
    }
}
