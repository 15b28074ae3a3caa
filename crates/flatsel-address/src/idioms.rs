//! The spellings that LLVM's optimiser gives to plain index arithmetic, turned back into that arithmetic.

use flatsel_dag::{NodeId, Op, Type, low_mask};

use crate::Optimiser;
use crate::build::Site;
use crate::report::Lemma;

/// How far a sum of high halves is followed.
const HALVES_DEPTH: u32 = 4;
/// How many insertions into a vector are looked past.
const INSERTIONS: usize = 16;

impl Optimiser<'_> {
    /// A node with the same value that the linear form can see into.
    pub(crate) fn plain_spelling(&mut self, id: NodeId) -> Option<NodeId> {
        let &[value, operand] = self.dag.operands(id) else { return None };
        let (constant, ty, site) = (self.dag[operand].constant()?, self.dag[id].ty(), self.site_before(id));
        (!self.escapes(value, self.home(id))).then_some(())?;
        match (self.dag[id].op(), ty) {
            // A 32-bit value that was moved to the high half, to be extended on its way down.
            (op @ (Op::AShr | Op::LShr), Type::I64)
                if constant <= 32 && self.dag.known_bits(value).trailing_zeros() >= 32 =>
            {
                let half = self.high_half(value, site, HALVES_DEPTH)?;
                let wide = self.make(if op == Op::AShr { Op::SExt } else { Op::ZExt }, ty, &[half], site);
                Some(self.with_constant(Op::Shl, wide, 32 - constant as i64, site))
            }
            (Op::And, Type::I64) if constant <= low_mask(32) => {
                let low = self.make(Op::Trunc, Type::I32, &[value], site);
                let masked = self.with_constant(Op::And, low, constant as i64, site);
                Some(self.make(Op::ZExt, ty, &[masked], site))
            }
            (Op::Xor, _) if constant == low_mask(ty.bits()) => Some(self.make(Op::Sub, ty, &[operand, value], site)),
            (Op::ExtractElement, _) => self.element(value, operand, site),
            _ => None,
        }
    }

    /// The high half of a value whose low half is zero.
    fn high_half(&mut self, id: NodeId, site: Site, depth: u32) -> Option<NodeId> {
        if let Some(constant) = self.dag[id].constant() {
            return Some(self.dag.constant(Type::I32, constant >> 32));
        }
        let &[a, b] = self.dag.operands(id) else { return None };
        let is_open = depth > 0 && [a, b].iter().all(|&it| !self.escapes(it, self.home(site.0)));
        match (self.dag[id].op(), self.dag[b].constant()) {
            (Op::Shl, Some(amount @ 32..64)) if is_open => {
                let low = self.make(Op::Trunc, Type::I32, &[a], site);
                Some(self.with_constant(Op::Shl, low, amount as i64 - 32, site))
            }
            (Op::Add, _) if is_open && self.dag.known_bits(a).trailing_zeros() >= 32 => {
                let (a, b) = (self.high_half(a, site, depth - 1)?, self.high_half(b, site, depth - 1)?);
                Some(self.add(a, b, site))
            }
            _ => None,
        }
    }

    /// One element of a vector, as an operation on scalars.
    fn element(&mut self, vector: NodeId, index: NodeId, site: Site) -> Option<NodeId> {
        if let Some(known) = self.inserted_element(vector, index, site) {
            return Some(known);
        }
        let node = self.dag[vector];
        if node.op() == Op::Phi {
            return self.element_phi(vector, index);
        }
        let is_linear = matches!(
            node.op(),
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::ZExt | Op::SExt | Op::Trunc | Op::PtrAdd
        );
        let mut elements = is_linear.then(|| self.dag.operands(vector).to_vec())?;
        (self.dag[index].constant()? < node.ty().lanes().into()).then_some(())?;
        for element in &mut elements {
            (!self.escapes(*element, self.home(site.0))).then_some(())?;
            let (known, ty) = (self.inserted_element(*element, index, site), self.dag[*element].ty().element());
            *element = known.unwrap_or_else(|| self.make(Op::ExtractElement, ty, &[*element, index], site));
        }
        let folded = elements.get(1).and_then(|&second| self.dag.fold_binary(node.op(), elements[0], second));
        Some(folded.unwrap_or_else(|| self.make_here(node.op(), node.ty().element(), &elements, node.flags(), site)))
    }

    /// A phi of one element of a loop's vector phi.
    fn element_phi(&mut self, phi: NodeId, index: NodeId) -> Option<NodeId> {
        let (header, ty) = (self.home(phi), self.dag[phi].ty().element());
        let recipe = (Op::Phi, ty, [phi, index].into_iter().collect());
        if let Some(&known) = self.made.get(&recipe) {
            return Some(known);
        }
        let mut inputs =
            self.defined_inputs(phi).filter(|inputs| inputs.len() == 2 && self.dag.operands(phi).len() == 2)?;
        let is_open =
            inputs.iter().all(|&(from, input)| !self.escapes(input, from) && !self.leaves_divergent_loop(from, header));
        (is_open && inputs.iter().any(|input| !self.cfg.is_forward(input.0, header))).then_some(())?;
        for (from, input) in &mut inputs {
            *input = self.make(Op::ExtractElement, ty, &[*input, index], self.site_at_end(*from));
        }
        let element = self.add_phi(phi, ty, true);
        self.dag.set_incoming(element, &inputs);
        self.definedness.note(&self.dag, element);
        self.made.insert(recipe, element);
        let index = self.dag[index].constant().unwrap_or(0) as u32;
        self.note(|| Lemma::Element { phi: element, vector: phi, index });
        Some(element)
    }

    /// The scalar that was put at an index of a vector.
    fn inserted_element(&self, mut vector: NodeId, index: NodeId, site: Site) -> Option<NodeId> {
        let (mut lane, ty) = (self.dag[index].constant()?, self.dag[vector].ty().element());
        for _ in 0..INSERTIONS {
            let (node, operands) = (self.dag[vector], self.dag.operands(vector));
            let found = match (node.op(), operands) {
                (Op::Concat, _) if operands.len() == node.ty().lanes() as usize => *operands.get(lane as usize)?,
                (Op::InsertElement, &[_, value, at]) if self.dag[at].constant()? == lane => value,
                (Op::InsertElement, &[rest, ..]) => rest,
                _ => return None,
            };
            (!self.escapes(found, self.home(site.0))).then_some(())?;
            match (self.dag[found].op(), self.dag.operands(found)) {
                _ if self.dag[found].ty().is_vector() => vector = found,
                // A shuffle, such as a splat.
                (Op::ExtractElement, &[source, at]) if self.dag[source].op() == Op::InsertElement => {
                    (vector, lane) = (source, self.dag[at].constant()?);
                }
                _ => return (self.dag[found].ty() == ty).then_some(found),
            }
        }
        None
    }
}
