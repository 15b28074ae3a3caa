//! What ten times the input costs each command, in the directions that matter to it.

use anyhow::{Context, Result};

use super::directions::{DIRECTIONS, literal_kernel, patterns};
use super::{Bench, start_table};

/// Ten times the input may cost this many times the time and the memory.
const LIMIT: f64 = 12.0;
/// Less growth than this is within the noise of the peak, and counts as this much.
const MEMORY_NOISE_KIB: u64 = 512;

const EVERY: &[&str] = &[];
/// What a command that only prints the selection can notice.
const PRINTED: &[&str] =
    &["functions", "accesses in one block", "shared subexpressions", "blocks", "phi and switch width"];
const COUNTED: &[&str] = &["functions", "accesses in one block"];

/// A command line, its directions, and what their sizes are divided by. llc's and cvc5's times count too.
const ON_IR: [(&str, &[&str], usize); 15] = [
    ("isel-dump -O1 --emit=mir", EVERY, 1),
    ("isel-dump -O2 --emit=mir", EVERY, 1),
    ("toyc", EVERY, 1),
    ("isel-dump explain", EVERY, 4),
    ("isel-dump --emit=llvm", EVERY, 2),
    ("isel-dump --emit=listing", PRINTED, 2),
    ("isel-dump --emit=dag", PRINTED, 2),
    ("isel-dump --emit=dot", PRINTED, 2),
    ("isel-dump --emit=json", COUNTED, 4),
    ("isel-dump --emit=html", COUNTED, 4),
    ("isel-dump --mcpu=gfx900,gfx1200", COUNTED, 4),
    ("isel-dump coverage", COUNTED, 2),
    ("isel-dump verify", COUNTED, 10),
    ("isel-dump compare", &["functions"], 50),
    ("isel-dump compile", &["functions"], 50),
];

/// The command lines that grow with the patterns, each with the smaller number of them.
const ON_PATTERNS: [(&str, usize); 6] = [
    ("isel-dump in.ll", 3000),
    ("isel-dump explain in.ll", 3000),
    ("isel-dump patterns", 3000),
    ("isel-dump tree", 3000),
    ("isel-dump check", 3000),
    ("isel-dump coverage", 2000),
];

impl Bench {
    /// One row. `make` writes the input of a size, and gives the arguments to add to `line`.
    fn scale(&self, direction: &str, line: &str, size: usize, make: impl Fn(usize) -> Result<String>) -> Result<()> {
        if !self.wants(&format!("{direction} {line}")) {
            return Ok(());
        }
        let whole_line = |size| make(size).map(|arguments| format!("{line} {arguments}"));
        let cost = |size| self.measure(&whole_line(size)?, None);
        let least = cost(1)?.with_context(|| format!("`{line}` failed on {direction}"))?;
        let (Some(small), Some(large)) = (cost(size)?, cost(10 * size)?) else {
            println!("| {direction} | `{line}` | {size} | refused | | | | | |");
            return Ok(());
        };
        let time = large.cpu.saturating_sub(least.cpu).div_duration_f64(small.cpu.saturating_sub(least.cpu));
        let growth = |peak_kib: u64| peak_kib.saturating_sub(least.peak_kib).max(MEMORY_NOISE_KIB) as f64;
        let mut ratios = vec![time, growth(large.peak_kib) / growth(small.peak_kib)];
        if self.settings.count_instructions {
            let [least, small, large] = [1, size, 10 * size].map(|size| self.count_instructions(&whole_line(size)?));
            let least = least?;
            ratios.push((large? - least) / (small? - least));
        }
        let cell = |ratio| if ratio > LIMIT { format!(" **{ratio:.1}x** |") } else { format!(" {ratio:.1}x |") };
        println!(
            "| {direction} | `{line}` | {size} | {small} | {large} |{}",
            ratios.into_iter().map(cell).collect::<String>()
        );
        Ok(())
    }

    pub fn scaling(&self) -> Result<()> {
        let mut columns = vec!["Direction", "Command", "Size", "Time", "Memory", "Time at 10x", "Memory at 10x"];
        columns.extend(["Growth of time", "Growth of memory"]);
        columns.extend(self.settings.count_instructions.then_some("Growth of instructions"));
        start_table("Ten times the input. Growth leaves out the cost of the smallest input", &columns);
        for (direction, size, make) in DIRECTIONS {
            for (line, directions, divisor) in ON_IR {
                if directions == EVERY || directions.contains(&direction) {
                    let one_thread = if line == "toyc" { "" } else { "--jobs=1" };
                    self.scale(direction, line, size / divisor, |size| {
                        self.write("in.ll", &make(size)).map(|_| format!("{one_thread} in.ll"))
                    })?;
                }
            }
        }
        for (line, size) in ON_PATTERNS {
            self.scale("patterns", line, size, |size| {
                self.write("in.ll", &literal_kernel(size))?;
                self.write("in.td", &patterns(size)).map(|_| "--patterns=in.td".into())
            })?;
        }
        self.write("in.ll", &literal_kernel(1))?;
        self.scale("workgroups", "toyc run", 2000, |size| Ok(format!("in.ll --groups={size} i32[64] i32:7")))
    }
}
