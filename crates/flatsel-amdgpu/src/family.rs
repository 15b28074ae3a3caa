//! Which family of instructions an access belongs to.

use std::fmt;

use flatsel_dag::{Access, AddressSpace, Function, Hints, NodeId, Op, Type};

use crate::Subtarget;

/// The family of instructions that serves an access, with the reason where it is not the FLAT family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// FLAT, GLOBAL or SCRATCH.
    Flat,
    /// `S_LOAD`: the address is uniform and the memory is constant.
    ScalarConstant,
    /// `S_LOAD`: the address is uniform and the load is marked invariant.
    ScalarInvariant,
    /// `S_LOAD`: the address is uniform and nothing before the load writes its memory.
    ScalarUnclobbered,
    /// `DS`: the memory is LDS or the global data share.
    DataShare,
    /// `BUFFER`: the memory is private, and flat scratch is off.
    PrivateBuffer,
    /// `BUFFER`: the memory is global, and `flat-for-global` is off.
    GlobalBuffer,
    /// The address space is one of buffer resources, or is unknown.
    OtherSpace,
}

impl Family {
    /// Whether this is a scalar load.
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::ScalarConstant | Self::ScalarInvariant | Self::ScalarUnclobbered)
    }

    /// The family in a word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "FLAT",
            Self::ScalarConstant | Self::ScalarInvariant | Self::ScalarUnclobbered => "scalar",
            Self::DataShare => "LDS",
            Self::PrivateBuffer | Self::GlobalBuffer | Self::OtherSpace => "buffer",
        }
    }
}

/// Writes the reason.
impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flat => "a FLAT-family access",
            Self::ScalarConstant => "a scalar load: constant memory at a uniform address",
            Self::ScalarInvariant => "a scalar load: !invariant.load at a uniform address",
            Self::ScalarUnclobbered => "a scalar load: !amdgpu.noclobber at a uniform address",
            Self::DataShare => "a DS instruction: the memory is a data share",
            Self::PrivateBuffer => "a buffer instruction: private memory without +enable-flat-scratch",
            Self::GlobalBuffer => "a buffer instruction: global memory without flat-for-global",
            Self::OtherSpace => "not a FLAT-family access: flat addresses do not reach this address space",
        })
    }
}

/// What the record of a memory intrinsic says about one call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryIntrinsic {
    /// The address.
    pub pointer: NodeId,
    /// The address space.
    pub space: AddressSpace,
    /// The bytes accessed by each lane.
    pub bytes: u32,
    /// Whether it reads memory.
    pub reads: bool,
    /// Whether it writes memory.
    pub writes: bool,
    /// Whether it is volatile, which the memory model must honour.
    pub is_volatile: bool,
}

/// The bit of a policy operand that makes a load into LDS volatile. It is no part of the cache policy.
const VOLATILE_BIT: i64 = 1 << 31;

/// The cache policy that an intrinsic's `i32` policy operand asks for.
pub(crate) fn cache_policy(operand: i64) -> i64 {
    operand & (VOLATILE_BIT - 1)
}

impl MemoryIntrinsic {
    /// The access that a node makes, if it calls a `MemoryIntrinsic`.
    pub fn of(target: &Subtarget, function: &Function, id: NodeId) -> Option<Self> {
        let (name, record) = target.patterns().intrinsic(target.patterns().find_intrinsic(function.callee_name(id)?)?);
        let operand =
            |field| Some(function.resolve(*function.operands(id).get(usize::try_from(record.int(field)?).ok()?)?));
        let pointer = operand("Pointer")?;
        let given = operand("BytesOperand").and_then(|size| function[size].constant()).map(|bytes| bytes as i64);
        let bytes = given.or(record.int("Bytes")).filter(|&bytes| bytes > 0);
        let last_operand = function.operands(id).last().and_then(|&last| function[last].signed_constant());
        Some(Self {
            pointer,
            space: function[pointer].ty().space()?,
            bytes: bytes.map_or(function[id].ty().bytes(), |bytes| bytes as u32),
            reads: record.bit("Reads"),
            writes: record.bit("Writes"),
            is_volatile: name == "llvm.amdgcn.global.load.lds"
                && last_operand.is_some_and(|bits| bits & VOLATILE_BIT != 0),
        })
    }
}

/// The family of a load, a store, an atomic or a memory intrinsic. Other nodes have none.
#[inline]
pub fn family_of(target: &Subtarget, function: &Function, id: NodeId) -> Option<Family> {
    let access = match function[id].op() {
        Op::Call => return MemoryIntrinsic::of(target, function, id).map(|_| Family::Flat),
        Op::Fence | Op::MemCopy | Op::MemMove | Op::MemSet => return None,
        _ => function.access(id)?,
    };
    if function[id].op() == Op::Load
        && let Some(family) = scalar_family(target, function, id, access)
    {
        return Some(family);
    }
    Some(vector_family(target, function, access.space))
}

/// The family that serves an address space, scalar loads aside.
#[inline]
pub(crate) fn vector_family(target: &Subtarget, function: &Function, space: AddressSpace) -> Family {
    match space {
        AddressSpace::FLAT => Family::Flat,
        AddressSpace::GLOBAL | AddressSpace::CONSTANT | AddressSpace::CONSTANT_32 => {
            // Only gfx7 has buffer instructions that take a 64-bit address.
            let flat = target.traits.gfx8 || target.traits.flat_for_global && !function.outside_hsa;
            if flat { Family::Flat } else { Family::GlobalBuffer }
        }
        AddressSpace::PRIVATE if target.uses_flat_scratch() => Family::Flat,
        AddressSpace::PRIVATE => Family::PrivateBuffer,
        AddressSpace::LDS | AddressSpace::REGION => Family::DataShare,
        _ => Family::OtherSpace,
    }
}

#[inline]
fn scalar_family(target: &Subtarget, function: &Function, id: NodeId, access: &Access) -> Option<Family> {
    let family = match access.space {
        AddressSpace::CONSTANT | AddressSpace::CONSTANT_32 => Family::ScalarConstant,
        AddressSpace::GLOBAL if access.hints.contains(Hints::INVARIANT) => Family::ScalarInvariant,
        AddressSpace::GLOBAL if access.hints.contains(Hints::NO_CLOBBER) && !access.is_volatile() => {
            Family::ScalarUnclobbered
        }
        _ => return None,
    };
    let uniform = !function[function.operand(id, 0)].is_divergent() || access.hints.contains(Hints::UNIFORM_POINTER);
    let bytes = access.bytes();
    // A narrow load of memory that cannot change may read its whole dword.
    let widens = family != Family::ScalarUnclobbered && !access.is_volatile();
    let fits = access.align >= 4 && (bytes >= 4 || widens)
        || target.traits.scalar_subword_loads && function[id].ty() == Type::I32 && access.align >= bytes;
    (uniform && fits && !access.is_atomic() && !access.hints.contains(Hints::VECTOR)).then_some(family)
}
