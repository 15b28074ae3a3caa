//! Rich functions: their parameters, branches and loops.

use super::writer::{OBJECT_BYTES, Pointer, Writer, define, pointer_type};

const DEEPEST_NESTING: u32 = 3;

pub(super) fn function(mut w: Writer<'_>, number: u64) -> String {
    w.is_kernel = w.chance(40);
    let has_size = w.is_kernel && w.chance(50);
    let is_structured = w.chance(35);
    parameters(&mut w, has_size);
    let mut flow = Flow { w, is_structured };
    let statements = flow.w.rng.u32(1..=4);
    flow.statements(statements, 0);
    let w = flow.w;
    let last = w.values.last().cloned().filter(|_| !w.is_kernel);
    w.finish(&format!("rich_{number}"), last, if has_size { " !reqd_work_group_size !3" } else { "" })
}

fn parameters(w: &mut Writer<'_>, has_size: bool) {
    for index in 0..w.rng.u32(1..=3) {
        let spaces: &[u32] = if w.is_kernel { &[0, 1, 1, 1, 4] } else { &[0, 0, 1, 1, 4, 5, 5, 5] };
        let space = if index == 0 { w.pick(&[1, 1, 1, 0]) } else { w.pick(spaces) };
        let is_uniform = w.chance(75);
        let attributes = w.maybe(70, " noundef");
        let name = w.parameter(&(pointer_type(space) + attributes), is_uniform);
        w.pointers.push(Pointer { name, space, align: 256, is_object: false });
    }
    while w.pointers.len() < 5 && w.chance(25) {
        let name = define!(w, "alloca [{OBJECT_BYTES} x i8], align 16, addrspace(5)");
        let object = Pointer { name, space: 5, align: 16, is_object: true };
        if w.chance(30) {
            let name = define!(w, "addrspacecast {object} to ptr");
            w.pointers.push(Pointer { name, space: 0, ..object });
        }
        w.pointers.push(object);
    }
    if w.chance(8) {
        w.pointers.push(Pointer { name: "@shared".to_owned(), space: 3, align: 16, is_object: true });
    }
    for (ty, is_uniform) in [("i64", w.chance(50)), ("i32", true), ("i32", w.chance(50))] {
        let end = w.pick(&[1024, 1 << 28, 1 << 30, (1 << 30) + 1]);
        let declared = if w.chance(25) { format!("{ty} range({ty} 0, {end})") } else { ty.to_owned() };
        let declared = declared + w.maybe(70, " noundef");
        let name = w.parameter(&declared, is_uniform);
        w.keep(ty, name);
    }
    let item = define!(w, "call i32 @llvm.amdgcn.workitem.id.x()");
    w.keep("i32", item.clone());
    w.sink = w.parameter("ptr addrspace(1)", false);
    if !w.is_kernel {
        return;
    }
    w.sink = define!(w, "getelementptr [65536 x i8], ptr addrspace(1) {}, i32 {item}", w.sink);
    if w.chance(60) {
        let size = if has_size {
            "64".to_owned()
        } else {
            let (pointer, offset) = w.pick(&[("implicitarg", 12), ("dispatch", 4)]);
            let arguments = define!(w, "call ptr addrspace(4) @llvm.amdgcn.{pointer}.ptr()");
            let field = define!(w, "getelementptr inbounds i8, ptr addrspace(4) {arguments}, i64 {offset}");
            let size = define!(w, "load i16, ptr addrspace(4) {field}, align 4");
            define!(w, "zext i16 {size} to i32")
        };
        let group = define!(w, "call i32 @llvm.amdgcn.workgroup.id.x()");
        let first = define!(w, "mul i32 {group}, {size}");
        let global = define!(w, "add i32 {first}, {item}");
        w.keep("i32", global);
    }
}

pub(super) struct Flow<'a> {
    pub w: Writer<'a>,
    /// Whether branches go through the intrinsics that llc's structuriser leaves.
    is_structured: bool,
}

/// What one arm of a branch hands to the join.
struct Arm {
    block: String,
    integer: String,
    pointer: Pointer,
}

