//! `verify`.

use crate::{HOSTILE, ROOT, isel_dump, output, run};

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

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn wrong_rewrites_are_refuted_and_ours_are_proved() {
    for entry in std::fs::read_dir(format!("{ROOT}/testdata/refuted")).unwrap() {
        let wrong = format!("testdata/refuted/{}", entry.unwrap().file_name().display());
        let text = std::fs::read_to_string(format!("{ROOT}/{wrong}")).unwrap();
        let source = text.split([' ', ',']).find_map(|word| word.strip_prefix("../")).unwrap();
        let command = format!("verify --mcpu=gfx942 testdata/{source}");
        let result = run(&format!("{command} --rewritten={wrong}"), "");
        assert!(result.status == 1 && result.out.contains(": refuted in @k\n"), "{wrong}: {}", result.out);
        for flag in ["", &format!("--rewritten=testdata/{source}")] {
            assert!(output(&format!("{command} {flag}"), "").ends_with(" proved, 0 refuted, 0 unknown\n"), "{source}");
        }
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn another_function_is_an_error_and_not_a_proof() {
    let command = "verify --mcpu=gfx942 docs/examples/signed.ll --rewritten=-";
    let source = std::fs::read_to_string(format!("{ROOT}/docs/examples/signed.ll")).unwrap();
    for (old, new, message) in
        [("@signed", "@other", "does not define @signed"), ("load ", "load volatile ", "<stdin>:3: @signed differs")]
    {
        let result = run(command, &source.replace(old, new));
        assert!(result.status == 1 && result.err.contains(message), "{}", result.err);
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_poison_element_and_an_older_code_object_version_are_understood() {
    for name in ["poison_half_in_loop_index", "older_version_flag"] {
        let printed = output(&format!("verify --mcpu=gfx942 testdata/rewrite/{name}.ll"), "");
        assert!(printed.ends_with(" proved, 0 refuted, 0 unknown\n"), "{printed}");
    }
    // Only version 5 bounds the workgroup size that this lane offset rests on.
    let path = "testdata/rewrite/older_version_flag.ll";
    let newer = std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap().replace("i32 400", "i32 500");
    let narrowed = newer.replace("%z = zext i32 %m", "%low = and i32 %m, 1048575\n  %z = zext i32 %low");
    assert_eq!(run(&format!("verify --mcpu=gfx942 {path} --rewritten=-"), &narrowed).status, 1);
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_closed_pipe_does_not_hide_a_refutation() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let arguments = "verify --mcpu=gfx942 -O1 docs/examples/signed.ll --patterns=docs/examples/wrong.td";
    assert_eq!(isel_dump().args(arguments.split(' ')).stdout(writer).status().unwrap().code(), Some(1));
}
