//! Turns the source of a pattern into trees of plain operators: one for each choice of fragment and operand order.

use std::rc::Rc;
use std::sync::Arc;

use flatsel_dag::Extension;
use flatsel_tablegen::{Dag, Error, Record, Value};

use super::schema::{Meaning, Schema, Types, optional_int};
use super::{MAX_VARIANTS, Result, typing};
use crate::key::{self, Operation};
use crate::{Position, SwitchKeyKind};

/// How deep fragments may nest in one another.
const MAX_FRAGMENT_DEPTH: usize = 64;
/// How many nodes one shape may have.
const MAX_NODES: usize = 128;

#[derive(Clone)]
pub enum Kind {
    /// Any value.
    Any,
    /// Any constant.
    Constant,
    Literal(i64),
    Operator(Operation),
    /// A selector, with the name of each of its results.
    Selector {
        index: u32,
        complexity: i32,
        results: Vec<Option<Arc<str>>>,
    },
}

#[derive(Clone)]
pub struct Shape {
    pub kind: Kind,
    pub names: Vec<Arc<str>>,
    /// The types that it may have, if that is limited.
    pub types: Option<Types>,
    pub constraints: Vec<(SwitchKeyKind, Vec<u32>)>,
    pub predicates: Vec<u32>,
    pub children: Vec<Shape>,
}

/// An expanded `PatFrags` record.
pub struct Fragment {
    parameters: Vec<Arc<str>>,
    shapes: Vec<Shape>,
}

impl Shape {
    fn new(kind: Kind) -> Self {
        Self {
            kind,
            names: Vec::new(),
            types: None,
            constraints: Vec::new(),
            predicates: Vec::new(),
            children: Vec::new(),
        }
    }

    /// Limits its types. The set that is left may be empty.
    pub fn restrict(&mut self, types: &Types) {
        self.types = Some(typing::intersect(self.types.as_ref(), types));
    }

    fn constrain(&mut self, kind: SwitchKeyKind, mut values: Vec<u32>) {
        values.sort_unstable();
        values.dedup();
        match self.constraints.iter_mut().find(|(other, _)| *other == kind) {
            Some((_, known)) => known.retain(|value| values.contains(value)),
            None => self.constraints.push((kind, values)),
        }
    }

    pub fn size(&self) -> usize {
        1 + self.children.iter().map(Shape::size).sum::<usize>()
    }

    /// A copy with `arguments` in place of the leaves that `parameters` name. The fragment's own names are dropped.
    fn instantiate(&self, parameters: &[Arc<str>], arguments: &[Shape]) -> Shape {
        let parameter = parameters.iter().position(|name| self.names.contains(name));
        let mut shape = match parameter.filter(|_| matches!(self.kind, Kind::Any)) {
            Some(index) => arguments[index].clone(),
            None => Shape {
                children: self.children.iter().map(|child| child.instantiate(parameters, arguments)).collect(),
                ..Shape::new(self.kind.clone())
            },
        };
        for types in self.types.iter() {
            shape.restrict(types);
        }
        for (kind, values) in self.constraints.iter() {
            shape.constrain(*kind, values.clone());
        }
        shape.predicates.extend(&self.predicates);
        shape
    }
}

/// Every variant of a `Pat` record's source.
pub fn variants(schema: &mut Schema<'_>, pattern: Record<'_>) -> Result<Vec<Shape>> {
    let mut reader = Reader { schema, owner: pattern, field: "PatternToMatch", depth: 0 };
    let mut variants = Vec::new();
    for shape in reader.dag(pattern.dag("PatternToMatch")?)? {
        variants.extend(reader.commuted(shape)?);
        reader.limit(variants.len())?;
    }
    Ok(variants)
}

/// Reads the dags in one field of one record.
struct Reader<'a, 'r, 'o> {
    schema: &'a mut Schema<'r>,
    owner: Record<'o>,
    field: &'static str,
    depth: usize,
}

