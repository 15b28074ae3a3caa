//! The variables of a proof. Two functions that are compared get the same variable for the same input.

use std::cell::{Cell, RefCell};

use flatsel_dag::{BlockId, Function, NodeId, Op, STACK_ADDRESS_BITS};
use rustc_hash::FxHashMap;

use super::terms::{Bundle, Symbolic, Term, Terms};
use crate::isa::Apertures;
use crate::semantics::Wide;
use crate::semantics::nodes::{self, width_of};
use crate::semantics::pointers::DISPATCH_POINTERS;

/// What a variable stands for. A node is one of the source, or of the function that selection made from it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Node(NodeId),
    Argument(u32),
    Global(String),
    Frame(u32),
    Id(Op, u32),
    /// Two bytes at an offset from one of the dispatch pointers.
    Dispatch(usize, u64),
    /// The bytes that a source load reads.
    Loaded(NodeId),
    /// Whether a loop's phi is not poison.
    Defined(NodeId),
    /// A machine phi that is not known to equal the source's.
    MachinePhi(NodeId),
    /// What an edge leaves in a phi when it brings `undef` or poison.
    Missing(NodeId, BlockId),
    /// The bits of a register above a node's value.
    Padding(NodeId, u32),
    /// The first active lane's value of a dword in a block.
    FirstLane(Option<BlockId>, Term),
    /// The first or the last address of the object that a pointer points into.
    ObjectBound(Term, bool),
}

/// What a variable stands for, as far as a counterexample cares.
#[derive(Clone)]
pub(super) enum Role<'t> {
    /// A value that the function is given or loads, with its name.
    Input(String),
    /// A phi of the source's loop with this header.
    Looping { header: BlockId, first: Symbolic<'t>, next: Option<Symbolic<'t>> },
    /// What the source makes of an `undef`. A counterexample must hold for every such choice.
    Undef,
    /// A value that the model knows less of than there is to know.
    Unmodelled,
}

pub(super) struct Symbols<'t> {
    pub terms: &'t Terms,
    pub apertures: Apertures<&'t Terms>,
    /// The source block whose values are being computed.
    pub block: Cell<Option<BlockId>>,
    variables: RefCell<FxHashMap<Key, Bundle<'t>>>,
    roles: RefCell<FxHashMap<Term, Role<'t>>>,
    /// The source block in which a variable gets its value, or None if it has one from the start.
    blocks: RefCell<FxHashMap<Term, Option<BlockId>>>,
}

