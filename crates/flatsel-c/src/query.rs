//! The query for one access.

use flatsel::amdgpu::{Bank, RegClass};
use flatsel::dag::{Flags, Op, Range, Type, Value};
use flatsel::query::{Answer, Choice, Facts, Input, Operation, Query, Term, TermKind};

use crate::access::Action;
use crate::error::{Outcome, choose, guard, reference, slice};
use crate::{
    FlatselAccess, FlatselAccessFlag, FlatselError, FlatselErrorKind, FlatselRegisterFile, FlatselTarget, FlatselType,
};

/// What a node computes. A query may use those up to ADDR_SPACE_CAST, and an answer all of them.
#[repr(C)]
#[allow(missing_docs)]
pub enum FlatselOp {
    /// One of the caller's values, which `value` names in any way that the caller likes.
    Value,
    /// The address of an object in the caller's frame, which `value` names. `end` is its size and `start` its alignment.
    StackObject,
    /// The constant `value`.
    Constant,
    Add,
    Sub,
    Mul,
    Shl,
    Lshr,
    Ashr,
    And,
    Or,
    Xor,
    /// A pointer plus a number of bytes.
    PtrAdd,
    Zext,
    Sext,
    /// An extension whose new bits may be anything.
    AnyExt,
    Trunc,
    Bitcast,
    AddrSpaceCast,
    /// The operand's bits from bit `value` on.
    Slice,
    /// The operands side by side, the first lowest.
    Concat,
    /// A copy.
    Freeze,
    ReadFirstLane,
    /// A product of the low 24 bits of each operand.
    MulU24,
    MulI24,
    /// The low bits of the result of the choice with the index `value`.
    Loaded,
}

/// The operations from [`FlatselOp::Add`] on, in order.
const OPERATIONS: [Op; 22] = [
    Op::Add,
    Op::Sub,
    Op::Mul,
    Op::Shl,
    Op::LShr,
    Op::AShr,
    Op::And,
    Op::Or,
    Op::Xor,
    Op::PtrAdd,
    Op::ZExt,
    Op::SExt,
    Op::AnyExt,
    Op::Trunc,
    Op::Bitcast,
    Op::AddrSpaceCast,
    Op::Slice,
    Op::Concat,
    Op::Freeze,
    Op::ReadFirstLane,
    Op::MulU24,
    Op::MulI24,
];

/// The bits of `FlatselNode.flags`.
#[repr(C)]
pub enum FlatselNodeFlag {
    /// It is the same in all lanes. A wrong claim gives wrong code.
    Uniform = 1,
    /// No unsigned wrap.
    Nuw = 2,
    /// No signed wrap.
    Nsw = 4,
    /// The pointer stays within its object.
    Inbounds = 8,
    /// The operands of an `or` share no bit.
    Disjoint = 16,
    /// The access lies within 4 GiB above this pointer value.
    NarrowOffsets = 32,
}

/// One step of an address, in a query or in an answer.
#[repr(C)]
#[derive(Default)]
pub struct FlatselNode {
    /// A FlatselOp.
    pub op: u32,
    /// The type of its result.
    pub r#type: FlatselType,
    /// FlatselNodeFlag bits.
    pub flags: u32,
    /// The indices of earlier nodes.
    pub operands: [u32; 4],
    /// How many operands a node of an answer has. A query need not set it.
    pub operand_count: u32,
    /// What FlatselOp says.
    pub value: i64,
    /// A value lies in [start, end). If the two are equal, nothing is known.
    pub start: u64,
    /// See `start`.
    pub end: u64,
}

/// An operand of a choice.
#[repr(C)]
#[derive(Default)]
pub struct FlatselOperand {
    /// A FlatselRegisterFile, which is NONE if the instruction lacks the operand.
    pub file: u32,
    /// Its width, where 16 is half a VGPR.
    pub bits: u32,
    /// For an input, the index of its term.
    pub term: u32,
}

