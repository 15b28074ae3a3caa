//! The spellings that LLVM's optimiser gives to plain index arithmetic, turned back into that arithmetic.

use flatsel_dag::{NodeId, Op, Type, low_mask};

use super::{LinearForms, Query, Sum, View};
use crate::arena::InsertionPoint;
use crate::ranges::{FactScope, Interval, Sign};
use crate::report::{Lemma, Reasons};

/// How far a sum of high halves is followed.
const HALVES_DEPTH: u32 = 4;
/// How many insertions into a vector are looked past.
const INSERTIONS: usize = 16;

impl LinearForms<'_> {
    /// A node with the same value that the linear form can see into.
    pub(super) fn plain_spelling(&mut self, id: NodeId) -> Option<NodeId> {
        let &[value, operand] = self.arena.operands(id) else { return None };
        let (constant, ty, point) = (self.arena[operand].constant()?, self.arena[id].ty, self.arena[id].point);
        if self.arena.is_temporally_divergent(value, self.arena.block_of(id)) {
            return None;
        }
        match (self.arena[id].op, ty) {
            // A 32-bit value that was moved to the high half, to be extended on its way down.
            (op @ (Op::AShr | Op::LShr), Type::I64)
                if constant <= 32 && self.arena[value].known.trailing_zeros() >= 32 =>
            {
                let half = self.high_half(value, point, HALVES_DEPTH)?;
                let wide = self.arena.make(if op == Op::AShr { Op::SExt } else { Op::ZExt }, ty, &[half], point);
                Some(self.arena.with_constant(Op::Shl, wide, 32 - constant as i64, point))
            }
            (Op::And, Type::I64) if constant <= low_mask(32) => {
                let low = self.arena.make(Op::Trunc, Type::I32, &[value], point);
                let masked = self.arena.with_constant(Op::And, low, constant as i64, point);
                Some(self.arena.make(Op::ZExt, ty, &[masked], point))
            }
            (Op::Xor, _) if constant == low_mask(ty.bits()) => {
                Some(self.arena.make(Op::Sub, ty, &[operand, value], point))
            }
            (Op::ExtractElement, _) => self.element(value, operand, point),
            _ => None,
        }
    }

    /// A pointer that is rounded down to a word, as an atomic on part of a word needs. The base is rounded on its own,
    /// and what that drops goes to the lanes before they are rounded.
    pub(super) fn rounded_to_word(&mut self, id: NodeId, query: Query, depth: u32) -> Option<(NodeId, Reasons)> {
        let (arena, ty) = (&self.arena, self.arena[id].ty);
        let (Op::And, &[bits, mask]) = (arena[id].op, arena.operands(id)) else { return None };
        if arena[mask].constant() != Some(!3) || arena[bits].op != Op::Bitcast || query.probed.is_some() {
            return None;
        }
        let pointer = Some(arena.operand(bits, 0)).filter(|&it| arena[it].ty.is_pointer())?;
        let form = self.used_form(pointer, arena.block_of(id), View::Bits, query, depth);
        let point = self.arena[id].point;
        let LinearForms { arena, ranges, .. } = self;
        let is_usable = form.lane_pointer(arena).is_none() && form.scalars.nodes().all(|it| !arena[it].may_be_undef());
        if !is_usable || form.scalars.is_empty() || !Interval::all(31, Sign::Unsigned).contains(form.lane_range) {
            return None;
        }
        let base = arena.expand_sum(&form.scalars, form.constant, 64, point);
        let base = arena.make(Op::Bitcast, ty, &[base], point);
        let low = arena.make(Op::Trunc, Type::I32, &[base], point);
        let dropped = Sum::of(arena.with_constant(Op::And, low, 3, point), Sign::Unsigned);
        let lanes = arena.expand_lane_offset(ranges, &form.lanes, &dropped, 0, FactScope::default(), point);
        let lanes = arena.with_constant(Op::And, lanes, !3, point);
        let parts = [arena.with_constant(Op::And, base, !3, point), arena.make(Op::ZExt, ty, &[lanes], point)];
        Some((arena.add(parts[0], parts[1], point), form.reasons | Reasons::WORD))
    }

    /// The high half of a value whose low half is zero.
    fn high_half(&mut self, id: NodeId, point: InsertionPoint, depth: u32) -> Option<NodeId> {
        if let Some(constant) = self.arena[id].constant() {
            return Some(self.arena.constant(Type::I32, constant >> 32));
        }
        let &[a, b] = self.arena.operands(id) else { return None };
        let is_open =
            depth > 0 && [a, b].iter().all(|&it| !self.arena.is_temporally_divergent(it, self.arena.block_of(point.0)));
        match (self.arena[id].op, self.arena[b].constant()) {
            (Op::Shl, Some(amount @ 32..64)) if is_open => {
                let low = self.arena.make(Op::Trunc, Type::I32, &[a], point);
                Some(self.arena.with_constant(Op::Shl, low, amount as i64 - 32, point))
            }
            (Op::Add, _) if is_open && self.arena[a].known.trailing_zeros() >= 32 => {
                let (a, b) = (self.high_half(a, point, depth - 1)?, self.high_half(b, point, depth - 1)?);
                Some(self.arena.add(a, b, point))
            }
            _ => None,
        }
    }

    /// One element of a vector, as an operation on scalars.
    fn element(&mut self, vector: NodeId, index: NodeId, point: InsertionPoint) -> Option<NodeId> {
        if let Some(known) = self.inserted_element(vector, index, point) {
            return Some(known);
        }
        let node = self.arena[vector];
        if node.op == Op::Phi {
            return self.element_phi(vector, index);
        }
        let is_linear = matches!(
            node.op,
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::ZExt | Op::SExt | Op::Trunc | Op::PtrAdd
        );
        let mut elements = is_linear.then(|| self.arena.operands(vector).to_vec())?;
        if self.arena[index].constant()? >= node.ty.lanes().into() {
            return None;
        }
        for element in &mut elements {
            if self.arena.is_temporally_divergent(*element, self.arena.block_of(point.0)) {
                return None;
            }
            let (known, ty) = (self.inserted_element(*element, index, point), self.arena[*element].ty.element());
            *element = known.unwrap_or_else(|| self.arena.make(Op::ExtractElement, ty, &[*element, index], point));
        }
        let folded = elements.get(1).and_then(|_| self.arena.fold(node.op, node.ty.element(), &elements));
        Some(folded.unwrap_or_else(|| self.arena.make_here(node.op, node.ty.element(), &elements, node.flags, point)))
    }

    /// A phi of one element of a loop's vector phi.
    fn element_phi(&mut self, phi: NodeId, index: NodeId) -> Option<NodeId> {
        let (header, ty) = (self.arena.block_of(phi), self.arena[phi].ty.element());
        let lane = self.arena[index].constant()?;
        if let Some(&known) = self.element_phis.get(&(phi, lane)) {
            return Some(known);
        }
        let mut inputs =
            self.arena.defined_inputs(phi).filter(|inputs| inputs.len() == 2 && self.arena.operands(phi).len() == 2)?;
        let is_open = inputs.iter().all(|&(from, input)| {
            !self.arena.is_temporally_divergent(input, from) && !self.arena.leaves_divergent_loop(from, header)
        });
        if !is_open || inputs.iter().all(|input| self.arena.cfg.is_forward(input.0, header)) {
            return None;
        }
        for (from, input) in &mut inputs {
            *input = self.arena.make(Op::ExtractElement, ty, &[*input, index], self.arena.end_of(*from));
        }
        let element = self.arena.add_phi(phi, ty, true);
        self.arena.set_incoming(element, |from| if from == inputs[0].0 { inputs[0].1 } else { inputs[1].1 });
        self.element_phis.insert((phi, lane), element);
        self.ranges.lemmas.note(|| Lemma::Element { phi: element, vector: phi, index: lane as u32 });
        Some(element)
    }

    /// The scalar that was put at an index of a vector.
    fn inserted_element(&self, mut vector: NodeId, index: NodeId, point: InsertionPoint) -> Option<NodeId> {
        let (mut lane, ty) = (self.arena[index].constant()?, self.arena[vector].ty.element());
        for _ in 0..INSERTIONS {
            let (node, operands) = (self.arena[vector], self.arena.operands(vector));
            let found = match (node.op, operands) {
                (Op::Concat, _) if operands.len() == node.ty.lanes() as usize => *operands.get(lane as usize)?,
                (Op::InsertElement, &[_, value, at]) if self.arena[at].constant()? == lane => value,
                (Op::InsertElement, &[rest, ..]) => rest,
                _ => return None,
            };
            if self.arena.is_temporally_divergent(found, self.arena.block_of(point.0)) {
                return None;
            }
            match (self.arena[found].op, self.arena.operands(found)) {
                _ if self.arena[found].ty.is_vector() => vector = found,
                // A shuffle, such as a splat.
                (Op::ExtractElement, &[source, at]) if self.arena[source].op == Op::InsertElement => {
                    (vector, lane) = (source, self.arena[at].constant()?);
                }
                _ => return (self.arena[found].ty == ty).then_some(found),
            }
        }
        None
    }
}
