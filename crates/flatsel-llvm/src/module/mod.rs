//! A module: where its functions stand, and what they need to know of its globals.

mod annotations;
mod container;
mod header;
mod scan;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use flatsel_dag::{AddressSpace, Function, Span};
use hashbrown::HashTable;
use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::annotations::Promise;
pub use self::container::is_bitcode;
pub(crate) use self::scan::at_entity;
use crate::attributes::Attributes;
use crate::error::{Error, Result, fail};
use crate::function::Cse;
use crate::intrinsics::Intrinsic;
use crate::lexer::{Lexer, Name, lossy};
use crate::metadata::Metadata;
use crate::types::Types;
use crate::{Buffers, function};

/// A module whose functions can be read one by one, in any order and on any thread.
pub struct Module<'a> {
    /// A cursor at the start of the IR, which ends where the IR does.
    pub(crate) start: Lexer<'a>,
    /// Where the IR starts, past any byte-order mark or YAML.
    pub(crate) first_byte: usize,
    /// Whether the module asks for a code object older than version 5.
    pub(crate) has_legacy_code_object: bool,
    pub(crate) types: Types<'a>,
    pub(crate) metadata: Metadata,
    pub(crate) groups: FxHashMap<u64, Group>,
    /// Where each `attributes` line stands.
    pub(crate) group_spans: Vec<Span>,
    /// The promises that annotations make, by the name of their kernel.
    pub(crate) promises: FxHashMap<Name<'a>, Vec<Promise>>,
    warnings: Vec<Error>,
    named_metadata: Vec<Name<'a>>,
    /// The globals by name: places in `definitions`, and after those in `described`.
    globals: HashTable<u32>,
    /// The functions that are defined here.
    definitions: Vec<Definition>,
    /// The other globals.
    described: Vec<(Name<'a>, Global)>,
    triple: Option<String>,
    pub(crate) is_outside_hsa: bool,
    is_yaml: bool,
    /// Whether some function's braces do not match, so that searching for a match again would be slow.
    has_unclosed_body: bool,
}

/// An attribute group.
#[derive(Default)]
pub(crate) struct Group {
    pub strings: Arc<flatsel_dag::Attributes>,
    pub keywords: Attributes,
}

/// Where a function stands. A module may have millions, so this is small.
#[derive(Clone, Copy)]
struct Definition {
    span: Span,
    /// Where its `@` stands.
    name: u32,
    /// The hash of its name, taken while that text was in the cache.
    hash: u32,
}

/// What the users of a global variable or a function need to know.
#[derive(Clone, Copy)]
pub(crate) struct Global {
    pub space: AddressSpace,
    pub size: u64,
    pub align: u32,
    pub is_constant: bool,
    pub intrinsic: Option<Intrinsic>,
    /// Where a variable's type stands, if its first value follows.
    pub typed_value: Option<u32>,
}

impl Global {
    pub fn function(space: AddressSpace, name: &[u8]) -> Self {
        Self { space, size: 0, align: 1, is_constant: false, intrinsic: Intrinsic::named(name), typed_value: None }
    }
}

impl<'a> Module<'a> {
    /// Finds the parts of a module: LLVM IR text, or the YAML that `llc -stop-before` wraps it in.
    pub fn parse(text: &'a [u8]) -> std::result::Result<Self, Error> {
        Self::scan(text).map_err(|error| *error)
    }

    /// How many functions the module defines.
    pub fn function_count(&self) -> usize {
        self.definitions.len()
    }

