//! Finds which blocks and nodes of the rewritten function stand for which of the source's, from their structure alone.
//!
//! Names only break ties, so a wrong or missing name can cost a proof but cannot make one.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use cranelift_entity::SecondaryMap;
use flatsel_dag::{Access, BlockId, Effects, Flags, Function, Hints, NodeId, Op, Payload, Type};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Mismatch;

/// Where the source is while the rewritten function runs one of its blocks.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// The source block that it is a copy of or, if it is added, that it leads to.
    pub block: BlockId,
    /// Whether it only computes values and branches, between two source blocks.
    pub is_added: bool,
    /// The source block that a lane has run last at its end, if that is always the same one.
    pub last: Option<BlockId>,
}

pub(super) struct Pairing {
    positions: SecondaryMap<BlockId, Option<Position>>,
    /// The source node that has the same result as a rewritten one, provided that it has the same operands.
    pub partners: SecondaryMap<NodeId, Option<NodeId>>,
    /// For a rewritten node that is the very same expression as some source node, that node's value number.
    pub numbers: SecondaryMap<NodeId, Option<NodeId>>,
    /// For each source node, its value number: the first node that is the same expression.
    pub source_numbers: SecondaryMap<NodeId, Option<NodeId>>,
}

/// What value numbering compares.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Type,
    flags: Flags,
    detail: u64,
    name: String,
    /// Value numbers, each with the source block that it comes from if this is a phi.
    operands: Vec<(Option<BlockId>, NodeId)>,
}

/// Whether a node keeps its place among others of its kind.
fn is_ordered(function: &Function, id: NodeId) -> bool {
    let op = function[id].op();
    !op.is_terminator()
        && (op.is_memory()
            || function.has_effects(id)
            || function.callee(id).is_some_and(|it| it.effects != Effects::None))
}

/// Whether two nodes with the same operands may give different results, so that each needs a partner of its own.
/// The DAG does not have the flags of floating-point operations.
fn is_opaque(function: &Function, id: NodeId) -> bool {
    match function[id].op() {
        Op::Phi => function[id].block().is_some_and(|block| is_in_cycle_entry(function, block)),
        Op::Call => !is_ordered(function, id),
        Op::Freeze | Op::ReadFirstLane => true,
        _ if matches!(function[id].payload(), Payload::Distinct(_)) => true,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FNeg | Op::FCmp => true,
        op => matches!(op, Op::FpExt | Op::FpTrunc | Op::FpToUi | Op::FpToSi | Op::UiToFp | Op::SiToFp),
    }
}

/// Whether the text gives an operation a flag that its node lacks. The reader then marks the node with a payload.
pub(super) fn has_hidden_flag(function: &Function, id: NodeId) -> bool {
    matches!(function[id].op(), Op::PtrAdd | Op::Select) && matches!(function[id].payload(), Payload::Distinct(_))
}

fn is_in_cycle_entry(function: &Function, block: BlockId) -> bool {
    is_header(function, block) || function.cfg().is_irreducible() && function.cfg().predecessors(block).len() > 1
}

pub(super) fn is_header(function: &Function, block: BlockId) -> bool {
    function.cfg().predecessors(block).iter().any(|&from| !function.cfg().is_forward(from, block))
}

/// A hash of the operations near a node. It tells loop phis apart by how they advance.
fn fingerprint(function: &Function, id: NodeId, depth: u32) -> u64 {
    let node = &function[id];
    if node.op() == Op::LaneCopy {
        return fingerprint(function, function.operand(id, 0), depth);
    }
    let operands = function.operands(id).iter().filter(|_| depth > 0 && !node.op().is_memory());
    let below = operands.fold(0u64, |sum, &it| sum.wrapping_add(fingerprint(function, it, depth - 1)));
    let argument = (node.op() == Op::Argument).then(|| node.payload().number());
    FxBuildHasher.hash_one((node.op(), node.ty(), node.flags(), node.constant(), argument, below))
}

struct Matcher<'a> {
    source: &'a Function,
    rewritten: &'a Function,
    /// The phis that must not have a partner.
    unshared: &'a FxHashSet<NodeId>,
    pairing: Pairing,
    expressions: FxHashMap<Expression, NodeId>,
    source_names: FxHashMap<&'a str, NodeId>,
}

impl Pairing {
    pub fn of(source: &Function, rewritten: &Function, unshared: &FxHashSet<NodeId>) -> Result<Self, Mismatch> {
        let (positions, partners, numbers, source_numbers) = Default::default();
        let mut matcher = Matcher {
            source,
            rewritten,
            unshared,
            pairing: Self { positions, partners, numbers, source_numbers },
            expressions: FxHashMap::default(),
            source_names: source.placed_nodes().filter_map(|id| Some((source.value_name(id)?, id))).collect(),
        };
        matcher.check_inputs()?;
        matcher.number_source();
        matcher.match_blocks()?;
        Ok(matcher.pairing)
    }

