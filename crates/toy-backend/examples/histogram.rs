//! Builds a kernel in memory, compiles it to a code object, and runs that on the simulator:
//! `cargo run --example histogram`.
//!
//! ```c
//! kernel void histogram(global const ushort *keys, uint count, global uint *bins) {
//!     uint own[4] = {0};
//!     uint i = get_local_id(0);
//!     do {
//!         ushort2 pair = {keys[i], keys[i + count]};    // D16 loads, which fill half a register each
//!         own[popcount(as_uint(pair)) & 3] += 1;
//!     } while ((i += 64) < count);
//!     for (int bin = 0; bin < 4; bin++) atomic_add(&bins[bin], own[bin]);
//! }
//! ```

use std::error::Error;

use flatsel::dag::{
    Access, AddressSpace, Builder, CallingConvention, Condition, Flags, Function, Op, Ordering, RmwOp, Scope,
    ScopeLevel, Type, Value,
};
use toy_backend::simulator::{Argument, Launch, Program};
use toy_backend::{Compiler, Output, Processor};

const BINS: i64 = 4;
const LANES: u32 = 64;

/// `&base[index]`, for elements of `1 << shift` bytes.
fn element(b: &mut Builder, base: Value, index: Value, shift: i64) -> Value {
    let ty = b.type_of(base).as_int();
    let index = if ty == Type::I32 { index } else { b.cast(Op::ZExt, ty, index) };
    let shift = b.constant(ty, shift);
    let bytes = b.binary(Op::Shl, index, shift, Flags::NUW);
    b.binary(Op::PtrAdd, base, bytes, Flags::INBOUNDS | Flags::NUW)
}

fn histogram() -> Result<Function, flatsel::dag::Error> {
    let mut builder = Builder::new("histogram", CallingConvention::Kernel);
    let b = &mut builder;
    let global = Type::pointer(AddressSpace::GLOBAL);
    let [keys, count, bins] = [global, Type::I32, global].map(|ty| b.parameter(ty));
    let [zero, one, last_bin, lanes] = [0, 1, BINS - 1, LANES.into()].map(|value| b.constant(Type::I32, value));
    let (entry, body, exit) = (b.current_block(), b.block("loop"), b.block("exit"));

    let own = b.stack_object(4 * BINS as u64, 4);
    let numbers = Vec::from_iter((0..BINS).map(|bin| b.constant(Type::I32, bin)));
    for &bin in &numbers {
        let counter = element(b, own, bin, 2);
        b.store(zero, counter);
    }
    let first = b.workitem_id(0, LANES - 1);
    b.jump(body);

    b.switch_to(body);
    let index = b.phi(Type::I32);
    let halves = [index, b.binary(Op::Add, index, count, Flags::NUW)].map(|index| {
        let key = element(b, keys, index, 1);
        b.load(Type::I16, key)
    });
    let pair = b.operation(Op::Concat, Type::I16.vector(2), &halves, Flags::empty());
    let bits = b.cast(Op::Bitcast, Type::I32, pair);
    let ones = b.intrinsic("llvm.ctpop.i32", Type::I32, &[bits]);
    let bin = b.binary(Op::And, ones, last_bin, Flags::empty());
    let counter = element(b, own, bin, 2);
    let old = b.load(Type::I32, counter);
    let new = b.binary(Op::Add, old, one, Flags::empty());
    b.store(new, counter);
    let next = b.binary(Op::Add, index, lanes, Flags::NUW);
    b.set_incoming(index, &[(entry, first), (body, next)]);
    let more = b.compare(Condition::Ult, next, count);
    b.branch(more, body, exit);

    b.switch_to(exit);
    let scope = Scope::new(ScopeLevel::Agent);
    let add = Access {
        rmw: RmwOp::Add,
        ordering: Ordering::Monotonic,
        scope,
        ..Access::new(AddressSpace::GLOBAL, Type::I32)
    };
    for &bin in &numbers {
        let (counter, total) = (element(b, own, bin, 2), element(b, bins, bin, 2));
        let counted = b.load(Type::I32, counter);
        b.memory(Op::AtomicRmw, Type::I32, &[total, counted], add);
    }
    b.ret(&[]);
    builder.finish()
}

/// The bins, and the code that counted them.
fn count(processor: Processor, keys: &[u16]) -> Result<(Vec<u32>, Program), Box<dyn Error>> {
    // These bytes are what `hipModuleLoadData` takes.
    let code_object = Compiler::new(processor).compile([histogram()?], Output::CodeObject)?;

    let arguments = vec![
        Argument::Buffer(keys.iter().flat_map(|key| key.to_le_bytes()).collect()),
        Argument::Value((keys.len() as u32 / 2).to_le_bytes().into()),
        Argument::Buffer(vec![0; 4 * BINS as usize]),
    ];
    let (program, mut launch) = (Program::load(&code_object)?, Launch::new([1; 3], [LANES, 1, 1], arguments));
    program.run("histogram", &mut launch)?;
    let Argument::Buffer(bins) = &launch.arguments[2] else { unreachable!("a buffer stays one") };
    Ok((bins.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect(), program))
}

fn keys() -> Vec<u16> {
    (0..1000u16).map(|index| index.wrapping_mul(index)).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:?}", count(Processor::Gfx1100, &keys())?.0);
    Ok(())
}

#[test]
fn the_bins_are_right_on_every_processor() {
    let (keys, mut expected) = (keys(), vec![0; BINS as usize]);
    for (low, high) in keys.iter().zip(&keys[keys.len() / 2..]) {
        expected[(low.count_ones() + high.count_ones()) as usize % BINS as usize] += 1;
    }
    for processor in Processor::ALL {
        let (bins, program) = count(processor, &keys).unwrap();
        assert_eq!(bins, expected, "{processor:?}");
        // With SRAM ECC, a D16 load would not keep the other half.
        let has_d16 = !processor.name().starts_with("gfx9");
        assert_eq!(program.listing().contains("global_load_d16_hi"), has_d16, "{}", program.listing());
        assert!(["scratch_load", "global_atomic_add", "s_branch"].iter().all(|name| program.listing().contains(name)));
    }
}
