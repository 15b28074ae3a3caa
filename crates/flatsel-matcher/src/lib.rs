//! Compiles TableGen patterns to a decision tree, and matches DAG nodes with it.
//!
//! [`compile`] turns `.td` text into one flat [`Table`], which a build script can [write](Table::write_to) and
//! [`include_table!`] embeds. A [`Matcher`] runs any table, and an [`Observer`] can watch it.
//!
//! This crate may not know about AMDGPU, which it reaches through [`Target`].

mod check;
mod compile;
pub mod key;
mod matcher;
mod table;
mod trace;

pub use check::{Check, CheckId, Position, SwitchKey, SwitchKeyKind};
pub use compile::{Hooks, compile, compile_records};
pub use flatsel_tablegen::{Error, FileId, Source, SourceMap, Span, closest_name, limits};
pub use matcher::{Match, Matcher, Observer, Target};
pub use table::{
    Argument, Data, Datum, FeatureSet, Instruction, Opcode, OperandInfo, Pattern, PatternId, Place, Requirement, Step,
    SubRegister, Table, TreeNode, TreeNodeId,
};
pub use trace::{Failure, Trace};

/// Embeds the table that this crate's build script wrote with [`Table::write_to`] to `OUT_DIR`.
#[macro_export]
macro_rules! include_table {
    () => {{
        #[repr(C, align(4))]
        struct Aligned<Bytes: ?Sized>(Bytes);
        static ROWS: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/table.bin")));
        $crate::Table::embedded(&ROWS.0, include_str!(concat!(env!("OUT_DIR"), "/table.txt")))
    }};
}
