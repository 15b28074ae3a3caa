//! Operands and modifiers around the arithmetic of `crate::isa`.

use crate::isa::{Alu, Bits, Concrete, Domain, Generation, OperandType, decode_float, encode_float};

use super::Step;
use super::decode::Mode;
use super::registers::{EXEC, RegisterFile, Registers, SCC, VCC};
use super::syntax::{Operand, Statement, Value};

pub(super) fn find(name: &str) -> Step<Alu<Concrete>> {
    Alu::find(name).ok_or_else(|| unknown(name))
}

pub(super) fn unknown(name: &str) -> String {
    format!("the simulator does not know {name}")
}

/// An operand's bits, as an input of type `ty` would see them.
pub(super) fn read(file: &RegisterFile, operand: &Operand, ty: OperandType, lane: usize) -> Step<u64> {
    match operand.value {
        Value::Registers(registers) => file.read(registers, lane),
        // A literal gives the high half of a double.
        Value::Integer(value) if ty.float && ty.width == 64 && value > 64 && value >> 32 == 0 => {
            Ok((value as u64) << 32)
        }
        Value::Integer(value) => Ok(value as u64),
        Value::Float(value) => Ok(encode_float(ty.width, value)),
        Value::Absent => Ok(0),
        Value::Word(ref word) => Err(format!("cannot read the operand {word}")),
    }
}

/// A range of bits: the first, and how many.
type Field = (u32, u32);

struct Source {
    operand: Operand,
    /// The type of the bits in the operand. A half may feed a float input.
    ty: OperandType,
    field: Field,
}

struct Destination {
    registers: Registers,
    field: Field,
    /// Whether the register's other bits stay. Otherwise they become 0.
    merges: bool,
}

/// Data-parallel primitives: the first source comes from another lane.
struct Dpp {
    /// For each lane: the lane that it reads, if any.
    sources: Vec<Option<usize>>,
    enabled: u64,
    /// Whether a lane without a source reads 0. Otherwise it is left alone.
    zero_fill: bool,
}

/// An arithmetic operation with its operands.
pub(super) struct AluOp {
    alu: Alu<Concrete>,
    result: Option<Destination>,
    flag: Option<Registers>,
    sources: Vec<Source>,
    dpp: Option<Dpp>,
    /// `v_mbcnt` counts only the mask's bits for lanes below its own; the mask starts at this lane.
    counts_from: Option<usize>,
    clamp: Option<Clamp>,
    /// The output modifier of a float result.
    scale: f64,
    /// Whether a float result is rounded to a half.
    narrows: bool,
}

#[derive(Clone, Copy)]
enum Clamp {
    UnitInterval,
    /// A sum or a difference saturates.
    Saturate {
        signed: bool,
        factors: [i128; 2],
    },
}

impl AluOp {
    fn new(alu: Alu<Concrete>, result: Option<Destination>, flag: Option<Registers>, sources: Vec<Source>) -> Self {
        AluOp { alu, result, flag, sources, dpp: None, counts_from: None, clamp: None, scale: 1.0, narrows: false }
    }

