//! From a solution of the clauses to lemmas that a person can read.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::Semantics;
use crate::kernel::{Processes, Query, Window, skolemize};
use crate::logic::{BinderId, Term};

/// Each conjunct of each relation, said of all distinct processes; if `narrowed`, only of those that it mentions.
pub fn lemmas(solution: &[Term], narrowed: bool) -> Vec<Term> {
    let mut lemmas = Vec::new();
    for (width, relation) in (1..).zip(solution) {
        for conjunct in relation.conjuncts() {
            let mut slots = (0..width).map(Term::slot).collect_vec();
            if narrowed {
                slots.retain(|slot| conjunct.contains(|part| part == slot));
            }
            lemmas.push(for_all_distinct(&slots, &conjunct));
        }
    }
    lemmas
}

/// That `formula` holds whichever distinct processes stand for `slots`.
fn for_all_distinct(slots: &[Term], formula: &Term) -> Term {
    let binders = (0..slots.len() as BinderId).collect_vec();
    let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
    let body = formula.rename(&|op| slots.iter().position(|slot| slot.op() == op).map(|k| processes[k].clone()));
    Term::forall(&binders, Term::distinct(&processes).implies(&body))
}

/// Leaves out each lemma that follows from the others, the longest first. Spacer finds many twice, in mirror images.
pub fn without_repeats(semantics: &Semantics, mut lemmas: Vec<Term>, budget: &Budget) -> Result<Vec<Term>, GaveUp> {
    lemmas.sort_by_key(Term::weight);
    let width = lemmas.iter().map(Term::quantifier_depth).max().unwrap_or(0);
    let window = Window::over((0..width).map(Term::witness).collect());
    let mut query = Query::empty(semantics, Processes::Window(window), budget);
    let mut flags: Vec<Term> = lemmas.iter().map(|lemma| query.guarded(lemma)).try_collect()?;
    for position in (0..lemmas.len()).rev() {
        let (negation, _) = skolemize(&lemmas[position].not(), 0);
        let mut only_this_fails = flags.clone();
        only_this_fails[position] = query.guarded(&negation)?;
        if !query.is_sat(&only_this_fails)? {
            lemmas.remove(position);
            flags.remove(position);
        }
    }
    Ok(lemmas)
}
