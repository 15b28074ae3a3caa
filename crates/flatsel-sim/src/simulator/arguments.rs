//! Kernel arguments and buffers as `toyc run` reads and prints them.

use std::str::FromStr;

use crate::isa::{Concrete, Domain, decode_float, encode_float};

use super::{Argument, Launch};

/// How arguments are written.
pub const HELP: &str = "\
Each argument is one of:
  i32:7            a value; the types are i8 to i64, u8 to u64, f16, f32 and f64
  f32:1,2,3,4      a vector or a struct, by its elements
  f32[]:1,2.5,3    a buffer with these elements
  f32[64]          a buffer of 64 zeros
  f32[64]:1,2      a buffer that repeats these elements
  f32[64]:iota     a buffer that counts up from 0
  lds:256          256 bytes of LDS, for a pointer to local memory";

const BUFFER_LIMIT: usize = 1 << 28;

/// The type of a value, or of the elements of a buffer.
#[derive(Clone, Copy)]
pub struct Element {
    /// `i`, `u` or `f`.
    kind: char,
    bits: u32,
}

/// An argument as [`HELP`] describes it.
#[derive(Clone)]
pub struct TypedArgument {
    /// The type that it was written in.
    pub element: Element,
    /// Its bytes.
    pub argument: Argument,
}

impl Element {
    fn named(name: &str) -> Result<Self, String> {
        let parsed = name.split_at_checked(1).and_then(|(kind, bits)| Some((kind.parse().ok()?, bits.parse().ok()?)));
        match parsed {
            Some((kind @ ('i' | 'u'), bits @ 8) | (kind @ ('i' | 'u' | 'f'), bits @ (16 | 32 | 64))) => {
                Ok(Element { kind, bits })
            }
            _ => Err(format!("`{name}` is not a type such as i32, u8 or f32")),
        }
    }

    fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// The bits of a number. An integer may be given signed or unsigned, in decimal or in hex.
    fn read(self, text: &str) -> Result<u64, String> {
        let bits = match (self.kind, text.strip_prefix("0x")) {
            ('f', _) if self.bits == 32 => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
            ('f', _) => text.parse().ok().map(|value| encode_float(self.bits, value)),
            (_, hex) => {
                let value = i128::from_str_radix(hex.unwrap_or(text), if hex.is_some() { 16 } else { 10 }).ok();
                value.filter(|value| (-1 << (self.bits - 1)..1 << self.bits).contains(value)).map(|value| value as u64)
            }
        };
        bits.ok_or_else(|| format!("`{text}` is not a value of {}{}", self.kind, self.bits))
    }

    /// A buffer's elements, with commas between them.
    pub fn show(self, buffer: &[u8]) -> String {
        let show = |bytes: &[u8]| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match (self.kind, self.bits) {
                ('f', 64) => format!("{:?}", f64::from_bits(bits)),
                ('f', _) => format!("{:?}", decode_float(self.bits, bits) as f32),
                ('i', _) => Concrete.bits(self.bits, bits).signed().to_string(),
                _ => bits.to_string(),
            }
        };
        buffer.chunks(self.bytes()).map(show).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for TypedArgument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (head, list) = text.split_once(':').unwrap_or((text, ""));
        if head == "lds" {
            let size = list.parse().map_err(|_| format!("`{list}` is not a number of bytes"))?;
            return Ok(TypedArgument { element: Element::named("u8")?, argument: Argument::Lds(size) });
        }
        let (name, length) = head
            .strip_suffix(']')
            .and_then(|head| head.split_once('['))
            .map_or((head, None), |(name, length)| (name, Some(length)));
        let element = Element::named(name)?;
        let listed = list
            .split_terminator(',')
            .filter(|_| list != "iota")
            .map(|item| element.read(item.trim()))
            .collect::<Result<Vec<_>, _>>()?;
        let count = match length {
            None | Some("") if listed.is_empty() => {
                return Err("values must follow a colon, or a length stand in brackets".to_owned());
            }
            None | Some("") => listed.len(),
            Some(length) => length.parse().map_err(|_| format!("`{length}` is not a length"))?,
        };
        if count < listed.len() || count > BUFFER_LIMIT / element.bytes() {
            return Err(format!("a buffer must hold its values, and at most {BUFFER_LIMIT} bytes"));
        }
        let value = |index: usize| match (list, element.kind) {
            ("iota", 'f') => encode_float(element.bits, index as f64),
            ("iota", _) => index as u64,
            _ => index.checked_rem(listed.len()).map_or(0, |at| listed[at]),
        };
        let bytes = (0..count).flat_map(|index| value(index).to_le_bytes().into_iter().take(element.bytes())).collect();
        Ok(TypedArgument {
            element,
            argument: if length.is_some() { Argument::Buffer(bytes) } else { Argument::Value(bytes) },
        })
    }
}

/// One to three sizes. The others are 1.
pub fn parse_sizes(text: &str) -> Result<[u32; 3], String> {
    let sizes =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect::<Option<Vec<u32>>>();
    let sizes =
        sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected one to three positive numbers, with commas between")?;
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

/// Reads a launch as `toyc run` takes it: `--groups=`, `--group-size=` and the kernel's arguments.
impl FromStr for Launch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut launch = Launch::new([1; 3], [64, 1, 1], Vec::new());
        for word in text.split_whitespace() {
            match word.split_once('=') {
                Some(("--groups", sizes)) => launch.groups = parse_sizes(sizes)?,
                Some(("--group-size", sizes)) => launch.group_size = parse_sizes(sizes)?,
                _ => launch.arguments.push(word.parse::<TypedArgument>()?.argument),
            }
        }
        Ok(launch)
    }
}
