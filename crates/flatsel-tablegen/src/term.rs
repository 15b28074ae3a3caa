//! Values that may still depend on variables and fields.

use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::operators::Builtin;
use crate::records::Symbol;
use crate::value::Extent;
use crate::{Span, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Bit,
    Bits(u32),
    Int,
    String,
    Dag,
    /// The index of the element type in the evaluator's table.
    List(u32),
    Class(Symbol),
}

/// A template argument, a loop variable, or a multiclass's `NAME`. Each declaration has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variable(pub u32);

/// Which parameter an argument is for. `llvm-tblgen` shares an anonymous record only if this is written alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub index: usize,
    pub named: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Variable(Variable, Option<Type>),
    /// A field of the record being defined, bound when that record is complete.
    OwnField(Symbol, Type),
    /// `NAME` in a class.
    OwnName,
    /// `record.field`
    Field(Symbol),
    /// The implicit conversion into a field or argument of this name.
    Convert(Type, Symbol),
    Cast(Type),
    IsA(Type),
    Exists(Type),
    /// The records of a type whose names match a regular expression.
    Instances(Type),
    /// `Class<args>`
    Instantiate(Symbol, Rc<[Position]>),
    List,
    /// The names of the operator and of each argument.
    Dag(Rc<[Option<Arc<str>>]>),
    /// `!if` and `!cond`: pairs of a condition and a value.
    Choose,
    /// The arguments are the sequence and the body.
    Foreach(Variable),
    Filter(Variable),
    /// The arguments are the list, the body and the start value.
    Fold {
        accumulator: Variable,
        item: Variable,
    },
    Builtin(Builtin),
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub op: Op,
    pub args: Args,
    pub span: Span,
    pub extent: Extent,
}

pub(crate) type Args = SmallVec<[Term; 3]>;

#[derive(Clone, Debug)]
pub(crate) enum Term {
    Known(Value),
    Pending(Rc<Expr>),
}

impl Term {
    pub fn leaf(op: Op, span: Span) -> Term {
        Term::Pending(Rc::new(Expr { op, args: Args::new(), span, extent: Extent { depth: 0, size: 1 } }))
    }

    pub fn known(&self) -> Option<&Value> {
        if let Term::Known(value) = self { Some(value) } else { None }
    }

    pub fn extent(&self) -> Extent {
        match self {
            Term::Known(value) => value.extent(),
            Term::Pending(expr) => expr.extent,
        }
    }

    /// The elements, if this is a list of known length.
    pub fn elements(&self) -> Option<Vec<Term>> {
        match self {
            Term::Known(value) => Some(value.as_list()?.iter().cloned().map(Term::Known).collect()),
            Term::Pending(expr) => matches!(expr.op, Op::List).then(|| expr.args.to_vec()),
        }
    }

    /// The variable, if this is nothing more than one.
    pub fn as_variable(&self) -> Option<Variable> {
        let Term::Pending(expr) = self else { return None };
        match expr.op {
            Op::Variable(variable, _) => Some(variable),
            Op::Convert(..) => expr.args[0].as_variable(),
            _ => None,
        }
    }

    pub fn mentions(&self, variable: Variable) -> bool {
        let Term::Pending(expr) = self else { return false };
        self.as_variable() == Some(variable) || expr.args.iter().any(|arg| arg.mentions(variable))
    }
}
