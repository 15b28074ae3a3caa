//! What the optimiser did with each access, and why.

use std::fmt;

use flatsel_dag::{NodeId, Op};

use crate::Optimiser;
use crate::candidates::Candidate;
use crate::form::Sum;
use crate::interval::Sign;
use crate::layout::Proposal;
use crate::plan::{Blame, Mode};
use crate::rules::RULES;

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
        const REWRITES = !(0xff << 16);
    }
}

const FIRST_RULE: usize = 32;

const REWRITE_NAMES: [(Reasons, &str); 18] = [
    (Reasons::IDIOM, "respell-index"),
    (Reasons::PRODUCT, "product-of-sum"),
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

    fn rewrites(self) -> Vec<&'static str> {
        let rules = RULES.iter().map(|rule| rule.name).filter(|name| self.contains(Self::of_rule(name)));
        rules.chain(self.named(&REWRITE_NAMES)).collect()
    }

    pub fn of_rule(name: &str) -> Self {
        Self::from_bits_retain(
            RULES.iter().position(|rule| rule.name == name).map_or(0, |index| 1 << (FIRST_RULE + index)),
        )
    }
}

/// The optimiser's account of one function.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Each global, flat or scratch access, in the order of their ids. A copy is there for each of its addresses.
    pub accesses: Vec<(NodeId, Outcome)>,
    /// What the optimiser believed of phis. A prover can check each by induction, and need trust none.
    pub lemmas: Vec<Lemma>,
}

impl Report {
    /// What became of one access. For a copy it is an address that differs between lanes, if one does.
    pub fn access(&self, id: NodeId) -> Option<&Outcome> {
        let first = self.accesses.get(self.accesses.partition_point(|entry| entry.0 < id))?;
        (first.0 == id).then_some(&first.1)
    }
}

/// What became of an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is now `base + lane_offset + immediate`.
    Rewritten {
        /// The base, in the source's names.
        base: String,
        /// The lane offset, unless there is none.
        lane_offset: Option<String>,
        /// The immediate.
        immediate: i64,
        /// What the rewrite relies on.
        facts: Vec<String>,
        /// The names of its steps.
        rewrites: Vec<&'static str>,
    },
    /// It is uniform, or has a scalar base as it stands.
    AlreadyBest,
    /// It stays in vector registers.
    Kept {
        /// What stands in the way of a scalar base.
        obstacle: Obstacle,
        /// The value to blame.
        culprit: Option<String>,
        /// Whether the promise of 32-bit offsets would give it one.
        promise_helps: bool,
        /// The names of the steps that made it cheaper all the same.
        rewrites: Vec<&'static str>,
    },
}

/// Why an address stays in vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The segment has no such mode on this processor.
    NoScalarBase,
    /// The pointer differs between lanes.
    DivergentPointer,
    /// A lane index is multiplied by a stride that is known only at run time.
    RunTimeStride,
    /// Arithmetic under an extension may wrap in some lanes and not in others.
    MayWrap,
    /// A phi has no bound and no uniform step.
    UnboundedPhi,
    /// An index has no bound that keeps its byte offset within 32 bits.
    Unbounded,
    /// A part of a scratch address may be negative.
    MayBeNegative,
    /// The rewrite would cost more than it saves.
    NoGain,
}

/// A claim about a phi, wherever it is not poison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lemma {
    /// It lies between two numbers.
    Bounds {
        /// The phi.
        phi: NodeId,
        /// How its bits are read.
        signed: bool,
        /// Its least value.
        low: i128,
        /// Its greatest value.
        high: i128,
    },
    /// Its lowest bits are zero.
    Aligned {
        /// The phi.
        phi: NodeId,
        /// How many.
        zeros: u32,
    },
    /// It is a new phi, which equals one element of a vector phi of the source. Other lemmas may be about it.
    Element {
        /// The new phi.
        phi: NodeId,
        /// The source's phi.
        vector: NodeId,
        /// Which element.
        index: u32,
    },
    /// It equals a sum.
    Equal {
        /// The phi.
        phi: NodeId,
        /// How it is extended to 64 bits. With none, the two are equal at the phi's own width.
        signed: Option<bool>,
        /// The terms of the sum.
        terms: Vec<Term>,
        /// Its constant.
        constant: i64,
    },
}

/// A value, extended to 64 bits, times a coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// A node of the source, or one that the optimiser made.
    pub node: NodeId,
    /// How it is extended.
    pub signed: bool,
    /// Its coefficient.
    pub coefficient: i64,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoScalarBase => "this processor has no scalar base for this segment",
            Self::DivergentPointer => "the pointer itself differs between lanes",
            Self::RunTimeStride => "a lane index is multiplied by a stride that is known only at run time",
            Self::MayWrap => "arithmetic without `nuw` or `nsw` may wrap between one lane and the next",
            Self::UnboundedPhi => "a phi has no bound and no uniform step",
            Self::Unbounded => "nothing keeps an index's byte offset within 32 bits",
            Self::MayBeNegative => "a part of the scratch address may be negative",
            Self::NoGain => "a scalar base would cost more instructions or registers than it saves",
        })
    }
}

