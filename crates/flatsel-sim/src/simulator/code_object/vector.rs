//! Disassembles the vector unit's formats.

use super::disassemble::{Decoder, LITERAL, join, tuple};
use crate::isa::{Alu, Concrete};

const VCC: u32 = 106;
const SDWA: u32 = 249;
const DPP: u32 = 250;
/// The two numbers of DPP8, which the simulator does not know.
const DPP8: [u32; 2] = [233, 234];
const FIRST_VGPR: u32 = 256;

/// The widths of an instruction's operands. A width of 1 is a lane mask.
struct Shape {
    result: Option<u32>,
    has_scalar_result: bool,
    has_flag: bool,
    sources: Vec<u32>,
}

impl Shape {
    fn of(name: &str) -> Option<Self> {
        let words = |count, has_scalar_result| Shape {
            result: Some(32),
            has_scalar_result,
            has_flag: false,
            sources: vec![32; count],
        };
        let alu = match name {
            "v_nop" => return Some(Shape { result: None, ..words(0, false) }),
            "v_readfirstlane_b32" => return Some(words(1, true)),
            "v_readlane_b32" => return Some(words(2, true)),
            "v_movrels_b32" | "v_movreld_b32" => return Some(words(1, false)),
            "v_writelane_b32" | "v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32" => return Some(words(2, false)),
            _ if name.starts_with("v_fma_mix") => return Some(words(3, false)),
            _ => Alu::<Concrete>::find(&name.replace("_dual_", "_").replace("_cmpx_", "_cmp_").replace("v_pk_", "v_"))?,
        };
        let explicit = (alu.inputs().len() - usize::from(alu.reads_destination())).min(3);
        Some(Shape {
            result: alu.result().map(|ty| ty.width),
            has_scalar_result: name.starts_with("v_s_"),
            has_flag: alu.has_flag() && !name.contains("_cmpx_"),
            sources: alu.inputs()[..explicit].iter().map(|ty| ty.width).collect(),
        })
    }
}

/// The numbers in an instruction's fields, whatever its format.
#[derive(Default)]
struct Fields {
    result: u32,
    flag: u32,
    sources: [u32; 3],
    /// A bit for each source.
    negate: u32,
    absolute: u32,
    sign_extend: u32,
    /// Whether the top bit of a 16-bit operand's VGPR number picks the high half.
    has_halves: bool,
}

impl Decoder {
    fn vector_operand(&self, number: u32, width: u32, has_halves: bool) -> String {
        match (width, number.checked_sub(FIRST_VGPR)) {
            (16, Some(vgpr)) if has_halves => format!("v{}.{}", vgpr % 128, if vgpr < 128 { 'l' } else { 'h' }),
            (1, _) => self.operand(number, self.mode.lanes as u32 / 32),
            _ => self.operand(number, width.div_ceil(32)),
        }
    }

    fn operands(&self, shape: &Shape, fields: &Fields) -> Vec<String> {
        let result = fields.result + if shape.has_scalar_result { 0 } else { FIRST_VGPR };
        let mut operands =
            Vec::from_iter(shape.result.map(|width| self.vector_operand(result, width, fields.has_halves)));
        operands.extend(shape.has_flag.then(|| self.vector_operand(fields.flag, 1, false)));
        for (index, (&width, &number)) in shape.sources.iter().zip(&fields.sources).enumerate() {
            let mut text = self.vector_operand(number, width, fields.has_halves);
            for (bits, modifier) in [(fields.sign_extend, "sext"), (fields.absolute, "abs"), (fields.negate, "neg")] {
                if bits >> index & 1 == 1 {
                    text = format!("{modifier}({text})");
                }
            }
            operands.push(text);
        }
        operands
    }

    /// The three sources of a short format, of which `v_fmamk` and `v_fmaak` take one from the literal.
    fn short_sources(&mut self, name: &str, first: u32, second: u32) -> [u32; 3] {
        self.has_literal |= name.contains("_fmamk_") || name.contains("_fmaak_");
        match () {
            _ if name.contains("_fmamk_") => [first, LITERAL, second],
            _ if name.contains("_fmaak_") => [first, second, LITERAL],
            _ => [first, second, VCC],
        }
    }

