//! From flatsel's machine function to machine code.

mod allocate;
mod check;
mod code;
mod emit;
mod expand;
mod import;
mod masks;
mod padding;
mod spill;

use flatsel::Selection;
use flatsel::real::InstructionSet;

pub(crate) use allocate::RegisterCounts;

use crate::abi::{Abi, PRIVATE_LIMIT, user_sgpr_count};
use crate::image::Text;
use crate::processor::Processor;
use crate::{Error, Registers};

/// What every kernel of a file shares.
#[derive(Clone, Copy)]
pub(crate) struct Target<'t> {
    pub processor: Processor,
    pub instructions: &'t InstructionSet<'t>,
    pub registers: Registers,
}

/// What a kernel needs of its launch.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    pub registers: RegisterCounts,
    /// How many registers' worth of values live in private memory.
    pub spilled: RegisterCounts,
    /// The bytes of private memory in each lane: the stack objects, and then the spill slots.
    pub private_bytes: u32,
}

/// Lays out, allocates and encodes a selected kernel. `data` numbers its globals within the file.
pub(crate) fn finish(
    target: Target,
    selection: &Selection,
    abi: &Abi,
    data: &[usize],
    text: &mut Text,
) -> Result<Resources, Error> {
    let (function, processor) = (&selection.function, target.processor);
    let fail = |message: String| Error::new(message, function.span);
    let (blocks, values) = import::import(target, selection, abi, data)?;
    let mut code = masks::linearise(function, blocks, values);

    let stated = |name| function.attribute(name).and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    let limit = |hardware: u32, asked: [Option<u32>; 2], least: u32| {
        asked.into_iter().flatten().fold(hardware, u32::min).max(least)
    };
    let limits = RegisterCounts {
        sgprs: limit(
            processor.sgpr_limit(),
            [target.registers.max_sgprs, stated("amdgpu-num-sgpr")],
            Registers::FEWEST_SGPRS,
        ),
        vgprs: limit(
            processor.vgpr_limit(abi.largest_workgroup),
            [target.registers.max_vgprs, stated("amdgpu-num-vgpr")],
            Registers::FEWEST_VGPRS,
        ),
    };
    let original = target.registers.check.then(|| code.instructions.clone());
    let allocation = allocate::allocate(&mut code, target.instructions, limits, abi.frame.size.next_multiple_of(4));
    if u64::from(allocation.frame_bytes) > PRIVATE_LIMIT {
        return Err(fail(format!("the private objects and spills of `{}` pass {PRIVATE_LIMIT} bytes", function.name)));
    }
    if let Some(original) = original {
        check::check(&original, &code, &allocation)
            .map_err(|fault| fail(format!("the registers of `{}` were allocated wrongly: {fault}", function.name)))?;
    }

    let lines = expand::expand(target, &code, &allocation).map_err(|error| fail(error.to_string()))?;
    emit::emit(target, &lines, &function.name, text).map_err(|error| fail(error.to_string()))?;
    // The launch fills the first registers whether or not they are read.
    let sgprs = allocation.used.sgprs.max(u32::from(user_sgpr_count(processor)) + 3);
    let registers = RegisterCounts { sgprs, vgprs: allocation.used.vgprs.max(1) };
    Ok(Resources { registers, spilled: allocation.spilled, private_bytes: allocation.frame_bytes })
}
