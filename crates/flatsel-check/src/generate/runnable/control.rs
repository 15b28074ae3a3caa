//! The branches and loops of runnable kernels.

use super::values::Bounded;
use super::{INPUT_DWORDS, Kernel};
use crate::generate::writer::{Pointer, define};

const DEEPEST_NESTING: u32 = 2;
const MOST_ITERATIONS: i128 = 4;

impl Kernel<'_> {
    pub(super) fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match if depth < DEEPEST_NESTING { self.w.rng.u32(..14 + 8 * depth) } else { u32::MAX } {
                0 | 1 => self.branch(depth),
                2..6 => self.counted_loop(depth),
                6 | 7 => self.partly_set_variable(depth),
                // All work-items write its ticket, which is no race only while they are one wave.
                8 if depth == 0 && self.items <= 32 => self.loop_with_two_latches(),
                _ => self.access(),
            }
        }
    }

    /// Runs `body` where a condition holds. Gives its result, and the label of the block in which it ends.
    fn guarded<T>(&mut self, condition: &str, body: impl FnOnce(&mut Self) -> T) -> (T, String) {
        let ([then, end], scope) = (self.w.labels(["then", "end"]), self.values.len());
        self.w.line(format_args!("br i1 {condition}, label %{then}, label %{end}"));
        self.w.start_block(&then);
        let result = (body(self), self.w.block.clone());
        self.w.line(format_args!("br label %{end}"));
        self.values.truncate(scope);
        self.w.start_block(&end);
        result
    }

    fn branch(&mut self, depth: u32) {
        let (condition, skipped) = (self.condition(), self.integer(1));
        let before = self.w.block.clone();
        let (taken, last) = self.guarded(&condition, |this| {
            let count = this.w.rng.u32(..=2);
            this.statements(count, depth + 1);
            let value = this.integer(2);
            this.resized(&value, skipped.bits)
        });
        let phi = define!(self.w, "phi i{} [ {}, %{last} ], [ {}, %{before} ]", taken.bits, taken.name, skipped.name);
        self.values.push(taken.hull(&skipped, phi));
    }

    /// `for (i = start; i < end; i += step)`, with a pointer that advances through the input.
    fn counted_loop(&mut self, depth: u32) {
        let start = if self.w.chance(25) { Bounded::constant(32, 0) } else { self.integer(2) };
        let (bits, step) = (start.bits, self.w.pick(&[1, 1, 4, 64, 100]));
        let is_near_the_end = start.high + (MOST_ITERATIONS + 1) * step >= 1 << (bits - 1);
        let start = if is_near_the_end { self.masked(&start, 256) } else { start };
        let iterations = self.w.rng.i128(1..=MOST_ITERATIONS);
        let (end, predicate) = if self.w.chance(60) {
            let end = start.low + iterations * step;
            let predicate = if start.low >= 0 { self.w.pick(&["slt", "ult"]) } else { "slt" };
            (if self.w.chance(25) { Bounded::constant(bits, end) } else { self.uniform(bits, end) }, predicate)
        } else {
            let length = self.uniform(bits, iterations * step);
            (self.arithmetic("add", &start, &length), self.w.pick(&["slt", "ne"]))
        };
        let step = if self.w.chance(60) { Bounded::constant(bits, step) } else { self.uniform(bits, step) };
        let offset = self.integer(1);
        let first = self.element(&self.input.clone(), &offset, INPUT_DWORDS / 2);

        let ([header, exit], before) = (self.w.labels(["loop", "exit"]), self.w.block.clone());
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&header);
        let phis_at = self.w.body.len();
        let index = Bounded::new(self.w.name(), bits, start.low, start.high + (iterations - 1) * step.low);
        let pointer = Pointer { name: self.w.name(), ..first };
        self.values.push(index.clone());
        if self.w.chance(50) {
            let value = self.load_input(&pointer);
            self.record(&index, &value.name);
        }
        let count = self.w.rng.u32(1..=2);
        self.statements(count, depth + 1);
        let stride = self.w.pick(&[4, 256, 1024]);
        let (next, next_pointer) = (self.arithmetic("add", &index, &step), self.displaced(&pointer, stride));
        let more = define!(self.w, "icmp {predicate} {next}, {}", end.name);
        self.w.line(format_args!("br i1 {more}, label %{header}, label %{exit}"));
        let latch = &self.w.block;
        let phis = format!(
            "  {} = phi i{bits} [ {}, %{before} ], [ {}, %{latch} ]\n  {} = phi {} [ {}, %{before} ], [ {}, %{latch} ]\n",
            index.name,
            start.name,
            next.name,
            pointer.name,
            pointer.ty(),
            first.name,
            next_pointer.name,
        );
        self.w.body.insert_str(phis_at, &phis);
        self.w.start_block(&exit);
    }

    /// A variable that only some lanes set. Either those lanes alone use it, or all look up a 1 with it.
    fn partly_set_variable(&mut self, depth: u32) {
        let limit = self.w.rng.i128(0..6);
        let takes_part = define!(self.w, "icmp ugt {}, {limit}", self.global_id);
        let before = self.w.block.clone();
        let (value, last) = self.guarded(&takes_part, |this| {
            let value = if this.w.chance(50) { this.converted() } else { this.integer(1) };
            let (value, place) = (this.resized(&value, 32), this.integer(0));
            // An effect keeps LLVM from turning the branch into a select.
            this.record(&place, &value.name);
            let value = this.masked(&value, 256);
            this.arithmetic("add", &value, &Bounded::constant(32, 4))
        });
        let is_clamped = self.w.chance(40);
        let missing = if is_clamped { "undef" } else { self.w.pick(&["undef", "poison"]) };
        let name = define!(self.w, "phi i32 [ {}, %{last} ], [ {missing}, %{before} ]", value.name);
        if is_clamped {
            let clamped = define!(self.w, "call i32 @llvm.umin.i32(i32 {name}, i32 10)");
            let centred = define!(self.w, "sub i32 {clamped}, 4");
            let half = Bounded::new(define!(self.w, "ashr i32 {centred}, 1"), 32, -2, 3);
            let p = self.element(&self.ones.clone(), &half, 8);
            let (one, place) = (define!(self.w, "load i32, {p}"), self.integer(0));
            return self.record(&place, &one);
        }
        let most = self.uniform(32, 1000);
        let row = Bounded { name: define!(self.w, "call i32 @llvm.smin.i32(i32 {name}, {most})"), ..value };
        let p = self.cell(&row);
        if depth == 0 {
            self.w.line("call void @llvm.amdgcn.s.barrier()");
        }
        let [header, latch, exit] = self.w.labels(["loop", "latch", "exit"]);
        let (before, next, iterations) = (self.w.block.clone(), self.w.name(), self.uniform(32, 2));
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&header);
        let count = define!(self.w, "phi i32 [ 0, %{before} ], [ {next}, %{latch} ]");
        self.guarded(&takes_part, |this| this.accumulate(&p, &count));
        self.w.line(format_args!("br label %{latch}"));
        self.w.start_block(&latch);
        if depth == 0 {
            self.w.line("call void @llvm.amdgcn.s.barrier()");
        }
        self.w.line(format_args!("{next} = add i32 {count}, 1"));
        let done = define!(self.w, "icmp eq i32 {next}, {}", iterations.name);
        self.w.line(format_args!("br i1 {done}, label %{exit}, label %{header}"));
        self.w.start_block(&exit);
    }

    /// Every iteration draws a ticket from memory. A lane takes the first few tickets, and then keeps its last one.
    fn loop_with_two_latches(&mut self) {
        let [header, body, keep, take, exit] = self.w.labels(["loop", "body", "keep", "take", "exit"]);
        self.arguments.push("i32[1]".to_owned());
        let (counter, before) = (self.w.parameter("ptr addrspace(1)", true), self.w.block.clone());
        let (ticket, first, scope) =
            (self.w.name(), self.w.pick(&["undef", "undef", "poison", "0"]), self.values.len());
        let lane = define!(self.w, "and {}, 3", self.global_id);
        let last = Bounded::new(self.w.name(), 32, 0, MOST_ITERATIONS);
        let barrier = "fence syncscope(\"workgroup\") release\n  call void @llvm.amdgcn.s.barrier()\n  \
                       fence syncscope(\"workgroup\") acquire";
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&header);
        self.w.line(format_args!(
            "{0} = phi i32 [ {first}, %{before} ], [ {0}, %{keep} ], [ {ticket}, %{take} ]\n  {barrier}\n  \
             {ticket} = load i32, ptr addrspace(1) {counter}\n  {barrier}",
            last.name
        ));
        let done = define!(self.w, "icmp eq i32 {ticket}, {MOST_ITERATIONS}");
        self.w.line(format_args!("br i1 {done}, label %{exit}, label %{body}"));
        self.w.start_block(&body);
        let next = define!(self.w, "add i32 {ticket}, 1");
        self.w.line(format_args!("store i32 {next}, ptr addrspace(1) {counter}"));
        let takes = define!(self.w, "icmp ule i32 {ticket}, {lane}");
        self.w.line(format_args!("br i1 {takes}, label %{take}, label %{keep}"));
        self.w.start_block(&keep);
        let p = self.cell(&last);
        self.accumulate(&p, &ticket);
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&take);
        self.w.line(format_args!("br label %{header}"));
        self.w.start_block(&exit);
        self.values.truncate(scope);
    }
}