    pub fn decode(statement: &Statement, mode: Mode) -> Step<Self> {
        let name = statement.mnemonic;
        let mixed = name.starts_with("v_fma_mix");
        let counts_from = name.strip_prefix("v_mbcnt_").map(|rest| if rest.starts_with("hi") { 32 } else { 0 });
        let alu = match () {
            _ if mixed => find("v_fma_f32"),
            // Here `neg_lo` says which sources are signed.
            _ if name == "v_dot4_i32_iu8" && statement.modifier("neg_lo") == Some("[1,1,0]") => find("v_dot4_i32_i8"),
            _ if counts_from.is_some() => find("v_bcnt_u32_b32"),
            _ => find(&name.replace("v_dual_", "v_").replace("v_cmpx_", "v_cmp_")),
        }?;
        let scalar = name.starts_with("s_");
        let mut operands = statement.operands.iter();
        let mut next = || operands.next().ok_or_else(|| format!("{name} lacks an operand"));
        let result = alu.result().map(|ty| Ok::<_, String>((next()?, ty))).transpose()?;
        let flag = match () {
            _ if !alu.has_flag() => None,
            _ if scalar => Some(Registers::one(SCC)),
            _ if name.starts_with("v_cmpx_") => Some(mode.mask(EXEC)),
            _ => next()?.registers(),
        };
        let mut sources = Vec::new();
        for (index, &input) in alu.inputs().iter().enumerate() {
            let implicit = if scalar { Registers::one(SCC) } else { mode.mask(VCC) };
            let operand = match (next(), result) {
                (Ok(operand), _) => operand.clone(),
                (_, Some((destination, _))) if alu.reads_destination() => destination.clone(),
                _ if name.starts_with("v_bitop3") && index == 3 => {
                    Operand::new(Value::Integer(statement.number("bitop3").unwrap_or(0)))
                }
                _ if input.width == 1 => Operand::new(Value::Registers(implicit)),
                (Err(missing), _) => return Err(missing),
            };
            let is_half = mixed && statement.element("op_sel_hi", index) == Some(1);
            let ty = if is_half { OperandType { width: 16, ..input } } else { input };
            let is_high = index < 3 && statement.element("op_sel", index) == Some(1);
            let low = operand.half.unwrap_or(if is_high { 16 } else { 0 });
            let field = selected_field(statement, &format!("src{index}_sel")).unwrap_or((low, ty.width));
            if index == 1 && name.starts_with("s_cmpk") && name.ends_with("_i32") {
                // Assembly writes this 16-bit constant without its sign.
                sources.push(Source { operand: Operand { sign_extend: true, ..operand }, ty, field: (0, 16) });
                continue;
            }
            sources.push(Source { operand, ty, field });
        }
        let result = result.map(|(operand, ty)| destination(statement, operand, ty, sources.len().min(3), mode));
        let mut op = AluOp::new(alu, result.transpose()?, flag, sources);
        op.dpp = if name.ends_with("_dpp") { Some(Dpp::decode(statement)?) } else { None };
        op.counts_from = counts_from;
        op.clamp = clamp(statement, &alu)?;
        op.scale = statement.number("mul").unwrap_or(1) as f64 / statement.number("div").unwrap_or(1) as f64;
        op.narrows = mixed && name.ends_with("f16");
        Ok(op)
    }

    /// The two halves of a `v_pk_` instruction.
    pub fn decode_packed(statement: &Statement) -> Step<Vec<Self>> {
        let alu = find(&statement.mnemonic.replace("v_pk_", "v_"))?;
        let width = alu.result().ok_or_else(|| unknown(statement.mnemonic))?.width;
        let part = |half: usize| {
            let mut sources = Vec::new();
            for (index, &ty) in alu.inputs().iter().enumerate() {
                // `v_pk_mov_b32` fills each half from a source of its own.
                let (index, high) = match (alu.inputs().len(), half) {
                    (1, _) => (half, statement.element("op_sel", half).unwrap_or(0)),
                    (_, 0) => (index, statement.element("op_sel", index).unwrap_or(0)),
                    _ => (index, statement.element("op_sel_hi", index).unwrap_or(1)),
                };
                let mut operand = statement.operand(index + 1)?.clone();
                operand.negate = statement.element(["neg_lo", "neg_hi"][half], index) == Some(1);
                sources.push(Source { operand, ty, field: (if high == 1 { width.min(32) } else { 0 }, width.min(32)) });
            }
            let registers = statement.registers(0)?;
            let result = match width {
                16 => Destination { registers, field: (16 * half as u32, 16), merges: true },
                _ => Destination { registers: registers.part(half, 1)?, field: (0, 32), merges: false },
            };
            Ok(AluOp { clamp: clamp(statement, &alu)?, ..AluOp::new(alu, Some(result), None, sources) })
        };
        (0..2).map(part).collect()
    }

    pub fn reads(&self) -> impl Iterator<Item = Registers> {
        self.sources.iter().filter_map(|source| {
            let registers = source.operand.registers()?;
            // A packed instruction reads one register of each pair.
            let is_packed = registers.count == 2 && source.field.1 == 32;
            Some(if is_packed { Registers::one(registers.first + source.field.0 as usize / 32) } else { registers })
        })
    }

