//! The cursor that edits a function, and the making of nodes and blocks.

use std::ops::Deref;

use smallvec::SmallVec;

use crate::layout::{Block, Placement};
use crate::node::SLOTS;
use crate::{
    Access, AddressSpace, BlockId, Callee, CallingConvention, Flags, Function, Global, IntrinsicId, KnownBits, Node,
    NodeId, Op, Origin, OriginId, Parameter, Payload, Range, Span, StackObject, Symbol, Type, low_mask,
};

/// A cursor that edits a function. It checks nothing: [`Function::finish`] and [`Function::verify`] do.
///
/// New nodes go before the cursor. A pure one is shared with an equal one in the block (CSE), and in a finished
/// function every one gets its divergence and known bits at once. A node goes when its last use does, so
/// build a replacement before removing what it replaces.
pub struct Editor<'f> {
    pub(crate) function: &'f mut Function,
    pub(crate) block: BlockId,
    pub(crate) before: Option<NodeId>,
    pub(crate) origin: Option<OriginId>,
    /// The last node that [`Editor::rewrite`] is done with.
    pub(crate) visited: Option<NodeId>,
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        self.function.resolve_operands();
    }
}

impl<'f> Editor<'f> {
    /// Opens a function at the end of its entry block, which is made if there is none.
    #[inline]
    pub fn new(function: &'f mut Function) -> Self {
        if function.blocks.is_empty() {
            function.blocks.push(Block::default());
        }
        let block = function.entry();
        let before = function.terminator(block);
        Self { function, block, before, origin: None, visited: None }
    }

    /// The block that the cursor is in.
    #[inline]
    pub fn block(&self) -> BlockId {
        self.block
    }

    /// Moves to the end of a block, before its terminator if it has one.
    #[inline]
    pub fn goto_end(&mut self, block: BlockId) {
        self.block = block;
        self.before = self.terminator(block);
    }

    /// Moves to the start of a block, after its phis.
    pub fn goto_start(&mut self, block: BlockId) {
        self.block = block;
        let first = self.block_nodes(block).find(|&id| self[id].op != Op::Phi);
        self.before = first;
    }

    /// Moves to just before a node of a block. New nodes share its origin.
    #[inline]
    pub fn goto_before(&mut self, id: NodeId) {
        self.block = self[id].block().expect("the node is in a block");
        self.before = Some(id);
        self.origin = self.origin_id(id);
    }

    /// Moves to the first place where a node's value can be used.
    pub fn goto_after(&mut self, id: NodeId) {
        match self[id].block() {
            None => self.goto_start(self.entry()),
            Some(block) if self[id].op == Op::Phi => self.goto_start(block),
            Some(block) => (self.block, self.before) = (block, self.next_node(id)),
        }
    }

    /// Keeps a copy of `text`.
    #[inline]
    pub fn symbol(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        self.function.symbol(text)
    }

    /// Starts a source instruction, which becomes the origin of the nodes that follow.
    #[inline]
    pub fn begin_origin(&mut self, span: Span, name: Symbol) -> OriginId {
        *self.origin.insert(self.function.origins.push(Origin { span, name, ..Origin::default() }))
    }

    /// A source instruction, for filling in its end, its value and its debug location.
    #[inline]
    pub fn origin_mut(&mut self, origin: OriginId) -> &mut Origin {
        &mut self.function.origins[origin]
    }

    /// Chooses the origin of the nodes that follow.
    pub fn set_origin(&mut self, origin: Option<OriginId>) {
        self.origin = origin;
    }

    /// A new, empty block. To change the control flow of a finished function, use [`Function::edit_cfg`].
    pub fn add_block(&mut self, name: &str) -> BlockId {
        let name = self.function.symbol(name);
        let block = self.function.blocks.push(Block { name, ..Block::default() });
        self.function.invalidate_control_flow();
        block
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: BlockId, name: Symbol) {
        self.function.blocks[block].name = name;
    }

    /// A new parameter. Set the function's calling convention first.
    #[inline]
    pub fn add_parameter(&mut self, parameter: Parameter) -> NodeId {
        let node = Node::new(Op::Argument, parameter.ty, Flags::empty(), self.parameters.len() as u32);
        let divergent = !parameter.in_register && self.convention != CallingConvention::Kernel;
        let id = self.push_floating(Node { divergent, ..node });
        self.function.parameters.push((parameter, id));
        id
    }

    /// The address of a new stack object.
    pub fn add_stack_object(&mut self, object: StackObject) -> NodeId {
        self.function.stack.push(object);
        let ty = Type::pointer(AddressSpace::PRIVATE);
        self.push_address(Node::new(Op::FrameIndex, ty, Flags::empty(), self.stack.len() as u32 - 1))
    }