    /// The name of a function, without the `@`.
    pub fn function_name(&self, index: usize) -> Cow<'_, str> {
        match self.global_name(index as u32) {
            Name::Borrowed(name) => lossy(name),
            Name::Owned(name) => lossy(&name).into_owned().into(),
        }
    }

    /// Where a function's definition stands.
    pub fn function_span(&self, index: usize) -> Span {
        self.definitions[index].span
    }

    /// Reads, checks and finishes one function. They are numbered in the order of the text.
    pub fn function(&self, index: usize) -> std::result::Result<Function, Error> {
        let mut function = Function::default();
        self.read_into(index, &mut function, &mut Buffers::default()).map(|()| function)
    }

    /// The same, but two instructions share a node only if either's text can stand for the other.
    ///
    /// The DAG drops fast-math flags and some others, and [`function`](Self::function) merges instructions that differ
    /// only in those, as well as two `freeze`s of one value. That is right for selection, which replaces both. It is
    /// wrong for whoever reasons about text that keeps both.
    pub fn function_as_written(&self, index: usize) -> std::result::Result<Function, Error> {
        let mut function = Function::default();
        let read = function::read(self, self.function_span(index), &mut function, &mut Buffers::default(), Cse::Exact);
        read.map(|()| function).map_err(|error| *error)
    }

    /// Reads a function into one that is no longer needed, whose memory is then used again.
    pub fn read_into(
        &self,
        index: usize,
        function: &mut Function,
        buffers: &mut Buffers,
    ) -> std::result::Result<(), Error> {
        function::read(self, self.function_span(index), function, buffers, Cse::ByNode).map_err(|error| *error)
    }

    /// Whether the IR came wrapped in YAML.
    pub fn is_yaml(&self) -> bool {
        self.is_yaml
    }

    /// Whether llc's IR passes have been over the module, as far as their traces show.
    pub fn is_prepared(&self) -> bool {
        let has = |trace: &str| memmem::find(self.start.text(), trace.as_bytes()).is_some();
        let is_structured = self.described.iter().any(|(name, _)| name.starts_with(b"llvm.amdgcn.end.cf"));
        self.is_yaml || is_structured || has(", !amdgpu.uniform !") || has(".kernarg.segment = call ")
    }

    /// Whether the text has a spelling that LLVM 18 and earlier reject, so that its reader must be a later release.
    pub fn needs_llvm_19(&self) -> bool {
        let spellings = [" captures(", " range(i", "#dbg_", "getelementptr inbounds nuw ", ".readfirstlane.i"];
        spellings.iter().any(|spelling| memmem::find(self.start.text(), spelling.as_bytes()).is_some())
    }

    /// Whether the module has named metadata such as `llvm.printf.fmts`.
    pub fn has_named_metadata(&self, name: &str) -> bool {
        self.named_metadata.iter().any(|known| **known == *name.as_bytes())
    }

    /// The target triple, if the module names one.
    pub fn triple(&self) -> Option<&str> {
        self.triple.as_deref()
    }

    fn global_index(&self, name: &[u8]) -> Option<usize> {
        self.globals.find(spread(hash_of(name)), |&index| *self.global_name(index) == *name).map(|&it| it as usize)
    }

    pub(crate) fn global(&self, name: &[u8]) -> Option<Global> {
        let index = self.global_index(name)?;
        Some(match index.checked_sub(self.definitions.len()) {
            Some(index) => self.described[index].1,
            None => Global::function(self.types.layout.program_space, b""),
        })
    }

    fn global_name(&self, index: u32) -> Name<'a> {
        match self.definitions.get(index as usize) {
            Some(definition) => self.start.moved_to(definition.name).name().unwrap_or_default(),
            None => self.described[index as usize - self.definitions.len()].0.clone(),
        }
    }

    /// Makes the global with this number known by its name, which stands at `span`. The table has room for it.
    fn add_global(&mut self, index: u32, hash: u32, span: Span) -> Result<()> {
        let has_hash = |other: u32| self.definitions.get(other as usize).is_none_or(|it| it.hash == hash);
        let is_same = |&other: &u32| has_hash(other) && self.global_name(other) == self.global_name(index);
        if self.globals.find(spread(hash), is_same).is_some() {
            return fail(span, format!("@{} is defined twice", lossy(&self.global_name(index)).escape_debug()));
        }
        self.globals.insert_unique(spread(hash), index, |_| unreachable!("the table does not grow"));
        Ok(())
    }

    fn describe(&mut self, name: Name<'a>, span: Span, global: Global) -> Result<()> {
        let hash = hash_of(&name);
        self.described.push((name, global));
        self.add_global((self.definitions.len() + self.described.len() - 1) as u32, hash, span)
    }
}

fn hash_of(name: &[u8]) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// hashbrown takes the bucket from the low bits of a 64-bit hash and its tag from the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
