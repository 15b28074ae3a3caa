//! The command without a subcommand: select each function, and print the result.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::Once;

use flatsel::dag::{Function, Quoted};
use flatsel::{Error, Module, Options, Selection, Selector, Worker};

use crate::cli::{DumpArgs, Emit};
use crate::diagnostic::{Failure, printable, report_error, warn};
use crate::input::Input;
use crate::listing;
use crate::output::Output;
use crate::setup::{self, FunctionFilter};

/// Runs the command. A file or a function that fails does not hide the others' results.
pub fn run(args: &DumpArgs) -> Result<(), Failure> {
    let selector = setup::selector(&args.target, &args.selection)?;
    let mut filter = FunctionFilter::new(&args.selection.function);
    let mut output = Output::open(args.output.as_deref())?;
    let coloured = args.emit == Emit::Listing && output.is_coloured();
    let mut outcome = Ok(());
    for path in &args.files {
        let done = Input::read(path).and_then(|input| {
            let module = input.parse()?;
            let functions = filter.pick(&module);
            let print = |selection: &Selection, text: &mut String| match args.emit {
                Emit::Listing => listing::write(text, &input, &module, selection, coloured),
                Emit::Mir => selection.mir().write_document(text),
                Emit::Dag => drop(writeln!(text, "{}", selection.function)),
            };
            print_each(&selector, &input, &module, &functions, &mut output, print)
        });
        match done {
            Err(Failure::PipeClosed) => return outcome.and(done),
            Err(failure) => {
                failure.report();
                outcome = Err(Failure::Reported);
            }
            Ok(()) => {}
        }
    }
    outcome.and(filter.finish()).and_then(|()| output.finish())
}

/// What some neighbouring functions gave.
#[derive(Default)]
struct Batch {
    text: String,
    errors: Vec<Error>,
    conflict: Option<String>,
}

/// Selects functions in parallel, and writes what `print` makes of them in source order.
pub fn print_each(
    selector: &Selector,
    input: &Input,
    module: &Module<'_>,
    functions: &[usize],
    output: &mut Output,
    print: impl Fn(&Selection, &mut String) + Sync,
) -> Result<(), Failure> {
    static CONFLICT_WARNING: Once = Once::new();
    let work = |worker: &mut Worker<'_>, index: usize, batch: &mut Batch| match module
        .function(index)
        .map_err(Error::from)
        .and_then(|function| worker.select(function))
    {
        Ok(selection) => {
            batch.conflict = batch.conflict.take().or_else(|| conflict(selector.options(), &selection.function));
            print(&selection, &mut batch.text);
        }
        Err(error) => batch.errors.push(error),
    };
    let mut outcome = Ok(());
    let mut asked_for_processor = false;
    let deliver = |batch: Batch| {
        if let Some(conflict) = batch.conflict {
            CONFLICT_WARNING.call_once(|| warn(&conflict));
        }
        for error in &batch.errors {
            outcome = Err(Failure::Reported);
            if !matches!(error, Error::NoProcessor(_)) || !std::mem::replace(&mut asked_for_processor, true) {
                report_error(input, error);
            }
        }
        output.write(batch.text).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    };
    selector.for_each(module, functions, work, deliver).break_value().map_or(outcome, Err)
}

/// A warning, if a function's attributes overrule the command line.
fn conflict(options: &Options, function: &Function) -> Option<String> {
    let overruled = |flag: &str, attribute: &str| {
        Some(printable(&format!("@{} has {attribute}, which wins over {flag}", Quoted(&function.name))))
    };
    if let (Some(flag), Some(own)) = (&options.processor, function.attribute("target-cpu"))
        && own != flag
        && own.starts_with("gfx")
    {
        return overruled(&format!("--mcpu={flag}"), &format!("\"target-cpu\"=\"{own}\""));
    }
    let own = function.attribute("target-features").filter(|_| !options.features.is_empty())?;
    let are_opposite = |a: &str, b: &str| {
        a.starts_with('-') != b.starts_with('-') && a.trim_start_matches(['+', '-']) == b.trim_start_matches(['+', '-'])
    };
    let (flag, own) = options
        .features
        .split(',')
        .find_map(|flag| Some((flag, own.split(',').find(|own| are_opposite(own, flag))?)))?;
    overruled(&format!("--mattr={flag}"), &format!("{own} in its \"target-features\""))
}
