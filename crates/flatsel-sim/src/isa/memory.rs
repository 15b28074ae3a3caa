//! What each FLAT-family instruction does with the bytes at its address.

use super::bits::{Bits, Domain};
use super::float::{decode_float, encode_float, max_number, min_number};

/// The memory that an instruction addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Global, LDS or private memory, by the address's aperture.
    Flat,
    /// Global memory.
    Global,
    /// The lane's private memory.
    Scratch,
}

/// The address registers that a pseudo's name implies. Assembly shows them in its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A vector address alone.
    Vector,
    /// `_SADDR`: a scalar base. FLAT and GLOBAL add a lane offset; SCRATCH has none.
    Scalar,
    /// `_SVS`: a scalar and a vector scratch address.
    ScalarAndVector,
    /// `_ST`: the immediate alone.
    Immediate,
}

/// Where in its register a load of less than a dword goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Extended to the whole register.
    Whole,
    /// Extended to 16 bits, in the low half.
    Low,
    /// Extended to 16 bits, in the high half.
    High,
    /// Extended to a 16-bit register (`_t16`).
    Half,
}

/// A load into registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    /// The number of bytes read.
    pub bytes: u32,
    /// Whether a byte or a short is sign-extended.
    pub signed: bool,
    /// Where a byte or a short goes.
    pub placement: Placement,
}

impl Load {
    /// The register that holds `loaded`, which is at most a dword. `kept` is the 32-bit register
    /// whose other half a D16 load keeps.
    pub fn register<D: Domain>(self, loaded: Bits<D>, kept: Bits<D>) -> Bits<D> {
        match self.placement {
            Placement::Whole => loaded.resize(32, self.signed),
            Placement::Half => loaded.resize(16, self.signed),
            Placement::Low => kept.extract(16, 16).concat(loaded.resize(16, self.signed)),
            Placement::High => loaded.resize(16, self.signed).concat(kept.zext(16)),
        }
    }
}

/// A store from registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    /// The number of bytes written.
    pub bytes: u32,
    /// Whether a byte or a short comes from the register's high half.
    pub high: bool,
}

impl Store {
    /// The bits that are stored from one register of the data.
    pub fn data<D: Domain>(self, register: Bits<D>) -> Bits<D> {
        register.extract(if self.high { 16 } else { 0 }, 8 * self.bytes.min(4))
    }
}

/// The operation of a read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    /// Stores the data.
    Swap,
    /// Stores the data if memory equals the expected value.
    CompareSwap,
    /// The same, comparing as floating point.
    FloatCompareSwap,
    /// Adds.
    Add,
    /// Subtracts.
    Sub,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// The signed minimum.
    SignedMin,
    /// The signed maximum.
    SignedMax,
    /// The unsigned minimum.
    UnsignedMin,
    /// The unsigned maximum.
    UnsignedMax,
    /// Counts up, and wraps to 0 past the data.
    Increment,
    /// Counts down, and wraps to the data past 0.
    Decrement,
    /// Subtracts unless that would borrow.
    ConditionalSub,
    /// Subtracts, stopping at 0.
    ClampedSub,
    /// Adds floating-point numbers.
    FloatAdd,
    /// The floating-point minimum.
    FloatMin,
    /// The floating-point maximum.
    FloatMax,
    /// Adds pairs of `half`.
    PackedAddF16,
    /// Adds pairs of `bfloat`.
    PackedAddBf16,
    /// The complement of `and`. No processor has it, but a record may give an instruction this meaning.
    Nand,
    /// The minimum that is NaN if an operand is. No processor has it either.
    FloatMinimum,
    /// The same for the maximum.
    FloatMaximum,
    /// When the low dwords (a ticket) are equal, advances the ticket and adds the high dwords.
    OrderedAdd,
}

/// A read-modify-write. Its result, if asked for, is the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    /// What is done to the value in memory.
    pub op: AtomicOp,
    /// The size of that value: 4 or 8.
    pub bytes: u32,
}

impl Atomic {
    /// Finds an operation by the part of its name after `atomic_`, such as `umax_x2` or `max_u64`.
    pub fn find(name: &str) -> Option<Self> {
        let types = ["x2", "b32", "b64", "u32", "u64", "i32", "i64", "f32", "f64"];
        let (stem, ty) = name.rsplit_once('_').filter(|(_, ty)| types.contains(ty)).unwrap_or((name, "b32"));
        let op = match (stem, &ty[..1]) {
            ("fcmpswap", _) | ("cmpswap", "f") => AtomicOp::FloatCompareSwap,
            ("fmin", _) | ("min" | "min_num", "f") => AtomicOp::FloatMin,
            ("fmax", _) | ("max" | "max_num", "f") => AtomicOp::FloatMax,
            ("add", "f") => AtomicOp::FloatAdd,
            ("smin", _) | ("min", "i") => AtomicOp::SignedMin,
            ("smax", _) | ("max", "i") => AtomicOp::SignedMax,
            ("umin", _) | ("min", "u") => AtomicOp::UnsignedMin,
            ("umax", _) | ("max", "u") => AtomicOp::UnsignedMax,
            ("swap", _) => AtomicOp::Swap,
            ("cmpswap", _) => AtomicOp::CompareSwap,
            ("add", _) => AtomicOp::Add,
            ("sub", _) => AtomicOp::Sub,
            ("and", _) => AtomicOp::And,
            ("or", _) => AtomicOp::Or,
            ("xor", _) => AtomicOp::Xor,
            ("inc", _) => AtomicOp::Increment,
            ("dec", _) => AtomicOp::Decrement,
            ("cond_sub", _) => AtomicOp::ConditionalSub,
            ("csub" | "sub_clamp", _) => AtomicOp::ClampedSub,
            ("pk_add_f16", _) => AtomicOp::PackedAddF16,
            ("pk_add_bf16", _) => AtomicOp::PackedAddBf16,
            ("ordered_add", _) => AtomicOp::OrderedAdd,
            _ => return None,
        };
        Some(Atomic { op, bytes: if ty == "x2" || ty.ends_with("64") { 8 } else { 4 } })
    }

