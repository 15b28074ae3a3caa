//! The checked way to make a function.

use std::sync::atomic::{AtomicU32, Ordering};

use smallvec::SmallVec;

use crate::{
    Access, BlockId, Callee, CallingConvention, Condition, Editor, Effects, Error, ErrorKind, Flags, Function,
    IntrinsicId, NodeId, Op, Parameter, Payload, Range, Span, StackObject, Type, Uniformity, low_mask, sign_extend,
    verify,
};

/// A value of one [`Builder`]. Another builder refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    owner: u32,
    id: NodeId,
}

impl Value {
    /// Its node in the finished function.
    pub fn id(self) -> NodeId {
        self.id
    }
}

/// A block of one [`Builder`]. Another builder refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    owner: u32,
    id: BlockId,
}

/// Builds a function, and checks each step. The first mistake is kept, and [`finish`](Self::finish) returns it.
pub struct Builder {
    function: Function,
    owner: u32,
    block: BlockId,
    error: Option<Error>,
}

impl Builder {
    /// Starts a function at its entry block.
    pub fn new(name: &str, convention: CallingConvention) -> Self {
        static NEXT_OWNER: AtomicU32 = AtomicU32::new(0);
        let mut function = Function::new(name, 8);
        function.convention = convention;
        let block = Editor::new(&mut function).block();
        Self { function, owner: NEXT_OWNER.fetch_add(1, Ordering::Relaxed), block, error: None }
    }

    /// Checks the whole function and returns it, ready for selection.
    pub fn finish(mut self) -> Result<Function, Error> {
        self.error.map_or_else(|| self.function.finish(), Err)?;
        Ok(self.function)
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Type {
        if value.owner == self.owner { self.function[value.id].ty } else { Type::VOID }
    }

    /// A parameter that may differ between lanes, unless the function is a kernel.
    pub fn parameter(&mut self, ty: Type) -> Value {
        self.parameter_with(Parameter::new(ty))
    }

    /// A parameter that is the same in all lanes.
    pub fn uniform_parameter(&mut self, ty: Type) -> Value {
        self.parameter_with(Parameter { in_register: true, ..Parameter::new(ty) })
    }

    /// A parameter with attributes.
    pub fn parameter_with(&mut self, parameter: Parameter) -> Value {
        self.require(parameter.ty.bits() > 0, "a parameter needs a type with a size");
        self.require(parameter.align.is_power_of_two(), "an alignment must be a power of two");
        self.build(&[], |editor, _| editor.add_parameter(parameter))
    }

    /// Says that a parameter, a load or a call is poison outside a range.
    pub fn declare_range(&mut self, value: Value, range: Range) {
        self.build(&[value], |editor, ids| {
            editor.declare_range(ids[0], range);
            ids[0]
        });
    }

    /// The address of a new object in private memory.
    pub fn stack_object(&mut self, size: u64, align: u32) -> Value {
        self.require(align.is_power_of_two(), "an alignment must be a power of two");
        self.build(&[], |editor, _| editor.add_stack_object(StackObject { size, align }))
    }

    /// A scalar constant, given as a signed or unsigned integer or as the bits of a float.
    pub fn constant(&mut self, ty: Type, value: i64) -> Value {
        let bits = value as u64;
        self.require(ty.is_word(), "a constant must be a scalar of at most 64 bits");
        let fits = bits & low_mask(ty.bits()) == bits || sign_extend(bits, ty.bits()) == value;
        self.require(fits, "a constant does not fit its type");
        self.build(&[], |editor, _| editor.constant(ty, bits))
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.build(&[], |editor, _| editor.undef(ty))
    }

    /// The lane's place in its workgroup along a dimension from 0 to 2, which is at most `largest`.
    pub fn workitem_id(&mut self, dimension: u32, largest: u32) -> Value {
        self.require(dimension < 3, "there are three dimensions");
        self.build(&[], |editor, _| editor.workitem_id(dimension, largest))
    }

    /// The workgroup's place in the grid along a dimension from 0 to 2.
    pub fn workgroup_id(&mut self, dimension: u32) -> Value {
        self.require(dimension < 3, "there are three dimensions");
        self.build(&[], |editor, _| editor.workgroup_id(dimension, u32::MAX))
    }

    /// Arithmetic whose result has the type of `a`, such as [`Op::Add`] or [`Op::PtrAdd`].
    pub fn binary(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        self.operation(op, self.type_of(a), &[a, b], flags)
    }

    /// A conversion, such as [`Op::ZExt`] or [`Op::Bitcast`].
    pub fn cast(&mut self, op: Op, ty: Type, value: Value) -> Value {
        self.operation(op, ty, &[value], Flags::empty())
    }

    /// An integer or pointer comparison.
    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.build(&[a, b], |editor, ids| editor.compare(condition, ids[0], ids[1]))
    }

