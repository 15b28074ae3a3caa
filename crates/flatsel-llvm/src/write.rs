//! Writes new addresses back into a module's text, and leaves all else as it was.

mod names;
mod sweep;

use cranelift_entity::{EntitySet, SecondaryMap};
use flatsel_dag::{Function, Hints, NodeId, Op, Span, Type};

use self::names::Names;
use crate::Module;
use crate::error::{Error, Result};
use crate::lexer::Lexer;
use crate::types::Ty;

/// The changes to the text of one function.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    edits: Vec<(Span, Vec<u8>)>,
    /// The intrinsics that it calls, each with its declaration.
    intrinsics: Vec<(String, String)>,
    accesses: usize,
}

impl Patch {
    /// How many accesses get a new address.
    pub fn accesses(&self) -> usize {
        self.accesses
    }
}

impl Module<'_> {
    /// Reads a function, lets `rewrite` give its accesses new addresses, and returns the text that does the same.
    ///
    /// `rewrite` may add pure integer and pointer operations, and phis that stand beside others. It marks each access
    /// that it changes with [`Hints::SETTLED_ADDRESS`].
    pub fn patch<E: From<Error>>(
        &self,
        index: usize,
        rewrite: impl FnOnce(&mut Function) -> std::result::Result<(), E>,
    ) -> std::result::Result<Patch, E> {
        let mut function = self.function(index)?;
        let names = Names::of(self, &function);
        rewrite(&mut function)?;
        let writer = Writer {
            function: &function,
            names,
            text: self.start,
            patch: Patch::default(),
            numbers: SecondaryMap::new(),
        };
        writer.run().map_err(|error| E::from(*error))
    }

    /// The module as plain IR, with patches of its own functions applied. Any YAML around it is dropped.
    pub fn patched(&self, patches: impl IntoIterator<Item = Patch>) -> Vec<u8> {
        let (mut edits, mut intrinsics) = (Vec::new(), Vec::new());
        for patch in patches {
            edits.extend(patch.edits);
            intrinsics.extend(patch.intrinsics);
        }
        edits.sort_by_key(|(span, _)| *span);
        let text = self.start.text();
        let mut output = Vec::with_capacity(text.len() + text.len() / 8);
        let mut done = self.first_byte;
        for (span, replacement) in edits {
            output.extend_from_slice(&text[done..done.max(span.start as usize)]);
            output.extend(replacement);
            done = done.max(span.end as usize);
        }
        output.extend_from_slice(&text[done..]);
        if self.is_yaml() {
            let lines = output.trim_ascii_start().split_inclusive(|&byte| byte == b'\n');
            output = lines.flat_map(|line| line.strip_prefix(b"  ").unwrap_or(line)).copied().collect();
        }
        intrinsics.sort_unstable();
        intrinsics.dedup();
        let line_break = if text.contains(&b'\r') { "\r\n" } else { "\n" };
        for (_, declaration) in intrinsics.iter().filter(|(name, _)| self.global(name.as_bytes()).is_none()) {
            output.extend([line_break, declaration, line_break].concat().bytes());
        }
        output
    }
}

struct Writer<'w, 'a> {
    function: &'w Function,
    names: Names<'a>,
    text: Lexer<'a>,
    patch: Patch,
    /// For each node that is written out, the number in its name.
    numbers: SecondaryMap<NodeId, u32>,
}

