//! Block order, dominators and loops.

use std::sync::{Arc, LazyLock};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{BlockId, Function};

/// A natural loop of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

const UNREACHED: u32 = u32::MAX;

/// A subtree, as a range of a numbering that visits parents first.
#[derive(Clone, Copy, Default)]
struct Subtree {
    start: u32,
    size: u32,
}

impl Subtree {
    fn contains(self, other: Self) -> bool {
        other.start.wrapping_sub(self.start) < self.size
    }

    /// Numbers a forest whose nodes come after their parents.
    fn number(count: usize, parent: impl Fn(usize) -> Option<usize>) -> Vec<Self> {
        let mut trees = vec![Self { start: 0, size: 1 }; count];
        for node in (0..count).rev() {
            if let Some(parent) = parent(node) {
                trees[parent].size += trees[node].size;
            }
        }
        // The next free number below each node, and last that among the roots.
        let mut free = vec![0; count + 1];
        for node in 0..count {
            let slot = parent(node).unwrap_or(count);
            trees[node].start = free[slot];
            free[slot] += trees[node].size;
            free[node] = trees[node].start + 1;
        }
        trees
    }
}

#[derive(Clone, Copy)]
struct BlockFacts {
    rank: u32,
    predecessors: (u32, u32),
    dominator: PackedOption<BlockId>,
    dominated: Subtree,
    innermost_loop: PackedOption<LoopId>,
}

#[derive(Clone, Copy)]
struct Loop {
    header: BlockId,
    parent: PackedOption<LoopId>,
    nested: Subtree,
    depth: u32,
}

/// The shape of a function's control flow. Only reachable blocks take part.
pub struct Cfg {
    order: Vec<BlockId>,
    blocks: Vec<BlockFacts>,
    predecessors: Vec<BlockId>,
    /// Inner loops come before the loops around them.
    loops: PrimaryMap<LoopId, Loop>,
    irreducible: bool,
}

impl Cfg {
    pub(crate) fn of(function: &Function) -> Arc<Self> {
        static STRAIGHT: LazyLock<Arc<Cfg>> = LazyLock::new(|| Arc::new(Cfg::compute(1, |_| &[])));
        if function.blocks.len() <= 1 {
            return STRAIGHT.clone();
        }
        Arc::new(Self::compute(function.blocks.len(), |block| function.successors(block)))
    }

