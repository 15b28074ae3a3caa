//! Runs the [rules](crate::RULES) on one operation that linear forms cannot see into.

use std::sync::LazyLock;
use std::time::Duration;

use cranelift_entity::EntityRef;
use egg::{CostFunction, EGraph, Extractor, Id, Language, Pattern, RecExpr, Rewrite, Runner, SimpleScheduler};
use flatsel_dag::{NodeId, Op, Type};

use crate::Optimiser;
use crate::guards::Place;
use crate::normalise::SMALL_SPAN;
use crate::reasons::Reasons;
use crate::rules::RULES;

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

/// The worth of an expression. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Worth {
    /// How many operations on lanes hide a uniform addend from the linear form.
    hidden: u32,
    lane_operations: u32,
    size: u32,
    is_scalar: bool,
    has_scalar_addend: bool,
}

struct Judge<'a, 'f>(&'a Optimiser<'f>);

impl CostFunction<Expression> for Judge<'_, '_> {
    type Cost = Worth;

    fn cost<C: FnMut(Id) -> Worth>(&mut self, node: &Expression, mut worth: C) -> Worth {
        let mut total = Worth { hidden: 0, lane_operations: 0, size: 1, is_scalar: true, has_scalar_addend: false };
        match *node {
            Expression::Node(number) => {
                return Worth { is_scalar: self.0.is_scalar(NodeId::new(number as usize)), ..total };
            }
            Expression::Zero(_) => return total,
            _ => {}
        }
        let is_sum = matches!(node, Expression::Add(_) | Expression::Or(_));
        let hides_scalars = matches!(node, Expression::Select(_));
        for (index, child) in node.children().iter().map(|&child| worth(child)).enumerate() {
            let is_arm = hides_scalars && index > 0;
            total.hidden += child.hidden
                + u32::from(!is_sum && child.has_scalar_addend || is_arm && child.is_scalar && child.size > 1);
            total.lane_operations += child.lane_operations;
            total.size += child.size;
            total.is_scalar &= child.is_scalar;
            total.has_scalar_addend |= is_sum && (child.is_scalar || child.has_scalar_addend);
        }
        if total.is_scalar {
            return Worth { hidden: 0, has_scalar_addend: false, ..total };
        }
        Worth { lane_operations: total.lane_operations + 1, ..total }
    }
}

