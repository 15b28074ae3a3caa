//! The source's values, and where they are poison.

use flatsel_dag::{CallingConvention, NodeId, Op, Type};

use super::values::{Key, selected};
use super::{Bundle, Model, Role};
use crate::isa::{BinaryOp, Bits, Domain};
use crate::prove::terms::{Symbolic, number};
use crate::semantics::Wide;
use crate::semantics::nodes::{self, Exact, width_of};
use crate::semantics::pointers::{DISPATCH_POINTERS, MAX_WORKGROUP_SIZE};

impl<'t> Model<'_, 't> {
    /// For each element of a source value, whether it is not poison. Less may be known than is true.
    pub(super) fn defined_elements(&mut self, id: NodeId) -> Bundle<'t> {
        let source = self.subject.source;
        let ty = source[id].ty();
        match (source[id].op(), source.declared_range(id)) {
            (Op::Undef | Op::Poison, _) => Wide::constant(self.terms, ty.lanes(), 0),
            (Op::Argument, Some(range)) if ty.is_word() => nodes::in_range(self.source(id).low(), range).into(),
            _ => self.source_defined[id].fitted(ty.lanes(), |width| self.terms.bits(width, u64::MAX)),
        }
    }

    /// Whether a scalar is not poison.
    pub(super) fn defined(&mut self, id: NodeId) -> Symbolic<'t> {
        self.defined_elements(id).field(0, 1)
    }

    /// Each way in which the function can find the workgroup's size in a dimension, if it is part of an HSA dispatch.
    fn workgroup_sizes(&mut self, dimension: u32) -> Vec<Symbolic<'t>> {
        let (source, terms) = (self.subject.source, self.terms);
        if source.outside_hsa || source.convention == CallingConvention::Shader {
            return Vec::new();
        }
        let mut sizes: Vec<_> =
            source.workgroup_size.iter().map(|it| terms.bits(32, it[dimension as usize].into())).collect();
        for (kind, (_, offset)) in
            DISPATCH_POINTERS.into_iter().enumerate().skip(source.legacy_implicit_arguments.into())
        {
            if self.dispatch_pointers[kind] {
                sizes.push(self.dispatch_half(kind, offset + 2 * u64::from(dimension)).zext(32));
            }
        }
        sizes
    }

    /// That no size which is read from the dispatch is more than the hardware allows.
    pub(super) fn workgroup_fits(&mut self) -> Symbolic<'t> {
        let sizes: Vec<_> = (0..3).flat_map(|dimension| self.workgroup_sizes(dimension)).collect();
        let loaded = sizes.into_iter().filter(|&size| number(size).is_none());
        loaded.fold(self.terms.truth(true), |all, size| all & !size.constant(MAX_WORKGROUP_SIZE.into()).ult(size))
    }

    /// That the grid has fewer than 2^32 work-items in a dimension, whichever way the workgroup's size is found.
    fn grid_fits(&mut self, dimension: u32) -> Symbolic<'t> {
        let (terms, sizes) = (self.terms, self.workgroup_sizes(dimension));
        let (group, item) = (self.id(Op::WorkgroupId, dimension), self.id(Op::WorkitemId, dimension));
        sizes.into_iter().fold(terms.truth(true), |all, size| {
            all & terms.fits(BinaryOp::Mul, false, group, size) & terms.fits(BinaryOp::Add, false, group * size, item)
        })
    }

    pub(super) fn add_source(&mut self, id: NodeId) {
        let source = self.subject.source;
        let (op, ty, operands) = (source[id].op(), source[id].ty(), source.operands(id));
        if ty == Type::VOID {
            return;
        }
        let inputs: Vec<Bundle<'t>> = operands.iter().map(|&it| self.source(it)).collect();
        let defined: Vec<Bundle<'t>> = operands.iter().map(|&it| self.defined_elements(it)).collect();
        let (yes, all_defined) = (self.terms.truth(true), Wide::constant(self.terms, ty.lanes(), -1));
        // An element is poison if the same element of an operand is.
        let inherited = |own: &Bundle<'t>| -> Bundle<'t> {
            let alike = || defined.iter().filter(|it| it.width() == ty.lanes());
            (0..ty.lanes()).map(|at| alike().fold(own.field(at, 1), |all, one| all & one.field(at, 1))).collect()
        };
        let (value, mut is_defined) = match (op, self.computed(source, id, &inputs)) {
            (Op::Phi, _) => self.source_phi(id, inputs, &defined),
            // Of poison it may make anything, so let it make what the prepared function does.
            (Op::Freeze, Some((value, _))) => {
                let chosen = self.prepared_value(id).unwrap_or_else(|| value.clone());
                let (size, lanes) = (width_of(ty.element()), 0..ty.lanes());
                let element = |at| {
                    selected(defined[0].field(at, 1), &value.slice(at * size, size), &chosen.slice(at * size, size))
                };
                (lanes.flat_map(|at| element(at).words().to_vec()).collect(), all_defined)
            }
            (Op::Select, Some((value, _))) => {
                let element =
                    |at| defined[0].low() & inputs[0].low().select(defined[1].field(at, 1), defined[2].field(at, 1));
                (value, (0..ty.lanes()).map(element).collect())
            }
            (Op::ReadFirstLane, Some((value, _))) if source[operands[0]].is_divergent() => (value, all_defined),
            (Op::IfBreak, Some((value, _))) => (value, defined[0].clone()),
            (Op::WorkitemId | Op::WorkgroupId, Some((value, _))) => {
                let in_bounds = !self.terms.bits(32, source[id].largest_id().into()).ult(value.low());
                let in_grid = if op == Op::WorkgroupId { self.grid_fits(source[id].dimension()) } else { yes };
                (value, (in_bounds & in_grid).into())
            }
            (Op::Bitcast | Op::Slice | Op::Concat | Op::ExtractElement | Op::InsertElement, Some((value, _))) => {
                (value, self.moved_elements(id, &inputs, &defined).unwrap_or(all_defined))
            }
            (_, Some((value, own))) => (value, inherited(&own)),
            (_, None) => {
                let value = self.unmodelled(id);
                let bound = self.intrinsic_bound(id, &value, &inputs);
                (value, bound.map_or(all_defined, |bound| inherited(&bound.into())))
            }
        };
        if let Some(range) = source.declared_range(id).filter(|_| ty.is_word()) {
            is_defined = (is_defined.low() & nodes::in_range(value.low(), range)).into();
        }
        (self.source_values[id], self.source_defined[id]) = (value, is_defined);
    }

    fn source_phi(&mut self, id: NodeId, inputs: Vec<Bundle<'t>>, defined: &[Bundle<'t>]) -> (Bundle<'t>, Bundle<'t>) {
        let source = self.subject.source;
        let (ty, incoming) = (source[id].ty(), || source.incoming(id).iter().copied());
        let element =
            |at| self.chosen(source[id].block()?, incoming().zip(defined.iter().map(|it| it.slice(at, 1))).collect());
        let defined: Option<Bundle<'t>> = (0..ty.lanes()).map(|at| element(at).map(|bit| bit.low())).collect();
        let inputs = source
            .operands(id)
            .iter()
            .zip(inputs)
            .map(|(&it, value)| (!source[it].op().is_undefined()).then_some(value));
        let joined = defined.and_then(|defined| Some((self.joined(id, incoming().zip(inputs).collect())?, defined)));
        joined
            .unwrap_or_else(|| (self.looping(Key::Node(id), width_of(ty)), self.looping(Key::Defined(id), ty.lanes())))
    }

    /// Which elements are not poison after an operation that only moves them, unless it changes their size.
    fn moved_elements(&self, id: NodeId, inputs: &[Bundle<'t>], defined: &[Bundle<'t>]) -> Option<Bundle<'t>> {
        let source = self.subject.source;
        let (node, size) = (&source[id], source[id].ty().element_bits());
        let is_indexed = matches!(node.op(), Op::ExtractElement | Op::InsertElement);
        let data = &source.operands(id)[..inputs.len() - usize::from(is_indexed)];
        data.iter().all(|&it| source[it].ty().element_bits() == size).then_some(())?;
        let (lanes, index) = (node.ty().lanes(), || number(inputs.last()?.low()).map(|it| Bits::term(it) as u32));
        let element = |at: u32| match node.op() {
            Op::Slice => {
                node.first_bit().is_multiple_of(size).then(|| defined[0].field(node.first_bit() / size + at, 1))
            }
            Op::ExtractElement => Some(defined[0].field(index()?, 1)),
            _ => Some(if at == index()? { defined[1].low() } else { defined[0].field(at, 1) }),
        };
        match node.op() {
            Op::Bitcast | Op::Concat => Some(defined.iter().flat_map(|it| it.words()).copied().collect()),
            _ => (0..lanes).map(element).collect(),
        }
    }

    /// Preparation may have put another node in the place of such a value, which is then taken to be equal to it.
    fn unmodelled(&mut self, id: NodeId) -> Bundle<'t> {
        let source = self.subject.source;
        let (width, replacement) = (width_of(source[id].ty()), self.prepared.resolve(id));
        let is_plain_load = source[id].op() == Op::Load && source.access(id).is_some_and(|it| it.ty == source[id].ty());
        match self.prepared_value(id) {
            Some(value) if value.width() == width => value,
            _ if is_plain_load && (replacement == id || self.source_load(replacement) == Some(id)) => {
                self.source_bytes(id).slice(0, width)
            }
            _ if replacement == id => self.open(source, id),
            _ => self.variable(Key::Node(id), width, || Some(Role::Loose)),
        }
    }

    /// What is known of an intrinsic that has no exact model.
    fn intrinsic_bound(&self, id: NodeId, value: &Bundle<'t>, inputs: &[Bundle<'t>]) -> Option<Symbolic<'t>> {
        let source = self.subject.source;
        let name = source.callee_name(id).filter(|_| source[id].ty().is_word())?;
        let value = value.low();
        let at_most = |count: Symbolic<'t>, most: Symbolic<'t>| !most.ult(count);
        let operand = |index: usize| inputs.get(index).filter(|it| it.width() == value.width()).map(|it| it.low());
        Some(match name.rsplit_once('.')?.0 {
            "llvm.ctpop" | "llvm.ctlz" | "llvm.cttz" => at_most(value, value.constant(value.width().into())),
            "llvm.amdgcn.mbcnt" => at_most(value - operand(1)?, value.constant(32)),
            "llvm.abs" => value.equals(operand(0)?.sign().select(value.constant(0) - operand(0)?, operand(0)?)),
            "llvm.usub.sat" => at_most(value, operand(0)?),
            "llvm.amdgcn.ubfe" if value.width() == 32 => value.binary(BinaryOp::Lshr, operand(2)? & 31).is_zero(),
            _ => return None,
        })
    }
}
