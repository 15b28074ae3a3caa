//! The patterns that rank above a winner. Most are for other kinds of access, and are only counted.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use flatsel::Subtarget;
use flatsel::dag::{Function, NodeId};
use flatsel::matcher::{Check, Pattern, PatternId, Position, SwitchKey, SwitchKeyKind, Table, key};
use rustc_hash::FxHashMap;

use crate::report::Excluded;
use crate::suite::Configuration;

/// The patterns above a winner.
#[derive(Default)]
pub(crate) struct Field {
    /// Those for this kind of access, by rank.
    pub same_kind: Vec<PatternId>,
    /// The others, by the first property that rules them out.
    pub excluded: Vec<Excluded>,
}

/// A winner, and the value of each switch key that tells kinds of access apart.
type Kind = (PatternId, Vec<u32>);

/// Sorts the patterns of one table, once for each kind of access.
pub(crate) struct Rivals {
    /// The switch keys that tell kinds of access apart.
    switch_keys: Vec<SwitchKey>,
    fields: Mutex<FxHashMap<Kind, Arc<Field>>>,
    configurations: OnceLock<Vec<Configuration>>,
}

/// A pattern's checks of the operation, the memory, the size and the types.
fn kind_checks<'t>(table: &'t Table, pattern: Pattern<'t>) -> impl Iterator<Item = (SwitchKey, &'t [u32])> {
    pattern.checks().filter_map(|check| {
        let Check::SwitchKey(switch_key, values) = table.check(check) else { return None };
        let is_kind = match switch_key.kind {
            SwitchKeyKind::Uses | SwitchKeyKind::Divergent => false,
            SwitchKeyKind::Type => switch_key.position.depth() <= 1,
            _ => switch_key.position == Position::ROOT,
        };
        is_kind.then_some((switch_key, values))
    })
}

impl Rivals {
    pub fn new(table: &Table) -> Self {
        let mut switch_keys = Vec::new();
        for (switch_key, _) in table.patterns().flat_map(|pattern| kind_checks(table, pattern)) {
            switch_keys.extend(Some(switch_key).filter(|switch_key| !switch_keys.contains(switch_key)));
        }
        Self { switch_keys, fields: Mutex::default(), configurations: OnceLock::new() }
    }

    /// The patterns above the one that won on `root`. With `lists_all`, each counts as of the same kind.
    pub fn above(
        &self,
        table: &Table,
        function: &Function,
        root: NodeId,
        winner: Pattern<'_>,
        lists_all: bool,
    ) -> Arc<Field> {
        let above = table.patterns().take(winner.id().index());
        if lists_all {
            return Arc::new(Field { same_kind: above.map(Pattern::id).collect(), excluded: Vec::new() });
        }
        let read = |switch_key: SwitchKey| switch_key.read(table, function, root);
        let sort = || {
            let (mut same_kind, mut counts) = (Vec::new(), Vec::<(SwitchKey, usize)>::new());
            for pattern in above {
                let Some((switch_key, _)) =
                    kind_checks(table, pattern).find(|(switch_key, values)| !values.contains(&read(*switch_key)))
                else {
                    same_kind.push(pattern.id());
                    continue;
                };
                match counts.iter_mut().find(|(other, _)| *other == switch_key) {
                    Some((_, count)) => *count += 1,
                    None => counts.push((switch_key, 1)),
                }
            }
            let describe = |(switch_key, count): (SwitchKey, usize)| {
                let whose = if switch_key.position == Position::ROOT { "its" } else { "its operand's" };
                let subject = if switch_key.kind == SwitchKeyKind::Atomic {
                    "it".into()
                } else {
                    format!("{whose} {}", switch_key.kind.name())
                };
                Excluded {
                    count,
                    reason: format!("{subject} is {}", key::describe(table, switch_key.kind, read(switch_key))),
                }
            };
            Arc::new(Field { same_kind, excluded: counts.into_iter().map(describe).collect() })
        };
        let kind = (winner.id(), self.switch_keys.iter().copied().map(read).collect());
        self.fields.lock().unwrap_or_else(PoisonError::into_inner).entry(kind).or_insert_with(sort).clone()
    }

    /// Why `target` lacks a pattern, and the switch or else the processors that have it.
    pub fn unavailable(&self, pattern: Pattern<'_>, target: &Subtarget) -> String {
        let all = self.configurations.get_or_init(|| Configuration::all(target.patterns()).unwrap_or_default());
        let having = || all.iter().filter(|configuration| configuration.has(pattern));
        let plain: Vec<_> = having().filter(|it| it.switches.is_empty()).map(|it| it.target.name()).collect();
        let place = match having().find(|it| it.target.name() == target.name()) {
            Some(own) if own.switches.is_empty() => "; it applies with the default features".into(),
            Some(own) => format!("; it applies with --mattr={}", own.switches),
            None if plain.is_empty() => String::new(),
            None => format!("; it applies on {}", plain.join(", ")),
        };
        format!(
            "{} does not meet {}{place}",
            target.name(),
            pattern.requirement().unmet(target.features()).join(" or ")
        )
    }
}
