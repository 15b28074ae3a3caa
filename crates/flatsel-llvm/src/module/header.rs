//! What a definition says before its body, which is found without reading that body.

use flatsel_dag::Span;

use super::Module;
use crate::attributes::{Attributes, Other, Place, owned};

/// The parts of a function's header. In one that is malformed, those after the fault are empty.
#[derive(Default)]
pub(crate) struct Header {
    pub name: Span,
    /// All that stands between the parameters and the body.
    pub after_parameters: Span,
    strings: flatsel_dag::Attributes,
    is_optnone: bool,
}

impl Module<'_> {
    /// The string attributes of a function, such as `"target-cpu"`.
    pub fn function_attributes(&self, index: usize) -> flatsel_dag::Attributes {
        self.header(index).strings
    }

    /// Whether a function is `optnone`, which asks every optimisation to leave it alone.
    pub fn is_optnone(&self, index: usize) -> bool {
        self.header(index).is_optnone
    }

    pub(crate) fn header(&self, index: usize) -> Header {
        let (mut header, mut own) = (Header::default(), Vec::new());
        let definition = self.definitions[index];
        let mut lexer = self.start.moved_to(definition.name);
        if lexer.name().is_err() {
            return header;
        }
        header.name = lexer.since(definition.name);
        if lexer.peek() != b'(' || lexer.skip_brackets().is_err() {
            return header;
        }
        let start = lexer.since(definition.name).end;
        let mut keywords = Attributes::default();
        while lexer.position() < definition.span.end {
            let read = keywords.add(&mut lexer, &self.types, Place::Enclosed, |attribute| match attribute {
                Other::String(key, value) => own.push(owned(&key, &value)),
                Other::Group(number) => {
                    if let Some(group) = self.groups.get(&number) {
                        header.strings.0.extend_from_slice(&group.strings.0);
                        header.is_optnone |= group.keywords.is_optnone;
                    }
                }
            });
            // Other braces may stand here, but the body's are the last.
            let (before, is_brace) = (lexer.position(), lexer.peek() == b'{');
            if read.is_err() || lexer.skip_item().is_err() || is_brace && lexer.position() >= definition.span.end {
                header.after_parameters = Span { start, end: before };
                break;
            }
        }
        header.strings.0.extend(own);
        header.is_optnone |= keywords.is_optnone;
        header
    }
}
