//! Merges neighbouring stores whose values are as cheap to have together as apart.

use flatsel_dag::{Access, AddressSpace, Editor, Effects, Extension, NodeId, Op, Type};

use super::loads::lone_load;
use super::parts::origin_of_bits;
use super::{Combiner, base_and_offset, bits_type};
use crate::prepare::{Rule, behind_bitcast, legalise, load_piece, store_piece};

/// How many stores are considered together.
const MAX_RUN: usize = 64;

/// Where a stored value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Constant,
    /// The bits of this value from this one on.
    Part(NodeId, u32),
    /// A load at this base and offset, with the last write before it.
    Load(NodeId, i64, Option<NodeId>),
    Other,
}

#[derive(Clone, Copy)]
struct Store {
    id: NodeId,
    base: NodeId,
    offset: i64,
    access: Access,
    source: Source,
}

impl Store {
    fn end(&self) -> i64 {
        self.offset.wrapping_add(self.access.bytes().into())
    }

    fn is_continued_by(&self, next: &Self) -> bool {
        let source = match self.source {
            Source::Other => return false,
            Source::Constant => Source::Constant,
            Source::Part(value, bit) => Source::Part(value, bit + self.access.ty.bits()),
            Source::Load(base, offset, write) => {
                Source::Load(base, offset.wrapping_add(self.access.bytes().into()), write)
            }
        };
        let alike = next.access.ty.bits() == self.access.ty.bits() && next.access.hints == self.access.hints;
        alike && (next.base, next.offset, next.source) == (self.base, self.end(), source)
    }
}

/// Whether two accesses, each a base and a range of offsets, can touch the same byte.
pub(super) fn may_overlap(
    editor: &Editor<'_>,
    (a, a_start, a_end): (NodeId, i64, i64),
    (b, b_start, b_end): (NodeId, i64, i64),
) -> bool {
    if a == b {
        return a_start < b_end && b_start < a_end;
    }
    let is_object = |base: NodeId| editor[base].op() == Op::FrameIndex;
    !(is_object(a) && is_object(b)) && spaces_may_alias(editor[a].ty().space(), editor[b].ty().space())
}

/// Private memory and LDS are reached only through their own pointers and flat ones.
pub(in crate::prepare) fn spaces_may_alias(a: Option<AddressSpace>, b: Option<AddressSpace>) -> bool {
    let is_apart = |space| matches!(space, Some(AddressSpace::PRIVATE | AddressSpace::LDS));
    a == b || [a, b].contains(&Some(AddressSpace::FLAT)) || !is_apart(a) && !is_apart(b)
}

impl Combiner<'_> {
    /// Collects runs of stores that may all be delayed to the end of their run, and merges within each.
    pub fn merge_stores(&mut self, editor: &mut Editor<'_>) {
        if !self.rules.contains(Rule::MergeStores) || self.stores_seen < 2 {
            return;
        }
        let mut run: Vec<Store> = Vec::new();
        let mut writes_before = rustc_hash::FxHashMap::default();
        for &block in editor.cfg().clone().order() {
            let mut last_write = None;
            let mut next = editor.first_node(block);
            while let Some(id) = next {
                next = editor.next_node(id);
                let op = editor[id].op();
                let touches = op.is_memory() || editor.callee(id).is_some_and(|callee| callee.effects != Effects::None);
                if !touches && !op.is_terminator() {
                    continue;
                }
                editor.goto_before(id);
                let simple =
                    editor.access(id).filter(|access| matches!(op, Op::Load | Op::Store) && access.is_simple());
                let place = simple.zip(editor.address(id)).map(|(access, address)| {
                    let (base, offset) = base_and_offset(editor, address);
                    Store { id, base, offset, access: *access, source: Source::Other }
                });
                let extent = |it: &Store| (it.base, it.offset, it.end());
                if run.len() == MAX_RUN
                    || place.is_none_or(|it| run.iter().any(|store| may_overlap(editor, extent(store), extent(&it))))
                {
                    self.merge_run(editor, &mut run);
                    editor.goto_before(id);
                }
                if let Some(store) = place.filter(|_| op == Op::Store) {
                    let source = source(editor, &store, |load| writes_before.get(&load).copied());
                    run.push(Store { source, ..store });
                } else if op == Op::Load && editor.use_count(id) == 1 {
                    writes_before.insert(id, last_write);
                }
                if editor.orders_memory(id) {
                    last_write = Some(id);
                }
            }
        }
    }

    fn merge_run(&mut self, editor: &mut Editor<'_>, run: &mut Vec<Store>) {
        run.sort_unstable_by_key(|store| (store.base, store.offset));
        for mut rest in run.chunk_by(Store::is_continued_by) {
            while let [first, _, ..] = rest {
                let is_legal = |&count: &usize| {
                    let bits = first.access.ty.bits() * count as u32;
                    let whole =
                        |access: &Access| legalise::is_whole(self.target, editor, &access.piece(bits_type(bits), 0));
                    let load = editor.access(behind_bitcast(editor, editor.operand(first.id, 0)));
                    bits <= 128 && whole(&first.access) && load.is_none_or(whole)
                };
                let count = (2..=rest.len().min(16)).rev().find(is_legal).unwrap_or(1);
                if count > 1 {
                    merge(editor, &rest[..count]);
                    (self.needs_legalising, self.needs_packing) = (true, true);
                }
                rest = &rest[count..];
            }
        }
        run.clear();
    }
}

