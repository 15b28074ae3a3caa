//! The instruction model against values worked out from the hardware's definitions.

use flatsel_sim::isa::{
    Action, AddressOperands, Alu, Apertures, Concrete, Condition, Domain, Form, Hardware, MemoryInstruction, Role,
    Segment, Violation, decode_float, encode_float,
};

const ONES: u64 = 0xffff_ffff;

fn run(name: &str, inputs: &[u64]) -> (Option<u64>, Option<u64>) {
    let alu = Alu::find(name).unwrap_or_else(|| panic!("{name} is unknown"));
    let inputs: Vec<_> = inputs.iter().map(|&input| Concrete.bits(64, input)).collect();
    let outputs = alu.apply(&inputs);
    assert_eq!(outputs.value.map(|value| value.width()), alu.result().map(|ty| ty.width));
    assert_eq!(outputs.flag.is_some(), alu.has_flag());
    (outputs.value.map(|value| value.term()), outputs.flag.map(|flag| flag.term()))
}

#[test]
fn values_at_the_edges() {
    let cases: &[(&str, &[u64], u64)] = &[
        ("V_ADD_U64_PSEUDO", &[ONES, 1], 1 << 32),
        ("v_lshlrev_b32_e32", &[33, 1], 2),
        ("V_ASHRREV_I64_e64", &[63, 1 << 63], u64::MAX),
        ("v_lshl_add_u64", &[ONES, 2, 4], 1 << 34),
        ("v_bfe_i32", &[0xf00, 8, 4], ONES),
        ("v_bfe_u32", &[ONES, 3, 0], 0),
        ("v_mul_i32_i24", &[0x01ff_ffff, 2], ONES - 1),
        ("V_CNDMASK_B32_e64", &[5, 6, 1], 6),
        ("s_cselect_b32", &[5, 6, 1], 5),
        ("v_perm_b32", &[0x8877_6655, 0x4433_2211, 0x0b0c_0400], 0xff00_5511),
        ("v_ffbh_u32", &[0], ONES),
        ("v_clz_i32_u32", &[1], 31),
        ("s_ff1_i32_b64", &[1 << 40], 40),
        ("V_SUB_U16_fake16_e64", &[0x1_0000, 1], 0xffff),
        ("v_cvt_i32_f32", &[0x4f80_0000], 0x7fff_ffff),
        ("v_cvt_f32_i32", &[ONES], 0xbf80_0000),
        ("v_ldexp_f32", &[0x3f80_0000, ONES], 0x3f00_0000),
        ("v_max_num_f32", &[0x7fc0_0000, 0x3f80_0000], 0x3f80_0000),
    ];
    for &(name, inputs, expected) in cases {
        assert_eq!(run(name, inputs), (Some(expected), None), "{name}");
    }
}

#[test]
fn carries_and_conditions() {
    assert_eq!(run("V_ADDC_U32_e64", &[ONES, 0, 1]), (Some(0), Some(1)));
    assert_eq!(run("v_sub_co_ci_u32", &[0, 0, 1]), (Some(ONES), Some(1)));
    assert_eq!(run("s_add_i32", &[ONES, 1]), (Some(0), Some(0)));
    assert_eq!(run("s_add_u32", &[ONES, 1]), (Some(0), Some(1)));
    assert_eq!(run("s_bfe_i64", &[1 << 31, 32 << 16]), (Some(u64::MAX << 31), Some(1)));
    assert_eq!(run("v_cmp_lt_i32", &[ONES, 0]), (None, Some(1)));
    assert_eq!(run("v_cmp_nge_f32", &[0x7fc0_0000, 0]), (None, Some(1)));
    assert_eq!(run("v_cmp_class_f32", &[0x8000_0001, 1 << 4]), (None, Some(1)));
}

#[test]
fn every_half_survives_a_round_trip_and_ties_go_to_even() {
    for bits in (0..=0xffff).filter(|bits| bits & 0x7fff <= 0x7c00) {
        assert_eq!(encode_float(16, decode_float(16, bits)), bits);
    }
    assert_eq!([2049.0, 2051.0, 65519.0, 65520.0].map(|x| encode_float(16, x)), [0x6800, 0x6802, 0x7bff, 0x7c00]);
}

#[test]
fn generations_spell_one_operation_differently() {
    for (old, new) in [
        ("GLOBAL_LOAD_SBYTE_D16_HI", "global_load_d16_hi_i8"),
        ("flat_store_short_d16_hi", "flat_store_d16_hi_b16"),
        ("global_atomic_smin_x2", "global_atomic_min_i64"),
        ("GLOBAL_ATOMIC_CSUB", "global_atomic_sub_clamp_u32"),
        ("flat_atomic_fmax", "flat_atomic_max_num_f32"),
    ] {
        assert_eq!(MemoryInstruction::find(old).expect(old), MemoryInstruction::find(new).expect(new));
    }
}

