//! A progress bar on standard error, which appears only on a terminal and only once a run is long.
//!
//! The usual crates estimate the time left with `pow`, and loading libm for that would slow every start by a tenth.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);
const WIDTH: usize = 30;
/// Goes to the start of the line, and erases it.
const ERASE: &str = "\r\x1b[K";

/// Progress through a known number of things.
pub struct Progress {
    things: &'static str,
    done: usize,
    total: usize,
    next_drawing: Instant,
    is_shown: bool,
}

fn show(text: &str) {
    // A bar that cannot be drawn is no loss.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

impl Progress {
    /// `things` is a plural, such as `files`.
    pub fn new(total: usize, things: &'static str) -> Self {
        Self { things, done: 0, total, next_drawing: Instant::now() + PATIENCE, is_shown: false }
    }

    /// Counts more things as done.
    pub fn advance(&mut self, count: usize) {
        self.done += count;
        if self.done < self.total && Instant::now() >= self.next_drawing {
            self.next_drawing = Instant::now() + REFRESH;
            self.is_shown = std::io::stderr().is_terminal();
            self.draw();
        }
    }

    /// Takes the bar away while `print` writes to the terminal.
    pub fn pause<T>(&self, print: impl FnOnce() -> T) -> T {
        self.erase();
        let result = print();
        self.draw();
        result
    }

    fn draw(&self) {
        if self.is_shown {
            let Self { things, done, total, .. } = *self;
            show(&format!(
                "{ERASE}{:░<WIDTH$} {done} of {total} {things}",
                "█".repeat(WIDTH * done.min(total) / total)
            ));
        }
    }

    fn erase(&self) {
        if self.is_shown {
            show(ERASE);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}
