//! `--emit=llvm`: the input, with better addresses.

use std::ops::ControlFlow;

use flatsel::llvm::Patch;
use flatsel::{Error, Module, Selector, Worker};

use crate::diagnostic::{Failure, report_error};
use crate::input::Input;

/// The changes to some functions of a module. Errors are reported here.
pub fn patches(
    selector: &Selector,
    input: &Input,
    module: &Module<'_>,
    functions: &[usize],
) -> Result<Vec<Patch>, Failure> {
    let mut results = Vec::new();
    let work = |worker: &mut Worker<'_>, batch: &[usize]| -> Vec<_> {
        batch.iter().map(|&index| worker.patch(module, index)).collect()
    };
    let _ = selector.for_each(module, functions, work, |mut batch| {
        results.append(&mut batch);
        ControlFlow::<()>::Continue(())
    });
    let mut errors: Vec<&Error> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    errors.dedup_by(|a, b| matches!((a, b), (Error::NoProcessor(_), Error::NoProcessor(_))));
    errors.into_iter().for_each(|error| report_error(input, error));
    results.into_iter().collect::<Result<_, _>>().map_err(|_| Failure::Reported)
}
