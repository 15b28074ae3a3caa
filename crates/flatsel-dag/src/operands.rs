//! Changing a node's operands, with the use counts kept right.

use smallvec::SmallVec;

use crate::node::SPILLED;
use crate::{BlockId, Function, NodeId, Op};

impl Function {
    /// Sets a node's operands and keeps the use counts right.
    #[inline]
    pub(crate) fn store_operands(&mut self, id: NodeId, operands: &[NodeId]) {
        for index in 0..self.operands(id).len() {
            let old = self.operand(id, index);
            self.info[old].uses -= 1;
        }
        self.add_operands(id, operands);
    }

    /// The same for a node that has none, with operands that are resolved.
    #[inline(always)]
    pub(crate) fn add_operands(&mut self, id: NodeId, operands: &[NodeId]) {
        for &operand in operands {
            self.info[operand].uses += 1;
        }
        let node = &mut self.nodes[id];
        if operands.len() <= node.slots.len() {
            node.count = operands.len() as u8;
            node.slots = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(id));
        } else {
            node.count = SPILLED;
            node.set_pair(self.operand_pool.len() as u32, operands.len() as u32);
            self.operand_pool.extend_from_slice(operands);
        }
    }

    pub(crate) fn store_incoming(&mut self, phi: NodeId, incoming: &[(BlockId, NodeId)]) {
        let values: SmallVec<[NodeId; 4]> = incoming.iter().map(|&(_, value)| self.resolve(value)).collect();
        self.store_operands(phi, &values);
        self.nodes[phi].payload = self.block_pool.len() as u32;
        self.block_pool.extend(incoming.iter().map(|&(block, _)| block));
    }

    /// Points every operand at the node that now stands for it.
    pub(crate) fn resolve_operands(&mut self) {
        if std::mem::take(&mut self.has_stale_operands) {
            for id in self.nodes.keys() {
                self.resolve_operands_of(id);
            }
        }
    }

    /// Returns whether any operand had been replaced.
    #[inline]
    pub(crate) fn resolve_operands_of(&mut self, id: NodeId) -> bool {
        let is_stale = |operand: &NodeId| self.nodes[*operand].op == Op::Alias;
        let changed = self.operands(id).iter().any(is_stale);
        for index in 0..if changed { self.operands(id).len() } else { 0 } {
            let operand = self.operands(id)[index];
            if self.nodes[operand].op == Op::Alias {
                let resolved = self.resolve(operand);
                // Shortening the path keeps long chains of replacements cheap.
                self.nodes[operand].slots[0] = resolved;
                self.operands_mut(id)[index] = resolved;
            }
        }
        changed
    }
}
