//! The source function: its values, the addresses that it accesses, and what its being valid implies.

use cranelift_entity::SecondaryMap;
use flatsel_dag::{AddressSpace, BlockId, CallingConvention, Effects, Flags, Function, NodeId, Op};
use rustc_hash::FxHashMap;

use super::lane::{Lane, LaneValue};
use super::paths::{Evidence, Scope};
use super::symbols::{Key, Role, Symbols};
use super::terms::{Bundle, Symbolic, Term, number};
use crate::isa::{BinaryOp, Domain};
use crate::semantics::nodes::{self, Exact, SEGMENT_LIMIT, width_of};
use crate::semantics::pointers::{DISPATCH_POINTERS, IntrinsicAccess, MAX_WORKGROUP_SIZE, Roots};

/// How far back the offsets that lead to a pointer are followed.
const MOST_STEPS: usize = 16;

/// An address that the source accesses.
#[derive(Clone, Copy)]
pub(super) struct Pointer<'t> {
    pub value: Symbolic<'t>,
    pub space: AddressSpace,
    /// That it is not poison, and keeps any promise.
    pub valid: Symbolic<'t>,
}

/// Where a source node reads and writes. A node that is computed from loads may become a load, so it has one too.
#[derive(Clone, Copy)]
pub(super) struct SourceAccess<'t> {
    pub read: Pointer<'t>,
    pub written: Pointer<'t>,
    pub scope: Scope,
    pub is_promised: bool,
}

pub(super) struct Source<'a, 't> {
    pub lane: Lane<'a, 't>,
    pub accesses: SecondaryMap<NodeId, Option<SourceAccess<'t>>>,
    pub roots: Roots,
    assume_32bit_offsets: bool,
    /// Which of the dispatch pointers the function asks for.
    dispatch_pointers: [bool; 2],
    lookahead: Lookahead,
}

impl<'a, 't> Source<'a, 't> {
    pub fn new(function: &'a Function, symbols: &'a Symbols<'t>, assume_32bit_offsets: bool) -> Self {
        let is_called = |name| function.placed_nodes().any(|id| function.callee_name(id) == Some(name));
        Self {
            lane: Lane::new(function, symbols),
            accesses: SecondaryMap::new(),
            roots: Roots::of(function),
            assume_32bit_offsets,
            lookahead: Lookahead::default(),
            dispatch_pointers: DISPATCH_POINTERS.map(|it| is_called(it.0)),
        }
    }

    /// The scope at the start of a block.
    pub fn enter(&mut self, block: BlockId) -> Scope {
        self.lane.symbols.block.set(Some(block));
        let scope = self.lane.paths.enter(self.lane.function, block);
        if block != self.lane.function.entry() {
            return scope;
        }
        let fits = self.workgroup_fits();
        self.lane.paths.assume(scope, fits, Evidence::Guard)
    }

    /// Gives a node its value. `opaque` gives the bits of one that does not follow from this lane's operands.
    pub fn define(&mut self, id: NodeId, opaque: impl FnOnce(&Self, &[LaneValue<'t>]) -> LaneValue<'t>) {
        let Lane { function, symbols, .. } = self.lane;
        let (node, ty) = (&function[id], function[id].ty());
        if width_of(ty) == 0 {
            return;
        }
        let operands = self.lane.source_operands(id);
        let value = match (node.op(), self.lane.computed(id, &operands)) {
            (op @ (Op::WorkitemId | Op::WorkgroupId), Some(value)) => {
                let mut defined = !symbols.terms.bits(32, node.largest_id().into()).ult(value.bits.low());
                if op == Op::WorkgroupId {
                    defined = defined & self.grid_fits(node.dimension());
                }
                LaneValue { defined: defined.into(), ..value }
            }
            (_, Some(value)) => value,
            (Op::Phi, None) => LaneValue {
                bits: symbols.unmodelled(Key::Node(id), width_of(ty)),
                defined: symbols.unmodelled(Key::Defined(id), ty.lanes()),
            },
            (_, None) => {
                let mut value = opaque(self, &operands);
                if let Some(bound) = self.intrinsic_bound(id, &value.bits, &operands) {
                    value.defined = operands.iter().fold(bound, |all, one| all & one.is_defined()).into();
                }
                value
            }
        };
        self.lane.set(id, value);
    }

    /// The bits of a load, a call or another operation that has no model.
    pub fn opaque_bits(&self, id: NodeId) -> Bundle<'t> {
        let Lane { function, symbols, .. } = self.lane;
        let ty = function[id].ty();
        if function[id].op() == Op::Load && function.access(id).is_some_and(|it| it.ty == ty) {
            return self.loaded_bytes(id).slice(0, width_of(ty));
        }
        symbols.variable(Key::Node(id), width_of(ty), || Some(Role::Input(function.label(id))))
    }

    /// The bytes that a load reads. A dispatch's description never changes, so all loads of it agree.
    pub fn loaded_bytes(&self, load: NodeId) -> Bundle<'t> {
        let Lane { function, symbols, .. } = self.lane;
        let (address, bytes) = (function.operand(load, 0), function.access(load).map_or(0, |access| access.bytes()));
        let (pointer, offset) = match (function[address].op(), function.operands(address)) {
            (Op::PtrAdd, &[base, offset]) if let Some(offset) = function[offset].constant() => (base, offset),
            _ => (address, 0),
        };
        match DISPATCH_POINTERS.iter().position(|it| function.callee_name(pointer) == Some(it.0)) {
            Some(kind) if offset.is_multiple_of(2) && bytes.is_multiple_of(2) => {
                (0..bytes).step_by(2).map(|at| symbols.dispatch_half(kind, offset.wrapping_add(at.into()))).collect()
            }
            _ => symbols.input(Key::Loaded(load), 8 * bytes, || function.label(load)),
        }
    }

