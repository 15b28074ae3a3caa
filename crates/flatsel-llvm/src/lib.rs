//! LLVM IR text to [`flatsel_dag::Function`].
//!
//! [`Module::parse`] makes one quick pass that leaves function bodies unread. [`Module::function`] then reads
//! one body, and may be called from many threads at once.
//!
//! ```
//! let text = "define i32 @f(ptr addrspace(1) %p) { %v = load i32, ptr addrspace(1) %p  ret i32 %v }";
//! let module = flatsel_llvm::Module::parse(text.as_bytes())?;
//! assert_eq!(module.function(0)?.name, "f");
//! # Ok::<(), flatsel_llvm::Error>(())
//! ```
//!
//! This crate may not know about patterns, processors, files or threads.

mod attributes;
mod bytes;
mod debug_info;
mod error;
mod function;
mod initializer;
mod intrinsics;
mod layout;
mod lexer;
pub mod limits;
mod metadata;
mod module;
mod numbers;
mod types;
mod write;

pub use attributes::{PROMISE_ATTRIBUTE, SIGNED_PROMISE_ATTRIBUTE};
pub use debug_info::{SourceLocation, Variable};
pub use error::Error;
pub use function::Buffers;
pub use module::{Module, is_bitcode};
pub use types::IrType;
pub use write::{Dialect, Patch};
