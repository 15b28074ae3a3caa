//! What the compiler refuses, and what makes the simulator fault.

use toy_backend::simulator::{Argument, Launch, Program};
use toy_backend::{Options, Processor};

use crate::compile;

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %c) {{\n{body}\nret void\n}}\ndeclare void @helper()\n"
    )
}

/// The message, and the text that it points at.
fn refusal(source: &str) -> (String, &str) {
    let options = Options { processor: Some(Processor::Gfx942), kernel: None, optimise_addresses: true };
    let error = toy_backend::compile(source.as_bytes(), &options).expect_err(source);
    (error.message, &source[error.span.unwrap()])
}

#[test]
fn an_error_names_the_construct_and_points_at_it() {
    let operate = |ty, operation| {
        format!("%x = load {ty}, ptr addrspace(1) %p\n%y = {operation} {ty} %x, %x\nstore {ty} %y, ptr addrspace(1) %p")
    };
    let cases = [
        ("call void @helper()".to_owned(), "a call of `helper`", "call void @helper"),
        (operate("float", "frem"), "frem", "%y = frem"),
        (operate("i128", "mul"), "mul on more than 64 bits", "%y = mul"),
        (
            "br i1 %c, label %a, label %b\na: br label %b\nb: br i1 %c, label %a, label %e\ne:".to_owned(),
            "irreducible",
            "define",
        ),
        (
            "%a = alloca [200000 x i8], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a".to_owned(),
            "private objects",
            "define",
        ),
    ];
    for (body, message, place) in cases {
        let source = kernel(&body);
        let found = refusal(&source);
        assert!(found.0.contains(message) && found.1.starts_with(place), "{found:?}");
    }
}

#[test]
fn hidden_arguments_that_toyc_does_not_lay_out_are_refused() {
    let printf = include_str!("../../../../testdata/toyc/printf.ll");
    assert!(refusal(printf).0.contains("`printf`"));
    let plain = printf.split("!llvm.printf").next().unwrap();
    assert!(compile(plain, Processor::Gfx942, true, None).contains("hidden_block_count_x"));
    let version_4 =
        format!("{plain}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 400}}");
    assert!(refusal(&version_4).0.contains("code object versions before 5"));
}

#[test]
fn the_simulator_faults_on_wrong_code() {
    let empty =
        compile("define amdgpu_kernel void @k(ptr addrspace(1) %p) { ret void }", Processor::Gfx942, true, None);
    let empty = empty.replace("next_free_vgpr 1", "next_free_vgpr 4");
    let load_pointer = "s_load_dwordx2 s[0:1], s[2:3], 0\ns_waitcnt lgkmcnt(0)";
    let cases = [
        ("v_mov_b32 v1, v2".to_owned(), "v2 is read before it is written in lane 0"),
        ("v_mov_b32 v4, 0".to_owned(), "v4 is beyond the registers"),
        ("s_load_dword s0, s[2:3], 0\ns_mov_b32 s1, s0".to_owned(), "s0 is used before the wait"),
        (
            format!("{load_pointer}\nglobal_store_byte v0, v0, s[0:1] offset:1"),
            "lane 7: out of bounds: 1 bytes at offset 8 of a buffer",
        ),
        (format!("{load_pointer}\nglobal_store_byte v0, v0, s[0:1] offset:4096"), "offset 4096 is outside"),
        ("ds_write_b8 v0, v0".to_owned(), "of LDS of 0 bytes"),
        ("scratch_load_dword v1, off, off".to_owned(), "of private memory of 0 bytes"),
        ("v_cmp_eq_u32 vcc, v0, v0\ns_nop 0\nv_cndmask_b32 v1, 0, 1, vcc".to_owned(), "hazard: 2 wait states"),
        (".Lspin:\ns_branch .Lspin".to_owned(), "still running"),
        ("v_unheard_of v0".to_owned(), "does not know v_unheard_of"),
    ];
    for (code, message) in cases {
        let program = Program::parse(&empty.replace("s_endpgm", &format!("{code}\ns_endpgm"))).unwrap();
        let mut launch =
            Launch { step_limit: 100, ..Launch::new([1; 3], [8, 1, 1], vec![Argument::Buffer(vec![0; 8])]) };
        let fault = program.run("k", &mut launch).expect_err(&code);
        assert!(fault.message.contains(message) && fault.line.is_some(), "{fault:?}");
    }
}
