//! What is wrong with the text, and where.

use flatsel_dag::Span;

/// A fault in the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The cause.
    pub message: String,
    /// Its place, in bytes from the start of the text as it was given.
    pub span: Span,
}

/// The error is boxed so that results fit in registers.
pub(crate) type Result<T> = std::result::Result<T, Box<Error>>;

#[cold]
pub(crate) fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Error { message: message.into(), span }))
}
