//! Arithmetic, casts and the other operations that may be instructions or constant expressions.

use flatsel_dag::{Callee, Condition, Effects, Flags, FloatCondition, Kind, NodeId, Op, Payload, Type, Uniformity};

use super::{Cse, Members, Reader, Value};
use crate::attributes::read_integer;
use crate::error::Result;
use crate::types::Ty;

#[derive(Clone, Copy)]
enum Form {
    Binary(Op),
    Compare(Op),
    Cast(Op),
    PointerToInteger,
    /// The same, but the pointer's provenance is not exposed.
    PointerToAddress,
    IntegerToPointer,
    Address,
    Unary(Op),
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
}

/// An operation's syntax, and the flags that it may have.
#[inline]
fn form(word: &[u8]) -> Option<(Form, Flags)> {
    let (wraps, none) = (Flags::NUW | Flags::NSW, Flags::empty());
    Some(match word {
        b"add" => (Form::Binary(Op::Add), wraps),
        b"sub" => (Form::Binary(Op::Sub), wraps),
        b"mul" => (Form::Binary(Op::Mul), wraps),
        b"shl" => (Form::Binary(Op::Shl), wraps),
        b"and" => (Form::Binary(Op::And), none),
        b"or" => (Form::Binary(Op::Or), Flags::DISJOINT),
        b"xor" => (Form::Binary(Op::Xor), none),
        b"lshr" => (Form::Binary(Op::LShr), Flags::EXACT),
        b"ashr" => (Form::Binary(Op::AShr), Flags::EXACT),
        b"udiv" => (Form::Binary(Op::UDiv), Flags::EXACT),
        b"sdiv" => (Form::Binary(Op::SDiv), Flags::EXACT),
        b"urem" => (Form::Binary(Op::URem), none),
        b"srem" => (Form::Binary(Op::SRem), none),
        b"fadd" => (Form::Binary(Op::FAdd), none),
        b"fsub" => (Form::Binary(Op::FSub), none),
        b"fmul" => (Form::Binary(Op::FMul), none),
        b"fdiv" => (Form::Binary(Op::FDiv), none),
        b"frem" => (Form::Binary(Op::FRem), none),
        b"icmp" => (Form::Compare(Op::ICmp), Flags::SAMESIGN),
        b"fcmp" => (Form::Compare(Op::FCmp), none),
        b"zext" => (Form::Cast(Op::ZExt), Flags::NNEG),
        b"sext" => (Form::Cast(Op::SExt), none),
        b"trunc" => (Form::Cast(Op::Trunc), wraps),
        b"fpext" => (Form::Cast(Op::FpExt), none),
        b"fptrunc" => (Form::Cast(Op::FpTrunc), none),
        b"fptoui" => (Form::Cast(Op::FpToUi), none),
        b"fptosi" => (Form::Cast(Op::FpToSi), none),
        b"uitofp" => (Form::Cast(Op::UiToFp), Flags::NNEG),
        b"sitofp" => (Form::Cast(Op::SiToFp), none),
        b"bitcast" => (Form::Cast(Op::Bitcast), none),
        b"addrspacecast" => (Form::Cast(Op::AddrSpaceCast), none),
        b"ptrtoint" => (Form::PointerToInteger, none),
        b"ptrtoaddr" => (Form::PointerToAddress, none),
        b"inttoptr" => (Form::IntegerToPointer, none),
        b"getelementptr" => (Form::Address, Flags::INBOUNDS | wraps),
        b"fneg" => (Form::Unary(Op::FNeg), none),
        b"freeze" => (Form::Unary(Op::Freeze), none),
        b"select" => (Form::Select, none),
        b"extractelement" => (Form::ExtractElement, none),
        b"insertelement" => (Form::InsertElement, none),
        b"shufflevector" => (Form::Shuffle, none),
        b"extractvalue" => (Form::ExtractValue, none),
        b"insertvalue" => (Form::InsertValue, none),
        _ => return None,
    })
}

/// Whether a word names an operation that may be a constant expression.
pub(crate) fn is_operation(word: &[u8]) -> bool {
    form(word).is_some()
}

impl Reader<'_, '_> {
    /// Reads flags. Fast-math flags are dropped, which only makes a result defined more often.
    pub(super) fn flags(&mut self, allowed: Flags) -> Result<Flags> {
        let mut flags = Flags::empty();
        loop {
            let word = self.lexer.peek_word();
            let flag = match word {
                b"nuw" => Flags::NUW,
                b"nsw" | b"nusw" => Flags::NSW,
                b"nneg" => Flags::NNEG,
                b"disjoint" => Flags::DISJOINT,
                b"inbounds" => Flags::INBOUNDS,
                b"exact" => Flags::EXACT,
                b"samesign" => Flags::SAMESIGN,
                b"fast" | b"contract" | b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"afn" | b"reassoc" => {
                    self.attachments.has_dropped_flag = true;
                    Flags::empty()
                }
                _ => break,
            };
            if !allowed.contains(flag) {
                return self.lexer.expected("a type, or a flag that this operation can have");
            }
            flags |= flag;
            self.lexer.take(word.len());
        }
        Ok(flags)
    }

