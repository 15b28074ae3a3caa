//! The loops of the rewritten function, each with the source's phis and its own.

use flatsel_dag::BlockId;

use super::Model;
use crate::prove::guesses::{self, Entry, Loop, Phi};

impl<'t> Model<'_, 't> {
    pub(super) fn guess_invariants(&mut self) {
        let loops: Vec<Loop<'t>> =
            self.loops.iter().filter_map(|&(header, entry)| self.describe(header, entry)).collect();
        for it in &loops {
            for phi in &it.phis {
                phi.note_inputs(self.symbols, it.header);
            }
        }
        self.invariants.extend(guesses::guesses(&self.source.lane, &self.lane.paths, &loops));
    }

    fn describe(&self, header: BlockId, entry: Entry<'t>) -> Option<Loop<'t>> {
        let (source_header, latches) =
            (self.pairing.position(header).block, guesses::latches(self.lane.function, header));
        let source_latches: Vec<_> = latches.iter().map(|&it| self.pairing.position(it).last).collect::<Option<_>>()?;
        let old = self.source_function().phis(source_header);
        let old = old.filter_map(|id| Phi::of(&self.source.lane, id, &source_latches, false));
        let added = self.lane.function.phis(header).filter(|&id| self.pairing.partners[id].is_none());
        let phis = old.chain(added.filter_map(|id| Phi::of(&self.lane, id, &latches, true))).collect();
        let latches = latches.iter().map(|&latch| self.lane.paths.edge(latch, header)).collect::<Option<_>>()?;
        Some(Loop { header: source_header, entry, latches, phis })
    }
}
