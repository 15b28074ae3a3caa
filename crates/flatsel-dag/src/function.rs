//! A function: the arena of nodes and the side tables that describe them.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::cse::CseTable;
use crate::divergence::ControlDivergence;
use crate::layout::{Block, Placement};
use crate::verify::Verifier;
use crate::{
    Access, Attributes, BlockId, Callee, CallingConvention, Cfg, DivergenceSources, Effects, Error, Global,
    IntrinsicId, KnownBits, Node, NodeId, Op, Origin, OriginId, Parameter, Range, Span, StackObject, Symbol,
    divergence, verify,
};

/// A function in SSA form. Each block orders its nodes, with operands before users (phis aside).
#[derive(Clone, Default)]
pub struct Function {
    /// Its name, without the `@`.
    pub name: String,
    /// Where its definition stands.
    pub span: Span,
    /// How it is entered.
    pub convention: CallingConvention,
    /// Its string attributes.
    pub attributes: Option<Arc<Attributes>>,
    /// The exact workgroup size, where the source requires one.
    pub workgroup_size: Option<[u32; 3]>,
    /// Whether its triple names a system other than `amdhsa`.
    pub outside_hsa: bool,
    /// Whether its implicit arguments are laid out as before code object version 5.
    pub legacy_implicit_arguments: bool,
    pub(crate) parameters: Vec<(Parameter, NodeId)>,
    pub(crate) stack: Vec<StackObject>,
    pub(crate) globals: Vec<Global>,
    pub(crate) nodes: PrimaryMap<NodeId, Node>,
    pub(crate) placements: PrimaryMap<NodeId, Placement>,
    pub(crate) blocks: PrimaryMap<BlockId, Block>,
    pub(crate) origins: PrimaryMap<OriginId, Origin>,
    pub(crate) operand_pool: Vec<NodeId>,
    pub(crate) block_pool: Vec<BlockId>,
    pub(crate) accesses: Vec<Access>,
    pub(crate) callees: Vec<Callee>,
    /// Which intrinsic each callee is.
    pub(crate) intrinsics: Vec<Option<IntrinsicId>>,
    pub(crate) ranges: FxHashMap<NodeId, Range>,
    pub(crate) cse: CseTable,
    pub(crate) divergence_sources: DivergenceSources,
    /// Whether it has ever had an `AddrSpaceCast`.
    pub(crate) has_space_cast: bool,
    /// Whether any node has been replaced.
    pub(crate) has_aliases: bool,
    /// At least the number of operands that are nodes that have been replaced.
    pub(crate) stale_operands: u64,
    /// UTF-8, which is only checked where it is read, since few names ever are.
    pub(crate) strings: Vec<u8>,
    /// Whether the function has been finished since its control flow last changed.
    pub(crate) is_finished: bool,
    /// Worked out on demand, and dropped when control flow changes.
    cfg: OnceLock<Arc<Cfg>>,
    pub(crate) control_divergence: ControlDivergence,
}

impl Index<NodeId> for Function {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Function {
    /// An empty function with room for about this many instructions.
    pub fn new(name: &str, instructions: usize) -> Self {
        let mut function = Self::default();
        function.restart(name, instructions);
        function
    }

    /// Makes this the same as a [`new`](Self::new) function, keeping the memory that it has.
    pub fn restart(&mut self, name: &str, instructions: usize) {
        let Self {
            name: own_name,
            span,
            convention,
            attributes,
            workgroup_size,
            outside_hsa,
            legacy_implicit_arguments,
            parameters,
            stack,
            globals,
            nodes,
            placements,
            blocks,
            origins,
            operand_pool,
            block_pool,
            accesses,
            callees,
            intrinsics,
            ranges,
            cse,
            divergence_sources,
            has_space_cast,
            has_aliases,
            stale_operands,
            strings,
            is_finished,
            cfg,
            control_divergence,
        } = self;
        if blocks.len() > 1 {
            (*cfg, *control_divergence) = Default::default();
        }
        name.clone_into(own_name);
        (*span, *convention, *attributes, *workgroup_size, *outside_hsa, *legacy_implicit_arguments) =
            Default::default();
        (*divergence_sources, *has_space_cast, *has_aliases, *stale_operands, *is_finished) = Default::default();
        if !ranges.is_empty() {
            *ranges = FxHashMap::default();
        }
        parameters.clear();
        stack.clear();
        globals.clear();
        nodes.clear();
        placements.clear();
        blocks.clear();
        origins.clear();
        operand_pool.clear();
        block_pool.clear();
        accesses.clear();
        callees.clear();
        intrinsics.clear();
        strings.clear();
        cse.restart(instructions);
        nodes.reserve(instructions * 2 + 8);
        placements.reserve(instructions * 2 + 8);
        origins.reserve(instructions + 4);
    }

    /// Notes that blocks or edges have changed, so that the function must be finished again.
    pub(crate) fn invalidate_control_flow(&mut self) {
        self.is_finished = false;
        // All functions of one block have the same control flow.
        if self.blocks.len() > 1 {
            self.cfg.take();
        }
    }

    /// Checks the function and works out its control flow, divergence and known bits.
    ///
    /// Call it after building. [`edit_cfg`](Self::edit_cfg) calls it again. Unreachable blocks are emptied.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.is_finished = false;
        self.resolve_operands();
        verify::structure(self)?;
        let cfg = self.cfg.take().unwrap_or_else(|| Cfg::of(self));
        self.drop_unreachable(&cfg);
        let mut verifier = Verifier::new(&cfg);
        for &block in cfg.order() {
            let mut next = verifier.enter(self, block)?;
            while let Some(id) = next {
                verifier.check(self, id)?;
                let facts = (self.data_divergence(&self.nodes[id]), KnownBits::of(self, id, Some(&cfg)));
                let node = &mut self.nodes[id];
                (node.divergent, node.known) = facts;
                next = self.next_node(id);
            }
        }
        let has_choices = cfg.order().len() > 1;
        (self.cfg, self.is_finished) = (cfg.into(), true);
        self.control_divergence =
            if has_choices { divergence::add_control_dependence(self) } else { Default::default() };
        Ok(())
    }

