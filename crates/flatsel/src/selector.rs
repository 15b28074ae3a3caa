//! Takes one function through every stage.

use std::sync::{Arc, Mutex, PoisonError};

use flatsel_amdgpu::{Buffers, Rules, Subtarget, TargetError};
use flatsel_dag::{Attributes, Function};
use flatsel_llvm::{Module, Patch};

use crate::addresses::modes_of;
use crate::parallel::{BATCH_BYTES, batches};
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
    reading: flatsel_llvm::Buffers,
    buffers: Buffers,
    /// Selections that are done with, whose memory the next ones get.
    spare: Vec<Selection>,
    /// The last choice, and the attributes of the function that it was made for.
    last: Option<(Chosen, Option<Arc<Attributes>>)>,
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
        Worker {
            selector: self,
            reading: Default::default(),
            buffers: Buffers::default(),
            spare: Vec::new(),
            last: None,
        }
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

/// A stage that works on a selection where it lies.
type Stage<'s> = fn(&mut Worker<'s>, &mut Selection) -> Result<(), Error>;

impl<'s> Worker<'s> {
    /// The subtarget of a function. Its attributes win over the options.
    pub fn target(&mut self, function: &Function) -> Result<Arc<Subtarget>, Error> {
        Ok(self.choose(function)?.target.clone())
    }

    #[inline]
    fn choose(&mut self, function: &Function) -> Result<&Chosen, Error> {
        let address = |attributes: &Option<Arc<Attributes>>| attributes.as_ref().map(Arc::as_ptr);
        if self.last.as_ref().is_none_or(|(_, attributes)| address(attributes) != address(&function.attributes)) {
            self.last = Some((self.choose_again(function)?, function.attributes.clone()));
        }
        Ok(&self.last.as_ref().expect("a choice has been made").0)
    }

    #[inline(never)]
    fn choose_again(&mut self, function: &Function) -> Result<Chosen, Error> {
        // Front ends write these when they were told of no processor.
        let processor =
            function.attribute("target-cpu").filter(|name| !matches!(*name, "" | "generic" | "generic-hsa"));
        let features = function.attribute("target-features");
        if let Some((last, _)) = self.last.take().filter(|(last, _)| last.fits(processor, features)) {
            return Ok(last);
        }
        let chosen = self.selector.choose(processor, features).ok_or(Error::NoProcessor(function.span))?;
        chosen.map_err(|error| Error::Target(error, function.span))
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

    /// Reads one function of a module into new memory.
    pub(crate) fn read_new(&mut self, module: &Module<'_>, index: usize) -> Result<Function, Error> {
        let mut function = Function::default();
        module.read_into(index, &mut function, &mut self.reading)?;
        Ok(function)
    }

    /// Reads and selects some functions of a module, and lends each outcome to `visit`, in order.
    ///
    /// This is the quickest way: it hardly allocates, and takes several small functions through one stage while that
    /// stage's code is in the processor's caches.
    pub fn select_each(
        &mut self,
        module: &Module<'_>,
        functions: &[usize],
        mut visit: impl FnMut(usize, Result<&Selection, &Error>),
    ) {
        let mut slots = std::mem::take(&mut self.spare);
        // Each function's slot. One that cannot be read takes none.
        let mut outcomes: Vec<Result<usize, Box<Error>>> = Vec::new();
        for batch in batches(module, functions, BATCH_BYTES) {
            let mut used = 0;
            for &index in batch {
                let outcome = self.read(module, index, &mut slots, used).map(|()| used).map_err(Box::new);
                used += usize::from(outcome.is_ok());
                outcomes.push(outcome);
            }
            let optimise = (self.selector.options.level != Level::O1).then_some(Self::optimise_stage as Stage<'s>);
            for stage in optimise.into_iter().chain([Self::prepare_stage as Stage<'s>, Self::select_stage]) {
                for outcome in &mut outcomes {
                    if let Ok(slot) = *outcome
                        && let Err(error) = stage(self, &mut slots[slot])
                    {
                        *outcome = Err(Box::new(error));
                    }
                }
            }
            for (&index, outcome) in batch.iter().zip(&outcomes) {
                visit(index, outcome.as_ref().map(|&slot| &slots[slot]).map_err(|error| &**error));
            }
            outcomes.clear();
        }
        self.spare = slots;
    }

    /// Reads a function into the slot with this number, which may be the next new one.
    fn read(
        &mut self,
        module: &Module<'_>,
        index: usize,
        slots: &mut Vec<Selection>,
        slot: usize,
    ) -> Result<(), Error> {
        let Some(selection) = slots.get_mut(slot) else {
            let function = self.read_new(module, index)?;
            let (machine, report, addresses) = Default::default();
            slots.push(Selection { target: self.target(&function)?, function, machine, report, addresses });
            return Ok(());
        };
        module.read_into(index, &mut selection.function, &mut self.reading)?;
        let target = &self.choose(&selection.function)?.target;
        if !Arc::ptr_eq(target, &selection.target) {
            selection.target = target.clone();
        }
        Ok(())
    }

    fn optimise_stage(&mut self, selection: &mut Selection) -> Result<(), Error> {
        self.optimise_addresses(&mut selection.function).map(|report| selection.addresses = report)
    }

    fn prepare_stage(&mut self, selection: &mut Selection) -> Result<(), Error> {
        selection.report = flatsel_amdgpu::prepare(&selection.target, &mut selection.function, self.selector.rules)?;
        Ok(())
    }

    fn select_stage(&mut self, Selection { target, function, machine, .. }: &mut Selection) -> Result<(), Error> {
        Ok(flatsel_amdgpu::select(target, function, &mut self.buffers, machine)?)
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
        let mut selection = Selection { target, function, machine: Default::default(), report, addresses };
        self.select_stage(&mut selection).map(|()| selection)
    }
}
