//! Text to tokens, with includes and `#ifdef` resolved.

use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::{Error, FileId, Source, SourceMap, Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    /// A decimal, hexadecimal or binary number, with any sign.
    Number,
    String,
    /// `[{ ... }]`
    Code,
    /// `$name`
    DagName,
    /// `!name`
    Operator,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
}

type Include<'a> = &'a mut dyn FnMut(&str, &str) -> std::result::Result<Source, String>;

pub(crate) struct Lexer<'a> {
    include: Include<'a>,
    macros: FxHashSet<String>,
    bytes_read: usize,
    open_files: Vec<FileId>,
}

impl<'a> Lexer<'a> {
    pub fn new(include: Include<'a>) -> Self {
        Self { include, macros: FxHashSet::default(), bytes_read: 0, open_files: Vec::new() }
    }

    /// The tokens of a root file and all that it includes, followed by [`Kind::End`].
    pub fn tokenize(&mut self, sources: &mut SourceMap, root: Source) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        let end = self.read(sources, root, &mut tokens)?;
        tokens.push(end);
        Ok(tokens)
    }

    /// Appends one file's tokens, and returns its end.
    fn read(&mut self, sources: &mut SourceMap, source: Source, tokens: &mut Vec<Token>) -> Result<Token> {
        self.bytes_read += source.text.len();
        let file = sources.add(source);
        let mut last = Span { file, start: 0, end: 0 };
        if self.bytes_read > limits::SOURCE_BYTES || file.0 as usize >= limits::FILES {
            let (size, files) = (limits::SOURCE_BYTES >> 20, limits::FILES);
            return Err(Error::new(last, format!("the input exceeds the limit of {size} MiB or {files} files")));
        }
        self.open_files.push(file);
        // Each open `#ifdef`, and whether its current branch and all those around it are taken.
        let mut conditions: Vec<(Span, bool)> = Vec::new();
        loop {
            let token = next_token(sources.text(file), last)?;
            last = token.span;
            match (token.kind, sources.snippet(last)) {
                (Kind::End, _) => {
                    self.open_files.pop();
                    return match conditions.pop() {
                        Some((span, _)) => Err(Error::new(span, "this condition has no `#endif`")),
                        None => Ok(token),
                    };
                }
                (Kind::Punctuation, "#") if directive_at(sources.text(file), last.start as usize) => {
                    last = self.directive(sources, last, &mut conditions)?;
                }
                _ if conditions.last().is_some_and(|&(_, taken)| !taken) => {}
                (Kind::Word, "include") => {
                    let path = next_token(sources.text(file), last)?;
                    last = path.span;
                    let source = self.open(sources, path)?;
                    self.read(sources, source, tokens).map_err(|error| error.with_note(last, "included here"))?;
                }
                _ => tokens.push(token),
            }
        }
    }

    fn open(&mut self, sources: &SourceMap, path: Token) -> Result<Source> {
        if path.kind != Kind::String {
            return Err(Error::new(path.span, "expected a quoted file name after `include`"));
        }
        let name = unescape(sources.snippet(path.span), path.span)?;
        let source = (self.include)(&name, sources.name(path.span.file))
            .map_err(|reason| Error::new(path.span, format!("cannot include `{name}`: {reason}")))?;
        // A file with an include guard may come round once.
        if self.open_files.iter().filter(|&&file| sources.name(file) == source.name).count() > 1 {
            return Err(Error::new(path.span, format!("`{name}` includes itself")));
        }
        if self.open_files.len() >= limits::NESTING as usize {
            return Err(Error::new(path.span, format!("includes nest deeper than the limit of {}", limits::NESTING)));
        }
        Ok(source)
    }

    /// Handles the directive that starts at `hash`, and returns its last token.
    fn directive(&mut self, sources: &SourceMap, hash: Span, conditions: &mut Vec<(Span, bool)>) -> Result<Span> {
        let text = sources.text(hash.file);
        let word = next_token(text, hash)?.span;
        let directive = sources.snippet(word);
        let active = |conditions: &[(Span, bool)]| conditions.last().is_none_or(|&(_, taken)| taken);
        if let "else" | "endif" = directive {
            let (span, taken) = conditions
                .pop()
                .ok_or_else(|| Error::new(hash.to(word), format!("`#{directive}` without `#ifdef`")))?;
            if directive == "else" {
                conditions.push((span, !taken && active(conditions)));
            }
            return Ok(word);
        }
        let name = next_token(text, word)?;
        if name.kind != Kind::Word {
            return Err(Error::new(name.span, format!("expected a name after `#{directive}`")));
        }
        let macro_name = sources.snippet(name.span);
        if directive != "define" {
            let holds = self.macros.contains(macro_name) == (directive == "ifdef");
            conditions.push((hash.to(name.span), holds && active(conditions)));
        } else if active(conditions) {
            self.macros.insert(macro_name.to_owned());
        }
        Ok(name.span)
    }
}

