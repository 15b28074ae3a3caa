//! A value to its linear form. An extension is crossed only where something shows that nothing wraps inside it.

use flatsel_dag::{BlockId, Flags, NodeId, Op, Type, sign_extend};

use crate::Optimiser;
use crate::bounds::{exact_result, no_wrap_flag};
use crate::form::{Form, Sum, Term};
use crate::guards::Place;
use crate::interval::{Interval, Sign};
use crate::reasons::Reasons;
use crate::report::Lemma;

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

/// Which number a form must equal: a value's extension, or with none just any number with the value's bits.
pub(crate) type View = Option<Sign>;

/// The circumstances in which a form is wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub at: Place,
    /// Whether values narrower than this address stay whole, as the program already computes them.
    pub is_shallow: bool,
    /// The loop phi whose step is being looked for, which stays a term.
    pub probed: Option<NodeId>,
}

impl Optimiser<'_> {
    /// The form of a value that an access's address is made from.
    pub(crate) fn form_at(&mut self, access: NodeId, id: NodeId, is_shallow: bool) -> Form {
        self.fuel = FUEL;
        let query = Query { at: self.guards.before(&self.dag, access), is_shallow, probed: None };
        self.used_form(id, self.home(access), None, query, DEPTH)
    }

    /// The form of a value as the block `user` sees it.
    pub(crate) fn used_form(&mut self, id: NodeId, user: BlockId, view: View, query: Query, depth: u32) -> Form {
        // Lanes that left a loop at different times saw different values of what was uniform inside it.
        let depth = if self.escapes(id, user) { 0 } else { depth };
        self.form(id, view, query, depth)
    }

    fn form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Form {
        let bits = self.dag[id].ty().bits();
        let view = view.filter(|_| bits < 64);
        if let Some(value) = self.dag[id].constant() {
            return Form::constant(if view == Some(Sign::Unsigned) { value as i64 } else { sign_extend(value, bits) });
        }
        let is_leaf = !self.dag[id].op().is_pure() && self.dag[id].op() != Op::Phi || self.dag.operands(id).is_empty();
        if is_leaf || depth == 0 || self.fuel == 0 || query.probed == Some(id) || query.is_shallow && bits < 64 {
            return self.atom(id, view, query.at);
        }
        // Far from the access, a value is read by the facts of its own place, so that every access shares the result.
        let query = if depth + NEAR < DEPTH { Query { at: self.guards.before(&self.dag, id), ..query } } else { query };
        if let Some(known) = self.known_forms.get(&(id, view, query)) {
            return known.clone();
        }
        self.fuel -= 1;
        let form = match self.is_scalar(id) {
            true => self.scalar_form(id, view, query, depth - 1),
            false => self.vector_form(id, view, query, depth - 1),
        };
        let form = form.unwrap_or_else(|| self.atom(id, view, query.at));
        self.known_forms.insert((id, view, query), form.clone());
        form
    }

    /// A value as a term of its own.
    pub(crate) fn atom(&mut self, id: NodeId, view: View, at: Place) -> Form {
        let bits = self.dag[id].ty().bits();
        if self.is_scalar(id) {
            let is_plain = bits == 64 || self.dag.known_bits(id).is_non_negative(bits);
            return Form {
                scalars: Sum::of(id, view.filter(|_| !is_plain).unwrap_or(Sign::Unsigned)),
                ..Form::default()
            };
        }
        let bounds = self.bounds(id, at);
        let sign = view.filter(|_| !bounds.is_non_negative()).unwrap_or(bounds.best_sign());
        let lane_range = if bits == 64 { bounds.signed } else { bounds.read(sign) };
        let lanes = Sum::of(id, if bits == 64 { Sign::Unsigned } else { sign });
        Form { lanes, lane_range, reasons: bounds.reasons, ..Form::default() }
    }

    /// Scalar arithmetic is cheap, so a scalar is taken apart only to find a constant in it.
    fn scalar_form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let has_constant = self.dag.operands(id).iter().any(|&operand| self.dag[operand].op() == Op::Constant);
        if !has_constant && !matches!(self.dag[id].op(), Op::ZExt | Op::SExt | Op::PtrAdd) {
            return None;
        }
        let form = self.through_operation(id, view, query, depth)?;
        let keeps_root = self.dag[id].op() == Op::PtrAdd && self.promises_anything;
        (form.lanes.is_empty() && form.scalars.0.len() <= TERMS / 2 && (form.constant != 0 || keeps_root))
            .then_some(form)
    }

    fn vector_form(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (ty, op) = (self.dag[id].ty(), self.dag[id].op());
        let mut form = match op {
            Op::Phi => self.phi_form(id, view, query, depth),
            _ => self.through_operation(id, view, query, depth).or_else(|| {
                let plain = self.plain_spelling(id).map(|plain| (plain, Reasons::IDIOM));
                let rewritten = plain
                    .or_else(|| self.distributed(id, view, query, depth))
                    .or_else(|| self.saturate(id, query.at))?;
                Some(self.form(rewritten.0, view, query, depth).because(rewritten.1))
            }),
        };
        if let Some(sign) = view
            && form.as_ref().is_none_or(|form| form.lane_range.span() > SMALL_SPAN && query.probed.is_none())
            && let Some(split) = self.split_wrapping(id, sign, query, depth)
            && form.as_ref().is_none_or(|form| split.lane_range.span() < form.lane_range.span())
        {
            form = Some(split);
        }
        let mut form = form.filter(|form| form.lanes.0.len() <= TERMS)?;
        if form.scalars.0.len() > TERMS {
            let sum = self.build_sum(&form.scalars, 0, 64, self.site_before(id));
            form.scalars = Sum::of(sum, Sign::Unsigned);
        }
        if ty.is_pointer() || query.probed.is_some() {
            return Some(form);
        }
        let is_reusable = ty.bits() <= 32 && !matches!(op, Op::ZExt | Op::SExt | Op::Trunc | Op::Phi);
        if is_reusable && form.scalars.is_empty() && form.constant == 0 && !self.is_scaling(id) {
            return None;
        }
        let whole = self.atom(id, view, query.at);
        if (view.is_some() || ty.bits() == 64) && form.lane_range.span() > whole.lane_range.span() {
            let rest = self.range_of(&form.scalars, query.at) + Interval::point(form.constant);
            form.lane_range = form.lane_range.meet((whole.lane_range - rest).wrapped(64, Sign::Signed));
            form.reasons |= whole.reasons;
        }
        let is_looser = form.lane_range.span() > SMALL_SPAN.max(2 * whole.lane_range.span());
        (!is_looser || view.is_none() && ty.bits() < 64).then_some(form)
    }

    /// A product with a uniform factor, as the product of its lanes plus that of the rest. The rows of a matrix then
    /// share one multiply.
    fn distributed(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<(NodeId, Reasons)> {
        let (op, ty) = (self.dag[id].op(), self.dag[id].ty());
        let (Op::Mul | Op::Shl, &[a, b]) = (op, self.dag.operands(id)) else { return None };
        let (sum, factor) = if op == Op::Mul && self.is_scalar(a) { (b, a) } else { (a, b) };
        let is_open = self.is_scalar(factor)
            && !self.escapes(factor, self.home(id))
            && query.probed.is_none()
            && !self.definedness.may_be_undef(factor);
        (is_open && self.dag[factor].op() != Op::Constant && matches!(ty, Type::I32 | Type::I64)).then_some(())?;
        if view.is_some() {
            // Under an extension it helps only if the lanes stay close together.
            let bounds = self.bounds(factor, query.at);
            let spread = if op == Op::Mul { bounds.signed.span() } else { 1 << bounds.unsigned.high.min(64) };
            (spread < SMALL_SPAN).then_some(())?;
        }
        let form = self.used_form(sum, self.home(id), None, query, depth);
        (!form.scalars.is_empty() || form.constant != 0).then_some(())?;
        let site = self.site_before(id);
        let early = self.earliest_site(&[&form.lanes, &Sum::of(factor, Sign::Unsigned)], id);
        let lanes = match ty {
            Type::I32 => self.build_lane_offset(&form.lanes, &Sum::default(), 0, Place::default(), early),
            _ => self.build_sum(&form.lanes, 0, 64, early),
        };
        let rest = self.build_sum(&form.scalars, form.constant, ty.bits(), site);
        let [lanes, rest] = [(lanes, early), (rest, site)].map(|(part, site)| {
            let part = self.make(Op::Bitcast, ty, &[part], site);
            self.make(op, ty, &[part, factor], site)
        });
        Some((self.add(lanes, rest, site), form.reasons | Reasons::PRODUCT))
    }

    /// Whether a value is another one times a constant, which merges with the element size for free.
    fn is_scaling(&self, id: NodeId) -> bool {
        self.dag[id].op() == Op::Shl && self.dag.use_count(id) == 1
    }

    /// What a sum of terms may be.
    pub(crate) fn range_of(&mut self, sum: &Sum, at: Place) -> Interval {
        sum.0.iter().fold(Interval::default(), |total, &term| total + self.term_range(term, at))
    }

    pub(crate) fn term_range(&mut self, term: Term, at: Place) -> Interval {
        let sign = if self.dag[term.node].ty().bits() == 64 { Sign::Signed } else { term.sign };
        self.bounds(term.node, at).read(sign) * Interval::point(term.coefficient)
    }

    /// The form of a value from those of its operands, if its operation is linear under this view.
    fn through_operation(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (node, block) = (self.dag[id], self.home(id));
        let first = *self.dag.operands(id).first().filter(|&&first| self.dag[first].ty().is_word())?;
        let inner = match node.op() {
            Op::ZExt if node.flags().contains(Flags::NNEG) && self.dag[first].flags().contains(Flags::NSW) => {
                let mut form = self.used_form(first, block, Some(Sign::Signed), query, depth);
                if form.scalars.is_empty() {
                    let allowed = Interval::all(self.dag[first].ty().bits() - 1, Sign::Unsigned);
                    form.lane_range =
                        form.lane_range.meet((allowed - Interval::point(form.constant)).wrapped(64, Sign::Signed));
                }
                return Some(form);
            }
            Op::ZExt => Some(Sign::Unsigned),
            Op::SExt if view != Some(Sign::Unsigned) => Some(Sign::Signed),
            Op::Trunc => match view {
                Some(sign) if !node.flags().contains(no_wrap_flag(sign)) => {
                    let fits = Interval::all(node.ty().bits(), sign).contains(self.bounds(first, query.at).read(sign));
                    fits.then_some(view)?
                }
                _ => view,
            },
            // An integer that was a pointer stays a term, so that no address changes the object it derives from.
            Op::Bitcast if node.ty().is_pointer() && self.dag[first].ty().is_int() => view,
            _ => return self.through_arithmetic(id, view, query, depth),
        };
        Some(self.used_form(first, block, inner, query, depth))
    }

    fn through_arithmetic(&mut self, id: NodeId, view: View, query: Query, depth: u32) -> Option<Form> {
        let (node, block, bits) = (self.dag[id], self.home(id), self.dag[id].ty().bits());
        let &[mut a, mut b] = self.dag.operands(id) else { return None };
        if node.op().is_commutative() && self.dag[a].op() == Op::Constant {
            (a, b) = (b, a);
        }
        let constant = self.dag[b].constant();
        let op = match node.op() {
            Op::Add | Op::PtrAdd | Op::Sub => node.op(),
            Op::Or if self.is_disjoint(id) => Op::Add,
            Op::Mul if constant.is_some() => Op::Mul,
            Op::Shl if constant.is_some_and(|amount| amount < bits.into()) => Op::Shl,
            Op::MulU24 | Op::MulI24 if constant.is_some_and(|factor| factor < 1 << 23) => {
                let sign = if node.op() == Op::MulI24 { Sign::Signed } else { Sign::Unsigned };
                Interval::all(24, sign).contains(self.bounds(a, query.at).read(sign)).then_some(Op::Mul)?
            }
            _ => return None,
        };
        let (view, reasons) = match view {
            None => (None, Reasons::empty()),
            Some(_) if node.op() == Op::Or => (view, Reasons::DISJOINT_BITS),
            Some(sign) => self.without_wrap(id, op, [a, b], sign, query.at).map(|(sign, why)| (Some(sign), why))?,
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

    /// A reading of its operands under which an operation gives exactly its result as `sign` reads it.
    fn without_wrap(
        &mut self,
        id: NodeId,
        op: Op,
        [a, b]: [NodeId; 2],
        sign: Sign,
        at: Place,
    ) -> Option<(Sign, Reasons)> {
        let (flags, bits) = (self.dag[id].flags(), self.dag[id].ty().bits());
        let other = if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
        let (a, b) = (self.bounds(a, at), self.bounds(b, at));
        let fits =
            |reading| exact_result(op, &a, &b, reading, bits).is_some_and(|it| Interval::all(bits, sign).contains(it));
        if flags.contains(no_wrap_flag(sign)) {
            return Some((sign, Reasons::WRAP_FLAGS));
        }
        if let Some(reading) = [sign, other].into_iter().find(|&reading| fits(reading)) {
            return Some((reading, Reasons::RANGES | a.reasons | b.reasons));
        }
        let is_global_id = self.is_global_id(id);
        if is_global_id && sign == Sign::Unsigned {
            return Some((sign, Reasons::DISPATCH));
        }
        let reason = if is_global_id { Reasons::DISPATCH } else { Reasons::WRAP_FLAGS };
        let result = (is_global_id || flags.contains(no_wrap_flag(other))).then(|| self.bounds(id, at))?;
        result.is_non_negative().then_some((other, reason | result.reasons))
    }

    /// The form of a sum that may wrap, where all its lanes must wrap together. The wrap then goes to the scalar part.
    fn split_wrapping(&mut self, id: NodeId, sign: Sign, query: Query, depth: u32) -> Option<Form> {
        let bits = self.dag[id].ty().bits();
        let mut form = self.form(id, None, query, depth);
        if form.lanes.0.iter().any(|term| term.node == id) || form.lane_range.span() >= 1 << bits {
            return None;
        }
        let constant = sign_extend(form.constant as u64, bits);
        let lanes = form.lane_range;
        let zeros =
            form.scalars.0.iter().map(|term| term.coefficient.trailing_zeros() + self.trailing_zeros(term.node));
        let block = 1i128 << zeros.min().unwrap_or(bits).min(bits - 1);
        let low_part = (lanes.low + i128::from(constant)).rem_euclid(block) - lanes.low;
        // The value is `outside`, plus the lanes, plus the scalars and `inside` cut to `bits` and read by `reading`.
        let (outside, reading) = if lanes.high + low_part < block {
            form.reasons |= Reasons::ALIGNED_SPLIT;
            for &Term { node: phi, .. } in &form.scalars.0 {
                if self.report.is_some() && self.dag[phi].op() == Op::Phi {
                    let zeros = self.trailing_zeros(phi);
                    self.note(|| Lemma::Aligned { phi, zeros });
                }
            }
            (low_part, sign)
        } else {
            let result = self.bounds(id, query.at);
            let rest = result.read(sign) - lanes;
            (rest.span() < 1 << bits).then_some(())?;
            form.reasons |= Reasons::BOUNDED_SPLIT | result.reasons;
            let fits = |&reading: &Sign| Interval::all(bits, reading).contains(rest - Interval::point(constant));
            [Sign::Signed, Sign::Unsigned]
                .into_iter()
                .find(fits)
                .map_or((rest.low, Sign::Unsigned), |it| (constant.into(), it))
        };
        let inside = constant.wrapping_sub(outside as i64);
        let wrapped = self.build_sum(&form.scalars, inside, bits, self.site_before(id));
        (form.scalars, form.constant) = (Sum::default(), outside as i64);
        form.add(&self.form(wrapped, Some(reading), query, 0), 1);
        Some(form)
    }
}
