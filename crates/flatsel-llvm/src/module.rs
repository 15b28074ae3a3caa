//! The pass over a whole module, which notes where everything stands and leaves function bodies unread.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use flatsel_dag::{AddressSpace, Function, Span};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::attributes::{Attributes, Other, owned};
use crate::error::{Error, Result, fail};
use crate::intrinsics::Intrinsic;
use crate::lexer::{Lexer, Name, decimal, lossy};
use crate::metadata::{Metadata, SourceLocation, skip_node};
use crate::types::Types;
use crate::{Buffers, function, limits};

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
    pub(crate) groups: FxHashMap<u64, Arc<flatsel_dag::Attributes>>,
    /// The globals by name: places in `definitions`, and after those in `described`.
    globals: HashTable<u32>,
    /// The functions that are defined here.
    definitions: Vec<(Name<'a>, Span)>,
    /// During the scan, the hashes of their names, taken while that text is in the cache.
    hashes: Vec<u64>,
    /// The other globals.
    described: Vec<(Name<'a>, Global)>,
    triple: Option<String>,
    pub(crate) is_outside_hsa: bool,
    is_yaml: bool,
    /// Whether some function's braces do not match, so that searching for a match again would be slow.
    has_unclosed_body: bool,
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

/// What cannot be read until every named type has been found.
enum Pending {
    Type,
    Variable,
    Declaration,
    ModuleFlags,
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
        lossy(&self.definitions[index].0)
    }

    /// Where a function's definition stands.
    pub fn function_span(&self, index: usize) -> Span {
        self.definitions[index].1
    }

    /// Reads, checks and finishes one function. They are numbered in the order of the text.
    pub fn function(&self, index: usize) -> std::result::Result<Function, Error> {
        let mut function = Function::default();
        self.read_into(index, &mut function, &mut Buffers::default()).map(|()| function)
    }

    /// The same into a function that is no longer needed, whose memory is then used again.
    pub fn read_into(
        &self,
        index: usize,
        function: &mut Function,
        buffers: &mut Buffers,
    ) -> std::result::Result<(), Error> {
        function::read(self, self.function_span(index), function, buffers).map_err(|error| *error)
    }

    /// The place in the original program that an origin's `debug_location` names.
    pub fn source_location(&self, debug_location: u32) -> Option<SourceLocation> {
        self.metadata.location(&self.start, debug_location)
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

    /// The target triple, if the module names one.
    pub fn triple(&self) -> Option<&str> {
        self.triple.as_deref()
    }

    pub(crate) fn global(&self, name: &[u8]) -> Option<Global> {
        let is_it = |&index: &u32| global_name(&self.definitions, &self.described, index) == name;
        let index = *self.globals.find(hash_of(name), is_it)? as usize;
        Some(match index.checked_sub(self.definitions.len()) {
            Some(index) => self.described[index].1,
            None => Global::function(self.types.layout.program_space, b""),
        })
    }

    /// Makes the global with this number known by its name, which stands at `span`.
    fn add_global(&mut self, index: usize, hash: u64, span: Span) -> Result<()> {
        let name_of = |&index: &u32| global_name(&self.definitions, &self.described, index);
        let name = name_of(&(index as u32));
        match self.globals.entry(hash, |other| name_of(other) == name, |other| hash_of(name_of(other))) {
            Entry::Occupied(_) => fail(span, format!("@{} is defined twice", lossy(name).escape_debug())),
            Entry::Vacant(entry) => {
                entry.insert(index as u32);
                Ok(())
            }
        }
    }

    fn scan(text: &'a [u8]) -> Result<Self> {
        let (text, first_byte, is_yaml) = open(text)?;
        let mut lexer = Lexer::new(text, first_byte as u32);
        let mut module = Self {
            start: lexer,
            first_byte,
            has_legacy_code_object: false,
            types: Types::default(),
            metadata: Metadata::default(),
            groups: FxHashMap::default(),
            globals: HashTable::new(),
            described: Vec::new(),
            definitions: Vec::new(),
            hashes: Vec::new(),
            triple: None,
            has_unclosed_body: false,
            is_outside_hsa: false,
            is_yaml,
        };
        let mut pending = Vec::new();
        while !lexer.at_end() {
            let start = lexer.position();
            pending.extend(module.scan_entity(&mut lexer)?.map(|kind| (kind, start)));
        }
        module.globals = HashTable::with_capacity(module.definitions.len() + pending.len());
        for (kind, start) in pending {
            let mut lexer = lexer.moved_to(start);
            match kind {
                Pending::Type => drop(module.types.read(&mut lexer)?),
                Pending::Variable => module.read_variable(&mut lexer)?,
                Pending::Declaration => module.read_declaration(&mut lexer)?,
                Pending::ModuleFlags => module.read_flags(&mut lexer)?,
            }
        }
        for (index, hash) in std::mem::take(&mut module.hashes).into_iter().enumerate() {
            let Span { start, .. } = module.definitions[index].1;
            module.add_global(index, hash, Span { start, end: start + "define".len() as u32 })?;
        }
        Ok(module)
    }

    fn scan_entity(&mut self, lexer: &mut Lexer<'a>) -> Result<Option<Pending>> {
        let before = *lexer;
        let start = lexer.position();
        if matches!(lexer.peek(), b'%' | b'@' | b'!' | b'$' | b'^') {
            let name = lexer.name()?;
            let span = lexer.since(start);
            lexer.expect(b'=')?;
            let is_new = match before.peek() {
                b'%' => {
                    lexer.expect_word("type")?;
                    self.types.declare(name, lexer.position())
                }
                b'!' => {
                    lexer.eat_word("distinct");
                    let body = lexer.position();
                    skip_node(lexer)?;
                    let number = decimal(&name).and_then(|number| u32::try_from(number).ok());
                    if number.is_none_or(|number| self.metadata.declare(number, body)) {
                        return Ok((*name == *b"llvm.module.flags").then_some(Pending::ModuleFlags));
                    }
                    false
                }
                b'$' => return lexer.expect_word("comdat").and_then(|()| lexer.skip_item()).map(|()| None),
                _ => true,
            };
            if !is_new {
                return fail(span, "this name is defined twice");
            }
            skip_entity(lexer)?;
            return Ok(match before.peek() {
                b'%' => Some(Pending::Type),
                b'@' => Some(Pending::Variable),
                _ => None,
            });
        }
        match lexer.word() {
            b"define" => self.scan_definition(lexer, start)?,
            b"declare" => return skip_entity(lexer).map(|()| Some(Pending::Declaration)),
            b"attributes" => self.read_group(lexer)?,
            b"target" => self.read_target(lexer)?,
            b"source_filename" => drop(lexer.expect(b'=').and_then(|()| lexer.string())?),
            b"module" => drop(lexer.expect_word("asm").and_then(|()| lexer.string())?),
            b"uselistorder" | b"uselistorder_bb" => skip_entity(lexer)?,
            _ => return before.expected("LLVM IR, such as `define`, `declare` or a global"),
        }
        Ok(None)
    }

    fn scan_definition(&mut self, lexer: &mut Lexer<'a>, start: u32) -> Result<()> {
        lexer.skip_to_global_name()?;
        let name = lexer.name()?;
        self.hashes.push(hash_of(&name));
        let head = *lexer;
        // Braces also close the types of parameters, but only the body's are followed by something new.
        let mut is_closed = false;
        while !self.has_unclosed_body && !is_closed && lexer.skip_to_depth_zero(b'{', 0).unwrap_or(false) {
            is_closed = at_entity(lexer);
        }
        if !is_closed {
            // The function is wrong, and says how when it is read. Lines are now the only guide to the others.
            self.has_unclosed_body = true;
            *lexer = head;
            while lexer.next_line() && !(at_entity(lexer) && lexer.peek() != b'%') {}
        }
        self.definitions
            .push((name, Span { start, end: if is_closed { lexer.since(start).end } else { lexer.position() } }));
        Ok(())
    }

    fn read_group(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.expect(b'#')?;
        let number = lexer.unsigned()?;
        lexer.expect(b'=')?;
        lexer.expect(b'{')?;
        let strings = &mut Arc::make_mut(self.groups.entry(number).or_default()).0;
        Attributes::default().add(lexer, &self.types, |attribute| {
            if let Other::String(key, value) = attribute {
                strings.push(owned(&key, &value));
            }
        })?;
        if !lexer.eat(b'}') {
            return lexer.expected("an attribute or `}`");
        }
        Ok(())
    }

    fn read_target(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let is_triple = lexer.eat_word("triple");
        if !is_triple && !lexer.eat_word("datalayout") {
            return lexer.expected("`triple` or `datalayout`");
        }
        lexer.expect(b'=')?;
        let start = lexer.position();
        let text = lossy(&lexer.string()?).into_owned();
        let span = lexer.since(start);
        if !is_triple {
            // Another target's layout is a symptom: its triple, which comes next, names the cause.
            return self.types.layout.read(&text).or_else(|message| {
                if lexer.eat_word("target") && lexer.peek_word() == b"triple" {
                    self.read_target(lexer)?;
                }
                fail(span, message)
            });
        }
        match text.split('-').next() {
            Some("amdgcn") => (self.is_outside_hsa, self.triple) = (!text.contains("amdhsa"), Some(text)),
            _ if text.is_empty() => {}
            _ => {
                let advice = "compile it with --target=amdgcn-amd-amdhsa";
                return fail(span, format!("this IR is for {}, not for an AMD GPU: {advice}", text.escape_debug()));
            }
        }
        Ok(())
    }

    fn read_flags(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.name()?;
        b"=!{".iter().try_for_each(|&byte| lexer.expect(byte))?;
        let mut first = true;
        while lexer.list_goes_on(b'}', std::mem::take(&mut first))? {
            let version = self.metadata.read_reference(lexer)?.flag(lexer, "amdhsa_code_object_version");
            self.has_legacy_code_object |= version.is_some_and(|version| version < 500);
        }
        Ok(())
    }

    fn read_variable(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.position();
        let name = lexer.name()?;
        let span = lexer.since(start);
        lexer.expect(b'=')?;
        Attributes::read(lexer, &self.types)?;
        let mut space = self.types.read_space(lexer)?.unwrap_or_default();
        Attributes::read(lexer, &self.types)?;
        let kinds =
            |name: &[u8]| ["global", "constant", "alias", "ifunc"].into_iter().find(|kind| kind.as_bytes() == name);
        let kind = lexer.keyword("`global` or `constant`", kinds)?;
        let type_start = lexer.position();
        let ty = self.types.read(lexer)?;
        let has_value = matches!(kind, "global" | "constant") && !at_entity(lexer) && lexer.peek() != b',';
        let typed_value = has_value.then_some(type_start);
        let (mut size, mut align) = (self.types.size(&ty), self.types.align(&ty));
        if matches!(kind, "alias" | "ifunc") {
            lexer.skip_list_item()?;
            lexer.expect(b',')?;
            (space, size, align) = (self.aliasee_space(*lexer)?, 0, 1);
        }
        while !at_entity(lexer) {
            if lexer.eat(b',') {
                align = Attributes::read(lexer, &self.types)?.align.unwrap_or(align);
            } else {
                lexer.skip_item()?;
            }
        }
        self.describe(
            name,
            span,
            Global { space, size, align, is_constant: kind == "constant", intrinsic: None, typed_value },
        )
    }

    /// An aliasee has its type before it, unless it is a `getelementptr` or a cast.
    fn aliasee_space(&self, mut lexer: Lexer<'a>) -> Result<AddressSpace> {
        let word = lexer.peek_word();
        if word != b"ptr" {
            while !lexer.word().is_empty() {
                if lexer.peek_word() == b"inrange" {
                    lexer.word();
                    lexer.skip_item()?;
                }
            }
            lexer.expect(b'(')?;
            while !(if word == b"getelementptr" { lexer.eat(b',') } else { lexer.eat_word("to") }) {
                lexer.skip_item()?;
            }
        }
        Ok(self.types.read_single(&mut lexer)?.space().unwrap_or_default())
    }

    fn read_declaration(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.word();
        while lexer.peek() == b'!' {
            lexer.name()?;
            self.metadata.read_reference(lexer)?;
        }
        Attributes::read(lexer, &self.types)?;
        self.types.read(lexer)?;
        let start = lexer.position();
        if lexer.peek() != b'@' {
            return lexer.expected("the function's name");
        }
        let name = lexer.name()?;
        let span = lexer.since(start);
        lexer.expect(b'(')?;
        let mut first = true;
        while lexer.list_goes_on(b')', std::mem::take(&mut first))? {
            if !lexer.eat_word("...") {
                self.types.read(lexer)?;
                lexer.skip_list_item()?;
            }
        }
        Attributes::read(lexer, &self.types)?;
        let space = self.types.read_space(lexer)?.unwrap_or(self.types.layout.program_space);
        Attributes::read(lexer, &self.types)?;
        if !at_entity(lexer) && !matches!(lexer.peek_word(), b"prefix" | b"prologue") {
            return lexer.expected("an attribute, or the next definition");
        }
        let global = Global::function(space, &name);
        self.describe(name, span, global)
    }

    fn describe(&mut self, name: Name<'a>, span: Span, global: Global) -> Result<()> {
        let hash = hash_of(&name);
        self.described.push((name, global));
        self.add_global(self.definitions.len() + self.described.len() - 1, hash, span)
    }
}

fn hash_of(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn global_name<'m>(definitions: &'m [(Name<'_>, Span)], described: &'m [(Name<'_>, Global)], index: u32) -> &'m [u8] {
    definitions.get(index as usize).map_or_else(|| &described[index as usize - definitions.len()].0, |(name, _)| name)
}

/// A file up to the end of its IR, where that starts, and whether it is wrapped in YAML.
fn open(text: &[u8]) -> Result<(&[u8], usize, bool)> {
    let refuse = |message: &str| fail(Span::default(), message);
    let start = match text {
        _ if text.len() > limits::MODULE_BYTES => return refuse("a module may have at most 2 GiB of text"),
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            return refuse("this is LLVM bitcode: turn it into text with `llvm-dis-22 FILE.bc -o FILE.ll`");
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=127, 0, ..] | [1..=127, 0, _, 0, ..] => {
            return refuse("this text is UTF-16: save it as UTF-8, or run `iconv -f UTF-16 -t UTF-8`");
        }
        [0xEF, 0xBB, 0xBF, ..] => 3,
        _ => 0,
    };
    let mut rest = text[start..].trim_ascii_start();
    while rest.starts_with(b"#") {
        rest = rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..].trim_ascii_start();
    }
    let Some(marked) = rest.strip_prefix(b"---") else { return Ok((text, start, false)) };
    let Some(block) = marked.trim_ascii_start().strip_prefix(b"|") else {
        return refuse("this YAML holds no LLVM IR: its first document must start with `--- |`");
    };
    let start = text.len() - block.len();
    let marker = |marker: &[u8], within: &[u8]| {
        memmem::find_iter(within, marker).find(|&at| matches!(within[..at].last(), Some(b'\n' | b'\r')))
    };
    let length = marker(b"---", block).unwrap_or(block.len());
    let length = marker(b"...", &block[..length]).unwrap_or(length);
    Ok((&text[..start + length], start, true))
}

/// Whether the text ends here, or a new top-level entity starts.
fn at_entity(lexer: &Lexer<'_>) -> bool {
    match lexer.peek() {
        b'%' | b'@' | b'!' | b'$' | b'^' => lexer.at_assignment(),
        _ => match lexer.peek_word() {
            b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
            b"uselistorder" | b"uselistorder_bb" => true,
            b"target" => lexer.moved_to(lexer.position() + 6).peek() != b'(',
            _ => lexer.at_end(),
        },
    }
}

fn skip_entity(lexer: &mut Lexer<'_>) -> Result<()> {
    while !at_entity(lexer) {
        lexer.skip_item()?;
    }
    Ok(())
}
