//! Counts the scalar bases that each loop keeps alive, since too many of them would be spilled.

use flatsel_dag::{LoopId, NodeId};
use rustc_hash::FxHashMap;

use super::prices::Prices;

/// How many bases may stay in SGPRs throughout one loop. With one for each of its 64 rows, CLBlast's `Xgemv` spills.
const BASES_PER_LOOP: i32 = 16;

#[derive(Default)]
pub(super) struct LoopBases {
    accesses: FxHashMap<(LoopId, NodeId), i32>,
    bases: FxHashMap<LoopId, i32>,
    /// How many bases are over the limit, in all loops together.
    pub excess: i32,
}

impl LoopBases {
    /// Notes that one more access has a base, or one fewer.
    pub fn count(&mut self, prices: &Prices<'_>, access: NodeId, base: NodeId, change: i32) {
        let arena = prices.arena;
        let Some(around) = arena.cfg.innermost_loop(arena.block_of(access)) else { return };
        if arena.is_source(base) || prices.depth(base) >= prices.depth(access) {
            return;
        }
        let accesses = self.accesses.entry((around, base)).or_default();
        *accesses += change;
        if *accesses == i32::from(change > 0) {
            let bases = self.bases.entry(around).or_default();
            self.excess += (*bases + change - BASES_PER_LOOP).max(0) - (*bases - BASES_PER_LOOP).max(0);
            *bases += change;
        }
    }
}
