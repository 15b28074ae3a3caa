//! The builder's checks, and the facts of finished functions.

use flatsel_dag::{
    AddressSpace, Builder, CallingConvention, Condition, ErrorKind, Flags, Function, IntrinsicId, Op, Payload, Type,
    Value,
};

fn builder() -> Builder {
    Builder::new("f", CallingConvention::Device)
}

fn mistake(build: impl FnOnce(&mut Builder)) -> ErrorKind {
    let mut b = builder();
    build(&mut b);
    b.finish().unwrap_err().kind
}

#[test]
fn misuse_of_the_builder_is_an_error_value() {
    let wrong_types = mistake(|b| {
        let (narrow, wide) = (b.parameter(Type::I32), b.parameter(Type::I64));
        let sum = b.binary(Op::Add, narrow, wide, Flags::empty());
        let loaded = b.load(Type::I32, sum);
        b.ret(&[loaded]);
    });
    assert!(matches!(wrong_types, ErrorKind::Types { op: "add", .. }));
    let foreign = builder().parameter(Type::I32);
    assert_eq!(mistake(|b| (b.parameter(Type::I32), b.ret(&[foreign])).1), ErrorKind::Foreign);
    assert_eq!(mistake(|b| b.jump(builder().block("other"))), ErrorKind::Foreign);
    assert_eq!(mistake(|b| b.jump(b.current_block())), ErrorKind::BranchToEntry);
    assert!(matches!(mistake(|_| {}), ErrorKind::Terminator(_)));
    assert!(matches!(mistake(|b| (b.constant(Type::I8, 256), b.ret(&[])).1), ErrorKind::Misuse(_)));
}

#[test]
fn a_value_cannot_be_used_where_it_may_not_have_been_computed() {
    let kind = mistake(|b| {
        let (condition, x) = (b.parameter(Type::I1), b.parameter(Type::I32));
        let (then, end) = (b.block("then"), b.block("end"));
        b.branch(condition, then, end);
        b.switch_to(then);
        let doubled = b.binary(Op::Add, x, x, Flags::empty());
        b.jump(end);
        b.switch_to(end);
        b.ret(&[doubled]);
    });
    assert!(matches!(kind, ErrorKind::Dominance(_)));
}

#[test]
fn equal_nodes_are_shared_only_with_equal_flags() {
    let mut b = builder();
    let x = b.parameter(Type::I32);
    let [first, second, flagged] =
        [Flags::empty(), Flags::empty(), Flags::NUW].map(|flags| b.binary(Op::Add, x, x, flags));
    assert!(first == second && first != flagged);
}

#[test]
fn known_bits_hold_of_every_value() {
    type Meaning = fn(u8, u8) -> Option<u8>;
    let operations: [(Op, Meaning); 11] = [
        (Op::Add, |a, b| Some(a.wrapping_add(b))),
        (Op::Sub, |a, b| Some(a.wrapping_sub(b))),
        (Op::Mul, |a, b| Some(a.wrapping_mul(b))),
        (Op::Xor, |a, b| Some(a ^ b)),
        (Op::Shl, |a, b| a.checked_shl(b.into())),
        (Op::LShr, |a, b| a.checked_shr(b.into())),
        (Op::AShr, |a, b| (a as i8).checked_shr(b.into()).map(|it| it as u8)),
        (Op::UDiv, u8::checked_div),
        (Op::URem, u8::checked_rem),
        (Op::UMin, |a, b| Some(a.min(b))),
        (Op::SMax, |a, b| Some((a as i8).max(b as i8) as u8)),
    ];
    // Each operand is a parameter with some bits kept and others set.
    let shapes: [(u8, u8); 6] = [(0x0f, 0), (0x3c, 0x81), (0x05, 0x12), (0, 3), (0xf0, 4), (0x03, 0)];
    let values = |(kept, set): (u8, u8)| (0..=u8::MAX).filter(move |it| it & !kept == 0).map(move |it| it | set);
    let mut known_in_all = 0;
    for (op, meaning) in operations {
        for (left, right) in shapes.into_iter().flat_map(|left| shapes.map(|right| (left, right))) {
            let mut b = builder();
            let [x, y] = [left, right].map(|(kept, set)| {
                let (parameter, mask, bits) =
                    (b.parameter(Type::I8), b.constant(Type::I8, kept.into()), b.constant(Type::I8, set.into()));
                let masked = b.binary(Op::And, parameter, mask, Flags::empty());
                if kept == 0 { bits } else { b.binary(Op::Or, masked, bits, Flags::empty()) }
            });
            let result = b.binary(op, x, y, Flags::empty());
            b.ret(&[result]);
            let known = b.finish().unwrap().known_bits(result.id());
            known_in_all += (known.zeros | known.ones).count_ones();
            for value in values(left).flat_map(|a| values(right).filter_map(move |b| meaning(a, b))).map(u64::from) {
                assert!(
                    value & known.zeros == 0 && !value & known.ones == 0,
                    "{op:?} {left:x?} {right:x?} gives {value:#x}: {known:x?}"
                );
            }
        }
    }
    assert!(known_in_all > 1000, "{known_in_all}");
}

