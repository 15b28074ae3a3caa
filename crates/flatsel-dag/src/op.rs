//! The one table of operations.

/// How an operation relates to the nodes around it.
#[derive(Clone, Copy)]
enum Class {
    /// Has no operands, belongs to no block and is visible in all.
    Floating,
    /// A function of its operands alone, so equal ones in a block are one node.
    Pure,
    /// Pure, and its first two operands may change places.
    Commutative,
    /// Stays where it is, but goes when unused.
    Pinned,
    /// Carries an [`Access`](crate::Access).
    Memory,
    /// Stays even when unused, without ordering memory.
    Kept,
    /// Ends a block.
    Terminator,
}

macro_rules! operations {
    ($($class:ident { $($(#[$doc:meta])+ $variant:ident = $name:literal,)* })*) => {
        /// What a node does. Arithmetic means what it means in LLVM IR, element by element on vectors.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($($(#[$doc])+ $variant,)*)* }

        impl Op {
            /// Every operation, in the order of its number.
            pub const ALL: &[Op] = &[$($(Op::$variant,)*)*];

            /// The name in printed DAGs and in `SDNode` records.
            pub const fn name(self) -> &'static str {
                match self { $($(Op::$variant => $name,)*)* }
            }

            /// The number of a class's first operation, and one more than that of its last.
            const fn numbers_of(class: Class) -> (u8, u8) {
                match class {
                    $(Class::$class => {
                        let members = [$(Op::$variant as u8,)*];
                        (members[0], members[0] + members.len() as u8)
                    })*
                }
            }
        }
    };
}

operations! {
    Floating {
        /// A scalar of at most 64 bits, given by its bits. Wider constants are a `Concat`.
        Constant = "constant",
        /// Any value, which may be another one at each use and in each lane.
        Undef = "undef",
        /// No value at all. It spreads to what is computed from it, and any fact may be assumed of it.
        Poison = "poison",
        /// The parameter whose number is the payload.
        Argument = "argument",
        /// The address of the stack object whose number is the payload.
        FrameIndex = "frame_index",
        /// The address of the global whose number is the payload.
        GlobalAddress = "global_address",
        /// A value that is used before it is defined. Nothing is known of it, and it is replaced before `finish`.
        Placeholder = "placeholder",
        /// A node that was replaced. See [`Function::resolve`](crate::Function::resolve).
        Alias = "alias",
    }
    Commutative {
        /// Integer sum.
        Add = "add",
        /// Integer product.
        Mul = "mul",
        /// Bitwise and.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Signed minimum.
        SMin = "smin",
        /// Signed maximum.
        SMax = "smax",
        /// Unsigned minimum.
        UMin = "umin",
        /// Unsigned maximum.
        UMax = "umax",
        /// The `i32` product of the low 24 bits of each operand, read as unsigned.
        MulU24 = "mul_u24",
        /// The same, read as signed.
        MulI24 = "mul_i24",
        /// Floating-point sum.
        FAdd = "fadd",
        /// Floating-point product.
        FMul = "fmul",
    }
    Pure {
        /// A pointer plus a byte offset of the same width.
        PtrAdd = "ptradd",
        /// Integer difference.
        Sub = "sub",
        /// Left shift. Both operands of a shift have one type.
        Shl = "shl",
        /// Logical right shift.
        LShr = "lshr",
        /// Arithmetic right shift.
        AShr = "ashr",
        /// Unsigned quotient.
        UDiv = "udiv",
        /// Signed quotient.
        SDiv = "sdiv",
        /// Unsigned remainder.
        URem = "urem",
        /// Signed remainder.
        SRem = "srem",
        /// Integer or pointer comparison. The payload is a [`Condition`].
        ICmp = "icmp",
        /// Operands: condition, value if true, value if false.
        Select = "select",
        /// Zero extension.
        ZExt = "zext",
        /// Sign extension.
        SExt = "sext",
        /// Extension whose new bits are arbitrary, but not poison.
        AnyExt = "anyext",
        /// Integer truncation.
        Trunc = "trunc",
        /// The same bits as another type, between pointers and integers too.
        Bitcast = "bitcast",
        /// A pointer in another address space.
        AddrSpaceCast = "addrspacecast",
        /// Its operand, with `undef` or poison replaced by one value in each lane. Lanes need not agree on it.
        Freeze = "freeze",
        /// The operands' bits side by side, the first lowest, as any type of that total width.
        Concat = "concat",
        /// The operand's bits from the bit that the payload gives, as any type that fits.
        Slice = "slice",
        /// Operands: vector, index.
        ExtractElement = "extractelement",
        /// Operands: vector, element, index.
        InsertElement = "insertelement",
        /// The member of a node of opaque type whose number is the payload.
        Part = "part",
        /// Floating-point difference.
        FSub = "fsub",
        /// Floating-point quotient.
        FDiv = "fdiv",
        /// Floating-point remainder.
        FRem = "frem",
        /// Floating-point negation.
        FNeg = "fneg",
        /// Floating-point comparison. The payload is a [`FloatCondition`].
        FCmp = "fcmp",
        /// A wider floating-point number.
        FpExt = "fpext",
        /// A narrower floating-point number.
        FpTrunc = "fptrunc",
        /// Floating point to unsigned.
        FpToUi = "fptoui",
        /// Floating point to signed.
        FpToSi = "fptosi",
        /// Unsigned to floating point.
        UiToFp = "uitofp",
        /// Signed to floating point.
        SiToFp = "sitofp",
        /// The lane's place in its workgroup. See [`Node::dimension`](crate::Node::dimension).
        WorkitemId = "workitem_id",
        /// The workgroup's place in the grid.
        WorkgroupId = "workgroup_id",
        /// Whether a flat pointer lies in the aperture of the address space whose number is the payload.
        InAperture = "in_aperture",
    }
    Pinned {
        /// One operand for each of [`Function::incoming`](crate::Function::incoming).
        Phi = "phi",
        /// The first active lane's value, in all lanes.
        ReadFirstLane = "readfirstlane",
        /// Each lane's own copy of a uniform value, made inside a loop that lanes leave at different times.
        /// Uses outside the loop read the copy, so divergence is a fact of a node and never of a use.
        LaneCopy = "lane_copy",
        /// `llvm.amdgcn.if.break`. Operands: whether the lane leaves the loop, the mask so far.
        IfBreak = "if_break",
        /// An intrinsic, a call, or any operation that selection need not understand. See [`Callee`](crate::Callee).
        Call = "call",
    }
    Memory {
        /// Operand: address.
        Load = "load",
        /// Operands: value, address. It truncates when the value is wider than the memory type.
        Store = "store",
        /// Operands: address, value. The result is the old value.
        AtomicRmw = "atomicrmw",
        /// Operands: address, expected value, new value. The result is the old value, and success is an `ICmp` of it.
        CmpXchg = "cmpxchg",
        /// `CmpXchg` as the hardware takes it. Operands: address, the new value (low) with the expected one (high).
        CmpSwap = "cmpswap",
        /// Operands: address, a 32-bit value whose low half the load replaces.
        LoadD16Lo = "load_d16_lo",
        /// Operands: address, a 32-bit value whose high half the load replaces.
        LoadD16Hi = "load_d16_hi",
        /// Operands: destination, source, length. See [`Function::source_access`](crate::Function::source_access).
        MemCopy = "memcpy",
        /// As `MemCopy`, but the two ranges may overlap.
        MemMove = "memmove",
        /// Operands: destination, byte, length.
        MemSet = "memset",
        /// No operands. Its access gives the ordering and scope.
        Fence = "fence",
    }
    Kept {
        /// Operand: a condition that holds from here on.
        Assume = "assume",
        /// `llvm.amdgcn.if`. Operand: condition. Part 0 is that condition and part 1 the saved mask.
        If = "if",
        /// `llvm.amdgcn.else`. Operand: a saved mask. Part 0 holds in the lanes that skipped the `If`; part 1 is a mask.
        Else = "else",
        /// `llvm.amdgcn.loop`. Operand: the mask from `IfBreak`. The result holds in the lanes that leave.
        Loop = "loop",
        /// `llvm.amdgcn.end.cf`. Operand: a saved mask.
        EndCf = "end_cf",
    }
    Terminator {
        /// Goes to its one successor.
        Jump = "jump",
        /// Operand: condition. Successors: if true, if false. Further successors make the choice opaque.
        Branch = "branch",
        /// Operands: value, then each case's constant. Successors: the default, then each case's.
        Switch = "switch",
        /// Operands: the results, with aggregates taken apart.
        Return = "return",
        /// Control does not get here.
        Unreachable = "unreachable",
    }
}

impl Op {
    /// Whether this is in one of two classes, or in one that the table has between them.
    #[inline(always)]
    const fn is_within(self, first: Class, last: Class) -> bool {
        Self::numbers_of(first).0 <= self as u8 && (self as u8) < Self::numbers_of(last).1
    }

    /// Whether nodes of this kind belong to no block.
    #[inline]
    pub const fn is_floating(self) -> bool {
        self.is_within(Class::Floating, Class::Floating)
    }

    /// Whether this is `Undef` or `Poison`, for which a register may be left as it is.
    pub const fn is_undefined(self) -> bool {
        matches!(self, Op::Undef | Op::Poison)
    }

    /// Whether the result depends on the operands alone, so that the node may move within its block.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.is_within(Class::Commutative, Class::Pure)
    }

    /// Whether the first two operands may change places.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        self.is_within(Class::Commutative, Class::Commutative)
    }

    /// Whether nodes of this kind carry an [`Access`](crate::Access).
    #[inline]
    pub const fn is_memory(self) -> bool {
        self.is_within(Class::Memory, Class::Memory)
    }

    /// Whether this ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_within(Class::Terminator, Class::Terminator)
    }

    /// Whether the kind alone does not rule out effects.
    #[inline]
    pub(crate) const fn may_have_effects(self) -> bool {
        self.is_within(Class::Pinned, Class::Terminator)
    }

    /// Whether a node of this kind stays even when it is unused, whatever it does to memory.
    #[inline]
    pub(crate) const fn is_kept(self) -> bool {
        self.is_within(Class::Kept, Class::Terminator)
    }

    /// Whether this only reads memory, unless its access is volatile or atomic.
    #[inline]
    pub const fn is_load(self) -> bool {
        matches!(self, Op::Load | Op::LoadD16Lo | Op::LoadD16Hi)
    }

    /// Which operand is the address, for a memory operation that has one.
    #[inline]
    pub const fn address_operand(self) -> Option<usize> {
        match self {
            Op::Store => Some(1),
            Op::Fence => None,
            _ if self.is_memory() => Some(0),
            _ => None,
        }
    }
}

/// Declares an enum whose variants have the names that LLVM IR gives them.
macro_rules! named_enum {
    ($(#[$doc:meta])+ $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $(#[doc = concat!("`", $text, "`.")] $variant,)* }

        impl $name {
            /// Every variant, in the order of its number.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The spelling in LLVM IR.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The variant with this spelling.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::from_bytes(name.as_bytes())
            }

            /// The same for text that has not been checked to be UTF-8.
            #[inline]
            pub fn from_bytes(name: &[u8]) -> Option<Self> {
                match name { $(_ if name == $text.as_bytes() => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// An integer comparison.
    Condition {
        Eq = "eq",
        Ne = "ne",
        Ult = "ult",
        Ule = "ule",
        Ugt = "ugt",
        Uge = "uge",
        Slt = "slt",
        Sle = "sle",
        Sgt = "sgt",
        Sge = "sge",
    }
}

impl Condition {
    /// The comparison that holds exactly when this one does not.
    pub const fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
        }
    }

    /// The same comparison with its operands the other way round.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
        }
    }
}

named_enum! {
    /// A floating-point comparison. Its number has bit 0 for equal, 1 for greater, 2 for less and 3 for unordered.
    FloatCondition {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}
