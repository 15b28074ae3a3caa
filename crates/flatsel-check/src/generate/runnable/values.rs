//! Integers whose bounds the generator knows, so that each flag that it writes is true.

use std::fmt;

use super::Kernel;
use crate::generate::writer::define;

/// An `i32` or an `i64`, with bounds on its signed value.
#[derive(Clone)]
pub(super) struct Bounded {
    pub name: String,
    pub bits: u32,
    pub low: i128,
    pub high: i128,
}

fn wrapped(bits: u32, value: i128) -> i128 {
    value << (128 - bits) >> (128 - bits)
}

impl Bounded {
    /// A value that lies between two numbers before it wraps.
    pub fn new(name: String, bits: u32, low: i128, high: i128) -> Self {
        let (first, last) = (wrapped(bits, low), wrapped(bits, high));
        let half = 1 << (bits - 1);
        let (low, high) = if last - first == high - low { (first, last) } else { (-half, half - 1) };
        Self { name, bits, low, high }
    }

    pub fn constant(bits: u32, value: i128) -> Self {
        Self::new(wrapped(bits, value).to_string(), bits, value, value)
    }

    /// A value that is this one or the other.
    pub fn hull(&self, other: &Self, name: String) -> Self {
        Self::new(name, self.bits, self.low.min(other.low), self.high.max(other.high))
    }
}

/// Writes it as an operand, with its type.
impl fmt::Display for Bounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {}", self.bits, self.name)
    }
}

