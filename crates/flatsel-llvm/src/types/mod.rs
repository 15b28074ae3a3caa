//! LLVM's types: those of the DAG, and the arrays and structures that it takes apart.

mod common;
mod read;

use std::fmt;
use std::sync::{Arc, OnceLock};

use flatsel_dag::{AddressSpace, Kind, Type};
use rustc_hash::FxHashMap;

use crate::layout::DataLayout;
use crate::lexer::Name;
use crate::limits;

#[derive(Clone)]
pub(crate) enum Ty {
    /// A type that one node can have. `label`, `metadata` and `token` are opaque.
    Single(Type),
    Aggregate(Arc<Aggregate>),
}

pub(crate) struct Aggregate {
    pub shape: Shape,
    name: Option<String>,
    size: u64,
    align: u32,
    members: u64,
    depth: u32,
    /// Why no value can have this type, which a declaration may still mention.
    unusable: Option<&'static str>,
}

impl Aggregate {
    fn unusable(reason: &'static str) -> Self {
        let shape = Shape::Struct { fields: Vec::new(), packed: false };
        Self { shape, name: None, size: 0, align: 1, members: 0, depth: 1, unusable: Some(reason) }
    }
}

pub(crate) enum Shape {
    Array { length: u64, element: Ty, stride: u64 },
    Struct { fields: Vec<Field>, packed: bool },
}

pub(crate) struct Field {
    pub ty: Ty,
    pub offset: u64,
    /// How many members the fields before it have.
    pub first_member: u64,
}

impl Ty {
    /// How many nodes a value of this type is.
    pub fn members(&self) -> u64 {
        match self {
            Ty::Single(ty) => u64::from(*ty != Type::VOID),
            Ty::Aggregate(aggregate) => aggregate.members,
        }
    }

    /// Gives each member's type and byte offset, in order.
    pub fn for_each_member(&self, offset: u64, visit: &mut impl FnMut(Type, u64)) {
        match self {
            _ if self.members() == 0 => {}
            Ty::Single(ty) => visit(*ty, offset),
            Ty::Aggregate(aggregate) => match &aggregate.shape {
                Shape::Array { length, element, stride } => {
                    for index in 0..*length {
                        element.for_each_member(offset + index * stride, visit);
                    }
                }
                Shape::Struct { fields, .. } => {
                    for field in fields {
                        field.ty.for_each_member(offset + field.offset, visit);
                    }
                }
            },
        }
    }

    /// The element or field at `index`, and the number of its first member.
    pub fn child(&self, index: u64) -> Option<(&Ty, u64)> {
        let Ty::Aggregate(aggregate) = self else { return None };
        match &aggregate.shape {
            Shape::Array { length, element, .. } => (index < *length).then(|| (element, index * element.members())),
            Shape::Struct { fields, .. } => fields.get(index as usize).map(|field| (&field.ty, field.first_member)),
        }
    }

    /// Why no value can have this type, if none can.
    pub fn unusable(&self) -> Option<&'static str> {
        match self {
            Ty::Single(_) => None,
            Ty::Aggregate(aggregate) => aggregate.unusable,
        }
    }

    pub fn holds_pointer(&self) -> bool {
        let mut found = false;
        if self.members() <= limits::AGGREGATE_MEMBERS {
            self.for_each_member(0, &mut |ty, _| found |= ty.space().is_some());
        }
        found
    }

    fn depth(&self) -> u32 {
        match self {
            Ty::Single(_) => 0,
            Ty::Aggregate(aggregate) => aggregate.depth,
        }
    }
}

impl PartialEq for Ty {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ty::Single(a), Ty::Single(b)) => a == b,
            (Ty::Aggregate(a), Ty::Aggregate(b)) => a.is_same_as(b),
            _ => false,
        }
    }
}

impl Aggregate {
    fn is_same_as(&self, other: &Self) -> bool {
        match (&self.shape, &other.shape) {
            _ if self.name.is_some() || other.name.is_some() => self.name == other.name,
            (Shape::Array { length, element, .. }, Shape::Array { length: other, element: its, .. }) => {
                length == other && element == its
            }
            (Shape::Struct { fields, packed }, Shape::Struct { fields: its, packed: other }) => {
                packed == other && fields.iter().map(|field| &field.ty).eq(its.iter().map(|field| &field.ty))
            }
            _ => false,
        }
    }
}

