//! Values as text.
//!
//! A value shares its parts, so its text may be far longer than the source. Printing stops at a limit.

use std::sync::Arc;

use crate::{Records, Value, limits};

/// How much of a value a message shows.
const DESCRIBED_BYTES: usize = 60;
/// How much of a value a listing shows.
const LISTED_BYTES: usize = 2000;
/// No string may be this long, so `!repr` refuses a text that was cut.
const WHOLE_BYTES: usize = 16 * limits::VALUE_SIZE as usize;

impl Records {
    /// A value in TableGen's syntax, as `llvm-tblgen` prints it.
    pub fn print(&self, value: &Value) -> String {
        Printer::print(self, value, false, WHOLE_BYTES)
    }

    /// The same for people, with `Class<arguments>` in place of the name of a record that such an expression made.
    /// A very long text ends in `...`.
    pub fn print_as_written(&self, value: &Value) -> String {
        Printer::print(self, value, true, LISTED_BYTES)
    }

    /// A value's kind and a short form of it, for messages.
    pub fn describe(&self, value: &Value) -> String {
        let text = Printer::print(self, value, true, DESCRIBED_BYTES);
        let kind = match value {
            Value::Unset => "the unset value",
            Value::Bit(_) => "the bit",
            Value::Bits(_) => "the bits",
            Value::Int(_) => "the int",
            Value::String(_) => "the string",
            Value::List(_) => "the list",
            Value::Dag(_) => "the dag",
            Value::Record(id) => match self.get(*id).superclasses().last() {
                Some(class) => &format!("the {class}"),
                None => "the record",
            },
        };
        format!("{kind} `{text}`")
    }
}

struct Printer<'r> {
    records: &'r Records,
    text: String,
    limit: usize,
}

/// Each method gives `None` once the text has reached its limit.
impl Printer<'_> {
    fn print(records: &Records, value: &Value, as_written: bool, limit: usize) -> String {
        let mut printer = Printer { records, text: String::new(), limit };
        if printer.value(value, as_written).is_none() {
            printer.text.push_str("...");
        }
        printer.text
    }

    fn push(&mut self, parts: &[&str]) -> Option<()> {
        for part in parts {
            let fitting = part.floor_char_boundary(self.limit - self.text.len());
            self.text.push_str(&part[..fitting]);
            if fitting < part.len() {
                return None;
            }
        }
        Some(())
    }

    fn separated<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Option<()>,
    ) -> Option<()> {
        self.push(&[open])?;
        for (index, item) in items.into_iter().enumerate() {
            self.push(&[if index == 0 { "" } else { ", " }])?;
            write(self, item)?;
        }
        self.push(&[close])
    }

    fn named(&mut self, value: &Value, name: Option<&Arc<str>>, as_written: bool) -> Option<()> {
        match name {
            Some(name) if as_written && value.is_unset() => self.push(&["$", name]),
            Some(name) => self.value(value, as_written).and_then(|()| self.push(&[":$", name])),
            None => self.value(value, as_written),
        }
    }

    fn value(&mut self, value: &Value, as_written: bool) -> Option<()> {
        let records = self.records;
        match value {
            Value::Unset => self.push(&["?"]),
            Value::Bit(bit) => self.push(&[if *bit { "1" } else { "0" }]),
            Value::Bits(bits) => self.separated(["{ ", " }"], bits.iter().rev(), |this, bit| {
                this.value(&bit.map_or(Value::Unset, Value::Bit), as_written)
            }),
            Value::Int(number) => self.push(&[&number.to_string()]),
            Value::String(text) => self.push(&["\"", text, "\""]),
            Value::List(items) => self.separated(["[", "]"], items.iter(), |this, item| this.value(item, as_written)),
            Value::Dag(dag) => {
                self.push(&["("])?;
                self.named(&dag.operator, dag.name.as_ref(), as_written)?;
                let gap = if dag.args.is_empty() { "" } else { " " };
                self.separated([gap, ")"], &dag.args, |this, arg| this.named(&arg.value, arg.name.as_ref(), as_written))
            }
            Value::Record(id) => match &records.defs[id.index()].instance_of {
                Some((class, arguments)) if as_written => {
                    self.push(&[records.symbols.name(*class)])?;
                    // Nested instances keep their names, so the text stays as small as the arguments.
                    self.separated(["<", ">"], arguments, |this, argument| this.value(argument, false))
                }
                _ => self.push(&[records.get(*id).name()]),
            },
        }
    }
}
