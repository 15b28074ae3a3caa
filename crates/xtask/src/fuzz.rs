//! Seeds a fuzz target's corpus, and runs it.

use std::fs;

use anyhow::{Context, Result};
use flatsel_check::generate::{Generator, Style};

use crate::shell;

/// The targets in `fuzz/`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    /// LLVM IR, through the reader, selection, the IR writer and the toy backend
    LlvmIr,
    /// TableGen, through the evaluator, the pattern compiler and selection
    Tablegen,
}

/// The small stock files, in an order in which each needs only those before it.
const STOCK_FILES: [&str; 6] =
    ["core.td", "registers.td", "features.td", "processors.td", "fragments.td", "arithmetic.td"];

fn seeds(target: Target) -> Result<Vec<String>> {
    let read = |path: &str| fs::read_to_string(shell::root().join(path));
    let mut seeds = Vec::new();
    match target {
        Target::LlvmIr => {
            for style in [Style::Matrix, Style::Rich] {
                seeds.extend((0..100).map(|number| Generator::new(style, 0).module(number..number + 1)));
            }
            seeds.extend([read("testdata/kernels/saxpy.ll")?, read("testdata/kernels/shapes.ll")?]);
        }
        Target::Tablegen => {
            seeds.extend(read("crates/flatsel-tablegen/tests/inputs/language.td")?.split("\n\n").map(String::from));
            let mut includes = String::new();
            for name in STOCK_FILES {
                seeds.push(includes.clone() + &read(&format!("patterns/{name}"))?);
                includes += &format!("include {name:?}\n");
            }
        }
    }
    Ok(seeds)
}

/// Fuzzes until the time is up or something fails. The corpus stays in `fuzz/corpus`.
pub fn run(target: Target, minutes: u64) -> Result<()> {
    shell::output(shell::cargo().args(["fuzz", "--version"]))
        .ok()
        .context("install cargo-fuzz first: cargo install --locked cargo-fuzz")?;
    let name = if matches!(target, Target::LlvmIr) { "llvm_ir" } else { "tablegen" };
    let corpus = shell::root().join("fuzz/corpus").join(name);
    fs::create_dir_all(&corpus)?;
    for (index, seed) in seeds(target)?.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed)?;
    }
    // The fuzzed crates forbid unsafe code, so a sanitizer would add little, and without one stable Rust will do.
    let limits = ["-max_len=8000", "-timeout=10", "-rss_limit_mb=1024", &format!("-max_total_time={}", 60 * minutes)];
    shell::run(shell::cargo().args(["fuzz", "run", "--sanitizer=none", name, "--"]).args(limits))
}