impl Writer<'_, '_> {
    fn run(mut self) -> Result<Patch> {
        let function = self.function;
        let (mut wanted, mut operands) = (EntitySet::new(), Vec::new());
        let order = || function.cfg().order().iter().flat_map(|&block| function.block_nodes(block));
        for id in order() {
            let source = function.source_access(id).map(|access| (1, access));
            for (index, access) in
                function[id].op().address_operand().zip(function.access(id)).into_iter().chain(source)
            {
                let address = function.operand(id, index);
                if access.hints.contains(Hints::SETTLED_ADDRESS)
                    && let Some(span) = self.names.address_operand(function, id, index)
                    && self.names.existing(function, address, id).is_none_or(|name| name != self.text.slice(span))
                    && self.gather(address, id, &mut wanted)
                {
                    operands.push((id, span, address));
                }
            }
        }
        if operands.is_empty() {
            return Ok(self.patch);
        }
        for (number, id) in (0..).zip(order().filter(|&id| wanted.contains(id))) {
            self.numbers[id] = number;
        }
        for (id, span, address) in operands {
            self.patch.edits.push((span, self.operand(address, id)));
            self.patch.accesses += 1;
        }
        // New instructions wait for the next one that cannot have moved, and stand just before it.
        let mut waiting = Vec::new();
        for id in order() {
            match (function[id].op(), function.origin(id)) {
                (Op::Phi, _) if wanted.contains(id) => self.write_phi(id)?,
                _ if wanted.contains(id) => self.write_node(id, &mut waiting),
                (op, Some(origin)) if self.names.is_fixed(function, id) && op != Op::Phi => {
                    for line in waiting.drain(..) {
                        self.insert_before(origin.span.start, line);
                    }
                }
                _ => {}
            }
        }
        let removals = sweep::unused(function, self.text, &self.patch.edits)?;
        self.patch.edits.extend(removals);
        Ok(self.patch)
    }

    /// Adds the nodes that an access's address needs written out. Returns false, and adds none, if one cannot be.
    fn gather(&self, address: NodeId, access: NodeId, wanted: &mut EntitySet<NodeId>) -> bool {
        let function = self.function;
        let mut added = Vec::new();
        let mut pending = vec![(address, access)];
        while let Some((id, user)) = pending.pop() {
            let id = names::uncopied(function, id);
            if self.names.existing(function, id, user).is_some() || !wanted.insert(id) {
                continue;
            }
            added.push(id);
            if !self.can_write(id) {
                for id in added {
                    wanted.remove(id);
                }
                return false;
            }
            for (index, &operand) in function.operands(id).iter().enumerate() {
                let is_phi = function[id].op() == Op::Phi;
                let end = is_phi.then(|| function.terminator(function.incoming(id)[index])).flatten();
                pending.push((operand, end.unwrap_or(id)));
            }
        }
        true
    }

    fn can_write(&self, id: NodeId) -> bool {
        let node = &self.function[id];
        match node.op() {
            Op::Phi | Op::ReadFirstLane => self.names.is_new(id),
            Op::Bitcast
            | Op::PtrAdd
            | Op::MulU24
            | Op::MulI24
            | Op::Select
            | Op::ExtractElement
            | Op::AddrSpaceCast => true,
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::AShr | Op::And | Op::Or | Op::Xor => true,
            op => matches!(op, Op::ZExt | Op::SExt | Op::Trunc),
        }
    }

    fn fresh(&self, id: NodeId) -> Vec<u8> {
        self.names.fresh(self.numbers[id])
    }

    fn operand(&self, id: NodeId, user: NodeId) -> Vec<u8> {
        let id = names::uncopied(self.function, id);
        self.names.existing(self.function, id, user).unwrap_or_else(|| self.fresh(id))
    }

