//! The named rewrites and kinds of fact that a form or a plan rests on.

use crate::forms::RULES;

bitflags::bitflags! {
    /// The rewrites and the kinds of fact behind a form. The egg rules have the bits from `FIRST_RULE` on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Reasons: u64 {
        const WRAP_FLAGS = 1;
        const DISJOINT_BITS = 1 << 1;
        const RANGES = 1 << 2;
        const DISPATCH = 1 << 3;
        const ALIGNED_SPLIT = 1 << 4;
        const BOUNDED_SPLIT = 1 << 5;
        const JOIN = 1 << 6;
        const INDUCTION = 1 << 7;
        const BIAS = 1 << 8;
        const PROMISE = 1 << 9;
        const SHARED_PROMISE = 1 << 10;
        const SCALED = 1 << 11;
        const SCALAR_BASE = 1 << 12;
        const SHARED_ANCHOR = 1 << 13;
        const IDIOM = 1 << 14;
        const WIDE = 1 << 15;
        const WORKGROUP_SIZE = 1 << 16;
        const DECLARED_RANGE = 1 << 17;
        const ASSUMPTION = 1 << 18;
        const GUARD = 1 << 19;
        const LOOP_BOUND = 1 << 20;
        const PRODUCT = 1 << 24;
        const WRAPPING_INDEX = 1 << 25;
        const POINTER_BASE = 1 << 26;
        const MULTIPLY_ADD = 1 << 27;
        const WAVE = 1 << 28;
        const GLOBAL_VIEW = 1 << 29;
        const WORD = 1 << 30;
        const REWRITES = !(0xff << 16);
    }
}

const FIRST_RULE: usize = 32;

const REWRITE_NAMES: [(Reasons, &str); 23] = [
    (Reasons::IDIOM, "respell-index"),
    (Reasons::PRODUCT, "product-of-sum"),
    (Reasons::WAVE, "wave-uniform"),
    (Reasons::GLOBAL_VIEW, "flat-to-global"),
    (Reasons::WORD, "round-lane-offset"),
    (Reasons::WRAP_FLAGS, "extend-by-flags"),
    (Reasons::DISJOINT_BITS, "extend-disjoint-or"),
    (Reasons::RANGES, "extend-by-range"),
    (Reasons::DISPATCH, "extend-global-id"),
    (Reasons::ALIGNED_SPLIT, "split-aligned-sum"),
    (Reasons::BOUNDED_SPLIT, "split-bounded-sum"),
    (Reasons::JOIN, "join-forms"),
    (Reasons::INDUCTION, "scalar-induction"),
    (Reasons::BIAS, "bias-lane-offset"),
    (Reasons::PROMISE, "narrow-by-promise"),
    (Reasons::SHARED_PROMISE, "share-promised-offset"),
    (Reasons::SCALED, "scale-lane-offset"),
    (Reasons::SCALAR_BASE, "regroup"),
    (Reasons::POINTER_BASE, "pointer-as-base"),
    (Reasons::MULTIPLY_ADD, "multiply-add"),
    (Reasons::WRAPPING_INDEX, "regroup-wrapping-index"),
    (Reasons::WIDE, "regroup-vector-address"),
    (Reasons::SHARED_ANCHOR, "share-anchor"),
];

const FACTS: [(Reasons, &str); 9] = [
    (Reasons::WRAP_FLAGS, "`nuw` or `nsw` rules out a wrap"),
    (Reasons::WORKGROUP_SIZE, "a work-item id is below the workgroup size"),
    (Reasons::DECLARED_RANGE, "a `range` attribute or `!range` bounds a value"),
    (Reasons::ASSUMPTION, "an `llvm.assume` bounds a value"),
    (Reasons::GUARD, "a branch that dominates the access bounds a value"),
    (Reasons::LOOP_BOUND, "a loop's start, step and exit test bound its counter"),
    (Reasons::DISPATCH, "an HSA grid has under 2^32 work-items in each dimension"),
    (Reasons::INDUCTION, "the loop's step is the same in all lanes"),
    (Reasons::PROMISE, "the promise: the access lies in [0, 4 GiB) from its pointer"),
];

impl Reasons {
    fn named(self, table: &[(Self, &'static str)]) -> impl Iterator<Item = &'static str> {
        table.iter().filter(move |it| self.contains(it.0)).map(|it| it.1)
    }

    pub fn facts(self) -> Vec<String> {
        self.named(&FACTS).map(String::from).collect()
    }

    pub fn rewrites(self) -> Vec<&'static str> {
        let rules = RULES.iter().map(|rule| rule.name).filter(|name| self.contains(Self::of_rule(name)));
        rules.chain(self.named(&REWRITE_NAMES)).collect()
    }

    pub fn of_rule(name: &str) -> Self {
        Self::from_bits_retain(
            RULES.iter().position(|rule| rule.name == name).map_or(0, |index| 1 << (FIRST_RULE + index)),
        )
    }
}
