//! `isel-dump diff`

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use flatsel::Patterns;
use flatsel_debug::diff::{Comparison, Difference, diff};
use flatsel_debug::patterns::places;
use flatsel_debug::text::count;

use crate::cli::OutputArgs;
use crate::diagnostic::{Failure, printable};
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump diff stock mine.td
  isel-dump diff before/llvm after/llvm --mcpu=gfx1200

The status is 0 if the two select and encode alike, and otherwise 1.";

/// How many processors or instructions a difference names.
const MOST_NAMES: usize = 6;

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// `stock`, a .td file on top of the stock patterns, or a folder as for --patterns
    old: PathBuf,
    /// The same
    new: PathBuf,
    /// Compare on these processors alone
    #[arg(long, value_name = "CPU,...", value_delimiter = ',')]
    mcpu: Vec<String>,
    #[command(flatten)]
    output: OutputArgs,
}

fn load(path: &PathBuf) -> Result<Patterns, Failure> {
    setup::patterns(if path == Path::new("stock") { &[] } else { std::slice::from_ref(path) })
}

/// Prints one difference for each cause. It fails if there is any.
pub fn run(args: &Args) -> Result<(), Failure> {
    let sets = [load(&args.old)?, load(&args.new)?];
    let Comparison { configurations, functions, differences } = diff(&sets[0], &sets[1], &args.mcpu)?;
    let mut text: String = differences.iter().map(|difference| render(difference, &sets)).collect();
    let (functions, configurations) = (count(functions, "function"), count(configurations, "configuration"));
    let _ = writeln!(text, "{functions} on {configurations}: {}", count(differences.len(), "difference"));
    match args.output.write_whole(text) {
        Ok(()) | Err(Failure::PipeClosed) if !differences.is_empty() => Err(Failure::Reported),
        written => written,
    }
}

fn some_of(names: &BTreeSet<String>) -> String {
    let first: Vec<&str> = names.iter().take(MOST_NAMES).map(String::as_str).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn render(difference: &Difference, sets: &[Patterns; 2]) -> String {
    let mut lines = vec![format!("{}: on {}", difference.kind.name(), some_of(&difference.processors))];
    for (side, name) in ["old", "new"].into_iter().enumerate() {
        lines.push(format!("  {name} {}", difference.sides[side]));
        if let Some(pattern) = difference.patterns[side] {
            lines.push(format!("      {}", places(sets[side].pattern(pattern)).join(" ← ")));
        }
    }
    if difference.instructions.len() > 1 {
        let instructions = count(difference.instructions.len(), "instruction");
        lines.push(format!("  the same for {instructions}: {}", some_of(&difference.instructions)));
    }
    let witness = difference.witness.iter().flat_map(|witness| witness.lines());
    lines.extend(witness.filter(|line| !line.is_empty()).map(|line| format!("    {line}")));
    lines.iter().map(|line| printable(line) + "\n").collect::<String>() + "\n"
}
