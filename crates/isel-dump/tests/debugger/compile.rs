//! `compile` and `--emit=llvm`.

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
    assert_eq!(output("--mcpu=gfx942 -O1 --emit=llvm -", &text), text);
    assert_ne!(output("--mcpu=gfx942 --emit=llvm -", &text), text);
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
            assert!(has_vector_address("-O1") && !has_vector_address("-O2"), "{case} {target}");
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
