//! Guards about all processes, made stronger by lemmas that say that some process exists.
//!
//! A cube sees such a guard only on its own processes. If `granted` implies that somebody holds the
//! lock, then "nobody holds it" implies `not granted`, which every cube can see. No universal lemma
//! can say so.

use itertools::Itertools;

use super::candidates::{Unmet, unmet_with, vocabulary};
use super::sampled::SampledStates;
use crate::base::budget::GaveUp;
use crate::engines::Task;
use crate::kernel::Conjecture;
use crate::kernel::semantics::{Semantics, Step};
use crate::logic::Term;
use crate::logic::cube::Cube;

const MAX_CANDIDATES: usize = 40;

/// An inductive lemma, and what it adds to the guard of a transition.
#[derive(Clone)]
pub struct Strengthening {
    pub lemma: Term,
    transition: usize,
    extra_guard: Term,
}

/// The model's steps, with the extra guards.
pub fn strengthened(semantics: &Semantics, strengthenings: &[Strengthening]) -> Vec<Step> {
    let mut steps = semantics.steps();
    for Strengthening { transition, extra_guard, .. } in strengthenings {
        steps[*transition].guard = steps[*transition].guard.and(extra_guard);
    }
    steps
}

/// Those that the samples suggest and that are inductive, each by itself given what is proved.
pub fn strengthenings(task: Task, sampled: &mut SampledStates) -> Result<Vec<Strengthening>, GaveUp> {
    let semantics = task.semantics();
    let guarded = semantics.transitions.iter().positions(|step| step.guard.has_quantifier());
    let candidates = guarded.flat_map(|transition| candidates(semantics, sampled, transition));
    let known = task.invariant.proofs();
    let mut inductive = Vec::new();
    for candidate in candidates.take(MAX_CANDIDATES) {
        let candidates = std::slice::from_ref(&candidate.lemma);
        if (Conjecture { system: task.system, known: &known, candidates, budget: task.budget }).holds_in_windows()? {
            inductive.push(candidate);
        }
    }
    Ok(inductive)
}

/// Literals that no sample has where the universal guards of `transition` hold.
fn candidates(semantics: &Semantics, sampled: &mut SampledStates, transition: usize) -> Vec<Strengthening> {
    let step = &semantics.transitions[transition];
    let width = step.movers.len();
    let guard = step.taken_by(&(0..width).map(Term::slot).collect_vec()).guard.conjuncts();
    let of_state = guard.into_iter().filter(|part| !part.contains(|read| semantics.is_input(read)));
    let (universals, plain): (Vec<Term>, Vec<Term>) = of_state.partition(Term::has_quantifier);
    let mut others = vocabulary(semantics.model, width);
    others.retain(|literal| !plain.contains(literal));
    let unmet = unmet_with(sampled, &Term::all(universals), &plain, &others, width);
    let strengthening = |Unmet { literals, other }| Strengthening {
        lemma: Cube::new(literals).denial(),
        transition,
        extra_guard: other.not().fill_slots(&step.movers),
    };
    unmet.into_iter().map(strengthening).collect()
}
