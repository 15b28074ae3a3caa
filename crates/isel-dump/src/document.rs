//! `--emit=json` and `--emit=html`: one document for all the files, written as their functions are explained.

use flatsel::{Error, Selection};
use flatsel_debug::document::{Document, Format, Functions};
use flatsel_debug::explain::{Explainer, SourceText};
use flatsel_debug::report::Function;

use crate::cli::RunArgs;
use crate::diagnostic::Failure;
use crate::run::{File, each_file};
use crate::setup;

/// Runs the command. A function that fails is in the document, with its error.
pub fn run(args: &RunArgs, format: Format) -> Result<(), Failure> {
    let explainer = Explainer::new(setup::options(&args.target, &args.selection)?)?;
    let mut output = args.output.open()?;
    let mut document = Document::new(format);
    let outcome = each_file(args, |file| {
        let File { input, module, .. } = *file;
        output.write(document.start_file(&input.name, input.is_prepared(module), &input.bytes))?;
        let add = |index, outcome: Result<&Selection, &Error>, functions: &mut Functions| {
            functions.push(&match outcome {
                Ok(selection) => explainer.function(input, module, index, selection, &|_, _| true),
                Err(error) => Function {
                    name: module.function_name(index).into_owned(),
                    line: input.line(module.function_span(index)),
                    error: Some(format!("line {}: {error}", input.line(error.span()))),
                    ..Function::default()
                },
            });
        };
        file.each_selection(explainer.selector(), add, |functions| output.write(document.add(functions)))
    });
    let end = document.finish(explainer.selector().options());
    outcome.and(output.write(end)).and_then(|()| output.finish())
}
