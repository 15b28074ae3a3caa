//! The command without a subcommand: select each function, and print the result.

use std::fmt::Write;

use flatsel_debug::document::Format;
use flatsel_debug::graph;

use crate::cli::{DumpArgs, Emit};
use crate::diagnostic::Failure;
use crate::run::{File, each_file};
use crate::{across, document, listing, rewrite, setup};

/// Runs the command.
pub fn run(args: &DumpArgs) -> Result<(), Failure> {
    if args.run.target.mcpu.len() > 1 && args.emit == Emit::Listing {
        return across::run(&args.run);
    }
    if matches!(args.emit, Emit::Json | Emit::Html) {
        return document::run(&args.run, if args.emit == Emit::Html { Format::Html } else { Format::Json });
    }
    if args.emit == Emit::Llvm {
        return rewrite::run(&args.run);
    }
    let selector = setup::selector(&args.run.target, &args.run.selection)?;
    let mut output = args.run.output.open()?;
    let coloured = args.emit == Emit::Listing && output.is_coloured();
    each_file(&args.run, |file| {
        let File { input, module, .. } = *file;
        if args.emit == Emit::Mir {
            return file.print_each(&selector, &mut output, |_, selection, text| selection.mir().write_document(text));
        }
        file.heading = (args.emit == Emit::Listing).then(|| input.provenance(module));
        file.print_each(&selector, &mut output, |_, selection, text: &mut String| match args.emit {
            Emit::Dag => drop(writeln!(text, "{}", selection.function)),
            Emit::Dot => graph::write(text, selection),
            _ => listing::write(text, input, module, selection, coloured),
        })
    })?;
    output.finish()
}
