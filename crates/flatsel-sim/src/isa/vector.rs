//! Integer instructions of the vector unit, named without their `v_`.

use super::alu::{
    Alu, add_with_carry, bit_field, bit_mask, comparison, flagged, found_or_minus_one, leading_signs, shift_amount,
    shift_left, split_type, subtract_with_borrow, value,
};
use super::bits::{Bits, Domain};
use super::float::{decode_float, encode_float};

pub(super) fn find<D: Domain>(name: &str) -> Option<Alu<D>> {
    let (stem, kind, width) = split_type(name)?;
    if let Some(predicate) = stem.strip_prefix("cmp_") {
        return comparison(predicate, kind, width);
    }
    match kind {
        'f' if name == "pack_b32_f16" => Some(value(32, &[16, 16], |[a, b, ..]| b.concat(a))),
        'f' if name == "cvt_pk_f16_f32" => {
            Some(value(32, &[32, 32], |[a, b, ..]| narrow_pair(a, b, |bits| encode_float(16, decode_float(32, bits)))))
        }
        'f' if name == "cvt_pk_bf16_f32" => Some(value(32, &[32, 32], |[a, b, ..]| narrow_pair(a, b, round_to_bfloat))),
        'f' => None,
        _ => sums(stem, width)
            .or_else(|| products(stem, kind, width))
            .or_else(|| extremes(stem, kind, width))
            .or_else(|| bitwise(stem, kind, width)),
    }
}

/// Two floats, each narrowed to 16 bits, with the first in the low half.
fn narrow_pair<D: Domain>(a: Bits<D>, b: Bits<D>, narrow: fn(u64) -> u64) -> Bits<D> {
    Bits::new(a.domain(), 32, a.domain().opaque(32, &[a, b], |[a, b, ..]| narrow(b) << 16 | narrow(a)))
}

fn round_to_bfloat(bits: u64) -> u64 {
    if decode_float(32, bits).is_nan() { bits >> 16 | 0x40 } else { (bits + 0x7fff + (bits >> 16 & 1)) >> 16 }
}

fn sums<D: Domain>(stem: &str, w: u32) -> Option<Alu<D>> {
    Some(match (stem, w) {
        ("add" | "add_nc", _) => value(w, &[w, w], |[a, b, ..]| a + b),
        ("sub" | "sub_nc", _) => value(w, &[w, w], |[a, b, ..]| a - b),
        ("subrev" | "subrev_nc", _) => value(w, &[w, w], |[a, b, ..]| b - a),
        ("add_co", 32) => flagged(32, &[32, 32], |[a, b, ..]| (a + b, (a + b).ult(a))),
        ("sub_co", 32) => flagged(32, &[32, 32], |[a, b, ..]| (a - b, a.ult(b))),
        ("subrev_co", 32) => flagged(32, &[32, 32], |[a, b, ..]| (b - a, b.ult(a))),
        ("addc" | "addc_co" | "add_co_ci", 32) => flagged(32, &[32, 32, 1], |[a, b, c, _]| add_with_carry(a, b, c)),
        ("subb" | "subb_co" | "sub_co_ci", 32) => {
            flagged(32, &[32, 32, 1], |[a, b, c, _]| subtract_with_borrow(a, b, c))
        }
        ("subbrev" | "subbrev_co" | "subrev_co_ci", 32) => {
            flagged(32, &[32, 32, 1], |[a, b, c, _]| subtract_with_borrow(b, a, c))
        }
        ("add3", 32) => value(32, &[32; 3], |[a, b, c, _]| a + b + c),
        ("xad", 32) => value(32, &[32; 3], |[a, b, c, _]| (a ^ b) + c),
        ("add_lshl", 32) => value(32, &[32; 3], |[a, b, c, _]| shift_left(a + b, c)),
        ("lshl_add", 32) => value(32, &[32; 3], |[a, b, c, _]| shift_left(a, b) + c),
        ("lshl_add", 64) => value(64, &[64, 32, 64], |[a, b, c, _]| {
            // The hardware reads three bits of the amount, and takes those above 4 for 0.
            let amount = (b & 7).zext(64);
            amount.ult(amount.constant(5)).select(a << amount, a) + c
        }),
        _ => return None,
    })
}

