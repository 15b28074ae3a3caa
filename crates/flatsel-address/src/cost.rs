//! The cost model, and the choice of which proposals to take.
//!
//! The cost of a function is that of the vector instructions that stay alive, so a value that something else
//! still uses saves nothing. Counting references gives the change that each group makes.

use cranelift_entity::EntityRef;
use flatsel_dag::{AddressSpace, Flags, NodeId, Op};

use smallvec::SmallVec;

use crate::layout::Proposal;
use crate::plan::Mode;
use crate::{Candidate, Optimiser};

/// One full-rate vector instruction. Half of it stands for one that selection often fuses or shares.
pub(crate) const INSTRUCTION: i64 = 2;
/// A 32-bit multiply issues at a quarter of the rate.
const MULTIPLY: i64 = 4 * INSTRUCTION;
/// How many references may be followed, for each node of the function.
const STEPS_PER_NODE: usize = 32;

/// Reference counts under a choice of addresses.
struct Ledger {
    uses: Vec<i32>,
    steps_left: usize,
}

impl Optimiser<'_> {
    /// What a node in vector registers costs.
    fn node_cost(&self, id: NodeId) -> i64 {
        let node = &self.dag[id];
        let operand_is = |ops: &[Op]| {
            self.dag.operands(id).iter().any(|&it| self.is_in_vector_registers(it) && ops.contains(&self.dag[it].op()))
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
            (Op::Sub | Op::Select | Op::ReadFirstLane, true) => 2 * INSTRUCTION,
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
            (Op::Phi, _) if !self.inductions.contains(&id) => 0,
            (Op::Phi, true) => wide_add,
            (Op::Phi, false) => INSTRUCTION / 2,
            _ => INSTRUCTION,
        }
    }

    /// Whether a node goes when its last use does.
    fn is_counted(&self, id: NodeId) -> bool {
        let op = self.dag[id].op();
        op.is_pure() || matches!(op, Op::Phi | Op::ReadFirstLane)
    }

    /// Gives the values that a node keeps alive.
    fn for_each_held(&self, id: NodeId, mut hold: impl FnMut(NodeId)) {
        let operands = self.dag.operands(id);
        match self.dag[id].op() {
            // An induction variable would otherwise keep itself alive.
            Op::Phi if self.inductions.contains(&id) => {
                let inputs = self.dag.incoming(id).iter().zip(operands);
                inputs.filter(|input| self.cfg.is_forward(*input.0, self.home(id))).for_each(|input| hold(*input.1));
            }
            // Selection makes a sum in 32 bits if nothing needs the rest of it.
            Op::Trunc
                if self.dag[operands[0]].op() == Op::Add && self.dag[operands[0]].block() == self.dag[id].block() =>
            {
                let narrow = |&it: &NodeId| {
                    if matches!(self.dag[it].op(), Op::ZExt | Op::SExt) { self.dag.operand(it, 0) } else { it }
                };
                self.dag.operands(operands[0]).iter().map(narrow).for_each(hold);
            }
            _ => operands.iter().copied().for_each(hold),
        }
    }

    /// Adds or drops one reference to a node, and returns what that does to the cost.
    fn refer(&self, ledger: &mut Ledger, id: NodeId, change: i32) -> i64 {
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_slice(&[id]);
        let mut cost = 0;
        while let Some(id) = pending.pop() {
            let is_vector = self.is_in_vector_registers(id);
            if !self.is_counted(id) || !is_vector && id.index() < self.source_nodes {
                continue;
            }
            ledger.steps_left = ledger.steps_left.saturating_sub(1);
            let uses = &mut ledger.uses[id.index()];
            *uses += change;
            if *uses == i32::from(change > 0) {
                cost += if is_vector || self.dag[id].op() == Op::ReadFirstLane { self.node_cost(id) } else { 0 };
                self.for_each_held(id, |held| pending.push(held));
            }
        }
        cost * i64::from(change)
    }

    /// The references that the function has as it stands.
    fn opening_ledger(&self, candidates: &[Candidate]) -> Ledger {
        let nodes = self.dag.node_count();
        let mut ledger = Ledger { uses: vec![0; nodes], steps_left: 0 };
        for id in (0..self.source_nodes).map(NodeId::new) {
            if !self.is_counted(id) || !self.is_in_vector_registers(id) {
                for &operand in self.dag.operands(id) {
                    self.refer(&mut ledger, operand, 1);
                }
            }
        }
        for candidate in candidates {
            self.refer_to_address(&mut ledger, candidate, candidate.address, 1);
            self.refer(&mut ledger, candidate.address, -1);
        }
        Ledger { steps_left: STEPS_PER_NODE * nodes, ..ledger }
    }

    fn refer_to_address(&self, ledger: &mut Ledger, candidate: &Candidate, address: NodeId, change: i32) -> i64 {
        let (vector, base) = self.selected(candidate, address);
        self.refer(ledger, vector, change) + base.map_or(0, |base| self.refer(ledger, base, change))
    }

    /// The vector register that selection would give an access for this address, and its scalar base.
    pub(crate) fn selected(&self, candidate: &Candidate, address: NodeId) -> (NodeId, Option<NodeId>) {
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
        let Some(&[base, mut offset]) = parts(register, Op::PtrAdd) else { return (register, None) };
        if !modes.scalar_base || self.dag[base].is_divergent() {
            return (register, None);
        }
        if is_scratch {
            let low_bits = |id: NodeId| self.dag.known_bits(id).max(2);
            let is_usable = may_split(register) && (!modes.swizzle_bug || low_bits(base) + low_bits(offset) < 4);
            return if is_usable { (offset, Some(base)) } else { (register, None) };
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
            Some(&[lane]) if self.dag[lane].ty().bits() == 32 => (lane, Some(base)),
            _ => (register, None),
        }
    }

    /// Moves an access from one address to another in the ledger.
    fn switch(&self, ledger: &mut Ledger, candidate: &Candidate, from: NodeId, to: NodeId) -> i64 {
        self.refer_to_address(ledger, candidate, to, 1) + self.refer_to_address(ledger, candidate, from, -1)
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
        let mut ledger = self.opening_ledger(candidates);
        let mut taken = vec![true; groups.len()];
        let mut total: i64 = groups.iter().map(|group| self.switch_group(&mut ledger, group, candidates, true)).sum();
        let mut try_dropping = |set: &[usize]| {
            let set: SmallVec<[usize; 4]> = set.iter().copied().filter(|&it| taken[it]).collect();
            if ledger.steps_left == 0 {
                return;
            }
            // A scalar base frees a pair of vector registers, which is worth half an instruction.
            let frees_registers = set.iter().flat_map(|&it| &groups[it]).any(|it| {
                let candidate = &candidates[it.candidate];
                matches!(it.plan.mode, Mode::ScalarBase(_) | Mode::Scaled)
                    && self.selected(candidate, candidate.address).1.is_none()
            });
            let mut switch = |forward| -> i64 {
                set.iter().map(|&it| self.switch_group(&mut ledger, &groups[it], candidates, forward)).sum()
            };
            let change = switch(false);
            if change <= if frees_registers { -INSTRUCTION } else { 0 } {
                set.iter().for_each(|&it| taken[it] = false);
                total += change;
            } else {
                switch(true);
            }
        };
        let mut order: SmallVec<[usize; 8]> = (0..groups.len()).collect();
        order.chunks(1).for_each(&mut try_dropping);
        // Groups with the same lanes often replace one old address, which stays alive until the last of them goes.
        let lanes = |group: &usize| &groups[*group][0].plan.offset.lanes;
        order.sort_by_key(lanes);
        order.chunk_by(|a, b| lanes(a) == lanes(b)).filter(|family| family.len() > 1).for_each(&mut try_dropping);
        if total > INSTRUCTION / 2 {
            taken.fill(false);
        }
        taken
    }
}
