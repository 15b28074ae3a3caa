//! Lowers the result of a pattern to steps, and checks it against the source's types.

use std::sync::Arc;

use flatsel_tablegen::{Dag, DagArg, Error, Record, RecordId, Value};

use super::lower::{Binding, Source};
use super::schema::{Meaning, Schema, Signature, Types};
use super::shape::Kind;
use super::writer::Writer;
use super::{Result, typing};
use crate::table::rows::{ArgumentRow, Slice, StepRow};
use crate::{SwitchKeyKind, key};

pub struct Emitted {
    pub steps: Slice,
    pub arguments: Slice,
    /// The predicates of the instructions.
    pub predicates: Vec<u32>,
    pub instructions: usize,
}

/// A value in the result.
#[derive(Clone, Copy)]
enum Term {
    Bound(Binding),
    Literal(i64),
    /// A step, with the width of its result, if it has one.
    Step(usize, Option<u32>),
}

struct Lowering<'a, 'r, 's> {
    schema: &'a Schema<'r>,
    record: Record<'a>,
    source: &'a mut Source<'s>,
    steps: Vec<StepRow>,
    arguments: Vec<ArgumentRow>,
    predicates: Vec<u32>,
    /// The types that the last step can give, where its class says.
    last_types: Option<Types>,
}

pub fn steps(
    schema: &Schema<'_>,
    writer: &mut Writer<'_>,
    record: Record<'_>,
    source: &mut Source<'_>,
) -> Result<Emitted> {
    let mut lowering = Lowering {
        schema,
        record,
        source,
        steps: Vec::new(),
        arguments: Vec::new(),
        predicates: Vec::new(),
        last_types: None,
    };
    let term = lowering.dag(record.dag("Result")?)?;
    lowering.check_root(term)?;
    if !matches!(term, Term::Step(..)) {
        lowering.push(StepRow::FORWARD, 0, &[term], None, None);
    }
    let Lowering { steps, arguments, predicates, .. } = lowering;
    let instructions = steps.iter().filter(|step| step.kind == StepRow::INSTRUCTION).count();
    let (steps, arguments) = writer.steps(steps, &arguments);
    Ok(Emitted { steps, arguments, predicates, instructions })
}

/// The number of 32-bit registers that hold this many bits. A lane mask, of one bit, fits nothing else.
fn size_class(bits: u32) -> u32 {
    if bits == 1 { 0 } else { bits.div_ceil(32) }
}

