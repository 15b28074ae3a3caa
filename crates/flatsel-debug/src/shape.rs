//! What a pattern asks of each node, gathered from its checks.

use std::collections::BTreeMap;

use flatsel::matcher::key::Operation;
use flatsel::matcher::{Check, Pattern, Position, SwitchKeyKind, Table};

/// The demands on one node.
#[derive(Clone, Default)]
pub(crate) struct Demands {
    switch_keys: Vec<(SwitchKeyKind, Vec<u32>)>,
    pub constant: Option<i64>,
    pub same_as: Option<Position>,
    pub is_address: bool,
}

impl Demands {
    /// The values that a property may have, if it is limited.
    pub fn allowed(&self, kind: SwitchKeyKind) -> Option<&[u32]> {
        self.switch_keys.iter().find(|(other, _)| *other == kind).map(|(_, values)| &values[..])
    }
}

/// The demands of one or more patterns, by position.
#[derive(Clone, Default)]
pub(crate) struct Shape(BTreeMap<Position, Demands>);

impl Shape {
    pub fn of(table: &Table, pattern: Pattern<'_>) -> Shape {
        Shape::default().and(table, pattern).unwrap_or_default()
    }

    /// Adds a pattern's demands, unless no node could meet both. Selectors and predicates count as able to agree.
    pub fn and(&self, table: &Table, pattern: Pattern<'_>) -> Option<Shape> {
        let checks = pattern.checks().map(|id| table.check(id));
        if checks.clone().any(|check| self.contradicts(check)) {
            return None;
        }
        let mut shape = self.clone();
        for check in checks {
            let node = shape.0.entry(check.position()).or_default();
            match check {
                Check::SwitchKey(switch_key, values) => {
                    match node.switch_keys.iter_mut().find(|(kind, _)| *kind == switch_key.kind) {
                        Some((_, known)) => known.retain(|value| values.contains(value)),
                        None => node.switch_keys.push((switch_key.kind, values.to_vec())),
                    }
                }
                Check::Constant(_, value) => node.constant = Some(value),
                Check::Same(_, other) => node.same_as = Some(other),
                Check::Selector(..) => node.is_address = true,
                Check::Predicate(..) => {}
            }
        }
        Some(shape)
    }

    fn contradicts(&self, check: Check<'_>) -> bool {
        let node = self.at(check.position());
        match check {
            Check::SwitchKey(switch_key, values) => {
                node.allowed(switch_key.kind).is_some_and(|known| !known.iter().any(|it| values.contains(it)))
            }
            Check::Constant(at, value) => node.constant.is_some_and(|known| known != value) || self.would_fold(at),
            _ => false,
        }
    }

    /// Whether a constant at `position` would give the root two constant operands, so that it is folded away.
    fn would_fold(&self, position: Position) -> bool {
        let is_commutative =
            |&key: &u32| matches!(Operation::from_key(key), Some(Operation::Node(op, _)) if op.is_commutative());
        let other = [(0, 1), (1, 0)].into_iter().find(|&(own, _)| Position::ROOT.child(own) == Some(position));
        other.and_then(|(_, other)| self.at(Position::ROOT.child(other)?).constant).is_some()
            && self
                .at(Position::ROOT)
                .allowed(SwitchKeyKind::Opcode)
                .is_some_and(|keys| keys.iter().all(is_commutative))
    }

    pub fn at(&self, position: Position) -> &Demands {
        static NONE: Demands = Demands { switch_keys: Vec::new(), constant: None, same_as: None, is_address: false };
        self.0.get(&position).unwrap_or(&NONE)
    }
}
