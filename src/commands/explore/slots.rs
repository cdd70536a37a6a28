//! The processes of a counterexample, as the slots that its facts speak of.

use itertools::Itertools;

use crate::front::syntax::expr::{Expr, Name};
use crate::front::syntax::unparse_about;
use crate::logic::cube::{Cube, slots_of};
use crate::logic::{BinderId, Term};
use crate::model::{KindId, Model, Split};

/// Slot k is process k + 1.
#[derive(Clone, Debug)]
pub(super) struct Slots {
    /// What the facts call them.
    pub names: Vec<Name>,
    kinds: Vec<KindId>,
    /// The literals that say of which kind each is. With one kind there are none.
    ranges: Vec<Term>,
}

impl Slots {
    /// For `n` processes, which `split` shares out if there are several kinds.
    pub fn new(model: &Model, n: usize, split: &Split) -> Self {
        let kinds = (1..=n).map(|id| split.process(id).map_or(0, |(kind, _)| kind)).collect_vec();
        let mut ranges = Vec::new();
        if model.kinds.are_several() {
            for (slot, &kind) in kinds.iter().enumerate() {
                ranges.extend(model.kinds.contains(kind, &Term::slot(slot)).conjuncts());
            }
        }
        let (names, _) = unparse_about(model, &kinds, &Term::truth(true));
        Self { names, kinds, ranges }
    }

    /// `term`, with a name for each slot.
    pub fn written(&self, model: &Model, term: &Term) -> Expr {
        let binders = (0..self.kinds.len() as BinderId).map(Term::bound).collect_vec();
        unparse_about(model, &self.kinds, &term.fill_slots(&binders)).1
    }

    /// That some processes of the kinds of these satisfy `facts`.
    pub fn cube(&self, facts: impl IntoIterator<Item = Term>) -> Cube {
        let facts = facts.into_iter().collect_vec();
        let mentioned = facts.iter().map(slots_of).fold(0, |a, b| a | b);
        let ranges = self.ranges.iter().filter(|range| slots_of(range) & mentioned != 0).cloned();
        Cube::new(facts.into_iter().chain(ranges))
    }

    /// `term`, with its tests of the slots' kinds decided.
    pub fn given_kinds(&self, mut term: Term) -> Term {
        for range in &self.ranges {
            let (atom, holds) = range.atom();
            term = term.replace(atom, &Term::truth(holds));
        }
        term
    }
}
