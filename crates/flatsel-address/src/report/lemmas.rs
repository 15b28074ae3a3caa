//! What the optimiser believed of phis, as hints for a prover.

use flatsel_dag::NodeId;
use rustc_hash::FxHashSet;

/// A claim about a phi, wherever it is not poison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lemma {
    /// It lies between two numbers.
    Bounds {
        /// The phi.
        phi: NodeId,
        /// How its bits are read.
        signed: bool,
        /// Its least value.
        low: i128,
        /// Its greatest value.
        high: i128,
    },
    /// Its lowest bits are zero.
    Aligned {
        /// The phi.
        phi: NodeId,
        /// How many.
        zeros: u32,
    },
    /// It is a new phi, which equals one element of a vector phi of the source. Other lemmas may be about it.
    Element {
        /// The new phi.
        phi: NodeId,
        /// The source's phi.
        vector: NodeId,
        /// Which element.
        index: u32,
    },
    /// It equals a sum.
    Equal {
        /// The phi.
        phi: NodeId,
        /// How it is extended to 64 bits. With none, the two are equal at the phi's own width.
        signed: Option<bool>,
        /// The terms of the sum.
        terms: Vec<Term>,
        /// Its constant.
        constant: i64,
    },
}

/// A value, extended to 64 bits, times a coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// A node of the source, or one that the optimiser made.
    pub node: NodeId,
    /// How it is extended.
    pub signed: bool,
    /// Its coefficient.
    pub coefficient: i64,
}

/// The lemmas of one run, in the arena's numbering.
pub(crate) struct Lemmas(Option<Vec<Lemma>>);

impl Lemmas {
    pub fn new(are_wanted: bool) -> Self {
        Self(are_wanted.then(Vec::new))
    }

    pub fn note(&mut self, lemma: impl FnOnce() -> Lemma) {
        if let Some(lemmas) = &mut self.0 {
            lemmas.push(lemma());
        }
    }

    /// The phis of single elements. Each needs a node for other lemmas to name, even if no address uses it.
    pub fn element_phis(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.0.iter().flatten().filter_map(|lemma| match lemma {
            Lemma::Element { phi, .. } => Some(*phi),
            _ => None,
        })
    }

    /// Each lemma once, in the function's numbering. Those about expressions that got no node are left out.
    pub fn renumbered(self, node: impl Fn(NodeId) -> Option<NodeId>) -> Vec<Lemma> {
        let renumber = |mut lemma: Lemma| {
            let (Lemma::Bounds { phi, .. }
            | Lemma::Aligned { phi, .. }
            | Lemma::Element { phi, .. }
            | Lemma::Equal { phi, .. }) = &mut lemma;
            *phi = node(*phi)?;
            if let Lemma::Equal { terms, .. } = &mut lemma {
                for term in terms {
                    term.node = node(term.node)?;
                }
            }
            Some(lemma)
        };
        let mut seen = FxHashSet::default();
        self.0.into_iter().flatten().filter_map(renumber).filter(|lemma| seen.insert(lemma.clone())).collect()
    }
}
