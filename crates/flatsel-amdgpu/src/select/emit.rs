//! Emits the instructions of the patterns that won.

use cranelift_entity::EntityRef;
use flatsel_dag::{Function, NodeId};
use flatsel_matcher::{Argument, Instruction, Match, Opcode, Step};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::operands::Value;
use super::structure::PhiInput;
use super::vocabulary::Slot;
use super::{Buffers, Plan};
use crate::machine::is_inline_constant;
use crate::{
    AddressOperand, Bank, Error, InstrKind, MachineBlock, MachineFunction, MachineInstr, Operand, RegClass, Subtarget,
    VReg,
};

pub(super) struct Emitter<'a> {
    pub target: &'a Subtarget,
    pub function: &'a Function,
    pub machine: MachineFunction,
    pub copies: &'a mut FxHashMap<(Value, RegClass), VReg>,
    /// The node that instructions are being emitted for.
    pub node: NodeId,
    pub phi_inputs: Vec<PhiInput>,
    /// How many of those are still to be put into registers.
    pub phi_inputs_left: usize,
    /// The first thing that a pattern asked for and that cannot be done.
    pub failure: Option<Error>,
}

pub(super) fn function(
    target: &Subtarget,
    function: &Function,
    buffers: &mut Buffers,
) -> Result<MachineFunction, Error> {
    let Buffers { plans, matches, copies, spare } = buffers;
    let order = function.cfg().order();
    let mut machine = std::mem::take(spare);
    machine.restart(function.node_count());
    let node = NodeId::new(0);
    let mut emitter =
        Emitter { target, function, machine, copies, node, phi_inputs: Vec::new(), phi_inputs_left: 0, failure: None };
    let is_needed = |id: NodeId| plans[id.index()] != Plan::Skip;
    if order.len() > 1 {
        emitter.declare_phis(is_needed);
    }
    for &block in order {
        let start = emitter.machine.instructions.len();
        // Clearing costs as much as the largest block so far, which many small ones should not pay for.
        emitter.copies.clear();
        emitter.copies.shrink_to(256);
        if block == function.entry() {
            emitter.arguments(is_needed);
        }
        for id in function.block_nodes(block) {
            emitter.node = id;
            if function[id].op().is_terminator() {
                emitter.feed_phis(block);
            }
            let result = match plans[id.index()] {
                Plan::Skip => continue,
                Plan::Plain => emitter.without_pattern(id),
                Plan::Matched(index) => emitter.pattern(id, &matches[index as usize]),
            };
            emitter.machine.values[id.index()] = result.into();
        }
        emitter
            .machine
            .blocks
            .push(MachineBlock { id: block, instructions: start..emitter.machine.instructions.len() });
    }
    emitter.link_phis();
    emitter.failure.map_or(Ok(emitter.machine), Err)
}

