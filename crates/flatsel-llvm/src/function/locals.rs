//! The names of a function's values and blocks.

use std::hash::BuildHasher;

use flatsel_dag::{BlockId, Function, Hints, NodeId, OriginId, Span, Type};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Members, Reader, Value};
use crate::error::{Result, fail};
use crate::lexer::{Name, decimal, lossy};
use crate::types::Ty;

/// A local name. `%7` and `%"7"` differ.
pub(super) enum Key<'a> {
    Number(u32),
    /// Up to seven bytes, with their count above them. Most names are this short, and compare in one step.
    Short(u64),
    Text(Name<'a>),
}

impl<'a> Key<'a> {
    #[inline]
    fn of_text(text: Name<'a>) -> Self {
        match text.len() {
            length @ ..8 => {
                Key::Short(text.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) | (length as u64) << 56)
            }
            _ => Key::Text(text),
        }
    }
}

impl Key<'_> {
    fn shown(&self) -> String {
        match self {
            Key::Number(number) => format!("%{number}"),
            Key::Short(bits) => format!("%{}", lossy(&bits.to_le_bytes()[..(bits >> 56) as usize]).escape_debug()),
            Key::Text(text) => format!("%{}", lossy(text).escape_debug()),
        }
    }
}

/// A name as it is written where it is defined.
pub(super) struct Definition<'a> {
    key: Key<'a>,
    /// The name as UTF-8.
    text: Name<'a>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Single(NodeId),
    /// A place in `Locals::aggregates`.
    Aggregate(u32),
    Block(BlockId),
}

struct Local<'a> {
    key: Key<'a>,
    meaning: Meaning,
    /// The block that defines it, once one has.
    home: Option<BlockId>,
    /// Where its definition ends, or until then where its first use starts.
    position: u32,
    /// Whether its node is older than it is, so that the DAG cannot tell where it is available.
    is_borrowed: bool,
    hints: Hints,
}

/// A use whose dominance the DAG cannot check.
pub(super) struct Use {
    span: Span,
    block: BlockId,
    /// Where in the text of `block` it counts as standing.
    position: u32,
    local: u32,
}

/// A use, and the definition that must dominate it.
pub(super) struct Obligation {
    user: Use,
    home: BlockId,
    defined_at: u32,
    name: String,
}

const NONE: u32 = u32::MAX;

pub(super) struct Locals<'a> {
    all: Vec<Local<'a>>,
    /// The locals with small numbers, as LLVM writes them.
    by_number: Vec<u32>,
    numbers_in_table: u32,
    by_short_name: FxHashMap<u64, u32>,
    by_hash: HashTable<(u64, u32)>,
    aggregates: Vec<(Ty, Members)>,
    next_number: u64,
    uses: Vec<Use>,
    /// Accesses through pointers that were not defined yet, whose hints are still to come.
    early_accesses: Vec<(NodeId, u32)>,
    /// The local that was read last, if it was not defined yet.
    pub last_undefined: Option<u32>,
}

impl<'a> Locals<'a> {
    pub fn new(instructions: usize) -> Self {
        Self {
            all: Vec::with_capacity(instructions + 4),
            by_number: Vec::new(),
            numbers_in_table: instructions as u32 * 8 + 64,
            by_short_name: FxHashMap::with_capacity_and_hasher(instructions.min(64) + 4, FxBuildHasher),
            by_hash: HashTable::new(),
            aggregates: Vec::new(),
            next_number: 0,
            uses: Vec::new(),
            early_accesses: Vec::new(),
            last_undefined: None,
        }
    }

    #[inline(always)]
    fn find(&self, key: &Key<'a>) -> Option<u32> {
        match key {
            Key::Number(number) if *number < self.numbers_in_table => {
                self.by_number.get(*number as usize).copied().filter(|&index| index != NONE)
            }
            Key::Short(bits) => self.by_short_name.get(bits).copied(),
            _ => self.find_by_hash(key),
        }
    }

    #[inline(never)]
    fn find_by_hash(&self, key: &Key<'a>) -> Option<u32> {
        let hash = hash_of(key);
        let is_it = |&(its_hash, index): &(u64, u32)| {
            its_hash == hash
                && match (key, &self.all[index as usize].key) {
                    (Key::Text(a), Key::Text(b)) => a == b,
                    (Key::Number(a), Key::Number(b)) => a == b,
                    _ => false,
                }
        };
        self.by_hash.find(hash, is_it).map(|&(_, index)| index)
    }

