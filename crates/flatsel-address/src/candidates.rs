//! Finds the addresses that may be worth rewriting.

use flatsel_dag::{Access, AddressSpace, Editor, Function, Hints, NodeId, Op};

use crate::{Modes, Registers, Target};

/// The longest copy that becomes straight-line loads and stores.
const LONGEST_COPY: u64 = 1024;

/// One address of an access. A copy has two.
pub(crate) struct Candidate {
    pub access: NodeId,
    /// Which of the access's operands the address is.
    pub operand: usize,
    pub address: NodeId,
    pub space: AddressSpace,
    pub modes: Modes,
    pub bytes: u32,
    /// What the selectors make of the address as it stands.
    pub registers: Registers,
}

impl Candidate {
    fn new(function: &Function, target: &dyn Target, id: NodeId, operand: usize, access: &Access) -> Option<Self> {
        let (address, space) = (function.operand(id, operand), access.space);
        let (mut modes, mut bytes) = (target.modes(space)?, access.bytes());
        if matches!(function[id].op(), Op::MemCopy | Op::MemMove | Op::MemSet) {
            bytes = function[function.operand(id, 2)].constant().filter(|it| (1..=LONGEST_COPY).contains(it))? as u32;
            // Its pieces have sizes of their own.
            modes.scales_lane_offset = false;
            modes.max_immediate = (modes.max_immediate - i64::from(bytes - 1)).max(0);
        } else if bytes > 16 || !bytes.is_power_of_two() && bytes != 12 {
            modes.max_immediate = (modes.max_immediate - (i64::from(bytes) - 1)).max(0);
        }
        let registers = match function[address].is_divergent() {
            true => target.address_registers(function, id, address),
            false => Registers { vector: address, base: None },
        };
        Some(Self { access: id, operand, address, space, modes, bytes, registers })
    }

    /// Tells selection to take the address as it is.
    pub fn settle(&self, dag: &mut Editor<'_>) {
        let is_source = dag[self.access].op().address_operand() != Some(self.operand);
        let access = if is_source { dag.source_access_mut(self.access) } else { dag.access_mut(self.access) };
        if let Some(access) = access {
            access.hints |= Hints::SETTLED_ADDRESS;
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
pub(crate) fn for_each(function: &Function, target: &dyn Target, id: NodeId, mut found: impl FnMut(Candidate)) {
    let op = function[id].op();
    if !matches!(op, Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::MemCopy | Op::MemMove | Op::MemSet) {
        return;
    }
    let source = function.source_access(id).map(|access| (1, access));
    for (operand, access) in source.into_iter().chain(op.address_operand().zip(function.access(id))) {
        if let Some(candidate) = Candidate::new(function, target, id, operand, access) {
            found(candidate);
        }
    }
}
