//! Gives `undef` one value wherever a later step might use it more often than the source does.
//!
//! `undef` may be another value at each use. A split access uses its address once for each piece, an atomic loop uses
//! its operands in every iteration, a selector repeats an address's arithmetic in each access that folds it, and a
//! pattern may name an operand twice. All would need a `freeze`, which would also hide the address from the selectors.
//!
//! From here on, a parameter, a load, a call or a phi is a register, and so one value. That leaves the constant `undef`,
//! which becomes `IMPLICIT_DEF`. Zero is one of its values, so it becomes zero unless its bits are only moved about.

use cranelift_entity::EntityRef;
use flatsel_dag::{Editor, Function, Kind, NodeId, Op, Type};

/// Whether a node of this kind may hand on the bits of an `undef` that no instruction has written.
pub(super) fn may_carry_undef(op: Op) -> bool {
    op == Op::Undef || moves_operand(op, 0)
}

/// Whether an operation only moves the bits of this operand into its result.
fn moves_operand(op: Op, index: usize) -> bool {
    match op {
        Op::Concat | Op::Slice | Op::Bitcast | Op::Trunc | Op::AnyExt | Op::LaneCopy => true,
        Op::ExtractElement => index == 0,
        Op::InsertElement => index < 2,
        _ => false,
    }
}

/// Whether exactly one instruction reads each bit of this operand, or none does.
fn reads_once(function: &Function, id: NodeId, index: usize) -> bool {
    match function[id].op() {
        Op::Store => index == 0,
        Op::Phi | Op::Call | Op::Return | Op::Assume | Op::IfBreak | Op::Else | Op::Loop | Op::EndCf => true,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FNeg | Op::FCmp => true,
        op => moves_operand(op, index),
    }
}

/// Replaces with zero each `undef` that may come to be read twice.
///
/// A `freeze` makes no instruction, so the `poison` that reaches one is replaced too.
pub(super) fn resolve(function: &mut Function) {
    let mut uses = Vec::new();
    for id in function.placed_nodes() {
        let indices = (0..function.operands(id).len()).filter(|&index| !reads_once(function, id, index));
        uses.extend(indices.map(|index| Use { user: id, index, is_frozen: function[id].op() == Op::Freeze }));
    }
    // The uses that reach a `freeze` ask for more, so they go first and no node is visited twice.
    uses.sort_by_key(|it| it.is_frozen);
    let mut is_visited = vec![false; function.node_count()];
    let mut undefined = Vec::new();
    while let Some(next @ Use { user, index, is_frozen }) = uses.pop() {
        let value = function.operand(user, index);
        let op = function[value].op();
        if op == Op::Undef || op == Op::Poison && is_frozen {
            undefined.push(next);
        } else if !std::mem::replace(&mut is_visited[value.index()], true) {
            let indices = (0..function.operands(value).len()).filter(|&index| moves_operand(op, index));
            uses.extend(indices.map(|index| Use { user: value, index, is_frozen }));
        }
    }
    let mut editor = Editor::new(function);
    for Use { user, index, .. } in undefined {
        let ty = editor[editor.operand(user, index)].ty();
        if matches!(ty.kind(), Kind::Void | Kind::Opaque) {
            continue;
        }
        editor.goto_before(user);
        let zero = zero(&mut editor, ty);
        editor.set_operand(user, index, zero);
    }
}

#[derive(Clone, Copy)]
struct Use {
    user: NodeId,
    index: usize,
    /// Whether its bits reach a `freeze`.
    is_frozen: bool,
}

fn zero(editor: &mut Editor<'_>, ty: Type) -> NodeId {
    if ty.is_word() {
        return editor.constant(ty, 0);
    }
    let widths = (0..ty.bits()).step_by(32).map(|start| (ty.bits() - start).min(32));
    let parts: Vec<NodeId> = widths.map(|bits| editor.constant(Type::int(bits as u16), 0)).collect();
    editor.concat(ty, &parts)
}
