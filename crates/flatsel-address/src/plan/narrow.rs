//! Redoes an address's arithmetic in 32 bits, step for step, as an offset from its root.
//!
//! The low half of a sum or a product depends only on the low halves of its operands, so this needs no range. A
//! pointer's induction variable becomes a 32-bit one, which arrays with the same start and step then share.

use flatsel_dag::{BlockId, NodeId, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::arena::{Arena, InsertionPoint, PhiInputs};
use crate::ranges::Sign;

/// How far the operands of an address are followed.
const DEPTH: u32 = 32;

#[derive(Default)]
pub(super) struct Narrower {
    /// For a pointer, its offset from its root. For an integer, its low half.
    known: FxHashMap<NodeId, NodeId>,
    /// The induction variables, by loop header, start and step.
    inductions: FxHashMap<(BlockId, NodeId, NodeId), NodeId>,
}

impl Narrower {
    /// The low 32 bits of `address - root`, if every step from the root can be redone.
    pub fn offset(
        &mut self,
        arena: &mut Arena<'_>,
        address: NodeId,
        root: NodeId,
        user: InsertionPoint,
    ) -> Option<NodeId> {
        if !self.can_follow(arena, address, root, arena.block_of(user.0)) {
            return None;
        }
        let offset = self.low_half(arena, address, Some(root), u32::MAX);
        arena[offset].is_divergent.then_some(offset)
    }

    /// Whether only offsets, selects and phis lie between a pointer and its root, and no lane leaves a loop there.
    fn can_follow(&self, arena: &Arena<'_>, address: NodeId, root: NodeId, user: BlockId) -> bool {
        let (mut seen, mut pending) =
            (SmallVec::<[NodeId; 16]>::new(), SmallVec::<[_; 8]>::from_slice(&[(address, user)]));
        while let Some((id, user)) = pending.pop() {
            if arena.is_temporally_divergent(id, user) || seen.len() > DEPTH as usize {
                return false;
            }
            if id == root || self.known.contains_key(&id) || seen.contains(&id) {
                continue;
            }
            seen.push(id);
            let (operands, block) = (arena.operands(id), arena.block_of(id));
            match arena[id].op {
                Op::Poison => {}
                Op::PtrAdd => pending.push((operands[0], block)),
                Op::Select => pending.extend(operands[1..].iter().map(|&it| (it, block))),
                Op::Phi if is_plain_phi(arena, id) => pending.extend(operands.iter().map(|&it| (it, block))),
                _ => return false,
            }
        }
        true
    }

    /// The low half of a value, less that of `root` if it is a pointer. It stands where the value does.
    fn low_half(&mut self, arena: &mut Arena<'_>, id: NodeId, root: Option<NodeId>, depth: u32) -> NodeId {
        if Some(id) == root {
            return arena.constant(Type::I32, 0);
        }
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let (expr, block) = (arena[id], arena.block_of(id));
        let point = if expr.block.is_some() { expr.point } else { arena.start() };
        let operands = SmallVec::<[NodeId; 3]>::from_slice(arena.operands(id));
        let is_open = depth > 0 && operands.iter().all(|&it| !arena.is_temporally_divergent(it, block));
        let integer = |this: &mut Self, arena: &mut Arena<'_>, id| {
            this.low_half(arena, id, None, depth.min(DEPTH).saturating_sub(1))
        };
        let has_small_amount = operands.get(1).and_then(|&it| arena[it].constant()).is_some_and(|amount| amount < 32);
        let low = match (expr.op, &operands[..]) {
            (Op::Poison, _) => arena.poison(Type::I32),
            (Op::PtrAdd, &[pointer, offset]) => {
                let (pointer, offset) = (self.low_half(arena, pointer, root, depth), integer(self, arena, offset));
                arena.add(pointer, offset, point)
            }
            (Op::Select, &[condition, a, b]) if root.is_some() => {
                let arms = [a, b].map(|arm| self.low_half(arena, arm, root, depth));
                arena.make(Op::Select, Type::I32, &[condition, arms[0], arms[1]], point)
            }
            (Op::Phi, _) if root.is_some() || is_open && expr.is_divergent && is_plain_phi(arena, id) => {
                self.phi(arena, id, root, if root.is_some() { depth } else { depth - 1 })
            }
            (op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl), &[a, b])
                if is_open && (op != Op::Shl || has_small_amount) =>
            {
                let operands = [integer(self, arena, a), integer(self, arena, b)];
                arena.make(op, Type::I32, &operands, point)
            }
            _ => arena.resized(id, Sign::Unsigned, 32, point),
        };
        self.known.insert(id, low);
        low
    }

    fn phi(&mut self, arena: &mut Arena<'_>, phi: NodeId, root: Option<NodeId>, depth: u32) -> NodeId {
        let header = arena.block_of(phi);
        let key = invariant_step(arena, phi).map(|(start, step)| {
            (header, self.low_half(arena, start, root, depth), self.low_half(arena, step, None, depth.min(DEPTH)))
        });
        // An enclosing loop's phi may have led back to this one.
        if let Some(&known) = self.known.get(&phi).or_else(|| self.inductions.get(&key?)) {
            return known;
        }
        let narrow = arena.add_phi(phi, Type::I32, arena[phi].is_divergent);
        self.known.insert(phi, narrow);
        self.inductions.extend(key.map(|key| (key, narrow)));
        let mut inputs: PhiInputs =
            arena.incoming(phi).iter().copied().zip(arena.operands(phi).iter().copied()).collect();
        for (_, input) in &mut inputs {
            *input = self.low_half(arena, *input, root, depth);
        }
        arena.set_incoming(narrow, |from| inputs.iter().find(|input| input.0 == from).map_or(narrow, |input| input.1));
        narrow
    }
}

/// Whether a phi has few inputs, no `undef` among them, and copies nothing out of a divergent loop.
fn is_plain_phi(arena: &Arena<'_>, phi: NodeId) -> bool {
    let block = arena.block_of(phi);
    let is_plain = |&(from, input): &(BlockId, NodeId)| {
        !arena.leaves_divergent_loop(from, block) && !arena.is_temporally_divergent(input, from)
    };
    let is_defined = !arena[phi].may_be_undef() && (arena[phi].is_divergent || arena[phi].is_uniform());
    is_defined
        && !arena.cfg.is_irreducible()
        && arena.defined_inputs(phi).is_some_and(|inputs| inputs.iter().all(is_plain))
}

/// The start and the step of a loop's phi that only ever adds one value from outside the loop.
fn invariant_step(arena: &Arena<'_>, phi: NodeId) -> Option<(NodeId, NodeId)> {
    let (header, &[a, b]) = (arena.block_of(phi), arena.operands(phi)) else { return None };
    let is_forward = |index: usize| arena.cfg.is_forward(arena.incoming(phi)[index], header);
    let (start, next) = match (is_forward(0), is_forward(1)) {
        (true, false) => (a, b),
        (false, true) => (b, a),
        _ => return None,
    };
    let (Op::Add | Op::PtrAdd, &[previous, step]) = (arena[next].op, arena.operands(next)) else { return None };
    let is_invariant = arena[step].block.is_none_or(|block| block != header && arena.cfg.dominates(block, header));
    (previous == phi && is_invariant).then_some((start, step))
}
