//! The terms of the prepared function's nodes, and of the source's nodes that have no model of their own.

use flatsel_dag::{BlockId, Extension, NodeId, Op};

use super::Model;
use crate::prove::lane::{self, LaneValue};
use crate::prove::symbols::{Key, Role};
use crate::prove::terms::Bundle;
use crate::semantics::nodes::{self, width_of};

impl<'t> Model<'_, 't> {
    pub(super) fn add_source(&mut self, id: NodeId) {
        let (source, symbols) = (self.subject.source, self.symbols);
        let (op, ty) = (source[id].op(), source[id].ty());
        let replacement = self.prepared.resolve(id);
        let is_kept = replacement == id || self.source_load(replacement) == Some(id);
        // Preparation may have put another node in the place of a value that has no model. They count as equal.
        let prepared = self.prepared_value(id).filter(|value| value.width() == width_of(ty));
        let is_uniform =
            |operand| source[id].block().is_some_and(|at| !self.source_divergence.is_divergent_at(operand, at));
        let reads_own_value = op == Op::ReadFirstLane && is_uniform(source.operand(id, 0));
        self.source.define(id, |this, operands| {
            let bits = match op {
                // Of poison it may make anything, so let it make what the prepared function does.
                Op::Freeze => return operands[0].frozen(prepared.as_ref().unwrap_or(&operands[0].bits)),
                Op::ReadFirstLane if reads_own_value => return operands[0].clone(),
                _ if let Some(bits) = prepared => bits,
                Op::ReadFirstLane => symbols.first_lane(source[id].block(), &operands[0].bits),
                _ if is_kept => this.opaque_bits(id),
                _ => symbols.unmodelled(Key::Node(id), width_of(ty)),
            };
            LaneValue::plain(symbols, ty, bits)
        });
    }

    /// The value of a node of the prepared function, unless it is gone or is still to come.
    pub(super) fn prepared_value(&self, id: NodeId) -> Option<Bundle<'t>> {
        let id = self.prepared.resolve(id);
        if self.prepared[id].op().is_floating() {
            return Some(self.symbols.floating(self.prepared, id));
        }
        Some(self.prepared_values[id].clone()).filter(|value| value.width() > 0)
    }

    pub(super) fn add_prepared(&mut self, id: NodeId) {
        let prepared = self.prepared;
        let operands = prepared.operands(id).iter();
        let inputs: Vec<Bundle<'t>> = operands.clone().map(|&it| self.prepared_value(it).unwrap_or_default()).collect();
        self.prepared_values[id] = if prepared[id].op() == Op::Phi {
            let inputs = operands.zip(inputs).map(|(&it, value)| (!prepared[it].op().is_undefined()).then_some(value));
            let inputs = self.in_source_blocks(prepared.incoming(id).iter().copied().zip(inputs));
            let looping = || self.symbols.unmodelled(Key::Node(id), width_of(prepared[id].ty()));
            self.joined(id, inputs).unwrap_or_else(looping)
        } else {
            self.generic(id, &inputs)
        };
    }

    pub(super) fn in_source_blocks<T>(&self, inputs: impl Iterator<Item = (BlockId, T)>) -> Vec<(BlockId, T)> {
        inputs.filter_map(|(from, input)| Some((self.source_blocks[from]?, input))).collect()
    }

    /// The choice that a phi makes among inputs from source blocks, if it is at a join. An input of None is undefined.
    pub(super) fn joined(&self, phi: NodeId, inputs: Vec<(BlockId, Option<Bundle<'t>>)>) -> Option<Bundle<'t>> {
        let node = if self.is_source(phi) { &self.subject.source[phi] } else { &self.prepared[phi] };
        let missing = |from| self.symbols.variable(Key::Missing(phi, from), width_of(node.ty()), || None);
        let filled = inputs.into_iter().map(|(from, input)| (from, input.unwrap_or_else(|| missing(from))));
        self.source.lane.paths.chosen(node.block()?, filled.collect())
    }

    /// The value of a prepared node from given operands.
    pub(super) fn generic(&self, id: NodeId, inputs: &[Bundle<'t>]) -> Bundle<'t> {
        let prepared = self.prepared;
        let (op, width) = (prepared[id].op(), width_of(prepared[id].ty()));
        match (op, inputs) {
            (Op::ReadFirstLane, [input]) if self.divergence.is_divergent_at(prepared.operand(id, 0), self.block) => {
                return self.symbols.first_lane(self.source_blocks[self.block], input);
            }
            (Op::Freeze | Op::ReadFirstLane, [input]) if input.width() > 0 => return input.clone(),
            _ if let Some(value) = lane::operation(self.symbols, prepared, id, inputs) => return value.bits,
            _ => {}
        }
        let Some(access) = prepared.access(id).filter(|_| op.is_load()) else { return self.opaque(id) };
        let loaded = self.loaded(id, 8 * access.bytes()).slice(0, access.ty.bits());
        let extended_width = if op == Op::Load { width } else { 16 };
        let extended = match access.extension {
            Extension::Any => self.symbols.padded(id, &loaded, extended_width),
            extension => nodes::resized(&loaded, extended_width, extension == Extension::Sign),
        };
        match op {
            Op::Load => extended,
            Op::LoadD16Lo => inputs[1].field(16, 16).concat(extended.low()).into(),
            _ => extended.low().concat(inputs[1].field(0, 16)).into(),
        }
    }

    /// A prepared node that has no model. One that the source lacks is not free to be anything.
    pub(super) fn opaque(&self, id: NodeId) -> Bundle<'t> {
        let role = || Some(if self.is_source(id) { Role::Input(self.prepared.label(id)) } else { Role::Unmodelled });
        self.symbols.variable(Key::Node(id), width_of(self.prepared[id].ty()), role)
    }

    /// The source load that a prepared node was made for.
    fn source_load(&self, id: NodeId) -> Option<NodeId> {
        self.counterpart(id).filter(|&load| self.subject.source[load].op() == Op::Load)
    }

    /// The bytes that a prepared load reads, which are some of those of its source load.
    pub(super) fn loaded(&self, id: NodeId, width: u32) -> Bundle<'t> {
        let load = self.source_load(id);
        let start = load.map_or(0, |load| self.piece_offset(id, load).saturating_mul(8));
        let whole = load.map(|load| self.source.loaded_bytes(load)).filter(|whole| start < whole.width());
        let own = self.symbols.unmodelled(Key::Node(id), width);
        let Some(whole) = whole else { return own };
        let mut bytes = whole.slice(start, width.min(whole.width() - start));
        bytes.append(&own.slice(bytes.width(), width - bytes.width()));
        bytes
    }
}
