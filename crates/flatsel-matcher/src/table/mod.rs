//! The compiled table: flat arrays of plain rows, so that an embedded one needs no parsing and no copy.

mod data;
pub(crate) mod features;
mod instruction;
mod pattern;
pub(crate) mod rows;
pub(crate) mod tree;

use std::borrow::Cow;
use std::path::Path;

use flatsel_tablegen::{Error, SourceMap};

pub use data::{Data, Datum};
pub use features::{FeatureSet, Requirement};
pub use instruction::{Instruction, Opcode, OperandInfo};
pub use pattern::{Argument, Pattern, PatternId, Place, Step, SubRegister};
use rows::*;
pub use tree::{TreeNode, TreeNodeId};

macro_rules! sections {
    ($($name:ident: $row:ty,)*) => {
        /// Patterns, their decision tree, the instructions that they emit, and the target's own records.
        #[derive(Clone, Default)]
        pub struct Table {
            pub(crate) text: Cow<'static, str>,
            /// Each with its plain text. An embedded table has none, since its build script has shown them.
            warnings: Vec<(Error, String)>,
            $(pub(crate) $name: Cow<'static, [$row]>,)*
        }

        impl Table {
            /// The table in the two files that [`write_to`](Self::write_to) wrote. Use [`include_table!`](crate::include_table).
            pub fn embedded(bytes: &'static [u8], text: &'static str) -> Self {
                // The lengths come first, so that loading touches one page.
                let words: &[u32] = bytemuck::cast_slice(bytes);
                let (lengths, mut rest) = words.split_at([$(stringify!($name),)*].len());
                let mut lengths = lengths.iter();
                let mut next = || rest.split_off(..*lengths.next()? as usize);
                Self {
                    text: text.into(),
                    warnings: Vec::new(),
                    $($name: bytemuck::cast_slice(next().expect("a whole table")).into(),)*
                }
            }

            /// Writes `table.bin` and `table.txt` into a folder, which in a build script is `OUT_DIR`.
            /// Its warnings go to standard output, in the form that Cargo shows.
            pub fn write_to(&self, folder: &Path) -> std::io::Result<()> {
                for line in self.warnings.iter().flat_map(|(_, text)| text.lines()) {
                    println!("cargo::warning={line}");
                }
                let sections: &[&[u32]] = &[$(bytemuck::cast_slice(&self.$name),)*];
                let mut words: Vec<u32> = sections.iter().map(|section| section.len() as u32).collect();
                words.extend(sections.concat());
                std::fs::write(folder.join("table.bin"), bytemuck::cast_slice(&words))?;
                std::fs::write(folder.join("table.txt"), self.text.as_bytes())
            }
        }
    };
}

sections! {
    selectors: SelectorRow,
    node_predicates: Text,
    intrinsics: IntrinsicRow,
    predicates: PredicateRow,
    requirements: Slice,
    classes: ClassRow,
    checks: CheckRow,
    numbers: u32,
    tree: u32,
    patterns: PatternRow,
    steps: StepRow,
    arguments: ArgumentRow,
    instructions: InstructionRow,
    instructions_by_name: u32,
    operands: OperandRow,
    records: RecordRow,
    fields: FieldRow,
    items: ValueRow,
    sources: SourceRow,
    places: PlaceRow,
}

impl Table {
    #[inline]
    pub(crate) fn text(&self, text: Text) -> &str {
        &self.text[text.0.range()]
    }

    #[inline]
    pub(crate) fn numbers(&self, slice: Slice) -> &[u32] {
        &self.numbers[slice.range()]
    }

    /// What the compiler found doubtful, such as patterns that may tie.
    pub fn warnings(&self) -> impl ExactSizeIterator<Item = &Error> {
        self.warnings.iter().map(|(warning, _)| warning)
    }

    /// Adds a warning about a place in `sources`.
    pub fn warn(&mut self, warning: Error, sources: &SourceMap) {
        let text = warning.render_as("warning", sources);
        self.warnings.push((warning, text));
    }

    /// The names of the `ComplexPattern` records, by number.
    pub fn selectors(&self) -> impl ExactSizeIterator<Item = &str> {
        self.selectors.iter().map(|row| self.text(row.name))
    }

    /// How many operands the selector with this number gives.
    pub fn selector_results(&self, selector: usize) -> usize {
        self.selectors[selector].results as usize
    }

    /// The names of the `NodePredicate` records, by number.
    pub fn node_predicates(&self) -> impl ExactSizeIterator<Item = &str> {
        self.node_predicates.iter().map(|&name| self.text(name))
    }

    /// The name and the record of the intrinsic with this number.
    pub fn intrinsic(&self, index: usize) -> (&str, Data<'_>) {
        let row = &self.intrinsics[index];
        (self.text(row.name), self.record(row.record))
    }

    /// The number of the intrinsic that a function of this name is, whatever types follow the intrinsic's own name.
    pub fn find_intrinsic(&self, mut name: &str) -> Option<usize> {
        let text = self.text.as_bytes();
        loop {
            // Names of different lengths, which most are, need no look at their text.
            let order = |row: &IntrinsicRow| {
                (row.name.0.len as usize).cmp(&name.len()).then_with(|| text[row.name.0.range()].cmp(name.as_bytes()))
            };
            if let Ok(index) = self.intrinsics.binary_search_by(order) {
                return Some(index);
            }
            let dot = name.bytes().rposition(|byte| byte == b'.')?;
            let (stem, suffix) = (&name[..dot], &name[dot + 1..]);
            let digits = suffix.strip_prefix("bf").or_else(|| suffix.strip_prefix(['i', 'f', 'p', 'v']))?;
            name = digits.starts_with(|first: char| first.is_ascii_digit()).then_some(stem)?;
        }
    }
}
