//! The terms of machine registers, from what each instruction does.

use flatsel_amdgpu::{Bank, MachineInstr, Operand, PhysicalReg, VReg};
use flatsel_dag::{BlockId, NodeId, Op, Type};
use smallvec::SmallVec;

use super::Model;
use crate::isa::{self, Action, Address, Domain, MemoryInstruction};
use crate::prove::symbols::{Key, Role};
use crate::prove::terms::{Bundle, Symbolic, Term, Terms, number};
use crate::semantics::Wide;
use crate::semantics::instructions::{self, Decoded, Flaw, MemoryOperands, Registers};
use crate::semantics::nodes::width_of;

#[derive(Clone, Default)]
pub(super) struct Register<'t> {
    pub value: Bundle<'t>,
    /// Whether lanes may hold different values in it.
    is_divergent: bool,
    is_undefined: bool,
    /// Where it is written, unless it gets the same value every time.
    block: Option<BlockId>,
}

/// A FLAT-family instruction, or one that is illegal.
pub(super) struct Selected<'t> {
    pub index: usize,
    pub access: Result<(MemoryInstruction, Address<&'t Terms>), Flaw>,
    /// What its vector address register holds.
    pub lane: Option<Term>,
}

/// The values of one instruction's inputs.
struct Inputs<'t> {
    terms: &'t Terms,
    values: SmallVec<[(Operand, Bundle<'t>); 4]>,
}

impl<'t> Inputs<'t> {
    fn get(&self, operand: Operand) -> Bundle<'t> {
        self.values.iter().find(|it| it.0 == operand).map(|it| it.1.clone()).unwrap_or_default()
    }
}

impl<'t> Registers<&'t Terms> for Inputs<'t> {
    fn domain(&self) -> &'t Terms {
        self.terms
    }

    fn register(&self, register: VReg) -> Bundle<'t> {
        self.get(Operand::Reg(register))
    }

    fn physical(&self, register: PhysicalReg) -> Bundle<'t> {
        self.get(Operand::Physical(register))
    }

    fn frame(&self, object: u32) -> Symbolic<'t> {
        self.get(Operand::Frame(object)).low()
    }
}

