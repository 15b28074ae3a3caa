//! Turns each load, store and atomic into accesses of the sizes, alignments and types that instructions have.

use flatsel_dag::{
    Access, AddressSpace, CallingConvention, Editor, Extension, Function, Kind, NodeId, Op, RmwOp, Type,
};
use smallvec::SmallVec;

use super::combine::bits_type;
use super::{load_piece, piece_address, store_piece};
use crate::family::vector_family;
use crate::{Family, Subtarget};

/// The size of the first instruction's share of an access.
#[inline]
fn first_piece(target: &Subtarget, function: &Function, access: &Access) -> u32 {
    let traits = &target.traits;
    let may_be_private = matches!(access.space, AddressSpace::FLAT | AddressSpace::PRIVATE);
    // A flat address may be private, and without flat scratch a lane's neighbouring dwords lie far apart.
    let has_no_stack = || {
        function.convention == CallingConvention::Kernel && function.attribute("amdgpu-no-flat-scratch-init").is_some()
    };
    let dword_at_a_time = match access.space {
        AddressSpace::FLAT => !traits.gfx9 && !has_no_stack(),
        AddressSpace::PRIVATE => !target.uses_flat_scratch(),
        _ => false,
    };
    let mut bytes = match access.bytes() {
        4.. if dword_at_a_time => 4,
        16.. => 16,
        12 => 12,
        bytes => 1 << bytes.ilog2(),
    };
    let unaligned_works =
        traits.unaligned_mode && !function.outside_hsa && (traits.unaligned_scratch || !may_be_private);
    if access.align < 4 && !unaligned_works && vector_family(target, function, access.space) != Family::DataShare {
        bytes = bytes.min(access.align);
    }
    // The address may be in LDS, where gfx1010 needs natural alignment when a workgroup spans two compute units.
    if access.space == AddressSpace::FLAT && traits.lds_misaligned_bug && !traits.cu_mode && access.align < bytes {
        bytes = bytes.min(access.align.max(4));
    }
    bytes
}

/// Whether one instruction can make an access.
pub(super) fn is_whole(target: &Subtarget, function: &Function, access: &Access) -> bool {
    first_piece(target, function, access) == access.bytes()
}

/// The type that patterns know for a value of 2, 4, 8, 12 or 16 bytes.
#[inline]
fn pattern_type(access: &Access) -> Type {
    let ty = access.ty;
    let is_listed = match ty.element_bits() {
        _ if access.is_atomic() || ty.bits() == 16 => {
            ty.is_int() && ty.bits() <= 64 || ty.is_pointer() || ty == Type::dwords(4)
        }
        16 => ty.bits() != 96,
        32 | 64 => ty.lanes() > 1 || !ty.is_vector(),
        _ => false,
    };
    if is_listed && ty.kind() != Kind::Opaque { ty } else { bits_type(ty.bits()) }
}

/// Whether an access needs no splitting. An atomic one is never split: its size and alignment have been checked.
#[inline]
fn stays_whole(target: &Subtarget, function: &Function, access: &Access) -> bool {
    access.is_atomic() || is_whole(target, function, access)
}

/// Whether a node needs no legalising.
pub(super) fn is_legal(target: &Subtarget, function: &Function, id: NodeId) -> bool {
    let op = function[id].op();
    let Some(access) = function.access(id).filter(|_| matches!(op, Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg))
    else {
        return true;
    };
    let family = vector_family(target, function, access.space);
    let value = function[if op == Op::Store { function.operand(id, 0) } else { id }].ty();
    let has_pattern_type = match op {
        _ if family == Family::OtherSpace => return true,
        _ if access.space == AddressSpace::CONSTANT_32 => return false,
        Op::CmpXchg => return family != Family::Flat,
        Op::AtomicRmw => return access.rmw != RmwOp::Xchg || value.is_int() || value.is_pointer(),
        _ if value == access.ty => {
            value.bits() >= 16 && value.bits().is_multiple_of(8) && pattern_type(access) == value
        }
        // An atomic byte travels in half a register, and nothing else is folded into it.
        _ if access.is_atomic() => {
            (access.ty, value) == (Type::I8, Type::I16) && (op == Op::Store || access.extension == Extension::Any)
        }
        _ => matches!(access.ty, Type::I8 | Type::I16) && matches!(value, Type::I16 | Type::I32),
    };
    has_pattern_type && stays_whole(target, function, access)
}