/// A counting loop inside a divergent branch. It gives the counter, and its use after the loop.
fn guarded_loop(limit: fn(&mut Builder, Type) -> Value) -> (Function, Value, Value) {
    let mut b = builder();
    let (guard, limit) = (b.parameter(Type::I1), limit(&mut b, Type::I32));
    let (entry, body, after, end) = (b.current_block(), b.block("body"), b.block("after"), b.block("end"));
    let (zero, one) = (b.constant(Type::I32, 0), b.constant(Type::I32, 1));
    b.branch(guard, body, end);
    b.switch_to(body);
    let counter = b.phi(Type::I32);
    let next = b.binary(Op::Add, counter, one, Flags::empty());
    b.set_incoming(counter, &[(entry, zero), (body, next)]);
    let more = b.compare(Condition::Ult, next, limit);
    b.branch(more, body, after);
    b.switch_to(after);
    let late = b.cast(Op::Bitcast, Type::pointer(AddressSpace::PRIVATE), next);
    b.store(zero, late);
    b.jump(end);
    b.switch_to(end);
    b.ret(&[]);
    (b.finish().unwrap(), counter, late)
}

#[test]
fn a_value_diverges_after_a_loop_only_if_lanes_leave_at_different_times() {
    let (function, counter, late) = guarded_loop(Builder::uniform_parameter);
    assert!(!function[counter.id()].is_divergent() && !function[late.id()].is_divergent());

    let (function, counter, late) = guarded_loop(Builder::parameter);
    assert!(!function[counter.id()].is_divergent() && function[late.id()].is_divergent());
    let copy = &function[function.operand(late.id(), 0)];
    assert_eq!((copy.op(), copy.block()), (Op::LaneCopy, function[counter.id()].block()));
}

#[test]
fn phis_in_a_cycle_with_two_entries_are_divergent() {
    let mut b = builder();
    let (side, again) = (b.parameter(Type::I1), b.uniform_parameter(Type::I1));
    let (entry, left, right, end) = (b.current_block(), b.block("left"), b.block("right"), b.block("end"));
    let (zero, one) = (b.constant(Type::I32, 0), b.constant(Type::I32, 1));
    b.branch(side, left, right);
    b.switch_to(left);
    let phi = b.phi(Type::I32);
    b.set_incoming(phi, &[(entry, zero), (right, one)]);
    b.branch(again, right, end);
    b.switch_to(right);
    b.jump(left);
    b.switch_to(end);
    b.ret(&[phi]);
    let function = b.finish().unwrap();
    assert!(function.cfg().is_irreducible() && function[phi.id()].is_divergent());
}

#[test]
fn a_payload_must_suit_its_operation() {
    let slice = |payload| {
        let mut b = builder();
        let whole = b.parameter(Type::I64);
        let half = b.operation_with(Op::Slice, Type::I32, &[whole], Flags::empty(), payload);
        b.ret(&[half]);
        b.finish().map(|function| function[half.id()].payload())
    };
    assert_eq!(slice(Payload::FirstBit(32)).unwrap(), Payload::FirstBit(32));
    assert!(slice(Payload::Member(32)).is_err() && slice(Payload::None).is_err());
}

#[test]
fn an_intrinsic_is_known_by_its_name() {
    let mut b = builder();
    let one = b.constant(Type::I32, 1);
    let calls = ["llvm.ctpop.i32", "llvm.amdgcn.mbcnt.lo", "llvm.ctpopular", "ctpop"]
        .map(|name| b.intrinsic(name, Type::I32, &[one]));
    b.ret(&calls);
    let function = b.finish().unwrap();
    assert_eq!(
        calls.map(|call| (function.intrinsic(call.id()), function[call.id()].is_divergent())),
        [
            (Some(IntrinsicId::CountBits), false),
            (Some(IntrinsicId::Mbcnt), true),
            (Some(IntrinsicId::Other), true),
            (None, true)
        ]
    );
}

#[test]
fn a_cse_duplicate_is_found_whichever_user_of_its_operand_it_was() {
    let mut b = builder();
    let (x, object) = (b.parameter(Type::I32), b.stack_object(64, 4));
    let mut make = || [Op::Add, Op::Mul, Op::Sub].map(|op| b.binary(op, x, x, Flags::empty()));
    let (first, again) = (make(), make());
    assert_eq!(first, again);
    let wide = [first, again]
        .map(|[a, b, c]| [a, b, c, x])
        .map(|parts| b.operation(Op::Concat, Type::dwords(4), &parts, Flags::empty()));
    let other = b.operation(Op::Concat, Type::dwords(4), &[first[0], first[1], first[2], first[2]], Flags::empty());
    assert!(wide[0] == wide[1] && wide[0] != other);
    b.store(other, object);
    b.ret(&[]);
    b.finish().unwrap();
}
