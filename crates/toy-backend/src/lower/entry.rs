//! What a kernel is given: arguments, ids and the addresses of globals.

use flatsel::dag::{Access, AddressSpace, Effects, Flags, Node, NodeId, Op, Type, Uniformity};
use smallvec::smallvec;

use super::values::{Cutter, Piece, Pieces};
use super::{Lowering, Result, Term};
use crate::abi::Input;
use crate::processor::Generation;

/// Arguments of up to this many bytes in all stay in registers. Others are loaded by each block that uses them.
const RESIDENT_ARGUMENT_BYTES: u32 = 112;

impl<'e, 'f> Lowering<'e, 'f> {
    /// A register that the wave starts with.
    pub fn input(&self, input: Input) -> Term<'e, 'f> {
        let number = [self.constant(Type::I32, input as u64)];
        let (name, uniformity, ty) = match input {
            Input::DispatchPacket | Input::Arguments => {
                ("input", Uniformity::Uniform, Type::pointer(AddressSpace::CONSTANT))
            }
            Input::WorkitemIds => ("lane_input", Uniformity::Divergent, Type::I32),
            _ => ("input", Uniformity::Uniform, Type::I32),
        };
        Term::instruction(self.editor, name, (Effects::None, uniformity), ty, &number)
    }

    pub fn id(&self, node: Node) -> Term<'e, 'f> {
        match (node.op(), node.dimension(), self.processor.generation()) {
            (Op::WorkitemId, ..) if node.largest_id() == 0 => self.constant(Type::I32, 0),
            (Op::WorkitemId, axis, _) => {
                // The mask tells selection what the source knew about the id's size.
                let mask = (node.largest_id() + 1).next_power_of_two() - 1;
                self.input(Input::WorkitemIds) >> u64::from(10 * axis) & u64::from(mask)
            }
            (_, 0, _) => self.input(Input::GroupX),
            (_, 1, Generation::Rdna4) => self.input(Input::GroupY) & 0xffff,
            (_, 1, _) => self.input(Input::GroupY),
            (.., Generation::Rdna4) => self.input(Input::GroupY) >> 16,
            _ => self.input(Input::GroupZ),
        }
    }

    pub fn argument_address(&self, offset: u32) -> Term<'e, 'f> {
        self.input(Input::Arguments).binary(Op::PtrAdd, self.constant(Type::I64, offset.into()), Flags::INBOUNDS)
    }

    pub fn load_few_arguments(&mut self) {
        if self.abi.hidden_offset() <= RESIDENT_ARGUMENT_BYTES {
            let arguments: Vec<_> = self.editor.borrow().parameters().iter().map(|&(_, id)| id).collect();
            for id in arguments {
                self.values[id] = self.argument(id);
            }
        }
    }

    pub fn argument(&mut self, id: NodeId) -> Pieces {
        let key = (id, self.editor.borrow().block());
        if let Some(pieces) = self.arguments.get(&key) {
            return pieces.clone();
        }
        let (index, ty) = (self.node(id).object(), self.node(id).ty());
        let offset = self.abi.arguments.slots[index].offset;
        if self.editor.borrow().parameters()[index].0.by_reference.is_some() {
            return smallvec![Piece::new(self.argument_address(offset).id, 64)];
        }
        let pieces = self.load_launch_data(self.input(Input::Arguments), offset, ty);
        self.arguments.entry(key).or_insert(pieces).clone()
    }

    /// The register and the offset of an address in the arguments or in the dispatch packet.
    pub fn launch_data_at(&self, mut address: NodeId) -> Option<(Term<'e, 'f>, u32)> {
        let editor = self.editor.borrow();
        let mut offset = 0u64;
        // A hidden argument is two steps from the register, and a member of one three.
        for _ in 0..3 {
            if editor[address].op() == Op::PtrAdd {
                offset = offset.wrapping_add(editor[editor.operand(address, 1)].constant()?);
                address = editor.operand(address, 0);
            }
        }
        (editor.callee_name(address)? == "toy.input")
            .then_some((self.term(address), u16::try_from(offset).ok()?.into()))
    }

    /// Scalar loads take whole dwords, so a narrow value comes with its neighbours.
    pub fn load_launch_data(&self, base: Term<'e, 'f>, offset: u32, ty: Type) -> Pieces {
        let unit = if ty.bits().is_multiple_of(64) && offset.is_multiple_of(4) { Type::I64 } else { Type::I32 };
        let load = |start: u32| {
            let address = base.binary(Op::PtrAdd, self.constant(Type::I64, start.into()), Flags::INBOUNDS).id;
            let access = Access { align: 4, ..Access::new(AddressSpace::CONSTANT, unit) };
            Piece::new(self.editor.borrow_mut().memory(Op::Load, unit, &[address], access), unit.bits())
        };
        let loaded: Pieces = (offset & !3..offset + ty.bytes()).step_by(unit.bytes() as usize).map(load).collect();
        let mut cutter = Cutter::new(&loaded);
        cutter.take(offset % 4 * 8);
        cutter.take(ty.bits())
    }

    pub fn global_address(&mut self, id: NodeId) -> Result<Term<'e, 'f>> {
        let (index, ty) = (self.node(id).object(), self.node(id).ty());
        match ty.space() {
            Some(AddressSpace::LDS) => Ok(self.constant(ty, self.abi.lds.slots[index].offset.into())),
            Some(AddressSpace::GLOBAL | AddressSpace::CONSTANT) => {
                let index = [self.constant(Type::I32, index as u64)];
                Ok(Term::instruction(self.editor, "global_address", (Effects::None, Uniformity::Uniform), ty, &index))
            }
            _ => {
                let editor = self.editor.borrow();
                Err(format!("taking the address of `{}`", editor.text(editor.globals()[index].name)))
            }
        }
    }
}