    /// The address, of type `ty`, of a global that the function has not named before.
    pub fn add_global(&mut self, global: Global, ty: Type) -> NodeId {
        self.function.globals.push(global);
        self.push_address(Node::new(Op::GlobalAddress, ty, Flags::empty(), self.globals.len() as u32 - 1))
    }

    /// A scalar constant of at most 64 bits. Bits beyond its width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> NodeId {
        let mask = low_mask(ty.element_bits());
        let known = KnownBits { zeros: !bits & mask, ones: bits & mask };
        let (node, id) = (Node { known, ..Node::new(Op::Constant, ty, Flags::empty(), 0) }, self.nodes.next_key());
        // Many source instructions may share a constant, so none is its origin.
        let duplicate = self.function.find_floating_duplicate(&node, id);
        duplicate.unwrap_or_else(|| self.push(Node { slots: [id; SLOTS], ..node }, None))
    }

    /// Any value, which may be another one at each use.
    pub fn undef(&mut self, ty: Type) -> NodeId {
        self.undefined(Op::Undef, ty)
    }

    /// A value that nothing may depend on.
    pub fn poison(&mut self, ty: Type) -> NodeId {
        self.undefined(Op::Poison, ty)
    }

    /// An `Undef` or a `Poison`, as `op` says.
    pub fn undefined(&mut self, op: Op, ty: Type) -> NodeId {
        debug_assert!(op.is_undefined());
        let node = Node::new(op, ty, Flags::empty(), 0);
        self.function.find_floating_duplicate(&node, self.nodes.next_key()).unwrap_or_else(|| self.push_floating(node))
    }

    /// A stand-in for a value that is not defined yet, to be [replaced](Self::replace) when it is.
    pub fn placeholder(&mut self, ty: Type) -> NodeId {
        self.push_floating(Node::new(Op::Placeholder, ty, Flags::empty(), 0))
    }

    /// A node exactly as given, with no folding. It serves every operation that has no method of its own.
    #[inline(always)]
    pub fn node(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags) -> NodeId {
        self.node_with(op, ty, operands, flags, Payload::None)
    }

    /// The same with a payload, which must [suit](Payload::suits) the operation.
    #[inline(always)]
    pub fn node_with(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags, payload: Payload) -> NodeId {
        debug_assert!(payload.suits(op), "{op:?} cannot have {payload:?}");
        self.raw_node(op, ty, operands, flags, payload.number())
    }

    #[inline(always)]
    fn raw_node(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags, payload: u32) -> NodeId {
        // Most callers know how many operands they give, and reach code without loops.
        match *operands {
            [a] => self.node_of([a], op, ty, flags, payload),
            [a, b] => self.node_of([a, b], op, ty, flags, payload),
            _ => self.node_of(operands, op, ty, flags, payload),
        }
    }

    #[inline(never)]
    fn node_of(&mut self, operands: impl AsRef<[NodeId]>, op: Op, ty: Type, flags: Flags, payload: u32) -> NodeId {
        let operands = operands.as_ref();
        if self.has_aliases && operands.iter().any(|&operand| self[operand].op == Op::Alias) {
            std::hint::cold_path();
            let operands: SmallVec<[NodeId; 4]> = operands.iter().map(|&operand| self.resolve(operand)).collect();
            return self.raw_node(op, ty, &operands, flags, payload);
        }
        let node = Node { block: self.block.into(), ..Node::new(op, ty, flags, payload) };
        if op.is_pure()
            && let Some(duplicate) = self.function.find_duplicate(&node, self.nodes.next_key(), operands)
        {
            self.make_available(duplicate);
            return duplicate;
        }
        self.place(node, operands)
    }

    /// A memory node. `ty` is the type of its result.
    #[inline]
    pub fn memory(&mut self, op: Op, ty: Type, operands: &[NodeId], access: Access) -> NodeId {
        self.function.accesses.push(access);
        self.raw_node(op, ty, operands, Flags::empty(), self.accesses.len() as u32 - 1)
    }

    /// A `MemCopy` or `MemMove`.
    pub fn memory_copy(&mut self, op: Op, operands: [NodeId; 3], destination: Access, source: Access) -> NodeId {
        self.function.accesses.extend([destination, source]);
        self.raw_node(op, Type::VOID, &operands, Flags::empty(), self.accesses.len() as u32 - 2)
    }

    /// A call, or any operation that has no [`Op`] of its own.
    pub fn call(&mut self, callee: Callee, ty: Type, operands: &[NodeId]) -> NodeId {
        self.function.intrinsics.push(IntrinsicId::named(self.text(callee.name)));
        self.function.callees.push(callee);
        self.raw_node(Op::Call, ty, operands, Flags::empty(), self.callees.len() as u32 - 1)
    }

    /// A work-item id that is at most `largest`.
    pub fn workitem_id(&mut self, dimension: u32, largest: u32) -> NodeId {
        self.raw_node(Op::WorkitemId, Type::I32, &[], Flags::empty(), largest.min(1023) << 2 | dimension)
    }

    /// A workgroup id that is at most `largest`. A bound of 2^30 - 1 or more is not kept.
    pub fn workgroup_id(&mut self, dimension: u32, largest: u32) -> NodeId {
        let count = if largest < (1 << 30) - 1 { largest + 1 } else { 0 };
        self.raw_node(Op::WorkgroupId, Type::I32, &[], Flags::empty(), count << 2 | dimension)
    }

    /// A phi at the cursor, to be filled by [`set_incoming`](Self::set_incoming).
    /// `divergent` stands until the function is next finished.
    pub fn phi(&mut self, ty: Type, divergent: bool) -> NodeId {
        let id = self.node(Op::Phi, ty, &[], Flags::empty());
        self.function.nodes[id].divergent = divergent;
        id
    }

    /// Gives a phi its values, one for each predecessor.
    pub fn set_incoming(&mut self, phi: NodeId, incoming: &[(BlockId, NodeId)]) {
        self.function.store_incoming(phi, incoming);
    }

    /// Ends the cursor's block, in place of any terminator that it has.
    pub fn terminate(&mut self, op: Op, operands: &[NodeId], successors: &[BlockId]) -> NodeId {
        let old = self.terminator(self.block);
        self.before = None;
        let id = self.node(op, Type::VOID, operands, Flags::empty());
        if let Some(old) = old {
            self.remove(old);
        }
        self.function.blocks[self.block].successors = (self.block_pool.len() as u32, successors.len() as u32);
        self.function.block_pool.extend_from_slice(successors);
        self.function.invalidate_control_flow();
        self.before = Some(id);
        id
    }

    /// Says that a parameter, a load or a call is poison outside a range. Pure nodes are shared, and keep none.
    pub fn declare_range(&mut self, id: NodeId, range: Range) {
        if matches!(self[id].op, Op::Argument | Op::Load | Op::Call) && self[id].ty.is_word() {
            self.function.ranges.insert(id, range);
            self.refresh_facts(id);
        }
    }

    /// Says that a parameter, a load or a call gives neither `undef` nor poison.
    pub fn declare_noundef(&mut self, id: NodeId) {
        if matches!(self[id].op, Op::Argument | Op::Load | Op::Call) {
            self.function.nodes[id].flags |= Flags::NOUNDEF;
        }
    }

    /// The access of a memory node, for changing.
    pub fn access_mut(&mut self, id: NodeId) -> Option<&mut Access> {
        let node = self[id];
        node.op.is_memory().then(|| &mut self.function.accesses[node.payload as usize])
    }

    /// The access to the source of a copy, for changing.
    pub fn source_access_mut(&mut self, id: NodeId) -> Option<&mut Access> {
        let node = self[id];
        matches!(node.op, Op::MemCopy | Op::MemMove).then(|| &mut self.function.accesses[node.payload as usize + 1])
    }

    /// A copy of a node at the cursor, with other operands. A phi or a terminator needs its own method.
    pub fn clone_node(&mut self, id: NodeId, operands: &[NodeId]) -> NodeId {
        let Node { op, ty, flags, mut payload, .. } = self[id];
        if let Some(&access) = self.access(id) {
            let source = self.source_access(id).copied();
            payload = self.accesses.len() as u32;
            self.function.accesses.extend([access].into_iter().chain(source));
        }
        let copy = self.raw_node(op, ty, operands, flags, payload);
        if let Some(range) = self.declared_range(id) {
            self.declare_range(copy, range);
        }
        copy
    }

    #[inline]
    fn push(&mut self, node: Node, origin: Option<OriginId>) -> NodeId {
        self.function.placements.push(Placement { origin: origin.into(), ..Placement::default() });
        self.function.nodes.push(node)
    }

    /// Adds a node that belongs to no block.
    #[inline(always)]
    fn push_floating(&mut self, node: Node) -> NodeId {
        let id = self.nodes.next_key();
        self.push(Node { slots: [id; SLOTS], ..node }, self.origin)
    }

    /// The same for the address of an object, of which some bits are known.
    fn push_address(&mut self, node: Node) -> NodeId {
        let id = self.push_floating(node);
        self.update_facts(id);
        id
    }

    /// Adds a node at the cursor. Its operands are resolved.
    #[inline(always)]
    fn place(&mut self, mut node: Node, operands: &[NodeId]) -> NodeId {
        let id = self.nodes.next_key();
        self.function.add_operands(&mut node, id, operands);
        self.function.has_space_cast |= node.op == Op::AddrSpaceCast;
        self.push(node, self.origin);
        self.function.insert(id, self.block, self.before);
        if self.is_finished() {
            self.refresh_facts(id);
        }
        id
    }
}
