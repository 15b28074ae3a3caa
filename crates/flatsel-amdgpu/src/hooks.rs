//! Connects the selectors and predicates that patterns name to their code.

use flatsel_dag::{Function, NodeId};
use flatsel_matcher::Target;

use crate::address::{Context, Policy};
use crate::{
    Accepted, AddressOperand, Family, Patterns, Refusal, Segment, SelectorResult, Subtarget, TargetError, family_of,
};

include!(concat!(env!("OUT_DIR"), "/hooks.rs"));

/// The code of a `ComplexPattern`. It gets the pattern's root, and then the node to take apart.
pub type SelectorFn = fn(&Subtarget, &Function, NodeId, NodeId) -> SelectorResult;

/// The code of a `NodePredicate`.
pub type PredicateFn = fn(&Subtarget, &Function, NodeId) -> bool;

#[derive(Clone, Copy)]
pub(crate) enum Hook<Stock, Custom> {
    Stock(Stock),
    Custom(Custom),
}

/// The code for each name in one table, by its number there.
#[derive(Clone)]
pub(crate) struct Hooks {
    selectors: Vec<Hook<Selector, SelectorFn>>,
    predicates: Vec<Hook<NodePredicate, PredicateFn>>,
}

impl Hooks {
    pub fn of(patterns: &Patterns) -> Result<Self, TargetError> {
        Ok(Self {
            selectors: resolve(patterns.selectors(), Selector::ALL, &patterns.selectors)?,
            predicates: resolve(patterns.node_predicates(), NodePredicate::ALL, &patterns.predicates)?,
        })
    }
}

fn resolve<'a, Stock: Copy, Custom: Copy>(
    names: impl Iterator<Item = &'a str>,
    stock: &[(&str, Stock)],
    custom: &[(&str, Custom)],
) -> Result<Vec<Hook<Stock, Custom>>, TargetError> {
    let find = |name: &str| {
        let custom = custom.iter().find(|(known, _)| *known == name).map(|&(_, code)| Hook::Custom(code));
        custom.or_else(|| stock.iter().find(|(known, _)| *known == name).map(|&(_, hook)| Hook::Stock(hook)))
    };
    names
        .map(|name| find(name).ok_or_else(|| TargetError::Patterns(format!("no code was given for `{name}`"))))
        .collect()
}

impl Selector {
    /// How many operands it gives.
    pub fn results(self) -> usize {
        match self {
            Self::FlatOffset | Self::GlobalOffset | Self::ScratchOffset | Self::ScratchSAddr => 2,
            Self::GlobalSAddrNoIOffset | Self::GlobalSAddrNoIOffsetM0 => 3,
            Self::GlobalSAddr | Self::GlobalSAddrGLC | Self::GlobalSAddrCPol | Self::GlobalSAddrCPolM0 => 4,
            Self::ScratchSVAddr => 4,
        }
    }
}

impl Target for Subtarget {
    type Operand = AddressOperand;
    type Accepted = Accepted;
    type Refusal = Refusal;

    #[inline]
    fn select(&self, selector: usize, function: &Function, root: NodeId, address: NodeId) -> SelectorResult {
        let selector = match self.hooks.selectors[selector] {
            Hook::Stock(selector) => selector,
            Hook::Custom(code) => {
                let accepted = code(self, function, root, address)?;
                if accepted.operands.len() != self.patterns().selector_results(selector) {
                    return Err(Refusal::Other("its code gave another number of operands than its record says"));
                }
                return Ok(accepted);
            }
        };
        let context = Context { target: self, function, root };
        match selector {
            Selector::FlatOffset => context.vector_address(Segment::Flat, address),
            Selector::GlobalOffset => context.vector_address(Segment::Global, address),
            Selector::ScratchOffset => context.vector_address(Segment::Scratch, address),
            Selector::GlobalSAddr => context.scalar_base(address, Policy::Plain),
            Selector::GlobalSAddrGLC => context.scalar_base(address, Policy::Returning),
            Selector::GlobalSAddrCPol => context.scalar_base(address, Policy::FromEnd(1)),
            Selector::GlobalSAddrCPolM0 => context.scalar_base(address, Policy::FromEnd(2)),
            Selector::GlobalSAddrNoIOffset => context.scalar_base_without_offset(address, Policy::FromEnd(1)),
            Selector::GlobalSAddrNoIOffsetM0 => context.scalar_base_without_offset(address, Policy::FromEnd(2)),
            Selector::ScratchSAddr => context.scratch_scalar(address),
            Selector::ScratchSVAddr => context.scratch_scalar_and_vector(address),
        }
    }

    #[inline]
    fn holds(&self, predicate: usize, function: &Function, node: NodeId) -> bool {
        match self.hooks.predicates[predicate] {
            Hook::Stock(NodePredicate::InFlatFamily) => family_of(self, function, node) == Some(Family::Flat),
            Hook::Custom(code) => code(self, function, node),
        }
    }
}
