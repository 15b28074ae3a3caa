//! Substitution and folding of pending terms.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::instantiate::Slot;
use crate::operators::{Builtin, Call, too_large};
use crate::records::Symbol;
use crate::term::{Args, Expr, Op, Term, Type, Variable};
use crate::value::Extent;
use crate::{DagArg, Error, RecordId, Span, Value, limits};

/// The size of term up to which a `!foldl` is unrolled before its value is known.
const LARGEST_PENDING_FOLD: u32 = 100;

#[derive(Clone)]
pub(crate) struct Binding {
    pub variable: Variable,
    pub term: Term,
    /// Where the value was written.
    pub span: Span,
}

/// The record whose fields are being bound.
pub(crate) struct OwnRecord {
    pub id: RecordId,
    pub slots: Vec<Slot>,
    /// The slots now being evaluated, to find cycles.
    pub active: Vec<usize>,
}

/// What a substitution replaces.
#[derive(Default)]
pub(crate) struct Scope {
    pub bindings: Vec<Binding>,
    pub record: Option<OwnRecord>,
    /// Nothing more will be defined first, so a cast to a missing record is an error.
    pub is_final: bool,
    /// This is a branch that may never be taken, so its errors wait until it is.
    speculative: bool,
}

impl Scope {
    pub fn new(bindings: Vec<Binding>, is_final: bool) -> Scope {
        Scope { bindings, is_final, ..Scope::default() }
    }

    pub fn binding(&self, variable: Variable) -> Option<&Binding> {
        self.bindings.iter().rfind(|binding| binding.variable == variable)
    }

    /// Where the value of `term` was written, if it is just a bound variable.
    pub fn origin(&self, term: &Term) -> Option<Span> {
        Some(self.binding(term.as_variable()?)?.span)
    }
}

impl Evaluator {
    pub fn resolve(&mut self, term: &Term, scope: &mut Scope) -> Result<Term> {
        let Term::Pending(expr) = term else { return Ok(term.clone()) };
        match expr.op {
            Op::Variable(variable, _) => Ok(scope.binding(variable).map_or(term, |binding| &binding.term).clone()),
            Op::OwnField(name, _) if scope.record.is_some() => self.own_field(name, expr.span, scope).map(Term::Known),
            Op::OwnField(..) => Ok(term.clone()),
            Op::OwnName => Ok(match &scope.record {
                Some(own) => Term::Known(Value::String(self.records.defs[own.id.index()].name.clone())),
                None => term.clone(),
            }),
            _ => self.nested(expr.span, |this| {
                let args = this.resolve_args(expr, scope)?;
                this.apply(&expr.op, args, expr.span, scope)
            }),
        }
    }

    /// Resolves a term that nothing is left to bind in.
    pub fn value_of(&mut self, term: &Term, scope: &mut Scope) -> Result<Value> {
        match self.resolve(term, scope)? {
            Term::Known(value) => Ok(value),
            Term::Pending(expr) => Err(Error::new(expr.span, "this value is not known here")),
        }
    }

    /// Resolves the arguments that are needed now. A branch or a loop body is left for [`Self::apply`].
    fn resolve_args(&mut self, expr: &Expr, scope: &mut Scope) -> Result<Args> {
        let lazy = matches!(expr.op, Op::Choose | Op::Foreach(_) | Op::Filter(_) | Op::Fold { .. });
        let mut args = Args::with_capacity(expr.args.len());
        for arg in &expr.args {
            args.push(if lazy { arg.clone() } else { self.resolve(arg, scope)? });
        }
        Ok(args)
    }

