//! Kernels that need more registers than they can have.

use std::fmt::Write;

use toy_backend::simulator::Launch;
use toy_backend::{Output, Processor};

use crate::cases::{Case, buffer};
use crate::{ALL_REGISTERS, FEW_REGISTERS, GENERATIONS, compile_to, load, run};

const ITEMS: usize = 3;

/// Loads `count` vectors of four dwords, and only after a divergent loop stores them in reverse.
/// Behind `padding` bytes of stack, the spill slots are out of an immediate's reach.
fn reverse(count: usize, is_uniform: bool, padding: usize) -> (String, Case) {
    let mut source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(4) %table, ptr addrspace(1) %in, ptr addrspace(1) %out) {{
         entry:
           %pad = alloca [{padding} x i8], addrspace(5)
           store volatile i8 1, ptr addrspace(5) %pad
           %item = call i32 @llvm.amdgcn.workitem.id.x()\n"
    );
    for at in 0..count {
        let (space, base, row) = if is_uniform { (4, "%table", "0") } else { (1, "%in", "%item") };
        _ = writeln!(
            source,
            "%p{at} = getelementptr [{count} x <4 x i32>], ptr addrspace({space}) {base}, i32 {row}, i32 {at}"
        );
        _ = writeln!(source, "%x{at} = load <4 x i32>, ptr addrspace({space}) %p{at}");
    }
    source += "br label %loop
         loop:
           %i = phi i32 [0, %entry], [%next, %loop]
           store volatile i32 %i, ptr addrspace(5) %pad, align 1
           %next = add i32 %i, 1
           %more = icmp ult i32 %i, %item
           br i1 %more, label %loop, label %end
         end:\n";
    for at in 0..count {
        _ = writeln!(
            source,
            "%q{at} = getelementptr [{count} x <4 x i32>], ptr addrspace(1) %out, i32 %item, i32 {at}"
        );
        _ = writeln!(source, "store <4 x i32> %x{}, ptr addrspace(1) %q{at}", count - 1 - at);
    }
    let input = Vec::from_iter((0..(ITEMS * count) as u32).map(|at| [at, !at, 7 * at, at << 20]));
    let row = |item: usize| input[if is_uniform { 0 } else { item * count }..][..count].iter().rev().copied();
    let launch = Launch::new([1; 3], [ITEMS as u32, 1, 1], vec![buffer(&input); 3]);
    let expected = vec![buffer(&input), buffer(&input), buffer(&Vec::from_iter((0..ITEMS).flat_map(row)))];
    (source + "ret void\n}", Case { file: "", kernel: "k", launch, expected })
}

/// A number in the metadata.
fn stated(assembly: &str, key: &str) -> u32 {
    assembly.split_once(&format!("{key}:")).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_kernel_with_128_loads_alive_at_once_runs() {
    for processor in GENERATIONS {
        for (is_uniform, padding, registers) in [
            (false, 4, ALL_REGISTERS),
            (true, 4, ALL_REGISTERS),
            (false, 5000, FEW_REGISTERS),
            (true, 5000, FEW_REGISTERS),
        ] {
            let (source, case) = reverse(128, is_uniform, padding);
            let program = load(&source, processor, registers);
            run(program.listing(), &program, &case, false).unwrap();
            let assembly = String::from_utf8(compile_to(Output::Assembly, &source, processor, registers)).unwrap();
            assert!(stated(&assembly, if is_uniform { ".sgpr_spill_count" } else { ".vgpr_spill_count" }) > 300);
            assert!(stated(&assembly, ".vgpr_count") <= registers.max_vgprs.unwrap_or(192));
        }
    }
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn each_processor_has_as_many_vgprs_as_llc_gives_it() {
    let folder = tempfile::tempdir().unwrap();
    let (source, path) = (reverse(70, false, 4).0.replace("= load", "= load volatile"), folder.path().join("k.ll"));
    std::fs::write(&path, &source).unwrap();
    for processor in Processor::ALL {
        let mut llc = std::process::Command::new("llc-22");
        llc.args(["-mtriple=amdgcn-amd-amdhsa", "-o", "-", &format!("-mcpu={}", processor.name())]).arg(&path);
        let ours = String::from_utf8(compile_to(Output::Assembly, &source, processor, ALL_REGISTERS)).unwrap();
        let [ours, theirs] =
            [ours, crate::tool(&mut llc)].map(|assembly| stated(&assembly, ".vgpr_count").next_multiple_of(8));
        assert_eq!(ours, theirs, "{processor:?}");
    }
}
