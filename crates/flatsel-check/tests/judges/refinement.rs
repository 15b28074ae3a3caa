//! Pairs of functions, of which the second does or does not refine the first.

use std::time::Duration;

use flatsel::{Module, Options, Selector};
use flatsel_check::generate::{Generator, Style};
use flatsel_check::prove::{Mismatch, Prover, Refinement, Verdict};

use crate::campaign::{Mode, TARGETS};

fn verdicts(selector: &Selector, source: &str, rewritten: &str) -> Result<Vec<Verdict>, Mismatch> {
    let read = |text: &str| {
        let text = text.replace("PTR", "ptr addrspace(1)");
        Module::parse(text.as_bytes()).unwrap().function_as_written(0).unwrap()
    };
    let (source, rewritten, target) = (&read(source), &read(rewritten), &selector.default_target().unwrap());
    let subject =
        Refinement { source, rewritten, target, assume_32bit_offsets: selector.options().assume_32bit_offsets };
    let mut prover = Prover::new("cvc5".as_ref(), Duration::from_secs(5)).unwrap();
    Ok(prover.prove_rewritten(subject).unwrap()?.into_iter().map(|it| it.verdict).collect())
}

/// The worst verdict, as a word.
fn outcome_on(processor: &str, source: &str, rewritten: &str) -> &'static str {
    match verdicts(&Selector::new(Options::for_processor(processor)).unwrap(), source, rewritten) {
        Err(_) => "mismatch",
        Ok(all) if all.iter().any(|it| matches!(it, Verdict::Refuted(_))) => "refuted",
        Ok(all) if all.iter().all(|it| *it == Verdict::Proved) && !all.is_empty() => "proved",
        Ok(_) => "unknown",
    }
}

fn outcome(source: &str, rewritten: &str) -> &'static str {
    outcome_on("gfx942", source, rewritten)
}

/// A function that stores at the byte offset `%i`, which `body` computes.
fn store_at(head: &str, body: &str) -> String {
    format!(
        "define {head} {{\nentry:\n%t = call i32 @llvm.amdgcn.workitem.id.x()\n{}\n\
         %p = getelementptr i8, PTR %b, i32 %i\nstore i8 0, PTR %p\nret void\n}}\n!0 = !{{i32 128, i32 2, i32 1}}",
        body.replace("; ", "\n")
    )
}

