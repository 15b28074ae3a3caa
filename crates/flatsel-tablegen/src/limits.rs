//! The limits past which evaluation is refused.

/// Bytes of text in all files together, counting a file each time that it is included.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Files read, counting a file each time that it is included.
pub const FILES: usize = 10_000;
/// Nesting of includes, statements, types, expressions and values.
pub const NESTING: u32 = 100;
/// Nesting of evaluation, through fields that use fields and classes that instantiate classes.
pub const RECURSION: u32 = 300;
/// Elements in one value, counting those of nested lists and dags.
pub const VALUE_SIZE: u32 = 1 << 20;
/// Fields, template arguments or superclasses of one record.
pub const MEMBERS: usize = 1000;
/// Width of a `bits` type.
pub const BITS: u32 = 4096;
/// Errors that one run reports.
pub const ERRORS: usize = 100;
/// Steps of evaluation. One step folds an operator, or copies a field or an element.
pub const STEPS: u64 = 10_000_000;
/// The same for a lazy evaluation, which is meant for a whole target of LLVM's.
pub const LAZY_STEPS: u64 = 200_000_000;
/// Nesting of a lazy evaluation. LLVM names its register tuples by a recursion over all 256 registers.
pub const LAZY_RECURSION: u32 = 10_000;
/// The stack that a thread needs for that much nesting, even in a debug build.
pub const LAZY_STACK_BYTES: usize = 256 << 20;
