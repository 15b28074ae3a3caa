//! Random kernels that are all index arithmetic, with constants at the edges where it wraps.

use std::fmt::Write;

use fastrand::Rng;

const CONSTANTS: [i64; 16] = [
    0,
    1,
    2,
    3,
    64,
    255,
    256,
    1000,
    1024,
    -1,
    -64,
    -1000,
    1 << 20,
    (1 << 30) - 64,
    i32::MAX as i64 - 40,
    i32::MIN as i64,
];

struct Kernel {
    rng: Rng,
    text: String,
    /// The `i32` values that dominate the end of the text.
    values: Vec<String>,
    pointers: Vec<String>,
    block: String,
}

macro_rules! define {
    ($kernel:ident, $($format:tt)*) => {{
        let text = format!($($format)*);
        let name = format!("%v{}", $kernel.text.len());
        writeln!($kernel.text, "  {name} = {text}").unwrap();
        name
    }};
}

pub fn kernel(seed: u64) -> String {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %a, i32 %b, i64 %c, ptr addrspace(3) %l) {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %shared = load i32, ptr addrspace(3) %l
  %small = and i32 %b, 4095
  %aligned = shl i32 %a, 10\n";
    let values = ["%x", "%x", "%y", "%a", "%shared", "%small", "%aligned"].map(String::from).into();
    let pointers = vec!["%p".into(), "%q".into()];
    let mut kernel = Kernel { rng: Rng::with_seed(seed), text: text.into(), values, pointers, block: "entry".into() };
    kernel.statements(2);
    kernel.text + "  ret void\n}\n"
}

impl Kernel {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// Recent values are the likelier ones.
    fn known(&mut self) -> String {
        let recent = if self.rng.bool() { self.values.len() - 2 } else { 0 };
        self.values[self.rng.usize(recent..self.values.len())].clone()
    }

    fn operand(&mut self) -> String {
        if self.rng.u32(..3) == 0 { self.pick(&CONSTANTS).to_string() } else { self.known() }
    }

