//! What the inputs of a phi say of it.

use flatsel_dag::{BlockId, NodeId, Op};
use smallvec::SmallVec;

use super::Arena;

/// The most inputs of a phi that are compared.
const INPUTS: usize = 16;

pub(crate) type PhiInputs = SmallVec<[(BlockId, NodeId); 4]>;

impl Arena<'_> {
    /// The inputs of a phi that are not poison, unless it has too many.
    pub fn defined_inputs(&self, phi: NodeId) -> Option<PhiInputs> {
        let inputs = self.incoming(phi).iter().copied().zip(self.operands(phi).iter().copied());
        (inputs.len() <= INPUTS).then(|| inputs.filter(|&(_, input)| self[input].op != Op::Poison).collect())
    }

    /// The one defined input of a join.
    pub fn only_input(&self, phi: NodeId) -> Option<(BlockId, NodeId)> {
        let [only] = self.defined_inputs(phi)?[..] else { return None };
        self.cfg.is_forward(only.0, self.block_of(phi)).then_some(only)
    }

    /// How many low bits of a value are zero. Unlike known bits, this sees round a loop.
    pub fn trailing_zeros(&self, id: NodeId) -> u32 {
        let known = |id: NodeId| self[id].known.trailing_zeros();
        let of_input = |input: NodeId| match (self[input].op, self.operands(input)) {
            (Op::Add, &[a, b]) if a == id || b == id => known(if a == id { b } else { a }),
            _ => known(input),
        };
        let inputs = self.operands(id).iter().filter(|_| self[id].op == Op::Phi && self.operands(id).len() <= INPUTS);
        inputs.map(|&input| of_input(input)).min().unwrap_or(0).max(known(id))
    }
}
