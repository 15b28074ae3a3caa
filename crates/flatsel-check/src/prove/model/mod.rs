//! One lane's way through a source function and its machine code, as terms.
//!
//! Each value stands for the last time that the lane computed it. A join is a choice among its inputs, and a loop's
//! phi is a variable, of which only what [`loops`] proves by induction is known.

mod accesses;
mod loops;
mod machine;
mod paths;
mod source;
mod values;

use cranelift_entity::SecondaryMap;
use flatsel_amdgpu::VReg;
use flatsel_dag::{BlockId, Function, NodeId, Op, OriginId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::accesses::Duty;
pub(super) use self::loops::{Invariant, InvariantId};
pub(super) use self::paths::{Evidence, Paths, Place};
use self::values::Key;
use super::Subject;
use super::terms::{Symbolic, Term, Terms};
use crate::isa::{Apertures, Hardware};
use crate::semantics::Wide;
use crate::semantics::pointers::{DISPATCH_POINTERS, Roots};

type Bundle<'t> = Wide<&'t Terms>;

/// How far past its instruction's pointer a node accesses memory.
fn offset_of(function: &Function, id: NodeId) -> u32 {
    function.access(id).map_or(0, |access| access.offset)
}

/// Something to prove.
#[derive(Clone)]
pub(super) struct Goal<'t> {
    pub claim: Symbolic<'t>,
    /// The machine's terms that went into the claim. Their variables may have cancelled in it.
    pub made_from: Vec<Symbolic<'t>>,
    /// What may be assumed for this goal alone.
    pub given: Symbolic<'t>,
    /// Where in the source it must hold.
    pub place: Place,
    /// What other accesses promise that is likely to help.
    pub promises: Symbolic<'t>,
}

/// What a variable stands for, as far as a counterexample cares.
pub(super) enum Role<'t> {
    /// A value that the function is given or loads, with its name.
    Input(String),
    /// A phi of the loop with this header.
    Looping { header: BlockId, first: Symbolic<'t>, next: Option<Symbolic<'t>> },
    /// A value that the model knows less of than there is to know.
    Loose,
}

