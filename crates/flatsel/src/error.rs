//! Everything that can go wrong between text and machine code.

use flatsel_amdgpu::TargetError;
use flatsel_dag::Span;

/// Why a function was not selected.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not valid LLVM IR.
    #[cfg(feature = "reader")]
    #[error(transparent)]
    Read(#[from] flatsel_llvm::Error),
    /// Neither the options nor the function name a processor.
    #[error("no processor was chosen, and the function has no \"target-cpu\"")]
    NoProcessor(Span),
    /// The function's attributes name a processor that is not known.
    #[error("{0}")]
    Target(TargetError, Span),
    /// The function breaks a rule of the DAG.
    #[error(transparent)]
    Invalid(#[from] flatsel_dag::Error),
    /// The function has an access that cannot be selected.
    #[error(transparent)]
    Select(#[from] flatsel_amdgpu::Error),
}

/// The kinds of [`Error`], for a program that acts on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not valid LLVM IR.
    Read,
    /// The processor is missing or unknown, or a feature is.
    Target,
    /// The function breaks a rule of the DAG.
    Invalid,
    /// The function is valid, but the processor has no way to make one of its accesses.
    Unsupported,
}

impl Error {
    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        match self {
            #[cfg(feature = "reader")]
            Self::Read(_) => ErrorKind::Read,
            Self::NoProcessor(_) | Self::Target(..) => ErrorKind::Target,
            Self::Invalid(_) => ErrorKind::Invalid,
            Self::Select(_) => ErrorKind::Unsupported,
        }
    }

    /// The bytes of the source that it is about. A function that was built has none, and gives an empty span.
    pub fn span(&self) -> Span {
        match self {
            #[cfg(feature = "reader")]
            Self::Read(error) => error.span,
            Self::NoProcessor(span) | Self::Target(_, span) => *span,
            Self::Invalid(error) => error.span,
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
