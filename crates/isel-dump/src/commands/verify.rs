//! `isel-dump verify`

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use flatsel::dag::Quoted;
use flatsel::{Error, Module, Options, Selection, Selector};
use flatsel_check::prove::{Prover, SolverError, Subject, Verdict};

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable};
use crate::input::Input;
use crate::listing::without_attachments;
use crate::run::each_file;
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump verify --mcpu=gfx942 kernel.ll
  isel-dump verify --mcpu=gfx1250 --patterns=mine.td -O1 tests/*.ll

The status is 1 if an access is refuted. One that is unknown is listed, but is no failure.";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The time that the solver has for one query
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 5000, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// The solver
    #[arg(long, value_name = "PROGRAM", default_value = "cvc5")]
    cvc5: PathBuf,
    /// List the accesses that are proved too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// The verdicts on some functions.
#[derive(Default)]
struct Findings {
    /// How many accesses are proved, refuted and unknown.
    counts: [usize; 3],
    text: String,
    failure: Option<SolverError>,
}

struct Verifier<'a> {
    args: &'a Args,
    /// Those that no thread is using.
    idle: Mutex<Vec<Prover>>,
}

/// Lists each access that is not proved, and then how many are.
pub fn run(args: &Args) -> Result<(), Failure> {
    let options = Options { explain_addresses: true, ..setup::options(&args.run.target, &args.run.selection)? };
    let selector = Selector::new(options)?;
    let mut verifier = Verifier { args, idle: Mutex::default() };
    let first = verifier
        .prover()
        .map_err(|error| Failure::Message(format!("{error}; install cvc5, or name it with --cvc5")))?;
    verifier.idle = Mutex::new(vec![first]);
    let mut output = args.run.output.open()?;
    let mut totals = [0; 3];
    let outcome = each_file(&args.run, |file| {
        let (input, module) = (file.input, file.module);
        let add = |index, outcome: Result<&Selection, &Error>, findings: &mut Findings| {
            if let Ok(selection) = outcome
                && let Err(error) = verifier.verify(input, module, index, selection, findings)
            {
                findings.failure = Some(error);
            }
        };
        file.each_selection(&selector, add, |findings| {
            totals.iter_mut().zip(findings.counts).for_each(|(total, count)| *total += count);
            output.write(findings.text)?;
            findings.failure.map_or(Ok(()), |error| Err(Failure::Message(error.to_string())))
        })
    });
    let [proved, refuted, unknown] = totals;
    output.write(format!("{proved} proved, {refuted} refuted, {unknown} unknown\n"))?;
    outcome?;
    output.finish()?;
    if refuted == 0 { Ok(()) } else { Err(Failure::Reported) }
}

impl Verifier<'_> {
    fn prover(&self) -> Result<Prover, SolverError> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| Prover::new(&self.args.cvc5, Duration::from_millis(self.args.time_limit.into())), Ok)
    }

    fn verify(
        &self,
        input: &Input,
        module: &Module<'_>,
        index: usize,
        selection: &Selection,
        findings: &mut Findings,
    ) -> Result<(), SolverError> {
        // Selection has changed the function in place, so the source is read again.
        let source = module.function(index).expect("the function has been read once");
        let (mir, hints) = (selection.mir(), &selection.addresses.lemmas[..]);
        let mut prover = self.prover()?;
        let assume_32bit_offsets = self.args.run.selection.optimiser.assume_32bit_offsets;
        let verdicts = prover.prove(Subject { source: &source, mir, hints, assume_32bit_offsets })?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(prover);
        for (number, verdict) in verdicts {
            let (kind, label, details) = match verdict {
                Verdict::Proved => (0, "proved", String::new()),
                Verdict::Refuted(counterexample) => (1, "refuted", counterexample.to_string()),
                Verdict::Unknown(why) => (2, "unknown", why),
            };
            findings.counts[kind] += 1;
            if kind == 0 && !self.args.all {
                continue;
            }
            let instruction = &selection.machine.instructions()[number];
            let span = selection.function.origin(instruction.node).map_or(source.span, |origin| origin.span);
            let mut selected = String::new();
            mir.write_instruction(&mut selected, instruction);
            let (text, line) = (&mut findings.text, input.line_at(span.start).0);
            let _ = writeln!(text, "{}:{line}: {label} in @{}", input.name, Quoted(&source.name));
            let _ = writeln!(text, "  {}", without_attachments(&input.text(span)));
            for line in selected.trim().split(", implicit").take(1).chain(details.lines()) {
                let _ = writeln!(text, "  {}", printable(line));
            }
            text.push('\n');
        }
        Ok(())
    }
}
