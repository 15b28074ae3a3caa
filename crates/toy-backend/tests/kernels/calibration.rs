//! The simulator on llc's code, which is known to be right.

use std::process::Command;

use toy_backend::Processor;
use toy_backend::simulator::Program;

use crate::{assert_faults_without_each_wait, cases, run, source_path, tool};

fn llc(file: &str, processor: &str) -> String {
    tool(Command::new("llc-22").arg(format!("-mcpu={processor}")).arg(source_path(file)).args(["-o", "-"]))
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_code_gives_the_expected_results() {
    let mut failures = Vec::new();
    for processor in Processor::ALL.map(Processor::name) {
        for cases in cases::all().chunk_by(|a, b| a.file == b.file) {
            let assembly = llc(cases[0].file, processor);
            let program = Program::parse(&assembly).unwrap();
            for case in cases {
                let failure = run(&assembly, &program, case, true).err();
                failures.extend(failure.map(|failure| format!("{} on {processor}: {failure}", case.kernel)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_code_faults_without_any_one_of_its_waits() {
    for processor in Processor::ALL.map(Processor::name) {
        assert_faults_without_each_wait(&llc("saxpy", processor), true, |line| {
            line.contains("s_wait") || line.contains("s_nop")
        });
    }
}