/// Takes one step towards making a node legal, and says whether one was needed.
pub(super) fn access(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId) -> bool {
    let Some(&access) = editor.access(id).filter(|_| !is_legal(target, editor, id)) else { return false };
    let replacement = match editor[id].op() {
        _ if access.space == AddressSpace::CONSTANT_32 => widen_pointer(editor, id, access),
        Op::Load => load(target, editor, id, access),
        Op::Store => store(target, editor, id, access),
        Op::CmpXchg => pack_compare_and_swap(editor, id, access),
        _ => exchange_bits(editor, id, access),
    };
    editor.replace(id, replacement);
    true
}

/// An exchange of anything but an integer or a pointer is one of its bits.
fn exchange_bits(editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let ty = bits_type(access.ty.bits());
    let value = editor.cast(Op::Bitcast, ty, editor.operand(id, 1));
    let old = editor.memory(Op::AtomicRmw, ty, &[editor.operand(id, 0), value], Access { ty, ..access });
    editor.cast(Op::Bitcast, access.ty, old)
}

/// A 32-bit constant pointer gets the high half that the function's attribute gives.
fn widen_pointer(editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let (op, ty) = (editor[id].op(), editor[id].ty());
    let parse =
        |text: &str| text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok());
    let high = editor.attribute("amdgpu-32bit-address-high-bits").and_then(parse).unwrap_or(0);
    let mut operands: SmallVec<[NodeId; 3]> = editor.operands(id).into();
    let pointer = &mut operands[op.address_operand().unwrap_or(0)];
    let (low, high) =
        (editor.cast(Op::Bitcast, editor[*pointer].ty().as_int(), *pointer), editor.constant(Type::I32, high));
    let low = editor.resize(Op::ZExt, Type::I32, low);
    *pointer = editor.concat(Type::pointer(AddressSpace::CONSTANT), &[low, high]);
    editor.memory(op, ty, &operands, Access { space: AddressSpace::CONSTANT, ..access })
}

fn pack_compare_and_swap(editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let (address, expected, new) = (editor.operand(id, 0), editor.operand(id, 1), editor.operand(id, 2));
    let data = editor.concat(access.ty.as_int().vector(2), &[new, expected]);
    editor.memory(Op::CmpSwap, access.ty, &[address, data], access)
}

/// The type and offset of each piece of an access that is too wide, too odd or too little aligned.
///
/// A piece of at most `widest_overread` bytes may run past the end, where its alignment keeps it in the same page.
fn pieces(
    target: &Subtarget,
    function: &Function,
    access: &Access,
    widest_overread: u32,
) -> SmallVec<[(Type, u32); 4]> {
    let mut pieces = SmallVec::new();
    let mut offset = 0;
    while offset < access.bytes() {
        let mut rest = (access.bytes() - offset).min(16);
        let rounded = rest.next_power_of_two();
        if rest != 12 && rounded <= widest_overread.min(access.piece(Type::I8, offset).align) {
            rest = rounded;
        }
        let bytes = first_piece(target, function, &access.piece(Type::I8.vector(rest as u16), offset));
        pieces.push((bits_type(8 * bytes), offset));
        offset += bytes;
    }
    pieces
}

