//! What a run can observe, and what each node does to it. Generic machine instructions run here too.

use flatsel_dag::{Access, AddressSpace, Effects, Extension, Function, NodeId, Op, RmwOp, Type, Uniformity};
use smallvec::SmallVec;

use super::control::{Active, Targets};
use super::inputs::Inputs;
use super::intrinsics::integer_intrinsic;
use super::memory::{Accessor, Location, Memory};
use super::undef::{self, Choices};
use super::value::{self, Lanes, Value};
use super::{LANES, Stop, float};
use crate::isa::{Bits, Concrete, Domain};
use crate::semantics::instructions::Flaw;
use crate::semantics::nodes::width_of;
use crate::semantics::pointers::{DISPATCH_POINTERS, IntrinsicAccess};
use crate::semantics::{Wide, nodes};

const LONGEST_COPY: u64 = 1 << 14;
/// Where the two [`DISPATCH_POINTERS`] point.
const DISPATCH_ADDRESSES: [u64; 2] = [0x7000 << 48, 0x7001 << 48];

/// Which function runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Source,
    /// Another DAG.
    Rewritten,
    /// Machine code, which has no poison.
    Machine,
}

/// A call with effects, or a lane's return.
struct Event {
    name: String,
    values: Vec<Value>,
}

pub(super) struct World<'i> {
    pub inputs: &'i Inputs,
    pub memory: Memory<'i>,
    side: Side,
    events: [Vec<Event>; LANES],
}

impl<'i> World<'i> {
    pub fn new(inputs: &'i Inputs, side: Side) -> Self {
        let mut memory = Memory::new(inputs);
        for (address, (_, offset)) in DISPATCH_ADDRESSES.into_iter().zip(DISPATCH_POINTERS) {
            let sizes = inputs.workgroup_size.into_iter().flat_map(|size| (size as u16).to_le_bytes());
            memory.preset(Location::global(address + offset), sizes);
        }
        Self { inputs, side, memory, events: Default::default() }
    }

    /// How many blocks a run may take. The loops of expanded atomics need more than the source does.
    pub fn fuel(&self) -> u32 {
        if self.side == Side::Source { 500 } else { 50_000 }
    }

    pub fn record(&mut self, lane: usize, name: &str, values: Vec<Value>) {
        self.events[lane].push(Event { name: name.to_owned(), values });
    }

