//! Nodes as Rust values, so that an expansion reads like the formula that it is.

use std::cell::RefCell;
use std::ops;

use flatsel::dag::{
    Callee, Condition, Editor, Effects, Extension, Flags, FloatCondition, NodeId, Op, Payload, Type, Uniformity,
    low_mask, sign_extend,
};
use smallvec::SmallVec;

/// A node of a type that the patterns know. Operators add nodes at the editor's cursor. They work
/// on integers and floats alike, and `>>` is the logical shift.
#[derive(Clone, Copy)]
pub(super) struct Term<'e, 'f> {
    pub editor: &'e RefCell<Editor<'f>>,
    pub id: NodeId,
}

impl<'e, 'f> Term<'e, 'f> {
    pub fn build(editor: &'e RefCell<Editor<'f>>, make: impl FnOnce(&mut Editor<'f>) -> NodeId) -> Self {
        Term { editor, id: make(&mut editor.borrow_mut()) }
    }

    /// A call of `toy.{name}`, which a pattern turns into the instruction of that name.
    pub fn instruction(
        editor: &'e RefCell<Editor<'f>>,
        name: &str,
        (effects, uniformity): (Effects, Uniformity),
        ty: Type,
        operands: &[Self],
    ) -> Self {
        let operands: SmallVec<[NodeId; 6]> = operands.iter().map(|operand| operand.id).collect();
        Self::build(editor, |editor| {
            let name = editor.symbol(["toy.", name].concat());
            editor.call(Callee { name, effects, uniformity }, ty, &operands)
        })
    }

    /// An [instruction](Self::instruction) that is a function of `self` and `others`.
    pub fn call_as(self, ty: Type, name: &str, others: &[Self]) -> Self {
        let operands: SmallVec<[Self; 6]> = [self].into_iter().chain(others.iter().copied()).collect();
        Self::instruction(self.editor, name, (Effects::None, Uniformity::AsOperands), ty, &operands)
    }

    /// The same, when the result has the type of `self`.
    pub fn call(self, name: &str, others: &[Self]) -> Self {
        self.call_as(self.ty(), name, others)
    }

    pub fn ty(self) -> Type {
        self.editor.borrow()[self.id].ty()
    }

    pub fn bits(self) -> u32 {
        self.ty().bits()
    }

    pub fn constant(self) -> Option<u64> {
        self.editor.borrow()[self.id].constant()
    }

    /// The constant with these bits and the type of `self`.
    pub fn like(self, bits: u64) -> Self {
        let ty = self.ty();
        Self::build(self.editor, |editor| editor.constant(ty, bits))
    }

    /// The float with this value and the type of `self`.
    pub fn real(self, value: f64) -> Self {
        self.like(if self.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    /// An `i32` constant.
    pub fn word(self, value: i64) -> Self {
        Self::build(self.editor, |editor| editor.constant(Type::I32, value as u64))
    }

    pub fn unary(self, op: Op, ty: Type) -> Self {
        Self::build(self.editor, |editor| editor.cast(op, ty, self.id))
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Self {
        Self::build(self.editor, |editor| {
            let source = if editor[self.id].op() == Op::Bitcast { editor.operand(self.id, 0) } else { self.id };
            editor.cast(Op::Bitcast, ty, source)
        })
    }

    pub fn as_int(self) -> Self {
        self.cast(Type::int(self.bits() as u16))
    }

    pub fn binary(self, op: Op, other: Self, flags: Flags) -> Self {
        Self::build(self.editor, |editor| editor.binary(op, self.id, other.id, flags))
    }

    fn arithmetic(self, integer: Op, float: Op, other: Self) -> Self {
        self.binary(if self.ty().has_floats() { float } else { integer }, other, Flags::empty())
    }

    pub fn ashr(self, amount: u32) -> Self {
        self.binary(Op::AShr, self.like(amount.into()), Flags::empty())
    }

    pub fn compare(self, condition: Condition, other: Self) -> Self {
        Self::build(self.editor, |editor| editor.compare(condition, self.id, other.id))
    }

    pub fn is_zero(self) -> Self {
        self.compare(Condition::Eq, self.like(0))
    }

    pub fn compare_floats(self, condition: FloatCondition, other: Self) -> Self {
        Self::build(self.editor, |editor| match condition {
            FloatCondition::False | FloatCondition::True => editor.constant(Type::I1, condition as u64),
            _ => editor.node_with(
                Op::FCmp,
                Type::I1,
                &[self.id, other.id],
                Flags::empty(),
                Payload::FloatCondition(condition),
            ),
        })
    }

    /// `then` where this condition holds, else `otherwise`.
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        match (self.constant(), then.bits()) {
            (Some(holds), _) => [otherwise, then][holds as usize],
            _ if then.id == otherwise.id => then,
            (_, 1) if otherwise.constant() == Some(0) => self & then,
            (_, 1) if then.constant() == Some(1) => self | otherwise,
            (_, 1) => (self & then) | (!self & otherwise),
            (_, 64) => {
                let half = |index| self.select(then.dword(index), otherwise.dword(index));
                half(0).join(half(1)).cast(then.ty())
            }
            _ => {
                let [a, b] = [then, otherwise].map(|value| value.as_int().id);
                Self::build(self.editor, |editor| editor.select(self.id, a, b)).cast(then.ty())
            }
        }
    }

    /// One 32-bit register of a value, as an `i32`.
    pub fn dword(self, index: u32) -> Self {
        Self::build(self.editor, |editor| {
            let source = if editor[self.id].op() == Op::Bitcast { editor.operand(self.id, 0) } else { self.id };
            let is_word = |&operand: &NodeId| editor[operand].ty() == Type::I32;
            match (editor[source].op(), editor.operands(source)) {
                (Op::Concat, parts) if parts.iter().all(is_word) => parts[index as usize],
                (Op::ZExt | Op::SExt, &[low]) if index == 0 && is_word(&low) => low,
                (Op::ZExt, [low]) if is_word(low) => editor.constant(Type::I32, 0),
                _ => editor.slice(Type::I32, source, 32 * index),
            }
        })
    }

    /// Applies `change` to each register of a scalar.
    pub fn each_dword(self, change: impl Fn(Self, u32) -> Self) -> Self {
        match self.bits() {
            1 => change(self.extend(1, false), 0).resize(Type::I1, false),
            32 => change(self.as_int(), 0).cast(self.ty()),
            _ => change(self.dword(0), 0).join(change(self.dword(1), 1)).cast(self.ty()),
        }
    }

    pub fn first_lane(self) -> Self {
        self.each_dword(|dword, _| {
            Self::build(self.editor, |editor| editor.node(Op::ReadFirstLane, Type::I32, &[dword.id], Flags::empty()))
        })
    }

    /// The `i64` whose low half is `self`.
    pub fn join(self, high: Self) -> Self {
        let halves = self.constant().zip(high.constant());
        Self::build(self.editor, |editor| match halves {
            Some((low, high)) => editor.constant(Type::I64, high << 32 | low),
            None => editor.concat(Type::I64, &[self.id, high.id]),
        })
    }

    /// The low `bits` bits of an integer, extended over the rest of it. A condition becomes an `i32`.
    pub fn extend(self, bits: u32, signed: bool) -> Self {
        let width = self.bits();
        if width == 1 {
            return self.select(self.word(if signed { -1 } else { 1 }), self.word(0));
        }
        let active = self.editor.borrow().known_bits(self.id).active_bits(width);
        match self.constant() {
            _ if bits == width || active + u32::from(signed) <= bits => self,
            _ if !signed => self & low_mask(bits),
            Some(value) => self.like(sign_extend(value, bits) as u64),
            None if self.is_load_with_sign(bits) => self,
            None => (self << u64::from(width - bits)).ashr(width - bits),
        }
    }

    fn is_load_with_sign(self, bits: u32) -> bool {
        self.editor.borrow().access(self.id).is_some_and(|it| it.extension == Extension::Sign && it.ty.bits() <= bits)
    }

    /// An integer as a register of type `ty`: cut down, or widened with its sign or with zeros.
    pub fn resize(self, ty: Type, signed: bool) -> Self {
        match (self.bits(), ty.bits()) {
            (1, 1) | (32, 32) | (64, 64) => self,
            (1, _) => self.extend(1, signed).resize(ty, signed),
            (_, 1) => self.dword(0).extend(1, false).compare(Condition::Ne, self.word(0)),
            (_, 32) => self.dword(0),
            _ => self.unary(if signed { Op::SExt } else { Op::ZExt }, ty),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $integer:ident $float:ident,)*) => {$(
        impl ops::$trait for Term<'_, '_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.arithmetic(Op::$integer, Op::$float, other)
            }
        }

        impl ops::$trait<u64> for Term<'_, '_> {
            type Output = Self;
            fn $method(self, bits: u64) -> Self {
                self.arithmetic(Op::$integer, Op::$float, self.like(bits))
            }
        }
    )*};
}

operators! {
    Add add Add FAdd,
    Sub sub Sub FSub,
    Mul mul Mul FMul,
    BitAnd bitand And And,
    BitOr bitor Or Or,
    BitXor bitxor Xor Xor,
    Shl shl Shl Shl,
    Shr shr LShr LShr,
}

impl ops::Not for Term<'_, '_> {
    type Output = Self;
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

impl ops::Neg for Term<'_, '_> {
    type Output = Self;
    fn neg(self) -> Self {
        if self.ty().has_floats() { self.flip_sign(self.bits()) } else { self.like(0) - self }
    }
}
