//! A model of AMD GPU instructions, and a wave simulator that runs kernels on it.
//!
//! [`isa`] says what each instruction does for one lane. [`simulator`] runs whole kernels, and faults
//! wherever hardware would be free to give another answer.
//!
//! This crate judges code, so it may not know how the code was made: it depends on no other flatsel crate.

pub mod isa;
pub mod simulator;