    /// Notes a node that has its value, and gives the scope after it.
    pub fn pass(&mut self, id: NodeId, scope: Scope) -> Scope {
        let function = self.lane.function;
        if function[id].op().is_terminator() {
            self.lookahead = Lookahead::default();
            let operands = self.branch_operands(id);
            self.lane.paths.leave(function, id, scope, &operands);
            return scope;
        }
        self.accesses[id] = self.access(id, scope);
        let scope = match self.implied_by(id) {
            Some((fact, evidence)) => self.lane.paths.assume(scope, fact, evidence),
            None => scope,
        };
        for &earlier in self.lookahead.pass(function, id) {
            if let Some(access) = &mut self.accesses[earlier] {
                access.scope = scope;
            }
        }
        scope
    }

    /// What a terminator chooses by, each with whether it is not poison. There is nothing if its choice has no model.
    pub fn branch_operands(&self, id: NodeId) -> Vec<(Symbolic<'t>, Symbolic<'t>)> {
        let function = self.lane.function;
        if function[id].op() == Op::Return || !function.operands(id).iter().all(|&it| function[it].ty().is_word()) {
            return Vec::new();
        }
        self.lane.operands(id).iter().map(|it| (it.bits.low(), it.is_defined())).collect()
    }

    /// What holds once a lane has got past a node.
    pub fn implied_by(&self, id: NodeId) -> Option<(Symbolic<'t>, Evidence)> {
        let function = self.lane.function;
        if function[id].op() == Op::Assume {
            let condition = self.lane.value(function.operand(id, 0));
            return Some((condition.bits.low() & condition.is_defined(), Evidence::Guard));
        }
        let access = self.accesses[id].filter(|access| access.is_promised && function[id].op().is_memory())?;
        Some((access.read.valid & access.written.valid, Evidence::Remote))
    }

