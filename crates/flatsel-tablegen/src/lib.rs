//! Evaluates TableGen text to records, with spans.
//!
//! It may not know about DAG selection, targets or the file system: the caller supplies the text of every file.
//!
//! ```
//! use flatsel_tablegen::{Source, SourceMap, evaluate};
//!
//! let text = "class Op<int size> { int Bits = !mul(size, 8); }  def Load : Op<4>;";
//! let mut sources = SourceMap::default();
//! let records = evaluate(&mut sources, [Source::new("ops.td", text)], |_, _| Err("no includes".into()))?;
//! assert_eq!(records.find("Load").unwrap().int("Bits")?, 32);
//! # Ok::<(), flatsel_tablegen::Error>(())
//! ```
//!
//! Like `llvm-tblgen`, it evaluates while it parses. What depends on a template argument, a loop variable or a
//! field stays a pending term, which is substituted and folded again at each instantiation. Fields are bound
//! last, so a `let` reaches every field that is computed from the one it sets.

mod deferred;
mod error;
mod evaluator;
mod instantiate;
mod lexer;
pub mod limits;
mod operators;
mod parser;
mod print;
mod records;
mod resolve;
mod source;
mod term;
mod value;

pub use error::{Error, Note, closest_name};
pub use records::{Record, RecordId, Records};
pub use source::{FileId, Source, SourceMap, Span};
pub use value::{Dag, DagArg, List, Value};

/// Evaluates `roots`, in order, into one set of records.
///
/// `include` gets the path in an `include` directive and the name of the file that holds it, and returns the file
/// or the reason that it cannot be read. Every file goes into `sources`, which gives spans their meaning.
pub fn evaluate(
    sources: &mut SourceMap,
    roots: impl IntoIterator<Item = Source>,
    include: impl FnMut(&str, &str) -> Result<Source, String>,
) -> Result<Records, Error> {
    Ok(run(sources, roots, include, false)?.records)
}

fn run(
    sources: &mut SourceMap,
    roots: impl IntoIterator<Item = Source>,
    mut include: impl FnMut(&str, &str) -> Result<Source, String>,
    is_lazy: bool,
) -> Result<evaluator::Evaluator, Error> {
    let mut evaluator = evaluator::Evaluator::default();
    evaluator.is_lazy = is_lazy;
    let mut lexer = lexer::Lexer::new(&mut include);
    let outcome = roots.into_iter().try_for_each(|root| {
        let tokens = lexer.tokenize(sources, root)?;
        parser::parse(&tokens, sources, &mut evaluator)
    });
    Error::fail_with(std::mem::take(&mut evaluator.errors).into_iter().chain(outcome.err()))?;
    Ok(evaluator)
}

/// An evaluation in which every record has its name and classes, but gets its fields only on request.
///
/// The fields are those that [`evaluate`] gives, apart from the numbers in anonymous names. A mistake in a record that
/// is never completed goes unseen. It needs a thread with a stack of [`limits::LAZY_STACK_BYTES`].
pub struct LazyRecords(evaluator::Evaluator);

impl LazyRecords {
    /// Reads `roots` as [`evaluate`] does.
    pub fn new(
        sources: &mut SourceMap,
        roots: impl IntoIterator<Item = Source>,
        include: impl FnMut(&str, &str) -> Result<Source, String>,
    ) -> Result<Self, Error> {
        run(sources, roots, include, true).map(Self)
    }

    /// The records. Those that have not been completed have no fields.
    pub fn records(&self) -> &Records {
        &self.0.records
    }

    /// Gives a record its fields.
    pub fn complete(&mut self, id: RecordId) -> Result<(), Error> {
        self.0.complete(id)
    }

    /// Gives some records their fields, and likewise every record that those refer to.
    pub fn complete_reachable(&mut self, ids: Vec<RecordId>) -> Result<(), Error> {
        self.0.complete_reachable(ids)
    }
}