    fn flags(&mut self) -> &'static str {
        self.pick(&["", "", "", "nsw", "nuw"])
    }

    fn index(&mut self) -> String {
        for _ in 0..self.rng.u32(..3) {
            let (a, b, flags) = (self.known(), self.operand(), self.flags());
            let value = match self.rng.u32(..17) {
                0..6 => define!(self, "add {flags} i32 {a}, {b}"),
                6 => define!(self, "sub {flags} i32 {b}, {a}"),
                7 => define!(self, "mul {flags} i32 {a}, {}", self.pick(&["3", "-12", "%small", &b])),
                8 => define!(
                    self,
                    "{} i32 {a}, {}",
                    self.pick(&["shl", "shl nsw", "shl nuw", "lshr", "ashr"]),
                    self.rng.u32(1..6)
                ),
                9 => {
                    define!(self, "{} i32 {a}, {b}", self.pick(&["and", "xor", "or disjoint", "urem", "srem", "sdiv"]))
                }
                10 => define!(self, "or i32 %aligned, {}", self.pick(&["%x", &a])),
                11 => define!(
                    self,
                    "call i32 @llvm.{}.i32(i32 {a}, i32 {b})",
                    self.pick(&["smin", "smax", "umin", "usub.sat", "amdgcn.mul.i24"])
                ),
                12 => {
                    let (condition, sum) = (self.condition(), define!(self, "add {flags} i32 {a}, {b}"));
                    let other = self.pick(&[&sum, &b]);
                    define!(self, "select i1 {condition}, i32 {other}, i32 {a}")
                }
                13 => {
                    let pair = define!(self, "insertelement <2 x i32> <i32 7, i32 256>, i32 {a}, i32 0");
                    let sum = define!(self, "add {flags} <2 x i32> {pair}, splat (i32 {})", self.pick(&CONSTANTS));
                    define!(self, "extractelement <2 x i32> {sum}, i32 0")
                }
                14 => {
                    let short = define!(self, "trunc i32 {a} to i16");
                    let sum = define!(self, "add {flags} i16 {short}, {}", self.pick(&[1, -5, 32700]));
                    define!(self, "{} i16 {sum} to i32", self.pick(&["sext", "zext"]))
                }
                15 => {
                    let (name, rest) = self.pick(&[
                        ("abs", ", i1 false"),
                        ("ctlz", ", i1 false"),
                        ("ctpop", ""),
                        ("amdgcn.ubfe", ", i32 3, i32 30"),
                    ]);
                    define!(self, "call i32 @llvm.{name}.i32(i32 {a}{rest})")
                }
                _ => {
                    let wide = self.wide(&a);
                    define!(self, "trunc i64 {wide} to i32")
                }
            };
            self.values.push(value);
        }
        self.known()
    }

    fn wide(&mut self, narrow: &str) -> String {
        let wide = define!(self, "{} i32 {narrow} to i64", self.pick(&["sext", "sext", "zext", "zext nneg"]));
        let shape = self.rng.u32(..8);
        let sum = if shape < 3 { define!(self, "add i64 {wide}, %c") } else { return wide };
        let (low, limit) = (define!(self, "trunc i64 {sum} to i32"), self.pick(&CONSTANTS));
        self.values.push(low);
        match shape {
            0 => define!(self, "and i64 {sum}, {}", self.pick(&[u32::MAX.into(), i32::MAX.into(), limit])),
            _ => {
                let high = define!(self, "shl i64 {sum}, 32");
                define!(self, "{} i64 {high}, {}", self.pick(&["ashr", "lshr"]), self.pick(&[32, 32, 30]))
            }
        }
    }

    fn condition(&mut self) -> String {
        let predicate = self.pick(&["ult", "slt", "slt", "sgt", "ugt", "sle", "ne"]);
        let mut subject = self.known();
        if self.rng.u32(..4) == 0 {
            let (operation, constant) = self.pick(&[
                ("add", "1000"),
                ("add", "-7"),
                ("sub", "64"),
                ("lshr", "12"),
                ("ashr", "12"),
                ("and", "-4096"),
                ("and", "65280"),
                ("or", "%small"),
                ("add nuw", "%x"),
                ("mul nuw", "%small"),
                ("shl nuw", "3"),
            ]);
            subject = define!(self, "{operation} i32 {subject}, {constant}");
        }
        define!(self, "icmp {predicate} i32 {subject}, {}", self.operand())
    }

    fn pointer(&mut self) -> String {
        let (index, base) = (self.index(), self.pick(&self.pointers.clone()));
        let (wide, size) = (self.wide(&index), self.pick(&[1, 1, 2, 4, 4, 12]));
        let pointer = define!(self, "getelementptr [{size} x i8], ptr addrspace(1) {base}, i64 {wide}");
        if self.rng.u32(..4) > 0 {
            return pointer;
        }
        // A row of a matrix, whose stride is known only at run time.
        let (row, step) = (self.known(), self.pick(&CONSTANTS));
        let offset = if self.rng.bool() {
            let (row, operation) = (define!(self, "add i32 {row}, {step}"), self.pick(&["mul", "mul nsw", "shl"]));
            let offset = define!(self, "{operation} i32 {row}, {}", self.pick(&["%b", "%small", "%shared"]));
            self.wide(&offset)
        } else {
            let row = self.wide(&row);
            let row = define!(self, "add i64 {row}, {step}");
            define!(self, "mul i64 {row}, %c")
        };
        define!(self, "getelementptr i16, ptr addrspace(1) {pointer}, i64 {offset}")
    }

    fn enter(&mut self, label: String) {
        writeln!(self.text, "{label}:").unwrap();
        self.block = label;
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..3) {
            let (values, pointers, n) = (self.values.len(), self.pointers.len(), self.text.len());
            match self.rng.u32(..if depth == 0 { 1 } else { 4 }) {
                0 => {
                    let pointer = self.pointer();
                    for _ in 0..self.rng.u32(1..3) {
                        let offset = self.pick(&[0, 0, 4, -8, 5000, 9000, -70000]);
                        let field = define!(self, "getelementptr i8, ptr addrspace(1) {pointer}, i32 {offset}");
                        writeln!(self.text, "  store volatile i8 1, ptr addrspace(1) {field}").unwrap();
                    }
                    if self.rng.u32(..8) == 0 {
                        define!(self, "atomicrmw nand ptr addrspace(1) {pointer}, i32 %a monotonic");
                    }
                    if self.rng.u32(..6) == 0 {
                        let (source, length) = (self.pick(&self.pointers.clone()), self.pick(&[1, 8, 20]));
                        let operands = format!("ptr addrspace(1) {pointer}, ptr addrspace(1) {source}, i64 {length}");
                        writeln!(self.text, "  call void @llvm.memmove.p1.p1.i64({operands}, i1 true)").unwrap();
                    }
                    self.pointers.push(pointer);
                }
                1 | 2 => {
                    self.index();
                    let (condition, above, outer) = (self.condition(), self.block.clone(), self.known());
                    let branch = match (self.rng.u32(..6), self.pick(&CONSTANTS[2..])) {
                        (0, case) => {
                            format!(
                                "switch i32 {outer}, label %join{n} [ i32 1, label %then{n} i32 {case}, label %then{n} ]"
                            )
                        }
                        _ => format!("br i1 {condition}, label %then{n}, label %join{n}"),
                    };
                    writeln!(self.text, "  {branch}").unwrap();
                    self.enter(format!("then{n}"));
                    self.statements(depth - 1);
                    let (inner, inner_pointer, last) = (self.index(), self.pointer(), self.block.clone());
                    writeln!(self.text, "  br label %join{n}").unwrap();
                    self.enter(format!("join{n}"));
                    self.values.truncate(values);
                    self.pointers.truncate(pointers);
                    let joined = define!(self, "phi i32 [ {inner}, %{last} ], [ {outer}, %{above} ]");
                    self.values.push(joined);
                    let outer = self.pick(&self.pointers.clone());
                    let joined =
                        define!(self, "phi ptr addrspace(1) [ {inner_pointer}, %{last} ], [ {outer}, %{above} ]");
                    self.pointers.push(joined);
                    if self.rng.bool() {
                        let other = self.pointer();
                        let arms = format!("ptr addrspace(1) {outer}, ptr addrspace(1) {other}");
                        let chosen = define!(self, "select i1 {condition}, {arms}");
                        self.pointers.push(chosen);
                    }
                }
                _ => self.repeat(depth, n),
            }
        }
    }

    fn repeat(&mut self, depth: u32, n: usize) {
        let (first, start, step, above) = (self.index(), self.pointer(), self.operand(), self.block.clone());
        writeln!(self.text, "  br label %loop{n}").unwrap();
        self.enter(format!("loop{n}"));
        let turn = define!(self, "phi i32 [ 0, %{above} ], [ %turn{n}, %latch{n} ]");
        let index = define!(self, "phi i32 [ {first}, %{above} ], [ %index{n}, %latch{n} ]");
        let pointer = define!(self, "phi ptr addrspace(1) [ {start}, %{above} ], [ %pointer{n}, %latch{n} ]");
        self.values.extend([turn.clone(), index.clone()]);
        self.pointers.push(pointer.clone());
        self.statements(depth - 1);
        writeln!(self.text, "  br label %latch{n}").unwrap();
        self.enter(format!("latch{n}"));
        let (operation, flags) = (self.pick(&["add", "add", "sub"]), self.flags());
        writeln!(self.text, "  %turn{n} = add i32 {turn}, 1\n  %index{n} = {operation} {flags} i32 {index}, {step}")
            .unwrap();
        writeln!(self.text, "  %pointer{n} = getelementptr i32, ptr addrspace(1) {pointer}, i32 {step}").unwrap();
        self.values.push(format!("%index{n}"));
        let mut more = define!(self, "icmp ult i32 %turn{n}, 3");
        if self.rng.bool() {
            more = define!(self, "and i1 {more}, {}", self.condition());
        }
        writeln!(self.text, "  br i1 {more}, label %loop{n}, label %exit{n}").unwrap();
        self.enter(format!("exit{n}"));
    }
}