/// Displays a type as LLVM IR spells it.
#[derive(Clone, Copy, Debug)]
pub struct IrType(pub Type);

impl fmt::Display for IrType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(ty) = *self;
        if ty.is_vector() {
            return write!(f, "<{} x {}>", ty.lanes(), Self(ty.element()));
        }
        match (ty.kind(), ty.bits()) {
            (Kind::Void, _) => f.write_str("void"),
            (Kind::Opaque, _) => f.write_str("token"),
            (Kind::Int, bits) => write!(f, "i{bits}"),
            (Kind::BFloat, _) => f.write_str("bfloat"),
            (Kind::Float, 16) => f.write_str("half"),
            (Kind::Float, 32) => f.write_str("float"),
            (Kind::Float, 64) => f.write_str("double"),
            (Kind::Float, 80) => f.write_str("x86_fp80"),
            (Kind::Float, _) => f.write_str("fp128"),
            (Kind::Pointer, _) => match ty.space().unwrap_or_default() {
                AddressSpace::FLAT => f.write_str("ptr"),
                space => write!(f, "ptr addrspace({})", space.0),
            },
        }
    }
}

/// Writes the type as LLVM spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Single(ty) => IrType(*ty).fmt(f),
            Ty::Aggregate(aggregate) => match (&aggregate.name, &aggregate.shape) {
                (Some(name), _) => write!(f, "%{}", name.escape_debug()),
                (_, Shape::Array { length, element, .. }) => write!(f, "[{length} x {element}]"),
                (_, Shape::Struct { fields, packed }) => {
                    let fields = fields.iter().map(|field| field.ty.to_string()).collect::<Vec<_>>().join(", ");
                    if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
                }
            },
        }
    }
}

/// A module's named types and its data layout.
#[derive(Default)]
pub(crate) struct Types<'a> {
    pub layout: DataLayout,
    /// Where each one's body stands, and the type once that has been read.
    named: FxHashMap<Name<'a>, (u32, OnceLock<Ty>)>,
}

impl<'a> Types<'a> {
    /// Notes where a named type's body stands. Returns whether the name is new.
    pub fn declare(&mut self, name: Name<'a>, body: u32) -> bool {
        self.named.insert(name, (body, OnceLock::new())).is_none()
    }

    pub fn align(&self, ty: &Ty) -> u32 {
        match ty {
            Ty::Single(ty) => self.layout.align(*ty),
            Ty::Aggregate(aggregate) => aggregate.align,
        }
    }

    /// The distance in bytes between two values of a type in an array.
    pub fn size(&self, ty: &Ty) -> u64 {
        match ty {
            Ty::Single(ty) => {
                let padding = self.layout.align(*ty) - 1;
                ((ty.bytes() + padding) & !padding).into()
            }
            Ty::Aggregate(aggregate) => aggregate.size,
        }
    }

    /// The structure of two scalars.
    pub fn pair(&self, first: Type, second: Type) -> Ty {
        let pair = self.structure([first, second].map(Ty::Single).into(), false);
        Ty::Aggregate(Arc::new(pair.expect("two scalars fit in memory")))
    }

    /// None if the size overflows.
    fn structure(&self, types: Vec<Ty>, packed: bool) -> Option<Aggregate> {
        let unusable = types.iter().find_map(Ty::unusable);
        let mut fields = Vec::with_capacity(types.len());
        let (mut end, mut members, mut deepest) = (0u64, 0u64, 0);
        let mut align = if packed { 1 } else { self.layout.aggregate_align };
        for ty in types {
            let field_align = if packed { 1 } else { self.align(&ty) };
            let (offset, first_member) = (end.checked_next_multiple_of(field_align.into())?, members);
            end = offset.checked_add(self.size(&ty))?;
            align = align.max(field_align);
            members = members.saturating_add(ty.members());
            deepest = deepest.max(ty.depth());
            fields.push(Field { ty, offset, first_member });
        }
        let size = end.checked_next_multiple_of(align.into())?;
        Some(Aggregate {
            shape: Shape::Struct { fields, packed },
            name: None,
            size,
            align,
            members,
            depth: deepest + 1,
            unusable,
        })
    }
}
