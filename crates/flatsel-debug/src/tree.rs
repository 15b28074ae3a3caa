//! The decision tree, cut down to some patterns, as text and as a graph.

use std::fmt::Write;

use flatsel::matcher::{Pattern, Table, TreeNode, TreeNodeId, key};
use rustc_hash::FxHashMap;

use crate::patterns::title;
use crate::text::{count, dot_label, printable};

/// A switch with its labelled edges, or a leaf with a line for each candidate.
struct Node {
    lines: Vec<String>,
    edges: Vec<(String, usize)>,
    depth: usize,
}

/// The part of a table's decision tree that leads to the chosen patterns.
pub struct TreeView {
    /// Children come before their parents, so the root is last.
    nodes: Vec<Node>,
}

struct Builder<'a> {
    table: &'a Table,
    keep: &'a dyn Fn(Pattern<'_>) -> bool,
    nodes: Vec<Node>,
    seen: FxHashMap<TreeNodeId, Option<usize>>,
}

impl Builder<'_> {
    /// A path reads each property once, so the size of a pattern bounds this recursion.
    fn visit(&mut self, id: TreeNodeId) -> Option<usize> {
        if let Some(&known) = self.seen.get(&id) {
            return known;
        }
        let table = self.table;
        let node = match table.tree_node(id) {
            TreeNode::Leaf(candidates) => {
                let kept = candidates.into_iter().filter(|&(pattern, _)| (self.keep)(table.pattern(pattern)));
                let line = |(pattern, checks): (_, Vec<_>)| {
                    let pattern = table.pattern(pattern);
                    let tests = checks.into_iter().map(|check| table.describe_check(check));
                    let tests: Vec<_> = pattern.requirement().names().map(String::from).chain(tests).collect();
                    let condition = if tests.is_empty() { String::new() } else { format!(" if {}", tests.join(", ")) };
                    format!("{} ({}){condition}", title(pattern), pattern.place())
                };
                let lines: Vec<_> = kept.map(line).collect();
                (!lines.is_empty()).then(|| Node { lines, edges: Vec::new(), depth: 0 })
            }
            TreeNode::Switch { switch_key, cases, default } => {
                let mut edges: Vec<(String, usize)> = Vec::new();
                let mut edge_to = FxHashMap::default();
                for (value, child) in cases {
                    let Some(child) = self.visit(child) else { continue };
                    let label = key::describe(table, switch_key.kind, value);
                    let edge = *edge_to.entry(child).or_insert(edges.len());
                    match edges.get_mut(edge) {
                        Some((labels, _)) => *labels += &format!(", {label}"),
                        None => edges.push((label, child)),
                    }
                }
                edges.extend(self.visit(default).map(|child| ("otherwise".to_owned(), child)));
                let deepest = edges.iter().map(|&(_, child)| self.nodes[child].depth).max();
                deepest.map(|depth| Node {
                    lines: vec![format!("{} of {}", switch_key.kind.name(), switch_key.position)],
                    edges,
                    depth: depth + 1,
                })
            }
        };
        let index = node.map(|node| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        self.seen.insert(id, index);
        index
    }
}

impl TreeView {
    /// The paths to the patterns that `keep` accepts.
    pub fn new(table: &Table, keep: &dyn Fn(Pattern<'_>) -> bool) -> Self {
        let mut builder = Builder { table, keep, nodes: Vec::new(), seen: FxHashMap::default() };
        builder.visit(table.tree_root());
        Self { nodes: builder.nodes }
    }

    /// Its size and depth.
    fn summary(&self) -> String {
        let leaves = self.nodes.iter().filter(|node| node.edges.is_empty()).count();
        let longest = self.nodes.iter().map(|node| node.lines.len()).max().unwrap_or(0);
        let depth = self.nodes.last().map_or(0, |root| root.depth);
        let (switches, leaf) =
            (count(self.nodes.len() - leaves, "switch"), if leaves == 1 { "leaf" } else { "leaves" });
        format!("{switches}, {leaves} {leaf}, depth {depth}, at most {} in a leaf", count(longest, "candidate"))
    }

    /// An outline. A node with several parents is written out once, and then referred to by its number.
    pub fn text(&self) -> String {
        let mut parents = vec![0; self.nodes.len()];
        for &(_, child) in self.nodes.iter().flat_map(|node| &node.edges) {
            parents[child] += 1;
        }
        let mut written = vec![false; self.nodes.len()];
        let mut text = String::new();
        let mut pending = Vec::from_iter(self.nodes.len().checked_sub(1).map(|root| (String::new(), root, 0)));
        while let Some((case, index, indent)) = pending.pop() {
            let node = &self.nodes[index];
            let _ = write!(text, "{:indent$}{}", "", printable(&case));
            if std::mem::replace(&mut written[index], true) {
                let _ = writeln!(text, "as #{index}");
                continue;
            }
            let anchor = if parents[index] > 1 { format!("#{index} ") } else { String::new() };
            if node.edges.is_empty() {
                let _ = writeln!(text, "{anchor}try");
                text.extend(node.lines.iter().map(|line| format!("{:indent$}  {}\n", "", printable(line))));
            } else {
                let _ = writeln!(text, "{anchor}switch on the {}", node.lines[0]);
                pending
                    .extend(node.edges.iter().rev().map(|(label, child)| (format!("{label}: "), *child, indent + 2)));
            }
        }
        text + &self.summary() + "\n"
    }

    /// A Graphviz graph.
    pub fn dot(&self) -> String {
        let mut text = format!("digraph tree {{\n  rankdir=LR;\n  label={};\n", dot_label(&[self.summary()]));
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let style = if node.edges.is_empty() { "solid" } else { "rounded" };
            let _ = writeln!(text, "  n{index} [shape=box, style={style}, label={}];", dot_label(&node.lines));
            text.extend(
                node.edges
                    .iter()
                    .map(|(label, child)| format!("  n{index} -> n{child} [label={}];\n", dot_label(&[label]))),
            );
        }
        text + "}\n"
    }
}
