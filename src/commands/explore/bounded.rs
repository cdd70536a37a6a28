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
    /// Searches for a run that breaks the conjecture.
    pub(super) fn test(&self, depth: usize, budget: &Budget) -> Result<Reply, Error> {
        let options = SearchOptions { max_n: Some(self.shown()?.searched_size()), depth };
        let network = self.network.with_properties(vec![self.conjecture_named("conjecture")?])?;
        Ok(Reply::Tested(Box::new(search(&network, &options, budget)?)))
    }

    /// Drops facts for as long as no run breaks the conjecture. If one does already, it shows that run.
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

/// Keeps a minimal set of the kept facts that no run meets. `false` if a run meets them all.
fn minimise(semantics: &Semantics, shown: &mut Counterexample, depth: usize, budget: &Budget) -> Result<bool, GaveUp> {
    let symmetric = semantics.model.is_symmetric() && shown.facts.iter().all(|fact| is_symmetric(&fact.term));
    let sizes = Sizes::of(semantics, budget)?.up_to(shown.searched_size()).collect_vec();
    let runs = Runs { semantics, symmetric, sizes, depth, budget };
    if runs.reach(&shown.cube())? {
        return Ok(false);
    }
    let kept = shown.facts.iter().positions(|fact| fact.kept);
    let order = kept.sorted_by_key(|&k| Reverse((precedence(&shown.facts[k]), k))).collect_vec();
    let cube = |kept: &[usize]| shown.slots.cube(kept.iter().map(|&k| shown.facts[k].term.clone()));
    let needed = minimal_subset(&order, |rest| runs.reach(&cube(rest)).map(|reached| !reached))?;
    for (position, fact) in shown.facts.iter_mut().enumerate() {
        fact.kept = needed.contains(&position);
    }
    Ok(true)
}

/// How readily a fact is dropped. Greater ones go first, and earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    /// What the user has named goes last.
    is_listed: bool,
    /// Numbers go before the discrete state.
    group: Group,
    /// As in `g != none`.
    says_pointer_is_set: bool,
    /// As in `g = j`, which goes before the weaker `g != i`.
    names_target: bool,
}

fn precedence(fact: &Fact) -> Precedence {
    let (atom, positive) = fact.term.atom();
    let is_pointer = *atom.op() == Op::Eq && atom.args()[0].sort().is_id();
    Precedence {
        is_listed: fact.group != Group::Added,
        group: fact.group,
        says_pointer_is_set: is_pointer && !positive && atom.args().contains(&Term::none()),
        names_target: is_pointer && positive,
    }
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
