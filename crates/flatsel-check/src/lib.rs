//! The judges of instruction selection, over one model of the hardware.
//!
//! [`evaluate`] runs a function and its selected instructions side by side, and [`generate`] makes functions for it.
//! With the feature `prove`, the module of that name proves addresses right with cvc5.
//!
//! This crate may not know how selection decides: it shares no code or records with the address
//! selectors or the optimiser, so that a mistake in them cannot hide itself.

pub mod evaluate;
pub mod generate;
#[cfg(feature = "prove")]
pub mod prove;
mod semantics;

pub use flatsel_sim::isa;

pub use semantics::meaning::{is_lacking, meaning};
