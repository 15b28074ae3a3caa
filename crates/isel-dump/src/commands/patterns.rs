//! `isel-dump patterns`, and the filter that `tree` shares.

use std::fmt::Write;

use flatsel::Patterns;
use flatsel::matcher::{Pattern, closest_name};
use flatsel_debug::patterns::{by_record, complexity_sum, emitted, places, title};
use flatsel_debug::text::count;

use crate::cli::{OutputArgs, TargetArgs};
use crate::diagnostic::{Failure, printable};
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump patterns --mcpu=gfx942 --instruction=GLOBAL_LOAD_DWORDX2
  isel-dump patterns --name=atomic_load_fadd";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    filter: Filter,
}

/// The arguments that choose patterns.
#[derive(clap::Args)]
pub struct Filter {
    /// Only patterns that emit an instruction with this in its name
    #[arg(long, value_name = "TEXT")]
    instruction: Option<String>,
    /// Only patterns with this in their name, their class, their source or a place such as flat-patterns.td:42
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
}

impl Filter {
    /// The patterns, and whether each passes, by rank. It fails if none does.
    pub fn apply(&self) -> Result<(Patterns, Vec<bool>), Failure> {
        let patterns = setup::patterns(&self.target.patterns)?;
        let target = setup::subtarget(&patterns, &self.target)?;
        let mentions = |wanted: &Option<String>, texts: &[&str]| {
            wanted
                .as_ref()
                .is_none_or(|wanted| texts.iter().any(|text| text.to_lowercase().contains(&wanted.to_lowercase())))
        };
        let passes = |pattern: Pattern<'_>| {
            target.as_ref().is_none_or(|target| target.matcher().meets(pattern.requirement()))
                && mentions(&self.instruction, &emitted(pattern))
                && mentions(
                    &self.name,
                    &[pattern.name(), pattern.class(), pattern.source(), &places(pattern).join(" ")],
                )
        };
        let passed: Vec<_> = patterns.patterns().map(passes).collect();
        if passed.contains(&true) {
            return Ok((patterns, passed));
        }
        let instruction = self.instruction.as_deref().filter(|name| patterns.find_instruction(name).is_none());
        let close = (instruction.and_then(|name| closest_name(name, patterns.instructions().map(|it| it.name()))))
            .or_else(|| closest_name(self.name.as_deref()?, patterns.patterns().map(Pattern::class)));
        let suggestion = close.map(|close| format!("; did you mean `{close}`?")).unwrap_or_default();
        let place = target.map(|target| format!(" on {}", target.name())).unwrap_or_default();
        Err(Failure::Message(format!("no pattern{place} passes the filter{suggestion}")))
    }
}

/// Prints each pattern once, at the rank of its best variant.
pub fn run(args: &Args) -> Result<(), Failure> {
    let (patterns, passed) = args.filter.apply()?;
    let mut records = by_record(&patterns);
    for variants in &mut records {
        variants.retain(|variant| passed[variant.id().index()]);
    }
    records.retain(|variants| !variants.is_empty());
    let mut text = String::new();
    for variants in &records {
        let pattern = variants[0];
        let more = if variants.len() > 1 { format!(" ({} variants)", variants.len()) } else { String::new() };
        let needs: Vec<_> = pattern.requirement().names().collect();
        let lines = [
            format!(
                "#{:<5}{}  {} at {}",
                pattern.id().index(),
                title(pattern),
                pattern.class(),
                places(pattern).join(" ← ")
            ),
            format!("      matches    {}{more}", pattern.source()),
            format!("      emits      {}", pattern.result()),
            format!("      complexity {} = {}", pattern.complexity(), complexity_sum(pattern)),
            if needs.is_empty() { String::new() } else { format!("      needs      {}", needs.join(", ")) },
        ];
        text.extend(lines.iter().filter(|line| !line.is_empty()).map(|line| printable(line) + "\n"));
    }
    let _ = writeln!(text, "{}", count(records.len(), "pattern"));
    args.output.write_whole(text)
}
