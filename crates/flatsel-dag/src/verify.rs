//! The rules that a function must keep.

use cranelift_entity::EntityRef;

use crate::{Access, BlockId, Cfg, Extension, Function, Kind, NodeId, Op, Ordering, RmwOp, Span, Type};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    /// Which rule.
    pub kind: ErrorKind,
    /// The source instruction that breaks it, or else the function.
    pub span: Span,
}

/// The kinds of [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    /// A block does not end in exactly one terminator with the right number of successors.
    #[error("block {0} does not end in one terminator")]
    Terminator(String),
    /// A branch goes to the entry block.
    #[error("the entry block cannot be the target of a branch")]
    BranchToEntry,
    /// A phi stands after another kind of node.
    #[error("a phi must stand at the start of its block")]
    LatePhi,
    /// A phi's blocks are not its block's predecessors.
    #[error("a phi needs one value for each predecessor of its block, and no others")]
    PhiEdges,
    /// A use can be reached without passing its definition.
    #[error("the definition of {0} does not dominate this use")]
    Dominance(String),
    /// An operation does not take or give these types.
    #[error("wrong types for {op}: it cannot take ({operands}) and give {result}")]
    Types {
        /// The operation's name.
        op: &'static str,
        /// The types of its operands.
        operands: String,
        /// The type of its result.
        result: Type,
    },
    /// An access is not possible as described.
    #[error("{0}")]
    Access(&'static str),
    /// A builder was given a value or label from another function.
    #[error("a value or label belongs to another function")]
    Foreign,
    /// A builder was asked for something that cannot be built.
    #[error("{0}")]
    Misuse(&'static str),
}

#[cold]
fn error(function: &Function, id: Option<NodeId>, kind: ErrorKind) -> Error {
    Error { kind, span: id.and_then(|id| function.origin(id)).map_or(function.span, |origin| origin.span) }
}

/// What must hold before control flow can be worked out.
pub(crate) fn structure(function: &Function) -> Result<(), Error> {
    if function.blocks.is_empty() {
        return Err(error(function, None, ErrorKind::Misuse("a function needs a block")));
    }
    for block in function.blocks() {
        if function.successors(block).contains(&function.entry()) {
            return Err(error(function, function.terminator(block), ErrorKind::BranchToEntry));
        }
    }
    Ok(())
}

/// Checks the nodes of the reachable blocks, in the order of the blocks.
pub(crate) struct Verifier<'c> {
    cfg: &'c Cfg,
    /// For each block, the last phi that took a value from it, and that value.
    seen_edges: Vec<Option<(NodeId, NodeId)>>,
}

impl<'c> Verifier<'c> {
    pub fn new(cfg: &'c Cfg) -> Self {
        Self { cfg, seen_edges: Vec::new() }
    }

    /// Checks how a block ends, and returns its first node.
    #[inline]
    pub fn enter(&self, function: &Function, block: BlockId) -> Result<Option<NodeId>, Error> {
        match function.terminator(block) {
            Some(last) if has_its_successors(function, block, last) => Ok(function.first_node(block)),
            _ => Err(error(function, function.blocks[block].last.expand(), badly_ended(function, block))),
        }
    }

    /// Checks a node of a block.
    #[inline(always)]
    pub fn check(&mut self, function: &Function, id: NodeId) -> Result<(), Error> {
        let node = &function[id];
        let comes_before = |value: NodeId| {
            let value = &function[value];
            value.block == node.block && value.position < node.position
                || value.op.is_floating() && value.op != Op::Alias
        };
        let is_plainly_placed = node.op != Op::Phi
            && !(node.op.is_terminator() && node.next.is_some())
            && function.operands_of(node).iter().all(|&value| comes_before(value));
        if !is_plainly_placed {
            self.check_place(function, id).map_err(|kind| error(function, Some(id), kind))?;
        }
        if is_well_typed(function, id) { Ok(()) } else { Err(error(function, Some(id), type_error(function, id))) }
    }

    /// Checks that a node may stand where it does, and that its operands reach it.
    #[inline(never)]
    fn check_place(&mut self, function: &Function, id: NodeId) -> Result<(), ErrorKind> {
        let node = &function[id];
        let block = node.block().expect("the node is in a block");
        match node.op {
            Op::Phi if node.previous.expand().is_some_and(|previous| function[previous].op != Op::Phi) => {
                Err(ErrorKind::LatePhi)
            }
            Op::Phi => phi_edges(function, self.cfg, block, id, &mut self.seen_edges),
            op if op.is_terminator() && node.next.is_some() => Err(badly_ended(function, block)),
            _ => dominance(function, self.cfg, block, id),
        }
    }
}

#[cold]
fn badly_ended(function: &Function, block: BlockId) -> ErrorKind {
    ErrorKind::Terminator(format!("%{}", function.block_label(block)))
}

