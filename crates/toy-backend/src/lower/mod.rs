//! Lowering: from any types and operations to those that have patterns.
//!
//! Afterwards every value is a condition, a 32- or 64-bit scalar, or the dwords of one access.
//! Arguments, ids and globals are reads of the registers that a wave starts with. One pass builds
//! the new nodes beside the old, which go at the end.

mod control;
mod entry;
mod float;
mod integer;
mod intrinsics;
mod memory;
mod term;
mod values;

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use flatsel::dag::{BlockId, Condition, Editor, Flags, Function, Node, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use control::expand_control_flow;
use term::Term;
use values::{Cutter, Piece, Pieces, append, container};

use crate::Error;
use crate::abi::Abi;
use crate::processor::Processor;

/// The error is the name of what is not supported.
type Result<T> = std::result::Result<T, String>;

struct Lowering<'e, 'f> {
    editor: &'e RefCell<Editor<'f>>,
    processor: Processor,
    abi: &'e mut Abi,
    /// The source node that the cursor is before.
    current: NodeId,
    values: SecondaryMap<NodeId, Pieces>,
    lane_copies: FxHashMap<NodeId, NodeId>,
    /// Arguments, by the block that loaded them.
    arguments: FxHashMap<(NodeId, BlockId), Pieces>,
    /// Each source phi, with the phis for its scalars.
    phis: Vec<(NodeId, SmallVec<[NodeId; 2]>)>,
    /// Each branch, with an `Assume` that keeps its new condition alive until it is put in.
    branches: Vec<(NodeId, NodeId)>,
    /// Source nodes that would not go by themselves.
    retired: SecondaryMap<NodeId, bool>,
}

/// Lowers a kernel that flatsel has prepared, and notes in `abi` what it asks of its launch.
pub(crate) fn lower(function: &mut Function, processor: Processor, abi: &mut Abi) -> std::result::Result<(), Error> {
    let nodes: Vec<NodeId> = function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)).collect();
    let values = SecondaryMap::with_capacity(function.node_count());
    let editor = RefCell::new(Editor::new(function));
    let mut lowering = Lowering {
        editor: &editor,
        processor,
        abi,
        current: nodes[0],
        values,
        lane_copies: FxHashMap::default(),
        arguments: FxHashMap::default(),
        phis: vec![],
        branches: vec![],
        retired: SecondaryMap::new(),
    };
    lowering.run(&nodes).map_err(|what| Error::unsupported(&editor.borrow(), lowering.current, &what))
}

impl<'e, 'f> Lowering<'e, 'f> {
    fn node(&self, id: NodeId) -> Node {
        self.editor.borrow()[id]
    }

    fn term(&self, id: NodeId) -> Term<'e, 'f> {
        Term { editor: self.editor, id }
    }

    fn constant(&self, ty: Type, bits: u64) -> Term<'e, 'f> {
        Term::build(self.editor, |editor| editor.constant(ty, bits))
    }

    fn goto(&mut self, id: NodeId) {
        self.current = id;
        self.editor.borrow_mut().goto_before(id);
    }

    fn run(&mut self, nodes: &[NodeId]) -> Result<()> {
        self.goto(nodes[0]);
        self.load_few_arguments();
        for &id in nodes {
            self.goto(id);
            self.values[id] = self.lower_node(id)?;
        }
        self.connect_phis()?;
        let mut editor = self.editor.borrow_mut();
        for &(branch, keeper) in &self.branches {
            let condition = editor.operand(keeper, 0);
            editor.set_operand(branch, 0, condition);
            editor.remove(keeper);
        }
        // Users go before what they use, so each retired node is unused by the time that it is reached.
        for &id in nodes.iter().rev() {
            if editor[id].block().is_some()
                && (self.retired[id] || editor.use_count(id) == 0 && !editor.has_effects(id))
            {
                editor.remove(id);
            }
        }
        editor.remove_dead_nodes();
        Ok(())
    }

