//! One rewrite or one obstacle at a time, as `explain` reports it.

use flatsel::address::{Obstacle, Outcome};

/// A kernel around `body`, which ends by defining the pointer `%a` of a store.
pub fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) \"flatsel-32bit-offsets\" %small, i32 %u, \
         i64 %w, ptr addrspace(3) %lds) {{
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
{body}
  store i32 0, ptr addrspace(1) %a
  br label %exit
exit:
  ret void
}}\n"
    )
}

/// The same, for a body that defines the 64-bit index `%i`.
pub fn indexed(body: &str) -> String {
    kernel(&format!("{body}\n  %a = getelementptr i32, ptr addrspace(1) %p, i64 %i"))
}

pub fn outcome_on(processor: &str, text: &str) -> Outcome {
    let report = crate::selector(processor, false).worker().optimise_addresses(&mut crate::read(text)).unwrap();
    report.accesses.last().unwrap().1.clone()
}

#[track_caller]
fn assert_rewritten(text: &str, rewrite: &str, parts: &str) {
    let outcome = outcome_on("gfx1100", text);
    let Outcome::Rewritten { base, lane_offset, immediate, rewrites, .. } = &outcome else { panic!("{outcome}") };
    assert!(rewrites.contains(&rewrite), "{outcome}");
    assert_eq!(format!("{base} | {} | {immediate}", lane_offset.as_deref().unwrap_or_default()), parts);
}

#[track_caller]
fn assert_kept(text: &str, why: Obstacle, blamed: &str, helps: bool) {
    let outcome = outcome_on("gfx1100", text);
    let Outcome::Kept { obstacle, culprit, promise_helps, .. } = &outcome else { panic!("{outcome}") };
    assert_eq!((*obstacle, culprit.as_deref(), *promise_helps), (why, Some(blamed), helps));
}

#[test]
fn flags_carry_an_extension_over_a_sum() {
    let text = indexed("%s = add nsw i32 %u, %t  %n = add nsw i32 %s, 3  %i = sext i32 %n to i64");
    assert_rewritten(&text, "extend-by-flags", "%p + 4 * sext(%u) | 4 * %t | 12");
    assert_kept(&text.replace("sext", "zext"), Obstacle::MayWrap, "%n", true);
}

#[test]
fn a_sum_that_may_wrap_splits_by_alignment_or_by_a_guard() {
    let aligned = "%b = shl i32 %u, 10  %s = add i32 %b, %t  %i = sext i32 %s to i64";
    assert_rewritten(&indexed(aligned), "split-aligned-sum", "%p + 4 * sext(%b) | 4 * %t | 0");
    assert_kept(&indexed(&aligned.replace("10", "9")), Obstacle::MayWrap, "%s", true);
    let guarded = "%s = add i32 %u, %t  %c = icmp slt i32 %s, 5000  br i1 %c, label %in, label %exit
                   in: %i = sext i32 %s to i64
                   %q = inttoptr i64 %w to ptr addrspace(1)  %b = getelementptr i32, ptr addrspace(1) %q, i64 %i
                   %r = load ptr addrspace(1), ptr addrspace(4) null  %d = getelementptr i32, ptr addrspace(1) %r, i64 %i
                   store i32 0, ptr addrspace(1) %b  store i32 0, ptr addrspace(1) %d";
    assert_rewritten(
        &indexed(guarded),
        "split-bounded-sum",
        "%p + 4 * zext((%u + -2147482625)) - 8589934592 | 4 * %t | -4092",
    );
    assert_kept(
        &indexed(&guarded.replace("%in, label %exit", "%exit, label %in")).replace("5000", "-2147483647"),
        Obstacle::MayWrap,
        "%s",
        true,
    );
}

