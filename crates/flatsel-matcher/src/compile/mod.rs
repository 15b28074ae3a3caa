//! The pattern compiler: records to typed shapes, to ranked lists of checks, to a decision tree.

mod lower;
mod overlap;
mod result;
mod schema;
mod shape;
mod tree;
mod typing;
mod writer;

use std::cmp::Reverse;

use flatsel_tablegen::{Error, FileId, Record, Records, Source, SourceMap, evaluate};

use crate::Table;
use crate::table::rows::{PatternRow, PlaceRow, Slice, SourceRow};
use schema::Schema;
use writer::Writer;

type Result<T> = std::result::Result<T, Error>;

/// How many variants the fragments and commutative operators of one pattern may give it.
const MAX_VARIANTS: usize = 4096;
/// How many nodes the variants of all the patterns may have together.
const MAX_TOTAL_NODES: usize = 1_000_000;

/// How many records may fail before the rest are left unread. Many may share one mistake.
const MAX_FAILED_RECORDS: usize = 2000;

/// The selectors and predicates that the target's code provides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks<'a> {
    /// The `ComplexPattern` names, each with the number of operands that it gives.
    pub selectors: &'a [(&'a str, usize)],
    /// The `NodePredicate` names.
    pub predicates: &'a [&'a str],
    /// Whether other names are allowed too, because their code is given later.
    pub allows_others: bool,
}

/// Compiles `roots`, in order, into one table. Between patterns of equal complexity, one from a later root wins.
///
/// `include` gets the path of an `include` and the name of the file that holds it. With `hooks`, a selector or
/// predicate that is not among them is an error; a build script that generates code from the names passes none.
/// An error holds [all](Error::all) the mistakes that were found, and a table has [warnings](Table::warnings).
pub fn compile(
    sources: &mut SourceMap,
    roots: Vec<Source>,
    include: impl FnMut(&str, &str) -> std::result::Result<Source, String>,
    hooks: Option<Hooks<'_>>,
) -> Result<Table> {
    let root_names: Vec<String> = roots.iter().map(|root| root.name.clone()).collect();
    let records = evaluate(sources, roots, include)?;
    let root_files: Vec<FileId> = root_names
        .iter()
        .filter_map(|name| sources.files().filter(|&file| sources.name(file) == name).last())
        .collect();
    let layer_of = |file| root_files.iter().filter(|&&root| root <= file).count().saturating_sub(1) as u32;
    compile_records(sources, &records, &layer_of, hooks)
}

/// As [`compile`], for records that have been evaluated. `layer_of` gives the number of the root that a file came with.
pub fn compile_records(
    sources: &SourceMap,
    records: &Records,
    layer_of: &dyn Fn(FileId) -> u32,
    hooks: Option<Hooks<'_>>,
) -> Result<Table> {
    let mut writer = Writer::new(records);
    let mut schema = Schema::read(records, &mut writer, hooks)?;
    let (mut ranked, mut errors, mut nodes) = (Vec::new(), Vec::new(), 0);
    for record in records.derived_from("Pat") {
        let outcome = describe(record, sources, layer_of, &mut writer)
            .and_then(|about| variants(&mut schema, &mut writer, record, about, &mut nodes));
        match outcome {
            Ok(variants) => ranked.extend(variants),
            Err(error) => errors.push(error),
        }
        if nodes > MAX_TOTAL_NODES || errors.len() >= MAX_FAILED_RECORDS {
            break;
        }
    }
    Error::fail_with(errors)?;
    ranked.sort_by_key(|it| (Reverse(it.about.complexity), Reverse(it.about.layer), it.instructions));

    let mut table = writer.finish();
    table.patterns = ranked.iter().map(|it| it.row).collect();
    table.sources = ranked.iter().map(|it| it.about).collect();
    table.tree = tree::build(&table).into();
    for warning in overlap::warnings(&table) {
        table.warn(warning, sources);
    }
    Ok(table)
}

/// One variant of a pattern, with what ranks it.
struct Variant {
    row: PatternRow,
    about: SourceRow,
    instructions: usize,
}

/// Lowers each variant of a record. `nodes` counts the nodes of all variants so far.
fn variants(
    schema: &mut Schema<'_>,
    writer: &mut Writer<'_>,
    record: Record<'_>,
    about: SourceRow,
    nodes: &mut usize,
) -> Result<Vec<Variant>> {
    let mut variants: Vec<Variant> = Vec::new();
    for shape in shape::variants(schema, record)? {
        *nodes += shape.size();
        if *nodes > MAX_TOTAL_NODES {
            return Err(
                record.error(format!("the variants of the patterns have more than {MAX_TOTAL_NODES} nodes in all"))
            );
        }
        let lower::Lowered { row, terms, instructions } = lower::pattern(schema, writer, record, shape)?;
        // Swapping operands that are checked alike gives a variant that could never win.
        if variants.iter().all(|earlier| earlier.row.checks != row.checks) {
            let complexity = terms.iter().sum::<i32>() + about.added_complexity;
            variants.push(Variant { row, about: SourceRow { complexity, terms, ..about }, instructions });
        }
    }
    Ok(variants)
}

/// What the variants of one record have in common.
fn describe(
    record: Record<'_>,
    sources: &SourceMap,
    layer_of: &dyn Fn(FileId) -> u32,
    writer: &mut Writer<'_>,
) -> Result<SourceRow> {
    let spans = std::iter::once(record.span()).chain(record.instantiations().iter().copied());
    let outermost = record.instantiations().last().copied().unwrap_or(record.span());
    let mut places = Vec::new();
    for span in spans {
        let bytes = Slice { start: span.start, len: span.end - span.start };
        places.push(PlaceRow {
            file: writer.text(sources.name(span.file)),
            file_id: span.file.0,
            line: sources.line(span),
            bytes,
        });
    }
    let added = record.int("AddedComplexity")?;
    let added_complexity = i32::from(i16::try_from(added).map_err(|_| {
        record.field_error("AddedComplexity", format!("AddedComplexity {added} is outside -32768..32767"))
    })?);
    // A pattern that was translated from another dialect shows the text that its author wrote.
    let written = |part: &str| record.get(&format!("Written{part}"))?.as_str();
    let mut print = |field| match (written(field), record.get(field)) {
        (Some(text), _) => writer.prose(text),
        (None, dag) => writer.prose(&dag.map_or_else(String::new, |dag| record.records().print_as_written(dag))),
    };
    let (source, result) = (print("PatternToMatch"), print("Result"));
    Ok(SourceRow {
        name: writer.prose(record.name()),
        class: writer.text(written("Class").or(record.superclasses().next_back()).unwrap_or_default()),
        source,
        result,
        places: writer::append(&mut writer.table.places, &places),
        added_complexity,
        layer: layer_of(outermost.file),
        ..SourceRow::default()
    })
}