/// One instruction of an answer.
#[repr(C)]
pub struct FlatselChoice {
    /// For `FlatselInstruction.opcode`. The numbers may change with each release.
    pub opcode: u32,
    /// The result.
    pub vdst: FlatselOperand,
    /// The vector address or the lane offset.
    pub vaddr: FlatselOperand,
    /// The data of a store or an atomic.
    pub vdata: FlatselOperand,
    /// The scalar base.
    pub saddr: FlatselOperand,
    /// The immediate offset.
    pub offset: i64,
    /// The cache policy, before the memory model adds to it.
    pub cpol: u32,
    /// Where its part of the access starts, in bytes.
    pub first_byte: u32,
    /// The size of that part.
    pub bytes: u32,
    /// The term that finishes an extending load, or -1 if the instruction does.
    pub extended: i32,
}

/// The kinds of answer.
#[repr(C)]
pub enum FlatselAnswerKind {
    /// The choices make the access.
    Instructions,
    /// It is a scalar, LDS or buffer access.
    OtherFamily,
    /// No one instruction does this atomic.
    Expanded,
}

/// How to make an access. Free it with `flatsel_answer_free`.
#[repr(C)]
pub struct FlatselAnswer {
    /// Its kind. Only INSTRUCTIONS has terms and choices.
    pub kind: FlatselAnswerKind,
    /// The arithmetic that is left to the caller, operands first.
    pub terms: *mut FlatselNode,
    /// How many.
    pub term_count: usize,
    /// The instructions, in order.
    pub choices: *mut FlatselChoice,
    /// How many.
    pub choice_count: usize,
}

impl FlatselAnswer {
    fn new(kind: FlatselAnswerKind, terms: Box<[FlatselNode]>, choices: Box<[FlatselChoice]>) -> Self {
        let (term_count, choice_count) = (terms.len(), choices.len());
        Self {
            kind,
            terms: Box::into_raw(terms).cast(),
            term_count,
            choices: Box::into_raw(choices).cast(),
            choice_count,
        }
    }
}

/// Frees an answer, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_answer_free(answer: *mut FlatselAnswer) {
    if !answer.is_null() {
        unsafe {
            let answer = Box::from_raw(answer);
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(answer.terms, answer.term_count)));
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(answer.choices, answer.choice_count)));
        }
    }
}

/// Selects one access. The last node is its address. The node before that is the data of a store or an atomic, and the
/// one before that is the value that a compare-and-swap expects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flatsel_query(
    target: *const FlatselTarget,
    nodes: *const FlatselNode,
    node_count: usize,
    access: *const FlatselAccess,
    answer: *mut *mut FlatselAnswer,
) -> *mut FlatselError {
    unsafe {
        guard(answer, || {
            let answer =
                query(reference(target, "target")?, slice(nodes, node_count, "nodes")?, reference(access, "access")?)?;
            Ok(Box::into_raw(Box::new(answer)))
        })
    }
}

fn query(target: &FlatselTarget, nodes: &[FlatselNode], access: &FlatselAccess) -> Outcome<FlatselAnswer> {
    let (mut query, mut values) = (Query::default(), Vec::new());
    for node in nodes {
        values.push(add_node(&mut query, node, &values)?);
    }
    let mut take = || values.pop().ok_or_else(|| FlatselError::argument("the access needs more nodes"));
    let (address, memory, returns) = (take()?, access.get()?, access.has(FlatselAccessFlag::Returns));
    let operation = match access.action()? {
        Action::Load => Operation::Load(if access.extend_to == 0 { memory.ty } else { Type::int(access.extend_to) }),
        Action::Store => Operation::Store(take()?),
        Action::Atomic => Operation::Atomic { op: access.rmw()?, data: take()?, returns },
        Action::CompareSwap => Operation::CompareSwap { new: take()?, expected: take()?, returns },
    };
    Ok(match target.selector.worker().query(query, address, operation, memory)? {
        Answer::Instructions { terms, choices } => FlatselAnswer::new(
            FlatselAnswerKind::Instructions,
            terms.iter().map(term).collect::<Outcome<_>>()?,
            choices.iter().map(choice).collect(),
        ),
        Answer::OtherFamily(_) => FlatselAnswer::new(FlatselAnswerKind::OtherFamily, [].into(), [].into()),
        Answer::Expanded(_) => FlatselAnswer::new(FlatselAnswerKind::Expanded, [].into(), [].into()),
    })
}

