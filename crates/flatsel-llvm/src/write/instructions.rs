//! Spells DAG nodes as LLVM instructions.

use flatsel_dag::{Condition, Flags, NodeId, Op, Span, Type};

use super::{Writer, names};
use crate::error::Result;
use crate::types::IrType;

/// An operand's type and its spelling. Names need not be UTF-8.
type Operand = (Type, Vec<u8>);

fn typed((ty, name): &Operand) -> Vec<u8> {
    [format!("{} ", IrType(*ty)).as_bytes(), name].concat()
}

fn typed_list(operands: &[Operand]) -> Vec<u8> {
    operands.iter().map(typed).collect::<Vec<_>>().join(&b", "[..])
}

fn cast(keyword: &str, value: &Operand, ty: Type) -> Vec<u8> {
    [keyword.as_bytes(), b" ", &typed(value), format!(" to {}", IrType(ty)).as_bytes()].concat()
}

/// The cast that keeps a value's bits.
fn reinterpret(value: &Operand, ty: Type) -> Vec<u8> {
    let keyword = match (value.0.space(), ty.space()) {
        (Some(_), None) => "ptrtoint",
        (None, Some(_)) => "inttoptr",
        _ => "bitcast",
    };
    cast(keyword, value, ty)
}

/// The instructions for one node. The last has the node's name, and those before it have that name with a suffix.
struct Lines<'l> {
    name: Vec<u8>,
    written: &'l mut Vec<Vec<u8>>,
}

impl Lines<'_> {
    fn push(&mut self, suffix: &str, ty: Type, instruction: &[u8]) -> Operand {
        let name = [&self.name[..], suffix.as_bytes()].concat();
        self.written.push([&name[..], b" = ", instruction].concat());
        (ty, name)
    }
}

