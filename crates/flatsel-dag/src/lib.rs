//! The typed SelectionDAG: one arena of nodes for each function, with control flow and facts.
//!
//! A [`Function`] is made by the checked [`Builder`], or by the unchecked [`Editor`] followed by
//! [`Function::finish`]. Stages then edit it in place, so a [`NodeId`] names the same value at every stage.
//!
//! This crate may not know about patterns or processors.

mod builder;
mod cfg;
mod cfg_editor;
mod cse;
mod details;
mod divergence;
mod editor;
mod fold;
mod function;
mod intrinsic;
mod known_bits;
mod layout;
mod memory;
mod node;
mod op;
mod operands;
mod print;
mod replace;
mod ssa;
mod types;
mod typing;
mod verify;

pub use builder::{Builder, Label, Value};
pub use cfg::{Cfg, LoopId};
pub use cfg_editor::{CfgEditor, LoopCopy};
pub use details::{
    Attributes, Callee, CallingConvention, Effects, Global, Origin, OriginId, Parameter, Range, Span, StackObject,
    Symbol, TRAP_IF, Uniformity,
};
pub use divergence::{DivergenceCause, DivergenceSources};
pub use editor::Editor;
pub use fold::Folded;
pub use function::Function;
pub use intrinsic::IntrinsicId;
pub use known_bits::{KnownBits, Operation, STACK_ADDRESS_BITS};
pub use memory::{Access, Extension, Hints, LONGEST_INLINE_COPY, Ordering, RmwOp, Scope, ScopeLevel};
pub use node::{BlockId, Flags, Node, NodeId, Payload};
pub use op::{Condition, FloatCondition, Op};
pub use print::Quoted;
pub use types::{AddressSpace, Kind, Type, low_mask, sign_extend};
pub use typing::Signature;
pub use verify::{Error, ErrorKind};
