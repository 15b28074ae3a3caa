//! `isel-dump tree`

use flatsel_debug::tree::TreeView;

use super::patterns::Filter;
use crate::cli::OutputArgs;
use crate::diagnostic::Failure;

const EXAMPLES: &str = "\
Examples:
  isel-dump tree --mcpu=gfx1100 --instruction=SCRATCH_LOAD_DWORD
  isel-dump tree --name=atomic_swap --emit=dot | dot -Tsvg > tree.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// An outline
    Text,
    /// A Graphviz graph
    Dot,
}

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Text)]
    emit: Emit,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    filter: Filter,
}

/// Prints the paths of the decision tree that lead to the chosen patterns.
pub fn run(args: &Args) -> Result<(), Failure> {
    let (patterns, passed) = args.filter.apply()?;
    let view = TreeView::new(&patterns, &|pattern| passed[pattern.id().index()]);
    let text = match args.emit {
        Emit::Text => view.text(),
        Emit::Dot => view.dot(),
    };
    args.output.write_whole(text)
}
