//! `cargo xtask`: the development tasks that need more than `cargo test`.
//!
//! It drives the tools and the library from outside, and may not know how they work.

mod oracle;
mod shell;

use clap::Parser;

/// Development tasks.
#[derive(Parser)]
enum Task {
    /// Runs the tests that need LLVM 22, cvc5 or Chromium
    Oracle {
        /// Only the tests whose names contain this
        filter: Option<String>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Oracle { filter } => oracle::run(filter.as_deref()),
    }
}
