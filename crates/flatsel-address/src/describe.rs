//! Puts what the optimiser did into the words of a [`Report`](crate::Report).

use flatsel_dag::{NodeId, Op};

use crate::Optimiser;
use crate::candidates::Candidate;
use crate::form::Sum;
use crate::interval::Sign;
use crate::layout::Proposal;
use crate::plan::{Blame, Mode};
use crate::reasons::Reasons;
use crate::report::{Lemma, Outcome};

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
        let mut facts = plan.reasons.facts();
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