impl<'t> Symbols<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        let apertures = Apertures { shared: terms.variable(32), private: terms.variable(32) };
        let (block, variables, roles, blocks) = Default::default();
        let this = Self { terms, apertures, block, variables, roles, blocks };
        for (high, name) in [(apertures.shared, "the LDS aperture"), (apertures.private, "the private aperture")] {
            this.set_role(high, Role::Input(name.to_owned()));
            this.blocks.borrow_mut().insert(high.term(), None);
        }
        this
    }

    pub fn role(&self, term: Term) -> Option<Role<'t>> {
        self.roles.borrow().get(&term).cloned()
    }

    pub fn set_role(&self, word: Symbolic<'t>, role: Role<'t>) {
        self.roles.borrow_mut().insert(word.term(), role);
    }

    /// Whether a variable is known to get its value before the function starts, or in a block that passes `test`.
    pub fn is_set_in(&self, variable: Term, test: impl FnOnce(BlockId) -> bool) -> bool {
        self.blocks.borrow().get(&variable).is_some_and(|block| block.is_none_or(test))
    }

    /// The variables for a key, if any have been asked for.
    pub fn find(&self, key: &Key) -> Option<Bundle<'t>> {
        self.variables.borrow().get(key).cloned()
    }

    /// Variables that no key names.
    pub fn fresh(&self, width: u32, role: impl Fn() -> Option<Role<'t>>) -> Bundle<'t> {
        Wide::from_words(width, |_, width| {
            let word = self.terms.variable(width);
            if let Some(role) = role() {
                self.set_role(word, role);
            }
            word
        })
    }

    pub fn variable(&self, key: Key, width: u32, role: impl Fn() -> Option<Role<'t>>) -> Bundle<'t> {
        let found = self.find(&key).unwrap_or_else(|| {
            let is_fixed =
                matches!(key, Key::Argument(_) | Key::Global(_) | Key::Frame(_) | Key::Id(..) | Key::Dispatch(..));
            let (value, block) = (self.fresh(width, role), self.block.get());
            if is_fixed || block.is_some() {
                let block = block.filter(|_| !is_fixed);
                self.blocks.borrow_mut().extend(value.words().iter().map(|word| (word.term(), block)));
            }
            self.variables.borrow_mut().insert(key, value.clone());
            value
        });
        found.fitted(width, |width| self.terms.variable(width))
    }

    pub fn input(&self, key: Key, width: u32, name: impl Fn() -> String) -> Bundle<'t> {
        self.variable(key, width, || Some(Role::Input(name())))
    }

    pub fn unmodelled(&self, key: Key, width: u32) -> Bundle<'t> {
        self.variable(key, width, || Some(Role::Unmodelled))
    }

    fn aligned(&self, key: Key, bits: u32, align: u32, name: String) -> Symbolic<'t> {
        let units = self.variable(key, bits.saturating_sub(align.max(1).ilog2()).max(1), || None);
        let value = units.low().zext(bits) * u64::from(align.max(1));
        self.set_role(value, Role::Input(name));
        value
    }

    pub fn frame(&self, function: &Function, object: u32) -> Symbolic<'t> {
        let align = function.stack_objects().get(object as usize).map_or(1, |object| object.align);
        self.aligned(Key::Frame(object), STACK_ADDRESS_BITS, align, format!("%stack.{object}")).zext(32)
    }

    /// The value of a node that belongs to no block.
    pub fn floating(&self, function: &Function, id: NodeId) -> Bundle<'t> {
        let node = &function[id];
        let width = width_of(node.ty());
        match (node.op(), node.signed_constant()) {
            (_, Some(value)) => Wide::constant(self.terms, width, value),
            (Op::Argument, _) => self.input(Key::Argument(node.payload().number()), width, || function.label(id)),
            (Op::FrameIndex, _) => nodes::resized(&self.frame(function, node.payload().number()).into(), width, false),
            (Op::GlobalAddress, _) => {
                let global = function.globals()[node.object()];
                let key = Key::Global(function.text(global.name).to_owned());
                match width {
                    ..=64 => self.aligned(key, width, global.align, function.label(id)).into(),
                    _ => self.input(key, width, || function.label(id)),
                }
            }
            (op, _) => self.variable(Key::Node(id), width, || (op == Op::Undef).then_some(Role::Undef)),
        }
    }

    /// A node's value with arbitrary bits above it.
    pub fn padded(&self, id: NodeId, value: &Bundle<'t>, width: u32) -> Bundle<'t> {
        let mut whole = value.clone();
        whole.append(&self.variable(Key::Padding(id, value.width()), width.saturating_sub(value.width()), || None));
        whole.slice(0, width)
    }

    pub fn dispatch_half(&self, kind: usize, offset: u64) -> Symbolic<'t> {
        let name = || format!("the i16 at {}+{offset}", DISPATCH_POINTERS[kind].0);
        self.input(Key::Dispatch(kind, offset), 16, name).low()
    }

    pub fn id(&self, op: Op, dimension: u32) -> Symbolic<'t> {
        let name = || format!("{}.{}", op.name(), ["x", "y", "z", "w"][dimension as usize]);
        self.input(Key::Id(op, dimension), 32, name).low()
    }

    /// What the first active lane holds in a block, where this lane holds `value` and lanes may differ.
    pub fn first_lane(&self, block: Option<BlockId>, value: &Bundle<'t>) -> Bundle<'t> {
        let dwords = (0..value.width()).step_by(32).map(|at| value.field(at, (value.width() - at).min(32)));
        let name = || "another lane's value".to_owned();
        dwords.map(|dword| self.input(Key::FirstLane(block, dword.term()), dword.width(), name).low()).collect()
    }
}
