//! Takes a command through its files and their functions. One that fails does not hide the others' results.

use std::ops::ControlFlow;
use std::sync::Once;

use flatsel::dag::{Function, Quoted};
use flatsel::{Error, Module, Options, Selection, Selector, Worker};

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable, report_error, report_warnings, warn};
use crate::input::Input;
use crate::llc;
use crate::output::Output;
use crate::progress::Progress;
use crate::setup::FunctionFilter;

/// One file, with the functions that `--function` picks from it.
pub struct File<'a> {
    /// Its text.
    pub input: &'a Input,
    /// Its module.
    pub module: &'a Module<'a>,
    /// The numbers of the functions.
    pub functions: Vec<usize>,
    /// What [`print_each`](Self::print_each) writes before the first result, if there is one.
    pub heading: Option<String>,
    /// The progress of the whole run.
    pub progress: &'a mut Progress,
    /// Whether that counts this file's functions, and not files.
    is_only_file: bool,
}

/// Reads each file, through llc's IR passes if `--prepare` is given, and calls `work` on each of its modules.
pub fn each_file(args: &RunArgs, work: impl FnMut(&mut File<'_>) -> Result<(), Failure>) -> Result<(), Failure> {
    let inputs = args.files.iter().flat_map(|path| match Input::read_all(path, &args.target, &args.selection) {
        Ok(inputs) => inputs.into_iter().map(Ok).collect(),
        Err(failure) => vec![Err(failure)],
    });
    each_input(args, inputs, work)
}

/// The same, for files that the caller has read.
pub fn each_input(
    RunArgs { files: paths, target, selection, .. }: &RunArgs,
    inputs: impl IntoIterator<Item = Result<Input, Failure>>,
    mut work: impl FnMut(&mut File<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let llc = selection.prepare.then(|| llc::find(target, selection)).transpose()?;
    let mut filter = FunctionFilter::new(&selection.function);
    let mut progress = Progress::new(paths.len(), "files");
    let mut outcome = Ok(());
    for input in inputs {
        let prepare = |input| if let Some(llc) = &llc { llc::prepare(llc, input) } else { Ok(input) };
        let done = input.and_then(prepare).and_then(|input| {
            let module = progress.pause(|| input.parse())?;
            progress.pause(|| report_warnings(&input, &module));
            let (functions, is_only_file) = (filter.pick(&module), paths.len() == 1);
            if is_only_file {
                progress = Progress::new(functions.len(), "functions");
            }
            work(&mut File {
                input: &input,
                module: &module,
                functions,
                heading: None,
                progress: &mut progress,
                is_only_file,
            })
        });
        match done {
            Err(Failure::PipeClosed) => return outcome.and(done),
            Err(failure) => {
                progress.pause(|| failure.report());
                outcome = Err(Failure::Reported);
            }
            Ok(()) => {}
        }
        progress.advance(1);
    }
    outcome.and(filter.finish())
}

/// What some neighbouring functions gave.
#[derive(Default)]
struct Batch<T> {
    results: T,
    functions: usize,
    errors: Vec<Error>,
    conflict: Option<String>,
}

impl File<'_> {
    /// Selects the functions in parallel. `add` gets each one's number and outcome, and adds to a result that
    /// neighbouring functions share. `deliver` gets those results in source order. Errors are reported here.
    pub fn each_selection<T: Default + Send>(
        &mut self,
        selector: &Selector,
        add: impl Fn(usize, Result<&Selection, &Error>, &mut T) + Sync,
        mut deliver: impl FnMut(T) -> Result<(), Failure> + Send,
    ) -> Result<(), Failure> {
        static CONFLICT_WARNING: Once = Once::new();
        let Self { input, module, is_only_file, .. } = *self;
        let work = |worker: &mut Worker<'_>, functions: &[usize]| {
            let mut batch = Batch { functions: functions.len(), ..Batch::default() };
            worker.select_each(module, functions, |index, outcome| {
                add(index, outcome, &mut batch.results);
                match outcome {
                    Ok(selection)
                        if batch.conflict.is_none()
                            && let Some(found) = conflict(selector.options(), &selection.function) =>
                    {
                        batch.conflict = Some(found);
                    }
                    Ok(_) => {}
                    Err(error) => batch.errors.push(error.clone()),
                }
            });
            batch
        };
        let mut outcome = Ok(());
        let mut asked_for_processor = false;
        let deliver = |batch: Batch<T>| {
            self.progress.advance(if is_only_file { batch.functions } else { 0 });
            self.progress.pause(|| {
                if let Some(conflict) = batch.conflict {
                    CONFLICT_WARNING.call_once(|| warn(&conflict));
                }
                for error in &batch.errors {
                    outcome = Err(Failure::Reported);
                    if !matches!(error, Error::NoProcessor(_)) || !std::mem::replace(&mut asked_for_processor, true) {
                        report_error(input, error);
                    }
                }
                deliver(batch.results).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
            })
        };
        selector.for_each(module, &self.functions, work, deliver).break_value().map_or(outcome, Err)
    }

    /// Writes what `print` makes of each function's number and selection, in source order.
    pub fn print_each<Text: Default + From<String> + AsRef<[u8]> + Send>(
        &mut self,
        selector: &Selector,
        output: &mut Output,
        print: impl Fn(usize, &Selection, &mut Text) + Sync,
    ) -> Result<(), Failure> {
        // About what one task prints, so that its text is not moved as it grows.
        let room = (3 * self.input.bytes.len()).min(384 << 10);
        let add = |index, outcome: Result<&Selection, &Error>, text: &mut Text| {
            if text.as_ref().is_empty() {
                *text = String::with_capacity(room).into();
            }
            if let Ok(selection) = outcome {
                print(index, selection, text);
            }
        };
        let mut heading = self.heading.take();
        self.each_selection(selector, add, |text| {
            if let Some(heading) = heading.take_if(|_| !text.as_ref().is_empty()) {
                output.write(heading)?;
            }
            output.write(text)
        })
    }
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