impl Reader<'_, '_, '_> {
    fn error(&self, message: String) -> Error {
        self.owner.field_error(self.field, message)
    }

    fn limit(&self, count: usize) -> Result<()> {
        if count > MAX_VARIANTS {
            Err(self.error(format!("this has more than {MAX_VARIANTS} variants")))
        } else {
            Ok(())
        }
    }

    /// Every way to take one shape from each list.
    fn combinations(&self, choices: Vec<Vec<Shape>>) -> Result<Vec<Vec<Shape>>> {
        self.limit(choices.iter().fold(1, |count: usize, choice| count.saturating_mul(choice.len())))?;
        if choices.iter().all(|choice| choice.len() == 1) {
            return Ok(vec![choices.into_iter().flatten().collect()]);
        }
        Ok(choices.iter().fold(vec![Vec::new()], |prefixes, choice| {
            let extend = |prefix: &Vec<Shape>, shape: &Shape| prefix.iter().chain([shape]).cloned().collect();
            prefixes.iter().flat_map(|prefix| choice.iter().map(move |shape| extend(prefix, shape))).collect()
        }))
    }

    fn commuted(&self, mut shape: Shape) -> Result<Vec<Shape>> {
        if shape.children.is_empty() {
            return Ok(vec![shape]);
        }
        let children = std::mem::take(&mut shape.children).into_iter().map(|child| self.commuted(child));
        let commutes = matches!(shape.kind, Kind::Operator(Operation::Node(op, _)) if op.is_commutative());
        let mut variants = Vec::new();
        for children in self.combinations(children.collect::<Result<_>>()?)? {
            let swapped = commutes.then(|| children.iter().rev().cloned().collect());
            variants.extend(
                [Some(children), swapped].into_iter().flatten().map(|children| Shape { children, ..shape.clone() }),
            );
        }
        Ok(variants)
    }

    fn value(&mut self, value: &Value, name: Option<&Arc<str>>) -> Result<Vec<Shape>> {
        let mut shapes = match (value, self.schema.record(value)) {
            (Value::Dag(dag), _) => self.dag(dag)?,
            (Value::Unset, _) => vec![Shape::new(Kind::Any)],
            (_, Some(record)) => self.leaf(record, name)?,
            _ => match value.as_int() {
                Some(literal) => vec![Shape::new(Kind::Literal(literal))],
                None => {
                    return Err(self.error(format!("a pattern cannot hold {}", self.schema.records.describe(value))));
                }
            },
        };
        for shape in shapes.iter_mut().filter(|shape| !is_named_selector(shape, name)) {
            shape.names.extend(name.cloned());
        }
        Ok(shapes)
    }

    fn leaf(&mut self, record: Record<'_>, name: Option<&Arc<str>>) -> Result<Vec<Shape>> {
        match (self.schema.meaning(record.id()), record.name()) {
            (Some(Meaning::Type(types) | Meaning::Register { types, .. }), _) => {
                Ok(vec![Shape { types: Some(types.clone()), ..Shape::new(Kind::Any) }])
            }
            (Some(Meaning::Selector { .. }), _) => Ok(vec![self.selector(record, vec![name.cloned()])?]),
            (_, "node") => Ok(vec![Shape::new(Kind::Any)]),
            (_, "imm" | "timm") => Ok(vec![Shape::new(Kind::Constant)]),
            _ => self.apply(record, Vec::new()),
        }
    }

    fn dag(&mut self, dag: &Dag) -> Result<Vec<Shape>> {
        let Some(operator) = self.schema.record(&dag.operator) else {
            return Err(self.error("a node of a pattern needs an operator".to_owned()));
        };
        let mut shapes = match (self.schema.meaning(operator.id()).cloned(), &dag.args[..]) {
            (Some(Meaning::Type(types)), [inner]) => {
                let mut shapes = self.value(&inner.value, inner.name.as_ref())?;
                for shape in shapes.iter_mut() {
                    shape.restrict(&types);
                }
                shapes
            }
            (Some(Meaning::Selector { .. }), results) => {
                // A result may be written with its type, as in (i32 VGPR_32:$voffset).
                let name = |result: &flatsel_tablegen::DagArg| match &result.value {
                    Value::Dag(typed) if result.name.is_none() => typed.args.first()?.name.clone(),
                    _ => result.name.clone(),
                };
                vec![self.selector(operator, results.iter().map(name).collect())?]
            }
            (_, operands) => {
                let operands = operands.iter().map(|operand| self.value(&operand.value, operand.name.as_ref()));
                let operands = operands.collect::<Result<_>>()?;
                self.apply(operator, operands)?
            }
        };
        for shape in shapes.iter_mut() {
            shape.names.extend(dag.name.clone());
        }
        Ok(shapes)
    }

    fn selector(&self, record: Record<'_>, names: Vec<Option<Arc<str>>>) -> Result<Shape> {
        match self.schema.meaning(record.id()) {
            Some(Meaning::Selector { index, results, complexity, ty }) if *results == names.len() => {
                let kind = Kind::Selector { index: *index, complexity: *complexity, results: names };
                Ok(Shape { types: Some(ty.clone()), ..Shape::new(kind) })
            }
            _ => {
                let wanted = record.int("NumOperands")?;
                Err(self.error(format!("`{}` gives {wanted} operands, not {}", record.name(), names.len())))
            }
        }
    }

    /// The shapes of an operator or fragment, given the shapes that each operand may have.
    fn apply(&mut self, operator: Record<'_>, operands: Vec<Vec<Shape>>) -> Result<Vec<Shape>> {
        let given = operands.len();
        let check_count = |reader: &Self, wanted: usize| {
            let message = || format!("`{}` takes {wanted} operands, not {given}", operator.name());
            if wanted == given { Ok(()) } else { Err(reader.error(message())) }
        };
        let combinations = self.combinations(operands)?;
        let shapes: Vec<Shape> = if let Some(&Meaning::Operator(operation)) = self.schema.meaning(operator.id()) {
            check_count(self, typing::arity(operation).unwrap_or(given.min(Position::MAX_OPERANDS)))?;
            combinations
                .into_iter()
                .map(|children| Shape { children, ..Shape::new(Kind::Operator(operation)) })
                .collect()
        } else if operator.is_a("PatFrags") {
            let fragment = self.fragment(operator)?;
            check_count(self, fragment.parameters.len())?;
            self.limit(fragment.shapes.len() * combinations.len())?;
            let pairs =
                fragment.shapes.iter().flat_map(|shape| combinations.iter().map(move |arguments| (shape, arguments)));
            pairs.map(|(shape, arguments)| shape.instantiate(&fragment.parameters, arguments)).collect()
        } else {
            let message = format!("`{}` is not an operator, a fragment, a selector or a type", operator.name());
            return Err(self.error(message));
        };
        if shapes.iter().any(|shape| shape.size() > MAX_NODES) {
            return Err(self.error(format!("this has more than {MAX_NODES} nodes")));
        }
        Ok(shapes)
    }

    fn fragment(&mut self, record: Record<'_>) -> Result<Rc<Fragment>> {
        match self.schema.fragments.get(&record.id()) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => return Err(record.error(format!("the fragment `{}` contains itself", record.name()))),
            None if self.depth == MAX_FRAGMENT_DEPTH => {
                return Err(record.error(format!("fragments nest more than {MAX_FRAGMENT_DEPTH} deep")));
            }
            None => self.schema.fragments.insert(record.id(), None),
        };
        let mut inner = Reader { schema: self.schema, owner: record, field: "Fragments", depth: self.depth + 1 };
        let expanded = inner.expand();
        self.schema.fragments.remove(&record.id());
        let fragment = Rc::new(expanded.map_err(|error| error.with_note(self.owner.span(), "used here"))?);
        self.schema.fragments.insert(record.id(), Some(fragment.clone()));
        Ok(fragment)
    }

    /// Expands the fragment that owns this reader.
    fn expand(&mut self) -> Result<Fragment> {
        let record = self.owner;
        let parameters = record.dag("Operands")?.args.iter().map(|operand| operand.name.clone()).collect::<Option<_>>();
        let parameters =
            parameters.ok_or_else(|| record.field_error("Operands", "each operand needs a name: node:$x"))?;
        let mut shapes = Vec::new();
        for alternative in record.list("Fragments")? {
            shapes.extend(self.value(alternative, None)?);
            self.limit(shapes.len())?;
        }
        let constraints = constraints(record)?;
        for shape in &mut shapes {
            for (kind, values) in constraints.iter() {
                shape.constrain(*kind, values.clone());
            }
            for predicate in record.record_list("Predicates")? {
                if let Some(Meaning::NodePredicate(index)) = self.schema.meaning(predicate.id()) {
                    shape.predicates.push(*index);
                }
            }
        }
        Ok(Fragment { parameters, shapes })
    }
}

