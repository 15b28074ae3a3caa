//! Takes over flatsel's machine function: drops the copies that are not needed, expands pseudos,
//! places stack objects, and adds the memory model's instructions.

use cranelift_entity::{EntityRef, SecondaryMap};
use flatsel::amdgpu::real::{Counters, FlatPseudo, Operation, Step};
use flatsel::amdgpu::{InstrKind, MachineFunction, MachineInstr, Operand as Selected, VReg};
use flatsel::dag::{Function, Op};
use flatsel::matcher::Opcode;
use smallvec::SmallVec;

use super::formats::Target;
use super::{Bank, Block, Form, Instruction, Operand, Phi, Register, Values};
use crate::Error;
use crate::abi::{Abi, Input};
use crate::processor::Processor;

/// The hardware's number for VCC. It is never allocated.
pub(super) const VCC: u16 = 106;

struct Importer<'a, 't> {
    target: &'t Target<'t>,
    function: &'a Function,
    machine: &'a MachineFunction,
    abi: &'a Abi,
    values: Values,
    registers: SecondaryMap<VReg, Option<Register>>,
    inputs: [Register; Input::ALL.len()],
    vcc: Register,
    block: Block<'t>,
}

pub(super) fn import<'t>(
    target: &'t Target<'t>,
    function: &Function,
    machine: &MachineFunction,
    abi: &Abi,
) -> Result<(Vec<Block<'t>>, Values), Error> {
    let mut values = Values { list: Default::default(), mask_count: (target.processor.lanes() / 32) as u8 };
    let inputs = Input::ALL
        .map(|input| input.place(target.processor))
        .map(|(bank, first, count)| values.add(bank, count, Some(first)));
    let vcc = values.add(Bank::Scalar, values.mask_count, Some(VCC));
    let registers = SecondaryMap::with_capacity(machine.register_count());
    let mut importer =
        Importer { target, function, machine, abi, values, registers, inputs, vcc, block: Block::default() };
    importer.build_tuples_in_place();
    let mut blocks: Vec<Block> = function.blocks().map(|_| Block::default()).collect();
    for block in machine.blocks() {
        importer.block.body.reserve(block.instructions.len());
        machine.instructions()[block.instructions.clone()].iter().try_for_each(|it| importer.instruction(it))?;
        blocks[block.id.index()] = std::mem::take(&mut importer.block);
    }
    // Only now does every input of a phi have its register.
    for phi in machine.instructions().iter().filter(|it| it.kind == InstrKind::Phi) {
        let home = function[phi.node].block().unwrap_or(function.entry());
        blocks[home.index()].phis.push(importer.phi(phi));
    }
    Ok((blocks, importer.values))
}

fn virtual_register(operand: &Selected) -> Option<VReg> {
    match *operand {
        Selected::Reg(register) | Selected::Part(register, _) => Some(register),
        _ => None,
    }
}

