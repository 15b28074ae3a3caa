//! What the optimiser did with each access, and why.

mod describe;
mod lemmas;
mod reasons;

use std::fmt;

use flatsel_dag::NodeId;

pub(crate) use self::describe::Describer;
pub(crate) use self::lemmas::Lemmas;
pub use self::lemmas::{Lemma, Term};
pub(crate) use self::reasons::Reasons;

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
                for fact in facts {
                    writeln!(f, "fact: {fact}")?;
                }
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
