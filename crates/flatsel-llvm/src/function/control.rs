//! Terminators and phis.

use flatsel_dag::{BlockId, Flags, NodeId, Op, OriginId, Type};
use smallvec::SmallVec;

use super::calls::ANYTHING;
use super::{Context, Members, Reader, Value};
use crate::error::Result;
use crate::types::Ty;

/// A phi whose operands are read last, when every name and block exists.
pub(super) struct PendingPhi {
    ty: Ty,
    value: Value,
    origin: OriginId,
    start: u32,
    /// Where its first `[` stands.
    operands: u32,
}

impl Reader<'_, '_> {
    pub(super) fn phi(&mut self, origin: OriginId) -> Result<Value> {
        self.flags(Flags::empty())?;
        let ty = self.value_type()?;
        let operands = self.lexer.position();
        while self.lexer.peek() == b'[' {
            self.lexer.skip_brackets()?;
            if self.more_operands() && self.lexer.peek() != b'[' {
                return self.lexer.expected("`[`");
            }
        }
        let value = self.make_value(&ty, |dag, ty, _| dag.phi(ty, false))?;
        self.phis.push(PendingPhi { ty, value, origin, start: self.start, operands });
        Ok(value)
    }

    #[inline(never)]
    pub(super) fn fill_phis(&mut self) -> Result<()> {
        let (mut blocks, mut values, mut incoming) = (Vec::new(), Vec::new(), Vec::new());
        for phi in std::mem::take(&mut self.phis) {
            self.lexer = self.lexer.moved_to(phi.operands);
            self.start = phi.start;
            self.dag.set_origin(Some(phi.origin));
            while self.lexer.eat(b'[') {
                // The block comes second, but a constant expression must be built in it.
                let value = self.lexer;
                self.lexer.skip_list_item()?;
                self.lexer.expect(b',')?;
                let block = self.block_name()?;
                self.lexer.expect(b']')?;
                let rest = std::mem::replace(&mut self.lexer, value);
                self.dag.goto_end(block);
                self.edge = Some(block);
                values.extend(self.value(&phi.ty)?);
                blocks.push(block);
                self.lexer.expect(b',')?;
                self.lexer = rest;
                if !self.more_operands() && self.lexer.peek() == b'[' {
                    return self.lexer.expected("`,`");
                }
            }
            let members = self.locals.members(&phi.value);
            for (index, &member) in members.iter().enumerate() {
                incoming.extend(blocks.iter().copied().zip(values.iter().copied().skip(index).step_by(members.len())));
                self.dag.set_incoming(member, &incoming);
                incoming.clear();
            }
            blocks.clear();
            values.clear();
        }
        Ok(())
    }

    fn label(&mut self) -> Result<BlockId> {
        self.lexer.expect_word("label")?;
        self.block_name()
    }

    fn label_list(&mut self, blocks: &mut SmallVec<[BlockId; 4]>) -> Result<()> {
        self.lexer.expect(b'[')?;
        let mut first = true;
        while self.lexer.list_goes_on(b']', std::mem::take(&mut first))? {
            blocks.push(self.label()?);
        }
        Ok(())
    }

    fn terminate(&mut self, op: Op, operands: &[NodeId], successors: &[BlockId]) -> Value {
        self.is_terminated = true;
        Value::Void(self.dag.terminate(op, operands, successors).into())
    }

    pub(super) fn branch(&mut self) -> Result<Value> {
        if self.lexer.eat_word("label") {
            let target = self.block_name()?;
            return Ok(self.terminate(Op::Jump, &[], &[target]));
        }
        let condition = self.typed()?;
        self.lexer.expect(b',')?;
        let if_true = self.label()?;
        self.lexer.expect(b',')?;
        let if_false = self.label()?;
        Ok(self.terminate(Op::Branch, &[condition], &[if_true, if_false]))
    }

    pub(super) fn ret(&mut self, context: &Context<'_>) -> Result<Value> {
        let ty = self.types.read(&mut self.lexer)?;
        let members = if ty == Ty::Single(Type::VOID) { Members::new() } else { self.value(&ty)? };
        if ty != context.result {
            return self.refuse(format!("this returns {ty}, but the function's result is {}", context.result));
        }
        Ok(self.terminate(Op::Return, &members, &[]))
    }

