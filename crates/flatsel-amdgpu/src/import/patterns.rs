//! Translates patterns, with the fragments, selectors, intrinsics and types that they name.

use flatsel_tablegen::{Dag, DagArg, Error, Record, RecordId, Value};
use rustc_hash::FxHashSet;

use super::translator::{Failure, Translated, Translator, dag, is_set, optional, quoted, unmapped};
use crate::hooks::Selector;

/// The fields of a fragment that are translated, or that add nothing to what its operator says.
const FRAGMENT_FIELDS: &str = "Operands Fragments AddressSpaces MemoryVT HasNoUse HasOneUse IsTruncStore IsNonExtLoad \
    IsAnyExtLoad IsSignExtLoad IsZeroExtLoad IsLoad IsStore IsAtomic IsUnindexed Properties OperandTransform \
    GISelPredicateCode GISelLeafPredicateCode GISelShouldIgnore PredicateCodeUsesOperands FastIselShouldIgnore";

/// The fields that ask for a kind of load, each with our name for that kind.
const EXTENSIONS: [(&str, &str); 4] =
    [("IsNonExtLoad", "none"), ("IsAnyExtLoad", "any"), ("IsZeroExtLoad", "zero"), ("IsSignExtLoad", "sign")];

impl<'r> Translator<'r> {
    pub fn patterns(&mut self, patterns: &[RecordId]) -> Result<(), Error> {
        let mut seen = FxHashSet::default();
        for &id in patterns {
            let pattern = self.llvm.get(id);
            let outcome = self.pattern(pattern, &mut seen);
            self.or_left_out(pattern, outcome)?;
        }
        Ok(())
    }

    /// Whether a pattern names `null_frag`, which is how LLVM switches one off.
    pub fn is_null(&self, pattern: &Value) -> bool {
        let mut is_null = false;
        pattern.visit_records(&mut |id| is_null |= self.llvm.get(id).name() == "null_frag");
        is_null
    }

    /// `seen` holds what the patterns so far mean, with the statements that made them.
    fn pattern(&mut self, pattern: Record<'r>, seen: &mut FxHashSet<String>) -> Result<(), Failure> {
        let (Some(source), [result]) = (pattern.get("PatternToMatch"), pattern.list("ResultInstrs")?) else {
            return unmapped(pattern, "this pattern has several results".to_owned());
        };
        if self.is_null(source) {
            return Ok(());
        }
        let dags = format!("{}, {}", self.source(pattern, source)?, self.result(pattern, result)?);
        let fields = format!(
            "let AddedComplexity = {}; let OtherPredicates = [{}];",
            pattern.int("AddedComplexity")?,
            self.predicates_of(pattern)?.join(", "),
        );
        // A loop over LLVM's types repeats itself here, where a pointer has the type of an integer.
        if seen.insert(format!("{dags} {fields} {:?}", pattern.instantiations().last().unwrap_or(&pattern.span()))) {
            let is_pattern_class =
                |class: &&str| !matches!(*class, "Requires" | "PredicateControl" | "GCNPredicateControl");
            let class = pattern.superclasses().rfind(is_pattern_class).unwrap_or_default();
            let written = [class, &self.llvm.print_as_written(source), &self.llvm.print_as_written(result)].map(quoted);
            let promoted = self.promoted(source, &dags)?;
            for dags in std::iter::once(dags).chain(promoted) {
                self.define(pattern, &format!("ImportedPat<{dags}, {}> {{ {fields} }}", written.join(", ")));
            }
        }
        Ok(())
    }

    /// The same translated pattern for another type, whose accesses LLVM's C++ promotes to a type in `source`.
    fn promoted(&self, source: &Value, dags: &str) -> Result<Option<String>, Failure> {
        let mut records = Vec::new();
        source.visit_records(&mut |id| records.push(self.llvm.get(id)));
        let promotion = records.iter().find_map(|&ty| Some((ty, self.mapped("FlatselPromotion", ty.name())?)));
        match promotion {
            Some((ty, mapping)) if !records.iter().any(|record| record.is_a("Intrinsic")) => {
                Ok(Some(dags.replace(&value_type(ty)?, mapping.string("Also")?)))
            }
            _ => Ok(None),
        }
    }

    /// A value in the source of `owner`, which is a pattern or a fragment.
    fn source(&mut self, owner: Record<'r>, value: &Value) -> Translated {
        match value {
            Value::Dag(node) => self.source_node(owner, node),
            Value::Record(id) => self.source_leaf(self.llvm.get(*id)),
            _ => Ok(value.as_int().map_or_else(|| "?".to_owned(), |number| number.to_string())),
        }
    }

