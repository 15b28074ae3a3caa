//! `toyc` as a user runs it.

use std::process::Command;

/// The exit status, the standard output and the standard error.
fn toyc(arguments: &str) -> (i32, String, String) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/kernels");
    let output =
        Command::new(env!("CARGO_BIN_EXE_toyc")).current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[test]
fn run_prints_the_buffers() {
    let (status, out, _) = toyc("run --mcpu=gfx1100 saxpy.ll i32:4 f32:2 f32[4]:iota f32[]:10,20,30,40.5");
    assert_eq!((status, out.as_str()), (0, "x = [0.0, 1.0, 2.0, 3.0]\ny = [10.0, 22.0, 34.0, 46.5]\n"));
}

#[test]
fn the_output_s_name_chooses_its_kind() {
    let folder = tempfile::tempdir().unwrap();
    let run = |name: &str| {
        let path = folder.path().join(name);
        assert_eq!(
            toyc(&format!("--mcpu=gfx1201 --max-vgprs=16 --check-allocation saxpy.ll -o {}", path.display())).0,
            0
        );
        let (_, out, err) = toyc(&format!("run {} i32:1 f32:2 f32[]:3 f32[]:4", path.display()));
        (std::fs::read(path).unwrap().starts_with(b"\x7fELF"), out + &err)
    };
    let result = "x = [3.0]\ny = [10.0]\n".to_owned();
    assert_eq!(run("k.hsaco"), (true, result.clone()));
    assert_eq!(run("k.s"), (false, result));
    assert!(matches!(run("k.o"), (true, error) if error.contains("needs a linked")));
}

#[test]
fn count_grows_with_the_number_of_waves() {
    let counts = |groups: u32| {
        let out =
            toyc(&format!("run --count --groups={groups} --mcpu=gfx942 saxpy.ll i32:128 f32:2 f32[128] f32[128]")).1;
        let line = out.lines().last().unwrap().strip_prefix("executed: ").unwrap().to_owned();
        Vec::from_iter(line.split(' ').filter_map(|word| word.parse::<u64>().ok()))
    };
    assert_eq!(counts(1)[2], 3, "two loads and a store");
    assert_eq!(counts(2), Vec::from_iter(counts(1).iter().map(|count| 2 * count)));
}

#[test]
fn assembly_runs_with_any_line_breaks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, assembly) = (folder.path().join("SAXPY.S"), toyc("--mcpu=gfx942 saxpy.ll").1);
    for line_break in ["\n", "\r\n", "\r"] {
        std::fs::write(&path, assembly.replace('\n', line_break)).unwrap();
        let (_, out, err) = toyc(&format!("run {} i32:1 f32:2 f32[]:3 f32[]:4", path.display()));
        assert_eq!(out, "x = [3.0]\ny = [10.0]\n", "{err}");
    }
}

/// llc fuses these two into `v_fma_mixlo_f16` with an addend of +0, and so loses the sign.
#[test]
fn a_product_of_minus_zero_keeps_its_sign_as_a_half() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.ll");
    let body = "%m = fmul float %a, %b\n%h = fptrunc float %m to half\nstore half %h, ptr addrspace(1) %p\nret void";
    std::fs::write(
        &path,
        format!("define amdgpu_kernel void @k(ptr addrspace(1) %p, float %a, float %b) {{\n{body}\n}}"),
    )
    .unwrap();
    assert_eq!(toyc(&format!("run --mcpu=gfx942 {} f16[]:1 f32:0 f32:-2", path.display())).1, "p = [-0.0]\n");
}

#[test]
fn function_takes_one_kernel() {
    let (status, out, _) = toyc("-mcpu=gfx942 -O1 --function=@collatz control.ll");
    assert_eq!((status, out.matches(".amdhsa_kernel ").count()), (0, 1));
    assert!(out.contains(".amdhsa_kernel collatz"));
}

#[test]
fn mistakes_get_a_message_and_a_status() {
    let cases = [
        ("saxpy.ll", 1, "--mcpu"),
        ("--mcpu=gfx900 saxpy.ll", 2, "not for `gfx900`"),
        ("--mcpu=gfx942 missing.ll", 1, "cannot read missing.ll"),
        ("--mcpu=gfx942 saxpy.cl", 1, "saxpy.cl:1:1"),
        ("--mcpu=gfx942 --function=saxpi saxpy.ll", 1, "no kernel named `saxpi`"),
        ("run --mcpu=gfx942 control.ll", 1, "choose a kernel with --function: collatz"),
        ("run --mcpu=gfx942 saxpy.ll i32:4", 1, "takes 4 arguments, not 1"),
        ("run --mcpu=gfx942 saxpy.ll i8:300", 2, "not a value of i8"),
        ("run --mcpu=gfx942 saxpy.ll i64:4 f32:2 f32[4] f32[4]", 1, "argument 1 of saxpy must be a value of 4 bytes"),
        ("run --mcpu=gfx942 saxpy.ll i32:5 f32:2 f32[4] f32[4]", 1, "lane 4: out of bounds"),
    ];
    for (arguments, expected, message) in cases {
        let (status, out, err) = toyc(arguments);
        assert!(status == expected && out.is_empty() && err.contains(message), "{arguments}: {status}: {err}");
    }
}

#[test]
fn output_is_replaced_only_by_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.s");
    let compile = |file: &str| {
        let status = toyc(&format!("--mcpu=gfx942 {file} -o {}", path.display())).0;
        (status, std::fs::read_to_string(&path).unwrap())
    };
    assert!(compile("control.ll").1.contains("collatz:"));
    let (_, saxpy) = compile("saxpy.ll");
    assert!(saxpy.contains("saxpy:") && !saxpy.contains("collatz:"));
    assert_eq!(compile("saxpy.cl"), (1, saxpy));
}
