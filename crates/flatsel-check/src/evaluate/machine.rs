//! Runs a machine function. An SGPR holds one value for the whole wave, so a wrong "uniform" shows as a wrong result.

use cranelift_entity::SecondaryMap;
use flatsel_amdgpu::{Bank, MachineInstr, Mir, Operand, PhysicalReg, VReg};
use flatsel_dag::{AddressSpace, BlockId, NodeId};
use rustc_hash::FxHashMap;

use super::control::{self, Active, Targets};
use super::inputs::apertures;
use super::memory::{Accessor, Location};
use super::value::{Lanes, Value};
use super::world::World;
use super::{LANES, Stop};
use crate::isa::{Action, Bits, Concrete, Domain, Hardware, Role, Segment};
use crate::semantics::Wide;
use crate::semantics::instructions::{self, Decoded, Flaw, MemoryOperands, Registers};
use crate::semantics::nodes::width_of;
use crate::semantics::pointers::IntrinsicAccess;

type Register = [Wide<Concrete>; LANES];

pub(super) struct Program<'a> {
    mir: Mir<'a>,
    hardware: Hardware,
    blocks: SecondaryMap<BlockId, Vec<(&'a MachineInstr, Decoded<Concrete>)>>,
    /// The results of `IMPLICIT_DEF`, for which a phi makes no copy.
    undefined: SecondaryMap<VReg, bool>,
}

/// Adds the instruction to what is wrong with it.
fn located(mir: Mir<'_>, instruction: &MachineInstr, flaw: Flaw) -> Flaw {
    let Flaw::Illegal(why) = flaw else { return flaw };
    Flaw::Illegal(format!("{why}: {}", instructions::text(mir, instruction)))
}

impl<'a> Program<'a> {
    pub fn decode(mir: Mir<'a>) -> Result<Self, Flaw> {
        let hardware = instructions::hardware(mir)?;
        let mut program = Self { mir, hardware, blocks: SecondaryMap::new(), undefined: SecondaryMap::new() };
        for block in mir.machine.blocks() {
            for it in &mir.machine.instructions()[block.instructions.clone()] {
                let decoded = instructions::decode(mir, hardware, it).map_err(|flaw| located(mir, it, flaw))?;
                if let (Decoded::Undefined, &[Operand::Reg(result)]) = (&decoded, mir.machine.results(it)) {
                    program.undefined[result] = true;
                }
                program.blocks[block.id].push((it, decoded));
            }
        }
        Ok(program)
    }

    pub fn run(&self, world: &mut World<'_>) -> Result<(), Stop> {
        let (inputs, fuel, Mir { function, machine, .. }) = (world.inputs, world.fuel(), self.mir);
        let mut run = Run {
            program: self,
            world,
            registers: SecondaryMap::with_capacity(machine.register_count()),
            arriving: SecondaryMap::new(),
            physical: FxHashMap::default(),
        };
        for (register, argument, dword) in machine.live_ins() {
            let lanes = &inputs.arguments[function[argument].object()];
            let own = |lane: usize| run.padded(&lanes[lane].bits, 32 * dword + 32).slice(32 * dword, 32);
            run.physical.insert(register, std::array::from_fn(own));
        }
        control::run(function, inputs.lanes, fuel, |block, active| {
            for (instruction, decoded) in &self.blocks[block] {
                match run.step(instruction, decoded, active) {
                    Ok(None) => {}
                    Ok(Some(targets)) => {
                        run.feed_phis(block, &targets, active);
                        return Ok(targets);
                    }
                    Err(Stop::Flaw(flaw)) => return Err(located(self.mir, instruction, flaw).into()),
                    Err(Stop::Invalid(why)) => {
                        return Err(located(self.mir, instruction, Flaw::Illegal(why.to_owned())).into());
                    }
                    Err(stop) => return Err(stop),
                }
            }
            Err(Stop::Invalid("a block has no terminator"))
        })
    }
}

struct Run<'a, 'i> {
    program: &'a Program<'a>,
    world: &'a mut World<'i>,
    registers: SecondaryMap<VReg, Register>,
    /// What the edges into a phi's block have left for it.
    arriving: SecondaryMap<VReg, Register>,
    physical: FxHashMap<PhysicalReg, Register>,
}

