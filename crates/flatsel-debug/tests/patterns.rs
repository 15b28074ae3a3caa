//! The stock patterns under the coverage suite and the checks, and the faults that those must find.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use flatsel::Patterns;
use flatsel::matcher::{Source, SourceMap};
use flatsel_debug::check::{Fault, by_cause, check, judge, never_wins};
use flatsel_debug::compare::read_mir;
use flatsel_debug::diff::{Kind, diff};
use flatsel_debug::patterns::{by_record, emitted};
use flatsel_debug::suite::{Configuration, Outcome, search};

/// The stock files as `edit` changes them, and then `extra`.
fn compile(edit: impl Fn(&str) -> String, extra: &str) -> (Patterns, SourceMap) {
    let mut sources = SourceMap::default();
    let roots = vec![Patterns::stock_root(), Source::new("extra.td", extra.to_owned())];
    let include = |name: &str, _: &str| Ok(Source::new(name, edit(&Patterns::stock_file(name).unwrap().text)));
    let patterns =
        Patterns::compile(&mut sources, roots, include).unwrap_or_else(|error| panic!("{}", error.render(&sources)));
    (patterns, sources)
}

fn faults(edit: impl Fn(&str) -> String, extra: &str) -> Vec<(Fault, String, String)> {
    let (patterns, _) = compile(edit, extra);
    let configurations = Configuration::all(&patterns).unwrap();
    let findings = check(&patterns, &configurations, None).unwrap().into_iter();
    findings.map(|it| (it.fault, it.message, it.witness.map(|witness| witness.text).unwrap_or_default())).collect()
}

/// What the evaluator has against each pattern's witness.
fn objections(patterns: &Patterns) -> Vec<(Fault, String)> {
    let configurations = Configuration::all(patterns).unwrap();
    let judge = |variants: Vec<_>| match search(&configurations, &variants) {
        Outcome::Wins(witness) => judge(variants[0], &witness),
        other => never_wins(patterns, variants[0], other),
    };
    by_record(patterns).into_iter().filter_map(judge).map(|finding| (finding.fault, finding.message)).collect()
}

#[test]
fn every_stock_pattern_wins_on_a_witness_that_the_evaluator_agrees_with() {
    assert_eq!(objections(&Patterns::stock()), []);
}

#[test]
fn a_pattern_for_the_wrong_instruction_is_caught() {
    let wrong = |text: &str| {
        text.replace("AtomicPats<\"SMIN\" # x2", "AtomicPats<\"UMIN\" # x2")
            .replace("\"LOAD_SBYTE\", \"sextloadi8\", i32", "\"LOAD_UBYTE\", \"sextloadi8\", i32")
    };
    let found = objections(&compile(wrong, "").0);
    // 16 forms of the atomic and 7 of the load.
    assert!(found.len() == 23 && found.iter().all(|(fault, _)| *fault == Fault::Wrong), "{found:#?}");
}

#[test]
fn the_stock_patterns_have_no_fault() {
    assert_eq!(faults(str::to_owned, ""), []);
}

/// Witnesses go with their patterns, so only this sees a pattern that was deleted or given another rank.
#[test]
fn the_stock_patterns_keep_their_ranks() {
    let (patterns, sources) = compile(str::to_owned, "");
    let mut lines: BTreeMap<_, BTreeMap<_, usize>> = BTreeMap::new();
    for pattern in by_record(&patterns).into_iter().map(|variants| variants[0]) {
        let instruction = format!("{} {}", emitted(pattern).last().unwrap(), pattern.complexity());
        *lines.entry(pattern.place().span).or_default().entry((pattern.complexity(), instruction)).or_default() += 1;
    }
    let mut text = String::new();
    for (span, instructions) in lines {
        let each = instructions
            .into_iter()
            .rev()
            .map(|((_, name), count)| if count > 1 { format!("{name} x{count}") } else { name });
        writeln!(
            text,
            "{}\n    {}",
            sources.snippet(span).lines().next().unwrap(),
            each.collect::<Vec<_>>().join(", ")
        )
        .unwrap();
    }
    insta::assert_snapshot!(text);
}

