//! Spilling: a value lives in private memory, with a store after each definition and a load before each use.
//!
//! A vector value is stored and loaded in the lanes that are on, which are those that would write or read its register.
//! A scalar value has no lanes and must survive any change of EXEC, so it always travels through lane 0.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use flatsel::real::{PhysReg, RegisterFile};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::allocate::{Allocation, Interval};
use super::code::{Code, Form, Home, Instruction, Operand, Register, VirtualId};

/// Holds the part of a frame offset that the immediate cannot. The launch leaves all three of these free.
pub(super) const OFFSET: PhysReg = PhysReg::sgpr(8, 1);
/// Holds EXEC while only lane 0 is on.
pub(super) const SAVED_EXEC: PhysReg = PhysReg::sgpr(10, 2);
/// Takes a scalar value to and from memory. Its lane 0 is written even when that is off, so nothing may share it.
pub(super) const CARRIER: PhysReg = PhysReg::vgpr(1, 1);

/// The registers that are set aside once a value of this file is spilled.
pub(super) fn reserved_registers(file: RegisterFile) -> &'static [PhysReg] {
    if file == RegisterFile::Sgpr { &[OFFSET, SAVED_EXEC, CARRIER] } else { &[OFFSET] }
}

/// Moves `victims` to memory, and gives each instruction that mentions one a temporary in its place.
pub(super) fn rewrite(code: &mut Code, victims: &[VirtualId]) {
    for &id in victims {
        code.virtuals.list[id].home = Home::Spilled;
    }
    for mut instruction in std::mem::take(&mut code.instructions) {
        if matches!(instruction.form, Form::Spill | Form::Reload) {
            code.push(instruction);
            continue;
        }
        // An operand that is both read and written keeps one temporary, which a tied input needs.
        let mut temporaries: SmallVec<[(Register, Register); 4]> = SmallVec::new();
        let mut temporary_for = |code: &mut Code, spilled: Register| {
            if code.virtuals.list[spilled.id].home != Home::Spilled {
                return None;
            }
            if let Some(&(_, known)) = temporaries.iter().find(|&&(register, _)| register == spilled) {
                return Some((known, false));
            }
            let temporary = code.virtuals.add(code.virtuals.file(spilled), spilled.count, Home::Temporary);
            temporaries.push((spilled, temporary));
            Some((temporary, true))
        };
        for input in &mut instruction.inputs {
            if let Operand::Register(spilled) = *input
                && let Some((temporary, is_new)) = temporary_for(code, spilled)
            {
                if is_new {
                    code.push(Instruction::new(Form::Reload, temporary, &[spilled.into()]));
                }
                *input = temporary.into();
            }
        }
        let mut stores: SmallVec<[Instruction; 2]> = SmallVec::new();
        for result in &mut instruction.results {
            if let Some((temporary, _)) = temporary_for(code, *result) {
                stores.push(Instruction::new(Form::Spill, *result, &[temporary.into()]));
                *result = temporary;
            }
        }
        code.push(instruction);
        code.instructions.extend(stores);
    }
}

/// Gives each spilled value an offset in the frame. Values of one file and size share a slot if their lives are apart.
pub(super) fn assign_slots(code: &Code, intervals: &[(VirtualId, Interval)], allocation: &mut Allocation) {
    // For each kind of slot: when each one becomes free, and its offset.
    let mut slots = FxHashMap::<_, BinaryHeap<Reverse<(usize, u32)>>>::default();
    for &(id, interval) in intervals {
        let value = code.virtuals.list[id];
        if value.home != Home::Spilled {
            continue;
        }
        let slots = slots.entry((value.file, value.count)).or_default();
        let offset = match slots.peek() {
            Some(&Reverse((end, offset))) if end < interval.start => {
                slots.pop();
                offset
            }
            _ => {
                let offset = allocation.frame_bytes;
                allocation.frame_bytes += 4 * u32::from(value.count);
                offset
            }
        };
        slots.push(Reverse((interval.end, offset)));
        allocation.places[id] = offset;
        *allocation.spilled.of(value.file) += u32::from(value.count);
    }
}
