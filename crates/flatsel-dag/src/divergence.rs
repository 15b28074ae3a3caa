//! Which values may differ between lanes. When in doubt a value is divergent: a wrong "uniform" miscompiles.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{AddressSpace, BlockId, Cfg, Editor, Error, Flags, Function, LoopId, Node, NodeId, Op, Uniformity};

/// Why a value is divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivergenceCause {
    /// Such values differ between lanes by their nature.
    Source,
    /// This operand is divergent.
    Operand(NodeId),
    /// Lanes reach this phi by different paths, or at different times.
    Join,
    /// Lanes leave the loop that computes it at different times.
    LoopExit,
}

/// The sources of divergence that only some processors have. The default has them all, which is right on any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DivergenceSources {
    /// Where every lane can reach all private memory, the flat address of a private object holds the lane's number.
    pub private_to_flat_casts: bool,
}

impl Default for DivergenceSources {
    fn default() -> Self {
        Self { private_to_flat_casts: true }
    }
}

impl Function {
    /// Finishes the function for a processor with these sources of divergence, unless that would change nothing.
    pub fn finish_for(&mut self, sources: DivergenceSources) -> Result<(), Error> {
        let is_new = std::mem::replace(&mut self.divergence_sources, sources) != sources;
        let depends_on_them =
            || self.has_space_cast && self.nodes.values().any(|node| self.is_private_to_flat_cast(node));
        if !self.is_finished || is_new && depends_on_them() { self.finish() } else { Ok(()) }
    }

    /// Whether a node casts a private pointer to a flat one.
    fn is_private_to_flat_cast(&self, node: &Node) -> bool {
        node.op == Op::AddrSpaceCast
            && node.ty.space() == Some(AddressSpace::FLAT)
            && self[node.slots[0]].ty.space() == Some(AddressSpace::PRIVATE)
    }

    #[inline(always)]
    fn uniformity(&self, node: &Node) -> Uniformity {
        match node.op {
            op if op.is_pure() && !matches!(op, Op::WorkitemId | Op::Part | Op::AddrSpaceCast) => {
                Uniformity::AsOperands
            }
            Op::AddrSpaceCast
                if self.divergence_sources.private_to_flat_casts && self.is_private_to_flat_cast(node) =>
            {
                Uniformity::Divergent
            }
            Op::WorkitemId if node.largest_id() == 0 => Uniformity::Uniform,
            Op::WorkitemId | Op::LaneCopy | Op::If | Op::Else | Op::Loop => Uniformity::Divergent,
            Op::AtomicRmw | Op::CmpXchg | Op::CmpSwap => Uniformity::Divergent,
            Op::ReadFirstLane | Op::IfBreak => Uniformity::Uniform,
            Op::Part if node.payload == 1 && matches!(self[self.resolve(node.slots[0])].op, Op::If | Op::Else) => {
                Uniformity::Uniform
            }
            Op::Call => self.callees[node.payload as usize].uniformity,
            // One private address names different memory in each lane, and a flat one may be private.
            // A buffer's descriptor may add the lane's number to the address too.
            op if op.is_load() => match self.accesses[node.payload as usize].space {
                AddressSpace::GLOBAL | AddressSpace::CONSTANT | AddressSpace::CONSTANT_32 => Uniformity::AsOperands,
                AddressSpace::LDS | AddressSpace::REGION => Uniformity::AsOperands,
                _ => Uniformity::Divergent,
            },
            _ => Uniformity::AsOperands,
        }
    }

    /// Whether a node is divergent by its nature or its operands, which are resolved. A phi starts out uniform.
    #[inline(always)]
    pub(crate) fn data_divergence(&self, node: &Node) -> bool {
        match self.uniformity(node) {
            Uniformity::Uniform => false,
            Uniformity::Divergent => true,
            Uniformity::AsOperands => {
                node.op != Op::Phi && node.count > 0 && self.any_operand(node, |operand| operand.divergent)
            }
        }
    }

