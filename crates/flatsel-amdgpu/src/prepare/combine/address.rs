//! Reassociation that puts a constant outermost and a uniform base innermost, where the selectors look for them.

use flatsel_dag::{AddressSpace, Editor, Flags, NodeId, Op, Type};

use super::{Combiner, local_op, with_constant};
use crate::Segment;
use crate::prepare::Rule;

/// The operands of a sum in the cursor's block.
#[inline(always)]
fn sum(editor: &Editor<'_>, id: NodeId) -> Option<(NodeId, NodeId)> {
    matches!(local_op(editor, id)?, Op::Add | Op::PtrAdd).then(|| (editor.operand(id, 0), editor.operand(id, 1)))
}

/// A sum with a constant, which has no other use and whose form is free to change.
#[inline(always)]
fn lone_offset(combiner: &Combiner<'_>, editor: &Editor<'_>, id: NodeId) -> Option<(NodeId, NodeId)> {
    let (value, constant) = sum(editor, id)?;
    (editor[constant].op() == Op::Constant && editor.use_count(id) == 1 && !combiner.marks(id).settled)
        .then_some((value, constant))
}

#[inline(never)]
fn add(editor: &mut Editor<'_>, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
    editor.binary(if editor[a].ty().space().is_some() { Op::PtrAdd } else { Op::Add }, a, b, flags)
}

/// When neither of two sums wraps as unsigned, no other order of their terms does.
fn shared_nuw(editor: &Editor<'_>, a: NodeId, b: NodeId) -> Flags {
    editor[a].flags() & editor[b].flags() & Flags::NUW
}

