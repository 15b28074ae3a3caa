//! What must be proved of each selected access.

use flatsel_dag::{AddressSpace, BlockId, NodeId, Op};

use super::registers::Selected;
use super::{Model, offset_of};
use crate::isa::{Action, Address, BinaryOp, MemoryInstruction, Segment};
use crate::prove::problem::{Claim, Fault, Goal, Obligation};
use crate::prove::source::{SharedPromises, SourceAccess};
use crate::prove::terms::{Symbolic, Terms};
use crate::semantics::instructions::Flaw;
use crate::semantics::nodes::{self, Exact, SEGMENT_LIMIT};

impl<'t> Model<'_, 't> {
    /// The source node that a prepared node was made for.
    pub(super) fn counterpart(&self, id: NodeId) -> Option<NodeId> {
        if self.is_source(id) {
            return Some(id);
        }
        let (source, origin) = (self.subject.source, self.prepared.origin_id(id)?);
        let members = &self.members[origin];
        match members.partition_point(|&member| offset_of(source, member) <= offset_of(self.prepared, id)) {
            0 => Some(source.resolve(source.origins().get(origin)?.value.expand()?)),
            count => Some(members[count - 1]),
        }
    }

    /// How far into the access of its counterpart a prepared access lies.
    pub(super) fn piece_offset(&self, id: NodeId, counterpart: NodeId) -> u32 {
        offset_of(self.prepared, id).wrapping_sub(offset_of(self.subject.source, counterpart))
    }

    pub(super) fn obligations(&mut self) -> Vec<(usize, Obligation<'t>)> {
        let (mut obligations, mut shared) = (Vec::new(), SharedPromises::default());
        for Selected { index, access, lane } in std::mem::take(&mut self.selected) {
            let node = self.subject.mir.machine.instructions()[index].node;
            let obligation = access.and_then(|(instruction, address)| {
                let found = self.counterpart(node).and_then(|id| Some((id, self.source.accesses[id]?)));
                let (id, site) =
                    found.ok_or_else(|| Flaw::Unmodelled("an access that the source does not make".to_owned()))?;
                self.obligation(node, id, instruction, &address, site, shared.earlier(&self.source, id, lane))
            });
            obligations.push((index, obligation));
        }
        obligations.sort_by_key(|it| it.0);
        obligations
    }

    /// What the branches say that preparation has put around a node, as it does to expand an atomic.
    fn added_guards(&self, id: NodeId) -> Symbolic<'t> {
        let (prepared, cfg) = (self.prepared, self.prepared.cfg());
        let above = std::iter::successors(prepared[id].block(), |&block| cfg.immediate_dominator(block));
        let guard = |block: BlockId| {
            let (&[from], end) = (cfg.predecessors(block), cfg.immediate_dominator(block)?) else { return None };
            let end =
                prepared.terminator(end).filter(|&end| prepared[end].op() == Op::Branch && !self.is_source(end))?;
            let (&[taken, skipped], condition) = (prepared.successors(from), prepared.operand(end, 0)) else {
                return None;
            };
            let condition = self.prepared_value(condition).filter(|_| taken != skipped)?.low();
            Some(if block == taken { condition } else { !condition })
        };
        self.terms.all(above.take_while(|&block| self.source_blocks[block] != Some(block)).filter_map(guard))
    }

    fn obligation(
        &self,
        node: NodeId,
        counterpart: NodeId,
        instruction: MemoryInstruction,
        address: &Address<&'t Terms>,
        site: SourceAccess<'t>,
        promises: Symbolic<'t>,
    ) -> Obligation<'t> {
        let source = self.subject.source;
        let pointer = if let Action::Load(_) = instruction.action { site.read } else { site.written };
        // An intrinsic's flat pointer that derives from a global one points at global memory.
        let root = (source[counterpart].op() == Op::Call && instruction.segment == Segment::Global)
            .then(|| source[self.source.roots.root(source.operand(counterpart, 0))].ty().space());
        let space = self
            .prepared
            .access(node)
            .map(|it| it.space)
            .or(root.flatten().filter(|_| pointer.space == AddressSpace::FLAT));
        let space = space.unwrap_or(pointer.space);
        let piece = u64::from(self.piece_offset(node, counterpart));
        let (mut start, mut given) =
            (nodes::cast(pointer.value, pointer.space, space, self.symbols.apertures), pointer.valid);
        if pointer.space == AddressSpace::CONSTANT_32 && start.width() == 64 {
            let number =
                |text: &str| text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
            start = start | source.attribute("amdgpu-32bit-address-high-bits").and_then(number).unwrap_or(0) << 32;
        }
        // A narrow atomic works on the dword around it.
        if let Some(own) = source.access(counterpart).filter(|it| it.is_atomic() && it.bytes() < instruction.bytes()) {
            given = given & (start & u64::from(own.align.min(4) - 1)).is_zero();
            start = start & !3;
        }
        given = given & self.added_guards(node);
        let expected = start + piece;
        let fits = self.terms.fits(BinaryOp::Add, false, start, start.constant(piece));
        match (instruction.segment, space) {
            (Segment::Scratch, AddressSpace::PRIVATE) => {
                given = given & fits & expected.ult(start.constant(SEGMENT_LIMIT))
            }
            (Segment::Flat, AddressSpace::FLAT) => {
                given = given & fits & nodes::same_side(self.symbols.apertures, start, expected);
                if node != counterpart {
                    given = given & self.source.is_valid_if_private(start);
                }
            }
            (Segment::Flat | Segment::Global, AddressSpace::GLOBAL | AddressSpace::CONSTANT) => {}
            _ => return Err(Flaw::Illegal(format!("the instruction does not reach {space} memory"))),
        }
        if expected.width() != address.value.width() {
            return Err(Flaw::Unmodelled(format!("a {space} pointer of {} bits", expected.width())));
        }
        let claim = |fault, claim| {
            let goal = Goal { made_from: vec![address.value, claim], promises, ..Goal::new(claim, given, site.scope) };
            Claim { fault, goal, compared: [address.value, expected], noun: "address" }
        };
        let conditions = address.conditions.iter().map(|&(condition, holds)| claim(Fault::Breaks(condition), holds));
        Ok([claim(Fault::Differs, address.value.equals(expected))].into_iter().chain(conditions).collect())
    }
}
