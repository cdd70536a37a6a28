//! The greatest subset of some candidates that is inductive: Flanagan and Leino, "Houdini, an Annotation Assistant for
//! ESC/Java" (2001).
//!
//! The caller checks each pending candidate, assuming all that are alive, and then keeps or drops it. Invariant: a
//! candidate that is alive and not pending has been shown to survive every step from the candidates in its record, and
//! those are alive. So once nothing is pending, the survivors are inductive together. A candidate is dropped only when
//! it fails under a superset of the greatest inductive subset, so none of that subset is ever lost.

use indexmap::IndexSet;

/// Candidates are numbered from 0.
#[derive(Clone)]
pub struct Houdini(Vec<Status>);

#[derive(Clone)]
enum Status {
    Unchecked,
    /// It survives every step from these candidates.
    Kept(Vec<usize>),
    Dropped,
}

impl Houdini {
    pub fn new(candidates: usize) -> Self {
        Self(vec![Status::Unchecked; candidates])
    }

    /// Records that `candidate` survives every step from those in `needs`. It is checked again if one of them goes.
    pub fn keep(&mut self, candidate: usize, needs: Vec<usize>) {
        self.0[candidate] = Status::Kept(needs);
    }

    pub fn drop(&mut self, candidate: usize) {
        self.0[candidate] = Status::Dropped;
    }

    pub fn is_alive(&self, candidate: usize) -> bool {
        !matches!(self.0[candidate], Status::Dropped)
    }

    /// In ascending order.
    pub fn alive(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&candidate| self.is_alive(candidate)).collect()
    }

    /// The `roots` and all that they need, however indirectly, in ascending order. Those of them that are pending go to
    /// `check`, which says what one needs among the living. `None` if one fails that.
    pub fn support<E>(
        &mut self,
        roots: impl IntoIterator<Item = usize>,
        mut check: impl FnMut(usize) -> Result<Option<Vec<usize>>, E>,
    ) -> Result<Option<Vec<usize>>, E> {
        let mut support = IndexSet::<usize>::from_iter(roots);
        let mut done = 0;
        while let Some(&next) = support.get_index(done) {
            if self.is_pending(next) {
                let Some(needs) = check(next)? else { return Ok(None) };
                self.keep(next, needs);
            }
            let Status::Kept(needs) = &self.0[next] else { return Ok(None) };
            support.extend(needs);
            done += 1;
        }
        support.sort_unstable();
        Ok(Some(support.into_iter().collect()))
    }

    /// Those that have to be checked, in ascending order.
    pub fn pending(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.0.len()).filter(|&candidate| self.is_pending(candidate))
    }

    fn is_pending(&self, candidate: usize) -> bool {
        match &self.0[candidate] {
            Status::Unchecked => true,
            Status::Kept(needs) => !needs.iter().all(|&needed| self.is_alive(needed)),
            Status::Dropped => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Houdini;

    #[test]
    fn a_candidate_is_checked_again_just_when_one_that_it_needs_is_dropped() {
        let mut houdini = Houdini::new(4);
        houdini.keep(0, vec![0, 1]);
        houdini.keep(1, vec![2]);
        houdini.keep(3, vec![3]);
        assert_eq!(houdini.pending().collect::<Vec<_>>(), [2]);
        houdini.drop(2);
        assert_eq!(houdini.pending().collect::<Vec<_>>(), [1]);
        houdini.drop(1);
        assert_eq!(houdini.pending().collect::<Vec<_>>(), [0]);
        houdini.keep(0, vec![0]);
        assert_eq!((houdini.pending().count(), houdini.alive()), (0, vec![0, 3]));
    }
}
