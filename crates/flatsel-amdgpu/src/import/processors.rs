//! Defines the tree's processors, each from the stock one of its name.

use flatsel_tablegen::{Error, Record};
use rustc_hash::FxHashSet;

use super::translator::{Failure, Translator, quoted, unmapped};

impl<'r> Translator<'r> {
    /// This comes last, when it is known which features the predicates ask about.
    pub fn processors(&mut self) -> Result<(), Error> {
        for mapping in self.llvm.derived_from("FlatselTreeFeature") {
            self.feature(mapping.string("From")?);
        }
        for model in self.llvm.derived_from("ProcessorModel") {
            let outcome = self.processor(model);
            self.or_left_out(model, outcome)?;
        }
        Ok(())
    }

    fn processor(&mut self, model: Record<'r>) -> Result<(), Failure> {
        let (name, in_tree) = (model.string("Name")?, features_of(model)?);
        if !in_tree.contains("flat-address-space") {
            return Ok(());
        }
        let like = self.mapped("FlatselProcessor", name).map_or(Ok(name), |mapping| mapping.string("To"))?;
        let Some(stock) = self.stock.records("Processor").find(|stock| stock.name() == like) else {
            return unmapped(model, format!("no FlatselProcessor says which processor `{name}` is like"));
        };
        let kept = stock.list("Features").filter_map(|feature| feature.record());
        let kept = kept.filter(|feature| feature.string("Name").is_none_or(|name| !self.features.contains_key(name)));
        let from_tree = self.features.iter().filter(|(name, _)| in_tree.contains(name.as_str()));
        let features: Vec<&str> =
            kept.map(|it| it.name()).chain(from_tree.map(|(_, record)| record.as_str())).collect();
        let ranges = ["Flat", "Global", "Scratch"].map(|segment| {
            let [min, max] = ["Min", "Max"].map(|end| stock.int(&format!("{segment}{end}Offset")).unwrap_or(0));
            format!("OffsetRange<{min}, {max}>")
        });
        let family = stock.string("FamilyName").unwrap_or_default().to_uppercase();
        // Reports that go through every processor need not repeat one that has nothing of its own.
        let repeats = |other: Record<'_>| {
            let its_own = |feature: &String| features_of(other).is_ok_and(|its| its.contains(feature.as_str()));
            self.features.keys().all(|feature| its_own(feature) == in_tree.contains(feature.as_str()))
        };
        let is_sibling = stock.bit("IsSibling") || like != name && self.model(like).is_some_and(repeats);
        self.write(&format!(
            "def {} : Processor<{family}, [{}], {}> {{ let IsSibling = {is_sibling}; }}",
            quoted(name),
            features.join(", "),
            ranges.join(", "),
        ));
        Ok(())
    }

    /// The tree's processor of this name.
    fn model(&self, name: &str) -> Option<Record<'r>> {
        self.llvm.derived_from("ProcessorModel").find(|model| model.string("Name") == Ok(name))
    }
}

/// The names of a processor's features, and of all that those imply.
fn features_of(model: Record<'_>) -> Result<FxHashSet<&str>, Error> {
    let (mut pending, mut names) = (model.record_list("Features")?, FxHashSet::default());
    while let Some(feature) = pending.pop() {
        if names.insert(feature.string("Name")?) {
            pending.extend(feature.record_list("Implies")?);
        }
    }
    Ok(names)
}
