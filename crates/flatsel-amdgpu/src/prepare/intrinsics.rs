//! Intrinsics that are other accesses in disguise.

use flatsel_dag::{
    Access, AddressSpace, Callee, Editor, Effects, Flags, IntrinsicId, LONGEST_INLINE_COPY, NodeId, Op, Type,
    Uniformity,
};
use smallvec::SmallVec;

use super::combine::bits_type;
use super::legalise::is_whole;
use super::{load_piece, store_piece};
use crate::Subtarget;

/// How far back the search for the source of a flat pointer goes.
const MAX_POINTER_STEPS: usize = 64;

/// Rewrites a node, whose operation is `op`, if it is such an intrinsic, and says whether it was.
#[inline(always)]
pub(super) fn lower(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId, op: Op) -> bool {
    match op {
        Op::MemCopy | Op::MemMove | Op::MemSet => block_operation(target, editor, id).is_some(),
        Op::Call => call(target, editor, id).is_some(),
        _ => false,
    }
}

/// The type and offset of each access of a copy, as LLVM chooses them. The last may overlap the one before it.
fn copy_pieces(length: u32, destination: &Access, may_overlap: bool) -> Vec<(Type, u32)> {
    let mut size = if length >= 16 && destination.align >= 4 { 16 } else { 8 };
    let mut pieces = Vec::new();
    let mut offset = 0;
    while offset < length {
        let rest = length - offset;
        while size > rest && !(may_overlap && offset > 0 && rest > (size / 2).min(4)) {
            size /= 2;
        }
        pieces.push((bits_type(8 * size), offset.min(length - size)));
        offset += size;
    }
    pieces
}

#[inline(never)]
fn block_operation(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId) -> Option<()> {
    let length = editor[editor.operand(id, 2)].constant().filter(|&length| length <= LONGEST_INLINE_COPY)? as u32;
    let (to, from, destination) = (editor.operand(id, 0), editor.operand(id, 1), *editor.access(id)?);
    let may_overlap = !destination.is_volatile() && is_whole(target, editor, &destination.piece(Type::I64, length % 4));
    let pieces = copy_pieces(length, &destination, may_overlap);
    // Every load comes before the first store, which is what overlapping ranges need.
    let source = editor.source_access(id).copied();
    let value = |&(ty, offset): &(Type, u32)| match source {
        Some(source) => load_piece(editor, from, &source, ty, offset),
        None => repeated(editor, from, ty),
    };
    let values: Vec<NodeId> = pieces.iter().map(value).collect();
    for (value, (_, offset)) in values.into_iter().zip(pieces) {
        store_piece(editor, to, &destination, value, offset);
    }
    editor.remove(id);
    Some(())
}

/// A value with `byte` in each of its bytes.
fn repeated(editor: &mut Editor<'_>, byte: NodeId, ty: Type) -> NodeId {
    let wide = editor.cast(Op::ZExt, Type::I32, byte);
    let dword = editor.with_constant(Op::Mul, wide, 0x0101_0101, Flags::empty());
    if ty.bits() < 32 {
        editor.cast(Op::Trunc, ty, dword)
    } else {
        editor.concat(ty, &[dword; 4][..ty.bits() as usize / 32])
    }
}

/// Whether a flat pointer is a global one, cast and perhaps moved along.
fn is_cast_from_global(editor: &Editor<'_>, pointer: NodeId) -> bool {
    let source = |&id: &NodeId| {
        matches!(editor[id].op(), Op::PtrAdd | Op::Bitcast | Op::AddrSpaceCast).then(|| editor.operand(id, 0))
    };
    let mut spaces =
        std::iter::successors(Some(pointer), source).take(MAX_POINTER_STEPS).map(|id| editor[id].ty().space());
    matches!(
        spaces.find(|&space| space != Some(AddressSpace::FLAT)),
        Some(Some(AddressSpace::GLOBAL | AddressSpace::CONSTANT))
    )
}

#[inline(never)]
fn call(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId) -> Option<()> {
    let intrinsic = editor.intrinsic(id)?;
    let (is_prefetch, loads_to_lds) = (intrinsic == IntrinsicId::Prefetch, intrinsic == IntrinsicId::LoadToLds);
    if !is_prefetch && !loads_to_lds {
        return None;
    }
    let mut operands: SmallVec<[NodeId; 5]> = editor.operands(id).into();
    let mut space = editor[*operands.first()?].ty().space()?;
    if loads_to_lds && space == AddressSpace::FLAT && is_cast_from_global(editor, operands[0]) {
        space = AddressSpace::GLOBAL;
        operands[0] = editor.cast(Op::Bitcast, Type::pointer(space), operands[0]);
    }
    let constant = |index: usize| editor[*operands.get(index)?].constant();
    let name = match space {
        AddressSpace::GLOBAL if loads_to_lds => "llvm.amdgcn.global.load.lds",
        // Only data has a prefetch instruction.
        _ if loads_to_lds || !target.traits.prefetch || constant(3)? != 1 => return None,
        AddressSpace::FLAT => "llvm.amdgcn.flat.prefetch",
        AddressSpace::GLOBAL | AddressSpace::CONSTANT => "llvm.amdgcn.global.prefetch",
        _ => return None,
    };
    if is_prefetch {
        // The less local the data, the wider the scope of the cache that gets it.
        let policy = [24, 16, 8][constant(2)?.min(2) as usize];
        operands = SmallVec::from_slice(&[operands[0], editor.constant(Type::I32, policy)]);
    }
    let callee = Callee { name: editor.symbol(name), effects: Effects::Writes, uniformity: Uniformity::Divergent };
    let new = editor.call(callee, editor[id].ty(), &operands);
    editor.replace(id, new);
    Some(())
}
