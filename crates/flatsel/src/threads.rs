//! Runs tasks on a selector's one pool of threads.

use std::ops::ControlFlow;

use crate::{Selector, Worker};

impl Selector {
    /// Calls `work` on each task in `0..tasks`, on as many threads as the options allow.
    ///
    /// `deliver` gets the outputs in order, and can stop the run. A task, such as one file of many, may itself call
    /// this or `for_each`, and threads that have run out of tasks then help it.
    pub fn in_order<Output: Send, Stop: Send>(
        &self,
        tasks: usize,
        work: impl Fn(&mut Worker<'_>, usize) -> Output + Sync,
        mut deliver: impl FnMut(Output) -> ControlFlow<Stop> + Send,
    ) -> ControlFlow<Stop> {
        #[cfg(feature = "parallel")]
        if tasks > 1
            && let Some(pool) = self.pool()
        {
            // This bounds the outputs that wait in memory.
            const TASKS_AHEAD_PER_THREAD: usize = 16;
            let threads = pool.current_num_threads();
            let queue = crate::queue::Queue::new(tasks, TASKS_AHEAD_PER_THREAD * threads, deliver);
            let serve = || {
                let mut worker = self.worker();
                queue.serve(|task| work(&mut worker, task));
            };
            if pool.current_thread_index().is_some() {
                // The other threads may be busy for long, so they are invited and not waited for.
                rayon::scope(|scope| {
                    for _ in 1..threads.min(tasks) {
                        scope.spawn(|_| serve());
                    }
                    serve();
                });
            } else {
                pool.broadcast(|_| serve());
            }
            return queue.outcome();
        }
        let mut worker = self.worker();
        (0..tasks).try_for_each(|task| deliver(work(&mut worker, task)))
    }
}

/// The pool is started on first use. It is `None` for one job, or if the system refuses threads.
#[cfg(feature = "parallel")]
pub(crate) type Pool = std::sync::Arc<std::sync::OnceLock<Option<std::sync::Arc<rayon::ThreadPool>>>>;

#[cfg(feature = "parallel")]
impl Selector {
    /// Works on the host's threads, whatever [`Options::jobs`](crate::Options::jobs) says.
    pub fn with_pool(mut self, pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        self.pool = Pool::new(Some(pool).into());
        self
    }

    /// Works on the threads of another selector, so that several processors need only one pool.
    pub fn sharing_threads_with(mut self, other: &Self) -> Self {
        self.pool = other.pool.clone();
        self
    }

    fn pool(&self) -> Option<&rayon::ThreadPool> {
        const MOST_THREADS: usize = 256;
        let start = || match self.options().jobs {
            1 => None,
            jobs => rayon::ThreadPoolBuilder::new().num_threads(jobs.min(MOST_THREADS)).build().ok().map(Into::into),
        };
        self.pool.get_or_init(start).as_deref()
    }
}
