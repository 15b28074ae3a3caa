//! Running other programs.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The root of the workspace.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// A `cargo` command in the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    command
}

/// Runs a command, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed with {status}");
    Ok(())
}

/// What a command prints. If it fails, the error has its diagnostics.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Fails, naming what to install, unless each program is on `PATH`. Each comes with its Debian package.
pub fn require(programs: &[(&str, &str)]) -> Result<()> {
    let starts = |program: &str| {
        Command::new(program).arg("--version").stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok()
    };
    let (programs, mut packages): (Vec<&str>, Vec<&str>) =
        programs.iter().copied().filter(|(program, _)| !starts(program)).unzip();
    packages.dedup();
    ensure!(
        programs.is_empty(),
        "not on PATH: {}\ninstall with: apt-get install {}",
        programs.join(", "),
        packages.join(" ")
    );
    Ok(())
}