    /// Each way in which the function can find the workgroup's size in a dimension, if it is part of an HSA dispatch.
    fn workgroup_sizes(&self, dimension: u32) -> Vec<Symbolic<'t>> {
        let Lane { function, symbols, .. } = self.lane;
        if function.outside_hsa || function.convention == CallingConvention::Shader {
            return Vec::new();
        }
        let required = function.workgroup_size.iter().map(|it| symbols.terms.bits(32, it[dimension as usize].into()));
        let mut sizes: Vec<_> = required.collect();
        for (kind, (_, offset)) in DISPATCH_POINTERS.into_iter().enumerate() {
            // Before code object version 5, the hidden arguments do not have the sizes.
            if self.dispatch_pointers[kind] && (kind > 0 || !function.legacy_implicit_arguments) {
                sizes.push(symbols.dispatch_half(kind, offset + 2 * u64::from(dimension)).zext(32));
            }
        }
        sizes
    }

    /// That no size which is read from the dispatch is more than the hardware allows.
    pub fn workgroup_fits(&self) -> Symbolic<'t> {
        let loaded = (0..3).flat_map(|dimension| self.workgroup_sizes(dimension)).filter(|&it| number(it).is_none());
        let fits = loaded.map(|size| !size.constant(MAX_WORKGROUP_SIZE.into()).ult(size));
        self.lane.symbols.terms.all(fits)
    }

    /// That the grid has fewer than 2^32 work-items in a dimension, whichever way the workgroup's size is found.
    fn grid_fits(&self, dimension: u32) -> Symbolic<'t> {
        let (symbols, terms) = (self.lane.symbols, self.lane.symbols.terms);
        let (group, item) = (symbols.id(Op::WorkgroupId, dimension), symbols.id(Op::WorkitemId, dimension));
        terms.all(self.workgroup_sizes(dimension).into_iter().map(|size| {
            terms.fits(BinaryOp::Mul, false, group, size) & terms.fits(BinaryOp::Add, false, group * size, item)
        }))
    }

    /// What is known of an intrinsic that has no exact model.
    fn intrinsic_bound(&self, id: NodeId, value: &Bundle<'t>, operands: &[LaneValue<'t>]) -> Option<Symbolic<'t>> {
        let function = self.lane.function;
        let name = function.callee_name(id).filter(|_| function[id].ty().is_word())?;
        let value = value.low();
        let at_most = |count: Symbolic<'t>, most: Symbolic<'t>| !most.ult(count);
        let operand =
            |index: usize| operands.get(index).filter(|it| it.bits.width() == value.width()).map(|it| it.bits.low());
        Some(match name.rsplit_once('.')?.0 {
            "llvm.ctpop" | "llvm.ctlz" | "llvm.cttz" => at_most(value, value.constant(value.width().into())),
            "llvm.amdgcn.mbcnt" => at_most(value - operand(1)?, value.constant(32)),
            "llvm.abs" => value.equals(operand(0)?.sign().select(value.constant(0) - operand(0)?, operand(0)?)),
            "llvm.usub.sat" => at_most(value, operand(0)?),
            "llvm.amdgcn.ubfe" if value.width() == 32 => value.binary(BinaryOp::Lshr, operand(2)? & 31).is_zero(),
            _ => return None,
        })
    }

    /// The `inbounds` steps that lead to a pointer, from the last. They may lie before casts between 64-bit spaces.
    pub fn inbounds_steps(&self, pointer: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let function = self.lane.function;
        let is_step = |id: NodeId| match function[id].op() {
            Op::AddrSpaceCast => function[id].ty().bits() == function[function.operand(id, 0)].ty().bits(),
            op => matches!(op, Op::PtrAdd | Op::LaneCopy),
        };
        let steps = std::iter::successors(Some(pointer), move |&id| is_step(id).then(|| function.operand(id, 0)));
        steps.take(MOST_STEPS).filter(|&id| function[id].flags().contains(Flags::INBOUNDS))
    }

    fn pointer(&self, id: NodeId) -> Option<Pointer<'t>> {
        let Lane { function, symbols, .. } = self.lane;
        let (ty, value) = (Some(function[id].ty()).filter(|ty| ty.is_word())?, self.lane.value(id));
        let mut pointer = Pointer { value: value.bits.low(), space: ty.space()?, valid: value.is_defined() };
        if pointer.space == AddressSpace::FLAT {
            // Steps that were taken before a cast to flat cross no aperture either.
            for step in self.inbounds_steps(id).filter(|&it| function[it].ty().space() != Some(AddressSpace::FLAT)) {
                let (from, to) = (self.lane.word(function.operand(step, 0)), self.lane.word(step));
                pointer.valid = pointer.valid & nodes::same_side(symbols.apertures, from, to);
            }
        }
        Some(pointer)
    }

    /// That a flat address which lies in the private aperture is a valid private address.
    pub fn is_valid_if_private(&self, address: Symbolic<'t>) -> Symbolic<'t> {
        let offset = address.zext(32);
        !self.lane.symbols.apertures.is_private(address) | offset.ult(offset.constant(SEGMENT_LIMIT))
    }

    /// That an access keeps its promise, if it has made one.
    fn promise(&self, pointer: NodeId, bytes: u32) -> Option<Symbolic<'t>> {
        let promise = self.roots.promised(self.lane.function, pointer, self.assume_32bit_offsets)?;
        Some(promise.is_kept(self.pointer(pointer)?.value - self.pointer(promise.root)?.value, bytes))
    }

    /// The pointer of an access to some bytes, and whether it has made a promise.
    fn accessed(&self, address: NodeId, bytes: Option<u32>) -> Option<(Pointer<'t>, bool)> {
        let (mut pointer, promise) = (self.pointer(address)?, bytes.and_then(|bytes| self.promise(address, bytes)));
        pointer.valid = promise.map_or(pointer.valid, |promise| pointer.valid & promise);
        Some((pointer, promise.is_some()))
    }

    fn access(&self, id: NodeId, scope: Scope) -> Option<SourceAccess<'t>> {
        let function = self.lane.function;
        let operand = |index: usize| function.operand(id, index);
        let at = |read, written| SourceAccess { read, written, scope, is_promised: false };
        match function[id].op() {
            op @ (Op::MemCopy | Op::MemMove | Op::MemSet) => {
                let bytes = function[operand(2)].constant().and_then(|it| u32::try_from(it).ok()).filter(|&it| it > 0);
                let written = self.accessed(operand(0), bytes)?;
                let read = if op == Op::MemSet { written } else { self.accessed(operand(1), bytes)? };
                Some(SourceAccess { is_promised: read.1 || written.1, ..at(read.0, written.0) })
            }
            Op::Call => {
                let kind = IntrinsicAccess::of(function, id)?;
                let mut pointer = self.pointer(*function.operands(id).first()?)?;
                if let IntrinsicAccess::Transfer(offset) = kind {
                    let offset = function[*function.operands(id).get(offset)?].signed_constant()?;
                    pointer.value = pointer.value + offset as u64;
                }
                Some(at(pointer, pointer))
            }
            Op::Select if !function[operand(0)].ty().is_vector() => {
                let (a, b) = (self.accesses[operand(1)]?.read, self.accesses[operand(2)]?.read);
                if a.space != b.space || a.value.width() != b.value.width() {
                    return None;
                }
                let condition = self.lane.value(operand(0));
                let value = condition.bits.low().select(a.value, b.value);
                let pointer = Pointer { value, space: a.space, valid: a.valid & b.valid & condition.is_defined() };
                Some(at(pointer, pointer))
            }
            // Joined loads become one, at the address of the part that is not shifted.
            Op::Or => self.accesses[operand(0)].or(self.accesses[operand(1)]).map(|it| SourceAccess { scope, ..it }),
            Op::Shl if function[operand(1)].constant() == Some(0) => self.accesses[operand(0)],
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bitcast => self.accesses[operand(0)],
            _ => {
                let (address, access) = (function.address(id)?, function.access(id)?);
                let (pointer, is_promised) = self.accessed(address, Some(access.bytes()))?;
                Some(SourceAccess { is_promised, ..at(pointer, pointer) })
            }
        }
    }

    /// Whether every lane that gets to one node has passed another.
    fn dominates(&self, earlier: NodeId, later: NodeId) -> bool {
        let function = self.lane.function;
        match function[earlier].block().zip(function[later].block()) {
            Some((a, b)) if a == b => function.precedes(earlier, later),
            blocks => blocks.is_some_and(|(a, b)| function.cfg().dominates(a, b)),
        }
    }

    /// For each loop with one latch, that a lane gets to the end of its body and goes round again.
    pub fn repeats(&self) -> impl Iterator<Item = (BlockId, Symbolic<'t>)> {
        let (cfg, paths) = (self.lane.function.cfg(), &self.lane.paths);
        cfg.loops().filter_map(|it| {
            let header = cfg.header(it);
            let (scope, edge) = paths.edge(only_latch(self.lane.function, header)?, header)?;
            Some((header, paths.facts(scope, Scope::default()).fold(edge, |all, (fact, _)| all & fact)))
        })
    }
}

