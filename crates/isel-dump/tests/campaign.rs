//! Random kernels on the simulator, as plain llc compiles them and as `isel-dump compile` does.
//!
//! `cargo xtask simulate` runs this with other settings, which it passes in `CAMPAIGN_*` variables.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use flatsel_check::generate::{Generator, Style};
use flatsel_sim::simulator::{Argument, Launch, Program, Trace};

/// Starting llc costs as much as compiling several kernels.
const KERNELS_PER_MODULE: u64 = 50;

fn setting(name: &str, default: &str) -> String {
    std::env::var(format!("CAMPAIGN_{name}")).unwrap_or_else(|_| default.to_owned())
}

#[derive(Default)]
struct Tally {
    same: u64,
    /// Kernels whose addresses `compile` changed, so that the two runs executed different counts.
    changed: u64,
    /// The vector, scalar and all instructions that plain llc's code executed, and then ours.
    executed: [[u64; 3]; 2],
    /// Kernels that prove nothing, since plain llc's code faults.
    without_reference: Vec<String>,
    different: Vec<String>,
}

struct Assembly {
    text: String,
    program: Program,
}

impl Assembly {
    fn of(command: &mut Command) -> Result<Self, String> {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(errors.lines().find(|line| !line.is_empty()).unwrap_or("it failed").to_owned());
        }
        let text = String::from_utf8(output.stdout).unwrap();
        Ok(Self { program: Program::parse(&text).map_err(|fault| fault.to_string())?, text })
    }

    /// The buffers after a run, and what it executed.
    fn run(&self, kernel: &str, mut launch: Launch) -> Result<(Vec<Argument>, Trace), String> {
        let trace = self.program.run(kernel, &mut launch).map_err(|fault| {
            let line = fault.line.and_then(|line| self.text.lines().nth(line - 1));
            format!("{fault}: {}", line.unwrap_or_default().trim())
        })?;
        Ok((launch.arguments, trace))
    }
}

struct Campaign<'a> {
    generator: Generator,
    seed: u64,
    processor: &'a str,
    options: Vec<String>,
    scratch: &'a Path,
}

impl Campaign<'_> {
    fn run(&self, numbers: Range<u64>, tally: &mut Tally) {
        let (path, target) = (self.scratch.join("kernels.ll"), format!("--mcpu={}", self.processor));
        std::fs::write(&path, self.generator.module(numbers.clone())).unwrap();
        let plain = Assembly::of(Command::new("llc-22").arg(&target).arg(&path).args(["-o", "-"]));
        let tool = setting("ISEL_DUMP", env!("CARGO_BIN_EXE_isel-dump"));
        let ours = Assembly::of(Command::new(tool).args(["compile", &target]).args(&self.options).arg(&path));
        let (plain, ours) = match (plain, ours) {
            (Ok(plain), Ok(ours)) => (plain, ours),
            // Halving finds the kernel that a compiler fails on.
            _ if numbers.end - numbers.start > 1 => {
                let middle = numbers.start.midpoint(numbers.end);
                self.run(numbers.start..middle, tally);
                return self.run(middle..numbers.end, tally);
            }
            (Err(error), _) => return tally.without_reference.push(self.keep(numbers.start, &error)),
            (_, Err(error)) => return tally.different.push(self.keep(numbers.start, &error)),
        };
        for number in numbers {
            let (kernel, source) = (format!("runnable_{number}"), self.generator.function(number));
            let line = source.lines().find_map(|line| line.strip_prefix("; run: ")).unwrap();
            let launch = Launch { allow_unwritten: true, ..line.parse().unwrap() };
            match (plain.run(&kernel, launch.clone()), ours.run(&kernel, launch)) {
                (Err(fault), _) => tally.without_reference.push(self.keep(number, &fault)),
                (_, Err(fault)) => tally.different.push(self.keep(number, &fault)),
                (Ok((expected, _)), Ok((found, _))) if expected != found => {
                    tally.different.push(self.keep(number, "other buffers"));
                }
                (Ok((_, before)), Ok((_, after))) => {
                    tally.same += 1;
                    tally.changed += u64::from(before.steps != after.steps);
                    for ([vector, scalar, all], trace) in tally.executed.iter_mut().zip([before, after]) {
                        (*vector, *scalar, *all) = (*vector + trace.vector, *scalar + trace.scalar, *all + trace.steps);
                    }
                }
            }
        }
    }

    /// Saves one kernel, and gives a line about it.
    fn keep(&self, number: u64, what: &str) -> String {
        let name = format!("campaign-{}-{}-{number}.ll", self.processor, self.seed);
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::write(&path, self.generator.module(number..number + 1)).unwrap();
        let line = format!("{}: {what}", path.display());
        println!("{line}");
        line
    }
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn random_kernels_give_plain_llc_s_results() {
    let (kernels, seed) = (setting("KERNELS", "36").parse::<u64>().unwrap(), setting("SEED", "1").parse().unwrap());
    let processors = setting("PROCESSORS", "gfx942,gfx1100,gfx1200");
    let each = kernels.div_ceil(processors.split(',').count() as u64);
    let (scratch, mut tally) = (tempfile::tempdir().unwrap(), Tally::default());
    for (processor, first) in processors.split(',').zip((0..).step_by(each as usize)) {
        let campaign = Campaign {
            generator: Generator::new(Style::Runnable, seed).for_processor(processor),
            seed,
            processor,
            options: setting("OPTIONS", "-O2").split_whitespace().map(String::from).collect(),
            scratch: scratch.path(),
        };
        for start in (first..first + each).step_by(KERNELS_PER_MODULE as usize) {
            campaign.run(start..(start + KERNELS_PER_MODULE).min(first + each), &mut tally);
        }
        let [before, after] = std::mem::take(&mut tally.executed);
        let [vector, scalar, all] = [0, 1, 2].map(|kind| 100.0 * (after[kind] as f64 / before[kind] as f64 - 1.0));
        println!("executed on {processor}: vector {vector:+.1}%, scalar {scalar:+.1}%, all {all:+.1}%");
        let Tally { same, changed, without_reference, different, .. } = &tally;
        println!(
            "after {processor}: {same} the same, {changed} of them with other code; {} different; {} on which plain llc's code faults",
            different.len(),
            without_reference.len()
        );
    }
    assert!(tally.different.is_empty(), "{}", tally.different.join("\n"));
    assert!(tally.without_reference.len() as u64 <= kernels / 100, "{}", tally.without_reference.join("\n"));
    assert!(tally.same > 0);
}
