//! One lane's way through a source function and a rewritten one, which must refine it.
//!
//! The two run side by side. Each access, call and branch of the rewritten function is paired with one of the source,
//! and must get the same operands wherever the source's are not poison. By induction both then take the same way and
//! see the same memory, so a pair shares one variable for its result.
//!
//! The rewritten function may have other pure operations and phis, further blocks, and several copies of a loop behind
//! a uniform branch. Nothing is taken from whoever wrote it: what relates the loops is guessed and proved here.

mod loops;
mod obligations;
mod pairing;
mod undef;

use cranelift_entity::{EntitySet, SecondaryMap};
use flatsel_dag::{BlockId, Condition, Flags, Function, NodeId, Op, Span};
use rustc_hash::FxHashSet;

use self::pairing::{Pairing, has_hidden_flag, is_header};
use super::Refinement;
use super::guesses::Entry;
use super::lane::{Lane, LaneValue};
use super::paths::{Evidence, Scope};
use super::problem::{Invariant, Obligation, Problem};
use super::source::{Lookahead, Source};
use super::symbols::{Key, Role, Symbols};
use super::terms::{Symbolic, Terms};
use crate::isa::{Generation, Hardware};
use crate::semantics::Wide;
use crate::semantics::definedness::Definedness;
use crate::semantics::nodes::width_of;
use crate::semantics::pointers::Roots;
use crate::semantics::uniformity::{Divergence, Rules, UndefinedLanes};

/// The rewritten function differs from the source in more than how it computes values, so they cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct Mismatch {
    /// The place in the rewritten text.
    pub span: Span,
    /// What differs.
    pub why: String,
}

/// What must be proved of one node of the rewritten function.
pub(super) struct NodeObligation<'t> {
    pub node: NodeId,
    /// The source's node that it is paired with.
    pub partner: Option<NodeId>,
    pub is_access: bool,
    pub obligation: Obligation<'t>,
}

