//! The patterns of a table: what each checks, what it emits, and where it was written.

use flatsel_tablegen::{FileId, Span};

use super::rows::{ArgumentRow, CheckRow, PatternRow, SourceRow, StepRow};
use super::{Data, Instruction, Opcode, Requirement, Table};
use crate::{Check, CheckId, Position, SwitchKey, SwitchKeyKind};

/// A pattern of one table. A lower id ranks higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatternId(pub(crate) u32);

impl PatternId {
    /// Its rank, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One variant of a `Pat` record, with its fragments expanded and its operands in one order.
#[derive(Clone, Copy)]
pub struct Pattern<'t> {
    table: &'t Table,
    id: PatternId,
}

/// A place in a `.td` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place<'t> {
    /// The file's name.
    pub file: &'t str,
    /// The line, from 1.
    pub line: u32,
    /// The bytes, in the source map that the table was compiled with.
    pub span: Span,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Some neighbouring bits of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubRegister {
    /// The first bit.
    pub offset: u16,
    /// The number of bits.
    pub bits: u16,
}

/// One thing that a pattern emits. The last step gives the root's value.
#[derive(Clone, Copy, Debug)]
pub enum Step<'t> {
    /// An instruction, with an argument for each input.
    Instruction(Instruction<'t>),
    /// Part of its one argument.
    Extract(SubRegister),
    /// A register of this class, made of its arguments, which are of one size, the lowest first.
    Sequence(Data<'t>),
    /// Its one argument in a register of this class.
    Copy(Data<'t>),
    /// Its one argument as it is.
    Forward,
}

/// An input of a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The node at this position.
    Node(Position),
    /// One of [`Match::operands`](crate::Match::operands).
    Selected(usize),
    /// A literal.
    Immediate(i64),
    /// The result of an earlier step.
    Step(usize),
}

impl Argument {
    #[inline(always)]
    fn of_row(row: &ArgumentRow) -> Self {
        match row.kind {
            ArgumentRow::NODE => Self::Node(Position(row.value.start)),
            ArgumentRow::SELECTED => Self::Selected(row.value.start as usize),
            ArgumentRow::IMMEDIATE => Self::Immediate(row.value.number()),
            _ => Self::Step(row.value.start as usize),
        }
    }
}

impl Table {
    /// Every pattern, the highest rank first.
    pub fn patterns(&self) -> impl ExactSizeIterator<Item = Pattern<'_>> + Clone {
        (0..self.patterns.len() as u32).map(|index| self.pattern(PatternId(index)))
    }

    /// The pattern with this id.
    #[inline]
    pub fn pattern(&self, id: PatternId) -> Pattern<'_> {
        Pattern { table: self, id }
    }

    /// The check with this id.
    #[inline]
    pub fn check(&self, id: CheckId) -> Check<'_> {
        let row = &self.checks[id.0 as usize];
        let position = Position(row.position);
        match row.kind {
            CheckRow::CONSTANT => Check::Constant(position, row.detail.number()),
            CheckRow::SAME => Check::Same(position, Position(row.detail.start)),
            CheckRow::PREDICATE => Check::Predicate(position, row.detail.start as usize),
            CheckRow::SELECTOR => Check::Selector(position, row.detail.start as usize),
            kind => Check::SwitchKey(
                SwitchKey { position, kind: SwitchKeyKind::from_number(kind).expect("a kind of check") },
                self.numbers(row.detail),
            ),
        }
    }
}

impl<'t> Pattern<'t> {
    #[inline]
    fn row(self) -> &'t PatternRow {
        &self.table.patterns[self.id.index()]
    }

    fn source_row(self) -> &'t SourceRow {
        &self.table.sources[self.id.index()]
    }

    /// Its id.
    pub fn id(self) -> PatternId {
        self.id
    }

    /// The name of its record, which its variants share.
    pub fn name(self) -> &'t str {
        self.table.text(self.source_row().name)
    }

    /// The last class of its record, such as `FlatLoadSaddrPat`.
    pub fn class(self) -> &'t str {
        self.table.text(self.source_row().class)
    }

    /// What it matches, as TableGen.
    pub fn source(self) -> &'t str {
        self.table.text(self.source_row().source)
    }

    /// What it emits, as TableGen.
    pub fn result(self) -> &'t str {
        self.table.text(self.source_row().result)
    }

    /// Its `def`, and then each `defm` that led to it, from the inside out.
    pub fn places(self) -> impl DoubleEndedIterator<Item = Place<'t>> + ExactSizeIterator {
        self.table.places[self.source_row().places.range()].iter().map(move |row| Place {
            file: self.table.text(row.file),
            line: row.line,
            span: Span { file: FileId(row.file_id), start: row.bytes.start, end: row.bytes.start + row.bytes.len },
        })
    }

    /// The outermost of its [`places`](Self::places): the line that a person would change.
    pub fn place(self) -> Place<'t> {
        self.places().next_back().expect("a pattern has a def")
    }

    /// Its whole complexity. Higher ones are tried first.
    pub fn complexity(self) -> i32 {
        self.source_row().complexity
    }

    /// The terms that add up to its complexity, each with its name.
    pub fn complexity_terms(self) -> [(&'static str, i32); 5] {
        let SourceRow { terms: [operators, predicates, literals, selectors], added_complexity, .. } =
            *self.source_row();
        [
            ("operators", operators),
            ("predicates", predicates),
            ("literals", literals),
            ("selectors", selectors),
            ("AddedComplexity", added_complexity),
        ]
    }

    /// Which root file it came with, from 0. Between equal complexities, the later file wins.
    pub fn layer(self) -> u32 {
        self.source_row().layer
    }

    /// What a processor needs for it to apply.
    #[inline]
    pub fn requirement(self) -> Requirement<'t> {
        Requirement { table: self.table, index: self.row().requirement }
    }

    /// All that it checks: the shape from the root down, then predicates, then selectors.
    #[inline]
    pub fn checks(self) -> impl ExactSizeIterator<Item = CheckId> + Clone + 't {
        self.table.numbers(self.row().checks).iter().map(|&id| CheckId(id))
    }

    /// The arguments of all its steps, one step after another.
    #[inline]
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Argument> + 't {
        self.table.arguments[self.row().arguments.range()].iter().map(Argument::of_row)
    }

    /// What it emits, in order, each step with its arguments.
    #[inline]
    pub fn steps(self) -> impl ExactSizeIterator<Item = (Step<'t>, impl ExactSizeIterator<Item = Argument> + 't)> {
        let table = self.table;
        table.steps[self.row().steps.range()].iter().map(move |row| {
            let step = match row.kind {
                StepRow::INSTRUCTION => Step::Instruction(table.instruction(Opcode(row.subject))),
                StepRow::EXTRACT => {
                    Step::Extract(SubRegister { offset: (row.subject >> 16) as u16, bits: row.subject as u16 })
                }
                StepRow::SEQUENCE => Step::Sequence(table.record(row.subject)),
                StepRow::COPY => Step::Copy(table.record(row.subject)),
                _ => Step::Forward,
            };
            (step, table.arguments[row.arguments.range()].iter().map(Argument::of_row))
        })
    }

    /// Whether another pattern of its table has the same steps, with the same arguments.
    pub fn emits_the_same_as(self, other: Self) -> bool {
        self.row().steps == other.row().steps
    }

    /// The instructions among its steps.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'t>> {
        self.steps().filter_map(|(step, _)| match step {
            Step::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }
}
