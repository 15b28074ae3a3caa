//! The library's stages, each alone, on generated functions.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput};
use flatsel::amdgpu::{Family, family_of};
use flatsel::dag::{AddressSpace, Builder, CallingConvention, Flags, Function, NodeId, Op, Type};
use flatsel::matcher::Target;
use flatsel::{Module, Options, Prepared, Selector};
use flatsel_check::generate::{Generator, Style};

const PROCESSOR: &str = "gfx942";
const FUNCTIONS: u64 = 1000;

fn read(text: &str) -> Vec<Function> {
    let module = Module::parse(text.as_bytes()).unwrap();
    (0..module.function_count()).map(|index| module.function(index).unwrap()).collect()
}

fn selector() -> Selector {
    Selector::new(Options::for_processor(PROCESSOR)).unwrap()
}

/// A load from a uniform base, a lane offset and a constant.
fn build() -> Function {
    let mut b = Builder::new("load", CallingConvention::Device);
    let (base, bytes) = (b.uniform_parameter(Type::pointer(AddressSpace::GLOBAL)), b.parameter(Type::I32));
    let offsets = [b.cast(Op::ZExt, Type::I64, bytes), b.constant(Type::I64, 16)];
    let address = offsets.into_iter().fold(base, |sum, offset| b.binary(Op::PtrAdd, sum, offset, Flags::INBOUNDS));
    let value = b.load(Type::F32, address);
    b.ret(&[value]);
    b.finish().unwrap()
}

fn builder(criterion: &mut Criterion) {
    let selector = selector();
    let mut worker = selector.worker();
    criterion.bench_function("builder/build", |bencher| bencher.iter(build));
    criterion.bench_function("builder/build and select", |bencher| bencher.iter(|| worker.select(build()).unwrap()));
}

fn whole_functions(criterion: &mut Criterion, name: &str, text: &str) {
    let (selector, functions) = (selector(), read(text));
    let mut worker = selector.worker();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(FUNCTIONS));
    group.bench_function("reader", |bencher| bencher.iter(|| read(text)));
    group.bench_function("optimiser", |bencher| {
        let optimise = |all: &mut Vec<Function>| all.iter_mut().for_each(|it| drop(worker.optimise_addresses(it)));
        bencher.iter_batched_ref(|| functions.clone(), optimise, BatchSize::LargeInput)
    });
    group.bench_function("all but the reader", |bencher| {
        let select = |all: Vec<Function>| all.into_iter().for_each(|it| drop(black_box(worker.select(it))));
        bencher.iter_batched(|| functions.clone(), select, BatchSize::LargeInput)
    });
}

/// Each iteration takes the next access of a module, so that the time is that of one.
fn single_accesses(criterion: &mut Criterion, text: &str) {
    let selector = selector();
    let prepared: Vec<Prepared> = read(text).into_iter().map(|it| selector.worker().prepare(it).unwrap()).collect();
    let target = &*prepared[0].target;
    let accesses: Vec<(&Function, NodeId)> = prepared
        .iter()
        .flat_map(|it| it.function.placed_nodes().map(|id| (&it.function, id)))
        .filter(|&(function, id)| family_of(target, function, id) == Some(Family::Flat))
        .collect();
    let mut time = |name: &str, accesses: &[(&Function, NodeId)], work: &dyn Fn(&Function, NodeId) -> bool| {
        let mut next = accesses.iter().cycle();
        criterion
            .bench_function(name, |bencher| bencher.iter(|| next.next().map(|&(function, id)| work(function, id))));
    };
    let (matcher, table) = (target.matcher(), target.patterns());
    time("match/tree", &accesses, &|function, id| matcher.find(table, target, function, id, &mut ()).is_some());
    time("match/scan", &accesses, &|function, id| matcher.scan(table, target, function, id, &mut ()).is_some());

    let selectors = [
        ("FlatOffset", AddressSpace::FLAT),
        ("GlobalOffset", AddressSpace::GLOBAL),
        ("GlobalSAddr", AddressSpace::GLOBAL),
        ("ScratchOffset", AddressSpace::PRIVATE),
        ("ScratchSAddr", AddressSpace::PRIVATE),
        ("ScratchSVAddr", AddressSpace::PRIVATE),
    ];
    for (name, space) in selectors {
        let number = table.selectors().position(|known| known == name).unwrap();
        let mut own = accesses.clone();
        own.retain(|&(function, id)| function.access(id).is_some_and(|access| access.space == space));
        time(&format!("selector/{name}"), &own, &|function, id| {
            function.address(id).is_some_and(|address| black_box(target.select(number, function, id, address)).is_ok())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let [matrix, rich] = [Style::Matrix, Style::Rich]
        .map(|style| Generator::new(style, 1).for_processor(PROCESSOR).module(0..FUNCTIONS));
    builder(&mut criterion);
    whole_functions(&mut criterion, "one access", &matrix);
    whole_functions(&mut criterion, "rich", &rich);
    single_accesses(&mut criterion, &matrix);
    criterion.final_summary();
}
