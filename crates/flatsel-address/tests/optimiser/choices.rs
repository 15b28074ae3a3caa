//! Which of an address's forms the cost model takes, and what is done only for llc.

use flatsel::address::Outcome;
use flatsel::{Options, Stage, rewrite_ir};

use crate::rewrites::{indexed, kernel, outcome_on};

fn written(stage: Stage, processor: &str, promise: bool, text: &str) -> String {
    let options =
        Options { stage, llvm_version: Some(22), assume_32bit_offsets: promise, ..Options::for_processor(processor) };
    String::from_utf8(rewrite_ir(text.as_bytes(), &options).unwrap()).unwrap()
}

/// A kernel that stores to each of some arrays at the index `%i`, which `body` defines.
fn arrays(count: usize, body: &str) -> String {
    let parameters: String = (0..count).map(|n| format!("ptr addrspace(1) %p{n}, ")).collect();
    let store =
        |n| format!("%a{n} = getelementptr i32, ptr addrspace(1) %p{n}, i64 %i\nstore i32 0, ptr addrspace(1) %a{n}\n");
    let stores: String = (0..count).map(store).collect();
    format!(
        "define amdgpu_kernel void @k({parameters}i32 %u) {{\nentry:\n%t = call i32 @llvm.amdgcn.workitem.id.x()
         {body}\n{stores}ret void\n}}\n"
    )
}

#[test]
fn arrays_with_a_small_index_keep_their_own_pointers_as_bases() {
    let text = arrays(3, "%b = and i32 %u, 65535  %s = add i32 %b, %t  %z = zext i32 %s to i64  %i = add i64 %z, 0");
    let outcome = outcome_on("gfx1100", &text.replace("zext", "sext"));
    assert!(matches!(&outcome, Outcome::Rewritten { base, .. } if base == "%p2"), "{outcome}");
}

#[test]
fn a_loop_does_not_trade_one_vector_addition_for_more_scalar_work() {
    let text = include_str!("../../../../testdata/cost/column.ll");
    assert!(!written(Stage::Late, "gfx942", false, text).contains("phi ptr"));
}

#[test]
fn a_multiply_add_is_taken_only_where_it_is_no_slower() {
    let multiplies = |processor: &str, count: usize| {
        let text = arrays(count, "%s = add i32 %u, %t  %i = sext i32 %s to i64");
        crate::assert_same_meaning(&text, &written(Stage::Late, processor, false, &text));
        written(Stage::Late, processor, false, &text).contains("readfirstlane.i32(i32 4)")
    };
    assert!(multiplies("gfx942", 1) && multiplies("gfx942", 3) && multiplies("gfx1100", 1));
    assert!(!multiplies("gfx1100", 3));
}

#[test]
fn under_the_promise_pointers_with_one_step_share_a_32_bit_induction_variable() {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i64 %step, i32 %n) {
        entry:
          %t = call i32 @llvm.amdgcn.workitem.id.x()  %s = mul i32 %t, %n  %i = sext i32 %s to i64
          %p0 = getelementptr i32, ptr addrspace(1) %p, i64 %i  %q0 = getelementptr i32, ptr addrspace(1) %q, i64 %i
          br label %loop
        loop:
          %a = phi ptr addrspace(1) [ %p0, %entry ], [ %a1, %loop ]  %b = phi ptr addrspace(1) [ %q0, %entry ], [ %b1, %loop ]
          %v = load i32, ptr addrspace(1) %a  store i32 %v, ptr addrspace(1) %b
          %a1 = getelementptr i8, ptr addrspace(1) %a, i64 %step  %b1 = getelementptr i8, ptr addrspace(1) %b, i64 %step
          %c = icmp eq i32 %v, 0  br i1 %c, label %exit, label %loop
        exit:
          ret void
        }";
    let new = written(Stage::Late, "gfx1100", true, text);
    assert_eq!((new.matches("phi").count(), new.matches("phi i32").count()), (1, 1), "{new}");
}

#[test]
fn a_loop_keeps_few_enough_bases_to_stay_in_registers() {
    let row = |n: u32| {
        format!(
            "%o{n} = mul i64 %w, {n}  %i{n} = add i64 %o{n}, %z  %a{n} = getelementptr i32, ptr addrspace(1) %p, i64 %i{n}
             store i32 0, ptr addrspace(1) %a{n}\n"
        )
    };
    let rows = |count: u32| {
        let rows: String = (2..2 + count).map(row).collect();
        let text = kernel(&format!(
            "%z = zext i32 %t to i64  br label %loop\nloop: {rows} %a = getelementptr i8, ptr addrspace(1) %p, i64 0"
        ))
        .replace("br label %exit", "%v = load volatile i1, ptr addrspace(3) %lds  br i1 %v, label %loop, label %exit");
        let report = crate::selector("gfx1100", false).worker().optimise_addresses(&mut crate::read(&text)).unwrap();
        report.accesses.iter().filter(|it| matches!(it.1, Outcome::Rewritten { .. })).count()
    };
    assert_eq!(rows(16), 16);
    assert!(rows(64) <= 16);
}

#[test]
fn constants_and_products_are_hidden_from_llc_alone() {
    let far = "%z = zext i32 %t to i64  %s = add i64 %z, %w  %i = add i64 %s, 1000000";
    let product = "%s = add i32 %t, %u  %m = mul i32 %s, %u  %e = sext i32 %m to i64  %i = add i64 %e, %w";
    assert!(written(Stage::Late, "gfx1100", false, &indexed(far)).contains("readfirstlane.i64(i64 "));
    for body in [far, product] {
        let mut function = crate::read(&indexed(body));
        crate::selector("gfx1100", true).worker().optimise_addresses(&mut function).unwrap();
        assert!(!function.to_string().contains("readfirstlane"), "{function}");
    }
}

#[test]
fn a_base_that_llc_would_copy_gets_a_hidden_addition() {
    let text = kernel(
        "%args = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
         %pair = load <2 x i64>, ptr addrspace(4) %args  %bits = extractelement <2 x i64> %pair, i32 0
         %base = inttoptr i64 %bits to ptr addrspace(1)  %s = add i32 %u, %t  %i = sext i32 %s to i64
         %a = getelementptr i32, ptr addrspace(1) %base, i64 %i",
    );
    assert!(written(Stage::Late, "gfx942", false, &text).contains("readfirstlane.i64(i64 0)"));
    assert!(!written(Stage::Late, "gfx1100", false, &text).contains("readfirstlane.i64(i64 0)"));
    let mir = crate::selector("gfx942", false).worker().select(crate::read(&text)).unwrap().to_string();
    assert!(!mir.contains("S_ADD"), "{mir}");
}

#[test]
fn the_early_rewrite_takes_only_what_the_late_one_could_not() {
    let plain = indexed("%z = zext i32 %t to i64  %i = add i64 %z, %w");
    assert_eq!(written(Stage::Early, "gfx1100", false, &plain), plain);
    let assumed = indexed(
        "%n = mul i32 %t, %u  %c = icmp ult i32 %n, 1000  call void @llvm.assume(i1 %c)  %i = sext i32 %n to i64",
    );
    let promised = indexed("%n = mul i32 %t, %u  %i = sext i32 %n to i64").replace("%p, i64", "%small, i64");
    for text in [assumed, promised] {
        assert_ne!(written(Stage::Early, "gfx1100", false, &text), text);
    }
}
