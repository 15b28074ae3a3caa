//! What a FLAT-family pseudo means, and whether that is what a node asks for.

use flatsel_amdgpu::Subtarget;
use flatsel_dag::{Extension, Function, Kind, NodeId, Op, RmwOp, Type};

use super::pointers::IntrinsicAccess;
use crate::isa::{
    Action, Atomic, AtomicOp, Form, Generation, Hardware, Load, MemoryInstruction, Placement, Segment, Store,
};

/// What an instruction does: by its `FlatMeaning` record if it has one, and otherwise by the hardware model.
pub fn meaning(target: &Subtarget, name: &str) -> Option<MemoryInstruction> {
    let described = target.patterns().records("FlatMeaning").find_map(|record| {
        let pseudo = target.patterns().find_instruction(name)?.data();
        (record.string("BasePseudo") == pseudo.string("BasePseudo")).then_some((record, pseudo))
    });
    let Some((record, pseudo)) = described else { return MemoryInstruction::find(name) };
    let ty = match (record.string("Kind")?, u16::try_from(record.int("ElementBits")?).ok()?) {
        ("int", bits @ (8 | 16 | 32 | 64)) => Type::int(bits),
        ("float", 16) => Type::F16,
        ("float", 32) => Type::F32,
        ("float", 64) => Type::F64,
        ("bfloat", _) => Type::BF16,
        _ => return None,
    };
    let bytes = u32::try_from(record.int("Size")? / 8).ok()?;
    let action = match record.string("Operation")? {
        name @ ("load" | "sextload") => {
            Action::Load(Load { bytes, signed: name != "load", placement: Placement::Whole })
        }
        "store" => Action::Store(Store { bytes, high: false }),
        _ if !matches!(bytes, 4 | 8) => return None,
        "cmpxchg" => Action::Atomic(Atomic { op: AtomicOp::CompareSwap, bytes }),
        name => Action::Atomic(Atomic { op: atomic_op(RmwOp::from_name(name)?, ty)?, bytes }),
    };
    let segment = match pseudo.string("Segment")? {
        "flat" => Segment::Flat,
        "global" => Segment::Global,
        _ => Segment::Scratch,
    };
    let form = match pseudo.string("Mode")? {
        "vaddr" => Form::Vector,
        "saddr" => Form::Scalar,
        "svs" => Form::ScalarAndVector,
        _ => Form::Immediate,
    };
    Some(MemoryInstruction { segment, action, form, returns: pseudo.bit("IsAtomicRet") })
}

/// Whether the hardware model knows that a processor lacks a stock instruction, whatever the records say.
pub fn is_lacking(processor: &str, name: &str) -> bool {
    use Generation::{Gfx7, Gfx9, Gfx11, Gfx12, Gfx94, Gfx101, Gfx103, Gfx125};
    let Some((hardware, instruction)) = Hardware::find(processor).zip(MemoryInstruction::find(name)) else {
        return false;
    };
    let (generation, is_global) = (hardware.generation, instruction.segment == Segment::Global);
    let has_doubles = processor == "gfx90a" || matches!(generation, Gfx94 | Gfx125);
    // gfx908's float atomics cannot return the old value.
    let has_early_adds = is_global && (processor == "gfx90a" || processor == "gfx908" && !instruction.returns);
    let is_gfx7_or_10 = processor.starts_with("gfx7") || matches!(generation, Gfx101 | Gfx103);
    let has = match instruction.action {
        _ if generation == Gfx7 && instruction.segment != Segment::Flat => false,
        Action::Atomic(Atomic { op, bytes }) => match (op, bytes) {
            (AtomicOp::FloatAdd, 8) => has_doubles,
            (AtomicOp::FloatAdd, _) => has_early_adds || generation == Gfx94 || generation >= Gfx11,
            (AtomicOp::PackedAddF16, _) => has_early_adds || generation == Gfx94 || generation >= Gfx12,
            (AtomicOp::PackedAddBf16, _) => generation == Gfx94 || generation >= Gfx12,
            (AtomicOp::FloatMin | AtomicOp::FloatMax, 8) => is_gfx7_or_10 || has_doubles,
            (AtomicOp::FloatMin | AtomicOp::FloatMax, _) => is_gfx7_or_10 || generation >= Gfx11,
            (AtomicOp::ClampedSub, _) if is_global => generation >= Gfx103,
            (AtomicOp::ClampedSub | AtomicOp::ConditionalSub | AtomicOp::OrderedAdd, _) => generation >= Gfx12,
            _ => true,
        },
        Action::Load(load) => load.placement == Placement::Whole || generation >= Gfx9,
        Action::Store(store) => !store.high || generation >= Gfx9,
        Action::LoadToLds(_) => generation < Gfx11,
        Action::Transposed(_) => generation >= Gfx12,
        Action::AsyncToLds(_) | Action::AsyncFromLds(_) | Action::Prefetch => generation == Gfx125,
    };
    !has
}

