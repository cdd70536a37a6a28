//! Cuts an inductive invariant down to the lemmas that a goal needs.

use itertools::Itertools;

use super::abstraction::Abstraction;
use super::lemma::Lemma;
use crate::base::budget::GaveUp;
use crate::engines::small_support::small_support;
use crate::kernel::Houdini;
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
    let check = |candidate: usize, allowed: &[usize]| {
        let assumed = allowed.iter().map(|&k| &pool[k]).collect_vec();
        let blocked = abstraction.block(&pool[candidate].cube, &assumed, false)?;
        Ok(blocked.map(|blocked| blocked.lemmas.into_iter().map(|k| allowed[k]).collect()))
    };
    let latest_first = (roots.len()..pool.len()).rev();
    let kept = small_support(Houdini::new(pool.len()), &(0..roots.len()).collect_vec(), latest_first, most, check)?;
    Ok(kept.map(|kept| kept[roots.len()..].iter().map(|&k| (*pool[k].cube).clone()).collect()))
}
