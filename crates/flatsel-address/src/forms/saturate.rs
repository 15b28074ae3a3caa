//! Runs the [rules](crate::RULES) on one operation that linear forms cannot see into.

use std::sync::LazyLock;
use std::time::Duration;

use cranelift_entity::EntityRef;
use egg::{CostFunction, EGraph, Extractor, Id, Language, Pattern, RecExpr, Rewrite, Runner, SimpleScheduler};
use flatsel_dag::{NodeId, Op, Type};

use super::{LinearForms, RULES, SMALL_SPAN};
use crate::arena::Arena;
use crate::ranges::FactScope;
use crate::report::Reasons;

/// How deep an operation's operands are copied into the e-graph.
const DEPTH: u32 = 3;
const NODE_LIMIT: usize = 200;
const ITERATION_LIMIT: usize = 4;

egg::define_language! {
    enum Expression {
        "bvadd" = Add([Id; 2]),
        "bvlshr" = LShr([Id; 2]),
        "bvashr" = AShr([Id; 2]),
        "bvand" = And([Id; 2]),
        "bvor" = Or([Id; 2]),
        "ite" = Select([Id; 3]),
        "zext" = ZExt(Id),
        "sext" = SExt(Id),
        "zero" = Zero(Id),
        Node(u32),
    }
}

static REWRITES: LazyLock<Vec<Rewrite<Expression, ()>>> = LazyLock::new(|| {
    let side = |text: &str| text.parse::<Pattern<Expression>>().expect("the rules are well formed");
    let rewrite = |rule: &crate::Rule| Rewrite::new(rule.name, side(rule.left), side(rule.right));
    RULES.iter().map(|rule| rewrite(rule).expect("a rule's right side adds no variable")).collect()
});

/// The cost of an expression, compared field by field.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Cost {
    /// How many operations on lanes hide a uniform addend from the linear form.
    hidden: u32,
    lane_operations: u32,
    size: u32,
    is_scalar: bool,
    has_scalar_addend: bool,
}

/// Prefers the expression whose uniform addends the linear form can reach.
struct AddendCost<'a, 'f>(&'a Arena<'f>);

impl CostFunction<Expression> for AddendCost<'_, '_> {
    type Cost = Cost;

    fn cost<C: FnMut(Id) -> Cost>(&mut self, node: &Expression, mut cost_of: C) -> Cost {
        let mut total = Cost { hidden: 0, lane_operations: 0, size: 1, is_scalar: true, has_scalar_addend: false };
        match *node {
            Expression::Node(number) => {
                return Cost { is_scalar: self.0[NodeId::new(number as usize)].is_uniform(), ..total };
            }
            Expression::Zero(_) => return total,
            _ => {}
        }
        let is_sum = matches!(node, Expression::Add(_) | Expression::Or(_));
        let hides_scalars = matches!(node, Expression::Select(_));
        for (index, child) in node.children().iter().map(|&child| cost_of(child)).enumerate() {
            let is_arm = hides_scalars && index > 0;
            total.hidden += child.hidden
                + u32::from(!is_sum && child.has_scalar_addend || is_arm && child.is_scalar && child.size > 1);
            total.lane_operations += child.lane_operations;
            total.size += child.size;
            total.is_scalar &= child.is_scalar;
            total.has_scalar_addend |= is_sum && (child.is_scalar || child.has_scalar_addend);
        }
        if total.is_scalar {
            return Cost { hidden: 0, has_scalar_addend: false, ..total };
        }
        Cost { lane_operations: total.lane_operations + 1, ..total }
    }
}

