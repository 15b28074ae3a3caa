//! The decision tree of a table.
//!
//! A switch is the words `kind, position, default, multiplier, bits`, then a hash table of 2^bits pairs `key, child`.
//! A free pair has the default as its child, and a key whose place is taken stands in the next free one. A switch
//! with one key has that pair alone.
//! A leaf is `LEAF, count`, then for each candidate `pattern, requirement, count` and the checks that the path has not made.

use super::{Requirement, Table};
use crate::{CheckId, PatternId, Position, Probe, ProbeKind};

pub(crate) const LEAF: u32 = u32::MAX;
/// 2^32 over the golden ratio. A switch takes the power of this that gives its keys the fewest collisions.
const GOLDEN_RATIO: u32 = 0x9e37_79b9;
/// How many powers are tried.
const MULTIPLIERS: u32 = 32;
/// Among more keys than this, all powers give about as many collisions.
const MOST_TUNED_KEYS: usize = 256;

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

/// A switch where it lies in the table.
pub(crate) struct Switch<'t> {
    pub probe: Probe,
    default: u32,
    multiplier: u32,
    bits: u32,
    /// The whole tree, and where in it the pairs start.
    tree: &'t [u32],
    pairs: usize,
}

/// Where the search for a key starts, among 2^bits places.
#[inline(always)]
fn first_place(key: u32, multiplier: u32, bits: u32) -> usize {
    (key.wrapping_mul(multiplier) >> (32 - bits)) as usize
}

impl<'t> Switch<'t> {
    /// None for a leaf.
    #[inline(always)]
    pub fn at(tree: &'t [u32], id: TreeNodeId) -> Option<Self> {
        let start = id.0 as usize;
        let &[kind, position, default, multiplier, bits] = tree.get(start..start + 5)? else { return None };
        let probe = Probe { position: Position(position), kind: ProbeKind::from_number(kind)? };
        Some(Self { probe, default, multiplier, bits, tree, pairs: start + 5 })
    }

    #[inline(always)]
    fn pair(&self, place: usize) -> (u32, u32) {
        let start = self.pairs + 2 * place;
        (self.tree[start], self.tree[start + 1])
    }

    /// Where a value of the probe leads.
    #[inline(always)]
    pub fn child(&self, value: u32) -> TreeNodeId {
        if self.bits == 0 {
            // With one key, the processor guesses the child and goes on before the value has arrived.
            let (key, child) = self.pair(0);
            if key == value {
                return TreeNodeId(child);
            }
            std::hint::cold_path();
            return TreeNodeId(self.default);
        }
        let mut place = first_place(value, self.multiplier, self.bits);
        loop {
            let (key, child) = self.pair(place);
            if (key == value) | (child == self.default) {
                return TreeNodeId(child);
            }
            place = (place + 1) % (1 << self.bits);
        }
    }

    /// The words of a switch with these keys and children, none of which is the default.
    pub fn encode(probe: Probe, default: u32, cases: &[[u32; 2]]) -> Vec<u32> {
        if let &[[key, child]] = cases {
            return vec![probe.kind as u32, probe.position.0, default, 0, 0, key, child];
        }
        let bits = (2 * cases.len()).next_power_of_two().max(2).ilog2();
        let fill = |multiplier: u32| {
            let (mut table, mut detours) = (vec![[0, default]; 1 << bits], 0);
            for &case in cases {
                let mut place = first_place(case[0], multiplier, bits);
                while table[place][1] != default {
                    (place, detours) = ((place + 1) % table.len(), detours + 1);
                }
                table[place] = case;
            }
            (detours, multiplier, table)
        };
        let mut best = fill(GOLDEN_RATIO);
        for power in 2..=MULTIPLIERS {
            if best.0 > 0 && cases.len() <= MOST_TUNED_KEYS {
                best = best.min(fill(GOLDEN_RATIO.wrapping_pow(power)));
            }
        }
        let (_, multiplier, table) = best;
        [&[probe.kind as u32, probe.position.0, default, multiplier, bits], table.as_flattened()].concat()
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
            Some(switch @ Switch { probe, default, bits, .. }) => {
                let taken = (0..1 << bits).map(|place| switch.pair(place)).filter(|&(_, child)| child != default);
                let mut cases: Vec<_> = taken.map(|(key, child)| (key, TreeNodeId(child))).collect();
                cases.sort_unstable();
                TreeNode::Switch { probe, cases, default: TreeNodeId(default) }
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
