//! The time and the memory of a command.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wait4::Wait4;

use super::Bench;
use crate::shell;

/// What one or more processes took.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_kib: u64,
}

impl Cost {
    /// Of two processes that run one after the other.
    pub fn then(self, next: Cost) -> Cost {
        Cost { cpu: self.cpu + next.cpu, wall: self.wall + next.wall, peak_kib: self.peak_kib.max(next.peak_kib) }
    }
}

/// Writes two cells of a table.
impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.1} ms | {:.1} MiB", self.cpu.as_secs_f64() * 1e3, self.peak_kib as f64 / 1024.0)
    }
}

pub fn locate(program: &str) -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| shell::root().join("target"), PathBuf::from);
    if matches!(program, "llc" | "clang") {
        format!("{program}-22").into()
    } else {
        target.join("release").join(program)
    }
}

impl Bench {
    /// A command line such as `isel-dump explain`, with the processor and a file added. It runs in the scratch folder.
    pub fn command(&self, line: &str, file: Option<&Path>) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(locate(words.next().unwrap_or_default()));
        let dashes = if line.starts_with("clang") { "-" } else { "--" };
        command
            .args(words)
            .arg(format!("{dashes}mcpu={}", self.settings.mcpu))
            .args(file)
            .current_dir(self.scratch.path());
        command
    }

    /// How many instructions a command line runs, apart from those of the programs that it starts.
    pub fn count_instructions(&self, line: &str) -> Result<f64> {
        let command = self.command(line, None);
        let mut counted = Command::new("valgrind");
        counted.args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]);
        shell::output(counted.arg(command.get_program()).args(command.get_args()).current_dir(self.scratch.path()))?;
        let counts = std::fs::read_to_string(self.scratch.path().join("counts"))?;
        let (_, total) = counts.rsplit_once("summary:").context("valgrind gave no summary")?;
        Ok(total.trim().parse()?)
    }

    /// The cost of a command line, or none if it fails.
    pub fn measure(&self, line: &str, file: Option<&Path>) -> Result<Option<Cost>> {
        let mut command = self.command(line, file);
        // A child's peak counts its parent's memory, so the parent is the tiny `time` and not this program.
        let mut timed = Command::new("time");
        timed.args(["--format=%M", "--output=peak"]).arg(command.get_program()).args(command.get_args());
        if !timed.current_dir(self.scratch.path()).stdout(Stdio::null()).stderr(Stdio::null()).status()?.success() {
            return Ok(None);
        }
        let peak_kib = std::fs::read_to_string(self.scratch.path().join("peak"))?.trim().parse()?;
        let mut cost = Cost { cpu: Duration::MAX, wall: Duration::MAX, peak_kib };
        for _ in 0..self.settings.runs {
            let start = Instant::now();
            let usage = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?.rusage;
            (cost.cpu, cost.wall) = (cost.cpu.min(usage.utime + usage.stime), cost.wall.min(start.elapsed()));
        }
        Ok(Some(cost))
    }
}
