//! What clang and the other releases of LLVM write.

use flatsel_dag::{Effects, Function, Op, Uniformity};
use flatsel_llvm::{Error, Module, PROMISE_ATTRIBUTE, SIGNED_PROMISE_ATTRIBUTE};

fn read(text: &str) -> Result<Function, Error> {
    Module::parse(text.as_bytes())?.function(0)
}

fn stored(literal: &str) -> Option<u64> {
    let function = read(&format!("define void @f(ptr %p) {{ store {literal}, ptr %p ret void }}")).ok()?;
    function[function.operand(function.placed_nodes().next()?, 0)].constant()
}

#[test]
fn the_samples_are_read() {
    let samples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/reader")).unwrap();
    let texts: Vec<_> = samples.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    assert!(texts.len() >= 4);
    for text in texts {
        read(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
}

#[test]
fn the_floating_point_literals_of_llvm_23_have_their_bits() {
    let cases = [
        ("float f0x3F317218", 0x3f31_7218),
        ("float +inf", 0x7f80_0000),
        ("half -inf", 0xfc00),
        ("float +qnan", 0x7fc0_0000),
        ("float -nan(0x5)", 0xffc0_0005),
        ("double +snan(0x1)", 0x7ff0_0000_0000_0001),
        ("float 1.000000e-01", 0.1f32.to_bits().into()),
        ("half 0.1", 0x2e66),
        ("half 6.0e-8", 1),
        ("bfloat -0.1", 0xbdcd),
        ("float 0x1.8p+3", 12f32.to_bits().into()),
    ];
    for (literal, bits) in cases {
        assert_eq!(stored(literal), Some(bits), "{literal}");
    }
    for literal in ["half 1.0e+9", "float f0x3F31", "float 0x3FB999999999999A", "float +nan"] {
        assert_eq!(stored(literal), None, "{literal}");
    }
}

#[test]
fn an_unknown_attribute_is_passed_over_wherever_it_stands() {
    let text = "define fresh(1) double @f(ptr novel inreg %p) flatten prefalign(16) #0 {
          %v = call fresh double @g(ptr novel(a: b) %p, ptr novel null, i1 true)
          %w = atomicrmw fmaximumnum ptr %p, double %v monotonic
          ret double %w
        }
        declare fresh double @g(ptr novel, ptr, i1) flatten
        attributes #0 = { flatten novel=4 denormal_fpenv(float: preservesign) \"target-cpu\"=\"gfx942\" }";
    let function = read(text).unwrap();
    assert!(function.parameters()[0].0.in_register && function.attribute("target-cpu") == Some("gfx942"));
    assert!(read(&text.replace("call fresh double", "call duoble")).unwrap_err().message.contains("expected a type"));
}

#[test]
fn a_type_without_a_size_may_be_mentioned_but_not_used() {
    let head = "%o = type opaque\ndeclare { <vscale x 2 x i32> } @s(<vscale x 4 x i1>)\n@g = external global %o\n";
    let with = |body: &str| read(&format!("{head}define void @f(ptr %p) {{ {body} ret void }}"));
    assert!(with("").is_ok());
    assert!(with("%v = load %o, ptr %p").unwrap_err().message.contains("opaque structure"));
    assert!(with("%v = load <vscale x 2 x i32>, ptr %p").unwrap_err().message.contains("scalable"));
}

#[test]
fn objects_that_are_passed_in_memory_have_their_alignment() {
    let function = read(
        "define void @f(ptr addrspace(5) byval([4 x i64]) %a, ptr addrspace(4) byref({ i8, double }) %b) { ret void }",
    )
    .unwrap();
    assert_eq!(function.stack_objects().iter().map(|it| (it.size, it.align)).collect::<Vec<_>>(), [(32, 8)]);
    assert_eq!(function.parameters().iter().map(|(it, _)| it.align).collect::<Vec<_>>(), [8]);
}

#[test]
fn assembly_is_pure_only_by_its_attributes_and_a_lane_mask_is_divergent() {
    let kind = |call: &str| {
        let function =
            read(&format!("define void @f() {{ call {call} ret void }} attributes #0 = {{ memory(none) }}")).unwrap();
        let call = function.placed_nodes().find(|&id| function[id].op() == Op::Call).unwrap();
        function.callee(call).map(|it| (it.effects, it.uniformity)).unwrap()
    };
    assert_eq!(kind("i32 asm \"\", \"=s\"()"), (Effects::Writes, Uniformity::Uniform));
    assert_eq!(kind("i32 asm \"\", \"=s\"() #0"), (Effects::None, Uniformity::Uniform));
    assert_eq!(kind("i32 asm \"\", \"=v\"() memory(argmem: read)"), (Effects::Reads, Uniformity::Divergent));
    assert_eq!(kind("i1 asm \"\", \"=s\"() #0").1, Uniformity::Divergent);
    assert_eq!(kind("i64 @llvm.read_register.i64(metadata !{!\"vcc\"})").1, Uniformity::Uniform);
    assert_eq!(kind("i1 @llvm.read_register.i1(metadata !{!\"vcc\"})").1, Uniformity::Divergent);
}

/// One of each family among LLVM's `SourceOfDivergence` records, and those that read other lanes.
#[test]
fn llvms_sources_of_divergence_are_divergent() {
    let names = "interp.mov interp.p1.f16 lds.direct.load lds.param.load mbcnt.lo ps.live live.mask ds.swizzle \
        ds.ordered.add ds.add.gs.reg.rtn ds.atomic.barrier.arrive.rtn.b64 permlane16 permlanex16.var permlane64 \
        permlane.bcast permlane.idx.gen permlane16.swap permlane32.swap mov.dpp mov.dpp8 update.dpp writelane \
        init.whole.wave set.inactive set.inactive.chain.arg mfma.f32.4x4x1f32 smfmac.f32.16x16x32.f16 \
        wmma.f32.16x16x16.f16 swmmac.f32.16x16x32.f16 global.load.tr.b64 global.load.tr4.b64 global.load.tr6.b96 \
        ds.load.tr8.b64 ds.read.tr16.b64 inverse.ballot dead call.whole.wave image.atomic.add.1d \
        raw.ptr.buffer.atomic.add struct.buffer.atomic.cmpswap global.atomic.fmin.num flat.atomic.fmax.num \
        global.atomic.ordered.add.b64 ds.bpermute ds.permute wave.shuffle flat.load.monitor.b32";
    for name in names.split(' ') {
        let function =
            read(&format!("define i32 @f() {{ %v = call i32 @llvm.amdgcn.{name}(i32 0) ret i32 %v }}")).unwrap();
        assert!(function[function.placed_nodes().next().unwrap()].is_divergent(), "{name}");
    }
}

fn annotated(text: &str, arguments: &str) -> String {
    let arguments_field = if arguments.is_empty() { "null" } else { "@args" };
    let arguments = if arguments.is_empty() { "i32 0" } else { arguments };
    format!(
        "@text = private addrspace(4) constant [{} x i8] c\"{text}\\00\"
         @args = private addrspace(4) constant {arguments}
         @llvm.global.annotations = appending global [1 x {{ ptr, ptr, ptr, i32, ptr addrspace(4) }}] [
           {{ ptr, ptr, ptr, i32, ptr addrspace(4) }} {{ ptr @k, ptr addrspacecast (ptr addrspace(4) @text to ptr),
             ptr null, i32 3, ptr addrspace(4) {arguments_field} }}], section \"llvm.metadata\"
         define amdgpu_kernel void @k(ptr %a, {{ i32, ptr }} %pair, i32 %n, ptr %b) {{ ret void }}",
        text.len() + 1
    )
}

#[test]
fn an_annotation_promises_for_a_kernel_or_for_some_of_its_parameters() {
    let promised = |text: &str, arguments: &str| {
        let text = annotated(text, arguments);
        let module = Module::parse(text.as_bytes()).unwrap();
        let function = module.function(0).unwrap();
        let marks =
            function.parameters().iter().map(|(it, _)| match (it.offsets_fit_32_bits, it.signed_offsets_fit_32_bits) {
                (true, _) => 'u',
                (_, true) => 's',
                _ => '-',
            });
        (marks.collect::<String>(), function.attribute(PROMISE_ATTRIBUTE).is_some(), module.warnings().len())
    };
    assert_eq!(promised(PROMISE_ATTRIBUTE, ""), ("u-u-u".into(), true, 0));
    assert_eq!(promised(PROMISE_ATTRIBUTE, "{ i32 } zeroinitializer"), ("u----".into(), false, 0));
    assert_eq!(promised(SIGNED_PROMISE_ATTRIBUTE, "{ i32, i64 } { i32 1, i64 3 }"), ("--s-s".into(), false, 0));
    assert_eq!(promised(PROMISE_ATTRIBUTE, "{ i32, i32 } { i32 2, i32 9 }"), ("-----".into(), false, 2));
    assert_eq!(promised(PROMISE_ATTRIBUTE, "{ ptr } { ptr @k }"), ("-----".into(), false, 1));
    assert_eq!(promised("something-else", ""), ("-----".into(), false, 0));
}

#[test]
fn an_annotation_on_a_parameter_itself_gets_a_warning() {
    let text = "@text = private constant [22 x i8] c\"flatsel-32bit-offsets\\00\"
        declare void @llvm.var.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)
        define amdgpu_kernel void @k(ptr %a) {
          call void @llvm.var.annotation.p0.p0(ptr %a, ptr @text, ptr null, i32 1, ptr null)
          ret void
        }";
    let module = Module::parse(text.as_bytes()).unwrap();
    assert!(matches!(module.warnings(), [warning] if warning.message.contains("no effect on a parameter")));
}