impl<'t> Importer<'_, 't> {
    fn register(&mut self, register: VReg) -> Register {
        let class = self.machine.class(register);
        let bank = if class.is_vector() { Bank::Vector } else { Bank::Scalar };
        *self.registers[register].get_or_insert_with(|| self.values.add(bank, class.dwords() as u8, None))
    }

    fn operand(&mut self, operand: &Selected) -> Operand {
        match *operand {
            Selected::Reg(register) => self.register(register).into(),
            Selected::Part(register, part) => {
                self.register(register).part((part.offset / 32) as u8, (part.bits / 32) as u8).into()
            }
            Selected::Immediate(value) => Operand::Immediate(value),
            Selected::Frame(object) => Operand::Immediate(self.abi.frame.slots[object as usize].offset.into()),
            Selected::Physical(_) | Selected::Tuple(..) | Selected::Block(_) => {
                unreachable!("lowering leaves a kernel no arguments or results")
            }
        }
    }

    fn results(&mut self, instruction: &MachineInstr) -> SmallVec<[Register; 2]> {
        self.machine.results(instruction).iter().filter_map(virtual_register).map(|it| self.register(it)).collect()
    }

    fn push(&mut self, instruction: Instruction<'t>) {
        self.block.body.push(instruction);
    }

    fn steps(&mut self, steps: Vec<Step>) {
        self.block.body.extend(steps.into_iter().map(|step| Form::Step(step.into()).into()));
    }

    /// An instruction whose result only goes into a tuple of its block writes it there at once.
    fn build_tuples_in_place(&mut self) {
        let machine = self.machine;
        let mut uses = SecondaryMap::<VReg, u32>::with_capacity(machine.register_count());
        let mut computed_at = SecondaryMap::<VReg, Option<usize>>::with_capacity(machine.register_count());
        for (index, instruction) in machine.instructions().iter().enumerate() {
            machine.inputs(instruction).iter().filter_map(virtual_register).for_each(|input| uses[input] += 1);
            if let (InstrKind::Target(_), [Selected::Reg(result), ..]) =
                (instruction.kind, machine.results(instruction))
            {
                computed_at[*result] = Some(index);
            }
        }
        for block in machine.blocks() {
            for sequence in
                machine.instructions()[block.instructions.clone()].iter().filter(|it| it.kind == InstrKind::Sequence)
            {
                let (tuple, mut offset) = (self.results(sequence)[0], 0);
                for input in machine.inputs(sequence).iter().filter_map(virtual_register) {
                    let count = machine.class(input).dwords() as u8;
                    if uses[input] == 1 && computed_at[input].is_some_and(|index| block.instructions.contains(&index)) {
                        self.registers[input] = Some(tuple.part(offset, count));
                    }
                    offset += count;
                }
            }
        }
    }

    fn phi(&mut self, instruction: &MachineInstr) -> Phi {
        let (function, node) = (self.function, instruction.node);
        let undefined = function
            .incoming(node)
            .iter()
            .zip(function.operands(node))
            .filter(|&(_, &value)| function[value].op().is_undefined());
        let undefined: SmallVec<[_; 2]> = undefined.map(|(&from, _)| from).collect();
        let inputs = self.machine.inputs(instruction).chunks(2).filter_map(|pair| match pair {
            [value, Selected::Block(from)] => Some((*from, (!undefined.contains(from)).then(|| self.operand(value)))),
            _ => None,
        });
        Phi { inputs: inputs.collect(), result: self.results(instruction)[0] }
    }

    fn instruction(&mut self, instruction: &MachineInstr) -> Result<(), Error> {
        let (function, machine) = (self.function, self.machine);
        let inputs = machine.inputs(instruction);
        match (instruction.kind, function[instruction.node].op(), function.access(instruction.node)) {
            (InstrKind::Target(opcode), _, Some(access)) if instruction.accesses_memory => {
                let operation = match function[instruction.node].op() {
                    op if op.is_load() => Operation::Load,
                    Op::Store => Operation::Store,
                    _ => Operation::Atomic { returns: !machine.results(instruction).is_empty() },
                };
                let coherence = self.target.flat.coherence(operation, access);
                self.steps(coherence.before);
                match self.target.flat.pseudo(opcode) {
                    Some(pseudo) => self.flat(instruction, pseudo, coherence.cpol),
                    None => self.other(instruction, opcode),
                }
                self.steps(coherence.after);
            }
            (InstrKind::Target(opcode), ..) => self.other(instruction, opcode),
            (InstrKind::Copy, ..) => self.copy(instruction),
            (InstrKind::Sequence, ..) => {
                let (tuple, mut offset) = (self.results(instruction)[0], 0);
                for input in inputs.iter().filter_map(virtual_register) {
                    let source = self.register(input);
                    self.push(Instruction::copy(tuple.part(offset, source.count), source.into()));
                    offset += source.count;
                }
            }
            // Only phis take undefined values, and they are dealt with there.
            (InstrKind::Phi | InstrKind::Undefined | InstrKind::Return, ..) | (_, Op::Jump | Op::Unreachable, _) => {}
            (_, Op::Branch, _) => self.block.condition = Some(self.operand(&inputs[0])),
            (_, Op::Fence, Some(access)) => self.steps(self.target.flat.fence(access.ordering, access.scope)),
            _ => {
                let what =
                    format!("{} giving {}", function.describe(instruction.node), function[instruction.node].ty());
                return Err(Error::unsupported(function, instruction.node, &what));
            }
        }
        Ok(())
    }

    /// A copy within a bank is another name for the same registers.
    fn copy(&mut self, instruction: &MachineInstr) {
        let source = self.operand(&self.machine.inputs(instruction)[0]);
        let result =
            virtual_register(&self.machine.results(instruction)[0]).expect("lowering leaves a kernel no results");
        let is_vector = self.machine.class(result).is_vector();
        match source.register().filter(|&source| (self.values.bank(source) == Bank::Vector) == is_vector) {
            Some(source) => self.registers[result] = Some(source),
            None => {
                let copy = Instruction::copy(self.register(result), source);
                self.push(copy);
            }
        }
    }

    fn flat(&mut self, instruction: &MachineInstr, pseudo: &FlatPseudo, coherence_bits: u32) {
        let record = self.target.subtarget.patterns().instruction(pseudo.opcode);
        let selected = self.machine.inputs(instruction);
        let results = self.results(instruction);
        let [vaddr, vdata, mut saddr, offset, cpol, kept] = ["vaddr", "vdata", "saddr", "offset", "cpol", "vdst_in"]
            .map(|name| record.input_named(name).map(|index| self.operand(&selected[index])));
        let number = |operand| if let Some(Operand::Immediate(value)) = operand { value } else { 0 };
        let (mut opcode, mut offset) = (pseudo.opcode, number(offset));
        // A scalar base that is no register is a stack object, whose place is known only now.
        if let Some(Operand::Immediate(object)) = saddr
            && let Some(split) = self.target.flat.split_frame_offset(opcode, object + offset, false)
        {
            (opcode, offset) = (split.opcode, split.immediate);
            saddr = self.target.flat.pseudo(opcode).and_then(|pseudo| pseudo.saddr).map(|_| {
                let base = self.values.add(Bank::Scalar, 1, None);
                self.push(Instruction::copy(base, Operand::Immediate(split.remainder)));
                base.into()
            });
        }
        self.block.body.extend(kept.map(|kept| Instruction::copy(results[0], kept)));
        let form = Form::Flat { opcode, offset, cpol: number(cpol) as u32 | coherence_bits };
        self.push(Instruction { form, results, inputs: [vaddr, vdata, saddr].into_iter().flatten().collect() });
    }

    fn other(&mut self, instruction: &MachineInstr, opcode: Opcode) {
        let (record, format) = (self.target.subtarget.patterns().instruction(opcode), self.target.format(opcode));
        let mut inputs: SmallVec<[Operand; 3]> =
            self.machine.inputs(instruction).iter().map(|it| self.operand(it)).collect();
        if let ("", [Operand::Immediate(number)], [Selected::Reg(result)]) =
            (&*format.template, &inputs[..], self.machine.results(instruction))
        {
            self.registers[*result] = Some(self.inputs[*number as usize]);
            return;
        }
        let mut results = self.results(instruction);
        match record.name() {
            "WAIT_FOR_MEMORY" => {
                self.steps(self.target.flat.wait(Counters::LOAD | Counters::STORE | Counters::LDS | Counters::SCALAR))
            }
            "S_ADD_U64_PSEUDO" => {
                self.scalar_halves(["s_add_u32 $0, $1, $2", "s_addc_u32 $0, $1, $2"], results[0], &inputs)
            }
            "S_SUB_U64_PSEUDO" => {
                self.scalar_halves(["s_sub_u32 $0, $1, $2", "s_subb_u32 $0, $1, $2"], results[0], &inputs)
            }
            "V_ADD_U64_PSEUDO" => self.vector_halves(false, results[0], &inputs),
            "V_SUB_U64_PSEUDO" => self.vector_halves(true, results[0], &inputs),
            _ => {
                if let Some(tied) = record.tied_input() {
                    self.push(Instruction::copy(results[0], std::mem::replace(&mut inputs[tied], results[0].into())));
                }
                inputs.extend(format.reads_vcc.then_some(self.vcc.into()));
                results.extend(format.writes_vcc.then_some(self.vcc));
                self.push(Instruction { form: Form::Text(&format.template), results, inputs });
            }
        }
    }

    fn scalar_halves(&mut self, templates: [&'t str; 2], result: Register, inputs: &[Operand]) {
        for (template, half) in templates.into_iter().zip(0..) {
            self.push(Instruction::text(
                template,
                [result.part(half, 1)],
                inputs.iter().map(|input| input.dword(half)),
            ));
        }
    }

    fn vector_halves(&mut self, subtracts: bool, result: Register, inputs: &[Operand]) {
        let is_gfx942 = self.target.processor == Processor::Gfx942;
        let [low, high] = match (subtracts, is_gfx942) {
            (false, true) => {
                return self.push(Instruction::text("v_lshl_add_u64 $0, $1, 0, $2", [result], inputs.iter().copied()));
            }
            (false, false) => ["v_add_co_u32 $0, $c, $1, $2", "v_add_co_ci_u32 $0, null, $1, $2, $3"],
            (true, false) => ["v_sub_co_u32 $0, $c, $1, $2", "v_sub_co_ci_u32 $0, null, $1, $2, $3"],
            (true, true) => ["v_sub_co_u32 $0, $c, $1, $2", "v_subb_co_u32 $0, $c, $1, $2, $3"],
        };
        let carry = self.values.lane_mask();
        self.push(Instruction::text(low, [result.part(0, 1), carry], inputs.iter().map(|input| input.dword(0))));
        // The carry takes gfx942's one place on the constant bus.
        let [a, b] = [0, 1].map(|index| inputs[index].dword(1)).map(|half| match half {
            Operand::Register(register) if is_gfx942 && self.values.bank(register) == Bank::Scalar => {
                let moved = self.values.add(Bank::Vector, 1, None);
                self.push(Instruction::copy(moved, half));
                moved.into()
            }
            _ => half,
        });
        let results = [result.part(1, 1)].into_iter().chain(is_gfx942.then_some(carry));
        self.push(Instruction::text(high, results, [a, b, carry.into()]));
    }
}
