//! Dominators and loops against petgraph, and each edit against an interpreter, on random functions that shrink.

use std::collections::HashMap;

use flatsel_dag::{
    Access, AddressSpace, BlockId, Builder, CallingConvention, CfgEditor, Condition, Editor, Flags, Function, NodeId,
    Op, Parameter, Type,
};
use petgraph::algo::{dominators, has_path_connecting, is_cyclic_directed};
use petgraph::graphmap::DiGraphMap;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// For each block, its successors. None is the entry.
fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    let count = prop_oneof![1 => Just(0), 4 => Just(1), 8 => Just(2)];
    let successors = count.prop_flat_map(|count| prop::collection::vec(any::<Index>(), count));
    prop::collection::vec(successors, 2..12).prop_map(|blocks| {
        let targets = blocks.len() - 1;
        blocks.iter().map(|picks| picks.iter().map(|pick| 1 + pick.index(targets)).collect()).collect()
    })
}

/// Each block mixes the state that it is handed with a value of its immediate dominator, stores that, and branches on it.
fn build(graph: &[Vec<usize>]) -> Function {
    let mut function = Function::new("f", 8);
    let mut editor = Editor::new(&mut function);
    let [seed, out] =
        [Type::I32, Type::pointer(AddressSpace::GLOBAL)].map(|ty| editor.add_parameter(Parameter::new(ty)));
    let blocks: Vec<BlockId> =
        (0..graph.len()).map(|n| if n == 0 { editor.entry() } else { editor.add_block("b") }).collect();
    let placeholder = editor.constant(Type::I1, 0);
    for (&block, successors) in blocks.iter().zip(graph) {
        editor.goto_end(block);
        let successors: Vec<BlockId> = successors.iter().map(|&to| blocks[to]).collect();
        let condition = [placeholder];
        let (op, operands) = [(Op::Return, &[][..]), (Op::Jump, &[]), (Op::Branch, &condition)][successors.len()];
        editor.terminate(op, operands, &successors);
    }
    let cfg = editor.cfg().clone();
    let (mut states, mut phis) = (HashMap::new(), Vec::new());
    for &block in cfg.order() {
        editor.goto_end(block);
        let handed = if block == editor.entry() { seed } else { editor.phi(Type::I32, true) };
        phis.extend((handed != seed).then_some((block, handed)));
        let scaled = editor.with_constant(Op::Mul, handed, 0x9e37_79b1, Flags::empty());
        let above = cfg.immediate_dominator(block).map_or(seed, |dominator| states[&dominator]);
        let mixed = editor.binary(Op::Add, scaled, above, Flags::empty());
        let state = editor.with_constant(Op::Add, mixed, i64::from(block.as_u32()) + 1, Flags::empty());
        editor.memory(Op::Store, Type::VOID, &[state, out], Access::new(AddressSpace::GLOBAL, Type::I32));
        if editor.successors(block).len() == 2 {
            let half = editor.constant(Type::I32, 1 << 31);
            let condition = editor.compare(Condition::Ult, state, half);
            editor.set_operand(editor.terminator(block).unwrap(), 0, condition);
        }
        states.insert(block, state);
    }
    for (block, phi) in phis {
        editor.set_incoming(phi, &cfg.predecessors(block).iter().map(|from| (*from, states[from])).collect::<Vec<_>>());
    }
    drop(editor);
    function.finish().unwrap();
    function
}

/// The first values that a function stores.
fn run(function: &Function, seed: u32) -> Vec<u32> {
    let (mut values, mut stored) = (HashMap::from([(function.parameters()[0].1, seed)]), Vec::new());
    let (mut from, mut block) = (function.entry(), function.entry());
    while stored.len() < 40 {
        let read = |values: &HashMap<NodeId, u32>, id: NodeId| match function[id].op() {
            Op::Poison => 0,
            _ => function[id].constant().map_or_else(|| values[&id], |bits| bits as u32),
        };
        let edge = |phi| function.incoming(phi).iter().position(|&it| it == from).unwrap();
        let handed: Vec<_> =
            function.phis(block).map(|phi| (phi, read(&values, function.operand(phi, edge(phi))))).collect();
        values.extend(handed);
        for id in function.block_nodes(block).filter(|&id| function[id].op() != Op::Phi) {
            let operand = |index| read(&values, function.operand(id, index));
            let value = match function[id].op() {
                Op::Add => operand(0).wrapping_add(operand(1)),
                Op::Mul => operand(0).wrapping_mul(operand(1)),
                Op::ICmp => (operand(0) < operand(1)).into(),
                Op::LaneCopy | Op::Freeze | Op::Store | Op::Branch => operand(0),
                Op::Jump => 1,
                _ => return stored,
            };
            match function[id].op() {
                Op::Store => stored.push(value),
                Op::Jump | Op::Branch => (from, block) = (block, function.successors(block)[usize::from(value == 0)]),
                _ => drop(values.insert(id, value)),
            }
        }
    }
    stored
}