fn products<D: Domain>(stem: &str, kind: char, w: u32) -> Option<Alu<D>> {
    Some(match (stem, kind, w) {
        ("mul_lo", _, 16 | 32) | ("mul", 'u', 64) => value(w, &[w, w], |[a, b, ..]| a * b),
        ("mul_hi", 'u', 32) => value(32, &[32, 32], |[a, b, ..]| (a.zext(64) * b.zext(64)).extract(32, 32)),
        ("mul_hi", 'i', 32) => value(32, &[32, 32], |[a, b, ..]| (a.sext(64) * b.sext(64)).extract(32, 32)),
        ("dot4_u32", 'u', 8) => value(32, &[32; 3], |[a, b, c, _]| dot4(a, b, false) + c),
        ("dot4_i32", 'i', 8) => value(32, &[32; 3], |[a, b, c, _]| dot4(a, b, true) + c),
        ("dot4c_i32", 'i', 8) => value(32, &[32; 3], |[a, b, c, _]| dot4(a, b, true) + c).accumulating(),
        ("mul_u32", 'u', 24) => value(32, &[32, 32], |[a, b, ..]| product24(a, b, false).zext(32)),
        ("mul_i32", 'i', 24) => value(32, &[32, 32], |[a, b, ..]| product24(a, b, true).zext(32)),
        ("mul_hi_u32", 'u', 24) => value(32, &[32, 32], |[a, b, ..]| product24(a, b, false).extract(32, 32)),
        ("mul_hi_i32", 'i', 24) => value(32, &[32, 32], |[a, b, ..]| product24(a, b, true).extract(32, 32)),
        ("mad_u32", 'u', 24) => value(32, &[32; 3], |[a, b, c, _]| product24(a, b, false).zext(32) + c),
        ("mad_i32", 'i', 24) => value(32, &[32; 3], |[a, b, c, _]| product24(a, b, true).zext(32) + c),
        ("mad" | "mad_legacy", _, 16) | ("mad", 'u', 32) => value(w, &[w; 3], |[a, b, c, _]| a * b + c),
        ("mad_u32", 'u', 16) => value(32, &[16, 16, 32], |[a, b, c, _]| a.zext(32) * b.zext(32) + c),
        ("mad_i32", 'i', 16) => value(32, &[16, 16, 32], |[a, b, c, _]| a.sext(32) * b.sext(32) + c),
        ("mad_nc_u64", 'u', 32) => value(64, &[32, 32, 64], |[a, b, c, _]| a.zext(64) * b.zext(64) + c),
        ("mad_nc_i64", 'i', 32) => value(64, &[32, 32, 64], |[a, b, c, _]| a.sext(64) * b.sext(64) + c),
        ("mad_u64" | "mad_co_u64", 'u', 32) => flagged(64, &[32, 32, 64], |[a, b, c, _]| {
            let sum = a.zext(64) * b.zext(64) + c;
            (sum, sum.ult(c))
        }),
        ("mad_i64" | "mad_co_i64", 'i', 32) => flagged(64, &[32, 32, 64], |[a, b, c, _]| {
            let product = a.sext(64) * b.sext(64);
            let sum = product + c;
            // The flag is bit 64 of the exact sum.
            (sum, product.sign() ^ c.sign() ^ sum.ult(c))
        }),
        _ => return None,
    })
}

fn product24<D: Domain>(a: Bits<D>, b: Bits<D>, signed: bool) -> Bits<D> {
    a.zext(24).resize(64, signed) * b.zext(24).resize(64, signed)
}

fn extremes<D: Domain>(stem: &str, kind: char, w: u32) -> Option<Alu<D>> {
    Some(match (stem, kind) {
        ("min", 'u') => value(w, &[w, w], |[a, b, ..]| a.umin(b)),
        ("min", 'i') => value(w, &[w, w], |[a, b, ..]| a.smin(b)),
        ("max", 'u') => value(w, &[w, w], |[a, b, ..]| a.umax(b)),
        ("max", 'i') => value(w, &[w, w], |[a, b, ..]| a.smax(b)),
        ("min3", 'u') => value(w, &[w; 3], |[a, b, c, _]| a.umin(b).umin(c)),
        ("min3", 'i') => value(w, &[w; 3], |[a, b, c, _]| a.smin(b).smin(c)),
        ("max3", 'u') => value(w, &[w; 3], |[a, b, c, _]| a.umax(b).umax(c)),
        ("max3", 'i') => value(w, &[w; 3], |[a, b, c, _]| a.smax(b).smax(c)),
        ("med3", 'u') => value(w, &[w; 3], |[a, b, c, _]| a.umin(b).umax(a.umax(b).umin(c))),
        ("med3", 'i') => value(w, &[w; 3], |[a, b, c, _]| a.smin(b).smax(a.smax(b).smin(c))),
        ("minmax", 'u') => value(w, &[w; 3], |[a, b, c, _]| a.umin(b).umax(c)),
        ("minmax", 'i') => value(w, &[w; 3], |[a, b, c, _]| a.smin(b).smax(c)),
        ("maxmin", 'u') => value(w, &[w; 3], |[a, b, c, _]| a.umax(b).umin(c)),
        ("maxmin", 'i') => value(w, &[w; 3], |[a, b, c, _]| a.smax(b).smin(c)),
        _ => return None,
    })
}

