//! What each local name of a function stands for: a value or a block, defined or so far only used.

use cranelift_entity::packed_option::PackedOption;
use flatsel_dag::{BlockId, Function, Hints, NodeId, Op, OriginId, Span, Symbol, Type};

use super::names::{NameId, Names};
use super::{Members, Reader, Value};
use crate::error::{Result, fail};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// The name is being read for the first time.
    Unseen,
    Value(Value),
    Block(BlockId),
}

#[derive(Clone, Copy)]
struct Local {
    /// Empty for a number that the text has not spelled out.
    name: Symbol,
    number: Option<u32>,
    meaning: Meaning,
    /// The block that defines it, once one has.
    defining_block: PackedOption<BlockId>,
    /// Where its definition ends, or until then where its first use starts.
    position: u32,
    /// Whether CSE or folding gave it an older node, so that the DAG cannot tell where it is available.
    shares_node: bool,
    hints: Hints,
}

/// A use whose dominance the DAG cannot check.
struct Use {
    span: Span,
    block: BlockId,
    /// Where in the text of `block` it counts as standing.
    position: u32,
    local: NameId,
}

#[derive(Default)]
pub(super) struct Locals {
    pub names: Names,
    all: Vec<Local>,
    /// How many names have been used and not defined.
    undefined: usize,
    aggregates: Vec<(Ty, Members)>,
    next_number: u64,
    uses: Vec<Use>,
    /// Accesses through pointers that were not defined yet, whose hints are still to come.
    early_accesses: Vec<(NodeId, NameId)>,
}

impl Locals {
    /// Forgets the last function, and gets ready for one of about this many instructions.
    pub fn restart(&mut self, instructions: usize) {
        self.names.restart(instructions);
        self.all.clear();
        self.all.reserve(instructions + 4);
        self.aggregates.clear();
        self.uses.clear();
        self.early_accesses.clear();
        (self.undefined, self.next_number) = (0, 0);
    }

    /// The id that the next new name gets.
    #[inline(always)]
    pub fn next_id(&self) -> NameId {
        self.all.len() as NameId
    }

    #[inline(always)]
    pub fn add(&mut self, name: Symbol, number: Option<u32>) {
        let (meaning, defining_block, hints) = (Meaning::Unseen, None.into(), Hints::empty());
        self.all.push(Local { name, number, meaning, defining_block, position: 0, shares_node: true, hints });
    }

    /// The value that these members make up.
    #[inline]
    pub fn value(&mut self, ty: Ty, members: Members) -> Value {
        match ty {
            Ty::Single(Type::VOID) => Value::Void(None.into()),
            Ty::Single(_) => Value::Single(members[0]),
            Ty::Aggregate(_) => {
                self.aggregates.push((ty, members));
                Value::Aggregate(self.aggregates.len() as u32 - 1)
            }
        }
    }

    #[inline]
    pub fn members<'v>(&'v self, value: &'v Value) -> &'v [NodeId] {
        match value {
            Value::Single(id) => std::slice::from_ref(id),
            Value::Aggregate(index) => &self.aggregates[*index as usize].1,
            Value::Void(_) => &[],
        }
    }

    pub fn note_early_access(&mut self, access: NodeId, pointer: NameId) {
        self.early_accesses.push((access, pointer));
    }

    /// Gives a meaning to a name whose first use starts at `position`, before its definition.
    fn declare(&mut self, id: NameId, meaning: Meaning, position: u32) {
        let local = &mut self.all[id as usize];
        (local.meaning, local.position) = (meaning, position);
        self.undefined += 1;
    }

    /// A name in messages.
    fn shown(&self, function: &Function, id: NameId) -> String {
        let local = &self.all[id as usize];
        local.number.map_or_else(|| format!("%{}", function.text(local.name).escape_debug()), |it| format!("%{it}"))
    }

