//! The names of the inner crates that are part of the public API.

/// Functions in SSA form: how to build one, and how to read one.
pub mod dag {
    #[cfg(feature = "unstable")]
    pub use flatsel_dag::*;
    pub use flatsel_dag::{
        Access, AddressSpace, Attributes, BlockId, Builder, Callee, CallingConvention, Cfg, CfgEditor, Condition,
        Editor, Effects, Error, ErrorKind, Extension, Flags, FloatCondition, Function, Global, Hints, IntrinsicId,
        Kind, KnownBits, Label, LoopId, Node, NodeId, Op, Ordering, Origin, Parameter, Payload, Range, RmwOp, Scope,
        ScopeLevel, Span, StackObject, Type, Uniformity, Value, low_mask, sign_extend,
    };
}

/// The target: processors, selected instructions, and the hooks of patterns.
pub mod amdgpu {
    #[cfg(feature = "unstable")]
    pub use flatsel_amdgpu::*;
    pub use flatsel_amdgpu::{
        Accepted, Address, AddressOperand, AtomicDecision, AtomicReason, AtomicStrategy, Bank, Error, Family, Feature,
        InstrKind, MachineBlock, MachineFunction, MachineInstr, Mir, Mode, OffsetRange, Operand, Patterns, PhysicalReg,
        PredicateFn, Refusal, RegClass, Report, Rule, Segment, SelectorFn, SelectorResult, Subtarget, TargetError,
        VReg, family_of, real,
    };
}

/// Tables of patterns: how to compile one, and an instruction's record.
pub mod matcher {
    #[cfg(feature = "unstable")]
    pub use flatsel_matcher::*;
    pub use flatsel_matcher::{
        Data, Datum, Error, Instruction, Opcode, OperandInfo, Pattern, PatternId, Source, SourceMap, SubRegister,
        Table, compile, include_table,
    };
}

/// The address optimiser's account of its work.
#[cfg(feature = "optimiser")]
pub mod address {
    #[cfg(feature = "unstable")]
    pub use flatsel_address::*;
    pub use flatsel_address::{Outcome, RULES, Report, Rule};
}

/// LLVM IR as text.
#[cfg(feature = "reader")]
pub mod llvm {
    #[cfg(feature = "unstable")]
    pub use flatsel_llvm::*;
    pub use flatsel_llvm::{Error, Module, Patch, SourceLocation};
}
