//! `toyc` as a user runs it.

use std::process::Command;

/// The exit status, the standard output and the standard error.
fn toyc(arguments: &str) -> (i32, String, String) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/kernels");
    let output =
        Command::new(env!("CARGO_BIN_EXE_toyc")).current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[test]
fn run_prints_the_buffers() {
    let (status, out, _) = toyc("run --mcpu=gfx1100 saxpy.ll i32:4 f32:2 f32[4]:iota f32[]:10,20,30,40.5");
    assert_eq!((status, out.as_str()), (0, "x = [0.0, 1.0, 2.0, 3.0]\ny = [10.0, 22.0, 34.0, 46.5]\n"));
}

#[test]
fn function_takes_one_kernel() {
    let (status, out, _) = toyc("-mcpu=gfx942 -O1 --function=collatz control.ll");
    assert_eq!((status, out.matches(".amdhsa_kernel ").count()), (0, 1));
    assert!(out.contains(".amdhsa_kernel collatz"));
}

#[test]
fn mistakes_get_a_message_and_a_status() {
    let cases = [
        ("saxpy.ll", 1, "--mcpu"),
        ("--mcpu=gfx900 saxpy.ll", 2, "not for `gfx900`"),
        ("--mcpu=gfx942 missing.ll", 1, "cannot read missing.ll"),
        ("--mcpu=gfx942 saxpy.cl", 1, "saxpy.cl:1:1"),
        ("--mcpu=gfx942 --function=saxpi saxpy.ll", 1, "no kernel named `saxpi`"),
        ("run --mcpu=gfx942 control.ll", 1, "choose a kernel with --function: collatz"),
        ("run --mcpu=gfx942 saxpy.ll i32:4", 1, "takes 4 arguments, not 1"),
        ("run --mcpu=gfx942 saxpy.ll i8:300", 2, "not a value of i8"),
        ("run --mcpu=gfx942 saxpy.ll i64:4 f32:2 f32[4] f32[4]", 1, "argument 1 of saxpy must be a value of 4 bytes"),
        ("run --mcpu=gfx942 saxpy.ll i32:5 f32:2 f32[4] f32[4]", 1, "lane 4: out of bounds"),
    ];
    for (arguments, expected, message) in cases {
        let (status, out, err) = toyc(arguments);
        assert!(status == expected && out.is_empty() && err.contains(message), "{arguments}: {status}: {err}");
    }
}

#[test]
fn output_is_replaced_only_by_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.s");
    let compile = |file: &str| {
        let status = toyc(&format!("--mcpu=gfx942 {file} -o {}", path.display())).0;
        (status, std::fs::read_to_string(&path).unwrap())
    };
    assert!(compile("control.ll").1.contains("collatz:"));
    let (_, saxpy) = compile("saxpy.ll");
    assert!(saxpy.contains("saxpy:") && !saxpy.contains("collatz:"));
    assert_eq!(compile("saxpy.cl"), (1, saxpy));
}
