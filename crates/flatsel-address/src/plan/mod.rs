//! Planning: splits the form of each address into a base, a lane offset and a constant that the hardware can take.

mod layout;
mod vector;

use flatsel_dag::{AddressSpace, Flags, LoopId, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(crate) use self::layout::Proposal;
use crate::arena::{Arena, InsertionPoint};
use crate::candidates::Candidate;
use crate::forms::{Form, LinearForms, Sum, Term};
use crate::ranges::{FactScope, Interval, Sign};
use crate::report::{Lemmas, Obstacle, Reasons};
use crate::{Settings, Target};

/// How many earlier accesses are tried as the one whose promise a later access leans on.
const ANCHORS_TRIED: usize = 8;
/// How many values are looked at to find the pointer that an address derives from.
const ROOT_SEARCH: usize = 256;

/// How many new scalar bases may stay in registers throughout one loop. More would be spilled.
const BASES_PER_LOOP: usize = 16;

/// Why an address has no scalar base, and the value to blame.
pub(crate) type Blame = (Obstacle, Option<NodeId>);

/// The kinds of plan, in the order in which they are weighed against the best so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Round {
    First,
    /// `base + (row + column)`, for neighbours that differ in their base.
    SharedLanes,
    /// `(base + column) + row`, for those that differ in their row.
    SharedColumn,
    /// The same, with a row's 32-bit index made from lanes that they share.
    SharedIndex,
}

/// Takes a plan for an access.
pub(crate) type Propose<'a> = &'a mut dyn FnMut(Round, Plan);

/// A lane offset, which accesses with the same one share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LaneOffset {
    pub lanes: Sum,
    pub scalars: Sum,
    pub constant: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// A scalar base plus a lane offset, extended as the hardware does.
    ScalarBase(Sign),
    /// The same, with the lane offset multiplied by the size of the access.
    Scaled,
    /// A 32-bit base plus a lane offset. Each is known not to be negative if the flag is set.
    Scratch(Flags),
    /// A scalar base plus a 64-bit lane offset, added by vector instructions.
    Wide,
    /// A 64-bit vector address, which only the immediate can improve. The flag is kept on what is added to it.
    Vector(Flags),
}

/// `base + lane offset + constant`, which equals an access's address.
#[derive(Clone)]
pub(crate) struct Plan {
    pub mode: Mode,
    pub base: Sum,
    pub offset: LaneOffset,
    pub constant: i64,
    /// What the lanes of the offset add up to.
    pub range: Interval,
    pub reasons: Reasons,
}

/// An access whose promise gives its lane offset to the accesses that it dominates.
pub(crate) struct Anchor {
    access: NodeId,
    /// The rest of its address, besides the lanes that they have in common.
    scalars: Sum,
    constant: i64,
    plan: Plan,
}

/// What planning gives to the cost model.
pub(crate) struct Plans<'f> {
    pub arena: Arena<'f>,
    /// In the order of their rounds and groups.
    pub proposals: SmallVec<[Proposal; 2]>,
    /// For each candidate.
    pub obstacles: SmallVec<[Blame; 4]>,
    pub inductions: FxHashSet<NodeId>,
    pub lemmas: Lemmas,
}

pub(crate) struct Planner<'f> {
    forms: LinearForms<'f>,
    target: &'f dyn Target,
    settings: Settings,
    /// For pointers, what is left of them without their offsets.
    stripped: FxHashMap<NodeId, NodeId>,
    /// By root pointer and lanes.
    anchors: FxHashMap<(NodeId, Sum), Vec<Anchor>>,
    /// The new bases that each loop keeps alive, with the window of constants that each serves.
    loop_bases: FxHashMap<LoopId, Vec<(Sum, i64)>>,
}

impl<'f> Planner<'f> {
    pub fn new(forms: LinearForms<'f>, target: &'f dyn Target, settings: Settings) -> Self {
        let (stripped, anchors, loop_bases) = Default::default();
        Self { forms, target, settings, stripped, anchors, loop_bases }
    }

