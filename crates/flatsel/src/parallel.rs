//! Works on the functions of a module in parallel, and hands out the results in source order.

use std::ops::ControlFlow;

use crate::queue::Queue;
use crate::{Error, Module, Selection, Selector, Worker};

/// How much source goes through one stage at a time. Its DAGs then fit in a core's cache.
pub(crate) const BATCH_BYTES: usize = 8 << 10;
/// The most source that one task takes. A large module gets tasks this large, so that output goes in large writes.
const TASK_BYTES: usize = 128 << 10;
/// How many tasks a module is cut into, where the two sizes above allow it.
const TASKS: usize = 48;
/// How many tasks each thread may get ahead of delivery. It bounds the results that wait in memory.
const TASKS_AHEAD: usize = 16;
/// Below this much source, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 << 10;

fn size(module: &Module<'_>, index: usize) -> usize {
    let span = module.function_span(index);
    (span.end - span.start) as usize
}

/// Some functions in batches of at most `limit` bytes. A larger one is a batch of its own.
pub(crate) fn batches<'f>(
    module: &Module<'_>,
    mut functions: &'f [usize],
    limit: usize,
) -> impl Iterator<Item = &'f [usize]> {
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
        let jobs = self.options().jobs;
        let is_worth_threads = jobs != 1 && tasks.len() > 1 && bytes >= PARALLEL_BYTES;
        let pool = is_worth_threads.then(|| rayon::ThreadPoolBuilder::new().num_threads(jobs.min(tasks.len())).build());
        let Some(Ok(pool)) = pool else {
            let mut worker = self.worker();
            return tasks.iter().try_for_each(|task| deliver(work(&mut worker, task)));
        };
        let queue = Queue::new(tasks.len(), TASKS_AHEAD * pool.current_num_threads(), deliver);
        pool.broadcast(|_| {
            let mut worker = self.worker();
            queue.serve(|task| work(&mut worker, tasks[task]));
        });
        queue.outcome()
    }
}
