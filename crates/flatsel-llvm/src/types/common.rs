//! The names of the commonest types, found without a search. Without this, `-O1` runs 3.3% more instructions on
//! functions of one access.

use flatsel_dag::{AddressSpace, Type, low_mask};

use crate::bytes::in_word;
use crate::lexer::Lexer;

/// The name of a common scalar type, as the first eight bytes of its text would have it.
#[derive(Clone, Copy)]
struct Spelling {
    bytes: u64,
    mask: u64,
    length: u8,
    ty: Type,
}

/// Where a name stands in `COMMON`.
const fn slot(name: &[u8]) -> usize {
    (name[0] as usize + name[1] as usize) % 32
}

/// Types make up a large share of any file, and this finds most with one comparison.
static COMMON: [Spelling; 32] = {
    const TYPES: [(&[u8], Type); 10] = [
        (b"i8", Type::I8),
        (b"i16", Type::I16),
        (b"i32", Type::I32),
        (b"i64", Type::I64),
        (b"half", Type::F16),
        (b"bfloat", Type::BF16),
        (b"float", Type::F32),
        (b"double", Type::F64),
        (b"void", Type::VOID),
        (b"ptr", FLAT_POINTER),
    ];
    let mut table = [Spelling { bytes: 1, mask: 0, length: 0, ty: Type::VOID }; 32];
    let mut index = 0;
    while index < TYPES.len() {
        let (name, ty) = TYPES[index];
        let mut bytes = [0; 8];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name);
        assert!(table[slot(name)].length == 0);
        let (bytes, length) = (u64::from_le_bytes(bytes), name.len() as u8);
        table[slot(name)] = Spelling { bytes, mask: low_mask(8 * length as u32), length, ty };
        index += 1;
    }
    table
};

pub(super) const FLAT_POINTER: Type = Type::pointer(AddressSpace::FLAT);

/// Takes the name of one of the `COMMON` types, if that comes next.
#[inline(always)]
pub(super) fn common_name(lexer: &mut Lexer<'_>) -> Option<Type> {
    let padded;
    let text: &[u8; 8] = match lexer.window(0) {
        Some(text) => text,
        None => {
            padded = lexer.last_bytes();
            &padded
        }
    };
    let Spelling { bytes, mask, length, ty } = COMMON[slot(text)];
    if u64::from_le_bytes(*text) & mask != bytes || in_word(text[usize::from(length % 8)]) {
        return None;
    }
    lexer.take(length.into());
    Some(ty)
}

/// Takes `addrspace(N)`, if that comes next with no spaces and one digit.
#[inline(always)]
pub(super) fn usual_space(lexer: &mut Lexer<'_>) -> Option<AddressSpace> {
    let [name @ .., digit @ b'0'..=b'9', b')'] = lexer.window::<12>(0)? else { return None };
    (name == b"addrspace(").then(|| {
        lexer.take(12);
        AddressSpace((digit - b'0').into())
    })
}

/// Takes a whole type if it is common and spelled as LLVM does. It cannot fail, so its result stays in registers.
#[inline(never)]
pub(super) fn usual_type(lexer: &mut Lexer<'_>) -> Option<Type> {
    let start = lexer.position();
    let mut ty = common_name(lexer)?;
    if lexer.peek() == b'a' && ty == FLAT_POINTER {
        ty = usual_space(lexer).map_or(ty, Type::pointer);
    }
    if matches!(lexer.peek(), b'*' | b'a') {
        std::hint::cold_path();
        *lexer = lexer.moved_to(start);
        return None;
    }
    Some(ty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::{IrType, Ty, Types};

    /// A comment inside a pointer's type, or a leading zero in an integer's, sends it down the general path.
    #[test]
    fn the_fast_path_reads_what_the_general_one_does() {
        let read = |text: &str| Types::default().read(&mut Lexer::new(text.as_bytes(), 0)).ok();
        let common = COMMON.iter().filter(|it| it.length > 0).map(|it| it.ty);
        for ty in common.chain((1..12).map(|space| Type::pointer(AddressSpace(space)))) {
            let usual = IrType(ty).to_string();
            let unusual = usual.replace('(', " /**/ (").replacen('i', "i0", usize::from(ty.is_int()));
            for text in [usual.clone(), unusual] {
                for end in ["", ",", " %name, and more than sixteen bytes"] {
                    assert!(read(&(text.clone() + end)) == Some(Ty::Single(ty)), "{text}{end}");
                }
            }
            assert!(read(&format!("{usual}*")).is_none() && (ty.is_pointer() || read(&format!("{usual}x ")).is_none()));
        }
    }
}
