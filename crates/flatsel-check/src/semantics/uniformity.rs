//! Which values all active lanes agree on. This is the judges' own analysis, and reads nothing of the DAG's.
//!
//! It follows the textbook definitions directly, and is slower for it. A phi is divergent where two disjoint paths from
//! a divergent branch meet. A value is divergent outside a loop that lanes may leave in different iterations.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use flatsel_dag::{AddressSpace, BlockId, CallingConvention, Function, LoopId, NodeId, Op, Uniformity};
use petgraph::algo::dominators;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::definedness::Definedness;
use super::pointers::is_private_to_flat;

/// What uniformity depends on, besides the function.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    /// Whether a flat address of private memory holds the lane's number, as on gfx1250.
    pub has_lane_in_flat_address: bool,
    /// How many consecutive work-items of a workgroup make a wave.
    pub wave_size: u32,
    pub undefined: UndefinedLanes<'a>,
}

/// What a lane holds where the function leaves a value undefined.
#[derive(Clone, Copy)]
pub(crate) enum UndefinedLanes<'a> {
    /// Anything, as in LLVM IR. `freeze` then gives each lane a value of its own.
    #[cfg_attr(not(feature = "prove"), allow(dead_code, reason = "only the prover judges uniformity in IR"))]
    Differ(&'a Definedness),
    /// What the other lanes hold, in a phi for which this returns true, as in an SGPR. `freeze` does nothing.
    AgreeIn(&'a dyn Fn(NodeId) -> bool),
}

pub(crate) struct Divergence<'a> {
    function: &'a Function,
    divergent: EntitySet<NodeId>,
    /// For each block, the edges into it by which lanes that were together may arrive apart, by their origins.
    joins: SecondaryMap<BlockId, Vec<BlockId>>,
    /// The loops that lanes may leave in different iterations.
    divergent_loops: FxHashSet<LoopId>,
    /// Whether a function with an irreducible cycle has a divergent branch, so that nothing says which lanes meet.
    is_unordered: bool,
}

