//! From an instruction's text to what it does and which registers it touches.

use crate::isa::{Alu, Concrete, Generation};

use super::Step;
use super::access::Access;
use super::alu::{self, AluOp};
use super::counters::Counter;
use super::hazards::AluWait;
use super::registers::{EXEC, Registers, SCC, VCC};
use super::syntax::{Operand, Statement};

/// The part of the processor that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Control,
    Scalar,
    Vector,
    Transcendental,
    ScalarMemory,
    /// GLOBAL and SCRATCH.
    VectorMemory,
    Flat,
    Lds,
}

impl Unit {
    pub fn is_vector_alu(self) -> bool {
        matches!(self, Unit::Vector | Unit::Transcendental)
    }
}

pub(super) enum Operation {
    Scalar(AluOp),
    /// One operation, or the two of a packed or dual instruction.
    Vector(Vec<AluOp>),
    /// `s_and_saveexec` and its kin: the operation, where EXEC is saved, and the source.
    SaveExec(Alu<Concrete>, Registers, Operand),
    /// Without a `lane`, the first active one.
    ReadLane {
        result: Registers,
        source: Registers,
        lane: Option<Operand>,
    },
    WriteLane {
        result: Registers,
        source: Operand,
        lane: Operand,
    },
    Permute {
        result: Registers,
        address: Registers,
        data: Registers,
        offset: u64,
    },
    Access(Access),
    GetPc(Registers),
    /// Taken when the registers' being zero is as given; always without them.
    Branch {
        label: String,
        condition: Option<(Registers, bool)>,
    },
    Wait(Vec<(Counter, usize)>),
    WaitAlu(AluWait),
    /// An invalidate or a write-back. The simulator has no caches, but the counter sees it.
    CacheControl(Counter),
    /// `v_movrels` adds M0 to the number of its source, and `v_movreld` to that of its result.
    MoveRelative {
        result: Registers,
        source: Operand,
        indexes_result: bool,
    },
    /// This many wait states.
    Nop(usize),
    Barrier,
    End,
    /// Faults with this message if it is ever reached, so that it spoils no other kernel.
    Invalid(String),
}

pub(super) struct Instruction {
    pub line: usize,
    pub address: u64,
    pub operation: Operation,
    pub unit: Unit,
    pub reads: Vec<Registers>,
    pub writes: Vec<Registers>,
}

/// The processor and the wave size that code is decoded for.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub generation: Generation,
    pub lanes: usize,
}

impl Mode {
    /// The registers of the lane mask that starts at `first`.
    pub fn mask(self, first: usize) -> Registers {
        Registers { first, count: self.lanes / 32 }
    }
}

impl Instruction {
    /// Decodes the statements of one line, of which a dual instruction has two.
    pub fn decode(statements: &[Statement], mode: Mode, line: usize, address: u64) -> Self {
        let operation = operation(statements, mode).unwrap_or_else(Operation::Invalid);
        let transcendental = ["v_rcp", "v_rsq", "v_sqrt", "v_exp", "v_log", "v_sin", "v_cos", "v_s_"];
        let mnemonic = statements[0].mnemonic;
        let unit = match &operation {
            Operation::Access(access) => access.unit,
            Operation::Permute { .. } => Unit::Lds,
            Operation::CacheControl(_) => Unit::VectorMemory,
            _ if transcendental.iter().any(|prefix| mnemonic.starts_with(prefix)) => Unit::Transcendental,
            _ if mnemonic.starts_with("v_") => Unit::Vector,
            Operation::Scalar(_) | Operation::SaveExec(..) | Operation::GetPc(_) => Unit::Scalar,
            _ => Unit::Control,
        };
        let (reads, writes) = operation.registers();
        Instruction { line, address, operation, unit, reads, writes }
    }
}

impl Operation {
    /// The registers that are read and those that are written, apart from EXEC as a mask.
    fn registers(&self) -> (Vec<Registers>, Vec<Registers>) {
        let of_parts = |parts: &[AluOp]| {
            (parts.iter().flat_map(AluOp::reads).collect(), parts.iter().flat_map(AluOp::writes).collect())
        };
        match self {
            Operation::Scalar(op) => of_parts(std::slice::from_ref(op)),
            Operation::Vector(parts) => of_parts(parts),
            Operation::SaveExec(_, saved, source) => (source.registers().into_iter().collect(), vec![*saved]),
            Operation::ReadLane { result, source, lane } => {
                (lane.iter().filter_map(Operand::registers).chain([*source]).collect(), vec![*result])
            }
            Operation::WriteLane { result, source, lane } => {
                ([source, lane].into_iter().filter_map(Operand::registers).collect(), vec![*result])
            }
            Operation::Permute { result, address, data, .. } => (vec![*address, *data], vec![*result]),
            Operation::Access(access) => (access.reads().collect(), access.result.into_iter().collect()),
            Operation::MoveRelative { result, source, .. } => (source.registers().into_iter().collect(), vec![*result]),
            Operation::GetPc(result) => (vec![], vec![*result]),
            _ => (vec![], vec![]),
        }
    }
}

