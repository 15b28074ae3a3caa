//! The last stage, and the only one that edits the function: the expressions of the winning plans become nodes.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Editor, Function, NodeId, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arena::{Exprs, InsertionPoint, Operands};
use crate::candidates::Candidate;
use crate::checks::Check;

pub(crate) struct Materialiser<'f> {
    dag: Editor<'f>,
    exprs: Exprs,
    source_nodes: usize,
    /// The node of each new expression that has one.
    nodes: Vec<Option<NodeId>>,
    /// The last new phi of each block.
    last_phis: FxHashMap<BlockId, NodeId>,
}

impl<'f> Materialiser<'f> {
    pub fn new(function: &'f mut Function, exprs: Exprs) -> Self {
        let (source_nodes, nodes) = (function.node_count(), vec![None; exprs.new.len()]);
        Self { dag: Editor::new(function), exprs, source_nodes, nodes, last_phis: FxHashMap::default() }
    }

    /// The node that an expression is, or has become.
    pub fn node(&self, id: NodeId) -> Option<NodeId> {
        id.index().checked_sub(self.source_nodes).map_or(Some(id), |index| self.nodes[index])
    }

    /// Makes the nodes of some expressions and of all that they use.
    pub fn build(&mut self, roots: impl IntoIterator<Item = NodeId>) {
        let mut is_needed = vec![false; self.nodes.len()];
        let mut pending: SmallVec<[NodeId; 16]> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            match id.index().checked_sub(self.source_nodes) {
                None => self.move_up(id),
                Some(index) if !std::mem::replace(&mut is_needed[index], true) => {
                    pending.extend_from_slice(&self.exprs.new[index].operands);
                }
                Some(_) => {}
            }
        }
        // Each expression is younger than its operands, except for a phi.
        let needed = || (0..is_needed.len()).filter(|&index| is_needed[index]);
        for index in needed() {
            self.nodes[index] = Some(self.make(index));
        }
        for index in needed() {
            if let (Some(beside), Some(phi)) = (self.exprs.new[index].beside, self.nodes[index]) {
                let incoming: SmallVec<[_; 4]> =
                    self.dag.incoming(beside).iter().copied().zip(self.operands(index)).collect();
                self.dag.set_incoming(phi, &incoming);
            }
        }
    }

    /// This comes before any address is changed, since a check needs the old one.
    pub fn insert_checks(&mut self, checks: &[Check]) {
        for check in checks {
            check.insert(&mut self.dag);
        }
    }

    /// Gives an access an address that has been built, and tells selection to take it as it is.
    pub fn set_address(&mut self, candidate: &Candidate, address: NodeId) {
        let address = self.node(address).expect("the address has been built");
        // An earlier change may have taken away the last use of either.
        let is_gone = |id: NodeId| self.dag[id].block().is_none() && !self.dag[id].op().is_floating();
        if !is_gone(candidate.access) && !is_gone(address) {
            self.dag.set_operand(candidate.access, candidate.operand, address);
            candidate.settle(&mut self.dag);
        }
    }

    /// Removes what the old addresses used, with the induction variables that now only feed themselves.
    pub fn finish(mut self) {
        if !self.last_phis.is_empty() {
            let mut is_live = vec![false; self.dag.node_count()];
            let mut pending: Vec<NodeId> = self.dag.placed_nodes().filter(|&id| self.dag.has_effects(id)).collect();
            while let Some(id) = pending.pop() {
                if !std::mem::replace(&mut is_live[id.index()], true) {
                    pending.extend(self.dag.operands(id));
                }
            }
            let is_dead_phi = |&id: &NodeId| !is_live[id.index()] && self.dag[id].op() == Op::Phi;
            for phi in self.dag.placed_nodes().filter(is_dead_phi).collect::<Vec<_>>() {
                self.dag.set_incoming(phi, &[]);
            }
        }
        if self.dag.node_count() > self.source_nodes {
            self.dag.remove_dead_nodes();
        }
    }

    fn operands(&self, index: usize) -> Operands {
        self.exprs.new[index].operands.iter().map(|&id| self.node(id).expect("operands are built first")).collect()
    }

    fn make(&mut self, index: usize) -> NodeId {
        let expr = self.exprs.all[self.source_nodes + index];
        match (expr.constant(), self.exprs.new[index].beside, expr.block) {
            (Some(bits), ..) => self.dag.constant(expr.ty, bits),
            (_, _, None) => self.dag.poison(expr.ty),
            (_, Some(beside), Some(block)) => {
                // Going to the start of the block would walk all its phis each time.
                match self.last_phis.get(&block).and_then(|&last| self.dag.next_node(last)) {
                    Some(next) => self.dag.goto_before(next),
                    None => self.dag.goto_start(block),
                }
                self.dag.set_origin(self.dag.origin_id(beside));
                let phi = self.dag.phi(expr.ty, expr.is_divergent);
                self.last_phis.insert(block, phi);
                phi
            }
            _ => {
                let operands = self.operands(index);
                self.dag.goto_before(expr.point.0);
                self.dag.node(expr.op, expr.ty, &operands, expr.flags)
            }
        }
    }

    /// Moves a node of the source up to where CSE found a use for it.
    fn move_up(&mut self, id: NodeId) {
        let InsertionPoint(point) = self.exprs.all[id.index()].point;
        if self.dag[id].op().is_pure() && self.dag.precedes(point, id) {
            for operand in Operands::from_slice(self.dag.operands(id)) {
                self.move_up(operand);
            }
            self.dag.goto_before(point);
            self.dag.move_to_cursor(id);
        }
    }
}