impl Flow<'_> {
    pub(super) fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            match if depth < DEEPEST_NESTING { self.w.rng.u32(..24 + 10 * depth) } else { u32::MAX } {
                0..4 => self.branch(depth),
                4..8 => self.repeat(depth),
                8 => {
                    let (value, limit) = (self.w.integer("i32", 1), self.w.pick(&[4096, 1 << 28, 1 << 30]));
                    let holds = define!(self.w, "icmp {} i32 {value}, {limit}", self.w.pick(&["ult", "ule", "slt"]));
                    self.w.line(format_args!("call void @llvm.assume(i1 {holds})"));
                }
                9 | 10 if !self.is_structured => self.partly_set_variable(),
                11 if !self.is_structured => self.loop_with_two_latches(depth),
                12 => self.flagged_and_plain(),
                _ => self.w.access(),
            }
        }
    }

    /// A pointer that may be moved freely.
    pub(super) fn movable_pointer(&mut self) -> Pointer {
        let movable: Vec<Pointer> = self.w.pointers.iter().filter(|it| !it.is_object).cloned().collect();
        self.w.pick(&movable)
    }

    fn arm(&mut self, label: &str, base: &Pointer, depth: u32, to: &str) -> Arm {
        let scope = self.w.scope();
        self.w.start_block(label);
        let count = self.w.rng.u32(..=2);
        self.statements(count, depth + 1);
        let integer = match self.w.rng.u32(..20) {
            0 => self.w.undefined(),
            1..6 => self.w.rng.u32(..64).to_string(),
            _ => self.w.integer("i32", 1),
        };
        let pointer = if self.w.chance(50) { self.w.displaced(base, 64) } else { self.w.indexed(base, 16) };
        self.w.line(format_args!("br label %{to}"));
        self.w.leave_scope(scope);
        Arm { block: self.w.block.clone(), integer, pointer }
    }

    fn join(&mut self, label: &str, arms: &[Arm]) -> Arm {
        self.w.start_block(label);
        let inputs = |value: fn(&Arm) -> &String| {
            arms.iter().map(|arm| format!("[ {}, %{} ]", value(arm), arm.block)).collect::<Vec<_>>().join(", ")
        };
        let integer = define!(self.w, "phi i32 {}", inputs(|arm| &arm.integer));
        let name = define!(self.w, "phi {} {}", arms[0].pointer.ty(), inputs(|arm| &arm.pointer.name));
        let align = arms.iter().map(|arm| arm.pointer.align).min().unwrap_or(1);
        Arm { block: label.to_owned(), integer, pointer: Pointer { name, align, ..arms[0].pointer } }
    }

    /// Branches on `llvm.amdgcn.if` or `else`, and gives the saved mask.
    fn masked_branch(&mut self, call: &str, taken: &str, skipped: &str) -> String {
        let pair = define!(self.w, "call {{ i1, i64 }} @llvm.amdgcn.{call}");
        let [condition, mask] = [0, 1].map(|part| define!(self.w, "extractvalue {{ i1, i64 }} {pair}, {part}"));
        self.w.line(format_args!("br i1 {condition}, label %{taken}, label %{skipped}"));
        mask
    }

    fn branch(&mut self, depth: u32) {
        let [then, otherwise, flow, end] = self.w.labels(["then", "else", "flow", "end"]);
        let (base, condition, has_else) = (self.movable_pointer(), self.w.condition(2), self.w.chance(40));
        let integer = self.w.integer("i32", 0);
        let mut skipping = Arm { block: self.w.block.clone(), integer, pointer: base.clone() };
        let joined = if self.is_structured {
            let next = if has_else { &flow } else { &end };
            let mut mask = self.masked_branch(&format!("if.i64(i1 {condition})"), &then, next);
            let mut taken = self.arm(&then, &base, depth, next);
            if has_else {
                (skipping.integer, skipping.pointer.name) = ("poison".to_owned(), "poison".to_owned());
                skipping = self.join(&flow, &[taken, skipping]);
                mask = self.masked_branch(&format!("else.i64.i64(i64 {mask})"), &otherwise, &end);
                taken = self.arm(&otherwise, &base, depth, &end);
            }
            let joined = self.join(&end, &[taken, skipping]);
            self.w.line(format_args!("call void @llvm.amdgcn.end.cf.i64(i64 {mask})"));
            joined
        } else if has_else && self.w.chance(30) {
            let low = define!(self.w, "and i32 {}, 3", skipping.integer);
            self.w.line(format_args!(
                "switch i32 {low}, label %{end} [ i32 0, label %{then} i32 2, label %{otherwise} ]"
            ));
            let arms = [self.arm(&then, &base, depth, &end), self.arm(&otherwise, &base, depth, &end), skipping];
            self.join(&end, &arms)
        } else {
            let second = if has_else { &otherwise } else { &end };
            let (first, second) = self.w.pick(&[(&then, second), (&then, second), (second, &then)]);
            self.w.line(format_args!("br i1 {condition}, label %{first}, label %{second}"));
            let taken = self.arm(&then, &base, depth, &end);
            let other = if has_else { self.arm(&otherwise, &base, depth, &end) } else { skipping };
            self.join(&end, &[taken, other])
        };
        self.w.keep("i32", joined.integer);
        self.w.pointers.push(joined.pointer);
    }

    /// A loop of a few iterations, with an index and a pointer that advance. Lanes may leave it at different times.
    fn repeat(&mut self, depth: u32) {
        let [header, rest, exit] = self.w.labels(["loop", "rest", "exit"]);
        let w = &mut self.w;
        let ty = w.pick(&["i32", "i32", "i64"]);
        let start = if w.chance(30) { "0".to_owned() } else { w.integer(ty, 2) };
        let step = if w.chance(70) { w.pick(&[1, 1, 4, 64, -1, 1 << 28]).to_string() } else { w.integer(ty, 0) };
        let trips = w.integer("i32", 0);
        let trips = if w.chance(35) { w.rng.u32(1..5).to_string() } else { define!(w, "and i32 {trips}, 3") };
        let base = self.movable_pointer();
        let w = &mut self.w;
        let base = if w.chance(50) { w.indexed(&base, 16) } else { base };
        let before = w.block.clone();
        w.line(format_args!("br label %{header}"));
        w.start_block(&header);
        let phis_at = w.body.len();
        let [count, index, pointer, left] = [(); 4].map(|()| w.name());
        let pointer = Pointer { name: pointer, align: base.align.min(16), ..base };
        w.keep("i32", count.clone());
        w.keep(ty, index.clone());
        w.pointers.push(pointer.clone());

        let mut scope = None;
        if !self.is_structured && self.w.chance(30) {
            let stays = self.w.condition(1);
            self.w.line(format_args!("br i1 {stays}, label %{rest}, label %{exit}"));
            self.w.start_block(&rest);
            scope = Some(self.w.scope());
        }
        let statements = self.w.rng.u32(1..=2);
        self.statements(statements, depth + 1);

        let w = &mut self.w;
        let next_count = define!(w, "add{} i32 {count}, 1", w.maybe(60, " nuw nsw"));
        let (op, step) = match w.rng.u32(..10) {
            0 => (w.pick(&["lshr", "shl"]), "1".to_owned()),
            _ => (w.pick(&["add", "add nsw", "add nsw", "add nuw"]), step),
        };
        let next_index = define!(w, "{op} {ty} {index}, {step}");
        let stride = w.pick(&[16, 1024, -16, 1 << 20]);
        let next_pointer = if w.chance(70) { w.displaced(&pointer, stride) } else { w.indexed(&pointer, 16) };
        let mut done = define!(w, "icmp {} i32 {next_count}, {trips}", w.pick(&["uge", "sge", "ugt"]));
        if w.chance(40) {
            let limit = w.pick(&[100, 4096, 1 << 30]);
            let beyond = define!(w, "icmp {} {ty} {next_index}, {limit}", w.pick(&["uge", "sge"]));
            done = define!(w, "or i1 {done}, {beyond}");
        }
        let mut phis = vec![
            ("i32".to_owned(), count, "0".to_owned(), next_count),
            (ty.to_owned(), index, start, next_index),
            (base.ty(), pointer.name, base.name, next_pointer.name),
        ];
        let mask = self.is_structured.then(|| define!(w, "call i64 @llvm.amdgcn.if.break.i64(i1 {done}, i64 {left})"));
        if let Some(mask) = &mask {
            done = define!(w, "call i1 @llvm.amdgcn.loop.i64(i64 {mask})");
            phis.insert(0, ("i64".to_owned(), left, "0".to_owned(), mask.clone()));
        }
        w.line(format_args!("br i1 {done}, label %{exit}, label %{header}"));
        let phi =
            |(ty, name, first, next)| format!("  {name} = phi {ty} [ {first}, %{before} ], [ {next}, %{} ]\n", w.block);
        let phis: String = phis.into_iter().map(phi).collect();
        w.body.insert_str(phis_at, &phis);
        w.start_block(&exit);
        if let Some(mask) = mask {
            w.line(format_args!("call void @llvm.amdgcn.end.cf.i64(i64 {mask})"));
        }
        if let Some(scope) = scope {
            w.leave_scope(scope);
        }
    }
}