    fn write_node(&mut self, id: NodeId, lines: &mut Vec<Vec<u8>>) {
        let function = self.function;
        let (node, name) = (&function[id], self.fresh(id));
        let types: Vec<Ty> = function.operands(id).iter().map(|&it| Ty::Single(function[it].ty())).collect();
        let mut operands: Vec<Vec<u8>> = function.operands(id).iter().map(|&it| self.operand(it, id)).collect();
        let ty = Ty::Single(node.ty());
        let flags: String = node.flags().iter_names().map(|(flag, _)| [" ", &flag.to_lowercase()].concat()).collect();
        if self.hides_constant(id) {
            let hidden = [&name[..], b".c"].concat();
            let call = self.call("readfirstlane", Type::I64, 1);
            lines.push([&hidden[..], b" = ", call.as_bytes(), b"i64 ", &operands[1], b")"].concat());
            operands[1] = hidden;
        }
        let (head, tail) = match node.op() {
            Op::PtrAdd => (format!("getelementptr{} i8, ", flags.replace("nsw", "nusw")), String::new()),
            Op::MulU24 => (self.call("mul.u24", node.ty(), 2), ")".into()),
            Op::MulI24 => (self.call("mul.i24", node.ty(), 2), ")".into()),
            Op::ReadFirstLane => (self.call("readfirstlane", node.ty(), 1), ")".into()),
            Op::Bitcast => {
                let keyword = match (function[function.operand(id, 0)].ty().space(), node.ty().space()) {
                    (Some(_), None) => "ptrtoint",
                    (None, Some(_)) => "inttoptr",
                    _ => "bitcast",
                };
                (format!("{keyword} "), format!(" to {ty}"))
            }
            op if operands.len() == 1 => (format!("{}{flags} ", op.name()), format!(" to {ty}")),
            op => (format!("{}{flags} ", op.name()), String::new()),
        };
        let types_each = matches!(node.op(), Op::PtrAdd | Op::MulU24 | Op::MulI24 | Op::Select | Op::ExtractElement);
        let typed = |(index, operand): (usize, &Vec<u8>)| match index == 0 || types_each {
            true => [format!("{} ", types[index]).as_bytes(), operand].concat(),
            false => operand.clone(),
        };
        let list = operands.iter().enumerate().map(typed).collect::<Vec<_>>().join(&b", "[..]);
        lines.push([&name[..], b" = ", head.as_bytes(), &list, tail.as_bytes()].concat());
    }

    /// The start of a call of an intrinsic whose operands and result have one type.
    fn call(&mut self, stem: &str, ty: Type, operands: usize) -> String {
        let (name, ty) = (format!("llvm.amdgcn.{stem}.{ty}"), Ty::Single(ty).to_string());
        let start = format!("call {ty} @{name}(");
        let declaration = format!("declare {ty} @{name}({})", vec![&*ty; operands].join(", "));
        self.patch.intrinsics.push((name, declaration));
        start
    }

    /// llc moves a constant that is added to a base to the outside of the address, which loses the mode. It cannot
    /// see through `readfirstlane`, which it folds away after selection.
    fn hides_constant(&self, id: NodeId) -> bool {
        let function = self.function;
        function[id].op() == Op::PtrAdd
            && function[id].ty().bits() == 64
            && function[function.operand(id, 1)].op() == Op::Constant
            && self.names.is_anchor(function, id)
    }

    /// A new phi goes after the others: llc gives phis with one constant on an edge the first one's register class.
    fn write_phi(&mut self, id: NodeId) -> Result<()> {
        let function = self.function;
        let (model, after) = self.names.phis_of(function[id].block().unwrap_or(function.entry()));
        let mut inputs = Vec::new();
        for (written, name) in names::incoming_labels(self.text, model)? {
            let edge = function.incoming(id).iter().position(|&block| function.block_name(block) == name);
            let end = edge.and_then(|edge| Some((edge, function.terminator(function.incoming(id)[edge])?)));
            let value = end.map_or(b"poison".into(), |(edge, end)| self.operand(function.operand(id, edge), end));
            inputs.push([b"[ ", &value[..], b", ", written, b" ]"].concat());
        }
        let head = format!(" = phi {} ", Ty::Single(function[id].ty()));
        let line =
            [&self.separator(model.start)[..], &self.fresh(id), head.as_bytes(), &inputs.join(&b", "[..])].concat();
        self.patch.edits.push((Span { start: after, end: after }, line));
        Ok(())
    }

    fn insert_before(&mut self, start: u32, mut line: Vec<u8>) {
        line.extend(self.separator(start));
        self.patch.edits.push((Span { start, end: start }, line));
    }

    /// The line break and the indentation before the instruction at `start`.
    fn separator(&self, start: u32) -> Vec<u8> {
        let before = &self.text.text()[..start as usize];
        let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let (above, indent) = before.split_at(before.len() - indent);
        [if above.ends_with(b"\r\n") { &b"\r\n"[..] } else { b"\n" }, indent].concat()
    }
}
