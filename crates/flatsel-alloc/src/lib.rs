//! The system's allocator, with huge pages for large blocks.
//!
//! A large function has tables of many megabytes. Huge pages save faults and TLB misses, which is 5% of the time for
//! a function of 150,000 instructions. A program that selects such functions can use this as its global allocator.
//!
//! This crate may not know about anything that is allocated.

#[cfg(target_os = "linux")]
mod linux;

/// On this system, the allocator is just the system's.
#[cfg(not(target_os = "linux"))]
pub use std::alloc::System as HugePages;

#[cfg(target_os = "linux")]
pub use linux::HugePages;
