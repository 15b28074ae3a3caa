//! Writes LLVM IR functions that have a pattern's shape.
//!
//! A shape leaves things open, such as the address space or the form of the address, and some of its nodes exist only
//! after legalisation. So each shape gives a series of functions, and the caller runs them to find one that serves.

use flatsel::dag::{AddressSpace, Extension, Op, Type};
use flatsel::matcher::key::{self, Operation};
use flatsel::matcher::{Pattern, Position, SwitchKeyKind, Table};

use crate::ir_text::{AddressForm, NATIVE, Text, Value};
use crate::shape::Shape;

/// How many functions one shape may give.
const MAX_FUNCTIONS: usize = 400;

/// The functions named `name` that have `shape`, the plainest first. `pattern` is the one that the shape is from.
pub(crate) fn functions<'a>(
    table: &'a Table,
    pattern: Pattern<'a>,
    shape: &'a Shape,
    name: String,
) -> impl Iterator<Item = String> + 'a {
    let mut next = Some(Vec::new());
    let attempt = move || {
        let mut writer =
            Writer { table, pattern, shape, choices: next.take()?, made: 0, text: Text::default(), values: Vec::new() };
        let function = writer.function(&name);
        // Like an odometer: the last choice that has another option moves on, and those after it start afresh.
        let mut choices = writer.choices;
        while let Some((taken, options)) = choices.pop() {
            if taken + 1 < options {
                choices.push((taken + 1, options));
                next = Some(choices);
                break;
            }
        }
        Some(function)
    };
    std::iter::from_fn(attempt).take(MAX_FUNCTIONS).flatten()
}

struct Writer<'a> {
    table: &'a Table,
    pattern: Pattern<'a>,
    shape: &'a Shape,
    /// The option taken at each choice, and how many there are.
    choices: Vec<(usize, usize)>,
    made: usize,
    text: Text,
    values: Vec<(Position, Value)>,
}

