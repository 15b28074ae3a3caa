//! The bytes that a global variable starts with, for a backend that must emit them.

use flatsel_dag::{Kind, Type};

use crate::error::{Error, Result, fail};
use crate::lexer::Lexer;
use crate::types::{Shape, Ty};
use crate::{Module, limits, numbers};

/// The largest variable whose bytes are given out.
const BYTE_LIMIT: u64 = 1 << 28;

impl<'a> Module<'a> {
    /// The first value of the variable with this name, with zeros for padding and undefined parts.
    ///
    /// A function, an alias or a variable that is only declared has none. A value that holds an address or a
    /// constant expression is an error.
    pub fn initializer(&self, name: &str) -> std::result::Result<Option<Vec<u8>>, Error> {
        let Some(start) = self.global(name.as_bytes()).and_then(|global| global.typed_value) else { return Ok(None) };
        self.read_initializer(self.start.moved_to(start)).map(Some).map_err(|error| *error)
    }

    fn read_initializer(&self, mut lexer: Lexer<'a>) -> Result<Vec<u8>> {
        let start = lexer.position();
        let ty = self.types.read(&mut lexer)?;
        if self.types.size(&ty) > BYTE_LIMIT {
            return fail(lexer.since(start), format!("a variable may have at most {BYTE_LIMIT} bytes"));
        }
        let mut bytes = vec![0; self.types.size(&ty) as usize];
        self.fill(&mut lexer, &ty, &mut bytes, 0)?;
        Ok(bytes)
    }

    /// Reads a constant of type `ty` into the start of `bytes`.
    fn fill(&self, lexer: &mut Lexer<'a>, ty: &Ty, bytes: &mut [u8], depth: usize) -> Result<()> {
        if ["zeroinitializer", "undef", "poison", "null", "false"].iter().any(|word| lexer.eat_word(word)) {
            return Ok(());
        }
        let start = lexer.position();
        let shape = match ty {
            _ if depth > limits::NESTING as usize => return lexer.expected("a constant that nests less deeply"),
            Ty::Single(single) if !single.is_vector() => return fill_scalar(lexer, *single, bytes),
            Ty::Single(_) => None,
            Ty::Aggregate(aggregate) => Some(&aggregate.shape),
        };
        if lexer.eat_word("c") {
            let text = lexer.string()?;
            if text.len() as u64 != self.types.size(ty) {
                return fail(lexer.since(start), format!("this is not a constant of the type {ty}"));
            }
            bytes[..text.len()].copy_from_slice(&text);
            return Ok(());
        }
        let is_splat = lexer.eat_word("splat");
        let (open, close): (&[u8], &[u8]) = match shape {
            None if is_splat => (b"(", b")"),
            None => (b"<", b">"),
            Some(Shape::Array { .. }) => (b"[", b"]"),
            Some(Shape::Struct { packed: true, .. }) => (b"<{", b"}>"),
            Some(Shape::Struct { .. }) => (b"{", b"}"),
        };
        open.iter().try_for_each(|&byte| lexer.expect(byte))?;
        let mut index = 0;
        while lexer.list_goes_on(close[0], index == 0)? {
            let found = self.types.read(lexer)?;
            let Some((_, offset)) = child(ty, index).filter(|(expected, _)| *expected == found) else {
                return fail(lexer.since(start), format!("cannot lay out this constant as {ty}"));
            };
            self.fill(lexer, &found, &mut bytes[offset as usize..], depth + 1)?;
            index += 1;
        }
        close[1..].iter().try_for_each(|&byte| lexer.expect(byte))?;
        match ty {
            Ty::Single(vector) if is_splat => {
                let size = vector.element().bytes() as usize;
                for lane in 1..vector.lanes() as usize {
                    bytes.copy_within(..size, lane * size);
                }
            }
            _ if child(ty, index).is_some() => return fail(lexer.since(start), format!("this is too short for {ty}")),
            _ => {}
        }
        Ok(())
    }
}

/// The type and the byte offset of an element or a field.
fn child(ty: &Ty, index: u64) -> Option<(Ty, u64)> {
    match ty {
        Ty::Single(vector) => (index < vector.lanes().into() && vector.element_bits() % 8 == 0)
            .then(|| (Ty::Single(vector.element()), index * u64::from(vector.element().bytes()))),
        Ty::Aggregate(aggregate) => match &aggregate.shape {
            Shape::Array { length, element, stride } => (index < *length).then(|| (element.clone(), index * stride)),
            Shape::Struct { fields, .. } => fields.get(index as usize).map(|field| (field.ty.clone(), field.offset)),
        },
    }
}

fn fill_scalar(lexer: &mut Lexer<'_>, ty: Type, bytes: &mut [u8]) -> Result<()> {
    let before = *lexer;
    let words = match ty.kind() {
        Kind::Int if lexer.eat_word("true") => numbers::integer(b"1", 1),
        Kind::Int => numbers::integer(lexer.number_text(), ty.bits()),
        Kind::Float | Kind::BFloat => numbers::float(lexer.number_text(), ty),
        _ => None,
    };
    let Some(words) = words else { return before.expected("a number: addresses in initializers are not supported") };
    let value = words.iter().flat_map(|word| word.to_le_bytes()).take(ty.bytes() as usize);
    for (byte, value) in bytes.iter_mut().zip(value) {
        *byte = value;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Module;

    #[test]
    fn bytes_follow_the_layout() {
        let text = r#"@a = constant { i8, <2 x i16>, [2 x i8], half } { i8 -1, <2 x i16> splat (i16 258), [2 x i8] c"a\01", half 1.0 }
                      @b = external global i32
                      @c = global ptr @b"#;
        let module = Module::parse(text.as_bytes()).unwrap();
        assert_eq!(module.initializer("a"), Ok(Some(vec![255, 0, 0, 0, 2, 1, 2, 1, 97, 1, 0, 0x3c])));
        assert_eq!(module.initializer("b"), Ok(None));
        assert!(module.initializer("c").unwrap_err().message.contains("addresses"));
    }
}
