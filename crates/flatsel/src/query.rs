//! Selection of one access, for a JIT that has its own IR, arithmetic selection and register allocator.
//!
//! A [`Query`] describes the address over the caller's own values. It goes through the same stages as a function,
//! and the [`Answer`] gives the instructions and the arithmetic that is left for the caller.

use std::collections::HashMap;

use flatsel_amdgpu::{
    Address, AddressOperand, AtomicDecision, AtomicStrategy, Family, Mode, RegClass, Segment, family_of,
};
use flatsel_dag::{
    Access, Builder, CallingConvention, Extension, Flags, Function, NodeId, Op, Parameter, Payload, Range, RmwOp, Type,
    Value,
};
use flatsel_matcher::Opcode;

use crate::{Error, Prepared, Worker};

/// What the caller knows of one of its values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Whether it is the same in all lanes.
    pub uniform: bool,
    /// The values that it can have. Only [`Level::O2`](crate::Level::O2) makes use of this.
    pub range: Option<Range>,
    /// For a pointer, the promise that the access lies at an offset in [0, 4 GiB) from it.
    pub offsets_fit_32_bits: bool,
}

impl Facts {
    /// A value that may differ between lanes, with nothing else known.
    pub const DIVERGENT: Self = Self { uniform: false, range: None, offsets_fit_32_bits: false };
    /// A value that is the same in all lanes, with nothing else known.
    pub const UNIFORM: Self = Self { uniform: true, ..Self::DIVERGENT };
}

/// What an access does at its address.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// A load, whose result has this type: that of the access, or a wider integer if the access extends.
    Load(Type),
    /// A store of this value.
    Store(Value),
    /// A read-modify-write.
    Atomic {
        /// What it computes. [`Access::rmw`] is not read.
        op: RmwOp,
        /// Its operand.
        data: Value,
        /// Whether the old value is wanted.
        returns: bool,
    },
    /// A compare-and-swap.
    CompareSwap {
        /// The value to compare with.
        expected: Value,
        /// The value to write.
        new: Value,
        /// Whether the old value is wanted.
        returns: bool,
    },
}

/// An address under construction, over values that the caller knows by an `Id`.
pub struct Query<Id> {
    builder: Builder,
    ids: Vec<Id>,
    stack_ids: Vec<Id>,
}

impl<Id> Default for Query<Id> {
    fn default() -> Self {
        Self { builder: Builder::new("query", CallingConvention::Device), ids: Vec::new(), stack_ids: Vec::new() }
    }
}

impl<Id> Query<Id> {
    /// One of the caller's values.
    pub fn value(&mut self, id: Id, ty: Type, facts: Facts) -> Value {
        self.ids.push(id);
        let Facts { uniform, range, offsets_fit_32_bits } = facts;
        let value =
            self.builder.parameter_with(Parameter { in_register: uniform, offsets_fit_32_bits, ..Parameter::new(ty) });
        if let Some(range) = range {
            self.builder.declare_range(value, range);
        }
        value
    }

    /// The address of one of the caller's objects in private memory. Unlike other pointers it is known to be small and
    /// not negative, which the scratch modes need.
    ///
    /// Where it is a whole `saddr`, give its frame offset to
    /// [`split_frame_offset`](crate::real::InstructionSet::split_frame_offset) once that is known.
    pub fn stack_object(&mut self, id: Id, size: u64, align: u32) -> Value {
        self.stack_ids.push(id);
        self.builder.stack_object(size, align)
    }

    /// An integer constant.
    pub fn constant(&mut self, ty: Type, value: i64) -> Value {
        self.builder.constant(ty, value)
    }

    /// Arithmetic such as [`Op::PtrAdd`], [`Op::Add`] or [`Op::Shl`], with what is known about its wrapping.
    pub fn binary(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        self.builder.binary(op, a, b, flags)
    }

    /// A conversion, such as [`Op::ZExt`].
    pub fn cast(&mut self, op: Op, ty: Type, value: Value) -> Value {
        self.builder.cast(op, ty, value)
    }
}

/// One step of the arithmetic that the caller must do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term<Id> {
    /// How it is computed.
    pub kind: TermKind<Id>,
    /// Its type.
    pub ty: Type,
    /// Whether it is the same in all lanes.
    pub uniform: bool,
}

