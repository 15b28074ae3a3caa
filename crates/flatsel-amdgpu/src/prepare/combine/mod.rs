//! The combiner: small rewrites, each with a name, applied until none applies.

mod address;
mod arithmetic;
mod loads;
mod merge;
mod parts;
mod redundancy;

use cranelift_entity::EntityRef;
use flatsel_dag::{Editor, Function, NodeId, Op};
use rustc_hash::FxHashMap;

use super::{PreScan, Rule, Rules, intrinsics, legalise, local_op, pack};
use crate::Subtarget;
pub(super) use merge::spaces_may_alias;
pub(super) use parts::{bits_type, parts_between};
use redundancy::Memory;

/// Another sweep is needed only when a change reached back to nodes that had been passed. Each leaves the function
/// right, so the limit only gives up on a chain of such changes.
const MAX_SWEEPS: usize = 4;

/// What the first look at a function found out about a node.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// Part of an address whose form the optimiser chose.
    settled: bool,
    /// The vector operand of an `InsertElement`.
    feeds_insert: bool,
}

/// What a sweep does with the nodes that no combine changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Intrinsics become the accesses that they stand for.
    Combining,
    /// Accesses get the sizes and types of instructions.
    Legalising,
    /// The same, and parts of registers become shifts and masks.
    Packing,
}

pub(super) struct Combiner<'a> {
    target: &'a Subtarget,
    rules: Rules,
    marks: Vec<Marks>,
    /// For a long `Concat`, the first bit of each operand.
    part_starts: FxHashMap<NodeId, Vec<u32>>,
    memory: Memory,
    /// Whether the function has an `undef` whose bits are only moved about.
    has_undef: bool,
    stores_seen: usize,
    /// Whether a change has reached back to nodes that the sweep had passed.
    reached_back: bool,
    /// Whether anything was seen that legalisation may have to change. Most small functions have nothing.
    pub needs_legalising: bool,
    /// The same for packing.
    pub needs_packing: bool,
    phase: Phase,
    /// Whether two halves were seen being packed.
    pub saw_halves: bool,
}

/// A rewrite gives the value to use in place of a node.
type Rewrite<'a> = fn(&mut Combiner<'a>, &mut Editor<'_>, NodeId) -> Option<NodeId>;

impl<'a> Combiner<'a> {
    pub fn new(target: &'a Subtarget, function: &Function, rules: Rules, pre_scan: &PreScan) -> Self {
        let is_plain = pre_scan.inserted_into.is_empty() && pre_scan.settled.is_empty();
        let mut marks = vec![Marks::default(); if is_plain { 0 } else { function.node_count() }];
        for vector in pre_scan.inserted_into.iter() {
            marks[vector.index()].feeds_insert = true;
        }
        let mut pending = pre_scan.settled.to_vec();
        while let Some(id) = pending.pop() {
            let shapes_address =
                matches!(function[id].op(), Op::PtrAdd | Op::Add | Op::Bitcast | Op::ZExt | Op::SExt | Op::Shl);
            if shapes_address && !std::mem::replace(&mut marks[id.index()].settled, true) {
                pending.extend_from_slice(function.operands(id));
            }
        }
        Self {
            target,
            rules,
            marks,
            part_starts: FxHashMap::default(),
            memory: Memory::default(),
            has_undef: pre_scan.has_undef,
            stores_seen: 0,
            reached_back: false,
            needs_legalising: false,
            needs_packing: false,
            phase: Phase::Combining,
            saw_halves: false,
        }
    }

    /// Sweeps the function until it stays as it is.
    #[inline(never)]
    pub fn run(&mut self, editor: &mut Editor<'_>, phase: Phase) {
        self.phase = phase;
        for _ in 0..MAX_SWEEPS {
            self.reached_back = false;
            self.memory.forget();
            editor.rewrite(|editor, id| {
                let op = editor[id].op();
                self.combine(editor, id, op) || self.lower(editor, id, op) || self.pass(editor, id, op)
            });
            if !self.reached_back {
                return;
            }
        }
        // The last sweep may have left accesses behind it that are not legal.
        (self.needs_legalising, self.needs_packing) = (true, true);
        editor.rewrite(|editor, id| self.lower(editor, id, editor[id].op()));
    }

    /// Whether legalisation has begun, which no combine may undo.
    fn is_legalising(&self) -> bool {
        self.phase != Phase::Combining
    }

    /// Takes a step of the present phase, and says whether one was needed.
    #[inline(always)]
    fn lower(&self, editor: &mut Editor<'_>, id: NodeId, op: Op) -> bool {
        match self.phase {
            Phase::Combining => intrinsics::lower(self.target, editor, id, op),
            _ if op.is_memory() => legalise::access(self.target, editor, id),
            Phase::Legalising => false,
            Phase::Packing => pack::lower(editor, id),
        }
    }