    #[inline(always)]
    fn add(&mut self, local: Local<'a>) -> u32 {
        let index = self.all.len() as u32;
        match local.key {
            Key::Number(number) if number < self.numbers_in_table => {
                if self.by_number.len() <= number as usize {
                    self.by_number.resize(number as usize * 2 + 16, NONE);
                }
                self.by_number[number as usize] = index;
            }
            Key::Short(bits) => drop(self.by_short_name.insert(bits, index)),
            _ => {
                let hash = hash_of(&local.key);
                self.by_hash.insert_unique(hash, (hash, index), |&(hash, _)| hash);
            }
        }
        self.all.push(local);
        index
    }

    fn add_undefined(&mut self, key: Key<'a>, meaning: Meaning, position: u32) -> u32 {
        self.add(Local { key, meaning, home: None, position, is_borrowed: true, hints: Hints::empty() })
    }

    fn add_aggregate(&mut self, aggregate: (Ty, Members)) -> Meaning {
        self.aggregates.push(aggregate);
        Meaning::Aggregate(self.aggregates.len() as u32 - 1)
    }

    pub fn note_early_access(&mut self, access: NodeId, pointer: u32) {
        self.early_accesses.push((access, pointer));
    }
}

#[inline]
fn hash_of(key: &Key<'_>) -> u64 {
    match key {
        Key::Number(number) => FxBuildHasher.hash_one(number),
        Key::Short(bits) => FxBuildHasher.hash_one(bits),
        Key::Text(text) => FxBuildHasher.hash_one(&**text),
    }
}

