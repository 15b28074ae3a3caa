//! Addresses, stack objects, loads, stores and atomics.

use flatsel_dag::{
    Access, AddressSpace, Callee, Condition, Editor, Effects, Flags, Hints, Kind, NodeId, Op, Ordering, RmwOp, Scope,
    StackObject, Type, Uniformity, sign_extend,
};

use super::names::NameId;
use super::{Members, Reader, Value};
use crate::attributes::read_alignment;
use crate::error::{Result, fail};
use crate::types::{Shape, Ty};

/// The pointer operand of an access.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub id: NodeId,
    pub space: AddressSpace,
    hints: Hints,
    /// The local that it is, if that is not defined yet.
    undefined: Option<NameId>,
}

impl Pointer {
    /// A plain access through it.
    pub fn access(&self, ty: Type) -> Access {
        Access { hints: self.hints & Hints::UNIFORM_POINTER, ..Access::new(self.space, ty) }
    }
}

impl Reader<'_, '_> {
    /// A `getelementptr` after its flags, as one `PtrAdd` for each index that moves the pointer.
    pub(super) fn element_pointer(&mut self, flags: Flags) -> Result<NodeId> {
        let source = self.value_type()?;
        let mut pointer = self.next_typed()?;
        let hints = self.pointer_hints & Hints::INVARIANT;
        if self.type_of(pointer).kind() != Kind::Pointer {
            return self.refuse(format!("expected a pointer, but found {}", Ty::Single(self.type_of(pointer))));
        }
        self.attachments.has_dropped_flag |= flags.contains(Flags::NSW) && !flags.contains(Flags::INBOUNDS);
        let mut within: Option<&Ty> = None;
        let element = std::cell::OnceCell::new();
        while self.more_operands() {
            self.lexer.eat_word("inrange");
            let index = self.typed()?;
            let (pointer_type, index_type) = (self.type_of(pointer), self.type_of(index));
            let lanes_differ =
                pointer_type.is_vector() && index_type.is_vector() && { pointer_type.lanes() != index_type.lanes() };
            if index_type.kind() != Kind::Int || lanes_differ {
                return self.refuse(format!("{} cannot be an index here", Ty::Single(index_type)));
            }
            // With flags, cutting an index down to the pointer's width may give poison.
            self.attachments.has_dropped_flag |= !flags.is_empty()
                && index_type.element_bits() > pointer_type.element_bits()
                && self.dag[index].constant().is_none();
            if index_type.is_vector() {
                pointer = self.splat(index_type.with_element(pointer_type.element()), pointer)?;
            }
            let (next, stride) = match within {
                None => (&source, self.types.size(&source)),
                Some(Ty::Aggregate(aggregate)) => match &aggregate.shape {
                    Shape::Array { element, stride, .. } => (element, *stride),
                    Shape::Struct { fields, .. } => {
                        let Some(field) = self.splat_constant(index).and_then(|it| fields.get(it as usize)) else {
                            return self.refuse("the index into a structure must be the number of one of its fields");
                        };
                        pointer = self.add_constant_offset(pointer, field.offset, flags)?;
                        within = Some(&field.ty);
                        continue;
                    }
                },
                Some(Ty::Single(vector)) if vector.is_vector() => {
                    (element.get_or_init(|| Ty::Single(vector.element())), vector.element().bytes().into())
                }
                Some(other) => return self.refuse(format!("{other} has no elements to index")),
            };
            within = Some(next);
            pointer = self.add_scaled_index(pointer, index, stride, flags)?;
        }
        self.pointer_hints = hints;
        self.last_undefined = None;
        Ok(pointer)
    }

    fn add_constant_offset(&mut self, pointer: NodeId, offset: u64, flags: Flags) -> Result<NodeId> {
        let ty = self.type_of(pointer);
        let bits = ty.element_bits().min(64);
        let offset = sign_extend(offset, bits);
        if offset == 0 {
            return Ok(pointer);
        }
        let mut kept = flags & (Flags::NUW | Flags::INBOUNDS);
        if offset > 0 && flags.intersects(Flags::NSW | Flags::INBOUNDS) {
            kept |= Flags::NUW;
        }
        let offset = self.dag.constant(Type::int(bits as u16), offset as u64);
        let offset = self.splat(ty.with_element(Type::int(bits as u16)), offset)?;
        Ok(self.add_offset(pointer, offset, kept))
    }

