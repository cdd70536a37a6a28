//! The evidence for `proved`. Its fields are private, so only the kernel can make it.

use super::system::SystemId;
use crate::logic::Term;

/// Says that a property holds in every reachable state, for every size that is covered.
///
/// Only the kernel makes one. It displays as its [`Method`], in words.
#[derive(Clone, Debug)]
pub struct Proof {
    method: Method,
    /// `None` for the query of a grammar and for a claim about runs, which are not formulas.
    invariant: Option<(SystemId, Term)>,
}

/// The argument that a [`Proof`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Induction, by one quantifier-free query that does not depend on N.
    OneQuery {
        /// The model has processes, and allows any number of them.
        every_n: bool,
    },
    /// The same, confirming a sweep to which the cutoff theorem does not apply.
    OneQueryAfterSweep {
        /// The largest instance of the sweep.
        bound: usize,
    },
    /// Induction on each instance of a model that allows only finitely many.
    EachSize {
        /// The largest of them.
        bound: usize,
    },
    /// Induction on each instance up to the cutoff, and the small model theorem for the rest.
    Cutoff {
        /// The largest instance of the sweep.
        bound: usize,
    },
    /// Induction together with inferred lemmas and what was proved before.
    WithLemmas {
        /// The lemmas that were inferred for this property.
        lemmas: usize,
    },
    /// For a response with no bound: induction shows that it comes within one, which a lemma or another property states.
    Bounded,
    /// An exploration of all the states of the one size that the model has.
    Zones {
        /// The states that it came across.
        states: usize,
        /// Each state has a zone of clock values.
        has_clocks: bool,
    },
    /// The state equation of each net that the instances of a grammar fold into.
    StateEquation {
        /// The number of nets.
        nets: usize,
        /// Traps were needed too.
        traps: bool,
        /// The folding used contracts.
        contracts: bool,
    },
    /// Backward coverability on those nets.
    Coverability {
        /// The number of nets.
        nets: usize,
        /// The folding used contracts.
        contracts: bool,
    },
    /// No instance of the grammar has all the processes that the query chooses.
    NoSuchInstance,
}

impl Proof {
    pub(super) fn of_invariant(system: SystemId, formula: &Term, method: Method) -> Self {
        Self { method, invariant: Some((system, formula.clone())) }
    }

    pub(super) fn of_query(method: Method) -> Self {
        Self { method, invariant: None }
    }

    pub(super) fn with_method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The argument that it rests on.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The formula that it proves invariant.
    pub(crate) fn formula(&self) -> Option<&Term> {
        self.invariant.as_ref().map(|(_, formula)| formula)
    }

    /// The formula, if the proof is about `system`. What holds of one model says nothing of another.
    pub(super) fn invariant_of(&self, system: SystemId) -> Option<&Term> {
        match &self.invariant {
            Some((own, formula)) if *own == system => Some(formula),
            _ => None,
        }
    }
}
