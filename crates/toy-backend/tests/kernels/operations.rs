//! Each operation on each type, at the edges of its range, against Rust's own arithmetic.

use flatsel_sim::isa::{decode_float, encode_float};
use toy_backend::Processor;
use toy_backend::simulator::{Argument, Launch};

use crate::cases::buffer;
use crate::code_objects::assert_same_object;
use crate::{ALL_REGISTERS, FEW_REGISTERS, GENERATIONS, load};

/// IR that computes `%r` from `%a` and `%b`, and the type of `%r`.
struct Operation {
    text: String,
    result: String,
}

/// A further check of each kernel's source.
type Inspect = fn(&str, Processor);

/// Applies an operation to each pair, and gives `check` each result with the bits above its type cleared.
/// One workgroup for each pair keeps the operands uniform, and one work-item for each makes them divergent.
fn run(
    ty: &str,
    operation: &Operation,
    pairs: &[[u64; 2]],
    turn: usize,
    inspect: Inspect,
    check: impl Fn([u64; 2], u64) -> bool,
) {
    let Operation { text, result } = operation;
    for (id, turn) in [("workgroup", turn), ("workitem", turn + 1)] {
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in) {{
               %i = call i32 @llvm.amdgcn.{id}.id.x()
               %pa = getelementptr [2 x i64], ptr addrspace(4) %in, i32 %i
               %pb = getelementptr i64, ptr addrspace(4) %pa, i32 1
               %a = load {ty}, ptr addrspace(4) %pa, align 8
               %b = load {ty}, ptr addrspace(4) %pb, align 8
               {text}
               %p = getelementptr i64, ptr addrspace(1) %out, i32 %i
               store {result} %r, ptr addrspace(1) %p, align 8
               ret void
             }}"
        );
        let processor = GENERATIONS[turn % 3];
        let program = load(&source, processor, if turn.is_multiple_of(2) { ALL_REGISTERS } else { FEW_REGISTERS });
        let assembly = program.listing();
        inspect(&source, processor);
        let mut sizes = [[pairs.len() as u32, 1, 1], [1; 3]];
        sizes.rotate_left(usize::from(id == "workitem"));
        let mut launch = Launch::new(sizes[0], sizes[1], vec![buffer(&vec![0u64; pairs.len()]), buffer(pairs)]);
        program.run("k", &mut launch).unwrap_or_else(|fault| panic!("{text}: {fault:?}\n{assembly}"));
        let Argument::Buffer(bytes) = &launch.arguments[0] else { unreachable!() };
        for (&pair, found) in pairs.iter().zip(bytes.chunks(8).map(bytemuck::pod_read_unaligned::<u64>)) {
            assert!(check(pair, found), "{text} of {pair:x?} by {id} on {processor:?} is not {found:#x}\n{assembly}");
        }
    }
}

fn pairs(random: &mut fastrand::Rng, edges: &[u64], mut other: impl FnMut(&mut fastrand::Rng) -> u64) -> Vec<[u64; 2]> {
    let count = std::env::var("RANDOM_OPERANDS").map_or(24, |count| count.parse().unwrap());
    let mut pick = |index: usize| {
        if index < edges.len() || random.bool() { edges[random.usize(..edges.len())] } else { other(random) }
    };
    (0..count).map(|index| [edges.get(index).copied().unwrap_or_else(|| pick(index)), pick(index)]).collect()
}

/// The two operands as unsigned and as signed numbers, and their width. `None` is poison.
type IntegerRule = fn([u128; 2], [i128; 2], u32) -> Option<i128>;