#[test]
fn a_test_of_a_value_made_from_the_index_bounds_the_index() {
    let assumed = |test: &str| {
        let load = "%slot = getelementptr i32, ptr addrspace(3) %lds, i32 %t  %n = load i32, ptr addrspace(3) %slot";
        indexed(&format!("{load}  {test}  call void @llvm.assume(i1 %c)  %i = sext i32 %n to i64"))
    };
    let text = assumed("%s = add i32 %n, 1000  %c = icmp ult i32 %s, 2000");
    assert_rewritten(&text, "bias-lane-offset", "%p | 4 * %n + 4000 | -4000");
    assert_kept(&text.replace("ult", "ugt"), Obstacle::Unbounded, "%n", true);
    for sum in ["or i32 %n, %u", "add nuw i32 %u, %n", "mul nuw i32 %n, 12", "call i32 @llvm.umax.i32(i32 %n, i32 %u)"]
    {
        let text = assumed(&format!("%s = {sum}  %c = icmp ult i32 %s, 1024"));
        assert_rewritten(&text, "regroup", "%p | 4 * %n | 0");
        let may_lessen = text.replace("or i32", "xor i32").replace("nuw", "nsw").replace("umax", "umin");
        assert_kept(&may_lessen, Obstacle::Unbounded, "%n", true);
    }
    assert_kept(&assumed("%s = mul nuw i32 %n, %u  %c = icmp ult i32 %s, 1024"), Obstacle::Unbounded, "%n", true);
    assert_rewritten(
        &assumed("%s = ashr i32 %n, 8  %c = icmp eq i32 %s, -1"),
        "bias-lane-offset",
        "%p | 4 * %n + 1024 | -1024",
    );
    for test in ["%s = lshr i32 %n, 30  %c = icmp eq i32 %s, 0", "%s = and i32 %n, -1073741824  %c = icmp eq i32 %s, 0"]
    {
        assert_rewritten(&assumed(test), "regroup", "%p | 4 * %n | 0");
        assert_kept(
            &assumed(&test.replace("30", "31").replace("1073741824", "2147483648")),
            Obstacle::Unbounded,
            "%n",
            true,
        );
    }
}

#[test]
fn the_cases_of_a_switch_bound_its_value() {
    let text = indexed(
        "%slot = getelementptr i32, ptr addrspace(3) %lds, i32 %t  %n = load i32, ptr addrspace(3) %slot
         switch i32 %n, label %exit [ i32 9, label %in  i32 -1, label %exit  i32 2, label %in ]
         in: %i = zext i32 %n to i64",
    );
    assert_rewritten(&text, "regroup", "%p | 4 * %n | 0");
    assert_kept(&text.replace("-1, label %exit", "-1, label %in"), Obstacle::Unbounded, "%n", true);
    assert_kept(&text.replace("%n, label %exit", "%n, label %in"), Obstacle::Unbounded, "%n", true);
}

#[test]
fn a_scalar_base_survives_a_compare_and_swap_loop() {
    for element in ["i8", "i32"] {
        let text = kernel(&format!(
            "%i = zext i32 %t to i64  %a = getelementptr {element}, ptr addrspace(1) %p, i64 %i
             %old = atomicrmw nand ptr addrspace(1) %a, i32 %u monotonic"
        ));
        let mir = crate::selector("gfx1100", false).worker().select(crate::read(&text)).unwrap().to_string();
        assert_eq!((mir.matches("GLOBAL_").count(), mir.matches("_SADDR").count()), (3, 3), "{mir}");
    }
}

#[test]
fn a_join_of_two_bases_is_scalar_only_if_all_lanes_go_one_way() {
    let text = kernel(
        "%first = getelementptr i32, ptr addrspace(1) %p, i32 %t  %c = icmp eq i32 %u, 0
         br i1 %c, label %other, label %join
         other: %second = getelementptr i32, ptr addrspace(1) %small, i32 %t  br label %join
         join: %a = phi ptr addrspace(1) [ %first, %entry ], [ %second, %other ]",
    );
    assert_rewritten(&text, "join-forms", "uniform_part(%a) | 4 * %t | 0");
    let divergent = text.replace("i32 %u, 0", "i32 %t, 0");
    assert_kept(&divergent, Obstacle::DivergentPointer, "%a", false);
    let one_base = divergent.replace("i32, ptr addrspace(1) %small", "i64, ptr addrspace(1) %p");
    assert_rewritten(&one_base, "join-forms", "%p | lane_part(%a) | 0");
}

