//! Real instructions: what is refused, the maps between forms, and agreement with `llvm-mc-22`.

use std::collections::BTreeSet;

use flatsel_amdgpu::{Mode, Patterns, Subtarget};
use flatsel_matcher::{Source, SourceMap};

use crate::support::{assemble, llvm_mc, subtarget, variants};
use flatsel_amdgpu::real::{Encoded, FlatInstruction, FlatPseudo, Half, InstructionSet, PhysReg, RegisterFile, cpol};

fn sample(set: &InstructionSet, name: &str) -> FlatInstruction {
    set.sample(set.by_name(name).unwrap())
}

#[test]
fn one_pseudo_prints_by_generation() {
    for (cpu, expected) in [
        ("gfx942", "global_load_dword v1, v[2:3], off offset:16 ; encoding: [0x10,0x80,0x50,0xdc,0x02,0x00,0x7f,0x01]"),
        ("gfx1100", "global_load_b32 v1, v[2:3], off offset:16 ; encoding: [0x10,0x00,0x52,0xdc,0x02,0x00,0x7c,0x01]"),
    ] {
        let subtarget = subtarget(cpu, "");
        let set = InstructionSet::new(&subtarget).unwrap();
        assert_eq!(set.encode(&sample(&set, "GLOBAL_LOAD_DWORD")).unwrap().to_string(), expected);
    }
}

#[test]
fn a_true16_pseudo_follows_its_half() {
    let subtarget = subtarget("gfx1100", "");
    let set = InstructionSet::new(&subtarget).unwrap();
    let store =
        FlatInstruction { vdata: Some(PhysReg::vgpr_half(7, Half::High)), ..sample(&set, "GLOBAL_STORE_BYTE_t16") };
    assert_eq!(set.encode(&store).unwrap().text, "global_store_d16_hi_b8 v[2:3], v7, off offset:16");
}

