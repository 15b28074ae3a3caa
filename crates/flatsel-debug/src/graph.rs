//! A selected function as a Graphviz graph.

use std::fmt::Write;

use flatsel::Selection;
use flatsel::dag::{NodeId, Quoted};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expression::node_label;
use crate::patterns::title;
use crate::text::dot_label;

/// Appends one graph: a cluster for each block, with each pattern's instructions on its root and chains dashed.
pub fn write(out: &mut String, selection: &Selection) {
    let Selection { target, function, machine, .. } = selection;
    let winners: FxHashMap<_, _> =
        machine.instructions().iter().filter_map(|it| Some((it.node, it.pattern?))).collect();
    let caption = format!("@{} on {}", Quoted(&function.name), target.name());
    let _ = writeln!(out, "digraph {{\n  label={};\n  node [shape=box, fontname=monospace];", dot_label(&[caption]));
    let write_node = |out: &mut String, id: NodeId| {
        let facts =
            format!("{} {}", function[id].ty(), if function[id].is_divergent() { "divergent" } else { "uniform" });
        let mut lines = vec![node_label(function, id), facts];
        lines.extend(winners.get(&id).map(|&winner| title(target.patterns().pattern(winner))));
        let style = if winners.contains_key(&id) { ", style=filled, fillcolor=palegreen" } else { "" };
        let _ = writeln!(out, "    {id} [label={}{style}];", dot_label(&lines));
    };
    for (number, &block) in function.cfg().order().iter().enumerate() {
        let _ =
            writeln!(out, "  subgraph cluster{number} {{\n    label={};", dot_label(&[function.block_label(block)]));
        for id in function.block_nodes(block) {
            write_node(out, id);
        }
        out.push_str("  }\n");
    }
    let mut floating = FxHashSet::default();
    for (id, chain) in function.cfg().order().iter().flat_map(|&block| function.chained_nodes(block)) {
        for &operand in function.operands(id) {
            if function[operand].block().is_none() && floating.insert(operand) {
                write_node(out, operand);
            }
            let _ = writeln!(out, "  {operand} -> {id};");
        }
        out.extend(chain.map(|earlier| format!("  {earlier} -> {id} [style=dashed];\n")));
    }
    out.push_str("}\n");
}
