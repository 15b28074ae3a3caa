//! What each intrinsic is to the DAG.

use flatsel_dag::{AddressSpace, Effects, Op, RmwOp, Uniformity};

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

/// Stems of the names, after `llvm.`, of the target-independent intrinsics that are functions of their operands.
const PURE: &str = "abs acos arithmetic asin atan atan2 bitreverse bswap canonicalize ceil clmul convert copysign cos \
    cosh ctlz ctpop cttz exp exp10 exp2 fabs floor fma fmuladd fptosi fptoui fptrunc frexp fshl fshr is ldexp llrint \
    llround log log10 log2 lrint lround maximum maximumnum maxnum minimum minimumnum minnum modf nearbyint objectsize \
    pow powi rint round roundeven sadd scmp sdiv sin sincos sincospi sinh smul sqrt sshl ssub stepvector tan tanh \
    trunc uadd ucmp udiv umul ushl usub vector experimental.vector.reduce";

/// The same after `llvm.amdgcn.`.
const TARGET_PURE: &str = "add alignbyte ashr bitop3 class cos cubeid cubema cubesc cubetc cvt div dot4 exp2 fdiv \
    fdot2 fdot2c fma fmad fmed3 fmul fract frexp lerp log make.buffer.rsrc mqsad msad mulhi perm pk prng qsad rcp rsq \
    sad sat sbfe sdot2 sdot4 sdot8 sffbh sin sqrt sudot4 sudot8 tanh trig ubfe udot2 udot4 udot8 mul s.bitreplicate \
    s.quadmask s.wqm s.buffer.load softwqm wqm.vote wave.reduce";

/// Those without effects whose result is the same in all lanes.
const TARGET_UNIFORM: &str = "ballot cluster.id cluster.workgroup dispatch fcmp groupstaticsize icmp \
    implicit.buffer.ptr implicitarg.ptr kernarg.segment.ptr lds.kernel.id queue.ptr readlane reloc s.getpc wave.id \
    wavefrontsize";

/// Those with effects whose result is the same in all lanes.
const TARGET_SCALAR_STATE: &str = "s.getreg s.memtime s.memrealtime s.sendmsg.rtn s.get s.barrier.signal.isfirst";

/// Those without effects that read the lane's number or other lanes.
const TARGET_CROSS_LANE: &str = "dead ds.bpermute ds.permute ds.swizzle interp inverse.ballot mbcnt mfma mov permlane \
    permlane16 permlane32 permlane64 permlanex16 ps.live set.inactive smfmac strict swmmac update.dpp wave.shuffle \
    wmma writelane wwm image.getlod image.getresinfo";

/// Those that read the same memory in all lanes when their operands are uniform.
const TARGET_LOADS: &str = "raw.buffer.load raw.ptr.buffer.load raw.tbuffer.load raw.ptr.tbuffer.load \
    struct.buffer.load struct.ptr.buffer.load struct.tbuffer.load struct.ptr.tbuffer.load image.load image.msaa.load \
    image.sample image.gather4 cluster.load global.load.monitor";

/// Those that read memory and may give each lane something else.
const TARGET_LANE_LOADS: &str = "ds.load ds.read flat.load.monitor global.load.tr global.load.tr4 global.load.tr6 \
    image.bvh image.bvh8 lds.direct.load lds.param.load live.mask";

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
        let name = str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or_default();
        let known = name.strip_prefix("amdgcn.").map_or_else(|| Self::generic(name), Self::of_target);
        Some(known.unwrap_or(Self::Opaque(Effects::Writes, Uniformity::Divergent)))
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
            ["masked", "load" | "gather" | "expandload", ..] => Self::Opaque(Effects::Reads, Uniformity::Divergent),
            ["readcyclecounter" | "readsteadycounter" | "stacksave", ..] => {
                Self::Opaque(Effects::Writes, Uniformity::Uniform)
            }
            ["experimental", "convergence", ..] => Self::Opaque(Effects::None, Uniformity::Uniform),
            // The register may be a vector one, which only the metadata operand says.
            ["read_register", ..] => Self::Opaque(Effects::Reads, Uniformity::Divergent),
            _ if among(PURE, name) => Self::Opaque(Effects::None, Uniformity::AsOperands),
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
            ["wqm", rest, ..] if !matches!(rest, "demote" | "vote") => {
                Self::Opaque(Effects::None, Uniformity::AsOperands)
            }
            _ if among(TARGET_PURE, name) => Self::Opaque(Effects::None, Uniformity::AsOperands),
            _ if among(TARGET_UNIFORM, name) => Self::Opaque(Effects::None, Uniformity::Uniform),
            _ if among(TARGET_SCALAR_STATE, name) => Self::Opaque(Effects::Writes, Uniformity::Uniform),
            _ if among(TARGET_CROSS_LANE, name) => Self::Opaque(Effects::None, Uniformity::Divergent),
            _ if among(TARGET_LANE_LOADS, name) => Self::Opaque(Effects::Reads, Uniformity::Divergent),
            // Loads into LDS write it, and the forms without a result exist for their effect on the cache.
            _ if parts.contains(&"lds") || parts.contains(&"nortn") => return None,
            _ if among(TARGET_LOADS, name) => Self::Opaque(Effects::Reads, Uniformity::AsOperands),
            _ => return None,
        })
    }
}
