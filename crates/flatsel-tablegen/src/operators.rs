//! The operators that are plain functions of known values.

use crate::term::Op;
use crate::{Dag, DagArg, Records, Value, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Not,
    Shl,
    Sra,
    Srl,
    LogTwo,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Initialized,
    Repr,
    StrConcat,
    Interleave,
    Subst,
    Substr,
    Find,
    Match,
    ToLower,
    ToUpper,
    ListConcat,
    ListSplat,
    ListRemove,
    ListFlatten,
    Range,
    Head,
    Tail,
    Size,
    Empty,
    Con,
    Dag,
    GetDagOp,
    SetDagOp,
    GetDagOpName,
    SetDagOpName,
    GetDagArg,
    SetDagArg,
    GetDagName,
    SetDagName,
    /// `a # b`
    Paste,
    /// `list[index]`, or `list[ranges]` when the second argument is a list.
    Index,
    /// `first...last`, in either direction.
    Span,
    /// `{a, b}`
    BitsLiteral,
    /// `value{ranges}`
    GetBits,
    /// `let field{ranges} = value`: the old value, the ranges and the new bits.
    SetBits,
}

const MANY: usize = usize::MAX;

/// Each `!name`, with its least and greatest number of arguments.
pub(crate) const BUILTINS: &[(&str, Builtin, usize, usize)] = &[
    ("add", Builtin::Add, 2, MANY),
    ("sub", Builtin::Sub, 2, 2),
    ("mul", Builtin::Mul, 2, MANY),
    ("div", Builtin::Div, 2, 2),
    ("and", Builtin::And, 2, MANY),
    ("or", Builtin::Or, 2, MANY),
    ("xor", Builtin::Xor, 2, MANY),
    ("not", Builtin::Not, 1, 1),
    ("shl", Builtin::Shl, 2, 2),
    ("sra", Builtin::Sra, 2, 2),
    ("srl", Builtin::Srl, 2, 2),
    ("logtwo", Builtin::LogTwo, 1, 1),
    ("eq", Builtin::Eq, 2, 2),
    ("ne", Builtin::Ne, 2, 2),
    ("lt", Builtin::Lt, 2, 2),
    ("le", Builtin::Le, 2, 2),
    ("gt", Builtin::Gt, 2, 2),
    ("ge", Builtin::Ge, 2, 2),
    ("initialized", Builtin::Initialized, 1, 1),
    ("repr", Builtin::Repr, 1, 1),
    ("strconcat", Builtin::StrConcat, 2, MANY),
    ("interleave", Builtin::Interleave, 2, 2),
    ("subst", Builtin::Subst, 3, 3),
    ("substr", Builtin::Substr, 2, 3),
    ("find", Builtin::Find, 2, 3),
    ("match", Builtin::Match, 2, 2),
    ("tolower", Builtin::ToLower, 1, 1),
    ("toupper", Builtin::ToUpper, 1, 1),
    ("listconcat", Builtin::ListConcat, 2, MANY),
    ("listsplat", Builtin::ListSplat, 2, 2),
    ("listremove", Builtin::ListRemove, 2, 2),
    ("listflatten", Builtin::ListFlatten, 1, 1),
    ("range", Builtin::Range, 1, 3),
    ("head", Builtin::Head, 1, 1),
    ("tail", Builtin::Tail, 1, 1),
    ("size", Builtin::Size, 1, 1),
    ("empty", Builtin::Empty, 1, 1),
    ("con", Builtin::Con, 2, MANY),
    ("dag", Builtin::Dag, 3, 3),
    ("getdagop", Builtin::GetDagOp, 1, 1),
    ("setdagop", Builtin::SetDagOp, 2, 2),
    ("getdagopname", Builtin::GetDagOpName, 1, 1),
    ("setdagopname", Builtin::SetDagOpName, 2, 2),
    ("getdagarg", Builtin::GetDagArg, 2, 2),
    ("setdagarg", Builtin::SetDagArg, 3, 3),
    ("getdagname", Builtin::GetDagName, 2, 2),
    ("setdagname", Builtin::SetDagName, 3, 3),
];

impl From<Builtin> for Op {
    fn from(builtin: Builtin) -> Op {
        Op::Builtin(builtin)
    }
}

/// A result, or a message that the caller gives a span.
type Outcome<T> = Result<T, String>;

pub(crate) fn too_large() -> String {
    format!("this value exceeds the limit of {} elements or {} levels", limits::VALUE_SIZE, limits::NESTING)
}

fn check_size(size: u128) -> Outcome<()> {
    if size > limits::VALUE_SIZE.into() { Err(too_large()) } else { Ok(()) }
}