impl Kernel<'_> {
    /// A new parameter with this argument.
    pub(super) fn uniform(&mut self, bits: u32, value: i128) -> Bounded {
        self.arguments.push(format!("i{bits}:{}", wrapped(bits, value)));
        Bounded::new(self.w.parameter(&format!("i{bits}"), true), bits, value, value)
    }

    /// A constant or a parameter, often near a place where arithmetic wraps.
    pub(super) fn scalar(&mut self, bits: u32) -> Bounded {
        let near = self.w.rng.i128(-200..200);
        let value = match self.w.rng.u32(..10) {
            0..6 => self.w.rng.i128(0..12),
            6 => near,
            _ => (1 << self.w.pick(&[24, 29, 30, 31, 31, 32])) + near,
        };
        if self.w.chance(45) { Bounded::constant(bits, value) } else { self.uniform(bits, value) }
    }

    /// `add`, `sub` or `mul`, with some of the flags that hold.
    pub(super) fn arithmetic(&mut self, op: &str, a: &Bounded, b: &Bounded) -> Bounded {
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)].map(|(a, b)| match op {
            "add" => a + b,
            "sub" => a - b,
            _ => a * b,
        });
        let (low, high) =
            corners.into_iter().fold((i128::MAX, i128::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let half = 1 << (a.bits - 1);
        let nsw = if -half <= low && high < half { self.w.maybe(60, " nsw") } else { "" };
        let nuw = if a.low.min(b.low).min(low) >= 0 && high < 2 * half { self.w.maybe(40, " nuw") } else { "" };
        let name = define!(self.w, "{op}{nuw}{nsw} {a}, {}", b.name);
        Bounded::new(name, a.bits, low, high)
    }

    pub(super) fn resized(&mut self, value: &Bounded, bits: u32) -> Bounded {
        let (op, shift) = match bits.cmp(&value.bits) {
            std::cmp::Ordering::Equal => return value.clone(),
            std::cmp::Ordering::Less => ("trunc", 0),
            _ if value.low >= 0 => (self.w.pick(&["zext", "zext nneg", "sext"]), 0),
            _ if value.high < 0 && self.w.chance(50) => ("zext", 1 << 32),
            _ => ("sext", 0),
        };
        let name = define!(self.w, "{op} {value} to i{bits}");
        Bounded::new(name, bits, value.low + shift, value.high + shift)
    }

    /// One of the first `count` numbers, which is a power of two.
    pub(super) fn masked(&mut self, value: &Bounded, count: i128) -> Bounded {
        let (bits, last) = (value.bits, count - 1);
        let name = match self.w.rng.u32(..5) {
            _ if value.low >= 0 && value.high <= last => return value.clone(),
            0 => define!(self.w, "call i{bits} @llvm.umin.i{bits}({value}, i{bits} {last})"),
            // llc 22 can lose the high bits of the quotient of a 64-bit `urem` by a constant.
            1 if bits == 32 => define!(self.w, "urem {value}, {last}"),
            _ => define!(self.w, "and {value}, {last}"),
        };
        Bounded::new(name, bits, 0, last)
    }

    /// The value itself if it takes at most `count` values, however large they are.
    pub(super) fn narrowed(&mut self, value: &Bounded, count: i128) -> Bounded {
        if value.high - value.low < count { value.clone() } else { self.masked(value, count) }
    }

    /// A uniform value that passes through floating point, which vector instructions compute.
    pub(super) fn converted(&mut self) -> Bounded {
        let value = self.w.rng.i128(0..12);
        let real = define!(self.w, "sitofp {} to float", self.uniform(32, value));
        let scaled = define!(self.w, "fmul float {real}, 2.0");
        Bounded::new(define!(self.w, "fptosi float {scaled} to i32"), 32, 2 * value, 2 * value)
    }

    /// An integer made by operations nested at most `depth` deep.
    pub(super) fn integer(&mut self, depth: u32) -> Bounded {
        if depth == 0 || self.w.chance(15) {
            let first = if self.w.rng.bool() { self.values.len().saturating_sub(3) } else { 0 };
            return self.w.pick(&self.values[first..]);
        }
        let a = self.integer(depth - 1);
        let b = if self.w.chance(55) { self.scalar(a.bits) } else { self.integer(depth - 1) };
        let (b, bits) = (self.resized(&b, a.bits), a.bits);
        let value = match self.w.rng.u32(..16) {
            0..5 => self.arithmetic("add", &a, &b),
            5 => self.arithmetic("sub", &a, &b),
            6 | 7 => self.arithmetic("mul", &a, &b),
            8 | 9 => self.resized(&a, 96 - bits),
            10 => {
                let (shift, op) = (self.w.rng.u32(1..7), if a.low >= 0 { "lshr" } else { "ashr" });
                Bounded::new(define!(self.w, "{op} {a}, {shift}"), bits, a.low >> shift, a.high >> shift)
            }
            11 => {
                let name = define!(self.w, "call i{bits} @llvm.smin.i{bits}({a}, {b})");
                Bounded::new(name, bits, a.low.min(b.low), a.high.min(b.high))
            }
            12 => {
                let condition = self.condition();
                a.hull(&b, define!(self.w, "select i1 {condition}, {a}, {b}"))
            }
            13 => {
                let (high, low) = (self.arithmetic("mul", &a, &Bounded::constant(bits, 16)), self.masked(&b, 16));
                let name = define!(self.w, "or{} {high}, {}", self.w.maybe(60, " disjoint"), low.name);
                Bounded::new(name, bits, high.low, high.high + low.high)
            }
            14 => self.flagged_or_plain(&a, &b),
            _ => Bounded { name: define!(self.w, "freeze {a}"), ..a },
        };
        self.values.push(value.clone());
        value
    }

    /// Chooses between an `or` and a `disjoint` copy of it, which may be poison but is never the one chosen.
    fn flagged_or_plain(&mut self, a: &Bounded, b: &Bounded) -> Bounded {
        let (bits, seven) = (a.bits, self.uniform(a.bits, 7));
        let (a, b, addend) = (self.masked(a, 8), self.masked(b, 8), define!(self.w, "and {seven}, 255"));
        let [flagged, plain] = [" disjoint", ""].map(|flag| {
            let bits_of_both = define!(self.w, "or{flag} {a}, {}", b.name);
            define!(self.w, "add i{bits} {addend}, {bits_of_both}")
        });
        let never = define!(self.w, "icmp eq {seven}, 64");
        Bounded::new(define!(self.w, "select i1 {never}, i{bits} {flagged}, i{bits} {plain}"), bits, 7, 14)
    }

    /// A comparison that is likely to hold in some lanes and not in others.
    pub(super) fn condition(&mut self) -> String {
        let value = self.integer(0);
        let limit = self.w.rng.i128(value.low..=value.high);
        let limit =
            if self.w.chance(50) { Bounded::constant(value.bits, limit) } else { self.uniform(value.bits, limit) };
        define!(self.w, "icmp {} {value}, {}", self.w.pick(&["slt", "ult", "sge", "ugt", "ne"]), limit.name)
    }
}
