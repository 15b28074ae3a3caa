//! Integer instructions of the scalar unit, named without their `s_`.

use super::alu::{
    Alu, add_with_carry, bit_field, bit_mask, comparison, flag, flagged, found_or_minus_one, leading_signs,
    shift_amount, shift_left, split_type, subtract_with_borrow, tested, value,
};
use super::bits::{Bits, Domain};

pub(super) fn find<D: Domain>(name: &str) -> Option<Alu<D>> {
    let (stem, kind, w) = split_type(name)?;
    if let Some(predicate) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")) {
        return comparison(predicate, kind, w);
    }
    Some(match (stem, kind, w) {
        (_, 'f', _) => return None,
        ("mov", 'b', _) => value(w, &[w], |[a, ..]| a),
        ("movk", 'i', 32) => value(32, &[16], |[a, ..]| a.sext(32)),
        ("cselect", 'b', _) => value(w, &[w, w, 1], |[a, b, scc, _]| scc.select(a, b)),
        ("sext_i32", 'i', 8 | 16) => value(32, &[w], |[a, ..]| a.sext(32)),

        ("add" | "add_co", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a + b, (a + b).ult(a))),
        ("sub" | "sub_co", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a - b, a.ult(b))),
        ("add" | "add_co", 'i', 32) => flagged(32, &[32, 32], |[a, b, ..]| signed_add(a, b)),
        ("sub" | "sub_co", 'i', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a - b, ((a ^ b) & (a ^ (a - b))).sign())),
        ("addc" | "add_co_ci", 'u', 32) => flagged(32, &[32, 32, 1], |[a, b, c, _]| add_with_carry(a, b, c)),
        ("subb" | "sub_co_ci", 'u', 32) => flagged(32, &[32, 32, 1], |[a, b, c, _]| subtract_with_borrow(a, b, c)),
        ("addk" | "addk_co", 'i', 32) => flagged(32, &[16, 32], |[k, a, ..]| signed_add(a, k.sext(32))).accumulating(),
        ("add" | "add_nc", 'u', 64) => value(64, &[64, 64], |[a, b, ..]| a + b),
        ("sub" | "sub_nc", 'u', 64) => value(64, &[64, 64], |[a, b, ..]| a - b),
        ("lshl1_add", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| shift_add(a, 1, b)),
        ("lshl2_add", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| shift_add(a, 2, b)),
        ("lshl3_add", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| shift_add(a, 3, b)),
        ("lshl4_add", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| shift_add(a, 4, b)),

        ("mul", 'i', 32) | ("mul", 'u', 64) => value(w, &[w, w], |[a, b, ..]| a * b),
        ("mulk", 'i', 32) => value(32, &[16, 32], |[k, a, ..]| a * k.sext(32)).accumulating(),
        ("mul_hi", 'u', 32) => value(32, &[32, 32], |[a, b, ..]| (a.zext(64) * b.zext(64)).extract(32, 32)),
        ("mul_hi", 'i', 32) => value(32, &[32, 32], |[a, b, ..]| (a.sext(64) * b.sext(64)).extract(32, 32)),

        ("min", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a.umin(b), a.ult(b))),
        ("min", 'i', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a.smin(b), a.slt(b))),
        ("max", 'u', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a.umax(b), b.ult(a))),
        ("max", 'i', 32) => flagged(32, &[32, 32], |[a, b, ..]| (a.smax(b), b.slt(a))),
        ("abs", 'i', 32) => tested(32, &[32], |[a, ..]| a.smax(a.constant(0) - a)),

        ("not", 'b', _) => tested(w, &[w], |[a, ..]| !a),
        ("and", 'b', _) => tested(w, &[w, w], |[a, b, ..]| a & b),
        ("or", 'b', _) => tested(w, &[w, w], |[a, b, ..]| a | b),
        ("xor", 'b', _) => tested(w, &[w, w], |[a, b, ..]| a ^ b),
        ("nand", 'b', _) => tested(w, &[w, w], |[a, b, ..]| !(a & b)),
        ("nor", 'b', _) => tested(w, &[w, w], |[a, b, ..]| !(a | b)),
        ("xnor", 'b', _) => tested(w, &[w, w], |[a, b, ..]| !(a ^ b)),
        ("andn2" | "and_not1", 'b', _) => tested(w, &[w, w], |[a, b, ..]| a & !b),
        ("orn2" | "or_not1", 'b', _) => tested(w, &[w, w], |[a, b, ..]| a | !b),

        ("lshl", 'b', _) => tested(w, &[w, 32], |[a, b, ..]| shift_left(a, b)),
        ("lshr", 'b', _) => tested(w, &[w, 32], |[a, b, ..]| a >> shift_amount(a, b)),
        ("ashr", 'i', _) => tested(w, &[w, 32], |[a, b, ..]| a.ashr(shift_amount(a, b))),
        ("bfe", 'u', _) => tested(w, &[w, 32], |[a, b, ..]| bit_field(a, b, b.extract(16, 7), false)),
        ("bfe", 'i', _) => tested(w, &[w, 32], |[a, b, ..]| bit_field(a, b, b.extract(16, 7), true)),
        ("bfm", 'b', 32) => value(32, &[32, 32], |[size, offset, ..]| bit_mask(size, offset)),
        ("bfm", 'b', 64) => value(64, &[32, 32], |[size, offset, ..]| bit_mask(size.zext(64), offset)),
        ("bitcmp0", 'b', _) => flag(&[w, 32], |[a, bit, ..]| !(a >> shift_amount(a, bit)).zext(1)),
        ("bitcmp1", 'b', _) => flag(&[w, 32], |[a, bit, ..]| (a >> shift_amount(a, bit)).zext(1)),
        ("bitset0", 'b', _) => value(w, &[32, w], |[bit, a, ..]| a & !shift_left(a.constant(1), bit)).accumulating(),
        ("bitset1", 'b', _) => value(w, &[32, w], |[bit, a, ..]| a | shift_left(a.constant(1), bit)).accumulating(),

        ("brev", 'b', _) => value(w, &[w], |[a, ..]| a.reverse_bits()),
        ("bcnt1_i32", 'b', _) => tested(32, &[w], |[a, ..]| a.count_ones().zext(32)),
        ("ff1_i32" | "ctz_i32", 'b', _) => value(32, &[w], |[a, ..]| found_or_minus_one(a, a.trailing_zeros())),
        ("flbit_i32", 'b', _) | ("clz_i32", 'u', _) => {
            value(32, &[w], |[a, ..]| found_or_minus_one(a, a.leading_zeros()))
        }
        ("flbit" | "cls" | "flbit_i32" | "cls_i32", 'i', _) => value(32, &[w], |[a, ..]| leading_signs(a)),

        ("pack_ll_b32", 'b', 16) => value(32, &[32, 32], |[a, b, ..]| b.zext(16).concat(a.zext(16))),
        ("pack_lh_b32", 'b', 16) => value(32, &[32, 32], |[a, b, ..]| b.extract(16, 16).concat(a.zext(16))),
        ("pack_hl_b32", 'b', 16) => value(32, &[32, 32], |[a, b, ..]| b.zext(16).concat(a.extract(16, 16))),
        ("pack_hh_b32", 'b', 16) => value(32, &[32, 32], |[a, b, ..]| b.extract(16, 16).concat(a.extract(16, 16))),
        _ => return None,
    })
}

/// The sum, and whether it overflowed.
fn signed_add<D: Domain>(a: Bits<D>, b: Bits<D>) -> (Bits<D>, Bits<D>) {
    let sum = a + b;
    (sum, ((a ^ sum) & (b ^ sum)).sign())
}

fn shift_add<D: Domain>(a: Bits<D>, amount: u64, b: Bits<D>) -> (Bits<D>, Bits<D>) {
    let sum = (a.zext(64) << amount) + b.zext(64);
    (sum.zext(32), !sum.extract(32, 32).is_zero())
}
