//! Planning: the ways in which each address could be computed. Nothing here asks which is cheapest.

mod layout;
mod narrow;
mod promise;
mod scalar_base;
mod vector;

use flatsel_dag::{AddressSpace, NodeId, Op};
use smallvec::SmallVec;

pub(crate) use self::layout::Proposal;
use self::promise::Promises;
use crate::arena::{Arena, InsertionPoint};
use crate::candidates::Candidate;
use crate::forms::{Form, LinearForms, Sum, Term};
use crate::ranges::{FactScope, Interval, RangeAnalysis, Sign};
use crate::report::{Lemmas, Obstacle, Reasons};
use crate::{Registers, Settings, Target};

/// The kinds of plan, in the order in which the cost model tries them. An address has at most one plan of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Strategy {
    /// Every uniform term goes to the scalar base.
    Split,
    /// The same, but with the 32-bit indices that the program computes left whole.
    SourceIndex,
    /// The pointer alone is the base, so that arrays share a lane offset and need no scalar arithmetic.
    PointerBase,
    /// By the promise, the low 32 bits of the offset from the pointer, as a sum of terms.
    PromisedSum,
    /// The same, computed as the source computes the address, with 32-bit induction variables.
    PromisedSource,
    /// By the promise, the lane offset of an earlier access, with the difference in the base.
    PromisedNeighbour,
    /// A vector address that its neighbours reach by their immediates.
    SharedPointer,
    /// A vector address `base + (row + column)`, for neighbours that differ in their base.
    Regrouped,
    /// `(base + column) + row`, for those that differ in their row.
    SharedColumn,
    /// The same, with a row's 32-bit index made from lanes that they share.
    SharedIndex,
    /// A vector address by one multiply-add, in place of an extension, a shift and a sum.
    MultiplyAdd,
}

/// A lane offset, which accesses with the same one share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LaneOffset {
    pub lanes: Sum,
    pub scalars: Sum,
    pub constant: i64,
}

impl LaneOffset {
    fn of(lanes: Sum) -> Self {
        Self { lanes, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// A scalar base plus a lane offset, extended as the hardware does.
    ScalarBase(Sign),
    /// The same, with the lane offset multiplied by the size of the access.
    Scaled,
    /// A 32-bit base plus a lane offset.
    Scratch { is_non_negative: bool },
    /// A base plus a 64-bit lane offset, added by vector instructions.
    Wide,
    /// A base plus one 32-bit term, extended, scaled and added by one vector instruction.
    MultiplyAdd,
    /// A 64-bit vector address, which only the immediate can improve.
    Vector { is_inbounds: bool },
}

/// `base + offset + constant`, which equals an access's address.
#[derive(Clone)]
pub(crate) struct Plan {
    pub mode: Mode,
    pub base: Sum,
    pub offset: LaneOffset,
    pub constant: i64,
    /// What the lanes of the offset add up to.
    pub range: Interval,
    /// For the report alone.
    pub reasons: Reasons,
}

/// Why an address has no scalar base.
#[derive(Clone, Copy)]
pub(crate) struct Blame {
    pub obstacle: Obstacle,
    pub culprit: Option<NodeId>,
}

impl From<Obstacle> for Blame {
    fn from(obstacle: Obstacle) -> Self {
        Self { obstacle, culprit: None }
    }
}

/// The plans for one address.
type Alternatives = SmallVec<[(Strategy, Plan); 4]>;

/// An address with its two linear forms.
struct Analysed<'c> {
    candidate: &'c Candidate,
    /// The facts that hold at the access.
    at: FactScope,
    /// The form that sees through extensions.
    deep: Form,
    /// The form that leaves narrow values whole.
    shallow: Form,
}

/// What planning gives to the cost model.
pub(crate) struct Plans<'f> {
    pub arena: Arena<'f>,
    /// In the order of their strategies and groups.
    pub proposals: Vec<Proposal>,
    /// For each candidate, what to report if it gets no scalar base.
    pub blames: SmallVec<[Blame; 4]>,
    pub lemmas: Lemmas,
}

pub(crate) struct Planner<'f> {
    forms: LinearForms<'f>,
    target: &'f dyn Target,
    settings: Settings,
    promises: Option<Promises>,
}

