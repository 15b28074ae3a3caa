//! Classes, multiclasses and loops, and how they become records.

use std::rc::Rc;

use crate::deferred::{Deferred, Recipe, Step};
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::operators::Builtin;
use crate::records::{Field, RecordData, Symbol};
use crate::resolve::{Binding, OwnRecord, Scope};
use crate::term::{Position, Term, Type, Variable};
use crate::{Error, RecordId, Span, Value, limits};

/// What copying or finishing a record costs in steps, apart from its fields.
const RECORD_STEPS: usize = 20;

/// A field whose value may be pending.
#[derive(Clone)]
pub(crate) struct Slot {
    pub name: Symbol,
    pub ty: Type,
    pub term: Term,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) struct Assertion {
    pub condition: Term,
    pub message: Term,
    pub span: Span,
}

/// What a class or a `def` holds.
#[derive(Clone, Default)]
pub(crate) struct Body {
    pub superclasses: Vec<Symbol>,
    pub slots: Vec<Slot>,
    pub assertions: Vec<Assertion>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: Symbol,
    pub variable: Variable,
    pub ty: Type,
    pub default: Option<Term>,
    pub span: Span,
}

pub(crate) struct Class {
    pub parameters: Vec<Parameter>,
    /// `None` while it is being parsed, and after a forward declaration.
    pub body: Option<Body>,
    pub span: Span,
}

pub(crate) struct Multiclass {
    pub name: Variable,
    pub parameters: Vec<Parameter>,
    pub entries: Vec<Entry>,
    pub span: Span,
}

pub(crate) struct Argument {
    pub position: Position,
    pub term: Term,
    pub span: Span,
}

/// `let name = term`, or `let name{bits} = term`.
#[derive(Clone)]
pub(crate) struct Assignment {
    pub name: Symbol,
    pub name_span: Span,
    pub bits: Option<Term>,
    pub term: Term,
    pub span: Span,
}

/// A `def` that is not a record yet.
pub(crate) struct Def {
    pub name: Term,
    pub anonymous: bool,
    pub body: Recipe,
    pub span: Span,
    pub instantiations: Vec<Span>,
}

/// A `foreach`. A branch of an `if` is a loop that runs once or never.
pub(crate) struct Loop {
    pub variable: Variable,
    pub list: Term,
    pub entries: Vec<Entry>,
    pub span: Span,
}

/// A statement in a multiclass or a loop.
pub(crate) enum Entry {
    Def(Def),
    Loop(Loop),
    Assertion(Assertion),
}

/// Calls `visit` on each `def`, however deep in loops.
pub(crate) fn for_each_def(entries: &mut [Entry], visit: &mut impl FnMut(&mut Def) -> Result<()>) -> Result<()> {
    entries.iter_mut().try_for_each(|entry| match entry {
        Entry::Def(def) => visit(def),
        Entry::Loop(inner) => for_each_def(&mut inner.entries, visit),
        Entry::Assertion(_) => Ok(()),
    })
}