impl<'a> Reader<'_, 'a> {
    /// The name after the `%` that comes next.
    #[inline(always)]
    fn key(&mut self) -> Result<Definition<'a>> {
        let is_quoted = self.lexer.peek_at(1) == b'"';
        Ok(match self.lexer.name()? {
            Name::Borrowed(word) if !is_quoted => word_key(word),
            name => quoted_key(name),
        })
    }

    /// The name that is being defined, if `sigil` comes next.
    #[inline(always)]
    pub(super) fn definition_name(&mut self, sigil: u8) -> Result<Option<Definition<'a>>> {
        if self.lexer.peek() == sigil { self.key().map(Some) } else { Ok(None) }
    }

    #[inline(always)]
    pub(super) fn begin_origin(&mut self, name: Option<&Definition<'a>>) -> OriginId {
        let text = name.map_or(&[][..], Definition::text);
        let origin = self.dag.begin_origin(Span { start: self.start, end: self.start }, text);
        *self.origin.insert(origin)
    }

    /// The name to define: the written one, or else the next number.
    #[inline(always)]
    fn claim(&mut self, name: Option<Definition<'a>>) -> Result<Key<'a>> {
        let next = self.locals.next_number;
        let key = name.map_or(Key::Number(next as u32), |name| name.key);
        if let Key::Number(number) = key {
            if u64::from(number) < next {
                return self.refuse(format!("%{number} is out of order: the next free number is %{next}"));
            }
            self.locals.next_number = u64::from(number) + 1;
        }
        Ok(key)
    }

    /// Ends a parameter or an instruction, and gives its result its name.
    #[inline]
    pub(super) fn define(
        &mut self,
        name: Option<Definition<'a>>,
        value: Value,
        origin: OriginId,
        hints: Hints,
    ) -> Result<()> {
        let span = self.lexer.since(self.start);
        self.dag.origin_mut(origin).span = span;
        let (meaning, is_borrowed) = match value {
            Value::Void(_) if name.is_some() => return self.refuse("this instruction has no result to name"),
            Value::Void(worker) => {
                self.dag.origin_mut(origin).value = worker.into();
                return Ok(());
            }
            Value::Single(id) => {
                self.dag.origin_mut(origin).value = id.into();
                let is_parameter = self.dag[id].op() == flatsel_dag::Op::Argument;
                let is_placed = is_parameter || self.dag[id].block().is_some();
                (Meaning::Single(id), !is_placed || self.dag.origin_id(id) != Some(origin))
            }
            Value::Aggregate(aggregate) => (self.locals.add_aggregate(*aggregate), true),
        };
        if name.is_none() {
            self.dag.origin_mut(origin).name = self.dag.symbol(&self.locals.next_number.to_string());
        }
        let key = self.claim(name)?;
        let local = Local { key, meaning, home: Some(self.dag.block()), position: span.end, is_borrowed, hints };
        match self.locals.find(&local.key) {
            None => drop(self.locals.add(local)),
            Some(index) => self.define_used(index, local)?,
        }
        Ok(())
    }

    /// Defines a name that has been seen before.
    fn define_used(&mut self, index: u32, local: Local<'a>) -> Result<()> {
        let earlier = &self.locals.all[index as usize];
        if earlier.home.is_some() {
            return self.refuse(format!("{} is defined twice", local.key.shown()));
        }
        let (used, defined) = (self.meaning_type(earlier.meaning), self.meaning_type(local.meaning));
        if used != defined {
            return wrong_type(self.name_span(earlier.position), &local.key, defined, used);
        }
        let (old, new) = (self.meaning_members(earlier.meaning), self.meaning_members(local.meaning));
        for (old, new) in old.into_iter().zip(new) {
            self.dag.replace(old, new);
        }
        self.locals.all[index as usize] = local;
        Ok(())
    }

    /// None for a block.
    fn meaning_type(&self, meaning: Meaning) -> Option<Ty> {
        match meaning {
            Meaning::Single(id) => Some(Ty::Single(self.type_of(id))),
            Meaning::Aggregate(index) => Some(self.locals.aggregates[index as usize].0.clone()),
            Meaning::Block(_) => None,
        }
    }

    fn meaning_members(&self, meaning: Meaning) -> Members {
        match meaning {
            Meaning::Single(id) => Members::from_slice(&[id]),
            Meaning::Aggregate(index) => self.locals.aggregates[index as usize].1.clone(),
            Meaning::Block(_) => Members::new(),
        }
    }

    fn name_span(&self, start: u32) -> Span {
        let mut lexer = self.lexer.moved_to(start);
        lexer.name().map_or(Span { start, end: start }, |_| lexer.since(start))
    }

    /// Reads a use of the name that comes next.
    #[inline]
    fn use_local(&mut self, ty: impl Fn() -> Ty) -> Result<(u32, Meaning)> {
        let start = self.lexer.position();
        let word = self.lexer.peek_name();
        let index =
            match Some(word).filter(|word| !word.is_empty()).and_then(|word| self.locals.find(&word_key(word).key)) {
                Some(index) => {
                    self.lexer.take(word.len() + 1);
                    index
                }
                None => self.use_unusual(ty(), start)?,
            };
        let local = &self.locals.all[index as usize];
        self.pointer_hints = local.hints;
        self.locals.last_undefined = local.home.is_none().then_some(index);
        let block = self.edge.unwrap_or(self.dag.block());
        if local.is_borrowed && local.home != Some(block) && local.home != Some(self.dag.entry()) {
            let position = if self.edge.is_some() { u32::MAX } else { start };
            self.locals.uses.push(Use { span: self.lexer.since(start), block, position, local: index });
        }
        Ok((index, local.meaning))
    }

    /// A name that is in quotes, or is not defined yet.
    #[cold]
    fn use_unusual(&mut self, ty: Ty, start: u32) -> Result<u32> {
        let key = self.key()?.key;
        if let Some(index) = self.locals.find(&key) {
            return Ok(index);
        }
        let members = self.map_members(&ty, |dag, ty, _| dag.placeholder(ty))?;
        let meaning = match Value::new(ty, members) {
            Value::Single(id) => Meaning::Single(id),
            Value::Aggregate(aggregate) => self.locals.add_aggregate(*aggregate),
            Value::Void(_) => return self.refuse("a value cannot have the type void"),
        };
        Ok(self.locals.add_undefined(key, meaning, start))
    }

    #[cold]
    fn misused<T>(&self, start: u32, index: u32, wanted: Option<Ty>) -> Result<T> {
        let local = &self.locals.all[index as usize];
        wrong_type(self.lexer.since(start), &local.key, self.meaning_type(local.meaning), wanted)
    }

    /// The scalar or vector whose name comes next.
    #[inline]
    pub(super) fn local(&mut self, ty: Type) -> Result<NodeId> {
        let start = self.lexer.position();
        match self.use_local(|| Ty::Single(ty))? {
            (_, Meaning::Single(id)) if self.type_of(id) == ty => Ok(self.dag.resolve(id)),
            (index, _) => self.misused(start, index, Some(Ty::Single(ty))),
        }
    }

    /// The aggregate whose name comes next.
    pub(super) fn local_aggregate(&mut self, ty: &Ty) -> Result<Members> {
        let start = self.lexer.position();
        let (index, meaning) = self.use_local(|| ty.clone())?;
        if self.meaning_type(meaning).as_ref() != Some(ty) {
            return self.misused(start, index, Some(ty.clone()));
        }
        self.spend_on(ty)?;
        Ok(self.meaning_members(meaning))
    }

    /// The block whose name comes next.
    pub(super) fn block_name(&mut self) -> Result<BlockId> {
        let start = self.lexer.position();
        let Some(name) = self.definition_name(b'%')? else { return self.lexer.expected("the name of a block") };
        let Some(index) = self.locals.find(&name.key) else {
            let block = self.dag.add_block(&lossy(name.text()));
            self.locals.add_undefined(name.key, Meaning::Block(block), start);
            return Ok(block);
        };
        match self.locals.all[index as usize].meaning {
            Meaning::Block(block) => {
                // A block without a label has no name until something names it by its number.
                if self.dag.block_name(block).is_empty() {
                    self.dag.set_block_name(block, &lossy(name.text()));
                }
                Ok(block)
            }
            _ => self.misused(start, index, None),
        }
    }

    /// Reads a block's label, if it has one, and moves there.
    pub(super) fn begin_block(&mut self, is_entry: bool) -> Result<()> {
        self.start = self.lexer.position();
        let word = self.lexer.peek_word();
        let name = if self.lexer.peek() == b'"' {
            Some(quoted_key(self.lexer.string()?))
        } else if !word.is_empty() && self.lexer.peek_at(word.len()) == b':' {
            Some(word_key(self.lexer.word()))
        } else {
            None
        };
        let mut text = Name::Borrowed(&[]);
        if let Some(name) = &name {
            self.lexer.expect(b':')?;
            text = name.text.clone();
        }
        let key = self.claim(name)?;
        let block = match self.locals.find(&key).map(|index| &mut self.locals.all[index as usize]) {
            Some(Local { meaning: Meaning::Block(block), home: home @ None, .. }) => *home.insert(*block),
            Some(Local { home: None, .. }) => {
                return self.refuse(format!("{} is a block, but is used as a value", key.shown()));
            }
            Some(_) => return self.refuse(format!("{} is defined twice", key.shown())),
            None => {
                let block = if is_entry { self.dag.entry() } else { self.dag.add_block("") };
                self.dag.set_block_name(block, &lossy(&text));
                let index = self.locals.add_undefined(key, Meaning::Block(block), self.start);
                *self.locals.all[index as usize].home.insert(block)
            }
        };
        self.dag.goto_end(block);
        Ok(())
    }

    /// Checks that every name has been defined, and returns the uses whose dominance is still to be checked.
    pub(super) fn close_locals(&mut self) -> Result<Vec<Obligation>> {
        if let Some(local) = self.locals.all.iter().find(|local| local.home.is_none()) {
            return fail(self.name_span(local.position), format!("{} is not defined", local.key.shown()));
        }
        for &(access, pointer) in &self.locals.early_accesses {
            let hints = self.locals.all[pointer as usize].hints & Hints::UNIFORM_POINTER;
            self.dag.access_mut(access).into_iter().for_each(|access| access.hints |= hints);
        }
        let obligation = |user: Use| {
            let local = &self.locals.all[user.local as usize];
            let name = if local.is_borrowed { local.key.shown() } else { return None };
            Some(Obligation { user, home: local.home?, defined_at: local.position, name })
        };
        Ok(std::mem::take(&mut self.locals.uses).into_iter().filter_map(obligation).collect())
    }
}

