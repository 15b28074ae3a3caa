//! Shapes in which a careless optimiser goes wrong: variables that only some lanes set, loops with several latches,
//! and flagged and plain copies of one operation.

use super::control::Flow;
use super::writer::{Pointer, Writer, define};

impl Writer<'_> {
    /// `undef` or `poison`.
    pub fn undefined(&mut self) -> String {
        self.pick(&["undef", "undef", "poison"]).to_owned()
    }

    /// An `i32` that is the same in all lanes. Hardware computes some of these in vector registers.
    fn uniform(&mut self) -> String {
        let value = self.parameter("i32 noundef", true);
        let small = define!(self, "and i32 {value}, {}", self.pick(&[15, 255, 1023]));
        match self.rng.u32(..5) {
            0 => value,
            1 => small,
            2 => define!(self, "add i32 {small}, {}", self.rng.u32(1..9)),
            _ => {
                let real = define!(self, "sitofp i32 {small} to float");
                let scaled = define!(self, "fmul float {real}, {}", self.pick(&["0.5", "2.0", "3.0"]));
                define!(self, "fptosi float {scaled} to i32")
            }
        }
    }

    /// A small `i32` that differs between lanes.
    fn lane_index(&mut self) -> String {
        let item = define!(self, "call i32 @llvm.amdgcn.workitem.id.x()");
        define!(self, "and i32 {item}, {}", self.pick(&[3, 7, 63]))
    }

    /// A pointer plus `size` times an `i32`.
    fn stepped(&mut self, base: &Pointer, size: u64, index: &str) -> Pointer {
        let ty = base.index_type();
        let index = match ty {
            "i64" => define!(self, "{} i32 {index} to i64", self.pick(&["zext", "sext", "sext"])),
            _ => index.to_owned(),
        };
        let name = define!(self, "getelementptr [{size} x i8], {base}, {ty} {index}");
        Pointer { name, space: base.space, align: base.align.min(4), is_object: false }
    }

    /// The address of a dword in a table, in this row and in a column that depends on the lane or on nothing.
    fn cell(&mut self, base: &Pointer, row: &str) -> Pointer {
        let column = if self.chance(75) { self.lane_index() } else { self.uniform() };
        let mut steps = [(self.pick(&[4, 256]), row), (4, &column)];
        self.rng.shuffle(&mut steps);
        steps.into_iter().fold(base.clone(), |pointer, (size, index)| self.stepped(&pointer, size, index))
    }

    /// Loads or stores a dword.
    fn touch(&mut self, p: &Pointer) {
        if p.space == 4 || self.chance(50) {
            let value = define!(self, "load i32, {p}, align {}", p.align.min(4));
            self.observe("i32", &value);
        } else {
            let value = self.data("i32");
            self.line(format_args!("store i32 {value}, {p}, align {}", p.align.min(4)));
        }
    }

    /// One of a few values, whatever `value` is.
    fn clamped(&mut self, value: &str) -> String {
        let mut few = match self.rng.u32(..5) {
            0 => define!(self, "and i32 {value}, {}", self.pick(&[3, 5, 15])),
            1 => define!(self, "urem i32 {value}, {}", self.pick(&[3, 10])),
            2 => define!(self, "lshr i32 {value}, 29"),
            _ => define!(self, "call i32 @llvm.umin.i32(i32 {value}, i32 {})", self.rng.u32(5..16)),
        };
        if self.chance(70) {
            few = define!(self, "sub i32 {few}, {}", self.rng.u32(1..5));
        }
        match self.rng.u32(..4) {
            0 | 1 => define!(self, "ashr i32 {few}, 1"),
            2 => define!(self, "mul i32 {few}, {}", self.pick(&[3, 5, -7])),
            _ => few,
        }
    }
}