fn graph_of(function: &Function) -> DiGraphMap<BlockId, ()> {
    let mut graph = DiGraphMap::new();
    for &block in function.cfg().order() {
        graph.add_node(block);
        graph.extend(function.successors(block).iter().map(|&to| (block, to)));
    }
    graph
}

fn assert_same_meaning(before: &Function, after: &Function) {
    assert_eq!(after.verify(), Ok(()));
    for seed in 0..8u32 {
        let seed = seed.wrapping_mul(0x3d4d_51cb);
        assert_eq!(run(before, seed), run(after, seed), "{before}{after}");
    }
    for (id, _) in after.all_nodes() {
        let uses = after.placed_nodes().flat_map(|user| after.operands(user)).filter(|&&operand| operand == id);
        assert_eq!(after.use_count(id) as usize, uses.count(), "the uses of {id}\n{after}");
    }
}

/// Makes one edit, and says whether the function had a place for it.
fn edit(editor: &mut CfgEditor<'_>, kind: u8, pick: Index) -> bool {
    let cfg = editor.cfg().clone();
    let block = *pick.get(cfg.order());
    let header = cfg.loops().nth(pick.index(cfg.loops().len().max(1))).map(|id| cfg.header(id));
    match (kind, editor.successors(block).first().copied(), header) {
        (0, _, _) => drop(editor.split_block(editor.terminator(block).unwrap(), "rest")),
        (1, Some(to), _) => drop(editor.split_edge(block, to, "edge")),
        (2, Some(to), _) => {
            // A detour that does nothing, made from the separate steps.
            let value_of = |phi| editor.operand(phi, editor.incoming(phi).iter().position(|&it| it == block).unwrap());
            let values: HashMap<NodeId, NodeId> = editor.phis(to).map(|phi| (phi, value_of(phi))).collect();
            let (detour, nowhere) = (editor.add_block("detour"), editor.add_block("nowhere"));
            editor.goto_end(detour);
            editor.jump(nowhere);
            editor.redirect_edge(detour, nowhere, to, |phi| values[&phi]);
            editor.redirect_edge(block, to, detour, |_| unreachable!("the detour has no phis"));
        }
        (3, _, Some(header)) => {
            let preheader = editor.ensure_preheader(header);
            assert_eq!(editor.cfg().immediate_dominator(header), Some(preheader));
            assert_eq!(editor.successors(preheader), [header]);
            assert_eq!(editor.ensure_preheader(header), preheader);
        }
        (4, _, Some(header)) => {
            let entry = editor.entry();
            editor.goto_start(entry);
            let (seed, half) = (editor.parameters()[0].1, editor.constant(Type::I32, 1 << 31));
            let condition = editor.compare(Condition::Ult, seed, half);
            let copy = editor.clone_loop(header, condition, ".copy");
            assert!([header, copy.blocks[&header]].iter().all(|&it| editor.cfg().loop_with_header(it).is_some()));
        }
        _ => return false,
    }
    true
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn dominators_are_petgraph_s(graph in graphs()) {
        let function = build(&graph);
        let (cfg, expected) = (function.cfg(), dominators::simple_fast(&graph_of(&function), function.entry()));
        for &block in cfg.order() {
            prop_assert_eq!(cfg.immediate_dominator(block), expected.immediate_dominator(block));
            for &other in cfg.order() {
                prop_assert_eq!(cfg.dominates(other, block), expected.dominators(block).unwrap().any(|it| it == other));
            }
        }
    }

    #[test]
    fn loops_are_the_natural_ones(graph in graphs()) {
        let function = build(&graph);
        let (cfg, graph) = (function.cfg(), graph_of(&function));
        let tree = dominators::simple_fast(&graph, function.entry());
        let is_back_edge = |from, to| tree.dominators(from).unwrap().any(|it| it == to);
        let forward = DiGraphMap::<_, ()>::from_edges(graph.all_edges().map(|(a, b, _)| (a, b)).filter(|&(a, b)| !is_back_edge(a, b)));
        prop_assert_eq!(cfg.is_irreducible(), is_cyclic_directed(&forward));
        for &header in cfg.order() {
            let latches: Vec<_> = graph.nodes().filter(|&it| graph.contains_edge(it, header) && is_back_edge(it, header)).collect();
            prop_assert_eq!(cfg.loop_with_header(header).is_some(), !latches.is_empty());
            let Some(id) = cfg.loop_with_header(header) else { continue };
            let mut rest = graph.clone();
            rest.remove_node(header);
            for &block in cfg.order() {
                let reaches = |&latch: &BlockId| latch != header && has_path_connecting(&rest, block, latch, None);
                prop_assert_eq!(cfg.loop_contains(id, block), block == header || latches.iter().any(reaches));
            }
        }
        for &block in cfg.order() {
            prop_assert_eq!(cfg.loop_depth(block) as usize, cfg.loops().filter(|&id| cfg.loop_contains(id, block)).count());
        }
    }

    #[test]
    fn edits_of_control_flow_keep_the_meaning(graph in graphs(), edits in prop::collection::vec((0..5u8, any::<Index>()), 1..5)) {
        let before = build(&graph);
        let mut after = before.clone();
        let made = after.edit_cfg(|editor| edits.iter().filter(|&&(kind, pick)| edit(editor, kind, pick)).count()).unwrap();
        prop_assume!(made > 0);
        assert_same_meaning(&before, &after);
    }

    #[test]
    fn replacing_a_value_with_an_equal_one_keeps_the_meaning(graph in graphs(), picks in prop::collection::vec(any::<Index>(), 1..6)) {
        let before = build(&graph);
        let mut after = before.clone();
        let mut editor = Editor::new(&mut after);
        let mut replaced = Vec::new();
        for pick in picks {
            let is_arithmetic = |&id: &NodeId| matches!(editor[id].op(), Op::Add | Op::Mul);
            let old = *pick.get(&editor.placed_nodes().filter(is_arithmetic).collect::<Vec<_>>());
            editor.goto_before(old);
            let frozen = editor.node(Op::Freeze, Type::I32, &[editor.operand(old, 0)], Flags::empty());
            let new = editor.clone_node(old, &[frozen, editor.operand(old, 1)]);
            editor.replace(old, new);
            replaced.push((old, new));
        }
        drop(editor);
        for (old, new) in replaced {
            prop_assert!(after[old].block().is_none() && after.resolve(old) == after.resolve(new));
        }
        assert_same_meaning(&before, &after);
    }
}

#[test]
fn only_a_loop_that_lanes_leave_apart_makes_its_values_temporally_divergent() {
    for is_divergent in [false, true] {
        let mut b = Builder::new("f", CallingConvention::Device);
        let stays = if is_divergent { b.parameter(Type::I1) } else { b.uniform_parameter(Type::I1) };
        let (body, left, right, end) = (b.block("body"), b.block("left"), b.block("right"), b.block("end"));
        b.jump(body);
        b.switch_to(body);
        b.branch(stays, body, left);
        b.switch_to(left);
        b.branch(stays, right, end);
        b.switch_to(right);
        b.jump(end);
        b.switch_to(end);
        b.ret(&[]);
        let function = b.finish().unwrap();
        let &[entry, body, left, right, end] = function.cfg().order() else { panic!("{function}") };
        assert_eq!(function.is_divergent_loop(function.cfg().innermost_loop(body).unwrap()), is_divergent);
        assert_eq!(function.is_temporally_divergent(body, left), is_divergent);
        assert!(!function.is_temporally_divergent(entry, left) && !function.is_temporally_divergent(body, body));
        assert_eq!([right, end].map(|block| function.is_divergent_join(block)), [false, is_divergent]);
    }
}
