//! The sizes past which input is refused.

/// The bytes of one module.
pub const MODULE_BYTES: usize = 1 << 31;
/// How deeply types and constants may nest.
pub const NESTING: u32 = 128;
/// The bits of an integer type.
pub const INTEGER_BITS: u64 = 1 << 14;
/// The elements of a vector.
pub const VECTOR_ELEMENTS: u64 = 1 << 14;
/// The bits of a vector.
pub const VECTOR_BITS: u64 = 1 << 20;
/// The scalars and vectors in an aggregate that is used as a value. One that only lies in memory has no limit.
pub const AGGREGATE_MEMBERS: u64 = 1 << 14;
/// The elements, members and pieces of accesses that a function's vectors and aggregates may be taken apart into,
/// besides one for each byte of its text.
pub const EXPANSION: u64 = 1 << 20;
