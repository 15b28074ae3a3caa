//! Carries out the strategy for an atomic.

use flatsel_dag::{
    Access, AddressSpace, BlockId, CfgEditor, Condition, Editor, Flags, Hints, NodeId, Op, Ordering, Payload, RmwOp,
    Type, low_mask,
};
use smallvec::{SmallVec, smallvec};

use super::AtomicStrategy;
use super::addresses::word_with_scalar_base;
use super::operation::new_value;

/// Replaces the atomic at the cursor, and returns the new atomics that need a decision of their own.
pub(super) fn apply(editor: &mut CfgEditor<'_>, id: NodeId, strategy: AtomicStrategy) -> SmallVec<[NodeId; 3]> {
    let access = *editor.access(id).expect("an atomic has an access");
    let (value, undecided) = match strategy {
        AtomicStrategy::Native => return SmallVec::new(),
        AtomicStrategy::Loop => (compare_and_swap_loop(editor, id, access), SmallVec::new()),
        AtomicStrategy::Plain => (plain(editor, id, access), SmallVec::new()),
        AtomicStrategy::Widened => widened(editor, id, access),
        AtomicStrategy::AddOfZero => (in_space(editor, id, Access { rmw: RmwOp::Add, ..access }), SmallVec::new()),
        AtomicStrategy::ThroughFlat => {
            let flat = in_space(editor, id, Access { space: AddressSpace::FLAT, ..access });
            (flat, smallvec![flat])
        }
        AtomicStrategy::PrivateTest => by_aperture(editor, id, access, &[AddressSpace::PRIVATE], AddressSpace::FLAT),
        AtomicStrategy::ByAddressSpace => {
            by_aperture(editor, id, access, &[AddressSpace::LDS, AddressSpace::PRIVATE], AddressSpace::GLOBAL)
        }
    };
    editor.replace(id, value);
    undecided
}

/// A copy of a memory node with another access, and with its pointer cast to that access's address space.
fn in_space(editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let (op, ty) = (editor[id].op(), editor[id].ty());
    let mut operands: SmallVec<[NodeId; 3]> = editor.operands(id).into();
    let pointer = &mut operands[op.address_operand().unwrap_or(0)];
    if editor[*pointer].ty().space() != Some(access.space) {
        *pointer = editor.node(Op::AddrSpaceCast, Type::pointer(access.space), &[*pointer], Flags::empty());
    }
    editor.memory(op, ty, &operands, access)
}

fn not_atomic(access: Access) -> Access {
    Access { ordering: Ordering::NotAtomic, failure_ordering: Ordering::NotAtomic, rmw: RmwOp::Xchg, ..access }
}

fn plain(editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    if matches!(editor[id].op(), Op::Load | Op::Store) {
        return in_space(editor, id, not_atomic(access));
    }
    let address = editor.operand(id, 0);
    let old = editor.memory(Op::Load, access.ty, &[address], not_atomic(access));
    let new = new_value(editor, id, old);
    editor.memory(Op::Store, Type::VOID, &[new, address], not_atomic(access));
    old
}

/// The aligned word that an atomic works on, and where its own bits lie in that word.
struct Word {
    address: NodeId,
    access: Access,
    /// The type of the atomic's own value.
    ty: Type,
    /// The place of its first bit, when it is narrower than the word.
    shift: Option<NodeId>,
}

impl Word {
    fn around(editor: &mut Editor<'_>, pointer: NodeId, access: Access) -> Self {
        let ty = access.ty;
        if ty.bits() >= 32 {
            return Self {
                address: pointer,
                access: Access { ty: Type::int(ty.bits() as u16), ..access },
                ty,
                shift: None,
            };
        }
        let mut hints = access.hints;
        let (address, shift) = if access.align >= 4 {
            (pointer, editor.constant(Type::I32, 0))
        } else if hints.contains(Hints::SETTLED_ADDRESS)
            && let Some(word) = word_with_scalar_base(editor, pointer)
        {
            word
        } else {
            hints -= Hints::SETTLED_ADDRESS;
            let number = editor.cast(Op::Bitcast, editor[pointer].ty().as_int(), pointer);
            let aligned = editor.with_constant(Op::And, number, !3, Flags::empty());
            let low = editor.resize(Op::ZExt, Type::I32, number);
            let byte = editor.with_constant(Op::And, low, 3, Flags::empty());
            (
                editor.cast(Op::Bitcast, editor[pointer].ty(), aligned),
                editor.with_constant(Op::Shl, byte, 3, Flags::empty()),
            )
        };

        Self {
            address,
            access: Access { ty: Type::I32, align: access.align.max(4), hints, ..access },
            ty,
            shift: Some(shift),
        }
    }

    fn extract(&self, editor: &mut Editor<'_>, word: NodeId) -> NodeId {
        let low = self.shift.map_or(word, |shift| editor.binary(Op::LShr, word, shift, Flags::empty()));
        editor.slice(self.ty, low, 0)
    }