    /// Whether the data operand holds two values: the new one low, the expected one high.
    pub fn compares(self) -> bool {
        matches!(self.op, AtomicOp::CompareSwap | AtomicOp::FloatCompareSwap)
    }

    /// The new value in memory. Only an operation that [compares](Self::compares) reads `expected`.
    pub fn apply<D: Domain>(self, old: Bits<D>, data: Bits<D>, expected: Bits<D>) -> Bits<D> {
        match self.op {
            AtomicOp::Swap => data,
            AtomicOp::CompareSwap => old.equals(expected).select(data, old),
            AtomicOp::FloatCompareSwap => {
                let different = float(old, expected, |a, b| if a == b { 0.0 } else { 1.0 });
                different.is_zero().select(data, old)
            }
            AtomicOp::Add => old + data,
            AtomicOp::Sub => old - data,
            AtomicOp::And => old & data,
            AtomicOp::Nand => !(old & data),
            AtomicOp::FloatMinimum => {
                float(old, data, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { min_number(a, b) })
            }
            AtomicOp::FloatMaximum => {
                float(old, data, |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { max_number(a, b) })
            }
            AtomicOp::Or => old | data,
            AtomicOp::Xor => old ^ data,
            AtomicOp::SignedMin => old.smin(data),
            AtomicOp::SignedMax => old.smax(data),
            AtomicOp::UnsignedMin => old.umin(data),
            AtomicOp::UnsignedMax => old.umax(data),
            AtomicOp::Increment => old.ult(data).select(old + 1, old.constant(0)),
            AtomicOp::Decrement => (old.is_zero() | data.ult(old)).select(data, old - 1),
            AtomicOp::ConditionalSub => old.ult(data).select(old, old - data),
            AtomicOp::ClampedSub => old.umax(data) - data,
            AtomicOp::FloatAdd => float(old, data, |a, b| a + b),
            AtomicOp::FloatMin => float(old, data, min_number),
            AtomicOp::FloatMax => float(old, data, max_number),
            AtomicOp::PackedAddF16 => each_half(old, data, |a, b| float(a, b, |a, b| a + b)),
            AtomicOp::PackedAddBf16 => each_half(old, data, add_bfloat),
            AtomicOp::OrderedAdd => {
                let sum = old.extract(32, 32) + data.extract(32, 32);
                old.zext(32).equals(data.zext(32)).select(sum.concat(old.zext(32) + 1), old)
            }
        }
    }
}

fn float<D: Domain>(a: Bits<D>, b: Bits<D>, compute: fn(f64, f64) -> f64) -> Bits<D> {
    let width = a.width();
    let on_bits = |[a, b, ..]: [u64; 4]| encode_float(width, compute(decode_float(width, a), decode_float(width, b)));
    Bits::new(a.domain(), width, a.domain().opaque(width, &[a, b], on_bits))
}

fn each_half<D: Domain>(a: Bits<D>, b: Bits<D>, compute: fn(Bits<D>, Bits<D>) -> Bits<D>) -> Bits<D> {
    compute(a.extract(16, 16), b.extract(16, 16)).concat(compute(a.zext(16), b.zext(16)))
}

fn add_bfloat<D: Domain>(a: Bits<D>, b: Bits<D>) -> Bits<D> {
    let sum = float(a.zext(32) << 16, b.zext(32) << 16, |a, b| a + b);
    (sum + 0x7fff + ((sum >> 16) & 1)).extract(16, 16)
}

/// What an instruction does at its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A load into registers, also a monitored or cluster one.
    Load(Load),
    /// A store from registers.
    Store(Store),
    /// A read-modify-write.
    Atomic(Atomic),
    /// A load of this many bytes a lane, which are then shuffled between lanes.
    Transposed(u32),
    /// A copy of this many bytes a lane to the LDS address in M0.
    LoadToLds(u32),
    /// A copy of this many bytes a lane to the LDS address in a VGPR.
    AsyncToLds(u32),
    /// A copy of this many bytes a lane from the LDS address in a VGPR.
    AsyncFromLds(u32),
    /// A hint with no effect on memory.
    Prefetch,
}

