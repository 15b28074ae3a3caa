//! Real builds with the plugin, by the commands of `docs/builds.md`, and the reports on them.

#![cfg(target_os = "linux")]

mod hints;
mod plugin;
mod report;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A copy of `testdata/hip`, with an installed `isel-dump` and a `clang` that needs no ROCm on its `PATH`.
struct Project {
    folder: TempDir,
}

struct Run {
    succeeded: bool,
    out: String,
    err: String,
}

impl Project {
    fn new() -> Self {
        Self::with_clang(22)
    }

    fn with_clang(version: u32) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        let without_rocm = "--start-no-unused-arguments -nogpuinc -nogpulib -no-hip-rt";
        project.write(
            "clang.sh",
            &format!("#!/bin/sh\nexec clang-{version} \"$@\" {without_rocm} --end-no-unused-arguments\n"),
        );
        let runtime = format!("-Wl,{}", project.path("runtime.o").display());
        project.write(
            "clang++.sh",
            &format!("#!/bin/sh\nexec clang++-{version} \"$@\" {without_rocm} $(case \"$*\" in *-shared*) ;; *app*) echo {runtime};; esac) --end-no-unused-arguments\n"),
        );
        project.sh(&format!(
            "cp {ROOT}/testdata/hip/* . && mkdir bin && ln -s {} bin/isel-dump
             install clang.sh bin/clang && install clang++.sh bin/clang++ && cc -c runtime.c",
            env!("CARGO_BIN_EXE_isel-dump")
        ));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Runs a script. The plugin's cache is shared, so that it is built once for all the tests.
    fn run(&self, script: &str) -> Run {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-e", "-c", script]).current_dir(self.folder.path()).env("PATH", path);
        let output =
            command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { succeeded: output.status.success(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// The same for a script that must succeed.
    fn sh(&self, script: &str) -> Run {
        let run = self.run(script);
        assert!(run.succeeded, "{script}\n{}{}", run.out, run.err);
        run
    }
}

/// The blocks of code under a heading of the manual's page.
fn manual(heading: &str) -> Vec<String> {
    let page = fs::read_to_string(format!("{ROOT}/docs/builds.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1.to_owned()).collect()
}

/// How many global accesses of some assembly have a scalar base, and how many there are.
fn scalar_bases(assembly: &str) -> (usize, usize) {
    let accesses = || assembly.lines().filter(|line| line.trim_start().starts_with("global_"));
    (accesses().filter(|line| !line.contains(", off")).count(), accesses().count())
}
