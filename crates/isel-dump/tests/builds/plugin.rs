//! Programs built by each route have the scalar bases that `compile` gives, and still compute the right results.

use std::collections::BTreeMap;

use flatsel_sim::simulator::{Argument, Launch, Program};

use crate::{Project, ROOT, manual, scalar_bases};

const PROCESSORS: [&str; 2] = ["gfx942", "gfx1100"];

/// Each kernel, a launch of it, and what it must leave in its first argument.
const KERNELS: [(&str, &str, &[i32]); 2] = [
    ("tiles", "--group-size=4 i32[5] i32[10]:iota i32:3", &[1, 5, 0, 13, 17]),
    ("rows", "--groups=2 --group-size=2 i32[4] i32[6]:iota u64:2 i32:3", &[6, 9, 6, 9]),
];

/// Runs the kernels of every code object in a file, and counts the scalar bases and the accesses for each processor.
fn examine(project: &Project, file: &str) -> BTreeMap<&'static str, (usize, usize)> {
    let bytes = std::fs::read(project.path(file)).unwrap();
    let mut counts = BTreeMap::new();
    for start in memchr::memmem::find_iter(&bytes, b"\x7fELF\x02\x01\x01\x40") {
        // The section headers come last.
        let field =
            |at: usize, size: usize| bytes[start + at..][..size].iter().rfold(0, |sum, &it| sum << 8 | usize::from(it));
        let object = &bytes[start..][..field(0x28, 8) + field(0x3a, 2) * field(0x3c, 2)];
        let processor = *PROCESSORS.iter().find(|it| memchr::memmem::find(object, it.as_bytes()).is_some()).unwrap();
        std::fs::write(project.path("object"), object).unwrap();
        let (scalar, all) = scalar_bases(&project.sh("llvm-objdump-22 -d object").out);
        let sums: &mut (usize, usize) = counts.entry(processor).or_default();
        *sums = (sums.0 + scalar, sums.1 + all);

        let program = Program::load(object).unwrap_or_else(|fault| panic!("{fault}"));
        let kernels: Vec<_> = KERNELS.iter().filter(|it| program.kernel_names().any(|name| name == it.0)).collect();
        assert!(!kernels.is_empty());
        for (name, launch, expected) in kernels {
            let mut launch = Launch { allow_unwritten: true, ..launch.parse().unwrap() };
            program.run(name, &mut launch).unwrap_or_else(|fault| panic!("{name} on {processor}: {fault}"));
            assert_eq!(
                launch.arguments[0],
                Argument::Buffer(expected.iter().flat_map(|it| it.to_le_bytes()).collect())
            );
        }
    }
    counts
}

/// The counts that `compile` gives for the two files.
fn by_compile(project: &Project, level: &str) -> BTreeMap<&'static str, (usize, usize)> {
    let counts = |processor| {
        let script = format!(
            "for file in main rows; do clang++ -O3 --offload-arch={processor} --offload-device-only -S -emit-llvm \
             $file.hip -o - | isel-dump compile {level} - -- -O3; done"
        );
        (processor, scalar_bases(&project.sh(&script).out))
    };
    PROCESSORS.into_iter().map(counts).collect()
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn each_route_of_hip_gives_the_scalar_bases_that_compile_does() {
    let project = Project::new();
    let expected = by_compile(&project, "-O2");
    assert!(expected.values().zip(by_compile(&project, "-O1").values()).all(|(ours, plain)| ours.0 > plain.0));
    for commands in manual("HIP") {
        for more in ["", "-g -Werror --no-offload-new-driver", "-g -Werror --offload-new-driver"] {
            let commands = commands.replace("clang++ -O3", &format!("clang++ -O3 {more}"));
            project.sh(&format!("rm -f app\n{commands}./app"));
            assert_eq!(examine(&project, "app"), expected, "{commands}");
        }
    }
}

#[test]
#[ignore = "needs CMake, clang 22 and LLVM's headers: run cargo xtask oracle"]
fn cmake_gives_them_too() {
    let project = Project::new();
    let head = "cmake_minimum_required(VERSION 3.21)
        project(app CXX)
        add_executable(app main.hip rows.hip)
        set_source_files_properties(main.hip rows.hip PROPERTIES LANGUAGE CXX)
        target_compile_options(app PRIVATE -O3 -xhip --offload-arch=gfx942 --offload-arch=gfx1100)\n";
    project.write("CMakeLists.txt", &(head.to_owned() + &manual("CMake")[0]));
    project.sh("cmake -B build -DCMAKE_CXX_COMPILER=clang++ && cmake --build build && build/app");
    assert_eq!(examine(&project, "build/app"), by_compile(&project, "-O2"));
}

#[test]
#[ignore = "needs clang 19 and 22 and LLVM's headers: run cargo xtask oracle"]
fn opencl_gets_scalar_bases_from_both_releases_of_clang() {
    for version in [19, 22] {
        let project = Project::with_clang(version);
        let command = &manual("OpenCL")[0];
        for more in ["-O3", "-O3 -g", "-O1"] {
            let run = project.sh(&command.replace("-O3", more));
            let (scalar, all) = examine(&project, "tiles.hsaco")["gfx942"];
            assert!(scalar == 2 && !run.err.contains("warning"), "{version} {more}: {scalar} of {all}\n{}", run.err);
        }
        project.sh(&command.replace("$(isel-dump clang-flags --clang=clang)", ""));
        assert_eq!(examine(&project, "tiles.hsaco")["gfx942"].0, 0);
    }
}

