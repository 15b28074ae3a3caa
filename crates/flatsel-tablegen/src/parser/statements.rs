//! Statements other than definitions: `let`, `foreach`, `if`, `defvar` and the like.

use super::Parser;
use super::values::Mode;
use crate::error::Result;
use crate::instantiate::{Assertion, Assignment, Entry, Loop};
use crate::lexer::Kind;
use crate::resolve::Scope;
use crate::term::{Op, Term, Variable};
use crate::{Error, Span, Value, limits};

const STATEMENTS: [&str; 11] =
    ["class", "def", "defm", "multiclass", "let", "foreach", "if", "defvar", "defset", "deftype", "assert"];

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<()> {
        let keyword = self.text(0);
        if !STATEMENTS.contains(&keyword) {
            return Err(self.unexpected("a statement such as `def` or `class`").with_suggestion(keyword, STATEMENTS));
        }
        let start = self.advance();
        if matches!(keyword, "class" | "multiclass" | "defset") && (self.multiclass.is_some() || !self.loops.is_empty())
        {
            return Err(Error::new(
                start,
                format!("`{keyword}` is not allowed inside a multiclass, `foreach` or `if`"),
            ));
        }
        let (first_token, is_anonymous) = (self.position, matches!(keyword, "def" | "defm") && self.text(0) == ":");
        let outcome = self.nested(|this| match keyword {
            "class" => this.class(),
            "def" => this.def(start),
            "defm" => this.defm(start),
            "multiclass" => this.multiclass(),
            "let" => this.let_in(),
            "foreach" => this.foreach(),
            "if" => this.if_then(),
            "defvar" => this.defvar(),
            "defset" => this.defset(),
            "deftype" => this.deftype(),
            _ => this.assertion().and_then(|assertion| this.add(Entry::Assertion(assertion))),
        });
        // Nothing can name an anonymous record, such as a pattern, so leaving one out causes no further errors.
        match outcome {
            Err(error)
                if is_anonymous && !self.evaluator.exhausted() && self.evaluator.errors.len() < limits::ERRORS =>
            {
                self.evaluator.errors.push(error);
                (self.record, self.position) = (None, first_token);
                self.skip_definition();
                Ok(())
            }
            _ => outcome,
        }
    }

    /// Moves to the next statement, or to the end of the enclosing block.
    fn skip_definition(&mut self) {
        let mut depth = 0u32;
        while self.peek().kind != Kind::End {
            match (self.text(0), depth) {
                (word, 0) if word == "}" || STATEMENTS.contains(&word) => return,
                ("{", _) => depth += 1,
                ("}", _) => depth -= 1,
                _ => {}
            }
            self.advance();
        }
    }

    /// Hands a statement to what encloses it, or carries it out.
    pub(super) fn add(&mut self, entry: Entry) -> Result<()> {
        match (self.loops.last_mut(), &mut self.multiclass, entry) {
            (Some(entries), _, entry) => entries.push(entry),
            (None, Some((_, entries)), entry @ Entry::Loop(_)) => {
                self.evaluator.expand(&[entry], &mut Scope::default(), Some(entries))?;
            }
            (None, Some((_, entries)), entry) => entries.push(entry),
            (None, None, entry) => self.evaluator.commit(entry)?,
        }
        Ok(())
    }

    /// One statement, or several in braces.
    pub(super) fn block(&mut self) -> Result<()> {
        let opening = self.peek().span;
        if !self.eat("{") {
            return self.statement();
        }
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return Err(Error::new(opening, "this `{` is never closed"));
            }
            self.statement()?;
        }
        Ok(())
    }

    pub(super) fn assignment(&mut self) -> Result<Assignment> {
        let (name, name_span) = self.identifier("a field's name")?;
        let bits = match self.text(0) {
            "{" => Some(self.ranges("}")?),
            "<" => Some(self.ranges(">")?),
            _ => None,
        };
        self.expect("=")?;
        let (term, span) = self.spanned_value()?;
        Ok(Assignment { name, name_span, bits, term, span })
    }

    fn let_in(&mut self) -> Result<()> {
        let outer = self.lets.len();
        loop {
            let assignment = self.assignment()?;
            self.lets.push(assignment);
            if !self.eat(",") {
                break;
            }
        }
        self.expect("in")?;
        self.scoped(Self::block)?;
        self.lets.truncate(outer);
        Ok(())
    }

    fn foreach(&mut self) -> Result<()> {
        let (name, name_span) = self.identifier("the loop variable's name")?;
        self.expect("=")?;
        let start = self.peek().span;
        let list = if self.text(0) == "{" {
            self.ranges("}")?
        } else {
            match self.range()? {
                (single @ Term::Known(Value::Int(_)), _) => self.evaluator.make(Op::List, [single], start)?,
                (list, _) => list,
            }
        };
        let span = self.since(start);
        self.expect("in")?;
        self.scoped(|this| {
            let variable = this.define_variable(name, None, name_span)?;
            this.loop_variables.push(name);
            this.loop_body(variable, list, span)?;
            this.loop_variables.pop();
            Ok(())
        })
    }

    fn loop_body(&mut self, variable: Variable, list: Term, span: Span) -> Result<()> {
        self.loops.push(Vec::new());
        self.scoped(Self::block)?;
        let entries = self.loops.pop().unwrap_or_default();
        self.add(Entry::Loop(Loop { variable, list, entries, span }))
    }

    fn if_then(&mut self) -> Result<()> {
        let (condition, span) = self.spanned_value()?;
        self.expect("then")?;
        let runs = |count| Term::Known(Value::list(vec![Value::Unset; count]));
        for (if_true, if_false) in [(1, 0), (0, 1)] {
            let choices = [condition.clone(), runs(if_true), Term::Known(Value::Bit(true)), runs(if_false)];
            let list = self.evaluator.make(Op::Choose, choices, span)?;
            let unused = self.evaluator.new_variable();
            self.loop_body(unused, list, span)?;
            if if_false == 1 || !self.eat("else") {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn defvar(&mut self) -> Result<()> {
        let (name, span) = self.identifier("a variable's name")?;
        self.expect("=")?;
        let term = self.value(Mode::Value)?;
        self.expect(";")?;
        self.define(name, term, span)
    }

    fn defset(&mut self) -> Result<()> {
        let ty = self.ty()?;
        let (name, span) = self.identifier("the set's name")?;
        self.expect("=")?;
        self.evaluator.open_sets.push(Vec::new());
        self.block()?;
        let members = Term::Known(Value::list(self.evaluator.open_sets.pop().unwrap_or_default()));
        let members = self.evaluator.coerce(members, ty, name, span)?;
        // A set is global even inside a `let`.
        let scopes = std::mem::take(&mut self.scopes);
        self.define(name, members, span)?;
        self.scopes = scopes;
        Ok(())
    }

    fn deftype(&mut self) -> Result<()> {
        let (name, span) = self.identifier("the type's name")?;
        self.expect("=")?;
        let ty = self.ty()?;
        if self.evaluator.classes.contains_key(&name) || self.evaluator.type_aliases.insert(name, ty).is_some() {
            return Err(Error::new(span, format!("the type `{}` is defined twice", self.evaluator.name(name))));
        }
        self.expect(";")
    }

    pub(super) fn assertion(&mut self) -> Result<Assertion> {
        let (condition, span) = self.spanned_value()?;
        self.expect(",")?;
        let message = self.value(Mode::Value)?;
        self.expect(";").map(|()| Assertion { condition, message, span })
    }
}
