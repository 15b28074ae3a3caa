//! Instruction selection for the FLAT, GLOBAL and SCRATCH loads, stores and atomics of AMD GPUs.
//!
//! Read LLVM IR with [`Module`], or make a function with [`dag::Builder`]. A [`Selector`] turns it into a
//! [`Selection`].
//!
//! ```
//! use flatsel::dag::{AddressSpace, Builder, CallingConvention, Flags, Op, Type};
//! use flatsel::{Options, Selector};
//!
//! // float load(global float *inreg base, uint bytes) { return *(base + bytes + 16); }
//! let mut b = Builder::new("load", CallingConvention::Device);
//! let base = b.uniform_parameter(Type::pointer(AddressSpace::GLOBAL));
//! let bytes = b.parameter(Type::I32);
//! let (wide, sixteen) = (b.cast(Op::ZExt, Type::I64, bytes), b.constant(Type::I64, 16));
//! let element = b.binary(Op::PtrAdd, base, wide, Flags::INBOUNDS);
//! let field = b.binary(Op::PtrAdd, element, sixteen, Flags::INBOUNDS);
//! let value = b.load(Type::F32, field);
//! b.ret(&[value]);
//!
//! let selection = Selector::new(Options::for_processor("gfx942"))?.select(b.finish()?)?;
//! let address = selection.accesses().find_map(|access| access.address).unwrap();
//! assert_eq!((address.instruction.name(), address.offset), ("GLOBAL_LOAD_DWORD_SADDR", 16));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Three Cargo features are on by default, and a JIT may leave out any of them: `reader` reads LLVM IR, `optimiser`
//! rewrites addresses at `-O2`, and `parallel` runs on rayon. The feature `unstable` adds every name of the inner
//! crates to [`dag`], [`amdgpu`] and the other modules. Those names may change in any release.
//!
//! This crate is the only one that runs threads. It may not know about terminals or files.

#[cfg(feature = "optimiser")]
mod addresses;
mod error;
mod exports;
#[cfg(feature = "reader")]
mod modules;
mod options;
mod owned;
pub mod query;
#[cfg(feature = "parallel")]
mod queue;
#[cfg(all(feature = "reader", feature = "optimiser"))]
mod rewrite;
mod selection;
mod selector;
mod threads;

pub use error::{Error, ErrorKind};
pub use exports::*;
pub use flatsel_amdgpu::{Patterns, Subtarget, real};
#[cfg(feature = "reader")]
pub use flatsel_llvm::Module;
pub use options::{Level, Options, Stage};
pub use owned::*;
#[cfg(all(feature = "reader", feature = "optimiser"))]
pub use rewrite::{Rewrite, rewrite_ir};
pub use selection::{Prepared, SelectedAccess, Selection};
pub use selector::{OwnedWorker, Selector, Worker};