struct Lane<'a, 'i>(&'a Run<'a, 'i>, usize);

impl Registers<Concrete> for Lane<'_, '_> {
    fn domain(&self) -> Concrete {
        Concrete
    }

    fn register(&self, register: VReg) -> Wide<Concrete> {
        let Self(run, lane) = *self;
        let (class, value) = (run.program.mir.machine.class(register), &run.registers[register][lane]);
        // What nothing has written differs between the lanes of a vector register.
        let key = (register, (class.bank != Bank::Sgpr).then_some(lane));
        value.fitted(class.bits, |width| run.world.inputs.noise(key, width).low())
    }

    fn physical(&self, register: PhysicalReg) -> Wide<Concrete> {
        self.0.physical.get(&register).map_or_else(|| self.0.padded(&Wide::default(), 32), |it| it[self.1].clone())
    }

    fn frame(&self, object: u32) -> Bits<Concrete> {
        Concrete.bits(32, self.0.world.inputs.stack[object as usize])
    }
}

impl Run<'_, '_> {
    /// A value with arbitrary bits above it.
    fn padded(&self, value: &Wide<Concrete>, width: u32) -> Wide<Concrete> {
        value.fitted(width, |width| self.world.inputs.noise("padding", width).low())
    }

    fn bank(&self, register: VReg) -> Bank {
        self.program.mir.machine.class(register).bank
    }

    /// Writes the active lanes, or for an SGPR gives all lanes the first one's value. In a mask, each lane keeps its
    /// own bit in every place.
    fn merge(bank: Bank, old: &mut Register, mut new: Register, active: Active) {
        match bank {
            Bank::Sgpr => old.fill(new[active.first()].clone()),
            _ => {
                for lane in active.iter() {
                    old[lane] = std::mem::take(&mut new[lane]);
                }
            }
        }
    }

    fn write(&mut self, result: Option<&Operand>, mut values: Register, active: Active) {
        match result {
            Some(&Operand::Reg(register)) => {
                let class = self.program.mir.machine.class(register);
                for value in values.iter_mut().filter(|value| class.bank == Bank::Mask && value.width() == 1) {
                    *value = value.low().sext(class.bits).into();
                }
                Self::merge(class.bank, &mut self.registers[register], values, active);
            }
            Some(&Operand::Tuple(first, count)) => {
                for (register, start) in first.run(count).zip((0..).step_by(32)) {
                    let dwords = active.map(|lane| values[lane].slice(start, 32));
                    self.write(Some(&Operand::Physical(register)), dwords, active);
                }
            }
            Some(&Operand::Physical(register)) => {
                Self::merge(register.bank, self.physical.entry(register).or_default(), values, active);
            }
            _ => {}
        }
    }

    fn each(&self, active: Active, value: impl Fn(&Lane<'_, '_>) -> Wide<Concrete>) -> Register {
        active.map(|lane| value(&Lane(self, lane)))
    }

    fn feed_phis(&mut self, from: BlockId, targets: &Targets, active: Active) {
        let program = self.program;
        let machine = program.mir.machine;
        for &to in program.mir.function.successors(from) {
            let going = active.filter(|lane| targets[lane] == Some(to));
            for (phi, _) in program.blocks[to].iter().filter(|it| going.0 != 0 && matches!(it.1, Decoded::Phi)) {
                let input = machine.inputs(phi).chunks(2).find(|pair| pair[1] == Operand::Block(from));
                if let (&[Operand::Reg(result)], Some(&[Operand::Reg(input), _])) = (machine.results(phi), input)
                    && !program.undefined[input]
                {
                    let values = self.each(going, |lane| lane.register(input));
                    Self::merge(self.bank(result), &mut self.arriving[result], values, going);
                }
            }
        }
    }

    /// A terminator says where the lanes go.
    fn step(
        &mut self,
        it: &MachineInstr,
        decoded: &Decoded<Concrete>,
        active: Active,
    ) -> Result<Option<Targets>, Stop> {
        let Mir { function, machine, .. } = self.program.mir;
        let (inputs, results) = (machine.inputs(it), machine.results(it));
        let joined = |lane: &Lane<'_, '_>| lane.read_all(inputs);
        let values = match decoded {
            Decoded::Move | Decoded::ReadFirstLane => self.each(active, joined),
            Decoded::Undefined | Decoded::InitM0 => Register::default(),
            Decoded::Phi => match *results {
                [Operand::Reg(result)] => self.arriving[result].clone(),
                _ => Register::default(),
            },
            Decoded::Alu(alu, sources) => {
                let output = |index: usize| {
                    self.each(active, |lane| {
                        instructions::apply(alu, sources, lane)[index].map_or_else(Wide::default, Wide::from)
                    })
                };
                let (value, flag) = (output(0), results.get(1).map(|_| output(1)));
                if let Some(flag) = flag {
                    self.write(results.get(1), flag, active);
                }
                value
            }
            Decoded::Memory(memory) => {
                let mut values = Register::default();
                for lane in active.iter() {
                    values[lane] = self.access(it.node, memory, lane)?;
                }
                values
            }
            Decoded::Return => {
                for (lane, all) in
                    self.each(active, joined).into_iter().enumerate().filter(|it| active.0 >> it.0 & 1 == 1)
                {
                    let mut offset = 0;
                    let result = |&id: &NodeId| {
                        let bits = function[id].ty().bits();
                        let value = self.padded(&all, offset + bits).slice(offset, bits);
                        offset += bits.next_multiple_of(32);
                        Value::from(value)
                    };
                    let values = function.operands(it.node).iter().map(result).collect();
                    self.world.record(lane, "return", values);
                }
                return Ok(Some([None; LANES]));
            }
            Decoded::Generic => {
                let operand = |(&id, &input): (&NodeId, &Operand)| -> Lanes {
                    let bits = width_of(function[id].ty());
                    self.each(active, |lane| self.padded(&lane.read(input, bits), bits)).map(Value::from)
                };
                let operands: Vec<Lanes> = function.operands(it.node).iter().zip(inputs).map(operand).collect();
                if function[it.node].op().is_terminator() {
                    return self.world.terminate(function, it.node, &operands, active).map(Some);
                }
                self.world.execute(function, it.node, &operands, active)?.map(|value| value.bits)
            }
        };
        self.write(results.first(), values, active);
        Ok(None)
    }

    fn access(&mut self, node: NodeId, memory: &MemoryOperands, lane: usize) -> Result<Wide<Concrete>, Stop> {
        let registers = Lane(self, lane);
        let address = memory.address(self.program.hardware, &registers, apertures())?;
        let [data, kept] = [Role::Data, Role::Kept].map(|role| memory.operand(role).map(|it| registers.read(it, 32)));
        let (instruction, data) = (memory.instruction, data.unwrap_or_default());
        // A prefetch may go anywhere.
        let broken = address.conditions.iter().find(|(_, holds)| !holds.is_true());
        if let Some((condition, _)) = broken.filter(|_| instruction.action != Action::Prefetch) {
            return Err(Flaw::Illegal(format!("in lane {lane}, {condition}")).into());
        }
        let (address, bytes) = (address.value.term(), instruction.bytes());
        let space = match instruction.segment {
            Segment::Flat => AddressSpace::FLAT,
            Segment::Global => AddressSpace::GLOBAL,
            Segment::Scratch => AddressSpace::PRIVATE,
        };
        let place = || Location::of(space, address, bytes.into(), lane);
        let by = Accessor { lane, atomic: false, volatile: false };
        let world = &mut *self.world;
        let kind = match instruction.action {
            Action::Load(load) => {
                let loaded = world.memory.read(place()?, bytes, by).bits;
                let kept = kept.map_or(Concrete.bits(32, 0), |kept| kept.low());
                return Ok(if bytes < 4 { load.register(loaded.low(), kept).into() } else { loaded });
            }
            Action::Store(store) => {
                let stored = if bytes < 4 { store.data(data.low()).into() } else { data.slice(0, 8 * bytes) };
                world.memory.write(place()?, &Value::from(stored), by);
                return Ok(Wide::default());
            }
            Action::Atomic(atomic) => {
                if !address.is_multiple_of(bytes.into()) {
                    return Err(Stop::Invalid("an atomic is not aligned"));
                }
                let old = world.memory.read(place()?, bytes, by).bits;
                let [new, expected] = [0, data.width() - 8 * bytes].map(|offset| data.field(offset, 8 * bytes));
                world.memory.write(place()?, &atomic.apply(old.low(), new, expected).into(), by);
                return Ok(old);
            }
            Action::Transposed(_) => IntrinsicAccess::Transposed,
            Action::Prefetch => IntrinsicAccess::Prefetch,
            Action::LoadToLds(_) | Action::AsyncToLds(_) | Action::AsyncFromLds(_) => IntrinsicAccess::Transfer(0),
        };
        Ok(world.opaque_access(kind, address, self.program.mir.function[node].ty().bits(), lane).bits)
    }
}