fn operation(statements: &[Statement], mode: Mode) -> Step<Operation> {
    if let [first, second] = statements {
        return Ok(Operation::Vector(vec![AluOp::decode(first, mode)?, AluOp::decode(second, mode)?]));
    }
    let statement = &statements[0];
    let name = statement.mnemonic.trim_end_matches("_e32").trim_end_matches("_e64");
    if let Some(operation) = control(name, statement, mode) {
        return Ok(operation);
    }
    if let Some(access) = Access::decode(statement)? {
        return Ok(Operation::Access(access));
    }
    let operand = |index| statement.operand(index).cloned();
    Ok(match name {
        "s_getpc_b64" => Operation::GetPc(statement.registers(0)?),
        "v_readfirstlane_b32" | "v_readlane_b32" => Operation::ReadLane {
            result: statement.registers(0)?,
            source: statement.registers(1)?,
            lane: operand(2).ok(),
        },
        "v_movrels_b32" | "v_movreld_b32" => Operation::MoveRelative {
            result: statement.registers(0)?,
            source: operand(1)?,
            indexes_result: name == "v_movreld_b32",
        },
        "v_writelane_b32" => {
            Operation::WriteLane { result: statement.registers(0)?, source: operand(1)?, lane: operand(2)? }
        }
        "ds_bpermute_b32" => Operation::Permute {
            result: statement.registers(0)?,
            address: statement.registers(1)?,
            data: statement.registers(2)?,
            offset: statement.number("offset").unwrap_or(0) as u64,
        },
        _ if name.contains("_saveexec_") => {
            let alu = alu::find(&name.replace("_saveexec", ""))?;
            if alu.inputs().len() != 2 || alu.result().is_none() {
                return Err(alu::unknown(name));
            }
            Operation::SaveExec(alu, statement.registers(0)?, operand(1)?)
        }
        _ if name.starts_with("s_") || name.starts_with("v_s_") => Operation::Scalar(AluOp::decode(statement, mode)?),
        _ if name.starts_with("v_pk_") => Operation::Vector(AluOp::decode_packed(statement)?),
        _ => Operation::Vector(vec![AluOp::decode(statement, mode)?]),
    })
}

fn control(name: &str, statement: &Statement, mode: Mode) -> Option<Operation> {
    let branch = |condition| Some(Operation::Branch { label: statement.label()?.to_owned(), condition });
    let number = statement.last_integer().unwrap_or(0) as usize;
    let wait = |counter| Operation::Wait(vec![(counter, number)]);
    Some(match name {
        "s_branch" => branch(None)?,
        "s_cbranch_scc0" | "s_cbranch_scc1" => branch(Some((Registers::one(SCC), name.ends_with('0'))))?,
        "s_cbranch_vccz" | "s_cbranch_vccnz" => branch(Some((mode.mask(VCC), !name.ends_with("nz"))))?,
        "s_cbranch_execz" | "s_cbranch_execnz" => branch(Some((mode.mask(EXEC), !name.ends_with("nz"))))?,
        "s_endpgm" => Operation::End,
        "s_trap" => Operation::Invalid("the kernel trapped".to_owned()),
        "s_barrier" | "s_barrier_wait" => Operation::Barrier,
        "s_nop" => Operation::Nop(number.saturating_add(1)),
        "s_waitcnt" => {
            let fields = [("vmcnt", Counter::Load), ("lgkmcnt", Counter::Lds)];
            let counts = fields.into_iter().filter_map(|(field, counter)| {
                Some((counter, statement.number(field).or(statement.last_integer().filter(|&all| all == 0))? as usize))
            });
            Operation::Wait(counts.collect())
        }
        "s_wait_loadcnt" => wait(Counter::Load),
        "s_wait_storecnt" | "s_waitcnt_vscnt" => wait(Counter::Store),
        "s_wait_dscnt" => wait(Counter::Lds),
        "s_wait_kmcnt" => wait(Counter::Scalar),
        "s_wait_loadcnt_dscnt" => Operation::Wait(vec![(Counter::Load, number >> 8), (Counter::Lds, number & 63)]),
        "s_wait_storecnt_dscnt" => Operation::Wait(vec![(Counter::Store, number >> 8), (Counter::Lds, number & 63)]),
        "s_waitcnt_depctr" | "s_wait_alu" => {
            let waits = |field| statement.number(field) == Some(0);
            Operation::WaitAlu(AluWait {
                vector_results: waits("depctr_va_vdst"),
                scalar_writes: waits("depctr_sa_sdst"),
                vector_sgpr_writes: waits("depctr_va_sdst"),
                vector_vcc_writes: waits("depctr_va_vcc"),
            })
        }
        // Like any vector memory instruction, these wait for the vector unit.
        "buffer_gl0_inv" | "buffer_gl1_inv" => {
            Operation::WaitAlu(AluWait { vector_results: true, ..AluWait::default() })
        }
        // Hints, counters of other units, and control of the caches, which the simulator lacks.
        "s_barrier_signal"
        | "s_clause"
        | "s_delay_alu"
        | "s_sleep"
        | "s_setprio"
        | "s_sendmsg"
        | "s_set_inst_prefetch_distance"
        | "s_wait_samplecnt"
        | "s_wait_bvhcnt"
        | "s_wait_expcnt"
        | "v_nop"
        | "buffer_inv"
        | "buffer_wbl2" => Operation::Nop(1),
        "global_inv" => Operation::CacheControl(Counter::Load),
        "global_wb" => Operation::CacheControl(Counter::Store),
        _ => return None,
    })
}
