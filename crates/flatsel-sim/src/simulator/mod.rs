//! A wave simulator for assembly and code objects of gfx942, gfx950, gfx11 and gfx12, from toyc or from llc.
//!
//! It is a judge of code, not a model of timing. Every instruction takes effect at once, and the
//! simulator faults wherever real hardware would be free to give another answer: on an access out
//! of bounds, a read of an unwritten register, a use of a load before its wait, or an unpadded
//! hazard. It may not know how the code was compiled.

mod access;
mod alu;
pub mod arguments;
mod code_object;
mod counters;
mod decode;
mod hazards;
mod launch;
mod memory;
mod program;
mod registers;
mod syntax;
mod wave;

use std::collections::BTreeSet;

pub use program::{Parameter, Program};

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A buffer in global memory, which the run updates.
    Buffer(Vec<u8>),
    /// The bytes of a value.
    Value(Vec<u8>),
    /// This many bytes of LDS, for a pointer to local memory.
    Lds(u32),
}

/// How to run a kernel.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The number of workgroups along each axis.
    pub groups: [u32; 3],
    /// The number of work-items in a workgroup along each axis.
    pub group_size: [u32; 3],
    /// The explicit arguments.
    pub arguments: Vec<Argument>,
    /// The bytes of LDS to add for an array of unstated size.
    pub dynamic_lds: u32,
    /// Whether an unwritten register reads as garbage rather than faulting. llc reads such
    /// registers on purpose where it does not need the bits.
    pub allow_unwritten: bool,
    /// The number of instructions after which a workgroup is taken to hang.
    pub step_limit: u64,
}

impl Launch {
    /// The [`step_limit`](Self::step_limit) of a new launch.
    pub const DEFAULT_STEP_LIMIT: u64 = 10_000_000;

    /// A launch with every check on.
    pub fn new(groups: [u32; 3], group_size: [u32; 3], arguments: Vec<Argument>) -> Self {
        Launch {
            groups,
            group_size,
            arguments,
            dynamic_lds: 0,
            allow_unwritten: false,
            step_limit: Self::DEFAULT_STEP_LIMIT,
        }
    }
}

/// What a run executed.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The number of instructions, summed over all waves.
    pub steps: u64,
    /// How many of those the vector unit ran.
    pub vector: u64,
    /// How many the scalar unit ran, with its loads and branches, but without waits, padding and hints.
    pub scalar: u64,
    /// How many were vector accesses of memory or LDS.
    pub memory: u64,
    /// The lines of the instructions that ran with a lane on, counted from 1.
    pub lines: BTreeSet<usize>,
}

/// Why a program cannot be read or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    /// What went wrong.
    pub message: String,
    /// The line at fault, counted from 1: of the assembly, or of a code object's [`Program::listing`].
    pub line: Option<usize>,
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Fault { message, line: None }
    }
}

/// The result of one step, before the line is known.
type Step<T = ()> = Result<T, String>;
