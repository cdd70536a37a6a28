//! The small model theorem: its figures, and whether it really applies.
//!
//! Johnson and Mitra (2012) shrink a counterexample by deleting processes. That is sound under a side condition, which
//! this file checks on the skolemised formulas of an obligation. Keep the processes that the ground terms denote,
//! renumber them in order, and set each pointer to a deleted process to `none`. Then ground terms keep their values,
//! and universals range over fewer processes. What is left to check is that no formula notices the renumbering or
//! needs a pointer of a quantified process to stay as it was. docs/method.md has the argument, and a model for which
//! the theorem fails without the condition.

use rustc_hash::FxHashSet;

use super::semantics::{Choice, Semantics};
use super::sizes::{Sizes, restricts_size};
use super::skolem::skolemize;
use crate::logic::{Op, Sort, Term};
use crate::model::{Model, Role};

/// Why a large counterexample might not shrink to a small one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// A fact about all processes reads through a pointer.
    ReadThroughPointer,
    /// A fact about all processes needs a pointer to be set, to differ from another, or to be in order.
    PointerMustStay,
    /// A fact says that for all processes there is another.
    Alternation,
    /// The model computes with ids or with N.
    ArithmeticOnIds,
    /// Ids may lie outside the network.
    OutsideIds,
    /// A rate depends on the state, and what a delay says then depends on the properties.
    CurvedFlow,
    /// Processes are counted, and deleting one changes the count.
    Counting,
}

/// The figures of the small model theorem.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cutoff {
    /// Variables that hold an id, global or not.
    pub e: usize,
    /// Universally quantified processes in the property.
    pub k: usize,
    /// (e + 1)(k + 2).
    pub n0: usize,
    /// Whether a finite sweep decides the property's obligations for every N.
    pub applies: bool,
    /// Why not, if not.
    pub obstacle: Option<Obstacle>,
}

/// The allowed sizes up to `bound` include N0. With no obstacle, they decide every N.
pub(super) struct Sweep {
    pub bound: usize,
    pub obstacle: Option<Obstacle>,
}

/// The theorem, for the obligations that assume a given set of hypotheses.
pub(super) struct SmallModel<'s> {
    semantics: &'s Semantics<'s>,
    sizes: &'s Sizes,
    choice: Choice<'s>,
    /// For all that the obligations of different properties have in common.
    shared: Shrinking,
    witnesses: usize,
}

impl<'s> SmallModel<'s> {
    pub fn new<'h>(semantics: &'s Semantics<'s>, sizes: &'s Sizes, hypotheses: impl Iterator<Item = &'h Term>) -> Self {
        let choice = Choice::new(semantics, semantics.steps());
        let (step, mut witnesses) = choice.possible_with_witnesses();
        let mut shared = Shrinking { kept: (0..witnesses).map(Term::witness).collect(), ..Shrinking::default() };
        shared.obstacle = semantics.model.is_curved().then_some(Obstacle::CurvedFlow);
        // What is assumed of N alone holds of the shrunk instance by the choice of its size.
        let legal = semantics.legal.iter().filter(|fact| !restricts_size(fact)).cloned();
        for fact in legal.chain(hypotheses.cloned()).chain([step, semantics.initial.clone()]) {
            let (named, next) = skolemize(&fact, witnesses);
            shared.formula(&named, Polarity::Positive);
            witnesses = next;
        }
        Self { semantics, sizes, choice, shared, witnesses }
    }

    pub fn sweep(&self, property: &Term) -> Sweep {
        if let Some(largest) = self.sizes.largest {
            return Sweep { bound: largest, obstacle: None };
        }
        let mut shrinking =
            Shrinking { kept: self.shared.kept.clone(), seen: FxHashSet::default(), obstacle: self.shared.obstacle };
        let (false_now, next) = skolemize(&property.not(), self.witnesses);
        let (false_after, _) = skolemize(&self.choice.after(&false_now), next);
        shrinking.formula(&false_now, Polarity::Positive);
        shrinking.formula(&false_after, Polarity::Positive);

        let Shrinking { kept, obstacle, .. } = shrinking;
        let n0 = figures(self.semantics.model, property).n0;
        let needed = if obstacle.is_none() { kept.len().max(n0) } else { n0 };
        match self.sizes.allowed().find(|&n| n >= needed) {
            Some(bound) => Sweep { bound, obstacle },
            // No instance that can be built is both allowed and large enough to shrink to.
            None => Sweep { bound: needed, obstacle: obstacle.or(Some(Obstacle::ArithmeticOnIds)) },
        }
    }

    pub fn cutoff(&self, property: &Term) -> Cutoff {
        let obstacle = self.sweep(property).obstacle;
        Cutoff { applies: obstacle.is_none(), obstacle, ..figures(self.semantics.model, property) }
    }
}