fn add_node(query: &mut Query<i64>, node: &FlatselNode, earlier: &[Value]) -> Outcome<Value> {
    use FlatselNodeFlag as Flag;
    let has = |flag: Flag| node.flags & flag as u32 != 0;
    let operand = |index: usize| choose(earlier, node.operands[index], "node before its user");
    Ok(match node.op {
        op if op == FlatselOp::Value as u32 => {
            let range = (node.start != node.end).then_some(Range { start: node.start, end: node.end });
            let facts = Facts { uniform: has(Flag::Uniform), range, offsets_fit_32_bits: has(Flag::NarrowOffsets) };
            query.value(node.value, node.r#type.get()?, facts)
        }
        op if op == FlatselOp::StackObject as u32 => {
            query.stack_object(node.value, node.end, node.start.try_into().unwrap_or(0))
        }
        op if op == FlatselOp::Constant as u32 => query.constant(node.r#type.get()?, node.value),
        op if op <= FlatselOp::PtrAdd as u32 => {
            let flags = [
                (Flag::Nuw, Flags::NUW),
                (Flag::Nsw, Flags::NSW),
                (Flag::Inbounds, Flags::INBOUNDS),
                (Flag::Disjoint, Flags::DISJOINT),
            ];
            let flags = flags.into_iter().filter_map(|(flag, bit)| has(flag).then_some(bit)).collect();
            query.binary(OPERATIONS[(op - FlatselOp::Add as u32) as usize], operand(0)?, operand(1)?, flags)
        }
        op if op <= FlatselOp::AddrSpaceCast as u32 => {
            query.cast(OPERATIONS[(op - FlatselOp::Add as u32) as usize], node.r#type.get()?, operand(0)?)
        }
        op => return Err(FlatselError::argument(format!("a query cannot use op {op}"))),
    })
}

fn term(term: &Term<i64>) -> Outcome<FlatselNode> {
    let flags = if term.uniform { FlatselNodeFlag::Uniform as u32 } else { 0 };
    let mut node = FlatselNode { r#type: FlatselType::of(term.ty), flags, ..FlatselNode::default() };
    (node.op, node.value) = match term.kind {
        TermKind::Value(id) => (FlatselOp::Value as u32, id),
        TermKind::StackObject(id) => (FlatselOp::StackObject as u32, id),
        TermKind::Constant(value) => (FlatselOp::Constant as u32, value),
        TermKind::Loaded(choice) => (FlatselOp::Loaded as u32, choice as i64),
        TermKind::Operation { op, ref operands, payload }
            if operands.len() <= node.operands.len()
                && let Some(index) = OPERATIONS.iter().position(|&known| known == op) =>
        {
            node.operand_count = operands.len() as u32;
            for (place, &operand) in node.operands.iter_mut().zip(operands) {
                *place = operand as u32;
            }
            (FlatselOp::Add as u32 + index as u32, payload.number().into())
        }
        ref other => {
            return Err(FlatselError::new(
                FlatselErrorKind::Unsupported,
                format!("C has no name for the term {other:?}"),
            ));
        }
    };
    Ok(node)
}

fn choice(choice: &Choice) -> FlatselChoice {
    let operand = |class: RegClass, term: usize| {
        let file = if class.bank == Bank::Sgpr { FlatselRegisterFile::Sgpr } else { FlatselRegisterFile::Vgpr };
        FlatselOperand { file: file as u32, bits: class.bits, term: term as u32 }
    };
    let input = |input: Option<Input>| input.map(|it| operand(it.class, it.term)).unwrap_or_default();
    FlatselChoice {
        opcode: choice.opcode.index() as u32,
        vdst: choice.vdst.map(|class| operand(class, 0)).unwrap_or_default(),
        vaddr: input(choice.vaddr),
        vdata: input(choice.vdata),
        saddr: input(choice.saddr),
        offset: choice.offset,
        cpol: choice.cpol,
        first_byte: choice.access.offset,
        bytes: choice.access.bytes(),
        extended: choice.extended.map_or(-1, |term| term as i32),
    }
}
