//! Finds the addresses that may be worth rewriting.

use flatsel_dag::{Access, AddressSpace, Editor, Flags, Function, Hints, LONGEST_INLINE_COPY, NodeId, Op, Type};

use crate::{Modes, Registers, Stage, Target};

/// How many offsets are looked past, to find a cast from a global pointer.
const VIEW_STEPS: usize = 8;

/// One address of an access. A copy has two.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub access: NodeId,
    /// Which of the access's operands the address is.
    pub operand: usize,
    pub address: NodeId,
    /// The address space of a new address. For a flat view of a global pointer, that is the global one.
    pub space: AddressSpace,
    pub modes: Modes,
    pub bytes: u32,
    /// What the selectors make of the address as it stands.
    pub registers: Registers,
}

impl Candidate {
    fn of_access(
        function: &Function,
        target: &dyn Target,
        stage: Stage,
        id: NodeId,
        operand: usize,
        access: &Access,
    ) -> Option<Self> {
        let address = function.operand(id, operand);
        let is_plain = matches!(function[id].op(), Op::Load | Op::Store) && !access.is_atomic();
        let is_global = stage == Stage::Selection && is_plain && is_flat_view_of_global(function, address);
        let space =
            if is_global && target.modes(AddressSpace::GLOBAL).is_some() { AddressSpace::GLOBAL } else { access.space };
        let (mut modes, mut bytes) = (target.modes(space)?, access.bytes());
        if matches!(function[id].op(), Op::MemCopy | Op::MemMove | Op::MemSet) {
            bytes = function[function.operand(id, 2)].constant().filter(|it| (1..=LONGEST_INLINE_COPY).contains(it))?
                as u32;
            // Its pieces have sizes of their own.
            modes.scales_lane_offset = false;
            modes.max_immediate = (modes.max_immediate - i64::from(bytes - 1)).max(0);
        } else if bytes > 16 || !bytes.is_power_of_two() && bytes != 12 {
            modes.max_immediate = (modes.max_immediate - (i64::from(bytes) - 1)).max(0);
        }
        Some(Self {
            access: id,
            operand,
            address,
            space,
            modes,
            bytes,
            registers: registers(function, target, id, address),
        })
    }

    /// It gets no immediate, since that of a transfer to LDS would move the LDS address too.
    fn of_intrinsic(function: &Function, target: &dyn Target, id: NodeId) -> Option<Self> {
        let space = AddressSpace::GLOBAL;
        if function.operands(id).iter().all(|&it| function[it].ty() != Type::pointer(space)) {
            return None;
        }
        let operand = target.intrinsic_address(function, id)?;
        let address = Some(function.operand(id, operand)).filter(|&it| function[it].ty() == Type::pointer(space))?;
        let modes = Modes { min_immediate: 0, max_immediate: 0, scales_lane_offset: false, ..target.modes(space)? };
        Some(Self {
            access: id,
            operand,
            address,
            space,
            modes,
            bytes: 1,
            registers: registers(function, target, id, address),
        })
    }

    /// Tells selection to take the address as it is.
    pub fn settle(&self, dag: &mut Editor<'_>) {
        let space = dag[dag.operand(self.access, self.operand)].ty().space();
        let is_source = dag[self.access].op().address_operand() != Some(self.operand);
        let access = if is_source { dag.source_access_mut(self.access) } else { dag.access_mut(self.access) };
        if let Some(access) = access {
            access.hints |= Hints::SETTLED_ADDRESS;
            access.space = space.unwrap_or(access.space);
        }
    }

    /// Whether the address is a pointer plus a constant that lies below every immediate.
    pub fn is_far_below(&self, function: &Function) -> bool {
        function[self.address].op() == Op::PtrAdd
            && self.space != AddressSpace::PRIVATE
            && function[function.operand(self.address, 1)]
                .signed_constant()
                .is_some_and(|it| it < self.modes.min_immediate)
    }
}

/// Gives the addresses of a node that lie in a segment with modes. Their modes keep only the immediates from which
/// every piece of the access is in reach.
pub(crate) fn for_each(
    function: &Function,
    target: &dyn Target,
    stage: Stage,
    id: NodeId,
    mut found: impl FnMut(Candidate),
) {
    let op = function[id].op();
    if op == Op::Call
        && let Some(candidate) = Candidate::of_intrinsic(function, target, id)
    {
        return found(candidate);
    }
    if !matches!(op, Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::MemCopy | Op::MemMove | Op::MemSet) {
        return;
    }
    let source = function.source_access(id).map(|access| (1, access));
    for (operand, access) in source.into_iter().chain(op.address_operand().zip(function.access(id))) {
        if let Some(candidate) = Candidate::of_access(function, target, stage, id, operand, access) {
            found(candidate);
        }
    }
}

fn registers(function: &Function, target: &dyn Target, access: NodeId, address: NodeId) -> Registers {
    match function[address].is_divergent() {
        true => target.address_registers(function, access, address),
        false => Registers { vector: address, base: None },
    }
}

/// Whether a flat address is a global pointer plus offsets that stay within its object, and so within its aperture.
fn is_flat_view_of_global(function: &Function, address: NodeId) -> bool {
    let inner = |&id: &NodeId| {
        (function[id].op() == Op::PtrAdd && function[id].flags().contains(Flags::INBOUNDS))
            .then(|| function.operand(id, 0))
    };
    let root = std::iter::successors(Some(address), inner).take(VIEW_STEPS).last().unwrap_or(address);
    (function[root].op(), function[root].ty().space()) == (Op::AddrSpaceCast, Some(AddressSpace::FLAT))
        && function[function.operand(root, 0)].ty().space() == Some(AddressSpace::GLOBAL)
}
