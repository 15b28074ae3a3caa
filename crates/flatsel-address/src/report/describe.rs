//! Puts what the optimiser did into the words of a [`Report`](crate::Report).

use flatsel_dag::{NodeId, Op};

use super::{Outcome, Reasons};
use crate::arena::Arena;
use crate::candidates::Candidate;
use crate::forms::Sum;
use crate::plan::{Blame, Mode, Proposal};
use crate::ranges::Sign;

pub(crate) struct Describer<'a> {
    pub arena: &'a Arena<'a>,
}

impl Describer<'_> {
    /// A value in the source's names, or as an expression of them.
    fn describe(&self, id: NodeId, depth: u32) -> String {
        let node = &self.arena[id];
        let operands = |ids: &[NodeId]| ids.iter().take(3).map(|&it| self.describe(it, depth - 1)).collect::<Vec<_>>();
        let (function, is_source) = (self.arena.function, self.arena.is_source(id));
        let origin = (node.op == Op::Phi).then(|| function.origin(self.arena.source_phi(id))).flatten();
        let origin_name = origin.map(|origin| function.text(origin.name)).filter(|name| !name.is_empty());
        match (node.op, node.signed_constant(), origin_name) {
            (_, Some(constant), _) => constant.to_string(),
            _ if is_source && (depth == 0 || node.op.is_floating() || function.value_name(id).is_some()) => {
                function.label(id)
            }
            _ if depth == 0 => "...".to_owned(),
            (Op::Phi, _, Some(name)) => {
                format!("{}_part(%{})", if node.is_divergent { "lane" } else { "uniform" }, name.escape_debug())
            }
            (Op::Add | Op::PtrAdd, ..) => format!("({})", operands(self.arena.operands(id)).join(" + ")),
            (op, ..) => format!("{}({})", op.name(), operands(self.arena.operands(id)).join(", ")),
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
            let is_extended = self.arena[term.node].ty.bits() < bits;
            push(term.coefficient, Some(if is_extended { format!("{extension}({value})") } else { value }));
        }
        if constant != 0 {
            push(constant, None);
        }
        text
    }

    /// What became of an address, given the proposal that won, if any did.
    pub fn outcome(
        &self,
        candidate: &Candidate,
        Blame { obstacle, culprit }: Blame,
        chosen: Option<&Proposal>,
    ) -> Outcome {
        let is_vector = candidate.registers.base.is_none();
        let kept = |rewrites| {
            let culprit = culprit.map(|id| self.describe(id, 2));
            Outcome::Kept { obstacle, culprit, promise_helps: false, rewrites }
        };
        match chosen {
            // What a user most wants to know of a vector address is why it is one.
            Some(it) if is_vector && it.registers.base.is_none() => kept(it.plan.reasons.rewrites()),
            Some(proposal) => self.rewritten(proposal),
            None if is_vector => kept(Vec::new()),
            None => Outcome::AlreadyBest,
        }
    }

    fn rewritten(&self, proposal: &Proposal) -> Outcome {
        let Proposal { plan, immediate, address, .. } = proposal;
        let offset = &plan.offset;
        let lanes = self.describe_sum(&[&offset.lanes, &offset.scalars], offset.constant, 32);
        let mut facts = plan.reasons.facts();
        if !offset.lanes.is_empty() && !plan.reasons.contains(Reasons::PROMISE) {
            let subject = if plan.mode == Mode::Scaled {
                "the scaled lane offset".into()
            } else {
                self.describe_sum(&[&offset.lanes, &offset.scalars], 0, 32)
            };
            facts.push(format!("so {subject} lies in [{}, {}]", plan.range.low, plan.range.high));
        }
        Outcome::Rewritten {
            base: self.describe_sum(
                &[&plan.base],
                plan.constant.wrapping_sub(*immediate),
                self.arena[*address].ty.bits(),
            ),
            lane_offset: Some(lanes).filter(|text| !text.is_empty()),
            immediate: *immediate,
            facts,
            rewrites: plan.reasons.rewrites(),
        }
    }
}
