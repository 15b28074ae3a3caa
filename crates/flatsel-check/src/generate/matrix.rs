//! Functions with one access.

use super::accesses::{FLOAT_UPDATES, INTEGER_UPDATES, REGISTER_TYPES};
use super::writer::{OBJECT_BYTES, Pointer, Writer, define, pointer_type};

/// With these, an atomic is native wherever an instruction exists.
const NATIVE: &str = "!noalias.addrspace !1, !amdgpu.no.fine.grained.memory !0, !amdgpu.no.remote.memory !0, \
    !amdgpu.ignore.denormal.mode !0";
const RELAXED: &str = "syncscope(\"agent\") monotonic";

pub(super) fn function(mut w: Writer<'_>, number: u64) -> String {
    let space = w.pick(&[0, 0, 1, 1, 1, 5, 5]);
    let p = address(&mut w, space);
    // Stack accesses are volatile, or they would be removed as dead.
    let volatile = if p.is_object { "volatile " } else { "" };
    let (kind, result) = match w.rng.u32(..if space == 5 { 8 } else { 13 }) {
        0 | 1 => {
            let (ty, hint) = (w.pick(REGISTER_TYPES), w.maybe(25, ", !nontemporal !2"));
            ("load", Some((ty, define!(w, "load {volatile}{ty}, {p}, align 16{hint}"))))
        }
        2 => {
            let (from, to) = w.pick(&[("i8", "i16"), ("i8", "i32"), ("i8", "i64"), ("i16", "i32"), ("i32", "i64")]);
            let (narrow, extension) = (define!(w, "load {volatile}{from}, {p}"), w.pick(&["zext", "sext"]));
            ("extending_load", Some((to, define!(w, "{extension} {from} {narrow} to {to}"))))
        }
        3 | 4 => {
            let (ty, element) = w.pick(&[("<2 x i16>", "i16"), ("<2 x half>", "half")]);
            let (old, half) = (w.parameter(ty, false), w.half(&p, volatile));
            let half = define!(w, "bitcast i16 {half} to {element}");
            ("d16_load", Some((ty, define!(w, "insertelement {ty} {old}, {element} {half}, i32 {}", w.rng.u8(..2)))))
        }
        5 | 6 => {
            let ty = w.pick(REGISTER_TYPES);
            let value = w.parameter(ty, false);
            w.line(format_args!("store {volatile}{ty} {value}, {p}, align 16"));
            ("store", None)
        }
        7 => {
            let (value, ty) = (w.parameter("i32", false), w.pick(&["i8", "i16"]));
            let shifted = define!(w, "lshr i32 {value}, {}", w.pick(&[0, 16, 16]));
            let narrow = define!(w, "trunc i32 {shifted} to {ty}");
            w.line(format_args!("store {volatile}{ty} {narrow}, {p}"));
            ("truncating_store", None)
        }
        8 => {
            let ty = w.pick(&["i8", "i16", "i32", "i64", "float"]);
            if w.chance(50) {
                ("atomic_load", Some((ty, define!(w, "load atomic {ty}, {p} {RELAXED}, align 8"))))
            } else {
                let value = w.parameter(ty, false);
                w.line(format_args!("store atomic {ty} {value}, {p} {RELAXED}, align 8"));
                ("atomic_store", None)
            }
        }
        9..12 => {
            let (op, ty) = update(&mut w);
            let value = w.parameter(ty, false);
            let old = define!(w, "atomicrmw {op} {p}, {ty} {value} {RELAXED}, align 8, {NATIVE}");
            ("read_modify_write", w.chance(50).then_some((ty, old)))
        }
        _ => {
            let ty = w.pick(&["i32", "i64"]);
            let [expected, new] = [(); 2].map(|()| w.parameter(ty, false));
            let pair = define!(w, "cmpxchg {p}, {ty} {expected}, {ty} {new} {RELAXED} monotonic, align 8, {NATIVE}");
            let old = define!(w, "extractvalue {{ {ty}, i1 }} {pair}, 0");
            ("compare_exchange", w.chance(50).then_some((ty, old)))
        }
    };
    w.finish(&format!("{kind}_as{space}_{number}"), result.map(|(ty, value)| (ty.to_owned(), value)), "")
}

fn update(w: &mut Writer<'_>) -> (&'static str, &'static str) {
    if w.chance(67) {
        return (w.pick(&INTEGER_UPDATES[..12]), w.pick(&["i32", "i64"]));
    }
    let op = w.pick(&[FLOAT_UPDATES[0], FLOAT_UPDATES[0], FLOAT_UPDATES[1], FLOAT_UPDATES[2]]);
    let types: &[&str] = match op {
        "fadd" => &["float", "double", "<2 x half>", "<2 x bfloat>"],
        // llc selects an instruction for `double` that gfx7 lacks.
        _ if w.processor.starts_with("gfx7") => &["float"],
        _ => &["float", "double"],
    };
    (op, w.pick(types))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Index {
    None,
    Bytes,
    MaskedBytes,
    MaskedElements,
    SignedElements,
}

fn address(w: &mut Writer<'_>, space: u32) -> Pointer {
    let is_object = space == 5 && w.chance(35);
    let index = match is_object {
        true => w.pick(&[Index::None, Index::MaskedBytes]),
        false => w.pick(&[Index::None, Index::Bytes, Index::MaskedBytes, Index::MaskedElements, Index::SignedElements]),
    };
    let index = if w.chance(12) { Index::None } else { index };
    let is_uniform = index != Index::None || w.chance(50);
    let name = match is_object {
        true => define!(w, "alloca [{OBJECT_BYTES} x i8], align 32, addrspace(5)"),
        false => w.parameter(&pointer_type(space), is_uniform),
    };
    let mut p = Pointer { name, space, align: 16, is_object };
    let flags = w.pick(&["", "inbounds ", "inbounds ", "inbounds nuw "]);
    if index != Index::None {
        let mut term = w.parameter("i32", false);
        if matches!(index, Index::MaskedBytes | Index::MaskedElements) {
            term = define!(w, "and i32 {term}, {}", w.pick(&[1008, 1020, 1023, 65535]));
        }
        if space != 5 {
            // On gfx1250, llc takes any zero extension for a lane offset, which the hardware reads as signed.
            let signed = index == Index::SignedElements || index == Index::Bytes && w.processor.starts_with("gfx125");
            term = define!(w, "{} i32 {term} to i64", if signed { "sext" } else { "zext" });
        }
        let in_bytes = matches!(index, Index::Bytes | Index::MaskedBytes);
        let element = if in_bytes { "i8" } else { w.pick(&["i16", "i32", "i64"]) };
        p.name = define!(w, "getelementptr {flags}{element}, {p}, {} {term}", p.index_type());
    }
    let offset = w.offset(16, space != 5);
    let offset = if is_object { offset.abs() % (OBJECT_BYTES - 384) } else { offset };
    let flags = if offset < 0 { flags.trim_end_matches("nuw ") } else { flags };
    p.name = define!(w, "getelementptr {flags}i8, {p}, {} {offset}", p.index_type());
    p
}
