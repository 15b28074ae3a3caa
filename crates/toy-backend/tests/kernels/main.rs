//! Kernels on the simulator, against results computed in Rust.

mod calibration;
mod cases;
mod code_objects;
mod control_flow;
mod operations;
mod refusals;
mod spills;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use cases::Case;
use toy_backend::simulator::{Argument, Program, Trace};
use toy_backend::{Options, Output, Processor, Registers};

fn source_path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../testdata/kernels/{file}.ll"))
}

/// The standard output of a tool that must succeed.
fn tool(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs a case, and describes its fault or the first word that is wrong.
fn run(assembly: &str, program: &Program, case: &Case, allow_unwritten: bool) -> Result<Trace, String> {
    let mut launch = case.launch.clone();
    launch.allow_unwritten = allow_unwritten;
    launch.step_limit = 200_000;
    let trace = program.run(case.kernel, &mut launch).map_err(|fault| {
        let line = fault.line.unwrap_or(1);
        format!("{fault}, at line {line}: {}", assembly.lines().nth(line - 1).unwrap().trim())
    })?;
    for (index, pair) in launch.arguments.iter().zip(&case.expected).enumerate() {
        if let (Argument::Buffer(found), Argument::Buffer(expected)) = pair
            && let Some((word, pair)) = found.chunks(4).zip(expected.chunks(4)).enumerate().find(|(_, (a, b))| a != b)
        {
            return Err(format!("word {word} of argument {index} is {:02x?}, not {:02x?}", pair.0, pair.1));
        }
    }
    Ok(trace)
}

fn compile(source: &str, processor: Processor, optimise_addresses: bool, kernel: Option<&str>) -> String {
    let options = Options { processor: Some(processor), kernel: kernel.map(String::from), optimise_addresses };
    toy_backend::compile(source.as_bytes(), &options).unwrap_or_else(|error| panic!("{error:?} in\n{source}")).text
}

fn compile_to(output: Output, source: &str, processor: Processor, registers: Registers) -> Vec<u8> {
    let options = Options { processor: Some(processor), kernel: None, optimise_addresses: true };
    toy_backend::compile_to(output, source.as_bytes(), &options, registers)
        .unwrap_or_else(|error| panic!("{error:?} in\n{source}"))
        .0
}

fn load(source: &str, processor: Processor, registers: Registers) -> Program {
    Program::load(&compile_to(Output::CodeObject, source, processor, registers)).unwrap()
}

/// One processor of each generation.
const GENERATIONS: [Processor; 3] = [Processor::Gfx942, Processor::Gfx1100, Processor::Gfx1200];
const ALL_REGISTERS: Registers = Registers { max_vgprs: None, max_sgprs: None, check: true };
const FEW_REGISTERS: Registers = Registers { max_vgprs: Some(16), max_sgprs: Some(24), check: true };

/// Each generation, with and without the address optimiser.
fn configurations() -> impl Iterator<Item = (Processor, bool)> {
    GENERATIONS.into_iter().flat_map(|processor| [(processor, false), (processor, true)])
}

fn check_everywhere(source: &str, case: &Case) {
    for (processor, optimise) in configurations() {
        let assembly = compile(source, processor, optimise, None);
        if let Err(failure) = run(&assembly, &Program::parse(&assembly).unwrap(), case, false) {
            panic!("{source}\n{assembly}\n{processor:?}, optimised: {optimise}: {failure}");
        }
    }
    for processor in GENERATIONS {
        let program = load(source, processor, FEW_REGISTERS);
        if let Err(failure) = run(program.listing(), &program, case, false) {
            panic!("{source}\n{}\n{processor:?}, with few registers: {failure}", program.listing());
        }
    }
}

/// The segment and the address registers of a FLAT-family instruction, such as `global v s`.
fn address_mode(line: &str) -> Option<String> {
    let (mnemonic, operands) = line.trim().split_once(' ')?;
    let segment = ["flat", "global", "scratch"].into_iter().find(|&segment| mnemonic.starts_with(segment))?;
    let operands: Vec<_> = operands.split(", ").collect();
    let vaddr = if mnemonic.contains("_load_") { 1 } else { mnemonic.contains("_store_").then_some(0)? };
    let mode = |operand: Option<&&str>| {
        operand.and_then(|text| text.chars().next()).filter(|&first| first != 'o').unwrap_or('-')
    };
    Some(format!("{segment} {} {}", mode(operands.get(vaddr)), mode(operands.get(2))))
}

#[test]
fn every_kernel_gives_the_expected_result_and_every_address_mode_runs() {
    let mut failures = Vec::new();
    for (processor, optimise) in configurations() {
        let (mut modes, mut mnemonics) = (BTreeSet::new(), String::new());
        for cases in cases::all().chunk_by(|a, b| a.file == b.file) {
            let assembly =
                compile(&std::fs::read_to_string(source_path(cases[0].file)).unwrap(), processor, optimise, None);
            let (program, lines) = (Program::parse(&assembly).unwrap(), Vec::from_iter(assembly.lines()));
            assert_eq!(program.kernel_names().count(), cases.len(), "a kernel has no case");
            for case in cases {
                match run(&assembly, &program, case, false) {
                    Ok(trace) => {
                        modes.extend(trace.lines.iter().filter_map(|line| address_mode(lines[line - 1])));
                        mnemonics.extend(trace.lines.iter().map(|line| lines[line - 1]));
                    }
                    Err(failure) => {
                        failures.push(format!("{} on {processor:?}, optimised: {optimise}: {failure}", case.kernel))
                    }
                }
            }
        }
        let all = ["flat v -", "global v -", "global v s", "scratch - -", "scratch - s", "scratch v -", "scratch v s"];
        let missing = all.into_iter().filter(|&mode| !modes.contains(mode));
        // With SRAM ECC, gfx942 has only the D16 stores.
        let d16 = if processor == Processor::Gfx942 {
            &["store_short_d16_hi"][..]
        } else {
            &["store_d16_hi", "load_d16_hi", "load_d16_b16"]
        };
        let missing = missing.chain(d16.iter().copied().filter(|name| !mnemonics.contains(name)));
        failures.extend(missing.map(|what| format!("no `{what}` ran on {processor:?}, optimised: {optimise}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Takes each needed wait out of saxpy's assembly in turn.
fn assert_faults_without_each_wait(assembly: &str, allow_unwritten: bool, is_needed: impl Fn(&str) -> bool) {
    let waits: Vec<_> = assembly.lines().enumerate().filter(|(_, line)| is_needed(line)).collect();
    assert!(waits.len() >= 2);
    for (number, wait) in waits {
        let rest = Vec::from_iter(assembly.lines().enumerate().filter(|&(at, _)| at != number).map(|(_, line)| line))
            .join("\n");
        let failure = run(&rest, &Program::parse(&rest).unwrap(), &cases::all()[0], allow_unwritten).expect_err(wait);
        assert!(failure.contains("before the wait") || failure.contains("hazard"), "{failure}");
    }
}

#[test]
fn saxpy_faults_without_any_one_of_its_waits() {
    let source = std::fs::read_to_string(source_path("saxpy")).unwrap();
    for processor in Processor::ALL {
        assert_faults_without_each_wait(&compile(&source, processor, true, None), false, |line| line.contains("cnt"));
    }
}

const LONG_STEPS: u32 = 18_000;

/// A loop that all work-items but the first run twice, with more code than a branch can cross.
fn long_kernel() -> String {
    let steps: String =
        (0..LONG_STEPS).map(|at| format!("%x{} = mul i32 %x{at}, {}\n", at + 1, 2 * at + 1001)).collect();
    format!(
        "define amdgpu_kernel void @long(ptr addrspace(1) %out) {{
         entry:
           %item = call i32 @llvm.amdgcn.workitem.id.x()
           %skip = icmp eq i32 %item, 0
           br i1 %skip, label %end, label %loop
         loop:
           %again = phi i1 [true, %entry], [false, %loop]
           %x0 = phi i32 [%item, %entry], [%x{LONG_STEPS}, %loop]
           {steps}
           store i32 %x{LONG_STEPS}, ptr addrspace(1) %out
           br i1 %again, label %loop, label %end
         end:
           ret void
         }}"
    )
}

#[test]
fn branches_cross_any_amount_of_code() {
    let program = load(&long_kernel(), Processor::Gfx1100, Registers::default());
    let product = (0..2 * LONG_STEPS).fold(1u32, |product, at| product.wrapping_mul(2 * (at % LONG_STEPS) + 1001));
    for (items, expected) in [(1, 0), (2, product)] {
        let launch = toy_backend::simulator::Launch::new([1; 3], [items, 1, 1], vec![cases::buffer(&[0u32])]);
        run(
            program.listing(),
            &program,
            &Case { file: "", kernel: "long", launch, expected: vec![cases::buffer(&[expected])] },
            false,
        )
        .unwrap();
    }
}
