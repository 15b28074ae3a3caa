//! Puts a value into the class of register that an operand needs.

use flatsel_dag::{NodeId, Op, Type, sign_extend};
use flatsel_matcher::SubRegister;
use smallvec::SmallVec;

use super::emit::Emitter;
use crate::{Bank, InstrKind, Operand, RegClass, VReg};

/// A value, before it is known what kind of operand will take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SelectedValue {
    Register(VReg),
    /// Sign-extended.
    Constant(i64),
    Frame(u32),
    /// A `GlobalAddress` node.
    Global(NodeId),
    Undefined,
    /// Only a key among the copies: a node plus a constant.
    Sum(NodeId, i64),
}

impl SelectedValue {
    /// The same value, with a constant cut to this many bits.
    #[inline]
    pub fn at_width(self, bits: u32) -> Self {
        match self {
            Self::Constant(constant) => Self::Constant(sign_extend(constant as u64, bits)),
            _ => self,
        }
    }
}

const fn dword(bank: Bank) -> RegClass {
    RegClass { bank, bits: 32 }
}

impl Emitter<'_> {
    #[inline]
    pub fn value(&self, id: NodeId) -> SelectedValue {
        if let Some(register) = self.machine.value(id) {
            return SelectedValue::Register(register);
        }
        let node = &self.function[id];
        match node.op() {
            Op::Constant => SelectedValue::Constant(node.signed_constant().unwrap_or(0)),
            Op::FrameIndex => SelectedValue::Frame(node.object() as u32),
            Op::GlobalAddress => SelectedValue::Global(id),
            _ => SelectedValue::Undefined,
        }
    }

    /// The class for a node's value when no instruction asks for one.
    #[inline]
    pub fn natural_class(&self, id: NodeId) -> RegClass {
        let node = &self.function[id];
        if node.ty() == Type::I1 {
            return RegClass { bank: Bank::Mask, bits: self.target.wave_size() };
        }
        let bank = if node.is_divergent() { Bank::Vgpr } else { Bank::Sgpr };
        RegClass { bank, bits: (node.ty().bits().max(1) + 31) & !31 }
    }

    #[inline]
    pub fn is_in_vector_register(&self, value: SelectedValue) -> bool {
        matches!(value, SelectedValue::Register(register) if self.machine.class(register).is_vector())
    }

    /// A register of any class that holds `value`, which is that of the node `like`.
    #[inline]
    pub fn any_register(&mut self, value: SelectedValue, like: NodeId) -> VReg {
        match value {
            SelectedValue::Register(register) => register,
            _ => self.register(value, self.natural_class(like)),
        }
    }

    /// A register of this class, or of a subclass, that holds `value`.
    #[inline(always)]
    pub fn register(&mut self, value: SelectedValue, class: RegClass) -> VReg {
        match value {
            SelectedValue::Register(register) if self.machine.class(register) == class => register,
            _ => self.convert(value, class),
        }
    }

    #[inline(never)]
    fn convert(&mut self, value: SelectedValue, class: RegClass) -> VReg {
        if let SelectedValue::Register(register) = value {
            let own = &mut self.machine.classes[register];
            match (own.bank, class.bank) {
                _ if own.bits != class.bits => {}
                (Bank::Av, Bank::Vgpr) => {
                    own.bank = Bank::Vgpr;
                    return register;
                }
                (Bank::Vgpr, Bank::Av) | (Bank::Mask, Bank::Sgpr) | (Bank::Sgpr, Bank::Mask) => return register,
                _ => {}
            }
        }
        let class = if class.bank == Bank::Av { RegClass { bank: Bank::Vgpr, ..class } } else { class };
        let value = value.at_width(class.bits);
        self.has_read_first_lane |= class.bank == Bank::Sgpr && self.is_in_vector_register(value);
        if let Some(&known) = self.copies.get(&(value, class)) {
            return known;
        }
        let made = self.make(value, class);
        self.copies.insert((value, class), made);
        made
    }

    /// A new register of this class that holds `value`.
    pub fn make(&mut self, value: SelectedValue, class: RegClass) -> VReg {
        let words = &self.target.required;
        let move_into =
            |bank| InstrKind::Target(if bank == Bank::Vgpr { words.vector_move } else { words.scalar_move });
        let own = match value {
            SelectedValue::Register(register) => Some((register, self.machine.class(register))),
            _ => None,
        };
        match (value, own) {
            (SelectedValue::Undefined | SelectedValue::Sum(..), _) => self.define(InstrKind::Undefined, class, &[]),
            (SelectedValue::Global(id), _) if class == self.natural_class(id) => {
                let user = std::mem::replace(&mut self.node, id);
                let address = self.define(InstrKind::Generic, class, &[]);
                self.node = user;
                address
            }
            (SelectedValue::Global(id), _) => {
                let address = self.register(value, self.natural_class(id));
                self.register(SelectedValue::Register(address), class)
            }
            _ if class.bits == 16 || class.bank == Bank::Agpr => {
                let whole = self.register(value, RegClass { bank: Bank::Vgpr, bits: class.bits.max(32) });
                let low = Operand::Part(whole, SubRegister { offset: 0, bits: 16 });
                self.define(InstrKind::Copy, class, &[if class.bits == 16 { low } else { Operand::Reg(whole) }])
            }
            (SelectedValue::Frame(object), _) => self.define(move_into(class.bank), class, &[Operand::Frame(object)]),
            (SelectedValue::Constant(constant), _) if class.bits == 32 => {
                self.define(move_into(class.bank), class, &[Operand::Immediate(constant)])
            }
            // Processors differ in how they extend a 32-bit literal, which makes no difference to these.
            (SelectedValue::Constant(constant @ -16..=0x7fff_ffff), _) if class.bits == 64 && !class.is_vector() => {
                self.define(InstrKind::Target(words.scalar_move_64), class, &[Operand::Immediate(constant)])
            }
            (_, Some((register, RegClass { bits: 16, .. }))) => {
                let high = self.register(SelectedValue::Undefined, RegClass { bank: Bank::Vgpr, bits: 16 });
                let whole =
                    self.define(InstrKind::Sequence, dword(Bank::Vgpr), &[Operand::Reg(register), Operand::Reg(high)]);
                self.register(SelectedValue::Register(whole), class)
            }
            (_, Some((register, own))) if own.bits != class.bits => {
                self.fail("a pattern gives an operand a register of another size");
                register
            }
            (_, Some((register, own))) if class.is_vector() || !own.is_vector() => {
                self.define(InstrKind::Copy, class, &[Operand::Reg(register)])
            }
            // The value is uniform, though it sits in a VGPR. No later pass would repair a plain copy.
            (_, Some(_)) if class.bits == 32 => {
                let source = self.register(value, dword(Bank::Vgpr));
                self.define(InstrKind::Target(words.read_first_lane), class, &[Operand::Reg(source)])
            }
            _ => {
                let dwords: SmallVec<[(SelectedValue, u32); 4]> =
                    (0..class.dwords()).map(|index| (self.part(value, 32 * index, 32), 32)).collect();
                self.sequence(class, &dwords)
            }
        }
    }

    /// Some bits of a value: whole dwords, or half of one.
    pub fn part(&mut self, value: SelectedValue, offset: u32, bits: u32) -> SelectedValue {
        let register = match value {
            SelectedValue::Constant(constant) => {
                return SelectedValue::Constant(constant >> offset.min(63)).at_width(bits);
            }
            SelectedValue::Register(register) if bits != 16 => register,
            SelectedValue::Register(register) => {
                self.register(value, RegClass { bank: Bank::Vgpr, bits: self.machine.class(register).bits })
            }
            SelectedValue::Global(id) => self.any_register(value, id),
            SelectedValue::Frame(_) | SelectedValue::Undefined | SelectedValue::Sum(..) => return value,
        };
        let own = self.machine.class(register);
        if own.bits <= bits {
            return SelectedValue::Register(register);
        }
        // A tuple within a tuple must be aligned, so any other one is put together from its dwords.
        if bits > 32 && (bits > 128 || !offset.is_multiple_of(bits.next_power_of_two()))
            || offset + bits > u32::from(u16::MAX)
        {
            return SelectedValue::Register(self.gather(register, offset, bits));
        }
        let part = Operand::Part(register, SubRegister { offset: offset as u16, bits: bits as u16 });
        let bank = if own.is_vector() { Bank::Vgpr } else { Bank::Sgpr };
        SelectedValue::Register(self.define(InstrKind::Copy, RegClass { bank, bits }, &[part]))
    }

    fn gather(&mut self, register: VReg, offset: u32, bits: u32) -> VReg {
        if offset + bits > u32::from(u16::MAX) {
            self.fail("a part of a value lies beyond its first 65,535 bits");
            return register;
        }
        let dwords: Vec<(SelectedValue, u32)> = (offset..offset + bits)
            .step_by(32)
            .map(|at| (self.part(SelectedValue::Register(register), at, 32), 32))
            .collect();
        let bank = if self.machine.class(register).is_vector() { Bank::Vgpr } else { Bank::Sgpr };
        self.sequence(RegClass { bank, bits }, &dwords)
    }

    /// A register made of values of the given widths, the lowest first.
    pub fn sequence(&mut self, class: RegClass, parts: &[(SelectedValue, u32)]) -> VReg {
        let bank = if class.is_vector() { Bank::Vgpr } else { Bank::Sgpr };
        let mut inputs: SmallVec<[Operand; 4]> = SmallVec::new();
        let mut offset = 0;
        for &(value, bits) in parts {
            if bits <= 32 || bits <= 128 && offset % bits.next_power_of_two() == 0 {
                inputs.push(Operand::Reg(self.register(value, RegClass { bank, bits })));
            } else {
                for at in (0..bits).step_by(32) {
                    let part = self.part(value, at, 32);
                    inputs.push(Operand::Reg(self.register(part, dword(bank))));
                }
            }
            offset += bits;
        }
        self.define(InstrKind::Sequence, class, &inputs)
    }
}
