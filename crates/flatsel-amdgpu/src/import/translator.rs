//! The state of a translation: the text so far, what each of LLVM's records became, and what could not be mapped.

use std::collections::BTreeMap;

use flatsel_matcher::Table;
use flatsel_tablegen::{Error, Record, RecordId, Records};
use rustc_hash::FxHashMap;

use super::outermost_place;

/// Why a record has no translation.
#[derive(Clone)]
pub enum Failure {
    /// The mapping has nothing for this record, which is the one that failed or one that it uses.
    Unmapped(RecordId, String),
    /// A record lacks a field that every release has.
    Invalid(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

/// Text in our dialect: usually the name of a record.
pub type Translated = Result<String, Failure>;

pub fn unmapped<T>(record: Record<'_>, message: String) -> Result<T, Failure> {
    Err(Failure::Unmapped(record.id(), message))
}

pub struct Translator<'r> {
    pub llvm: &'r Records,
    pub stock: &'r Table,
    /// The mapping's records, by their class and by their `From` without its spaces.
    mapping: FxHashMap<(&'r str, String), Record<'r>>,
    translated: FxHashMap<RecordId, Translated>,
    /// The features that follow the tree, by their names in `-mattr`, each with the name of our record.
    pub features: BTreeMap<String, String>,
    /// For each cause, the records that are left out because of it.
    left_out: BTreeMap<(RecordId, String), Vec<RecordId>>,
    text: String,
    originals: Vec<(String, RecordId)>,
}

pub struct Translation {
    pub text: String,
    /// The name of each record in the text that stands for one of LLVM's.
    pub originals: Vec<(String, RecordId)>,
    pub warnings: Vec<Error>,
}

impl<'r> Translator<'r> {
    pub fn new(llvm: &'r Records, stock: &'r Table) -> Result<Self, Error> {
        let mut mapping = FxHashMap::default();
        for record in llvm.derived_from("FlatselMapping") {
            for class in record.superclasses() {
                mapping.insert((class, without_spaces(record.string("From")?)), record);
            }
        }
        Ok(Self {
            llvm,
            stock,
            mapping,
            translated: FxHashMap::default(),
            features: BTreeMap::new(),
            left_out: BTreeMap::new(),
            text: String::new(),
            originals: Vec::new(),
        })
    }

    /// The last record of a mapping class whose `From` is `from`.
    pub fn mapped(&self, class: &'static str, from: &str) -> Option<Record<'r>> {
        self.mapping.get(&(class, without_spaces(from))).copied()
    }

    /// Translates a record the first time that it is asked for.
    pub fn once(&mut self, record: Record<'r>, translate: impl FnOnce(&mut Self) -> Translated) -> Translated {
        if let Some(known) = self.translated.get(&record.id()) {
            return known.clone();
        }
        self.translated.insert(record.id(), unmapped(record, format!("`{}` contains itself", record.name())));
        let outcome = translate(self);
        self.translated.insert(record.id(), outcome.clone());
        outcome
    }

    /// Adds a statement to the text.
    pub fn write(&mut self, statement: &str) {
        self.text.push_str(statement);
        self.text.push('\n');
    }

    /// Defines a record that stands for `original`, under a name that no stock record has. `body` follows the colon.
    pub fn define(&mut self, original: Record<'_>, body: &str) -> String {
        let name = format!("llvm_{}", self.originals.len());
        self.define_as(&name, original, body);
        name
    }

    /// The same under a given name.
    pub fn define_as(&mut self, name: &str, original: Record<'_>, body: &str) {
        self.write(&format!("def {} : {body}", quoted(name)));
        self.originals.push((name.to_owned(), original.id()));
    }

    /// The outcome of translating `record`. If it could not be mapped, that is noted for a warning.
    pub fn or_left_out<T>(&mut self, record: Record<'_>, outcome: Result<T, Failure>) -> Result<Option<T>, Error> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(Failure::Invalid(error)) => Err(error),
            Err(Failure::Unmapped(cause, message)) => {
                self.left_out.entry((cause, message)).or_default().push(record.id());
                Ok(None)
            }
        }
    }

    pub fn finish(self) -> Translation {
        let warning = |((cause, message), records): ((RecordId, String), Vec<RecordId>)| {
            let count = match records.len() {
                1 => "1 record is".to_owned(),
                count => format!("{count} records are"),
            };
            let place = |id| outermost_place(self.llvm.get(id));
            Error::new(place(cause), format!("{message}, so {count} left out"))
                .with_note(place(records[0]), "the first of them")
                .with_help("a further --patterns file can add to the records of llvm-mapping.td")
        };
        let warnings = self.left_out.into_iter().map(warning).collect();
        Translation { text: self.text, originals: self.originals, warnings }
    }
}

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A string literal.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A dag, from the text of its parts.
pub fn dag(operator: &str, arguments: &[String]) -> String {
    format!("({operator} {})", arguments.join(", "))
}

/// A bit or a number that a record may lack, or leave unset.
pub fn optional(record: Record<'_>, field: &str) -> Option<i64> {
    record.get(field)?.as_int()
}

pub fn is_set(record: Record<'_>, field: &str) -> bool {
    optional(record, field).is_some_and(|value| value != 0)
}