#[test]
fn ties_shadows_and_holes_are_found_with_a_function_that_shows_each() {
    let without_sshort = |text: &str| text.replace("defm : LoadPats<\"LOAD_SSHORT\", \"sextloadi16\", i32>;", "");
    let extra = "
        let AddedComplexity = 50 in {
          def : GCNPat<(xor i32:$a, (i32 77)), (V_XOR_B32_e64 77, $a)>;
          def : GCNPat<(xor (DivergentBinFrag<mul> i32:$a, i32:$b), i32:$c), (V_XOR_B32_e64 $a, $c)> { let AddedComplexity = 51; }
        }
        let AddedComplexity = -20 in def : FlatLoadSignedPat<GLOBAL_LOAD_DWORD, load_global, i32>;
        def : FlatLoadPat<FLAT_LOAD_DWORD, atomic_load_32_flat, f32>;";
    let found = faults(without_sshort, extra);
    let has = |fault, words: &str, ir: &str| {
        found.iter().any(|it| it.0 == fault && it.1.contains(words) && it.2.contains(ir))
    };
    assert!(has(Fault::Tie, "tie at complexity 58", ", 77"), "{found:#?}");
    assert!(has(Fault::Shadowed, "GLOBAL_LOAD_DWORD is shadowed", "load i32, ptr addrspace(1)"), "{found:#?}");
    assert!(has(Fault::Hole, "gfx942", "sext i16"), "{found:#?}");
    assert!(has(Fault::Unreachable, "FLAT_LOAD_DWORD", "load atomic float"), "{found:#?}");
    assert_eq!(found.iter().filter(|it| it.0 != Fault::Hole).count(), 3, "{found:#?}");
}

