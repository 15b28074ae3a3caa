//! Calls of functions, intrinsics and inline assembly.

use flatsel_dag::{
    Access, AddressSpace, Callee, Effects, Flags, Hints, NodeId, Op, Ordering, Payload, Range, RmwOp, Scope,
    ScopeLevel, Type, Uniformity,
};
use smallvec::SmallVec;

use super::memory::Pointer;
use super::{Context, Cse, Members, Reader, Value};
use crate::attributes::{Attributes, Other, Place};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::lexer::{Name, lossy};
use crate::metadata::Reference;
use crate::types::Ty;

/// What an unknown callee may do.
pub(super) const ANYTHING: (Effects, Uniformity) = (Effects::Writes, Uniformity::Divergent);

/// The type of the node that makes a result of type `ty`.
pub(super) fn node_type(ty: &Ty) -> Type {
    if let Ty::Single(ty) = ty { *ty } else { Type::OPAQUE }
}

#[derive(Default)]
struct Arguments {
    values: Members,
    /// The scalar pointers among them, each with its `align` attribute.
    pointers: SmallVec<[(Pointer, Option<u32>); 2]>,
    /// The last metadata argument that is a node or a string.
    metadata: Option<Reference>,
}

impl<'a> Reader<'_, 'a> {
    #[inline(never)]
    pub(super) fn call(&mut self, context: &Context<'_>) -> Result<Value> {
        self.flags(Flags::empty())?;
        let Attributes { range, no_undef, .. } = Attributes::read(&mut self.lexer, self.types, Place::BeforeType)?;
        let space = self.types.read_space(&mut self.lexer)?.unwrap_or(self.types.layout.program_space);
        let start = self.lexer.position();
        let ty = self.types.read(&mut self.lexer)?;
        if self.lexer.peek() == b'(' {
            self.lexer.skip_brackets()?;
            self.types.refuse_typed_pointer(self.lexer, start)?;
        }
        let mut arguments = Arguments::default();
        let unknown = Intrinsic::Opaque(ANYTHING.0, ANYTHING.1);
        let is_assembly = self.lexer.eat_word("asm");
        let (name, mut kind) = if is_assembly {
            (Name::Borrowed(b"asm"), self.inline_assembly(&ty)?)
        } else if self.lexer.peek() == b'@' {
            let (name, global) = self.read_global()?;
            (name, global.intrinsic.unwrap_or(unknown))
        } else {
            arguments.values.push(self.single(Type::pointer(space))?);
            (Name::Borrowed(b"call"), unknown)
        };
        self.arguments(&mut arguments)?;
        let (mut attributes, mut of_group) = (Attributes::default(), None);
        attributes.add(&mut self.lexer, self.types, Place::Open, |attribute| {
            if let (Other::Group(number), true) = (attribute, is_assembly) {
                of_group = self.module.groups.get(&number).and_then(|group| group.keywords.effects).or(of_group);
            }
        })?;
        // Assembly may touch memory unless an attribute says otherwise. With no result, it is there for its effect.
        if is_assembly && let Intrinsic::Opaque(effects @ Effects::None, _) = &mut kind {
            *effects = attributes.effects.or(of_group).filter(|_| ty.members() > 0).unwrap_or(Effects::Writes);
        }
        if self.lexer.eat(b'[') {
            let mut bundled = self.bundles()?;
            if matches!(kind, Intrinsic::Opaque(..)) {
                arguments.values.append(&mut bundled.values);
            }
        }
        self.read_attachments()?;
        let range = range.or(self.attachments.range);
        if name.starts_with(b"llvm.read_register") && !is_lane_mask(&ty) && self.names_scalar_register(&arguments) {
            kind = Intrinsic::Opaque(Effects::Reads, Uniformity::Uniform);
        }
        let result = node_type(&ty);
        // The name need not give the type, and the DAG's own 24-bit products have 32 bits.
        if matches!(kind, Intrinsic::Operation(Op::MulU24 | Op::MulI24)) && result == Type::I64 {
            kind = Intrinsic::Opaque(Effects::None, Uniformity::AsOperands);
        }
        let id = match (kind, &arguments.values[..]) {
            (Intrinsic::Opaque(effects, uniformity), operands) => {
                let id = self.opaque_call(&name, (effects, uniformity), result, operands);
                if let Some(range) = range {
                    self.dag.declare_range(id, range);
                }
                if no_undef {
                    self.dag.declare_noundef(id);
                }
                Some(id)
            }
            // Going back to the operand of a barrier such as `launder.invariant.group` would undo it.
            (Intrinsic::Identity, [pointer, ..]) if self.cse == Cse::Exact && result.is_pointer() => {
                Some(self.opaque_value(&lossy(&name), result, &[*pointer]))
            }
            (Intrinsic::Marker, _) if result == Type::VOID => return Ok(Value::Void(None.into())),
            (Intrinsic::Marker, _) => Some(self.dag.undef(result)),
            (Intrinsic::WorkitemId(dimension), []) => {
                let largest = context.largest_id(dimension).min(largest(range));
                Some(self.dag.workitem_id(dimension, largest))
            }
            (Intrinsic::WorkgroupId(dimension), []) => Some(self.dag.workgroup_id(dimension, largest(range))),
            // The node keeps neither a range nor the promise of `addrspacecast.nonnull`.
            (Intrinsic::Operation(op), operands) => {
                let key =
                    if op.is_pure() { self.cse_key(range.is_some() || op == Op::AddrSpaceCast) } else { Payload::None };
                Some(self.dag.node_with(op, result, operands, Flags::empty(), key))
            }
            _ => self.intrinsic(kind, result, &arguments)?,
        };
        match id.filter(|&id| self.type_of(id) == result) {
            // An id's node keeps only the upper end of a range.
            Some(id)
                if matches!(kind, Intrinsic::WorkitemId(_) | Intrinsic::WorkgroupId(_))
                    && range.is_some_and(|it| it.start != 0) =>
            {
                Ok(Value::Single(self.private_copy(id)))
            }
            Some(id) => self.call_result(ty, id),
            None => self.refuse(format!("@{} does not have these operands and this result", lossy(&name))),
        }
    }

    pub(super) fn opaque_call(
        &mut self,
        name: &[u8],
        kind: (Effects, Uniformity),
        ty: Type,
        operands: &[NodeId],
    ) -> NodeId {
        let callee = Callee { name: self.dag.symbol(&*lossy(name)), effects: kind.0, uniformity: kind.1 };
        self.dag.call(callee, ty, operands)
    }

    /// The value of a call, with an aggregate taken apart.
    pub(super) fn call_result(&mut self, ty: Ty, call: NodeId) -> Result<Value> {
        let mut numbers = 0..;
        match ty {
            Ty::Single(Type::VOID) => Ok(Value::Void(call.into())),
            Ty::Single(_) => Ok(Value::Single(call)),
            Ty::Aggregate(_) => self.make_value(&ty, |dag, ty, _| {
                dag.node_with(Op::Part, ty, &[call], Flags::empty(), Payload::Member(numbers.next().unwrap_or(0)))
            }),
        }
    }

    fn inline_assembly(&mut self, result: &Ty) -> Result<Intrinsic> {
        let has_effects = self.lexer.eat_word("sideeffect");
        for word in ["alignstack", "inteldialect", "unwind"] {
            self.lexer.eat_word(word);
        }
        self.lexer.string()?;
        self.lexer.expect(b',')?;
        let constraints = self.lexer.string()?;
        let constraints = lossy(&constraints);
        let touches_memory = constraints.contains("~{memory}") || constraints.contains('*');
        let mut outputs = constraints.split(',').filter_map(|it| Some(it.strip_prefix('=')?.trim_start_matches('&')));
        let is_scalar = outputs.all(|output| output == "s" || output.strip_prefix('{').is_some_and(is_scalar_register));
        Ok(Intrinsic::Opaque(
            if has_effects || touches_memory { Effects::Writes } else { Effects::None },
            if is_scalar && !is_lane_mask(result) { Uniformity::Uniform } else { Uniformity::Divergent },
        ))
    }

    fn names_scalar_register(&self, arguments: &Arguments) -> bool {
        let name = arguments.metadata.and_then(|node| node.string(&self.lexer).ok());
        name.is_some_and(|name| is_scalar_register(&lossy(&name)))
    }

    fn arguments(&mut self, arguments: &mut Arguments) -> Result<()> {
        self.lexer.expect(b'(')?;
        let mut first = true;
        while self.lexer.list_goes_on(b')', std::mem::take(&mut first))? {
            // A value inside metadata is a debug use, which must not keep that value alive.
            if self.lexer.eat_word("metadata") {
                if self.lexer.peek() == b'!' {
                    arguments.metadata = Some(self.module.metadata.read_reference(&mut self.lexer)?);
                }
                self.lexer.skip_list_item()?;
            } else if self.lexer.eat_word("label") {
                self.block_name()?;
            } else if !self.lexer.eat_word("...") {
                let ty = self.value_type()?;
                let align = Attributes::read(&mut self.lexer, self.types, Place::BeforeValue)?.align;
                let members = self.value(&ty)?;
                if node_type(&ty).is_pointer() {
                    arguments.pointers.push((self.as_pointer(members[0])?, align));
                }
                arguments.values.extend_from_slice(&members);
            }
        }
        Ok(())
    }

    fn bundles(&mut self) -> Result<Arguments> {
        let mut bundled = Arguments::default();
        let mut first = true;
        while self.lexer.list_goes_on(b']', std::mem::take(&mut first))? {
            self.lexer.string()?;
            self.arguments(&mut bundled)?;
        }
        // A convergence token says where lanes meet, and is no input.
        bundled.values.retain(|&mut value| self.type_of(value) != Type::OPAQUE);
        Ok(bundled)
    }

    /// The node for an intrinsic that the DAG understands, or none if the arguments do not fit it.
    fn intrinsic(&mut self, kind: Intrinsic, result: Type, arguments: &Arguments) -> Result<Option<NodeId>> {
        let values = &arguments.values[..];
        Ok(match (kind, values) {
            (Intrinsic::Identity, [value, ..]) => Some(*value),
            (Intrinsic::InAperture(space), _) => {
                Some(self.dag.node_with(Op::InAperture, result, values, Flags::empty(), Payload::Aperture(space)))
            }
            (Intrinsic::PointerMask, &[pointer, mask]) if result.element_bits() > 64 => {
                Some(self.opaque_value("llvm.ptrmask", result, &[pointer, mask]))
            }
            (Intrinsic::PointerMask, &[pointer, mask]) => {
                let bits = self.dag.cast(Op::Bitcast, result.as_int(), pointer);
                let mask = self.dag.resize(Op::ZExt, result.as_int(), mask);
                let masked = self.plain(Op::And, result.as_int(), &[bits, mask]);
                Some(self.dag.cast(Op::Bitcast, result, masked))
            }
            (Intrinsic::Transfer(op), &[to, from, length, volatile]) => {
                self.transfer(op, [to, from, length], volatile, &arguments.pointers)
            }
            (Intrinsic::RetiredAtomic(rmw), [_, _, ..]) => self.retired_atomic(rmw, arguments),
            (Intrinsic::CooperativeLoad, &[pointer, ordering]) => {
                let access = self.cooperative_access(Op::Load, result, ordering, arguments)?;
                access.map(|access| self.dag.memory(Op::Load, result, &[pointer], access))
            }
            (Intrinsic::CooperativeStore, &[pointer, value, ordering]) => {
                let access = self.cooperative_access(Op::Store, self.type_of(value), ordering, arguments)?;
                access.map(|access| self.dag.memory(Op::Store, Type::VOID, &[value, pointer], access))
            }
            _ => None,
        })
    }

    fn transfer(
        &mut self,
        op: Op,
        operands: [NodeId; 3],
        volatile: NodeId,
        pointers: &[(Pointer, Option<u32>)],
    ) -> Option<NodeId> {
        let mut hints = self.attachments.hints;
        hints.set(Hints::VOLATILE, self.dag[volatile].constant()? != 0);
        let access = |&(pointer, align): &(Pointer, Option<u32>)| Access {
            align: align.unwrap_or(1),
            hints,
            ..pointer.access(Type::I8)
        };
        let destination = access(pointers.first()?);
        Some(match op {
            Op::MemSet => self.dag.memory(op, Type::VOID, &operands, destination),
            _ => self.dag.memory_copy(op, operands, destination, access(pointers.get(1)?)),
        })
    }

    /// The `atomicrmw` that `llvm-as` upgrades a call to. The operands are the pointer, the value, and for some
    /// the ordering, a scope that never worked, and whether it is volatile.
    fn retired_atomic(&mut self, rmw: RmwOp, arguments: &Arguments) -> Option<NodeId> {
        let (pointer, _) = arguments.pointers.first()?;
        let constant = |index: usize| arguments.values.get(index).map(|&value| self.dag[value].constant());
        let result = self.type_of(arguments.values[1]);
        // These intrinsics are older than the bfloat type.
        let ty = if result == Type::I16.vector(2) { Type::BF16.vector(2) } else { result };
        let mut access = Access { rmw, scope: Scope::new(ScopeLevel::Agent), ..pointer.access(ty) };
        access.ordering = match constant(2).flatten() {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let in_memory = pointer.space != AddressSpace::LDS;
        access.hints.set(Hints::VOLATILE, constant(4).is_some_and(|volatile| volatile != Some(0)));
        access.hints.set(Hints::NO_FINE_GRAINED, in_memory);
        access.hints.set(Hints::IGNORE_DENORMAL_MODE, in_memory && rmw == RmwOp::FAdd && ty == Type::F32);
        access.hints.set(Hints::NOT_PRIVATE, pointer.space == AddressSpace::FLAT);
        let value = self.dag.cast(Op::Bitcast, ty, arguments.values[1]);
        let old = self.dag.memory(Op::AtomicRmw, ty, &[pointer.id, value], access);
        Some(self.dag.cast(Op::Bitcast, result, old))
    }

    /// `ordering` is a constant with the numbering of C's `memory_order`. As in LLVM, one that the access cannot have
    /// is relaxed.
    fn cooperative_access(&self, op: Op, ty: Type, ordering: NodeId, arguments: &Arguments) -> Result<Option<Access>> {
        let (Some((pointer, _)), Some(scope)) = (arguments.pointers.first(), arguments.metadata) else {
            return Ok(None);
        };
        let ordering = match self.dag[ordering].constant() {
            Some(1 | 2) if op == Op::Load => Ordering::Acquire,
            Some(3) if op == Op::Store => Ordering::Release,
            Some(5) => Ordering::SeqCst,
            Some(_) => Ordering::Monotonic,
            None => return Ok(None),
        };
        let scope = self.scope_named(&scope.string(&self.lexer)?, self.start)?;
        let access = pointer.access(ty);
        Ok(Some(Access { ordering, scope, hints: access.hints | Hints::COOPERATIVE, ..access }))
    }
}

/// The largest unsigned value in a range of `i32`.
fn largest(range: Option<Range>) -> u32 {
    range.filter(|range| range.start < range.end).map_or(u32::MAX, |range| (range.end - 1) as u32)
}

/// Whether a result has an `i1`. In scalar registers that is a mask, with a bit for each lane.
fn is_lane_mask(ty: &Ty) -> bool {
    let mut found = false;
    if ty.members() <= crate::limits::AGGREGATE_MEMBERS {
        ty.for_each_member(0, &mut |member, _| found |= member == Type::I1);
    }
    found
}

fn is_scalar_register(name: &str) -> bool {
    name.starts_with("vcc") || !name.starts_with(['v', 'a'])
}
