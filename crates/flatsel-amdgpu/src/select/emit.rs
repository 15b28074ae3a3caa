//! Emits the instructions of the patterns that won.

use cranelift_entity::EntityRef;
use flatsel_dag::{Function, NodeId, Op};
use flatsel_matcher::{Instruction, Opcode, PatternId, Step};
use smallvec::SmallVec;

use super::operands::SelectedValue;
use super::required::{Slot, SlotKind};
use super::structure::PhiInput;
use super::{Buffers, Copies, Input, Plan};
use crate::family::cache_policy;
use crate::machine::is_inline_constant;
use crate::{Bank, Error, InstrKind, MachineBlock, MachineFunction, MachineInstr, Operand, RegClass, Subtarget, VReg};

pub(super) struct Emitter<'a> {
    pub target: &'a Subtarget,
    pub function: &'a Function,
    pub machine: &'a mut MachineFunction,
    pub copies: &'a mut Copies,
    /// The node that instructions are being emitted for.
    pub node: NodeId,
    pub phi_inputs: Vec<PhiInput>,
    /// How many of those are still to be put into registers.
    pub phi_inputs_left: usize,
    /// Whether the present pattern has moved a value from a VGPR to an SGPR.
    pub has_read_first_lane: bool,
    /// The first thing that a pattern asked for and that cannot be done.
    pub failure: Option<Error>,
}

pub(super) fn function(
    target: &Subtarget,
    function: &Function,
    buffers: &mut Buffers,
    machine: &mut MachineFunction,
) -> Result<(), Error> {
    let Buffers { plans, inputs, copies } = buffers;
    let order = function.cfg().order();
    machine.restart(function.node_count());
    let node = NodeId::new(0);
    let mut emitter = Emitter {
        target,
        function,
        machine,
        copies,
        node,
        phi_inputs: Vec::new(),
        phi_inputs_left: 0,
        has_read_first_lane: false,
        failure: None,
    };
    let is_needed = |id: NodeId| !matches!(plans[id.index()], Plan::Skip);
    if order.len() > 1 {
        emitter.declare_phis(is_needed);
    }
    for &block in order {
        let start = emitter.machine.instructions.len();
        emitter.copies.clear();
        // Clearing costs as much as the largest block so far, which many small ones should not pay for.
        emitter.copies.shrink_to(256);
        if block == function.entry() {
            emitter.arguments(is_needed);
        }
        for id in function.block_nodes(block) {
            emitter.node = id;
            if emitter.phi_inputs_left > 0 && function[id].op().is_terminator() {
                emitter.feed_phis(block);
            }
            let result = match plans[id.index()] {
                Plan::Skip => continue,
                Plan::Generic => emitter.generic(id),
                Plan::Structural => emitter.structural(id),
                Plan::Matched(pattern, first) => emitter.pattern(id, pattern, &inputs[first as usize..]),
            };
            emitter.machine.values[id.index()] = result.into();
        }
        emitter
            .machine
            .blocks
            .push(MachineBlock { id: block, instructions: start..emitter.machine.instructions.len() });
    }
    if order.len() > 1 {
        emitter.link_phis();
    }
    emitter.failure.map_or(Ok(()), Err)
}

