//! Range analysis: what a value may be, given the facts that hold where it is used.

mod bounds;
mod dispatch;
mod guards;
mod interval;

use flatsel_dag::{BlockId, Condition, Flags, IntrinsicId, NodeId, Op, low_mask};
use rustc_hash::FxHashMap;

pub(crate) use self::bounds::{Bounds, exact_result, no_wrap_flag};
use self::bounds::{SIGNS, arithmetic, compare};
pub(crate) use self::dispatch::is_global_id;
use self::dispatch::{LARGEST_WORKGROUP, is_workgroup_size};
pub(crate) use self::guards::FactScope;
use self::guards::{Guards, never_lessens};
pub(crate) use self::interval::{Interval, Sign};
use crate::arena::{Arena, InsertionPoint};
use crate::forms::{Sum, Term};
use crate::report::{Lemma, Lemmas, Reasons};

/// How many bounds are cached from one access to the next. With more, looking one up costs more than computing it.
const BOUNDS_KEPT: usize = 3000;
/// How far the operands of a value are followed.
const DEPTH: u32 = 10;
/// The most inputs of a phi that are joined.
const PHI_INPUTS: usize = 8;

pub(crate) struct RangeAnalysis {
    guards: Guards,
    /// Bounds, each with how deep the search for it could go.
    known_bounds: FxHashMap<(NodeId, FactScope), (Bounds, u32)>,
    pub lemmas: Lemmas,
}

impl RangeAnalysis {
    pub fn new(arena: &Arena<'_>, lemmas: Lemmas) -> Self {
        Self { guards: Guards::of(arena.function), known_bounds: FxHashMap::default(), lemmas }
    }

    /// The facts that hold at a point.
    pub fn scope_at(&self, arena: &Arena<'_>, point: InsertionPoint) -> FactScope {
        self.guards.before(arena.function, point.0)
    }

    /// The facts that hold on an edge.
    pub fn scope_on_edge(&self, from: BlockId, to: BlockId) -> FactScope {
        self.guards.on_edge(from, to)
    }

    /// Drops the cache if it has grown large. No query may be under way.
    pub fn trim(&mut self) {
        if self.known_bounds.len() > BOUNDS_KEPT {
            self.known_bounds.clear();
        }
    }

    /// What a sum of terms may be.
    pub fn of_sum(&mut self, arena: &Arena<'_>, sum: &Sum, at: FactScope) -> Interval {
        sum.0.iter().fold(Interval::default(), |total, &term| total + self.of_term(arena, term, at))
    }

    pub fn of_term(&mut self, arena: &Arena<'_>, term: Term, at: FactScope) -> Interval {
        let sign = if arena[term.node].ty.bits() == 64 { Sign::Signed } else { term.sign };
        self.bounds(arena, term.node, at).read(sign) * Interval::point(term.coefficient)
    }

    /// The bounds of a scalar of at most 64 bits.
    pub fn bounds(&mut self, arena: &Arena<'_>, id: NodeId, at: FactScope) -> Bounds {
        self.bounds_within(arena, id, at, DEPTH)
    }

    fn bounds_within(&mut self, arena: &Arena<'_>, id: NodeId, at: FactScope, depth: u32) -> Bounds {
        let bits = arena[id].ty.bits();
        if let Some(value) = arena[id].constant() {
            let unsigned = Interval::point(value);
            return Bounds { unsigned, signed: unsigned.wrapped(bits, Sign::Signed), reasons: Reasons::empty() };
        }
        if let Some(&(known, its_depth)) = self.known_bounds.get(&(id, at))
            && its_depth + DEPTH / 2 >= depth
        {
            return known;
        }
        let mut bounds = Bounds::all(bits);
        let known = arena[id].known;
        bounds.narrow(Interval::new(known.ones, known.max(bits)), bits, Reasons::empty());
        if let Some(range) = arena.function.declared_range(id) {
            let count = range.end.wrapping_sub(range.start).wrapping_sub(1) & low_mask(bits);
            bounds.narrow(Interval::point(range.start) + Interval::new(0, count), bits, Reasons::empty());
            bounds.reasons |= Reasons::DECLARED_RANGE;
        }
        if matches!(arena[id].op, Op::WorkitemId | Op::WorkgroupId) {
            bounds.narrow(Interval::new(0, arena.function[id].largest_id()), bits, Reasons::empty());
            bounds.reasons.set(Reasons::WORKGROUP_SIZE, arena[id].op == Op::WorkitemId);
        }
        if bounds.unsigned.high <= u16::MAX.into() && arena.is_source(id) && is_workgroup_size(arena.function, id) {
            bounds.narrow(Interval::new(0, LARGEST_WORKGROUP), bits, Reasons::WORKGROUP_SIZE);
        }
        if depth == 0 {
            return bounds;
        }
        // What is known so far ends the cycles that phis and comparisons make.
        self.known_bounds.insert((id, at), (bounds, depth));
        self.apply_operation(arena, &mut bounds, id, at, depth - 1);
        self.apply_guards(arena, &mut bounds, id, at, depth / 2);
        self.known_bounds.insert((id, at), (bounds, depth));
        bounds
    }