    fn add_scaled_index(&mut self, pointer: NodeId, index: NodeId, stride: u64, flags: Flags) -> Result<NodeId> {
        if let Some(constant) = self.splat_constant(index).or((stride == 0).then_some(0)) {
            let index = sign_extend(constant, self.type_of(index).element_bits());
            return self.add_constant_offset(pointer, stride.wrapping_mul(index as u64), flags);
        }
        let word = Type::int(self.type_of(pointer).element_bits().min(64) as u16);
        let ty = self.type_of(pointer).with_element(word);
        let index = self.splat(ty.with_element(self.type_of(index).element()), index)?;
        let mut offset = self.dag.resize(Op::SExt, ty, index);
        if stride != 1 {
            let mut wraps = flags & Flags::NUW;
            wraps.set(Flags::NSW, flags.intersects(Flags::NSW | Flags::INBOUNDS));
            let shifts = stride.is_power_of_two() && stride.ilog2() < word.bits();
            let (op, factor) = if shifts { (Op::Shl, stride.ilog2().into()) } else { (Op::Mul, stride) };
            let factor = self.dag.constant(word, factor);
            let factor = self.splat(ty, factor)?;
            offset = self.dag.node(op, ty, &[offset, factor], wraps);
        }
        Ok(self.add_offset(pointer, offset, flags & (Flags::NUW | Flags::INBOUNDS)))
    }

    #[inline]
    fn add_offset(&mut self, pointer: NodeId, offset: NodeId, flags: Flags) -> NodeId {
        let ty = self.type_of(pointer);
        // A buffer pointer is a descriptor and an offset, not a number.
        if ty.element_bits() > 64 {
            return self.opaque_value("getelementptr", ty, &[pointer, offset]);
        }
        self.dag.node_with(Op::PtrAdd, ty, &[pointer, offset], flags, self.cse_key(false))
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self) -> Result<Value> {
        self.lexer.eat_word("inalloca");
        self.lexer.eat_word("swifterror");
        let ty = self.value_type()?;
        let (mut count, mut align, mut space) = (None, self.types.align(&ty), AddressSpace::FLAT);
        while self.more_operands() {
            if self.lexer.eat_word("align") {
                align = read_alignment(&mut self.lexer)?;
            } else if let Some(named) = self.types.read_space(&mut self.lexer)? {
                space = named;
            } else {
                count = Some(self.typed()?);
            }
        }
        let private = Type::pointer(AddressSpace::PRIVATE);
        let fixed_count = count.map_or(Some(1), |count| self.dag[count].constant());
        let id = match fixed_count.filter(|_| self.dag.block() == self.dag.entry()) {
            Some(count) => {
                let size = self.types.size(&ty).saturating_mul(count).max(1);
                self.dag.add_stack_object(StackObject { size, align })
            }
            None => {
                // The stack pointer is the wave's, and moves by the largest size that any lane asks for.
                let name = self.dag.symbol("alloca");
                let callee = Callee { name, effects: Effects::Writes, uniformity: Uniformity::Uniform };
                self.dag.call(callee, private, count.as_slice())
            }
        };
        let is_private = space == AddressSpace::PRIVATE;
        Ok(Value::Single(if is_private { id } else { self.plain(Op::AddrSpaceCast, Type::pointer(space), &[id]) }))
    }

    /// The operand that was read last, which must be a pointer.
    #[inline]
    pub(super) fn as_pointer(&self, id: NodeId) -> Result<Pointer> {
        let ty = self.type_of(id);
        match ty.space().filter(|_| ty.is_pointer()) {
            Some(space) => Ok(Pointer { id, space, hints: self.pointer_hints, undefined: self.last_undefined }),
            None => self.refuse(format!("expected a pointer, but found {}", Ty::Single(ty))),
        }
    }