impl Writer<'_> {
    fn choose<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        if self.made == self.choices.len() {
            self.choices.push((0, options.len()));
        }
        self.made += 1;
        options.get(self.choices[self.made - 1].0).copied()
    }

    /// One of the values that the shape allows, or of `otherwise` if it allows all.
    fn property(&mut self, at: Position, kind: SwitchKeyKind, otherwise: &[u32]) -> Option<u32> {
        self.choose(self.shape.at(at).allowed(kind).unwrap_or(otherwise))
    }

    fn ty(&mut self, at: Position, otherwise: Type) -> Option<Type> {
        let Some(keys) = self.shape.at(at).allowed(SwitchKeyKind::Type) else { return Some(otherwise) };
        let mut types: Vec<_> = keys.iter().filter_map(|&ty| key::to_type(ty)).collect();
        types.sort_by_key(|&ty| (ty != otherwise, ty.element() != Type::I32));
        self.choose(&types)
    }

    fn function(&mut self, name: &str) -> Option<String> {
        let mut result = self.node(Position::ROOT, Type::I32, false)?;
        let is_used = self.shape.at(Position::ROOT).allowed(SwitchKeyKind::Uses) != Some(&[0]);
        if is_used {
            result = self.text.keep_narrow(result);
        }
        Some(self.text.finish(name, is_used.then_some(result)))
    }

    fn operand(&mut self, parent: Position, index: usize, ty: Type, uniform: bool) -> Option<Value> {
        let value = self.node(parent.child(index)?, ty, uniform)?;
        Some(match (value.ty.space(), ty.space()) {
            (Some(_), None) => self.text.cast("ptrtoint", value.clone(), Type::int(value.ty.bits() as u16)),
            (None, Some(_)) => self.text.cast("inttoptr", value, ty),
            _ => value,
        })
    }

    /// The value at a position. It has the type `hint`, and is as `uniform` as its user, unless the shape says more.
    fn node(&mut self, at: Position, hint: Type, uniform: bool) -> Option<Value> {
        let demands = self.shape.at(at);
        if let Some(other) = demands.same_as {
            return self.values.iter().find(|(position, _)| *position == other).map(|(_, value)| value.clone());
        }
        let uniform = self.property(at, SwitchKeyKind::Divergent, &[u32::from(!uniform)])? == 0;
        let value = match demands.allowed(SwitchKeyKind::Opcode) {
            None if hint.space().is_some_and(|space| space.0 != 3) && (demands.is_address || at.depth() == 1) => {
                let form = if uniform { AddressForm::Uniform } else { self.choose(&AddressForm::ALL)? };
                self.text.address(hint, form)
            }
            None => {
                let ty = if hint.space().is_some() { hint } else { self.ty(at, hint)? };
                self.text.argument(ty, uniform)
            }
            Some(opcodes) => {
                let operation = Operation::from_key(self.choose(opcodes)?)?;
                self.operation(at, operation, hint, uniform)?
            }
        };
        self.values.push((at, value.clone()));
        Some(value)
    }

    fn operation(&mut self, at: Position, operation: Operation, hint: Type, uniform: bool) -> Option<Value> {
        let name = operation.name(self.table);
        let Operation::Node(op, detail) = operation else { return self.intrinsic(operation, &name) };
        if op.is_memory() {
            return self.access(op, &name);
        }
        let ty = self.ty(at, hint)?;
        let mut operand = |index, ty| self.operand(at, index, ty, uniform);
        let instruction = match op {
            Op::Constant => {
                let value = self.shape.at(at).constant.or_else(|| self.choose(&[0, 24, 1000]))?;
                return Some(Value { ty, name: value.to_string() });
            }
            Op::ZExt
            | Op::SExt
            | Op::AnyExt
            | Op::Trunc
            | Op::Bitcast
            | Op::FpExt
            | Op::FpTrunc
            | Op::FpToUi
            | Op::FpToSi
            | Op::UiToFp
            | Op::SiToFp => {
                let value = operand(0, if op == Op::Trunc { Type::I64 } else { Type::I32 })?;
                return Some(self.text.cast(if op == Op::AnyExt { "zext" } else { &name }, value, ty));
            }
            Op::PtrAdd => {
                let pointer =
                    hint.space().map_or(Type::pointer(AddressSpace(if ty.bits() == 32 { 5 } else { 1 })), |_| hint);
                let (base, offset) = (self.operand(at, 0, pointer, uniform)?, self.operand(at, 1, ty, uniform)?);
                return Some(self.text.emit(pointer, format!("getelementptr i8, {base}, {offset}")));
            }
            Op::Concat => return self.concat(at, uniform),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let operands = [operand(0, ty)?, operand(1, ty)?];
                return Some(self.text.call(ty, &format!("llvm.{name}.i{}", ty.bits()), &operands));
            }
            Op::ReadFirstLane => {
                let value = self.operand(at, 0, ty, false)?;
                return Some(self.text.call(ty, &format!("llvm.amdgcn.readfirstlane.i{}", ty.bits()), &[value]));
            }
            Op::WorkitemId | Op::WorkgroupId => {
                let callee =
                    format!("llvm.amdgcn.{}.{}", op.name().replace('_', "."), ["x", "y", "z"].get(detail as usize)?);
                return Some(self.text.call(Type::I32, &callee, &[]));
            }
            Op::ICmp | Op::FCmp => {
                let first = operand(0, if op == Op::ICmp { Type::I32 } else { Type::F32 })?;
                let second = operand(1, first.ty)?;
                return Some(self.text.emit(Type::I1, format!("{name} {first}, {}", second.name)));
            }
            Op::Select => format!("select {}, {}, {}", operand(0, Type::I1)?, operand(1, ty)?, operand(2, ty)?),
            Op::FNeg | Op::Freeze => format!("{name} {}", operand(0, ty)?),
            Op::MulU24 | Op::MulI24 => {
                let operands = [operand(0, ty)?, operand(1, ty)?];
                return Some(self.text.call(ty, &format!("llvm.amdgcn.{}.i32", name.replace('_', ".")), &operands));
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let (value, mut amount) = (operand(0, ty)?, operand(1, ty)?);
                // A larger amount would give poison, which any result agrees with.
                if self.shape.at(at.child(1)?).allowed(SwitchKeyKind::Opcode).is_none() {
                    amount = self.text.emit(ty, format!("and {amount}, {}", ty.element_bits() - 1));
                }
                format!("{name} {value}, {}", amount.name)
            }
            Op::Sub | Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FSub | Op::FDiv | Op::FRem => {
                format!("{name} {}, {}", operand(0, ty)?, operand(1, ty)?.name)
            }
            _ if op.is_commutative() => format!("{name} {}, {}", operand(0, ty)?, operand(1, ty)?.name),
            _ => return None,
        };
        Some(self.text.emit(ty, instruction))
    }

    fn concat(&mut self, at: Position, uniform: bool) -> Option<Value> {
        let lanes = self.property(at, SwitchKeyKind::Arity, &[2])?;
        let parts: Vec<_> =
            (0..lanes as usize).map(|index| self.operand(at, index, Type::I32, uniform)).collect::<Option<_>>()?;
        let ty = parts.first()?.ty.vector(lanes as u16);
        let insert = |vector, (lane, part)| self.text.emit(ty, format!("insertelement {vector}, {part}, i32 {lane}"));
        Some(parts.into_iter().enumerate().fold(Value { ty, name: "poison".into() }, insert))
    }

    fn pointer(&mut self, otherwise: &[u32]) -> Option<Type> {
        Some(Type::pointer(AddressSpace(self.property(Position::ROOT, SwitchKeyKind::Space, otherwise)? as u16)))
    }

    fn access(&mut self, op: Op, name: &str) -> Option<Value> {
        let root = Position::ROOT;
        let pointer = self.pointer(&[1, 0, 5])?;
        let ty = self.ty(if op == Op::Store { root.child(0)? } else { root }, Type::I32)?;
        let is_d16 = matches!(op, Op::LoadD16Lo | Op::LoadD16Hi);
        let held = if is_d16 { Type::I16 } else { ty };
        let bits = self.property(root, SwitchKeyKind::MemoryBits, &[held.bits()])?;
        let memory = if bits == held.bits() { held } else { Type::int(bits as u16) };
        let is_atomic = self.property(root, SwitchKeyKind::Atomic, &[0])? == 1;
        if op == Op::Store {
            let value = self.operand(root, 0, ty, false)?;
            let value = self.text.keep_narrow(value);
            let (value, address) = (self.text.cast("trunc", value, memory), self.operand(root, 1, pointer, false)?);
            return Some(self.text.store(&address, value, is_atomic));
        }
        let is_signed = op.is_load() && self.property(root, SwitchKeyKind::Extension, &[0])? == Extension::Sign as u32;
        let address = self.operand(root, 0, pointer, false)?;
        match op {
            Op::AtomicRmw => {
                let data = self.operand(root, 1, ty, false)?;
                Some(self.text.emit(ty, format!("{name} {address}, {data} {NATIVE}")))
            }
            Op::CmpSwap | Op::CmpXchg => Some(self.text.compare_and_swap(&address, ty)),
            _ if op.is_load() => {
                let loaded = self.text.load(&address, memory, is_atomic);
                let value = self.text.cast(if is_signed { "sext" } else { "zext" }, loaded, held);
                Some(if is_d16 { self.text.insert_half(value, (op == Op::LoadD16Hi).into()) } else { value })
            }
            _ => None,
        }
    }

    /// A record does not give an intrinsic's signature, so the instruction that the pattern emits fills the gaps.
    fn intrinsic(&mut self, operation: Operation, name: &str) -> Option<Value> {
        let (Operation::Intrinsic(index), root) = (operation, Position::ROOT) else { return None };
        let pointer_operand = self.table.intrinsic(index).1.int("Pointer").map(|operand| operand as usize);
        let last = self.pattern.instructions().last().map(|instruction| instruction.data());
        let field = |field| last.and_then(|row| row.string(field)).unwrap_or_default();
        let pointer = self.pointer(&[match field("Segment") {
            "flat" => 0,
            "scratch" => 5,
            _ => 1,
        }])?;
        let has_result = last.is_none_or(|row| !row.is_a("FLAT_Pseudo")) || matches!(field("Kind"), "load" | "atomic");
        let ty = self.ty(root, if has_result { Type::I32 } else { Type::VOID })?;
        let operands = (0..self.property(root, SwitchKeyKind::Arity, &[1])? as usize).map(|operand| {
            let hint = match pointer_operand {
                Some(first) if operand == first => pointer,
                Some(first) if operand == first + 1 && field("Kind").ends_with("-lds") => {
                    Type::pointer(AddressSpace::LDS)
                }
                _ => Type::I32,
            };
            // What follows the address is data, or goes to M0.
            self.operand(root, operand, hint, hint != pointer && pointer_operand.is_some() && field("Kind") != "atomic")
        });
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        Some(self.text.call(ty, name, &operands))
    }
}
