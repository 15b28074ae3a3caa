//! Forms back to nodes. What is built here and not used in the end is swept away.

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Flags, Function, NodeId, Op, Type, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Optimiser;
use crate::form::{Sum, Term};
use crate::guards::Place;
use crate::interval::{Interval, Sign};

/// How many loops a node is lifted out of.
const HOISTED_LOOPS: usize = 8;
/// How far a 64-bit computation is redone in 32 bits.
const NARROWING_DEPTH: u32 = 4;

/// How far a uniform computation is redone in scalar registers.
const LIFTING_DEPTH: u32 = 6;

/// The node before which a value is needed.
#[derive(Clone, Copy)]
pub(crate) struct Site(pub NodeId);

/// What identifies a pure node.
pub(crate) type Recipe = (Op, Type, SmallVec<[NodeId; 3]>);

/// The source's nodes that must not be made a second time, because guards speak of them.
pub(crate) fn reusable_nodes(function: &Function) -> FxHashMap<Recipe, NodeId> {
    let is_reusable = |&id: &NodeId| {
        function[id].is_divergent()
            && matches!(function[id].op(), Op::Trunc | Op::ExtractElement)
            && function[id].flags().is_empty()
    };
    let mut nodes = FxHashMap::default();
    for id in function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)).filter(is_reusable) {
        nodes.entry((function[id].op(), function[id].ty(), SmallVec::from_slice(function.operands(id)))).or_insert(id);
    }
    nodes
}

