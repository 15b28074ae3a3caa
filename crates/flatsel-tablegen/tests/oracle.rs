//! Compares every record with what `llvm-tblgen-22 --dump-json` gives.

use std::path::Path;
use std::process::Command;

use flatsel_tablegen::{Records, Source, SourceMap, Value, evaluate};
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
