//! `compile` and `--emit=llvm`.

use std::process::Command;

use crate::{output, run};

const SAXPY: &str = "testdata/cases/saxpy_64bit_global_id.ll";

#[test]
fn compile_refuses_what_would_miscompile() {
    let prepared = "declare void @llvm.amdgcn.end.cf.i64(i64)\ndefine void @f() { ret void }";
    let refused = run("compile --mcpu=gfx942 -", prepared);
    assert!(refused.status == 1 && refused.err.contains("has been through llc's IR passes"), "{}", refused.err);
    assert_eq!(run(&format!("compile --mcpu=gfx942 {SAXPY} -- -start-before=amdgpu-isel"), "").status, 2);
}

#[test]
fn emit_llvm_changes_nothing_at_o1() {
    let text = std::fs::read_to_string(format!("{}/{SAXPY}", crate::ROOT)).unwrap();
    assert_eq!(output("--mcpu=gfx1100 -O1 --emit=llvm -", &text), text);
    assert_ne!(output("--mcpu=gfx1100 --emit=llvm -", &text), text);
}

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn compile_gives_scalar_bases_that_llc_verifies() {
    for target in ["--mcpu=gfx942", "--mcpu=gfx1100", "--mcpu=gfx1100 --mattr=+wavefrontsize64"] {
        for case in ["saxpy_64bit_global_id", "loop_uniform_base_induction", "eight_loads_beyond_imm_range"] {
            let has_vector_address = |level: &str| {
                let assembly =
                    output(&format!("compile {level} {target} testdata/cases/{case}.ll -- -verify-machineinstrs"), "");
                assembly.lines().any(|line| line.contains("global_") && line.contains(", off"))
            };
            // gfx942 adds 64 bits in one instruction, which costs no more than the two scalar ones for a base.
            let is_cheaper_as_it_is = (case, target) == ("saxpy_64bit_global_id", "--mcpu=gfx942");
            assert_eq!(
                [has_vector_address("-O1"), has_vector_address("-O2")],
                [true, is_cheaper_as_it_is],
                "{case} {target}"
            );
        }
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, elf_type) in [("k.o", 1), ("k.hsaco", 3)] {
        let path = folder.path().join(name);
        assert!(
            crate::isel_dump().args(["compile", "--mcpu=gfx942", SAXPY, "-o"]).arg(&path).status().unwrap().success()
        );
        let bytes = std::fs::read(path).unwrap();
        assert_eq!((&bytes[..4], bytes[16]), (&b"\x7fELF"[..], elf_type));
    }
}

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn compile_keeps_kernel_arguments_out_of_vector_registers() {
    let kernel = "target triple = \"amdgcn-amd-amdhsa\"
        define amdgpu_kernel void @k(ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %first) {
          %lane = call i32 @llvm.amdgcn.workitem.id.x()  %sum = add i32 %lane, %first  %i = sext i32 %sum to i64
          %a = getelementptr i64, ptr addrspace(1) %from, i64 %i  %value = load i32, ptr addrspace(1) %a
          %b = getelementptr i32, ptr addrspace(1) %to, i64 %i  store i32 %value, ptr addrspace(1) %b
          ret void
        }";
    let moves = |level: &str| output(&format!("compile {level} --mcpu=gfx942 -"), kernel).matches("v_mov_b32").count();
    assert_eq!((moves("-O1"), moves("-O2")), (4, 0));
}

fn scalar_bases(assembly: &str) -> (usize, usize) {
    let accesses = || assembly.lines().filter(|line| line.starts_with("\tglobal_"));
    (accesses().filter(|line| !line.contains(", off")).count(), accesses().count())
}

fn clang(arguments: &str) -> Vec<u8> {
    let result = Command::new("clang-22").current_dir(crate::ROOT).args(arguments.split(' ')).output().unwrap();
    assert!(result.status.success(), "{}", String::from_utf8_lossy(&result.stderr));
    result.stdout
}

#[test]
#[cfg(unix)]
fn compile_checks_its_llc() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let programs = [
        ("", "is no llc"),
        ("echo LLVM version 14.0.6", "flatsel needs 16 or later"),
        ("[ $1 != --version ] || echo LLVM version 22.1.0", "wrote nothing"),
    ];
    for (number, (script, message)) in programs.into_iter().enumerate() {
        let (llc, out) = (folder.path().join(format!("llc{number}")), folder.path().join("out.s"));
        // Another program writes it, because a file that a thread of this one has open cannot be run.
        let written = crate::piped(Command::new("tee").arg(&llc), &format!("#!/bin/sh\n{script}\n"));
        assert_eq!(written.status, 0);
        std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();
        let result = run(&format!("compile --mcpu=gfx942 --llc={} {SAXPY} -o {}", llc.display(), out.display()), "");
        assert!(result.status == 1 && result.err.contains(message) && !out.exists(), "{}", result.err);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_run_leaves_no_file_behind() {
    use std::process::Stdio;
    let folder = tempfile::tempdir().unwrap();
    let mut command = crate::isel_dump();
    command.args(["--mcpu=gfx942", "-", "-o"]).arg(folder.path().join("out"));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // The output is open before the input is read, and a pipe holds much less than this.
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), &vec![b' '; 1 << 20]).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn target_ids_and_the_features_of_llc_are_taken() {
    let text = "define <2 x i16> @f(ptr addrspace(1) %p, <2 x i16> %v) {
        %h = load i16, ptr addrspace(1) %p  %r = insertelement <2 x i16> %v, i16 %h, i32 1  ret <2 x i16> %r }";
    assert!(output("--mcpu=gfx90a:sramecc-:xnack+ --mattr=+precise-memory -", text).contains("_D16_HI"));
    assert!(!output("--mcpu=gfx90a:sramecc+ -", text).contains("_D16_HI"));
    assert!(run("--mcpu=gfx90a --mattr=+precise-memry -", text).err.contains("did you mean `precise-memory`"));
    assert!(run("--mcpu=gfx90a:xnack -", text).err.contains("unknown processor"));
}

