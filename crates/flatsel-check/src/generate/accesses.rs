//! Random accesses, alone and in the groups that combines look for.

use super::values::bits;
use super::writer::{Pointer, Writer, define};

/// Types that fill registers exactly.
pub(super) const REGISTER_TYPES: &[&str] = &[
    "i8",
    "i16",
    "half",
    "bfloat",
    "i32",
    "float",
    "i64",
    "double",
    "ptr",
    "<2 x i16>",
    "<2 x half>",
    "<2 x bfloat>",
    "<2 x i32>",
    "<2 x float>",
    "<4 x half>",
    "<3 x i32>",
    "<3 x float>",
    "<4 x i32>",
    "<4 x float>",
    "<2 x i64>",
    "<2 x double>",
    "<8 x half>",
    "<8 x i32>",
];

/// Types that legalisation must widen or split.
const ODD_TYPES: &[&str] = &[
    "i1",
    "i5",
    "i14",
    "i24",
    "i40",
    "i48",
    "i56",
    "i72",
    "i96",
    "i128",
    "<8 x i1>",
    "<1 x i32>",
    "<2 x i8>",
    "<3 x i8>",
    "<4 x i8>",
    "<6 x i8>",
    "<16 x i8>",
    "<3 x i16>",
    "<3 x half>",
    "<5 x i16>",
    "<6 x i16>",
    "<5 x i32>",
    "<7 x i32>",
    "<3 x i64>",
    "<2 x ptr>",
    "<16 x float>",
];

/// Those that every processor has come first.
pub(super) const INTEGER_UPDATES: &[&str] = &[
    "xchg",
    "add",
    "sub",
    "and",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "uinc_wrap",
    "udec_wrap",
    "nand",
    "usub_cond",
    "usub_sat",
];
pub(super) const FLOAT_UPDATES: &[&str] = &["fadd", "fmin", "fmax", "fsub", "fminimum", "fmaximum"];