const DEVICE: &str = "void @f(PTR noundef %b, i32 %x, i32 noundef %y)";
const KERNEL: &str = "amdgpu_kernel void @f(PTR %b, i32 %x, i32 %y)";

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn an_added_use_of_undef_needs_a_freeze() {
    let doubled = "%m = and i32 %x, 7; %i = shl i32 %m, 1";
    let summed = "%m = and i32 %x, 7; %i = add i32 %m, %m";
    let frozen = "%m = and i32 %x, 7; %f = freeze i32 %m; %i = add i32 %f, %f";
    let of_literal = |body: &str| body.replace("%x", "undef");
    for (head, source, rewritten, expected) in [
        (DEVICE, doubled, summed, "refuted"),
        (DEVICE, doubled, frozen, "proved"),
        (DEVICE, summed, doubled, "proved"),
        (DEVICE, summed, summed, "proved"),
        (DEVICE, frozen, summed, "refuted"),
        (DEVICE, frozen, frozen, "proved"),
        (DEVICE, &doubled.replace("%x", "%y"), &summed.replace("%x", "%y"), "proved"),
        (KERNEL, doubled, summed, "proved"),
        (KERNEL, &of_literal(doubled), &of_literal(summed), "refuted"),
        (KERNEL, &of_literal(doubled), "%i = add i32 2, 4", "proved"),
        (KERNEL, &of_literal(doubled), "%i = add i32 2, 5", "refuted"),
        // Each use in the source may stand for one in the rewritten function.
        (
            DEVICE,
            "%m = and i32 %x, 7; %s = add i32 %m, %y; %i = add i32 %s, %x",
            "%m = and i32 %x, 7; %s = add i32 %x, %m; %i = add i32 %s, %y",
            "proved",
        ),
    ] {
        assert_eq!(outcome(&store_at(head, source), &store_at(head, rewritten)), expected, "{source} => {rewritten}");
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_guard_on_a_frozen_value_says_nothing_of_its_other_uses() {
    let guarded = |tested: &str, mask: u32| {
        let guard = format!("%f = freeze i32 %x; %c = icmp ult i32 {tested}, 8; call void @llvm.assume(i1 %c)");
        store_at(DEVICE, &format!("{guard}; %m = and i32 %x, {mask}; %n = xor i32 %m, 8; %i = lshr i32 %n, 3"))
    };
    let constant = |tested| guarded(tested, 15).replace("lshr i32 %n, 3", "lshr i32 %n, 2");
    assert_eq!(outcome(&guarded("%x", 15), &guarded("%x", 31)), "proved");
    assert_eq!(outcome(&guarded("%f", 15), &guarded("%f", 31)), "refuted");
    assert_eq!(outcome(&guarded("%x", 15), &constant("%x")), "refuted");
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn readfirstlane_needs_a_value_that_all_lanes_hold() {
    let branch = "%c = icmp ugt i32 %t, 4; br i1 %c, label %set, label %join; set:; br label %join; join:";
    let counted = "br label %loop; loop:; %v = phi i32 [ 0, %entry ], [ %n, %loop ]; %n = add i32 %v, 1; \
                   %more = icmp ult i32 %n, LIMIT; br i1 %more, label %loop, label %exit; exit:";
    let sized = &format!("{KERNEL} !reqd_work_group_size !0");
    for (head, value, expected) in [
        (KERNEL, "%v = add i32 %x, 1", "proved"),
        (KERNEL, "%v = add i32 %x, %t", "refuted"),
        (KERNEL, "%v = freeze i32 %x", "proved"),
        (KERNEL, "%s = add nsw i32 %x, 1; %v = freeze i32 %s", "refuted"),
        (KERNEL, &format!("{branch}; %v = phi i32 [ %x, %set ], [ %x, %entry ]"), "proved"),
        (KERNEL, &format!("{branch}; %v = phi i32 [ %x, %set ], [ %y, %entry ]"), "refuted"),
        (KERNEL, &format!("{branch}; %v = phi i32 [ %x, %set ], [ poison, %entry ]"), "refuted"),
        (KERNEL, &format!("{}; %v = phi i32 [ %x, %set ], [ %y, %entry ]", branch.replace("%t", "%x")), "proved"),
        (KERNEL, &counted.replace("LIMIT", "%x"), "proved"),
        (KERNEL, &counted.replace("LIMIT", "%t"), "refuted"),
        (KERNEL, "%v = lshr i32 %t, 6", "refuted"),
        (sized, "%v = lshr i32 %t, 6", "proved"),
        (sized, "%v = lshr i32 %t, 5", "refuted"),
    ] {
        let source = store_at(head, &format!("{value}; %i = add i32 %v, %t"));
        let lifted = format!("{value}; %r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %v); %i = add i32 %r, %t");
        assert_eq!(outcome(&source, &store_at(head, &lifted)), expected, "{value}");
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_private_objects_flat_address_differs_between_lanes_on_gfx1250() {
    let source = "define amdgpu_kernel void @f() {\n%slot = alloca i32, addrspace(5)\n\
                  %p = addrspacecast ptr addrspace(5) %slot to ptr\nstore i32 0, ptr %p\nret void\n}";
    let lifted = source
        .replace("store i32 0, ptr %p", "%q = call ptr @llvm.amdgcn.readfirstlane.p0(ptr %p)\nstore i32 0, ptr %q");
    assert_eq!(outcome_on("gfx942", source, &lifted), "proved");
    assert_eq!(outcome_on("gfx1250", source, &lifted), "refuted");
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_later_assumption_counts_unless_the_lane_may_stop_first() {
    for (between, expected) in [("", "proved"), ("call void @stop()", "refuted")] {
        let ending = format!("{between}\n%c = icmp ult i32 %x, 8\ncall void @llvm.assume(i1 %c)\nret void");
        let masked = |mask| {
            store_at(KERNEL, &format!("%i = and i32 %x, {mask}")).replace("ret void", &ending)
                + "\ndeclare void @stop()"
        };
        assert_eq!(outcome(&masked(255), &masked(7)), expected);
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn nothing_but_addresses_may_change() {
    let source = store_at(KERNEL, "%i = add i32 %x, %t");
    for (old, new, expected) in [
        ("%x, %t", "%t, %x", "proved"),
        ("workitem.id.x", "workitem.id.y", "refuted"),
        ("%x, %t", "%y, %t", "refuted"),
        ("add i32", "add nsw i32", "refuted"),
        ("getelementptr", "getelementptr inbounds", "unknown"),
        ("store i8 0", "store i8 1", "refuted"),
        ("ret void", "%q = udiv i32 %x, %y\nret void", "refuted"),
        ("store i8 0", "store i16 0", "mismatch"),
        ("store i8 0", "store volatile i8 0", "mismatch"),
        ("store i8 0, PTR %p", "", "mismatch"),
        ("ret void", "store i8 0, PTR %b\nret void", "mismatch"),
    ] {
        assert_eq!(outcome(&source, &source.replace(old, new)), expected, "{new}");
    }
}

/// `for (i = t; i < n; i += 64) b[i] = 0`, as one block.
fn strided_loop(name: &str, from: &str, phi: &str, address: &str) -> String {
    format!(
        "{name}:\n%i.N = phi i32 [ %t, %{from} ], [ %next.N, %{name} ]\n{phi}\n{address}\nstore i32 0, PTR %p.N\n\
         %next.N = add nsw i32 %i.N, 64\n%more.N = icmp slt i32 %next.N, %n\nbr i1 %more.N, label %{name}, label %exit\n"
    )
    .replace(".N", &format!(".{name}"))
}

fn kernel(body: &str) -> String {
    let head = "define amdgpu_kernel void @f(PTR %b, i32 %n) {\nentry:\n%t = call i32 @llvm.amdgcn.workitem.id.x()";
    format!("{head}\n{body}exit:\nret void\n}}")
}

const INDEXED: &str = "%p.N = getelementptr i32, PTR %b, i32 %i.N";

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_new_induction_variable_is_related_to_the_old_one() {
    let source = kernel(&format!("br label %loop\n{}", strided_loop("loop", "entry", "", INDEXED)));
    for (step, expected) in [(256, "proved"), (252, "refuted")] {
        let address =
            format!("%p.N = getelementptr i32, PTR %base, i32 %t\n%up = getelementptr i8, PTR %base, i64 {step}");
        let scalar = strided_loop("loop", "entry", "%base = phi PTR [ %b, %entry ], [ %up, %loop ]", &address);
        assert_eq!(outcome(&source, &kernel(&format!("br label %loop\n{scalar}"))), expected);
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_fast_copy_of_a_loop_may_rest_on_its_test() {
    let source = kernel(&format!("br label %loop\n{}", strided_loop("loop", "entry", "", INDEXED)));
    let narrow = "%o = shl i32 %i.N, 2\n%w = zext i32 %o to i64\n%p.N = getelementptr i8, PTR %b, i64 %w";
    let copies = strided_loop("loop", "entry", "", narrow) + &strided_loop("loop.fallback", "entry", "", INDEXED);
    let vote =
        "%bad = icmp sgt i32 %n, 1000\n%any = call i64 @llvm.amdgcn.ballot.i64(i1 %bad)\n%fits = icmp eq i64 %any, 0";
    for (test, expected) in [
        ("%fits = icmp slt i32 %n, 1073741824", "proved"),
        (vote, "proved"),
        ("%fits = icmp slt i32 %n, 1073741900", "unknown"),
        ("%sum = add nsw i32 %n, 1\n%fits = icmp ult i32 %sum, 1000", "refuted"),
        ("%sum = or i32 %n, %t\n%fits = icmp ult i32 %sum, 1000", "refuted"),
    ] {
        let versioned = kernel(&format!("{test}\nbr i1 %fits, label %loop, label %loop.fallback\n{copies}"));
        assert_eq!(outcome(&source, &versioned), expected, "{test}");
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn what_is_written_for_generated_functions_is_proved() {
    for (style, mode, functions) in
        [(Style::Rich, Mode::O2, 48), (Style::Rich, Mode::Promise, 32), (Style::Runnable, Mode::O2, 12)]
    {
        let (mut proved, mut all) = (0, 0);
        for (number, &target) in (0..functions).zip(TARGETS.iter().cycle()) {
            let text = Generator::new(style, 2).for_processor(target.0).module(number..number + 1);
            let selector = mode.selector(target);
            let written = String::from_utf8(flatsel::rewrite_ir(text.as_bytes(), selector.options()).unwrap()).unwrap();
            assert!(verdicts(&selector, &text, &text).unwrap().iter().all(|it| *it == Verdict::Proved), "{text}");
            for verdict in verdicts(&selector, &text, &written).unwrap() {
                assert!(!matches!(verdict, Verdict::Refuted(_)), "{target:?}: {verdict:?}\n{text}\n{written}");
                (proved, all) = (proved + usize::from(verdict == Verdict::Proved), all + 1);
            }
        }
        assert!(all >= functions as usize && proved * 100 >= all * 97, "{style:?} {mode:?}: {proved} of {all}");
    }
}