impl Definition<'_> {
    #[inline]
    fn text(&self) -> &[u8] {
        &self.text
    }
}

#[inline(always)]
fn word_key(word: &[u8]) -> Definition<'_> {
    let number = decimal(word).and_then(|number| u32::try_from(number).ok());
    let key = number.map_or_else(|| Key::of_text(Name::Borrowed(word)), Key::Number);
    Definition { key, text: Name::Borrowed(word) }
}

#[cold]
fn quoted_key(name: Name<'_>) -> Definition<'_> {
    Definition { text: Name::Owned(lossy(&name).into_owned().into_bytes()), key: Key::of_text(name) }
}

/// A type of none is that of a block.
fn wrong_type<T>(span: Span, key: &Key<'_>, actual: Option<Ty>, wanted: Option<Ty>) -> Result<T> {
    let shown = |ty: Option<Ty>| ty.map_or("label".into(), |ty| ty.to_string());
    fail(span, format!("{} has the type {}, but is used as {}", key.shown(), shown(actual), shown(wanted)))
}

pub(super) fn check_dominance(function: &Function, obligations: &[Obligation]) -> Result<()> {
    let cfg = function.cfg();
    for Obligation { user, home, defined_at, name } in obligations {
        let holds = if *home == user.block { *defined_at <= user.position } else { cfg.dominates(*home, user.block) };
        if !holds && cfg.is_reachable(user.block) {
            return fail(user.span, format!("the definition of {name} does not dominate this use"));
        }
    }
    Ok(())
}
