//! The rows of a table. Every field is a `u32`, or a few of them.

use bytemuck::{Pod, Zeroable};

/// An index that is not there.
pub const ABSENT: u32 = u32::MAX;

macro_rules! rows {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $($(#[$field_doc])* pub $field: $ty,)* }
    )*};
}

/// A piece of the table's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Text(pub Slice);

rows! {
    /// Some neighbouring rows of a section.
    Slice {
        start: u32,
        len: u32,
    }
    SelectorRow {
        name: Text,
        results: u32,
        /// The same for all the selectors that accept the same nodes.
        accepts: Text,
    }
    /// Sorted by the length of the name, and then by the name.
    IntrinsicRow {
        name: Text,
        record: u32,
    }
    PredicateRow {
        name: Text,
        /// In `numbers`: a postfix program of `features::term`s.
        program: Slice,
    }
    /// Sorted by name.
    ClassRow {
        name: Text,
        /// In `numbers`.
        records: Slice,
    }
    CheckRow {
        /// The number of a `SwitchKeyKind`, or one of the constants below.
        kind: u32,
        position: u32,
        /// A switch key's values in `numbers`, the halves of a constant, or one number.
        detail: Slice,
    }
    /// In rank order.
    PatternRow {
        requirement: u32,
        /// In `numbers`.
        checks: Slice,
        steps: Slice,
        /// Those of all its steps.
        arguments: Slice,
    }
    /// What only people read of the pattern with the same number.
    SourceRow {
        name: Text,
        class: Text,
        source: Text,
        result: Text,
        places: Slice,
        complexity: i32,
        added_complexity: i32,
        /// What operators, predicates, literals and selectors add to the complexity.
        terms: [i32; 4],
        layer: u32,
    }
    PlaceRow {
        file: Text,
        file_id: u32,
        line: u32,
        bytes: Slice,
    }
    StepRow {
        kind: u32,
        /// An opcode, an operand's record, or a subregister.
        subject: u32,
        arguments: Slice,
    }
    ArgumentRow {
        kind: u32,
        value: Slice,
    }
    InstructionRow {
        name: Text,
        record: u32,
        requirement: u32,
        outputs: Slice,
        inputs: Slice,
        /// The implicit operands as MIR writes them, each after a comma.
        implicit: Text,
        /// The input that is tied to the first output.
        tied: u32,
    }
    OperandRow {
        name: Text,
        record: u32,
    }
    RecordRow {
        name: Text,
        fields: Slice,
    }
    FieldRow {
        name: Text,
        value: ValueRow,
    }
    ValueRow {
        kind: u32,
        value: Slice,
    }
}

impl Slice {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    pub fn of_number(number: i64) -> Self {
        Self { start: number as u32, len: (number >> 32) as u32 }
    }

    #[inline]
    pub fn number(self) -> i64 {
        i64::from(self.len) << 32 | i64::from(self.start)
    }
}

impl CheckRow {
    pub const CONSTANT: u32 = 16;
    pub const SAME: u32 = 17;
    pub const PREDICATE: u32 = 18;
    pub const SELECTOR: u32 = 19;
}

impl StepRow {
    pub const INSTRUCTION: u32 = 0;
    pub const EXTRACT: u32 = 1;
    pub const SEQUENCE: u32 = 2;
    pub const COPY: u32 = 3;
    pub const FORWARD: u32 = 4;
}

impl ArgumentRow {
    pub const NODE: u32 = 0;
    pub const SELECTED: u32 = 1;
    pub const IMMEDIATE: u32 = 2;
    pub const STEP: u32 = 3;
}

impl ValueRow {
    pub const INT: u32 = 0;
    pub const STRING: u32 = 1;
    pub const RECORD: u32 = 2;
    pub const LIST: u32 = 3;
}
