//! Holds every `Processor` record, siblings included, against llc.

use std::fmt::Write;

use flatsel::Patterns;

use crate::output;

/// Accesses whose instructions depend on each field of a processor's record.
fn probes() -> String {
    let mut bodies = Vec::new();
    for space in [0, 1, 5] {
        let pointer = format!("ptr addrspace({space})");
        for offset in [11, 12, 23]
            .map(|bits| 1i64 << bits)
            .into_iter()
            .flat_map(|limit| [-limit - 1, -limit, -2, limit - 1, limit])
        {
            bodies.push(format!(
                "%a = getelementptr inbounds i8, {pointer} %v{space}, i32 {offset}\nstore i8 0, {pointer} %a"
            ));
        }
        bodies.push(format!("%l = and i32 %x, 255\n%a = getelementptr inbounds nuw i8, {pointer} %s{space}, i32 %l\nstore i32 0, {pointer} %a"));
        bodies.push(format!("%h = load i16, {pointer} %v{space}\n%r = insertelement <2 x i16> %pair, i16 %h, i32 1\nstore <2 x i16> %r, ptr %v0"));
        bodies.push(format!("store i16 1, {pointer} %v{space}\nstore volatile i64 1, {pointer} %v{space}, align 4"));
    }
    for operation in [
        "fadd ptr %v0, float 1.0",
        "fadd ptr addrspace(1) %v1, double 1.0",
        "fmax ptr %v0, float 1.0",
        "fadd ptr addrspace(1) %v1, <2 x half> zeroinitializer",
    ] {
        bodies.push(format!("atomicrmw {operation} monotonic, !amdgpu.no.fine.grained.memory !{{}}"));
    }
    let parameters = "ptr %v0, ptr addrspace(1) %v1, ptr addrspace(5) %v5, \
        ptr inreg %s0, ptr addrspace(1) inreg %s1, ptr addrspace(5) inreg %s5, i32 %x, <2 x i16> %pair";
    bodies.iter().enumerate().fold(String::new(), |mut module, (index, body)| {
        writeln!(module, "define void @f{index}({parameters}) {{\n{body}\nret void\n}}").unwrap();
        module
    })
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn every_processor_selects_as_llc_does_at_its_limits() {
    let (patterns, module) = (Patterns::stock(), probes());
    let newer_than_llc = ["gfx1154", "gfx1170", "gfx1171", "gfx1172", "gfx11-7-generic", "gfx12-5-generic"];
    for processor in patterns.records("Processor").filter(|processor| !newer_than_llc.contains(&processor.name())) {
        let has_scratch = flatsel::Subtarget::new(&patterns, processor.name(), "")
            .unwrap()
            .has(flatsel::amdgpu::Feature::FlatScratchInsts);
        let switch = if has_scratch { "--mattr=+enable-flat-scratch" } else { "" };
        let text = output(&format!("compare -O1 --differences --mcpu={} {switch} -", processor.name()), &module);
        assert!(text.lines().count() == 1 && text.ends_with("(100.00%)\n"), "on {}:\n{text}", processor.name());
    }
}
