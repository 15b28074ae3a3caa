//! Expands sums into expressions, in the order that shares the most and leaves the least inside loops.

use flatsel_dag::{NodeId, Op, Type, sign_extend};
use smallvec::SmallVec;

use super::{Arena, InsertionPoint, Operands};
use crate::forms::{Sum, Term};
use crate::llc;
use crate::ranges::{FactScope, Interval, RangeAnalysis, Sign};

/// How far a 64-bit computation is redone in 32 bits.
const NARROWING_DEPTH: u32 = 4;
/// How far a uniform computation is redone in scalar registers.
const LIFTING_DEPTH: u32 = 6;

impl Arena<'_> {
    pub fn with_constant(&mut self, op: Op, value: NodeId, constant: i64, point: InsertionPoint) -> NodeId {
        let ty = self[value].ty;
        let constant = self.constant(ty.as_int(), constant as u64);
        self.make(op, ty, &[value, constant], point)
    }

    /// A sum of two integers, or of a pointer and an integer.
    pub fn add(&mut self, a: NodeId, b: NodeId, point: InsertionPoint) -> NodeId {
        let swaps = self[b].ty.is_pointer() || self[a].ty.is_int() && self[a].op == Op::Constant;
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let ty = self[a].ty;
        self.make(if ty.is_pointer() { Op::PtrAdd } else { Op::Add }, ty, &[a, b], point)
    }

    /// A term's value at another width, as an integer.
    pub fn resized(&mut self, id: NodeId, sign: Sign, bits: u32, point: InsertionPoint) -> NodeId {
        self.resized_within(id, sign, bits, point, 0)
    }

    fn resized_within(&mut self, id: NodeId, sign: Sign, bits: u32, point: InsertionPoint, depth: u32) -> NodeId {
        let (node, ty) = (self[id], Type::int(bits as u16));
        let value = self.make(Op::Bitcast, node.ty.as_int(), &[id], point);
        if node.ty.bits() <= bits {
            return self.make(sign.extension(), ty, &[value], point);
        }
        let operands: Operands = self.operands(id).iter().copied().take(3).collect();
        let is_open = depth < NARROWING_DEPTH
            && operands.iter().all(|&it| !self.is_temporally_divergent(it, self.block_of(point.0)));
        let mut narrow = |operand: NodeId, sign| self.resized_within(operand, sign, bits, point, depth + 1);
        match (node.op, &operands[..]) {
            _ if !is_open || node.ty.is_pointer() => {}
            (Op::ZExt, &[inner]) => return narrow(inner, Sign::Unsigned),
            (Op::SExt, &[inner]) => return narrow(inner, Sign::Signed),
            (Op::Mul | Op::And | Op::Add | Op::Sub | Op::Or | Op::Xor, &[a, b])
                if node.is_divergent && (depth == 0 || node.op == Op::Mul) =>
            {
                let operands = [narrow(a, sign), narrow(b, sign)];
                if self[id].uses <= 1 || node.op != Op::Mul {
                    return self.make(node.op, ty, &operands, point);
                }
            }
            (Op::Select, &[condition, a, b]) if node.is_divergent => {
                let operands = [condition, narrow(a, sign), narrow(b, sign)];
                return self.make(Op::Select, ty, &operands, point);
            }
            _ => {}
        }
        self.make(Op::Trunc, ty, &[value], point)
    }

    /// The terms of a sum, with those that change least often first, so that their part is made outside loops.
    /// An unscaled term leads, because each later one can be scaled and added by one instruction.
    fn by_loop_depth(&self, sum: &Sum) -> SmallVec<[Term; 6]> {
        let mut terms = SmallVec::from_slice(&sum.0);
        terms.sort_by_key(|term: &Term| (self.loop_depth(term.node), term.coefficient < 0, term.coefficient != 1));
        terms
    }

    /// A sum in `bits` bits. It is a pointer if one of its terms is a pointer of that width.
    pub fn expand_sum(&mut self, sum: &Sum, constant: i64, bits: u32, point: InsertionPoint) -> NodeId {
        let mut terms = self.by_loop_depth(sum);
        let is_base =
            |term: &Term| term.coefficient == 1 && self[term.node].ty.is_pointer() && self[term.node].ty.bits() == bits;
        let mut total = terms.iter().position(is_base).map(|index| terms.remove(index).node);
        for term in terms {
            let value = self.resized(term.node, term.sign, bits, point);
            let (value, factor) = self.without_shift(value, term.coefficient, point);
            let value = self.scaled(value, factor, None, point);
            total = Some(total.map_or(value, |total| self.add(total, value, point)));
        }
        let constant = self.constant(Type::int(bits as u16), constant as u64);
        total.map_or(constant, |total| self.add(total, constant, point))
    }

    /// A scalar base for an access. Left to itself, selection would move each base that is made in vector registers
    /// out of them, so its terms are moved instead.
    pub fn expand_base(&mut self, sum: &Sum, constant: i64, bits: u32, user: InsertionPoint) -> NodeId {
        let mut lifted = Sum::default();
        for &term in &sum.0 {
            lifted.add_term(Term { node: self.lifted(term.node, term.sign, user, 0), ..term });
        }
        let is_hidden = self.stage.is_for_llc() && bits == 64 && constant != 0;
        let sum = self.expand_sum(&lifted, if is_hidden { 0 } else { constant }, bits, user);
        if is_hidden { llc::displaced_base(self, sum, constant, user) } else { sum }
    }

    /// The same base, with the terms that change no more often than its pointer summed first, for other pointers to share.
    pub fn expand_base_from_offset(&mut self, sum: &Sum, constant: i64, user: InsertionPoint) -> NodeId {
        let is_pointer = |term: &Term| self[term.node].ty.is_pointer();
        let depth =
            sum.0.iter().filter(|term| is_pointer(term)).map(|term| self.loop_depth(term.node)).max().unwrap_or(0);
        let (offset, rest) =
            sum.0.iter().copied().partition(|term| !is_pointer(term) && self.loop_depth(term.node) <= depth);
        let (offset, mut rest) = (Sum(offset), Sum(rest));
        if offset.is_empty() {
            return self.expand_base(sum, constant, 64, user);
        }
        rest.add(&Sum::of(self.expand_base(&offset, constant, 64, user), Sign::Unsigned), 1);
        self.expand_base(&rest, 0, 64, user)
    }

    /// A uniform value in scalar registers, extended if it is narrower than one. Arithmetic on a single value from a
    /// vector register is redone after that value is moved, so that other bases share the move.
    fn lifted(&mut self, id: NodeId, sign: Sign, user: InsertionPoint, depth: u32) -> NodeId {
        if !self[id].is_in_vgprs || !self[id].is_uniform() {
            return id;
        }
        let point = self[id].point;
        let (node, mut operands) = (self[id], Operands::from_slice(self.operands(id)));
        let is_arithmetic =
            matches!(node.op, Op::PtrAdd | Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::ZExt | Op::SExt | Op::Bitcast);
        let mut in_vector = operands.iter_mut().filter(|it| self[**it].is_in_vgprs);
        if let (Some(only), None) = (in_vector.next(), in_vector.next())
            && is_arithmetic
            && depth < LIFTING_DEPTH
            && (self[*only].ty.is_word() && matches!(self[*only].ty.bits(), 32 | 64))
        {
            *only = self.lifted(*only, sign, user, depth + 1);
            return self.make(node.op, node.ty, &operands, point);
        }
        let extension = sign.extension();
        let value = match node.ty.bits() {
            32 | 64 => id,
            bits => self.make(extension, if bits < 32 { Type::I32 } else { Type::I64 }, &[id], point),
        };
        self.first_lane(value, point, user)
    }

    /// `value × factor`, with a constant shift of a uniform value moved into the factor, where it costs nothing.
    fn without_shift(&self, value: NodeId, factor: i64, point: InsertionPoint) -> (NodeId, i64) {
        if let (Op::Shl, &[inner, amount]) = (self[value].op, self.operands(value))
            && let Some(amount) = self[amount].constant().filter(|&it| it < self[value].ty.bits().into())
            && factor != 1
            && self[value].is_uniform()
            && self.is_available(inner, point)
        {
            return (inner, factor << amount);
        }
        (value, factor)
    }

    /// `value × factor`, by the cheapest instruction that the value's range allows.
    fn scaled(&mut self, value: NodeId, factor: i64, range: Option<Interval>, point: InsertionPoint) -> NodeId {
        let ty = self[value].ty;
        let factor = sign_extend(factor as u64, ty.bits());
        let fits =
            |sign| range.is_some_and(|range| Interval::all(24, sign).contains(range.hull(Interval::point(factor))));
        let magnitude = factor.unsigned_abs();
        let (op, constant) = match factor {
            1.. if magnitude.is_power_of_two() => (Op::Shl, magnitude.ilog2().into()),
            _ if fits(Sign::Unsigned) => (Op::MulU24, factor),
            _ if fits(Sign::Signed) => (Op::MulI24, factor),
            _ => (Op::Mul, factor),
        };
        self.with_constant(op, value, constant, point)
    }

    /// A uniform sum in 32 bits that lanes will be added to.
    pub fn expand_scalar_addend(&mut self, scalars: &Sum, constant: i64, point: InsertionPoint) -> NodeId {
        let sum = self.expand_sum(scalars, constant, 32, point);
        let sum = self.make(Op::Bitcast, Type::I32, &[sum], point);
        if self.stage.is_for_llc() { llc::scalar_addend(self, sum, point) } else { sum }
    }

    /// A lane offset in 32 bits. The facts of `at` hold wherever it is used.
    pub fn expand_lane_offset(
        &mut self,
        ranges: &mut RangeAnalysis,
        lanes: &Sum,
        scalars: &Sum,
        constant: i64,
        at: FactScope,
        point: InsertionPoint,
    ) -> NodeId {
        let mut terms = self.by_loop_depth(lanes);
        for term in &mut terms {
            term.coefficient = (term.coefficient as i32).into();
        }
        terms.retain(|term| term.coefficient != 0);
        let rest = self.expand_scalar_addend(scalars, constant, point);
        let has_rest = self[rest].constant() != Some(0);
        let is_early = terms
            .first()
            .is_none_or(|first| first.coefficient < 0 || self.loop_depth(rest) < self.loop_depth(first.node));
        let mut total = (has_rest && is_early).then_some(rest);
        while let Some(&first) = terms.first() {
            // Terms with one coefficient are scaled together.
            let magnitude = first.coefficient.abs();
            let depth = self.loop_depth(first.node);
            let joins = |term: &Term| {
                term.coefficient.abs() == magnitude
                    && (self.loop_depth(term.node) == depth || magnitude.count_ones() > 1)
            };
            let (alike, others): (SmallVec<[Term; 6]>, _) = terms.into_iter().partition(joins);
            terms = others;
            let mut inner = None;
            let mut units = Sum::default();
            for term in alike {
                let value = self.resized(term.node, term.sign, 32, point);
                let coefficient = term.coefficient / first.coefficient;
                units.add_term(Term { coefficient, ..term });
                inner = Some(self.accumulate(inner, value, coefficient < 0, point));
            }
            let Some(inner) = inner else { break };
            let range = ranges.of_sum(self, &units, at);
            let subtracts = first.coefficient < 0 && (total.is_some() || magnitude.count_ones() == 1);
            let part = self.scaled(inner, if subtracts { magnitude } else { first.coefficient }, Some(range), point);
            total = Some(self.accumulate(total, part, subtracts, point));
        }
        match total {
            Some(total) if !has_rest || is_early => total,
            total => self.accumulate(total, rest, false, point),
        }
    }

    fn accumulate(&mut self, total: Option<NodeId>, value: NodeId, subtracts: bool, point: InsertionPoint) -> NodeId {
        match (total, subtracts) {
            (None, false) => value,
            (Some(total), false) => self.add(total, value, point),
            (total, true) => {
                let total = total.unwrap_or_else(|| self.constant(Type::I32, 0));
                self.make(Op::Sub, Type::I32, &[total, value], point)
            }
        }
    }
}
