//! Encoding, frame offsets and the memory model.

use std::ffi::c_char;

use flatsel::matcher::Opcode;
use flatsel::real::{Encoded, FlatInstruction, Half, InstructionSet, Operation, PhysReg, RegisterFile, Step};

use crate::access::{Action, ordering, scope};
use crate::error::{Outcome, choose, guard, reference};
use crate::{FlatselAccess, FlatselAccessFlag, FlatselError, FlatselErrorKind, FlatselTarget};

/// Where an operand is.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselRegisterFile {
    /// The instruction lacks the operand.
    None,
    Vgpr,
    Sgpr,
    Agpr,
    /// Bits 15:0 of one VGPR.
    VgprLow,
    /// Bits 31:16 of one VGPR.
    VgprHigh,
}

/// Consecutive registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FlatselRegister {
    /// A FlatselRegisterFile.
    pub file: u32,
    /// The number of the first.
    pub first: u16,
    /// How many.
    pub count: u16,
}

impl FlatselRegister {
    fn get(self) -> Outcome<Option<PhysReg>> {
        use RegisterFile::{Agpr, Sgpr, Vgpr};
        let files = [
            None,
            Some((Vgpr, None)),
            Some((Sgpr, None)),
            Some((Agpr, None)),
            Some((Vgpr, Some(Half::Low))),
            Some((Vgpr, Some(Half::High))),
        ];
        let file = choose(&files, self.file, "FlatselRegisterFile")?;
        Ok(file.map(|(file, half)| PhysReg { file, first: self.first, count: self.count, half }))
    }
}

/// A FLAT-family instruction with physical registers.
#[repr(C)]
pub struct FlatselInstruction {
    /// From a FlatselChoice.
    pub opcode: u32,
    /// The result.
    pub vdst: FlatselRegister,
    /// The vector address or the lane offset.
    pub vaddr: FlatselRegister,
    /// The data.
    pub vdata: FlatselRegister,
    /// The scalar base.
    pub saddr: FlatselRegister,
    /// The immediate offset.
    pub offset: i64,
    /// The cache policy: that of the choice, or-ed with that of `flatsel_coherence`.
    pub cpol: u32,
}

/// One real instruction.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FlatselEncoded {
    /// The length of the machine code.
    pub size: u32,
    /// The machine code.
    pub bytes: [u8; 12],
    /// The assembly, ending in NUL.
    pub text: [c_char; 160],
}

impl FlatselEncoded {
    const EMPTY: Self = Self { size: 0, bytes: [0; _], text: [0; _] };

    fn of(Encoded { text, bytes }: &Encoded) -> Self {
        let mut encoded = Self { size: bytes.len() as u32, ..Self::EMPTY };
        assert!(text.len() < encoded.text.len(), "no instruction has so long a text");
        encoded.bytes[..bytes.len()].copy_from_slice(bytes);
        for (place, byte) in encoded.text.iter_mut().zip(text.bytes()) {
            *place = byte as c_char;
        }
        encoded
    }
}

/// Waits, write-backs and invalidates, in order.
#[repr(C)]
pub struct FlatselSteps {
    /// How many.
    pub count: u32,
    /// The instructions.
    pub steps: [FlatselEncoded; 12],
}

impl FlatselSteps {
    fn of(steps: &[Step]) -> Self {
        let mut all = Self { count: steps.len() as u32, steps: [FlatselEncoded::EMPTY; _] };
        for (index, step) in steps.iter().enumerate() {
            all.steps[index] = FlatselEncoded::of(&step.instruction);
        }
        all
    }
}

/// What the memory model puts around one access.
#[repr(C)]
pub struct FlatselCoherence {
    /// The bits to add to its cache policy.
    pub cpol: u32,
    /// The instructions before it.
    pub before: FlatselSteps,
    /// The instructions after it.
    pub after: FlatselSteps,
}

