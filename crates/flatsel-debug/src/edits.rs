//! Edits to a kernel's source that give an access a scalar base.
//!
//! An edit is named only after the same change to the DAG has made the address optimiser give that base.

use std::collections::BTreeMap;

use flatsel::Worker;
use flatsel::address::{Obstacle, Outcome, Report};
use flatsel::dag::{CallingConvention, Condition, Editor, Flags, Function, NodeId, Op, Type};
use flatsel::llvm::PROMISE_ATTRIBUTE;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::author::Author;

/// How many values of one function are tried for each kind of edit. Each try runs the optimiser on the whole function.
const MAX_TRIALS: usize = 8;
/// How many operations deep an address is searched.
const DEPTH: u32 = 8;
/// The bits that a factor is taken to have if it is not constant. Those of a work-item id are a first guess.
const UNKNOWN_FACTOR_BITS: u32 = 10;

/// A change to the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    /// `assume`, `unsigned`, `size_t` or `annotate`.
    pub kind: &'static str,
    /// The variables or the expression that it is about, or none for the whole kernel.
    pub subject: Option<String>,
    /// The text to insert, or the type to declare the subject with.
    pub code: String,
    /// The advice, in words.
    pub text: String,
}

/// A value under some addresses, which an edit could be about.
struct Suspect {
    value: NodeId,
    /// The base 2 logarithm, rounded up, of what it is multiplied by on its way into a byte offset.
    scale_bits: u32,
    is_unsigned: bool,
    accesses: Vec<NodeId>,
}

/// The edits for the accesses of `source` that `report` leaves in vector registers. `worker` must explain addresses.
pub(crate) fn find(
    worker: &mut Worker<'_>,
    source: &Function,
    author: &Author<'_>,
    report: &Report,
) -> FxHashMap<NodeId, Vec<Edit>> {
    let mut search = Search { worker, source, author, edits: FxHashMap::default() };
    let (mut kept, mut promised) = (Vec::new(), Vec::new());
    for (access, outcome) in &report.accesses {
        if let Outcome::Kept { obstacle, promise_helps, .. } = outcome {
            kept.extend((!matches!(obstacle, Obstacle::NoScalarBase | Obstacle::DivergentPointer)).then_some(*access));
            promised.extend(promise_helps.then_some(*access));
        }
    }
    kept.dedup();
    promised.dedup();
    if author.has_variables() {
        // The budget goes to the deepest loops first.
        kept.sort_by_key(|&id| std::cmp::Reverse(source[id].block().map(|block| source.cfg().loop_depth(block))));
        let suspects = search.suspects(&kept);
        let is_narrow_variable = |it: &&Suspect| {
            author.variable(it.value).is_some() && source[it.value].ty() == Type::I32 && source[it.value].is_divergent()
        };
        for suspect in suspects.iter().filter(is_narrow_variable).take(MAX_TRIALS) {
            search.try_another_type(suspect);
        }
        for suspect in suspects.iter().take(MAX_TRIALS) {
            search.try_assumption(suspect);
        }
    }
    if source.convention == CallingConvention::Kernel {
        search.suggest_annotation(&promised);
    }
    search.edits
}

struct Search<'s, 'w> {
    worker: &'s mut Worker<'w>,
    source: &'s Function,
    author: &'s Author<'s>,
    edits: FxHashMap<NodeId, Vec<Edit>>,
}

/// The address of an access, and for a copy that of its source too.
fn addresses(function: &Function, access: NodeId) -> impl Iterator<Item = NodeId> {
    function.address(access).into_iter().chain(function.source_access(access).map(|_| function.operand(access, 1)))
}

