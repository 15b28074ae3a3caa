//! `--emit=llvm`: the input, with better addresses.

use flatsel::{Options, Selector, Stage};
use flatsel_debug::text::count;

use crate::cli::{Ir, RunArgs};
use crate::diagnostic::{Failure, report_errors, warn};
use crate::input::Input;
use crate::run::each_input;
use crate::{llc, setup};

/// Runs the command.
pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let RunArgs { files, target, selection, .. } = args;
    if files.len() > 1 || selection.prepare {
        return Err(Failure::Usage(
            "--emit=llvm takes one file, as it stands; to go through llc, use `isel-dump compile`".into(),
        ));
    }
    let stage = match selection.ir {
        Some(Ir::FrontEnd) => Stage::BeforeLlc,
        Some(Ir::Prepared) => Stage::Late,
        None => Stage::Selection,
    };
    let llvm_version = selection.llc.as_ref().map(|_| llc::find(target, selection)).transpose()?.map(|it| it.version());
    let selector = Selector::new(Options { stage, llvm_version, ..setup::options(target, selection)? })?;
    let mut output = args.output.open()?;
    let input = Input::read_one(&files[0], target, selection)?;
    each_input(args, [Ok(input)], |file| {
        let rewrite = selector.rewrite(file.module, &file.functions);
        if !rewrite.errors.is_empty() {
            return Err(report_errors(file.input, &rewrite.errors));
        }
        warn_of_unwritten(file.input, rewrite.patches.iter().map(|patch| patch.unwritten().len()).sum());
        output.write(file.module.patched(rewrite.patches))
    })?;
    output.finish()
}

/// Says how many accesses of a file have a better address that could not be written, if any have.
pub fn warn_of_unwritten(input: &Input, accesses: usize) {
    if accesses > 0 {
        let accesses = count(accesses, "access");
        warn(&format!("{}: a better address for {accesses} cannot be written as IR, and is left out", input.name));
    }
}
