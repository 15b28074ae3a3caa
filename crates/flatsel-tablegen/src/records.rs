//! The result of evaluation, and typed access to it.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::{Dag, Error, Span, Value};

/// The interned name of a field, a variable or a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    names: Vec<Arc<str>>,
    by_name: FxHashMap<Arc<str>, Symbol>,
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Symbol {
        self.find(name).unwrap_or_else(|| {
            let (symbol, name) = (Symbol(self.names.len() as u32), Arc::<str>::from(name));
            self.names.push(name.clone());
            self.by_name.insert(name, symbol);
            symbol
        })
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied()
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        &self.names[symbol.0 as usize]
    }
}

/// A record's position in definition order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(pub(crate) u32);

impl RecordId {
    /// The position, below [`Records::len`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: Symbol,
    pub value: Value,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct RecordData {
    pub name: Arc<str>,
    pub anonymous: bool,
    pub superclasses: Vec<Symbol>,
    pub fields: Vec<Field>,
    pub span: Span,
    pub instantiations: Vec<Span>,
    /// The class and the arguments, if a `Class<arguments>` expression made it.
    pub instance_of: Option<(Symbol, Vec<Value>)>,
}

/// Every `def`, in definition order.
#[derive(Debug, Default)]
pub struct Records {
    pub(crate) symbols: Symbols,
    pub(crate) defs: Vec<RecordData>,
    pub(crate) by_name: FxHashMap<Arc<str>, RecordId>,
}

impl Records {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.defs.len()
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.defs.is_empty()
    }

    /// The record with this id.
    pub fn get(&self, id: RecordId) -> Record<'_> {
        Record { records: self, id }
    }

    /// The record with this name.
    pub fn find(&self, name: &str) -> Option<Record<'_>> {
        self.by_name.get(name).map(|&id| self.get(id))
    }

    /// Makes a record that was translated from `original` show that one's name and places, in listings and in errors.
    /// The two must have been read into one source map. [`find`](Self::find) still takes its own name.
    pub fn attribute_to(&mut self, id: RecordId, original: Record<'_>) {
        let record = &mut self.defs[id.index()];
        record.name = original.data().name.clone();
        record.span = original.span();
        record.instantiations = original.instantiations().to_vec();
        for field in &mut record.fields {
            field.span = original.span();
        }
    }

    /// All records, in definition order.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.defs.len() as u32).map(|index| self.get(RecordId(index)))
    }

    /// The records that derive from `class`, directly or not, in definition order.
    pub fn derived_from(&self, class: &str) -> impl Iterator<Item = Record<'_>> + use<'_> {
        let class = self.symbols.find(class);
        self.iter().filter(move |record| class.is_some_and(|class| record.derives_from(class)))
    }
}

/// One `def`. The typed getters fail, with the record's places, when a field is missing, unset or of another type.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    records: &'a Records,
    id: RecordId,
}

impl<'a> Record<'a> {
    fn data(self) -> &'a RecordData {
        &self.records.defs[self.id.index()]
    }

    pub(crate) fn derives_from(self, class: Symbol) -> bool {
        self.data().superclasses.contains(&class)
    }

    pub(crate) fn field(self, name: Symbol) -> Option<&'a Field> {
        self.data().fields.iter().find(|field| field.name == name)
    }

    /// The id that values refer to it by.
    pub fn id(self) -> RecordId {
        self.id
    }

    /// The set that it belongs to.
    pub fn records(self) -> &'a Records {
        self.records
    }

    /// Its name, which is `anonymous_N` if it was given none.
    pub fn name(self) -> &'a str {
        &self.data().name
    }

    /// Whether it was given no name.
    pub fn is_anonymous(self) -> bool {
        self.data().anonymous
    }

    /// Its `def` up to the body, or the `Class<...>` expression that made it.
    pub fn span(self) -> Span {
        self.data().span
    }

    /// Each `defm` (or inheriting `multiclass`) that led to it, innermost first.
    pub fn instantiations(self) -> &'a [Span] {
        &self.data().instantiations
    }

    /// All its classes, each after its own superclasses.
    pub fn superclasses(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.data().superclasses.iter().map(|&class| self.records.symbols.name(class))
    }

    /// Whether it derives from `class`, directly or not.
    pub fn is_a(self, class: &str) -> bool {
        self.records.symbols.find(class).is_some_and(|class| self.derives_from(class))
    }

    /// Its fields, in order of declaration.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.data().fields.iter().map(|field| (self.records.symbols.name(field.name), &field.value))
    }

    /// A field's value, if the field exists.
    pub fn get(self, field: &str) -> Option<&'a Value> {
        Some(&self.field(self.records.symbols.find(field)?)?.value)
    }

    /// Where a field's value was written, following template arguments back to the caller.
    pub fn field_span(self, field: &str) -> Span {
        self.records.symbols.find(field).and_then(|name| self.field(name)).map_or(self.span(), |field| field.span)
    }

    /// An error at its `def`, with a note for each instantiation.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(self.span(), message).within(self.span(), self.instantiations())
    }

    /// An error at a field's value, with notes for the `def` and each instantiation.
    pub fn field_error(self, field: &str, message: impl Into<String>) -> Error {
        Error::new(self.field_span(field), message).within(self.span(), self.instantiations())
    }

    fn typed<T>(self, field: &str, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        let value = self.get(field).ok_or_else(|| self.error(format!("`{}` has no field `{field}`", self.name())))?;
        read(value).ok_or_else(|| {
            let found = self.records.describe(value);
            self.field_error(field, format!("`{field}` of `{}` must be {wanted}, but is {found}", self.name()))
        })
    }

    /// An `int`, `bit` or `bits` field.
    pub fn int(self, field: &str) -> Result<i64> {
        self.typed(field, "a number", Value::as_int)
    }

    /// A `bit` field.
    pub fn bit(self, field: &str) -> Result<bool> {
        self.typed(field, "a bit", Value::as_bool)
    }

    /// A `string` field.
    pub fn string(self, field: &str) -> Result<&'a str> {
        self.typed(field, "a string", Value::as_str)
    }

    /// A `list` field.
    pub fn list(self, field: &str) -> Result<&'a [Value]> {
        self.typed(field, "a list", Value::as_list)
    }

    /// A `dag` field.
    pub fn dag(self, field: &str) -> Result<&'a Dag> {
        self.typed(field, "a dag", Value::as_dag)
    }

    /// A field that refers to a record.
    pub fn record(self, field: &str) -> Result<Record<'a>> {
        self.typed(field, "a record", |value| Some(self.records.get(value.as_record()?)))
    }

    /// A field that lists records.
    pub fn record_list(self, field: &str) -> Result<Vec<Record<'a>>> {
        let record = |item: &Value| Some(self.records.get(item.as_record()?));
        self.typed(field, "a list of records", |value| value.as_list()?.iter().map(record).collect())
    }
}

impl PartialEq for Record<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
