//! The query for one access.

use flatsel::amdgpu::{AtomicReason, Bank, Family, Mode};
use flatsel::dag::{
    Access, AddressSpace, Extension, Flags, Hints, Op, Ordering, RmwOp, Type, Value, low_mask, sign_extend,
};
use flatsel::query::{Answer, Choice, Facts, Operation, Query, Term, TermKind};
use flatsel::real::{self, InstructionSet};
use flatsel::{Module, Options, Selector};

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
        TermKind::Operation { op: Op::Slice, payload: flatsel::dag::Payload::FirstBit(128), .. }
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
        let access = Access { ordering: Ordering::Monotonic, ..Access::new(AddressSpace::GLOBAL, Type::I32) };
        ask(query, p, Operation::Atomic { op: rmw, data, returns }, access)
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

/// The value of a term, where the memory holds `bytes`. Bits that an instruction leaves arbitrary are set.
fn evaluate(terms: &[Term<&str>], choices: &[Choice], term: usize, bytes: [u8; 8]) -> u64 {
    let Term { kind, ty, .. } = &terms[term];
    let value = match kind {
        TermKind::Loaded(index) => register(choices[*index].access, bytes),
        TermKind::Constant(value) => *value as u64,
        TermKind::Operation { op, operands, payload } => {
            let input = |index: usize| evaluate(terms, choices, operands[index], bytes);
            let width = terms[operands[0]].ty.bits();
            match op {
                Op::SExt => sign_extend(input(0), width) as u64,
                Op::ZExt | Op::Trunc | Op::Freeze | Op::Bitcast => input(0),
                Op::AnyExt => input(0) | !low_mask(width),
                Op::Slice => input(0) >> payload.number(),
                Op::Shl => input(0) << input(1),
                Op::Or => input(0) | input(1),
                Op::And => input(0) & input(1),
                Op::Concat => input(0) | input(1) << width,
                other => panic!("{other:?}"),
            }
        }
        other => panic!("{other:?}"),
    };
    value & low_mask(ty.bits())
}

fn register(access: Access, bytes: [u8; 8]) -> u64 {
    let read = u64::from_le_bytes(bytes) >> (8 * access.offset) & low_mask(access.ty.bits());
    match access.extension {
        Extension::Sign => sign_extend(read, access.ty.bits()) as u64 & low_mask(32),
        Extension::Zero => read,
        _ => read | !low_mask(access.ty.bits()),
    }
}

#[test]
fn an_extending_load_is_extended_by_its_instruction_or_by_a_term() {
    let bytes = [0x81, 0x92, 0xa3, 0xb4, 0xc5, 0xd6, 0xe7, 0xf8];
    let types = [Type::I8, Type::I16, Type::I32, Type::I64];
    for processor in ["gfx803", "gfx942", "gfx1100", "gfx1200"] {
        let selector = Selector::new(Options::for_processor(processor)).unwrap();
        let target = selector.default_target().unwrap();
        for (from, to) in types.into_iter().flat_map(|from| types.map(|to| (from, to))) {
            for extension in [Extension::Sign, Extension::Zero].into_iter().filter(|_| from.bits() < to.bits()) {
                for ordering in [Ordering::NotAtomic, Ordering::Acquire] {
                    let (query, p) = pointer(AddressSpace::GLOBAL, Facts::DIVERGENT);
                    let access = Access { extension, ordering, ..Access::new(AddressSpace::GLOBAL, from) };
                    let answer = selector.worker().query(query, p, Operation::Load(to), access);
                    let (terms, choices) = instructions(answer.unwrap());
                    let [choice] = choices[..] else { panic!("{choices:?}") };
                    let found = match choice.extended {
                        Some(term) => evaluate(&terms, &choices, term, bytes),
                        None => register(choice.access, bytes) & low_mask(to.bits()),
                    };
                    let read = u64::from_le_bytes(bytes) & low_mask(from.bits());
                    let is_signed = extension == Extension::Sign;
                    let expected = if is_signed { sign_extend(read, from.bits()) as u64 } else { read };
                    assert_eq!(found, expected & low_mask(to.bits()), "{processor}: {access:?} to {to}: {terms:?}");
                    let name = target.patterns().instruction(choice.opcode).name();
                    assert_eq!(
                        name.contains("_LOAD_SB") || name.contains("_LOAD_SS"),
                        choice.access.extension == Extension::Sign
                    );
                    assert_eq!(choice.access.ordering, ordering);
                }
            }
        }
    }
}

#[test]
fn a_stack_object_gets_the_scratch_modes() {
    let load = |indexed: bool| {
        let mut query = Query::default();
        let mut address = query.stack_object("array", 256, 4);
        if indexed {
            let index = query.value("i", Type::I32, Facts::DIVERGENT);
            address = query.binary(Op::PtrAdd, address, index, Flags::INBOUNDS | Flags::NUW);
        }
        let field = query.constant(Type::I32, 8);
        let address = query.binary(Op::PtrAdd, address, field, Flags::INBOUNDS | Flags::NUW);
        let access = Access::new(AddressSpace::PRIVATE, Type::I32);
        let (terms, choices) = instructions(ask(query, address, Operation::Load(Type::I32), access));
        (choices[0].mode, choices[0].offset, terms[choices[0].saddr.unwrap().term].kind.clone())
    };
    assert_eq!(load(false), (Mode::Scalar, 8, TermKind::StackObject("array")));
    assert_eq!(load(true), (Mode::ScalarAndVector, 8, TermKind::StackObject("array")));
}

#[test]
fn an_acquire_outside_hsa_invalidates_every_line() {
    let invalidate = |options: Options, triple: &str| {
        let source = format!("target triple = \"amdgcn-amd-{triple}\"\ndefine void @f() {{ ret void }}");
        let function = Module::parse(source.as_bytes()).unwrap().function(0).unwrap();
        let selection = Selector::new(options).unwrap().select(function).unwrap();
        let access = Access { ordering: Ordering::Acquire, ..Access::new(AddressSpace::GLOBAL, Type::I32) };
        let coherence = InstructionSet::new(&selection.target).unwrap().coherence(real::Operation::Load, &access);
        coherence.after.last().unwrap().instruction.to_string()
    };
    let encodings =
        [("gfx700", "0xc4,0xe1"), ("gfx803", "0xf8,0xe0"), ("gfx900", "0xf8,0xe0"), ("gfx90a", "0xf8,0xe0")];
    for (processor, opcode) in encodings {
        let options = || Options::for_processor(processor);
        let expected = format!("buffer_wbinvl1 ; encoding: [0x00,0x00,{opcode},0x00,0x00,0x00,0x00]");
        assert_eq!(invalidate(options(), "amdpal"), expected);
        assert_eq!(invalidate(options(), "mesa3d"), expected);
        assert_eq!(invalidate(Options { outside_hsa: true, ..options() }, "amdhsa"), expected);
        assert!(invalidate(options(), "amdhsa").starts_with("buffer_wbinvl1_vol"));
    }
}
