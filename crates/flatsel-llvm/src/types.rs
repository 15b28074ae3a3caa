//! LLVM's types: those of the DAG, and the arrays and structures that it takes apart.

use std::fmt;
use std::sync::{Arc, OnceLock};

use flatsel_dag::{AddressSpace, Kind, Span, Type, low_mask};
use rustc_hash::FxHashMap;

use crate::bytes::in_word;
use crate::error::{Result, fail};
use crate::layout::DataLayout;
use crate::lexer::{Lexer, Name, decimal, lossy};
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
                    (0..*length).for_each(|index| element.for_each_member(offset + index * stride, visit));
                }
                Shape::Struct { fields, .. } => {
                    fields.iter().for_each(|field| field.ty.for_each_member(offset + field.offset, visit));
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

    fn depth(&self) -> u32 {
        match self {
            Ty::Single(_) => 0,
            Ty::Aggregate(aggregate) => aggregate.depth,
        }
    }
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ty::Single(a), Ty::Single(b)) => a == b,
            (Ty::Aggregate(a), Ty::Aggregate(b)) if a.name.is_some() || b.name.is_some() => a.name == b.name,
            (Ty::Aggregate(a), Ty::Aggregate(b)) => match (&a.shape, &b.shape) {
                (Shape::Array { length, element, .. }, Shape::Array { length: other, element: its, .. }) => {
                    length == other && element == its
                }
                (Shape::Struct { fields, packed }, Shape::Struct { fields: its, packed: other }) => {
                    packed == other && fields.iter().map(|field| &field.ty).eq(its.iter().map(|field| &field.ty))
                }
                _ => false,
            },
            _ => false,
        }
    }
}

/// Writes the type as LLVM spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Single(ty) if ty.is_vector() => write!(f, "<{} x {}>", ty.lanes(), Ty::Single(ty.element())),
            Ty::Single(ty) => match (ty.kind(), ty.bits()) {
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
            },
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
        if let Some([name @ .., digit @ b'0'..=b'9', b')']) = lexer.window::<12>(0)
            && name == b"addrspace("
        {
            lexer.take(12);
            return Ok(Some(AddressSpace((digit - b'0').into())));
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
                _ => None,
            },
            _ => u16::try_from(lexer.unsigned()?).ok().map(AddressSpace),
        };
        if space.is_none() {
            return fail(lexer.since(start), "an address space is a number below 65536, or \"A\", \"G\" or \"P\"");
        }
        lexer.expect(b')')?;
        Ok(space)
    }

    #[inline(never)]
    fn read_nested(&self, lexer: &mut Lexer<'a>, depth: u32) -> Result<Ty> {
        let start = lexer.position();
        let ty = match common_name(lexer) {
            Some(ty) if !matches!(lexer.peek(), b'*' | b'a') => return Ok(Ty::Single(ty)),
            common => common,
        };
        self.read_rest(lexer, start, ty, depth)
    }

    /// A type that starts at `start`, of which a common name may have been read.
    #[inline(never)]
    fn read_rest(&self, lexer: &mut Lexer<'a>, start: u32, common: Option<Type>, depth: u32) -> Result<Ty> {
        let ty = match (common, lexer.peek()) {
            (Some(FLAT_POINTER), _) => Ty::Single(Type::pointer(self.read_space(lexer)?.unwrap_or_default())),
            (Some(ty), _) => Ty::Single(ty),
            (None, b'[' | b'{' | b'<' | b'%') => self.read_compound(lexer, depth)?,
            (None, _) => Ty::Single(read_scalar(lexer)?),
        };
        if matches!(lexer.peek(), b'*' | b'a') {
            self.refuse_typed_pointer(*lexer, start)?;
        }
        Ok(ty)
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

    #[inline(never)]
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
            let shape = Shape::Struct { fields: Vec::new(), packed: false };
            Ty::Aggregate(Arc::new(Aggregate { shape, name: None, size: 0, align: 1, members: 0, depth: 1 }))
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
        if lexer.eat_word("vscale") {
            return fail(lexer.since(start), "AMD GPUs have no scalable vectors");
        }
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

    fn structure(&self, types: Vec<Ty>, packed: bool) -> Option<Aggregate> {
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
        })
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
        word => match word.strip_prefix(b"i").and_then(decimal) {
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
    fail(span, format!("expected a scalar or vector type, but found {found}"))
}

fn too_deep<T>(span: Span) -> Result<T> {
    fail(span, format!("this type contains itself, or nests more than {} deep", limits::NESTING))
}

/// The name of a common scalar type, as the first eight bytes of its text would have it.
#[derive(Clone, Copy)]
struct Spelling {
    bytes: u64,
    mask: u64,
    length: u8,
    ty: Type,
}

/// Where a name stands in `COMMON`.
const fn slot(name: &[u8]) -> usize {
    (name[0] as usize + name[1] as usize) % 32
}

/// Types make up a large share of any file, and this finds most with one comparison.
static COMMON: [Spelling; 32] = {
    const TYPES: [(&[u8], Type); 10] = [
        (b"i8", Type::I8),
        (b"i16", Type::I16),
        (b"i32", Type::I32),
        (b"i64", Type::I64),
        (b"half", Type::F16),
        (b"bfloat", Type::BF16),
        (b"float", Type::F32),
        (b"double", Type::F64),
        (b"void", Type::VOID),
        (b"ptr", FLAT_POINTER),
    ];
    let mut table = [Spelling { bytes: 1, mask: 0, length: 0, ty: Type::VOID }; 32];
    let mut index = 0;
    while index < TYPES.len() {
        let (name, ty) = TYPES[index];
        let mut bytes = [0; 8];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name);
        assert!(table[slot(name)].length == 0);
        let (bytes, length) = (u64::from_le_bytes(bytes), name.len() as u8);
        table[slot(name)] = Spelling { bytes, mask: low_mask(8 * length as u32), length, ty };
        index += 1;
    }
    table
};

const FLAT_POINTER: Type = Type::pointer(AddressSpace::FLAT);

/// Takes the name of one of the `COMMON` types, if that comes next.
#[inline(always)]
fn common_name(lexer: &mut Lexer<'_>) -> Option<Type> {
    let padded;
    let text: &[u8; 8] = match lexer.window(0) {
        Some(text) => text,
        None => {
            padded = lexer.last_bytes();
            &padded
        }
    };
    let Spelling { bytes, mask, length, ty } = COMMON[slot(text)];
    if u64::from_le_bytes(*text) & mask != bytes || in_word(text[usize::from(length % 8)]) {
        return None;
    }
    lexer.take(length.into());
    Some(ty)
}
