//! The decision tree of a table.
//!
//! A switch is the words `kind, position, default, count`, then its sorted keys, then their children.
//! A leaf is `LEAF, count`, then for each candidate `pattern, count` and the checks that the path has not made.

use super::Table;
use crate::{CheckId, PatternId, Position, Probe, ProbeKind};

pub(crate) const LEAF: u32 = u32::MAX;

/// A node of one table's decision tree. Switches may share children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TreeNodeId(pub(crate) u32);

/// A node of a decision tree.
#[derive(Clone, Debug)]
pub enum TreeNode {
    /// Reads a property, and goes on by its value.
    Switch {
        /// The property.
        probe: Probe,
        /// Where each value leads.
        cases: Vec<(u32, TreeNodeId)>,
        /// Where any other leads.
        default: TreeNodeId,
    },
    /// Tries patterns in rank order, each with the checks that are left.
    Leaf(Vec<(PatternId, Vec<CheckId>)>),
}

impl Table {
    /// Where matching starts.
    #[inline]
    pub fn tree_root(&self) -> TreeNodeId {
        TreeNodeId(self.tree[0])
    }

    /// A node of the tree, decoded for display.
    pub fn tree_node(&self, id: TreeNodeId) -> TreeNode {
        match self.switch(id) {
            Some((probe, keys, children, default)) => {
                let cases = keys.iter().zip(children).map(|(&key, &child)| (key, TreeNodeId(child))).collect();
                TreeNode::Switch { probe, cases, default }
            }
            None => TreeNode::Leaf(self.candidates(id).map(|(pattern, checks)| (pattern, checks.collect())).collect()),
        }
    }

    /// A switch's probe, keys, children and default.
    #[inline]
    pub(crate) fn switch(&self, id: TreeNodeId) -> Option<(Probe, &[u32], &[u32], TreeNodeId)> {
        let [kind, position, default, count, rest @ ..] = &self.tree[id.0 as usize..] else { return None };
        let probe = Probe { position: Position(*position), kind: *ProbeKind::ALL.get(*kind as usize)? };
        let (keys, children) = rest[..2 * *count as usize].split_at(*count as usize);
        Some((probe, keys, children, TreeNodeId(*default)))
    }

    #[inline]
    pub(crate) fn candidates(
        &self,
        leaf: TreeNodeId,
    ) -> impl Iterator<Item = (PatternId, impl Iterator<Item = CheckId>)> {
        let words = &self.tree[leaf.0 as usize..];
        let mut rest = &words[2..];
        (0..words[1]).map(move |_| {
            let (candidate, others) = rest.split_at(2 + rest[1] as usize);
            rest = others;
            (PatternId(candidate[0]), candidate[2..].iter().map(|&id| CheckId(id)))
        })
    }
}