    /// Why a node is divergent, if it is. Following operands ends at another cause, or in a cycle of phis.
    pub fn divergence_cause(&self, id: NodeId) -> Option<DivergenceCause> {
        let node = &self[id];
        if !node.divergent {
            return None;
        }
        if node.op == Op::LaneCopy {
            return Some(DivergenceCause::LoopExit);
        }
        if node.op.is_floating() || self.uniformity(node) == Uniformity::Divergent {
            return Some(DivergenceCause::Source);
        }
        // The earliest operand leads out of a loop rather than round it.
        let operand = self.operands(id).iter().copied().filter(|&operand| self[operand].divergent).min();
        Some(operand.map_or(DivergenceCause::Join, DivergenceCause::Operand))
    }
}

/// Where lanes part and meet again, as the last analysis found.
#[derive(Clone, Default)]
pub(crate) struct ControlDivergence {
    /// For each loop, whether lanes may leave it in different iterations.
    loops: Vec<bool>,
    /// For each block, whether lanes may reach it by different paths.
    joins: Vec<bool>,
    /// A divergent branch in irreducible control flow leaves nothing known.
    is_unknown: bool,
}

/// While a function is not finished, these assume the worst.
impl Function {
    fn knows_control_divergence(&self) -> bool {
        self.is_finished && !self.control_divergence.is_unknown
    }

    /// Whether lanes may leave a loop in different iterations.
    pub fn is_divergent_loop(&self, id: LoopId) -> bool {
        !self.knows_control_divergence() || self.control_divergence.loops[id.index()]
    }

    /// Whether lanes that are in a block together may have come by different edges. A phi there is then divergent,
    /// unless it has only one value.
    pub fn is_divergent_join(&self, block: BlockId) -> bool {
        !self.knows_control_divergence() || self.control_divergence.joins.get(block.index()) == Some(&true)
    }

    /// Whether lanes that are in the block `user` together may have last run the block `defining` in different
    /// iterations. They then disagree on a value that was uniform there, which is temporal divergence.
    pub fn is_temporally_divergent(&self, defining: BlockId, user: BlockId) -> bool {
        if !self.knows_control_divergence() {
            return defining != user && defining != self.entry();
        }
        let cfg = self.cfg();
        cfg.loops_around(defining).take_while(|&id| !cfg.loop_contains(id, user)).any(|id| self.is_divergent_loop(id))
    }
}

/// Adds to the data divergence of a function what its phis, branches and loops cause.
#[inline(never)]
pub(crate) fn add_control_dependence(function: &mut Function) -> ControlDivergence {
    let cfg = &*function.cfg().clone();
    let mut analysis = Analysis::new(function, cfg);
    analysis.run();
    let loops = analysis.loops.iter().map(|state| state.divergent).collect();
    let control = ControlDivergence { loops, joins: analysis.is_join, is_unknown: analysis.gave_up };
    let late_uses = analysis.late_uses;
    let mut editor = Editor::new(function);
    let mut copies = FxHashMap::default();
    for Use { user, index } in late_uses {
        let value = editor.operand(user, index);
        let Some(defining) = editor[value].block() else { continue };
        // A phi copies on its edge, and that is soon enough while the edge starts beside the value.
        let copied_in_time = editor[user].op == Op::Phi
            && !cfg.is_irreducible()
            && cfg.innermost_loop(editor.incoming(user)[index]) == cfg.innermost_loop(defining);
        // A user that stays uniform, such as `ReadFirstLane`, still reads some lane's own value.
        if editor[value].divergent || copied_in_time {
            continue;
        }
        let copy = *copies.entry(value).or_insert_with(|| {
            editor.goto_after(value);
            editor.set_origin(editor.origin_id(value));
            editor.node(Op::LaneCopy, editor[value].ty, &[value], Flags::empty())
        });
        editor.set_operand(user, index, copy);
    }
    control
}

#[derive(Clone, Copy)]
struct Use {
    user: NodeId,
    index: usize,
}

/// An edge by which lanes leave a point of divergence.
type Edge = (BlockId, BlockId);

#[derive(Default)]
struct LoopState {
    divergent: bool,
    exits: Vec<Edge>,
    /// Uses outside the loop of values from inside it.
    outside_uses: Vec<Use>,
}