impl Writer<'_> {
    pub fn access(&mut self) {
        match self.rng.u32(..25) {
            0..4 => {
                let ty = self.any_type();
                let p = self.plain_address(ty, false);
                let value = self.load(ty, &p);
                self.use_value(ty, value);
            }
            4..8 => {
                let ty = self.any_type();
                let (p, value) = (self.plain_address(ty, true), self.data(ty));
                self.store(ty, &value, &p);
            }
            8..10 => self.halves(),
            10..14 => self.neighbours(),
            14 => self.joined_loads(),
            15 => self.selected_load(),
            16 | 17 => self.copy(),
            18..21 => self.read_modify_write(),
            21 => self.compare_exchange(),
            22 => self.atomic_load_or_store(),
            23 => self.aggregate(),
            _ => self.intrinsic(),
        }
    }

    /// Copies a structure or an array whole, and observes one of its members.
    fn aggregate(&mut self) {
        let (ty, bytes, member) = self.pick(&[
            ("{ i32, float, i64 }", 16, "float"),
            ("[3 x i32]", 12, "i32"),
            ("{ i8, i64, [2 x i16] }", 24, "i64"),
            ("<{ i16, i32 }>", 6, "i32"),
        ]);
        let from = self.address(bytes, 4, false);
        let whole = self.load(ty, &from);
        let value = define!(self, "extractvalue {ty} {whole}, 1");
        self.use_value(member, value);
        let to = self.address(bytes, 4, true);
        self.store(ty, &whole, &to);
    }

    fn any_type(&mut self) -> &'static str {
        let types = self.pick(&[REGISTER_TYPES, ODD_TYPES, &["i8", "i16", "i32", "i32", "i64"]]);
        self.pick(types)
    }

    fn plain_address(&mut self, ty: &str, writes: bool) -> Pointer {
        let bytes = bits(ty).div_ceil(8);
        let natural = bytes.next_power_of_two().min(16);
        let align = self.pick(&[1, 2, 4, natural, natural, natural]);
        self.address(bytes, align, writes)
    }

    fn alignment(&mut self, p: &Pointer) -> u64 {
        p.align.min(self.pick(&[1, 2, 4, 16, 16, 16]))
    }

    fn load(&mut self, ty: &str, p: &Pointer) -> String {
        define!(self, "load {}{ty}, {p}, align {}", self.maybe(8, "volatile "), self.alignment(p))
    }

    fn store(&mut self, ty: &str, value: &str, p: &Pointer) {
        let (volatile, align) = (self.maybe(8, "volatile "), self.alignment(p));
        self.line(format_args!("store {volatile}{ty} {value}, {p}, align {align}"));
    }

    /// Stores a value where nothing else goes.
    pub fn observe(&mut self, ty: &str, value: &str) {
        let slot =
            define!(self, "getelementptr i8, ptr addrspace(1) {}, i64 {}", self.sink.clone(), 64 * self.number());
        self.line(format_args!("store {ty} {value}, ptr addrspace(1) {slot}, align 16"));
    }

    /// Observes a loaded value, or an extension or a part of it.
    fn use_value(&mut self, ty: &str, value: String) {
        let width = bits(ty);
        let element = ty.strip_suffix('>').and_then(|ty| ty.split_once(" x ")).map(|(_, element)| element);
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let (own, name) = match element {
                _ if self.chance(40) => (ty, value.clone()),
                Some(element) => {
                    let index = self.rng.u64(..width / bits(element));
                    (element, define!(self, "extractelement {ty} {value}, i32 {index}"))
                }
                None if ty.starts_with('i') && width > 8 && self.chance(50) => {
                    let narrower: Vec<&str> = ["i8", "i16", "i32"].into_iter().filter(|to| bits(to) < width).collect();
                    let (to, op) = (self.pick(&narrower), self.pick(&["lshr", "lshr", "ashr"]));
                    let shift = self.pick(&[0, 8, 16, 32, 32, 64]) % width;
                    let shifted = define!(self, "{op} {ty} {value}, {shift}");
                    (to, define!(self, "trunc {ty} {shifted} to {to}"))
                }
                None if ty.starts_with('i') && width < 64 => {
                    let wider: Vec<&str> = ["i16", "i32", "i64"].into_iter().filter(|to| bits(to) > width).collect();
                    let to = self.pick(&wider);
                    (to, define!(self, "{} {ty} {value} to {to}", self.pick(&["zext", "sext"])))
                }
                None if ty.starts_with('i') => {
                    (ty, define!(self, "and {ty} {value}, {}", self.pick(&[255, 0xffff_ffff, -1i64 << 32])))
                }
                None => (ty, value.clone()),
            };
            self.observe(own, &name);
            self.keep(own, name);
        }
    }

    /// An `i16` that a D16 load can give.
    pub fn half(&mut self, p: &Pointer, volatile: &str) -> String {
        match self.pick(&["", "zext", "sext"]) {
            "" => define!(self, "load {volatile}i16, {p}, align {}", p.align.min(2)),
            extension => {
                let byte = define!(self, "load {volatile}i8, {p}");
                define!(self, "{extension} i8 {byte} to i16")
            }
        }
    }

    /// Packs halves, with other accesses between their loads and their use.
    fn halves(&mut self) {
        let (ty, element, lanes) =
            self.pick(&[("<2 x i16>", "i16", 2), ("<2 x half>", "half", 2), ("<4 x i16>", "i16", 4)]);
        let mut vector = if self.chance(50) { "poison".to_owned() } else { self.data(ty) };
        let mut p = self.address(2, 2, true);
        let mut halves = Vec::new();
        for _ in 0..self.rng.u32(1..=2) {
            let volatile = self.maybe(15, "volatile ");
            halves.push(if self.chance(80) { self.half(&p, volatile) } else { self.data("i16") });
            match self.rng.u32(..6) {
                0 => {
                    let value = self.data("i16");
                    self.store("i16", &value, &p);
                }
                1 => halves.push(define!(self, "add i16 {}, 1", halves[0])),
                2 | 3 => p = self.address(2, 2, true),
                _ => p = self.displaced(&p, 2),
            }
        }
        let first = self.rng.u32(..lanes);
        for (half, index) in halves.into_iter().zip(first..) {
            let half = define!(self, "bitcast i16 {half} to {element}");
            vector = define!(self, "insertelement {ty} {vector}, {element} {half}, i32 {}", index % lanes);
        }
        self.use_value(ty, vector);
    }

    /// Accesses close together, which may merge, overlap or repeat.
    fn neighbours(&mut self) {
        let mut ty = self.pick(&["i8", "i16", "i32", "i32", "i64", "float", "<2 x i32>"]);
        let size = bits(ty) / 8;
        let (base, other) = (self.address(size, size, true), self.address(size, size, false));
        let other = if self.chance(25) { base.clone() } else { other };
        let (count, shift, habit) = (self.rng.u64(2..=5), self.rng.u64(..2), self.rng.u32(..7));
        let mut slots: Vec<u64> =
            (0..count).map(|slot| if self.chance(20) { self.rng.u64(..count) } else { slot }).collect();
        if self.chance(25) {
            self.rng.shuffle(&mut slots);
        }
        let load = |w: &mut Self, ty, slot: u64| {
            let from = w.displaced(&other, ((slot + shift) * size) as i64);
            w.load(ty, &from)
        };
        let early: Vec<String> = slots.iter().filter(|_| habit == 0).map(|&slot| load(self, ty, slot)).collect();
        for (index, slot) in slots.into_iter().enumerate() {
            let p = self.displaced(&base, (slot * size) as i64);
            if habit > 0 && self.chance(15) {
                ty = self.pick(&["i8", "i16", "i32", "i64"]);
            }
            let value = match if habit > 3 { self.rng.u32(1..7) } else { habit } {
                0 => early[index].clone(),
                1 => load(self, ty, slot),
                2 if ty.starts_with('i') => self.rng.i8(..).to_string(),
                3 if ty.starts_with('i') => {
                    let old = self.load(ty, &p);
                    let mask =
                        flatsel_dag::sign_extend(self.rng.u64(1..256) << self.rng.u64(..bits(ty)), bits(ty) as u32);
                    let (op, mask) = self.pick(&[("or", mask), ("xor", mask), ("and", !mask)]);
                    define!(self, "{op} {ty} {old}, {mask}")
                }
                4 | 5 => {
                    let value = self.load(ty, &p);
                    self.use_value(ty, value);
                    continue;
                }
                _ => self.data(ty),
            };
            self.store(ty, &value, &p);
        }
    }

    /// Narrow loads that shifts and `or` join into one value.
    fn joined_loads(&mut self) {
        let (part, whole) = self.pick(&[("i8", "i16"), ("i8", "i32"), ("i16", "i32"), ("i16", "i64"), ("i32", "i64")]);
        let (size, count, reversed) = (bits(part) / 8, bits(whole) / bits(part), self.chance(15));
        let base = self.address(size, size, true);
        let mut value = "0".to_owned();
        for index in 0..count {
            let p = self.displaced(&base, (index * size) as i64);
            let narrow = self.load(part, &p);
            if self.chance(10) {
                self.store(part, "7", &base);
            }
            let wide = define!(self, "{} {part} {narrow} to {whole}", if self.chance(8) { "sext" } else { "zext" });
            let placed =
                define!(self, "shl {whole} {wide}, {}", bits(part) * if reversed { count - 1 - index } else { index });
            value = if index == 0 { placed } else { define!(self, "or {whole} {value}, {placed}") };
        }
        self.use_value(whole, value);
    }

    fn selected_load(&mut self) {
        let ty = self.any_type();
        let p = self.plain_address(ty, true);
        let q = if self.chance(50) { self.displaced(&p, 64) } else { self.plain_address(ty, false) };
        let (a, b) = (self.load(ty, &p), self.load(ty, &q));
        if self.chance(20) {
            self.store("i8", "7", &p);
        }
        let value = define!(self, "select i1 {}, {ty} {a}, {ty} {b}", self.condition(1));
        self.use_value(ty, value);
    }

    fn copy(&mut self) {
        let length = if self.chance(50) { self.rng.u32(..20) } else { self.pick(&[24, 31, 32, 47, 64, 100]) };
        let (align, volatile) = (self.pick(&[1, 2, 4, 16]), self.chance(10));
        let to = self.address(16, align, true);
        let destination = format!("{} align {align} {}", to.ty(), to.name);
        let name = self.pick(&["memcpy", "memmove", "memset"]);
        let (source, suffix) = if name == "memset" {
            (format!("i8 {}", self.data("i8")), String::new())
        } else {
            let from =
                if name == "memmove" && self.chance(50) { self.displaced(&to, 4) } else { self.address(16, 1, false) };
            (format!("{} align {} {}", from.ty(), self.alignment(&from), from.name), format!(".p{}", from.space))
        };
        self.line(format_args!(
            "call void @llvm.{name}.p{}{suffix}.i64({destination}, {source}, i64 {length}, i1 {volatile})",
            to.space
        ));
    }

    /// An address for an atomic, and its scope and ordering.
    fn atomic(&mut self, ty: &str, orderings: &[&str]) -> (Pointer, String) {
        let bytes = bits(ty) / 8;
        let scope = self.pick(&["", "syncscope(\"agent\") ", "syncscope(\"workgroup\") "]);
        (self.address(bytes, bytes, true), format!("{scope}{}", self.pick(orderings)))
    }

    fn read_modify_write(&mut self) {
        let (op, ty) = match self.chance(65) {
            true => (self.pick(INTEGER_UPDATES), self.pick(&["i8", "i16", "i32", "i32", "i64"])),
            false => {
                let op = if self.chance(40) { "fadd" } else { self.pick(FLOAT_UPDATES) };
                (op, self.pick(&["half", "bfloat", "float", "float", "double", "<2 x half>", "<2 x bfloat>"]))
            }
        };
        let ((p, ordering), value) = (self.atomic(ty, &["monotonic", "acquire", "seq_cst"]), self.data(ty));
        let hints = [
            ", !amdgpu.no.fine.grained.memory !0",
            ", !amdgpu.no.remote.memory !0",
            ", !amdgpu.ignore.denormal.mode !0",
        ];
        let hints = hints.map(|hint| self.maybe(40, hint)).concat();
        let old = define!(self, "atomicrmw {op} {p}, {ty} {value} {ordering}, align {}{hints}", p.align.min(8));
        if self.chance(60) {
            self.use_value(ty, old);
        }
    }

    fn compare_exchange(&mut self) {
        let ty = self.pick(&["i8", "i16", "i32", "i64"]);
        let (p, ordering) = self.atomic(ty, &["monotonic", "release", "seq_cst"]);
        let align = p.align.min(8);
        let expected = if self.chance(60) {
            define!(self, "load atomic {ty}, {p} monotonic, align {align}")
        } else {
            self.data(ty)
        };
        let pair =
            define!(self, "cmpxchg {p}, {ty} {expected}, {ty} {} {ordering} monotonic, align {align}", self.data(ty));
        for (index, own) in [ty, "i1"].into_iter().enumerate() {
            if self.chance(60) {
                let part = define!(self, "extractvalue {{ {ty}, i1 }} {pair}, {index}");
                self.use_value(own, part);
            }
        }
    }

    fn atomic_load_or_store(&mut self) {
        let ty = self.pick(&["i8", "i16", "i32", "i64", "half", "float", "ptr", "<2 x i16>", "<2 x float>"]);
        let (p, ordering) = self.atomic(ty, &["unordered", "monotonic", "seq_cst"]);
        if self.chance(50) {
            let value = define!(self, "load atomic {ty}, {p} {ordering}, align {}", p.align.min(8));
            self.use_value(ty, value);
        } else {
            let value = self.data(ty);
            self.line(format_args!("store atomic {ty} {value}, {p} {ordering}, align {}", p.align.min(8)));
        }
    }

    fn intrinsic(&mut self) {
        let p = self.address(8, 8, true);
        let is = |prefixes: &[&str]| p.space == 1 && prefixes.iter().any(|prefix| self.processor.starts_with(prefix));
        let (has_lds_loads, has_transposes, has_transfers) = (is(&["gfx9", "gfx10"]), is(&["gfx12"]), is(&["gfx125"]));
        let (shared, offset) = ("ptr addrspace(3) @shared", self.pick(&[0, 16, 2032]));
        let call = match self.rng.u32(..5) {
            _ if has_lds_loads => {
                format!("void @llvm.amdgcn.global.load.lds({p}, {shared}, i32 4, i32 {offset}, i32 0)")
            }
            0 if has_transfers => {
                format!("void @llvm.amdgcn.global.load.async.to.lds.b64({p}, {shared}, i32 {offset}, i32 0)")
            }
            1 if has_transfers => {
                format!("void @llvm.amdgcn.global.store.async.from.lds.b32({p}, {shared}, i32 {offset}, i32 0)")
            }
            2 if has_transfers => format!("void @llvm.prefetch.p1({p}, i32 0, i32 3, i32 1)"),
            3 if has_transfers => format!("<2 x i32> @llvm.amdgcn.global.load.monitor.b64.v2i32({p}, i32 0)"),
            _ if has_transposes => format!("<2 x i32> @llvm.amdgcn.global.load.tr.b64.v2i32({p})"),
            _ => return self.line("fence syncscope(\"workgroup\") seq_cst"),
        };
        if call.starts_with("void") {
            return self.line(format_args!("call {call}"));
        }
        let value = define!(self, "call {call}");
        self.use_value("<2 x i32>", value);
    }
}