/// e, k and N0, counted as in the published tables, which have no side condition.
fn figures(model: &Model, property: &Term) -> Cutoff {
    let e = model.variables.iter().filter(|variable| variable.sort.is_id() && variable.role != Role::Input).count();
    let k = universals(property, true);
    Cutoff { e, k, n0: (e + 1) * (k + 2), applies: true, obstacle: None }
}

/// The most universals that stand one inside another.
fn universals(formula: &Term, positive: bool) -> usize {
    if formula.is_count() {
        return 0;
    }
    let positive_inside = positive != (*formula.op() == Op::Not);
    let quantified = formula.args().iter().filter(|arg| arg.has_quantifier());
    let inner = quantified.map(|arg| universals(arg, positive_inside)).max().unwrap_or(0);
    inner + usize::from(positive && matches!(formula.op(), Op::Forall(_)))
}

/// Which truth of a subformula the whole may rely on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Polarity {
    Positive,
    Negative,
    /// In the condition of an `if`, or compared with another truth.
    Both,
}

impl Polarity {
    fn negated(self) -> Self {
        match self {
            Self::Positive => Self::Negative,
            Self::Negative => Self::Positive,
            Self::Both => Self::Both,
        }
    }
}

/// What it takes to shrink a model of some formulas.
#[derive(Default)]
struct Shrinking {
    /// The ground ids. Their processes stay.
    kept: FxHashSet<Term>,
    /// The terms that have been looked at.
    seen: FxHashSet<Term>,
    /// The first that was met.
    obstacle: Option<Obstacle>,
}

impl Shrinking {
    fn blocked_by(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    fn formula(&mut self, formula: &Term, polarity: Polarity) {
        let args = formula.args();
        match formula.op() {
            Op::Not => self.formula(&args[0], polarity.negated()),
            // The process that it says exists might be deleted.
            Op::Forall(_) if polarity != Polarity::Positive => self.blocked_by(Obstacle::Alternation),
            Op::And | Op::Or | Op::Forall(_) => args.iter().for_each(|arg| self.formula(arg, polarity)),
            Op::Eq if args[0].sort().is_id() => {
                // Setting pointers to `none` keeps equations true, but can make a false one true, unless one side is
                // a process that stays.
                let may_turn_true = args.iter().any(may_dangle) && !args.iter().any(is_surely_a_process);
                if may_turn_true && polarity != Polarity::Positive {
                    self.blocked_by(Obstacle::PointerMustStay);
                }
                args.iter().for_each(|arg| self.term(arg));
            }
            _ => self.term(formula),
        }
    }

    fn term(&mut self, term: &Term) {
        if self.obstacle.is_some() || !self.seen.insert(term.clone()) {
            return;
        }
        let args = term.args();
        let has_id = args.iter().any(|arg| arg.sort().is_id());
        match term.op() {
            Op::Not | Op::And | Op::Or | Op::Forall(_) => return self.formula(term, Polarity::Both),
            Op::Count(_) => self.blocked_by(Obstacle::Counting),
            Op::Eq if has_id => return self.formula(term, Polarity::Both),
            Op::Less if args.iter().any(may_dangle) => self.blocked_by(Obstacle::PointerMustStay),
            Op::Read(_) if term.sort() == Sort::Id => self.blocked_by(Obstacle::OutsideIds),
            Op::Read(_) if args.iter().any(may_dangle) => self.blocked_by(Obstacle::ReadThroughPointer),
            // Renumbering keeps the order of ids, the first and the last, but not their values.
            Op::Read(_) if args.iter().any(|arg| !arg.sort().is_id()) => self.blocked_by(Obstacle::ArithmeticOnIds),
            Op::Value(_) if term.sort() == Sort::Id => self.blocked_by(Obstacle::ArithmeticOnIds),
            Op::Sum(_) | Op::Product | Op::Integer(_) | Op::Compare(_) if has_id => {
                self.blocked_by(Obstacle::ArithmeticOnIds)
            }
            Op::Ite if has_id && !term.sort().is_id() => self.blocked_by(Obstacle::ArithmeticOnIds),
            _ => {}
        }
        let is_ground_id = term.sort().is_id() && *term.op() != Op::Ite && !term.has_bound();
        if is_ground_id && *term != Term::none() {
            self.kept.insert(term.clone());
        }
        args.iter().for_each(|arg| self.term(arg));
    }
}

/// The values that an id can take, looking through each `if`.
fn branches(id: &Term) -> Vec<&Term> {
    match id.op() {
        Op::Ite => id.args()[1..].iter().flat_map(branches).collect(),
        _ => vec![id],
    }
}

/// Whether `id` may be a pointer of a quantified process, whose target may be deleted.
fn may_dangle(id: &Term) -> bool {
    id.sort().is_id() && branches(id).iter().any(|branch| branch.as_symbol().is_some() && branch.has_bound())
}

fn is_surely_a_process(id: &Term) -> bool {
    branches(id).iter().all(|branch| branch.names_a_process() || **branch == Term::id(1))
}

#[cfg(test)]
mod tests;