    fn apply_guards(&mut self, arena: &Arena<'_>, bounds: &mut Bounds, id: NodeId, at: FactScope, depth: u32) {
        let bits = arena[id].ty.bits();
        for fact in self.guards.about(arena.cfg, id, at) {
            let reason = if fact.is_assumed { Reasons::ASSUMPTION } else { Reasons::GUARD };
            let other = self.bounds_within(arena, fact.other, at, depth);
            if fact.subject == id {
                compare(bounds, fact.condition, &other, bits, reason);
                continue;
            }
            let (op, its_bits) = (arena[fact.subject].op, arena[fact.subject].ty.bits());
            let sign = if matches!(op, Op::SExt | Op::AShr) { Sign::Signed } else { Sign::Unsigned };
            let mut subject = Bounds::all(its_bits);
            if its_bits > bits {
                subject.narrow(bounds.read(sign), its_bits, reason);
            }
            compare(&mut subject, fact.condition, &other, its_bits, reason);
            let Interval { low, high } = subject.unsigned;
            match (op, arena.operands(fact.subject).get(1).and_then(|&it| arena[it].constant())) {
                (Op::ZExt | Op::SExt, _) => bounds.restrict(subject.read(sign), sign, bits, reason),
                // This is how LLVM's optimiser spells a test of both ends of a range.
                (Op::Add, Some(addend)) => {
                    bounds.narrow(subject.read(subject.best_sign()) - Interval::point(addend), bits, reason);
                }
                (Op::Sub, Some(subtrahend)) => {
                    bounds.narrow(subject.read(subject.best_sign()) + Interval::point(subtrahend), bits, reason);
                }
                (Op::LShr | Op::AShr, Some(amount)) if amount < bits.into() => {
                    let Interval { low, high } = subject.read(sign);
                    bounds.restrict(Interval::new(low << amount, ((high + 1) << amount) - 1), sign, bits, reason);
                }
                (Op::And, Some(mask)) => {
                    bounds.restrict(Interval::new(low, high + i128::from(!mask & low_mask(bits))), sign, bits, reason);
                }
                _ if never_lessens(arena.function, fact.subject) => {
                    bounds.restrict(Interval::new(0, high), sign, bits, reason)
                }
                _ => {}
            }
        }
    }

    fn apply_operation(&mut self, arena: &Arena<'_>, bounds: &mut Bounds, id: NodeId, at: FactScope, depth: u32) {
        let node = arena[id];
        let (op, bits) = (node.op, node.ty.bits());
        let operand = |this: &mut Self, index: usize| {
            let operand = arena.operand(id, index);
            arena[operand].ty.is_word().then(|| this.bounds_within(arena, operand, at, depth))
        };
        match op {
            Op::Freeze if !arena[arena.operand(id, 0)].is_well_defined() => {}
            Op::ZExt | Op::SExt | Op::Trunc | Op::LaneCopy | Op::Freeze => {
                let Some(from) = operand(self, 0) else { return };
                if op != Op::SExt {
                    bounds.narrow(from.unsigned, bits, from.reasons);
                }
                if op != Op::ZExt {
                    bounds.narrow(from.signed, bits, from.reasons);
                }
            }
            Op::Select => {
                let Some((mut a, mut b)) = operand(self, 1).zip(operand(self, 2)) else { return };
                self.apply_choice(arena, &mut a, id, true, at, depth);
                self.apply_choice(arena, &mut b, id, false, at, depth);
                let either = a.hull(b);
                for sign in SIGNS {
                    bounds.narrow(either.read(sign), bits, either.reasons);
                }
            }
            Op::Xor if arena[arena.operand(id, 1)].constant() == Some(low_mask(bits)) => {
                let Some(from) = operand(self, 0) else { return };
                for sign in SIGNS {
                    bounds.narrow(Interval::point(-1) - from.read(sign), bits, from.reasons);
                }
            }
            Op::Phi => self.apply_phi(arena, bounds, id, depth),
            Op::Call => self.apply_call(arena, bounds, id, at, depth),
            Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::And | Op::LShr | Op::AShr => {
                let Some((a, b)) = operand(self, 0).zip(operand(self, 1)) else { return };
                let op = if op == Op::Or && arena.is_disjoint(id) { Op::Add } else { op };
                let flags = if node.op == Op::Or { Flags::NUW | Flags::NSW } else { node.flags };
                arithmetic(bounds, op, flags, &a, &b, bits);
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                let Some((a, b)) = operand(self, 0).zip(operand(self, 1)) else { return };
                arithmetic(bounds, op, Flags::empty(), &a, &b, bits);
            }
            Op::MulU24 | Op::MulI24 => {
                let Some((a, b)) = operand(self, 0).zip(operand(self, 1)) else { return };
                let sign = if op == Op::MulI24 { Sign::Signed } else { Sign::Unsigned };
                let product = a.read(sign).wrapped(24, sign) * b.read(sign).wrapped(24, sign);
                bounds.narrow(product, bits, a.reasons | b.reasons);
            }
            _ => {}
        }
    }

