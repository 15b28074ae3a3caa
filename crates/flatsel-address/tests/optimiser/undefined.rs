//! Values that are `undef`, poison or frozen in some lanes, and facts that hold of one node only.

use flatsel::address::Outcome;

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../testdata/miscompiled/{name}.ll", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn last_outcome(text: &str) -> Outcome {
    let report = crate::selector("gfx942", false).worker().optimise_addresses(&mut crate::read(text)).unwrap();
    report.accesses.last().unwrap().1.clone()
}

/// The base that the last access is given.
fn last_base(text: &str) -> Option<String> {
    match last_outcome(text) {
        Outcome::Rewritten { base, .. } => Some(base),
        _ => None,
    }
}

#[test]
fn a_value_that_only_some_lanes_set_is_not_read_from_the_first_lane() {
    for unset in ["undef", "poison"] {
        let text = sample("first_lane_never_set_it").replace("[ undef,", &format!("[ {unset},"));
        assert!(!crate::emitted(&crate::selector("gfx942", false), &text).contains("readfirstlane"));
        assert_eq!(last_base(&text), None);
    }
}

#[test]
fn an_undef_input_widens_a_range_and_a_poison_one_does_not() {
    let text = sample("undef_input_is_any_value");
    // With `undef`, the index may be -2, so the lane offset needs a bias.
    assert!(matches!(last_outcome(&text), Outcome::Rewritten { immediate: -8, .. }));
    assert!(matches!(last_outcome(&text.replace("[ undef,", "[ poison,")), Outcome::Rewritten { immediate: 0, .. }));
}

#[test]
fn a_phi_that_some_lanes_do_not_update_is_divergent() {
    let function = crate::read(&sample("phi_keeps_an_older_value"));
    let last = function.placed_nodes().find(|&id| function.value_name(id) == Some("last")).unwrap();
    assert!(function[last].is_divergent());
}

#[test]
fn the_flag_of_one_arm_says_nothing_of_the_other() {
    let text = sample("flag_of_an_unchosen_arm");
    crate::assert_same_meaning(&text, &crate::emitted(&crate::selector("gfx942", false), &text));
}

fn function(parameter: &str, body: &str) -> String {
    format!(
        "define void @f(ptr addrspace(1) inreg %p, i32 inreg noundef %u, {parameter}) {{
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  {body}
  %a = getelementptr i8, ptr addrspace(1) %p, i64 %i
  store i32 0, ptr addrspace(1) %a
  ret void
}}"
    )
}

#[test]
fn freezing_what_may_be_undefined_does_not_make_lanes_agree() {
    let body = "%f = freeze i64 %w  %z = zext i32 %t to i64  %i = add i64 %f, %z";
    assert_eq!(last_base(&function("i64 inreg noundef %w", body)).as_deref(), Some("%p + %f"));
    assert_eq!(last_base(&function("i64 inreg %w", body)), None);
}

#[test]
fn a_comparison_does_not_bound_another_use_of_undef() {
    let body = "%c = icmp ult i64 %x, 100  %i = select i1 %c, i64 %x, i64 100";
    assert_eq!(last_base(&function("i64 noundef %x", body)).as_deref(), Some("%p"));
    assert_eq!(last_base(&function("i64 %x", body)), None);
}

#[test]
fn a_factor_that_may_be_undef_is_not_used_twice() {
    let body = "%w = zext i32 %u to i64  %z = zext i32 %t to i64  %s = add i64 %w, %z  %f = zext i8 %k to i64
                %i = mul i64 %s, %f";
    assert!(last_base(&function("i8 inreg noundef %k", body)).unwrap().contains("%f"));
    assert!(last_base(&function("i8 inreg %k", body)).is_none_or(|base| base == "%p"));
}
