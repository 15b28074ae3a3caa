//! Translates predicates, by reading the C++ expression that LLVM's selector evaluates for each.

use flatsel_tablegen::{Record, Value};

use super::translator::{Failure, Translated, Translator, dag, quoted, unmapped, without_spaces};

/// No predicate of LLVM's comes near this length, and the limit bounds the parser's recursion.
const LONGEST_CONDITION: usize = 2000;

impl<'r> Translator<'r> {
    /// The names of the predicates that a pattern or an instruction needs.
    pub fn predicates_of(&mut self, record: Record<'r>) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for predicate in record.record_list("Predicates")? {
            let condition = without_spaces(predicate.string("CondString")?);
            if !condition.is_empty() {
                names.push(self.once(predicate, |this| {
                    let condition = this.expression(predicate, &without_qualifiers(&condition))?;
                    Ok(this.define(predicate, &format!("Predicate<(all_of {condition})>;")))
                })?);
            }
        }
        Ok(names)
    }

    fn expression(&mut self, predicate: Record<'r>, text: &str) -> Translated {
        if text.len() > LONGEST_CONDITION {
            return unmapped(predicate, format!("the condition of `{}` is too long", predicate.name()));
        }
        for (operator, name) in [("||", "any_of"), ("&&", "all_of")] {
            let parts = split_outside_parentheses(text, operator);
            if parts.len() > 1 {
                let parts: Result<Vec<_>, _> = parts.into_iter().map(|part| self.expression(predicate, part)).collect();
                return Ok(dag(name, &parts?));
            }
        }
        if let Some(negated) = text.strip_prefix('!') {
            return Ok(dag("not", &[self.expression(predicate, negated)?]));
        }
        match text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Some(inner) => self.expression(predicate, inner),
            None => self.term(predicate, text),
        }
    }

    fn term(&mut self, predicate: Record<'r>, text: &str) -> Translated {
        if let Some(mapping) = self.mapped("FlatselTerm", text) {
            return self.mapped_condition(mapping, mapping.get("To").unwrap_or(&Value::Unset));
        }
        let known = match text {
            "true" => Some(dag("all_of", &[])),
            "false" => Some(dag("any_of", &[])),
            _ => self.generation(text).or_else(|| self.getter(text)),
        };
        match known {
            Some(condition) => Ok(condition),
            None => unmapped(predicate, format!("no FlatselTerm says what `{text}` means in `{}`", predicate.name())),
        }
    }

    fn mapped_condition(&mut self, mapping: Record<'r>, value: &Value) -> Translated {
        match value {
            Value::String(text) => {
                Ok(text.strip_prefix('+').map_or_else(|| text.to_string(), |name| self.feature(name)))
            }
            Value::Dag(inner) => {
                let parts: Result<Vec<_>, _> =
                    inner.args.iter().map(|part| self.mapped_condition(mapping, &part.value)).collect();
                Ok(dag(&self.llvm.print(&inner.operator), &parts?))
            }
            _ => Err(mapping.field_error("To", "a condition holds only strings and other conditions").into()),
        }
    }

    /// A comparison such as `getGeneration() >= GFX10`.
    fn generation(&self, text: &str) -> Option<String> {
        let comparison = text.strip_prefix("getGeneration()")?;
        let name = comparison.trim_start_matches(['=', '!', '<', '>']);
        let generations = self.llvm.derived_from("FlatselGeneration");
        let mut from_here =
            generations.skip_while(|it| it.string("From") != Ok(name)).map(|it| it.string("Reached").ok());
        let (reached, passed) = (from_here.next()??, from_here.next().flatten().unwrap_or("(any_of)"));
        let exactly = format!("(all_of {reached}, (not {passed}))");
        Some(match comparison.strip_suffix(name)? {
            "==" => exactly,
            "!=" => format!("(not {exactly})"),
            ">=" => reached.to_owned(),
            ">" => passed.to_owned(),
            "<" => format!("(not {reached})"),
            "<=" => format!("(not {passed})"),
            _ => return None,
        })
    }

    /// A call such as `hasFlatGlobalInsts()`, which reads the field that some features set.
    fn getter(&mut self, text: &str) -> Option<String> {
        let getter = text.strip_suffix("()")?;
        let field = getter.strip_prefix("has")?;
        let sets_it = |feature: &Record<'_>| {
            let is_named = |name: &str| name.eq_ignore_ascii_case(field) || name.eq_ignore_ascii_case(getter);
            feature.string("FieldName").is_ok_and(is_named) && feature.string("Value") == Ok("true")
        };
        let names = self.llvm.derived_from("SubtargetFeature").filter(sets_it).filter_map(|it| it.string("Name").ok());
        let features: Vec<String> = names.map(|name| self.feature(name)).collect();
        (!features.is_empty()).then(|| dag("any_of", &features))
    }

    /// Our record for the feature that `-mattr` calls `name`, which from now on follows the tree.
    pub fn feature(&mut self, name: &str) -> String {
        if let Some(known) = self.features.get(name) {
            return known.clone();
        }
        let record = match self.stock.find_feature(name) {
            Some(stock) => stock.name().to_owned(),
            None => {
                let record = format!("llvm_feature_{}", self.features.len());
                self.write(&format!("def {record} : Feature<{}>;", quoted(name)));
                record
            }
        };
        self.features.insert(name.to_owned(), record.clone());
        record
    }
}

fn without_qualifiers(condition: &str) -> String {
    condition.replace("Subtarget->", "").replace("AMDGPUSubtarget::", "").replace("GCNSubtarget::", "")
}

fn split_outside_parentheses<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(operator) => {
                parts.push(&text[start..at]);
                start = at + operator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
