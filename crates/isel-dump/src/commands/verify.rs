//! `isel-dump verify`

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use flatsel::dag::{Function, Quoted, Span};
use flatsel::{Error, Module, Options, Selection, Selector, Stage, Worker};
use flatsel_check::prove::{NodeVerdict, Prover, Refinement, SolverError, Subject, Verdict};

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable, report_errors};
use crate::input::Input;
use crate::listing::without_attachments;
use crate::output::Output;
use crate::run::{File, each_file};
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump verify --mcpu=gfx942 kernel.ll
  isel-dump verify --mcpu=gfx1250 --patterns=mine.td -O1 tests/*.ll
  isel-dump verify --mcpu=gfx942 kernel.ll --rewritten=new.ll

Without --rewritten, it proves the selected instructions, and each access that --emit=llvm changes.
The status is 1 if an access is refuted. One that is unknown is listed, but is no failure.";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Prove that this IR accesses only what the input may, and select nothing
    #[arg(long, value_name = "NEW.ll")]
    rewritten: Option<PathBuf>,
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
    /// Why some functions have no verdicts.
    failures: Vec<String>,
    /// Functions of the input, and then of the rewritten text, that could not be read.
    errors: [Vec<Error>; 2],
}

/// Where findings go. The status must be right even if nobody reads them, so a closed pipe does not end the run.
struct Report {
    output: Output,
    totals: [usize; 3],
    is_closed: bool,
}

/// A module with its text.
#[derive(Clone, Copy)]
struct Text<'a> {
    input: &'a Input,
    module: &'a Module<'a>,
}

struct Verifier<'a> {
    args: &'a Args,
    selector: Selector,
    /// Those that no thread is using.
    idle: Mutex<Vec<Prover>>,
}

/// Lists each access that is not proved, and then how many are.
pub fn run(args: &Args) -> Result<(), Failure> {
    let RunArgs { files, target, selection, output, .. } = &args.run;
    if args.rewritten.is_some() && (files.len() > 1 || selection.prepare) {
        return Err(Failure::Usage("--rewritten is compared with one file, as it stands".into()));
    }
    let selector = Selector::new(Options {
        explain_addresses: true,
        check_32bit_offsets: false,
        ..setup::options(target, selection)?
    })?;
    let verifier = Verifier { args, selector, idle: Mutex::default() };
    verifier
        .with_prover(|_| Ok(()))
        .map_err(|error| Failure::Message(format!("{error}; install cvc5, or name it with --cvc5")))?;
    let rewritten = args.rewritten.as_ref().map(|path| Input::read_one(path, target, selection)).transpose()?;
    let mut report = Report { output: output.open()?, totals: [0; 3], is_closed: false };
    let outcome = each_file(&args.run, |file| match &rewritten {
        Some(rewritten) => verifier.verify_rewritten(file, rewritten, &mut report),
        None => verifier.verify_selection(file, &mut report).and_then(|()| verifier.verify_own_ir(file, &mut report)),
    });
    let [proved, refuted, unknown] = report.totals;
    report.write(format!("{proved} proved, {refuted} refuted, {unknown} unknown\n"))?;
    outcome?;
    let finished = report.output.finish();
    match finished {
        Ok(()) | Err(Failure::PipeClosed) if refuted > 0 => Err(Failure::Reported),
        finished => finished,
    }
}

impl Report {
    fn write(&mut self, text: String) -> Result<(), Failure> {
        match if self.is_closed { Ok(()) } else { self.output.write(text) } {
            Err(Failure::PipeClosed) => self.is_closed = true,
            written => written?,
        }
        Ok(())
    }

    fn add(&mut self, findings: Findings) -> Result<(), Failure> {
        for (total, count) in self.totals.iter_mut().zip(findings.counts) {
            *total += count;
        }
        self.write(findings.text)?;
        match findings.failures.is_empty() {
            true if self.is_closed && self.totals[1] > 0 => Err(Failure::Reported),
            true => Ok(()),
            false => Err(Failure::Message(findings.failures.join("\n"))),
        }
    }
}

impl Verifier<'_> {
    fn with_prover<T>(&self, work: impl FnOnce(&mut Prover) -> Result<T, SolverError>) -> Result<T, SolverError> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let time_limit = Duration::from_millis(self.args.time_limit.into());
        let mut prover = idle.map_or_else(|| Prover::new(&self.args.cvc5, time_limit), Ok)?;
        let result = work(&mut prover)?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(prover);
        Ok(result)
    }

    /// Counts a verdict and, unless it is a proof, lists it with the text at `span` and with `result`.
    fn note(
        &self,
        findings: &mut Findings,
        verdict: Verdict,
        (input, function, span): (&Input, &Function, Span),
        result: &str,
    ) {
        let (kind, label, details) = match verdict {
            Verdict::Proved => (0, "proved", String::new()),
            Verdict::Refuted(counterexample) => (1, "refuted", counterexample.to_string()),
            Verdict::Unknown(why) => (2, "unknown", why),
        };
        findings.counts[kind] += 1;
        if kind == 0 && !self.args.all {
            return;
        }
        let (text, line) = (&mut findings.text, input.line_at(span.start).0);
        let _ = writeln!(text, "{}:{line}: {label} in @{}", input.name, Quoted(&function.name));
        let _ = writeln!(text, "  {}", without_attachments(&input.text(span)));
        for line in result.lines().chain(details.lines()) {
            let _ = writeln!(text, "  {}", printable(line));
        }
        text.push('\n');
    }

    fn verify_selection(&self, file: &mut File<'_>, report: &mut Report) -> Result<(), Failure> {
        let text = Text { input: file.input, module: file.module };
        let add = |index, outcome: Result<&Selection, &Error>, findings: &mut Findings| {
            if let Ok(selection) = outcome
                && let Err(error) = self.prove_selection(text, index, selection, findings)
            {
                findings.failures = vec![error.to_string()];
            }
        };
        file.each_selection(&self.selector, add, |findings| report.add(findings))
    }

    fn prove_selection(
        &self,
        text: Text<'_>,
        index: usize,
        selection: &Selection,
        findings: &mut Findings,
    ) -> Result<(), SolverError> {
        // Selection has changed the function in place, so the source is read again.
        let source = text.module.function(index).expect("the function has been read once");
        let (mir, hints) = (selection.mir(), &selection.addresses.lemmas[..]);
        let assume_32bit_offsets = self.args.run.selection.optimiser.assume_32bit_offsets;
        let subject = Subject { source: &source, mir, hints, assume_32bit_offsets };
        for (number, verdict) in self.with_prover(|prover| prover.prove(subject))? {
            let instruction = &selection.machine.instructions()[number];
            let span = selection.function.origin(instruction.node).map_or(source.span, |origin| origin.span);
            let mut selected = String::new();
            mir.write_instruction(&mut selected, instruction);
            let selected = selected.trim().split(", implicit").next().unwrap_or_default();
            self.note(findings, verdict, (text.input, &source, span), selected);
        }
        Ok(())
    }

    /// Proves what `--emit=llvm` prints and, for a front end's IR, what `compile` first makes of it.
    fn verify_own_ir(&self, file: &mut File<'_>, report: &mut Report) -> Result<(), Failure> {
        let stages: &[_] = match file.input.is_prepared(file.module) {
            true => &[(Stage::Late, "--emit=llvm")],
            false => &[(Stage::BeforeLlc, "--emit=llvm"), (Stage::Early, "the early rewrite")],
        };
        let mut previous = Vec::new();
        for &(stage, name) in stages {
            let options = Options { stage, explain_addresses: false, ..self.selector.options().clone() };
            let rewrite =
                Selector::new(options)?.sharing_threads_with(&self.selector).rewrite(file.module, &file.functions);
            if !rewrite.errors.is_empty() {
                return Err(report_errors(file.input, &rewrite.errors));
            }
            if rewrite.is_empty() {
                continue;
            }
            let written = Input::new(&format!("{} ({name})", file.input.name), file.module.patched(rewrite.patches));
            if written.bytes != previous {
                self.verify_rewritten(file, &written, report)?;
            }
            previous = written.bytes;
        }
        Ok(())
    }

    fn verify_rewritten(&self, file: &mut File<'_>, rewritten: &Input, report: &mut Report) -> Result<(), Failure> {
        let module = rewritten.parse()?;
        let texts = [Text { input: file.input, module: file.module }, Text { input: rewritten, module: &module }];
        let numbers: HashMap<_, usize> =
            (0..module.function_count()).map(|it| (module.function_name(it), it)).collect();
        if self.args.run.selection.function.is_empty() && numbers.len() > file.module.function_count() {
            return Err(Failure::Message(format!(
                "{} defines a function that {} does not",
                rewritten.name, file.input.name
            )));
        }
        let work = |worker: &mut Worker<'_>, functions: &[usize]| {
            let mut findings = Findings::default();
            for &index in functions {
                let name = texts[0].module.function_name(index);
                match numbers.get(&name) {
                    Some(&other) => self.prove_rewritten(worker, texts, [index, other], &mut findings),
                    None => findings.failures.push(printable(&format!(
                        "{} does not define @{}",
                        rewritten.name,
                        Quoted(&name)
                    ))),
                }
            }
            findings
        };
        let mut outcome = Ok(());
        let _ = self.selector.for_each(file.module, &file.functions, work, |mut findings| {
            for (text, errors) in texts.iter().zip(std::mem::take(&mut findings.errors)).filter(|it| !it.1.is_empty()) {
                outcome = Err(report_errors(text.input, &errors));
            }
            if let Err(failure) = report.add(findings) {
                failure.report();
                outcome = Err(Failure::Reported);
            }
            if report.is_closed && outcome.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        outcome
    }

    fn prove_rewritten(
        &self,
        worker: &mut Worker<'_>,
        texts: [Text<'_>; 2],
        numbers: [usize; 2],
        findings: &mut Findings,
    ) {
        let read = |side: usize| texts[side].module.function_as_written(numbers[side]).map_err(|it| (side, it.into()));
        let functions =
            read(0).and_then(|source| Ok((worker.target(&source).map_err(|it| (0, it))?, source, read(1)?)));
        let (target, source, rewritten) = match functions {
            Ok(functions) => functions,
            Err((side, error)) => return findings.errors[side].push(error),
        };
        let assume_32bit_offsets = self.args.run.selection.optimiser.assume_32bit_offsets;
        let subject = Refinement { source: &source, rewritten: &rewritten, target: &target, assume_32bit_offsets };
        let [old, new] = texts.map(|text| text.input);
        let verdicts = match self.with_prover(|prover| prover.prove_rewritten(subject)) {
            Ok(Ok(verdicts)) => verdicts,
            Ok(Err(mismatch)) => {
                let (line, name) = (new.line_at(mismatch.span.start).0, Quoted(&source.name));
                let why =
                    format!("{}:{line}: @{name} differs from the source in more than addresses: {mismatch}", new.name);
                return findings.failures.push(printable(&why));
            }
            Err(error) => return findings.failures.push(error.to_string()),
        };
        // Of our own output, an access that stays as it was needs no proof and is not counted.
        for NodeVerdict { node, partner, verdict, .. } in
            verdicts.into_iter().filter(|it| it.is_changed || self.args.rewritten.is_some())
        {
            let span = rewritten.origin(node).map_or(rewritten.span, |origin| origin.span);
            let original = partner.and_then(|partner| source.origin(partner)).map(|origin| {
                let (line, text) = (old.line_at(origin.span.start).0, old.text(origin.span));
                format!("for {}:{line}: {}", old.name, without_attachments(&text))
            });
            self.note(findings, verdict, (new, &rewritten, span), &original.unwrap_or_default());
        }
    }
}
