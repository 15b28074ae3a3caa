//! The state of an evaluation: what is defined so far, types, and the budget.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::deferred::Deferred;
use crate::error::Result;
use crate::instantiate::{Class, Multiclass};
use crate::records::Symbol;
use crate::term::{Position, Term, Type, Variable};
use crate::{Error, RecordId, Records, Span, Value, limits};

/// A class and its arguments.
type InstanceKey = (Symbol, Rc<[Position]>, Vec<Value>);

#[derive(Default)]
pub(crate) struct Evaluator {
    pub records: Records,
    pub classes: FxHashMap<Symbol, Rc<Class>>,
    pub multiclasses: FxHashMap<Symbol, Rc<Multiclass>>,
    /// Top-level `defvar`s and `defset`s.
    pub globals: FxHashMap<Symbol, Term>,
    pub type_aliases: FxHashMap<Symbol, Type>,
    /// The anonymous records that `Class<args>` expressions have made.
    pub instances: FxHashMap<InstanceKey, RecordId>,
    /// The members so far of each open `defset`.
    pub open_sets: Vec<Vec<Value>>,
    /// Names that some record declares as a list, which decides how `x.name # y` parses.
    pub list_fields: FxHashSet<Symbol>,
    /// The mistakes after which evaluation went on.
    pub errors: Vec<Error>,
    /// Whether a record gets its fields only when something reads them.
    pub is_lazy: bool,
    /// For each record, the way to make its fields, until it has them.
    pub deferred: Vec<Option<Deferred>>,
    /// The fields of `Class<args>` records that have no value, each with the error for whoever reads it.
    pub failed_fields: FxHashMap<(RecordId, Symbol), Error>,
    /// While a record's fields are made, the number of the first record that they cannot name.
    pub horizon: Option<u32>,
    element_types: Vec<Type>,
    list_types: FxHashMap<Type, Type>,
    anonymous_names: u32,
    variables: u32,
    steps: u64,
    depth: u32,
}

impl Evaluator {
    pub fn name(&self, symbol: Symbol) -> &str {
        self.records.symbols.name(symbol)
    }

    pub fn anonymous_name(&mut self) -> Arc<str> {
        self.anonymous_names += 1;
        format!("anonymous_{}", self.anonymous_names - 1).into()
    }

    pub fn new_variable(&mut self) -> Variable {
        self.variables += 1;
        Variable(self.variables)
    }

    pub fn spend(&mut self, steps: usize, span: Span) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.exhausted() {
            let message = format!("evaluation exceeds the limit of {} steps", self.step_limit());
            return Err(Error::new(span, message).with_help("look for a runaway `foreach` or a recursive class"));
        }
        Ok(())
    }

    pub fn exhausted(&self) -> bool {
        self.steps > self.step_limit()
    }

    fn step_limit(&self) -> u64 {
        if self.is_lazy { limits::LAZY_STEPS } else { limits::STEPS }
    }

    /// Runs `work` one level deeper.
    pub fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let limit = if self.is_lazy { limits::LAZY_RECURSION } else { limits::RECURSION };
        if self.depth >= limit {
            self.steps = u64::MAX;
            let message = format!("evaluation nests deeper than the limit of {limit}");
            return Err(Error::new(span, message).with_help("look for a class that instantiates itself without end"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn list_of(&mut self, element: Type) -> Type {
        *self.list_types.entry(element).or_insert_with(|| {
            self.element_types.push(element);
            Type::List(self.element_types.len() as u32 - 1)
        })
    }

    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Bit => "bit".into(),
            Type::Bits(width) => format!("bits<{width}>"),
            Type::Int => "int".into(),
            Type::String => "string".into(),
            Type::Dag => "dag".into(),
            Type::List(element) => format!("list<{}>", self.type_name(self.element_types[element as usize])),
            Type::Class(class) => self.name(class).into(),
        }
    }

    /// Whether `value` has the type as it is.
    pub fn conforms(&self, value: &Value, ty: Type) -> bool {
        match (value, ty) {
            (Value::Unset, Type::Bits(_)) => false,
            (Value::Unset, _) | (Value::Bit(_), Type::Bit) | (Value::Int(_), Type::Int) => true,
            (Value::String(_), Type::String) | (Value::Dag(_), Type::Dag) => true,
            (Value::Bits(bits), Type::Bits(width)) => bits.len() == width as usize,
            (Value::Record(id), Type::Class(class)) => self.records.get(*id).derives_from(class),
            (Value::List(items), Type::List(element)) => {
                items.iter().all(|item| self.conforms(item, self.element_types[element as usize]))
            }
            _ => false,
        }
    }

    /// Converts implicitly. The error is the part of `value` that does not fit.
    pub fn convert<'v>(&self, value: &'v Value, ty: Type) -> std::result::Result<Value, &'v Value> {
        if self.conforms(value, ty) {
            return Ok(value.clone());
        }
        match (value, ty, value.as_int()) {
            (Value::Unset, Type::Bits(width), _) => Ok(Value::Bits((0..width).map(|_| None).collect())),
            (Value::Bits(bits), Type::Bit, _) if bits.len() == 1 => Ok(bits[0].map_or(Value::Unset, Value::Bit)),
            (Value::Int(_), Type::Bit, Some(number @ (0 | 1))) => Ok(Value::Bit(number == 1)),
            (_, Type::Int, Some(number)) => Ok(Value::Int(number)),
            (Value::Bit(_), Type::Bits(1), Some(number)) => Ok(Value::bits(number, 1)),
            (Value::Int(_), Type::Bits(width), Some(number))
                if width >= 64 || number >> width == 0 || number >> width.saturating_sub(1) == -1 =>
            {
                Ok(Value::bits(number, width))
            }
            (Value::List(items), Type::List(element), _) => {
                let element = self.element_types[element as usize];
                if matches!(element, Type::Bits(width) if items.len() * width as usize > 16 * limits::VALUE_SIZE as usize)
                {
                    return Err(value);
                }
                items
                    .iter()
                    .map(|item| self.convert(item, element))
                    .collect::<std::result::Result<_, _>>()
                    .map(Value::list)
            }
            _ => Err(value),
        }
    }
}