impl<'f> Planner<'f> {
    pub fn new(arena: Arena<'f>, ranges: RangeAnalysis, target: &'f dyn Target, settings: Settings) -> Self {
        let promises = Promises::of(arena.function, settings);
        Self {
            forms: LinearForms::new(arena, ranges, promises.is_some(), target.wave_size()),
            target,
            settings,
            promises,
        }
    }

    pub fn run(mut self, candidates: &[Candidate]) -> Plans<'f> {
        let (mut proposals, mut blames) = (Vec::new(), SmallVec::new());
        let mut plans = Alternatives::new();
        for (index, candidate) in candidates.iter().enumerate() {
            self.forms.ranges.trim();
            blames.push(self.plan(candidate, &mut plans));
            for (strategy, plan) in plans.drain(..).filter(|(_, plan)| self.settings.stage.takes(plan.reasons)) {
                proposals.push(Proposal::new(index, candidate, strategy, plan));
            }
        }
        let LinearForms { mut arena, mut ranges, .. } = self.forms;
        layout::Layout::new(&mut arena, &mut ranges, self.target, self.settings).run(&mut proposals, candidates);
        Plans { arena, proposals, blames, lemmas: ranges.lemmas }
    }

    fn plan(&mut self, candidate: &Candidate, plans: &mut Alternatives) -> Blame {
        if self.forms.arena[candidate.address].ty.space() != Some(candidate.space) {
            let address = global_address(&mut self.forms.arena, candidate.address);
            let blame = self.plan(
                &Candidate { address, registers: Registers { vector: address, base: None }, ..*candidate },
                plans,
            );
            for (_, plan) in plans {
                plan.reasons |= Reasons::GLOBAL_VIEW;
            }
            return blame;
        }
        let &Candidate { access, address, .. } = candidate;
        let at = self.forms.ranges.scope_at(&self.forms.arena, InsertionPoint(access));
        let deep = self.forms.form_at(access, address, false);
        if candidate.space == AddressSpace::PRIVATE {
            let plan = self.scratch_plan(candidate, deep, at);
            return plan.map(|plan| plans.push((Strategy::Split, plan))).err().unwrap_or(Obstacle::NoGain.into());
        }
        let address = Analysed { candidate, at, deep, shallow: self.forms.form_at(access, address, true) };
        if candidate.modes.scalar_base {
            self.propose_scalar_bases(&address, plans);
            self.propose_promised(&address, plans);
        }
        let has_scalar_base = !plans.is_empty();
        if candidate.registers.base.is_none() {
            self.propose_vector_addresses(&address, plans);
        }
        match candidate.modes.scalar_base {
            false => Obstacle::NoScalarBase.into(),
            true if has_scalar_base || !self.settings.explain => Obstacle::NoGain.into(),
            true => self.blame(&address.deep, at),
        }
    }

    /// Blames the term that spreads the lanes furthest.
    fn blame(&mut self, form: &Form, at: FactScope) -> Blame {
        let LinearForms { arena, ranges, .. } = &mut self.forms;
        if form.scalars.is_empty() || form.lane_pointer(arena).is_some() {
            return Blame { obstacle: Obstacle::DivergentPointer, culprit: form.lane_pointer(arena) };
        }
        let spread = |term: &&Term| ranges.of_term(arena, **term, at).span();
        let culprit = form.lanes.0.iter().max_by_key(spread).map(|term| term.node);
        let Some(id) = culprit else { return Obstacle::Unbounded.into() };
        let has_stride = arena.operands(id).iter().any(|&it| arena[it].is_uniform() && arena[it].op != Op::Constant);
        let obstacle = match arena[id].op {
            Op::Mul | Op::MulU24 | Op::MulI24 if has_stride => Obstacle::RunTimeStride,
            Op::Add | Op::Sub | Op::Shl | Op::Mul => Obstacle::MayWrap,
            Op::Phi => Obstacle::UnboundedPhi,
            _ => Obstacle::Unbounded,
        };
        Blame { obstacle, culprit }
    }
}

/// A flat view of a global pointer, made from that pointer itself.
fn global_address(arena: &mut Arena<'_>, flat: NodeId) -> NodeId {
    let &[pointer, offset] = arena.operands(flat) else { return arena.operand(flat, 0) };
    let pointer = global_address(arena, pointer);
    arena.add(pointer, offset, arena[flat].point)
}
