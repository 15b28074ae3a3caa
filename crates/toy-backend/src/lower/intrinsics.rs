//! Calls of intrinsics.

use flatsel::dag::{Condition, Effects, NodeId, Type, Uniformity};
use smallvec::smallvec;

use super::values::{Piece, Pieces, container};
use super::{Lowering, Result, Term, float, integer};
use crate::abi::Input;

/// `amdgcn.readlane` for `llvm.amdgcn.readlane.i32`.
fn base_name(name: &str) -> Option<&str> {
    let is_type = |word: &str| {
        let element = word.strip_prefix('v').map_or(word, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        ["i", "f", "bf", "p"]
            .iter()
            .any(|kind| element.strip_prefix(kind).is_some_and(|size| size.parse::<u32>().is_ok()))
    };
    let mut name = name.strip_prefix("llvm.")?;
    while let Some((start, _)) = name.rsplit_once('.').filter(|&(_, last)| is_type(last)) {
        name = start;
    }
    Some(name)
}

/// Hints to optimisers and schedulers, which need no code here.
const IGNORED: [&str; 6] = [
    "prefetch",
    "amdgcn.wave.barrier",
    "amdgcn.sched.barrier",
    "amdgcn.sched.group.barrier",
    "amdgcn.iglp.opt",
    "amdgcn.s.setprio",
];

impl<'e, 'f> Lowering<'e, 'f> {
    pub fn call(&mut self, id: NodeId, operands: &[NodeId]) -> Result<Pieces> {
        self.retired[id] = true;
        let full_name = self.editor.borrow().callee_name(id).unwrap_or_default().to_owned();
        let unsupported = || format!("a call of `{full_name}`");
        let name = base_name(&full_name).ok_or_else(unsupported)?;
        let ty = self.node(id).ty();
        if ty == Type::VOID {
            return self.effect(name, operands)?.then(Pieces::new).ok_or_else(unsupported);
        }
        if let (Some(operation), &[a, b]) = (name.strip_suffix(".with.overflow"), operands)
            && self.node(a).ty().is_word()
        {
            let bits = self.node(a).ty().bits();
            let (result, overflows) =
                integer::with_overflow(operation, bits, self.scalar(a)?, self.scalar(b)?).ok_or_else(unsupported)?;
            // The flag comes first, so that `Part` need not know the result's width.
            return Ok(smallvec![Piece::new(overflows.id, 1), Piece::new(result.id, bits)]);
        }
        if ty == Type::OPAQUE || operands.iter().any(|&operand| self.node(operand).ty().element_bits() > 64) {
            return Err(unsupported());
        }
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return Ok(smallvec![Piece::new(self.reduce(operation, operands)?.ok_or_else(unsupported)?.id, ty.bits())]);
        }
        // An exponent of another width would need to be extended or clamped.
        if name == "ldexp" && operands.last().is_none_or(|&exponent| self.node(exponent).ty().element_bits() != 32) {
            return Err(unsupported());
        }
        if name == "amdgcn.implicitarg.ptr" {
            if self.editor.borrow().legacy_implicit_arguments {
                return Err("the hidden arguments of code object versions before 5".to_owned());
            }
            self.abi.uses_hidden_arguments = true;
        }
        let to = container(ty.element());
        self.each_scalar(ty, operands, |this, from, operands| {
            let result = this.wave_intrinsic(name, from, operands).or_else(|| match operands {
                [] => None,
                _ if from.has_floats() => float::intrinsic(name, from, operands),
                _ if from.is_int() => integer::intrinsic(name, from.bits(), operands),
                _ => None,
            });
            let result = result.ok_or_else(unsupported)?;
            Ok(if result.ty().is_int() && to.is_int() {
                result.resize(to, matches!(name, "scmp" | "ucmp"))
            } else {
                result
            })
        })
    }

    /// Lowers an intrinsic without a result, and tells whether it is known.
    fn effect(&mut self, name: &str, operands: &[NodeId]) -> Result<bool> {
        let (instruction, takes_operand) = match name {
            "amdgcn.s.barrier" => ("barrier", false),
            // Waiting for everything is what any count asks for, or more.
            "amdgcn.s.waitcnt" => ("wait_for_memory", false),
            "amdgcn.s.sleep" if operands.len() == 1 => ("sleep", true),
            "trap" => ("trap", false),
            _ => return Ok(IGNORED.contains(&name)),
        };
        let operands = if takes_operand { self.scalars(operands[0])? } else { smallvec![] };
        Term::instruction(self.editor, instruction, (Effects::Writes, Uniformity::Uniform), Type::VOID, &operands);
        Ok(true)
    }

    fn reduce(&mut self, operation: &str, operands: &[NodeId]) -> Result<Option<Term<'e, 'f>>> {
        let Some(&vector) = operands.last() else { return Ok(None) };
        let ty = self.node(vector).ty().element();
        let columns = operands.iter().map(|&operand| self.scalars(operand)).collect::<Result<Vec<_>>>()?;
        let combine = |a: Term<'e, 'f>, b: Term<'e, 'f>| match operation {
            "and" => Some(a & b),
            "or" => Some(a | b),
            "xor" => Some(a ^ b),
            "add" | "fadd" if a.ty() == ty || ty.is_int() => Some(if ty == Type::I1 { a ^ b } else { a + b }),
            "mul" | "fmul" if a.ty() == ty || ty.is_int() => Some(if ty == Type::I1 { a & b } else { a * b }),
            "fmin" => float::intrinsic("minnum", ty, &[a, b]),
            "fmax" => float::intrinsic("maxnum", ty, &[a, b]),
            _ if ty.is_int() => {
                integer::intrinsic(operation, ty.bits(), &[a, b]).map(|result| result.resize(a.ty(), false))
            }
            _ => None,
        };
        let mut scalars = columns.into_iter().flatten();
        Ok(scalars.next().and_then(|first| scalars.try_fold(first, combine)))
    }

    /// Intrinsics that concern the wave or its launch rather than numbers.
    fn wave_intrinsic(&self, name: &str, from: Type, operands: &[Term<'e, 'f>]) -> Option<Term<'e, 'f>> {
        let emit = |name, uniformity, ty, operands: &[_]| {
            Term::instruction(self.editor, name, (Effects::None, uniformity), ty, operands)
        };
        let mask = Type::int(self.processor.lanes() as u16);
        let ballot = |condition| emit("ballot", Uniformity::Uniform, mask, &[condition]);
        Some(match (name.strip_prefix("amdgcn.").unwrap_or(name), operands) {
            ("wavefrontsize", []) => self.constant(Type::I32, self.processor.lanes().into()),
            ("dispatch.ptr", []) => self.input(Input::DispatchPacket),
            ("kernarg.segment.ptr", []) => self.input(Input::Arguments),
            ("implicitarg.ptr", []) => self.argument_address(self.abi.hidden_offset()),
            ("perm", &[a, b, selectors]) => a.call("permute_bytes", &[b, selectors]),
            ("ballot", &[condition]) => ballot(condition),
            ("icmp", &[a, b, predicate]) => {
                use Condition::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
                let conditions = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
                let condition = *conditions.get(predicate.constant()?.checked_sub(32)? as usize)?;
                let [a, b] = [a, b].map(|value| value.extend(from.bits(), condition >= Slt));
                ballot(a.compare(condition, b))
            }
            ("mbcnt.lo", [_, _]) => emit("mbcnt_lo", Uniformity::Divergent, Type::I32, operands),
            ("mbcnt.hi", [_, _]) => emit("mbcnt_hi", Uniformity::Divergent, Type::I32, operands),
            ("ds.bpermute", [_, _]) => emit("bpermute", Uniformity::Divergent, Type::I32, operands),
            ("readlane", &[value, lane]) => {
                let lane = lane.constant().map_or(lane, |number| lane.like(number % 64));
                value.each_dword(|dword, _| emit("readlane", Uniformity::Uniform, Type::I32, &[dword, lane]))
            }
            ("update.dpp", &[old, value, control, rows, banks, zero_fill]) => {
                self.processor.dpp_control(control.constant()?)?;
                // These are the upper three bytes of the hardware's DPP word.
                let masks = (banks.constant()? & 15) << 16 | (rows.constant()? & 15) << 20;
                let settings = value.word((control.constant()? | zero_fill.constant()? << 11 | masks) as i64);
                value.each_dword(|dword, index| {
                    emit("dpp", Uniformity::Divergent, Type::I32, &[old.dword(index), dword, settings])
                })
            }
            _ => return None,
        })
    }
}
