//! The target's own records, which the compiler copies without reading them.

use super::Table;
use super::rows::{Slice, ValueRow};

/// A record of the class `TargetData`. A field that is unset is absent.
#[derive(Clone, Copy)]
pub struct Data<'t> {
    table: &'t Table,
    index: u32,
}

/// The value of a field of a [`Data`] record, or an element of such a value.
#[derive(Clone, Copy)]
pub struct Datum<'t> {
    table: &'t Table,
    row: ValueRow,
}

impl Table {
    /// The `TargetData` records of a class, in definition order.
    pub fn records(&self, class: &str) -> impl ExactSizeIterator<Item = Data<'_>> + Clone + use<'_> {
        self.members(class).iter().map(|&index| self.record(index))
    }

    /// The record with this [`index`](Data::index).
    #[inline]
    pub fn record(&self, index: u32) -> Data<'_> {
        Data { table: self, index }
    }

    pub(crate) fn members(&self, class: &str) -> &[u32] {
        let found = self.classes.binary_search_by(|row| self.text(row.name).cmp(class));
        found.map_or(&[], |index| self.numbers(self.classes[index].records))
    }
}

impl<'t> Data<'t> {
    /// Its number in the table, which grows with definition order.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// The record's own name.
    pub fn name(self) -> &'t str {
        self.table.text(self.table.records[self.index as usize].name)
    }

    /// Whether it derives from a class.
    pub fn is_a(self, class: &str) -> bool {
        self.table.members(class).binary_search(&self.index).is_ok()
    }

    /// A field's value.
    pub fn get(self, field: &str) -> Option<Datum<'t>> {
        let table = self.table;
        let fields = &table.fields[table.records[self.index as usize].fields.range()];
        let (text, field) = (table.text.as_bytes(), field.as_bytes());
        // Most fields differ in their length or their first letter, which is cheaper to see than a full comparison.
        let is_like = |name: Slice| name.len as usize == field.len() && text.get(name.start as usize) == field.first();
        let row = fields.iter().find(|row| is_like(row.name.0) && text[row.name.0.range()] == *field)?;
        Some(Datum { table, row: row.value })
    }

    /// An `int`, `bit` or `bits` field.
    pub fn int(self, field: &str) -> Option<i64> {
        self.get(field)?.int()
    }

    /// Whether a field is there and is not 0.
    pub fn bit(self, field: &str) -> bool {
        self.int(field).is_some_and(|value| value != 0)
    }

    /// A `string` field.
    pub fn string(self, field: &str) -> Option<&'t str> {
        self.get(field)?.string()
    }

    /// A field that refers to a record. One that is not `TargetData` has only its name.
    pub fn record(self, field: &str) -> Option<Data<'t>> {
        self.get(field)?.record()
    }

    /// The elements of a `list` field, or none if there is no such list.
    pub fn list(self, field: &str) -> impl Iterator<Item = Datum<'t>> + use<'t> {
        self.get(field).into_iter().flat_map(Datum::list)
    }
}

impl PartialEq for Data<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl std::fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl<'t> Datum<'t> {
    /// The number that it is.
    pub fn int(self) -> Option<i64> {
        (self.row.kind == ValueRow::INT).then(|| self.row.value.number())
    }

    /// The string that it is.
    pub fn string(self) -> Option<&'t str> {
        (self.row.kind == ValueRow::STRING).then(|| &self.table.text[self.row.value.range()])
    }

    /// The record that it refers to.
    pub fn record(self) -> Option<Data<'t>> {
        (self.row.kind == ValueRow::RECORD).then(|| self.table.record(self.row.value.start))
    }

    /// The elements of the list that it is.
    pub fn list(self) -> impl Iterator<Item = Datum<'t>> {
        let table = self.table;
        let items = if self.row.kind == ValueRow::LIST { &table.items[self.row.value.range()] } else { &[] };
        items.iter().map(move |&row| Datum { table, row })
    }
}
