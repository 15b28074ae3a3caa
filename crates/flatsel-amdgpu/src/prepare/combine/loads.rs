//! Combines that change what one load reads or one store writes.

use flatsel_dag::{Access, Condition, Editor, Extension, Flags, Hints, NodeId, Op, Type, low_mask};
use smallvec::SmallVec;

use super::{Combiner, base_and_offset, bits_type, local_op, with_constant};
use crate::prepare::{Rule, behind_bitcast, legalise, load_piece};

/// How many nodes may stand between loads that become one. It keeps the search for a write among them short.
const MAX_DISTANCE: usize = 64;

/// The access of a load in the cursor's block that has one use and is not atomic.
#[inline]
pub(super) fn lone_load(editor: &Editor<'_>, id: NodeId) -> Option<Access> {
    let access = editor.access(id).filter(|_| local_op(editor, id) == Some(Op::Load) && editor.use_count(id) == 1)?;
    (!access.is_atomic()).then_some(*access)
}

/// Whether memory stays the same from `load` to the later node `user`.
fn is_unchanged_until(editor: &Editor<'_>, load: NodeId, user: NodeId) -> bool {
    let mut between = std::iter::successors(editor.next_node(load), |&id| editor.next_node(id)).take(MAX_DISTANCE);
    between.find(|&id| id == user || editor.orders_memory(id)) == Some(user)
}