    pub fn writes(&self) -> impl Iterator<Item = Registers> {
        self.result.iter().map(|result| result.registers).chain(self.flag)
    }

    pub fn permutes_lanes(&self) -> bool {
        self.dpp.is_some()
    }

    fn input(&self, file: &RegisterFile, index: usize, lane: usize) -> Step<Option<Bits<Concrete>>> {
        let Source { operand, ty, field } = &self.sources[index];
        let bits = match (&self.dpp, operand.registers()) {
            (Some(dpp), Some(registers)) if index == 0 => {
                match dpp.sources[lane].filter(|source| file.exec() >> source & 1 == 1) {
                    _ if dpp.enabled >> lane & 1 == 0 => return Ok(None),
                    Some(source) => file.read(registers, source)?,
                    None if dpp.zero_fill => 0,
                    None => return Ok(None),
                }
            }
            _ => read(file, operand, *ty, lane)?,
        };
        let low = if ty.width == 1 { lane as u32 } else { field.0 };
        let mut value = Concrete.bits(field.1, bits >> low).resize(ty.width, operand.sign_extend);
        let sign = 1 << (ty.width - 1);
        if operand.absolute {
            value = value & !sign;
        }
        if operand.negate {
            value = value ^ sign;
        }
        if let (0, Some(first)) = (index, self.counts_from) {
            value = value & ((1 << lane.saturating_sub(first)) - 1);
        }
        let wanted = self.alu.inputs()[index].width;
        if wanted != ty.width {
            value = Concrete.bits(wanted, encode_float(wanted, decode_float(ty.width, value.term())));
        }
        Ok(Some(value))
    }

    /// The value and the flag of one lane, unless that lane is left alone.
    fn compute(&self, file: &RegisterFile, lane: usize) -> Step<Option<(u64, u64)>> {
        let mut inputs = [Concrete.bits(1, 0); 4];
        for (index, input) in inputs.iter_mut().enumerate().take(self.sources.len()) {
            let Some(value) = self.input(file, index, lane)? else { return Ok(None) };
            *input = value;
        }
        let outputs = self.alu.apply(&inputs[..self.sources.len()]);
        let value = outputs.value.map_or(0, |value| self.adjust(value, &inputs));
        Ok(Some((value, outputs.flag.map_or(0, Bits::term))))
    }

    fn adjust(&self, value: Bits<Concrete>, inputs: &[Bits<Concrete>]) -> u64 {
        let width = value.width();
        if let Some(Clamp::Saturate { signed, factors }) = self.clamp {
            let number =
                |index: usize| if signed { inputs[index].signed().into() } else { i128::from(inputs[index].term()) };
            let least = if signed { -1 << (width - 1) } else { 0 };
            return (factors[0] * number(0) + factors[1] * number(1)).clamp(least, least + (1 << width) - 1) as u64;
        }
        if self.clamp.is_none() && self.scale == 1.0 && !self.narrows {
            return value.term();
        }
        let scaled = decode_float(width, value.term()) * self.scale;
        let clamped = if scaled.is_nan() { 0.0 } else { scaled.clamp(0.0, 1.0) };
        encode_float(if self.narrows { 16 } else { width }, if self.clamp.is_some() { clamped } else { scaled })
    }

    /// Runs the operations of one instruction in `lanes`. All read before any writes.
    pub fn execute(parts: &[AluOp], file: &mut RegisterFile, lanes: impl Iterator<Item = usize>) -> Step {
        let mut results = Vec::with_capacity(128);
        let mut flags = 0;
        for lane in lanes {
            for part in parts {
                if let Some((value, flag)) = part.compute(file, lane)? {
                    results.extend(part.result.iter().map(|result| (result, lane, value)));
                    flags |= flag << lane;
                }
            }
        }
        for (&Destination { registers, field: (low, width), merges }, lane, value) in results {
            let mask = (u64::MAX >> (64 - width)) << low;
            let kept = if merges { u64::from(file.peek(registers.first, lane)) & !mask } else { 0 };
            file.write(registers, lane, kept | (value << low & mask));
        }
        if let Some(registers) = parts[0].flag {
            file.write(registers, 0, flags);
        }
        Ok(())
    }
}

