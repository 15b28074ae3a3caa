//! The subcommands, one a file.

mod check;
mod clang_flags;
mod compare;
mod compile;
mod coverage;
mod diff;
mod explain;
mod for_plugin;
mod instructions;
mod patterns;
mod report;
mod tree;
mod verify;

use clap::{CommandFactory, Subcommand};

use crate::cli::Cli;
use crate::diagnostic::Failure;
use crate::output::Output;

/// What to do in place of printing the selection.
#[derive(Subcommand)]
pub enum Command {
    /// Say why each access got its instruction, and what would get it a better one
    Explain(explain::Args),
    /// Show llc's choice beside ours, access by access
    Compare(compare::Args),
    /// Compile a front end's IR with llc, with better addresses
    Compile(compile::Args),
    /// Print the flags that give a clang build better addresses
    ClangFlags(clang_flags::Args),
    /// Rewrite a module for the clang plugin
    #[command(hide = true)]
    ForPlugin(for_plugin::Args),
    /// Set each kernel's final code beside plain llc's, and list the accesses that waste the most
    Report(report::Args),
    /// Prove with cvc5 that each instruction accesses the address that its source does
    Verify(verify::Args),
    /// Cover every pattern with a witness, or show which patterns some files reach
    Coverage(coverage::Args),
    /// Look for ties, shadowed or wrong patterns, and accesses that no pattern covers
    Check(check::Args),
    /// Say whether two sets of patterns select and encode alike
    Diff(diff::Args),
    /// List the patterns in rank order
    Patterns(patterns::Args),
    /// Show the decision tree
    Tree(tree::Args),
    /// Show a sample of each real instruction, with its bytes
    Instructions(instructions::Args),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(isel-dump completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Runs it.
    pub fn run(&self) -> Result<(), Failure> {
        match self {
            Self::Explain(args) => explain::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Compile(args) => compile::run(args),
            Self::ClangFlags(args) => clang_flags::run(args),
            Self::ForPlugin(args) => for_plugin::run(args),
            Self::Report(args) => report::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Coverage(args) => coverage::run(args),
            Self::Check(args) => check::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Patterns(args) => patterns::run(args),
            Self::Tree(args) => tree::run(args),
            Self::Instructions(args) => instructions::run(args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "isel-dump", &mut script);
                Output::write_whole(None, script)
            }
        }
    }
}
