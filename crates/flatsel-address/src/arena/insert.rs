//! Adds expressions to the arena: folded, shared by CSE, and hoisted out of the loops that they do not depend on.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Flags, Folded, KnownBits, NodeId, Op, Operation, Type, low_mask};

use super::{Arena, Expr, Hazards, InsertionPoint, NewExpr, Operands};

/// How many loops an expression is hoisted out of.
const HOISTED_LOOPS: usize = 8;
/// How many users of a value, and how many earlier expressions, are searched for a duplicate.
const DUPLICATES_TRIED: usize = 16;

/// What duplicates have in common.
pub(super) type CseKey = (Op, Type, Flags, Operands);

impl Arena<'_> {
    pub(super) fn find_insertion_points(&mut self) {
        for &block in self.cfg.order() {
            let mut point = self.end_of(block);
            for id in std::iter::successors(Some(point.0), |&id| self.function.previous_node(id)) {
                self.exprs.all[id.index()].point = point;
                if self.is_fixed(id) {
                    point = InsertionPoint(id);
                }
            }
        }
    }

    fn is_fixed(&self, id: NodeId) -> bool {
        !self[id].op.is_pure() && self[id].op != Op::Phi
    }

    /// The first point of the function.
    pub fn start(&self) -> InsertionPoint {
        let first = self.function.first_node(self.function.entry()).expect("a finished block has a terminator");
        if self.is_fixed(first) { InsertionPoint(first) } else { self[first].point }
    }

    pub fn end_of(&self, block: BlockId) -> InsertionPoint {
        InsertionPoint(self.function.terminator(block).expect("a finished function's blocks have terminators"))
    }

    /// Whether control always passes the point `a` before it gets to `b`, or they are one point.
    pub fn dominates(&self, a: InsertionPoint, b: InsertionPoint) -> bool {
        let (from, to) = (self.block_of(a.0), self.block_of(b.0));
        if from == to { !self.function.precedes(b.0, a.0) } else { self.cfg.dominates(from, to) }
    }

    /// Whether a value is defined on every path to a point.
    pub fn is_defined_at(&self, id: NodeId, point: InsertionPoint) -> bool {
        self[id].block.is_none() || self.dominates(self[id].point, point)
    }

    /// Whether a value is defined at a point, and all lanes there have it from one iteration.
    pub fn is_available(&self, id: NodeId, point: InsertionPoint) -> bool {
        self.is_defined_at(id, point) && !self.is_temporally_divergent(id, self.block_of(point.0))
    }

    /// The first point that has some values, unless that is in a loop which `user` is outside of.
    pub fn earliest_point(&self, values: impl IntoIterator<Item = NodeId>, user: InsertionPoint) -> InsertionPoint {
        let points = values.into_iter().filter(|&id| self[id].block.is_some()).map(|id| self[id].point);
        let latest = points.reduce(|a, b| if self.dominates(a, b) { b } else { a });
        let is_usable = |point: &InsertionPoint| {
            let around = self.cfg.innermost_loop(self.block_of(point.0));
            around.is_none_or(|it| self.cfg.loop_contains(it, self.block_of(user.0))) && self.dominates(*point, user)
        };
        latest.filter(is_usable).unwrap_or(user)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> NodeId {
        let mask = low_mask(ty.bits());
        self.floating(Op::Constant, ty, KnownBits { zeros: !bits & mask, ones: bits & mask })
    }

    pub fn poison(&mut self, ty: Type) -> NodeId {
        self.floating(Op::Poison, ty, KnownBits::default())
    }

    fn floating(&mut self, op: Op, ty: Type, known: KnownBits) -> NodeId {
        let next = NodeId::new(self.len());
        let id = *self.constants.entry((op, ty, known.ones)).or_insert(next);
        if id == next {
            let hazards = if op == Op::Poison { Hazards::POISON } else { Hazards::empty() };
            self.push(Expr { known, hazards, ..Expr::new(op, ty, InsertionPoint(id)) }, NewExpr::default());
        }
        id
    }

    /// An expression that is available at a point: an earlier one, or a new one outside the loops that it does not
    /// depend on. It has no flags, so it may be computed where it is not used.
    pub fn make(&mut self, op: Op, ty: Type, operands: &[NodeId], mut point: InsertionPoint) -> NodeId {
        if let Some(folded) = self.fold(op, ty, operands) {
            return folded;
        }
        let key = self.cse_key(op, ty, Flags::empty(), operands);
        // Guards speak of the source's own truncations and elements, so those must not be made a second time.
        let is_shared =
            |id: NodeId| !self.is_source(id) || self[id].is_divergent && matches!(op, Op::Trunc | Op::ExtractElement);
        if let Some(known) = self.duplicates(&key).find(|&id| is_shared(id) && self.is_available(id, point)) {
            return known;
        }
        // A truncation goes beside its value, so that the high half need not stay alive, or even be computed.
        let block = self.block_of(point.0);
        if let (Op::Trunc, &[value]) = (op, operands)
            && self[value].is_divergent
            && self[value].block.is_some_and(|it| it != block)
            && !self.is_temporally_divergent(value, block)
        {
            point = self[value].point;
        }
        self.insert(key, self.hoisted(operands, point))
    }

    /// An expression in the very block of a point, where selection can fold it into an access.
    pub fn make_here(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags, point: InsertionPoint) -> NodeId {
        let key = self.cse_key(op, ty, flags, operands);
        self.insert(key, point)
    }

    /// A uniform value as `readfirstlane` gives it to `user`: by a new expression at `point`, unless one will do.
    pub fn first_lane(&mut self, value: NodeId, point: InsertionPoint, user: InsertionPoint) -> NodeId {
        let key = self.cse_key(Op::ReadFirstLane, self[value].ty, Flags::empty(), &[value]);
        let known = self.duplicates(&key).find(|&id| !self.is_source(id) && self.is_available(id, user));
        known.unwrap_or_else(|| self.insert(key, point))
    }

    /// The constant or the operand that an operation comes to, if it needs no expression.
    pub fn fold(&mut self, op: Op, ty: Type, operands: &[NodeId]) -> Option<NodeId> {
        let folded = match *operands {
            [value] => Folded::cast(op, ty, self[value].ty, self[value].constant()),
            [a, b] => Folded::binary(op, ty, self[a].constant(), self[b].constant()?),
            _ => None,
        };
        Some(match folded? {
            Folded::FirstOperand => operands[0],
            Folded::Constant(bits) => self.constant(ty, bits),
        })
    }

    /// A phi with the edges of another, to be filled by [`set_incoming`](Self::set_incoming).
    pub fn add_phi(&mut self, beside: NodeId, ty: Type, is_divergent: bool) -> NodeId {
        let Expr { block, point, .. } = self[beside];
        let expr = Expr { block, is_divergent, is_in_vgprs: is_divergent, ..Expr::new(Op::Phi, ty, point) };
        self.push(expr, NewExpr { beside: Some(self.source_phi(beside)), ..NewExpr::default() })
    }

    pub fn set_incoming(&mut self, phi: NodeId, value: impl Fn(BlockId) -> NodeId) {
        let operands: Operands = self.incoming(phi).iter().map(|&from| value(from)).collect();
        self.count_uses(&operands);
        self.exprs.new[phi.index() - self.function.node_count()].operands = operands;
        self.inherit(phi);
    }

    /// The end of the block above the outermost loop around `point` that defines none of some values.
    pub fn hoisted(&self, operands: &[NodeId], point: InsertionPoint) -> InsertionPoint {
        let (cfg, block) = (self.cfg, self.block_of(point.0));
        let is_inside = |id, operand: &NodeId| self[*operand].block.is_some_and(|it| cfg.loop_contains(id, it));
        let loops = cfg.loops_around(block).take(HOISTED_LOOPS);
        if let Some(outermost) = loops.take_while(|&id| !operands.iter().any(|it| is_inside(id, it))).last()
            && let Some(above) = cfg.immediate_dominator(cfg.header(outermost))
            && !self.leaves_divergent_loop(above, block)
            && cfg.loop_depth(above) < cfg.loop_depth(cfg.header(outermost))
        {
            return self.end_of(above);
        }
        point
    }

    /// The arena has its own copy of each constant, so that equal ones are one operand.
    fn cse_key(&mut self, op: Op, ty: Type, flags: Flags, operands: &[NodeId]) -> CseKey {
        let canonical = |&id: &NodeId| match self[id].constant() {
            Some(bits) if self.is_source(id) => self.constant(self[id].ty, bits),
            _ => id,
        };
        (op, ty, flags, operands.iter().map(canonical).collect())
    }

    /// The expressions with a key, wherever they stand: the arena's, latest first, and then the source's.
    fn duplicates<'a>(&'a self, key: &'a CseKey) -> impl Iterator<Item = NodeId> + 'a {
        let (op, ty, flags, operands) = key;
        let earlier = |&id: &NodeId| self.new_expr(id)?.previous_duplicate;
        let new = std::iter::successors(self.latest_duplicates.get(key).copied(), earlier);
        let variables = || operands.iter().copied().filter(|&id| self[id].op != Op::Constant);
        let rarest = variables().min_by_key(|&id| self[id].uses).filter(|_| variables().all(|id| self.is_source(id)));
        let is_same = move |(&a, &b): (&NodeId, &NodeId)| {
            a == b || self[a].ty == self[b].ty && self[a].constant().is_some_and(|it| self[b].constant() == Some(it))
        };
        // The reader gives a payload to instructions with flags that the DAG does not keep, so that none is reused.
        let is_duplicate = move |&id: &NodeId| {
            (self[id].op, self[id].ty, self[id].flags) == (*op, *ty, *flags)
                && self.function[id].payload() == flatsel_dag::Payload::None
                && self.operands(id).iter().zip(operands).all(is_same)
        };
        let source = rarest.into_iter().flat_map(|id| self.users(id)).copied().take(DUPLICATES_TRIED);
        new.take(DUPLICATES_TRIED).chain(source.filter(is_duplicate))
    }

    fn insert(&mut self, key: CseKey, point: InsertionPoint) -> NodeId {
        let block = self[point.0].block;
        let duplicate = self.duplicates(&key).find(|&id| key.0.is_pure() && self[id].block == block);
        if let Some(id) = duplicate {
            // A later duplicate has the operands that are wanted here, so it can move up.
            if !self.is_defined_at(id, point) {
                self.exprs.all[id.index()].point = point;
            }
            return id;
        }
        let (op, ty, flags, ref operands) = key;
        let known = match operands.first().filter(|_| ty.is_word()) {
            Some(&first) => {
                let constant = operands.get(1).and_then(|&it| self[it].constant());
                let operation = Operation { op, flags, bits: ty.bits(), operand_bits: self[first].ty.bits(), constant };
                KnownBits::of_operation(operation, |index| self[operands[index]].known)
            }
            None => KnownBits::default(),
        };
        let is_divergent = op != Op::ReadFirstLane && operands.iter().any(|&it| self[it].is_divergent);
        let operands = operands.clone();
        self.count_uses(&operands);
        let previous_duplicate = self.latest_duplicates.insert(key, NodeId::new(self.len()));
        let expr = Expr { flags, known, block, is_divergent, ..Expr::new(op, ty, point) };
        let id = self.push(expr, NewExpr { operands, beside: None, previous_duplicate });
        self.inherit(id);
        id
    }

    fn count_uses(&mut self, operands: &[NodeId]) {
        for &operand in operands {
            self.exprs.all[operand.index()].uses += u32::from(!self.is_source(operand));
        }
    }

    fn push(&mut self, expr: Expr, new: NewExpr) -> NodeId {
        self.exprs.all.push(expr);
        self.exprs.new.push(new);
        NodeId::new(self.len() - 1)
    }
}

impl Expr {
    /// A uniform expression in no block, of which nothing is known.
    fn new(op: Op, ty: Type, point: InsertionPoint) -> Self {
        Self {
            op,
            flags: Flags::empty(),
            ty,
            known: KnownBits::default(),
            block: None,
            point,
            uses: 0,
            is_divergent: false,
            is_in_vgprs: false,
            hazards: Hazards::empty(),
        }
    }
}
