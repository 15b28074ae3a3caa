//! Finds the node that is the same as one about to be made, so that a block has each pure node once.
//!
//! Most values have one use, and the only user of a value can have no twin. It is noted on that value. Only the other
//! nodes, and constants, go into a hash table, which in a large function would miss the cache on every search.

use std::hash::BuildHasher;

use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::node::SLOTS;
use crate::operands::slots_for;
use crate::{BlockId, Flags, Function, Node, NodeId, Op, Type};

/// Nodes with the hashes of their contents. An entry may be stale, so a hit is always compared.
#[derive(Clone, Default)]
pub(crate) struct Twins(HashTable<(u32, NodeId)>);

impl Twins {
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

/// What twins have in common besides their operands.
type Kind = (Op, Type, Flags, u32, PackedOption<BlockId>);

/// The table reads both ends of a 64-bit hash.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Function {
    /// The twin of a pure node that is or will be `id`, and has these resolved operands. If it has none, it is noted.
    #[inline(always)]
    pub(crate) fn twin_or_note(&mut self, node: &Node, id: NodeId, operands: &[NodeId]) -> Option<NodeId> {
        let own_uses = u32::from(self.nodes.is_valid(id));
        for &operand in operands.iter().take(SLOTS) {
            let operand = &mut self.nodes[operand];
            if operand.uses == own_uses {
                operand.first_user = id.into();
                return None;
            }
        }
        self.search_for_twin((node.op, node.ty, node.flags, node.payload, node.block), id, operands)
    }

    #[inline(never)]
    fn search_for_twin(&mut self, kind: Kind, id: NodeId, operands: &[NodeId]) -> Option<NodeId> {
        let is_twin = |function: &Self, twin: NodeId| {
            let other = &function.nodes[twin];
            (other.op, other.ty, other.flags, other.payload, other.block) == kind
                && twin != id
                && function.operands_of(other) == operands
        };
        let mut first_users =
            operands.iter().take(SLOTS).filter_map(|&operand| self.nodes[operand].first_user.expand());
        if let Some(twin) = first_users.find(|&user| is_twin(self, user)) {
            return Some(twin);
        }
        let [a, b, c] = slots_for(NodeId::from_u32(0), operands).map(|operand| u64::from(operand.as_u32()));
        let rest = operands.iter().skip(SLOTS).fold(c, |hash, operand| FxBuildHasher.hash_one((hash, operand)));
        let (op, ty, _, payload, block) = kind;
        let block = block.expand().map_or(0, |block| u64::from(block.as_u32()));
        let contents = (a << 32 | b, rest << 32 ^ rest >> 32 ^ block, u64::from(payload) << 8 | op as u64);
        self.find_or_insert(FxBuildHasher.hash_one((contents, ty)) as u32, id, is_twin)
    }

    /// The twin of a `Constant` or an `Undef` that will be `id`. If it has none, it is noted.
    #[inline(always)]
    pub(crate) fn floating_twin_or_note(&mut self, node: &Node, id: NodeId) -> Option<NodeId> {
        let contents = |node: &Node| (node.op, node.ty, node.known.ones);
        let hash = FxBuildHasher.hash_one((node.ty, node.known.ones)) as u32;
        self.find_or_insert(hash, id, |function, twin| contents(&function.nodes[twin]) == contents(node))
    }

    #[inline(always)]
    fn find_or_insert(&mut self, hash: u32, id: NodeId, is_twin: impl Fn(&Self, NodeId) -> bool) -> Option<NodeId> {
        let mut has_hash = false;
        let found = self.twins.0.find(spread(hash), |&(its_hash, other)| {
            has_hash |= its_hash == hash;
            its_hash == hash && is_twin(self, other)
        });
        if let Some(&(_, twin)) = found {
            return Some(twin);
        }
        // A node that is made and removed again and again would otherwise pile up entries under one hash.
        let Self { twins, nodes, .. } = self;
        let is_gone = |node: &Node| node.op == Op::Alias || node.block.is_none() && !node.op.is_floating();
        let is_reusable = |&(its_hash, old): &(u32, NodeId)| its_hash == hash && is_gone(&nodes[old]);
        match has_hash.then(|| twins.0.find_mut(spread(hash), is_reusable)).flatten() {
            Some(entry) => entry.1 = id,
            None => drop(twins.0.insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash))),
        }
        None
    }
}
