//! Results, spans, messages and limits, as a caller sees them.

use flatsel_tablegen::{Records, Source, SourceMap, evaluate};

const LIBRARY: &str = "class Op<int size> { int Size = size; Op Next = ?; }
def FlatOffset : Op<1>;
multiclass Ops<string next> { def _A : Op<1> { let Next = !cast<Op>(next); } }
multiclass Outer<string next> { defm _B : Ops<next>; }
";

fn run(text: &str) -> (SourceMap, Result<Records, String>) {
    let mut sources = SourceMap::default();
    let roots = [Source::new("library.td", LIBRARY), Source::new("user.td", text.to_owned())];
    let result = evaluate(&mut sources, roots, |name, _| match name {
        "loop.td" => Ok(Source::new(name, "include \"loop.td\"")),
        _ => Err("no such file".into()),
    });
    let result = result.map_err(|error| error.render(&sources));
    (sources, result)
}

fn error(text: &str) -> String {
    run(text).1.err().unwrap_or_else(|| panic!("accepted: {text}"))
}

const LANGUAGE: &str = include_str!("inputs/language.td");

#[test]
fn let_binds_late_and_from_the_inside_out() {
    let records = run(LANGUAGE).1.unwrap();
    let bits = |name| records.find(name).unwrap().int("Bits").unwrap();
    assert_eq!([bits("Late"), bits("Outer"), bits("Inner")], [64, 16, 24]);
    assert_eq!(records.find("LOAD_S").unwrap().string("Unit").unwrap(), "outer");
}

#[test]
fn spans_lead_back_to_the_caller() {
    let (sources, records) = run("defm X : Outer<\"FlatOffset\">;\ndef Y : Op<42>;");
    let records = records.unwrap();
    let record = records.find("X_B_A").unwrap();
    let chain: Vec<_> = record.instantiations().iter().map(|&span| sources.location(span)).collect();
    assert_eq!(sources.snippet(record.span()), "def _A : Op<1>");
    assert_eq!(chain, ["library.td:4:33", "user.td:1:1"]);
    assert_eq!(sources.snippet(records.find("Y").unwrap().field_span("Size")), "42");
}

#[test]
fn errors_follow_the_instantiation() {
    let expected = "library.td:3:59: error: there is no Op named `FLATOffset`
library.td:3:31: note: in this definition
library.td:4:33: note: instantiated here
user.td:2:1: note: instantiated here
help: did you mean `FlatOffset`?
";
    assert_eq!(error("\ndefm X : Outer<\"FLATOffset\">;"), expected);
}

#[test]
fn mistakes_name_their_cause() {
    for (text, cause) in [
        ("def X { Op o = FLATOffset; }", "did you mean `FlatOffset`?"),
        ("def X : Op<\"a\">;", "`size` has type `int`, which does not admit the string `\"a\"`"),
        ("def X : Op;", "needs a value for its argument `int size`"),
        ("def X : Op<1, 2>;", "too many arguments"),
        ("def X : Op<sise = 1>;", "did you mean `size`?"),
        ("def X : Ops<\"\">;", "instantiate it with `defm`"),
        ("let Sise = 1 in def X : Op<1>;", "did you mean `Size`?"),
        ("def FlatOffset;", "defined twice"),
        ("def X { int a = 1; int b = a; let a = b; }", "depends on itself"),
        ("def X { bits<2> b = 4; }", "does not admit the int `4`"),
        ("def X { int a = !div(1, 0); }", "cannot divide"),
        ("def X { int a = [1][1]; }", "index 1 is out of range"),
        ("def X { int a = !levenshtein(\"a\", \"b\"); }", "unsupported operator `!levenshtein`"),
        ("assert !eq(1, 2), \"no\";", "assertion failed: no"),
        ("include \"other.td\"", "cannot include `other.td`: no such file"),
        ("include \"loop.td\"", "includes itself"),
        ("def\u{a0}X;", "U+00A0"),
        ("d\0e\0f\0", "UTF-16"),
        ("/* open", "never ends"),
    ] {
        let message = error(text);
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn runaway_input_meets_a_limit() {
    let doubling = |start, step| format!("defvar v = !foldl({start}, !range(90), a, i, {step});");
    for text in [
        "foreach a = 0...99999 in foreach b = 0...99999 in def : Op<a>;".into(),
        "foreach a = 0...99999999999 in def : Op<a>;".into(),
        "class R<int n> { int v = R<!add(n, 1)>.v; } def : R<0>;".into(),
        "class R<int n> { int v = !if(n, !add(R<!sub(n, 1)>.v, 1), 0); } def : R<100000>;".into(),
        doubling("\"ab\"", "a # a"),
        doubling("[1]", "a # a"),
        doubling("(FlatOffset)", "(FlatOffset a, a)"),
        "class Big { list<int> l = !range(500000); } foreach a = 0...999 in def : Big;".into(),
        format!("def {0}; defvar v = !repr(!listsplat({0}, 500000));", "x".repeat(100_000)),
        format!("defvar v = {};", "[".repeat(100_000)),
        "if 1 then ".repeat(100_000),
    ] {
        let message = error(&text);
        assert!(message.contains("the limit of"), "{message}");
    }
}

#[test]
fn saved_variants_give_the_same_records() {
    let print = |text: &str| {
        let records = run(text).1.unwrap();
        records.iter().map(|record| format!("{record:?} {:?}", record.fields().collect::<Vec<_>>())).collect::<Vec<_>>()
    };
    let clean = print(LANGUAGE);
    for variant in [
        format!("\u{feff}{}", LANGUAGE.replace('\n', "\r\n")),
        LANGUAGE.replace('\n', "\r"),
        LANGUAGE.replace("\n  ", " // größe\n\t"),
    ] {
        assert_eq!(print(&variant), clean);
    }
}

#[test]
fn damaged_files_never_panic() {
    let body = &LANGUAGE[LANGUAGE.find("def ops").unwrap()..LANGUAGE.find("#else").unwrap()];
    let rejected =
        (0..body.len() - 3).step_by(11).filter(|&at| run(&[&body[..at], &body[at + 3..]].concat()).1.is_err());
    assert!(rejected.count() > 200);
}
