//! The campaign that runs random kernels on the simulator, as plain llc compiles them and as `compile` does.

use anyhow::Result;

use crate::shell;

#[derive(clap::Args)]
pub struct Settings {
    /// How many kernels, shared out among the processors
    #[arg(long, default_value_t = 3000, value_parser = clap::value_parser!(u64).range(1..))]
    kernels: u64,
    /// A fresh one by default
    #[arg(long)]
    seed: Option<u32>,
    #[arg(long, value_name = "CPU,...", default_value = "gfx942,gfx1100,gfx1200")]
    mcpu: String,
    /// The level of `isel-dump compile`
    #[arg(short = 'O', default_value_t = 2)]
    level: u8,
    /// Compile with --assume-32bit-offsets
    #[arg(long)]
    promise: bool,
}

pub fn run(settings: Settings) -> Result<()> {
    shell::require(&[("llc-22", "llvm-22")])?;
    let seed = settings.seed.unwrap_or_else(|| fastrand::u32(..));
    let promise = if settings.promise { "--assume-32bit-offsets" } else { "" };
    println!("seed {seed}");
    shell::run(
        shell::cargo()
            .args(["test", "--release", "--package=isel-dump", "--test=campaign", "--", "--ignored", "--nocapture"])
            .env("CAMPAIGN_KERNELS", settings.kernels.to_string())
            .env("CAMPAIGN_SEED", seed.to_string())
            .env("CAMPAIGN_PROCESSORS", settings.mcpu)
            .env("CAMPAIGN_OPTIONS", format!("-O{} {promise}", settings.level)),
    )
}
