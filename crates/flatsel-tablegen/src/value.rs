//! Fully evaluated values.

use std::ops::Deref;
use std::sync::Arc;

use crate::RecordId;

/// The value of a field. Cloning one is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `?`
    Unset,
    /// A `bit`.
    Bit(bool),
    /// A `bits<n>`, lowest bit first. `None` is an unset bit.
    Bits(Arc<[Option<bool>]>),
    /// An `int`.
    Int(i64),
    /// A `string` or `code`.
    String(Arc<str>),
    /// A `list`.
    List(Arc<List>),
    /// A `dag`.
    Dag(Arc<Dag>),
    /// A reference to a record.
    Record(RecordId),
}

/// How large a value would be as a tree. Parts are shared, so only this keeps a walk over it bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    pub depth: u32,
    pub size: u32,
}

impl Extent {
    pub fn around(parts: impl Iterator<Item = Extent>) -> Extent {
        parts.fold(Extent { depth: 1, size: 1 }, |all, part| Extent {
            depth: all.depth.max(part.depth + 1),
            size: all.size.saturating_add(part.size),
        })
    }
}

/// The elements of a list. It dereferences to a slice.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct List {
    items: Vec<Value>,
    extent: Extent,
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

/// `(operator:$name arg:$name, ...)`
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Dag {
    /// The operator: a record, or unset.
    pub operator: Value,
    /// The operator's name, without the `$`.
    pub name: Option<Arc<str>>,
    /// The arguments.
    pub args: Vec<DagArg>,
    extent: Extent,
}

/// One argument of a [`Dag`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DagArg {
    /// The value, which is unset for a bare `$name`.
    pub value: Value,
    /// The name, without the `$`.
    pub name: Option<Arc<str>>,
}

impl Value {
    pub(crate) fn list(items: Vec<Value>) -> Value {
        let extent = Extent::around(items.iter().map(Value::extent));
        Value::List(Arc::new(List { items, extent }))
    }

    pub(crate) fn dag(operator: Value, name: Option<Arc<str>>, args: Vec<DagArg>) -> Value {
        let extent = Extent::around(args.iter().map(|arg| arg.value.extent()).chain([operator.extent()]));
        Value::Dag(Arc::new(Dag { operator, name, args, extent }))
    }

    pub(crate) fn string(text: impl Into<Arc<str>>) -> Value {
        Value::String(text.into())
    }

    pub(crate) fn bits(value: i64, width: u32) -> Value {
        Value::Bits((0..width).map(|bit| Some(bit < 64 && value >> bit & 1 == 1)).collect())
    }

    pub(crate) fn extent(&self) -> Extent {
        match self {
            Value::List(list) => list.extent,
            Value::Dag(dag) => dag.extent,
            Value::String(text) => Extent { depth: 0, size: 1 + (text.len() / 16) as u32 },
            Value::Bits(bits) => Extent { depth: 0, size: 1 + (bits.len() / 16) as u32 },
            _ => Extent { depth: 0, size: 1 },
        }
    }

    /// Calls `visit` on each record that it refers to, however deep in lists and dags.
    pub fn visit_records(&self, visit: &mut impl FnMut(RecordId)) {
        match self {
            Value::Record(id) => visit(*id),
            Value::List(items) => {
                for item in items.iter() {
                    item.visit_records(visit);
                }
            }
            Value::Dag(dag) => {
                for value in [&dag.operator].into_iter().chain(dag.args.iter().map(|arg| &arg.value)) {
                    value.visit_records(visit);
                }
            }
            _ => {}
        }
    }

    /// Whether this is `?`.
    pub fn is_unset(&self) -> bool {
        matches!(self, Value::Unset)
    }

    /// The number in an `int`, a `bit`, or a `bits` whose bits are all set and fit.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Value::Int(value) => Some(*value),
            Value::Bit(bit) => Some(i64::from(*bit)),
            Value::Bits(bits) => {
                let push = |all: u64, bit: &Option<bool>| Some(all.checked_mul(2)? | u64::from((*bit)?));
                bits.iter().rev().try_fold(0, push).map(|all| all as i64)
            }
            _ => None,
        }
    }

    /// Whether a number is other than zero.
    pub(crate) fn as_bool(&self) -> Option<bool> {
        self.as_int().map(|value| value != 0)
    }

    /// The text of a `string`.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    /// The elements of a `list`.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(list) = self { Some(list) } else { None }
    }

    /// The parts of a `dag`.
    pub fn as_dag(&self) -> Option<&Dag> {
        if let Value::Dag(dag) = self { Some(dag) } else { None }
    }

    /// The record referred to.
    pub fn as_record(&self) -> Option<RecordId> {
        if let Value::Record(id) = self { Some(*id) } else { None }
    }
}
