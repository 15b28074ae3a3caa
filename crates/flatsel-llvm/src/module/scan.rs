//! The pass over a whole module, which notes where everything stands and leaves function bodies unread.

use std::sync::Arc;

use flatsel_dag::{AddressSpace, Span};
use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use super::container::open;
use super::{Definition, Global, Group, Module, hash_of};
use crate::attributes::{Attributes, Other, Place, owned};
use crate::error::{Result, fail};
use crate::lexer::{Lexer, decimal, lossy};
use crate::metadata::{Metadata, skip_node};
use crate::types::Types;

/// What cannot be read until every named type has been found.
enum Pending {
    Type,
    Variable,
    Declaration,
    ModuleFlags,
}

impl<'a> Module<'a> {
    pub(super) fn scan(text: &'a [u8]) -> Result<Self> {
        let (text, first_byte, is_yaml) = open(text)?;
        let mut lexer = Lexer::new(text, first_byte as u32);
        let mut module = Self {
            start: lexer,
            first_byte,
            has_legacy_code_object: false,
            types: Types::default(),
            metadata: Metadata::default(),
            groups: FxHashMap::default(),
            group_spans: Vec::new(),
            promises: FxHashMap::default(),
            warnings: Vec::new(),
            named_metadata: Vec::new(),
            globals: HashTable::new(),
            described: Vec::new(),
            definitions: Vec::new(),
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
        for index in 0..module.definitions.len() {
            let Definition { span: Span { start, .. }, hash, .. } = module.definitions[index];
            module.add_global(index as u32, hash, Span { start, end: start + "define".len() as u32 })?;
        }
        module.read_annotations()?;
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
                    let Some(number) = number else {
                        let pending = (*name == *b"llvm.module.flags").then_some(Pending::ModuleFlags);
                        self.named_metadata.push(name);
                        return Ok(pending);
                    };
                    if self.metadata.declare(number, body) {
                        return Ok(None);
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
            b"attributes" => {
                self.read_group(lexer)?;
                self.group_spans.push(lexer.since(start));
            }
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
        let (name, hash) = (lexer.position(), hash_of(&lexer.name()?));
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
        let span = Span { start, end: if is_closed { lexer.since(start).end } else { lexer.position() } };
        self.definitions.push(Definition { span, name, hash });
        Ok(())
    }

    fn read_group(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        lexer.expect(b'#')?;
        let number = lexer.unsigned()?;
        lexer.expect(b'=')?;
        lexer.expect(b'{')?;
        let Group { strings, keywords } = self.groups.entry(number).or_default();
        let strings = &mut Arc::make_mut(strings).0;
        keywords.add(lexer, &self.types, Place::Enclosed, |attribute| {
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
            // From LLVM 23 the architecture may be `amdgpu`, with a version such as `9.42`.
            Some(architecture) if architecture == "amdgcn" || architecture.starts_with("amdgpu") => {
                (self.is_outside_hsa, self.triple) = (!text.contains("amdhsa"), Some(text));
            }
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
            let flag = self.metadata.read_reference(lexer)?;
            // The second is its name up to LLVM 18.
            let names = ["amdhsa_code_object_version", "amdgpu_code_object_version"];
            let version = names.into_iter().find_map(|name| flag.flag(lexer, name));
            self.has_legacy_code_object |= version.is_some_and(|version| version < 500);
        }
        Ok(())
    }

    fn read_variable(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let start = lexer.position();
        let name = lexer.name()?;
        let span = lexer.since(start);
        lexer.expect(b'=')?;
        Attributes::read(lexer, &self.types, Place::Open)?;
        let mut space = self.types.read_space(lexer)?.unwrap_or_default();
        Attributes::read(lexer, &self.types, Place::Open)?;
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
                align = Attributes::read(lexer, &self.types, Place::Open)?.align.unwrap_or(align);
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
        Attributes::read(lexer, &self.types, Place::BeforeType)?;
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
        Attributes::read(lexer, &self.types, Place::Enclosed)?;
        let space = self.types.read_space(lexer)?.unwrap_or(self.types.layout.program_space);
        Attributes::read(lexer, &self.types, Place::Enclosed)?;
        if !at_entity(lexer) && !matches!(lexer.peek_word(), b"prefix" | b"prologue") {
            return lexer.expected("an attribute, or the next definition");
        }
        let global = Global::function(space, &name);
        self.describe(name, span, global)
    }
}

/// Whether the text ends here, or a new top-level entity starts.
pub(crate) fn at_entity(lexer: &Lexer<'_>) -> bool {
    match lexer.peek() {
        b'%' | b'@' | b'!' | b'$' | b'^' => lexer.at_assignment(),
        _ => match lexer.peek_word() {
            // A summary has the field `module:`.
            b"module" => lexer.peek_at("module".len()) != b':',
            b"define" | b"declare" | b"attributes" | b"source_filename" => true,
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