    /// The final value of a field of the record in `scope`.
    pub fn own_field(&mut self, name: Symbol, span: Span, scope: &mut Scope) -> Result<Value> {
        let found =
            scope.record.as_mut().and_then(|own| Some((own.slots.iter().position(|slot| slot.name == name)?, own)));
        let Some((index, own)) = found else {
            return Err(Error::new(span, format!("this record has no field `{}`", self.name(name))));
        };
        let term = match &own.slots[index].term {
            Term::Known(value) => return Ok(value.clone()),
            pending => pending.clone(),
        };
        if own.active.contains(&index) {
            return Err(Error::new(span, format!("the value of `{}` depends on itself", self.name(name))));
        }
        own.active.push(index);
        let value = self.nested(span, |this| this.value_of(&term, scope));
        let own = scope.record.as_mut().expect("resolving leaves the record in scope");
        own.active.pop();
        let value = value?;
        own.slots[index].term = Term::Known(value.clone());
        Ok(value)
    }

    /// Builds a term, folded as far as it can be now.
    pub fn make(&mut self, op: impl Into<Op>, args: impl IntoIterator<Item = Term>, span: Span) -> Result<Term> {
        self.apply(&op.into(), args.into_iter().collect(), span, &mut Scope::default())
    }

    /// Converts `term` for the field or argument `name`.
    pub fn coerce(&mut self, term: Term, ty: Type, name: Symbol, span: Span) -> Result<Term> {
        match &term {
            Term::Pending(expr) if matches!(expr.op, Op::Variable(_, Some(has)) | Op::OwnField(_, has) if has == ty) => {
                Ok(term)
            }
            _ => self.make(Op::Convert(ty, name), [term], span),
        }
    }

    fn apply(&mut self, op: &Op, mut args: Args, span: Span, scope: &mut Scope) -> Result<Term> {
        self.spend(1 + args.len(), span)?;
        let folded = match op {
            Op::Choose => self.choose(&mut args, span, scope),
            Op::Foreach(_) | Op::Filter(_) | Op::Fold { .. } => self.iterate(op, &mut args, span, scope),
            _ => match args.iter().map(Term::known).collect::<Option<SmallVec<[_; 4]>>>() {
                Some(values) => self.fold(op, &values, span, scope).map(|value| value.map(Term::Known)),
                None => Ok(None),
            },
        };
        let term = match folded {
            Ok(Some(term)) => term,
            Err(error) if !scope.speculative || self.exhausted() => return Err(error),
            _ => {
                let extent = Extent::around(args.iter().map(Term::extent));
                Term::Pending(Rc::new(Expr { op: op.clone(), args, span, extent }))
            }
        };
        let Extent { depth, size } = term.extent();
        if depth > limits::NESTING || size > limits::VALUE_SIZE {
            return Err(Error::new(span, too_large()));
        }
        Ok(term)
    }

    /// Resolves terms that may never be needed. What would be an error stays pending.
    pub fn speculate(&mut self, args: &mut [Term], scope: &mut Scope) -> Result<()> {
        let outer = std::mem::replace(&mut scope.speculative, true);
        let result = args.iter_mut().try_for_each(|arg| self.resolve(arg, scope).map(|term| *arg = term));
        scope.speculative = outer;
        result
    }

    pub fn truth(&self, value: &Value, span: Span) -> Result<bool> {
        value
            .as_bool()
            .ok_or_else(|| Error::new(span, format!("expected a condition, found {}", self.records.describe(value))))
    }

    fn choose(&mut self, args: &mut Args, span: Span, scope: &mut Scope) -> Result<Option<Term>> {
        for index in (0..args.len()).step_by(2) {
            args[index] = self.resolve(&args[index], scope)?;
            let Some(condition) = args[index].known() else {
                return self.speculate(&mut args[index + 1..], scope).map(|()| None);
            };
            if self.truth(condition, span)? {
                return self.resolve(&args[index + 1], scope).map(Some);
            }
        }
        Err(Error::new(span, "no condition of this `!cond` holds"))
    }

    fn resolve_with(
        &mut self,
        body: &Term,
        bound: &[(Variable, &Term)],
        span: Span,
        scope: &mut Scope,
    ) -> Result<Term> {
        self.spend(1, span)?;
        let outer = scope.bindings.len();
        scope.bindings.extend(bound.iter().map(|&(variable, term)| Binding { variable, term: term.clone(), span }));
        let result = self.resolve(body, scope);
        scope.bindings.truncate(outer);
        result
    }

