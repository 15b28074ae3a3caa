//! Common subexpression elimination by hash-consing: a block has each pure node once, and a function each constant.
//!
//! Most values have one use, and a value's only user can have no duplicate. Such a node is noted on its operand and
//! stays out of the hash table, which saves 2% of all instructions at `-O1`.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::node::SLOTS;
use crate::{Function, Node, NodeId, Op};

/// Nodes, each with the hash of its contents. A node may have changed or gone since, so a hit is always compared.
#[derive(Clone, Default)]
pub(crate) struct CseTable(HashTable<(u32, NodeId)>);

impl CseTable {
    /// Empties the table for a function of about this many instructions.
    pub fn restart(&mut self, instructions: usize) {
        // Clearing costs as much as the largest function so far, which a small one should not pay for.
        if self.0.capacity() > 16 * (instructions + 4) {
            self.0 = HashTable::new();
        }
        self.0.clear();
        self.0.reserve(instructions / 2 + 4, |_| 0);
    }
}

/// hashbrown takes bits from both ends of a 64-bit hash, so a 32-bit one is repeated.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Function {
    /// An earlier node that equals a pure one, which is or will be `id` and has these resolved operands. If there is
    /// none, `id` is noted for later searches.
    #[inline(always)]
    pub(crate) fn find_duplicate(&mut self, node: &Node, id: NodeId, operands: &[NodeId]) -> Option<NodeId> {
        let own_uses = u32::from(self.nodes.is_valid(id));
        if let Some(&unshared) = operands.iter().take(SLOTS).find(|&&operand| self[operand].uses == own_uses) {
            self.placements[unshared].first_user = id.into();
            return None;
        }
        self.search_for_duplicate(node, id, operands)
    }

    fn search_for_duplicate(&mut self, node: &Node, id: NodeId, operands: &[NodeId]) -> Option<NodeId> {
        let contents = |node: &Node| (node.op, node.ty, node.flags, node.payload, node.block);
        let is_equal = |function: &Self, other: NodeId| {
            contents(&function[other]) == contents(node) && other != id && function.operands(other) == operands
        };
        let mut first_users =
            operands.iter().take(SLOTS).filter_map(|&operand| self.placements[operand].first_user.expand());
        if let Some(duplicate) = first_users.find(|&user| is_equal(self, user)) {
            return Some(duplicate);
        }
        let hash = FxBuildHasher.hash_one((node.op, node.ty, node.payload, node.block, operands)) as u32;
        self.find_or_insert(hash, id, is_equal)
    }

    /// The same for a `Constant`, an `Undef` or a `Poison`.
    #[inline]
    pub(crate) fn find_floating_duplicate(&mut self, node: &Node, id: NodeId) -> Option<NodeId> {
        let contents = |node: &Node| (node.op, node.ty, node.known.ones);
        let hash = FxBuildHasher.hash_one((node.ty, node.known.ones)) as u32;
        self.find_or_insert(hash, id, |function, other| contents(&function[other]) == contents(node))
    }

    #[inline(always)]
    fn find_or_insert(&mut self, hash: u32, id: NodeId, is_equal: impl Fn(&Self, NodeId) -> bool) -> Option<NodeId> {
        let mut has_hash = false;
        let found = self.cse.0.find(widened(hash), |&(its_hash, other)| {
            has_hash |= its_hash == hash;
            its_hash == hash && is_equal(self, other)
        });
        if let Some(&(_, duplicate)) = found {
            return Some(duplicate);
        }
        // A node that is made and removed again and again would otherwise pile up entries under one hash.
        let Self { cse, nodes, .. } = self;
        let is_gone = |node: &Node| node.op == Op::Alias || node.block.is_none() && !node.op.is_floating();
        let is_reusable = |&(its_hash, old): &(u32, NodeId)| its_hash == hash && is_gone(&nodes[old]);
        match has_hash.then(|| cse.0.find_mut(widened(hash), is_reusable)).flatten() {
            Some(entry) => entry.1 = id,
            None => drop(cse.0.insert_unique(widened(hash), (hash, id), |&(hash, _)| widened(hash))),
        }
        None
    }
}
