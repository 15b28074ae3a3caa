//! A small compiler from kernels to AMDGPU code objects, with no help from LLVM.
//!
//! flatsel chooses addresses, selects every instruction from its stock patterns and this crate's, and encodes them.
//! Lowering, execution masks, register allocation and the ELF file are done here.
//!
//! A [`Compiler`] takes kernels from [`flatsel::dag::Builder`]:
//!
//! ```
//! use flatsel::dag::{AddressSpace, Builder, CallingConvention, Type};
//! use toy_backend::{Compiler, Output, Processor};
//!
//! let mut b = Builder::new("seven", CallingConvention::Kernel);
//! let (pointer, seven) = (b.parameter(Type::pointer(AddressSpace::GLOBAL)), b.constant(Type::I32, 7));
//! b.store(seven, pointer);
//! b.ret(&[]);
//! let bytes = Compiler::new(Processor::Gfx942).compile([b.finish()?], Output::CodeObject)?;
//! assert!(bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`compile`] and [`compile_to`] take LLVM IR text:
//!
//! ```
//! use toy_backend::{Options, Processor, compile};
//!
//! let source = b"define amdgpu_kernel void @k(ptr addrspace(1) %p) { store i32 7, ptr addrspace(1) %p  ret void }";
//! let options = Options { processor: Some(Processor::Gfx1100), kernel: None, optimise_addresses: true };
//! assert!(compile(source, &options)?.text.contains("global_store_b32"));
//! # Ok::<(), toy_backend::Error>(())
//! ```
//!
//! This crate may not know anything of flatsel beyond its public API.

mod abi;
mod compiler;
mod image;
mod lower;
mod machine;
mod processor;
mod selectors;

use std::ops::Range;

use flatsel::Module;
use flatsel::dag::{CallingConvention, Function, NodeId, Span};

pub use compiler::{Compiler, Output, Registers};
pub use flatsel_sim::simulator;
pub use processor::Processor;

/// What to compile, and how.
#[derive(Clone, Debug)]
pub struct Options {
    /// The processor, unless the kernels name one.
    pub processor: Option<Processor>,
    /// The one kernel to compile. Without it, all are.
    pub kernel: Option<String>,
    /// Whether flatsel first chooses better addresses.
    pub optimise_addresses: bool,
}

/// A compiled file.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The text, for `llvm-mc`.
    pub text: String,
    /// The processor that it is for.
    pub processor: Processor,
}

/// Why a file was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What stands in the way.
    pub message: String,
    /// The bytes of the source that it is about.
    pub span: Option<Range<usize>>,
}

impl Error {
    fn new(message: String, span: Span) -> Self {
        Error { message, span: Some(span.start as usize..span.end as usize) }
    }

    fn unsupported(function: &Function, node: NodeId, what: &str) -> Self {
        Self::new(
            format!("toyc does not support {what}"),
            function.origin(node).map_or(function.span, |origin| origin.span),
        )
    }
}

impl<Cause: Into<flatsel::Error>> From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        let error = cause.into();
        Error::new(error.to_string(), error.span())
    }
}

/// Compiles the kernels of a module of LLVM IR text to assembly.
pub fn compile(source: &[u8], options: &Options) -> Result<Assembly, Error> {
    let (bytes, processor) = compile_to(Output::Assembly, source, options, Registers::default())?;
    Ok(Assembly { text: String::from_utf8(bytes).expect("assembly is text"), processor })
}

/// Compiles the kernels of a module of LLVM IR text. It gives the file, and the processor that it is for.
pub fn compile_to(
    output: Output,
    source: &[u8],
    options: &Options,
    registers: Registers,
) -> Result<(Vec<u8>, Processor), Error> {
    let module = Module::parse(source)?;
    let (kernels, processor) = read_kernels(&module, options)?;
    let mut compiler = Compiler::with_settings(processor, options.optimise_addresses, registers);
    Ok((compiler.compile_from(Some(&module), kernels, output)?, processor))
}

/// The kernels that were asked for, and the one processor that they are for.
fn read_kernels(module: &Module, options: &Options) -> Result<(Vec<Function>, Processor), Error> {
    let is_wanted = |&index: &usize| options.kernel.as_deref().is_none_or(|name| module.function_name(index) == name);
    let (mut kernels, mut chosen) = (Vec::new(), None);
    for index in (0..module.function_count()).filter(is_wanted) {
        let function = module.function(index)?;
        if function.convention != CallingConvention::Kernel {
            continue;
        }
        let refuse = |message: &str| Error::new(message.to_owned(), function.span);
        let named = function.attribute("target-cpu").filter(|name| !name.is_empty() && !name.starts_with("generic"));
        let processor =
            named.map(str::parse).transpose().map_err(|message: String| refuse(&message))?.or(options.processor);
        let processor = processor.ok_or_else(|| refuse("this kernel names no processor: choose one with --mcpu"))?;
        if *chosen.get_or_insert(processor) != processor {
            return Err(refuse("this kernel is for another processor than those before it"));
        }
        kernels.push(function);
    }
    let named = options.kernel.as_ref().map_or(String::new(), |name| format!(" named `{name}`"));
    Ok((kernels, chosen.ok_or(Error { message: format!("the file has no kernel{named}"), span: None })?))
}
