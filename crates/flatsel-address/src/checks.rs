//! Run-time checks of the promise: an access that breaks it traps first.

use flatsel_dag::{AddressSpace, Callee, Condition, Editor, Effects, Flags, NodeId, Op, TRAP_IF, Type, Uniformity};

use crate::Settings;
use crate::arena::{Arena, InsertionPoint};
use crate::candidates::Candidate;
use crate::roots::{Promise, Roots};

/// An address, with what is promised of it.
pub(crate) struct Check {
    access: NodeId,
    address: NodeId,
    bytes: u32,
    promise: Promise,
}

impl Check {
    /// One for each address of which something is promised, unless a glance shows that it holds.
    pub fn all<'c>(
        arena: &Arena<'_>,
        settings: Settings,
        candidates: impl Iterator<Item = &'c Candidate>,
    ) -> Vec<Self> {
        let Some(mut roots) = Roots::of(arena.function, settings) else { return Vec::new() };
        let check = |&Candidate { access, address, bytes, space, .. }: &Candidate| {
            let promise = roots.promise_of(arena, address, InsertionPoint(access))?;
            let is_near = match (arena[address].op, arena.operands(address)) {
                (Op::PtrAdd, &[pointer, offset]) if pointer == promise.root => {
                    arena[offset].constant().is_some_and(|it| it < 1 << 30)
                }
                _ => address == promise.root,
            };
            (space != AddressSpace::PRIVATE && !is_near).then_some(Self { access, address, bytes, promise })
        };
        candidates.filter_map(check).collect()
    }

    /// Puts the check before its access. It tests the source's own address, since the new one always passes.
    pub fn insert(&self, dag: &mut Editor<'_>) {
        dag.goto_before(self.access);
        let [address, root] =
            [self.address, self.promise.root].map(|pointer| dag.cast(Op::Bitcast, Type::I64, pointer));
        let offset = dag.binary(Op::Sub, address, root, Flags::empty());
        let from_lowest =
            dag.with_constant(Op::Add, offset, if self.promise.is_signed { 1 << 31 } else { 0 }, Flags::empty());
        let last = dag.constant(Type::I64, (1 << 32) - u64::from(self.bytes));
        let is_broken = dag.compare(Condition::Ugt, from_lowest, last);
        let callee = Callee { name: dag.symbol(TRAP_IF), effects: Effects::Writes, uniformity: Uniformity::Uniform };
        dag.call(callee, Type::VOID, &[is_broken]);
    }
}
