//! The range of a value at a place.

use flatsel_dag::{Condition, Flags, NodeId, Op, low_mask};

use crate::Optimiser;
use crate::dispatch::LARGEST_WORKGROUP;
use crate::guards::{Place, never_lessens};
use crate::interval::{Interval, Sign};
use crate::reasons::Reasons;
use crate::report::Lemma;

/// How far the operands of a value are followed.
const DEPTH: u32 = 10;
/// The most inputs of a phi that are joined.
const PHI_INPUTS: usize = 8;

/// What a scalar may be, wherever it is not poison.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub unsigned: Interval,
    pub signed: Interval,
    pub reasons: Reasons,
}

impl Bounds {
    fn all(bits: u32) -> Self {
        let (unsigned, signed) = (Interval::all(bits, Sign::Unsigned), Interval::all(bits, Sign::Signed));
        Self { unsigned, signed, reasons: Reasons::empty() }
    }

    pub fn read(&self, sign: Sign) -> Interval {
        if sign == Sign::Signed { self.signed } else { self.unsigned }
    }

    /// The reading that says the most, unsigned if both say as much.
    pub fn best_sign(&self) -> Sign {
        if self.signed.span() < self.unsigned.span() { Sign::Signed } else { Sign::Unsigned }
    }

    pub fn is_non_negative(&self) -> bool {
        self.signed.low >= 0
    }

    /// Notes that the value is one of `numbers`, cut to `bits` bits.
    fn narrow(&mut self, numbers: Interval, bits: u32, reasons: Reasons) {
        let unsigned = self.unsigned.meet(numbers.wrapped(bits, Sign::Unsigned));
        let signed = self.signed.meet(numbers.wrapped(bits, Sign::Signed));
        if (unsigned, signed) != (self.unsigned, self.signed) {
            self.unsigned = unsigned.meet(signed.wrapped(bits, Sign::Unsigned));
            self.signed = signed.meet(unsigned.wrapped(bits, Sign::Signed));
            self.reasons |= reasons;
        }
    }

    /// Notes that the value, read with `sign`, is one of `numbers`.
    fn restrict(&mut self, numbers: Interval, sign: Sign, bits: u32, reasons: Reasons) {
        self.narrow(self.read(sign).meet(numbers), bits, reasons);
    }

    fn hull(self, other: Self) -> Self {
        let (unsigned, signed) = (self.unsigned.hull(other.unsigned), self.signed.hull(other.signed));
        Self { unsigned, signed, reasons: self.reasons | other.reasons }
    }
}

/// The flag that promises no wrap under a reading.
pub(crate) fn no_wrap_flag(sign: Sign) -> Flags {
    if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }
}

const SIGNS: [Sign; 2] = [Sign::Unsigned, Sign::Signed];

