//! The evaluator and the prover, on generated functions and on planted faults.

mod campaign;
mod evaluator;
mod faults;
#[cfg(feature = "prove")]
mod prover;
#[cfg(feature = "prove")]
mod refinement;
mod structured;
