//! Runs a DAG. Every value is kept for each lane, so nothing here rests on the divergence analysis.

use cranelift_entity::SecondaryMap;
use flatsel_dag::{BlockId, Function, NodeId, Op};

use super::control::{self, Active};
use super::memory::Location;
use super::value::{Lanes, Value};
use super::world::World;
use super::{BrokenPromise, LANES, Stop};
use crate::isa::{Concrete, Domain};
use crate::semantics::pointers::{Promise, Roots};

/// What the source's accesses must keep to, given the pointers that they derive from.
#[derive(Clone, Copy)]
pub(super) struct Provenance<'a> {
    pub roots: &'a Roots,
    pub assume_32bit_offsets: bool,
}

struct Run<'a, 'i> {
    function: &'a Function,
    world: &'a mut World<'i>,
    values: SecondaryMap<NodeId, Lanes>,
}

pub(super) fn run(function: &Function, world: &mut World<'_>, provenance: Option<Provenance<'_>>) -> Result<(), Stop> {
    let (lanes, fuel) = (world.inputs.lanes, world.fuel());
    let mut run = Run { function, world, values: SecondaryMap::with_capacity(function.node_count()) };
    let mut came_from = [function.entry(); LANES];
    control::run(function, lanes, fuel, |block, active| {
        run.enter(block, active, &came_from);
        for lane in active.iter() {
            came_from[lane] = block;
        }
        for id in function.block_nodes(block).filter(|&id| function[id].op() != Op::Phi) {
            let operands: Vec<Lanes> = function.operands(id).iter().map(|&id| run.lanes(id, active)).collect();
            if function[id].op().is_terminator() {
                return run.world.terminate(function, id, &operands, active);
            }
            let result = run.world.execute(function, id, &operands, active)?;
            if let Some(provenance) = provenance.filter(|_| function.access(id).is_some()) {
                for lane in active.iter() {
                    run.check_provenance(provenance, id, lane)?;
                }
            }
            run.set(id, result, active);
        }
        Err(Stop::Invalid("a block has no terminator"))
    })
}

impl Run<'_, '_> {
    fn value(&self, id: NodeId, lane: usize) -> Value {
        if self.function[id].op().is_floating() {
            return self.world.floating(self.function, id, lane);
        }
        self.values[id][lane].clone()
    }

    fn lanes(&self, id: NodeId, active: Active) -> Lanes {
        active.map(|lane| self.value(id, lane))
    }

    fn set(&mut self, id: NodeId, mut lanes: Lanes, active: Active) {
        for lane in active.iter() {
            self.values[id][lane] = std::mem::take(&mut lanes[lane]);
        }
    }

    /// Gives all the block's phis their values at once.
    fn enter(&mut self, block: BlockId, active: Active, came_from: &[BlockId; LANES]) {
        let function = self.function;
        let chosen = |phi: NodeId| {
            let mut lanes = Lanes::default();
            for (&from, &value) in function.incoming(phi).iter().zip(function.operands(phi)) {
                for lane in active.iter().filter(|&lane| came_from[lane] == from) {
                    lanes[lane] = self.value(value, lane);
                }
            }
            (phi, lanes)
        };
        let phis: Vec<(NodeId, Lanes)> = function.phis(block).map(chosen).collect();
        for (phi, lanes) in phis {
            self.set(phi, lanes, active);
        }
    }

    fn check_provenance(&self, provenance: Provenance<'_>, id: NodeId, lane: usize) -> Result<(), Stop> {
        let function = self.function;
        let (Some(access), Some(pointer)) = (function.access(id), function.address(id)) else { return Ok(()) };
        let is_copy = matches!(function[id].op(), Op::MemCopy | Op::MemMove | Op::MemSet);
        let bytes = match is_copy {
            true => self.value(function.operand(id, 2), lane).bits.low().term(),
            false => access.bytes().into(),
        };
        let source = function.source_access(id).map(|source| (source, function.operand(id, 1)));
        for (access, pointer) in [(access, pointer)].into_iter().chain(source).filter(|_| bytes > 0) {
            let promised = provenance.roots.promised(function, pointer, provenance.assume_32bit_offsets);
            for address in self.value(pointer, lane).possibilities().unwrap_or_default() {
                if let Some(address) = Location::of(access.space, address, bytes, lane)?.private_address()
                    && self.leaves_object(provenance.roots.root(pointer), address, bytes)
                {
                    return Err(Stop::Invalid("an access leaves its own object"));
                }
                let Some(promise @ Promise { root, .. }) = &promised else { continue };
                let offset = address.wrapping_sub(self.value(*root, lane).defined("a promised pointer is undefined")?);
                if !promise.is_kept(Concrete.bits(64, offset), bytes as u32).is_true() {
                    return Err(Stop::Promise(BrokenPromise {
                        span: function.origin(id).map_or(function.span, |origin| origin.span),
                        root: function.label(*root),
                        lane,
                        offset: offset as i64,
                        inputs: self.world.inputs.describe(function),
                    }));
                }
            }
        }
        Ok(())
    }

    /// Whether a private access leaves the stack object that it derives from, or enters one from an argument.
    fn leaves_object(&self, root: NodeId, address: u64, bytes: u64) -> bool {
        let root = &self.function[root];
        let mut objects = self.world.inputs.stack.iter().zip(self.function.stack_objects());
        match root.op() {
            Op::FrameIndex => objects
                .nth(root.object())
                .is_some_and(|(&start, object)| address < start || address + bytes > start + object.size),
            Op::Argument => objects.any(|(&start, object)| address < start + object.size && start < address + bytes),
            _ => false,
        }
    }
}
