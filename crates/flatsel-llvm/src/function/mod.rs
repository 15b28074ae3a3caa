//! One function's text to its DAG, in a single pass that builds nodes as it reads.

mod calls;
mod constants;
mod control;
mod locals;
mod memory;
mod names;
mod operations;

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use flatsel_dag::{
    AddressSpace, BlockId, Editor, Flags, Function, Hints, NodeId, Op, Parameter, Payload, Range, Span, StackObject,
    Type,
};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use self::control::PendingPhi;
use self::locals::Locals;
use self::names::NameId;
pub(crate) use self::operations::is_operation;
use crate::attributes::{Attributes, Other, PROMISE_ATTRIBUTE, Place, SIGNED_PROMISE_ATTRIBUTE, owned};
use crate::error::{Result, fail};
use crate::lexer::{Lexer, Name};
use crate::module::Promise;
use crate::types::{Ty, Types};
use crate::{Module, limits};

/// The nodes of a value: one for each member.
type Members = SmallVec<[NodeId; 4]>;

type SharedAttributes = Option<Arc<flatsel_dag::Attributes>>;

/// What an instruction gives.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    Single(NodeId),
    /// A place among the aggregates of [`Locals`].
    Aggregate(u32),
    /// No result, and perhaps a node that does the work.
    Void(PackedOption<NodeId>),
}

/// Which instructions CSE may merge while a function is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cse {
    /// Those that give equal nodes.
    ByNode,
    /// Only those whose text means the same too.
    Exact,
}

/// Working memory that one thread can reuse from function to function.
#[derive(Default)]
pub struct Buffers(Locals);

/// What an instruction has besides its operands.
#[derive(Default)]
struct Attachments {
    hints: Hints,
    is_uniform: bool,
    no_undef: bool,
    range: Option<Range>,
    debug_location: Option<u32>,
    /// Whether it has a flag that its nodes do not keep.
    has_dropped_flag: bool,
}

struct Reader<'r, 'a> {
    module: &'r Module<'a>,
    types: &'r Types<'a>,
    lexer: Lexer<'a>,
    dag: Editor<'r>,
    locals: &'r mut Locals,
    cse: Cse,
    /// What annotations promise of this function.
    promises: &'r [Promise],
    /// This map keeps its hashes, so it grows without going back to the text.
    long_names: IndexMap<Name<'a>, NameId, FxBuildHasher>,
    globals: FxHashMap<Name<'a>, NodeId>,
    phis: Vec<PendingPhi>,
    /// Where the present instruction starts.
    start: u32,
    /// Whether it has ended its block.
    is_terminated: bool,
    attachments: Attachments,
    /// What the value that was read last says about accesses through it.
    pointer_hints: Hints,
    /// The local that was read last, if it was not defined yet.
    last_undefined: Option<NameId>,
    /// The block whose end a phi's operand is used at, while that operand is read.
    edge: Option<BlockId>,
    nesting: u32,
    /// How many more members and elements may be made.
    budget: u64,
}

/// Reads the definition that stands at `span` into `function`.
pub(crate) fn read(
    module: &Module<'_>,
    span: Span,
    function: &mut Function,
    Buffers(locals): &mut Buffers,
    cse: Cse,
) -> Result<()> {
    let types = &module.types;
    let mut lexer = module.start.moved_to(span.start + "define".len() as u32);
    let mut head = Attributes::default();
    head.add(&mut lexer, types, Place::BeforeType, |_| {})?;
    let result = types.read(&mut lexer)?;
    if lexer.peek() != b'@' {
        return lexer.expected("the function's name");
    }
    let bytes = (span.end - span.start) as usize;
    let instructions = bytes / 48 + 4;
    let last_attributes = function.attributes.take();
    let name = lexer.name()?;
    function.restart(&String::from_utf8_lossy(&name), instructions);
    function.span = span;
    function.convention = head.convention;
    function.outside_hsa = module.is_outside_hsa;
    function.legacy_implicit_arguments = module.has_legacy_code_object;
    locals.restart(instructions);
    (function.attributes, function.workgroup_size) = Reader {
        module,
        types,
        lexer,
        dag: Editor::new(function),
        locals,
        cse,
        promises: module.promises.get(&name).map_or(&[], Vec::as_slice),
        long_names: IndexMap::default(),
        globals: FxHashMap::default(),
        phis: Vec::new(),
        start: span.start,
        is_terminated: false,
        attachments: Attachments::default(),
        pointer_hints: Hints::empty(),
        last_undefined: None,
        edge: None,
        nesting: 0,
        budget: limits::EXPANSION + bytes as u64,
    }
    .definition(result, last_attributes)?;
    function.finish().or_else(|error| fail(error.span, error.to_string()))?;
    locals.check_dominance(function)
}

