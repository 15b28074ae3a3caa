//! Control flow as execution masks, for any reducible graph.
//!
//! Blocks are laid out in one line, each after its predecessors, and each loop in one stretch that
//! ends in a latch. A block's *pending mask* collects the lanes on their way to it. The wave walks
//! down the line, runs each block with its lanes or skips it if there are none, and goes back from
//! a latch while any lane has arrived there. Phis become copies.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use flatsel::dag::{BlockId, Cfg, Function, LoopId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Bank, Block, Code, Form, Instruction, Operand, Register, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Block(BlockId),
    /// Where the back edges of a loop meet.
    Latch(LoopId),
}

/// What happens at one stop, besides a block's own instructions.
#[derive(Default)]
struct Plan<'t> {
    /// Absent if lanes come only from the stop before.
    pending: Option<Register>,
    /// Whether lanes come from the stop before. They stay in EXEC.
    follows: bool,
    /// The SGPRs to clear before the loop that starts here, and those to clear on every visit.
    cleared: [Vec<Register>; 2],
    /// The copies for phis, made when the block is done.
    copies: Vec<Instruction<'t>>,
}

struct Line<'a, 't> {
    cfg: &'a Cfg,
    stops: Vec<Stop>,
    plans: Vec<Plan<'t>>,
    block_position: SecondaryMap<BlockId, usize>,
    latch_position: SecondaryMap<LoopId, usize>,
}

/// Lays out the blocks of `function`, whose selected instructions are `blocks`.
pub(super) fn linearise<'t>(function: &Function, mut blocks: Vec<Block<'t>>, mut values: Values) -> Code<'t> {
    let cfg = function.cfg();
    let mut line = Line::new(function, cfg);
    line.plan_masks(function, &mut values);
    for &block in cfg.order() {
        line.plan_copies(block, &blocks[block.index()], &mut values);
    }
    let mut code = Code { instructions: Vec::with_capacity(function.node_count()), values };
    for (position, &stop) in line.stops.clone().iter().enumerate() {
        let plan = std::mem::take(&mut line.plans[position]);
        if let Some(pending) = plan.pending {
            let merge = if plan.follows { "s_or_{mask} {exec}, {exec}, $1" } else { "s_mov_{mask} {exec}, $1" };
            code.push(Instruction::text(merge, [], [pending.into()]));
        }
        let clear = |masks: &[Register]| {
            Vec::from_iter(masks.iter().map(|&mask| Instruction::copy(mask, Operand::Immediate(0))))
        };
        code.instructions.extend(clear(&plan.cleared[0]));
        if matches!(stop, Stop::Block(block) if line.loop_headed_by(block).is_some()) {
            code.push(Form::LoopStart);
        }
        code.instructions.extend(clear(&plan.cleared[1]));
        if position > 0 {
            code.push(Form::SkipIfIdle);
        }
        let start = code.instructions.len();
        match stop {
            Stop::Block(block) => {
                code.instructions.append(&mut blocks[block.index()].body);
                code.instructions.extend(plan.copies);
                line.leave(function, block, blocks[block.index()].condition, &mut code);
            }
            Stop::Latch(_) => {
                code.instructions.extend(plan.copies);
                code.push(Form::LoopEnd);
            }
        }
        match (position, code.instructions.len() == start) {
            (0, _) => {}
            (_, true) => drop(code.instructions.pop()),
            (_, false) => code.push(Form::SkipEnd),
        }
    }
    code.push(Instruction::text("s_endpgm", [], []));
    code
}

impl<'a, 't> Line<'a, 't> {
    /// Places each block once its predecessors are placed, and finishes a loop before it goes on.
    /// Of two successors the one that leads to less code goes first, which keeps few masks pending.
    fn new(function: &Function, cfg: &'a Cfg) -> Self {
        let mut line = Line {
            cfg,
            stops: vec![],
            plans: vec![],
            block_position: SecondaryMap::new(),
            latch_position: SecondaryMap::new(),
        };
        let mut dominated = SecondaryMap::<BlockId, usize>::with_default(1);
        let mut unplaced = SecondaryMap::<BlockId, usize>::new();
        for &block in cfg.order().iter().rev() {
            cfg.immediate_dominator(block).inspect(|&parent| dominated[parent] += dominated[block]);
            unplaced[block] = cfg.predecessors(block).iter().filter(|&&from| cfg.is_forward(from, block)).count();
        }
        // For the function and for each open loop, what can be placed. The last goes first.
        let mut ready = vec![vec![Stop::Block(function.entry())]];
        while let Some(stop) = ready.last_mut().and_then(Vec::pop) {
            match stop {
                Stop::Latch(id) => {
                    line.latch_position[id] = line.stops.len();
                    ready.pop();
                }
                Stop::Block(block) => {
                    line.block_position[block] = line.stops.len();
                    ready.extend(line.loop_headed_by(block).map(|id| vec![Stop::Latch(id)]));
                    let mut successors = SmallVec::<[BlockId; 2]>::from_slice(function.successors(block));
                    successors.dedup();
                    successors.sort_by_key(|&to| Reverse(dominated[to]));
                    for to in successors.into_iter().filter(|&to| cfg.is_forward(block, to)) {
                        unplaced[to] -= 1;
                        if unplaced[to] == 0 {
                            let depth = cfg.loop_depth(to) as usize - usize::from(line.loop_headed_by(to).is_some());
                            ready[depth].push(Stop::Block(to));
                        }
                    }
                }
            }
            line.stops.push(stop);
            line.plans.push(Plan::default());
        }
        line
    }

