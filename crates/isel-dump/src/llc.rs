//! LLVM's `llc`, the optional companion of `compare`, `compile`, `report` and `--prepare`.

use flatsel_llc::{Error, Llc};

use crate::cli::{SelectionArgs, TargetArgs};
use crate::diagnostic::{Failure, report_errors};
use crate::input::Input;

/// The program that `--llc` names, or else `llc-22` or `llc` on `PATH`, with the command line's target.
pub fn find(target: &TargetArgs, selection: &SelectionArgs) -> Result<Llc, Failure> {
    Llc::find(selection.llc.as_deref(), target.processor()?, &target.features())
        .map_err(|error| Failure::Message(error.to_string()))
}

/// Reports what went wrong in taking `input` through llc.
pub fn failure(input: &Input, error: Error) -> Failure {
    match error {
        Error::Input(errors) => report_errors(input, &errors),
        Error::Prepared { text, errors } => report_errors(&input.prepared(text), &errors),
        other => Failure::Message(format!("{}: {other}", input.name)),
    }
}

/// The plain IR that llc's selector would get for `input`.
pub fn prepare(llc: &Llc, input: Input) -> Result<Input, Failure> {
    let module = input.parse()?;
    if !input.is_prepared(&module) {
        return Ok(input.prepared(llc.prepare(&input.bytes).map_err(|error| failure(&input, error))?));
    }
    let mut plain = input.prepared(module.patched([]));
    plain.name.clone_from(&input.name);
    Ok(plain)
}