#[test]
fn a_global_id_does_not_wrap() {
    let text = indexed(
        "%args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
         %field = getelementptr i8, ptr addrspace(4) %args, i64 12
         %size16 = load i16, ptr addrspace(4) %field  %size = zext i16 %size16 to i32
         %group = call i32 @llvm.amdgcn.workgroup.id.x()
         %first = mul i32 %group, %size  %id = add i32 %first, %t  %i = zext i32 %id to i64",
    );
    assert_rewritten(&text, "extend-global-id", "%p + 4 * zext(%first) | 4 * %t | 0");
    let version_4 = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}";
    for other in [text.replace("i64 12", "i64 14"), text.replace("zext i32", "sext i32"), text.clone() + version_4] {
        assert_kept(&other, Obstacle::MayWrap, "%id", true);
    }
}

#[test]
fn an_induction_variable_is_split_into_lanes_and_a_scalar_phi() {
    let text = kernel(
        "%z = zext i32 %t to i64  %first = getelementptr i32, ptr addrspace(1) %p, i64 %z  br label %loop
         loop: %a = phi ptr addrspace(1) [ %first, %entry ], [ %next, %loop ]
         %next = getelementptr i8, ptr addrspace(1) %a, i64 %w
         %v = load volatile i1, ptr addrspace(3) %lds",
    )
    .replace("br label %exit", "br i1 %v, label %loop, label %exit");
    assert_rewritten(&text, "scalar-induction", "uniform_part(%a) | 4 * %t | 0");
    let written = crate::emitted(&crate::selector("gfx1100", false), &text);
    assert!(!written.contains("%next") && written.matches("phi").count() == 1, "{written}");
}

#[test]
fn an_addend_comes_out_of_a_select_and_a_product() {
    let select =
        "%z = zext i32 %t to i64  %c = icmp ult i32 %t, 7  %s = add i64 %w, %z  %i = select i1 %c, i64 %s, i64 %w";
    assert_rewritten(&indexed(select), "select-addend-if-true", "%p + 4 * %w | 4 * select(%c, %z, 0) | 0");
    let product = "%z = zext i32 %t to i64  %stride = and i64 %w, 255  %s = add i64 %w, %z  %i = mul i64 %s, %stride";
    assert_rewritten(&indexed(product), "product-of-sum", "%p + 4 * mul(%w, %stride) | 4 * mul(%z, %stride) | 0");
    assert_kept(&indexed(&product.replace("255", "-2")), Obstacle::RunTimeStride, "mul(%z, %stride)", true);
}

#[test]
fn rows_with_a_run_time_stride_share_one_multiply() {
    let row = |n: u32| {
        format!(
            "%r{n} = add i32 %row, {n}  %m{n} = mul i32 %r{n}, %u  %e{n} = sext i32 %m{n} to i64
             %p{n} = getelementptr i32, ptr addrspace(1) %p, i64 %e{n}
             %a{n} = getelementptr i32, ptr addrspace(1) %p{n}, i64 %column  store i32 0, ptr addrspace(1) %a{n}\n"
        )
    };
    let start = "%row = lshr i32 %t, 3  %low = and i32 %t, 7  %column = zext i32 %low to i64\n".to_owned();
    let text = kernel(&(start + &[16, 32, 48, 64].map(row).concat())).replace("(1) %a\n", "(1) %a64\n");
    let Outcome::Kept { rewrites, .. } = outcome_on("gfx1100", &text) else { panic!() };
    assert_eq!(rewrites, ["product-of-sum", "regroup-wrapping-index", "regroup-vector-address"]);
    let written = crate::emitted(&crate::selector("gfx1100", false), &text);
    assert_eq!(written.matches("mul i32 %row, %u").count(), 1, "{written}");
    assert!(!written.contains("%m16") && !written.contains("%column"), "{written}");
}

