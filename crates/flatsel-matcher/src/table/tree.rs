//! The decision tree of a table.
//!
//! A switch is the words `kind, position, default, count`, then that many pairs `value, child`, sorted by value.
//! A leaf is `LEAF, count`, then for each candidate `pattern, requirement, count` and the checks that the path has not made.

use super::{Requirement, Table};
use crate::{CheckId, PatternId, Position, SwitchKey, SwitchKeyKind};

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
        switch_key: SwitchKey,
        /// Where each value leads.
        cases: Vec<(u32, TreeNodeId)>,
        /// Where any other leads.
        default: TreeNodeId,
    },
    /// Tries patterns in rank order, each with the checks that are left.
    Leaf(Vec<(PatternId, Vec<CheckId>)>),
}

/// A switch where it lies in the table.
pub(crate) struct Switch<'t> {
    pub switch_key: SwitchKey,
    default: u32,
    /// Each value and its child, sorted.
    cases: &'t [[u32; 2]],
}

impl<'t> Switch<'t> {
    /// None for a leaf.
    #[inline]
    pub fn at(tree: &'t [u32], id: TreeNodeId) -> Option<Self> {
        let (&[kind, position, default, count], rest) = tree[id.0 as usize..].split_first_chunk()?;
        let switch_key = SwitchKey { position: Position(position), kind: SwitchKeyKind::from_number(kind)? };
        Some(Self { switch_key, default, cases: &rest.as_chunks().0[..count as usize] })
    }

    /// Where a value of the switch key leads.
    #[inline]
    pub fn child(&self, value: u32) -> TreeNodeId {
        let found = self.cases.binary_search_by_key(&value, |&[value, _]| value);
        TreeNodeId(found.map_or(self.default, |index| self.cases[index][1]))
    }

    /// The words of a switch with these values and children.
    pub fn encode(switch_key: SwitchKey, default: u32, mut cases: Vec<[u32; 2]>) -> Vec<u32> {
        cases.sort_unstable();
        [&[switch_key.kind as u32, switch_key.position.0, default, cases.len() as u32], cases.as_flattened()].concat()
    }
}

impl Table {
    /// Where matching starts.
    #[inline]
    pub fn tree_root(&self) -> TreeNodeId {
        TreeNodeId(self.tree[0])
    }

    /// A node of the tree, decoded for display.
    pub fn tree_node(&self, id: TreeNodeId) -> TreeNode {
        match Switch::at(&self.tree, id) {
            Some(Switch { switch_key, default, cases }) => {
                let cases = cases.iter().map(|&[value, child]| (value, TreeNodeId(child))).collect();
                TreeNode::Switch { switch_key, cases, default: TreeNodeId(default) }
            }
            None => {
                TreeNode::Leaf(self.candidates(id).map(|(pattern, _, checks)| (pattern, checks.collect())).collect())
            }
        }
    }

    #[inline]
    pub(crate) fn candidates(
        &self,
        leaf: TreeNodeId,
    ) -> impl Iterator<Item = (PatternId, Requirement<'_>, impl ExactSizeIterator<Item = CheckId>)> {
        let words = &self.tree[leaf.0 as usize..];
        let mut rest = &words[2..];
        (0..words[1]).map(move |_| {
            let (&[pattern, index, count], others) = rest.split_first_chunk().expect("a whole leaf");
            let checks;
            (checks, rest) = others.split_at(count as usize);
            (PatternId(pattern), Requirement { table: self, index }, checks.iter().map(|&id| CheckId(id)))
        })
    }
}
