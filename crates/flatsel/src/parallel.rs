//! Works on the functions of a module in parallel, and hands out the results in source order.

use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::{Error, Module, Selection, Selector, Worker};

/// About how many bytes of source one task takes. Small functions are grouped, so that threads seldom meet.
const TASK_BYTES: usize = 16 << 10;
/// How many tasks each thread gets between two deliveries. It bounds the results that wait in memory.
const TASKS_PER_THREAD: usize = 32;
/// Below this much source, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 64 << 10;

impl Selector {
    /// Reads and selects every function of a module. One that fails does not affect the others.
    pub fn select_module(&self, module: &Module<'_>) -> Vec<Result<Selection, Error>> {
        let mut all = Vec::with_capacity(module.function_count());
        let functions: Vec<usize> = (0..module.function_count()).collect();
        let select = |worker: &mut Worker<'_>, index, results: &mut Vec<_>| {
            results.push(worker.read_and_select(module, index));
        };
        let _ = self.for_each(module, &functions, select, |mut results| {
            all.append(&mut results);
            ControlFlow::<()>::Continue(())
        });
        all
    }

    /// Calls `work` on the number of each of `functions`, on as many threads as the options allow.
    ///
    /// `work` adds its result to an output that neighbouring functions share. `deliver` gets those outputs in order
    /// and can stop the run. Neither the outputs nor their order depend on the number of threads.
    pub fn for_each<Output: Default + Send, Stop: Send>(
        &self,
        module: &Module<'_>,
        functions: &[usize],
        work: impl Fn(&mut Worker<'_>, usize, &mut Output) + Sync,
        mut deliver: impl FnMut(Output) -> ControlFlow<Stop> + Send,
    ) -> ControlFlow<Stop> {
        let size = |index: usize| (module.function_span(index).end - module.function_span(index).start) as usize;
        let mut filled = 0;
        let is_same_task = |&previous: &usize, _: &usize| {
            filled += size(previous);
            filled < TASK_BYTES || std::mem::take(&mut filled) == 0
        };
        let tasks: Vec<&[usize]> = functions.chunk_by(is_same_task).collect();
        let run = |worker: &mut Worker<'_>, task: &&[usize]| {
            let mut output = Output::default();
            task.iter().for_each(|&index| work(worker, index, &mut output));
            output
        };

        let jobs = self.options().jobs;
        let is_worth_threads =
            jobs != 1 && tasks.len() > 1 && functions.iter().map(|&index| size(index)).sum::<usize>() >= PARALLEL_BYTES;
        let pool = is_worth_threads.then(|| rayon::ThreadPoolBuilder::new().num_threads(jobs.min(tasks.len())).build());
        let Some(Ok(pool)) = pool else {
            let mut worker = self.worker();
            return tasks.iter().try_for_each(|task| deliver(run(&mut worker, task)));
        };
        pool.install(|| {
            let mut ready: Vec<Output> = Vec::new();
            for batch in tasks.chunks(TASKS_PER_THREAD * rayon::current_num_threads()) {
                let (delivered, next) = rayon::join(
                    || ready.into_iter().try_for_each(&mut deliver),
                    || batch.par_iter().with_max_len(1).map_init(|| self.worker(), run).collect(),
                );
                delivered?;
                ready = next;
            }
            ready.into_iter().try_for_each(deliver)
        })
    }
}
