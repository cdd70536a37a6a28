//! Cuts an inductive invariant down to the lemmas that a goal needs.
//!
//! It follows unsatisfiable cores from the goal, and then tries to do without each lemma: Ivrii, Gurfinkel and Belov,
//! "Small Inductive Safe Invariants" (2014).

use itertools::Itertools;

use super::abstraction::Abstraction;
use super::lemma::Lemma;
use crate::base::budget::GaveUp;
use crate::logic::cube::Cube;

/// Trying to do without each lemma in turn is worth it up to this many.
pub const MAX_PRUNED: usize = 80;

/// Those of `invariants` that it takes to make the denial of `roots` inductive. `None` if they are not enough.
///
/// If the cores leave more than `most`, some of those may be redundant.
pub fn needed_for(
    abstraction: &mut Abstraction,
    invariants: &[Lemma],
    roots: &[Cube],
    most: usize,
) -> Result<Option<Vec<Cube>>, GaveUp> {
    let useful = invariants.iter().filter(|lemma| !roots.iter().any(|root| root.covers(&lemma.cube)));
    let pool = roots.iter().cloned().map(Lemma::from).chain(useful.cloned()).collect_vec();
    let mut pruning = Pruning { abstraction, pool: &pool, roots: roots.len(), supports: vec![None; pool.len()] };

    let Some(mut kept) = pruning.closure(&(0..pool.len()).collect_vec())? else { return Ok(None) };
    for candidate in (roots.len()..pool.len()).rev() {
        if kept.len() <= most && kept.contains(&candidate) {
            let fewer = kept.iter().copied().filter(|&k| k != candidate).collect_vec();
            match pruning.closure(&fewer) {
                Ok(Some(enough)) => kept = enough,
                Ok(None) | Err(GaveUp::Undecided) => {}
                Err(reason) => return Err(reason),
            }
        }
    }
    Ok(Some(kept[roots.len()..].iter().map(|&k| (*pool[k].cube).clone()).collect()))
}

struct Pruning<'a, 's> {
    abstraction: &'a mut Abstraction<'s>,
    /// The roots, and then the lemmas.
    pool: &'a [Lemma],
    roots: usize,
    /// For each of the pool, those that its last proof of consecution used.
    supports: Vec<Option<Vec<usize>>>,
}

impl Pruning<'_, '_> {
    /// The roots and all that they need among `allowed`, if that is enough. Both lists are in ascending order.
    fn closure(&mut self, allowed: &[usize]) -> Result<Option<Vec<usize>>, GaveUp> {
        let assumed = allowed.iter().map(|&k| &self.pool[k]).collect_vec();
        let is_allowed = |lemma: &usize| allowed.binary_search(lemma).is_ok();
        let mut kept = (0..self.roots).collect_vec();
        let mut done = 0;
        while let Some(&next) = kept.get(done) {
            let still_holds = self.supports[next].as_ref().is_some_and(|support| support.iter().all(is_allowed));
            if !still_holds {
                let Some(blocked) = self.abstraction.block(&self.pool[next].cube, &assumed, false)? else {
                    return Ok(None);
                };
                self.supports[next] = Some(blocked.lemmas.into_iter().map(|k| allowed[k]).collect());
            }
            for &needed in self.supports[next].iter().flatten() {
                if !kept.contains(&needed) {
                    kept.push(needed);
                }
            }
            done += 1;
        }
        kept.sort_unstable();
        Ok(Some(kept))
    }
}
