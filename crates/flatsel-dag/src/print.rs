//! The DAG as text.

use std::fmt::{self, Display, Write};

use crate::{Access, BlockId, Extension, Function, NodeId, Op, Scope};

/// Writes a name as LLVM IR does: bare when it can be, and else in quotes, with anything unprintable escaped.
pub struct Quoted<'a>(pub &'a str);

impl Quoted<'_> {
    /// Whether a byte may stand in a name without quotes.
    #[inline(always)]
    pub fn is_bare_byte(byte: u8) -> bool {
        static IS_BARE: [bool; 256] = {
            let mut table = [false; 256];
            let mut byte = 0u8;
            while byte < 128 {
                table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
                byte += 1;
            }
            table
        };
        IS_BARE[usize::from(byte)]
    }

    /// Whether the name needs no quotes.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.0.bytes().fold(!self.0.is_empty(), |is_bare, byte| is_bare & Self::is_bare_byte(byte))
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_bare() {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        for character in self.0.chars() {
            if character == ' '
                || character.is_alphanumeric()
                || character.is_ascii_graphic() && !"\"\\".contains(character)
            {
                f.write_char(character)?;
            } else {
                character.encode_utf8(&mut [0; 4]).bytes().try_for_each(|byte| write!(f, "\\{byte:02X}"))?;
            }
        }
        f.write_char('"')
    }
}

impl Function {
    /// A short name for a value in messages: the source's name, a constant's value, or the node's id.
    pub fn label(&self, id: NodeId) -> String {
        let node = &self[id];
        match (node.op, self.value_name(id)) {
            (Op::Constant, _) if node.ty.has_floats() => format!("{:#x}", node.constant().unwrap_or(0)),
            (Op::Constant, _) => node.signed_constant().unwrap_or(0).to_string(),
            (op @ (Op::Undef | Op::Poison), _) => op.name().to_owned(),
            (Op::GlobalAddress, _) => format!("@{}", Quoted(self.text(self.globals[node.payload as usize].name))),
            (_, Some(name)) => format!("%{}", Quoted(name)),
            (Op::FrameIndex, None) => format!("%stack.{}", node.payload),
            (_, None) => id.to_string(),
        }
    }

    /// A block's name in the source, or else its id.
    pub fn block_label(&self, block: BlockId) -> String {
        match self.block_name(block) {
            "" => block.to_string(),
            name => Quoted(name).to_string(),
        }
    }

    /// What a node does, without its operands: `add nuw`, `icmp ult`, `load<global zext i8, align 1>`.
    pub fn describe(&self, id: NodeId) -> String {
        let node = &self[id];
        let mut text = node.op.name().to_owned();
        let detail = match node.op {
            Op::ICmp => node.condition().map(|condition| condition.name().to_owned()),
            Op::FCmp => node.float_condition().map(|condition| condition.name().to_owned()),
            Op::AtomicRmw => self.access(id).map(|access| access.rmw.name().to_owned()),
            Op::WorkitemId | Op::WorkgroupId => Some(["x", "y", "z", "?"][node.dimension() as usize].to_owned()),
            Op::Call => self.callee_name(id).map(|name| format!("@{}", Quoted(name))),
            Op::Slice | Op::Part | Op::InAperture | Op::Argument | Op::FrameIndex => Some(node.payload.to_string()),
            Op::Constant | Op::GlobalAddress => Some(self.label(id)),
            _ => None,
        };
        let flags = node.flags.iter_names().map(|(name, _)| name.to_lowercase());
        for word in detail.into_iter().chain(flags) {
            text = text + " " + &word;
        }
        match self.access(id) {
            Some(access) => format!("{text}<{access}>"),
            None => text,
        }
    }

    fn write_node(&self, f: &mut fmt::Formatter<'_>, id: NodeId, chain: Option<NodeId>) -> fmt::Result {
        let node = &self[id];
        let operand = |value: NodeId| match self[value].op {
            Op::Constant | Op::Undef | Op::Poison | Op::GlobalAddress => self.label(value),
            _ => value.to_string(),
        };
        write!(f, "  {id}: {} = {}", node.ty, self.describe(id))?;
        let mut words: Vec<String> = self.operands(id).iter().map(|&value| operand(self.resolve(value))).collect();
        if node.op == Op::Phi {
            words = words.iter().zip(self.incoming(id)).map(|(value, from)| format!("[{value}, {from}]")).collect();
        }
        if let Some(block) = node.block().filter(|_| node.op.is_terminator()) {
            words.extend(self.successors(block).iter().map(BlockId::to_string));
        }
        words.extend(chain.map(|chain| format!("after {chain}")));
        if !words.is_empty() {
            write!(f, " {}", words.join(", "))?;
        }
        let name = self.value_name(id).map(|name| format!("%{}", Quoted(name)));
        let divergent = (node.divergent && node.ty.bits() > 0).then(|| "divergent".to_owned());
        let notes: Vec<String> = name.into_iter().chain(divergent).collect();
        if notes.is_empty() { writeln!(f) } else { writeln!(f, "  ; {}", notes.join(", ")) }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extension = match self.extension {
            Extension::None => "",
            Extension::Any => "anyext ",
            Extension::Zero => "zext ",
            Extension::Sign => "sext ",
        };
        write!(f, "{} {extension}{}, align {}", self.space, self.ty, self.align)?;
        if self.is_atomic() {
            write!(f, ", {}", self.ordering.name())?;
            if self.scope != Scope::SYSTEM {
                write!(f, " {}", self.scope)?;
            }
        }
        self.hints.iter_names().try_for_each(|(name, _)| write!(f, ", {}", name.to_lowercase()))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "function @{}", Quoted(&self.name))?;
        for (id, _) in self.nodes.iter().filter(|(_, node)| matches!(node.op, Op::Argument | Op::FrameIndex)) {
            self.write_node(f, id, None)?;
        }
        for block in self.blocks().filter(|&block| self.first_node(block).is_some()) {
            match self.block_name(block) {
                "" => writeln!(f, "{block}:")?,
                name => writeln!(f, "{block}:  ; %{}", Quoted(name))?,
            }
            self.chained_nodes(block).try_for_each(|(id, chain)| self.write_node(f, id, chain))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
