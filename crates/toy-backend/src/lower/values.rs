//! Where the bits of each source value are.
//!
//! A value of any type is a list of pieces, each some bits of a node that fits in registers.
//! Bitcasts, truncations and shuffles only rearrange such lists. Code appears when a user asks for
//! the bits in the shape that it needs.

use flatsel::dag::{Flags, Kind, NodeId, Op, Type};
use smallvec::{SmallVec, smallvec};

use super::{Lowering, Result, Term};

#[derive(Clone, Copy)]
pub(super) struct Piece {
    node: NodeId,
    low: u32,
    width: u32,
}

impl Piece {
    /// The lowest `width` bits of a node.
    pub fn new(node: NodeId, width: u32) -> Self {
        Piece { node, low: 0, width }
    }
}

pub(super) type Pieces = SmallVec<[Piece; 1]>;

/// The type of the register that holds a scalar. Bits above a narrow value are arbitrary.
pub(super) fn container(scalar: Type) -> Type {
    match (scalar.kind(), scalar.bits()) {
        (_, 1 | 32 | 64) => scalar,
        (_, ..32) => Type::I32,
        _ => Type::I64,
    }
}

/// Cuts values apart from their lowest bit on.
pub(super) struct Cutter<'p> {
    rest: &'p [Piece],
    used: u32,
}

impl<'p> Cutter<'p> {
    pub fn new(pieces: &'p [Piece]) -> Self {
        Cutter { rest: pieces, used: 0 }
    }

    /// The next `width` bits, or as many as are left.
    pub fn take(&mut self, mut width: u32) -> Pieces {
        let mut taken = Pieces::new();
        while let (1.., [piece, later @ ..]) = (width, self.rest) {
            let count = width.min(piece.width - self.used);
            append(&mut taken, [Piece { low: piece.low + self.used, width: count, ..*piece }]);
            (self.used, width) = (self.used + count, width - count);
            if self.used == piece.width {
                (self.rest, self.used) = (later, 0);
            }
        }
        taken
    }
}

/// Adds pieces above the others, and mends those that were cut apart.
pub(super) fn append(pieces: &mut Pieces, more: impl IntoIterator<Item = Piece>) {
    for piece in more {
        match pieces.last_mut() {
            Some(last) if last.node == piece.node && last.low + last.width == piece.low => last.width += piece.width,
            _ => pieces.push(piece),
        }
    }
}

impl<'e, 'f> Lowering<'e, 'f> {
    /// The type of each scalar of a value, and their number. A wide integer counts as dwords.
    pub fn shape(&self, ty: Type) -> Result<(Type, u32)> {
        match (ty.kind(), ty.element_bits()) {
            (Kind::Int, 1..=64) | (Kind::Float | Kind::BFloat, 16 | 32 | 64) | (Kind::Pointer, 32 | 64) => {
                Ok((ty.element(), ty.lanes()))
            }
            (Kind::Int, bits) if bits % 32 == 0 => Ok((Type::I32, ty.bits() / 32)),
            _ => Err(format!("the type {ty}")),
        }
    }

    /// The pieces of a source value, for a use at the cursor.
    pub fn pieces(&mut self, value: NodeId) -> Result<Pieces> {
        let node = self.node(value);
        let mut pieces = match (node.op(), self.values.get(value).filter(|pieces| !pieces.is_empty())) {
            (_, Some(pieces)) => pieces.clone(),
            (Op::Constant, _) if container(node.ty()) == node.ty() => smallvec![Piece::new(value, node.ty().bits())],
            (Op::Constant, _) => {
                let constant = self.constant(container(node.ty()), node.constant().unwrap_or(0));
                smallvec![Piece::new(constant.id, node.ty().bits())]
            }
            // Zeros cost little, and no register is then ever read before it is written.
            (Op::Undef | Op::Poison, _) => self.zeros(node.ty().bits()),
            (Op::FrameIndex, _) => smallvec![Piece::new(value, 32)],
            (Op::GlobalAddress, _) => smallvec![Piece::new(self.global_address(value)?.id, node.ty().bits())],
            (Op::Argument, _) => self.argument(value),
            (op, _) => return Err(format!("this use of {}", op.name())),
        };
        if node.is_divergent() {
            for piece in &mut pieces {
                piece.node = self.after_loop(piece.node);
            }
        }
        Ok(pieces)
    }