    /// The position of a reachable block.
    pub fn position(&self, block: BlockId) -> Position {
        self.positions[block].expect("every reachable block has a position")
    }

    /// Whether a rewritten node is the very same expression as a source node.
    pub fn is_identical(&self, new: NodeId, old: NodeId) -> bool {
        self.numbers[new].is_some() && self.numbers[new] == self.source_numbers[old]
    }
}

/// The value number of a node that only passes on one value, or else the expression that it computes. There is neither
/// if an operand has no number.
fn expression(
    function: &Function,
    id: NodeId,
    number: impl Fn(NodeId) -> Option<NodeId>,
    source_block: impl Fn(BlockId) -> Option<BlockId>,
) -> Option<Result<NodeId, Expression>> {
    let node = &function[id];
    let mut operands: Vec<_> =
        function.operands(id).iter().map(|&it| Some((None, number(it)?))).collect::<Option<_>>()?;
    let (mut detail, mut name) = (node.constant().unwrap_or(0), String::new());
    match node.op() {
        Op::LaneCopy | Op::Phi if operands.iter().all(|it| it.1 == operands[0].1) => {
            return Some(Ok(operands.first()?.1));
        }
        Op::Phi => {
            for (operand, &from) in operands.iter_mut().zip(function.incoming(id)) {
                operand.0 = Some(source_block(from)?);
            }
            operands.sort_unstable();
            operands.dedup();
        }
        Op::GlobalAddress => name = function.text(function.globals()[node.object()].name).to_owned(),
        Op::WorkitemId | Op::WorkgroupId => detail = u64::from(node.largest_id()) << 2 | u64::from(node.dimension()),
        Op::Argument | Op::FrameIndex => detail = node.object() as u64,
        Op::ICmp | Op::Slice | Op::Part | Op::InAperture => detail = node.payload().number().into(),
        _ => {}
    }
    Some(Err(Expression { op: node.op(), ty: node.ty(), flags: node.flags(), detail, name, operands }))
}

