//! Groups the expressions that live and die together, so that counting references to each group is exact.

use cranelift_entity::EntityRef;
use flatsel_dag::{NodeId, Op};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use crate::arena::Arena;

pub(super) struct Units {
    /// For each expression, the one that stands for its group.
    leaders: Vec<NodeId>,
    /// The members of each cycle, such as an induction variable and its increment, by leader.
    cycles: FxHashMap<NodeId, Vec<NodeId>>,
}

/// Whether an expression goes when its last use does, and the cost model has a price for it.
pub(super) fn is_counted(arena: &Arena<'_>, id: NodeId) -> bool {
    let expr = &arena[id];
    let may_go = expr.op.is_pure() || matches!(expr.op, Op::Phi | Op::ReadFirstLane);
    may_go && expr.block.is_some() && !expr.ty.has_floats() && expr.ty.element_bits() > 1
}

impl Units {
    pub fn of(arena: &Arena<'_>) -> Self {
        let mut units = Self { leaders: (0..arena.len()).map(NodeId::new).collect(), cycles: FxHashMap::default() };
        if arena.cfg.order().len() > 1 {
            units.merge_duplicates(arena);
        }
        if arena.cfg.loops().len() > 0 || arena.cfg.is_irreducible() {
            units.merge_cycles(arena);
        }
        units
    }

    pub fn leader(&self, id: NodeId) -> NodeId {
        self.leaders[self.leaders[id.index()].index()]
    }

    pub fn cycle(&self, leader: NodeId) -> Option<&[NodeId]> {
        self.cycles.get(&leader).map(Vec::as_slice)
    }

    /// Each block scales an index for itself, since patterns see nothing of other blocks. Machine CSE merges them.
    fn merge_duplicates(&mut self, arena: &Arena<'_>) {
        let mut firsts = FxHashMap::default();
        let source = arena.cfg.order().iter().flat_map(|&block| arena.function.block_nodes(block));
        for id in source.chain((arena.function.node_count()..arena.len()).map(NodeId::new)) {
            let expr = &arena[id];
            if !matches!(expr.op, Op::Shl | Op::Mul | Op::SExt | Op::Add | Op::PtrAdd) {
                continue;
            }
            let operand = |index| {
                let operand = *arena.operands(id).get(index)?;
                Some(arena[operand].constant().ok_or(self.leaders[operand.index()]))
            };
            let first = firsts.entry((expr.op, expr.ty, operand(0), operand(1))).or_insert(id);
            if arena[*first].block != expr.block && arena.is_available(*first, expr.point) {
                self.leaders[id.index()] = *first;
            } else {
                *first = id;
            }
        }
    }

    fn merge_cycles(&mut self, arena: &Arena<'_>) {
        let is_in_loop = |id: NodeId| is_counted(arena, id) && (arena.loop_depth(id) > 0 || arena.cfg.is_irreducible());
        // Every cycle has a phi, so only what phis depend on is searched.
        let mut graph = DiGraph::<NodeId, ()>::default();
        let mut vertices: FxHashMap<NodeId, NodeIndex> = FxHashMap::default();
        for phi in (0..arena.len()).map(NodeId::new).filter(|&id| arena[id].op == Op::Phi && is_in_loop(id)) {
            vertices.insert(phi, graph.add_node(phi));
        }
        let mut next = 0;
        while let Some(&id) = graph.node_weight(NodeIndex::new(next)) {
            for operand in arena.operands(id).iter().map(|&it| self.leaders[it.index()]).filter(|&it| is_in_loop(it)) {
                let vertex = *vertices.entry(operand).or_insert_with(|| graph.add_node(operand));
                graph.add_edge(NodeIndex::new(next), vertex, ());
            }
            next += 1;
        }
        for component in petgraph::algo::kosaraju_scc(&graph) {
            if component.len() > 1 {
                let members: Vec<NodeId> = component.iter().map(|&vertex| graph[vertex]).collect();
                for member in &members {
                    self.leaders[member.index()] = members[0];
                }
                self.cycles.insert(members[0], members);
            }
        }
    }
}
