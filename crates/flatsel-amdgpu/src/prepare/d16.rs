//! Turns a load of one half of a packed register into a load that writes that half and keeps the other.

use flatsel_dag::{Access, Editor, Extension, NodeId, Op, Type};
use smallvec::SmallVec;

use super::combine::spaces_may_alias;
use super::{behind_bitcast, local_op};
use crate::{Family, Subtarget, family_of};

/// How far a load may move, and how many nodes may move for it. These keep the pass linear.
const MAX_DISTANCE: usize = 256;
const MAX_HOISTED: usize = 16;

pub(super) fn form_loads(target: &Subtarget, editor: &mut Editor<'_>) {
    let is_pair = |&id: &NodeId| {
        let ty = editor[id].ty();
        editor[id].op() == Op::Concat
            && editor.operands(id).len() == 2
            && [Type::I16.vector(2), Type::F16.vector(2)].contains(&ty)
    };
    let pairs: SmallVec<[NodeId; 4]> = editor.placed_nodes().filter(is_pair).collect();
    let mut formed = false;
    for &pair in pairs.iter().rev() {
        if editor[pair].block().is_some() {
            formed |= form(target, editor, pair, Op::LoadD16Hi)
                .or_else(|| form(target, editor, pair, Op::LoadD16Lo))
                .is_some();
        }
    }
    if formed {
        editor.remove_dead_nodes();
    }
}

fn form(target: &Subtarget, editor: &mut Editor<'_>, pair: NodeId, op: Op) -> Option<()> {
    editor.goto_before(pair);
    let half = usize::from(op == Op::LoadD16Hi);
    let (element, other) = (editor.operand(pair, half), editor.operand(pair, 1 - half));
    let load = behind_bitcast(editor, element);
    let is_lone = editor.use_count(element) == 1 && editor.use_count(load) == 1 && editor[load].ty() == Type::I16;
    if !is_lone || local_op(editor, load)? != Op::Load || family_of(target, editor, load)? != Family::Flat {
        return None;
    }
    let access = *editor.access(load).filter(|access| !access.is_atomic())?;
    let other = behind_bitcast(editor, other);
    let kept = if op == Op::LoadD16Hi { low_half_source(editor, other) } else { high_half_source(editor, other)? };

    // The new load needs the kept half, so either that moves up to the load or the load moves down to it.
    match nodes_to_hoist(editor, kept, load) {
        Some(nodes) => {
            editor.goto_before(load);
            for node in nodes {
                editor.move_to_cursor(node);
            }
        }
        None => can_sink(editor, load, &access, kept).then(|| editor.goto_after(kept))?,
    }
    editor.set_origin(editor.origin_id(load));
    let kept = editor.cast(Op::Bitcast, Type::int(editor[kept].ty().bits() as u16), kept);
    let kept = editor.cast(Op::AnyExt, Type::I32, kept);
    let kept = editor.cast(Op::Bitcast, Type::I16.vector(2), kept);
    let extension = if access.ty == Type::I16 { Extension::None } else { access.extension };
    let new = editor.memory(op, Type::I16.vector(2), &[editor.operand(load, 0), kept], Access { extension, ..access });
    let value = editor.cast(Op::Bitcast, editor[pair].ty(), new);
    // The old load gives way to its half of the new one, so that its value can still be traced.
    let loaded = editor.slice(Type::I16, new, 16 * half as u32);
    editor.replace(pair, value);
    editor.replace(load, loaded);
    Some(())
}

/// The dword that a half was truncated from.
fn truncated_dword(editor: &Editor<'_>, half: NodeId) -> Option<NodeId> {
    (local_op(editor, half)? == Op::Trunc)
        .then(|| editor.operand(half, 0))
        .filter(|&dword| editor[dword].ty() == Type::I32)
}

/// A value whose low 16 bits are `half`.
fn low_half_source(editor: &Editor<'_>, half: NodeId) -> NodeId {
    truncated_dword(editor, half).map_or(half, |dword| behind_bitcast(editor, dword))
}

/// A dword whose high 16 bits are `half`, if that costs no instruction.
fn high_half_source(editor: &mut Editor<'_>, half: NodeId) -> Option<NodeId> {
    match (editor[half].op(), editor[half].constant()) {
        (Op::Undef | Op::Poison, _) => return Some(editor.undef(Type::I32)),
        (_, Some(bits)) => return Some(editor.constant(Type::I32, bits << 16)),
        _ => {}
    }
    let shifted = truncated_dword(editor, half).filter(|&shifted| local_op(editor, shifted) == Some(Op::LShr))?;
    (editor[editor.operand(shifted, 1)].constant()? == 16).then(|| behind_bitcast(editor, editor.operand(shifted, 0)))
}

/// The nodes after `load` that `value` needs, in order, if they are all pure and none needs the load.
fn nodes_to_hoist(editor: &Editor<'_>, value: NodeId, load: NodeId) -> Option<SmallVec<[NodeId; 8]>> {
    let mut nodes: SmallVec<[NodeId; 8]> = SmallVec::new();
    let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_elem(value, 1);
    while let Some(id) = pending.pop() {
        if local_op(editor, id).is_none() || editor.precedes(id, load) || nodes.contains(&id) {
            continue;
        }
        if !editor[id].op().is_pure() || nodes.len() == MAX_HOISTED {
            return None;
        }
        nodes.push(id);
        pending.extend((0..editor.operands(id).len()).map(|index| editor.operand(id, index)));
    }
    nodes.sort_unstable_by(|&a, &b| editor.precedes(b, a).cmp(&editor.precedes(a, b)));
    Some(nodes)
}

/// Whether a load may wait until just after the later node `value`. Its one use is later still.
fn can_sink(editor: &Editor<'_>, load: NodeId, access: &Access, value: NodeId) -> bool {
    let conflicts = |id: NodeId| match editor.access(id) {
        Some(other) if editor[id].op() == Op::Store && other.is_simple() && access.is_simple() => {
            spaces_may_alias(Some(access.space), Some(other.space))
        }
        _ => editor.orders_memory(id),
    };
    let later = std::iter::successors(editor.next_node(load), |&id| editor.next_node(id));
    later.take(MAX_DISTANCE).take_while(|&id| !conflicts(id)).any(|id| id == value)
}