    /// VOP1, VOP2 and VOPC, each perhaps with an SDWA or a DPP word.
    pub fn short_vector(&mut self) -> Option<String> {
        let first = self.field(0, 9);
        self.length += usize::from([SDWA, DPP].contains(&first) || DPP8.contains(&first));
        self.has_literal = first == LITERAL;
        let opcode = match self.field(25, 6) {
            0x3e => self.field(17, 8),
            0x3f => self.field(9, 8) + if self.is_cdna() { 0x140 } else { 0x180 },
            vop2 => 0x100 + vop2,
        };
        let name = self.mnemonic("VALU", opcode).filter(|_| !DPP8.contains(&first))?;
        let sources = self.short_sources(name, first, FIRST_VGPR + self.field(9, 8));
        let mut fields =
            Fields { result: self.field(17, 8), flag: VCC, sources, has_halves: !self.is_cdna(), ..Fields::default() };
        let shape = Shape::of(name)?;
        let (suffix, modifiers) = match first {
            SDWA => ("_sdwa", self.sdwa(&mut fields, opcode < 0x100)),
            DPP => {
                fields.negate = self.field(52, 1) | self.field(54, 1) << 1;
                fields.absolute = self.field(53, 1) | self.field(55, 1) << 1;
                ("_dpp", self.dpp(&mut fields, 32)?)
            }
            _ => ("", String::new()),
        };
        let mut operands = self.operands(&shape, &fields);
        if name == "v_accvgpr_mov_b32" {
            operands = operands.iter().map(|operand| operand.replace('v', "a")).collect();
        }
        Some(join(&format!("{name}{suffix}"), &operands) + &modifiers)
    }

