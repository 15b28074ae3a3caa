//! Lowerings that add blocks. They run first, so that flatsel sees the loops and their addresses.

use std::collections::BTreeMap;

use flatsel::dag::{Access, AddressSpace, BlockId, CfgEditor, Condition, Editor, Flags, Function, NodeId, Op, Type};

use crate::Error;

/// A longer copy or fill becomes a loop. flatsel would inline longer ones too, but all their loads would be alive at once.
const INLINE_BYTES: u64 = 128;

/// Turns each `switch` into branches, and each long copy or fill into a loop.
pub(crate) fn expand_control_flow(function: &mut Function) -> Result<(), Error> {
    let needs_blocks = |&id: &NodeId| match function[id].op() {
        Op::Switch => true,
        Op::MemCopy | Op::MemMove | Op::MemSet => {
            function[function.operand(id, 2)].constant().is_none_or(|length| length > INLINE_BYTES)
        }
        _ => false,
    };
    let nodes: Vec<NodeId> = function.placed_nodes().filter(needs_blocks).collect();
    if nodes.is_empty() {
        return Ok(());
    }
    let expand_all = |editor: &mut CfgEditor| {
        for &id in nodes.iter().rev() {
            editor.goto_before(id);
            if editor[id].op() == Op::Switch { expand_switch(editor, id) } else { expand_copy(editor, id) }
        }
    };
    function.edit_cfg(expand_all).map_err(|error| Error::new(error.to_string(), error.span))
}

/// A chain of tests, one for each target other than the default.
fn expand_switch(editor: &mut CfgEditor, switch: NodeId) {
    let home = editor.block();
    let (operands, successors) = (editor.operands(switch).to_vec(), editor.successors(home).to_vec());
    let mut cases: BTreeMap<BlockId, Vec<NodeId>> = BTreeMap::new();
    for (&constant, &target) in operands.iter().zip(&successors).filter(|&(_, &target)| target != successors[0]) {
        cases.entry(target).or_default().push(constant);
    }
    let first_test = editor.add_block("");
    editor.goto_end(first_test);
    for (target, constants) in cases {
        let mut matches = editor.constant(Type::I1, 0);
        for constant in constants {
            let equal = editor.compare(Condition::Eq, operands[0], constant);
            matches = editor.binary(Op::Or, matches, equal, Flags::empty());
        }
        let next_test = editor.add_block("");
        editor.terminate(Op::Branch, &[matches], &[target, next_test]);
        let test = editor.block();
        editor.move_incoming(target, home, test);
        editor.goto_end(next_test);
    }
    let last_test = editor.block();
    editor.jump(successors[0]);
    editor.move_incoming(successors[0], home, last_test);
    editor.goto_end(home);
    editor.jump(first_test);
}

/// A loop over dwords where length and alignment allow, and else over bytes.
fn expand_copy(editor: &mut CfgEditor, id: NodeId) {
    let [to, from, length] = [0, 1, 2].map(|index| editor.operand(id, index));
    let Some(&written) = editor.access(id) else { return };
    let read = editor.source_access(id).copied();
    let counter_type = editor[length].ty();
    let in_dwords =
        editor.known_bits(length).trailing_zeros() >= 2 && read.iter().chain([&written]).all(|it| it.align >= 4);
    let unit = if in_dwords { Type::I32 } else { Type::I8 };
    let step = i64::from(unit.bytes());

    let mut backwards = None;
    if let (Op::MemMove, Some(read)) = (editor[id].op(), read) {
        let may_be_flat = [read.space, written.space].contains(&AddressSpace::FLAT);
        if may_be_flat || editor[from].ty().bits() == editor[to].ty().bits() {
            let common = if may_be_flat { Type::pointer(AddressSpace::FLAT) } else { editor[to].ty() };
            let cast = if may_be_flat { Op::AddrSpaceCast } else { Op::Bitcast };
            let [from, to] = [from, to].map(|pointer| editor.cast(cast, common, pointer));
            backwards = Some(editor.compare(Condition::Ult, from, to));
        }
    }
    let head = editor.block();
    let done = editor.split_block(id, "");
    let body = editor.add_block("");
    let zero = editor.constant(counter_type, 0);
    let is_empty = editor.compare(Condition::Eq, length, zero);
    editor.terminate(Op::Branch, &[is_empty], &[done, body]);

    editor.goto_end(body);
    let moved = editor.phi(counter_type, true);
    let next = editor.with_constant(Op::Add, moved, step, Flags::NUW);
    let offset = backwards.map_or(moved, |backwards| {
        let from_end = editor.binary(Op::Sub, length, next, Flags::empty());
        editor.select(backwards, from_end, moved)
    });
    let place = |editor: &mut Editor, pointer: NodeId, access: Access| {
        let offset = editor.resize(Op::ZExt, editor[pointer].ty().as_int(), offset);
        (
            editor.binary(Op::PtrAdd, pointer, offset, Flags::INBOUNDS),
            Access { ty: unit, align: unit.bytes(), ..access },
        )
    };
    let value = match read {
        Some(read) => {
            let (address, access) = place(editor, from, read);
            editor.memory(Op::Load, unit, &[address], access)
        }
        None => {
            let byte = editor.cast(Op::ZExt, unit, from);
            editor.with_constant(Op::Mul, byte, 0x0101_0101, Flags::empty())
        }
    };
    let (address, access) = place(editor, to, written);
    editor.memory(Op::Store, Type::VOID, &[value, address], access);
    let more = editor.compare(Condition::Ult, next, length);
    editor.terminate(Op::Branch, &[more], &[body, done]);
    editor.set_incoming(moved, &[(head, zero), (body, next)]);
    editor.remove(id);
}