impl<'t> Model<'_, 't> {
    /// All the bits of a register. One that nothing has written holds anything.
    pub(super) fn register(&mut self, register: VReg) -> Bundle<'t> {
        let (bits, value) = (self.subject.mir.machine.class(register).bits, &mut self.registers[register].value);
        *value = value.fitted(bits, |width| self.terms.variable(width));
        value.clone()
    }

    /// What a lane reads from a register in a block, and whether lanes may read different values.
    pub(super) fn read(&mut self, register: VReg, block: BlockId) -> (Bundle<'t>, bool) {
        let (value, held) = (self.register(register), &self.registers[register]);
        let is_stale = held.block.is_some_and(|written| self.divergence.is_stale(written, block));
        match self.subject.mir.machine.class(register).bank {
            // It holds what the last lanes to leave the loop computed.
            Bank::Sgpr if is_stale => (self.symbols.first_lane(self.source_blocks[block], &value), false),
            _ => (value, held.is_divergent || is_stale),
        }
    }

    /// The values of operands, and whether any may be divergent.
    fn inputs(&mut self, operands: &[Operand]) -> (Inputs<'t>, bool) {
        let (mut values, mut is_divergent) = (SmallVec::new(), false);
        let singly = |&operand: &Operand| match operand {
            Operand::Tuple(first, count) => first.run(count).map(Operand::Physical).collect(),
            _ => vec![operand],
        };
        for operand in operands.iter().flat_map(singly) {
            match operand {
                Operand::Reg(register) | Operand::Part(register, _) => {
                    let (value, differs) = self.read(register, self.block);
                    values.push((Operand::Reg(register), value));
                    is_divergent |= differs;
                }
                Operand::Frame(object) => values.push((operand, self.symbols.frame(self.prepared, object).into())),
                Operand::Physical(register) => {
                    let live_in = self.subject.mir.machine.live_ins().find(|it| it.0 == register);
                    let value = live_in.map_or(self.terms.variable(32).into(), |(_, argument, dword)| {
                        let whole = self.symbols.floating(self.prepared, argument);
                        self.symbols.padded(argument, &whole, 32 * dword + 32).slice(32 * dword, 32)
                    });
                    values.push((operand, value));
                    is_divergent |= register.bank != Bank::Sgpr
                        || live_in.is_some_and(|it| self.source_divergence.is_divergent(it.1));
                }
                _ => {}
            }
        }
        (Inputs { terms: self.terms, values }, is_divergent)
    }

    /// Whether `value` is the very value of a node that is uniform.
    fn is_uniform_node(&self, id: NodeId, value: &Bundle<'t>) -> bool {
        let terms = |value: &Bundle<'t>| value.words().iter().map(|word| word.term()).collect::<Vec<_>>();
        self.prepared[id].op().is_pure()
            && !self.divergence.is_divergent(id)
            && self.prepared_value(id).is_some_and(|own| terms(&own) == terms(value))
    }

    /// A scalar register has one value for the wave, which need not be this lane's if lanes differ.
    fn write(&mut self, it: &MachineInstr, result: usize, value: &Bundle<'t>, is_divergent: bool) {
        let machine = self.subject.mir.machine;
        let Some(&Operand::Reg(register)) = machine.results(it).get(result) else { return };
        let class = machine.class(register);
        // Arithmetic on values that differ may still give all lanes one, as a work-item id's high bits do.
        let is_divergent = is_divergent && !self.is_uniform_node(it.node, value);
        let mut value = match class.bank {
            Bank::Mask if value.width() == 1 => value.low().sext(class.bits).into(),
            _ => self.symbols.padded(it.node, value, class.bits),
        };
        if is_divergent && class.bank == Bank::Sgpr {
            value = self.symbols.first_lane(self.source_blocks[self.block], &value);
        }
        let node = &self.prepared[it.node];
        // A mask describes the whole wave, whenever it is read.
        let is_mask = matches!(node.op(), Op::IfBreak | Op::If | Op::Else)
            || node.op() == Op::Part && self.prepared[self.prepared.operand(it.node, 0)].op() != Op::Call;
        let is_constant = value.words().iter().all(|&word| number(word).is_some());
        let block = (!node.op().is_floating() && !is_mask && !is_constant).then_some(self.block);
        let is_divergent = is_divergent && class.bank != Bank::Sgpr;
        self.registers[register] = Register { value, is_divergent, is_undefined: false, block };
    }

    pub(super) fn add_instruction(&mut self, index: usize) {
        let (mir, prepared) = (self.subject.mir, self.prepared);
        let it = &mir.machine.instructions()[index];
        let (operands, node) = (mir.machine.inputs(it), &prepared[it.node]);
        let is_divergent = self.divergence.is_divergent(it.node);
        let decoded = instructions::decode(mir, self.hardware, it);
        if let Ok(Decoded::Phi) = decoded {
            let value = self.machine_phi(it.node, operands);
            return self.write(it, 0, &value, is_divergent);
        }
        let (inputs, any_divergent) = self.inputs(operands);
        match decoded {
            Ok(Decoded::Move | Decoded::ReadFirstLane) => {
                let whole = inputs.read_all(operands);
                let is_scalar = node.ty().is_word() && whole.width() == 64;
                let bitwise = is_scalar.then(|| self.terms.as_bitwise(whole.low())).flatten().map(Wide::from);
                let whole = bitwise.or_else(|| self.as_product(it.node, &whole)).unwrap_or(whole);
                self.write(it, 0, &whole, any_divergent);
            }
            Ok(Decoded::Alu(alu, sources)) => {
                for (result, value) in instructions::apply(&alu, &sources, &inputs).into_iter().flatten().enumerate() {
                    self.write(it, result, &value.into(), any_divergent);
                }
            }
            Ok(Decoded::Generic) if node.op().is_floating() => {
                let value = self.symbols.floating(prepared, it.node);
                self.write(it, 0, &value, is_divergent);
            }
            Ok(Decoded::Generic) if !mir.machine.results(it).is_empty() => {
                let value = |(&id, &operand): (&NodeId, &Operand)| {
                    let width = width_of(prepared[id].ty());
                    inputs.read(operand, width).fitted(width, |width| self.terms.bits(width, 0))
                };
                let values: Vec<Bundle<'t>> = prepared.operands(it.node).iter().zip(operands).map(value).collect();
                let value = self.generic(it.node, &values);
                self.write(it, 0, &value, is_divergent);
            }
            Ok(Decoded::Memory(memory)) => self.add_access(index, &memory, &inputs),
            Ok(Decoded::Undefined) => {
                if let &[Operand::Reg(result)] = mir.machine.results(it) {
                    if node.op() == Op::Undef {
                        let value = self.symbols.floating(prepared, it.node);
                        self.write(it, 0, &value, false);
                    }
                    self.registers[result].is_undefined = true;
                }
            }
            Ok(_) => {}
            Err(flaw) => {
                for (result, &operand) in mir.machine.results(it).iter().enumerate() {
                    let Operand::Reg(register) = operand else { continue };
                    let value = self.register(register);
                    for &word in value.words() {
                        self.symbols.set_role(word, Role::Unmodelled);
                    }
                    self.write(it, result, &value, any_divergent);
                }
                if it.accesses_memory || matches!(flaw, Flaw::Illegal(_)) {
                    self.selected.push(Selected { index, access: Err(flaw), lane: None });
                }
            }
        }
    }

    /// The 64-bit product that a node asks for, if `value` is just what long multiplication of its halves gives.
    fn as_product(&mut self, id: NodeId, value: &Bundle<'t>) -> Option<Bundle<'t>> {
        let (prepared, machine) = (self.prepared, self.subject.mir.machine);
        if prepared[id].op() != Op::Mul || prepared[id].ty() != Type::I64 || value.width() != 64 {
            return None;
        }
        let [a, b] = [0, 1].map(|index| match prepared.operand(id, index) {
            operand if prepared[operand].op().is_floating() => Some(self.symbols.floating(prepared, operand).low()),
            operand => machine.value(operand).map(|register| self.register(register).low().zext(64)),
        });
        let (a, b) = a.zip(b)?;
        let [[a_low, a_high], [b_low, b_high]] = [a, b].map(|it| [it.zext(32), it.extract(32, 32)]);
        let high = (a_low.zext(64) * b_low.zext(64)).extract(32, 32) + (a_low * b_high + a_high * b_low);
        (high.concat(a_low * b_low).term() == value.low().term()).then(|| (a * b).into())
    }

    fn machine_phi(&mut self, phi: NodeId, operands: &[Operand]) -> Bundle<'t> {
        let width = width_of(self.prepared[phi].ty());
        let pair = |pair: &[Operand]| {
            if let &[Operand::Reg(input), Operand::Block(from)] = pair { Some((from, input)) } else { None }
        };
        let registers = self.in_source_blocks(operands.chunks(2).filter_map(pair));
        let mut inputs = Vec::new();
        for &(from, input) in &registers {
            // An input that comes by a back edge has no value yet, and must not be given one.
            let Register { is_undefined, block, .. } = self.registers[input];
            let value = if block.is_some() { self.read(input, from).0 } else { self.registers[input].value.clone() };
            inputs.push((from, (!is_undefined).then(|| value.fitted(width, |width| self.terms.variable(width)))));
        }
        self.joined(phi, inputs).unwrap_or_else(|| {
            self.machine_phis.insert(phi, registers);
            let is_apart = self.unshared.contains(&phi);
            self.symbols.unmodelled(if is_apart { Key::MachinePhi(phi) } else { Key::Node(phi) }, width)
        })
    }

    fn add_access(&mut self, index: usize, memory: &MemoryOperands, inputs: &Inputs<'t>) {
        let it = &self.subject.mir.machine.instructions()[index];
        let operand = |role| memory.operand(role).map(|operand| inputs.read(operand, 32).low());
        let address = memory.address(self.hardware, inputs, self.symbols.apertures);
        let access = address.map(|address| (memory.instruction, address));
        self.selected.push(Selected { index, access, lane: operand(isa::Role::Vaddr).map(|lane| lane.term()) });
        let value = match memory.instruction.action {
            Action::Load(load) if self.prepared[it.node].op().is_load() => {
                let (loaded, zero) = (self.loaded(it.node, 8 * load.bytes), self.terms.bits(32, 0));
                if load.bytes < 4 {
                    load.register(loaded.low(), operand(isa::Role::Kept).unwrap_or(zero)).into()
                } else {
                    loaded
                }
            }
            _ => self.opaque(it.node),
        };
        self.write(it, 0, &value, self.divergence.is_divergent(it.node));
    }
}
