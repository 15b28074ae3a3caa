//! One lane's values in a function, as terms, and where they are poison.
//!
//! Each value stands for the last time that the lane computed it. A join is a choice among its inputs. A loop's phi is
//! a variable, of which only what is proved by induction is known.

use cranelift_entity::SecondaryMap;
use flatsel_dag::{BlockId, Function, NodeId, Op, Type};
use smallvec::SmallVec;

use super::paths::Paths;
use super::symbols::{Key, Role, Symbols};
use super::terms::{Bundle, Symbolic, number, selected};
use crate::isa::{Bits, Domain};
use crate::semantics::Wide;
use crate::semantics::nodes::{self, width_of};

/// A value that may be poison.
#[derive(Clone, Default)]
pub(super) struct LaneValue<'t> {
    pub bits: Bundle<'t>,
    /// For each element, a bit that says whether it is not poison.
    pub defined: Bundle<'t>,
}

impl<'t> LaneValue<'t> {
    /// A value that is not poison.
    pub fn plain(symbols: &Symbols<'t>, ty: Type, bits: Bundle<'t>) -> Self {
        Self { bits, defined: Wide::constant(symbols.terms, ty.lanes(), -1) }
    }

    /// Whether a scalar is not poison.
    pub fn is_defined(&self) -> Symbolic<'t> {
        self.defined.field(0, 1)
    }

    pub fn element(&self, index: u32) -> Self {
        let size = self.bits.width() / self.defined.width();
        Self { bits: self.bits.slice(index * size, size), defined: self.defined.slice(index, 1) }
    }

    /// This value, with the bits of `chosen` in each element that is poison.
    pub fn frozen(&self, chosen: &Bundle<'t>) -> Self {
        let (lanes, mut bits) = (self.defined.width(), Wide::default());
        for index in 0..lanes {
            let (element, size) = (self.element(index), self.bits.width() / lanes);
            bits.append(&selected(element.is_defined(), &element.bits, &chosen.slice(index * size, size)));
        }
        Self { bits, defined: Wide::constant(self.defined.low().domain(), lanes, -1) }
    }
}

pub(super) struct Lane<'a, 't> {
    pub function: &'a Function,
    pub symbols: &'a Symbols<'t>,
    pub paths: Paths<'t>,
    values: SecondaryMap<NodeId, LaneValue<'t>>,
}

impl<'a, 't> Lane<'a, 't> {
    pub fn new(function: &'a Function, symbols: &'a Symbols<'t>) -> Self {
        Self { function, symbols, paths: Paths::new(symbols.terms), values: SecondaryMap::new() }
    }

