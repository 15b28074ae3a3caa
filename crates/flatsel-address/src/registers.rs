//! Which values can be part of a scalar base.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, BlockId, Function, Hints, NodeId, Op};

use crate::Optimiser;

/// Where values live, as far as it can be told before selection.
pub(crate) struct Registers {
    /// The uniform values that are computed in vector registers. Moving one out costs what a base would save.
    in_vector: Vec<bool>,
    /// For each loop, whether it has a divergent branch, so that lanes may leave it at different times.
    divergent_loops: Vec<bool>,
}

impl Registers {
    pub fn of(function: &Function) -> Self {
        let cfg = function.cfg();
        let mut registers =
            Self { in_vector: vec![false; function.node_count()], divergent_loops: vec![false; cfg.loops().len()] };
        // A second round carries what a loop's body does into its phis.
        for _ in 0..1 + usize::from(cfg.loops().len() > 0) {
            for id in cfg.order().iter().flat_map(|&block| function.block_nodes(block)) {
                registers.note(function, id);
            }
        }
        for &block in cfg.order() {
            if let Some(inner) = cfg.innermost_loop(block) {
                registers.divergent_loops[inner.index()] |=
                    function.terminator(block).is_some_and(|it| function[it].is_divergent());
            }
        }
        for inner in cfg.loops() {
            if let Some(outer) = cfg.parent_loop(inner) {
                registers.divergent_loops[outer.index()] |= registers.divergent_loops[inner.index()];
            }
        }
        registers
    }

    /// Works out where a node lives from where its operands do.
    pub fn note(&mut self, function: &Function, id: NodeId) {
        if function[id].is_divergent() {
            return;
        }
        let inherits =
            || function.operands(id).iter().any(|operand| self.in_vector.get(operand.index()) == Some(&true));
        let in_vector = match (function[id].op(), function.access(id)) {
            (_, Some(access)) => {
                let is_constant = matches!(access.space, AddressSpace::CONSTANT | AddressSpace::CONSTANT_32);
                let is_unchanged = access.hints.intersects(Hints::INVARIANT | Hints::NO_CLOBBER)
                    && access.align.min(access.bytes()) >= 4;
                access.is_atomic() || !is_constant && !is_unchanged || inherits()
            }
            // Selection is free to move these to scalar registers, and does where scalar work follows.
            (Op::ReadFirstLane | Op::Call | Op::FpToSi | Op::FpToUi, _) => false,
            _ => inherits(),
        };
        if self.in_vector.len() <= id.index() {
            self.in_vector.resize(id.index() + 1, false);
        }
        self.in_vector[id.index()] = in_vector;
    }
}

impl Optimiser<'_> {
    /// Whether a value is uniform and in scalar registers.
    pub(crate) fn is_scalar(&self, id: NodeId) -> bool {
        !self.dag[id].is_divergent() && self.registers.in_vector.get(id.index()) != Some(&true)
    }

    /// Whether lanes may reach `to` with values from different turns of a loop around `from`.
    pub(crate) fn leaves_divergent_loop(&self, from: BlockId, to: BlockId) -> bool {
        if self.cfg.is_irreducible() {
            return from != to && from != self.dag.entry();
        }
        let mut left = self.cfg.loops_around(from).take_while(|&id| !self.cfg.loop_contains(id, to));
        left.any(|id| self.registers.divergent_loops[id.index()])
    }

    /// The same, for a value and the block that uses it.
    pub(crate) fn escapes(&self, id: NodeId, user: BlockId) -> bool {
        self.dag[id].block().is_some_and(|home| self.leaves_divergent_loop(home, user))
    }
}
