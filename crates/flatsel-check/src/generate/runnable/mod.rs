//! Kernels that can be run and compared: they have no undefined behaviour and no races, and every access shows in
//! their buffers.
//!
//! The generator chooses the arguments, so it knows the bounds of each value, and the compiler does not. That lets an
//! index be huge or negative, as long as another term of the address makes up for it.

mod control;
mod values;

use self::values::Bounded;
use super::writer::{Pointer, Writer, define};

/// The size of the input, in dwords. Its contents repeat [`INPUT`].
const INPUT_DWORDS: i128 = 4096;
const INPUT: [i128; 13] = [3, 41, 0, 17, 63, 8, 29, 1, 52, 12, 35, 6, 22];
/// How many rows the output table has. Each work-item owns a column.
const ROWS: i128 = 32;
/// How many dwords each work-item has to itself, in each of global memory, LDS and private memory.
const OWN_DWORDS: i128 = 8;

struct Kernel<'a> {
    w: Writer<'a>,
    /// The argument of each parameter, as `toyc run` takes it.
    arguments: Vec<String>,
    /// The integers in scope.
    values: Vec<Bounded>,
    /// How many work-items the grid has, and this one's place among them.
    items: i128,
    global_id: Bounded,
    input: Pointer,
    table: Pointer,
    /// A buffer that holds 1 everywhere, so that a load from any place in it gives one result.
    ones: Pointer,
    /// The work-item's own memory.
    own: Vec<Pointer>,
}

pub(super) fn kernel(mut w: Writer<'_>, number: u64) -> String {
    w.is_kernel = true;
    let (groups, size) = (w.pick(&[1, 1, 2]), w.pick(&[8, 32, 40, 64, 128]));
    let mut kernel = Kernel::new(w, groups, size);
    let statements = kernel.w.rng.u32(2..=5);
    kernel.statements(statements, 0);
    for own in kernel.own.clone().iter().filter(|it| it.space != 1) {
        for index in 0..OWN_DWORDS {
            let (p, row) = (kernel.displaced(own, 4 * index), Bounded::constant(32, index));
            let value = define!(kernel.w, "load i32, {p}");
            let cell = kernel.cell(&row);
            kernel.accumulate(&cell, &value);
        }
    }
    let run = format!("; run: --groups={groups} --group-size={size} {}\n", kernel.arguments.join(" "));
    let attributes = kernel.w.maybe(40, " \"amdgpu-flat-work-group-size\"=\"1,128\"");
    run + &kernel.w.finish(&format!("runnable_{number}"), None, attributes)
}

impl<'a> Kernel<'a> {
    fn new(mut w: Writer<'a>, groups: i128, size: i128) -> Self {
        let items = groups * size;
        let input = INPUT.map(|it| it.to_string()).join(",");
        let arguments = vec![
            format!("i32[{}]", ROWS * items),
            format!("i32[{}]:iota", OWN_DWORDS * items),
            format!("i32[{INPUT_DWORDS}]:{input}"),
            format!("i32[{INPUT_DWORDS}]:1"),
        ];
        let [table, own, input, ones] = [(); 4].map(|()| {
            let attributes = w.maybe(40, " noalias");
            let name = w.parameter(&format!("ptr addrspace(1){attributes}"), true);
            Pointer { name, space: 1, align: 4, is_object: false }
        });
        let [item, group] = [("workitem", size), ("workgroup", groups)]
            .map(|(kind, count)| Bounded::new(define!(w, "call i32 @llvm.amdgcn.{kind}.id.x()"), 32, 0, count - 1));
        let values = vec![group.clone(), item.clone()];
        let mut this =
            Self { w, arguments, values, items, global_id: item.clone(), input, table, ones, own: Vec::new() };
        let size = if this.w.chance(50) { this.workgroup_size(size) } else { this.uniform(32, size) };
        let first = this.arithmetic("mul", &group, &size);
        this.global_id = this.arithmetic("add", &first, &item);
        this.values.push(this.global_id.clone());

        let own = this.indexed(&own, 4 * OWN_DWORDS, &this.global_id.clone());
        this.own.push(own);
        if this.w.chance(40) {
            let name = define!(this.w, "alloca [{OWN_DWORDS} x i32], align 4, addrspace(5)");
            this.own.push(Pointer { name, space: 5, align: 4, is_object: true });
        }
        if this.w.chance(40) {
            let shared = Pointer { name: "@shared".to_owned(), space: 3, align: 4, is_object: true };
            let own = this.indexed(&shared, 4 * OWN_DWORDS, &item);
            this.own.push(own);
        }
        for own in this.own.clone().iter().filter(|it| it.space != 1) {
            for index in 0..OWN_DWORDS {
                let (p, value) = (this.displaced(own, 4 * index), define!(this.w, "add i32 {}, {index}", item.name));
                this.w.line(format_args!("store i32 {value}, {p}"));
            }
        }
        this
    }

    fn workgroup_size(&mut self, size: i128) -> Bounded {
        let arguments = define!(self.w, "call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()");
        let field = define!(self.w, "getelementptr inbounds i8, ptr addrspace(4) {arguments}, i64 12");
        let narrow = define!(self.w, "load i16, ptr addrspace(4) {field}, align 4");
        Bounded::new(define!(self.w, "zext i16 {narrow} to i32"), 32, size, size)
    }

    fn displaced(&mut self, base: &Pointer, bytes: i128) -> Pointer {
        let name = define!(self.w, "getelementptr i8, {base}, {} {bytes}", base.index_type());
        Pointer { name, ..*base }
    }

