//! Accesses that need not happen: repeated loads, loads of a value just stored, and stores that change nothing.

use flatsel_dag::{Access, BlockId, Editor, Effects, Extension, NodeId, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::merge::may_overlap;
use super::{Combiner, base_and_offset, local_op};
use crate::prepare::{Rule, behind_bitcast, undef};

/// How many stores are remembered at once. Each new one is compared with them all.
const MAX_STORES: usize = 4;

/// What the sweep has seen of memory since the last write.
#[derive(Default)]
pub(super) struct Memory {
    block: Option<BlockId>,
    /// That write, if it was a simple store.
    store: Option<NodeId>,
    /// The simple stores before that one whose bytes nothing has written since.
    earlier_stores: SmallVec<[NodeId; 4]>,
    /// Whether anything has read memory since.
    was_read: bool,
    /// The last of the simple loads since.
    last_load: Option<NodeId>,
    /// The earlier ones, by address. Most runs have one load, which then needs no table.
    loads: FxHashMap<NodeId, NodeId>,
}

impl Memory {
    pub fn forget(&mut self) {
        self.earlier_stores.clear();
        (self.block, self.store, self.was_read, self.last_load) = (None, None, false, None);
        if !self.loads.is_empty() {
            self.loads = FxHashMap::default();
        }
    }

    #[inline]
    pub fn note(&mut self, editor: &Editor<'_>, id: NodeId) {
        let op = editor[id].op();
        if self.block != Some(editor.block()) || editor.orders_memory(id) {
            let is_simple_store = op == Op::Store && editor.access(id).is_some_and(Access::is_simple);
            let kept = self.store.filter(|_| is_simple_store).map(|last| self.untouched_by(editor, last, id));
            self.forget();
            self.earlier_stores = kept.unwrap_or_default();
            self.block = Some(editor.block());
        }
        match op {
            Op::Store => self.store = editor.access(id).filter(|access| access.is_simple()).map(|_| id),
            Op::Call => self.was_read |= editor.callee(id).is_some_and(|callee| callee.effects != Effects::None),
            _ => self.was_read = true,
        }
        if op == Op::Load
            && !editor.orders_memory(id)
            && let Some(earlier) = self.last_load.replace(id).filter(|&earlier| is_still(editor, earlier, Op::Load))
        {
            self.loads.insert(editor.operand(earlier, 0), earlier);
        }
    }

    /// The latest of the stores, up to `last`, that the store `new` cannot overwrite.
    fn untouched_by(&mut self, editor: &Editor<'_>, last: NodeId, new: NodeId) -> SmallVec<[NodeId; 4]> {
        let extent = |store: NodeId| {
            let (base, offset) = base_and_offset(editor, editor.operand(store, 1));
            (base, offset, offset.wrapping_add(editor.access(store).map_or(0, Access::bytes).into()))
        };
        let mut stores = std::mem::take(&mut self.earlier_stores);
        stores.push(last);
        stores.drain(..stores.len().saturating_sub(MAX_STORES));
        let written = extent(new);
        stores.retain(|&mut store| is_still(editor, store, Op::Store) && !may_overlap(editor, extent(store), written));
        stores
    }

    /// The simple store to this address that was the last write, with its access.
    fn store_to(&self, editor: &Editor<'_>, address: NodeId) -> Option<(NodeId, Access)> {
        let store =
            self.store.filter(|&store| is_still(editor, store, Op::Store) && editor.operand(store, 1) == address)?;
        Some((store, *editor.access(store)?))
    }

    /// A simple load from this address since the last write, with its access.
    fn load_from(&self, editor: &Editor<'_>, address: NodeId) -> Option<(NodeId, Access)> {
        let earlier = self.last_load.into_iter().chain(self.loads.get(&address).copied());
        let mut earlier =
            earlier.filter(|&load| is_still(editor, load, Op::Load) && editor.operand(load, 0) == address);
        earlier.next().and_then(|load| Some((load, *editor.access(load)?)))
    }
}

/// Whether a node that was noted has been neither removed nor left behind in another block.
fn is_still(editor: &Editor<'_>, id: NodeId, op: Op) -> bool {
    local_op(editor, id) == Some(op)
}

impl Combiner<'_> {
    pub(super) fn known_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let access = *editor.access(id).filter(|access| access.is_simple())?;
        let (ty, address) = (editor[id].ty(), editor.operand(id, 0));
        if let Some((load, earlier)) = self.memory.load_from(editor, address) {
            // A declared range would make the later load poison where it was not.
            let same = Access { offset: access.offset, ..earlier } == access && editor[load].ty() == ty;
            return (same && editor.declared_range(load).is_none()).then_some(load);
        }
        let mut stores = self.memory.store.iter().chain(&self.memory.earlier_stores).copied();
        let store = stores.find(|&store| is_still(editor, store, Op::Store) && editor.operand(store, 1) == address)?;
        let stored = *editor.access(store)?;
        let value = editor.operand(store, 0);
        let is_whole =
            access.extension == Extension::None && stored.ty == editor[value].ty() && stored.ty.bits() == ty.bits();
        // The lanes of a uniform load all get one value, even if they have just stored different ones.
        let stays_uniform = editor[id].is_divergent() || !editor[value].is_divergent();
        // The load gives all its users the same bits, which undefined ones would not.
        let is_one_value = !self.has_undef || !undef::may_carry_undef(editor[value].op());
        (is_whole && stays_uniform && is_one_value).then(|| editor.cast(Op::Bitcast, ty, value))
    }

    pub(super) fn drop_redundant_store(&mut self, editor: &mut Editor<'_>, id: NodeId) -> bool {
        let Some(&access) = editor.access(id).filter(|access| access.is_simple()) else { return false };
        if !self.rules.contains(Rule::RedundantAccesses) {
            return false;
        }
        let (value, address) = (editor.operand(id, 0), editor.operand(id, 1));
        let is_unchanged = |(load, loaded): (NodeId, Access)| {
            load == behind_bitcast(editor, value) && loaded.ty.bits() == access.ty.bits()
        };
        let dead = if editor[value].op().is_undefined()
            || access.ty.bits().is_multiple_of(8) && self.memory.load_from(editor, address).is_some_and(is_unchanged)
        {
            id
        } else {
            match self.memory.store_to(editor, address) {
                Some((earlier, stored)) if !self.memory.was_read && stored.bytes() <= access.bytes() => earlier,
                _ => return false,
            }
        };
        editor.remove(dead);
        true
    }
}