    fn source_node(&mut self, owner: Record<'r>, node: &Dag) -> Translated {
        let operator = self.operator_of(owner, node)?;
        if operator.is_a("ComplexPattern") {
            let (selector, count) = self.selector(operator)?;
            let mut results: Vec<String> = node.args.iter().map(|result| named("?", innermost_name(result))).collect();
            if results.len() as i64 != operator.int("NumOperands")? {
                return Err(owner.error(format!("`{}` is given {} operands", operator.name(), results.len())).into());
            }
            results.resize(count, "?".to_owned());
            return Ok(dag(&selector, &results));
        }
        let mut operands = Vec::new();
        for operand in &node.args {
            operands.push(named(&self.source(owner, &operand.value)?, operand.name.as_deref()));
        }
        match (operator.name(), &operands[..]) {
            ("iPTR", [inner]) => Ok(inner.clone()),
            _ => Ok(dag(&named(&self.source_leaf(operator)?, node.name.as_deref()), &operands)),
        }
    }

    fn operator_of(&self, owner: Record<'r>, node: &Dag) -> Result<Record<'r>, Error> {
        node.operator.as_record().map(|id| self.llvm.get(id)).ok_or_else(|| owner.error("a node needs an operator"))
    }

    fn source_leaf(&mut self, record: Record<'r>) -> Translated {
        if let Some(mapping) = self.mapped("FlatselNode", record.name()) {
            return Ok(mapping.string("To")?.to_owned());
        }
        match () {
            _ if record.name() == "iPTR" => Ok("node".to_owned()),
            _ if record.is_a("ValueType") => value_type(record),
            _ if record.is_a("DAGOperand") => self.operand_class(record),
            _ if record.is_a("PatFrags") => self.once(record, |this| this.fragment(record)),
            _ if record.is_a("Intrinsic") => self.once(record, |this| this.intrinsic(record)),
            _ => unmapped(record, format!("no FlatselNode says what `{}` is", record.name())),
        }
    }

    fn fragment(&mut self, record: Record<'r>) -> Translated {
        for (field, value) in record.fields() {
            let says_nothing = value.is_unset() || value.as_str() == Some("");
            if !says_nothing && !FRAGMENT_FIELDS.split_whitespace().any(|known| known == field) {
                let message =
                    format!("no FlatselNode says what `{}` is, whose {field} has no translation", record.name());
                return unmapped(record, message);
            }
        }
        let operands: Vec<String> =
            record.dag("Operands")?.args.iter().map(|it| named("node", it.name.as_deref())).collect();
        let shapes: Result<Vec<_>, _> =
            record.list("Fragments")?.iter().map(|shape| self.source(record, shape)).collect();

        let mut fields = Vec::new();
        if let Ok(spaces) = record.list("AddressSpaces") {
            let numbers: Vec<String> = spaces.iter().map(|space| self.llvm.print(space)).collect();
            fields.push(("AddressSpaces", format!("[{}]", numbers.join(", "))));
        }
        if let Ok(memory) = record.record("MemoryVT") {
            fields.push(("MemoryVT", value_type(memory)?));
        }
        let mut extensions: Vec<String> =
            EXTENSIONS.iter().filter(|it| is_set(record, it.0)).map(|it| quoted(it.1)).collect();
        extensions.extend(optional(record, "IsTruncStore").map(|it| quoted(if it == 0 { "none" } else { "truncate" })));
        if !extensions.is_empty() {
            fields.push(("Extensions", format!("[{}]", extensions.join(", "))));
        }
        fields.extend(
            ["HasNoUse", "HasOneUse"].into_iter().filter(|field| is_set(record, field)).map(|it| (it, "1".into())),
        );
        let lets: String = fields.iter().map(|(field, value)| format!("let {field} = {value}; ")).collect();
        Ok(self.define(record, &format!("PatFrags<{}, [{}]> {{ {lets}}}", dag("ops", &operands), shapes?.join(", "))))
    }

    /// Our selector for a `ComplexPattern`, and how many results it gives.
    fn selector(&self, record: Record<'r>) -> Result<(String, usize), Failure> {
        let function = record.string("SelectFunc")?;
        let name = self.mapped("FlatselSelector", function).and_then(|mapping| mapping.string("To").ok());
        let Some(&(name, selector)) = Selector::ALL.iter().find(|(known, _)| Some(*known) == name) else {
            return unmapped(record, format!("no FlatselSelector says which selector does the work of `{function}`"));
        };
        let (results, complexity) = (record.int("NumOperands")?, record.int("Complexity")?);
        if results > selector.results() as i64 {
            return unmapped(record, format!("`{}` gives more operands than flatsel's `{name}`", record.name()));
        }
        // LLVM has one pointer type for all widths, so the width comes from the stock record.
        let complexity = if complexity == -1 { 3 * results } else { complexity };
        Ok((format!("WithComplexity<{name}, {complexity}>.Selector"), selector.results()))
    }

    fn intrinsic(&mut self, record: Record<'r>) -> Translated {
        let name = match record.string("LLVMName")? {
            "" => format!("llvm.{}", record.name().trim_start_matches("int_").replace('_', ".")),
            given => given.to_owned(),
        };
        let is_pointer =
            |ty: &Record<'_>| ty.record("VT").is_ok_and(|it| matches!(it.name(), "iPTR" | "iPTRAny" | "pAny"));
        let Some(pointer) = record.record_list("ParamTypes")?.iter().position(is_pointer) else {
            return Ok(self.define(record, &format!("Intrinsic<{}>;", quoted(&name))));
        };
        let properties = record.record_list("IntrProperties")?;
        let has = |property: &str| properties.iter().any(|it| it.name() == property);
        // LLVM gives the size of an intrinsic's access in C++. Without a stock record it is that of the result.
        let stock = self.stock.find_intrinsic(&name).map(|index| self.stock.intrinsic(index).1);
        let bytes = stock.and_then(|stock| stock.int("Bytes")).unwrap_or(0);
        let reads = stock.map_or(!has("IntrWriteMem"), |stock| stock.bit("Reads"));
        let writes = stock.map_or(!has("IntrReadMem"), |stock| stock.bit("Writes"));
        let lets = format!("let Reads = {reads}; let Writes = {writes}; let Bytes = {bytes};");
        Ok(self.define(record, &format!("MemoryIntrinsic<{}, {pointer}> {{ {lets} }}", quoted(&name))))
    }

    /// A value in the result of `pattern`.
    fn result(&mut self, pattern: Record<'r>, value: &Value) -> Translated {
        let node = match value {
            Value::Dag(node) => node,
            Value::Record(id) => return self.result_leaf(self.llvm.get(*id)),
            _ => return Ok(value.as_int().map_or_else(|| "?".to_owned(), |number| number.to_string())),
        };
        let operator = self.operator_of(pattern, node)?;
        let mut operands = Vec::new();
        for operand in &node.args {
            operands.push(match (&operand.value, operand.name.as_deref()) {
                (Value::Dag(_), _) | (_, None) => self.result(pattern, &operand.value)?,
                (_, name) => named("?", name),
            });
        }
        match &operands[..] {
            [inner] if self.mapped("FlatselIdentity", operator.name()).is_some() => Ok(inner.clone()),
            _ => Ok(dag(&self.result_leaf(operator)?, &operands)),
        }
    }

    fn result_leaf(&mut self, record: Record<'r>) -> Translated {
        let name = record.name();
        let is_stock = self.stock.find_instruction(name).is_some_and(|stock| !stock.data().is_a("FLAT_Pseudo"));
        match name {
            "EXTRACT_SUBREG" | "COPY_TO_REGCLASS" | "REG_SEQUENCE" => Ok(name.to_owned()),
            _ if record.is_a("ValueType") => value_type(record),
            _ if record.is_a("DAGOperand") => self.operand_class(record),
            _ if record.is_a("SubRegIndex") => {
                Ok(format!("SubRegIndex<{}, {}>", record.int("Size")?, record.int("Offset")?))
            }
            _ if is_stock && !record.is_a("FLAT_Pseudo") => Ok(name.to_owned()),
            // The pseudos have all been translated by now.
            _ => self.once(record, |_| unmapped(record, format!("a result cannot hold `{name}`, which flatsel lacks"))),
        }
    }
}

/// The text of a value, with its `$name` if it has one.
fn named(value: &str, name: Option<&str>) -> String {
    name.map_or_else(|| value.to_owned(), |name| format!("{value}:${name}"))
}

/// The name of a selector's result, which may be written with its type, as in `(i64 VReg_64:$vaddr)`.
fn innermost_name(result: &DagArg) -> Option<&str> {
    result.name.as_deref().or_else(|| innermost_name(result.value.as_dag()?.args.first()?))
}

/// A type such as `v2bf16`. A pointer type such as `p1` is the integer of its width.
fn value_type(record: Record<'_>) -> Translated {
    let is_digit = |character: char| character.is_ascii_digit();
    let (lanes, element) = match record.name().strip_prefix('v') {
        Some(rest) => rest.split_at(rest.find(|character| !is_digit(character)).unwrap_or(0)),
        None => ("0", record.name()),
    };
    let (lanes, kind) = match (lanes.parse::<i64>(), element.trim_end_matches(is_digit)) {
        (Ok(lanes), "i" | "p") => (lanes, "int"),
        (Ok(lanes), "f") => (lanes, "float"),
        (Ok(lanes), "bf") => (lanes, "bfloat"),
        _ => return unmapped(record, format!("flatsel has no type like `{}`", record.name())),
    };
    Ok(format!("ValueType<\"{kind}\", {}, {lanes}>", record.int("Size")? / lanes.max(1)))
}
