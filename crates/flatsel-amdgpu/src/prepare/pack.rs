//! Lowers the parts of values that are not whole registers to shifts and masks on dwords.

use flatsel_dag::{Editor, Flags, NodeId, Op, Type};
use smallvec::SmallVec;

use super::combine::{bits_type, parts_between};

/// A value with more parts than this stays generic, since regrouping looks through all of them for each dword.
const MAX_PARTS: usize = 1024;

/// Whether a node needs no lowering.
#[inline]
pub(super) fn is_of_registers(editor: &Editor<'_>, id: NodeId) -> bool {
    let (node, type_of) = (&editor[id], |id: NodeId| editor[id].ty());
    let ty = node.ty();
    match node.op() {
        Op::Slice => {
            let ends_the_value = || node.first_bit() + ty.bits() == type_of(editor.operand(id, 0)).bits();
            node.first_bit().is_multiple_of(32) && (ty.bits() > 16 || ends_the_value()) || ty.bits() > u16::MAX.into()
        }
        Op::Concat => match editor.operands(id) {
            &[low, high] if matches!(type_of(low), Type::I16 | Type::F16 | Type::BF16) => {
                type_of(low) == type_of(high) && (ty.is_word() || ty.element_bits() == 16)
            }
            parts => {
                let mut all_but_last = parts.iter().rev().skip(1);
                parts.len() > MAX_PARTS || all_but_last.all(|&part| type_of(part).bits().is_multiple_of(32))
            }
        },
        // Patterns extend bytes and halves to 32 bits, and dwords to 64.
        Op::ZExt | Op::SExt => {
            let from = type_of(editor.operand(id, 0)).bits();
            ty.is_vector() || from == 1 || from >= 32 || matches!((from, ty.bits()), (8, 16 | 32) | (16, 32))
        }
        _ => true,
    }
}

/// Takes one step towards nodes that selection covers, and says whether one was needed.
#[inline]
pub(super) fn lower(editor: &mut Editor<'_>, id: NodeId) -> bool {
    let value = match editor[id].op() {
        _ if is_of_registers(editor, id) => return false,
        Op::Slice => slice(editor, id),
        Op::Concat => concat(editor, id),
        _ => extension(editor, id),
    };
    editor.replace(id, value);
    value != id
}

/// A value of at most 32 bits as an `i32`.
fn widened(editor: &mut Editor<'_>, extension: Op, value: NodeId) -> NodeId {
    let value = editor.cast(Op::Bitcast, Type::int(editor[value].ty().bits() as u16), value);
    editor.cast(extension, Type::I32, value)
}

/// The low bits of an `i32` as a value of type `ty`.
fn narrowed(editor: &mut Editor<'_>, ty: Type, dword: NodeId) -> NodeId {
    let value = editor.cast(Op::Trunc, Type::int(ty.bits() as u16), dword);
    editor.cast(Op::Bitcast, ty, value)
}

/// Whether a value comes straight from memory, with nothing claimed of its bits.
fn is_loaded(editor: &Editor<'_>, mut value: NodeId) -> bool {
    if matches!(editor[value].op(), Op::Slice | Op::Trunc) {
        value = editor.operand(value, 0);
    }
    editor[value].op() == Op::Load && editor.declared_range(value).is_none()
}

fn slice(editor: &mut Editor<'_>, id: NodeId) -> NodeId {
    let (ty, start, whole) = (editor[id].ty(), editor[id].first_bit(), editor.operand(id, 0));
    let shift = start % 32;
    let room = (editor[whole].ty().bits() - (start - shift)).min(32);
    if shift + ty.bits() > 32 {
        let first = editor.slice(bits_type(32 - shift), whole, start);
        let rest = editor.slice(bits_type(ty.bits() + shift - 32), whole, start + 32 - shift);
        return editor.concat(ty, &[first, rest]);
    }
    let dword = editor.slice(bits_type(room), whole, start - shift);
    let dword = if shift == 0 { dword } else { widened(editor, Op::AnyExt, dword) };
    let shifted = editor.with_constant(Op::LShr, dword, shift.into(), Flags::empty());
    narrowed(editor, ty, shifted)
}

fn concat(editor: &mut Editor<'_>, id: NodeId) -> NodeId {
    let ty = editor[id].ty();
    let count = editor.operands(id).len();
    if ty.bits() > 32 {
        let halves = if ty.element_bits() == 16 { ty.element().vector(2) } else { Type::I32 };
        let dword = |start: u32| {
            let end = ty.bits().min(start + 32);
            parts_between(
                editor,
                if end - start == 32 { halves } else { bits_type(end - start) },
                id,
                (0, 0),
                start..end,
            )
        };
        let dwords: SmallVec<[NodeId; 4]> = (0..ty.bits()).step_by(32).map(dword).collect();
        return editor.concat(ty, &dwords);
    }
    if count == 2 && ty.bits() == 32 && editor[editor.operand(id, 0)].ty().bits() == 16 {
        let halves = [0, 1].map(|index| editor.cast(Op::Bitcast, Type::I16, editor.operand(id, index)));
        let pair = editor.concat(if ty.element_bits() == 16 { Type::I16.vector(2) } else { Type::I32 }, &halves);
        return editor.cast(Op::Bitcast, ty, pair);
    }
    let mut packed = editor.constant(Type::I32, 0);
    let mut shift = 0;
    for index in 0..count {
        let part = editor.operand(id, index);
        if !editor[part].op().is_undefined() {
            // What is known of a poison element need not be true of its register, and must not spoil its neighbours.
            let part = if editor[part].op() == Op::Constant || is_loaded(editor, part) {
                part
            } else {
                editor.node(Op::Freeze, editor[part].ty(), &[part], Flags::empty())
            };
            let wide = widened(editor, if index + 1 == count { Op::AnyExt } else { Op::ZExt }, part);
            let wide = editor.with_constant(Op::Shl, wide, shift, Flags::empty());
            packed = editor.binary(Op::Or, packed, wide, Flags::empty());
        }
        shift += i64::from(editor[part].ty().bits());
    }
    narrowed(editor, ty, packed)
}

fn extension(editor: &mut Editor<'_>, id: NodeId) -> NodeId {
    let (op, ty, value) = (editor[id].op(), editor[id].ty(), editor.operand(id, 0));
    let from = editor[value].ty().bits();
    let dword = if matches!(from, 8 | 16) && ty.bits() > 32 {
        // An extension that was not folded into its load stays apart from it.
        let is_loaded = editor[value].op() == Op::Load;
        let value =
            if is_loaded { editor.node(Op::Freeze, editor[value].ty(), &[value], Flags::empty()) } else { value };
        editor.cast(op, Type::I32, value)
    } else {
        let dword = editor.cast(Op::AnyExt, Type::I32, value);
        let top = editor.with_constant(Op::Shl, dword, (32 - from).into(), Flags::empty());
        editor.with_constant(if op == Op::SExt { Op::AShr } else { Op::LShr }, top, (32 - from).into(), Flags::empty())
    };
    editor.resize(op, ty, dword)
}
