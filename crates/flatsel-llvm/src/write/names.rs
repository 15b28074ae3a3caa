//! Which of a function's nodes the text already has a name for, and where.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use flatsel_dag::{AddressSpace, BlockId, Function, NodeId, Op, Origin, OriginId, Quoted, Span, Type};
use memchr::memmem;
use smallvec::SmallVec;

use crate::Module;
use crate::error::Result;
use crate::lexer::{Lexer, lossy};
use crate::types::IrType;

/// How many instructions that give one node are tried as its name.
const ALIASES: usize = 4;

/// An instruction with its block, or a parameter with none.
type Definition = (OriginId, Option<BlockId>);

pub(super) struct Names<'a> {
    text: Lexer<'a>,
    /// The source's nodes. Any later one is new.
    last_node: Option<NodeId>,
    /// The instructions that give each node.
    definitions: SecondaryMap<NodeId, SmallVec<[Definition; 1]>>,
    /// For each block with phis, the text of the first and the end of the last.
    phis: SecondaryMap<BlockId, Option<(Span, u32)>>,
    /// The loads and stores of aggregates, which are several nodes behind one pointer.
    split: EntitySet<OriginId>,
    prefix: String,
    /// For each node of the rewritten function, where the text for it goes.
    places: OnceCell<SecondaryMap<NodeId, Option<u32>>>,
    pub has_convergence_tokens: bool,
    /// The text of each phi of the source.
    pub phi_spans: Vec<Span>,
}

impl<'a> Names<'a> {
    /// Looks at a function as it was read.
    pub fn of(module: &Module<'a>, function: &Function) -> Self {
        let body = &module.start.text()[function.span.start as usize..function.span.end as usize];
        // Longer than any run of underscores that follows the stem in the text.
        let underscores = |at: usize| body[at + 4..].iter().take_while(|&&byte| byte == b'_').count() + 1;
        let longest = memmem::find_iter(body, "addr")
            .filter(|&at| matches!(body[at - 1], b'%' | b'"' | ..=b' '))
            .map(underscores)
            .max();
        let mut names = Self {
            text: module.start,
            last_node: function.placed_nodes().max(),
            definitions: SecondaryMap::with_capacity(function.node_count()),
            phis: SecondaryMap::new(),
            split: EntitySet::new(),
            prefix: format!("%addr{}.", "_".repeat(longest.unwrap_or(0))),
            places: OnceCell::new(),
            phi_spans: Vec::new(),
            has_convergence_tokens: memmem::find(body, b"@llvm.experimental.convergence.").is_some(),
        };
        let mut ends = SecondaryMap::new();
        for id in function.placed_nodes() {
            let Some((origin, block)) = function.origin_id(id).zip(function[id].block()) else { continue };
            let Origin { span, value, .. } = function.origins()[origin];
            match function[id].op() {
                Op::Phi => {
                    names.phis[block].get_or_insert((span, 0)).1 = span.end;
                    // The phi of an aggregate is several nodes.
                    if names.phi_spans.last() != Some(&span) {
                        names.phi_spans.push(span);
                    }
                }
                Op::Load | Op::Store
                    if value.expand() != Some(id) || function.access(id).is_some_and(|it| it.offset != 0) =>
                {
                    names.split.insert(origin);
                }
                op if op.is_terminator() => ends[origin] = Some(block),
                _ => {}
            }
        }
        // Instructions are in the order of the text, so each belongs to the block of the next terminator.
        let mut block = None;
        for (id, origin) in function.origins().iter().rev() {
            let value = origin.value.expand().map(|value| function.resolve(value));
            if value.is_some_and(|value| function[value].op().is_terminator()) || ends[id].is_some() {
                block = ends[id];
            }
            let Some(value) = value.filter(|_| !function.text(origin.name).is_empty()) else { continue };
            let is_parameter = function[value].op() == Op::Argument && function.origin_id(value) == Some(id);
            if (is_parameter || block.is_some()) && !names.split.contains(id) {
                names.definitions[value].push((id, block.filter(|_| !is_parameter)));
            }
        }
        names
    }

    pub fn is_new(&self, id: NodeId) -> bool {
        Some(id) > self.last_node
    }

    /// Whether a node stands where its instruction does.
    pub fn is_fixed(&self, function: &Function, id: NodeId) -> bool {
        !self.is_new(id)
            && (function[id].op().is_memory() || function[id].op().is_terminator() || is_intrinsic_access(function, id))
    }

    pub fn fresh(&self, number: u32) -> Vec<u8> {
        format!("{}{number}", self.prefix).into_bytes()
    }

    pub fn phis_of(&self, block: BlockId) -> (Span, u32) {
        self.phis[block].unwrap_or_default()
    }

