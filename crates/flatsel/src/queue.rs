//! Hands numbered tasks to threads, and delivers their outputs in order. No thread waits unless it is far ahead.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(crate) struct Queue<Output, Stop, Deliver> {
    state: Mutex<State<Output, Stop, Deliver>>,
    /// Signals that outputs have been delivered, or that no more tasks will be handed out.
    progress: Condvar,
    /// How many tasks may have been handed out and not delivered.
    window: usize,
}

struct State<Output, Stop, Deliver> {
    /// The number of tasks. It drops to 0 when the run is stopped.
    tasks: usize,
    delivered: usize,
    /// The outputs of the tasks after those, as far as they have been handed out.
    waiting: VecDeque<Option<Output>>,
    deliver: Deliver,
    outcome: ControlFlow<Stop>,
}

impl<Output, Stop, Deliver> Queue<Output, Stop, Deliver> {
    fn lock(&self) -> MutexGuard<'_, State<Output, Stop, Deliver>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Output, Stop, Deliver: FnMut(Output) -> ControlFlow<Stop>> Queue<Output, Stop, Deliver> {
    pub fn new(tasks: usize, window: usize, deliver: Deliver) -> Self {
        let state =
            State { tasks, delivered: 0, waiting: VecDeque::new(), deliver, outcome: ControlFlow::Continue(()) };
        Self { state: Mutex::new(state), progress: Condvar::new(), window }
    }

    /// Does tasks on the calling thread until none is left.
    pub fn serve(&self, mut work: impl FnMut(usize) -> Output) {
        let _leaving = Leaving(self);
        let mut state = self.lock();
        loop {
            let is_far_ahead = |state: &mut State<_, _, _>| state.tasks > 0 && state.waiting.len() >= self.window;
            state = self.progress.wait_while(state, is_far_ahead).unwrap_or_else(PoisonError::into_inner);
            let task = state.delivered + state.waiting.len();
            if task >= state.tasks {
                return;
            }
            state.waiting.push_back(None);
            drop(state);
            let output = work(task);
            state = self.lock();
            let place = task - state.delivered;
            state.waiting[place] = Some(output);
            while state.outcome.is_continue()
                && let Some(output) = state.waiting.pop_front_if(|output| output.is_some()).flatten()
            {
                state.delivered += 1;
                state.outcome = (state.deliver)(output);
            }
            self.progress.notify_all();
            if state.outcome.is_break() {
                return;
            }
        }
    }

    /// Whether a delivery stopped the run.
    pub fn outcome(self) -> ControlFlow<Stop> {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
    }
}

/// A thread leaves when no task is left, when the run is stopped, or when it panics. The others then take no more.
struct Leaving<'q, Output, Stop, Deliver>(&'q Queue<Output, Stop, Deliver>);

impl<Output, Stop, Deliver> Drop for Leaving<'_, Output, Stop, Deliver> {
    fn drop(&mut self) {
        self.0.lock().tasks = 0;
        self.0.progress.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tasks that three threads deliver, with a window of two.
    fn delivered(stop_at: usize, work: impl Fn(usize) -> usize + Sync) -> (Vec<usize>, bool) {
        let mut all = Vec::new();
        let queue = Queue::new(200, 2, |task| {
            all.push(task);
            if task == stop_at { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let has_panicked = std::thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(|| queue.serve(&work)));
            threads.map(|thread| thread.join().is_err()).contains(&true)
        });
        (all, has_panicked)
    }

    #[test]
    fn outputs_come_in_order_until_a_stop_or_a_panic() {
        assert_eq!(delivered(usize::MAX, |task| task), (Vec::from_iter(0..200), false));
        assert_eq!(delivered(70, |task| task), (Vec::from_iter(0..=70), false));
        let fails_at_50 = |task| if task == 50 { panic!("planted") } else { task };
        assert_eq!(delivered(usize::MAX, fails_at_50), (Vec::from_iter(0..50), true));
    }
}
