//! Type-checks one variant of a pattern, and lowers it to a list of checks and a list of steps.

use std::sync::Arc;

use flatsel_dag::Op;
use flatsel_tablegen::{Error, Record};

use super::schema::{Schema, Types, optional_int};
use super::shape::{Kind, Shape};
use super::writer::Writer;
use super::{Result, result, typing};
use crate::key::Operation;
use crate::table::rows::{CheckRow, PatternRow, Slice};
use crate::{Position, SwitchKeyKind};

pub struct Lowered {
    pub row: PatternRow,
    /// What operators, predicates, literals and selectors add to its complexity, by LLVM's rule.
    pub terms: [i32; 4],
    /// How many instructions it emits.
    pub instructions: usize,
}

/// What a name in the source stands for.
#[derive(Clone, Copy)]
pub enum Binding {
    /// The node with this number.
    Node(usize),
    /// This result of the selectors.
    Selected(usize),
}

pub struct SourceNode {
    pub position: Position,
    /// It has no children: they follow it in the list of nodes.
    pub shape: Shape,
    arity: usize,
    /// The first node that must have the same type, which keeps the type set for all of them.
    type_owner: usize,
}

/// A source pattern as a list of nodes, parents first.
pub struct Source<'r> {
    record: Record<'r>,
    pub nodes: Vec<SourceNode>,
    pub bindings: Vec<(Arc<str>, Binding)>,
    /// Pairs of nodes that have one name.
    same_values: Vec<(usize, usize)>,
    selected: usize,
}

pub fn pattern(schema: &mut Schema<'_>, writer: &mut Writer<'_>, record: Record<'_>, shape: Shape) -> Result<Lowered> {
    let mut source = Source { record, nodes: Vec::new(), bindings: Vec::new(), same_values: Vec::new(), selected: 0 };
    if !matches!(shape.kind, Kind::Operator(_)) {
        return Err(source.error("the root of a pattern must be an operator".to_owned()));
    }
    source.add(shape, Position::ROOT)?;
    let emitted = result::steps(schema, writer, record, &mut source)?;
    let checks = source.checks(writer)?;
    let mut predicates = schema.predicates(record)?;
    if optional_int(record, "InheritsPredicates") != Some(0) {
        predicates.extend(emitted.predicates);
    }
    let row = PatternRow {
        requirement: writer.requirement(predicates),
        checks: writer.numbers(&checks),
        steps: emitted.steps,
        arguments: emitted.arguments,
    };
    Ok(Lowered { row, terms: source.complexity(), instructions: emitted.instructions })
}

