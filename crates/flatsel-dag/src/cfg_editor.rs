//! Changes of control flow that keep the phis right, and after which the function is finished again.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use crate::{BlockId, Editor, Error, Function, NodeId, Op, ssa};

/// An [`Editor`] that also splits blocks, moves edges and copies loops. [`Function::edit_cfg`] lends one.
///
/// [`Function::cfg`] is right after every step, but is worked out afresh after each, and a [`LoopId`](crate::LoopId)
/// does not outlive a step. So a loop is named by its header here. Nodes that are made meanwhile get their divergence
/// and known bits at the end.
pub struct CfgEditor<'f>(Editor<'f>);

/// What each block and value of a loop became in its copy.
#[derive(Clone, Debug, Default)]
pub struct LoopCopy {
    /// By the original block.
    pub blocks: FxHashMap<BlockId, BlockId>,
    /// By the original node.
    pub nodes: FxHashMap<NodeId, NodeId>,
}

impl Function {
    /// Lets `edit` change the control flow, and then [finishes](Self::finish) the function if that is needed.
    pub fn edit_cfg<T>(&mut self, edit: impl FnOnce(&mut CfgEditor<'_>) -> T) -> Result<T, Error> {
        let outcome = edit(&mut CfgEditor(Editor::new(self)));
        if !self.is_finished() {
            self.finish()?;
        }
        Ok(outcome)
    }
}

impl<'f> Deref for CfgEditor<'f> {
    type Target = Editor<'f>;

    fn deref(&self) -> &Editor<'f> {
        &self.0
    }
}