    fn loop_headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.cfg.innermost_loop(block).filter(|&id| self.cfg.header(id) == block)
    }

    /// The position at which lanes that take an edge wait.
    fn destination(&self, from: BlockId, to: BlockId) -> usize {
        match self.loop_headed_by(to).filter(|_| !self.cfg.is_forward(from, to)) {
            Some(id) => self.latch_position[id],
            None => self.block_position[to],
        }
    }

    fn plan_masks(&mut self, function: &Function, values: &mut Values) {
        for position in 0..self.stops.len() {
            let Stop::Block(from) = self.stops[position] else { continue };
            for &to in function.successors(from) {
                let destination = self.destination(from, to);
                if destination == position + 1 {
                    self.plans[destination].follows = true;
                } else if self.plans[destination].pending.is_none() {
                    let mask = *self.plans[destination].pending.insert(values.lane_mask());
                    // Lanes may take an edge out of a loop in any of its rounds.
                    match self.cfg.loops_around(from).take_while(|&id| !self.cfg.loop_contains(id, to)).last() {
                        Some(id) => self.plans[self.block_position[self.cfg.header(id)]].cleared[0].push(mask),
                        None => self.plans[position].cleared[1].push(mask),
                    }
                }
            }
        }
    }

    /// Each predecessor writes a phi's register, even in lanes that then go elsewhere: they will pass
    /// another predecessor before they read it. Around a loop the old value may still be wanted, so
    /// there the latch makes the copy, in the lanes that stay.
    fn plan_copies(&mut self, block: BlockId, selected: &Block, values: &mut Values) {
        let cfg = self.cfg;
        let own_loop = self.loop_headed_by(block);
        let results: FxHashSet<_> = selected.phis.iter().map(|phi| phi.result.value).collect();
        for phi in &selected.phis {
            let (forward, back): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
                phi.inputs.iter().copied().partition(|&(from, _)| cfg.is_forward(from, block));
            for (from, input) in forward {
                match input {
                    Some(input) => self.copy_at(from, phi.result, input),
                    None if values.bank(phi.result) == Bank::Vector => {
                        self.copy_at(from, phi.result, Operand::Immediate(0))
                    }
                    None => {
                        // Other lanes may have left their value in this SGPR, so set it before any can.
                        let mut dominators =
                            std::iter::successors(cfg.immediate_dominator(block), |&it| cfg.immediate_dominator(it));
                        let runs_once =
                            |&it: &BlockId| cfg.innermost_loop(it).is_none_or(|id| cfg.loop_contains(id, block));
                        let position = dominators.find(runs_once).map_or(0, |it| self.block_position[it]);
                        self.plans[position].cleared[1].push(phi.result);
                    }
                }
            }
            let Some(id) = own_loop else { continue };
            let is_other_phi =
                |input: Operand| input.register().is_some_and(|it| it != phi.result && results.contains(&it.value));
            let next = match back[..] {
                [(from, Some(input))] if cfg.innermost_loop(from) == own_loop && !is_other_phi(input) => input,
                _ => {
                    let next = values.like(phi.result);
                    if back.iter().any(|(_, input)| input.is_none()) {
                        self.copy_at(block, next, phi.result.into());
                    }
                    back.iter()
                        .filter_map(|&(from, input)| Some((from, input?)))
                        .for_each(|(from, input)| self.copy_at(from, next, input));
                    next.into()
                }
            };
            self.plans[self.latch_position[id]].copies.push(Instruction::copy(phi.result, next));
        }
    }

    fn copy_at(&mut self, block: BlockId, to: Register, from: Operand) {
        self.plans[self.block_position[block]].copies.push(Instruction::copy(to, from));
    }

    /// Sends the lanes of a block on their ways.
    fn leave(&self, function: &Function, block: BlockId, condition: Option<Operand>, code: &mut Code<'t>) {
        let successors = function.successors(block);
        let condition = condition.filter(|_| successors.len() == 2 && successors[0] != successors[1]);
        let next = self.block_position[block] + 1;
        let mut last = None;
        for (index, &to) in successors.iter().take(1 + usize::from(condition.is_some())).enumerate() {
            let destination = self.destination(block, to);
            match (self.plans[destination].pending.filter(|_| destination != next), condition) {
                (Some(pending), None) => {
                    code.push(Instruction::text("s_or_{mask} $0, $1, {exec}", [pending], [pending.into()]));
                }
                (Some(pending), Some(condition)) => {
                    let lanes = code.values.lane_mask();
                    let pick = ["s_and_{mask} $0, {exec}, $1", "s_andn2_{mask} $0, {exec}, $1"][index];
                    code.push(Instruction::text(pick, [lanes], [condition]));
                    code.push(Instruction::text("s_or_{mask} $0, $1, $2", [pending], [pending.into(), lanes.into()]));
                }
                (None, _) => {
                    let keep = ["s_and_{mask} {exec}, {exec}, $1", "s_andn2_{mask} {exec}, {exec}, $1"][index];
                    last = condition.map(|condition| Instruction::text(keep, [], [condition]));
                }
            }
        }
        code.instructions.extend(last);
    }
}
