//! Loads, stores and atomics. Scalar and LDS instructions borrow the FLAT family's actions.

use crate::isa::{Action, AddressOperands, Apertures, Concrete, Domain, Hardware, MemoryInstruction, Segment};

use super::Step;
use super::alu::unknown;
use super::decode::Unit;
use super::memory::{Memory, PRIVATE_APERTURE, SHARED_APERTURE, get, put};
use super::registers::{RegisterFile, Registers};
use super::syntax::{Operand, Statement};

pub(super) struct Access {
    pub unit: Unit,
    segment: Segment,
    action: Action,
    pub result: Option<Registers>,
    /// The data at each offset, or an atomic's data and expected value.
    pub data: Vec<Registers>,
    /// For a scalar load, its offset register.
    vaddr: Option<Registers>,
    saddr: Option<Registers>,
    /// Two for the LDS instructions that access two places.
    offsets: Vec<i64>,
}

impl Access {
    pub fn decode(statement: &Statement) -> Step<Option<Self>> {
        let name = statement.mnemonic;
        let access = match (name.strip_prefix("s_load_"), name.strip_prefix("ds_"), MemoryInstruction::find(name)) {
            (Some(size), ..) => Self::scalar(statement, size)?,
            (_, Some(operation), _) if operation != "bpermute_b32" => Self::lds(statement, operation)?,
            (.., Some(instruction)) => Self::flat_family(statement, instruction)?,
            _ => return Ok(None),
        };
        Ok(Some(access))
    }

    fn new(unit: Unit, segment: Segment, action: Action, statement: &Statement) -> Self {
        let offsets = vec![statement.number("offset").unwrap_or(0)];
        Access { unit, segment, action, result: None, data: vec![], vaddr: None, saddr: None, offsets }
    }

    fn flat_family(statement: &Statement, instruction: MemoryInstruction) -> Step<Self> {
        let MemoryInstruction { segment, action, .. } = instruction;
        let unit = if segment == Segment::Flat { Unit::Flat } else { Unit::VectorMemory };
        let mut access = Access::new(unit, segment, action, statement);
        let returns = statement.modifier("sc0").or(statement.modifier("glc")).is_some()
            || statement.modifier("th").is_some_and(|hint| hint.contains("RETURN"));
        let (has_result, has_data) = match action {
            Action::Load(_) => (true, false),
            Action::Store(_) => (false, true),
            Action::Atomic(_) => (returns, true),
            _ => return Err(unknown(statement.mnemonic)),
        };
        let vaddr = usize::from(has_result);
        access.result = has_result.then(|| statement.registers(0)).transpose()?;
        access.vaddr = statement.operand(vaddr)?.registers();
        access.saddr = statement.operands.get(vaddr + 1 + usize::from(has_data)).and_then(Operand::registers);
        if has_data {
            let data = statement.registers(vaddr + 1)?;
            access.data = match action {
                Action::Atomic(atomic) if atomic.compares() => {
                    let count = atomic.bytes as usize / 4;
                    vec![data.part(0, count)?, data.part(count, count)?]
                }
                _ => vec![data],
            };
        }
        Ok(access)
    }

    fn scalar(statement: &Statement, size: &str) -> Step<Self> {
        let result = statement.registers(0)?;
        let known = MemoryInstruction::find(&format!("flat_load_{}", if result.count > 1 { "b32" } else { size }));
        let Some(Action::Load(mut load)) = known.map(|found| found.action) else {
            return Err(unknown(statement.mnemonic));
        };
        load.bytes *= result.count as u32;
        let mut access = Access::new(Unit::ScalarMemory, Segment::Global, Action::Load(load), statement);
        access.offsets[0] = statement.last_integer().unwrap_or(access.offsets[0]);
        access.vaddr = statement.operand(2)?.registers();
        Ok(Access { result: Some(result), saddr: Some(statement.registers(1)?), ..access })
    }

    fn lds(statement: &Statement, operation: &str) -> Step<Self> {
        let renamed = [
            ("read2st64", "load_2addr_stride64"),
            ("write2st64", "store_2addr_stride64"),
            ("read2", "load_2addr"),
            ("write2", "store_2addr"),
            ("read", "load"),
            ("write", "store"),
            ("wrxchg", "swap"),
            ("storexchg", "swap"),
            ("cmpstore", "cmpswap"),
            ("cmpst", "cmpswap"),
        ];
        let mut name = renamed.iter().fold(operation.to_owned(), |name, (old, new)| name.replace(old, new));
        let [pair, wide_stride] = ["_2addr", "_stride64"].map(|word| name.contains(word));
        name = name.replace("_2addr", "").replace("_stride64", "");
        let found = MemoryInstruction::find(&format!("flat_{name}"))
            .or_else(|| MemoryInstruction::find(&format!("flat_atomic_{name}")))
            .ok_or_else(|| unknown(statement.mnemonic))?;
        let mut access = Access::new(Unit::Lds, Segment::Flat, found.action, statement);
        let has_result = found.returns || matches!(found.action, Action::Load(_));
        let address = usize::from(has_result);
        access.result = has_result.then(|| statement.registers(0)).transpose()?;
        access.vaddr = Some(statement.registers(address)?);
        access.data = (address + 1..statement.operands.len()).map(|at| statement.registers(at)).collect::<Step<_>>()?;
        if operation.starts_with("cmpst_") {
            access.data.reverse();
        }
        if pair {
            let stride = i64::from(found.bytes()) * if wide_stride { 64 } else { 1 };
            access.offsets = ["offset0", "offset1"].map(|name| statement.number(name).unwrap_or(0) * stride).into();
        }
        Ok(access)
    }

