//! Finds patterns of equal rank that may match one node, so that only their order decides between them.
//!
//! The test is static, and errs towards a tie: it takes any two selectors or node predicates to agree on some node.

use flatsel_tablegen::Error;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::UnGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Check, Pattern, PatternId, Table, TreeNode};

/// How many pairs are compared before the search gives up. The stock patterns need a few thousand.
const MAX_PAIRS: usize = 5_000_000;

impl Table {
    /// The pairs of patterns that may tie and that emit different instructions, each with the winner first.
    pub fn ties(&self) -> Vec<(PatternId, PatternId)> {
        let rank = |it: &Pattern<'_>| (it.complexity(), it.layer(), it.instructions().count());
        let mut can_coexist = FxHashMap::default();
        let (mut ties, mut budget) = (Vec::new(), MAX_PAIRS);
        // A node reaches one leaf of the tree, and that leaf has every pattern that matches it.
        for leaf in self.leaves() {
            let patterns: Vec<Pattern<'_>> = leaf.into_iter().map(|id| self.pattern(id)).collect();
            for equals in patterns.chunk_by(|a, b| rank(a) == rank(b)) {
                let pairs =
                    (0..equals.len()).flat_map(|later| (0..later).map(move |earlier| (equals[earlier], equals[later])));
                for (a, b) in pairs.take(budget) {
                    budget -= 1;
                    let requirements = (a.requirement(), b.requirement());
                    if !a.emits_the_same_as(b)
                        && a.name() != b.name()
                        && self.may_overlap(a, b)
                        && *can_coexist
                            .entry((requirements.0.index, requirements.1.index))
                            .or_insert_with(|| requirements.0.can_hold_with(requirements.1))
                        && !patterns
                            .iter()
                            .take_while(|it| rank(it) != rank(&a))
                            .any(|&higher| self.covers(higher, a, b))
                    {
                        ties.push((a.id(), b.id()));
                    }
                }
            }
        }
        ties.sort_unstable();
        ties.dedup();
        ties
    }

    /// Whether no check of one pattern contradicts a check of the other.
    pub fn may_overlap(&self, a: Pattern<'_>, b: Pattern<'_>) -> bool {
        let agree = |first: Check<'_>, second: Check<'_>| match (first, second) {
            (Check::SwitchKey(p, x), Check::SwitchKey(q, y)) if p == q => x.iter().any(|value| y.contains(value)),
            (Check::Constant(p, x), Check::Constant(q, y)) if p == q => {
                // 255 and -1 are one `i8`.
                x == y || (x < 0) != (y < 0) && [8, 16, 32].iter().any(|&bits| x.abs_diff(y) == 1 << bits)
            }
            _ => true,
        };
        a.checks().all(|first| b.checks().all(|second| agree(self.check(first), self.check(second))))
    }

    /// Whether `higher` matches every node that both `a` and `b` match, so that neither of those wins there.
    fn covers(&self, higher: Pattern<'_>, a: Pattern<'_>, b: Pattern<'_>) -> bool {
        let implies = |known: Check<'_>, wanted: Check<'_>| match (known, wanted) {
            (Check::SwitchKey(p, x), Check::SwitchKey(q, y)) => p == q && x.iter().all(|value| y.contains(value)),
            (Check::Selector(p, x), Check::Selector(q, y)) => {
                p == q && self.selectors[x].accepts == self.selectors[y].accepts
            }
            _ => known == wanted,
        };
        let needed = || a.requirement().names().chain(b.requirement().names());
        higher.requirement().names().all(|name| needed().any(|known| known == name))
            && higher
                .checks()
                .all(|wanted| a.checks().chain(b.checks()).any(|known| implies(self.check(known), self.check(wanted))))
    }

    fn leaves(&self) -> Vec<Vec<PatternId>> {
        let (mut pending, mut seen, mut leaves) = (vec![self.tree_root()], FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                match self.tree_node(id) {
                    TreeNode::Switch { cases, default, .. } => {
                        pending.extend(cases.iter().map(|case| case.1).chain([default]))
                    }
                    TreeNode::Leaf(candidates) => leaves.push(candidates.into_iter().map(|(id, _)| id).collect()),
                }
            }
        }
        leaves
    }
}

/// One warning for each set of statements whose patterns tie with one another.
pub fn warnings(table: &Table) -> Vec<Error> {
    let mut graph = UnGraphMap::<_, Vec<(PatternId, PatternId)>>::new();
    for (a, b) in table.ties() {
        let [first, second] = [a, b].map(|id| table.pattern(id).place().span);
        match graph.edge_weight_mut(first, second) {
            Some(pairs) => pairs.push((a, b)),
            None => drop(graph.add_edge(first, second, vec![(a, b)])),
        }
    }
    let warning = |statements: Vec<_>| {
        let mut pairs: Vec<_> =
            statements.iter().flat_map(|&at| graph.edges(at)).flat_map(|(_, _, pairs)| pairs).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let [winner, loser] = [pairs[0].0, pairs[0].1].map(|id| table.pattern(id));
        let title = |it: Pattern<'_>| it.instructions().last().map_or(it.class(), |last| last.name()).to_owned();
        let message = format!(
            "the patterns for {} and {} may tie at complexity {}, so only their order decides{}",
            title(winner),
            title(loser),
            loser.complexity(),
            if pairs.len() > 1 { format!(" ({} pairs in all)", pairs.len()) } else { String::new() },
        );
        Error::new(loser.place().span, message).with_note(winner.place().span, "this one wins, because it comes first")
    };
    let mut warnings: Vec<Error> = kosaraju_scc(&graph).into_iter().map(warning).collect();
    warnings.sort_by_key(Error::span);
    warnings
}