impl Search<'_, '_> {
    /// The variables under the addresses, and after them the indices that are expressions.
    fn suspects(&self, accesses: &[NodeId]) -> Vec<Suspect> {
        let (source, mut suspects, mut positions) = (self.source, Vec::<Suspect>::new(), FxHashMap::default());
        for &access in accesses {
            let mut pending: Vec<_> = addresses(source, access).map(|id| (id, 0, None, DEPTH)).collect();
            let mut seen = FxHashSet::default();
            while let Some((value, scale_bits, extension, depth)) = pending.pop() {
                let node = &source[value];
                if node.constant().is_some() || !seen.insert(value) {
                    continue;
                }
                let is_variable = self.author.variable(value).is_some() && node.ty().is_int();
                if node.ty().is_word() && (is_variable || extension.is_some() && self.author.exactly(value).is_some()) {
                    let is_unsigned = extension
                        .is_some_and(|it: NodeId| source[it].op() == Op::ZExt && source[it].flags().is_empty());
                    let position = *positions.entry(value).or_insert_with(|| {
                        suspects.push(Suspect { value, scale_bits, is_unsigned, accesses: Vec::new() });
                        suspects.len() - 1
                    });
                    suspects[position].scale_bits = suspects[position].scale_bits.max(scale_bits);
                    suspects[position].accesses.push(access);
                }
                if is_variable || depth == 0 || !node.op().is_pure() {
                    continue;
                }
                let factor = source.operands(value).get(1).and_then(|&it| source[it].signed_constant());
                let more_bits = match (node.op(), factor) {
                    (Op::Shl, Some(shift)) => shift.clamp(0, 32) as u32,
                    (Op::Mul, Some(factor)) => u64::BITS - factor.unsigned_abs().saturating_sub(1).leading_zeros(),
                    (Op::Mul | Op::Shl, None) => UNKNOWN_FACTOR_BITS,
                    _ => 0,
                };
                let extension = matches!(node.op(), Op::SExt | Op::ZExt).then_some(value);
                pending.extend(
                    source.operands(value).iter().map(|&it| (it, scale_bits + more_bits, extension, depth - 1)),
                );
            }
        }
        suspects.sort_by_key(|suspect| self.author.variable(suspect.value).is_none());
        suspects
    }

    /// Which of some accesses get a scalar base after a change.
    fn gaining(&mut self, accesses: &[NodeId], change: impl FnOnce(&mut Editor<'_>)) -> Vec<NodeId> {
        let mut function = self.source.clone();
        change(&mut Editor::new(&mut function));
        let Ok(report) = self.worker.optimise_addresses(&mut function) else { return Vec::new() };
        let has_base = |&access: &NodeId| report.access(access).is_some_and(|it| !matches!(it, Outcome::Kept { .. }));
        accesses.iter().copied().filter(has_base).collect()
    }

    fn lacking(&self, suspect: &Suspect, kinds: &[&str]) -> Vec<NodeId> {
        let has =
            |access: &NodeId| self.edits.get(access).is_some_and(|all| all.iter().any(|it| kinds.contains(&it.kind)));
        suspect.accesses.iter().copied().filter(|access| !has(access)).collect()
    }

    fn add(&mut self, accesses: &[NodeId], edit: &Edit) {
        for &access in accesses {
            self.edits.entry(access).or_default().push(edit.clone());
        }
    }

    /// Finds a loose bound that suffices: that the value is not negative, or else that its offset fits in 32 bits.
    fn try_assumption(&mut self, suspect: &Suspect) {
        let (value, Some(subject)) = (suspect.value, self.author.exactly(suspect.value)) else { return };
        let (ty, fitting) = (self.source[value].ty(), 32u32.saturating_sub(suspect.scale_bits));
        let sign_bit = ty.bits() - 1;
        let mut bounds = vec![sign_bit, fitting, fitting.saturating_sub(2), fitting.saturating_sub(6)];
        bounds.retain(|&bits| (8..=sign_bit).contains(&bits) && (bits < sign_bit || !suspect.is_unsigned));
        bounds.dedup();
        for bits in bounds {
            let accesses = self.lacking(suspect, &["assume"]);
            if accesses.is_empty() {
                return;
            }
            let gaining = self.gaining(&accesses, |dag| {
                for &access in &accesses {
                    dag.goto_before(access);
                    let limit = dag.constant(ty, 1 << bits);
                    let holds = dag.compare(Condition::Ult, value, limit);
                    dag.node(Op::Assume, Type::VOID, &[holds], Flags::empty());
                }
            });
            let low = (!suspect.is_unsigned).then(|| format!("{subject} >= 0"));
            let high =
                (bits < sign_bit).then(|| format!("{subject} < (1{} << {bits})", if bits > 30 { "l" } else { "" }));
            let code = format!("__builtin_assume({});", low.into_iter().chain(high).collect::<Vec<_>>().join(" && "));
            let text = format!("if it is true, put `{code}` before the access");
            self.add(&gaining, &Edit { kind: "assume", subject: Some(subject.clone()), code, text });
        }
    }

    /// Tries the variable as `unsigned`, and then as `size_t`, in which arithmetic on it cannot wrap either.
    fn try_another_type(&mut self, suspect: &Suspect) {
        let (value, Some(name)) = (suspect.value, self.author.exactly(suspect.value)) else { return };
        for kind in ["unsigned", "size_t"] {
            let accesses = self.lacking(suspect, &["unsigned", "size_t"]);
            if accesses.is_empty() || kind == "unsigned" && suspect.is_unsigned {
                continue;
            }
            let gaining = self.gaining(&accesses, |dag| {
                if kind == "unsigned" { make_unsigned(dag, value) } else { make_wide(dag, value) }
            });
            let condition = if suspect.is_unsigned { "meant to wrap" } else { "negative" };
            let text = format!("if `{name}` is never {condition}, declare it `{kind}`");
            self.add(&gaining, &Edit { kind, subject: Some(name.clone()), code: kind.into(), text });
        }
    }

    /// Accesses share their lane offsets, so one may gain only if the others do. The annotation covers them all.
    fn suggest_annotation(&mut self, accesses: &[NodeId]) {
        let source = self.source;
        let parameter = |address: NodeId| {
            let is_step = |id: NodeId| matches!(source[id].op(), Op::PtrAdd | Op::AddrSpaceCast);
            let steps = std::iter::successors(Some(address), |&id| is_step(id).then(|| source.operand(id, 0)));
            steps.take(DEPTH as usize).filter_map(|id| self.author.variable(id)).find(|it| it.parameter.is_some())
        };
        let roots = accesses.iter().flat_map(|&access| addresses(source, access)).map(parameter);
        let named: Option<BTreeMap<_, _>> = roots.map(|it| Some((it?.parameter?, it?.name.as_str()))).collect();
        let numbers: String = named.iter().flatten().map(|(number, _)| format!(", {number}")).collect();
        let code = format!("__attribute__((annotate(\"{PROMISE_ATTRIBUTE}\"{numbers})))");
        let subject = named.map(|named| named.into_values().collect::<Vec<_>>().join(", "));
        let pointers = subject.as_ref().map_or("the kernel's pointers".into(), |names| format!("`{names}`"));
        let text = format!("if every offset from {pointers} lies in [0, 4 GiB), mark the kernel `{code}`");
        self.add(accesses, &Edit { kind: "annotate", subject, code, text });
    }
}

/// Whether a value is `variable`, or arithmetic that C would do in that variable's type.
fn depends_on(function: &Function, value: NodeId, variable: NodeId, depth: u32) -> bool {
    let is_arithmetic = matches!(function[value].op(), Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or);
    value == variable
        || is_arithmetic
            && depth > 0
            && function.operands(value).iter().any(|&it| depends_on(function, it, variable, depth - 1))
}

/// Replaces each extension to 64 bits of arithmetic on `variable` by what `extend` makes of its operand.
fn replace_extensions(dag: &mut Editor<'_>, variable: NodeId, extend: impl Fn(&mut Editor<'_>, NodeId) -> NodeId) {
    let is_wanted = |&id: &NodeId| {
        matches!(dag[id].op(), Op::SExt | Op::ZExt)
            && dag[id].ty() == Type::I64
            && depends_on(dag, dag.operand(id, 0), variable, 4)
    };
    for old in dag.placed_nodes().filter(is_wanted).collect::<Vec<_>>() {
        if dag[old].block().is_some() {
            dag.goto_before(old);
            let new = extend(dag, dag.operand(old, 0));
            if new != old {
                dag.replace(old, new);
            }
        }
    }
}