const INTEGER_RULES: [(&str, IntegerRule); 39] = [
    ("add T %a, %b", |_, [a, b], _| Some(a + b)),
    ("sub T %a, %b", |_, [a, b], _| Some(a - b)),
    ("mul T %a, %b", |_, [a, b], _| Some(a * b)),
    ("udiv T %a, %b", |[a, b], _, _| Some(a.checked_div(b)? as i128)),
    ("urem T %a, %b", |[a, b], _, _| Some(a.checked_rem(b)? as i128)),
    ("sdiv T %a, %b", |_, [a, b], width| a.checked_div(b).filter(|&quotient| quotient < 1 << (width - 1))),
    ("srem T %a, %b", |_, [a, b], _| a.checked_rem(b)),
    ("udiv T %a, 7", |[a, _], _, _| Some(a as i128 / 7)),
    ("srem T %a, -10", |_, [a, _], _| Some(a % -10)),
    ("shl T %a, %b", |[a, b], _, width| (b < width.into()).then(|| (a << b) as i128)),
    ("lshr T %a, %b", |[a, b], _, width| (b < width.into()).then(|| (a >> b) as i128)),
    ("ashr T %a, %b", |[_, b], [a, _], width| (b < width.into()).then(|| a >> b)),
    ("smin(T %a, T %b)", |_, [a, b], _| Some(a.min(b))),
    ("umax(T %a, T %b)", |[a, b], _, _| Some(a.max(b) as i128)),
    ("abs(T %a, i1 false)", |_, [a, _], _| Some(a.abs())),
    ("ctpop(T %a)", |[a, _], _, _| Some(a.count_ones().into())),
    ("ctlz(T %a, i1 false)", |[a, _], _, width| Some((a.leading_zeros() + width - 128).into())),
    ("cttz(T %a, i1 false)", |[a, _], _, width| Some(a.trailing_zeros().min(width).into())),
    ("bitreverse(T %a)", |[a, _], _, width| Some((a.reverse_bits() >> (128 - width)) as i128)),
    ("fshl(T %a, T %b, T %b)", |[a, b], _, width| Some(((a << width | b) << (b % u128::from(width)) >> width) as i128)),
    ("fshr(T %a, T %b, T %a)", |[a, b], _, width| Some(((a << width | b) >> (a % u128::from(width))) as i128)),
    ("uadd.sat(T %a, T %b)", |[a, b], _, width| Some((a + b).min((1 << width) - 1) as i128)),
    ("usub.sat(T %a, T %b)", |[a, b], _, _| Some(a.saturating_sub(b) as i128)),
    ("sadd.sat(T %a, T %b)", |_, [a, b], width| Some((a + b).clamp(-1 << (width - 1), (1 << (width - 1)) - 1))),
    ("ssub.sat(T %a, T %b)", |_, [a, b], width| Some((a - b).clamp(-1 << (width - 1), (1 << (width - 1)) - 1))),
    ("scmp.T(T %a, T %b)", |_, [a, b], _| Some(a.cmp(&b) as i128)),
    ("uadd.with.overflow", |[a, b], _, width| Some(((a + b) >> width != 0).into())),
    ("usub.with.overflow", |[a, b], _, _| Some((a < b).into())),
    ("umul.with.overflow", |[a, b], _, width| Some(((a * b) >> width != 0).into())),
    ("sadd.with.overflow", |_, [a, b], width| Some(overflows(a + b, width))),
    ("ssub.with.overflow", |_, [a, b], width| Some(overflows(a - b, width))),
    ("smul.with.overflow", |_, [a, b], width| Some(overflows(a * b, width))),
    ("icmp slt T %a, %b", |_, [a, b], _| Some((a < b).into())),
    ("icmp uge T %a, %b", |[a, b], _, _| Some((a >= b).into())),
    ("icmp ne T %a, %b", |[a, b], _, _| Some((a != b).into())),
    ("sitofp T %a to float", |_, [a, _], _| Some((a as f32).to_bits().into())),
    ("uitofp T %a to float", |[a, _], _, _| Some((a as f32).to_bits().into())),
    ("sitofp T %a to double", |_, [a, _], _| Some((a as f64).to_bits().into())),
    ("uitofp T %a to half", |[a, _], _, _| Some(encode_float(16, a as f64).into())),
];

fn overflows(value: i128, width: u32) -> i128 {
    (!matches!(value >> (width - 1), 0 | -1)).into()
}

/// Fills in the type `T`. `name(...)` calls an intrinsic, whose suffix is `suffix`.
fn operation(rule: &str, ty: &str, suffix: &str) -> Operation {
    if rule.ends_with("overflow") {
        let text = format!(
            "%pair = call {{{ty}, i1}} @llvm.{rule}.{ty}({ty} %a, {ty} %b)\n%r = extractvalue {{{ty}, i1}} %pair, 1"
        );
        return Operation { text, result: "i1".to_owned() };
    }
    let text = rule.replace('T', ty);
    let result =
        if text.contains("cmp ") { "i1" } else { text.rsplit_once(" to ").map_or(ty, |(_, to)| to) }.to_owned();
    let text =
        text.split_once('(').map_or(text.clone(), |(name, rest)| format!("call {ty} @llvm.{name}.{suffix}({rest}"));
    Operation { text: format!("%r = {text}"), result }
}

fn width_of(ty: &str) -> u32 {
    ["half", "float", "double"]
        .iter()
        .position(|&name| name == ty)
        .map_or_else(|| ty[1..].parse().unwrap(), |index| 16 << index)
}

