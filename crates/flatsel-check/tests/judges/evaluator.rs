use flatsel::Selection;
use flatsel_check::evaluate::{Candidate, Evaluator, Outcome};
use flatsel_check::generate::{Generator, Style};

use crate::campaign::{Campaign, Mode, judge};
use crate::faults::{ADDRESS_FAULTS, Plant, parse, planted, select};

/// Runs a campaign, which must compare nearly every function, so that it cannot pass by setting runs aside.
fn agree(style: Style, mode: Mode, functions: u64, percent_compared: u64) {
    let report = Campaign { style, mode, seed: 1, functions }.evaluate();
    assert!(report.failures.is_empty(), "{}", report.failures[0]);
    assert!(report.compared * 100 >= functions * percent_compared, "{} compared: {}", report.compared, report.tally);
    assert_eq!(report.tally.unmodelled, 0);
}

#[test]
fn the_matrix_keeps_its_meaning() {
    agree(Style::Matrix, Mode::O1, 640, 90);
    agree(Style::Matrix, Mode::O2, 320, 90);
}

#[test]
fn rich_functions_keep_their_meaning_at_o1() {
    agree(Style::Rich, Mode::O1, 160, 85);
}

#[test]
fn rich_functions_keep_their_meaning_at_o2() {
    agree(Style::Rich, Mode::O2, 160, 85);
}

#[test]
fn rich_functions_keep_their_meaning_under_the_promise() {
    agree(Style::Rich, Mode::Promise, 96, 40);
}

fn assert_caught(name: &str, processor: &str, text: &str, plant: Plant) {
    let source = parse(text);
    let check = |selection: &Selection| Evaluator::new(&source, Candidate::Machine(selection.mir())).check(0..400);
    assert!(check(&select(processor, text)).unwrap().agreed > 50, "{name}");
    assert!(check(&planted(processor, text, plant)).is_err(), "{name} goes unnoticed");
}

#[test]
fn faults_in_addresses_are_caught() {
    for fault in ADDRESS_FAULTS {
        assert_caught(fault.name, fault.processor, &fault.text(), fault.plant);
    }
}

#[test]
fn poison_in_a_narrow_atomic_leaves_its_neighbours_alone() {
    let text = "define void @f(ptr addrspace(1) %p, i32 %n) {\n%m = lshr i32 %n, 4\n%big = mul nsw i32 %m, 15\n\
                %top = ashr i32 %big, 24\n%v = trunc i32 %top to i16\n\
                %r = atomicrmw or ptr addrspace(1) %p, i16 %v monotonic, align 2\nret void\n}";
    let (source, selection) = (parse(text), select("gfx942", text));
    assert!(Evaluator::new(&source, Candidate::Machine(selection.mir())).check(0..400).unwrap().agreed > 50);
}

#[test]
fn faults_in_data_are_caught() {
    let byte = "define i32 @f(ptr %p) {\n%b = load i8, ptr %p\n%r = sext i8 %b to i32\nret i32 %r\n}";
    let half = "define <2 x i16> @f(ptr %p, <2 x i16> %v) {\n%h = load i16, ptr %p\n\
                %r = insertelement <2 x i16> %v, i16 %h, i32 1\nret <2 x i16> %r\n}";
    let store = "define void @f(ptr %p, i32 %v) {\n%s = lshr i32 %v, 16\n%h = trunc i32 %s to i16\n\
                 store i16 %h, ptr %p\nret void\n}";
    let atomic = "define i32 @f(ptr %p, i32 %v) {\n\
                  %r = atomicrmw max ptr %p, i32 %v syncscope(\"agent\") monotonic\nret i32 %r\n}";
    let volatile = "define void @f(ptr %p) {\n%r = load volatile i32, ptr %p\nret void\n}";
    for (name, processor, text, plant) in [
        ("the wrong extension", "gfx942", byte, Plant::Opcode("FLAT_LOAD", "FLAT_LOAD_UBYTE")),
        ("the wrong half", "gfx900", half, Plant::Opcode("FLAT_LOAD", "FLAT_LOAD_SHORT_D16")),
        ("a D16 load with SRAM ECC", "gfx906", half, Plant::Processor("gfx900")),
        ("a store of the wrong half", "gfx942", store, Plant::Opcode("FLAT_STORE", "FLAT_STORE_SHORT")),
        ("a store that is too wide", "gfx803", store, Plant::Opcode("FLAT_STORE", "FLAT_STORE_DWORD")),
        ("an unsigned maximum", "gfx942", atomic, Plant::Opcode("FLAT_ATOMIC", "FLAT_ATOMIC_UMAX_RTN")),
        ("an atomic that does not return", "gfx942", atomic, Plant::Immediate("FLAT_ATOMIC", 1, 0)),
        ("a volatile load that is dropped", "gfx942", volatile, Plant::Mistake("volatile ", "")),
    ] {
        assert_caught(name, processor, text, plant);
    }
}

