//! The debugger's logic: why an access got its instruction, what is wrong with a set of patterns, and which
//! patterns some input reaches.
//!
//! Every answer comes from running the real matcher and selectors under a trace. This crate may not know about
//! terminals or files, and holds no second copy of how selection decides.

pub mod address;
mod author;
pub mod check;
pub mod compare;
pub mod coverage;
pub mod diff;
mod divergence;
pub mod document;
pub mod edits;
pub mod experiments;
pub mod explain;
mod expression;
pub mod graph;
mod hints;
mod holes;
mod ir_text;
pub mod patterns;
pub mod report;
mod rivals;
mod shape;
pub mod soundness;
pub mod suite;
pub mod symbols;
pub mod text;
mod ties;
pub mod tree;
pub mod waste;
mod witness;