#[test]
fn a_bundle_has_a_module_for_each_processor() {
    let part = |id: &str, body: &str| {
        format!("\n; __CLANG_OFFLOAD_BUNDLE____START__ {id}\n{body}\n; __CLANG_OFFLOAD_BUNDLE____END__ {id}\n")
    };
    let kernel = |cpu| format!("define void @f(ptr %p) \"target-cpu\"=\"{cpu}\" {{ store i8 0, ptr %p ret void }}");
    let bundle = part("hip-amdgcn-amd-amdhsa--gfx942", &kernel("gfx942"))
        + &part("hip-amdgcn-amd-amdhsa--gfx1100", &kernel("gfx1100"))
        + &part("host-x86_64-pc-linux-gnu-", "target triple = \"x86_64\"");
    let (both, one) = (output("-", &bundle), output("--mcpu=gfx1100 -", &bundle));
    assert!(both.contains("@f on gfx942") && both.contains("@f on gfx1100"), "{both}");
    assert!(!one.contains("gfx942") && one.contains("    7 | store"), "{one}");
    assert!(run("--emit=llvm -", &bundle).err.contains("choose one with --mcpu"));
    assert!(run("--mcpu=gfx900 -", &bundle).err.contains("has nothing for gfx900"));
}

#[test]
fn source_code_gets_the_command_that_makes_ir_of_it() {
    let result = run("--mcpu=gfx942 testdata/compile/assume.cl", "");
    assert!(result.status == 1 && result.err.contains("-S -emit-llvm"), "{}", result.err);
}

#[test]
fn the_listing_says_which_ir_it_saw() {
    for command in ["", "explain"] {
        assert!(
            output(&format!("{command} --mcpu=gfx942 {SAXPY}"), "").starts_with(&format!("; {SAXPY}: a front end's"))
        );
        assert!(
            output(&format!("{command} --mcpu=gfx942 --ir=prepared {SAXPY}"), "").contains("llc's selector gets it")
        );
    }
}

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn compile_says_what_llc_and_clang_would() {
    let folder = tempfile::tempdir().unwrap();
    let hsaco = folder.path().join("out.hsaco");
    for (arguments, message) in [
        ("--mcpu=gfx1100 testdata/compile/features.ll", "\"target-cpu\"=\"gfx900\", but --mcpu is gfx1100"),
        ("--mcpu=gfx942 testdata/compile/undefined_symbol.ll", "undefined symbol: __ocml_sin_f32"),
    ] {
        let result = run(&format!("compile {arguments} -o {}", hsaco.display()), "");
        assert!(result.status == 1 && result.err.contains(message) && !hsaco.exists(), "{}", result.err);
    }
    let warned = run("compile --mcpu=gfx942 testdata/compile/llc_warns.ll", "");
    assert_eq!((warned.status, warned.err.matches("local memory global used by non-kernel").count()), (0, 1));
    let remarks = run(&format!("compile --mcpu=gfx942 {SAXPY} -- -pass-remarks-analysis=."), "").err;
    assert_eq!(remarks.matches("Occupancy").count(), 1, "{remarks}");

    for level in ["-O1", "-O=0"] {
        let text = std::fs::read_to_string(format!("{}/{SAXPY}", crate::ROOT)).unwrap();
        let plain =
            crate::piped(Command::new("llc-22").args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", level]), &text);
        assert_eq!(output(&format!("compile --mcpu=gfx942 - -- {level}"), &text), plain.out);
    }
    let overruled = "--mattr=-enable-flat-scratch testdata/compile/features.ll";
    assert!(output(overruled, "").contains("SCRATCH_STORE"));
    assert!(output(&format!("compile {overruled}"), "").contains("scratch_store"));
    let marked = output(&format!("compile --mcpu=gfx90a:xnack+ --mattr=+precise-memory {SAXPY}"), "");
    assert!(marked.contains("amdgcn-amd-amdhsa--gfx90a:xnack+"));
}

#[test]
#[ignore = "needs LLVM 16, 19 and 22: run cargo xtask oracle"]
fn compile_works_with_older_releases_of_llc() {
    for version in [16, 19, 22] {
        let line = format!(
            "compile --mcpu=gfx90a --llc=llc-{version} testdata/rewrite/older_llvm.ll -- -verify-machineinstrs"
        );
        let assembly = output(&line, "");
        assert!(scalar_bases(&assembly) == (2, 2) && !assembly.contains("llvm.amdgcn"), "{version}: {assembly}");
    }
}

#[test]
#[ignore = "needs clang 22: run cargo xtask oracle"]
fn an_assumption_counts_and_bitcode_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("assume.bc");
    let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2 -c -emit-llvm testdata/compile/assume.cl -o -";
    std::fs::write(&path, clang(flags)).unwrap();
    let temps = folder.path().join("steps");
    let assembly = output(&format!("compile --function=k --save-temps={} {}", temps.display(), path.display()), "");
    assert_eq!(scalar_bases(&assembly).0, 2, "{assembly}");
    assert!(std::fs::read_to_string(temps.join("early.ll")).unwrap().contains("@llvm.assume"));
    assert!(output(&format!("--function=k {}", path.display()), "").contains("2 with a scalar base"));
}
