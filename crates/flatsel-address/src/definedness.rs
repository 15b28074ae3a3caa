//! Which values may be `undef` or poison, and which of the uniform ones lanes may therefore disagree on.
//!
//! The DAG, like LLVM, calls `phi [v, undef]` uniform, because selection may give every lane `v`. Nothing obliges llc
//! to do so: it may leave the lanes that came by the other edge unwritten. So such a value, and whatever is computed
//! from it, never goes into a scalar base.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, BlockId, CallingConvention, Flags, Function, NodeId, Op};
use smallvec::SmallVec;

/// How many passes may carry facts round loops before every loop phi is assumed to have them all.
const PASSES: usize = 6;
/// How many blocks between a join and its dominator are searched for a divergent branch.
const JOIN_SEARCH: usize = 16;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Hazards: u8 {
        /// Two uses of it may see different values.
        const UNDEF = 1;
        const POISON = 1 << 1;
        /// Some lanes may hold poison where the others hold one value.
        const PARTLY_POISON = 1 << 2;
        /// Lanes may hold different values that are not poison, so that even a branch on it is defined.
        const DISAGREES = 1 << 3;
    }
}

pub(crate) struct Definedness {
    hazards: Vec<Hazards>,
    /// Whether lanes may part at a branch that the DAG calls uniform.
    has_hidden_divergence: bool,
}

impl Definedness {
    pub fn of(function: &Function) -> Self {
        let cfg = function.cfg();
        let hazards = function.all_nodes().map(|(id, _)| own_hazards(function, id)).collect();
        let mut this = Self { hazards, has_hidden_divergence: false };
        for pass in 0.. {
            let mut changed = false;
            for &block in cfg.order() {
                for id in function.block_nodes(block) {
                    changed |= this.note(function, id) && (pass == 0 || function[id].op() == Op::Phi);
                    if pass == PASSES && function[id].op() == Op::Phi {
                        this.hazards[id.index()] = Hazards::all();
                    }
                }
            }
            if !changed || pass == PASSES || cfg.loops().len() == 0 && !cfg.is_irreducible() {
                break;
            }
        }
        this
    }

    /// Works out a node's hazards from those of its operands. Returns whether they grew.
    pub fn note(&mut self, function: &Function, id: NodeId) -> bool {
        while self.hazards.len() <= id.index() {
            self.hazards.push(own_hazards(function, NodeId::new(self.hazards.len())));
        }
        let (node, operands) = (&function[id], function.operands(id));
        let inherited = operands.iter().fold(Hazards::empty(), |all, &operand| all | self.of_node(operand));
        let disagreement = inherited & (Hazards::PARTLY_POISON | Hazards::DISAGREES);
        let found = match node.op() {
            Op::Freeze if inherited.is_empty() => inherited,
            Op::Freeze => Hazards::DISAGREES,
            Op::Phi if self.has_hidden_divergence => inherited | Hazards::DISAGREES,
            Op::Phi => inherited | partly_set(function, id),
            Op::ReadFirstLane => inherited - disagreement,
            Op::Branch | Op::Switch => {
                self.has_hidden_divergence |= !node.is_divergent() && inherited.contains(Hazards::DISAGREES);
                inherited
            }
            op if op.is_memory() || node.flags().contains(Flags::NOUNDEF) => disagreement,
            _ => inherited,
        };
        let old = self.hazards[id.index()];
        self.hazards[id.index()] |= found;
        !old.contains(found)
    }

    /// Whether every active lane holds the same value, given that the DAG calls it uniform.
    pub fn lanes_agree(&self, id: NodeId) -> bool {
        !self.of_node(id).intersects(Hazards::PARTLY_POISON | Hazards::DISAGREES)
    }

    /// Whether a rewrite must not add a use of a value.
    pub fn may_be_undef(&self, id: NodeId) -> bool {
        self.of_node(id).contains(Hazards::UNDEF)
    }

    /// Whether lanes may part at a branch that the DAG calls uniform.
    pub fn has_hidden_divergence(&self) -> bool {
        self.has_hidden_divergence
    }

    fn of_node(&self, id: NodeId) -> Hazards {
        self.hazards.get(id.index()).copied().unwrap_or_default()
    }
}

/// What a node may be even when its operands are well defined.
fn own_hazards(function: &Function, id: NodeId) -> Hazards {
    let node = &function[id];
    let has_small_amount = || {
        let amount = function.operands(id).get(1).and_then(|&it| function[it].constant());
        amount.is_some_and(|amount| amount < node.ty().element_bits().into())
    };
    let unknown = Hazards::UNDEF | Hazards::POISON;
    match node.op() {
        Op::Undef => Hazards::UNDEF,
        _ if node.flags().contains(Flags::NOUNDEF) => Hazards::empty(),
        Op::Argument if function.convention != CallingConvention::Kernel => unknown,
        Op::Call if function.callee_name(id).is_some_and(|name| !name.starts_with("llvm.")) => unknown,
        // A stack slot that nothing has written may yet be promoted to an `undef`.
        Op::Load
            if function.access(id).is_some_and(|it| matches!(it.space, AddressSpace::FLAT | AddressSpace::PRIVATE)) =>
        {
            unknown
        }
        Op::Argument | Op::Load if function.declared_range(id).is_some() => Hazards::POISON,
        Op::Shl | Op::LShr | Op::AShr if !has_small_amount() => Hazards::POISON,
        Op::ExtractElement | Op::InsertElement
            if function.operands(id).last().is_some_and(|&it| function[it].constant().is_none()) =>
        {
            Hazards::POISON
        }
        Op::Poison | Op::Call | Op::FpToSi | Op::FpToUi | Op::FCmp => Hazards::POISON,
        _ if node.flags().is_empty() => Hazards::empty(),
        _ => Hazards::POISON,
    }
}

/// What a uniform phi gets from the lanes that reach it by an edge on which it is not set.
fn partly_set(function: &Function, phi: NodeId) -> Hazards {
    let has_input = |op: Op| function.operands(phi).iter().any(|&it| function[it].op() == op);
    let mut hazards = Hazards::empty();
    hazards.set(Hazards::DISAGREES, has_input(Op::Undef));
    hazards.set(Hazards::PARTLY_POISON, has_input(Op::Poison));
    if hazards.is_empty() || function[phi].block().is_some_and(|block| is_uniform_join(function, block)) {
        return Hazards::empty();
    }
    hazards
}

/// Whether all lanes come to a block by one edge, since no branch on the way from its dominator parts them.
pub(crate) fn is_uniform_join(function: &Function, block: BlockId) -> bool {
    let cfg = function.cfg();
    let above = cfg.immediate_dominator(block);
    let (mut between, mut next) = (SmallVec::<[BlockId; 8]>::from_slice(&[block]), 0);
    while let Some(&to) = between.get(next) {
        next += 1;
        for &from in cfg.predecessors(to).iter().filter(|_| Some(to) != above) {
            let parts_lanes = function.terminator(from).is_none_or(|it| function[it].is_divergent());
            if between.len() > JOIN_SEARCH || from == block || parts_lanes {
                return false;
            }
            if !between.contains(&from) {
                between.push(from);
            }
        }
    }
    true
}
