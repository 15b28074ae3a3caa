//! The C API of flatsel. `include/flatsel.h` is written from this crate, and `docs/c-api.md` is its guide.
//!
//! C may put any number into an enum, so a field or a parameter that C fills is a `u32`, which is checked.
//!
//! This crate may not know anything of flatsel beyond its public API.

// The header states the one contract for pointers that every function shares.
#![allow(clippy::missing_safety_doc)]

mod access;
mod encode;
mod error;
mod query;
mod text;

use std::ffi::c_char;

use flatsel::{Level, Options, OwnedInstructionSet, Selector};

pub use access::*;
pub use encode::*;
pub use error::*;
pub use query::*;
pub use text::*;

/// A processor with its features and settings.
pub struct FlatselTarget {
    selector: Selector,
    instructions: OwnedInstructionSet,
}

/// The bits of `flatsel_target_new`'s flags.
#[repr(C)]
pub enum FlatselTargetFlag {
    /// Select addresses as they are written, as LLVM does.
    KeepAddresses = 1,
    /// Queries and rewrites may assume that each access lies within 4 GiB above its uniform pointer.
    AssumeNarrowOffsets = 2,
    /// The code runs under a system other than amdhsa, such as amdpal.
    OutsideHsa = 4,
}

/// Makes a target from a processor such as "gfx942", and features such as "+cumode", which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_target_new(
    processor: *const c_char,
    features: *const c_char,
    flags: u32,
    target: *mut *mut FlatselTarget,
) -> *mut FlatselError {
    let make = || {
        let has = |flag: FlatselTargetFlag| flags & flag as u32 != 0;
        let selector = Selector::new(Options {
            features: if features.is_null() { "" } else { unsafe { string(features, "features") }? }.to_owned(),
            level: if has(FlatselTargetFlag::KeepAddresses) { Level::O1 } else { Level::O2 },
            assume_32bit_offsets: has(FlatselTargetFlag::AssumeNarrowOffsets),
            outside_hsa: has(FlatselTargetFlag::OutsideHsa),
            // A library starts no threads behind its host's back.
            jobs: 1,
            ..Options::for_processor(unsafe { string(processor, "processor") }?)
        });
        let selector = selector.map_err(|error| FlatselError::new(FlatselErrorKind::Target, error))?;
        let subtarget = selector.default_target().expect("the options name a processor");
        let instructions = OwnedInstructionSet::new(subtarget).expect("the stock records are valid");
        Ok(Box::into_raw(Box::new(FlatselTarget { selector, instructions })))
    };
    unsafe { guard(target, make) }
}

/// Frees a target, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_target_free(target: *mut FlatselTarget) {
    if !target.is_null() {
        drop(unsafe { Box::from_raw(target) });
    }
}
