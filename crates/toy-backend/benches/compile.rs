//! How long a JIT waits for a code object.

use criterion::Criterion;
use flatsel::dag::{AddressSpace, Builder, CallingConvention, Condition, Flags, Function, Op, Type};
use toy_backend::{Compiler, Output, Processor};

/// `if (i < n) y[i] += a * x[i]`, in workgroups of 256.
fn saxpy() -> Function {
    let mut b = Builder::new("saxpy", CallingConvention::Kernel);
    let global = Type::pointer(AddressSpace::GLOBAL);
    let [n, a, x, y] = [Type::I32, Type::F32, global, global].map(|ty| b.parameter(ty));
    let (body, end) = (b.block("body"), b.block("end"));
    let (group, item) = (b.workgroup_id(0), b.workitem_id(0, 255));
    let (eight, two) = (b.constant(Type::I32, 8), b.constant(Type::I64, 2));
    let first = b.binary(Op::Shl, group, eight, Flags::NUW);
    let index = b.binary(Op::Add, first, item, Flags::NUW);
    let is_inside = b.compare(Condition::Ult, index, n);
    b.branch(is_inside, body, end);
    b.switch_to(body);
    let wide = b.cast(Op::ZExt, Type::I64, index);
    let bytes = b.binary(Op::Shl, wide, two, Flags::NUW);
    let addresses = [x, y].map(|base| b.binary(Op::PtrAdd, base, bytes, Flags::INBOUNDS));
    let [x, y] = addresses.map(|address| b.load(Type::F32, address));
    let product = b.binary(Op::FMul, a, x, Flags::empty());
    let sum = b.binary(Op::FAdd, product, y, Flags::empty());
    b.store(sum, addresses[1]);
    b.jump(end);
    b.switch_to(end);
    b.ret(&[]);
    b.finish().expect("it is valid")
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for processor in [Processor::Gfx942, Processor::Gfx1100, Processor::Gfx1200] {
        let mut compiler = Compiler::new(processor);
        criterion.bench_function(&format!("build saxpy and compile it for {}", processor.name()), |bencher| {
            bencher.iter(|| compiler.compile([saxpy()], Output::CodeObject).expect("it compiles"));
        });
    }
    criterion.bench_function("make a compiler", |bencher| bencher.iter(|| Compiler::new(Processor::Gfx942)));
    criterion.final_summary();
}