/// The nodes of a block after which a lane is sure to go on. A later assumption holds at those too, since its being
/// false would make the whole run undefined.
#[derive(Default)]
pub(super) struct Lookahead(Vec<NodeId>);

impl Lookahead {
    /// Notes the next node of a block. For an assumption, it gives the earlier nodes at which that holds.
    pub fn pass(&mut self, function: &Function, id: NodeId) -> &[NodeId] {
        let may_stop = function.callee(id).is_some_and(|it| it.effects == Effects::Writes)
            || function.access(id).is_some_and(|it| it.is_volatile());
        match function[id].op() {
            Op::Assume => return &self.0,
            _ if may_stop => self.0.clear(),
            _ => self.0.push(id),
        }
        &[]
    }
}

/// The promised accesses, by their lane offsets. An access may rest on the promise of an earlier one whose lane offset
/// it shares.
#[derive(Default)]
pub(super) struct SharedPromises(FxHashMap<Term, Vec<NodeId>>);

impl SharedPromises {
    /// Notes an access, and gives the promise of an earlier one with the same lane offset.
    pub fn earlier<'t>(&mut self, source: &Source<'_, 't>, id: NodeId, lane_offset: Option<Term>) -> Symbolic<'t> {
        if let Some(offset) = lane_offset.filter(|_| source.accesses[id].is_some_and(|it| it.is_promised)) {
            let earlier = self.0.entry(offset).or_default();
            match earlier.iter().find(|&&other| source.dominates(other, id)).and_then(|&other| source.accesses[other]) {
                Some(other) => return other.read.valid & other.written.valid,
                None => earlier.push(id),
            }
        }
        source.lane.symbols.terms.truth(true)
    }
}

/// The block from which a loop goes round again, if there is just one.
pub(super) fn only_latch(function: &Function, header: BlockId) -> Option<BlockId> {
    let cfg = function.cfg();
    let mut latches = cfg.predecessors(header).iter().filter(|&&from| cfg.dominates(header, from));
    latches.next().copied().filter(|_| latches.next().is_none())
}
