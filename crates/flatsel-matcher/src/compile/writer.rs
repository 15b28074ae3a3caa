//! Fills the sections of a table, sharing what is equal.

use std::borrow::Cow;
use std::hash::Hash;

use flatsel_tablegen::{Record, Records, Value};
use rustc_hash::FxHashMap;

use crate::Table;
use crate::table::rows::{
    ABSENT, ArgumentRow, CheckRow, ClassRow, FieldRow, OperandRow, RecordRow, Slice, StepRow, Text, ValueRow,
};

pub struct Writer<'r> {
    pub table: Table,
    records: &'r Records,
    texts: FxHashMap<Box<str>, Text>,
    numbers: Lists<u32>,
    steps: Lists<StepRow>,
    arguments: Lists<ArgumentRow>,
    operands: Lists<OperandRow>,
    checks: FxHashMap<CheckRow, u32>,
    requirements: FxHashMap<Slice, u32>,
    /// For each record, its row, if it has one yet.
    record_rows: Vec<u32>,
}

/// Adds rows to a section.
pub fn append<Row: Clone>(section: &mut Cow<'static, [Row]>, rows: &[Row]) -> Slice {
    let slice = Slice { start: section.len() as u32, len: rows.len() as u32 };
    section.to_mut().extend_from_slice(rows);
    slice
}

/// The lists that a section has, each with its place.
type Lists<Row> = FxHashMap<Box<[Row]>, Slice>;

/// Adds rows to a section unless it has them. Selection then finds the few that it reads in the processor's cache.
fn share<Row: Copy + Eq + Hash>(lists: &mut Lists<Row>, section: &mut Cow<'static, [Row]>, rows: &[Row]) -> Slice {
    lists.get(rows).copied().unwrap_or_else(|| *lists.entry(rows.into()).or_insert(append(section, rows)))
}

impl<'r> Writer<'r> {
    /// Starts a table that holds the `TargetData` records.
    pub fn new(records: &'r Records) -> Self {
        let mut writer = Self {
            table: Table::default(),
            records,
            texts: FxHashMap::default(),
            numbers: Lists::default(),
            steps: Lists::default(),
            arguments: Lists::default(),
            operands: Lists::default(),
            checks: FxHashMap::default(),
            requirements: FxHashMap::default(),
            record_rows: vec![ABSENT; records.len()],
        };
        writer.copy_target_data();
        writer
    }

    pub fn finish(self) -> Table {
        self.table
    }

    /// Text that is likely to come again.
    pub fn text(&mut self, text: &str) -> Text {
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let stored = self.prose(text);
        self.texts.insert(text.into(), stored);
        stored
    }

    /// Text that is not worth sharing.
    pub fn prose(&mut self, text: &str) -> Text {
        let stored = Text(Slice { start: self.table.text.len() as u32, len: text.len() as u32 });
        self.table.text.to_mut().push_str(text);
        stored
    }

    /// Equal lists get equal slices.
    pub fn numbers(&mut self, numbers: &[u32]) -> Slice {
        share(&mut self.numbers, &mut self.table.numbers, numbers)
    }

    pub fn operands(&mut self, operands: &[OperandRow]) -> Slice {
        share(&mut self.operands, &mut self.table.operands, operands)
    }

    /// The places of one pattern's steps and of its arguments. Each step comes with a slice of `arguments`.
    pub fn steps(&mut self, mut steps: Vec<StepRow>, arguments: &[ArgumentRow]) -> (Slice, Slice) {
        let arguments = share(&mut self.arguments, &mut self.table.arguments, arguments);
        for step in steps.iter_mut() {
            step.arguments.start += arguments.start;
        }
        (share(&mut self.steps, &mut self.table.steps, &steps), arguments)
    }

    pub fn check(&mut self, row: CheckRow) -> u32 {
        *self.checks.entry(row).or_insert_with(|| append(&mut self.table.checks, &[row]).start)
    }

    pub fn requirement(&mut self, mut predicates: Vec<u32>) -> u32 {
        predicates.sort_unstable();
        predicates.dedup();
        let slice = self.numbers(&predicates);
        *self.requirements.entry(slice).or_insert_with(|| append(&mut self.table.requirements, &[slice]).start)
    }

    /// The number of a record's row. One that is not `TargetData` gets a row with only its name.
    pub fn record(&mut self, record: Record<'_>) -> u32 {
        if self.record_rows[record.id().index()] == ABSENT {
            let row = RecordRow { name: self.prose(record.name()), fields: Slice::default() };
            self.record_rows[record.id().index()] = append(&mut self.table.records, &[row]).start;
        }
        self.record_rows[record.id().index()]
    }

    fn copy_target_data(&mut self) {
        let exported: Vec<Record<'r>> = self.records.derived_from("TargetData").collect();
        let mut classes: FxHashMap<&str, Vec<u32>> = FxHashMap::default();
        for &record in &exported {
            let row = self.record(record);
            for class in record.superclasses() {
                classes.entry(class).or_default().push(row);
            }
        }
        let mut fields = Vec::new();
        for (row, record) in exported.into_iter().enumerate() {
            fields.clear();
            for (name, value) in record.fields() {
                if let Some(value) = self.value(value) {
                    fields.push(FieldRow { name: self.text(name), value });
                }
            }
            self.table.records.to_mut()[row].fields = append(&mut self.table.fields, &fields);
        }
        let mut classes: Vec<_> = classes.into_iter().collect();
        classes.sort_unstable();
        self.table.classes = classes
            .iter()
            .map(|(name, members)| ClassRow { name: self.text(name), records: self.numbers(members) })
            .collect();
    }

    /// The evaluator limits how deep values nest, and so how deep this recurses.
    fn value(&mut self, value: &Value) -> Option<ValueRow> {
        let (kind, value) = match value {
            Value::String(text) => (ValueRow::STRING, self.text(text).0),
            Value::Record(id) => (ValueRow::RECORD, Slice::of_number(self.record(self.records.get(*id)).into())),
            Value::List(list) => {
                let items: Vec<ValueRow> = list.iter().filter_map(|item| self.value(item)).collect();
                (ValueRow::LIST, append(&mut self.table.items, &items))
            }
            _ => (ValueRow::INT, Slice::of_number(value.as_int()?)),
        };
        Some(ValueRow { kind, value })
    }
}
