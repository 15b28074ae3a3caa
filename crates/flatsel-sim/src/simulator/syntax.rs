//! The text of one instruction: a mnemonic, operands and modifiers.

use super::Step;
use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::registers::{EXEC, FIRST_AGPR, FIRST_TTMP, FIRST_VGPR, M0, Registers, VCC};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Registers(Registers),
    Integer(i64),
    Float(f64),
    /// `null` or `off`.
    Absent,
    /// A label, a relocation, or a field of a wait.
    Word(String),
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub value: Value,
    pub negate: bool,
    pub absolute: bool,
    pub sign_extend: bool,
    /// The first bit of a 16-bit register such as `v1.h`.
    pub half: Option<u32>,
}

impl Operand {
    pub fn new(value: Value) -> Self {
        Operand { value, negate: false, absolute: false, sign_extend: false, half: None }
    }

    pub fn registers(&self) -> Option<Registers> {
        match self.value {
            Value::Registers(registers) => Some(registers),
            _ => None,
        }
    }
}

pub(super) struct Statement<'a> {
    pub mnemonic: &'a str,
    pub operands: Vec<Operand>,
    /// Each `name:value`, `name(value)` or bare word after the operands.
    modifiers: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut depth = 0;
        let mut words = text
            .split(|c: char| {
                depth += i32::from(c == '[' || c == '(') - i32::from(c == ']' || c == ')');
                depth == 0 && (c == ',' || c.is_whitespace())
            })
            .filter(|word| !word.is_empty());
        let mut statement = Statement { mnemonic: words.next().unwrap_or(""), operands: vec![], modifiers: vec![] };
        for word in words {
            match operand(word) {
                Operand { value: Value::Word(_), .. } if !word.starts_with('.') && !word.contains('@') => {
                    let (name, value) = word.split_once([':', '(']).unwrap_or((word, ""));
                    statement.modifiers.push((name, value.trim_end_matches(')')));
                }
                operand => statement.operands.push(operand),
            }
        }
        statement
    }

    pub fn operand(&self, index: usize) -> Step<&Operand> {
        self.operands.get(index).ok_or_else(|| format!("{} lacks an operand", self.mnemonic))
    }

    /// The registers of an operand that must have some.
    pub fn registers(&self, index: usize) -> Step<Registers> {
        let registers = self.operand(index)?.registers();
        registers.ok_or_else(|| format!("operand {} of {} is not a register", index + 1, self.mnemonic))
    }

    /// The last operand, if it is a number.
    pub fn last_integer(&self) -> Option<i64> {
        match self.operands.last()?.value {
            Value::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.modifiers.iter().find(|&&(found, _)| found == name).map(|&(_, value)| value)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        integer(self.modifier(name)?)
    }

    /// An element of a list such as `op_sel:[0,1]`.
    pub fn element(&self, name: &str, index: usize) -> Option<i64> {
        integer(self.modifier(name)?.trim_matches(['[', ']']).split(',').nth(index)?.trim())
    }

    /// The first bare word, which for a branch is its label.
    pub fn label(&self) -> Option<&str> {
        match self.operands.first().map(|operand| &operand.value) {
            Some(Value::Word(word)) => Some(word),
            _ => self.modifiers.first().map(|&(name, _)| name),
        }
    }
}

pub(super) fn integer(text: &str) -> Option<i64> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|value| if negative { value.wrapping_neg() } else { value } as i64)
}

fn number(word: &str) -> Option<Value> {
    let float = || word.parse().ok().filter(|value: &f64| value.is_finite()).map(Value::Float);
    integer(word).map(Value::Integer).or_else(float)
}

fn operand(mut word: &str) -> Operand {
    // A sign before a number is part of it, and not a modifier.
    if let Some(value) = number(word) {
        return Operand::new(value);
    }
    let mut unwrap = |open, close| {
        let inner = word.strip_prefix(open).and_then(|rest: &str| rest.strip_suffix(close));
        word = inner.unwrap_or(word);
        inner.is_some()
    };
    let negate = unwrap("-", "") || unwrap("neg(", ")");
    let absolute = unwrap("|", "|") || unwrap("abs(", ")");
    let sign_extend = unwrap("sext(", ")");
    let half = [(".l", 0), (".h", 16)].into_iter().find(|(suffix, _)| unwrap("", suffix)).map(|(_, bit)| bit);
    let value = match word {
        "null" | "off" => Value::Absent,
        "src_shared_base" => Value::Integer((SHARED_APERTURE << 32) as i64),
        "src_private_base" => Value::Integer((PRIVATE_APERTURE << 32) as i64),
        _ => registers(word)
            .map(Value::Registers)
            .or_else(|| number(word))
            .unwrap_or_else(|| Value::Word(word.to_owned())),
    };
    Operand { value, negate, absolute, sign_extend, half }
}

fn registers(word: &str) -> Option<Registers> {
    let (first, count) = match word {
        "vcc" => (VCC, 2),
        "vcc_lo" => (VCC, 1),
        "vcc_hi" => (VCC + 1, 1),
        "exec" => (EXEC, 2),
        "exec_lo" => (EXEC, 1),
        "exec_hi" => (EXEC + 1, 1),
        "m0" => (M0, 1),
        _ => {
            let files = [("s", 0, VCC), ("ttmp", FIRST_TTMP, 16), ("v", FIRST_VGPR, 256), ("a", FIRST_AGPR, 256)];
            let (numbers, base, size) =
                files.into_iter().find_map(|(prefix, base, size)| Some((word.strip_prefix(prefix)?, base, size)))?;
            let numbers = numbers.trim_matches(['[', ']']);
            let (low, high) = numbers.split_once(':').unwrap_or((numbers, numbers));
            let (low, high): (usize, usize) = (low.parse().ok()?, high.parse().ok()?);
            (low <= high && high < size).then(|| (base + low, high - low + 1))?
        }
    };
    Some(Registers { first, count })
}
