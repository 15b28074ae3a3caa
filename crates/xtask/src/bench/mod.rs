//! Times every interface, beside llc where it does the same job, and prints Markdown tables.

mod directions;
mod interfaces;
mod measure;
mod scaling;

use std::path::PathBuf;

use anyhow::Result;
use flatsel_check::generate::{Generator, Style};

use crate::shell;

/// What to measure.
#[derive(clap::Args)]
pub struct Settings {
    /// The parts to run [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// A folder of a front end's .ll files [default: testdata/kernels]
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
    /// The processor
    #[arg(long, default_value = "gfx942")]
    mcpu: String,
    /// The number of functions in the large generated module
    #[arg(long, default_value_t = 20_000)]
    functions: u64,
    /// The generator's seed [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    /// How often each command runs. The least time counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// In `scaling`, also count instructions under valgrind. It is slow, but caches and a busy machine do not show
    #[arg(long)]
    count_instructions: bool,
    /// Only the rows whose names contain one of these
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    only: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// Each command on a small and on a large generated module
    Generated,
    /// Each command on real kernels, one process a file
    Kernels,
    /// The commands that read no IR, and `toyc run`
    Tables,
    /// Ten times the input, in each direction
    Scaling,
    /// Two threads beside one
    Threads,
    /// The builder, the reader, the optimiser, the matcher and the selectors, under criterion
    Library,
}

/// The functions in the small generated module.
const SMALL: u64 = 20;

/// One run of the benchmark.
struct Bench {
    settings: Settings,
    scratch: tempfile::TempDir,
}

impl Bench {
    fn wants(&self, row: &str) -> bool {
        self.settings.only.is_empty() || self.settings.only.iter().any(|text| row.contains(text))
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, text)?;
        Ok(path)
    }
}

/// Prints a table's title and the heads of its columns.
fn start_table(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

/// Builds the tools for release, and runs the parts that were asked for.
pub fn run(settings: Settings) -> Result<()> {
    shell::require(&[("llc-22", "llvm-22"), ("time", "time")])?;
    if settings.count_instructions {
        shell::require(&[("valgrind", "valgrind")])?;
    }
    shell::run(shell::cargo().args(["build", "--release", "--package=isel-dump", "--package=toy-backend"]))?;
    let bench = Bench { settings, scratch: tempfile::tempdir()? };
    let Settings { parts, mcpu, functions, seed, .. } = &bench.settings;
    let seed = seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    println!("Processor {mcpu}, seed {seed}. Times are CPU times on one thread, unless a table says otherwise.");
    let generate = |count| {
        let text = Generator::new(Style::Matrix, seed).for_processor(mcpu).module(0..count);
        bench.write(&format!("matrix-{count}.ll"), &text)
    };
    let wants = |part| parts.is_empty() || parts.contains(&part);
    if wants(Part::Generated) {
        bench.on_files(&format!("{SMALL} generated functions"), &[generate(SMALL)?], true)?;
        bench.on_files(&format!("{functions} generated functions"), &[generate(*functions)?], false)?;
    }
    if wants(Part::Kernels) {
        bench.on_kernels()?;
    }
    if wants(Part::Tables) {
        bench.without_files()?;
    }
    if wants(Part::Scaling) {
        bench.scaling()?;
    }
    if wants(Part::Threads) {
        bench.threads(&generate(5 * functions)?)?;
    }
    if wants(Part::Library) {
        shell::run(shell::cargo().args(["bench", "--package=flatsel", "--bench=stages"]))?;
        shell::run(shell::cargo().args(["bench", "--package=toy-backend", "--bench=compile"]))?;
        shell::run(shell::cargo().args(["bench", "--package=flatsel-c", "--bench=calls"]))?;
    }
    Ok(())
}
