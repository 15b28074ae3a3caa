//! Errors, and the checks that stand between C and Rust.

use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a call failed.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlatselErrorKind {
    /// An argument is NULL or out of range, or a query is ill-typed.
    Argument = 1,
    /// The text is not valid LLVM IR.
    Read,
    /// The processor or a feature is unknown, or the call does not serve that processor.
    Target,
    /// The input is valid, but cannot be selected or compiled.
    Unsupported,
    /// An operand does not fit its instruction.
    Encode,
    /// flatsel has a bug. The target can still be used.
    Internal,
}

/// A failure. Free it with `flatsel_error_free`.
#[repr(C)]
pub struct FlatselError {
    /// Its kind.
    pub kind: FlatselErrorKind,
    /// The line of IR text that it is about, from 1, or else 0.
    pub line: u32,
    /// What went wrong, in UTF-8.
    pub message: *mut c_char,
}

pub(crate) type Outcome<T> = Result<T, FlatselError>;

impl FlatselError {
    pub(crate) fn new(kind: FlatselErrorKind, message: impl Display) -> Self {
        let message = CString::new(message.to_string().replace('\0', "\\0")).expect("no NUL is left");
        Self { kind, line: 0, message: message.into_raw() }
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(FlatselErrorKind::Argument, message)
    }

    /// Notes the line of `text` that holds the byte at `offset`.
    pub(crate) fn at(mut self, text: &[u8], offset: usize) -> Self {
        self.line = 1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count() as u32;
        self
    }
}

impl Drop for FlatselError {
    fn drop(&mut self) {
        // SAFETY: `new` made the string, and C only reads it.
        drop(unsafe { CString::from_raw(self.message) });
    }
}

impl From<flatsel::Error> for FlatselError {
    fn from(error: flatsel::Error) -> Self {
        let kind = match error.kind() {
            flatsel::ErrorKind::Read => FlatselErrorKind::Read,
            flatsel::ErrorKind::Target => FlatselErrorKind::Target,
            flatsel::ErrorKind::Invalid => FlatselErrorKind::Argument,
            _ => FlatselErrorKind::Unsupported,
        };
        Self::new(kind, error)
    }
}

/// Frees an error, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_error_free(error: *mut FlatselError) {
    if !error.is_null() {
        drop(unsafe { Box::from_raw(error) });
    }
}

/// Runs the body of a call and stores its value in `output`. A panic becomes an error, and never reaches C.
pub(crate) unsafe fn guard<T>(output: *mut T, body: impl FnOnce() -> Outcome<T>) -> *mut FlatselError {
    let error = match catch_unwind(AssertUnwindSafe(|| if output.is_null() { Err(null("the output")) } else { body() }))
    {
        Ok(Ok(value)) => {
            unsafe { output.write(value) };
            return std::ptr::null_mut();
        }
        Ok(Err(error)) => error,
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            FlatselError::new(
                FlatselErrorKind::Internal,
                format!("a bug in flatsel: {}", message.unwrap_or("it panicked")),
            )
        }
    };
    Box::into_raw(Box::new(error))
}

fn null(name: &str) -> FlatselError {
    FlatselError::argument(format!("{name} is NULL"))
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if pointer.is_null() { Err(null(name)) } else { Ok(unsafe { std::slice::from_raw_parts(pointer, count) }) }
}

pub(crate) unsafe fn string<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| FlatselError::argument(format!("{name} is not UTF-8")))
}

/// The entry that a number from C stands for. `table` is in the order of the C enum.
pub(crate) fn choose<T: Copy>(table: &[T], number: u32, name: &str) -> Outcome<T> {
    table.get(number as usize).copied().ok_or_else(|| FlatselError::argument(format!("{number} is not a {name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_leaves_the_output_alone() {
        let mut output = 7;
        let error = unsafe { Box::from_raw(guard(&mut output, || panic!("planted"))) };
        assert_eq!((error.kind, output), (FlatselErrorKind::Internal, 7));
        assert_eq!(unsafe { CStr::from_ptr(error.message) }, c"a bug in flatsel: planted");
    }
}
