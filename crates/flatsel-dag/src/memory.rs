//! What a memory node knows about its access.

use crate::op::named_enum;
use crate::{AddressSpace, Type};

/// The most bytes of a `memcpy`, `memmove` or `memset` that become straight-line loads and stores.
pub const LONGEST_INLINE_COPY: u64 = 1024;

named_enum! {
    /// The ordering of an atomic access.
    Ordering {
        NotAtomic = "notatomic",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

named_enum! {
    /// Which threads an atomic access synchronises with, narrowest first.
    ScopeLevel {
        SingleThread = "singlethread",
        Wavefront = "wavefront",
        Workgroup = "workgroup",
        Cluster = "cluster",
        Agent = "agent",
        System = "system",
    }
}

named_enum! {
    /// The operation of an `atomicrmw`.
    RmwOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
    }
}

impl RmwOp {
    /// Whether this is floating-point arithmetic.
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }
}

named_enum! {
    /// How a load fills a result that is wider than its memory type.
    Extension {
        None = "none",
        Any = "any",
        Zero = "zero",
        Sign = "sign",
    }
}

/// A synchronisation scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Which threads.
    pub level: ScopeLevel,
    /// Whether only the access's own address space is ordered.
    pub one_address_space: bool,
}

impl Scope {
    /// The default scope.
    pub const SYSTEM: Self = Self::new(ScopeLevel::System);

    /// The scope that orders all address spaces at this level.
    #[inline]
    pub const fn new(level: ScopeLevel) -> Self {
        Self { level, one_address_space: false }
    }

    /// The scope that `syncscope("name")` means.
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        let (level, one_address_space) = match name.as_ref() {
            b"" => (ScopeLevel::System, false),
            b"one-as" => (ScopeLevel::System, true),
            name => match name.strip_suffix(b"-one-as") {
                Some(level) => (ScopeLevel::from_bytes(level)?, true),
                None => (ScopeLevel::from_bytes(name)?, false),
            },
        };
        Some(Self { level, one_address_space })
    }

    /// The two halves of the name that goes inside `syncscope("...")`, which is empty for the default.
    pub fn name_parts(self) -> [&'static str; 2] {
        match (self.level, self.one_address_space) {
            (ScopeLevel::System, false) => ["", ""],
            (ScopeLevel::System, true) => ["", "one-as"],
            (level, false) => [level.name(), ""],
            (level, true) => [level.name(), "-one-as"],
        }
    }
}

/// Writes the name that goes inside `syncscope("...")`.
impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name_parts().into_iter().try_for_each(|part| f.write_str(part))
    }
}

bitflags::bitflags! {
    /// What the source says about an access, besides its type and ordering.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Hints: u16 {
        /// `volatile`.
        const VOLATILE = 1;
        /// `!nontemporal`.
        const NONTEMPORAL = 1 << 1;
        /// `!invariant.load`.
        const INVARIANT = 1 << 2;
        /// `!amdgpu.noclobber`.
        const NO_CLOBBER = 1 << 3;
        /// The instruction that made the pointer has `!amdgpu.uniform`.
        const UNIFORM_POINTER = 1 << 4;
        /// `!amdgpu.no.fine.grained.memory`.
        const NO_FINE_GRAINED = 1 << 5;
        /// `!amdgpu.no.remote.memory`.
        const NO_REMOTE = 1 << 6;
        /// `!amdgpu.ignore.denormal.mode`.
        const IGNORE_DENORMAL_MODE = 1 << 7;
        /// `!noalias.addrspace` rules out private memory.
        const NOT_PRIVATE = 1 << 8;
        /// `!amdgpu.last.use`.
        const LAST_USE = 1 << 9;
        /// The caller wants a vector load, even where a scalar one would do.
        const VECTOR = 1 << 10;
        /// The address has been put in its best form, which no combine may reassociate.
        const SETTLED_ADDRESS = 1 << 11;
        /// A cooperative atomic, which the lanes of a wave make together and which may be 128 bits wide.
        const COOPERATIVE = 1 << 15;
    }
}

/// One memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The address space of its pointer.
    pub space: AddressSpace,
    /// The type in memory.
    pub ty: Type,
    /// How a load widens that type.
    pub extension: Extension,
    /// The alignment in bytes, a power of two.
    pub align: u32,
    /// The ordering, on success for a compare-and-swap.
    pub ordering: Ordering,
    /// The ordering of a compare-and-swap that fails.
    pub failure_ordering: Ordering,
    /// The scope of an atomic access.
    pub scope: Scope,
    /// The operation of an [`Op::AtomicRmw`](crate::Op::AtomicRmw).
    pub rmw: RmwOp,
    /// Flags and metadata.
    pub hints: Hints,
    /// How many bytes past the source instruction's pointer this piece lies.
    pub offset: u32,
}

impl Access {
    /// A plain, naturally aligned access.
    #[inline]
    pub fn new(space: AddressSpace, ty: Type) -> Self {
        Self {
            space,
            ty,
            extension: Extension::None,
            align: ty.bytes().next_power_of_two(),
            ordering: Ordering::NotAtomic,
            failure_ordering: Ordering::NotAtomic,
            scope: Scope::SYSTEM,
            rmw: RmwOp::Xchg,
            hints: Hints::empty(),
            offset: 0,
        }
    }

    /// The access to a value of type `ty` that lies `offset` bytes into this one.
    #[inline]
    pub fn piece(&self, ty: Type, offset: u32) -> Self {
        let align = if offset == 0 { self.align } else { self.align.min(1 << offset.trailing_zeros()) };
        Self { ty, extension: Extension::None, align, offset: self.offset.wrapping_add(offset), ..*self }
    }

    /// The number of bytes accessed.
    #[inline]
    pub fn bytes(&self) -> u32 {
        self.ty.bytes()
    }

    /// Whether it has any ordering.
    #[inline]
    pub fn is_atomic(&self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    /// Whether it is volatile.
    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.hints.contains(Hints::VOLATILE)
    }

    /// Whether it is neither volatile nor atomic, so that it may be narrowed, merged or dropped.
    #[inline]
    pub fn is_simple(&self) -> bool {
        !self.is_atomic() && !self.is_volatile()
    }
}
