//! What debug information says of the program that the IR was compiled from.

use memchr::memmem;

use crate::lexer::{Lexer, lossy};
use crate::metadata::Reference;
use crate::{Module, limits};

/// A place in the program that the IR was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The file's name as the compiler was given it, which is empty if the IR does not say.
    pub file: String,
    /// The directory that a relative name starts from.
    pub directory: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if it is not known.
    pub column: u32,
    /// The number of the `!DILocation` that says so.
    pub metadata: u32,
}

/// Writes `file:line:column`.
impl std::fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A variable of that program, and an IR value that it holds at some point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the program.
    pub name: String,
    /// The number of its `!DILocalVariable`.
    pub metadata: u32,
    /// Its position from 0, if it is a parameter of the function itself and not of one that was inlined.
    pub parameter: Option<u32>,
    /// The name of the IR value, without the `%`.
    pub value: String,
}

impl Module<'_> {
    /// The place in the original program that an origin's `debug_location` names.
    ///
    /// Code that was inlined from another file, such as a header's `atomicAdd`, is placed at the call in the file of
    /// the function that it is now part of.
    pub fn source_location(&self, debug_location: u32) -> Option<SourceLocation> {
        let frames = self.frames(self.metadata.node(debug_location)?);
        let own_file = self.file_of(*frames.last()?);
        frames.into_iter().find_map(|frame| {
            let line = self.integer(frame, "line").filter(|&line| line != 0)?;
            let (file, directory) = Some(self.file_of(frame)).filter(|file| *file == own_file)?;
            let column = self.integer(frame, "column").unwrap_or(0);
            Some(SourceLocation { file, directory, line, column, metadata: frame.number.unwrap_or(debug_location) })
        })
    }

    /// The variables that hold a function's values, in the order of its debug records. Those of code that was inlined
    /// from another file are left out.
    pub fn variables(&self, index: usize) -> Vec<Variable> {
        let span = self.function_span(index);
        let text = self.start.slice(span);
        let mut variables = Vec::new();
        // The second is the spelling up to LLVM 18.
        for keyword in ["#dbg_value(", "@llvm.dbg.value("] {
            for at in memmem::find_iter(text, keyword) {
                variables.extend(self.variable(self.start.moved_to(span.start + (at + keyword.len()) as u32)));
            }
        }
        variables
    }

    /// Reads the operands of a debug record: a value, a variable, an expression and a location.
    fn variable(&self, mut lexer: Lexer<'_>) -> Option<Variable> {
        while !matches!(lexer.peek(), b'%' | b',' | b')') {
            lexer.skip_item().ok()?;
        }
        let value = lossy(&(lexer.peek() == b'%').then(|| lexer.name())?.ok()?).into_owned();
        let variable = self.next_node(&mut lexer)?;
        lexer.expect(b',').ok()?;
        let start = lexer.position();
        lexer.skip_list_item().ok()?;
        // Any other expression makes the variable a function of the value. clang adds these three for the address space.
        let operations = lexer.slice(lexer.since(start)).split(|byte| b"(), ".contains(byte));
        let mut operations = operations.filter(|word| word.starts_with(b"DW_"));
        if !operations.all(|word| matches!(word, b"DW_OP_constu" | b"DW_OP_swap" | b"DW_OP_xderef")) {
            return None;
        }
        lexer.eat(b')');
        let frames = self.frames(self.next_node(&mut lexer)?);
        if self.file_of(variable) != self.file_of(*frames.last()?) {
            return None;
        }
        let parameter = self.integer(variable, "arg").filter(|_| frames.len() == 1).and_then(|it| it.checked_sub(1));
        Some(Variable { name: self.string(variable, "name")?, metadata: variable.number?, parameter, value })
    }

    /// Takes a comma and the node after it.
    fn next_node(&self, lexer: &mut Lexer<'_>) -> Option<Reference> {
        lexer.expect(b',').ok()?;
        lexer.eat_word("metadata");
        if lexer.window(0) == Some(b"!dbg") {
            lexer.name().ok()?;
        }
        self.metadata.read_reference(lexer).ok()
    }

    /// A location, and then each call that it was inlined at.
    fn frames(&self, location: Reference) -> Vec<Reference> {
        let outer = |&frame: &Reference| self.link(frame, "inlinedAt");
        std::iter::successors(Some(location), outer).take(limits::NESTING as usize).collect()
    }

    /// The name and the directory of the file that a node lies in.
    fn file_of(&self, node: Reference) -> (String, String) {
        let outer = |&node: &Reference| self.link(node, "file").or_else(|| self.link(node, "scope"));
        let file = std::iter::successors(Some(node), outer).take(limits::NESTING as usize).last().unwrap_or(node);
        (self.string(file, "filename").unwrap_or_default(), self.string(file, "directory").unwrap_or_default())
    }

    fn link(&self, node: Reference, key: &str) -> Option<Reference> {
        self.metadata.read_reference(&mut node.field(&self.start, key)?).ok()
    }

    fn integer(&self, node: Reference, key: &str) -> Option<u32> {
        node.field(&self.start, key)?.unsigned().ok()?.try_into().ok()
    }

    fn string(&self, node: Reference, key: &str) -> Option<String> {
        Some(lossy(&node.field(&self.start, key)?.string().ok()?).into_owned())
    }
}
