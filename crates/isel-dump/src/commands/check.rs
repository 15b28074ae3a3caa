//! `isel-dump check`

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Level, Renderer};
use flatsel::Patterns;
use flatsel::matcher::SourceMap;
use flatsel_check::prove::Prover;
use flatsel_debug::check::{Fault, Finding, by_cause, check};
use flatsel_debug::patterns::by_record;
use flatsel_debug::suite::Configuration;
use flatsel_debug::text::count;

use crate::cli::{OutputArgs, TargetArgs};
use crate::diagnostic::{Failure, pattern_snippet, printable};
use crate::setup;

/// The solver's time for one query about a witness.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How many lines a finding names, of the others that it stands for.
const MOST_LINES: usize = 12;

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isel-dump check --patterns=mine.td")]
pub struct Args {
    /// Also prove each pattern's address for all operands, with cvc5
    #[arg(long)]
    prove: bool,
    /// The solver
    #[arg(long, value_name = "PROGRAM", default_value = "cvc5", requires = "prove")]
    cvc5: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// The processors to go through: those that `--mcpu` names, or else all.
pub fn configurations(patterns: &Patterns, target: &TargetArgs) -> Result<Vec<Configuration>, Failure> {
    if target.mcpu.is_empty() && !target.mattr.is_empty() {
        return Err(Failure::Usage("--mattr needs --mcpu here: without it, every switch is tried".into()));
    }
    if target.mcpu.is_empty() {
        return Ok(Configuration::all(patterns)?);
    }
    let switches = target.mattr.join(",");
    Ok(target.mcpu.iter().map(|name| Configuration::new(patterns, name, &switches)).collect::<Result<_, _>>()?)
}

/// Prints the findings. It fails if there is a tie, a hole, or a shadowed or wrong pattern.
pub fn run(args: &Args) -> Result<(), Failure> {
    let (patterns, sources) = setup::compile_patterns(&args.target.patterns)?;
    let configurations = configurations(&patterns, &args.target)?;
    let prover = args.prove.then(|| Prover::new(&args.cvc5, TIME_LIMIT)).transpose();
    let findings = prover.and_then(|prover| check(&patterns, &configurations, prover));
    let mut findings = findings.map_err(|error| Failure::Message(error.to_string()))?;
    if !args.target.mcpu.is_empty() {
        // A pattern that never wins here may win on a processor that was left out.
        findings.retain(|finding| !matches!(finding.fault, Fault::Shadowed | Fault::Unreachable));
    }
    let findings = by_cause(&patterns, findings);
    let mut output = args.output.open()?;
    let mut text: String = findings.iter().map(|it| render(it, &patterns, &sources, output.is_coloured())).collect();
    let number = |fault| findings.iter().filter(|it| it.fault == fault).map(|it| 1 + it.alike.len()).sum::<usize>();
    let _ = writeln!(
        text,
        "{} on {}: {}, {} shadowed, {}, {} wrong",
        count(by_record(&patterns).len(), "pattern"),
        count(configurations.len(), "configuration"),
        count(number(Fault::Tie), "tie"),
        number(Fault::Shadowed),
        count(number(Fault::Hole), "hole"),
        number(Fault::Wrong) + number(Fault::Unencoded),
    );
    match output.write(text).and_then(|()| output.finish()) {
        Ok(()) | Err(Failure::PipeClosed) if findings.iter().any(|it| it.fault.is_error()) => Err(Failure::Reported),
        written => written,
    }
}

/// A finding as a compiler would show it, and then its witness.
pub fn render(finding: &Finding<'_>, patterns: &Patterns, sources: &SourceMap, coloured: bool) -> String {
    let mut snippets = Vec::new();
    for &(pattern, part) in &finding.patterns {
        for (depth, place) in patterns.pattern(pattern).places().rev().enumerate() {
            let kind = if snippets.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
            let label = if depth == 0 { part } else { "by way of this" };
            snippets.push(pattern_snippet(sources, place.span, kind, Some(label)));
        }
    }
    let level = if finding.fault.is_error() { Level::ERROR } else { Level::WARNING };
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    let mut text = renderer.render(&[level.primary_title(printable(&finding.message)).elements(snippets)]) + "\n";
    if !finding.alike.is_empty() {
        let lines: BTreeSet<u32> = finding.alike.iter().map(|&it| patterns.pattern(it).place().line).collect();
        let mut named: Vec<String> = lines.iter().take(MOST_LINES).map(u32::to_string).collect();
        if lines.len() > MOST_LINES {
            named.push("...".to_owned());
        }
        let (others, noun) =
            (count(finding.alike.len(), "more pattern"), if lines.len() == 1 { "line" } else { "lines" });
        let _ = writeln!(text, "  = the same goes for {others}, from {noun} {}", named.join(", "));
    }
    if let Some(witness) = &finding.witness {
        let module = witness.module(&format!("This shows it on {}.", witness.configuration));
        text.extend(module.lines().filter(|line| !line.is_empty()).map(|line| format!("    {}\n", printable(line))));
    }
    text + "\n"
}
