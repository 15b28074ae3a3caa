//! What a [`Selector`](crate::Selector) is asked to do.

use flatsel_amdgpu::{Patterns, Rule, Rules};

/// How hard to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// LLVM 22's choices, without its faults.
    O1,
    /// Addresses are first rewritten so that the same selectors find better modes.
    #[default]
    O2,
}

/// The settings of a selector.
#[derive(Clone)]
pub struct Options {
    /// The processor of functions that have no `"target-cpu"` attribute.
    pub processor: Option<String>,
    /// Feature switches such as `+enable-flat-scratch,-sramecc`. A function's `"target-features"` win over them.
    pub features: String,
    /// Whether all code runs under a system other than `amdhsa`, such as `amdpal`. IR text says so by its triple.
    pub outside_hsa: bool,
    /// How hard to try.
    pub level: Level,
    /// The promise that each access lies at an offset in [0, 4 GiB) from the uniform pointer that it derives from.
    pub assume_32bit_offsets: bool,
    /// Whether to keep the address optimiser's account of each access, which takes time.
    pub explain_addresses: bool,
    /// The combines that are switched off.
    pub disabled_rules: Vec<Rule>,
    /// The patterns, instructions and processors.
    pub patterns: Patterns,
    /// How many threads work on a module. With 0, there is one for each core.
    pub jobs: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            processor: None,
            features: String::new(),
            outside_hsa: false,
            level: Level::default(),
            assume_32bit_offsets: false,
            explain_addresses: false,
            disabled_rules: Vec::new(),
            patterns: Patterns::stock(),
            jobs: 0,
        }
    }
}

impl Options {
    /// The default settings, for this processor.
    pub fn for_processor(name: &str) -> Self {
        Self { processor: Some(name.to_owned()), ..Self::default() }
    }

    pub(crate) fn rules(&self) -> Rules {
        let all = if self.level == Level::O1 { Rules::LLVM } else { Rules::ALL };
        self.disabled_rules.iter().fold(all, |rules, &rule| rules.without(rule))
    }
}