impl Matcher<'_> {
    fn mismatch(&self, node: Option<NodeId>, why: impl Into<String>) -> Mismatch {
        let span = node.and_then(|id| self.rewritten.origin(id)).map_or(self.rewritten.span, |origin| origin.span);
        Mismatch { span, why: why.into() }
    }

    fn check_inputs(&self) -> Result<(), Mismatch> {
        fn inputs(function: &Function) -> impl PartialEq + use<> {
            let parameters = function.parameters().iter();
            let parameters =
                parameters.map(|&(it, id)| (it.ty, it.in_register, function[id].flags(), function.declared_range(id)));
            let objects = function.stack_objects().iter().map(|it| (it.size, it.align));
            (parameters.collect::<Vec<_>>(), objects.collect::<Vec<_>>(), function.convention, function.workgroup_size)
        }
        if inputs(self.source) != inputs(self.rewritten) {
            return Err(self.mismatch(None, "its parameters, stack objects or workgroup size are not the source's"));
        }
        Ok(())
    }

    fn number_source(&mut self) {
        let source = self.source;
        let floating = source.all_nodes().filter(|it| it.1.op().is_floating() && it.1.op() != Op::Alias).map(|it| it.0);
        for id in floating.chain(source.cfg().order().iter().flat_map(|&block| source.block_nodes(block))) {
            let is_unique = is_ordered(source, id) || is_opaque(source, id);
            let found = expression(source, id, |it| self.pairing.source_numbers[it], Some).filter(|_| !is_unique);
            self.pairing.source_numbers[id] = Some(match found {
                Some(Ok(number)) => number,
                Some(Err(expression)) => {
                    *self.expressions.entry(Self::placed(expression, source[id].block())).or_insert(id)
                }
                None => id,
            });
        }
    }

    /// Phis with the same inputs are the same only in the same block.
    fn placed(mut expression: Expression, block: Option<BlockId>) -> Expression {
        if expression.op == Op::Phi {
            expression.detail = block.map_or(u64::MAX, |block| block.as_u32().into());
        }
        expression
    }

    fn number(&mut self, id: NodeId, block: Option<BlockId>) {
        let pairing = &self.pairing;
        let found = expression(self.rewritten, id, |it| pairing.numbers[it], |from| pairing.positions[from]?.last);
        let look_up = |expression| self.expressions.get(&Self::placed(expression, block)).copied();
        self.pairing.numbers[id] = found.and_then(|found| found.map_or_else(look_up, Some));
    }

    fn pair(&mut self, new: NodeId, old: NodeId) {
        self.pairing.partners[new] = Some(old);
        self.pairing.numbers[new] = self.pairing.source_numbers[old];
    }

    /// Takes both functions through their control flow side by side.
    fn match_blocks(&mut self) -> Result<(), Mismatch> {
        let (source, rewritten, cfg) = (self.source, self.rewritten, self.rewritten.cfg());
        for (id, _) in rewritten.all_nodes().filter(|it| it.1.op().is_floating() && it.1.op() != Op::Alias) {
            self.number(id, None);
        }
        let mut targets = FxHashMap::from_iter([(rewritten.entry(), source.entry())]);
        for &block in cfg.order() {
            let (target, end) = (targets[&block], rewritten.terminator(block));
            let is_added = block != rewritten.entry() && self.is_added(block, target);
            let mut last = Some(target);
            if is_added {
                let mut lasts = cfg.predecessors(block).iter().map(|&from| self.pairing.positions[from]?.last);
                last = lasts.next().flatten().filter(|&first| lasts.all(|other| other == Some(first)));
            }
            self.pairing.positions[block] = Some(Position { block: target, is_added, last });
            if is_header(rewritten, block) != (is_header(source, target) && !is_added) {
                return Err(self.mismatch(end, "its loops are not the source's"));
            }
            self.match_nodes(block, (!is_added).then_some(target))?;
            for (&to, target) in rewritten.successors(block).iter().zip(self.match_terminator(block)?) {
                let is_repeat = last.is_some_and(|last| !source.cfg().is_forward(last, target));
                let is_same_way = !is_header(rewritten, to) || is_repeat != cfg.is_forward(block, to);
                if *targets.entry(to).or_insert(target) != target || !is_same_way {
                    return Err(self.mismatch(end, "this does not go where the source does"));
                }
            }
        }
        Ok(())
    }

    fn is_added(&self, block: BlockId, target: BlockId) -> bool {
        let (source, rewritten) = (self.source, self.rewritten);
        let is_plain = |function: &Function, block| !function.block_nodes(block).any(|id| is_ordered(function, id));
        let end = |function: &Function, block| function.terminator(block).map(|id| function[id].op());
        let ends_alike = end(source, target) == end(rewritten, block) || end(source, target) == Some(Op::Jump);
        let is_alike = is_plain(source, target) && ends_alike && !is_header(source, target);
        is_plain(rewritten, block) && !is_header(rewritten, block) && !is_alike
    }

    /// Pairs a block's terminator unless it is added, and gives the source block that each successor leads to.
    fn match_terminator(&mut self, block: BlockId) -> Result<Vec<BlockId>, Mismatch> {
        let (source, rewritten, position) = (self.source, self.rewritten, self.pairing.position(block));
        let ends = rewritten.terminator(block).zip(source.terminator(position.block));
        let (new, old) = ends.ok_or_else(|| self.mismatch(None, "a block has no terminator"))?;
        let (count, targets) = (rewritten.successors(block).len(), source.successors(position.block));
        let goes_on = matches!(rewritten[new].op(), Op::Jump | Op::Branch) && count <= 2;
        match source[old].op() {
            _ if position.is_added && goes_on => Ok(vec![position.block; count]),
            Op::Jump if goes_on => Ok(vec![targets[0]; count]),
            _ if !position.is_added && count == targets.len() && self.is_alike(new, old) => {
                self.pair(new, old);
                Ok(targets.to_vec())
            }
            _ => Err(self.mismatch(Some(new), format!("the source has `{}` here", source.describe(old)))),
        }
    }

    /// Whether two nodes do the same with their operands.
    fn is_alike(&self, new: NodeId, old: NodeId) -> bool {
        let (source, rewritten) = (self.source, self.rewritten);
        let is_same_access = |new: Option<&Access>, old: Option<&Access>| match (new, old) {
            (Some(new), Some(old)) => {
                let (space, align, hints) = (old.space, old.align, old.hints);
                let meaningful = !Hints::UNIFORM_POINTER;
                Access { space, align, hints, ..*new } == *old
                    && new.align <= align
                    && new.hints & meaningful == hints & meaningful
            }
            (new, old) => new.is_none() && old.is_none(),
        };
        let (a, b) = (&rewritten[new], &source[old]);
        (a.op(), a.ty(), a.flags(), a.float_condition()) == (b.op(), b.ty(), b.flags(), b.float_condition())
            && (a.op() == Op::Phi || rewritten.operands(new).len() == source.operands(old).len())
            && rewritten.callee_name(new) == source.callee_name(old)
            && rewritten.declared_range(new) == source.declared_range(old)
            && is_same_access(rewritten.access(new), source.access(old))
            && is_same_access(rewritten.source_access(new), source.source_access(old))
    }

    fn match_nodes(&mut self, block: BlockId, target: Option<BlockId>) -> Result<(), Mismatch> {
        let (source, rewritten) = (self.source, self.rewritten);
        let source_nodes = || target.into_iter().flat_map(|target| source.block_nodes(target));
        let mut ordered = source_nodes().filter(|&id| is_ordered(source, id));
        let mut unpaired: VecDeque<NodeId> = source_nodes().filter(|&id| is_opaque(source, id)).collect();
        let names: FxHashSet<&str> = rewritten.block_nodes(block).filter_map(|id| rewritten.value_name(id)).collect();
        for id in rewritten.block_nodes(block).filter(|&id| !rewritten[id].op().is_terminator()) {
            if is_ordered(rewritten, id) {
                match ordered.next() {
                    Some(old) if self.is_alike(id, old) => self.pair(id, old),
                    Some(old) => {
                        return Err(self.mismatch(Some(id), format!("the source has `{}` here", source.describe(old))));
                    }
                    None => return Err(self.mismatch(Some(id), "the source does nothing of the kind here")),
                }
            } else if !is_opaque(rewritten, id) {
                self.number(id, target);
            } else if let Some(old) = self.find_partner(id, &unpaired, &names).and_then(|index| unpaired.remove(index))
            {
                self.pair(id, old);
            }
        }
        match ordered.next() {
            Some(old) => {
                Err(self.mismatch(rewritten.terminator(block), format!("`{}` is missing", source.describe(old))))
            }
            None => Ok(()),
        }
    }

    /// The best of some source nodes for an opaque node, by its place among them. `names` are those in its block.
    fn find_partner(&self, id: NodeId, candidates: &VecDeque<NodeId>, names: &FxHashSet<&str>) -> Option<usize> {
        let (source, rewritten) = (self.source, self.rewritten);
        if self.unshared.contains(&id) {
            return None;
        }
        // Numbers may have been given out afresh.
        let is_word = |name: &&str| !name.starts_with(|it: char| it.is_ascii_digit());
        let name = rewritten.value_name(id);
        let has_same_operands = |old: NodeId| match rewritten[id].op() {
            Op::Phi => self.starts_alike(id, old) && fingerprint(rewritten, id, 3) == fingerprint(source, old, 3),
            _ => {
                rewritten.operands(id).iter().zip(source.operands(old)).all(|(&a, &b)| self.pairing.is_identical(a, b))
            }
        };
        if let Some(&old) = name.and_then(|name| self.source_names.get(name))
            && self.is_alike(id, old)
            && (name.is_some_and(|it| is_word(&it))
                || has_same_operands(old)
                || rewritten[id].op() == Op::Phi && self.starts_alike(id, old))
            && let Some(index) = candidates.iter().position(|&it| it == old)
        {
            return Some(index);
        }
        let has_namesake = |old| name.filter(is_word).and(source.value_name(old)).is_some_and(|it| names.contains(it));
        let is_free = |old: NodeId| self.is_alike(id, old) && !has_namesake(old);
        let may_be_added = matches!(rewritten[id].op(), Op::Phi | Op::Freeze | Op::ReadFirstLane);
        let exact = candidates.iter().position(|&old| is_free(old) && has_same_operands(old));
        exact.or_else(|| candidates.iter().position(|&old| !may_be_added && is_free(old)))
    }

    /// Whether two phis get the same expressions from the blocks that come before theirs.
    fn starts_alike(&self, new: NodeId, old: NodeId) -> bool {
        let inputs = self.rewritten.incoming(new).iter().zip(self.rewritten.operands(new));
        let is_earlier = |from| self.rewritten[new].block().is_some_and(|to| self.rewritten.cfg().is_forward(from, to));
        inputs.filter(|it| is_earlier(*it.0)).all(|(&from, &input)| {
            let theirs = self.pairing.positions[from].and_then(|it| incoming(self.source, old, it.last?));
            theirs.is_some_and(|theirs| self.pairing.is_identical(input, theirs))
        })
    }
}

/// What a phi gets from a block.
pub(super) fn incoming(function: &Function, phi: NodeId, from: BlockId) -> Option<NodeId> {
    Some(function.operand(phi, function.incoming(phi).iter().position(|&it| it == from)?))
}
