//! Taking values apart and putting them together. Elements at constant places become `Slice` and `Concat`.

use std::ops::Range;

use flatsel_dag::{Editor, NodeId, Op, Type, low_mask};
use smallvec::SmallVec;

use super::{Combiner, local_op, with_constant};
use crate::prepare::behind_bitcast;

/// An insertion into a longer vector stays as it is, since each one would list every element.
const MAX_LISTED_ELEMENTS: u32 = 256;

/// A `Concat` with more operands gets an index, since it may be cut into as many slices.
const MAX_SEARCHED_PARTS: usize = 16;

type Parts = SmallVec<[NodeId; 8]>;

impl Combiner<'_> {
    pub(super) fn element(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (ty, mut vector) = (editor[id].ty(), editor.operand(id, 0));
        let lanes = editor[vector].ty().lanes();
        let place = |editor: &Editor<'_>, id: NodeId, operand: usize| {
            editor[editor.operand(id, operand)]
                .constant()
                .filter(|&index| index < lanes.into())
                .map(|index| index as u32)
        };
        if editor[id].op() == Op::ExtractElement {
            return Some(editor.slice(ty, vector, place(editor, id, 1)? * ty.bits()));
        }
        // A chain of insertions is listed once, at its end.
        if lanes > MAX_LISTED_ELEMENTS
            || !self.is_legalising() && self.marks(id).feeds_insert && editor.use_count(id) == 1
        {
            return None;
        }
        let mut inserted: SmallVec<[Option<NodeId>; 8]> = SmallVec::from_elem(None, lanes as usize);
        inserted[place(editor, id, 2)? as usize] = Some(editor.operand(id, 1));
        while local_op(editor, vector) == Some(Op::InsertElement)
            && let Some(index) = place(editor, vector, 2)
        {
            inserted[index as usize].get_or_insert(editor.operand(vector, 1));
            vector = editor.operand(vector, 0);
        }
        let kept = |editor: &mut Editor<'_>, index: u32| editor.slice(ty.element(), vector, index * ty.element_bits());
        let elements: Parts =
            inserted.iter().zip(0..).map(|(element, index)| element.unwrap_or_else(|| kept(editor, index))).collect();
        Some(editor.concat(ty, &elements))
    }

    pub(super) fn slice(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (ty, start) = (editor[id].ty(), editor[id].first_bit());
        let whole = editor.operand(id, 0);
        let end = start + ty.bits();
        let (source, offset) = match local_op(editor, whole) {
            _ if editor[whole].op().is_floating() || ty.bits() == editor[whole].ty().bits() => (whole, start),
            Some(Op::Bitcast | Op::Trunc) if !editor[whole].ty().is_vector() || editor[whole].op() == Op::Bitcast => {
                (editor.operand(whole, 0), start)
            }
            Some(Op::Slice) => (editor.operand(whole, 0), start + editor[whole].first_bit()),
            Some(Op::ZExt | Op::SExt | Op::AnyExt)
                if editor[whole].ty().is_int() && end <= editor[editor.operand(whole, 0)].ty().bits() =>
            {
                (editor.operand(whole, 0), start)
            }
            Some(Op::Concat) if ty.bits() <= u16::MAX.into() => {
                let first = self.part_before(editor, whole, start);
                return Some(parts_between(editor, ty, whole, first, start..end));
            }
            _ => return None,
        };
        Some(editor.slice(ty, source, offset))
    }

    /// The number and the first bit of an operand of a `Concat` that starts at or before `bit`.
    fn part_before(&mut self, editor: &Editor<'_>, concat: NodeId, bit: u32) -> (usize, u32) {
        let parts = editor.operands(concat);
        if parts.len() <= MAX_SEARCHED_PARTS {
            return (0, 0);
        }
        let starts = self.part_starts.entry(concat).or_insert_with(|| {
            parts.iter().scan(0, |at, &part| Some(std::mem::replace(at, *at + editor[part].ty().bits()))).collect()
        });
        let index = starts.partition_point(|&start| start <= bit) - 1;
        (index, starts[index])
    }

    pub(super) fn concat(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let ty = editor[id].ty();
        let parts = || editor.resolved_operands(id);
        if parts().all(|part| editor[part].op().is_undefined()) {
            return Some(editor.undef(ty));
        }
        if ty.bits() <= 64 && parts().all(|part| matches!(editor[part].op(), Op::Constant | Op::Undef | Op::Poison)) {
            let bits = parts().rev().fold(0u64, |high, part| {
                high.unbounded_shl(editor[part].ty().bits()) | editor[part].constant().unwrap_or(0)
            });
            let constant = editor.constant(Type::int(ty.bits() as u16), bits & low_mask(ty.bits()));
            return Some(editor.cast(Op::Bitcast, ty, constant));
        }
        let (source, start) = origin_of_bits(editor, editor.operand(id, 0))?;
        let mut next = start;
        for part in parts() {
            if origin_of_bits(editor, part)? != (source, next) {
                return None;
            }
            next += editor[part].ty().bits();
        }
        // A slice that crosses dwords from within one is lowered to just this concatenation.
        (start.is_multiple_of(32) || !self.is_legalising()).then(|| editor.slice(ty, source, start))
    }
}

/// The wider value that a part was cut from, and where.
pub(super) fn origin_of_bits(editor: &Editor<'_>, part: NodeId) -> Option<(NodeId, u32)> {
    let part = behind_bitcast(editor, part);
    let (whole, offset) = match local_op(editor, part)? {
        Op::Slice => (editor.operand(part, 0), editor[part].first_bit()),
        Op::Trunc if editor[part].ty().is_int() => {
            let wide = editor.operand(part, 0);
            let fits = |&(_, shift): &(NodeId, i64)| {
                (0..=i64::from(editor[wide].ty().bits() - editor[part].ty().bits())).contains(&shift)
            };
            with_constant(editor, wide, Op::LShr).filter(fits).map_or((wide, 0), |(whole, shift)| (whole, shift as u32))
        }
        _ => return None,
    };
    Some((behind_bitcast(editor, whole), offset))
}

/// Some bits of a `Concat`, made from its operands. The search starts at the operand `first`, which starts at bit `at`.
pub(in crate::prepare) fn parts_between(
    editor: &mut Editor<'_>,
    ty: Type,
    concat: NodeId,
    (first, mut at): (usize, u32),
    Range { start, end }: Range<u32>,
) -> NodeId {
    let mut parts = Parts::new();
    for index in first..editor.operands(concat).len() {
        let part = editor.operand(concat, index);
        let bits = editor[part].ty().bits();
        let (from, to) = (start.max(at), end.min(at + bits));
        if (from, to) == (start, end) {
            return editor.slice(ty, part, start - at);
        }
        if from < to {
            parts.push(if to - from == bits { part } else { editor.slice(bits_type(to - from), part, from - at) });
        }
        at += bits;
        if at >= end {
            break;
        }
    }
    editor.concat(ty, &parts)
}

/// A type of this width: an integer, or dwords when it is wide.
pub(in crate::prepare) fn bits_type(bits: u32) -> Type {
    if bits > 64 && bits.is_multiple_of(32) { Type::dwords((bits / 32) as u16) } else { Type::int(bits as u16) }
}
