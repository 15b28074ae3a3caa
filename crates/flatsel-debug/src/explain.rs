//! Why each access got its instruction, from a trace of the real matcher.

use std::collections::BTreeMap;

use flatsel::address::{Obstacle, Outcome};
use flatsel::amdgpu::{Address, AddressOperand, AtomicStrategy, Refusal, TargetError, family_of};
use flatsel::dag::{self, NodeId, Op, OriginId, Span};
use flatsel::matcher::{Argument, Check, Failure, Trace};
use flatsel::{Module, Options, SelectedAccess, Selection, Selector, Subtarget};

use crate::address::{describe_address, spell};
use crate::divergence;
use crate::experiments::Experiments;
use crate::expression::tree;
use crate::hints::remedy;
use crate::report::{Access, Function, Loser, Piece};
use crate::rivals::Rivals;

/// The text that a module was read from.
pub trait SourceText: Sync {
    /// The line that a span starts on, from 1.
    fn line(&self, span: Span) -> usize;
    /// The text of a span, on one line.
    fn excerpt(&self, span: Span) -> String;
}

/// Explains the functions of any number of modules.
pub struct Explainer {
    selector: Selector,
    experiments: Experiments,
    rivals: Rivals,
    /// Whether every higher-ranked pattern is listed by itself, even one for another kind of access.
    pub lists_all: bool,
    /// Whether each piece gets the top of its expression. It does at first.
    pub gives_trees: bool,
}

/// The accesses of a selection, by the source instruction that they come from.
pub(crate) fn by_origin(selection: &Selection) -> BTreeMap<OriginId, Vec<SelectedAccess<'_>>> {
    let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for access in selection.accesses() {
        if let Some(origin) = selection.function.origin_id(access.node) {
            all.entry(origin).or_default().push(access);
        }
    }
    all
}

impl Explainer {
    /// An explainer for what is selected with these options.
    pub fn new(options: Options) -> Result<Self, TargetError> {
        let selector = Selector::new(Options { explain_addresses: true, ..options.clone() })?;
        Ok(Self {
            selector,
            rivals: Rivals::new(&options.patterns),
            experiments: Experiments::new(options),
            lists_all: false,
            gives_trees: true,
        })
    }

    /// The selector whose selections it explains.
    pub fn selector(&self) -> &Selector {
        &self.selector
    }

