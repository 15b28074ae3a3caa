//! Why each access got its instruction, from a trace of the real matcher.

use std::collections::BTreeMap;

use flatsel::address::{Obstacle, Outcome, Report};
use flatsel::amdgpu::{Address, AddressOperand, AtomicStrategy, Refusal, TargetError, family_of};
use flatsel::dag::{self, NodeId, Op, OriginId, Span};
use flatsel::llvm::SourceLocation;
use flatsel::matcher::{Argument, Check, Failure, Trace};
use flatsel::{Module, Options, SelectedAccess, Selection, Selector, Stage, Subtarget};

use crate::address::{describe_address, spell};
use crate::author::Author;
use crate::experiments::Experiments;
use crate::expression::tree;
use crate::hints::remedy;
use crate::report::{Access, Function, Loser, Piece};
use crate::rivals::Rivals;
use crate::symbols::demangle;
use crate::waste::{Reason, loop_depth};
use crate::{divergence, edits};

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
    /// Edits to the source are tried for llc, which is what compiles that source.
    for_edits: Selector,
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
            for_edits: Selector::new(Options { stage: Stage::BeforeLlc, ..selector.options().clone() })?,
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

    /// Explains the accesses that `is_wanted` accepts, by their line in the IR and their place in the original program.
    /// `selection` is of the function numbered `index`.
    pub fn function(
        &self,
        text: &dyn SourceText,
        module: &Module<'_>,
        index: usize,
        selection: &Selection,
        is_wanted: &dyn Fn(usize, Option<&SourceLocation>) -> bool,
    ) -> Function {
        let Selection { target, function, .. } = selection;
        let source = &module.function(index).expect("it was read before it was selected");
        let mut origins = by_origin(selection);
        let is_access = |&id: &NodeId| {
            family_of(target, source, id).is_some() || source.access(id).is_some() && source[id].op() != Op::Fence
        };
        let mut source_nodes = BTreeMap::new();
        for (origin, id) in source.placed_nodes().filter(is_access).filter_map(|id| Some((source.origin_id(id)?, id))) {
            origins.entry(origin).or_default();
            source_nodes.entry(origin).or_insert(id);
        }
        let location = |id: OriginId| module.source_location(function.origins()[id].debug_location?);
        origins.retain(|&id, _| is_wanted(text.line(function.origins()[id].span), location(id).as_ref()));

        // What the optimiser made of an access is no news if a later stage has removed that access.
        let is_explained = |id| source.origin_id(id).and_then(|it| origins.get(&it)).is_some_and(|it| !it.is_empty());
        let outcomes = selection.addresses.accesses.iter().filter(|(id, _)| is_explained(*id));
        let report = Report { accesses: outcomes.cloned().collect(), ..Report::default() };
        let author = Author::of(module, index, source);
        let mut experiments = self.experiments.run(source, selection, &origins);
        let mut edits = edits::find(&mut self.for_edits.worker(), source, &author, &report);

        let mut accesses = Vec::new();
        for (&id, selected) in &origins {
            let (span, node) = (function.origins()[id].span, source_nodes.get(&id).copied());
            let outcomes = node.map_or(&[][..], |node| outcomes_of(&report, node));
            let mut access = Access {
                line: text.line(span),
                source: text.excerpt(span),
                original: location(id).map(|location| location.to_string()),
                summary: node.filter(|_| author.has_variables()).map(|node| author.summary(node)),
                loop_depth: node.map_or(0, |node| loop_depth(source, node)),
                reason: outcomes.iter().find_map(|(_, outcome)| Reason::of(outcome, &author)),
                edits: node.and_then(|node| edits.remove(&node)).unwrap_or_default(),
                optimiser: describe_outcomes(outcomes),
                notes: Vec::new(),
                hints: Vec::new(),
                pieces: Vec::new(),
            };
            notes(selection, id, selected, &mut access);
            let mut remedies = Vec::new();
            access.pieces = selected.iter().map(|piece| self.piece(text, selection, piece, &mut remedies)).collect();
            // A selector's remedy is a change to the IR, which is of no use to an author who writes in another language.
            if author.has_variables() {
                remedies = access.edits.iter().map(|edit| edit.text.clone()).collect();
            }
            access.hints.extend(remedies.into_iter().chain(experiments.remove(&id).unwrap_or_default()));
            translate(&mut access, &author);
            accesses.push(access);
        }
        accesses.sort_by_key(|access| access.line);
        let (name, processor) = (function.name.clone(), Some(target.name().to_owned()));
        Function { demangled: demangle(&name), name, line: text.line(function.span), processor, error: None, accesses }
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

/// A copy has two, for its two addresses.
fn outcomes_of(report: &Report, access: NodeId) -> &[(NodeId, Outcome)] {
    let all = &report.accesses;
    &all[all.partition_point(|(id, _)| *id < access)..all.partition_point(|(id, _)| *id <= access)]
}

/// What the address optimiser has to say of an access, line by line.
fn describe_outcomes(outcomes: &[(NodeId, Outcome)]) -> Vec<String> {
    let is_news =
        |it: &&Outcome| !matches!(it, Outcome::AlreadyBest | Outcome::Kept { obstacle: Obstacle::NoScalarBase, .. });
    let mut texts: Vec<_> =
        outcomes.iter().map(|(_, outcome)| outcome).filter(is_news).map(Outcome::to_string).collect();
    texts.dedup();
    if let [first, second] = &mut texts[..] {
        first.insert_str(0, "of its two addresses, one:\n");
        second.insert_str(0, "and the other:\n");
    }
    texts.iter().flat_map(|text| text.lines()).map(String::from).collect()
}

/// Puts the author's names in place of the IR's, everywhere but in the IR and the MIR themselves.
fn translate(access: &mut Access, author: &Author<'_>) {
    if !author.has_variables() {
        return;
    }
    let mut prose: Vec<&mut String> = access.optimiser.iter_mut().collect();
    for piece in &mut access.pieces {
        prose.extend(piece.address.iter_mut().chain(&mut piece.unfolded));
        prose.extend(piece.losers.iter_mut().map(|loser| &mut loser.reason));
        for node in &mut piece.tree {
            node.label = author.name_variables(&node.label);
        }
    }
    for text in prose {
        *text = author.translate(text);
    }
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
    let sizes = |loads: bool| {
        let pieces = selected.iter().filter(|piece| selection.function[piece.node].op().is_load() == loads);
        let sizes: Vec<_> =
            pieces.filter_map(|it| Some(selection.function.access(it.node)?.bytes().to_string())).collect();
        let runs = sizes.chunk_by(|a, b| a == b);
        let runs = runs.map(|run| if run.len() > 2 { format!("{} × {}", run.len(), run[0]) } else { run.join(" + ") });
        runs.collect::<Vec<_>>().join(" + ")
    };
    if selected.is_empty() {
        access.notes.push(
            "it has no instruction of its own: it is unused, redundant, merged into a neighbour, or left as a call"
                .into(),
        );
    } else if selected.len() > 1 && decisions.is_empty() {
        access.notes.push(match [sizes(true), sizes(false)] {
            [loads, stores] if loads.is_empty() || stores.is_empty() => {
                format!("it is split into accesses of {loads}{stores} bytes, for its size or its alignment")
            }
            [loads, stores] => format!("it loads {loads} bytes and stores {stores} bytes"),
        });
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
