//! Guards about all processes, made stronger by lemmas that say that some process exists.
//!
//! A cube sees such a guard only on its own processes. If `granted` implies that somebody holds the
//! lock, then "nobody holds it" implies `not granted`, which every cube can see. No universal lemma
//! can say so.

use itertools::Itertools;

use super::cube::Cube;
use super::guess::{unmet_with, vocabulary};
use super::oracle::Oracle;
use crate::budget::GaveUp;
use crate::check::obligations::Obligation;
use crate::check::{AllN, Task};
use crate::logic::Term;
use crate::semantics::{Semantics, Step};

const MAX_CANDIDATES: usize = 40;

/// An inductive lemma, and what it adds to the guard of a transition.
#[derive(Clone)]
pub struct Strengthening {
    pub lemma: Term,
    transition: usize,
    extra_guard: Term,
}

pub fn strengthened(semantics: &Semantics, strengthenings: &[Strengthening]) -> Vec<Step> {
    let mut steps = semantics.steps();
    for Strengthening { transition, extra_guard, .. } in strengthenings {
        steps[*transition].guard = steps[*transition].guard.and(extra_guard);
    }
    steps
}

impl Task<'_> {
    /// Those that the samples suggest and that are inductive, each by itself given `known`.
    pub(super) fn strengthenings(&self, oracle: &mut Oracle, known: &[Term]) -> Result<Vec<Strengthening>, GaveUp> {
        let guarded = self.semantics.transitions.iter().enumerate().filter(|(_, step)| step.guard.has_quantifier());
        let candidates = guarded
            .flat_map(|(transition, step)| self.candidates(oracle, transition, step))
            .take(MAX_CANDIDATES)
            .collect_vec();
        let mut inductive = Vec::new();
        for candidate in candidates {
            let formulas = [known, std::slice::from_ref(&candidate.lemma)].concat();
            let (all_n, assumed) = (AllN { formulas: &formulas, ..self.all_n() }, (0..formulas.len()).collect_vec());
            let holds = |obligation| all_n.prove_deeply(obligation, known.len(), true).map(|proof| proof.is_some());
            if holds(Obligation::Initiation)? && holds(Obligation::Consecution(&assumed))? {
                inductive.push(candidate);
            }
        }
        Ok(inductive)
    }

    fn candidates(&self, oracle: &mut Oracle, transition: usize, step: &Step) -> Vec<Strengthening> {
        let width = step.movers.len();
        let guard = step.taken_by(&(0..width).map(Term::slot).collect_vec()).guard.conjuncts();
        let of_state = guard.into_iter().filter(|part| !part.contains(|read| self.semantics.is_input(read)));
        let (universals, plain): (Vec<Term>, Vec<Term>) = of_state.partition(Term::has_quantifier);
        let others = vocabulary(self.semantics.model, width)
            .into_iter()
            .filter(|literal| !plain.contains(literal))
            .collect_vec();
        let unmet = unmet_with(oracle, &Term::all(universals), &plain, &others, width);
        let strengthening = |(literals, excluded): (Vec<Term>, Term)| Strengthening {
            lemma: Cube::new(literals).denial(),
            transition,
            extra_guard: excluded.not().fill_slots(&step.movers),
        };
        unmet.into_iter().map(strengthening).collect()
    }
}
