//! A recursive-descent parser that evaluates as it goes.

mod definitions;
mod statements;
mod values;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::instantiate::{Assignment, Body, Entry};
use crate::lexer::{Kind, Token};
use crate::records::Symbol;
use crate::term::{Op, Term, Type, Variable};
use crate::{Error, SourceMap, Span, limits};

pub(crate) fn parse(tokens: &[Token], sources: &SourceMap, evaluator: &mut Evaluator) -> Result<()> {
    let mut parser = Parser {
        tokens,
        sources,
        evaluator,
        position: 0,
        depth: 0,
        scopes: Vec::new(),
        lets: Vec::new(),
        loops: Vec::new(),
        loop_variables: Vec::new(),
        multiclass: None,
        record: None,
    };
    while parser.peek().kind != Kind::End {
        parser.statement()?;
    }
    Ok(())
}

/// The class or `def` being parsed.
struct OpenRecord {
    body: Body,
    /// The index in `scopes` of its template arguments. Its fields hide those and everything further out.
    scope: usize,
    /// The name of a `def`, by which it may refer to itself.
    name: Option<Term>,
}

struct Parser<'a> {
    tokens: &'a [Token],
    sources: &'a SourceMap,
    evaluator: &'a mut Evaluator,
    position: usize,
    depth: u32,
    /// Local names, outermost first.
    scopes: Vec<FxHashMap<Symbol, Term>>,
    /// The enclosing `let ... in` assignments.
    lets: Vec<Assignment>,
    /// The statements so far of each enclosing loop.
    loops: Vec<Vec<Entry>>,
    /// The names of the variables of the enclosing `foreach` loops.
    loop_variables: Vec<Symbol>,
    /// The enclosing multiclass's `NAME`, and its statements so far.
    multiclass: Option<(Variable, Vec<Entry>)>,
    record: Option<OpenRecord>,
}

const KEYWORDS: &[&str] = &[
    "assert",
    "bit",
    "bits",
    "class",
    "code",
    "dag",
    "def",
    "defm",
    "defset",
    "deftype",
    "defvar",
    "dump",
    "else",
    "false",
    "field",
    "foreach",
    "if",
    "in",
    "int",
    "let",
    "list",
    "multiclass",
    "string",
    "then",
    "true",
];

impl<'a> Parser<'a> {
    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    /// The text of the token `ahead` places on.
    fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.position + ahead).map_or("", |token| self.sources.snippet(token.span))
    }

    fn advance(&mut self) -> Span {
        let span = self.peek().span;
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    /// From `start` to the last token consumed.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.peek().kind {
            Kind::End => "the end of the file".into(),
            Kind::String | Kind::Code => "a string".into(),
            _ => format!("`{}`", self.text(0)),
        };
        Error::new(self.peek().span, format!("expected {wanted}, found {found}"))
    }

    fn identifier(&mut self, wanted: &str) -> Result<(Symbol, Span)> {
        let text = self.text(0);
        if self.peek().kind != Kind::Word || KEYWORDS.contains(&text) {
            return Err(self.unexpected(wanted));
        }
        Ok((self.evaluator.records.symbols.intern(text), self.advance()))
    }

    /// Parses items with commas between them, through `close`.
    fn separated<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if self.text(0) != close && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(Error::new(
                self.peek().span,
                format!("this nests deeper than the limit of {}", limits::NESTING),
            ));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(FxHashMap::default());
        let result = parse(self);
        self.scopes.pop();
        result
    }

    /// Names a value in the innermost scope, or globally outside all.
    fn define(&mut self, name: Symbol, term: Term, span: Span) -> Result<()> {
        let taken = match self.scopes.last_mut() {
            Some(scope) => scope.insert(name, term).is_some(),
            None => {
                self.evaluator.globals.insert(name, term).is_some()
                    || self.evaluator.records.find(self.evaluator.name(name)).is_some()
            }
        };
        if taken { Err(Error::new(span, format!("`{}` is defined twice", self.evaluator.name(name)))) } else { Ok(()) }
    }

    fn define_variable(&mut self, name: Symbol, ty: Option<Type>, span: Span) -> Result<Variable> {
        let variable = self.evaluator.new_variable();
        self.define(name, Term::leaf(Op::Variable(variable, ty), span), span)?;
        Ok(variable)
    }

    fn class_name(&mut self, wanted: &str) -> Result<(Symbol, Span)> {
        let (name, span) = self.identifier(wanted)?;
        let evaluator = &*self.evaluator;
        if evaluator.classes.contains_key(&name) {
            return Ok((name, span));
        }
        let text = evaluator.name(name);
        let error = Error::new(span, format!("unknown class `{text}`"));
        Err(if evaluator.multiclasses.contains_key(&name) {
            error.with_help("it is a multiclass: instantiate it with `defm`")
        } else {
            error.with_suggestion(text, evaluator.classes.keys().map(|&class| evaluator.name(class)))
        })
    }

    fn ty(&mut self) -> Result<Type> {
        let alias =
            self.evaluator.records.symbols.find(self.text(0)).and_then(|name| self.evaluator.type_aliases.get(&name));
        let simple = match self.text(0) {
            "bit" => Type::Bit,
            "int" => Type::Int,
            "string" | "code" => Type::String,
            "dag" => Type::Dag,
            "bits" => {
                self.advance();
                self.expect("<")?;
                let width = self.text(0).parse().ok().filter(|&width| width <= limits::BITS);
                let width =
                    width.ok_or_else(|| self.unexpected(&format!("a width up to the limit of {}", limits::BITS)))?;
                self.advance();
                return self.expect(">").map(|()| Type::Bits(width));
            }
            "list" => {
                self.advance();
                let element = self.nested(Self::type_argument)?;
                return Ok(self.evaluator.list_of(element));
            }
            _ => match alias {
                Some(&ty) => ty,
                None => return Ok(Type::Class(self.class_name("a type")?.0)),
            },
        };
        self.advance();
        Ok(simple)
    }

    /// `<type>`
    fn type_argument(&mut self) -> Result<Type> {
        self.expect("<")?;
        let ty = self.ty()?;
        self.expect(">").map(|()| ty)
    }
}
