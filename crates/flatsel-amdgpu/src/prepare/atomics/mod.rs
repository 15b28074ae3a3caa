//! Decides how each atomic is done, and expands those that no instruction does as it stands.
//!
//! What LLVM's own expansion leaves meets the same rules, so IR that llc has prepared passes through unchanged.

mod addresses;
mod decision;
mod expansion;
mod operation;

pub use decision::{AtomicDecision, AtomicReason, AtomicStrategy};
use flatsel_dag::{Access, AddressSpace, CfgEditor, Editor, Function, Hints, NodeId, Op, RmwOp, ScopeLevel, Type};

use crate::family::vector_family;
use crate::{Error, Family, Subtarget};

/// `atomics` are in the order of their creation, which in a block is nearly always their order there.
#[inline(never)]
pub(super) fn expand(
    target: &Subtarget,
    function: &mut Function,
    atomics: &[NodeId],
) -> Result<Vec<AtomicDecision>, Error> {
    let (decisions, has_new_blocks) = function.edit_cfg(|editor| {
        let decisions = decide_and_apply(target, editor, atomics);
        (decisions, !editor.is_finished())
    })?;
    let mut decisions = decisions?;
    if has_new_blocks {
        addresses::keep_scalar_bases(target, &mut Editor::new(function));
    }
    decisions.sort_by_key(|decision| decision.origin);
    Ok(decisions)
}

fn decide_and_apply(
    target: &Subtarget,
    editor: &mut CfgEditor<'_>,
    atomics: &[NodeId],
) -> Result<Vec<AtomicDecision>, Error> {
    let mut pending = smallvec::SmallVec::<[NodeId; 4]>::from_slice(atomics);
    let mut decisions = Vec::new();
    // Going backwards, each split of a block moves only what lies before the last split.
    while let Some(id) = pending.pop() {
        editor.goto_before(id);
        let Some((strategy, reason)) = decide(target, editor, id)? else { continue };
        decisions.push(AtomicDecision { node: id, origin: editor.origin_id(id), strategy, reason });
        pending.extend(expansion::apply(editor, id, strategy));
    }
    Ok(decisions)
}

/// Atomic loads and stores outside private memory need no decision, nor do the atomics of other families.
fn decide(
    target: &Subtarget,
    editor: &mut Editor<'_>,
    id: NodeId,
) -> Result<Option<(AtomicStrategy, AtomicReason)>, Error> {
    let op = editor[id].op();
    let access = *editor.access(id).expect("an atomic has an access");
    let bytes = access.bytes();
    if access.space == AddressSpace::PRIVATE {
        let strategy =
            if target.traits.addressable_scratch { AtomicStrategy::ThroughFlat } else { AtomicStrategy::Plain };
        return Ok(Some((strategy, AtomicReason::PrivateMemory)));
    }
    if vector_family(target, editor, access.space) != Family::Flat {
        return Ok(None);
    }
    if !matches!(access.ty.bits(), 8 | 16 | 32 | 64) && !access.hints.contains(Hints::COOPERATIVE) {
        return Err(Error::at(
            editor,
            id,
            format!("no instruction accesses {} bits atomically; the sizes are 8, 16, 32 and 64", access.ty.bits()),
        ));
    }
    if access.align < bytes {
        return Err(Error::at(
            editor,
            id,
            format!("an atomic access of {bytes} bytes needs that alignment, but has {}", access.align),
        ));
    }
    if matches!(op, Op::Load | Op::Store) {
        return Ok(None);
    }
    if bytes < 4 {
        let is_bitwise = op == Op::AtomicRmw && matches!(access.rmw, RmwOp::And | RmwOp::Or | RmwOp::Xor);
        return Ok(Some((
            if is_bitwise { AtomicStrategy::Widened } else { AtomicStrategy::Loop },
            AtomicReason::Narrow,
        )));
    }
    let is_exchange = op != Op::AtomicRmw || access.rmw == RmwOp::Xchg;
    let obstacle = if is_exchange { None } else { obstacle(target, editor, id, &access) };
    let is_flat = access.space == AddressSpace::FLAT;
    let is_flat_fadd = is_flat && op == Op::AtomicRmw && access.rmw == RmwOp::FAdd;
    // Globally addressable private memory takes flat atomics like any other, and may be another lane's.
    if is_flat && bytes == 8 && !access.hints.contains(Hints::NOT_PRIVATE) && !target.traits.addressable_scratch {
        let by_space = is_flat_fadd && access.ty == Type::F64 && obstacle.is_none();
        return Ok(Some((
            if by_space { AtomicStrategy::ByAddressSpace } else { AtomicStrategy::PrivateTest },
            AtomicReason::MayBePrivate,
        )));
    }
    Ok(Some(match obstacle {
        None => (AtomicStrategy::Native, AtomicReason::Supported),
        Some(AtomicReason::NoInstruction)
            if is_flat_fadd && access.ty == Type::F32 && is_native_when_global(target, editor, id, &access) =>
        {
            (AtomicStrategy::ByAddressSpace, AtomicReason::OnlyGlobalInstruction)
        }
        Some(reason) if is_idempotent(editor, id, &access) => (AtomicStrategy::AddOfZero, reason),
        Some(reason) => (AtomicStrategy::Loop, reason),
    }))
}

