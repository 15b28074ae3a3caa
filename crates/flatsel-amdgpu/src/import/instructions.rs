//! Translates the pseudos with their operands, and gives each the encodings of its real instructions.

use flatsel_tablegen::{Error, Record, Span, Value};
use rustc_hash::FxHashMap;

use super::outermost_place;
use super::translator::{Failure, Translated, Translator, dag, is_set, optional, quoted, unmapped};

/// The parts of a pseudo's name that tell the forms of one operation apart.
const FORM_SUFFIXES: [&str; 6] = ["SADDR", "SVS", "ST", "RTN", "t16", "agpr"];

/// A real instruction, with the `FlatselOpcodeField` record for its class.
#[derive(Clone, Copy)]
struct Real<'r> {
    record: Record<'r>,
    opcode_field: Record<'r>,
}

/// What the pseudos' encodings are made from.
struct Encodings<'r> {
    /// By the name of the pseudo and the number of the encoding family.
    reals: FxHashMap<(&'r str, i64), Real<'r>>,
    /// Older mnemonics, by the statement that defines them and the mnemonic that they stand for.
    aliases: FxHashMap<(Span, &'r str), Vec<&'r str>>,
    /// The predicates that say where a pseudo has a real instruction, by their conditions.
    predicates: FxHashMap<String, String>,
}

impl<'r> Translator<'r> {
    pub fn instructions(&mut self) -> Result<(), Error> {
        let mut encodings = self.encodings()?;
        for pseudo in self.llvm.derived_from("FLAT_Pseudo") {
            let outcome = self.once(pseudo, |this| this.pseudo(pseudo, &mut encodings));
            self.or_left_out(pseudo, outcome)?;
        }
        Ok(())
    }

    fn encodings(&self) -> Result<Encodings<'r>, Error> {
        let (mut reals, mut aliases) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for opcode_field in self.llvm.derived_from("FlatselOpcodeField") {
            for record in self.llvm.derived_from(opcode_field.string("From")?).filter(|it| it.is_a("SIMCInstr")) {
                let key = (record.string("PseudoInstr")?, record.int("Subtarget")?);
                if let Some(earlier) = reals.insert(key, Real { record, opcode_field }) {
                    let error = record.error(format!("`{}` has two real instructions in one encoding family", key.0));
                    return Err(error.with_note(outermost_place(earlier.record), "the other one"));
                }
            }
        }
        // The aliases of other families were never completed, and have no fields.
        for alias in self.llvm.derived_from("MnemonicAlias").filter(|alias| alias.get("ToMnemonic").is_some()) {
            let key = (outermost_place(alias), alias.string("ToMnemonic")?);
            aliases.entry(key).or_default().push(alias.string("FromMnemonic")?);
        }
        Ok(Encodings { reals, aliases, predicates: FxHashMap::default() })
    }

    fn pseudo(&mut self, pseudo: Record<'r>, encodings: &mut Encodings<'r>) -> Translated {
        let name = pseudo.name();
        let reference = format!("!cast<FLAT_Pseudo>({})", quoted(name));
        let (results, inputs) =
            (self.operands(pseudo, "OutOperandList", "outs")?, self.operands(pseudo, "InOperandList", "ins")?);
        let (mut rows, mut conditions) = (Vec::new(), Vec::new());
        for family in self.llvm.derived_from("FlatselFamily") {
            if let Some(real) = self.real_in(family, pseudo, encodings)? {
                let mut needs = self.predicates_of(real.record)?;
                needs.push(family.string("Condition")?.to_owned());
                conditions.push(dag("all_of", &needs));
                rows.push((real.record, encoding(&reference, family, real, encodings)?));
            }
        }
        // As in LLVM, an instruction exists only where it has a real one.
        let mut predicates = self.predicates_of(pseudo)?;
        let count = encodings.predicates.len();
        let has_real = encodings.predicates.entry(dag("any_of", &conditions)).or_insert_with_key(|condition| {
            self.write(&format!("def HasRealInstruction{count} : Predicate<{condition}>;"));
            format!("HasRealInstruction{count}")
        });
        predicates.push(has_real.clone());

        let base: Vec<&str> = name.split('_').filter(|part| !FORM_SUFFIXES.contains(part)).collect();
        let variant = ["t16", "agpr"].into_iter().find(|variant| name.split('_').any(|part| part == *variant));
        let (segment, mode) = segment_and_mode(pseudo)?;
        let arguments = [&base.join("_"), pseudo.string("Mnemonic")?, self.kind(pseudo)?, segment, mode].map(quoted);
        let mut fields = vec![
            ("OtherPredicates", format!("[{}]", predicates.join(", "))),
            ("Variant", quoted(variant.unwrap_or_default())),
            ("Constraints", quoted(pseudo.string("Constraints")?)),
        ];
        for field in ["Defs", "Uses"] {
            let registers = pseudo.record_list(field)?.into_iter();
            let registers: Vec<_> =
                registers.map(|it| format!("Register<{}>", quoted(&it.name().to_lowercase()))).collect();
            fields.push((field, format!("[{}]", registers.join(", "))));
        }
        fields.extend(["mayLoad", "mayStore", "IsAtomicRet"].map(|field| (field, is_set(pseudo, field).to_string())));
        let lets: String = fields.iter().map(|(field, value)| format!("let {field} = {value}; ")).collect();
        self.define_as(
            name,
            pseudo,
            &format!("ImportedPseudo<{}, {results}, {inputs}> {{ {lets}}}", arguments.join(", ")),
        );
        for (real, row) in rows {
            self.define(real, &row);
        }
        if self.has_pattern_of_its_own(pseudo) {
            let message = format!("the pattern inside `{name}` is not read, as only `Pat` records are");
            self.or_left_out(pseudo, unmapped::<()>(pseudo, message))?;
        }
        Ok(reference)
    }

    fn has_pattern_of_its_own(&self, pseudo: Record<'r>) -> bool {
        pseudo.list("Pattern").unwrap_or_default().iter().any(|pattern| !self.is_null(pattern))
    }

    /// The real instruction that a family of processors uses for a pseudo.
    fn real_in(
        &self,
        family: Record<'r>,
        pseudo: Record<'r>,
        encodings: &Encodings<'r>,
    ) -> Result<Option<Real<'r>>, Error> {
        // A true16 pseudo becomes the one for the low or the high half, once its register is known.
        let lowered = if pseudo.is_a("True16D16Table") { pseudo.record("LoOp")? } else { pseudo };
        let name = lowered.string("PseudoInstr")?;
        let number = |member: &Value| optional(self.llvm.find("SIEncodingFamily")?, member.as_str()?);
        Ok(family.list("Encodings")?.iter().find_map(|member| encodings.reals.get(&(name, number(member)?)).copied()))
    }

    fn kind(&self, pseudo: Record<'r>) -> Result<&'r str, Error> {
        let mnemonic = pseudo.string("Mnemonic")?;
        let named = self
            .llvm
            .derived_from("FlatselKind")
            .filter(|it| it.string("From").is_ok_and(|part| mnemonic.contains(part)));
        Ok(match named.last() {
            Some(mapping) => mapping.string("To")?,
            None if is_set(pseudo, "IsAtomicRet") || is_set(pseudo, "IsAtomicNoRet") => "atomic",
            None if !pseudo.dag("OutOperandList")?.args.is_empty() => "load",
            None if has_input(pseudo, "vdata")? => "store",
            None => "cache",
        })
    }

    fn operands(&mut self, pseudo: Record<'r>, field: &str, operator: &str) -> Translated {
        let mut operands = Vec::new();
        for operand in &pseudo.dag(field)?.args {
            let (Some(class), Some(name)) = (operand.value.as_record(), &operand.name) else {
                return unmapped(pseudo, format!("an operand of `{}` lacks a class or a name", pseudo.name()));
            };
            operands.push(format!("{}:${name}", self.operand_class(self.llvm.get(class))?));
        }
        Ok(dag(operator, &operands))
    }

    /// A register class, a register operand or an immediate operand.
    pub fn operand_class(&mut self, class: Record<'r>) -> Translated {
        if class.is_anonymous() && class.is_a("RegisterOperand") {
            return self.operand_class(class.record("RegClass")?);
        }
        self.once(class, |this| {
            if class.is_a("Operand") {
                let default = class.get("DefaultOps").and_then(first_number);
                let default = default.map_or_else(|| "?".to_owned(), |value| value.to_string());
                return Ok(this.define(class, &format!("ImmediateOperand<{default}>;")));
            }
            let registers = if class.is_a("RegisterOperand") { class.record("RegClass")? } else { class };
            let bank = match ["HasVGPR", "HasAGPR", "HasSGPR"].map(|field| is_set(registers, field)) {
                [true, false, false] => "vgpr",
                [false, true, false] => "agpr",
                [true, true, false] => "av",
                [false, false, true] => "sgpr",
                [true, false, true] => "vsrc",
                _ => return unmapped(class, format!("`{}` is not a class of VGPRs, AGPRs or SGPRs", class.name())),
            };
            // A size of 0 stands for that of the class's types.
            let size = match (registers.int("Size")?, registers.record_list("RegTypes")?.first()) {
                (0, Some(ty)) => ty.int("Size")?,
                (size, _) => size,
            };
            Ok(this.define(class, &format!("RegisterClass<\"{bank}\", {size}>;")))
        })
    }
}