    pub fn reads(&self) -> impl Iterator<Item = Registers> {
        self.data.iter().copied().chain(self.vaddr).chain(self.saddr)
    }

    fn address(&self, file: &RegisterFile, hardware: Hardware, lane: usize, offset: i64) -> Step<u64> {
        let value = |registers: Option<Registers>| {
            registers
                .map(|found| file.read(found, lane).map(|bits| Concrete.bits(32 * found.count.min(2) as u32, bits)))
                .transpose()
        };
        let (saddr, vaddr) = (value(self.saddr)?, value(self.vaddr)?);
        let sum = [saddr, vaddr].iter().flatten().fold(offset as u64, |sum, part| sum.wrapping_add(part.term()));
        match (self.unit, self.action) {
            (Unit::Lds, _) => Ok(SHARED_APERTURE << 32 | u64::from(sum as u32)),
            (Unit::ScalarMemory, Action::Load(load)) if sum % u64::from(load.bytes.min(4)) != 0 => {
                Err(format!("a scalar load from {sum:#x} is misaligned"))
            }
            (Unit::ScalarMemory, _) => Ok(sum),
            _ => {
                let [shared, private] = [SHARED_APERTURE, PRIVATE_APERTURE].map(|high| Concrete.bits(32, high));
                let operands = AddressOperands { saddr, vaddr, offset, scale: None };
                let address = hardware.address(self.segment, operands, Apertures { shared, private });
                let address = address.map_err(|violation| violation.to_string())?;
                match address.conditions.iter().find(|(_, holds)| !holds.is_true()) {
                    Some((condition, _)) => Err(condition.to_string()),
                    None => Ok(address.value.term()),
                }
            }
        }
    }

    pub fn execute(&self, file: &mut RegisterFile, memory: &mut Memory, hardware: Hardware) -> Step {
        if self.unit == Unit::ScalarMemory {
            return self.execute_lane(file, memory, hardware, 0);
        }
        file.active_lanes().try_for_each(|lane| {
            self.execute_lane(file, memory, hardware, lane).map_err(|message| format!("lane {lane}: {message}"))
        })
    }

    fn execute_lane(&self, file: &mut RegisterFile, memory: &mut Memory, hardware: Hardware, lane: usize) -> Step {
        // A load may overwrite its own address.
        let mut addresses = [0; 2];
        for (address, &offset) in addresses.iter_mut().zip(&self.offsets) {
            *address = self.address(file, hardware, lane, offset)?;
        }
        let data = |index: usize| self.data.get(index).copied().ok_or("an operand is missing".to_owned());
        for (place, &address) in addresses[..self.offsets.len()].iter().enumerate() {
            match (self.action, self.result) {
                (Action::Load(load), Some(result)) => {
                    let chunks = memory.bytes(self.segment, lane, address, load.bytes)?.chunks(4);
                    let first = place * chunks.len();
                    for (index, chunk) in chunks.enumerate() {
                        let register = result.part(first + index, 1)?;
                        let kept = if hardware.sram_ecc { 0 } else { file.peek(register.first, lane) };
                        let loaded = Concrete.bits(8 * chunk.len() as u32, get(chunk));
                        file.write(register, lane, load.register(loaded, Concrete.bits(32, kept.into())).term());
                    }
                }
                (Action::Store(store), _) => {
                    let chunks = memory.bytes(self.segment, lane, address, store.bytes)?.chunks_mut(4);
                    for (index, chunk) in chunks.enumerate() {
                        let register = Concrete.bits(32, file.read(data(place)?.part(index, 1)?, lane)?);
                        put(chunk, store.data(register).term());
                    }
                }
                (Action::Atomic(atomic), result) => {
                    if address % u64::from(atomic.bytes) != 0 {
                        return Err(format!("an atomic at {address:#x} is misaligned"));
                    }
                    let bytes = memory.bytes(self.segment, lane, address, atomic.bytes)?;
                    let operands =
                        [get(bytes), file.read(data(0)?, lane)?, file.read(data(atomic.compares().into())?, lane)?];
                    let [old, data, expected] = operands.map(|bits| Concrete.bits(8 * atomic.bytes, bits));
                    put(bytes, atomic.apply(old, data, expected).term());
                    if let Some(result) = result {
                        file.write(result, lane, old.term());
                    }
                }
                _ => return Err(unknown("this access")),
            }
        }
        Ok(())
    }
}
