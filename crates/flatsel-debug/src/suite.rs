//! Finds, for each pattern, a function and a processor on which that very pattern wins.

use flatsel::amdgpu::{
    Buffers, Feature, MachineFunction, Mir, Patterns, Rule, Rules, Subtarget, TargetError, prepare, select,
};
use flatsel::dag::{Function, Op};
use flatsel::llvm::Module;
use flatsel::matcher::{Pattern, PatternId};
use flatsel_check::evaluate::{self, Candidate, Evaluator};

use crate::patterns::emitted;
use crate::shape::Shape;
use crate::witness;

/// The switches that change which stock patterns apply, besides features that no processor has by default.
const SWITCHES: [&str; 5] = ["-sramecc", "+real-true16", "-real-true16", "-sramecc,+real-true16", "+wavefrontsize64"];

/// On how many random inputs the evaluator must agree with a witness, and how many it may try for that.
const AGREEMENTS: usize = 8;
const MAX_RUNS: u64 = 200;

/// A processor with some features switched.
pub struct Configuration {
    /// The switches, as `--mattr` takes them.
    pub switches: String,
    /// The processor.
    pub target: Subtarget,
}

impl Configuration {
    /// One processor with these switches.
    pub fn new(patterns: &Patterns, processor: &str, switches: &str) -> Result<Configuration, TargetError> {
        Ok(Configuration { switches: switches.to_owned(), target: Subtarget::new(patterns, processor, switches)? })
    }

    /// Every processor that is not a sibling, and then each with every switch that changes its patterns.
    pub fn all(patterns: &Patterns) -> Result<Vec<Configuration>, TargetError> {
        let configure = |name: &str, switches: &str| Configuration::new(patterns, name, switches);
        let processors = patterns.records("Processor").filter(|processor| !processor.bit("IsSibling"));
        let mut all =
            processors.map(|processor| configure(processor.name(), "")).collect::<Result<Vec<_>, TargetError>>()?;
        // A witness says more on a processor that has every segment.
        all.sort_by_key(|plain| !plain.target.has(Feature::FlatGlobalInsts));

        let unused = patterns.records("Feature").filter(|&feature| {
            patterns.asks_about(feature) && all.iter().all(|it| !it.target.features().contains(feature))
        });
        let known = |switches: &&str| switches.split(',').all(|switch| patterns.find_feature(&switch[1..]).is_some());
        let switches: Vec<String> = (SWITCHES.into_iter().filter(known).map(String::from))
            .chain(unused.filter_map(|feature| Some(format!("+{}", feature.string("Name")?))))
            .collect();
        let available = |it: &Configuration| patterns.patterns().map(|pattern| it.has(pattern)).collect::<Vec<_>>();
        for plain in 0..all.len() {
            let mut seen = vec![available(&all[plain])];
            for switches in &switches {
                let switched = configure(all[plain].target.name(), switches)?;
                let patterns = available(&switched);
                if !seen.contains(&patterns) {
                    seen.push(patterns);
                    all.push(switched);
                }
            }
        }
        Ok(all)
    }

    /// Whether a pattern applies here.
    pub fn has(&self, pattern: Pattern<'_>) -> bool {
        self.target.matcher().meets(pattern.requirement())
    }
}

/// Writes `gfx942`, or `gfx942 with -sramecc`.
impl std::fmt::Display for Configuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}{}", self.target.name(), if self.switches.is_empty() { "" } else { " with " }, self.switches)
    }
}

/// A small function that shows something on one processor.
#[derive(Clone)]
pub struct Witness<'c> {
    /// The processor.
    pub configuration: &'c Configuration,
    /// The function, and the declarations that it needs.
    pub text: String,
}

/// What the evaluator says of the instructions that a witness gets.
pub(crate) enum Verdict {
    /// They do what the source does.
    Agrees,
    /// They do not, in this way.
    Differs(String),
    /// It cannot tell, for this reason.
    Unknown(String),
}

