//! Records whose fields are worked out only when something reads them.
//!
//! A target's tree defines over 100,000 records, of which one reader needs a few thousand. A record's name and classes
//! are cheap and always known. Its fields are kept as the steps that would make them.

use std::rc::Rc;

use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::instantiate::{Argument, Assignment, Body};
use crate::records::Symbol;
use crate::resolve::{Binding, Scope};
use crate::{RecordId, Span, Value};

/// The body of a `def`, or the way to make it.
#[derive(Clone)]
pub(crate) enum Recipe {
    Ready(Rc<Body>),
    Then(Rc<(Recipe, Step)>),
}

/// Something that an enclosing statement does to a body.
#[derive(Clone)]
pub(crate) enum Step {
    /// A `defm` or a loop gives values to variables.
    Substitute(Rc<[Binding]>),
    /// A `defm` adds a class.
    Inherit(Symbol, Rc<[Argument]>, Span),
    /// The `let` statements around a `defm` set fields.
    Assign(Rc<[Assignment]>),
}

/// A record that has no fields yet.
pub(crate) struct Deferred {
    pub recipe: Recipe,
    /// The number of the first record that it cannot name, since that was defined after it.
    pub horizon: u32,
}

impl Evaluator {
    /// Takes a step now, or when evaluation is lazy, notes it for later.
    pub fn then(&mut self, recipe: Recipe, step: &Step, span: Span) -> Result<Recipe> {
        if self.is_lazy {
            self.spend(2, span)?;
            return Ok(Recipe::Then(Rc::new((recipe, step.clone()))));
        }
        let body = self.follow(recipe, span)?;
        Ok(Recipe::Ready(self.take_step(body, step, span)?))
    }

    fn take_step(&mut self, mut body: Rc<Body>, step: &Step, span: Span) -> Result<Rc<Body>> {
        match step {
            Step::Substitute(bindings) => {
                body = Rc::new(self.substitute_body(&body, span, &mut Scope::new(bindings.to_vec(), false))?);
            }
            Step::Inherit(class, arguments, span) => self.inherit(Rc::make_mut(&mut body), *class, arguments, *span)?,
            Step::Assign(assignments) => {
                for assignment in assignments.iter() {
                    self.assign(Rc::make_mut(&mut body), assignment)?;
                }
            }
        }
        Ok(body)
    }

    /// Makes a body.
    pub fn follow(&mut self, recipe: Recipe, span: Span) -> Result<Rc<Body>> {
        match recipe {
            Recipe::Ready(body) => Ok(body),
            Recipe::Then(next) => {
                let body = self.nested(span, |this| this.follow(next.0.clone(), span))?;
                self.take_step(body, &next.1, span)
            }
        }
    }

    /// The classes that a body will have, each after its own superclasses.
    pub fn superclasses_of(&self, mut recipe: &Recipe) -> Vec<Symbol> {
        let mut added = Vec::new();
        let mut classes = loop {
            match recipe {
                Recipe::Ready(body) => break body.superclasses.clone(),
                Recipe::Then(next) => {
                    if let Step::Inherit(class, ..) = next.1 {
                        added.push(class);
                    }
                    recipe = &next.0;
                }
            }
        };
        for class in added.into_iter().rev() {
            let inherited = self.classes[&class].body.iter().flat_map(|body| &body.superclasses);
            for &class in inherited.chain([&class]) {
                if !classes.contains(&class) {
                    classes.push(class);
                }
            }
        }
        classes
    }

    /// Gives a record its fields, unless it has them.
    pub fn complete(&mut self, id: RecordId) -> Result<()> {
        let Some(Deferred { recipe, horizon }) = self.deferred.get_mut(id.index()).and_then(Option::take) else {
            return Ok(());
        };
        let span = self.records.get(id).span();
        let outer = self.horizon.replace(horizon);
        let result = self.nested(span, |this| {
            let body = this.follow(recipe, span)?;
            // Only its fields may name the record itself.
            this.horizon = Some(horizon + u32::from(horizon == id.0));
            this.bind_fields(id, Rc::unwrap_or_clone(body))
        });
        self.horizon = outer;
        result.map_err(|error| error.within(span, self.records.get(id).instantiations()))
    }

    /// Completes some records, and all that their fields refer to.
    pub fn complete_reachable(&mut self, mut pending: Vec<RecordId>) -> Result<()> {
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                self.complete(id)?;
                for (_, value) in self.records.get(id).fields() {
                    value.visit_records(&mut |other| pending.push(other));
                }
            }
        }
        Ok(())
    }

    /// The record with this name, if it was defined before the one that asks.
    pub fn find_visible(&self, name: &str) -> Option<Value> {
        let id = self.records.find(name)?.id();
        self.horizon.is_none_or(|horizon| id.0 < horizon).then_some(Value::Record(id))
    }
}
