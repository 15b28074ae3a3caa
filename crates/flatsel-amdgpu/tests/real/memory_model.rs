//! The memory model, against `llc-22`'s final assembly.

use std::collections::BTreeSet;

use crate::support::{assemble, run, subtarget, variants};
use flatsel_amdgpu::real::{FlatInstruction, InstructionSet, Operation, Step};
use flatsel_dag::{Access, AddressSpace, Hints, Ordering, Scope, ScopeLevel, Type};

#[test]
fn an_agent_scope_atomic_is_fenced_on_both_sides() {
    let subtarget = subtarget("gfx942", "");
    let set = InstructionSet::new(&subtarget).unwrap();
    let scope = Scope::new(ScopeLevel::Agent);
    let access = Access { ordering: Ordering::SeqCst, scope, ..Access::new(AddressSpace::GLOBAL, Type::I32) };
    let coherence = set.coherence(Operation::Atomic { returns: true }, &access);
    assert_eq!(texts(&coherence.before), ["buffer_wbl2 sc1", "s_waitcnt vmcnt(0) lgkmcnt(0)"]);
    assert_eq!(texts(&coherence.after), ["s_waitcnt vmcnt(0)", "buffer_inv sc1"]);
}

fn texts(steps: &[Step]) -> Vec<&str> {
    steps.iter().map(|step| step.instruction.text.as_str()).collect()
}

/// An access, or without an operation a fence.
struct Case {
    ir: String,
    operation: Option<Operation>,
    access: Access,
}

fn cases(spaces: &[AddressSpace]) -> Vec<Case> {
    use Ordering::{AcqRel, Acquire, Monotonic, Release, SeqCst, Unordered};
    let mut all = Vec::new();
    for &space in spaces {
        let (plain, pointer) = (Access::new(space, Type::I32), format!("ptr addrspace({}) %p", space.0));
        let mut add = |ir, operation, access| all.push(Case { ir, operation, access });
        for (volatile, hint) in [("", Hints::empty()), ("volatile", Hints::VOLATILE)] {
            for (metadata, more) in [
                ("", Hints::empty()),
                (", !nontemporal !0", Hints::NONTEMPORAL),
                (", !amdgpu.last.use !1", Hints::LAST_USE),
            ] {
                let access = Access { hints: hint | more, ..plain };
                add(format!("%r = load {volatile} i32, {pointer}{metadata}"), Some(Operation::Load), access);
                if more != Hints::LAST_USE {
                    add(format!("store {volatile} i32 1, {pointer}{metadata}"), Some(Operation::Store), access);
                }
            }
        }
        let scopes = ScopeLevel::ALL
            .iter()
            .flat_map(|&level| [false, true].map(|one_address_space| Scope { level, one_address_space }));
        for scope in scopes.filter(|_| space != AddressSpace::PRIVATE) {
            for ordering in [Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst] {
                let (access, order) =
                    (Access { ordering, scope, ..plain }, format!("syncscope(\"{scope}\") {}", ordering.name()));
                if !matches!(ordering, Release | AcqRel) {
                    let ir = format!("%r = load atomic volatile i32, {pointer} {order}, align 4, !nontemporal !0");
                    add(ir, Some(Operation::Load), Access { hints: Hints::VOLATILE | Hints::NONTEMPORAL, ..access });
                    add(format!("%r = load atomic i32, {pointer} {order}, align 4"), Some(Operation::Load), access);
                }
                if !matches!(ordering, Acquire | AcqRel) {
                    add(format!("store atomic i32 1, {pointer} {order}, align 4"), Some(Operation::Store), access);
                }
                if ordering == Unordered {
                    continue;
                }
                for (result, returns) in [("%r", true), ("%unused", false)] {
                    add(
                        format!("{result} = atomicrmw add {pointer}, i32 1 {order}"),
                        Some(Operation::Atomic { returns }),
                        access,
                    );
                }
                for failure_ordering in [Acquire, SeqCst] {
                    let ir = format!("cmpxchg {pointer}, i32 1, i32 2 {order} {}", failure_ordering.name());
                    add(ir, Some(Operation::Atomic { returns: false }), Access { failure_ordering, ..access });
                }
                if ordering != Monotonic && space == AddressSpace::GLOBAL {
                    add(format!("fence {order}"), None, access);
                }
            }
        }
    }
    all
}

/// Puts the case between two markers, and uses its result after them.
fn function(index: usize, case: &Case) -> String {
    let result = if case.ir.starts_with("%r") { "%r" } else { "0" };
    let marker = |text| format!("call void asm sideeffect \"; {text}\", \"\"()");
    let (space, ir, begin, end) = (case.access.space.0, &case.ir, marker("begin"), marker("end"));
    format!("define i32 @f{index}(ptr addrspace({space}) %p) {{\n{begin}\n{ir}\n{end}\nret i32 {result}\n}}\n")
}

