//! What AMD GPU instructions do, for one lane.
//!
//! Each meaning is written once, over a [`Domain`] of bit-vectors: [`Concrete`] numbers for the
//! evaluator and the wave simulator, or terms for a solver. Instructions are found by name, in
//! the assembler's spelling or LLVM's pseudo spelling. This module uses no other flatsel crate.
//!
//! ```
//! use flatsel_sim::isa::{Alu, Concrete, Domain};
//!
//! let shift_add = Alu::find("V_LSHL_ADD_U32_e64").unwrap();
//! let inputs = [3, 4, 5].map(|value| Concrete.bits(32, value));
//! assert_eq!(shift_add.apply(&inputs).value.unwrap().term(), 53);
//! ```

mod address;
mod alu;
mod bits;
mod float;
mod memory;
mod scalar;
mod vector;

pub use address::{Address, AddressOperands, Apertures, Condition, Generation, Hardware, Violation};
pub use alu::{Alu, OperandType, Outputs};
pub use bits::{BinaryOp, Bits, Comparison, Concrete, Domain};
pub use float::{decode_float, encode_float};
pub use memory::{Action, Atomic, AtomicOp, Form, Load, MemoryInstruction, Placement, Role, Segment, Store};
