//! Proves each egg rule from its own text.

use std::io::Write;
use std::process::{Command, Stdio};

use flatsel::address::{RULES, Rule};

/// cvc5's answer to whether the two sides can differ at a width.
fn can_differ(rule: &Rule, bits: u32) -> String {
    let (wide, half) = (format!("(_ BitVec {bits})"), bits / 2);
    let narrow = format!("(_ BitVec {half})");
    let query = format!(
        "(set-logic QF_BV)
         (define-fun zero ((v {wide})) {wide} (_ bv0 {bits}))
         (define-fun zext ((v {narrow})) {wide} ((_ zero_extend {half}) v))
         (define-fun sext ((v {narrow})) {wide} ((_ sign_extend {half}) v))
         (declare-const ?a {wide}) (declare-const ?b {wide}) (declare-const ?d {wide})
         (declare-const ?x {narrow}) (declare-const ?y {narrow}) (declare-const ?c Bool)
         (assert (distinct {} {})) (check-sat)",
        rule.left, rule.right
    );
    let mut command = Command::new("cvc5");
    command.args(["--lang=smt2", "--tlimit=30000"]);
    let mut solver = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("cvc5 is installed");
    solver.stdin.take().unwrap().write_all(query.as_bytes()).unwrap();
    String::from_utf8(solver.wait_with_output().unwrap().stdout).unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn every_rule_is_proved() {
    for (rule, bits) in RULES.iter().flat_map(|rule| [8, 16, 32, 64].map(|bits| (rule, bits))) {
        assert_eq!(can_differ(rule, bits), "unsat", "{} at {bits} bits", rule.name);
    }
    let wrong = Rule { name: "", left: "(bvlshr (bvadd ?a ?b) ?d)", right: "(bvadd (bvlshr ?a ?d) (bvlshr ?b ?d))" };
    assert_eq!(can_differ(&wrong, 32), "sat");
}