impl Source<'_> {
    fn error(&self, message: String) -> Error {
        self.record.field_error("PatternToMatch", message)
    }

    fn add(&mut self, mut shape: Shape, position: Position) -> Result<usize> {
        let index = self.nodes.len();
        let children = std::mem::take(&mut shape.children);
        let (kind, names) = (shape.kind.clone(), std::mem::take(&mut shape.names));
        if shape.types.as_ref().is_some_and(|types| types.is_empty()) {
            return Err(self.error(format!("the node at {position} is given types that contradict each other")));
        }
        self.nodes.push(SourceNode { position, shape, arity: children.len(), type_owner: index });
        for name in names {
            self.bind(name, Binding::Node(index))?;
        }
        let mut members = vec![index];
        for (operand, child) in children.into_iter().enumerate() {
            let too_deep = || self.error(format!("a pattern may be at most {} operators deep", Position::MAX_DEPTH));
            members.push(self.add(child, position.child(operand).ok_or_else(too_deep)?)?);
        }
        match kind {
            Kind::Operator(Operation::Node(op, _)) if index > 0 && (op.is_memory() || op == Op::Phi) => {
                return Err(self.error(format!("`{}` can only be the root of a pattern", op.name())));
            }
            Kind::Operator(operation) => {
                for pair in typing::equal_types(operation).windows(2) {
                    self.unify(members[pair[0]], members[pair[1]])?;
                }
            }
            Kind::Selector { results, .. } => {
                for name in results {
                    name.map_or(Ok(()), |name| self.bind(name, Binding::Selected(self.selected)))?;
                    self.selected += 1;
                }
            }
            _ => {}
        }
        Ok(index)
    }

    fn bind(&mut self, name: Arc<str>, binding: Binding) -> Result<()> {
        match (self.bindings.iter().find(|(other, _)| *other == name), binding) {
            (None, _) => self.bindings.push((name, binding)),
            (Some(&(_, Binding::Node(first))), Binding::Node(second)) => {
                self.same_values.push((first, second));
                self.unify(first, second)?;
            }
            _ => return Err(self.error(format!("`${name}` names a selector's result and something else"))),
        }
        Ok(())
    }

    fn type_owner(&self, mut node: usize) -> usize {
        while self.nodes[node].type_owner != node {
            node = self.nodes[node].type_owner;
        }
        node
    }

    fn unify(&mut self, a: usize, b: usize) -> Result<()> {
        let (a, b) = (self.type_owner(a), self.type_owner(b));
        let (first, second) = (a.min(b), a.max(b));
        self.nodes[second].type_owner = first;
        let Some(types) = self.nodes[second].shape.types.take() else { return Ok(()) };
        self.restrict(first, &types).map_err(|known| {
            self.error(format!("two values that must have one type are {known} and {}", typing::describe(&types)))
        })
    }

    /// The types that a node may have, if that is limited.
    pub fn types(&self, node: usize) -> Option<&Types> {
        self.nodes[self.type_owner(node)].shape.types.as_ref()
    }

    /// Limits the types of a node. If none would be left, the error describes those that it has.
    pub fn restrict(&mut self, node: usize, types: &Types) -> std::result::Result<(), String> {
        let left = typing::intersect(self.types(node), types);
        if left.is_empty() {
            return Err(self.types(node).map_or_else(|| "anything".to_owned(), typing::describe));
        }
        let owner = self.type_owner(node);
        self.nodes[owner].shape.types = Some(left);
        Ok(())
    }

    /// Cheap checks come first, so that a selector only runs on a node of the right shape.
    fn checks(&self, writer: &mut Writer<'_>) -> Result<Vec<u32>> {
        let number =
            |kind: u32, at: Position, value: i64| CheckRow { kind, position: at.0, detail: Slice::of_number(value) };
        let (mut shape, mut predicates, mut selectors) = (Vec::new(), Vec::new(), Vec::new());
        for node in &self.nodes {
            let at = node.position;
            let mut switch_keys: Vec<(SwitchKeyKind, &[u32])> = Vec::new();
            let (opcode, arity);
            match node.shape.kind {
                Kind::Any => {}
                Kind::Constant | Kind::Literal(_) => {
                    opcode = [Operation::Node(Op::Constant, 0).key()];
                    switch_keys.push((SwitchKeyKind::Opcode, &opcode));
                }
                Kind::Operator(operation) => {
                    (opcode, arity) = ([operation.key()], [node.arity as u32]);
                    switch_keys.push((SwitchKeyKind::Opcode, &opcode));
                    switch_keys
                        .extend(typing::arity(operation).is_none().then_some((SwitchKeyKind::Arity, &arity[..])));
                }
                Kind::Selector { index, .. } => selectors.push(number(CheckRow::SELECTOR, at, index.into())),
            }
            switch_keys.extend(node.shape.types.as_deref().map(|types| (SwitchKeyKind::Type, types)));
            switch_keys.extend(node.shape.constraints.iter().map(|(kind, values)| (*kind, &values[..])));
            switch_keys.sort_unstable();
            for (kind, values) in switch_keys {
                if values.is_empty() {
                    return Err(self.error(format!("the fragments at {at} allow no {}", kind.name())));
                }
                shape.push(CheckRow { kind: kind as u32, position: at.0, detail: writer.numbers(values) });
            }
            if let Kind::Literal(value) = node.shape.kind {
                shape.push(number(CheckRow::CONSTANT, at, value));
            }
            predicates.extend(node.shape.predicates.iter().map(|&index| number(CheckRow::PREDICATE, at, index.into())));
        }
        for &(first, second) in &self.same_values {
            shape.push(number(CheckRow::SAME, self.nodes[second].position, self.nodes[first].position.0.into()));
        }
        Ok(shape.into_iter().chain(predicates).chain(selectors).map(|row| writer.check(row)).collect())
    }

    fn complexity(&self) -> [i32; 4] {
        let [mut operators, mut predicates, mut literals, mut selectors] = [0; 4];
        for SourceNode { shape, .. } in &self.nodes {
            match shape.kind {
                Kind::Any => {}
                Kind::Constant | Kind::Operator(_) => operators += 3,
                Kind::Literal(_) => literals += 5,
                Kind::Selector { complexity, .. } => selectors += 3 + complexity,
            }
            predicates += i32::from(!shape.constraints.is_empty() || !shape.predicates.is_empty());
        }
        [operators, predicates, literals, selectors]
    }
}
