//! A node's operands: reading them, and changing them with the use counts kept right.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::node::SLOTS;
use crate::{BlockId, Function, Node, NodeId, Op};

impl Function {
    /// The node that now stands for `id`: itself, unless a stage has replaced it.
    #[inline(always)]
    pub fn resolve(&self, id: NodeId) -> NodeId {
        if self.nodes[id].op == Op::Alias { self.follow_aliases(id) } else { id }
    }

    #[inline(never)]
    fn follow_aliases(&self, mut id: NodeId) -> NodeId {
        while self.nodes[id].op == Op::Alias {
            id = self.nodes[id].slots[0];
        }
        id
    }

    /// A node's operands, each as the node that now stands for it.
    pub fn resolved_operands(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + '_ {
        self.operands(id).iter().map(|&operand| self.resolve(operand))
    }

    /// A node's operands as they are stored. While an [`Editor`](crate::Editor) is open, some may have been replaced:
    /// then use [`resolved_operands`](Self::resolved_operands) or [`operand`](Self::operand).
    #[inline(always)]
    pub fn operands(&self, id: NodeId) -> &[NodeId] {
        self.operands_of(&self.nodes[id])
    }

    #[inline(always)]
    pub(crate) fn operands_of<'f>(&'f self, node: &'f Node) -> &'f [NodeId] {
        node.slots.get(..node.count.into()).unwrap_or_else(|| self.pooled_operands(node))
    }

    #[inline(never)]
    fn pooled_operands(&self, node: &Node) -> &[NodeId] {
        let start = node.pooled as usize;
        &self.operand_pool[start + 1..][..self.operand_pool[start].index()]
    }

    /// One operand, resolved.
    #[inline(always)]
    pub fn operand(&self, id: NodeId, index: usize) -> NodeId {
        let node = &self.nodes[id];
        self.resolve(match node.slots.get(index) {
            Some(&operand) => {
                assert!(index < node.count.into(), "the node has this operand");
                operand
            }
            None => self.operands_of(node)[index],
        })
    }

    /// Whether `test` holds of some operand of a node, which may need resolving. One with none tests itself.
    #[inline(always)]
    pub(crate) fn any_operand(&self, node: &Node, test: impl Fn(&Node) -> bool) -> bool {
        if node.is_pooled() {
            return self.pooled_operands(node).iter().any(|&operand| test(&self.nodes[operand]));
        }
        let [a, b, c] = node.slots;
        test(&self.nodes[a]) | test(&self.nodes[b]) | test(&self.nodes[c])
    }

    /// Gives its first operands, which are resolved, to a node that is or will be `id`.
    #[inline(always)]
    pub(crate) fn add_operands(&mut self, node: &mut Node, id: NodeId, operands: &[NodeId]) {
        for &operand in operands {
            self.nodes[operand].uses += 1;
        }
        node.count = operands.len().min(SLOTS + 1) as u8;
        node.slots = slots_for(id, operands);
        if node.is_pooled() {
            node.pooled = self.operand_pool.len() as u32;
            self.operand_pool.push(NodeId::new(operands.len()));
            self.operand_pool.extend_from_slice(operands);
        }
    }

    /// Sets all of a node's operands.
    pub(crate) fn store_operands(&mut self, id: NodeId, operands: &[NodeId]) {
        for index in 0..self.operands(id).len() {
            let old = self.operand(id, index);
            self.nodes[old].uses -= 1;
        }
        let mut new = self.nodes[id];
        self.add_operands(&mut new, id, operands);
        // A phi may be among its own operands.
        self.nodes[id] = Node { uses: self.nodes[id].uses, ..new };
    }

    /// Sets one operand, and leaves the use counts to the caller.
    #[inline]
    pub(crate) fn write_operand(&mut self, id: NodeId, index: usize, value: NodeId) {
        let node = &mut self.nodes[id];
        if node.is_pooled() {
            self.operand_pool[node.pooled as usize + 1 + index] = value;
        }
        for (place, slot) in node.slots.iter_mut().enumerate() {
            if place == index || index == 0 && place >= node.count.into() {
                *slot = value;
            }
        }
    }

    pub(crate) fn store_incoming(&mut self, phi: NodeId, incoming: &[(BlockId, NodeId)]) {
        let values: SmallVec<[NodeId; 4]> = incoming.iter().map(|&(_, value)| self.resolve(value)).collect();
        self.store_operands(phi, &values);
        self.nodes[phi].payload = self.block_pool.len() as u32;
        self.block_pool.extend(incoming.iter().map(|&(block, _)| block));
    }

    /// Points every operand at the node that now stands for it.
    #[inline]
    pub(crate) fn resolve_operands(&mut self) {
        if self.stale_operands > 0 {
            for id in self.nodes.keys() {
                if self.nodes[id].count > 0 {
                    self.resolve_operands_of(id);
                }
            }
            self.stale_operands = 0;
        }
    }

    /// Returns whether any operand had been replaced.
    #[inline(always)]
    pub(crate) fn resolve_operands_of(&mut self, id: NodeId) -> bool {
        let is_stale = self.any_operand(&self.nodes[id], |operand| operand.op == Op::Alias);
        if is_stale {
            self.replace_aliases_among_operands(id);
        }
        is_stale
    }

    #[inline(never)]
    fn replace_aliases_among_operands(&mut self, id: NodeId) {
        for index in 0..self.operands(id).len() {
            let operand = self.operands(id)[index];
            if self.nodes[operand].op == Op::Alias {
                let resolved = self.follow_aliases(operand);
                // Shortening the path keeps long chains of replacements cheap.
                self.nodes[operand].slots[0] = resolved;
                self.write_operand(id, index, resolved);
                self.stale_operands -= 1;
            }
        }
    }
}

/// The slots of the node `id` when it has these operands.
#[inline(always)]
fn slots_for(id: NodeId, operands: &[NodeId]) -> [NodeId; SLOTS] {
    match *operands {
        [] => [id; SLOTS],
        [a] => [a, a, a],
        [a, b] => [a, b, a],
        [a, b, c, ..] => [a, b, c],
    }
}
