//! What must be proved of each node of the rewritten function.

use flatsel_dag::{AddressSpace, NodeId, Op};

use super::pairing::incoming;
use super::{Model, NodeObligation};
use crate::prove::lane::LaneValue;
use crate::prove::paths::{Evidence, Scope};
use crate::prove::problem::{Claim, Fault, Goal, Invariant, Obligation, Origin};
use crate::prove::source::SharedPromises;
use crate::prove::symbols::Key;
use crate::prove::terms::{Shape, Symbolic, Term};
use crate::semantics::instructions::Flaw;
use crate::semantics::nodes::width_of;
use crate::semantics::pointers::IntrinsicAccess;

/// How far below an address its lane offset is looked for.
const LANE_OFFSET_DEPTH: u32 = 4;

impl<'t> Model<'_, 't> {
    /// An obligation for each access, and for any other node that has something to be proved.
    pub(super) fn obligations(&self) -> Vec<NodeObligation<'t>> {
        let (function, mut shared) = (self.lane.function, SharedPromises::default());
        let mut obligations = Vec::new();
        for node in function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)) {
            let partner = self.pairing.partners[node];
            let obligation = match partner {
                Some(_) if function[node].op() == Op::Phi => continue,
                Some(old) => self.paired(node, old, &mut shared),
                None => self.added(node),
            };
            let is_access = function.address(node).is_some() || IntrinsicAccess::of(function, node).is_some();
            if is_access || !obligation.as_ref().is_ok_and(Vec::is_empty) {
                obligations.push(NodeObligation { node, partner, is_access, obligation });
            }
        }
        obligations
    }

    /// That each operand refines the partner's.
    fn paired(&self, new: NodeId, old: NodeId, shared: &mut SharedPromises) -> Obligation<'t> {
        let (source, function, scope) = (self.source_function(), self.lane.function, self.scopes[new]);
        let op = source[old].op();
        let address = op.address_operand().or(IntrinsicAccess::of(source, old).map(|_| 0));
        let mut claims = Vec::new();
        for (index, (&found, &expected)) in function.operands(new).iter().zip(source.operands(old)).enumerate() {
            if self.pairing.is_identical(found, expected) {
                continue;
            }
            let is_read = index == 1 && matches!(op, Op::MemCopy | Op::MemMove);
            let Some(access) = self.source.accesses[old].filter(|_| is_read || Some(index) == address) else {
                let noun = if op.is_terminator() && op != Op::Return { "condition" } else { "operand" };
                claims.extend(self.refines(found, expected, self.terms.truth(true), scope, noun)?);
                continue;
            };
            self.check_space(found, expected)?;
            let valid = if is_read { access.read.valid } else { access.written.valid };
            let bytes = source.access(old).filter(|_| !matches!(op, Op::MemCopy | Op::MemMove | Op::MemSet));
            let given = valid & self.object_facts(found, expected, bytes.map(|it| it.bytes()));
            let promises = shared.earlier(&self.source, old, self.lane_offset(found));
            for mut claim in self.refines(found, expected, given, scope, "address")? {
                claim.goal.promises = promises;
                claims.push(claim);
            }
        }
        Ok(claims)
    }

    /// A flat access may become a global one if its pointer derives from a global one.
    fn check_space(&self, found: NodeId, expected: NodeId) -> Result<(), Flaw> {
        let source = self.source_function();
        let [new, old] = [self.lane.function[found].ty(), source[expected].ty()].map(|ty| ty.space());
        let root = source[self.source.roots.root(expected)].ty().space();
        match new == old || old == Some(AddressSpace::FLAT) && new == root {
            true => Ok(()),
            false => Err(Flaw::Unmodelled("an access in another address space than the source's".to_owned())),
        }
    }

    /// The 32-bit value that an address extends, if there is one.
    fn lane_offset(&self, address: NodeId) -> Option<Term> {
        let cone = self.terms.cone([self.lane.word(address).term()], LANE_OFFSET_DEPTH);
        cone.into_iter().rfind(|&term| matches!(self.terms.shape(term), Shape::Extend(..)))
    }

    /// What the source's access shows of the bounds of its object, if the new address has an `inbounds` of its own.
    fn object_facts(&self, found: NodeId, expected: NodeId, bytes: Option<u32>) -> Symbolic<'t> {
        let (source, lane) = (self.source_function(), &self.source.lane);
        let root = lane.word(self.source.roots.root(expected));
        let bound = self.symbols.find(&Key::ObjectBound(root.term(), false)).map(|it| it.low().term());
        if !self.terms.variables([self.lane.value(found).is_defined().term()]).any(|it| Some(it) == bound) {
            return self.terms.truth(true);
        }
        let steps = self.source.inbounds_steps(expected).filter(|&step| source[step].op() == Op::PtrAdd);
        let steps = steps.map(|step| self.step_stays_inside(root, lane.word(source.operand(step, 0)), lane.word(step)));
        let accessed = bytes.map(|_| self.is_inside(root, lane.word(expected)));
        self.terms.all(steps.chain(accessed))
    }

    /// That a node which the source lacks has no undefined behaviour, and keeps the lanes together.
    fn added(&self, id: NodeId) -> Obligation<'t> {
        let function = self.lane.function;
        let is_run_by_source = self.pairing.numbers[id].is_some_and(|old| {
            let position = function[id].block().map(|block| self.pairing.position(block));
            let (block, cfg) = (self.source_function()[old].block(), self.source_function().cfg());
            block.zip(position.and_then(|it| it.last)).is_some_and(|(block, last)| cfg.dominates(block, last))
        });
        let must_be_defined = |operand: NodeId, noun, holds: &dyn Fn(Symbolic<'t>) -> Symbolic<'t>| {
            if self.definedness.may_be_undef(operand) || !function[operand].ty().is_word() {
                return Err(Flaw::Unmodelled(format!("an added {noun} that is a vector or may be `undef`")));
            }
            let (value, word) = (self.lane.value(operand), self.lane.word(operand));
            let mut goal = Goal::new(value.is_defined() & holds(word), self.terms.truth(true), self.scopes[id]);
            goal.made_from.push(word);
            Ok(vec![Claim { fault: Fault::Undefined, goal, compared: [word; 2], noun }])
        };
        match function[id].op() {
            Op::Branch if self.divergence.is_divergent(id) => {
                Err(Flaw::Illegal("lanes may take different ways here, which they do not in the source".to_owned()))
            }
            Op::Branch => must_be_defined(function.operand(id, 0), "condition", &|_| self.terms.truth(true)),
            op @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem) if !is_run_by_source => {
                let is_signed = self.terms.truth(matches!(op, Op::SDiv | Op::SRem));
                let mut claims = must_be_defined(function.operand(id, 1), "divisor", &|divisor| {
                    let dividend = self.lane.word(function.operand(id, 0));
                    let overflows = is_signed
                        & (!divisor).is_zero()
                        & dividend.equals(dividend.constant(1 << (dividend.width() - 1)));
                    !divisor.is_zero() & !overflows
                })?;
                claims.retain(|claim| claim.goal.claim.term() != self.terms.truth(true).term());
                Ok(claims)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// That a rewritten value is one that a source value may have, where `given` holds.
    fn refines(
        &self,
        new: NodeId,
        old: NodeId,
        given: Symbolic<'t>,
        scope: Scope,
        noun: &'static str,
    ) -> Obligation<'t> {
        let (found, expected) = (self.lane.value(new), self.source.lane.value(old));
        let [new_type, old_type] = [self.lane.function[new].ty(), self.source_function()[old].ty()];
        if (width_of(new_type), new_type.lanes()) != (width_of(old_type), old_type.lanes()) || width_of(old_type) == 0 {
            return Err(Flaw::Unmodelled(format!("an operand of type {new_type} for one of type {old_type}")));
        }
        let mut claims = Vec::new();
        let mut compare =
            |found: &LaneValue<'t>, expected: &LaneValue<'t>, given: Symbolic<'t>, free: Option<&LaneValue<'t>>| {
                for index in 0..old_type.lanes() {
                    let (found, expected, free) =
                        (found.element(index), expected.element(index), free.map(|it| it.element(index)));
                    let mut claim = |fault, claim, compared: [Symbolic<'t>; 2]| {
                        let mut goal = Goal::new(claim, given & expected.is_defined(), scope);
                        goal.made_from.extend(compared);
                        claims.push(Claim { fault, goal, compared, noun });
                    };
                    for (word, (&a, &b)) in found.bits.words().iter().zip(expected.bits.words()).enumerate() {
                        let by_undef =
                            |free: &LaneValue<'t>| Fault::DiffersByUndef(free.bits.words()[word], free.is_defined());
                        claim(free.as_ref().map_or(Fault::Differs, by_undef), a.equals(b), [a, b]);
                    }
                    claim(Fault::Poison, found.is_defined(), [found.bits.low(), expected.bits.low()]);
                }
            };
        // First every `undef` is one value, and then each use of it is another.
        let is_one_value = self.terms.all(self.frozen_uses.iter().map(|&[frozen, other]| frozen.equals(other)));
        compare(&found, &expected, given & is_one_value, None);
        if let Some(uses) = self.separate_uses(new, old)? {
            compare(&uses.found, &uses.expected, given, Some(&uses.free));
        }
        Ok(claims)
    }

    /// That each loop phi which shares its partner's variable gets the partner's inputs.
    pub(super) fn add_shared_phis(&mut self) {
        let (source, function) = (self.source_function(), self.lane.function);
        let (yes, no) = (self.terms.truth(true), self.terms.truth(false));
        for phi in function.cfg().order().iter().flat_map(|&block| function.phis(block)) {
            let Some((old, block)) = self.pairing.partners[phi].zip(function[phi].block()) else { continue };
            let mut goals = Vec::new();
            for (&from, &input) in function.incoming(phi).iter().zip(function.operands(phi)) {
                let expected = self.pairing.position(from).last.and_then(|last| incoming(source, old, last));
                if expected.is_some_and(|expected| self.pairing.is_identical(input, expected)) {
                    continue;
                }
                let edge = expected.zip(self.lane.paths.edge(from, block));
                match edge
                    .and_then(|(expected, (scope, taken))| self.refines(input, expected, taken, scope, "input").ok())
                {
                    Some(claims) => goals.extend(claims.into_iter().map(|claim| claim.goal)),
                    None => goals.push(Goal::new(no, yes, Scope::default())),
                }
            }
            if !goals.is_empty() {
                let (origin, evidence) = (Origin::SharedPhi(phi), Evidence::Own);
                self.invariants.push(Invariant {
                    claim: yes,
                    goals,
                    origin,
                    evidence,
                    about: Vec::new(),
                    equation: None,
                });
            }
        }
    }
}
