//! Random integers, conditions, data and addresses.

use super::writer::{OBJECT_BYTES, Pointer, Writer, define, pointer_type};

/// The width of a type that the generator writes.
pub(super) fn bits(ty: &str) -> u64 {
    match ty.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')?.split_once(" x ")) {
        Some((lanes, element)) => lanes.parse().unwrap_or(1) * bits(element),
        None => match ty {
            "half" | "bfloat" => 16,
            "float" => 32,
            _ => ty.strip_prefix('i').and_then(|width| width.parse().ok()).unwrap_or(64),
        },
    }
}

impl Writer<'_> {
    fn constant(&mut self, ty: &str) -> i64 {
        let value = match self.rng.u32(..10) {
            0..6 => self.rng.i64(0..20),
            6 => self.rng.i64(-20..0),
            7 => 1 << self.rng.u32(4..13),
            8 => (1 << self.rng.u32(28..34)) + self.rng.i64(-1..=1),
            _ => self.offset(1, true),
        };
        flatsel_dag::sign_extend(value as u64, bits(ty) as u32)
    }

    /// An `i32` or an `i64`, made by operations nested at most `depth` deep.
    pub fn integer(&mut self, ty: &'static str, depth: u32) -> String {
        if (depth == 0 || self.chance(20))
            && let Some(found) = self.existing(ty)
        {
            return found;
        }
        let depth = depth.saturating_sub(1);
        if ty == "i64" && (depth == 0 || self.chance(55)) {
            let (narrow, op) = (self.integer("i32", depth), self.pick(&["zext", "zext", "zext nneg", "sext", "sext"]));
            let wide = define!(self, "{op} i32 {narrow} to i64");
            return self.keep(ty, wide);
        }
        let a = self.integer(ty, depth);
        let wraps = self.pick(&["", "", "", " nuw", " nsw", " nsw", " nuw nsw"]);
        let other = |w: &mut Self| if w.chance(45) { w.constant(ty).to_string() } else { w.integer(ty, depth) };
        let text = match self.rng.u32(..26) {
            0..7 => format!("add{wraps} {ty} {a}, {}", other(self)),
            7 => format!("sub{} {ty} {a}, {}", self.maybe(40, " nsw"), other(self)),
            8 | 9 => format!("mul{wraps} {ty} {a}, {}", other(self)),
            10..13 => format!("shl{wraps} {ty} {a}, {}", self.pick(&[1, 2, 2, 3, 4, 8, 16])),
            13..17 => {
                let masks = [3, 255, 1020, 1023, 65535, -4, -16, (1 << 28) - 1, (1 << 30) - 1, i32::MAX];
                format!("and {ty} {a}, {}", self.pick(&masks))
            }
            17 => {
                let shift = self.pick(&[1, 2, 8, 16, 24, bits(ty) - 1, bits(ty) / 2]);
                format!("{} {ty} {a}, {shift}", self.pick(&["lshr", "lshr", "ashr"]))
            }
            18 | 19 => {
                let (high, low) = (define!(self, "shl{wraps} {ty} {a}, 8"), other(self));
                let low = if self.chance(70) { define!(self, "and {ty} {low}, 255") } else { low };
                format!("or{} {ty} {high}, {low}", self.maybe(60, " disjoint"))
            }
            20 => format!("{} {ty} {a}, {}", self.pick(&["or", "xor"]), other(self)),
            21 => format!("select i1 {}, {ty} {a}, {ty} {}", self.condition(depth), other(self)),
            22 => {
                let op = self.pick(&["umin", "umin", "smin", "smax", "umax"]);
                format!("call {ty} @llvm.{op}.{ty}({ty} {a}, {ty} {})", other(self))
            }
            23 => format!("{} {ty} {a}, {}", self.pick(&["udiv", "urem", "sdiv", "srem"]), self.pick(&[3, 8, 100])),
            24 => {
                let narrow = self.pick(&["i8", "i16", "i5", "i24"]);
                let cut = define!(self, "trunc {ty} {a} to {narrow}");
                format!("{} {narrow} {cut} to {ty}", self.pick(&["zext", "sext"]))
            }
            _ if ty == "i64" => format!("freeze i64 {a}"),
            _ => match self.rng.u32(..4) {
                0 => format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 {a})"),
                1 => {
                    format!("call i32 @llvm.amdgcn.mul.{}24.i32(i32 {a}, i32 {})", self.pick(&["u", "i"]), other(self))
                }
                _ => format!("trunc{} i64 {} to i32", self.maybe(30, " nuw"), self.integer("i64", depth)),
            },
        };
        let name = self.define(text);
        self.keep(ty, name)
    }

    /// A comparison, often one that bounds a value.
    pub fn condition(&mut self, depth: u32) -> String {
        if depth > 0 && self.chance(15) {
            let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
            return match self.rng.u32(..3) {
                0 => define!(self, "select i1 {a}, i1 {b}, i1 false"),
                op => define!(self, "{} i1 {a}, {b}", if op == 1 { "and" } else { "or" }),
            };
        }
        let ty = self.pick(&["i32", "i32", "i64"]);
        let value = self.integer(ty, depth);
        let limit = match self.rng.u32(..5) {
            0 | 1 => self.integer(ty, 0),
            2 => self.constant(ty).to_string(),
            _ => self.pick(&[0, 64, 1024, 1 << 28, 1 << 30, (1 << 30) + 1, i32::MAX]).to_string(),
        };
        let predicate = self.pick(&["ult", "ult", "ult", "slt", "slt", "ule", "sle", "sgt", "sge", "ugt", "eq", "ne"]);
        let name = define!(self, "icmp {predicate} {ty} {value}, {limit}");
        self.keep(ty, value);
        name
    }

    /// A value of any type, to be stored.
    pub fn data(&mut self, ty: &str) -> String {
        let is_integer = ty.starts_with('i');
        match self.rng.u32(..20) {
            0..3 if is_integer => self.constant(ty).to_string(),
            0 => "zeroinitializer".to_owned(),
            3 if !is_integer => "poison".to_owned(),
            4..9 if is_integer && bits(ty) < 32 => {
                let word = self.integer("i32", 1);
                let shifted =
                    define!(self, "{} i32 {word}, {}", self.pick(&["lshr", "ashr"]), self.pick(&[0, 8, 16, 16, 24]));
                define!(self, "trunc i32 {shifted} to {ty}")
            }
            roll => self.existing(ty).filter(|_| roll < 16).unwrap_or_else(|| {
                let is_uniform = self.chance(25);
                self.parameter(ty, is_uniform)
            }),
        }
    }

    /// A pointer plus a constant.
    pub fn displaced(&mut self, base: &Pointer, offset: i64) -> Pointer {
        let flags = self.pick(&["", "inbounds ", "inbounds ", if offset < 0 { "nusw " } else { "inbounds nuw " }]);
        let name = define!(self, "getelementptr {flags}i8, {base}, {} {offset}", base.index_type());
        Pointer {
            name,
            space: base.space,
            align: base.align.min(1 << offset.trailing_zeros().min(8)),
            is_object: false,
        }
    }

    /// A pointer plus a multiple of `size`.
    pub fn indexed(&mut self, base: &Pointer, size: u64) -> Pointer {
        let ty = if self.chance(15) { "i32" } else { base.index_type() };
        let depth = self.rng.u32(..4);
        let mut index = self.integer(ty, depth);
        if base.is_object {
            index = define!(self, "and {ty} {index}, {}", self.pick(&[7, 60, 63]));
        }
        let flags = self.pick(&["", "", "inbounds ", "inbounds ", "inbounds nuw ", "nuw "]);
        let name = define!(self, "getelementptr {flags}[{size} x i8], {base}, {ty} {index}");
        Pointer { name, space: base.space, align: base.align.min(1 << size.trailing_zeros()), is_object: false }
    }

    /// An address that is a multiple of `align`, for an access of `bytes` bytes.
    pub fn address(&mut self, bytes: u64, align: u64, writes: bool) -> Pointer {
        let usable = |it: &&Pointer| it.align >= align && !(writes && it.space == 4);
        let bases: Vec<Pointer> = self.pointers.iter().filter(usable).cloned().collect();
        let base = self.pick(&bases);
        let mut p = base.clone();
        for _ in 0..self.pick(&[0, 1, 1, 1, 1, 2]) {
            if !base.is_object && self.chance(15) {
                let offset = self.offset(align as i64, false);
                p = self.displaced(&p, offset);
            }
            let size = self.pick(&[bytes.min(32), bytes.min(32), 1, 4, 12, 16]).next_multiple_of(align);
            p = self.indexed(&Pointer { is_object: base.is_object, ..p }, size);
        }
        if !base.is_object && self.chance(30) {
            p = self.disguised(p, &bases);
        }
        if !base.is_object && self.chance(40) {
            self.pointers.push(p.clone());
        }
        let step = self.pick(&[align, align.max(4), 16]) as i64;
        let offset =
            if self.chance(40) { step * self.rng.i64(0..8) } else { self.offset(step, p.index_type() == "i64") };
        p = self.displaced(&p, if base.is_object { offset.abs() % (OBJECT_BYTES / 2) } else { offset });
        if p.space != 0 && p.space != 4 && self.chance(8) {
            p = Pointer { name: define!(self, "addrspacecast {p} to ptr"), space: 0, ..p };
        }
        p
    }

    /// A pointer that comes from `p` by some way other than a `getelementptr`.
    fn disguised(&mut self, p: Pointer, others: &[Pointer]) -> Pointer {
        let (ty, word, other) = (pointer_type(p.space), p.index_type(), self.pick(others));
        let name = match self.rng.u32(..6) {
            0 | 1 if other.space == p.space && !other.is_object => {
                let name = define!(self, "select i1 {}, {p}, {other}", self.condition(0));
                return Pointer { name, align: p.align.min(other.align), ..p };
            }
            2 => {
                let number = define!(self, "ptrtoint {p} to {word}");
                let op = self.pick(&["add", "or", "or disjoint"]);
                let moved = define!(self, "{op} {word} {number}, {}", 16 * self.rng.u32(..4));
                return Pointer { name: define!(self, "inttoptr {word} {moved} to {ty}"), align: p.align.min(16), ..p };
            }
            3 => define!(self, "call {ty} @llvm.ptrmask.p{}.{word}({p}, {word} -16)", p.space),
            _ => return p,
        };
        Pointer { name, ..p }
    }
}