pub(super) struct Model<'a, 't> {
    pub terms: &'t Terms,
    pub paths: Paths<'t>,
    /// For each FLAT-family instruction, its number and what must be proved of it.
    pub duties: Vec<(usize, Duty<'t>)>,
    pub invariants: Vec<Invariant<'t>>,
    /// The invariants that speak of a variable.
    pub invariants_of: FxHashMap<Term, Vec<usize>>,
    pub roles: FxHashMap<Term, Role<'t>>,

    subject: Subject<'a>,
    prepared: &'a Function,
    hardware: Hardware,
    apertures: Apertures<&'t Terms>,
    roots: Roots,
    /// The invariants that have turned out not to be provable.
    rejected: &'a FxHashSet<InvariantId>,
    variables: FxHashMap<Key, Bundle<'t>>,
    source_values: SecondaryMap<NodeId, Bundle<'t>>,
    /// For each element of a source value, a bit that says whether it is not poison.
    source_defined: SecondaryMap<NodeId, Bundle<'t>>,
    /// Which of the dispatch pointers the function asks for.
    dispatch_pointers: [bool; 2],
    prepared_values: SecondaryMap<NodeId, Bundle<'t>>,
    registers: SecondaryMap<VReg, machine::Register<'t>>,
    /// For a block of the prepared function, the source block that it is a part of.
    homes: SecondaryMap<BlockId, Option<BlockId>>,
    /// The source nodes that access memory for an origin, one for each member of an aggregate, by their offsets.
    members: SecondaryMap<OriginId, Vec<NodeId>>,
    sites: SecondaryMap<NodeId, Option<accesses::Site<'t>>>,
    /// The machine's accesses, whose duties wait for the source's addresses.
    selected: Vec<machine::Selected<'t>>,
    /// The machine's loop phis, with each input's source block.
    machine_phis: FxHashMap<NodeId, Vec<(BlockId, VReg)>>,
}

impl<'a, 't> Model<'a, 't> {
    pub fn build(
        terms: &'t Terms,
        subject: Subject<'a>,
        hardware: Hardware,
        rejected: &'a FxHashSet<InvariantId>,
    ) -> Self {
        let (source, prepared) = (subject.source, subject.mir.function);
        let apertures = Apertures { shared: terms.variable(32), private: terms.variable(32) };
        let names = [(apertures.shared, "the LDS aperture"), (apertures.private, "the private aperture")];
        let mut model = Self {
            terms,
            paths: Paths::new(terms),
            duties: Vec::new(),
            invariants: Vec::new(),
            invariants_of: FxHashMap::default(),
            roles: names.into_iter().map(|(high, name)| (high.term(), Role::Input(name.to_owned()))).collect(),
            subject,
            prepared,
            hardware,
            apertures,
            roots: Roots::of(source),
            rejected,
            variables: FxHashMap::default(),
            source_values: SecondaryMap::new(),
            source_defined: SecondaryMap::new(),
            dispatch_pointers: DISPATCH_POINTERS
                .map(|it| source.placed_nodes().any(|id| source.callee_name(id) == Some(it.0))),
            prepared_values: SecondaryMap::new(),
            registers: SecondaryMap::new(),
            homes: SecondaryMap::new(),
            members: SecondaryMap::new(),
            sites: SecondaryMap::new(),
            selected: Vec::new(),
            machine_phis: FxHashMap::default(),
        };
        for id in source.placed_nodes().filter(|&id| source[id].op().is_memory()) {
            source.origin_id(id).into_iter().for_each(|origin| model.members[origin].push(id));
        }
        model.members.values_mut().for_each(|members| members.sort_by_key(|&id| offset_of(source, id)));
        let mut parts = SecondaryMap::<BlockId, Vec<_>>::new();
        for block in subject.mir.machine.blocks() {
            let is_new = block.id.as_u32() as usize >= source.blocks().len();
            let above = || model.homes[prepared.cfg().immediate_dominator(block.id)?];
            model.homes[block.id] = if is_new { above() } else { Some(block.id) };
            model.homes[block.id].into_iter().for_each(|home| parts[home].push(block));
        }
        // The source comes last in each block, since it reads what it does not model from the prepared function.
        for &block in source.cfg().order() {
            let mut place = model.paths.enter(source, block);
            if block == source.entry() {
                let fits = model.workgroup_fits();
                place = model.paths.assume(place, fits, Evidence::Guard);
            }
            for part in &parts[block] {
                prepared.block_nodes(part.id).for_each(|id| model.add_prepared(id));
                part.instructions.clone().for_each(|index| model.add_instruction(index));
            }
            for id in source.block_nodes(block) {
                model.add_source(id);
                place = model.add_effect(id, place);
            }
        }
        model.add_invariants();
        model.add_duties();
        model
    }

    /// Whether the source has a node, and no later stage made it.
    fn is_source(&self, id: NodeId) -> bool {
        (id.as_u32() as usize) < self.subject.source.node_count()
    }

    /// Notes what the lane's getting past a source node shows.
    fn add_effect(&mut self, id: NodeId, place: Place) -> Place {
        let source = self.subject.source;
        match source[id].op() {
            Op::Assume => {
                let condition = source.operand(id, 0);
                let holds = self.source(condition).low() & self.defined(condition);
                self.paths.assume(place, holds, Evidence::Guard)
            }
            op if op.is_terminator() => {
                let is_modelled = source.operands(id).iter().all(|&operand| source[operand].ty().is_word());
                let operands = source.operands(id).iter().filter(|_| is_modelled && op != Op::Return);
                let operands: Vec<_> = operands.map(|&it| (self.source(it).low(), self.defined(it))).collect();
                self.paths.leave(source, id, place, &operands);
                place
            }
            _ => self.add_site(id, place),
        }
    }
}