#[test]
fn what_does_not_fit_is_refused() {
    type Change = fn(&mut FlatInstruction);
    let cases: [(&str, &str, Change, &str); 15] = [
        ("gfx942", "GLOBAL_LOAD_DWORD", |it| it.offset = 4096, "offset 4096 is outside -4096..4095"),
        ("gfx942", "GLOBAL_LOAD_DWORD", |it| it.offset = 1 << 32, "is outside"),
        ("gfx1010", "SCRATCH_LOAD_DWORD", |it| it.offset = -2, "not a multiple of 4"),
        ("gfx942", "GLOBAL_LOAD_DWORD", |it| it.vaddr = Some(PhysReg::vgpr(1, 2)), "even register"),
        ("gfx900", "GLOBAL_LOAD_DWORD", |it| it.vaddr = Some(PhysReg::vgpr(255, 2)), "number 255"),
        ("gfx900", "GLOBAL_LOAD_DWORD_SADDR", |it| it.saddr = Some(PhysReg::sgpr(102, 2)), "number 101"),
        ("gfx908", "GLOBAL_LOAD_DWORD", |it| it.vdst = Some(PhysReg::agpr(0, 1)), "VGPR file"),
        ("gfx942", "GLOBAL_LOAD_DWORDX2", |it| it.vdst = Some(PhysReg::vgpr(0, 1)), "64 bits wide"),
        ("gfx942", "GLOBAL_LOAD_DWORD", |it| it.saddr = Some(PhysReg::sgpr(0, 2)), "no saddr operand"),
        ("gfx942", "GLOBAL_ATOMIC_ADD", |it| it.cpol = cpol::GLC, "returning pseudo"),
        ("gfx1200", "GLOBAL_LOAD_DWORD", |it| it.cpol = cpol::GLC, "ended with gfx11"),
        ("gfx1200", "GLOBAL_STORE_DWORD", |it| it.cpol = cpol::SCC, "ended with gfx11"),
        ("gfx1250", "GLOBAL_ATOMIC_ADD_RTN", |it| it.cpol = cpol::GLC | cpol::SLC, "ended with gfx11"),
        ("gfx900", "GLOBAL_LOAD_DWORD", |it| it.cpol = cpol::DLC, "mean nothing"),
        ("gfx1200", "GLOBAL_LOAD_DWORD_SADDR", |it| it.cpol = cpol::SCALE_OFFSET, "mean nothing"),
    ];
    for (cpu, name, change, reason) in cases {
        let subtarget = subtarget(cpu, "");
        let set = InstructionSet::new(&subtarget).unwrap();
        let mut instruction = sample(&set, name);
        change(&mut instruction);
        let error = set.encode(&instruction).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn forms_map_to_each_other_where_the_processor_has_them() {
    let (old, new) = (subtarget("gfx908", ""), subtarget("gfx942", ""));
    let (old, new) = (InstructionSet::new(&old).unwrap(), InstructionSet::new(&new).unwrap());
    let opcode = |name| new.by_name(name).unwrap().opcode;
    assert_eq!(
        old.with_mode(opcode("GLOBAL_ATOMIC_ADD_RTN"), Mode::Scalar),
        Some(opcode("GLOBAL_ATOMIC_ADD_SADDR_RTN"))
    );
    assert_eq!(new.with_mode(opcode("FLAT_LOAD_DWORD"), Mode::Scalar), None);
    assert_eq!(old.with_mode(opcode("SCRATCH_LOAD_DWORD"), Mode::ScalarAndVector), None);
    assert_eq!(old.with_result(opcode("GLOBAL_ATOMIC_ADD_F32"), true), None);
    assert_eq!(new.with_result(opcode("GLOBAL_ATOMIC_ADD_F32"), true), Some(opcode("GLOBAL_ATOMIC_ADD_F32_RTN")));
    assert_eq!(new.with_result(opcode("FLAT_ATOMIC_OR_RTN_agpr"), false), Some(opcode("FLAT_ATOMIC_OR")));
    assert_eq!(new.with_agprs(opcode("FLAT_ATOMIC_OR_RTN")), Some(opcode("FLAT_ATOMIC_OR_RTN_agpr")));

    let place = |set: &InstructionSet<'_>, offset, base| {
        let split = set.split_frame_offset(opcode("SCRATCH_STORE_DWORD_SADDR"), offset, base).unwrap();
        (set.name(split.opcode).to_owned(), split.immediate, split.remainder)
    };
    assert_eq!(place(&new, 4095, false), ("SCRATCH_STORE_DWORD_ST".into(), 4095, 0));
    assert_eq!(place(&new, 4100, false), ("SCRATCH_STORE_DWORD_SADDR".into(), 4, 4096));
    assert_eq!(place(&new, -8, true), ("SCRATCH_STORE_DWORD_SADDR".into(), 0, -8));
    assert_eq!(place(&old, 8, false), ("SCRATCH_STORE_DWORD_SADDR".into(), 8, 0));
}

/// The sample, with each cache policy that we accept, the extreme offsets, and the highest registers.
fn variations(set: &InstructionSet, pseudo: &FlatPseudo) -> Vec<Encoded> {
    let base = set.sample(pseudo);
    let mut all: Vec<_> =
        (0..=32).chain([cpol::SCALE_OFFSET, 2048 + 59]).map(|cpol| FlatInstruction { cpol, ..base }).collect();
    for limit in [1 << 11, 1 << 12, 1 << 23] {
        all.extend([-limit - 1, -limit, limit - 1, limit].map(|offset| FlatInstruction { offset, ..base }));
    }
    for (end, file, half) in [
        (256, RegisterFile::Vgpr, Half::High),
        (255, RegisterFile::Vgpr, Half::Low),
        (256, RegisterFile::Agpr, Half::Low),
    ] {
        let data = |old: PhysReg| PhysReg { file, first: end - old.count, half: old.half.and(Some(half)), ..old };
        all.push(FlatInstruction { vdst: base.vdst.map(data), vdata: base.vdata.map(data), ..base });
        all.push(FlatInstruction { vaddr: base.vaddr.map(data), ..base });
    }
    all.extend(
        (100..108).map(|first| FlatInstruction { saddr: base.saddr.map(|old| PhysReg { first, ..old }), ..base }),
    );
    let mut encoded = vec![set.encode(&base).unwrap()];
    encoded.extend(all.iter().filter(|&&other| other != base).filter_map(|other| set.encode(other).ok()));
    encoded
}

#[test]
#[ignore = "needs llvm-mc-22: run cargo xtask oracle"]
fn llvm_assembles_each_instruction_and_alias_to_the_same_text_and_bytes() {
    for (cpu, features) in variants() {
        let subtarget = subtarget(cpu, features);
        let set = InstructionSet::new(&subtarget).unwrap();
        let mut lines: Vec<(String, Encoded)> = Vec::new();
        for pseudo in set.pseudos() {
            let (real, all) = (pseudo.real.as_ref().unwrap(), variations(&set, pseudo));
            lines.extend(real.aliases.iter().map(|alias| (all[0].text.replace(real.mnemonic, alias), all[0].clone())));
            lines.extend(all.into_iter().map(|encoded| (encoded.text.clone(), encoded)));
        }
        let theirs = assemble(cpu, features, lines.iter().map(|(text, _)| text.as_str()));
        assert_eq!(theirs.len(), lines.len());
        for ((_, ours), theirs) in lines.iter().zip(theirs) {
            assert_eq!(ours.to_string(), theirs, "on {cpu}");
        }
    }
}

/// A mnemonic with the shape of its operands: register numbers and modifiers other than `lds` are left out.
fn shape(line: &str) -> String {
    let mut words = line.split(';').next().unwrap().split([' ', ',', '\t']).filter(|word| !word.is_empty());
    let mnemonic = words.next().unwrap().to_owned();
    let is_register = |word: &str| {
        word.starts_with(['v', 'a', 's']) && word[1..].starts_with(|c: char| c == '[' || c.is_ascii_digit())
    };
    words.fold(mnemonic, |shape, word| match word {
        "off" | "lds" => format!("{shape} {word}"),
        _ if is_register(word) => shape + if word.starts_with('s') { " s" } else { " v" },
        _ => shape,
    })
}

#[test]
#[ignore = "needs llvm-mc-22: run cargo xtask oracle"]
fn every_form_that_llvm_disassembles_is_known() {
    // LLVM cannot disassemble gfx7.
    for (cpu, features) in variants().filter(|&(cpu, _)| cpu != "gfx700") {
        let subtarget = subtarget(cpu, &format!("{features},+atomic-csub-no-rtn-insts"));
        let set = InstructionSet::new(&subtarget).unwrap();
        let ours: Vec<_> = set.pseudos().iter().map(|pseudo| set.encode(&set.sample(pseudo)).unwrap()).collect();
        let known: BTreeSet<_> = ours.iter().map(|encoded| shape(&encoded.text)).collect();

        // Every opcode, in every arrangement of the other fields that some instruction uses, with the registers
        // that an instruction may lack cleared.
        let mut probes = BTreeSet::new();
        for Encoded { bytes, .. } in &ours {
            let word = bytes.iter().rev().fold(0u128, |word, &byte| word << 8 | u128::from(byte));
            let (shift, count, kept) =
                if bytes.len() == 12 { (14, 256, 0x0012_0000_ff00_007f) } else { (18, 128, 0x00ff_0000_fc03_e000) };
            probes
                .extend((0..count).map(|opcode| (word & kept | opcode << shift).to_le_bytes()[..bytes.len()].to_vec()));
        }
        let input: String = probes.iter().map(|bytes| format!("{bytes:?}\n")).collect();
        let output = llvm_mc(cpu, features, "-disassemble", &input);
        let text = String::from_utf8(output.stdout).unwrap();
        let in_family =
            |line: &&str| ["\tflat_", "\tglobal_", "\tscratch_", "\tcluster_"].iter().any(|it| line.starts_with(it));
        let theirs: BTreeSet<_> = text.lines().filter(in_family).map(shape).collect();
        assert!(theirs.len() > 60, "{cpu}: {theirs:?}");
        assert_eq!(theirs.difference(&known).collect::<Vec<_>>(), [] as [&String; 0], "on {cpu}");
    }
}

#[test]
fn an_offset_range_that_the_layout_cannot_hold_is_refused() {
    let wide = Source::new("wide.td", "def wide : Like<gfx900> { let GlobalMaxOffset = 9000; }");
    let include = |name: &str, _: &str| Ok(Patterns::stock_file(name).unwrap());
    let patterns = Patterns::compile(&mut SourceMap::default(), vec![Patterns::stock_root(), wide], include).unwrap();
    let subtarget = Subtarget::new(&patterns, "wide", "").unwrap();
    let set = InstructionSet::new(&subtarget).unwrap();
    let error = set.encode(&FlatInstruction { offset: 4096, ..sample(&set, "GLOBAL_LOAD_DWORD") }).unwrap_err();
    assert_eq!(error.reason, "offset 4096 does not fit the field of its family");
}
