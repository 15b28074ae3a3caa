//! Selection: first a pattern for each node that needs one, from the last node back; then the instructions, in order.

mod convention;
mod emit;
mod operands;
mod required;
mod structure;

use cranelift_entity::EntityRef;
use flatsel_dag::{Function, NodeId, Op};
use flatsel_matcher::{Argument, Failure, PatternId, Trace};
pub(crate) use required::RequiredRecords;
use rustc_hash::FxHashMap;

use crate::{AddressOperand, Error, Family, MachineFunction, RegClass, Subtarget, VReg, family_of};

/// How many of the nearest patterns an error names.
const NEAREST_PATTERNS: usize = 3;

/// What to emit for a node.
#[derive(Clone, Copy)]
enum Plan {
    /// Nothing: it is dead, or its users fold it.
    Skip,
    /// A generic instruction. A node that is needed has this plan until it is looked at.
    Generic,
    /// Copies of registers, which need no pattern.
    Structural,
    /// A pattern, whose inputs start at this place among [`Buffers::inputs`].
    Matched(PatternId, u32),
}

/// An argument of a step of a pattern that has matched.
#[derive(Clone, Copy)]
enum Input {
    Node(NodeId),
    Constant(i64),
    /// A node plus a constant.
    Plus(NodeId, i64),
    /// The result of an earlier step.
    Step(usize),
    Undefined,
}

/// The registers of the present block that hold a value in a class other than its own.
type Copies = FxHashMap<(operands::SelectedValue, RegClass), VReg>;

/// Working memory that one thread can reuse from function to function.
#[derive(Default)]
pub struct Buffers {
    plans: Vec<Plan>,
    inputs: Vec<Input>,
    copies: Copies,
}

/// Selects instructions for a function that [`prepare`](crate::prepare) has been through.
/// They take the place of those that `machine` had, whose memory is used again.
///
/// A FLAT-family access that no pattern covers is an error. Any other such node stays generic.
pub fn select(
    target: &Subtarget,
    function: &Function,
    buffers: &mut Buffers,
    machine: &mut MachineFunction,
) -> Result<(), Error> {
    if !function.is_finished() {
        return Err(Error {
            message: "the function is not finished".to_owned(),
            span: function.span,
            notes: Vec::new(),
        });
    }
    plan(target, function, buffers)?;
    emit::function(target, function, buffers, machine)
}

#[inline(never)]
fn plan(target: &Subtarget, function: &Function, buffers: &mut Buffers) -> Result<(), Error> {
    let Buffers { plans, inputs, .. } = buffers;
    plans.clear();
    plans.resize(function.node_count(), Plan::Skip);
    inputs.clear();
    // Users come before their operands here, so this never undoes a match.
    let need = |plans: &mut [Plan], id: NodeId| plans[id.index()] = Plan::Generic;
    let order = function.cfg().order();
    // A phi may use a value from further on, which the walk back would have passed already.
    for phi in order[1..].iter().flat_map(|&block| function.phis(block)) {
        for &value in function.operands(phi).iter() {
            need(plans, value);
        }
    }
    for &block in order.iter().rev() {
        let mut next = function.terminator(block);
        while let Some(id) = next {
            next = function.previous_node(id);
            if matches!(plans[id.index()], Plan::Skip) && !function.has_effects(id) {
                continue;
            }
            let is_structural = structure::needs_no_pattern(function, id);
            let found = if is_structural { None } else { target.match_node(function, id, &mut ()) };
            let Some(found) = &found else {
                if !is_structural && family_of(target, function, id) == Some(Family::Flat) {
                    return Err(uncovered(target, function, id));
                }
                plans[id.index()] = if is_structural { Plan::Structural } else { Plan::Generic };
                if function[id].op() != Op::Phi {
                    for &operand in function.operands(id).iter() {
                        need(plans, operand);
                    }
                }
                continue;
            };
            plans[id.index()] = Plan::Matched(found.pattern, inputs.len() as u32);
            let selected = &found.operands[..];
            inputs.extend(target.patterns().pattern(found.pattern).arguments().map(|argument| {
                let input = match argument {
                    Argument::Node(position) => position.find(function, id).map_or(Input::Undefined, Input::Node),
                    Argument::Selected(index) => match selected[index] {
                        AddressOperand::Node(node) => Input::Node(node),
                        AddressOperand::Plus(node, constant) => Input::Plus(node, constant),
                        AddressOperand::Constant(value) => Input::Constant(value),
                    },
                    Argument::Immediate(value) => Input::Constant(value),
                    Argument::Step(index) => Input::Step(index),
                };
                if let Input::Node(node) | Input::Plus(node, _) = input
                    && node != id
                {
                    need(plans, node);
                }
                input
            }));
        }
    }
    Ok(())
}

/// The error for an access with no pattern. Matching again with a trace finds the patterns that came nearest.
#[cold]
pub fn uncovered(target: &Subtarget, function: &Function, id: NodeId) -> Error {
    let table = target.patterns();
    let mut trace = Trace::default();
    target.match_node(function, id, &mut trace);
    let what = match function[id].op() {
        Op::Store => format!("{} of {}", function.describe(id), function[function.operand(id, 0)].ty()),
        _ => format!("{} giving {}", function.describe(id), function[id].ty()),
    };
    let mut error = Error::at(function, id, format!("no pattern covers this access on {}: {what}", target.name()));
    for (pattern, failure) in trace.nearest(table, function, id).into_iter().take(NEAREST_PATTERNS) {
        let pattern = table.pattern(pattern);
        let why = match failure {
            Failure::Unavailable => {
                format!("it needs {}", pattern.requirement().unmet(target.features()).join(" and "))
            }
            Failure::Check(check) => table.describe_failure(check, function, id),
            Failure::Refused(_, refusal) => refusal.describe(target, function),
        };
        let instruction = pattern.instructions().last().map_or(pattern.class(), |instruction| instruction.name());
        error.notes.push(format!("{instruction} ({}) does not apply: {why}", pattern.place()));
    }
    error
}