    pub fn zeros(&self, width: u32) -> Pieces {
        let zero = self.constant(Type::I32, 0).id;
        (0..width).step_by(32).map(|low| Piece::new(zero, (width - low).min(32))).collect()
    }

    /// Lanes may leave a loop at different times, and later iterations then overwrite its scalar
    /// registers and lane masks. So a use outside the loop reads a copy in a vector register.
    fn after_loop(&mut self, id: NodeId) -> NodeId {
        let node = self.node(id);
        let is_stale = |defining| {
            let editor = self.editor.borrow();
            editor.is_temporally_divergent(defining, editor.block())
        };
        if (node.is_divergent() && node.ty() != Type::I1) || !node.block().is_some_and(is_stale) {
            return id;
        }
        if let Some(&copy) = self.lane_copies.get(&id) {
            return copy;
        }
        self.editor.borrow_mut().goto_after(id);
        let copy = self.lane_copy(id);
        self.editor.borrow_mut().goto_before(self.current);
        *self.lane_copies.entry(id).or_insert(copy)
    }

    fn lane_copy(&self, id: NodeId) -> NodeId {
        let term = self.term(id);
        let value = if term.bits() == 1 { term.extend(1, false) } else { term };
        let (ty, divergent) = (value.ty(), self.node(value.id).is_divergent());
        if divergent { value.id } else { self.editor.borrow_mut().node(Op::LaneCopy, ty, &[value.id], Flags::empty()) }
    }

    /// The pieces of a `LaneCopy` of `value`.
    pub fn lane_copies(&mut self, value: NodeId) -> Result<Pieces> {
        Ok(self.pieces(value)?.into_iter().map(|piece| Piece { node: self.lane_copy(piece.node), ..piece }).collect())
    }

    /// Each scalar of a source value, in its [`container`].
    pub fn scalars(&mut self, value: NodeId) -> Result<SmallVec<[Term<'e, 'f>; 4]>> {
        let (scalar, count) = self.shape(self.node(value).ty())?;
        let pieces = self.pieces(value)?;
        let mut cutter = Cutter::new(&pieces);
        Ok((0..count).map(|_| self.gather(&cutter.take(scalar.bits()), container(scalar))).collect())
    }

    pub fn scalar(&mut self, value: NodeId) -> Result<Term<'e, 'f>> {
        Ok(self.scalars(value)?[0])
    }

    /// Puts pieces side by side in registers of type `ty`.
    pub fn gather(&self, pieces: &[Piece], ty: Type) -> Term<'e, 'f> {
        let first = self.term(pieces[0].node);
        match (pieces, ty.bits()) {
            ([Piece { low: 0, .. }], bits) if bits == first.bits() => first.cast(ty),
            (_, 1) => self.gather_dword(pieces).resize(Type::I1, false),
            (_, 32) => self.gather_dword(pieces).cast(ty),
            _ => {
                let mut cutter = Cutter::new(pieces);
                let dwords: SmallVec<[_; 4]> =
                    (0..ty.bits() / 32).map(|_| self.gather_dword(&cutter.take(32))).collect();
                match dwords[..] {
                    [low, high] => low.join(high).cast(ty),
                    _ => {
                        let ids: SmallVec<[_; 4]> = dwords.iter().map(|dword| dword.id).collect();
                        Term::build(self.editor, |editor| editor.concat(ty, &ids))
                    }
                }
            }
        }
    }

    fn gather_dword(&self, pieces: &[Piece]) -> Term<'e, 'f> {
        let (mut result, mut filled) = (None, 0);
        for (index, piece) in pieces.iter().enumerate() {
            let source = self.term(piece.node);
            let (register, low) = (piece.low / 32, piece.low % 32);
            let mut field =
                if source.bits() == 1 { source.extend(1, false) } else { source.dword(register) >> u64::from(low) };
            if low + piece.width > 32 {
                field = field | source.dword(register + 1) << u64::from(32 - low);
            }
            if index + 1 < pieces.len() {
                field = field.extend(piece.width, false);
            }
            field = field << u64::from(filled);
            result = Some(result.map_or(field, |below| below | field));
            filled += piece.width;
        }
        result.unwrap_or_else(|| self.constant(Type::I32, 0))
    }
}
