//! The address of a selected access, in terms of the DAG's values.

use flatsel_dag::{Function, NodeId};
use flatsel_matcher::{Argument, Instruction, PatternId, Step};

use crate::address::SCALE_OFFSET;
use crate::family::cache_policy;
use crate::{AddressOperand, Segment, Subtarget};

/// Which registers an address is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// VGPRs alone: a 64-bit address, or 32 bits in scratch.
    Vector,
    /// An SGPR base: with a 32-bit lane offset in a VGPR, or alone in scratch.
    Scalar,
    /// In scratch, an SGPR plus a VGPR.
    ScalarAndVector,
    /// No register: scratch's ST mode, `addtid` without a base, and cache control. Selection never gives it.
    Immediate,
}

impl Mode {
    pub(crate) const ALL: [Self; 4] = [Self::Vector, Self::Scalar, Self::ScalarAndVector, Self::Immediate];

    /// Its name in listings and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vector => "vaddr",
            Self::Scalar => "saddr",
            Self::ScalarAndVector => "svs",
            Self::Immediate => "st",
        }
    }
}

/// How the pattern that wins on a FLAT-family access makes its address.
#[derive(Clone, Copy, Debug)]
pub struct Address<'t> {
    /// The pattern.
    pub pattern: PatternId,
    /// The instruction that makes the access.
    pub instruction: Instruction<'t>,
    /// Its segment.
    pub segment: Segment,
    /// Its mode.
    pub mode: Mode,
    /// What goes into `saddr`.
    pub scalar: Option<AddressOperand>,
    /// What goes into `vaddr`: the whole address, or the lane offset.
    pub vector: Option<AddressOperand>,
    /// What goes into `vdata`.
    pub data: Option<AddressOperand>,
    /// The immediate, in bytes.
    pub offset: i64,
    /// The cache policy as selection leaves it, before the memory model adds to it.
    pub policy: i64,
}

impl<'t> Address<'t> {
    /// The address of a node of a prepared function, if a FLAT-family pattern matches it.
    pub fn of(target: &'t Subtarget, function: &Function, node: NodeId) -> Option<Self> {
        let found = target.match_node(function, node, &mut ())?;
        let (Step::Instruction(instruction), arguments) = target.patterns().pattern(found.pattern).steps().last()?
        else {
            return None;
        };
        let segment = Segment::from_name(instruction.data().string("Segment")?)?;
        let (mut scalar, mut vector, mut data, mut offset, mut policy) = (None, None, None, 0, 0);
        for (input, argument) in instruction.inputs().zip(arguments) {
            let operand = match argument {
                Argument::Selected(index) => found.operands[index],
                Argument::Immediate(value) => AddressOperand::Constant(value),
                Argument::Node(position) => {
                    let value = position.find(function, node)?;
                    function[value].signed_constant().map_or(AddressOperand::Node(value), AddressOperand::Constant)
                }
                Argument::Step(_) => continue,
            };
            match (input.name(), operand) {
                ("saddr", _) => scalar = Some(operand),
                ("vaddr", _) => vector = Some(operand),
                ("vdata", _) => data = Some(operand),
                ("offset", AddressOperand::Constant(value)) => offset = value,
                ("cpol", AddressOperand::Constant(value)) => policy = cache_policy(value),
                _ => {}
            }
        }
        let mode = match (instruction.input_named("saddr"), instruction.input_named("vaddr")) {
            (None, _) => Mode::Vector,
            (Some(_), Some(_)) if segment == Segment::Scratch => Mode::ScalarAndVector,
            _ => Mode::Scalar,
        };
        Some(Self { pattern: found.pattern, instruction, segment, mode, scalar, vector, data, offset, policy })
    }

    /// Whether the hardware multiplies the lane offset by the size of the access.
    pub fn is_scaled(&self) -> bool {
        self.policy & SCALE_OFFSET != 0
    }
}
