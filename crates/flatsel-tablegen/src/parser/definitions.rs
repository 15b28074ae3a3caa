//! `class`, `def`, `multiclass` and `defm`.

use std::rc::Rc;

use super::values::Mode;
use super::{OpenRecord, Parser};
use crate::deferred::{Recipe, Step};
use crate::error::Result;
use crate::instantiate::{Argument, Body, Class, Def, Entry, Multiclass, Parameter, Slot, check_members, for_each_def};
use crate::operators::Builtin;
use crate::records::Symbol;
use crate::resolve::{Binding, Scope};
use crate::term::{Op, Position, Term, Type};
use crate::{Error, Span, Value};

impl Parser<'_> {
    pub(super) fn class(&mut self) -> Result<()> {
        let (name, span) = self.identifier("the class's name")?;
        let is_filled = |body: &Body| !body.slots.is_empty() || !body.superclasses.is_empty();
        if let Some(earlier) = self.evaluator.classes.get(&name)
            && (!earlier.parameters.is_empty() || earlier.body.as_ref().is_some_and(is_filled))
        {
            let error = Error::new(span, format!("the class `{}` is defined twice", self.evaluator.name(name)));
            return Err(error.with_note(earlier.span, "first defined here"));
        }
        // The class is visible to its own parameters and body.
        self.evaluator.classes.insert(name, Rc::new(Class { parameters: Vec::new(), body: None, span }));
        self.scoped(|this| {
            let own_name = this.evaluator.records.symbols.intern("NAME");
            this.define(own_name, Term::leaf(Op::OwnName, span), span)?;
            let parameters = this.parameters()?;
            this.evaluator.classes.insert(name, Rc::new(Class { parameters: parameters.clone(), body: None, span }));
            let (body, _) = this.record_body(None, span)?;
            this.evaluator.classes.insert(name, Rc::new(Class { parameters, body: Some(body), span }));
            Ok(())
        })
    }

    pub(super) fn def(&mut self, start: Span) -> Result<()> {
        let written = self.object_name()?;
        let anonymous = written.is_none();
        let name = written.unwrap_or_else(|| Term::Known(Value::String(self.evaluator.anonymous_name())));
        let (body, span) = self.scoped(|this| this.record_body(Some(name.clone()), start))?;
        let body = Recipe::Ready(Rc::new(body));
        self.add(Entry::Def(Def { name, anonymous, body, span, instantiations: Vec::new() }))
    }

    /// The name of a `def` or `defm`, if it has one.
    fn object_name(&mut self) -> Result<Option<Term>> {
        if matches!(self.text(0), ":" | ";" | "{") {
            return Ok(None);
        }
        let start = self.peek().span;
        let name = self.value(Mode::Name)?;
        self.qualify(name, self.since(start)).map(Some)
    }

    /// In a multiclass, puts `NAME` before a name that does not use it.
    fn qualify(&mut self, name: Term, span: Span) -> Result<Term> {
        match self.multiclass {
            Some((prefix, _)) if !name.mentions(prefix) => {
                self.evaluator.make(Builtin::Paste, [Term::leaf(Op::Variable(prefix, None), span), name], span)
            }
            _ => Ok(name),
        }
    }

    fn parameters(&mut self) -> Result<Vec<Parameter>> {
        if !self.eat("<") {
            return Ok(Vec::new());
        }
        let parameters = self.separated(">", |this| {
            let ty = this.ty()?;
            let (name, span) = this.identifier("the argument's name")?;
            let default = if this.eat("=") { Some(this.typed_value(ty, name)?.0) } else { None };
            let variable = this.define_variable(name, Some(ty), span)?;
            Ok(Parameter { name, variable, ty, default, span: this.since(span) })
        })?;
        check_members(parameters.len(), "template arguments", self.peek().span).map(|()| parameters)
    }

    fn typed_value(&mut self, ty: Type, name: Symbol) -> Result<(Term, Span)> {
        let (term, span) = self.spanned_value()?;
        Ok((self.evaluator.coerce(term, ty, name, span)?, span))
    }

    /// The `<...>` after `callee`, if any.
    pub(super) fn arguments(
        &mut self,
        parameters: &[Parameter],
        callee: Span,
        declared: Span,
    ) -> Result<Vec<Argument>> {
        let callee_name = self.sources.snippet(callee);
        let declared_here = |error: Error| error.with_note(declared, format!("`{callee_name}` is declared here"));
        let mut given: Vec<Position> = Vec::new();
        let mut argument = |this: &mut Self| {
            let (span, text, named) = (this.peek().span, this.text(0), this.text(1) == "=");
            let mut names = parameters.iter().map(|parameter| this.evaluator.name(parameter.name));
            let fail = |message: String| declared_here(Error::new(span, message));
            let index = if named {
                let unknown = fail(format!("`{callee_name}` has no argument `{text}`"));
                let known = names.clone();
                names.position(|name| name == text).ok_or_else(|| unknown.with_suggestion(text, known))?
            } else if given.last().is_some_and(|last| last.named) {
                return Err(fail("an argument without a name cannot follow a named one".into()));
            } else if given.len() == parameters.len() {
                return Err(fail(format!("too many arguments: `{callee_name}` takes {}", parameters.len())));
            } else {
                given.len()
            };
            if named {
                if given.iter().any(|earlier| earlier.index == index) {
                    return Err(fail(format!("the argument `{text}` is given twice")));
                }
                this.position += 2;
            }
            let position = Position { index, named };
            given.push(position);
            let (term, span) = this.spanned_value()?;
            let Parameter { ty, name, .. } = parameters[index];
            Ok(Argument { position, term: this.evaluator.coerce(term, ty, name, span).map_err(declared_here)?, span })
        };
        let arguments = if self.eat("<") { self.separated(">", &mut argument)? } else { Vec::new() };
        for (index, parameter) in parameters.iter().enumerate() {
            // As in LLVM, a default of `?` is no default.
            let required = parameter.default.as_ref().is_none_or(|term| term.known().is_some_and(Value::is_unset));
            if required && given.iter().all(|position| position.index != index) {
                let (name, ty) = (self.evaluator.name(parameter.name), self.evaluator.type_name(parameter.ty));
                let message = format!("`{callee_name}` needs a value for its argument `{ty} {name}`");
                return Err(declared_here(Error::new(self.since(callee), message)));
            }
        }
        Ok(arguments)
    }

    /// `Class<args>` in a list of parents.
    fn parent(&mut self) -> Result<(Symbol, Vec<Argument>, Span)> {
        let (name, span) = self.class_name("a class")?;
        let class = self.evaluator.classes[&name].clone();
        let arguments = self.arguments(&class.parameters, span, class.span)?;
        Ok((name, arguments, self.since(span)))
    }

    /// The parents and the body of a class or `def`, with the span from `start` through the parents.
    fn record_body(&mut self, name: Option<Term>, start: Span) -> Result<(Body, Span)> {
        self.record = Some(OpenRecord { body: Body::default(), scope: self.scopes.len() - 1, name });
        let mut separator = ":";
        while self.eat(separator) {
            let (class, arguments, span) = self.parent()?;
            let inherited = self.evaluator.inherit(open_body(&mut self.record), class, &arguments, span);
            inherited.map_err(|error| error.with_note(span, "instantiated here"))?;
            separator = ",";
        }
        let span = self.since(start);
        for assignment in &self.lets {
            self.evaluator.assign(open_body(&mut self.record), assignment).map_err(|error| error.within(span, &[]))?;
        }
        if self.eat("{") {
            self.scoped(|this| {
                while !this.eat("}") {
                    this.body_item()?;
                }
                Ok(())
            })?;
        } else if !self.eat(";") {
            return Err(self.unexpected("`;` or `{`"));
        }
        Ok((self.record.take().map(|record| record.body).unwrap_or_default(), span))
    }

    fn body_item(&mut self) -> Result<()> {
        if self.eat("defvar") {
            return self.defvar();
        }
        if self.eat("assert") {
            return self.assertion().map(|assertion| open_body(&mut self.record).assertions.push(assertion));
        }
        if self.eat("let") {
            let assignment = self.assignment()?;
            self.evaluator.assign(open_body(&mut self.record), &assignment)?;
            return self.expect(";");
        }
        if self.text(1) == "=" {
            return Err(self.unexpected("a type or `let`").with_help("set an inherited field with `let`"));
        }
        self.eat("field");
        let ty = self.ty()?;
        let (name, span) = self.identifier("the field's name")?;
        let (term, span) = match self.eat("=") {
            true => self.typed_value(ty, name)?,
            false => (self.evaluator.coerce(Term::Known(Value::Unset), ty, name, span)?, span),
        };
        if let Type::List(_) = ty {
            self.evaluator.list_fields.insert(name);
        }
        self.evaluator.declare(open_body(&mut self.record), Slot { name, ty, term, span })?;
        self.expect(";")
    }

    pub(super) fn multiclass(&mut self) -> Result<()> {
        let (name, span) = self.identifier("the multiclass's name")?;
        if let Some(earlier) = self.evaluator.multiclasses.get(&name) {
            let error = Error::new(span, format!("the multiclass `{}` is defined twice", self.evaluator.name(name)));
            return Err(error.with_note(earlier.span, "first defined here"));
        }
        self.scoped(|this| {
            let name_symbol = this.evaluator.records.symbols.intern("NAME");
            let prefix = this.define_variable(name_symbol, Some(Type::String), span)?;
            let parameters = this.parameters()?;
            let mut entries = Vec::new();
            let mut separator = ":";
            while this.eat(separator) {
                let start = this.peek().span;
                entries.extend(this.multiclass_reference(
                    Term::leaf(Op::Variable(prefix, None), span),
                    start,
                    false,
                )?);
                separator = ",";
            }
            this.multiclass = Some((prefix, entries));
            match this.text(0) {
                "{" => this.scoped(Self::block)?,
                _ if separator == "," => this.expect(";")?,
                _ => return Err(this.unexpected("`{`")),
            }
            let entries = this.multiclass.take().map(|(_, entries)| entries).unwrap_or_default();
            this.evaluator.multiclasses.insert(name, Rc::new(Multiclass { name: prefix, parameters, entries, span }));
            Ok(())
        })
    }

    /// Expands `Multiclass<args>` under the name `prefix`.
    fn multiclass_reference(&mut self, prefix: Term, start: Span, is_final: bool) -> Result<Vec<Entry>> {
        let (name, name_span) = self.identifier("a multiclass")?;
        let evaluator = &*self.evaluator;
        let Some(multiclass) = evaluator.multiclasses.get(&name).cloned() else {
            let text = evaluator.name(name);
            let error = Error::new(name_span, format!("unknown multiclass `{text}`"));
            return Err(match evaluator.classes.contains_key(&name) {
                true => error.with_help("it is a class: instantiate it with `def`"),
                false => error.with_suggestion(text, evaluator.multiclasses.keys().map(|&known| evaluator.name(known))),
            });
        };
        let arguments = self.arguments(&multiclass.parameters, name_span, multiclass.span)?;
        let span = self.since(start);
        let mut scope = Scope::new(vec![Binding { variable: multiclass.name, term: prefix, span }], is_final);
        let mut entries = Vec::new();
        self.evaluator
            .bind(&multiclass.parameters, &arguments, &mut scope)
            .and_then(|()| self.evaluator.expand(&multiclass.entries, &mut scope, Some(&mut entries)))
            .map_err(|error| error.with_note(span, "instantiated here"))?;
        for_each_def(&mut entries, &mut |def| {
            def.instantiations.push(span);
            Ok(())
        })?;
        Ok(entries)
    }

    pub(super) fn defm(&mut self, start: Span) -> Result<()> {
        let prefix = match self.object_name()? {
            Some(name) => name,
            None => {
                let name = Term::Known(Value::String(self.evaluator.anonymous_name()));
                self.qualify(name, start)?
            }
        };
        self.expect(":")?;
        let is_final = self.multiclass.is_none() && self.loops.is_empty();
        let mut entries = self.multiclass_reference(prefix.clone(), start, is_final)?;
        while self.eat(",") {
            let symbol = self.evaluator.records.symbols.find(self.text(0));
            if symbol.is_some_and(|name| self.evaluator.classes.contains_key(&name)) {
                let (class, arguments, span) = self.parent()?;
                self.apply_to_all(&mut entries, &Step::Inherit(class, arguments.into(), span))?;
            } else {
                entries.extend(self.multiclass_reference(prefix.clone(), start, is_final)?);
            }
        }
        let span = self.since(start);
        self.expect(";")?;
        if !self.lets.is_empty() {
            self.apply_to_all(&mut entries, &Step::Assign(self.lets.as_slice().into()))?;
        }
        entries
            .into_iter()
            .try_for_each(|entry| self.add(entry))
            .map_err(|error| error.with_note(span, "instantiated here"))
    }

    fn apply_to_all(&mut self, entries: &mut [Entry], step: &Step) -> Result<()> {
        for_each_def(entries, &mut |def| {
            let recipe = std::mem::replace(&mut def.body, Recipe::Ready(Rc::default()));
            let body = self.evaluator.then(recipe, step, def.span);
            def.body = body.map_err(|error| error.within(def.span, &def.instantiations))?;
            Ok(())
        })
    }
}

fn open_body(record: &mut Option<OpenRecord>) -> &mut Body {
    &mut record.as_mut().expect("a class or def is being parsed").body
}
