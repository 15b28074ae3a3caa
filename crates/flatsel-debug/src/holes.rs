//! Legal accesses that no pattern covers.

use flatsel::amdgpu::{Family, family_of};
use flatsel::dag::{AddressSpace, RmwOp, Type};
use flatsel::matcher::Trace;
use rustc_hash::FxHashMap;

use crate::check::{Fault, Finding};
use crate::ir_text::{AddressForm, NATIVE, Text, Value};
use crate::suite::{Configuration, Trial, Witness, read};

/// One finding for each kind of access that fails, with the processors that it fails on.
pub(crate) fn holes(configurations: &[Configuration]) -> Vec<Finding<'_>> {
    let mut findings: Vec<(Finding<'_>, Vec<&str>)> = Vec::new();
    let mut by_access = FxHashMap::default();
    for text in legal_accesses() {
        let source = read(&text).expect("the accesses are valid IR");
        for configuration in configurations {
            let target = &configuration.target;
            let Trial { prepared, machine: Err(error) } = Trial::run(&source, target) else { continue };
            let uncovered = |&node: &_| {
                family_of(target, &prepared, node) == Some(Family::Flat)
                    && target.match_node(&prepared, node, &mut ()).is_none()
            };
            let node = prepared.placed_nodes().find(uncovered);
            let access = error.message.replace(&format!(" on {}", target.name()), "");
            let index = *by_access.entry(access.clone()).or_insert(findings.len());
            if index == findings.len() {
                let nearest = node.and_then(|node| {
                    let mut trace = Trace::default();
                    target.match_node(&prepared, node, &mut trace);
                    Some((trace.nearest(target.patterns(), &prepared, node).first()?.0, "this pattern comes nearest"))
                });
                let witness = Some(Witness { configuration, text: text.clone() });
                findings.push((
                    Finding {
                        fault: Fault::Hole,
                        cause: access.clone(),
                        message: access,
                        patterns: Vec::from_iter(nearest),
                        witness,
                        alike: Vec::new(),
                    },
                    Vec::new(),
                ));
            }
            if !findings[index].1.contains(&target.name()) {
                findings[index].1.push(target.name());
            }
        }
    }
    for (finding, processors) in &mut findings {
        finding.message += &format!(" (on {})", processors.join(", "));
    }
    findings.into_iter().map(|(finding, _)| finding).collect()
}

/// A function for each kind of load, store and atomic. A divergent address needs the most general pattern.
fn legal_accesses() -> Vec<String> {
    let words = [Type::I8, Type::I16, Type::I32, Type::I64];
    let halves = Type::I16.vector(2);
    let floats = [Type::F16, Type::F32, Type::F64, Type::F16.vector(2), Type::BF16.vector(2)];
    let mut all = Vec::new();
    for space in [AddressSpace::FLAT, AddressSpace::GLOBAL, AddressSpace::CONSTANT, AddressSpace::PRIVATE] {
        let mut add = |write: &dyn Fn(&mut Text, &Value) -> Option<Value>| {
            let mut text = Text::default();
            let address = text.address(Type::pointer(space), AddressForm::Divergent);
            let result = write(&mut text, &address);
            all.push(text.finish("access", result));
        };
        let plain = words.into_iter().chain(floats).chain([Type::dwords(3), Type::dwords(4)]).map(|ty| (ty, false));
        for (ty, is_atomic) in plain.chain(words.map(|ty| (ty, true))) {
            add(&|text, address| Some(text.load(address, ty, is_atomic)));
            for (extension, wide) in
                ["zext", "sext"].into_iter().flat_map(|op| [(op, Type::I16), (op, Type::I32), (op, halves)])
            {
                if ty.is_int() && ty.bits() <= 16 {
                    for lane in 0..wide.lanes() {
                        add(&|text, address| {
                            let loaded = text.load(address, ty, is_atomic);
                            let value = text.cast(extension, loaded, wide.element());
                            Some(if wide == halves { text.insert_half(value, lane) } else { text.keep_narrow(value) })
                        });
                    }
                }
            }
            for from in [ty, Type::I16, Type::I32]
                .into_iter()
                .filter(|&from| from == ty || ty.is_int() && from.bits() > ty.bits())
            {
                if space != AddressSpace::CONSTANT {
                    add(&|text, address| {
                        let data = text.argument(from, false);
                        let data = text.keep_narrow(data);
                        let data = text.cast("trunc", data, ty);
                        Some(text.store(address, data, is_atomic))
                    });
                }
            }
        }
        for keeps_result in [true, false].into_iter().filter(|_| space != AddressSpace::CONSTANT) {
            for ty in words {
                add(&|text, address| Some(text.compare_and_swap(address, ty)).filter(|_| keeps_result));
            }
            for &op in RmwOp::ALL {
                for &ty in if op.is_float() { &floats[..] } else { &words[1..] } {
                    add(&|text, address| {
                        let data = text.argument(ty, false);
                        Some(text.emit(ty, format!("atomicrmw {} {address}, {data} {NATIVE}", op.name())))
                            .filter(|_| keeps_result)
                    });
                }
            }
        }
    }
    all
}