/// How a [`Term`] is computed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TermKind<Id> {
    /// It is one of the caller's values.
    Value(Id),
    /// It is the address of one of the caller's stack objects.
    StackObject(Id),
    /// It is in the low bits of the result of the choice with this index, so it exists only after that instruction.
    Loaded(usize),
    /// It is a constant, sign-extended.
    Constant(i64),
    /// It is an operation on earlier terms. [`Op`] gives the meaning of the operands and the payload.
    Operation {
        /// The operation.
        op: Op,
        /// The places of its operands among the terms.
        operands: Vec<usize>,
        /// Such as the first bit of a [`Op::Slice`].
        payload: Payload,
    },
}

/// A term, and the registers that an instruction needs it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// Its place among the terms.
    pub term: usize,
    /// The class of the registers.
    pub class: RegClass,
}

/// One instruction of an answer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The pseudo.
    pub opcode: Opcode,
    /// Its segment.
    pub segment: Segment,
    /// Its address mode.
    pub mode: Mode,
    /// The scalar base.
    pub saddr: Option<Input>,
    /// The vector address or the lane offset.
    pub vaddr: Option<Input>,
    /// The data of a store or an atomic.
    pub vdata: Option<Input>,
    /// The registers of the result. What a load reads is in their low bits.
    pub vdst: Option<RegClass>,
    /// On the last choice of an extending load whose instructions do not make the whole extension: the term that does.
    pub extended: Option<usize>,
    /// The immediate offset.
    pub offset: i64,
    /// The cache policy, before the memory model adds to it.
    pub cpol: u32,
    /// The part of the access that it makes. [`Access::offset`] says where that part starts.
    pub access: Access,
}

/// How to make an access.
#[derive(Clone, Debug)]
pub enum Answer<Id> {
    /// By FLAT-family instructions: one, unless the access is too wide or too little aligned for that.
    Instructions {
        /// The arithmetic that their inputs and [`Choice::extended`] need, operands first.
        terms: Vec<Term<Id>>,
        /// The instructions, in order.
        choices: Vec<Choice>,
    },
    /// By another family of instructions. To get a vector load in place of a scalar one, ask again with
    /// [`Hints::VECTOR`](flatsel_dag::Hints::VECTOR).
    OtherFamily(Family),
    /// By a loop, a test or other accesses, which the caller must build: no one instruction does this atomic.
    Expanded(AtomicDecision),
}

impl Worker<'_> {
    /// Selects one access at `address`, for the processor of the selector's options.
    pub fn query<Id: Clone>(
        &mut self,
        query: Query<Id>,
        address: Value,
        operation: Operation,
        access: Access,
    ) -> Result<Answer<Id>, Error> {
        let Query { mut builder, ids, stack_ids } = query;
        let extension = if matches!(operation, Operation::Load(_)) { access.extension } else { Extension::None };
        let access = Access { extension, ..access };
        // No instruction extends past a dword, so the caller is left to do that.
        let wide_extension = match operation {
            Operation::Load(ty) if ty.is_int() && ty.bits() > 32.max(access.ty.bits()) => match access.extension {
                Extension::Sign => Some((Op::SExt, ty)),
                Extension::Zero => Some((Op::ZExt, ty)),
                Extension::Any | Extension::None => None,
            },
            _ => None,
        };
        let (result, is_wanted) = match operation {
            Operation::Load(_) if wide_extension.is_some() && access.ty.bits() < 32 => {
                (builder.memory(Op::Load, Type::I32, &[address], access), true)
            }
            Operation::Load(_) if wide_extension.is_some() => {
                let plain = Access { extension: Extension::None, ..access };
                (builder.memory(Op::Load, access.ty, &[address], plain), true)
            }
            Operation::Load(ty) => (builder.memory(Op::Load, ty, &[address], access), true),
            Operation::Store(value) => (builder.memory(Op::Store, Type::VOID, &[value, address], access), false),
            Operation::Atomic { op, data, returns } => {
                (builder.memory(Op::AtomicRmw, access.ty, &[address, data], Access { rmw: op, ..access }), returns)
            }
            Operation::CompareSwap { expected, new, returns } => {
                (builder.memory(Op::CmpXchg, access.ty, &[address, expected, new], access), returns)
            }
        };
        builder.ret(is_wanted.then_some(result).as_slice());
        let Prepared { target, function, report, .. } = self.prepare(builder.finish()?)?;
        if let Some(&decision) = report.atomics.iter().find(|decision| decision.strategy != AtomicStrategy::Native) {
            return Ok(Answer::Expanded(decision));
        }

        let mut terms = Terms {
            function: &function,
            ids: &ids,
            stack_ids: &stack_ids,
            accesses: Vec::new(),
            list: Vec::new(),
            places: HashMap::new(),
        };
        let mut choices = Vec::new();
        for (node, &access) in function.placed_nodes().filter_map(|node| Some((node, function.access(node)?))) {
            let Some(address) = Address::of(&target, &function, node) else {
                return match family_of(&target, &function, node) {
                    Some(family) if family != Family::Flat => Ok(Answer::OtherFamily(family)),
                    _ => Err(flatsel_amdgpu::uncovered(&target, &function, node).into()),
                };
            };
            let instruction = address.instruction;
            let mut input = |name: &str, operand: Option<AddressOperand>| {
                let class = target.register_class(instruction.inputs().nth(instruction.input_named(name)?)?.class())?;
                Some(Input { term: terms.operand(operand?, class), class })
            };
            choices.push(Choice {
                opcode: instruction.opcode(),
                segment: address.segment,
                mode: address.mode,
                saddr: input("saddr", address.scalar),
                vaddr: input("vaddr", address.vector),
                vdata: input("vdata", address.data),
                vdst: instruction.outputs().next().and_then(|result| target.register_class(result.class())),
                extended: None,
                offset: address.offset,
                cpol: address.policy as u32,
                access,
            });
            terms.accesses.push(node);
        }
        if let (Operation::Load(_), Extension::Sign | Extension::Zero, Some(last)) =
            (operation, access.extension, choices.last_mut())
        {
            last.extended = terms.extension(wide_extension);
        }
        Ok(Answer::Instructions { terms: terms.list, choices })
    }
}

