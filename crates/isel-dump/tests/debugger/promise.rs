//! `--check-32bit-offsets`, on the simulator.

use flatsel_sim::simulator::{Launch, Program};

use crate::output;

/// Lane `t` adds one to `p[first + t]` in each iteration.
const KERNEL: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %buffer, i32 %first, i32 %count) #0 {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %i = add i32 %first, %t
  %a = getelementptr i32, ptr addrspace(1) %buffer, i32 %i
  %old = load volatile i32, ptr addrspace(1) %a
  %new = add i32 %old, 1
  store volatile i32 %new, ptr addrspace(1) %a
  %next = add i32 %j, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
attributes #0 = { nounwind }
"#;

#[test]
#[ignore = "needs LLVM 22: run cargo xtask oracle"]
fn an_access_that_breaks_the_promise_traps_before_it_happens() {
    let signed = KERNEL.replace("nounwind", "\"flatsel-signed-32bit-offsets\"");
    let of_parameter =
        KERNEL.replace(") %buffer, i32 %first", ") \"flatsel-signed-32bit-offsets\" %buffer, i32 %first");
    for processor in ["gfx942", "gfx1100"] {
        // The element at which lane 3 is the first to break the promise, and that at which lane 0 is the last to.
        for (text, above, below) in [
            (KERNEL, (1 << 30) - 3, -1),
            (&signed, (1 << 29) - 3, -(1 << 29) - 1),
            (&of_parameter, (1 << 29) - 3, -(1 << 29) - 1),
        ] {
            let assembly =
                output(&format!("compile --mcpu={processor} --check-32bit-offsets - -- -verify-machineinstrs"), text);
            let program = Program::parse(&assembly).unwrap();
            let run = |first: i32| {
                let launch = format!("--group-size=4 i32[8] i32:{first} i32:2").parse().unwrap();
                program.run("k", &mut Launch { allow_unwritten: true, ..launch }).map(drop).map_err(|it| it.to_string())
            };
            let traps = |first: i32| run(first).is_err_and(|fault| fault.contains("trapped"));
            assert_eq!(run(2), Ok(()), "{assembly}");
            assert!(traps(above) && traps(below), "{:?}\n{assembly}", run(above));
            // These keep the promise, and only miss the buffer.
            assert!(!traps(above - 1) && !traps(below + 1), "{assembly}");
        }
    }
}
