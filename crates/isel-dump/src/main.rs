//! `isel-dump`: shows, explains and checks how flatsel selects memory accesses.
//!
//! It uses the library as any other program would, and may not know how selection decides.

mod across;
mod cli;
mod commands;
mod diagnostic;
mod document;
mod dump;
mod input;
mod listing;
mod llc;
mod output;
mod progress;
mod rewrite;
mod run;
mod setup;

use std::process::ExitCode;

use cli::Cli;
use diagnostic::Failure;

#[global_allocator]
static ALLOCATOR: flatsel_alloc::HugePages = flatsel_alloc::HugePages;

fn main() -> ExitCode {
    let cli = Cli::from_environment();
    match cli.command.as_ref().map_or_else(|| dump::run(&cli.dump), commands::Command::run) {
        Ok(()) | Err(Failure::PipeClosed) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}
