//! Selection: first a pattern for each node that needs one, from the last node back; then the instructions, in order.

mod convention;
mod emit;
mod operands;
mod structure;
mod vocabulary;

use cranelift_entity::EntityRef;
use flatsel_dag::{Function, NodeId, Op};
use flatsel_matcher::{Argument, Failure, Match, Trace};
use rustc_hash::FxHashMap;
pub(crate) use vocabulary::Vocabulary;

use crate::{AddressOperand, Error, Family, MachineFunction, RegClass, Subtarget, VReg, family_of};
use operands::Value;

/// How many of the nearest patterns an error names.
const NEAREST_PATTERNS: usize = 3;

/// What to emit for a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Plan {
    /// Nothing: it is dead, or its users fold it.
    Skip,
    /// What its operation asks for without a pattern.
    Plain,
    /// The match with this number.
    Matched(u32),
}

/// Working memory that one thread can reuse from function to function.
#[derive(Default)]
pub struct Buffers {
    plans: Vec<Plan>,
    matches: Vec<Match<AddressOperand>>,
    /// The registers of the present block that hold a value in a class other than its own.
    copies: FxHashMap<(Value, RegClass), VReg>,
    spare: MachineFunction,
}

impl Buffers {
    /// Keeps the memory of a result that is no longer needed, for the next one.
    pub fn recycle(&mut self, machine: MachineFunction) {
        self.spare = machine;
    }
}

/// Selects instructions for a function that [`prepare`](crate::prepare) has been through.
///
/// A FLAT-family access that no pattern covers is an error. Any other such node stays generic.
pub fn select(target: &Subtarget, function: &Function, buffers: &mut Buffers) -> Result<MachineFunction, Error> {
    if !function.is_finished() {
        return Err(Error {
            message: "the function is not finished".to_owned(),
            span: function.span,
            notes: Vec::new(),
        });
    }
    plan(target, function, buffers)?;
    emit::function(target, function, buffers)
}

fn plan(target: &Subtarget, function: &Function, buffers: &mut Buffers) -> Result<(), Error> {
    let Buffers { plans, matches, .. } = buffers;
    plans.clear();
    plans.resize(function.node_count(), Plan::Skip);
    matches.clear();
    let need = |plans: &mut [Plan], id: NodeId| {
        if plans[id.index()] == Plan::Skip {
            plans[id.index()] = Plan::Plain;
        }
    };
    let order = function.cfg().order();
    // A phi may use a value from further on, which the walk back would have passed already.
    for phi in order[1..].iter().flat_map(|&block| function.phis(block)) {
        function.operands(phi).iter().for_each(|&value| need(plans, value));
    }
    for &block in order.iter().rev() {
        for id in std::iter::successors(function.terminator(block), |&id| function.previous_node(id)) {
            if plans[id.index()] == Plan::Skip && !function.has_effects(id) {
                continue;
            }
            let found =
                if structure::needs_no_pattern(function, id) { None } else { target.match_node(function, id, &mut ()) };
            let Some(found) = found else {
                if family_of(target, function, id) == Some(Family::Flat) {
                    return Err(uncovered(target, function, id));
                }
                plans[id.index()] = Plan::Plain;
                function.operands(id).iter().for_each(|&operand| need(plans, operand));
                continue;
            };
            for argument in target.patterns().pattern(found.pattern).steps().flat_map(|(_, arguments)| arguments) {
                let input = match argument {
                    Argument::Node(position) => position.find(function, id),
                    Argument::Selected(index) => match found.operands[index] {
                        AddressOperand::Node(node) | AddressOperand::Plus(node, _) => Some(node),
                        AddressOperand::Constant(_) | AddressOperand::Unfolded(_) => None,
                    },
                    Argument::Immediate(_) | Argument::Step(_) => None,
                };
                input.into_iter().for_each(|input| need(plans, input));
            }
            plans[id.index()] = Plan::Matched(matches.len() as u32);
            matches.push(found);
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