    /// The rest of the operation named `word`, if that is one. A constant one has its operands in brackets.
    #[inline]
    pub(super) fn operation(&mut self, word: &[u8], is_constant: bool) -> Result<Option<Value>> {
        let Some((form, allowed)) = form(word) else { return Ok(None) };
        let flags = self.flags(allowed)?;
        let payload = match form {
            Form::Compare(Op::ICmp) => {
                Payload::Condition(self.lexer.keyword("a comparison, such as `ult`", Condition::from_bytes)?)
            }
            Form::Compare(_) => {
                Payload::FloatCondition(self.lexer.keyword("a comparison, such as `olt`", FloatCondition::from_bytes)?)
            }
            // Metadata such as `!fpmath` may follow, and two freezes of one value may differ.
            Form::Binary(Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem) | Form::Unary(Op::Freeze) => {
                self.cse_key(true)
            }
            _ => self.cse_key(false),
        };
        if is_constant {
            if self.lexer.eat_word("inrange") {
                self.lexer.skip_item()?;
            }
            self.lexer.expect(b'(')?;
        }
        let value = match form {
            Form::Binary(op) | Form::Compare(op) => {
                let mut a = self.typed()?;
                if op == Op::FCmp && self.attachments.has_dropped_flag {
                    a = self.private_copy(a);
                }
                let ty = self.type_of(a);
                self.lexer.expect(b',')?;
                let b = if is_constant { self.typed()? } else { self.single(ty)? };
                let ty = if matches!(form, Form::Compare(_)) { ty.with_element(Type::I1) } else { ty };
                Value::Single(self.dag.node_with(op, ty, &[a, b], flags, payload))
            }
            Form::Cast(_) | Form::PointerToInteger | Form::IntegerToPointer => Value::Single(self.cast(form, flags)?),
            Form::PointerToAddress => {
                let address = self.cast(Form::PointerToInteger, flags)?;
                Value::Single(self.private_copy(address))
            }
            Form::Address => Value::Single(self.element_pointer(flags)?),
            Form::Unary(op) => {
                let (ty, mut members) = self.typed_value()?;
                for member in &mut members {
                    *member = self.dag.node_with(op, self.type_of(*member), &[*member], flags, payload);
                }
                self.locals.value(ty, members)
            }
            Form::Select => self.select()?,
            Form::ExtractElement => {
                let operands = [self.typed()?, self.next_typed()?];
                Value::Single(self.plain(Op::ExtractElement, self.type_of(operands[0]).element(), &operands))
            }
            Form::InsertElement => {
                let operands = [self.typed()?, self.next_typed()?, self.next_typed()?];
                Value::Single(self.plain(Op::InsertElement, self.type_of(operands[0]), &operands))
            }
            Form::Shuffle => Value::Single(self.shuffle()?),
            Form::ExtractValue => {
                let (ty, members) = self.typed_value()?;
                let (part, range) = self.member_path(&ty)?;
                self.locals.value(part, Members::from_slice(&members[range]))
            }
            Form::InsertValue => self.insert_value()?,
        };
        if is_constant {
            self.lexer.expect(b')')?;
        }
        Ok(Some(value))
    }

    /// A node with no flags and no payload.
    #[inline]
    pub(super) fn plain(&mut self, op: Op, ty: Type, operands: &[NodeId]) -> NodeId {
        self.dag.node(op, ty, operands, Flags::empty())
    }

    /// A function of its operands that the DAG has no operation for.
    pub(super) fn opaque_value(&mut self, name: &str, ty: Type, operands: &[NodeId]) -> NodeId {
        let name = self.dag.symbol(name);
        self.dag.call(Callee { name, effects: Effects::None, uniformity: Uniformity::AsOperands }, ty, operands)
    }

    fn cast(&mut self, form: Form, flags: Flags) -> Result<NodeId> {
        let at_byte_type = |reader: &Self| reader.lexer.peek() == b'b' && reader.lexer.peek_at(1).is_ascii_digit();
        let from_bytes = at_byte_type(self);
        let value = self.typed()?;
        self.lexer.expect_word("to")?;
        let has_byte_type = from_bytes || at_byte_type(self);
        let (from, to) = (self.type_of(value), self.types.read_single(&mut self.lexer)?);
        let same_shape = from.with_element(to.element()) == to;
        Ok(match form {
            // The DAG calls a byte type an integer, and a writer must not use the one as the other.
            Form::Cast(Op::Bitcast) if has_byte_type && from.bits() == to.bits() => match self.cse {
                Cse::ByNode => self.dag.cast(Op::Bitcast, to, value),
                Cse::Exact => self.opaque_value("bitcast", to, &[value]),
            },
            Form::Cast(Op::Bitcast) if from == to => value,
            Form::Cast(op) if op != Op::Bitcast || from.space() == to.space() => {
                self.dag.node_with(op, to, &[value], flags, self.cse_key(false))
            }
            Form::PointerToInteger if same_shape && from.kind() == Kind::Pointer && to.kind() == Kind::Int => {
                let bits = self.dag.cast(Op::Bitcast, from.as_int(), value);
                self.dag.resize(Op::ZExt, to, bits)
            }
            Form::IntegerToPointer if same_shape && from.kind() == Kind::Int && to.kind() == Kind::Pointer => {
                let bits = self.dag.resize(Op::ZExt, to.as_int(), value);
                self.dag.cast(Op::Bitcast, to, bits)
            }
            _ => return self.refuse(format!("this cast cannot turn {} into {}", Ty::Single(from), Ty::Single(to))),
        })
    }

