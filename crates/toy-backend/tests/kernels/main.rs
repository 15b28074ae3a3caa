//! Kernels on the simulator, against results computed in Rust.

mod calibration;
mod cases;

use std::path::{Path, PathBuf};
use std::process::Command;

use cases::Case;
use toy_backend::simulator::{Argument, Program, Trace};

const PROCESSORS: [&str; 3] = ["gfx942", "gfx1100", "gfx1200"];

fn source_path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../testdata/kernels/{file}.ll"))
}

/// The standard output of a tool that must succeed.
fn tool(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a case, and describes its fault or the first word that is wrong.
fn run(assembly: &str, program: &Program, case: &Case, allow_unwritten: bool) -> Result<Trace, String> {
    let mut launch = case.launch.clone();
    launch.allow_unwritten = allow_unwritten;
    launch.step_limit = 200_000;
    let trace = program.run(case.kernel, &mut launch).map_err(|fault| {
        let line = fault.line.unwrap_or(1);
        format!("{fault}, at line {line}: {}", assembly.lines().nth(line - 1).unwrap().trim())
    })?;
    for (index, pair) in launch.arguments.iter().zip(&case.expected).enumerate() {
        if let (Argument::Buffer(found), Argument::Buffer(expected)) = pair
            && let Some((word, pair)) = found.chunks(4).zip(expected.chunks(4)).enumerate().find(|(_, (a, b))| a != b)
        {
            return Err(format!("word {word} of argument {index} is {:02x?}, not {:02x?}", pair.0, pair.1));
        }
    }
    Ok(trace)
}