fn directive_at(text: &str, hash: usize) -> bool {
    let word = &text[hash + 1..word_end(text, hash + 1)];
    matches!(word, "ifdef" | "ifndef" | "else" | "endif" | "define")
        && text[..hash].bytes().rfind(|byte| !b" \t".contains(byte)).is_none_or(|byte| byte == b'\n')
}

fn word_end(text: &str, from: usize) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
}

fn is_number(word: &str) -> bool {
    let digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    digits(word, 10)
        || word.strip_prefix("0x").is_some_and(|rest| digits(rest, 16))
        || word.strip_prefix("0b").is_some_and(|rest| digits(rest, 2))
}

/// The position after the white space and comments that follow `previous`.
fn skip_blanks(text: &str, previous: Span) -> Result<usize> {
    let bytes = text.as_bytes();
    let mut at = previous.end as usize;
    loop {
        match bytes[at..] {
            [b' ' | b'\t' | b'\n' | b'\x0b' | b'\x0c', ..] => at += 1,
            [b'/', b'/', ..] => at = text[at..].find('\n').map_or(text.len(), |length| at + length),
            [b'/', b'*', ..] => {
                let opening = Span { start: at as u32, end: at as u32 + 2, ..previous };
                let mut depth = 0;
                loop {
                    match bytes[at..] {
                        [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
                        [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
                        [] => return Err(Error::new(opening, "this comment never ends")),
                        _ => at += 1,
                    }
                    if depth == 0 {
                        break;
                    }
                }
            }
            _ => return Ok(at),
        }
    }
}

fn next_token(text: &str, previous: Span) -> Result<Token> {
    let start = skip_blanks(text, previous)?;
    let span = |end: usize| Span { start: start as u32, end: end as u32, ..previous };
    let bytes = text.as_bytes();
    let (kind, end) = match bytes[start..] {
        [] => (Kind::End, start),
        [first, ..] if first.is_ascii_alphanumeric() || first == b'_' => {
            let end = word_end(text, start);
            (if first.is_ascii_digit() && is_number(&text[start..end]) { Kind::Number } else { Kind::Word }, end)
        }
        [b'-' | b'+', b'0'..=b'9', ..] => (Kind::Number, word_end(text, start + 1)),
        [b'$', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::DagName, word_end(text, start + 1)),
        [b'!', b'a'..=b'z' | b'A'..=b'Z', ..] => (Kind::Operator, word_end(text, start + 1)),
        [b'[', b'{', ..] => match text[start + 2..].find("}]") {
            Some(length) => (Kind::Code, start + length + 4),
            None => return Err(Error::new(span(start + 2), "this code block has no `}]`")),
        },
        [b'"', ..] => {
            let mut at = start + 1;
            loop {
                match bytes[at..] {
                    [b'"', ..] => break (Kind::String, at + 1),
                    [b'\\', b'"' | b'\\', ..] => at += 2,
                    [] | [b'\n', ..] => return Err(Error::new(span(at), "this string does not end on its line")),
                    _ => at += 1,
                }
            }
        }
        [b'.', b'.', b'.', ..] => (Kind::Punctuation, start + 3),
        [first, ..] if b"-[]{}()<>:;,.=?#".contains(&first) => (Kind::Punctuation, start + 1),
        _ => {
            let found = text[start..].chars().next().unwrap_or_default();
            let message = format!("unexpected character {found:?} (U+{:04X})", found as u32);
            let error = Error::new(span(start + found.len_utf8()), message);
            return Err(if text.contains('\0') {
                error.with_help("if the file is UTF-16, save it as UTF-8")
            } else {
                error
            });
        }
    };
    Ok(Token { kind, span: span(end) })
}

/// The contents of a string token.
pub(crate) fn unescape(quoted: &str, span: Span) -> Result<String> {
    let mut text = String::with_capacity(quoted.len());
    let mut chars = quoted[1..quoted.len() - 1].chars();
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' => match chars.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some(same @ ('\\' | '\'' | '"')) => same,
                _ => return Err(Error::new(span, r#"unknown escape: a string may use \\, \', \", \t and \n"#)),
            },
            _ => c,
        });
    }
    Ok(text)
}
