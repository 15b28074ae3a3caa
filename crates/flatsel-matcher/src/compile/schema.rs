//! Reads the records that patterns refer to: types, operators, predicates, selectors and instructions.

use std::fmt::Write;
use std::rc::Rc;

use flatsel_dag::Type;
use flatsel_tablegen::{Dag, Error, Record, RecordId, Records, Value};
use rustc_hash::FxHashMap;

use super::shape::Fragment;
use super::writer::{Writer, append};
use super::{Hooks, Result};
use crate::key::{self, Operation};
use crate::table::features::term;
use crate::table::rows::{ABSENT, InstructionRow, IntrinsicRow, OperandRow, PredicateRow, SelectorRow};

/// A sorted set of type keys.
pub type Types = Rc<[u32]>;

/// What a record means in a pattern.
#[derive(Clone)]
pub enum Meaning {
    Type(Types),
    Operator(Operation),
    Selector { index: u32, results: usize, complexity: i32, ty: Types },
    NodePredicate(u32),
    Predicate(u32),
    Register { record: u32, bits: u32, types: Types },
    Immediate { default: Option<i64> },
    Instruction(Rc<Signature>),
}

pub struct Signature {
    pub opcode: u32,
    pub result: Option<RecordId>,
    pub inputs: Vec<RecordId>,
    pub predicates: Vec<u32>,
}

pub struct Schema<'r> {
    pub records: &'r Records,
    meanings: Vec<Option<Meaning>>,
    /// The fragments that have been expanded, with none for one that is being expanded.
    pub fragments: FxHashMap<RecordId, Option<Rc<Fragment>>>,
}

impl<'r> Schema<'r> {
    pub fn read(records: &'r Records, writer: &mut Writer<'_>, hooks: Option<Hooks<'_>>) -> Result<Self> {
        let mut schema = Self { records, meanings: vec![None; records.len()], fragments: FxHashMap::default() };
        schema.define("ValueType", |_, record| value_type(record).map(Meaning::Type))?;
        schema.define("SDNode", |_, record| operator(record))?;
        schema.read_intrinsics(writer)?;
        schema.define("ComplexPattern", |schema, record| schema.selector(record, writer, hooks))?;
        schema.define("NodePredicate", |_, record| {
            if let Some(hooks) =
                hooks.filter(|hooks| !hooks.allows_others && !hooks.predicates.contains(&record.name()))
            {
                let error = record.error(format!("no predicate named `{}` is implemented", record.name()));
                return Err(error.with_suggestion(record.name(), hooks.predicates.iter().copied()));
            }
            let name = writer.text(record.name());
            Ok(Meaning::NodePredicate(append(&mut writer.table.node_predicates, &[name]).start))
        })?;
        schema.define("Predicate", |schema, record| {
            let mut program = Vec::new();
            schema.condition(record, record.dag("Condition")?, writer, &mut program)?;
            let row = PredicateRow { name: writer.text(record.name()), program: writer.numbers(&program) };
            Ok(Meaning::Predicate(append(&mut writer.table.predicates, &[row]).start))
        })?;
        schema.define("RegisterOperand", |schema, record| {
            let mut types = Vec::new();
            for ty in record.record_list("RegTypes")? {
                types.extend(schema.type_of(ty)?.iter());
            }
            types.sort_unstable();
            types.dedup();
            Ok(Meaning::Register {
                record: writer.record(record),
                bits: record.int("Size")? as u32,
                types: types.into(),
            })
        })?;
        schema.define("ImmediateOperand", |_, record| {
            Ok(Meaning::Immediate { default: optional_int(record, "Default") })
        })?;
        schema.define("Instruction", |schema, record| schema.instruction(record, writer))?;

        let table = &mut writer.table;
        let mut by_name: Vec<u32> = (0..table.instructions.len() as u32).collect();
        by_name.sort_unstable_by_key(|&opcode| table.text(table.instructions[opcode as usize].name));
        table.instructions_by_name = by_name.into();
        Ok(schema)
    }

    pub fn meaning(&self, id: RecordId) -> Option<&Meaning> {
        self.meanings[id.index()].as_ref()
    }

