//! The stock `.td` files, embedded so that every package that compiles them carries them.
//!
//! This crate is data. It may not know what the files mean.

/// The file that includes all the others.
pub const ROOT: &str = "AMDGPU.td";

macro_rules! embed {
    ($($name:literal,)*) => { &[$(($name, include_str!($name)),)*] };
}

/// Each file's name and text.
pub const FILES: &[(&str, &str)] = embed![
    "AMDGPU.td",
    "core.td",
    "registers.td",
    "features.td",
    "processors.td",
    "flat-formats.td",
    "flat-instructions.td",
    "flat-encodings.td",
    "fragments.td",
    "flat-pattern-classes.td",
    "flat-patterns.td",
    "flat-intrinsics.td",
    "lds-patterns.td",
    "arithmetic.td",
    "encodings.td",
    "llvm-base.td",
    "llvm-mapping.td",
];

/// The text of the file with this name.
pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(file, _)| *file == name).map(|(_, text)| *text)
}