#[test]
fn a_d16_load_keeps_the_other_half() {
    let found = MemoryInstruction::find("SCRATCH_LOAD_SBYTE_D16_HI_SVS").unwrap();
    assert_eq!(found.form, Form::ScalarAndVector);
    assert_eq!(found.roles(), [Role::Vaddr, Role::Saddr, Role::Offset, Role::CachePolicy, Role::Kept]);
    let Action::Load(load) = found.action else { panic!("not a load") };
    assert_eq!(load.register(Concrete.bits(8, 0x80), Concrete.bits(32, 0x1234_5678)).term(), 0xff80_5678);
}

#[test]
fn wrapping_atomics() {
    let apply = |name, old, data| {
        let Action::Atomic(atomic) = MemoryInstruction::find(name).unwrap().action else { panic!("not an atomic") };
        let [old, data] = [old, data].map(|value| Concrete.bits(32, value));
        atomic.apply(old, data, data).term()
    };
    assert_eq!([4, 5, 6].map(|old| apply("flat_atomic_inc", old, 5)), [5, 0, 0]);
    assert_eq!([0, 5, 6].map(|old| apply("flat_atomic_dec", old, 5)), [5, 4, 5]);
    assert_eq!([4, 6].map(|old| apply("global_atomic_cond_sub_u32", old, 5)), [4, 1]);
    assert_eq!([4, 6].map(|old| apply("global_atomic_csub", old, 5)), [0, 1]);
}

/// The address and the conditions that fail.
fn address(
    processor: &str,
    segment: Segment,
    (saddr, vaddr, offset): (Option<u64>, u64, i64),
    scale: Option<u32>,
) -> Result<(u64, Vec<Condition>), Violation> {
    let width = if segment == Segment::Scratch { 32 } else { 64 };
    let operands = AddressOperands {
        saddr: saddr.map(|saddr| Concrete.bits(width, saddr)),
        vaddr: Some(Concrete.bits(if saddr.is_some() { 32 } else { width }, vaddr)),
        offset,
        scale,
    };
    let apertures = Apertures { shared: Concrete.bits(32, 1), private: Concrete.bits(32, 2) };
    let address = Hardware::find(processor).unwrap().address(segment, operands, apertures)?;
    let failed = address.conditions.iter().filter(|(_, holds)| !holds.is_true());
    Ok((address.value.term(), failed.map(|&(condition, _)| condition).collect()))
}

#[test]
fn the_lane_offset_is_signed_only_on_gfx1250() {
    let operands = (Some(1 << 40), ONES, 0);
    assert_eq!(address("gfx1200", Segment::Global, operands, None), Ok(((1 << 40) + ONES, vec![])));
    assert_eq!(address("gfx1250", Segment::Global, operands, Some(12)), Ok(((1 << 40) - 12, vec![])));
    assert_eq!(address("gfx1200", Segment::Global, operands, Some(4)), Err(Violation::Scale));
}

#[test]
fn conditions_and_bugs() {
    let failed = |processor, segment, operands| address(processor, segment, operands, None).map(|found| found.1);
    assert_eq!(failed("gfx942", Segment::Flat, (None, ONES, 1)), Ok(vec![Condition::SameAperture]));
    assert_eq!(failed("gfx942", Segment::Scratch, (None, ONES, 1)), Ok(vec![Condition::VaddrNotNegative]));
    assert_eq!(failed("gfx1200", Segment::Scratch, (None, ONES, 1)), Ok(vec![]));
    assert_eq!(failed("gfx1151", Segment::Scratch, (Some(1), 2, 1)), Ok(vec![Condition::NoSwizzleCarry]));
    assert_eq!(failed("gfx900", Segment::Scratch, (Some(0), 0, 0)), Err(Violation::NoSuchMode));
    assert_eq!(failed("gfx1010", Segment::Scratch, (None, 8, -2)), Err(Violation::NegativeUnalignedOffset(-2)));
    assert!(failed("gfx1010", Segment::Flat, (None, 0, 4)).is_err());
    assert!(failed("gfx950", Segment::Scratch, (None, 8, -4)).is_err());
    assert!(failed("gfx1030", Segment::Global, (None, 0, 2047)).is_ok());
    assert!(failed("gfx1030", Segment::Global, (None, 0, 2048)).is_err());
}