    fn lower_node(&mut self, id: NodeId) -> Result<Pieces> {
        let node = self.node(id);
        let operands = SmallVec::<[NodeId; 4]>::from_slice(self.editor.borrow().operands(id));
        let width = node.ty().bits();
        match node.op() {
            Op::Bitcast | Op::Freeze => self.pieces(operands[0]),
            Op::Trunc if !node.ty().is_vector() => Ok(Cutter::new(&self.pieces(operands[0])?).take(width)),
            Op::Slice => self.slice(operands[0], node.first_bit(), width),
            Op::Part => self.slice(operands[0], u32::from(node.member() == 0), width),
            Op::Concat => {
                let mut pieces = Pieces::new();
                for &part in &operands {
                    append(&mut pieces, self.pieces(part)?);
                }
                Ok(pieces)
            }
            Op::ZExt | Op::AnyExt if width > 64 && !node.ty().is_vector() => {
                let zeros = self.zeros(width - self.node(operands[0]).ty().bits());
                Ok(self.pieces(operands[0])?.into_iter().chain(zeros).collect())
            }
            Op::Shl | Op::LShr if width > 64 && !node.ty().is_vector() => self.shift_wide(node, &operands),
            Op::ExtractElement | Op::InsertElement => self.index_vector(&operands),
            Op::LaneCopy => self.lane_copies(operands[0]),
            Op::Phi => self.start_phi(id),
            Op::Jump | Op::Unreachable | Op::Return | Op::Fence => Ok(Pieces::new()),
            Op::Branch => {
                if self.editor.borrow().successors(self.editor.borrow().block()).len() > 2 {
                    return Err("a branch to more than two blocks".to_owned());
                }
                let condition = self.scalar(operands[0])?.id;
                let keeper = self.editor.borrow_mut().node(Op::Assume, Type::VOID, &[condition], Flags::empty());
                self.branches.push((id, keeper));
                Ok(Pieces::new())
            }
            Op::Assume => {
                self.retired[id] = true;
                Ok(Pieces::new())
            }
            Op::If | Op::Else | Op::IfBreak | Op::Loop | Op::EndCf => {
                Err("control flow that llc has already structured".to_owned())
            }
            Op::WorkitemId | Op::WorkgroupId => Ok(smallvec![Piece::new(self.id(node).id, 32)]),
            Op::Call => self.call(id, &operands),
            op if op.is_memory() => self.access(id, &operands),
            _ => self.each_scalar(node.ty(), &operands, |this, from, scalars| this.operation(node, from, scalars)),
        }
    }

    fn slice(&mut self, value: NodeId, low: u32, width: u32) -> Result<Pieces> {
        let pieces = self.pieces(value)?;
        let mut cutter = Cutter::new(&pieces);
        cutter.take(low);
        Ok(cutter.take(width))
    }

    /// A shift by a constant only moves the pieces of a wide integer.
    fn shift_wide(&mut self, node: Node, operands: &[NodeId]) -> Result<Pieces> {
        let (width, amount) = (node.ty().bits(), self.slice(operands[1], 0, 32)?);
        let amount = self.gather(&amount, Type::I32).constant().ok_or("a run-time shift of more than 64 bits")?;
        let amount = width.min(amount as u32);
        let kept = self.slice(operands[0], if node.op() == Op::Shl { 0 } else { amount }, width - amount)?;
        let [low, high] = if node.op() == Op::Shl { [self.zeros(amount), kept] } else { [kept, self.zeros(amount)] };
        Ok(low.into_iter().chain(high).collect())
    }

    /// Applies `lower` element by element. It gets the element type of the first operand, and a
    /// scalar operand stands for every element.
    fn each_scalar(
        &mut self,
        ty: Type,
        operands: &[NodeId],
        lower: impl Fn(&Self, Type, &[Term<'e, 'f>]) -> Result<Term<'e, 'f>>,
    ) -> Result<Pieces> {
        let (scalar, count) = self.shape(ty)?;
        let from = operands.first().map_or(ty, |&first| self.node(first).ty()).element();
        let columns = operands.iter().map(|&operand| self.scalars(operand)).collect::<Result<SmallVec<[_; 3]>>>()?;
        let element = |index: u32| {
            let row: SmallVec<[_; 4]> = columns.iter().map(|column| column[index as usize % column.len()]).collect();
            Ok(Piece::new(lower(self, from, &row)?.id, scalar.bits()))
        };
        (0..count).map(element).collect()
    }