/// What a function's header says about its body.
struct Context<'c> {
    result: Ty,
    attributes: Option<&'c flatsel_dag::Attributes>,
    workgroup_size: Option<[u32; 3]>,
    /// The largest number of work-items in a workgroup, once it has been asked for.
    flat_size: OnceCell<Option<u32>>,
}

impl Context<'_> {
    /// The largest work-item id in a dimension.
    fn largest_id(&self, dimension: u32) -> u32 {
        let flat = || self.attributes?.get("amdgpu-flat-work-group-size")?.split_once(',')?.1.trim().parse().ok();
        let size =
            self.workgroup_size.map(|sizes| sizes[dimension as usize]).or_else(|| *self.flat_size.get_or_init(flat));
        size.unwrap_or(0).wrapping_sub(1).min(1023)
    }
}

impl<'a> Reader<'_, 'a> {
    /// Reads from the parameters on, and returns the [`function_attributes`](Self::function_attributes).
    fn definition(&mut self, result: Ty, last: SharedAttributes) -> Result<(SharedAttributes, Option<[u32; 3]>)> {
        self.parameters()?;
        let (attributes, workgroup_size) = self.function_attributes(last)?;
        self.body(&Context { result, attributes: attributes.as_deref(), workgroup_size, flat_size: OnceCell::new() })?;
        if self.lexer.position() < self.dag.span.end {
            return self.lexer.expected("LLVM IR, such as `define`, `declare` or a global");
        }
        if !self.phis.is_empty() {
            self.fill_phis()?;
        }
        self.close_locals()?;
        Ok((attributes, workgroup_size))
    }

    fn parameters(&mut self) -> Result<()> {
        self.lexer.expect(b'(')?;
        for number in 0.. {
            if !self.lexer.list_goes_on(b')', number == 0)? {
                break;
            }
            if self.lexer.eat_word("...") {
                continue;
            }
            self.start = self.lexer.position();
            let ty = self.value_type()?;
            let mut attributes = Attributes::default();
            attributes.add(&mut self.lexer, self.types, Place::Enclosed, |_| {})?;
            for promise in self.promises.iter().filter(|it| it.parameters.is_empty() || it.parameters.contains(&number))
            {
                attributes.has_promise |= promise.attribute == PROMISE_ATTRIBUTE;
                attributes.has_signed_promise |= promise.attribute == SIGNED_PROMISE_ATTRIBUTE;
            }
            let (name, origin) = self.begin_definition()?;
            let value = self.make_value(&ty, |dag, ty, _| {
                // The caller copies a `byval` object to the stack, and passes no pointer to it.
                if let Some((size, align)) = attributes.by_value.filter(|_| ty == Type::pointer(AddressSpace::PRIVATE))
                {
                    return dag
                        .add_stack_object(StackObject { size: size.max(1), align: attributes.align.unwrap_or(align) });
                }
                dag.add_parameter(Parameter {
                    ty,
                    in_register: attributes.in_register,
                    no_alias: attributes.no_alias,
                    by_reference: attributes.by_reference.map(|(size, _)| size.min(u32::MAX.into()) as u32),
                    align: attributes.align.or(attributes.by_reference.map(|(_, align)| align)).unwrap_or(1),
                    offsets_fit_32_bits: attributes.has_promise && ty.is_pointer(),
                    signed_offsets_fit_32_bits: attributes.has_signed_promise && ty.is_pointer(),
                })
            })?;
            if let (true, Value::Single(id)) = (attributes.no_undef, value) {
                self.dag.declare_noundef(id);
            }
            if let (Some(range), Value::Single(id)) = (attributes.range, value) {
                self.dag.declare_range(id, range);
            }
            self.define(name, value, origin, Hints::empty())?;
        }
        Ok(())
    }

    /// The string attributes and the required workgroup size, from between the parameters and the body.
    /// `last` is a reference that is no longer needed.
    fn function_attributes(&mut self, mut last: SharedAttributes) -> Result<(SharedAttributes, Option<[u32; 3]>)> {
        let mut all: SharedAttributes = None;
        let (mut own, mut workgroup_size) = (Vec::new(), None);
        while !self.lexer.eat(b'{') {
            let start = self.lexer.position();
            // A function's own strings win over those of its groups, wherever they stand.
            Attributes::default().add(&mut self.lexer, self.types, Place::Enclosed, |attribute| match attribute {
                Other::String(key, value) => own.push(owned(&key, &value)),
                Other::Group(number) => match (&mut all, self.module.groups.get(&number).map(|group| &group.strings)) {
                    (Some(all), Some(group)) => Arc::make_mut(all).0.extend_from_slice(&group.0),
                    // Threads would contend for the count of a group that every function has.
                    (None, Some(group)) => {
                        all = last.take().filter(|it| Arc::ptr_eq(it, group)).or_else(|| Some(group.clone()))
                    }
                    (_, None) => {}
                },
            })?;
            self.types.read_space(&mut self.lexer)?;
            if self.lexer.peek() == b'!' {
                let kind = self.lexer.name()?;
                let node = self.module.metadata.read_reference(&mut self.lexer)?;
                if *kind == *b"reqd_work_group_size" {
                    let mut sizes = Vec::new();
                    node.for_each_integer(&self.lexer, |_, size| sizes.push(size as u32))?;
                    workgroup_size = sizes.try_into().ok();
                }
            } else if ["prefix", "prologue", "personality"].iter().any(|word| self.lexer.eat_word(word)) {
                self.typed_value()?;
            } else if self.lexer.position() == start {
                return self.lexer.expected("an attribute or `{`");
            }
        }
        for promise in self.promises.iter().filter(|promise| promise.parameters.is_empty()) {
            own.push((promise.attribute.to_owned(), String::new()));
        }
        if !own.is_empty() {
            Arc::make_mut(all.get_or_insert_default()).0.extend(own);
        }
        Ok((all, workgroup_size))
    }

    fn body(&mut self, context: &Context<'_>) -> Result<()> {
        let mut is_entry = true;
        loop {
            self.begin_block(std::mem::take(&mut is_entry))?;
            self.is_terminated = false;
            while !self.is_terminated {
                self.instruction(context)?;
            }
            while self.lexer.eat_word("uselistorder") {
                self.lexer.skip_list_item()?;
                self.lexer.expect(b',')?;
                self.lexer.skip_item()?;
            }
            if self.lexer.eat(b'}') {
                return Ok(());
            }
            if self.lexer.at_end() || self.lexer.peek_word() == b"define" {
                return self.lexer.expected("the `}` that ends the function");
            }
        }
    }

    fn instruction(&mut self, context: &Context<'_>) -> Result<()> {
        while self.lexer.peek() == b'#' {
            self.skip_debug_record()?;
        }
        self.start = self.lexer.position();
        let (name, origin) = self.begin_definition()?;
        if name.is_some() {
            self.lexer.expect(b'=')?;
        }
        self.attachments = Attachments::default();
        let start = self.lexer.position();
        let word = self.lexer.peek_word();
        if name.is_none() && (self.lexer.peek_at(word.len()) == b':' || self.lexer.peek() == b'}') {
            return self.lexer.expected("a terminator, such as `br` or `ret`, to end the block");
        }
        self.lexer.take(word.len());
        let mut hints = Hints::empty();
        let value = match word {
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"atomicrmw" => self.atomic_rmw()?,
            b"cmpxchg" => self.compare_exchange()?,
            b"fence" => self.fence()?,
            b"alloca" => self.alloca()?,
            b"phi" => self.phi(origin)?,
            b"call" => self.call(context)?,
            b"tail" | b"musttail" | b"notail" => self.lexer.expect_word("call").and_then(|()| self.call(context))?,
            b"br" => self.branch()?,
            b"ret" => self.ret(context)?,
            _ => match self.operation(word, false)? {
                Some(value) => {
                    if !self.pointer_hints.is_empty()
                        && matches!(word, b"getelementptr" | b"bitcast" | b"addrspacecast")
                    {
                        hints = self.pointer_hints & Hints::INVARIANT;
                    }
                    value
                }
                None => match self.rare_control(word, context)? {
                    Some(value) => value,
                    None => return self.lexer.moved_to(start).expected("an instruction"),
                },
            },
        };
        self.read_attachments()?;
        hints.set(Hints::UNIFORM_POINTER, self.attachments.is_uniform);
        if let Some(location) = self.attachments.debug_location {
            self.dag.origin_mut(origin).debug_location = Some(location);
        }
        self.define(name, value, origin, hints)
    }

    fn skip_debug_record(&mut self) -> Result<()> {
        let before = self.lexer;
        if self.lexer.name()?.starts_with(b"dbg_") && self.lexer.peek() == b'(' {
            return self.lexer.skip_brackets();
        }
        before.expected("an instruction")
    }

    /// Takes a comma, unless metadata follows it.
    #[inline(never)]
    fn more_operands(&mut self) -> bool {
        if self.lexer.peek() != b',' {
            return false;
        }
        let next = match self.lexer.window(1) {
            Some(&[b' ', next @ (b'a'..=b'z' | b'!')]) => next,
            _ => self.lexer.moved_to(self.lexer.position() + 1).peek(),
        };
        next != b'!' && self.lexer.eat(b',')
    }

    /// Reads the metadata that ends an instruction, unless that has been done.
    #[inline(always)]
    fn read_attachments(&mut self) -> Result<()> {
        while self.lexer.eat(b',') {
            self.read_attachment()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_attachment(&mut self) -> Result<()> {
        if self.lexer.peek() != b'!' {
            return self.lexer.expected("metadata, such as `!dbg !0`");
        }
        let kind = self.lexer.name()?;
        let node = self.module.metadata.read_reference(&mut self.lexer)?;
        let found = &mut self.attachments;
        match &*kind {
            b"dbg" => found.debug_location = node.number,
            b"amdgpu.uniform" => found.is_uniform = true,
            b"noundef" => found.no_undef = true,
            b"range" => found.range = node.range(&self.lexer)?,
            b"nontemporal" => found.hints |= Hints::NONTEMPORAL,
            b"invariant.load" => found.hints |= Hints::INVARIANT,
            b"amdgpu.noclobber" => found.hints |= Hints::NO_CLOBBER,
            b"amdgpu.last.use" => found.hints |= Hints::LAST_USE,
            b"amdgpu.no.fine.grained.memory" => found.hints |= Hints::NO_FINE_GRAINED,
            b"amdgpu.no.remote.memory" => found.hints |= Hints::NO_REMOTE,
            b"amdgpu.ignore.denormal.mode" => found.hints |= Hints::IGNORE_DENORMAL_MODE,
            b"noalias.addrspace" => node.for_each_range(&self.lexer, |_, start, end| {
                let private = u64::from(AddressSpace::PRIVATE.0);
                if (private.wrapping_sub(start) as u32) < end.wrapping_sub(start) as u32 {
                    found.hints |= Hints::NOT_PRIVATE;
                }
            })?,
            _ => {}
        }
        Ok(())
    }

    /// An error about the instruction so far.
    #[cold]
    fn refuse<T>(&self, message: impl Into<String>) -> Result<T> {
        fail(self.lexer.since(self.start), message)
    }

    /// Counts members or elements that the text does not spell out one by one.
    #[inline]
    fn spend(&mut self, count: u64) -> Result<()> {
        if count > self.budget {
            let limit = limits::EXPANSION;
            return self.refuse(format!("this function's vectors and aggregates come to more than {limit} parts"));
        }
        self.budget -= count;
        Ok(())
    }

    /// A type that a value can have.
    #[inline(always)]
    fn value_type(&mut self) -> Result<Ty> {
        let start = self.lexer.position();
        let ty = self.types.read(&mut self.lexer)?;
        if let Ty::Single(Type::VOID) = ty {
            return fail(self.lexer.since(start), "a value cannot have the type void");
        }
        match ty.unusable() {
            Some(reason) => fail(self.lexer.since(start), reason),
            None => Ok(ty),
        }
    }

    /// The payload for a node of this instruction, whose operation has no use for one. Where the node does not say all
    /// that the text does, exact CSE gets a number that no other instruction has.
    fn cse_key(&self, is_lossy: bool) -> Payload {
        if self.cse == Cse::Exact && (is_lossy || self.attachments.has_dropped_flag) {
            Payload::Distinct(self.start)
        } else {
            Payload::None
        }
    }

    /// A value, or under exact CSE a copy of it that belongs to this instruction alone.
    fn private_copy(&mut self, value: NodeId) -> NodeId {
        match self.cse {
            Cse::ByNode => value,
            Cse::Exact => {
                self.dag.node_with(Op::Bitcast, self.type_of(value), &[value], Flags::empty(), self.cse_key(true))
            }
        }
    }

    /// Makes a node for each member of a type, from its own type and its byte offset.
    #[inline(always)]
    fn make_value(&mut self, ty: &Ty, mut make: impl FnMut(&mut Editor<'_>, Type, u64) -> NodeId) -> Result<Value> {
        match *ty {
            Ty::Single(Type::VOID) => Ok(Value::Void(None.into())),
            Ty::Single(ty) => Ok(Value::Single(make(&mut self.dag, ty, 0))),
            Ty::Aggregate(_) => self.map_members(ty, &mut make).map(|members| self.locals.value(ty.clone(), members)),
        }
    }

    /// The same as a list of the members.
    #[inline(never)]
    fn map_members(&mut self, ty: &Ty, make: &mut dyn FnMut(&mut Editor<'_>, Type, u64) -> NodeId) -> Result<Members> {
        let mut members = Members::new();
        self.spend_on(ty)?;
        ty.for_each_member(0, &mut |ty, offset| members.push(make(&mut self.dag, ty, offset)));
        Ok(members)
    }

    fn spend_on(&mut self, aggregate: &Ty) -> Result<()> {
        let limit = limits::AGGREGATE_MEMBERS;
        if aggregate.members() > limit {
            return self.refuse(format!("an aggregate that is used as a value may have at most {limit} members"));
        }
        self.spend(aggregate.members())
    }

    #[inline]
    fn type_of(&self, id: NodeId) -> Type {
        self.dag[id].ty()
    }

    /// The bits of a node that is a constant, or a vector with one constant in every element.
    fn splat_constant(&self, id: NodeId) -> Option<u64> {
        let node = &self.dag[id];
        if node.op() != Op::Concat || node.ty().element_bits() > 64 {
            return node.constant();
        }
        let (&first, rest) = self.dag.operands(id).split_first()?;
        self.dag[first].constant().filter(|_| rest.iter().all(|&other| other == first))
    }
}
