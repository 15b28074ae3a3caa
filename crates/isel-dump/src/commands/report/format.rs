//! The report as JSON, which is also the format of a baseline. `docs/json.md` describes it.

use std::path::Path;

use flatsel_debug::edits::Edit;
use flatsel_debug::waste::Reason;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Failure;

const FORMAT: &str = "flatsel-report";
/// It changes when a field goes or changes its meaning. Baselines of every earlier version must still be read.
const VERSION: u32 = 1;
/// The share by which a cost may grow before its kernel is worse.
const TOLERANCE: f64 = 0.01;

#[derive(Serialize)]
pub struct Report {
    format: &'static str,
    version: u32,
    pub kernels: Vec<Kernel>,
    pub totals: Totals,
    pub waste: Vec<Waste>,
    pub baseline: Option<Comparison>,
}

/// A kernel, or a function that kernels call.
#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub file: String,
    pub name: String,
    pub demangled: Option<String>,
    pub processor: String,
    pub llc: Figures,
    pub flatsel: Figures,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub cost: f64,
    pub vector: u64,
    pub scalar: u64,
    pub accesses: u64,
    pub scalar_bases: u64,
    pub vgprs: Option<u64>,
    pub sgprs: Option<u64>,
    pub scratch: Option<u64>,
    pub occupancy: Option<u64>,
}

impl From<flatsel_llc::Figures> for Figures {
    fn from(figures: flatsel_llc::Figures) -> Self {
        let flatsel_llc::Figures { vector, scalar, accesses, scalar_bases, vgprs, sgprs, scratch, occupancy } = figures;
        // A scalar instruction takes its wave's issue slot, but overlaps with the vector work of other waves.
        let cost = vector as f64 + scalar as f64 / 2.0;
        Self { cost, vector, scalar, accesses, scalar_bases, vgprs, sgprs, scratch, occupancy }
    }
}

impl Figures {
    /// The ways in which these are worse than `old`, in words.
    pub fn losses(&self, old: &Self) -> Vec<String> {
        let mut losses = Vec::new();
        if self.cost > old.cost * (1.0 + TOLERANCE) {
            losses.push(format!("cost {} to {}", old.cost, self.cost));
        }
        if let Some((old, new)) = old.occupancy.zip(self.occupancy).filter(|(old, new)| new < old) {
            losses.push(format!("occupancy {old} to {new}"));
        }
        if let Some((old, new)) = old.scratch.zip(self.scratch).filter(|(old, new)| new > old) {
            losses.push(format!("scratch {old} to {new} bytes"));
        }
        losses
    }
}

/// Each change is the geometric mean over the kernels, in percent of llc's figure.
#[derive(Serialize)]
pub struct Totals {
    pub kernels: usize,
    pub better: usize,
    pub worse: usize,
    pub cost_change: f64,
    pub vector_change: f64,
    pub scalar_change: f64,
    pub vgpr_change: f64,
    pub llc: Sums,
    pub flatsel: Sums,
}

#[derive(Serialize)]
pub struct Sums {
    pub cost: f64,
    pub accesses: u64,
    pub scalar_bases: u64,
}

/// The accesses of one function that come from one place in the source, and keep a vector address for one reason.
#[derive(Serialize)]
pub struct Waste {
    pub file: String,
    pub function: String,
    pub processor: String,
    pub original: Option<String>,
    pub summary: String,
    pub loop_depth: u32,
    pub count: usize,
    pub reason: Reason,
    pub edits: Vec<Edit>,
}

/// How the kernels stand against a baseline.
#[derive(Serialize)]
pub struct Comparison {
    /// How many kernels are in both.
    pub compared: usize,
    pub added: usize,
    pub removed: usize,
    pub worse: Vec<Regression>,
}

#[derive(Serialize)]
pub struct Regression {
    /// Its position in `kernels`.
    pub kernel: usize,
    pub losses: Vec<String>,
}

impl Report {
    pub fn new(kernels: Vec<Kernel>, mut waste: Vec<Waste>, baseline: Option<&[Kernel]>) -> Self {
        waste.sort_by_key(|it| std::cmp::Reverse((it.loop_depth, it.count)));
        let (totals, baseline) = (Totals::of(&kernels), baseline.map(|old| Comparison::of(old, &kernels)));
        Self { format: FORMAT, version: VERSION, kernels, totals, waste, baseline }
    }
}

