//! Takes kernels through every step, into one file.

use std::sync::Arc;

use flatsel::dag::{AddressSpace, CallingConvention, Function};
use flatsel::{Level, Module, OwnedInstructionSet, OwnedWorker, Selector};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::Abi;
use crate::image::{Image, is_plain};
use crate::machine::{self, Target};
use crate::{Error, Processor, lower, selectors};

/// A global's alignment pads the file, so it is bounded.
const LARGEST_ALIGNMENT: u32 = 1 << 21;

/// The kind of file to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Text for `llvm-mc`: a `.s` file.
    Assembly,
    /// A relocatable ELF file: a `.o` file.
    Object,
    /// A linked ELF file that a runtime can load: a `.hsaco` file.
    CodeObject,
}

/// Settings of the register allocator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    /// Spill rather than use more VGPRs than this. It is raised to [`FEWEST_VGPRS`](Self::FEWEST_VGPRS).
    pub max_vgprs: Option<u32>,
    /// The same for SGPRs.
    pub max_sgprs: Option<u32>,
    /// Whether an independent checker follows every value through the allocation, which takes time.
    pub check: bool,
}

impl Registers {
    /// Enough VGPRs for the operands of any one instruction.
    pub const FEWEST_VGPRS: u32 = 16;
    /// Enough SGPRs for those, and for what the launch fills.
    pub const FEWEST_SGPRS: u32 = 24;
}

/// Compiles kernels for one processor. Making one costs more than a small kernel does, so keep it.
pub struct Compiler {
    processor: Processor,
    registers: Registers,
    worker: OwnedWorker,
    instructions: OwnedInstructionSet,
}

/// The file that is being written.
struct File<'a> {
    module: Option<&'a Module<'a>>,
    image: Image,
    /// The number of each global variable that has been written.
    globals: FxHashMap<String, usize>,
    symbols: FxHashSet<String>,
}

impl Compiler {
    /// A compiler that chooses better addresses, and uses as many registers as a kernel can have.
    pub fn new(processor: Processor) -> Self {
        Self::with_settings(processor, true, Registers::default())
    }

    /// A compiler with other settings.
    pub fn with_settings(processor: Processor, optimise_addresses: bool, registers: Registers) -> Self {
        let selector = Selector::new(flatsel::Options {
            // Whole registers hold 16-bit values here, so the allocator need not know of halves.
            features: "-real-true16".to_owned(),
            level: if optimise_addresses { Level::O2 } else { Level::O1 },
            patterns: selectors::patterns(),
            ..flatsel::Options::for_processor(processor.name())
        });
        let selector = selector.expect("the built-in patterns know every processor");
        let subtarget = selector.default_target().expect("the options name a processor");
        let instructions = OwnedInstructionSet::new(subtarget).expect("the built-in records are valid");
        Compiler { processor, registers, worker: selector.into_worker(), instructions }
    }

    /// Compiles kernels into one file, and gives its bytes.
    pub fn compile(&mut self, kernels: impl IntoIterator<Item = Function>, output: Output) -> Result<Vec<u8>, Error> {
        self.compile_from(None, kernels, output)
    }

    /// `module` has the first values of the global variables.
    pub(crate) fn compile_from(
        &mut self,
        module: Option<&Module>,
        kernels: impl IntoIterator<Item = Function>,
        output: Output,
    ) -> Result<Vec<u8>, Error> {
        let (globals, symbols) = Default::default();
        let mut file = File { module, image: Image::new(self.processor, output), globals, symbols };
        for kernel in kernels {
            self.add_kernel(&mut file, kernel)?;
        }
        if file.symbols.is_empty() {
            return Err(Error { message: "there is no kernel to compile".to_owned(), span: None });
        }
        Ok(file.image.finish())
    }