    /// The first thing in `found` that this world, the source's, does not allow.
    pub fn difference(&self, found: &Self) -> Option<String> {
        let show = |event: Option<&Event>| {
            let Some(Event { name, values }) = event else { return "nothing".to_owned() };
            format!("{name}({})", values.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
        };
        let allows = |own: &Event, found: &Event| {
            (&own.name, own.values.len()) == (&found.name, found.values.len())
                && own.values.iter().zip(&found.values).all(|(own, found)| own.allows(found))
        };
        self.memory.difference(&found.memory).or_else(|| {
            self.events.iter().zip(&found.events).enumerate().find_map(|(lane, (own, found))| {
                let mut pairs = (0..own.len().max(found.len())).map(|index| (own.get(index), found.get(index)));
                let (own, found) = pairs.find(|&(own, found)| !own.zip(found).is_some_and(|(a, b)| allows(a, b)))?;
                Some(format!("lane {lane} does {}, not {}", show(found), show(own)))
            })
        })
    }

    /// The value of a node that belongs to no block.
    pub fn floating(&self, function: &Function, id: NodeId, lane: usize) -> Value {
        let node = &function[id];
        let (width, number) = (node.ty().bits(), node.payload().number() as usize);
        let word = |value: u64| Wide::from_words(width, |_, width| Concrete.bits(width, value)).into();
        match node.op() {
            Op::Constant => word(node.constant().unwrap_or(0)),
            Op::Argument => self.inputs.arguments[number][lane].clone(),
            Op::FrameIndex => word(self.inputs.stack[number]),
            Op::GlobalAddress => {
                let slot = self.inputs.rng(function.text(function.globals()[number].name)).u64(1..1 << 10);
                word(if width == 32 { slot << 19 } else { (0x9000 + slot) << 32 })
            }
            Op::Undef if self.side != Side::Source => self.inputs.undef((id, lane), width).into(),
            Op::Undef if node.ty().is_word() => Value::undefined(width, Choices::Any),
            _ => Value::new(self.inputs.noise((id, lane), width), true),
        }
    }

    /// Where a terminator sends the active lanes.
    pub fn terminate(
        &mut self,
        function: &Function,
        id: NodeId,
        operands: &[Lanes],
        active: Active,
    ) -> Result<Targets, Stop> {
        let successors = function[id].block().map_or(&[][..], |block| function.successors(block));
        let mut targets = [None; LANES];
        for lane in active.iter() {
            let chosen = || operands[0][lane].defined("a branch depends on poison");
            targets[lane] = match function[id].op() {
                Op::Jump => Some(successors[0]),
                Op::Branch => Some(successors[usize::from(chosen()? == 0)]),
                Op::Switch => {
                    chosen()?;
                    let case = operands[1..].iter().position(|case| case[lane].allows(&operands[0][lane]));
                    Some(successors[case.map_or(0, |case| case + 1)])
                }
                Op::Return => {
                    self.record(lane, "return", operands.iter().map(|operand| operand[lane].clone()).collect());
                    None
                }
                _ => return Err(Stop::Invalid("control gets to `unreachable`")),
            };
        }
        Ok(targets)
    }

    /// Runs a node that is neither a phi nor a terminator. Only the active lanes of the result have a value.
    pub fn execute(
        &mut self,
        function: &Function,
        id: NodeId,
        operands: &[Lanes],
        active: Active,
    ) -> Result<Lanes, Stop> {
        let mut result = Lanes::default();
        for lane in active.iter() {
            let inputs: SmallVec<[&Value; 4]> = operands.iter().map(|operand| &operand[lane]).collect();
            let value = match across_lanes(function, id, operands, active, lane)? {
                Some(value) => value,
                None => self.in_lane(function, id, &inputs, lane)?,
            };
            let range = function.declared_range(id).filter(|_| function[id].ty().is_word());
            let is_outside = range.is_some_and(|range| !nodes::in_range(value.bits.low(), range).is_true());
            result[lane] = if is_outside { Value::new(value.bits, true) } else { value };
        }
        Ok(result)
    }

    fn in_lane(&mut self, function: &Function, id: NodeId, inputs: &[&Value], lane: usize) -> Result<Value, Stop> {
        let node = &function[id];
        let ty = node.ty();
        let id_value = |id: u32| Concrete.bits(ty.bits(), id.into()).into();
        Ok(match node.op() {
            op if op.is_floating() => self.floating(function, id, lane),
            Op::WorkitemId => id_value(self.inputs.workitem_id[node.dimension() as usize][lane]),
            Op::WorkgroupId => id_value(self.inputs.workgroup_id[node.dimension() as usize]),
            Op::Fence | Op::EndCf => Value::default(),
            Op::Assume if self.side == Side::Machine || inputs[0].defined("an assumption is poison")? == 1 => {
                Value::default()
            }
            Op::Assume => return Err(Stop::Invalid("an assumption is false")),
            Op::Freeze => self.frozen(id, ty, inputs[0], lane),
            Op::AnyExt => {
                let from = function[function.operand(id, 0)].ty();
                let mut value = Value::default();
                for index in 0..ty.lanes() {
                    value.append(&inputs[0].element(from, index));
                    value.append(&self.inputs.noise((id, index), ty.element_bits() - from.element_bits()).into());
                }
                value
            }
            Op::Part => Value::new(
                self.inputs.noise((inputs[0].bits.low().term(), node.payload().number()), ty.bits()),
                inputs[0].has_poison(),
            ),
            Op::MemCopy | Op::MemMove | Op::MemSet => self.copy(function, id, inputs, lane)?,
            _ if let Some(value) = undef::operation(function, id, inputs)? => value,
            _ => match (function.access(id), value::pure(function, id, pure_inputs(function, id, inputs))?) {
                (Some(access), _) => self.access(function, id, access, inputs, lane)?,
                (None, Some(value)) => value,
                (None, None) => self.call(function, id, inputs, lane)?,
            },
        })
    }

    /// The source may pick any value for poison, and each lane of a candidate picks its own.
    fn frozen(&self, id: NodeId, ty: Type, value: &Value, lane: usize) -> Value {
        if self.side != Side::Source {
            let noise = self.inputs.noise((id, lane), value.bits.width());
            let words = value.bits.words().iter().zip(value.poison.words()).zip(noise.words());
            return words.map(|((&bits, &poison), &noise)| bits ^ (poison & noise)).collect::<Wide<_>>().into();
        }
        if ty.is_word() && value.has_poison() && value.choices.is_none() {
            return Value::undefined(ty.bits(), Choices::Any);
        }
        value.clone()
    }

    /// A load or a store that may go to any of several places. Nothing is known of what it reads or leaves there.
    fn undefined_access(&mut self, access: &Access, op: Op, addresses: &[u64], lane: usize) -> Result<(), Stop> {
        let bytes = access.bytes();
        for &address in addresses {
            let (place, by) = self.place(access, &Concrete.bits(64, address).into(), bytes.into(), lane)?;
            let by = Accessor { volatile: false, ..by };
            let old = self.memory.read(place, bytes, by);
            if op == Op::Store {
                self.memory.write(place, &Value::new(old.bits, true), by);
            }
        }
        Ok(())
    }

    fn place(&self, access: &Access, address: &Value, bytes: u64, lane: usize) -> Result<(Location, Accessor), Stop> {
        let address = address.defined("an address is poison")?;
        if !address.is_multiple_of(access.align.into()) {
            return Err(Stop::Invalid("an address is less aligned than its access says"));
        }
        let by = Accessor { lane, atomic: access.is_atomic(), volatile: access.is_volatile() };
        Ok((Location::of(access.space, address, bytes, lane)?, by))
    }

    fn copy(&mut self, function: &Function, id: NodeId, inputs: &[&Value], lane: usize) -> Result<Value, Stop> {
        let length = inputs[2].defined("a length is poison")?;
        let Some(destination) = function.access(id).filter(|_| length > 0) else { return Ok(Value::default()) };
        if length > LONGEST_COPY {
            return Err(Stop::Invalid("a copy is too long to run"));
        }
        let (to, by) = self.place(destination, inputs[0], length, lane)?;
        let mut data = Value::default();
        match function.source_access(id) {
            Some(source) => {
                let (from, by) = self.place(source, inputs[1], length, lane)?;
                if function[id].op() == Op::MemCopy && from != to && from.is_within(length, to) {
                    return Err(Stop::Invalid("the ranges of a memcpy overlap"));
                }
                data = self.memory.read(from, length as u32, by);
            }
            None => {
                for _ in 0..length {
                    data.append(inputs[1]);
                }
            }
        }
        self.memory.write(to, &data, by);
        Ok(Value::default())
    }

    fn access(
        &mut self,
        function: &Function,
        id: NodeId,
        access: &Access,
        inputs: &[&Value],
        lane: usize,
    ) -> Result<Value, Stop> {
        let (op, bits) = (function[id].op(), access.ty.bits());
        let address = inputs[op.address_operand().unwrap_or(0)];
        if let (Op::Load | Op::Store, Some(Choices::OneOf(addresses))) = (op, &address.choices) {
            self.undefined_access(access, op, addresses, lane)?;
            return Ok(Value::new(Wide::constant(Concrete, function[id].ty().bits(), 0), true));
        }
        let (place, by) = self.place(access, address, access.bytes().into(), lane)?;
        if op == Op::Store {
            self.memory.write(place, &inputs[0].slice(0, bits), by);
            return Ok(Value::default());
        }
        let old = self.memory.read(place, access.bytes(), by).slice(0, bits);
        let extended = |width: u32| {
            let signed = access.extension == Extension::Sign;
            let mut value = old.clone();
            value.append(&match access.extension {
                Extension::Any => self.inputs.noise(id, width - bits).into(),
                _ => Value::new(nodes::resized(&old.bits, width, signed).slice(bits, width - bits), old.has_poison()),
            });
            value
        };
        let swapped = |expected: &Value, new: &Value| {
            let stays = expected.bits.low().term() != old.bits.low().term();
            let chosen = if stays { &old } else { new };
            Value::new(chosen.bits.clone(), chosen.has_poison() || old.has_poison() || expected.has_poison())
        };
        let new = match op {
            Op::Load => return Ok(extended(function[id].ty().bits())),
            Op::LoadD16Lo | Op::LoadD16Hi => {
                let (mut low, high) = match op {
                    Op::LoadD16Lo => (extended(16), inputs[1].slice(16, 16)),
                    _ => (inputs[1].slice(0, 16), extended(16)),
                };
                low.append(&high);
                return Ok(low);
            }
            _ if bits > 64 => return Err(Flaw::Unmodelled(format!("an atomic of {bits} bits")).into()),
            Op::CmpXchg => swapped(inputs[1], inputs[2]),
            Op::CmpSwap => swapped(&inputs[1].slice(bits, bits), &inputs[1].slice(0, bits)),
            _ => modified(access.rmw, access.ty, &old, inputs[1]),
        };
        self.memory.write(place, &new, by);
        Ok(old)
    }

    /// What an intrinsic that has no model of its data does at an address, on either side.
    pub fn opaque_access(&mut self, kind: IntrinsicAccess, address: u64, width: u32, lane: usize) -> Value {
        if kind != IntrinsicAccess::Transposed {
            let name = if kind == IntrinsicAccess::Prefetch { "prefetch" } else { "transfer" };
            self.record(lane, name, vec![Concrete.bits(64, address).into()]);
        }
        self.inputs.noise(("transposed", address), width).into()
    }

    /// A function that is not known gives bits that depend on its name and its operands.
    fn call(&mut self, function: &Function, id: NodeId, inputs: &[&Value], lane: usize) -> Result<Value, Stop> {
        let ty = function[id].ty();
        let callee = function.callee(id).ok_or_else(|| Flaw::Unmodelled(function.describe(id)))?;
        let name = function.text(callee.name);
        if let Some(kind) = IntrinsicAccess::of(function, id) {
            let address = inputs[0].defined("an address is poison")?;
            let space = function[function.operand(id, 0)].ty().space().unwrap_or(AddressSpace::FLAT);
            let access = Access::new(space, ty);
            let offset = match kind {
                IntrinsicAccess::Load => {
                    let (place, by) = self.place(&Access { align: 1, ..access }, inputs[0], ty.bytes().into(), lane)?;
                    return Ok(self.memory.read(place, ty.bytes(), by));
                }
                IntrinsicAccess::Atomic(atomic) => {
                    let (place, by) = self.place(&access, inputs[0], ty.bytes().into(), lane)?;
                    let by = Accessor { atomic: true, ..by };
                    let (old, data) = (self.memory.read(place, ty.bytes(), by), inputs[1]);
                    let new = atomic.apply(old.bits.low(), data.bits.low(), data.bits.low());
                    self.memory.write(place, &Value::new(new.into(), old.has_poison() || data.has_poison()), by);
                    return Ok(old);
                }
                IntrinsicAccess::Transfer(offset) => inputs[offset].bits.low().signed(),
                _ => 0,
            };
            return Ok(self.opaque_access(kind, address.wrapping_add_signed(offset), ty.bits(), lane));
        }
        if let Some(index) = DISPATCH_POINTERS.iter().position(|it| it.0 == name) {
            return Ok(Concrete.bits(64, DISPATCH_ADDRESSES[index]).into());
        }
        if let Some(value) = ty.is_word().then(|| integer_intrinsic(name, inputs, lane)).flatten() {
            return Ok(Value::new(Concrete.bits(ty.bits(), value).into(), inputs.iter().any(|it| it.has_poison())));
        }
        if callee.effects == Effects::Writes {
            self.record(lane, name, inputs.iter().copied().cloned().collect());
        }
        let words = inputs.iter().flat_map(|input| input.bits.words()).map(|word| word.term());
        let words: SmallVec<[u64; 4]> = words.filter(|_| callee.uniformity != Uniformity::Uniform).collect();
        let key = (name, words, (callee.uniformity == Uniformity::Divergent).then_some(lane));
        let width = width_of(ty);
        Ok(Value::new(self.inputs.noise(key, width), inputs.iter().any(|input| input.has_poison())))
    }
}

/// An access is not a function of its operands, and nor is a call with effects.
fn pure_inputs<'v>(function: &Function, id: NodeId, inputs: &'v [&'v Value]) -> &'v [&'v Value] {
    if function.access(id).is_some() || function.has_effects(id) { &[] } else { inputs }
}

/// One lane's result of a node that looks at other lanes. The value of an `If` or `Else` is the mask that it saves.
fn across_lanes(
    function: &Function,
    id: NodeId,
    operands: &[Lanes],
    active: Active,
    lane: usize,
) -> Result<Option<Value>, Stop> {
    let node = &function[id];
    let word = |index: usize, lane: usize| operands[index][lane].bits.low().term();
    let mask = |index: usize| operands[index][lane].defined("a lane mask is poison");
    let ballot = || {
        for lane in active.iter() {
            operands[0][lane].defined("a branch depends on poison")?;
        }
        Ok::<_, Stop>(u64::from(active.filter(|lane| word(0, lane) == 1).0))
    };
    let bits = match node.op() {
        Op::ReadFirstLane => return Ok(Some(operands[0][active.first()].clone())),
        Op::If => u64::from(active.0) & !ballot()?,
        Op::Else => u64::from(active.0) & !mask(0)?,
        Op::IfBreak => mask(1)? | ballot()?,
        Op::Loop => mask(0)? >> lane,
        Op::Part if matches!(function[function.operand(id, 0)].op(), Op::If | Op::Else) => {
            if node.member() == 0 {
                !mask(0)? >> lane
            } else {
                mask(0)?
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(Concrete.bits(width_of(node.ty()), bits).into()))
}

/// What an `atomicrmw` leaves in memory.
fn modified(op: RmwOp, ty: Type, old: &Value, operand: &Value) -> Value {
    if op == RmwOp::Xchg {
        return operand.clone();
    }
    let mut new = Value::default();
    for index in 0..ty.lanes() {
        let (old, operand) = (old.element(ty, index), operand.element(ty, index));
        let (a, b) = (old.bits.low(), operand.bits.low());
        let (value, defined) = if op.is_float() {
            let element = float::combine(op, ty, a, b);
            (element.value, element.defined.is_true())
        } else {
            (modified_integer(op, a, b), true)
        };
        new.append(&Value::new(value.into(), !defined || old.has_poison() || operand.has_poison()));
    }
    new
}

fn modified_integer(op: RmwOp, old: Bits<Concrete>, operand: Bits<Concrete>) -> Bits<Concrete> {
    let (a, b) = (old.term(), operand.term());
    old.constant(match op {
        RmwOp::Add => a.wrapping_add(b),
        RmwOp::Sub => a.wrapping_sub(b),
        RmwOp::And => a & b,
        RmwOp::Nand => !(a & b),
        RmwOp::Or => a | b,
        RmwOp::Xor => a ^ b,
        RmwOp::Max => old.signed().max(operand.signed()) as u64,
        RmwOp::Min => old.signed().min(operand.signed()) as u64,
        RmwOp::UMax => a.max(b),
        RmwOp::UMin => a.min(b),
        RmwOp::UIncWrap if a >= b => 0,
        RmwOp::UIncWrap => a + 1,
        RmwOp::UDecWrap if a == 0 || a > b => b,
        RmwOp::UDecWrap => a - 1,
        RmwOp::USubCond => a.checked_sub(b).unwrap_or(a),
        RmwOp::USubSat => a.saturating_sub(b),
        _ => b,
    })
}
