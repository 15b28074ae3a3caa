//! Each kernel of `testdata/kernels`, with its inputs and the result that Rust computes for them.

use std::array::from_fn;

use bytemuck::Pod;
use toy_backend::simulator::{Argument, Launch};

pub struct Case {
    pub file: &'static str,
    pub kernel: &'static str,
    pub launch: Launch,
    /// The arguments after the run.
    pub expected: Vec<Argument>,
}

/// An argument before and after the run.
type Slot = (Argument, Argument);

pub fn buffer<T: Pod>(values: &[T]) -> Argument {
    Argument::Buffer(bytemuck::cast_slice(values).to_vec())
}

fn updated<T: Pod>(before: &[T], after: impl IntoIterator<Item = T>) -> Slot {
    (buffer(before), buffer(&Vec::from_iter(after)))
}

fn input<T: Pod>(values: &[T]) -> Slot {
    (buffer(values), buffer(values))
}

/// A buffer that starts as zeros.
fn output<T: Pod>(after: impl IntoIterator<Item = T>) -> Slot {
    let after = Vec::from_iter(after);
    updated(&vec![T::zeroed(); after.len()], after)
}

fn value<T: Pod>(value: T) -> Slot {
    let argument = Argument::Value(bytemuck::bytes_of(&value).to_vec());
    (argument.clone(), argument)
}

/// The work-items of most launches: two groups, each ending in a partly filled wave.
const N: usize = 80;
const LINE: ([u32; 3], [u32; 3]) = ([2, 1, 1], [40, 1, 1]);

const fn groups(count: u32, size: u32) -> ([u32; 3], [u32; 3]) {
    ([count, 1, 1], [size, 1, 1])
}

/// The bits of a half that is exactly `value`, which is 0 or a normal number.
fn half(value: f32) -> u16 {
    let bits = value.to_bits();
    assert_eq!(bits & 0x1fff, 0, "{value} is not a half");
    if value == 0.0 { 0 } else { (bits >> 16 & 0x8000 | ((bits & 0x7fff_ffff) - (112 << 23)) >> 13) as u16 }
}

struct Cases {
    random: fastrand::Rng,
    file: &'static str,
    list: Vec<Case>,
}

pub fn all() -> Vec<Case> {
    let mut cases = Cases { random: fastrand::Rng::with_seed(6), file: "saxpy", list: vec![] };
    let (x, y) = (cases.reals(70), cases.reals(70));
    let result = (0..70).map(|i| 2.5f32.mul_add(x[i], y[i]));
    cases.add("saxpy", LINE, [value(70), value(2.5f32), input(&x), updated(&y, result)]);
    cases.memory();
    cases.integers();
    cases.reals_and_arguments();
    cases.control();
    cases.sharing();
    cases.shapes();
    cases.list
}

impl Cases {
    fn add(
        &mut self,
        kernel: &'static str,
        (groups, size): ([u32; 3], [u32; 3]),
        slots: impl IntoIterator<Item = Slot>,
    ) {
        let (arguments, expected) = slots.into_iter().unzip();
        self.list.push(Case { file: self.file, kernel, launch: Launch::new(groups, size, arguments), expected });
    }

    /// Random numbers, after some at the edges.
    fn ints(&mut self, count: usize) -> Vec<i32> {
        [0, -1, i32::MAX, i32::MIN + 1, 1]
            .into_iter()
            .chain(std::iter::repeat_with(|| self.random.i32(..)))
            .take(count)
            .collect()
    }

    fn longs(&mut self, count: usize) -> Vec<i64> {
        let edges = [0, -1, i64::MAX, i64::MIN + 1, 1 << 32];
        edges.into_iter().chain(std::iter::repeat_with(|| self.random.i64(..))).take(count).collect()
    }

