//! Gives LLVM IR text better addresses. `--emit=llvm`, `compile`, the clang plugin and the C API all come here.

use std::ops::ControlFlow;

use flatsel_llvm::{Dialect, Module, Patch};

use crate::{Error, Options, Selector, Stage, Worker};

/// The changes to some functions of a module. [`Module::patched`] applies them.
#[derive(Default)]
pub struct Rewrite {
    /// Those of the functions that could be read, in source order.
    pub patches: Vec<Patch>,
    /// Why the others stay as they are.
    pub errors: Vec<Error>,
}

impl Rewrite {
    /// Whether the text stays as it is.
    pub fn is_empty(&self) -> bool {
        self.patches.iter().all(Patch::is_empty)
    }
}

impl Stage {
    /// What follows a rewrite of this text. That is never flatsel's own selection, which may change more than addresses.
    fn for_text(self, module: &Module<'_>) -> Self {
        match self {
            Self::Selection if module.is_prepared() => Self::Late,
            Self::Selection => Self::BeforeLlc,
            chosen => chosen,
        }
    }
}

impl Selector {
    /// Finds better addresses for some functions of a module, in parallel. It leaves `optnone` functions alone.
    pub fn rewrite(&self, module: &Module<'_>, functions: &[usize]) -> Rewrite {
        let (stage, llvm_version) = (self.options().stage.for_text(module), self.options().llvm_version);
        let before_llvm_19 = llvm_version.map_or_else(|| !module.needs_llvm_19(), |version| version < 19);
        let dialect = Dialect { before_llvm_19, requires_lcssa: stage == Stage::Late };
        let work = |worker: &mut Worker<'_>, batch: &[usize]| -> Vec<_> {
            let wanted = batch.iter().filter(|&&index| !module.is_optnone(index));
            wanted
                .map(|&index| module.patch_in(dialect, index, |it| worker.optimise_for(stage, it).map(drop)))
                .collect()
        };
        let mut rewrite = Rewrite::default();
        let _ = self.for_each(module, functions, work, |batch| {
            for result in batch {
                match result {
                    Ok(patch) => rewrite.patches.push(patch),
                    Err(error) => rewrite.errors.push(error),
                }
            }
            ControlFlow::<()>::Continue(())
        });
        rewrite
    }
}

/// A module's text with better addresses, to be compiled exactly as `text` would have been.
pub fn rewrite_ir(text: &[u8], options: &Options) -> Result<Vec<u8>, Error> {
    let selector = Selector::new(options.clone()).map_err(|error| Error::Target(error, Default::default()))?;
    let module = Module::parse(text)?;
    let Rewrite { patches, errors } = selector.rewrite(&module, &(0..module.function_count()).collect::<Vec<_>>());
    match errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok(module.patched(patches)),
    }
}
