//! Value types and address spaces.

use std::fmt;

/// An address space, by its LLVM number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AddressSpace(pub u16);

impl AddressSpace {
    /// Generic pointers, which reach global, LDS and private memory.
    pub const FLAT: Self = Self(0);
    /// Device memory.
    pub const GLOBAL: Self = Self(1);
    /// The global data share.
    pub const REGION: Self = Self(2);
    /// The workgroup's local data share.
    pub const LDS: Self = Self(3);
    /// Device memory that does not change during a dispatch.
    pub const CONSTANT: Self = Self(4);
    /// A lane's own memory, also called scratch.
    pub const PRIVATE: Self = Self(5);
    /// Constant memory behind a 32-bit pointer.
    pub const CONSTANT_32: Self = Self(6);

    /// The width of a pointer under the standard data layout.
    #[inline]
    pub const fn pointer_bits(self) -> u16 {
        match self.0 {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        }
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ["flat", "global", "region", "LDS", "constant", "private", "32-bit constant"].get(usize::from(self.0)) {
            Some(name) => f.write_str(name),
            None => write!(f, "addrspace({})", self.0),
        }
    }
}

/// What the elements of a type are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// No value.
    Void,
    /// An integer.
    Int,
    /// A floating-point number other than `bfloat`.
    Float,
    /// The 16-bit brain float.
    BFloat,
    /// A pointer.
    Pointer,
    /// A token, or the aggregate result of a call, which [`Op::Part`](crate::Op::Part) takes apart.
    Opaque,
}

/// A scalar or a vector. A value is its elements' bits packed together, element 0 lowest, as in memory.
///
/// It is one word, so that types compare in one step. From the lowest, it has 16 bits each for the element's width,
/// the lanes, the address space and the kind. A scalar has zero lanes, so that `<1 x i32>` differs from `i32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u64);

const LANES: u32 = 16;
const SPACE: u32 = 32;
const KIND: u32 = 48;

impl Type {
    /// No value.
    pub const VOID: Self = Self::scalar(Kind::Void, 0);
    /// See [`Kind::Opaque`].
    pub const OPAQUE: Self = Self::scalar(Kind::Opaque, 0);
    /// A condition.
    pub const I1: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i16`.
    pub const I16: Self = Self::int(16);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `half`.
    pub const F16: Self = Self::float(16);
    /// `bfloat`.
    pub const BF16: Self = Self::scalar(Kind::BFloat, 16);
    /// `float`.
    pub const F32: Self = Self::float(32);
    /// `double`.
    pub const F64: Self = Self::float(64);

    #[inline]
    const fn scalar(kind: Kind, element_bits: u16) -> Self {
        Self((kind as u64) << KIND | element_bits as u64)
    }

    #[inline]
    const fn field(self, at: u32) -> u16 {
        (self.0 >> at) as u16
    }

    const fn is(self, kind: Kind) -> bool {
        self.field(KIND) == kind as u16
    }

    /// An integer of this width.
    #[inline]
    pub const fn int(bits: u16) -> Self {
        Self::scalar(Kind::Int, bits)
    }

    /// A floating-point number of this width.
    #[inline]
    pub const fn float(bits: u16) -> Self {
        Self::scalar(Kind::Float, bits)
    }

    /// A pointer of the standard width for its address space.
    #[inline]
    pub const fn pointer(space: AddressSpace) -> Self {
        Self(Self::scalar(Kind::Pointer, space.pointer_bits()).0 | (space.0 as u64) << SPACE)
    }

    /// A vector of this type's elements, or the element itself for zero lanes.
    #[inline]
    pub const fn vector(self, lanes: u16) -> Self {
        Self(self.0 & !(0xffff << LANES) | (lanes as u64) << LANES)
    }

    /// `i32` for one dword, and a vector of `i32` for more.
    #[inline]
    pub const fn dwords(count: u16) -> Self {
        if count == 1 { Self::I32 } else { Self::I32.vector(count) }
    }

    /// What the elements are.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self.field(KIND) {
            0 => Kind::Void,
            1 => Kind::Int,
            2 => Kind::Float,
            3 => Kind::BFloat,
            4 => Kind::Pointer,
            _ => Kind::Opaque,
        }
    }

    /// The type of one element. A scalar is its own element.
    #[inline]
    pub const fn element(self) -> Self {
        self.vector(0)
    }

    /// This shape, with another element type.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        element.vector(self.field(LANES))
    }

    /// The number of elements: 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.field(LANES) == 0 { 1 } else { self.field(LANES) as u32 }
    }

    /// The width of one element.
    #[inline]
    pub const fn element_bits(self) -> u32 {
        self.field(0) as u32
    }

    /// The width of the whole value.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bytes that a store of this type writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether this is a vector, even of one element.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.field(LANES) != 0
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.is(Kind::Int) && self.field(LANES) == 0
    }

    /// Whether this is a scalar pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.is(Kind::Pointer) && self.field(LANES) == 0
    }

    /// Whether the elements are floating-point numbers.
    #[inline]
    pub const fn has_floats(self) -> bool {
        self.is(Kind::Float) || self.is(Kind::BFloat)
    }

    /// Whether this is a scalar of at most 64 bits, the kind of value that has constants and known bits.
    #[inline]
    pub const fn is_word(self) -> bool {
        self.field(LANES) == 0 && self.field(0) != 0 && self.field(0) <= 64
    }

    /// The address space of a pointer or of a vector of pointers.
    #[inline]
    pub const fn space(self) -> Option<AddressSpace> {
        if self.is(Kind::Pointer) { Some(AddressSpace(self.field(SPACE))) } else { None }
    }

    /// The same shape with integer elements of the same width.
    #[inline]
    pub const fn as_int(self) -> Self {
        Self::int(self.field(0)).vector(self.field(LANES))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "v{}", self.field(LANES))?;
        }
        match self.kind() {
            Kind::Void => f.write_str("void"),
            Kind::Opaque => f.write_str("opaque"),
            Kind::Int => write!(f, "i{}", self.field(0)),
            Kind::Float => write!(f, "f{}", self.field(0)),
            Kind::BFloat => f.write_str("bf16"),
            Kind::Pointer => write!(f, "p{}", self.field(SPACE)),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A word with its lowest `bits` bits set.
#[inline]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The signed reading of the lowest `bits` bits.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits == 0 || bits >= 64 { value as i64 } else { ((value << (64 - bits)) as i64) >> (64 - bits) }
}
