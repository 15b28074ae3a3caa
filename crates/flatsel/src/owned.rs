//! Forms that hold what they refer to, for a program or a binding that cannot keep a lifetime.

use std::sync::Arc;

use flatsel_amdgpu::Subtarget;
use flatsel_amdgpu::real::{InstructionSet, RecordError};
#[cfg(feature = "reader")]
use flatsel_llvm::Module;

self_cell::self_cell! {
    struct InstructionSetCell {
        owner: Arc<Subtarget>,
        #[covariant]
        dependent: InstructionSet,
    }
}

/// An [`InstructionSet`] together with its subtarget.
pub struct OwnedInstructionSet(InstructionSetCell);

impl OwnedInstructionSet {
    /// As [`InstructionSet::new`].
    pub fn new(target: Arc<Subtarget>) -> Result<Self, RecordError> {
        InstructionSetCell::try_new(target, |target| InstructionSet::new(target)).map(Self)
    }

    /// The instructions.
    pub fn get(&self) -> &InstructionSet<'_> {
        self.0.borrow_dependent()
    }
}

#[cfg(feature = "reader")]
self_cell::self_cell! {
    struct ModuleCell {
        owner: Vec<u8>,
        #[covariant]
        dependent: Module,
    }
}

/// A [`Module`] together with its text.
#[cfg(feature = "reader")]
pub struct OwnedModule(ModuleCell);

#[cfg(feature = "reader")]
impl OwnedModule {
    /// As [`Module::parse`].
    pub fn parse(text: Vec<u8>) -> Result<Self, flatsel_llvm::Error> {
        ModuleCell::try_new(text, |text| Module::parse(text)).map(Self)
    }

    /// The module.
    pub fn get(&self) -> &Module<'_> {
        self.0.borrow_dependent()
    }
}
