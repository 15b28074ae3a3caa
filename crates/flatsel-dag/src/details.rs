//! What a function says of its source, its parameters, its objects and its callees.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::{AddressSpace, NodeId, Type};

/// A piece of text that one function owns. See [`Function::text`](crate::Function::text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl Symbol {
    /// The first `len` bytes of this text.
    #[inline]
    pub fn prefix(self, len: u32) -> Self {
        Self { len: self.len.min(len), ..self }
    }
}

/// A range of bytes in the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

/// A source instruction or parameter of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OriginId(u32);
entity_impl!(OriginId, "origin");

/// The source instruction or parameter that nodes were made for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Where it stands.
    pub span: Span,
    /// The name of its result, without the `%`. It is empty when there is none.
    pub name: Symbol,
    /// The node that gives its result, or that does its work when it has no result.
    pub value: PackedOption<NodeId>,
    /// The number of its `!dbg` attachment.
    pub debug_location: Option<u32>,
}

/// The values from `start` up to but not including `end`, wrapping round as LLVM's ranges do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The first value.
    pub start: u64,
    /// One past the last value.
    pub end: u64,
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallingConvention {
    /// By a call, with its arguments in registers.
    #[default]
    Device,
    /// By a dispatch, with uniform arguments in memory.
    Kernel,
    /// By the graphics pipeline, with its arguments in registers.
    Shader,
}

/// A parameter. An aggregate is one parameter for each of its members.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its type.
    pub ty: Type,
    /// Whether it is `inreg`, and so uniform. A kernel's parameters are uniform without this.
    pub in_register: bool,
    /// Whether it is `noalias`.
    pub no_alias: bool,
    /// The size of the object behind a `byref` pointer.
    pub by_reference: Option<u32>,
    /// The alignment of what a pointer points to, in bytes.
    pub align: u32,
    /// The promise that each access derived from this pointer lies at an offset in [0, 4 GiB) from it.
    pub offsets_fit_32_bits: bool,
    /// The same promise for offsets in [-2 GiB, 2 GiB).
    pub signed_offsets_fit_32_bits: bool,
}

impl Parameter {
    /// A parameter with no attributes.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            in_register: false,
            no_alias: false,
            by_reference: None,
            align: 1,
            offsets_fit_32_bits: false,
            signed_offsets_fit_32_bits: false,
        }
    }
}

/// A fixed-size object in a lane's private memory.
#[derive(Clone, Copy, Debug)]
pub struct StackObject {
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
}

/// A global variable or function whose address this function takes.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// Its name, without the `@`.
    pub name: Symbol,
    /// Where it lives.
    pub space: AddressSpace,
    /// Its size in bytes, or 0 when that is not known.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u32,
}

/// The name of a call that traps if its one operand holds in any lane. It exists to be written as IR.
pub const TRAP_IF: &str = "flatsel.trap.if";

/// What a call may do besides giving a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// Nothing.
    None,
    /// Read memory.
    Reads,
    /// Anything.
    Writes,
}

/// Whether a call's result is the same in all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniformity {
    /// Always.
    Uniform,
    /// When all its operands are.
    AsOperands,
    /// It may never be.
    Divergent,
}

/// What an [`Op::Call`](crate::Op::Call) calls.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// The full name, such as `llvm.fma.f32`, or the keyword of an instruction that has no [`Op`](crate::Op).
    pub name: Symbol,
    /// What it may do.
    pub effects: Effects,
    /// Whether its result is uniform.
    pub uniformity: Uniformity,
}

/// A function's string attributes, such as `"target-cpu"`. Functions with the same ones share them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(pub Vec<(String, String)>);

impl Attributes {
    /// The value of an attribute, which is empty when it is only present.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}
