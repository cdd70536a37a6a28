//! The instances that make an obligation unsatisfiable with no reasoning about quantifiers.
//!
//! A hint is `f => f.for(ids)`, a tautology, or `f.for(w) => f` for new constants `w`, which only names a
//! counterexample to `f` if there is one. Neither can make a satisfiable file unsatisfiable, nor can the sign of a
//! product, which follows from the signs of its factors.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::counting::CountAxioms;
use super::extremes::refute_by_extremes;
use super::script::Script;
use super::search::Search;
use crate::base::budget::{Budget, GaveUp};
use crate::kernel::Sizes;
use crate::logic::Term;

/// What a script asserts, apart from the broken goal.
#[derive(Clone, Default)]
pub struct Premises {
    pub legal: Vec<Term>,
    /// The guard, or the initial condition.
    pub step: Vec<Term>,
    /// Empty, or one for each goal.
    pub invariant: Vec<Term>,
    /// Ids at which to instantiate from the start.
    pub ids: Vec<Term>,
}

/// The hints for one script.
#[derive(Clone, Default)]
pub struct Hints {
    /// The witnesses that have a use, from the movers on.
    named: usize,
    /// For each quantifier that may be false, in the order of their numbers.
    witnesses: IndexMap<Term, Vec<Term>>,
    /// The hints that some proof needs.
    pub(super) needed: IndexSet<Term>,
    /// The parts of the invariant that some other part has needed.
    pub(super) lemmas: IndexSet<Term>,
    pub(super) counts: CountAxioms,
    /// That each cell which is mentioned lies within its type.
    types: IndexSet<Term>,
}

impl Hints {
    /// `None` if no instances were found that are enough.
    pub fn find(
        script: &mut Script,
        premises: &Premises,
        goals: &[Term],
        movers: usize,
        sizes: &Sizes,
        budget: &Budget,
    ) -> Result<Option<Self>, GaveUp> {
        let mut hints = Self { named: movers, ..Self::default() };
        for (position, goal) in goals.iter().enumerate().filter(|(_, goal)| !premises.invariant.contains(goal)) {
            let own = premises.invariant.get(position);
            let is_refuted = Search::new(script, &mut hints, budget).refute(premises, goal, own, sizes)?
                || refute_by_extremes(script, &mut hints, premises, goal, sizes, budget)?;
            if !is_refuted {
                return Ok(None);
            }
        }
        let asserted = premises.legal.iter().chain(&premises.step).chain(&premises.invariant).chain(goals);
        let stated = asserted.chain(&hints.needed).chain(hints.counts.formulas());
        let cells = stated.flat_map(|formula| script.expanded(formula).collect(|part| part.as_symbol().is_some()));
        hints.types = cells.filter_map(|cell| script.type_instance(&cell)).collect();
        Ok(Some(hints))
    }

    /// The Skolem constants of the quantifier `atom`.
    pub(super) fn witnesses_of(&mut self, atom: &Term, width: usize) -> Vec<Term> {
        if !self.witnesses.contains_key(atom) {
            let fresh = self.new_witnesses(width).map(Term::witness).collect();
            self.witnesses.insert(atom.clone(), fresh);
        }
        self.witnesses[atom].clone()
    }

    pub(super) fn new_witnesses(&mut self, count: usize) -> std::ops::Range<usize> {
        self.named += count;
        self.named - count..self.named
    }

    pub fn write(mut self, script: &mut Script) {
        if self.needed.is_empty() && self.types.is_empty() && self.counts.formulas().next().is_none() {
            return;
        }
        if !self.witnesses.is_empty() {
            script.section("New constants name the processes for which a quantified formula is false, if it is.");
        }
        let mut mentioned = FxHashSet::default();
        for hint in self.needed.iter().chain(&self.types).chain(self.counts.mentioned()) {
            hint.visit(&mut mentioned, &mut |_| {});
        }
        for witness in self.witnesses.values().flatten().filter(|witness| mentioned.contains(witness)) {
            script.declare_process(witness, "w");
        }
        // A quantified formula may be about the member of a region.
        let named = self.counts.declare(script, &mentioned);
        for (atom, witnesses) in &self.witnesses {
            let hint = script.instance(atom, witnesses).implies(atom);
            if self.needed.shift_remove(&hint) {
                script.assert(&named(&hint));
            }
        }
        self.counts.write(script, &named);
        if self.needed.is_empty() && self.types.is_empty() {
            return;
        }
        script.section(if script.has_products {
            "Instances, and signs of products: each line is always true, and only spares the solver a search."
        } else {
            "Instances: each line is a tautology, and only spares the solver a search."
        });
        for hint in self.needed.iter().chain(&self.types) {
            script.assert(&named(hint));
        }
    }
}
