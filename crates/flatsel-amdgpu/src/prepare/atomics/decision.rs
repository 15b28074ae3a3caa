//! How an atomic is done, and why.

use flatsel_dag::{NodeId, OriginId};

/// One decision about one atomic. What a decision leaves may get another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomicDecision {
    /// The atomic.
    pub node: NodeId,
    /// The source instruction that it comes from.
    pub origin: Option<OriginId>,
    /// What becomes of it.
    pub strategy: AtomicStrategy,
    /// Why.
    pub reason: AtomicReason,
}

/// What becomes of an atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicStrategy {
    /// One instruction.
    Native,
    /// A compare-and-swap loop.
    Loop,
    /// The same bitwise operation on the enclosing dword.
    Widened,
    /// An add of 0, which also changes nothing and is always native.
    AddOfZero,
    /// A plain load and store.
    Plain,
    /// The same atomic through a flat pointer.
    ThroughFlat,
    /// A run-time test, with a plain load and store for a private address.
    PrivateTest,
    /// A run-time choice among LDS, private and global operations.
    ByAddressSpace,
}

/// Why an atomic gets its strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicReason {
    /// An instruction does it, and nothing stands in the way.
    Supported,
    /// No pattern covers it on this processor.
    NoInstruction,
    /// It is narrower than a dword.
    Narrow,
    /// It has system scope, and its memory may be remote and fine-grained.
    SystemScope,
    /// Its memory may be fine-grained.
    FineGrainedMemory,
    /// The instruction flushes denormals, which the function keeps.
    Denormals,
    /// Its memory is private.
    PrivateMemory,
    /// It is a 64-bit flat atomic whose address may be private.
    MayBePrivate,
    /// Only a global instruction does it, and its pointer is flat.
    OnlyGlobalInstruction,
}

impl AtomicStrategy {
    /// The strategy in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Native => "one native instruction",
            Self::Loop => "a compare-and-swap loop",
            Self::Widened => "the same operation on the enclosing dword",
            Self::AddOfZero => "an atomic add of 0",
            Self::Plain => "plain loads and stores",
            Self::ThroughFlat => "an atomic through a flat pointer",
            Self::PrivateTest => "a run-time test for a private address",
            Self::ByAddressSpace => "a run-time choice among LDS, private and global memory",
        }
    }
}

impl AtomicReason {
    /// The reason in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Supported => "the processor has the instruction, and scope and metadata allow it",
            Self::NoInstruction => "the processor has no instruction for this operation, type and address space",
            Self::Narrow => "atomic instructions work on 32 or 64 bits",
            Self::SystemScope => {
                "at system scope the memory may be fine-grained and remote, where the instruction fails"
            }
            Self::FineGrainedMemory => "the memory may be fine-grained, where the instruction fails",
            Self::Denormals => "the instruction flushes denormals, and the function keeps them",
            Self::PrivateMemory => "private memory has no atomic instructions",
            Self::MayBePrivate => {
                "a 64-bit flat atomic does not work on private memory, and the address may be private"
            }
            Self::OnlyGlobalInstruction => "the processor has this instruction only for global pointers",
        }
    }

    /// What would remove the reason, where the source can.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::SystemScope => "a narrower syncscope, !amdgpu.no.fine.grained.memory or !amdgpu.no.remote.memory",
            Self::FineGrainedMemory => {
                "!amdgpu.no.fine.grained.memory, or for an integer operation !amdgpu.no.remote.memory"
            }
            Self::Denormals => {
                "!amdgpu.ignore.denormal.mode, or \"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\""
            }
            Self::MayBePrivate => "a global pointer, or !noalias.addrspace !{i32 5, i32 6}",
            Self::OnlyGlobalInstruction => "a global pointer",
            Self::Supported | Self::NoInstruction | Self::Narrow | Self::PrivateMemory => return None,
        })
    }
}