    /// Checks the uses whose dominance the finished function does not show.
    #[inline]
    pub fn check_dominance(&self, function: &Function) -> Result<()> {
        for user in &self.uses {
            let (local, cfg) = (&self.all[user.local as usize], function.cfg());
            let holds = match local.defining_block.expand().filter(|_| local.shares_node) {
                Some(defining_block) if defining_block == user.block => local.position <= user.position,
                defining_block => defining_block.is_none_or(|defining_block| cfg.dominates(defining_block, user.block)),
            };
            if !holds && cfg.is_reachable(user.block) {
                let name = self.shown(function, user.local);
                return fail(user.span, format!("the definition of {name} does not dominate this use"));
            }
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    fn shown(&self, id: NameId) -> String {
        self.locals.shown(&self.dag, id)
    }

    /// The name of a block, an aggregate or a definition. One copy of the code serves them all.
    #[inline(never)]
    fn other_name(&mut self, sigil: u32) -> Result<NameId> {
        self.name(sigil)
    }

    /// Starts a parameter or an instruction, and takes its name if that comes next.
    #[inline(always)]
    pub(super) fn begin_definition(&mut self) -> Result<(Option<NameId>, OriginId)> {
        let name = if self.lexer.peek() == b'%' { Some(self.other_name(1)?) } else { None };
        let origin = self.dag.begin_origin(Span { start: self.start, end: self.start }, Symbol::default());
        Ok((name, origin))
    }

    /// The name to define: the written one, or else the next number.
    #[inline(always)]
    fn claim(&mut self, name: Option<NameId>) -> Result<NameId> {
        let next = self.locals.next_number;
        let id = name.unwrap_or_else(|| self.numbered_name(next as u32));
        if let Some(number) = self.locals.all[id as usize].number {
            if u64::from(number) < next {
                return self.out_of_order(number);
            }
            self.locals.next_number = u64::from(number) + 1;
        }
        Ok(id)
    }

    #[cold]
    fn out_of_order<T>(&self, number: u32) -> Result<T> {
        self.refuse(format!("%{number} is out of order: the next free number is %{}", self.locals.next_number))
    }

    /// Ends a parameter or an instruction, and gives its result its name.
    #[inline(never)]
    pub(super) fn define(&mut self, name: Option<NameId>, value: Value, origin: OriginId, hints: Hints) -> Result<()> {
        let span = self.lexer.since(self.start);
        let (node, shares_node) = match value {
            Value::Void(_) if name.is_some() => return self.refuse("this instruction has no result to name"),
            Value::Void(worker) => {
                let origin = self.dag.origin_mut(origin);
                (origin.span, origin.value) = (span, worker);
                return Ok(());
            }
            Value::Single(id) => {
                let is_placed = self.dag[id].op() == Op::Argument || self.dag[id].block().is_some();
                (id.into(), !is_placed || self.dag.origin_id(id) != Some(origin))
            }
            Value::Aggregate(_) => (None.into(), true),
        };
        let id = self.claim(name)?;
        if name.is_none() || self.locals.all[id as usize].meaning != Meaning::Unseen {
            self.define_unusual(id, value)?;
        }
        let local = &mut self.locals.all[id as usize];
        let defining_block = self.dag.block().into();
        *local =
            Local { meaning: Meaning::Value(value), defining_block, position: span.end, shares_node, hints, ..*local };
        let origin = self.dag.origin_mut(origin);
        (origin.span, origin.value, origin.name) = (span, node, local.name);
        Ok(())
    }

    /// Gets ready to define a name that has no text, or that has been seen before.
    #[inline(never)]
    fn define_unusual(&mut self, id: NameId, value: Value) -> Result<()> {
        let Local { meaning, defining_block, position, .. } = self.spelled_out(id);
        if defining_block.is_some() {
            return self.refuse(format!("{} is defined twice", self.shown(id)));
        }
        let (used, defined) = (self.meaning_type(meaning), self.meaning_type(Meaning::Value(value)));
        match meaning {
            Meaning::Unseen => return Ok(()),
            Meaning::Value(old) if used == defined => {
                for (&old, &new) in self.locals.members(&old).iter().zip(self.locals.members(&value)) {
                    self.dag.replace(old, new);
                }
            }
            _ => return self.wrong_type(self.name_span(position), id, defined, used),
        }
        self.locals.undefined -= 1;
        Ok(())
    }

    /// A local, after giving it the text of its number if it had none.
    fn spelled_out(&mut self, id: NameId) -> Local {
        let local = &mut self.locals.all[id as usize];
        if let Some(number) = local.number.filter(|_| local.name == Symbol::default()) {
            local.name = self.dag.symbol(itoa::Buffer::new().format(number));
        }
        *local
    }

    /// None for a block.
    fn meaning_type(&self, meaning: Meaning) -> Option<Ty> {
        match meaning {
            Meaning::Value(Value::Single(id)) => Some(Ty::Single(self.type_of(id))),
            Meaning::Value(Value::Aggregate(index)) => Some(self.locals.aggregates[index as usize].0.clone()),
            _ => None,
        }
    }

    fn name_span(&self, start: u32) -> Span {
        let mut lexer = self.lexer.moved_to(start);
        lexer.name().map_or(Span { start, end: start }, |_| lexer.since(start))
    }

    /// The scalar or vector whose name comes next.
    #[inline(never)]
    pub(super) fn local(&mut self, ty: Type) -> Result<NodeId> {
        let start = self.lexer.position();
        let id = self.name(1)?;
        match self.locals.all[id as usize] {
            Local { meaning: Meaning::Value(Value::Single(node)), shares_node: false, hints, .. }
                if self.type_of(node) == ty =>
            {
                (self.pointer_hints, self.last_undefined) = (hints, None);
                Ok(node)
            }
            _ => {
                self.use_local(id, start, &Ty::Single(ty)).map(|value| self.dag.resolve(self.locals.members(&value)[0]))
            }
        }
    }

    /// The aggregate whose name comes next.
    pub(super) fn local_aggregate(&mut self, ty: &Ty) -> Result<Members> {
        let start = self.lexer.position();
        let id = self.other_name(1)?;
        let value = self.use_local(id, start, ty)?;
        self.spend_on(ty)?;
        Ok(Members::from_slice(self.locals.members(&value)))
    }

    /// A use of a name that may be an aggregate, share its node, be of the wrong type or not defined yet.
    #[inline(never)]
    fn use_local(&mut self, id: NameId, start: u32, ty: &Ty) -> Result<Value> {
        if *ty == Ty::Single(Type::VOID) {
            return self.refuse("a value cannot have the type void");
        }
        if self.locals.all[id as usize].meaning == Meaning::Unseen {
            let value = self.make_value(ty, |dag, ty, _| dag.placeholder(ty))?;
            self.locals.declare(id, Meaning::Value(value), start);
        }
        let Local { meaning, defining_block, hints, .. } = self.locals.all[id as usize];
        let (span, actual) = (self.lexer.since(start), self.meaning_type(meaning));
        let (Meaning::Value(value), true) = (meaning, actual.as_ref() == Some(ty)) else {
            return self.wrong_type(span, id, actual, Some(ty.clone()));
        };
        (self.pointer_hints, self.last_undefined) = (hints, defining_block.is_none().then_some(id));
        let block = self.edge.unwrap_or(self.dag.block());
        if ![block, self.dag.entry()].map(PackedOption::from).contains(&defining_block) {
            let position = if self.edge.is_some() { u32::MAX } else { start };
            self.locals.uses.push(Use { span, block, position, local: id });
        }
        Ok(value)
    }

    /// A type of none is that of a block.
    #[cold]
    fn wrong_type<T>(&self, span: Span, id: NameId, actual: Option<Ty>, wanted: Option<Ty>) -> Result<T> {
        let shown = |ty: Option<Ty>| ty.map_or("label".into(), |ty| ty.to_string());
        fail(span, format!("{} has the type {}, but is used as {}", self.shown(id), shown(actual), shown(wanted)))
    }

    /// The block whose name comes next.
    pub(super) fn block_name(&mut self) -> Result<BlockId> {
        let start = self.lexer.position();
        if self.lexer.peek() != b'%' {
            return self.lexer.expected("the name of a block");
        }
        let id = self.other_name(1)?;
        // A block without a label has no name until something names it by its number.
        let Local { meaning, name, .. } = self.spelled_out(id);
        let block = match meaning {
            Meaning::Block(block) => block,
            Meaning::Unseen => {
                let block = self.dag.add_block("");
                self.locals.declare(id, Meaning::Block(block), start);
                block
            }
            Meaning::Value(_) => return self.wrong_type(self.lexer.since(start), id, self.meaning_type(meaning), None),
        };
        self.dag.set_block_name(block, name);
        Ok(block)
    }

    /// Reads a block's label, if it has one, and moves there.
    pub(super) fn begin_block(&mut self, is_entry: bool) -> Result<()> {
        self.start = self.lexer.position();
        let is_labelled = match self.lexer.peek() {
            b'"' => true,
            b'%' | b':' => false,
            _ => self.lexer.peek_at(self.lexer.peek_word().len()) == b':',
        };
        let label =
            is_labelled.then(|| self.other_name(0).and_then(|id| self.lexer.expect(b':').map(|()| id))).transpose()?;
        let id = self.claim(label)?;
        let block = match self.locals.all[id as usize] {
            Local { defining_block, .. } if defining_block.is_some() => {
                return self.refuse(format!("{} is defined twice", self.shown(id)));
            }
            Local { meaning: Meaning::Block(block), .. } => {
                self.locals.undefined -= 1;
                block
            }
            Local { meaning: Meaning::Unseen, name, .. } => {
                let block = if is_entry { self.dag.entry() } else { self.dag.add_block("") };
                self.dag.set_block_name(block, name);
                block
            }
            _ => return self.refuse(format!("{} is a block, but is used as a value", self.shown(id))),
        };
        let local = &mut self.locals.all[id as usize];
        (local.meaning, local.defining_block) = (Meaning::Block(block), block.into());
        self.dag.goto_end(block);
        Ok(())
    }

    /// Checks that every name has been defined, and gives early accesses what their pointers say.
    #[inline]
    pub(super) fn close_locals(&mut self) -> Result<()> {
        let all = &self.locals.all;
        if self.locals.undefined > 0
            && let Some(id) = all.iter().position(|local| local.defining_block.is_none())
        {
            return fail(self.name_span(all[id].position), format!("{} is not defined", self.shown(id as NameId)));
        }
        for &(access, pointer) in &self.locals.early_accesses {
            let hints = all[pointer as usize].hints & Hints::UNIFORM_POINTER;
            if let Some(access) = self.dag.access_mut(access) {
                access.hints |= hints;
            }
        }
        Ok(())
    }
}
