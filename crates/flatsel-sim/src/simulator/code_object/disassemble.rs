//! Turns machine code into the text that the simulator reads. This file has the scalar and the memory formats.
//!
//! `opcodes.txt` gives only names. The operands follow from what the hardware model says that each name does.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::isa::{Action, Alu, Concrete, Generation, MemoryInstruction};
use crate::simulator::decode::Mode;

/// Mnemonics by format, generation and opcode.
static MNEMONICS: LazyLock<HashMap<(&str, Generation, u32), &str>> = LazyLock::new(|| {
    let (mut all, mut format) = (HashMap::new(), "");
    for line in include_str!("opcodes.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((mnemonic, opcodes)) = line.split_once(' ') else {
            format = line.trim_matches(['[', ']']);
            continue;
        };
        for (generation, opcode) in
            [Generation::Gfx94, Generation::Gfx11, Generation::Gfx12].into_iter().zip(opcodes.split(' '))
        {
            all.extend(u32::from_str_radix(opcode, 16).map(|opcode| ((format, generation, opcode), mnemonic)));
        }
    }
    all
});

pub(super) const LITERAL: u32 = 255;

pub(super) fn label(address: u64) -> String {
    format!(".L{address:x}")
}

/// The text and the length of the instruction that starts `code`.
pub(super) fn instruction(code: &[u8], address: u64, mode: Mode) -> (String, u64) {
    let word = |index: usize| {
        code.get(4 * index..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u32::from_le_bytes(bytes))
    };
    let mut decoder = Decoder { words: std::array::from_fn(word), length: 1, has_literal: false, address, mode };
    let text = decoder.decode().unwrap_or_else(|| format!("the_instruction_{:#010x}", decoder.words[0]));
    (text, 4 * (decoder.length as u64 + u64::from(decoder.has_literal)))
}

/// Each format notes its length before it looks its opcode up, so an unknown instruction spoils no other.
pub(super) struct Decoder {
    pub words: [u32; 4],
    /// The number of words before a literal.
    pub length: usize,
    pub has_literal: bool,
    address: u64,
    pub mode: Mode,
}

/// A mnemonic with its operands.
pub(super) fn join(name: &str, operands: &[String]) -> String {
    format!("{name} {}", operands.join(", ")).trim_end().to_owned()
}

pub(super) fn tuple(file: &str, first: u32, dwords: u32) -> String {
    if dwords <= 1 { format!("{file}{first}") } else { format!("{file}[{first}:{}]", first + dwords - 1) }
}

impl Decoder {
    /// `width` bits from bit `first` of the whole instruction. No field crosses a word.
    pub fn field(&self, first: u32, width: u32) -> u32 {
        self.words[first as usize / 32] >> (first % 32) & ((1 << width) - 1)
    }

    fn signed_field(&self, first: u32, width: u32) -> i32 {
        (self.field(first, width) << (32 - width)) as i32 >> (32 - width)
    }

    pub fn is_cdna(&self) -> bool {
        self.mode.generation == Generation::Gfx94
    }

    fn is_gfx12(&self) -> bool {
        self.mode.generation == Generation::Gfx12
    }