impl Combiner<'_> {
    /// Makes a new load where `old` is, and goes back to `user`.
    fn at_load(
        &mut self,
        editor: &mut Editor<'_>,
        old: NodeId,
        user: NodeId,
        make: impl FnOnce(&mut Editor<'_>, NodeId) -> NodeId,
    ) -> NodeId {
        editor.goto_before(old);
        let new = make(editor, editor.operand(old, 0));
        // The sweep has passed that place, and another must come to the new load if it is not legal.
        self.reached_back |= !legalise::is_legal(self.target, editor, new);
        editor.goto_before(user);
        new
    }

    /// Puts an extending load in the place of a load with one use. A volatile one would not go by itself.
    fn extend(&mut self, editor: &mut Editor<'_>, load: NodeId, user: NodeId, access: Access, ty: Type) -> NodeId {
        self.at_load(editor, load, user, |editor, address| {
            let new = editor.memory(Op::Load, ty, &[address], access);
            let narrow = editor.cast(Op::Trunc, editor[load].ty(), new);
            editor.replace(load, narrow);
            new
        })
    }

    pub(super) fn extending_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (op, ty, load) = (editor[id].op(), editor[id].ty(), editor.operand(id, 0));
        let access = lone_load(editor, load).filter(|access| access.ty == Type::I8 || access.ty == Type::I16)?;
        let extension = match (op, access.extension) {
            (Op::SExt, Extension::None | Extension::Sign) => Extension::Sign,
            (Op::ZExt, Extension::None) | (_, Extension::Zero) => Extension::Zero,
            (Op::AnyExt, Extension::None) => Extension::Any,
            (Op::AnyExt, same) => same,
            _ => return None,
        };
        // From gfx8 on, LLVM sign-extends to 64 bits by way of a 16-bit value, and leaves a volatile load alone.
        let by_halves = op == Op::SExt
            && ty.bits() > 32
            && self.target.traits.gfx8
            && !self.rules.contains(Rule::WideExtendingLoads);
        if by_halves && access.is_volatile() {
            return None;
        }
        let loaded = if ty == Type::I16 || by_halves { Type::I16 } else { Type::I32 };
        if ty.bits() < loaded.bits()
            || editor[load].ty().bits() >= loaded.bits()
            || access.align < access.bytes() && self.is_legalising()
        {
            return None;
        }
        let new = self.extend(editor, load, id, Access { extension, ..access }, loaded);
        Some(editor.cast(op, ty, new))
    }

    /// A conversion to floating point, or a comparison with a constant, that must first extend a narrow load.
    pub(super) fn promoted_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (node, load) = (editor[id], editor.operand(id, 0));
        let from = editor[load].ty();
        lone_load(editor, load).filter(|access| matches!(access.ty, Type::I8 | Type::I16) && access.ty == from)?;
        // Only the vector unit has 16-bit instructions, and only from gfx8 on.
        let has_halves = self.target.traits.gfx8 && (node.is_divergent() || node.op() != Op::ICmp);
        let wide = if has_halves && (node.op() == Op::ICmp || node.ty() == Type::F16) { Type::I16 } else { Type::I32 };
        if self.is_legalising() || wide == from {
            return None;
        }
        let Some(condition) = node.condition() else {
            let value = editor.cast(if node.op() == Op::SiToFp { Op::SExt } else { Op::ZExt }, wide, load);
            return Some(editor.node(node.op(), node.ty(), &[value], Flags::empty()));
        };
        let other = editor.operand(id, 1);
        editor[other].constant()?;
        let extension = if condition >= Condition::Slt { Op::SExt } else { Op::ZExt };
        let [a, b] = [load, other].map(|value| editor.cast(extension, wide, value));
        Some(editor.compare(condition, a, b))
    }

    /// A signed minimum or maximum of a loaded byte, which the hardware takes at 16 bits.
    pub(super) fn clamped_byte(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let operands = [editor.operand(id, 0), editor.operand(id, 1)];
        if editor[id].ty() != Type::I8 || operands.iter().all(|&operand| lone_load(editor, operand).is_none()) {
            return None;
        }
        let [a, b] = operands.map(|operand| editor.cast(Op::SExt, Type::I16, operand));
        let clamped = editor.binary(editor[id].op(), a, b, Flags::empty());
        Some(editor.cast(Op::Trunc, Type::I8, clamped))
    }

    /// An `and` that clears what a load extended.
    pub(super) fn masked_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let load = editor.operand(id, 0);
        let access = lone_load(editor, load).filter(|access| access.extension != Extension::None)?;
        let clears = editor[editor.operand(id, 1)].constant()? == low_mask(access.ty.bits());
        clears.then(|| self.extend(editor, load, id, Access { extension: Extension::Zero, ..access }, editor[id].ty()))
    }

    /// A load of the dwords of `load` that hold the bits from `start` up to `end`, and the first bit of those.
    fn needed_dwords(
        &mut self,
        editor: &mut Editor<'_>,
        value: NodeId,
        user: NodeId,
        start: u32,
        end: u32,
    ) -> Option<(NodeId, u32)> {
        let load = behind_bitcast(editor, value);
        let access =
            lone_load(editor, load).filter(|access| access.is_simple() && access.extension == Extension::None)?;
        let (start, end) = (start - start % 32, end.next_multiple_of(32));
        if editor.use_count(value) != 1
            || end > access.ty.bits()
            || end - start >= access.ty.bits().min(u16::MAX.into())
        {
            return None;
        }
        // The new address and the new load have been passed by, and may need legalising.
        self.reached_back = true;
        let narrow = self.at_load(editor, load, user, |editor, address| {
            load_piece(editor, address, &access, bits_type(end - start), start / 8)
        });
        Some((narrow, start))
    }

    /// A `Slice` or `Trunc` of a load.
    pub(super) fn narrow_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let (ty, value) = (editor[id].ty(), editor.operand(id, 0));
        let start = match editor[id].op() {
            Op::Slice => editor[id].first_bit(),
            _ => ty.is_int().then_some(0)?,
        };
        let (narrow, first) = self.needed_dwords(editor, value, id, start, start + ty.bits())?;
        Some(editor.slice(ty, narrow, start - first))
    }

    /// A shift or a mask that uses one half of a 64-bit load.
    pub(super) fn half_of_load(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let op = editor[id].op();
        let (value, constant) = with_constant(editor, id, op).filter(|_| editor[id].ty() == Type::I64)?;
        let (start, constant) = match op {
            Op::And => (0, u32::try_from(constant).ok()?.into()),
            _ => (32, (32..64).contains(&constant).then(|| constant - 32)?),
        };
        let (half, _) = self.needed_dwords(editor, value, id, start, start + 32)?;
        let half = editor.with_constant(op, half, constant, Flags::empty());
        Some(editor.cast(if op == Op::AShr { Op::SExt } else { Op::ZExt }, Type::I64, half))
    }

    pub(super) fn truncating_store(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let access = *editor
            .access(id)
            .filter(|access| !access.is_atomic() && (access.ty == Type::I8 || access.ty == Type::I16))?;
        let value = editor.operand(id, 0);
        let wide = match local_op(editor, value)? {
            Op::Trunc if editor.use_count(value) == 1 || access.ty == Type::I8 => match editor.operand(value, 0) {
                source if editor[source].ty().bits() > 32 && editor[value].ty() != Type::I32 => {
                    editor.cast(Op::Trunc, Type::I32, source)
                }
                source => matches!(editor[source].ty(), Type::I16 | Type::I32).then_some(source)?,
            },
            // The store drops the bits in which the two shifts differ.
            Op::AShr if editor[value].ty() == Type::I32 => {
                let (source, _) = with_constant(editor, value, Op::AShr).filter(|&(_, shift)| shift == 16)?;
                editor.with_constant(Op::LShr, source, 16, Flags::empty())
            }
            _ => return None,
        };
        (access.align >= access.bytes() || !self.is_legalising())
            .then(|| editor.memory(Op::Store, Type::VOID, &[wide, editor.operand(id, 1)], access))
    }

    pub(super) fn select_of_loads(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let [condition, a, b] = [0, 1, 2].map(|index| editor.operand(id, index));
        let (first, second) = (lone_load(editor, a)?, lone_load(editor, b)?);
        let (p, q) = (editor.operand(a, 0), editor.operand(b, 0));
        let alike =
            first.is_simple() && second.is_simple() && (first.ty, first.extension) == (second.ty, second.extension);
        // A poison condition would give a poison address, which is worse than a poison value.
        let is_plain = editor[condition].ty() == Type::I1
            && editor[p].ty() == editor[q].ty()
            && first.space == flatsel_dag::AddressSpace::FLAT;
        if !alike
            || !is_plain
            || self.is_legalising()
            || !is_unchanged_until(editor, a, id)
            || !is_unchanged_until(editor, b, id)
        {
            return None;
        }
        let condition = editor.node(Op::Freeze, Type::I1, &[condition], Flags::empty());
        let address = editor.select(condition, p, q);
        let hints = first.hints & second.hints & (Hints::NONTEMPORAL | Hints::INVARIANT)
            | (first.hints | second.hints) & Hints::VECTOR;
        Some(editor.memory(
            Op::Load,
            editor[id].ty(),
            &[address],
            Access { align: first.align.min(second.align), hints, ..first },
        ))
    }

    /// An `or` of shifted loads that together are the little-endian value of neighbouring bytes.
    pub(super) fn join_loads(&mut self, editor: &mut Editor<'_>, id: NodeId) -> Option<NodeId> {
        let ty = editor[id].ty();
        if self.is_legalising() || !matches!(ty, Type::I16 | Type::I32 | Type::I64) {
            return None;
        }
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_slice(&[editor.operand(id, 0), editor.operand(id, 1)]);
        let mut loads: SmallVec<[(i64, NodeId, Access); 8]> = SmallVec::new();
        while let Some(term) = pending.pop() {
            if editor.use_count(term) != 1 || pending.len() + loads.len() >= 8 {
                return None;
            }
            if local_op(editor, term)? == Op::Or {
                pending.extend([editor.operand(term, 0), editor.operand(term, 1)]);
                continue;
            }
            let (mut load, shift) = with_constant(editor, term, Op::Shl).unwrap_or((term, 0));
            if local_op(editor, load)? == Op::ZExt && editor.use_count(load) == 1 {
                load = editor.operand(load, 0);
            }
            let access = lone_load(editor, load)
                .filter(|access| access.is_simple() && matches!(access.extension, Extension::None | Extension::Zero))?;
            loads.push((shift, load, access));
        }
        loads.sort_unstable_by_key(|&(shift, _, _)| shift);
        let (_, lowest, access) = loads[0];
        let (base, start) = base_and_offset(editor, editor.operand(lowest, 0));
        let mut bits = 0;
        for &(shift, load, piece) in &loads {
            let in_place = shift == bits
                && base_and_offset(editor, editor.operand(load, 0)) == (base, start.wrapping_add(bits / 8));
            if !in_place
                || !piece.ty.bits().is_multiple_of(8)
                || piece.hints != access.hints
                || !is_unchanged_until(editor, load, id)
            {
                return None;
            }
            bits += i64::from(piece.ty.bits());
        }
        let joined = Type::int(bits as u16);
        if !matches!(bits, 16 | 32 | 64)
            || bits > ty.bits().into()
            || !legalise::is_whole(self.target, editor, &access.piece(joined, 0))
        {
            return None;
        }
        let value = load_piece(editor, editor.operand(lowest, 0), &access, joined, 0);
        Some(editor.cast(Op::ZExt, ty, value))
    }
}
