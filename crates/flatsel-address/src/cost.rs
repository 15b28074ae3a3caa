//! The cost model, and the choice of which proposals to take.
//!
//! The cost of a function is that of the vector instructions that stay alive, so a value that something else
//! still uses saves nothing. Counting references gives the change that each group makes.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, Flags, LoopId, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::layout::Proposal;
use crate::plan::Mode;
use crate::{Candidate, Optimiser};

/// One full-rate vector instruction. Half of it stands for one that selection often fuses or shares.
pub(crate) const INSTRUCTION: i64 = 2;
/// A 32-bit multiply issues at a quarter of the rate.
const MULTIPLY: i64 = 4 * INSTRUCTION;
/// How many new scalar bases may stay in registers throughout one loop. More would be spilled.
const BASES_PER_LOOP: usize = 16;
/// How many references may be followed, for each node of the function.
const STEPS_PER_NODE: usize = 32;

/// Reference counts under a choice of addresses.
pub(crate) struct Ledger {
    uses: Vec<i32>,
    steps_left: usize,
}

impl Ledger {
    pub fn new(uses: &[u32], nodes: usize) -> Self {
        let mut uses: Vec<i32> = uses.iter().map(|&count| count as i32).collect();
        uses.resize(nodes, 0);
        Self { uses, steps_left: STEPS_PER_NODE * nodes }
    }
}

