use std::time::Duration;

use flatsel::address::Lemma;
use flatsel::dag::{Function, Op};
use flatsel::{Options, Selection, Selector};
use flatsel_check::generate::{Generator, Style};
use flatsel_check::prove::{Prover, Subject, Verdict};

use crate::campaign::{Mode, TARGETS};
use crate::faults::{ADDRESS_FAULTS, parse, planted, select};

fn prover() -> Prover {
    Prover::new("cvc5".as_ref(), Duration::from_secs(2)).unwrap()
}

fn verdicts(prover: &mut Prover, source: &Function, selection: &Selection, promise: bool) -> Vec<Verdict> {
    let subject =
        Subject { source, mir: selection.mir(), hints: &selection.addresses.lemmas, assume_32bit_offsets: promise };
    prover.prove(subject).unwrap().into_iter().map(|(_, verdict)| verdict).collect()
}

fn explaining(mode: Mode, target: (&str, &str)) -> Selector {
    Selector::new(Options { explain_addresses: true, ..mode.selector(target).options().clone() }).unwrap()
}

#[test]
fn a_missing_solver_is_named() {
    let error = Prover::new("no-such-solver".as_ref(), Duration::from_secs(1)).err().unwrap();
    assert!(error.to_string().starts_with("cannot run no-such-solver: "), "{error}");
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn planted_faults_are_refuted() {
    let prover = &mut prover();
    for fault in ADDRESS_FAULTS {
        let (name, text) = (fault.name, fault.text());
        let source = parse(&text);
        assert_eq!(verdicts(prover, &source, &select(fault.processor, &text), false), [Verdict::Proved], "{name}");
        let found = verdicts(prover, &source, &planted(fault.processor, &text, fault.plant), false);
        assert!(matches!(found[..], [Verdict::Refuted(_)]), "{name}: {found:?}");
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_counterexample_shows_the_fault() {
    let fault = ADDRESS_FAULTS
        .iter()
        .find(|fault| fault.name.contains("signed lane offset") && fault.processor == "gfx1250")
        .unwrap();
    let found =
        verdicts(&mut prover(), &parse(&fault.text()), &planted(fault.processor, &fault.text(), fault.plant), false);
    let [Verdict::Refuted(counterexample)] = &found[..] else { panic!("{found:?}") };
    let input = |name: &str| counterexample.inputs.iter().find(|input| input.0 == name).unwrap().1;
    assert!(input("%i") >= 1 << 31);
    let source = input("%b").wrapping_add(input("%i"));
    let expected = format!("the instruction accesses {:#x}, and the source {source:#x}", source.wrapping_sub(1 << 32));
    assert_eq!(counterexample.fault, expected);
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn generated_functions_are_proved() {
    let prover = &mut prover();
    for (style, mode, functions) in [
        (Style::Matrix, Mode::O1, 320),
        (Style::Matrix, Mode::O2, 160),
        (Style::Rich, Mode::O1, 48),
        (Style::Rich, Mode::O2, 48),
        (Style::Rich, Mode::Promise, 48),
    ] {
        let (mut proved, mut all) = (0, 0);
        for (number, &target) in (0..functions).zip(TARGETS.iter().cycle()) {
            let text = Generator::new(style, 2).for_processor(target.0).module(number..number + 1);
            let source = parse(&text);
            let selection = explaining(mode, target).select(source.clone()).unwrap();
            for verdict in verdicts(prover, &source, &selection, mode == Mode::Promise) {
                assert!(!matches!(verdict, Verdict::Refuted(_)), "{target:?}: {verdict:?}\n{text}");
                (proved, all) = (proved + usize::from(verdict == Verdict::Proved), all + 1);
            }
        }
        assert!(all >= functions as usize / 2 && proved * 100 >= all * 97, "{style:?} {mode:?}: {proved} of {all}");
    }
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_workgroup_size_is_trusted_to_be_small_only_under_hsa() {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %b) {
        %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %field = getelementptr i8, ptr addrspace(4) %args, i64 14
        %size16 = load i16, ptr addrspace(4) %field  %size = zext i16 %size16 to i32
        %lane = call i32 @llvm.amdgcn.workitem.id.x()  %index = mul i32 %lane, %size  %i = zext i32 %index to i64
        %p = getelementptr [1024 x i8], ptr addrspace(1) %b, i64 %i  store i32 0, ptr addrspace(1) %p
        ret void
    }";
    let mut source = parse(text);
    let selection = explaining(Mode::O2, ("gfx1100", "")).select(source.clone()).unwrap();
    let of_store = |source: &Function| verdicts(&mut prover(), source, &selection, false).pop().unwrap();
    assert_eq!(of_store(&source), Verdict::Proved);
    source.outside_hsa = true;
    assert!(matches!(of_store(&source), Verdict::Refuted(_)));
}

/// The index is below 1000 only by induction, and only then does its byte offset fit 32 bits.
const STRIDING: &str = "\
define void @f(ptr addrspace(1) inreg %b, i32 %n) {
entry:
  %first = urem i32 %n, 1000
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %x = zext i32 %i to i64
  %p = getelementptr i32, ptr addrspace(1) %b, i64 %x
  store i32 0, ptr addrspace(1) %p
  %next = add i32 %i, 7
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}";

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn a_hint_is_proved_before_it_is_used() {
    let prover = &mut prover();
    let source = parse(STRIDING);
    let selection = explaining(Mode::O2, ("gfx942", "")).select(source.clone()).unwrap();
    let phi = source.placed_nodes().find(|&id| source[id].op() == Op::Phi).unwrap();
    assert!(
        selection.addresses.lemmas.iter().any(|hint| matches!(hint, Lemma::Bounds { phi: own, .. } if *own == phi))
    );
    assert_eq!(verdicts(prover, &source, &selection, false), [Verdict::Proved]);

    // In this source the same hint is false, and the selected code is wrong from some iteration on.
    let unbounded = parse(&STRIDING.replace("ult i32 %next", "ne i32 %next"));
    assert!(matches!(verdicts(prover, &unbounded, &selection, false)[..], [Verdict::Unknown(_)]));
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn code_that_needs_the_promise_is_refuted_without_it() {
    let source = parse(
        "define void @f(ptr addrspace(1) inreg %b, i64 %i) {\n%p = getelementptr i32, ptr addrspace(1) %b, i64 %i\n\
         store i32 0, ptr addrspace(1) %p\nret void\n}",
    );
    let selection = explaining(Mode::Promise, ("gfx1100", "")).select(source.clone()).unwrap();
    assert_eq!(verdicts(&mut prover(), &source, &selection, true), [Verdict::Proved]);
    assert!(matches!(verdicts(&mut prover(), &source, &selection, false)[..], [Verdict::Refuted(_)]));
}
