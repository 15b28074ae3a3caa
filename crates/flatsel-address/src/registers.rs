//! Which values can be part of a scalar base.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, BlockId, Function, Hints, NodeId, Op};

use crate::Optimiser;

/// Where a uniform value is computed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    #[default]
    Scalar,
    /// In a vector register, from which `readfirstlane` can lift it.
    Vector,
}

/// Where values are likely to live. This is a guess about selection, so it may change a cost and never a result.
pub(crate) struct Registers {
    homes: Vec<Home>,
    /// For each loop, whether it has a divergent branch, so that lanes may leave it at different times.
    divergent_loops: Vec<bool>,
}

impl Registers {
    pub fn of(function: &Function) -> Self {
        let cfg = function.cfg();
        let mut registers =
            Self { homes: vec![Home::Scalar; function.node_count()], divergent_loops: vec![false; cfg.loops().len()] };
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
        let operands = function.operands(id);
        let inherited = operands.iter().map(|&operand| self.home(operand)).max().unwrap_or_default();
        let home = match (function[id].op(), function.access(id)) {
            (_, Some(access)) => {
                let is_constant = matches!(access.space, AddressSpace::CONSTANT | AddressSpace::CONSTANT_32);
                let is_unchanged = access.hints.intersects(Hints::INVARIANT | Hints::NO_CLOBBER)
                    && access.align.min(access.bytes()) >= 4;
                if access.is_atomic() || !is_constant && !is_unchanged { Home::Vector } else { inherited }
            }
            // Selection is free to move these to scalar registers, and does where scalar work follows.
            (Op::ReadFirstLane | Op::Call | Op::FpToSi | Op::FpToUi, _) => Home::Scalar,
            _ => inherited,
        };
        if self.homes.len() <= id.index() {
            self.homes.resize(id.index() + 1, Home::Scalar);
        }
        self.homes[id.index()] = home;
    }

    fn home(&self, id: NodeId) -> Home {
        self.homes.get(id.index()).copied().unwrap_or_default()
    }
}

impl Optimiser<'_> {
    /// Whether a value can be part of a scalar base.
    pub(crate) fn is_scalar(&self, id: NodeId) -> bool {
        !self.dag[id].is_divergent() && self.definedness.lanes_agree(id)
    }

    /// Whether vector instructions compute a value.
    pub(crate) fn is_in_vector_registers(&self, id: NodeId) -> bool {
        !self.is_scalar(id) || self.registers.home(id) != Home::Scalar
    }

    /// Whether lanes may reach `to` with values from different turns of a loop around `from`.
    pub(crate) fn leaves_divergent_loop(&self, from: BlockId, to: BlockId) -> bool {
        if self.cfg.is_irreducible() || self.definedness.has_hidden_divergence() {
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
