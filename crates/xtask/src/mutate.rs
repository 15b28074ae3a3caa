//! The campaign that changes the stock patterns mechanically, and counts what `check` and `diff` catch.

use anyhow::Result;

use crate::shell;

#[derive(clap::Args)]
pub struct Settings {
    /// How many mutations that change behaviour to try
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// A fresh one by default
    #[arg(long)]
    seed: Option<u32>,
}

pub fn run(settings: Settings) -> Result<()> {
    let seed = settings.seed.unwrap_or_else(|| fastrand::u32(..));
    println!("seed {seed}");
    shell::run(
        shell::cargo()
            .args(["test", "--release", "--package=isel-dump", "--test=mutations", "--", "--ignored", "--nocapture"])
            .env("MUTATION_COUNT", settings.count.to_string())
            .env("MUTATION_SEED", seed.to_string()),
    )
}
