//! Types and accesses, as C describes them.

use flatsel::dag::{Access, AddressSpace, Extension, Hints, Kind, Ordering, RmwOp, Scope, ScopeLevel, Type};

use crate::error::{FlatselError, Outcome, choose};

/// The kinds of scalar.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselTypeKind {
    Int,
    Float,
    Bfloat,
    Pointer,
}

/// A scalar or a vector type.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlatselType {
    /// A FlatselTypeKind.
    pub kind: u32,
    /// The width of a scalar. A pointer's address space decides its own.
    pub bits: u16,
    /// The elements of a vector, or 0 for a scalar.
    pub lanes: u16,
    /// A pointer's address space, as LLVM numbers it: 0 flat, 1 global, 3 LDS, 4 constant, 5 private.
    pub space: u16,
}

impl FlatselType {
    pub(crate) fn get(self) -> Outcome<Type> {
        let scalar = match (
            choose(&[Kind::Int, Kind::Float, Kind::BFloat, Kind::Pointer], self.kind, "FlatselTypeKind")?,
            self.bits,
        ) {
            (Kind::Int, 1..=1024) => Type::int(self.bits),
            (Kind::Float, 16 | 32 | 64) => Type::float(self.bits),
            (Kind::BFloat, 16) => Type::BF16,
            (Kind::Pointer, _) => Type::pointer(space(self.space)?),
            (_, bits) => return Err(FlatselError::argument(format!("no scalar of this kind has {bits} bits"))),
        };
        match self.lanes {
            0 => Ok(scalar),
            1..=64 => Ok(scalar.vector(self.lanes)),
            lanes => Err(FlatselError::argument(format!("a vector has at most 64 elements, not {lanes}"))),
        }
    }

    pub(crate) fn of(ty: Type) -> Self {
        let kind = match ty.kind() {
            Kind::Float => FlatselTypeKind::Float,
            Kind::BFloat => FlatselTypeKind::Bfloat,
            Kind::Pointer => FlatselTypeKind::Pointer,
            _ => FlatselTypeKind::Int,
        };
        let lanes = if ty.is_vector() { ty.lanes() as u16 } else { 0 };
        Self { kind: kind as u32, bits: ty.element_bits() as u16, lanes, space: ty.space().map_or(0, |space| space.0) }
    }
}

fn space(number: u16) -> Outcome<AddressSpace> {
    if number <= AddressSpace::CONSTANT_32.0 {
        Ok(AddressSpace(number))
    } else {
        Err(FlatselError::argument(format!("address space {number} is not one of 0 to 6")))
    }
}

/// What an access does.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselOperation {
    Load,
    Store,
    Atomic,
    CompareSwap,
}

/// The operations of LLVM's atomicrmw. 0 is none, so that an atomic cannot be left without one.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselRmw {
    Xchg = 1,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    Umax,
    Umin,
    UincWrap,
    UdecWrap,
    UsubCond,
    UsubSat,
    Fadd,
    Fsub,
    Fmax,
    Fmin,
    Fmaximum,
    Fminimum,
}

/// The orderings of LLVM.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselOrdering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// Which threads an atomic access synchronises with, widest first.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselScope {
    System,
    Agent,
    Cluster,
    Workgroup,
    Wavefront,
    SingleThread,
}

/// The bits of `FlatselAccess.flags`.
#[repr(C)]
pub enum FlatselAccessFlag {
    /// It is volatile.
    Volatile = 1,
    /// Its data need not stay in the caches.
    Nontemporal = 2,
    /// Use a vector load even where a scalar one would do.
    Vector = 4,
    /// The memory is not fine-grained, which allows more atomics.
    NoFineGrained = 8,
    /// The memory is not on another device, which allows more atomics.
    NoRemote = 16,
    /// A flat address is not in private memory.
    NotPrivate = 32,
    /// A float atomic may treat denormals as the hardware likes.
    IgnoreDenormalMode = 64,
    /// The ordering covers only the access's own address space.
    OneAddressSpace = 128,
    /// An atomic's old value is wanted.
    Returns = 256,
    /// An extending load extends the sign, and not zeros.
    SignExtends = 512,
}