    /// Any operation without a method of its own. [`Op`] gives the meaning of the operands.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        self.operation_with(op, ty, operands, flags, Payload::None)
    }

    /// The same for one that has a payload, such as [`Op::Slice`].
    pub fn operation_with(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, payload: Payload) -> Value {
        let allowed = op.is_pure() || matches!(op, Op::ReadFirstLane | Op::Assume);
        self.require(allowed, "this operation has a method of its own");
        self.require(payload.suits(op), "this operation needs another kind of payload");
        self.build(operands, |editor, ids| editor.node_with(op, ty, ids, flags, payload))
    }

    /// A plain, naturally aligned load.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let access = Access::new(self.type_of(address).space().unwrap_or_default(), ty);
        self.memory(Op::Load, ty, &[address], access)
    }

    /// A plain, naturally aligned store.
    pub fn store(&mut self, value: Value, address: Value) -> Value {
        let access = Access::new(self.type_of(address).space().unwrap_or_default(), self.type_of(value));
        self.memory(Op::Store, Type::VOID, &[value, address], access)
    }

    /// A `Load`, `Store`, `AtomicRmw`, `CmpXchg` or `Fence` with a result of type `ty`.
    pub fn memory(&mut self, op: Op, ty: Type, operands: &[Value], access: Access) -> Value {
        let allowed = matches!(op, Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::Fence);
        self.require(allowed, "this operation is not a load, a store, an atomic or a fence");
        self.build(operands, |editor, ids| editor.memory(op, ty, ids, access))
    }

    /// A call of an LLVM intrinsic that has no [`Op`], with the effects and uniformity that its name is known to have.
    pub fn intrinsic(&mut self, name: &str, ty: Type, operands: &[Value]) -> Value {
        let (effects, uniformity) = IntrinsicId::behaviour(name);
        self.call(name, effects, uniformity, ty, operands)
    }

    /// A call of an intrinsic or a function, or an operation that selection need not understand.
    pub fn call(
        &mut self,
        name: &str,
        effects: Effects,
        uniformity: Uniformity,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        self.build(operands, |editor, ids| {
            let name = editor.symbol(name);
            editor.call(Callee { name, effects, uniformity }, ty, ids)
        })
    }

    /// The block that nodes are being added to.
    pub fn current_block(&self) -> Label {
        Label { owner: self.owner, id: self.block }
    }

    /// A new, empty block.
    pub fn block(&mut self, name: &str) -> Label {
        Label { owner: self.owner, id: Editor::new(&mut self.function).add_block(name) }
    }

    /// Goes on at the end of a block.
    pub fn switch_to(&mut self, label: Label) {
        self.block = self.own_block(label);
    }

    /// A phi, to be filled by [`set_incoming`](Self::set_incoming).
    pub fn phi(&mut self, ty: Type) -> Value {
        self.build(&[], |editor, _| editor.phi(ty, true))
    }

    /// Gives a phi its values, one for each predecessor.
    pub fn set_incoming(&mut self, phi: Value, incoming: &[(Label, Value)]) {
        self.require(phi.owner != self.owner || self.function[phi.id].op == Op::Phi, "only a phi has incoming values");
        let blocks: Vec<BlockId> = incoming.iter().map(|&(label, _)| self.own_block(label)).collect();
        let values: Vec<Value> = incoming.iter().map(|&(_, value)| value).chain([phi]).collect();
        self.build(&values, |editor, ids| {
            editor.set_incoming(phi.id, &blocks.into_iter().zip(ids.iter().copied()).collect::<Vec<_>>());
            phi.id
        });
    }

    /// Ends the block by going to another.
    pub fn jump(&mut self, to: Label) {
        self.terminate(Op::Jump, &[], &[to]);
    }

    /// Ends the block by going to one of two.
    pub fn branch(&mut self, condition: Value, if_true: Label, if_false: Label) {
        self.terminate(Op::Branch, &[condition], &[if_true, if_false]);
    }

    /// Ends the block by returning.
    pub fn ret(&mut self, results: &[Value]) {
        self.terminate(Op::Return, results, &[]);
    }

    fn terminate(&mut self, op: Op, operands: &[Value], labels: &[Label]) {
        self.require(self.function.terminator(self.block).is_none(), "this block has been ended already");
        let successors: SmallVec<[BlockId; 2]> = labels.iter().map(|&label| self.own_block(label)).collect();
        self.build(operands, |editor, ids| editor.terminate(op, ids, &successors));
    }

    fn own_block(&mut self, label: Label) -> BlockId {
        if label.owner == self.owner {
            return label.id;
        }
        self.fail(ErrorKind::Foreign);
        self.block
    }

    fn require(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.fail(ErrorKind::Misuse(rule));
        }
    }

    fn fail(&mut self, kind: ErrorKind) {
        self.error.get_or_insert(Error { kind, span: Span::default() });
    }

    /// Runs one step, unless a mistake has been made: from then on every step gives a value of no type.
    fn build(&mut self, operands: &[Value], step: impl FnOnce(&mut Editor<'_>, &[NodeId]) -> NodeId) -> Value {
        if operands.iter().any(|value| value.owner != self.owner) {
            self.fail(ErrorKind::Foreign);
        }
        let ids: SmallVec<[NodeId; 4]> = operands.iter().map(|value| value.id).collect();
        let mut editor = Editor::new(&mut self.function);
        editor.goto_end(self.block);
        let id = if self.error.is_none() { step(&mut editor, &ids) } else { editor.undef(Type::VOID) };
        drop(editor);
        if !self.function[id].op.is_floating() && !verify::is_well_typed(&self.function, id) {
            self.fail(verify::type_error(&self.function, id));
        }
        Value { owner: self.owner, id }
    }
}
