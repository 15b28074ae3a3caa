//! Seeded random functions in LLVM IR, for property tests and benchmarks.
//!
//! ```
//! use flatsel_check::generate::{Generator, Style};
//!
//! let generator = Generator::new(Style::Rich, 7);
//! assert_eq!(generator.module(0..10).matches("\ndefine ").count(), 10);
//! assert!(generator.module(0..10).contains(&generator.function(3)));
//! ```

mod accesses;
mod control;
mod matrix;
mod runnable;
mod traps;
mod values;
mod writer;

use std::ops::Range;

use fastrand::Rng;

use writer::Writer;

/// What the functions are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// One access each: a random point of operation, type, address space, address shape and offset.
    Matrix,
    /// Several accesses, with branches, loops, guards, odd types, copies and atomics that need expansion,
    /// and variables that only some lanes set. Some have the control-flow intrinsics that
    /// llc's structuriser leaves.
    Rich,
    /// Kernels with no undefined behaviour and no races, whose buffers can be compared after a run. The comment
    /// `; run: ...` before each one has the arguments that `toyc run` needs for it.
    Runnable,
}

/// A numbered, endless series of functions. Each depends only on the settings and its number.
#[derive(Clone, Debug)]
pub struct Generator {
    style: Style,
    seed: u64,
    processor: String,
}

/// What follows the functions of a module.
const METADATA: &str = "!0 = !{}\n!1 = !{i32 5, i32 6}\n!2 = !{i32 1}\n!3 = !{i32 64, i32 2, i32 1}\n";

impl Generator {
    /// Functions that suit every processor.
    pub fn new(style: Style, seed: u64) -> Self {
        Self { style, seed, processor: String::new() }
    }

    /// Leaves out of the matrix what llc 22 gets wrong on this processor, and adds its intrinsics to rich functions.
    pub fn for_processor(self, name: &str) -> Self {
        Self { processor: name.to_owned(), ..self }
    }

    /// One function's definition. It refers to the metadata of a [`module`](Self::module).
    pub fn function(&self, number: u64) -> String {
        let seed = Rng::with_seed(self.seed).u64(..) ^ number.wrapping_mul(0xd6e8_feb8_6659_fd93);
        let writer = Writer::new(Rng::with_seed(seed), &self.processor);
        match self.style {
            Style::Matrix => matrix::function(writer, number),
            Style::Rich => control::function(writer, number),
            Style::Runnable => runnable::kernel(writer, number),
        }
    }

    /// A module of the functions with these numbers.
    pub fn module(&self, numbers: Range<u64>) -> String {
        let mut text =
            "target triple = \"amdgcn-amd-amdhsa\"\n\n@shared = addrspace(3) global [16384 x i8] poison, align 16\n\n"
                .to_owned();
        text.extend(numbers.map(|number| self.function(number)));
        text + METADATA
    }
}