impl Evaluator {
    /// Binds every parameter, to its argument or else to its default. The parser has checked that one exists.
    pub fn bind(&mut self, parameters: &[Parameter], arguments: &[Argument], scope: &mut Scope) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            self.spend(1 + arguments.len() / 16, parameter.span)?;
            let (term, span) =
                match (arguments.iter().find(|argument| argument.position.index == index), &parameter.default) {
                    (Some(argument), _) => (argument.term.clone(), argument.span),
                    (None, Some(default)) => (self.resolve(default, scope)?, parameter.span),
                    (None, None) => (Term::Known(Value::Unset), parameter.span),
                };
            scope.bindings.push(Binding { variable: parameter.variable, term, span });
        }
        Ok(())
    }

    fn substitute_assertion(&mut self, assertion: &Assertion, scope: &mut Scope) -> Result<Assertion> {
        self.spend(2, assertion.span)?;
        let condition = self.resolve(&assertion.condition, scope)?;
        // A message need only make sense when its assertion fails.
        let mut message = assertion.message.clone();
        self.speculate(std::slice::from_mut(&mut message), scope)?;
        Ok(Assertion { condition, message, span: assertion.span })
    }

    pub fn substitute_body(&mut self, body: &Body, span: Span, scope: &mut Scope) -> Result<Body> {
        self.spend(RECORD_STEPS + body.slots.len() + body.superclasses.len() / 8, span)?;
        let mut slots = Vec::with_capacity(body.slots.len());
        for slot in &body.slots {
            let span = scope.origin(&slot.term).unwrap_or(slot.span);
            let mut term = slot.term.clone();
            match term {
                Term::Known(_) => {}
                _ if self.is_lazy => self.speculate(std::slice::from_mut(&mut term), scope)?,
                _ => term = self.resolve(&term, scope)?,
            }
            slots.push(Slot { term, span, ..*slot });
        }
        let assertions = body.assertions.iter().map(|assertion| self.substitute_assertion(assertion, scope));
        Ok(Body { superclasses: body.superclasses.clone(), slots, assertions: assertions.collect::<Result<_>>()? })
    }

    /// Adds the class `name` to `body`.
    pub fn inherit(&mut self, body: &mut Body, name: Symbol, arguments: &[Argument], span: Span) -> Result<()> {
        let class = self.classes[&name].clone();
        let Some(template) = &class.body else {
            return Err(Error::new(span, format!("the class `{}` is not complete here", self.name(name))));
        };
        if body.superclasses.contains(&name) {
            return Err(Error::new(span, format!("this already derives from `{}`", self.name(name))));
        }
        let mut scope = Scope::default();
        self.bind(&class.parameters, arguments, &mut scope)?;
        let mut parent = self.substitute_body(template, span, &mut scope)?;
        parent.superclasses.push(name);
        if body.superclasses.is_empty() && body.slots.is_empty() {
            *body = parent;
        } else {
            parent.superclasses.retain(|class| !body.superclasses.contains(class));
            body.superclasses.extend(parent.superclasses);
            body.assertions.extend(parent.assertions);
            parent.slots.into_iter().try_for_each(|slot| self.declare(body, slot))?;
        }
        check_members(body.superclasses.len(), "superclasses", span)
    }

    /// Adds a field. If it exists already, it keeps its type and takes the new value.
    pub fn declare(&mut self, body: &mut Body, new: Slot) -> Result<()> {
        let span = new.span;
        self.spend(body.slots.len() / 16, span)?;
        match body.slots.iter_mut().find(|slot| slot.name == new.name) {
            Some(slot) if slot.ty == new.ty => *slot = new,
            Some(slot) => (slot.term, slot.span) = (self.coerce(new.term, slot.ty, slot.name, span)?, span),
            None => body.slots.push(new),
        }
        check_members(body.slots.len(), "fields", span)
    }

    pub fn assign(&mut self, body: &mut Body, assignment: &Assignment) -> Result<()> {
        let &Assignment { name, name_span, span, .. } = assignment;
        self.spend(1 + body.slots.len() / 16, span)?;
        let Some(slot) = body.slots.iter_mut().find(|slot| slot.name == name) else {
            let known = body.slots.iter().map(|slot| self.name(slot.name));
            let error = Error::new(name_span, format!("there is no field `{}` to set", self.name(name)));
            return Err(error.with_suggestion(self.name(name), known));
        };
        let term = assignment.term.clone();
        slot.span = span;
        slot.term = match (&assignment.bits, slot.ty) {
            (None, ty) => self.coerce(term, ty, name, span)?,
            (Some(bits), Type::Bits(_)) => {
                let width =
                    bits.elements().ok_or_else(|| Error::new(name_span, "the bits to set must be constants"))?.len();
                let term = self.coerce(term, Type::Bits(width as u32), name, span)?;
                self.make(Builtin::SetBits, [slot.term.clone(), bits.clone(), term], name_span)?
            }
            (Some(_), _) => return Err(Error::new(name_span, format!("`{}` is not a `bits` field", self.name(name)))),
        };
        Ok(())
    }

    /// The anonymous record for `Class<values>`, or `None` while the class is incomplete.
    pub fn instance(
        &mut self,
        class: Symbol,
        positions: &Rc<[Position]>,
        values: Vec<Value>,
        span: Span,
    ) -> Result<Option<Value>> {
        if self.classes[&class].body.is_none() {
            return Ok(None);
        }
        self.spend(values.iter().map(|value| value.extent().size as usize).sum(), span)?;
        let key = (class, positions.clone(), values);
        if let Some(&id) = self.instances.get(&key) {
            return Ok(Some(Value::Record(id)));
        }
        let argument =
            |(&position, value): (&Position, &Value)| Argument { position, term: Term::Known(value.clone()), span };
        let arguments: Rc<[_]> = positions.iter().zip(&key.2).map(argument).collect();
        let name = Term::Known(Value::String(self.anonymous_name()));
        let id = self.nested(span, |this| {
            let step = Step::Inherit(class, arguments, span);
            let body = this.then(Recipe::Ready(Rc::default()), &step, span).map_err(|error| error.within(span, &[]))?;
            this.finish(Def { name, anonymous: true, body, span, instantiations: Vec::new() })
        })?;
        self.records.defs[id.index()].instance_of = Some((class, key.2.clone()));
        self.instances.insert(key, id);
        Ok(Some(Value::Record(id)))
    }

    /// Substitutes into `entries` and unrolls the loops whose lists are known.
    /// The results go to `out`, or straight into the records without it.
    pub fn expand(&mut self, entries: &[Entry], scope: &mut Scope, mut out: Option<&mut Vec<Entry>>) -> Result<()> {
        let substitution = Step::Substitute(scope.bindings.as_slice().into());
        for entry in entries {
            // A cast in a record may name a record that this expansion has yet to add.
            let is_final = std::mem::replace(&mut scope.is_final, false);
            let expanded = match entry {
                Entry::Def(def) => Some(Entry::Def(self.substitute_def(def, &substitution, scope)?)),
                Entry::Assertion(assertion) => Some(Entry::Assertion(self.substitute_assertion(assertion, scope)?)),
                Entry::Loop(inner) => {
                    scope.is_final = is_final;
                    self.nested(inner.span, |this| this.unroll(inner, scope, out.as_deref_mut()))?.map(Entry::Loop)
                }
            };
            scope.is_final = is_final;
            match (expanded, &mut out) {
                (Some(entry), Some(out)) => out.push(entry),
                (Some(entry), None) => self.commit(entry)?,
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn substitute_def(&mut self, def: &Def, substitution: &Step, scope: &mut Scope) -> Result<Def> {
        let within = |error: Error| error.within(def.span, &def.instantiations);
        self.spend(def.instantiations.len(), def.span)?;
        let name = self.resolve(&def.name, scope).map_err(within)?;
        let body = self.then(def.body.clone(), substitution, def.span).map_err(within)?;
        Ok(Def { name, body, instantiations: def.instantiations.clone(), ..*def })
    }

    /// Expands a loop, or returns what is left of it while its list is unknown.
    fn unroll(&mut self, source: &Loop, scope: &mut Scope, mut out: Option<&mut Vec<Entry>>) -> Result<Option<Loop>> {
        let &Loop { variable, span, .. } = source;
        self.spend(RECORD_STEPS / 4, span)?;
        let list = self.resolve(&source.list, scope)?;
        let Some(elements) = list.elements() else {
            if scope.is_final || list.known().is_some() {
                let found = self.value_of(&list, scope)?;
                return Err(Error::new(span, format!("expected a list, found {}", self.records.describe(&found))));
            }
            let mut entries = Vec::new();
            self.expand(&source.entries, scope, Some(&mut entries))?;
            return Ok(Some(Loop { variable, list, entries, span }));
        };
        for term in elements {
            self.spend(1, span)?;
            scope.bindings.push(Binding { variable, term, span });
            self.expand(&source.entries, scope, out.as_deref_mut())?;
            scope.bindings.pop();
        }
        Ok(None)
    }

    /// Carries out a top-level statement.
    pub fn commit(&mut self, entry: Entry) -> Result<()> {
        let mut scope = Scope::new(Vec::new(), true);
        match entry {
            Entry::Def(def) => {
                let id = self.finish(def)?;
                for set in &mut self.open_sets {
                    set.push(Value::Record(id));
                }
                Ok(())
            }
            Entry::Loop(_) => self.expand(&[entry], &mut scope, None),
            Entry::Assertion(assertion) => self.check(&assertion, &mut scope),
        }
    }

    fn check(&mut self, assertion: &Assertion, scope: &mut Scope) -> Result<()> {
        let condition = self.value_of(&assertion.condition, scope)?;
        if self.truth(&condition, assertion.span)? {
            return Ok(());
        }
        let message = self.value_of(&assertion.message, scope)?;
        Err(Error::new(assertion.span, format!("assertion failed: {}", message.as_str().unwrap_or("(no message)"))))
    }

    /// Adds a `def` to the records, and unless evaluation is lazy, binds its fields.
    fn finish(&mut self, def: Def) -> Result<RecordId> {
        let Def { name, anonymous, body, span, instantiations } = def;
        self.spend(RECORD_STEPS, span)?;
        let mut scope = Scope::new(Vec::new(), true);
        let name = self.value_of(&name, &mut scope).map_err(|error| error.within(span, &instantiations))?;
        let Value::String(mut name) = name else {
            return Err(Error::new(span, "a record's name must be a string").within(span, &instantiations));
        };
        self.spend(name.len() / 16, span)?;
        while let Some(earlier) = self.records.find(&name) {
            if !anonymous {
                let place = earlier.instantiations().last().copied().unwrap_or(earlier.span());
                let error = Error::new(span, format!("`{name}` is defined twice")).within(span, &instantiations);
                return Err(error.with_note(place, "first defined here"));
            }
            name = self.anonymous_name();
        }
        // The record exists before its fields do, so that they can refer to it.
        let id = RecordId(self.records.len() as u32);
        let superclasses = self.superclasses_of(&body);
        self.records.by_name.insert(name.clone(), id);
        self.records.defs.push(RecordData {
            name,
            anonymous,
            superclasses,
            fields: Vec::new(),
            span,
            instantiations,
            instance_of: None,
        });
        self.deferred
            .push(Some(Deferred { recipe: body, horizon: self.horizon.map_or(id.0, |horizon| horizon.min(id.0)) }));
        if !self.is_lazy {
            self.complete(id)?;
        }
        Ok(id)
    }

    /// Works out the fields of a record, and checks its assertions.
    pub fn bind_fields(&mut self, id: RecordId, Body { slots, assertions, .. }: Body) -> Result<()> {
        let mut scope = Scope::new(Vec::new(), true);
        let count = slots.len();
        scope.record = Some(OwnRecord { id, slots, active: Vec::new() });
        let mut fields = Vec::with_capacity(count);
        for index in 0..count {
            let &Slot { name, span, ref term, .. } = &scope.record.as_ref().expect("it was just set").slots[index];
            let value = match term {
                Term::Known(value) => value.clone(),
                Term::Pending(_) => match self.own_field(name, span, &mut scope) {
                    // LLVM's classes that serve as functions have fields that make no sense for some arguments.
                    Err(error)
                        if self.is_lazy && self.records.defs[id.index()].instance_of.is_some() && !self.exhausted() =>
                    {
                        self.failed_fields.insert((id, name), error);
                        continue;
                    }
                    value => value?,
                },
            };
            // Records share a large value, but whoever reads them goes through it once for each.
            self.spend(value.extent().size as usize - 1, span)?;
            fields.push(Field { name, value, span });
        }
        for assertion in &assertions {
            self.check(assertion, &mut scope)?;
        }
        self.records.defs[id.index()].fields = fields;
        Ok(())
    }
}

pub(crate) fn check_members(count: usize, what: &str, span: Span) -> Result<()> {
    if count > limits::MEMBERS {
        return Err(Error::new(span, format!("this exceeds the limit of {} {what}", limits::MEMBERS)));
    }
    Ok(())
}
