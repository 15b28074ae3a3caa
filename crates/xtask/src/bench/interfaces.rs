//! Each command of the tools, beside llc.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::measure::{Cost, locate};
use super::{Bench, start_table};
use crate::shell;

/// A command line, and whether it reads the IR that llc's selector gets rather than the front end's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Job {
    line: &'static str,
    prepared: bool,
}

const fn on_prepared(line: &'static str) -> Job {
    Job { line, prepared: true }
}

const fn on_source(line: &'static str) -> Job {
    Job { line, prepared: false }
}

/// What llc does that a row can be compared with.
type Baseline = (&'static str, Job);

const SELECTION_DAG: Baseline = (
    "SelectionDAG",
    on_prepared("llc -start-before=amdgpu-isel -stop-after=amdgpu-isel -filetype=null -disable-verify"),
);
const GLOBAL_ISEL: Baseline = (
    "GlobalISel",
    on_prepared(
        "llc -global-isel -global-isel-abort=0 -start-before=irtranslator -stop-after=instruction-select -filetype=null -disable-verify",
    ),
);
const LLC_O0: Baseline = ("`-O0`", on_source("llc -O0 -o -"));
const LLC_O0_OBJECT: Baseline = ("`-O0`, not linked", on_source("llc -O0 -filetype=obj -o out.o"));
const LLC_O2: Baseline = ("`-O2`", on_source("llc -O2 -o -"));

const QUICK_ROWS: [(Job, Option<Baseline>); 13] = [
    (on_prepared("isel-dump -O1 --emit=mir"), Some(SELECTION_DAG)),
    (on_prepared("isel-dump -O1 --emit=mir"), Some(GLOBAL_ISEL)),
    (on_prepared("isel-dump -O2 --emit=mir"), Some(SELECTION_DAG)),
    (on_prepared("isel-dump --assume-32bit-offsets --emit=mir"), Some(SELECTION_DAG)),
    (on_prepared("isel-dump --patterns=more.td --emit=mir"), Some(SELECTION_DAG)),
    (on_source("isel-dump --emit=listing"), None),
    (on_source("isel-dump --emit=dag"), None),
    (on_source("isel-dump --emit=dot"), None),
    (on_source("isel-dump --emit=json"), None),
    (on_source("isel-dump --emit=html"), None),
    (on_source("isel-dump --emit=llvm"), None),
    (on_source("isel-dump explain"), None),
    (on_source("isel-dump coverage"), None),
];

/// Those that run llc or a solver, or take only kernels.
const SLOW_ROWS: [(Job, Option<Baseline>); 7] = [
    (on_source("isel-dump compare"), None),
    (on_source("isel-dump verify"), None),
    (on_source("isel-dump compile -o out.s"), Some(LLC_O2)),
    (on_source("isel-dump report"), Some(LLC_O2)),
    (on_source("toyc"), Some(LLC_O0)),
    (on_source("toyc -o out.hsaco"), Some(LLC_O0_OBJECT)),
    (on_source("toyc --max-vgprs=16 -o out.hsaco"), Some(LLC_O0_OBJECT)),
];

impl Bench {
    /// The IR that llc's selector gets, or none if llc fails.
    fn prepare(&self, file: &Path, number: usize) -> Result<Option<PathBuf>> {
        let Ok(yaml) = shell::output(&mut self.command("llc -stop-before=amdgpu-isel -o -", Some(file))) else {
            return Ok(None);
        };
        let text: Vec<_> = yaml.lines().skip(1).take_while(|&line| line != "...").collect();
        self.write(&format!("prepared-{number}.ll"), &text.join("\n")).map(Some)
    }

    /// A row sums over the files on which both of its commands succeed.
    pub fn on_files(&self, title: &str, files: &[PathBuf], with_slow_rows: bool) -> Result<()> {
        start_table(title, &["Command", "Files", "Time", "Memory", "Beside llc", "Time", "Memory", "Speed"]);
        self.write("more.td", "def : FlatLoadPat<FLAT_LOAD_DWORD, load_flat, i32>;\n")?;
        let rows = QUICK_ROWS.iter().chain(SLOW_ROWS.iter().filter(|_| with_slow_rows));
        let rows: Vec<_> = rows.filter(|(job, _)| self.wants(job.line)).collect();
        let to_prepare = if rows.iter().any(|(job, _)| job.prepared) { files } else { &[] };
        let prepared =
            to_prepare.iter().zip(0..).map(|(file, number)| self.prepare(file, number)).collect::<Result<Vec<_>>>()?;
        let mut known = HashMap::new();
        let mut cost = |job: Job, number: usize| -> Result<Option<Cost>> {
            if let Some(&cost) = known.get(&(job, number)) {
                return Ok(cost);
            }
            let Some(file) = (if job.prepared { prepared[number].as_ref() } else { files.get(number) }) else {
                return Ok(None);
            };
            let one_thread = if job.line.starts_with("isel-dump") { "--jobs=1" } else { "" };
            Ok(*known.entry((job, number)).or_insert(self.measure(&format!("{} {one_thread}", job.line), Some(file))?))
        };
        for &(job, baseline) in rows {
            let (mut ours, mut theirs, mut count) = (Cost::default(), Cost::default(), 0);
            for number in 0..files.len() {
                let Some(own) = cost(job, number)? else { continue };
                let Some(other) = baseline.map_or(Ok(Some(own)), |(_, job)| cost(job, number))? else { continue };
                (ours, theirs, count) = (ours.then(own), theirs.then(other), count + 1);
            }
            if count == 0 {
                println!("| `{}` | none | | | | | | |", job.line);
                continue;
            }
            let beside = baseline.map_or(" | | | ".to_owned(), |(name, _)| {
                format!("{name} | {theirs} | {:.1}x", theirs.cpu.div_duration_f64(ours.cpu))
            });
            println!("| `{}` | {count} of {} | {ours} | {beside} |", job.line, files.len());
        }
        Ok(())
    }

    pub fn on_kernels(&self) -> Result<()> {
        let folder = self.settings.kernels.clone().unwrap_or_else(|| shell::root().join("testdata/kernels"));
        let entries = folder
            .canonicalize()
            .and_then(std::fs::read_dir)
            .with_context(|| format!("cannot read {}", folder.display()))?;
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        // IR that llc has prepared cannot go through llc again.
        files.retain(|path| path.to_str().is_some_and(|name| name.ends_with(".ll") && !name.ends_with(".isel.ll")));
        files.sort();
        ensure!(!files.is_empty(), "{} has no .ll file", folder.display());
        self.on_files("Kernels", &files, true)?;
        if self.wants("clang") {
            self.plugin(&files)?;
        }
        if self.wants("toyc") { self.code_size(&files) } else { Ok(()) }
    }

    /// What the plugin adds to clang's time, for the smaller and the larger half of the files.
    fn plugin(&self, files: &[PathBuf]) -> Result<()> {
        start_table("clang with the plugin", &["Files", "clang", "With the plugin", "Added"]);
        let flags = shell::output(Command::new(locate("isel-dump")).args(["clang-flags", "--clang=clang-22"]))?;
        let plain = "clang --target=amdgcn-amd-amdhsa -nogpulib -O3 -c -o out.o";
        let mut files = files.to_vec();
        files.sort_by_key(|file| file.metadata().map_or(0, |metadata| metadata.len()));
        let (small, large) = files.split_at(files.len() / 2);
        for (name, files) in [("smaller", small), ("larger", large)] {
            let (mut without, mut with) = (Cost::default(), Cost::default());
            for file in files {
                let measure = |line: &str| self.measure(line, Some(file));
                if let (Some(old), Some(new)) = (measure(plain)?, measure(&format!("{plain} {flags}"))?) {
                    (without, with) = (without.then(old), with.then(new));
                }
            }
            let added = 100.0 * (with.cpu.div_duration_f64(without.cpu) - 1.0);
            println!("| The {name} {} | {:.0?} | {:.0?} | {added:+.1}% |", files.len(), without.cpu, with.cpu);
        }
        Ok(())
    }

    /// Static instruction counts, over the files that all three compile.
    fn code_size(&self, files: &[PathBuf]) -> Result<()> {
        let lines = ["toyc", LLC_O0.1.line, LLC_O2.1.line];
        let mut totals = [[0; 2]; 3];
        for file in files {
            let outputs = lines.iter().map(|line| shell::output(&mut self.command(line, Some(file))));
            for (total, assembly) in totals.iter_mut().zip(outputs.collect::<Result<Vec<_>>>().unwrap_or_default()) {
                let instructions = assembly
                    .lines()
                    .filter_map(|line| line.strip_prefix('\t').filter(|text| text.starts_with(char::is_lowercase)));
                instructions.for_each(|text| *total = [total[0] + 1, total[1] + usize::from(text.starts_with("v_"))]);
            }
        }
        start_table("Instructions in the kernels that toyc compiles", &["Command", "All", "Vector ALU"]);
        lines.iter().zip(totals).for_each(|(line, [all, vector])| println!("| `{line}` | {all} | {vector} |"));
        Ok(())
    }

    pub fn without_files(&self) -> Result<()> {
        start_table("Other commands", &["Command", "Time", "Memory"]);
        std::fs::copy(shell::root().join("testdata/kernels/saxpy.ll"), self.scratch.path().join("saxpy.ll"))?;
        let tables = ["check", "coverage", "patterns", "tree", "instructions"].map(|name| format!("isel-dump {name}"));
        let simulate = "toyc run saxpy.ll --groups=1024 i32:65536 f32:2 f32[65536]:iota f32[65536]";
        for line in tables.iter().map(String::as_str).chain([simulate]).filter(|line| self.wants(line)) {
            println!("| `{line}` | {} |", self.measure(line, None)?.with_context(|| format!("`{line}` failed"))?);
        }
        Ok(())
    }

    pub fn threads(&self, file: &Path) -> Result<()> {
        start_table("Two threads, by the clock", &["Command", "One thread", "Two threads", "Speed"]);
        for line in ["isel-dump -O1 --emit=mir", "isel-dump -O2 --emit=mir"] {
            let wall = |jobs| {
                self.measure(&format!("{line} --jobs={jobs}"), Some(file))?
                    .map(|cost| cost.wall)
                    .context("isel-dump failed")
            };
            let (one, two) = (wall(1)?, wall(2)?);
            println!("| `{line}` | {one:.0?} | {two:.0?} | {:.2}x |", one.div_duration_f64(two));
        }
        Ok(())
    }
}
