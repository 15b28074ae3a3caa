//! The nodes that need no pattern: those that only rename, split or join registers, phis, and generic ones.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Function, NodeId, Op, Type};
use smallvec::SmallVec;

use super::emit::Emitter;
use super::operands::SelectedValue;
use crate::{Bank, InstrKind, Operand, RegClass, VReg};

/// Whether a node is a matter of registers alone. A lane mask is not laid out as other values are, so it never is.
#[inline(always)]
pub(super) fn needs_no_pattern(function: &Function, id: NodeId) -> bool {
    let node = &function[id];
    let operand = || function[function.operand(id, 0)].ty();
    let is_data = || node.ty() != Type::I1 && operand() != Type::I1;
    match node.op() {
        Op::Phi | Op::Freeze | Op::Return => true,
        Op::Bitcast | Op::LaneCopy | Op::ReadFirstLane => is_data(),
        Op::Trunc | Op::AnyExt => is_data() && !node.ty().is_vector(),
        Op::Slice => is_data() && node.first_bit().is_multiple_of(32),
        Op::Concat => {
            let parts = function.operands(id);
            let is_last = |index| index + 1 == parts.len() && function[parts[index]].ty() != Type::I1;
            parts
                .iter()
                .enumerate()
                .all(|(index, &part)| function[part].ty().bits().is_multiple_of(32) || is_last(index))
        }
        _ => false,
    }
}

impl Emitter<'_> {
    /// Emits a node that [needs no pattern](needs_no_pattern).
    pub fn structural(&mut self, id: NodeId) -> Option<VReg> {
        let function = self.function;
        let node = &function[id];
        match node.op() {
            Op::Phi => return self.phi(id),
            Op::Return => return self.ret(id),
            _ => {}
        }
        let class = self.natural_class(id);
        let first = function.operands(id).first().map_or(SelectedValue::Undefined, |&operand| self.value(operand));
        let value = match node.op() {
            Op::LaneCopy => {
                // A copy of its own, since the point of it is to be made here.
                let source = self.any_register(first, function.operand(id, 0));
                let source =
                    if self.machine.class(source).bits == class.bits { source } else { self.register(first, class) };
                SelectedValue::Register(self.define(InstrKind::Copy, class, &[Operand::Reg(source)]))
            }
            Op::ReadFirstLane if function[function.operand(id, 0)].is_divergent() => {
                // An earlier read does not serve: a call such as `llvm.amdgcn.kill` may have changed the first lane.
                let own = self.register(first, RegClass { bank: Bank::Vgpr, ..class });
                SelectedValue::Register(self.make(SelectedValue::Register(own), class))
            }
            Op::ReadFirstLane => SelectedValue::Register(self.register(first, class)),
            Op::Concat => {
                let part = |&part: &NodeId| (self.value(part), function[part].ty().bits().next_multiple_of(32));
                let parts: SmallVec<[(SelectedValue, u32); 4]> = function.operands(id).iter().map(part).collect();
                let in_vector = class.is_vector() || parts.iter().any(|&(part, _)| self.is_in_vector_register(part));
                let bank = if in_vector { Bank::Vgpr } else { Bank::Sgpr };
                SelectedValue::Register(self.sequence(RegClass { bank, ..class }, &parts))
            }
            Op::AnyExt if self.natural_class(function.operand(id, 0)).bits < class.bits => {
                let low = self.natural_class(function.operand(id, 0)).bits;
                SelectedValue::Register(
                    self.sequence(class, &[(first, low), (SelectedValue::Undefined, class.bits - low)]),
                )
            }
            Op::Slice => self.part(first, node.first_bit(), class.bits),
            Op::Trunc => self.part(first, 0, class.bits),
            // Two reads of an undefined register may differ, and a frozen value may not.
            Op::Freeze if first == SelectedValue::Undefined => SelectedValue::Constant(0),
            _ => first,
        };
        Some(self.any_register(value, id))
    }

    #[inline(never)]
    pub fn generic(&mut self, id: NodeId) -> Option<VReg> {
        let function = self.function;
        let mut inputs: SmallVec<[Operand; 8]> = SmallVec::new();
        for &operand in function.operands(id) {
            inputs.push(match self.value(operand) {
                SelectedValue::Constant(constant) => Operand::Immediate(constant),
                SelectedValue::Frame(object) => Operand::Frame(object),
                value => Operand::Reg(self.any_register(value, operand)),
            });
        }
        if let Some(block) = function[id].block().filter(|_| function[id].op().is_terminator()) {
            inputs.extend(function.successors(block).iter().map(|&successor| Operand::Block(successor)));
        }
        let result = (function[id].ty() != Type::VOID).then(|| self.new_register(self.natural_class(id)));
        self.push(InstrKind::Generic, result.map(Operand::Reg).as_slice(), &inputs);
        self.mark_access();
        result
    }

    /// Gives each phi its register, and notes what each block must hand to the phis after it.
    #[inline(never)]
    pub fn declare_phis(&mut self, is_needed: impl Fn(NodeId) -> bool) {
        let (function, cfg) = (self.function, self.function.cfg());
        for phi in cfg.order()[1..].iter().flat_map(|&block| function.phis(block)).filter(|&phi| is_needed(phi)) {
            let class = self.natural_class(phi);
            self.machine.values[phi.index()] = self.new_register(class).into();
            for (&from, &value) in function.incoming(phi).iter().zip(function.operands(phi)) {
                self.phi_inputs.push(PhiInput { from, phi, value, class, register: None });
            }
        }
        // Blocks take theirs from the end. A switch may have several edges to one block, which count once.
        self.phi_inputs.sort_by_key(|input| std::cmp::Reverse((cfg.rank(input.from), input.phi)));
        self.phi_inputs.dedup_by_key(|input| (input.from, input.phi));
        self.phi_inputs_left = self.phi_inputs.len();
    }

    /// Puts the values that leave a block for phis into registers of those phis' classes.
    pub fn feed_phis(&mut self, block: BlockId) {
        while let Some(&input) = self.phi_inputs[..self.phi_inputs_left].last().filter(|input| input.from == block) {
            self.phi_inputs_left -= 1;
            self.phi_inputs[self.phi_inputs_left].register = Some(self.register(self.value(input.value), input.class));
        }
    }

    /// A phi whose inputs [`link_phis`](Self::link_phis) fills in.
    fn phi(&mut self, id: NodeId) -> Option<VReg> {
        let result = self.machine.value(id)?;
        self.push(InstrKind::Phi, &[], &[]);
        Some(result)
    }

    pub fn link_phis(&mut self) {
        self.phi_inputs.reverse();
        self.phi_inputs.sort_by_key(|input| input.phi);
        let machine = &mut self.machine;
        for phi in machine.instructions.iter_mut().filter(|instruction| instruction.kind == InstrKind::Phi) {
            let own = &self.phi_inputs[self.phi_inputs.partition_point(|input| input.phi < phi.node)..];
            phi.first_operand = machine.operands.len() as u32;
            machine.operands.extend(machine.values[phi.node.index()].map(Operand::Reg));
            for input in own.iter().take_while(|input| input.phi == phi.node) {
                machine
                    .operands
                    .extend(input.register.map(Operand::Reg).into_iter().chain([Operand::Block(input.from)]));
            }
            (phi.results, phi.input_count) = (1, machine.operands.len() as u32 - phi.first_operand - 1);
        }
    }
}

/// What one block hands to one phi.
#[derive(Clone, Copy)]
pub(super) struct PhiInput {
    from: BlockId,
    phi: NodeId,
    value: NodeId,
    class: RegClass,
    register: Option<VReg>,
}