/// The bits that an SDWA modifier selects.
fn selected_field(statement: &Statement, modifier: &str) -> Option<Field> {
    let (unit, index) = statement.modifier(modifier)?.split_once('_')?;
    let width = if unit == "BYTE" { 8 } else { 16 };
    Some((index.parse::<u32>().ok().filter(|index| index * width < 32)? * width, width))
}

fn destination(
    statement: &Statement,
    operand: &Operand,
    ty: OperandType,
    sources: usize,
    mode: Mode,
) -> Step<Destination> {
    let name = statement.mnemonic;
    let registers = operand.registers().ok_or_else(|| format!("{name} needs a register for its result"))?;
    let high = name.contains("mixhi") || statement.element("op_sel", sources) == Some(1);
    let width = if name.contains("_mix") && name.ends_with("f16") { 16 } else { ty.width };
    let low = operand.half.unwrap_or(if high && width == 16 { 16 } else { 0 });
    let field = selected_field(statement, "dst_sel").unwrap_or((low, width));
    let merges = match statement.modifier("dst_unused") {
        Some(unused) => unused == "UNUSED_PRESERVE",
        // gfx9 clears the other half, except in the 16-bit instructions that it introduced.
        None if mode.generation < Generation::Gfx101 => width == 16 && sources == 3 && !name.contains("legacy"),
        None => width == 16 && registers.is_vector(),
    };
    Ok(Destination { registers, field, merges })
}

fn clamp(statement: &Statement, alu: &Alu<Concrete>) -> Step<Option<Clamp>> {
    if statement.modifier("clamp").is_none() {
        return Ok(None);
    }
    if alu.result().is_some_and(|ty| ty.float) {
        return Ok(Some(Clamp::UnitInterval));
    }
    let name = statement.mnemonic;
    let factors = match name.trim_start_matches("v_").trim_start_matches("pk_").split('_').next() {
        Some("add") => [1, 1],
        Some("sub") => [1, -1],
        Some("subrev") => [-1, 1],
        _ => return Err(unknown(&format!("{name} with clamp"))),
    };
    Ok(Some(Clamp::Saturate { signed: name.contains("_i"), factors }))
}

impl Dpp {
    fn decode(statement: &Statement) -> Step<Self> {
        let amount = |name| statement.number(name).map(|amount| amount as usize % 32);
        let source = |lane: usize| {
            let (row, column) = (lane & !15, lane & 15);
            let in_row = |column: Option<usize>| column.filter(|&column| column < 16).map(|column| row + column);
            let quad = statement.element("quad_perm", lane & 3).map(|pick| Some((lane & !3) + (pick & 3) as usize));
            quad.or(amount("row_shl").map(|by| in_row(Some(column + by))))
                .or(amount("row_shr").map(|by| in_row(column.checked_sub(by))))
                .or(amount("row_ror").map(|by| in_row(Some((column + 32 - by) % 16))))
                .or(amount("row_share").or(amount("row_newbcast")).map(|pick| in_row(Some(pick))))
                .or(amount("row_xmask").map(|mask| in_row(Some(column ^ mask))))
                .or(statement.modifier("row_mirror").map(|_| Some(lane ^ 15)))
                .or(statement.modifier("row_half_mirror").map(|_| Some(lane ^ 7)))
                .or(amount("wave_shl").map(|_| Some(lane + 1).filter(|&source| source < 64)))
                .or(amount("wave_shr").map(|_| lane.checked_sub(1)))
                .or(amount("wave_rol").map(|_| Some((lane + 1) % 64)))
                .or(amount("wave_ror").map(|_| Some((lane + 63) % 64)))
                .or(amount("row_bcast").map(|last| (lane & !last).checked_sub(1)))
                .ok_or_else(|| unknown("this DPP control"))
        };
        let (rows, banks) = (statement.number("row_mask").unwrap_or(15), statement.number("bank_mask").unwrap_or(15));
        let enabled = (0..64).filter(|lane| (rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1 == 1);
        Ok(Dpp {
            sources: (0..64).map(source).collect::<Step<_>>()?,
            enabled: enabled.fold(0, |mask, lane| mask | 1 << lane),
            zero_fill: statement.modifier("bound_ctrl").is_some(),
        })
    }
}
