//! The pattern compiler: records to typed shapes, to ranked lists of checks, to a decision tree.

mod lower;
mod result;
mod schema;
mod shape;
mod tree;
mod typing;
mod writer;

use std::cmp::Reverse;

use flatsel_tablegen::{Error, FileId, Record, Source, SourceMap, evaluate};

use crate::Table;
use crate::table::rows::{PatternRow, PlaceRow, Slice, SourceRow};
use schema::Schema;
use writer::Writer;

type Result<T> = std::result::Result<T, Error>;

/// How many variants the fragments and commutative operators of one pattern may give it.
const MAX_VARIANTS: usize = 4096;
/// How many nodes the variants of all the patterns may have together.
const MAX_TOTAL_NODES: usize = 1_000_000;

/// The selectors and predicates that the target's code provides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks<'a> {
    /// The `ComplexPattern` names, each with the number of operands that it gives.
    pub selectors: &'a [(&'a str, usize)],
    /// The `NodePredicate` names.
    pub predicates: &'a [&'a str],
}

/// Compiles `roots`, in order, into one table. Between patterns of equal complexity, one from a later root wins.
///
/// `include` gets the path of an `include` and the name of the file that holds it. With `hooks`, a selector or
/// predicate that is not among them is an error; a build script that generates code from the names passes none.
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

    let mut writer = Writer::new(&records);
    let mut schema = Schema::read(&records, &mut writer, hooks)?;
    let (mut ranked, mut nodes) = (Vec::new(), 0);
    for record in records.derived_from("Pat") {
        let about = describe(record, sources, &root_files, &mut writer)?;
        let first = ranked.len();
        for shape in shape::variants(&mut schema, record)? {
            nodes += shape.size();
            if nodes > MAX_TOTAL_NODES {
                return Err(
                    record.error(format!("the variants of the patterns have more than {MAX_TOTAL_NODES} nodes in all"))
                );
            }
            let pattern = lower::pattern(&mut schema, &mut writer, record, shape)?;
            // Swapping operands that are checked alike gives a variant that could never win.
            if !ranked[first..].iter().any(|(row, _, _): &(PatternRow, _, _)| row.checks == pattern.row.checks) {
                let complexity = pattern.terms.iter().sum::<i32>() + about.added_complexity;
                ranked.push((
                    pattern.row,
                    SourceRow { complexity, terms: pattern.terms, ..about },
                    pattern.instructions,
                ));
            }
        }
    }
    ranked.sort_by_key(|(_, about, instructions)| (Reverse(about.complexity), Reverse(about.layer), *instructions));

    let mut table = writer.finish();
    table.patterns = ranked.iter().map(|(row, _, _)| *row).collect();
    table.sources = ranked.iter().map(|(_, about, _)| *about).collect();
    table.tree = tree::build(&table).into();
    Ok(table)
}

/// What the variants of one record have in common.
fn describe(record: Record<'_>, sources: &SourceMap, roots: &[FileId], writer: &mut Writer<'_>) -> Result<SourceRow> {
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
    let mut print =
        |field| writer.prose(&record.get(field).map_or_else(String::new, |dag| record.records().print_as_written(dag)));
    let (source, result) = (print("PatternToMatch"), print("Result"));
    Ok(SourceRow {
        name: writer.prose(record.name()),
        class: writer.text(record.superclasses().next_back().unwrap_or_default()),
        source,
        result,
        places: writer::append(&mut writer.table.places, &places),
        added_complexity,
        layer: roots.iter().filter(|&&root| root <= outermost.file).count().saturating_sub(1) as u32,
        ..SourceRow::default()
    })
}