    fn select(&mut self) -> Result<Value> {
        let condition = self.typed()?;
        self.lexer.expect(b',')?;
        let (ty, mut members) = self.typed_value()?;
        self.lexer.expect(b',')?;
        let (other_type, others) = self.typed_value()?;
        if ty != other_type {
            return self.refuse(format!("a select needs two values of one type, but has {ty} and {other_type}"));
        }
        for (member, other) in members.iter_mut().zip(others) {
            let operands = [condition, *member, other];
            *member =
                self.dag.node_with(Op::Select, self.type_of(other), &operands, Flags::empty(), self.cse_key(false));
        }
        Ok(self.locals.value(ty, members))
    }

    fn shuffle(&mut self) -> Result<NodeId> {
        let sources = [self.typed()?, self.next_typed()?];
        let ty = self.type_of(sources[0]);
        self.lexer.expect(b',')?;
        let mask_type = self.types.read_single(&mut self.lexer)?;
        let mask = self.mask(mask_type.lanes() as usize)?;
        let in_range = mask.iter().flatten().all(|&index| index < 2 * u64::from(ty.lanes()));
        let vectors = ty.is_vector() && ty == self.type_of(sources[1]) && mask_type.is_vector();
        if !vectors || mask_type.element() != Type::I32 || mask.len() != mask_type.lanes() as usize || !in_range {
            return self.refuse("a shufflevector needs two vectors of one type, and a vector of i32 that indexes them");
        }
        self.spend(mask.len() as u64)?;
        let lanes = u64::from(ty.lanes());
        let mut elements = Members::new();
        for index in mask {
            let source = index.map(|index| (sources[(index / lanes) as usize], index % lanes));
            elements.push(match source {
                Some((source, _)) if self.dag[source].op().is_undefined() => {
                    self.dag.undefined(self.dag[source].op(), ty.element())
                }
                Some((source, lane)) => {
                    let lane = self.dag.constant(Type::I32, lane);
                    self.plain(Op::ExtractElement, ty.element(), &[source, lane])
                }
                None => self.dag.poison(ty.element()),
            });
        }
        Ok(self.dag.concat(mask_type.with_element(ty.element()), &elements))
    }

    /// The indices of a shuffle. An undefined one is none.
    fn mask(&mut self, lanes: usize) -> Result<Vec<Option<u64>>> {
        let index = |reader: &mut Self| {
            reader.lexer.expect_word("i32")?;
            if reader.lexer.eat_word("zeroinitializer") {
                return Ok(Some(0));
            }
            let undefined = reader.lexer.eat_word("poison") || reader.lexer.eat_word("undef");
            if undefined { Ok(None) } else { read_integer(&mut reader.lexer).map(Some) }
        };
        let before = self.lexer;
        let repeated = match self.lexer.word() {
            b"zeroinitializer" => Some(0),
            b"poison" | b"undef" => None,
            b"splat" => {
                self.lexer.expect(b'(')?;
                let repeated = index(self)?;
                self.lexer.expect(b')')?;
                repeated
            }
            b"" if self.lexer.eat(b'<') => {
                let mut mask = Vec::with_capacity(lanes);
                while self.lexer.list_goes_on(b'>', mask.is_empty())? {
                    mask.push(index(self)?);
                }
                return Ok(mask);
            }
            _ => return before.expected("a constant mask"),
        };
        Ok(vec![repeated; lanes])
    }

    fn insert_value(&mut self) -> Result<Value> {
        let (ty, mut members) = self.typed_value()?;
        self.lexer.expect(b',')?;
        let (inserted_type, inserted) = self.typed_value()?;
        let (part, range) = self.member_path(&ty)?;
        if part != inserted_type {
            return self.refuse(format!("this member has the type {part}, but is given {inserted_type}"));
        }
        members[range].copy_from_slice(&inserted);
        Ok(self.locals.value(ty, members))
    }

    /// Reads the indices of `extractvalue` or `insertvalue`, and returns the type and the members that they name.
    fn member_path(&mut self, aggregate: &Ty) -> Result<(Ty, std::ops::Range<usize>)> {
        let (mut ty, mut first) = (aggregate, 0);
        self.lexer.expect(b',')?;
        loop {
            let index = self.lexer.unsigned()?;
            let Some((child, offset)) = ty.child(index) else {
                return self.refuse(format!("{ty} has no member {index}"));
            };
            (ty, first) = (child, first + offset as usize);
            if !self.more_operands() {
                return Ok((ty.clone(), first..first + ty.members() as usize));
            }
        }
    }
}