    fn sdwa(&self, fields: &mut Fields, compares: bool) -> String {
        let part = |first| {
            ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "DWORD"]
                [self.field(first, 3) as usize]
        };
        let file = |is_scalar_bit| if self.field(is_scalar_bit, 1) == 1 { 0 } else { FIRST_VGPR };
        (fields.sources[0], fields.sources[1]) = (file(55) + self.field(32, 8), file(63) + self.field(9, 8));
        [fields.sign_extend, fields.negate, fields.absolute] =
            [51, 52, 53].map(|bit| self.field(bit, 1) | self.field(bit + 8, 1) << 1);
        let sources = format!(" src0_sel:{} src1_sel:{}", part(48), part(56));
        if compares {
            fields.flag = if self.field(47, 1) == 1 { self.field(40, 7) } else { VCC };
            return sources;
        }
        let unused = ["PAD", "SEXT", "PRESERVE", "PAD"][self.field(43, 2) as usize];
        format!("{} dst_sel:{} dst_unused:UNUSED_{unused}{sources}", self.output_modifiers(45, 46), part(40))
    }

    /// The modifiers in the DPP word that starts at bit `word`.
    fn dpp(&self, fields: &mut Fields, word: u32) -> Option<String> {
        fields.sources[0] = FIRST_VGPR + self.field(word, 8);
        let (control, amount) = (self.field(word + 8, 9), self.field(word + 8, 4));
        let control = match control {
            0..0x100 => format!("quad_perm:{:?}", [0, 2, 4, 6].map(|shift| control >> shift & 3)).replace(' ', ""),
            0x100..0x130 => format!("row_{}:{amount}", ["shl", "shr", "ror"][control as usize >> 4 & 3]),
            0x130..0x140 => format!("wave_{}:1", ["shl", "rol", "shr", "ror"][amount as usize / 4]),
            0x140..0x144 => {
                ["row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"][amount as usize].to_owned()
            }
            0x150..0x160 => format!("row_share:{amount}"),
            0x160..0x170 => format!("row_xmask:{amount}"),
            _ => return None,
        };
        let zero_fill = if self.field(word + 19, 1) == 1 { " bound_ctrl:1" } else { "" };
        Some(format!(
            " {control} row_mask:{} bank_mask:{}{zero_fill}",
            self.field(word + 28, 4),
            self.field(word + 24, 4)
        ))
    }

    fn output_modifiers(&self, clamp: u32, scale: u32) -> String {
        [
            ["", " clamp"][self.field(clamp, 1) as usize],
            ["", " mul:2", " mul:4", " div:2"][self.field(scale, 2) as usize],
        ]
        .concat()
    }

    /// The fields that VOP3 and VOP3P share.
    fn long_fields(&mut self) -> Fields {
        let sources = [32, 41, 50].map(|first| self.field(first, 9));
        self.length += usize::from(sources[0] == DPP || DPP8.contains(&sources[0]));
        self.has_literal = sources.contains(&LITERAL);
        Fields { result: self.field(0, 8), sources, ..Fields::default() }
    }

    /// A modifier such as `op_sel:[0,1]`, from the bits at these places.
    fn list(&self, name: &str, places: impl IntoIterator<Item = u32>) -> String {
        format!(
            " {name}:[{}]",
            Vec::from_iter(places.into_iter().map(|place| self.field(place, 1).to_string())).join(",")
        )
    }

    /// VOP3.
    pub fn long_vector(&mut self) -> Option<String> {
        let mut fields = Fields { negate: self.field(61, 3), ..self.long_fields() };
        let name = self.mnemonic("VALU", self.field(16, 10)).filter(|_| !DPP8.contains(&fields.sources[0]))?;
        let (shape, mut modifiers) = (Shape::of(name)?, self.output_modifiers(15, 59));
        if name.starts_with("v_bitop3") {
            // Its truth table takes the place of the float modifiers.
            let table = self.field(59, 2) << 6 | self.field(8, 3) << 3 | std::mem::take(&mut fields.negate);
            modifiers = format!(" bitop3:{table}{}", self.list("op_sel", 11..15));
        } else if shape.has_flag && shape.result.is_some() {
            fields.flag = self.field(8, 7);
        } else {
            (fields.flag, fields.absolute) = (fields.result, self.field(8, 3));
            if self.field(11, 4) != 0 {
                modifiers += &self.list("op_sel", (11..11 + shape.sources.len() as u32).chain([14]));
            }
        }
        let suffix = if fields.sources[0] == DPP { "_e64_dpp" } else { "" };
        if fields.sources[0] == DPP {
            modifiers += &self.dpp(&mut fields, 64)?;
        }
        Some(join(&format!("{name}{suffix}"), &self.operands(&shape, &fields)) + &modifiers)
    }

    /// VOP3P.
    pub fn packed(&mut self) -> Option<String> {
        let mut fields = self.long_fields();
        let name = self.mnemonic("VOP3P", self.field(16, 7)).filter(|_| self.length == 2)?;
        let (result, source) = (fields.result, fields.sources[0]);
        match name {
            "v_accvgpr_read_b32" => {
                return Some(join(name, &[tuple("v", result, 1), tuple("a", source % FIRST_VGPR, 1)]));
            }
            "v_accvgpr_write_b32" => return Some(join(name, &[tuple("a", result, 1), self.operand(source, 1)])),
            _ => {}
        }
        let mut shape = Shape::of(name)?;
        let mut modifiers = self.list("op_sel", 11..14)
            + &self.list("op_sel_hi", [59, 60, 14])
            + ["", " clamp"][self.field(15, 1) as usize];
        if name.starts_with("v_pk_") {
            let width = 2 * shape.result?;
            let count = if name == "v_pk_mov_b32" { 2 } else { shape.sources.len() };
            (shape.result, shape.sources) = (Some(width), vec![width; count]);
            modifiers += &(self.list("neg_lo", 61..64) + &self.list("neg_hi", 8..11));
        } else {
            (fields.negate, fields.absolute) = (self.field(61, 3), self.field(8, 3));
        }
        Some(join(name, &self.operands(&shape, &fields)) + &modifiers)
    }

    /// VOPD, which holds two instructions. Their results are in VGPRs of opposite parity.
    pub fn dual(&mut self) -> Option<String> {
        self.has_literal = self.field(0, 9) == LITERAL || self.field(32, 9) == LITERAL;
        let first_result = self.field(56, 8);
        let parts =
            [(self.field(22, 4), first_result, 0), (self.field(17, 5), self.field(49, 7) << 1 | !first_result & 1, 32)];
        let [x, y] = parts.map(|(opcode, result, word)| {
            let name = self.mnemonic("VOPD", opcode)?;
            let sources = self.short_sources(name, self.field(word, 9), FIRST_VGPR + self.field(word + 9, 8));
            Some(join(name, &self.operands(&Shape::of(name)?, &Fields { result, sources, ..Fields::default() })))
        });
        Some(format!("{} :: {}", x?, y?))
    }
}