    /// `word` with `value` in the atomic's bits.
    fn insert(&self, editor: &mut Editor<'_>, word: NodeId, value: NodeId) -> NodeId {
        let value = editor.cast(Op::Bitcast, Type::int(self.ty.bits() as u16), value);
        let Some(shift) = self.shift else { return value };
        // Poison may fill the atomic's own bytes, but must not reach its neighbours in the word.
        let is_constant = editor[value].constant().is_some();
        let value =
            if is_constant { value } else { editor.node(Op::Freeze, editor[value].ty(), &[value], Flags::empty()) };
        let (mask, value) =
            (editor.constant(Type::I32, low_mask(self.ty.bits())), editor.cast(Op::ZExt, Type::I32, value));
        let [mask, value] = [mask, value].map(|low| editor.binary(Op::Shl, low, shift, Flags::empty()));
        let others = editor.with_constant(Op::Xor, mask, -1, Flags::empty());
        let kept = editor.binary(Op::And, word, others, Flags::empty());
        editor.binary(Op::Or, kept, value, Flags::empty())
    }
}

fn widened(editor: &mut Editor<'_>, id: NodeId, access: Access) -> (NodeId, SmallVec<[NodeId; 3]>) {
    let word = Word::around(editor, editor.operand(id, 0), access);
    let neutral = editor.constant(Type::I32, if access.rmw == RmwOp::And { u64::MAX } else { 0 });
    let operand = word.insert(editor, neutral, editor.operand(id, 1));
    let wide = editor.memory(Op::AtomicRmw, Type::I32, &[word.address, operand], word.access);
    // With no use of the narrow result, the wide one must have none either, or it would not be a no-return atomic.
    let value = if editor.use_count(id) == 0 { editor.undef(access.ty) } else { word.extract(editor, wide) };
    (value, smallvec![wide])
}

fn compare_and_swap_loop(editor: &mut CfgEditor<'_>, id: NodeId, access: Access) -> NodeId {
    let pointer = editor.operand(id, 0);
    let word = Word::around(editor, pointer, access);
    let ty = word.access.ty;
    // The first guess need not be right, since the swap checks it.
    let hints = word.access.hints & (Hints::SETTLED_ADDRESS | Hints::VOLATILE) | Hints::VECTOR;
    let guess = editor.memory(Op::Load, ty, &[word.address], Access { hints, ..not_atomic(word.access) });

    let before = editor.block();
    let after = editor.split_block(id, "atomic.end");
    let body = editor.add_block("atomic.loop");
    editor.jump(body);
    editor.goto_end(body);
    let expected = editor.phi(ty, true);
    let old = word.extract(editor, expected);
    let new = new_value(editor, id, old);
    let new = word.insert(editor, expected, new);
    // A narrow cmpxchg that fails ends with a swap that succeeds, which must then order as much as a failure does.
    let ordering = match (access.ordering, access.failure_ordering) {
        (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
        (success, failure) => success.max(failure),
    };
    let failure_ordering = match ordering {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        same => same,
    };
    let found = editor.memory(
        Op::CmpXchg,
        ty,
        &[word.address, expected, new],
        Access { ordering, failure_ordering, ..word.access },
    );
    let done = editor.compare(Condition::Eq, found, expected);
    editor.terminate(Op::Branch, &[done], &[after, body]);
    editor.set_incoming(expected, &[(before, guess), (body, found)]);
    editor.goto_before(id);
    word.extract(editor, found)
}

/// Tests a flat address for each of `apertures` in turn, and does the atomic in the space that it lies in.
fn by_aperture(
    editor: &mut CfgEditor<'_>,
    id: NodeId,
    access: Access,
    apertures: &[AddressSpace],
    otherwise: AddressSpace,
) -> (NodeId, SmallVec<[NodeId; 3]>) {
    let pointer = editor.operand(id, 0);
    let after = editor.split_block(id, "atomic.end");
    let mut results: SmallVec<[(BlockId, NodeId); 3]> = SmallVec::new();
    let mut operate = |editor: &mut CfgEditor<'_>, space: AddressSpace| {
        let hints = (access.hints - Hints::SETTLED_ADDRESS) | Hints::NOT_PRIVATE;
        results.push((editor.block(), in_space(editor, id, Access { space, hints, ..access })));
        editor.jump(after);
    };
    for &space in apertures {
        let inside = editor.node_with(Op::InAperture, Type::I1, &[pointer], Flags::empty(), Payload::Aperture(space));
        let (within, outside) = (editor.add_block(&format!("atomic.{space}")), editor.add_block("atomic.other"));
        editor.terminate(Op::Branch, &[inside], &[within, outside]);
        editor.goto_end(within);
        operate(editor, space);
        editor.goto_end(outside);
    }
    operate(editor, otherwise);
    editor.goto_before(id);
    let value = if editor.use_count(id) == 0 {
        editor.undef(access.ty)
    } else {
        let phi = editor.phi(access.ty, true);
        editor.set_incoming(phi, &results);
        phi
    };
    (value, results.iter().map(|&(_, atomic)| atomic).collect())
}