impl Emitter<'_> {
    #[inline]
    pub fn new_register(&mut self, class: RegClass) -> VReg {
        self.machine.classes.push(class)
    }

    #[inline(always)]
    pub fn push(&mut self, kind: InstrKind, results: &[Operand], inputs: &[Operand]) {
        let first_operand = self.machine.operands.len();
        for &result in results.iter() {
            self.machine.operands.push(result);
        }
        for &input in inputs.iter() {
            self.machine.operands.push(input);
        }
        self.finish_instruction(kind, first_operand, results.len(), inputs.len());
    }

    /// Makes an instruction of the operands from `first_operand` on.
    #[inline(always)]
    fn finish_instruction(&mut self, kind: InstrKind, first_operand: usize, results: usize, inputs: usize) {
        self.machine.instructions.push(MachineInstr {
            kind,
            node: self.node,
            pattern: None,
            accesses_memory: false,
            results: results as u8,
            first_operand: first_operand as u32,
            input_count: inputs as u32,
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

    /// Emits a pattern whose inputs are the first of `all_inputs`.
    fn pattern(&mut self, root: NodeId, pattern: PatternId, all_inputs: &[Input]) -> Option<VReg> {
        let (target, mut inputs) = (self.target, all_inputs);
        self.has_read_first_lane = false;
        let mut earlier: SmallVec<[SelectedValue; 4]> = SmallVec::new();
        let (mut last_instruction, first) = (None, self.machine.instructions.len());
        let mut result = None;
        for (number, (step, arguments)) in target.patterns().pattern(pattern).steps().enumerate() {
            if number > 0 {
                earlier.push(result.unwrap_or(SelectedValue::Undefined));
            }
            let (own, earlier) = (inputs.split_off(..arguments.len()).unwrap_or_default(), &earlier[..]);
            result = match step {
                Step::Instruction(instruction) => {
                    let result = self.instruction(instruction, own, earlier);
                    last_instruction = Some(self.machine.instructions.len() - 1);
                    result.map(SelectedValue::Register)
                }
                _ => Some(self.register_step(step, own, earlier)),
            };
        }
        if self.has_read_first_lane {
            self.check_scalar_operands(pattern, all_inputs);
        }
        // A pattern with no instruction of its own may still have made a `REG_SEQUENCE` or a copy.
        if let Some(index) = last_instruction.or((first..self.machine.instructions.len()).next_back()) {
            let op = self.function[root].op();
            let accesses =
                op.is_memory() || op == Op::Call && crate::MemoryIntrinsic::of(target, self.function, root).is_some();
            let last = &mut self.machine.instructions[index];
            (last.pattern, last.accesses_memory) = (Some(pattern), accesses);
        }
        result.map(|value| self.any_register(value, root))
    }

    /// An SGPR operand gets the first lane's value of a VGPR, which is wrong unless all lanes share it. M0 is the
    /// exception: the intrinsics that write it are defined to take the first lane's value.
    #[cold]
    fn check_scalar_operands(&mut self, pattern: PatternId, mut inputs: &[Input]) {
        let (target, function) = (self.target, self.function);
        let is_scalar = |class| target.register_class(class).is_some_and(|class| class.bank == Bank::Sgpr);
        let mut divergent_steps: Vec<bool> = Vec::new();
        for (step, arguments) in target.patterns().pattern(pattern).steps() {
            let is_divergent = |input: &Input| match *input {
                Input::Node(id) | Input::Plus(id, _) => function[id].is_divergent(),
                Input::Step(index) => divergent_steps[index],
                Input::Constant(_) | Input::Undefined => false,
            };
            let own = inputs.split_off(..arguments.len()).unwrap_or_default();
            let mut stays_divergent = own.iter().any(is_divergent);
            let is_wrong = match step {
                Step::Instruction(instruction) => {
                    stays_divergent &= instruction.opcode() != target.required.read_first_lane;
                    let mut operands = instruction.inputs().zip(own);
                    operands.any(|(operand, input)| is_scalar(operand.class()) && is_divergent(input))
                        && !instruction.implicit_operands().contains("implicit-def $m0")
                }
                Step::Copy(class) | Step::Sequence(class) => stays_divergent && is_scalar(class),
                Step::Extract(_) | Step::Forward => false,
            };
            if is_wrong {
                self.fail("a pattern gives a scalar operand a value that differs between lanes");
            }
            divergent_steps.push(stays_divergent);
        }
    }

    /// A step that is no instruction of the table.
    #[inline(never)]
    fn register_step(&mut self, step: Step<'_>, inputs: &[Input], earlier: &[SelectedValue]) -> SelectedValue {
        let target = self.target;
        let class = |record| target.register_class(record).expect("the compiler checked that it is a register class");
        if let Step::Sequence(record) = step {
            let class = class(record);
            let mut parts: SmallVec<[(SelectedValue, u32); 4]> = SmallVec::new();
            for &input in inputs.iter() {
                parts.push((self.input(input, earlier), class.bits / inputs.len() as u32));
            }
            return SelectedValue::Register(self.sequence(class, &parts));
        }
        let value = self.input(inputs[0], earlier);
        match step {
            Step::Extract(part) => self.part(value, part.offset.into(), part.bits.into()),
            Step::Copy(record) => SelectedValue::Register(self.register(value, class(record))),
            _ => value,
        }
    }

    /// `earlier` has the results of the steps so far.
    #[inline(always)]
    fn input(&mut self, input: Input, earlier: &[SelectedValue]) -> SelectedValue {
        match input {
            Input::Node(id) => self.value(id),
            Input::Constant(constant) => SelectedValue::Constant(constant),
            Input::Plus(id, constant) => self.plus(id, constant),
            Input::Step(index) => earlier[index],
            Input::Undefined => SelectedValue::Undefined,
        }
    }

    /// A value plus a constant, made once in a block, so that neighbouring accesses share it.
    #[inline(never)]
    fn plus(&mut self, id: NodeId, constant: i64) -> SelectedValue {
        let class = self.natural_class(id);
        let key = SelectedValue::Sum(id, constant);
        if let Some(&known) = self.copies.get(&(key, class)) {
            return SelectedValue::Register(known);
        }
        let words = &self.target.required;
        let opcode = match (class.is_vector(), class.bits) {
            (false, 32) => words.scalar_add,
            (false, _) => words.scalar_add_64,
            (true, 32) => words.vector_add,
            (true, _) => words.vector_add_64,
        };
        let sum = self.simple(opcode, &[Input::Node(id), Input::Constant(constant)]);
        self.copies.insert((key, class), sum);
        SelectedValue::Register(sum)
    }

    /// One of the required instructions. Inputs that are not given are 0.
    fn simple(&mut self, opcode: Opcode, inputs: &[Input]) -> VReg {
        let result = self.instruction(self.target.patterns().instruction(opcode), inputs, &[]);
        result.unwrap_or_else(|| {
            self.fail("the patterns define a move or an add without a result");
            self.new_register(RegClass { bank: Bank::Vgpr, bits: 32 })
        })
    }

    /// Emits an instruction, after putting each value where its operand needs it.
    fn instruction(
        &mut self,
        instruction: Instruction<'_>,
        inputs: &[Input],
        earlier: &[SelectedValue],
    ) -> Option<VReg> {
        let required = &self.target.required;
        let (outputs, operands) = (instruction.outputs(), instruction.inputs());
        // Its operands get their places first, since instructions that prepare them add their own.
        let (start, results, count) = (self.machine.operands.len(), outputs.len(), operands.len());
        self.machine.operands.resize(start + results + count, Operand::Immediate(0));
        let mut sources = Sources::default();
        for (index, operand) in operands.enumerate() {
            let slot = required.slot(operand.class());
            let value = inputs.get(index).map_or(SelectedValue::Constant(0), |&input| self.input(input, earlier));
            self.machine.operands[start + results + index] = self.source(instruction, index, slot, value, &mut sources);
        }
        let first = self.machine.classes.next_key();
        for (index, output) in outputs.enumerate() {
            let class = required.slot(output.class()).register_class().unwrap_or_else(|| {
                self.fail("the patterns give an instruction a result that is no register");
                RegClass { bank: Bank::Vgpr, bits: 32 }
            });
            self.machine.operands[start + index] = Operand::Reg(self.new_register(class));
        }
        self.finish_instruction(InstrKind::Target(instruction.opcode()), start, results, count);
        (results > 0).then_some(first)
    }

    /// A value as the input with this number.
    #[inline(always)]
    fn source(
        &mut self,
        instruction: Instruction<'_>,
        index: usize,
        slot: Slot,
        value: SelectedValue,
        sources: &mut Sources,
    ) -> Operand {
        let Slot { kind, class } = slot;
        let value = match (kind, value) {
            (SlotKind::Immediate, SelectedValue::Constant(constant @ ..0))
                if instruction.input_named("cpol") == Some(index) =>
            {
                return Operand::Immediate(cache_policy(constant));
            }
            (SlotKind::Immediate, SelectedValue::Constant(constant)) => return Operand::Immediate(constant),
            (SlotKind::Immediate, _) => {
                self.fail("a pattern gives an immediate operand a value that is not constant");
                return Operand::Immediate(0);
            }
            (_, SelectedValue::Register(register)) if self.machine.class(register) == class => {
                return Operand::Reg(register);
            }
            _ => value.at_width(class.bits),
        };
        match (kind, value) {
            (SlotKind::VectorSource | SlotKind::ScalarSource, SelectedValue::Constant(constant))
                if is_inline_constant(constant) =>
            {
                Operand::Immediate(constant)
            }
            (SlotKind::ScalarSource, SelectedValue::Constant(constant))
                if class.bits == 32 && !std::mem::replace(&mut sources.has_literal, true) =>
            {
                Operand::Immediate(constant)
            }
            // A scratch access's scalar base is the one place where frame lowering can use an object directly.
            (SlotKind::Register, SelectedValue::Frame(object))
                if class == RegClass { bank: Bank::Sgpr, bits: 32 }
                    && instruction.input_named("saddr") == Some(index) =>
            {
                Operand::Frame(object)
            }
            (SlotKind::VectorSource, _)
                if !self.is_in_vector_register(value) && sources.on_bus < self.room_on_bus(instruction) =>
            {
                sources.on_bus += 1;
                Operand::Reg(self.register(value, RegClass { bank: Bank::Sgpr, ..class }))
            }
            _ => Operand::Reg(self.register(value, class)),
        }
    }

    /// How many of an instruction's vector sources may be SGPRs. Operands that can only be scalar count first.
    #[inline(never)]
    fn room_on_bus(&self, instruction: Instruction<'_>) -> usize {
        let (mut is_wide, mut fixed) = (false, 0);
        for input in instruction.inputs() {
            let Slot { kind, class } = self.target.required.slot(input.class());
            is_wide |= (kind == SlotKind::VectorSource) & (class.bits == 64);
            fixed += usize::from((kind != SlotKind::Immediate) & !class.is_vector());
        }
        // 64-bit operations keep the limit of 1 on every processor.
        if is_wide { 1 } else { self.target.constant_bus_limit() }.saturating_sub(fixed)
    }
}

/// What the inputs of one instruction have used up.
#[derive(Default)]
struct Sources {
    on_bus: usize,
    has_literal: bool,
}
