//! From a solution of the clauses to lemmas that a person can read.

use itertools::Itertools;

use crate::base::budget::{Budget, GaveUp};
use crate::kernel::semantics::Semantics;
use crate::kernel::{Processes, Query, Window, skolemize};
use crate::logic::{BinderId, Op, Term};

/// Each conjunct of each relation, said of all distinct processes; if `narrowed`, only of those that it mentions.
pub fn lemmas(solution: &[Term], narrowed: bool) -> Vec<Term> {
    let lemma = |width: usize, part: Term| {
        let mentioned = part.collect(|slot| matches!(slot.op(), Op::Slot(_)));
        let slots = (0..width).map(Term::slot).filter(|slot| !narrowed || mentioned.contains(slot)).collect_vec();
        let binders = (0..slots.len() as BinderId).collect_vec();
        let processes = binders.iter().map(|&binder| Term::bound(binder)).collect_vec();
        let body = part.rename(&|op| slots.iter().position(|slot| slot.op() == op).map(|k| processes[k].clone()));
        Term::forall(&binders, Term::distinct(&processes).implies(&body))
    };
    let parts = (1..)
        .zip(solution)
        .flat_map(|(width, relation)| relation.conjuncts().into_iter().map(move |part| (width, part)));
    parts.map(|(width, part)| lemma(width, part)).collect()
}

/// Leaves out each lemma that follows from the others, the longest first. Spacer finds many twice, in mirror images.
pub fn without_repeats(semantics: &Semantics, mut lemmas: Vec<Term>, budget: &Budget) -> Result<Vec<Term>, GaveUp> {
    lemmas.sort_by_key(Term::weight);
    let width = lemmas.iter().map(Term::quantifier_depth).max().unwrap_or(0);
    let window = Window::over((0..width).map(Term::witness).collect());
    let mut query = Query::empty(semantics, Processes::Window(window), budget);
    let mut flags: Vec<Term> = lemmas.iter().map(|lemma| query.guarded(lemma)).try_collect()?;
    for position in (0..lemmas.len()).rev() {
        let mut broken = flags.clone();
        broken[position] = query.guarded(&skolemize(&lemmas[position].not(), 0).0)?;
        if !query.is_sat(&broken)? {
            lemmas.remove(position);
            flags.remove(position);
        }
    }
    Ok(lemmas)
}
