//! Linear forms: each value as a sum of terms and a constant. An extension is crossed only where something shows that
//! nothing wraps inside it.

mod idioms;
mod phis;
mod rules;
mod saturate;
mod sum;
mod waves;
mod wrapping;

use flatsel_dag::{BlockId, Flags, NodeId, Op, Type, sign_extend};
use rustc_hash::FxHashMap;

pub use self::rules::{RULES, Rule};
pub(crate) use self::sum::{Form, Sum, Term};
use crate::arena::{Arena, InsertionPoint};
use crate::ranges::{FactScope, Interval, RangeAnalysis, Sign, no_wrap_flag};
use crate::report::Reasons;

/// How far the operands of an address are followed. What an earlier access has worked out does not count.
const DEPTH: u32 = 48;
/// How far the facts that hold at an access are applied to the operands of its address.
const NEAR: u32 = 12;
/// How many values may be looked at for one address.
const FUEL: u32 = 256;
/// The most terms of each kind in a form.
const TERMS: usize = 6;
/// Lanes that spread no further than this fit the hardware under any common element size.
pub(crate) const SMALL_SPAN: i128 = 1 << 24;

/// Which number a form must equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    /// Any number whose low bits are the value's.
    Bits,
    /// The value's extension to 64 bits.
    Extended(Sign),
}

impl View {
    fn sign(self) -> Option<Sign> {
        match self {
            Self::Bits => None,
            Self::Extended(sign) => Some(sign),
        }
    }
}

/// The circumstances in which a form is wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Query {
    at: FactScope,
    /// Whether values narrower than this address stay whole, as the program already computes them.
    is_shallow: bool,
    /// The loop phi whose step is being looked for, which stays a term.
    probed: Option<NodeId>,
}

pub(crate) struct LinearForms<'f> {
    pub arena: Arena<'f>,
    pub ranges: RangeAnalysis,
    /// Whether a pointer stays a term of its own under uniform offsets, as the promise is about that pointer.
    keeps_roots: bool,
    wave_size: u32,
    /// How many more values may be looked at for the present address.
    fuel: u32,
    known_forms: FxHashMap<(NodeId, View, Query), Form>,
    /// None while a phi's form is being found, which ends the cycles of loops.
    phi_forms: FxHashMap<(NodeId, View, Query), Option<Form>>,
    /// The phis of single elements, by vector phi and index.
    element_phis: FxHashMap<(NodeId, u64), NodeId>,
    saturated: FxHashMap<NodeId, Option<(NodeId, Reasons)>>,
}

impl<'f> LinearForms<'f> {
    pub fn new(arena: Arena<'f>, ranges: RangeAnalysis, keeps_roots: bool, wave_size: u32) -> Self {
        let (known_forms, phi_forms, element_phis, saturated) = Default::default();
        Self { arena, ranges, keeps_roots, wave_size, fuel: 0, known_forms, phi_forms, element_phis, saturated }
    }

    /// The form of a value that an access's address is made from.
    pub fn form_at(&mut self, access: NodeId, id: NodeId, is_shallow: bool) -> Form {
        self.fuel = FUEL;
        let query = Query { at: self.ranges.scope_at(&self.arena, InsertionPoint(access)), is_shallow, probed: None };
        self.used_form(id, self.arena.block_of(access), View::Bits, query, DEPTH)
    }

    /// The form of a value as the block `user` sees it.
    fn used_form(&mut self, id: NodeId, user: BlockId, view: View, query: Query, depth: u32) -> Form {
        // Lanes that left a loop at different times saw different values of what was uniform inside it.
        let depth = if self.arena.is_temporally_divergent(id, user) { 0 } else { depth };
        self.form(id, view, query, depth)
    }

    fn form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Form {
        let bits = self.arena[id].ty.bits();
        let view = if bits < 64 { view } else { View::Bits };
        if let Some(value) = self.arena[id].constant() {
            return Form::constant(if view == View::Extended(Sign::Unsigned) {
                value as i64
            } else {
                sign_extend(value, bits)
            });
        }
        let is_leaf =
            !self.arena[id].op.is_pure() && self.arena[id].op != Op::Phi || self.arena.operands(id).is_empty();
        if is_leaf || depth == 0 || self.fuel == 0 || query.probed == Some(id) || query.is_shallow && bits < 64 {
            return self.term_form(id, view, query.at);
        }
        // Far from the access, a value is read by the facts of its own definition, so that every access shares the result.
        let query = if depth + NEAR < DEPTH {
            Query { at: self.ranges.scope_at(&self.arena, self.arena[id].point), ..query }
        } else {
            query
        };
        if let Some(known) = self.known_forms.get(&(id, view, query)) {
            return known.clone();
        }
        self.fuel -= 1;
        let form = match self.arena[id].is_uniform() {
            true => self.scalar_form(id, view, query, depth - 1),
            false => self.vector_form(id, view, query, depth - 1),
        };
        let mut form = form.unwrap_or_else(|| self.term_form(id, view, query.at));
        // Moving a value to a scalar register costs an instruction, so it is done only for one that is in the way.
        if form.lane_range.span() > SMALL_SPAN
            && let Some(scalar) = self.wave_value(id)
        {
            form = self.term_form(scalar, view, query.at).because(Reasons::WAVE);
        }
        self.known_forms.insert((id, view, query), form.clone());
        form
    }