/// The hardware's operation for an `atomicrmw` on a type, or on vectors of it.
fn atomic_op(op: RmwOp, ty: Type) -> Option<AtomicOp> {
    Some(match op {
        RmwOp::Xchg => AtomicOp::Swap,
        RmwOp::FAdd if ty.kind() == Kind::BFloat => AtomicOp::PackedAddBf16,
        RmwOp::FAdd if ty.element_bits() == 16 => AtomicOp::PackedAddF16,
        _ if ty.element_bits() < 32 => return None,
        RmwOp::Add => AtomicOp::Add,
        RmwOp::Sub => AtomicOp::Sub,
        RmwOp::And => AtomicOp::And,
        RmwOp::Nand => AtomicOp::Nand,
        RmwOp::Or => AtomicOp::Or,
        RmwOp::Xor => AtomicOp::Xor,
        RmwOp::Max => AtomicOp::SignedMax,
        RmwOp::Min => AtomicOp::SignedMin,
        RmwOp::UMax => AtomicOp::UnsignedMax,
        RmwOp::UMin => AtomicOp::UnsignedMin,
        RmwOp::UIncWrap => AtomicOp::Increment,
        RmwOp::UDecWrap => AtomicOp::Decrement,
        RmwOp::USubCond => AtomicOp::ConditionalSub,
        RmwOp::USubSat => AtomicOp::ClampedSub,
        RmwOp::FAdd => AtomicOp::FloatAdd,
        RmwOp::FMax => AtomicOp::FloatMax,
        RmwOp::FMin => AtomicOp::FloatMin,
        RmwOp::FMaximum => AtomicOp::FloatMaximum,
        RmwOp::FMinimum => AtomicOp::FloatMinimum,
        _ => return None,
    })
}

/// Why an instruction is not the access that its node is, whatever its operands hold.
///
/// It must touch the node's bytes, or for a plain load no more than the alignment makes safe. It must extend them as the
/// node does, and be the same operation. One instruction is then as atomic as the node, which keeps its ordering.
pub(crate) fn mismatch(function: &Function, id: NodeId, instruction: MemoryInstruction) -> Option<String> {
    let (op, bytes) = (function[id].op(), instruction.bytes());
    let Some(access) = function.access(id) else {
        return match (IntrinsicAccess::of(function, id)?, instruction.action) {
            (IntrinsicAccess::Atomic(asked), Action::Atomic(found)) if asked == found => None,
            (IntrinsicAccess::Load | IntrinsicAccess::Transposed, _) if bytes != function[id].ty().bytes() => {
                Some(format!("it accesses {bytes} bytes, and the source {}", function[id].ty().bytes()))
            }
            (IntrinsicAccess::Load, Action::Load(_))
            | (IntrinsicAccess::Transposed, Action::Transposed(_))
            | (IntrinsicAccess::Prefetch, Action::Prefetch) => None,
            (IntrinsicAccess::Transfer(_), Action::LoadToLds(_) | Action::AsyncToLds(_) | Action::AsyncFromLds(_)) => {
                None
            }
            _ => Some("it is another operation than the source's".to_owned()),
        };
    };
    let is_safely_wider = op.is_load() && access.is_simple() && (access.bytes()..=access.align).contains(&bytes);
    if bytes != access.bytes() && !is_safely_wider {
        return Some(format!("it accesses {bytes} bytes, and the source {}", access.bytes()));
    }
    let is_alike = match (op, instruction.action) {
        (_, Action::Load(load)) if op.is_load() => {
            let is_extended = matches!(access.extension, Extension::Zero | Extension::Sign) && bytes < 4;
            if is_extended && load.signed != (access.extension == Extension::Sign) {
                return Some("it extends the value otherwise than the source does".to_owned());
            }
            true
        }
        (Op::Store, Action::Store(_)) => true,
        (Op::AtomicRmw, Action::Atomic(atomic)) => atomic_op(access.rmw, access.ty) == Some(atomic.op),
        (Op::CmpSwap | Op::CmpXchg, Action::Atomic(atomic)) => atomic.op == AtomicOp::CompareSwap,
        _ => false,
    };
    (!is_alike).then(|| "it is another operation than the source's".to_owned())
}
