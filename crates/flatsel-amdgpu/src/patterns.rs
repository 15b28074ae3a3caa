//! A compiled table, with the code behind the selectors and predicates that it names.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use flatsel_matcher::{Error, Hooks, Source, SourceMap, Table, compile, include_table};

use crate::hooks::{NodePredicate, PredicateFn, Selector, SelectorFn};
use crate::import;

/// A set of patterns, instructions and processors. Cloning one is cheap.
#[derive(Clone)]
pub struct Patterns {
    table: Arc<Table>,
    pub(crate) selectors: Vec<(&'static str, SelectorFn)>,
    pub(crate) predicates: Vec<(&'static str, PredicateFn)>,
}

impl Deref for Patterns {
    type Target = Table;

    #[inline]
    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Patterns {
    /// The patterns that are built in.
    pub fn stock() -> Self {
        static STOCK: LazyLock<Patterns> = LazyLock::new(|| Patterns::from_table(include_table!()));
        STOCK.clone()
    }

    /// A table that a build script compiled, usually from the stock files and some of its own.
    pub fn from_table(table: Table) -> Self {
        Self { table: Arc::new(table), selectors: Vec::new(), predicates: Vec::new() }
    }

    /// The stock file of this name, for [`compile`](Self::compile) and its includes.
    pub fn stock_file(name: &str) -> Option<Source> {
        flatsel_patterns::file(name).map(|text| Source::new(name, text))
    }

    /// The stock file that includes all the others. Put it before the files that add to it.
    pub fn stock_root() -> Source {
        Self::stock_file(flatsel_patterns::ROOT).expect("the root is a stock file")
    }

    /// Compiles `.td` files now. A later root wins ties against an earlier one.
    ///
    /// `include` gets the path of an `include` and the name of the file that holds it. The errors' spans are
    /// places in `sources`. A selector or predicate of one's own needs its code, from
    /// [`with_selector`](Self::with_selector) or [`with_predicate`](Self::with_predicate), before a subtarget is made.
    pub fn compile(
        sources: &mut SourceMap,
        roots: Vec<Source>,
        include: impl FnMut(&str, &str) -> Result<Source, String>,
    ) -> Result<Self, Error> {
        Self::compile_with(sources, roots, include, true)
    }

    /// As [`compile`](Self::compile), for a tool that has no code to add: a selector or predicate that is not a stock
    /// one is an error at its record.
    pub fn compile_with_stock_code(
        sources: &mut SourceMap,
        roots: Vec<Source>,
        include: impl FnMut(&str, &str) -> Result<Source, String>,
    ) -> Result<Self, Error> {
        Self::compile_with(sources, roots, include, false)
    }

    fn compile_with(
        sources: &mut SourceMap,
        roots: Vec<Source>,
        include: impl FnMut(&str, &str) -> Result<Source, String>,
        allows_others: bool,
    ) -> Result<Self, Error> {
        with_stock_hooks(allows_others, |hooks| compile(sources, roots, include, Some(hooks))).map(Self::from_table)
    }

    /// Takes the FLAT family's pseudos, patterns and encodings from LLVM's own source.
    ///
    /// The first root is `lib/Target/AMDGPU/AMDGPU.td`, and any others can use its classes. What `llvm-mapping.td`
    /// cannot map is left out, and is among the table's [warnings](Table::warnings).
    pub fn compile_llvm(
        sources: &mut SourceMap,
        roots: Vec<Source>,
        include: impl FnMut(&str, &str) -> Result<Source, String> + Send,
    ) -> Result<Self, Error> {
        with_stock_hooks(false, |hooks| import::compile(sources, roots, include, hooks)).map(Self::from_table)
    }

    /// Gives the code for a `ComplexPattern` record of one's own.
    pub fn with_selector(mut self, name: &'static str, selector: SelectorFn) -> Self {
        self.selectors.push((name, selector));
        self
    }

    /// Gives the code for a `NodePredicate` record of one's own.
    pub fn with_predicate(mut self, name: &'static str, predicate: PredicateFn) -> Self {
        self.predicates.push((name, predicate));
        self
    }
}

fn with_stock_hooks<T>(allows_others: bool, compile: impl FnOnce(Hooks<'_>) -> T) -> T {
    let selectors: Vec<_> = Selector::ALL.iter().map(|&(name, selector)| (name, selector.results())).collect();
    let predicates: Vec<_> = NodePredicate::ALL.iter().map(|&(name, _)| name).collect();
    compile(Hooks { selectors: &selectors, predicates: &predicates, allows_others })
}