    /// Explains the accesses on the lines that `is_wanted` accepts. `selection` is of the function numbered `index`.
    pub fn function(
        &self,
        text: &dyn SourceText,
        module: &Module<'_>,
        index: usize,
        selection: &Selection,
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Function {
        let Selection { target, function, .. } = selection;
        let source = &module.function(index).expect("it was read before it was selected");
        let mut origins = by_origin(selection);
        let is_access = |&id: &NodeId| {
            family_of(target, source, id).is_some() || source.access(id).is_some() && source[id].op() != Op::Fence
        };
        for origin in source.placed_nodes().filter(is_access).filter_map(|id| source.origin_id(id)) {
            origins.entry(origin).or_default();
        }
        origins.retain(|&origin, _| is_wanted(text.line(function.origins()[origin].span)));
        let mut experiments = self.experiments.run(source, selection, &origins);
        let mut optimised = optimised(source, selection);

        let mut accesses = Vec::new();
        for (id, selected) in &origins {
            let origin = &function.origins()[*id];
            let original = origin.debug_location.and_then(|location| module.source_location(location));
            let mut access = Access {
                line: text.line(origin.span),
                source: text.excerpt(origin.span),
                original: original.map(|at| format!("{}:{}:{}", at.file, at.line, at.column)),
                optimiser: optimised.remove(id).unwrap_or_default(),
                notes: Vec::new(),
                hints: Vec::new(),
                pieces: Vec::new(),
            };
            notes(selection, *id, selected, &mut access);
            access.pieces =
                selected.iter().map(|piece| self.piece(text, selection, piece, &mut access.hints)).collect();
            access.hints.extend(experiments.remove(id).unwrap_or_default());
            accesses.push(access);
        }
        accesses.sort_by_key(|access| access.line);
        let (name, processor) = (function.name.clone(), Some(target.name().to_owned()));
        Function { name, line: text.line(function.span), processor, error: None, accesses }
    }

    fn piece(
        &self,
        text: &dyn SourceText,
        selection: &Selection,
        access: &SelectedAccess<'_>,
        hints: &mut Vec<String>,
    ) -> Piece {
        let (Selection { target, function, .. }, root) = (selection, access.node);
        let mut trace = Trace::default();
        let found = access.instruction.pattern.and_then(|_| target.match_node(function, root, &mut trace));
        let tree = |inputs| if self.gives_trees { tree(text, function, root, inputs) } else { Vec::new() };
        let Some(found) = found else {
            return Piece {
                family: access.family.name(),
                reason: Some(access.family.to_string()),
                tree: tree(None),
                ..Piece::default()
            };
        };
        let (table, winner) = (target.patterns(), target.patterns().pattern(found.pattern));
        let mut refuse = |refusal| {
            hints.extend(remedy(refusal, function, access).filter(|hint| !hints.contains(hint)));
            describe_refusal(refusal, target, function)
        };

        let field = self.rivals.above(table, function, root, winner, self.lists_all);
        let mut losers = Vec::new();
        for pattern in field.same_kind.iter().map(|&id| table.pattern(id)) {
            let (_, failure) =
                trace.failure(table, function, root, pattern).expect("a pattern above the winner has failed");
            let reason = match failure {
                Failure::Unavailable => self.rivals.unavailable(pattern, target),
                Failure::Check(check) => table.describe_failure_with(check, function, root, |id| spell(function, id)),
                Failure::Refused(selector, refusal) => {
                    format!("{}: {}", table.selectors().nth(selector).unwrap_or_default(), refuse(refusal))
                }
            };
            losers.push(Loser { pattern: pattern.id().index(), reason });
        }

        let input = |argument| match argument {
            Argument::Node(position) => position.find(function, root),
            Argument::Selected(index) => match found.operands[index] {
                AddressOperand::Node(node) | AddressOperand::Plus(node, _) => Some(node),
                _ => None,
            },
            _ => None,
        };
        let inputs: Vec<_> = winner.steps().flat_map(|(_, arguments)| arguments).filter_map(input).collect();
        let mut mir = String::new();
        selection.mir().write_instruction(&mut mir, access.instruction);
        let address = access.address.as_ref();
        Piece {
            family: access.family.name(),
            reason: None,
            instruction: winner.instructions().last().map(|instruction| instruction.name().to_owned()),
            mir: Some(mir),
            mode: address.map(|address| address.mode.name()),
            offset: address.map(|address| address.offset),
            cpol: address.map(|address| address.policy),
            address: address.map(|address| describe_address(function, address)),
            unfolded: address.and_then(|address| unfolded(selection, root, address)).map(refuse),
            pattern: Some(winner.id().index()),
            losers,
            excluded: field.excluded.clone(),
            tree: tree(Some(&inputs)),
        }
    }
}

/// What the address optimiser has to say of each source instruction, line by line.
fn optimised(source: &dag::Function, selection: &Selection) -> BTreeMap<OriginId, Vec<String>> {
    let mut lines = BTreeMap::new();
    for (access, outcome) in &selection.addresses.accesses {
        let is_news = !matches!(outcome, Outcome::AlreadyBest | Outcome::Kept { obstacle: Obstacle::NoScalarBase, .. });
        if let Some(origin) = source.origin_id(*access).filter(|_| is_news) {
            lines.entry(origin).or_insert_with(|| outcome.to_string().lines().map(String::from).collect());
        }
    }
    lines
}

/// What happened to an access before matching.
fn notes(selection: &Selection, origin: OriginId, selected: &[SelectedAccess<'_>], access: &mut Access) {
    let decisions = atomic_decisions(selection, origin);
    for decision in decisions {
        let note = format!("it becomes {}: {}", decision.strategy.describe(), decision.reason.describe());
        // Once an atomic is expanded, that its parts are native is no news.
        if !access.notes.contains(&note) && (decision.strategy != AtomicStrategy::Native || decisions.len() == 1) {
            access.notes.push(note);
            access.hints.extend(decision.reason.remedy().map(|remedy| format!("use {remedy}")));
        }
    }
    let sizes: Vec<_> =
        selected.iter().filter_map(|piece| Some(selection.function.access(piece.node)?.bytes().to_string())).collect();
    if selected.is_empty() {
        access.notes.push(
            "it has no instruction of its own: it is unused, redundant, merged into a neighbour, or left as a call"
                .into(),
        );
    } else if sizes.len() > 1 && decisions.is_empty() {
        let runs = sizes
            .chunk_by(|a, b| a == b)
            .map(|run| if run.len() > 2 { format!("{} × {}", run.len(), run[0]) } else { run.join(" + ") });
        let sizes = runs.collect::<Vec<_>>().join(" + ");
        access.notes.push(format!("it is split into accesses of {sizes} bytes, for its size or its alignment"));
    }
}

pub(crate) fn atomic_decisions(selection: &Selection, origin: OriginId) -> &[flatsel::amdgpu::AtomicDecision] {
    let all = &selection.report.atomics;
    &all[all.partition_point(|it| it.origin < Some(origin))..all.partition_point(|it| it.origin <= Some(origin))]
}

/// Why the selector of the winning pattern left a constant in the address registers.
pub(crate) fn unfolded(selection: &Selection, root: NodeId, address: &Address<'_>) -> Option<Refusal> {
    let (target, function) = (&*selection.target, &selection.function);
    let mut trace = Trace::default();
    target.match_node(function, root, &mut trace);
    let is_winners = |selector| {
        let uses = |check| matches!(target.patterns().check(check), Check::Selector(_, its) if its == selector);
        target.patterns().pattern(address.pattern).checks().any(uses)
    };
    trace.selectors.iter().filter(|run| is_winners(run.0)).find_map(|run| run.2.as_ref().ok()?.unfolded)
}

fn describe_refusal(refusal: Refusal, target: &Subtarget, function: &dag::Function) -> String {
    match refusal {
        Refusal::DivergentBase { base } => format!("the base is divergent: {}", divergence::describe(function, base)),
        _ => refusal.describe_with(target, |id| spell(function, id)),
    }
}
