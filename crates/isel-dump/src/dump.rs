//! The command without a subcommand: select each function, and print the result.

use std::fmt::Write;

use flatsel::{Error, Selection, Selector};
use flatsel_debug::explain::{Explainer, SourceText};
use flatsel_debug::report::{self, Report};
use flatsel_debug::{graph, page};

use crate::cli::{DumpArgs, Emit};
use crate::diagnostic::Failure;
use crate::output::Output;
use crate::run::{File, each_file};
use crate::{across, listing, rewrite, setup};

/// Runs the command.
pub fn run(args: &DumpArgs) -> Result<(), Failure> {
    if args.target.mcpu.len() > 1 && args.emit == Emit::Listing {
        return across::run(args);
    }
    let selector = setup::selector(&args.target, &args.selection)?;
    let mut output = Output::open(args.output.as_deref())?;
    if matches!(args.emit, Emit::Json | Emit::Html) {
        write_report(args, &selector, &mut output)?;
        return output.finish();
    }
    if args.emit == Emit::Llvm {
        if args.files.len() > 1 || args.selection.prepare {
            return Err(Failure::Usage(
                "--emit=llvm takes one file, as it stands; to go through llc, use `isel-dump compile`".into(),
            ));
        }
        each_file(&args.files, &args.target, &args.selection, |file| {
            output.write(file.module.patched(rewrite::patches(&selector, file.input, file.module, &file.functions)?))
        })?;
        return output.finish();
    }
    let coloured = args.emit == Emit::Listing && output.is_coloured();
    each_file(&args.files, &args.target, &args.selection, |file| {
        let File { input, module, .. } = *file;
        file.print_each(&selector, &mut output, |_, selection, text| match args.emit {
            Emit::Mir => selection.mir().write_document(text),
            Emit::Dag => drop(writeln!(text, "{}", selection.function)),
            Emit::Dot => graph::write(text, selection),
            _ => listing::write(text, input, module, selection, coloured),
        })
    })?;
    output.finish()
}

/// Writes one document for all the files. A function that fails is in it, with its error.
fn write_report(args: &DumpArgs, selector: &Selector, output: &mut Output) -> Result<(), Failure> {
    let explainer = Explainer::new(selector.options());
    let (mut files, mut texts) = (Vec::new(), Vec::new());
    let outcome = each_file(&args.files, &args.target, &args.selection, |file| {
        let File { input, module, .. } = *file;
        let add = |index, outcome: Result<&Selection, &Error>, functions: &mut Vec<_>| {
            functions.push(match outcome {
                Ok(selection) => explainer.function(input, module, index, selection, &|_| true),
                Err(error) => report::Function {
                    name: module.function_name(index).into_owned(),
                    line: input.line(module.function_span(index)),
                    error: Some(format!("line {}: {error}", input.line(error.span()))),
                    ..report::Function::default()
                },
            });
        };
        let mut functions = Vec::new();
        let outcome = file.each_selection(selector, add, |more| {
            functions.extend(more);
            Ok(())
        });
        files.push(report::File { name: input.name.clone(), functions });
        texts.extend((args.emit == Emit::Html).then(|| input.lines()));
        outcome
    });
    if files.is_empty() {
        return outcome;
    }
    let report = Report::new(&selector.options().patterns, files);
    outcome.and(output.write(if args.emit == Emit::Html { page::html(&report, &texts) } else { report::json(&report) }))
}