/// Instructions in a form that does not depend on how neighbouring waits are merged and ordered.
fn normalise<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<BTreeSet<String>> {
    let mut groups = vec![BTreeSet::new()];
    for line in lines {
        let mut words = line.split_whitespace();
        match words.next().unwrap_or_default() {
            "s_waitcnt" => groups.last_mut().unwrap().extend(words.map(String::from)),
            wait if wait.starts_with("s_wait") => groups.last_mut().unwrap().extend(
                wait.split('_').skip(2).map(String::from).chain(wait.strip_prefix("s_waitcnt_").map(String::from)),
            ),
            _ => groups.extend([BTreeSet::from([line.to_owned()]), BTreeSet::new()]),
        }
    }
    groups
}

/// The access as `access` and its cache modifiers, or a line of the memory model as it is.
fn relevant(line: &str) -> Option<String> {
    let line = line.trim();
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    if starts(&["s_wait_alu", "s_waitcnt_depctr"]) {
        None
    } else if starts(&["s_wait", "buffer_", "global_inv", "global_wb"]) {
        Some(line.into())
    } else {
        let is_modifier = |word: &&str| {
            ["glc", "slc", "dlc", "sc0", "sc1", "nt"].contains(word)
                || word.starts_with("th:")
                || word.starts_with("scope:")
        };
        starts(&["flat_", "global_", "scratch_", "ds_"])
            .then(|| line.split(' ').filter(is_modifier).fold("access".into(), |all, word| format!("{all} {word}")))
    }
}

fn our_lines(set: &InstructionSet, case: &Case, steps: &mut Vec<Step>) -> Vec<String> {
    let Some(operation) = case.operation else {
        let fence = set.fence(case.access.ordering, case.access.scope);
        steps.extend_from_slice(&fence);
        return texts(&fence).into_iter().map(String::from).collect();
    };
    let coherence = set.coherence(operation, &case.access);
    let name = match operation {
        Operation::Load => "FLAT_LOAD_DWORD",
        Operation::Store => "FLAT_STORE_DWORD",
        Operation::Atomic { returns: true } if case.access.space != AddressSpace::LDS => "FLAT_ATOMIC_ADD_RTN",
        Operation::Atomic { .. } => "FLAT_ATOMIC_ADD",
    };
    let access =
        set.encode(&FlatInstruction { cpol: coherence.cpol, ..set.sample(set.by_name(name).unwrap()) }).unwrap();
    steps.extend(coherence.before.iter().chain(&coherence.after).cloned());
    [texts(&coherence.before), vec![&access.text], texts(&coherence.after)]
        .concat()
        .into_iter()
        .filter_map(relevant)
        .collect()
}

#[test]
#[ignore = "needs llc-22 and llvm-mc-22: run cargo xtask oracle"]
fn every_access_and_fence_gets_what_llc_gives_it() {
    let mut differences = Vec::new();
    for (cpu, features) in variants() {
        let subtarget = subtarget(cpu, features);
        let set = InstructionSet::new(&subtarget).unwrap();
        let mut spaces = vec![AddressSpace::GLOBAL, AddressSpace::FLAT, AddressSpace::LDS];
        spaces.extend(set.by_name("SCRATCH_LOAD_DWORD").map(|_| AddressSpace::PRIVATE));
        let cases = cases(&spaces);
        let module: String = cases.iter().enumerate().map(|(index, case)| function(index, case)).collect();
        // At -O0, llc keeps the waits that it could prove idle.
        let (processor, switches) = (format!("-mcpu={cpu}"), format!("-mattr={features},+enable-flat-scratch"));
        let output = run(
            "llc-22",
            &["-O0", "-mtriple=amdgcn-amd-amdhsa", &processor, &switches],
            &(module + "!0 = !{i32 1}\n!1 = !{}\n"),
        );
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let assembly = String::from_utf8(output.stdout).unwrap();
        let bodies: Vec<_> =
            assembly.split("; begin\n").skip(1).map(|rest| rest.split("; end\n").next().unwrap()).collect();
        assert_eq!(bodies.len(), cases.len());

        let mut steps = Vec::new();
        for (case, body) in cases.iter().zip(bodies) {
            let (ours, theirs): (_, Vec<_>) =
                (our_lines(&set, case, &mut steps), body.lines().filter_map(relevant).collect());
            if normalise(ours.iter().map(String::as_str)) != normalise(theirs.iter().map(String::as_str)) {
                differences.push(format!("{cpu} {features}: {}\n  ours {ours:?}\n  llc  {theirs:?}", case.ir));
            }
        }
        let ours: BTreeSet<_> =
            steps.iter().map(|step| (step.instruction.text.as_str(), step.instruction.to_string())).collect();
        let theirs = assemble(cpu, features, ours.iter().map(|&(text, _)| text));
        assert_eq!(ours.into_iter().map(|(_, line)| line).collect::<Vec<_>>(), theirs, "on {cpu}");
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
}
