//! What each read-modify-write writes, as ordinary arithmetic.

use flatsel_dag::{Callee, Condition, Editor, Effects, Flags, NodeId, Op, RmwOp, Uniformity};

/// The value that the atomic `id` leaves in memory that held `old`.
pub(super) fn new_value(editor: &mut Editor<'_>, id: NodeId, old: NodeId) -> NodeId {
    let value = editor.operand(id, 1);
    let Some(rmw) = editor.access(id).map(|access| access.rmw).filter(|_| editor[id].op() == Op::AtomicRmw) else {
        let matches = editor.compare(Condition::Eq, old, value);
        return editor.select(matches, editor.operand(id, 2), old);
    };
    let ty = editor[old].ty();
    let binary = |editor: &mut Editor<'_>, op| editor.binary(op, old, value, Flags::empty());
    let intrinsic = |editor: &mut Editor<'_>, name: &str| {
        let name = editor.symbol(format!("llvm.{name}.{ty}"));
        editor.call(Callee { name, effects: Effects::None, uniformity: Uniformity::AsOperands }, ty, &[old, value])
    };
    match rmw {
        RmwOp::Xchg => value,
        RmwOp::Add => binary(editor, Op::Add),
        RmwOp::Sub => binary(editor, Op::Sub),
        RmwOp::And => binary(editor, Op::And),
        RmwOp::Or => binary(editor, Op::Or),
        RmwOp::Xor => binary(editor, Op::Xor),
        RmwOp::Max => binary(editor, Op::SMax),
        RmwOp::Min => binary(editor, Op::SMin),
        RmwOp::UMax => binary(editor, Op::UMax),
        RmwOp::UMin => binary(editor, Op::UMin),
        RmwOp::FAdd => binary(editor, Op::FAdd),
        RmwOp::FSub => binary(editor, Op::FSub),
        RmwOp::FMax => intrinsic(editor, "maxnum"),
        RmwOp::FMin => intrinsic(editor, "minnum"),
        RmwOp::FMaximum => intrinsic(editor, "maximum"),
        RmwOp::FMinimum => intrinsic(editor, "minimum"),
        RmwOp::Nand => {
            let both = binary(editor, Op::And);
            editor.with_constant(Op::Xor, both, -1, Flags::empty())
        }
        RmwOp::UIncWrap => {
            let (wraps, zero) = (editor.compare(Condition::Uge, old, value), editor.constant(ty, 0));
            let next = editor.with_constant(Op::Add, old, 1, Flags::empty());
            editor.select(wraps, zero, next)
        }
        // From 0, the step down wraps to the largest value, so one minimum covers both cases that give the limit.
        RmwOp::UDecWrap => {
            let previous = editor.with_constant(Op::Add, old, -1, Flags::empty());
            editor.binary(Op::UMin, previous, value, Flags::empty())
        }
        RmwOp::USubCond | RmwOp::USubSat => {
            let (fits, difference) = (editor.compare(Condition::Uge, old, value), binary(editor, Op::Sub));
            let otherwise = if rmw == RmwOp::USubCond { old } else { editor.constant(ty, 0) };
            editor.select(fits, difference, otherwise)
        }
    }
}
