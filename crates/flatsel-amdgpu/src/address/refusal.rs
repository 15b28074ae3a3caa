//! Why a selector refuses an address, or leaves a constant in it.

use flatsel_dag::{Function, NodeId};

use super::Segment;
use crate::Subtarget;

/// Why an address does not have a selector's form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// What would be the scalar base differs between lanes.
    DivergentBase {
        /// That value.
        base: NodeId,
    },
    /// The offset from a uniform base is not an extended `i32`.
    WideOffset {
        /// The 64-bit offset.
        offset: NodeId,
    },
    /// The offset from a uniform base is computed in another block, where selectors do not look.
    InAnotherBlock {
        /// The offset.
        value: NodeId,
    },
    /// The hardware extends the lane offset the other way, and its sign bit may be set.
    WrongExtension {
        /// The 32-bit offset.
        index: NodeId,
    },
    /// A constant does not fit the immediate.
    OffsetOutOfRange {
        /// The constant.
        offset: i64,
        /// Whose range it is outside.
        segment: Segment,
    },
    /// A constant fits neither the immediate nor the lane offset, and is cheap to add with vector instructions.
    ConstantBus {
        /// The constant.
        offset: i64,
    },
    /// The address is a constant or is undefined.
    ConstantAddress,
    /// A flat address is not an `inbounds` step from its base.
    NotInbounds {
        /// The node that adds the constant.
        sum: NodeId,
    },
    /// What would be a scratch address register may be negative.
    MayBeNegative {
        /// That value.
        register: NodeId,
    },
    /// The address is not a uniform value plus a divergent one.
    NotUniformPlusDivergent {
        /// The address, without a constant that fits.
        address: NodeId,
    },
    /// The low two bits of the registers may carry, which gfx11 gets wrong.
    Swizzle,
    /// An embedder's selector refused.
    Other(&'static str),
}

impl Refusal {
    /// The reason in words, with its values.
    pub fn describe(self, target: &Subtarget, function: &Function) -> String {
        self.describe_with(target, |id| function.label(id))
    }

    /// The same, with each value as `label` writes it.
    pub fn describe_with(self, target: &Subtarget, label: impl Fn(NodeId) -> String) -> String {
        let cpu = target.name();
        match self {
            Self::DivergentBase { base } => format!("the base is divergent: {}", label(base)),
            Self::WideOffset { offset } => format!("the offset {} is not an extended 32-bit value", label(offset)),
            Self::InAnotherBlock { value } => format!("the offset {} is computed in another block", label(value)),
            Self::WrongExtension { index } => {
                let way = if target.traits.signed_lane_offset { "sign" } else { "zero" };
                format!("{cpu} {way}-extends the lane offset, and bit 31 of {} may be set", label(index))
            }
            Self::OffsetOutOfRange { offset, segment } => match target.offset_range(segment) {
                range if range.min == range.max => format!("{} instructions take no offset on {cpu}", segment.name()),
                range if (range.min..=range.max).contains(&offset) => {
                    format!("offset {offset} is negative and not a multiple of 4, which {cpu} gets wrong")
                }
                range => format!("offset {offset} is outside {range} on {cpu}"),
            },
            Self::ConstantBus { offset } => {
                format!(
                    "offset {offset} fits neither the immediate nor the lane offset, and vector adds can read it directly"
                )
            }
            Self::ConstantAddress => "the address is a constant or undefined".to_owned(),
            Self::NotInbounds { sum } => {
                format!("{} is not inbounds, so its base may lie in another aperture", label(sum))
            }
            Self::MayBeNegative { register } => {
                format!("{} may be negative, and {cpu} reads scratch address registers as unsigned", label(register))
            }
            Self::NotUniformPlusDivergent { address } => {
                format!("{} is not a uniform value plus a divergent one", label(address))
            }
            Self::Swizzle => format!("the low two bits of the registers may carry, which {cpu} swizzles wrongly"),
            Self::Other(reason) => reason.to_owned(),
        }
    }
}