struct Analysis<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    /// The users of node `n` are `users[user_starts[n]..user_starts[n + 1]]`.
    user_starts: Vec<u32>,
    users: Vec<NodeId>,
    loops: Vec<LoopState>,
    /// Divergent nodes whose users have not been looked at.
    nodes: Vec<NodeId>,
    /// The ranks of divergent branches still to follow. Latest first lets earlier ones skip what is done.
    branches: BinaryHeap<u32>,
    divergent_loops: Vec<LoopId>,
    /// For a divergent branch that has been followed, the block where all its paths have met.
    meeting_points: Vec<Option<BlockId>>,
    /// For each block, which path from the present point of divergence reaches it.
    labels: Vec<Option<u32>>,
    is_join: Vec<bool>,
    /// Whether a divergent branch has been met in irreducible control flow.
    gave_up: bool,
    /// Uses that lanes make in different iterations of the loop that gives the value.
    late_uses: Vec<Use>,
}

impl<'a> Analysis<'a> {
    fn new(function: &'a mut Function, cfg: &'a Cfg) -> Self {
        let mut user_starts = Vec::with_capacity(function.node_count() + 1);
        let mut total = 0;
        for id in function.nodes.keys() {
            total += function.use_count(id);
            user_starts.push(total);
        }
        user_starts.push(total);
        let mut users = vec![NodeId::new(0); total as usize];
        let mut loops: Vec<LoopState> = cfg.loops().map(|_| LoopState::default()).collect();
        let left =
            |from: BlockId, to: BlockId| cfg.loops_around(from).take_while(move |&id| !cfg.loop_contains(id, to));
        for &block in cfg.order() {
            for user in function.block_nodes(block) {
                for (index, &value) in function.operands(user).iter().enumerate() {
                    user_starts[value.index()] -= 1;
                    users[user_starts[value.index()] as usize] = user;
                    if let Some(defining) = function[value].block().filter(|&defining| defining != block) {
                        for id in left(defining, block) {
                            loops[id.index()].outside_uses.push(Use { user, index });
                        }
                    }
                }
            }
            for &to in function.successors(block) {
                for id in left(block, to) {
                    loops[id.index()].exits.push((block, to));
                }
            }
        }
        let blocks = function.blocks.len();
        Self {
            nodes: function.nodes.keys().filter(|&id| function[id].divergent).collect(),
            function,
            cfg,
            user_starts,
            users,
            loops,
            branches: BinaryHeap::new(),
            divergent_loops: Vec::new(),
            meeting_points: vec![None; blocks],
            labels: vec![None; blocks],
            is_join: vec![false; blocks],
            gave_up: false,
            late_uses: Vec::new(),
        }
    }

    fn run(&mut self) {
        loop {
            if let Some(id) = self.nodes.pop() {
                self.spread_from(id);
            } else if let Some(id) = self.divergent_loops.pop() {
                self.leave_loop(id);
            } else if let Some(rank) = self.branches.pop() {
                let block = self.cfg.order()[rank as usize];
                if !self.cfg.is_irreducible() {
                    let edges = self.function.successors(block).iter().map(|&to| (block, to)).collect();
                    self.meeting_points[block.index()] = self.find_joins(edges, self.cfg.innermost_loop(block));
                } else if !std::mem::replace(&mut self.gave_up, true) {
                    self.assume_the_worst();
                }
            } else {
                return;
            }
        }
    }

    fn spread_from(&mut self, id: NodeId) {
        let node = self.function[id];
        if let (Op::Branch | Op::Switch, Some(block)) = (node.op, node.block()) {
            self.branches.push(self.cfg.rank(block));
        }
        for index in self.user_starts[id.index()]..self.user_starts[id.index() + 1] {
            self.taint(self.users[index as usize]);
        }
    }

    fn taint(&mut self, id: NodeId) {
        if !self.function[id].divergent && self.function.uniformity(&self.function[id]) != Uniformity::Uniform {
            self.function.nodes[id].divergent = true;
            self.nodes.push(id);
        }
    }

    fn use_late(&mut self, late: Use) {
        // A saved mask describes the whole wave, whenever it is read.
        if !matches!(self.function[late.user].op, Op::EndCf | Op::IfBreak | Op::Loop | Op::Else) {
            self.taint(late.user);
            self.late_uses.push(late);
        }
    }