    /// Checks a function that was edited after it was finished.
    pub fn verify(&self) -> Result<(), Error> {
        verify::structure(self)?;
        let cfg = Cfg::of(self);
        let mut verifier = Verifier::new(&cfg);
        for &block in cfg.order() {
            verifier.enter(self, block)?;
            self.block_nodes(block).try_for_each(|id| verifier.check(self, id))?;
        }
        Ok(())
    }

    /// Whether [`finish`](Self::finish) has succeeded since control flow last changed.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Block order, dominators and loops. After a change of control flow, they are worked out again.
    #[inline]
    pub fn cfg(&self) -> &Arc<Cfg> {
        self.cfg.get_or_init(|| Cfg::of(self))
    }

    /// The value of a string attribute.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.as_ref()?.get(key)
    }

    /// One more than the largest node id, for sizing side tables.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node that the function has had, in the order of creation.
    pub fn all_nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes.iter()
    }

    /// The parameters, each with its `Argument` node.
    pub fn parameters(&self) -> &[(Parameter, NodeId)] {
        &self.parameters
    }

    /// The objects that `FrameIndex` nodes number.
    pub fn stack_objects(&self) -> &[StackObject] {
        &self.stack
    }

    /// The globals that `GlobalAddress` nodes number.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }

    /// How many operands of nodes in blocks are this node.
    #[inline(always)]
    pub fn use_count(&self, id: NodeId) -> u32 {
        self.nodes[id].uses
    }

    /// What is known of a scalar's bits, wherever it is not poison.
    #[inline]
    pub fn known_bits(&self, id: NodeId) -> KnownBits {
        self.nodes[id].known
    }

    /// The range that the source declares for a parameter, a load or a call.
    pub fn declared_range(&self, id: NodeId) -> Option<Range> {
        self.ranges.get(&id).copied()
    }

    /// The access of a memory node. For a copy it is the destination's.
    #[inline(always)]
    pub fn access(&self, id: NodeId) -> Option<&Access> {
        let node = &self.nodes[id];
        node.op.is_memory().then(|| &self.accesses[node.payload as usize])
    }

    /// The access to the source of a `MemCopy` or `MemMove`.
    pub fn source_access(&self, id: NodeId) -> Option<&Access> {
        let node = &self.nodes[id];
        matches!(node.op, Op::MemCopy | Op::MemMove).then(|| &self.accesses[node.payload as usize + 1])
    }

    /// The address of a memory node.
    #[inline]
    pub fn address(&self, id: NodeId) -> Option<NodeId> {
        Some(self.operand(id, self.nodes[id].op.address_operand()?))
    }

    /// What a `Call` calls.
    pub fn callee(&self, id: NodeId) -> Option<&Callee> {
        let node = &self.nodes[id];
        (node.op == Op::Call).then(|| &self.callees[node.payload as usize])
    }

    /// The intrinsic that a node calls, if it calls one.
    #[inline]
    pub fn intrinsic(&self, id: NodeId) -> Option<IntrinsicId> {
        let node = &self.nodes[id];
        if node.op == Op::Call { self.intrinsics[node.payload as usize] } else { None }
    }

    /// The name of what a `Call` calls.
    pub fn callee_name(&self, id: NodeId) -> Option<&str> {
        Some(self.text(self.callee(id)?.name))
    }

    /// For each operand of a phi, the block that it comes from.
    pub fn incoming(&self, phi: NodeId) -> &[BlockId] {
        &self.block_pool[self.nodes[phi].payload as usize..][..self.operands(phi).len()]
    }

    /// Whether a node writes memory or must keep its place among those that do.
    #[inline]
    pub fn orders_memory(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        match node.op {
            Op::Call => self.callees[node.payload as usize].effects == Effects::Writes,
            op if op.is_load() => !self.accesses[node.payload as usize].is_simple(),
            op => op.is_memory(),
        }
    }

    /// Whether a node must stay even when its result is unused.
    #[inline(always)]
    pub fn has_effects(&self, id: NodeId) -> bool {
        let op = self.nodes[id].op;
        op.may_have_effects() && (op.is_kept() || self.orders_memory(id))
    }

    /// The text of a symbol.
    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        str::from_utf8(&self.strings[symbol.start as usize..][..symbol.len as usize]).unwrap_or("\u{fffd}")
    }

    /// Keeps a copy of `text`, which is UTF-8.
    #[inline]
    pub fn symbol(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        let text = text.as_ref();
        let symbol = Symbol { start: self.strings.len() as u32, len: text.len() as u32 };
        self.strings.extend_from_slice(text);
        symbol
    }

    /// Every source instruction and parameter.
    pub fn origins(&self) -> &PrimaryMap<OriginId, Origin> {
        &self.origins
    }

    /// The source instruction that a node was made for.
    pub fn origin_id(&self, id: NodeId) -> Option<OriginId> {
        self.placements[id].origin.expand()
    }

    /// The details of [`origin_id`](Self::origin_id).
    pub fn origin(&self, id: NodeId) -> Option<&Origin> {
        Some(&self.origins[self.origin_id(id)?])
    }

    /// The source's name for this very value, without the `%`.
    pub fn value_name(&self, id: NodeId) -> Option<&str> {
        let origin = self.origin(id)?;
        let name = self.text(origin.name);
        (self.resolve(origin.value.expand()?) == id && !name.is_empty()).then_some(name)
    }
}
