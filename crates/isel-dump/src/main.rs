//! `isel-dump`: shows, explains and checks how flatsel selects memory accesses.
//!
//! It uses the library as any other program would, and may not know how selection decides.

mod cli;
mod diagnostic;
mod dump;
mod input;
mod listing;
mod output;
mod setup;

use std::process::ExitCode;

use cli::Cli;
use diagnostic::Failure;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = Cli::from_environment();
    match dump::run(&cli.dump) {
        Ok(()) | Err(Failure::PipeClosed) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
    }
}
