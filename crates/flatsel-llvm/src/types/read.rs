//! Reads types.

use std::sync::Arc;

use flatsel_dag::{AddressSpace, Span, Type};

use super::common::{FLAT_POINTER, common_name, usual_space, usual_type};
use super::{Aggregate, Shape, Ty, Types};
use crate::error::{Result, fail};
use crate::lexer::{Lexer, decimal, lossy};
use crate::limits;

impl<'a> Types<'a> {
    #[inline(always)]
    pub fn read(&self, lexer: &mut Lexer<'a>) -> Result<Ty> {
        self.read_nested(lexer, 0)
    }

    /// A type that is not an array or a structure.
    #[inline(always)]
    pub fn read_single(&self, lexer: &mut Lexer<'a>) -> Result<Type> {
        let start = lexer.position();
        match self.read(lexer)? {
            Ty::Single(ty) => Ok(ty),
            other => not_single(lexer.since(start), other),
        }
    }

    /// The number in `addrspace(N)`, if that comes next.
    #[inline(always)]
    pub fn read_space(&self, lexer: &mut Lexer<'a>) -> Result<Option<AddressSpace>> {
        if lexer.peek() != b'a' {
            return Ok(None);
        }
        if let Some(space) = usual_space(lexer) {
            return Ok(Some(space));
        }
        self.read_unusual_space(lexer)
    }

    #[inline(never)]
    fn read_unusual_space(&self, lexer: &mut Lexer<'a>) -> Result<Option<AddressSpace>> {
        if !lexer.eat_word("addrspace") {
            return Ok(None);
        }
        lexer.expect(b'(')?;
        let start = lexer.position();
        let space = match lexer.peek() {
            b'"' => match &*lexer.string()? {
                b"A" => Some(self.layout.stack_space),
                b"G" => Some(self.layout.global_space),
                b"P" => Some(self.layout.program_space),
                name => self.layout.named_space(name),
            },
            _ => u16::try_from(lexer.unsigned()?).ok().map(AddressSpace),
        };
        if space.is_none() {
            return fail(
                lexer.since(start),
                "an address space is a number below 65536, or a name from the data layout",
            );
        }
        lexer.expect(b')')?;
        Ok(space)
    }

    #[inline(always)]
    fn read_nested(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        usual_type(lexer).map_or_else(|| self.read_unusual(lexer, depth), |ty| Ok(Ty::Single(ty)))
    }

    #[inline(never)]
    fn read_unusual(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        let start = lexer.position();
        let ty = match lexer.peek() {
            b'[' | b'{' | b'<' | b'%' => self.read_compound(lexer, depth)?,
            _ => Ty::Single(match common_name(lexer) {
                Some(FLAT_POINTER) => Type::pointer(self.read_space(lexer)?.unwrap_or_default()),
                Some(ty) => ty,
                None => read_scalar(lexer)?,
            }),
        };
        self.end_type(lexer, start).map(|()| ty)
    }

    #[inline(always)]
    fn end_type(&self, lexer: &Lexer<'a>, start: u32) -> Result<()> {
        if matches!(lexer.peek(), b'*' | b'a') { self.refuse_typed_pointer(*lexer, start) } else { Ok(()) }
    }

    /// Fails if what follows a type makes it a pointer to that type.
    #[inline(never)]
    pub fn refuse_typed_pointer(&self, mut ahead: Lexer<'a>, start: u32) -> Result<()> {
        self.read_space(&mut ahead)?;
        if !ahead.eat(b'*') {
            return Ok(());
        }
        let advice = "typed pointers are from LLVM 14 and earlier: write `ptr`, or upgrade the file with `opt -S`";
        fail(ahead.since(start), advice)
    }

    #[inline(always)]
    fn read_compound(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        let start = lexer.position();
        if depth > limits::NESTING {
            return too_deep(Span { start, end: start + 1 });
        }
        if lexer.peek() == b'%' {
            return self.read_named(lexer, depth);
        }
        let aggregate = if lexer.eat(b'[') {
            self.read_array(lexer, depth)?
        } else if !lexer.eat(b'<') {
            self.read_struct(lexer, false, depth)?
        } else if lexer.peek() == b'{' {
            self.read_struct(lexer, true, depth)?
        } else if lexer.eat_word("vscale") {
            lexer.expect_word("x")?;
            self.read_vector(lexer, start, depth)?;
            Some(Aggregate::unusable("AMD GPUs have no scalable vectors"))
        } else {
            return self.read_vector(lexer, start, depth).map(Ty::Single);
        };
        match aggregate {
            Some(aggregate) if aggregate.depth > limits::NESTING => too_deep(lexer.since(start)),
            Some(aggregate) => Ok(Ty::Aggregate(Arc::new(aggregate))),
            None => fail(lexer.since(start), "this type is larger than any memory"),
        }
    }