impl<'a> Divergence<'a> {
    pub fn of(function: &'a Function, rules: Rules<'_>) -> Self {
        let cfg = function.cfg();
        let mut this = Self {
            function,
            divergent: EntitySet::new(),
            joins: SecondaryMap::new(),
            divergent_loops: FxHashSet::default(),
            is_unordered: false,
        };
        for &(parameter, id) in function.parameters() {
            if function.convention != CallingConvention::Kernel && !parameter.in_register {
                this.divergent.insert(id);
            }
        }
        let mut post_dominators = None;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in cfg.order() {
                for id in function.block_nodes(block) {
                    if this.divergent.contains(id) || !this.differs(id, block, rules) {
                        continue;
                    }
                    this.divergent.insert(id);
                    has_changed = true;
                    if function[id].op().is_terminator() && function.successors(block).len() > 1 {
                        let meeting = post_dominators.get_or_insert_with(|| immediate_post_dominators(function));
                        this.part_at(block, meeting.get(&block).copied());
                    }
                }
            }
        }
        this
    }

    /// Whether lanes that compute a value together may get different results.
    pub fn is_divergent(&self, id: NodeId) -> bool {
        self.divergent.contains(id)
    }

    /// Whether lanes that run `user` together may see different values.
    pub fn is_divergent_at(&self, id: NodeId, user: BlockId) -> bool {
        self.is_divergent(id) || self.function[id].block().is_some_and(|block| self.is_stale(block, user))
    }

    /// Whether lanes that run `user` together may have run `definition` last in different iterations.
    pub fn is_stale(&self, definition: BlockId, user: BlockId) -> bool {
        let cfg = self.function.cfg();
        let mut left = cfg.loops_around(definition).take_while(|&it| !cfg.loop_contains(it, user));
        left.any(|it| self.divergent_loops.contains(&it))
            || self.is_unordered && definition != user && definition != self.function.entry()
    }

    fn differs(&self, id: NodeId, block: BlockId, rules: Rules<'_>) -> bool {
        let function = self.function;
        let (node, operands) = (&function[id], function.operands(id));
        let is_inherited = || operands.iter().any(|&it| self.is_divergent_at(it, block));
        match node.op() {
            Op::WorkitemId => self.varying_bits(id, rules) != 0,
            Op::LShr | Op::AShr | Op::And | Op::UDiv if self.varying_bits(id, rules) == 0 => false,
            Op::AtomicRmw | Op::CmpXchg | Op::CmpSwap | Op::If | Op::Else | Op::Loop => true,
            Op::ReadFirstLane | Op::IfBreak => false,
            // The second part is a mask, which describes the whole wave.
            Op::Part if matches!(function[operands[0]].op(), Op::If | Op::Else) => node.member() == 0,
            Op::AddrSpaceCast if rules.has_lane_in_flat_address && is_private_to_flat(function, id) => true,
            Op::Freeze if let UndefinedLanes::Differ(definedness) = rules.undefined => {
                is_inherited() || !definedness.is_well_defined(operands[0])
            }
            Op::Phi => is_inherited() || self.is_unordered || self.joins_different_values(id, block, rules),
            Op::Call => match function.callee(id).map(|callee| callee.uniformity) {
                Some(Uniformity::Uniform) => false,
                Some(Uniformity::AsOperands) => is_inherited(),
                _ => true,
            },
            op => {
                // One private address names different memory in each lane, and a flat address may be private.
                let space = function.access(id).filter(|_| op.is_load()).map(|access| access.space);
                matches!(space, Some(AddressSpace::PRIVATE | AddressSpace::FLAT)) || is_inherited()
            }
        }
    }

    fn joins_different_values(&self, phi: NodeId, block: BlockId, rules: Rules<'_>) -> bool {
        let function = self.function;
        let fills_undefined = matches!(rules.undefined, UndefinedLanes::AgreeIn(agrees) if agrees(phi));
        let inputs = function.incoming(phi).iter().zip(function.operands(phi));
        let mut values = inputs
            .filter(|&(from, _)| self.joins[block].contains(from))
            .map(|(_, &value)| value)
            .filter(|&value| !(fills_undefined && function[value].op().is_undefined()));
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    /// The bits that may differ within a wave, of a value that is computed from work-item ids and constants alone.
    fn varying_bits(&self, mut id: NodeId, rules: Rules<'_>) -> u64 {
        let function = self.function;
        let mut steps = Vec::new();
        while function[id].op() != Op::WorkitemId {
            let constant = function.operands(id).get(1).and_then(|&it| function[it].constant());
            match (function[id].op(), constant) {
                (Op::ZExt | Op::SExt | Op::Trunc | Op::Freeze, _)
                | (Op::LShr | Op::AShr | Op::And | Op::UDiv, Some(_))
                    if steps.len() < 4 && function[id].ty().is_word() =>
                {
                    steps.push((function[id].op(), constant.unwrap_or(0), function[id].flags().is_empty()));
                }
                _ => return u64::MAX,
            }
            id = function.operand(id, 0);
        }
        let sizes = function.workgroup_size;
        let has_whole_rows = sizes.is_some_and(|[x, ..]| x.is_multiple_of(rules.wave_size));
        let bits = match function[id].dimension() {
            _ if function[id].largest_id() == 0 => 0,
            0 if has_whole_rows || sizes.is_some_and(|[_, y, z]| y == 1 && z == 1) => u64::from(rules.wave_size - 1),
            1 if has_whole_rows => 0,
            2 if sizes.is_some_and(|[x, y, _]| x.wrapping_mul(y).is_multiple_of(rules.wave_size)) => 0,
            _ => u64::MAX,
        };
        steps.into_iter().rfold(bits, |bits, (op, constant, is_plain)| match op {
            _ if bits == u64::MAX => bits,
            Op::ZExt | Op::Freeze => bits,
            // A flag could make the result poison in some lanes only.
            _ if !is_plain => u64::MAX,
            Op::And => bits & constant,
            Op::LShr | Op::AShr if constant < 32 => bits >> constant,
            Op::UDiv if constant.is_multiple_of(rules.wave_size.into()) => 0,
            Op::SExt | Op::Trunc if bits == 0 => 0,
            _ => u64::MAX,
        })
    }

    /// Follows the lanes that part at the end of `branch` until all have got to `meeting`.
    fn part_at(&mut self, branch: BlockId, meeting: Option<BlockId>) {
        let (function, cfg) = (self.function, self.function.cfg());
        self.is_unordered |= cfg.is_irreducible();
        // The root stands for the branch, so that a path back to its block ends there.
        let mut region = DiGraphMap::<Option<BlockId>, ()>::new();
        let mut pending = vec![None];
        while let Some(from) = pending.pop() {
            for &to in function.successors(from.unwrap_or(branch)) {
                if !region.contains_node(Some(to)) && to != branch && Some(to) != meeting {
                    pending.push(Some(to));
                }
                region.add_edge(from, Some(to), ());
            }
        }
        let dominators = dominators::simple_fast(&region, None);
        for block in region.nodes().flatten() {
            self.divergent_loops.extend(cfg.loops_around(branch).take_while(|&it| !cfg.loop_contains(it, block)));
            let from: Vec<_> = region
                .neighbors_directed(Some(block), petgraph::Incoming)
                .filter(|&from| dominators.dominators(from).is_some_and(|mut all| !all.any(|it| it == Some(block))))
                .map(|from| from.unwrap_or(branch))
                .collect();
            if from.len() > 1 && dominators.immediate_dominator(Some(block)) == Some(None) {
                self.joins[block].extend(from);
                self.joins[block].sort_unstable();
                self.joins[block].dedup();
            }
        }
    }
}

/// For each block that has one, the nearest block on every path from it to the function's end.
fn immediate_post_dominators(function: &Function) -> FxHashMap<BlockId, BlockId> {
    let end = function.blocks().len();
    let mut reversed = DiGraphMap::<usize, ()>::new();
    reversed.add_node(end);
    for &block in function.cfg().order() {
        let successors = function.successors(block);
        for to in successors.iter().map(|to| to.index()).chain(successors.is_empty().then_some(end)) {
            reversed.add_edge(to, block.index(), ());
        }
    }
    let found = dominators::simple_fast(&reversed, end);
    let nearest = |&block: &BlockId| {
        Some((block, BlockId::new(found.immediate_dominator(block.index()).filter(|&it| it != end)?)))
    };
    function.cfg().order().iter().filter_map(nearest).collect()
}
