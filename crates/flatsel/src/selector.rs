//! Takes one function through every stage.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use flatsel_amdgpu::{Buffers, Rules, Subtarget, TargetError};
use flatsel_dag::{Attributes, Function};

use crate::{Error, Options, Prepared, Selection};

/// What a function says about its target.
#[derive(Clone, Default, PartialEq, Eq)]
struct Request<'a> {
    processor: Option<Cow<'a, str>>,
    features: Option<Cow<'a, str>>,
    outside_hsa: bool,
}

/// A subtarget, with the request that chose it.
pub(crate) struct Chosen {
    request: Request<'static>,
    pub target: Arc<Subtarget>,
    #[cfg(feature = "optimiser")]
    addresses: crate::addresses::AddressTarget,
}

/// Selects functions. Any number of threads may share one, and its clones share its subtargets and its threads.
#[derive(Clone)]
pub struct Selector {
    pub(crate) options: Arc<Options>,
    rules: Rules,
    chosen: Arc<Mutex<Vec<Arc<Chosen>>>>,
    #[cfg(feature = "parallel")]
    pub(crate) pool: crate::threads::Pool,
}

/// One thread's use of a [`Selector`], which keeps its buffers from function to function.
pub struct Worker<'s> {
    pub(crate) selector: Cow<'s, Selector>,
    buffers: Buffers,
    #[cfg(feature = "reader")]
    pub(crate) reading: flatsel_llvm::Buffers,
    /// Selections that are done with, whose memory the next ones get.
    #[cfg(feature = "reader")]
    pub(crate) spare: Vec<Selection>,
    /// The last choice, and the attributes of the function that it was made for.
    last: Option<(Arc<Chosen>, Option<Arc<Attributes>>)>,
}

/// A worker that owns its selector, from [`Selector::into_worker`].
pub type OwnedWorker = Worker<'static>;

impl Selector {
    /// Checks the options' processor and features.
    pub fn new(options: Options) -> Result<Self, TargetError> {
        Subtarget::check_features(&options.patterns, &options.features)?;
        let selector = Self {
            rules: options.rules(),
            options: Arc::new(options),
            chosen: Arc::default(),
            #[cfg(feature = "parallel")]
            pool: Default::default(),
        };
        selector.choose(Request::default()).transpose()?;
        Ok(selector)
    }

    /// Its settings.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The subtarget of functions that have no attributes, if the options name a processor.
    pub fn default_target(&self) -> Option<Arc<Subtarget>> {
        self.choose(Request::default())?.ok().map(|chosen| chosen.target.clone())
    }

    /// A worker for the calling thread.
    pub fn worker(&self) -> Worker<'_> {
        Worker::new(Cow::Borrowed(self))
    }

    /// A worker that borrows nothing, so that a program can keep it in a struct or send it to a thread.
    pub fn into_worker(self) -> OwnedWorker {
        Worker::new(Cow::Owned(self))
    }

    /// Selects one function. For many, a [`worker`](Self::worker) is quicker.
    pub fn select(&self, function: Function) -> Result<Selection, Error> {
        self.worker().select(function)
    }

    /// None when nothing names a processor.
    fn choose(&self, request: Request<'_>) -> Option<Result<Arc<Chosen>, TargetError>> {
        let mut known = self.chosen.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chosen) = known.iter().find(|chosen| chosen.request == request) {
            return Some(Ok(chosen.clone()));
        }
        let name = request.processor.as_deref().or(self.options.processor.as_deref())?;
        let switches = format!("{},{}", self.options.features, request.features.as_deref().unwrap_or_default());
        Some(Subtarget::with_known_features(&self.options.patterns, name, &switches).map(|target| {
            let Request { processor, features, outside_hsa } = request;
            let [processor, features] = [processor, features].map(|text| text.map(|it| it.into_owned().into()));
            let target = Arc::new(target.outside_hsa(outside_hsa || self.options.outside_hsa));
            let chosen = Arc::new(Chosen {
                request: Request { processor, features, outside_hsa },
                #[cfg(feature = "optimiser")]
                addresses: crate::addresses::AddressTarget::of(&target),
                target,
            });
            known.push(chosen.clone());
            chosen
        }))
    }
}

/// A step that works on a selection in place.
pub(crate) type Step<'s> = fn(&mut Worker<'s>, &mut Selection) -> Result<(), Error>;

