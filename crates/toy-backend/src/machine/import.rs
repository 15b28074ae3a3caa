//! Takes over flatsel's machine function: drops the copies that are not needed, places stack objects, and adds the
//! memory model's instructions.

use cranelift_entity::{EntityRef, SecondaryMap};
use flatsel::Selection;
use flatsel::amdgpu::{InstrKind, MachineFunction, MachineInstr, Operand as Selected, VReg};
use flatsel::dag::{Function, Op};
use flatsel::matcher::Opcode;
use flatsel::real::{Counters, FlatPseudo, InstructionSet, PhysReg, RegisterFile, Step};
use smallvec::SmallVec;

use super::Target;
use super::code::{Block, Form, Home, Instruction, Operand, Phi, Register, Virtuals};
use crate::Error;
use crate::abi::{Abi, Input};

struct Importer<'a> {
    set: &'a InstructionSet<'a>,
    selection: &'a Selection,
    function: &'a Function,
    machine: &'a MachineFunction,
    abi: &'a Abi,
    data: &'a [usize],
    virtuals: Virtuals,
    registers: SecondaryMap<VReg, Option<Register>>,
    inputs: [Register; Input::ALL.len()],
    vcc: Register,
    block: Block,
}

pub(super) fn import(
    target: Target,
    selection: &Selection,
    abi: &Abi,
    data: &[usize],
) -> Result<(Vec<Block>, Virtuals), Error> {
    let (set, Selection { function, machine, .. }) = (target.instructions, selection);
    let mut virtuals = Virtuals::new(target.processor.lanes());
    let inputs = Input::ALL.map(|input| virtuals.fixed(input.place(target.processor)));
    let vcc = virtuals.fixed(set.vcc());
    let registers = SecondaryMap::with_capacity(machine.register_count());
    let block = Block::default();
    let mut importer =
        Importer { set, selection, function, machine, abi, data, virtuals, registers, inputs, vcc, block };
    importer.build_tuples_in_place();
    let mut blocks: Vec<Block> = function.blocks().map(|_| Block::default()).collect();
    for block in machine.blocks() {
        importer.block.body.reserve(block.instructions.len());
        for instruction in &machine.instructions()[block.instructions.clone()] {
            importer.instruction(instruction)?;
        }
        blocks[block.id.index()] = std::mem::take(&mut importer.block);
    }
    // Only now does every input of a phi have its register.
    for phi in machine.instructions().iter().filter(|it| it.kind == InstrKind::Phi) {
        let block = function[phi.node].block().unwrap_or(function.entry());
        blocks[block.index()].phis.push(importer.phi(phi));
    }
    Ok((blocks, importer.virtuals))
}

fn virtual_register(operand: &Selected) -> Option<VReg> {
    match *operand {
        Selected::Reg(register) | Selected::Part(register, _) => Some(register),
        _ => None,
    }
}

