//! Takes the FLAT family from LLVM's own `.td` files.
//!
//! LLVM's classes and ours have the same names with different fields, so there are two evaluations. The first reads
//! LLVM's tree and `llvm-mapping.td`, lazily. Its FLAT-family records are then translated to text in our dialect, and
//! the second evaluation reads that after `llvm-base.td`. Last, each translated record takes the name and the places
//! of its original, so that everything downstream cites LLVM's files.

mod instructions;
mod patterns;
mod predicates;
mod processors;
mod translator;

use flatsel_matcher::{Hooks, Table, compile_records};
use flatsel_tablegen::{Error, FileId, LazyRecords, Record, RecordId, Source, SourceMap, Span, evaluate, limits};

use crate::Patterns;
use translator::Translator;

type Include<'a> = dyn FnMut(&str, &str) -> Result<Source, String> + Send + 'a;

/// See [`Patterns::compile_llvm`].
pub(crate) fn compile(
    sources: &mut SourceMap,
    roots: Vec<Source>,
    mut include: impl FnMut(&str, &str) -> Result<Source, String> + Send,
    hooks: Hooks<'_>,
) -> Result<Table, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(limits::LAZY_STACK_BYTES);
        let thread = builder.spawn_scoped(scope, || import(sources, roots, &mut include, hooks));
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn stock_file(name: &str) -> Source {
    Patterns::stock_file(name).expect("the file is a stock one")
}

fn import(
    sources: &mut SourceMap,
    mut roots: Vec<Source>,
    include: &mut Include<'_>,
    hooks: Hooks<'_>,
) -> Result<Table, Error> {
    let further_names: Vec<String> = roots.iter().skip(1).map(|root| root.name.clone()).collect();
    roots.insert(roots.len().min(1), stock_file("llvm-mapping.td"));
    let first_file = FileId(sources.files().len() as u32);
    let mut llvm = LazyRecords::new(sources, roots, include)?;

    let last_named = |name: &String| sources.files().filter(|&file| sources.name(file) == name).last();
    let further_roots: Vec<FileId> = further_names.iter().filter_map(last_named).collect();
    let end_of_llvm = FileId(sources.files().len() as u32);
    let layer_of = |file: FileId| match file < end_of_llvm {
        true => further_roots.iter().filter(|&&root| root <= file).count() as u32,
        false => 0,
    };
    if llvm.records().derived_from("FLAT_Pseudo").next().is_none() {
        let start = Span { file: first_file, start: 0, end: 0 };
        return Err(Error::new(start, "this target has no record of the class `FLAT_Pseudo`"));
    }
    let wanted = complete_flat_family(&mut llvm, &layer_of)?;

    let stock = Patterns::stock();
    let mut translator = Translator::new(llvm.records(), &stock)?;
    translator.instructions()?;
    translator.patterns(&wanted)?;
    translator.processors()?;
    let translation = translator.finish();

    let mut roots = vec![stock_file("llvm-base.td"), Source::new("<translated from LLVM>", translation.text)];
    roots.push(stock_file("lds-patterns.td"));
    for record in llvm.records().derived_from("FlatselRecords") {
        let name = format!("<the records at {}>", sources.location(record.span()));
        roots.push(Source::new(name, record.string("From")?.to_owned()));
    }
    let mut records =
        evaluate(sources, roots, |name, _| Patterns::stock_file(name).ok_or("it is no stock file".into()))?;
    for (name, original) in translation.originals {
        let id = records.find(&name).expect("the translation defines it").id();
        records.attribute_to(id, llvm.records().get(original));
    }
    let mut table = compile_records(sources, &records, &layer_of, Some(hooks))?;
    for warning in translation.warnings {
        table.warn(warning, sources);
    }
    Ok(table)
}

/// Gives their fields to the records that the translation reads, and returns the patterns to translate: those that
/// emit a FLAT-family instruction, and all those of the further files.
fn complete_flat_family(llvm: &mut LazyRecords, layer_of: &dyn Fn(FileId) -> u32) -> Result<Vec<RecordId>, Error> {
    let all = |llvm: &LazyRecords, class: &str| llvm.records().derived_from(class).map(Record::id).collect::<Vec<_>>();
    for class in ["FlatselMapping", "SubtargetFeature", "ProcessorModel", "FLAT_Pseudo"] {
        llvm.complete_reachable(all(llvm, class))?;
    }
    let mut others: Vec<RecordId> = llvm.records().find("SIEncodingFamily").map(Record::id).into_iter().collect();
    for field in llvm.records().derived_from("FlatselOpcodeField") {
        others.extend(all(llvm, field.string("From")?));
    }
    llvm.complete_reachable(others)?;

    // A record cannot name a later one, so what stands before the first pseudo has nothing to do with the family.
    let first_pseudo = all(llvm, "FLAT_Pseudo")[0];
    let later = |llvm: &LazyRecords, class| all(llvm, class).into_iter().filter(move |&id| id > first_pseudo);
    let mut errors: Vec<Error> = later(llvm, "MnemonicAlias").filter_map(|id| llvm.complete(id).err()).collect();
    let mut patterns = Vec::new();
    for id in later(llvm, "Pattern") {
        if let Err(error) = llvm.complete(id) {
            errors.push(error);
            continue;
        }
        let (records, pattern) = (llvm.records(), llvm.records().get(id));
        let mut is_wanted = layer_of(outermost_place(pattern).file) > 0;
        for result in pattern.list("ResultInstrs")? {
            result.visit_records(&mut |other| is_wanted |= records.get(other).is_a("FLAT_Pseudo"));
        }
        if is_wanted {
            patterns.push(id);
        }
    }
    Error::fail_with(errors)?;
    llvm.complete_reachable(patterns.clone())?;
    Ok(patterns)
}

/// The statement that a person would change.
fn outermost_place(record: Record<'_>) -> Span {
    record.instantiations().last().copied().unwrap_or(record.span())
}