#[test]
fn a_value_from_a_loop_that_lanes_leave_apart_is_not_uniform() {
    let text = "define i32 @f(ptr addrspace(1) inreg %b, i32 %n) {\nentry:\n%last = and i32 %n, 3\nbr label %loop\n\
                loop:\n%k = phi i32 [ 0, %entry ], [ %l, %loop ]\n%l = add i32 %k, 1\n%more = icmp ult i32 %k, %last\n\
                br i1 %more, label %loop, label %exit\nexit:\n%p = getelementptr i32, ptr addrspace(1) %b, i32 %k\n\
                %r = load i32, ptr addrspace(1) %p\nret i32 %r\n}";
    assert_caught("a uniform exit", "gfx942", text, Plant::Mistake("%n)", "inreg %n)"));
    let first = text.replace("exit:\n", "exit:\n%u = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %k)\n");
    let first = first.replace("%b, i32 %k", "%b, i32 %u");
    let (source, selection) = (parse(&first), select("gfx942", &first));
    assert_eq!(Evaluator::new(&source, Candidate::Machine(selection.mir())).check(0..50).unwrap().agreed, 50);
}

#[test]
fn a_value_that_a_combine_makes_uniform_still_leaves_its_loop_lane_by_lane() {
    let text = "define i32 @f(ptr %p, i32 %n) {\nentry:\n%last = and i32 %n, 3\nbr label %loop\nloop:\n\
                %k = phi i32 [ 0, %entry ], [ %l, %loop ]\nstore i32 %k, ptr %p\n%r = load i32, ptr %p\n\
                %l = add i32 %k, 1\n%more = icmp ult i32 %k, %last\nbr i1 %more, label %loop, label %exit\n\
                exit:\nret i32 %r\n}";
    let (source, selection) = (parse(text), select("gfx942", text));
    assert!(Evaluator::new(&source, Candidate::Machine(selection.mir())).check(0..100).unwrap().agreed > 50);
}

#[test]
fn generated_functions_that_once_differed_agree() {
    for (seed, number, target) in [(14, 2632, ("gfx1010", "+enable-flat-scratch")), (32, 4244, ("gfx908", ""))] {
        let text = Generator::new(Style::Rich, seed).for_processor(target.0).module(number..number + 1);
        assert!(judge(&Mode::O1.selector(target), &text, number * 96).unwrap().agreed > 0);
    }
}

const INDEXED: &str = "define i32 @f(ptr addrspace(1) inreg %b, i32 %i) {\n%s = add i32 %i, 1\n\
                       %p = getelementptr i32, ptr addrspace(1) %b, i32 %s\n%r = load i32, ptr addrspace(1) %p\nret i32 %r\n}";

#[test]
fn a_rewritten_function_may_lose_poison_but_not_gain_it() {
    let (plain, flagged) = (parse(INDEXED), parse(&INDEXED.replace("add ", "add nsw ")));
    assert!(Evaluator::new(&flagged, Candidate::Dag(&plain)).check(0..400).unwrap().agreed > 300);
    let difference = Evaluator::new(&plain, Candidate::Dag(&flagged)).check(0..400).unwrap_err();
    assert_eq!(difference.what, "in the candidate alone, an address is poison");
}

#[test]
fn an_input_that_breaks_the_promise_is_reported() {
    let source = parse(INDEXED);
    let evaluator = Evaluator::new(&source, Candidate::Dag(&source));
    assert_eq!(evaluator.check(0..100).unwrap().agreed, 100);
    let evaluator = evaluator.assume_32bit_offsets(true);
    let broken = (0..100).find_map(|seed| match evaluator.run(seed) {
        Outcome::BrokenPromise(broken) => Some(broken),
        _ => None,
    });
    let broken = broken.unwrap();
    assert_eq!(broken.root, "%b");
    assert!(!(0..1 << 32).contains(&broken.offset));
    assert!(INDEXED[broken.span.start as usize..].starts_with("%r = load"));
}