/// The part that one of a pseudo's inputs plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The vector address or lane offset.
    Vaddr,
    /// The scalar base.
    Saddr,
    /// The data of a store or an atomic.
    Data,
    /// The LDS address of an asynchronous transfer.
    LdsAddress,
    /// The immediate offset.
    Offset,
    /// The cache policy, whose bit 11 is `scale_offset`.
    CachePolicy,
    /// The register whose other half a D16 load keeps.
    Kept,
}

/// A FLAT, GLOBAL or SCRATCH instruction that addresses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryInstruction {
    /// The memory that it addresses.
    pub segment: Segment,
    /// What it does there.
    pub action: Action,
    /// A pseudo's address registers.
    pub form: Form,
    /// Whether a pseudo is a returning atomic.
    pub returns: bool,
}

impl MemoryInstruction {
    /// Finds an instruction by any generation's mnemonic (`global_load_d16_hi_u8`), or by its
    /// pseudo (`GLOBAL_LOAD_UBYTE_D16_HI_SADDR`).
    pub fn find(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let mut words: Vec<&str> = lower.split('_').collect();
        let mut take = |word: &str| words.iter().position(|&w| w == word).map(|at| words.remove(at)).is_some();
        let forms = [("saddr", Form::Scalar), ("svs", Form::ScalarAndVector), ("st", Form::Immediate)];
        let form = forms.into_iter().find(|(word, _)| take(word)).map_or(Form::Vector, |(_, form)| form);
        let [returns, true16, d16, high, wave64, ..] = ["rtn", "t16", "d16", "hi", "w64", "w32", "monitor"].map(take);
        let segment = match words[0] {
            "flat" => Segment::Flat,
            "global" | "cluster" => Segment::Global,
            "scratch" => Segment::Scratch,
            _ => return None,
        };
        let placement = match (true16, d16, high) {
            (true, ..) => Placement::Half,
            (_, true, true) => Placement::High,
            (_, true, false) => Placement::Low,
            _ => Placement::Whole,
        };
        let action = match words[1..] {
            ["atomic", ..] => Action::Atomic(Atomic::find(&words[2..].join("_"))?),
            ["load", size] => {
                let signed = matches!(size, "sbyte" | "sshort" | "i8" | "i16");
                Action::Load(Load { bytes: byte_count(size)?, signed, placement })
            }
            ["store", size] => Action::Store(Store { bytes: byte_count(size)?, high }),
            ["load", "tr" | "tr4" | "tr6" | "tr8" | "tr16", size] => {
                Action::Transposed(byte_count(size)? >> u32::from(wave64))
            }
            ["load", "lds", size] => Action::LoadToLds(byte_count(size)?),
            ["load", "async", "to", "lds", size] => Action::AsyncToLds(byte_count(size)?),
            ["store", "async", "from", "lds", size] => Action::AsyncFromLds(byte_count(size)?),
            ["prefetch", "b8"] => Action::Prefetch,
            _ => return None,
        };
        Some(MemoryInstruction { segment, action, form, returns })
    }

    /// The number of bytes that a lane accesses, which is also the factor of `scale_offset`.
    pub fn bytes(self) -> u32 {
        match self.action {
            Action::Load(Load { bytes, .. })
            | Action::Store(Store { bytes, .. })
            | Action::Atomic(Atomic { bytes, .. })
            | Action::Transposed(bytes)
            | Action::LoadToLds(bytes)
            | Action::AsyncToLds(bytes)
            | Action::AsyncFromLds(bytes) => bytes,
            Action::Prefetch => 1,
        }
    }

    /// A pseudo's explicit inputs, in the order of LLVM's MIR.
    pub fn roles(self) -> Vec<Role> {
        use Role::{CachePolicy, Data, Kept, LdsAddress, Offset, Saddr, Vaddr};
        let writes = matches!(self.action, Action::Store(_) | Action::Atomic(_));
        let mut roles = match (self.segment, self.form) {
            (_, Form::Vector) => vec![Vaddr],
            (_, Form::Immediate) => vec![],
            (Segment::Scratch, Form::Scalar) => vec![Saddr],
            (Segment::Scratch, _) => vec![Vaddr, Saddr],
            _ if writes => vec![Vaddr, Saddr],
            _ => vec![Saddr, Vaddr],
        };
        match self.action {
            _ if writes => roles.insert(usize::from(self.segment != Segment::Scratch), Data),
            Action::AsyncToLds(_) => roles.insert(0, LdsAddress),
            Action::AsyncFromLds(_) => roles.push(LdsAddress),
            _ => {}
        }
        roles.extend([Offset, CachePolicy]);
        if let Action::Load(Load { placement: Placement::Low | Placement::High, .. }) = self.action {
            roles.push(Kept);
        }
        roles
    }
}

fn byte_count(size: &str) -> Option<u32> {
    Some(match size {
        "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
        "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
        "dword" | "b32" => 4,
        "dwordx2" | "b64" => 8,
        "dwordx3" | "b96" => 12,
        "dwordx4" | "b128" => 16,
        _ => return None,
    })
}