impl<'s> Worker<'s> {
    /// The steps that come before [`match_patterns`](Self::match_patterns), in order.
    pub(crate) const PREPARATION: &'s [Step<'s>] = &[
        #[cfg(feature = "optimiser")]
        |worker, selection| {
            selection.addresses = worker.optimise_addresses(&mut selection.function)?;
            Ok(())
        },
        |worker, Selection { target, function, report, .. }| {
            worker.admit(function)?;
            *report = flatsel_amdgpu::prepare(target, function, worker.selector.rules)?;
            Ok(())
        },
    ];

    fn new(selector: Cow<'s, Selector>) -> Self {
        Self {
            selector,
            buffers: Buffers::default(),
            #[cfg(feature = "reader")]
            reading: Default::default(),
            #[cfg(feature = "reader")]
            spare: Vec::new(),
            last: None,
        }
    }

    /// The selector that it works for.
    pub fn selector(&self) -> &Selector {
        &self.selector
    }

    /// The subtarget of a function. Its attributes win over the options.
    pub fn target(&mut self, function: &Function) -> Result<Arc<Subtarget>, Error> {
        Ok(self.choose(function)?.target.clone())
    }

    /// Functions of one module share their attributes, so comparing addresses saves most searches.
    pub(crate) fn choose(&mut self, function: &Function) -> Result<&Chosen, Error> {
        let address = |attributes: &Option<Arc<Attributes>>| attributes.as_ref().map(Arc::as_ptr);
        let is_same = self.last.as_ref().is_some_and(|(chosen, attributes)| {
            address(attributes) == address(&function.attributes) && chosen.request.outside_hsa == function.outside_hsa
        });
        if !is_same {
            self.last = Some((self.choose_again(function)?, function.attributes.clone()));
        }
        Ok(&self.last.as_ref().expect("a choice has been made").0)
    }

    fn choose_again(&mut self, function: &Function) -> Result<Arc<Chosen>, Error> {
        // Front ends write these when they were told of no processor.
        let processor =
            function.attribute("target-cpu").filter(|name| !matches!(*name, "" | "generic" | "generic-hsa"));
        let request = Request {
            processor: processor.map(Cow::Borrowed),
            features: function.attribute("target-features").map(Cow::Borrowed),
            outside_hsa: function.outside_hsa,
        };
        if let Some((last, _)) = self.last.take().filter(|(last, _)| last.request == request) {
            return Ok(last);
        }
        let chosen = self.selector.choose(request).ok_or(Error::NoProcessor(function.span))?;
        chosen.map_err(|error| Error::Target(error, function.span))
    }

    /// Gives a function the options' system and its processor's sources of divergence, and checks it if it was edited.
    fn admit(&mut self, function: &mut Function) -> Result<(), Error> {
        function.outside_hsa |= self.selector.options.outside_hsa;
        Ok(self.choose(function)?.target.adopt(function)?)
    }

    /// Runs the first stage alone, which does nothing at `-O1`.
    #[cfg(feature = "optimiser")]
    pub fn optimise_addresses(&mut self, function: &mut Function) -> Result<flatsel_address::Report, Error> {
        self.optimise_for(self.selector.options.stage, function)
    }

    #[cfg(feature = "optimiser")]
    pub(crate) fn optimise_for(
        &mut self,
        stage: crate::Stage,
        function: &mut Function,
    ) -> Result<flatsel_address::Report, Error> {
        let settings = crate::addresses::settings(&self.selector.options, stage);
        if self.selector.options.level == crate::Level::O1 {
            return Ok(Default::default());
        }
        self.admit(function)?;
        let target = &self.choose(function)?.addresses;
        Ok(flatsel_address::optimise(function, target, settings))
    }

    pub(crate) fn match_patterns(&mut self, selection: &mut Selection) -> Result<(), Error> {
        let Selection { target, function, machine, .. } = selection;
        Ok(flatsel_amdgpu::select(target, function, &mut self.buffers, machine)?)
    }

    /// Runs every stage.
    pub fn select(&mut self, function: Function) -> Result<Selection, Error> {
        let prepared = self.prepare(function)?;
        self.select_prepared(prepared)
    }

    /// Runs the stages before matching. A backend may then edit the function.
    pub fn prepare(&mut self, function: Function) -> Result<Prepared, Error> {
        let mut selection = Selection::new(self.target(&function)?, function);
        for step in Self::PREPARATION {
            step(self, &mut selection)?;
        }
        Ok(selection.into_prepared())
    }

    /// Matches patterns and emits instructions.
    pub fn select_prepared(&mut self, prepared: Prepared) -> Result<Selection, Error> {
        let mut selection = Selection::from_prepared(prepared);
        self.match_patterns(&mut selection)?;
        Ok(selection)
    }
}
