//! Generated functions as llc's IR passes leave them.

use std::fs;
use std::process::Command;

use flatsel_check::generate::{Generator, Style};

use crate::campaign::{Mode, judge};

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn generated_functions_are_valid_ir() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("module.ll");
    for (style, processor) in
        [(Style::Matrix, "gfx942"), (Style::Rich, "gfx942"), (Style::Rich, "gfx1250"), (Style::Runnable, "gfx942")]
    {
        fs::write(&file, Generator::new(style, 3).for_processor(processor).module(0..1000)).unwrap();
        let output = Command::new("opt-22").args(["-passes=verify", "-disable-output"]).arg(&file).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn functions_keep_their_meaning_after_the_structuriser() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("function.ll");
    let selector = Mode::O2.selector(("gfx942", ""));
    // A prepared kernel loads its pointers, and memory does not hold valid ones.
    let suits =
        |text: &String| text.contains("br i1") && !text.contains("amdgcn.if") && !text.contains("amdgpu_kernel");
    let mut compared = 0;
    for text in (0..).map(|number| Generator::new(Style::Rich, 4).module(number..number + 1)).filter(suits).take(120) {
        fs::write(&file, text).unwrap();
        let flags = ["-mcpu=gfx942", "-stop-before=amdgpu-isel", "-o", "-"];
        let output = Command::new("llc-22").args(flags).arg(&file).output().unwrap();
        let prepared = String::from_utf8(output.stdout).unwrap();
        if output.status.success() && prepared.contains("amdgcn.if") {
            let tally = judge(&selector, &prepared, 0).unwrap_or_else(|why| panic!("{why}\n{prepared}"));
            compared += u32::from(tally.agreed > 0);
        }
    }
    assert!(compared >= 60, "{compared}");
}