fn has_its_successors(function: &Function, block: BlockId, last: NodeId) -> bool {
    let count = function.successors(block).len();
    match function[last].op {
        Op::Jump => count == 1,
        Op::Branch => count >= 2,
        Op::Switch => count == function.operands(last).len(),
        _ => count == 0,
    }
}

fn not_dominated(function: &Function, value: NodeId) -> ErrorKind {
    ErrorKind::Dominance(function.label(value))
}

fn dominance(function: &Function, cfg: &Cfg, block: BlockId, id: NodeId) -> Result<(), ErrorKind> {
    for &value in function.operands(id) {
        let value = function.resolve(value);
        let available = match function[value].block() {
            None => function[value].op.is_floating(),
            Some(home) if home == block => function.precedes(value, id),
            Some(home) => cfg.dominates(home, block),
        };
        if !available {
            return Err(not_dominated(function, value));
        }
    }
    Ok(())
}

fn phi_edges(
    function: &Function,
    cfg: &Cfg,
    block: BlockId,
    phi: NodeId,
    seen: &mut Vec<Option<(NodeId, NodeId)>>,
) -> Result<(), ErrorKind> {
    seen.resize(function.blocks.len(), None);
    let mut distinct = 0;
    for (&from, &value) in function.incoming(phi).iter().zip(function.operands(phi)) {
        let value = function.resolve(value);
        match seen[from.index()].replace((phi, value)) {
            Some((same, other)) if same == phi && other != value => return Err(ErrorKind::PhiEdges),
            Some((same, _)) if same == phi => {}
            _ => distinct += 1,
        }
        if !function[value].block().map_or(function[value].op.is_floating(), |home| cfg.dominates(home, from)) {
            return Err(not_dominated(function, value));
        }
    }
    let predecessors = cfg.predecessors(block);
    let covered = predecessors.iter().all(|from| seen[from.index()].is_some_and(|(same, _)| same == phi));
    if covered && distinct == predecessors.len() { Ok(()) } else { Err(ErrorKind::PhiEdges) }
}

/// Whether a node has the right types, and a possible access if it has one.
#[inline(always)]
pub(crate) fn is_well_typed(function: &Function, id: NodeId) -> bool {
    has_right_types(function, id) && function.access(id).is_none_or(|access| possible(function[id].op, access).is_ok())
}

/// What is wrong with a node that is not well typed.
#[cold]
pub(crate) fn type_error(function: &Function, id: NodeId) -> ErrorKind {
    if let Some(Err(rule)) = function.access(id).map(|access| possible(function[id].op, access))
        && has_right_types(function, id)
    {
        return ErrorKind::Access(rule);
    }
    let operands: Vec<String> = function.operands(id).iter().map(|&operand| function[operand].ty.to_string()).collect();
    ErrorKind::Types { op: function[id].op.name(), operands: operands.join(", "), result: function[id].ty }
}