struct Model<'a, 't> {
    terms: &'t Terms,
    symbols: &'a Symbols<'t>,
    source: Source<'a, 't>,
    /// The rewritten function. Its paths have the source's facts too.
    lane: Lane<'a, 't>,
    pairing: Pairing,
    roots: Roots,
    source_definedness: Definedness,
    definedness: Definedness,
    /// The nodes that are computed from an `undef`, if only through an added `freeze`.
    above_undef: EntitySet<NodeId>,
    divergence: Divergence<'a>,
    /// The scope just before each node.
    scopes: SecondaryMap<NodeId, Scope>,
    /// The header of each loop, with the way into it.
    loops: Vec<(BlockId, Entry<'t>)>,
    /// For each `undef` that the source freezes, the variable of that use and the one of its other uses.
    frozen_uses: Vec<[Symbolic<'t>; 2]>,
    invariants: Vec<Invariant<'t>>,
}

pub(super) fn model<'a, 't>(
    symbols: &'a Symbols<'t>,
    subject: Refinement<'a>,
    unshared: &FxHashSet<NodeId>,
) -> Result<(Problem<'a, 't>, Vec<NodeObligation<'t>>), Mismatch> {
    let Refinement { source, rewritten, target, assume_32bit_offsets } = subject;
    let definedness = Definedness::of(rewritten);
    let rules = Rules {
        has_lane_in_flat_address: Hardware::find(target.name()).is_none_or(|it| it.generation == Generation::Gfx125),
        wave_size: target.wave_size(),
        undefined: UndefinedLanes::Differ(&definedness),
    };
    let source_definedness = Definedness::of(source);
    let source_divergence =
        Divergence::of(source, Rules { undefined: UndefinedLanes::Differ(&source_definedness), ..rules });
    let mut model = Model {
        terms: symbols.terms,
        symbols,
        pairing: Pairing::of(source, rewritten, unshared)?,
        source: Source::new(source, symbols, assume_32bit_offsets),
        lane: Lane::new(rewritten, symbols),
        roots: Roots::of(rewritten),
        source_definedness,
        divergence: Divergence::of(rewritten, rules),
        above_undef: EntitySet::new(),
        scopes: SecondaryMap::new(),
        loops: Vec::new(),
        frozen_uses: Vec::new(),
        invariants: Vec::new(),
        definedness,
    };
    model.add_source(&source_divergence);
    model.add_rewritten();
    let obligations = model.obligations();
    model.add_shared_phis();
    let has_claims = obligations.iter().any(|it| it.obligation.as_ref().is_ok_and(|claims| !claims.is_empty()));
    if has_claims || !model.invariants.is_empty() {
        model.guess_invariants();
    }
    let repeats = model.source.repeats().collect();
    Ok((Problem { symbols, paths: model.lane.paths, invariants: model.invariants, repeats }, obligations))
}

impl<'a, 't> Model<'a, 't> {
    fn source_function(&self) -> &'a Function {
        self.source.lane.function
    }

    fn add_source(&mut self, divergence: &Divergence<'_>) {
        let (source, symbols) = (self.source_function(), self.symbols);
        for &block in source.cfg().order() {
            let mut scope = self.source.enter(block);
            for id in source.block_nodes(block) {
                let (op, ty) = (source[id].op(), source[id].ty());
                let frozen = (op == Op::Freeze).then(|| self.frozen_use(source.operand(id, 0)));
                self.source.define(id, |this, operands| match frozen {
                    Some(operand) => operand.frozen(&this.opaque_bits(id)),
                    _ if op == Op::ReadFirstLane && !divergence.is_divergent_at(source.operand(id, 0), block) => {
                        operands[0].clone()
                    }
                    _ => LaneValue::plain(symbols, ty, this.opaque_bits(id)),
                });
                if has_hidden_flag(source, id) {
                    let value = self.with_hidden_flag(source, id, self.source.lane.value(id));
                    self.source.lane.set(id, value);
                }
                scope = self.source.pass(id, scope);
            }
        }
        symbols.block.set(None);
    }

    fn add_rewritten(&mut self) {
        let rewritten = self.lane.function;
        for (id, node) in rewritten.all_nodes().filter(|it| it.1.op().is_undefined()) {
            let bits = self.symbols.fresh(width_of(node.ty()), || Some(Role::Input(node.op().name().to_owned())));
            let defined = Wide::constant(self.terms, node.ty().lanes(), -i64::from(node.op() == Op::Undef));
            self.lane.set(id, LaneValue { bits, defined });
        }
        for &block in rewritten.cfg().order() {
            let mut scope = self.lane.paths.enter(rewritten, block);
            if block == rewritten.entry() {
                scope = self.lane.paths.assume(scope, self.source.workgroup_fits(), Evidence::Guard);
            }
            if is_header(rewritten, block) && !rewritten.cfg().is_irreducible() {
                let (entry, inside) = Entry::new(self.terms, &mut self.lane.paths, scope);
                self.loops.push((block, entry));
                scope = inside;
            }
            let mut lookahead = Lookahead::default();
            for id in rewritten.block_nodes(block) {
                self.scopes[id] = scope;
                self.note_undef_under(id);
                if rewritten[id].op().is_terminator() {
                    self.add_terminator(id, scope);
                    continue;
                }
                if width_of(rewritten[id].ty()) > 0 {
                    let value = self.pairing.numbers[id].map(|old| self.source.lane.value(old));
                    let value = value.or_else(|| self.computed(id, &self.lane.operands(id)));
                    self.lane.set(id, value.unwrap_or_else(|| self.unmodelled(id)));
                }
                if let Some((fact, evidence)) = self.pairing.partners[id].and_then(|old| self.source.implied_by(old)) {
                    scope = self.lane.paths.assume(scope, fact, evidence);
                }
                for &earlier in lookahead.pass(rewritten, id) {
                    self.scopes[earlier] = scope;
                }
            }
        }
    }

    /// A paired branch goes by the source's condition, which an obligation shows to be its own.
    fn add_terminator(&mut self, id: NodeId, scope: Scope) {
        let operands = match self.pairing.partners[id] {
            Some(old) => self.source.branch_operands(old),
            None => self.lane.operands(id).iter().map(|it| (it.bits.low(), it.is_defined())).collect(),
        };
        self.lane.paths.leave(self.lane.function, id, scope, &operands);
    }

    fn unmodelled(&self, id: NodeId) -> LaneValue<'t> {
        let ty = self.lane.function[id].ty();
        let [bits, defined] =
            [width_of(ty), ty.lanes()].map(|width| self.symbols.fresh(width, || Some(Role::Unmodelled)));
        LaneValue { bits, defined }
    }

