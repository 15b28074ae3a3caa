//! Takes the functions of a module through the stages in batches, and hands out the results in source order.

use std::ops::ControlFlow;
use std::sync::Arc;

use flatsel_dag::Function;

use crate::selector::Step;
use crate::{Error, Module, Selection, Selector, Worker};

/// How much source goes through one stage at a time. Its DAGs then fit in a core's cache.
const BATCH_BYTES: usize = 8 << 10;
/// The most source that one task takes. A large module gets tasks this large, so that output goes in large writes.
const TASK_BYTES: usize = 128 << 10;
/// How many tasks a module is cut into, where the two sizes above allow it.
const TASKS: usize = 48;
/// Below this much source, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 << 10;

fn size(module: &Module<'_>, index: usize) -> usize {
    let span = module.function_span(index);
    (span.end - span.start) as usize
}

/// Some functions in batches of at most `limit` bytes. A larger one is a batch of its own.
fn batches<'f>(module: &Module<'_>, mut functions: &'f [usize], limit: usize) -> impl Iterator<Item = &'f [usize]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = functions.iter().take_while(|&&index| {
            bytes += size(module, index);
            bytes <= limit
        });
        functions.split_off(..fitting.count().max(1))
    })
}

impl Selector {
    /// Reads and selects every function of a module. One that fails does not affect the others.
    pub fn select_module(&self, module: &Module<'_>) -> Vec<Result<Selection, Error>> {
        let mut all = Vec::with_capacity(module.function_count());
        let functions: Vec<usize> = (0..module.function_count()).collect();
        let select = |worker: &mut Worker<'_>, batch: &[usize]| -> Vec<_> {
            batch.iter().map(|&index| worker.read_new(module, index).and_then(|it| worker.select(it))).collect()
        };
        let _ = self.for_each(module, &functions, select, |mut results| {
            all.append(&mut results);
            ControlFlow::<()>::Continue(())
        });
        all
    }

    /// Calls `work` on batches of neighbouring `functions`, on as many threads as the options allow.
    ///
    /// `deliver` gets the outputs in order, and can stop the run. Neither the batches nor their order depend on the
    /// number of threads.
    pub fn for_each<Output: Send, Stop: Send>(
        &self,
        module: &Module<'_>,
        functions: &[usize],
        work: impl Fn(&mut Worker<'_>, &[usize]) -> Output + Sync,
        mut deliver: impl FnMut(Output) -> ControlFlow<Stop> + Send,
    ) -> ControlFlow<Stop> {
        let bytes: usize = functions.iter().map(|&index| size(module, index)).sum();
        let task_bytes = (bytes / TASKS).clamp(BATCH_BYTES, TASK_BYTES);
        let tasks: Vec<&[usize]> = batches(module, functions, task_bytes).collect();
        if bytes < PARALLEL_BYTES {
            let mut worker = self.worker();
            return tasks.iter().try_for_each(|task| deliver(work(&mut worker, task)));
        }
        self.in_order(tasks.len(), |worker, task| work(worker, tasks[task]), deliver)
    }
}

impl<'s> Worker<'s> {
    /// The changes to one function's text that give it better addresses. [`Module::patched`] applies them.
    #[cfg(feature = "optimiser")]
    pub fn patch(&mut self, module: &Module<'_>, index: usize) -> Result<flatsel_llvm::Patch, Error> {
        // Text is for llc. Finding out whether llc has prepared it would search the whole module for each function.
        let stage = match self.selector.options().stage {
            crate::Stage::Selection => crate::Stage::BeforeLlc,
            chosen => chosen,
        };
        module.patch(index, |function| self.optimise_for(stage, function).map(drop))
    }

    /// Reads one function of a module into new memory.
    pub(crate) fn read_new(&mut self, module: &Module<'_>, index: usize) -> Result<Function, Error> {
        let mut function = Function::default();
        module.read_into(index, &mut function, &mut self.reading)?;
        Ok(function)
    }

    /// Reads and selects some functions of a module, and lends each outcome to `visit`, in order.
    ///
    /// This is the quickest way: it hardly allocates, and takes several small functions through one stage while that
    /// stage's code is in the processor's caches.
    pub fn select_each(
        &mut self,
        module: &Module<'_>,
        functions: &[usize],
        mut visit: impl FnMut(usize, Result<&Selection, &Error>),
    ) {
        let mut slots = std::mem::take(&mut self.spare);
        // Each function's slot. One that cannot be read takes none.
        let mut outcomes: Vec<Result<usize, Box<Error>>> = Vec::new();
        for batch in batches(module, functions, BATCH_BYTES) {
            let mut used = 0;
            for &index in batch {
                let outcome = self.read(module, index, &mut slots, used).map(|()| used).map_err(Box::new);
                used += usize::from(outcome.is_ok());
                outcomes.push(outcome);
            }
            for step in Self::PREPARATION.iter().copied().chain([Self::match_patterns as Step<'s>]) {
                for outcome in &mut outcomes {
                    if let Ok(slot) = *outcome
                        && let Err(error) = step(self, &mut slots[slot])
                    {
                        *outcome = Err(Box::new(error));
                    }
                }
            }
            for (&index, outcome) in batch.iter().zip(&outcomes) {
                visit(index, outcome.as_ref().map(|&slot| &slots[slot]).map_err(|error| &**error));
            }
            outcomes.clear();
        }
        self.spare = slots;
    }

    /// Reads a function into the slot with this number, which may be the next new one.
    fn read(
        &mut self,
        module: &Module<'_>,
        index: usize,
        slots: &mut Vec<Selection>,
        slot: usize,
    ) -> Result<(), Error> {
        let Some(selection) = slots.get_mut(slot) else {
            let function = self.read_new(module, index)?;
            slots.push(Selection::new(self.target(&function)?, function));
            return Ok(());
        };
        module.read_into(index, &mut selection.function, &mut self.reading)?;
        let target = &self.choose(&selection.function)?.target;
        if !Arc::ptr_eq(target, &selection.target) {
            selection.target = target.clone();
        }
        Ok(())
    }
}
