//! A dispatch: arguments, the registers that a wave starts with, and the scheduling of waves.

use crate::isa::Generation;

use super::decode::{Instruction, Operation, Unit};
use super::memory::{Memory, allocation_address, put};
use super::program::{Kernel, Program};
use super::registers::{EXEC, FIRST_AGPR, FIRST_TTMP, FIRST_VGPR, GARBAGE, RegisterFile, Registers, VCC};
use super::wave::{State, Wave};
use super::{Argument, Fault, Launch, Step, Trace};

/// The instructions that a wave runs before the next one runs: few, so that waves really race.
const TIME_SLICE: usize = 7;
const PRIVATE_LIMIT: usize = 1 << 18;
const KERNARG_LIMIT: usize = 1 << 20;

struct Dispatch<'a> {
    program: &'a Program,
    kernel: &'a Kernel,
    launch: &'a Launch,
    entry: usize,
    global: Vec<Vec<u8>>,
    lds_size: usize,
    kernarg_address: u64,
    packet_address: u64,
    trace: Trace,
    /// For each instruction, whether it ran with a lane on.
    executed: Vec<bool>,
}

impl Program {
    /// Runs a kernel, and updates the launch's buffers. Workgroups run one after another.
    pub fn run(&self, kernel: &str, launch: &mut Launch) -> Result<Trace, Fault> {
        let mut dispatch = Dispatch {
            program: self,
            kernel: self.kernel(kernel)?,
            launch,
            entry: self.label(kernel)?,
            global: self.data.clone(),
            lds_size: 0,
            kernarg_address: 0,
            packet_address: 0,
            trace: Trace::default(),
            executed: vec![false; self.instructions.len()],
        };
        dispatch.place_arguments(kernel)?;
        dispatch.check_sizes()?;
        let [columns, rows, layers] = launch.groups;
        for z in 0..layers {
            for y in 0..rows {
                for x in 0..columns {
                    dispatch.run_group([x, y, z])?;
                }
            }
        }
        let Dispatch { global, trace, executed, .. } = dispatch;
        let buffers = launch.arguments.iter_mut().filter(|argument| matches!(argument, Argument::Buffer(_)));
        for (argument, bytes) in buffers.zip(global.into_iter().skip(self.data.len())) {
            *argument = Argument::Buffer(bytes);
        }
        let lines = self.instructions.iter().zip(executed).filter(|&(_, ran)| ran).map(|(found, _)| found.line);
        Ok(Trace { lines: lines.collect(), ..trace })
    }
}

impl Trace {
    fn count(&mut self, instruction: &Instruction) {
        self.steps += 1;
        match instruction.unit {
            Unit::Vector | Unit::Transcendental => self.vector += 1,
            Unit::Control
                if matches!(instruction.operation, Operation::Wait(_) | Operation::WaitAlu(_) | Operation::Nop(_)) => {}
            Unit::Scalar | Unit::ScalarMemory | Unit::Control => self.scalar += 1,
            Unit::VectorMemory | Unit::Flat | Unit::Lds => self.memory += 1,
        }
    }
}

