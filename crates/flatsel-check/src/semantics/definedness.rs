//! Which values may be `undef`, and so another value at each use, and which may be poison.

use cranelift_entity::EntitySet;
use flatsel_dag::{AddressSpace, CallingConvention, Effects, Flags, Function, NodeId, Op};

pub(crate) struct Definedness {
    undef: EntitySet<NodeId>,
    poison: EntitySet<NodeId>,
}

impl Definedness {
    pub fn of(function: &Function) -> Self {
        Self { undef: spread(function, makes_undef), poison: spread(function, makes_poison) }
    }

    pub fn may_be_undef(&self, id: NodeId) -> bool {
        self.undef.contains(id)
    }

    pub fn is_well_defined(&self, id: NodeId) -> bool {
        !self.undef.contains(id) && !self.poison.contains(id)
    }
}

/// The nodes of some kind, and all that are computed from them short of a `freeze`.
fn spread(function: &Function, is_origin: fn(&Function, NodeId) -> bool) -> EntitySet<NodeId> {
    let mut found = EntitySet::new();
    for (id, node) in function.all_nodes() {
        if node.op().is_floating() && is_origin(function, id) {
            found.insert(id);
        }
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for id in function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)) {
            let (node, effects) = (&function[id], function.callee(id).map(|callee| callee.effects));
            let inherits =
                node.op() != Op::Freeze && !node.op().is_memory() && effects.is_none_or(|it| it == Effects::None);
            let is_found =
                is_origin(function, id) || inherits && function.operands(id).iter().any(|&it| found.contains(it));
            if is_found && !node.flags().contains(Flags::NOUNDEF) {
                has_changed |= found.insert(id);
            }
        }
    }
    found
}

/// Kernel arguments, and loads from memory that lanes share, are one value even without `noundef`.
fn makes_undef(function: &Function, id: NodeId) -> bool {
    let node = &function[id];
    match node.op() {
        Op::Undef => true,
        _ if node.flags().contains(Flags::NOUNDEF) => false,
        Op::Argument => function.convention != CallingConvention::Kernel,
        Op::Call => function.callee_name(id).is_some_and(|name| !name.starts_with("llvm.")),
        Op::Load => {
            function.access(id).is_some_and(|it| matches!(it.space, AddressSpace::PRIVATE | AddressSpace::FLAT))
        }
        _ => false,
    }
}

fn makes_poison(function: &Function, id: NodeId) -> bool {
    let node = &function[id];
    let last = function.operands(id).last().and_then(|&it| function[it].constant());
    match node.op() {
        _ if node.flags().contains(Flags::NOUNDEF) => false,
        _ if !node.flags().is_empty() || function.declared_range(id).is_some() => true,
        Op::Poison | Op::FpToSi | Op::FpToUi => true,
        Op::Shl | Op::LShr | Op::AShr => last.is_none_or(|amount| amount >= node.ty().element_bits().into()),
        Op::ExtractElement | Op::InsertElement => {
            last.is_none_or(|index| index >= function[function.operand(id, 0)].ty().lanes().into())
        }
        _ => false,
    }
}