/// One access. With the other fields 0, `type` and `space` describe a plain, naturally aligned load.
#[repr(C)]
pub struct FlatselAccess {
    /// A FlatselOperation.
    pub operation: u32,
    /// The type in memory.
    pub r#type: FlatselType,
    /// The address space of the pointer.
    pub space: u16,
    /// The width of the integer that a load extends to, or 0.
    pub extend_to: u16,
    /// The alignment in bytes, or 0 for the natural one.
    pub align: u32,
    /// A FlatselRmw, for FLATSEL_OPERATION_ATOMIC.
    pub rmw: u32,
    /// A FlatselOrdering.
    pub ordering: u32,
    /// The FlatselOrdering of a compare-and-swap that fails.
    pub failure_ordering: u32,
    /// A FlatselScope.
    pub scope: u32,
    /// FlatselAccessFlag bits.
    pub flags: u32,
}

pub(crate) fn ordering(number: u32) -> Outcome<Ordering> {
    use Ordering::{AcqRel, Acquire, Monotonic, NotAtomic, Release, SeqCst, Unordered};
    choose(&[NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst], number, "FlatselOrdering")
}

pub(crate) fn scope(number: u32) -> Outcome<Scope> {
    use ScopeLevel::{Agent, Cluster, SingleThread, System, Wavefront, Workgroup};
    choose(&[System, Agent, Cluster, Workgroup, Wavefront, SingleThread], number, "FlatselScope").map(Scope::new)
}

/// A checked [`FlatselOperation`].
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Load,
    Store,
    Atomic,
    CompareSwap,
}

impl FlatselAccess {
    pub(crate) fn has(&self, flag: FlatselAccessFlag) -> bool {
        self.flags & flag as u32 != 0
    }

    pub(crate) fn action(&self) -> Outcome<Action> {
        choose(&[Action::Load, Action::Store, Action::Atomic, Action::CompareSwap], self.operation, "FlatselOperation")
    }

    pub(crate) fn rmw(&self) -> Outcome<RmwOp> {
        use RmwOp::*;
        let all = [
            Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, UIncWrap, UDecWrap, USubCond, USubSat, FAdd,
            FSub, FMax, FMin, FMaximum, FMinimum,
        ];
        let index = self.rmw.checked_sub(1).ok_or_else(|| FlatselError::argument("an atomic needs its rmw"))?;
        choose(&all, index, "FlatselRmw")
    }

    pub(crate) fn get(&self) -> Outcome<Access> {
        use FlatselAccessFlag as Flag;
        let plain = Access::new(space(self.space)?, self.r#type.get()?);
        let hints = [
            (Flag::Volatile, Hints::VOLATILE),
            (Flag::Nontemporal, Hints::NONTEMPORAL),
            (Flag::Vector, Hints::VECTOR),
            (Flag::NoFineGrained, Hints::NO_FINE_GRAINED),
            (Flag::NoRemote, Hints::NO_REMOTE),
            (Flag::NotPrivate, Hints::NOT_PRIVATE),
            (Flag::IgnoreDenormalMode, Hints::IGNORE_DENORMAL_MODE),
        ];
        if self.align != 0 && !self.align.is_power_of_two() {
            return Err(FlatselError::argument("an alignment must be a power of two"));
        }
        if matches!(self.action()?, Action::Atomic | Action::CompareSwap)
            && ordering(self.ordering)? < Ordering::Monotonic
        {
            return Err(FlatselError::argument("an atomic needs an ordering of monotonic or stronger"));
        }
        Ok(Access {
            extension: match self.extend_to {
                0 => Extension::None,
                _ if self.has(Flag::SignExtends) => Extension::Sign,
                _ => Extension::Zero,
            },
            align: if self.align == 0 { plain.align } else { self.align },
            ordering: ordering(self.ordering)?,
            failure_ordering: ordering(self.failure_ordering)?,
            scope: Scope { one_address_space: self.has(Flag::OneAddressSpace), ..scope(self.scope)? },
            hints: hints.into_iter().filter_map(|(flag, hint)| self.has(flag).then_some(hint)).collect(),
            ..plain
        })
    }
}
