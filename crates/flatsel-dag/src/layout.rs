//! The order of nodes within blocks, and the chains that this order gives to memory nodes.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use crate::{BlockId, Cfg, Effects, Function, NodeId, Op, OriginId, Symbol};

/// The gap between the positions of appended nodes.
const STRIDE: u64 = 1 << 32;
/// The largest gap that an inserted node leaves before itself.
const INSERTION_STRIDE: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    pub name: Symbol,
    pub first: PackedOption<NodeId>,
    pub last: PackedOption<NodeId>,
    /// The start and length of its successors in the block pool.
    pub successors: (u32, u32),
}

/// Where a node stands in its block, and what else matching does not read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub previous: PackedOption<NodeId>,
    pub next: PackedOption<NodeId>,
    pub origin: PackedOption<OriginId>,
    /// A node that was its only user when CSE last saw that node.
    pub first_user: PackedOption<NodeId>,
    /// Grows along the block, so that two nodes are compared in constant time.
    pub position: u64,
}

impl Function {
    /// The block where the function starts.
    pub fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    /// Every block, in the order of creation. [`Cfg::order`] gives the reachable ones.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        self.blocks.keys()
    }

    /// The source's name for a block, which may be empty.
    pub fn block_name(&self, block: BlockId) -> &str {
        self.text(self.blocks[block].name)
    }

    /// Where a block's terminator may go. A block may stand more than once.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        let (start, len) = self.blocks[block].successors;
        &self.block_pool[start as usize..][..len as usize]
    }

    /// A block's nodes, in order.
    #[inline]
    pub fn block_nodes(&self, block: BlockId) -> impl Iterator<Item = NodeId> + '_ {
        let mut next = self.first_node(block);
        std::iter::from_fn(move || next.inspect(|&id| next = self.next_node(id)))
    }

    /// The nodes of all blocks.
    pub fn placed_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.blocks().flat_map(|block| self.block_nodes(block))
    }

    /// The phis that start a block.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = NodeId> + '_ {
        self.block_nodes(block).take_while(|&id| self[id].op == Op::Phi)
    }

    /// A block's first node.
    #[inline]
    pub fn first_node(&self, block: BlockId) -> Option<NodeId> {
        self.blocks[block].first.expand()
    }

    /// The node that ends a block, once it has one.
    #[inline]
    pub fn terminator(&self, block: BlockId) -> Option<NodeId> {
        self.blocks[block].last.expand().filter(|&id| self[id].op.is_terminator())
    }

    /// The node after this one in its block.
    #[inline]
    pub fn next_node(&self, id: NodeId) -> Option<NodeId> {
        self.placements[id].next.expand()
    }

    /// The node before this one in its block.
    #[inline]
    pub fn previous_node(&self, id: NodeId) -> Option<NodeId> {
        self.placements[id].previous.expand()
    }

    /// Whether `a` stands before `b`, given that they are in one block.
    #[inline]
    pub fn precedes(&self, a: NodeId, b: NodeId) -> bool {
        self.placements[a].position < self.placements[b].position
    }

    /// A block's nodes, each with its chain: for a node that touches memory, the last one before it that
    /// [orders memory](Self::orders_memory). A write also follows every read that shares its chain.
    pub fn chained_nodes(&self, block: BlockId) -> impl Iterator<Item = (NodeId, Option<NodeId>)> + '_ {
        self.block_nodes(block).scan(None, |last, id| {
            let touches = self[id].op.is_memory() || self.callee(id).is_some_and(|call| call.effects != Effects::None);
            let chain = last.filter(|_| touches);
            if self.orders_memory(id) {
                *last = Some(id);
            }
            Some((id, chain))
        })
    }

    /// Puts a node that is in no block into `block`, before `next` or at the end.
    #[inline(always)]
    pub(crate) fn insert(&mut self, id: NodeId, block: BlockId, next: Option<NodeId>) {
        let (previous, high) = match next {
            Some(next) => {
                let next = &mut self.placements[next];
                (std::mem::replace(&mut next.previous, id.into()), Some(next.position))
            }
            None => (std::mem::replace(&mut self.blocks[block].last, id.into()), None),
        };
        let low = match previous.expand() {
            Some(previous) => {
                let previous = &mut self.placements[previous];
                previous.next = id.into();
                previous.position
            }
            None => {
                self.blocks[block].first = id.into();
                0
            }
        };
        let gap = high.map_or(STRIDE, |high| ((high - low) / 2).min(INSERTION_STRIDE));
        let own = &mut self.placements[id];
        (own.previous, own.next, own.position) = (previous, next.into(), low + gap);
        self.nodes[id].block = block.into();
        if gap == 0 {
            self.spread_positions(id);
        }
    }

    /// Makes room before `first`, moving no more nodes than it must.
    #[cold]
    fn spread_positions(&mut self, first: NodeId) {
        let mut low = self.placements[first].position;
        let mut next = Some(first);
        while let Some(id) = next.filter(|&id| self.placements[id].position <= low + INSERTION_STRIDE) {
            low += INSERTION_STRIDE;
            self.placements[id].position = low;
            next = self.next_node(id);
        }
    }

    #[inline]
    pub(crate) fn unlink(&mut self, id: NodeId) {
        let Some(block) = self.nodes[id].block.take() else { return };
        let Placement { previous, next, .. } = self.placements[id];
        match previous.expand() {
            Some(previous) => self.placements[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.placements[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Empties the blocks that cannot be reached, and drops what phis take from them.
    pub(crate) fn drop_unreachable(&mut self, cfg: &Cfg) {
        if cfg.order().len() == self.blocks.len() {
            return;
        }
        for block in self.blocks() {
            if cfg.is_reachable(block) {
                for phi in self.phis(block).collect::<Vec<_>>() {
                    let edges = self.incoming(phi).iter().copied().zip(self.operands(phi).iter().copied());
                    let kept: Vec<_> = edges.filter(|&(from, _)| cfg.is_reachable(from)).collect();
                    self.store_incoming(phi, &kept);
                }
                continue;
            }
            self.blocks[block].successors = (0, 0);
            while let Some(id) = self.first_node(block) {
                self.unlink(id);
                self.store_operands(id, &[]);
            }
        }
    }
}