    /// How the text spells a value where `user` is, if it can without new instructions.
    pub fn existing(&self, function: &Function, id: NodeId, user: NodeId) -> Option<Vec<u8>> {
        let node = &function[id];
        let literal = match (node.op(), node.signed_constant()) {
            (_, Some(value)) if node.ty() == Type::I1 => (value != 0).to_string(),
            (_, Some(value)) if node.ty().is_int() => value.to_string(),
            (_, Some(0)) => "zeroinitializer".into(),
            (_, Some(value)) if node.ty().is_pointer() => {
                format!("inttoptr (i{} {value} to {})", node.ty().bits(), IrType(node.ty()))
            }
            (op @ (Op::Undef | Op::Poison), _) => op.name().into(),
            (Op::GlobalAddress, _) => {
                format!("@{}", Quoted(function.text(function.globals()[node.object()].name)))
            }
            _ => {
                let here = function[user].block()?;
                let place = self.places.get_or_init(|| self.find_places(function))[user]?;
                let is_visible = |&&(origin, block): &&Definition| match block {
                    Some(block) if block == here => function.origins()[origin].span.end <= place,
                    Some(block) => function.cfg().dominates(block, here),
                    None => true,
                };
                let &(origin, _) = self.definitions[id].iter().rev().take(ALIASES).find(is_visible)?;
                return Some(self.spelling(function, &function.origins()[origin]));
            }
        };
        Some(literal.into_bytes())
    }

    fn find_places(&self, function: &Function) -> SecondaryMap<NodeId, Option<u32>> {
        let mut places = SecondaryMap::with_capacity(function.node_count());
        for block in function.blocks() {
            let mut place = 0;
            for id in std::iter::successors(function.terminator(block), |&id| function.previous_node(id)) {
                place = function.origin(id).filter(|_| self.is_fixed(function, id)).map_or(place, |it| it.span.start);
                places[id] = Some(place);
            }
        }
        places
    }

    /// An instruction's or a parameter's name with its `%`, byte for byte where it is written out.
    fn spelling(&self, function: &Function, origin: &Origin) -> Vec<u8> {
        let name = function.text(origin.name);
        let mut lexer = self.text.moved_to(origin.span.start);
        while lexer.position() < origin.span.end {
            let (start, mut ahead) = (lexer.position(), lexer);
            if lexer.peek() == b'%' && ahead.name().is_ok_and(|it| lossy(&it) == name) {
                return ahead.slice(ahead.since(start)).to_vec();
            }
            if lexer.skip_item().is_err() {
                break;
            }
        }
        format!("%{name}").into_bytes()
    }

    /// Where the pointer that is an access's operand `index` is written, if it is a plain name.
    pub fn address_operand(&self, function: &Function, access: NodeId, index: usize) -> Option<Span> {
        let origin = function.origin_id(access)?;
        let mut lexer = self.text.moved_to(function.origins()[origin].span.start);
        if lexer.at_assignment() {
            lexer.name().ok()?;
            lexer.eat(b'=');
        }
        match lexer.word() {
            _ if matches!(function[access].op(), Op::MemCopy | Op::MemMove | Op::MemSet | Op::Call) => {
                lexer.skip_to_global_name().ok()?;
                lexer.name().ok().filter(|_| lexer.eat(b'('))?;
                (0..index).try_for_each(|_| lexer.skip_list_item().ok().filter(|()| lexer.eat(b',')))?;
            }
            b"load" | b"store" => lexer.skip_list_item().ok().filter(|()| lexer.eat(b','))?,
            b"atomicrmw" | b"cmpxchg" => while lexer.peek_word() != b"ptr" && !lexer.word().is_empty() {},
            _ => return None,
        }
        lexer.expect_word("ptr").ok()?;
        // The address space, and a call's attributes.
        while !matches!(lexer.peek(), b'%' | b',' | b')') && lexer.position() < function.origins()[origin].span.end {
            lexer.skip_item().ok()?;
        }
        let start = lexer.position();
        if lexer.peek() != b'%' || start >= function.origins()[origin].span.end {
            return None;
        }
        lexer.name().ok()?;
        Some(lexer.since(start))
    }
}

/// Whether a node calls an intrinsic of the target with a global pointer, which may be the address of an access.
pub(super) fn is_intrinsic_access(function: &Function, id: NodeId) -> bool {
    function[id].op() == Op::Call
        && function.operands(id).iter().any(|&it| function[it].ty() == Type::pointer(AddressSpace::GLOBAL))
        && function.callee_name(id).is_some_and(|name| name.starts_with("llvm.amdgcn."))
}

/// The text has no copies out of loops: it uses the value itself.
pub(super) fn uncopied(function: &Function, id: NodeId) -> NodeId {
    if function[id].op() == Op::LaneCopy { function.operand(id, 0) } else { id }
}

/// The blocks that the phi at `span` lists, each with where it is written.
pub(super) fn incoming_labels(text: Lexer<'_>, span: Span) -> Result<Vec<(Span, String)>> {
    let mut labels = Vec::new();
    let mut lexer = text.moved_to(span.start);
    while lexer.position() < span.end {
        let mut inside = lexer;
        lexer.skip_item()?;
        // An array type has brackets too, but no comma directly inside them.
        if inside.eat(b'[') && inside.skip_list_item().is_ok() && inside.eat(b',') {
            let start = inside.position();
            let name = lossy(&inside.name()?).into_owned();
            labels.push((inside.since(start), name));
        }
    }
    Ok(labels)
}