impl Optimiser<'_> {
    /// The bounds of a scalar of at most 64 bits.
    pub(crate) fn bounds(&mut self, id: NodeId, at: Place) -> Bounds {
        self.bounds_within(id, at, DEPTH)
    }

    fn bounds_within(&mut self, id: NodeId, at: Place, depth: u32) -> Bounds {
        let bits = self.dag[id].ty().bits();
        if let Some(value) = self.dag[id].constant() {
            let unsigned = Interval::point(value);
            return Bounds { unsigned, signed: unsigned.wrapped(bits, Sign::Signed), reasons: Reasons::empty() };
        }
        if let Some(&(known, its_depth)) = self.known_bounds.get(&(id, at))
            && its_depth + DEPTH / 2 >= depth
        {
            return known;
        }
        let mut bounds = Bounds::all(bits);
        let known = self.dag.known_bits(id);
        bounds.narrow(Interval::new(known.ones, known.max(bits)), bits, Reasons::empty());
        if let Some(range) = self.dag.declared_range(id) {
            let count = range.end.wrapping_sub(range.start).wrapping_sub(1) & low_mask(bits);
            bounds.narrow(Interval::point(range.start) + Interval::new(0, count), bits, Reasons::empty());
            bounds.reasons |= Reasons::DECLARED_RANGE;
        }
        if matches!(self.dag[id].op(), Op::WorkitemId | Op::WorkgroupId) {
            bounds.narrow(Interval::new(0, self.dag[id].largest_id()), bits, Reasons::empty());
            bounds.reasons.set(Reasons::WORKGROUP_SIZE, self.dag[id].op() == Op::WorkitemId);
        }
        if bounds.unsigned.high <= u16::MAX.into() && self.is_workgroup_size(id) {
            bounds.narrow(Interval::new(0, LARGEST_WORKGROUP), bits, Reasons::WORKGROUP_SIZE);
        }
        if depth == 0 {
            return bounds;
        }
        // What is known so far ends the cycles that phis and comparisons make.
        self.known_bounds.insert((id, at), (bounds, depth));
        self.apply_operation(&mut bounds, id, at, depth - 1);
        self.apply_guards(&mut bounds, id, at, depth / 2);
        self.known_bounds.insert((id, at), (bounds, depth));
        bounds
    }

    fn apply_guards(&mut self, bounds: &mut Bounds, id: NodeId, at: Place, depth: u32) {
        let bits = self.dag[id].ty().bits();
        for fact in self.guards.about(&self.cfg, id, at) {
            let reason = if fact.is_assumed { Reasons::ASSUMPTION } else { Reasons::GUARD };
            let other = self.bounds_within(fact.other, at, depth);
            if fact.subject == id {
                compare(bounds, fact.condition, &other, bits, reason);
                continue;
            }
            let (op, its_bits) = (self.dag[fact.subject].op(), self.dag[fact.subject].ty().bits());
            let sign = if matches!(op, Op::SExt | Op::AShr) { Sign::Signed } else { Sign::Unsigned };
            let mut subject = Bounds::all(its_bits);
            if its_bits > bits {
                subject.narrow(bounds.read(sign), its_bits, reason);
            }
            compare(&mut subject, fact.condition, &other, its_bits, reason);
            let Interval { low, high } = subject.unsigned;
            match (op, self.dag.operands(fact.subject).get(1).and_then(|&it| self.dag[it].constant())) {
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
                _ if never_lessens(&self.dag, fact.subject) => {
                    bounds.restrict(Interval::new(0, high), sign, bits, reason)
                }
                _ => {}
            }
        }
    }

    fn apply_operation(&mut self, bounds: &mut Bounds, id: NodeId, at: Place, depth: u32) {
        let node = self.dag[id];
        let (op, bits) = (node.op(), node.ty().bits());
        let operand = |this: &mut Self, index: usize| {
            let operand = this.dag.operand(id, index);
            this.dag[operand].ty().is_word().then(|| this.bounds_within(operand, at, depth))
        };
        match op {
            Op::ZExt | Op::SExt | Op::Trunc | Op::LaneCopy => {
                let Some(from) = operand(self, 0) else { return };
                for sign in SIGNS {
                    if op != [Op::SExt, Op::ZExt][sign as usize] {
                        bounds.narrow(from.read(sign), bits, from.reasons);
                    }
                }
            }
            Op::Select => {
                let Some((mut a, mut b)) = operand(self, 1).zip(operand(self, 2)) else { return };
                self.apply_choice(&mut a, id, true, at, depth);
                self.apply_choice(&mut b, id, false, at, depth);
                let either = a.hull(b);
                SIGNS.into_iter().for_each(|sign| bounds.narrow(either.read(sign), bits, either.reasons));
            }
            Op::Xor if self.dag[self.dag.operand(id, 1)].constant() == Some(low_mask(bits)) => {
                let Some(from) = operand(self, 0) else { return };
                SIGNS
                    .into_iter()
                    .for_each(|sign| bounds.narrow(Interval::point(-1) - from.read(sign), bits, from.reasons));
            }
            Op::Phi => self.apply_phi(bounds, id, depth),
            Op::Call => self.apply_call(bounds, id, at, depth),
            Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::And | Op::LShr | Op::AShr => {
                let Some((a, b)) = operand(self, 0).zip(operand(self, 1)) else { return };
                let op = if op == Op::Or && self.is_disjoint(id) { Op::Add } else { op };
                let flags = if node.op() == Op::Or { Flags::NUW | Flags::NSW } else { node.flags() };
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
    fn apply_choice(&mut self, bounds: &mut Bounds, select: NodeId, holds: bool, at: Place, depth: u32) {
        let (test, arm) = (self.dag.operand(select, 0), self.dag.operand(select, if holds { 1 } else { 2 }));
        let (Op::ICmp, Some(condition), &[a, b]) =
            (self.dag[test].op(), self.dag[test].condition(), self.dag.operands(test))
        else {
            return;
        };
        let condition = if holds { condition } else { condition.negated() };
        // The comparison and the arm are two uses, which need not agree on an `undef`.
        if (arm == a || arm == b) && !self.definedness.may_be_undef(arm) {
            let (condition, other) = if arm == a { (condition, b) } else { (condition.swapped(), a) };
            let other = self.bounds_within(other, at, depth);
            compare(bounds, condition, &other, self.dag[arm].ty().bits(), Reasons::empty());
        }
    }

    fn apply_call(&mut self, bounds: &mut Bounds, id: NodeId, at: Place, depth: u32) {
        let bits = self.dag[id].ty().bits();
        let stem = self.dag.callee_name(id).and_then(|name| name.strip_prefix("llvm.")?.rsplit_once('.'));
        let (index, result): (usize, fn(&Bounds) -> Interval) = match stem.unwrap_or_default().0 {
            "ctpop" | "ctlz" | "cttz" => return bounds.narrow(Interval::new(0, bits), bits, Reasons::empty()),
            "amdgcn.mbcnt" => (1, |start| start.unsigned + Interval::new(0, 32)),
            "abs" => (0, |value| Interval::new(0, value.signed.high.max(-value.signed.low))),
            "usub.sat" => (0, |value| Interval::new(0, value.unsigned.high)),
            "amdgcn.ubfe" if bits == 32 => (2, |width| Interval::new(0, (1i64 << width.unsigned.high.min(32)) - 1)),
            _ => return,
        };
        if let Some(&operand) = self.dag.operands(id).get(index).filter(|&&it| self.dag[it].ty() == self.dag[id].ty()) {
            let operand = self.bounds_within(operand, at, depth);
            bounds.narrow(result(&operand), bits, operand.reasons);
        }
    }

    fn apply_phi(&mut self, bounds: &mut Bounds, phi: NodeId, depth: u32) {
        let (Some(block), count) = (self.dag[phi].block(), self.dag.operands(phi).len()) else { return };
        if count > PHI_INPUTS {
            return;
        }
        let bits = self.dag[phi].ty().bits();
        let (mut entering, mut returning): (Option<Bounds>, Option<Bounds>) = (None, None);
        // For each reading, whether no turn of the loop makes the value less, and whether none makes it greater.
        let mut trends = [(true, true); 2];
        for index in 0..count {
            let (from, input) = (self.dag.incoming(phi)[index], self.dag.operand(phi, index));
            if self.dag[input].op() == Op::Poison {
                continue;
            }
            let at = self.guards.on_edge(from, block);
            let its = self.bounds_within(input, at, depth);
            let is_forward = self.cfg.is_forward(from, block);
            let side = if is_forward { &mut entering } else { &mut returning };
            *side = Some(side.map_or(its, |others| others.hull(its)));
            for sign in SIGNS.into_iter().filter(|_| !is_forward) {
                let step = self.step_of(phi, input, sign, at, depth);
                let (rises, falls) = &mut trends[sign as usize];
                *rises &= step.is_some_and(|step| step.low >= 0);
                *falls &= step.is_some_and(|step| step.high <= 0);
            }
        }
        let Some(entering) = entering else { return };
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
                self.note(|| Lemma::Bounds { phi, signed: sign == Sign::Signed, low: range.low, high: range.high });
            }
        }
    }

    /// What a turn of the loop adds to a phi, if `next` is the phi plus something, with no wrap.
    fn step_of(&mut self, phi: NodeId, next: NodeId, sign: Sign, at: Place, depth: u32) -> Option<Interval> {
        let next = if self.dag[next].op() == Op::Phi { self.only_input(next)?.1 } else { next };
        let &[a, b] = self.dag.operands(next) else { return None };
        let step = if a == phi { b } else { (b == phi).then_some(a)? };
        (self.dag[next].op() == Op::Add && self.dag[next].flags().contains(no_wrap_flag(sign))).then_some(())?;
        // A step that is made inside the loop may have changed since the edge's facts were learnt.
        let is_steady = self.dag[step].block().is_none_or(|home| {
            self.dag[phi].block().is_some_and(|header| home != header && self.cfg.dominates(home, header))
        });
        Some(self.bounds_within(step, if is_steady { at } else { Place::default() }, depth).read(sign))
    }

    /// Whether an `or` is also a sum.
    pub(crate) fn is_disjoint(&self, or: NodeId) -> bool {
        self.dag[or].flags().contains(Flags::DISJOINT) || self.has_disjoint_bits(or)
    }

    /// Whether a node's two operands have no set bit in common, whatever its own flags say.
    pub(crate) fn has_disjoint_bits(&self, id: NodeId) -> bool {
        let known = |index: usize| self.dag.known_bits(self.dag.operand(id, index));
        known(0).is_disjoint_from(known(1), self.dag[id].ty().bits())
    }
}