impl Flow<'_> {
    /// Runs `body` where a condition holds, and gives the label of the block in which `body` ends.
    fn guarded(&mut self, condition: &str, body: impl FnOnce(&mut Self)) -> String {
        let [then, end] = self.w.labels(["then", "end"]);
        let scope = self.w.scope();
        self.w.line(format_args!("br i1 {condition}, label %{then}, label %{end}"));
        self.w.start_block(&then);
        body(self);
        let last = self.w.block.clone();
        self.w.line(format_args!("br label %{end}"));
        self.w.leave_scope(scope);
        self.w.start_block(&end);
        last
    }

    /// Runs `body` twice, so that what it does not change may be hoisted.
    fn twice(&mut self, body: impl FnOnce(&mut Self)) {
        let [header, latch, exit] = self.w.labels(["loop", "latch", "exit"]);
        let before = self.w.block.clone();
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&header);
        let is_last = define!(self.w, "phi i1 [ false, %{before} ], [ true, %{latch} ]");
        body(self);
        self.w.line(format_args!("br label %{latch}"));
        self.w.start_block(&latch);
        self.w.line(format_args!("br i1 {is_last}, label %{exit}, label %{header}"));
        self.w.start_block(&exit);
    }

    /// A variable that only some lanes set. Either those lanes alone use it, or all do after a clamp.
    pub(super) fn partly_set_variable(&mut self) {
        let (base, lane, before) = (self.movable_pointer(), self.w.lane_index(), self.w.block.clone());
        let takes_part = define!(self.w, "icmp {} i32 {lane}, {}", self.w.pick(&["ugt", "ne"]), self.w.rng.u32(..3));
        let mut value = String::new();
        let set = self.guarded(&takes_part, |Self { w, .. }| {
            value = if w.chance(65) { w.uniform() } else { w.lane_index() };
            if w.chance(50) {
                value = define!(w, "add i32 {value}, 4");
            }
        });
        let w = &mut self.w;
        let mut row = define!(w, "phi i32 [ {value}, %{set} ], [ {}, %{before} ]", w.undefined());
        if w.chance(20) {
            row = define!(w, "freeze i32 {row}");
        }
        if w.chance(45) {
            row = w.clamped(&row);
            let p = w.cell(&base, &row);
            return w.touch(&p);
        }
        if w.chance(60) {
            row = define!(w, "call i32 @llvm.{}.i32(i32 {row}, i32 {})", w.pick(&["smin", "umax"]), w.uniform());
        }
        let p = w.cell(&base, &row);
        let access = |this: &mut Self| drop(this.guarded(&takes_part, |this| this.w.touch(&p)));
        if self.w.chance(60) { self.twice(access) } else { access(self) }
    }

    /// A loop whose lanes choose between two latches: one keeps a variable, and one gives it a new uniform value.
    pub(super) fn loop_with_two_latches(&mut self, depth: u32) {
        let [header, body, keep, take, exit] = self.w.labels(["loop", "body", "keep", "take", "exit"]);
        let (base, lane, before) = (self.movable_pointer(), self.w.lane_index(), self.w.block.clone());
        let w = &mut self.w;
        let first = if w.chance(70) { w.undefined() } else { w.uniform() };
        w.line(format_args!("br label %{header}"));
        w.start_block(&header);
        let phis_at = w.body.len();
        let [last, count] = [(); 2].map(|()| w.name());
        let ticket = define!(w, "call i32 @llvm.amdgcn.readfirstlane.i32(i32 {count})");
        let next = define!(w, "add i32 {count}, 1");
        let done = define!(w, "icmp uge i32 {}, 4", w.pick(&[&ticket, &ticket, &count]));
        w.line(format_args!("br i1 {done}, label %{exit}, label %{body}"));
        w.start_block(&body);
        let takes = define!(w, "icmp ule i32 {ticket}, {lane}");
        w.line(format_args!("br i1 {takes}, label %{take}, label %{keep}"));
        let [keep, take] = [(keep, &last), (take, &ticket)].map(|(label, row)| {
            let scope = self.w.scope();
            self.w.start_block(&label);
            if row == &last || self.w.chance(30) {
                let p = self.w.cell(&base, row);
                self.w.touch(&p);
            }
            let statements = self.w.chance(25).into();
            self.statements(statements, depth + 1);
            self.w.line(format_args!("br label %{header}"));
            self.w.leave_scope(scope);
            self.w.block.clone()
        });
        let phis = format!(
            "  {last} = phi i32 [ {first}, %{before} ], [ {last}, %{keep} ], [ {ticket}, %{take} ]\n  \
             {count} = phi i32 [ 0, %{before} ], [ {next}, %{keep} ], [ {next}, %{take} ]\n"
        );
        self.w.body.insert_str(phis_at, &phis);
        self.w.start_block(&exit);
        self.w.keep("i32", count);
    }

    /// One operation with and without a flag. The flagged copy may be poison, but then it is not the one chosen.
    pub(super) fn flagged_and_plain(&mut self) {
        let (base, w) = (self.movable_pointer(), &mut self.w);
        let ty = base.index_type();
        let [lane, operand, addend] = [w.lane_index(), w.uniform(), w.uniform()].map(|narrow| {
            let narrow = define!(w, "and i32 {narrow}, 255");
            if ty == "i64" { define!(w, "zext i32 {narrow} to i64") } else { narrow }
        });
        let (op, flag) = w.pick(&[("or", "disjoint"), ("or", "disjoint"), ("sub", "nuw"), ("lshr", "exact")]);
        let operand = if op == "lshr" { "2".to_owned() } else { operand };
        if w.chance(50) {
            let common = define!(w, "and {ty} {lane}, {operand}");
            w.keep(ty, common);
        }
        let mut flags = [flag, ""];
        w.rng.shuffle(&mut flags);
        let [a, b] = flags.map(|flag| {
            let result = define!(w, "{op} {flag} {ty} {lane}, {operand}");
            define!(w, "add {ty} {addend}, {result}")
        });
        let chooser = if w.chance(70) { w.uniform() } else { w.lane_index() };
        let predicate = if flags[0] == flag { "eq" } else { "ne" };
        let condition = define!(w, "icmp {predicate} i32 {chooser}, {}", w.pick(&[0, 64]));
        let index = define!(w, "select i1 {condition}, {ty} {a}, {ty} {b}");
        let name = define!(w, "getelementptr i32, {base}, {ty} {index}");
        w.touch(&Pointer { name, align: base.align.min(4), ..base });
    }
}