/// The arguments of one call, with what is needed to describe them.
pub(crate) struct Call<'a> {
    pub records: &'a Records,
    pub args: &'a [&'a Value],
}

impl<'a> Call<'a> {
    fn expect<T>(&self, value: &'a Value, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Outcome<T> {
        read(value).ok_or_else(|| format!("expected {wanted}, found {}", self.records.describe(value)))
    }

    fn int(&self, index: usize) -> Outcome<i64> {
        self.expect(self.args[index], "a number", Value::as_int)
    }

    fn int_or(&self, index: usize, default: i64) -> Outcome<i64> {
        if index < self.args.len() { self.int(index) } else { Ok(default) }
    }

    fn string(&self, index: usize) -> Outcome<&'a str> {
        self.expect(self.args[index], "a string", Value::as_str)
    }

    fn list(&self, index: usize) -> Outcome<&'a [Value]> {
        self.expect(self.args[index], "a list", Value::as_list)
    }

    fn dag(&self, index: usize) -> Outcome<&'a Dag> {
        self.expect(self.args[index], "a dag", Value::as_dag)
    }

    pub fn regex(&self, index: usize) -> Outcome<regex_lite::Regex> {
        regex_lite::Regex::new(self.string(index)?).map_err(|error| format!("invalid regular expression: {error}"))
    }

    /// Appends the text that a value pastes as.
    fn push_text(&self, text: &mut String, value: &'a Value) -> Outcome<()> {
        match value {
            Value::String(string) => text.push_str(string),
            Value::Record(id) => text.push_str(self.records.get(*id).name()),
            _ => text.push_str(&self.expect(value, "a string, a number or a record", Value::as_int)?.to_string()),
        }
        check_size(text.len() as u128 / 16)
    }

    /// A position below `length`.
    fn position(&self, value: &'a Value, length: usize) -> Outcome<usize> {
        let index = self.expect(value, "an index", Value::as_int)?;
        let valid = usize::try_from(index).ok().filter(|&index| index < length);
        valid.ok_or_else(|| format!("index {index} is out of range: the length is {length}"))
    }

    fn bits(&self, value: &'a Value) -> Outcome<Vec<Option<bool>>> {
        match value {
            Value::Bits(bits) => Ok(bits.to_vec()),
            Value::Unset => Ok(vec![None]),
            _ => {
                let bit =
                    self.expect(value, "bits", |value| value.as_int().filter(|number| matches!(number, 0 | 1)))?;
                Ok(vec![Some(bit == 1)])
            }
        }
    }

    pub fn apply(&self, builtin: Builtin) -> Outcome<Value> {
        use Builtin::*;
        match builtin {
            Add | Sub | Mul | Div | And | Or | Xor | Shl | Sra | Srl => (1..self.args.len())
                .try_fold(self.int(0)?, |a, next| arithmetic(builtin, a, self.int(next)?))
                .map(Value::Int),
            Not => Ok(Value::Int((self.int(0)? == 0).into())),
            LogTwo => self
                .int(0)?
                .checked_ilog2()
                .map(|log| Value::Int(log.into()))
                .ok_or("`!logtwo` needs a positive number".into()),
            Eq | Ne | Lt | Le | Gt | Ge => self.compare(builtin),
            Initialized => Ok(Value::Int((!self.args[0].is_unset()).into())),
            Match => Ok(Value::Bit(self.regex(1)?.is_match(self.string(0)?))),
            GetDagOpName | SetDagOpName => self.on_dags(builtin),
            Repr => Ok(Value::string(self.records.print(self.args[0]))),
            Paste if self.args[0].as_list().is_some() => self.on_lists(ListConcat),
            Paste | StrConcat | Interleave | Subst | Substr | Find | ToLower | ToUpper => self.on_strings(builtin),
            Con | Dag | GetDagOp | SetDagOp | GetDagArg | SetDagArg | GetDagName | SetDagName => self.on_dags(builtin),
            BitsLiteral | GetBits | SetBits => self.on_bits(builtin),
            _ => self.on_lists(builtin),
        }
    }

    fn compare(&self, builtin: Builtin) -> Outcome<Value> {
        let order = match (self.args[0], self.args[1]) {
            (Value::String(first), _) => (**first).cmp(self.string(1)?),
            (Value::Record(first), second) if matches!(builtin, Builtin::Eq | Builtin::Ne) => {
                first.cmp(&self.expect(second, "a record", Value::as_record)?)
            }
            _ => self.int(0)?.cmp(&self.int(1)?),
        };
        Ok(Value::Bit(match builtin {
            Builtin::Eq => order.is_eq(),
            Builtin::Ne => order.is_ne(),
            Builtin::Lt => order.is_lt(),
            Builtin::Le => order.is_le(),
            Builtin::Gt => order.is_gt(),
            _ => order.is_ge(),
        }))
    }

    fn on_strings(&self, builtin: Builtin) -> Outcome<Value> {
        let mut text = String::new();
        match builtin {
            Builtin::Paste => self.args.iter().try_for_each(|part| self.push_text(&mut text, part))?,
            Builtin::StrConcat => {
                for index in 0..self.args.len() {
                    text.push_str(self.string(index)?);
                }
            }
            Builtin::Interleave => {
                for (index, item) in self.list(0)?.iter().enumerate() {
                    text.push_str(if index == 0 { "" } else { self.string(1)? });
                    self.push_text(&mut text, item)?;
                }
            }
            Builtin::Subst => match self.args {
                [Value::String(old), Value::String(new), Value::String(within)] if !old.is_empty() => {
                    check_size((within.matches(&**old).count() * new.len() / 16) as u128)?;
                    text = within.replace(&**old, new);
                }
                _ => return Ok(self.args[if self.args[0] == self.args[2] { 1 } else { 2 }].clone()),
            },
            Builtin::Substr => {
                let whole = self.string(0)?;
                let start = self.position(self.args[1], whole.len() + 1)?;
                let length = usize::try_from(self.int_or(2, i64::MAX)?).map_err(|_| "the length is negative")?;
                let part = whole.get(start..whole.len().min(start.saturating_add(length)));
                text.push_str(part.ok_or("this cuts a character in two")?);
            }
            Builtin::Find => {
                let whole = self.string(0)?;
                let start = self.args.get(2).map_or(Ok(0), |start| self.position(start, whole.len() + 1))?;
                let found = whole.get(start..).ok_or("this starts inside a character")?.find(self.string(1)?);
                return Ok(Value::Int(found.map_or(-1, |at| (start + at) as i64)));
            }
            Builtin::ToLower => text = self.string(0)?.to_ascii_lowercase(),
            _ => text = self.string(0)?.to_ascii_uppercase(),
        }
        Ok(Value::string(text))
    }

    fn on_lists(&self, builtin: Builtin) -> Outcome<Value> {
        let first = self.args[0];
        let items = match builtin {
            Builtin::Size | Builtin::Empty => {
                let size = match first {
                    Value::String(text) => text.len(),
                    Value::Dag(dag) => dag.args.len(),
                    _ => self.list(0)?.len(),
                };
                return Ok(Value::Int(if builtin == Builtin::Size { size as i64 } else { (size == 0).into() }));
            }
            Builtin::Head | Builtin::Tail => match self.list(0)?.split_first().ok_or("the list is empty")? {
                (head, _) if builtin == Builtin::Head => return Ok(head.clone()),
                (_, tail) => tail.to_vec(),
            },
            Builtin::Index => {
                let list = self.list(0)?;
                let element = |index| Ok(list[self.position(index, list.len())?].clone());
                match self.args[1].as_list() {
                    Some(indices) => indices.iter().map(element).collect::<Outcome<_>>()?,
                    None => return element(self.args[1]),
                }
            }
            Builtin::ListConcat => {
                (0..self.args.len()).map(|index| self.list(index)).collect::<Outcome<Vec<_>>>()?.concat()
            }
            Builtin::ListSplat => {
                let count = usize::try_from(self.int(1)?).map_err(|_| "the count is negative")?;
                check_size(count as u128)?;
                vec![first.clone(); count]
            }
            Builtin::ListRemove => {
                let key = |item: &Value| item.as_int().map_or_else(|| item.clone(), Value::Int);
                let unwanted: rustc_hash::FxHashSet<_> = self.list(1)?.iter().map(key).collect();
                self.list(0)?.iter().filter(|item| !unwanted.contains(&key(item))).cloned().collect()
            }
            Builtin::ListFlatten => self
                .list(0)?
                .iter()
                .flat_map(|item| item.as_list().unwrap_or(std::slice::from_ref(item)))
                .cloned()
                .collect(),
            Builtin::Span => {
                let (first, last) = (i128::from(self.int(0)?), i128::from(self.int(1)?));
                let step = if first <= last { 1 } else { -1 };
                range(first, last + step, step)?
            }
            _ => match (first, self.args.len()) {
                (Value::List(list), 1) => range(0, list.len() as i128, 1)?,
                (_, 1) => range(0, self.int(0)?.into(), 1)?,
                _ => range(self.int(0)?.into(), self.int(1)?.into(), self.int_or(2, 1)?.into())?,
            },
        };
        Ok(Value::list(items))
    }

    fn on_dags(&self, builtin: Builtin) -> Outcome<Value> {
        let name = |value: &'a Value| match value {
            Value::Unset => Ok(None),
            _ => self.expect(value, "a name", Value::as_str).map(|name| Some(name.into())),
        };
        if builtin == Builtin::Dag {
            let part = |index: usize| if self.args[index].is_unset() { Ok(None) } else { self.list(index).map(Some) };
            let (values, names) = (part(1)?, part(2)?);
            let length = values.or(names).ok_or("`!dag` needs values or names")?.len();
            if names.is_some_and(|names| names.len() != length) {
                return Err("`!dag` needs as many names as values".into());
            }
            let at = |list: Option<&'a [Value]>, index: usize| list.map_or(&Value::Unset, |list| &list[index]);
            let args =
                (0..length).map(|index| Ok(DagArg { value: at(values, index).clone(), name: name(at(names, index))? }));
            return Ok(Value::dag(self.args[0].clone(), None, args.collect::<Outcome<_>>()?));
        }
        let dag = self.dag(0)?;
        let chosen = || match self.args[1] {
            Value::String(key) => {
                let found = dag.args.iter().position(|arg| arg.name.as_ref() == Some(key));
                found.ok_or_else(|| format!("the dag has no argument `${key}`"))
            }
            index => self.position(index, dag.args.len()),
        };
        let (mut operator, mut args) = (&dag.operator, dag.args.clone());
        match builtin {
            Builtin::GetDagOp => return Ok(operator.clone()),
            Builtin::GetDagArg => return Ok(args.swap_remove(chosen()?).value),
            Builtin::GetDagName => return Ok(args.swap_remove(chosen()?).name.map_or(Value::Unset, Value::String)),
            Builtin::GetDagOpName => return Ok(dag.name.clone().map_or(Value::Unset, Value::String)),
            Builtin::SetDagOpName => return Ok(Value::dag(operator.clone(), name(self.args[1])?, args)),
            Builtin::SetDagOp => operator = self.args[1],
            Builtin::SetDagArg => args[chosen()?].value = self.args[2].clone(),
            Builtin::SetDagName => args[chosen()?].name = name(self.args[2])?,
            _ => {
                for index in 1..self.args.len() {
                    let next = self.dag(index)?;
                    if operator.is_unset() {
                        operator = &next.operator;
                    } else if !next.operator.is_unset() && next.operator != *operator {
                        let (first, second) = (self.records.print(operator), self.records.print(&next.operator));
                        return Err(format!("`!con` joins dags with one operator, not `{first}` and `{second}`"));
                    }
                    args.extend_from_slice(&next.args);
                }
            }
        }
        Ok(Value::dag(operator.clone(), dag.name.clone(), args))
    }

    /// Ranges and literals name the highest bit first, and values hold the lowest first.
    fn on_bits(&self, builtin: Builtin) -> Outcome<Value> {
        if builtin == Builtin::BitsLiteral {
            let parts = self.args.iter().rev().map(|part| self.bits(part)).collect::<Outcome<Vec<_>>>()?;
            return Ok(Value::Bits(parts.concat().into()));
        }
        let mut bits = match self.args[0] {
            Value::Int(number) => (0..64).map(|bit| Some(number >> bit & 1 == 1)).collect(),
            other => self.bits(other)?,
        };
        let positions =
            self.list(1)?.iter().rev().map(|index| self.position(index, bits.len())).collect::<Outcome<Vec<_>>>()?;
        if builtin == Builtin::GetBits {
            return Ok(Value::Bits(positions.iter().map(|&position| bits[position]).collect()));
        }
        for (position, bit) in positions.into_iter().zip(self.bits(self.args[2])?) {
            bits[position] = bit;
        }
        Ok(Value::Bits(bits.into()))
    }
}

fn arithmetic(builtin: Builtin, a: i64, b: i64) -> Outcome<i64> {
    let amount = || if (0..64).contains(&b) { Ok(b) } else { Err(format!("the shift amount {b} is outside 0..63")) };
    Ok(match builtin {
        Builtin::Add => a.wrapping_add(b),
        Builtin::Sub => a.wrapping_sub(b),
        Builtin::Mul => a.wrapping_mul(b),
        Builtin::Div => a.checked_div(b).ok_or_else(|| format!("cannot divide {a} by {b}"))?,
        Builtin::And => a & b,
        Builtin::Or => a | b,
        Builtin::Xor => a ^ b,
        Builtin::Shl => a << amount()?,
        Builtin::Sra => a >> amount()?,
        _ => (a as u64 >> amount()?) as i64,
    })
}

fn range(start: i128, end: i128, step: i128) -> Outcome<Vec<Value>> {
    if step == 0 {
        return Err("the step is 0".into());
    }
    let count = ((end - start + step - step.signum()) / step).max(0);
    check_size(count as u128)?;
    Ok((0..count).map(|index| Value::Int((start + index * step) as i64)).collect())
}