    fn add_kernel(&mut self, file: &mut File, mut function: Function) -> Result<(), Error> {
        self.admit(&mut function)?;
        file.claim(function.name.clone(), &function)?;
        file.claim(format!("{}.kd", function.name), &function)?;
        lower::expand_control_flow(&mut function)?;
        let mut prepared = self.worker.prepare(function)?;
        let mut abi = Abi::new(&prepared.function, self.processor)?;
        lower::lower(&mut prepared.function, self.processor, &mut abi)?;
        let selection = self.worker.select_prepared(prepared)?;

        let function = &selection.function;
        if abi.uses_hidden_arguments && file.module.is_some_and(|module| module.has_named_metadata("llvm.printf.fmts"))
        {
            return Err(refusal(function, "the buffer of `printf`, which this kernel's hidden arguments would hold"));
        }
        let data = file.add_globals(function)?;
        let target =
            Target { processor: self.processor, instructions: self.instructions.get(), registers: self.registers };
        file.image.add_kernel(function, &abi, |text| machine::finish(target, &selection, &abi, &data, text))
    }

    /// Refuses what cannot be compiled at all, and drops the attributes that would choose another target.
    fn admit(&self, function: &mut Function) -> Result<(), Error> {
        if !function.is_finished() {
            function.finish()?;
        }
        let has_feature = |name| function.attribute("target-features").is_some_and(|list| list.contains(name));
        let processor =
            function.attribute("target-cpu").filter(|name| !name.is_empty() && !name.starts_with("generic"));
        let obstacles = [
            (function.convention != CallingConvention::Kernel, "a function that is not a kernel"),
            (!is_plain(&function.name), "a kernel's name that needs quotes"),
            (function.cfg().is_irreducible(), "irreducible control flow"),
            (self.processor.lanes() == 32 && has_feature("+wavefrontsize64"), "wave64 on this processor"),
            (processor.is_some_and(|name| name != self.processor.name()), "kernels for several processors in one file"),
        ];
        if let Some((_, what)) = obstacles.into_iter().find(|&(applies, _)| applies) {
            return Err(refusal(function, what));
        }
        // The descriptor asks for the default modes, so selection must assume those.
        if let Some(attributes) = &mut function.attributes {
            Arc::make_mut(attributes).0.retain(|(key, _)| !key.starts_with("target-"));
        }
        Ok(())
    }
}

fn refusal(function: &Function, what: &str) -> Error {
    Error::new(format!("toyc does not support {what}"), function.span)
}

impl File<'_> {
    fn claim(&mut self, symbol: String, function: &Function) -> Result<(), Error> {
        match self.symbols.replace(symbol) {
            Some(symbol) => Err(Error::new(format!("the file would have two symbols named `{symbol}`"), function.span)),
            None => Ok(()),
        }
    }

    /// Writes the variables that a kernel is the first to use, and gives the number of each of its globals.
    fn add_globals(&mut self, function: &Function) -> Result<Vec<usize>, Error> {
        let mut numbers = Vec::new();
        for global in function.globals() {
            let name = function.text(global.name);
            if matches!(global.space, AddressSpace::GLOBAL | AddressSpace::CONSTANT) && !self.globals.contains_key(name)
            {
                let bytes = self.module.map(|module| module.initializer(name)).transpose()?.flatten();
                let bytes = bytes.ok_or_else(|| refusal(function, &format!("`{name}`, which another file defines")))?;
                if global.align > LARGEST_ALIGNMENT {
                    return Err(refusal(function, &format!("an alignment above {LARGEST_ALIGNMENT}, as `{name}` has")));
                }
                // A writable variable keeps its name, so that the host can find it.
                let exported = (global.space == AddressSpace::GLOBAL && is_plain(name)).then_some(name);
                if exported.is_some() {
                    self.claim(name.to_owned(), function)?;
                }
                self.globals.insert(name.to_owned(), self.image.add_global(exported, global.align, &bytes));
            }
            // Nothing asks for the number of a variable in LDS.
            numbers.push(self.globals.get(name).copied().unwrap_or(usize::MAX));
        }
        Ok(numbers)
    }
}
