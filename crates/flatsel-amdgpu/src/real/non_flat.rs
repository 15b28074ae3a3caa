//! Checks the operands of an instruction outside the FLAT family, and gives its text and its bytes.

use std::fmt::Write;

use smallvec::SmallVec;

use super::{EncodeError, Encoding, Family, Format, Half, InstructionSet, PhysReg, RegisterFile, Slot, SlotKind};

/// An input of a [`NonFlatInstruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    /// A register.
    Register(PhysReg),
    /// A constant, or the value of an immediate field.
    Immediate(i64),
    /// A number that assembly writes as this text, such as a label or a relocation. It is never an inline constant.
    Spelled(u32, &'a str),
}

impl From<PhysReg> for Source<'_> {
    fn from(register: PhysReg) -> Self {
        Self::Register(register)
    }
}

impl Source<'_> {
    /// Its register, if it is one.
    pub fn register(self) -> Option<PhysReg> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }

    /// One dword of a register tuple or of a constant.
    pub fn dword(self, index: u16) -> Self {
        match self {
            Self::Register(register) => Self::Register(register.part(index, 1)),
            Self::Immediate(value) => Self::Immediate(((value >> (32 * index).min(63)) as i32).into()),
            Self::Spelled(..) => self,
        }
    }
}

/// A real instruction outside the FLAT family, with physical registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NonFlatInstruction<'a> {
    /// Which instruction.
    pub encoding: &'a Encoding,
    /// One for each of the encoding's results.
    pub results: SmallVec<[PhysReg; 2]>,
    /// One for each of the encoding's sources.
    pub sources: SmallVec<[Source<'a>; 4]>,
    /// Bit n negates the float in source n.
    pub negate: u8,
}

impl<'a> NonFlatInstruction<'a> {
    /// An instruction without modifiers.
    pub fn new(encoding: &'a Encoding, results: &[PhysReg], sources: &[Source<'a>]) -> Self {
        Self { encoding, results: results.into(), sources: sources.into(), negate: 0 }
    }

    fn halves(&self) -> impl Iterator<Item = Option<Half>> {
        let sources = self.sources.iter().map(|source| source.register().and_then(|register| register.half));
        sources.chain(self.results.iter().map(|result| result.half))
    }
}

/// The number of a source field that means "a literal follows".
const LITERAL: u32 = 255;
const FIRST_VGPR: u32 = 256;

/// The floats that cost no literal, from source number 240 on. gfx7 lacks the last.
const INLINE_FLOATS: [(u32, &str); 9] = [
    (0x3f00_0000, "0.5"),
    (0xbf00_0000, "-0.5"),
    (0x3f80_0000, "1.0"),
    (0xbf80_0000, "-1.0"),
    (0x4000_0000, "2.0"),
    (0xc000_0000, "-2.0"),
    (0x4080_0000, "4.0"),
    (0xc080_0000, "-4.0"),
    (0x3e22_f983, "0.15915494"),
];

/// The operands as the numbers that go into fields.
#[derive(Default)]
struct Fields {
    results: [u32; 2],
    sources: [u32; 4],
    immediate: u32,
    literal: Option<u32>,
}

