//! Accesses and address spaces. flatsel has cut FLAT-family accesses to size; the rest is done here.

use flatsel::dag::{Access, AddressSpace, Condition, Effects, Extension, Flags, Hints, NodeId, Op, Type, Uniformity};
use smallvec::{SmallVec, smallvec};

use super::values::{Cutter, Piece, Pieces};
use super::{Lowering, Result, Term};

/// The registers that an access of this many bytes fills.
fn registers(bytes: u32) -> Type {
    if bytes == 8 { Type::I64 } else { Type::dwords(bytes.div_ceil(4) as u16) }
}

impl<'e, 'f> Lowering<'e, 'f> {
    pub fn access(&mut self, id: NodeId, operands: &[NodeId]) -> Result<Pieces> {
        self.retired[id] = true;
        let (op, ty) = (self.node(id).op(), self.node(id).ty());
        let mut access = *self.editor.borrow().access(id).ok_or(op.name())?;
        let address = self.scalar(operands[op.address_operand().ok_or(op.name())?])?;
        if !matches!(access.space.0, 0 | 1 | 3 | 4 | 5) {
            return Err(format!("an access to {} memory", access.space));
        }
        let unchanging = access.space == AddressSpace::CONSTANT
            || access.space == AddressSpace::GLOBAL && access.hints.intersects(Hints::INVARIANT | Hints::NO_CLOBBER);
        let scalar = op == Op::Load
            && unchanging
            && access.is_simple()
            && access.align >= 4
            && access.bytes() % 4 == 0
            && !self.node(address.id).is_divergent();
        access.hints.set(Hints::VECTOR, !scalar);
        match op {
            Op::Load => self.load(address, access, ty),
            Op::Store => self.store(address, access, operands[0]).map(|()| Pieces::new()),
            Op::MemCopy | Op::MemMove | Op::MemSet => Err(format!("this {}", op.name())),
            _ if access.space == AddressSpace::LDS && ty.bits() < 32 => Err(format!("an LDS atomic on {ty}")),
            _ => {
                let mut inputs: SmallVec<[NodeId; 3]> = smallvec![address.id];
                for &operand in &operands[1..] {
                    let pieces = self.pieces(operand)?;
                    inputs.push(self.gather(&pieces, self.node(operand).ty()).id);
                }
                Ok(smallvec![Piece::new(self.editor.borrow_mut().memory(op, ty, &inputs, access), ty.bits())])
            }
        }
    }

    /// The address and the access of each instruction that an access needs.
    fn split(&self, address: Term<'e, 'f>, access: Access) -> Result<SmallVec<[(NodeId, Access); 1]>> {
        let mut parts = SmallVec::new();
        let mut offset = 0;
        while offset < access.bytes() {
            let left = access.bytes() - offset;
            let bytes = match access.space {
                AddressSpace::LDS => 1 << left.min(access.piece(access.ty, offset).align).min(16).ilog2(),
                _ if left == 12 && access.hints.contains(Hints::VECTOR) => left,
                _ => 1 << left.min(16).ilog2(),
            };
            let ty = if bytes < 4 { Type::int(8 * bytes as u16) } else { registers(bytes) };
            let distance = self.constant(address.ty().as_int(), offset.into());
            parts.push((
                address.binary(Op::PtrAdd, distance, Flags::INBOUNDS | Flags::NUW).id,
                access.piece(ty, offset),
            ));
            offset += bytes;
        }
        if access.is_atomic() && parts.len() > 1 {
            return Err("an atomic access that needs several instructions".to_owned());
        }
        Ok(parts)
    }

    fn load(&mut self, address: Term<'e, 'f>, access: Access, ty: Type) -> Result<Pieces> {
        let signed = access.extension == Extension::Sign;
        let load = |(address, mut part): (NodeId, Access)| {
            if part.bytes() < 4 {
                part.extension = if signed && part.ty == access.ty { Extension::Sign } else { Extension::Zero };
            }
            Piece::new(
                self.editor.borrow_mut().memory(Op::Load, registers(part.bytes()), &[address], part),
                part.ty.bits(),
            )
        };
        let pieces = match self.launch_data_at(address.id).filter(|_| access.is_simple()) {
            Some((base, offset)) => self.load_launch_data(base, offset, access.ty),
            None => self.split(address, access)?.into_iter().map(load).collect(),
        };
        if ty.bits() <= access.ty.bits() {
            return Ok(Cutter::new(&pieces).take(ty.bits()));
        }
        let extended =
            self.gather(&pieces, registers(access.bytes().next_multiple_of(4))).extend(access.ty.bits(), signed);
        if extended.bits() > 64 || ty.bits() > 64 {
            return Err(format!("an extending load to {ty}"));
        }
        Ok(smallvec![Piece::new(extended.resize(registers(ty.bytes().next_multiple_of(4)), signed).id, ty.bits())])
    }

    fn store(&mut self, address: Term<'e, 'f>, access: Access, value: NodeId) -> Result<()> {
        let mut pieces = self.slice(value, 0, access.ty.bits())?;
        pieces.extend(self.zeros(8 * access.bytes() - access.ty.bits()));
        let mut cutter = Cutter::new(&pieces);
        for (address, part) in self.split(address, access)? {
            let data = self.gather(&cutter.take(part.ty.bits()), registers(part.bytes())).id;
            self.editor.borrow_mut().memory(Op::Store, Type::VOID, &[data, address], part);
        }
        Ok(())
    }

    /// The high half of flat pointers into LDS or private memory.
    fn aperture(&self, space: AddressSpace) -> Result<Term<'e, 'f>> {
        let name = match space {
            AddressSpace::LDS => "shared_base",
            AddressSpace::PRIVATE => "private_base",
            _ => return Err(format!("a flat pointer to {space} memory")),
        };
        Ok(Term::instruction(self.editor, name, (Effects::None, Uniformity::Uniform), Type::I64, &[]).dword(1))
    }

    pub fn in_aperture(&self, pointer: Term<'e, 'f>, space: u32) -> Result<Term<'e, 'f>> {
        Ok(pointer.dword(1).compare(Condition::Eq, self.aperture(AddressSpace(space as u16))?))
    }

    /// Null is 0 in 64 bits and all ones in 32, since LDS and private memory start at 0.
    pub fn cast_pointer(&self, pointer: Term<'e, 'f>, to: Type) -> Result<Term<'e, 'f>> {
        let (bits, null) = (pointer.as_int(), pointer.word(-1));
        let [source, target] = [pointer.ty(), to].map(|ty| ty.space().unwrap_or_default());
        let converted = match (source, target) {
            _ if pointer.bits() == 64 && to.bits() == 64 => bits,
            (AddressSpace::FLAT, AddressSpace::LDS | AddressSpace::PRIVATE) => {
                bits.is_zero().select(null, bits.dword(0))
            }
            (_, AddressSpace::FLAT) => {
                let flat = bits.join(self.aperture(source)?);
                bits.compare(Condition::Eq, null).select(flat.like(0), flat)
            }
            _ => return Err(format!("a cast from {source} to {target} memory")),
        };
        Ok(converted.cast(to))
    }
}