/// Lists the nodes that operands need, each once.
struct Terms<'a, Id> {
    function: &'a Function,
    ids: &'a [Id],
    stack_ids: &'a [Id],
    /// The node of each choice.
    accesses: Vec<NodeId>,
    list: Vec<Term<Id>>,
    places: HashMap<NodeId, usize>,
}

impl<Id: Clone> Terms<'_, Id> {
    fn push(&mut self, kind: TermKind<Id>, ty: Type, uniform: bool) -> usize {
        self.list.push(Term { kind, ty, uniform });
        self.list.len() - 1
    }

    /// The term for a load's value, unless one instruction gives all of it. `wide` extends the function's result.
    fn extension(&mut self, wide: Option<(Op, Type)>) -> Option<usize> {
        let function = self.function;
        let returned = function.operand(function.terminator(function.entry())?, 0);
        let Some((op, ty)) = wide else { return (!self.accesses.contains(&returned)).then(|| self.node(returned)) };
        let operands = vec![self.node(returned)];
        Some(self.push(
            TermKind::Operation { op, operands, payload: Payload::None },
            ty,
            !function[returned].is_divergent(),
        ))
    }

    fn operand(&mut self, operand: AddressOperand, class: RegClass) -> usize {
        let int = Type::int(class.bits as u16);
        match operand {
            AddressOperand::Node(node) => self.node(node),
            AddressOperand::Constant(constant) => self.push(TermKind::Constant(constant), int, true),
            AddressOperand::Plus(node, constant) => {
                let operands = vec![self.node(node), self.push(TermKind::Constant(constant), int, true)];
                let base = self.function[node];
                let op = if base.ty().is_pointer() { Op::PtrAdd } else { Op::Add };
                self.push(TermKind::Operation { op, operands, payload: Payload::None }, base.ty(), !base.is_divergent())
            }
        }
    }

    fn node(&mut self, root: NodeId) -> usize {
        let function = self.function;
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let choice = self.accesses.iter().position(|&access| access == id);
            let operands = if choice.is_some() { &[] } else { function.operands(id) };
            if let Some(&operand) = operands.iter().find(|operand| !self.places.contains_key(operand)) {
                pending.push(operand);
                continue;
            }
            pending.pop();
            if self.places.contains_key(&id) {
                continue;
            }
            let node = &function[id];
            let kind = match node.op() {
                _ if let Some(choice) = choice => TermKind::Loaded(choice),
                Op::FrameIndex => TermKind::StackObject(self.stack_ids[node.object()].clone()),
                Op::Argument => TermKind::Value(self.ids[node.object()].clone()),
                Op::Constant | Op::Undef | Op::Poison => TermKind::Constant(node.signed_constant().unwrap_or(0)),
                op => {
                    let operands = operands.iter().map(|operand| self.places[operand]).collect();
                    TermKind::Operation { op, operands, payload: node.payload() }
                }
            };
            let place = self.push(kind, node.ty(), !node.is_divergent());
            self.places.insert(id, place);
        }
        self.places[&root]
    }
}