    #[inline(never)]
    fn read_named(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        let start = lexer.position();
        let name = lexer.name()?;
        let Some((body, known)) = self.named.get(&*name) else {
            return fail(lexer.since(start), format!("the type %{} is not defined", lossy(&name).escape_debug()));
        };
        if let Some(ty) = known.get() {
            return Ok(ty.clone());
        }
        let mut body = lexer.moved_to(*body);
        let mut ty = if body.eat_word("opaque") {
            Ty::Aggregate(Arc::new(Aggregate::unusable("an opaque structure has no size")))
        } else {
            self.read_nested(&mut body, depth + 1)?
        };
        if let Ty::Aggregate(aggregate) = &mut ty
            && let Some(fresh @ Aggregate { shape: Shape::Struct { .. }, .. }) = Arc::get_mut(aggregate)
        {
            fresh.name = Some(lossy(&name).into_owned());
        }
        Ok(known.get_or_init(|| ty).clone())
    }

    fn read_vector(&self, lexer: &mut Lexer<'a>, start: u32, depth: u32) -> Result<Type> {
        let lanes = lexer.unsigned()?;
        lexer.expect_word("x")?;
        let element = self.read_nested(lexer, depth + 1)?;
        lexer.expect(b'>')?;
        match element {
            Ty::Single(element) if element.bits() > 0 && !element.is_vector() => {
                let (elements, bits) = (limits::VECTOR_ELEMENTS, limits::VECTOR_BITS);
                if (1..=elements).contains(&lanes) && lanes * u64::from(element.bits()) <= bits {
                    return Ok(element.vector(lanes as u16));
                }
                fail(lexer.since(start), format!("a vector has from 1 to {elements} elements, and at most {bits} bits"))
            }
            other => fail(lexer.since(start), format!("{other} cannot be the element of a vector")),
        }
    }

    fn read_element(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        let start = lexer.position();
        match self.read_nested(lexer, depth + 1)? {
            Ty::Single(Type::VOID) => fail(lexer.since(start), "an aggregate cannot hold void"),
            ty => Ok(ty),
        }
    }

    /// None if the size overflows.
    #[inline(never)]
    fn read_array(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Option<Aggregate>> {
        let length = lexer.unsigned()?;
        lexer.expect_word("x")?;
        let element = self.read_element(lexer, depth)?;
        lexer.expect(b']')?;
        let stride = self.size(&element);
        Ok(stride.checked_mul(length).map(|size| Aggregate {
            name: None,
            size,
            align: self.align(&element),
            members: element.members().saturating_mul(length),
            depth: element.depth() + 1,
            unusable: element.unusable(),
            shape: Shape::Array { length, element, stride },
        }))
    }

    /// None if the size overflows.
    #[inline(never)]
    fn read_struct(&self, lexer: &mut Lexer<'a>, packed: bool, depth: u32) -> Result<Option<Aggregate>> {
        lexer.expect(b'{')?;
        let mut types = Vec::new();
        while lexer.list_goes_on(b'}', types.is_empty())? {
            types.push(self.read_element(lexer, depth)?);
        }
        if packed {
            lexer.expect(b'>')?;
        }
        Ok(self.structure(types, packed))
    }
}

/// A type that is named by a word, and is not among the common ones.
#[inline(never)]
fn read_scalar(lexer: &mut Lexer<'_>) -> Result<Type> {
    let start = lexer.position();
    Ok(match lexer.word() {
        b"i1" => Type::I1,
        b"x86_fp80" => Type::float(80),
        b"fp128" | b"ppc_fp128" => Type::float(128),
        b"label" | b"metadata" | b"token" | b"x86_amx" => Type::OPAQUE,
        b"x86_mmx" => Type::I64.vector(1),
        b"target" if lexer.peek() == b'(' => {
            let is_barrier = *lexer.moved_to(lexer.position() + 1).string()? == *b"amdgcn.named.barrier";
            lexer.skip_brackets()?;
            if is_barrier { Type::I32.vector(4) } else { Type::OPAQUE }
        }
        // LLVM 23's byte types, such as `b32`, are integers to selection.
        word => match word.strip_prefix(b"i").or(word.strip_prefix(b"b")).and_then(decimal) {
            Some(bits @ 1..=limits::INTEGER_BITS) => Type::int(bits as u16),
            Some(_) => {
                let message = format!("an integer has from 1 to {} bits", limits::INTEGER_BITS);
                return fail(lexer.since(start), message);
            }
            None => return lexer.moved_to(start).expected("a type"),
        },
    })
}

#[cold]
fn not_single<T>(span: Span, found: Ty) -> Result<T> {
    match found.unusable() {
        Some(reason) => fail(span, reason),
        None => fail(span, format!("expected a scalar or vector type, but found {found}")),
    }
}

fn too_deep<T>(span: Span) -> Result<T> {
    fail(span, format!("this type contains itself, or nests more than {} deep", limits::NESTING))
}
