//! Testing a conjecture by bounded search, and making it as strong as that search allows.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Counterexample, Fact, Group, Reply, Session};
use crate::base::budget::{Budget, GaveUp};
use crate::base::error::Error;
use crate::base::minimise::minimal_subset;
use crate::base::source::InputError;
use crate::commands::verify::search;
use crate::engines::bmc::{Bmc, SearchOptions};
use crate::kernel::Sizes;
use crate::kernel::semantics::Semantics;
use crate::logic::cube::Cube;
use crate::logic::{Op, Term};
use crate::model::is_symmetric;

/// Searches go up to this many processes, or to as many as the counterexample has.
const SEARCHED_SIZE: usize = 3;

impl Counterexample {
    fn searched_size(&self) -> usize {
        self.values.n.max(SEARCHED_SIZE)
    }
}

impl Session {
    pub(super) fn test(&self, depth: usize, budget: &Budget) -> Result<Reply, Error> {
        let options = SearchOptions { max_n: Some(self.shown()?.searched_size()), depth };
        let network = self.network.with_properties(vec![self.conjecture_named("conjecture")?])?;
        Ok(Reply::Tested(Box::new(search(&network, &options, budget)?)))
    }

    pub(super) fn minimise(&mut self, depth: usize, budget: &Budget) -> Result<Reply, Error> {
        let mut shown = self.shown()?.clone();
        let max_n = shown.searched_size();
        match minimise(&Semantics::new(&self.network.model), &mut shown, depth, budget) {
            Ok(true) => self.revise(shown),
            Ok(false) => return self.test(depth, budget),
            Err(GaveUp::Internal(fault)) => return Err(Error::Internal(fault)),
            Err(reason) => {
                let error = InputError::new(format!("the conjecture is unchanged: {reason}"));
                return Err(error.with_help("drop some facts first, or give `minimise` fewer steps").into());
            }
        }
        Ok(Reply::Minimised { depth, max_n })
    }
}

/// `false` if the conjecture fails as it stands.
fn minimise(semantics: &Semantics, shown: &mut Counterexample, depth: usize, budget: &Budget) -> Result<bool, GaveUp> {
    let symmetric = semantics.model.is_symmetric() && shown.facts.iter().all(|fact| is_symmetric(&fact.term));
    let sizes = Sizes::of(semantics, budget)?.up_to(shown.searched_size()).collect_vec();
    let runs = Runs { semantics, symmetric, sizes, depth, budget };
    if runs.reach(&shown.cube())? {
        return Ok(false);
    }
    let kept = shown.facts.iter().positions(|fact| fact.kept);
    let order = kept.sorted_by_key(|&k| Reverse((precedence(&shown.facts[k]), k))).collect_vec();
    let cube = |kept: &[usize]| Cube::new(kept.iter().map(|&k| shown.facts[k].term.clone()));
    let needed = minimal_subset(&order, |rest| runs.reach(&cube(rest)).map(|reached| !reached))?;
    shown.facts.iter_mut().enumerate().for_each(|(k, fact)| fact.kept = needed.contains(&k));
    Ok(true)
}

/// Greater ones are dropped first: numbers, then `g != none`, then `g = j`, and last the weaker `g != i`.
fn precedence(fact: &Fact) -> (bool, Group, bool, bool) {
    let (atom, positive) = fact.term.atom();
    let is_pointer = *atom.op() == Op::Eq && atom.args()[0].sort().is_id();
    let is_set = is_pointer && !positive && atom.args().contains(&Term::none());
    (fact.group != Group::Added, fact.group, is_set, is_pointer && positive)
}

/// The runs within some bounds.
struct Runs<'s> {
    semantics: &'s Semantics<'s>,
    symmetric: bool,
    sizes: Vec<usize>,
    depth: usize,
    budget: &'s Budget,
}

impl Runs<'_> {
    /// Whether some run ends with processes that satisfy `cube`.
    fn reach(&self, cube: &Cube) -> Result<bool, GaveUp> {
        let denial = cube.denial();
        for &n in self.sizes.iter().filter(|&&n| n >= cube.width) {
            let mut bmc = Bmc::new(self.semantics, n, self.symmetric, self.budget)?;
            for depth in 0..=self.depth {
                bmc.go_to(depth);
                if bmc.find(&[&denial])?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
