//! Writes new addresses back into a module's text, and leaves all else as it was.

mod apply;
mod instructions;
mod names;
mod sweep;
mod traps;

use cranelift_entity::{EntitySet, SecondaryMap};
use flatsel_dag::{Function, NodeId, Op, Span};
use rustc_hash::FxHashMap;

use self::names::Names;
use crate::Module;
use crate::error::{Error, Result};
use crate::lexer::Lexer;

/// A range of the text, and what takes its place.
type Edit = (Span, Vec<u8>);

/// The changes to the text of one function.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    /// The number of the function in its module.
    function: usize,
    edits: Vec<Edit>,
    /// The intrinsics that it calls, each with its declaration.
    intrinsics: Vec<(String, String)>,
    accesses: usize,
    unwritten: Vec<Span>,
}

impl Patch {
    /// How many accesses get a new address.
    pub fn accesses(&self) -> usize {
        self.accesses
    }

    /// Whether it leaves the text as it is.
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The accesses that keep their old address, because the new one cannot be written as IR where they stand.
    pub fn unwritten(&self) -> &[Span] {
        &self.unwritten
    }
}

/// What the LLVM that reads the written IR requires of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// Whether it may be LLVM 16, 17 or 18. Those have `readfirstlane` for `i32` alone, lack most no-wrap flags, and
    /// reject gaps between value numbers. Later releases read this dialect too.
    pub before_llvm_19: bool,
    /// Whether llc goes on from after its LCSSA pass. A value that is uniform in a divergent loop may then leave the
    /// loop only through a phi, or every lane would get that of the wave's last iteration.
    pub requires_lcssa: bool,
}

impl Module<'_> {
    /// Reads a function, lets `rewrite` give its accesses new addresses, and returns the text that does the same.
    ///
    /// `rewrite` may add pure integer and pointer operations, and phis in blocks that have others. It may apply
    /// `readfirstlane` only to a value that is the same in all active lanes.
    pub fn patch<E: From<Error>>(
        &self,
        index: usize,
        rewrite: impl FnOnce(&mut Function) -> std::result::Result<(), E>,
    ) -> std::result::Result<Patch, E> {
        self.patch_in(Dialect::default(), index, rewrite)
    }

    /// The same as [`patch`](Self::patch), for a reader with other requirements.
    pub fn patch_in<E: From<Error>>(
        &self,
        dialect: Dialect,
        index: usize,
        rewrite: impl FnOnce(&mut Function) -> std::result::Result<(), E>,
    ) -> std::result::Result<Patch, E> {
        let mut function = self.function_as_written(index)?;
        let names = Names::of(self, &function);
        let addresses = addresses(&function);
        rewrite(&mut function)?;
        let writer = Writer {
            function: &function,
            names,
            text: self.start,
            dialect,
            patch: Patch { function: index, ..Patch::default() },
            numbers: SecondaryMap::new(),
            last_pieces: FxHashMap::default(),
        };
        writer.run(&addresses).map_err(|error| E::from(*error))
    }
}

/// The address operand of an access, as the source has it.
struct AddressUse {
    access: NodeId,
    operand: usize,
    address: NodeId,
}

fn addresses(function: &Function) -> Vec<AddressUse> {
    let mut all = Vec::new();
    for access in function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)) {
        if names::is_intrinsic_access(function, access) {
            let operands = function.operands(access).iter().copied().enumerate();
            all.extend(operands.map(|(operand, address)| AddressUse { access, operand, address }));
        }
        // The members of an aggregate share one pointer in the text, which is the address of the first.
        if function.access(access).is_some_and(|it| it.offset == 0) {
            let source = function.source_access(access).map(|_| 1);
            for operand in function[access].op().address_operand().into_iter().chain(source) {
                all.push(AddressUse { access, operand, address: function.operand(access, operand) });
            }
        }
    }
    all
}

struct Writer<'w, 'a> {
    function: &'w Function,
    names: Names<'a>,
    text: Lexer<'a>,
    dialect: Dialect,
    patch: Patch,
    /// For each node that is written out, the number in its name.
    numbers: SecondaryMap<NodeId, u32>,
    /// By the name of each block that is split, the label of its last piece.
    last_pieces: FxHashMap<String, Vec<u8>>,
}