    fn iterate(&mut self, op: &Op, args: &mut Args, span: Span, scope: &mut Scope) -> Result<Option<Term>> {
        args[0] = self.resolve(&args[0], scope)?;
        let body = &args[1];
        let folded = match (op, args[0].elements(), args[0].known()) {
            (&Op::Foreach(item), Some(elements), _) => {
                let mapped = elements.iter().map(|element| self.resolve_with(body, &[(item, element)], span, scope));
                let mapped = mapped.collect::<Result<_>>()?;
                Some(self.apply(&Op::List, mapped, span, scope)?)
            }
            (&Op::Foreach(item), _, Some(dag @ Value::Dag(_))) => Some(self.map_dag(dag, item, body, span, scope)?),
            (&Op::Filter(item), Some(elements), _) => {
                let mut kept = Some(Args::new());
                for element in elements {
                    match (self.resolve_with(body, &[(item, &element)], span, scope)?.known(), &mut kept) {
                        (Some(condition), Some(kept)) if self.truth(condition, span)? => kept.push(element),
                        (Some(_), _) => {}
                        (None, _) => kept = None,
                    }
                }
                kept.map(|kept| self.apply(&Op::List, kept, span, scope)).transpose()?
            }
            (&Op::Fold { accumulator, item }, Some(elements), _) => {
                let mut total = Some(self.resolve(&args[2], scope)?);
                for element in &elements {
                    let Some(so_far) = &total else { break };
                    let next = self.resolve_with(body, &[(accumulator, so_far), (item, element)], span, scope)?;
                    // A body that names the accumulator twice doubles a pending term at each step, so the fold waits.
                    total =
                        Some(next).filter(|next| next.known().is_some() || next.extent().size <= LARGEST_PENDING_FOLD);
                }
                total
            }
            (_, _, Some(other)) => {
                return Err(Error::new(span, format!("expected a list, found {}", self.records.describe(other))));
            }
            _ => None,
        };
        if folded.is_none() {
            self.speculate(&mut args[1..], scope)?;
        }
        Ok(folded)
    }

    /// `!foreach` on a dag maps its operator and its leaves.
    fn map_dag(&mut self, value: &Value, item: Variable, body: &Term, span: Span, scope: &mut Scope) -> Result<Term> {
        let Value::Dag(dag) = value else {
            return self.resolve_with(body, &[(item, &Term::Known(value.clone()))], span, scope);
        };
        let mut parts: Args = smallvec![self.map_dag(&dag.operator, item, body, span, scope)?];
        for arg in &dag.args {
            parts.push(self.nested(span, |this| this.map_dag(&arg.value, item, body, span, scope))?);
        }
        let names = [dag.name.clone()].into_iter().chain(dag.args.iter().map(|arg| arg.name.clone()));
        self.apply(&Op::Dag(names.collect()), parts, span, scope)
    }

    /// Applies an operator to known values. `None` means that it must wait for more definitions.
    fn fold(&mut self, op: &Op, args: &[&Value], span: Span, scope: &mut Scope) -> Result<Option<Value>> {
        let owned = || args.iter().map(|&value| value.clone());
        Ok(Some(match op {
            Op::Field(name) => self.field_of(args[0], *name, span, scope)?,
            Op::Instantiate(class, positions) => return self.instance(*class, positions, owned().collect(), span),
            Op::List => Value::list(owned().collect()),
            Op::Dag(names) => {
                let rest = owned().zip(names.iter().cloned()).skip(1).map(|(value, name)| DagArg { value, name });
                Value::dag(args[0].clone(), names[0].clone(), rest.collect())
            }
            _ => return self.fold_by_content(op, args, span, scope.is_final),
        }))
    }