#[inline(always)]
fn has_right_types(function: &Function, id: NodeId) -> bool {
    let node = &function[id];
    let (ty, count) = (node.ty, node.count);
    // A node that has been replaced keeps its type. Spare slots hold some node, so each rule checks the count.
    let (a, b, c) = (function[node.slots[0]].ty, function[node.slots[1]].ty, || function[node.slots[2]].ty);
    let all = || function.operands_of(node).iter().map(|&operand| function[operand].ty);
    let ints = |ty: Type| ty.kind() == Kind::Int && ty.element_bits() > 0;
    let binary = || count == 2 && a == ty && b == ty;
    let unary = || count == 1 && ty.with_element(Type::I1) == a.with_element(Type::I1);
    let compares = || count == 2 && a == b && ty == a.with_element(Type::I1);
    let access = || function.access(id);
    let stored = |value: Type| access().is_some_and(|access| fits_memory(value, access));
    let points =
        |pointer: Type| pointer.is_pointer() && access().is_some_and(|access| pointer.space() == Some(access.space));
    match node.op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => {
            binary() && ints(ty)
        }
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::SMin | Op::SMax | Op::UMin | Op::UMax => binary() && ints(ty),
        Op::MulU24 | Op::MulI24 => binary() && ty == Type::I32,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem => binary() && ty.has_floats(),
        Op::PtrAdd => count == 2 && a == ty && ty.space().is_some() && b == ty.as_int(),
        Op::ICmp => compares() && matches!(a.kind(), Kind::Int | Kind::Pointer) && node.condition().is_some(),
        Op::FCmp => compares() && a.has_floats() && node.float_condition().is_some(),
        Op::Select => count == 3 && b == ty && c() == ty && (a == Type::I1 || a == ty.with_element(Type::I1)),
        Op::ZExt | Op::SExt | Op::AnyExt => unary() && ints(a) && ints(ty) && a.bits() < ty.bits(),
        Op::Trunc => unary() && ints(a) && ints(ty) && a.bits() > ty.bits(),
        Op::FpExt => unary() && a.has_floats() && ty.has_floats() && a.bits() < ty.bits(),
        Op::FpTrunc => unary() && a.has_floats() && ty.has_floats() && a.bits() > ty.bits(),
        Op::FpToUi | Op::FpToSi => unary() && a.has_floats() && ints(ty),
        Op::UiToFp | Op::SiToFp => unary() && ints(a) && ty.has_floats(),
        Op::FNeg => count == 1 && a == ty && ty.has_floats(),
        Op::Bitcast => count == 1 && a.bits() == ty.bits() && ty.bits() > 0,
        Op::AddrSpaceCast => unary() && a.space().is_some() && ty.space().is_some(),
        Op::Freeze | Op::ReadFirstLane | Op::LaneCopy => count == 1 && a == ty,
        Op::Concat => {
            all().all(|part| part.bits() > 0)
                && all().map(|part| u64::from(part.bits())).sum::<u64>() == ty.bits().into()
        }
        Op::Slice => count == 1 && ty.bits() > 0 && u64::from(node.payload) + u64::from(ty.bits()) <= a.bits().into(),
        Op::ExtractElement => count == 2 && a.is_vector() && ty == a.element() && b.is_int(),
        Op::InsertElement => count == 3 && a.is_vector() && a == ty && b == ty.element() && c().is_int(),
        Op::Part => count == 1 && a == Type::OPAQUE,
        Op::WorkitemId | Op::WorkgroupId => count == 0 && ty == Type::I32 && node.dimension() < 3,
        Op::InAperture => count == 1 && a.is_pointer() && ty == Type::I1,
        Op::Phi => all().all(|value| value == ty),
        Op::Load => {
            count == 1
                && points(a)
                && stored(ty)
                && access().is_some_and(|it| (it.extension == Extension::None) == (it.ty == ty))
        }
        Op::Store => count == 2 && points(b) && stored(a) && ty == Type::VOID,
        Op::AtomicRmw => {
            count == 2 && points(a) && b == ty && access().is_some_and(|it| it.ty == ty && rmw_takes(it.rmw, ty))
        }
        Op::CmpXchg => {
            let compared = ty.is_int() || ty.is_pointer();
            count == 3 && points(a) && b == ty && c() == ty && compared && access().is_some_and(|it| it.ty == ty)
        }
        Op::CmpSwap => count == 2 && points(a) && b.bits() == 2 * ty.bits(),
        Op::LoadD16Lo | Op::LoadD16Hi => count == 2 && points(a) && b == ty && ty.bits() == 32,
        Op::MemCopy | Op::MemMove => count == 3 && points(a) && b.is_pointer() && c().is_int(),
        Op::MemSet => count == 3 && points(a) && b == Type::I8 && c().is_int(),
        Op::Assume | Op::If | Op::Branch => count == 1 && a == Type::I1,
        Op::IfBreak => count == 2,
        Op::Else | Op::Loop | Op::EndCf => count == 1,
        Op::Switch => count > 0 && a.is_int() && all().all(|value| value == a),
        Op::Jump | Op::Unreachable | Op::Fence => count == 0,
        Op::Call | Op::Return => all().all(|value| value != Type::VOID),
        Op::Constant | Op::Undef | Op::Poison | Op::Argument | Op::FrameIndex | Op::GlobalAddress | Op::Alias => false,
        Op::Placeholder => false,
    }
}

/// Whether a value is the memory type itself, or a wider integer.
fn fits_memory(value: Type, access: &Access) -> bool {
    access.ty.bits() > 0
        && (value == access.ty || value.is_int() && access.ty.is_int() && value.bits() > access.ty.bits())
}

fn rmw_takes(op: RmwOp, ty: Type) -> bool {
    op == RmwOp::Xchg && ty.bits() > 0 || if op.is_float() { ty.has_floats() } else { ty.is_int() }
}

fn possible(op: Op, access: &Access) -> Result<(), &'static str> {
    let releases = |ordering: Ordering| matches!(ordering, Ordering::Release | Ordering::AcqRel);
    match op {
        _ if !access.align.is_power_of_two() => Err("an alignment must be a power of two"),
        Op::Load if releases(access.ordering) => Err("a load cannot have release ordering"),
        Op::Store if matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel) => {
            Err("a store cannot have acquire ordering")
        }
        Op::AtomicRmw | Op::CmpXchg if access.ordering < Ordering::Monotonic => {
            Err("a read-modify-write needs at least monotonic ordering")
        }
        Op::CmpXchg if access.failure_ordering < Ordering::Monotonic || releases(access.failure_ordering) => {
            Err("the failure ordering of a cmpxchg must be monotonic, acquire or seq_cst")
        }
        _ => Ok(()),
    }
}
