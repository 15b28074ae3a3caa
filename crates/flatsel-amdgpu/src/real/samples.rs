//! An example of each instruction.

use super::{FlatInstruction, FlatPseudo, Half, InstructionSet, OperandClass, PhysReg};

impl InstructionSet<'_> {
    /// `pseudo` with distinct registers, and with an offset if it takes one.
    pub fn sample(&self, pseudo: &FlatPseudo<'_>) -> FlatInstruction {
        let mut free: u16 = 1;
        let mut allocate = |class: Option<OperandClass>| {
            let OperandClass { file, bits, .. } = class?;
            let count = bits.div_ceil(32) as u16;
            let first = free.next_multiple_of(count.clamp(1, 2));
            free = first + count;
            Some(PhysReg { file, first, count, half: (bits == 16).then_some(Half::Low) })
        };
        let takes_offset = pseudo.has_address() && self.subtarget.is_legal_offset(pseudo.segment, 16);
        FlatInstruction {
            vdst: allocate(pseudo.vdst),
            vaddr: allocate(pseudo.vaddr),
            vdata: allocate(pseudo.vdata),
            saddr: allocate(pseudo.saddr),
            offset: if takes_offset { 16 } else { 0 },
            ..FlatInstruction::new(pseudo.opcode)
        }
    }
}