    /// One element of a pure operation whose first operand has elements of type `from`.
    fn operation(&self, node: Node, from: Type, operands: &[Term<'e, 'f>]) -> Result<Term<'e, 'f>> {
        let (op, to, a) = (node.op(), node.ty().element(), operands[0]);
        Ok(match op {
            Op::Select => a.select(operands[1], operands[2]),
            Op::And | Op::Or | Op::Xor => {
                a.binary(op, operands[1], if a.ty() == to { node.flags() } else { Flags::empty() })
            }
            _ if from.bits() > 64 || to.bits() > 64 => return Err(format!("{} on more than 64 bits", op.name())),
            Op::PtrAdd => a.binary(op, operands[1], node.flags()),
            Op::AddrSpaceCast => self.cast_pointer(a, to)?,
            Op::InAperture => self.in_aperture(a, node.payload().number())?,
            Op::ReadFirstLane => a.first_lane(),
            _ if from.has_floats() || to.has_floats() => float::operation(node, from, operands)?,
            _ => integer::operation(node, from, operands)?,
        })
    }

    /// `extractelement` and `insertelement`. A run-time index is compared with each position.
    fn index_vector(&mut self, operands: &[NodeId]) -> Result<Pieces> {
        let (vector, index) = (operands[0], operands[operands.len() - 1]);
        let (ty, inserted) = (self.node(vector).ty(), (operands.len() == 3).then(|| operands[1]));
        let width = ty.element_bits();
        if let Some(position) = self.node(index).constant() {
            let low = position.min(u64::from(ty.lanes()) - 1) as u32 * width;
            let Some(inserted) = inserted else { return self.slice(vector, low, width) };
            let mut pieces = self.slice(vector, 0, low)?;
            append(&mut pieces, self.pieces(inserted)?);
            append(&mut pieces, self.slice(vector, low + width, u32::MAX)?);
            return Ok(pieces);
        }
        if width > 64 {
            return Err(format!("a run-time index into {ty}"));
        }
        let index = self.scalar(index)?.extend(self.node(index).ty().bits(), false).dword(0);
        let scalars = self.scalars(vector)?;
        let places =
            scalars.iter().zip(0..).map(|(&scalar, at)| (scalar, index.compare(Condition::Eq, index.word(at))));
        Ok(match inserted.map(|inserted| self.scalar(inserted)).transpose()? {
            Some(new) => places.map(|(old, here)| Piece::new(here.select(new, old).id, width)).collect(),
            None => smallvec![Piece::new(
                places.fold(scalars[0], |found, (scalar, here)| here.select(scalar, found)).id,
                width
            )],
        })
    }

    /// A phi of conditions becomes one of integers, since lane masks would have to be merged.
    fn start_phi(&mut self, id: NodeId) -> Result<Pieces> {
        let node = self.node(id);
        let (scalar, count) = self.shape(node.ty())?;
        let ty = if scalar == Type::I1 { Type::I32 } else { container(scalar) };
        let fresh = |_| self.editor.borrow_mut().phi(ty, node.is_divergent());
        let phis: SmallVec<_> = if ty == node.ty() { smallvec![id] } else { (0..count).map(fresh).collect() };
        let pieces = phis.iter().map(|&phi| Piece::new(phi, scalar.bits())).collect();
        self.phis.push((id, phis));
        Ok(pieces)
    }

    fn connect_phis(&mut self) -> Result<()> {
        for (old, phis) in std::mem::take(&mut self.phis) {
            let mut incoming = vec![Vec::new(); phis.len()];
            let count = self.editor.borrow().operands(old).len();
            for index in 0..count {
                let editor = self.editor.borrow();
                let (block, value) = (editor.incoming(old)[index], editor.operand(old, index));
                let end = editor.terminator(block).ok_or("a phi of a block without an end")?;
                drop(editor);
                self.goto(end);
                // An undefined input stays so, because it must not overwrite what other lanes share.
                let undefined = self.node(value).op().is_undefined();
                for ((list, scalar), &phi) in incoming.iter_mut().zip(self.scalars(value)?).zip(&phis) {
                    let ty = self.node(phi).ty();
                    list.push((
                        block,
                        if undefined { self.editor.borrow_mut().undef(ty) } else { scalar.resize(ty, false).id },
                    ));
                }
            }
            let mut editor = self.editor.borrow_mut();
            editor.set_incoming(old, &[]);
            for (&phi, list) in phis.iter().zip(&incoming) {
                editor.set_incoming(phi, list);
            }
        }
        Ok(())
    }
}