    /// Odd multiples of 1/4, so small that their sums and products are exact in any order.
    fn reals(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| (self.random.i32(-200..200) | 1) as f32 / 4.0).collect()
    }

    fn memory(&mut self) {
        self.file = "memory";
        let grid = self.reals(13 * 9);
        let inner = |at: usize| (1..12).contains(&(at % 13)) && (1..8).contains(&(at / 13));
        let sum = |at: usize| grid[at - 1] + grid[at + 1] + grid[at - 13] + grid[at + 13] - 4.0 * grid[at];
        let result = output((0..13 * 9).map(|at| if inner(at) { sum(at) } else { 0.0 }));
        self.add("stencil", ([2, 2, 1], [8, 5, 1]), [result, input(&grid), value(13), value(9)]);

        let small: Vec<f32> =
            (0..256).map(|_| self.random.i32(1..30) as f32 - 15.25).map(f32::ceil).map(|x| x + 0.5).collect();
        let (singles, pairs) = small.split_at(128);
        let gathered = |i: usize| [singles[i], singles[127 - i]];
        let kept = (0..64).flat_map(|i| [singles[i + 32], pairs[2 * i + 1]]);
        let products = (0..128).map(|k| gathered(k / 2)[k % 2] * pairs[2 * (63 - k / 2) + k % 2] + 0.5);
        let result = output((0..64).flat_map(gathered).chain(kept).chain(products).map(half));
        let halves = |values: &[f32]| input(&Vec::from_iter(values.iter().copied().map(half)));
        let high = output((0..64).map(|i| half(pairs[2 * i + 1])));
        self.add("half_pairs", groups(1, 64), [result, high, halves(singles), halves(pairs)]);

        let ints: Vec<i32> = self.ints(N).iter().map(|value| value >> 12).collect();
        let lookup = |i: usize| {
            let mut table: [i32; 80] = from_fn(|k| ints[k] * i as i32);
            table[ints[i] as usize & 63] += 1000;
            table[(ints[i] + i as i32) as usize & 63] + table[17] - table[79]
        };
        self.add("private_array", LINE, [output((0..N).map(lookup)), input(&ints), value(17)]);

        let byte = |i: i32| i32::from(((ints[i as usize] & 63) * 5 + i) as i8);
        let short = |i: i32| (((if i & 1 == 1 { 0 } else { 4 }) - i) & 7) * -1000;
        self.add("private_bytes", groups(1, 40), [output((0..40).map(|i| byte(i) + short(i))), input(&ints)]);

        let bump = |i: i32, choice| if i % 3 == choice { 5000 } else { 0 };
        let global = |i: i32| ints[i as usize] + bump(i, 0);
        let result = (0..64).map(|i| global(i) + (100 + i + bump(i, 1)) * 3 + (200 + (i & 3) + bump(i, 2)) * 7);
        self.add("generic_pointer", groups(1, 64), [output(result), updated(&ints[..64], (0..64).map(global))]);

        let far: Vec<i32> = self.ints(5600).iter().map(|value| value >> 8).collect();
        let mut result = vec![0; 2001];
        for (i, sum) in result[..40].iter_mut().enumerate() {
            *sum = far[i + 1] + far[i + 1976] * 2 + far[i + 4023] * 3 + far[i + 4024] * 5 + far[i + 5500] * 7;
        }
        result[2000] = far[5000];
        self.add("far_offsets", groups(1, 40), [output(result), input(&far)]);

        let links: Vec<[i64; 2]> = (0..N as i64).map(|i| [-self.random.i64(i.min(1)..=i), 7 * i]).collect();
        let walk =
            |i: i64| std::iter::successors(Some(i), |&at| (at > 0).then(|| at + links[at as usize][0])).sum::<i64>();
        self.add("pointer_chase", LINE, [output((0..N as i64).map(|i| 7 * walk(i) as i32)), input(&links)]);

        let result = (0..40).map(|i| (i % 8 * (i % 8) * (1 - i % 2 * 2)) as f32 * -2.0);
        self.add("constant_table", groups(1, 40), [output(result), value(2)]);

        let records = self.ints(11 * N);
        let result = (0..11 * N).map(|at| if at / 11 % 2 == 1 { records[at - 11] } else { 0x1111_1111 });
        self.add("copy_records", LINE, [output(result), input(&records)]);

        let mirrored = (0..8 * N).map(|at| far[at ^ 7] + far[at] * 2);
        let triples = far.chunks(8).take(N).flat_map(|v| [v[1] - v[0], v[3] - v[2], v[5] - v[4], 0]);
        self.add("wide_vectors", LINE, [output(mirrored), input(&far), output(triples)]);
    }

    fn integers(&mut self) {
        self.file = "arithmetic";
        let ints = self.ints(N + 2);
        let bytes: Vec<i8> = ints[..N].iter().map(|&value| (value >> 24) as i8).collect();
        let shorts: Vec<u16> = ints[..N].iter().map(|&value| value as u16).collect();
        let both = || bytes.iter().zip(&shorts).map(|(&c, &s)| (c, s));
        let pick = |(c, s): (i8, u16)| if c < s as i8 { i32::from(s as i16) } else { i32::from(c as u8) };
        let slots = [
            output(both().map(|(c, s)| pick((c, s)) + i32::from(s as i16 > 1000))),
            updated(&bytes, both().map(|(c, _)| c.wrapping_mul(3).wrapping_add(7) >> 2)),
            updated(&shorts, both().map(|(c, s)| s.wrapping_mul(s) / u16::from(c as u8 | 1))),
        ];
        self.add("narrow_integers", LINE, slots);

        let (longs, k) = (self.longs(N + 2), -0x1234_5678_9abc_def5_i64);
        let result = longs.windows(2).zip(0..N as u32).flat_map(|(pair, i)| {
            let (a, b) = (pair[0], pair[1]);
            let chosen = if a < b {
                a | k
            } else if (a as u64) < k as u64 {
                b & k
            } else {
                -b
            };
            let shifted = a.wrapping_shl(i) ^ b.wrapping_shr(i) ^ (k as u64 >> (k & 63)) as i64;
            [a.wrapping_mul(b).wrapping_sub(k.wrapping_mul(k)), shifted, chosen, k + 0x1_2345_6789]
        });
        self.add("long_integers", LINE, [output(result), input(&longs), value(k)]);

        let result = ints.windows(3).zip(0..).flat_map(|(three, i)| {
            let (a, b, c) = (three[0], three[1].wrapping_shr(i) | 2, three[2]);
            let by_constants = a / 7 + a % 8 + (a as u32 / 10) as i32 + 1_000_000 / -37;
            [a / b, c % b, (a as u32 / b as u32) as i32, (c as u32 % b as u32) as i32, by_constants]
        });
        self.add("divide_ints", LINE, [output(result), input(&ints), value(-37)]);

        let result = longs.windows(3).zip(0..).flat_map(|(three, i)| {
            let (a, b, c) = (three[0], three[1].wrapping_shr(i) | 2, three[2]);
            [a / b, c % b, (a as u64 / b as u64) as i64, (c as u64 % b as u64) as i64]
        });
        self.add("divide_longs", LINE, [output(result), input(&longs)]);

        let result = ints.windows(2).zip(0..N as u32).flat_map(|(pair, i)| {
            let (a, b) = ((pair[0] as u32).wrapping_shr(i), pair[1] as u32);
            let wide = u64::from(a) << 32 | u64::from(b);
            let extremes = [a.saturating_sub(b), (a as i32).max(b as i32) as u32, (b as i32 >> 1).unsigned_abs()];
            [
                a.count_ones() + 100 * a.leading_zeros() + 10000 * a.trailing_zeros(),
                b.rotate_left(i) ^ a.swap_bytes() ^ b.reverse_bits(),
                wide.count_ones()
                    + 100 * (wide | 1).leading_zeros()
                    + 10000 * (wide.wrapping_shl(i) | 1 << 63).trailing_zeros(),
                extremes.into_iter().fold(a.saturating_add(b), u32::wrapping_add),
            ]
        });
        self.add("bit_tricks", LINE, [output(result), input(&ints)]);
    }

    fn reals_and_arguments(&mut self) {
        let reals = self.reals(4 * N);
        let result = reals.windows(2).take(N).flat_map(|pair| {
            let (a, b) = (pair[0], pair[1]);
            [a / b, a.abs().max(-b) - (b / 8.0).floor(), if a < b { 2.25f32.copysign(a) } else { a.min(1.5) }, a.abs()]
        });
        self.add("floats", LINE, [output(result), input(&reals), value(1.5f32)]);

        let doubles: Vec<f64> = (0..=N).map(|_| self.random.f64() * 200.0 - 100.0).collect();
        let result = doubles.windows(2).zip(0..).flat_map(|(pair, i)| {
            let (a, b) = (pair[0], pair[1]);
            [a.mul_add(0.3, b) - 0.1, a / b, if a >= b { -a * 3.0 } else { (b / 4.0).trunc() + f64::from(i) }]
        });
        self.add("doubles", LINE, [output(result), input(&doubles), value(0.3f64)]);

        let longs = self.longs(N);
        let to_half = |x: f32| f32::from_bits((x.to_bits() + 0xfff + (x.to_bits() >> 13 & 1)) & !0x1fff);
        let converted = (0..N).flat_map(|i| {
            let a = longs[i] >> (i & 63);
            [a as i32 as f32, a as f32, to_half(reals[4 * i] * 1.001), (a as u64 as f64 * 0.5) as f32]
        });
        let truncated = reals.iter().step_by(4).flat_map(|&f| [f as i64 + f.abs() as i64, (f * 1e12) as i64]);
        self.add("conversions", LINE, [updated(&reals, converted), output(truncated), input(&longs)]);

        let (scale, words) = ([2.0f32, -1.0, 0.5, 3.0], self.ints(2 * N));
        let points = (0..N).map(|i| {
            let mut point: [f32; 4] = from_fn(|k| reals[4 * i + 3 - k] * scale[k]);
            point[i & 3] = point[2];
            point
        });
        let pixels: &[[u8; 4]] = bytemuck::cast_slice(&words[..N]);
        let pairs: &[[i16; 2]] = bytemuck::cast_slice(&words[N..]);
        let shade = |c: &[u8; 4]| {
            from_fn::<_, 4, _>(|k| if c[k] > 100 { c[k ^ 1].wrapping_add(k as u8 + 1) } else { c[k] >> 1 })
        };
        let product =
            |i: usize| [pairs[i][1].wrapping_mul(words[i] as i16), pairs[i][0].wrapping_mul((words[i] >> 16) as i16)];
        let buffers = [
            updated(&reals, points.flatten()),
            updated(pixels, pixels.iter().map(shade)),
            updated(pairs, (0..N).map(product)),
        ];
        self.add("short_vectors", LINE, buffers.into_iter().chain([value(scale), value(2)]));

        let code = |at: u32| {
            let (x, y, z) = (at % 10, at / 10 % 12, at / 120);
            (x % 5) | (y % 4) << 4 | (z % 2) << 8 | (x / 5) << 12 | (y / 4) << 16 | (z / 2) << 20
        };
        self.add("ids", ([2, 3, 2], [5, 4, 2]), [output((0..480).map(code))]);

        let result = output((0..8).map(|i| (-3 + 60000 + 200 + (1i64 << 40)) * 3 + [5, -6, 7, -8][i & 3] + 12));
        let settings = value([3i16, 0, 5, -6, 7, -8]);
        let slots =
            [value(-3i8), result, value(60000u16), value(200u8), value(1i64 << 40), settings, value(half(12.5))];
        self.add("mixed_arguments", groups(1, 8), slots);
    }

    fn control(&mut self) {
        self.file = "control";
        let next = |&n: &u32| (n != 1).then_some(if n & 1 == 1 { 3 * n + 1 } else { n / 2 });
        self.add(
            "collatz",
            groups(1, 40),
            [output((1..=40).map(|n| std::iter::successors(Some(n), next).count() as i32 - 1))],
        );

        let ints: Vec<i32> = self.ints(N + 12).iter().map(|value| value >> 8).collect();
        let mut result = vec![0; 128 + N];
        for i in (0..N).filter(|&i| ints[i] & 7 != 6) {
            let case = ints[i] & 7;
            result[i + 128] = if case == 1 || case == 5 { ints[i] } else { 0 };
            result[i] = match case {
                0 => ints[i + 1],
                1 | 2 | 5 => ints[i] * 9,
                _ => ints[i] ^ ints[0],
            } - ints[2];
        }
        self.add("switches", LINE, [output(result), input(&ints), value(4)]);

        let search = |i: usize| {
            let mut sum = 0;
            for row in (0..i % 7).filter(|&row| ints[row] & 1 == 0) {
                for value in (row..12).map(|column| ints[column + i] & 255).take_while(|&value| value >= 40) {
                    if value > 240 {
                        return sum;
                    }
                    sum += value * row as i32;
                }
                sum ^= 5;
            }
            -sum
        };
        self.add("nested_loops", LINE, [output((0..N).map(search)), input(&ints)]);

        let (a, b) = (self.reals(100), self.reals(100));
        let result = (0..100).map(|at| (0..10).map(|k| a[at / 10 * 10 + k] * b[k * 10 + at % 10]).sum::<f32>());
        self.add("matrix_product", ([1, 2, 1], [10, 5, 1]), [output(result), input(&a), input(&b), value(10)]);

        let sorted: Vec<i32> = (0..37).map(|k| k * k - 300).collect();
        let keys: Vec<i32> = (0..N as i32).map(|k| k * k / 4 - 305 + k % 2 * 5).chain([-300]).skip(1).collect();
        let result = keys.iter().map(|key| sorted.binary_search(key).map_or_else(|at| !(at as i32), |at| at as i32));
        self.add("binary_search", LINE, [output(result), input(&sorted), input(&keys), value(37)]);

        let leave = |i: i32| {
            let k = ints[..39].iter().take_while(|&seen| seen & 15 != i & 15).count() + 1;
            let odd = ints[..k].iter().fold(0, |odd, seen| odd ^ (seen & 1)) == 1;
            if odd { ints[k - 1] + k as i32 } else { ints[k] - k as i32 }
        };
        self.add("late_exit", LINE, [output((0..N as i32).map(leave)), input(&ints)]);

        let rotated = (0..N).map(|i| {
            let at = |k: usize| [i as u32, 1, 2][(k + (i & 7)) % 3];
            at(0) + 1000 * at(1) + 1_000_000 * at(2) + 5
        });
        self.add("rotate_values", LINE, [output(rotated.chain([0; 128 - N]).chain([7, 5, 7, 5, 7])), value(5)]);
    }

    fn sharing(&mut self) {
        self.file = "sharing";
        let reals = self.reals(32 * 16);
        let result = output((0..32 * 16).map(|at| reals[at % 16 * 32 + at / 16]));
        self.add("transpose", ([2, 1, 1], [16, 16, 1]), [result, input(&reals), value(32), value(16)]);

        let ints = self.ints(200);
        let sum = ints.iter().copied().fold(0, i32::wrapping_add);
        self.add("reduce", groups(2, 128), [output([sum]), input(&ints), value(200)]);

        let bytes: &[u8] = &bytemuck::cast_slice(&ints)[..500];
        let bins = output((0..16).map(|bin| bytes.iter().filter(|&byte| byte >> 4 == bin).count() as u32));
        self.add("histogram", groups(2, 72), [bins, input(bytes), value(500)]);

        let longs: Vec<i64> = self.longs(100).iter().map(|value| value >> 8).collect();
        let sums = updated(&longs, (0..100).map(|last| longs[..=last].iter().sum()));
        self.add("prefix_sum", groups(1, 100), [sums, (Argument::Lds(800), Argument::Lds(800))]);

        let keys: Vec<i16> = ints[..128].iter().map(|&value| value as i16).collect();
        let mut sorted = keys.clone();
        sorted.sort();
        self.add("bitonic_sort", groups(1, 128), [updated(&keys, sorted)]);

        let ints = &ints[..N];
        let product =
            |slot| ints.iter().skip(slot).step_by(4).fold(1i32, |product, value| product.wrapping_mul(value | 1));
        self.add("compare_and_swap", groups(1, 80), [updated(&[1; 4], (0..4).map(product)), input(ints)]);

        let fold = |combine: fn(i32, i32) -> i32| ints.iter().copied().fold(0, combine);
        let words =
            [fold(i32::min), fold(|a, b| (a as u32).max(b as u32) as i32), fold(|a, b| a ^ b), fold(i32::wrapping_sub)];
        let wide = [
            ints.iter().map(|&value| i64::from(value) << 8).sum(),
            ints.iter().fold(0, |set, value| set | 1i64 << (value & 62)),
        ];
        let own: Vec<i32> = (0..128 + N as i32).collect();
        let exchanged = ints.iter().chain(&own[N..128]).chain(&own[..N]).copied();
        self.add("integer_atomics", LINE, [output(words), output(wide), updated(&own, exchanged), input(ints)]);

        let sum = |first| reals[..N].iter().skip(first).step_by(2).sum();
        let sums = output([sum(0), sum(1), reals[..N].iter().copied().fold(0.0, f32::max)]);
        let bytes = output((0..8).map(|slot| (slot..N).step_by(8).sum::<usize>() as u8));
        self.add("expanded_atomics", LINE, [sums, bytes, input(&reals)]);

        let thirds: i32 = (0..80).step_by(3).sum();
        self.add("generic_atomics", groups(1, 80), [output([79 * 40 - thirds; 80]), output([thirds])]);

        self.add("last_group", groups(3, 8), [output([33]), output([10, 11, 12]), output([3]), value(3)]);

        let result = ints[..64].chunks(32).flat_map(|wave| {
            let negative = (0..32).filter(|&lane| wave[lane] < 0).fold(0, |mask, lane| mask | 1 << lane);
            (0..32).flat_map(move |lane| {
                [
                    wave[lane ^ 5],
                    wave[0].wrapping_sub(wave[9]),
                    negative,
                    if lane % 16 < 2 { -1 } else { wave[lane - 2] },
                ]
            })
        });
        self.add("lane_exchange", groups(2, 32), [output(result), input(ints)]);
    }

    fn shapes(&mut self) {
        self.file = "shapes";
        let reals = self.reals(256);
        let halves: Vec<u16> = reals.iter().copied().map(half).collect();
        let rows = reals.chunks(128).flat_map(|row| {
            let largest = row[..101].iter().copied().fold(f32::MIN, f32::max);
            (0..128).map(move |column| if column < 101 { half(row[column] - largest) } else { 0 })
        });
        self.add("masked_rows", groups(2, 64), [output(rows), input(&halves), value(101)]);
        self.list.last_mut().unwrap().launch.dynamic_lds = 256;

        let words = self.ints(4 * N);
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        let packed = bytes.chunks(16).flat_map(|chunk| {
            let wide = u128::from_le_bytes(chunk.try_into().unwrap());
            let negative = (0..16).fold(0, |mask, at| mask | u32::from(chunk[at] >> 7) << at);
            let sum = chunk.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
            let fields = (0..4).map(|at| (wide >> (5 * at)) as u32 & 31).fold(0, u32::max);
            [negative, sum.into(), fields, (wide >> 72) as u32 & 0xff_ffff]
        });
        self.add("odd_types", LINE, [output(packed), input(bytes)]);

        let moved = bytes.chunks(40).take(16).zip(0..).flat_map(|(chunk, i): (_, usize)| {
            let mut chunk = chunk.to_vec();
            chunk.copy_within(8..8 + i, i);
            chunk[40 - i / 2..].fill(i as u8);
            chunk
        });
        self.add("move_bytes", groups(1, 16), [updated(&bytes[..640], moved)]);

        let result = (0..8).map(|i| if i == 3 { 77 } else { 0 } + words[i] / 2 + i as i32);
        let halved: Vec<i32> = words[..8].iter().map(|word| word / 2).collect();
        self.add("large_frame", groups(1, 8), [updated(&halved, result)]);

        let result = (0..N).map(|i| {
            (i32::from_le_bytes(from_fn(|at| bytes[5 * (i ^ 1) + 1 + at]))) ^ i32::from(bytes[5 * (i ^ 1)] as i8)
        });
        self.add("unaligned_lds", groups(1, 80), [output(result), input(bytes)]);

        let sum: f32 = (0..N).map(|i| i as f32).sum();
        let result = output([
            -40,
            79,
            N as i32 % 7,
            sum.to_bits() as i32,
            (0..N as i32).sum::<i32>() * 3,
            0,
            79f64.to_bits() as i32,
            (79f64.to_bits() >> 32) as i32,
        ]);
        self.add("lds_atomics", groups(1, 80), [result]);

        self.add("count_calls", groups(3, 1), [output([41, 42, 43])]);

        let brain = |value: f32| ((value.to_bits() + 0x7fff + (value.to_bits() >> 16 & 1)) >> 16) as u16;
        let widen = |bits: u16| f32::from_bits(u32::from(bits) << 16);
        let inputs: Vec<u16> = reals[..2 * N].iter().copied().map(brain).collect();
        let squares = inputs.iter().map(|&bits| brain(widen(bits) * widen(bits)));
        self.add("brain_floats", groups(1, 80), [updated(&inputs, squares)]);

        let result = (0..N as i32).map(|i| if i & 1 == 1 { 33 } else { -1 } + 3 * (i % 5));
        self.add("undefined_inputs", groups(1, 80), [output(result), value(11)]);

        let numbers: [i32; 32] = from_fn(|at| words[at] >> 8);
        let result = output((0..32).map(|i| numbers[i] + if i < 9 { -5 } else { 9 }));
        self.add("many_arguments", groups(1, 32), [value(-5i8), value(numbers), result, value(9i16)]);
    }
}
