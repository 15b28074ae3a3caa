//! Which values may be `undef` or poison, which of the uniform ones lanes may therefore disagree on, and which are
//! likely to be in VGPRs. One forward pass finds all three.
//!
//! The DAG, like LLVM, calls `phi [v, undef]` uniform, because selection may give every lane `v`. Nothing obliges llc
//! to do so: it may leave the lanes that came by the other edge unwritten. So such a value, and whatever is computed
//! from it, never goes into a scalar base.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, BlockId, CallingConvention, Flags, Function, NodeId, Op};

use super::Arena;
use crate::Target;

/// How many passes may carry facts round loops before every phi is assumed to have them all.
const PASSES: usize = 6;
bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Hazards: u8 {
        /// Two uses of it may see different values.
        const UNDEF = 1;
        const POISON = 1 << 1;
        /// Some lanes may hold poison where the others hold one value.
        const PARTLY_POISON = 1 << 2;
        /// Lanes may hold different values that are not poison, so that even a branch on it is defined.
        const DISAGREES = 1 << 3;
    }
}

impl Hazards {
    /// What a node may be even when its operands are well defined.
    pub fn of(function: &Function, id: NodeId) -> Self {
        let node = &function[id];
        let last_constant = || function.operands(id).last().and_then(|&it| function[it].constant());
        let space = || function.access(id).map(|access| access.space);
        let unknown = Self::UNDEF | Self::POISON;
        match node.op() {
            Op::Undef => Self::UNDEF,
            _ if node.flags().contains(Flags::NOUNDEF) => Self::empty(),
            Op::Argument if function.convention != CallingConvention::Kernel => unknown,
            Op::Call if function.callee_name(id).is_some_and(|name| !name.starts_with("llvm.")) => unknown,
            // A stack slot that nothing has written may yet be promoted to an `undef`.
            Op::Load if matches!(space(), Some(AddressSpace::FLAT | AddressSpace::PRIVATE)) => unknown,
            Op::Argument | Op::Load if function.declared_range(id).is_some() => Self::POISON,
            Op::Shl | Op::LShr | Op::AShr if last_constant().is_none_or(|it| it >= node.ty().bits().into()) => {
                Self::POISON
            }
            Op::ExtractElement | Op::InsertElement if last_constant().is_none() => Self::POISON,
            Op::Poison | Op::Call | Op::FpToSi | Op::FpToUi | Op::FCmp => Self::POISON,
            _ if node.flags().is_empty() => Self::empty(),
            _ => Self::POISON,
        }
    }

    pub fn lanes_agree(self) -> bool {
        !self.intersects(Self::PARTLY_POISON | Self::DISAGREES)
    }
}

impl Arena<'_> {
    /// Carries each value's hazards and register bank to its users, until nothing changes.
    pub(super) fn propagate(&mut self, target: &dyn Target) {
        let (function, cfg) = (self.function, self.cfg);
        let has_cycles = cfg.loops().len() > 0 || cfg.is_irreducible();
        for pass in 0..=PASSES {
            let mut changed = false;
            for id in cfg.order().iter().flat_map(|&block| function.block_nodes(block)) {
                let is_phi = self[id].op == Op::Phi;
                if pass == 0 && self[id].op.is_memory() && !self[id].is_divergent {
                    self.exprs.all[id.index()].is_in_vgprs = !target.is_scalar_load(function, id);
                }
                if pass == PASSES && is_phi {
                    self.exprs.all[id.index()].hazards = Hazards::all();
                }
                // In a later pass, only a phi can start a change.
                changed |= self.inherit(id) && (pass == 0 || is_phi);
            }
            if !changed || !has_cycles {
                break;
            }
        }
    }

    /// Gives a value what it takes from its operands. Returns whether anything was new.
    pub(super) fn inherit(&mut self, id: NodeId) -> bool {
        let expr = self[id];
        let (mut inherited, mut has_vector_operand) = (Hazards::empty(), false);
        for &operand in self.operands(id) {
            inherited |= self[operand].hazards;
            has_vector_operand |= self[operand].is_in_vgprs;
        }
        let disagreement = inherited & (Hazards::PARTLY_POISON | Hazards::DISAGREES);
        let hazards = expr.hazards
            | match expr.op {
                Op::Freeze if inherited.is_empty() => inherited,
                Op::Freeze => Hazards::DISAGREES,
                Op::Phi if self.has_hidden_divergence => inherited | Hazards::DISAGREES,
                Op::Phi => inherited | self.partly_set(id),
                Op::ReadFirstLane => inherited - disagreement,
                Op::Branch | Op::Switch => {
                    self.has_hidden_divergence |= !expr.is_divergent && inherited.contains(Hazards::DISAGREES);
                    inherited
                }
                op if op.is_memory() || expr.flags.contains(Flags::NOUNDEF) => disagreement,
                _ => inherited,
            };
        // Selection is free to move these results to SGPRs, and does where scalar work follows.
        let may_move = matches!(expr.op, Op::ReadFirstLane | Op::Call | Op::FpToSi | Op::FpToUi);
        let is_in_vgprs = expr.is_in_vgprs || has_vector_operand && !may_move || !hazards.lanes_agree();
        let updated = &mut self.exprs.all[id.index()];
        (updated.hazards, updated.is_in_vgprs) = (hazards, is_in_vgprs);
        (hazards, is_in_vgprs) != (expr.hazards, expr.is_in_vgprs)
    }

    /// What a uniform phi gets from the lanes that reach it by an edge on which it is not set.
    fn partly_set(&self, phi: NodeId) -> Hazards {
        let has_input = |op: Op| self.operands(phi).iter().any(|&it| self[it].op == op);
        let mut hazards = Hazards::empty();
        hazards.set(Hazards::DISAGREES, has_input(Op::Undef));
        hazards.set(Hazards::PARTLY_POISON, has_input(Op::Poison));
        if hazards.is_empty() || self.is_uniform_join(self.block_of(phi)) { Hazards::empty() } else { hazards }
    }

    /// Whether all lanes that are in a block together came by one edge.
    pub fn is_uniform_join(&self, block: BlockId) -> bool {
        !self.function.is_divergent_join(block) && !self.has_hidden_divergence
    }
}
