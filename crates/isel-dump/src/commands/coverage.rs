//! `isel-dump coverage`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use flatsel::matcher::Pattern;
use flatsel::{Error, Selection};
use flatsel_debug::check::{Fault, by_cause, never_wins};
use flatsel_debug::coverage::{Coverage, Tally};
use flatsel_debug::patterns::{by_record, places, title};
use flatsel_debug::soundness::Soundness;
use flatsel_debug::suite::{Outcome, Witness, search};

use super::check::{configurations, render};
use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable};
use crate::output::Output;
use crate::progress::Progress;
use crate::run::each_file;
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump coverage                          find a witness for every pattern
  isel-dump coverage --witnesses=witnesses    and write them as .ll files
  isel-dump coverage --mcpu=gfx942 tests/*.ll  what these files reach";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// A summary
    Text,
    /// Every count
    Json,
}

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("files", |files| files.required(false).help("LLVM IR as text; with none, a witness is made for each pattern")))]
#[command(mut_arg("function", |function| function.requires("files")))]
pub struct Args {
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Text)]
    emit: Emit,
    /// Write each witness into this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "files")]
    witnesses: Option<PathBuf>,
    /// Also list the patterns that the files do not reach
    #[arg(long, requires = "files")]
    missing: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// Runs the command. Without files, it fails unless every pattern is covered.
pub fn run(args: &Args) -> Result<(), Failure> {
    let mut output = args.run.output.open()?;
    let outcome = if args.run.files.is_empty() { run_suite(args, &mut output) } else { measure(args, &mut output) }?;
    output.finish()?;
    if outcome { Ok(()) } else { Err(Failure::Reported) }
}

fn last_line(coverage: &Coverage<'_>) -> String {
    format!("{} of {} patterns covered\n", coverage.covered, coverage.patterns.len())
}

/// Whether every pattern has a witness.
fn run_suite(args: &Args, output: &mut Output) -> Result<bool, Failure> {
    let (patterns, sources) = setup::compile_patterns(&args.run.target.patterns)?;
    let configurations = configurations(&patterns, &args.run.target)?;
    let is_wanted =
        |pattern: Pattern<'_>| args.run.target.mcpu.is_empty() || configurations.iter().any(|it| it.has(pattern));
    let records = by_record(&patterns);
    let mut progress = Progress::new(records.len(), "patterns");
    let (mut tally, mut soundness) = (Tally::default(), Soundness::new(&configurations, None));
    let mut findings = soundness.shared_encodings(&patterns);
    let has_shared_encoding = !findings.is_empty();
    for variants in records.iter().filter(|variants| is_wanted(variants[0])) {
        let finding = match search(&configurations, variants) {
            Outcome::Wins(witness) => {
                if let Some(folder) = &args.witnesses {
                    write_witness(folder, variants[0], &witness)?;
                }
                let finding =
                    soundness.judge(variants, &witness).map_err(|error| Failure::Message(error.to_string()))?;
                if !finding.as_ref().is_some_and(|it| it.fault.is_error() || it.fault == Fault::Meaningless) {
                    tally.add_win(variants[0].id());
                }
                finding
            }
            other => never_wins(&patterns, variants[0], other),
        };
        findings.extend(finding);
        progress.advance(1);
    }
    drop(progress);
    let findings = by_cause(&patterns, findings);
    let text: String = findings.iter().map(|it| render(it, &patterns, &sources, output.is_coloured())).collect();
    let coverage = tally.coverage(&patterns, is_wanted);
    if args.emit == Emit::Json {
        // The findings have no place in the document.
        anstream::eprint!("{text}");
        output.write(coverage.json())?;
    } else {
        output.write(text + &last_line(&coverage))?;
    }
    Ok(coverage.covered == coverage.patterns.len() && !has_shared_encoding)
}

fn write_witness(folder: &Path, pattern: Pattern<'_>, witness: &Witness<'_>) -> Result<(), Failure> {
    std::fs::create_dir_all(folder)
        .map_err(|error| Failure::Message(format!("cannot create {}: {error}", folder.display())))?;
    let comment = format!("{} from {}", title(pattern), places(pattern).join(" < "));
    let path = folder.join(format!("{:04}-{}.ll", pattern.id().index(), witness.name()));
    Output::write_whole(Some(&path), witness.module(&comment))
}

/// Whether every function was selected.
fn measure(args: &Args, output: &mut Output) -> Result<bool, Failure> {
    let selector = setup::selector(&args.run.target, &args.run.selection)?;
    let mut tally = Tally::default();
    let outcome = each_file(&args.run, |file| {
        let add = |_, outcome: Result<&Selection, &Error>, tally: &mut Tally| {
            if let Ok(selection) = outcome {
                tally.add(selection.mir());
            }
        };
        file.each_selection(&selector, add, |more| {
            tally.merge(more);
            Ok(())
        })
    });
    let patterns = &selector.options().patterns;
    let coverage = tally.coverage(patterns, |_| true);
    output.write(if args.emit == Emit::Json { coverage.json() } else { summary(&coverage, args.missing) })?;
    Ok(outcome.inspect_err(Failure::report).is_ok())
}

fn summary(coverage: &Coverage<'_>, lists_missing: bool) -> String {
    let mut lines = vec!["Patterns, by rank:".to_owned()];
    for pattern in coverage.patterns.iter().filter(|pattern| lists_missing || pattern.wins > 0) {
        lines.push(format!(
            "{:>8}  {}  {}",
            pattern.wins,
            pattern.instructions.join(" + "),
            pattern.places.join(" ← ")
        ));
    }
    lines.push("Selectors:".into());
    for (selector, outcomes) in &coverage.selectors {
        lines.extend(outcomes.iter().map(|(outcome, count)| format!("{count:>8}  {selector}: {outcome}")));
        lines.extend(outcomes.is_empty().then(|| format!("{:>8}  {selector}: never ran", 0)));
    }
    lines.push("Lines that define patterns:".into());
    for (file, counts) in &coverage.lines {
        let reached: Vec<_> = counts.iter().filter(|&(_, &wins)| wins > 0).map(|(line, _)| line.to_string()).collect();
        let mut line = format!("{:>8}  of {} in {file}", reached.len(), counts.len());
        if !reached.is_empty() {
            let _ = write!(line, ": {}", reached.join(" "));
        }
        lines.push(line);
    }
    lines.iter().map(|line| printable(line) + "\n").chain([last_line(coverage)]).collect()
}
