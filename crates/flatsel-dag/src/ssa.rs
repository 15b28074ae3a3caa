//! Restores SSA form for values that have several definitions.
//!
//! A phi may be needed on the iterated dominance frontier of the definitions (Cytron et al.). One is made only when a
//! use reaches it.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{BlockId, Cfg, Editor, NodeId, Op};

/// See [`CfgEditor::repair_ssa`](crate::CfgEditor::repair_ssa).
pub(crate) fn repair(editor: &mut Editor<'_>, variables: &[impl AsRef<[NodeId]>]) {
    let cfg = &*editor.cfg().clone();
    let frontiers = dominance_frontiers(cfg, editor.blocks().len());
    let originals = variables.iter().filter_map(|definitions| definitions.as_ref().first());
    let mut uses: FxHashMap<NodeId, Vec<(NodeId, usize)>> = originals.map(|&id| (id, Vec::new())).collect();
    for user in cfg.order().iter().flat_map(|&block| editor.block_nodes(block)) {
        for (index, operand) in editor.resolved_operands(user).enumerate() {
            if let Some(uses) = uses.get_mut(&operand) {
                uses.push((user, index));
            }
        }
    }
    for definitions in variables.iter().map(AsRef::as_ref) {
        let uses = definitions.first().and_then(|original| uses.remove(original));
        if let Some(uses) = uses.filter(|uses| !uses.is_empty()) {
            Variable::new(editor, cfg, &frontiers, definitions).rewrite(editor, &uses);
        }
    }
}

/// For each block, the joins that it does not strictly dominate but that have a predecessor that it dominates.
fn dominance_frontiers(cfg: &Cfg, blocks: usize) -> Vec<Vec<BlockId>> {
    let mut frontiers = vec![Vec::new(); blocks];
    for &join in cfg.order() {
        for &from in cfg.predecessors(join) {
            let mut next = Some(from);
            while let Some(block) = next.filter(|&block| Some(block) != cfg.immediate_dominator(join)) {
                if frontiers[block.index()].last() == Some(&join) {
                    break;
                }
                frontiers[block.index()].push(join);
                next = cfg.immediate_dominator(block);
            }
        }
    }
    frontiers
}

/// One value with several definitions.
struct Variable<'c> {
    cfg: &'c Cfg,
    original: NodeId,
    definitions: FxHashMap<BlockId, NodeId>,
    /// The blocks where different definitions may meet.
    joins: FxHashSet<BlockId>,
    /// What the value is at the start of each block that has been asked about.
    at_start: FxHashMap<BlockId, NodeId>,
    /// The phis that have no operands yet.
    unfilled: Vec<(BlockId, NodeId)>,
}

impl<'c> Variable<'c> {
    fn new(editor: &Editor<'_>, cfg: &'c Cfg, frontiers: &[Vec<BlockId>], all: &[NodeId]) -> Self {
        let definitions: FxHashMap<_, _> = all.iter().filter_map(|&id| Some((editor[id].block()?, id))).collect();
        let (mut joins, mut pending) = (FxHashSet::default(), Vec::from_iter(definitions.keys().copied()));
        while let Some(block) = pending.pop() {
            pending.extend(frontiers[block.index()].iter().filter(|&&join| joins.insert(join)));
        }
        Self { cfg, original: all[0], definitions, joins, at_start: FxHashMap::default(), unfilled: Vec::new() }
    }

    fn rewrite(&mut self, editor: &mut Editor<'_>, uses: &[(NodeId, usize)]) {
        let mut changes = Vec::new();
        for &(user, index) in uses {
            let Some(block) = editor[user].block() else { continue };
            let value = match self.definitions.get(&block) {
                _ if editor[user].op == Op::Phi => self.value_at_end(editor, editor.incoming(user)[index]),
                Some(&own) if editor.precedes(own, user) => own,
                _ => self.value_at_start(editor, block),
            };
            changes.push((user, index, value));
        }
        while let Some((block, phi)) = self.unfilled.pop() {
            let incoming: Vec<_> =
                self.cfg.predecessors(block).iter().map(|&from| (from, self.value_at_end(editor, from))).collect();
            editor.set_incoming(phi, &incoming);
        }
        // The uses change last, since the original would go with its last one.
        for (user, index, value) in changes.into_iter().filter(|&(_, _, value)| value != self.original) {
            editor.set_operand(user, index, value);
        }
    }

    fn value_at_end(&mut self, editor: &mut Editor<'_>, block: BlockId) -> NodeId {
        self.definitions.get(&block).copied().unwrap_or_else(|| self.value_at_start(editor, block))
    }

    fn value_at_start(&mut self, editor: &mut Editor<'_>, mut block: BlockId) -> NodeId {
        let ty = editor[self.original].ty;
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_start.get(&block) {
                break known;
            }
            passed.push(block);
            if self.joins.contains(&block) {
                editor.goto_start(block);
                editor.set_origin(editor.origin_id(self.original));
                let phi = editor.phi(ty, true);
                self.unfilled.push((block, phi));
                break phi;
            }
            let Some(dominator) = self.cfg.immediate_dominator(block) else { break editor.poison(ty) };
            if let Some(&definition) = self.definitions.get(&dominator) {
                break definition;
            }
            block = dominator;
        };
        self.at_start.extend(passed.into_iter().map(|block| (block, value)));
        value
    }
}