fn make_unsigned(dag: &mut Editor<'_>, variable: NodeId) {
    replace_extensions(dag, variable, |dag, value| dag.cast(Op::ZExt, Type::I64, value));
}

fn make_wide(dag: &mut Editor<'_>, variable: NodeId) {
    let Some(block) = dag[variable].block().filter(|_| dag[variable].op() == Op::Phi) else {
        return replace_extensions(dag, variable, |dag, value| {
            let wide = dag.cast(Op::ZExt, Type::I64, variable);
            widened(dag, value, variable, wide, false)
        });
    };
    dag.goto_start(block);
    let wide = dag.phi(Type::I64, true);
    let mut incoming: Vec<_> =
        dag.incoming(variable).iter().copied().zip(dag.operands(variable).iter().copied()).collect();
    for (from, value) in &mut incoming {
        dag.goto_end(*from);
        *value = widened(dag, *value, variable, wide, false);
    }
    dag.set_incoming(wide, &incoming);
    replace_extensions(dag, variable, |dag, value| widened(dag, value, variable, wide, false));
}

/// A 32-bit value in 64 bits, as it would be computed if `variable` were `wide`.
fn widened(dag: &mut Editor<'_>, value: NodeId, variable: NodeId, wide: NodeId, is_signed: bool) -> NodeId {
    if value == variable {
        return wide;
    }
    if !depends_on(dag, value, variable, 4) {
        let is_signed = is_signed || dag[value].constant().is_some();
        return dag.cast(if is_signed { Op::SExt } else { Op::ZExt }, Type::I64, value);
    }
    let (op, is_signed) = (dag[value].op(), dag[value].flags().contains(Flags::NSW));
    let [a, b] = [0, 1].map(|index| widened(dag, dag.operand(value, index), variable, wide, is_signed));
    dag.binary(op, a, b, Flags::empty())
}