/// What keeps an `atomicrmw` from being one instruction.
fn obstacle(target: &Subtarget, function: &Function, id: NodeId, access: &Access) -> Option<AtomicReason> {
    let traits = &target.traits;
    if target.match_node(function, id, &mut ()).is_none() {
        return Some(AtomicReason::NoInstruction);
    }
    let has = |hint| access.hints.contains(hint);
    // A PCIe bus carries only swap, add and compare-and-swap, so the rest must not reach memory across one.
    let stays_local = if traits.agent_scope_remote_atomics {
        access.scope.level != ScopeLevel::System || has(Hints::NO_FINE_GRAINED) || has(Hints::NO_REMOTE)
    } else {
        has(Hints::NO_FINE_GRAINED) || has(Hints::NO_REMOTE) && !access.rmw.is_float()
    };
    if access.rmw != RmwOp::Add && !stays_local && !traits.emulated_system_atomics {
        return Some(if traits.agent_scope_remote_atomics {
            AtomicReason::SystemScope
        } else {
            AtomicReason::FineGrainedMemory
        });
    }
    let mode = || function.attribute("denormal-fp-math-f32").or_else(|| function.attribute("denormal-fp-math"));
    let may_flush =
        || has(Hints::IGNORE_DENORMAL_MODE) || matches!(mode(), Some("preserve-sign,preserve-sign" | "preserve-sign"));
    let flushes = access.rmw == RmwOp::FAdd && access.ty == Type::F32 && !traits.fadd_keeps_denormals;
    (flushes && !may_flush()).then_some(AtomicReason::Denormals)
}

/// Asks the patterns about the same operation on a global pointer, with a result that is used if this one is.
fn is_native_when_global(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId, access: &Access) -> bool {
    let global = Access { space: AddressSpace::GLOBAL, ..*access };
    let address = editor.undef(Type::pointer(AddressSpace::GLOBAL));
    let trial = editor.memory(Op::AtomicRmw, access.ty, &[address, editor.operand(id, 1)], global);
    let user =
        (editor.use_count(id) > 0).then(|| editor.node(Op::Freeze, access.ty, &[trial], flatsel_dag::Flags::empty()));
    let is_native = obstacle(target, editor, trial, &global).is_none();
    for node in user.into_iter().chain([trial]) {
        editor.remove(node);
    }
    is_native
}

fn is_idempotent(function: &Function, id: NodeId, access: &Access) -> bool {
    matches!(access.rmw, RmwOp::Or | RmwOp::Xor | RmwOp::Sub) && function[function.operand(id, 1)].constant() == Some(0)
}