/// The body of the record for one pseudo's encoding in one family.
fn encoding(pseudo: &str, family: Record<'_>, real: Real<'_>, encodings: &Encodings<'_>) -> Result<String, Failure> {
    let Real { record, opcode_field } = real;
    let (low, width) = (opcode_field.int("Low")? as usize, opcode_field.int("Width")? as usize);
    let bits = match record.get("Inst") {
        Some(Value::Bits(bits)) => bits.get(low..low.saturating_add(width)),
        _ => None,
    };
    let Some(opcode) = bits.and_then(|bits| Value::Bits(bits.into()).as_int()) else {
        return unmapped(record, format!("`{}` has no opcode where its FlatselOpcodeField says", record.name()));
    };
    let assembly = record.string("AsmString")?;
    let mnemonic = assembly.split([' ', '$']).next().unwrap_or_default();
    let mut aliases = encodings.aliases.get(&(outermost_place(record), mnemonic)).cloned().unwrap_or_default();
    aliases.retain(|&alias| alias != mnemonic);
    aliases.sort_unstable();
    aliases.dedup();
    Ok(format!(
        "ImportedEncoding<{pseudo}, [{}], {opcode}, {}, [{}], {}>;",
        family.string("From")?.to_uppercase(),
        quoted(mnemonic),
        aliases.into_iter().map(quoted).collect::<Vec<_>>().join(", "),
        assembly.ends_with(" lds"),
    ))
}

fn has_input(pseudo: Record<'_>, name: &str) -> Result<bool, Error> {
    Ok(pseudo.dag("InOperandList")?.args.iter().any(|operand| operand.name.as_deref() == Some(name)))
}

fn segment_and_mode(pseudo: Record<'_>) -> Result<(&'static str, &'static str), Error> {
    let is_scratch = is_set(pseudo, "is_flat_scratch");
    let mode = match (has_input(pseudo, "saddr")?, has_input(pseudo, "vaddr")?) {
        (true, true) if is_scratch => "svs",
        (true, _) => "saddr",
        (false, true) => "vaddr",
        (false, false) => "st",
    };
    let segment = match is_set(pseudo, "is_flat_global") {
        true => "global",
        false if is_scratch => "scratch",
        false => "flat",
    };
    Ok((segment, mode))
}

/// The number in default operands such as `(ops (i32 1))`.
fn first_number(value: &Value) -> Option<i64> {
    value.as_int().or_else(|| first_number(&value.as_dag()?.args.first()?.value))
}