impl InstructionSet<'_> {
    /// Appends the machine code of an instruction to `bytes`, and its assembly to `text` if that is wanted.
    pub fn write_non_flat(
        &self,
        instruction: &NonFlatInstruction<'_>,
        bytes: &mut Vec<u8>,
        text: Option<&mut String>,
    ) -> Result<(), EncodeError> {
        let fields = self.fields(instruction).map_err(|reason| self.error(&instruction.encoding.mnemonic, reason))?;
        let short = self.short_form(instruction, &fields);
        let (first, second) = match short {
            Some(word) => (word, None),
            None => self.pack(instruction, &fields),
        };
        for word in [Some(first), second, fields.literal].into_iter().flatten() {
            bytes.extend(word.to_le_bytes());
        }
        if let Some(text) = text {
            self.print(instruction, &fields, short.is_some(), text);
        }
        Ok(())
    }

    fn fields(&self, instruction: &NonFlatInstruction<'_>) -> Result<Fields, String> {
        let Encoding { format, results, sources, .. } = instruction.encoding;
        if (instruction.results.len(), instruction.sources.len()) != (results.len(), sources.len()) {
            return Err(format!("it takes {} results and {} sources", results.len(), sources.len()));
        }
        if instruction.negate != 0 && !matches!(format, Format::Valu | Format::Vop3) {
            return Err("it cannot negate a source".into());
        }
        let mut fields = Fields::default();
        for (index, (&slot, &register)) in results.iter().zip(&instruction.results).enumerate() {
            fields.results[index] = self.register_number(slot, register)? % FIRST_VGPR;
        }
        for (index, (&slot, &source)) in sources.iter().zip(&instruction.sources).enumerate() {
            match source {
                Source::Register(register) => fields.sources[index] = self.register_number(slot, register)?,
                Source::Immediate(value) if slot.kind == SlotKind::Immediate => {
                    fields.immediate = immediate_field(*format, value)?;
                }
                Source::Spelled(value, _) if slot.kind == SlotKind::Immediate => {
                    fields.immediate = immediate_field(*format, value.into())?;
                }
                _ => fields.sources[index] = self.constant_number(slot, source, &mut fields.literal)?,
            }
        }
        if format.is_vector_alu() {
            self.check_constant_bus(instruction, &fields)?;
        }
        Ok(fields)
    }

    fn register_number(&self, slot: Slot, register: PhysReg) -> Result<u32, String> {
        let is_allowed = match register.file {
            RegisterFile::Vgpr => matches!(slot.kind, SlotKind::Vgpr | SlotKind::VectorSource),
            RegisterFile::Agpr => slot.kind == SlotKind::Agpr,
            RegisterFile::Sgpr => !matches!(slot.kind, SlotKind::Vgpr | SlotKind::Agpr | SlotKind::Immediate),
        };
        if !is_allowed {
            return Err(format!("{register} is in the wrong register file"));
        }
        if register.special_name().is_none() {
            let class = self.operand_class(register.file, slot.bits);
            self.check_register(class, register).map_err(|fault| format!("it has {register}, but {fault}"))?;
        } else if register.bits() != slot.bits {
            return Err(format!("it has {register}, but it must be {} bits wide", slot.bits));
        }
        Ok(match register.file {
            // gfx11 exchanged the numbers of M0 and the null register.
            RegisterFile::Sgpr if register == PhysReg::M0 && self.family >= Family::Gfx11 => 125,
            RegisterFile::Sgpr => register.first.into(),
            _ => FIRST_VGPR + u32::from(register.first),
        })
    }

    fn constant_number(&self, slot: Slot, source: Source<'_>, literal: &mut Option<u32>) -> Result<u32, String> {
        if !matches!(slot.kind, SlotKind::VectorSource | SlotKind::ScalarSource | SlotKind::Mask) {
            return Err("a constant stands where it needs a register".into());
        }
        let bits = match source {
            Source::Immediate(value) => {
                // Processors differ in how they extend a literal to 64 bits, which makes no difference to these.
                let range = if slot.bits == 64 { -16..=i32::MAX.into() } else { i32::MIN.into()..=u32::MAX.into() };
                let is_wide_vector = slot.bits == 64 && slot.kind == SlotKind::VectorSource;
                if !range.contains(&value) || is_wide_vector && value > 64 {
                    return Err(format!("the constant {value} does not fit its operand"));
                }
                let floats = &INLINE_FLOATS[..INLINE_FLOATS.len() - usize::from(self.family == Family::Gfx7)];
                match (value as i32, floats.iter().position(|&(bits, _)| bits == value as u32 && slot.bits == 32)) {
                    (small @ 0..=64, _) => return Ok(128 + small as u32),
                    (small @ -16..0, _) => return Ok(192 + small.unsigned_abs()),
                    (_, Some(index)) => return Ok(240 + index as u32),
                    _ => value as u32,
                }
            }
            Source::Spelled(bits, _) => bits,
            Source::Register(_) => unreachable!("a register is not a constant"),
        };
        if *literal.get_or_insert(bits) == bits { Ok(LITERAL) } else { Err("it has room for one literal".into()) }
    }

    fn check_constant_bus(&self, instruction: &NonFlatInstruction<'_>, fields: &Fields) -> Result<(), String> {
        let sources = &instruction.sources;
        let is_new_sgpr = |&(index, source): &(usize, &Source<'_>)| {
            source.register().is_some_and(|it| it.file == RegisterFile::Sgpr) && !sources[..index].contains(source)
        };
        let on_bus = sources.iter().enumerate().filter(is_new_sgpr).count() + usize::from(fields.literal.is_some());
        let is_wide_shift = instruction.encoding.mnemonic.contains("rev_")
            && instruction.encoding.results.first().is_some_and(|result| result.bits == 64);
        let limit = if is_wide_shift { 1 } else { self.subtarget.constant_bus_limit() };
        if on_bus > limit {
            return Err(format!("it can read {limit} SGPRs or literals, not {on_bus}"));
        }
        if fields.literal.is_some() && self.family < Family::Gfx10 && self.short_form(instruction, fields).is_none() {
            return Err("its long form takes no literal before gfx10".into());
        }
        Ok(())
    }

    /// The VOP3 opcodes of the instructions that are also VOP2, and of those that are also VOP1.
    fn short_opcodes(&self) -> [std::ops::Range<u32>; 2] {
        let first_vop1 = if self.has_gfx8_layout() { 0x140 } else { 0x180 };
        [0x100..0x140, first_vop1..first_vop1 + 0x80]
    }

    fn has_gfx8_layout(&self) -> bool {
        (Family::Gfx8..=Family::Gfx940).contains(&self.family)
    }

    /// The one word of VOP1 or VOP2, if it can hold the instruction. It could hold a mask only if that were VCC.
    fn short_form(&self, instruction: &NonFlatInstruction<'_>, fields: &Fields) -> Option<u32> {
        let Encoding { format, opcode, results, sources, .. } = instruction.encoding;
        let has_mask = results.iter().chain(sources).any(|slot| slot.kind == SlotKind::Mask);
        if *format != Format::Valu || has_mask || instruction.negate != 0 {
            return None;
        }
        let ([vop2, vop1], [first, second, ..]) = (self.short_opcodes(), fields.sources);
        let common = fields.results[0] << 17 | first;
        if vop1.contains(opcode) {
            Some(0x7e00_0000 | (opcode - vop1.start) << 9 | common)
        } else if vop2.contains(opcode) && second >= FIRST_VGPR {
            Some((opcode - vop2.start) << 25 | (second - FIRST_VGPR) << 9 | common)
        } else {
            None
        }
    }

    fn pack(&self, instruction: &NonFlatInstruction<'_>, fields: &Fields) -> (u32, Option<u32>) {
        let Encoding { format, opcode, .. } = *instruction.encoding;
        let Fields { results: [result, carry], sources: [a, b, c, _], immediate, .. } = *fields;
        match format {
            Format::Sop1 => (0xbe80_0000 | result << 16 | opcode << 8 | a | immediate, None),
            Format::Sop2 => (0x8000_0000 | opcode << 23 | result << 16 | b << 8 | a, None),
            Format::Sopc => (0xbf00_0000 | opcode << 16 | b << 8 | a, None),
            Format::Sopp => (0xbf80_0000 | opcode << 16 | immediate, None),
            Format::Smem => {
                let (first, no_register) = match self.family {
                    Family::Gfx12 | Family::Gfx1250 => (0xf400_0000 | opcode << 13, 124),
                    Family::Gfx11 => (0xf400_0000 | opcode << 18, 124),
                    Family::Gfx10 => (0xf400_0000 | opcode << 18, 125),
                    _ => (0xc002_0000 | opcode << 18, 0),
                };
                (first | result << 6 | a >> 1, Some(no_register << 25 | immediate))
            }
            Format::Ds => {
                let [address, data, second_data] = [a, b, c].map(|number| number % FIRST_VGPR);
                let first = 0xd800_0000 | opcode << if self.has_gfx8_layout() { 17 } else { 18 } | immediate;
                (first, Some(result << 24 | second_data << 16 | data << 8 | address))
            }
            Format::Vop1 => (0x7e00_0000 | result << 17 | opcode << 9 | a, None),
            Format::Dpp => (0x7e00_00fa | result << 17 | opcode << 9, Some(immediate << 8 | (a % FIRST_VGPR))),
            Format::Vop3p => (0xd380_4000 | opcode << 16 | result, Some(0x1800_0000 | a)),
            Format::Valu | Format::Vop3 => {
                let first = match self.family {
                    Family::Gfx7 => 0xd000_0000 | opcode << 17,
                    _ if self.has_gfx8_layout() => 0xd000_0000 | opcode << 16,
                    _ => 0xd400_0000 | opcode << 16,
                };
                // `op_sel` has a bit for each of three sources, and then one for the result.
                let places = (11..11 + instruction.sources.len()).chain([14]);
                let high = instruction.halves().zip(places).filter(|&(half, _)| half == Some(Half::High));
                let op_sel = high.fold(0, |bits, (_, place)| bits | 1 << place);
                let negate = u32::from(instruction.negate & 7) << 29;
                (first | op_sel | carry << 8 | result, Some(negate | c << 18 | b << 9 | a))
            }
        }
    }

    /// Writes what `llvm-mc` prints for the same bytes.
    fn print(&self, instruction: &NonFlatInstruction<'_>, fields: &Fields, is_short: bool, text: &mut String) {
        let Encoding { mnemonic, format, opcode, sources, .. } = instruction.encoding;
        let has_short_form = matches!(format, Format::Valu | Format::Vop3)
            && (*opcode < 0x100 || self.short_opcodes().iter().any(|range| range.contains(opcode)));
        text.push_str(mnemonic);
        if has_short_form {
            text.push_str(if is_short { "_e32" } else { "_e64" });
        }
        let mut separator = " ";
        for result in &instruction.results {
            _ = write!(text, "{separator}{result}");
            separator = ", ";
        }
        for (index, (slot, &source)) in sources.iter().zip(&instruction.sources).enumerate() {
            let is_negated = instruction.negate >> index & 1 == 1;
            let is_field = slot.kind == SlotKind::Immediate;
            _ = match (source, format) {
                (Source::Register(register), _) => {
                    write!(text, "{separator}{}{register}", if is_negated { "-" } else { "" })
                }
                (Source::Spelled(_, words), Format::Dpp) => write!(text, " {words}"),
                (Source::Spelled(_, words), _) => write!(text, "{separator}{words}"),
                (Source::Immediate(0), Format::Ds) => Ok(()),
                (Source::Immediate(offset), Format::Ds) => write!(text, " offset:{offset}"),
                (Source::Immediate(offset), Format::Smem) => write!(text, "{separator}{offset:#x}"),
                (Source::Immediate(value), _) if is_field => write!(text, "{separator}{value}"),
                (Source::Immediate(value), _) => {
                    let (open, close) = if is_negated { ("neg(", ")") } else { ("", "") };
                    match fields.sources[index] {
                        LITERAL => write!(text, "{separator}{open}{:#x}{close}", value as u32),
                        float @ 240.. => {
                            write!(text, "{separator}{open}{}{close}", INLINE_FLOATS[float as usize - 240].1)
                        }
                        _ => write!(text, "{separator}{open}{}{close}", value as i32),
                    }
                }
            };
            separator = ", ";
        }
        if instruction.halves().any(|half| half == Some(Half::High)) {
            let bits: Vec<_> =
                instruction.halves().map(|half| if half == Some(Half::High) { "1" } else { "0" }).collect();
            _ = write!(text, " op_sel:[{}]", bits.join(","));
        }
    }
}

fn immediate_field(format: Format, value: i64) -> Result<u32, String> {
    let (least, bits) = match format {
        Format::Sopp => (i16::MIN.into(), 16),
        Format::Ds => (0, 16),
        Format::Smem => (0, 20),
        Format::Dpp => (0, 24),
        _ => (0, 8),
    };
    if (least..1 << bits).contains(&value) {
        Ok(value as u32 & ((1 << bits) - 1))
    } else {
        Err(format!("{value} does not fit its field of {bits} bits"))
    }
}