impl Totals {
    fn of(kernels: &[Kernel]) -> Self {
        let change = |figure: fn(&Figures) -> f64| {
            let logarithms = kernels.iter().map(|it| (figure(&it.flatsel).max(1.0) / figure(&it.llc).max(1.0)).ln());
            100.0 * (logarithms.sum::<f64>() / kernels.len().max(1) as f64).exp_m1() + 0.0
        };
        let sums = |side: fn(&Kernel) -> &Figures| Sums {
            cost: kernels.iter().map(|it| side(it).cost).sum(),
            accesses: kernels.iter().map(|it| side(it).accesses).sum(),
            scalar_bases: kernels.iter().map(|it| side(it).scalar_bases).sum(),
        };
        let (worse, others): (Vec<_>, Vec<_>) = kernels.iter().partition(|it| !it.flatsel.losses(&it.llc).is_empty());
        Self {
            kernels: kernels.len(),
            better: others.iter().filter(|it| !it.llc.losses(&it.flatsel).is_empty()).count(),
            worse: worse.len(),
            cost_change: change(|it| it.cost),
            vector_change: change(|it| it.vector as f64),
            scalar_change: change(|it| it.scalar as f64),
            vgpr_change: change(|it| it.vgprs.unwrap_or(0) as f64),
            llc: sums(|it| &it.llc),
            flatsel: sums(|it| &it.flatsel),
        }
    }
}

impl Comparison {
    /// A kernel is known by its symbol and its processor. Among several such, its file tells which it is: the one
    /// whose path ends most like its own, since a checkout may have moved.
    fn of(baseline: &[Kernel], kernels: &[Kernel]) -> Self {
        let mut by_name = std::collections::HashMap::<_, Vec<usize>>::new();
        for (index, old) in baseline.iter().enumerate() {
            by_name.entry((&old.name, &old.processor)).or_default().push(index);
        }
        let (mut is_matched, mut compared, mut worse) = (vec![false; baseline.len()], 0, Vec::new());
        for (position, new) in kernels.iter().enumerate() {
            let likeness = |&&index: &&usize| {
                baseline[index].file.rsplit('/').zip(new.file.rsplit('/')).take_while(|(a, b)| a == b).count()
            };
            let namesakes = by_name.get(&(&new.name, &new.processor)).map_or(&[][..], Vec::as_slice);
            let Some(&index) =
                namesakes.iter().max_by_key(likeness).filter(|it| namesakes.len() == 1 || likeness(it) > 0)
            else {
                continue;
            };
            is_matched[index] = true;
            compared += 1;
            let losses = new.flatsel.losses(&baseline[index].flatsel);
            worse.extend((!losses.is_empty()).then_some(Regression { kernel: position, losses }));
        }
        let removed = is_matched.iter().filter(|&&it| !it).count();
        Self { compared, added: kernels.len() - compared, removed, worse }
    }
}

/// The kernels of a report that was stored as JSON.
pub fn read_baseline(path: &Path) -> Result<Vec<Kernel>, Failure> {
    #[derive(Deserialize)]
    struct Head {
        format: String,
        version: u32,
    }
    #[derive(Deserialize)]
    struct Body {
        kernels: Vec<Kernel>,
    }
    let refuse = |cause: String| Failure::Message(format!("cannot use {} as a baseline: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    let text = text.trim_start_matches('\u{feff}');
    let advice = "make one with `isel-dump report --emit=json`";
    match serde_json::from_str(text).map_err(|error| refuse(format!("{error}\n{advice}")))? {
        Head { format, .. } if format != FORMAT => Err(refuse(format!("it is no report\n{advice}"))),
        Head { version: 1..=VERSION, .. } => {
            serde_json::from_str(text).map(|Body { kernels }| kernels).map_err(|error| refuse(error.to_string()))
        }
        Head { version, .. } => {
            Err(refuse(format!("it is of version {version}, and this isel-dump reads up to {VERSION}")))
        }
    }
}
