//! Where a function's accesses are, and which pointer each derives from.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use flatsel_dag::{AddressSpace, Function, NodeId, Op};

use super::uniformity::{Divergence, Rules, UndefinedLanes};
use crate::isa::{Atomic, AtomicOp, Bits, Domain};

/// What an intrinsic does at the address in its first operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IntrinsicAccess {
    Load,
    Atomic(Atomic),
    /// A load whose bytes go to other lanes.
    Transposed,
    /// A copy to or from LDS. The operand with this number is an offset.
    Transfer(usize),
    Prefetch,
}

impl IntrinsicAccess {
    pub fn of(function: &Function, id: NodeId) -> Option<Self> {
        let name = function.callee_name(id)?.strip_prefix("llvm.")?;
        let atomic = |op| Self::Atomic(Atomic { op, bytes: function[id].ty().bytes() });
        let words: Vec<&str> = name.split('.').collect();
        Some(match words[..] {
            ["prefetch", ..] | ["amdgcn", "global" | "flat", "prefetch", ..] => Self::Prefetch,
            ["amdgcn", "global", "load", "lds", ..] | ["amdgcn", "load", "to", "lds", ..] => Self::Transfer(3),
            ["amdgcn", "global" | "cluster", _, "async", ..] => Self::Transfer(2),
            ["amdgcn", "global", "load", "tr" | "tr4" | "tr6", ..] => Self::Transposed,
            ["amdgcn", _, "load", "monitor", ..] | ["amdgcn", "cluster", "load", ..] => Self::Load,
            ["amdgcn", "global" | "flat", "atomic", "fmin", "num", ..] => atomic(AtomicOp::FloatMin),
            ["amdgcn", "global" | "flat", "atomic", "fmax", "num", ..] => atomic(AtomicOp::FloatMax),
            ["amdgcn", "global", "atomic", "ordered", "add", ..] => atomic(AtomicOp::OrderedAdd),
            _ => return None,
        })
    }
}

/// Whether a node casts a private pointer to a flat one.
pub(crate) fn is_private_to_flat(function: &Function, id: NodeId) -> bool {
    function[id].op() == Op::AddrSpaceCast
        && function[id].ty().space() == Some(AddressSpace::FLAT)
        && function[function.operand(id, 0)].ty().space() == Some(AddressSpace::PRIVATE)
}

/// For each pointer, the one that it derives from by offsets alone.
pub(crate) struct Roots {
    roots: SecondaryMap<NodeId, Option<NodeId>>,
    /// The pointers that may differ between the lanes in which they are defined.
    divergent: EntitySet<NodeId>,
}

impl Roots {
    pub fn of(function: &Function) -> Self {
        let pointers: Vec<NodeId> = (function.cfg().order().iter())
            .flat_map(|&block| function.block_nodes(block))
            .filter(|&id| function[id].ty().is_pointer())
            .collect();
        let undefined = UndefinedLanes::AgreeIn(&|_| true);
        let divergence = Divergence::of(function, Rules { has_lane_in_flat_address: false, wave_size: 32, undefined });
        let mut roots = Self { roots: SecondaryMap::new(), divergent: EntitySet::new() };
        for id in pointers.iter().copied().chain(function.parameters().iter().map(|it| it.1)) {
            if divergence.is_divergent(id) {
                roots.divergent.insert(id);
            }
        }
        // A phi first hopes that its back edges keep its root. Once two inputs differ, it is a root for good.
        let mut is_root = SecondaryMap::<NodeId, bool>::new();
        loop {
            let sources = |id: NodeId| match (function[id].op(), function.operands(id)) {
                (Op::PtrAdd | Op::LaneCopy, all) => &all[..1],
                (Op::AddrSpaceCast, all) if function[all[0]].ty().bits() == function[id].ty().bits() => all,
                (Op::Select, all) => &all[1..],
                (Op::Phi, all) => all,
                _ => &[],
            };
            let known = |roots: &Self, id: NodeId| -> Vec<NodeId> {
                let root = |&source: &NodeId| match function[source].op() {
                    Op::Undef | Op::Poison => None,
                    op if op.is_floating() => Some(source),
                    _ => roots.roots[source],
                };
                sources(id).iter().filter_map(root).collect()
            };
            let differ = |found: &[NodeId]| found.iter().any(|&root| root != found[0]);
            roots.roots.clear();
            for &id in &pointers {
                let found = known(&roots, id);
                roots.roots[id] = Some(if is_root[id] || found.is_empty() || differ(&found) { id } else { found[0] });
            }
            let wrong = |&id: &NodeId| roots.roots[id] != Some(id) && differ(&known(&roots, id));
            let wrong: Vec<NodeId> = pointers.iter().copied().filter(wrong).collect();
            if wrong.is_empty() {
                return roots;
            }
            for id in wrong {
                is_root[id] = true;
            }
        }
    }

    pub fn root(&self, pointer: NodeId) -> NodeId {
        self.roots[pointer].unwrap_or(pointer)
    }

    /// What is promised of accesses through a pointer, if anything is.
    pub fn promised(&self, function: &Function, pointer: NodeId, everywhere: bool) -> Option<Promise> {
        let root = self.root(pointer);
        let node = &function[root];
        let parameter = (node.op() == Op::Argument).then(|| function.parameters()[node.object()].0);
        let is_unsigned = everywhere
            || parameter.is_some_and(|it| it.offsets_fit_32_bits)
            || function.attribute("flatsel-32bit-offsets").is_some();
        let is_signed = parameter.is_some_and(|it| it.signed_offsets_fit_32_bits)
            || function.attribute("flatsel-signed-32bit-offsets").is_some();
        let is_wide = matches!(node.ty().space()?, AddressSpace::FLAT | AddressSpace::GLOBAL | AddressSpace::CONSTANT);
        let offsets = if is_unsigned { 0 } else { -(1 << 31) }..if is_signed { 1 << 31 } else { 1 << 32 };
        (is_wide && !self.divergent.contains(root) && (is_unsigned || is_signed)).then_some(Promise { root, offsets })
    }
}

/// That every byte of an access lies at one of some offsets from a uniform pointer.
pub(crate) struct Promise {
    pub root: NodeId,
    pub offsets: Range<i64>,
}

impl Promise {
    /// Whether an access of `bytes` bytes at this offset keeps it.
    pub fn is_kept<D: Domain>(&self, offset: Bits<D>, bytes: u32) -> Bits<D> {
        let distance = offset + self.offsets.start.unsigned_abs();
        let (low, room) = (distance.zext(32), self.offsets.end.abs_diff(self.offsets.start));
        distance.equals(low.zext(offset.width())) & !low.constant(room.saturating_sub(bytes.into())).ult(low)
    }
}

/// The intrinsics that point at a dispatch's description, each with the offset of the three `u16` workgroup sizes.
pub(crate) const DISPATCH_POINTERS: [(&str, u64); 2] =
    [("llvm.amdgcn.implicitarg.ptr", 12), ("llvm.amdgcn.dispatch.ptr", 4)];
/// The most that such a size can be.
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 1024;
