//! The rewrites for what is not linear. Each brings a uniform addend out of an operation, where the linear form
//! can take it.
//!
//! A side is SMT-LIB as it stands, so the text that egg runs is the text that the solver proves. `?c` is a
//! condition, `?x` and `?y` are narrower than the rest, and `(zero ?a)` is the zero of `?a`'s width.

/// An equality that holds for all values.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The name that reports give it.
    pub name: &'static str,
    /// What it looks for.
    pub left: &'static str,
    /// What that equals.
    pub right: &'static str,
}

const fn rule(name: &'static str, left: &'static str, right: &'static str) -> Rule {
    Rule { name, left, right }
}

/// Every rule that egg runs.
pub const RULES: &[Rule] = &[
    rule("select-common-addend", "(ite ?c (bvadd ?a ?b) (bvadd ?a ?d))", "(bvadd ?a (ite ?c ?b ?d))"),
    rule("select-addend-if-true", "(ite ?c (bvadd ?a ?b) ?a)", "(bvadd ?a (ite ?c ?b (zero ?b)))"),
    rule("select-addend-if-false", "(ite ?c ?a (bvadd ?a ?b))", "(bvadd ?a (ite ?c (zero ?b) ?b))"),
    rule("mask-of-parts", "(bvand (bvor ?a ?b) ?d)", "(bvor (bvand ?a ?d) (bvand ?b ?d))"),
    rule("right-shift-of-parts", "(bvlshr (bvor ?a ?b) ?d)", "(bvor (bvlshr ?a ?d) (bvlshr ?b ?d))"),
    rule("signed-shift-of-parts", "(bvashr (bvor ?a ?b) ?d)", "(bvor (bvashr ?a ?d) (bvashr ?b ?d))"),
    rule("zero-extension-of-parts", "(zext (bvor ?x ?y))", "(bvor (zext ?x) (zext ?y))"),
    rule("sign-extension-of-parts", "(sext (bvor ?x ?y))", "(bvor (sext ?x) (sext ?y))"),
];
