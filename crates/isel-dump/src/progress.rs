//! A progress bar on standard error, which appears only on a terminal and only once a run is long.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(500);

/// Progress through a known number of things.
pub struct Progress {
    things: &'static str,
    done: usize,
    total: usize,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// `things` is a plural, such as `files`.
    pub fn new(total: usize, things: &'static str) -> Self {
        Self { things, done: 0, total, started: Instant::now(), bar: None }
    }

    /// Counts more things as done.
    pub fn advance(&mut self, count: usize) {
        self.done += count;
        if self.bar.is_none() && self.done < self.total && self.started.elapsed() > PATIENCE {
            let style = ProgressStyle::with_template("{bar:40} {pos} of {len} {msg}").expect("the template is valid");
            let bar = ProgressBar::new(self.total as u64).with_style(style).with_message(self.things);
            self.bar = Some(bar.with_finish(ProgressFinish::AndClear));
        }
        self.bar.iter().for_each(|bar| bar.set_position(self.done as u64));
    }

    /// Takes the bar away while `print` writes to the terminal.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