impl LinearForms<'_> {
    /// A node with the same value whose uniform addends are in the open, and the rules that found it.
    pub(super) fn saturate(&mut self, id: NodeId, at: FactScope) -> Option<(NodeId, Reasons)> {
        if !self.arena.is_source(id) || !self.is_promising(id, at) {
            return None;
        }
        if let Some(&known) = self.saturated.get(&id) {
            return known;
        }
        let mut graph = EGraph::default();
        let root = self.import(&mut graph, id, id, DEPTH);
        let runner = Runner::default().with_egraph(graph).with_scheduler(SimpleScheduler);
        let limited =
            runner.with_node_limit(NODE_LIMIT).with_iter_limit(ITERATION_LIMIT).with_time_limit(Duration::MAX);
        // egg times itself with a clock that spends up to 200 ms calibrating. A stopped one costs nothing.
        let runner = quanta::with_clock(&quanta::Clock::mock().0, || limited.run(REWRITES.iter()));
        let (cost, best) = Extractor::new(&runner.egraph, AddendCost(&self.arena)).find_best(root);
        let applied = runner.iterations.iter().flat_map(|iteration| iteration.applied.keys());
        let reasons = applied.fold(Reasons::empty(), |all, name| all | Reasons::of_rule(name.as_str()));
        let found = cost.has_scalar_addend.then(|| self.export(&best, id)).flatten().map(|node| (node, reasons));
        self.saturated.insert(id, found);
        found
    }

    /// Whether an operation has a uniform addend under it that a rule could bring out. Most have none, and are spared
    /// the cost of an e-graph.
    fn is_promising(&mut self, id: NodeId, at: FactScope) -> bool {
        let operands = self.arena.operands(id);
        match (self.arena[id].op, operands) {
            (Op::Select, &[condition, a, b]) => {
                let addends = |arm: NodeId| {
                    let is_sum = matches!(self.arena[arm].op, Op::Add | Op::PtrAdd);
                    [arm].into_iter().chain(self.arena.operands(arm).iter().copied().filter(move |_| is_sum))
                };
                // What is left is uniform if the lanes are in common and all choose alike.
                let helps = |it: NodeId| {
                    if self.arena[it].is_uniform() {
                        self.arena[it].op != Op::Constant
                    } else {
                        self.arena[condition].is_uniform()
                    }
                };
                addends(a).any(|it| helps(it) && addends(b).any(|other| other == it))
            }
            (Op::And | Op::LShr | Op::AShr, &[a, b]) => {
                let op = self.arena[id].op;
                let (parts, factor) = if op.is_commutative() && self.arena[a].is_uniform() { (b, a) } else { (a, b) };
                self.arena[factor].is_uniform()
                    && !self.arena[factor].may_be_undef()
                    && self.has_scalar_part(parts)
                    && self.ranges.bounds(&self.arena, id, at).signed.span() >= SMALL_SPAN
            }
            _ => false,
        }
    }

    fn has_scalar_part(&self, mut id: NodeId) -> bool {
        if matches!(self.arena[id].op, Op::ZExt | Op::SExt) {
            id = self.arena.operand(id, 0);
        }
        let is_variable =
            |&operand: &NodeId| self.arena[operand].is_uniform() && self.arena[operand].op != Op::Constant;
        matches!(self.arena[id].op, Op::Add | Op::Or)
            && self.arena[id].ty.is_word()
            && self.arena.operands(id).iter().any(is_variable)
            && self.arena.is_disjoint(id)
    }

    /// Copies a value in. Every extension in the graph has the width of `root`, so that none needs a type.
    fn import(&self, graph: &mut EGraph<Expression, ()>, id: NodeId, root: NodeId, depth: u32) -> Id {
        let (op, ty, bits) = (self.arena[id].op, self.arena[id].ty, self.arena[root].ty.bits());
        let is_sum = matches!(op, Op::Add | Op::PtrAdd | Op::Or);
        let is_wanted = depth == DEPTH || is_sum || matches!(op, Op::ZExt | Op::SExt) && ty.bits() == bits;
        let operands = self.arena.operands(id);
        let is_open = || {
            operands.iter().all(|&it| {
                self.arena[it].ty.is_word() && !self.arena.is_temporally_divergent(it, self.arena.block_of(id))
            })
        };
        if depth == 0 || !is_wanted || !is_open() || self.arena[id].is_uniform() && depth + 1 < DEPTH {
            return graph.add(Expression::Node(id.index() as u32));
        }
        let children: Vec<Id> = operands.iter().map(|&operand| self.import(graph, operand, root, depth - 1)).collect();
        // No rule commutes, so a node goes in with its operands both ways round.
        let makers: &[fn([Id; 2]) -> Expression] = match (op, &children[..]) {
            (Op::ZExt, &[value]) => return graph.add(Expression::ZExt(value)),
            (Op::SExt, &[value]) => return graph.add(Expression::SExt(value)),
            (Op::Select, &[condition, a, b]) => return graph.add(Expression::Select([condition, a, b])),
            (Op::Add | Op::Or, _) if self.arena.has_disjoint_bits(id) => &[Expression::Add, Expression::Or],
            // A flag speaks of one node, and a union of every node with these operands. So the flagged node becomes
            // the sum that the rules for a select want, and nothing is said of the `or`.
            (Op::Or, _) if self.arena.is_disjoint(id) && self.arena[root].op == Op::Select => &[Expression::Add],
            (Op::Add | Op::PtrAdd, _) => &[Expression::Add],
            (Op::Or, _) => &[Expression::Or],
            (Op::And, _) => &[Expression::And],
            (Op::LShr, _) => &[Expression::LShr],
            _ => &[Expression::AShr],
        };
        let orders = [[children[0], children[1]], [children[1], children[0]]];
        let class = graph.add(makers[0](orders[0]));
        for (maker, order) in makers.iter().flat_map(|maker| {
            orders
                .iter()
                .take(1 + usize::from(op.is_commutative() || op == Op::PtrAdd))
                .map(move |order| (maker, order))
        }) {
            let variant = graph.add(maker(*order));
            graph.union(class, variant);
        }
        class
    }

    /// Builds an expression beside the node that it equals.
    fn export(&mut self, expression: &RecExpr<Expression>, original: NodeId) -> Option<NodeId> {
        let point = self.arena[original].point;
        let wide = self.arena[original].ty.as_int();
        let mut nodes: Vec<NodeId> = Vec::new();
        for node in expression.as_ref() {
            let operands: Vec<NodeId> = node.children().iter().map(|&child| nodes[usize::from(child)]).collect();
            let last = operands.last().map_or(Type::VOID, |&last| self.arena[last].ty);
            let (op, ty) = match node {
                Expression::Node(number) => {
                    nodes.push(NodeId::new(*number as usize));
                    continue;
                }
                Expression::Zero(_) => {
                    nodes.push(self.arena.constant(last, 0));
                    continue;
                }
                Expression::Add(_) => {
                    nodes.push(self.arena.add(operands[0], operands[1], point));
                    continue;
                }
                Expression::LShr(_) => (Op::LShr, last),
                Expression::AShr(_) => (Op::AShr, last),
                Expression::And(_) => (Op::And, last),
                Expression::Or(_) => (Op::Or, last),
                Expression::Select(_) => (Op::Select, last),
                Expression::ZExt(_) => (Op::ZExt, wide),
                Expression::SExt(_) => (Op::SExt, wide),
            };
            // A pointer and an integer are no arms for one select.
            if op == Op::Select && self.arena[operands[1]].ty != ty {
                return None;
            }
            nodes.push(self.arena.make(op, ty, &operands, point));
        }
        nodes.pop().filter(|&node| node != original)
    }
}