#[test]
fn both_sides_of_a_copy_get_a_scalar_base() {
    let text = kernel(
        "%z = zext i32 %t to i64  %i = add i64 %z, %w
         %from = getelementptr [40 x i8], ptr addrspace(1) %small, i64 %i
         %a = getelementptr [40 x i8], ptr addrspace(1) %p, i64 %i
         tail call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noundef align 8 dereferenceable(40) %a, \
         ptr addrspace(1) align 8 %from, i64 40, i1 false)",
    );
    let selector = crate::selector("gfx1100", false);
    let written = crate::emitted(&selector, &text);
    assert!(written.contains("dereferenceable(40) %addr") && written.contains("align 8 %addr"), "{written}");
    for text in [text, written] {
        let selection = selector.worker().select(crate::read(&text)).unwrap();
        let mir = selection.to_string();
        assert_eq!((mir.matches("GLOBAL_").count(), mir.matches("_SADDR").count()), (7, 7), "{mir}");
    }
}

#[test]
fn a_parameter_can_promise_for_itself() {
    let text = indexed("%s = mul i32 %u, %t  %i = sext i32 %s to i64");
    assert_kept(&text, Obstacle::RunTimeStride, "%s", true);
    assert_rewritten(&text.replace("%p, i64", "%small, i64"), "narrow-by-promise", "%small | 4 * %s | 0");
    let loaded = kernel(
        "%slot = getelementptr i64, ptr addrspace(3) %lds, i32 %t  %a = load ptr addrspace(1), ptr addrspace(3) %slot",
    );
    assert_kept(&loaded, Obstacle::DivergentPointer, "%a", false);
}

#[test]
fn gfx1250_scales_any_signed_index() {
    let outcome = outcome_on("gfx1250", &indexed("%s = mul i32 %u, %t  %e = sext i32 %s to i64  %i = add i64 %e, %w"));
    assert!(
        matches!(&outcome, Outcome::Rewritten { rewrites, .. } if rewrites.contains(&"scale-lane-offset")),
        "{outcome}"
    );
}

#[test]
fn the_text_changes_only_where_addresses_do() {
    let text = "; kept\r\ndefine amdgpu_kernel void @k(ptr addrspace(1) %\"p 1\", i32 %addr.0) {\r
\t%1 = call i32 @llvm.amdgcn.workitem.id.x()\r
\t%2 = add nsw i32 %1, %addr.0\r
\t%3 = getelementptr i8, ptr addrspace(1) %\"p 1\", i32 %2\r
\t#dbg_value(ptr addrspace(1) %3, !0, !DIExpression(), !0)\r
\tstore i32 %2, ptr addrspace(1) %3, !nontemporal !0 ; kept\r
\tret void\r\n}\r\n!0 = !{}\r\n";
    let expected = "; kept\r\ndefine amdgpu_kernel void @k(ptr addrspace(1) %\"p 1\", i32 %addr.0) {\r
\t%1 = call i32 @llvm.amdgcn.workitem.id.x()\r
\t%2 = add nsw i32 %1, %addr.0\r
\t#dbg_value(ptr addrspace(1) poison, !0, !DIExpression(), !0)\r
\t%addr_.0 = sext i32 %addr.0 to i64\r
\t%addr_.1 = getelementptr i8, ptr addrspace(1) %\"p 1\", i64 %addr_.0\r
\t%addr_.2 = zext i32 %1 to i64\r
\t%addr_.3 = getelementptr i8, ptr addrspace(1) %addr_.1, i64 %addr_.2\r
\tstore i32 %2, ptr addrspace(1) %addr_.3, !nontemporal !0 ; kept\r
\tret void\r\n}\r\n!0 = !{}\r\n";
    assert_eq!(crate::emitted(&crate::selector("gfx942", false), text), expected);
}
