//! The optimiser, from IR text to IR text and to instructions.

mod cases;
mod choices;
mod indices;
mod meaning;
mod optimal;
mod reach;
mod rewrites;
mod rules;
mod undefined;

use flatsel::dag::Function;
use flatsel::{Module, Options, Selector};
use flatsel_check::evaluate::{Candidate, Evaluator};

fn selector(processor: &str, promise: bool) -> Selector {
    let options =
        Options { assume_32bit_offsets: promise, explain_addresses: true, ..Options::for_processor(processor) };
    Selector::new(options).unwrap()
}

/// The first function of a module.
fn read(text: &str) -> Function {
    Module::parse(text.as_bytes())
        .and_then(|module| module.function(0))
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// What `--emit=llvm` makes of a module's first function.
fn emitted(selector: &Selector, text: &str) -> String {
    let module = Module::parse(text.as_bytes()).unwrap();
    String::from_utf8(module.patched([selector.worker().patch(&module, 0).unwrap()])).unwrap()
}

/// The evaluator finds valid runs of the first functions of two modules, and no difference between them.
fn assert_same_meaning(source: &str, written: &str) {
    assert!(Evaluator::new(&read(source), Candidate::Dag(&read(written))).check(0..200).unwrap().agreed > 0);
}
