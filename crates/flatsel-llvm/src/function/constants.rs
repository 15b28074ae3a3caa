//! Operands: names, literals and constant expressions.

use flatsel_dag::{Editor, Global, Hints, Kind, NodeId, Type};

use super::{Members, Reader, Value};
use crate::error::{Result, fail};
use crate::lexer::lossy;
use crate::types::{Shape, Ty};
use crate::{limits, module, numbers};

impl<'a> Reader<'_, 'a> {
    /// A scalar or vector with its type before it.
    #[inline(never)]
    pub(super) fn typed(&mut self) -> Result<NodeId> {
        let ty = self.types.read_single(&mut self.lexer)?;
        self.single(ty)
    }

    /// A comma, and then a scalar or vector with its type before it.
    #[inline]
    pub(super) fn next_typed(&mut self) -> Result<NodeId> {
        self.lexer.expect(b',')?;
        self.typed()
    }

    /// Any value with its type before it.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<(Ty, Members)> {
        let ty = self.value_type()?;
        let members = self.value(&ty)?;
        Ok((ty, members))
    }

    #[inline]
    pub(super) fn value(&mut self, ty: &Ty) -> Result<Members> {
        let mut members = Members::new();
        match ty {
            Ty::Single(ty) => members.push(self.single(*ty)?),
            Ty::Aggregate(_) if self.lexer.peek() == b'%' => return self.local_aggregate(ty),
            Ty::Aggregate(_) => return self.nested(|reader| reader.aggregate_constant(ty)),
        }
        Ok(members)
    }

    /// A scalar or vector of a known type.
    #[inline(always)]
    pub(super) fn single(&mut self, ty: Type) -> Result<NodeId> {
        if self.lexer.peek() == b'%' && self.nesting == 0 { self.local(ty) } else { self.any_constant(ty) }
    }

    #[inline(never)]
    fn any_constant(&mut self, ty: Type) -> Result<NodeId> {
        self.pointer_hints = Hints::empty();
        self.last_undefined = None;
        let is_negative = self.lexer.peek() == b'-';
        if ty.is_int()
            && ty.is_word()
            && let Some(size) = self.lexer.short_number(is_negative.into())
        {
            return Ok(self.dag.constant(ty, if is_negative { size.wrapping_neg() } else { size }));
        }
        match self.lexer.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.number(ty),
            b'@' => self.global(ty),
            b'%' => self.lexer.expected("a constant"),
            _ => self.nested(|reader| reader.constant(ty)),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= limits::NESTING {
            return self.refuse(format!("constants may nest at most {} deep", limits::NESTING));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    #[inline(never)]
    fn number(&mut self, ty: Type) -> Result<NodeId> {
        let start = self.lexer.position();
        let text = self.lexer.number_text();
        let words = match ty.kind() {
            _ if ty.is_vector() => None,
            Kind::Int => {
                self.spend(u64::from(ty.bits() / 64) * (text.len() as u64).div_ceil(64))?;
                numbers::integer(text, ty.bits())
            }
            Kind::Float | Kind::BFloat => numbers::float(text, ty),
            _ => None,
        };
        match words {
            Some(words) => Ok(scalar_constant(&mut self.dag, ty, &words)),
            None => self.not_of_type(start, &Ty::Single(ty)),
        }
    }

    #[cold]
    fn not_of_type<T>(&self, start: u32, ty: &Ty) -> Result<T> {
        fail(self.lexer.since(start), format!("this is not a constant of the type {ty}"))
    }

    /// The global whose name comes next. An intrinsic needs no declaration.
    pub(super) fn read_global(&mut self) -> Result<(crate::lexer::Name<'a>, module::Global)> {
        let start = self.lexer.position();
        let name = self.lexer.name()?;
        let intrinsic =
            || Some(module::Global::function(Default::default(), &name)).filter(|it| it.intrinsic.is_some());
        match self.module.global(&name).or_else(intrinsic) {
            Some(global) => Ok((name, global)),
            None => fail(self.lexer.since(start), format!("@{} is not defined", lossy(&name).escape_debug())),
        }
    }

    #[inline(never)]
    fn global(&mut self, ty: Type) -> Result<NodeId> {
        let start = self.lexer.position();
        let (name, module::Global { space, size, align, is_constant, .. }) = self.read_global()?;
        if ty != Type::pointer(space) {
            let (name, actual, wanted) = (lossy(&name), Ty::Single(Type::pointer(space)), Ty::Single(ty));
            let message = format!("@{} has the type {actual}, but is used as {wanted}", name.escape_debug());
            return fail(self.lexer.since(start), message);
        }
        self.pointer_hints.set(Hints::INVARIANT, is_constant);
        Ok(*self.globals.entry(name).or_insert_with_key(|name| {
            let name = self.dag.symbol(&*lossy(name));
            self.dag.add_global(Global { name, space, size, align }, ty)
        }))
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<NodeId> {
        let before = self.lexer;
        let start = self.lexer.position();
        let word = self.lexer.word();
        let id = match word {
            _ if ty == Type::VOID => return self.refuse("a value cannot have the type void"),
            b"" if self.lexer.eat(b'<') => {
                let mut elements = Members::new();
                while self.lexer.list_goes_on(b'>', elements.is_empty())? {
                    elements.push(self.typed()?);
                }
                let fits = elements.iter().all(|&element| self.type_of(element) == ty.element());
                if !fits || !ty.is_vector() || elements.len() != ty.lanes() as usize {
                    return self.not_of_type(start, &Ty::Single(ty));
                }
                self.dag.concat(ty, &elements)
            }
            b"true" | b"false" => self.dag.constant(Type::I1, u64::from(word == b"true")),
            b"undef" => self.dag.undef(ty),
            b"poison" => self.dag.poison(ty),
            b"none" => self.dag.undef(Type::OPAQUE),
            b"null" if !ty.is_pointer() => return self.not_of_type(start, &Ty::Single(ty)),
            b"null" | b"zeroinitializer" => {
                self.spend_on_splat(ty)?;
                zero(&mut self.dag, ty)
            }
            b"splat" if ty.is_vector() => {
                self.lexer.expect(b'(')?;
                let element = self.typed()?;
                self.lexer.expect(b')')?;
                self.splat(self.type_of(element).vector(ty.lanes() as u16), element)?
            }
            b"dso_local_equivalent" | b"no_cfi" => self.single(ty)?,
            b"blockaddress" | b"ptrauth" if self.lexer.peek() == b'(' => {
                self.lexer.skip_brackets()?;
                self.opaque_value(&lossy(word), ty, &[])
            }
            [b'u' | b's' | b'f', b'0', b'x', ..] => {
                self.lexer = before;
                self.number(ty)?
            }
            _ => match self.operation(word, true)? {
                Some(Value::Single(id)) => id,
                _ => return before.expected("a value"),
            },
        };
        if self.type_of(id) == ty { Ok(id) } else { self.not_of_type(start, &Ty::Single(ty)) }
    }

    fn spend_on_splat(&mut self, ty: Type) -> Result<()> {
        self.spend(u64::from(ty.lanes() + ty.element_bits() / 64))
    }

    /// A scalar in every element of `ty`, which may itself be a scalar.
    #[inline(always)]
    pub(super) fn splat(&mut self, ty: Type, element: NodeId) -> Result<NodeId> {
        if !ty.is_vector() || self.type_of(element).is_vector() { Ok(element) } else { self.repeat(ty, element) }
    }

    #[inline(never)]
    fn repeat(&mut self, ty: Type, element: NodeId) -> Result<NodeId> {
        self.spend_on_splat(ty)?;
        Ok(self.dag.concat(ty, &Members::from_elem(element, ty.lanes() as usize)))
    }

    fn aggregate_constant(&mut self, ty: &Ty) -> Result<Members> {
        let before = self.lexer;
        let start = self.lexer.position();
        let Ty::Aggregate(aggregate) = ty else { return self.not_of_type(start, ty) };
        let (count, open, packed) = match &aggregate.shape {
            Shape::Array { length, .. } => (*length, b'[', false),
            Shape::Struct { fields, packed } => (fields.len() as u64, b'{', *packed),
        };
        match self.lexer.word() {
            b"undef" => return self.map_members(ty, &mut |dag, ty, _| dag.undef(ty)),
            b"poison" => return self.map_members(ty, &mut |dag, ty, _| dag.poison(ty)),
            b"zeroinitializer" => {
                self.spend(self.types.size(ty).min(limits::EXPANSION * 8) / 16)?;
                return self.map_members(ty, &mut |dag, ty, _| zero(dag, ty));
            }
            b"c" => {
                let bytes = self.lexer.string()?;
                let holds_bytes = open == b'[' && ty.child(0).is_none_or(|(it, _)| *it == Ty::Single(Type::I8));
                if !holds_bytes || bytes.len() as u64 != count {
                    return self.not_of_type(start, ty);
                }
                let mut bytes = bytes.iter();
                return self
                    .map_members(ty, &mut |dag, ty, _| dag.constant(ty, bytes.next().map_or(0, |&it| it.into())));
            }
            b"" if (!packed || self.lexer.eat(b'<')) && self.lexer.eat(open) => {}
            _ => return before.expected(&format!("a value of the type {ty}")),
        }
        self.spend_on(ty)?;
        let mut members = Members::new();
        let mut index = 0;
        while self.lexer.list_goes_on(open + 2, index == 0)? {
            let (its_type, its_members) = self.typed_value()?;
            if ty.child(index).is_none_or(|(child, _)| *child != its_type) {
                return self.not_of_type(start, ty);
            }
            members.extend(its_members);
            index += 1;
        }
        if packed {
            self.lexer.expect(b'>')?;
        }
        if index == count { Ok(members) } else { self.not_of_type(start, ty) }
    }
}

/// A scalar of any width, from its words. Missing ones are zero.
fn scalar_constant(dag: &mut Editor<'_>, ty: Type, words: &[u64]) -> NodeId {
    let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
    if ty.is_word() {
        return dag.constant(ty, word(0));
    }
    let width = |index: u32| Type::int((ty.bits() - index * 64).min(64) as u16);
    let parts: Members = (0..ty.bits().div_ceil(64)).map(|index| dag.constant(width(index), word(index))).collect();
    dag.concat(ty, &parts)
}

fn zero(dag: &mut Editor<'_>, ty: Type) -> NodeId {
    if ty.bits() == 0 {
        return dag.undef(ty);
    }
    let element = scalar_constant(dag, ty.element(), &[]);
    dag.concat(ty, &Members::from_elem(element, ty.lanes() as usize))
}