impl DerefMut for CfgEditor<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl CfgEditor<'_> {
    /// Ends the cursor's block with a jump, in place of any terminator that it has.
    pub fn jump(&mut self, to: BlockId) {
        self.terminate(Op::Jump, &[], &[to]);
    }

    /// Moves `first`, which is no phi, and the nodes after it to a new block, which the old one jumps to. The cursor is
    /// left before that jump. To cut one block many times in linear time, start from its end.
    pub fn split_block(&mut self, first: NodeId, name: &str) -> BlockId {
        let old = self[first].block().expect("the node is in a block");
        let new = self.add_block(name);
        let function = &mut *self.0.function;
        let mut next = Some(first);
        while let Some(id) = next {
            next = function.next_node(id);
            function.unlink(id);
            function.insert(id, new, None);
        }
        function.blocks[new].successors = std::mem::take(&mut function.blocks[old].successors);
        for successor in self.successors(new).to_vec() {
            self.move_incoming(successor, old, new);
        }
        self.goto_end(old);
        self.jump(new);
        new
    }

    /// Tells the phis of `block` that what came from `old` now comes from `new`.
    pub fn move_incoming(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            let (start, len) = (self[phi].payload as usize, self.operands(phi).len());
            for from in self.0.function.block_pool[start..][..len].iter_mut().filter(|from| **from == old) {
                *from = new;
            }
        }
    }

    /// Makes the edges from `from` to `old` go to `new`. `value` gives each phi of `new` its value on them, unless
    /// `from` already goes there.
    pub fn redirect_edge(
        &mut self,
        from: BlockId,
        old: BlockId,
        new: BlockId,
        mut value: impl FnMut(NodeId) -> NodeId,
    ) {
        if old == new || !self.successors(from).contains(&old) {
            return;
        }
        if !self.successors(from).contains(&new) {
            self.edit_phis(new, |_, phi, incoming| incoming.push((from, value(phi))));
        }
        self.edit_phis(old, |_, _, incoming| incoming.retain(|&(block, _)| block != from));
        self.retarget(from, old, new);
    }

    /// Puts a new block on the edges from `from` to `to`, and leaves the cursor in it.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId, name: &str) -> BlockId {
        self.merge_edges(&[from], to, name)
    }

    /// The one block outside a loop that goes to its header, and goes nowhere else. It is made if there is none.
    pub fn ensure_preheader(&mut self, header: BlockId) -> BlockId {
        let cfg = self.cfg();
        let entries: Vec<BlockId> =
            cfg.predecessors(header).iter().copied().filter(|&from| !cfg.dominates(header, from)).collect();
        match entries[..] {
            [only] if self.successors(only) == [header] => only,
            _ => self.merge_edges(&entries, header, &format!("{}.preheader", self.block_name(header))),
        }
    }

    /// Copies the loop with this header. The preheader then goes to the original where `condition` holds, and
    /// elsewhere to the copy, whose blocks have `suffix` after their names. Later uses get phis of both versions.
    ///
    /// `condition` must be available at the end of the [preheader](Self::ensure_preheader). If the loop has convergent
    /// operations, it must also be uniform.
    ///
    /// # Panics
    /// When `header` is not the header of a loop.
    pub fn clone_loop(&mut self, header: BlockId, condition: NodeId, suffix: &str) -> LoopCopy {
        let preheader = self.ensure_preheader(header);
        let id = self.cfg().loop_with_header(header).expect("the block is the header of a loop");
        let blocks: Vec<BlockId> = self.cfg().loop_blocks(id).collect();
        let copy = self.clone_blocks(&blocks, suffix);
        self.goto_end(preheader);
        self.terminate(Op::Branch, &[condition], &[header, copy.blocks[&header]]);
        let originals = blocks.iter().flat_map(|&block| self.block_nodes(block));
        let versions: Vec<[NodeId; 2]> = originals.filter_map(|id| Some([id, *copy.nodes.get(&id)?])).collect();
        self.repair_ssa(&versions);
        copy
    }

    /// Restores SSA form after values have got further definitions.
    ///
    /// Each of `variables` lists the definitions of one value, in different blocks, with the original first. Every use
    /// of the original then reads the definition that reaches it, through new phis where several do.
    pub fn repair_ssa(&mut self, variables: &[impl AsRef<[NodeId]>]) {
        ssa::repair(&mut self.0, variables);
    }

    /// Copies blocks, each of which comes after its dominators. The copies leave by the same exits.
    fn clone_blocks(&mut self, blocks: &[BlockId], suffix: &str) -> LoopCopy {
        let mut copy = LoopCopy::default();
        for &block in blocks {
            let name = format!("{}{suffix}", self.block_name(block));
            copy.blocks.insert(block, self.add_block(&name));
        }
        let LoopCopy { blocks: new_blocks, nodes } = &mut copy;
        let new_block = |block: BlockId| new_blocks.get(&block).copied().unwrap_or(block);
        for &block in blocks {
            self.goto_end(new_block(block));
            for id in self.block_nodes(block).collect::<Vec<_>>() {
                let operands: Vec<NodeId> =
                    self.resolved_operands(id).map(|it| *nodes.get(&it).unwrap_or(&it)).collect();
                let (node, origin) = (self[id], self.origin_id(id));
                self.set_origin(origin);
                if node.op.is_terminator() {
                    let successors: Vec<BlockId> = self.successors(block).iter().copied().map(new_block).collect();
                    self.terminate(node.op, &operands, &successors);
                } else if node.op == Op::Phi {
                    nodes.insert(id, self.phi(node.ty, node.divergent));
                } else {
                    nodes.insert(id, self.clone_node(id, &operands));
                }
            }
        }
        let new_edge = |(from, value): (BlockId, NodeId)| (new_block(from), *nodes.get(&value).unwrap_or(&value));
        let mut exits = Vec::new();
        for &block in blocks {
            for phi in self.phis(block).collect::<Vec<_>>() {
                let incoming: Vec<_> = self.edges_of(phi).into_iter().map(new_edge).collect();
                self.set_incoming(nodes[&phi], &incoming);
            }
            exits.extend(self.successors(block).iter().filter(|to| !new_blocks.contains_key(to)));
        }
        exits.sort_unstable();
        exits.dedup();
        for exit in exits {
            self.edit_phis(exit, |_, _, incoming| {
                let copied = incoming.iter().copied().filter(|(from, _)| new_blocks.contains_key(from));
                incoming.extend(copied.map(new_edge).collect::<Vec<_>>());
            });
        }
        copy
    }

    /// Leads the edges from `sources` to `to` through one new block, and leaves the cursor in it.
    fn merge_edges(&mut self, sources: &[BlockId], to: BlockId, name: &str) -> BlockId {
        let between = self.add_block(name);
        self.goto_end(between);
        self.edit_phis(to, |editor, phi, incoming| {
            let moved: Vec<_> = incoming.extract_if(.., |(from, _)| sources.contains(from)).collect();
            let Some(&(_, mut value)) = moved.first() else { return };
            if moved.iter().any(|&(_, other)| other != value) {
                value = editor.phi(editor[phi].ty, true);
                editor.set_incoming(value, &moved);
            }
            incoming.push((between, value));
        });
        self.jump(to);
        for &from in sources {
            self.retarget(from, to, between);
        }
        between
    }

    /// Changes the successors of a block, and leaves the phis to the caller.
    fn retarget(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let function = &mut *self.0.function;
        let (start, len) = function.blocks[from].successors;
        for to in function.block_pool[start as usize..][..len as usize].iter_mut().filter(|to| **to == old) {
            *to = new;
        }
        function.invalidate_control_flow();
    }

    fn edges_of(&self, phi: NodeId) -> Vec<(BlockId, NodeId)> {
        self.incoming(phi).iter().copied().zip(self.resolved_operands(phi)).collect()
    }

    fn edit_phis(
        &mut self,
        block: BlockId,
        mut edit: impl FnMut(&mut Editor<'_>, NodeId, &mut Vec<(BlockId, NodeId)>),
    ) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            let mut incoming = self.edges_of(phi);
            edit(&mut self.0, phi, &mut incoming);
            self.set_incoming(phi, &incoming);
        }
    }
}
