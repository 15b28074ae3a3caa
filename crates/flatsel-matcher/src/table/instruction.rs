//! The instructions of a table.

use super::rows::{ABSENT, InstructionRow, Slice};
use super::{Data, Requirement, Table};

/// An instruction of one table, numbered in definition order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub(crate) u32);

impl Opcode {
    /// Its number, for indexing side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An `Instruction` record.
#[derive(Clone, Copy)]
pub struct Instruction<'t> {
    table: &'t Table,
    opcode: Opcode,
    row: &'t InstructionRow,
}

/// An explicit operand of an [`Instruction`].
#[derive(Clone, Copy)]
pub struct OperandInfo<'t> {
    table: &'t Table,
    row: &'t super::rows::OperandRow,
}

impl<'t> OperandInfo<'t> {
    /// Its name, without the `$`.
    pub fn name(self) -> &'t str {
        self.table.text(self.row.name)
    }

    /// Its `Operand` record.
    #[inline]
    pub fn class(self) -> Data<'t> {
        self.table.record(self.row.record)
    }
}

impl Table {
    /// The instruction with this opcode.
    #[inline]
    pub fn instruction(&self, opcode: Opcode) -> Instruction<'_> {
        Instruction { table: self, opcode, row: &self.instructions[opcode.index()] }
    }

    /// Every instruction.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = Instruction<'_>> {
        (0..self.instructions.len() as u32).map(|index| self.instruction(Opcode(index)))
    }

    /// The instruction with this name.
    pub fn find_instruction(&self, name: &str) -> Option<Instruction<'_>> {
        let by_name = &self.instructions_by_name;
        let found = by_name.binary_search_by(|&index| self.instruction(Opcode(index)).name().cmp(name)).ok()?;
        Some(self.instruction(Opcode(by_name[found])))
    }

    /// The instruction that a record is, if it is one.
    pub fn instruction_of(&self, record: Data<'_>) -> Option<Instruction<'_>> {
        let found = self.instructions.binary_search_by_key(&record.index(), |row| row.record).ok()?;
        Some(self.instruction(Opcode(found as u32)))
    }
}

impl<'t> Instruction<'t> {
    /// Its opcode.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.opcode
    }

    /// Its name, such as `GLOBAL_LOAD_DWORD_SADDR`.
    #[inline]
    pub fn name(self) -> &'t str {
        self.table.text(self.row.name)
    }

    /// All its fields.
    pub fn data(self) -> Data<'t> {
        self.table.record(self.row.record)
    }

    /// What a processor needs to have it.
    pub fn requirement(self) -> Requirement<'t> {
        Requirement { table: self.table, index: self.row.requirement }
    }

    /// Its results.
    #[inline]
    pub fn outputs(self) -> impl ExactSizeIterator<Item = OperandInfo<'t>> + Clone {
        self.operands(self.row.outputs)
    }

    /// Its explicit inputs.
    #[inline]
    pub fn inputs(self) -> impl ExactSizeIterator<Item = OperandInfo<'t>> + Clone {
        self.operands(self.row.inputs)
    }

    /// The number of the input with this name.
    pub fn input_named(self, name: &str) -> Option<usize> {
        self.inputs().position(|operand| operand.name() == name)
    }

    /// The number of the input that must share the first result's register.
    pub fn tied_input(self) -> Option<usize> {
        (self.row.tied != ABSENT).then_some(self.row.tied as usize)
    }

    /// Its implicit operands in MIR's syntax, each after a comma: `, implicit $exec`.
    #[inline]
    pub fn implicit_operands(self) -> &'t str {
        self.table.text(self.row.implicit)
    }

    #[inline]
    fn operands(self, slice: Slice) -> impl ExactSizeIterator<Item = OperandInfo<'t>> + Clone {
        self.table.operands[slice.range()].iter().map(move |row| OperandInfo { table: self.table, row })
    }
}

impl std::fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
