//! Runs LLVM's programs with flatsel's better addresses: llc, the linker, the disassembler, and clang with a plugin.
//!
//! It links no LLVM, and holds no logic of rewriting, which is [`flatsel::Selector::rewrite`]. It may not know about
//! terminals.

mod assembly;
mod compile;
mod container;
mod llc;
pub mod plugin;
mod program;

pub use assembly::{Figures, measure};
pub use compile::{Compiled, FileType, Job};
pub use container::{Part, unpack};
pub use llc::{Llc, link};

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program is missing or has failed, or the input does not suit the job. Lines after the first are details.
    #[error("{0}")]
    Message(String),
    /// The input has errors.
    #[error("{}", .0[0])]
    Input(Vec<flatsel::Error>),
    /// What llc's IR passes made of the input has errors.
    #[error("{}", errors[0])]
    Prepared {
        /// The text that the errors' spans refer to.
        text: Vec<u8>,
        /// There is at least one.
        errors: Vec<flatsel::Error>,
    },
}

impl From<flatsel::amdgpu::TargetError> for Error {
    fn from(error: flatsel::amdgpu::TargetError) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<flatsel::llvm::Error> for Error {
    fn from(error: flatsel::llvm::Error) -> Self {
        Self::Input(vec![error.into()])
    }
}