impl Combiner<'_> {
    fn fits_immediate(&self, pointer: Type, offset: i64) -> bool {
        let segment = match pointer.space() {
            Some(AddressSpace::FLAT) => Segment::Flat,
            Some(AddressSpace::PRIVATE) => Segment::Scratch,
            Some(AddressSpace::GLOBAL | AddressSpace::CONSTANT) => Segment::Global,
            _ => return true,
        };
        self.target.is_legal_offset(segment, offset)
    }

    #[inline(always)]
    pub(super) fn merge_offsets(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (inner, ty) = (editor.operand(id, 0), editor[id].ty());
        let second = editor[editor.operand(id, 1)].signed_constant()?;
        let (base, first) = with_constant(editor, inner, editor[id].op())?;
        let total = first.wrapping_add(second);
        // A shared base is there anyway, and merging would lose an offset that folds.
        let is_shared = editor.use_count(inner) > 1 || self.marks(inner).settled;
        if is_shared && self.fits_immediate(ty, second) && !self.fits_immediate(ty, total) {
            return None;
        }
        let mut flags = shared_nuw(editor, id, inner);
        let both = editor[id].flags() & editor[inner].flags();
        if self.rules.contains(Rule::KeepInbounds) && both.contains(Flags::INBOUNDS) && (first < 0) == (second < 0) {
            flags |= Flags::INBOUNDS;
        }
        Some(editor.with_constant(editor[id].op(), base, total, flags))
    }

    pub(super) fn constant_outermost(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (a, b) = (editor.operand(id, 0), editor.operand(id, 1));
        if editor[b].op() == Op::Constant {
            return None;
        }
        let (inner, other, (value, constant)) = match lone_offset(self, editor, a) {
            Some(parts) => (a, b, parts),
            None => (b, a, lone_offset(self, editor, b)?),
        };
        // In plain arithmetic, a uniform sum is better left to the scalar unit.
        if editor[id].op() == Op::Add && !editor[inner].is_divergent() && editor[other].is_divergent() {
            return None;
        }
        let flags = shared_nuw(editor, id, inner);
        let rest = if inner == a { add(editor, value, b, flags) } else { add(editor, a, value, flags) };
        Some(add(editor, rest, constant, flags))
    }

    pub(super) fn narrow_import(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        if editor[id].op() != Op::Shl {
            return None;
        }
        let index = editor.operand(id, 0);
        let is_imported = editor[index].block().is_some_and(|defining| defining != editor.block());
        if !is_imported || editor[index].ty() != Type::I64 || editor.known_bits(index).active_bits(64) > 32 {
            return None;
        }
        let low = editor.cast(Op::Trunc, Type::I32, index);
        let wide = editor.cast(Op::ZExt, Type::I64, low);
        Some(editor.binary(Op::Shl, wide, editor.operand(id, 1), editor[id].flags()))
    }

    pub(super) fn uniform_first(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (mut base, mut inner) = (editor.operand(id, 0), editor.operand(id, 1));
        if editor[id].op() == Op::Add && editor[base].is_divergent() {
            (base, inner) = (inner, base);
        }
        let (x, y) = sum(editor, inner)?;
        let has_constant = [base, x, y].iter().any(|&term| editor[term].op() == Op::Constant);
        if editor[base].is_divergent() || has_constant || editor.use_count(inner) != 1 || self.marks(inner).settled {
            return None;
        }
        let (uniform, divergent) = match (editor[x].is_divergent(), editor[y].is_divergent()) {
            (false, true) => (x, y),
            (true, false) => (y, x),
            _ => return None,
        };
        let flags = shared_nuw(editor, id, inner);
        let scalar = add(editor, base, uniform, flags);
        Some(add(editor, scalar, divergent, flags))
    }

    pub(super) fn high_half_add(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (value, ty) = (editor.operand(id, 0), editor[id].ty());
        let constant = editor[editor.operand(id, 1)].constant()?;
        if ty.bits() != 64 || constant as u32 != 0 {
            return None;
        }
        let (low, high) = (editor.slice(Type::I32, value, 0), editor.slice(Type::I32, value, 32));
        let high = editor.with_constant(Op::Add, high, (constant >> 32) as i64, Flags::empty());
        Some(editor.concat(ty, &[low, high]))
    }

    pub(super) fn distribute_shift(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (op, ty) = (editor[id].op(), editor[id].ty());
        let (inner, amount) = (editor.operand(id, 0), editor.operand(id, 1));
        editor[amount].constant().filter(|&amount| op == Op::Mul || amount < ty.bits().into())?;
        let (value, constant) = match local_op(editor, inner)? {
            Op::Add => lone_offset(self, editor, inner)?,
            Op::SExt if op == Op::Shl && editor.use_count(inner) == 1 && !self.marks(inner).settled => {
                let narrow = editor.operand(inner, 0);
                let (value, constant) =
                    lone_offset(self, editor, narrow).filter(|_| editor[narrow].flags().contains(Flags::NSW))?;
                (editor.cast(Op::SExt, ty, value), editor.cast(Op::SExt, ty, constant))
            }
            _ => return None,
        };
        let (value, constant) =
            (editor.binary(op, value, amount, Flags::empty()), editor.binary(op, constant, amount, Flags::empty()));
        Some(editor.binary(Op::Add, value, constant, Flags::empty()))
    }

    pub(super) fn narrow_shift(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (extension, amount) = with_constant(editor, id, Op::Shl)?;
        if editor[id].ty() != Type::I64 || local_op(editor, extension)? != Op::ZExt {
            return None;
        }
        let narrow = editor.operand(extension, 0);
        // Where the lane offset is signed, a shift into bit 31 would lose the scalar-base form.
        let room = 32
            - i64::from(self.target.traits.signed_lane_offset)
            - i64::from(editor.known_bits(narrow).active_bits(32));
        if editor[narrow].ty() != Type::I32 || !(0..=room.min(31)).contains(&amount) {
            return None;
        }
        let shifted = editor.with_constant(Op::Shl, narrow, amount, Flags::NUW);
        Some(editor.cast(Op::ZExt, Type::I64, shifted))
    }
}
