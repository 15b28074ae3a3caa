//! Constructors that fold constants and identities, so that stages need not.

use crate::{Condition, Editor, Flags, NodeId, Op, Payload, Type, low_mask, sign_extend};

impl Editor<'_> {
    /// An operation on two values, whose type is that of the first.
    #[inline(never)]
    pub fn binary(&mut self, op: Op, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        let (mut a, mut b) = (self.resolve(a), self.resolve(b));
        if op.is_commutative() && self[a].op == Op::Constant {
            (a, b) = (b, a);
        }
        self.fold_binary(op, a, b).unwrap_or_else(|| self.node(op, self[a].ty, &[a, b], flags))
    }

    /// An operation on a scalar and a constant of its width.
    #[inline(never)]
    pub fn with_constant(&mut self, op: Op, a: NodeId, constant: i64, flags: Flags) -> NodeId {
        let constant = self.constant(self[a].ty.as_int(), constant as u64);
        self.binary(op, a, constant, flags)
    }

    /// An extension, truncation or bitcast. To the operand's own type it is the operand.
    #[inline(never)]
    pub fn cast(&mut self, op: Op, ty: Type, value: NodeId) -> NodeId {
        let value = self.resolve(value);
        self.fold_cast(op, ty, value).unwrap_or_else(|| self.node(op, ty, &[value], Flags::empty()))
    }

    /// An integer at another width: truncated, or widened by `extension`.
    pub fn resize(&mut self, extension: Op, ty: Type, value: NodeId) -> NodeId {
        self.cast(if ty.bits() < self[value].ty.bits() { Op::Trunc } else { extension }, ty, value)
    }

    /// The bits of `value` from bit `offset`, as type `ty`.
    #[inline(never)]
    pub fn slice(&mut self, ty: Type, value: NodeId, offset: u32) -> NodeId {
        let value = self.resolve(value);
        if ty.bits() == self[value].ty.bits() {
            return self.cast(Op::Bitcast, ty, value);
        }
        match self[value].constant() {
            Some(bits) if ty.is_word() => self.constant(ty, bits >> offset),
            _ if self[value].op.is_undefined() => self.undefined(self[value].op, ty),
            _ => self.node_with(Op::Slice, ty, &[value], Flags::empty(), Payload::FirstBit(offset)),
        }
    }

    /// The bits of `parts` side by side, as type `ty`.
    pub fn concat(&mut self, ty: Type, parts: &[NodeId]) -> NodeId {
        match parts {
            [only] => self.cast(Op::Bitcast, ty, *only),
            _ => self.node(Op::Concat, ty, parts, Flags::empty()),
        }
    }

    /// An integer or pointer comparison.
    pub fn compare(&mut self, condition: Condition, a: NodeId, b: NodeId) -> NodeId {
        let ty = self[a].ty.with_element(Type::I1);
        self.node_with(Op::ICmp, ty, &[a, b], Flags::empty(), Payload::Condition(condition))
    }

    /// One of two values.
    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        self.node(Op::Select, self[if_true].ty, &[condition, if_true, if_false], Flags::empty())
    }

    /// The value of a binary operation, when it is a constant or one of the operands.
    #[inline]
    pub fn fold_binary(&mut self, op: Op, a: NodeId, b: NodeId) -> Option<NodeId> {
        let ty = self[a].ty;
        Some(match Folded::binary(op, ty, self[a].constant(), self[b].constant()?)? {
            Folded::FirstOperand => a,
            Folded::Constant(bits) => self.constant(ty, bits),
        })
    }

    /// The value of a cast, when it is a constant, undefined, or the operand itself.
    #[inline]
    pub fn fold_cast(&mut self, op: Op, ty: Type, value: NodeId) -> Option<NodeId> {
        let from = self[value];
        if from.ty != ty && from.op.is_undefined() && matches!(op, Op::Bitcast | Op::Trunc | Op::AnyExt) {
            return Some(self.undefined(from.op, ty));
        }
        Some(match Folded::cast(op, ty, from.ty, from.constant())? {
            Folded::FirstOperand => value,
            Folded::Constant(bits) => self.constant(ty, bits),
        })
    }
}

/// What an operation comes to when it needs no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// It changes nothing.
    FirstOperand,
    /// A constant, whose bits beyond the result's width are to be dropped.
    Constant(u64),
}

impl Folded {
    /// Folds `x op y`, where `x` is given if it is a constant too.
    #[inline]
    pub fn binary(op: Op, ty: Type, x: Option<u64>, y: u64) -> Option<Self> {
        let bits = ty.bits();
        let Some(x) = x else {
            return match (op, y) {
                (Op::Add | Op::PtrAdd | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, 0)
                | (Op::Mul | Op::UDiv, 1) => Some(Self::FirstOperand),
                (Op::Mul | Op::And, 0) => Some(Self::Constant(0)),
                (Op::And, _) if y == low_mask(bits) => Some(Self::FirstOperand),
                _ => None,
            };
        };
        Some(Self::Constant(match op {
            Op::Add | Op::PtrAdd => x.wrapping_add(y),
            Op::Sub => x.wrapping_sub(y),
            Op::Mul => x.wrapping_mul(y),
            Op::And => x & y,
            Op::Or => x | y,
            Op::Xor => x ^ y,
            Op::Shl if y < u64::from(bits) => x << y,
            Op::LShr if y < u64::from(bits) => x >> y,
            Op::AShr if y < u64::from(bits) => (sign_extend(x, bits) >> y) as u64,
            _ => return None,
        }))
    }

    /// Folds a cast of a value of type `from`, which is given if it is a constant.
    #[inline]
    pub fn cast(op: Op, ty: Type, from: Type, value: Option<u64>) -> Option<Self> {
        match (op, value) {
            _ if from == ty => Some(Self::FirstOperand),
            _ if !ty.is_word() => None,
            (Op::SExt, Some(bits)) => Some(Self::Constant(sign_extend(bits, from.bits()) as u64)),
            (Op::ZExt | Op::AnyExt | Op::Trunc | Op::Bitcast, Some(bits)) => Some(Self::Constant(bits)),
            _ => None,
        }
    }
}