    /// A value as a term of its own.
    fn term_form(&mut self, id: NodeId, view: View, at: FactScope) -> Form {
        let bits = self.arena[id].ty.bits();
        if self.arena[id].is_uniform() {
            let is_plain = bits == 64 || self.arena[id].known.is_non_negative(bits);
            return Form {
                scalars: Sum::of(id, view.sign().filter(|_| !is_plain).unwrap_or(Sign::Unsigned)),
                ..Form::default()
            };
        }
        let bounds = self.ranges.bounds(&self.arena, id, at);
        let sign = view.sign().filter(|_| !bounds.is_non_negative()).unwrap_or(bounds.best_sign());
        let lane_range = if bits == 64 { bounds.signed } else { bounds.read(sign) };
        let lanes = Sum::of(id, if bits == 64 { Sign::Unsigned } else { sign });
        Form { lanes, lane_range, reasons: bounds.reasons, ..Form::default() }
    }

    /// Scalar arithmetic is cheap, so a scalar is taken apart only to find a constant in it.
    fn scalar_form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let has_constant = self.arena.operands(id).iter().any(|&operand| self.arena[operand].op == Op::Constant);
        if !has_constant && !matches!(self.arena[id].op, Op::ZExt | Op::SExt | Op::PtrAdd) {
            return None;
        }
        let form = self.through_operation(id, view, query, depth)?;
        let keeps_root = self.arena[id].op == Op::PtrAdd && self.keeps_roots;
        (form.lanes.is_empty() && form.scalars.0.len() <= TERMS / 2 && (form.constant != 0 || keeps_root))
            .then_some(form)
    }

    fn vector_form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (ty, op) = (self.arena[id].ty, self.arena[id].op);
        let mut form = match op {
            Op::Phi => self.phi_form(id, view, query, depth),
            _ => self.through_operation(id, view, query, depth).or_else(|| {
                let plain = self.plain_spelling(id).map(|plain| (plain, Reasons::IDIOM));
                let rewritten = plain
                    .or_else(|| self.distributed(id, view, query, depth))
                    .or_else(|| self.rounded_to_word(id, query, depth))
                    .or_else(|| self.saturate(id, query.at))?;
                Some(self.form(rewritten.0, view, query, depth).because(rewritten.1))
            }),
        };
        if let View::Extended(sign) = view
            && form.as_ref().is_none_or(|form| form.lane_range.span() > SMALL_SPAN && query.probed.is_none())
            && let Some(split) = self.split_wrapping(id, sign, query, depth)
            && form.as_ref().is_none_or(|form| split.lane_range.span() < form.lane_range.span())
        {
            form = Some(split);
        }
        let mut form = form.filter(|form| form.lanes.0.len() <= TERMS)?;
        if form.scalars.0.len() > TERMS {
            let sum = self.arena.expand_sum(&form.scalars, 0, 64, self.arena[id].point);
            form.scalars = Sum::of(sum, Sign::Unsigned);
        }
        if ty.is_pointer() || query.probed.is_some() {
            return Some(form);
        }
        let is_reusable = ty.bits() <= 32 && !matches!(op, Op::ZExt | Op::SExt | Op::Trunc | Op::Phi);
        if is_reusable && form.scalars.is_empty() && form.constant == 0 && !self.is_scaling(id) {
            return None;
        }
        let whole = self.term_form(id, view, query.at);
        if (view != View::Bits || ty.bits() == 64) && form.lane_range.span() > whole.lane_range.span() {
            let rest = self.ranges.of_sum(&self.arena, &form.scalars, query.at) + Interval::point(form.constant);
            form.lane_range = form.lane_range.meet((whole.lane_range - rest).wrapped(64, Sign::Signed));
            form.reasons |= whole.reasons;
        }
        let is_looser = form.lane_range.span() > SMALL_SPAN.max(2 * whole.lane_range.span());
        (!is_looser || view == View::Bits && ty.bits() < 64).then_some(form)
    }

    /// A product with a uniform factor, as the product of its lanes plus that of the rest. The rows of a matrix then
    /// share one multiply.
    fn distributed(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<(NodeId, Reasons)> {
        let (op, ty) = (self.arena[id].op, self.arena[id].ty);
        let (Op::Mul | Op::Shl, &[a, b]) = (op, self.arena.operands(id)) else { return None };
        let (sum, factor) = if op == Op::Mul && self.arena[a].is_uniform() { (b, a) } else { (a, b) };
        let is_open = self.arena[factor].is_uniform()
            && !self.arena.is_temporally_divergent(factor, self.arena.block_of(id))
            && query.probed.is_none()
            && !self.arena[factor].may_be_undef();
        if !is_open || self.arena[factor].op == Op::Constant || !matches!(ty, Type::I32 | Type::I64) {
            return None;
        }
        if view != View::Bits {
            // Under an extension it helps only if the lanes stay close together.
            let bounds = self.ranges.bounds(&self.arena, factor, query.at);
            let spread = if op == Op::Mul { bounds.signed.span() } else { 1 << bounds.unsigned.high.min(64) };
            if spread >= SMALL_SPAN {
                return None;
            }
        }
        let form = self.used_form(sum, self.arena.block_of(id), View::Bits, query, depth);
        if form.scalars.is_empty() && form.constant == 0 {
            return None;
        }
        let point = self.arena[id].point;
        let early = self.arena.earliest_point(form.lanes.nodes().chain([factor]), point);
        let lanes = match ty {
            Type::I32 => self.arena.expand_lane_offset(
                &mut self.ranges,
                &form.lanes,
                &Sum::default(),
                0,
                FactScope::default(),
                early,
            ),
            _ => self.arena.expand_sum(&form.lanes, 0, 64, early),
        };
        let rest = self.arena.expand_sum(&form.scalars, form.constant, ty.bits(), point);
        let [lanes, rest] = [(lanes, early), (rest, point)].map(|(part, point)| {
            let part = self.arena.make(Op::Bitcast, ty, &[part], point);
            self.arena.make(op, ty, &[part, factor], point)
        });
        Some((self.arena.add(lanes, rest, point), form.reasons | Reasons::PRODUCT))
    }

    /// Whether a value is another one times a constant, which merges with the element size for free.
    fn is_scaling(&self, id: NodeId) -> bool {
        self.arena[id].op == Op::Shl && self.arena[id].uses == 1
    }

    /// The form of a value from those of its operands, if its operation is linear under this view.
    fn through_operation(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (node, block) = (self.arena[id], self.arena.block_of(id));
        let first = *self.arena.operands(id).first().filter(|&&first| self.arena[first].ty.is_word())?;
        let inner = match node.op {
            Op::ZExt if node.flags.contains(Flags::NNEG) && self.arena[first].flags.contains(Flags::NSW) => {
                let mut form = self.used_form(first, block, View::Extended(Sign::Signed), query, depth);
                if form.scalars.is_empty() {
                    let allowed = Interval::all(self.arena[first].ty.bits() - 1, Sign::Unsigned);
                    form.lane_range =
                        form.lane_range.meet((allowed - Interval::point(form.constant)).wrapped(64, Sign::Signed));
                }
                return Some(form);
            }
            Op::ZExt => View::Extended(Sign::Unsigned),
            Op::SExt if view != View::Extended(Sign::Unsigned) => View::Extended(Sign::Signed),
            Op::Trunc => match view {
                View::Extended(sign) if !node.flags.contains(no_wrap_flag(sign)) => {
                    let fits = Interval::all(node.ty.bits(), sign)
                        .contains(self.ranges.bounds(&self.arena, first, query.at).read(sign));
                    if !fits {
                        return None;
                    }
                    view
                }
                _ => view,
            },
            Op::Freeze if self.arena[first].is_well_defined() => view,
            // An integer that was a pointer stays a term, so that no address changes the object it derives from.
            Op::Bitcast if node.ty.is_pointer() && self.arena[first].ty.is_int() => view,
            _ => return self.through_arithmetic(id, view, query, depth),
        };
        Some(self.used_form(first, block, inner, query, depth))
    }

    fn through_arithmetic(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (node, block, bits) = (self.arena[id], self.arena.block_of(id), self.arena[id].ty.bits());
        let &[mut a, mut b] = self.arena.operands(id) else { return None };
        if node.op.is_commutative() && self.arena[a].op == Op::Constant {
            (a, b) = (b, a);
        }
        let constant = self.arena[b].constant();
        let op = match node.op {
            Op::Add | Op::PtrAdd | Op::Sub => node.op,
            Op::Or if self.arena.is_disjoint(id) => Op::Add,
            Op::Mul if constant.is_some() => Op::Mul,
            Op::Shl if constant.is_some_and(|amount| amount < bits.into()) => Op::Shl,
            Op::MulU24 | Op::MulI24 if constant.is_some_and(|factor| factor < 1 << 23) => {
                let sign = if node.op == Op::MulI24 { Sign::Signed } else { Sign::Unsigned };
                Interval::all(24, sign)
                    .contains(self.ranges.bounds(&self.arena, a, query.at).read(sign))
                    .then_some(Op::Mul)?
            }
            _ => return None,
        };
        let (view, reasons) = match view {
            View::Bits => (view, Reasons::empty()),
            _ if node.op == Op::Or => (view, Reasons::DISJOINT_BITS),
            View::Extended(sign) => {
                self.without_wrap(id, op, [a, b], sign, query.at).map(|(sign, why)| (View::Extended(sign), why))?
            }
        };
        let mut form = self.used_form(a, block, view, query, depth).because(reasons);
        let factor = match op {
            Op::Shl => 1 << constant?,
            Op::Mul => self.form(b, view, query, 0).constant,
            _ => {
                form.add(&self.used_form(b, block, view, query, depth), if op == Op::Sub { -1 } else { 1 });
                return Some(form);
            }
        };
        let mut scaled = Form::default();
        scaled.add(&form, factor);
        Some(scaled)
    }
}