    /// Narrows one arm of a select by the comparison that chooses it.
    fn apply_choice(
        &mut self,
        arena: &Arena<'_>,
        bounds: &mut Bounds,
        select: NodeId,
        holds: bool,
        at: FactScope,
        depth: u32,
    ) {
        let (test, arm) = (arena.operand(select, 0), arena.operand(select, if holds { 1 } else { 2 }));
        let (Op::ICmp, &[a, b]) = (arena[test].op, arena.operands(test)) else { return };
        let Some(condition) = arena.function[test].condition() else { return };
        let condition = if holds { condition } else { condition.negated() };
        // The comparison and the arm are two uses, which need not agree on an `undef`.
        if (arm == a || arm == b) && !arena[arm].may_be_undef() {
            let (condition, other) = if arm == a { (condition, b) } else { (condition.swapped(), a) };
            let other = self.bounds_within(arena, other, at, depth);
            compare(bounds, condition, &other, arena[arm].ty.bits(), Reasons::empty());
        }
    }

    fn apply_call(&mut self, arena: &Arena<'_>, bounds: &mut Bounds, id: NodeId, at: FactScope, depth: u32) {
        let bits = arena[id].ty.bits();
        let Some(intrinsic) = arena.function.intrinsic(id) else { return };
        let (index, result): (usize, fn(&Bounds) -> Interval) = match intrinsic {
            IntrinsicId::CountBits => return bounds.narrow(Interval::new(0, bits), bits, Reasons::empty()),
            IntrinsicId::Mbcnt => (1, |start| start.unsigned + Interval::new(0, 32)),
            IntrinsicId::Abs => (0, |value| Interval::new(0, value.signed.high.max(-value.signed.low))),
            IntrinsicId::USubSat => (0, |value| Interval::new(0, value.unsigned.high)),
            IntrinsicId::Ubfe if bits == 32 => (2, |width| Interval::new(0, (1i64 << width.unsigned.high.min(32)) - 1)),
            _ => return,
        };
        if let Some(&operand) = arena.operands(id).get(index).filter(|&&it| arena[it].ty == arena[id].ty) {
            let operand = self.bounds_within(arena, operand, at, depth);
            bounds.narrow(result(&operand), bits, operand.reasons);
        }
    }

