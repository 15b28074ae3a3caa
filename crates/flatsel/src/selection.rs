//! The results of the stages.

use std::sync::Arc;

use flatsel_amdgpu::{Address, Family, MachineFunction, MachineInstr, Mir, Report, Subtarget, family_of};
use flatsel_dag::{Function, NodeId, Origin};

/// A function that is ready for matching.
pub struct Prepared {
    /// The processor that it is for.
    pub target: Arc<Subtarget>,
    /// The DAG. Its node ids are those of the source function, and more.
    pub function: Function,
    /// What was decided on the way.
    pub report: Report,
    /// What became of each address, if [`Options::explain_addresses`](crate::Options::explain_addresses) asks.
    #[cfg(feature = "optimiser")]
    pub addresses: flatsel_address::Report,
}

/// A selected function.
pub struct Selection {
    /// The processor that it is for.
    pub target: Arc<Subtarget>,
    /// The DAG that the patterns were matched on.
    pub function: Function,
    /// The instructions.
    pub machine: MachineFunction,
    /// What was decided before matching.
    pub report: Report,
    /// What became of each address, if [`Options::explain_addresses`](crate::Options::explain_addresses) asks.
    #[cfg(feature = "optimiser")]
    pub addresses: flatsel_address::Report,
}

/// One instruction that accesses memory. A source access that was split gives several.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct SelectedAccess<'s> {
    /// The instruction, which is generic outside the FLAT family.
    pub instruction: &'s MachineInstr,
    /// Its node.
    pub node: NodeId,
    /// The source instruction, if the function was read from text.
    pub origin: Option<&'s Origin>,
    /// Its family.
    pub family: Family,
    /// How a FLAT-family access makes its address.
    pub address: Option<Address<'s>>,
}

impl Selection {
    /// A function that no stage has worked on yet.
    pub(crate) fn new(target: Arc<Subtarget>, function: Function) -> Self {
        Self {
            target,
            function,
            machine: MachineFunction::default(),
            report: Report::default(),
            #[cfg(feature = "optimiser")]
            addresses: Default::default(),
        }
    }

    pub(crate) fn from_prepared(prepared: Prepared) -> Self {
        Self {
            report: prepared.report,
            #[cfg(feature = "optimiser")]
            addresses: prepared.addresses,
            ..Self::new(prepared.target, prepared.function)
        }
    }

    pub(crate) fn into_prepared(self) -> Prepared {
        Prepared {
            target: self.target,
            function: self.function,
            report: self.report,
            #[cfg(feature = "optimiser")]
            addresses: self.addresses,
        }
    }

    /// The accesses, in the order of the instructions.
    pub fn accesses(&self) -> impl Iterator<Item = SelectedAccess<'_>> {
        self.machine.instructions().iter().filter(|instruction| instruction.accesses_memory).filter_map(|instruction| {
            let node = instruction.node;
            let family = family_of(&self.target, &self.function, node)?;
            let address = instruction.pattern.and_then(|_| Address::of(&self.target, &self.function, node));
            Some(SelectedAccess { instruction, node, origin: self.function.origin(node), family, address })
        })
    }

    /// A printer of its instructions.
    pub fn mir(&self) -> Mir<'_> {
        Mir { target: &self.target, function: &self.function, machine: &self.machine }
    }
}

/// Writes one document of MIR.
impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = Vec::new();
        self.mir().write_document(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
