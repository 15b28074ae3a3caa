//! Merges ranked patterns into a decision tree.
//!
//! A switch sends each pattern to the children whose value it allows, keeping their order, so the first pattern that
//! matches in a leaf is the first that matches at all. A pattern that ignores a property goes to every child. A budget
//! bounds such copies, and with them the size of the tree; what it leaves unswitched is checked in the leaves.

use std::borrow::Cow;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::table::tree::{LEAF, Switch};
use crate::{Check, CheckId, Probe, ProbeKind, Table, key};

/// How many leaf entries there may be for each pattern.
const ENTRIES_PER_PATTERN: usize = 16;
/// Up to this many literals at one position are cheaper to try in turn than to switch on.
const SCANNED_LITERALS: usize = 8;

struct Candidate<'t> {
    probes: Vec<(Probe, Cow<'t, [u32]>)>,
    checks: Vec<CheckId>,
}

struct Builder<'t> {
    table: &'t Table,
    candidates: Vec<Candidate<'t>>,
    /// The probes switched on above the node that is being built.
    path: Vec<Probe>,
    words: Vec<u32>,
    built: FxHashMap<Vec<u32>, u32>,
}

/// The words of the tree. The first says where the root is.
pub fn build(table: &Table) -> Vec<u32> {
    let candidates = table.patterns().map(|pattern| {
        let checks: Vec<CheckId> = pattern.checks().collect();
        let probes = checks.iter().filter_map(|&id| match table.check(id) {
            Check::Probe(probe, values) => Some((probe, values.into())),
            Check::Constant(position, value) => {
                let mut keys = key::of_literal(value).to_vec();
                keys.dedup();
                Some((Probe { position, kind: ProbeKind::Literal }, keys.into()))
            }
            _ => None,
        });
        Candidate { probes: probes.collect(), checks }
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

    fn allowed(&self, pattern: u32, probe: Probe) -> Option<&[u32]> {
        self.candidates[pattern as usize].probes.iter().find(|(its, _)| *its == probe).map(|(_, values)| &**values)
    }

    /// The unread property that the most patterns ask about, if several do.
    fn best_probe(&self, patterns: &[u32]) -> Option<Probe> {
        let mut counts: FxHashMap<Probe, usize> = FxHashMap::default();
        for &pattern in patterns {
            let probes = self.candidates[pattern as usize].probes.iter();
            for &(probe, _) in probes.filter(|(probe, _)| !self.path.contains(probe)) {
                *counts.entry(probe).or_default() += 1;
            }
        }
        counts.retain(|probe, count| *count > if probe.kind == ProbeKind::Literal { SCANNED_LITERALS } else { 1 });
        let best = counts.into_iter().min_by_key(|&(probe, count)| (Reverse(count), probe.position.depth(), probe));
        best.map(|(probe, _)| probe)
    }

    fn switch(&mut self, patterns: &[u32], budget: usize) -> Option<Vec<u32>> {
        let probe = self.best_probe(patterns)?;
        let indifferent: Vec<u32> = patterns.iter().copied().filter(|&id| self.allowed(id, probe).is_none()).collect();
        let mut by_value: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        for &pattern in patterns {
            for &value in self.allowed(pattern, probe).unwrap_or_default() {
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

        self.path.push(probe);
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
        Some(Switch::encode(probe, default, &pairs))
    }

    fn leaf(&self, patterns: &[u32]) -> Vec<u32> {
        let is_left =
            |id: &&CheckId| !matches!(self.table.check(**id), Check::Probe(probe, _) if self.path.contains(&probe));
        let mut words = vec![LEAF, patterns.len() as u32];
        for &pattern in patterns {
            let left = self.candidates[pattern as usize].checks.iter().filter(is_left);
            words.extend([pattern, self.table.patterns[pattern as usize].requirement, left.clone().count() as u32]);
            words.extend(left.map(|id| id.0));
        }
        words
    }
}