    /// The part of [`Self::fold`] that reads its arguments through, and never evaluates anything else.
    fn fold_by_content(&mut self, op: &Op, args: &[&Value], span: Span, is_final: bool) -> Result<Option<Value>> {
        if !matches!(op, Op::Builtin(Builtin::Index | Builtin::Size | Builtin::Empty | Builtin::Head)) {
            self.spend(args.iter().map(|arg| arg.extent().size as usize / 2).sum(), span)?;
        }
        let call = Call { records: &self.records, args };
        let value = match (op, args) {
            (&Op::Builtin(builtin), _) => call.apply(builtin).map_err(|message| Error::new(span, message))?,
            (&Op::IsA(ty), [value]) => Value::Int((!value.is_unset() && self.convert(value, ty).is_ok()).into()),
            (&Op::Exists(ty), [Value::String(name)]) => match self.find_visible(name) {
                None if !is_final => return Ok(None),
                found => Value::Int(found.is_some_and(|found| self.conforms(&found, ty)).into()),
            },
            (Op::Instances(_), _) if !is_final => return Ok(None),
            (&Op::Instances(ty), _) => {
                let pattern = call.regex(0).map_err(|message| Error::new(span, message))?;
                let names = self.records.iter().map(|record| record.name());
                let mut found: Vec<_> = names.filter_map(|name| Some((name, self.find_visible(name)?))).collect();
                found.retain(|(name, record)| self.conforms(record, ty) && pattern.is_match(name));
                found.sort_unstable_by_key(|&(name, _)| name);
                let found = Value::list(found.into_iter().map(|(_, record)| record).collect());
                self.spend(self.records.len(), span)?;
                found
            }
            (Op::Exists(_), _) => return Err(Error::new(span, "`!exists` takes a record's name, as a string")),
            (Op::Cast(Type::String), _) => call.apply(Builtin::Paste).map_err(|message| Error::new(span, message))?,
            (&Op::Cast(Type::Class(class)), [Value::String(name)]) => match self.find_visible(name) {
                Some(found) => self.convert_or_fail(&found, Type::Class(class), None, span)?,
                None if !is_final => return Ok(None),
                None => {
                    let known =
                        self.records.iter().filter(|record| record.derives_from(class)).map(|record| record.name());
                    let message = format!("there is no {} named `{name}`", self.name(class));
                    return Err(Error::new(span, message).with_suggestion(name, known));
                }
            },
            (&Op::Cast(ty), [value]) => self.convert_or_fail(value, ty, None, span)?,
            (&Op::Convert(ty, name), [value]) => self.convert_or_fail(value, ty, Some(name), span)?,
            _ => unreachable!("{op:?} is folded elsewhere"),
        };
        self.spend(value.extent().size as usize, span)?;
        Ok(Some(value))
    }

    fn convert_or_fail(&self, value: &Value, ty: Type, target: Option<Symbol>, span: Span) -> Result<Value> {
        self.convert(value, ty).map_err(|misfit| {
            let (ty, found) = (self.type_name(ty), self.records.describe(misfit));
            let message = match target {
                Some(name) => format!("`{}` has type `{ty}`, which does not admit {found}", self.name(name)),
                None => format!("cannot cast {found} to `{ty}`"),
            };
            Error::new(span, message)
        })
    }

    fn field_of(&mut self, value: &Value, name: Symbol, span: Span, scope: &mut Scope) -> Result<Value> {
        let record = value.as_record();
        if scope.record.as_ref().is_some_and(|own| Some(own.id) == record) {
            return self.own_field(name, span, scope);
        }
        if let Some(id) = record {
            self.complete(id)?;
            if let Some(error) = self.failed_fields.get(&(id, name)) {
                return Err(error.clone());
            }
        }
        let record = record.map(|id| self.records.get(id));
        record.and_then(|record| record.field(name)).map(|field| field.value.clone()).ok_or_else(|| {
            let message = format!("{} has no field `{}`", self.records.describe(value), self.name(name));
            let known = record.into_iter().flat_map(|record| record.fields()).map(|(field, _)| field);
            Error::new(span, message).with_suggestion(self.name(name), known)
        })
    }
}
