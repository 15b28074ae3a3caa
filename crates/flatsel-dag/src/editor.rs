//! Creating, replacing and removing nodes.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::function::Info;
use crate::layout::Block;
use crate::{
    Access, AddressSpace, BlockId, Callee, CallingConvention, Flags, Function, Global, KnownBits, Node, NodeId, Op,
    Origin, OriginId, Parameter, Range, Span, StackObject, Symbol, Type, low_mask,
};

/// A cursor that edits a function. It checks nothing: [`Function::finish`] and [`Function::verify`] do.
///
/// New nodes go before the cursor. Pure ones are shared with their twins in the block, and in a finished
/// function every one gets its divergence and known bits at once. A node goes when its last use does, so
/// build a replacement before removing what it replaces.
pub struct Editor<'f> {
    function: &'f mut Function,
    block: BlockId,
    before: Option<NodeId>,
    origin: Option<OriginId>,
    /// The last node that [`Editor::rewrite`] is done with.
    visited: Option<NodeId>,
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
    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.function.symbol(text)
    }

    /// Starts a source instruction, which becomes the origin of the nodes that follow.
    #[inline]
    pub fn begin_origin(&mut self, span: Span, name: impl AsRef<[u8]>) -> OriginId {
        let name = self.function.symbol(name);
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

    /// A new, empty block.
    pub fn add_block(&mut self, name: &str) -> BlockId {
        let name = self.function.symbol(name);
        self.function.cfg = None;
        self.function.blocks.push(Block { name, ..Block::default() })
    }

    /// Names a block.
    pub fn set_block_name(&mut self, block: BlockId, name: &str) {
        self.function.blocks[block].name = self.function.symbol(name);
    }

    /// A new parameter. Set the function's calling convention first.
    pub fn add_parameter(&mut self, parameter: Parameter) -> NodeId {
        let id = self.push(Node::new(Op::Argument, parameter.ty, Flags::empty(), self.parameters.len() as u32));
        self.function.nodes[id].divergent = !parameter.in_register && self.convention != CallingConvention::Kernel;
        self.function.parameters.push((parameter, id));
        id
    }

    /// The address of a new stack object.
    pub fn add_stack_object(&mut self, object: StackObject) -> NodeId {
        self.function.stack.push(object);
        let ty = Type::pointer(AddressSpace::PRIVATE);
        self.push_floating(Node::new(Op::FrameIndex, ty, Flags::empty(), self.stack.len() as u32 - 1))
    }

    /// The address, of type `ty`, of a global that the function has not named before.
    pub fn add_global(&mut self, global: Global, ty: Type) -> NodeId {
        self.function.globals.push(global);
        self.push_floating(Node::new(Op::GlobalAddress, ty, Flags::empty(), self.globals.len() as u32 - 1))
    }

    /// A scalar constant of at most 64 bits. Bits beyond its width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> NodeId {
        let bits = bits & low_mask(ty.bits());
        let mut node = Node::new(Op::Constant, ty, Flags::empty(), 0);
        node.set_pair(bits as u32, (bits >> 32) as u32);
        self.shared_floating(node)
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> NodeId {
        self.shared_floating(Node::new(Op::Undef, ty, Flags::empty(), 0))
    }

    /// A stand-in for a value that is not defined yet, to be [replaced](Self::replace) when it is.
    pub fn placeholder(&mut self, ty: Type) -> NodeId {
        self.push(Node::new(Op::Undef, ty, Flags::empty(), 0))
    }

    /// A node exactly as given, with no folding. It serves every operation that has no method of its own.
    pub fn node(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags, payload: u32) -> NodeId {
        if operands.iter().any(|&operand| self[operand].op == Op::Alias) {
            let operands: Vec<NodeId> = operands.iter().map(|&operand| self.resolve(operand)).collect();
            return self.node(op, ty, &operands, flags, payload);
        }
        let mut node = Node::new(op, ty, flags, payload);
        if !op.is_pure() {
            return self.place(node, operands);
        }
        node.block = self.block.into();
        let hash = hash_of(&node, operands);
        if let Some(twin) = self.find_twin(hash, &node, operands, None) {
            self.make_available(twin);
            return twin;
        }
        let id = self.place(node, operands);
        self.remember(hash, id);
        id
    }

    /// A memory node. `ty` is the type of its result.
    pub fn memory(&mut self, op: Op, ty: Type, operands: &[NodeId], access: Access) -> NodeId {
        self.function.accesses.push(access);
        self.node(op, ty, operands, Flags::empty(), self.accesses.len() as u32 - 1)
    }

    /// A `MemCopy` or `MemMove`.
    pub fn memory_copy(&mut self, op: Op, operands: [NodeId; 3], destination: Access, source: Access) -> NodeId {
        self.function.accesses.extend([destination, source]);
        self.node(op, Type::VOID, &operands, Flags::empty(), self.accesses.len() as u32 - 2)
    }

    /// A call, or any operation that has no [`Op`] of its own.
    pub fn call(&mut self, callee: Callee, ty: Type, operands: &[NodeId]) -> NodeId {
        self.function.callees.push(callee);
        self.node(Op::Call, ty, operands, Flags::empty(), self.callees.len() as u32 - 1)
    }

    /// A work-item id that is at most `largest`.
    pub fn workitem_id(&mut self, dimension: u32, largest: u32) -> NodeId {
        self.node(Op::WorkitemId, Type::I32, &[], Flags::empty(), largest.min(1023) << 2 | dimension)
    }

    /// A workgroup id that is at most `largest`. A bound of 2^30 - 1 or more is not kept.
    pub fn workgroup_id(&mut self, dimension: u32, largest: u32) -> NodeId {
        let count = if largest < (1 << 30) - 1 { largest + 1 } else { 0 };
        self.node(Op::WorkgroupId, Type::I32, &[], Flags::empty(), count << 2 | dimension)
    }

    /// A phi at the cursor, to be filled by [`set_incoming`](Self::set_incoming).
    /// `divergent` stands until the function is next finished.
    pub fn phi(&mut self, ty: Type, divergent: bool) -> NodeId {
        let id = self.node(Op::Phi, ty, &[], Flags::empty(), 0);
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
        let id = self.node(op, Type::VOID, operands, Flags::empty(), 0);
        if let Some(old) = old {
            self.remove(old);
        }
        self.function.blocks[self.block].successors = (self.block_pool.len() as u32, successors.len() as u32);
        self.function.block_pool.extend_from_slice(successors);
        self.function.cfg = None;
        self.before = Some(id);
        id
    }

    /// Moves `first` and the nodes after it to a new block, and leaves the cursor at the end of the old one,
    /// which then needs a terminator. To cut one block many times in linear time, start from its end.
    pub fn split_block(&mut self, first: NodeId, name: &str) -> BlockId {
        let old = self[first].block().expect("the node is in a block");
        let new = self.add_block(name);
        let mut next = Some(first);
        while let Some(id) = next {
            next = self.next_node(id);
            self.function.unlink(id);
            self.function.link(id, new, None);
        }
        self.function.blocks[new].successors = std::mem::take(&mut self.function.blocks[old].successors);
        let phis: Vec<NodeId> = self.successors(new).iter().flat_map(|&successor| self.phis(successor)).collect();
        for phi in phis {
            let (start, len) = (self[phi].payload as usize, self.operands(phi).len());
            self.function.block_pool[start..][..len]
                .iter_mut()
                .filter(|from| **from == old)
                .for_each(|from| *from = new);
        }
        self.goto_end(old);
        new
    }

    /// Says that a parameter, a load or a call is poison outside a range. Pure nodes are shared, and keep none.
    pub fn declare_range(&mut self, id: NodeId, range: Range) {
        if matches!(self[id].op, Op::Argument | Op::Load | Op::Call) && self[id].ty.is_word() {
            self.function.ranges.insert(id, range);
            self.refresh_facts(id);
        }
    }

    /// The access of a memory node, for changing.
    pub fn access_mut(&mut self, id: NodeId) -> Option<&mut Access> {
        let node = self[id];
        node.op.is_memory().then(|| &mut self.function.accesses[node.payload as usize])
    }

    /// Changes one operand. The old one goes if this was its last use.
    pub fn set_operand(&mut self, id: NodeId, index: usize, value: NodeId) {
        let (old, value) = (self.operand(id, index), self.resolve(value));
        self.function.info[value].uses += 1;
        self.function.operands_mut(id)[index] = value;
        self.function.info[old].uses -= 1;
        self.refresh_facts(id);
        self.remove_if_dead(old);
    }

    /// Makes every use of `old` a use of `new`, which must not depend on `old`, and removes `old`.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        let new = self.resolve(new);
        if old == new {
            return;
        }
        let new = if self[old].divergent && self.use_count(old) > 0 { self.per_lane(new) } else { new };
        self.function.info[new].uses += std::mem::take(&mut self.function.info[old].uses);
        // The replacement may be among the operands that go with `old`, and even unused it must outlive them.
        self.function.info[new].uses += 1;
        self.remove(old);
        self.function.info[new].uses -= 1;
        let alias = &mut self.function.nodes[old];
        alias.op = Op::Alias;
        alias.slots[0] = new;
        self.function.has_stale_operands = true;
    }

    fn is_in_cycle(&self, id: NodeId) -> bool {
        self[id].block().is_some_and(|home| self.cfg().is_irreducible() || self.cfg().innermost_loop(home).is_some())
    }

    /// A value that may stand for a divergent one. After a loop, a uniform value from inside it would be that of the
    /// last lane to leave, so each lane gets a copy.
    fn per_lane(&mut self, value: NodeId) -> NodeId {
        if self[value].divergent || !self.is_finished() || !self.is_in_cycle(value) {
            return value;
        }
        let cursor = (self.block, self.before);
        self.goto_after(value);
        let copy = self.node(Op::LaneCopy, self[value].ty, &[value], Flags::empty(), 0);
        (self.block, self.before) = cursor;
        copy
    }

    /// Removes a node that has no uses, and the nodes that only it kept alive.
    pub fn remove(&mut self, id: NodeId) {
        let mut dead: SmallVec<[NodeId; 8]> = SmallVec::new();
        dead.push(id);
        while let Some(id) = dead.pop() {
            self.detach(id);
            for index in 0..self.operands(id).len() {
                let operand = self.operand(id, index);
                self.function.info[operand].uses -= 1;
                if self.is_dead(operand) {
                    dead.push(operand);
                }
            }
            self.function.nodes[id].count = 0;
        }
    }

    /// Moves a node of the cursor's block to the cursor. The caller knows that the move is safe.
    pub fn move_to_cursor(&mut self, id: NodeId) {
        self.detach(id);
        self.function.link(id, self.block, self.before);
    }

    /// Offers each live node to `visit`, definitions first, with the cursor before it. Dead nodes go.
    ///
    /// `visit` returns whether it changed anything. If so, the nodes that it put at the cursor are offered next,
    /// and then the node itself again if it is still there. Control flow must stay as it is.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Self, NodeId) -> bool) {
        let cfg = self.cfg().clone();
        for &block in cfg.order() {
            self.visited = None;
            while let Some(id) = self.visited.map_or(self.first_node(block), |last| self.next_node(last)) {
                if self.remove_if_dead(id) {
                    continue;
                }
                self.goto_before(id);
                if self.has_stale_operands && self.function.resolve_operands_of(id) && self.merge_with_twin(id) {
                    continue;
                }
                if !visit(self, id) && self[id].block.is_some() {
                    self.visited = Some(id);
                }
            }
        }
        self.visited = None;
    }

    /// Removes every node that has neither uses nor effects.
    pub fn remove_dead_nodes(&mut self) {
        for id in self.nodes.keys().rev() {
            self.remove_if_dead(id);
        }
    }

    #[inline(always)]
    fn is_dead(&self, id: NodeId) -> bool {
        self.use_count(id) == 0 && self[id].block.is_some() && !self.has_effects(id)
    }

    #[inline(always)]
    fn remove_if_dead(&mut self, id: NodeId) -> bool {
        let dead = self.is_dead(id);
        if dead {
            self.remove(id);
        }
        dead
    }

    /// Takes a node out of its block, keeping the cursor and the rewrite's place valid.
    fn detach(&mut self, id: NodeId) {
        if self.before == Some(id) {
            self.before = self.next_node(id);
        }
        if self.visited == Some(id) {
            self.visited = self.previous_node(id);
        }
        self.function.unlink(id);
    }

    /// After its operands changed, a node may know more, or have become the twin of another.
    fn merge_with_twin(&mut self, id: NodeId) -> bool {
        self.refresh_facts(id);
        if !self[id].op.is_pure() {
            return false;
        }
        let hash = hash_of(&self[id], self.operands(id));
        let Some(twin) = self.find_twin(hash, &self[id], self.operands(id), Some(id)) else {
            self.remember(hash, id);
            return false;
        };
        self.make_available(twin);
        self.replace(id, twin);
        true
    }

    fn refresh_facts(&mut self, id: NodeId) {
        if self.is_finished() && !matches!(self[id].op, Op::Phi | Op::Argument) {
            // A use after its loop relies on each lane having a value of its own.
            let stays_divergent = self[id].divergent && self.is_in_cycle(id);
            self.function.nodes[id].divergent = stays_divergent || self.data_divergence(id);
            self.function.info[id].known = KnownBits::of(self, id, None);
        }
    }

    /// A twin at or after the cursor has the operands that are wanted here, so it can move up.
    fn make_available(&mut self, twin: NodeId) {
        if self.before.is_some_and(|next| !self.precedes(twin, next)) {
            self.move_to_cursor(twin);
        }
    }

    #[inline]
    fn find_twin(&self, hash: u32, node: &Node, operands: &[NodeId], except: Option<NodeId>) -> Option<NodeId> {
        let is_twin = |&(its_hash, id): &(u32, NodeId)| {
            let other = &self[id];
            its_hash == hash
                && (other.op, other.ty, other.flags, other.payload) == (node.op, node.ty, node.flags, node.payload)
                && other.block == node.block
                && Some(id) != except
                && if node.op.is_floating() { other.slots == node.slots } else { self.operands(id) == operands }
        };
        self.twins.find(spread(hash), is_twin).map(|&(_, id)| id)
    }

    #[inline]
    fn remember(&mut self, hash: u32, id: NodeId) {
        // A node that is made and removed again and again would otherwise pile up entries under one hash.
        let Function { twins, nodes, .. } = &mut *self.function;
        let is_gone = |node: &Node| node.op == Op::Alias || node.block.is_none() && !node.op.is_floating();
        let is_reusable = |&(its_hash, old): &(u32, NodeId)| its_hash == hash && is_gone(&nodes[old]);
        twins.entry(spread(hash), is_reusable, |&(hash, _)| spread(hash)).insert((hash, id));
    }

    fn shared_floating(&mut self, node: Node) -> NodeId {
        let hash = hash_of(&node, &node.slots[..2]);
        self.find_twin(hash, &node, &[], None).unwrap_or_else(|| {
            let id = self.push_floating(node);
            if node.op == Op::Constant {
                self.function.info[id].origin = None.into();
            }
            self.remember(hash, id);
            id
        })
    }

    #[inline]
    fn push(&mut self, node: Node) -> NodeId {
        let known = KnownBits::default();
        self.function.info.push(Info { known, uses: 0, origin: self.origin.into(), link: Default::default() });
        self.function.nodes.push(node)
    }

    fn push_floating(&mut self, node: Node) -> NodeId {
        let id = self.push(node);
        self.function.info[id].known = KnownBits::of(self, id, None);
        id
    }

    #[inline]
    fn place(&mut self, node: Node, operands: &[NodeId]) -> NodeId {
        let id = self.push(node);
        self.function.add_operands(id, operands);
        self.function.link(id, self.block, self.before);
        if self.is_finished() {
            self.refresh_facts(id);
        }
        id
    }
}

#[inline]
fn hash_of(node: &Node, operands: &[NodeId]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write_u64(u64::from(node.payload) << 32 | u64::from(node.ty.bits()) << 8 | node.op as u64);
    node.block.hash(&mut hasher);
    operands.iter().for_each(|operand| operand.hash(&mut hasher));
    hasher.finish() as u32
}

/// The table reads both ends of a 64-bit hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