fn source(editor: &Editor<'_>, store: &Store, write_before: impl Fn(NodeId) -> Option<Option<NodeId>>) -> Source {
    let stored = editor.operand(store.id, 0);
    let value = behind_bitcast(editor, stored);
    if !store.access.ty.bits().is_multiple_of(8) || store.access.bytes() > 8 {
        return Source::Other;
    }
    if editor[value].op() == Op::Constant {
        return Source::Constant;
    }
    if editor[stored].ty() != store.access.ty {
        return Source::Other;
    }
    if let Some((whole, bit)) = origin_of_bits(editor, value).filter(|&(whole, _)| editor[whole].ty().is_vector()) {
        return Source::Part(whole, bit);
    }
    let plain =
        |access: &Access| access.is_simple() && access.extension == Extension::None && editor.use_count(stored) == 1;
    match lone_load(editor, value).filter(plain).and(write_before(value)) {
        Some(write) => {
            let (base, offset) = base_and_offset(editor, editor.operand(value, 0));
            Source::Load(base, offset, write)
        }
        None => Source::Other,
    }
}

fn merge(editor: &mut Editor<'_>, stores: &[Store]) {
    let first = stores[0];
    let ty = bits_type(first.access.ty.bits() * stores.len() as u32);
    let value_of = |editor: &Editor<'_>, store: &Store| behind_bitcast(editor, editor.operand(store.id, 0));
    let latest = |editor: &Editor<'_>, a: NodeId, b: NodeId| if editor.precedes(a, b) { b } else { a };
    let last = stores.iter().fold(first.id, |last, store| latest(editor, last, store.id));
    let lowest = value_of(editor, &first);
    editor.goto_before(last);
    let value = match (first.source, editor.access(lowest).copied()) {
        (Source::Part(whole, bit), _) => editor.slice(ty, whole, bit),
        // No write stands between the loads, so the one load can be where the lowest was.
        (Source::Load(..), Some(access)) => {
            let loads = stores.iter().filter_map(|store| editor.access(value_of(editor, store)));
            let hints =
                loads.fold(access.hints, |hints, load| hints & load.hints | load.hints & flatsel_dag::Hints::VECTOR);
            editor.goto_before(lowest);
            load_piece(editor, editor.operand(lowest, 0), &Access { hints, ..access }, ty, 0)
        }
        _ => {
            let part = Type::int(first.access.ty.bits() as u16);
            let parts: Vec<NodeId> =
                stores.iter().map(|store| editor.slice(part, value_of(editor, store), 0)).collect();
            editor.concat(ty, &parts)
        }
    };
    editor.goto_before(last);
    editor.set_origin(editor.origin_id(first.id));
    store_piece(editor, editor.operand(first.id, 1), &first.access, value, 0);
    for store in stores.iter() {
        editor.remove(store.id);
    }
}