/// In `Selector:$x` the name is the selector's result, and not the node.
fn is_named_selector(shape: &Shape, name: Option<&Arc<str>>) -> bool {
    matches!(&shape.kind, Kind::Selector { results, .. } if results.iter().any(|result| result.as_ref() == name))
}

/// What the fields of a `PatFrags` record ask of its root.
fn constraints(record: Record<'_>) -> Result<Vec<(SwitchKeyKind, Vec<u32>)>> {
    let is_set = |field: &str| record.get(field).is_some_and(|value| !value.is_unset());
    let mut all = Vec::new();
    if is_set("AddressSpaces") {
        let spaces = record.list("AddressSpaces")?.iter().filter_map(Value::as_int);
        all.push((SwitchKeyKind::Space, spaces.map(|space| space as u32).collect()));
    }
    if is_set("MemoryVT") {
        all.push((SwitchKeyKind::MemoryBits, vec![record.record("MemoryVT")?.int("Size")? as u32]));
    }
    if is_set("Extensions") {
        let number = |value: &Value| match value {
            Value::String(name) if &**name == "truncate" => Some(key::TRUNCATE),
            Value::String(name) => Extension::from_name(name).map(|extension| extension as u32),
            _ => None,
        };
        let numbers = record.list("Extensions")?.iter().map(number).collect::<Option<_>>();
        let unknown = || record.field_error("Extensions", "an extension is none, any, zero, sign or truncate");
        all.push((SwitchKeyKind::Extension, numbers.ok_or_else(unknown)?));
    }
    let switches: [(&str, SwitchKeyKind, &[u32], &[u32]); 4] = [
        ("IsAtomic", SwitchKeyKind::Atomic, &[0], &[1]),
        ("IsDivergent", SwitchKeyKind::Divergent, &[0], &[1]),
        ("HasNoUse", SwitchKeyKind::Uses, &[1, 2], &[0]),
        ("HasOneUse", SwitchKeyKind::Uses, &[0, 2], &[1]),
    ];
    for (field, kind, when_clear, when_set) in switches {
        all.extend(
            optional_int(record, field).map(|bit| (kind, if bit == 0 { when_clear } else { when_set }.to_vec())),
        );
    }
    Ok(all)
}