    #[inline]
    fn pointer(&mut self) -> Result<Pointer> {
        let id = self.typed()?;
        self.as_pointer(id)
    }

    /// Notes an access whose pointer is defined further down, and so has hints still to come.
    #[inline]
    fn note_access(&mut self, access: NodeId, pointer: &Pointer) -> NodeId {
        if let Some(local) = pointer.undefined {
            self.locals.note_early_access(access, local);
        }
        access
    }

    pub(super) fn scope_named(&self, name: &[u8], start: u32) -> Result<Scope> {
        Scope::from_name(name).map_or_else(
            || {
                let known = "singlethread, wavefront, workgroup, cluster or agent, each with or without -one-as";
                fail(self.lexer.since(start), format!("AMD GPUs have no such scope: expected {known}"))
            },
            Ok,
        )
    }

    fn read_synchronisation(&mut self, access: &mut Access) -> Result<()> {
        if self.lexer.eat_word("syncscope") {
            self.lexer.expect(b'(')?;
            let start = self.lexer.position();
            let name = self.lexer.string()?;
            access.scope = self.scope_named(&name, start)?;
            self.lexer.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let named = |name: &[u8]| Ordering::from_bytes(name).filter(|&it| it != Ordering::NotAtomic);
        self.lexer.keyword("an ordering, such as `monotonic`", named)
    }

    /// Reads the alignment and the metadata that end an access. Returns whether there is an alignment.
    #[inline]
    fn read_access_end(&mut self, access: &mut Access, is_volatile: bool) -> Result<bool> {
        let is_aligned = self.more_operands();
        if is_aligned {
            self.lexer.expect_word("align")?;
            access.align = read_alignment(&mut self.lexer)?;
        }
        self.read_attachments()?;
        access.hints |= self.attachments.hints;
        access.hints.set(Hints::VOLATILE, is_volatile);
        Ok(is_aligned)
    }

    /// What follows the pointer of a load or a store.
    #[inline]
    fn read_access(&mut self, pointer: &Pointer, ty: &Ty, is_atomic: bool, is_volatile: bool) -> Result<Access> {
        let single = if let Ty::Single(single) = ty { *single } else { Type::VOID };
        let mut access = pointer.access(single);
        if is_atomic {
            self.read_synchronisation(&mut access)?;
            self.require_atomic_size(single)?;
        }
        if !self.read_access_end(&mut access, is_volatile)? {
            if is_atomic {
                return self.refuse("an atomic load or store needs an `align`");
            }
            access.align = self.types.align(ty);
        }
        // Selection cuts a wide access into pieces, at worst of the size that its alignment gives.
        if !matches!(ty, Ty::Single(single) if single.bits() <= 128) {
            self.spend(self.types.size(ty) / u64::from(access.align.min(4)))?;
        }
        Ok(access)
    }

    fn require_atomic_size(&self, ty: Type) -> Result<()> {
        if ty.bits() >= 8 && ty.bits().is_power_of_two() {
            return Ok(());
        }
        self.refuse("an atomic access needs a scalar or a vector whose size is a power of two, at least a byte")
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (is_atomic, is_volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
        let ty = self.value_type()?;
        self.lexer.expect(b',')?;
        let pointer = self.pointer()?;
        let mut access = self.read_access(&pointer, &ty, is_atomic, is_volatile)?;
        if access.is_simple() {
            access.hints |= pointer.hints;
        }
        let value = self.make_value(&ty, |dag, ty, offset| {
            let address = member_address(dag, pointer.id, offset);
            dag.memory(Op::Load, ty, &[address], access.piece(ty, offset as u32))
        })?;
        if pointer.undefined.is_some() {
            for member in Members::from_slice(self.locals.members(&value)) {
                self.note_access(member, &pointer);
            }
        }
        if let (true, Value::Single(id)) = (self.attachments.no_undef, value) {
            self.dag.declare_noundef(id);
        }
        if let (Some(range), Value::Single(id)) = (self.attachments.range, value) {
            self.dag.declare_range(id, range);
        }
        Ok(value)
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (is_atomic, is_volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
        let (ty, values) = self.typed_value()?;
        self.lexer.expect(b',')?;
        let pointer = self.pointer()?;
        let access = self.read_access(&pointer, &ty, is_atomic, is_volatile)?;
        let mut next = 0..;
        let stores = self.make_value(&ty, |dag, ty, offset| {
            let operands = [values[next.next().unwrap_or(0)], member_address(dag, pointer.id, offset)];
            dag.memory(Op::Store, Type::VOID, &operands, access.piece(ty, offset as u32))
        })?;
        Ok(Value::Void(self.locals.members(&stores).first().copied().into()))
    }

    #[inline(never)]
    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let is_volatile = self.lexer.eat_word("volatile");
        if matches!(self.lexer.peek_word(), b"elementwise" | b"fmaximumnum" | b"fminimumnum") {
            return self.generic_atomic_rmw(is_volatile);
        }
        let rmw = self.lexer.keyword("an atomic operation, such as `add`", RmwOp::from_bytes)?;
        let pointer = self.pointer()?;
        let value = self.next_typed()?;
        let mut access = Access { rmw, ..pointer.access(self.type_of(value)) };
        self.read_synchronisation(&mut access)?;
        self.require_atomic_size(access.ty)?;
        self.read_access_end(&mut access, is_volatile)?;
        let id = self.dag.memory(Op::AtomicRmw, access.ty, &[pointer.id, value], access);
        Ok(Value::Single(self.note_access(id, &pointer)))
    }

    /// An `atomicrmw` of LLVM 23 that no instruction does. It stays a generic operation that may do anything.
    fn generic_atomic_rmw(&mut self, is_volatile: bool) -> Result<Value> {
        self.lexer.eat_word("elementwise");
        let name = [b"atomicrmw.", self.lexer.word()].concat();
        let (pointer, value) = (self.pointer()?, self.next_typed()?);
        let mut access = pointer.access(self.type_of(value));
        self.read_synchronisation(&mut access)?;
        self.read_access_end(&mut access, is_volatile)?;
        Ok(Value::Single(self.opaque_call(&name, super::calls::ANYTHING, access.ty, &[pointer.id, value])))
    }

    /// A weak exchange may fail for no reason, but need not, so it is read as a strong one.
    #[inline(never)]
    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        self.lexer.eat_word("weak");
        let is_volatile = self.lexer.eat_word("volatile");
        let pointer = self.pointer()?;
        let operands = [pointer.id, self.next_typed()?, self.next_typed()?];
        let mut access = pointer.access(self.type_of(operands[1]));
        self.read_synchronisation(&mut access)?;
        access.failure_ordering = self.ordering()?;
        self.require_atomic_size(access.ty)?;
        self.read_access_end(&mut access, is_volatile)?;
        let old = self.dag.memory(Op::CmpXchg, access.ty, &operands, access);
        let success = self.dag.compare(Condition::Eq, old, operands[1]);
        Ok(self.locals.value(self.types.pair(access.ty, Type::I1), Members::from_slice(&[old, success])))
    }

    #[inline(never)]
    pub(super) fn fence(&mut self) -> Result<Value> {
        let mut access = Access::new(AddressSpace::FLAT, Type::VOID);
        self.read_synchronisation(&mut access)?;
        if access.ordering < Ordering::Acquire {
            return self.refuse("the ordering of a fence must be acquire, release, acq_rel or seq_cst");
        }
        Ok(Value::Void(self.dag.memory(Op::Fence, Type::VOID, &[], access).into()))
    }
}

/// The address of a member of the aggregate at `pointer`, which does not leave that object.
#[inline]
fn member_address(dag: &mut Editor<'_>, pointer: NodeId, offset: u64) -> NodeId {
    let ty = dag[pointer].ty();
    if offset == 0 {
        return pointer;
    }
    let offset = dag.constant(Type::int(ty.bits().min(64) as u16), offset);
    let offset = dag.resize(Op::ZExt, ty.as_int(), offset);
    dag.node(Op::PtrAdd, ty, &[pointer, offset], Flags::NUW | Flags::INBOUNDS)
}
