//! One lane's way through a source function and the machine code that was selected for it.
//!
//! Preparation edits a function in place, so a node that both have keeps its id. What is not integer arithmetic is a
//! variable, which the source and the machine share.

mod loops;
mod obligations;
mod registers;
mod values;

use cranelift_entity::SecondaryMap;
use flatsel_amdgpu::{Bank, InstrKind, Operand, VReg};
use flatsel_dag::{BlockId, Function, NodeId, OriginId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::guesses::{self, Entry};
use super::problem::{Invariant, Obligation, Problem};
use super::source::Source;
use super::symbols::Symbols;
use super::terms::{Bundle, Terms};
use crate::isa::{Generation, Hardware};
use crate::semantics::definedness::Definedness;
use crate::semantics::uniformity::{Divergence, Rules, UndefinedLanes};

/// How far past its instruction's pointer a node accesses memory.
fn offset_of(function: &Function, id: NodeId) -> u32 {
    function.access(id).map_or(0, |access| access.offset)
}

struct Model<'a, 't> {
    terms: &'t Terms,
    symbols: &'a Symbols<'t>,
    subject: Subject<'a>,
    source: Source<'a, 't>,
    source_divergence: Divergence<'a>,
    prepared: &'a Function,
    divergence: Divergence<'a>,
    hardware: Hardware,
    invariants: Vec<Invariant<'t>>,
    /// The header of each loop, with the way into it.
    loops: Vec<(BlockId, Entry<'t>)>,
    /// The phis that have turned out not to be provably equal in the source and the machine.
    unshared: &'a FxHashSet<NodeId>,
    prepared_values: SecondaryMap<NodeId, Bundle<'t>>,
    registers: SecondaryMap<VReg, registers::Register<'t>>,
    /// The block of the prepared function whose instructions are being added.
    block: BlockId,
    /// For a block of the prepared function, the source block that it is a part of.
    source_blocks: SecondaryMap<BlockId, Option<BlockId>>,
    /// The source nodes that access memory for an origin, one for each member of an aggregate, by their offsets.
    members: SecondaryMap<OriginId, Vec<NodeId>>,
    /// The machine's accesses, whose obligations wait for the source's addresses.
    selected: Vec<registers::Selected<'t>>,
    /// The machine's loop phis, with each input's source block.
    machine_phis: FxHashMap<NodeId, Vec<(BlockId, VReg)>>,
}

/// What must be proved of each FLAT-family instruction and of any that is illegal, by their numbers.
pub(super) fn model<'a, 't>(
    symbols: &'a Symbols<'t>,
    subject: Subject<'a>,
    hardware: Hardware,
    unshared: &'a FxHashSet<NodeId>,
) -> (Problem<'a, 't>, Vec<(usize, Obligation<'t>)>) {
    let mut model = Model::new(symbols, subject, hardware, unshared);
    model.add_blocks();
    model.add_invariants();
    let (obligations, repeats) = (model.obligations(), model.source.repeats().collect());
    (Problem { symbols, paths: model.source.lane.paths, invariants: model.invariants, repeats }, obligations)
}

impl<'a, 't> Model<'a, 't> {
    fn new(
        symbols: &'a Symbols<'t>,
        subject: Subject<'a>,
        hardware: Hardware,
        unshared: &'a FxHashSet<NodeId>,
    ) -> Self {
        let (source, prepared, machine) = (subject.source, subject.mir.function, subject.mir.machine);
        let is_scalar = |result: &Operand| matches!(*result, Operand::Reg(it) if machine.class(it).bank == Bank::Sgpr);
        let phis = machine.instructions().iter().filter(|it| it.kind == InstrKind::Phi);
        let scalar_phis: FxHashSet<NodeId> =
            phis.filter(|it| machine.results(it).iter().all(is_scalar)).map(|it| it.node).collect();
        let rules = Rules {
            has_lane_in_flat_address: hardware.generation == Generation::Gfx125,
            wave_size: subject.mir.target.wave_size(),
            undefined: UndefinedLanes::AgreeIn(&|phi| scalar_phis.contains(&phi)),
        };
        let mut members = SecondaryMap::<OriginId, Vec<NodeId>>::new();
        for id in source.placed_nodes().filter(|&id| source[id].op().is_memory()) {
            if let Some(origin) = source.origin_id(id) {
                members[origin].push(id);
            }
        }
        for members in members.values_mut() {
            members.sort_by_key(|&id| offset_of(source, id));
        }
        let definedness = Definedness::of(source);
        Self {
            terms: symbols.terms,
            symbols,
            subject,
            source: Source::new(source, symbols, subject.assume_32bit_offsets),
            source_divergence: Divergence::of(
                source,
                Rules { undefined: UndefinedLanes::Differ(&definedness), ..rules },
            ),
            prepared,
            divergence: Divergence::of(prepared, rules),
            hardware,
            invariants: Vec::new(),
            loops: Vec::new(),
            unshared,
            prepared_values: SecondaryMap::new(),
            registers: SecondaryMap::new(),
            block: prepared.entry(),
            source_blocks: SecondaryMap::new(),
            members,
            selected: Vec::new(),
            machine_phis: FxHashMap::default(),
        }
    }

    fn add_blocks(&mut self) {
        let (source, prepared) = (self.subject.source, self.prepared);
        let mut parts = SecondaryMap::<BlockId, Vec<_>>::new();
        for block in self.subject.mir.machine.blocks() {
            let is_new = block.id.as_u32() as usize >= source.blocks().len();
            let above = || self.source_blocks[prepared.cfg().immediate_dominator(block.id)?];
            let whole = if is_new { above() } else { Some(block.id) };
            self.source_blocks[block.id] = whole;
            if let Some(whole) = whole {
                parts[whole].push(block);
            }
        }
        // The source comes last in each block, since it reads what it does not model from the prepared function.
        for &block in source.cfg().order() {
            let mut scope = self.source.enter(block);
            if !guesses::latches(source, block).is_empty() && !source.cfg().is_irreducible() {
                let (entry, inside) = Entry::new(self.terms, &mut self.source.lane.paths, scope);
                self.loops.push((block, entry));
                scope = inside;
            }
            for part in &parts[block] {
                self.block = part.id;
                for id in prepared.block_nodes(part.id) {
                    self.add_prepared(id);
                }
                for index in part.instructions.clone() {
                    self.add_instruction(index);
                }
            }
            for id in source.block_nodes(block) {
                self.add_source(id);
                scope = self.source.pass(id, scope);
            }
        }
    }

    /// Whether the source has a node, and no later stage made it.
    fn is_source(&self, id: NodeId) -> bool {
        (id.as_u32() as usize) < self.subject.source.node_count()
    }
}
