//! The IR that `--emit=llvm` writes.

use std::process::Command;

use crate::{ROOT, output, piped, run};

fn rewritten(name: &str) -> String {
    output(&format!("--mcpu=gfx942 --emit=llvm testdata/rewrite/{name}.ll"), "")
}

/// The names that the new instructions use.
fn used_by_new_instructions(text: &str) -> Vec<&str> {
    let operands =
        text.lines().filter(|line| line.trim_start().starts_with("%addr")).filter_map(|it| it.split_once('='));
    let used: Vec<_> =
        operands.flat_map(|(_, rest)| rest.split([' ', ',', ')'])).filter(|it| it.starts_with('%')).collect();
    assert!(!used.is_empty(), "nothing was rewritten:\n{text}");
    used
}

/// A kernel that stores at `out[k + index]`, where `body` defines the `i16` `%index` from the lane's id `%t`.
fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %log, i64 %k, float %d) {{
           %t = call i32 @llvm.amdgcn.workitem.id.x()
           %f = uitofp i32 %t to float
           {body}
           %i = zext i16 %index to i64
           %p = getelementptr i32, ptr addrspace(1) %out, i64 %i
           %q = getelementptr i32, ptr addrspace(1) %p, i64 %k
           store i32 1, ptr addrspace(1) %q
           ret void
         }}
         !0 = !{{float 2.5}}"
    )
}

#[test]
fn an_address_uses_its_own_values_and_no_look_alike() {
    let text = rewritten("reuses_a_fast_division");
    let used = used_by_new_instructions(&text);
    assert!(used.contains(&"%ei") && !used.contains(&"%ri"), "{text}");
    let text = rewritten("reuses_a_flagged_gep");
    assert!(!used_by_new_instructions(&text).contains(&"%unused"), "{text}");

    let pairs = [
        ("fdiv float %f, %d, !fpmath !0", "fdiv float %f, %d", "fptoui float"),
        ("fneg nnan float %f", "fneg float %f", "fptoui float"),
        ("fcmp nnan olt float %f, %d", "fcmp olt float %f, %d", "sext i1"),
        (
            "call range(i32 0, 4) i32 @llvm.umin.i32(i32 %t, i32 99)",
            "call i32 @llvm.umin.i32(i32 %t, i32 99)",
            "trunc i32",
        ),
        ("freeze i32 %t", "freeze i32 %t", "trunc i32"),
    ];
    for (other, own, cast) in pairs {
        let body = format!(
            "%other = {other}\n%other16 = {cast} %other to i16\nstore i16 %other16, ptr addrspace(1) %log
             %own = {own}\n%index = {cast} %own to i16"
        );
        let text = output("--mcpu=gfx942 --emit=llvm -", &kernel(&body));
        assert!(!used_by_new_instructions(&text).iter().any(|name| name.starts_with("%other")), "{text}");
    }
}

#[test]
fn the_older_name_of_the_version_flag_takes_away_the_hidden_arguments() {
    let text = std::fs::read_to_string(format!("{ROOT}/testdata/rewrite/older_version_flag.ll")).unwrap();
    assert!(output("--mcpu=gfx942 -", &text).contains("GLOBAL_STORE_DWORD  vaddr"));
    assert!(output("--mcpu=gfx942 -", &text.replace("i32 400", "i32 500")).contains("GLOBAL_STORE_DWORD_SADDR"));
}

#[test]
fn an_optnone_function_stays_as_it_is() {
    let text =
        kernel("%index = trunc i32 %t to i16").replace(") {", ") #0 {") + "\nattributes #0 = { noinline optnone }";
    assert_eq!(output("--mcpu=gfx942 --emit=llvm -", &text), text);
}

#[test]
fn an_address_that_cannot_be_written_is_counted() {
    let text = kernel("%index = trunc i32 %t to i16").replace(
        "store i32 1, ptr addrspace(1) %q",
        "call i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1) %q, i32 1)",
    );
    let result = run("--mcpu=gfx1100 --emit=llvm -", &text);
    assert_eq!((result.status, result.out), (0, text));
    assert!(result.err.contains("a better address for 1 access cannot be written"), "{}", result.err);
}

#[test]
#[ignore = "needs LLVM 16, 19 and 22: run cargo xtask oracle"]
fn written_ir_is_valid_for_each_release_that_reads_the_input() {
    let numbered_loop = "target triple = \"amdgcn-amd-amdhsa\"
        declare i32 @llvm.amdgcn.workitem.id.x()
        define amdgpu_kernel void @k(ptr addrspace(1) %0, i64 %1, i32 %2) {
          %4 = call i32 @llvm.amdgcn.workitem.id.x()
          %5 = zext i32 %4 to i64
          %6 = getelementptr [3 x i32], ptr addrspace(1) %0, i64 %5
          br label %7
        7:
          %8 = phi ptr addrspace(1) [ %6, %3 ], [ %10, %7 ]
          %9 = phi i32 [ 0, %3 ], [ %11, %7 ]
          store i32 %9, ptr addrspace(1) %8
          %10 = getelementptr i32, ptr addrspace(1) %8, i64 %1
          %11 = add i32 %9, 1
          %12 = icmp ult i32 %11, %2
          br i1 %12, label %7, label %13
        13:
          ret void
        }";
    let texts = [
        (rewritten("older_llvm"), 16),
        (output("--mcpu=gfx90a --emit=llvm testdata/rewrite/use_list_order.ll", ""), 19),
        (output("--mcpu=gfx90a --emit=llvm -", numbered_loop), 16),
        (rewritten("convergence_token"), 19),
    ];
    for (text, oldest) in texts {
        used_by_new_instructions(&text);
        for version in [16, 19, 22].into_iter().filter(|&version| version >= oldest) {
            let result = piped(Command::new(format!("llc-{version}")).arg("-mcpu=gfx90a"), &text);
            assert!(result.status == 0 && !result.out.contains("s_swappc"), "{version}: {}\n{text}", result.err);
        }
    }
}
