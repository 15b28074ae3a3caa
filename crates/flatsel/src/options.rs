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

/// What happens to a function after the address optimiser has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// flatsel's own selectors take it. If text is rewritten all the same, this stands for `BeforeLlc` or `Late`,
    /// whichever the text shows.
    #[default]
    Selection,
    /// It is a front end's IR, and all of llc runs on it, with no other rewrite.
    BeforeLlc,
    /// The same, but a `Late` rewrite follows. Assumptions are still there, and loops are not yet structured.
    Early,
    /// llc's IR passes have run, and its selector is next.
    Late,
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
    /// Whether rewritten text traps at an access that breaks a promise, be it that one or one in the source.
    pub check_32bit_offsets: bool,
    /// What happens to a function after the address optimiser has run.
    pub stage: Stage,
    /// The major release of the LLVM that will read rewritten text. With none, the text suits every release from 16 on
    /// that can read the input.
    pub llvm_version: Option<u32>,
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
            check_32bit_offsets: false,
            stage: Stage::default(),
            llvm_version: None,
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
