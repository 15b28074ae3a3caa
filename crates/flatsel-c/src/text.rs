//! LLVM IR text: rewriting its addresses, and compiling it.

use std::ffi::c_char;

use flatsel::{Level, Module};
use toy_backend::{Options, Output, Registers};

use crate::error::{Outcome, choose, guard, reference, slice};
use crate::{FlatselError, FlatselErrorKind, FlatselTarget};

/// Bytes that the library made. Free them with `flatsel_bytes_free`.
#[repr(C)]
pub struct FlatselBytes {
    /// The bytes. A NUL follows them, so text can be used as a string.
    pub data: *mut u8,
    /// How many, without that NUL.
    pub size: usize,
}

impl FlatselBytes {
    fn new(mut bytes: Vec<u8>) -> Self {
        bytes.push(0);
        Self { size: bytes.len() - 1, data: Box::into_raw(bytes.into_boxed_slice()).cast() }
    }
}

/// Frees bytes, or does nothing if their `data` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_bytes_free(bytes: FlatselBytes) {
    if !bytes.data.is_null() {
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes.data, bytes.size + 1)) });
    }
}

/// What `flatsel_compile_ir` writes.
#[repr(C)]
pub enum FlatselFileKind {
    /// A linked ELF file that a runtime can load.
    CodeObject,
    /// A relocatable ELF file.
    Object,
    /// Text for llvm-mc.
    Assembly,
}

fn located(error: flatsel::Error, text: &[u8]) -> FlatselError {
    let offset = error.span().start as usize;
    FlatselError::from(error).at(text, offset)
}

/// Gives IR text with better addresses, to be compiled exactly as `text` would have been.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_rewrite_ir(
    target: *const FlatselTarget,
    text: *const c_char,
    size: usize,
    rewritten: *mut FlatselBytes,
) -> *mut FlatselError {
    let rewrite = || {
        let (target, text) = unsafe { (reference(target, "target")?, slice(text.cast::<u8>(), size, "text")?) };
        flatsel::rewrite_ir(text, target.selector.options())
            .map(FlatselBytes::new)
            .map_err(|error| located(error, text))
    };
    unsafe { guard(rewritten, rewrite) }
}

/// Compiles the kernels of IR text with the toy backend, to a file of a FlatselFileKind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_compile_ir(
    target: *const FlatselTarget,
    text: *const c_char,
    size: usize,
    kind: u32,
    file: *mut FlatselBytes,
) -> *mut FlatselError {
    unsafe { guard(file, || compile(reference(target, "target")?, slice(text.cast(), size, "text")?, kind)) }
}

fn compile(target: &FlatselTarget, text: &[u8], kind: u32) -> Outcome<FlatselBytes> {
    let output = choose(&[Output::CodeObject, Output::Object, Output::Assembly], kind, "FlatselFileKind")?;
    let (settings, name) = (target.selector.options(), target.instructions.get().subtarget().name());
    let refuse = |message: String| FlatselError::new(FlatselErrorKind::Target, message);
    if settings.outside_hsa || !settings.features.is_empty() {
        return Err(refuse("the toy backend compiles only for amdhsa, with a processor's default features".to_owned()));
    }
    let processor = name.parse().map_err(refuse)?;
    let options = Options { processor: Some(processor), kernel: None, optimise_addresses: settings.level != Level::O1 };
    match toy_backend::compile_to(output, text, &options, Registers::default()) {
        Ok((bytes, found)) if found == processor => Ok(FlatselBytes::new(bytes)),
        Ok((_, found)) => Err(refuse(format!("the kernels are for {}, and the target is {name}", found.name()))),
        Err(error) => {
            // The toy's errors have no kinds, so the reader is asked whether the text is at fault.
            let reads = |module: Module| (0..module.function_count()).all(|index| module.function(index).is_ok());
            let kind = if Module::parse(text).is_ok_and(reads) {
                FlatselErrorKind::Unsupported
            } else {
                FlatselErrorKind::Read
            };
            let failure = FlatselError::new(kind, &error);
            Err(match error.span {
                Some(span) => failure.at(text, span.start),
                None => failure,
            })
        }
    }
}