    /// The record that a value refers to.
    pub fn record(&self, value: &Value) -> Option<Record<'r>> {
        match value {
            Value::Record(id) => Some(self.records.get(*id)),
            _ => None,
        }
    }

    /// The numbers of the predicates of a `PredicateControl` record.
    pub fn predicates(&self, record: Record<'_>) -> Result<Vec<u32>> {
        let mut all = record.record_list("OtherPredicates")?;
        if record.get("FormPredicates").is_some() {
            all.extend(record.record_list("FormPredicates")?);
        }
        all.extend([record.record("SubtargetPredicate")?, record.record("True16Predicate")?]);
        all.retain(|predicate| predicate.name() != "TruePredicate");
        let number = |predicate: Record<'_>| match self.meaning(predicate.id()) {
            Some(Meaning::Predicate(index)) => Ok(*index),
            _ => Err(record.error(format!("`{}` is not a Predicate", predicate.name()))),
        };
        all.into_iter().map(number).collect()
    }

    fn define(&mut self, class: &str, mut read: impl FnMut(&Self, Record<'r>) -> Result<Meaning>) -> Result<()> {
        let mut errors = Vec::new();
        for record in self.records.derived_from(class) {
            match read(self, record) {
                Ok(meaning) => self.meanings[record.id().index()] = Some(meaning),
                Err(error) => errors.push(error),
            }
        }
        // Later classes refer to these records, and would only repeat their errors.
        Error::fail_with(errors)
    }

    fn type_of(&self, record: Record<'_>) -> Result<Types> {
        match self.meaning(record.id()) {
            Some(Meaning::Type(ty)) => Ok(ty.clone()),
            _ => Err(record.error(format!("`{}` is not a ValueType", record.name()))),
        }
    }

    fn read_intrinsics(&mut self, writer: &mut Writer<'_>) -> Result<()> {
        let named = self.records.derived_from("Intrinsic").map(|record| Ok((record.string("Name")?, record)));
        let mut intrinsics: Vec<(&str, Record<'_>)> = named.collect::<Result<_>>()?;
        intrinsics.sort_by_key(|&(name, _)| (name.len(), name));
        for (index, &(name, record)) in intrinsics.iter().enumerate() {
            if let Some((_, first)) = intrinsics[..index].last().filter(|(other, _)| *other == name) {
                let error = record.error(format!("the intrinsic `{name}` already has the record `{}`", first.name()));
                return Err(error.with_note(first.span(), "first defined here"));
            }
            let row = IntrinsicRow { name: writer.text(name), record: writer.record(record) };
            writer.table.intrinsics.to_mut().push(row);
            self.meanings[record.id().index()] = Some(Meaning::Operator(Operation::Intrinsic(index)));
        }
        Ok(())
    }

    fn selector(&self, record: Record<'_>, writer: &mut Writer<'_>, hooks: Option<Hooks<'_>>) -> Result<Meaning> {
        let name = record.get("Code").and_then(Value::as_str).unwrap_or(record.name());
        let results = record.int("NumOperands")?;
        let allowed = match hooks.map(|hooks| (hooks, hooks.selectors.iter().find(|(known, _)| *known == name))) {
            None | Some((Hooks { allows_others: true, .. }, None)) => 1..=4,
            Some((_, Some(&(_, count)))) => count as i64..=count as i64,
            Some((hooks, None)) => {
                let error = record.error(format!("no selector named `{name}` is implemented"));
                return Err(error.with_suggestion(name, hooks.selectors.iter().map(|(known, _)| *known)));
            }
        };
        if !allowed.contains(&results) {
            return Err(record.field_error("NumOperands", format!("`{name}` cannot give {results} operands")));
        }
        let accepts = writer.text(record.get("AcceptsLike").and_then(Value::as_str).unwrap_or(name));
        let row = SelectorRow { name: writer.text(name), accepts, results: results as u32 };
        Ok(Meaning::Selector {
            index: append(&mut writer.table.selectors, &[row]).start,
            results: results as usize,
            complexity: record.int("Complexity")?.clamp(i16::MIN.into(), i16::MAX.into()) as i32,
            ty: self.type_of(record.record("Ty")?)?,
        })
    }

    fn condition(&self, owner: Record<'_>, dag: &Dag, writer: &mut Writer<'_>, program: &mut Vec<u32>) -> Result<()> {
        let wrong = |what: &Value| {
            let message = format!("a condition cannot hold {}", self.records.describe(what));
            owner
                .field_error("Condition", message)
                .with_help("combine features and predicates with all_of, any_of and not")
        };
        let push = |kind: u32, rest: u32, program: &mut Vec<u32>| program.push(rest << term::KIND_BITS | kind);
        for argument in &dag.args {
            match (&argument.value, self.record(&argument.value)) {
                (Value::Dag(inner), _) => self.condition(owner, inner, writer, program)?,
                (_, Some(feature)) if feature.is_a("Feature") => push(term::FEATURE, writer.record(feature), program),
                (value, record) => match record.and_then(|record| self.meaning(record.id())) {
                    Some(Meaning::Predicate(index)) => push(term::PREDICATE, *index, program),
                    _ => return Err(wrong(value)),
                },
            }
        }
        let kind = match self.record(&dag.operator).map(Record::name) {
            Some("all_of") => term::ALL,
            Some("any_of") => term::ANY,
            Some("not") if dag.args.len() == 1 => term::NOT,
            _ => return Err(wrong(&dag.operator)),
        };
        push(kind, dag.args.len() as u32, program);
        Ok(())
    }

    fn instruction(&self, record: Record<'_>, writer: &mut Writer<'_>) -> Result<Meaning> {
        let mut operands = |field: &str, registers_only: bool| {
            let (mut ids, mut rows) = (Vec::new(), Vec::new());
            for argument in &record.dag(field)?.args {
                let class = self.record(&argument.value).filter(|class| match self.meaning(class.id()) {
                    Some(Meaning::Register { .. }) => true,
                    Some(Meaning::Immediate { .. }) => !registers_only,
                    _ => false,
                });
                let (Some(class), Some(name)) = (class, &argument.name) else {
                    let found = self.records.print(&argument.value);
                    return Err(
                        record.field_error(field, format!("`{found}` is not a named operand, such as VGPR_32:$vdst"))
                    );
                };
                ids.push(class.id());
                rows.push(OperandRow { name: writer.text(name), record: writer.record(class) });
            }
            Ok((ids, writer.operands(&rows)))
        };
        let (results, outputs) = operands("OutOperandList", true)?;
        let (input_classes, inputs) = operands("InOperandList", false)?;

        let mut implicit = String::new();
        for (field, keyword) in [("Defs", "implicit-def"), ("Uses", "implicit")] {
            for register in record.record_list(field)? {
                let _ = write!(implicit, ", {keyword} ${}", register.string("Name")?);
            }
        }
        let predicates = self.predicates(record)?;
        let row = InstructionRow {
            name: writer.text(record.name()),
            record: writer.record(record),
            requirement: writer.requirement(predicates.clone()),
            outputs,
            inputs,
            implicit: writer.text(&implicit),
            tied: tied_input(record)?,
        };
        let opcode = append(&mut writer.table.instructions, &[row]).start;
        let signature = Signature { opcode, result: results.first().copied(), inputs: input_classes, predicates };
        Ok(Meaning::Instruction(Rc::new(signature)))
    }
}

pub fn optional_int(record: Record<'_>, field: &str) -> Option<i64> {
    record.get(field)?.as_int()
}

fn value_type(record: Record<'_>) -> Result<Types> {
    let size = |field: &str, least: u16| {
        let value = u16::try_from(record.int(field)?).ok().filter(|value| (least..=2048).contains(value));
        value.ok_or_else(|| record.field_error(field, format!("{field} must be in {least}..2048")))
    };
    let element = match record.string("Kind")? {
        "int" => Type::int(size("ElementBits", 1)?),
        "float" => Type::float(size("ElementBits", 1)?),
        "bfloat" => Type::BF16,
        other => return Err(record.field_error("Kind", format!("`{other}` is not int, float or bfloat"))),
    };
    Ok([key::of_type(element.vector(size("Lanes", 0)?))].into())
}

fn operator(record: Record<'_>) -> Result<Meaning> {
    let opcode = record.string("Opcode")?;
    Operation::parse(opcode).map(Meaning::Operator).ok_or_else(|| {
        let error = record.field_error("Opcode", format!("`{opcode}` is not an operation of the DAG"));
        error.with_suggestion(opcode, flatsel_dag::Op::ALL.iter().map(|op| op.name()))
    })
}

fn tied_input(record: Record<'_>) -> Result<u32> {
    let constraint = record.string("Constraints")?;
    if constraint.is_empty() {
        return Ok(ABSENT);
    }
    let names: Vec<&str> = constraint.split('=').map(|side| side.trim().trim_start_matches('$')).collect();
    let find = |field: &str| {
        let operands = &record.dag(field).ok()?.args;
        operands.iter().position(|operand| operand.name.as_deref().is_some_and(|name| names.contains(&name)))
    };
    match (names.len(), find("OutOperandList"), find("InOperandList")) {
        (2, Some(0), Some(input)) => Ok(input as u32),
        _ => {
            Err(record
                .field_error("Constraints", "a constraint ties the first result to an input: \"$vdst = $vdst_in\""))
        }
    }
}
