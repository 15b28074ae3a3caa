//! What each call of the C API costs.

use std::mem::zeroed;
use std::ptr::{null, null_mut};

use criterion::Criterion;
use flatsel_c::*;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let text =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/kernels/saxpy.ll")).expect("it is there");
    let pointer = FlatselType { kind: FlatselTypeKind::Pointer as u32, space: 1, ..FlatselType::default() };
    let address = FlatselNode { r#type: pointer, ..FlatselNode::default() };
    // SAFETY: all zeros is a value of each of these structs, and every pointer is to a live local.
    unsafe {
        let access = FlatselAccess { r#type: FlatselType { bits: 32, ..FlatselType::default() }, space: 1, ..zeroed() };
        let mut target = null_mut();
        assert!(flatsel_target_new(c"gfx942".as_ptr(), null(), 0, &mut target).is_null());
        criterion.bench_function("query a load", |bencher| {
            bencher.iter(|| {
                let mut answer = null_mut();
                assert!(flatsel_query(target, &address, 1, &access, &mut answer).is_null());
                flatsel_answer_free(answer);
            });
        });
        criterion.bench_function("rewrite saxpy", |bencher| {
            bencher.iter(|| {
                let mut bytes = zeroed();
                assert!(flatsel_rewrite_ir(target, text.as_ptr().cast(), text.len(), &mut bytes).is_null());
                flatsel_bytes_free(bytes);
            });
        });
        criterion.bench_function("compile saxpy", |bencher| {
            bencher.iter(|| {
                let (mut bytes, kind) = (zeroed(), FlatselFileKind::CodeObject as u32);
                assert!(flatsel_compile_ir(target, text.as_ptr().cast(), text.len(), kind, &mut bytes).is_null());
                flatsel_bytes_free(bytes);
            });
        });
        flatsel_target_free(target);
    }
    criterion.final_summary();
}