    #[inline(never)]
    fn compute<'a>(count: usize, successors: impl Fn(BlockId) -> &'a [BlockId]) -> Self {
        let unreached = BlockFacts {
            rank: UNREACHED,
            predecessors: (0, 0),
            dominator: None.into(),
            dominated: Subtree::default(),
            innermost_loop: None.into(),
        };
        let mut cfg = Self {
            order: Vec::with_capacity(count),
            blocks: vec![unreached; count],
            predecessors: Vec::new(),
            loops: PrimaryMap::new(),
            irreducible: false,
        };
        cfg.find_order(&successors);
        cfg.find_predecessors(&successors);
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    /// The reachable blocks in reverse postorder, so that each comes after its dominators.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's place in [`order`](Self::order).
    pub fn rank(&self, block: BlockId) -> u32 {
        self.blocks[block.index()].rank
    }

    /// Whether control can get to a block.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    /// Whether an edge goes forward in the order, and so closes no cycle.
    pub fn is_forward(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(from) < self.rank(to)
    }

    /// The blocks that go to this one, each once, by rank.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        let (start, len) = self.blocks[block.index()].predecessors;
        &self.predecessors[start as usize..][..len as usize]
    }

    /// The nearest other block that every path to this one passes.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block.index()].dominator.expand()
    }

    /// Whether every path to `b` passes `a`. A block dominates itself.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.blocks[a.index()].dominated.contains(self.blocks[b.index()].dominated)
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.immediate_dominator(*later).expect("only the entry has no dominator");
        }
        a
    }

    /// Whether some cycle has several entries. Such a cycle is not among the loops.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    /// Every loop, inner ones first.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The smallest loop that a block is in.
    pub fn innermost_loop(&self, block: BlockId) -> Option<LoopId> {
        self.blocks[block.index()].innermost_loop.expand()
    }

    /// The loops that a block is in, from the inside out.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> + '_ {
        std::iter::successors(self.innermost_loop(block), |&inner| self.parent_loop(inner))
    }

    /// How many loops a block is in.
    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.innermost_loop(block).map_or(0, |inner| self.loops[inner].depth)
    }

    /// The one block by which a loop is entered.
    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    /// The smallest loop around a loop.
    pub fn parent_loop(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id].parent.expand()
    }

    /// Whether a block is in a loop, or in one nested in it.
    pub fn loop_contains(&self, id: LoopId, block: BlockId) -> bool {
        self.innermost_loop(block).is_some_and(|inner| self.loops[id].nested.contains(self.loops[inner].nested))
    }

    /// The blocks of a loop, each after its dominators.
    pub fn loop_blocks(&self, id: LoopId) -> impl Iterator<Item = BlockId> + '_ {
        let from_header = &self.order[self.rank(self.header(id)) as usize..];
        from_header.iter().copied().filter(move |&block| self.loop_contains(id, block))
    }

    /// The loop that a block is the header of.
    pub fn loop_with_header(&self, block: BlockId) -> Option<LoopId> {
        self.innermost_loop(block).filter(|&id| self.header(id) == block)
    }

    fn find_order<'a>(&mut self, successors: &impl Fn(BlockId) -> &'a [BlockId]) {
        let entry = BlockId::new(0);
        self.blocks[0].rank = 0;
        let mut path = vec![(entry, successors(entry).iter())];
        while let Some((block, rest)) = path.last_mut() {
            // Taking the last successor first leaves the first one earliest, as the source has it.
            match rest.next_back() {
                Some(&next) if !self.is_reachable(next) => {
                    self.blocks[next.index()].rank = 0;
                    path.push((next, successors(next).iter()));
                }
                Some(_) => {}
                None => {
                    self.order.push(*block);
                    path.pop();
                }
            }
        }
        self.order.reverse();
        for (rank, block) in self.order.iter().enumerate() {
            self.blocks[block.index()].rank = rank as u32;
        }
    }

    fn find_predecessors<'a>(&mut self, successors: &impl Fn(BlockId) -> &'a [BlockId]) {
        let mut room = vec![0; self.blocks.len()];
        for to in self.order.iter().flat_map(|&block| successors(block)) {
            room[to.index()] += 1;
        }
        let mut total = 0;
        for (block, room) in self.blocks.iter_mut().zip(room) {
            block.predecessors = (total, 0);
            total += room;
        }
        self.predecessors = vec![BlockId::new(0); total as usize];
        for &from in &self.order {
            for to in successors(from) {
                let (start, len) = &mut self.blocks[to.index()].predecessors;
                let end = (*start + *len) as usize;
                if *len == 0 || self.predecessors[end - 1] != from {
                    self.predecessors[end] = from;
                    *len += 1;
                }
            }
        }
    }

    /// The iterative algorithm of Cooper, Harvey and Kennedy. Reducible control flow needs one pass.
    fn find_dominators(&mut self) {
        self.refine_dominators(true);
        self.number_dominator_tree();
        self.irreducible = self.order.iter().any(|&block| {
            self.predecessors(block).iter().any(|&from| !self.is_forward(from, block) && !self.dominates(block, from))
        });
        if self.irreducible {
            while self.refine_dominators(false) {}
            self.number_dominator_tree();
        }
    }

    fn refine_dominators(&mut self, forward_edges_only: bool) -> bool {
        let mut changed = false;
        for rank in 1..self.order.len() {
            let block = self.order[rank];
            // From the latest predecessor, the answer only climbs, so a wide join costs no more than its depth.
            let sources = self.predecessors(block).iter().rev().copied();
            let dominator = sources
                .filter(|&from| !forward_edges_only || self.is_forward(from, block))
                .reduce(|a, b| self.common_dominator(a, b));
            changed |= dominator != self.immediate_dominator(block);
            self.blocks[block.index()].dominator = dominator.into();
        }
        changed
    }

    fn number_dominator_tree(&mut self) {
        let parent = |rank: usize| self.immediate_dominator(self.order[rank]).map(|block| self.rank(block) as usize);
        for (tree, block) in Subtree::number(self.order.len(), parent).into_iter().zip(&self.order) {
            self.blocks[block.index()].dominated = tree;
        }
    }

    fn find_loops(&mut self) {
        let mut pending = Vec::new();
        // For each loop, some loop around it that is at least as far out as its parent.
        let mut outermost: Vec<LoopId> = Vec::new();
        for rank in (0..self.order.len()).rev() {
            let header = self.order[rank];
            pending.extend(self.predecessors(header).iter().filter(|&&latch| self.dominates(header, latch)));
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.push(Loop { header, parent: None.into(), nested: Subtree::default(), depth: 1 });
            outermost.push(id);
            self.blocks[header.index()].innermost_loop = id.into();
            while let Some(block) = pending.pop() {
                let Some(mut inner) = self.innermost_loop(block) else {
                    self.blocks[block.index()].innermost_loop = id.into();
                    pending.extend(self.predecessors(block));
                    continue;
                };
                while outermost[inner.index()] != inner {
                    inner = std::mem::replace(&mut outermost[inner.index()], id);
                }
                if inner != id {
                    outermost[inner.index()] = id;
                    self.loops[inner].parent = id.into();
                    pending.extend(self.predecessors(self.header(inner)));
                }
            }
        }
        let count = self.loops.len();
        let flip = |index: usize| count - 1 - index;
        let parent = |index: usize| self.parent_loop(LoopId::new(flip(index))).map(|outer| flip(outer.index()));
        for (index, tree) in Subtree::number(count, parent).into_iter().enumerate() {
            let id = LoopId::new(flip(index));
            self.loops[id].nested = tree;
            self.loops[id].depth += self.parent_loop(id).map_or(0, |outer| self.loops[outer].depth);
        }
    }
}
