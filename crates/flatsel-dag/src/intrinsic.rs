//! What is known of LLVM's intrinsics that have no operation of their own.

use crate::{Effects, Uniformity};

/// An intrinsic that some stage asks about. A call's is found once, when the call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IntrinsicId {
    /// `llvm.abs`
    Abs,
    /// `llvm.ctlz`, `llvm.cttz` or `llvm.ctpop`
    CountBits,
    /// `llvm.usub.sat`
    USubSat,
    /// `llvm.prefetch`
    Prefetch,
    /// `llvm.amdgcn.dispatch.ptr`
    DispatchPtr,
    /// `llvm.amdgcn.implicitarg.ptr`
    ImplicitArgPtr,
    /// `llvm.amdgcn.load.to.lds`
    LoadToLds,
    /// `llvm.amdgcn.mbcnt.lo` or `llvm.amdgcn.mbcnt.hi`
    Mbcnt,
    /// `llvm.amdgcn.ubfe`
    Ubfe,
    /// Any other name that starts with `llvm.`.
    Other,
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

/// Whether `name` is one of the stems in `list`, or one of them followed by a dot and more.
fn among(list: &str, name: &str) -> bool {
    list.split(' ').any(|stem| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

impl IntrinsicId {
    /// None for a function that is not an intrinsic.
    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.strip_prefix("llvm.")?.split('.');
        Some(match std::array::from_fn(|_| parts.next().unwrap_or_default()) {
            ["abs", _, _, _] => Self::Abs,
            ["ctlz" | "cttz" | "ctpop", ..] => Self::CountBits,
            ["usub", "sat", ..] => Self::USubSat,
            ["prefetch", ..] => Self::Prefetch,
            ["amdgcn", "dispatch", "ptr", ""] => Self::DispatchPtr,
            ["amdgcn", "implicitarg", "ptr", ""] => Self::ImplicitArgPtr,
            ["amdgcn", "load", "to", "lds"] => Self::LoadToLds,
            ["amdgcn", "mbcnt", ..] => Self::Mbcnt,
            ["amdgcn", "ubfe", ..] => Self::Ubfe,
            _ => Self::Other,
        })
    }

    /// What a call of this name may do, and whether its result is uniform. An unknown one may do anything.
    pub fn behaviour(name: &str) -> (Effects, Uniformity) {
        let known = |name: &str| name.strip_prefix("amdgcn.").map_or_else(|| generic_behaviour(name), target_behaviour);
        name.strip_prefix("llvm.").and_then(known).unwrap_or((Effects::Writes, Uniformity::Divergent))
    }
}

fn generic_behaviour(name: &str) -> Option<(Effects, Uniformity)> {
    let parts: Vec<&str> = name.split('.').collect();
    Some(match parts[..] {
        ["masked", "load" | "gather" | "expandload", ..] => (Effects::Reads, Uniformity::Divergent),
        ["readcyclecounter" | "readsteadycounter" | "stacksave", ..] => (Effects::Writes, Uniformity::Uniform),
        ["experimental", "convergence", ..] => (Effects::None, Uniformity::Uniform),
        // The register may be a vector one, which only the metadata operand says.
        ["read_register", ..] => (Effects::Reads, Uniformity::Divergent),
        _ if among(PURE, name) => (Effects::None, Uniformity::AsOperands),
        _ => return None,
    })
}

fn target_behaviour(name: &str) -> Option<(Effects, Uniformity)> {
    let parts: Vec<&str> = name.split('.').collect();
    Some(match parts[..] {
        ["wqm", rest, ..] if !matches!(rest, "demote" | "vote") => (Effects::None, Uniformity::AsOperands),
        _ if among(TARGET_PURE, name) => (Effects::None, Uniformity::AsOperands),
        _ if among(TARGET_UNIFORM, name) => (Effects::None, Uniformity::Uniform),
        _ if among(TARGET_SCALAR_STATE, name) => (Effects::Writes, Uniformity::Uniform),
        _ if among(TARGET_CROSS_LANE, name) => (Effects::None, Uniformity::Divergent),
        _ if among(TARGET_LANE_LOADS, name) => (Effects::Reads, Uniformity::Divergent),
        // Loads into LDS write it, and the forms without a result exist for their effect on the cache.
        _ if parts.contains(&"lds") || parts.contains(&"nortn") => return None,
        _ if among(TARGET_LOADS, name) => (Effects::Reads, Uniformity::AsOperands),
        _ => return None,
    })
}