    fn switch(&mut self) -> Result<Value> {
        let mut operands = vec![self.typed()?];
        self.lexer.expect(b',')?;
        let mut successors = vec![self.label()?];
        self.lexer.expect(b'[')?;
        while !self.lexer.eat(b']') {
            let case = self.typed()?;
            if !matches!(self.dag[case].op(), Op::Constant | Op::Concat) {
                return self.refuse("a case of a switch must be an integer constant");
            }
            operands.push(case);
            self.lexer.expect(b',')?;
            successors.push(self.label()?);
        }
        let mut cases = operands[1..].to_vec();
        cases.sort_unstable();
        if cases.windows(2).any(|pair| pair[0] == pair[1]) {
            return self.refuse("this switch has one case twice");
        }
        Ok(self.terminate(Op::Switch, &operands, &successors))
    }

    /// The instructions that kernels seldom have, most of which serve exceptions.
    #[inline(never)]
    pub(super) fn rare_control(&mut self, word: &[u8], context: &Context<'_>) -> Result<Option<Value>> {
        let mut successors = SmallVec::new();
        let mut operands = Members::new();
        let value = match word {
            b"switch" => return self.switch().map(Some),
            b"unreachable" => return Ok(Some(self.terminate(Op::Unreachable, &[], &[]))),
            b"va_arg" | b"landingpad" | b"catchpad" | b"cleanuppad" => return self.opaque_instruction(word).map(Some),
            b"invoke" | b"callbr" => {
                let value = self.call(context)?;
                self.lexer.expect_word("to")?;
                successors.push(self.label()?);
                if self.lexer.eat_word("unwind") {
                    successors.push(self.label()?);
                } else {
                    self.label_list(&mut successors)?;
                }
                value
            }
            b"indirectbr" => {
                operands.push(self.typed()?);
                self.lexer.expect(b',')?;
                self.label_list(&mut successors)?;
                Value::Void(None.into())
            }
            b"resume" => {
                operands = self.typed_value()?.1;
                Value::Void(None.into())
            }
            b"catchswitch" | b"catchret" | b"cleanupret" => {
                let is_switch = word == b"catchswitch";
                self.lexer.expect_word(if is_switch { "within" } else { "from" })?;
                operands.push(self.single(Type::OPAQUE)?);
                if is_switch {
                    self.label_list(&mut successors)?;
                }
                self.lexer.eat_word("unwind");
                self.lexer.eat_word("to");
                if !self.lexer.eat_word("caller") {
                    successors.push(self.label()?);
                }
                if is_switch { Value::Single(self.dag.undef(Type::OPAQUE)) } else { Value::Void(None.into()) }
            }
            _ => return Ok(None),
        };
        let choice = self.opaque_call(word, ANYTHING, Type::I1, &operands);
        match successors.len() {
            0 => self.terminate(Op::Unreachable, &[], &[]),
            1 => self.terminate(Op::Jump, &[], &successors),
            _ => self.terminate(Op::Branch, &[choice], &successors),
        };
        Ok(Some(value))
    }

    fn opaque_instruction(&mut self, word: &[u8]) -> Result<Value> {
        let mut operands = Members::new();
        let ty = match word {
            b"va_arg" => {
                operands.push(self.typed()?);
                self.lexer.expect(b',')?;
                self.value_type()?
            }
            b"landingpad" => {
                let ty = self.value_type()?;
                self.lexer.eat_word("cleanup");
                while self.lexer.eat_word("catch") || self.lexer.eat_word("filter") {
                    operands.extend(self.typed_value()?.1);
                }
                ty
            }
            _ => {
                self.lexer.expect_word("within")?;
                operands.push(self.single(Type::OPAQUE)?);
                self.lexer.skip_item()?;
                Ty::Single(Type::OPAQUE)
            }
        };
        let call = self.opaque_call(word, ANYTHING, super::calls::node_type(&ty), &operands);
        self.call_result(ty, call)
    }
}
