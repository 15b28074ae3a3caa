//! What nodes and machine instructions mean in one lane, written once for the evaluator and the prover.

#[cfg_attr(not(feature = "prove"), allow(dead_code, reason = "only the prover judges uniformity in IR"))]
pub(crate) mod definedness;
pub(crate) mod instructions;
pub(crate) mod meaning;
pub(crate) mod nodes;
pub(crate) mod pointers;
pub(crate) mod uniformity;
mod wide;

pub(crate) use wide::Wide;