#[test]
fn a_tie_is_found_among_patterns_that_differ_in_a_literal() {
    let extra = "
        foreach n = 100...199 in def : GCNPat<(xor i32:$a, (i32 n)), (V_XOR_B32_e64 n, $a)>;
        def : GCNPat<(xor i32:$a, (i32 170)), (V_OR_B32_e64 170, $a)>;";
    let found = faults(str::to_owned, extra);
    assert!(matches!(&found[..], [(Fault::Tie, _, witness)] if witness.contains(", 170")), "{found:#?}");
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_picks_the_same_pseudo_on_each_flat_family_witness() {
    let patterns = Patterns::stock();
    let configurations = Configuration::all(&patterns).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut differences, mut uncompiled) = (Vec::new(), Vec::new());
    for variants in by_record(&patterns) {
        let Some(ours) = variants[0].instructions().find(|it| it.data().is_a("FLAT_Pseudo")).map(|it| it.name()) else {
            continue;
        };
        let Outcome::Wins(witness) = search(&configurations, &variants) else { panic!("{ours} has no witness") };
        std::fs::write(&file, witness.module(ours)).unwrap();
        let processor = format!("-mcpu={}", witness.configuration.target.name());
        let arguments = [&processor, "-start-before=amdgpu-isel", "-stop-after=amdgpu-isel", "-o", "-"];
        let output = Command::new("llc-22")
            .args(arguments)
            .arg(file.path())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .output()
            .expect("llc-22 is installed");
        if !output.status.success() {
            assert!(String::from_utf8_lossy(&output.stderr).contains("Cannot select"), "{}", witness.module(ours));
            uncompiled.push(ours);
            continue;
        }
        let functions = read_mir(&String::from_utf8(output.stdout).unwrap());
        let theirs: Vec<_> =
            functions[witness.name()].iter().filter(|it| it.choice.is_flat()).map(|it| &it.choice.name).collect();
        if theirs != [ours] {
            differences.push(witness.module(&format!("{ours}, where llc has {theirs:?}")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    // llc has no pattern for a flat usub_sat, or for a narrow atomic flat store with a scalar base under true16.
    uncompiled.retain(|name| {
        !(name.starts_with("FLAT_ATOMIC_CSUB_U32") || name.starts_with("FLAT_STORE") && name.ends_with("_SADDR_t16"))
    });
    assert_eq!(uncompiled, [] as [&str; 0]);
}

/// What `check` finds on one processor, with one finding for each cause.
fn found_on(processor: &str, edit: (&str, &str), extra: &str) -> Vec<(Fault, String, usize)> {
    let (patterns, _) =
        compile(|text| if edit.0.is_empty() { text.to_owned() } else { text.replace(edit.0, edit.1) }, extra);
    let configurations = [Configuration::new(&patterns, processor, "").unwrap()];
    let mut findings = check(&patterns, &configurations, None).unwrap();
    // The stock patterns of other processors cannot win here.
    findings.retain(|it| {
        let is_extra = it.patterns.first().is_some_and(|it| patterns.pattern(it.0).place().file == "extra.td");
        is_extra || !matches!(it.fault, Fault::Unreachable | Fault::Shadowed)
    });
    by_cause(&patterns, findings).into_iter().map(|it| (it.fault, it.message, it.alike.len())).collect()
}

fn assert_one(found: &[(Fault, String, usize)], fault: Fault, words: &str) {
    assert!(matches!(found, [(own, message, _)] if *own == fault && message.contains(words)), "{found:#?}");
}

#[test]
fn a_negative_flat_offset_and_a_load_that_reads_too_much_are_wrong() {
    let signed = ("VAddrLoadPat<inst, node, vt, FlatOffset>", "VAddrLoadPat<inst, node, vt, GlobalOffset>");
    assert_one(&found_on("gfx942", signed, ""), Fault::Wrong, "is outside 0..=4095");
    let wide = (r#""LOAD_USHORT", "load", i16"#, r#""LOAD_DWORD", "load", i16"#);
    assert_one(&found_on("gfx942", wide, ""), Fault::Wrong, "accesses 4 bytes, and the source 2");
}

#[test]
fn a_selected_instruction_needs_an_encoding_of_its_own() {
    let unguarded = ("let SubtargetPredicate = HasFlatAtomicFaddF32Inst in defm", "defm");
    assert_one(&found_on("gfx900", unguarded, ""), Fault::Unencoded, "FLAT_ATOMIC_ADD_F32");
    let nand = |opcode: u32| {
        format!(
            r#"defm GLOBAL_ATOMIC_NAND : FLAT_Global_Atomic_Pseudo<"global_atomic_nand_b32", VGPR_32>;
            def : FlatEncoding<GLOBAL_ATOMIC_NAND, [GFX12], {opcode}>;
            def : FlatMeaning<GLOBAL_ATOMIC_NAND, "nand", i32>;
            defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_NAND", "atomic_load_nand_global", i32>;"#
        )
    };
    assert_eq!(found_on("gfx1200", ("", ""), &nand(201)), []);
    assert_one(&found_on("gfx942", ("", ""), &nand(201)), Fault::Unencoded, "has no encoding there");
    assert_one(&found_on("gfx1200", ("", ""), &nand(0x35)), Fault::Unencoded, "both have opcode 0x35");
}

#[test]
fn a_new_instruction_is_judged_by_its_meaning() {
    let minimum = r#"defm GLOBAL_ATOMIC_FMAXIMUM : FLAT_Global_Atomic_Pseudo<"global_atomic_maximum_f32", VGPR_32, f32>;
        def : FlatEncoding<GLOBAL_ATOMIC_FMAXIMUM, [GFX1250], 200>;
        defm : GlobalFLATAtomicPats<"GLOBAL_ATOMIC_FMAXIMUM", "atomic_load_fminimum_global", f32>;"#;
    assert_one(&found_on("gfx1250", ("", ""), minimum), Fault::Meaningless, "FlatMeaning");
    let meant = format!(r#"{minimum} def : FlatMeaning<GLOBAL_ATOMIC_FMAXIMUM, "fmaximum", f32>;"#);
    assert_one(&found_on("gfx1250", ("", ""), &meant), Fault::Wrong, "another operation");
}

#[test]
fn a_pasted_block_is_one_finding_and_a_pattern_that_never_matches_is_told_why() {
    let pasted = r#"let AddedComplexity = -50 in foreach vt = [i32, f32, v2i16] in
        def : FlatLoadSignedPat<GLOBAL_LOAD_DWORD, load_global, vt>;"#;
    assert!(matches!(found_on("gfx942", ("", ""), pasted)[..], [(Fault::Shadowed, _, 2)]));
    let halves = "defm : GlobalFLATLoadPats_D16<GLOBAL_LOAD_SHORT_D16_HI, load_d16_hi_global, v2f16>;";
    assert_one(&found_on("gfx1030", ("", ""), halves), Fault::Unreachable, "makes the node a load_d16_hi of");
}

#[test]
fn diff_goes_by_behaviour_and_not_by_layout() {
    let differences = |edit: &dyn Fn(&str) -> String| {
        let found = diff(&Patterns::stock(), &compile(edit, "").0, &["gfx942".to_owned()]).unwrap().differences;
        found.into_iter().map(|it| (it.kind, it.witness.is_some())).collect::<Vec<_>>()
    };
    let (moved, anchor) = (r#"defm : LoadPats<"LOAD_SSHORT", "sextloadi16", i32>;"#, r#"defm : AtomicPats<"ADD_F32""#);
    assert_eq!(differences(&|text| text.replace(moved, "").replace(anchor, &format!("{moved}\n{anchor}"))), []);
    for (old, new, kind) in [
        ("defm _ # op : Atomic<forms, AVLdSt_32>", "defm _ # op : Atomic<forms, VGPR_32>", Kind::OperandClass),
        (r#""LOAD_SSHORT", "sextloadi16""#, r#""LOAD_USHORT", "sextloadi16""#, Kind::Winner),
        ("HasFlatAtomicFaddF32Inst in defm", "isGFX12Plus in defm", Kind::Predicate),
        ("int Opcode = opcode;", "int Opcode = !if(!eq(opcode, 0x14), 0x3f, opcode);", Kind::Encoding),
    ] {
        let found = differences(&|text| text.replace(old, new));
        assert!((1..=6).contains(&found.len()) && found.iter().all(|it| it.0 == kind), "{new}: {found:?}");
        assert!(found.contains(&(kind, true)), "{new} has no witness");
    }
}
