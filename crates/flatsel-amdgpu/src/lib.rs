//! The AMDGPU target: processors, address selectors, what comes before matching, selection, and machine code.
//!
//! A [`Subtarget`] is a processor with its features and [`Patterns`]. [`prepare`] brings a function into the shapes
//! that patterns cover, and [`select`] turns it into a [`MachineFunction`].
//!
//! This crate may not know about LLVM IR text, or read files.

mod access;
mod address;
mod family;
mod hooks;
mod import;
mod llc_names;
mod machine;
mod mir;
mod patterns;
mod prepare;
pub mod real;
mod select;
mod subtarget;

pub use access::{Address, Mode};
pub use address::{Accepted, AddressOperand, AddressRegisters, OffsetRange, Refusal, Segment, SelectorResult};
pub use family::{Family, MemoryIntrinsic, family_of};
pub use hooks::{PredicateFn, SelectorFn};
pub use llc_names::split_target_id;
pub use machine::{Bank, InstrKind, MachineBlock, MachineFunction, MachineInstr, Operand, PhysicalReg, RegClass, VReg};
pub use mir::Mir;
pub use patterns::Patterns;
pub use prepare::{AtomicDecision, AtomicReason, AtomicStrategy, Report, Rule, Rules, prepare};
pub use select::{Buffers, select, uncovered};
pub use subtarget::{Feature, Subtarget, TargetError};

/// A valid function that cannot be selected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What stands in the way.
    pub message: String,
    /// The source instruction, or else the function.
    pub span: flatsel_dag::Span,
    /// Details, such as the patterns that came nearest.
    pub notes: Vec<String>,
}

impl Error {
    /// An error at the source of a node.
    pub fn at(function: &flatsel_dag::Function, node: flatsel_dag::NodeId, message: impl Into<String>) -> Self {
        let span = function.origin(node).map_or(function.span, |origin| origin.span);
        Self { message: message.into(), span, notes: Vec::new() }
    }
}

impl From<flatsel_dag::Error> for Error {
    fn from(error: flatsel_dag::Error) -> Self {
        Self { message: error.to_string(), span: error.span, notes: Vec::new() }
    }
}
