//! The pointer that an address derives from, and what the user has promised of it.

use flatsel_dag::{Function, NodeId, Op, Parameter};
use rustc_hash::FxHashMap;

use crate::arena::{Arena, InsertionPoint};
use crate::{Settings, Stage};

/// How many values are looked at to find the pointer that an address derives from.
const ROOT_SEARCH: usize = 256;
/// The attributes by which a function promises it of every pointer.
const ATTRIBUTES: [&str; 2] = ["flatsel-32bit-offsets", "flatsel-signed-32bit-offsets"];

/// That an access lies at an offset in [0, 4 GiB) from `root`, or in [-2 GiB, 2 GiB) if the promise is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Promise {
    /// The uniform pointer that the address derives from.
    pub root: NodeId,
    /// Whether the offset may be negative.
    pub is_signed: bool,
}

pub(crate) struct Roots {
    /// Whether the promise about every pointer is signed, if there is one.
    of_all: Option<bool>,
    /// For pointers, what is left of them without their offsets.
    stripped: FxHashMap<NodeId, NodeId>,
}

impl Roots {
    /// None if nothing is promised that this stage should use.
    pub fn of(function: &Function, settings: Settings) -> Option<Self> {
        let marks = |is_marked: fn(&Parameter) -> bool| function.parameters().iter().any(|(it, _)| is_marked(it));
        let has_signed_parameter = marks(|it| it.signed_offsets_fit_32_bits);
        let [unsigned, signed] = ATTRIBUTES.map(|name| function.attribute(name).is_some());
        // A pointer that may go below its start contradicts the unsigned promise of all. The source knows better.
        let of_all = (signed || (unsigned || settings.promise) && !has_signed_parameter).then_some(signed);
        // llc's passes turn parameters into loads, so only the early rewrite can tell one parameter from another.
        let is_wanted = match of_all {
            Some(_) => settings.stage != Stage::Early,
            None => has_signed_parameter || marks(|it| it.offsets_fit_32_bits),
        };
        is_wanted.then(|| Self { of_all, stripped: FxHashMap::default() })
    }

    /// What is promised of an address of the access at a point.
    pub fn promise_of(&mut self, arena: &Arena<'_>, address: NodeId, point: InsertionPoint) -> Option<Promise> {
        // An intrinsic may add an offset of its own to the pointer, or only prefetch it.
        if arena[point.0].op == Op::Call {
            return None;
        }
        let root = self.root(arena, address)?;
        let parameter = arena.function.parameters().iter().find(|&&(_, id)| id == root).map(|(it, _)| it);
        let is_signed = match parameter {
            Some(it) if it.signed_offsets_fit_32_bits => true,
            Some(it) if it.offsets_fit_32_bits => false,
            _ => self.of_all?,
        };
        let is_usable = arena[root].is_uniform() && arena.is_available(root, point);
        (is_usable && !matches!(arena[root].op, Op::Constant | Op::Undef)).then_some(Promise { root, is_signed })
    }

    /// What is left of an address without its offsets, seen through the phis and selects that have one such pointer.
    fn root(&mut self, arena: &Arena<'_>, address: NodeId) -> Option<NodeId> {
        let first = self.without_offsets(arena, address);
        let (mut seen, mut next) = (vec![first], 0);
        let (mut leaves, mut choices) = (Vec::new(), 0);
        while let Some(&id) = seen.get(next) {
            next += 1;
            let inputs = match arena[id].op {
                Op::Phi => arena.operands(id),
                Op::Select => &arena.operands(id)[1..],
                Op::Poison => continue,
                // The promise is about the pointer under the cast, which must then be the same number.
                Op::AddrSpaceCast if !is_cast_of_root(arena, id) => return None,
                _ => {
                    leaves.push(id);
                    continue;
                }
            };
            if seen.len() + inputs.len() > ROOT_SEARCH {
                return None;
            }
            choices += 1;
            for &input in inputs {
                let input = self.without_offsets(arena, input);
                if !seen.contains(&input) {
                    seen.push(input);
                }
            }
        }
        let [only] = leaves[..] else { return (choices == 1).then_some(first) };
        // A phi above its root would bring that of an earlier iteration.
        let is_below = |&id: &NodeId| {
            arena[id].op != Op::Phi
                || arena[id].block != arena[only].block && arena.is_defined_at(only, arena[id].point)
        };
        seen.iter().all(is_below).then_some(only)
    }

    fn without_offsets(&mut self, arena: &Arena<'_>, address: NodeId) -> NodeId {
        let mut path = Vec::new();
        let mut id = address;
        while arena[id].op == Op::PtrAdd {
            path.push(id);
            id = self.stripped.get(&id).copied().unwrap_or(arena.operand(id, 0));
        }
        self.stripped.extend(path.into_iter().map(|step| (step, id)));
        id
    }
}

fn is_cast_of_root(arena: &Arena<'_>, cast: NodeId) -> bool {
    let source = &arena[arena.operand(cast, 0)];
    source.ty.bits() == 64 && !matches!(source.op, Op::PtrAdd | Op::Phi | Op::Select | Op::AddrSpaceCast | Op::LaneCopy)
}
