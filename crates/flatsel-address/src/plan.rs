//! Splits the form of each address into a base, a lane offset and a constant that the hardware can take.

use flatsel_dag::{AddressSpace, Flags, NodeId, Op};

use crate::form::{Form, Sum, Term};
use crate::guards::Place;
use crate::interval::{Interval, Sign};
use crate::report::{Obstacle, Reasons};
use crate::{Candidate, Optimiser};

/// How many earlier accesses are tried as the one whose promise a later access leans on.
const ANCHORS_TRIED: usize = 8;
/// How many values are looked at to find the pointer that an address derives from.
const ROOT_SEARCH: usize = 256;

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

impl Optimiser<'_> {
    pub(crate) fn plan(&mut self, candidate: &Candidate) -> Result<Plan, (Obstacle, Option<NodeId>)> {
        let &Candidate { access, address, modes, space, .. } = candidate;
        let at = self.guards.before(&self.dag, access);
        if space == AddressSpace::PRIVATE {
            return self.scratch_plan(candidate, at);
        }
        if !modes.scalar_base {
            return Err((Obstacle::NoScalarBase, None));
        }
        let deep = self.address_form(access, address, false);
        if let Some(pointer) = self.lane_pointer(&deep).filter(|_| !self.promises_anything) {
            return Err((Obstacle::DivergentPointer, Some(pointer)));
        }
        if let Some(plan) = self.fitted(&deep, candidate) {
            return Ok(plan);
        }
        let shallow = self.address_form(access, address, true);
        let plan = self.fitted(&shallow, candidate).or_else(|| self.promised(&deep, &shallow, candidate, at));
        plan.ok_or_else(|| self.obstacle(&deep, at))
    }

    fn lane_pointer(&self, form: &Form) -> Option<NodeId> {
        form.lanes.0.iter().map(|term| term.node).find(|&id| self.dag[id].ty().is_pointer())
    }

    /// The plan for a form whose lanes are known to lie within 32 bits of each other.
    fn fitted(&mut self, form: &Form, candidate: &Candidate) -> Option<Plan> {
        if self.lane_pointer(form).is_some() || form.scalars.is_empty() {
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
        {
            plan.offset.lanes.0.iter_mut().for_each(|term| term.coefficient /= size);
            return Some(Plan { mode: Mode::Scaled, reasons: plan.reasons | Reasons::SCALED, ..plan });
        }
        if !allowed.contains(range) {
            (range.span() <= allowed.span()).then_some(())?;
            let bias = if range.low < allowed.low { allowed.low - range.low } else { allowed.high - range.high } as i64;
            plan.offset.constant = bias;
            plan.constant = plan.constant.wrapping_sub(bias);
            plan.reasons |= Reasons::BIAS;
        }
        Some(plan)
    }

    /// The plan that the promise allows: the root as the base, and the low 32 bits of all the rest.
    fn promised(&mut self, deep: &Form, shallow: &Form, candidate: &Candidate, at: Place) -> Option<Plan> {
        let root = self.promised_root(candidate)?;
        let from_root = |form: &Form| {
            let mut scalars = form.scalars.clone();
            scalars.add_term(Term { node: root, sign: Sign::Unsigned, coefficient: -1 });
            scalars
        };
        // Parts that cannot be negative are each no greater than their sum, so the lanes fit on their own.
        let (promised, safe) = (Interval::all(32, Sign::Unsigned), Interval::all(62, Sign::Unsigned));
        let rest = self.range_of(&from_root(deep), at) + Interval::point(deep.constant);
        if safe.contains(rest) && safe.contains(deep.lane_range) {
            let bounded = Form { lane_range: deep.lane_range.meet(promised), ..deep.clone() };
            if let Some(plan) = self.fitted(&bounded.because(Reasons::PROMISE), candidate) {
                return Some(plan);
            }
        }
        let key = (root, deep.lanes.clone());
        let block = self.home(candidate.access);
        let dominates = |anchor: &&Anchor| {
            self.comes_before(anchor.access, candidate.access) && !self.escapes(anchor.access, block)
        };
        let anchors = self.anchors.get(&key).map_or(&[][..], Vec::as_slice);
        if let Some(anchor) = anchors.iter().rev().take(ANCHORS_TRIED).find(dominates) {
            let mut plan = anchor.plan.clone();
            plan.base.add(&deep.scalars, 1);
            plan.base.add(&anchor.scalars, -1);
            plan.constant = plan.constant.wrapping_add(deep.constant).wrapping_sub(anchor.constant);
            plan.reasons |= deep.reasons | Reasons::SHARED_PROMISE;
            return Some(plan);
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
        self.anchors.entry(key).or_default().push(anchor);
        Some(plan)
    }

    /// The scalar pointer that an address derives from, if the user has promised anything of it.
    fn promised_root(&mut self, candidate: &Candidate) -> Option<NodeId> {
        let root = self.promises_anything.then(|| self.root(candidate.address))??;
        let is_marked = self.dag[root].op() == Op::Argument
            && self.dag.parameters()[self.dag[root].payload() as usize].0.offsets_fit_32_bits;
        let is_visible = self.dag[root].op().is_floating() || self.comes_before(root, candidate.access);
        let is_usable = is_visible && self.is_scalar(root) && !self.escapes(root, self.home(candidate.access));
        ((self.promise || is_marked) && is_usable && self.dag[root].op() != Op::Constant).then_some(root)
    }

    /// What is left of an address without its offsets, seen through the phis and selects that have one such pointer.
    fn root(&mut self, address: NodeId) -> Option<NodeId> {
        let first = self.without_offsets(address);
        let (mut seen, mut next, mut found) = (vec![first], 0, None);
        while let Some(&id) = seen.get(next) {
            next += 1;
            let inputs = match self.dag[id].op() {
                Op::Phi => self.dag.operands(id).to_vec(),
                Op::Select => self.dag.operands(id)[1..].to_vec(),
                Op::Undef => continue,
                _ if found.replace(id).is_some() => return Some(first),
                _ => continue,
            };
            if seen.len() + inputs.len() > ROOT_SEARCH {
                return None;
            }
            for input in inputs {
                let input = self.without_offsets(input);
                if !seen.contains(&input) {
                    seen.push(input);
                }
            }
        }
        found
    }

    fn without_offsets(&mut self, address: NodeId) -> NodeId {
        let mut path = Vec::new();
        let mut id = address;
        while self.dag[id].op() == Op::PtrAdd {
            path.push(id);
            id = self.stripped.get(&id).copied().unwrap_or(self.dag.operand(id, 0));
        }
        self.stripped.extend(path.into_iter().map(|step| (step, id)));
        id
    }

    fn scratch_plan(&mut self, candidate: &Candidate, at: Place) -> Result<Plan, (Obstacle, Option<NodeId>)> {
        let form = self.address_form(candidate.access, candidate.address, false);
        let safe = Interval::all(30, Sign::Unsigned);
        let is_safe = safe.contains(form.lane_range) && safe.contains(self.range_of(&form.scalars, at));
        if self.lane_pointer(&form).is_some() || form.scalars.is_empty() || form.lanes.is_empty() {
            return Err((Obstacle::DivergentPointer, self.lane_pointer(&form)));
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

    /// The plan for an address that stays in vector registers: the pointer under its constants.
    pub(crate) fn vector_plan(&self, candidate: &Candidate) -> Option<Plan> {
        let (mut base, mut constant, mut flags) = (candidate.address, 0i64, Flags::INBOUNDS);
        for _ in 0..ANCHORS_TRIED {
            let (Op::PtrAdd, &[inner, offset]) = (self.dag[base].op(), self.dag.operands(base)) else { break };
            let Some(offset) = self.dag[offset].signed_constant() else { break };
            if self.escapes(inner, self.home(candidate.access)) {
                break;
            }
            flags &= self.dag[base].flags();
            (base, constant) = (inner, constant.checked_add(offset)?);
        }
        // A flat immediate must not change the aperture, which only staying in bounds guarantees.
        let is_allowed = match candidate.space {
            AddressSpace::FLAT => flags == Flags::INBOUNDS && constant > 0 && candidate.modes.max_immediate > 0,
            space => space != AddressSpace::PRIVATE && constant != 0,
        };
        is_allowed.then(|| Plan {
            mode: Mode::Vector(if candidate.space == AddressSpace::FLAT { flags } else { Flags::empty() }),
            base: Sum::of(base, Sign::Unsigned),
            offset: LaneOffset::default(),
            constant,
            range: Interval::default(),
            reasons: Reasons::SHARED_ANCHOR,
        })
    }

    /// Blames the term that spreads the lanes furthest.
    fn obstacle(&mut self, form: &Form, at: Place) -> (Obstacle, Option<NodeId>) {
        if form.scalars.is_empty() || self.lane_pointer(form).is_some() {
            return (Obstacle::DivergentPointer, self.lane_pointer(form));
        }
        let spread = |term: &&Term| self.range_of(&Sum([**term].into_iter().collect()), at).span();
        let culprit = form.lanes.0.iter().max_by_key(spread).map(|term| term.node);
        let Some(id) = culprit else { return (Obstacle::Unbounded, None) };
        let has_scalar =
            self.dag.operands(id).iter().any(|&it| self.is_scalar(it) && self.dag[it].op() != Op::Constant);
        let obstacle = match self.dag[id].op() {
            _ if !self.dag[id].is_divergent() => Obstacle::InVectorRegisters,
            _ if self.dag[id].op() == Op::LaneCopy => Obstacle::Unbounded,
            Op::Mul | Op::MulU24 | Op::MulI24 if has_scalar => Obstacle::RunTimeStride,
            Op::Add | Op::Sub | Op::Shl | Op::Mul => Obstacle::MayWrap,
            Op::Phi => Obstacle::UnboundedPhi,
            _ => Obstacle::Unbounded,
        };
        (obstacle, culprit)
    }
}