impl Writer<'_, '_> {
    pub(super) fn can_write(&self, id: NodeId) -> bool {
        match self.function[id].op() {
            // A second copy of one of these need not give what the first does.
            Op::Phi | Op::ReadFirstLane | Op::Freeze => self.names.is_new(id),
            Op::Bitcast | Op::AddrSpaceCast | Op::ZExt | Op::SExt | Op::Trunc => true,
            Op::PtrAdd | Op::MulU24 | Op::MulI24 | Op::Select | Op::ExtractElement | Op::ICmp => true,
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::AShr | Op::And | Op::Or | Op::Xor => true,
            op => matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax),
        }
    }

    pub(super) fn write_node(&mut self, id: NodeId, written: &mut Vec<Vec<u8>>) {
        let function = self.function;
        let (op, ty) = (function[id].op(), function[id].ty());
        let mut lines = Lines { name: self.fresh(id), written };
        let operands: Vec<Operand> =
            function.operands(id).iter().map(|&it| (function[it].ty(), self.operand(it, id))).collect();
        let mut keyword = format!("{}{}", if op == Op::PtrAdd { "getelementptr" } else { op.name() }, self.flags(id));
        if op == Op::ICmp {
            keyword = format!("{keyword} {}", Condition::ALL[function[id].payload().number() as usize].name());
        }
        let instruction = match (op, &operands[..]) {
            (Op::PtrAdd, _) => [keyword.as_bytes(), b" i8, ", &typed_list(&operands)].concat(),
            (Op::MulU24, _) => self.call(&self.target_intrinsic("mul.u24", ty), &operands),
            (Op::MulI24, _) => self.call(&self.target_intrinsic("mul.i24", ty), &operands),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => self.call(&format!("llvm.{keyword}.{ty}"), &operands),
            (Op::ReadFirstLane, [value]) => self.first_lane(value, &mut lines),
            (Op::Bitcast, [value]) => reinterpret(value, ty),
            (Op::AddrSpaceCast | Op::ZExt | Op::SExt | Op::Trunc, [value]) => cast(&keyword, value, ty),
            (_, [a, b]) if op != Op::ExtractElement => [keyword.as_bytes(), b" ", &typed(a), b", ", &b.1].concat(),
            _ => [keyword.as_bytes(), b" ", &typed_list(&operands)].concat(),
        };
        lines.push("", ty, &instruction);
    }

    /// A node's flags, each with a space before it. Leaving one out only makes the result poison less often.
    fn flags(&self, id: NodeId) -> String {
        let node = &self.function[id];
        let known = match node.op() {
            _ if !self.dialect.before_llvm_19 => Flags::all(),
            Op::PtrAdd => Flags::INBOUNDS,
            Op::Trunc => Flags::empty(),
            _ => Flags::NUW | Flags::NSW | Flags::EXACT,
        };
        let spell = |(name, flag): (&str, Flags)| match (node.op(), flag) {
            (Op::PtrAdd, Flags::NSW) => " nusw".to_owned(),
            _ => format!(" {}", name.to_lowercase()),
        };
        (node.flags() & known).iter_names().map(spell).collect()
    }

    /// Older releases have these intrinsics for `i32` alone, with no type in the name. Later ones add it themselves.
    fn target_intrinsic(&self, stem: &str, ty: Type) -> String {
        if self.dialect.before_llvm_19 { format!("llvm.amdgcn.{stem}") } else { format!("llvm.amdgcn.{stem}.{ty}") }
    }

    /// A call of an intrinsic whose operands and result have one type.
    fn call(&mut self, name: &str, operands: &[Operand]) -> Vec<u8> {
        let ty = IrType(operands[0].0).to_string();
        let declaration = format!("declare {ty} @{name}({})", vec![&*ty; operands.len()].join(", "));
        self.patch.intrinsics.push((name.to_owned(), declaration));
        [format!("call {ty} @{name}(").as_bytes(), &typed_list(operands), b")"].concat()
    }

    /// The last of the instructions that apply `readfirstlane` to a uniform value. Any others go to `lines`.
    fn first_lane(&mut self, value: &Operand, lines: &mut Lines<'_>) -> Vec<u8> {
        let ty = value.0;
        let name = self.target_intrinsic("readfirstlane", ty);
        // A function with convergence tokens may have no convergent call without one. The value is uniform anyway.
        if self.names.has_convergence_tokens {
            return reinterpret(value, ty);
        }
        if !self.dialect.before_llvm_19 || ty == Type::I32 {
            return self.call(&name, std::slice::from_ref(value));
        }
        if !matches!(ty.bits(), 32 | 64) {
            return reinterpret(value, ty);
        }
        let (integer, count) = (Type::int(ty.bits() as u16), ty.bits() / 32);
        let vector = Type::I32.vector(count as u16);
        let bits = lines.push(".bits", integer, &reinterpret(value, integer));
        let mut words = lines.push(".words", vector, &reinterpret(&bits, vector));
        for index in 0..count {
            let lane = (Type::I32, index.to_string().into_bytes());
            let extract = [&b"extractelement "[..], &typed_list(&[words.clone(), lane.clone()])].concat();
            let word = lines.push(&format!(".word{index}"), Type::I32, &extract);
            let first = lines.push(&format!(".first{index}"), Type::I32, &self.call(&name, &[word]));
            let insert = [&b"insertelement "[..], &typed_list(&[words, first, lane])].concat();
            words = lines.push(&format!(".words{index}"), vector, &insert);
        }
        reinterpret(&lines.push(".first", integer, &reinterpret(&words, integer)), ty)
    }

    /// A new phi goes after the others: llc gives phis with one constant on an edge the first one's register class.
    pub(super) fn write_phi(&mut self, id: NodeId) -> Result<()> {
        let function = self.function;
        let (model, after) = self.names.phis_of(function[id].block().unwrap_or(function.entry()));
        let mut inputs = Vec::new();
        for (at, name) in names::incoming_labels(self.text, model)? {
            let written = self.last_pieces.get(&name).map_or(self.text.slice(at), Vec::as_slice);
            let edge = function.incoming(id).iter().position(|&block| function.block_name(block) == name);
            let end = edge.and_then(|edge| Some((edge, function.terminator(function.incoming(id)[edge])?)));
            // The DAG has no edge from a block that is never reached.
            let value = end.map_or(b"poison".into(), |(edge, end)| self.operand(function.operand(id, edge), end));
            inputs.push([b"[ ", &value[..], b", ", written, b" ]"].concat());
        }
        let head = format!(" = phi {} ", IrType(function[id].ty()));
        let line =
            [&self.separator(model.start)[..], &self.fresh(id), head.as_bytes(), &inputs.join(&b", "[..])].concat();
        self.patch.edits.push((Span { start: after, end: after }, line));
        Ok(())
    }
}
