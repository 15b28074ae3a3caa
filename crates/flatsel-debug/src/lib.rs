//! The debugger's logic: why an access got its instruction, what is wrong with a set of patterns, and which
//! patterns some input reaches.
//!
//! Every answer comes from running the real matcher and selectors under a trace. This crate may not know about
//! terminals, files or other programs, and holds no second copy of how selection decides.

pub mod address;
pub mod check;
pub mod compare;
pub mod coverage;
mod divergence;
pub mod explain;
pub mod graph;
pub mod hints;
mod ir_text;
pub mod page;
pub mod patterns;
pub mod report;
mod shape;
pub mod suite;
pub mod text;
pub mod tree;
mod witness;
