//! Takes one function through every stage.

use std::sync::{Arc, Mutex, PoisonError};

use flatsel_amdgpu::{Buffers, Rules, Subtarget, TargetError};
use flatsel_dag::Function;
use flatsel_llvm::{Module, Patch};

use crate::addresses::modes_of;
use crate::{Error, Level, Options, Prepared, Selection};

/// A subtarget, with the `"target-cpu"` and `"target-features"` attributes that chose it.
#[derive(Clone)]
struct Chosen {
    processor: Option<String>,
    features: Option<String>,
    target: Arc<Subtarget>,
    modes: flatsel_address::Target,
}

/// Selects functions. Any number of threads may share one.
pub struct Selector {
    options: Options,
    rules: Rules,
    chosen: Mutex<Vec<Chosen>>,
}

/// One thread's use of a [`Selector`], which keeps its buffers from function to function.
pub struct Worker<'s> {
    selector: &'s Selector,
    buffers: Buffers,
    /// A function that is done with, whose memory the next one is read into.
    spare: Function,
    last: Option<Chosen>,
}

impl Chosen {
    fn fits(&self, processor: Option<&str>, features: Option<&str>) -> bool {
        self.processor.as_deref() == processor && self.features.as_deref() == features
    }
}

impl Selector {
    /// Checks the options' processor and features.
    pub fn new(options: Options) -> Result<Self, TargetError> {
        Subtarget::check_features(&options.patterns, &options.features)?;
        let mut chosen = Vec::new();
        if let Some(processor) = &options.processor {
            let target = Arc::new(Subtarget::with_known_features(&options.patterns, processor, &options.features)?);
            chosen.push(Chosen { processor: None, features: None, modes: modes_of(&target), target });
        }
        Ok(Self { rules: options.rules(), options, chosen: Mutex::new(chosen) })
    }

    /// Its settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The subtarget of functions that have no attributes, if the options name a processor.
    pub fn default_target(&self) -> Option<Arc<Subtarget>> {
        self.choose(None, None)?.ok().map(|chosen| chosen.target)
    }

    /// A worker for the calling thread.
    pub fn worker(&self) -> Worker<'_> {
        Worker { selector: self, buffers: Buffers::default(), spare: Function::default(), last: None }
    }

    /// Selects one function. For many, a [`worker`](Self::worker) is quicker.
    pub fn select(&self, function: Function) -> Result<Selection, Error> {
        self.worker().select(function)
    }

    /// None when nothing names a processor.
    fn choose(&self, processor: Option<&str>, features: Option<&str>) -> Option<Result<Chosen, TargetError>> {
        let mut known = self.chosen.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chosen) = known.iter().find(|chosen| chosen.fits(processor, features)) {
            return Some(Ok(chosen.clone()));
        }
        let name = processor.or(self.options.processor.as_deref())?;
        let switches = format!("{},{}", self.options.features, features.unwrap_or_default());
        Some(Subtarget::with_known_features(&self.options.patterns, name, &switches).map(|target| {
            let (processor, features) = (processor.map(str::to_owned), features.map(str::to_owned));
            let chosen = Chosen { processor, features, modes: modes_of(&target), target: Arc::new(target) };
            known.push(chosen.clone());
            chosen
        }))
    }
}

impl Worker<'_> {
    /// The subtarget of a function. Its attributes win over the options.
    pub fn target(&mut self, function: &Function) -> Result<Arc<Subtarget>, Error> {
        Ok(self.choose(function)?.target.clone())
    }

    fn choose(&mut self, function: &Function) -> Result<&Chosen, Error> {
        // Front ends write these when they were told of no processor.
        let processor =
            function.attribute("target-cpu").filter(|name| !matches!(*name, "" | "generic" | "generic-hsa"));
        let features = function.attribute("target-features");
        let chosen = match self.last.take().filter(|last| last.fits(processor, features)) {
            Some(last) => last,
            None => {
                let chosen = self.selector.choose(processor, features).ok_or(Error::NoProcessor(function.span))?;
                chosen.map_err(|error| Error::Target(error, function.span))?
            }
        };
        Ok(self.last.insert(chosen))
    }

    /// Runs the first stage alone, which does nothing at `-O1`.
    pub fn optimise_addresses(&mut self, function: &mut Function) -> Result<flatsel_address::Report, Error> {
        let Options { level, assume_32bit_offsets: promise, explain_addresses, .. } = self.selector.options;
        if level == Level::O1 {
            return Ok(Default::default());
        }
        if !function.is_finished() {
            function.finish().map_err(flatsel_amdgpu::Error::from)?;
        }
        let modes = &self.choose(function)?.modes;
        if explain_addresses {
            return Ok(flatsel_address::explain(function, modes, promise));
        }
        flatsel_address::optimise(function, modes, promise);
        Ok(Default::default())
    }

    /// The changes to one function's text that give it better addresses. [`Module::patched`] applies them.
    pub fn patch(&mut self, module: &Module<'_>, index: usize) -> Result<Patch, Error> {
        module.patch(index, |function| self.optimise_addresses(function).map(drop))
    }

    /// Reads one function of a module, and runs every stage.
    pub fn read_and_select(&mut self, module: &Module<'_>, index: usize) -> Result<Selection, Error> {
        let mut function = std::mem::take(&mut self.spare);
        module.read_into(index, &mut function)?;
        self.select(function)
    }

    /// Takes back a selection that is no longer needed, so that the next one need not allocate.
    pub fn recycle(&mut self, selection: Selection) {
        self.spare = selection.function;
        self.buffers.recycle(selection.machine);
    }

    /// Runs every stage.
    pub fn select(&mut self, function: Function) -> Result<Selection, Error> {
        let prepared = self.prepare(function)?;
        self.select_prepared(prepared)
    }

    /// Runs the stages before matching. A backend may then edit the function.
    pub fn prepare(&mut self, mut function: Function) -> Result<Prepared, Error> {
        let target = self.target(&function)?;
        let addresses = self.optimise_addresses(&mut function)?;
        let report = flatsel_amdgpu::prepare(&target, &mut function, self.selector.rules)?;
        Ok(Prepared { target, function, report, addresses })
    }

    /// Matches patterns and emits instructions.
    pub fn select_prepared(&mut self, prepared: Prepared) -> Result<Selection, Error> {
        let Prepared { target, function, report, addresses } = prepared;
        let machine = flatsel_amdgpu::select(&target, &function, &mut self.buffers)?;
        Ok(Selection { target, function, machine, report, addresses })
    }
}
