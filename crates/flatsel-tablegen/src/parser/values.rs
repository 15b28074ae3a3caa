//! Expressions.

use std::sync::Arc;

use super::Parser;
use crate::error::Result;
use crate::lexer::{Kind, unescape};
use crate::operators::{BUILTINS, Builtin};
use crate::records::Symbol;
use crate::term::{Op, Term, Type, Variable};
use crate::{Error, Span, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Value,
    /// In a record's name and after `#`, a word that is not a local name stands for itself.
    Name,
}

const SPECIAL_OPERATORS: [&str; 9] = ["if", "cond", "cast", "isa", "exists", "instances", "foreach", "filter", "foldl"];

impl Parser<'_> {
    pub(super) fn spanned_value(&mut self) -> Result<(Term, Span)> {
        let start = self.peek().span;
        Ok((self.value(Mode::Value)?, self.since(start)))
    }

    pub(super) fn value(&mut self, mode: Mode) -> Result<Term> {
        self.nested(|this| {
            let start = this.peek().span;
            let mut term = this.simple_value(mode)?;
            loop {
                let (op, operand): (Op, _) = match this.text(0) {
                    "{" if mode == Mode::Value => (Builtin::GetBits.into(), Some(this.ranges("}")?)),
                    "[" => (Builtin::Index.into(), Some(this.subscript()?)),
                    "." => {
                        this.advance();
                        (Op::Field(this.identifier("a field's name")?.0), None)
                    }
                    "#" => {
                        this.advance();
                        let mode = if this.is_list(&term) { Mode::Value } else { Mode::Name };
                        let ends = matches!(this.text(0), ":" | ";" | "{");
                        (Builtin::Paste.into(), if ends { None } else { Some(this.value(mode)?) })
                    }
                    _ => return Ok(term),
                };
                term = this.evaluator.make(op, [term].into_iter().chain(operand), this.since(start))?;
            }
        })
    }

    fn is_list(&self, term: &Term) -> bool {
        use Builtin::{Index, ListConcat, ListFlatten, ListRemove, ListSplat, Paste, Range, Span, Tail};
        let Term::Pending(expr) = term else { return matches!(term, Term::Known(Value::List(_))) };
        match expr.op {
            Op::Variable(_, Some(ty)) | Op::OwnField(_, ty) | Op::Convert(ty, _) | Op::Cast(ty) => {
                matches!(ty, Type::List(_))
            }
            Op::Field(name) => self.evaluator.list_fields.contains(&name),
            Op::List | Op::Foreach(_) | Op::Filter(_) | Op::Instances(_) => true,
            Op::Builtin(ListConcat | ListFlatten | ListRemove | ListSplat | Range | Span | Tail) => true,
            Op::Builtin(Paste) => self.is_list(&expr.args[0]),
            Op::Choose | Op::Builtin(Index) => self.is_list(&expr.args[1]),
            Op::Fold { .. } => self.is_list(&expr.args[2]),
            _ => false,
        }
    }

    /// A value, or the list `first...last` (also written `first-last`). The flag tells the second case.
    pub(super) fn range(&mut self) -> Result<(Term, bool)> {
        let (first, start) = self.spanned_value()?;
        let last = if self.eat("...") || self.eat("-") {
            self.value(Mode::Value)?
        } else if let (Kind::Number, Some(digits)) = (self.peek().kind, self.text(0).strip_prefix('-')) {
            Term::Known(number(digits, self.advance())?)
        } else {
            return Ok((first, false));
        };
        Ok((self.evaluator.make(Builtin::Span, [first, last], self.since(start))?, true))
    }

    /// The numbers in a bracketed list of ranges, as one list.
    pub(super) fn ranges(&mut self, close: &str) -> Result<Term> {
        let start = self.advance();
        let pieces = self.separated(close, Self::range)?;
        self.join_ranges(pieces, self.since(start))
    }

    fn join_ranges(&mut self, pieces: Vec<(Term, bool)>, span: Span) -> Result<Term> {
        let nested = self.evaluator.make(Op::List, pieces.into_iter().map(|(piece, _)| piece), span)?;
        self.evaluator.make(Builtin::ListFlatten, [nested], span)
    }

    /// `[index]` gives an element; anything more, even `[index,]`, gives a list.
    fn subscript(&mut self) -> Result<Term> {
        let start = self.advance();
        let mut pieces = vec![self.range()?];
        if self.eat(",") {
            pieces.extend(self.separated("]", Self::range)?);
            return self.join_ranges(pieces, self.since(start));
        }
        self.expect("]").map(|()| pieces.swap_remove(0).0)
    }

    fn values(&mut self, close: &str) -> Result<Vec<Term>> {
        self.separated(close, |this| this.value(Mode::Value))
    }

    fn simple_value(&mut self, mode: Mode) -> Result<Term> {
        let (text, start) = (self.text(0), self.peek().span);
        let known = match (self.peek().kind, text) {
            (Kind::Number, _) => number(text, start)?,
            (Kind::Code, _) => Value::string(&text[2..text.len() - 2]),
            (Kind::Word, "true" | "false") => Value::Int((text == "true").into()),
            (Kind::Punctuation, "?") => Value::Unset,
            (Kind::String, _) => {
                let mut joined = String::new();
                while self.peek().kind == Kind::String {
                    joined += &unescape(self.text(0), self.advance())?;
                }
                return Ok(Term::Known(Value::string(joined)));
            }
            (Kind::Word, _) if self.text(1) == "<" => return self.instance(),
            (Kind::Word, _) => return self.name(mode),
            (Kind::Operator, _) => return self.operator(),
            (Kind::Punctuation, "(") => return self.dag(),
            (Kind::Punctuation, "{" | "[") => return self.sequence(),
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(Term::Known(known))
    }

    /// `{bits}`, `[items]` or `[items]<type>`
    fn sequence(&mut self) -> Result<Term> {
        let start = self.peek().span;
        if self.eat("{") {
            let parts = self.values("}")?;
            return self.evaluator.make(Builtin::BitsLiteral, parts, self.since(start));
        }
        self.advance();
        let items = self.values("]")?;
        let list = self.evaluator.make(Op::List, items, self.since(start))?;
        if self.text(0) != "<" {
            return Ok(list);
        }
        let element = self.type_argument()?;
        let ty = self.evaluator.list_of(element);
        self.evaluator.make(Op::Cast(ty), [list], self.since(start))
    }

    fn instance(&mut self) -> Result<Term> {
        let (name, span) = self.class_name("a value")?;
        let class = self.evaluator.classes[&name].clone();
        let arguments = self.arguments(&class.parameters, span, class.span)?;
        let op = Op::Instantiate(name, arguments.iter().map(|argument| argument.position).collect());
        self.evaluator.make(op, arguments.into_iter().map(|argument| argument.term), self.since(span))
    }

    fn local(&self, name: Symbol, span: Span) -> Option<Term> {
        self.scopes.iter().enumerate().rev().find_map(|(index, scope)| {
            // LLVM substitutes a loop's variable by name, so it hides a field of the same name.
            let record =
                self.record.as_ref().filter(|record| record.scope == index && !self.loop_variables.contains(&name));
            match record.and_then(|record| record.body.slots.iter().find(|slot| slot.name == name)) {
                Some(slot) => Some(Term::leaf(Op::OwnField(name, slot.ty), span)),
                None => scope.get(&name).cloned(),
            }
        })
    }

    fn name(&mut self, mode: Mode) -> Result<Term> {
        let text = self.text(0);
        let (name, span) = self.identifier("a value")?;
        if let Some(term) = self.local(name, span) {
            return Ok(term);
        }
        if mode == Mode::Name {
            return Ok(Term::Known(Value::string(text)));
        }
        if let Some(record) = self.evaluator.records.find(text) {
            return Ok(Term::Known(Value::Record(record.id())));
        }
        if let Some(term) = self.evaluator.globals.get(&name) {
            return Ok(term.clone());
        }
        if let Some(record) = &self.record
            && record.name.as_ref().and_then(Term::known).and_then(Value::as_str) == Some(text)
            && let Some(&class) = record.body.superclasses.last()
        {
            return self.evaluator.make(Op::Cast(Type::Class(class)), [Term::leaf(Op::OwnName, span)], span);
        }
        let evaluator = &*self.evaluator;
        let error = Error::new(span, format!("unknown name `{text}`"));
        if evaluator.classes.contains_key(&name) {
            return Err(error.with_help(format!("it is a class: `{text}<...>` makes a record of it")));
        }
        let fields = self.record.iter().flat_map(|record| &record.body.slots).map(|slot| &slot.name);
        let variables = self.scopes.iter().chain([&evaluator.globals]).flat_map(|scope| scope.keys());
        let known = fields.chain(variables).map(|&name| evaluator.name(name));
        Err(error.with_suggestion(text, known.chain(evaluator.records.iter().map(|record| record.name()))))
    }

    fn dag_part(&mut self) -> Result<(Term, Option<Arc<str>>)> {
        let mut term = Term::Known(Value::Unset);
        if self.peek().kind != Kind::DagName {
            term = self.value(Mode::Value)?;
            if !self.eat(":") {
                return Ok((term, None));
            }
            if self.peek().kind != Kind::DagName {
                return Err(self.unexpected("a `$name`"));
            }
        }
        let name = self.text(0)[1..].into();
        self.advance();
        Ok((term, Some(name)))
    }

    fn dag(&mut self) -> Result<Term> {
        let start = self.advance();
        if !matches!(self.peek().kind, Kind::Word | Kind::Operator) && self.text(0) != "?" {
            return Err(self.unexpected("the dag's operator"));
        }
        let operator = self.dag_part()?;
        let rest = self.separated(")", Self::dag_part)?;
        let (parts, names): (Vec<_>, Vec<_>) = [operator].into_iter().chain(rest).unzip();
        self.evaluator.make(Op::Dag(names.into()), parts, self.since(start))
    }

    fn operator(&mut self) -> Result<Term> {
        let name = &self.text(0)[1..];
        let builtin = BUILTINS.iter().find(|(known, ..)| *known == name);
        let start = self.advance();
        if builtin.is_none() && !SPECIAL_OPERATORS.contains(&name) {
            let known = BUILTINS.iter().map(|&(known, ..)| known).chain(SPECIAL_OPERATORS);
            return Err(
                Error::new(start, format!("unknown or unsupported operator `!{name}`")).with_suggestion(name, known)
            );
        }
        let typed = matches!(name, "cast" | "isa" | "exists" | "instances" | "getdagarg")
            || name == "getdagop" && self.text(0) == "<";
        let ty = if typed { Some(self.type_argument()?) } else { None };
        self.expect("(")?;
        let (op, mut args, least, most) = match (name, builtin, ty) {
            (_, Some(&(_, builtin, least, most)), _) => (builtin.into(), self.values(")")?, least, most),
            ("cast", _, Some(ty)) => (Op::Cast(ty), self.values(")")?, 1, 1),
            ("isa", _, Some(ty)) => (Op::IsA(ty), self.values(")")?, 1, 1),
            ("instances", _, Some(ty)) => (Op::Instances(ty), self.values(")")?, 0, 1),
            (_, _, Some(ty)) => (Op::Exists(ty), self.values(")")?, 1, 1),
            ("if", ..) => (Op::Choose, self.values(")")?, 3, 3),
            ("cond", ..) => (Op::Choose, self.separated(")", Self::clause)?.concat(), 2, usize::MAX),
            _ => return self.iteration(name, start),
        };
        let span = self.since(start);
        if !(least..=most).contains(&args.len()) {
            let bound = if args.len() < least { format!("at least {least}") } else { format!("at most {most}") };
            return Err(Error::new(span, format!("`!{name}` takes {bound} arguments, not {}", args.len())));
        }
        if name == "if" {
            args.insert(2, Term::Known(Value::Bit(true)));
        }
        if name == "instances" && args.is_empty() {
            args.push(Term::Known(Value::string("")));
        }
        let term = self.evaluator.make(op, args, span)?;
        match (name, ty) {
            ("getdagop", Some(ty)) => self.evaluator.make(Op::Cast(ty), [term], span),
            // An argument of another type reads as unset.
            ("getdagarg", Some(ty)) => {
                let fits = self.evaluator.make(Op::IsA(ty), [term.clone()], span)?;
                self.evaluator.make(
                    Op::Choose,
                    [fits, term, Term::Known(Value::Bit(true)), Term::Known(Value::Unset)],
                    span,
                )
            }
            _ => Ok(term),
        }
    }

    /// `condition : value`
    fn clause(&mut self) -> Result<[Term; 2]> {
        let condition = self.value(Mode::Value)?;
        self.expect(":")?;
        Ok([condition, self.value(Mode::Value)?])
    }

    fn value_and_comma(&mut self) -> Result<Term> {
        let term = self.value(Mode::Value)?;
        self.expect(",").map(|()| term)
    }

    fn name_and_comma(&mut self) -> Result<(Symbol, Span)> {
        let name = self.identifier("a variable's name")?;
        self.expect(",").map(|()| name)
    }

    /// The arguments of `!foreach`, `!filter` or `!foldl`.
    fn iteration(&mut self, name: &str, start: Span) -> Result<Term> {
        let (op, args) = self.scoped(|this| {
            let define =
                |this: &mut Self, (name, span), ty| -> Result<Variable> { this.define_variable(name, ty, span) };
            if name == "foldl" {
                let (initial, list) = (this.value_and_comma()?, this.value_and_comma()?);
                let (accumulator, item) = (this.name_and_comma()?, this.name_and_comma()?);
                // Only whether the accumulator is a list matters, for `#`. No declared type is a list of `bits<MAX>`.
                let ty = this.is_list(&initial).then(|| this.evaluator.list_of(Type::Bits(u32::MAX)));
                let op = Op::Fold { accumulator: define(this, accumulator, ty)?, item: define(this, item, None)? };
                return Ok((op, vec![list, this.value(Mode::Value)?, initial]));
            }
            let (item, list) = (this.name_and_comma()?, this.value_and_comma()?);
            let item = define(this, item, None)?;
            let op = if name == "foreach" { Op::Foreach(item) } else { Op::Filter(item) };
            Ok((op, vec![list, this.value(Mode::Value)?]))
        })?;
        self.expect(")")?;
        self.evaluator.make(op, args, self.since(start))
    }
}

fn number(text: &str, span: Span) -> Result<Value> {
    let value = if let Some(digits) = text.strip_prefix("0b") {
        u64::from_str_radix(digits, 2).ok().map(|value| Value::bits(value as i64, digits.len() as u32))
    } else if let Some(digits) = text.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).ok().map(|value| Value::Int(value as i64))
    } else {
        text.parse().ok().or_else(|| text.parse::<u64>().ok().map(|value| value as i64)).map(Value::Int)
    };
    value.ok_or_else(|| Error::new(span, format!("`{text}` is not a 64-bit number")))
}
