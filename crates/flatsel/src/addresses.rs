//! Tells the address optimiser what a processor can do.

use flatsel_address::{Modes, Target};
use flatsel_amdgpu::{Segment, Subtarget};

pub(crate) fn modes_of(target: &Subtarget) -> Target {
    let modes = |segment: Segment, scalar_base: bool| {
        let range = target.offset_range(segment);
        let is_scratch = segment == Segment::Scratch;
        Modes {
            min_immediate: range.min,
            max_immediate: range.max,
            scalar_base,
            signed_lane_offset: target.has(if is_scratch { "signed-scratch-offsets" } else { "signed-gvs-offset" }),
            scales_lane_offset: target.has("scale-offset"),
            swizzle_bug: is_scratch && target.has("flat-scratch-svs-swizzle-bug"),
        }
    };
    Target {
        global: target.has("flat-global-insts").then(|| modes(Segment::Global, true)),
        flat: Some(modes(Segment::Flat, target.has("flat-gvs-mode"))),
        scratch: target.uses_flat_scratch().then(|| modes(Segment::Scratch, target.has("flat-scratch-svs-mode"))),
        has_shift_add_64: target.has("gfx940-insts") || target.has("gfx1250-insts"),
    }
}
