//! What the reader makes of text, and what it says of text that is wrong.

use flatsel_dag::{Effects, Function, Hints, Op, Ordering, RmwOp, Uniformity};
use flatsel_llvm::{Error, Module};

fn read(text: &[u8]) -> Result<Function, Error> {
    Module::parse(text)?.function(0)
}

/// The nodes of a function's blocks, without the printer's comments.
fn nodes(text: &str) -> String {
    let printed = read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}")).to_string();
    let lines = printed.lines().skip_while(|line| !line.starts_with("bb.")).skip(1);
    lines.map(|line| line.split(';').next().unwrap().split(" = ").last().unwrap().trim()).collect::<Vec<_>>().join("; ")
}

fn in_function(body: &str) -> String {
    format!("define void @f(ptr addrspace(1) %p, i32 %i, i1 %c) {{\n{body}\nret void\n}}")
}

const KERNEL: &str = "target triple = \"amdgcn-amd-amdhsa\"
%pair = type { i8, double }
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i) #0 {
  ; a comment with } and \"
  %a = getelementptr inbounds %pair, ptr addrspace(1) %p, i32 %i, i32 1
  store double 1.5, ptr addrspace(1) %a, align 8, !dbg !0
  ret void
}
attributes #0 = { nounwind \"target-cpu\"=\"gfx942\" }
!0 = !DILocation(line: 7, column: 3, scope: !1)
!1 = distinct !DISubprogram(name: \"k, )\", file: !2)
!2 = !DIFile(filename: \"k\\C3\\A9.cl\", directory: \"/src\")
";

#[test]
fn an_element_pointer_gets_the_flags_of_llvm_index_by_index() {
    assert_eq!(
        nodes(KERNEL),
        "sext t1; shl nsw t2, 4; ptradd inbounds t0, t4; ptradd nuw inbounds t5, 8; \
         store<global f64, align 8> 0x3ff8000000000000, t8; return"
    );
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let indented: String = KERNEL.lines().map(|line| format!("  {line}\n")).collect();
    let variants = [
        KERNEL.replace('\n', "\r\n"),
        KERNEL.replace('\n', "\r"),
        format!("\u{feff}{KERNEL}"),
        KERNEL.replace("  ", "\t"),
        KERNEL.replace(", ptr", " /* } */ ,\n\n ptr").replace("%a", "%\"\u{e9} \\22\""),
        KERNEL.replace("%a =", "%\"a\" ="),
        format!("--- |\n{indented}\n...\n---\nname: k\n...\n"),
    ];
    for variant in variants {
        assert_eq!(nodes(&variant), nodes(KERNEL), "{variant}");
    }
}

#[test]
fn attributes_and_line_tables_are_found() {
    let module = Module::parse(KERNEL.as_bytes()).unwrap();
    let function = module.function(0).unwrap();
    assert_eq!(function.attribute("target-cpu"), Some("gfx942"));
    let place = function.origins().values().find_map(|origin| module.source_location(origin.debug_location?)).unwrap();
    assert_eq!((&*place.file, place.line, place.column), ("k\u{e9}.cl", 7, 3));
}

#[test]
fn the_data_layout_decides_offsets() {
    let body = in_function("%a = getelementptr { i32, i64 }, ptr addrspace(1) %p, i32 1, i32 1");
    assert!(nodes(&body).starts_with("ptradd t0, 16; ptradd t5, 8"));
    assert!(nodes(&format!("target datalayout = \"e-i64:32\"\n{body}")).starts_with("ptradd t0, 12; ptradd t5, 4"));
}

#[test]
fn an_aggregate_is_one_access_for_each_member() {
    let text = in_function("%v = load { i8, [2 x i32] }, ptr addrspace(1) %p, align 8");
    let function = read(text.as_bytes()).unwrap();
    let pieces =
        function.placed_nodes().filter_map(|id| function.access(id)).map(|it| (it.offset, it.bytes(), it.align));
    assert_eq!(pieces.collect::<Vec<_>>(), [(0, 1, 8), (4, 4, 4), (8, 4, 8)]);
}

#[test]
fn literals_have_their_bits() {
    let cases = [
        ("half -2.0", 0xc000),
        ("half 0x3E70000000000000", 1),
        ("bfloat 1.0", 0x3f80),
        ("float 0x7FF8000000000000", 0x7fc0_0000),
        ("double 1.0e+1", 10f64.to_bits()),
        ("i8 -1", 255),
        ("i64 u0xFFFFFFFFFFFFFFFE", u64::MAX - 1),
    ];
    for (literal, bits) in cases {
        let function = read(in_function(&format!("store {literal}, ptr addrspace(1) %p")).as_bytes()).unwrap();
        let store = function.placed_nodes().next().unwrap();
        assert_eq!(function[function.operand(store, 0)].constant(), Some(bits), "{literal}");
    }
    assert!(nodes(&in_function("store i128 -18446744073709551616, ptr addrspace(1) %p")).starts_with("concat 0, -1"));
}

#[test]
fn a_debug_use_is_no_use() {
    let body = "%v = add i32 %i, 1\n#dbg_value(i32 %v, !0, !DIExpression(), !0)
                call void @llvm.dbg.value(metadata i32 %v, metadata !0, metadata !DIExpression())";
    let function = read((in_function(body) + "!0 = !{}").as_bytes()).unwrap();
    assert_eq!(function.placed_nodes().map(|id| function.use_count(id)).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn a_constant_expression_of_a_phi_is_built_in_the_predecessor() {
    let text = "@g = addrspace(1) constant [4 x i32] zeroinitializer
        define i32 @f() { br label %b
        b: %p = phi ptr addrspace(1) [ getelementptr (i8, ptr addrspace(1) @g, i64 4), %0 ]
           %v = load i32, ptr addrspace(1) @g  ret i32 %v }";
    let function = read(text.as_bytes()).unwrap();
    assert_eq!(
        function.block_nodes(function.entry()).map(|id| function[id].op()).collect::<Vec<_>>(),
        [Op::PtrAdd, Op::Jump]
    );
    assert_eq!(function.placed_nodes().find_map(|id| function.access(id)).unwrap().hints, Hints::INVARIANT);
}

#[test]
fn retired_atomics_mean_what_llvm_upgrades_them_to() {
    let access = |call: &str| {
        let function = read(in_function(call).as_bytes()).unwrap();
        function.placed_nodes().find_map(|id| function.access(id)).map(|it| (it.rmw, it.ordering, it.hints)).unwrap()
    };
    assert_eq!(
        access("call i32 @llvm.amdgcn.atomic.dec.i32.p1(ptr addrspace(1) %p, i32 1, i32 2, i32 0, i1 true)"),
        (RmwOp::UDecWrap, Ordering::Monotonic, Hints::VOLATILE | Hints::NO_FINE_GRAINED)
    );
    assert_eq!(
        access("call i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1) %p, i32 1)"),
        (RmwOp::USubSat, Ordering::SeqCst, Hints::NO_FINE_GRAINED)
    );
}

#[test]
fn an_unknown_callee_may_do_anything() {
    let kind = |callee: &str| {
        let function = read(in_function(&format!("call i32 {callee}(i32 %i)")).as_bytes()).unwrap();
        function.placed_nodes().find_map(|id| function.callee(id)).map(|it| (it.effects, it.uniformity)).unwrap()
    };
    assert_eq!(kind("@llvm.ctpop.i32"), (Effects::None, Uniformity::AsOperands));
    assert_eq!(kind("@llvm.amdgcn.mbcnt.lo"), (Effects::None, Uniformity::Divergent));
    assert_eq!(kind("@llvm.amdgcn.unheard.of"), (Effects::Writes, Uniformity::Divergent));
    assert_eq!(kind("@f"), (Effects::Writes, Uniformity::Divergent));
}

#[test]
fn an_error_names_its_cause_and_its_place() {
    let split = "br i1 %c, label %a, label %b\na: %q = getelementptr i8, ptr addrspace(1) %p, i64 0\nbr label %b\nb:";
    let cases = [
        (in_function("%v = add i32 %j, 1"), "%j is not defined", "%j"),
        (in_function("%v = add i64 %i, 1"), "%i has the type i32, but is used as i64", "%i"),
        (in_function("%i = add i32 1, 1"), "%i is defined twice", "%i = add i32 1, 1"),
        (in_function("%v = lod i32, ptr %p"), "expected an instruction", "lod"),
        (in_function("%v = add\u{a0}i32 1, 1"), "U+00A0", "\u{a0}"),
        (in_function("store float 1, ptr addrspace(1) %p"), "not a constant of the type float", "1"),
        (in_function("%v = load i32, i32 addrspace(1)* %p"), "typed pointers", "i32 addrspace(1)*"),
        (in_function(&format!("{split} store i8 0, ptr addrspace(1) %q")), "does not dominate", "%q"),
        (in_function("%v = load [99999 x i8], ptr addrspace(1) %p"), "at most 16384 members", "%v = load"),
        (in_function(&format!("%v = alloca {}", "[1 x ".repeat(100_000))), "nests more than 128 deep", "["),
        ("%t = type { %t }".into(), "contains itself", ""),
        ("target triple = \"nvptx64-nvidia-cuda\"".into(), "not for an AMD GPU", "\"nvptx64"),
    ];
    for (text, message, place) in cases {
        let error = read(text.as_bytes()).expect_err(message);
        let blamed = &text[error.span.start as usize..error.span.end as usize];
        assert!(error.message.contains(message) && blamed.starts_with(place), "{error} at {blamed}");
    }
    assert!(read(b"BC\xC0\xDE").unwrap_err().message.contains("llvm-dis"));
    assert!(read(b"\xFF\xFEd\0e\0").unwrap_err().message.contains("UTF-16"));
}

#[test]
fn a_bad_function_does_not_hide_the_next() {
    for bad in ["define void @bad() { nonsense }", "define void @bad() { ret void"] {
        let text = format!("{bad}\n{}", in_function(""));
        let module = Module::parse(text.as_bytes()).unwrap();
        assert!(module.function(0).is_err() && module.function(1).is_ok());
    }
}

#[test]
fn no_prefix_of_a_module_panics() {
    for length in 0..KERNEL.len() {
        let result = Module::parse(&KERNEL.as_bytes()[..length])
            .map(|it| (0..it.function_count()).try_for_each(|index| it.function(index).map(drop)));
        assert!(result.and_then(|inner| inner).err().is_none_or(|error| error.span.end as usize <= length));
    }
}

#[test]
fn a_name_is_one_name_however_long_it_is_and_however_it_is_spelled() {
    let same = [
        ("a", "\"a\""),
        ("seven77", "\"seven77\""),
        ("eight888", "\"eight\\3888\""),
        ("7", "007"),
        ("99999999", "099999999"),
    ];
    for (defined, used) in same {
        let body = format!("%{defined} = add i32 %i, 1\nstore i32 %{used}, ptr addrspace(1) %p");
        assert_eq!(nodes(&in_function(&body)), "add t1, 1; store<global i32, align 4> t4, t0; return", "{defined}");
    }
    for (defined, used) in [("7", "\"7\""), ("a", "\"a\\00\""), ("seven77", "seven777"), ("7", "7a")] {
        let body = format!("%{defined} = add i32 %i, 1\nstore i32 %{used}, ptr addrspace(1) %p");
        assert!(read(in_function(&body).as_bytes()).unwrap_err().message.ends_with("is not defined"), "{defined}");
    }
}

#[test]
fn each_of_thousands_of_names_keeps_its_value() {
    let sums = (0..3000).map(|n| format!("%v{n} = add i32 %i, {n}\n"));
    let stores = (0..3000).map(|n| format!("store i32 %v{n}, ptr addrspace(1) %p\n"));
    let function = read(in_function(&sums.chain(stores).collect::<String>()).as_bytes()).unwrap();
    let stored = function.placed_nodes().filter(|&id| function[id].op() == Op::Store).map(|id| function.operand(id, 0));
    assert!(stored.map(|sum| function[function.operand(sum, 1)].constant().unwrap()).eq(0..3000));
}

#[test]
fn wide_accesses_count_as_the_pieces_that_they_become() {
    let loads = |count, align| {
        in_function(&format!("load volatile <16384 x i64>, ptr addrspace(1) %p, align {align}\n").repeat(count))
    };
    assert!(read(loads(9, 4).as_bytes()).is_ok());
    assert!(read(loads(9, 1).as_bytes()).unwrap_err().message.ends_with("more than 1048576 parts"));
}

#[test]
fn a_value_that_is_defined_further_down_is_not_taken_for_undef() {
    for cast in ["ptrtoint ptr addrspace(1) %q to i64", "ptrtoint ptr addrspace(1) %q to i32"] {
        let ty = cast.rsplit(' ').next().unwrap();
        let body = format!(
            "br label %b\nuse: %v = {cast}\nstore {ty} %v, ptr addrspace(1) %p\nret void
             b: %q = load ptr addrspace(1), ptr addrspace(1) %p\nbr label %use\nend:"
        );
        assert!(!nodes(&in_function(&body)).contains("undef"), "{cast}");
    }
}
