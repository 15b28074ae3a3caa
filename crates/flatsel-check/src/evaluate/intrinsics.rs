//! The intrinsics on integers whose results have bounds that an address may rely on.

use flatsel_dag::low_mask;

use super::value::Value;

/// The result of a call in one lane, if it is of such an intrinsic.
pub(super) fn integer_intrinsic(name: &str, inputs: &[&Value], lane: usize) -> Option<u64> {
    let operand = |index: usize| inputs.get(index)?.bits.words().first().copied();
    let (first, number) = (operand(0)?, |index| operand(index).map(|it| it.term()));
    let (value, width) = (first.term(), first.width());
    Some(match name.strip_prefix("llvm.")?.rsplit_once('.')? {
        ("ctpop", _) => value.count_ones().into(),
        ("ctlz", _) => (value.leading_zeros() - (64 - width)).into(),
        ("cttz", _) => value.trailing_zeros().min(width).into(),
        ("abs", _) => first.signed().unsigned_abs(),
        ("usub.sat", _) => value.saturating_sub(number(1)?),
        ("amdgcn.ubfe", "i32") => value >> (number(1)? & 31) & low_mask(number(2)? as u32 & 31),
        ("amdgcn.mbcnt", half) => {
            let below = if half == "lo" { lane.min(32) } else { lane.saturating_sub(32) };
            number(1)?.wrapping_add((value & low_mask(below as u32)).count_ones().into())
        }
        _ => return None,
    })
}