/// How a scratch access reaches a frame offset.
#[repr(C)]
pub struct FlatselFrameOffset {
    /// The instruction, which may have another address mode.
    pub opcode: u32,
    /// Whether it still has an saddr.
    pub has_saddr: bool,
    /// Its immediate offset.
    pub immediate: i64,
    /// What its saddr must hold beyond the frame's base, or its vaddr if it has no saddr.
    pub remainder: i64,
}

fn opcode(set: &InstructionSet<'_>, number: u32) -> Outcome<Opcode> {
    let found = set.pseudos().binary_search_by_key(&(number as usize), |pseudo| pseudo.opcode.index());
    let unknown = |_| FlatselError::argument(format!("{number} is not a FLAT-family opcode of this processor"));
    Ok(set.pseudos()[found.map_err(unknown)?].opcode)
}

/// Gives the machine code and the assembly of an instruction. Nothing is ever truncated to fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_encode(
    target: *const FlatselTarget,
    instruction: *const FlatselInstruction,
    encoded: *mut FlatselEncoded,
) -> *mut FlatselError {
    let encode = || {
        let set = unsafe { reference(target, "target") }?.instructions.get();
        let given = unsafe { reference(instruction, "instruction") }?;
        let instruction = FlatInstruction {
            opcode: opcode(set, given.opcode)?,
            vdst: given.vdst.get()?,
            vaddr: given.vaddr.get()?,
            vdata: given.vdata.get()?,
            saddr: given.saddr.get()?,
            offset: given.offset,
            cpol: given.cpol,
        };
        let encoded = set.encode(&instruction).map_err(|error| FlatselError::new(FlatselErrorKind::Encode, error))?;
        Ok(FlatselEncoded::of(&encoded))
    };
    unsafe { guard(encoded, encode) }
}

/// Places a scratch instruction at `offset` bytes from its frame's base. A kernel has no base register.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_split_frame_offset(
    target: *const FlatselTarget,
    scratch_opcode: u32,
    offset: i32,
    has_base_register: bool,
    split: *mut FlatselFrameOffset,
) -> *mut FlatselError {
    let place = || {
        let set = unsafe { reference(target, "target") }?.instructions.get();
        let split = set.split_frame_offset(opcode(set, scratch_opcode)?, offset.into(), has_base_register);
        let split = split.ok_or_else(|| FlatselError::argument("this is not a scratch instruction"))?;
        let has_saddr = set.pseudo(split.opcode).is_some_and(|pseudo| pseudo.saddr.is_some());
        Ok(FlatselFrameOffset {
            opcode: split.opcode.index() as u32,
            has_saddr,
            immediate: split.immediate,
            remainder: split.remainder,
        })
    };
    unsafe { guard(split, place) }
}

/// Gives the cache bits and the instructions that make an access coherent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_coherence(
    target: *const FlatselTarget,
    access: *const FlatselAccess,
    coherence: *mut FlatselCoherence,
) -> *mut FlatselError {
    let find = || {
        let (target, access) = unsafe { (reference(target, "target")?, reference(access, "access")?) };
        let operation = match access.action()? {
            Action::Load => Operation::Load,
            Action::Store => Operation::Store,
            Action::Atomic | Action::CompareSwap => {
                Operation::Atomic { returns: access.has(FlatselAccessFlag::Returns) }
            }
        };
        let found = target.instructions.get().coherence(operation, &access.get()?);
        Ok(FlatselCoherence {
            cpol: found.cpol,
            before: FlatselSteps::of(&found.before),
            after: FlatselSteps::of(&found.after),
        })
    };
    unsafe { guard(coherence, find) }
}

/// Gives the instructions of a fence with a FlatselOrdering and a FlatselScope.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_fence(
    target: *const FlatselTarget,
    fence_ordering: u32,
    fence_scope: u32,
    steps: *mut FlatselSteps,
) -> *mut FlatselError {
    let find = || {
        let set = unsafe { reference(target, "target") }?.instructions.get();
        Ok(FlatselSteps::of(&set.fence(ordering(fence_ordering)?, scope(fence_scope)?)))
    };
    unsafe { guard(steps, find) }
}