impl Optimiser<'_> {
    /// The block of a node that has one.
    pub(crate) fn home(&self, id: NodeId) -> BlockId {
        self.dag[id].block().unwrap_or(self.dag.entry())
    }

    /// The latest site whose values a node's users can use.
    pub(crate) fn site_before(&self, id: NodeId) -> Site {
        let mut later = std::iter::successors(Some(id), |&id| self.dag.next_node(id));
        Site(later.find(|&id| self.dag[id].op() != Op::Phi).unwrap_or(id))
    }

    pub(crate) fn site_at_end(&self, block: BlockId) -> Site {
        Site(self.dag.terminator(block).expect("a finished function's blocks have terminators"))
    }

    /// The first site that has the terms of some sums, unless that is in a loop which `user` is outside of.
    pub(crate) fn earliest_site(&self, sums: &[&Sum], user: NodeId) -> Site {
        let placed =
            sums.iter().flat_map(|sum| &sum.0).map(|term| term.node).filter(|&id| self.dag[id].block().is_some());
        let latest = placed.reduce(|a, b| if self.comes_before(a, b) { b } else { a });
        let is_around = |&id: &NodeId| {
            self.cfg.innermost_loop(self.home(id)).is_none_or(|around| self.cfg.loop_contains(around, self.home(user)))
        };
        let site = latest.filter(is_around).map(|id| self.site_after(id));
        site.filter(|site| self.comes_before(site.0, user)).unwrap_or(Site(user))
    }

    /// A site soon after a node. It is no pure node, since building its twin there would leave it behind its users.
    fn site_after(&self, id: NodeId) -> Site {
        let is_fixed = |&id: &NodeId| {
            id.index() < self.source_nodes && !self.dag[id].op().is_pure() && self.dag[id].op() != Op::Phi
        };
        let of_block = |block| self.dag.block_nodes(block).filter(is_fixed).collect();
        let fixed = &self.fixed_nodes.get_or_init(|| self.dag.blocks().map(of_block).collect())[self.home(id).index()];
        Site(fixed[fixed.partition_point(|&it| !self.dag.precedes(id, it))])
    }

    /// Whether control always passes `a` before it gets to `b`.
    pub(crate) fn comes_before(&self, a: NodeId, b: NodeId) -> bool {
        let (from, to) = (self.home(a), self.home(b));
        if from == to { self.dag.precedes(a, b) } else { self.cfg.dominates(from, to) }
    }

    /// A node exactly at a site.
    pub(crate) fn make_here(&mut self, op: Op, ty: Type, operands: &[NodeId], flags: Flags, site: Site) -> NodeId {
        self.dag.goto_before(site.0);
        let id = self.dag.node(op, ty, operands, flags, 0);
        self.registers.note(&self.dag, id);
        self.definedness.note(&self.dag, id);
        id
    }

    /// A node that is available at a site: one that was made earlier, or a new one outside the loops that it does
    /// not depend on. It has no flags, so it may be computed where it is not used.
    pub(crate) fn make(&mut self, op: Op, ty: Type, operands: &[NodeId], mut site: Site) -> NodeId {
        let folded = match *operands {
            [value] => self.dag.fold_cast(op, ty, value),
            [a, b] => self.dag.fold_binary(op, a, b),
            _ => None,
        };
        if let Some(value) = folded {
            return value;
        }
        let recipe = (op, ty, SmallVec::from_slice(operands));
        if let Some(&known) = self.made.get(&recipe)
            && self.comes_before(known, site.0)
            && !self.escapes(known, self.home(site.0))
        {
            return known;
        }
        // A truncation goes beside its value, so that the high half need not stay alive, or even be computed.
        if let (Op::Trunc, &[value]) = (op, operands)
            && self.dag[value].is_divergent()
            && self.dag[value].block().is_some_and(|block| block != self.home(site.0))
            && !self.escapes(value, self.home(site.0))
        {
            site = self.site_after(value);
        }
        let is_inside =
            |id, operand: &NodeId| self.dag[*operand].block().is_some_and(|it| self.cfg.loop_contains(id, it));
        let invariant = self.cfg.loops_around(self.home(site.0)).take(HOISTED_LOOPS);
        if let Some(outermost) = invariant.take_while(|&id| !operands.iter().any(|it| is_inside(id, it))).last()
            && let Some(above) = self.cfg.immediate_dominator(self.cfg.header(outermost))
            && !self.leaves_divergent_loop(above, self.home(site.0))
            && self.cfg.loop_depth(above) < self.cfg.loop_depth(self.cfg.header(outermost))
        {
            site = self.site_at_end(above);
        }
        let id = self.make_here(op, ty, operands, Flags::empty(), site);
        self.made.insert(recipe, id);
        id
    }

    pub(crate) fn with_constant(&mut self, op: Op, value: NodeId, constant: i64, site: Site) -> NodeId {
        let ty = self.dag[value].ty();
        let constant = self.dag.constant(ty.as_int(), constant as u64);
        self.make(op, ty, &[value, constant], site)
    }

    /// A sum of two integers, or of a pointer and an integer.
    pub(crate) fn add(&mut self, a: NodeId, b: NodeId, site: Site) -> NodeId {
        let swaps = self.dag[b].ty().is_pointer() || self.dag[a].ty().is_int() && self.dag[a].op() == Op::Constant;
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let ty = self.dag[a].ty();
        self.make(if ty.is_pointer() { Op::PtrAdd } else { Op::Add }, ty, &[a, b], site)
    }

    /// A term's value at another width, as an integer.
    pub(crate) fn resized(&mut self, id: NodeId, sign: Sign, bits: u32, site: Site, depth: u32) -> NodeId {
        let (node, ty) = (self.dag[id], Type::int(bits as u16));
        let value = self.make(Op::Bitcast, node.ty().as_int(), &[id], site);
        if node.ty().bits() <= bits {
            return self.make(if sign == Sign::Signed { Op::SExt } else { Op::ZExt }, ty, &[value], site);
        }
        let operands: SmallVec<[NodeId; 3]> = self.dag.operands(id).iter().copied().take(3).collect();
        let is_open = depth < NARROWING_DEPTH && operands.iter().all(|&it| !self.escapes(it, self.home(site.0)));
        let mut narrow = |operand: NodeId, sign| self.resized(operand, sign, bits, site, depth + 1);
        match (node.op(), &operands[..]) {
            _ if !is_open || node.ty().is_pointer() => {}
            (Op::ZExt, &[inner]) => return narrow(inner, Sign::Unsigned),
            (Op::SExt, &[inner]) => return narrow(inner, Sign::Signed),
            (Op::Mul | Op::And | Op::Add | Op::Sub | Op::Or | Op::Xor, &[a, b])
                if node.is_divergent() && (depth == 0 || node.op() == Op::Mul) =>
            {
                let operands = [narrow(a, sign), narrow(b, sign)];
                if self.use_count(id) <= 1 || node.op() != Op::Mul {
                    return self.make(node.op(), ty, &operands, site);
                }
            }
            (Op::Select, &[condition, a, b]) if node.is_divergent() => {
                let operands = [condition, narrow(a, sign), narrow(b, sign)];
                return self.make(Op::Select, ty, &operands, site);
            }
            _ => {}
        }
        self.make(Op::Trunc, ty, &[value], site)
    }

    /// The terms of a sum, with those that change least often first, so that their part is made outside loops.
    /// An unscaled term leads, because each later one can be scaled and added by one instruction.
    fn by_loop_depth(&self, sum: &Sum) -> SmallVec<[Term; 6]> {
        let mut terms = SmallVec::from_slice(&sum.0);
        terms.sort_by_key(|term: &Term| {
            (self.cfg.loop_depth(self.home(term.node)), term.coefficient < 0, term.coefficient != 1)
        });
        terms
    }

    /// A sum in `bits` bits. It is a pointer if one of its terms is a pointer of that width.
    pub(crate) fn build_sum(&mut self, sum: &Sum, constant: i64, bits: u32, site: Site) -> NodeId {
        let mut terms = self.by_loop_depth(sum);
        let is_base = |term: &Term| {
            term.coefficient == 1 && self.dag[term.node].ty().is_pointer() && self.dag[term.node].ty().bits() == bits
        };
        let mut total = terms.iter().position(is_base).map(|index| terms.remove(index).node);
        for term in terms {
            let value = self.resized(term.node, term.sign, bits, site, 0);
            let value = self.scaled(value, term.coefficient, None, site);
            total = Some(total.map_or(value, |total| self.add(total, value, site)));
        }
        let constant = self.dag.constant(Type::int(bits as u16), constant as u64);
        total.map_or(constant, |total| self.add(total, constant, site))
    }

    /// A scalar base for an access. Left to itself, selection would move each base that is made in vector registers
    /// out of them, so its terms are moved instead.
    pub(crate) fn build_base(&mut self, sum: &Sum, constant: i64, bits: u32, access: NodeId) -> NodeId {
        let mut lifted = Sum::default();
        sum.0
            .iter()
            .for_each(|term| lifted.add_term(Term { node: self.lifted(term.node, term.sign, access, 0), ..*term }));
        self.build_sum(&lifted, constant, bits, Site(access))
    }

    /// A uniform value in scalar registers, extended if it is narrower than one. Arithmetic on a single value from a
    /// vector register is redone after that value is moved, so that other bases share the move.
    fn lifted(&mut self, id: NodeId, sign: Sign, access: NodeId, depth: u32) -> NodeId {
        if !self.is_in_vector_registers(id) || !self.is_scalar(id) {
            return id;
        }
        let site = self.site_after(id);
        let (node, mut operands) = (self.dag[id], SmallVec::<[NodeId; 3]>::from_slice(self.dag.operands(id)));
        let is_arithmetic =
            matches!(node.op(), Op::PtrAdd | Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::ZExt | Op::SExt | Op::Bitcast);
        let mut in_vector = operands.iter_mut().filter(|it| self.is_in_vector_registers(**it));
        if let (Some(only), None) = (in_vector.next(), in_vector.next())
            && is_arithmetic
            && depth < LIFTING_DEPTH
            && (self.dag[*only].ty().is_word() && matches!(self.dag[*only].ty().bits(), 32 | 64))
        {
            *only = self.lifted(*only, sign, access, depth + 1);
            return self.make(node.op(), node.ty(), &operands, site);
        }
        let extension = if sign == Sign::Signed { Op::SExt } else { Op::ZExt };
        let value = match node.ty().bits() {
            32 | 64 => id,
            bits => self.make(extension, if bits < 32 { Type::I32 } else { Type::I64 }, &[id], site),
        };
        self.first_lane(value, site, access)
    }

    /// A uniform value as `readfirstlane` gives it to `user`: by a new node at a site, unless one will do.
    fn first_lane(&mut self, value: NodeId, site: Site, user: NodeId) -> NodeId {
        let recipe = (Op::ReadFirstLane, self.dag[value].ty(), SmallVec::from_slice(&[value]));
        let is_usable = |&known: &NodeId| self.comes_before(known, user) && !self.escapes(known, self.home(user));
        let known = self.made.get(&recipe).copied().filter(is_usable);
        let lifted = known.unwrap_or_else(|| self.make_here(recipe.0, recipe.1, &[value], Flags::empty(), site));
        self.made.insert(recipe, lifted);
        lifted
    }

    /// `value × factor`, by the cheapest instruction that the value's range allows.
    fn scaled(&mut self, value: NodeId, factor: i64, range: Option<Interval>, site: Site) -> NodeId {
        let ty = self.dag[value].ty();
        let factor = sign_extend(factor as u64, ty.bits());
        let fits =
            |sign| range.is_some_and(|range| Interval::all(24, sign).contains(range.hull(Interval::point(factor))));
        let magnitude = factor.unsigned_abs();
        let (op, constant) = match factor {
            1.. if magnitude.is_power_of_two() => (Op::Shl, magnitude.ilog2().into()),
            _ if fits(Sign::Unsigned) => (Op::MulU24, factor),
            _ if fits(Sign::Signed) => (Op::MulI24, factor),
            _ => (Op::Mul, factor),
        };
        self.with_constant(op, value, constant, site)
    }

    /// A uniform sum in 32 bits that lanes will be added to. llc would fuse a product with that addition into a slow
    /// vector multiply, unless `readfirstlane` hides it, which it folds away after selection.
    pub(crate) fn build_scalar_addend(&mut self, scalars: &Sum, constant: i64, site: Site) -> NodeId {
        let sum = self.build_sum(scalars, constant, 32, site);
        let sum = self.make(Op::Bitcast, Type::I32, &[sum], site);
        let is_exposed = self.dag[sum].op() == Op::Mul && !self.is_in_vector_registers(sum);
        if !is_exposed {
            return sum;
        }
        // It folds only if it stands in the product's own loop.
        self.first_lane(sum, self.earliest_site(&[&Sum::of(sum, Sign::Unsigned)], site.0), site.0)
    }

    /// A lane offset in 32 bits. The facts of `at` hold wherever it is used.
    pub(crate) fn build_lane_offset(
        &mut self,
        lanes: &Sum,
        scalars: &Sum,
        constant: i64,
        at: Place,
        site: Site,
    ) -> NodeId {
        let mut terms = self.by_loop_depth(lanes);
        terms.iter_mut().for_each(|term| term.coefficient = (term.coefficient as i32).into());
        terms.retain(|term| term.coefficient != 0);
        let rest = self.build_scalar_addend(scalars, constant, site);
        let has_rest = self.dag[rest].constant() != Some(0);
        let is_early = terms.first().is_none_or(|first| {
            first.coefficient < 0 || self.cfg.loop_depth(self.home(rest)) < self.cfg.loop_depth(self.home(first.node))
        });
        let mut total = (has_rest && is_early).then_some(rest);
        while let Some(&first) = terms.first() {
            // Terms with one coefficient are scaled together.
            let magnitude = first.coefficient.abs();
            let depth = self.cfg.loop_depth(self.home(first.node));
            let joins = |term: &Term| {
                term.coefficient.abs() == magnitude
                    && (self.cfg.loop_depth(self.home(term.node)) == depth || magnitude.count_ones() > 1)
            };
            let (alike, others): (SmallVec<[Term; 6]>, _) = terms.into_iter().partition(joins);
            terms = others;
            let mut inner = None;
            let mut units = Sum::default();
            for term in alike {
                let value = self.resized(term.node, term.sign, 32, site, 0);
                let coefficient = term.coefficient / first.coefficient;
                units.add_term(Term { coefficient, ..term });
                inner = Some(self.accumulate(inner, value, coefficient < 0, site));
            }
            let Some(inner) = inner else { break };
            let range = self.range_of(&units, at);
            let subtracts = first.coefficient < 0 && (total.is_some() || magnitude.count_ones() == 1);
            let part = self.scaled(inner, if subtracts { magnitude } else { first.coefficient }, Some(range), site);
            total = Some(self.accumulate(total, part, subtracts, site));
        }
        match total {
            Some(total) if !has_rest || is_early => total,
            total => self.accumulate(total, rest, false, site),
        }
    }

    fn accumulate(&mut self, total: Option<NodeId>, value: NodeId, subtracts: bool, site: Site) -> NodeId {
        match (total, subtracts) {
            (None, false) => value,
            (Some(total), false) => self.add(total, value, site),
            (total, true) => {
                let total = total.unwrap_or_else(|| self.dag.constant(Type::I32, 0));
                self.make(Op::Sub, Type::I32, &[total, value], site)
            }
        }
    }
}
