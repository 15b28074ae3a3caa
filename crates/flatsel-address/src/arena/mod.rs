//! The side arena: the source's values, and the expressions that analysis and planning make of them.
//!
//! New expressions are numbered on from the function's nodes, so one `NodeId` names either kind. The function itself
//! is only read. [`materialise`](crate::materialise) later gives nodes to the expressions of the plans that win.

mod definedness;
mod expand;
mod insert;
mod phis;

use std::cell::OnceCell;
use std::ops::Index;

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Cfg, Flags, Function, KnownBits, NodeId, Op, Type, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::definedness::Hazards;
use self::insert::CseKey;
pub(crate) use self::phis::PhiInputs;
use crate::{Stage, Target};

pub(crate) type Operands = SmallVec<[NodeId; 3]>;

/// A node of the source before which new ones may go. It is never a pure node or a phi, which CSE could move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InsertionPoint(pub NodeId);

/// What the optimiser knows of a value, whether the source has it or not.
#[derive(Clone, Copy)]
pub(crate) struct Expr {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub known: KnownBits,
    /// None if it floats, as a constant or a parameter does.
    pub block: Option<BlockId>,
    /// The first point of its block at which it can be used.
    pub point: InsertionPoint,
    /// For a value of the source, its uses in the source. For a new one, its uses in the arena.
    pub uses: u32,
    /// Whether the DAG's analysis, which is also llc's, calls it divergent.
    pub is_divergent: bool,
    /// Whether it is likely to be in VGPRs. This is a guess about selection, so it may change a cost and no result.
    pub is_in_vgprs: bool,
    hazards: Hazards,
}

impl Expr {
    pub fn constant(&self) -> Option<u64> {
        (self.op == Op::Constant).then_some(self.known.ones)
    }

    pub fn signed_constant(&self) -> Option<i64> {
        self.constant().map(|bits| sign_extend(bits, self.ty.bits()))
    }

    /// Whether every active lane holds the same value, so that it may be part of a scalar base.
    pub fn is_uniform(&self) -> bool {
        !self.is_divergent && self.hazards.lanes_agree()
    }

    /// Whether it is neither `undef` nor poison in any lane, so that freezing it changes nothing.
    pub fn is_well_defined(&self) -> bool {
        self.hazards.is_empty()
    }

    /// Whether two uses may see different values, so that no rewrite may add one.
    pub fn may_be_undef(&self) -> bool {
        self.hazards.contains(Hazards::UNDEF)
    }
}

/// What only a new expression has.
#[derive(Clone, Default)]
pub(crate) struct NewExpr {
    pub operands: Operands,
    /// For a phi, the source's phi whose edges it shares.
    pub beside: Option<NodeId>,
    /// The last expression before it with the same [`CseKey`].
    previous_duplicate: Option<NodeId>,
}

/// The expressions alone, which outlive the borrow of the function.
pub(crate) struct Exprs {
    pub all: Vec<Expr>,
    pub new: Vec<NewExpr>,
}

pub(crate) struct Arena<'f> {
    pub function: &'f Function,
    pub cfg: &'f Cfg,
    stage: Stage,
    exprs: Exprs,
    /// Whether lanes may part at a branch that the DAG calls uniform.
    has_hidden_divergence: bool,
    users: OnceCell<Users>,
    latest_duplicates: FxHashMap<CseKey, NodeId>,
    constants: FxHashMap<(Op, Type, u64), NodeId>,
}

/// The users of node `n` are `users[starts[n]..starts[n + 1]]`.
struct Users {
    starts: Vec<u32>,
    users: Vec<NodeId>,
}

impl Index<NodeId> for Arena<'_> {
    type Output = Expr;

    fn index(&self, id: NodeId) -> &Expr {
        &self.exprs.all[id.index()]
    }
}