    /// The value of a node that the source does not have, from given operands.
    fn computed(&self, id: NodeId, operands: &[LaneValue<'t>]) -> Option<LaneValue<'t>> {
        let (function, symbols) = (self.lane.function, self.symbols);
        let (node, block) = (&function[id], function[id].block()?);
        let named = |name: &str| symbols.fresh(width_of(node.ty()), || Some(Role::Input(name.to_owned())));
        match node.op() {
            Op::Freeze => Some(operands[0].frozen(&named(&function.label(id)))),
            Op::ReadFirstLane if !self.divergence.is_divergent_at(function.operand(id, 0), block) => {
                Some(operands[0].clone())
            }
            Op::ReadFirstLane => Some(LaneValue::plain(symbols, node.ty(), named("the first active lane's value"))),
            _ if has_hidden_flag(function, id) => {
                Some(self.with_hidden_flag(function, id, self.lane.computed(id, operands)?))
            }
            Op::ICmp if let Some(value) = self.vote(id) => Some(value),
            Op::PtrAdd if node.flags().contains(Flags::INBOUNDS) && node.ty().is_word() => {
                let value = self.lane.computed(id, operands)?;
                let root = self.lane.word(self.roots.root(id));
                let stays_inside = self.step_stays_inside(root, operands[0].bits.low(), value.bits.low());
                Some(LaneValue { defined: (value.is_defined() & stays_inside).into(), ..value })
            }
            _ => self.lane.computed(id, operands),
        }
    }

    /// A value that a flag with no model may make poison.
    fn with_hidden_flag(&self, function: &Function, id: NodeId, value: LaneValue<'t>) -> LaneValue<'t> {
        let holds =
            self.symbols.fresh(1, || Some(Role::Input(format!("whether the flags of {} hold", function.label(id)))));
        let elements = (0..value.defined.width()).map(|index| value.defined.field(index, 1) & holds.low());
        LaneValue { defined: elements.collect(), bits: value.bits }
    }

    /// That a pointer lies in the object that `root` points into, or at its end.
    fn is_inside(&self, root: Symbolic<'t>, pointer: Symbolic<'t>) -> Symbolic<'t> {
        let bound = |is_end| self.symbols.unmodelled(Key::ObjectBound(root.term(), is_end), pointer.width()).low();
        let (first, end) = (bound(false), bound(true));
        !pointer.ult(first) & !end.ult(pointer)
    }

    /// What `inbounds` says of a step from one pointer to another.
    fn step_stays_inside(&self, root: Symbolic<'t>, from: Symbolic<'t>, to: Symbolic<'t>) -> Symbolic<'t> {
        from.equals(to) | self.is_inside(root, from) & self.is_inside(root, to)
    }

    /// A comparison of a ballot with 0 or with another ballot. They are equal only if they agree in this lane.
    fn vote(&self, id: NodeId) -> Option<LaneValue<'t>> {
        let function = self.lane.function;
        let own_bit = |operand: NodeId| match function.callee_name(operand) {
            Some(name)
                if name.starts_with("llvm.amdgcn.ballot.") && function[operand].block() == function[id].block() =>
            {
                Some(self.lane.value(function.operand(operand, 0)))
            }
            _ if function[operand].constant() == Some(0) => {
                Some(LaneValue::plain(self.symbols, function[id].ty(), self.terms.truth(false).into()))
            }
            _ => None,
        };
        let (a, b) = (own_bit(function.operand(id, 0))?, own_bit(function.operand(id, 1))?);
        let others = self.symbols.fresh(1, || Some(Role::Input("whether the other lanes agree".to_owned()))).low();
        let are_equal = a.bits.low().equals(b.bits.low()) & others;
        let holds = match function[id].condition()? {
            Condition::Eq => are_equal,
            Condition::Ne => !are_equal,
            _ => return None,
        };
        Some(LaneValue { bits: holds.into(), defined: (a.is_defined() & b.is_defined()).into() })
    }
}
