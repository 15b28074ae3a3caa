//! A small compiler from LLVM IR kernels to AMDGPU assembly, and a simulator that runs them.

pub mod simulator;