/// Writes `label: text` lines.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rewritten { base, lane_offset, immediate, facts, rewrites } => {
                writeln!(f, "base: {base}")?;
                writeln!(f, "lane offset: {}", lane_offset.as_deref().unwrap_or("none"))?;
                writeln!(f, "immediate: {immediate}")?;
                facts.iter().try_for_each(|fact| writeln!(f, "fact: {fact}"))?;
                write!(f, "rewrites: {}", rewrites.join(", "))
            }
            Self::AlreadyBest => f.write_str("unchanged: it has a scalar base already"),
            Self::Kept { obstacle, culprit, promise_helps, rewrites } => {
                let culprit = culprit.as_ref().map_or(String::new(), |name| format!(" ({name})"));
                writeln!(f, "stays a vector address: {obstacle}{culprit}")?;
                if !rewrites.is_empty() {
                    writeln!(f, "rewrites: {}", rewrites.join(", "))?;
                }
                write!(f, "--assume-32bit-offsets: would {}remove that", if *promise_helps { "" } else { "not " })
            }
        }
    }
}

impl Optimiser<'_> {
    /// Keeps a lemma, if a report is wanted.
    pub(crate) fn note(&mut self, lemma: impl FnOnce() -> Lemma) {
        if let Some(report) = &mut self.report {
            report.lemmas.push(lemma());
        }
    }

    /// A value in the source's names, or as an expression of them.
    fn describe(&self, id: NodeId, depth: u32) -> String {
        let node = &self.dag[id];
        let operands = |ids: &[NodeId]| ids.iter().take(3).map(|&it| self.describe(it, depth - 1)).collect::<Vec<_>>();
        let origin_name = self.dag.origin(id).map(|origin| self.dag.text(origin.name)).filter(|name| !name.is_empty());
        match (node.op(), node.signed_constant(), origin_name) {
            (_, Some(constant), _) => constant.to_string(),
            _ if depth == 0 || node.op().is_floating() || self.dag.value_name(id).is_some() => self.dag.label(id),
            (Op::Phi, _, Some(name)) => {
                format!("{}_part(%{})", if node.is_divergent() { "lane" } else { "uniform" }, name.escape_debug())
            }
            (Op::Add | Op::PtrAdd, ..) => format!("({})", operands(self.dag.operands(id)).join(" + ")),
            (op, ..) => format!("{}({})", op.name(), operands(self.dag.operands(id)).join(", ")),
        }
    }

    fn describe_sum(&self, sums: &[&Sum], constant: i64, bits: u32) -> String {
        let mut text = String::new();
        let mut push = |coefficient: i64, value: Option<String>| {
            let sign = [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(coefficient < 0)];
            text += &match (coefficient.unsigned_abs(), value) {
                (1, Some(value)) => format!("{sign}{value}"),
                (factor, Some(value)) => format!("{sign}{factor} * {value}"),
                (constant, None) => format!("{sign}{constant}"),
            };
        };
        for term in sums.iter().flat_map(|sum| &sum.0) {
            let value = self.describe(term.node, 4);
            let extension = if term.sign == Sign::Signed { "sext" } else { "zext" };
            let is_extended = self.dag[term.node].ty().bits() < bits;
            push(term.coefficient, Some(if is_extended { format!("{extension}({value})") } else { value }));
        }
        if constant != 0 {
            push(constant, None);
        }
        text
    }

    pub(crate) fn report_outcomes(
        &mut self,
        candidates: &[Candidate],
        obstacles: &[Blame],
        chosen: &[Option<&Proposal>],
    ) {
        for ((candidate, &(obstacle, culprit)), chosen) in candidates.iter().zip(obstacles).zip(chosen) {
            let is_vector = self.selected(candidate, candidate.address).base.is_none();
            let kept = |rewrites| {
                let culprit = culprit.map(|id| self.describe(id, 2));
                Outcome::Kept { obstacle, culprit, promise_helps: false, rewrites }
            };
            let outcome = match chosen {
                // What a user most wants to know of a vector address is why it is one.
                Some(it) if is_vector && matches!(it.plan.mode, Mode::Vector(_) | Mode::Wide) => {
                    kept(it.plan.reasons.rewrites())
                }
                Some(proposal) => self.outcome(proposal),
                None if is_vector => kept(Vec::new()),
                None => Outcome::AlreadyBest,
            };
            self.report.get_or_insert_default().accesses.push((candidate.access, outcome));
        }
    }

    fn outcome(&self, proposal: &Proposal) -> Outcome {
        let Proposal { plan, immediate, address, .. } = proposal;
        let offset = &plan.offset;
        let lanes = self.describe_sum(&[&offset.lanes, &offset.scalars], offset.constant, 32);
        let mut facts: Vec<String> = plan.reasons.named(&FACTS).map(String::from).collect();
        if !offset.lanes.is_empty() && !plan.reasons.contains(Reasons::PROMISE) {
            let subject = if plan.mode == Mode::Scaled {
                "the scaled lane offset".into()
            } else {
                self.describe_sum(&[&offset.lanes], 0, 32)
            };
            facts.push(format!("so {subject} lies in [{}, {}]", plan.range.low, plan.range.high));
        }
        Outcome::Rewritten {
            base: self.describe_sum(
                &[&plan.base],
                plan.constant.wrapping_sub(*immediate),
                self.dag[*address].ty().bits(),
            ),
            lane_offset: Some(lanes).filter(|text| !text.is_empty()),
            immediate: *immediate,
            facts,
            rewrites: plan.reasons.rewrites(),
        }
    }
}
