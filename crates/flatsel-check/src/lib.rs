//! The judges of instruction selection, over one model of the hardware.
//!
//! [`evaluate`] runs a function and its selected instructions side by side, and [`generate`] makes functions for it.
//!
//! This crate may not know how selection decides: it shares no code or records with the address
//! selectors or the optimiser, so that a mistake in them cannot hide itself.

pub mod evaluate;
pub mod generate;
pub mod isa;
mod semantics;
