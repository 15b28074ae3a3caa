//! Compares every record with what `llvm-tblgen-22 --dump-json` gives.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flatsel_tablegen::{LazyRecords, Record, Records, Source, SourceMap, Value, evaluate, limits};
use serde_json::{Value as Json, json};

fn to_json(records: &Records, value: &Value) -> Json {
    let printable = records.print(value);
    match value {
        Value::Unset => Json::Null,
        Value::Bit(_) | Value::Int(_) => json!(value.as_int()),
        Value::Bits(bits) => bits.iter().map(|bit| json!(bit.map(u8::from))).collect(),
        Value::String(text) => json!(**text),
        Value::List(items) => items.iter().map(|item| to_json(records, item)).collect(),
        Value::Record(_) => json!({"kind": "def", "def": printable, "printable": printable}),
        Value::Dag(dag) => {
            let args: Json =
                dag.args.iter().map(|arg| json!([to_json(records, &arg.value), arg.name.as_deref()])).collect();
            let operator = to_json(records, &dag.operator);
            let mut object = json!({"kind": "dag", "operator": operator, "args": args, "printable": printable});
            if let Some(name) = &dag.name {
                object["name"] = json!(**name);
            }
            object
        }
    }
}

fn compare(root: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
    let folder = root.parent().unwrap();
    let output = Command::new("llvm-tblgen-22").arg("--dump-json").arg("-I").arg(folder).arg(&root).output();
    let output = output.expect("llvm-tblgen-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected: Json = serde_json::from_slice(&output.stdout).unwrap();

    let read = |path: &Path| Source::new(path.display().to_string(), std::fs::read_to_string(path).unwrap());
    let mut sources = SourceMap::default();
    let records = evaluate(&mut sources, [read(&root)], |name, _| Ok(read(&folder.join(name))))
        .unwrap_or_else(|error| panic!("{}", error.render(&sources)));
    for record in records.iter() {
        let (name, theirs) = (record.name(), &expected[record.name()]);
        assert_eq!(json!(record.superclasses().collect::<Vec<_>>()), theirs["!superclasses"], "classes of {name}");
        assert_eq!(json!(record.is_anonymous()), theirs["!anonymous"], "{name}");
        for (field, value) in record.fields() {
            assert_eq!(Some(&to_json(&records, value)), theirs.get(field), "{name}.{field}");
        }
        assert_eq!(record.fields().count(), count_names(theirs), "fields of {name}");
    }
    assert_eq!(records.len(), count_names(&expected));
}

fn count_names(object: &Json) -> usize {
    object.as_object().unwrap().keys().filter(|key| !key.starts_with('!')).count()
}

#[test]
#[ignore = "needs llvm-tblgen-22: run cargo xtask oracle"]
fn every_construct_gives_llvms_records() {
    compare("tests/inputs/language.td");
}

#[test]
#[ignore = "needs llvm-tblgen-22: run cargo xtask oracle"]
fn stock_patterns_give_llvms_records() {
    compare("../../patterns/AMDGPU.td");
}

/// A record as its name and then its fields, each as `llvm-tblgen` prints it.
type Printed = Vec<String>;

/// Drops what the two evaluators may differ in: the numbers of anonymous records, and which operand a bit stands for.
fn normalised(name: &str, value: &str) -> String {
    let value = match value.strip_prefix("{ ").and_then(|rest| rest.strip_suffix(" }")) {
        Some(bits) => bits.split(", ").map(|bit| if matches!(bit, "0" | "1") { bit } else { "?" }).collect(),
        None => value.to_owned(),
    };
    let mut parts = value.split("anonymous_");
    let first = parts.next().unwrap_or_default().to_owned();
    let value =
        parts.fold(first, |all, part| all + "anonymous" + part.trim_start_matches(|it: char| it.is_ascii_digit()));
    format!("{name} = {value}")
}

fn is_of_the_flat_family<'a>(mut classes: impl Iterator<Item = &'a str>, printed: &Printed) -> bool {
    let emits_one = |field: &String| {
        field.starts_with("ResultInstrs = ") && ["(FLAT_", "(GLOBAL_", "(SCRATCH_"].iter().any(|it| field.contains(it))
    };
    classes.any(|class| matches!(class, "FLAT_Pseudo" | "FLAT_Real" | "VFLAT_Real")) || printed.iter().any(emits_one)
}