/// The true result of an operation that may wrap, under one reading of its operands.
pub(crate) fn exact_result(op: Op, a: &Bounds, b: &Bounds, sign: Sign, bits: u32) -> Option<Interval> {
    let power = |amount: i128| 1i128 << amount.min((bits - 1).into());
    Some(match op {
        Op::Add | Op::PtrAdd => a.read(sign) + b.read(sign),
        Op::Sub => a.read(sign) - b.read(sign),
        Op::Mul => a.read(sign) * b.read(sign),
        Op::Shl => a.read(sign) * Interval::new(power(b.unsigned.low), power(b.unsigned.high)),
        _ => return None,
    })
}

fn arithmetic(bounds: &mut Bounds, op: Op, flags: Flags, a: &Bounds, b: &Bounds, bits: u32) {
    let reasons = a.reasons | b.reasons;
    for sign in SIGNS {
        let Some(result) = exact_result(op, a, b, sign, bits) else { break };
        bounds.narrow(result, bits, reasons);
        // On a pointer, the signed flag speaks of the offset alone.
        if flags.contains(no_wrap_flag(sign)) && (op, sign) != (Op::PtrAdd, Sign::Signed) {
            bounds.restrict(result, sign, bits, reasons | Reasons::WRAP_FLAGS);
        }
    }
    let (x, y) = (a.unsigned, b.unsigned);
    let (s, t) = (a.signed, b.signed);
    let result = match op {
        Op::And => Interval::new(0, x.high.min(y.high)),
        Op::LShr => x.shifted_right(y),
        Op::AShr => s.shifted_right(y),
        Op::UDiv => Interval::new(x.low / y.high.max(1), x.high / y.low.max(1)),
        Op::URem => Interval::new(0, x.high.min(y.high - 1).max(0)),
        Op::SDiv if t.low >= 0 => Interval::new(s.low.min(0) / t.low.max(1), s.high.max(0) / t.low.max(1)),
        Op::SDiv => Interval::new(s.low.min(-s.high), s.high.max(-s.low)),
        Op::SRem => {
            let largest = (t.high.max(-t.low) - 1).max(0);
            Interval::new(s.low.clamp(-largest, 0), s.high.clamp(0, largest))
        }
        Op::UMin => Interval::new(x.low.min(y.low), x.high.min(y.high)),
        Op::UMax => Interval::new(x.low.max(y.low), x.high.max(y.high)),
        Op::SMin => Interval::new(s.low.min(t.low), s.high.min(t.high)),
        Op::SMax => Interval::new(s.low.max(t.low), s.high.max(t.high)),
        _ => return,
    };
    bounds.narrow(result, bits, reasons);
}

/// Narrows a value for which `value condition other` holds.
fn compare(bounds: &mut Bounds, condition: Condition, other: &Bounds, bits: u32, reason: Reasons) {
    use Condition::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    for sign in SIGNS {
        let (mut range, limit) = (bounds.read(sign), other.read(sign));
        match (condition, sign) {
            (Eq, _) => range = limit,
            (Ne, _) if limit == Interval::point(range.low) => range.low += 1,
            (Ne, _) if limit == Interval::point(range.high) => range.high -= 1,
            (Ult, Sign::Unsigned) | (Slt, Sign::Signed) => range.high = limit.high - 1,
            (Ule, Sign::Unsigned) | (Sle, Sign::Signed) => range.high = limit.high,
            (Ugt, Sign::Unsigned) | (Sgt, Sign::Signed) => range.low = limit.low + 1,
            (Uge, Sign::Unsigned) | (Sge, Sign::Signed) => range.low = limit.low,
            _ => continue,
        }
        bounds.restrict(range, sign, bits, reason);
    }
}