impl<'f> Arena<'f> {
    pub fn of(function: &'f Function, target: &dyn Target, stage: Stage) -> Self {
        let cfg = &**function.cfg();
        let mut all = Vec::with_capacity(function.node_count() + 32);
        all.extend(function.all_nodes().map(|(id, node)| Expr {
            op: node.op(),
            flags: node.flags(),
            ty: node.ty(),
            known: function.known_bits(id),
            block: node.block(),
            point: InsertionPoint(id),
            uses: function.use_count(id),
            is_divergent: node.is_divergent(),
            is_in_vgprs: node.is_divergent(),
            hazards: Hazards::of(function, id),
        }));
        let mut arena = Self {
            function,
            cfg,
            stage,
            exprs: Exprs { all, new: Vec::new() },
            has_hidden_divergence: false,

            users: OnceCell::new(),
            latest_duplicates: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        arena.find_insertion_points();
        arena.propagate(target);
        arena
    }

    pub fn into_exprs(self) -> Exprs {
        self.exprs
    }

    pub fn len(&self) -> usize {
        self.exprs.all.len()
    }

    /// Whether the function has this value.
    pub fn is_source(&self, id: NodeId) -> bool {
        id.index() < self.function.node_count()
    }

    fn new_expr(&self, id: NodeId) -> Option<&NewExpr> {
        self.exprs.new.get(id.index().checked_sub(self.function.node_count())?)
    }

    pub fn operands(&self, id: NodeId) -> &[NodeId] {
        self.new_expr(id).map_or_else(|| self.function.operands(id), |new| &new.operands)
    }

    pub fn operand(&self, id: NodeId, index: usize) -> NodeId {
        self.operands(id)[index]
    }

    /// The source's phi that a phi is, or stands beside.
    pub fn source_phi(&self, phi: NodeId) -> NodeId {
        self.new_expr(phi).and_then(|new| new.beside).unwrap_or(phi)
    }

    /// For each operand of a phi, the block that it comes from.
    pub fn incoming(&self, phi: NodeId) -> &'f [BlockId] {
        self.function.incoming(self.source_phi(phi))
    }

    /// The block that defines a value, which for a floating one is the entry.
    pub fn block_of(&self, id: NodeId) -> BlockId {
        self[id].block.unwrap_or(self.function.entry())
    }

    pub fn loop_depth(&self, id: NodeId) -> u32 {
        self.cfg.loop_depth(self.block_of(id))
    }

    /// The source's nodes that use one of its values.
    pub fn users(&self, id: NodeId) -> &[NodeId] {
        let Users { starts, users } = self.users.get_or_init(|| Users::of(self.function));
        starts.get(id.index()..id.index() + 2).map_or(&[], |range| &users[range[0] as usize..range[1] as usize])
    }

    /// Whether a node's two operands have no set bit in common, whatever its own flags say.
    pub fn has_disjoint_bits(&self, id: NodeId) -> bool {
        let known = |index: usize| self[self.operand(id, index)].known;
        known(0).is_disjoint_from(known(1), self[id].ty.bits())
    }

    /// Whether an `or` is also a sum.
    pub fn is_disjoint(&self, or: NodeId) -> bool {
        self[or].flags.contains(Flags::DISJOINT) || self.has_disjoint_bits(or)
    }

    /// Whether lanes may reach `to` with values from different iterations of a loop around `from`.
    pub fn leaves_divergent_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.function.is_temporally_divergent(from, to)
            || self.has_hidden_divergence && from != to && from != self.function.entry()
    }

    /// Whether the lanes in the block `user` may hold a value from different iterations of its loop.
    pub fn is_temporally_divergent(&self, id: NodeId, user: BlockId) -> bool {
        self[id].block.is_some_and(|block| self.leaves_divergent_loop(block, user))
    }
}

impl Users {
    fn of(function: &Function) -> Self {
        let mut starts = Vec::with_capacity(function.node_count() + 1);
        let mut total = 0;
        for (id, _) in function.all_nodes() {
            total += function.use_count(id);
            starts.push(total);
        }
        starts.push(total);
        let mut users = vec![NodeId::new(0); total as usize];
        for (user, _) in function.all_nodes().rev() {
            for operand in function.operands(user) {
                starts[operand.index()] -= 1;
                users[starts[operand.index()] as usize] = user;
            }
        }
        Self { starts, users }
    }
}