impl Emitter<'_> {
    #[inline]
    pub fn new_register(&mut self, class: RegClass) -> VReg {
        self.machine.classes.push(class)
    }

    #[inline(always)]
    pub fn push(&mut self, kind: InstrKind, results: &[Operand], inputs: &[Operand]) {
        let first_operand = self.machine.operands.len();
        for &operand in results {
            self.machine.operands.push(operand);
        }
        for &operand in inputs {
            self.machine.operands.push(operand);
        }
        self.finish_instruction(kind, first_operand, results.len());
    }

    /// Makes an instruction of the operands from `first_operand` on.
    #[inline(always)]
    fn finish_instruction(&mut self, kind: InstrKind, first_operand: usize, results: usize) {
        self.machine.instructions.push(MachineInstr {
            kind,
            node: self.node,
            pattern: None,
            accesses_memory: false,
            results: results as u8,
            first_operand: first_operand as u32,
            operand_count: (self.machine.operands.len() - first_operand) as u32,
        });
    }

    /// An instruction with one result, in a new register.
    #[inline(always)]
    pub fn define(&mut self, kind: InstrKind, class: RegClass, inputs: &[Operand]) -> VReg {
        let result = self.new_register(class);
        self.push(kind, &[Operand::Reg(result)], inputs);
        result
    }

    /// Says that the last instruction makes its node's access, if the node has one.
    pub fn mark_access(&mut self) {
        let accesses = crate::family_of(self.target, self.function, self.node).is_some();
        if let Some(last) = self.machine.instructions.last_mut() {
            last.accesses_memory = accesses;
        }
    }

    #[cold]
    pub fn fail(&mut self, message: &str) {
        self.failure.get_or_insert_with(|| Error::at(self.function, self.node, message));
    }

    fn pattern(&mut self, root: NodeId, found: &Match<AddressOperand>) -> Option<VReg> {
        let target = self.target;
        let mut results: SmallVec<[Option<Value>; 4]> = SmallVec::new();
        let (mut last_instruction, first) = (None, self.machine.instructions.len());
        for (step, arguments) in target.patterns().pattern(found.pattern).steps() {
            let mut values: SmallVec<[Value; 8]> = SmallVec::new();
            for argument in arguments {
                values.push(match argument {
                    Argument::Node(position) => {
                        position.find(self.function, root).map_or(Value::Undefined, |id| self.value(id))
                    }
                    Argument::Immediate(value) => Value::Constant(value),
                    Argument::Step(index) => results[index].unwrap_or(Value::Undefined),
                    Argument::Selected(index) => match found.operands[index] {
                        AddressOperand::Node(id) => self.value(id),
                        AddressOperand::Constant(value) => Value::Constant(value),
                        AddressOperand::Plus(id, constant) => self.plus(id, constant),
                        AddressOperand::Unfolded(_) => Value::Undefined,
                    },
                });
            }
            let class =
                |record| target.register_class(record).expect("the compiler checked that it is a register class");
            results.push(match step {
                Step::Instruction(instruction) => {
                    let result = self.instruction(instruction, &values);
                    last_instruction = Some(self.machine.instructions.len() - 1);
                    result.map(Value::Register)
                }
                Step::Extract(part) => Some(self.part(values[0], part.offset.into(), part.bits.into())),
                Step::Sequence(record) => {
                    let part = class(record).bits / values.len() as u32;
                    let parts: SmallVec<[(Value, u32); 4]> = values.iter().map(|&value| (value, part)).collect();
                    Some(Value::Register(self.sequence(class(record), &parts)))
                }
                Step::Copy(record) => Some(Value::Register(self.register(values[0], class(record)))),
                Step::Forward => Some(values[0]),
            });
        }
        // A pattern with no instruction of its own may still have made a `REG_SEQUENCE` or a copy.
        if let Some(index) = last_instruction.or((first..self.machine.instructions.len()).last()) {
            let accesses = self.function.access(root).is_some()
                || crate::MemoryIntrinsic::of(target, self.function, root).is_some();
            let last = &mut self.machine.instructions[index];
            (last.pattern, last.accesses_memory) = (Some(found.pattern), accesses);
        }
        results.pop().flatten().map(|value| self.any_register(value, root))
    }

    /// A value plus a constant, made once in a block, so that neighbouring accesses share it.
    fn plus(&mut self, id: NodeId, constant: i64) -> Value {
        let (base, class) = (self.value(id), self.natural_class(id));
        let key = (Value::Sum(id, constant), class);
        if let Some(&known) = self.copies.get(&key) {
            return Value::Register(known);
        }
        let words = &self.target.vocabulary;
        let opcode = match (class.is_vector(), class.bits) {
            (false, 32) => words.scalar_add,
            (false, _) => words.scalar_add_64,
            (true, 32) => words.vector_add,
            (true, _) => words.vector_add_64,
        };
        let sum = self.simple(opcode, &[base, Value::Constant(constant)]);
        self.copies.insert(key, sum);
        Value::Register(sum)
    }

    /// One of the vocabulary's instructions. Inputs that are not given are 0.
    pub fn simple(&mut self, opcode: Opcode, values: &[Value]) -> VReg {
        let result = self.instruction(self.target.patterns().instruction(opcode), values);
        result.unwrap_or_else(|| {
            self.fail("the patterns define a move or an add without a result");
            self.new_register(RegClass { bank: Bank::Vgpr, bits: 32 })
        })
    }

    /// Emits an instruction, after putting each value where its operand needs it.
    fn instruction(&mut self, instruction: Instruction<'_>, values: &[Value]) -> Option<VReg> {
        let target = self.target;
        let vocabulary = &target.vocabulary;
        let slots = || instruction.inputs().map(|input| vocabulary.slot(input.class()));
        // 64-bit operations keep the limit of 1 on every processor. Operands that can only be scalar count first.
        let free_on_bus = || {
            let is_wide = slots().any(|slot| slot == Slot::VectorSource(64));
            let fixed = slots().filter(|slot| slot.class().is_some_and(|class| !class.is_vector())).count();
            if is_wide { 1 } else { target.constant_bus_limit() }.saturating_sub(fixed)
        };
        let mut on_bus = 0;
        let mut has_literal = false;
        let mut inputs: SmallVec<[Operand; 8]> = SmallVec::new();
        for (index, slot) in slots().enumerate() {
            let value = values.get(index).copied().unwrap_or(Value::Constant(0));
            let value = slot.class().map_or(value, |class| value.at_width(class.bits));
            inputs.push(match (slot, value) {
                (Slot::Immediate, Value::Constant(constant)) => Operand::Immediate(constant),
                (Slot::VectorSource(_) | Slot::ScalarSource(_), Value::Constant(constant))
                    if is_inline_constant(constant) =>
                {
                    Operand::Immediate(constant)
                }
                (Slot::ScalarSource(32), Value::Constant(constant)) if !std::mem::replace(&mut has_literal, true) => {
                    Operand::Immediate(constant)
                }
                // A scratch access's scalar base is the one place where frame lowering can use an object directly.
                (Slot::Register(RegClass { bank: Bank::Sgpr, bits: 32 }), Value::Frame(object))
                    if instruction.input_named("saddr") == Some(index) =>
                {
                    Operand::Frame(object)
                }
                (Slot::VectorSource(bits), _) if !self.is_in_vector_register(value) && on_bus < free_on_bus() => {
                    on_bus += 1;
                    Operand::Reg(self.register(value, RegClass { bank: Bank::Sgpr, bits }))
                }
                _ => match slot.class() {
                    Some(class) => Operand::Reg(self.register(value, class)),
                    None => {
                        self.fail("a pattern gives an immediate operand a value that is not constant");
                        Operand::Immediate(0)
                    }
                },
            });
        }
        let first_operand = self.machine.operands.len();
        let mut first = None;
        for class in instruction.outputs().filter_map(|output| vocabulary.slot(output.class()).class()) {
            let result = self.new_register(class);
            self.machine.operands.push(Operand::Reg(result));
            first = first.or(Some(result));
        }
        let results = self.machine.operands.len() - first_operand;
        self.machine.operands.extend_from_slice(&inputs);
        self.finish_instruction(InstrKind::Target(instruction.opcode()), first_operand, results);
        first
    }
}
