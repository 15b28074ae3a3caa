//! What each intrinsic is to the DAG.

use flatsel_dag::{AddressSpace, Effects, IntrinsicId, Op, RmwOp, Uniformity};

#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
    /// An operation with the same operands and result.
    Operation(Op),
    WorkitemId(u32),
    WorkgroupId(u32),
    InAperture(AddressSpace),
    PointerMask,
    /// `MemCopy`, `MemMove` or `MemSet`.
    Transfer(Op),
    /// An intrinsic that `atomicrmw` has replaced.
    RetiredAtomic(RmwOp),
    CooperativeLoad,
    CooperativeStore,
    /// Its result is its first operand.
    Identity,
    /// It makes no code.
    Marker,
    Opaque(Effects, Uniformity),
}

const MARKERS: &str = "dbg lifetime invariant experimental.noalias.scope.decl donothing sideeffect var.annotation \
    pseudoprobe fake.use";

const IDENTITIES: &str = "expect ssa.copy launder.invariant.group strip.invariant.group annotation ptr.annotation";

/// Whether `name` is one of the stems in `list`, or one of them followed by a dot and more.
fn among(list: &str, name: &str) -> bool {
    list.split(' ').any(|stem| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

impl Intrinsic {
    /// None for a function that is not an intrinsic. An unknown one may do anything.
    pub fn named(name: &[u8]) -> Option<Self> {
        if !name.starts_with(b"llvm.") {
            return None;
        }
        let full_name = str::from_utf8(name).unwrap_or_default();
        let name = full_name.strip_prefix("llvm.").unwrap_or_default();
        let known = name.strip_prefix("amdgcn.").map_or_else(|| Self::generic(name), Self::of_target);
        Some(known.unwrap_or_else(|| {
            let (effects, uniformity) = IntrinsicId::behaviour(full_name);
            Self::Opaque(effects, uniformity)
        }))
    }

    fn generic(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.split('.').collect();
        Some(match parts[..] {
            ["smin", ..] => Self::Operation(Op::SMin),
            ["smax", ..] => Self::Operation(Op::SMax),
            ["umin", ..] => Self::Operation(Op::UMin),
            ["umax", ..] => Self::Operation(Op::UMax),
            ["assume"] => Self::Operation(Op::Assume),
            ["ptrmask", ..] => Self::PointerMask,
            [_, "element", ..] => return None,
            ["memcpy", ..] => Self::Transfer(Op::MemCopy),
            ["memmove", ..] => Self::Transfer(Op::MemMove),
            ["memset", ..] => Self::Transfer(Op::MemSet),
            _ if among(MARKERS, name) => Self::Marker,
            _ if among(IDENTITIES, name) => Self::Identity,
            _ => return None,
        })
    }

    fn of_target(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.split('.').collect();
        let dimension = |axis| ["x", "y", "z"].iter().position(|&name| name == axis).map(|index| index as u32);
        Some(match parts[..] {
            ["workitem", "id", axis] => Self::WorkitemId(dimension(axis)?),
            ["workgroup", "id", axis] => Self::WorkgroupId(dimension(axis)?),
            ["mul", "u24"] | ["mul", "u24", "i32"] => Self::Operation(Op::MulU24),
            ["mul", "i24"] | ["mul", "i24", "i32"] => Self::Operation(Op::MulI24),
            ["readfirstlane", ..] => Self::Operation(Op::ReadFirstLane),
            ["addrspacecast", "nonnull", ..] => Self::Operation(Op::AddrSpaceCast),
            ["if", "break", ..] => Self::Operation(Op::IfBreak),
            ["if", ..] => Self::Operation(Op::If),
            ["else", ..] => Self::Operation(Op::Else),
            ["loop", ..] => Self::Operation(Op::Loop),
            ["end", "cf", ..] => Self::Operation(Op::EndCf),
            ["is", "shared"] => Self::InAperture(AddressSpace::LDS),
            ["is", "private"] => Self::InAperture(AddressSpace::PRIVATE),
            ["atomic", "inc", ..] => Self::RetiredAtomic(RmwOp::UIncWrap),
            ["atomic", "dec", ..] => Self::RetiredAtomic(RmwOp::UDecWrap),
            ["atomic", "cond", "sub", ..] => Self::RetiredAtomic(RmwOp::USubCond),
            ["atomic", "csub", ..] | ["global", "atomic", "csub", ..] => Self::RetiredAtomic(RmwOp::USubSat),
            [_, "atomic", _, "num", ..] => return None,
            ["global" | "flat", "atomic", "fadd", ..] | ["ds", "fadd", ..] => Self::RetiredAtomic(RmwOp::FAdd),
            ["global" | "flat", "atomic", "fmin", ..] | ["ds", "fmin", ..] => Self::RetiredAtomic(RmwOp::FMin),
            ["global" | "flat", "atomic", "fmax", ..] | ["ds", "fmax", ..] => Self::RetiredAtomic(RmwOp::FMax),
            ["cooperative", "atomic", "load", ..] => Self::CooperativeLoad,
            ["cooperative", "atomic", "store", ..] => Self::CooperativeStore,
            _ => return None,
        })
    }
}