impl Importer<'_> {
    fn register(&mut self, register: VReg) -> Register {
        let class = self.machine.class(register);
        let file = if class.is_vector() { RegisterFile::Vgpr } else { RegisterFile::Sgpr };
        *self.registers[register].get_or_insert_with(|| self.virtuals.add(file, class.dwords() as u8, Home::Any))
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

    fn push(&mut self, instruction: Instruction) {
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
            for input in machine.inputs(instruction).iter().filter_map(virtual_register) {
                uses[input] += 1;
            }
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
        let coherence = self.set.coherence_of(self.selection.mir(), instruction);
        self.steps(coherence.before);
        match (instruction.kind, function[instruction.node].op()) {
            (InstrKind::Target(opcode), _) => match self.set.pseudo(opcode) {
                Some(pseudo) => self.flat(instruction, pseudo, coherence.cpol),
                None => self.other(instruction, opcode),
            },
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
            (InstrKind::Phi | InstrKind::Undefined | InstrKind::Return, ..)
            | (_, Op::Jump | Op::Unreachable | Op::Fence) => {}
            (_, Op::Branch) => self.block.condition = Some(self.operand(&inputs[0])),
            _ => {
                let what =
                    format!("{} giving {}", function.describe(instruction.node), function[instruction.node].ty());
                return Err(Error::unsupported(function, instruction.node, &what));
            }
        }
        self.steps(coherence.after);
        Ok(())
    }

    /// A copy within a register file is another name for the same registers.
    fn copy(&mut self, instruction: &MachineInstr) {
        let source = self.operand(&self.machine.inputs(instruction)[0]);
        let result =
            virtual_register(&self.machine.results(instruction)[0]).expect("lowering leaves a kernel no results");
        let is_vector = self.machine.class(result).is_vector();
        match source.register().filter(|&source| (self.virtuals.file(source) == RegisterFile::Vgpr) == is_vector) {
            Some(source) => self.registers[result] = Some(source),
            None => {
                let copy = Instruction::copy(self.register(result), source);
                self.push(copy);
            }
        }
    }

    fn flat(&mut self, instruction: &MachineInstr, pseudo: &FlatPseudo, coherence_bits: u32) {
        let record = self.selection.target.patterns().instruction(pseudo.opcode);
        let selected = self.machine.inputs(instruction);
        let results = self.results(instruction);
        let [vaddr, vdata, mut saddr, offset, cpol, kept] = ["vaddr", "vdata", "saddr", "offset", "cpol", "vdst_in"]
            .map(|name| record.input_named(name).map(|index| self.operand(&selected[index])));
        let number = |operand| if let Some(Operand::Immediate(value)) = operand { value } else { 0 };
        let (mut opcode, mut offset) = (pseudo.opcode, number(offset));
        // A scalar base that is no register is a stack object, whose place is known only now.
        if let Some(Operand::Immediate(object)) = saddr
            && let Some(split) = self.set.split_frame_offset(opcode, object + offset, false)
        {
            (opcode, offset) = (split.opcode, split.immediate);
            saddr = self.set.pseudo(opcode).and_then(|pseudo| pseudo.saddr).map(|_| {
                let base = self.virtuals.add(RegisterFile::Sgpr, 1, Home::Any);
                self.push(Instruction::copy(base, Operand::Immediate(split.remainder)));
                base.into()
            });
        }
        self.block.body.extend(kept.map(|kept| Instruction::copy(results[0], kept)));
        let form = Form::Flat { opcode, offset, cpol: number(cpol) as u32 | coherence_bits };
        let inputs = [vaddr, vdata, saddr, kept.map(|_| results[0].into())].into_iter().flatten().collect();
        self.push(Instruction { form, results, inputs });
    }

    fn other(&mut self, instruction: &MachineInstr, opcode: Opcode) {
        let record = self.selection.target.patterns().instruction(opcode);
        let mut inputs: SmallVec<[Operand; 3]> =
            self.machine.inputs(instruction).iter().map(|it| self.operand(it)).collect();
        let number = if let Some(&Operand::Immediate(number)) = inputs.first() { number as usize } else { 0 };
        let alias = match record.name() {
            "INPUT_32" | "INPUT_64" | "INPUT_LANES" => Some(self.inputs[number]),
            "EXEC_MASK" => Some(self.virtuals.exec),
            _ => None,
        };
        if let (Some(alias), [Selected::Reg(result)]) = (alias, self.machine.results(instruction)) {
            self.registers[*result] = Some(alias);
            return;
        }
        let mut results = self.results(instruction);
        let form = match record.name() {
            "WAIT_FOR_MEMORY" => {
                return self.steps(self.set.wait(Counters::LOAD | Counters::STORE | Counters::LDS | Counters::SCALAR));
            }
            "TRAP" => Form::Trap,
            "GLOBAL_ADDRESS" => Form::GlobalAddress(self.data[number]),
            name @ ("SHARED_BASE" | "PRIVATE_BASE") => {
                let base = if name == "SHARED_BASE" { PhysReg::SHARED_BASE } else { PhysReg::PRIVATE_BASE };
                inputs.push(self.virtuals.fixed(base).into());
                Form::Named("s_mov_b64")
            }
            _ => Form::Selected(opcode),
        };
        if let Some(tied) = record.tied_input() {
            self.push(Instruction::copy(results[0], std::mem::replace(&mut inputs[tied], results[0].into())));
        }
        if results.len() == 2 && record.data().list("Defs").any(|it| it.record().is_some_and(|it| it.name() == "VCC")) {
            results[1] = self.vcc;
        }
        if let [Operand::Register(source), _] = inputs[..]
            && self.set.encoding_of(opcode).is_some_and(|encoding| encoding.mnemonic == "v_readlane_b32")
            && self.virtuals.list[source.id].home == Home::Any
        {
            self.virtuals.list[source.id].home = Home::PreferablyRegisters;
        }
        self.push(Instruction { form, results, inputs });
    }
}
