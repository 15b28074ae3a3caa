//! `isel-dump report`

mod format;
mod screen;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::ValueEnum;
use flatsel::{Level, Module, Options, Stage};
use flatsel_debug::symbols::demangle;
use flatsel_debug::waste::{Examiner, Finding};
use flatsel_llc::{Error, FileType, Job, Llc, measure};

use self::format::{Kernel, Report, Waste, read_baseline};
use super::compile::{check_llc_arguments, require_front_end};
use crate::cli::RunArgs;
use crate::diagnostic::{Failure, relay, report_warnings};
use crate::input::Input;
use crate::progress::Progress;
use crate::setup::FunctionFilter;
use crate::{llc, setup};

const EXAMPLES: &str = "\
Examples:
  isel-dump report build/*.ll
  isel-dump report build/*.ll --emit=json -o baseline.json
  isel-dump report build/*.ll --baseline=baseline.json

A kernel's cost is its vector instructions plus half its scalar ones, counted 8 times for each loop around them, up to
three. It is worse if that grows by over 1%, if its occupancy falls, or if it needs more scratch memory. The status is 1
if a kernel is worse than in the baseline.";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Text)]
    emit: Emit,
    /// An earlier report, as JSON, to hold the kernels to
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    /// List every kernel and every access, and not one screen of them
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    run: RunArgs,
    /// More arguments for llc
    #[arg(last = true, value_name = "LLC_ARGUMENT")]
    llc_arguments: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// One screen, for people
    Text,
    /// Everything, for programs and as a baseline
    Json,
}

/// What one module adds to the report.
#[derive(Default)]
struct Part {
    kernels: Vec<Kernel>,
    waste: Vec<Waste>,
    messages: String,
}

/// Compiles each file with plain llc and with better addresses, and sets the two side by side.
pub fn run(args: &Args) -> Result<(), Failure> {
    let RunArgs { files, output, target, selection } = &args.run;
    check_llc_arguments(selection, &args.llc_arguments)?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let (selector, llc) = (setup::selector(target, selection)?, llc::find(target, selection)?);
    let mut output = output.open()?;
    let (wanted, mut filter) = (FunctionFilter::new(&selection.function), FunctionFilter::new(&selection.function));
    // The threads are for the files.
    let options = Options { jobs: 1, ..selector.options().clone() };
    let is_wanted = |name: &str| wanted.accepts(name);
    let job = Job {
        options: &options,
        llc_arguments: &args.llc_arguments,
        file_type: FileType::Assembly,
        is_wanted: &is_wanted,
    };

    let (mut all, mut outcome, mut progress) = (Part::default(), Ok(()), Progress::new(files.len(), "files"));
    let mut add = |input: Input, part: Option<Result<Part, Error>>| {
        let module = input.parse()?;
        require_front_end(&input, &module)?;
        report_warnings(&input, &module);
        filter.pick(&module);
        let part = part.transpose().map_err(|error| llc::failure(&input, error))?.unwrap_or_default();
        relay(&part.messages);
        all.kernels.extend(part.kernels);
        all.waste.extend(part.waste);
        Ok(())
    };
    let examine_file = |index: usize| -> Result<Vec<_>, Failure> {
        let examined = |input: Input| {
            let module = Module::parse(&input.bytes).ok().filter(|module| !input.is_prepared(module));
            let part = module.map(|module| examine(&job, &llc, &input, &module));
            (input, part)
        };
        Ok(Input::read_all(&files[index], target, selection)?.into_iter().map(examined).collect())
    };
    let _ = selector.in_order(
        files.len(),
        |_, index| examine_file(index),
        |modules| {
            progress.advance(1);
            progress.pause(|| {
                let added =
                    modules.and_then(|modules| modules.into_iter().try_for_each(|(input, part)| add(input, part)));
                if let Err(failure) = added {
                    failure.report();
                    outcome = Err(Failure::Reported);
                }
            });
            ControlFlow::<()>::Continue(())
        },
    );
    drop(progress);
    if all.kernels.is_empty() {
        return outcome.and(filter.finish()).and(Err(Failure::Message("these files define no kernel".into())));
    }

    let report = Report::new(all.kernels, all.waste, baseline.as_deref());
    let verdict = match &report.baseline {
        Some(comparison) if comparison.compared == 0 => {
            Err(Failure::Message("no kernel is in the baseline, so nothing was checked".into()))
        }
        Some(comparison) if !comparison.worse.is_empty() => {
            Err(Failure::Message(format!("kernels that are worse than in the baseline: {}", comparison.worse.len())))
        }
        _ => Ok(()),
    };
    let written = output.write(match args.emit {
        Emit::Text => screen::render(&report, args.all),
        Emit::Json => serde_json::to_string_pretty(&report).expect("every key is a string") + "\n",
    });
    outcome.and(filter.finish())?;
    // The verdict stands even if the reader of the output has gone.
    let finished = written.and_then(|()| output.finish());
    verdict.and(finished)
}

fn examine(job: &Job<'_>, llc: &Llc, input: &Input, source: &Module<'_>) -> Result<Part, Error> {
    let ours = job.run(llc, &input.bytes)?;
    let plain = Job { options: &Options { level: Level::O1, ..job.options.clone() }, ..*job }.run(llc, &input.bytes)?;
    let mut before: HashMap<_, _> = measure(&String::from_utf8_lossy(&plain.code)).into_iter().collect();
    let mut part = Part { messages: ours.messages, ..Part::default() };
    for (name, after) in measure(&String::from_utf8_lossy(&ours.code)) {
        if let Some(before) = before.remove(&name).filter(|_| (job.is_wanted)(&name)) {
            let (file, demangled, processor) = (input.name.clone(), demangle(&name), ours.processor.clone());
            part.kernels.push(Kernel { file, name, demangled, processor, llc: before.into(), flatsel: after.into() });
        }
    }
    let Some([_, prepared, _]) = &ours.steps else { return Ok(part) };

    let prepared = Module::parse(prepared)?;
    let options = Options { processor: Some(ours.processor.clone()), stage: Stage::Late, ..job.options.clone() };
    let examiner = Examiner::new(&options, &prepared, Some(source))?;
    for index in (0..prepared.function_count()).filter(|&index| (job.is_wanted)(&prepared.function_name(index))) {
        for finding in examiner.findings(index).map_err(|error| Error::Message(error.to_string()))? {
            let Finding { count, location, summary, loop_depth, reason: Some(reason), edits } = finding else {
                continue;
            };
            let (file, function, processor) =
                (input.name.clone(), prepared.function_name(index).into(), ours.processor.clone());
            let original = location.map(|location| location.to_string());
            part.waste.push(Waste { file, function, processor, original, summary, loop_depth, count, reason, edits });
        }
    }
    Ok(part)
}