impl Witness<'_> {
    /// The same function with another constant offset in its address: once `inbounds`, and once with no flags.
    pub(crate) fn with_offset(&self, offset: i64) -> Vec<Self> {
        let is_offset = |line: &&str| line.contains("getelementptr inbounds nuw i8") && line.ends_with(" 16");
        let Some(line) = self.text.lines().find(is_offset) else { return Vec::new() };
        let with_flags = |flags| {
            let moved = format!("{} {offset}", line.trim_end_matches(" 16").replace("inbounds nuw ", flags));
            Self { configuration: self.configuration, text: self.text.replacen(line, &moved, 1) }
        };
        [if offset < 0 { "inbounds " } else { "inbounds nuw " }, ""].map(with_flags).into()
    }

    /// What the witness's last operation has become when it is matched, and the rules that made it so.
    pub(crate) fn prepared_form(&self) -> Option<(String, Vec<&'static str>)> {
        let source = read(&self.text)?;
        let form = |rules| {
            let mut prepared = source.clone();
            prepare(&self.configuration.target, &mut prepared, rules).ok()?;
            let nodes = || prepared.placed_nodes().filter(|&id| !prepared[id].op().is_terminator());
            let id = nodes().filter(|&id| prepared[id].op().is_memory()).last().or(nodes().last())?;
            let ty =
                if prepared[id].op() == Op::Store { prepared[prepared.operand(id, 0)].ty() } else { prepared[id].ty() };
            Some(format!("{} of {ty}", prepared[id].op().name()))
        };
        let usual = form(Rules::LLVM)?;
        let causes = Rule::ALL.iter().filter(|&&rule| form(Rules::LLVM.without(rule)).as_ref() != Some(&usual));
        let causes = causes.map(|rule| rule.name()).collect();
        Some((usual, causes))
    }

    /// Runs the witness and its instructions on the same random inputs.
    pub(crate) fn evaluate(&self) -> Verdict {
        let (source, target) = (read(&self.text).expect("it was read during the search"), &self.configuration.target);
        let Trial { prepared, machine } = Trial::run(&source, target);
        let machine = match &machine {
            Ok(machine) => machine,
            Err(error) => return Verdict::Differs(error.to_string()),
        };
        let evaluator = Evaluator::new(&source, Candidate::Machine(Mir { target, function: &prepared, machine }));
        let mut agreements = 0;
        for seed in 0..MAX_RUNS {
            match evaluator.run(seed) {
                evaluate::Outcome::Agree if agreements + 1 == AGREEMENTS => return Verdict::Agrees,
                evaluate::Outcome::Agree => agreements += 1,
                evaluate::Outcome::Differ(difference) => {
                    return Verdict::Differs(format!("{}, with {}", difference.what, difference.inputs));
                }
                evaluate::Outcome::Unmodelled(what) => return Verdict::Unknown(format!("it has no model of {what}")),
                evaluate::Outcome::Invalid(_) | evaluate::Outcome::BrokenPromise(_) => {}
            }
        }
        Verdict::Unknown("too few random inputs are valid".into())
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        self.text.split_once('@').and_then(|(_, rest)| rest.split('(').next()).unwrap_or_default()
    }

    /// A whole `.ll` file that names its processor, after a one-line `comment`.
    pub fn module(&self, comment: &str) -> String {
        let Configuration { switches, target } = self.configuration;
        let quoted = |text: &str| text.replace('\\', "\\5C").replace('"', "\\22");
        let features =
            if switches.is_empty() { String::new() } else { format!(" \"target-features\"=\"{}\"", quoted(switches)) };
        let attributes = format!(") \"target-cpu\"=\"{}\"{features} {{\n", quoted(target.name()));
        let function = self.text.replacen(") {\n", &attributes, 1);
        format!("; {}\ntarget triple = \"amdgcn-amd-amdhsa\"\n\n{function}", crate::text::printable(comment))
    }
}

/// A function on its way through selection at `-O1`.
pub(crate) struct Trial {
    pub prepared: Function,
    pub machine: Result<MachineFunction, flatsel::amdgpu::Error>,
}

pub(crate) fn read(text: &str) -> Option<Function> {
    Module::parse(text.as_bytes()).ok()?.function(0).ok()
}

impl Trial {
    pub fn run(source: &Function, target: &Subtarget) -> Trial {
        let mut prepared = source.clone();
        let mut machine = MachineFunction::default();
        let machine = prepare(target, &mut prepared, Rules::LLVM)
            .and_then(|_| select(target, &prepared, &mut Buffers::default(), &mut machine))
            .map(|()| machine);
        Trial { prepared, machine }
    }

    /// The patterns that won on the nodes that `pattern` matches.
    pub fn winners_against(&self, pattern: Pattern<'_>, target: &Subtarget) -> Vec<PatternId> {
        let matches = |node| target.matcher().matches(target.patterns(), target, &self.prepared, node, pattern);
        let instructions = self.machine.iter().flat_map(MachineFunction::instructions);
        instructions.filter_map(|instruction| instruction.pattern.filter(|_| matches(instruction.node))).collect()
    }
}

/// What the search found for one pattern.
pub enum Outcome<'c> {
    /// It wins on this witness.
    Wins(Witness<'c>),
    /// Wherever it matches, another wins, such as this one on this witness.
    Shadowed(PatternId, Witness<'c>),
    /// It matches nothing that is left of its own shape after legalisation and the combines.
    Unmatched(Option<Witness<'c>>),
    /// No processor meets its predicates.
    Unavailable,
}

/// The functions that have a shape, each read.
pub(crate) fn candidates<'a>(
    patterns: &'a Patterns,
    pattern: Pattern<'a>,
    shape: &'a Shape,
) -> impl Iterator<Item = (String, Function)> + 'a {
    let name = emitted(pattern)
        .last()
        .map_or("witness".into(), |name| name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    witness::functions(patterns, pattern, shape, name).filter_map(|text| read(&text).map(|function| (text, function)))
}

/// Searches for a witness on which one of a record's `variants` wins.
pub fn search<'c>(configurations: &'c [Configuration], variants: &[Pattern<'_>]) -> Outcome<'c> {
    let mut outcome = Outcome::Unavailable;
    for &pattern in variants {
        let available: Vec<_> = configurations.iter().filter(|configuration| configuration.has(pattern)).collect();
        let Some(first) = available.first() else { continue };
        if let Outcome::Unavailable = outcome {
            outcome = Outcome::Unmatched(None);
        }
        let patterns = first.target.patterns();
        let shape = Shape::of(patterns, pattern);
        // Most patterns win on the first processor that has them, with one of their first few functions.
        for group in [&available[..1], &available[1..]] {
            for (text, source) in candidates(patterns, pattern, &shape) {
                for &configuration in group {
                    let winners =
                        Trial::run(&source, &configuration.target).winners_against(pattern, &configuration.target);
                    let witness = || Witness { configuration, text: text.clone() };
                    match (&outcome, winners.first()) {
                        _ if winners.iter().any(|&winner| patterns.pattern(winner).name() == pattern.name()) => {
                            return Outcome::Wins(witness());
                        }
                        (Outcome::Unmatched(_), Some(&winner)) => outcome = Outcome::Shadowed(winner, witness()),
                        (Outcome::Unmatched(None), None) => outcome = Outcome::Unmatched(Some(witness())),
                        _ => {}
                    }
                }
            }
        }
    }
    outcome
}