fn bitwise<D: Domain>(stem: &str, kind: char, w: u32) -> Option<Alu<D>> {
    // Shift amounts are as wide as the value, up to one register.
    let amount = w.min(32);
    Some(match (stem, kind, w) {
        ("mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov", 'b', _) => value(w, &[w], |[a, ..]| a),
        ("cndmask", 'b', _) => value(w, &[w, w, 1], |[a, b, mask, _]| mask.select(b, a)),
        ("cvt_u32", 'u', 16) => value(32, &[16], |[a, ..]| a.zext(32)),
        ("cvt_i32", 'i', 16) => value(32, &[16], |[a, ..]| a.sext(32)),

        ("not", 'b', _) => value(w, &[w], |[a, ..]| !a),
        ("and", 'b', _) => value(w, &[w, w], |[a, b, ..]| a & b),
        ("or", 'b', _) => value(w, &[w, w], |[a, b, ..]| a | b),
        ("xor", 'b', _) => value(w, &[w, w], |[a, b, ..]| a ^ b),
        ("xnor", 'b', _) => value(w, &[w, w], |[a, b, ..]| !(a ^ b)),
        ("or3", 'b', 32) => value(32, &[32; 3], |[a, b, c, _]| a | b | c),
        ("xor3", 'b', 32) => value(32, &[32; 3], |[a, b, c, _]| a ^ b ^ c),
        ("and_or", 'b', 32) => value(32, &[32; 3], |[a, b, c, _]| (a & b) | c),
        ("lshl_or", 'b', 32) => value(32, &[32; 3], |[a, b, c, _]| shift_left(a, b) | c),
        ("bfi", 'b', 32) => value(32, &[32; 3], |[mask, a, b, _]| (mask & a) | (!mask & b)),

        ("lshl", 'b', _) => value(w, &[w, amount], |[a, by, ..]| shift_left(a, by)),
        ("lshr", 'b', _) => value(w, &[w, amount], |[a, by, ..]| a >> shift_amount(a, by)),
        ("ashr", 'i', _) => value(w, &[w, amount], |[a, by, ..]| a.ashr(shift_amount(a, by))),
        ("lshlrev", 'b', _) => value(w, &[amount, w], |[by, a, ..]| shift_left(a, by)),
        ("lshrrev", 'b', _) => value(w, &[amount, w], |[by, a, ..]| a >> shift_amount(a, by)),
        ("ashrrev", 'i', _) => value(w, &[amount, w], |[by, a, ..]| a.ashr(shift_amount(a, by))),
        ("bfe", 'u', 32) => value(32, &[32; 3], |[a, offset, size, _]| bit_field(a, offset, size & 31, false)),
        ("bfe", 'i', 32) => value(32, &[32; 3], |[a, offset, size, _]| bit_field(a, offset, size & 31, true)),
        ("bfm", 'b', 32) => value(32, &[32, 32], |[size, offset, ..]| bit_mask(size, offset)),
        ("alignbit", 'b', 32) => value(32, &[32; 3], |[a, b, by, _]| (a.concat(b) >> (by & 31).zext(64)).zext(32)),
        ("alignbyte", 'b', 32) => {
            value(32, &[32; 3], |[a, b, by, _]| (a.concat(b) >> ((by & 3) << 3).zext(64)).zext(32))
        }
        // The last input is a truth table, whose index has the bits of a, b and c from the highest down.
        ("bitop3", 'b', w @ (16 | 32)) => value(w, &[w, w, w, 8], |[a, b, c, table]| {
            let pick = |bits: Bits<D>, is_set: bool| if is_set { bits } else { !bits };
            let row = |index: u32| {
                table.extract(index, 1).sext(a.width())
                    & pick(a, index & 4 != 0)
                    & pick(b, index & 2 != 0)
                    & pick(c, index & 1 != 0)
            };
            (1..8).fold(row(0), |all, index| all | row(index))
        }),
        ("perm", 'b', 32) => value(32, &[32; 3], |[a, b, selectors, _]| {
            let byte = |index: u32| permuted_byte(a.concat(b), selectors.extract(8 * index, 8));
            byte(3).concat(byte(2)).concat(byte(1)).concat(byte(0))
        }),

        ("bfrev", 'b', 32) => value(32, &[32], |[a, ..]| a.reverse_bits()),
        ("bcnt_u32", 'b', 32) => value(32, &[32, 32], |[a, b, ..]| a.count_ones() + b),
        ("ffbl" | "ctz_i32", 'b', 32) => value(32, &[32], |[a, ..]| found_or_minus_one(a, a.trailing_zeros())),
        ("ffbh" | "clz_i32", 'u', 32) => value(32, &[32], |[a, ..]| found_or_minus_one(a, a.leading_zeros())),
        ("ffbh" | "cls", 'i', 32) => value(32, &[32], |[a, ..]| leading_signs(a)),
        _ => return None,
    })
}

/// Selectors 0 to 7 pick a byte, 8 to 11 the sign of a 16-bit word, 12 zeros and the rest ones.
fn permuted_byte<D: Domain>(bytes: Bits<D>, selector: Bits<D>) -> Bits<D> {
    let below = |limit| selector.ult(selector.constant(limit));
    let index = selector.zext(64);
    let picked = (bytes >> ((index & 7) << 3)).zext(8);
    let sign = (bytes >> (((index & 3) << 4) + 15)).zext(1).sext(8);
    below(8).select(picked, below(12).select(sign, (!below(13)).sext(8)))
}

/// The sum of the products of four pairs of bytes.
fn dot4<D: Domain>(a: Bits<D>, b: Bits<D>, signed: bool) -> Bits<D> {
    let product = |index: u32| a.extract(8 * index, 8).resize(32, signed) * b.extract(8 * index, 8).resize(32, signed);
    product(0) + product(1) + product(2) + product(3)
}
