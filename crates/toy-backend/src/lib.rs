//! A small compiler from LLVM IR kernels to AMDGPU assembly, and a [`simulator`] that runs them.
//!
//! flatsel reads the IR, chooses addresses and selects every instruction, from its stock patterns
//! and this crate's. Lowering, execution masks, register allocation and printing are done here.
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
mod descriptor;
mod lower;
mod machine;
mod processor;
mod selectors;

use std::ops::Range;
use std::sync::Arc;

use flatsel::dag::{AddressSpace, CallingConvention, Function, NodeId, Span};
use flatsel::{Level, Module, Selector, Worker};
use rustc_hash::FxHashMap;

use abi::Abi;
use descriptor::Kernel;
pub use flatsel_sim::simulator;
use machine::Target;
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

/// Compiles the kernels of a module of LLVM IR text.
pub fn compile(source: &[u8], options: &Options) -> Result<Assembly, Error> {
    let module = Module::parse(source)?;
    let (kernels, processor) = read_kernels(&module, options)?;
    let selector = Selector::new(flatsel::Options {
        // Whole registers hold 16-bit values here, so the allocator need not know of halves.
        features: "-real-true16".to_owned(),
        level: if options.optimise_addresses { Level::O2 } else { Level::O1 },
        patterns: selectors::patterns(),
        ..flatsel::Options::for_processor(processor.name())
    });
    let selector = selector.expect("the built-in patterns know all three processors");
    let subtarget = selector.default_target().expect("the options name a processor");
    let mut file = File {
        module: &module,
        worker: selector.worker(),
        target: Target::new(processor, &subtarget),
        text: String::new(),
        metadata: String::new(),
        data: FxHashMap::default(),
    };
    _ = descriptor::write_header(&mut file.text, processor);
    kernels.into_iter().try_for_each(|kernel| file.add_kernel(kernel))?;
    _ = descriptor::write_footer(&mut file.text, processor, &file.metadata);
    Ok(Assembly { text: file.text, processor })
}

/// The kernels that were asked for, and the one processor that they are for.
fn read_kernels(module: &Module, options: &Options) -> Result<(Vec<Function>, Processor), Error> {
    let is_wanted = |&index: &usize| options.kernel.as_deref().is_none_or(|name| module.function_name(index) == name);
    let (mut kernels, mut chosen) = (Vec::new(), None);
    for index in (0..module.function_count()).filter(is_wanted) {
        let mut function = module.function(index)?;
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
        if processor.lanes() == 32
            && function.attribute("target-features").is_some_and(|list| list.contains("+wavefrontsize64"))
        {
            return Err(refuse("toyc does not support wave64 on this processor"));
        }
        // The descriptor asks for the default modes, so selection must assume those.
        function
            .attributes
            .iter_mut()
            .for_each(|list| Arc::make_mut(list).0.retain(|(key, _)| !key.starts_with("target-")));
        kernels.push(function);
    }
    let named = options.kernel.as_ref().map_or(String::new(), |name| format!(" named `{name}`"));
    Ok((kernels, chosen.ok_or(Error { message: format!("the file has no kernel{named}"), span: None })?))
}

/// The output, as it grows.
struct File<'a> {
    module: &'a Module<'a>,
    worker: Worker<'a>,
    target: Target<'a>,
    text: String,
    metadata: String,
    /// The number of each global variable that has been written.
    data: FxHashMap<String, usize>,
}

impl File<'_> {
    fn add_kernel(&mut self, mut function: Function) -> Result<(), Error> {
        if !descriptor::is_plain(&function.name) {
            return Err(Error::new(
                "toyc does not support a kernel's name that needs quotes".to_owned(),
                function.span,
            ));
        }
        if function.cfg().is_irreducible() {
            return Err(Error::new("toyc does not support irreducible control flow".to_owned(), function.span));
        }
        let processor = self.target.processor;
        lower::expand_control_flow(&mut function)?;
        let mut prepared = self.worker.prepare(function)?;
        let mut abi = Abi::new(&prepared.function)?;
        lower::lower(&mut prepared.function, processor, &mut abi)?;
        let selection = self.worker.select_prepared(prepared)?;

        let function = &selection.function;
        let data = self.add_globals(function)?;
        let (code, registers) = machine::finish(&self.target, function, &selection.machine, &abi, &data)?;
        let kernel = Kernel { function, abi: &abi, processor, registers };
        _ = kernel.write_code(&mut self.text, &code).and(kernel.write_metadata(&mut self.metadata));
        Ok(())
    }

    /// Writes the variables that a kernel is the first to use, and gives the number of each of its globals.
    fn add_globals(&mut self, function: &Function) -> Result<Vec<usize>, Error> {
        let mut numbers = Vec::new();
        for global in function.globals() {
            let (name, next) = (function.text(global.name), self.data.len());
            let number = *self.data.entry(name.to_owned()).or_insert(next);
            if number == next && matches!(global.space, AddressSpace::GLOBAL | AddressSpace::CONSTANT) {
                let undefined =
                    || Error::new(format!("toyc does not support `{name}`, which another file defines"), function.span);
                let bytes = self.module.initializer(name)?.ok_or_else(undefined)?;
                let exported = (global.space == AddressSpace::GLOBAL && descriptor::is_plain(name)).then_some(name);
                _ = descriptor::write_data(&mut self.text, number, exported, global.align, &bytes);
            }
            numbers.push(number);
        }
        Ok(numbers)
    }
}