fn load(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let (ty, address) = (editor[id].ty(), editor.operand(id, 0));
    if access.extension != Extension::None {
        let plain = load_piece(editor, address, &access, access.ty, 0);
        // The freeze costs nothing, and keeps the extension from being folded into the load again.
        let frozen = editor.node(Op::Freeze, access.ty, &[plain], flatsel_dag::Flags::empty());
        return editor.cast(if access.extension == Extension::Sign { Op::SExt } else { Op::ZExt }, ty, frozen);
    }
    let bytes = access.bytes();
    // Bytes that are used one by one are cut out of a whole register.
    let is_taken_apart = ty.element_bits() == 8 && editor.use_count(id) > 1 && !access.is_atomic();
    let load_piece = |editor: &mut Editor<'_>, address, access: &Access, ty: Type, offset| {
        if ty.bits() > 16 || !is_taken_apart {
            return load_piece(editor, address, access, ty, offset);
        }
        let address = piece_address(editor, address, offset);
        let dword = editor.memory(
            Op::Load,
            Type::I32,
            &[address],
            Access { extension: Extension::Any, ..access.piece(ty, offset) },
        );
        editor.cast(Op::Trunc, ty, dword)
    };
    let loaded = if bytes == 1 && ty.bits() < 8 && target.traits.scalar_subword_loads && !access.is_atomic() {
        // Only a load into a whole register can be a scalar one.
        editor.memory(Op::Load, Type::I32, &[address], Access { ty: Type::I8, extension: Extension::Any, ..access })
    } else if bytes == 1 {
        editor.memory(Op::Load, Type::I16, &[address], Access { ty: Type::I8, extension: Extension::Any, ..access })
    } else if ty.bits() == 8 * bytes && stays_whole(target, editor, &access) {
        load_piece(editor, address, &access, pattern_type(&access), 0)
    } else if ty.is_vector() && matches!(bytes, 3 | 5..=7) && access.align > bytes && access.is_simple() {
        // The alignment keeps the bytes that follow in the same page.
        load_piece(editor, address, &access, bits_type(8 * bytes.next_power_of_two()), 0)
    } else {
        // As in LLVM, a load of eight narrow elements is the widest that takes in some that the vector lacks.
        let may_overread = ty.is_vector() && matches!(ty.element_bits(), 8 | 16) && access.is_simple();
        let pieces = pieces(target, editor, &access, if may_overread { ty.element_bits() } else { 0 });
        let loaded_bytes: u32 = pieces.iter().map(|(ty, _)| ty.bytes()).sum();
        let mut parts: SmallVec<[NodeId; 4]> =
            pieces.iter().map(|&(ty, offset)| load_piece(editor, address, &access, ty, offset)).collect();
        let mut whole = if ty.bits() == 8 * loaded_bytes { ty } else { bytes_type(loaded_bytes) };
        // The last of an odd number of halves has a register to itself, and a D16 load can fill it.
        if let (Some(last), 16, true) = (parts.last_mut(), ty.element_bits(), ty.lanes() % 2 == 1 && ty.lanes() > 1)
            && editor[*last].ty() == Type::I16
            && let Ok(lanes) = u16::try_from(ty.lanes() + 1)
        {
            let padding = editor.undef(Type::I16);
            *last = editor.concat(Type::I16.vector(2), &[*last, padding]);
            whole = ty.vector(lanes);
        }
        editor.concat(whole, &parts)
    };
    editor.slice(ty, loaded, 0)
}

/// A vector of this many bytes, with elements wide enough that a type can count them.
fn bytes_type(bytes: u32) -> Type {
    u16::try_from(bytes).map_or_else(|_| Type::I16.vector((bytes / 2) as u16), |lanes| Type::I8.vector(lanes))
}

fn store(target: &Subtarget, editor: &mut Editor<'_>, id: NodeId, access: Access) -> NodeId {
    let (value, address) = (editor.operand(id, 0), editor.operand(id, 1));
    let (ty, bytes) = (editor[value].ty(), access.bytes());
    let mut value = editor.slice(access.ty, value, 0);
    // The padding of a type that ends within a byte is stored as zeros.
    let padding = 8 * bytes - access.ty.bits();
    if padding > 0 && bytes <= 8 {
        value = editor.cast(Op::Bitcast, bits_type(access.ty.bits()), value);
        value = editor.cast(Op::ZExt, bits_type(8 * bytes), value);
    } else if padding > 0 {
        let zeros = editor.constant(Type::int(padding as u16), 0);
        value = editor.concat(Type::I8.vector(bytes as u16), &[value, zeros]);
    }
    if bytes == 1 {
        let value = editor.cast(Op::Bitcast, Type::I8, value);
        let value = editor.cast(Op::AnyExt, Type::I16, value);
        return editor.memory(Op::Store, Type::VOID, &[value, address], Access { ty: Type::I8, ..access });
    }
    if padding == 0 && (ty == access.ty || access.is_atomic()) && stays_whole(target, editor, &access) {
        let value = editor.cast(Op::Bitcast, pattern_type(&access), value);
        return store_piece(editor, address, &access, value, 0);
    }
    let mut last = id;
    for (ty, offset) in pieces(target, editor, &access, 0) {
        let mut part = editor.slice(ty, value, 8 * offset);
        // The value is in whole registers, so a narrow piece is stored from one.
        if ty.bits() < 32 && access.ty.element_bits() > 8 {
            part = editor.cast(Op::AnyExt, Type::I32, part);
        }
        let address = piece_address(editor, address, offset);
        last = editor.memory(Op::Store, Type::VOID, &[part, address], access.piece(ty, offset));
    }
    last
}
