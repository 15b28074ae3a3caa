//! The judges of instruction selection, over one model of the hardware.
//!
//! This crate may not know how selection decides: it shares no code or records with the address
//! selectors or the optimiser, so that a mistake in them cannot hide itself.

pub mod isa;
