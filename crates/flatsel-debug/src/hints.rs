//! The changes to the source that would give an access a better form. Each follows from a selector's own refusal.

use flatsel::SelectedAccess;
use flatsel::amdgpu::{Refusal, Segment};
use flatsel::dag::{Function, Op};

use crate::address::spell;
use crate::divergence;

/// The change to the source that answers a refusal.
pub(crate) fn remedy(refusal: Refusal, function: &Function, access: &SelectedAccess<'_>) -> Option<String> {
    let label = |id| spell(function, id);
    let is_scratch = access.address.is_some_and(|address| address.segment == Segment::Scratch);
    Some(match refusal {
        // A scratch address is one register either way.
        Refusal::DivergentBase { .. } if is_scratch => return None,
        Refusal::DivergentBase { base } => {
            // The last pointer on the way to the cause is the one that would have to be uniform.
            let pointer = divergence::chain(function, base)
                .0
                .into_iter()
                .rfind(|&id| function[id].ty().is_pointer())
                .unwrap_or(base);
            match function[pointer].op() {
                Op::Add | Op::PtrAdd => {
                    "add the lane's whole offset to a uniform pointer in one step, as an extended 32-bit value".into()
                }
                Op::Argument => format!("if {} is the same in every lane, mark it inreg", label(pointer)),
                _ => format!(
                    "if {} is the same in every lane, pass it through llvm.amdgcn.readfirstlane",
                    label(pointer)
                ),
            }
        }
        Refusal::WideOffset { .. } => {
            "bound the index, with a range, an llvm.assume or a mask, so that the byte offset fits in 32 bits".into()
        }
        Refusal::InAnotherBlock { value } => format!("extend {} to 64 bits in the block of the access", label(value)),
        Refusal::WrongExtension { index } => format!("bound {} to 0..2^31, or extend it with zext nneg", label(index)),
        Refusal::OffsetOutOfRange { .. } | Refusal::ConstantBus { .. } => {
            "move the large part of the constant into a base that neighbouring accesses share".into()
        }
        Refusal::NotInbounds { sum } => {
            format!("compute {} with getelementptr inbounds, or use a global pointer", label(sum))
        }
        Refusal::MayBeNegative { register } if function[register].constant().is_some() => return None,
        Refusal::MayBeNegative { register } => {
            format!("add with nuw, or bound {} so that its sign bit is known to be 0", label(register))
        }
        Refusal::Swizzle => "make the uniform or the divergent part of the address a known multiple of 4".into(),
        Refusal::ConstantAddress | Refusal::NotUniformPlusDivergent { .. } | Refusal::Other(_) => return None,
    })
}
