//! From an access in a JIT's own little IR to machine code: `cargo run --example jit`.
//!
//! flatsel chooses the instruction, says what arithmetic is left, adds what the memory model needs, and encodes.
//! The IR, the arithmetic and the registers are the JIT's own.

use std::error::Error;

use flatsel::amdgpu::{Bank, RegClass};
use flatsel::dag::{Access, AddressSpace, Flags, Op, Ordering, Range, Scope, ScopeLevel, Type};
use flatsel::query::{Answer, Facts, Input, Operation, Query, Term, TermKind};
use flatsel::real::{self, Encoded, FlatInstruction, InstructionSet, PhysReg};
use flatsel::{Options, Selector};

/// The JIT's IR for `array[index].field`, loaded with acquire ordering. Its values are in registers already.
struct FieldLoad {
    array: PhysReg,
    index: PhysReg,
    length: u64,
    element_shift: i64,
    field_offset: i64,
}

/// The JIT's own arithmetic selection and register allocation, for as much as this example needs.
struct Emitter {
    next_vgpr: u16,
    code: Vec<Encoded>,
}

impl Emitter {
    fn fresh(&mut self, class: RegClass) -> PhysReg {
        let count = class.dwords() as u16;
        let first = self.next_vgpr.next_multiple_of(count.min(2));
        self.next_vgpr = first + count;
        PhysReg::vgpr(first, count)
    }

    fn compute(&mut self, terms: &[Term<PhysReg>], Input { term, class }: Input) -> Result<PhysReg, Box<dyn Error>> {
        match &terms[term].kind {
            TermKind::Value(register) => Ok(*register),
            TermKind::Operation { op: Op::Shl, operands, .. } if class == (RegClass { bank: Bank::Vgpr, bits: 32 }) => {
                let TermKind::Constant(amount) = terms[operands[1]].kind else { return Err("a variable shift".into()) };
                let (source, result) = (self.compute(terms, Input { term: operands[0], class })?, self.fresh(class));
                // gfx9's VOP2 encoding: opcode, result, second source, and the amount as an inline constant.
                let word =
                    0x12 << 25 | u32::from(result.first) << 17 | u32::from(source.first) << 9 | (128 + amount as u32);
                let text = format!("v_lshlrev_b32_e32 v{}, {amount}, v{}", result.first, source.first);
                self.code.push(Encoded { text, bytes: word.to_le_bytes().into() });
                Ok(result)
            }
            other => Err(format!("this JIT cannot compute {other:?}").into()),
        }
    }
}

fn compile(load: &FieldLoad) -> Result<Vec<Encoded>, Box<dyn Error>> {
    let mut query = Query::default();
    let array = query.value(load.array, Type::pointer(AddressSpace::GLOBAL), Facts::UNIFORM);
    let in_bounds = Facts { range: Some(Range { start: 0, end: load.length }), ..Facts::DIVERGENT };
    let index = query.value(load.index, Type::I32, in_bounds);
    let wide = query.cast(Op::SExt, Type::I64, index);
    let (shift, field) = (query.constant(Type::I64, load.element_shift), query.constant(Type::I64, load.field_offset));
    let bytes = query.binary(Op::Shl, wide, shift, Flags::NSW);
    let element = query.binary(Op::PtrAdd, array, bytes, Flags::INBOUNDS);
    let address = query.binary(Op::PtrAdd, element, field, Flags::INBOUNDS);
    let scope = Scope::new(ScopeLevel::Agent);
    let access = Access { ordering: Ordering::Acquire, scope, ..Access::new(AddressSpace::GLOBAL, Type::I32) };

    let selector = Selector::new(Options::for_processor("gfx942"))?;
    let answer = selector.worker().query(query, address, Operation::Load(Type::I32), access)?;
    let Answer::Instructions { terms, choices } = answer else {
        return Err(format!("not one access: {answer:?}").into());
    };

    let target = selector.default_target().ok_or("no processor")?;
    let instructions = InstructionSet::new(&target)?;
    let mut emitter = Emitter { next_vgpr: load.index.first + 1, code: Vec::new() };
    for choice in choices {
        let coherence = instructions.coherence(real::Operation::Load, &choice.access);
        let instruction = FlatInstruction {
            saddr: choice.saddr.map(|input| emitter.compute(&terms, input)).transpose()?,
            vaddr: choice.vaddr.map(|input| emitter.compute(&terms, input)).transpose()?,
            vdst: choice.vdst.map(|class| emitter.fresh(class)),
            offset: choice.offset,
            cpol: choice.cpol | coherence.cpol,
            ..FlatInstruction::new(choice.opcode)
        };
        emitter.code.extend(coherence.before.into_iter().map(|step| step.instruction));
        emitter.code.push(instructions.encode(&instruction)?);
        emitter.code.extend(coherence.after.into_iter().map(|step| step.instruction));
    }
    Ok(emitter.code)
}

const LOAD: FieldLoad = FieldLoad {
    array: PhysReg::sgpr(4, 2),
    index: PhysReg::vgpr(0, 1),
    length: 1000,
    element_shift: 4,
    field_offset: 8,
};

fn main() -> Result<(), Box<dyn Error>> {
    for Encoded { text, bytes } in compile(&LOAD)? {
        println!("{text:52} {bytes:02x?}");
    }
    Ok(())
}

#[test]
fn the_load_gets_a_scalar_base_and_its_acquire() {
    let code: Vec<_> = compile(&LOAD).unwrap().into_iter().map(|it| (it.text, it.bytes)).collect();
    let expected: [(&str, &[u8]); 4] = [
        // The bytes are those that llvm-mc-22 gives.
        ("v_lshlrev_b32_e32 v1, 4, v0", &[0x84, 0x00, 0x02, 0x24]),
        ("global_load_dword v2, v1, s[4:5] offset:8 sc1", &[0x08, 0x80, 0x50, 0xde, 0x01, 0x00, 0x04, 0x02]),
        ("s_waitcnt vmcnt(0)", &[0x70, 0x0f, 0x8c, 0xbf]),
        ("buffer_inv sc1", &[0x00, 0x80, 0xa4, 0xe0, 0x00, 0x00, 0x00, 0x00]),
    ];
    assert_eq!(code, expected.map(|(text, bytes)| (text.to_owned(), bytes.to_vec())));
}