impl Writer<'_, '_> {
    fn run(mut self, addresses: &[AddressUse]) -> Result<Patch> {
        let function = self.function;
        let (mut wanted, mut operands) = (EntitySet::new(), Vec::new());
        for &AddressUse { access, operand, address: old } in addresses {
            if function[access].block().is_none() || function.operand(access, operand) == old {
                continue;
            }
            let address = function.operand(access, operand);
            match self.names.address_operand(function, access, operand) {
                Some(span) if self.gather(address, access, &mut wanted) => operands.push((access, span, address)),
                _ => self.patch.unwritten.extend(function.origin(access).map(|origin| origin.span)),
            }
        }
        let order = || function.cfg().order().iter().flat_map(|&block| function.block_nodes(block));
        let mut traps = Vec::new();
        for trap in order().filter(|&id| self.names.is_new(id) && traps::is_trap(function, id)) {
            if self.gather(function.operand(trap, 0), trap, &mut wanted) {
                wanted.insert(trap);
                traps.push(trap);
            }
        }
        if operands.is_empty() && traps.is_empty() {
            return Ok(self.patch);
        }
        for (number, id) in (0..).zip(order().filter(|&id| wanted.contains(id))) {
            self.numbers[id] = number;
        }
        self.name_last_pieces(&traps);
        for (id, span, address) in operands {
            self.patch.edits.push((span, self.operand(address, id)));
            self.patch.accesses += 1;
        }
        // Pure nodes move within their block, so new instructions go just before the next access or terminator.
        let mut waiting = Vec::new();
        for id in order() {
            match (function[id].op(), function.origin(id)) {
                (Op::Phi, _) if wanted.contains(id) => self.write_phi(id)?,
                (Op::Call, _) if wanted.contains(id) => self.write_trap(id, &mut waiting),
                _ if wanted.contains(id) => self.write_node(id, &mut waiting),
                (_, Some(origin)) if self.names.is_fixed(function, id) => {
                    for line in waiting.drain(..) {
                        self.insert_before(origin.span.start, line);
                    }
                }
                _ => {}
            }
        }
        let removals = sweep::unused(function, self.text, &self.patch.edits, self.dialect, &self.last_pieces)?;
        let labels = self.relabel_phis(&removals)?;
        self.patch.edits.extend(removals.into_iter().chain(labels));
        Ok(self.patch)
    }

    /// Adds the nodes that an access's address needs written out. Returns false, and adds none, if one cannot be.
    fn gather(&self, address: NodeId, access: NodeId, wanted: &mut EntitySet<NodeId>) -> bool {
        let function = self.function;
        let mut added = Vec::new();
        let mut pending = vec![(address, access)];
        while let Some((used, user)) = pending.pop() {
            let id = names::uncopied(function, used);
            let is_allowed = id == used || !self.dialect.requires_lcssa || self.is_in_loop_of(used, user);
            if is_allowed && (self.names.existing(function, id, user).is_some() || wanted.contains(id)) {
                continue;
            }
            if !is_allowed || !self.can_write(id) {
                for id in added {
                    wanted.remove(id);
                }
                return false;
            }
            wanted.insert(id);
            added.push(id);
            for (index, &operand) in function.operands(id).iter().enumerate() {
                let is_phi = function[id].op() == Op::Phi;
                let end = is_phi.then(|| function.terminator(function.incoming(id)[index])).flatten();
                pending.push((operand, end.unwrap_or(id)));
            }
        }
        true
    }

    /// Whether `user` stands inside the innermost loop around `value`.
    fn is_in_loop_of(&self, value: NodeId, user: NodeId) -> bool {
        let cfg = self.function.cfg();
        let around = self.function[value].block().and_then(|block| cfg.innermost_loop(block));
        around.zip(self.function[user].block()).is_none_or(|(around, block)| cfg.loop_contains(around, block))
    }

    fn fresh(&self, id: NodeId) -> Vec<u8> {
        self.names.fresh(self.numbers[id])
    }

    fn operand(&self, id: NodeId, user: NodeId) -> Vec<u8> {
        let id = names::uncopied(self.function, id);
        self.names.existing(self.function, id, user).unwrap_or_else(|| self.fresh(id))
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
