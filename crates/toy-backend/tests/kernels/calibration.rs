//! The simulator on llc's code, which is known to be right.

use std::process::Command;

use toy_backend::Processor;
use toy_backend::simulator::Program;

use crate::code_objects::{assemble, link};
use crate::{assert_faults_without_each_wait, cases, run, source_path, tool};

fn llc(file: &str, processor: &str) -> String {
    tool(Command::new("llc-22").arg(format!("-mcpu={processor}")).arg(source_path(file)).args(["-o", "-"]))
}

#[test]
#[ignore = "needs llc-22, llvm-mc-22 and ld.lld-22: run cargo xtask oracle"]
fn llc_code_gives_the_expected_results() {
    let mut failures = Vec::new();
    for processor in Processor::ALL {
        for cases in cases::all().chunk_by(|a, b| a.file == b.file) {
            let assembly = llc(cases[0].file, processor.name());
            let (text, linked) = (
                Program::parse(&assembly).unwrap(),
                Program::load(&link(&assemble(assembly.as_bytes(), processor))).unwrap(),
            );
            for case in cases {
                let outcome = run(&assembly, &text, case, true).and_then(|from_text| {
                    let from_bytes = run(linked.listing(), &linked, case, true)?;
                    if (from_text.vector, from_text.memory) == (from_bytes.vector, from_bytes.memory) {
                        Ok(())
                    } else {
                        Err("the bytes take another path".to_owned())
                    }
                });
                failures.extend(outcome.err().map(|failure| format!("{} on {processor:?}: {failure}", case.kernel)));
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
