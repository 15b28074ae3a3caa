//! The result of selection: machine instructions in SSA form, on virtual registers.

use std::fmt;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use flatsel_dag::{BlockId, NodeId};
use flatsel_matcher::{Opcode, PatternId, SubRegister};

/// A virtual register of one machine function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// One value for the wave.
    Sgpr,
    /// One value for each lane.
    Vgpr,
    /// An accumulator register, with one value for each lane.
    Agpr,
    /// A VGPR or an AGPR, as the allocator likes.
    Av,
    /// One bit for each lane, in SGPRs.
    Mask,
}

/// The registers that a virtual register may be given. Vector tuples are aligned where the processor asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// Which kind.
    pub bank: Bank,
    /// 16 for half a VGPR, the wave's size for a mask, and otherwise a multiple of 32.
    /// A narrower value is in the low bits, and those above it are arbitrary.
    pub bits: u32,
}

impl RegClass {
    /// How many 32-bit registers it takes.
    pub fn dwords(self) -> u32 {
        self.bits.div_ceil(32)
    }

    /// Whether it holds one value for each lane, and not a mask or a value for the wave.
    pub const fn is_vector(self) -> bool {
        !matches!(self.bank, Bank::Sgpr | Bank::Mask)
    }
}

/// A 32-bit register that carries an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PhysicalReg {
    /// [`Bank::Sgpr`] or [`Bank::Vgpr`].
    pub bank: Bank,
    /// Its number.
    pub index: u16,
}

impl PhysicalReg {
    /// This register and those after it, `count` in all.
    pub fn run(self, count: u16) -> impl Iterator<Item = Self> + Clone {
        (self.index..self.index + count).map(move |index| Self { index, ..self })
    }
}

impl fmt::Display for PhysicalReg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}gpr{}", if self.bank == Bank::Sgpr { 's' } else { 'v' }, self.index)
    }
}

/// A result or an input of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A virtual register.
    Reg(VReg),
    /// Part of one. Only a `Copy` has such an input.
    Part(VReg, SubRegister),
    /// An argument or result register.
    Physical(PhysicalReg),
    /// This many such registers, from the given one on. Only a `Copy` has such an operand.
    Tuple(PhysicalReg, u16),
    /// A constant, sign-extended from the operand's width.
    Immediate(i64),
    /// The address of the stack object with this number.
    Frame(u32),
    /// A block: where a phi's value comes from, or where a terminator goes.
    Block(BlockId),
}

/// What an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstrKind {
    /// An instruction of the table.
    Target(Opcode),
    /// `COPY`. It never goes from a vector register to a scalar one.
    Copy,
    /// `REG_SEQUENCE`: its input registers side by side, the first lowest.
    Sequence,
    /// `IMPLICIT_DEF`.
    Undefined,
    /// `PHI`. Its inputs are pairs of a register and a block.
    Phi,
    /// `SI_RETURN`, with the result registers as inputs; or a kernel's `S_ENDPGM`.
    Return,
    /// The operation of its node, which no pattern covers. Its inputs are the node's operands, as registers or
    /// immediates, and then a terminator's successors.
    Generic,
}

/// One instruction. [`MachineFunction`] gives its operands.
#[derive(Clone, Copy, Debug)]
pub struct MachineInstr {
    /// What it is.
    pub kind: InstrKind,
    /// The node that it was emitted for. That node's access is the memory operand of an instruction that
    /// [accesses memory](Self::accesses_memory).
    pub node: NodeId,
    /// The pattern, on the instruction that is a pattern's last step.
    pub pattern: Option<PatternId>,
    /// Whether this is the instruction that makes its node's access, and not one that prepares its operands.
    pub accesses_memory: bool,
    pub(crate) results: u8,
    pub(crate) first_operand: u32,
    pub(crate) input_count: u32,
}

/// The instructions of one block of the DAG.
#[derive(Clone, Debug)]
pub struct MachineBlock {
    /// The block.
    pub id: BlockId,
    /// Its part of [`MachineFunction::instructions`].
    pub instructions: Range<usize>,
}

/// A selected function. It goes with the prepared DAG that it was selected from, which its nodes refer to.
#[derive(Clone, Debug, Default)]
pub struct MachineFunction {
    pub(crate) blocks: Vec<MachineBlock>,
    pub(crate) instructions: Vec<MachineInstr>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) classes: PrimaryMap<VReg, RegClass>,
    pub(crate) values: Vec<PackedOption<VReg>>,
    /// The first register of each argument, and how many it has.
    pub(crate) live_ins: Vec<(PhysicalReg, u16, NodeId)>,
}

impl MachineFunction {
    /// Empties it, for a DAG with this many nodes.
    pub(crate) fn restart(&mut self, nodes: usize) {
        let Self { blocks, instructions, operands, classes, values, live_ins } = self;
        blocks.clear();
        live_ins.clear();
        instructions.clear();
        operands.clear();
        classes.clear();
        values.clear();
        values.resize(nodes, None.into());
    }

    /// The reachable blocks, each after its dominators.
    pub fn blocks(&self) -> &[MachineBlock] {
        &self.blocks
    }

    /// The instructions of all blocks, in order.
    pub fn instructions(&self) -> &[MachineInstr] {
        &self.instructions
    }

    /// The same, for changing.
    pub fn instructions_mut(&mut self) -> &mut [MachineInstr] {
        &mut self.instructions
    }

    /// An instruction's results.
    #[inline]
    pub fn results(&self, instruction: &MachineInstr) -> &[Operand] {
        let first = instruction.first_operand as usize;
        &self.operands[first..first + usize::from(instruction.results)]
    }

    /// An instruction's explicit inputs, in the order of its record.
    #[inline]
    pub fn inputs(&self, instruction: &MachineInstr) -> &[Operand] {
        &self.operands[instruction.input_range()]
    }

    /// The same, for changing.
    pub fn inputs_mut(&mut self, instruction: &MachineInstr) -> &mut [Operand] {
        &mut self.operands[instruction.input_range()]
    }

    /// The number of virtual registers.
    pub fn register_count(&self) -> usize {
        self.classes.len()
    }

    /// A virtual register's class.
    #[inline]
    pub fn class(&self, register: VReg) -> RegClass {
        self.classes[register]
    }

    /// The register that holds a node's value. A constant has none, nor has a node that its users folded.
    pub fn value(&self, node: NodeId) -> Option<VReg> {
        self.values.get(node.index())?.expand()
    }

    /// The registers that arguments arrive in, each with its `Argument` node and the dword of it that it holds.
    #[inline]
    pub fn live_ins(&self) -> impl Iterator<Item = (PhysicalReg, NodeId, u32)> {
        self.live_ins
            .iter()
            .flat_map(|&(first, count, id)| first.run(count).zip(0..).map(move |(it, dword)| (it, id, dword)))
    }
}

impl MachineInstr {
    #[inline]
    fn input_range(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        let start = first + usize::from(self.results);
        start..start + self.input_count as usize
    }
}

/// Whether an integer costs an instruction neither a literal nor a place on the constant bus.
pub(crate) fn is_inline_constant(value: i64) -> bool {
    (-16..=64).contains(&value)
}
