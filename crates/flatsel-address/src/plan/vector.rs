//! Plans for the addresses that stay in vector registers, which can still leave what is uniform to scalar
//! instructions and share the rest with their neighbours.

use flatsel_dag::{AddressSpace, Flags, NodeId, Op, Type};

use super::{Alternatives, Analysed, LaneOffset, Mode, Plan, Planner, Strategy};
use crate::arena::{Arena, InsertionPoint};
use crate::candidates::Candidate;
use crate::forms::{Form, LinearForms, Sum, Term};
use crate::ranges::{FactScope, Interval, Sign};
use crate::report::Reasons;

/// How many constant offsets are looked past.
const CONSTANT_STEPS: usize = 8;
/// Terms within this many bits can be summed in 32, however many a form has.
const NEAR_BITS: u32 = 29;
/// The largest factor that an instruction can hold as an inline constant.
const LARGEST_SCALE: i64 = 64;

impl Planner<'_> {
    pub(super) fn propose_vector_addresses(&mut self, address: &Analysed<'_>, plans: &mut Alternatives) {
        let has_split = plans.iter().any(|(strategy, _)| *strategy == Strategy::Split);
        plans.extend(shared_pointer(&self.forms.arena, address.candidate).map(|plan| (Strategy::SharedPointer, plan)));
        // The parts of a flat address need not lie in its aperture.
        if address.candidate.space == AddressSpace::FLAT {
            return;
        }
        if !has_split {
            self.propose_regrouped(address, plans);
        }
        if self.settings.stage.can_hide_constants() {
            plans.extend(self.multiply_add(address).map(|plan| (Strategy::MultiplyAdd, plan)));
        }
    }

    fn propose_regrouped(&mut self, address: &Analysed<'_>, plans: &mut Alternatives) {
        let mut split = |form| Some((form, self.near_and_far(form, address.at)?));
        let Some((form, (near, far))) = split(&address.deep).or_else(|| split(&address.shallow)) else { return };
        let (LinearForms { arena, ranges, .. }, user) = (&mut self.forms, InsertionPoint(address.candidate.access));
        let wide = |base: &Sum, lanes: Sum, reasons: Reasons| Plan {
            mode: Mode::Wide,
            base: base.clone(),
            offset: LaneOffset::of(lanes),
            constant: form.constant,
            range: form.lane_range,
            reasons: form.reasons | Reasons::WIDE | reasons,
        };
        let (mut lanes, mut base) = (Sum::from(far), form.scalars.clone());
        if !near.is_empty() {
            let point = arena.earliest_point(near.nodes(), user);
            let column = arena.expand_lane_offset(ranges, &near, &Sum::default(), 0, FactScope::default(), point);
            let column = arena.make(Op::ZExt, Type::I64, &[column], point);
            lanes.add(&Sum::of(column, Sign::Unsigned), 1);

            let point = arena.earliest_point(form.scalars.nodes().chain([column]), user);
            let scalars = arena.expand_sum(&form.scalars, 0, 64, point);
            base = Sum::of(arena.add(scalars, column, point), Sign::Unsigned);
            plans.push((Strategy::SharedColumn, wide(&base, far.into(), Reasons::empty())));
        }
        plans.push((Strategy::Regrouped, wide(&form.scalars, lanes, Reasons::empty())));
        if let Some((node, reasons)) = self.regrouped_index(far.node, user) {
            plans.push((Strategy::SharedIndex, wide(&base, Term { node, ..far }.into(), reasons)));
        }
    }

    /// The lanes of a form that are sure to be small, and the one other term, which a shift must be able to scale.
    fn near_and_far(&mut self, form: &Form, at: FactScope) -> Option<(Sum, Term)> {
        let LinearForms { arena, ranges, .. } = &mut self.forms;
        if form.lane_pointer(arena).is_some() || form.scalars.is_empty() {
            return None;
        }
        let (mut near, mut far) = (Sum::default(), None);
        for &term in &form.lanes.0 {
            if form.lanes.0.len() > 1
                && Interval::all(NEAR_BITS, Sign::Unsigned).contains(ranges.of_term(arena, term, at))
            {
                near.add_term(term);
            } else if far.replace(term).is_some() {
                return None;
            }
        }
        Some((near, far.filter(|term| term.coefficient > 0 && term.coefficient.count_ones() == 1)?))
    }

    /// A 32-bit index that may wrap, as its lanes plus one scalar. The two wrap alike.
    fn regrouped_index(&mut self, index: NodeId, user: InsertionPoint) -> Option<(NodeId, Reasons)> {
        if self.forms.arena[index].ty != Type::I32 {
            return None;
        }
        let form = self.forms.form_at(user.0, index, false);
        if form.scalars.is_empty() && form.constant == 0 {
            return None;
        }
        let LinearForms { arena, ranges, .. } = &mut self.forms;
        let point = arena.earliest_point(form.lanes.nodes().chain(form.scalars.nodes()).chain([index]), user);
        let early = arena.earliest_point(form.lanes.nodes(), point);
        let lanes = arena.expand_lane_offset(ranges, &form.lanes, &Sum::default(), 0, FactScope::default(), early);
        let rest = arena.expand_scalar_addend(&form.scalars, form.constant, point);
        Some((arena.add(lanes, rest, point), form.reasons & Reasons::REWRITES | Reasons::WRAPPING_INDEX))
    }

    /// The plan that multiplies the 32-bit term which changes most often, and leaves all the others to the base.
    fn multiply_add(&mut self, address: &Analysed<'_>) -> Option<Plan> {
        let (arena, form) = (&self.forms.arena, &address.shallow);
        let fits = |term: &&Term| arena[term.node].ty == Type::I32 && (2..=LARGEST_SCALE).contains(&term.coefficient);
        let &index = form.lanes.0.iter().filter(fits).max_by_key(|term| arena.loop_depth(term.node))?;
        let mut base = form.scalars.clone();
        base.add(&form.lanes, 1);
        base.add(&index.into(), -1);
        let (offset, reasons) = (LaneOffset::of(index.into()), form.reasons | Reasons::MULTIPLY_ADD);
        let plan =
            Plan { mode: Mode::MultiplyAdd, base, offset, constant: form.constant, range: form.lane_range, reasons };
        (!plan.base.is_empty()).then_some(plan)
    }
}

/// The pointer under an address's constants, unless selection finds that by itself.
fn shared_pointer(arena: &Arena<'_>, candidate: &Candidate) -> Option<Plan> {
    let (mut base, mut constant, mut is_inbounds) = (candidate.address, 0i64, true);
    for _ in 0..CONSTANT_STEPS {
        let (Op::PtrAdd, &[inner, offset]) = (arena[base].op, arena.operands(base)) else { break };
        let Some(offset) = arena[offset].signed_constant() else { break };
        if arena.is_temporally_divergent(inner, arena.block_of(candidate.access)) {
            break;
        }
        is_inbounds &= arena[base].flags.contains(Flags::INBOUNDS);
        (base, constant) = (inner, constant.checked_add(offset)?);
    }
    // A flat immediate must not change the aperture, which only staying in bounds guarantees.
    let is_flat = candidate.space == AddressSpace::FLAT;
    let is_allowed =
        if is_flat { is_inbounds && constant > 0 && candidate.modes.max_immediate > 0 } else { constant != 0 };
    (is_allowed && candidate.registers.vector != base).then(|| Plan {
        mode: Mode::Vector { is_inbounds: is_flat },
        base: Sum::of(base, Sign::Unsigned),
        offset: LaneOffset::default(),
        constant,
        range: Interval::default(),
        reasons: Reasons::SHARED_ANCHOR,
    })
}
