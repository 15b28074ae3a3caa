//! Everything that can go wrong between text and machine code.

use flatsel_amdgpu::TargetError;
use flatsel_dag::Span;

/// Why a function was not selected.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The text is not valid LLVM IR.
    #[error(transparent)]
    Read(#[from] flatsel_llvm::Error),
    /// Neither the options nor the function name a processor.
    #[error("no processor was chosen, and the function has no \"target-cpu\"")]
    NoProcessor(Span),
    /// The function's attributes name a processor that is not known.
    #[error("{0}")]
    Target(TargetError, Span),
    /// The function breaks a rule of the DAG, or has an access that cannot be selected.
    #[error(transparent)]
    Select(#[from] flatsel_amdgpu::Error),
}

impl Error {
    /// The bytes of the source that it is about. A function that was built has none, and gives an empty span.
    pub fn span(&self) -> Span {
        match self {
            Self::Read(error) => error.span,
            Self::NoProcessor(span) | Self::Target(_, span) => *span,
            Self::Select(error) => error.span,
        }
    }

    /// Details, such as the patterns that came nearest to an access.
    pub fn notes(&self) -> &[String] {
        match self {
            Self::Select(error) => &error.notes,
            _ => &[],
        }
    }
}
