//! Arguments and results in registers: one for each dword, `inreg` ones in SGPRs and the rest in VGPRs.
//!
//! A kernel's arguments are in memory, and so are those that do not fit. They stay generic.

use cranelift_entity::EntityRef;
use flatsel_dag::{CallingConvention, NodeId, Type};
use flatsel_matcher::SubRegister;
use smallvec::SmallVec;

use super::emit::Emitter;
use crate::{Bank, InstrKind, Operand, PhysicalReg, RegClass, VReg};

const ARGUMENT_SGPRS: u16 = 30;
const ARGUMENT_VGPRS: u16 = 32;
/// Without flat scratch, a callee finds the scratch buffer's descriptor in the first SGPRs.
const DESCRIPTOR_SGPRS: u16 = 4;

/// Whether a type travels as its own bits. A lane mask does not, nor does a vector of elements below 16 bits.
fn travels_packed(ty: Type) -> bool {
    ty != Type::I1 && ty.bits() > 0 && (!ty.is_vector() || ty.element_bits().is_multiple_of(16))
}

/// Some neighbouring registers as one operand, if they make a tuple. Only aligned SGPRs do.
fn as_one_operand(first: PhysicalReg, count: u16) -> Option<Operand> {
    let alignment = if first.bank == Bank::Sgpr { count.next_power_of_two().min(4) } else { 1 };
    match count {
        1 => Some(Operand::Physical(first)),
        2..=12 | 16 | 32 => (first.index & (alignment - 1) == 0).then_some(Operand::Tuple(first, count)),
        _ => None,
    }
}

impl Emitter<'_> {
    pub fn arguments(&mut self, is_needed: impl Fn(NodeId) -> bool) {
        let function = self.function;
        let has_descriptor = function.convention == CallingConvention::Device && !self.target.uses_flat_scratch();
        let (mut next_sgpr, mut next_vgpr) = (if has_descriptor { DESCRIPTOR_SGPRS } else { 0 }, 0);
        for &(parameter, id) in function.parameters() {
            self.node = id;
            let class = self.natural_class(id);
            let (bank, next, limit) = match parameter.in_register {
                true => (Bank::Sgpr, &mut next_sgpr, ARGUMENT_SGPRS),
                false => (Bank::Vgpr, &mut next_vgpr, ARGUMENT_VGPRS),
            };
            let first = *next;
            let count = if travels_packed(parameter.ty) { class.dwords() } else { parameter.ty.lanes() };
            *next = first.saturating_add(count.try_into().unwrap_or(u16::MAX));
            if !is_needed(id) {
                continue;
            }
            if function.convention == CallingConvention::Kernel || *next > limit || !travels_packed(parameter.ty) {
                self.machine.values[id.index()] = self.generic(id).into();
                continue;
            }
            let (first, count) = (PhysicalReg { bank, index: first }, *next - first);
            self.machine.live_ins.push((first, count, id));
            let whole = match as_one_operand(first, count) {
                Some(tuple) => self.define(InstrKind::Copy, class, &[tuple]),
                None => {
                    let copy = |register| {
                        self.define(InstrKind::Copy, RegClass { bank, bits: 32 }, &[Operand::Physical(register)])
                    };
                    let dwords: Vec<Operand> = first.run(count).map(copy).map(Operand::Reg).collect();
                    self.define(InstrKind::Sequence, class, &dwords)
                }
            };
            self.machine.values[id.index()] = whole.into();
        }
    }

    pub fn ret(&mut self, id: NodeId) -> Option<VReg> {
        let function = self.function;
        let results = function.operands(id);
        let dwords: u32 =
            results.iter().map(|&result| self.natural_class(result).dwords()).fold(0, u32::saturating_add);
        let fits =
            dwords <= ARGUMENT_VGPRS.into() && results.iter().all(|&result| travels_packed(function[result].ty()));
        if !fits || function.convention != CallingConvention::Device && !results.is_empty() {
            return self.generic(id);
        }
        let mut registers: SmallVec<[Operand; 8]> = SmallVec::new();
        for &result in results {
            let class = self.natural_class(result);
            let mut whole = self.any_register(self.value(result), result);
            if self.machine.class(whole).bits != class.bits {
                whole = self.register(self.value(result), RegClass { bank: Bank::Vgpr, ..class });
            }
            let (first, count) =
                (PhysicalReg { bank: Bank::Vgpr, index: registers.len() as u16 }, class.dwords() as u16);
            match as_one_operand(first, count) {
                Some(tuple) => self.push(InstrKind::Copy, &[tuple], &[Operand::Reg(whole)]),
                None => {
                    for (register, dword) in first.run(count).zip(0..) {
                        let part = Operand::Part(whole, SubRegister { offset: 32 * dword, bits: 32 });
                        self.push(InstrKind::Copy, &[Operand::Physical(register)], &[part]);
                    }
                }
            }
            for register in first.run(count) {
                registers.push(Operand::Physical(register));
            }
        }
        self.push(InstrKind::Return, &[], &registers);
        None
    }
}