    /// A node's value. It has no bits until it is set.
    pub fn value(&self, id: NodeId) -> LaneValue<'t> {
        let node = &self.function[id];
        if !node.op().is_floating() || self.values[id].bits.width() > 0 {
            return self.values[id].clone();
        }
        let mut value = LaneValue::plain(self.symbols, node.ty(), self.symbols.floating(self.function, id));
        if node.op() == Op::Poison {
            value.defined = Wide::constant(self.symbols.terms, node.ty().lanes(), 0);
        }
        self.within_declared_range(id, value)
    }

    /// The bits of a scalar of at most 64 bits.
    pub fn word(&self, id: NodeId) -> Symbolic<'t> {
        self.value(id).bits.low()
    }

    pub fn set(&mut self, id: NodeId, value: LaneValue<'t>) {
        self.values[id] = self.within_declared_range(id, value);
    }

    fn within_declared_range(&self, id: NodeId, mut value: LaneValue<'t>) -> LaneValue<'t> {
        if let Some(range) = self.function.declared_range(id).filter(|_| self.function[id].ty().is_word()) {
            value.defined = (value.is_defined() & nodes::in_range(value.bits.low(), range)).into();
        }
        value
    }

    pub fn operands(&self, id: NodeId) -> Vec<LaneValue<'t>> {
        self.function.operands(id).iter().map(|&it| self.value(it)).collect()
    }

    /// The operands of a node of the source. Each undefined input of a phi has a variable of its own.
    pub fn source_operands(&self, id: NodeId) -> Vec<LaneValue<'t>> {
        let (function, mut operands) = (self.function, self.operands(id));
        let incoming = if function[id].op() == Op::Phi { function.incoming(id) } else { &[] };
        for ((&from, &input), operand) in incoming.iter().zip(function.operands(id)).zip(&mut operands) {
            if function[input].op().is_undefined() {
                operand.bits = self.symbols.variable(Key::Missing(id, from), operand.bits.width(), || None);
                for &word in operand.bits.words().iter().filter(|_| function[input].op() == Op::Undef) {
                    self.symbols.set_role(word, Role::Undef);
                }
            }
        }
        operands
    }

    /// The choice among values that come to a block from its predecessors, unless one comes by a back edge.
    pub fn chosen(&self, block: BlockId, inputs: &[(BlockId, LaneValue<'t>)]) -> Option<LaneValue<'t>> {
        if inputs.iter().any(|input| input.1.bits.width() == 0) {
            return None;
        }
        let part = |part: &dyn Fn(&LaneValue<'t>) -> Bundle<'t>| {
            self.paths.chosen(block, inputs.iter().map(|(from, value)| (*from, part(value))).collect())
        };
        let lanes = 0..inputs.first()?.1.defined.width();
        let defined = lanes.map(|at| Some(part(&|it| it.defined.slice(at, 1))?.low())).collect::<Option<_>>()?;
        Some(LaneValue { bits: part(&|it| it.bits.clone())?, defined })
    }

    /// The value of a node from given operands, if it follows from them.
    pub fn computed(&self, id: NodeId, operands: &[LaneValue<'t>]) -> Option<LaneValue<'t>> {
        let function = self.function;
        let (op, ty) = (function[id].op(), function[id].ty());
        if op == Op::Phi {
            let inputs: Vec<_> = function.incoming(id).iter().copied().zip(operands.iter().cloned()).collect();
            return self.chosen(function[id].block()?, &inputs);
        }
        let inputs: Vec<Bundle<'t>> = operands.iter().map(|it| it.bits.clone()).collect();
        let LaneValue { bits, defined: own } = operation(self.symbols, function, id, &inputs)?;
        let each = |element: &dyn Fn(u32) -> Symbolic<'t>| (0..ty.lanes()).map(element).collect();
        let defined = match op {
            Op::Select => each(&|at| {
                let condition = operands[0].element(if operands[0].defined.width() > 1 { at } else { 0 });
                let [a, b] = [1, 2].map(|arm| operands[arm].defined.field(at, 1));
                condition.is_defined() & condition.bits.low().select(a, b)
            }),
            Op::IfBreak => operands[0].defined.clone(),
            Op::Bitcast | Op::Slice | Op::Concat | Op::ExtractElement | Op::InsertElement => {
                self.moved_elements(id, operands).unwrap_or(own)
            }
            // An element is poison if the same element of an operand is.
            _ => each(&|at| {
                let alike = operands.iter().filter(|it| it.defined.width() == ty.lanes());
                alike.fold(own.field(at, 1), |all, one| all & one.defined.field(at, 1))
            }),
        };
        Some(LaneValue { bits, defined })
    }

    /// Which elements are not poison after an operation that only moves bits. One poison bit spoils its element.
    fn moved_elements(&self, id: NodeId, operands: &[LaneValue<'t>]) -> Option<Bundle<'t>> {
        let node = &self.function[id];
        let (lanes, size) = (node.ty().lanes(), node.ty().element_bits());
        let index = || number(operands.last()?.bits.low()).map(|it| Bits::term(it) as u32);
        let start = match node.op() {
            Op::ExtractElement => return Some(operands[0].defined.slice(index()?, 1)),
            Op::InsertElement => {
                let index = index()?;
                let element =
                    |at| if at == index { operands[1].is_defined() } else { operands[0].defined.field(at, 1) };
                return Some((0..lanes).map(element).collect());
            }
            Op::Slice => node.first_bit(),
            _ => 0,
        };
        let mut defined = vec![self.symbols.terms.truth(true); lanes as usize];
        let mut offset = 0;
        for operand in operands {
            let step = operand.bits.width() / operand.defined.width();
            for at in 0..operand.defined.width() {
                let (first, end) = (offset.max(start), (offset + step).min(start + lanes * size));
                for target in (first - start) / size..end.saturating_sub(start).div_ceil(size) {
                    defined[target as usize] = defined[target as usize] & operand.defined.field(at, 1);
                }
                offset += step;
            }
        }
        Some(defined.into_iter().collect())
    }
}

/// The value of a node that follows from this lane's operands, and which elements are not poison if theirs are not.
/// In a lane mask, bit 0 is this lane's.
pub(super) fn operation<'t>(
    symbols: &Symbols<'t>,
    function: &Function,
    id: NodeId,
    inputs: &[Bundle<'t>],
) -> Option<LaneValue<'t>> {
    let (node, ty) = (&function[id], function[id].ty());
    let types: SmallVec<[Type; 3]> = function.operands(id).iter().map(|&it| function[it].ty()).collect();
    if width_of(ty) == 0 || inputs.iter().any(|input| input.width() == 0) {
        return None;
    }
    let bit = |index: usize| inputs[index].field(0, 1);
    let bits = match node.op() {
        op @ (Op::WorkitemId | Op::WorkgroupId) => symbols.id(op, node.dimension()).into(),
        Op::Select if !types[0].is_vector() => selected(bit(0), &inputs[1], &inputs[2]),
        Op::AnyExt if !ty.is_vector() => symbols.padded(id, &inputs[0], ty.bits()),
        Op::If | Op::Else => (!bit(0)).zext(32).into(),
        Op::IfBreak => (inputs[1].low() | bit(0).zext(ty.bits())).into(),
        Op::Loop => bit(0).into(),
        Op::Part if matches!(function[function.operand(id, 0)].op(), Op::If | Op::Else) => {
            if node.member() == 0 { !bit(0) } else { bit(0).zext(ty.bits()) }.into()
        }
        op @ (Op::ZExt | Op::SExt | Op::Trunc) if !ty.is_vector() && ty.bits().max(types[0].bits()) > 64 => {
            nodes::resized(&inputs[0], ty.bits(), op == Op::SExt)
        }
        _ => {
            let index = inputs.last().and_then(|index| number(index.low())).map(Bits::term);
            match nodes::rearranged(function, id, &inputs.iter().collect::<SmallVec<[_; 3]>>(), index) {
                Some(moved) => moved,
                None => return by_element(symbols, function, id, inputs, &types),
            }
        }
    };
    Some(LaneValue::plain(symbols, ty, bits))
}

fn by_element<'t>(
    symbols: &Symbols<'t>,
    function: &Function,
    id: NodeId,
    inputs: &[Bundle<'t>],
    types: &[Type],
) -> Option<LaneValue<'t>> {
    let (op, ty) = (function[id].op(), function[id].ty());
    let fits = |own: &Type| (1..=64).contains(&own.element_bits()) && own.lanes() == ty.lanes();
    if !op.is_pure() || !types.iter().chain([&ty]).all(fits) {
        return None;
    }
    let mut value = LaneValue::default();
    for index in 0..ty.lanes() {
        let element = |(input, ty): (&Bundle<'t>, &Type)| input.field(index * ty.element_bits(), ty.element_bits());
        let elements: SmallVec<[_; 3]> = inputs.iter().zip(types).map(element).collect();
        let element = match elements[..] {
            [condition, a, b] if op == Op::Select => {
                nodes::Element { value: condition.select(a, b), defined: symbols.terms.bits(1, 1) }
            }
            _ => nodes::arithmetic(function, id, &elements, symbols.apertures)?,
        };
        value.bits.push(element.value);
        value.defined.push(element.defined);
    }
    Some(value)
}
