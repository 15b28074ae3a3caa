//! The terms of nodes. What is not integer arithmetic is a variable, which the source and the machine share.

use flatsel_dag::{BlockId, Extension, Function, NodeId, Op, STACK_ADDRESS_BITS, Type};
use smallvec::SmallVec;

use super::{Bundle, Model, Role};
use crate::isa::Bits;
use crate::prove::terms::{Symbolic, Term, number};
use crate::semantics::Wide;
use crate::semantics::nodes::{self, width_of};
use crate::semantics::pointers::DISPATCH_POINTERS;

/// What a variable stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Node(NodeId),
    /// The bytes that a source load reads.
    Loaded(NodeId),
    /// Whether a loop's phi is not poison.
    Defined(NodeId),
    /// A machine phi that is not known to equal the source's.
    MachinePhi(NodeId),
    /// What an edge leaves in a phi when it brings nothing.
    Leftover(NodeId, BlockId),
    /// The bits of a register above a node's value.
    Padding(NodeId, u32),
    Frame(u32),
    Id(Op, u32),
    /// Two bytes at an offset from one of the dispatch pointers.
    Dispatch(usize, u64),
    /// The first active lane's value of a dword in a block.
    FirstLane(Option<BlockId>, Term),
}

impl<'t> Model<'_, 't> {
    pub(super) fn variable(&mut self, key: Key, width: u32, role: impl Fn() -> Option<Role<'t>>) -> Bundle<'t> {
        let fresh = |_, width| {
            let word = self.terms.variable(width);
            self.roles.extend(role().map(|role| (word.term(), role)));
            word
        };
        let found = self.variables.entry(key).or_insert_with(|| Wide::from_words(width, fresh));
        found.fitted(width, |width| self.terms.variable(width))
    }

    fn input(&mut self, key: Key, width: u32, name: impl Fn() -> String) -> Bundle<'t> {
        self.variable(key, width, || Some(Role::Input(name())))
    }

    fn aligned(&mut self, key: Key, bits: u32, align: u32, name: impl Fn() -> String) -> Symbolic<'t> {
        let value = self.variable(key, bits.saturating_sub(align.max(1).ilog2()).max(1), || None).low().zext(bits)
            * u64::from(align.max(1));
        self.roles.insert(value.term(), Role::Input(name()));
        value
    }

    pub(super) fn frame(&mut self, object: u32) -> Symbolic<'t> {
        let align = self.prepared.stack_objects().get(object as usize).map_or(1, |object| object.align);
        self.aligned(Key::Frame(object), STACK_ADDRESS_BITS, align, || format!("%stack.{object}")).zext(32)
    }

    pub(super) fn floating(&mut self, function: &Function, id: NodeId) -> Bundle<'t> {
        let node = &function[id];
        let width = width_of(node.ty());
        match (node.op(), node.signed_constant()) {
            (_, Some(value)) => Wide::constant(self.terms, width, value),
            (Op::FrameIndex, _) => nodes::resized(&self.frame(node.object() as u32).into(), width, false),
            (Op::GlobalAddress, _) if width <= 64 => {
                let align = function.globals()[node.object()].align;
                self.aligned(Key::Node(id), width, align, || function.label(id)).into()
            }
            _ => self.input(Key::Node(id), width, || function.label(id)),
        }
    }

    pub(super) fn source(&mut self, id: NodeId) -> Bundle<'t> {
        let source = self.subject.source;
        if source[id].op().is_floating() { self.floating(source, id) } else { self.source_values[id].clone() }
    }

    /// The value of a node of the prepared function, unless it is gone or is still to come.
    pub(super) fn prepared_value(&mut self, id: NodeId) -> Option<Bundle<'t>> {
        let id = self.prepared.resolve(id);
        if self.prepared[id].op().is_floating() {
            return Some(self.floating(self.prepared, id));
        }
        Some(self.prepared_values[id].clone()).filter(|value| value.width() > 0)
    }

    pub(super) fn add_prepared(&mut self, id: NodeId) {
        let prepared = self.prepared;
        let operands = prepared.operands(id).iter();
        let inputs: Vec<Bundle<'t>> = operands.clone().map(|&it| self.prepared_value(it).unwrap_or_default()).collect();
        self.prepared_values[id] = if prepared[id].op() == Op::Phi {
            let inputs = operands.zip(inputs).map(|(&it, value)| (!prepared[it].op().is_undefined()).then_some(value));
            let inputs = self.in_source_blocks(prepared.incoming(id).iter().copied().zip(inputs));
            self.joined(id, inputs).unwrap_or_else(|| self.looping(Key::Node(id), width_of(prepared[id].ty())))
        } else {
            self.generic(id, &inputs)
        };
    }

    pub(super) fn in_source_blocks<T>(&self, inputs: impl Iterator<Item = (BlockId, T)>) -> Vec<(BlockId, T)> {
        inputs.filter_map(|(from, input)| Some((self.homes[from]?, input))).collect()
    }

    /// A phi that is not a choice among its inputs. It is loose unless it turns out to have a first value.
    pub(super) fn looping(&mut self, key: Key, width: u32) -> Bundle<'t> {
        self.variable(key, width, || Some(Role::Loose))
    }

    /// The choice that a phi makes among inputs from source blocks, if it is at a join. An input of None is undefined.
    pub(super) fn joined(&mut self, phi: NodeId, inputs: Vec<(BlockId, Option<Bundle<'t>>)>) -> Option<Bundle<'t>> {
        let node = if self.is_source(phi) { &self.subject.source[phi] } else { &self.prepared[phi] };
        let (block, width) = (node.block()?, width_of(node.ty()));
        let mut filled = Vec::new();
        for (from, input) in inputs {
            filled.push((from, input.unwrap_or_else(|| self.variable(Key::Leftover(phi, from), width, || None))));
        }
        self.chosen(block, filled)
    }

    pub(super) fn chosen(&self, block: BlockId, mut inputs: Vec<(BlockId, Bundle<'t>)>) -> Option<Bundle<'t>> {
        inputs.sort_by_key(|input| input.0);
        inputs.dedup_by_key(|input| input.0);
        let gates: Vec<Symbolic<'t>> =
            inputs.iter().map(|input| self.paths.gate(input.0, block)).collect::<Option<_>>()?;
        let choices = gates.into_iter().zip(inputs).map(|(gate, input)| (gate, input.1));
        choices.reduce(|(_, rest), (gate, value)| (gate, selected(gate, &value, &rest))).map(|choice| choice.1)
    }

    /// The value of a prepared node from given operands.
    pub(super) fn generic(&mut self, id: NodeId, inputs: &[Bundle<'t>]) -> Bundle<'t> {
        let prepared = self.prepared;
        let (op, width) = (prepared[id].op(), width_of(prepared[id].ty()));
        if let Some((value, _)) = self.computed(prepared, id, inputs) {
            return value;
        }
        let Some(access) = prepared.access(id).filter(|_| op.is_load()) else { return self.open(prepared, id) };
        let loaded = self.loaded(id, 8 * access.bytes()).slice(0, access.ty.bits());
        let extended_width = if op == Op::Load { width } else { 16 };
        let extended = match access.extension {
            Extension::Any => self.padded(id, &loaded, extended_width),
            extension => nodes::resized(&loaded, extended_width, extension == Extension::Sign),
        };
        match op {
            Op::Load => extended,
            Op::LoadD16Lo => inputs[1].field(16, 16).concat(extended.low()).into(),
            _ => extended.low().concat(inputs[1].field(0, 16)).into(),
        }
    }

    /// A node's value with arbitrary bits above it.
    pub(super) fn padded(&mut self, id: NodeId, value: &Bundle<'t>, width: u32) -> Bundle<'t> {
        let mut whole = value.clone();
        whole.append(&self.variable(Key::Padding(id, value.width()), width.saturating_sub(value.width()), || None));
        whole.slice(0, width)
    }

    /// A value that the model does not follow. One that is a function of its operands is not free to be anything.
    pub(super) fn open(&mut self, function: &Function, id: NodeId) -> Bundle<'t> {
        let is_new = !self.is_source(id);
        let role = || Some(if is_new { Role::Loose } else { Role::Input(function.label(id)) });
        self.variable(Key::Node(id), width_of(function[id].ty()), role)
    }

    /// The source load that a prepared node was made for.
    pub(super) fn source_load(&self, id: NodeId) -> Option<NodeId> {
        self.counterpart(id).filter(|&load| self.subject.source[load].op() == Op::Load)
    }

    /// The bytes that a prepared load reads, which are some of those of its source load.
    pub(super) fn loaded(&mut self, id: NodeId, width: u32) -> Bundle<'t> {
        let load = self.source_load(id);
        let start = load.map_or(0, |load| self.piece_offset(id, load).saturating_mul(8));
        let whole = load.map(|load| self.source_bytes(load)).filter(|whole| start < whole.width());
        let own = self.variable(Key::Node(id), width, || Some(Role::Loose));
        let Some(whole) = whole else { return own };
        let mut bytes = whole.slice(start, width.min(whole.width() - start));
        bytes.append(&own.slice(bytes.width(), width - bytes.width()));
        bytes
    }

    /// A dispatch's description never changes, so all loads of it agree.
    pub(super) fn source_bytes(&mut self, load: NodeId) -> Bundle<'t> {
        let source = self.subject.source;
        let (address, bytes) = (source.operand(load, 0), source.access(load).map_or(0, |access| access.bytes()));
        let offset =
            (source[address].op() == Op::PtrAdd).then(|| source[source.operand(address, 1)].constant()).flatten();
        let pointer = if offset.is_some() { source.operand(address, 0) } else { address };
        let offset = offset.unwrap_or(0);
        match DISPATCH_POINTERS.iter().position(|it| source.callee_name(pointer) == Some(it.0)) {
            Some(kind) if offset.is_multiple_of(2) && bytes.is_multiple_of(2) => {
                (0..bytes).step_by(2).map(|at| self.dispatch_half(kind, offset.wrapping_add(at.into()))).collect()
            }
            _ => self.input(Key::Loaded(load), 8 * bytes, || source.label(load)),
        }
    }

    pub(super) fn dispatch_half(&mut self, kind: usize, offset: u64) -> Symbolic<'t> {
        self.input(Key::Dispatch(kind, offset), 16, || format!("the i16 at {}+{offset}", DISPATCH_POINTERS[kind].0))
            .low()
    }

    pub(super) fn id(&mut self, op: Op, dimension: u32) -> Symbolic<'t> {
        self.input(Key::Id(op, dimension), 32, || format!("{}.{}", op.name(), ["x", "y", "z", "w"][dimension as usize]))
            .low()
    }

    pub(super) fn first_lane(&mut self, block: Option<BlockId>, dword: Symbolic<'t>) -> Symbolic<'t> {
        let name = || "another lane's value".to_owned();
        self.input(Key::FirstLane(block, dword.term()), dword.width(), name).low()
    }

    /// The value of a node that follows from its operands, and which elements are not poison if theirs are not.
    /// In a lane mask, bit 0 is this lane's.
    pub(super) fn computed(
        &mut self,
        function: &Function,
        id: NodeId,
        inputs: &[Bundle<'t>],
    ) -> Option<(Bundle<'t>, Bundle<'t>)> {
        let node = &function[id];
        let (ty, yes) = (node.ty(), Wide::constant(self.terms, node.ty().lanes(), -1));
        let types: SmallVec<[Type; 3]> = function.operands(id).iter().map(|&it| function[it].ty()).collect();
        if width_of(ty) == 0 || inputs.iter().any(|input| input.width() == 0) {
            return None;
        }
        let bit = |index: usize| inputs[index].field(0, 1);
        let value = match node.op() {
            op @ (Op::WorkitemId | Op::WorkgroupId) => self.id(op, node.dimension()).into(),
            Op::Freeze => inputs[0].clone(),
            Op::ReadFirstLane if !function[function.operand(id, 0)].is_divergent() => inputs[0].clone(),
            Op::ReadFirstLane => {
                let dwords = (0..ty.bits()).step_by(32).map(|at| inputs[0].field(at, (ty.bits() - at).min(32)));
                dwords.map(|dword| self.first_lane(node.block(), dword)).collect()
            }
            Op::Select if !types[0].is_vector() => selected(bit(0), &inputs[1], &inputs[2]),
            Op::AnyExt if !ty.is_vector() => self.padded(id, &inputs[0], ty.bits()),
            Op::If | Op::Else => (!bit(0)).zext(32).into(),
            Op::IfBreak => (inputs[1].low() | bit(0).zext(ty.bits())).into(),
            Op::Loop => bit(0).into(),
            Op::Part if matches!(function[function.operand(id, 0)].op(), Op::If | Op::Else) => {
                if node.member() == 0 { !bit(0) } else { bit(0).zext(ty.bits()) }.into()
            }
            op @ (Op::ZExt | Op::SExt | Op::Trunc) if !ty.is_vector() && ty.bits().max(types[0].bits()) > 64 => {
                nodes::resized(&inputs[0], ty.bits(), op == Op::SExt)
            }
            _ => {
                let index = inputs.last().and_then(|index| number(index.low())).map(Bits::term);
                let moved = nodes::rearranged(function, id, &inputs.iter().collect::<SmallVec<[_; 3]>>(), index);
                return moved.map(|value| (value, yes)).or_else(|| self.by_element(function, id, inputs, &types));
            }
        };
        Some((value, yes))
    }

    fn by_element(
        &self,
        function: &Function,
        id: NodeId,
        inputs: &[Bundle<'t>],
        types: &[Type],
    ) -> Option<(Bundle<'t>, Bundle<'t>)> {
        let ty = function[id].ty();
        let fits = |own: &Type| (1..=64).contains(&own.element_bits()) && own.lanes() == ty.lanes();
        if !function[id].op().is_pure() || !types.iter().chain([&ty]).all(fits) {
            return None;
        }
        let (mut value, mut defined) = (Wide::default(), Wide::default());
        for index in 0..ty.lanes() {
            let element = |(input, ty): (&Bundle<'t>, &Type)| input.field(index * ty.element_bits(), ty.element_bits());
            let elements: SmallVec<[_; 3]> = inputs.iter().zip(types).map(element).collect();
            let element = nodes::arithmetic(function, id, &elements, self.apertures)?;
            value.push(element.value);
            defined.push(element.defined);
        }
        Some((value, defined))
    }
}

pub(super) fn selected<'t>(condition: Symbolic<'t>, then: &Bundle<'t>, otherwise: &Bundle<'t>) -> Bundle<'t> {
    then.words().iter().zip(otherwise.words()).map(|(&a, &b)| condition.select(a, b)).collect()
}
