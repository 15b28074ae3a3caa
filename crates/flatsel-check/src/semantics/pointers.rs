//! Where a function's accesses are, and which pointer each derives from.

use cranelift_entity::SecondaryMap;
use flatsel_dag::{AddressSpace, Function, NodeId, Op};

use crate::isa::{Atomic, AtomicOp};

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

/// For each pointer, the one that it derives from by offsets alone.
pub(crate) struct Roots(SecondaryMap<NodeId, Option<NodeId>>);

impl Roots {
    pub fn of(function: &Function) -> Self {
        let pointers: Vec<NodeId> = (function.cfg().order().iter())
            .flat_map(|&block| function.block_nodes(block))
            .filter(|&id| function[id].ty().is_pointer())
            .collect();
        // A phi first hopes that its back edges keep its root. Once two inputs differ, it is a root for good.
        let mut roots = Self(SecondaryMap::new());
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
                    _ => roots.0[source],
                };
                sources(id).iter().filter_map(root).collect()
            };
            let differ = |found: &[NodeId]| found.iter().any(|&root| root != found[0]);
            roots.0.clear();
            for &id in &pointers {
                let found = known(&roots, id);
                roots.0[id] = Some(if is_root[id] || found.is_empty() || differ(&found) { id } else { found[0] });
            }
            let wrong = |&id: &NodeId| roots.0[id] != Some(id) && differ(&known(&roots, id));
            let wrong: Vec<NodeId> = pointers.iter().copied().filter(wrong).collect();
            if wrong.is_empty() {
                return roots;
            }
            wrong.into_iter().for_each(|id| is_root[id] = true);
        }
    }

    pub fn root(&self, pointer: NodeId) -> NodeId {
        self.0[pointer].unwrap_or(pointer)
    }

    /// The root of a pointer, if accesses through it are promised to lie in the 4 GiB from that root.
    pub fn promised(&self, function: &Function, pointer: NodeId, everywhere: bool) -> Option<NodeId> {
        let root = self.root(pointer);
        let node = &function[root];
        let marked = node.op() == Op::Argument && function.parameters()[node.object()].0.offsets_fit_32_bits;
        let is_wide = matches!(node.ty().space()?, AddressSpace::FLAT | AddressSpace::GLOBAL | AddressSpace::CONSTANT);
        (is_wide && !node.is_divergent() && (everywhere || marked)).then_some(root)
    }
}

/// The intrinsics that point at a dispatch's description, each with the offset of the three `u16` workgroup sizes.
pub(crate) const DISPATCH_POINTERS: [(&str, u64); 2] =
    [("llvm.amdgcn.implicitarg.ptr", 12), ("llvm.amdgcn.dispatch.ptr", 4)];
/// The most that such a size can be.
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 1024;