    pub fn run(mut self, candidates: &[Candidate]) -> Plans<'f> {
        let (mut proposals, mut obstacles) = (SmallVec::new(), SmallVec::new());
        for (index, candidate) in candidates.iter().enumerate() {
            self.forms.ranges.trim();
            let mut propose = |round, plan| proposals.push(Proposal::new(index, candidate, round, plan));
            obstacles.push(self.plan(candidate, &mut propose));
        }
        self.lay_out(&mut proposals, candidates);
        let LinearForms { arena, ranges, inductions, .. } = self.forms;
        Plans { arena, proposals, obstacles, inductions, lemmas: ranges.lemmas }
    }

    /// Proposes the plans for an access, and returns what stands in the way of a scalar base if it has none.
    pub(crate) fn plan(&mut self, candidate: &Candidate, propose: Propose<'_>) -> Blame {
        let &Candidate { access, address, modes, space, .. } = candidate;
        let at = self.forms.ranges.scope_at(&self.forms.arena, InsertionPoint(access));
        let no_gain = (Obstacle::NoGain, None);
        if space == AddressSpace::PRIVATE {
            return self.scratch_plan(candidate, at).map(|plan| propose(Round::First, plan)).err().unwrap_or(no_gain);
        }
        if !modes.scalar_base {
            self.propose_anchor(candidate, propose);
            return (Obstacle::NoScalarBase, None);
        }
        let deep = self.forms.form_at(access, address, false);
        if let Some(pointer) =
            deep.lane_pointer(&self.forms.arena).filter(|_| !self.settings.promises_anything(self.forms.arena.function))
        {
            self.propose_anchor(candidate, propose);
            return (Obstacle::DivergentPointer, Some(pointer));
        }
        let fitted = self.fitted(&deep, candidate);
        let fits = fitted.is_some();
        if let Some(plan) = fitted.filter(|plan| self.reserve_base(plan, candidate)) {
            propose(Round::First, plan);
            return no_gain;
        }
        let shallow = self.forms.form_at(access, address, true);
        let fitted = self.fitted(&shallow, candidate).filter(|plan| self.reserve_base(plan, candidate));
        if let Some(plan) = fitted.or_else(|| self.promised(&deep, &shallow, candidate, at)) {
            propose(Round::First, plan);
            return no_gain;
        }
        self.propose_wide(&deep, &shallow, candidate, at, propose);
        if fits || !self.forms.ranges.lemmas.are_wanted() { no_gain } else { self.obstacle(&deep, at) }
    }

    /// Whether the scalar registers can hold a plan's base, if that would stay alive through a loop.
    pub(crate) fn reserve_base(&mut self, plan: &Plan, candidate: &Candidate) -> bool {
        let Some(around) = self.forms.arena.cfg.innermost_loop(self.forms.arena.block_of(candidate.access)) else {
            return true;
        };
        let window = (plan.constant.wrapping_sub(candidate.modes.min_immediate))
            .div_euclid(candidate.modes.max_immediate - candidate.modes.min_immediate + 1);
        let varies = plan
            .base
            .0
            .iter()
            .any(|term| self.forms.arena.cfg.loop_contains(around, self.forms.arena.block_of(term.node)));
        if varies || plan.base.0.len() == 1 && window == 0 {
            return true;
        }
        let (bases, base) = (self.loop_bases.entry(around).or_default(), (plan.base.clone(), window));
        let is_known = bases.contains(&base);
        let has_room = bases.len() < BASES_PER_LOOP;
        if has_room && !is_known {
            bases.push(base);
        }
        has_room || is_known
    }

    /// The plan for a form whose lanes are known to lie within 32 bits of each other.
    fn fitted(&mut self, form: &Form, candidate: &Candidate) -> Option<Plan> {
        if form.lane_pointer(&self.forms.arena).is_some() || form.scalars.is_empty() {
            return None;
        }
        let sign = if candidate.modes.signed_lane_offset { Sign::Signed } else { Sign::Unsigned };
        let (allowed, range) = (Interval::all(32, sign), form.lane_range);
        let mut plan = Plan {
            mode: Mode::ScalarBase(sign),
            base: form.scalars.clone(),
            offset: LaneOffset { lanes: form.lanes.clone(), ..LaneOffset::default() },
            constant: form.constant,
            range,
            reasons: form.reasons | Reasons::SCALAR_BASE,
        };
        let size = i64::from(candidate.bytes);
        let is_scalable =
            candidate.modes.scales_lane_offset && matches!(size, 2 | 4 | 8 | 12 | 16) && !form.lanes.is_empty();
        if is_scalable
            && form.lanes.0.iter().all(|term| term.coefficient % size == 0)
            && (allowed * Interval::point(size)).contains(range)
            // Where it saves nothing, it would be lost if selection merged the access with its neighbours.
            && (!allowed.contains(range) || form.lanes.0.iter().any(|term| term.coefficient == size))
        {
            plan.offset.lanes.0.iter_mut().for_each(|term| term.coefficient /= size);
            return Some(Plan { mode: Mode::Scaled, reasons: plan.reasons | Reasons::SCALED, ..plan });
        }
        if !allowed.contains(range) {
            if range.span() > allowed.span() {
                return None;
            }
            let bias = if range.low < allowed.low { allowed.low - range.low } else { allowed.high - range.high } as i64;
            plan.offset.constant = bias;
            plan.constant = plan.constant.wrapping_sub(bias);
            plan.reasons |= Reasons::BIAS;
        }
        Some(plan)
    }

    /// The plan that the promise allows: the root as the base, and the low 32 bits of all the rest.
    fn promised(&mut self, deep: &Form, shallow: &Form, candidate: &Candidate, at: FactScope) -> Option<Plan> {
        let root = self.promised_root(candidate)?;
        let from_root = |form: &Form| {
            let mut scalars = form.scalars.clone();
            scalars.add_term(Term { node: root, sign: Sign::Unsigned, coefficient: -1 });
            scalars
        };
        // Parts that cannot be negative are each no greater than their sum, so the lanes fit on their own.
        let (promised, safe) = (Interval::all(32, Sign::Unsigned), Interval::all(62, Sign::Unsigned));
        let rest = self.forms.ranges.of_sum(&self.forms.arena, &from_root(deep), at) + Interval::point(deep.constant);
        if safe.contains(rest) && safe.contains(deep.lane_range) {
            let bounded = Form { lane_range: deep.lane_range.meet(promised), ..deep.clone() };
            if let Some(plan) = self
                .fitted(&bounded.because(Reasons::PROMISE), candidate)
                .filter(|plan| self.reserve_base(plan, candidate))
            {
                return Some(plan);
            }
        }
        // Where the root does not cancel, it is both added and taken off.
        if self.forms.arena[root].may_be_undef() && from_root(shallow).0.iter().any(|term| term.node == root) {
            return None;
        }
        let key = (root, deep.lanes.clone());
        let block = self.forms.arena.block_of(candidate.access);
        let dominates = |anchor: &&Anchor| {
            self.forms.arena.is_defined_at(anchor.access, InsertionPoint(candidate.access))
                && !self.forms.arena.is_temporally_divergent(anchor.access, block)
        };
        let anchors = self.anchors.get(&key).map_or(&[][..], Vec::as_slice);
        if let Some(anchor) = anchors.iter().rev().take(ANCHORS_TRIED).find(dominates) {
            let mut plan = anchor.plan.clone();
            plan.base.add(&deep.scalars, 1);
            plan.base.add(&anchor.scalars, -1);
            plan.constant = plan.constant.wrapping_add(deep.constant).wrapping_sub(anchor.constant);
            plan.reasons |= deep.reasons | Reasons::SHARED_PROMISE;
            if self.reserve_base(&plan, candidate) {
                return Some(plan);
            }
        }
        let (sign, bias) =
            if candidate.modes.signed_lane_offset { (Sign::Signed, 1 << 31) } else { (Sign::Unsigned, 0) };
        let constant = (shallow.constant.wrapping_sub(bias) as i32).into();
        let plan = Plan {
            mode: Mode::ScalarBase(sign),
            base: Sum::of(root, Sign::Unsigned),
            offset: LaneOffset { lanes: shallow.lanes.clone(), scalars: from_root(shallow), constant },
            constant: bias,
            range: promised,
            reasons: shallow.reasons & Reasons::REWRITES | Reasons::SCALAR_BASE | Reasons::PROMISE,
        };
        let anchor = Anchor {
            access: candidate.access,
            scalars: deep.scalars.clone(),
            constant: deep.constant,
            plan: plan.clone(),
        };
        // Later accesses take these terms off again, which is a second use of each.
        if !deep.scalars.0.iter().any(|term| term.node != root && self.forms.arena[term.node].may_be_undef()) {
            self.anchors.entry(key).or_default().push(anchor);
        }
        Some(plan)
    }

    /// The scalar pointer that an address derives from, if the user has promised anything of it.
    fn promised_root(&mut self, candidate: &Candidate) -> Option<NodeId> {
        let root =
            self.settings.promises_anything(self.forms.arena.function).then(|| self.root(candidate.address))??;
        let is_marked = self.forms.arena[root].op == Op::Argument
            && self.forms.arena.function.parameters().iter().any(|&(it, id)| id == root && it.offsets_fit_32_bits);
        let is_visible = self.forms.arena[root].op.is_floating()
            || self.forms.arena.is_defined_at(root, InsertionPoint(candidate.access));
        let is_usable = is_visible
            && self.forms.arena[root].is_uniform()
            && !self.forms.arena.is_temporally_divergent(root, self.forms.arena.block_of(candidate.access));
        ((self.settings.promise || is_marked) && is_usable && self.forms.arena[root].op != Op::Constant).then_some(root)
    }

    /// What is left of an address without its offsets, seen through the phis and selects that have one such pointer.
    fn root(&mut self, address: NodeId) -> Option<NodeId> {
        let first = self.without_offsets(address);
        let (mut seen, mut next) = (vec![first], 0);
        let (mut leaves, mut choices) = (Vec::new(), 0);
        while let Some(&id) = seen.get(next) {
            next += 1;
            let inputs = match self.forms.arena[id].op {
                Op::Phi => self.forms.arena.operands(id),
                Op::Select => &self.forms.arena.operands(id)[1..],
                Op::Poison => continue,
                // The promise is about the pointer under the cast, which must then be the same number.
                Op::AddrSpaceCast if !self.is_cast_of_root(id) => return None,
                _ => {
                    leaves.push(id);
                    continue;
                }
            };
            if seen.len() + inputs.len() > ROOT_SEARCH {
                return None;
            }
            choices += 1;
            let inputs = inputs.to_vec();
            for input in inputs {
                let input = self.without_offsets(input);
                if !seen.contains(&input) {
                    seen.push(input);
                }
            }
        }
        let [only] = leaves[..] else { return (choices == 1).then_some(first) };
        // A phi above its root would bring that of an earlier turn of a loop.
        let is_below = |&id: &NodeId| {
            self.forms.arena[id].op != Op::Phi
                || self.forms.arena[only].block != self.forms.arena[id].block
                    && self.forms.arena.is_defined_at(only, self.forms.arena[id].point)
        };
        (self.forms.arena[only].op.is_floating() || seen.iter().all(is_below)).then_some(only)
    }

    fn is_cast_of_root(&self, cast: NodeId) -> bool {
        let source = &self.forms.arena[self.forms.arena.operand(cast, 0)];
        source.ty.bits() == 64
            && !matches!(source.op, Op::PtrAdd | Op::Phi | Op::Select | Op::AddrSpaceCast | Op::LaneCopy)
    }

    fn without_offsets(&mut self, address: NodeId) -> NodeId {
        let mut path = Vec::new();
        let mut id = address;
        while self.forms.arena[id].op == Op::PtrAdd {
            path.push(id);
            id = self.stripped.get(&id).copied().unwrap_or(self.forms.arena.operand(id, 0));
        }
        self.stripped.extend(path.into_iter().map(|step| (step, id)));
        id
    }

    fn scratch_plan(&mut self, candidate: &Candidate, at: FactScope) -> Result<Plan, Blame> {
        let form = self.forms.form_at(candidate.access, candidate.address, false);
        let safe = Interval::all(30, Sign::Unsigned);
        let is_safe = safe.contains(form.lane_range)
            && safe.contains(self.forms.ranges.of_sum(&self.forms.arena, &form.scalars, at));
        if form.lane_pointer(&self.forms.arena).is_some() || form.scalars.is_empty() || form.lanes.is_empty() {
            return Err((Obstacle::DivergentPointer, form.lane_pointer(&self.forms.arena)));
        }
        let constant = i64::from(form.constant as i32);
        if !is_safe && !candidate.modes.signed_lane_offset || constant.abs() >= 1 << 30 {
            return Err((Obstacle::MayBeNegative, None));
        }
        Ok(Plan {
            mode: Mode::Scratch(if is_safe { Flags::NUW } else { Flags::empty() }),
            base: form.scalars,
            offset: LaneOffset { lanes: form.lanes, ..LaneOffset::default() },
            constant,
            range: form.lane_range,
            reasons: form.reasons | Reasons::SCALAR_BASE,
        })
    }

    /// Blames the term that spreads the lanes furthest.
    fn obstacle(&mut self, form: &Form, at: FactScope) -> Blame {
        if form.scalars.is_empty() || form.lane_pointer(&self.forms.arena).is_some() {
            return (Obstacle::DivergentPointer, form.lane_pointer(&self.forms.arena));
        }
        let spread = |term: &&Term| self.forms.ranges.of_term(&self.forms.arena, **term, at).span();
        let culprit = form.lanes.0.iter().max_by_key(spread).map(|term| term.node);
        let Some(id) = culprit else { return (Obstacle::Unbounded, None) };
        let has_scalar = self
            .forms
            .arena
            .operands(id)
            .iter()
            .any(|&it| self.forms.arena[it].is_uniform() && self.forms.arena[it].op != Op::Constant);
        let obstacle = match self.forms.arena[id].op {
            _ if self.forms.arena[id].op == Op::LaneCopy => Obstacle::Unbounded,
            Op::Mul | Op::MulU24 | Op::MulI24 if has_scalar => Obstacle::RunTimeStride,
            Op::Add | Op::Sub | Op::Shl | Op::Mul => Obstacle::MayWrap,
            Op::Phi => Obstacle::UnboundedPhi,
            _ => Obstacle::Unbounded,
        };
        (obstacle, culprit)
    }
}