    /// `base + size × index`, which may lie outside any object.
    fn indexed(&mut self, base: &Pointer, size: i128, index: &Bounded) -> Pointer {
        let name = define!(self.w, "getelementptr [{size} x i8], {base}, {index}");
        Pointer { name, ..*base }
    }

    /// An index that takes at most `count` values and suits `base`, and a second one that brings its least to 0.
    fn index_terms(&mut self, base: &Pointer, index: &Bounded, count: i128) -> Vec<Bounded> {
        let bits = if base.index_type() == "i64" { 64 } else { 32 };
        let index = self.narrowed(index, count);
        let index = self.resized(&index, bits);
        let correction = match index.low {
            0 => None,
            low if self.w.chance(30) => Some(Bounded::constant(bits, -low)),
            low => Some(self.uniform(bits, -low)),
        };
        [index].into_iter().chain(correction).collect()
    }

    /// `base` plus each size times its index, summed in any order, as integers or as pointers.
    fn address(&mut self, base: &Pointer, mut terms: Vec<(i128, Bounded)>) -> Pointer {
        self.w.rng.shuffle(&mut terms);
        if self.w.chance(60) {
            return terms.iter().fold(base.clone(), |p, (size, index)| self.indexed(&p, *size, index));
        }
        let (bits, mut sum) = (terms[0].1.bits, None);
        for (size, index) in terms {
            let index = self.resized(&index, bits);
            let product = self.arithmetic("mul", &index, &Bounded::constant(bits, size / 4));
            sum = Some(sum.map_or_else(|| product.clone(), |sum| self.arithmetic("add", &sum, &product)));
        }
        let (sum, flags) = (sum.expect("an address has a term"), self.w.maybe(60, "inbounds "));
        Pointer { name: define!(self.w, "getelementptr {flags}i32, {base}, {sum}"), ..*base }
    }

    /// One of the first `count` dwords from `base`.
    fn element(&mut self, base: &Pointer, index: &Bounded, count: i128) -> Pointer {
        let terms = self.index_terms(base, index, count);
        self.address(base, terms.into_iter().map(|term| (4, term)).collect())
    }

    /// This work-item's dword in a row of the table.
    fn cell(&mut self, row: &Bounded) -> Pointer {
        let (table, items) = (self.table.clone(), self.items);
        let rows = self.index_terms(&table, row, ROWS).into_iter().map(|term| (4 * items, term));
        let column = self.resized(&self.global_id.clone(), 64);
        self.address(&table, rows.chain([(4, column)]).collect())
    }

    /// A dword of the work-item's own memory, perhaps through a flat pointer that may go to either of two kinds.
    fn own_element(&mut self, index: &Bounded) -> Pointer {
        let mut base = self.w.pick(&self.own);
        if self.w.chance(50) {
            let mut flat = define!(self.w, "addrspacecast {base} to ptr");
            if self.w.chance(60) {
                let other = define!(self.w, "addrspacecast {} to ptr", self.w.pick(&self.own));
                let condition = self.condition();
                flat = define!(self.w, "select i1 {condition}, ptr {flat}, ptr {other}");
            }
            base = Pointer { name: flat, space: 0, ..base };
        }
        // LLVM may infer the address space of a flat pointer, which is right only while it stays in its aperture.
        let index = self.masked(index, OWN_DWORDS);
        let index = self.resized(&index, if base.index_type() == "i64" { 64 } else { 32 });
        self.indexed(&base, 4, &index)
    }

    /// Mixes a value into a dword, so that the order and the number of the updates show.
    fn accumulate(&mut self, p: &Pointer, value: &str) {
        let volatile = self.w.maybe(10, "volatile ");
        let old = define!(self.w, "load {volatile}i32, {p}");
        let scaled = define!(self.w, "mul i32 {old}, 3");
        let sum = define!(self.w, "add i32 {scaled}, {value}");
        let new = define!(self.w, "add i32 {sum}, 1");
        self.w.line(format_args!("store {volatile}i32 {new}, {p}"));
    }

    /// Records a value in the table or in the work-item's own memory, at a place that `index` picks.
    fn record(&mut self, index: &Bounded, value: &str) {
        let p = if self.w.chance(65) { self.cell(index) } else { self.own_element(index) };
        if p.space == 1 && self.w.chance(15) {
            define!(self.w, "atomicrmw add {p}, i32 {value} syncscope(\"agent\") monotonic");
        } else {
            self.accumulate(&p, value);
        }
    }

    /// Loads from the input, whose dwords all fit a byte.
    fn load_input(&mut self, p: &Pointer) -> Bounded {
        let name = match self.w.pick(&["i32", "i32", "i16", "i8"]) {
            "i32" => define!(self.w, "load i32, {p}"),
            ty => {
                let narrow = define!(self.w, "load {ty}, {p}");
                define!(self.w, "{} {ty} {narrow} to i32", self.w.pick(&["zext", "sext"]))
            }
        };
        Bounded::new(name, 32, 0, INPUT.into_iter().max().unwrap_or(0))
    }

    /// Loads some neighbours from the input, and records them.
    fn access(&mut self) {
        let depth = self.w.rng.u32(..4);
        let index = self.integer(depth);
        let first = self.element(&self.input.clone(), &index, INPUT_DWORDS / 2);
        for _ in 0..self.w.pick(&[1, 1, 2, 3]) {
            let offset = self.w.pick(&[0, 0, 4, 8, 2048, 4092, 4096, 8188]);
            let p = self.displaced(&first, offset);
            let (value, place) = (self.load_input(&p), self.integer(2));
            self.record(&place, &value.name);
            self.values.push(value);
        }
    }
}
