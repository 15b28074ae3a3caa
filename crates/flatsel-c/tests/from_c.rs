//! The header, and the library as C and Python use it.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::{null, null_mut};

use flatsel_c::*;
use toy_backend::simulator::{Argument, Launch, Program};

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo leaves the libraries beside this test.
fn library(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(name)
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_header_is_what_the_source_gives() {
    let config = cbindgen::Config::from_file(source("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(source("src/lib.rs")).generate().unwrap().write(&mut header);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(source("include/flatsel.h"), &header).unwrap();
    }
    assert!(std::fs::read(source("include/flatsel.h")).unwrap() == header, "run this test with UPDATE_HEADER=1");
}

#[test]
#[ignore = "needs gcc: run cargo xtask oracle"]
fn the_c_example_runs_under_address_sanitizer_with_either_library() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["libflatsel_c.a", "libflatsel_c.so"] {
        let program = folder.path().join("example");
        let mut compiler = Command::new("gcc");
        compiler
            .args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined", "-I"])
            .arg(source("include"));
        output(compiler.arg(source("examples/example.c")).arg(library(name)).args(["-lm", "-o"]).arg(&program));
        assert_eq!(output(&mut Command::new(program)), include_str!("../examples/example.out"));
    }
}

#[test]
#[ignore = "needs python3: run cargo xtask oracle"]
fn the_python_example_writes_a_code_object_that_runs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saxpy.hsaco");
    let python = |input: &str| {
        let mut command = Command::new("python3");
        command
            .arg(source("examples/compile_ir.py"))
            .arg(library("libflatsel_c.so"))
            .arg("gfx1201")
            .arg(source(input))
            .arg(&path);
        command
    };
    output(&mut python("../../testdata/kernels/saxpy.ll"));
    let mut launch: Launch = "i32:1 f32:2 f32[]:3 f32[]:4".parse().unwrap();
    Program::load(&std::fs::read(&path).unwrap()).unwrap().run("saxpy", &mut launch).unwrap();
    assert_eq!(launch.arguments[3], Argument::Buffer(10f32.to_le_bytes().into()));
    assert!(python("../../testdata/kernels/saxpy.cl").output().unwrap().stderr.starts_with(b"error: line 1: "));
}

#[test]
fn any_numbers_in_a_query_give_an_answer_or_an_error_that_is_no_panic() {
    let (mut random, mut target, mut answered) = (fastrand::Rng::with_seed(5), null_mut(), 0);
    assert!(unsafe { flatsel_target_new(c"gfx1100".as_ptr(), null(), 0, &mut target) }.is_null());
    for _ in 0..30_000 {
        let space = random.choice([0, 1, 1, 3, 4, 5, 6, 9]).unwrap();
        let ty = |random: &mut fastrand::Rng| {
            let (kind, lanes) =
                (random.choice([0, 0, 0, 0, 1, 2, 3, 7]).unwrap(), random.choice([0, 0, 0, 0, 1, 3, 64]).unwrap());
            FlatselType { kind, bits: random.choice([0, 1, 8, 16, 32, 32, 32, 64, 64, 100]).unwrap(), lanes, space }
        };
        let pointer = FlatselType { kind: FlatselTypeKind::Pointer as u32, space, ..FlatselType::default() };
        let mut nodes = vec![FlatselNode { r#type: pointer, flags: random.u32(..64), ..FlatselNode::default() }];
        for index in 1..random.u32(2..5) {
            let op = if random.bool() { random.u32(..3) } else { random.u32(..28) };
            let (operands, [start, end]) = ([(); 4].map(|()| random.u32(..=index)), [(); 2].map(|()| random.u64(..5)));
            let (r#type, flags, value) = (ty(&mut random), random.u32(..64), random.i64(-9..5000));
            nodes.push(FlatselNode { op, r#type, flags, operands, value, start, end, operand_count: 0 });
        }
        let last = nodes.len() as u32 - 1;
        nodes.push(match random.bool() {
            true => FlatselNode { op: FlatselOp::PtrAdd as u32, operands: [0, last, 0, 0], ..FlatselNode::default() },
            false => FlatselNode { r#type: pointer, ..FlatselNode::default() },
        });
        let access = FlatselAccess {
            operation: random.u32(..5),
            r#type: if random.bool() { nodes[last as usize].r#type } else { ty(&mut random) },
            space,
            extend_to: random.choice([0, 0, 0, 0, 8, 32, 64, 65535]).unwrap(),
            align: random.choice([0, 0, 1, 3, 1 << 31]).unwrap(),
            rmw: random.u32(..23),
            ordering: random.choice([0, 0, 0, 1, 2, 3, 4, 5, 6, 7]).unwrap(),
            failure_ordering: random.u32(..4),
            scope: random.u32(..7),
            flags: random.u32(..1024),
        };
        let mut answer = null_mut();
        unsafe {
            let error = flatsel_query(target, nodes.as_ptr(), nodes.len(), &access, &mut answer);
            match error.as_ref() {
                Some(error) => assert!(error.kind != FlatselErrorKind::Internal, "{:?}", CStr::from_ptr(error.message)),
                None => answered += 1,
            }
            flatsel_error_free(error);
            flatsel_answer_free(answer);
        }
    }
    unsafe { flatsel_target_free(target) };
    assert!(answered > 100, "{answered}");
}