impl Lowering<'_, '_, '_> {
    fn error(&self, message: String) -> Error {
        self.record.field_error("Result", message)
    }

    /// The size class of a term, where one is known.
    fn size_of(&self, term: Term) -> Option<u32> {
        let bits = match term {
            Term::Step(_, bits) => bits?,
            Term::Bound(Binding::Node(node)) => key::to_type(*self.source.types(node)?.first()?)?.bits(),
            _ => return None,
        };
        Some(size_class(bits))
    }

    fn check_root(&mut self, term: Term) -> Result<()> {
        let root = &self.source.nodes[0].shape;
        let Kind::Operator(operation) = root.kind else { return Ok(()) };
        let unused = root.constraints.iter().any(|(kind, values)| *kind == SwitchKeyKind::Uses && values == &[0]);
        match (typing::has_result(operation), term) {
            (Some(false), _) => Ok(()),
            _ if unused => Ok(()),
            (None, Term::Step(_, None)) if self.source.restrict(0, &typing::void()).is_ok() => Ok(()),
            (_, Term::Step(_, None)) => Err(self
                .error("the source gives a value, but the last instruction has no result".to_owned())
                .with_help("use a fragment with HasNoUse to match only where the value is unused")),
            _ => match self.last_types.clone() {
                Some(types) => self.source.restrict(0, &types).map_err(|found| {
                    self.error(format!("the source gives {found}, but the result holds {}", typing::describe(&types)))
                }),
                None => match (self.size_of(Term::Bound(Binding::Node(0))), self.size_of(term)) {
                    (Some(source), Some(result)) if source == result => Ok(()),
                    _ => Err(self.error("the source and the result need types of one size".to_owned())),
                },
            },
        }
    }

    fn push(&mut self, kind: u32, subject: u32, terms: &[Term], bits: Option<u32>, types: Option<Types>) -> Term {
        let argument = |term: &Term| {
            let (kind, value) = match *term {
                Term::Bound(Binding::Node(node)) => (ArgumentRow::NODE, self.source.nodes[node].position.0.into()),
                Term::Bound(Binding::Selected(index)) => (ArgumentRow::SELECTED, index as i64),
                Term::Literal(value) => (ArgumentRow::IMMEDIATE, value),
                Term::Step(index, _) => (ArgumentRow::STEP, index as i64),
            };
            ArgumentRow { kind, value: Slice::of_number(value) }
        };
        let arguments = Slice { start: self.arguments.len() as u32, len: terms.len() as u32 };
        self.arguments.extend(terms.iter().map(argument));
        self.steps.push(StepRow { kind, subject, arguments });
        self.last_types = types;
        Term::Step(self.steps.len() - 1, bits)
    }

    fn term(&mut self, argument: &DagArg) -> Result<Term> {
        match (&argument.value, &argument.name) {
            (Value::Dag(dag), _) => self.dag(dag),
            (_, Some(name)) => self.bound(name),
            (value, None) => match (value.as_int(), self.schema.record(value)) {
                (Some(literal), _) => Ok(Term::Literal(literal)),
                (_, Some(instruction)) => self.apply(instruction, &[]),
                _ => Err(self.error(format!("a result cannot hold {}", self.schema.records.describe(value)))),
            },
        }
    }

    fn bound(&self, name: &Arc<str>) -> Result<Term> {
        match self.source.bindings.iter().find(|(other, _)| other == name) {
            Some((_, Binding::Node(0))) => {
                Err(self.error(format!("`${name}` is the very node that the pattern replaces")))
            }
            Some(&(_, binding)) => Ok(Term::Bound(binding)),
            None => {
                let known = self.source.bindings.iter().map(|(known, _)| &**known);
                Err(self.error(format!("the source has no operand named `${name}`")).with_suggestion(name, known))
            }
        }
    }

    fn dag(&mut self, dag: &Dag) -> Result<Term> {
        match self.schema.record(&dag.operator) {
            Some(operator) => self.apply(operator, &dag.args),
            None => Err(self.error("a node of a result needs an instruction".to_owned())),
        }
    }

    fn apply(&mut self, operator: Record<'_>, arguments: &[DagArg]) -> Result<Term> {
        match (self.schema.meaning(operator.id()), operator.name(), arguments) {
            (Some(Meaning::Instruction(signature)), name, _) => self.instruction(name, signature, arguments),
            (Some(Meaning::Type(_)), _, [inner]) => self.term(inner),
            (_, "in_order", [first @ .., last]) => {
                first.iter().try_for_each(|step| self.term(step).map(drop))?;
                self.term(last)
            }
            (_, "EXTRACT_SUBREG", [value, index]) => {
                let (value, (offset, bits)) = (self.term(value)?, self.subregister(index)?);
                if self.size_of(value).is_none_or(|size| offset + bits > 32 * size) {
                    return Err(self.error("EXTRACT_SUBREG needs a value whose type has that part".to_owned()));
                }
                Ok(self.push(StepRow::EXTRACT, offset << 16 | bits, &[value], Some(bits), None))
            }
            (_, "COPY_TO_REGCLASS", [value, class]) => {
                let (value, (id, row, bits, types)) = (self.term(value)?, self.register_class(class)?);
                self.check_operand("COPY_TO_REGCLASS", value, id)?;
                Ok(self.push(StepRow::COPY, row, &[value], Some(bits), Some(types)))
            }
            (_, "REG_SEQUENCE", [class, parts @ ..]) if parts.len() % 2 == 0 => self.sequence(class, parts),
            (_, name @ ("in_order" | "EXTRACT_SUBREG" | "COPY_TO_REGCLASS" | "REG_SEQUENCE"), _) => {
                Err(self.error(format!("`{name}` cannot take {} operands", arguments.len())))
            }
            (_, name, _) => Err(self.error(format!("`{name}` is not an instruction"))),
        }
    }

    /// The offset and size in bits.
    fn subregister(&self, argument: &DagArg) -> Result<(u32, u32)> {
        let index = self.schema.record(&argument.value).filter(|index| index.is_a("SubRegIndex"));
        let index = index.ok_or_else(|| self.error("expected a subregister, such as sub0".to_owned()))?;
        Ok((u32::from(index.int("Offset")? as u16), u32::from(index.int("Size")? as u16)))
    }

    fn register_class(&self, argument: &DagArg) -> Result<(RecordId, u32, u32, Types)> {
        let class = self.schema.record(&argument.value).map(Record::id);
        match class.zip(class.and_then(|id| self.schema.meaning(id))) {
            Some((id, Meaning::Register { record, bits, types })) => Ok((id, *record, *bits, types.clone())),
            _ => Err(self.error("expected a register class, such as VReg_64".to_owned())),
        }
    }

    fn sequence(&mut self, class: &DagArg, parts: &[DagArg]) -> Result<Term> {
        let (_, row, bits, types) = self.register_class(class)?;
        let count = parts.len() as u32 / 2;
        let mut terms = Vec::new();
        for (pair, index) in parts.chunks(2).zip(0..) {
            let (term, (offset, size)) = (self.term(&pair[0])?, self.subregister(&pair[1])?);
            if size * count != bits
                || offset != size * index
                || self.size_of(term).is_some_and(|it| it != size_class(size))
            {
                return Err(
                    self.error("REG_SEQUENCE needs equal parts that fill its class, the lowest first".to_owned())
                );
            }
            terms.push(term);
        }
        if terms.is_empty() {
            return Err(self.error("REG_SEQUENCE needs parts".to_owned()));
        }
        Ok(self.push(StepRow::SEQUENCE, row, &terms, Some(bits), Some(types)))
    }

    fn instruction(&mut self, name: &str, signature: &Signature, arguments: &[DagArg]) -> Result<Term> {
        let default = |class: &RecordId| match self.schema.meaning(*class) {
            Some(Meaning::Immediate { default }) => *default,
            _ => None,
        };
        let wanted = signature.inputs.len();
        let optional = signature.inputs.iter().filter_map(default).count();
        let Some(mut given_optional) =
            arguments.len().checked_sub(wanted - optional).filter(|&extra| extra <= optional)
        else {
            return Err(self.error(format!("`{name}` takes {wanted} operands, not {}", arguments.len())));
        };
        let mut arguments = arguments.iter();
        let mut terms = Vec::new();
        for class in &signature.inputs {
            let term = match default(class) {
                Some(value) if given_optional == 0 => Term::Literal(value),
                optional => {
                    given_optional -= usize::from(optional.is_some());
                    self.term(arguments.next().expect("the count was checked"))?
                }
            };
            self.check_operand(name, term, *class)?;
            terms.push(term);
        }
        self.predicates.extend(&signature.predicates);
        let (bits, types) = match signature.result.and_then(|class| self.schema.meaning(class)) {
            Some(Meaning::Register { bits, types, .. }) => (Some(*bits), Some(types.clone())),
            _ => (None, None),
        };
        Ok(self.push(StepRow::INSTRUCTION, signature.opcode, &terms, bits, types))
    }

    fn check_operand(&mut self, user: &str, term: Term, class: RecordId) -> Result<()> {
        let class_name = self.schema.records.get(class).name();
        let found = match (self.schema.meaning(class), term) {
            (_, Term::Literal(_) | Term::Bound(Binding::Selected(_))) => return Ok(()),
            (Some(Meaning::Register { types, .. }), Term::Bound(Binding::Node(node))) => {
                match self.source.restrict(node, types) {
                    Ok(()) => return Ok(()),
                    Err(found) => found,
                }
            }
            (Some(Meaning::Register { bits, .. }), Term::Step(_, Some(size)))
                if size_class(size) == size_class(*bits) =>
            {
                return Ok(());
            }
            (_, Term::Step(_, Some(size))) => format!("a result of {size} bits"),
            (_, Term::Step(_, None)) => "an instruction with no result".to_owned(),
            (_, Term::Bound(Binding::Node(node))) => match self.source.nodes[node].shape.kind {
                Kind::Constant | Kind::Literal(_) => return Ok(()),
                _ => "a value that may not be constant; match it with imm".to_owned(),
            },
        };
        Err(self.error(format!("an operand of `{user}` is {class_name}, which cannot take {found}")))
    }
}
