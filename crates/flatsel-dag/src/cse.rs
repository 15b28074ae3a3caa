//! Common subexpression elimination by hash-consing: a block has each pure node once, and a function each constant.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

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
        self.0.reserve(instructions + 4, |_| 0);
    }
}

/// hashbrown takes bits from both ends of a 64-bit hash, so a 32-bit one is repeated.
#[inline]
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Function {
    /// An earlier node that equals a pure one, which is or will be `id` and has these resolved operands. If there is
    /// none, `id` is entered in the table.
    #[inline]
    pub(crate) fn find_duplicate(&mut self, node: &Node, id: NodeId, operands: &[NodeId]) -> Option<NodeId> {
        let contents = |node: &Node| (node.op, node.ty, node.flags, node.payload, node.block);
        let hash = FxBuildHasher.hash_one((node.op, node.ty, node.payload, node.block, operands)) as u32;
        self.find_or_insert(hash, id, |function, other| {
            contents(&function[other]) == contents(node) && other != id && function.operands(other) == operands
        })
    }

    /// The same for a `Constant`, an `Undef` or a `Poison`.
    #[inline]
    pub(crate) fn find_floating_duplicate(&mut self, node: &Node, id: NodeId) -> Option<NodeId> {
        let contents = |node: &Node| (node.op, node.ty, node.known.ones);
        let hash = FxBuildHasher.hash_one((node.ty, node.known.ones)) as u32;
        self.find_or_insert(hash, id, |function, other| contents(&function[other]) == contents(node))
    }

    #[inline]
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