    pub fn mnemonic(&self, format: &str, opcode: u32) -> Option<&'static str> {
        MNEMONICS.get(&(format, self.mode.generation, opcode)).copied()
    }

    /// A source or a scalar result, by its number.
    pub fn operand(&self, number: u32, dwords: u32) -> String {
        const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494309189532"];
        let half = |name: &str| {
            if dwords == 2 { name.to_owned() } else { format!("{name}_{}", ["lo", "hi"][number as usize % 2]) }
        };
        match number {
            0..106 => tuple("s", number, dwords),
            106 | 107 => half("vcc"),
            108..124 => tuple("ttmp", number - 108, dwords),
            // gfx11 exchanged these two.
            124 | 125 => if (number == 124) == self.is_cdna() { "m0" } else { "null" }.to_owned(),
            126 | 127 => half("exec"),
            128..=192 => (number - 128).to_string(),
            193..=208 => format!("-{}", number - 192),
            235 => "src_shared_base".to_owned(),
            237 => "src_private_base".to_owned(),
            240..=248 => FLOATS[number as usize - 240].to_owned(),
            LITERAL => format!("{:#x}", self.words[self.length]),
            256.. => tuple("v", number - 256, dwords),
            _ => format!(".operand{number}"),
        }
    }

    fn decode(&mut self) -> Option<String> {
        let (top, is_cdna) = (self.field(26, 6), self.is_cdna());
        let (result, first, second) = (self.field(16, 7), self.field(0, 8), self.field(8, 8));
        match self.field(23, 9) {
            0..0x100 => return self.short_vector(),
            0x100..0x160 => return self.scalar("SOP2", self.field(23, 7), result, &[first, second]),
            0x160..0x17d => return self.scalar_with_constant(),
            0x17d => return self.scalar("SOP1", second, result, &[first]),
            0x17e => return self.scalar("SOPC", result, 0, &[first, second]),
            0x17f => return self.control(),
            _ => self.length = 2,
        }
        match (top, is_cdna) {
            (0x30, true) | (0x3d, false) => self.scalar_load(),
            (0x34, true) if self.field(23, 3) == 7 => self.packed(),
            (0x33, false) if self.field(24, 2) == 0 => self.packed(),
            (0x34, true) | (0x35, false) => self.long_vector(),
            (0x32, false) => self.dual(),
            (0x36, _) => self.lds(),
            (0x31 | 0x34 | 0x39 | 0x3b, false) if self.is_gfx12() => {
                self.length = 3;
                if top == 0x3b { self.flat() } else { None }
            }
            (0x37, _) => self.flat(),
            (0x38, _) => self.mnemonic("MUBUF", self.field(18, 7)).map(String::from),
            _ => None,
        }
    }

    fn scalar(&mut self, format: &str, opcode: u32, result: u32, sources: &[u32]) -> Option<String> {
        self.has_literal = sources.contains(&LITERAL);
        let name = self.mnemonic(format, opcode)?;
        let Some(alu) = Alu::<Concrete>::find(&name.replace("_saveexec", "")) else {
            return Some(if name == "s_getpc_b64" { join(name, &[self.operand(result, 2)]) } else { name.to_owned() });
        };
        let mut operands = Vec::from_iter(alu.result().map(|ty| self.operand(result, ty.width.div_ceil(32))));
        let explicit = alu.inputs().iter().zip(sources).filter(|(ty, _)| ty.width > 1);
        operands.extend(explicit.map(|(ty, &number)| self.operand(number, ty.width.div_ceil(32))));
        if name.contains("_fmaak_") || name.contains("_fmamk_") {
            self.has_literal = true;
            operands.insert(if name.contains("ak_") { 3 } else { 2 }, self.operand(LITERAL, 1));
        }
        Some(join(name, &operands))
    }

    fn scalar_with_constant(&mut self) -> Option<String> {
        let (opcode, s_setreg_imm32) = (self.field(23, 5), if self.is_cdna() { 20 } else { 19 });
        self.has_literal = opcode == s_setreg_imm32;
        Some(format!(
            "{} {}, {:#x}",
            self.mnemonic("SOPK", opcode)?,
            self.operand(self.field(16, 7), 1),
            self.field(0, 16)
        ))
    }

    fn control(&self) -> Option<String> {
        let name = self.mnemonic("SOPP", self.field(16, 7))?;
        let operand = match name {
            "s_waitcnt" if self.is_cdna() => {
                format!("vmcnt({}) lgkmcnt({})", self.field(14, 2) << 4 | self.field(0, 4), self.unless_largest(8, 4))
            }
            "s_waitcnt" => format!("vmcnt({}) lgkmcnt({})", self.field(10, 6), self.field(4, 6)),
            "s_waitcnt_depctr" | "s_wait_alu" => {
                let fields = [("sa_sdst", 0, 1), ("va_vcc", 1, 1), ("va_sdst", 9, 3), ("va_vdst", 12, 4)];
                fields.map(|(name, first, width)| format!("depctr_{name}({})", self.field(first, width))).join(" ")
            }
            _ if name.contains("branch") => {
                label(self.address.wrapping_add_signed(4 + 4 * i64::from(self.signed_field(0, 16))))
            }
            _ => self.field(0, 16).to_string(),
        };
        Some(format!("{name} {operand}"))
    }

    /// A count of all ones waits for nothing.
    fn unless_largest(&self, first: u32, width: u32) -> u32 {
        Some(self.field(first, width)).filter(|&count| count + 1 < 1 << width).unwrap_or(u32::MAX)
    }

    fn scalar_load(&self) -> Option<String> {
        let name = self.mnemonic("SMEM", if self.is_gfx12() { self.field(13, 6) } else { self.field(18, 8) })?;
        let offset = self.signed_field(32, if self.is_gfx12() { 24 } else { 21 });
        let (register, offset) = match (self.is_cdna(), self.field(17, 1) == 1, self.field(14, 1) == 1) {
            (false, ..) | (true, true, true) => (self.operand(self.field(57, 7), 1), offset),
            (true, true, false) => ("null".to_owned(), offset),
            (true, false, _) => (self.operand(self.field(32, 7), 1), 0),
        };
        let size = name.rsplit('_').next()?;
        let dwords = size
            .strip_prefix("dwordx")
            .map_or_else(|| size[1..].parse().map_or(1, |bits: u32| bits / 32), |count| count.parse().unwrap_or(1));
        let operands = [self.operand(self.field(6, 7), dwords), self.operand(2 * self.field(0, 6), 2), register];
        Some(format!("{} offset:{offset}", join(name, &operands)))
    }

    /// The file of a memory instruction's data, given the place of gfx94x's `acc` bit.
    fn data_file(&self, acc_bit: u32) -> &'static str {
        if self.is_cdna() && self.field(acc_bit, 1) == 1 { "a" } else { "v" }
    }

    fn lds(&self) -> Option<String> {
        let name = self.mnemonic("DS", self.field(if self.is_cdna() { 17 } else { 18 }, 8))?;
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let bits =
            name.split('_').rev().filter(|&word| word != "d16").find_map(|word| word.get(1..)?.parse::<u32>().ok())?;
        let (loads, is_pair) = (has(&["_read", "_load"]), has(&["read2", "write2", "2addr"]));
        let data = |first, count: u32| tuple(self.data_file(25), self.field(first, 8), count * bits.div_ceil(32));
        let operands = [
            (loads || has(&["_rtn", "permute"])).then(|| data(56, 1 + u32::from(is_pair))),
            Some(tuple("v", self.field(32, 8), 1)),
            (!loads).then(|| data(40, 1)),
            (!loads && (is_pair || has(&["cmpst"]))).then(|| data(48, 1)),
        ];
        let text = join(name, &Vec::from_iter(operands.into_iter().flatten()));
        Some(match is_pair {
            true => format!("{text} offset0:{} offset1:{}", self.field(0, 8), self.field(8, 8)),
            false => format!("{text} offset:{}", self.field(0, 16)),
        })
    }

    fn flat(&self) -> Option<String> {
        // The first bits of the opcode, segment, return bit, scratch's VGPR enable, saddr, vaddr, vdata and vdst.
        let ([opcode, segment, returns, has_vaddr, saddr, vaddr, vdata, vdst], no_saddr, offset) =
            match self.mode.generation {
                Generation::Gfx94 => ([18, 14, 16, 13, 48, 32, 40, 56], 0x7f, self.signed_field(0, 13)),
                Generation::Gfx11 => ([18, 16, 14, 55, 48, 32, 40, 56], 0x7c, self.signed_field(0, 13)),
                _ => ([14, 24, 52, 49, 0, 64, 55, 32], 0x7c, self.signed_field(72, 24)),
            };
        let segment = *["flat", "scratch", "global"].get(self.field(segment, 2) as usize)?;
        let name = format!("{segment}_{}", self.mnemonic("FLAT", self.field(opcode, 7))?);
        let Some(instruction) = MemoryInstruction::find(&name) else { return Some(name) };
        let dwords = instruction.bytes().div_ceil(4);
        let (has_result, data_dwords) = match instruction.action {
            Action::Load(_) => (true, 0),
            Action::Atomic(atomic) => (self.field(returns, 1) == 1, dwords << u32::from(atomic.compares())),
            _ => (false, dwords),
        };
        let (is_scratch, saddr) = (segment == "scratch", self.field(saddr, 7));
        let saddr =
            (segment != "flat" && saddr != no_saddr).then(|| self.operand(saddr, if is_scratch { 1 } else { 2 }));
        let vaddr = (!is_scratch || self.field(has_vaddr, 1) == 1)
            .then(|| tuple("v", self.field(vaddr, 8), if is_scratch || saddr.is_some() { 1 } else { 2 }));
        let or_off = |register: Option<String>| register.or(Some("off".to_owned()));
        let data = |first, dwords| tuple(self.data_file(55), self.field(first, 8), dwords);
        let operands = [
            has_result.then(|| data(vdst, dwords)),
            or_off(vaddr),
            (data_dwords > 0).then(|| data(vdata, data_dwords)),
            or_off(saddr),
        ];
        let return_bit = if has_result && data_dwords > 0 { " glc" } else { "" };
        Some(format!("{} offset:{offset}{return_bit}", join(&name, &Vec::from_iter(operands.into_iter().flatten()))))
    }
}
