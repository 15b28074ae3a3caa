//! What comes before matching: atomics are expanded, accesses legalised, nodes combined and D16 loads formed.

mod atomics;
mod combine;
mod d16;
mod intrinsics;
mod legalise;
mod pack;
mod rules;
mod undef;

pub use atomics::{AtomicDecision, AtomicReason, AtomicStrategy};
use flatsel_dag::{Access, Editor, Flags, Function, Hints, NodeId, Op, Type};
pub use rules::{Rule, Rules};
use smallvec::SmallVec;

use crate::{Error, Subtarget};
use combine::{Combiner, Phase};

/// What [`prepare`] decided.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How each atomic read-modify-write is done, and why.
    pub atomics: Vec<AtomicDecision>,
}

/// Brings a function into the shapes that the patterns cover. Node ids keep their meaning.
///
/// The function is finished first if it is not. Preparing a prepared function changes nothing.
pub fn prepare(target: &Subtarget, function: &mut Function, rules: Rules) -> Result<Report, Error> {
    target.adopt(function)?;
    Editor::new(function).remove_dead_nodes();
    let mut pre_scan = PreScan::of(function);
    if pre_scan.has_undef || pre_scan.has_poison && pre_scan.has_freeze {
        undef::resolve(function);
        pre_scan = PreScan::of(function);
    }
    let atomics =
        if pre_scan.atomics.is_empty() { Vec::new() } else { atomics::expand(target, function, &pre_scan.atomics)? };
    if atomics.iter().any(|decision| decision.strategy != AtomicStrategy::Native) {
        pre_scan = PreScan::of(function);
    }

    let mut combiner = Combiner::new(target, function, rules, &pre_scan);
    let mut editor = Editor::new(function);
    // Combines go first, while wide values are whole, and again on the pieces that legalisation makes.
    combiner.run(&mut editor, Phase::Combining);
    combiner.merge_stores(&mut editor);
    if combiner.needs_legalising {
        combiner.run(&mut editor, Phase::Legalising);
    }
    // Packing comes last, so that the piece of a store is still taken from the element that it was made of.
    if combiner.needs_packing {
        combiner.run(&mut editor, Phase::Packing);
    }
    if combiner.saw_halves && rules.contains(Rule::D16Loads) && target.d16_preserves_other_half() {
        d16::form_loads(target, &mut editor);
    }
    drop(editor);
    debug_assert_eq!(function.verify(), Ok(()), "{function}");
    Ok(Report { atomics })
}

/// The nodes that a later step must know of before it comes to them, found in one walk.
#[derive(Default)]
struct PreScan {
    has_undef: bool,
    has_poison: bool,
    has_freeze: bool,
    atomics: SmallVec<[NodeId; 4]>,
    /// The vector operands of `InsertElement` nodes.
    inserted_into: SmallVec<[NodeId; 4]>,
    /// The addresses whose form the optimiser chose.
    settled: SmallVec<[NodeId; 4]>,
}

impl PreScan {
    #[inline(always)]
    fn of(function: &Function) -> Self {
        let mut pre_scan = Self::default();
        for (id, node) in function.all_nodes() {
            match node.op() {
                Op::Undef => pre_scan.has_undef |= function.use_count(id) > 0,
                Op::Poison => pre_scan.has_poison = true,
                Op::Freeze => pre_scan.has_freeze = true,
                op if op != Op::InsertElement && !op.is_memory() || node.block().is_none() => {}
                Op::InsertElement => pre_scan.inserted_into.push(function.operand(id, 0)),
                _ => {
                    let Some((access, address)) = function.access(id).zip(function.address(id)) else { continue };
                    if access.is_atomic() {
                        pre_scan.atomics.push(id);
                    }
                    if access.hints.contains(Hints::SETTLED_ADDRESS) {
                        pre_scan.settled.push(address);
                    }
                    if function.source_access(id).is_some_and(|it| it.hints.contains(Hints::SETTLED_ADDRESS)) {
                        pre_scan.settled.push(function.operand(id, 1));
                    }
                }
            }
        }
        pre_scan
    }
}

/// The address of a piece of an access. It stays within the accessed object, and says so.
fn piece_address(editor: &mut Editor<'_>, address: NodeId, offset: u32) -> NodeId {
    editor.with_constant(Op::PtrAdd, address, offset.into(), Flags::INBOUNDS | Flags::NUW)
}

/// A load of the bytes from `offset` within `access`, as a value of the memory type `ty`.
fn load_piece(editor: &mut Editor<'_>, address: NodeId, access: &Access, ty: Type, offset: u32) -> NodeId {
    let address = piece_address(editor, address, offset);
    editor.memory(Op::Load, ty, &[address], access.piece(ty, offset))
}

/// A store of `value` to the bytes from `offset` within `access`.
fn store_piece(editor: &mut Editor<'_>, address: NodeId, access: &Access, value: NodeId, offset: u32) -> NodeId {
    let address = piece_address(editor, address, offset);
    editor.memory(Op::Store, Type::VOID, &[value, address], access.piece(editor[value].ty(), offset))
}

/// The operation of a node that is in the cursor's block. Like patterns, combines see nothing of other blocks.
#[inline(always)]
fn local_op(editor: &Editor<'_>, id: NodeId) -> Option<Op> {
    editor[id].is_in(editor.block()).then(|| editor[id].op())
}

/// The value behind a bitcast in the cursor's block, or else the value itself.
#[inline]
fn behind_bitcast(editor: &Editor<'_>, id: NodeId) -> NodeId {
    if local_op(editor, id) == Some(Op::Bitcast) { editor.operand(id, 0) } else { id }
}