    /// Notes what later nodes need to know of one that stays. It changes nothing.
    #[inline(always)]
    fn pass(&mut self, editor: &Editor<'_>, id: NodeId, op: Op) -> bool {
        match op {
            Op::Concat => {
                self.saw_halves |= editor[id].ty().bits() == 32;
                self.needs_packing |= !pack::is_of_registers(editor, id);
            }
            Op::Slice | Op::ZExt | Op::SExt => self.needs_packing |= !pack::is_of_registers(editor, id),
            Op::InsertElement => self.needs_packing = true,
            Op::Call => self.memory.note(editor, id),
            _ if op.is_memory() => {
                self.stores_seen += usize::from(op == Op::Store);
                self.needs_legalising = self.needs_legalising || !legalise::is_legal(self.target, editor, id);
                self.memory.note(editor, id);
            }
            _ => {}
        }
        false
    }

    #[inline(always)]
    fn marks(&self, id: NodeId) -> Marks {
        self.marks.get(id.index()).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn combine(&mut self, editor: &mut Editor<'_>, id: NodeId, op: Op) -> bool {
        let is_free = !self.marks(id).settled;
        let mut apply = |rule: Rule, rewrite: Rewrite<'a>| self.apply(editor, id, rule, rewrite);
        match op {
            Op::PtrAdd | Op::Add => {
                apply(Rule::Constants, Self::constants)
                    || is_free
                        && (apply(Rule::MergeOffsets, Self::merge_offsets)
                            || apply(Rule::HighHalfAdd, Self::high_half_add)
                            || apply(Rule::ConstantOutermost, Self::constant_outermost)
                            || apply(Rule::UniformFirst, Self::uniform_first))
            }
            Op::Shl | Op::Mul => {
                apply(Rule::Constants, Self::constants)
                    || is_free
                        && (apply(Rule::DistributeShift, Self::distribute_shift)
                            || apply(Rule::NarrowImports, Self::narrow_import)
                            || apply(Rule::NarrowShift, Self::narrow_shift))
            }
            Op::Or => apply(Rule::Constants, Self::constants) || apply(Rule::JoinLoads, Self::join_loads),
            Op::And => {
                apply(Rule::Constants, Self::constants)
                    || apply(Rule::ExtendingLoads, Self::masked_load)
                    || apply(Rule::NarrowLoads, Self::half_of_load)
            }
            Op::LShr | Op::AShr => {
                apply(Rule::Constants, Self::constants) || apply(Rule::NarrowLoads, Self::half_of_load)
            }
            Op::Sub | Op::Xor | Op::UDiv | Op::URem => apply(Rule::Constants, Self::constants),
            Op::ZExt | Op::SExt | Op::AnyExt => {
                apply(Rule::ExtendingLoads, Self::extending_load) || is_free && apply(Rule::Casts, Self::casts)
            }
            Op::Bitcast | Op::AddrSpaceCast => apply(Rule::Casts, Self::casts),
            Op::Trunc => apply(Rule::Casts, Self::casts) || apply(Rule::NarrowLoads, Self::narrow_load),
            Op::Slice => apply(Rule::Parts, Self::slice) || apply(Rule::NarrowLoads, Self::narrow_load),
            Op::Concat => apply(Rule::Parts, Self::concat),
            Op::ExtractElement | Op::InsertElement => apply(Rule::Parts, Self::element),
            Op::ICmp | Op::SiToFp | Op::UiToFp => apply(Rule::ExtendingLoads, Self::promoted_load),
            Op::SMin | Op::SMax => apply(Rule::ExtendingLoads, Self::clamped_byte),
            Op::Select => apply(Rule::SelectOfLoads, Self::select_of_loads),
            Op::Load => apply(Rule::RedundantAccesses, Self::known_load),
            Op::Store => apply(Rule::TruncatingStores, Self::truncating_store) || self.drop_redundant_store(editor, id),
            _ => false,
        }
    }

    #[inline(always)]
    fn apply(&mut self, editor: &mut Editor<'_>, id: NodeId, rule: Rule, rewrite: Rewrite<'a>) -> bool {
        if !self.rules.contains(rule) {
            return false;
        }
        let Some(value) = rewrite(self, editor, id).filter(|&value| value != id) else { return false };
        editor.replace(id, value);
        true
    }
}

/// The operands of a node in the cursor's block that is an `op` with a constant on the right.
#[inline(always)]
fn with_constant(editor: &Editor<'_>, id: NodeId, op: Op) -> Option<(NodeId, i64)> {
    if local_op(editor, id)? != op {
        return None;
    }
    Some((editor.operand(id, 0), editor[editor.operand(id, 1)].signed_constant()?))
}

/// An address as a base and the constants that the cursor's block adds to it.
fn base_and_offset(editor: &Editor<'_>, mut address: NodeId) -> (NodeId, i64) {
    let mut offset = 0i64;
    // Offsets are merged as they are met, so a chain is short unless merging is switched off.
    for _ in 0..4 {
        let Some((base, step)) = with_constant(editor, address, Op::PtrAdd) else { break };
        (address, offset) = (base, offset.wrapping_add(step));
    }
    (address, offset)
}
