//! Patterns of one's own, compiled at run time, and functions that a `Builder` made.

use flatsel::amdgpu::real::{FlatInstruction, InstructionSet};
use flatsel::amdgpu::{Accepted, AddressOperand, SelectorResult, Subtarget};
use flatsel::dag::{AddressSpace, Builder, CallingConvention, Function, NodeId, Op, Type};
use flatsel::matcher::{Source, SourceMap};
use flatsel::{Options, Patterns, Selector};

fn patterns(text: &'static str) -> Patterns {
    let roots = vec![Patterns::stock_root(), Source::new("own.td", text)];
    let include = |name: &str, _: &str| Patterns::stock_file(name).ok_or_else(String::new);
    Patterns::compile(&mut SourceMap::default(), roots, include).unwrap()
}

fn load_through_a_divergent_pointer() -> Function {
    let mut b = Builder::new("f", CallingConvention::Device);
    let pointer = b.parameter(Type::pointer(AddressSpace::GLOBAL));
    let value = b.load(Type::I32, pointer);
    b.ret(&[value]);
    b.finish().unwrap()
}

#[test]
fn a_selector_of_one_s_own_gets_its_code_after_compiling() {
    fn plus_eight(_: &Subtarget, _: &Function, _: NodeId, address: NodeId) -> SelectorResult {
        let offset = AddressOperand::Constant(8);
        Ok(Accepted::new(&[AddressOperand::Plus(address, -8), offset]))
    }
    let patterns = patterns(
        "def PlusEight : ComplexPattern<i64, 2, 100>;
         def : GCNPat<(i32 (load_global (PlusEight $vaddr, $offset))), (GLOBAL_LOAD_DWORD $vaddr, $offset)>;",
    );
    let selector = |patterns| Selector::new(Options { patterns, ..Options::for_processor("gfx942") });
    assert!(selector(patterns.clone()).err().unwrap().to_string().contains("no code was given for `PlusEight`"));
    let offset = |code| {
        let selector = selector(patterns.clone().with_selector("PlusEight", code)).unwrap();
        let selection = selector.select(load_through_a_divergent_pointer()).unwrap();
        selection.accesses().next().unwrap().address.unwrap().offset
    };
    assert_eq!(offset(plus_eight), 8);
    assert_eq!(offset(|_, _, _, _| Ok(Accepted::new(&[]))), 0, "too few operands are a refusal");
}

#[test]
fn a_new_family_takes_a_known_layout() {
    let patterns = patterns(
        r#"def GFX99 : Family<"gfx99", "gfx11">;
           def gfx9900 : Processor<GFX99, gfx1100.Features, Unsigned12, Signed13, Signed13>;
           def : FlatEncoding<GLOBAL_LOAD_DWORD, [GFX99], 21, "global_get_b32">;"#,
    );
    let encode = |processor| {
        let target = Subtarget::new(&patterns, processor, "").unwrap();
        let set = InstructionSet::new(&target).unwrap();
        let load = set.by_name("GLOBAL_LOAD_DWORD").unwrap();
        let registers = |first, count| Some(flatsel::amdgpu::real::PhysReg::vgpr(first, count));
        set.encode(&FlatInstruction {
            vdst: registers(0, 1),
            vaddr: registers(2, 2),
            ..FlatInstruction::new(load.opcode)
        })
        .unwrap()
    };
    let (mut old, new) = (encode("gfx1100"), encode("gfx9900"));
    assert_eq!(new.text, "global_get_b32 v0, v[2:3], off");
    // The opcode starts at bit 18, and was 20.
    old.bytes[2] += 4;
    assert_eq!(new.bytes, old.bytes);
}

#[test]
fn a_pattern_cannot_put_a_divergent_value_in_a_scalar_operand() {
    let patterns = patterns(
        "let AddedComplexity = 100 in def : GCNPat<(i32 (load_global i64:$p)), (GLOBAL_LOAD_DWORD_SADDR $p, 0, 0)>;",
    );
    let selector = Selector::new(Options { patterns, ..Options::for_processor("gfx942") }).unwrap();
    let error = selector.select(load_through_a_divergent_pointer()).err().unwrap();
    assert!(error.to_string().contains("differs between lanes"), "{error}");
}

#[test]
fn the_processor_says_whether_a_private_to_flat_cast_is_divergent() {
    let mut b = Builder::new("f", CallingConvention::Kernel);
    let (slot, value) = (b.stack_object(4, 4), b.constant(Type::I32, 1));
    let flat = b.cast(Op::AddrSpaceCast, Type::pointer(AddressSpace::FLAT), slot);
    b.store(value, flat);
    b.ret(&[]);
    let function = b.finish().unwrap();
    assert!(function[flat.id()].is_divergent(), "before a processor is known, the worst is assumed");
    for (processor, is_divergent) in [("gfx1200", false), ("gfx1250", true)] {
        let selection = Selector::new(Options::for_processor(processor)).unwrap().select(function.clone()).unwrap();
        assert_eq!(selection.function[flat.id()].is_divergent(), is_divergent, "{processor}");
        assert!(!selection.to_string().contains("SADDR"));
    }
}
