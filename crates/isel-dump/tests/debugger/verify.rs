//! `verify`.

use crate::{HOSTILE, ROOT, output, run};

#[test]
fn a_missing_solver_is_an_error_and_not_a_proof() {
    let result = run("verify --mcpu=gfx942 --cvc5=no-such-solver docs/examples/signed.ll", "");
    assert_eq!((result.status, result.out.as_str()), (1, ""));
    assert!(result.err.contains("cannot run no-such-solver") && result.err.contains("--cvc5"), "{}", result.err);
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_wrong_pattern_is_refuted_with_inputs() {
    let command = "verify --mcpu=gfx942 -O1 docs/examples/signed.ll";
    assert_eq!(output(command, ""), "1 proved, 0 refuted, 0 unknown\n");
    let result = run(&format!("{command} --patterns=docs/examples/wrong.td"), "");
    assert_eq!(result.status, 1);
    assert!(result.out.starts_with("docs/examples/signed.ll:3: refuted in @signed\n"), "{}", result.out);
    assert!(result.out.contains("%offset = 0x") && result.out.ends_with("\n0 proved, 1 refuted, 0 unknown\n"));
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn every_case_is_proved() {
    for entry in std::fs::read_dir(format!("{ROOT}/testdata/cases")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let processor = text.lines().find_map(|line| line.strip_prefix("; cpu: ")).unwrap();
        for flag in ["-O1", "-O2", "--assume-32bit-offsets"] {
            let printed = output(&format!("verify --mcpu={processor} {flag} -"), &text);
            assert!(printed.ends_with(" proved, 0 refuted, 0 unknown\n") && !printed.starts_with('0'), "{printed}");
        }
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn names_stay_text() {
    let printed = output("verify --mcpu=gfx942 --all -", HOSTILE);
    assert!(printed.contains(": proved in @") && !printed.contains('\x1b'), "{printed}");
}
