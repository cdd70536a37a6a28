//! Cuts an inductive set of candidates down to those that some of them need.
//!
//! It follows unsatisfiable cores from those, and then tries to do without each candidate: Ivrii, Gurfinkel and Belov,
//! "Small Inductive Safe Invariants" (2014).

use crate::base::budget::GaveUp;
use crate::kernel::Houdini;

/// The `roots` and the candidates of `houdini` that it takes to keep them, in ascending order. `None` if all are not enough.
///
/// `check` is given a candidate and those that it may assume, and says which it needs. The `optional` ones are left out
/// in turn, as long as at most `most` are kept.
pub fn small_support(
    mut houdini: Houdini,
    roots: &[usize],
    optional: impl IntoIterator<Item = usize>,
    most: usize,
    mut check: impl FnMut(usize, &[usize]) -> Result<Option<Vec<usize>>, GaveUp>,
) -> Result<Option<Vec<usize>>, GaveUp> {
    let mut support_in = |houdini: &mut Houdini| {
        let alive = houdini.alive();
        let support = houdini.support(roots.iter().copied(), |candidate| check(candidate, &alive))?;
        if let Some(support) = &support {
            let unneeded = alive.into_iter().filter(|candidate| support.binary_search(candidate).is_err());
            unneeded.for_each(|candidate| houdini.drop(candidate));
        }
        Ok(support)
    };
    let Some(mut kept) = support_in(&mut houdini)? else { return Ok(None) };
    for candidate in optional {
        if kept.len() > most || !houdini.is_alive(candidate) {
            continue;
        }
        let mut without = houdini.clone();
        without.drop(candidate);
        match support_in(&mut without) {
            Ok(Some(enough)) => {
                kept = enough;
                houdini = without;
            }
            Ok(None) | Err(GaveUp::Undecided) => {}
            Err(reason) => return Err(reason),
        }
    }
    Ok(Some(kept))
}
