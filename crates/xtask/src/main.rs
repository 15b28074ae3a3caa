//! `cargo xtask`: the development tasks that need more than `cargo test`.
//!
//! It drives the tools and the library from outside, and may not know how they work.

mod bench;
mod fuzz;
mod mutate;
mod oracle;
mod package;
mod shell;
mod simulate;

use clap::Parser;

/// Development tasks.
#[derive(Parser)]
enum Task {
    /// Runs the tests that need LLVM 22, cvc5 or Chromium
    Oracle {
        /// Only the tests whose names contain this
        filter: Option<String>,
        /// The llvm/ folder of LLVM's source, for the tests of `--patterns=DIR` to read in place of their small target
        #[arg(long)]
        llvm_tree: Option<std::path::PathBuf>,
    },
    /// Times every interface, beside llc where it does the same job
    Bench(bench::Settings),
    /// Runs random kernels on the simulator, as plain llc compiles them and as `isel-dump compile` does
    Simulate(simulate::Settings),
    /// Changes the stock patterns mechanically, and counts what `check` and `diff` catch
    Mutate(mutate::Settings),
    /// Packages the crates, and tries them outside the checkout
    Package,
    /// Fuzzes a parser and the stages behind it. It needs `cargo install --locked cargo-fuzz`
    Fuzz {
        #[arg(value_enum)]
        target: fuzz::Target,
        /// How long to run
        #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
        minutes: u64,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Oracle { filter, llvm_tree } => oracle::run(filter.as_deref(), llvm_tree.as_deref()),
        Task::Bench(settings) => bench::run(settings),
        Task::Simulate(settings) => simulate::run(settings),
        Task::Mutate(settings) => mutate::run(settings),
        Task::Package => package::run(),
        Task::Fuzz { target, minutes } => fuzz::run(target, minutes),
    }
}