impl Dispatch<'_> {
    fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.global.push(bytes);
        allocation_address(self.global.len() - 1)
    }

    fn group_items(&self) -> u64 {
        self.launch.group_size.iter().fold(1, |items, &size| items.saturating_mul(size.into()))
    }

    fn check_sizes(&self) -> Step {
        let (items, largest) = (self.group_items(), self.kernel.largest_group.unwrap_or(1024).min(1024));
        if !(1..=largest).contains(&items) {
            return Err(format!("a workgroup of this kernel has 1 to {largest} work-items, not {items}"));
        }
        let lds_bytes = self.program.processor.lds_bytes;
        if self.lds_size > lds_bytes {
            return Err(format!("a workgroup has {lds_bytes} bytes of LDS, not {}", self.lds_size));
        }
        if self.kernel.setting("private_segment_fixed_size") > PRIVATE_LIMIT {
            return Err(format!("a lane has at most {PRIVATE_LIMIT} bytes of private memory"));
        }
        Ok(())
    }

    /// Builds the argument segment and the dispatch packet.
    fn place_arguments(&mut self, name: &str) -> Result<(), Fault> {
        let Launch { groups, group_size, arguments, dynamic_lds, .. } = self.launch;
        let explicit = self.program.parameters(name)?;
        if explicit.len() != arguments.len() {
            return Err(format!("{name} takes {} arguments, not {}", explicit.len(), arguments.len()).into());
        }
        // A runtime aligns the segment, and compilers read up to the next boundary.
        let mut segment = vec![0; self.kernel.setting("kernarg_size").min(KERNARG_LIMIT).next_multiple_of(64)];
        self.lds_size = self.kernel.setting("group_segment_fixed_size") + *dynamic_lds as usize;
        let mut arguments = arguments.iter().zip(1..);
        for parameter in &self.kernel.parameters {
            let place = segment.get_mut(parameter.offset..parameter.offset + parameter.size);
            let place = place.ok_or("the metadata puts an argument outside the segment".to_owned())?;
            if let Some(kind) = parameter.kind.strip_prefix("hidden_") {
                let size = place.len().min(8);
                put(&mut place[..size], self.hidden_argument(kind));
                continue;
            }
            let Some((argument, position)) = arguments.next() else { break };
            match (argument, parameter.kind.as_str(), parameter.size) {
                (Argument::Buffer(bytes), "global_buffer", 8) => put(place, self.allocate(bytes.clone())),
                (Argument::Value(bytes), "by_value", size) if bytes.len() == size => place.copy_from_slice(bytes),
                (Argument::Lds(size), "dynamic_shared_pointer", 4) => {
                    let start = self.lds_size.next_multiple_of(16);
                    put(place, start as u64);
                    self.lds_size = start + *size as usize;
                }
                (_, kind, size) => {
                    let wanted = match kind {
                        "global_buffer" => "a buffer".to_owned(),
                        "dynamic_shared_pointer" => "a size of LDS".to_owned(),
                        _ => format!("a value of {size} bytes"),
                    };
                    return Err(format!("argument {position} of {name} must be {wanted}").into());
                }
            }
        }
        self.kernarg_address = self.allocate(segment);
        let mut packet = vec![0; 64];
        put(&mut packet[2..4], self.hidden_argument("grid_dims"));
        for axis in 0..3 {
            put(&mut packet[4 + 2 * axis..][..2], group_size[axis].into());
            put(&mut packet[12 + 4 * axis..][..4], u64::from(groups[axis]) * u64::from(group_size[axis]));
        }
        self.packet_address = self.allocate(packet);
        Ok(())
    }

    fn hidden_argument(&self, kind: &str) -> u64 {
        let Launch { groups, group_size, dynamic_lds, .. } = self.launch;
        let axis = ["_x", "_y"].iter().take_while(|axis| !kind.ends_with(**axis)).count();
        u64::from(match kind {
            "grid_dims" => {
                (1..3).rfind(|&axis| groups[axis] > 1 || group_size[axis] > 1).map_or(1, |axis| axis as u32 + 1)
            }
            "dynamic_lds_size" => *dynamic_lds,
            _ if kind.starts_with("block_count") => groups[axis],
            _ if kind.starts_with("group_size") => group_size[axis],
            _ => 0,
        })
    }

    /// The registers that the descriptor asks for, for the wave that starts at work-item `first`.
    fn initial_registers(&self, group: [u32; 3], first: usize) -> RegisterFile {
        let setting = |name| self.kernel.setting(name);
        let mut file = RegisterFile::new(self.program.lanes, self.launch.allow_unwritten);
        let user = [
            ("user_sgpr_dispatch_ptr", self.packet_address),
            ("user_sgpr_queue_ptr", 0),
            ("user_sgpr_kernarg_segment_ptr", self.kernarg_address),
            ("user_sgpr_dispatch_id", 0),
        ];
        let mut next = 0;
        for (_, value) in user.into_iter().filter(|&(name, _)| setting(name) == 1) {
            file.write(Registers { first: next, count: 2 }, 0, value);
            next += 2;
        }
        next = next.max(setting("user_sgpr_count").min(32));
        let enabled =
            ["system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y", "system_sgpr_workgroup_id_z"].map(setting);
        let [x, y, z] = std::array::from_fn(|axis| if enabled[axis] == 1 { u64::from(group[axis]) } else { 0 });
        if self.program.processor.hardware.generation == Generation::Gfx12 {
            file.write(Registers::one(FIRST_TTMP + 9), 0, x);
            file.write(Registers::one(FIRST_TTMP + 7), 0, z << 16 | y);
        } else {
            let ids = [x, y, z].into_iter().zip(enabled).filter(|&(_, enabled)| enabled == 1);
            for (number, (id, _)) in (next..).zip(ids) {
                file.write(Registers::one(number), 0, id);
            }
        }
        let [width, height, _] = self.launch.group_size.map(|size| size as usize);
        let lanes = (self.group_items() as usize - first).min(file.lanes);
        for (lane, item) in (first..first + lanes).enumerate() {
            let packed = (item % width) | (item / width % height) << 10 | (item / width / height) << 20;
            let bits = 10 * (setting("system_vgpr_workitem_id").min(2) + 1);
            file.write(Registers::one(FIRST_VGPR), lane, packed as u64 & ((1 << bits) - 1));
        }
        file.write(Registers { first: EXEC, count: 2 }, 0, u64::MAX >> (64 - lanes));
        file
    }

    /// Faults if the instruction names a register that the descriptor did not reserve.
    fn check_reserved(&self, instruction: &Instruction) -> Step {
        for registers in instruction.reads.iter().chain(&instruction.writes) {
            let limit = match registers.first {
                0..VCC => self.kernel.setting("next_free_sgpr"),
                FIRST_VGPR..FIRST_AGPR => FIRST_VGPR + self.kernel.setting("next_free_vgpr"),
                _ => continue,
            };
            if registers.numbers().end > limit {
                return Err(format!("{registers} is beyond the registers that the descriptor reserves"));
            }
        }
        Ok(())
    }

    fn run_group(&mut self, group: [u32; 3]) -> Result<(), Fault> {
        let program = self.program;
        let has_private = self.kernel.setting("enable_private_segment") == 1;
        let private =
            vec![GARBAGE as u8; if has_private { self.kernel.setting("private_segment_fixed_size") } else { 0 }];
        let mut lds = vec![GARBAGE as u8; self.lds_size];
        let mut waves: Vec<_> = (0..self.group_items() as usize)
            .step_by(program.lanes)
            .map(|first| {
                (Wave::new(self.initial_registers(group, first), self.entry), vec![private.clone(); program.lanes])
            })
            .collect();
        let last_step = self.trace.steps.saturating_add(self.launch.step_limit);
        while waves.iter().any(|(wave, _)| wave.state != State::Ended) {
            let barrier_is_complete = waves.iter().all(|(wave, _)| wave.state != State::Running);
            for (number, (wave, private)) in waves.iter_mut().enumerate() {
                if barrier_is_complete && wave.state == State::AtBarrier {
                    wave.state = State::Running;
                }
                for _ in 0..TIME_SLICE {
                    if wave.state != State::Running {
                        break;
                    }
                    let instruction =
                        program.instructions.get(wave.next).ok_or("a wave ran past the end of the code".to_owned())?;
                    let fault = |message| Fault {
                        message: format!("workgroup {group:?}, wave {number}: {message}"),
                        line: Some(instruction.line),
                    };
                    if self.trace.steps == last_step {
                        return Err(fault(format!("still running after {} instructions", self.launch.step_limit)));
                    }
                    if !self.executed[wave.next] {
                        self.check_reserved(instruction).map_err(fault)?;
                        self.executed[wave.next] = wave.file.exec() != 0;
                    }
                    self.trace.count(instruction);
                    let mut memory = Memory { global: &mut self.global, lds: &mut lds, private };
                    wave.step(program, instruction, &mut memory).map_err(fault)?;
                }
            }
        }
        Ok(())
    }
}
