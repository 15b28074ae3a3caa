//! The query for one access.

use flatsel::amdgpu::{AtomicReason, Bank, Family, Mode};
use flatsel::dag::{Access, AddressSpace, Extension, Flags, Hints, Op, Ordering, RmwOp, Type, Value};
use flatsel::query::{Answer, Choice, Facts, Operation, Query, Term, TermKind};
use flatsel::{Options, Selector};

fn ask(query: Query<&'static str>, address: Value, operation: Operation, access: Access) -> Answer<&'static str> {
    Selector::new(Options::for_processor("gfx942")).unwrap().worker().query(query, address, operation, access).unwrap()
}

fn instructions(answer: Answer<&'static str>) -> (Vec<Term<&'static str>>, Vec<Choice>) {
    let Answer::Instructions { terms, choices } = answer else { panic!("{answer:?}") };
    (terms, choices)
}

fn pointer(space: AddressSpace, facts: Facts) -> (Query<&'static str>, Value) {
    let mut query = Query::default();
    let pointer = query.value("p", Type::pointer(space), facts);
    (query, pointer)
}

#[test]
fn a_wide_store_comes_in_pieces_that_share_their_address() {
    let (mut query, p) = pointer(AddressSpace::GLOBAL, Facts::DIVERGENT);
    let data = query.value("data", Type::dwords(6), Facts::DIVERGENT);
    let (terms, choices) =
        instructions(ask(query, p, Operation::Store(data), Access::new(AddressSpace::GLOBAL, Type::dwords(6))));
    let pieces: Vec<_> = choices.iter().map(|it| (it.offset, it.access.offset, it.vdata.unwrap().class.bits)).collect();
    assert_eq!(pieces, [(0, 0, 128), (16, 16, 64)]);
    assert_eq!(choices[0].vaddr, choices[1].vaddr);
    assert_eq!(terms[choices[0].vaddr.unwrap().term].kind, TermKind::Value("p"));
    assert!(matches!(
        terms[choices[1].vdata.unwrap().term].kind,
        TermKind::Operation { op: Op::Slice, payload: 128, .. }
    ));
}

#[test]
fn what_does_not_fit_the_immediate_is_left_to_the_caller() {
    let (mut query, p) = pointer(AddressSpace::FLAT, Facts::DIVERGENT);
    let offset = query.constant(Type::I64, 4100);
    let address = query.binary(Op::PtrAdd, p, offset, Flags::INBOUNDS);
    let (terms, choices) =
        instructions(ask(query, address, Operation::Load(Type::F32), Access::new(AddressSpace::FLAT, Type::F32)));
    let TermKind::Operation { op: Op::PtrAdd, operands, .. } = &terms[choices[0].vaddr.unwrap().term].kind else {
        panic!()
    };
    assert_eq!(
        (&terms[operands[0]].kind, &terms[operands[1]].kind),
        (&TermKind::Value("p"), &TermKind::Constant(4096))
    );
    assert_eq!((choices[0].mode, choices[0].offset), (Mode::Vector, 4));
}

#[test]
fn a_scalar_load_can_be_had_as_a_vector_one() {
    let access = Access::new(AddressSpace::CONSTANT, Type::I32);
    let load = |access| {
        let (query, p) = pointer(AddressSpace::CONSTANT, Facts::UNIFORM);
        ask(query, p, Operation::Load(Type::I32), access)
    };
    assert!(matches!(load(access), Answer::OtherFamily(Family::ScalarConstant)));
    let (terms, choices) = instructions(load(Access { hints: Hints::VECTOR, ..access }));
    assert_eq!(choices[0].saddr.unwrap().class.bank, Bank::Sgpr);
    assert_eq!(terms[choices[0].vaddr.unwrap().term].kind, TermKind::Constant(0));
}

#[test]
fn an_atomic_returns_only_when_asked_and_says_when_it_needs_a_loop() {
    let atomic = |rmw, returns| {
        let (mut query, p) = pointer(AddressSpace::GLOBAL, Facts::DIVERGENT);
        let data = query.value("x", Type::I32, Facts::DIVERGENT);
        let access = Access { rmw, ordering: Ordering::Monotonic, ..Access::new(AddressSpace::GLOBAL, Type::I32) };
        ask(query, p, Operation::Atomic { data, returns }, access)
    };
    for returns in [false, true] {
        let choice = instructions(atomic(RmwOp::Add, returns)).1[0];
        assert_eq!((choice.vdst.is_some(), choice.cpol), (returns, returns.into()));
    }
    assert!(matches!(atomic(RmwOp::Max, true), Answer::Expanded(it) if it.reason == AtomicReason::SystemScope));
}

#[test]
fn a_value_of_another_query_is_an_error() {
    let ((query, _), (_, foreign)) =
        (pointer(AddressSpace::GLOBAL, Facts::UNIFORM), pointer(AddressSpace::GLOBAL, Facts::UNIFORM));
    let selector = Selector::new(Options::for_processor("gfx942")).unwrap();
    let access = Access::new(AddressSpace::GLOBAL, Type::I32);
    let error = selector.worker().query(query, foreign, Operation::Load(Type::I32), access).unwrap_err();
    assert!(error.to_string().contains("another function"), "{error}");
}

#[test]
fn a_narrow_atomic_may_come_from_and_go_to_a_dword() {
    for ty in [Type::I8, Type::I16] {
        let access = Access { ordering: Ordering::Monotonic, ..Access::new(AddressSpace::GLOBAL, ty) };
        let (mut query, p) = pointer(AddressSpace::GLOBAL, Facts::DIVERGENT);
        let data = query.value("x", Type::I32, Facts::DIVERGENT);
        assert_eq!(instructions(ask(query, p, Operation::Store(data), access)).1[0].access.ty, ty);
        let (query, p) = pointer(AddressSpace::GLOBAL, Facts::DIVERGENT);
        let extending = Access { extension: Extension::Zero, ..access };
        assert_eq!(instructions(ask(query, p, Operation::Load(Type::I32), extending)).1[0].access.ty, ty);
    }
}