    fn leave_loop(&mut self, id: LoopId) {
        for late in std::mem::take(&mut self.loops[id.index()].outside_uses) {
            self.use_late(late);
        }
        let exits = std::mem::take(&mut self.loops[id.index()].exits);
        self.find_joins(exits, self.cfg.parent_loop(id));
    }

    /// In a cycle with several entries, nothing says which lanes run together.
    fn assume_the_worst(&mut self) {
        for user in self.function.placed_nodes().collect::<Vec<_>>() {
            if self.function[user].op == Op::Phi {
                self.taint(user);
            }
            for index in 0..self.function.operands(user).len() {
                let defining = self.function[self.function.operand(user, index)].block();
                if defining.is_some_and(|defining| defining != self.function.entry())
                    && defining != self.function[user].block()
                {
                    self.use_late(Use { user, index });
                }
            }
        }
    }

    fn join(&mut self, block: BlockId) {
        if std::mem::replace(&mut self.is_join[block.index()], true) {
            return;
        }
        for phi in self.function.phis(block).collect::<Vec<_>>() {
            // Lanes that bring nothing defined may as well have the value that the others bring.
            let operands = self.function.operands(phi);
            let mut values = operands.iter().filter(|&&value| value != phi && !self.function[value].op.is_undefined());
            let Some(first) = values.next() else { continue };
            // A lane that brings the phi itself keeps an earlier iteration's value, unless the value never changes.
            let is_invariant = self.function[*first]
                .block()
                .is_none_or(|defining| defining != block && self.cfg.dominates(defining, block));
            if values.any(|value| value != first) || !is_invariant && operands.contains(&phi) {
                self.taint(phi);
            }
        }
    }

    /// Follows lanes that part along `edges` through one iteration of the loop `within`, and marks the blocks that
    /// two different paths reach. Returns the block where all the paths have met, if there is one.
    fn find_joins(&mut self, mut edges: Vec<Edge>, within: Option<LoopId>) -> Option<BlockId> {
        edges.sort_unstable();
        edges.dedup();
        let cfg = self.cfg;
        let header = within.map(|id| cfg.header(id));
        let mut fresh_label = edges.len() as u32;
        let mut steps: Vec<(BlockId, u32)> = edges.iter().zip(0..).map(|(&(_, to), label)| (to, label)).collect();
        let mut frontier = BinaryHeap::new();
        let mut left_loop = false;
        let mut all_paths_go_on = true;
        let last = loop {
            for (to, label) in steps.drain(..) {
                if within.is_some_and(|id| !cfg.loop_contains(id, to)) {
                    left_loop = true;
                    continue;
                }
                match self.labels[to.index()].replace(label) {
                    None if Some(to) != header => frontier.push(Reverse(cfg.rank(to))),
                    Some(other) if other != label => {
                        self.labels[to.index()] = Some(fresh_label);
                        fresh_label += 1;
                        self.join(to);
                    }
                    _ => {}
                }
            }
            let Some(Reverse(rank)) = frontier.pop() else { break None };
            let block = cfg.order()[rank as usize];
            let label = self.labels[block.index()].take().unwrap_or_default();
            if frontier.is_empty() && header.is_none_or(|header| self.labels[header.index()].is_none()) {
                break Some(block);
            }
            let is_clear = |end: &BlockId| frontier.peek().is_none_or(|&Reverse(next)| next >= cfg.rank(*end));
            match self.meeting_points[block.index()].filter(is_clear) {
                Some(end) => steps.push((end, label)),
                None => {
                    let onward = self.function.successors(block).iter();
                    all_paths_go_on &= onward.len() != 0;
                    steps.extend(
                        onward.filter(|&&to| cfg.is_forward(block, to) || Some(to) == header).map(|&to| (to, label)),
                    );
                }
            }
        };
        if let Some(id) = within {
            self.labels[cfg.header(id).index()] = None;
            if left_loop && !std::mem::replace(&mut self.loops[id.index()].divergent, true) {
                self.divergent_loops.push(id);
            }
        }
        last.filter(|_| all_paths_go_on && !left_loop)
    }
}