fn check_integers(inspect: Inspect) {
    let mut random = fastrand::Rng::with_seed(1);
    for (index, width) in [8, 13, 16, 32, 47, 64].into_iter().enumerate() {
        let (ty, ones) = (format!("i{width}"), u64::MAX >> (64 - width));
        let edges =
            [0, 1, 3, 7, u64::from(width) - 1, ones, ones - 1, ones / 2, ones / 2 + 1, ones / 3, ones >> (width / 2)];
        for (turn, (rule, compute)) in INTEGER_RULES.into_iter().enumerate() {
            let operation = operation(rule, &ty, &ty);
            let pairs = pairs(&mut random, &edges, |random| random.u64(..=ones) >> random.u32(..width));
            run(&ty, &operation, &pairs, turn + index, inspect, |pair, found| {
                let signed = pair.map(|bits| i128::from(bits) << (128 - width) >> (128 - width));
                let expected = compute(pair.map(u128::from), signed, width);
                expected.is_none_or(|expected| (expected as u64 ^ found) << (64 - width_of(&operation.result)) == 0)
            });
        }
    }
}

/// The exact or `f64` result, and by how many units in the last place it may be missed.
type FloatRule = (&'static str, fn(f64, f64) -> f64, u64);

const FLOAT_RULES: [FloatRule; 25] = [
    ("fadd T %a, %b", |a, b| a + b, 0),
    ("fsub T %a, %b", |a, b| a - b, 0),
    ("fmul T %a, %b", |a, b| a * b, 0),
    ("fdiv T %a, %b", |a, b| a / b, 0),
    ("fneg T %a", |a, _| -a, 0),
    ("fma(T %a, T %b, T %a)", |a, b| a.mul_add(b, a), 0),
    ("sqrt(T %a)", |a, _| a.sqrt(), 0),
    ("round(T %a)", |a, _| a.round(), 0),
    ("rint(T %a)", |a, _| a.round_ties_even(), 0),
    ("ceil(T %a)", |a, _| a.ceil(), 0),
    ("copysign(T %a, T %b)", f64::copysign, 0),
    ("maximum(T %a, T %b)", |a, b| if a.is_nan() || a.total_cmp(&b).is_ge() && !b.is_nan() { a } else { b }, 0),
    ("fcmp ult T %a, %b", |a, b| f64::from(a < b || a.is_nan() || b.is_nan()), 0),
    ("fcmp one T %a, %b", |a, b| f64::from(a.partial_cmp(&b).is_some_and(|order| order.is_ne())), 0),
    ("fcmp oge T %a, %b", |a, b| f64::from(a >= b), 0),
    ("fptosi T %a to i64", |a, _| a.trunc(), 0),
    ("fptosi T %a to i16", |a, _| a.trunc(), 0),
    ("fptrunc T %a to half", |a, _| a, 0),
    ("fpext T %a to double", |a, _| a, 0),
    ("exp2(T %a)", |a, _| a.exp2(), 1),
    ("exp(T %a)", |a, _| a.exp(), 1),
    ("exp10(T %a)", |a, _| 10f64.powf(a), 1),
    ("log2(T %a)", |a, _| a.log2(), 1),
    ("log(T %a)", |a, _| a.ln(), 1),
    ("log10(T %a)", |a, _| a.log10(), 1),
];

fn check_floats(inspect: Inspect) {
    let mut random = fastrand::Rng::with_seed(2);
    for (index, ty) in ["half", "float", "double"].into_iter().enumerate() {
        let width = width_of(ty);
        // The last lies just above a tie between two halves, which rounding through a float would hit.
        let values =
            [0.0, -0.0, 1.0, -2.5, 0.5, 0.49999997, -95.0, 88.5, f64::INFINITY, f64::NAN, 65519.0, 2049.0000001];
        let edges: Vec<u64> = values.map(|value| encode_float(width, value)).into_iter().chain([1, 1001]).collect();
        for (turn, (rule, compute, tolerance)) in FLOAT_RULES.into_iter().enumerate() {
            let operation = operation(rule, ty, &format!("f{width}"));
            if operation.result == ty && rule.contains(" to ") || tolerance > 0 && width == 64 {
                continue;
            }
            let pairs = pairs(&mut random, &edges, |random| {
                encode_float(width, (random.f64() - 0.5) * 2f64.powi(random.i32(-8..40) / 2))
            });
            run(ty, &operation, &pairs, turn + index, inspect, |[a, b], found| {
                let (expected, bits) =
                    (compute(decode_float(width, a), decode_float(width, b)), width_of(&operation.result));
                if operation.result.starts_with('i') {
                    let fits = bits == 1 || expected.abs() < 2f64.powi(bits as i32 - 1);
                    return !fits || (expected as i64 as u64 ^ found) << (64 - bits) == 0;
                }
                expected.is_nan() && decode_float(bits, found).is_nan()
                    || encode_float(bits, expected).abs_diff(found) <= tolerance
            });
        }
    }
}

#[test]
fn integers_of_every_width() {
    check_integers(|_, _| {});
}

#[test]
fn floats_of_every_width() {
    check_floats(|_, _| {});
}

#[test]
#[ignore = "needs llvm-mc-22: run cargo xtask oracle"]
fn every_operation_has_llvm_mc_s_bytes() {
    check_integers(assert_same_object);
    check_floats(assert_same_object);
}
