//! What a program that embeds the library relies on: owned forms, kinds of error, and one pool of threads.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Mutex;

use flatsel::dag::{AddressSpace, Builder, CallingConvention, Type};
use flatsel::{Error, ErrorKind, Module, Options, OwnedInstructionSet, OwnedModule, OwnedWorker, Selector};

const LOAD: &str = "define i32 @f(ptr addrspace(1) %p) { %v = load i32, ptr addrspace(1) %p  ret i32 %v }";

#[test]
fn a_struct_without_lifetimes_holds_everything_and_moves_to_a_thread() {
    struct Jit {
        module: OwnedModule,
        worker: OwnedWorker,
        instructions: OwnedInstructionSet,
    }
    let selector = Selector::new(Options::for_processor("gfx1100")).unwrap();
    let mut jit = Jit {
        module: OwnedModule::parse(LOAD.into()).unwrap(),
        instructions: OwnedInstructionSet::new(selector.default_target().unwrap()).unwrap(),
        worker: selector.into_worker(),
    };
    let mnemonic = std::thread::spawn(move || {
        let selection = jit.worker.select(jit.module.get().function(0).unwrap()).unwrap();
        let opcode = selection.accesses().next().unwrap().address.unwrap().instruction.opcode();
        jit.instructions.get().pseudo(opcode).unwrap().real.as_ref().unwrap().mnemonic.to_owned()
    });
    assert_eq!(mnemonic.join().unwrap(), "global_load_b32");
}

#[test]
fn errors_have_kinds() {
    let kind = |options, source: &str| {
        let module = Module::parse(source.as_bytes()).unwrap();
        Selector::new(options).unwrap().select_module(&module).remove(0).err().unwrap().kind()
    };
    let gfx942 = || Options::for_processor("gfx942");
    assert_eq!(kind(Options::default(), LOAD), ErrorKind::Target);
    assert_eq!(kind(gfx942(), &LOAD.replace("load", "lode")), ErrorKind::Read);
    let misaligned =
        LOAD.replace("load i32, ptr addrspace(1) %p", "load atomic i32, ptr addrspace(1) %p acquire, align 1");
    assert_eq!(kind(gfx942(), &misaligned), ErrorKind::Unsupported);

    let mut builder = Builder::new("f", CallingConvention::Device);
    builder.parameter(Type::pointer(AddressSpace::GLOBAL));
    assert_eq!(Error::from(builder.finish().err().unwrap()).kind(), ErrorKind::Invalid);
}

#[test]
fn repeated_and_nested_runs_share_one_pool_and_keep_their_order() {
    let selector = Selector::new(Options { jobs: 3, ..Options::for_processor("gfx942") }).unwrap();
    let threads = Mutex::new(HashSet::new());
    let collect = |tasks, work: &(dyn Fn(usize) -> Vec<usize> + Sync)| {
        let mut all = Vec::new();
        let deliver = |output| {
            all.extend(output);
            ControlFlow::<()>::Continue(())
        };
        assert!(selector.in_order(tasks, |_, task| work(task), deliver).is_continue());
        all
    };
    for _ in 0..5 {
        let inner = |outer: usize| {
            collect(100, &|task| {
                threads.lock().unwrap().insert(std::thread::current().id());
                vec![100 * outer + task]
            })
        };
        assert_eq!(collect(60, &inner), Vec::from_iter(0..6000));
    }
    assert!(threads.lock().unwrap().len() <= 3);
}