impl Optimiser<'_> {
    /// A node with the same value whose uniform addends are in the open, and the rules that found it.
    pub(crate) fn saturate(&mut self, id: NodeId, at: Place) -> Option<(NodeId, Reasons)> {
        if id.index() >= self.source_nodes || !self.is_promising(id, at) {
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
        let (worth, best) = Extractor::new(&runner.egraph, Judge(self)).find_best(root);
        let applied = runner.iterations.iter().flat_map(|iteration| iteration.applied.keys());
        let reasons = applied.fold(Reasons::empty(), |all, name| all | Reasons::of_rule(name.as_str()));
        let found = worth.has_scalar_addend.then(|| self.export(&best, id)).flatten().map(|node| (node, reasons));
        self.saturated.insert(id, found);
        found
    }

    /// The gate: whether an operation has a uniform addend under it that a rule could bring out.
    fn is_promising(&mut self, id: NodeId, at: Place) -> bool {
        let operands = self.dag.operands(id);
        match (self.dag[id].op(), operands) {
            (Op::Select, &[condition, a, b]) => {
                let addends = |arm: NodeId| {
                    let is_sum = matches!(self.dag[arm].op(), Op::Add | Op::PtrAdd);
                    [arm].into_iter().chain(self.dag.operands(arm).iter().copied().filter(move |_| is_sum))
                };
                // What is left is uniform if the lanes are in common and all choose alike.
                let helps = |it: NodeId| {
                    if self.is_scalar(it) { self.dag[it].op() != Op::Constant } else { self.is_scalar(condition) }
                };
                addends(a).any(|it| helps(it) && addends(b).any(|other| other == it))
            }
            (Op::And | Op::LShr | Op::AShr, &[a, b]) => {
                let op = self.dag[id].op();
                let (parts, factor) = if op.is_commutative() && self.is_scalar(a) { (b, a) } else { (a, b) };
                self.is_scalar(factor)
                    && !self.definedness.may_be_undef(factor)
                    && self.has_scalar_part(parts)
                    && self.bounds(id, at).signed.span() >= SMALL_SPAN
            }
            _ => false,
        }
    }

    fn has_scalar_part(&self, mut id: NodeId) -> bool {
        if matches!(self.dag[id].op(), Op::ZExt | Op::SExt) {
            id = self.dag.operand(id, 0);
        }
        let is_variable = |&operand: &NodeId| self.is_scalar(operand) && self.dag[operand].op() != Op::Constant;
        matches!(self.dag[id].op(), Op::Add | Op::Or)
            && self.dag[id].ty().is_word()
            && self.dag.operands(id).iter().any(is_variable)
            && self.is_disjoint(id)
    }

    /// Copies a value in. Every extension in the graph has the width of `root`, so that none needs a type.
    fn import(&self, graph: &mut EGraph<Expression, ()>, id: NodeId, root: NodeId, depth: u32) -> Id {
        let (op, ty, bits) = (self.dag[id].op(), self.dag[id].ty(), self.dag[root].ty().bits());
        let is_sum = matches!(op, Op::Add | Op::PtrAdd | Op::Or);
        let is_wanted = depth == DEPTH || is_sum || matches!(op, Op::ZExt | Op::SExt) && ty.bits() == bits;
        let operands = self.dag.operands(id);
        let is_open = || operands.iter().all(|&it| self.dag[it].ty().is_word() && !self.escapes(it, self.home(id)));
        if depth == 0 || !is_wanted || !is_open() || self.is_scalar(id) && depth + 1 < DEPTH {
            return graph.add(Expression::Node(id.index() as u32));
        }
        let children: Vec<Id> = operands.iter().map(|&operand| self.import(graph, operand, root, depth - 1)).collect();
        // No rule commutes, so a node goes in with its operands both ways round.
        let makers: &[fn([Id; 2]) -> Expression] = match (op, &children[..]) {
            (Op::ZExt, &[value]) => return graph.add(Expression::ZExt(value)),
            (Op::SExt, &[value]) => return graph.add(Expression::SExt(value)),
            (Op::Select, &[condition, a, b]) => return graph.add(Expression::Select([condition, a, b])),
            (Op::Add | Op::Or, _) if self.has_disjoint_bits(id) => &[Expression::Add, Expression::Or],
            // A flag speaks of one node, and a union of every node with these operands. So the flagged node becomes
            // the sum that the rules for a select want, and nothing is said of the `or`.
            (Op::Or, _) if self.is_disjoint(id) && self.dag[root].op() == Op::Select => &[Expression::Add],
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
            let twin = graph.add(maker(*order));
            graph.union(class, twin);
        }
        class
    }

    /// Builds an expression beside the node that it equals.
    fn export(&mut self, expression: &RecExpr<Expression>, original: NodeId) -> Option<NodeId> {
        let site = self.site_before(original);
        let wide = self.dag[original].ty().as_int();
        let mut nodes: Vec<NodeId> = Vec::new();
        for node in expression.as_ref() {
            let operands: Vec<NodeId> = node.children().iter().map(|&child| nodes[usize::from(child)]).collect();
            let last = operands.last().map_or(Type::VOID, |&last| self.dag[last].ty());
            let (op, ty) = match node {
                Expression::Node(number) => {
                    nodes.push(NodeId::new(*number as usize));
                    continue;
                }
                Expression::Zero(_) => {
                    nodes.push(self.dag.constant(last, 0));
                    continue;
                }
                Expression::Add(_) => {
                    nodes.push(self.add(operands[0], operands[1], site));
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
            (op != Op::Select || self.dag[operands[1]].ty() == ty).then_some(())?;
            nodes.push(self.make(op, ty, &operands, site));
        }
        nodes.pop().filter(|&node| node != original)
    }
}
