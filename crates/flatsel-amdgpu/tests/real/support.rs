//! What the tests of real instructions share.

use std::io::{Seek, Write};
use std::process::{Command, Output};

use flatsel_amdgpu::{Patterns, Subtarget};

pub fn subtarget(cpu: &str, features: &str) -> Subtarget {
    Subtarget::new(&Patterns::stock(), cpu, features).unwrap()
}

/// Every processor that is not a sibling, and the switches that change its instructions or its memory model.
pub fn variants() -> impl Iterator<Item = (&'static str, &'static str)> {
    let plain =
        "gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1151 gfx1200 gfx1250";
    plain.split(' ').map(|cpu| (cpu, "")).chain([
        ("gfx90a", "+tgsplit"),
        ("gfx942", "+tgsplit"),
        ("gfx1030", "+cumode"),
        ("gfx1100", "+cumode"),
        ("gfx1200", "+cumode,+wavefrontsize64,+real-true16"),
    ])
}

pub fn run(tool: &str, arguments: &[&str], input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    Command::new(tool).args(arguments).stdin(file).output().unwrap_or_else(|error| panic!("cannot run {tool}: {error}"))
}

pub fn llvm_mc(cpu: &str, features: &str, action: &str, input: &str) -> Output {
    // The assembler's true16 syntax is a matter of its own.
    let features = format!("-mattr={}", features.replace(",+real-true16", ""));
    run("llvm-mc-22", &["-triple=amdgcn", &format!("-mcpu={cpu}"), &features, action], input)
}

/// Each line as LLVM prints it back, with its encoding.
pub fn assemble<'a>(cpu: &str, features: &str, lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let output = llvm_mc(cpu, features, "-show-encoding", &lines.collect::<Vec<_>>().join("\n"));
    let errors: Vec<_> = std::str::from_utf8(&output.stderr).unwrap().lines().take(30).collect();
    assert!(output.status.success(), "on {cpu}:\n{}", errors.join("\n"));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines()
        .filter(|line| line.contains("encoding:"))
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}
