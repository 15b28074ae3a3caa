//! Replacing, moving and removing nodes, and the sweep that offers each one to a rewrite.

use smallvec::SmallVec;

use crate::node::SLOTS;
use crate::{Editor, Flags, KnownBits, NodeId, Op};

impl Editor<'_> {
    /// Changes one operand. The old one goes if this was its last use.
    pub fn set_operand(&mut self, id: NodeId, index: usize, value: NodeId) {
        let (old, value) = (self.operand(id, index), self.resolve(value));
        self.function.nodes[value].uses += 1;
        self.function.write_operand(id, index, value);
        self.function.nodes[old].uses -= 1;
        self.refresh_facts(id);
        self.remove_if_dead(old);
    }

    /// Makes every use of `old` a use of `new`, which must not depend on `old`, and removes `old`.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        let new = self.resolve(new);
        if old == new {
            return;
        }
        let new = if self[old].divergent && self.use_count(old) > 0 { self.per_lane(new) } else { new };
        let uses = std::mem::take(&mut self.function.nodes[old].uses);
        self.function.nodes[new].uses += uses;
        self.function.stale_operands += u64::from(uses);
        // The replacement may be among the operands that go with `old`, and even unused it must outlive them.
        self.function.nodes[new].uses += 1;
        self.remove(old);
        self.function.nodes[new].uses -= 1;
        let alias = &mut self.function.nodes[old];
        alias.op = Op::Alias;
        alias.slots[0] = new;
        self.function.has_aliases = true;
    }

    fn is_in_cycle(&self, id: NodeId) -> bool {
        self[id]
            .block()
            .is_some_and(|defining| self.cfg().is_irreducible() || self.cfg().innermost_loop(defining).is_some())
    }

    /// A value that may stand for a divergent one. After a loop, a uniform value from inside it would be that of the
    /// last lane to leave, so each lane gets a copy. A function that is not finished gets its copies when it is.
    fn per_lane(&mut self, value: NodeId) -> NodeId {
        if self[value].divergent || !self.is_finished() || !self.is_in_cycle(value) {
            return value;
        }
        let cursor = (self.block, self.before);
        self.goto_after(value);
        let copy = self.node(Op::LaneCopy, self[value].ty, &[value], Flags::empty());
        (self.block, self.before) = cursor;
        copy
    }

    /// Removes a node that has no uses, and the nodes that only it kept alive.
    pub fn remove(&mut self, id: NodeId) {
        let mut dead: SmallVec<[NodeId; 8]> = SmallVec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            self.detach(id);
            for index in 0..self.operands(id).len() {
                let operand = self.operand(id, index);
                self.function.nodes[operand].uses -= 1;
                if self.is_dead(operand) {
                    dead.push(operand);
                }
            }
            let node = &mut self.function.nodes[id];
            (node.count, node.slots) = (0, [id; SLOTS]);
            next = dead.pop();
        }
    }

    /// Moves a node of the cursor's block to the cursor. The caller knows that the move is safe.
    pub fn move_to_cursor(&mut self, id: NodeId) {
        self.detach(id);
        self.function.insert(id, self.block, self.before);
    }

    /// Offers each live node to `visit`, definitions first, with the cursor before it. Dead nodes go.
    ///
    /// `visit` returns whether it changed anything. If so, the nodes that it put at the cursor are offered next,
    /// and then the node itself again if it is still there. Control flow must stay as it is.
    #[inline]
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Self, NodeId) -> bool) {
        for rank in 0..self.cfg().order().len() {
            let block = self.cfg().order()[rank];
            self.visited = None;
            let mut next = self.first_node(block);
            while let Some(id) = next {
                if !self.remove_if_dead(id) {
                    (self.block, self.before, self.origin) = (block, Some(id), self.origin_id(id));
                    let is_merged = self.stale_operands > 0
                        && self.function.resolve_operands_of(id)
                        && self.merge_with_duplicate(id);
                    if !is_merged && !visit(self, id) && self[id].block.is_some() {
                        (self.visited, next) = (Some(id), self.next_node(id));
                        continue;
                    }
                }
                next = self.visited.map_or_else(|| self.first_node(block), |last| self.next_node(last));
            }
        }
        self.visited = None;
    }

    /// Removes every node that has neither uses nor effects.
    pub fn remove_dead_nodes(&mut self) {
        for id in self.nodes.keys().rev() {
            self.remove_if_dead(id);
        }
    }

    #[inline(always)]
    fn is_dead(&self, id: NodeId) -> bool {
        self.use_count(id) == 0 && self[id].block.is_some() && !self.has_effects(id)
    }

    #[inline(always)]
    fn remove_if_dead(&mut self, id: NodeId) -> bool {
        let dead = self.is_dead(id);
        if dead {
            self.remove(id);
        }
        dead
    }

    /// Takes a node out of its block, keeping the cursor and the rewrite's place valid.
    fn detach(&mut self, id: NodeId) {
        if self.before == Some(id) {
            self.before = self.next_node(id);
        }
        if self.visited == Some(id) {
            self.visited = self.previous_node(id);
        }
        self.function.unlink(id);
    }

    /// After its operands changed, a node may know more, or have become the duplicate of another.
    fn merge_with_duplicate(&mut self, id: NodeId) -> bool {
        self.refresh_facts(id);
        if !self[id].op.is_pure() {
            return false;
        }
        let (node, operands) = (self[id], SmallVec::<[NodeId; 4]>::from_slice(self.operands(id)));
        let Some(duplicate) = self.function.find_duplicate(&node, id, &operands) else { return false };
        self.make_available(duplicate);
        self.replace(id, duplicate);
        true
    }

    pub(crate) fn refresh_facts(&mut self, id: NodeId) {
        if self.is_finished() && !matches!(self[id].op, Op::Phi | Op::Argument) {
            self.update_facts(id);
        }
    }

    #[inline(never)]
    pub(crate) fn update_facts(&mut self, id: NodeId) {
        if self.stale_operands > 0 {
            self.function.resolve_operands_of(id);
        }
        // A use after its loop relies on each lane having a value of its own.
        let divergent = self.data_divergence(&self[id]) || self[id].divergent && self.is_in_cycle(id);
        let known = KnownBits::of(self, id, None);
        let node = &mut self.function.nodes[id];
        (node.divergent, node.known) = (divergent, known);
    }

    /// A duplicate at or after the cursor has the operands that are wanted here, so it can move up.
    pub(crate) fn make_available(&mut self, duplicate: NodeId) {
        if self.before.is_some_and(|next| !self.precedes(duplicate, next)) {
            self.move_to_cursor(duplicate);
        }
    }
}