#[test]
#[ignore = "needs Triton 3.6 in target/triton: run cargo xtask oracle"]
fn triton_gets_scalar_bases_from_its_hook() {
    let project = Project::new();
    project.write("hooked.py", &(manual("Triton").remove(0) + "import rows\n"));
    let assembly = |script: &str| {
        let environment = format!("PYTHONPATH={ROOT}/target/triton TRITON_CACHE_DIR=$PWD/cache-{script}");
        scalar_bases(&project.sh(&format!("{environment} python3 {script}")).out)
    };
    assert_eq!((assembly("rows.py"), assembly("hooked.py")), ((0, 2), (2, 2)));
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn what_is_not_rewritten_comes_out_byte_for_byte_the_same() {
    let project = Project::new();
    project.write("none.cl", "int f(global int *p); kernel void k(global int *p) { *p = f(p) + 1; }");
    let device = "--target=amdgcn-amd-amdhsa -mcpu=gfx942";
    for job in [format!("{device} -O3 -g none.cl"), format!("{device} -O0 tiles.cl"), "-O3 runtime.c".to_owned()] {
        let run = project.sh(&format!(
            "flags=$(isel-dump clang-flags 2>/dev/null); clang -c {job} -o a.o; clang -c {job} $flags -o b.o; cmp a.o b.o"
        ));
        assert_eq!(run.err, "");
    }
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn types_and_debug_information_are_shared_with_the_rest_of_the_module() {
    let project = Project::new();
    let clang = "clang++ -O3 -g --offload-arch=gfx942 --offload-device-only";
    project.sh(&format!(
        "{clang} -S -emit-llvm main.hip -o plain.ll
         {clang} $(isel-dump clang-flags) -S -emit-llvm main.hip -o ours.ll
         opt-22 -passes=verify -disable-output ours.ll 2>&1 | cmp - /dev/null
         {clang} $(isel-dump clang-flags) --no-gpu-bundle-output -c main.hip -o main.o
         llvm-dwarfdump-22 --verify main.o"
    ));
    let (plain, ours) = (project.read("plain.ll"), project.read("ours.ll"));
    assert_ne!(plain, ours);
    for word in ["!DISubprogram(", "!DICompileUnit(", "\ndefine "] {
        assert_eq!(plain.matches(word).count(), ours.matches(word).count(), "{word}");
    }
    assert!(!ours.contains("struct.Pair.0") && !ours.contains("flatsel.body"));
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn a_build_survives_what_flatsel_cannot_do() {
    let project = Project::new();
    project.sh("clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -S -emit-llvm tiles.cl");
    let unreadable = "define void @wide(ptr %p) #0 { %v = load volatile i16392, ptr %p  ret void }";
    project.write("tiles.ll", &(project.read("tiles.ll") + unreadable));
    let compile = |flags: &str| {
        project.sh(&format!("clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -Werror {flags} -S tiles.ll -o -"))
    };
    let flags = project.sh("isel-dump clang-flags").out;
    let run = compile(flags.trim());
    assert!(run.err.lines().count() == 1 && run.err.contains("warning: the addresses of `wide` stay"), "{}", run.err);
    assert!(scalar_bases(&run.out).0 >= 2);

    // A plugin outlives the isel-dump that made it, or meets another release of it.
    let flags = project.sh("cp -L bin/isel-dump gone && ./gone clang-flags && rm gone").out;
    let run = compile(flags.trim());
    assert!(run.err.lines().count() == 1 && run.err.contains("run `isel-dump clang-flags` again"), "{}", run.err);
    assert_eq!(run.out, compile("").out);
    let stale = project.sh("isel-dump for-plugin --shim=0 --stage=late --llvm=22 < tiles.ll").out;
    assert!(stale.starts_with("; warning") && stale.lines().count() == 1, "{stale}");
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn parallel_first_uses_build_one_plugin_and_options_reach_it() {
    let project = Project::new();
    let run = project.sh("export XDG_CACHE_HOME=$PWD/cache
         for n in 1 2 3; do isel-dump clang-flags > flags$n & done
         isel-dump clang-flags --assume-32bit-offsets > promised; wait
         cmp flags1 flags2; cmp flags1 flags3");
    assert_eq!(run.err.matches("building the plugin").count(), 1, "{}", run.err);
    let counts = |flags: &str| {
        let script =
            format!("clang++ -O3 --offload-arch=gfx942 --offload-device-only $(cat {flags}) -S hints.hip -o -");
        scalar_bases(&project.sh(&script).out)
    };
    assert!(counts("promised").0 > counts("flags1").0);
}

#[test]
fn clang_flags_names_what_is_missing() {
    let project = Project::new();
    for (answer, message) in [
        ("clang version 22.1.0\\nInstalledDir: /nowhere/bin", "install llvm-22-dev"),
        ("clang version 17.0.6", "no clang of release 19 or later"),
    ] {
        project.write("fake.sh", &format!("#!/bin/sh\nprintf '{answer}\\n'\n"));
        let run = project.run("install fake.sh fake; XDG_CACHE_HOME=$PWD/cache isel-dump clang-flags --clang=./fake");
        assert!(!run.succeeded && run.out.is_empty() && run.err.contains(message), "{}", run.err);
    }
}