impl Optimiser<'_> {
    /// What a node in vector registers costs.
    fn node_cost(&self, id: NodeId) -> i64 {
        let node = &self.dag[id];
        let operand_is = |ops: &[Op]| {
            self.dag.operands(id).iter().any(|&it| !self.is_scalar(it) && ops.contains(&self.dag[it].op()))
        };
        let is_narrow = |&it: &NodeId| {
            matches!(self.dag[it].op(), Op::SExt | Op::ZExt) || self.dag.known_bits(it).active_bits(64) <= 32
        };
        let wide_add = if self.target.has_shift_add_64 { INSTRUCTION } else { 2 * INSTRUCTION };
        match (node.op(), node.ty().bits() > 32) {
            (Op::Trunc | Op::Bitcast | Op::Freeze | Op::ExtractElement | Op::Part | Op::WorkitemId, _) => 0,
            (Op::ZExt, _) => INSTRUCTION / 2,
            (Op::Add | Op::PtrAdd, true) => wide_add,
            (Op::Shl, true) if self.target.has_shift_add_64 => INSTRUCTION / 2,
            (Op::Sub | Op::Select, true) => 2 * INSTRUCTION,
            (Op::Mul, true) if !self.dag.operands(id).iter().all(is_narrow) => 3 * MULTIPLY,
            (Op::Mul, false)
                if self.dag.operands(id).iter().all(|&it| self.dag.known_bits(it).active_bits(32) <= 24) =>
            {
                INSTRUCTION
            }
            (Op::Mul, _) => MULTIPLY,
            (Op::Add | Op::PtrAdd | Op::Or, false) if operand_is(&[Op::Shl, Op::MulU24, Op::MulI24, Op::Add]) => {
                INSTRUCTION / 2
            }
            // A phi's back edge is not counted as a use, so the phi bears the cost of its step.
            (Op::Phi, true) => wide_add,
            (Op::Phi, false) => INSTRUCTION / 2,
            _ => INSTRUCTION,
        }
    }

    /// The operands whose lives end with a node's.
    fn held_by(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let is_phi = self.dag[id].op() == Op::Phi;
        let is_held = move |index: usize| !is_phi || self.cfg.is_forward(self.dag.incoming(id)[index], self.home(id));
        self.dag.operands(id).iter().enumerate().filter(move |&(index, _)| is_held(index)).map(|(_, &operand)| operand)
    }

    /// Adds or drops one reference to a node, and returns what that does to the cost.
    fn refer(&self, ledger: &mut Ledger, id: NodeId, change: i32) -> i64 {
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_slice(&[id]);
        let mut cost = 0;
        while let Some(id) = pending.pop() {
            let op = self.dag[id].op();
            if self.is_scalar(id) || !op.is_pure() && op != Op::Phi {
                continue;
            }
            ledger.steps_left = ledger.steps_left.saturating_sub(1);
            let uses = &mut ledger.uses[id.index()];
            *uses += change;
            if *uses == i32::from(change > 0) {
                cost += self.node_cost(id);
                pending.extend(self.held_by(id));
            }
        }
        cost * i64::from(change)
    }

    /// The vector register that selection would give an access for this address, and whether it has a scalar base.
    pub(crate) fn selected(&self, candidate: &Candidate, address: NodeId) -> (NodeId, bool) {
        let block = self.dag[candidate.access].block();
        let parts = |id: NodeId, op: Op| {
            (self.dag[id].op() == op && self.dag[id].block() == block).then(|| self.dag.operands(id))
        };
        let (modes, is_scratch) = (candidate.modes, candidate.space == AddressSpace::PRIVATE);
        let is_non_negative = |id: NodeId| self.dag.known_bits(id).is_non_negative(32);
        let may_split = |sum: NodeId| match candidate.space {
            AddressSpace::FLAT => self.dag[sum].flags().contains(Flags::INBOUNDS) || modes.scalar_base,
            AddressSpace::PRIVATE => {
                modes.signed_lane_offset
                    || self.dag[sum].flags().contains(Flags::NUW)
                    || self.dag.operands(sum).iter().all(|&it| is_non_negative(it))
            }
            _ => true,
        };
        let mut register = address;
        if let Some(&[inner, constant]) = parts(address, Op::PtrAdd)
            && self.dag[constant]
                .signed_constant()
                .is_some_and(|it| (modes.min_immediate..=modes.max_immediate).contains(&it))
            && may_split(address)
        {
            register = inner;
        }
        let Some(&[base, mut offset]) = parts(register, Op::PtrAdd) else { return (register, false) };
        if !modes.scalar_base || self.dag[base].is_divergent() {
            return (register, false);
        }
        if is_scratch {
            let low_bits = |id: NodeId| self.dag.known_bits(id).max(2);
            let is_usable = may_split(register) && (!modes.swizzle_bug || low_bits(base) + low_bits(offset) < 4);
            return if is_usable { (offset, true) } else { (register, false) };
        }
        let factor = |id: NodeId| {
            let by = |op| Some((parts(id, op)?[0], self.dag[parts(id, op)?[1]].constant()?));
            by(Op::Mul).or_else(|| by(Op::Shl).map(|(inner, amount)| (inner, 1 << amount.min(63))))
        };
        if let Some((inner, _)) = factor(offset).filter(|it| modes.scales_lane_offset && it.1 == candidate.bytes.into())
        {
            offset = inner;
        }
        match parts(offset, if modes.signed_lane_offset { Op::SExt } else { Op::ZExt }) {
            Some(&[lane]) if self.dag[lane].ty().bits() == 32 => (lane, true),
            _ => (register, false),
        }
    }

    /// Moves an access from one address to another in the ledger.
    fn switch(&self, ledger: &mut Ledger, candidate: &Candidate, from: NodeId, to: NodeId) -> i64 {
        self.refer(ledger, self.selected(candidate, to).0, 1) + self.refer(ledger, self.selected(candidate, from).0, -1)
    }

    fn switch_group(&self, ledger: &mut Ledger, group: &[Proposal], candidates: &[Candidate], forward: bool) -> i64 {
        let switch = |proposal: &Proposal| {
            let candidate = &candidates[proposal.candidate];
            let (old, new) = (candidate.address, proposal.address);
            if forward { self.switch(ledger, candidate, old, new) } else { self.switch(ledger, candidate, new, old) }
        };
        group.iter().map(switch).sum()
    }

    /// Whether each group pays. Groups that share a computation only pay together, so all are taken first, and
    /// then each is dropped if that helps.
    pub(crate) fn choose(&self, groups: &[Vec<Proposal>], candidates: &[Candidate]) -> Vec<bool> {
        let mut ledger = Ledger::new(&self.uses, self.dag.node_count());
        for &block in self.cfg.order() {
            let mut phis = self.dag.phis(block).filter(|phi| phi.index() < self.source_nodes);
            for phi in phis.by_ref() {
                for (&from, input) in self.dag.incoming(phi).iter().zip(self.dag.operands(phi)) {
                    ledger.uses[input.index()] -= i32::from(!self.cfg.is_forward(from, block));
                }
            }
        }
        for candidate in candidates {
            self.refer(&mut ledger, self.selected(candidate, candidate.address).0, 1);
            self.refer(&mut ledger, candidate.address, -1);
        }
        let mut bases = FxHashMap::default();
        let mut taken: Vec<bool> = groups.iter().map(|group| self.has_room(group, candidates, &mut bases)).collect();
        let offered = groups.iter().zip(&taken).filter(|(_, taken)| **taken);
        let mut total: i64 = offered.map(|(group, _)| self.switch_group(&mut ledger, group, candidates, true)).sum();
        for (group, taken) in groups.iter().zip(&mut taken).filter(|(_, taken)| **taken) {
            if ledger.steps_left == 0 {
                break;
            }
            // At equal cost a scalar base wins, because it frees a pair of vector registers.
            let frees_registers = group.iter().any(|it| {
                let candidate = &candidates[it.candidate];
                matches!(it.plan.mode, Mode::ScalarBase(_) | Mode::Scaled)
                    && !self.selected(candidate, candidate.address).1
            });
            let change = self.switch_group(&mut ledger, group, candidates, false);
            if change < 0 || change == 0 && !frees_registers {
                *taken = false;
                total += change;
            } else {
                self.switch_group(&mut ledger, group, candidates, true);
            }
        }
        if total > 0 {
            taken.fill(false);
        }
        taken
    }

    /// Whether the scalar registers can hold the bases that a group would keep alive through its loops.
    fn has_room(&self, group: &[Proposal], candidates: &[Candidate], bases: &mut FxHashMap<LoopId, usize>) -> bool {
        let mut wanted: FxHashMap<LoopId, FxHashSet<NodeId>> = FxHashMap::default();
        for proposal in group.iter().filter(|it| it.base.index() >= self.source_nodes && self.is_scalar(it.base)) {
            let around = self.cfg.innermost_loop(self.home(candidates[proposal.candidate].access));
            if let Some(id) = around.filter(|&id| !self.cfg.loop_contains(id, self.home(proposal.base))) {
                wanted.entry(id).or_default().insert(proposal.base);
            }
        }
        let fits = wanted.iter().all(|(id, new)| bases.get(id).unwrap_or(&0) + new.len() <= BASES_PER_LOOP);
        for (id, new) in wanted.into_iter().filter(|_| fits) {
            *bases.entry(id).or_default() += new.len();
        }
        fits
    }
}
