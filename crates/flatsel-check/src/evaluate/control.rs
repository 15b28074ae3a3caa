//! Takes lanes through the blocks as a wave does: apart at a divergent branch, and together again as soon as can be.

use flatsel_dag::{BlockId, Function};
use smallvec::SmallVec;

use super::{LANES, Stop};

/// A set of lanes.
#[derive(Clone, Copy)]
pub(super) struct Active(pub u8);

impl Active {
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..LANES).filter(move |lane| self.0 >> lane & 1 == 1)
    }

    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    /// A value for each of these lanes, and the default for the others.
    pub fn map<T: Default>(self, mut value: impl FnMut(usize) -> T) -> [T; LANES] {
        std::array::from_fn(|lane| if self.0 >> lane & 1 == 1 { value(lane) } else { T::default() })
    }

    pub fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        Self(self.iter().filter(|&lane| keep(lane)).map(|lane| 1 << lane).sum())
    }
}

/// For each lane, the block that it goes to, or None when it has returned.
pub(super) type Targets = [Option<BlockId>; LANES];

/// Calls `step` for each block that lanes run together, at most `fuel` times.
pub(super) fn run(
    function: &Function,
    lanes: Active,
    fuel: u32,
    mut step: impl FnMut(BlockId, Active) -> Result<Targets, Stop>,
) -> Result<(), Stop> {
    let cfg = function.cfg();
    // The earliest place goes first. A whole loop stands at its header's place, and its next iteration at its end.
    let place = |from: BlockId, to: BlockId| {
        let mut place: SmallVec<[u32; 4]> = cfg.loops_around(to).map(|id| cfg.rank(cfg.header(id))).collect();
        place.reverse();
        place.push(if from != to && cfg.is_forward(from, to) { cfg.rank(to) } else { u32::MAX });
        (place, to)
    };
    let mut waiting = lanes.map(|_| Some(place(function.entry(), function.entry())));
    for _ in 0..fuel {
        let Some(next) = waiting.iter().flatten().min().cloned() else { return Ok(()) };
        let active = lanes.filter(|lane| waiting[lane].as_ref() == Some(&next));
        let targets = step(next.1, active)?;
        for lane in active.iter() {
            waiting[lane] = targets[lane].map(|to| place(next.1, to));
        }
    }
    Err(Stop::Invalid("a loop runs for too long"))
}
