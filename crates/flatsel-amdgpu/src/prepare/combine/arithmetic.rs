//! Constants, identities and casts.

use flatsel_dag::{AddressSpace, Editor, Flags, NodeId, Op, Type, low_mask};

use super::{Combiner, local_op, with_constant};

impl Combiner<'_> {
    #[inline(always)]
    pub(super) fn constants(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let is_sum = matches!(editor[id].op(), Op::Add | Op::PtrAdd);
        let may_fold = editor[editor.operand(id, 0)].op() == Op::Constant
            || editor[editor.operand(id, 1)].constant().is_some_and(|constant| constant == 0 || !is_sum);
        if may_fold { self.fold_constants(editor, id) } else { None }
    }

    fn fold_constants(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let node = editor[id];
        let op = node.op();
        let (a, b) = (editor.operand(id, 0), editor.operand(id, 1));
        let Some(constant) = editor[b].constant() else {
            let misplaced = op.is_commutative() && editor[a].op() == Op::Constant;
            return misplaced.then(|| editor.binary(op, b, a, node.flags()));
        };
        if let Some(folded) = editor.fold_binary(op, a, b) {
            return Some(folded);
        }
        let bits = node.ty().bits();
        let power = constant.is_power_of_two().then(|| i64::from(constant.trailing_zeros()));
        let (op, constant, flags) = match (op, power) {
            (Op::Sub, _) => (Op::Add, constant.wrapping_neg() as i64, Flags::empty()),
            // Multiplying by the sign bit is multiplying by a negative number, which the shift's nsw does not describe.
            (Op::Mul, Some(power)) if power + 1 == bits.into() => (Op::Shl, power, node.flags() & Flags::NUW),
            (Op::Mul, Some(power)) => (Op::Shl, power, node.flags()),
            (Op::UDiv, Some(power)) => (Op::LShr, power, Flags::empty()),
            (Op::URem, Some(_)) => (Op::And, constant as i64 - 1, Flags::empty()),
            (Op::And, _) if editor.known_bits(a).max(bits) & !constant == 0 => return Some(a),
            (Op::Shl | Op::LShr, _) => {
                let (inner, first) = with_constant(editor, a, op)?;
                let total = u64::try_from(first).ok()?.checked_add(constant).filter(|&total| total < bits.into())?;
                return Some(editor.with_constant(op, inner, total as i64, node.flags() & editor[a].flags()));
            }
            _ => return None,
        };
        Some(editor.with_constant(op, a, constant, flags))
    }

    pub(super) fn casts(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (op, ty) = (editor[id].op(), editor[id].ty());
        let value = editor.operand(id, 0);
        let from = editor[value].ty();
        if op == Op::AddrSpaceCast {
            let is_wide = |ty: Type| {
                matches!(ty.space(), Some(AddressSpace::FLAT | AddressSpace::GLOBAL | AddressSpace::CONSTANT))
            };
            return (is_wide(ty) && is_wide(from) && ty.bits() == from.bits())
                .then(|| editor.cast(Op::Bitcast, ty, value));
        }
        if let Some(folded) = editor.fold_cast(op, ty, value) {
            return Some(folded);
        }
        let inner_op = local_op(editor, value);
        if op == Op::Bitcast {
            return (inner_op? == Op::Bitcast).then(|| editor.cast(op, ty, editor.operand(value, 0)));
        }
        if ty.is_vector() {
            return None;
        }
        if op == Op::SExt && editor.known_bits(value).is_non_negative(from.bits()) {
            return Some(editor.node(Op::ZExt, ty, &[value], Flags::NNEG));
        }
        let inner_op = inner_op.filter(|op| matches!(op, Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt))?;
        let source = editor.operand(value, 0);
        let source_bits = editor[source].ty().bits();
        let extension = match (op, inner_op) {
            (Op::Trunc, Op::Trunc) | (Op::AnyExt, Op::Trunc) => Op::AnyExt,
            (Op::Trunc, _) => inner_op,
            // A narrow value reaches 64 bits by way of 32, which is where a selector finds its lane offset.
            _ if from.bits() == 32 && inner_op != Op::Trunc => return None,
            (Op::ZExt, Op::Trunc)
                if source_bits <= 32 && editor.known_bits(source).max(source_bits) <= low_mask(from.bits()) =>
            {
                Op::ZExt
            }
            (Op::ZExt | Op::SExt | Op::AnyExt, Op::ZExt) => Op::ZExt,
            (Op::SExt | Op::AnyExt, Op::SExt) => Op::SExt,
            (Op::AnyExt, Op::AnyExt) => Op::AnyExt,
            _ => return None,
        };
        Some(editor.resize(extension, ty, source))
    }
}