fn llvm_s_flat_records(folders: &[PathBuf; 2]) -> Vec<Printed> {
    let mut command = Command::new("llvm-tblgen-22");
    command.arg("-I").arg(&folders[0]).arg("-I").arg(&folders[1]).arg(folders[0].join("AMDGPU.td"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut all, mut classes, mut printed) = (Vec::new(), String::new(), Printed::new());
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    for line in lines.skip_while(|line| !line.contains("-- Defs --")) {
        if let Some((name, rest)) = line.strip_prefix("def ").and_then(|rest| rest.split_once(" {")) {
            (classes, printed) = (rest.to_owned(), vec![normalised("NAME", name)]);
        } else if let Some((declaration, value)) = line.strip_suffix(';').and_then(|field| field.split_once(" = ")) {
            printed.push(normalised(declaration.rsplit(' ').next().unwrap(), value));
        } else if line == "}" && is_of_the_flat_family(classes.split(' '), &printed) {
            printed[1..].sort();
            all.push(std::mem::take(&mut printed));
            classes.clear();
        }
    }
    assert!(child.wait().unwrap().success());
    all
}

fn our_flat_records(folders: &[PathBuf; 2]) -> Vec<Printed> {
    let read = |name: &str, _: &str| {
        let text = folders.iter().find_map(|folder| std::fs::read_to_string(folder.join(name)).ok());
        text.map(|text| Source::new(name, text)).ok_or_else(String::new)
    };
    let mut sources = SourceMap::default();
    let lazy = LazyRecords::new(&mut sources, [read("AMDGPU.td", "").unwrap()], read);
    let mut lazy = lazy.unwrap_or_else(|error| panic!("{}", error.render(&sources)));
    let classes = ["FLAT_Pseudo", "FLAT_Real", "VFLAT_Real", "Pattern"];
    let ids: Vec<_> = classes.iter().flat_map(|class| lazy.records().derived_from(class)).map(Record::id).collect();
    let mut all = Vec::new();
    for id in ids {
        lazy.complete(id).unwrap_or_else(|error| panic!("{}", error.render(&sources)));
        let record = lazy.records().get(id);
        let fields = record.fields().map(|(name, value)| normalised(name, &lazy.records().print(value)));
        let mut printed: Printed = [normalised("NAME", record.name())].into_iter().chain(fields).collect();
        printed[1..].sort();
        if is_of_the_flat_family(record.superclasses(), &printed) {
            all.push(printed);
        }
    }
    all
}

/// This takes the small target of `testdata`, or the tree that `cargo xtask oracle --llvm-tree` names.
#[test]
#[ignore = "needs llvm-tblgen-22 and llvm-22-dev: run cargo xtask oracle"]
fn a_lazy_evaluation_of_a_tree_gives_llvms_flat_records() {
    let small = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/llvm-target");
    let tree = std::env::var_os("FLATSEL_LLVM_TREE").map(PathBuf::from);
    let headers = tree.as_ref().map_or("/usr/include/llvm-22".into(), |tree| tree.join("include"));
    let folders = [tree.unwrap_or(small).join("lib/Target/AMDGPU"), headers];
    let mut theirs = llvm_s_flat_records(&folders);
    let thread = std::thread::Builder::new().stack_size(limits::LAZY_STACK_BYTES);
    let mut ours = thread.spawn(move || our_flat_records(&folders)).unwrap().join().unwrap();
    theirs.sort();
    ours.sort();
    for (ours, theirs) in ours.iter().zip(&theirs) {
        for (our_field, their_field) in ours.iter().zip(theirs) {
            assert_eq!(our_field, their_field, "{}", ours[0]);
        }
        assert_eq!(ours.len(), theirs.len(), "the fields of {}", ours[0]);
    }
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.len() > 10);
}
