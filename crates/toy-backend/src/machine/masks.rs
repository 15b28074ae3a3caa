//! Control flow as execution masks, for any reducible graph.
//!
//! Blocks are laid out in one line, each after its predecessors, and each loop in one stretch that
//! ends in a latch. A block's *pending mask* collects the lanes on their way to it. The wave walks
//! down the line, runs each block with its lanes or skips it if there are none, and goes back from
//! a latch while any lane has arrived there. Phis become copies.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use flatsel::dag::{BlockId, Cfg, Function, LoopId};
use flatsel::real::RegisterFile;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::code::{Block, Code, Form, Instruction, Marker, Operand, Register, Virtuals};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Block(BlockId),
    /// Where the back edges of a loop meet.
    Latch(LoopId),
}

/// What happens at one stop, besides a block's own instructions.
#[derive(Default)]
struct Plan {
    /// Absent if lanes come only from the stop before.
    pending: Option<Register>,
    /// Whether lanes come from the stop before. They stay in EXEC.
    follows: bool,
    /// The SGPRs to clear before the loop that starts here, and those to clear on every visit.
    cleared: [Vec<Register>; 2],
    /// The copies for phis, made when the block is done.
    copies: Vec<Instruction>,
}

struct Line<'a> {
    cfg: &'a Cfg,
    stops: Vec<Stop>,
    plans: Vec<Plan>,
    block_position: SecondaryMap<BlockId, usize>,
    latch_position: SecondaryMap<LoopId, usize>,
}

/// Lays out the blocks of `function`, whose selected instructions are `blocks`.
pub(super) fn linearise(function: &Function, mut blocks: Vec<Block>, mut virtuals: Virtuals) -> Code {
    let cfg = function.cfg();
    let mut line = Line::new(function, cfg);
    line.plan_masks(function, &mut virtuals);
    for &block in cfg.order() {
        line.plan_copies(block, &blocks[block.index()], &mut virtuals);
    }
    let next_stops = |&stop: &Stop| match stop {
        Stop::Block(block) => function.successors(block).iter().map(|&to| line.destination(block, to)).collect(),
        Stop::Latch(id) => [line.block_position[cfg.header(id)]].into_iter().collect(),
    };
    let (stops, exec) = (line.stops.iter().map(next_stops).collect(), virtuals.exec);
    let mut code = Code { instructions: Vec::with_capacity(function.node_count()), virtuals, stops };
    for (position, &stop) in line.stops.clone().iter().enumerate() {
        let plan = std::mem::take(&mut line.plans[position]);
        code.push(Marker::Stop);
        match plan.pending {
            Some(pending) if plan.follows => code.push(mask_operation("s_or_mask", exec, exec, pending.into())),
            Some(pending) => code.push(Instruction::copy(exec, pending.into())),
            None => {}
        }
        let clear = |masks: &[Register]| {
            Vec::from_iter(masks.iter().map(|&mask| Instruction::copy(mask, Operand::Immediate(0))))
        };
        code.instructions.extend(clear(&plan.cleared[0]));
        if matches!(stop, Stop::Block(block) if line.loop_headed_by(block).is_some()) {
            code.push(Marker::LoopStart);
        }
        code.instructions.extend(clear(&plan.cleared[1]));
        if position > 0 {
            code.push(Marker::SkipIfIdle);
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
                code.push(Marker::LoopEnd);
            }
        }
        match (position, code.instructions.len() == start) {
            (0, _) => {}
            (_, true) => drop(code.instructions.pop()),
            (_, false) => code.push(Marker::SkipEnd),
        }
    }
    code.push(Form::Named("s_endpgm"));
    code
}

fn mask_operation(name: &'static str, result: Register, a: Register, b: Operand) -> Instruction {
    Instruction::new(Form::Named(name), result, &[a.into(), b])
}

impl<'a> Line<'a> {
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
            if let Some(parent) = cfg.immediate_dominator(block) {
                dominated[parent] += dominated[block];
            }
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

    fn plan_masks(&mut self, function: &Function, virtuals: &mut Virtuals) {
        for position in 0..self.stops.len() {
            let Stop::Block(from) = self.stops[position] else { continue };
            for &to in function.successors(from) {
                let destination = self.destination(from, to);
                if destination == position + 1 {
                    self.plans[destination].follows = true;
                } else if self.plans[destination].pending.is_none() {
                    let mask = *self.plans[destination].pending.insert(virtuals.lane_mask());
                    // Lanes may take an edge out of a loop in any of its iterations.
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
    fn plan_copies(&mut self, block: BlockId, selected: &Block, virtuals: &mut Virtuals) {
        let cfg = self.cfg;
        let own_loop = self.loop_headed_by(block);
        let results: FxHashSet<_> = selected.phis.iter().map(|phi| phi.result.id).collect();
        for phi in &selected.phis {
            let (forward, back): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
                phi.inputs.iter().copied().partition(|&(from, _)| cfg.is_forward(from, block));
            for (from, input) in forward {
                match input {
                    Some(input) => self.copy_at(from, phi.result, input),
                    None if virtuals.file(phi.result) == RegisterFile::Vgpr => {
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
                |input: Operand| input.register().is_some_and(|it| it != phi.result && results.contains(&it.id));
            let next = match back[..] {
                [(from, Some(input))] if cfg.innermost_loop(from) == own_loop && !is_other_phi(input) => input,
                _ => {
                    let next = virtuals.like(phi.result);
                    if back.iter().any(|(_, input)| input.is_none()) {
                        self.copy_at(block, next, phi.result.into());
                    }
                    for (from, input) in back.iter().filter_map(|&(from, input)| Some((from, input?))) {
                        self.copy_at(from, next, input);
                    }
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
    fn leave(&self, function: &Function, block: BlockId, condition: Option<Operand>, code: &mut Code) {
        let successors = function.successors(block);
        let condition = condition.filter(|_| successors.len() == 2 && successors[0] != successors[1]);
        let next = self.block_position[block] + 1;
        let mut last = None;
        for (index, &to) in successors.iter().take(1 + usize::from(condition.is_some())).enumerate() {
            let destination = self.destination(block, to);
            let (exec, pick) = (code.virtuals.exec, ["s_and_mask", "s_andn2_mask"][index]);
            match (self.plans[destination].pending.filter(|_| destination != next), condition) {
                (Some(pending), None) => code.push(mask_operation("s_or_mask", pending, pending, exec.into())),
                (Some(pending), Some(condition)) => {
                    let lanes = code.virtuals.lane_mask();
                    code.push(mask_operation(pick, lanes, exec, condition));
                    code.push(mask_operation("s_or_mask", pending, pending, lanes.into()));
                }
                (None, _) => last = condition.map(|condition| mask_operation(pick, exec, exec, condition)),
            }
        }
        code.instructions.extend(last);
    }
}
