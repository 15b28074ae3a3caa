//! The ELF files: that they run, and that they hold what LLVM's assembler and linker make of our assembly.

use std::collections::BTreeSet;
use std::process::Command;

use object::{Object, ObjectSection};
use toy_backend::simulator::{Launch, Program};
use toy_backend::{Output, Processor, Registers};

use crate::{
    ALL_REGISTERS, FEW_REGISTERS, GENERATIONS, cases, compile, compile_to, load, long_kernel, run, source_path, tool,
};

const TRAP: &str = include_str!("../../../../testdata/toyc/trap.ll");

#[test]
fn every_kernel_gives_its_result_from_the_code_object_with_and_without_spills() {
    let mut failures = Vec::new();
    for cases in cases::all().chunk_by(|a, b| a.file == b.file) {
        let source = std::fs::read_to_string(source_path(cases[0].file)).unwrap();
        for (processor, registers) in
            Processor::ALL.into_iter().flat_map(|it| [(it, ALL_REGISTERS), (it, FEW_REGISTERS)])
        {
            let program = load(&source, processor, registers);
            for case in cases {
                let failure = run(program.listing(), &program, case, false).err();
                failures.extend(failure.map(|it| format!("{} on {processor:?}, {registers:?}: {it}", case.kernel)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_byref_argument_has_its_type_s_alignment() {
    let program = load(include_str!("../../../../testdata/toyc/byref_alignment.ll"), Processor::Gfx942, ALL_REGISTERS);
    assert_eq!(Vec::from_iter(program.parameters("k").unwrap().iter().map(|it| it.offset)), [0, 8, 16, 24, 32]);
}

#[test]
fn a_trap_also_halts_the_wave_where_s_trap_may_do_nothing() {
    for (processor, halts) in [(Processor::Gfx1100, true), (Processor::Gfx1151, false), (Processor::Gfx942, false)] {
        let assembly = compile(TRAP, processor, true, None);
        assert_eq!(assembly.contains("MSG_INTERRUPT") && assembly.contains("s_sethalt 5"), halts);
        assert_eq!(assembly.contains(".workgroup_processor_mode: 1"), processor != Processor::Gfx942);
        let run =
            |count| load(TRAP, processor, ALL_REGISTERS).run("k", &mut format!("u32[1] i32:{count}").parse().unwrap());
        assert!(run(1).is_ok() && run(0).unwrap_err().message.contains("trapped"));
    }
}

#[test]
fn a_damaged_code_object_gets_an_error_or_runs() {
    let source = std::fs::read_to_string(source_path("saxpy")).unwrap();
    let launch = Launch { step_limit: 2000, ..cases::all().swap_remove(0).launch };
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for processor in GENERATIONS {
        let whole = compile_to(Output::CodeObject, &source, processor, Registers::default());
        assert!(Program::load(&whole[..whole.len() / 2]).is_err());
        for _ in 0..300 {
            let mut bytes = whole.clone();
            for _ in 0..4 {
                bytes[random.usize(..whole.len())] ^= 1 << random.u8(..8);
            }
            refused += usize::from(
                Program::load(&bytes).and_then(|program| program.run("saxpy", &mut launch.clone())).is_err(),
            );
        }
    }
    assert!((50..850).contains(&refused), "{refused}");
}

pub fn assemble(assembly: &[u8], processor: Processor) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.s"), assembly).unwrap();
    let cpu = format!("-mcpu={}", processor.name());
    let assembler = ["-triple=amdgcn-amd-amdhsa", &cpu, "--fatal-warnings", "-filetype=obj", "k.s", "-o", "k.o"];
    tool(Command::new("llvm-mc-22").current_dir(&folder).args(assembler));
    std::fs::read(folder.path().join("k.o")).unwrap()
}

pub fn link(object: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.o"), object).unwrap();
    tool(Command::new("ld.lld-22").current_dir(&folder).args(["-shared", "--no-undefined", "k.o", "-o", "k.hsaco"]));
    std::fs::read(folder.path().join("k.hsaco")).unwrap()
}

fn contents(file: &[u8]) -> [Vec<u8>; 4] {
    let file = object::File::parse(file).unwrap();
    [".text", ".rodata", ".data", ".note"]
        .map(|name| file.section_by_name(name).map_or(vec![], |it| it.data().unwrap().to_vec()))
}

/// What `llvm-readelf` shows of the header, segments, dynamic section and symbols, without addresses and indices.
fn outline(file: &[u8]) -> BTreeSet<String> {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, file).unwrap();
    let output = Command::new("llvm-readelf-22")
        .args(["-hlds", "--dyn-syms", "--hash-symbols"])
        .arg(path.path())
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut table = String::new();
    let line = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        Some(match words[..] {
            ["Symbol", "table", ..] => {
                table = words[2..4].join(" ");
                line.split(" contains").next()?.to_owned()
            }
            ["Flags:" | "OS/ABI:" | "ABI" | "Type:" | "Machine:", ..] => words.join(" "),
            [kind @ ("PHDR" | "LOAD" | "DYNAMIC" | "NOTE" | "GNU_RELRO" | "GNU_STACK"), ..] => {
                format!("{kind} {:?}", &words[6..])
            }
            [_, tag, ..] if tag.starts_with('(') => tag.to_owned(),
            [.., size, kind @ ("FUNC" | "OBJECT" | "NOTYPE"), binding, visibility, _, name] => {
                format!("{table} {name} {size} {kind} {binding} {visibility}")
            }
            _ => return None,
        })
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(line).collect()
}

/// Our object and llvm-mc's, whose sections must be the same.
fn objects(source: &str, processor: Processor, registers: Registers) -> [Vec<u8>; 2] {
    let [assembly, ours] =
        [Output::Assembly, Output::Object].map(|output| compile_to(output, source, processor, registers));
    let theirs = assemble(&assembly, processor);
    for (section, (ours, theirs)) in contents(&ours).iter().zip(contents(&theirs)).enumerate() {
        let at = ours.iter().zip(&theirs).position(|(a, b)| a != b);
        assert!(*ours == theirs, "{processor:?}: section {section} differs at {at:x?}");
    }
    [ours, theirs]
}

pub fn assert_same_object(source: &str, processor: Processor) {
    objects(source, processor, Registers::default());
}

fn assert_same_as_llvm_s(source: &str, processor: Processor, registers: Registers) {
    // Linking our own object checks its relocations.
    let [relinked, theirs] = objects(source, processor, registers).map(|object| link(&object));
    assert!(contents(&relinked) == contents(&theirs), "{processor:?}");
    let ours = compile_to(Output::CodeObject, source, processor, registers);
    assert_eq!(outline(&ours), outline(&theirs), "{processor:?}");
    assert!(contents(&ours)[2..] == contents(&theirs)[2..], "{processor:?}");
}

#[test]
#[ignore = "needs llvm-mc-22, llvm-readelf-22 and ld.lld-22: run cargo xtask oracle"]
fn our_files_hold_what_llvm_makes_of_our_assembly() {
    let files = cases::all().into_iter().map(|case| case.file).collect::<BTreeSet<_>>();
    for source in
        files.into_iter().map(|file| std::fs::read_to_string(source_path(file)).unwrap()).chain([long_kernel()])
    {
        for processor in GENERATIONS {
            assert_same_as_llvm_s(&source, processor, Registers::default());
            assert_same_as_llvm_s(&source, processor, FEW_REGISTERS);
        }
    }
    for processor in Processor::ALL {
        assert_same_as_llvm_s(TRAP, processor, Registers::default());
    }
}

/// `KERNELS=DIR` names a folder of `.ll` files that name their processor.
#[test]
#[ignore = "needs llvm-mc-22, llvm-readelf-22 and ld.lld-22: run cargo xtask oracle"]
fn other_kernels_that_compile_are_the_same_as_llvm_s_too() {
    let folder = std::env::var("KERNELS")
        .unwrap_or_else(|_| concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/toyc").to_owned());
    let (mut compiled, mut refused) = (0, 0);
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "ll"))
    {
        let source = std::fs::read_to_string(&path).unwrap();
        let options =
            toy_backend::Options { processor: Some(Processor::Gfx1200), kernel: None, optimise_addresses: true };
        match toy_backend::compile_to(Output::Object, source.as_bytes(), &options, FEW_REGISTERS) {
            Ok((_, processor)) => {
                assert_same_as_llvm_s(&source, processor, ALL_REGISTERS);
                compiled += 1;
            }
            Err(error) => {
                assert!(
                    error.message.contains("does not support") || error.message.contains("no kernel"),
                    "{}: {error}",
                    path.display()
                );
                println!("{}: {error}", path.display());
                refused += 1;
            }
        }
    }
    println!("{compiled} files are the same, and {refused} are refused");
    assert!(compiled > 0);
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn each_processor_has_the_errata_that_llc_works_around() {
    let source = format!(
        "{TRAP}\ndefine amdgpu_kernel void @root(ptr addrspace(1) %p) {{
           %x = load volatile float, ptr addrspace(1) %p
           %y = call float @llvm.amdgcn.rcp.f32(float %x)
           %z = fadd float %y, %x
           store float %z, ptr addrspace(1) %p
           ret void }}"
    );
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, &source).unwrap();
    for processor in Processor::ALL {
        let theirs =
            tool(Command::new("llc-22").args(["-o", "-", &format!("-mcpu={}", processor.name())]).arg(path.path()));
        let ours = compile(&source, processor, true, None);
        for sign in ["s_sethalt", "user_sgpr_count 13", "depctr_va_vdst(0)", "s_nop", ".workgroup_processor_mode"] {
            assert_eq!(ours.contains(sign), theirs.contains(sign), "{processor:?}: {sign}");
        }
    }
}