    fn apply_phi(&mut self, arena: &Arena<'_>, bounds: &mut Bounds, phi: NodeId, depth: u32) {
        let (Some(block), count) = (arena[phi].block, arena.operands(phi).len()) else { return };
        if count > PHI_INPUTS {
            return;
        }
        let bits = arena[phi].ty.bits();
        let (mut entering, mut returning): (Option<Bounds>, Option<Bounds>) = (None, None);
        // For each reading, whether no iteration of the loop makes the value less, and whether none makes it greater.
        let mut trends = [(true, true); 2];
        for index in 0..count {
            let (from, input) = (arena.incoming(phi)[index], arena.operand(phi, index));
            if arena[input].op == Op::Poison {
                continue;
            }
            let at = self.guards.on_edge(from, block);
            let its = self.bounds_within(arena, input, at, depth);
            let is_forward = arena.cfg.is_forward(from, block);
            let side = if is_forward { &mut entering } else { &mut returning };
            *side = Some(side.map_or(its, |others| others.hull(its)));
            for sign in SIGNS.into_iter().filter(|_| !is_forward) {
                let step = self.step_of(arena, phi, input, sign, at, depth);
                let (rises, falls) = &mut trends[sign as usize];
                *rises &= step.is_some_and(|step| step.low >= 0);
                *falls &= step.is_some_and(|step| step.high <= 0);
            }
        }
        let Some(entering) = entering else { return };
        if let Some((range, sign)) = self.range_before_equal_exit(arena, phi, &entering, depth) {
            bounds.restrict(range, sign, bits, Reasons::LOOP_BOUND);
            self.lemmas.note(|| Lemma::Bounds { phi, signed: sign == Sign::Signed, low: range.low, high: range.high });
        }
        let either = returning.map_or(entering, |returning| entering.hull(returning));
        for sign in SIGNS {
            let (first, mut range) = (entering.read(sign), either.read(sign));
            match trends[sign as usize] {
                (true, _) => range.low = first.low,
                (_, true) => range.high = first.high,
                _ => {}
            }
            let induction = if returning.is_some() { Reasons::LOOP_BOUND } else { Reasons::empty() };
            bounds.narrow(range, bits, either.reasons | induction);
            if range != Interval::all(bits, sign) {
                self.lemmas.note(|| Lemma::Bounds {
                    phi,
                    signed: sign == Sign::Signed,
                    low: range.low,
                    high: range.high,
                });
            }
        }
    }

    /// The range of a counter that goes on while `next != limit`. If it starts below the limit and cannot step over
    /// it, it stays below.
    fn range_before_equal_exit(
        &mut self,
        arena: &Arena<'_>,
        phi: NodeId,
        entering: &Bounds,
        depth: u32,
    ) -> Option<(Interval, Sign)> {
        let (header, &[a, b], &[first, second]) = (arena.block_of(phi), arena.operands(phi), arena.incoming(phi))
        else {
            return None;
        };
        let ((entry, start), (latch, next)) =
            match (arena.cfg.is_forward(first, header), arena.cfg.is_forward(second, header)) {
                (true, false) => ((first, a), (second, b)),
                (false, true) => ((second, b), (first, a)),
                _ => return None,
            };
        let (Op::Add, &[previous, step]) = (arena[next].op, arena.operands(next)) else { return None };
        let step = arena[step].constant().filter(|step| previous == phi && step.is_power_of_two())?;
        let facts = self.guards.about(arena.cfg, next, self.guards.on_edge(latch, header));
        let limit = facts.iter().find(|fact| fact.subject == next && fact.condition == Condition::Ne)?.other;
        let is_invariant = arena[limit].block.is_none_or(|block| block != header && arena.cfg.dominates(block, header));
        let is_exact =
            |id: NodeId| arena[id].known.trailing_zeros() >= step.trailing_zeros() && !arena[id].may_be_undef();
        if !is_invariant || !is_exact(start) || !is_exact(limit) {
            return None;
        }
        let before = self.guards.on_edge(entry, header);
        let (limits, tests) =
            (self.bounds_within(arena, limit, before, depth), self.guards.about(arena.cfg, start, before));
        let is_tested =
            |less| tests.iter().any(|fact| (fact.subject, fact.condition, fact.other) == (start, less, limit));
        let starts_below =
            |&(sign, less): &(Sign, Condition)| entering.read(sign).high < limits.read(sign).low || is_tested(less);
        let (sign, _) =
            [(Sign::Unsigned, Condition::Ult), (Sign::Signed, Condition::Slt)].into_iter().find(starts_below)?;
        Some((Interval::new(entering.read(sign).low, limits.read(sign).high - 1), sign))
    }

    /// What an iteration adds to a phi, if `next` is the phi plus something, with no wrap.
    fn step_of(
        &mut self,
        arena: &Arena<'_>,
        phi: NodeId,
        next: NodeId,
        sign: Sign,
        at: FactScope,
        depth: u32,
    ) -> Option<Interval> {
        let next = if arena[next].op == Op::Phi { arena.only_input(next)?.1 } else { next };
        let &[a, b] = arena.operands(next) else { return None };
        let step = match (a == phi, b == phi) {
            (true, _) => b,
            (_, true) => a,
            _ => return None,
        };
        if arena[next].op != Op::Add || !arena[next].flags.contains(no_wrap_flag(sign)) {
            return None;
        }
        // A step that is made inside the loop may have changed since the edge's facts were learnt.
        let is_invariant = arena[step].block.is_none_or(|block| {
            arena[phi].block.is_some_and(|header| block != header && arena.cfg.dominates(block, header))
        });
        Some(self.bounds_within(arena, step, if is_invariant { at } else { FactScope::default() }, depth).read(sign))
    }
}
