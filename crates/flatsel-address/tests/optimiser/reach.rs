//! Facts and accesses beyond plain index arithmetic. Each test also has the near miss that must be left alone.

use flatsel::address::Outcome;

use crate::rewrites::{indexed, kernel, outcome_on};

fn has_scalar_base(text: &str) -> bool {
    matches!(outcome_on("gfx1100", text), Outcome::Rewritten { lane_offset: Some(_), .. })
}

fn mir(processor: &str, text: &str) -> String {
    crate::selector(processor, false).worker().select(crate::read(text)).unwrap().to_string()
}

const LOADED: &str = "%slot = getelementptr i32, ptr addrspace(3) %lds, i32 %t  %n = load i32, ptr addrspace(3) %slot";

#[test]
fn an_assumption_reaches_back_as_far_as_control_is_sure_to_come() {
    let text = |between: &str| {
        let assumption =
            format!("{between}  %c = icmp ult i32 %n, 1000  call void @llvm.assume(i1 %c)  br label %exit");
        indexed(&format!("{LOADED}  %i = sext i32 %n to i64")).replace("br label %exit", &assumption)
    };
    assert!(has_scalar_base(&text("")));
    assert!(!has_scalar_base(&(text("call void @may_not_return()") + "declare void @may_not_return()")));
}

#[test]
fn a_counter_that_cannot_step_over_its_limit_stays_below_it() {
    let text = |start: &str, step: u32| {
        indexed(&format!(
            "%first = {start}  br label %loop
             loop: %j = phi i32 [ %first, %entry ], [ %next, %loop ]
             %square = mul i32 %j, %j  %i = zext i32 %square to i64"
        ))
        .replace(
            "br label %exit",
            &format!("%next = add i32 %j, {step}  %c = icmp ne i32 %next, 4096  br i1 %c, label %loop, label %exit"),
        )
    };
    assert!(has_scalar_base(&text("shl i32 %t, 1", 2)));
    assert!(!has_scalar_base(&text("shl i32 %t, 1", 4)));
    assert!(!has_scalar_base(&text("shl i32 %t, 3", 2)));
}

#[test]
fn a_wave_s_number_is_uniform_if_no_wave_spans_two_rows() {
    let text = |shift: u32, size: &str| {
        let body = format!(
            "%wave = lshr i32 %t, {shift}  %row = zext i32 %wave to i64  %start = mul i64 %row, %w
             %lane = and i32 %t, 31  %column = zext i32 %lane to i64  %i = add i64 %start, %column"
        );
        let second = "store i32 0, ptr addrspace(1) %a  %b = getelementptr i32, ptr addrspace(1) %small, i64 %i";
        let text = indexed(&body)
            .replace("%lds) {", "%lds) !reqd_work_group_size !0 {")
            .replace("\"flatsel-32bit-offsets\"", "");
        text.replace("store i32 0, ptr addrspace(1) %a", &format!("{second}  store i32 0, ptr addrspace(1) %b")) + size
    };
    assert!(has_scalar_base(&text(5, "!0 = !{i32 128, i32 2, i32 1}")));
    assert!(has_scalar_base(&text(5, "!0 = !{i32 100, i32 1, i32 1}")));
    assert!(!has_scalar_base(&text(5, "!0 = !{i32 100, i32 2, i32 1}")));
    assert!(!has_scalar_base(&text(4, "!0 = !{i32 128, i32 2, i32 1}")));
}

#[test]
fn a_freeze_hides_only_what_may_be_undefined() {
    let text =
        |flags: &str| indexed(&format!("%z = zext i32 %t to i64  %s = add {flags} i64 %w, %z  %i = freeze i64 %s"));
    assert!(has_scalar_base(&text("")));
    assert!(!has_scalar_base(&text("nuw")));
}

#[test]
fn a_flat_view_becomes_global_only_if_it_stays_in_bounds() {
    let text = "define float @f(ptr addrspace(1) inreg %p, i16 %k) {
                  %flat = addrspacecast ptr addrspace(1) %p to ptr  %i = zext i16 %k to i64
                  %a = getelementptr inbounds float, ptr %flat, i64 %i  %v = load float, ptr %a  ret float %v }";
    assert!(mir("gfx942", text).contains("GLOBAL_LOAD_DWORD_SADDR"));
    assert!(mir("gfx942", &text.replace("inbounds", "")).contains("FLAT_LOAD_DWORD"));
}

#[test]
fn the_address_of_a_transfer_to_lds_is_written_back() {
    let text = kernel(
        "%z = zext i32 %t to i64  %i = add i64 %w, %z  %from = getelementptr i32, ptr addrspace(1) %p, i64 %i
         call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %lds, i32 4, i32 0, i32 0)
         %a = getelementptr i8, ptr addrspace(1) %p, i64 0",
    );
    let written = crate::emitted(&crate::selector("gfx1030", false), &text);
    assert!(written.contains("load.lds(ptr addrspace(1) %addr") && !written.contains("%from"), "{written}");
}

#[test]
fn a_pointer_that_is_rounded_to_a_word_keeps_its_base() {
    let text = kernel(
        "%half = getelementptr i16, ptr addrspace(1) %p, i32 %t
         %a = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %half, i64 -4)",
    );
    assert!(has_scalar_base(&text));
    assert!(!has_scalar_base(&text.replace("-4", "-8")));
    crate::assert_same_meaning(&text, &crate::emitted(&crate::selector("gfx1100", false), &text));
}

#[test]
fn a_signed_promise_allows_offsets_below_the_pointer() {
    let text = indexed("%s = mul i32 %u, %t  %i = sext i32 %s to i64")
        .replace("%p, i64", "%small, i64")
        .replace("flatsel-32bit", "flatsel-signed-32bit");
    let outcome = outcome_on("gfx1100", &text);
    let Outcome::Rewritten { base, lane_offset, .. } = &outcome else { panic!("{outcome}") };
    assert_eq!((&**base, lane_offset.as_deref()), ("%small - 2147483648", Some("4 * %s - 2147483648")));
}
